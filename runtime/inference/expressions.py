"""Expressions of the parameters, such as an EC90 or a ratio, as quantities to profile."""

import numpy as np

from halfmax.inference.basins import Basins
from halfmax.inference.constraints import Constrained
from halfmax.inference.crossing import far_inner_points
from halfmax.inference.curve_target import Coordinate
from halfmax.inference.estimate import Part
from halfmax.inference.status import Status
from halfmax.inference.target import Range, Target
from halfmax.kernel.contract import Array, Expression, Flags, Indices
from halfmax.kernel.elementary import LOG_ZERO
from halfmax.lazy import cached_property
from halfmax.solver.plan import Accuracy
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.description import Description
from halfmax.solver.projected.plan import Constraint
from halfmax.solver.projected.problems import PROFILE, Problems
from halfmax.solver.walk import InnerPoints

_BACK = 2.0  # the step, in coordinates, by which an expression's trend is measured at an edge
_MOVING, _UNSLOWED = 1e-3, 0.9  # the least change over that step, and its least share of the one before, to run off
_LOG_UNIT, _LOG_UNITS = 3.0, 200  # of a logarithm's z scale, and to its far end. Past e^600 a value is no number.
_VAGUE = 1e5  # a logarithm's variance, for noise as large as the signal, at which it is undetermined
_ENORMOUS = -1e-10 * LOG_ZERO
_LINEARISATIONS, _SETTLED, _NO_GAIN = 30, 1e-6, 1e-9  # the most, and changes in the parameters and SSE that end them


def endless(value: Array) -> Array:
    """The stand-in for log 0 comes through as an enormous number."""
    return np.where(abs(value) > _ENORMOUS, value * np.inf, value)


class Formula(Constrained):
    """An expression of the parameters that is linear in the linear ones. A potency takes `odds`."""

    smooth = False

    def __init__(self, part: Part, budget: Array, expression: Expression, odds: float | None = None) -> None:
        ones = np.ones((part.sse.size, 1))
        super().__init__(part, budget, Constraint(expression.kernels, 1), ones[:, None] * (odds or 0.0), ones)
        self.expression, self.odds = expression, odds
        self.logarithmic = expression.form == "log"
        self.exact &= any(self.space.spec.parameters[i].name in expression.trends for i in self.space.linear)

    @staticmethod
    def evaluate(expression: Expression, odds: float | None, parameters: Array) -> Array:
        with np.errstate(all="ignore"):
            value = expression.value(*([] if odds is None else [odds]), *parameters) + np.zeros(parameters.shape[1:])
            return endless(value)

    def value(self, parameters: Array) -> Array:
        return self.evaluate(self.expression, self.odds, parameters)

    @cached_property
    def scale(self) -> tuple[Array, Array]:
        if self.logarithmic:
            return self._usual(self.inputs)[0], np.full(self.cases.size, _LOG_UNIT)
        return super().scale

    @cached_property
    def estimate(self) -> Array:
        direct = self.value(self.part.values)
        if not self.logarithmic:
            finite = np.isfinite(self.part.values).all(0) & (self.part.status == Status.ok)
            return np.where(finite, direct, super().estimate)
        value, variance = self.at_estimate
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(
                np.isnan(direct) & (variance * self.batch.total < _VAGUE) & ~self._at_step, np.exp(value), direct
            )

    def standard_error(self) -> Array:
        """The delta method says nothing of an expression that involves a parameter with no standard error."""
        used = [i for i, p in enumerate(self.space.spec.parameters) if p.name in self.expression.trends]
        error = super().standard_error()
        if self.expression in self.space.spec.combinations.values():
            return error
        return np.where(np.isnan(self.part.variance[used][~self.space.fixed[used]]).any(0), np.nan, error)

    @cached_property
    def _at_step(self) -> Flags:
        space = self.space
        if space.shape.location < 0:
            return np.zeros(self.cases.size, bool)
        return np.asarray(np.isnan(self.part.values[space.nonlinear[space.shape.location]]))

    @cached_property
    def range(self) -> Range:
        plain = super().range
        if not self.logarithmic:
            return plain
        return plain._replace(far=np.arcsinh(_LOG_UNITS) * np.sign(plain.far), value=np.exp(plain.value))

    def runs_off(self, case: Indices, position: Array, side: int) -> Flags:
        """A coordinate is at the edge of the search, and the expression is moving no more slowly as it gets there."""
        found = np.zeros(case.size, bool)
        for k, lean in self.edges:
            own = np.flatnonzero(self.space.at_edge(k, lean, position, self.design[case]))
            if own.size:
                back = (self._stepped_back(case[own], position[own], k, lean, n * _BACK) for n in range(3))
                edge, near, far = (side * self.unconstrained(case[own], there)[0] for there in back)
                with np.errstate(invalid="ignore", over="ignore"):
                    moving = edge - near > _MOVING * (1 if self.logarithmic else abs(edge) + self.scale[1][case[own]])
                    moving &= self.logarithmic | (edge > 0)
                    found[own] |= moving & (near > far) & (edge - near > _UNSLOWED * (near - far))
        return found

    def _stepped_back(self, case: Indices, position: Array, k: int, lean: int, distance: float) -> Array:
        """Along the valley that leads to the limit."""
        moved = self.space.inward(k, lean, position, self.design[case], distance)
        return self.batch.polish(Problems(self.curve[case], moved[:, k, None], k), moved).position

    def limit_inner_points(self, basins: Basins, target: Target) -> list[InnerPoints]:
        """On a quantity's scale: each limit within the threshold, and each far end to which it runs there."""
        found, case = [], np.flatnonzero(basins.searched[self.curve])
        for k, lean in self.edges:
            edge = self.space.edges[int(lean > 0), self.design[case], k, None]
            there = self.batch.search(Problems(self.curve[case], edge, k)).best(case.size)
            inside = self.allows(case, there.sse)
            own, position = case[inside], there.position[inside]
            plain = InnerPoints(own, position, there.sse[inside], *target.at(own, position))
            found.append(plain.take(np.isfinite(plain.z)))
            for side, far in zip((-1, 1), target.range.far, strict=True):
                found.append(plain._replace(z=far[own]).take(self.runs_off(own, position, side)))
        return found

    def inner_points(self, basins: Basins) -> InnerPoints:
        return InnerPoints.joined([super().inner_points(basins), *self.limit_inner_points(basins, self)])


