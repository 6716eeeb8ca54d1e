"""R², Akaike's criteria and independence of a joint fit, defined as a curve's are."""

import numpy as np

from halfmax.assess.criteria import EXACT, TOO_FEW, small_sample_term
from halfmax.joint.information import HELD, eliminate, raw_information
from halfmax.joint.stage import Stage
from halfmax.kernel.contract import Array


def about_mean(stage: Stage) -> Array:
    """Each stream's sum of squares about its mean, or NaN if it has none."""
    y, weight, stream = stage.problem.design.y, stage.problem.design.weight, stage.problem.design.stream
    mean = np.bincount(stream, weight * y) / np.bincount(stream, weight)
    flat = np.bincount(stream, weight * (y - mean[stream]) ** 2)
    return np.where(flat > 0, flat, np.nan)


def r_squared(stage: Stage) -> Array:
    return np.asarray(1 - stage.estimate.state.rss[0].sum(0) / about_mean(stage))


def estimated(stage: Stage) -> int:
    """Akaike's K."""
    return stage.problem.n - stage.problem.df + int(stage.problem.estimated.sum())


def misfit(stage: Stage) -> float:
    """Minus twice the greatest log-likelihood, but for a constant."""
    problem, rss = stage.problem, stage.pool.rss[0].sum(0)
    n, variance = problem.design.n, rss / problem.design.n if stage.has_noise else np.nan
    with np.errstate(divide="ignore"):
        return float(np.where(problem.estimated, n * np.log(variance), rss / problem.sigma**2).sum())


def aic(stage: Stage) -> float:
    return misfit(stage) + 2 * estimated(stage)


def aicc(stage: Stage) -> float:
    return aic(stage) + float(small_sample_term(estimated(stage), stage.problem.n))


def aicc_reason(stage: Stage) -> str:
    least = estimated(stage) + 2
    return TOO_FEW.format(least) if stage.problem.n < least else EXACT * (not stage.has_noise)


def independence(stage: Stage) -> Array:
    """(parameters, subjects): the share of each one's information that the others cannot take over."""
    problem, errors = stage.problem, stage.estimate.errors
    with np.errstate(all="ignore"):
        variance = eliminate(problem, errors.information, np.where(problem.free.T[:, None], 1 / HELD, HELD)).variance
        shares = np.where(
            errors.vague | errors.merged, 0, 1 / (variance * raw_information(problem, errors.information))
        )
    return np.where(problem.free.T, shares[:, 0], np.nan)
