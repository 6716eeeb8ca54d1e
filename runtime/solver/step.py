"""The Levenberg-Marquardt step rule.

Each coordinate is damped in proportion to its own gradient. Convergence stays quadratic, and a coordinate that has
almost stopped mattering, on its way to a limit, still takes steps of full size.
"""

import math

from halfmax.kernel.compiler import inner
from halfmax.kernel.elementary import maximum, minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, bits, splat
from halfmax.solver.linear import backward, factorise, forward
from halfmax.solver.orders import add_springs
from halfmax.solver.projected.chart import AT_BOUND, PAST_CORNER, clip, leave, sharpness
from halfmax.solver.projected.plan import Plan

FIRST_DAMPING = 0.25
_LONGEST_STEP = 4.0
# A start is given up when it heads to within this distance of a known optimum, or when this many times its predicted
# gain would still leave it above the bar.
_SAME_BASIN, _HOPE = 0.1, 6.0
_DISCOUNT = 0.998  # on its sum of squares, since a near tie can be won along a valley that promises nothing
_CLOSING = 0.8  # in the long valleys of three coordinates, a step that shrinks the distance to this share heads there
RUNNING, CONVERGED, EXHAUSTED = 0.0, 1.0, 2.0


@inner
def next_damping(damping: Lanes, agreement: Lanes, length: Lanes) -> Lanes:
    """`agreement` is the gain over the predicted gain. A step is at most about 1/damping long."""
    relaxed = where(agreement > 0.75, 0.25 * damping, where(agreement > 0.25, damping, 2.0 * damping))
    return maximum(1e-12, where(agreement >= 0.0, relaxed, maximum(4.0 * damping, 1.0 / length)))


@inner
def _keep_if_better(p: Plan, w: Rows) -> Lanes:
    """Returns how well the last prediction came true, or 1 where there was none."""
    better = w[p.sse] <= w[p.best_sse]
    agreement = where(better, (w[p.best_sse] - w[p.sse]) / w[p.predicted], -1.0)
    length = splat(1e-30)
    for k in range(p.nonlinear):
        length = maximum(length, abs(w[p.last_step + k]))
    first = w[p.iteration] == 0.0
    w[p.damping] = where(first, FIRST_DAMPING, next_damping(w[p.damping], agreement, length))
    for row in range(p.best_sse - p.sse):
        w[p.best_sse + row] = where(better | first, w[p.sse + row], w[p.best_sse + row])
    w[p.iteration] += 1.0
    return where(first, 1.0, agreement)


@inner
def _join(size: int, matrix: Rows, right: Rows, a: int, b: int, joined: Mask) -> None:
    """Let coordinate a stand for itself and b together. A spring between them would drown the rest in rounding."""
    between = matrix[max(a, b) * size + min(a, b)]
    matrix[a * size + a] += where(joined, matrix[b * size + b] + 2.0 * between, 0.0)
    for k in range(size):
        with_a, with_b = max(a, k) * size + min(a, k), max(b, k) * size + min(b, k)
        if k != a and k != b:
            matrix[with_a] += where(joined, matrix[with_b], 0.0)
        matrix[with_b] = where(joined, 1.0 if k == b else 0.0, matrix[with_b])
    right[a], right[b] = right[a] + where(joined, right[b], 0.0), where(joined, 0.0, right[b])


@inner
def _solve_moving(p: Plan, w: Rows) -> Lanes:
    """Newton's step where its matrix is positive definite (returning 1), and Gauss-Newton's elsewhere."""
    size, matrix, moving, step, newton = p.nonlinear, w + p.factor, w + p.moving, w + p.step, splat(1.0)
    for attempt in range(2):
        for k in range(size):
            for m in range(k + 1):
                entry = where(newton > 0.0, w[p.best_newton + k * size + m], w[p.best_gauss + k * size + m])
                matrix[k * size + m] = where(moving[k] * moving[m] > 0.0, entry, 0.0)
            step[k] = where(moving[k] > 0.0, w[p.best_descent + k], 0.0)
        for pair in range(p.pairs - 1, -1, -1):
            _join(size, matrix, step, p.smaller[pair], p.larger[pair], w[p.joined + pair] > 0.0)
        for k in range(size):
            ridge = w[p.damping] * abs(step[k]) + 1e-14 * w[p.best_gauss + k * size + k] + 1e-280
            matrix[k * size + k] += where(moving[k] > 0.0, ridge, 1.0)
        add_springs(p, w, matrix)
        definite = factorise(size, matrix)
        if attempt or not bits(definite == 0.0):
            break
        newton = definite
    forward(size, matrix, step)
    backward(size, matrix, step)
    for k in range(size):
        step[k] = where(moving[k] > 0.0, step[k], w[p.room + k])
    for pair in range(p.pairs):
        step[p.larger[pair]] = where(w[p.joined + pair] > 0.0, step[p.smaller[pair]], step[p.larger[pair]])
    return newton


