"""Any likelihood in place of least squares, inside the descent.

About a mean, the deviance is a quadratic in the mean at each dose, which is a weighted least-squares problem with
working responses. So the linear parameters are projected out by iteratively reweighted least squares (Green, J. R.
Statist. Soc. B 46, 1984), on columns that are evaluated once. Each quadratic has the deviance's whole slope, including
the part that comes through the variance, so the rounds are Newton's method and end at a maximum of the likelihood.

The likelihood's own parameters are further coordinates of the step.

The objective is carried as `sse`, the sum of squares that would give the same likelihood under constant noise. The
deviance is n*log(sse) plus a constant, so cutoffs, limits and AIC need no other rule.
"""

import math

from halfmax.kernel.compiler import inner
from halfmax.kernel.elementary import exp, log, maximum, sqrt, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, bits, from_bits, splat
from halfmax.kernel.layout import Plan, on_stack
from halfmax.kernel.rows import call
from halfmax.solver.coordinates import clip
from halfmax.solver.projected.columns import gathered
from halfmax.solver.projected.curvature import differentiate
from halfmax.solver.projected.projection import project
from halfmax.solver.stopping import rounding_error

_SQUARES, _LOG_VARIANCES, _SCORES = range(3)  # the kernel's sums
_ROUNDS, _ROUNDS_OUTSIDE = 40, 12  # in all, and without a mean that the likelihood allows. Every lane waits for them.
_CUTS, _CUT = 8, 0.25  # a round that loses likelihood is shortened this often, to this share each time
_LEAST_CURVATURE = 0.25  # of the expected one. Lower is nearer Newton's method, and overshoots more.
# The noise is far off where the squares miss their expectation by a factor, or where one part should grow by a factor
# and would gain by it. Neither holds near an optimum, so the last steps stay Newton's.
_OFF_SCALE, _REVIVED, _NOTABLE_GAIN = 2.0, 100.0, 1e-5
_RESCALINGS = 4  # in one trial. Each repeats the reweighting.
# Tolerances of the rounds: as a multiple of the step's, since the last round's gain is predicted and counted; and for
# linear parameters whose digits are read.
_LOOSER, _DESCRIBING = 10.0, 1e-15
_NEGLIGIBLE_PART = 1e-10  # an information that holds a part of the noise at 0 once it has gone there


@inner
def _term(p: Plan, w: Rows, expected: bool, k: int, i: int) -> Lanes:
    """Point i's information about the mean and the mean (k = 0), or the mean and own coordinate k - 1."""
    return w[p.terms + (1 + expected * (1 + p.size - p.nonlinear) + k) * p.n + i]


@inner
def _evaluate(p: Plan, w: Rows) -> Lanes:
    """The deviance at `mean`, or NaN where that is not allowed. `unit` becomes the geometric mean of the variances."""
    own, sums, outside = p.size - p.nonlinear, w + p.term_sums, splat(0.0)
    for k in range(own):
        w[p.own + k] = exp(w[p.position + p.nonlinear + k])
    call(p.likelihood, p.n, w + p.pooled, w + p.mean, w + p.own, w + p.terms, sums)
    for row in range((_SCORES + own * (own + 2)) * p.across):
        sums[row] = gathered(p, sums[row])
    for i in range(p.n * p.positive_mean):
        outside = where(w[p.mean + i] > 0.0, outside, 1.0)
    w[p.unit] = exp(sums[_LOG_VARIANCES] / w[p.count] - 2.0 * w[p.log_jacobian])
    return where(gathered(p, outside) > 0.0, math.nan, sums[_SQUARES] + sums[_LOG_VARIANCES])


@inner
def _curvature(p: Plan, w: Rows, expected: bool, i: int) -> Lanes:
    """Point i's weight in the quadratic, in units of the deviance. It is infinite for padding, to divide by."""
    fisher = _term(p, w, True, 0, i)
    found = fisher if expected else maximum(_LEAST_CURVATURE * fisher, _term(p, w, False, 0, i))
    return where(fisher > 0.0, found, math.inf)


