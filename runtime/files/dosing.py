"""NONMEM's records: which rows are doses, which are observations, and which ask for what no formula can do."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.files.names import fold
from halfmax.files.numbers import Flags, Floats, Indices
from halfmax.files.table import Table

_UNSUPPORTED = {
    **dict.fromkeys(["addl", "ii"], "repeated doses"),
    **dict.fromkeys(["rate", "tinf", "dur"], "an infusion"),
    "ss": "a steady state",
}
_ITEMS = {"evid", "mdv", "amt", "amount", *_UNSUPPORTED}
_DURATIONS = "duration", "infusion duration", "infusion time", "inf time", "inf dur"
ITEMS = "amt", "evid", "mdv", "cmt", *_UNSUPPORTED  # that a model with differential equations reads
DOSE, RESET, RESET_AND_DOSE = 1, 3, 4  # values of evid
NOT_ONE_DOSE = (
    "does not have exactly one dosing record, at time 0. "
    "A formula takes one dose a subject, with times counted from it."
)
DOSED_AGAIN = "has a further dose among its samples, which no formula describes. Give each occasion an ID of its own."


class Records(NamedTuple):
    unobserved: Flags
    doses: Flags


class Dosing(NamedTuple):
    """A table's columns, by NONMEM's name for them. Most tables have none."""

    items: dict[str, str]
    response: str
    repeats: bool = False  # whether the amounts are on the samples' rows, and doses have none of their own

    @property
    def amount(self) -> str | None:
        """The column in which dosing records give their doses."""
        return self.items.get("amt")

    def is_dose(self, table: Table, column: str) -> bool:
        """Whether a column holds what the dosing records give: their own, or one that repeats it on every row."""
        return bool(self.amount) and (column == self.amount or table.spelling(column) == "dose")

    def _values(self, table: Table, excluded: Flags) -> dict[str, Floats]:
        numeric = {item: column for item, column in self.items.items() if item != "cmt"}
        return {item: np.nan_to_num(_numbers(table, item, column)) * ~excluded for item, column in numeric.items()}

    def _beyond_formulas(self, table: Table, subject: Indices, excluded: Flags) -> Iterator[tuple[str, Flags, str]]:
        values, is_later = self._values(table, excluded), np.append(False, subject[1:] == subject[:-1])
        remedy = "Use a joint model with `states`, or dismiss the column with `ignore` if it means something else"
        for item in (item for item in values if item in _UNSUPPORTED):
            yield item, values[item] != 0, f"describes {_UNSUPPORTED[item]}, which a formula cannot follow. {remedy}"
        resets = np.isin(values.get("evid", 0), (RESET, RESET_AND_DOSE)) & is_later
        yield "evid", resets, "starts a subject afresh. Give each occasion an ID of its own"

    def suits_formulas(self, table: Table, subject: Indices, excluded: Flags) -> bool:
        return not any(wrong.any() for _, wrong, _ in self._beyond_formulas(table, subject, excluded))

    def records(self, table: Table, subject: Indices, excluded: Flags, for_formula: bool = True) -> Records:
        """Raises for a row that is not `excluded`, and that a fit would get wrong."""
        if not self.items:
            return Records(*np.zeros((2, subject.size), bool))

        def refuse(item: str, wrong: Flags, problem: str) -> None:
            for index in np.flatnonzero(wrong)[:1]:
                raise InputError(f"{table.where(self.items[item], int(index))} {problem}.")

        for fault in self._beyond_formulas(table, subject, excluded) if for_formula else ():
            refuse(*fault)
        values, none = self._values(table, excluded), np.zeros(subject.size)
        evid, unmeasured = values.get("evid", none), values.get("mdv", none) != 0
        if "evid" in values:
            return Records((evid != 0) | unmeasured, np.isin(evid, (DOSE, RESET_AND_DOSE)))
        doses = (values.get("amt", none) != 0) & (not self.repeats)
        both = "holds a dose, in a row with an observation. Give the dose a row of its own, or add a column evid"
        refuse("amt", doses & ~unmeasured & _is_measured(table, self.response), both)
        return Records(doses | unmeasured, doses)


def _numbers(table: Table, item: str, column: str) -> Floats:
    """An amount may have its unit beside it, and is read again with that."""
    return table.parse(column, units=True).values if item == "amt" else table.numbers(column)


def _is_measured(table: Table, response: str) -> Flags:
    """A dosing record has an empty response, or 0."""
    return np.abs(table.parse(response).values) > 0 if response else np.zeros(len(table.rows), bool)


def find_dosing(table: Table, free: Iterable[str], response: str, named: Mapping[str, str] | None = None) -> Dosing:
    """`named` is for a model that takes doses in any form: the columns that the user has named, by item."""
    names = {column: table.spelling(column) for column in free}
    items = {name.replace("amount", "amt"): column for column, name in names.items() if name in _ITEMS}
    if named is not None:
        fallbacks = {"amt": table.find("dose", named.get("dose")), "cmt": table.find("cmt", None, ["compartment"])}
        fallbacks["dur"] = next(iter(table.matching(_DURATIONS)), None) if "tinf" not in items else None
        items = {item: column for item, column in fallbacks.items() if column and column != response} | items
        items |= {item: table.column(item, named[item]) for item in ITEMS if item in named}
        if "amt" in items:
            return Dosing(items, response, not _has_records(table, items, response))
        items.pop("cmt", None)
    if "amt" in items and not _has_records(table, items, response):
        del items["amt"]
    if not items.keys() & {"amt", "evid"}:  # then a rate may be an enzyme's
        items = {item: column for item, column in items.items() if item not in _UNSUPPORTED}
    return Dosing(items, response)


def _has_records(table: Table, items: dict[str, str], response: str) -> bool:
    """Whether doses have rows of their own, or else each row repeats its subject's dose."""
    if "evid" in items:
        return bool(np.nan_to_num(table.numbers(items["evid"])).any())
    dosed = _numbers(table, "amt", items["amt"]) > 0
    is_rare = 2 * dosed.sum() <= dosed.size and fold(items["amt"]) == "amt"
    return bool(dosed.any() and (is_rare or (response and not _is_measured(table, response)[dosed].any())))


def single_doses(amounts: Floats, times: Floats, subject: Indices, count: int) -> Floats:
    """From the dosing records, each subject's dose. It is NaN unless there is just one, at time 0."""
    doses = np.full(count, np.nan)
    doses[subject] = np.where(times == 0, amounts, np.nan)
    return np.where(np.bincount(subject, minlength=count) == 1, doses, np.nan)


def dosed_again(times: Floats, subject: Indices, sampled: Floats, sampled_subject: Indices, count: int) -> Flags:
    """For each subject, whether one of several doses falls among its samples, which then lie on no one curve."""
    first, last = np.full(count, np.inf), np.full(count, -np.inf)
    np.fmin.at(first, sampled_subject, sampled)
    np.fmax.at(last, sampled_subject, sampled)
    is_among = (first[subject] < times) & (times < last[subject])
    return (np.bincount(subject[is_among], minlength=count) > 0) & (np.bincount(subject, minlength=count) > 1)