@inner
def _solve_damped(p: Plan, w: Rows) -> Lanes:
    """The step within the bounds and the order. Returns 1 where it is Newton's."""
    size, moving, descent = p.nonlinear, w + p.moving, w + p.best_descent
    for k in range(size):
        # One that is about to run into a bound goes straight there, so that the others allow for its stopping.
        room = where(descent[k] > 0.0, w[p.best_ceiling + k], w[p.best_floor + k]) - w[p.best_chart + k]
        pressing = (abs(room) < AT_BOUND) & (abs(descent[k]) > abs(room) * w[p.best_gauss + k * size + k])
        pinned = w[p.lower + k] == w[p.upper + k]
        moving[k] = where(pressing | (abs(room) < 1e-12) | pinned, 0.0, 1.0)
        w[p.room + k] = where(pinned, 0.0, room)
    for pair in range(p.pairs):
        w[p.joined + pair] = 0.0
    while True:
        newton, again = _solve_moving(p, w), 0
        for pair in range(p.pairs):
            # Two coordinates that touch, and that the step would cross, move as one or not at all.
            a, b = p.smaller[pair], p.larger[pair]
            touching = w[p.best_chart + b] - w[p.best_chart + a] < 1.5 * p.gap
            crossing = touching & (w[p.step + a] > w[p.step + b]) & (w[p.joined + pair] == 0.0)
            w[p.joined + pair], again = where(crossing, 1.0, w[p.joined + pair]), again | bits(crossing)
            stuck = (w[p.joined + pair] > 0.0) & (moving[a] * moving[b] == 0.0)
            again |= bits(stuck & (moving[a] + moving[b] > 0.0))
            for k in (a, b):
                moving[k], w[p.room + k] = where(stuck, 0.0, moving[k]), where(stuck, 0.0, w[p.room + k])
        if not again:
            return newton


@inner
def _predicted_gain(p: Plan, w: Rows, newton: Lanes) -> Lanes:
    size, gain = p.nonlinear, splat(0.0)
    for k in range(size):
        slope = 2.0 * w[p.best_descent + k]
        for m in range(k + 1):
            entry = where(newton > 0.0, w[p.best_newton + k * size + m], w[p.best_gauss + k * size + m])
            slope -= (1.0 if m == k else 2.0) * entry * w[p.step + m]
        gain += where(w[p.step + k] == 0.0, 0.0, slope * w[p.step + k])
    return gain


@inner
def _from_rival(p: Plan, w: Rows, position: Rows) -> Lanes:
    """How far a position is from the optimum that another start has reached."""
    distance = splat(0.0)
    for k in range(p.nonlinear):
        apart = abs(position[k] - w[p.rival + k])
        distance = maximum(distance, apart * sharpness(p, w) if k == p.location else apart)
    return distance


@inner
def advance(p: Plan, w: Rows) -> Lanes:
    """Judge the point just tried and choose the next. A lane that ends has its answer in `position` and `sse`."""
    size, step = p.nonlinear, w + p.step
    agreement = _keep_if_better(p, w)
    newton = _solve_damped(p, w)
    length = splat(0.0)
    longest = splat(_LONGEST_STEP)
    for k in range(size):
        length = maximum(length, abs(step[k]))
        longest = maximum(
            longest, where((agreement > 0.75) & (w[p.iteration] > 8.0), 2.0 * abs(w[p.last_step + k]), 0.0)
        )
    for k in range(size):
        step[k] *= minimum(1.0, longest / length)
    gain = w[p.predicted] = _predicted_gain(p, w, newton)

    sse = w[p.best_sse] + w[p.pure_error]
    rounding = 1e-15 * sqrt(w[p.best_sse] * w[p.total]) + 1e-31 * w[p.total]
    settled = ~(gain > p.gain * sse + rounding)
    for turn in range(p.corners):
        corner = p.corner[turn]
        # The slope beyond a corner is not known until the step across it has been tried.
        across = (abs(step[corner]) > 0.0) & (abs(step[corner]) < 3.0 * PAST_CORNER)
        untried = across & ~(abs(step[corner] + w[p.last_step + corner]) < PAST_CORNER)
        settled, length = settled & ~untried, where(untried, 1.0, length)
    short = length < where(settled, max(1e-3, p.final_step), p.final_step)
    trusted = (newton > 0.0) & short & (gain * length <= p.final_error * sse + rounding)
    # Towards a limit the sum of squares falls off exponentially, and Newton's steps neither shrink nor grow.
    stride = where(agreement > 1.1, where(gain < 1e-6 * sse, 8.0, 2.5), 1.0)
    for k in range(size):
        marching = step[k] * w[p.last_step + k] > 0.5 * w[p.last_step + k] * w[p.last_step + k]
        w[p.last_step + k] = step[k]
        here = w[p.best_chart + k]
        wanted = step[k] * where(marching & ~trusted, stride, 1.0)
        step[k] = clip(wanted, w[p.best_floor + k] - here, w[p.best_ceiling + k] - here)
        trusted &= step[k] == wanted
    leave(p, w)

    state = where(w[p.iteration] >= p.iterations, EXHAUSTED, RUNNING)
    repeated = length < 0.0  # in no lane
    if bits(w[p.rival_sse] < sse):
        modelled = (w[p.damping] <= FIRST_DAMPING) & (length < 1.5)
        distance = _from_rival(p, w, w + p.position)
        closing = (distance < _CLOSING * _from_rival(p, w, w + p.best_position)) & (sse - gain > 0.9 * w[p.rival_sse])
        repeated = (
            modelled & (w[p.rival_sse] < sse) & ((distance < _SAME_BASIN) | (closing & (p.nonlinear > splat(2.0))))
        )
        state = where(
            repeated | (modelled & (newton > 0.0) & (_DISCOUNT * sse - _HOPE * gain > w[p.bar])), EXHAUSTED, state
        )
    state = where(settled | trusted, CONVERGED, state)
    for k in range(size):
        w[p.position + k] = where((state > 0.0) & ~trusted, w[p.best_position + k], w[p.position + k])
    found = maximum(0.0, w[p.best_sse] - where(trusted, gain, 0.0))
    w[p.sse] = where((found >= 0.0) & ~repeated, found, math.inf)
    return state
