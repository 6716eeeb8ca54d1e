"""A model's search space on a group of designs: its coordinates, their box, and the tables that compiled code reads."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from halfmax.kernel.compiler import interpreted
from halfmax.kernel.contract import DOMAINS, Array, Kernels, Spec
from halfmax.kernel.elementary import log_dose
from halfmax.kernel.lanes import WIDTH
from halfmax.solver import candidates
from halfmax.solver.candidates import Axis, Extent, Lattice
from halfmax.solver.chart import FRACTION, IDENTITY, POSITIVE, REAL, from_coordinate
from halfmax.solver.designs import Designs, distinct_rows
from halfmax.solver.plan import Indices, Row, Shape
from halfmax.solver.tables import THE_ROW

LONG = 256  # a curve with more distinct points than this is scanned in bins, and spread across the lanes
_TRANSFORMS = {"positive": POSITIVE, "fraction": FRACTION, "real": REAL}
_STAGGER = 0.08  # keeps ordered candidates off the diagonal, where the slope across it is 0


class Grid(NamedTuple):
    knots: Array  # for each layout
    lattice: Lattice
    steps: int
    margin: float  # the most that the grid's coarseness adds to a score, as a share of what the model explains


def with_logs(x: Array) -> Array:
    """(designs, inputs, points) to the kernels' layout, in which each input is followed by its logarithm."""
    return np.stack([x, log_dose(np.maximum(x, 0))], axis=-2).reshape(len(x), 2 * x.shape[1] * x.shape[2])


