"""What every target of the block solver shares: its scale and range, and its local and global solves.

Each case is about one subject. A position has every subject's parameters, each over about its typical size. z is the
logarithm of a positive quantity over its unit, or the inverse sinh of any other.
"""

from typing import NamedTuple

import numpy as np

from halfmax.inference.basins import SMALL_WITH_RIDGES
from halfmax.inference.crossing import far_inner_points
from halfmax.inference.status import Kind
from halfmax.inference.target import Ends, Range, Target, nudged, on_doses
from halfmax.joint import starts
from halfmax.joint.problem import TOLERANCE
from halfmax.joint.state import State
from halfmax.joint.surface import Surface
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.walk import Breakpoints, InnerPoints

_SIDES = np.array([[-1.0], [1.0]])
_WORKING = 2.0  # in z, about the unit
# How far past the working range, in z, a profile is followed before it is called open. A shallow curve's midpoint
# still matters much further out.
_FAR, FAR_PLACE = 10.0, 50.0
_SCATTERED = 8  # starts of a global solve, besides the optima and extremes. A wide one has all that it can afford.
_FULL_CASES = 8  # beyond this many cases at once, each gets fewer starts
_LONGEST_MOVE = 4.0  # in z, that one local solve follows reliably
_IN_DOUBT = 12  # stands in for the count of starts, and is enough for the extremes
_DEAR_STARTS = 6  # the most for differential equations. With 2, one end in a hundred missed a ridge.
_ROUGHLY = 1.0  # a half-width in a subject's own coordinate. Wider saves searches, and could miss a far branch.
_FAR_ABOVE = 12.0  # times the budget: no rough fit is wrong by so much
_POLISHED = 3  # of the starts, after a rough descent
_NEAR_REACH = 7.0  # in logarithms short of it, where the solver's reach is about to hold a parameter back
_PRESSING = 1e-2  # the fall in the objective that going as far again would bring, at the slope there


class Trials(NamedTuple):
    case: Indices
    z: Array
    side: Array

    def repeat(self, times: int) -> "Trials":
        return Trials._make(field.repeat(times) for field in self)


class Found(NamedTuple):
    position: Array
    sse: Array


