"""A noise model's likelihood as a function of the mean at each dose, with its own parameters at their best.

The likelihood is carried as a sum of squares, `sse`: the squared residuals over their variances, times the geometric
mean of the variances. Minus twice the log-likelihood is then n·log(sse) plus a constant, as under constant noise, so
cutoffs, limits and AIC need no other rule.

Arrays are (doses, curves), so that sums over the doses run on whole rows.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array
from halfmax.solver.batch import Batch
from halfmax.solver.plan import Indices

# The logarithm of the ratio of a noise model's two parts is scanned on a grid, then polished.
_KNOTS, _BEYOND, _NEWTON_STEPS = 10, 1.5, 12
_POINTS_A_SCAN = 1 << 14
_NO_NOISE = 1e-20  # the scale of the noise on data that the curve meets exactly


class Doses(NamedTuple):
    """The replicates at each dose, on the scale on which errors are normal."""

    replicates: Array
    weight: Array
    average: Array
    spread: Array


class Assessment(NamedTuple):
    sse: Array  # inf where the noise model allows no such mean
    noise: Array  # (noise parameters, curves)


@dataclass(frozen=True)
class Likelihood:
    module: ModuleType
    doses: Doses
    n: Array
    stretch: Array  # the mean logarithm of the slope of the normal scale, which turns `sse` into the response's units

    @classmethod
    def of(cls, module: ModuleType, batch: Batch) -> "Likelihood":
        designs, curves = batch.space.designs, batch.rows.size
        point = designs.point_of[batch.design_of]
        present = point >= 0
        cell = (point * curves + np.arange(curves)[:, None])[present]
        weight = designs.observation_weight[batch.design_of][present]
        y, slope = module.scale(batch.y[batch.rows][present])

        def totals(terms: Array) -> Array:
            return np.asarray(np.bincount(cell, terms, designs.weight.shape[1] * curves), float).reshape(-1, curves)

        replicates, mass = totals(np.ones(y.size)), totals(weight)
        average, n = totals(weight * y) / mass, replicates.sum(0)
        doses = Doses(replicates, mass, average, totals(weight * (y - average.ravel()[cell]) ** 2))
        return cls(module, doses, n, totals(np.log(slope) + np.zeros(y.size)).sum(0) / n)

    def __getitem__(self, curve: Indices) -> "Likelihood":
        doses = Doses(*(field.take(curve, axis=1) for field in self.doses))
        return Likelihood(self.module, doses, self.n[curve], self.stretch[curve])

    def _squares(self, mean: Array) -> Array:
        return np.asarray(
            self.doses.weight * (self.doses.average - self.module.scale(mean)[0]) ** 2 + self.doses.spread
        )

    def _geometric_mean(self, values: Array) -> Array:
        return np.asarray(np.exp((self.doses.replicates * np.log(values)).sum(-2) / self.n))

    def _sse(self, squares: Array, variance: Array) -> tuple[Array, Array]:
        """With its part that is the sum of the squares over their variances."""
        misfit = (squares / variance).sum(-2)
        sse = misfit * self._geometric_mean(variance)
        return np.where(sse >= 0, sse, np.inf), misfit

    def _scaled(self, mean: Array, squares: Array, shape: Array) -> Assessment:
        """With the noise parameters in the proportions of `shape`, and of the best size."""
        sse, misfit = self._sse(squares, self.module.variance(mean, *shape))
        return Assessment(sse, shape * np.maximum(np.sqrt(misfit / self.n), _NO_NOISE))

    def _best_ratio(self, mean: Array, squares: Array) -> Assessment:
        """For a constant and a proportional part. Either can be exactly 0."""
        size, ones = abs(mean), np.ones(self.n.size)
        high = np.log(np.where(size.any(0), size.max(0), 1.0))
        low = np.maximum(np.log(size.min(0)), high - 2 * _KNOTS)
        low = np.fmax(low, np.log(np.minimum(size + np.sqrt(squares / self.doses.weight), size.max(0)).min(0)) - 5)
        knots = np.linspace(low - _BEYOND, high + _BEYOND, _KNOTS)
        runs = np.array_split(np.exp(knots)[:, None], min(_KNOTS, 1 + _KNOTS * mean.size // _POINTS_A_SCAN))
        scanned = np.concatenate([self._sse(squares, self.module.variance(mean, run, 1.0))[0] for run in runs])
        ratio, spacing = knots[np.argmin(scanned, axis=0), np.arange(ones.size)], (knots[1] - knots[0]) / 2
        moving = np.arange(ones.size)
        for _ in range(_NEWTON_STEPS):
            own, there = self[moving], mean.take(moving, axis=1)
            shape = np.array([np.exp(ratio[moving]), ones[moving]])
            noise = shape * np.sqrt((squares.take(moving, axis=1) / self.module.variance(there, *shape)).sum(0) / own.n)
            pull, _, first, cross, second = (term.sum(0) for term in self.module.by_noise(*own.doses, there, *noise))
            # The curvature along the ratio, once the size has followed it.
            bend = (first * second - cross**2) / (first + 2 * cross + second)
            step = pull / np.maximum(bend, abs(pull) / spacing[moving])
            ratio[moving] += np.where(np.isfinite(step), step, 0)
            # Past the knots the likelihood is a parabola in the smaller part's variance. Unless it bends by four times
            # its slope, it peaks below 0, and the edge is best.
            outward = np.where(pull > 0, ratio[moving] > knots[-1, moving], ratio[moving] < knots[0, moving])
            moving = moving[(abs(step) > 1e-3) & (abs(pull) > 1e-7) & ~(outward & (bend < 3 * abs(pull)))]
            if not moving.size:
                break
        best = self._scaled(mean, squares, np.array([np.exp(ratio), ones]))
        for alone in ([0 * ones, ones], [np.exp(high), 0 * ones]):
            edge = self._scaled(mean, squares, np.array(alone))
            best = Assessment(*(np.where(edge.sse <= best.sse, *pair) for pair in zip(edge, best, strict=True)))
        return best

    def assess(self, mean: Array) -> Assessment:
        squares = self._squares(mean)
        if len(self.module.PARAMETERS) > 1:
            sse, noise = self._best_ratio(mean, squares)
        else:
            sse, noise = self._scaled(mean, squares, np.ones((1, self.n.size)))
        return Assessment(np.where(self.allows(mean).all(0), sse * np.exp(-2 * self.stretch), np.inf), noise)

    def allows(self, mean: Array) -> Array:
        return np.asarray(mean > (0 if self.module.POSITIVE else -np.inf))

    def variance(self, mean: Array, noise: Array) -> Array:
        """Of a response of weight 1, in its own units. On a curved scale it is the first-order one."""
        return np.asarray(self.module.variance(mean, *noise) / self.module.scale(mean)[1] ** 2)

    def weights(self, mean: Array, noise: Array) -> Array:
        """Each dose's weight by its inverse variance, on the scale of `sse`."""
        variance = self.variance(mean, noise)
        return np.asarray(self.doses.weight / variance * self._geometric_mean(variance))

    def unit(self, mean: Array, noise: Array, sse: Array) -> Array:
        """The variance of a point that has weight 1 in `sse`. Where the fit is exact, the noise is a stand-in."""
        return np.where(sse > 0, sse / self.n, self._geometric_mean(self.variance(mean, noise)))

    def slopes(self, mean: Array, noise: Array, sse: Array) -> tuple[Array, Array, Array]:
        """By the mean at each dose: minus half the slope of `sse`, and half its observed and expected curvature."""
        pull, observed, expected = self.module.by_mean(*self.doses, mean, *noise)
        unit = self.unit(mean, noise, sse)
        return pull * unit, observed * unit, expected * unit