@inner
def _expand(p: Plan, w: Rows, expected: bool, sloped: bool) -> tuple[Lanes, Lanes]:
    """Set the weights and working responses of the quadratic about `mean`. Returns its value there, and their size."""
    value, size = splat(0.0), splat(0.0)
    for i in range(p.n):
        curvature = _curvature(p, w, expected, i)
        root = w[p.root_weight + i] = where(curvature < math.inf, sqrt(w[p.unit] * curvature), 0.0)
        mean = w[p.expanded_at + i] = w[p.mean + i]
        residual = root * w[p.terms + i] / curvature if sloped else splat(0.0)
        w[p.response + i] = root * (mean - w[p.centre]) + residual
        value, size = value + residual * residual, size + (root * mean) ** 2
    return gathered(p, value), gathered(p, size)


@inner
def _fit_mean(p: Plan, w: Rows) -> Lanes:
    """Set `fitted` from the linear parameters. Returns the gain that the quadratic predicts for the move there."""
    gain = splat(0.0)
    for i in range(p.n):
        mean = w[p.out + p.linear * p.n + i]
        for j in range(p.linear):
            mean += w[p.linear_values + j] * w[p.out + j * p.n + i]
        w[p.fitted + i] = mean
        gain += (w[p.root_weight + i] * (mean - w[p.expanded_at + i])) ** 2
    return gathered(p, gain)