class JointTarget(Target):
    tolerance = TOLERANCE
    place: tuple[int, int] | None = None  # the input and stream, if it is a place among the doses
    own = True  # whether it differs between subjects

    def __init__(self, surface: Surface, subject: Indices, cutoff: float, unit: Array) -> None:
        """`cutoff` is a value of the profile statistic. In a study, each case is a replicate."""
        self.surface, self.problem, self.fit = surface, surface.problem, surface.estimate
        self.subject, self.cutoff, self.unit, self.cases = subject, cutoff, unit, np.arange(subject.size)
        self.owner = self.cases % len(surface.best)
        self.scale = np.exp2(np.log2(self.problem.typical).round())  # so that dividing by it rounds nothing
        self._flat_scale = np.tile(self.scale, len(self.problem.free))
        self.inflation, self.shift = self._correction()
        self.best, self.budget = surface.best[self.owner], surface.rise(cutoff * self.inflation)

    def value(self, case: Indices, values: Array) -> Array:
        """From each case's subject's parameters, (parameters, cases)."""
        raise NotImplementedError

    def slopes(self, values: Array) -> Array:
        """(parameters, cases): of each case's value, or if `logarithmic` its logarithm, by the solver's coordinates."""
        raise NotImplementedError

    def descend(self, trials: Trials, state: State, free: Flags, rough: bool = False) -> State:
        """Local optima with the quantity held."""
        raise NotImplementedError

    def posed(self, trials: Trials, values: Array) -> tuple[State, Flags]:
        """The problems that start at these values, and what is free in them."""
        return self.surface.optimum.take(self.owner[trials.case], values), np.ones((1, 1, 1), bool)

    def of(self, state: State) -> Array:
        return np.asarray(state.values[self.owner, self.subject].T)

    def variance(self, widening: Array | None = None) -> Array:
        """By the delta method, with the shared parameters' variances times `widening`, (parameters, fits)."""
        blocks, slopes = self.fit.errors.blocks, self.slopes(self.of(self.fit.state))
        within, lift = (block[:, :, self.owner, self.subject] for block in (blocks.within, blocks.lift))
        shared = np.einsum("abc,ac->bc", lift, slopes) * (1 if widening is None else np.sqrt(widening))
        pairs = (slopes, within), (shared, blocks.shared[:, :, self.owner, 0])
        variance = sum(np.einsum("ac,abc,bc->c", side, matrix, side) for side, matrix in pairs)
        if blocks.by_noise is not None:
            variance += (np.einsum("abc,ac->bc", blocks.by_noise[:, :, self.owner, self.subject], slopes) ** 2).sum(0)
        return np.asarray(variance)

    def _correction(self) -> tuple[Array, Array]:
        """How much a correction for bias widens each case's variance, and how far it moves its value or logarithm."""
        if not self.fit.corrected.any():
            return np.ones(self.cases.size), np.zeros(self.cases.size)
        before, after = (self.value(self.cases, self.of(state)) for state in (self.fit.optimum, self.fit.state))
        with np.errstate(all="ignore"):
            inflation = self.variance(self.fit.inflation[:, self.owner]) / self.variance()
            shift = np.log(after / before) if self.logarithmic else after - before
        return np.where(np.isfinite(inflation), inflation, 1), np.where(self.regular & np.isfinite(shift), shift, 0)

    def standard_error(self) -> Array:
        with np.errstate(all="ignore"):
            widening = (self.fit.variance / self.fit.errors.blocks.variance)[:, self.owner, 0]
            variance = self.variance(np.where(np.isfinite(widening), widening, 1))
            return np.where(self.regular, np.sqrt(variance) * (self.estimate if self.logarithmic else 1), np.nan)

    def corrected(self, case: Indices, value: Array, sign: int = 1) -> Array:
        """Values moved as the estimate was, or with `sign` -1 moved back. One on a bound stays there."""
        shift, (lower, upper) = sign * self.shift[case], self.range.value[:, case]
        moved = value * np.exp(shift) if self.logarithmic else value + shift
        return np.where((lower < value) & (value < upper), np.clip(moved, lower, upper), value)

    @cached_property
    def regular(self) -> Flags:
        """Whether the delta method applies."""
        raise NotImplementedError

    def to_z(self, case: Indices, value: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray((np.log if self.logarithmic else np.arcsinh)(value / self.unit[case]))

    def from_z(self, case: Indices, z: Array) -> Array:
        return np.asarray((np.exp if self.logarithmic else np.sinh)(z) * self.unit[case])

    @cached_property
    def centre(self) -> Array:
        return self.to_z(self.cases, self.value(self.cases, self.of(self.fit.optimum)))

    @cached_property
    def stride(self) -> Array:
        """The Wald half-width in z, or 1 where that is wider or says nothing."""
        with np.errstate(all="ignore"):
            reach = np.sqrt(self.variance() * self.cutoff)
            reach = reach if self.logarithmic else reach / self.unit / np.cosh(self.centre)
        return np.where(self.regular & (reach > 0), np.minimum(reach, 1), 1)

    def limits(self) -> tuple[Array, Array]:
        """The edges of its domain, and those of the user's bounds."""
        return (edges := np.array([0 if self.logarithmic else -np.inf, np.inf])), edges

    @cached_property
    def doses(self) -> Array:
        """A row for each case, or one for all."""
        assert self.place
        subjects = self.subject if self.own else np.arange(len(self.problem.free))
        doses = self.problem.design.doses(*self.place, subjects, self.logarithmic)
        return doses if self.own else np.unique(doses)[None]

    @cached_property
    def range(self) -> Range:
        ones, (edges, bounds) = np.ones(self.cases.size), self.limits()
        working = self.to_z(self.cases, self.doses.T[[0, -1]]) + _SIDES / 2 if self.place else _WORKING * _SIDES * ones
        known = np.where(self.stride < 1, self.centre, np.nan)
        working = np.array([np.fmin(working[0], known - 1), np.fmax(working[1], known + 1)])
        far = working + _SIDES * (FAR_PLACE if self.place and self.logarithmic else _FAR)
        value = bounds[:, None] * ones
        limit = self.to_z(self.cases, value)
        far = np.where(np.isfinite(limit), limit, np.clip(far, *limit))
        return Range(np.clip(working, *far), far, value != edges[:, None], value)

    def breakpoints(self) -> Breakpoints:
        if not self.place:
            return super().breakpoints()
        z = self.to_z(self.cases[: len(self.doses)], self.doses.T).T
        return Breakpoints(z.copy(), self.cases % len(self.doses))

    def resolve_jump(self, case: Indices, z: Array, position: Array, side: int) -> tuple[Array, Flags]:
        value = self.from_z(case, z)
        return on_doses(value, self.doses[case % len(self.doses)]) if self.place else value, np.zeros(case.size, bool)

    def values_at(self, position: Array) -> Array:
        values, held = position * self._flat_scale, np.flatnonzero(~self.problem.free)
        values[:, held] = self.problem.values.ravel()[held]
        return np.asarray(values.reshape(len(position), *self.problem.free.shape))

    def position_of(self, values: Array) -> Array:
        return np.asarray(values.reshape(len(values), self.problem.free.size) / self._flat_scale)

    def best_position(self, case: Indices) -> Array:
        return self.position_of(self.fit.optimum.values.take(self.owner[case], axis=0))

    def at(self, case: Indices, position: Array) -> tuple[Array, Array]:
        values = self.values_at(position)[np.arange(case.size), self.subject[case]].T
        return self.to_z(case, self.value(case, values)), self.stride[case]

    @cached_property
    def _half_widths(self) -> Array:
        """For each parameter that bends the model, its widest Wald half-width as a share of its size."""
        problem, errors = self.problem, self.fit.errors
        size = np.where(problem.positive, 1, problem.typical)[:, None]
        widths = np.sqrt(abs(errors.blocks.variance[:, 0]) * self.cutoff) / size
        regular = errors.regular[:, 0] == problem.free.T
        return np.asarray(np.where(regular, np.where(problem.nonlinear[:, None], widths, 0), np.inf).max(1))

    @cached_property
    def quadratic(self) -> bool:
        """Whether there is one basin, so small that the model is nearly linear across it."""
        alone = (self.problem.deviance(self.surface.optima)[1:] > self.best[0] + self.budget.max()).all()
        return bool(alone and (self._half_widths < SMALL_WITH_RIDGES).all())

    @cached_property
    def _start_count(self) -> int:
        """A large table has none to spare, unless what its subjects share is still in doubt."""
        if self.surface.pool is None:
            return 0
        settled = (self._half_widths[~self.problem.own] < SMALL_WITH_RIDGES).all()
        count = max(starts.start_count(self.problem), 0 if settled else _IN_DOUBT)
        if self.problem.design.histories:
            return 0 if self.quadratic else min(count, _DEAR_STARTS)
        return count

    @cached_property
    def may_miss_ridges(self) -> bool:
        """What all the subjects share moves each one little, so for that they need only be roughly determined."""
        limit = np.where(self.problem.own & (not self.own), _ROUGHLY, SMALL_WITH_RIDGES)
        return self._start_count > 0 and (self.own or not (self._half_widths < limit).all())

    def inner_points(self) -> InnerPoints:
        """Each optimum within the threshold, and each far end that is."""
        optima = self.surface.optima
        case, which = np.divmod(np.arange(self.cases.size * len(optima.values)), len(optima.values))
        sse = np.where(which == 0, self.best[case], self.problem.deviance(optima)[which])
        case, which, sse = (array[self.allows(case, sse)] for array in (case, which, sse))
        position = self.position_of(optima.values)[which]
        found = InnerPoints(case, position, sse, *self.at(case, position))
        best, points = found.take(which == 0), [found.take(~np.isnan(found.z))]
        for edge, far, bounded in zip(self.range.value, self.range.far, self.range.bounded, strict=True):
            points.append(best._replace(z=far).take((self.estimate == edge) & ~bounded))
        probed = not self.quadratic and self.may_miss_ridges
        return InnerPoints.joined(points + ([far_inner_points(self, self.cases)] if probed else []))

    def solve(self, case: Indices, z: Array, side: Array | int, start: Array, globally: bool) -> Found:
        trials = Trials(case, z, side + np.zeros(case.size))
        if not case.size:
            return Found(start, z)
        if not self.may_miss_ridges and not self.one_sided:
            start = self._approach(case, z, start)
        return self._search(trials, start, _SCATTERED) if globally else self._polish(trials, self.values_at(start))

    def solve_widely(self, case: Indices, z: Array, side: int, start: Array, also: InnerPoints | None = None) -> Found:
        """`also` adds nothing, since every search starts from all the optima."""
        return self._search(Trials(case, z, side + np.zeros(case.size)), start, self._start_count)

    def _approach(self, case: Indices, z: Array, start: Array) -> Array:
        """With no other starts to fall back on, a long move is made by continuation."""
        gap = z - self.at(case, start)[0]
        if (remote := (abs(gap) > _LONGEST_MOVE) & np.isfinite(gap)).any():
            start, nearer = start.copy(), (z - np.sign(gap) * _LONGEST_MOVE)[remote]
            start[remote] = self.solve(case[remote], nearer, 0, start[remote], False).position
        return start

    def _polish(self, trials: Trials, values: Array) -> Found:
        """The best from as many starts for each trial."""
        each = trials.repeat(count := len(values) // trials.case.size)
        state = self.descend(each, *self.posed(each, values))
        sse = self.problem.deviance(state)
        best = sse.reshape(-1, count).argmin(1) + count * np.arange(trials.case.size) if count > 1 else slice(None)
        return Found(self.position_of(state.values[best]), sse[best])

    def _search(self, trials: Trials, start: Array, scattered: int) -> Found:
        problem, here, cases = self.problem, self.values_at(start)[:, None], np.arange(trials.case.size)[:, None]
        afforded = 2 * self._start_count * _FULL_CASES // max(self.cases.size, _FULL_CASES)
        tries, is_dear = here, bool(problem.design.histories)
        if afforded and problem.nonlinear.any():
            table = np.broadcast_to(self.surface.extremes[:, None], (len(self.surface.extremes), *problem.free.shape))
            others = self.surface.optima.values, table, starts.scattered(problem, problem.values, scattered)
            table = np.concatenate(others)[:afforded]
            tables = table, self.more_starts(trials)[:, :, None]
            kept = ~problem.free
            if is_dear and self.own:  # with so few starts, it is the case's own subject that needs them
                apart = self.subject[trials.case, None] != np.arange(len(kept))
                kept = kept | (apart[:, None, :, None] & problem.own)
            tries = np.concatenate([here, *(np.where(np.isnan(t) | kept, here, t) for t in tables)], axis=1)
        elif ((self.range.working[0, trials.case] < trials.z) & (trials.z < self.range.working[1, trials.case])).all():
            return self._polish(trials, here[:, 0])
        each = trials.repeat(tries.shape[1])
        state, free = self.posed(each, tries.reshape(-1, *tries.shape[2:]))
        found = self.descend(each, starts.with_linear_solved(problem, state, free), free, rough=True)
        sse = problem.deviance(found).reshape(tries.shape[:2])
        finalists = found.values.reshape(tries.shape)[cases, sse.argsort(1)[:, :_POLISHED]]
        if is_dear:
            return self._polish_contenders(trials, finalists[:, : 1 if problem.design.across else None], sse.min(1))
        return self._polish(trials, np.concatenate([here, finalists], axis=1).reshape(-1, *problem.free.shape))

    def _polish_contenders(self, trials: Trials, finalists: Array, sse: Array) -> Found:
        """A rough fit that is far above the threshold stands as it is."""
        position, near = self.position_of(finalists[:, 0]), sse < (self.best + _FAR_ABOVE * self.budget)[trials.case]
        if near.any():
            values = finalists[near].reshape(-1, *self.problem.free.shape)
            position[near], sse[near] = self._polish(Trials._make(field[near] for field in trials), values)
        return Found(position, sse)

    def more_starts(self, trials: Trials) -> Array:
        """(trials, starts, parameters), with NaN for a value that stays as it is."""
        return np.empty((trials.case.size, 0, len(self.scale)))

    def witnesses(self, case: Indices, ends: Ends, side: int, polish: bool) -> tuple[Array, Array]:
        position, sse = self.solve(case, ends.z[case], side * self.one_sided, ends.position[case], False)
        return self.values_at(position).reshape(position.shape).T, sse

    def borders_failure(self, case: Indices, values: Array) -> Flags:
        if not self.problem.design.histories:
            return super().borders_failure(case, values)
        there = values.T.reshape(case.size, *self.problem.free.shape)
        beside = np.where(self.problem.free, np.clip(nudged(there), *self.problem.box[:2]), there)
        means = self.problem.mean(beside.reshape(-1, *there.shape[1:]))[
            :, self.problem.streams[self.problem.design.stream]
        ]
        return np.asarray(np.isnan(means).reshape(len(beside), case.size, -1).any((0, 2)))

    def refine(self, case: Indices, ends: Ends, side: int) -> None:
        """An end that the solver's reach has set, and not the data, is not reported.

        It is open where a linear parameter has grown as a power of the quantity. Where another parameter presses to go
        further, the true end lies somewhere beyond, and is unresolved.
        """
        problem, which, reach = self.problem, int(side > 0), traits(self.problem.model).reach
        case = case[ends.kind[case] == Kind.crossing]
        values = self.values_at(ends.position[case])
        spent = problem.free & (abs(np.log(abs(values / problem.typical) + ~problem.positive)) > reach - _NEAR_REACH)
        if (stopped := spent & problem.nonlinear & ~ends.jumped[case, None, None]).any():
            # What holds back the best fit just as much does not move the end.
            states = self.surface.optimum.at(values), self.surface.optimum
            there, best = (problem.sums(own)[1 : 1 + len(reach)].transpose(1, 2, 0) for own in states)
            pressing = np.minimum(abs(there), abs(there - best[self.owner[case]])) * reach > _PRESSING
            lost = case[(stopped & pressing).any((1, 2))]
            ends.value[lost], ends.kind[lost] = np.nan, Kind.unresolved
        grown = (spent & ~problem.nonlinear & (abs(values) > problem.typical)).any((1, 2))
        outside = side * (ends.z[case] - self.range.working[which, case]) > 0
        endless = case[grown & outside & ~self.range.bounded[which, case]]
        ends.value[endless], ends.kind[endless] = self.range.value[which, endless], Kind.open
