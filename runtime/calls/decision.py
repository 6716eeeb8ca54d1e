"""From each curve's facts, and the whole screen's tests, to its calls and a comment."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from halfmax.assess.activity import Significance, Tests
from halfmax.assess.levelling import Levelling, levelling
from halfmax.calls import quote
from halfmax.calls.activity import VERDICTS, WEAK_EFFECT, Effect, Judgement, Verdict, evidence, judge
from halfmax.calls.interval import hull_of, quantity_hull
from halfmax.calls.quote import QUALIFIERS, Cause, Hull, Qualifier, Quote
from halfmax.calls.request import Request, has_potency, unsimulated
from halfmax.calls.retrial import Retrial, retrial
from halfmax.calls.wording import COMMENTS, quoted
from halfmax.formatting import number
from halfmax.inference.quantities import POTENCY_NAME, quantity_of
from halfmax.kernel.contract import Flags, Indices

if TYPE_CHECKING:
    from halfmax.results.fit import Fit

POTENCY = "potency"
_BEYOND_DOUBT = 1e-4  # a p that passes whatever else the screen holds, near enough


class Facts(NamedTuple):
    """What the calls rest on. For each curve it comes from that curve alone."""

    tests: Tests
    effect: Effect
    tested: Levelling
    retrial: Retrial
    hulls: dict[str, Hull]  # by the name of the column: POTENCY, the dose for each response, and named doses


class Calls(NamedTuple):
    judged: Judgement
    quotes: dict[str, Quote]  # as `Facts.hulls`
    hidden: Flags  # by one bad well


def facts(fit: "Fit", request: Request) -> Facts:
    solution, level = fit.solution, request.level
    known, hulls = evidence(solution, request.baseline, level, request.min_effect), {}
    tested, tests = levelling(solution), known.tests
    settled = np.fmin(tests.dependence_p, tests.baseline_p) < _BEYOND_DOUBT
    if request.intervals and has_potency(solution):
        found = hulls[POTENCY] = hull_of(solution, fit.interval("EC50", level, cutoff=request.cutoff).span, known)
        settled = found.tight & quote.within(found.estimate, tested)
    for name, response in request.responses.items():
        doses = fit.invert(response, level, cutoff=unsimulated(request.cutoff)).span
        hulls[name] = hull_of(solution, doses, known, response)
    for name in request.named_doses:
        doses = fit.interval(name, level, cutoff=request.cutoff).span
        hulls[name] = quantity_hull(solution, quantity_of(solution, name), doses, known)
    return Facts(tests, known.effect, tested, retrial(solution, ~settled & ~known.effect.small, request), hulls)


def _hidden(verdict: Indices, potency: Quote | None, again: Retrial) -> Flags:
    """Whether the curve says more without its bad well."""
    decided = (again.verdict != Verdict.inconclusive) & (again.verdict != Verdict.untested)
    hidden = decided & (verdict == Verdict.inconclusive)
    if potency:
        gained = (again.qualifier <= Qualifier.between) & (potency.qualifier > Qualifier.between)
        gained |= (again.qualifier == Qualifier.measured) & (potency.cause == Cause.imprecise)
        # A first or last well that carries on the trend is what an unfinished curve looks like.
        hidden |= gained & ~(again.extends_trend & (verdict <= Verdict.active))
    return np.asarray(hidden)


def _quote(name: str, hull: Hull, tested: Levelling, judged: Judgement) -> Quote:
    if match := POTENCY_NAME.fullmatch("EC50" if name == POTENCY else name):
        return quote.potency(hull, tested, judged, float(match[2]))
    return quote.dose_for_response(hull, tested, judged)


def decide(known: Facts, found: Significance, level: float) -> Calls:
    judged = judge(known.effect, found, level)
    quotes = {name: _quote(name, hull, known.tested, judged) for name, hull in known.hulls.items()}
    return Calls(judged, quotes, _hidden(judged.verdict, quotes.get(POTENCY), known.retrial))


def _without_the_well(again: Retrial, curve: int) -> str:
    dose, response, _, verdict, qualifier, *potency = (own[curve].item() for own in again)
    if qualifier <= Qualifier.between:
        outcome = quoted("the EC50", QUALIFIERS[qualifier], *potency).replace(" = ", " is ")
    else:
        outcome = f"the curve is {VERDICTS[verdict]}"
    return f"The call hangs on one well: without the {number(response)} at dose {number(dose)}, {outcome}."


def comments(known: Facts, calls: Calls) -> np.ndarray:
    """Why each curve's calls are as they are, and what to beware of."""
    effect, (verdict, on_one_well, *_) = known.effect, calls.judged
    active = verdict <= Verdict.active
    by_verdict = {
        Cause.one_well: on_one_well,
        Cause.no_effect_shown: verdict == Verdict.inconclusive,
        Cause.opposite: verdict == Verdict.opposite,
        Cause.small: ~active,
    }
    of_potency = calls.quotes[POTENCY].cause if POTENCY in calls.quotes else len(Cause)
    cause = np.select(list(by_verdict.values()), list(by_verdict), of_potency)
    texts = np.array([*map(COMMENTS.get, Cause), "The response changes with the dose."], object)[cause]
    texts[(cause == len(Cause)) & (verdict != Verdict.dose_dependent)] = "An effect, with no trend shown."
    texts[verdict == Verdict.flat] = (
        "Little change with the dose. Without controls, that may be no effect or a full one."
    )
    texts[verdict == Verdict.untested] = "Too few points to test for an effect."
    weak = active & effect.has_full & (effect.efficacy < WEAK_EFFECT) & (cause != Cause.partial_shift)
    texts[weak] += " The fitted effect is under half of the full one."
    texts[active & effect.small & effect.quantal] += " Only a small share of those tested are affected."
    texts[active & effect.small & ~effect.quantal] += " The change is small beside the response itself."
    texts[active & effect.rests_on_one_well & ~effect.has_level] += " The trend would not be shown without one well."
    for curve in np.flatnonzero(calls.hidden).tolist():
        texts[curve] = _without_the_well(known.retrial, curve)
    return np.asarray(texts)
