"""A level's parameters as the step rule's coordinates, and the elimination of one level from the other.

A positive parameter's coordinate is its logarithm. Any other is typical*sinh(coordinate), so that a large one moves by
factors too, along the valley that leads to a limit.
"""

from halfmax.kernel.contract import Array
from halfmax.kernel.elementary import asinh, log, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.solver.coordinates import POSITIVE, REAL, confine, from_coordinate
from halfmax.solver.linear import forward
from halfmax.solver.step import FIRST_DAMPING, ON_BOUND, factorise_model, restrict


@inner
def coordinate(p: Plan, w: Rows, k: int, value: Lanes) -> Lanes:
    return log(value) if p.positive[k] else asinh(value / w[p.typical + k])


@inner
def _rate(p: Plan, w: Rows, k: int, value: Lanes) -> Lanes:
    """Turns a kernel's derivative by parameter k into one by its coordinate."""
    return splat(1.0) if p.positive[k] else sqrt(w[p.typical + k] * w[p.typical + k] + value * value)


@inner
def begin(p: Plan, w: Rows, values: Rows, free: Rows) -> None:
    """Start a level's descent from these values."""
    w[p.iteration] = 0.0
    for k in range(p.wall_scales * (p.walls > 0)):
        w[p.wall_at + k], w[p.wall_at + p.wall_scales + k] = coordinate(p, w, k, values[k]), w[p.typical + k]
    for i in range(p.size):
        k = p.place[i]
        here = w[p.position + i] = coordinate(p, w, k, values[k])
        w[p.lower + i] = where(free[k] > 0.0, w[p.lowest + k], here)
        w[p.upper + i] = where(free[k] > 0.0, w[p.highest + k], here)
        w[p.scale + i] = w[p.typical + k]


@inner
def move(p: Plan, w: Rows, box: Array, values: Rows) -> None:
    """Confine `position`, and set the values from it. One on a bound is that bound exactly."""
    confine(p, w)
    for i in range(p.size):
        k, here, lower, upper = p.place[i], w[p.position + i], w[p.lower + i], w[p.upper + i]
        value = from_coordinate(POSITIVE if p.positive[k] else REAL, here, w[p.scale + i])[0]
        value = where(here < lower + ON_BOUND, box[0, k], where(here > upper - ON_BOUND, box[1, k], value))
        values[k] = where(lower < upper, value, values[k])


@inner
def _information(p: Plan, point: Rows, a: int, b: int, observed: int) -> Lanes:
    """An entry of the expected or the observed information, in the rows of `Stream.sums`."""
    size, high = p.parameters, max(a, b)
    return point[1 + 2 * size + (observed * size * (size + 1) + high * (high + 1)) // 2 + min(a, b)]


@inner
def gather(p: Plan, w: Rows) -> None:
    """Fill a level's trial from `point`."""
    point, size = w + p.point, p.size
    w[p.sse] = point[p.parameters]
    for i in range(size):
        w[p.descent + i] = point[p.parameters + 1 + p.place[i]]
        for j in range(i + 1):
            w[p.gauss + i * size + j] = _information(p, point, p.place[i], p.place[j], 0)
            w[p.newton + i * size + j] = _information(p, point, p.place[i], p.place[j], 1)


@inner
def apply_chain_rule(p: Plan, w: Rows, values: Rows) -> None:
    """Turn a trial's derivatives, which are the kernels', into those by the coordinates."""
    size = p.size
    for i in range(size):
        k = p.place[i]
        if not p.positive[k]:
            rate = _rate(p, w, k, values[k])
            for matrix in (p.gauss, p.newton):
                for j in range(size):
                    w[matrix + max(i, j) * size + min(i, j)] *= rate * rate if i == j else rate
            w[p.newton + i * size + i] -= values[k] * w[p.descent + i]
            w[p.descent + i] *= rate


@inner
def eliminate(own: Plan, shared: Plan, w: Rows, copies: Lanes) -> None:
    """Add to the shared trial what a block's subjects say at their own optimum: the Schur complement on their level."""
    best, factor, score, count, counted = w + own.best_point, w + own.factor, w + own.step, own.size, copies > 0.0
    w[shared.sse] += where(counted, copies * best[own.parameters], 0.0)
    for observed in range(2 if shared.size else 0):
        # The damping vanishes with the score, except at an edge, where it leaves the parameter as good as held.
        newton = factorise_model(own, w, splat(observed) > 0.0, splat(FIRST_DAMPING))
        forward(count, factor, score)
        for a in range(shared.size):
            k, cross = shared.place[a], w + (own.cross + a * count)
            for i in range(count):
                m = own.place[i]
                entry = where(newton, _information(own, best, k, m, 1), _information(own, best, k, m, 0))
                cross[i] = entry * _rate(own, w, m, best[m])
            restrict(own, w, cross)
            forward(count, factor, cross)
            slope = best[own.parameters + 1 + k]
            for i in range(count):
                slope -= cross[i] * factor[i * count + i] * score[i]
            w[shared.descent + a] += where(copies * observed > 0.0, copies * slope, 0.0)
            for b in range(a + 1):
                m = shared.place[b]
                left = where(newton, _information(own, best, k, m, 1), _information(own, best, k, m, 0))
                for i in range(count):
                    left -= cross[i] * factor[i * count + i] * w[own.cross + b * count + i]
                matrix = shared.newton if observed else shared.gauss
                w[matrix + a * shared.size + b] += where(counted, copies * left, 0.0)
