"""Which dose may be quoted. A call never says more than its interval, and no limit in it lies outside the doses.

Arrays have the curves last, so that several responses for each curve broadcast.
"""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from halfmax.assess.levelling import Levelling
from halfmax.calls.activity import Evidence, Judgement, Verdict
from halfmax.inference.status import Kind
from halfmax.kernel.contract import Array, Flags, Indices

WIDEST_FOLD = 100  # of an interval whose estimate is quoted
_ROUNDING = 1e-6  # an end that lies on a dose comes back through a logarithm


class Qualifier(IntEnum):
    measured = 0
    between = 1
    below = 2
    above = 3
    not_reached = 4
    unknown = 5


QUALIFIERS = np.array(["=", "between", "<", ">", "not reached", "unknown"], object)


class Cause(IntEnum):
    """Why a call is as it is."""

    measured = 0
    extrapolated_plateau = auto()
    step = auto()
    imprecise = auto()
    not_levelled = auto()
    not_started = auto()
    neither_plateau = auto()
    noisy = auto()
    your_bound = auto()
    unresolved = auto()
    partial_shift = auto()
    one_well = auto()
    no_effect_shown = auto()
    opposite = auto()
    small = auto()
    short_of = auto()
    past = auto()
    not_reached = auto()
    unplaced = auto()


class Reach(IntEnum):
    """Where the tested doses leave a curve, as against a response."""

    reached = 0
    short_of = 1  # on the side of no effect
    past = 2
    either = 3  # the no-effect level is unknown


class Hull(NamedTuple):
    """The mathematics that a call starts from."""

    estimate: Array
    lower: Array
    upper: Array
    lower_kind: Indices
    upper_kind: Indices
    tight: Flags  # closed, about its estimate, and narrow enough for that to mean something
    reach: Indices  # for a potency, always `reached`


class Quote(NamedTuple):
    """`value` is the number that goes with the qualifier. A number that is not to be quoted is NaN."""

    qualifier: Any
    value: Any
    lower: Any
    upper: Any
    cause: Any


def holds_estimate(estimate: Array, ends: Array, kinds: Indices) -> Flags:
    """Closed about the estimate. A step can put that on an end of its own interval, which no "=" should be made of."""
    lower, upper = ends
    with np.errstate(invalid="ignore"):
        inside = np.minimum(estimate - lower, upper - estimate) > 1e-5 * np.minimum(abs(estimate), upper - lower)
    return np.asarray((kinds == Kind.crossing).all(0) & inside)


def hull(estimate: Array, ends: Array, kinds: Indices, is_ratio: bool) -> Hull:
    """`is_ratio`: whether the doses have a true zero, so that a fold range means something."""
    tight = holds_estimate(estimate, ends, kinds) & ((ends[1] / WIDEST_FOLD <= ends[0]) | (not is_ratio))
    return Hull(estimate, ends[0], ends[1], kinds[0], kinds[1], tight, np.zeros(estimate.shape, np.int8))


def for_response(found: Hull, response: Array, known: Evidence, doses: Levelling) -> Hull:
    least, greatest = known.reached
    side = np.sign(response - np.clip(response, least, greatest)) * ~within(found.estimate, doses)
    towards = side * np.sign(response - known.level)
    cases = [np.nan_to_num(side) == 0, towards > 0, towards < 0]
    return found._replace(reach=np.select(cases, [Reach.reached, Reach.short_of, Reach.past], Reach.either))


def within(dose: Array, doses: Levelling) -> Flags:
    return np.asarray((doses.lowest <= dose) & (dose <= doses.highest))


def _limits(found: Hull, doses: Levelling) -> tuple[Array, Array]:
    """Each end where the data set it, weakened to lie within the doses, or NaN where that would make it false."""
    low = (found.lower_kind == Kind.crossing) & (found.lower >= doses.lowest - _ROUNDING * abs(doses.lowest))
    high = (found.upper_kind == Kind.crossing) & (found.upper <= doses.highest + _ROUNDING * abs(doses.highest))
    lower, upper = np.clip(np.where([low, high], [found.lower, found.upper], np.nan), doses.lowest, doses.highest)
    return lower, upper


