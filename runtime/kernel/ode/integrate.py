"""Any other equations, by steps whose error is controlled in the states and their sensitivities alike.

A step is Dormand and Prince's explicit one of order 5, unless that lane is stiff. Then it is the linearly implicit
Euler method, extrapolated to the same order. In each substep the sensitivities follow the states ("staggered"), so the
states' own Jacobian serves them all. Both are in Hairer and Wanner, "Solving Ordinary Differential
Equations", II.5 and IV.9.
"""

import math

from halfmax.kernel.elementary import exp, log, maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.ode.plan import (
    MOST_ROUNDING,
    add_product,
    copy,
    error_share,
    fail,
    fill,
    invert,
    is_sound,
    keep,
    rounding_rate,
)
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call

MOST_STEPS = 20_000  # from one sample or dose to the next. Then the lane fails, so that nothing hangs.
_SHORTEST = 1e-14  # step, as a share of the time
_SAFETY, _MOST_SHRINKING, _MOST_GROWTH = 0.85, 0.1, 6.0
# Each is a time, in units of the fastest state's time constant.
_FIRST_STEP = 0.5
_STABLE = 3.0  # the longest explicit step
_STIFF_STEP, _STIFF_SPAN = 1.5, 40.0  # an implicit step costs about five, so it must have that many to save
_EMPTY = 1e-3  # of a depot's peak, times the accuracy: what is below any error that a step may make
_AMPLIFIED = 100.0  # by how much extrapolation magnifies rounding, which no shorter step can reduce
_SUBSTEPS = 2, 3, 4, 5, 6


def _weights(counts: tuple[int, ...]) -> tuple[float, ...]:
    """Lagrange's, from results with these numbers of substeps to that with infinitely many. 0 for any other."""
    return tuple((n in counts) * math.prod(n / (n - other) for other in counts if other != n) for n in _SUBSTEPS)


_WEIGHTS = _weights(_SUBSTEPS)
_ERROR_WEIGHTS = tuple(full - less for full, less in zip(_WEIGHTS, _weights(_SUBSTEPS[1:]), strict=True))


@inner
def _slope(p: Plan, w: Rows, time: Lanes, y: Rows, out: Rows) -> None:
    w[p.constants] = time
    call(p.rates, 0, w + p.constants, y, out)
    for i in range(p.states):
        out[i] += w[p.inflow + i]


@inner
def _explicit(p: Plan, w: Rows, t: Lanes, h: Lanes) -> None:
    """Fill `trial` and `error`. The first of the slopes is given, and the last is that at the trial."""
    size, y, stage, trial, k1 = p.size, w + p.y, w + p.stage, w + p.trial, w + p.slopes
    k2, k3, k4, k5, k6, k7 = k1 + size, k1 + 2 * size, k1 + 3 * size, k1 + 4 * size, k1 + 5 * size, k1 + 6 * size
    for i in range(size):
        stage[i] = y[i] + h * (1 / 5 * k1[i])
    _slope(p, w, t + 1 / 5 * h, stage, k2)
    for i in range(size):
        stage[i] = y[i] + h * (3 / 40 * k1[i] + 9 / 40 * k2[i])
    _slope(p, w, t + 3 / 10 * h, stage, k3)
    for i in range(size):
        stage[i] = y[i] + h * (44 / 45 * k1[i] - 56 / 15 * k2[i] + 32 / 9 * k3[i])
    _slope(p, w, t + 4 / 5 * h, stage, k4)
    for i in range(size):
        stage[i] = y[i] + h * (19372 / 6561 * k1[i] - 25360 / 2187 * k2[i] + 64448 / 6561 * k3[i] - 212 / 729 * k4[i])
    _slope(p, w, t + 8 / 9 * h, stage, k5)
    for i in range(size):
        early = 9017 / 3168 * k1[i] - 355 / 33 * k2[i] + 46732 / 5247 * k3[i]
        stage[i] = y[i] + h * (early + 49 / 176 * k4[i] - 5103 / 18656 * k5[i])
    _slope(p, w, t + h, stage, k6)
    for i in range(size):
        early = 35 / 384 * k1[i] + 500 / 1113 * k3[i] + 125 / 192 * k4[i]
        trial[i] = y[i] + h * (early - 2187 / 6784 * k5[i] + 11 / 84 * k6[i])
    _slope(p, w, t + h, trial, k7)
    for i in range(size):
        early = 71 / 57600 * k1[i] - 71 / 16695 * k3[i] + 71 / 1920 * k4[i]
        w[p.error + i] = h * (early - 17253 / 339200 * k5[i] + 22 / 525 * k6[i] - 1 / 40 * k7[i])


@inner
def _implicit(p: Plan, w: Rows, t: Lanes, h: Lanes, reached: Rows, error: Rows) -> None:
    size, y, stage, matrix, slope = p.size, w + p.y, w + p.stage, w + p.inverse, w + (p.slopes + p.size)
    fill(size, reached, 0.0)
    fill(size, error, 0.0)
    for turn in range(len(_SUBSTEPS)):
        substep = h / _SUBSTEPS[turn]
        for row in range(p.states * p.states):
            matrix[row] = -w[p.jacobian + row]
        for i in range(p.states):
            matrix[i * p.states + i] += 1.0 / substep
        invert(p.states, matrix)
        copy(size, stage, y)
        for k in range(_SUBSTEPS[turn]):
            add_product(p, matrix, slope if k else w + p.slopes, stage, range(1))
            _slope(p, w, t + (k + 1) * substep, stage, slope)
            add_product(p, matrix, slope, stage, range(1, p.columns))
        for row in range(size):
            reached[row] += _WEIGHTS[turn] * (stage[row] - y[row])
            error[row] += _ERROR_WEIGHTS[turn] * (stage[row] - y[row])
    for row in range(size):
        reached[row] += y[row]


