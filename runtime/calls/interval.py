"""The call that goes with one interval of a dose, as `Fit.interval` and `Fit.invert` print it."""

import math
from typing import Any, NamedTuple

import numpy as np

from halfmax.assess.activity import significance
from halfmax.assess.levelling import levelling
from halfmax.calls import quote
from halfmax.calls.activity import Evidence, judge
from halfmax.calls.quote import QUALIFIERS, Cause, Hull, Qualifier, Quote
from halfmax.calls.wording import CAUSES, unit_note, with_limits
from halfmax.formatting import number
from halfmax.inference.quantities import Quantity
from halfmax.inference.solution import Solution
from halfmax.inference.spans import Span
from halfmax.inference.status import Kind
from halfmax.kernel.contract import Array

_PHRASES = np.array([CAUSES[cause] for cause in Cause], object)


class Call(NamedTuple):
    """What to quote. `value` goes with `qualifier`, and a number that is not to be quoted is NaN."""

    qualifier: Any
    value: Any
    lower: Any
    upper: Any
    reason: Any


def hull_of(solution: Solution, doses: Span, known: Evidence, response: Array | float | None = None) -> Hull:
    """Of a potency, or of the dose for a response."""
    is_ratio = bool(solution.model.spec.potency) or solution.model.spec.input_domains[0] != "real"
    found = quote.hull(doses.estimate.T, np.moveaxis(doses.ends, 1, -1), np.moveaxis(doses.kinds, 1, -1), is_ratio)
    return found if response is None else quote.for_response(found, np.transpose(response), known, levelling(solution))


def quantity_hull(solution: Solution, quantity: Quantity, doses: Span, known: Evidence) -> Hull:
    known = known if quantity.origin is None else known._replace(level=quantity.origin)
    return hull_of(solution, doses, known, quantity.response)


def _joined(first: np.ndarray, second: Any) -> np.ndarray:
    return np.asarray(np.where((first == "") | (second == ""), first + second, first + "; " + second))


def _add_detail(reasons: np.ndarray, found: Hull, quoted: Quote, outside: np.ndarray) -> None:
    """Say which end is open, and keep a narrow interval that the call had to weaken or withhold."""
    for side, kind, qualifier, cause in (
        ("upper", found.upper_kind, Qualifier.above, Cause.not_levelled),
        ("lower", found.lower_kind, Qualifier.below, Cause.not_started),
    ):
        is_open = (kind == Kind.open) & (quoted.qualifier == qualifier) & np.isin(quoted.cause, [cause, Cause.noisy])
        reasons[is_open] = f"no {side} limit: " + reasons[is_open]
    for case in zip(*np.nonzero(found.tight & (quoted.qualifier != Qualifier.measured)), strict=True):
        gives = "extrapolates to" if outside[case] else "alone gives"
        reasons[case] += f"; the fit {gives} {with_limits(*(own[case] for own in found[:3]))}"


def call_of(solution: Solution, quantity: Quantity, doses: Span, plain: Any, known: Evidence, level: float) -> Call:
    """`plain` is the interval's own reason."""
    best, plain = doses.estimate.T, np.reshape(np.asarray(plain, object), doses.estimate.shape).T
    if quantity.to_base:
        estimate, ends = quantity.to_base(doses.estimate), quantity.to_base(doses.ends[::-1])
        doses = doses._replace(estimate=estimate, ends=ends, kinds=doses.kinds[::-1])
    tested, judged = levelling(solution), judge(known.effect, significance(known.tests), level)
    found = quantity_hull(solution, quantity, doses, known)
    if quantity.percent:
        quoted = quote.potency(found, tested, judged, quantity.percent)
    else:
        quoted = quote.dose_for_response(found, tested, judged)

    reasons, outside = _PHRASES[quoted.cause], ~quote.within(found.estimate, tested)
    for case in zip(*np.nonzero(quoted.cause == Cause.unresolved), strict=True):
        reasons[case] = f"the best fit is {number(best[case])}, but " * math.isfinite(best[case]) + plain[case]
    # All that a closed interval has to add is that the curve passes a response more than once.
    reasons = _joined(reasons, np.where((quoted.qualifier <= Qualifier.between) & ~outside, plain, ""))
    if quantity.to_base:
        quoted = quote.reversed_scale(quoted, quantity.from_base)
        reasons = _joined(reasons, unit_note(solution.data.dose_unit))
    else:
        _add_detail(reasons, found, quoted, outside)
    return Call(*(solution.out(own.T) for own in (QUALIFIERS[quoted.qualifier], *quoted[1:4], reasons)))
