"""Any likelihood in place of least squares, inside the descent.

About a mean, the deviance is a quadratic in the mean at each dose, which is a weighted least-squares problem with
working responses. So the linear parameters are projected out by iteratively reweighted least squares (Green, J. R.
Statist. Soc. B 46, 1984), on columns that are evaluated once. Each quadratic has the deviance's whole slope, including
the part that comes through the variance, so the rounds are Newton's method and end at a maximum of the likelihood.

A trial's rounds start from the best mean so far, and stop once they are well ahead of the step. The likelihood's own
parameters are further coordinates of that step.

The objective is carried as `sse`, so that cutoffs, limits and AIC need no other rule. Where the noise has a scale to
estimate, that is the sum of squares that would give the same likelihood under constant noise, and the deviance is
n*log(sse) plus a constant. Otherwise it is the deviance times the known variance, which for counts is 1.
"""

import math

from halfmax.kernel.elementary import log, sqrt, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, bits, from_bits, splat
from halfmax.kernel.layout import Plan, on_stack
from halfmax.kernel.pipeline import inner
from halfmax.solver.coordinates import clip
from halfmax.solver.projected.columns import gathered
from halfmax.solver.projected.curvature import differentiate
from halfmax.solver.projected.projection import project
from halfmax.solver.projected.quadratic import SCORES, expand, measure, objective, pin, repin, term
from halfmax.solver.stopping import rounding_error

_ROUNDS, _ROUNDS_OUTSIDE = 40, 12  # in all, and without a mean that the likelihood allows. Every lane waits for them.
_CUTS, _CUT = 8, 0.25  # a round that loses likelihood is shortened this often, to this share each time
_PINNINGS = 6  # changes in which means are held at an end of their domain
# The rounds may stop when they would gain this share of what the step promised, or at a start this much deviance.
_AHEAD, _AHEAD_AT_START = 0.1, 0.5
_HOPE = 3.0  # from the second on, they also stop once a trial will be kept, or would not be after this many such gains
_FEW_STEPS = 8  # a descent with no more has no time to finish rounds later
_DESCRIBING = 1e-11  # the tolerance for linear parameters whose digits are read
# The noise is far off where the squares miss their expectation by a factor, or where one part should grow by a factor
# and would gain by it. Neither holds near an optimum, so the last steps stay Newton's.
_OFF_SCALE, _REVIVED, _NOTABLE_GAIN = 4.0, 100.0, 1e-5
_RESCALINGS = 4  # in one trial. Each repeats the reweighting.
_NEGLIGIBLE_PART = 1e-10  # an information that holds a part of the noise at 0 once it has gone there


@inner
def _fit_mean(p: Plan, w: Rows) -> None:
    for i in range(p.n):
        mean = w[p.out + p.linear * p.n + i]
        for j in range(p.linear):
            mean += w[p.linear_values + j] * w[p.out + j * p.n + i]
        w[p.fitted + i] = mean


@inner
def _solve(p: Plan, w: Rows) -> Lanes:
    """Set `fitted` to the quadratic's best mean. Returns the least sum of squares."""
    for i in range(p.n * p.pinning):
        w[p.pins + i] = 0.0
    pinnings = 0
    while True:
        least, pinnings = project(p, w, False), pinnings + 1
        _fit_mean(p, w)
        if not (p.pinning and pinnings <= _PINNINGS and repin(p, w)):
            return least
        pin(p, w)


@inner
def _gain(p: Plan, w: Rows) -> Lanes:
    """What the quadratic predicts for the move from `mean` to `fitted`."""
    gain = splat(0.0)
    for i in range(p.n):
        move = w[p.fitted + i] - w[p.mean + i]
        gain += move * (2.0 * w[p.unit] * w[p.terms + i] - move * w[p.free_root + i] ** 2)
    return gathered(p, gain)


@inner
def _set_own(p: Plan, w: Rows, k: int, value: Lanes) -> None:
    w[p.position + k] = clip(value, w[p.lower + k], w[p.upper + k])


