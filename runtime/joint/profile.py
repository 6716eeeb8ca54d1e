"""Profiles of one parameter of a joint fit, and the ends of their intervals.

A *case* is a subject whose own value is held, or for a shared parameter the only one there is. The search runs in z,
the logarithm of a positive parameter over its typical size, or the inverse sinh of a real one.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from halfmax.inference.status import Kind
from halfmax.joint import search
from halfmax.joint.problem import Problem, State, joined
from halfmax.kernel.contract import DOMAINS, Array, Indices

FAR = 30.0
_LEVELLED, _LONGEST_STEP, _CLOSE = 8.0, 4.0, 1e-7
_MOST_STARTS = 16

# It yields a z and whether to search widely there, is sent the root statistic less the cutoff's, and returns an end.
Walk = Generator[tuple[float, bool], float, tuple[float, Kind]]


def _walk(z: float, gap: float, step: float, limit: float) -> Walk:
    """Upwards from a point inside the set. A walk can stray onto a poor branch, so each end is searched again."""
    for _ in range(6):
        outside, (last, last_gap) = math.inf, (z, gap)
        trial = min(z + step, limit)
        for _ in range(80):
            found = yield trial, False
            if abs(found) < _CLOSE:
                break
            if found < 0 and outside == math.inf:
                levelled = trial > _LEVELLED and trial - z >= 2 and abs(found - gap) < 1e-5
                if levelled or trial >= limit:
                    known = levelled or limit < FAR or found - gap <= -0.1 * found
                    return trial, Kind.unresolved if not known else Kind.bound if trial >= limit < FAR else Kind.open
            z, gap, outside = (trial, found, outside) if found < 0 else (z, gap, trial)
            if outside - z < 1e-10:
                trial = outside
                break
            slope = (found - last_gap) / (trial - last) if trial != last else 0.0
            secant, stride = trial - found / slope if 0 < slope < math.inf else math.inf, abs(trial - last)
            last, last_gap = trial, found
            if outside < math.inf:
                trial = secant if z < secant < outside else (z + outside) / 2
            else:
                trial = min(secant, z + min(4 * stride, _LONGEST_STEP), limit)
        else:
            break
        found = yield trial, True
        if found > -1e-3:
            return trial, Kind.crossing
        z, gap, step = trial, found, min(step, 1.0)
    return math.nan, Kind.unresolved


@dataclass(frozen=True)
class Profiler:
    problem: Problem
    pool: State  # local optima, the best first
    k: int

    def to_z(self, value: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(
                (np.log if self.problem.positive[self.k] else np.arcsinh)(value / self.problem.typical[self.k])
            )

    def from_z(self, z: Array) -> Array:
        return np.asarray((np.exp if self.problem.positive[self.k] else np.sinh)(z) * self.problem.typical[self.k])

    def hold(self, cases: Indices, values: Array, starts: Array, widely: bool = False) -> tuple[State, Array]:
        """The best fit and the statistic for each case, from a start for each and, `widely`, from many more."""
        problem, best = self.problem, self.pool.take(slice(1))
        tries = starts[:, None]
        if widely:
            count = min(
                _MOST_STARTS // (4 if problem.design.across else 1), 4 * search.start_count(problem) // len(cases)
            )
            others = np.concatenate([self.pool.values[: 1 + count], search.scattered(problem, problem.values, count)])
            tries = np.concatenate([tries, np.broadcast_to(others, (len(cases), *others.shape))], axis=1)
        held = np.zeros((len(cases), 1, *starts.shape[1:]), bool)
        held[np.arange(len(cases)), :, cases if problem.own[self.k] else slice(None), self.k] = True
        tries = np.where(held, values[:, None, None, None], tries)
        state = best.at(tries.reshape(-1, *starts.shape[1:]))
        free = ~held.repeat(tries.shape[1], 1).reshape(state.values.shape)
        found = problem.solve(search.descend(problem, state, free) if widely else state, free)
        deviance = problem.deviance(found).reshape(len(cases), -1)
        chosen = found.take(deviance.argmin(1) + np.arange(len(cases)) * tries.shape[1])
        return chosen, np.maximum(deviance.min(1) - problem.deviance(best), 0)

    def curve(self, case: int, values: Array) -> tuple[State, Array]:
        """Walks outwards from the estimate, and searches each point widely."""
        z, centre = np.clip(self.to_z(values), -FAR, FAR), self.to_z(self.pool.values[0, case, self.k])
        starts, cases = np.empty((len(values), *self.pool.values.shape[1:])), np.full(len(values), case)
        for side in (-1, 1):
            here, start = centre, self.pool.values[:1]
            for j in (j for j in np.argsort(side * z) if side * (z[j] - centre) >= 0):
                for stop in np.linspace(here, z[j], 2 + int(abs(z[j] - here) / _LONGEST_STEP))[1:]:
                    start = self.hold(cases[:1], self.from_z(stop[None]), start)[0].values
                here, starts[j] = z[j], start[0]
        pieces = np.array_split(np.arange(len(values)), -(-len(values) // 16))
        found = [self.hold(cases[j], self.from_z(z[j]), starts[j], widely=True) for j in pieces]
        return joined(*(state for state, _ in found)), np.concatenate([statistic for _, statistic in found])

    def ends(self, cases: Indices, cutoff: float, steps: Array, run_off: Array) -> tuple[Array, np.ndarray, Array]:
        """(2, cases): the hull's ends, their kinds, and the values (2, cases, subjects, parameters) that attain them.

        steps: each case's first, in z. run_off: -1 or 1 where the estimate itself is at that edge.
        """
        problem, goal = self.problem, math.sqrt(cutoff)
        deviance = problem.deviance(self.pool)
        gaps = np.sqrt(np.maximum(deviance - deviance[0], 0)) - goal
        sides, case = np.repeat([-1, 1], len(cases)), np.tile(cases, 2)
        z = np.where(gaps[:, None] < 0, sides * self.to_z(self.pool.values[:, case, self.k]), -np.inf)
        outermost = z.argmax(0)
        inside, z = self.pool.values[outermost], z.max(0)
        bounds = problem.bounds[(sides + 1) // 2, self.k]
        limits = np.minimum(sides * self.to_z(bounds), FAR)
        ends, kinds = np.where(limits < FAR, limits, FAR), np.full(sides.size, Kind.open, np.int8)
        walks = {
            j: _walk(z[j], gaps[outermost[j]], steps[j % len(cases)], max(limits[j], z[j]))
            for j in range(sides.size)
            if run_off[j % len(cases)] != sides[j]
        }
        asked = {j: next(walk) for j, walk in walks.items()}
        while asked:
            widely = all(wide for _, wide in asked.values())
            batch = np.array([j for j, (_, wide) in asked.items() if wide == widely])
            values = self.from_z(sides[batch] * np.array([asked[j][0] for j in batch]))
            found, statistic = self.hold(case[batch], values, inside[batch], widely)
            for j, reached, gap in zip(batch.tolist(), found.values, np.sqrt(statistic) - goal, strict=True):
                inside[j] = reached if gap < _CLOSE else inside[j]
                try:
                    asked[j] = walks[j].send(float(gap))
                except StopIteration as end:
                    ends[j], kinds[j] = end.value
                    del asked[j]
        domain = np.array(DOMAINS[problem.model.spec.parameters[self.k].domain])[(sides + 1) // 2]
        at_limit = (kinds == Kind.open) | (kinds == Kind.bound)
        kinds[at_limit] = np.where(bounds == domain, Kind.open, Kind.bound)[at_limit]
        values = np.select([at_limit, kinds == Kind.crossing], [bounds, self.from_z(sides * ends)], np.nan)
        inside[(kinds == Kind.open) | (kinds == Kind.unresolved)] = np.nan
        return values.reshape(2, -1), kinds.reshape(2, -1), inside.reshape(2, len(cases), *inside.shape[1:])
