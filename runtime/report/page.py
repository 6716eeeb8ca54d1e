"""A screen as one HTML page that needs no other file and no network."""

import base64
import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Curves
from halfmax.files.atomic import atomic_write, check_writable
from halfmax.files.cells import FilePath
from halfmax.report.block import Block, block
from halfmax.report.listing import listing
from halfmax.screen.analysis import Analysis
from halfmax.screen.legend import settings

MOST_CURVES, MOST_POINTS = 100_000, 5_000_000
MOST_THOROUGH = 500  # curves that get a band and every profile. A band costs 30 times what a row of the table does.
_SCRIPTS = "data.js", "charts.js", "page.js"


def _template(name: str) -> str:
    return files("halfmax.report").joinpath("templates", name).read_text(encoding="utf-8")


def _shared_range(curves: Curves) -> list[float] | None:
    """The range of a screen's responses, unless its curves are on such different scales that most would look flat."""
    responses = np.where(abs(curves.response) < 1e100, curves.response, np.nan)
    low, high = (reduce.reduceat(responses, curves.offsets[:-1]) for reduce in (np.fmin, np.fmax))
    ends = [float(np.nanquantile(low, 0.05)), float(np.nanquantile(high, 0.95))]
    return ends if len(curves) > 1 and 20 * np.nanmedian(high - low) > ends[1] - ends[0] > 0 else None


class Report:
    """Made before the fit, so that a mistake shows at once. Give `visit` to `fit_screen`, and its result to `write`."""

    def __init__(
        self, path: FilePath, source: object, curves: Curves, analysis: Analysis, reading: Mapping[str, Any]
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f'`report` must name a file, such as "report.html", not {path!r}.')
        check_writable(path, source=source)
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, so end the name {path} with .html.")
        for count, most, what in ((len(curves), MOST_CURVES, "curves"), (curves.dose.size, MOST_POINTS, "points")):
            if count > most:
                raise InputError(
                    f"A report holds at most {most:,} {what}, not {count:,}. "
                    "Fit them without `report`, and report on the curves that matter."
                )
        self.path, self.source, self.curves, self.analysis, self.reading = path, source, curves, analysis, reading
        self.visit = partial(block, analysis, len(curves) <= MOST_THOROUGH)

    def write(self, table: pl.DataFrame, blocks: Sequence[Block]) -> None:
        from importlib.metadata import version

        import jinja2

        curves, analysis, model = self.curves, self.analysis, self.analysis.model
        reasons = dict(pair for own in blocks for pair in zip(own.rows, own.potency_reasons, strict=True))
        data, facets = listing(table, analysis, curves.dose_unit, [reasons[row] for row in range(table.height)])
        data |= {
            "blocks": [own.packed for own in blocks],
            "doseName": curves.dose_name,
            "responseName": curves.response_name,
            "logResponse": model.spec.log_response,
            "sharedRange": None if model.spec.log_response else _shared_range(curves),
            "level": f"{100 * analysis.level:g}%",
        }
        script = "\n".join(map(_template, _SCRIPTS))
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
        page = environment.from_string(_template("page.html")).stream(
            # Only the file's name: its folder is nobody else's business.
            title=Path(self.source).name if isinstance(self.source, str | os.PathLike) else "Fitted curves",
            count=table.height,
            model=model,
            settings=list(settings(analysis, self.reading)),
            notes=curves.notes,
            facets=facets,
            data=data,
            discoveries=f"{100 * (1 - analysis.level):.3g}%",
            simulated=analysis.cutoff == "simulated",
            most_thorough=MOST_THOROUGH,
            version=version("halfmax"),
            style=_template("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        with atomic_write(self.path, source=self.source) as scratch:
            page.dump(str(scratch), encoding="utf-8", errors="replace")
