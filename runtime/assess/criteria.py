"""Residuals, R² and Akaike's criteria, and the plain least squares that they and the tests rest on."""

from dataclasses import replace
from typing import Any

import numpy as np

from halfmax.assess.points import points
from halfmax.inference.data import Data
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Indices

# Why AICc is undefined.
EXACT = "the fit is exact, so the noise cannot be estimated. Give sigma"
TOO_FEW = "it needs at least {} points. Add points, or fix a parameter"


def fitted(solution: Solution) -> Array:
    """(curves, points), on the scale on which the model is fitted."""
    return solution.predict(list(solution.data.x.transpose(1, 0, 2)))


def residuals(solution: Solution) -> Array:
    return solution.data.y - fitted(solution)


def weights(solution: Solution) -> Array:
    """(curves or 1, points), with those that a noise model gives at the fitted curve."""
    data = solution.data
    return points(solution, fitted(solution)).weight if data.likelihood else data.weight


def flat_line(data: Data) -> tuple[Array, Array, Array]:
    """For each curve the total weight, the weighted mean, and the sum of squares about it."""
    weight, y = np.where(data.present, data.weight, 0), np.nan_to_num(data.y)
    mass = weight.sum(1)
    # Measured from one of its own responses, a constant curve has no scatter at all, not just a rounding's worth.
    origin = y[np.arange(len(y)), data.present.argmax(1)]
    y -= origin[:, None]
    shift = (weight * y).sum(1) / np.where(mass > 0, mass, 1)
    return mass, origin + shift, (weight * (y - shift[:, None]) ** 2).sum(1)


def unit(vectors: Array, least: float = 0) -> Array:
    """Along the last axis. Those no longer than `least` become 0."""
    with np.errstate(over="ignore"):
        length = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / np.where(length > least, length, np.inf))


def orthonormalised(columns: Array) -> Array:
    """(columns, curves, points), by Gram and Schmidt. One that adds nothing to those before it becomes 0."""
    basis = unit(columns)
    for j, column in enumerate(basis):
        for earlier in basis[:j]:
            column -= np.vecdot(column, earlier)[:, None] * earlier
        basis[j] = unit(column, 1e-7)
    return basis


def r_squared(solution: Solution) -> Array:
    data, sse = solution.data, solution.sse
    if data.likelihood:  # a count's weight has no bound, so its trials stand for it
        data = data if data.is_counts else replace(data, weight=weights(solution))
        mean = fitted(solution)
        if data.censored is not None:  # with what is expected beyond each limit
            data.y = np.where(data.censored == 0, data.y, mean + points(solution, mean).error)
        sse = np.nansum(data.weight * (data.y - mean) ** 2, axis=1)
    flat = flat_line(data)[2]
    return 1 - sse / np.where(flat > 0, flat, np.nan)


def mean_parameters(solution: Solution) -> Indices:
    """How many numbers of the mean come from the data, be they fitted, held at a mean response or a spline's knots."""
    if solution.model.spec.interpolation:
        return solution.n - solution.df
    return np.full(solution.count, np.count_nonzero(~solution.data.fixed) + len(solution.model.spec.held_at))


def estimated(solution: Solution) -> Indices:
    """Akaike's K."""
    data = solution.data
    own = len(data.likelihood.parameters) if data.likelihood else 1
    return mean_parameters(solution) + own * (data.sigma is None or data.is_counts)


def aic(solution: Solution) -> Array:
    if solution.data.sigma is not None:
        misfit = solution.sse / solution.data.sigma**2
    else:
        misfit = (
            np.log(np.where(solution.has_noise, solution.sse, np.nan) / np.maximum(solution.measured, 1))
            * solution.measured
        )
    return np.asarray(misfit + 2 * estimated(solution))


def small_sample_term(k: Any, n: Any) -> Array:
    """What AICc adds to AIC, after Hurvich and Tsai."""
    return np.asarray(2 * k * (k + 1) / np.where(n > k + 1, n - k - 1, np.nan))


def sample_size(solution: Solution) -> Array | Indices:
    """For AICc. Counts bring their own variance, so that each trial, and each event, is an observation."""
    data = solution.data
    if not (data.likelihood and data.is_counts):
        return solution.n
    units = data.weight if data.likelihood.has_trials else np.maximum(data.y, 1)
    return np.asarray(np.where(data.present, units, 0).sum(1))


def aicc(solution: Solution) -> Array:
    return np.asarray(aic(solution) + small_sample_term(estimated(solution), sample_size(solution)))


def aicc_reasons(solution: Solution) -> np.ndarray:
    """Why AICc is NaN, where it is."""
    reasons, needed = np.full(solution.count, "", object), estimated(solution) + 2
    reasons[np.isnan(aic(solution))] = EXACT
    for least in np.unique(needed).tolist():
        short = (needed == least) & (sample_size(solution) < least)
        reasons[short] = TOO_FEW.format(least)
    if solution.model.spec.interpolation:
        reasons[reasons != ""] = "an interpolation spends a parameter on every dose, so it needs more replicates"
    reasons[np.isnan(solution.sse)] = "the curve has no fit"
    return reasons
