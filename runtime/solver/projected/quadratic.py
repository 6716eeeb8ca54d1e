"""A likelihood at a mean, and the weighted least-squares problem that stands for it there."""

import math

from halfmax.kernel.elementary import exp, inverse_sqrt, maximum, minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call
from halfmax.solver.projected.columns import gathered

MISFIT, _LOG_VARIANCES, SCORES = range(3)  # the kernel's sums
_MOST_MISFIT = 30.0  # for each response, past which `unit` stays as it is, so that the weights cannot overflow
# The mean of a count, or of a censored response, may rest on an end of its domain. It is pinned there by a weight this
# many times its usual one, which leaves it within `slack`. Rounding alone takes it less far than that share of `slack`.
_STIFF, _ROUNDING = 1e11, 1e-3
_LEFT = 0.02  # of the way to an end that would rule a response out, which one round must leave


@inner
def term(p: Plan, w: Rows, expected: bool, k: int, i: int) -> Lanes:
    """Dose i's information about the mean and the mean (k = 0), or the mean and own coordinate k - 1."""
    return w[p.terms + (1 + expected * (1 + p.size - p.nonlinear) + k) * p.n + i]


@inner
def _call_by_replicate(p: Plan, w: Rows) -> None:
    """Replicates that cannot be pooled are points of their own for the kernel, and their terms add up."""
    first = 0
    for i in range(p.n):
        for _ in range(int(w[p.depth + i, 0])):
            w[p.each_mean + first], first = w[p.mean + i], first + 1
    call(p.likelihood, p.cells, w + p.pooled, w + p.each_mean, w + p.own, w + p.each_terms, w + p.term_sums)
    first = 0
    for q in range(3 + 2 * (p.size - p.nonlinear)):
        for i in range(p.n):
            whole = splat(0.0)
            for _ in range(int(w[p.depth + i, 0])):
                whole, first = whole + w[p.each_terms + first], first + 1
            w[p.terms + q * p.n + i] = whole


@inner
def measure(p: Plan, w: Rows) -> Lanes:
    """The deviance at `mean`, or NaN where that is not allowed. `unit` becomes the slope of `sse` by the deviance."""
    own, sums, outside = p.size - p.nonlinear, w + p.term_sums, splat(0.0)
    for k in range(own):
        w[p.own + k] = exp(w[p.position + p.nonlinear + k])
    if p.cells > p.n:
        _call_by_replicate(p, w)
    else:
        call(p.likelihood, p.n, w + p.pooled, w + p.mean, w + p.own, w + p.terms, sums)
    for row in range((SCORES + own * (own + 2)) * p.across):
        sums[row] = gathered(p, sums[row])
    for i in range(p.n * (p.lowest_mean > -math.inf)):
        past = maximum(p.lowest_mean - w[p.mean + i], w[p.mean + i] - p.highest_mean)
        outside = where(past < w[p.slack], outside, 1.0)
    excess = splat(0.0) if p.known else minimum(_MOST_MISFIT, sums[MISFIT] / w[p.count]) - 1.0
    w[p.unit] = exp(sums[_LOG_VARIANCES] / w[p.count] + excess - 2.0 * w[p.log_jacobian])
    return where(gathered(p, outside) > 0.0, math.nan, sums[MISFIT] + sums[_LOG_VARIANCES])


@inner
def objective(p: Plan, w: Rows) -> Lanes:
    """At `mean`, after `measure`."""
    misfit = w[p.term_sums + MISFIT]
    return w[p.unit] * (misfit if p.known else w[p.count] * exp(maximum(0.0, misfit / w[p.count] - _MOST_MISFIT)))


@inner
def expand(p: Plan, w: Rows, expected: bool) -> Lanes:
    """Set the weights and working responses of the quadratic about `mean`. Returns the size of the weighted means.

    Its curvature is the expected one, or the observed one if that is not too low. Near an end of its domain a count
    has an expected information without bound, which would never let its mean go again.
    """
    size, root_unit = splat(0.0), sqrt(w[p.unit])
    for i in range(p.n):
        fisher, usual = term(p, w, True, 0, i), w[p.guess_root + i] ** 2
        least = p.least_curvature * (minimum(usual, fisher) if p.counts else fisher)
        curvature = fisher if expected else maximum(least, term(p, w, False, 0, i))
        curvature = minimum(_STIFF * usual, curvature) if p.counts else curvature
        inverse = where(fisher > 0.0, inverse_sqrt(curvature), 0.0)
        root, w[p.give_way + i] = where(fisher > 0.0, root_unit * (curvature * inverse), 0.0), inverse * inverse
        response = root * (w[p.mean + i] - w[p.centre]) + root_unit * inverse * w[p.terms + i]
        w[p.root_weight + i] = w[p.free_root + i] = root
        w[p.response + i] = w[p.free_response + i] = response
        size += (root * w[p.mean + i]) ** 2
    return gathered(p, size)


@inner
def _room(p: Plan, w: Rows, i: int) -> tuple[Lanes, Lanes]:
    """How far dose i's mean may go in one round: to an end that suits its responses, and most of the way to another."""
    mean, certain = w[p.mean + i], w[p.certain + i]
    low = p.lowest_mean + where(certain < 0.0, 0.0, _LEFT * (mean - p.lowest_mean))
    return low, where(certain > 0.0, p.highest_mean, _LEFT * mean + (1.0 - _LEFT) * p.highest_mean)


@inner
def repin(p: Plan, w: Rows) -> bool:
    """Free the doses that pull back, and mark the one where `fitted` has gone furthest. Returns whether any change.

    The doses on a plateau go too far together, and to hold them all would flatten the whole curve.
    """
    changes, worst, place = splat(0.0), splat(0.0), splat(-1.0)
    for i in range(p.n):
        mean, was, (low, high) = w[p.fitted + i], w[p.pins + i], _room(p, w, i)
        now = w[p.pins + i] = where(where(was > 0.0, mean - high, low - mean) > 0.0, was, 0.0)
        past = maximum(low - mean, mean - high) - abs(w[p.certain + i]) * _ROUNDING * w[p.slack]
        further = (was == 0.0) & (past > worst)
        changes, worst, place = changes + abs(now - was), where(further, past, worst), where(further, i, place)
    for i in range(p.n * bool(bits(worst > 0.0))):
        side = where(w[p.fitted + i] > _room(p, w, i)[1], 1.0, -1.0)
        w[p.pins + i] = where(place == float(i), side, w[p.pins + i])
    return bool(bits(changes + worst > 0.0))


@inner
def pin(p: Plan, w: Rows) -> None:
    """Add to the quadratic a stiff spring at each marked dose."""
    for i in range(p.n):
        side, free, (low, high) = w[p.pins + i], w[p.free_root + i], _room(p, w, i)
        stiffness = _STIFF * w[p.guess_root + i] ** 2
        root, end = sqrt(free * free + stiffness), where(side > 0.0, high, low) - w[p.centre]
        pinned, response = (abs(side) > 0.0) & (stiffness > 0.0), w[p.free_response + i]
        w[p.root_weight + i] = where(pinned, root, free)
        w[p.response + i] = where(pinned, (free * response + stiffness * end) / root, response)
