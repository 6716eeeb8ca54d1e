"""Read any source as a table: a text file, a workbook, Parquet, a frame or a mapping."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.cells import Grid, column_letters, file_kind, open_grids
from halfmax.files.forks import check_polars_survived
from halfmax.files.header import Header, find_header, is_number
from halfmax.files.names import fold, split_unit, standard_unit
from halfmax.files.numbers import Indices, Notation, unmistakable
from halfmax.files.table import Table, listed
from halfmax.files.titles import with_titles
from halfmax.files.totals import without_totals
from halfmax.pairing import in_order_of, is_labelled

PART_ROWS = 500_000


def read_table(
    source: object,
    *,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    expect: Collection[str] = (),
) -> Table:
    """Read a path (CSV, TSV, Excel, Parquet), a pandas or Polars frame, or a mapping of name to column.

    `expect` holds likely column names, which help to find the header row and the sheet. Sheets count from 1.
    """
    parts = list(read_parts(source, expect, sheet=sheet, decimal=decimal, encoding=encoding))
    rows = np.concatenate([part.rows for part in parts])
    repeats = [row for part in parts for row in part.repeats]
    return replace(parts[0], frame=pl.concat(part.frame for part in parts), rows=rows, repeats=repeats)


def read_records(source: object, **how: Any) -> Table:
    """As `read_table`, with the titles of blocks as a column, and without the totals at the foot."""
    (table,) = without_totals(with_titles(iter([read_table(source, **how)])))
    return table


def read_parts(
    source: object,
    expect: Collection[str],
    *,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Iterator[Table]:
    """The table in one or more runs of rows, so that a large file is never in memory as text."""
    check_polars_survived()
    if isinstance(source, Table):
        yield source
        return
    notation = Notation.given(decimal, typed=True)
    if not isinstance(source, str | os.PathLike):
        name, parts = "The table", _frame_parts(_as_frame(source).lazy(), "The table", notation)
    else:
        path = Path(source).expanduser()
        name = path.name
        if file_kind(path) == "parquet":
            parts = _frame_parts(pl.scan_parquet(path.resolve(), glob=False), name, notation)
        else:
            grid, header, notes = _choose_grid(path, sheet, encoding, set(map(fold, expect)))
            notation = Notation.given(decimal, typed=grid.is_workbook, separator=grid.separator)
            parts = _grid_parts(grid, header, notes, notation)
    previous, repeats = None, list[int]()
    for part in parts:
        repeats += part.repeats
        if part.frame.height:
            previous = replace(part, known=previous.notation if previous else notation, repeats=repeats)
            repeats = []
            yield previous
    if previous is None:
        raise InputError(f"{name} has no rows of data. Put the readings below a row of column names.")


def read_alike_sheets(path: Path, expect: Collection[str], decimal: str | None) -> dict[str, Table]:
    """By name, a workbook's sheet that `read_table` would choose, and every other with rows under the same header."""
    likely = _likely_grids(path, None, None, set(map(fold, expect)))
    names, notation = _best(likely)[1].names, Notation.given(decimal, typed=True)
    tables = {grid.sheet: next(_grid_parts(grid, own, [], notation)) for grid, own in likely if own.names == names}
    return {sheet: table for sheet, table in tables.items() if table.frame.height}


def _unique(headers: Sequence[str]) -> dict[str, str]:
    """Column to header, where a blank or repeated header is told apart by its spreadsheet letter."""
    counts = Counter(headers)
    counts.update(header for header in headers if re.fullmatch(r"\*|\^.*\$", header))  # patterns, to Polars
    return {
        header if header and counts[header] == 1 else f"{header} <{column_letters(index)}>".lstrip(): header
        for index, header in enumerate(headers)
    }


def _units(headers: Mapping[str, str], below: Sequence[str]) -> dict[str, str]:
    units = zip(headers.items(), below, strict=True)
    return {column: standard_unit(unit) for (column, text), cell in units if (unit := split_unit(text)[1] or cell)}


