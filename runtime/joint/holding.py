"""How the block solver holds a parameter, a function of the parameters, or the dose that gives a response."""

from functools import partial

import numpy as np

from halfmax.inference.crossing import far_inner_points
from halfmax.inference.inverse import DoseScale, rise
from halfmax.joint import optima, starts
from halfmax.joint.function import Function
from halfmax.joint.information import on_bound
from halfmax.joint.problem import Problem
from halfmax.joint.scale import FAR_PLACE
from halfmax.joint.state import Held, State
from halfmax.joint.surface import Surface
from halfmax.joint.target import JointTarget, Trials
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.walk import InnerPoints

# The slack in a constraint, as a share of the interval's width. It is a narrow curved valley, so it is entered loosely
# first, as in the penalty method.
_SLACKS = 0.1, 3e-3, 1e-4
_SIZED_AT = 8  # starts, over which a function's usual size is the median
_DETERMINED = 10.0  # a variance, on the z scale, below which a function keeps its value while its parameters run off


class Parameter(JointTarget):
    def __init__(self, surface: Surface, subject: Indices, cutoff: float, k: int) -> None:
        problem = surface.problem
        self.k, self.logarithmic, self.own = k, bool(problem.positive[k]), bool(problem.own[k])
        self.place = starts.place_of(problem, k)
        super().__init__(surface, subject, cutoff, np.full(subject.size, problem.typical[k]))

    def value(self, case: Indices, values: Array) -> Array:
        return np.asarray(values[self.k])

    def slopes(self, values: Array) -> Array:
        return np.eye(len(values))[:, [self.k] * self.cases.size]

    def variance(self, widening: Array | None = None) -> Array:
        if widening is None:  # a study would otherwise lay out every replicate's covariances
            return np.asarray(self.fit.errors.blocks.variance[self.k, self.owner, self.subject])
        return super().variance(widening)

    @cached_property
    def estimate(self) -> Array:
        assert self.surface.reported is not None
        return np.asarray(self.surface.reported[self.k, self.subject])

    def standard_error(self) -> Array:
        assert self.surface.se is not None
        return np.asarray(self.surface.se[self.k, self.subject])

    @cached_property
    def regular(self) -> Flags:
        return np.asarray(self.surface.regular[self.k, self.owner, self.subject])

    def limits(self) -> tuple[Array, Array]:
        return traits(self.problem.model).domains[:, self.k], self.problem.bounds[:, self.k]

    def posed(self, trials: Trials, values: Array) -> tuple[State, Flags]:
        values, free = values.copy(), np.arange(values.shape[2])[None, None] != self.k
        value = self.from_z(trials.case, trials.z)[:, None]
        if self.own:
            free = free | (self.subject[trials.case, None] != np.arange(values.shape[1]))[..., None]
        values[..., self.k] = np.where(free[..., self.k], values[..., self.k], value)
        return super().posed(trials, values)[0], free

    def descend(self, problem: Problem, trials: Trials, state: State, free: Flags, rough: bool = False) -> State:
        return problem.solve(state, free, tolerance=max(self.tolerance, optima.ROUGH * rough))


class Derived(JointTarget):
    """An expression of the parameters, a stream's mean, or the mean of that over some doses."""

    one_sided = True

    def __init__(self, surface: Surface, subject: Indices, cutoff: float, function: Function) -> None:
        problem = surface.problem
        self.function, self.logarithmic, self.place = function, function.module.POSITIVE, function.place
        self.smooth, self.used = function.is_response, np.isin(problem.model.parameters, list(function.module.TRENDS))
        spread = starts.scattered(problem, problem.values, _SIZED_AT)[:, subject]
        usual = np.median([abs(function.value(values.T)) for values in spread], axis=0)
        super().__init__(surface, subject, cutoff, np.where((usual > 0) & (usual < np.inf), usual, 1.0))

    def value(self, case: Indices, values: Array) -> Array:
        return self.function.take(case).value(values)

    def slopes(self, values: Array) -> Array:
        return np.where(self.problem.free[self.subject].T, self.function.slopes(values), 0)

    @cached_property
    def regular(self) -> Flags:
        """A response has an error even at a limit, where an expression of what has run off has none."""
        irregular = ~self.surface.regular[:, 0, self.subject]
        if self.function.is_response:
            irregular = on_bound(self.problem, self.of(self.fit.state)[:, None])[:, 0]
        return np.asarray(~(irregular & self.problem.free[self.subject].T)[self.used].any(0))

    @cached_property
    def estimate(self) -> Array:
        assert self.surface.reported is not None
        finite = self.value(self.cases, self.of(self.fit.state))
        determined = self.regular | (self.variance() < _DETERMINED * (1 if self.logarithmic else self.unit**2))
        limit = self.value(self.cases, self.surface.reported[:, self.subject])
        return np.where(self.function.is_response | (np.isnan(limit) & determined) | self.regular, finite, limit)

    def aim(self, trials: Trials) -> tuple[Function, Held]:
        """Its precision is that at which a miss by the interval's half-width would use up the budget."""
        case, z, side = trials
        target = z + np.log(self.unit[case]) if self.logarithmic else self.from_z(case, z)
        width = self.stride[case] * (1 if self.logarithmic else self.unit[case] * np.cosh(z))
        function = self.function.take(case)
        return function, function.held(self.subject[case], target, self.budget[case] / width**2, side)

    def noise(self, case: Indices) -> Array | float:
        """The variance of the target itself, in units of that precision."""
        return 0.0

    def descend(self, problem: Problem, trials: Trials, state: State, free: Flags, rough: bool = False) -> State:
        function, held = self.aim(trials)
        held = held if problem is self.problem else held._replace(subject=0 * held.subject)
        with np.errstate(all="ignore"):
            value = function.value(state.values[np.arange(len(state.values)), held.subject].T)
            miss = abs((np.log(value) if function.module.POSITIVE else value) - held.target)
            # A start that nearly meets the constraint would only wander out of its basin under a loose one.
            share = np.fmin(miss * np.sqrt(held.precision / self.budget[trials.case]), 1)
        for slack in _SLACKS[:-1] if rough else _SLACKS:
            softness = np.maximum(slack * share, _SLACKS[-1]) ** 2 + self.noise(trials.case)
            solve = partial(optima.descend, problem) if rough else problem.solve
            state = solve(state, free, held=held._replace(precision=held.precision / softness))
        return state

    def more_starts(self, trials: Trials) -> Array:
        if self.logarithmic and not self.function.is_response:
            return self._shallow_start(trials)[:, None]
        if not self.function.is_response or self.function.inputs.shape[2] > 1:
            return super().more_starts(trials)
        return starts.steps_beside(self.problem, self.subject[trials.case], self.aim(trials)[0].inputs[..., 0])

    def _shallow_start(self, trials: Trials) -> Array:
        """Nearly a line in log dose, which can meet any potency by its place. Left to the penalty, it would steepen."""
        problem, values = self.problem, self.of(self.fit.optimum).T[trials.case]
        values = np.where(problem.free[self.subject[trials.case]], starts.shallow(problem, values), values)
        with np.errstate(all="ignore"):
            factor = self.from_z(trials.case, trials.z) / self.value(trials.case, values.T)
            values[:, list(starts.places(problem))] *= factor[:, None]
        return np.where(problem.nonlinear, np.clip(values, *problem.box[:2]), np.nan)


