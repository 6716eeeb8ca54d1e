"""How a command that gives one result checks its outputs, prints that result and writes it."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from halfmax.cli.application import with_flags
from halfmax.cli.progress import note

if TYPE_CHECKING:
    import polars as pl

    from halfmax.results.joint_fit import JointFit


def _inputs(given: Mapping[str, Any]) -> list[object]:
    from halfmax.plates.raw.signals import plate_files

    return [*plate_files(given.get("files") or given["file"], None), given.get("layout"), given.get("doses")]


def check_files(given: Mapping[str, Any], *tables: str) -> None:
    """Before any long work: those that the options `tables` name, and the report."""
    from halfmax.files import check_outputs
    from halfmax.report.writing import check_report

    inputs = _inputs(given)
    check_outputs(inputs, **{name: given[name] for name in tables})
    if given.get("report"):
        check_report(given["report"], inputs)


def with_warnings(text: str, fit: "JointFit") -> str:
    """With the flags that a summary leaves to `goodness`."""
    return "\n".join([text, *(line for line in fit._goodness.warnings() if line not in text)])


def _as_flag(advice: re.Match[str]) -> str:
    return "--noise " + f"{advice[2]}=" * bool(advice[2]) + advice[1]


def _for_command(text: str, given: Mapping[str, Any]) -> str:
    """With options in place of Python's arguments."""
    text = re.sub(r'noise="([\w-]+)"(?: for (\S+?)(?=[.,](?: |$)))?', _as_flag, text, flags=re.MULTILINE)
    return with_flags(text, given)


def report(given: Mapping[str, Any], result: object, quantities: Sequence[str] = (), lines: Sequence[str] = ()) -> None:
    if path := given["report"]:
        from halfmax.report.document import write_document
        from halfmax.report.results import document_of

        document = document_of(result, given["level"], quantities, lines)
        write_document(document.reworded(partial(_for_command, given=given)), path, _inputs(given))


def present(text: str, notes: Iterable[str], given: Mapping[str, Any], **tables: Callable[[], "pl.DataFrame"]) -> None:
    """`tables` are by the options that name their files. Any report has been written already."""
    from halfmax.files import write_table

    for line in notes:
        note(with_flags(line, given))
    print(_for_command(text, given))
    sys.stdout.flush()
    for name in filter(given.get, [*tables, "report"]):
        if name in tables:
            write_table(tables[name](), given[name])
        print(f"Wrote {given[name]}")