@inner
def _rescale(p: Plan, w: Rows, chosen: Mask) -> Mask:
    """Correct the noise where it is far off, by Fisher's scoring in the variances. Returns where it is.

    On the step's log scale, the whole would need many steps, and a part that has vanished would never come back.
    """
    own, scores = p.size - p.nonlinear, w + (p.term_sums + _SCORES)
    misfit, expected = w[p.term_sums + _SQUARES] / w[p.count], scores + own * (own + 3) // 2
    # A step that raises the squares so much will be rejected anyway.
    far = whole = chosen & (((misfit > _OFF_SCALE) & (w[p.iteration] == 0.0)) | (misfit * _OFF_SCALE < 1.0))
    for k in range(own):
        growth = 2.0 * scores[k] / expected[k * (k + 3) // 2]
        revived = chosen & (misfit > 0.0) & (growth > _REVIVED) & (growth * scores[k] > _NOTABLE_GAIN)
        place, factor = p.nonlinear + k, where(whole, misfit, where(revived, growth, 1.0))
        w[p.position + place] = clip(w[p.chart + place] + 0.5 * log(factor), w[p.lower + place], w[p.upper + place])
        far |= revived
    return far


@inner
def _search_line(p: Plan, w: Rows, moving: Mask, deviance: Lanes, miss: Lanes, new_miss: Lanes) -> tuple[Lanes, Lanes]:
    """Move `mean` towards `fitted` as far as pays. Returns the share of the way, and the deviance there.

    `miss` is the root of the penalty for missing a held quantity's target.
    """
    share, unit, found = where(moving, 1.0, 0.0), w[p.unit], deviance
    for cut in range(_CUTS + 1):
        for i in range(p.n):
            start = w[p.expanded_at + i]
            w[p.mean + i] = where(share > 0.0, start + share * (w[p.fitted + i] - start), start)
        found, moved = _evaluate(p, w), share * (new_miss - miss)
        worse = (share > 0.0) & ~(found + moved * (2.0 * miss + moved) / unit <= deviance)
        if not bits(worse):
            break
        share = where(worse, share * (_CUT if cut < _CUTS - 1 else 0.0), share)
    return share, found


@inner
def _reweight(p: Plan, w: Rows, running: Mask, tolerance: float) -> tuple[Lanes, Lanes]:
    """The best linear parameters for the own ones as they stand, from the guess. Returns as `_maximise` does."""
    for i in range(p.n):
        w[p.mean + i] = w[p.guess + i]
    _evaluate(p, w)
    deviance, miss, sse, size = splat(math.inf), splat(0.0), splat(math.inf), splat(0.0)
    inside = miss > 0.0  # whether the mean is one of the model's, and so has a deviance to beat
    for turn in range(_ROUNDS):
        value, size = _expand(p, w, turn == 0, turn > 0)
        least = project(p, w, False)
        gain, squares = _fit_mean(p, w), w[p.term_sums + _SQUARES]
        level = squares * w[p.unit]
        settled = inside & ~(gain > tolerance * level + rounding_error(level, size))
        attained = w[p.count] * w[p.unit] * exp(squares / w[p.count] - 1.0)
        sse = where(running & inside, attained + where(settled, least - value, miss * miss), sse)
        running &= ~settled & (inside | (splat(turn) < _ROUNDS_OUTSIDE))
        if not bits(running) or turn == _ROUNDS - 1:
            break
        new_miss = where(w[p.multiplier] == 0.0, 0.0, w[p.multiplier] * sqrt(w[p.softness]))
        share, deviance = _search_line(p, w, running, where(inside, deviance, 1e300), miss, new_miss)
        miss = where(share > 0.0, miss + share * (new_miss - miss), miss)
        inside, running = inside | (share == 1.0), running & (share > 0.0)
    w[p.term_sums + _SQUARES] = where(inside, w[p.term_sums + _SQUARES], math.nan)
    return sse, size


@inner
def _maximise(p: Plan, w: Rows, busy: Mask, tolerance: float) -> tuple[Lanes, Lanes]:
    """As `project`, for the likelihood. Also returns the weighted responses' size, which says what rounding hides.

    Every reweighting starts from the guess, so the result depends on the final position alone, even where the linear
    parameters have several maxima.
    """
    rescaled, before, rescalings = busy, splat(math.inf), 0
    while True:
        sse, size = _reweight(p, w, busy, tolerance)
        # `chart` keeps the position from before a rescaling, which is undone if it has led to a lower maximum.
        undone, rescalings = rescaled & (sse > before), rescalings + 1
        for k in range(p.nonlinear, p.size):
            w[p.position + k] = w[p.chart + k] = where(undone, w[p.chart + k], w[p.position + k])
        rescaled, before = _rescale(p, w, rescaled & ~undone & (splat(rescalings) <= _RESCALINGS)), sse
        if not bits(rescaled | undone):
            break
    return sse, size


@inner
def _add_own_terms(p: Plan, w: Rows, describing: bool) -> None:
    """`differentiate` has counted how the own coordinates act through the working responses. This adds the rest."""
    own, unit, row = p.size - p.nonlinear, w[p.unit], 0
    scores = w + (p.term_sums + _SCORES)
    observed, expected = scores + own, scores + (own * (own + 3) // 2)
    for k in range(own):
        counted = splat(0.0)
        for i in range(p.n):
            counted += _term(p, w, describing, 1 + k, i) * w[p.terms + i] / _curvature(p, w, describing, i)
        w[p.descent + p.nonlinear + k] += unit * (scores[k] - gathered(p, counted))
        for m in range(k + 1):
            newton, gauss = splat(0.0), splat(0.0)
            for i in range(p.n):
                newton += _term(p, w, False, 1 + k, i) * _term(p, w, False, 1 + m, i) / _curvature(p, w, False, i)
                gauss += _term(p, w, True, 1 + k, i) * _term(p, w, True, 1 + m, i) / _curvature(p, w, True, i)
            place = (p.nonlinear + k) * p.size + p.nonlinear + m
            w[p.newton + place] += unit * (observed[row] - gathered(p, newton))
            w[p.gauss + place] += unit * (expected[row] - gathered(p, gauss) + _NEGLIGIBLE_PART * (k == m))
            row += 1


def evaluate(busy: int, describing: int, plan: Plan, w: Rows) -> None:
    """Fill the trial and `response_size`, once the columns are known. A description has the expected information.

    The descent calls this by its address, so that a fit by least squares never waits for it to compile.
    """
    p, expected = on_stack(plan), describing > 0
    w[p.sse], w[p.response_size] = _maximise(p, w, from_bits(busy), _DESCRIBING if expected else _LOOSER * p.gain)
    if expected:
        _expand(p, w, True, True)
        project(p, w, False)
    for k in range(p.size - p.nonlinear):
        for i in range(p.n):
            w[p.slopes + (p.nonlinear + k) * p.n + i] = _term(p, w, expected, 1 + k, i) / _curvature(p, w, expected, i)
    differentiate(p, w)
    _add_own_terms(p, w, expected)
