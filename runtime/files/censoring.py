"""Responses that are only limits: cells such as <0.5 and BLQ, and the columns that mark them or give the limit."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np

from halfmax.errors import InputError
from halfmax.files.names import RESPONSE, split_unit, words
from halfmax.files.numbers import MISSING, Flags, Floats, parse_numbers
from halfmax.files.readings import Readings, Sides
from halfmax.files.table import Table

NumberOrColumn: TypeAlias = float | str | None

BELOW, ABOVE = -1, 1
_OPTION = {BELOW: "loq", ABOVE: "uloq"}
_HEADERS = {BELOW: ["loq", "lloq", "llq"], ABOVE: ["uloq", "ulq"]}
_SIGN = {BELOW: "<=?|=<|[≤⩽≦＜]", ABOVE: ">=?|=>|[≥⩾≧＞]"}
# What was not detected is below the limit of quantification too. ND is no such word: it may be "not determined".
_WORD = {
    BELOW: r"bl?loq|blq|bql|blod|bld|bdl|under(?:flow)?|(?:<=?|≤|below)\s*(?:l?lo[qd]|llq|ql|m?dl)",
    ABOVE: r"au?loq|alq|aql|over(?:flow)?|ovrflw|#?sat(?:urated)?|(?:>=?|≥|above)\s*(?:uloq|ulq)",
}
_NUMBER = r"([-+−]?[.,]?\d[^()]*?)"

_MONOLIX = "cens"
_BELOW_FLAGS = {"blq", "bql", "bloq"}  # columns in which, as in Monolix's, 1 means below the limit
_CENSORED = {_MONOLIX, "censored", "censoring"}
_QUALIFIER = {"qualifier", "qual", "relation", "operator", "modifier", "comparator", "prefix", "sign"}
_ANY_MARK = re.compile("|".join(_CENSORED | _QUALIFIER | _BELOW_FLAGS))
_OF_RESPONSE = {*RESPONSE, "result", "standard"}
_MARKS = {
    **dict.fromkeys(["<", "<=", "≤", "left", "below"], BELOW),
    **dict.fromkeys([">", ">=", "≥", "right", "above"], ABOVE),
    **dict.fromkeys(["=", "0", "no", "none", "false", *MISSING], 0),
}
_MONOLIX_MARKS = _MARKS | {"1": BELOW, "-1": ABOVE}
_UNCLEAR = 2


def number_or_column(table: Table, option: str, given: object) -> float | str:
    if isinstance(given, str):
        return table.column(option, given)
    if isinstance(given, bool) or not isinstance(given, Real) or not math.isfinite(given):
        raise InputError(f"With a table, `{option}` must be one finite number or a column's name, not {given!r:.60}.")
    return float(given)


def _says_by_number(table: Table, column: str) -> bool:
    is_flag = table.spelling(column) in _BELOW_FLAGS and set(table.sample(column)) <= {"0", "1"}
    return is_flag or _MONOLIX in words(table.headers[column])


def _marks(table: Table, column: str) -> Sides:
    """Only `cens` and `BLQ` say by a number which side is meant, since programs disagree on the sign."""
    known = _MONOLIX_MARKS if _says_by_number(table, column) else _MARKS
    cells = table.text(column).fill_null("")
    distinct = cells.unique()
    plain = distinct.str.to_lowercase().str.strip_chars("'+").str.replace("−", "-")
    plain = plain.str.replace(r"^(-?[01])[.,]0*(?:e\+0+)?$", "$1")
    return cells.replace_strict(distinct, [known.get(cell, _UNCLEAR) for cell in plain]).to_numpy().astype(np.int8)


class Censoring(NamedTuple):
    limits: dict[int, float | str]  # by side, a number or a column
    marks: dict[str, str]  # by response column, the column that says which of its cells are limits
    unowned: list[str]  # columns such as cens that belong to no one response, and so may mark nothing

    @property
    def columns(self) -> list[str]:
        return [*(own for own in self.limits.values() if isinstance(own, str)), *self.marks.values(), *self.unowned]

    def read(self, readings: Readings, skipped: Flags) -> int:
        """Gives each censored cell its limit and side. Returns how many plain numbers lie beyond a limit."""
        table, values = readings.table, readings.values
        for column in self.unowned:
            for row in np.flatnonzero((_marks(table, column) != 0) & ~skipped)[:1]:
                raise InputError(
                    f"{table.where(column, row)} does not say which reading is censored. Write the limits in the "
                    "readings' own cells, as in <0.5, and dismiss the column with `ignore`."
                )
        if not (self.limits or self.marks or readings.unread.any()):
            return 0
        sides, wanting = np.zeros(values.shape, np.int8), np.zeros(values.shape, bool)
        if readings.unread.any():
            _read_cells(readings, sides, wanting)
        for response, column in self.marks.items():
            _read_marks(readings, response, column, sides, wanting)
        beyond = 0
        for side, option in _OPTION.items():
            limit, here = np.broadcast_to(self._limit(table, side), values.shape), wanting & (sides == side)
            beyond += int(np.sum((side * (values - limit) > 0) & (sides == 0) & ~skipped))
            given = here & ~np.isnan(limit)
            values[given], readings.unread[here] = limit[given], ~given[here]
            if isinstance(source := self.limits.get(side), str):
                readings.refuse(here & ~given, "is no limit, and its row has a censored reading. Give one.", source)
            remedy = f"Give it with `{option}`, or write it in the cell, as in {'<0.5' if side == BELOW else '>100'}."
            readings.refuse(here & ~given, f"stands for a limit that is not given. {remedy}")
        sides[np.isnan(values) | skipped] = 0
        readings.censored = sides if sides.any() else None
        return beyond

    def _limit(self, table: Table, side: int) -> Floats:
        source = self.limits.get(side, np.nan)
        return Readings.of(table, [source]).values if isinstance(source, str) else np.array(source)


def _read_cells(readings: Readings, sides: Sides, wanting: Flags) -> None:
    """A sign and a number, or a word with or without one. Cells with no number are `wanting` a limit."""
    table, places, text = readings.table, np.flatnonzero(readings.unread), readings.text(readings.unread)
    for side in _OPTION:
        sign, word = _SIGN[side], _WORD[side]
        is_word = places[text.str.contains(f"(?i)^(?:{word})$").fill_null(False).to_numpy()]
        sides.flat[is_word], wanting.flat[is_word] = side, True
        opening = rf"(?:{sign})|(?:{word})\s*(?:\(\s*(?:{sign})?|(?:{sign})\s*\(?)"
        numbers = text.str.extract(rf"(?i)^(?:{opening})\s*{_NUMBER}\s*\)?$")

        def place(index: int) -> str:
            column, row = divmod(int(places[index]), len(table.rows))
            return table.where(readings.columns[column], row)

        # Such a cell is text to a spreadsheet, which therefore leaves its decimal mark as it was typed.
        limits = parse_numbers(numbers, table.notation, place=place, labels=True).values
        found = places[np.isfinite(limits)]
        sides.flat[found], readings.unread.flat[found] = side, False
        readings.values.flat[found] = limits[np.isfinite(limits)]


def _read_marks(readings: Readings, response: str, column: str, sides: Sides, wanting: Flags) -> None:
    table, marks = readings.table, np.zeros(sides.shape, np.int8)
    marks[readings.columns.index(response)] = _marks(table, column)
    is_monolix = _says_by_number(table, column)
    remedy = "Write 1 for below the response, -1 for above it, or 0."
    if not is_monolix:
        remedy = "Write <, > or =, or call the column cens if 1 means below the response and -1 above it."
    readings.refuse(marks == _UNCLEAR, f"does not say on which side the truth lies. {remedy}", column)
    readings.refuse(marks * sides < 0, f"contradicts the cell in {response!r}. Correct one of them.", column)
    marked = (abs(marks) == 1) & (sides == 0) & ~readings.unread & ~readings.starred
    sides[marked] = marks[marked]
    # Dosing software wants a number in every row, so a 0 there stands for none.
    wanting |= marked & (np.isnan(readings.values) | (is_monolix & (readings.values == 0) & (marks == BELOW)))
    readings.values[wanting] = np.nan


def censoring_columns(table: Table, free: Sequence[str], loq: NumberOrColumn, uloq: NumberOrColumn) -> Censoring:
    """The limits, and as `unowned` every column that may mark them. None of these holds a curve."""
    limits = {}
    for side, given in ((BELOW, loq), (ABOVE, uloq)):
        found = [column for column in table.matching(_HEADERS[side]) if column in free]
        if given is None and len(found) > 1:
            table.find(_OPTION[side], None, _HEADERS[side])
        if given is not None or found:
            limits[side] = number_or_column(table, _OPTION[side], found[0] if given is None else given)
    lower, upper = limits.get(BELOW), limits.get(ABOVE)
    if isinstance(lower, float) and isinstance(upper, float) and lower >= upper:
        raise InputError(f"`loq` is the lower limit, but {lower:g} is not below `uloq`, {upper:g}. Correct one.")
    return Censoring(limits, {}, [column for column in table.mentioning(_ANY_MARK, free) if _may_mark(table, column)])


def _may_mark(table: Table, column: str) -> bool:
    said = words(table.headers[column])
    if not _QUALIFIER.isdisjoint(said):
        return all(cell.lower().strip("'") in _MARKS.keys() - {"0"} for cell in table.sample(column))
    return _says_by_number(table, column) or table.spelling(column) in _CENSORED


def with_owners(table: Table, found: Censoring, responses: Sequence[str]) -> Censoring:
    """A mark is a response's if it is named after it. A plain qualifier may be a potency's, so must be next to it."""
    marks, unowned = dict[str, str](), []
    for column in found.unowned:
        said = words(table.headers[column])
        stem = [word for word in said if word not in _CENSORED | _QUALIFIER | _BELOW_FLAGS]
        owners = [own for own in responses if stem and stem == words(split_unit(table.headers[own])[0])]
        is_censoring = not (_CENSORED | _BELOW_FLAGS).isdisjoint(said)
        if len(responses) == 1 and _OF_RESPONSE.issuperset(stem):
            is_beside = abs(table.columns.index(column) - table.columns.index(responses[0])) == 1
            owners = list(responses) if stem or is_censoring or is_beside else []
        if len(owners) == 1 and owners[0] not in marks:
            marks[owners[0]] = column
        elif is_censoring:
            unowned.append(column)
    _check_units(table, found.limits, responses)
    return Censoring(found.limits, marks, unowned)


def _check_units(table: Table, limits: Mapping[int, float | str], responses: Sequence[str]) -> None:
    for side, column in limits.items():
        if isinstance(column, str) and (unit := table.units.get(column)):
            for other in (own for own in responses if table.units.get(own, unit) != unit):
                raise table.error(
                    f"The limits in {column!r} are in another unit than {other!r}. Give them its unit, or dismiss the "
                    f"column with `ignore` and set `{_OPTION[side]}`."
                )


def censoring_notes(censored: Sides | None, beyond: int) -> list[str]:
    counts = {
        "Values censored below a limit": 0 if censored is None else np.count_nonzero(censored == BELOW),
        "Values censored above a limit": 0 if censored is None else np.count_nonzero(censored == ABOVE),
        "Numbers beyond a limit of quantification, which are fitted as measured unless written as BLQ or ALQ": beyond,
    }
    return [f"{what}: {count:,}." for what, count in counts.items() if count]
