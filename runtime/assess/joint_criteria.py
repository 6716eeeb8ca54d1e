"""R², the likelihood, Akaike's criteria and independence of a joint fit, defined as a curve's are."""

import numpy as np

from halfmax.assess.criteria import EXACT, TOO_FEW, small_sample_term
from halfmax.assess.joint_points import joint_points
from halfmax.joint.information import HELD, eliminate, raw_information
from halfmax.joint.stage import Stage
from halfmax.joint.state import State
from halfmax.kernel.contract import Array


def r_squared(stage: Stage, state: State | None = None) -> Array:
    """Of each stream, or NaN if it is constant. A count's weight has no bound, so its trials stand for it."""
    problem, design = stage.problem, stage.problem.design
    points, stream = joint_points(problem, state or stage.estimate.state), design.stream
    weight = np.where(problem.is_counts[stream], design.weight, points.weight)
    y = design.y
    if design.censored is not None:  # with what is expected beyond each limit
        y = np.where(design.censored == 0, y, points.mean + points.error / np.sqrt(np.where(weight > 0, weight, 1)))
    with np.errstate(invalid="ignore"):
        mean = np.bincount(stream, weight * y) / np.bincount(stream, weight)
    sse, flat = (np.bincount(stream, weight * (y - own) ** 2) for own in (points.mean, mean[stream]))
    return np.asarray(1 - sse / np.where(flat > 0, flat, np.nan))


def estimated(stage: Stage) -> int:
    """Akaike's K."""
    problem = stage.problem
    return problem.measured - problem.df + int(problem.estimated @ [len(own.parameters) for own in problem.likelihoods])


def least_sse(stage: Stage) -> Array:
    """Each stream's, at the greatest likelihood."""
    return np.asarray(stage.problem.sse(stage.pool.take(slice(1)))[0])


def misfit(stage: Stage) -> float:
    """Minus twice the greatest log-likelihood, but for a constant that is the same under any noise."""
    problem, sse = stage.problem, least_sse(stage)
    n = problem.design.measured.sum(1)
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = np.where(problem.estimated, n * np.log(sse / n if stage.has_noise else np.nan), sse / problem.sigma**2)
    return float(np.where(problem.is_counts, sse, scaled).sum())


def log_likelihood(stage: Stage) -> float:
    """At its maximum, with every constant: a density of the responses in their own units, or a probability."""
    problem, design, total = stage.problem, stage.problem.design, 0.0
    for r, (own, sse) in enumerate(zip(problem.likelihoods, least_sse(stage), strict=True)):
        y, weight = design.y[design.span(r)], design.weight[design.span(r)]
        if own.saturated:
            total += own.saturated(y, weight).sum() - sse / 2
            continue
        weight = weight if design.censored is None else weight[design.censored[design.span(r)] == 0]
        variance = sse / weight.size + 1e-300 if problem.estimated[r] else problem.sigma[r] ** 2
        total += (np.log(weight).sum() - weight.size * np.log(2 * np.pi * variance) - sse / variance) / 2
    return float(total)


def sample_size(stage: Stage) -> float:
    """For AICc. As for a curve, each trial and each event is an observation."""
    problem, design = stage.problem, stage.problem.design
    trials = np.array([own.has_trials for own in problem.likelihoods])[design.stream]
    events = np.where(problem.is_counts[design.stream], np.maximum(design.y, 1), 1)
    return float(np.where(trials, design.weight, events).sum())


def aic(stage: Stage) -> float:
    return misfit(stage) + 2 * estimated(stage)


def aicc(stage: Stage) -> float:
    return aic(stage) + float(small_sample_term(estimated(stage), sample_size(stage)))


def aicc_reason(stage: Stage) -> str:
    least = estimated(stage) + 2
    return TOO_FEW.format(least) if sample_size(stage) < least else EXACT * (not stage.has_noise)


def independence(stage: Stage) -> Array:
    """(parameters, subjects): the share of each one's information that the others cannot take over."""
    problem, errors = stage.problem, stage.estimate.errors
    with np.errstate(all="ignore"):
        variance = eliminate(problem, errors.information, np.where(problem.free.T[:, None], 1 / HELD, HELD)).variance
        shares = np.where(
            errors.vague | errors.merged, 0, 1 / (variance * raw_information(problem, errors.information))
        )
    return np.where(problem.free.T, shares[:, 0], np.nan)
