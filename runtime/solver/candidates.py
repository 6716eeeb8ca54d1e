"""Where the search looks: each coordinate's edges, and the grid of candidates that the scan scores.

Everything is set by the design and the parameters' dimensions, so a change of units moves the grid with the data.
An edge is far enough out that the curve there equals the limiting curve to about eight digits or better.
"""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Parameter
from halfmax.kernel.lanes import WIDTH
from halfmax.solver.scan import Cells

FAR = 1e9  # a location this many dose ranges away stands for an infinite one
_EDGE = 16.0  # how far the edge of any other coordinate lies beyond its working range
_MOST_ANCHORS = 96
_LOCATION_TAIL = np.array([0.6, 1.3, 2.2, 4.0, 7.0, 12.0])
_MOST_GRID_AXES, _SCATTERED_KNOTS, _SCATTERED_CELLS = 3, 128, 8192


class Extent(NamedTuple):
    """For each design: the log of each input's finest and coarsest scale, then of the response's size."""

    fine: Array
    coarse: Array


class Axis(NamedTuple):
    """One coordinate, for each design: the range in which it shapes the curve, and its edges."""

    low: Array
    high: Array
    lowest: Array
    highest: Array
    scale: Array


def plain_axis(parameter: Parameter, extent: Extent) -> Axis:
    powers = np.array(parameter.dimension)
    ones = np.ones(len(extent.fine))
    if parameter.domain == "real":
        # Linear up to a twentieth of the typical size, and logarithmic beyond.
        return Axis(-7 * ones, 7 * ones, -40 * ones, 40 * ones, np.exp(extent.coarse @ powers) / 20)
    ends = extent.fine * powers, extent.coarse * powers
    low, high = np.minimum(*ends).sum(1) - 2, np.maximum(*ends).sum(1) + 2
    return Axis(low, high, low - _EDGE, high + _EDGE, ones)


def _gaps(doses: Array) -> tuple[Array, Array, Array]:
    """The whole range, a typical gap and the smallest. A design with one dose is given a range of 1."""
    span = doses[:, -1] - doses[:, 0]
    span = np.where(span > 0, span, 1.0)
    gaps = np.diff(doses, axis=1, append=doses[:, -1:])
    typical = span / np.maximum((gaps > 0).sum(1), 1)
    return span, typical, np.maximum(np.where(gaps > 0, gaps, span[:, None]).min(1), 1e-4 * typical)


def location_axis(doses: Array) -> Axis:
    span = _gaps(doses)[0]
    return Axis(doses[:, 0], doses[:, -1], doses[:, 0] - FAR * span, doses[:, -1] + FAR * span, span)


def steepness_axis(doses: Array, power: int, collinear: bool) -> Axis:
    """`collinear` says that two free columns become alike as the transition flattens, which limits how far it can."""
    span, _, smallest = _gaps(doses)
    ends = power * np.log([0.3 / span, 14 / smallest, (1e-6 if collinear else 1e-12) / span, 1e7 / smallest])
    low, high, lowest, highest = ends if power > 0 else ends[[1, 0, 3, 2]]
    return Axis(low, high, lowest, highest, np.ones_like(span))


def knot_count(parameter: Parameter, axes: int) -> int:
    """How many values to try for a plain coordinate, when the grid has this many axes."""
    if axes > _MOST_GRID_AXES:
        return _SCATTERED_KNOTS
    if parameter.domain == "real":
        return (128, 64, 28)[axes - 1]
    return (48, 32, 20)[axes - 1] if any(parameter.dimension) else (32, 18, 11)[axes - 1]


def plain_knots(parameter: Parameter, axis: Axis, count: int) -> Array:
    """Even steps over the working range, and a few long ones towards each limit."""
    if parameter.domain == "real":
        # Formulas are mostly written so that their parameters are positive.
        negative = count // 3
        steps = np.r_[np.linspace(-1, 0, negative + 1)[:-1], np.linspace(0, 1, count - negative + 1)[1:]]
        return axis.high[:, None] * steps
    tail = np.array([1.5, 4.0, 8.0] if count > 16 else [1.5, 5.0])
    working = np.linspace(axis.low, axis.high, count - 2 * tail.size, axis=1)
    return np.hstack([working[:, :1] - tail[::-1], working, working[:, -1:] + tail])


