"""Fit every curve of a table, a chunk at a time, on threads or on a cluster."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.assess.activity import EVIDENCE, decide
from halfmax.errors import InputError, unknown_name
from halfmax.files import Curves, read_curves
from halfmax.files.cells import FilePath
from halfmax.inference.fit import Fit
from halfmax.inference.fitting import fit
from halfmax.inference.model import Model, as_model
from halfmax.inference.parallel import Client, map_chunks, thread_count
from halfmax.inference.table import series
from halfmax.noise.weights import rule_named
from halfmax.screen.analysis import Analysis, Chunk, chunk_of, chunk_rows

Visit = Callable[[Chunk, Fit], Any]

_READING = "curve", "dose", "response", "log_dose", "layout", "sheet", "decimal", "encoding"


class Screen(NamedTuple):
    table: pl.DataFrame  # a row a curve, in the order of the input
    visited: list[Any]  # what `visit` gave for each chunk


def fit_table(
    source: object,
    model: str | Model = "4pl",
    *,
    level: float = 0.95,
    dose_at: Sequence[float] = (),
    intervals: bool = True,
    baseline: float | None = None,
    cutoff: str | float = "auto",
    report: FilePath | None = None,
    threads: int | None = None,
    client: Client | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Fit every curve of a file or a frame, and give a Polars frame with a row for each, in the order of the input.

    source: a CSV, TSV, Excel or Parquet file, a pandas or Polars frame, or a mapping of name to column.
    level, dose_at, intervals, baseline, cutoff: as for `Fit.to_frame`.
    report: an .html file to write too, with an overview and each curve's picture and verdict.
    client: a Dask client, whose workers then do the fitting.
    options: those of `halfmax.files.read_curves` (curve, dose, response, log_dose, layout, sheet, decimal, encoding)
        and of `halfmax.fit` (fixed, bounds, start, sigma, weights, noise). `sigma` and `weights` may name a column.
    """
    reading, fitting = split_options(options)
    analysis = Analysis(as_model(model), fitting, level, dose_at, intervals, baseline, cutoff)
    curves = read_curves(source, **reading)
    for note in curves.notes:
        warnings.warn(note, stacklevel=2)
    if report is None:
        return fit_screen(curves, analysis, threads=threads, client=client).table
    from halfmax.report.page import Report

    page = Report(report, source, curves, analysis, reading)
    screen = fit_screen(curves, analysis, threads=threads, client=client, visit=page.visit)
    page.write(*screen)
    return screen.table


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for reading the table, and those for `halfmax.fit`. Weights such as "1/y" are a rule, not a column."""

    def is_for_reading(name: str, value: Any) -> bool:
        names_column = name in ("sigma", "weights") and isinstance(value, str)
        return name in _READING or (names_column and not (value.startswith("1/") or rule_named(value)))

    known = [*_READING, *list(signature(fit).parameters)[3:]]
    for name in options.keys() - known:
        raise unknown_name("option", name, known)
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: value for name, value in given.items() if is_for_reading(name, value)}
    return reading, {name: value for name, value in given.items() if name not in reading}


def fit_screen(curves: Curves, analysis: Analysis, **how: Any) -> Screen:
    """The finished table. `how` is as for `fit_chunks`."""
    table, visited = fit_chunks(curves, analysis, **how)
    return Screen(whole_screen(table, analysis), visited)


def fit_chunks(
    curves: Curves,
    analysis: Analysis,
    *,
    threads: int | None = None,
    client: Client | None = None,
    visit: Visit | None = None,
    advance: Callable[[int], None] = lambda curves: None,
) -> Screen:
    """`visit` sees each chunk with its fit, on the thread or worker that made it, before the fit is dropped.

    `advance` is told of each number of curves that is done.
    """
    threads, groups = thread_count(threads), chunk_rows(curves)
    # Threads take whole chunks, and share one only as far as it is a large part of the screen.
    shared = 1 if client else max(1, round(threads * max(map(len, groups)) / len(curves)))
    work, chunks = partial(_answer, analysis, visit, shared), (chunk_of(curves, rows) for rows in groups)
    frames, visited = [], []
    for frame, seen in map_chunks(work, chunks, min(threads, len(groups)), client):
        frames.append(frame)
        visited.append(seen)
        advance(frame.height)
    table, order = pl.concat(frames), np.concatenate(groups)
    return Screen(table[np.argsort(order)] if np.any(order[1:] < order[:-1]) else table, visited)


def _answer(analysis: Analysis, visit: Visit | None, threads: int, chunk: Chunk) -> tuple[pl.DataFrame, Any]:
    fitted = analysis.fit(chunk, threads)
    return analysis.frame(chunk, fitted), visit(chunk, fitted) if visit else None


def whole_screen(table: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    """The steps that need a column of every chunk. For a folder of parts, `table` is only `Analysis.digest`."""
    if (table[analysis.column("status")] == "invalid").all():
        first = f"No curve can be fitted. The first is {str(table[0, 0])!r}. " * (table.height > 1)
        raise InputError(first + table[analysis.column("reason")][0])
    if analysis.column(EVIDENCE[0]) not in table.columns:
        return table
    dependence_p, baseline_p, effect = (table[analysis.column(name)].to_numpy() for name in EVIDENCE)
    decided = vars(decide(dependence_p, baseline_p, effect, analysis.level))
    return table.with_columns(series(analysis.column(name), values) for name, values in decided.items())
