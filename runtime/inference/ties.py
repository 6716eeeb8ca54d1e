"""Optima that fit exactly as well as each other, as a wave's aliases do at evenly spaced times."""

from collections.abc import Mapping

import numpy as np

from halfmax.inference.equivalence import distance
from halfmax.inference.model import Model
from halfmax.kernel.contract import Array
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.problems import Problems

_DISTINCT, _DISTINCT_DIGITS = 1e-2, 2  # in coordinates
_BETWEEN = 0.382  # the share of each gap at which a curve is looked at. No alias repeats there.
_MOST_GAPS = 64
_SMOOTH, _SMOOTH_DIGITS = 1e-12, 2  # curves whose roughness differs by less are equally smooth
# Optima tie within these shares: of their sum of squares, of its geometric mean with the total, and of the total.
_TIED, _ROUNDING, _EXACT = 1e-10, 1e-13, 1e-26


def _roughness(model: Model, x: Array, values: Array) -> Array:
    """How far each curve strays between its doses, as a share of its size at them. `x` is (curves, inputs, points)."""
    x = x[..., : _MOST_GAPS + 1].swapaxes(0, 1)
    with np.errstate(all="ignore"):
        at, between = (model.module.mean(*own, *values[..., None]) for own in (x, x[..., :-1] + _BETWEEN * np.diff(x)))
        strayed = between - at[:, :-1] - _BETWEEN * np.diff(at)
        return np.asarray(np.log(np.sum(strayed**2, axis=1) / np.sum(at**2, axis=1) + _SMOOTH).round(_SMOOTH_DIGITS))


def break_ties(
    model: Model, batch: Batch, optima: Optima, start: Mapping[int, Array]
) -> tuple[Optima, dict[int, Array]]:
    """Each curve's best optimum, and by row the parameters of those that tie.

    The nearest to `start` is taken, or else the smoothest, and then the one with the fewest negative parameters,
    and last the one with the lowest coordinates.
    """
    best, size = optima.best(batch.rows.size), batch.shape.nonlinear
    level = best.sse + _TIED * best.sse + _ROUNDING * np.sqrt(best.sse * batch.total) + _EXACT * batch.total
    optima = optima.take(optima.sse <= level[optima.problem])
    tied = np.unique(
        optima.problem[(abs(optima.position - best.position[optima.problem])[:, :size] > _DISTINCT).any(1)]
    )
    if not tied.size:
        return best, {}
    optima = optima.take(np.argsort(optima.problem, kind="stable"))
    curve, values = optima.problem, batch.describe(Problems(optima.problem), optima.position).values
    if start:
        keys = [distance(values[list(start)], np.array([given[curve % given.size] for given in start.values()]))]
    else:
        roughness = _roughness(model, batch.space.designs.x[batch.design_of[curve]], values)
        keys = [*optima.position.T[::-1].round(_DISTINCT_DIGITS), (values < 0).sum(0), roughness]
    chosen = optima.take(np.lexsort([*keys, curve])[np.searchsorted(curve, np.arange(best.sse.size))])
    edges = np.searchsorted(curve, [tied, tied + 1]).T
    return chosen._replace(sse=best.sse), {
        int(batch.rows[own]): values[:, slice(*edge)] for own, edge in zip(tied, edges, strict=True)
    }
