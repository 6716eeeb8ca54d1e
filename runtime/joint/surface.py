"""The objective that a joint fit's profiles climb, and how far it may rise."""

from dataclasses import dataclass

import numpy as np

from halfmax.inference.cutoff import Cutoff, chosen_cutoff
from halfmax.joint.estimate import Estimate, multiplier
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.problem import Problem
from halfmax.joint.starts import extremes
from halfmax.joint.state import State, joined
from halfmax.kernel.contract import Array, Flags
from halfmax.lazy import cached_property


@dataclass(frozen=True)
class Surface:
    """Of one fit, or of each replicate in a study. A study's are searched from the truth alone, and have no `pool`."""

    problem: Problem
    estimate: Estimate
    pool: State | None = None  # the local maxima of the likelihood, the greatest first
    reported: Array | None = None  # (parameters, subjects): the estimates, with 0, ±inf or NaN at a limit
    se: Array | None = None

    @cached_property
    def is_sse(self) -> bool:
        """With one stream, sigma drops out as it does for a curve. That spares the solver its rounds."""
        problem = self.problem
        return bool(
            problem.streams.sum() == 1 and problem.estimated.any() and not isinstance(problem, LikelihoodProblem)
        )

    @cached_property
    def optimum(self) -> State:
        optimum = self.estimate.optimum
        return optimum._replace(counts=0 * optimum.counts) if self.is_sse else optimum

    @cached_property
    def best(self) -> Array:
        return self.problem.deviance(self.optimum)

    @cached_property
    def optima(self) -> State:
        """`optimum` and then the pool's others, by this objective."""
        if self.pool is None or len(self.pool.values) == 1:
            return self.optimum
        starts = joined(self.optimum, self.pool.take(slice(1, None)))
        return self.problem.solve(self.optimum.at(starts.values)._replace(noise=starts.noise))

    @cached_property
    def regular(self) -> Flags:
        """(parameters, fits, subjects): whether the delta method applies."""
        return self.estimate.errors.regular if self.se is None else ~np.isnan(self.se[:, None])

    @cached_property
    def extremes(self) -> Array:
        return extremes(self.problem)

    @cached_property
    def n(self) -> int:
        """The points behind the F test. Where the streams are weighted by their degrees of freedom, those count."""
        problem = self.problem
        return problem.df + problem.levels[1].size if self.estimate.reweighted else problem.measured

    def cutoff(self, level: float, cutoff: Cutoff = "auto") -> float:
        df = self.problem.df if self.problem.estimated.any() else None
        return float(chosen_cutoff(cutoff, level, 1, self.n, df, multiplier([self.problem], level))[0])

    def reading_precision(self, stream: int, reading: Array, weight: Array, cutoff: float) -> tuple[Array, Array]:
        """In the objective: that of a new reading of weight 1, and the variance of one of this weight in its units."""
        problem, precision = self.problem, self.optimum.precision[0, stream]
        if not isinstance(problem, LikelihoodProblem):
            return np.full(reading.size, precision), 1 / weight
        _, own, span, place = list(problem.each())[stream]
        guesses, exact = problem.guess[span], np.isinf(weight)
        # No variance is 0 at a guess, as it may be at the reading.
        inside = (own.domain[0] < reading) & (reading < own.domain[1])
        mean, noise = (
            np.where(inside, reading, np.clip(reading, guesses.min(), guesses.max())),
            self.optimum.noise[0, place],
        )
        one, given = (own.variance(mean, w, *noise) + 0 * mean for w in (1.0, np.where(exact, 1.0, weight)))
        if own.is_counts and not own.has_trials:  # its weight is then the number of counts that it averages
            given = one / np.where(exact, 1.0, weight)
        if problem.estimated[stream]:  # as if the reading joined in estimating the noise, as it does for a curve
            count = self.optimum.counts[0, stream]
            precision *= cutoff / (count * np.expm1(cutoff / count))
        return precision / one, np.where(exact, 0, given / one)

    def rise(self, statistic: Array) -> Array:
        """In the objective, for twice a fall in log-likelihood."""
        return self.n * np.expm1(statistic / self.n) if self.is_sse else statistic

    def statistic(self, objective: Array) -> Array:
        rise = np.maximum(objective - self.best, 0)
        return np.asarray(self.n * np.log1p(rise / self.n) if self.is_sse else rise)
