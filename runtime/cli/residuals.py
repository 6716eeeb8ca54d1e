"""`halfmax residuals`."""

import sys
from inspect import signature

from halfmax.cli import options
from halfmax.cli.application import with_flags
from halfmax.cli.progress import note, progress


def residuals(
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
    outliers: options.Outliers = None,
    out: options.Out = None,
    curve: options.Curve = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    layout: options.Layout = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Give every point's fitted value, its raw and standardised residual, and whether it is an outlier.

    Without --out, it prints CSV.
    """
    from halfmax.files import check_output, write_csv, write_table
    from halfmax.screen.analysis import Analysis
    from halfmax.screen.points import residual_table

    reading, fitting = options.table_options(locals())
    chosen, reading = options.table_model(locals(), file, reading, fitting)
    analysis = Analysis(chosen, fitting)
    curves = analysis.read(file, reading)
    for line in curves.notes:
        note(with_flags(line, signature(residuals).parameters))
    if out:
        check_output(out, source=file, rows=curves.dose.size)
    with options.cluster(scheduler) as client, progress(len(curves)) as advance:
        table = residual_table(curves, analysis, threads, client, advance)
    if missing := int(curves.missing.sum()):
        note(f"Points left out for an empty cell: {missing:,}.")
    if not out:
        return write_csv(table, sys.stdout)
    write_table(table, out, source=file)
    column, fate = ("outlier", "stay in") if outliers is None else ("left_out", "are left out of")
    print(f"Outliers: {table[column].sum():,} of {table.height:,} points. They {fate} the fits.\nWrote {out}")