class Inverse(DoseScale, Derived):
    """`function` is the response, and its `place` the input to solve for. A weight is inf for an exact reading."""

    farthest_log = FAR_PLACE

    def __init__(
        self, surface: Surface, subject: Indices, cutoff: float, function: Function, reading: Array, weight: Array
    ) -> None:
        assert function.place
        self.axis, self.stream = function.place
        self.precision, self.reading_noise = surface.reading_precision(self.stream, reading, weight, cutoff)
        self.positive = surface.problem.model.spec.input_domains[self.axis] != "real"
        doses = surface.problem.design.doses(self.axis, self.stream, subject, self.positive)
        self.lay_out(np.log(doses) if self.positive else doses, np.arange(subject.size), self.positive, reading)
        self.function, self.logarithmic, self.place = function, self.positive, function.place
        self.used = surface.problem.uses[self.stream]
        JointTarget.__init__(self, surface, subject, cutoff, np.ones(subject.size))

    def _at(self, case: Indices, z: Array) -> Function:
        inputs = self.function.inputs[case]
        inputs[:, self.axis, 0] = self.from_z(case, z)
        return self.function._replace(inputs=inputs)

    def _excess(self, values: Array, case: Indices, z: Array) -> Array:
        each = np.broadcast_to(case, z.shape).ravel()
        return (self._at(each, z.ravel()).value(values[:, each]) - self.reading[each]).reshape(z.shape)

    def crossings(self, values: Array) -> tuple[Array, Indices]:
        assert self.surface.reported is not None
        reported, linear = self.surface.reported[self.used][:, self.subject], ~self.problem.nonlinear[self.used]
        # A transition that has left the doses with its plateaus in place is wherever the search stopped.
        gone = np.isinf(reported[~linear]).any(0) & np.isfinite(reported[linear]).all(0)
        extrapolates = np.asarray(~np.isnan(reported).any(0) & ~gone)
        return self.find_crossings(partial(self._excess, values), False, extrapolates)

    def value(self, case: Indices, values: Array) -> Array:
        """It takes all the cases."""
        return self.from_z(case, self.crossings(values)[0])

    def slopes(self, values: Array) -> Array:
        """By the implicit function theorem."""
        z = self.crossings(values)[0]
        with np.errstate(all="ignore"):
            by_dose = rise(partial(self._excess, values), self.cases, z) / (self.span * np.cosh(z))
            return np.where(self.problem.free[self.subject].T, -self._at(self.cases, z).slopes(values) / by_dose, 0)

    @cached_property
    def estimate(self) -> Array:
        return self.value(self.cases, self.of(self.fit.state))

    @cached_property
    def stride(self) -> Array:
        with np.errstate(all="ignore"):
            reach = np.sqrt(self.variance() * self.cutoff) / (self.span * np.cosh(self.centre))
        return np.where(reach > 0, np.minimum(reach, 1), 1)

    def at(self, case: Indices, position: Array) -> tuple[Array, Array]:
        """A position does not tell its dose, if the reading is noisy or the curve meets it twice."""
        return np.full(case.size, np.nan), self.stride[case]

    def inner_points(self) -> InnerPoints:
        """The estimate, and each far end at which the reading is allowed."""
        best = InnerPoints(self.cases, self.best_position(self.cases), self.best, self.centre, self.stride)
        read = np.flatnonzero(~np.isnan(self.reading))
        return InnerPoints.joined([best.take(~np.isnan(best.z)), far_inner_points(self, read)])

    def aim(self, trials: Trials) -> tuple[Function, Held]:
        # The curve must come at least as far as the reading, from whichever side the fitted one is on.
        case, z, _ = trials
        towards = -np.sign(np.nan_to_num(self._excess(self.of(self.fit.optimum), case, z)))
        function = self._at(case, z)
        return function, function.held(self.subject[case], self.reading[case], self.precision[case], towards)

    def noise(self, case: Indices) -> Array:
        return self.reading_noise[case]
