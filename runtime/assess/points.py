"""Each observation's residual, in the form that suits the fit's likelihood."""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

from halfmax.inference import likelihood
from halfmax.inference.noise import limits
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Flags, Likelihood
from halfmax.solver.projected.observations import Terms

DISCOUNTED = 0.2  # the share of a full weight below which a robust fit has discounted a point
_LEAST_COUNT_VARIANCE = 1.0  # a count that varies less is too coarse for tests that take its error as normal
_CLEAR = 2.0  # SDs from a limit. Nearer to one, the responses that were measured are a biased sample.
_NEAR = 1e-9  # of the responses: a residual that is only rounding, however small the scale


class Points(NamedTuple):
    """(curves, points), where `weight` may have one row for all. An error times the root of its weight has about the
    SD of a point of weight 1 in `sse`.
    """

    error: Array  # for tests. Under normal errors their weighted squares add up to `sse`.
    weight: Array
    pull: Array  # in proportion to the log-likelihood's slope by the mean
    shown: Array  # for people: a count's deviance residual, and an outlier at its full size
    tested: Flags  # whether the error is near enough to normal for the tests


def residuals(
    own: Likelihood, y: Array, mean: Array, variance: Array, at_mean: Terms, at_y: Terms
) -> tuple[Array, Array]:
    """In SDs: those to test and those to show. A censored point's is the one that is expected beyond its limit."""
    with np.errstate(all="ignore"):
        plain = np.where(y == mean, 0, (y - mean) / np.sqrt(variance))
        if own.is_counts:
            return plain, np.sign(y - mean) * np.sqrt(np.maximum(at_mean.misfit - at_y.misfit, 0))
        if own.family == "scaled":
            return at_mean.pull / np.sqrt(at_mean.expected[0]), plain
        centre, slope = own.to_scale(mean)
        plain = (own.to_scale(y)[0] - centre) / slope / np.sqrt(variance)
    return plain, plain


def beyond_limit(distance: Array, side: Array) -> Array:
    """The mean of a standard normal error that lies past a limit at this distance."""
    return np.asarray(side * np.sqrt(2 / np.pi) / erfcx(side * distance / np.sqrt(2)))


def points(solution: Solution, mean: Array) -> Points:
    """The fit as weighted least squares, given its mean at each point."""
    data = solution.data
    if not data.likelihood:
        error = data.y - mean
        return Points(error, data.weight, data.weight * error, error, data.present)
    weight, terms = likelihood.weights(solution, mean, data.weight), likelihood.point_terms(solution, mean)
    at_y, tested = likelihood.point_terms(solution, data.y) if data.is_counts else terms, data.present
    with np.errstate(all="ignore"):
        variance = likelihood.deviance_unit(solution)[:, None] / weight
        error, shown = residuals(data.likelihood, data.y, mean, variance, terms, at_y)
        if data.censored is not None:
            error = shown = np.where(data.censored == 0, error, beyond_limit(error, data.censored))
            below, above = limits(data.y, data.censored)
            tested = (
                tested & (data.censored == 0) & ~(np.minimum(mean - below, above - mean) < _CLEAR * np.sqrt(variance))
            )
        if data.is_counts:
            tested = tested & (variance * data.weight**2 > _LEAST_COUNT_VARIANCE)
            weight = np.where(variance > 0, weight, 0)  # a response that the curve makes certain says nothing more
        size = np.where(data.present, np.sqrt(variance), np.nan)
        return Points(error * size, weight, terms.pull, shown * size, tested)


def discounted(solution: Solution, mean: Array) -> Flags:
    """The points whose pull on a robust fit is under a share of what their residuals would give under normal errors."""
    data = solution.data
    if not data.likelihood or data.likelihood.family != "scaled":
        return np.zeros(data.y.shape, bool)
    full = likelihood.point_terms(solution, data.y).observed[0] * abs(data.y - mean)
    far = abs(data.y - mean) > _NEAR * np.nanmax(abs(data.y), axis=1, keepdims=True, initial=0)
    return np.asarray(far & (abs(likelihood.point_terms(solution, mean).pull) < DISCOUNTED * full))
