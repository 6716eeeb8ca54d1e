"""A fit's score and information, from its model's generated kernels and its likelihood's derivatives by the mean.

They are NaN at a limit. Where the noise is estimated they are scaled by df/n, as the standard errors are, and the
likelihood's own parameters are eliminated.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from halfmax.inference.data import rows_of
from halfmax.inference.likelihood import deviance_unit, point_terms
from halfmax.inference.solution import Solution
from halfmax.kernel import statistics
from halfmax.kernel.contract import Array, Indices, symmetric
from halfmax.solver.projected.observations import Terms

_POINTS_A_CALL = 1 << 17  # which bounds the memory


class _Run(NamedTuple):
    """Some curves, with their likelihood's terms at each point."""

    rows: Indices
    x: Array
    values: Array
    terms: Terms


def _runs(solution: Solution) -> Iterator[_Run]:
    data, spec = solution.data, solution.model.spec
    regular = np.flatnonzero(np.isfinite(solution.values).all(0) & (solution.noise_variance > 0))
    step = max(1, _POINTS_A_CALL // data.y.shape[1])
    for rows in np.split(regular, range(step, regular.size, step)) if regular.size else []:
        # A missing point takes a present one's place, with no weight.
        present, values = ~np.isnan(data.y[rows]), solution.values[:, rows]
        curve, first = np.arange(rows.size), present.argmax(1)
        x = np.broadcast_to(rows_of(data.x, rows), (rows.size, *data.x.shape[1:]))
        x = np.where(present[:, None], x, x[curve, :, first, None])
        y, weight = np.where(present, data.y[rows], data.y[rows, first, None]), present * rows_of(data.weight, rows)
        residual, weight = statistics.residual(spec, x, y, values), np.nan_to_num(weight)
        if data.likelihood:
            share = (deviance_unit(solution) / solution.noise_variance)[rows, None]
            terms = Terms._make(share * term for term in point_terms(solution, y - residual, rows))
        else:
            weight, none = weight / solution.noise_variance[rows, None], np.empty((0, *y.shape))
            terms = Terms(weight * residual, weight[None], weight[None], weight * residual**2, none, none, none)
        yield _Run(rows, x, values, terms)


def score(solution: Solution) -> Array:
    """(curves, parameters)."""
    found = np.full(solution.values.shape[::-1], np.nan)
    for rows, x, values, terms in _runs(solution):
        found[rows] = statistics.score(solution.model.spec, x, terms.pull, values)
    return found


def information(solution: Solution, observed: bool = False) -> Array:
    """(curves, parameters, parameters), including those that are fixed."""
    spec, size = solution.model.spec, len(solution.values)
    found = np.full((solution.count, size, size), np.nan)
    for rows, x, values, terms in _runs(solution):
        (by_mean, *crossed), own = (
            (terms.observed, terms.own_observed) if observed else (terms.expected, terms.own_expected)
        )
        if observed:
            found[rows] = statistics.observed_information(spec, x, by_mean, terms.pull, values)
        else:
            found[rows] = statistics.expected_information(spec, x, by_mean, values)
        if crossed and (solution.data.sigma is None or solution.data.is_counts):
            # The pseudo-inverse holds a part of the noise that is 0, since that has no information.
            cross = np.stack([statistics.score(spec, x, term, values) for term in crossed], axis=-1)
            found[rows] -= cross @ np.linalg.pinv(symmetric(np.nan_to_num(own.sum(2).T)), hermitian=True) @ cross.mT
    return found


def free_block(solution: Solution, matrix: Array) -> Array:
    free = ~solution.data.fixed
    return matrix[:, free][:, :, free]