def _as_frame(source: Any) -> pl.DataFrame | pl.LazyFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source
    if hasattr(source, "reset_index") and hasattr(source, "columns"):
        # Column by column, because Polars' own conversion from pandas needs pyarrow.
        items = [*_index_columns(source), *source.items()]
    elif isinstance(source, Mapping):
        labels = next((values.index for values in source.values() if is_labelled(values)), None)
        items = [(name, in_order_of(labels, values, f"the column {name!r}")) for name, values in source.items()]
    else:
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a data frame or a mapping of columns.")
    names = _unique([str(name) for name, _ in items])
    columns = [_as_series(name, values) for name, (_, values) in zip(names, items, strict=True)]
    if len(set(map(len, columns))) > 1:
        lengths = listed([f"{series.name}: {len(series)}" for series in columns])
        raise InputError(f"The columns differ in length ({lengths}). Give each one value a row.")
    return pl.DataFrame(columns)


def _index_columns(frame: Any) -> Iterator[tuple[str, Any]]:
    """The levels of a pandas index, but for one that only numbers the rows."""
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        is_last = level == frame.index.nlevels - 1
        if name not in frame.columns and not (name is None and is_last and values.dtype.kind in "iu"):
            yield "" if name is None else name, values


def _as_written(columns: list[str]) -> dict[str, str]:
    """The headers that a frame's columns had in a file. pandas makes A, A.1 and "Unnamed: 3" of A, A and a blank."""
    headers, counts = {}, Counter[str]()
    for column in columns:
        stem, _, number = column.rpartition(".")
        repeats = counts[stem] and number == str(counts[stem])
        headers[column] = stem if repeats else re.sub(r"^Unnamed: \d+$|(?:^| )<[A-Z]+>$", "", column)
        counts[headers[column]] += 1
    # 1 and 1.1 may be two doses, and surely are if they are the only such pair, or go on to 1.9.
    sizes = [count for header, count in counts.items() if is_number(header)]
    if max(sizes, default=0) >= 10 or sum(size > 1 for size in sizes) == 1:
        return headers | {column: column for column in columns if is_number(column) and column.count(".") == 1}
    if len(set(sizes)) > 1:
        raise InputError(
            f"The column names {listed(list(filter(is_number, columns)))} may be doses, or replicates that pandas "
            "has numbered. Give halfmax the file itself, or write a unit after each dose."
        )
    return headers


def _as_series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    dtype = getattr(values, "dtype", None)
    plain = isinstance(dtype, np.dtype) and dtype.kind in "biufMmU"
    array = np.asarray(values, dtype=None if plain else object)
    if array.ndim != 1:
        raise InputError(f"The column {name!r} has {array.ndim} dimensions. Give it one value a row.")
    if plain:
        return pl.Series(name, np.ma.filled(values.astype(float), np.nan) if np.ma.is_masked(values) else array)
    if hasattr(values, "isna"):
        array = np.where(values.isna(), np.array(None), array)
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in array]
    series = pl.Series(name, cells, strict=False)
    if series.dtype == pl.String and float in set(map(type, cells)):
        return unmistakable(series).zip_with(pl.Series([isinstance(cell, float) for cell in cells]), series)
    return series


def _frame_parts(frame: pl.LazyFrame, name: str, notation: Notation) -> Iterator[Table]:
    try:
        headers = _as_written(frame.collect_schema().names())
        units = _units(headers, [""] * len(headers))
        start = 0
        while (part := frame.slice(start, PART_ROWS).collect()).height:
            rows = np.arange(start + 1, start + 1 + part.height)
            start += part.height
            used = part.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            yield Table(part.filter(used), rows[used.to_numpy()], name, headers, units, {}, notation)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot read {name} ({str(error).splitlines()[0]}). Export it again.") from error


