"""What every report shares: one HTML file, in one design, that needs no other file and no network."""

import base64
import hashlib
import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from halfmax.errors import InputError
from halfmax.files.atomic import atomic_write, check_writable
from halfmax.files.cells import FilePath


def _template(name: str) -> str:
    return files("halfmax.report").joinpath("templates", name).read_text(encoding="utf-8")


def check_report(path: object, source: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f'`report` must name a file, such as "report.html", not {path!r}.')
    check_writable(path, source=source)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so end the name {path} with .html.")


def title_of(source: object, otherwise: str) -> str:
    """Only a file's name: its folder is nobody else's business."""
    first, *rest = source if isinstance(source, list) else [source]
    return (
        Path(first).name + f" and {len(rest):,} more" * bool(rest)
        if isinstance(first, str | os.PathLike)
        else otherwise
    )


def write_page(path: FilePath, inputs: object, template: str, scripts: Sequence[str], **content: Any) -> None:
    """Whole or not at all, and never over one of the `inputs`."""
    from importlib.metadata import version

    import jinja2

    script = "\n".join(map(_template, ["unpack.js", "axes.js", *scripts]))
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = environment.get_template(template).stream(
        version=version("halfmax"),
        style=_template("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **content,
    )
    with atomic_write(path, source=inputs) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="replace")
