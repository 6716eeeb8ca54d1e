"""What a fit reports about its noise, and its score and information under a noise model."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from halfmax.inference.estimate import Part
from halfmax.inference.model import Model
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array, Indices, schur_complements, symmetric
from halfmax.noise.batch import NoisyBatch
from halfmax.noise.models import CONSTANT, noise_module
from halfmax.noise.rounds import Settled
from halfmax.solver.projected.problems import Problems

if TYPE_CHECKING:
    from halfmax.inference.solution import Solution


class Points(NamedTuple):
    """(curves, points), where `weight` may have one row for all. The weighted squares of `error` add up to `sse`."""

    error: Array  # the residual on the scale on which errors are normal, stretched back to the response's units
    weight: Array
    pull: Array  # in proportion to the log-likelihood's slope by the mean


def _settled(part: Part) -> tuple[NoisyBatch, Settled]:
    assert isinstance(part.batch, NoisyBatch)
    if part.batch.final is None:
        part.batch.final = part.batch.settle(Problems(np.arange(part.sse.size)), part.position)
    return part.batch, part.batch.final


def part_calculus(model: Model, part: Part, function: str) -> Array:
    """The score, or an information with the noise parameters eliminated, scaled by df/n as under constant noise."""
    batch, found = _settled(part)
    likelihood, generated = batch.likelihood, model.module
    x, values, mean = batch.space.designs.x.transpose(1, 0, 2), part.values[..., None], found.mean.T
    share = np.maximum(1 - np.count_nonzero(~batch.space.fixed) / likelihood.n, 0)
    share[share == 0] = np.nan

    def by_dose(name: str) -> list[Array]:
        terms = getattr(likelihood.module, name)(*likelihood.doses, found.mean, *found.noise)
        return [term.T for term in np.broadcast_arrays(*terms)]

    with np.errstate(all="ignore"):
        slopes = np.stack(np.broadcast_arrays(mean, *generated.jacobian(*x, *values))[1:], axis=-1)
        pull = by_dose("score")[0]
        if function == "score":
            return np.asarray(np.einsum("cd,cdp->cp", pull, slopes) * share[:, None])
        local = symmetric(np.stack(by_dose(function), axis=-1))
        matrix = np.einsum("cdp,cdq->cpq", slopes * local[..., 0, :1], slopes)
        if function == "observed_information":
            # The model's own two informations differ by the weighted residuals times the mean's second derivatives.
            weight = by_dose("expected_information")[0]
            matrix += generated.observed_information(*x, mean + pull / weight, weight, *values)
            matrix -= generated.expected_information(*x, weight, *values)
        cross, own = np.einsum("cdp,cdk->cpk", slopes, local[..., 0, 1:]), local[..., 1:, 1:].sum(1)
        # A part of the noise that is 0 is held there.
        own += np.eye(len(found.noise)) * (found.noise.T == 0)[:, None]
        whole = np.block([[matrix, cross], [cross.transpose(0, 2, 1), own]])
        for _ in found.noise:
            whole = whole[:, :-1, :-1] - whole[:, :-1, -1:] * whole[:, -1:, :-1] / whole[:, -1:, -1:]
    return np.asarray(whole * share[:, None, None])


def calculus(solution: "Solution", function: str) -> Array:
    """(curves, P) or (curves, P, P). NaN at a limit."""
    size = (len(solution.values),) * (1 + function.endswith("information"))
    found = solution.gather(
        lambda part: np.moveaxis(part_calculus(solution.model, part, function), 0, -1), leading=size
    )
    found[..., ~np.isfinite(solution.values).all(0)] = np.nan
    return np.asarray(np.moveaxis(found, -1, 0))


def finish(model: Model, part: Part) -> Part:
    """Under a noise model, take the variances from its information and mark the curves that have no maximum."""
    if not isinstance(part.batch, NoisyBatch):
        return part
    batch, found = _settled(part)
    free = ~batch.space.fixed
    information = part_calculus(model, part, "expected_information")[:, free][:, :, free]
    with np.errstate(all="ignore"):
        unit = part.sse / (batch.likelihood.n - np.count_nonzero(free))
        variance = 1 / (schur_complements(information).T * unit)
        spread = batch.likelihood.variance(found.mean, found.noise)
        # A variance that falls to nothing at a response that the curve meets exactly has no finite likelihood.
        endless = ~(part.sse < np.inf) | (
            (spread.min(0) < 1e-22 * spread.max(0)) & (batch.likelihood.doses.average == 0).any(0)
        )
    regular = (part.status == Status.ok) | (part.status == Status.bound)
    usable = regular & ~np.isnan(part.variance[free]) & np.isfinite(variance)
    part.variance[free] = np.where(usable, variance, part.variance[free])
    part.status[endless] = Status.failed
    for array in (part.sse, part.values, part.variance, part.linear):
        array[..., endless] = np.nan
    return part


def parameters(solution: "Solution") -> dict[str, Array]:
    """The noise model's maximum-likelihood estimates, for each curve."""
    if solution.data.noise == CONSTANT:
        return {}
    names = noise_module(solution.data.noise).PARAMETERS
    found = solution.gather(lambda part: _settled(part)[1].noise, leading=(len(names),))
    return dict(zip(names, np.where(solution.has_noise, found, np.nan), strict=True))


