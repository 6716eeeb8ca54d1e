"""Where the search looks: each coordinate's edges, and the grid of candidates that the scan scores.

Everything is set by the design and the parameters' dimensions, so a change of units moves the grid with the data.
An edge is far enough out that the curve there equals the limiting curve to about eight digits or better.
"""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Array, Indices, Parameter
from halfmax.kernel.lanes import WIDTH

Cells = NDArray[np.int32]

ELIGIBLE, SMOOTH, LINKS = range(3)  # the masks that each block of a lattice has
FAR = 1e14  # a location this many dose ranges away stands for an infinite one
_EDGE, _REAL_EDGE = 16.0, 33.0  # how far the edge of any other coordinate lies beyond its working range
_WORKING = 2.0  # how far a working range reaches past the data's own scales, in logarithms
# A real coordinate is linear up to a share of its typical size, and its working range ends at a multiple of that size.
_LINEAR_SHARE, _REAL_RANGE = 1 / 20, 27.0
# A steepness, as logits across the doses' span or across their smallest gap: where a transition is nearly a line, and
# nearly a step; and its edges, of which the flat one must stop sooner if two free columns become alike there.
_NEARLY_LINE, _NEARLY_STEP = 0.3, 14.0
_FLATTEST, _FLATTEST_COLLINEAR, _STEEPEST = 1e-12, 1e-6, 1e7

# The rest place the candidates. More of them miss fewer basins, and the scan's time is in proportion to their number.
_KNOTS = {"frequency": (512, 192, 96), "real": (128, 64, 28), "scale": (48, 32, 20), "exponent": (32, 18, 9)}  # by axes
_TAIL, _SHORT_TAIL, _FEW_KNOTS = np.array([1.5, 4.0, 8.0]), np.array([1.5, 5.0]), 16  # beyond a working range
_SHALLOW, _VARIED_SHALLOW = [0.4], [0.02, 0.08, 0.2, 0.4, 0.8]  # in logits across the span
_GENTLE, _STEEP, _STEP = 1.5, 3.5, 12.0  # across the span, a typical gap, and the smallest gap
_STEEPNESS_RATIO = 1.6  # between neighbouring knots, from gentle to steep
# A typical gap this many times the smallest gets a knot between steep and a step, and one more for each such factor.
_UNEVEN, _UNEVEN_RATIO = 1.5, 2.0
_MOST_ANCHORS = 96  # doses beside which a location is tried
_PLACE_TAIL = np.array([0.02, 0.15, 0.6, 3.0])  # in ranges of the doses
_LOCATION_TAIL = np.array([0.6, 1.3, 2.2, 4.0, 7.0, 12.0])
_RESTRAINED_TAIL = np.array([0.6, 1.3, 2.0, 2.7, 3.4, 4.1, 4.8, 5.6, 7.0, 12.0])  # for a small effect of fixed size
# Within a gap: logits from its nearer end, and caps. Half way across, a sharp step would feel neither dose.
_GAP = (0, 0), (1.3, 0.25), (1e100, 0.5), (-1.3, 0.25)
_SHARP_GAP = (0, 0), (1.3, 0.2), (3.5, 0.4), (-3.5, 0.4), (-1.3, 0.2)
_MOST_GRID_AXES, _SCATTERED_KNOTS, _SCATTERED_CELLS = 3, 128, 8192  # with more axes, candidates are drawn at random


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


def plain_axis(parameter: Parameter, extent: Extent, is_place: bool) -> Axis:
    powers = np.array(parameter.dimension) * (-1 if parameter.domain == "negative" else 1)
    ends = extent.fine * powers, extent.coarse * powers
    low, high = np.minimum(*ends).sum(1), np.maximum(*ends).sum(1)
    if parameter.domain != "real":
        return Axis(low - _WORKING, high + _WORKING, low - _WORKING - _EDGE, high + _WORKING + _EDGE, np.ones(low.size))
    typical = np.exp(extent.coarse @ powers)
    scale = np.minimum(
        _LINEAR_SHARE * typical, np.inf if is_place else np.exp(low) / 2
    )  # less if the doses resolve less
    top = np.arcsinh(np.maximum(_REAL_RANGE * typical, 2 * np.exp(high)) / scale)
    return Axis(-top, top, -top - _REAL_EDGE, top + _REAL_EDGE, scale)


