"""`halfmax.fit_table`: a file or a frame in, and a table of results and perhaps a report out."""

import warnings
from collections.abc import Sequence
from typing import Any

import polars as pl

from halfmax.calls.activity import MIN_EFFECT
from halfmax.calls.request import Request
from halfmax.files.cells import FilePath
from halfmax.inference.model import Model
from halfmax.parallel import Client
from halfmax.records.inputs import for_table
from halfmax.screen.analysis import Analysis
from halfmax.screen.pipeline import fit_screen, split_options


def fit_table(
    source: object,
    model: str | Model = "4pl",
    *,
    level: float = 0.95,
    dose_at: Sequence[float] = (),
    intervals: bool = True,
    baseline: float | None = None,
    cutoff: str | float = "auto",
    min_effect: float = MIN_EFFECT,
    quantities: str | Sequence[str] = (),
    bmd: float | None = None,
    risk: str | None = None,
    report: FilePath | None = None,
    threads: int | None = None,
    client: Client | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Fit every curve of a file or a frame, and give a Polars frame with a row for each, in the order of the input.

    source: a CSV, TSV, Excel or Parquet file, a pandas or Polars frame, or a mapping of name to column.
    model: as for `halfmax.fit`. A name in a formula that is a column of the table is an input.
    level, dose_at, intervals, baseline, cutoff, min_effect, quantities, bmd, risk: as for `Fit.to_frame`.
    report: an .html file to write too, with an overview and each curve's picture and verdict.
    client: a Dask client, whose workers then do the fitting.
    options: those of `halfmax.files.read_curves` (curve, dose, response, exclude, ignore, log_dose, dose_unit, layout,
        sheet, decimal, encoding, trials, loq, uloq) and of `halfmax.fit` (controls, fixed, bounds, start, sigma,
        weights, noise, outliers). `sigma`, `weights`, `trials`, `loq` and `uloq` may name a column.
    """
    reading, fitting = split_options(options)
    model, reading = for_table(model, source, reading, fitting)
    request = Request(level, dose_at, intervals, baseline, cutoff, min_effect, quantities, bmd, risk)
    analysis = Analysis(model, fitting, request)
    curves = analysis.read(source, reading)
    for note in curves.notes:
        warnings.warn(note, stacklevel=2)
    if report is None:
        return fit_screen(curves, analysis, threads=threads, client=client).table
    from halfmax.report.page import Report  # its templates and pictures are slow to import

    page = Report(report, source, curves, analysis, reading)
    screen = fit_screen(curves, analysis, threads=threads, client=client, visit=page.visit)
    page.write(screen)
    return screen.table
