"""Prepare the scan of a space: the grid of candidates for each layout of its designs."""

import math
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected import candidates
from halfmax.solver.projected.candidates import Lattice
from halfmax.solver.projected.layouts import Layouts, alone, dose_powers, layouts, ranged
from halfmax.solver.projected.plan import Constraint
from halfmax.solver.projected.ranges import THE_QUANTITY
from halfmax.solver.projected.space import Space
from halfmax.solver.projected.survey import Axis

_STAGGER = 0.08  # keeps ordered candidates off the diagonal, where the slope across it is 0
# A basin is passed on if its best candidate is this near the best of all. More costs descents, and less misses optima.
_MARGIN, _DENSE_MARGIN = 0.012, 0.0015
_RESTRAINED_DOUBT = 0.3  # linear parameters that are not free cannot make up for a candidate's being a little off
_STEPS, _DENSE_STEPS = 31, 63  # which fill two blocks of candidates, or four
_BESIDE_MERGING = 1e-6


class Grid(NamedTuple):
    layouts: Layouts
    ranged: Indices  # linear parameters that must stay in a range, or THE_QUANTITY
    centred: bool
    level_removed: bool  # whether the table leaves out the level about which the responses are taken
    knots: Array  # for each layout
    lattice: Lattice
    steps: int  # of the steepness, which with the location held the scan places itself
    margin: float  # the most that the grid's coarseness adds to a score, as a share of what the model explains
    doubt: float  # and as a share of what it leaves


NO_GRID = Grid(
    alone(0), np.empty(0, np.int64), False, False, np.empty((0, 0, 0)), candidates.lattice((), (), -1, 0), 0, 0.0, 0.0
)


def _merging(space: Space) -> list[float]:
    """Just to each side of each steepness at which columns merge, since the parameters run off in opposite ways."""
    values = space.spec.transition.merging if space.spec.transition else ()
    return [math.log(value) + side for value in values for side in (-_BESIDE_MERGING, _BESIDE_MERGING)]


def _plain_knots(space: Space, k: int, own: Indices, axes: int) -> Array:
    parameter, axis = space.spec.parameters[space.nonlinear[k]], Axis(*space.axis_table[k].take(own, axis=1))
    count = candidates.knot_count(parameter, axes, space.spec.oscillates)
    if space.is_place(k):
        return space.among_doses(k, candidates.place_shares(count), own)
    stagger = sum((k == larger) - (k == smaller) for smaller, larger in space.shape.ordered)
    return np.asarray(candidates.plain_knots(parameter, axis, count) + _STAGGER * stagger)


def _knots(
    space: Space, own: Indices, pinned: list[bool], steps: int, restrained: bool
) -> tuple[Array, tuple[int, ...]]:
    """(layouts, coordinates + 2, knots), of which the last two belong to the location, and each axis's length."""
    shape, given, counts = space.shape, {}, [0] * len(pinned)
    for k in range(shape.nonlinear):
        if pinned[k]:
            given[k] = space.floor[own, k, None]
        elif k == shape.steepness and steps:  # the scan places them itself, between these ends
            given[k] = space.axis_table[k, :2].take(own, axis=1)[:: shape.power].T.repeat([steps, 1], axis=1)
        elif k not in (shape.location, shape.steepness):
            given[k] = _plain_knots(space, k, own, pinned.count(False))
    if shape.location >= 0:
        # Shallow curves are all one line, unless they jump at a control or lack the freedom to be any line.
        controlled = shape.logarithmic and np.count_nonzero(space.designs.x[:, 0, 0]) < len(space.lower)
        held = pinned[shape.location], pinned[shape.steepness]
        uneven = candidates.unevenness(space.gap_table.take(own, axis=1))
        pattern = candidates.pattern(shape.points, *held, restrained, controlled or space.frame.free_linear < 2, uneven)
        merging = _merging(space) * (len(pattern.steepness) > 0)
        counts[shape.location], counts[shape.steepness] = pattern.dose.size, len(pattern.steepness) + len(merging)
    counts = [given[k].shape[1] if k in given else count for k, count in enumerate(counts)]
    table = np.zeros((own.size, len(counts) + 2, max(counts, default=1)))
    for k, knots in given.items():
        table[:, k, : counts[k]] = knots
    if shape.location >= 0:
        axes = shape.padded * shape.logarithmic, shape.location, shape.steepness, shape.power
        candidates.place_knots(space.table, space.gap_table, own, pattern, axes, table)
        if merging:
            table[:, shape.steepness, len(pattern.steepness) : counts[shape.steepness]] = merging
    return table, tuple(counts)


def _grid(space: Space, held: int, constraint: Constraint | None, dense: bool) -> Grid:
    shape = space.shape
    pinned = [k == held or i in space.fixed_nonlinear for k, i in enumerate(space.nonlinear)]
    axes, (bounded, varying) = pinned.count(False), ranged(space)
    functions = bounded
    may_scale = held < 0 or not dose_powers(space)[held]
    if constraint and not constraint.tied:
        # A quantity that is one of the bounded parameters takes its place.
        first = THE_QUANTITY if constraint.kernels else constraint.constant.index(1.0)
        functions = [first, *(j for j in bounded if j != first)]
        may_scale &= first != THE_QUANTITY and not space.spec.parameters[space.linear[first]].dimension[0]
    own = layouts(space, may_scale)

    placed, steep = (shape.location >= 0 and pinned[k] for k in (shape.location, shape.steepness))
    steps = (_DENSE_STEPS if dense and axes == 1 else _STEPS) * (placed and not steep)
    knots, counts = _knots(space, own.first, pinned, steps, bool(functions) or space.frame.is_restrained)
    lattice = candidates.lattice(
        counts, shape.ordered, -1 if placed or steep else shape.steepness, 1 + len(_merging(space))
    )
    if steep and not placed:
        # A step has plateaus between its candidates, on which a refined start would stall.
        lattice = lattice._replace(axes=0)
    margin = 1e300 if space.multimodal else _DENSE_MARGIN if steps == _DENSE_STEPS else _MARGIN
    doubt = _RESTRAINED_DOUBT if bounded or not space.frame.free_linear else min(margin, 1) / 2
    return Grid(
        own,
        np.array(functions, np.int64),
        space.centred,
        space.centred or varying,
        knots,
        lattice,
        steps,
        margin,
        doubt,
    )


def grid(space: Space, held: int, constraint: Constraint | None, dense: bool) -> Grid:
    """For problems with coordinate `held` (or none, at -1) given. Those that share a table can afford it `dense`."""
    return space.keep((held, constraint, dense), lambda: _grid(space, held, constraint, dense))
