"""Fit every curve of a table, a chunk at a time, on threads or on a cluster."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files import Curves
from halfmax.files.curves import TABLE_OPTIONS
from halfmax.files.responses import RESPONSE_OPTIONS
from halfmax.inference.weights import rule_named
from halfmax.pairing import PER_PARAMETER, by_name
from halfmax.parallel import Client, map_chunks, thread_count
from halfmax.present.table import screen_tests
from halfmax.results.fit import Fit
from halfmax.results.fitting import fit
from halfmax.screen.analysis import Analysis, Chunk, chunk_of, chunk_rows, named

Visit = Callable[[Chunk, Fit], Any]

_READING = "curve", "dose_unit", *TABLE_OPTIONS, *RESPONSE_OPTIONS


class Screen(NamedTuple):
    """Frames have a row for each curve, in the order of the input."""

    keys: pl.DataFrame
    results: pl.DataFrame
    visited: list[Any]  # what `visit` gave for each chunk

    @property
    def table(self) -> pl.DataFrame:
        return named(self.keys, self.results)


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for reading the table, and those for `halfmax.fit`. Weights such as "1/y" are a rule, not a column.

    Both get the noise, which says whether the responses are counts.
    """

    def is_for_reading(name: str, value: Any) -> bool:
        names_column = name in ("sigma", "weights") and isinstance(value, str)
        return name in _READING or (names_column and not (value.startswith("1/") or rule_named(value)))

    known = [*_READING, *list(signature(fit).parameters)[3:]]
    for name in options.keys() - known:
        raise unknown_name("option", name, known)
    given = {name: value for name, value in options.items() if value is not None}
    if "censored" in given:
        raise InputError("A table says itself what is censored. Write <0.5 in the cell, or add a column cens.")
    given |= {name: by_name(given[name], name) for name in PER_PARAMETER if name in given}
    reading = {name: value for name, value in given.items() if is_for_reading(name, value)}
    fitting = {name: value for name, value in given.items() if name not in reading}
    return reading | ({"noise": given["noise"]} if "noise" in given else {}), fitting


def fit_screen(curves: Curves, analysis: Analysis, **how: Any) -> Screen:
    """The finished table. `how` is as for `fit_chunks`."""
    drafted, visited = fit_chunks(curves, analysis, **how)
    results = analysis.finish(drafted.with_columns(screen_tests(drafted)), curves.units)
    return checked(Screen(curves.keys, results, visited), analysis)


def fit_chunks(
    curves: Curves,
    analysis: Analysis,
    *,
    threads: int | None = None,
    client: Client | None = None,
    visit: Visit | None = None,
    advance: Callable[[int], None] = lambda curves: None,
) -> tuple[pl.DataFrame, list[Any]]:
    """Each curve's drafted row, and what `visit` gave for each chunk.

    `visit` sees each chunk with its fit, on the thread or worker that made it, before the fit is dropped.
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
    return table[np.argsort(order)] if np.any(order[1:] < order[:-1]) else table, visited


def _answer(analysis: Analysis, visit: Visit | None, threads: int, chunk: Chunk) -> tuple[pl.DataFrame, Any]:
    fitted = analysis.fit(chunk, threads)
    return analysis.draft(chunk, fitted), visit(chunk, fitted) if visit else None


def checked(screen: Screen, analysis: Analysis) -> Screen:
    if (screen.results[analysis.column("status")] == "invalid").all():
        first = f"No curve can be fitted. The first is {str(screen.table[0, 0])!r}. " * (screen.results.height > 1)
        raise InputError(first + screen.results[analysis.column("reason")][0])
    return screen
