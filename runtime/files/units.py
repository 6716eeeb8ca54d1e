"""Find the columns that hold units, and bring values that belong together to one unit."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from halfmax.files.keys import one_of_each
from halfmax.files.names import DOSE, RESPONSE, UNIT, fold, standard_unit, words
from halfmax.files.numbers import Floats, Indices
from halfmax.files.table import Table, listed
from halfmax.units import TIME, measure

_UNIT_WORDS = {"unit", "units", "uom"}
_TIME_WORDS = {"time", "t", "hour", "hours", "day", "days", "minutes", "tad"}
_OF_READINGS = {"rlu", "rfu", "od", "cpm", "percent", ""}  # folded, so that the last is %
_DIGITS = 15  # so that 0.01 µM becomes the very number that 10 nM is


def is_unit_column(header: str, cells: Collection[str]) -> bool:
    """By its name, or by its cells. Single letters prove nothing: M may be male."""
    if not _UNIT_WORDS.isdisjoint(words(header)):
        return not any(cell[0].isdigit() for cell in cells)
    return any(len(cell) > 1 for cell in cells) and all(re.fullmatch(UNIT, cell) for cell in cells)


def unit_columns(table: Table, free: Sequence[str]) -> list[str]:
    possible = filter(table.begins_with_text, free)
    return [column for column in possible if is_unit_column(table.headers[column], set(table.sample(column)))]


def unit_owners(
    table: Table, columns: Sequence[str], roles: Mapping[str, str], *, doses_first: bool = True
) -> dict[str, str]:
    """By role, its column of units. `roles` has each one's own column, with the dose first and the response last.

    With `doses_first`, a column that is just called unit is the dose's unless something shows otherwise.
    """
    found: dict[str, str] = {}
    for column in columns:
        role = _owner(table, column, roles, found, doses_first)
        if role in found:
            both = listed([found[role], column])
            raise table.error(f"Each of {both} could hold the unit of the {role}. Dismiss one with `ignore`.")
        if role:
            found[role] = column
    return found


def _owner(
    table: Table, column: str, roles: Mapping[str, str], found: Collection[str], doses_first: bool
) -> str | None:
    """The role that the column is named after, else the one that it follows or suits."""
    header, role_of = words(table.headers[column]), {own: role for role, own in roles.items()}
    stem = [word for word in header if word not in _UNIT_WORDS | {"of", "measure"}]
    *doses, response = roles
    for named in table.matching(["".join(stem), "".join(stem).removesuffix("u")]):  # as in NONMEM's TIMEU
        if named != column:
            return role_of.get(named)
    hints = [(role, words(table.headers.get(own, ""))) for role, own in roles.items()]
    for role, names in [*hints, *((dose, DOSE) for dose in doses[:doses_first]), (response, RESPONSE)]:
        if not set(stem).isdisjoint(names):
            return role
    if stem and stem != header:
        return None
    neighbour = ["", *table.columns][table.columns.index(column)]
    left = role_of.get(neighbour)
    if left in doses:
        return left
    if neighbour and not left and len(set(table.sample(column))) > 1 and table.holds_numbers(neighbour):
        return None  # they may be that column's
    kinds = {measure(unit)[0] for unit in table.sample(column)}
    # A response that is itself a concentration has the better claim to one.
    by_default = doses_first and roles[response] not in table.matching([*DOSE, "dv"])
    suited = [role for role in doses if _suits(table, roles[role], kinds, by_default)]
    return next((role for role in suited if role not in found), left or next(iter(suited), None))


def _suits(table: Table, column: str, kinds: Collection[str], by_default: bool) -> bool:
    if column in table.units:
        return measure(table.units[column])[0] in kinds
    is_time = not _TIME_WORDS.isdisjoint(words(table.headers.get(column, "")))
    if is_time or TIME in kinds:
        return is_time and TIME in kinds
    return by_default and _OF_READINGS.isdisjoint(map(fold, kinds))


class Converted(NamedTuple):
    units: pl.Series  # by group; null if it has none, or several
    clashes: pl.DataFrame  # the `group` and `text` of each one whose units cannot be converted
    notes: list[str]


@dataclass
class Units:
    """The unit of each value of one quantity, gathered part by part. "" stands for none."""

    what: str  # such as "doses"
    default: str  # for a value that states none
    names: dict[str, int] = field(default_factory=dict)
    codes: list[NDArray[np.int32]] = field(default_factory=list)

    def add(self, size: int, *sources: pl.Series | None) -> None:
        """For the next `size` values. The first source that gives a value's unit decides."""
        given = [pl.lit(source) for source in sources if source is not None]
        if not given:
            self.codes.append(np.broadcast_to(np.int32(self._code(self.default)), size))
            return
        written = pl.select(pl.coalesce(*given, pl.lit(self.default))).to_series()
        distinct = written.unique().sort()
        codes = np.array([self._code(unit) for unit in distinct], np.int32)
        self.codes.append(codes[written.cast(pl.Enum(distinct)).to_physical().to_numpy()])

    def _code(self, unit: str) -> int:
        return self.names.setdefault(standard_unit(unit), len(self.names))

    def convert(
        self, values: Floats, group: Indices, count: int, *, wanted: str = "", always: bool = False
    ) -> Converted:
        """In place, in the groups that mix units, or `always`. They come to `wanted`, else to the commonest.

        `values` has a row for each of `group`, and 0 is the same in any unit.
        """
        wanted = standard_unit(wanted)
        if wanted:
            self._code(wanted)
        names, clashes = list(self.names), pl.DataFrame(schema={"group": pl.Int64, "text": pl.String})
        if len(names) == 1:
            return Converted(pl.repeat(names[0] or None, count, dtype=pl.String, eager=True), clashes, [])
        counted = np.abs(values) > 0
        codes = np.broadcast_to(np.concatenate(self.codes).reshape(len(values), -1), values.shape)[counted]
        groups = np.broadcast_to(group[:, None], values.shape)[counted]
        uses = np.bincount(codes, minlength=len(names))
        ranked = sorted(names, key=lambda name: (name == wanted, uses[self.names[name]], -measure(name)[1], name))
        best = {measure(name)[0]: self.names[name] for name in ranked}
        targets = np.array([best[measure(name)[0]] for name in names], np.int32)
        final = np.where(always | one_of_each(codes, groups, count)[1][groups], targets[codes], codes)
        scaled, notes = values[counted], []
        for code in np.unique(codes[final != codes]):
            source, target, here = names[code], names[targets[code]], (codes == code) & (final != codes)
            distinct, which = np.unique(scaled[here], return_inverse=True)
            factor = float(measure(source)[1] / measure(target)[1])
            scaled[here] = np.array([float(f"{value * factor:.{_DIGITS}g}") for value in distinct.tolist()])[which]
            notes += [f"{self.what.capitalize()} in {source} are converted to {target}."] * (factor != 1)
        values[counted] = scaled
        one, is_mixed = one_of_each(final + 1, groups, count)  # which leaves 0 for a group with no values
        if is_mixed.any():
            spelt = pl.Series([name or "no unit" for name in names])
            found = pl.DataFrame({"group": groups, "unit": spelt[final]}).filter(is_mixed[groups])
            units = pl.col("unit").unique(maintain_order=True).head(4).str.join(", ")
            text = f"the {self.what} are in mixed units ({{}}), which cannot be converted. Give them one unit."
            clashes = found.group_by("group", maintain_order=True).agg(text=pl.format(text, units))
        choices = pl.Series([None, *(name or None for name in names)], dtype=pl.String)
        return Converted(choices[np.where(is_mixed, 0, one)], clashes, notes)