class Space:
    """`lower` and `upper` are (designs, parameters), on the parameters' own scales, and equal where one is fixed."""

    def __init__(self, spec: Spec, designs: Designs, lower: Array, upper: Array, response_size: Array) -> None:
        assert spec.kernels
        self.spec, self.designs, self.lower, self.upper = spec, designs, lower, upper
        self.response_size = response_size
        self.nonlinear = [i for i, parameter in enumerate(spec.parameters) if not parameter.linear]
        self.linear = [i for i, parameter in enumerate(spec.parameters) if parameter.linear]
        self.fixed = (lower == upper).all(0)
        # Whether a parameter can meet a finite bound. A nonlinear one never meets the edge of its own domain.
        edges = np.array([DOMAINS["real" if p.linear else p.domain] for p in spec.parameters])
        self.limited = ((lower > edges[:, 0]) | (upper < edges[:, 1])).any(0) & ~self.fixed
        self.fixed_nonlinear = [i for i in self.nonlinear if self.fixed[i]]
        self.with_bounds: list[int] = np.flatnonzero(self.limited).tolist()
        self.shape = self._shape(spec.kernels)
        self.axes = self._axes()
        self.scale = np.array([axis.scale for axis in self.axes]).reshape(-1, len(lower)).T
        self.floor, self.ceiling = self._box()
        self.centres = self._centres()
        self.root_weight = np.sqrt(designs.weight)
        self.table = self._table()
        self._grids: dict[tuple[int, bool], Grid] = {}
        self.tables: dict[Row | None, Array] = {}  # the scan's, where there is one design

    def _shape(self, kernels: Kernels) -> Shape:
        spec, points = self.spec, self.designs.x.shape[2]
        index = {spec.parameters[i].name: k for k, i in enumerate(self.nonlinear)}
        transition, domains = spec.transition, {parameter.name: parameter.domain for parameter in spec.parameters}
        unscaled = transition.location if transition and not transition.logarithmic else None
        return Shape(
            kernels,
            points,
            len(spec.inputs),
            len(self.nonlinear),
            tuple(IDENTITY if name == unscaled else _TRANSFORMS[domains[name]] for name in index),
            (*self.nonlinear, *self.linear),
            tuple(float(spec.parameters[i].name in spec.shifted) for i in self.linear),
            bool(self.limited[self.linear].any()),
            tuple((index[smaller], index[larger]) for smaller, larger in spec.ordered),
            *((index[transition.location], index[transition.steepness]) if transition else (-1, -1)),
            *((transition.power, transition.logarithmic, transition.reach) if transition else (1, True, (0.0, 0.0))),
            across=points > LONG,
        )

    @cached_property
    def doses(self) -> Array:
        """The first input, on the transition's axis."""
        return self.log_doses if self.shape.logarithmic else self.designs.x[:, 0]

    @cached_property
    def log_doses(self) -> Array:
        """The lowest positive dose stands in for dose 0."""
        x = self.designs.x[:, 0]
        lowest = x[:, min(1, x.shape[1] - 1), None]
        return np.log(np.where(x > 0, x, np.where(lowest > 0, lowest, 1.0)))

    def _axes(self) -> list[Axis]:
        x = self.designs.x
        coarse = np.abs(x).max(2)
        coarse[coarse == 0] = 1.0
        nearest = np.where(x != 0, np.abs(x), coarse[..., None]).min(2)
        gaps = np.diff(x[:, 0], axis=1)
        nearest[:, 0] = np.clip(
            np.where(gaps > 0, gaps, np.inf).min(1, initial=np.inf), nearest[:, 0] / 100, nearest[:, 0]
        )
        extent = Extent(*(np.log(np.column_stack([size, self.response_size])) for size in (nearest, coarse)))
        axes = [candidates.plain_axis(self.spec.parameters[i], extent) for i in self.nonlinear]
        if self.shape.location >= 0:
            collinear = (~self.fixed[self.linear]).sum() > 1
            axes[self.shape.location] = candidates.location_axis(self.doses)
            axes[self.shape.steepness] = candidates.steepness_axis(self.doses, self.shape.power, collinear)
        return axes

    def coordinate(self, k: int, value: Array, design: Indices | slice) -> Array:
        """Coordinate k at values of its parameter."""
        transform = self.shape.transforms[k]
        with np.errstate(divide="ignore", invalid="ignore"):
            if transform == REAL:
                return np.asarray(np.arcsinh(value / self.scale[design, k]))
            if transform == FRACTION:
                return np.asarray(np.log(value) - np.log1p(-value))
            return np.log(value) if transform == POSITIVE else value

    def value(self, k: int, coordinate: Array, design: Indices | slice) -> Array:
        """The parameter at values of coordinate k."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(
                interpreted(from_coordinate)(self.shape.transforms[k], coordinate, self.scale[design, k])[0]
            )

    def parameters(self, position: Array, linear: Array, design: Indices) -> Array:
        """(parameters, positions), in the model's order."""
        values = np.empty((len(self.fixed), design.size))
        values[self.linear] = linear
        for k, i in enumerate(self.nonlinear):
            values[i] = self.lower[design, i] if self.fixed[i] else self.value(k, position[:, k], design)
        return values

    def _box(self) -> tuple[Array, Array]:
        """The user's bounds, and the edges of the search where there are none."""
        floor, ceiling = np.empty((2, *self.scale.shape))
        for k, (i, axis) in enumerate(zip(self.nonlinear, self.axes, strict=True)):
            lower, upper = (self.coordinate(k, bound[:, i], slice(None)) for bound in (self.lower, self.upper))
            floor[:, k] = np.maximum(lower, np.minimum(axis.lowest, np.where(upper > -np.inf, upper, np.inf)))
            ceiling[:, k] = np.minimum(upper, np.maximum(axis.highest, np.where(lower < np.inf, lower, -np.inf)))
            # A fraction can be fixed at 0 or 1, which only an edge can stand for.
            floor[:, k] = np.where(lower == np.inf, axis.highest, floor[:, k])
            ceiling[:, k] = np.where(upper == -np.inf, axis.lowest, ceiling[:, k])
        return floor, ceiling

    def _centres(self) -> Array:
        """What to subtract from the responses: a fixed level, each curve's mean (NaN), or nothing."""
        shifted = [i for i, shift in zip(self.linear, self.shape.shift, strict=True) if shift]
        for i in shifted:
            if self.fixed[i]:
                return self.lower[:, i].copy()
        return np.full(len(self.lower), np.nan if shifted else 0.0)

    def _table(self) -> Array:
        x, root_weight = self.designs.x, self.root_weight
        if self.shape.across:
            padding = -x.shape[2] % WIDTH
            x, root_weight = (
                np.pad(x, ((0, 0), (0, 0), (0, padding)), "edge"),
                np.pad(root_weight, ((0, 0), (0, padding))),
            )
        ends = self.doses[:, [0, -1]] if self.shape.location >= 0 else np.zeros((len(x), 2))
        box = self.floor, self.lower[:, self.linear], self.ceiling, self.upper[:, self.linear]
        return np.ascontiguousarray(np.hstack([with_logs(x), root_weight, *box, self.scale, ends]))

    @cached_property
    def rugged(self) -> bool:
        """Whether the grid is too coarse for its scores to rule a basin out."""
        return self.shape.nonlinear - self.shape.transforms.count(IDENTITY) > 3 or REAL in self.shape.transforms

    @cached_property
    def centred(self) -> bool:
        return bool(np.isnan(self.centres[0]))

    @cached_property
    def _bounded(self) -> Indices:
        return np.flatnonzero(self.limited[self.linear])

    def guards(self, row: Row | None) -> Indices:
        """The bounded linear parameters, after any row. A row that is one of them takes its place."""
        if row is None or row.tied:
            return self._bounded
        own = row.constant.index(1.0) if row.kernels is None else THE_ROW
        return np.array([own, *(j for j in self._bounded if j != own)])

    @cached_property
    def layouts(self) -> tuple[Indices, Indices]:
        """Designs that differ only in their weights have one layout. A design for each layout, and each design's."""
        x = self.designs.x
        return distinct_rows(np.hstack([x.reshape(len(x), -1), self.lower, self.upper, self.response_size[:, None]]))

    def grid(self, held: int, dense: bool = False) -> Grid:
        """The candidates when coordinate `held` (or none, at -1) is given. Shared tables can afford `dense` ones."""
        if (held, dense) not in self._grids:
            pinned = [k == held or bool(self.fixed[i]) for k, i in enumerate(self.nonlinear)]
            self._grids[held, dense] = self._grid(pinned, dense and pinned.count(False) == 1)
        return self._grids[held, dense]

    def _grid(self, pinned: list[bool], dense: bool) -> Grid:
        shape, own = self.shape, self.layouts[0]
        count, step_axis = own.size, -1
        columns, extra, steps = [], [np.zeros((count, 1))] * 2, 0
        for k, i in enumerate(self.nonlinear):
            parameter = self.spec.parameters[i]
            if pinned[k]:
                knots = self.floor[own, k, None]
            elif k == shape.location:
                knots, *extra = candidates.location_knots(self.doses[own])
            elif k == shape.steepness and pinned[shape.location]:
                steps = 63 if dense else 31
                knots = candidates.steepness_ends(self.doses[own], shape.power, steps + 1)
            elif k == shape.steepness:
                controlled = shape.logarithmic and not self.designs.x[:, 0, 0].all()
                knots, step_axis = candidates.steepness_knots(self.doses[own], shape.power, controlled), k
            else:
                knots = candidates.plain_knots(
                    parameter,
                    Axis(*(field[own] for field in self.axes[k])),
                    candidates.knot_count(parameter, pinned.count(False)),
                )
                knots = knots + _STAGGER * sum((k == larger) - (k == smaller) for smaller, larger in shape.ordered)
            columns.append(knots)
        counts = tuple(knots.shape[1] for knots in columns)
        table = np.zeros((count, len(columns) + 2, max(counts, default=1)))
        for k, knots in enumerate([*columns, *extra]):
            table[:, k, : knots.shape[1]] = knots
        axes = pinned.count(False)
        margin = (
            1e300 if self.rugged else 0.012 * (31 / steps) ** 3 if steps and axes == 1 else 0.012 if axes < 3 else 0.03
        )
        lattice = candidates.lattice(counts, shape.ordered, step_axis)
        if shape.location >= 0 and pinned[shape.steepness] and not pinned[shape.location]:
            lattice = lattice._replace(
                axes=0
            )  # a step has plateaus between its candidates, on which a start would stall
        return Grid(table, lattice, steps, margin)

    @cached_property
    def middle(self) -> Array:
        """For each design, a position at which the model is well within its working range."""
        middle = np.array([(axis.low + axis.high) / 2 for axis in self.axes]).reshape(self.scale.shape[::-1]).T
        for k in range(self.shape.nonlinear):
            middle[:, k] += 0.5 * sum((k == larger) - (k == smaller) for smaller, larger in self.shape.ordered)
            middle[:, k] += (2 + 0.3 * k) * (self.shape.transforms[k] == REAL)
            if k == self.shape.steepness:
                middle[:, k] = self.shape.power * np.log(4 / self.scale[:, self.shape.location])
        return np.clip(middle, self.floor, self.ceiling)

    def _reach(self, position: Array, design: Indices | slice) -> tuple[Array, Array, Array]:
        """The lowest and highest location that changes the columns, and the transition's width."""
        width = np.exp(-self.shape.power * position[:, self.shape.steepness])
        below, above = self.shape.reach
        return self.doses[design, 0] - below * width, self.doses[design, -1] + above * width, width

    def at_edge(self, k: int, side: int, position: Array, design: Indices) -> np.ndarray:
        """Whether coordinate k has gone as far as the search goes."""
        edge, unit = (self.axes[k].highest if side > 0 else self.axes[k].lowest)[design], np.ones(1)
        if k == self.shape.location:
            *ends, unit = self._reach(position, design)
            edge = ends[side > 0]
        bound = (self.upper if side > 0 else self.lower)[design, self.nonlinear[k]]
        unbounded = bound == DOMAINS[self.spec.parameters[self.nonlinear[k]].domain][side > 0]
        return np.asarray(unbounded & (side * (position[:, k] - edge) > -unit))

    def inward(self, k: int, side: int, position: Array, design: Indices, distance: float) -> Array:
        """Positions moved back from coordinate k's edge."""
        moved, unit = position.copy(), np.ones(1)
        if k == self.shape.location:
            lowest, highest, unit = self._reach(position, design)
            moved[:, k] = np.clip(position[:, k], lowest, highest)
        moved[:, k] -= side * distance * unit
        if k == self.shape.steepness:
            # The response at the nearest dose stays as it is.
            location, doses = position[:, self.shape.location], self.doses[design]
            nearest = doses[np.arange(design.size), abs(doses - location[:, None]).argmin(1)]
            logit = np.clip(
                (location - nearest) / self._reach(position, design)[2], -self.shape.reach[0], self.shape.reach[1]
            )
            moved[:, self.shape.location] = nearest + logit * self._reach(moved, design)[2]
        return moved

    def columns(self, kernels: Kernels, inputs: list[Array], position: Array, design: Indices | slice) -> list[Array]:
        """Run a `columns` kernel in NumPy, on inputs of shape (positions or 1, points)."""
        points = [row for x in inputs for row in (x, log_dose(np.maximum(x, 0)))]
        size, linear = self.shape.nonlinear, len(self.linear)
        at = [*position.T[..., None], *self.scale[design].T[..., None], *[0.0] * linear, *[1.0] * linear]
        if (k := self.shape.location) >= 0:
            at[k], at[size + k] = 0.0, np.clip(position[:, k], *self._reach(position, design)[:2])[:, None]
        out: list[Array] = [np.zeros(0)] * (linear + 1 + kernels.kept)
        with np.errstate(all="ignore"):
            kernels.columns(1, points, at, out)
        return list(
            np.broadcast_arrays(*out[: linear + 1], points[0], position[:, :1].sum(1, keepdims=True))[: linear + 1]
        )

    @cached_property
    def linear_units(self) -> Array:
        """(designs, linear): how much of each linear parameter changes the weighted responses by a length of 1."""
        columns = self.columns(self.shape.kernels, list(self.designs.x.transpose(1, 0, 2)), self.middle, slice(None))[
            :-1
        ]
        with np.errstate(all="ignore"):
            units = np.array([(self.designs.weight * column**2).sum(1) ** -0.5 for column in columns])
        return np.where(np.isfinite(units) & (units > 0), units, 1.0).reshape(-1, len(self.lower)).T
