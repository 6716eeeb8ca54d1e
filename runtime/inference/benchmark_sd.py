"""A benchmark dose for a change of some SDs, where the SD is estimated too.

With the noise's scale held, the change is a known one. The confidence set is the union, over the scales, of the sets
that the rest of the cutoff then allows. So each end is the most extreme of theirs.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from halfmax.inference import cutoff
from halfmax.inference.likelihood import log_likelihood, own_parameters
from halfmax.inference.noise import likelihood_named
from halfmax.inference.quantities import benchmark_quantity
from halfmax.inference.risk import Risk, contrast_of
from halfmax.inference.roots import bracketed_roots
from halfmax.inference.solution import Solution
from halfmax.inference.spans import Span, plain_span, profile_span
from halfmax.kernel.contract import Array, Indices

_GOLDEN = (np.sqrt(5) - 1) / 2
_SECTIONS = 8  # they leave the angle within 0.02, and so the end within 2e-4 of the interval's half-width
_WIDEST = 10.0  # the change in the scale's logarithm within which its own interval ends


def fitted_scale(solution: Solution) -> Array:
    """The noise's one parameter, as it is known or by maximum likelihood."""
    data = solution.data
    if data.sigma is not None:
        return np.asarray(data.sigma * np.ones(solution.count))
    scale = own_parameters(solution)[0] if data.likelihood else np.sqrt(solution.sse / np.maximum(solution.measured, 1))
    return np.where(solution.has_noise, scale, np.nan)


def _held(solution: Solution, rows: Indices, stretch: Array) -> tuple[Solution, Array]:
    """Some curves' fits with the scale at exp(stretch) times its estimate, and the deviance that this adds."""
    # `sigma` is on the scale of `sse`, which under log-normal noise is that of the responses.
    in_units = likelihood_named(solution.data.noise).dimensions == (1,)
    sigma = fitted_scale(solution) if in_units else np.sqrt(solution.sse / np.maximum(solution.measured, 1))
    data = replace(solution.data.take(rows), sigma=np.nan_to_num(sigma[rows] * np.exp(stretch), nan=1.0))
    start = {i: value[rows % value.size] for i, value in solution.start.items()}
    held = Solution(solution.model, data, start, solution.threads)
    return held, 2 * (log_likelihood(solution)[rows] - log_likelihood(held))


def _reach(solution: Solution, limit: Array, side: int) -> Array:
    """The stretch at which the scale alone uses up the cutoff."""
    rows, reach = np.flatnonzero(solution.has_noise), np.full(solution.count, np.nan)

    def excess(own: Indices, size: Array) -> Array:
        used = _held(solution, rows[own], side * size)[1]
        return np.asarray(np.sqrt(np.maximum(used, 0) / limit[rows[own]]) - 1).round(6)

    reach[rows] = side * bracketed_roots(excess, np.zeros(rows.size), np.full(rows.size, _WIDEST))
    return reach


def _least(function: Callable[[Array], Array], count: int) -> Array:
    """For each curve, the angle from 0 to π/2 at which a function was least, by golden sections."""
    low, high = np.zeros(count), np.full(count, np.pi / 2)
    best = high - _GOLDEN * high
    least = function(best)
    for _ in range(_SECTIONS):
        trial = low + high - best
        value = function(trial)
        better = (value < least) | np.isnan(least) & (trial < best)
        best, other, least = (
            np.where(better, trial, best),
            np.where(better, best, trial),
            np.where(better, value, least),
        )
        low, high = np.where(other < best, other, low), np.where(other > best, other, high)
    return np.asarray(best)


def sd_span(solution: Solution, risk: Risk, level: float, chosen: cutoff.Cutoff) -> Span:
    scale, limit = fitted_scale(solution), cutoff.statistic_cutoff(solution, level, chosen)
    fitted = contrast_of(solution, risk, scale)
    quantity = benchmark_quantity(solution, "BMD", fitted)
    at_estimate = profile_span(solution, quantity, cutoff.budget(solution, level, chosen))
    if solution.data.sigma is not None:
        return at_estimate

    def span_at(stretch: Array) -> Span:
        held, used = _held(solution, np.arange(solution.count), stretch)
        contrast = contrast_of(held, risk, scale * np.exp(stretch), fitted.sign)
        return profile_span(held, benchmark_quantity(held, "BMD", contrast), (limit - used) * held.noise_variance)

    def widest(side: int) -> Span:
        """In the angle, an end is close to a sine wave. A smaller SD is a smaller change, and so a lower dose."""
        reach = _reach(solution, limit, side)
        angle = _least(lambda angle: -side * span_at(reach * np.sin(angle)).ends[int(side > 0)], solution.count)
        return span_at(reach * np.sin(angle))

    lower, upper = widest(-1), widest(1)
    ends, kinds = np.array([lower.ends[0], upper.ends[1]]), np.array([lower.kinds[0], upper.kinds[1]])
    return plain_span(len(solution.values), at_estimate.estimate, ends, kinds)._replace(
        witnesses=lambda: np.array([lower.witnesses()[0], upper.witnesses()[1]]), notes=at_estimate.notes
    )
