"""`halfmax fit`."""

import sys
from collections.abc import Iterable
from functools import partial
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
Quantities = Annotated[
    list[str] | None, option("Results", "--quantities", "NAMES", "Add more doses to quote, such as LC50,LC10 or EC90.")
]
Bmd = Annotated[
    float | None, option("Results", "--bmd", "BMR", "Add the BMD, BMDL and BMDU for this benchmark response, as 0.1.")
]
Risk = Annotated[str | None, option("Results", "--risk", "KIND", "For --bmd: extra, added, relative, absolute or sd.")]
Baseline = Annotated[
    float | None, option("Results", "--baseline", "RESPONSE", "The no-effect response, to test for activity against.")
]
Controls = Annotated[
    str | None,
    option("Model", "--controls", "NONE,FULL", "The responses for no effect and full effect, such as 100,0."),
]
MinEffect = Annotated[
    float, option("Results", "--min-effect", "PERCENT", "The least share of the full effect that counts as active.")
]
DoseUnit = Annotated[
    str | None, option("Table", "--dose-unit", "UNIT", "Such as nM, if the table does not say. It gives a molar pEC50.")
]
ReportFile = Annotated[
    Path | None, option("Results", "--report", "FILE", "Write an .html page with each curve's picture and verdict.")
]
NoIntervals = Annotated[bool, option("Speed", "--no-intervals", None, "Give estimates and standard errors only.")]


def fit(
    file: options.File,
    model: options.ModelText = "4pl",
    controls: Controls = None,
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    start: options.Start = None,
    sigma: options.Sigma = None,
    weights: options.Weights = None,
    noise: options.Noise = None,
    outliers: options.Outliers = None,
    out: options.Out = None,
    report: ReportFile = None,
    level: options.Level = 0.95,
    cutoff: options.Cutoff = "auto",
    dose_at: DoseAt = None,
    quantities: Quantities = None,
    bmd: Bmd = None,
    risk: Risk = None,
    baseline: Baseline = None,
    min_effect: MinEffect = 20.0,
    curve: options.Curve = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    dose_unit: DoseUnit = None,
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
    from halfmax.calls.request import Request
    from halfmax.files import check_output, write_csv, write_table
    from halfmax.report.page import Report
    from halfmax.screen import legend, overview
    from halfmax.screen.analysis import Analysis
    from halfmax.screen.drafts import Drafts, waiting_room
    from halfmax.screen.parts import parquet_files
    from halfmax.screen.pipeline import finish_screen, fit_chunks, write_screen
    from halfmax.screen.ranking import ranked_calls

    reading, fitting = options.table_options(locals())
    chosen, reading = options.table_model(locals(), parquet_files(file)[0] if file.is_dir() else file, reading, fitting)
    request = Request(level, dose_at or (), not no_intervals, baseline, options.parse_cutoff(cutoff), min_effect)
    analysis = Analysis(chosen, fitting, request._replace(quantities=options.names(quantities), bmd=bmd, risk=risk))
    if file.is_dir():
        if report:
            raise InputError("--report takes one table, not a folder. Run it on one of the folder's files.")
        screen, notes = _fit_folder(file, out, reading, analysis, threads, scheduler)
        _tell(notes)
    else:
        curves = analysis.read(file, reading)
        _tell(curves.notes)
        if out:
            check_output(out, source=file, rows=len(curves))
        page = Report(report, file, curves, analysis, reading) if report else None

        def fitted(**how: Any) -> Drafts:
            with options.cluster(scheduler) as client, progress(len(curves)) as advance:
                return fit_chunks(curves, analysis, threads=threads, client=client, advance=advance, **how)

        write = partial(write_table, path=out, source=file) if out else partial(write_csv, stream=sys.stdout)
        is_workbook, is_shown = out and out.suffix.lower() == ".xlsx", not out and sys.stdout.isatty()
        if page or is_workbook or is_shown:  # which rank all the rows
            screen = finish_screen(fitted(visit=page and page.visit), curves, analysis)
            if is_workbook:
                about = legend.about(file.name, curves, analysis, reading, screen.results.columns)
                write(screen.table, about=about, calls=ranked_calls(screen, analysis, curves.units))
            elif out:
                write(screen.table)
            if page:
                page.write(screen)
            if not (out or is_shown):  # last, since the pipe may close
                write(screen.table)
        else:
            with waiting_room(len(curves), out) as folder:
                screen = write_screen(fitted(folder=folder), curves, analysis, write)
        if is_shown:
            print(*overview.summary(screen, curves, analysis), sep="\n")
        elif not out:
            _tell(overview.advice(screen.results, analysis))
    if out:
        lines = *overview.counts(screen.results, analysis), *overview.advice(screen.results, analysis)
        print(*lines, f"Wrote {out}" + f" and {report}" * bool(report), sep="\n")
    elif report:
        note(f"Wrote {report}")
    _tell(overview.cautions(screen, analysis))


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