def relative_weights(solution: "Solution", mean: Array) -> Array:
    """The weight that the noise model gives a response whose mean is `mean`, (curves, k), on the scale of `sse`."""
    if solution.data.noise == CONSTANT:
        return np.ones(mean.shape)

    def read(part: Part) -> Array:
        batch, found = _settled(part)
        with np.errstate(all="ignore"):
            unit = batch.likelihood.unit(found.mean, found.noise, part.sse)
            return unit / batch.likelihood.variance(mean[batch.rows].T, found.noise)

    return np.asarray(solution.gather(read, leading=mean.shape[1:]).T)


def points(solution: "Solution", mean: Array) -> Points:
    """The fit as weighted least squares, given its mean at each point."""
    data = solution.data
    if data.noise == CONSTANT:
        return Points(data.y - mean, data.weight, data.weight * (data.y - mean))
    module, sizes = noise_module(data.noise), (own[:, None] for own in parameters(solution).values())
    with np.errstate(all="ignore"):
        y, (centre, slope) = module.scale(data.y)[0], module.scale(mean)
        pull = module.score(1, data.weight, y, 0, mean, *sizes)[0]
        return Points((y - centre) / slope, data.weight * relative_weights(solution, mean), pull)


def pure_error(part: Part) -> Array:
    """The part of `sse` that is the scatter of replicates about their own means."""
    if not isinstance(part.batch, NoisyBatch):
        return np.asarray(part.batch.pure_error)
    batch, found = _settled(part)
    with np.errstate(all="ignore"):
        scatter = batch.likelihood.doses.spread / batch.likelihood.module.variance(found.mean, *found.noise)
    return np.asarray(scatter.sum(0) * part.sse / batch.likelihood.n)


def draw(solution: "Solution", rows: Indices, mean: Array, sigma: Array, errors: Array) -> Array:
    """Responses about `mean`, (curves, replicates, points), for errors that are normal with the inverse weights.

    The noise has its fitted form, and the size that gives a point of weight 1 in `sse` the SD `sigma`.
    """
    if solution.data.noise == CONSTANT:
        return mean[:, None] + sigma[:, None, None] * errors
    stretch = sigma / np.sqrt(solution.sse / solution.n)[rows]
    sizes = ((own[rows] * stretch)[:, None, None] for own in parameters(solution).values())
    return np.asarray(noise_module(solution.data.noise).draw(errors, mean[:, None], *sizes))


def log_likelihood(solution: "Solution") -> Array:
    """At its maximum, with every constant, as a density of the responses in their own units."""
    data, n = solution.data, np.maximum(solution.n, 1)
    weight = np.where(data.present, data.weight, 1)
    constant = np.log(weight).sum(1) / 2
    if solution.model.spec.log_response:
        constant -= np.nansum(data.y * np.log(10) + np.log(np.log(10)), axis=1)
    variance = np.where(solution.has_noise, solution.sse / n, np.nan) if data.sigma is None else data.sigma**2
    return np.asarray(constant - (n * np.log(2 * np.pi * variance) + solution.sse / variance) / 2)
