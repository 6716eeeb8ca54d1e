"""The Levenberg-Marquardt step rule, which both solvers use.

A solver evaluates a trial point, and `advance` judges it and chooses the next step from the best point so far. The step
is Newton's where that matrix is positive definite, and Gauss-Newton's elsewhere. The damping follows the gain ratio, as
in Madsen, Nielsen and Tingleff, "Methods for non-linear least squares problems" (2004).

Each coordinate is damped in proportion to its own gradient. Convergence stays quadratic, and a coordinate that has
almost stopped mattering, on its way to a limit, still takes steps of full size.
"""

from typing import NamedTuple

from halfmax.kernel.elementary import maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.solver.coordinates import clip
from halfmax.solver.linear import backward, entry_of, factorise, forward
from halfmax.solver.plan import TOUCHING
from halfmax.solver.stopping import CONVERGED, EXHAUSTED, RUNNING, has_settled, is_last_step, leeway, rounding_error

FIRST_DAMPING = 0.25  # a step is at most about 1/damping long
AT_BOUND = 0.01  # a coordinate this near a bound that it presses on goes straight there
ON_BOUND = 1e-12
PAST_CORNER = 1e-11  # how far a step goes beyond a dose at which the slope changes
_GOOD_RATIO, _POOR_RATIO = 0.75, 0.25  # gain ratios above which the damping falls, and below which it rises
_LEAST_DAMPING = 1e-12
_RIDGE, LEAST_PIVOT = 1e-14, 1e-280  # keep a singular matrix solvable: a share of its diagonal, and a number
_STIFFNESS = 1e8  # of the spring that holds a step to a wall, beside the curvature there. Stiffer would lose digits.
_LONGEST_STEP, _EARLY_STEPS = 4.0, 8  # a longer step can leave its basin, so only a long, good run may take one
# Towards a limit the objective falls off exponentially. Newton's steps then keep their length and gain more than they
# predict, so they are stretched, and further once the gain is a small share of the objective.
_TAIL_RATIO, _STRETCH, _FAR_GAIN, _FAR_STRETCH = 1.1, 2.5, 1e-6, 8.0


class Advance(NamedTuple):
    """The step itself is left in `step`, and its predicted gain in `predicted`."""

    state: Lanes  # RUNNING, CONVERGED or EXHAUSTED
    last: Mask  # the lane's answer is the best point plus this step, and not the best point
    newton: Mask
    length: Lanes


@inner
def next_damping(damping: Lanes, ratio: Lanes, length: Lanes) -> Lanes:
    """`ratio` is the gain over the predicted gain, or negative where a step of that length failed."""
    relaxed = where(ratio > _GOOD_RATIO, 0.25 * damping, where(ratio > _POOR_RATIO, damping, 2.0 * damping))
    return maximum(_LEAST_DAMPING, where(ratio >= 0.0, relaxed, maximum(4.0 * damping, 1.0 / length)))


@inner
def is_best(p: Plan, w: Rows) -> Mask:
    """Whether `advance` will keep the trial."""
    return (w[p.sse] <= w[p.best_sse]) | (w[p.iteration] == 0.0)


@inner
def _judge(p: Plan, w: Rows) -> Lanes:
    """Keep the trial if it is the best, and adjust the damping. Returns the gain ratio, or 1 at a start."""
    kept, first, length = is_best(p, w), w[p.iteration] == 0.0, splat(ON_BOUND)
    ratio = where(kept, (w[p.best_sse] - w[p.sse]) / w[p.predicted], -1.0)
    for k in range(p.size):
        length = maximum(length, abs(w[p.last_step + k]))
    w[p.damping] = where(first, FIRST_DAMPING, next_damping(w[p.damping], ratio, length))
    for row in range(p.state_rows):
        w[p.best + row] = where(kept, w[p.trial + row], w[p.best + row])
    w[p.iteration] += 1.0
    return where(first, 1.0, ratio)


@inner
def restrict(p: Plan, w: Rows, vector: Rows) -> None:
    """Make a gradient one by the coordinates that move, where the smaller of a joined pair stands for both."""
    for k in range(p.size):
        vector[k] = where(w[p.moving + k] > 0.0, vector[k], 0.0)
    for pair in range(p.pairs - 1, -1, -1):
        a, b, joined = p.smaller[pair], p.larger[pair], w[p.joined + pair] > 0.0
        vector[a], vector[b] = vector[a] + where(joined, vector[b], 0.0), where(joined, 0.0, vector[b])


