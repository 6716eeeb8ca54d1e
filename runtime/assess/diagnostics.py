"""Checks on a fit: the score, the information's condition, rival optima, and where Wald misleads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halfmax.inference import cutoff
from halfmax.inference.data import rows_of
from halfmax.inference.quantities import parameter_quantity
from halfmax.inference.solution import Solution
from halfmax.inference.spans import basins_within, span_of
from halfmax.inference.status import Kind, Status
from halfmax.kernel.contract import Array
from halfmax.noise import results
from halfmax.noise.models import CONSTANT
from halfmax.solver.projected.problems import Problems

_DISAGREEMENT = 0.2  # how far a Wald end may be from the profile's, as a share of the Wald half-width
_POINTS_A_CALL = 1 << 17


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


def calculus(solution: Solution, function: str) -> Array:
    """A generated function of the data at the estimates, (curves, P) or (curves, P, P). NaN at a limit."""
    data, size = solution.data, len(solution.values)
    if data.noise != CONSTANT:
        return results.calculus(solution, function)
    result = np.full((solution.count, size, size)[: 2 + function.endswith("information")], np.nan)
    regular = np.flatnonzero(np.isfinite(solution.values).all(0) & (solution.noise_variance > 0))
    step = max(1, _POINTS_A_CALL // data.y.shape[1])
    for rows in np.split(regular, range(step, regular.size, step)) if regular.size else []:
        present = ~np.isnan(data.y[rows])
        x = np.broadcast_to(rows_of(data.x, rows), (rows.size, *data.x.shape[1:]))
        # A missing point takes a present one's place, with no weight.
        x = np.where(present[:, None], x, x[np.arange(rows.size), :, present.argmax(1), None])
        weight = np.where(present, rows_of(data.weight, rows), 0) / solution.noise_variance[rows, None]
        observed = [] if function == "expected_information" else [np.nan_to_num(data.y[rows])]
        with np.errstate(all="ignore"):
            generated = getattr(solution.model.module, function)
            result[rows] = generated(*x.transpose(1, 0, 2), *observed, weight, *solution.values[:, rows, None])
    return result


def free_block(solution: Solution, matrix: Array) -> Array:
    free = ~solution.data.fixed
    return matrix[:, free][:, :, free]


def _condition(information: Array) -> Array:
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
    for part, (optima, _) in zip(solution.parts, basins, strict=True):
        optima = optima.take(np.lexsort([optima.sse, optima.problem]))
        # Different routes to one limit end at different positions, but at the same sum of squares.
        distinct = (np.diff(optima.problem) == 0) & (np.diff(optima.sse) > 1e-6 * optima.sse[1:])
        optima = optima.take(1 + np.flatnonzero(distinct))
        values = part.batch.describe(Problems(optima.problem), optima.position).values
        for row, own, sse in zip(part.batch.rows[optima.problem], values.T.tolist(), optima.sse.tolist(), strict=True):
            found[row].append(dict(zip(solution.model.parameters, own, strict=True)) | {"sse": sse})
    return found


def diagnose(solution: Solution, level: float) -> Diagnostics:
    disagrees = []
    for name in solution.model.parameters:
        quantity = parameter_quantity(solution, name)
        profile, wald = (span_of(solution, quantity, level, method) for method in ("profile", "wald"))
        with np.errstate(invalid="ignore"):
            near = abs(profile.ends - wald.ends) <= _DISAGREEMENT * (wald.ends[1] - wald.ends[0]) / 2
        disagrees.append((~near & (profile.kinds != Kind.unresolved)).any(0))
    condition = _condition(free_block(solution, calculus(solution, "expected_information")))
    return Diagnostics(
        solution.by_name(calculus(solution, "score").T * solution.se),
        solution.out(np.where(solution.status < Status.failed, condition, np.nan)),
        solution.out(_other_optima(solution, level)),
        solution.by_name(disagrees),
    )
