"""The local and global solves that every target of the block solver shares."""

from typing import NamedTuple

import numpy as np

from halfmax.inference.basins import SMALL_WITH_RIDGES
from halfmax.inference.crossing import far_inner_points
from halfmax.inference.status import Kind
from halfmax.inference.target import Ends, nudged
from halfmax.joint import starts
from halfmax.joint.problem import TOLERANCE, Problem
from halfmax.joint.scale import JointScale
from halfmax.joint.state import State
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.walk import InnerPoints

_SCATTERED = 8  # starts of a global solve, besides the optima and extremes. A wide one has all that it can afford.
_FULL_CASES = 8  # beyond this many cases at once, each gets fewer starts
_LONGEST_MOVE = 4.0  # in z, that one local solve follows reliably
_IN_DOUBT = 12  # stands in for the count of starts, and is enough for the extremes
_DEAR_STARTS = 6  # the most for differential equations. With 2, one end in a hundred missed a ridge.
_ROUGHLY = 1.0  # a half-width in a subject's own coordinate. Wider saves searches, and could miss a far branch.
_FAR_ABOVE = 12.0  # times the budget: no rough fit is wrong by so much
_GAIN = 1e-3  # of the budget: a subject's start that gains less has only found the same optimum again
_POLISHED = 3  # of the starts, after a rough descent
_NEAR_REACH = 7.0  # in logarithms short of it, where the solver's reach is about to hold a parameter back
_PRESSING = 1e-2  # the fall in the objective that going as far again would bring, at the slope there


class Trials(NamedTuple):
    case: Indices
    z: Array
    side: Array

    def repeat(self, times: int) -> "Trials":
        return Trials._make(field.repeat(times) for field in self)

    def take(self, chosen: Indices | Flags) -> "Trials":
        return Trials._make(field[chosen] for field in self)


class Found(NamedTuple):
    position: Array
    sse: Array


