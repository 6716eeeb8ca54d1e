"""One solved problem, which is a joint fit or one of two stages: its reported values, statuses and their reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halfmax.errors import InputError
from halfmax.formatting import number
from halfmax.inference.status import Status
from halfmax.joint import information, search
from halfmax.joint.branches import on_branch
from halfmax.joint.estimate import Estimate, plain, standard_errors
from halfmax.joint.problem import Problem, State, joined
from halfmax.kernel.contract import Array, Flags

_RUN_OFF = 12.0  # an undetermined parameter that is this factor from its typical size is at an edge
_NAMED = 5


@dataclass(frozen=True)
class Stage:
    """Arrays are (parameters, subjects)."""

    problem: Problem
    pool: State  # the local maxima of the likelihood, the greatest first
    estimate: Estimate

    @cached_property
    def _raw(self) -> Array:
        return np.asarray(self.estimate.state.values[0].T, order="C")

    @cached_property
    def unidentified(self) -> Flags:
        """Undetermined wherever the parameters are, and so by the design itself."""
        problem, vague = self.problem, self.estimate.errors.vague[:, 0]
        if not vague.any() or ((problem.design.sizes[problem.streams] > 0).all() and self._sized_up(vague)):
            return np.zeros(vague.shape, bool)
        points = search.scattered(problem, self._raw.T, 3)
        jitter = np.random.default_rng(0).uniform(0.7, 1.0, points.shape)  # subjects that are alike would tell less
        generic = problem.state(
            np.where(problem.free & problem.own, jitter, 1) * points, self.estimate.state.precision[0]
        )
        with np.errstate(all="ignore"):
            matrix = information.unpacked(problem.sums(generic))
            ridge = np.where(problem.free.T[:, None], 1e-100, 1e200) * np.ones((1, 3, 1))
            variance = information.eliminate(problem, matrix, ridge).variance
            return np.asarray(vague & information.redundant(problem, matrix, variance).all(1))

    def _sized_up(self, vague: Flags) -> bool:
        """Whether every undetermined parameter is a subject's only one and has run off, which needs no more looking."""
        own = self.problem.moving & self.problem.own
        return bool(own.sum() == 1 and not vague[~own].any() and (self._direction[vague] != 0).all())

    @cached_property
    def _direction(self) -> Array:
        typical = self.problem.typical[:, None]
        low = np.where(self.problem.positive[:, None], typical / _RUN_OFF, -typical * _RUN_OFF)
        return np.asarray(np.subtract(self._raw > typical * _RUN_OFF, self._raw < low, dtype=np.int8))

    @cached_property
    def _stuck(self) -> tuple[Flags, Flags]:
        """On a bound of the user's, and at the end of the solver's reach."""
        problem = self.problem
        stuck = information.on_bound(problem, self._raw[:, None])[:, 0] & problem.free.T
        users = stuck & ((self._raw == problem.bounds[0, :, None]) | (self._raw == problem.bounds[1, :, None]))
        return users, stuck & ~users

    @cached_property
    def run_off(self) -> Array:
        """-1 or 1 for a parameter that has run to the lower or upper edge of its domain."""
        far = self._direction * (self.estimate.errors.vague[:, 0] & ~self.unidentified)
        return np.where(self._stuck[1], np.where(self._raw > self.problem.typical[:, None] / 2, 1, -1), far)

    @cached_property
    def values(self) -> Array:
        if np.array_equal(self.estimate.errors.regular[:, 0], self.problem.free.T):
            return self._raw
        lower, upper = self.problem.bounds[..., None]
        finite = np.where(self.estimate.errors.vague[:, 0], np.nan, self._raw)
        return np.where(self.run_off < 0, lower, np.where(self.run_off > 0, upper, finite))

    @cached_property
    def se(self) -> Array:
        return np.asarray(standard_errors(self.problem, self.estimate)[:, 0])

    @cached_property
    def status(self) -> np.ndarray:
        errors = self.estimate.errors
        status = np.where(self._stuck[0], Status.bound, Status.ok)
        status[errors.vague[:, 0] | errors.merged[:, 0] | self._stuck[1]] = Status.limit
        status[self.unidentified] = Status.not_identified
        return status

    @cached_property
    def failed(self) -> bool:
        shared = self.status[~self.problem.own, 0]
        return not self.estimate.optimum.converged[0] and bool((shared == Status.ok).all())

    @cached_property
    def has_noise(self) -> bool:
        rss, problem = self.estimate.optimum.rss[0].sum(0), self.problem
        return not problem.estimated.any() or (
            problem.df > 0 and bool((rss > 1e4 * problem.least_rss)[problem.estimated].all())
        )

    def remarks(self, own: bool, subject: int = 0) -> list[str]:
        """What is amiss with a subject's own parameters, or with the shared ones."""
        found, errors = [], self.estimate.errors
        for k in np.flatnonzero((self.problem.own == own) & (self.status[:, subject] != Status.ok)):
            name, value = self.problem.model.parameters[k], self.values[k, subject]
            if self.status[k, subject] == Status.bound:
                found.append(f"{name} lies on your bound")
            elif errors.merged[k, 0, subject]:
                found += [f"{name} = {self.problem.model.parameters[b]}" for a, b in self.problem.pairs if a == k]
                found += [
                    f"{order.smaller} = {order.larger}" for order, _, keeping in self.problem.orders if keeping[0] == k
                ]
            else:
                found.append(f"{name} is undetermined" if np.isnan(value) else f"{name} → {number(value)}")
        return found


def _at_the_limit(stage: Stage) -> State | None:
    """Where a finite point ties with a limit, its other parameters look undetermined. At the limit they are not."""
    problem, best = stage.problem, stage.pool.take(slice(1))
    running = (stage.run_off != 0) & np.isnan(stage.values).any(0) & (problem.positive & problem.own)[:, None]
    if not running.any():
        return None
    pushed = np.where(running.T, np.clip(best.values * np.exp(12 * stage.run_off.T), *problem.box[:2]), best.values)
    found = problem.solve(problem.state(pushed, best.precision), problem.own & ~running.T[None])
    tied = (found.rss - best.rss)[0] @ best.precision[0] < 1e-6
    return problem.solve(best._replace(values=np.where(tied[:, None], found.values, best.values)))


def likeliest(problem: Problem, hints: Array | None, start: Array | None) -> Stage:
    """The plain maximum-likelihood fit. Of equivalent solutions it is the nearest to `start`."""
    pool = search.search(problem, hints)
    if not np.isfinite(problem.deviance(pool)[0]):
        raise InputError("The model has no finite value at any start. Check it at these inputs, or pass `start`.")
    problem, pool = on_branch(problem, pool, start)
    stage = Stage(problem, pool, plain(problem, pool.take(slice(1))))
    if not stage.estimate.errors.vague.any() or (best := _at_the_limit(stage)) is None:
        return stage
    return Stage(problem, joined(best, pool.take(slice(1, None))), plain(problem, best))


def worst(status: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    found = np.full(status.shape[1:], Status.ok)
    for graver in (Status.bound, Status.limit, Status.not_identified):
        found[(status == graver).any(0)] = graver
    return found


def subject_sentence(reasons: dict[object, str], noun: str) -> str:
    named = [f"{name} ({reason})" for name, reason in list(reasons.items())[:_NAMED]]
    more = f", and {len(reasons) - _NAMED:,} more" * (len(reasons) > _NAMED)
    return f"No regular estimate for {noun}{'s' * (len(reasons) > 1)} {', '.join(named)}{more}." * bool(reasons)
