"""Account for the columns that have no role: each is harmless, or stops the run, or is named in a note."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from halfmax.errors import InputError
from halfmax.files.exclusions import DOUBT, YES_OR_NO
from halfmax.files.header import is_number
from halfmax.files.keys import one_of_each
from halfmax.files.names import SPREAD, fold, words
from halfmax.files.numbers import MISSING, Flags, Floats, Indices
from halfmax.files.table import SAMPLE_ROWS, Table, listed
from halfmax.files.units import is_unit_column

FEWEST_DOSES = 3  # that make a dose series
_SERIES_SHARE = 0.8  # of a curve's points. Measured numbers repeat by chance, but not so often.
_MOST_EXAMINED = 10_000  # curves in which a column varies
_MOST_KEPT = 100  # distinct cells of a column

_REPLICATE = "(?:tech|technical|bio|biological)?(?:rep|repl|replicates?|repeat|repetition|dup|duplicate)"
_PLACE = "(?:plate|well|dest|destination)?(?:wells?|row|col|column|position|location)"
_BOOKKEEPING = re.compile(f"(?:{_REPLICATE}|{_PLACE})(?:id|no|nr|num|number|name|index)?")
_ROW_NUMBER = re.compile(r"|unnamed\d+|index|no|x")
_DATE = re.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d\d(?:\d\d)?)(?:[ T][\d:.+ APMZ]+)?")
_SIGNS = {"<", ">", "<=", ">=", "≤", "≥"}
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks"}
_OTHER_WELLS = re.compile(r"\b(?:blank|background|pos(?:itive)?.?(?:control|ctrl))")  # at dose 0, but not on the curve
DILUTION = re.compile(r"(?:pre)?dil(?:ut\w*|n)?|df")


class Seems(Enum):
    """What a column may mean, and the remedy other than `ignore`."""

    key = "to tell {what} apart. {apart}"
    mark = "to mark rows. To leave those out, delete them, or if only they are marked, name it with `exclude`"
    limit = "to mark rows as limits. If they are the response's, call it 'response qualifier'"
    unit = "to hold units that differ. Name it after the column that it belongs to, as in 'dose unit'"
    dilution = "to hold dilutions. Work them into the table's numbers"


def is_bookkeeping(table: Table, column: str, dates: bool = True) -> bool:
    """A replicate, a well, a date or a row's number."""
    name = fold(table.headers[column])
    if _BOOKKEEPING.fullmatch(name) or not {"timestamp", "datetime"}.isdisjoint(words(table.headers[column])):
        return True
    if "date" in words(table.headers[column]):
        return dates
    if not (_ROW_NUMBER.fullmatch(name) or table.begins_with_text(column) or table.frame[column].dtype.is_temporal()):
        return False
    cells = table.sample(column)
    if _ROW_NUMBER.fullmatch(name) and len(set(cells)) == len(cells) > 0 and all(map(str.isdigit, cells)):
        return True
    return dates and bool(cells) and all(map(_DATE.fullmatch, cells))


def is_remark(header: str) -> bool:
    return fold(header) in _REMARKS


def codes_of(table: Table, column: str) -> NDArray[np.uint32]:
    """Equal cells get equal codes, in every part of a table."""
    cells = table.frame[column]
    cells = cells if cells.dtype.is_integer() or cells.dtype == pl.String else table.text(column)
    return cells.hash().to_numpy().astype(np.uint32)


def _varies(codes: NDArray[np.uint32], group: Indices) -> Flags:
    """For each row, whether its group has more than one code."""
    return one_of_each(codes, group, group.max(initial=0) + 1)[1][group]


def splits(
    codes: NDArray[np.uint32],
    curve: Indices,
    dose: Floats,
    *,
    numeric: bool,
    overlapping: bool,
    fewest: int = FEWEST_DOSES,
) -> bool:
    """Whether a column cuts some curve into dose series of their own, and if asked, ones that have doses in common."""
    points = pl.DataFrame({"curve": curve, "code": codes, "dose": dose}).filter(np.abs(dose) > 0).unique()
    in_series = pl.col("size") >= fewest
    curves = (
        points.with_columns(size=pl.len().over("curve", "code"))
        .group_by("curve")
        .agg(
            series=pl.col("code").filter(in_series).n_unique(),
            repeats=in_series.sum() - pl.col("dose").filter(in_series).n_unique(),
            covered=in_series.sum(),
            points=pl.len(),
        )
    )
    is_split = (curves["series"] > 1) & (curves["repeats"] >= fewest * overlapping)
    covered, total = curves["covered", "points"].to_numpy().sum(0)
    return is_split.any() and not (numeric and covered < _SERIES_SHARE * total)


