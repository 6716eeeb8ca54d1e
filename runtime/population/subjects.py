"""Each subject's own estimates, and the residuals about them and about the population."""

from dataclasses import dataclass

import numpy as np

from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.population.estimate import Estimate
from halfmax.population.modes import Modes

_NUDGE = 1e-4  # in SDs, for a slope


@dataclass(frozen=True, eq=False)
class Subjects:
    """Arrays have the subjects first, or else a value for each of the design's points."""

    estimate: Estimate

    @cached_property
    def _modes(self) -> Modes:
        """Each subject's greatest."""
        return self.estimate.point.modes.take(self.estimate.optimum.marginal.solver.first[:-1])

    @cached_property
    def eta(self) -> Array:
        """The likeliest effects, given the subject's data and the population: the empirical Bayes estimates."""
        return np.asarray(self._modes.z @ self._modes.effects.factor.T)

    def values_with(self, eta: Array) -> Array:
        return self.estimate.chart.with_effects(self._modes.effects, eta)

    @cached_property
    def values(self) -> Array:
        return self.values_with(self.eta)

    @cached_property
    def typical(self) -> Array:
        return self.values_with(0 * self.eta)

    @cached_property
    def error(self) -> Array:
        """Of each parameter that has an effect, on that effect's scale.

        It is the posterior's spread about the mode, with what the typical values' own errors add.
        """
        estimate, modes = self.estimate, self._modes
        chart, factor, marginal = estimate.chart, modes.effects.factor, estimate.optimum.marginal
        found = marginal.posterior(estimate.point.modes, np.arange(len(modes.z)))
        variance = (
            np.einsum("ja,sab,jb->sj", factor, found.covariance, factor) + (found.mean @ factor.T - self.eta) ** 2
        )
        gain = marginal.frames(estimate.point.modes).gain[:, chart.typical]
        rates = chart.rates(estimate.point.position)[0][chart.typical]
        follows = (np.eye(rates.size)[chart.place] - factor @ gain.swapaxes(1, 2)) * rates
        variance += (follows @ estimate.covariance[chart.typical, chart.typical] * follows).sum(2)
        return np.asarray(np.sqrt(np.maximum(variance, 0)))

    @cached_property
    def se(self) -> Array:
        """The same on each parameter's own scale, by the delta method."""
        ahead, behind = (self.values_with(self.eta + side * _NUDGE * self.error) for side in (1, -1))
        return np.asarray((ahead - behind)[:, self.estimate.chart.place] / (2 * _NUDGE))

    @cached_property
    def shrinkage(self) -> Array:
        """For each effect: 1 less the spread of its estimates over its omega."""
        chart = self.estimate.chart
        observed, omega = chart.problem.design.sizes.any(0), chart.omega(self.estimate.values)
        spread = np.sqrt((self.eta[observed] ** 2).mean(0))
        return np.asarray(1 - spread / np.where(omega > 0, omega, np.nan))

    @cached_property
    def fitted(self) -> Array:
        return np.asarray(self.estimate.chart.problem.mean(self.values[None])[0])

    @cached_property
    def population(self) -> Array:
        """The mean of a subject whose effects are all 0."""
        return np.asarray(self.estimate.chart.problem.mean(self.typical[None])[0])

    def _on_scale(self, values: Array) -> tuple[Array, Array]:
        """Responses or means on the scale of the errors, and that scale's slope."""
        found = np.empty((2, *values.shape))
        for _, own, span, _ in self.estimate.chart.problem.each():
            with np.errstate(all="ignore"):
                found[0, ..., span], found[1, ..., span] = own.to_scale(values[..., span])
        return found[0], found[1]

    @cached_property
    def _errors(self) -> tuple[Array, Array]:
        """About each subject's own curve, with their variances. A censored point has none."""
        chart, design = self.estimate.chart, self.estimate.chart.problem.design
        (y, _), (mean, slope) = map(self._on_scale, (design.y, self.fitted))
        with np.errstate(all="ignore"):
            variance = chart.problem.variance(self.fitted, self._modes.effects.values[chart.noise]) * slope**2
        return np.where(design.side, np.nan, y - mean), variance

    @cached_property
    def iwres(self) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(self._errors[0] / np.sqrt(self._errors[1]))

    @cached_property
    def cwres(self) -> Array:
        """Residuals of the model linearised about each subject's mode, each given the subject's earlier points.

        A Kalman filter gives what the Cholesky factor of their covariance would, in time that is linear in the points.
        """
        problem, z, factor = self.estimate.chart.problem, self._modes.z, self._modes.effects.factor
        (error, variance), subject = self._errors, problem.design.subject

        def slope(move: Array) -> Array:
            ahead, behind = self._on_scale(
                problem.mean(self.values_with(self.eta + _NUDGE * np.array([[move], [-move]])))
            )[0]
            return np.asarray((ahead - behind) / (2 * _NUDGE))

        with np.errstate(all="ignore"):
            slopes = np.array(list(map(slope, factor.T))).T
        error, found = error + (slopes * z[subject]).sum(1), np.full(subject.size, np.nan)
        used = np.flatnonzero(np.isfinite(error) & (variance > 0))
        used = used[np.lexsort([*problem.design.inputs[:, used], subject[used]])]
        rank = np.arange(used.size) - np.searchsorted(subject[used], subject[used])
        mean, covariance = np.zeros(z.shape), np.tile(np.eye(z.shape[1]), (len(z), 1, 1))
        for own in np.split(used[rank.argsort(kind="stable")], np.bincount(rank).cumsum()[:-1]):
            s, row = subject[own], slopes[own]
            lever, surprise = np.einsum("sab,sb->sa", covariance[s], row), error[own] - (row * mean[s]).sum(1)
            total = variance[own] + np.maximum((row * lever).sum(1), 0)
            found[own] = surprise / np.sqrt(total)
            mean[s] += lever * (surprise / total)[:, None]
            covariance[s] -= lever[:, :, None] * (lever / total[:, None])[:, None]
        return found
