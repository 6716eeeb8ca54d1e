"""`halfmax fit`."""

import sys
from typing import TYPE_CHECKING, Annotated

from halfmax.cli import options
from halfmax.cli.options import option
from halfmax.cli.progress import note, progress

if TYPE_CHECKING:
    import polars as pl

    from halfmax.files import Curves
    from halfmax.screen.analysis import Analysis

DoseAt = Annotated[
    list[float] | None,
    option("Results", "--dose-at", "RESPONSE", "Add the dose for this response, such as an absolute IC50. Repeatable."),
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
    out: options.Out = None,
    level: options.Level = 0.95,
    dose_at: DoseAt = None,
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

    Without --out, it prints a summary on a terminal, and CSV into a pipe.
    """
    from halfmax.files import check_output, read_curves, write_csv, write_table
    from halfmax.screen import overview
    from halfmax.screen.analysis import Analysis
    from halfmax.screen.pipeline import fit_screen, split_options

    reading, fitting = split_options(
        {
            "curve": curve or None,
            "dose": dose,
            "response": response or None,
            "log_dose": log_dose,
            "layout": layout,
            "sheet": sheet,
            "decimal": decimal,
            "encoding": encoding,
            "fixed": options.parse_values("--fix", fix),
            "bounds": options.parse_bounds(bound),
            "start": options.parse_values("--start", start),
            "sigma": options.parse_sigma(sigma),
            "weights": weights,
        }
    )
    analysis = Analysis(options.parse_model(model, positive, ordered), fitting, level, dose_at or (), not no_intervals)
    curves = read_curves(file, **reading)
    if out:
        check_output(out, source=file, rows=len(curves))
    for line in curves.notes:
        note(line)
    with options.cluster(scheduler) as client, progress(len(curves)) as advance:
        table = fit_screen(curves, analysis, threads=threads, client=client, advance=advance).table
    if out:
        write_table(table, out, source=file)
        print(*overview.counts(table, analysis), f"Wrote {out}", sep="\n")
    elif sys.stdout.isatty():
        print(*_summary(table, curves, analysis), sep="\n")
    else:
        write_csv(table, sys.stdout)
    for line in overview.cautions(table, analysis):
        note(line)


def _summary(table: "pl.DataFrame", curves: "Curves", analysis: "Analysis") -> list[str]:
    from halfmax.screen import overview
    from halfmax.screen.analysis import chunks

    if table.height == 1:
        fitted = analysis.fit(next(chunks(curves)))[0]
        return [repr(fitted), *(f"At {y:g}, {fitted.invert(y, analysis.level)}" for y in analysis.dose_at)]
    rows = overview.leading_rows(table, analysis, curves.dose_unit)
    return [*overview.counts(table, analysis), "", *rows, "", "For every column of every curve, add --out results.csv."]
