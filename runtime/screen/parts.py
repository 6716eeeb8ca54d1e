"""A screen too large for one machine: a folder of Parquet files in, and a folder of results out.

Each worker reads its own file and writes a draft of its results, which it finishes once every curve's tests are
known. Only a few narrow columns ever meet in one place.
"""

import os
import shutil
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from halfmax.calls.activity import MIN_EFFECT
from halfmax.calls.request import Request
from halfmax.errors import InputError
from halfmax.files import write_table
from halfmax.files.atomic import atomic_folder
from halfmax.files.cells import FilePath
from halfmax.inference.model import Model
from halfmax.parallel import Client, map_chunks, thread_count
from halfmax.plates.raw.normalise import is_raw
from halfmax.present.table import screen_tests
from halfmax.records.inputs import for_table
from halfmax.screen.analysis import Analysis, named, with_curve_column
from halfmax.screen.pipeline import Screen, checked, digest, fit_chunks, split_options

_DRAFTS = ".drafts"


class Written(NamedTuple):
    digest: Screen  # with only the columns that a summary needs
    notes: list[str]


class _Part(NamedTuple):
    keys: pl.DataFrame
    tests: pl.DataFrame
    schema: pl.Schema
    dose_unit: str | None
    notes: tuple[str, ...]
    has_trials: bool


def fit_parts(
    source: FilePath,
    out: FilePath,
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
    threads: int | None = None,
    client: Client | None = None,
    **options: Any,
) -> pl.LazyFrame:
    """As `fit_table`, for a folder of Parquet files that each hold whole curves. Gives a scan of the results.

    out: a new folder, which gets a file of results for each file of `source`. Workers must see both at these paths.
    """
    reading, fitting = split_options(options)
    if is_raw(source, reading, fitting.get("controls")):
        raise InputError("Raw plates are judged together. Give their folder to `fit_table`.")
    files = parquet_files(source)
    model, reading = for_table(model, files[0], reading, fitting)
    request = Request(level, dose_at, intervals, baseline, cutoff, min_effect, quantities, bmd, risk)
    analysis = Analysis(model, fitting, request)
    for note in write_parts(files, out, reading, analysis, threads, client).notes:
        warnings.warn(note, stacklevel=2)
    return pl.scan_parquet([Path(out).expanduser().resolve() / file.name for file in files], glob=False)


def parquet_files(source: FilePath) -> list[Path]:
    """In the order of their names, with numbers in order of size."""
    files = [file for file in Path(source).expanduser().resolve().glob("*.parquet") if not file.name.startswith(".")]
    if not files:
        raise InputError(f"{source} is not a folder of .parquet files. Give such a folder, or one table's file.")
    return sorted(files, key=lambda file: (len(file.name), file.name))


def write_parts(
    files: list[Path],
    out: FilePath,
    reading: dict[str, Any],
    analysis: Analysis,
    threads: int | None,
    client: Client | None,
    advance: Callable[[int], None] = lambda files: None,
) -> Written:
    with atomic_folder(out) as folder:
        (folder / _DRAFTS).mkdir()
        work = partial(_fit_part, reading, analysis, 1 if client else thread_count(threads), folder)
        parts = []
        for part in map_chunks(work, files, 1, client):
            parts.append(part)
            _check_alike(parts[0], part, files[0].name, files[len(parts) - 1].name)
            advance(1)
        keys = pl.concat(part.keys for part in parts)
        _check_whole(keys, parts, files)
        tested = screen_tests(pl.concat(part.tests for part in parts))
        digests = map_chunks(partial(_finish_part, analysis), _drafts(tested, parts, files, folder), 1, client)
        summary = checked(Screen(keys, pl.concat(digests), []), analysis)
        for entry in os.scandir(folder):
            if entry.is_dir():  # the drafts, or the scratch folder of a worker that died while writing
                shutil.rmtree(entry)
    return Written(summary, list(dict.fromkeys(note for part in parts for note in part.notes)))


def _fit_part(reading: dict[str, Any], analysis: Analysis, threads: int, folder: Path, file: Path) -> _Part:
    curves = analysis.read(file, reading)
    drafted = fit_chunks(curves, analysis, threads=threads).in_memory().with_columns(curves.keys.to_struct("keys"))
    if curves.units is not None:
        drafted = drafted.with_columns(units=curves.units)
    write_table(drafted, _draft_of(folder / file.name))
    return _Part(
        curves.keys,
        drafted.select(cs.by_name("tests", require_all=False)),
        drafted.schema,
        curves.dose_unit,
        curves.notes,
        curves.trials is not None,
    )


def _check_alike(first: _Part, part: _Part, first_name: str, name: str) -> None:
    if part.has_trials != first.has_trials:
        raise InputError(f"Only one of {first_name} and {name} is read as counts with totals. Name the `trials`.")
    if part.schema != first.schema or part.dose_unit != first.dose_unit:
        raise InputError(f"{first_name} and {name} differ in their columns or dose units. Make the files alike.")


def _check_whole(names: pl.DataFrame, parts: list[_Part], files: list[Path]) -> None:
    """Half a curve would be fitted without complaint."""
    repeated = names.is_duplicated()
    if repeated.any():
        name = names.filter(repeated).head(1)
        holders = [
            file.name
            for file, part in zip(files, parts, strict=True)
            if part.keys.join(name, on=name.columns, nulls_equal=True).height
        ]
        raise InputError(
            f"The curve {str(with_curve_column(name)[0, 0])!r} is in both {holders[0]} and {holders[1]}. "
            "Keep each curve in one file, and give different curves different names."
        )


def _drafts(
    tested: pl.DataFrame, parts: list[_Part], files: list[Path], folder: Path
) -> Iterator[tuple[Path, pl.DataFrame]]:
    first = 0
    for file, part in zip(files, parts, strict=True):
        yield folder / file.name, tested.slice(first, part.keys.height)
        first += part.keys.height


def _finish_part(analysis: Analysis, draft: tuple[Path, pl.DataFrame]) -> pl.DataFrame:
    """A task that is run again, after its worker was lost, finds the draft as it was."""
    path, tested = draft
    drafted = pl.read_parquet(_draft_of(path), glob=False).with_columns(tested)
    results = analysis.finish(drafted, drafted.get_column("units", default=None))
    write_table(named(drafted["keys"].struct.unnest(), results), path)
    return digest(results, analysis)


def _draft_of(path: Path) -> Path:
    return path.parent / _DRAFTS / path.name
