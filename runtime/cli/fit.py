"""`halfmax fit`."""

import sys
from collections.abc import Iterable
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from halfmax.cli import options
from halfmax.cli.application import with_flags
from halfmax.cli.options import option
from halfmax.cli.progress import note, progress
from halfmax.errors import InputError

if TYPE_CHECKING:
    from halfmax.screen.analysis import Analysis
    from halfmax.screen.parts import Written

DoseAt = Annotated[
    list[float] | None,
    option("Results", "--dose-at", "RESPONSE", "Add the dose for this response, such as an absolute IC50. Repeatable."),
]
Baseline = Annotated[
    float | None, option("Results", "--baseline", "RESPONSE", "The no-effect response, to test for activity against.")
]
ReportFile = Annotated[
    Path | None, option("Results", "--report", "FILE", "Write an .html page with each curve's picture and verdict.")
]
NoIntervals = Annotated[bool, option("Speed", "--no-intervals", None, "Give estimates and standard errors only.")]


def fit(
    file: options.File,
    model: options.ModelText = "4pl",
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    start: options.Start = None,
    sigma: options.Sigma = None,
    weights: options.Weights = None,
    noise: options.Noise = None,
    out: options.Out = None,
    report: ReportFile = None,
    level: options.Level = 0.95,
    cutoff: options.Cutoff = "auto",
    dose_at: DoseAt = None,
    baseline: Baseline = None,
    curve: options.Curve = None,
    dose: options.Dose = None,
    response: options.Response = None,
    log_dose: options.LogDose = False,
    layout: options.Layout = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    no_intervals: NoIntervals = False,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit every curve of a table, with profile-likelihood intervals.

    Without --out, it prints a summary on a terminal, and CSV into a pipe. FILE may be a folder of Parquet files.
    """
    from halfmax.files import check_output, read_curves, write_csv, write_table
    from halfmax.report.page import Report
    from halfmax.screen import legend, overview
    from halfmax.screen.analysis import Analysis
    from halfmax.screen.pipeline import fit_screen

    reading, fitting = options.table_options(locals())
    chosen = options.parse_model(model, positive, ordered, dose)
    analysis = Analysis(chosen, fitting, level, dose_at or (), not no_intervals, baseline, options.parse_cutoff(cutoff))
    if file.is_dir():
        if report:
            raise InputError("--report takes one table, not a folder. Run it on one of the folder's files.")
        table, notes = _fit_folder(file, out, reading, analysis, threads, scheduler)
        _tell(notes)
    else:
        curves = read_curves(file, **reading)
        _tell(curves.notes)
        if out:
            check_output(out, source=file, rows=len(curves))
        page = Report(report, file, curves, analysis, reading) if report else None
        with options.cluster(scheduler) as client, progress(len(curves)) as advance:
            visit = page.visit if page else None
            table, visited = fit_screen(curves, analysis, threads=threads, client=client, advance=advance, visit=visit)
        if out:
            about = legend.about(file.name, curves, analysis, reading, table.columns)
            write_table(table, out, source=file, about=about)
        if page:
            page.write(table, visited)
        if not out and sys.stdout.isatty():
            print(*overview.summary(table, curves, analysis), sep="\n")
        elif not out:
            write_csv(table, sys.stdout)
    if out:
        print(*overview.counts(table, analysis), f"Wrote {out}" + f" and {report}" * bool(report), sep="\n")
    elif report:
        note(f"Wrote {report}")
    _tell(overview.cautions(table, analysis))


def _tell(lines: Iterable[str]) -> None:
    sys.stdout.flush()
    for line in lines:
        note(with_flags(line, signature(fit).parameters))


def _fit_folder(
    folder: Path,
    out: Path | None,
    reading: dict[str, Any],
    analysis: "Analysis",
    threads: int | None,
    scheduler: str | None,
) -> "Written":
    from halfmax.screen.parts import parquet_files, write_parts

    files = parquet_files(folder)
    if out is None or out.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError("A folder of Parquet files gives a folder of Parquet files. Name a new one with --out.")
    with options.cluster(scheduler) as client, progress(len(files), "files") as advance:
        return write_parts(files, out, reading, analysis, threads, client, advance)
