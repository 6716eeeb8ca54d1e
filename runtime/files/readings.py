"""Cells on their way to being points: their numbers, what is known of them beyond that, and what is wrong with them."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from halfmax.errors import InputError
from halfmax.files.numbers import Flags, Floats, Indices, Numbers
from halfmax.files.table import Table

Sides: TypeAlias = NDArray[np.int8]  # -1: the truth is below the value; 1: above it; 0: measured


class Fault(NamedTuple):
    wrong: Flags  # (columns, rows)
    problem: str = ""  # the rest of a sentence that starts with the cell. By default, that it is not a number.
    column: str = ""  # the one to name, if it is not the reading's own


@dataclass
class Readings:
    """Arrays are (columns, rows). `Censoring.read` and `Responses.read_counts` work on them in place."""

    table: Table
    columns: list[str]
    values: Floats
    unread: Flags  # cells with text that nothing has explained yet
    starred: Flags
    censored: Sides | None = None
    trials: Floats | None = None
    refused: list[Fault] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, columns: list[str], parsed: Numbers | None = None) -> "Readings":
        parsed = parsed or table.parse(*columns)
        values = parsed.values.reshape(len(columns), -1)
        unread, starred = np.isinf(values), np.zeros(values.shape, bool)
        unread.flat[parsed.unreadable] = starred.flat[parsed.starred] = True
        unread.flat[parsed.starred] = False
        values[unread] = np.nan
        return cls(table, columns, values, unread, starred)

    def text(self, cells: Flags) -> pl.Series:
        """Those cells as written, in the order of `values[cells]`."""
        own = np.flatnonzero(cells.any(1)) if cells.any() else [0]
        return pl.concat(self.table.text(self.columns[index], np.flatnonzero(cells[index])) for index in own)

    def refuse(self, wrong: Flags, problem: str = "", column: str = "") -> None:
        """Empty cells are let be, and a cell is refused only once."""
        wrong = wrong & (self.unread | ~np.isnan(self.values))
        if wrong.any():
            self.refused.append(Fault(wrong, problem, column))
            self.values[wrong], self.unread[wrong] = np.nan, False

    @property
    def faults(self) -> list[Fault]:
        return [*self.refused, Fault(self.unread)]

    def messages(self, fault: Fault, index: int, rows: Indices) -> pl.Series:
        """For these rows of one column."""
        return self.table.faults(fault.column or self.columns[index], rows, fault.problem)

    def check(self, needed: Flags) -> None:
        """Raises for the first fault in a row that is needed."""
        for fault in self.faults:
            for index, row in np.argwhere(fault.wrong & needed)[:1] if fault.wrong.any() else ():
                raise InputError(f"{self.table.name}, {self.messages(fault, index, np.array([row]))[0]}")