@dataclass
class _Column:
    """What is kept of a column: a code for each run of equal cells, and some of the cells."""

    header: str
    holds_readings: bool
    codes: list[NDArray[np.uint32]] = field(default_factory=list)
    lengths: list[NDArray[np.uint32]] = field(default_factory=list)
    cells: set[str] = field(default_factory=set)
    has_blank: bool = False
    casts_doubt: bool = False

    def add(self, table: Table, column: str) -> None:
        codes = codes_of(table, column)
        starts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
        self.codes.append(codes[starts])
        self.lengths.append(np.diff(starts, append=codes.size).astype(np.uint32))
        cells = table.text(column, starts[pl.Series(codes[starts]).arg_unique().to_numpy()]).fill_null("")
        is_blank = cells.str.to_lowercase().is_in(MISSING)
        self.has_blank |= is_blank.any()
        self.casts_doubt |= "flag" in fold(self.header) or cells.str.contains(DOUBT).any()
        self.cells.update(cells.filter(~is_blank).head(max(_MOST_KEPT - len(self.cells), 0)))

    def seems(self, codes: NDArray[np.uint32], curve: Indices, dose: Floats | None) -> Seems | None:
        """From the rows of the curves in which it varies."""
        header, lowered = words(self.header), {cell.lower() for cell in self.cells}
        if not lowered.isdisjoint(_SIGNS) and lowered <= {*_SIGNS, "="}:
            return Seems.limit
        if self.casts_doubt:
            return Seems.mark
        if dose is None:
            return None if self.holds_readings or is_remark(self.header) else Seems.key
        if any(map(_OTHER_WELLS.search, lowered)):
            return Seems.mark
        numeric, remark = all(map(is_number, self.cells)), is_remark(self.header)
        if is_unit_column(self.header, self.cells) and len(self.cells) > 1:
            return Seems.unit
        if splits(codes, curve, dose, numeric=numeric, overlapping=remark):
            return Seems.key
        if any(map(DILUTION.fullmatch, header)):
            # A dilution that goes step for step with the dose only restates it.
            rows = pl.DataFrame({"curve": curve, "code": codes, "dose": dose}).filter(dose != 0)
            alike = rows.n_unique() == rows.n_unique(["curve", "code"]) == rows.n_unique(["curve", "dose"])
            return None if alike else Seems.dilution
        is_mark = lowered <= YES_OR_NO | {*_SIGNS, "="} or (self.has_blank and len(self.cells) == 1)
        # One that only tells the controls from the rest says no more than the dose does.
        if is_mark and not remark and _varies(codes, 2 * curve + (dose == 0)).any():
            return Seems.mark
        is_short_series = not remark and splits(codes, curve, dose, numeric=numeric, overlapping=True, fewest=2)
        return Seems.key if is_short_series else None


class Leftovers:
    """The columns of `table` that are not `used`. Give `add` every part, and then call `settle`."""

    def __init__(
        self, table: Table, used: Collection[str | None], *, across: bool = False, dates_matter: bool = False
    ) -> None:
        """With `across` a row is a whole dose series, so any numbers may name one. A date matters to a calibration."""
        self.name, self.tracked, self.unused = table.name, dict[str, _Column](), list[str]()
        for column in table.columns:
            if column in used or is_bookkeeping(table, column, not dates_matter):
                continue
            readings = not across and table.holds_readings(column)
            if readings and len(cells := table.sample(column)) > SAMPLE_ROWS / 2 and not all(map(str.isdigit, cells)):
                self.unused.append(column)  # so many fractions can only be measurements, and need not be kept
            else:
                self.tracked[column] = _Column(table.headers[column], readings)

    def add(self, table: Table, rows: Flags) -> None:
        """Only `rows` count: those that are fitted."""
        if self.tracked and rows.any():
            table = table if rows.all() else table.keeping(rows)
            for column, kept in self.tracked.items():
                kept.add(table, column)

    def settle(
        self,
        curve: Indices,
        dose: Floats | None,
        *,
        apart: str,
        what: str = "curves",
        may_pool: bool = False,
        marks_within: Indices | None = None,
    ) -> list[str]:
        """Notes on what is not used. Raises if a column would change the result, should it mean what it seems to.

        curve, dose: for each row that counts. With no `dose`, the rows of a curve are replicates.
        apart: the remedy for a column that tells them apart.
        may_pool: whether the user said what makes a curve, so that such a column needs only a note.
        marks_within: larger sets of rows than the curves, of which a column may mark some.
        """
        found: dict[Seems | None, list[str]] = {None: list(self.unused)}
        for column, kept in self.tracked.items() if curve.size else ():
            codes = np.concatenate(kept.codes).repeat(np.concatenate(kept.lengths))
            rows = _varies(codes, curve)
            if kept.casts_doubt and marks_within is not None and _varies(codes, marks_within).any():
                found.setdefault(Seems.mark, []).append(column)
            elif rows.any():
                rows &= curve <= np.flatnonzero(np.bincount(curve[rows]))[:_MOST_EXAMINED][-1]
                seems = kept.seems(codes[rows], curve[rows], None if dose is None else dose[rows])
                found.setdefault(seems, []).append(column)
        unused, notes = found.pop(None), []
        if may_pool and (pooled := found.pop(Seems.key, [])):
            it = "them" if pooled[1:] else "it"
            notes.append(f"Rows that differ in {listed(pooled)} are pooled. To keep them apart, add {it} to `curve`.")
        if found:
            causes = [
                f"The column{'s' * (len(own) > 1)} {listed(own)} seem{'s' * (len(own) == 1)} "
                + seems.value.format(what=what, apart=apart)
                + "."
                for seems, own in found.items()
                if seems
            ]
            raise InputError(f"{self.name}: {' '.join(causes)} To do without a column, name it with `ignore`.")
        return notes + _unused_notes(list(dict.fromkeys(unused)))


def _unused_notes(columns: list[str]) -> list[str]:
    has_spread = any(not {*SPREAD, "weight", "weights"}.isdisjoint(words(column)) for column in columns)
    hint = " A spread counts only if it is named as `weights` or `sigma`." * has_spread
    return [f"These columns are not used: {listed(columns)}.{hint}"] * bool(columns)
