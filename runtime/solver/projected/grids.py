"""Prepare the scan of a space: which designs can share a table, and the grid of candidates for each such layout."""

import math
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.solver.coordinates import NEGATIVE, POSITIVE
from halfmax.solver.projected import candidates
from halfmax.solver.projected.candidates import Axis, Lattice
from halfmax.solver.projected.designs import distinct_rows
from halfmax.solver.projected.plan import Constraint
from halfmax.solver.projected.ranges import MOST_RANGES, THE_QUANTITY
from halfmax.solver.projected.space import Space

_STAGGER = 0.08  # keeps ordered candidates off the diagonal, where the slope across it is 0
_LOG_DOSE_STEPS = 4096  # doses that agree to one part in this many have the same layout
# A basin is passed on if its best candidate is this near the best of all. More costs descents, and less misses optima.
_MARGIN, _DENSE_MARGIN = 0.012, 0.0015
_RESTRAINED_DOUBT = 0.3  # linear parameters that are not free cannot make up for a candidate's being a little off
_STEPS, _DENSE_STEPS = 31, 63  # which fill two blocks of candidates, or four
_BESIDE_MERGING, _ROUNDING = 1e-6, 1e-9


class Layouts(NamedTuple):
    """Designs with one layout differ only in their weights, in linear bounds, or by a factor in the doses."""

    first: Indices  # a design for each layout
    layout_of: Indices
    weights_of: Indices  # the same number for designs with the same weights
    shifts: Array  # (designs, coordinates), from the layout's candidates to the design's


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


_NONE = np.empty(0, np.int64)
_NO_LAYOUTS = Layouts(_NONE, _NONE, _NONE, np.empty((0, 0)))
NO_GRID = Grid(_NO_LAYOUTS, _NONE, False, False, np.empty((0, 0, 0)), candidates.lattice((), (), -1, 0), 0, 0.0, 0.0)


def _ranged(space: Space) -> tuple[list[int], bool]:
    """The linear parameters that are bounded. If a fixed one differs between designs, the fixed ones count too."""
    varying = any(space.fixed[i] and np.ptp(space.lower[:, i]) > 0 for i in space.linear)
    return [j for j, i in enumerate(space.linear) if space.limited[i] or (varying and space.fixed[i])], varying


def _dose_powers(space: Space) -> Array:
    """How far each coordinate moves when the logarithm of every dose rises by 1."""
    powers = [space.spec.parameters[i].dimension[0] for i in space.nonlinear]
    return np.where(np.equal(space.shape.transforms, POSITIVE), powers, 0.0)


def _scalable(space: Space) -> bool:
    """Whether a factor in the doses only moves the coordinates. A formula that assumes units fails the trial."""
    parameters, shape = space.spec.parameters, space.shape
    dosed = [i for i, parameter in enumerate(parameters) if parameter.dimension[0]]
    if shape.inputs > 1 or set(shape.transforms) - {POSITIVE, NEGATIVE} or (space.fixed | space.limited)[dosed].any():
        return False
    x, here, first = space.designs.x[:1, 0], space.middle[:1], slice(0, 1)
    pair = (space.columns(shape.kernels, [x * np.exp(u)], here + u * _dose_powers(space), first) for u in (0.0, 0.5))
    sizes = [*np.exp(0.5 * np.array([parameters[i].dimension[0] for i in space.linear])), 1.0]
    alike = (np.allclose(a, b * size, rtol=_ROUNDING, atol=0) for a, b, size in zip(*pair, sizes, strict=True))
    return bool(space.designs.x.min() >= 0 and space.designs.x[:, 0, -1].all()) and all(alike)


def _layouts(space: Space, may_scale: bool) -> Layouts:
    x, count = space.designs.x, len(space.lower)
    shifts = np.zeros((count, space.shape.nonlinear))
    if count == 1:
        return Layouts(*np.zeros((3, 1), np.int64), shifts)  # type: ignore[call-arg]
    bounded = _ranged(space)[0]
    bounded *= len(bounded) <= MOST_RANGES
    kept = [i for i in range(len(space.fixed)) if i not in [space.linear[j] for j in bounded]]
    ends = [end[:, kept] for end in (space.lower, space.upper) if end.strides[0]]
    rest = distinct_rows(np.column_stack([*ends, space.response_size]))[1]
    first, doses = distinct_rows(x.reshape(count, -1))
    if scaled := may_scale and first.size > 1 and _scalable(space):
        logs = space.log_doses()
        relative = np.rint((logs - logs[:, -1:]) * _LOG_DOSE_STEPS) + 0.0  # which has no -0
        doses = distinct_rows(np.column_stack([relative, x[:, 0, 0] > 0]))[1]
    first, layout_of = distinct_rows(np.column_stack([doses, rest]))
    if scaled:
        shifts = np.outer(logs[:, -1] - logs[first[layout_of], -1], _dose_powers(space))
    return Layouts(first, layout_of, distinct_rows(space.designs.weight)[1], shifts)


