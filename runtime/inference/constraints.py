"""Quantities that the solver holds through a constraint: linear parameters and responses."""

from copy import copy

import numpy as np

from halfmax.inference.curve_target import CurveTarget
from halfmax.inference.estimate import Part
from halfmax.inference.magnify import SMALL, magnify
from halfmax.inference.status import Status
from halfmax.inference.target import Ends, Range
from halfmax.kernel.contract import DOMAINS, Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.plan import TOUCHING, Accuracy
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.description import Description
from halfmax.solver.projected.following import NO_TIGHTENING, WARPED, Hold
from halfmax.solver.projected.plan import SIDE, SOFTNESS, TARGET, Constraint, target_columns
from halfmax.solver.projected.problems import ESTIMATE, PROFILE, Problems
from halfmax.solver.projected.space import with_logs

OPEN = 1e4  # a value this many times its usual size stands for an infinite one
# A magnified scale is logarithmic from this size to its reciprocal, within which squares are still numbers.
_FINEST = 1e-150
_WIDER = 10.0  # times the least gap between ordered coordinates. A merging amplitude's variance falls by its square.
# At a limit, in usual sizes: the variance at which a quantity is undetermined, and the value at which it has run off.
_VAGUE, _RUN_OFF = 1e9, 1e3
_NARROWEST = 1e-6  # share of the widest slack. Less would make the valley too narrow to follow.
_SHARP = 200.0  # a starting step's steepness times its gap: all but a jump
_UNBOUNDED = np.multiply.outer([2, np.arcsinh(OPEN), np.inf], [[-1.0], [1.0]])  # the working and far z, and the value
# The slack allowed in a constraint, as a share of the interval's width. Linear parameters can meet one exactly. Without
# their help it is a narrow curved valley, which is entered loosely first.
_EXACT, _LOOSE, _TIGHT = 1e-8, 0.1, 2e-3


