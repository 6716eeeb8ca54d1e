"""What a fit says about its noise: the likelihood's own parameters, and the weights and errors that follow."""

from typing import NamedTuple

import numpy as np

from halfmax.inference.estimate import Part
from halfmax.inference.noise import CONSTANT, likelihood_named
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected.likelihood_batch import LikelihoodBatch, terms_of


class Points(NamedTuple):
    """(curves, points), where `weight` may have one row for all. The weighted squares of `error` add up to `sse`."""

    error: Array  # the residual on the scale on which errors are normal, stretched back to the response's units
    weight: Array
    pull: Array  # in proportion to the log-likelihood's slope by the mean


def own_parameters(solution: Solution) -> Array:
    """(parameters, curves), under a noise model. For an exact fit they are only small."""
    count = len(likelihood_named(solution.data.noise).parameters)
    return np.asarray(solution.gather(lambda part: part.noise, leading=(count,)))


def parameters(solution: Solution) -> dict[str, Array]:
    """The noise model's maximum-likelihood estimates, for each curve."""
    if solution.data.noise == CONSTANT:
        return {}
    found = np.where(solution.has_noise, own_parameters(solution), np.nan)
    return dict(zip(likelihood_named(solution.data.noise).parameters, found, strict=True))


def relative_weights(solution: Solution, mean: Array) -> Array:
    """The weight that the noise model gives a response whose mean is `mean`, (curves, k), on the scale of `sse`."""
    if solution.data.noise == CONSTANT:
        return np.ones(mean.shape)
    likelihood, own = likelihood_named(solution.data.noise), own_parameters(solution)[..., None]
    with np.errstate(all="ignore"):
        variance = likelihood.variance(mean, *own) / likelihood.scale(mean)[1] ** 2
        return np.asarray((solution.sse / solution.n)[:, None] / variance)


def points(solution: Solution, mean: Array) -> Points:
    """The fit as weighted least squares, given its mean at each point."""
    data = solution.data
    if data.noise == CONSTANT:
        return Points(data.y - mean, data.weight, data.weight * (data.y - mean))
    likelihood = likelihood_named(data.noise)
    with np.errstate(all="ignore"):
        y, (centre, slope) = likelihood.scale(data.y)[0], likelihood.scale(mean)
        pull = terms_of(likelihood, (1, data.weight, y, 0), mean, own_parameters(solution)).pull
        return Points((y - centre) / slope, data.weight * relative_weights(solution, mean), pull)


def pure_error(part: Part) -> Array:
    """The part of `sse` that is the scatter of replicates about their own means."""
    batch = part.batch
    if not isinstance(batch, LikelihoodBatch) or part.noise is None:
        return np.asarray(batch.pure_error)
    with np.errstate(all="ignore"):
        scatter = batch.pooled.spread / batch.likelihood.variance(part.mean_at_doses(), *part.noise[..., None])
    return np.asarray(scatter.sum(1) * part.sse / batch.n)


def draw(solution: Solution, rows: Indices, mean: Array, sigma: Array, errors: Array) -> Array:
    """Responses about `mean`, (curves, replicates, points), for errors that are normal with the inverse weights.

    The noise has its fitted form, and the size that gives a point of weight 1 in `sse` the SD `sigma`.
    """
    if solution.data.noise == CONSTANT:
        return mean[:, None] + sigma[:, None, None] * errors
    stretch = sigma / np.sqrt(solution.sse / solution.n)[rows]
    sizes = ((own[rows] * stretch)[:, None, None] for own in parameters(solution).values())
    return np.asarray(likelihood_named(solution.data.noise).draw(errors, mean[:, None], *sizes))


def log_likelihood(solution: Solution) -> Array:
    """At its maximum, with every constant, as a density of the responses in their own units."""
    data, n = solution.data, np.maximum(solution.n, 1)
    weight = np.where(data.present, data.weight, 1)
    constant = np.log(weight).sum(1) / 2
    if solution.model.spec.log_response:
        constant -= np.nansum(data.y * np.log(10) + np.log(np.log(10)), axis=1)
    variance = np.where(solution.has_noise, solution.sse / n, np.nan) if data.sigma is None else data.sigma**2
    return np.asarray(constant - (n * np.log(2 * np.pi * variance) + solution.sse / variance) / 2)