def place_shares(count: int) -> Array:
    """Of the way through the doses: evenly among them, and a few beyond each end."""
    among = count - 2 * _PLACE_TAIL.size
    return np.concatenate([-_PLACE_TAIL[::-1], (np.arange(among) + 0.5) / among, 1 + _PLACE_TAIL])


class Gaps(NamedTuple):
    """For each design, on the transition's axis. A design with one dose is given a range of 1."""

    first: Array
    last: Array
    span: Array
    typical: Array
    smallest: Array

    def take(self, design: Indices) -> "Gaps":
        return Gaps(*(field[design] for field in self))


def location_axis(gaps: Gaps) -> Axis:
    return Axis(gaps.first, gaps.last, gaps.first - FAR * gaps.span, gaps.last + FAR * gaps.span, gaps.span)


def steepness_axis(gaps: Gaps, power: int, collinear: bool) -> Axis:
    shallow, steep = -power * np.log(gaps.span), -power * np.log(gaps.smallest)
    low, high = shallow + power * math.log(_NEARLY_LINE), steep + power * math.log(_NEARLY_STEP)
    lowest = shallow + power * math.log(_FLATTEST_COLLINEAR if collinear else _FLATTEST)
    highest = steep + power * math.log(_STEEPEST)
    ends = (low, high, lowest, highest) if power > 0 else (high, low, highest, lowest)
    return Axis(*ends, np.ones(low.size))


def knot_count(parameter: Parameter, axes: int, oscillates: bool) -> int:
    """How many values to try for a plain coordinate, when the grid has this many axes."""
    if axes > _MOST_GRID_AXES:
        return _SCATTERED_KNOTS
    if oscillates and parameter.dimension[0] and parameter.domain != "real":
        return _KNOTS["frequency"][axes - 1]
    return _KNOTS["real" if parameter.domain == "real" else "scale" if any(parameter.dimension) else "exponent"][
        axes - 1
    ]


def plain_knots(parameter: Parameter, axis: Axis, count: int) -> Array:
    """Even steps over the working range, and a few long ones towards each limit."""
    if parameter.domain == "real":
        # Formulas are mostly written so that their parameters are positive.
        negative = count // 3
        steps = np.r_[np.linspace(-1, 0, negative + 1)[:-1], np.linspace(0, 1, count - negative + 1)[1:]]
        return np.outer(axis.high, steps)
    tail = _TAIL if count > _FEW_KNOTS else _SHORT_TAIL
    working = np.linspace(axis.low, axis.high, count - 2 * tail.size, axis=1)
    return np.hstack([working[:, :1] - tail[::-1], working, working[:, -1:] + tail])


def steepness_knots(gaps: Gaps, points: int, power: int, varied: bool) -> Array:
    """From nearly a line to a step. `varied` asks for more of the shallow ones."""
    span, typical, smallest = gaps[2:]
    shallow = np.log(np.array(_VARIED_SHALLOW if varied else _SHALLOW) / span[:, None])
    intervals = max(min(points, _MOST_ANCHORS) - 1, 2)
    rows = math.ceil(math.log(_STEEP / _GENTLE * intervals, _STEEPNESS_RATIO)) + 1
    gentle, steep, step = np.log(_GENTLE / span), np.log(_STEEP / typical), np.log(_STEP / smallest)
    sigmoid = gentle[:, None] + np.outer(steep - gentle, np.arange(rows) / (rows - 1))
    count = max(math.ceil(math.log((typical / smallest).max() / _UNEVEN, _UNEVEN_RATIO)), 0)
    between = [steep + (step - steep) * (k + 1) / (count + 1) for k in range(count)]
    return np.asarray(power * np.column_stack([shallow, sigmoid, *between, step]))


def steepness_ends(gaps: Gaps, power: int, count: int) -> Array:
    """With the location held, the scan places `count` values itself, from these ends."""
    return power * np.linspace(np.log(_NEARLY_LINE / gaps.span), np.log(_NEARLY_STEP / gaps.smallest), count, axis=1)


