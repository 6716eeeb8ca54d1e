"""Cells to numbers, with one decimal mark for a whole file. What is not plainly a number is reported, never guessed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from halfmax.errors import InputError
from halfmax.files.names import UNIT

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

MISSING = ["", ".", "na", "n/a", "#n/a", "nan", "null"]
_OTHER = {".": ",", ",": "."}
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1,234 is about one, or about a thousand
_TRUE_NUMBER = r"^-?[0-9]+(?:\.(?:[0-9]*[1-9]|0))?(?:e[+-]?[0-9]+)?$"  # as a float is printed in any language


def _pattern(mark: str) -> str:
    grouped = "|".join(f"(?:[{gap}][0-9]{{3}})+" for gap in (_OTHER[mark], " ", "'’"))
    fraction = f"(?:[{mark}][0-9]*)?"
    return f"^[+-]?(?:[0-9]*{fraction}(?:[eE][+-]?[0-9]+)?|[1-9][0-9]{{0,2}}(?:{grouped}){fraction})$"


def _plain(text: pl.Series) -> pl.Series:
    """Not NFKC as a whole, which would make 103 of 10³."""
    if not text.str.contains(r"[^\x00-\x7f]").any():
        return text.str.strip_chars()
    wide = "０１２３４５６７８９．，－＋−–\u00a0\u202f\u2009"
    return text.str.replace_many(list(wide), list("0123456789.,-+--   ")).str.strip_chars()


def unmistakable(numbers: pl.Series) -> pl.Series:
    """True numbers as text that is read rightly beside decimal commas, where 1.234 would be over a thousand."""
    return numbers.cast(pl.String).str.replace(_EITHER_WAY, "${0}e0")


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers."""

    mark: str | None = None  # the decimal mark, once it is known
    typed: bool = False  # whether true numbers may have been turned into text beside the rest, as in a workbook
    commas_separate: bool = False  # whether it is a text file with commas between its cells

    @classmethod
    def given(cls, decimal: str | None, *, typed: bool, separator: str = "") -> "Notation":
        if decimal not in (None, *_OTHER):
            raise InputError(f"`decimal` must be '.' or ',', not {decimal!r}.")
        return cls(decimal, typed, separator == ",")

    def seeing(self, text: pl.Series) -> "Notation":
        """With the mark that most distinct cells show, of those that can be read in only one way."""
        if self.mark:
            return self
        text = text.filter(text.str.contains("^[^a-zA-Z]*[.,．，][0-9０-９]"))
        if text.is_empty():
            return self
        text = _plain(text.unique()).str.strip_chars_end("%* ")
        text = text.filter(~text.str.contains(_EITHER_WAY + f"|{_TRUE_NUMBER}" * self.typed))
        points, commas = (text.str.contains(_pattern(mark)).sum() for mark in ".,")
        return replace(self, mark="," if commas > points else "." if points else None)

    def in_labels(self, text: pl.Series) -> "Notation":
        """Numbers within names, as in "STD 62.5", are typed by hand. No program rewrites them for its language."""
        return replace(self, mark=Notation().seeing(text).mark or self.mark)

    def fault(self, text: pl.Series) -> pl.Series:
        """For each cell that is not a number, the rest of a sentence that says so."""
        mark = self.mark or "."
        foreign = f"has another decimal mark than the file's {mark!r}. Correct the cell, or set `decimal`."
        plain = "is not a number. Correct the cell, or empty it to leave it out."
        is_foreign = text.str.contains(_pattern(_OTHER[mark])) & text.str.contains("[.,][0-9]")
        return pl.select(pl.when(is_foreign).then(pl.lit(foreign)).otherwise(pl.lit(plain))).to_series()


def _nowhere() -> Indices:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Numbers:
    """A column as numbers."""

    values: Floats  # NaN where a cell is missing or unreadable
    unreadable: Indices = field(default_factory=_nowhere)  # the positions of cells with something else, such as "OVER"
    starred: Indices = field(default_factory=_nowhere)  # those of them like "3*", as Prism writes an excluded value
    units: pl.Series | None = None  # each cell's own unit, if asked for and any cell has one


def parse_numbers(
    cells: pl.Series,
    notation: Notation,
    *,
    place: Callable[[int], str] = lambda index: f"Cell {index + 1}",
    units: bool = False,
    labels: bool = False,
) -> Numbers:
    """Read `cells`, raising only where it is unclear whether a mark is decimal or groups thousands.

    `place` words a position for a message. `labels` says that the cells are cut from names.
    With `units`, "10 nM" is 10 and its unit is returned; without, only a % on every cell is let through.
    """
    if cells.dtype.is_numeric() or cells.dtype == pl.Null:
        return Numbers(cells.cast(pl.Float64).to_numpy(writable=True))
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise InputError(f"{place(0)} holds {cells.dtype} values. Give one plain number a cell.")
    text = cells.cast(pl.String)
    values = text.cast(pl.Float64, strict=False)
    is_plain = notation.mark == "." or (notation.typed and not notation.mark)
    if values.null_count() == text.null_count() and (is_plain or not text.str.contains(".", literal=True).any()):
        return Numbers(values.to_numpy(writable=True))

    text = _plain(text)
    present = (~text.str.to_lowercase().is_in(MISSING)).fill_null(False)
    suffixes = None
    suffix = rf"([0-9])\s*({UNIT if units else '%'})$"
    has_suffix = text.str.contains(suffix)
    if has_suffix.any() and (units or has_suffix.filter(text.str.contains("^[^<>≤≥]*[0-9][^*]*$")).all()):
        suffixes = text.str.extract(suffix, 2) if units else None
        text = text.str.replace(suffix, "${1}")
    values = _read(text, notation.mark or ".")
    if labels or suffixes is not None:
        own = notation.in_labels(text)
        values = values if own == notation else _read(text, own.mark or ".").fill_null(values)
        notation = own

    either_way = text.str.contains(_EITHER_WAY).fill_null(False)
    doubtful = either_way & (not notation.mark)
    # Between commas a point is decimal, unless it stands beside whole numbers as 2.000 does beside 500.
    if notation.typed or (notation.commas_separate and not text.str.contains("^[1-9][0-9]*$").any()):
        doubtful &= text.str.contains(",").fill_null(False)
    if notation.typed and notation.mark == ",":
        is_true = text.str.contains(_TRUE_NUMBER).fill_null(False)
        if (~is_true & values.is_not_null()).any():  # beside such text, true numbers were made `unmistakable`
            is_true &= ~either_way
        values = text.cast(pl.Float64, strict=False).zip_with(is_true, values)
    for first in doubtful.arg_true()[:1]:
        raise InputError(
            f"{place(first)}: {text[first]!r} may have a decimal mark or a thousands mark. "
            "Set `decimal` to ',' or '.', whichever the file uses for decimals."
        )
    unreadable = (present & values.is_null()).arg_true().to_numpy().astype(np.int64)
    is_starred = text[unreadable].str.contains(r"^[+-]?[.,]?[0-9][0-9.,eE+-]*[% ]*\*$").to_numpy()
    return Numbers(values.to_numpy(writable=True), unreadable, unreadable[is_starred], suffixes)


def _read(text: pl.Series, mark: str) -> pl.Series:
    """The cells that are numbers if `mark` is the decimal mark; the rest are null."""
    plain = text.str.replace_many([_OTHER[mark], " ", "'", "’", mark], ["", "", "", "", "."])
    fits = text.str.contains(_pattern(mark) + "|^(?i:[+-]?inf(?:inity)?)$")
    return pl.select(pl.when(fits).then(plain.cast(pl.Float64, strict=False))).to_series()
