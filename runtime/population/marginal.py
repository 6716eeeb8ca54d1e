"""The marginal likelihood with its score and information, and how finely each subject must be integrated.

Laplace's approximation places the nodes. `refined` then gives each subject finer rules until two in a row agree, and moves
its nodes to the mean and covariance that the last one found (Naylor and Smith's adaptation). Between two refinements all
that is held, so that the likelihood is smooth.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.ode.plan import LOOSE
from halfmax.parallel import in_threads
from halfmax.population import rules
from halfmax.population.chart import Chart
from halfmax.population.modes import Modes, Solver
from halfmax.solver.blocks.nodes import Frames, Integrals, integrate

ODE_ACCURACY = 1e-6
# How nearly two rules must agree on a subject's deviance: in all, and at the most and least for one.
_QUADRATURE, _SAMPLING = (0.02, 2e-3, 1e-3), (0.05, 0.02, 0.01)
_NARROWEST = 0.5  # of Laplace's variance: what adaptation leaves at least, since a coarse rule may see a single node


class Point(NamedTuple):
    """Derivatives are by the chart's coordinates, and of the log-likelihood."""

    position: Array
    deviance: float
    score: Array
    information: Array  # the observed
    modes: Modes


class Posterior(NamedTuple):
    """Of some subjects."""

    deviance: Array
    mean: Array  # of z
    covariance: Array
    score: Array  # summed, and by the parameters that the chart's `rates` name
    information: Array


class Adaptation(NamedTuple):
    """Of each mode's nodes, in the frame that Laplace's approximation gives them."""

    shift: Array
    stretch: Array  # lower triangular
    inverse: Array


