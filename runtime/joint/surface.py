"""The objective that a joint fit's profiles climb, and how far it may rise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halfmax.inference.cutoff import Cutoff, chosen_cutoff
from halfmax.joint.estimate import Estimate, multiplier
from halfmax.joint.problem import Problem, State
from halfmax.joint.starts import extremes
from halfmax.kernel.contract import Array, Flags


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
        return bool(self.problem.streams.sum() == 1 and self.problem.estimated.any())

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
        return self.problem.solve(self.optimum.at(np.concatenate([self.optimum.values, self.pool.values[1:]])))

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
        return problem.df + problem.levels[1].size if self.estimate.reweighted else problem.n

    def cutoff(self, level: float, cutoff: Cutoff = "auto") -> float:
        df = self.problem.df if self.problem.estimated.any() else None
        return float(chosen_cutoff(cutoff, level, 1, self.n, df, multiplier([self.problem], level))[0])

    def rise(self, statistic: Array) -> Array:
        """In the objective, for twice a fall in log-likelihood."""
        return self.n * np.expm1(statistic / self.n) if self.is_sse else statistic

    def statistic(self, objective: Array) -> Array:
        rise = np.maximum(objective - self.best, 0)
        return np.asarray(self.n * np.log1p(rise / self.n) if self.is_sse else rise)
