"""What is reported about a position: the parameters there, their variances, and whether it may be a limit."""

import math
from typing import NamedTuple

from halfmax.kernel.contract import Array
from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import Lanes, Rows, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.solver.coordinates import REAL, from_coordinate
from halfmax.solver.linear import factorise, forward
from halfmax.solver.projected.chart import sharpness
from halfmax.solver.projected.columns import rotate
from halfmax.solver.step import LEAST_PIVOT

# Variances times the total sum of squares. Past the first a limit is suspected, and a direction with no information
# gets the second instead of infinity.
SUSPECT, _VAGUE = 1e5, 1e18
_ROUNDING = 2e-15  # of a diagonal entry, which keeps a singular matrix from losing its sign
NEARLY_MERGED = 1e-2  # ordered coordinates this close may be meeting
SSE, MAY_BE_LIMIT, QUANTITY, _QUANTITY_LINEAR_VARIANCE, _QUANTITY_VARIANCE, _BLOCKS = range(6)


class Description(NamedTuple):
    """Variances are for unit noise. Arrays have the positions as their last axis."""

    sse: Array
    suspect: Array  # 1 where the position may not be a regular optimum
    quantity_value: Array  # what the held quantity would be if nothing held it
    quantity_linear_variance: Array  # its variance with the coordinates held
    quantity_variance: Array
    values: Array  # in the model's order, and on the parameters' own scales
    variance: Array  # likewise, and NaN for a fixed one
    linear: Array
    chart_variance: Array
    location_variance: Array


def detail_rows(nonlinear: int, linear: int) -> int:
    return _BLOCKS + 3 * (nonlinear + linear) + 1


def unpack(details: Array, nonlinear: int, linear: int) -> Description:
    size = nonlinear + linear
    first = _BLOCKS + 2 * size
    values, variance = details[_BLOCKS : _BLOCKS + size], details[_BLOCKS + size : first]
    rest = details[first : first + linear], details[first + linear : -1], details[-1]
    return Description(details[0], details[1], details[2], details[3], details[4], values, variance, *rest)


@inner
def _factorise_information(p: Plan, w: Rows) -> None:
    size, matrix = p.size, w + p.factor
    for k in range(size):
        w[p.moving + k] = where(w[p.lower + k] == w[p.upper + k], 0.0, 1.0)
        for m in range(k + 1):
            entry = w[p.gauss + k * size + m]
            matrix[k * size + m] = where(w[p.moving + k] * w[p.moving + m] > 0.0, entry, 0.0)
        matrix[k * size + k] += maximum(LEAST_PIVOT, w[p.total] / _VAGUE + _ROUNDING * matrix[k * size + k])
    factorise(size, matrix)


@inner
def _variance(p: Plan, w: Rows, target: int) -> Lanes:
    """Of a coordinate, a linear parameter, the location itself or the held quantity, counted in that order."""
    size, linear, vector, direct = p.nonlinear, p.linear, w + p.step, splat(0.0)
    for k in range(p.size):
        vector[k] = 1.0 if k == target < size else 0.0
    if size <= target < size + linear:
        rotated = w + p.coefficient
        for j in range(linear):
            rotated[j] = 1.0 if j == target - size else 0.0
        rotate(p, w, rotated, 1)
        for j in range(linear):
            direct += rotated[j] * rotated[j] * w[p.give + j]
            for k in range(p.size):
                vector[k] -= rotated[j] * w[p.overlap + j * p.size + k]
    elif target == size + linear and p.location >= 0:
        width = 1.0 / sharpness(p, w)
        logit, rate = w[p.chart + p.location], splat(1.0)
        if p.normal_tails:
            logit, rate = from_coordinate(REAL, logit, rate)
        vector[p.location], vector[p.steepness] = width * rate, -p.power * width * logit
    elif target > size + linear:
        direct = w[p.quantity_variance]
        for k in range(p.size):
            vector[k] = w[p.quantity_slope + k]
    for k in range(p.size):
        vector[k] *= w[p.moving + k]
    return direct + forward(p.size, w + p.factor, vector)


@inner
def describe(p: Plan, w: Rows, out: Rows) -> None:
    """After `differentiate`, write the rows of a `Description`."""
    size, count = p.nonlinear, p.nonlinear + p.linear
    values, variances, linear = out + _BLOCKS, out + (_BLOCKS + count), out + (_BLOCKS + 2 * count)
    _factorise_information(p, w)
    regular, location = w[p.total] > 0.0, splat(0.0)
    for target in range(count + p.constrained, -1, -1):
        value = variance = _variance(p, w, target)
        if target > count:
            out[QUANTITY], out[_QUANTITY_LINEAR_VARIANCE], out[_QUANTITY_VARIANCE] = (
                w[p.quantity_value],
                w[p.quantity_variance],
                variance,
            )
            continue
        if target == count:
            location = linear[count] = variance
            continue
        if target >= size:
            value = linear[target - size] = w[p.linear_values + target - size]
            fixed = w[p.linear_lower + target - size] == w[p.linear_upper + target - size]
            regular &= (w[p.inverse + target - size] > 0.0) | ~(w[p.active + target - size] == 0.0)
        else:
            linear[p.linear + target], fixed = variance, w[p.lower + target] == w[p.upper + target]
            regular &= variance * w[p.total] <= SUSPECT
            value, slope = from_coordinate(p.transform[target], w[p.position + target], w[p.scale + target])
            variance = (location if target == p.location else variance) * slope * slope
        values[p.slot[target]] = value
        variances[p.slot[target]] = where(fixed, math.nan, variance)
    for pair in range(p.pairs):
        regular &= w[p.position + p.larger[pair]] - w[p.position + p.smaller[pair]] >= NEARLY_MERGED
    for wall in range(p.walls):
        regular &= w[p.distances + wall] >= NEARLY_MERGED
    found = maximum(0.0, w[p.sse])
    out[SSE], out[MAY_BE_LIMIT] = where(found >= 0.0, found, math.inf) + w[p.pure_error], where(regular, 0.0, 1.0)
