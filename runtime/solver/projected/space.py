"""A model's search space on a group of designs: its coordinates, their box, and the tables that compiled code reads."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from halfmax.kernel.contract import DOMAINS, Array, Indices, Kernels, Spec
from halfmax.kernel.elementary import log_dose
from halfmax.lazy import cached_property
from halfmax.solver.coordinates import FRACTION, IDENTITY, NEGATIVE, POSITIVE, REAL, from_coordinate
from halfmax.solver.projected import candidates
from halfmax.solver.projected.candidates import Axis, Extent, Gaps
from halfmax.solver.projected.designs import Designs, survey
from halfmax.solver.projected.plan import Shape, design_blocks, places

Kept = TypeVar("Kept")

LONG = 256  # a curve with more distinct points than this is scanned in bins, and spread across the lanes
_FLOAT_REACH = 700.0  # the logarithm of nearly the largest number
# The middle position must be typical, and no special case: no real coordinate at 0, and no two of them alike.
_APART, _STAGGER, _POSITIVE_REAL, _MIDDLE_LOGITS = 0.5, 0.3, 2.0, 4.0
_TRANSFORMS = {"positive": POSITIVE, "negative": NEGATIVE, "fraction": FRACTION, "real": REAL}


def with_logs(x: Array) -> Array:
    """(designs, inputs, points) to the kernels' layout, in which each input is followed by its logarithm."""
    return np.stack([x, log_dose(np.maximum(x, 0))], axis=-2).reshape(len(x), 2 * x.shape[1] * x.shape[2])


@lru_cache(maxsize=256)
def design_columns(shape: Shape) -> dict[str, slice]:
    return places(design_blocks(shape, shape.padded))


