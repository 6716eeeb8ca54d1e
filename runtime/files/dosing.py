"""NONMEM's records: which rows are doses, which are observations, and which ask for what no formula can do."""

from collections.abc import Iterable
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
_DOSE, _RESET, _RESET_AND_DOSE = 1, 3, 4  # values of evid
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

    @property
    def amount(self) -> str | None:
        """The column in which dosing records give their doses."""
        return self.items.get("amt")

    def is_dose(self, table: Table, column: str) -> bool:
        """Whether a column holds what the dosing records give: their own, or one that repeats it on every row."""
        return bool(self.amount) and (column == self.amount or table.spelling(column) == "dose")

    def records(self, table: Table, subject: Indices, excluded: Flags) -> Records:
        """Raises for a row that is not `excluded`, and that a fit would get wrong."""
        if not self.items:
            return Records(*np.zeros((2, subject.size), bool))
        values = {item: np.nan_to_num(table.numbers(column)) * ~excluded for item, column in self.items.items()}

        def refuse(item: str, wrong: Flags, problem: str) -> None:
            for index in np.flatnonzero(wrong)[:1]:
                raise InputError(f"{table.where(self.items[item], int(index))} {problem}.")

        remedy = "Remove the subjects that have one, or dismiss the column with `ignore` if it means something else"
        for item in (item for item in values if item in _UNSUPPORTED):
            refuse(item, values[item] != 0, f"describes {_UNSUPPORTED[item]}, which cannot be fitted yet. {remedy}")
        none = np.zeros(subject.size)
        evid, unmeasured = values.get("evid", none), values.get("mdv", none) != 0
        is_later = np.append(False, subject[1:] == subject[:-1])
        resets = np.isin(evid, (_RESET, _RESET_AND_DOSE)) & is_later
        refuse("evid", resets, "starts a subject afresh. Give each occasion an ID of its own")
        if "evid" in values:
            return Records((evid != 0) | unmeasured, np.isin(evid, (_DOSE, _RESET_AND_DOSE)))
        doses = values.get("amt", none) > 0
        both = "holds a dose, in a row with an observation. Give the dose a row of its own, or add a column evid"
        refuse("amt", doses & ~unmeasured & _is_measured(table, self.response), both)
        return Records(doses | unmeasured, doses)


def _is_measured(table: Table, response: str) -> Flags:
    """A dosing record has an empty response, or 0."""
    return np.abs(table.parse(response).values) > 0 if response else np.zeros(len(table.rows), bool)


def find_dosing(table: Table, free: Iterable[str], response: str) -> Dosing:
    names = {column: table.spelling(column) for column in free}
    items = {name.replace("amount", "amt"): column for column, name in names.items() if name in _ITEMS}
    if "amt" in items and not _has_records(table, items, response):
        del items["amt"]
    if not items.keys() & {"amt", "evid"}:  # then a rate may be an enzyme's
        items = {item: column for item, column in items.items() if item not in _UNSUPPORTED}
    return Dosing(items, response)


def _has_records(table: Table, items: dict[str, str], response: str) -> bool:
    """Whether doses have rows of their own, or else each row repeats its subject's dose."""
    if "evid" in items:
        return bool(np.nan_to_num(table.numbers(items["evid"])).any())
    dosed = table.parse(items["amt"]).values > 0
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