def steepness_knots(doses: Array, power: int, count: int | None = None) -> Array:
    """From nearly a line to nearly a step. With `count`, that many values, of which the scan uses only the ends."""
    span, typical, smallest = _gaps(doses)
    if count:
        return power * np.linspace(np.log(0.3 / span), np.log(14 / smallest), count, axis=1)
    rows = math.ceil(math.log(2.7 * max(min(doses.shape[1], _MOST_ANCHORS) - 1, 2)) / math.log(1.6)) + 1
    sigmoid = np.linspace(np.log(1.5 / span), np.log(4 / typical), rows, axis=1)
    steep = np.linspace(np.log(4 / typical), np.log(14 / smallest), 3, axis=1)[:, 1:]
    return power * np.hstack([np.log(0.4 / span)[:, None], sigmoid, steep])


def location_knots(doses: Array) -> tuple[Array, Array, Array]:
    """A dose, a logit and a cap. The candidate lies logit/steepness from the dose, but no further than the cap."""
    if doses.shape[1] > _MOST_ANCHORS:
        doses = doses[:, np.linspace(0, doses.shape[1] - 1, _MOST_ANCHORS).round().astype(int)]
    count, tail = doses.shape[1], _LOCATION_TAIL
    gap = np.repeat(np.arange(count - 1), 4)
    which = np.r_[np.zeros(tail.size, int), gap + np.tile([0, 0, 0, 1], count - 1), np.full(tail.size + 1, count - 1)]
    logits = np.r_[-tail[::-1], np.tile([0, 1.3, 1e100, -1.3], count - 1), 0, tail]
    caps = np.full((len(doses), logits.size), np.inf)
    caps[:, tail.size : tail.size + gap.size] = np.diff(doses)[:, gap] * np.tile([0, 0.25, 0.5, 0.25], count - 1)
    return doses[:, which], np.broadcast_to(logits, caps.shape), caps


@lru_cache(maxsize=256)
def lattice(counts: tuple[int, ...], ordered: tuple[tuple[int, int], ...]) -> tuple[Cells, Cells]:
    """Each candidate's knot on each axis, in whole blocks, and each candidate's neighbours.

    With many axes a grid is out of reach, so candidates are scattered at random and have no neighbours.
    """
    axes = [k for k, count in enumerate(counts) if count > 1]
    if len(axes) > _MOST_GRID_AXES:
        cells = np.random.default_rng(0).integers(counts, size=(_SCATTERED_CELLS, len(counts))).T
        return np.ascontiguousarray(cells, np.int32), np.empty((_SCATTERED_CELLS, 0), np.int32)
    cells = np.indices(counts).reshape(len(counts), math.prod(counts))
    for smaller, larger in ordered:
        if counts[smaller] == counts[larger]:
            cells = cells[:, cells[smaller] <= cells[larger]]
    size = cells.shape[1]
    number = np.full([count + 2 for count in counts], -1)
    number[tuple(cells + 1)] = np.arange(size) if counts else 0
    moves = product(*([-1, 0, 1] if count > 1 else [0] for count in counts))
    nearest_first = sorted(moves, key=lambda move: (np.count_nonzero(move), np.abs(move).tolist()))[1:]
    neighbours = np.array([number[tuple(cells + 1 + np.array(move)[:, None])] for move in nearest_first])
    neighbours = np.where(neighbours < 0, np.arange(size), neighbours) if axes else np.zeros((1, 1))
    # The last block is filled with copies of the first candidate, which lose every tie to it.
    padding = -size % WIDTH
    neighbours = np.pad(neighbours.T, ((0, padding), (0, 0)))
    cells = np.hstack([cells, np.repeat(cells[:, :1], padding, axis=1)])
    return np.ascontiguousarray(cells, np.int32), np.ascontiguousarray(neighbours, np.int32)