def _likely_grids(
    path: Path, sheet: str | int | None, encoding: str | None, expected: set[str]
) -> list[tuple[Grid, Header]]:
    """The sheets whose header has an expected name, or else all that have a header."""
    grids = list(open_grids(path, sheet, encoding))
    if not grids:
        raise InputError(f"{path} is empty. Export it again." if sheet is None else f"Sheet {sheet!r} is empty.")
    tables = [(grid, header) for grid in grids if (header := find_header(grid.head, expected))]
    if not tables:
        raise InputError(f"{grids[0].name} has no row of column names. Add one, such as curve,dose,response.")
    return [(grid, header) for grid, header in tables if header.matches] or tables


def _best(likely: list[tuple[Grid, Header]]) -> tuple[Grid, Header]:
    return max(likely, key=lambda pair: min(pair[1].matches, 2))


def _choose_grid(
    path: Path, sheet: str | int | None, encoding: str | None, expected: set[str]
) -> tuple[Grid, Header, list[str]]:
    """The first sheet whose header has an expected name, or else the first with a header; and notes on the rest."""
    grid, header = _best(likely := _likely_grids(path, sheet, encoding, expected))
    notes = [f"Read {grid.name}. Other sheets hold tables too: choose with `sheet`."] * (len(likely) > 1)
    if any(any(row) for row in grid.head[: header.row]):
        notes.append(f"The column names are in row {header.row + 1}; the rows above it are not read as data.")
    return grid, header, notes


def _grid_parts(grid: Grid, header: Header, notes: list[str], notation: Notation) -> Iterator[Table]:
    headers = _unique(header.names)
    units = _units(headers, header.units)
    groups = {column: group for column, group in zip(headers, header.groups, strict=True) if group}
    above = dropwhile(lambda row: not row, (list(filter(None, row)) for row in reversed(grid.head[: header.row])))
    title = " / ".join(reversed([row[0] for row in takewhile(lambda row: len(row) == 1, above)])) or None
    start = 0
    for cells in grid.parts:
        rows = np.arange(start + 1, start + 1 + cells.height)
        start += cells.height
        is_data = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
        is_data = is_data & (rows > header.first_data_row)
        # Files joined end to end repeat their header.
        copies = [_copies(cells, row) for row in grid.head[header.row : header.first_data_row]]
        repeats = rows[copies[0]][is_data[copies[0]]].tolist()
        is_data[np.concatenate(copies)] = False
        cells, rows = cells.filter(is_data), rows[is_data]
        if grid.is_padded:
            _check_full(cells[:, : len(headers)], rows, grid.name)
        for surplus in cells.get_columns()[len(headers) :]:
            if surplus.null_count() < cells.height:
                index = int(surplus.is_not_null().arg_true()[0])
                raise InputError(
                    f"{grid.name}, row {rows[index]} has more cells than the header's {len(headers)}, "
                    f"such as {surplus[index][:60]!r}. Name every column, and put quotes round cells that hold "
                    "the separator, as decimal commas may."
                )
        frame = pl.DataFrame([series.alias(column) for series, column in zip(cells, headers, strict=False)])
        yield Table(frame, rows, grid.name, headers, units, groups, notation, tuple(notes), repeats, title)


def _copies(cells: pl.DataFrame, row: list[str]) -> Indices:
    """The places of the rows that hold just the cells of `row`."""
    first = next(index for index, cell in enumerate(row) if cell)
    places: Indices = (cells[:, first] == row[first]).arg_true().to_numpy().astype(np.int64)
    wanted = tuple(cell or None for cell in row) + (None,) * (cells.width - len(row))
    return np.extract([own == wanted for own in cells[places].iter_rows()], places)


def _check_full(cells: pl.DataFrame, rows: Indices, name: str) -> None:
    """Where padding parts the cells, an empty one leaves no trace, and those after it would move left."""
    for index in (cells[:, -1].is_null() & cells[:, min(1, cells.width - 1)].is_not_null()).arg_true()[:1]:
        raise InputError(
            f"{name}, row {rows[index]} has fewer cells than the header's {cells.width}, and only spaces or tabs "
            "between them. Write an empty cell as '.' and a name without spaces, or save the file as CSV."
        )
