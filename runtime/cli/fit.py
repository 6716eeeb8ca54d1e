"""`halfmax fit`."""

import sys
from collections.abc import Iterable, Mapping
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
    from halfmax.screen.opening import Asked
    from halfmax.screen.pipeline import Screen

_OUTPUTS = "out", "wells", "qc", "report", "figures"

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
MinEffect = Annotated[
    float, option("Results", "--min-effect", "PERCENT", "The least share of the full effect that counts as active.")
]
Figures = Annotated[Path | None, option("Results", "--figures", "FILE", "Write a .pdf with a panel for each curve.")]
ErrorBars = Annotated[str | None, option("Results", "--error-bars", "sd|sem", "In --figures, draw means with these.")]
Wells = Annotated[Path | None, option("Plate", "--wells", "FILE", "Also write the fitted wells, normalised.")]
Quality = Annotated[Path | None, option("Plate", "--qc", "FILE", "Also write each plate's Z′, CVs and flags.")]
NoIntervals = Annotated[bool, option("Speed", "--no-intervals", None, "Give estimates and standard errors only.")]


def fit(
    files: options.Files,
    model: options.ModelText = "4pl",
    controls: options.Controls = None,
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
    report: options.Report = None,
    figures: Figures = None,
    error_bars: ErrorBars = None,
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
    dose_unit: options.DoseUnit = None,
    layout: options.LayoutOrMap = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    plate: options.Plate = None,
    well: options.Well = None,
    mask: options.Mask = None,
    instrument: options.Instrument = None,
    min_z_prime: options.MinZPrime = None,
    wells: Wells = None,
    qc: Quality = None,
    no_intervals: NoIntervals = False,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit every curve of a table, with profile-likelihood intervals.

    Without --out, it prints a summary on a terminal, and CSV into a pipe. FILE may be a folder of Parquet files.
    With --controls DMSO,blank it takes raw plates, and normalises each to its own control wells.
    """
    given = dict(locals())
    from halfmax.calls.request import Request
    from halfmax.plates.raw.normalise import are_labels, is_raw

    request = Request(level, dose_at or (), not no_intervals, baseline, options.parse_cutoff(cutoff), min_effect)
    asked = options.asked(given, request._replace(quantities=options.names(quantities), bmd=bmd, risk=risk))
    source, named = options.source_of(files), asked.fitting.get("controls")
    if (wells or qc) and not are_labels(named):
        raise InputError("--wells and --qc are for raw plates. Name their control wells, as in --controls DMSO,blank.")
    if files[0].is_dir() and not is_raw(source, asked.reading, named):
        _fit_folder(files[0], asked, given)
    else:
        _fit_table(source, asked, given)


def _tell(lines: Iterable[str]) -> None:
    sys.stdout.flush()
    for line in lines:
        note(with_flags(line, signature(fit).parameters))


def _conclude(screen: "Screen", analysis: "Analysis", given: Mapping[str, Any], of_plates: list[str]) -> None:
    from halfmax.screen import overview

    *others, last = [str(given[name]) for name in _OUTPUTS if given[name]] or [""]
    wrote = ["Wrote " + f"{', '.join(others)} and " * bool(others) + last] * bool(last)
    if given["out"]:
        lines = *of_plates, *overview.counts(screen.results, analysis), *overview.advice(screen.results, analysis)
        print(*lines, *wrote, sep="\n")
    else:
        _tell(of_plates + wrote)
    _tell(overview.cautions(screen, analysis))


def _fit_table(source: object, asked: "Asked", given: Mapping[str, Any]) -> None:
    from halfmax.files import check_output, check_outputs, write_csv, write_table
    from halfmax.plates.raw.summary import counts
    from halfmax.report.outputs import Pictures
    from halfmax.report.writing import title_of
    from halfmax.screen import legend, overview
    from halfmax.screen.drafts import Drafts, waiting_room
    from halfmax.screen.opening import open_screen
    from halfmax.screen.pipeline import finish_screen, fit_chunks, write_screen
    from halfmax.screen.ranking import ranked_calls

    opened, out = open_screen(source, asked), given["out"]
    _, reading, analysis, curves, plates = opened
    quality = plates.quality if plates else None
    _tell(curves.notes)
    check_outputs(opened.inputs, **{name: given[name] for name in ("out", "wells", "qc")})
    for path, rows in ((out, len(curves)), (given["wells"], curves.dose.size)):
        if path:
            check_output(path, rows=rows)
    pictures = Pictures(opened, given["report"], given["figures"], given["error_bars"])

    def fitted(**how: Any) -> Drafts:
        with options.cluster(given["scheduler"]) as client, progress(len(curves)) as advance:
            return fit_chunks(curves, analysis, threads=given["threads"], client=client, advance=advance, **how)

    def write_plates() -> None:
        if plates and given["wells"]:
            write_table(plates.wells, given["wells"])
        if quality is not None and given["qc"]:
            write_table(quality, given["qc"])

    write = partial(write_table, path=out) if out else partial(write_csv, stream=sys.stdout)
    is_workbook, is_shown = out and out.suffix.lower() == ".xlsx", not out and sys.stdout.isatty()
    if pictures.writers or plates or is_workbook or is_shown:  # which need all the rows at once
        screen = finish_screen(fitted(visit=pictures.visit), curves, analysis)
        if is_workbook:
            about = legend.about(title_of(source, ""), curves, analysis, reading, screen.results.columns)
            more = {} if quality is None else {"plates": quality}
            write(screen.table, about=about, calls=ranked_calls(screen, analysis, curves.units), more=more)
        elif out:
            write(screen.table)
        write_plates()
        pictures.write(screen)
        if not (out or is_shown):  # last, since the pipe may close
            write(screen.table)
    else:
        with waiting_room(len(curves), out) as folder:
            screen = write_screen(fitted(folder=folder), curves, analysis, write)
    if is_shown:
        print(*overview.summary(screen, curves, analysis), sep="\n")
    elif not out:
        _tell(overview.advice(screen.results, analysis))
    _conclude(screen, analysis, given, counts(quality))


def _fit_folder(folder: Path, asked: "Asked", given: Mapping[str, Any]) -> None:
    from halfmax.records.inputs import for_table
    from halfmax.screen.analysis import Analysis
    from halfmax.screen.parts import parquet_files, write_parts

    files, out = parquet_files(folder), given["out"]
    model, reading = for_table(asked.model, files[0], asked.reading, asked.fitting, asked.positive, asked.ordered)
    analysis = Analysis(model, asked.fitting, asked.request)
    for name in (name for name in ("report", "figures", "error_bars") if given[name]):
        raise InputError(f"`{name}` takes one table, not a folder. Run it on one of the folder's files.")
    if out is None or out.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError("A folder of Parquet files gives a folder of Parquet files. Name a new one with --out.")
    with options.cluster(given["scheduler"]) as client, progress(len(files), "files") as advance:
        screen, notes = write_parts(files, out, reading, analysis, given["threads"], client, advance)
    _tell(notes)
    _conclude(screen, analysis, given, [])