@inner
def _join(size: int, matrix: Rows, a: int, b: int, joined: Mask) -> None:
    """The same for a matrix. A spring between the two would drown the rest in rounding."""
    matrix[a * size + a] += where(joined, matrix[b * size + b] + 2.0 * matrix[entry_of(size, a, b)], 0.0)
    for k in range(size):
        with_b = entry_of(size, b, k)
        if k != a and k != b:
            matrix[entry_of(size, a, k)] += where(joined, matrix[with_b], 0.0)
        matrix[with_b] = where(joined, 1.0 if k == b else 0.0, matrix[with_b])


@inner
def _add_springs(p: Plan, w: Rows, matrix: Rows) -> None:
    """A step that presses against a wall goes along it."""
    size, moving = p.size, w + p.moving
    for wall in range(p.walls):
        normal, push, curvature = w + (p.best_normals + wall * size), splat(0.0), splat(0.0)
        for k in range(size):
            push += moving[k] * normal[k] * w[p.best_descent + k]
            curvature += where(moving[k] * abs(normal[k]) > 0.0, abs(matrix[k * size + k]), 0.0)
        spring = where((w[p.best_distances + wall] < TOUCHING * p.gap) & (push < 0.0), _STIFFNESS * curvature, 0.0)
        for k in range(size):
            for m in range(k + 1):
                matrix[k * size + m] += spring * moving[k] * normal[k] * moving[m] * normal[m]


@inner
def factorise_model(p: Plan, w: Rows, newton: Mask, damping: Lanes) -> Mask:
    """Put the damped matrix of the best point in `factor`, and its restricted `descent` in `step`.

    It is Newton's where that is asked for and positive definite, as the result says.
    """
    size, matrix, moving, step = p.size, w + p.factor, w + p.moving, w + p.step
    for k in range(size):
        step[k] = w[p.best_descent + k]
    restrict(p, w, step)
    while True:
        for k in range(size):
            for m in range(k + 1):
                entry = where(newton, w[p.best_newton + k * size + m], w[p.best_gauss + k * size + m])
                matrix[k * size + m] = where(moving[k] * moving[m] > 0.0, entry, 0.0)
        for pair in range(p.pairs - 1, -1, -1):
            _join(size, matrix, p.smaller[pair], p.larger[pair], w[p.joined + pair] > 0.0)
        for k in range(size):
            ridge = damping * abs(step[k]) + _RIDGE * w[p.best_gauss + k * size + k] + LEAST_PIVOT
            matrix[k * size + k] += where(moving[k] > 0.0, ridge, 1.0)
        _add_springs(p, w, matrix)
        definite = factorise(size, matrix) > 0.0
        if not bits(newton & ~definite):
            return newton
        newton &= definite


@inner
def _join_crossing(p: Plan, w: Rows) -> bool:
    """Two coordinates that touch, and that the step would cross, move as one or not at all. Returns whether any do."""
    moving, changed = w + p.moving, 0
    for pair in range(p.pairs):
        a, b = p.smaller[pair], p.larger[pair]
        touching = w[p.best_chart + b] - w[p.best_chart + a] < TOUCHING * p.gap
        crossing = touching & (w[p.step + a] > w[p.step + b]) & (w[p.joined + pair] == 0.0)
        w[p.joined + pair] = where(crossing, 1.0, w[p.joined + pair])
        stuck = (w[p.joined + pair] > 0.0) & (moving[a] * moving[b] == 0.0)
        changed |= bits(crossing | (stuck & (moving[a] + moving[b] > 0.0)))
        for k in (a, b):
            moving[k], w[p.room + k] = where(stuck, 0.0, moving[k]), where(stuck, 0.0, w[p.room + k])
    return changed != 0