def _quote(found: Hull, measured: Flags, lower: Array, upper: Array, cause: Indices) -> Quote:
    low, high = ~np.isnan(lower), ~np.isnan(upper)
    with np.errstate(invalid="ignore"):
        middle = np.where(lower > 0, np.sqrt(lower) * np.sqrt(upper), lower / 2 + upper / 2)
    cases = [measured, low & high, high, low, found.reach == Reach.either]
    qualifier = np.select(cases, range(len(cases)), Qualifier.unknown)
    value = np.select(cases[:4], [found.estimate, middle, upper, lower], np.nan)
    return Quote(
        qualifier, value, np.where(measured, found.lower, lower), np.where(measured, found.upper, upper), cause
    )


def _first(causes: dict[Cause, Flags], otherwise: Cause) -> Indices:
    return np.select(np.broadcast_arrays(*causes.values()), list(causes), otherwise)


def potency(found: Hull, doses: Levelling, judged: Judgement, percent: float = 50) -> Quote:
    """An EC50, or the dose for another `percent` of the curve's own effect."""
    verdict, (lower, upper) = judged.verdict, _limits(found, doses)
    active = (verdict <= Verdict.active) & ~judged.partial_shift
    measured, low, high = active & found.tight & within(found.estimate, doses), ~np.isnan(lower), ~np.isnan(upper)
    causes = {
        Cause.small: (verdict == Verdict.inactive) | (verdict == Verdict.flat),
        Cause.unresolved: (found.lower_kind == Kind.unresolved) & (found.upper_kind == Kind.unresolved),
        Cause.opposite: verdict == Verdict.opposite,
        Cause.one_well: judged.on_one_well,
        Cause.partial_shift: judged.partial_shift,
        Cause.no_effect_shown: ~active,
        Cause.measured: measured & doses.starts_level & doses.levels_off,
        Cause.extrapolated_plateau: measured,
        Cause.step: low & high & (upper / WIDEST_FOLD <= lower),
        Cause.imprecise: low & high,
        Cause.your_bound: (found.lower_kind == Kind.bound) | (found.upper_kind == Kind.bound),
        Cause.neither_plateau: ~(low | high | doses.starts_level | doses.levels_off),
        Cause.not_levelled: ~(high | doses.levels_off),
        Cause.not_started: ~(low | doses.starts_level),
    }
    # If one well makes the effect, a lower limit is true whether that well is good or bad.
    lower = np.where(active | judged.on_one_well & ~judged.backward, lower, np.nan)
    # By convention an inactive curve's potency is above its top dose, unless its slight effect shows otherwise.
    lower = np.where((verdict == Verdict.inactive) & (percent >= 50) & ~high, doses.highest, lower)
    return _quote(found, measured, lower, np.where(active, upper, np.nan), _first(causes, Cause.noisy))


def dose_for_response(found: Hull, doses: Levelling, judged: Judgement) -> Quote:
    """`found` is from `for_response`."""
    verdict, (lower, upper) = judged.verdict, _limits(found, doses)
    active = (verdict <= Verdict.active) | (verdict == Verdict.opposite)
    reached, short, past = (found.reach == reach for reach in (Reach.reached, Reach.short_of, Reach.past))
    measured, closed = active & found.tight & within(found.estimate, doses), ~np.isnan(lower + upper)
    causes = {
        Cause.short_of: short,
        Cause.past: past,
        Cause.not_reached: ~reached,
        Cause.unresolved: (found.lower_kind == Kind.unresolved) & (found.upper_kind == Kind.unresolved),
        Cause.one_well: judged.on_one_well,
        Cause.no_effect_shown: ~active,
        Cause.measured: measured,
        Cause.step: closed & (upper / WIDEST_FOLD <= lower),
        Cause.imprecise: closed,
    }
    # A curve that is heading for the response may all but reach it, and then its interval allows a lower dose.
    heading = np.where(active | judged.on_one_well, lower, np.nan)
    lower = np.select([reached, short], [lower, np.fmin(heading, doses.highest)], np.nan)
    upper = np.select([reached & active, past & active], [upper, np.fmax(upper, doses.lowest)], np.nan)
    return _quote(found, measured, lower, upper, _first(causes, Cause.unplaced))


def reversed_scale(quote: Quote, convert: Callable[[Array], Array]) -> Quote:
    """On a scale that falls as the dose rises, as a pEC50's does. The qualifier then points the other way."""
    value, upper, lower = map(convert, (quote.value, quote.lower, quote.upper))
    turned = np.select(
        [np.isnan(value), quote.qualifier == Qualifier.above, quote.qualifier == Qualifier.below],
        [Qualifier.unknown, Qualifier.below, Qualifier.above],
        quote.qualifier,
    )
    return Quote(turned, value, lower, upper, quote.cause)