class JointTarget(JointScale):
    tolerance = TOLERANCE
    polished_within = _FAR_ABOVE  # a walk needs only to know that a fit above this is outside

    def descend(self, problem: Problem, trials: Trials, state: State, free: Flags, rough: bool = False) -> State:
        """Local optima with the quantity held, of the whole problem or of the trials' one subject."""
        raise NotImplementedError

    def posed(self, trials: Trials, values: Array) -> tuple[State, Flags]:
        """The problems that start at these values, and what is free in them."""
        return self.surface.optimum.take(self.owner[trials.case], values), np.ones((1, 1, 1), bool)

    @cached_property
    def _half_widths(self) -> Array:
        """(parameters, subjects): for each that bends the model, its Wald half-width as a share of its size."""
        problem, errors = self.problem, self.fit.errors
        size = np.where(problem.positive, 1, problem.typical)[:, None]
        widths = np.sqrt(abs(errors.blocks.variance[:, 0]) * self.cutoff) / size
        regular = errors.regular[:, 0] == problem.free.T
        return np.asarray(np.where(regular, np.where(problem.nonlinear[:, None], widths, 0), np.inf))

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
        return self._start_count > 0 and (self.own or not (self._half_widths < limit[:, None]).all())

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
        trials = Trials(case, z, side + np.zeros(case.size))
        found = self._search(trials, start, self._start_count)
        return self._with_subjects_retried(trials, found) if self.own and len(self.problem.free) > 1 else found

    def _with_subjects_retried(self, trials: Trials, found: Found) -> Found:
        """The whole table affords few starts. A poorly determined subject has them all, with the others left out."""
        subjects, values = self.subject[trials.case], self.values_at(found.position)
        doubtful = np.asarray(~(self._half_widths[self.problem.own] < SMALL_WITH_RIDGES).all(0))
        table, better = self._starts(self._start_count), np.zeros(subjects.size, bool)
        for subject in np.unique(subjects[doubtful[subjects]]):
            own = subjects == subject
            values[own, subject], better[own] = self._best_alone(trials.take(own), values[own], table[:, subject])
        if better.any():
            polished = self._polish(trials.take(better), values[better])
            kept = polished.sse < found.sse[better]
            places = np.flatnonzero(better)[kept]
            found.position[places], found.sse[places] = polished.position[kept], polished.sse[kept]
        return found

    def _best_alone(self, trials: Trials, values: Array, table: Array) -> tuple[Array, Flags]:
        """For trials of one subject: its best values from the table's starts, and whether they beat those it has."""
        subject = self.subject[trials.case[:1]]
        part, each = self.problem.take(subject, self.problem.own), trials.repeat(count := 1 + len(table))
        tries = values[:, None].repeat(count, 1)
        np.copyto(tries[:, 1:, subject[0]], table, where=part.free & ~np.isnan(table))
        whole, free = self.posed(each, tries.reshape(-1, *values.shape[1:]))
        state = part.under_noise_of(whole, whole.values[:, subject])
        free = np.broadcast_to(free, whole.values.shape)[:, subject]
        found = self.descend(part, each, starts.with_linear_solved(part, state, free), free, rough=True)
        sse = part.deviance(found).reshape(-1, count)
        best = found.values.reshape(*sse.shape, -1)[np.arange(len(sse)), sse.argmin(1)]
        return best, sse.min(1) < sse[:, 0] - _GAIN * self.budget[trials.case]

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
        state = self.descend(self.problem, each, *self.posed(each, values))
        sse = self.problem.deviance(state)
        best = sse.reshape(-1, count).argmin(1) + count * np.arange(trials.case.size) if count > 1 else slice(None)
        return Found(self.position_of(state.values[best]), sse[best])

    def _starts(self, scattered: int) -> Array:
        """(starts, subjects, parameters), the likeliest first, with NaN for a value that stays as it is."""
        problem, extremes = self.problem, self.surface.extremes
        table = np.broadcast_to(extremes[:, None], (len(extremes), *problem.free.shape))
        return np.concatenate([self.surface.optima.values, table, starts.scattered(problem, problem.values, scattered)])

    def _search(self, trials: Trials, start: Array, scattered: int) -> Found:
        problem, here, cases = self.problem, self.values_at(start)[:, None], np.arange(trials.case.size)[:, None]
        afforded = 2 * self._start_count * _FULL_CASES // max(self.cases.size, _FULL_CASES)
        # `here` may lie on a worse optimum's ridge, so the best is always tried.
        afforded, tries = max(afforded, len(self.surface.optima.values) > 1), here
        if afforded and problem.nonlinear.any():
            tables = [self._starts(scattered)[:afforded], self.more_starts(trials)[:, :, None]]
            if self.own and len(problem.free) > 1:  # the start that suited this subject may have stranded others
                apart = self.subject[trials.case, None] != np.arange(len(problem.free))
                tables.append(np.where(apart[:, None, :, None] & problem.own, self.fit.optimum.values, np.nan))
            tries = np.concatenate([here, *(np.where(np.isnan(t) | ~problem.free, here, t) for t in tables)], axis=1)
        elif ((self.range.working[0, trials.case] < trials.z) & (trials.z < self.range.working[1, trials.case])).all():
            return self._polish(trials, here[:, 0])
        each = trials.repeat(tries.shape[1])
        state, free = self.posed(each, tries.reshape(-1, *tries.shape[2:]))
        found = self.descend(problem, each, starts.with_linear_solved(problem, state, free), free, rough=True)
        sse = problem.deviance(found).reshape(tries.shape[:2])
        finalists = found.values.reshape(tries.shape)[cases, sse.argsort(1)[:, :_POLISHED]]
        position, least = self.position_of(finalists[:, 0]), sse.min(1)
        if not problem.design.histories:
            finalists = np.concatenate([here, finalists], axis=1)
        elif problem.design.across:
            finalists = finalists[:, :1]
        if (near := least <= (self.best + self.polished_within * self.budget)[trials.case]).any():
            values = finalists[near].reshape(-1, *problem.free.shape)
            position[near], least[near] = self._polish(trials.take(near), values)
        return Found(position, least)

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
