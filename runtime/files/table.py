"""A table with named columns, whose cells can be traced back to the user's rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.header import is_number
from halfmax.files.names import fold, spellings, split_unit
from halfmax.files.numbers import MISSING, Flags, Floats, Indices, Notation, Numbers, parse_numbers, unmistakable
from halfmax.lazy import cached_property

Columns: TypeAlias = str | Sequence[str] | None  # an option that takes one column's name, or several

SAMPLE_ROWS = 1000  # enough to tell what a column holds
_SAMPLE_COLUMNS = 50
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows under a header. From a text file or workbook every column is text, so "007" is still "007"."""

    frame: pl.DataFrame
    rows: Indices  # each row's number in the source, from 1
    name: str  # what messages call the source
    headers: Mapping[str, str]  # by column, the name as written: it may be blank, or the same as another
    units: Mapping[str, str]  # by column, where the header or a row of units gives one
    groups: Mapping[str, str]  # by column, the cell above its name, where that is filled
    known: Notation  # what the options and any earlier part of the file say of its numbers
    notes: tuple[str, ...] = ()  # what was passed over, for the user to see
    repeats: Sequence[int] = ()  # the rows in which the header came again, which are not in `frame`
    title: str | None = None  # a cell that stands alone above the header
    added: tuple[str, ...] = ()  # columns that were made in reading, and are not the source's own

    @property
    def columns(self) -> list[str]:
        return list(self.headers)

    def matching(self, aliases: Iterable[str]) -> list[str]:
        """The columns called any of `aliases`, whatever their letter case, punctuation and unit."""
        wanted = set(map(fold, aliases))
        return [column for column, names in self._spellings.items() if not wanted.isdisjoint(names)]

    def mentioning(self, pattern: re.Pattern[str], columns: Iterable[str]) -> list[str]:
        """Those whose header, in lower case, holds the pattern. A quick first test, for tables with very many."""
        return [column for column in columns if pattern.search(self.headers[column].lower())]

    def called(self, name: str) -> list[str]:
        """The columns that a user may mean by `name`. Its exact spelling comes first."""
        if name in self.headers:
            return [name]
        return [column for column, header in self.headers.items() if header == name] or self.matching([name])

    def find(self, role: str, name: str | None = None, aliases: Sequence[str] = ()) -> str | None:
        """The column `name`, which must exist; without a name, the one called `role` or an alias, if any."""
        if name is None:
            found = self.matching([role]) or self.matching(aliases)
        else:
            found = self.called(name)
            if not found:
                raise self.error(f"There is no column {name!r} for `{role}`.")
        if len(found) > 1:
            raise self.error(f"Each of {listed(found)} could be the {role}. Choose one with `{role}`, or rename them.")
        return found[0] if found else None

    def column(self, role: str, name: str | None = None, aliases: Sequence[str] = ()) -> str:
        """As `find`, for a column that must be there."""
        found = self.find(role, name, aliases)
        if found is None:
            raise self.error(f"Found no {role} column. Name it with `{role}`.")
        return found

    def error(self, message: str) -> InputError:
        """An error that names the source and lists its columns."""
        return InputError(f"{self.name}: {message} The columns are {listed(self.columns)}.")

    def parse(self, *columns: str, units: bool = False) -> Numbers:
        """The columns as numbers, end to end, with the positions of cells that are not numbers."""
        chosen = [self.frame[column] for column in columns]
        if len({series.dtype for series in chosen}) > 1:
            if all(series.dtype.is_numeric() for series in chosen):
                chosen = [series.cast(pl.Float64) for series in chosen]
            else:
                chosen = [unmistakable(own) if own.dtype.is_float() else own.cast(pl.String) for own in chosen]
        return parse_numbers(
            pl.concat(chosen, rechunk=True),
            self.notation_for(chosen[0]),
            place=lambda index: self.where(columns[index // len(self.rows)], index % len(self.rows)),
            units=units,
        )

    def notation_for(self, cells: pl.Series) -> Notation:
        """True numbers need none, which saves working it out."""
        return self.known if cells.dtype.is_numeric() else self.notation

    def numbers(self, column: str) -> Floats:
        """A column as finite numbers, with NaN for a missing cell. Anything else raises, saying where it is."""
        parsed = self.parse(column)
        bad = np.union1d(parsed.unreadable, np.flatnonzero(np.isinf(parsed.values)))
        if bad.size:
            raise InputError(f"{self.name}, {self.faults(column, bad[:1])[0]}")
        return parsed.values

    def row_names(self, indices: Indices) -> pl.Series:
        """What messages call these rows."""
        return "row " + pl.Series(self.rows[indices]).cast(pl.String)

    def place(self, column: str, index: int) -> str:
        return f"{self.row_names(np.array([index]))[0]}, column {column!r}"

    def where(self, column: str, index: int) -> str:
        """A cell's source and place, to open a message."""
        return f"{self.name}, {self.place(column, index)}"

    def faults(self, column: str, indices: Indices, problem: str = "") -> pl.Series:
        """For each of these cells, a message that gives its row, column and text. By default it is not a number."""
        texts = self.text(column, indices).str.slice(0, 60)
        cells = ("'" + texts + "' ").fill_null("the empty cell ")
        return self.row_names(indices) + f", column {column!r}: " + cells + (problem or self.notation.fault(texts))

    def text(self, column: str, places: Indices | slice = _ALL) -> pl.Series:
        """Cells as trimmed text, with null for an empty one. True numbers are written without a needless ".0"."""
        cells = self.frame[column][places]
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
            return pl.Series(column, [None if cell is None else str(cell) for cell in cells], pl.String)
        if cells.dtype.is_float():
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return cells.cast(pl.String).str.strip_chars().replace("", None)

    def sample(self, column: str) -> list[str]:
        """The cells of a column's first rows, less the missing ones."""
        if column not in self._samples:
            cells = self.text(column, slice(SAMPLE_ROWS)).drop_nulls().to_list()
            self._samples[column] = [cell for cell in cells if cell.lower() not in MISSING]
        return self._samples[column]

    def begins_with_text(self, column: str) -> bool:
        """A quick test, for tables with very many columns. An empty cell may hide text."""
        first = self._first_row[column]
        return first is None or (isinstance(first, str) and not is_number(first))

    def holds_numbers(self, column: str) -> bool:
        cells = self.sample(column)
        return 2 * sum(map(is_number, cells)) > len(cells)

    def holds_readings(self, column: str) -> bool:
        """Whether a column is numbers that mostly differ, where names would repeat."""
        cells = self.sample(column)
        return 2 * len(set(cells)) > len(cells) and self.holds_numbers(column)

    def spelling(self, column: str) -> str:
        """A column's name, folded and without its unit."""
        return fold(split_unit(self.headers[column])[0])

    def keeping(self, rows: Flags) -> "Table":
        return replace(self, frame=self.frame.filter(rows), rows=self.rows[rows])

    def with_column(self, cells: pl.Series) -> "Table":
        """In place of any that has its name."""
        return replace(self, frame=self.frame.with_columns(cells), headers={**self.headers, cells.name: cells.name})

    def without(self, names: Iterable[str]) -> "Table":
        """As if these columns were not there. One with a blank header goes with the column to its left."""
        gone = {column for name in names for column in self.called(name) or [self.column("ignore", name)]}
        if not gone:
            return self
        groups = dict(self.groups)
        for left, column in pairwise(self.headers):
            if left in gone and not self.headers[column]:
                gone.add(column)
            if left in gone and left in groups:
                groups.setdefault(column, groups[left])
        headers = {column: header for column, header in self.headers.items() if column not in gone}
        if not headers:
            raise self.error("`ignore` names every column. Name only those that are not needed.")
        return replace(self, frame=self.frame.drop(gone), headers=headers, groups=groups)

    @cached_property
    def _spellings(self) -> dict[str, frozenset[str]]:
        return {column: spellings(header) for column, header in self.headers.items()}

    @cached_property
    def _samples(self) -> dict[str, list[str]]:
        return {}

    @cached_property
    def _first_row(self) -> dict[str, Any]:
        return self.frame.row(0, named=True)

    @cached_property
    def notation(self) -> Notation:
        """The first rows nearly always show the decimal mark, which saves looking at the rest."""
        if self.known.mark or not (texts := [series for series in self.frame if series.dtype == pl.String]):
            return self.known
        notation = self.known.seeing(pl.concat(text.head(SAMPLE_ROWS) for text in texts[:_SAMPLE_COLUMNS]))
        if self.frame.height <= SAMPLE_ROWS and len(texts) <= _SAMPLE_COLUMNS:
            return notation
        return notation if notation.mark else notation.seeing(pl.concat(texts))


def as_list(names: Columns) -> list[str]:
    return [name for name in ([names] if isinstance(names, str) else names or ()) if name]


def listed(names: Sequence[str]) -> str:
    """Names for a message, cut short if they are many."""
    return ", ".join(repr(name[:60]) for name in names[:30]) + (f" and {len(names) - 30:,} more" * (len(names) > 30))