class Space:
    """`lower` and `upper` are (designs, parameters), on the parameters' own scales, and equal where one is fixed."""

    def __init__(self, spec: Spec, designs: Designs, lower: Array, upper: Array, response_size: Array) -> None:
        assert spec.kernels
        self.spec, self.designs, self.lower, self.upper = spec, designs, lower, upper
        self.response_size = response_size
        self.nonlinear = [i for i, parameter in enumerate(spec.parameters) if not parameter.linear]
        self.linear = [i for i, parameter in enumerate(spec.parameters) if parameter.linear]
        lows, highs = (end if end.strides[0] else end[:1] for end in (lower, upper))  # a broadcast row is read once
        self.fixed = (lows == highs).all(0)
        # Whether a parameter can meet a finite bound. A nonlinear one never meets the edge of its own domain.
        edges = np.array([DOMAINS["real" if p.linear else p.domain] for p in spec.parameters])
        self.limited = ((lows > edges[:, 0]) | (highs < edges[:, 1])).any(0) & ~self.fixed
        self.fixed_nonlinear = [i for i in self.nonlinear if self.fixed[i]]
        self.with_bounds: list[int] = np.flatnonzero(self.limited).tolist()
        self.shape = self._shape(spec.kernels)
        self.table, self.root_weight, sizes, self.gaps = self._survey()
        self.axes = self._axes(sizes)
        self.scale = np.array([axis.scale for axis in self.axes]).reshape(-1, len(lower)).T
        self.edges: Array = np.array(self._box(False))
        box: Array = np.array(self._box(True)) if spec.raised else self.edges
        self.floor: Array = box[0]
        self.ceiling: Array = box[1]
        self.centres = self._centres()
        ends, columns = (self.floor, self.ceiling, self.scale), design_columns(self.shape)
        ends_in = self.table[:, columns["lower"].start : columns["linear_upper"].stop]
        np.concatenate([*ends, lower[:, self.linear], upper[:, self.linear]], axis=1, out=ends_in)
        self.kept: dict[Any, Any] = {}  # such as the scan's grids and tables

    def keep(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        found: Kept | None = self.kept.get(key)
        return self.kept.setdefault(key, make()) if found is None else found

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
            index[transition.location] if transition else -1,
            index[transition.steepness] if transition else -1,
            transition.power if transition else 1,
            not unscaled,
            transition.reach if transition else (0.0, 0.0),
            bool(transition and transition.tails == "normal"),
            tuple(order.kernels for order in spec.inequalities if order.kernels),
            tuple(index[name] for name in spec.corners if points <= LONG and domains[name] in ("real", "positive")),
            across=points > LONG,
        )

    def doses(self, design: Indices | slice = slice(None)) -> Array:
        """The first input, on the transition's axis."""
        return self.log_doses(design) if self.shape.logarithmic else self.designs.x[design, 0]

    def log_doses(self, design: Indices | slice = slice(None)) -> Array:
        """The lowest positive dose stands in for dose 0."""
        x = self.designs.x[design, 0]
        lowest = x[:, min(1, x.shape[1] - 1), None]
        return np.log(np.where(x > 0, x, np.where(lowest > 0, lowest, 1.0)))

    def _survey(self) -> tuple[Array, Array, Array, Gaps]:
        """The table with its points filled in, the root weights, each input's least and greatest size, and the gaps."""
        shape, count = self.shape, len(self.lower)
        table, padded = np.empty((count, design_columns(shape)["last_dose"].stop)), shape.padded
        for k in range(shape.inputs):
            with np.errstate(divide="ignore", invalid="ignore"):
                np.log(self.designs.x[:, k], out=table[:, (2 * k + 1) * padded :][:, : shape.points])
        sizes, gaps = np.empty((2, count, shape.inputs + 1)), np.empty((len(Gaps._fields), count))
        root_weight = np.sqrt(self.designs.weight)
        survey(np.ascontiguousarray(self.designs.x), root_weight, padded, shape.logarithmic, table, sizes, gaps)
        sizes[..., -1] = self.response_size
        return table, root_weight, sizes, Gaps(*gaps)

    def _axes(self, sizes: Array) -> list[Axis]:
        shape, extent = self.shape, Extent(*np.log(sizes))

        def axis(k: int, i: int) -> Axis:
            if k == shape.location:
                return candidates.location_axis(self.gaps)
            if k == shape.steepness:
                return candidates.steepness_axis(
                    self.gaps, shape.power, sum(not self.fixed[j] for j in self.linear) > 1
                )
            return candidates.plain_axis(self.spec.parameters[i], extent, self.is_place(k))

        return [axis(k, i) for k, i in enumerate(self.nonlinear)]

    def _is_scale(self, k: int) -> bool:
        return self.shape.transforms[k] == POSITIVE and k not in (self.shape.location, self.shape.steepness)

    def is_place(self, k: int) -> bool:
        """Whether coordinate k is a place among the doses, other than a transition's."""
        return k != self.shape.location and self.spec.parameters[self.nonlinear[k]].name in self.spec.places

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
            if widened and self.spec.parameters[i].name in self.spec.raised and self._is_scale(k):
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

    def _centres(self) -> Array:
        """What to subtract from the responses: a fixed level, each curve's mean (NaN), or nothing."""
        shifted = [i for i, shift in zip(self.linear, self.shape.shift, strict=True) if shift]
        for i in shifted:
            if self.fixed[i]:
                return self.lower[:, i].copy()
        return np.full(len(self.lower), np.nan if shifted else 0.0)

    @cached_property
    def multimodal(self) -> bool:
        """Whether the grid is too coarse for its scores to rule a basin out."""
        transforms = self.shape.transforms
        return (
            len(transforms) - transforms.count(IDENTITY) > 3
            or REAL in transforms
            or bool(self.spec.oscillates or self.spec.corners)
        )

    @cached_property
    def has_ridges(self) -> bool:
        """Whether the scan can miss a narrow ridge. It does not in one coordinate, or for a logistic in log dose."""
        transition, free = self.spec.transition, self.shape.nonlinear - len(self.fixed_nonlinear)
        logistic = (
            transition and transition.logarithmic and transition.tails == "exponential" and not transition.merging
        )
        return free > (2 if logistic else 1)

    @cached_property
    def is_restrained(self) -> bool:
        """Whether any linear parameter is fixed or bounded."""
        return bool((self.fixed | self.limited)[self.linear].any())

    @cached_property
    def centred(self) -> bool:
        return bool(np.isnan(self.centres[0]))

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
        return np.clip(middle, self.floor, self.ceiling)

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
