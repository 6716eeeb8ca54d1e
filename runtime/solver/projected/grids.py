"""Prepare the scan of a space: which designs can share a table, and the grid of candidates for each such layout."""

import math
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected import candidates
from halfmax.solver.projected.candidates import Axis, Lattice
from halfmax.solver.projected.chart import NEGATIVE, POSITIVE
from halfmax.solver.projected.designs import distinct_rows
from halfmax.solver.projected.plan import Constraint
from halfmax.solver.projected.space import Space
from halfmax.solver.projected.tables import MOST_GUARDS, THE_ROW

_STAGGER = 0.08  # keeps ordered candidates off the diagonal, where the slope across it is 0
_LOG_DOSE_STEPS = 4096  # doses that agree to one part in this many have the same layout
_MARGIN = 0.012


class Layouts(NamedTuple):
    """Designs with one layout differ only in their weights, in the ranges of guards, or by a factor in the doses."""

    first: Indices  # a design for each layout
    layout_of: Indices
    weights_of: Indices  # the same number for designs with the same weights
    shifts: Array  # (designs, coordinates), from the layout's candidates to the design's


class Grid(NamedTuple):
    layouts: Layouts
    guards: Indices
    level_removed: bool  # whether the table leaves out the level about which the responses are taken
    knots: Array  # for each layout
    lattice: Lattice
    steps: int
    margin: float  # the most that the grid's coarseness adds to a score, as a share of what the model explains
    doubt: float  # and as a share of what it leaves


def _guarded(space: Space) -> tuple[list[int], bool]:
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
    alike = (np.allclose(a, b * size, rtol=1e-9, atol=0) for a, b, size in zip(*pair, sizes, strict=True))
    return bool(space.designs.x.min() >= 0 and space.designs.x[:, 0, -1].all()) and all(alike)


def _layouts(space: Space, guarded: list[int], may_scale: bool) -> Layouts:
    x, count = space.designs.x, len(space.lower)
    shifts = np.zeros((count, space.shape.nonlinear))
    if count == 1:
        return Layouts(*np.zeros((3, 1), np.int64), shifts)  # type: ignore[call-arg]
    kept = [i for i in range(len(space.fixed)) if i not in [space.linear[j] for j in guarded]]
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
    if ("layouts", may_scale) not in space.kept:
        guarded = _guarded(space)[0]
        space.kept["layouts", may_scale] = _layouts(space, guarded * (len(guarded) <= MOST_GUARDS), may_scale)
    found: Layouts = space.kept["layouts", may_scale]
    return found


def _merging(space: Space) -> list[float]:
    """Just to each side of each steepness at which columns merge, since the parameters run off in opposite ways."""
    values = space.spec.transition.merging if space.spec.transition else ()
    return [math.log(value) + side for value in values for side in (-1e-6, 1e-6)]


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


def _grid(space: Space, held: int, row: Constraint | None, dense: bool) -> Grid:
    shape = space.shape
    pinned = [k == held or bool(space.fixed[i]) for k, i in enumerate(space.nonlinear)]
    axes, (guards, varying) = pinned.count(False), _guarded(space)
    may_scale = held < 0 or not _dose_powers(space)[held]
    if row and not row.tied:
        # A row that is one of the guarded parameters takes its place.
        first = THE_ROW if row.kernels else row.constant.index(1.0)
        guards = [first, *(j for j in guards if j != first)]
        may_scale &= first != THE_ROW and not space.spec.parameters[space.linear[first]].dimension[0]
    own = layouts(space, may_scale)

    placed, steep = (shape.location >= 0 and pinned[k] for k in (shape.location, shape.steepness))
    steps = (63 if dense and axes == 1 else 31) * (placed and not steep)
    knots, counts = _knots(space, own.first, pinned, steps, bool(guards or space.fixed[space.linear].any()))
    lattice = candidates.lattice(
        counts, shape.ordered, -1 if placed or steep else shape.steepness, 1 + len(_merging(space))
    )
    if steep and not placed:
        # A step has plateaus between its candidates, on which a refined start would stall.
        lattice = lattice._replace(axes=0)
    margin = 1e300 if space.multimodal else _MARGIN / 8 if steps > 31 else _MARGIN
    # Linear parameters that are not free cannot make up for a candidate's being a little off.
    doubt = 0.3 if guards or space.fixed[space.linear].all() else min(margin, 1) / 2
    return Grid(own, np.array(guards, np.int64), space.centred or varying, knots, lattice, steps, margin, doubt)


def grid(space: Space, held: int, row: Constraint | None, dense: bool) -> Grid:
    """For problems with coordinate `held` (or none, at -1) given. Those that share a table can afford it `dense`."""
    if (held, row, dense) not in space.kept:
        space.kept[held, row, dense] = _grid(space, held, row, dense)
    found: Grid = space.kept[held, row, dense]
    return found