class Potency(Coordinate):
    """An ECx that is a multiple of a free location. It is held as exactly as that is, and jumps where it does."""

    def __init__(self, part: Part, budget: Array, expression: Expression, odds: float) -> None:
        space = part.batch.space
        super().__init__(part, budget, space.nonlinear[space.shape.location])
        self.formula = Formula(part, budget, expression, odds)

    @staticmethod
    def suits(part: Part, expression: Expression) -> bool:
        space, shape = part.batch.space, part.batch.space.shape
        if shape.location < 0 or expression.form != "log" or not shape.logarithmic:
            return False
        index = space.nonlinear[shape.location]
        with_units = [i for i in space.nonlinear if space.spec.parameters[i].dimension[0]]
        return with_units == [index] and not (space.fixed[index] or space.limited[index])

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        own = self.formula.at_value(case, self._coordinate(self.design[case], z), 0, self.formula.inputs[case])
        return Problems(own.curve, own.targets, self.k, self.formula.constraint._replace(tied=True))

    def unset(self) -> Problems:
        return self.problems(self.cases, np.zeros(self.cases.size), 0)

    def at(self, case: Indices, position: Array, plain: Description | None = None) -> tuple[Array, Array]:
        value, variance = self.formula.unconstrained(case, position)
        z = self._z(self.design[case], value)
        return z, np.sqrt(variance * self.budget[case]) / self.axis.scale[self.design[case]] / np.cosh(z)

    def inner_points(self, basins: Basins) -> InnerPoints:
        """A third coordinate can carry it off along a valley too narrow for a walk to follow."""
        limits = self.formula.limit_inner_points(basins, self) if self.space.shape.nonlinear > 2 else []
        return InnerPoints.joined([super().inner_points(basins), *limits])

    def runs_off(self, case: Indices, position: Array, side: int) -> Flags:
        return self.formula.runs_off(case, position, side) & (self.space.shape.nonlinear > 2)

    @cached_property
    def estimate(self) -> Array:
        return self.formula.estimate

    def standard_error(self) -> Array:
        return self.formula.standard_error()