@lru_cache(maxsize=256)
def _location_pattern(count: int, restrained: bool, sharp: bool) -> tuple[Indices, Array, Indices, Array]:
    """For each knot: its dose and logit. For those between doses: their gap, and how far across it they may go."""
    logits, shares = np.array(_SHARP_GAP if sharp else _GAP).T
    tail, gap = _RESTRAINED_TAIL if restrained else _LOCATION_TAIL, np.repeat(np.arange(count - 1), logits.size)
    logits, shares = np.tile(logits, count - 1), np.tile(shares, count - 1)
    which = np.r_[np.zeros(tail.size, int), gap + (logits < 0), np.full(tail.size + 1, count - 1)]
    return which, np.r_[-tail[::-1], logits, 0, tail][None], gap, shares


def location_knots(doses: Array, restrained: bool, sharp: bool) -> tuple[Array, Array, Array]:
    """A dose, a logit and a cap. The candidate lies logit/steepness from the dose, but no further than the cap."""
    if doses.shape[1] > _MOST_ANCHORS:
        doses = doses[:, np.linspace(0, doses.shape[1] - 1, _MOST_ANCHORS).round().astype(int)]
    which, logits, gap, shares = _location_pattern(doses.shape[1], restrained, sharp)
    caps, tail = np.full((len(doses), which.size), np.inf), (which.size - gap.size) // 2
    caps[:, tail : tail + gap.size] = (doses[:, 1:] - doses[:, :-1]).take(gap, axis=1) * shares
    return doses.take(which, axis=1), logits, caps


class Lattice(NamedTuple):
    """Candidates in whole blocks, numbered so that a move to a neighbour is the same offset everywhere."""

    cells: Cells  # each candidate's knot on each axis
    moves: Indices  # those along one axis come first
    masks: Cells  # for each block: who may be a start, who may be refined, then who has each neighbour, back and forth
    axes: int  # along how many of them a start is refined


@lru_cache(maxsize=256)
def lattice(counts: tuple[int, ...], ordered: tuple[tuple[int, int], ...], broken: int, loners: int) -> Lattice:
    """The last `loners` knots of axis `broken`, unless that is -1, have no neighbours on that axis.

    With many axes a grid is out of reach, so candidates are scattered at random and have no neighbours.
    """
    axes = [k for k, count in enumerate(counts) if count > 1]
    if len(axes) > _MOST_GRID_AXES:
        cells = np.random.default_rng(0).integers(counts, size=(_SCATTERED_CELLS, len(counts))).T
        masks = np.full((_SCATTERED_CELLS // WIDTH, LINKS), -1, np.int32)
        return Lattice(np.ascontiguousarray(cells, np.int32), np.empty(0, np.int64), masks, 0)
    size = math.prod(counts)
    number = np.arange(size + -size % WIDTH)
    strides = np.array([math.prod(counts[k + 1 :]) for k in range(len(counts))], np.int64)
    sizes = np.array(counts, np.int64)[:, None]
    cells = number // strides[:, None] % sizes

    def exists(knots: Indices) -> np.ndarray:
        inside = (number < size) & ((knots >= 0) & (knots < sizes)).all(0)
        for smaller, larger in ordered:
            inside &= (knots[smaller] <= knots[larger]) | (counts[smaller] != counts[larger])
        return np.asarray(inside)

    def apart(knots: Indices) -> np.ndarray:
        return np.maximum(knots[broken] + loners + 1 - counts[broken], 0) if broken >= 0 else 0 * number

    steps = product(*([-1, 0, 1] if count > 1 else [0] for count in counts))
    forwards = sorted((step for step in steps if step > (0,) * len(step)), key=np.count_nonzero)
    flags = np.empty((LINKS + 2 * len(forwards), number.size), bool)
    flags[ELIGIBLE], flags[SMOOTH] = exists(cells), apart(cells) == 0
    for row, (step, sign) in enumerate(product(forwards, (-1, 1)), LINKS):
        there = cells + sign * np.array(step)[:, None]
        flags[row] = exists(there) & (apart(there) == apart(cells))
    masks = (flags.reshape(len(flags), -1, WIDTH) << np.arange(WIDTH)).sum(2).T
    moves = np.array([strides @ step for step in forwards], np.int64)
    return Lattice(np.ascontiguousarray(cells, np.int32), moves, np.ascontiguousarray(masks, np.int32), len(axes))
