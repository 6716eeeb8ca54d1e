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
from halfmax.screen.opening import Asked, open_screen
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
    figures: FilePath | None = None,
    error_bars: str | None = None,
    threads: int | None = None,
    client: Client | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Fit every curve of a file or a frame, and give a Polars frame with a row for each, in the order of the input.

    source: a CSV, TSV, Excel or Parquet file, a pandas or Polars frame, or a mapping of name to column.
    model: as for `halfmax.fit`. A name in a formula that is a column of the table is an input.
    level, dose_at, intervals, baseline, cutoff, min_effect, quantities, bmd, risk: as for `Fit.to_frame`.
    report: an .html file to write too, with an overview and each curve's picture and verdict.
    figures: a .pdf file to write too, with a panel for each curve. `error_bars`, "sd" or "sem", gives it means.
    client: a Dask client, whose workers then do the fitting.
    options: those of `halfmax.files.read_curves` (curve, dose, response, exclude, ignore, log_dose, dose_unit, layout,
        sheet, decimal, encoding, trials, loq, uloq) and of `halfmax.fit` (controls, fixed, bounds, start, sigma,
        weights, noise, outliers). `sigma`, `weights`, `trials`, `loq` and `uloq` may name a column.
        For raw plates, `controls` names two kinds of well, and there are the options of `halfmax.read_plates`.
    """
    request = Request(level, dose_at, intervals, baseline, cutoff, min_effect, quantities, bmd, risk)
    opened = open_screen(source, Asked(model, *split_options(options), request))
    curves, analysis = opened.curves, opened.analysis
    for note in (*curves.notes, *opened.warnings):
        if not (opened.plates and note == opened.plates.method):  # which was asked for
            warnings.warn(note, stacklevel=2)
    if report is figures is error_bars is None:
        return fit_screen(curves, analysis, threads=threads, client=client).table
    from halfmax.report.outputs import Pictures  # its templates and pictures are slow to import

    pictures = Pictures(opened, report, figures, error_bars)
    screen = fit_screen(curves, analysis, threads=threads, client=client, visit=pictures.visit)
    pictures.write(screen)
    return screen.table
