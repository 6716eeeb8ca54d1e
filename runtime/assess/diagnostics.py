"""Checks on a fit: the score, the information's condition, rival optima, and where Wald misleads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halfmax.inference import cutoff
from halfmax.inference.information import free_block, information, score
from halfmax.inference.quantities import parameter_quantity
from halfmax.inference.solution import Solution
from halfmax.inference.spans import Span, basins_within, span_of
from halfmax.inference.status import Kind, Status
from halfmax.kernel.contract import Array
from halfmax.solver.projected.problems import Problems

_DISAGREEMENT = 0.2  # how far a Wald end may be from the profile's, as a share of the Wald half-width


@dataclass(frozen=True)
class Diagnostics:
    """Fields are numbers for one curve, and arrays for many."""

    # The log-likelihood's gradient times each standard error: how many of them the estimate is from stationary.
    scaled_score: dict[str, Any]
    # Of the information scaled to a unit diagonal. Above about 1e6, some combination of parameters is barely known.
    condition: Any
    # Other local optima inside the confidence set, best first, each a dict of its parameters and "sse".
    other_optima: Any
    wald_disagrees: dict[str, Any]


def condition_numbers(information: Array) -> Array:
    with np.errstate(all="ignore"):
        scale = np.sqrt(np.diagonal(information, axis1=1, axis2=2))
        scaled = information / scale[:, None] / scale[..., None]
        finite = np.isfinite(scaled).all((1, 2))
        condition = np.full(len(information), np.inf)
        if information.shape[1]:
            extremes = np.linalg.eigvalsh(scaled[finite])
            condition[finite] = extremes[:, -1] / np.maximum(extremes[:, 0], 0)
    return condition


def _other_optima(solution: Solution, level: float) -> np.ndarray:
    found = np.fromiter(([] for _ in range(solution.count)), object, solution.count)
    basins = basins_within(solution, cutoff.budget(solution, level, "auto"))
    for part, (optima, *_) in zip(solution.parts, basins, strict=True):
        optima = optima.take(np.lexsort([optima.sse, optima.problem]))
        # Different routes to one limit end at different positions, but at the same sum of squares.
        distinct = (np.diff(optima.problem) == 0) & (np.diff(optima.sse) > 1e-6 * optima.sse[1:])
        optima = optima.take(1 + np.flatnonzero(distinct))
        values = part.batch.describe(Problems(optima.problem), optima.position).values
        for row, own, sse in zip(part.batch.rows[optima.problem], values.T.tolist(), optima.sse.tolist(), strict=True):
            found[row].append(dict(zip(solution.model.parameters, own, strict=True)) | {"sse": sse})
    return found


def wald_disagrees(profile: Span, wald: Span) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        near = abs(profile.ends - wald.ends) <= _DISAGREEMENT * (wald.ends[1] - wald.ends[0]) / 2
    return np.asarray((~near & (profile.kinds != Kind.unresolved)).any(0))


def diagnose(solution: Solution, level: float) -> Diagnostics:
    disagrees = []
    for name in solution.model.parameters:
        quantity = parameter_quantity(solution, name)
        disagrees.append(wald_disagrees(*(span_of(solution, quantity, level, way) for way in ("profile", "wald"))))

    condition = condition_numbers(free_block(solution, information(solution)))
    return Diagnostics(
        solution.by_name(score(solution).T * solution.se),
        solution.out(np.where(solution.status < Status.failed, condition, np.nan)),
        solution.out(_other_optima(solution, level)),
        solution.by_name(disagrees),
    )
