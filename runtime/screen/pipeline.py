"""Fit every curve of a table, a chunk at a time, on threads or on a cluster."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from halfmax.errors import InputError, unknown_name
from halfmax.files import Curves
from halfmax.files.curves import TABLE_OPTIONS
from halfmax.files.output import Frames
from halfmax.files.responses import RESPONSE_OPTIONS
from halfmax.inference.weights import rule_named
from halfmax.pairing import PER_PARAMETER, by_name
from halfmax.parallel import Client, map_chunks, thread_count
from halfmax.plates.raw.normalise import PLATE_OPTIONS
from halfmax.present.table import ROWS_AT_ONCE, screen_tests, with_units
from halfmax.results.fit import Fit
from halfmax.results.fitting import fit
from halfmax.screen.analysis import Analysis, Chunk, chunk_of, chunk_rows, named
from halfmax.screen.drafts import Drafts

Visit = Callable[[Chunk, Fit], Any]

_DIGEST = "status", "potency_qualifier", "activity", "efficacy", "top_response", "dispersion", "missing", "reason"
_READING = "curve", "dose_unit", *TABLE_OPTIONS, *RESPONSE_OPTIONS, *PLATE_OPTIONS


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
    return finish_screen(fit_chunks(curves, analysis, **how), curves, analysis)


def finish_screen(drafts: Drafts, curves: Curves, analysis: Analysis) -> Screen:
    drafted = drafts.in_memory()
    results = analysis.finish(drafted.with_columns(screen_tests(drafted)), curves.units)
    return checked(Screen(curves.keys, analysis.marked(results, curves.marks), drafts.visited), analysis)


def write_screen(drafts: Drafts, curves: Curves, analysis: Analysis, write: Callable[[Frames], None]) -> Screen:
    """Finish and write a few rows at a time, of curves that have no `marks`. Returns the `digest`."""
    shared, digests = screen_tests(drafts.in_memory()), list[pl.DataFrame]()
    shared = with_units(shared, curves.units) if shared.width else shared

    def finished(first: int) -> pl.DataFrame:
        rows = drafts.between(first, first + ROWS_AT_ONCE).with_columns(shared.slice(first, ROWS_AT_ONCE))
        return analysis.finish(rows, None)

    def tables() -> Iterator[pl.DataFrame]:
        for first in starts:
            results = finished(first)
            digests.append(digest(results, analysis))
            yield named(curves.keys.slice(first, ROWS_AT_ONCE), results)

    starts = range(0, len(curves), ROWS_AT_ONCE)
    if not drafts.has_valid:
        checked(Screen(curves.keys, pl.concat(digest(finished(first), analysis) for first in starts), []), analysis)
    write(tables())
    return Screen(curves.keys, pl.concat(digests), drafts.visited)


def digest(results: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    """The columns that a summary needs."""
    return results.select(cs.by_name([*map(analysis.column, _DIGEST)], require_all=False))


def fit_chunks(
    curves: Curves,
    analysis: Analysis,
    *,
    threads: int | None = None,
    client: Client | None = None,
    visit: Visit | None = None,
    advance: Callable[[int], None] = lambda curves: None,
    folder: Path | None = None,
) -> Drafts:
    """Each curve's drafted row, which waits in `folder` if there is one.

    `visit` sees each chunk with its fit, on the thread or worker that made it, before the fit is dropped.
    `advance` is told of each number of curves that is done.
    """
    threads, groups, drafts = thread_count(threads), chunk_rows(curves), Drafts(folder)
    # Threads take whole chunks, and share one only as far as it is a large part of the screen.
    shared = 1 if client else max(1, round(threads * max(map(len, groups)) / len(curves)))
    work, chunks = partial(_answer, analysis, visit, shared), (chunk_of(curves, rows) for rows in groups)
    for index, (frame, seen) in enumerate(map_chunks(work, chunks, min(threads, len(groups)), client)):
        drafts.add(groups[index], frame)
        drafts.visited.append(seen)
        drafts.has_valid |= (frame["details"].struct.field(analysis.column("status")) != "invalid").any()
        advance(frame.height)
    return drafts


def _answer(analysis: Analysis, visit: Visit | None, threads: int, chunk: Chunk) -> tuple[pl.DataFrame, Any]:
    fitted = analysis.fit(chunk, threads)
    return analysis.draft(chunk, fitted), visit(chunk, fitted) if visit else None


def checked(screen: Screen, analysis: Analysis) -> Screen:
    if (screen.results[analysis.column("status")] == "invalid").all():
        first = f"No curve can be fitted. The first is {str(screen.table[0, 0])!r}. " * (screen.results.height > 1)
        raise InputError(first + screen.results[analysis.column("reason")][0])
    return screen
