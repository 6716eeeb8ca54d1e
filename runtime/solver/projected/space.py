"""A model's search space on a group of designs: its coordinates, their box, and the tables that compiled code reads."""

import math
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from halfmax.kernel.contract import DOMAINS, Array, Indices, Kernels, Spec
from halfmax.kernel.elementary import log_dose
from halfmax.lazy import cached_property
from halfmax.solver.coordinates import FRACTION, NEGATIVE, POSITIVE, REAL, from_coordinate
from halfmax.solver.projected.designs import Designs
from halfmax.solver.projected.frame import frame_of
from halfmax.solver.projected.survey import Axis, Gaps, survey

Kept = TypeVar("Kept")

_FLOAT_REACH = 700.0  # the logarithm of nearly the largest number
# The middle position must be typical, and no special case: no real coordinate at 0, and no two of them alike.
_APART, _STAGGER, _POSITIVE_REAL, _MIDDLE_LOGITS = 0.5, 0.3, 2.0, 4.0


def with_logs(x: Array) -> Array:
    """(designs, inputs, points) to the kernels' layout, in which each input is followed by its logarithm."""
    return np.stack([x, log_dose(np.maximum(x, 0))], axis=-2).reshape(len(x), 2 * x.shape[1] * x.shape[2])


class Space:
    """`lower` and `upper` are (designs, parameters), on the parameters' own scales, and equal where one is fixed."""

    def __init__(self, spec: Spec, designs: Designs, lower: Array, upper: Array, response_size: Array) -> None:
        self.spec, self.designs, self.lower, self.upper = spec, designs, lower, upper
        self.response_size, self.root_weight, count = response_size, np.sqrt(designs.weight), len(lower)
        box = np.array([lower, upper] if lower.strides[0] or upper.strides[0] else [lower[:1], upper[:1]])
        self.frame = frame = frame_of(spec, designs.x.shape[2], box[0], box[1])
        self.shape, self.is_place = frame.shape, frame.is_place
        self.nonlinear, self.linear = frame.nonlinear, frame.linear
        self.fixed, self.limited, self.fixed_nonlinear = frame.fixed, frame.limited, frame.fixed_nonlinear
        self.with_bounds, self.multimodal, self.has_ridges = frame.with_bounds, frame.multimodal, frame.has_ridges
        self.kept: dict[Any, Any] = {}  # such as the scan's grids and tables

        self.table = np.empty((count, frame.columns["last_dose"].stop))
        self.axis_table = np.empty((len(self.nonlinear), len(Axis._fields), count))
        self.gap_table, x = np.empty((len(Gaps._fields), count)), np.ascontiguousarray(designs.x)
        survey(
            x, self.root_weight, response_size.copy(), box, frame.recipe, self.table, self.axis_table, self.gap_table
        )
        if frame.raised or self.fixed_nonlinear or self.with_bounds:
            self.floor[:], self.ceiling[:] = self._box(True)

    @cached_property
    def axes(self) -> list[Axis]:
        return [Axis(*own) for own in self.axis_table]

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps(*self.gap_table)

    @cached_property
    def edges(self) -> Array:
        """(2, designs, coordinates): where a walk ends. A descent keeps between `floor` and `ceiling`."""
        return np.array(self._box(False))

    @property
    def floor(self) -> Array:
        return self.table[:, self.frame.columns["lower"]]

    @property
    def ceiling(self) -> Array:
        return self.table[:, self.frame.columns["upper"]]

    @property
    def scale(self) -> Array:
        return self.table[:, self.frame.columns["scale"]]

    def keep(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        found: Kept | None = self.kept.get(key)
        return self.kept.setdefault(key, make()) if found is None else found

    def doses(self, design: Indices | slice = slice(None)) -> Array:
        """The first input, on the transition's axis."""
        return self.log_doses(design) if self.shape.logarithmic else self.designs.x[design, 0]

    def log_doses(self, design: Indices | slice = slice(None)) -> Array:
        """The lowest positive dose stands in for dose 0."""
        x = self.designs.x[design, 0]
        lowest = x[:, min(1, x.shape[1] - 1), None]
        return np.log(np.where(x > 0, x, np.where(lowest > 0, lowest, 1.0)))

    def coordinate(self, k: int, value: Array, design: Indices | slice) -> Array:
        """Coordinate k at values of its parameter."""
        transform = self.shape.transforms[k]
        with np.errstate(divide="ignore", invalid="ignore"):
            if transform == REAL:
                return np.asarray(np.arcsinh(value / self.scale[design, k]))
            if transform == FRACTION:
                return np.asarray(np.log(value) - np.log1p(-value))
            if transform == NEGATIVE:
                return np.asarray(-np.log(-value))
            return np.log(value) if transform == POSITIVE else value

    def among_doses(self, k: int, shares: Array, design: Indices | slice) -> Array:
        """(designs, shares): coordinate k at each share of the way through the doses, or past an end of their range."""
        x = self.designs.x[design, 0]
        rank = np.clip(shares, 0, 1) * (x.shape[1] - 1)
        below, above = x[:, np.floor(rank).astype(int)], x[:, np.ceil(rank).astype(int)]
        place = below + (above - below) * (rank % 1) + (x[:, -1:] - x[:, :1]) * (shares - np.clip(shares, 0, 1))
        found = self.coordinate(k, place.T, design).T
        return np.asarray(np.where(np.isfinite(found), found, self.axes[k].low[design, None] + shares - 1))

    def value(self, k: int, coordinate: Array, design: Indices | slice) -> Array:
        """The parameter at values of coordinate k."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(from_coordinate(self.shape.transforms[k], coordinate, self.scale[design, k])[0])

    def parameters(self, position: Array, linear: Array, design: Indices) -> Array:
        """(parameters, positions), in the model's order."""
        values = np.empty((len(self.fixed), design.size))
        values[self.linear] = linear
        for k, i in enumerate(self.nonlinear):
            values[i] = self.lower[design, i] if self.fixed[i] else self.value(k, position[:, k], design)
        self.restate(values)
        return values

    def restate(self, values: Array) -> None:
        """Where a twin's kernels are in use, turn its location into the model's own parameter."""
        if self.spec.midpoint:
            with np.errstate(all="ignore"):
                values[self.nonlinear[self.shape.location]] = self.spec.midpoint.value(1.0, *values)

    def _box(self, widened: bool) -> tuple[Array, Array]:
        """The user's bounds, and else the edges of the search. A descent may pass those of a `raised` parameter."""
        floor, ceiling = np.empty((2, *self.scale.shape))
        for k, (i, axis) in enumerate(zip(self.nonlinear, self.axes, strict=True)):
            if widened and k in self.frame.raised:
                axis = axis._replace(
                    lowest=np.minimum(axis.lowest, -_FLOAT_REACH), highest=np.maximum(axis.highest, _FLOAT_REACH)
                )
            if not (self.fixed[i] or self.limited[i]):
                floor[:, k], ceiling[:, k] = axis.lowest, axis.highest
                continue
            lower, upper = (self.coordinate(k, bound[:, i], slice(None)) for bound in (self.lower, self.upper))
            floor[:, k] = np.maximum(lower, np.minimum(axis.lowest, np.where(upper > -np.inf, upper, np.inf)))
            ceiling[:, k] = np.minimum(upper, np.maximum(axis.highest, np.where(lower < np.inf, lower, -np.inf)))
            # A fraction can be fixed at 0 or 1, which only an edge can stand for.
            floor[:, k] = np.where(lower == np.inf, axis.highest, floor[:, k])
            ceiling[:, k] = np.where(upper == -np.inf, axis.lowest, ceiling[:, k])
        return floor, ceiling

    @cached_property
    def centres(self) -> Array:
        """What to subtract from the responses: a fixed level, each curve's mean (NaN), or nothing."""
        shifted = [i for i, shift in zip(self.linear, self.shape.shift, strict=True) if shift]
        for i in shifted:
            if self.fixed[i]:
                return self.lower[:, i].copy()
        return np.zeros(len(self.lower)) + (np.nan if shifted else 0.0)

    @cached_property
    def centred(self) -> bool:
        return math.isnan(self.centres[0])

    @cached_property
    def middle(self) -> Array:
        """For each design, a position at which the model is well within its working range."""
        middle = np.array([(axis.low + axis.high) / 2 for axis in self.axes]).reshape(self.scale.shape[::-1]).T
        for k in range(self.shape.nonlinear):
            middle[:, k] += _APART * sum((k == larger) - (k == smaller) for smaller, larger in self.shape.ordered)
            middle[:, k] += (_POSITIVE_REAL + _STAGGER * k) * (self.shape.transforms[k] == REAL)
            if self.is_place(k):
                middle[:, k] = self.among_doses(
                    k, np.array([(1 - _STAGGER) / 2 + _STAGGER * k / self.shape.nonlinear]), slice(None)
                )[:, 0]
            if k == self.shape.steepness:
                middle[:, k] = self.shape.power * np.log(_MIDDLE_LOGITS / self.scale[:, self.shape.location])
        return np.asarray(np.clip(middle, self.floor, self.ceiling))

    def _reach(self, position: Array, design: Indices | slice) -> tuple[Array, Array, Array]:
        """The lowest and highest location that changes the columns, and the transition's width."""
        width = np.exp(-self.shape.power * position[:, self.shape.steepness])
        below, above = self.shape.reach
        return self.gaps.first[design] - below * width, self.gaps.last[design] + above * width, width

    def at_edge(self, k: int, side: int, position: Array, design: Indices) -> np.ndarray:
        """Whether coordinate k has gone as far as the search goes."""
        edge, unit = (self.axes[k].highest if side > 0 else self.axes[k].lowest)[design], np.ones(1)
        if k == self.shape.location:
            *ends, unit = self._reach(position, design)
            edge = side * np.minimum(side * ends[side > 0], side * edge)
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
            location, doses = position[:, self.shape.location], self.doses(design)
            nearest = doses[np.arange(design.size), abs(doses - location[:, None]).argmin(1)]
            logit = np.clip(
                (location - nearest) / self._reach(position, design)[2], -self.shape.reach[0], self.shape.reach[1]
            )
            moved[:, self.shape.location] = nearest + logit * self._reach(moved, design)[2]
        return moved

    def columns(
        self, kernels: Kernels, inputs: list[Array], position: Array, design: Indices | slice, overflow: Any = "ignore"
    ) -> list[Array]:
        """Run a `columns` kernel in NumPy, on inputs of shape (positions or 1, points)."""
        points = [row for x in inputs for row in (x, log_dose(np.maximum(x, 0)))]
        size, linear = self.shape.nonlinear, len(self.linear)
        at = [*position.T[:size, :, None], *self.scale[design].T[..., None], *[0.0] * linear, *[1.0] * linear]
        if (k := self.shape.location) >= 0:
            at[k], at[size + k] = 0.0, np.clip(position[:, k], *self._reach(position, design)[:2])[:, None]
            at.append(np.clip(at[size + k], self.gaps.first[design, None], self.gaps.last[design, None]))
        out: list[Array] = [np.zeros(0)] * (linear + 1 + kernels.kept)
        with np.errstate(all="ignore", over=overflow):
            kernels.columns(1, points, at, out)
        return list(
            np.broadcast_arrays(*out[: linear + 1], points[0], position[:, :1].sum(1, keepdims=True))[: linear + 1]
        )

    @cached_property
    def linear_units(self) -> Array:
        """(designs, linear): how much of each linear parameter changes the weighted responses by a length of 1."""
        x, weight = self.designs.x, self.designs.weight
        own = slice(0, 1) if (x == x[0]).all() and not self.with_bounds + self.fixed_nonlinear else slice(None)
        columns = self.columns(self.shape.kernels, list(x[own].transpose(1, 0, 2)), self.middle[own], own)[:-1]
        with np.errstate(all="ignore"):
            units = np.array([np.einsum("...i,...i", weight, column**2) ** -0.5 for column in columns])
        return np.where(np.isfinite(units) & (units > 0), units, 1.0).reshape(-1, len(self.lower)).T