@dataclass(frozen=True, eq=False)
class Marginal:
    solver: Solver
    levels: Indices  # each subject's rule
    adaptation: Adaptation | None = None

    @classmethod
    def rough(cls, chart: Chart) -> "Marginal":
        """With one mode for each subject, and about one vector of nodes."""
        count = len(chart.problem.free)
        return cls(Solver(chart, np.ones(count, int), LOOSE), np.zeros(count, int))

    @property
    def chart(self) -> Chart:
        return self.solver.chart

    def frames(self, modes: Modes) -> Frames:
        solver, root, factor = self.solver, modes.root(), modes.effects.factor
        inverse, parts = root.swapaxes(1, 2), modes.laplace(root)
        centre, scale, log_height = modes.z, np.linalg.inv(inverse), (parts - modes.deviance) / 2
        gain = modes.information[:, :, self.chart.place] @ factor @ scale @ scale.swapaxes(1, 2)
        share = np.ones(parts.size)
        if parts.size > solver.counts.size:
            share = np.exp((np.minimum.reduceat(parts, solver.first[:-1])[solver.subject] - parts) / 2) + 1e-100
            share /= np.add.reduceat(share, solver.first[:-1])[solver.subject]
        if own := self.adaptation:
            centre, log_height = centre + np.einsum("uab,ub->ua", scale, own.shift), log_height + _log_det(own.inverse)
            scale, inverse = scale @ own.stretch, own.inverse @ inverse
        least = np.minimum.reduceat(modes.deviance, solver.first[:-1])[solver.subject]
        arrays = centre, scale, inverse, log_height + np.log(share), share, gain, least
        return Frames(solver.first, *map(np.ascontiguousarray, arrays))

    def posterior(self, modes: Modes, subjects: Indices) -> Posterior:
        solver, chart, frames, count = self.solver, self.chart, self.frames(modes), modes.z.shape[1]
        points, pieces = solver.alone.lengths.sum(1)[solver.first[subjects]] * solver.counts[subjects], []
        for level in np.flatnonzero(np.bincount(self.levels[subjects])).tolist():
            own, rule = np.flatnonzero(self.levels[subjects] == level), rules.rule(count, level)
            pieces += [(own[part], rule) for part in solver.shares(rule.vectors * points[own])]
        deviance, moments = np.empty(subjects.size), np.empty((subjects.size, count + 1, count + 1))

        def run(piece: tuple[Indices, rules.Rule]) -> tuple[Array, Array]:
            (own, rule), job = piece, solver.alone
            shapes = own.shape, (own.size, count + 1, count + 1), chart.size, (chart.size, chart.size)
            out = Integrals(chart.moved, chart.column, *map(np.zeros, shapes))
            integrate(*solver.plans[:2], job, modes.effects, frames, rule, subjects[own], out, solver.scratch(job))
            deviance[own], moments[own] = out.deviance, out.moments
            return out.score, out.information

        scores, informations = zip(*in_threads(run, pieces, chart.problem.threads), strict=True)
        with np.errstate(invalid="ignore", over="ignore"):
            shift, lower, information = moments[:, 1:, 0], moments[:, 1:, 1:], sum(informations)
            covariance = lower + np.tril(lower, -1).swapaxes(1, 2) - shift[:, :, None] * shift[:, None]
            mean = frames.centre[solver.first[subjects]] + shift
            return Posterior(deviance, mean, covariance, sum(scores), information + np.tril(information, -1).T)

    def at(self, position: Array, near: Modes | None = None) -> Point:
        """Its deviance is inf where some subject has no likelihood."""
        modes, size = self.solver.follow(self.chart.effects(position), near), position.size
        if np.isfinite(modes.deviance).all():
            found, (first, second) = self.posterior(modes, np.arange(self.levels.size)), self.chart.rates(position)
            if np.isfinite(found.deviance).all() and np.isfinite(found.information).all():
                information = found.information * np.outer(first, first) - np.diag(found.score * second)
                return Point(position, float(found.deviance.sum()), found.score * first, information, modes)
        return Point(position, np.inf, np.zeros(size), np.eye(size), modes)

    def _adapted(self, modes: Modes, subjects: Indices, mean: Array, covariance: Array) -> "Marginal":
        """A subject with several modes keeps Laplace's frames."""
        kept = (self.solver.counts[subjects] == 1) & np.isfinite(covariance).all((1, 2))
        units, eye = self.solver.first[subjects[kept]], np.tile(np.eye(mean.shape[1]), (len(modes.z), 1, 1))
        whole, root = Adaptation(*map(np.copy, self.adaptation or (0 * modes.z, eye, eye))), modes.take(units).root()
        variances, axes = np.linalg.eigh(root.swapaxes(1, 2) @ covariance[kept] @ root)
        stretch = np.linalg.cholesky(axes * np.maximum(variances, _NARROWEST)[:, None] @ axes.swapaxes(1, 2))
        whole.shift[units] = np.einsum("ua,uab->ub", mean[kept] - modes.z[units], root)
        whole.stretch[units], whole.inverse[units] = stretch, np.linalg.inv(stretch)
        return replace(self, adaptation=whole)

    def refined(self, modes: Modes) -> tuple["Marginal", Modes, Array]:
        """For the population of these modes. Also the modes that it found, and each subject's last change in deviance."""
        solver, modes = replace(self.solver, accuracy=ODE_ACCURACY).search(modes)
        count, effects = self.levels.size, modes.z.shape[1]
        total, most, least = _SAMPLING if rules.is_sampled(effects) else _QUADRATURE
        tolerance = np.clip(total / count ** (0.5 if rules.is_sampled(effects) else 1), least, most)
        left, marginal, change = np.arange(count), Marginal(solver, np.ones(count, int)), np.zeros(count)
        deviance, mean, covariance = marginal.posterior(modes, left)[:3]
        for level in range(2, rules.level_count(effects)):
            marginal = marginal._adapted(modes, left, mean, covariance)
            marginal.levels[left] = level
            found = marginal.posterior(modes, left)
            with np.errstate(invalid="ignore"):
                change[left] = found.deviance - deviance
            unsettled = ~(abs(change[left]) < tolerance)
            left, deviance, mean, covariance = (own[unsettled] for own in (left, *found[:3]))
            if not left.size:
                break
        return marginal, modes, change


def _log_det(triangular: Array) -> Array:
    return np.asarray(np.log(np.einsum("uaa->ua", triangular)).sum(1))
