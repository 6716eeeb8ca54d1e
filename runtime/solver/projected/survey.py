"""Lay out designs: their rows of the solver's table, and each coordinate's working range and edges.

Everything is set by the design and the parameters' dimensions, so a change of units moves the search with the data.
An edge is far enough out that the curve there equals the limiting curve to about eight digits or better.
"""

import math
from typing import NamedTuple

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import LOG_ZERO
from halfmax.kernel.pipeline import inner

# The kinds of coordinate. A scale is a logarithm, and a place is a signed parameter that lies among the doses.
LOCATION, STEEPNESS, SCALE, SIGNED, PLACE = range(5)
# Doses closer than these shares, of the least dose or their span and of a typical gap, count as that far apart.
# Otherwise two that differ by rounding would stretch the scan over scales at which nothing happens.
_FINEST_SCALE, _FINEST_GAP = 1e-2, 1e-4
_FAR = 1e14  # a location this many dose ranges away stands for an infinite one
_EDGE, _SIGNED_EDGE = 16.0, 33.0  # how far the edge of any other coordinate lies beyond its working range
_WORKING = 2.0  # how far a working range reaches past the data's own scales, in logarithms
# A signed coordinate is linear up to a share of its typical size, and its working range ends at a multiple of that.
_LINEAR_SHARE, _SIGNED_RANGE = 1 / 20, 27.0
# A steepness, as logits across the doses' span or across their smallest gap: where a transition is nearly a line, and
# nearly a step; and its edges, of which the flat one must stop sooner if two free columns become alike there.
_NEARLY_LINE, _NEARLY_STEP = 0.3, 14.0
_FLATTEST, _FLATTEST_COLLINEAR, _STEEPEST = 1e-12, 1e-6, 1e7

Five = tuple[float, float, float, float, float]


class Axis(NamedTuple):
    """One coordinate, for each design: the range in which it shapes the curve, and its edges."""

    low: Array
    high: Array
    lowest: Array
    highest: Array
    scale: Array


class Gaps(NamedTuple):
    """For each design, on the transition's axis. A design with one dose is given a range of 1."""

    first: Array
    last: Array
    span: Array
    typical: Array
    smallest: Array


FIRST, LAST, SPAN, TYPICAL, SMALLEST = range(len(Gaps._fields))


class Recipe(NamedTuple):
    kinds: Indices  # for each coordinate
    powers: Array  # (coordinates, inputs + 1): of each input's unit in the parameter's, and then of the response's
    log_factors: Array  # for each coordinate, of the contract's `Dynamics.factors`
    linear: Indices
    padded: int
    logarithmic: bool
    power: int
    collinear: bool  # whether two linear parameters are free


@inner
def _gaps(axis: Array, logarithmic: bool) -> Five:
    """On a log axis the lowest positive dose stands in for dose 0."""
    first, last, count, smallest = math.inf, -math.inf, 0, math.inf
    for i in range(axis.size):
        if axis[i] > LOG_ZERO or not logarithmic:
            if axis[i] > last > -math.inf:
                count, smallest = count + 1, min(smallest, axis[i] - last)
            first, last = min(first, axis[i]), axis[i]
    first, last = (first, last) if first <= last else (0.0, 0.0)
    span = last - first if count else 1.0
    typical = span / max(count, 1)
    return first, last, span, typical, max(min(smallest, span), _FINEST_GAP * typical)


@inner
def _extent(x: Array, ordered: bool) -> tuple[float, float]:
    """The logarithms of an input's finest and coarsest scale."""
    least, most, nearest = math.inf, 0.0, math.inf
    for i in range(x.size):
        least, most = min(least, abs(x[i])) if x[i] else least, max(most, abs(x[i]))
        if ordered and i and x[i] > x[i - 1]:
            nearest = min(nearest, x[i] - x[i - 1])
    least = least if most else 1.0
    finest = _FINEST_SCALE * min(least, x[x.size - 1] - x[0] if ordered and x.size > 1 else least) + 1e-300
    return math.log(min(max(nearest, finest), least)), math.log(most if most else 1.0)


@inner
def _plain_axis(kind: int, powers: Array, log_factor: float, x: Array, response_size: float) -> Five:
    low = high = typical = log_factor + powers[len(x)] * math.log(response_size)
    for k in range(len(x)):
        fine, coarse = _extent(x[k], k == 0)
        fine, coarse = powers[k] * fine, powers[k] * coarse
        low, high, typical = low + min(fine, coarse), high + max(fine, coarse), typical + coarse
    if kind == SCALE:
        return low - _WORKING, high + _WORKING, low - _WORKING - _EDGE, high + _WORKING + _EDGE, 1.0
    # The linear part is shorter if the doses resolve less.
    scale = min(_LINEAR_SHARE * math.exp(typical), math.inf if kind == PLACE else math.exp(low) / 2)
    top = math.asinh(max(_SIGNED_RANGE * math.exp(typical), 2 * math.exp(high)) / scale)
    return -top, top, -top - _SIGNED_EDGE, top + _SIGNED_EDGE, scale


@inner
def _steepness_axis(span: float, smallest: float, recipe: Recipe) -> Five:
    low, high = math.log(_NEARLY_LINE / span), math.log(_NEARLY_STEP / smallest)
    lowest = math.log((_FLATTEST_COLLINEAR if recipe.collinear else _FLATTEST) / span)
    highest = math.log(_STEEPEST / smallest)
    return (low, high, lowest, highest, 1.0) if recipe.power > 0 else (-high, -low, -highest, -lowest, 1.0)


@entry
def survey(
    x: Array, root_weight: Array, sizes: Array, box: Array, recipe: Recipe, table: Array, axes: Array, gaps: Array
) -> None:
    """Fill the rows of `plan.design_blocks`, with the edges as the coordinates' bounds, and the fields of `Gaps` and of
    each coordinate's `Axis`. The responses' `sizes` and `box`, (2, designs, parameters), may have one for all.
    """
    inputs, n, padded, count = x.shape[1], x.shape[2], recipe.padded, recipe.kinds.size
    for design in range(x.shape[0]):
        row = table[design]
        for i in range(padded):
            for k in range(inputs):
                value = row[2 * k * padded + i] = x[design, k, min(i, n - 1)]
                row[(2 * k + 1) * padded + i] = math.log(value) if value > 0.0 else LOG_ZERO
            row[2 * inputs * padded + i] = root_weight[design, i] if i < n else 0.0
        first, last, span, _, smallest = own = _gaps(row[padded * recipe.logarithmic :][:n], recipe.logarithmic)
        for field in range(len(own)):
            gaps[field, design] = own[field]
        ends = row[(2 * inputs + 1) * padded :]
        for k in range(count):
            axis = first, last, first - _FAR * span, last + _FAR * span, span
            if recipe.kinds[k] == STEEPNESS:
                axis = _steepness_axis(span, smallest, recipe)
            elif recipe.kinds[k] != LOCATION:
                size = sizes[min(design, sizes.size - 1)]
                axis = _plain_axis(recipe.kinds[k], recipe.powers[k], recipe.log_factors[k], x[design], size)
            for field in range(len(axis)):
                axes[k, field, design] = axis[field]
            ends[k], ends[count + k], ends[2 * count + k] = axis[2], axis[3], axis[4]
        for j in range(2 * recipe.linear.size):
            side, i = j // recipe.linear.size, recipe.linear[j % recipe.linear.size]
            ends[3 * count + j] = box[side, min(design, box.shape[1] - 1), i]
        ends[ends.size - 2], ends[ends.size - 1] = first, last
