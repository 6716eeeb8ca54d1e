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
from numpy.typing import NDArray

from halfmax.kernel.contract import Array, Indices
from halfmax.noise.ratio import best_shape
from halfmax.solver.projected.batch import Batch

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

    def assess(self, mean: Array) -> Assessment:
        squares, shape = self._squares(mean), np.ones((len(self.module.PARAMETERS), self.n.size))
        if len(shape) > 1:
            shape = best_shape(self.module, *self.doses, mean, squares)
        variance = self.module.variance(mean, *shape)
        misfit = (squares / variance).sum(0)
        sse = misfit * self._geometric_mean(variance) * np.exp(-2 * self.stretch)
        noise = shape * np.maximum(np.sqrt(misfit / self.n), _NO_NOISE)
        return Assessment(np.where(self.allows(mean).all(0) & (sse >= 0), sse, np.inf), noise)

    def allows(self, mean: Array) -> Array:
        return np.asarray(mean > (0 if self.module.POSITIVE else -np.inf))

    def near_zero(self) -> NDArray[np.bool_]:
        """The curves whose means may be on either side of 0, where the likelihood has many maxima."""
        doses = self.doses
        scatter = np.sqrt(doses.spread / doses.weight)
        one_sided = (doses.average > 2 * scatter).all(0) | (doses.average < -2 * scatter).all(0)
        return np.asarray(~one_sided & (not self.module.POSITIVE))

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