@inner
def _first_mean(p: Plan, w: Rows) -> None:
    """Set `fitted` as near as the columns come to the mean that is carried. A fresh start gets its noise from that."""
    if p.counts and not (p.pinning or p.constrained):  # every linear parameter is fixed
        for j in range(p.linear):
            w[p.linear_values + j] = w[p.linear_lower + j]
        _fit_mean(p, w)
        return
    first = w[p.iteration] == 0.0
    for i in range(p.n):
        root = w[p.root_weight + i] = w[p.free_root + i] = where(first, w[p.guess_root + i], w[p.best_carried_root + i])
        mean = w[p.mean + i] = w[p.best_carried + i]
        w[p.response + i] = w[p.free_response + i] = root * (mean - w[p.centre])
    change = 0.5 * log(_solve(p, w) + w[p.scatter])
    for k in range(p.nonlinear, p.size * (not p.known)):
        _set_own(p, w, k, w[p.position + k] + where((w[p.fresh] > 0.0) & (change < math.inf), change, 0.0))
        w[p.chart + k] = w[p.position + k]
    w[p.fresh] = 0.0


@inner
def _rescale(p: Plan, w: Rows, chosen: Mask) -> Mask:
    """Correct the noise where it is far off, by Fisher's scoring in the variances. Returns where it is.

    On the step's log scale, the whole would need many steps, and a part that has vanished would never come back.
    """
    own, scores, misfit = p.size - p.nonlinear, w + (p.term_sums + SCORES), splat(1.0)
    for k in range(own * (not p.known)):
        misfit += scores[k] / w[p.count]
    # A step that raises the squares so much will be rejected anyway.
    whole = ((misfit > _OFF_SCALE) & (w[p.iteration] == 0.0)) | ((misfit * _OFF_SCALE < 1.0) & (misfit > 0.0))
    far, expected = chosen & ~chosen, scores + own * (own + 3) // 2
    for k in range(own):
        growth, place = 2.0 * scores[k] / expected[k * (k + 3) // 2], p.nonlinear + k
        revived = (growth > _REVIVED) & (growth * scores[k] > _NOTABLE_GAIN)
        moved = chosen & (whole | revived) & (w[p.lower + place] < w[p.upper + place])
        if bits(moved):
            _set_own(p, w, place, w[p.chart + place] + where(moved, 0.5 * log(where(whole, misfit, growth)), 0.0))
        far |= moved
    return far


@inner
def _search_line(p: Plan, w: Rows, moving: Mask, deviance: Lanes, miss: Lanes, new_miss: Lanes) -> tuple[Lanes, Lanes]:
    """Move `mean` towards `fitted` as far as pays. Returns the share of the way, and the deviance there.

    `miss` is the root of the penalty for missing a held quantity's target.
    """
    share, unit, found = where(moving, 1.0, 0.0), w[p.unit], deviance
    for i in range(p.n):
        w[p.expanded_at + i] = w[p.mean + i]
    for cut in range(_CUTS + 1):
        for i in range(p.n):
            start, end = w[p.expanded_at + i], w[p.fitted + i]
            w[p.mean + i] = where(share == 1.0, end, where(share > 0.0, start + share * (end - start), start))
        found, moved = measure(p, w), share * (new_miss - miss)
        worse = (share > 0.0) & ~(
            found + where(deviance < math.inf, moved * (2.0 * miss + moved) / unit, 0.0) < deviance
        )
        if not bits(worse):
            break
        share = where(worse, share * (_CUT if cut < _CUTS - 1 else 0.0), share)
    return share, found


@inner
def _reweight(p: Plan, w: Rows, running: Mask, tolerance: float, enough: Lanes) -> Mask:
    """The best linear parameters for the own ones as they stand. Returns where the mean is one that they give.

    `pending` is left as the gain still to come, where that is above the tolerance. `enough` is 0 for no hurry.
    """
    deviance, miss = splat(math.inf), splat(0.0)
    inside, w[p.sse], w[p.pending] = miss > 0.0, math.inf, 0.0
    _first_mean(p, w)
    new_miss = where(w[p.multiplier] == 0.0, 0.0, w[p.multiplier] * sqrt(w[p.softness]))
    for turn in range(_ROUNDS):
        share, deviance = _search_line(p, w, running, where(inside, deviance, math.inf), miss, new_miss)
        miss, stuck = where(share > 0.0, miss + share * (new_miss - miss), miss), ~(share > 0.0)
        inside |= share == 1.0
        w[p.response_size] = expand(p, w, False)
        _solve(p, w)
        new_miss = where(w[p.multiplier] == 0.0, 0.0, w[p.multiplier] * sqrt(w[p.softness]))
        gain, attained = abs(_gain(p, w) + (miss - new_miss) * (miss + new_miss)), objective(p, w)
        level = w[p.count] * w[p.unit]
        rough = (gain > tolerance * level + rounding_error(level, w[p.response_size])) & ~stuck
        # Newton's method gains at least this on a self-concordant function, so no trial looks better than it is.
        sure = where(stuck | ~(gain < math.inf), 0.0, gain / (1.0 + sqrt(gain / w[p.unit])) ** 2)
        w[p.sse] = where(running & inside, attained + miss * miss - sure, w[p.sse])
        first = w[p.iteration] == 0.0
        decided = first | (w[p.sse] < w[p.best_sse]) | (w[p.sse] - _HOPE * gain > w[p.best_sse])
        ahead = (gain < enough * where(first, w[p.unit], 1.0)) | (decided & (enough * turn > 0.0))
        w[p.pending] = where(running, where(rough & ahead, sure, 0.0), w[p.pending])
        running &= where(inside, where(rough & ~ahead, 1.0, 0.0), where(stuck, 0.0, _ROUNDS_OUTSIDE - turn)) > 0.0
        if not bits(running):
            break
    return inside


@inner
def _maximise(p: Plan, w: Rows, busy: Mask, tolerance: float, patient: bool) -> None:
    """As `project`, for the likelihood, with the result in `sse`."""
    enough = where(w[p.iteration] == 0.0, _AHEAD_AT_START, _AHEAD * w[p.predicted]) * (0.0 if patient else 1.0)
    rescaled, before, rescalings = busy, splat(math.inf), 0
    while True:
        inside = _reweight(p, w, busy, tolerance, enough)
        # `chart` keeps the position from before a rescaling, which is undone if it has led to a lower maximum.
        undone, rescalings = rescaled & (w[p.sse] > before), rescalings + 1
        for k in range(p.nonlinear, p.size):
            w[p.position + k] = w[p.chart + k] = where(undone, w[p.chart + k], w[p.position + k])
        rescaled, before = _rescale(p, w, rescaled & inside & ~undone & (splat(rescalings) <= _RESCALINGS)), w[p.sse]
        if not bits(rescaled | undone):
            break


@inner
def _add_own_terms(p: Plan, w: Rows, describing: bool) -> None:
    """`differentiate` has counted how the own coordinates act through the working responses. This adds the rest."""
    own, unit, row = p.size - p.nonlinear, w[p.unit], 0
    scores = w + (p.term_sums + SCORES)
    observed, expected = scores + own, scores + (own * (own + 3) // 2)
    for k in range(own):
        counted = splat(0.0)
        for i in range(p.n):
            counted += term(p, w, describing, 1 + k, i) * w[p.terms + i] * w[p.give_way + i]
        w[p.descent + p.nonlinear + k] += unit * (scores[k] - gathered(p, counted))
        for m in range(k + 1):
            newton, gauss = splat(0.0), splat(0.0)
            for i in range(p.n):
                newton += term(p, w, False, 1 + k, i) * term(p, w, False, 1 + m, i) * w[p.give_way + i]
                crossed = term(p, w, True, 1 + k, i) * term(p, w, True, 1 + m, i)
                gauss += where(crossed == 0.0, 0.0, crossed / term(p, w, True, 0, i))
            place = (p.nonlinear + k) * p.size + p.nonlinear + m
            w[p.newton + place] += unit * (observed[row] - gathered(p, newton))
            w[p.gauss + place] += unit * (expected[row] - gathered(p, gauss) + _NEGLIGIBLE_PART * (k == m))
            row += 1


def evaluate(busy: int, describing: int, plan: Plan, w: Rows) -> None:
    """Fill the trial and `response_size`, once the columns are known. A description has the expected information.

    The descent calls this by its address, so that a fit by least squares never waits for it to compile.
    """
    p, expected = on_stack(plan), describing > 0
    tolerance = _DESCRIBING if expected else p.rounds_gain
    _maximise(p, w, from_bits(busy), tolerance, expected or p.iterations <= _FEW_STEPS)
    for i in range(p.n):
        fitted = w[p.fitted + i]
        allowed = (fitted > p.lowest_mean) & (fitted < p.highest_mean) & (w[p.sse] < math.inf)
        w[p.carried + i], w[p.carried_root + i] = where(allowed, fitted, w[p.mean + i]), w[p.free_root + i]
    if expected:
        expand(p, w, True)
        _solve(p, w)
    for k in range(p.size - p.nonlinear):
        for i in range(p.n):
            share = w[p.free_root + i] / w[p.root_weight + i] if p.pinning else splat(1.0)
            slope = term(p, w, expected, 1 + k, i) * w[p.give_way + i]
            w[p.slopes + (p.nonlinear + k) * p.n + i] = where(slope == 0.0, 0.0, slope * share * share)
    differentiate(p, w)
    _add_own_terms(p, w, expected)