class Constrained(CurveTarget):
    """`constraint` is evaluated at `inputs`, (cases, inputs, points), and summed with `weights`, (cases, points)."""

    one_sided = True
    is_magnified = False
    aim: Array | float = 0.0  # the value that is held, where z does not set it

    def __init__(
        self,
        part: Part,
        budget: Array,
        constraint: Constraint,
        inputs: Array,
        weights: Array,
        curve: Indices | None = None,
    ) -> None:
        super().__init__(part, budget, curve)
        self.constraint, self.inputs, self.weights = constraint, inputs, weights
        self.column = target_columns(self.space.shape, constraint.points)
        self.exact = bool(self.space.linear) and not self.space.frame.is_restrained
        self.noise = np.zeros(self.cases.size)  # the variance of the target itself, for unit noise

    def _coefficients(self, inputs: Array) -> Array:
        """(linear + 1, cases): the quantity as a linear function, in the middle of the working range."""
        constant = np.zeros((len(self.space.linear) + 1, self.cases.size))
        constant[: len(self.constraint.constant)] = np.array(self.constraint.constant)[:, None]
        if self.constraint.kernels is None:
            return constant
        points = list(inputs.transpose(1, 0, 2))
        columns = self.space.columns(self.constraint.kernels, points, self.space.middle[self.design], self.design)
        return np.asarray(constant + np.nan_to_num(np.array(columns) * self.weights, posinf=0, neginf=0).sum(2))

    def _usual(self, inputs: Array) -> tuple[Array, Array]:
        """The quantity's value when the curve is flat, and the size of its usual departures from that."""
        *slopes, offset = self._coefficients(inputs)
        space, curve = self.space, self.curve
        coefficients = np.array(slopes).reshape(-1, curve.size)
        origin = offset + np.array(space.shape.shift) @ coefficients * self.batch.centre[curve]
        size = np.sqrt(self.batch.total[curve] + self.budget)
        unit = 2 * size * np.linalg.norm(coefficients * space.linear_units[self.design].T, axis=0)
        return origin, np.where(unit > 0, unit, np.where(offset != 0, abs(offset), 1.0))

    @cached_property
    def scale(self) -> tuple[Array, Array]:
        """The origin and unit of z."""
        origin, unit = self._usual(self.inputs)
        size = abs(self.estimate - origin)
        return origin, np.where(size < np.inf, np.maximum(unit, size), unit)

    def refine(self, case: Indices, ends: Ends, side: int) -> None:
        if not self.logarithmic:
            magnify(self, case, ends, side)

    @cached_property
    def magnified(self) -> "Constrained":
        fine, (_, _, bounded, value), ones = copy(self), self.range, np.ones(self.cases.size)
        fine.is_magnified = True
        vars(fine).update(scale=(0 * ones, _FINEST * ones), slack_unit=self.slack_unit, hold=None)
        far = fine._z(self.cases, np.clip(value, -1 / _FINEST, 1 / _FINEST))
        vars(fine).update(range=Range(far, far, bounded, value))
        return fine

    def attained(self, case: Indices, z: Array, position: Array, side: int) -> Array:
        """The quantity's own value at solutions, which the slack lets differ from the one that is held."""
        problems = self.held(case, z, side)
        found = self.batch.describe(problems, position)
        with np.errstate(invalid="ignore"):
            share = found.quantity_linear_variance / (found.quantity_linear_variance + problems.table[:, SOFTNESS])
            moved = share * (problems.table[:, TARGET] - found.quantity_value)
        return np.asarray(found.quantity_value + np.where(side * moved > 0, moved, 0))

    def _z(self, case: Indices, quantity_value: Array) -> Array:
        return np.asarray(np.arcsinh((quantity_value - self.scale[0][case]) / self.scale[1][case]))

    def _quantity_value(self, case: Indices, z: Array) -> Array:
        return np.asarray(self.scale[0][case] + self.scale[1][case] * np.sinh(z))

    def to_z(self, case: Indices, value: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._z(case, np.log(value) if self.logarithmic else value)

    def from_z(self, case: Indices, z: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.exp(self._quantity_value(case, z)) if self.logarithmic else self._quantity_value(case, z)

    def at_value(self, case: Indices, target: Array | float, side: Array | int, inputs: Array) -> Problems:
        """With an infinite softness, which `solve` replaces."""
        column = self.column
        targets = np.zeros((case.size, column["quantity_weight"].stop))
        targets[:, TARGET], targets[:, SIDE], targets[:, SOFTNESS] = target, side, np.inf
        if self.constraint.points:
            targets[:, column["quantity_points"]] = with_logs(inputs)
            targets[:, column["quantity_weight"]] = self.weights[case]
        return Problems(self.curve[case], targets, constraint=self.constraint)

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        return self.at_value(case, self._quantity_value(case, z), side, self.inputs[case])

    def unconstrained(self, case: Indices, position: Array) -> tuple[Array, Array]:
        """The quantity's value at positions, and its variance for unit noise."""
        found = self.batch.describe(self.at_value(case, 0.0, 0, self.inputs[case]), position)
        return found.quantity_value, found.quantity_variance

    @cached_property
    def at_estimate(self) -> tuple[Array, Array]:
        return self.unconstrained(self.cases, self.part.position[self.curve])

    def at(self, case: Indices, position: Array, plain: Description | None = None) -> tuple[Array, Array]:
        return self._z_and_stride(case, *self.unconstrained(case, position))

    def _z_and_stride(self, case: Indices, value: Array, variance: Array) -> tuple[Array, Array]:
        z = self._z(case, value)
        with np.errstate(over="ignore", invalid="ignore"):
            return z, np.sqrt(variance * self.budget[case]) / self.scale[1][case] / np.cosh(z)

    @cached_property
    def estimate(self) -> Array:
        """Infinite where it has run off with the parameters, and NaN where they leave it undetermined."""
        value, variance = self.at_estimate
        origin, unit = self._usual(self.inputs)
        with np.errstate(over="ignore", invalid="ignore"):
            determined = variance * (self.batch.total[self.curve] + self.budget) < _VAGUE * unit**2
            limit = np.where(abs(value - origin) > _RUN_OFF * unit, (value - origin) * np.inf, np.nan)
            return np.where(determined | (self.part.status[self.curve] == Status.ok), value, limit)

    @cached_property
    def range(self) -> Range:
        working, far, value = _UNBOUNDED.repeat(self.cases.size, axis=2)
        return Range(working, far, np.zeros(far.shape, bool), value)

    @cached_property
    def slack_unit(self) -> Array:
        """The softness at which the constraint may be missed by the width of the interval."""
        widest = self.scale[1] ** 2 / self.budget
        if self.exact:
            return widest
        return np.clip(np.nan_to_num(self.at_estimate[1], nan=np.inf), _NARROWEST * widest, widest)

    def softened(self, case: Indices | slice, problems: Problems, slack: float) -> Problems:
        unit = self.slack_unit[case]
        if self.is_magnified and self.one_sided:
            unit = np.minimum(unit * self.budget[case], problems.table[:, TARGET] ** 2 + _FINEST**2) / self.budget[case]
        problems.table[:, SOFTNESS] = slack**2 * unit + self.noise[case]
        return problems

    def solve(
        self,
        case: Indices,
        z: Array,
        side: Array | int,
        start: Array | None,
        globally: bool,
        accuracy: Accuracy = PROFILE,
    ) -> Optima:
        problems = self.softened(case, self.problems(case, z, side), _EXACT if self.exact else _LOOSE)
        if self.is_magnified and accuracy is PROFILE:
            accuracy = ESTIMATE  # its valley is narrow and curved
        if start is not None and not globally:
            found = self.batch.polish(problems, start, accuracy)
        else:
            found = self.batch.search(problems, accuracy, start)
            if (more := self.more_starts(case)) is not None:
                also = self.batch.polish(problems[more[0]], more[1], accuracy)._replace(problem=more[0])
                found = Optima.joined([found, also])
        if not self.exact:
            tight = self.softened(case, problems, _TIGHT)[found.problem]
            found = self.batch.polish(tight, found.position, ESTIMATE)._replace(problem=found.problem)
        return found.best(case.size)

    @cached_property
    def hold(self) -> tuple[Problems, Hold] | None:
        problems = self.at_value(self.cases, self.aim, 0, self.inputs)
        tight = NO_TIGHTENING if self.exact else _TIGHT**2 * self.slack_unit + self.noise
        targets = self.softened(slice(None), problems, _EXACT if self.exact else _LOOSE).table
        small = SMALL * (not self.logarithmic)
        return problems, Hold(
            self.curve, targets, *self.scale, WARPED, self.part.position, self.is_trusting, tight, small
        )

    def more_starts(self, case: Indices) -> tuple[Indices, Array] | None:
        """Problems and positions for them, where the scan's candidates would miss a basin."""
        return None

    def held(self, case: Indices, z: Array, side: Array | int = 0) -> Problems:
        return self.softened(case, self.problems(case, z, side), _EXACT if self.exact else _TIGHT)

    def standard_error(self) -> Array:
        regular = np.isfinite(self.estimate) & ~self.part.at_bound[:, self.curve].any(0)
        return np.where(regular, np.sqrt(self.at_estimate[1]) * (self.estimate if self.logarithmic else 1), np.nan)

    def runs_off(self, case: Indices, position: Array, side: int) -> Flags:
        """The amplitudes of merging terms grow as one over the gap between them, so the least gap sets no limit."""
        shape, apart = self.space.shape, position.copy()
        for smaller, larger in shape.ordered:
            touching = position[:, larger] - position[:, smaller] < TOUCHING * shape.gap
            apart[touching, larger] += (_WIDER - 1) * shape.gap
        found = (apart != position).any(1) & np.isinf(self.range.value[int(side > 0), case])
        if found.any():
            problems = self.at_value(case[found], 0.0, 0, self.inputs[case[found]])
            near, far = (
                self.batch.describe(problems, own[found]).quantity_linear_variance for own in (position, apart)
            )
            found[found] = (near > _WIDER * far) & (side * self.unconstrained(case[found], position[found])[0] > 0)
        return np.asarray(found)


class LinearParameter(Constrained):
    def __init__(self, part: Part, budget: Array, index: int) -> None:
        space, count = part.batch.space, part.sse.size
        constraint = Constraint(constant=tuple(float(i == index) for i in space.linear))
        super().__init__(part, budget, constraint, np.empty((count, 1, 0)), np.empty((count, 0)))
        self.index, self.j, self.exact = index, space.linear.index(index), True

    def _usual(self, inputs: Array) -> tuple[Array, Array]:
        size, unit = np.sqrt(self.batch.total + self.budget), self.space.linear_units[:, self.j].take(self.design)
        return self.space.shape.shift[self.j] * self.batch.centre, 2 * size * unit

    def at(self, case: Indices, position: Array, plain: Description | None = None) -> tuple[Array, Array]:
        found = plain or self.batch.describe(Problems(self.curve[case]), position)
        return self._z_and_stride(case, found.linear[self.j], found.variance[self.index])

    @cached_property
    def estimate(self) -> Array:
        return np.asarray(self.part.values[self.index])

    def standard_error(self) -> Array:
        return np.asarray(np.sqrt(self.part.variance[self.index]))

    @cached_property
    def range(self) -> Range:
        space, unbounded = self.space, super().range
        if self.part.stated is None and not space.limited[self.index]:
            return unbounded
        ends = self.part.box[:, self.index]
        far = np.where(np.isfinite(ends), self._z(self.cases, ends), unbounded.far)
        edges = np.array(DOMAINS[space.spec.parameters[self.index].domain])[:, None]
        return Range(unbounded.working, far, ends != edges, ends)


class Response(Constrained):
    """A weighted sum of mean responses: at a dose, and perhaps at dose 0."""

    at_dose = True

    def __init__(self, part: Part, budget: Array, inputs: Array, weights: Array, curve: Indices | None = None) -> None:
        constraint = Constraint(part.batch.space.shape.kernels, inputs.shape[2], at_dose=self.at_dose)
        super().__init__(part, budget, constraint, inputs, weights, curve)

    def _usual(self, inputs: Array) -> tuple[Array, Array]:
        # A response's usual size is that of the data, wherever it is taken.
        size = (self.batch.total[self.curve] + self.budget) / self.space.designs.weight.sum(1)[self.design]
        extrapolated = super()._usual(inputs)[1] if self.space.shape.nonlinear == 0 else 0.0
        return self.batch.centre[self.curve], np.maximum(2 * np.sqrt(size), extrapolated)


class Area(Response):
    """The mean of the responses at many doses."""

    at_dose = scans_alone = False

    def more_starts(self, case: Indices) -> tuple[Indices, Array] | None:
        """An area is most extreme with a step at one end of its gap."""
        space, shape = self.space, self.space.shape
        if shape.location < 0 or shape.across:
            return None
        problem, start = np.arange(case.size).repeat(shape.points), space.middle[self.design[case]]
        start[:, shape.steepness] = shape.power * np.log(_SHARP / space.gaps.typical[self.design[case]])
        start = start[problem]
        start[:, shape.location] = space.doses(self.design[case]).ravel()
        return problem, start
