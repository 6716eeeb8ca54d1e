"""One solved problem, which is a joint fit or one of two stages: its reported values and statuses."""

from dataclasses import dataclass

import numpy as np

from halfmax.errors import InputError
from halfmax.inference.noise import CONSTANT
from halfmax.inference.status import Status
from halfmax.joint import information, search, starts
from halfmax.joint.branches import on_branch
from halfmax.joint.estimate import Estimate, has_incidental, plain, standard_errors
from halfmax.joint.frugal import BLUR
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags
from halfmax.lazy import cached_property

_RUN_OFF = 12.0  # an undetermined parameter that is this factor from its typical size is at an edge
_ROUNDING = 1e4  # times what an exact fit leaves, since one that is reached in a limit has fewer digits
_ABSENT = 1e-7  # a part of the noise that adds no more than this share to any variance has gone to 0
_PART_WAY = 7.0  # in logits: a dose further than this from a step's middle is on a plateau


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
        points = starts.scattered(problem, self._raw.T, 3)
        jitter = np.random.default_rng(0).uniform(0.7, 1.0, points.shape)  # subjects that are alike would tell less
        points = np.where(problem.free & problem.own, jitter, 1) * points
        problem, generic = problem.as_least_squares(problem.under_noise_of(self.estimate.state, points))
        with np.errstate(all="ignore"):
            matrix = information.unpacked(problem.sums(generic))
            ridge = np.where(problem.free.T[:, None], information.HELD**-0.5, information.HELD) * np.ones((1, 3, 1))
            variance = information.eliminate(problem, matrix, ridge).variance
            return np.asarray(vague & information.redundant(problem, matrix, variance).all(1))

    def _sized_up(self, vague: Flags) -> bool:
        """Whether every undetermined parameter is a subject's only one and has run off, which needs no more looking."""
        own = self.problem.moving & self.problem.own
        return bool(own.sum() == 1 and not vague[~own].any() and (self._direction[vague] != 0).all())

    @cached_property
    def _doses(self) -> dict[int, Array]:
        """For each parameter that is a place among the doses, a row of them for each subject, or one for all."""
        problem, everyone = self.problem, np.arange(len(self.problem.free))
        places = starts.places(problem).items()
        rows = {k: problem.design.doses(*place, everyone, True) for k, place in places if problem.positive[k]}
        return {k: own if problem.own[k] else np.unique(own)[None] for k, own in rows.items()}

    @cached_property
    def _direction(self) -> Array:
        typical = self.problem.typical[:, None] + np.zeros(self._raw.shape)
        low = np.where(self.problem.positive[:, None], typical / _RUN_OFF, -typical * _RUN_OFF)
        high = typical * _RUN_OFF
        for k, doses in self._doses.items():
            low[k], high[k] = doses[:, 0] / _RUN_OFF, doses[:, -1] * _RUN_OFF
        return np.asarray(np.subtract(self._raw > high, self._raw < low, dtype=np.int8))

    @cached_property
    def _steps(self) -> dict[int, tuple[Flags, Array]]:
        """By place: the subjects whose curve has become a step, and its dose if one is part way up, or else NaN."""
        if not self.estimate.errors.vague.any():
            return {}
        powers, found = traits(self.problem.model).powers, {}
        steep = (self.run_off > 0) & (self.problem.nonlinear & ~powers.any(1))[:, None]
        for k, doses in self._doses.items() if steep.any() else ():
            apart = abs(np.log(doses / self._raw[k, :, None]))
            nearest = np.take_along_axis(np.broadcast_to(doses, apart.shape), apart.argmin(1)[:, None], 1)[:, 0]
            on_dose = apart.min(1) * np.where(steep, self._raw, 0).max(0) < _PART_WAY
            # On the last dose, a plateau can make up for any other place beyond it.
            on_dose &= (doses[:, 0] < nearest) & (nearest < doses[:, -1])
            stepped = steep.any(0) if self.problem.own[k] else steep.any(0).all()
            stepped = stepped & self.problem.free[:, k] & (self.run_off[k] == 0) & ~self._stuck[0][k]
            found[k] = stepped, np.where(on_dose, nearest, np.nan)
        return found

    @cached_property
    def _unseen(self) -> Flags:
        """A step with one dose beyond it could as well stand on that dose, with any plateau further out."""
        if not self._steps:
            return np.zeros(self._raw.shape, bool)
        values = self._raw.copy()
        for k, (stepped, dose) in self._steps.items():
            doses, place = self._doses[k], self._raw[k, :, None]
            for end in (doses[:, :1], doses[:, -1:]):
                outermost = ~((doses - place) * (doses - end) < 0).any(1)
                values[k] = np.where(stepped & np.isnan(dose) & outermost, end[:, 0], values[k])
        if not (moved := (values != self._raw).any(0)).any():
            return np.zeros(values.shape, bool)
        there = information.errors(self.problem, self.estimate.state._replace(values=values.T[None]))
        return np.asarray(there.vague[:, 0] & ~self.problem.nonlinear[:, None] & (moved | ~self.problem.own[:, None]))

    @cached_property
    def _stuck(self) -> tuple[Flags, Flags]:
        """On a bound of the user's, and at the end of the solver's reach."""
        problem = self.problem
        stuck = information.on_bound(problem, self._raw[:, None])[:, 0] & problem.free.T
        users = stuck & information.on_users_bound(problem, self._raw[:, None])[:, 0]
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
        for k, (stepped, dose) in self._steps.items():
            finite[k, stepped] = dose[stepped]
        found = np.where(self.run_off < 0, lower, np.where(self.run_off > 0, upper, finite))
        return np.where(self._unseen, np.nan, found)

    @cached_property
    def se(self) -> Array:
        se = np.asarray(standard_errors(self.problem, self.estimate)[:, 0])
        for k, (stepped, _) in self._steps.items():
            se[k, stepped] = np.nan
        return np.where(self._unseen, np.nan, se) if self._steps else se

    @cached_property
    def status(self) -> np.ndarray:
        errors = self.estimate.errors
        status = np.where(self._stuck[0], Status.bound, Status.ok)
        status[errors.vague[:, 0] | errors.merged[:, 0] | self._stuck[1] | self._unseen] = Status.limit
        for k, (stepped, _) in self._steps.items():
            status[k, stepped] = Status.limit
        status[self.unidentified] = Status.not_identified
        return status

    @cached_property
    def failed(self) -> bool:
        problem, optimum = self.problem, self.estimate.optimum
        if optimum.converged[0] or (self.status[~problem.own, 0] != Status.ok).any():
            return False
        # Without second derivatives a fit creeps along a level, curved valley. It has ended if it gains nothing more.
        return not (
            problem.design.histories and problem.deviance(optimum) - problem.deviance(problem.solve(optimum)) < BLUR
        )

    @property
    def rounding(self) -> Array:
        """For each stream, a sum of squares that may be no more than rounding."""
        return _ROUNDING * self.problem.least_rss

    @cached_property
    def sigma(self) -> Array:
        """For each stream, as a curve has it: as given, or else sqrt(sse/df), and for counts 1."""
        problem, errors = self.problem, self.estimate.errors
        if not isinstance(problem, LikelihoodProblem):
            return np.asarray(errors.sigma[0])
        with np.errstate(invalid="ignore"):
            found = errors.sigma[0] * np.sqrt(problem.sse(self.estimate.state)[0] / problem.design.measured.sum(1))
        for r, own, _, place in problem.each():
            if own.name == CONSTANT:  # with censored points, the SSE has their probabilities in it too
                found[r] = errors.sigma[0, r] * self.estimate.state.noise[0, place.start]
        return np.where(problem.is_counts, 1.0, np.where(problem.estimated, found, problem.sigma))

    def noise_parameters(self, stream: int, corrected: bool) -> dict[str, float]:
        """As users know them. `corrected`: whether they allow for what the subjects' own parameters take."""
        problem, own = self.problem, self.problem.likelihoods[stream]
        if not isinstance(problem, LikelihoodProblem) or own.name == CONSTANT:
            return {}
        noise, mine = self.estimate.optimum.noise, problem.noise_stream == stream
        values = np.where(problem.variance_shares(noise) < _ABSENT, 0, noise)[0, mine]
        if corrected and has_incidental([problem]):
            values *= np.sqrt(problem.design.measured[stream].sum() / max(self.estimate.errors.own_df[0, stream], 1))
        with np.errstate(divide="ignore"):
            reported = own.reported(*(values if self.has_noise else values + np.nan))
        return dict(zip(own.parameters, map(float, reported), strict=True))

    @cached_property
    def has_noise(self) -> bool:
        problem, optimum = self.problem, self.estimate.optimum
        squares = problem.sse(optimum)[0]
        if isinstance(problem, LikelihoodProblem):  # a robust fit can be exact but for the points that it discounts
            squares = np.bincount(
                problem.design.stream, problem.design.weight * problem.variance(problem.guess, optimum.noise[0])
            )
        noisy = (squares > self.rounding) | problem.is_counts
        return not problem.estimated.any() or (problem.df > 0 and bool(noisy[problem.estimated].all()))


def likeliest(problem: Problem, hints: Array | None, start: Array | None) -> Stage:
    """The plain maximum-likelihood fit. Of equivalent solutions it is the nearest to `start`."""
    pool = search.search(problem, hints)
    if not np.isfinite(problem.deviance(pool)[0]):
        raise InputError("The model has no finite value at any start. Check it at these inputs, or pass `start`.")
    problem, pool = on_branch(problem, pool, start)
    return Stage(problem, pool, plain(problem, pool.take(slice(1))))


def worst(status: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    found = np.full(status.shape[1:], Status.ok)
    for graver in (Status.bound, Status.limit, Status.not_identified):
        found[(status == graver).any(0)] = graver
    return found