@inner
def _solve(p: Plan, w: Rows) -> Mask:
    """The damped step within the bounds and the order, by an active set. Returns where it is Newton's."""
    size, moving, descent, step = p.size, w + p.moving, w + p.best_descent, w + p.step
    for k in range(size):
        room = where(descent[k] > 0.0, w[p.best_ceiling + k], w[p.best_floor + k]) - w[p.best_chart + k]
        pressing = (abs(room) < AT_BOUND) & (abs(descent[k]) > abs(room) * w[p.best_gauss + k * size + k])
        pinned = w[p.lower + k] == w[p.upper + k]
        moving[k] = where(pressing | (abs(room) < ON_BOUND) | pinned, 0.0, 1.0)
        w[p.room + k] = where(pinned, 0.0, room)
    for pair in range(p.pairs):
        w[p.joined + pair] = 0.0
    while True:
        newton = factorise_model(p, w, splat(1.0) > 0.0, w[p.damping])
        forward(size, w + p.factor, step)
        backward(size, w + p.factor, step)
        for k in range(size):
            step[k] = where(moving[k] > 0.0, step[k], w[p.room + k])
        for pair in range(p.pairs):
            step[p.larger[pair]] = where(w[p.joined + pair] > 0.0, step[p.smaller[pair]], step[p.larger[pair]])
        if not _join_crossing(p, w):
            return newton


@inner
def _shorten(p: Plan, w: Rows, ratio: Lanes) -> Lanes:
    """Returns the length that the step had."""
    length, longest = splat(0.0), splat(_LONGEST_STEP)
    good_run = (ratio > _GOOD_RATIO) & (w[p.iteration] > _EARLY_STEPS)
    for k in range(p.size):
        length = maximum(length, abs(w[p.step + k]))
        longest = maximum(longest, where(good_run, 2.0 * abs(w[p.last_step + k]), 0.0))
    for k in range(p.size):
        w[p.step + k] *= minimum(1.0, longest / length)
    return length


@inner
def _predicted_gain(p: Plan, w: Rows, newton: Mask) -> Lanes:
    size, gain = p.size, splat(0.0)
    for k in range(size):
        slope = 2.0 * w[p.best_descent + k]
        for m in range(k + 1):
            entry = where(newton, w[p.best_newton + k * size + m], w[p.best_gauss + k * size + m])
            slope -= (1.0 if m == k else 2.0) * entry * w[p.step + m]
        gain += where(w[p.step + k] == 0.0, 0.0, slope * w[p.step + k])
    return gain


@inner
def advance(p: Plan, w: Rows, tolerance: Lanes, irreducible: Lanes, total: Lanes, threshold: Lanes) -> Advance:
    """Judge the trial, and choose the step from the best point.

    tolerance: the share of the objective that is not worth another step.
    irreducible: a part of the objective that no step changes, and that `sse` leaves out.
    total: the responses' own sum of squares, which says what rounding hides.
    threshold: if it is finite, the result is only to be compared with this.
    """
    step, ratio = w + p.step, _judge(p, w)
    newton = _solve(p, w)
    length = _shorten(p, w, ratio)
    gain = w[p.predicted] = _predicted_gain(p, w, newton)

    objective, rounding = w[p.best_sse] + irreducible, rounding_error(w[p.best_sse], total)
    settled = has_settled(gain, tolerance * objective + rounding)
    for turn in range(p.corners):
        # The slope beyond a corner is not known until the step across it has been tried.
        k = p.corner[turn]
        across = (abs(step[k]) > 0.0) & (abs(step[k]) < 3.0 * PAST_CORNER)
        untried = across & ~(abs(step[k] + w[p.last_step + k]) < PAST_CORNER)
        settled, length = settled & ~untried, where(untried, 1.0, length)
    last = newton & (w[p.damping] <= p.final_damping)
    harmless = p.final_error * objective + rounding + leeway(w[p.best_sse] - gain, threshold)
    last &= is_last_step(gain, length, settled, p.final_step, harmless)

    stretch = where(ratio > _TAIL_RATIO, where(gain < _FAR_GAIN * objective, _FAR_STRETCH, _STRETCH), 1.0)
    for k in range(p.size):
        keeps_length = step[k] * w[p.last_step + k] > 0.5 * w[p.last_step + k] * w[p.last_step + k]
        here, wanted = w[p.best_chart + k], step[k] * where(keeps_length & ~last, stretch, 1.0)
        w[p.last_step + k], step[k] = step[k], clip(wanted, w[p.best_floor + k] - here, w[p.best_ceiling + k] - here)
        last &= step[k] == wanted
    state = where(settled | last, CONVERGED, where(w[p.iteration] >= p.iterations, EXHAUSTED, RUNNING))
    return Advance(state, last, newton, length)
