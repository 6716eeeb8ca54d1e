"""The solvers' coordinates, in which a step of 1 is a large change, and the bounds and orders that confine them.

A *wall* is an order between expressions, such as CL/V < ka. Generated kernels give its margin and that one's slopes.
"""

import math

from halfmax.kernel.elementary import exp, expm1, logistic_pair, maximum, minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call

IDENTITY, POSITIVE, NEGATIVE, FRACTION, REAL = range(5)
# Newton's method brings a position back to a wall. A flat wall needs one round, and a curved one shorter moves.
_WALL_ROUNDS, _LONGEST_MOVE = 16, 3.0


@inner
def from_coordinate(transform: int, coordinate: Lanes, scale: Lanes) -> tuple[Lanes, Lanes]:
    """A parameter's value, and its slope by the coordinate."""
    if transform == POSITIVE:
        value = exp(coordinate)
        return value, value
    if transform == NEGATIVE:
        value = exp(-coordinate)
        return -value, value
    if transform == FRACTION:
        share, rest = logistic_pair(coordinate)
        return share, share * rest
    if transform == REAL:
        up, down = expm1(coordinate), expm1(-coordinate)
        return 0.5 * scale * (up - down), 0.5 * scale * (up + down + 2.0)
    return coordinate, 0.0 * scale + 1.0


@inner
def clip(value: Lanes, lower: Lanes, upper: Lanes) -> Lanes:
    return minimum(upper, maximum(lower, value))


@inner
def _measure(p: Plan, w: Rows, wall: int) -> Lanes:
    """Set a wall's unit normal, among the coordinates that are not held, and return how far inside it `position` is."""
    at, out, normal, square = w + p.wall_at, w + p.wall_out, w + (p.normals + wall * p.size), splat(1e-300)
    for k in range(p.size):
        if 0 <= p.place[k] < p.wall_scales:
            at[p.place[k]], at[p.wall_scales + p.place[k]] = w[p.position + k], w[p.scale + k]
    call(p.wall_columns[wall], 1, at, at, out)  # a wall has no points, and its second derivatives are not used
    call(p.wall_derivatives[wall], 1, at, at, out, out, w + p.wall_slopes, w + p.wall_sums)
    for k in range(p.size):
        slope = p.wall_sign[wall] * w[p.wall_slopes + p.place[k]] if 0 <= p.place[k] < p.wall_scales else splat(0.0)
        normal[k] = where(w[p.lower + k] == w[p.upper + k], 0.0, slope)
        square += normal[k] * normal[k]
    for k in range(p.size):
        normal[k] /= sqrt(square)
    distance = w[p.distances + wall] = p.wall_sign[wall] * out[p.wall_margin] / sqrt(square)
    return distance


@inner
def _keep_inside_walls(p: Plan, w: Rows) -> None:
    """Where that cannot be done `position` becomes NaN, and so the worst of all."""
    for turn in range(_WALL_ROUNDS + 1):
        outside = splat(0.0)
        for wall in range(p.walls):
            distance, normal, share = _measure(p, w, wall), w + (p.normals + wall * p.size), splat(1e-300)
            crossed = ~(distance > 0.5 * p.gap)
            outside = where(crossed, 1.0, outside)
            for k in range(p.size):
                room = where(normal[k] > 0.0, w[p.upper + k] - w[p.position + k], w[p.position + k] - w[p.lower + k])
                share += where(room > 0.0, normal[k] * normal[k], 0.0)
            move = minimum(_LONGEST_MOVE, (p.gap - distance) / share) if turn < _WALL_ROUNDS else splat(math.nan)
            for k in range(p.size):
                moved = clip(w[p.position + k] + move * normal[k], w[p.lower + k], w[p.upper + k])
                w[p.position + k] = where(crossed, moved, w[p.position + k])
        if not bits(outside > 0.0):
            break


@inner
def confine(p: Plan, w: Rows) -> None:
    """Bring `position` inside its bounds and into order."""
    for k in range(p.size):
        w[p.position + k] = clip(w[p.position + k], w[p.lower + k], w[p.upper + k])
    for pair in range(p.pairs):
        a, b = p.smaller[pair], p.larger[pair]
        small, large = w[p.position + a], w[p.position + b]
        lowest = maximum(w[p.lower + a], w[p.lower + b] - p.gap)
        highest = minimum(w[p.upper + a], w[p.upper + b] - p.gap)
        meeting = clip(0.5 * (small + large - p.gap), lowest, highest)
        crossed = large - small < p.gap
        w[p.position + a] = where(crossed, meeting, small)
        w[p.position + b] = where(crossed, meeting + p.gap, large)
    # In a chain, one meeting can undo another. Push up as far as the bounds allow, and then down.
    turns = p.pairs * p.pairs if p.pairs > 1 else 0
    for turn in range(turns):
        a, b = p.smaller[turn % p.pairs], p.larger[turn % p.pairs]
        w[p.position + b] = maximum(w[p.position + b], minimum(w[p.position + a] + p.gap, w[p.upper + b]))
    for turn in range(turns):
        a, b = p.smaller[turn % p.pairs], p.larger[turn % p.pairs]
        w[p.position + a] = minimum(w[p.position + a], maximum(w[p.position + b] - p.gap, w[p.lower + a]))
    if p.walls:
        _keep_inside_walls(p, w)
