"""Cells to numbers. What is not plainly a number is reported, never guessed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from halfmax.errors import InputError
from halfmax.files.names import UNIT

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]

MISSING = ["", "na", "n/a", "#n/a", "nan", "null"]
_OTHER = {".": ",", ",": "."}
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1,234 is about one, or about a thousand


@dataclass(frozen=True)
class Numbers:
    """A column as numbers."""

    values: Floats  # NaN where a cell is missing or unreadable
    unreadable: Indices  # the positions of cells that hold something else, such as "OVER"
    units: pl.Series | None = None  # each cell's own unit, if asked for and any cell has one


def _pattern(mark: str) -> str:
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]} '’][0-9]{{3}})+"
    return rf"^[+-]?(?:{whole})(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?$"


def decimal_marks(text: pl.Series) -> frozenset[str]:
    """The marks that some cell uses in a way that can only be decimal."""
    clear = text.filter(~text.str.contains(_EITHER_WAY))
    return frozenset(
        mark
        for mark in _OTHER
        if clear.filter(clear.str.contains(rf"[{mark}][0-9]")).str.contains(_pattern(mark)).any()
    )


def parse_numbers(
    cells: pl.Series,
    *,
    place: Callable[[int], str] = lambda index: f"Cell {index + 1}",
    decimal: str | None = None,
    nearby_marks: frozenset[str] = frozenset(),
    typed: bool = False,
    units: bool = False,
) -> Numbers:
    """Read `cells`, raising only where it is unclear whether a mark is decimal or groups thousands.

    `nearby_marks` are the decimal marks of the rest of the table, and `place` words a position for a message.
    `typed` says that true numbers may have been turned into text beside the rest, as in a workbook.
    With `units`, "10 nM" is 10 and its unit is returned; without, only a % on every cell is let through.
    """
    if decimal not in (None, *_OTHER):
        raise InputError(f"`decimal` must be '.' or ',', not {decimal!r}.")
    if cells.dtype.is_numeric() or cells.dtype == pl.Null:
        return Numbers(cells.cast(pl.Float64).to_numpy(writable=True), np.empty(0, np.int64))
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise InputError(f"{place(0)} holds {cells.dtype} values. Give one plain number a cell.")
    text = cells.cast(pl.String)
    values = text.cast(pl.Float64, strict=False)
    points_are_decimal = decimal == "." or (decimal is None and nearby_marks != {","})
    if points_are_decimal and values.null_count() == text.null_count():
        return Numbers(values.to_numpy(writable=True), np.empty(0, np.int64))

    # Not NFKC as a whole, which would make 103 of 10³.
    wide = "０１２３４５６７８９．，－＋−–\u00a0\u202f\u2009"
    text = text.str.replace_many(list(wide), list("0123456789.,-+--   ")).str.strip_chars()
    present = (~text.str.to_lowercase().is_in(MISSING)).fill_null(False)
    suffixes = None
    suffix = rf"([0-9])\s*({UNIT if units else '%'})$"
    has_suffix = text.str.contains(suffix)
    if has_suffix.any() and (units or has_suffix.filter(text.str.contains("[0-9]")).all()):
        suffixes = text.str.extract(suffix, 2) if units else None
        text = text.str.replace(suffix, "${1}")

    either_way = text.str.contains(_EITHER_WAY).fill_null(False)
    own_marks = frozenset(decimal) if decimal else decimal_marks(text)
    readings = {mark: _read(text, mark) for mark in _OTHER}
    values = readings["."].zip_with(readings["."].is_not_null(), readings[","])
    for mark in _OTHER:
        doubtful = either_way & text.str.contains(mark, literal=True).fill_null(False)
        if doubtful.any():
            chosen = _decide(mark, own_marks, nearby_marks)
            # True numbers come with a point in any language, but never with a trailing zero.
            if typed and mark == "." and not text.filter(doubtful).str.ends_with("0").any():
                chosen = decimal if decimal_marks(text) == {","} else "."
            if chosen is None:
                first = int(doubtful.arg_true()[0])
                raise InputError(
                    f"{place(first)}: {text[first]!r} may have a decimal mark or a thousands mark. "
                    "Set `decimal` to ',' or '.', whichever the file uses for decimals."
                )
            values = readings[chosen].zip_with(doubtful, values)
    unreadable = (present & values.is_null()).arg_true().to_numpy().astype(np.int64)
    return Numbers(values.to_numpy(writable=True), unreadable, suffixes)


def _read(text: pl.Series, mark: str) -> pl.Series:
    """The cells that are numbers if `mark` is the decimal mark; the rest are null."""
    plain = text.str.replace_many([_OTHER[mark], " ", "'", "’", mark], ["", "", "", "", "."])
    fits = text.str.contains(_pattern(mark) + "|^(?i:[+-]?inf(?:inity)?)$")
    return pl.select(pl.when(fits).then(plain.cast(pl.Float64, strict=False))).to_series()


def _decide(mark: str, own: frozenset[str], nearby: frozenset[str]) -> str | None:
    """The decimal mark for cells such as 1,234 that hold `mark`. Only their own column can make it a thousands mark."""
    if len(own) == 1:
        return next(iter(own))
    seen = own or nearby
    if mark == ".":
        return None if seen == {","} else "."
    return "," if seen == {","} else None
