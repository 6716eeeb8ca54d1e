"""A fit's estimates and intervals as the cells of a table."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from halfmax.calls.request import has_potency
from halfmax.formatting import number

if TYPE_CHECKING:
    from halfmax.results.fit import Fit
    from halfmax.results.interval import Interval


class Cells(NamedTuple):
    estimate: str
    interval: str = ""
    note: str = ""


def quantities(fit: "Fit") -> dict[str, str]:
    """The names to list, with their meanings: the parameters, and the EC50 if it is none of them."""
    meanings = {parameter.name: parameter.meaning for parameter in fit.model.spec.parameters}
    if has_potency(fit.solution) and not fit.model.spec.ec50:
        meanings.setdefault("EC50", "dose for half of the effect")
    return meanings


def span_text(lower: float, upper: float, lower_kind: str, upper_kind: str) -> str:
    if lower_kind == "fixed":
        return "fixed"
    if lower_kind == upper_kind == "unresolved":
        return ""
    low, high = ("?" if math.isnan(end) else number(end, upper - lower) for end in (lower, upper))
    if lower_kind == "open":
        return "any value" if upper_kind == "open" else f"< {high}"
    return f"> {low}" if upper_kind == "open" else f"{low} to {high}"


def interval_cells(interval: "Interval", first: int | None = None) -> list[Cells]:
    """For each of its cases, or for the `first` few."""
    fields = interval.estimate, *interval, interval.lower_kind, interval.upper_kind, interval.reason
    cases = zip(*(np.ravel(field)[:first].tolist() for field in fields), strict=True)
    return [
        Cells(number(estimate, upper - lower), span_text(lower, upper, *kinds), reason)
        for estimate, lower, upper, *kinds, reason in cases
    ]


def call_cell(qualifier: str, value: float, lower: float, upper: float) -> str:
    """A dose as it should be quoted, in a table whose heading names it."""
    if qualifier == "between":
        return span_text(lower, upper, "crossing", "crossing")
    if math.isnan(value):
        return qualifier
    return f"{qualifier} " * (qualifier in "<>") + number(value, upper - lower)