def layouts(space: Space, may_scale: bool = True) -> Layouts:
    return space.keep(("layouts", may_scale), lambda: _layouts(space, may_scale))


def _merging(space: Space) -> list[float]:
    """Just to each side of each steepness at which columns merge, since the parameters run off in opposite ways."""
    values = space.spec.transition.merging if space.spec.transition else ()
    return [math.log(value) + side for value in values for side in (-_BESIDE_MERGING, _BESIDE_MERGING)]


def _knots(
    space: Space, own: Indices, pinned: list[bool], steps: int, restrained: bool
) -> tuple[Array, tuple[int, ...]]:
    """(layouts, coordinates + 2, knots), of which the last two belong to the location, and each axis's length."""
    shape, columns, extra = space.shape, [], [np.zeros((own.size, 1))] * 2
    for k, i in enumerate(space.nonlinear):
        if pinned[k]:
            knots = space.floor[own, k, None]
        elif k == shape.location:
            knots, *extra = candidates.location_knots(space.doses(own), restrained, pinned[shape.steepness])
        elif k == shape.steepness and steps:
            knots = candidates.steepness_ends(space.gaps.take(own), shape.power, steps + 1)
        elif k == shape.steepness:
            # Shallow curves are all one line, unless they jump at a control or lack the freedom to be any line.
            controlled = shape.logarithmic and not space.designs.x[:, 0, 0].all()
            varied = controlled or sum(not space.fixed[j] for j in space.linear) < 2
            knots = candidates.steepness_knots(space.gaps.take(own), shape.points, shape.power, varied)
            if merging := _merging(space):
                knots = np.hstack([knots, np.tile(merging, (own.size, 1))])
        else:
            parameter, axis = space.spec.parameters[i], Axis(*(field[own] for field in space.axes[k]))
            count = candidates.knot_count(parameter, pinned.count(False), space.spec.oscillates)
            if space.is_place(k):
                knots = space.among_doses(k, candidates.place_shares(count), own)
            else:
                knots = candidates.plain_knots(parameter, axis, count)
                knots = knots + _STAGGER * sum((k == larger) - (k == smaller) for smaller, larger in shape.ordered)
        columns.append(knots)
    counts = tuple(knots.shape[1] for knots in columns)
    table = np.zeros((own.size, len(columns) + 2, max(counts, default=1)))
    for k, knots in enumerate([*columns, *extra]):
        table[:, k, : knots.shape[1]] = knots
    return table, counts


def _grid(space: Space, held: int, constraint: Constraint | None, dense: bool) -> Grid:
    shape = space.shape
    pinned = [k == held or bool(space.fixed[i]) for k, i in enumerate(space.nonlinear)]
    axes, (ranged, varying) = pinned.count(False), _ranged(space)
    may_scale = held < 0 or not _dose_powers(space)[held]
    if constraint and not constraint.tied:
        # A quantity that is one of the bounded parameters takes its place.
        first = THE_QUANTITY if constraint.kernels else constraint.constant.index(1.0)
        ranged = [first, *(j for j in ranged if j != first)]
        may_scale &= first != THE_QUANTITY and not space.spec.parameters[space.linear[first]].dimension[0]
    own = layouts(space, may_scale)

    placed, steep = (shape.location >= 0 and pinned[k] for k in (shape.location, shape.steepness))
    steps = (_DENSE_STEPS if dense and axes == 1 else _STEPS) * (placed and not steep)
    knots, counts = _knots(space, own.first, pinned, steps, bool(ranged or space.fixed[space.linear].any()))
    lattice = candidates.lattice(
        counts, shape.ordered, -1 if placed or steep else shape.steepness, 1 + len(_merging(space))
    )
    if steep and not placed:
        # A step has plateaus between its candidates, on which a refined start would stall.
        lattice = lattice._replace(axes=0)
    margin = 1e300 if space.multimodal else _DENSE_MARGIN if steps == _DENSE_STEPS else _MARGIN
    doubt = _RESTRAINED_DOUBT if ranged or space.fixed[space.linear].all() else min(margin, 1) / 2
    return Grid(
        own, np.array(ranged, np.int64), space.centred, space.centred or varying, knots, lattice, steps, margin, doubt
    )


def grid(space: Space, held: int, constraint: Constraint | None, dense: bool) -> Grid:
    """For problems with coordinate `held` (or none, at -1) given. Those that share a table can afford it `dense`."""
    return space.keep((held, constraint, dense), lambda: _grid(space, held, constraint, dense))
