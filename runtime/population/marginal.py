"""The marginal likelihood with its score and information, and how finely each subject must be integrated.

`refined` gives each subject finer rules until two in a row agree, and adapts its nodes to what the last one found.
Between two refinements all that is held, so that the likelihood is smooth.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.ode.plan import LOOSE
from halfmax.parallel import in_threads
from halfmax.population import rules
from halfmax.population.chart import Chart
from halfmax.population.frames import Adaptation, adapted, frames_about
from halfmax.population.modes import Modes, Solver, shares
from halfmax.solver.blocks.nodes import Frames, Integrals, Rule, integrate

_ODE_ACCURACY = 1e-5  # of an integrator's steps
# How nearly two rules must agree on a subject's deviance: in all, and at the most and least for one.
_QUADRATURE, _SAMPLING = (0.15, 5e-3, 1e-3), (0.1, 0.04, 0.02)


class Point(NamedTuple):
    """Derivatives are by the chart's coordinates, and of the log-likelihood."""

    position: Array
    deviance: float
    score: Array
    information: Array  # the observed
    modes: Modes

    def moved_to(self, position: Array) -> "Point":
        """A start that is still to be evaluated."""
        return self._replace(position=position, deviance=np.nan)


class Posterior(NamedTuple):
    """Of some subjects."""

    deviance: Array
    mean: Array  # of z
    covariance: Array
    sums: Array  # the score, over the information's lower triangle, by what the chart's `rates` are of


@dataclass(frozen=True, eq=False)
class Marginal:
    solver: Solver
    levels: Indices  # each subject's rule
    adaptation: Adaptation | None = None
    offset: float = 0.0  # is added to the deviance

    @classmethod
    def rough(cls, chart: Chart) -> "Marginal":
        """With one mode for each subject, and about one vector of nodes."""
        count = len(chart.problem.free)
        return cls(Solver(chart, np.ones(count, int), LOOSE), np.zeros(count, int))

    @property
    def chart(self) -> Chart:
        return self.solver.chart

    @property
    def work(self) -> int:
        """Of one evaluation, in vectors of points."""
        vectors = np.array([rules.rule(self.chart.place.size, level).vectors for level in range(self.levels.max() + 1)])
        return int(vectors[self.levels[self.solver.subject]] @ self.solver.costs)

    def frames(self, modes: Modes) -> Frames:
        return frames_about(self.solver, modes, self.adaptation)

    def posterior(
        self, modes: Modes, subjects: Indices, before: Array | None = None, tolerance: float = np.inf
    ) -> Posterior:
        """Its sums leave out the subjects whose deviance is further than `tolerance` from what it was `before`."""
        solver, chart, frames, size = self.solver, self.chart, self.frames(modes), modes.z.shape[1] + 1
        points, pieces = solver.costs[solver.first[subjects]] * solver.counts[subjects], []
        for level in np.flatnonzero(np.bincount(self.levels[subjects])).tolist():
            own, rule = np.flatnonzero(self.levels[subjects] == level), rules.rule(size - 1, level)
            pieces += [(own[part], rule) for part in shares(rule.vectors * points[own])]
        deviance = np.zeros(subjects.size) if before is None else before.copy()
        moments = np.empty((subjects.size, size, size))

        def run(piece: tuple[Indices, Rule]) -> Array:
            (own, rule), job, sums = piece, solver.alone, np.zeros((1 + chart.size, chart.size))
            each = deviance[own], np.zeros((own.size, size, size))
            out = Integrals(chart.moved, chart.column, tolerance, *each, sums[0], sums[1:])
            integrate(*solver.plans[:2], job, modes.effects, frames, rule, subjects[own], out, solver.scratch())
            deviance[own], moments[own] = each
            return sums

        with np.errstate(invalid="ignore", over="ignore"):
            sums = np.sum(in_threads(run, pieces, chart.problem.threads), axis=0)
            shift, lower = moments[:, 1:, 0], moments[:, 1:, 1:]
            covariance = lower + np.tril(lower, -1).swapaxes(1, 2) - shift[:, :, None] * shift[:, None]
            return Posterior(deviance, frames.centre[frames.first[subjects]] + shift, covariance, sums)

    def _point(self, position: Array, modes: Modes, deviance: float, sums: Array) -> Point:
        if not (np.isfinite(deviance) and np.isfinite(sums).all()):
            return Point(position, np.inf, np.zeros(position.size), np.eye(position.size), modes)
        (first, second), score, lower = self.chart.rates(position), sums[0], sums[1:]
        information = (lower + np.tril(lower, -1).T) * np.outer(first, first) - np.diag(score * second)
        return Point(position, deviance + self.offset, score * first, information, modes)

    def at(self, position: Array, near: Modes | None = None) -> Point:
        """Its deviance is inf where some subject has no likelihood."""
        modes = self.solver.follow(self.chart.effects(position), near)
        if not np.isfinite(modes.deviance).all():
            return self._point(position, modes, np.inf, position)
        found = self.posterior(modes, np.arange(self.levels.size))
        return self._point(position, modes, float(found.deviance.sum()), found.sums)

    def coarser(self, point: Point) -> "Marginal":
        """Cheaper, and with the same deviance at this point. It is good for differences, in which errors cancel."""
        other = replace(self, levels=np.maximum(self.levels - 1, 1))
        offset = point.deviance - other.posterior(point.modes, np.arange(self.levels.size)).deviance.sum()
        return replace(other, offset=float(offset)) if np.isfinite(offset) else self

    def refined(self, point: Point) -> "Refinement":
        solver, modes = replace(self.solver, accuracy=_ODE_ACCURACY).search(point.modes)
        count, effects = self.levels.size, modes.z.shape[1]
        total, most, least = _SAMPLING if rules.is_sampled(effects) else _QUADRATURE
        tolerance = float(np.clip(total / count ** (0.5 if rules.is_sampled(effects) else 1), least, most))
        left, marginal, last = np.arange(count), Marginal(solver, np.ones(count, int)), rules.level_count(effects) - 1
        deviance, mean, covariance, sums = marginal.posterior(modes, left)
        change, sums = np.zeros(count), np.zeros(sums.shape)
        for level in range(2, last + 1):
            marginal = replace(marginal, adaptation=adapted(solver, modes, marginal.adaptation, left, mean, covariance))
            marginal.levels[left] = level
            found = marginal.posterior(modes, left, deviance[left], np.inf if level == last else tolerance)
            with np.errstate(invalid="ignore"):
                change[left], deviance[left], sums = found.deviance - deviance[left], found.deviance, sums + found.sums
            unsettled = abs(change[left]) > tolerance
            left, mean, covariance = left[unsettled], found.mean[unsettled], found.covariance[unsettled]
            if not left.size:
                break
        point = marginal._point(point.position, modes, float(deviance.sum()), sums)
        change = np.nan_to_num(change, posinf=0, neginf=0)
        # The subjects' errors may share a sign, so their sum counts beside their scatter.
        return Refinement(
            marginal, point, float(np.hypot(change.sum(), np.linalg.norm(change))), float(np.linalg.norm(change[left]))
        )


class Refinement(NamedTuple):
    marginal: Marginal
    point: Point
    error: float  # of the deviance, from how far each subject's last rule moved it
    blur: float  # the same for the subjects on which no two rules agreed