@inner
def _fastest_rate(p: Plan, w: Rows, t: Lanes) -> Lanes:
    """Judged by the Jacobian's diagonal, which unlike its norm is the same in any units."""
    w[p.constants], rate = t, splat(0.0)
    call(p.jacobian_kernel, 0, w + p.constants, w + p.y, w + p.jacobian)
    for i in range(p.states):
        own = abs(w[p.jacobian + i * p.states + i])
        if p.draining >> i & 1:
            own = where((w[p.y + i] == 0.0) & (w[p.inflow + i] == 0.0), 0.0, own)
        rate = maximum(own, rate)
    return rate


@inner
def _empty_depots(p: Plan, w: Rows, lanes: Mask) -> bool:
    """One that has drained to nothing is set to 0, so that however fast it is, it no longer makes the system stiff."""
    emptied = False
    for i in range(p.states):
        if p.draining >> i & 1:
            left = abs(w[p.y + i])
            empty = lanes & (left > 0.0) & (left < _EMPTY * w[p.accuracy] * w[p.peak + i]) & (w[p.inflow + i] == 0.0)
            if bits(empty):
                emptied, w[p.stride] = True, where(empty, 0.0, w[p.stride])
                for column in range(p.columns):
                    if p.first[column] <= i:
                        row = p.y + p.offset[column] + i
                        w[row] = where(empty, 0.0, w[row])
    return emptied


@inner
def _judged(p: Plan, w: Rows) -> Lanes:
    """The trial's worst error, as a share.

    An amount that cannot be negative is wrong by as much as it is. Otherwise a step could leap the corner at which a
    saturated pathway runs dry.
    """
    for i in range(p.states):
        if p.nonnegative >> i & 1:
            w[p.error + i] = maximum(-w[p.trial + i], abs(w[p.error + i]))
            w[p.trial + i] = maximum(0.0, w[p.trial + i])
    return error_share(p, w, w + p.error, w + p.trial)


def advance(_: int, p: Plan, w: Rows) -> None:
    """From `time` to `stop`. Steps are counted from `time`, so that a fast transient after a late dose is resolved."""
    size, y, slopes, span, elapsed = p.size, w + p.y, w + p.slopes, w[p.stop] - w[p.time], splat(0.0)
    running, known = (span > 0.0) & is_sound(p, w), False
    for _attempt in range(MOST_STEPS):
        if not bits(running):
            return
        t, left = w[p.time] + elapsed, span - elapsed
        if not known:
            _slope(p, w, t, y, slopes)
        rate = _fastest_rate(p, w, t)
        stride = where(w[p.stride] > 0.0, w[p.stride], _FIRST_STEP / rate)
        stiff = running & (rate * stride > _STIFF_STEP) & (rate * left > _STIFF_SPAN)
        stride = where(stiff, stride, minimum(stride, _STABLE / rate))
        h = where(running, where(stride < left, minimum(stride, 0.5 * left), left), 0.0)
        if bits(running & ~stiff):
            _explicit(p, w, t, h)
        known, rounding = not bits(stiff), splat(0.0)
        if not known:
            rounding = where(stiff, rounding_rate(p, w), 0.0)
            _implicit(p, w, t, h, slopes + 2 * size, slopes + 3 * size)
            keep(size, w + p.trial, slopes + 2 * size, stiff)
            keep(size, w + p.error, slopes + 3 * size, stiff)
        error = _judged(p, w) / (w[p.accuracy] + _AMPLIFIED * rounding * h)
        # A state that rises from 0 as a fractional power has the same relative error however short the first step is.
        forced = (elapsed == 0.0) & ~(h > _SHORTEST * span) & ~(h * rate > _SHORTEST)
        accepted = running & ((error <= 1.0) | (forced & (error < math.inf)))
        for row in range(size):
            y[row] = where(accepted, w[p.trial + row], y[row])
            slopes[row] = where(accepted, slopes[6 * size + row], slopes[row])
        for i in range(p.states):
            w[p.peak + i] = maximum(w[p.peak + i], abs(y[i]))
        factor = where(error < math.inf, _SAFETY * exp(-0.2 * log(error)), 0.0)
        wanted = h * minimum(_MOST_GROWTH, maximum(_MOST_SHRINKING, factor))
        # A step that was cut short to land on `stop` says nothing against a longer one.
        wanted = where(accepted & (factor > 1.0) & (stride < math.inf), maximum(wanted, stride), wanted)
        w[p.stride] = where(running, wanted, w[p.stride])
        known &= not _empty_depots(p, w, accepted)
        stuck = running & ~accepted & (forced | ~(wanted > _SHORTEST * elapsed))
        stuck |= rounding * span > MOST_ROUNDING
        if bits(stuck):
            fail(p, w, stuck)
        elapsed = where(accepted, elapsed + h, elapsed)
        running &= ~stuck & ~(accepted & (h == left))
    fail(p, w, running)
