"""What a fit says about its noise: the likelihood's own parameters, and the weights and errors that follow."""

from typing import cast

import numpy as np

from halfmax.inference.data import rows_of
from halfmax.inference.estimate import Part
from halfmax.inference.noise import CONSTANT
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Indices, Likelihood
from halfmax.solver.projected.likelihood_batch import LikelihoodBatch
from halfmax.solver.projected.observations import Terms, terms_of


def _batch(part: Part) -> LikelihoodBatch:
    return cast(LikelihoodBatch, part.batch)


def own_parameters(solution: Solution) -> Array:
    """(parameters, curves), under a likelihood. For an exact fit, or a part that is absent, they are only small."""
    data, count = solution.data, len(cast(Likelihood, solution.data.likelihood).parameters)
    own = solution.gather(lambda part: _batch(part).own_parameters(part.position), leading=(count,))
    return np.asarray(own if data.sigma is None else own * data.sigma)


def parameters(solution: Solution) -> dict[str, Array]:
    """The noise model's maximum-likelihood estimates, for each curve."""
    likelihood = solution.data.likelihood
    if not likelihood or solution.data.noise == CONSTANT:
        return {}
    own = own_parameters(solution)
    own[solution.gather(lambda part: _batch(part).absent_parts(part.position), False, own.shape[:1])] = 0
    usable = ~np.isnan(solution.sse) if likelihood.is_counts else solution.has_noise
    with np.errstate(divide="ignore"):
        return dict(zip(likelihood.parameters, likelihood.reported(*np.where(usable, own, np.nan)), strict=True))


def sigma(solution: Solution) -> Array:
    """With censored points, `sse` has their probabilities in it too, so the noise's own size stands for sse/n."""
    data = solution.data
    if data.censored is None or data.noise != CONSTANT or data.sigma is not None:
        return np.sqrt(solution.noise_variance)
    return np.asarray(
        own_parameters(solution)[0] * np.sqrt(solution.measured / np.where(solution.df, solution.df, np.nan))
    )


def deviance_unit(solution: Solution) -> Array:
    """How far `sse` rises for each unit of deviance, at the fit."""
    return solution.sse / np.maximum(solution.measured, 1) if solution.data.sigma is None else solution.noise_variance


def weights(solution: Solution, mean: Array, weight: Array) -> Array:
    """On the scale of `sse`, for responses of this mean, (curves, k), and of this weight or these trials."""
    if not (likelihood := solution.data.likelihood):
        return weight + np.zeros(mean.shape)
    with np.errstate(all="ignore"):
        variance = likelihood.variance(np.clip(mean, *likelihood.domain), weight, *own_parameters(solution)[..., None])
        variance = variance / (weight if likelihood.is_counts and not likelihood.has_trials else 1)
        return np.where(weight == np.inf, np.inf, deviance_unit(solution)[:, None] / variance + np.zeros(mean.shape))


def point_terms(solution: Solution, mean: Array, rows: Indices | slice = slice(None)) -> Terms:
    """For each observation of some curves, at its mean. Those of a missing one are 0."""
    data, likelihood = solution.data, cast(Likelihood, solution.data.likelihood)
    present, side = data.present[rows], 0 if data.censored is None else data.censored[rows]
    with np.errstate(all="ignore"):
        points = 1.0 * (side == 0), rows_of(data.weight, rows), likelihood.to_scale(data.y[rows])[0], 0.0, side
    found = terms_of(likelihood, points, mean, own_parameters(solution)[:, rows])
    return Terms._make(np.where(present, term, 0) for term in found)


def draw(solution: Solution, row: int, mean: Array, sigma: float, own: Array, random: np.random.Generator) -> Array:
    """New responses for one curve, about `mean`, which is (replicates, its points that are present).

    The noise has its fitted form, and the size that gives a point of weight 1 in `sse` the SD `sigma`.
    """
    data = solution.data
    weight = rows_of(data.weight, [row])[0, ~np.isnan(data.y[row])]
    if not data.likelihood:
        return np.asarray(mean + sigma * (random.standard_normal(mean.shape) / np.sqrt(weight)))
    stretch = 1 if data.sigma is not None else sigma / np.sqrt(solution.sse[row] / solution.measured[row])
    return data.likelihood.draw(random, mean, weight, *(own * stretch))


def log_likelihood(solution: Solution) -> Array:
    """At its maximum, with every constant: a density of the responses in their own units, or a probability."""
    data, n = solution.data, np.maximum(solution.measured, 1)
    if data.likelihood and data.likelihood.saturated:
        with np.errstate(all="ignore"):
            return np.asarray(np.nansum(data.likelihood.saturated(data.y, data.weight), axis=1) - solution.sse / 2)
    measured = data.measured
    constant = np.log(np.where(measured, data.weight, 1)).sum(1) / 2
    if solution.model.spec.log_response:
        constant -= np.where(measured, data.y * np.log(10) + np.log(np.log(10)), 0).sum(1)
    variance = np.where(solution.has_noise, solution.sse / n, np.nan) if data.sigma is None else data.sigma**2
    return np.asarray(constant - (n * np.log(2 * np.pi * variance) + solution.sse / variance) / 2)