class Midpoint(Potency):
    """An EC50 that is one of the model's parameters, though the search has a twin's location in its place."""

    @cached_property
    def estimate(self) -> Array:
        return np.asarray(self.part.values[self.index])

    def standard_error(self) -> Array:
        return Coordinate.standard_error(self)


class ImplicitFormula(Formula):
    """Any other expression. Its kernels give something that is 0 where the expression equals their input."""

    one_sided = False

    @cached_property
    def hold(self) -> None:
        """Each solve is a run of linearisations."""

    def _raw(self, case: Indices, position: Array) -> tuple[Array, Array]:
        found = self.batch.describe(Problems(self.curve[case]), position)
        return self.value(found.values), found.linear

    def attained(self, case: Indices, z: Array, position: Array, side: int) -> Array:
        return self.value(self.parameters(case, z, position))

    def inner_points(self, basins: Basins) -> InnerPoints:
        """A ratio can pass through infinity, and come back as a piece that holds no optimum."""
        case = np.flatnonzero(basins.searched[self.curve])
        return InnerPoints.joined([super().inner_points(basins), far_inner_points(self, case)])

    @cached_property
    def estimate(self) -> Array:
        return self.value(self.part.values)

    @cached_property
    def scale(self) -> tuple[Array, Array]:
        usual = self.space.linear_units[self.design].T * np.sqrt(self.batch.total + self.budget)
        usual *= 1 + np.arange(len(usual))[:, None]  # unequal, in case the expression is of a difference
        unit = np.zeros(self.cases.size)
        for size in (
            self.estimate,
            self.value(self.space.parameters(self.space.middle[self.design], usual, self.design)),
        ):
            unit = np.maximum(unit, np.nan_to_num(abs(size), posinf=0))
        return np.zeros_like(unit), np.where(unit > 0, unit, 1.0)

    def _linearised(self, case: Indices, value: Array, linear: Array) -> Problems:
        problems = self.at_value(case, 0.0, 0, value[:, None, None])
        problems.table[:, self.column["about"]] = linear.T
        return problems

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        return self._linearised(case, self._quantity_value(case, z), self.part.linear[:, case])

    def unconstrained(self, case: Indices, position: Array) -> tuple[Array, Array]:
        value, linear = self._raw(case, position)
        shifts = 0.0, self.scale[1][case]
        here, there = (self.batch.describe(self._linearised(case, value + shift, linear), position) for shift in shifts)
        with np.errstate(all="ignore"):
            return value, here.quantity_variance * (shifts[1] / (there.quantity_value - here.quantity_value)) ** 2

    @cached_property
    def slack_unit(self) -> Array:
        value = np.nan_to_num(self.estimate, posinf=0, neginf=0)
        found = self.batch.describe(
            self._linearised(self.cases, value, self.part.linear), self.space.middle[self.design]
        )
        return np.maximum(
            np.nan_to_num(found.quantity_linear_variance if self.exact else found.quantity_variance), 1e-200
        )

    def solve(
        self,
        case: Indices,
        z: Array,
        side: Array | int,
        start: Array | None,
        globally: bool,
        accuracy: Accuracy = PROFILE,
    ) -> Optima:
        found = super().solve(case, z, side, start, globally, accuracy)
        problems = self.held(case, z)
        about = problems.table[:, self.column["about"]]
        for _ in range(_LINEARISATIONS):
            linear = self.batch.describe(problems, found.position).linear.T
            if not np.any(abs(linear - about) > _SETTLED * abs(linear)):
                break
            about[:] = linear
            previous, found = found, self.batch.polish(problems, found.position, accuracy)
            if np.allclose(previous.sse, found.sse, rtol=_NO_GAIN, atol=0):
                break
        return found
