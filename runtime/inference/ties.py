"""Optima that fit exactly as well as each other, as a wave's aliases do at evenly spaced times."""

from collections.abc import Mapping

import numpy as np

from halfmax.inference.equivalence import distance
from halfmax.inference.model import Model
from halfmax.kernel.contract import Array
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.problems import Optima, Problems

_DISTINCT = 1e-2  # in coordinates
_BETWEEN = 0.382  # the share of each gap at which a curve is looked at. No alias repeats there.
_MOST_GAPS = 64


def _roughness(model: Model, x: Array, values: Array) -> Array:
    """How far each curve strays between its doses, as a share of its size at them. `x` is (curves, inputs, points)."""
    x = x[..., : _MOST_GAPS + 1].swapaxes(0, 1)
    with np.errstate(all="ignore"):
        at, between = (model.module.mean(*own, *values[..., None]) for own in (x, x[..., :-1] + _BETWEEN * np.diff(x)))
        strayed = between - at[:, :-1] - _BETWEEN * np.diff(at)
        return np.asarray(np.fmin(np.log(np.sum(strayed**2, axis=1) / np.sum(at**2, axis=1) + 1e-12), 1e3))


def break_ties(
    model: Model, batch: Batch, optima: Optima, start: Mapping[int, Array]
) -> tuple[Optima, dict[int, Array]]:
    """Each curve's best optimum, and by row the parameters of those that tie.

    The nearest to `start` is taken, or else the smoothest, and then the one with the fewest negative parameters.
    """
    best = optima.best(batch.rows.size)
    level = best.sse + 1e-10 * (best.sse + 1e-3 * np.sqrt(best.sse * batch.total)) + 1e-26 * batch.total
    optima = optima.take(optima.sse <= level[optima.problem])
    tied = np.unique(optima.problem[(abs(optima.position - best.position[optima.problem]) > _DISTINCT).any(1)])
    if not tied.size:
        return best, {}
    optima = optima.take(np.argsort(optima.problem, kind="stable"))
    curve, values = optima.problem, batch.describe(Problems(optima.problem), optima.position).values
    if start:
        cost = distance(values[list(start)], np.array([given[curve % given.size] for given in start.values()]))
    else:
        cost = 1e4 * _roughness(model, batch.space.designs.x[batch.design_of[curve]], values).round(2)
        cost += (values < 0).sum(0) + 1e-3 * np.tanh(optima.position / 50) @ 0.5 ** np.arange(optima.position.shape[1])
    chosen = optima._replace(sse=np.asarray(cost, float)).best(best.sse.size)
    edges = np.searchsorted(curve, [tied, tied + 1]).T
    return chosen._replace(sse=best.sse), {
        int(batch.rows[own]): values[:, slice(*edge)] for own, edge in zip(tied, edges, strict=True)
    }
