"""The grid of candidates that the scan scores. Its knots are set by each coordinate's axis, and by the doses."""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices, Parameter
from halfmax.kernel.lanes import WIDTH
from halfmax.solver.projected.survey import FIRST, SMALLEST, SPAN, TYPICAL, Axis

Cells = NDArray[np.int32]

ELIGIBLE, SMOOTH, LINKS = range(3)  # the masks that each block of a lattice has

# More candidates miss fewer basins, and the scan's time is in proportion to their number.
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


def place_shares(count: int) -> Array:
    """Of the way through the doses: evenly among them, and a few beyond each end."""
    among = count - 2 * _PLACE_TAIL.size
    return np.concatenate([-_PLACE_TAIL[::-1], (np.arange(among) + 0.5) / among, 1 + _PLACE_TAIL])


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


class Pattern(NamedTuple):
    """A transition's knots, for any doses. An axis that is held has none."""

    # Each steepness as powers of the doses' span, typical gap and smallest gap, and the logarithm of a factor.
    steepness: Array
    # A location lies a logit from a dose, but no further than a share of the way to another, unless that is -1.
    dose: Indices
    logit: Array
    other: Indices
    share: Array


def _steepnesses(points: int, varied: bool, uneven: int) -> Array:
    """From nearly a line to a step. `varied` asks for more of the shallow ones."""
    shallow = [[-1, 0, 0, math.log(logits)] for logits in (_VARIED_SHALLOW if varied else _SHALLOW)]
    intervals = max(min(points, _MOST_ANCHORS) - 1, 2)
    rows = math.ceil(math.log(_STEEP / _GENTLE * intervals, _STEEPNESS_RATIO)) + 1
    gentle, steep, step = np.column_stack([-np.eye(3), np.log([_GENTLE, _STEEP, _STEP])])
    return np.vstack([shallow, np.linspace(gentle, steep, rows), np.linspace(steep, step, uneven + 2)[1:]])


def unevenness(gaps: Array) -> int:
    """How many steepnesses go between steep and a step, for the most uneven of these designs."""
    return max(math.ceil(math.log(max((gaps[TYPICAL] / gaps[SMALLEST]).tolist()) / _UNEVEN, _UNEVEN_RATIO)), 0)


def _locations(points: int, restrained: bool, sharp: bool) -> tuple[Indices, Array, Indices, Array]:
    anchors = np.linspace(0, points - 1, min(points, _MOST_ANCHORS)).round().astype(np.int64)
    logits, shares = np.array(_SHARP_GAP if sharp else _GAP).T
    tail, gap = _RESTRAINED_TAIL if restrained else _LOCATION_TAIL, np.repeat(np.arange(anchors.size - 1), logits.size)
    logits, shares = np.tile(logits, anchors.size - 1), np.tile(shares, anchors.size - 1)
    ends = tail.size, tail.size + 1
    dose = np.pad(anchors[gap + (logits < 0)], ends, constant_values=(0, points - 1))
    other = np.pad(anchors[gap + (logits >= 0)], ends, constant_values=-1)
    return dose, np.r_[-tail[::-1], logits, 0, tail], other, np.pad(shares, ends)


@lru_cache(maxsize=1024)
def pattern(points: int, placed: bool, steep: bool, restrained: bool, varied: bool, uneven: int) -> Pattern:
    """With the location `placed` or the steepness held, that has no knots."""
    locations = (own[: 0 if placed else None] for own in _locations(points, restrained, steep))
    return Pattern._make([_steepnesses(points, varied, uneven)[: 0 if placed or steep else None], *locations])


@entry
def place_knots(
    table: Array, gaps: Array, own: Indices, pattern: Pattern, axes: tuple[int, int, int, int], knots: Array
) -> None:
    """For designs `own`. `axes` has the column of their first dose, the location, the steepness and its power."""
    doses, location, steepness, power = axes
    size = knots.shape[1] - 2
    for layout in range(own.size):
        row, first = table[own[layout], doses:], gaps[FIRST, own[layout]]
        for knot in range(len(pattern.steepness)):
            value = pattern.steepness[knot, 3]
            for field in range(3):
                value += pattern.steepness[knot, field] * math.log(gaps[SPAN + field, own[layout]])
            knots[layout, steepness, knot] = power * value
        for knot in range(pattern.dose.size):
            dose, other = max(row[pattern.dose[knot]], first), pattern.other[knot]
            knots[layout, location, knot], knots[layout, size, knot] = dose, pattern.logit[knot]
            knots[layout, size + 1, knot] = (
                pattern.share[knot] * abs(max(row[other], first) - dose) if other >= 0 else math.inf
            )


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
