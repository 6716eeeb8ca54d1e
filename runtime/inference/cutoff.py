"""How far the sum of squares may rise inside a confidence set, and the statistic that measures the rise."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, ndtri, stdtrit

from halfmax.errors import InputError, unknown_name
from halfmax.inference.data import per_curve
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Indices

# "auto", "chi2", "simulated", or a value of the profile statistic, for all curves or for each.
Cutoff: TypeAlias = str | ArrayLike


def check_level(level: float) -> None:
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"The level must lie between 0 and 1, such as 0.95, not {level!r}.")


def critical_value(df: Any, level: float) -> Any:
    """t on these degrees of freedom, or z if they are None because every sigma is known."""
    check_level(level)
    return ndtri((1 + level) / 2) if df is None else stdtrit(df, (1 + level) / 2)


def noise_df(solution: Solution) -> Indices | None:
    """The degrees of freedom with which the noise's scale or dispersion is estimated, or None if it is not."""
    return None if solution.data.noise_is_known else solution.df


def multiplier(solution: Solution, level: float, normal: bool = False) -> Array:
    if normal or (df := noise_df(solution)) is None:
        return np.full(solution.count, critical_value(None, level))
    if solution.data.complete and solution.data.censored is None and solution.count:
        return np.full(solution.count, critical_value(df[0], level))
    distinct, back = np.unique(df, return_inverse=True)
    return np.asarray(critical_value(distinct, level)[back])


def chosen_cutoff(cutoff: Cutoff, level: float, count: int, n: Any, df: Any, t: Any) -> Array:
    """The largest profile statistic inside the set, for each of `count` fits.

    "auto" is χ² where `df` is None, and otherwise the F test of `n` points, with the critical value `t`.
    """
    check_level(level)
    if not isinstance(cutoff, str):
        given = per_curve(cutoff, count, "The cutoff")
        if not np.all((given > 0) & (given < np.inf)):
            raise InputError("A cutoff must be positive and finite.")
        return given * np.ones(count)
    if cutoff == "simulated":
        raise InputError('A simulated cutoff is for a profile interval from `Fit.interval`. Use "auto" here.')
    if cutoff not in ("auto", "chi2"):
        raise unknown_name("cutoff", cutoff, ["auto", "chi2", "simulated"])
    if cutoff == "chi2" or df is None:
        return np.full(count, chdtri(1, 1 - level))
    return np.atleast_1d(n * np.log1p(t**2 / np.maximum(df, 1)))


def statistic_cutoff(solution: Solution, level: float, cutoff: Cutoff) -> Array:
    t = None if (df := noise_df(solution)) is None else multiplier(solution, level)
    return chosen_cutoff(cutoff, level, solution.count, solution.measured, df, t)


def budget(solution: Solution, level: float, cutoff: Cutoff) -> Array:
    """The rise in the sum of squares at the cutoff. NaN where the noise is neither known nor estimable."""
    if not isinstance(cutoff, str):
        return _budget(solution, level, cutoff)
    check_level(level)
    if (key := ("budget", level, cutoff)) not in solution.kept:
        solution.kept[key] = _budget(solution, level, cutoff)
    kept: Array = solution.kept[key]
    return kept


def _budget(solution: Solution, level: float, cutoff: Cutoff) -> Array:
    limit = statistic_cutoff(solution, level, cutoff)
    if solution.data.sigma is not None:
        return np.where(np.isnan(solution.sse), np.nan, limit * solution.data.sigma**2)
    return np.where(solution.has_noise, solution.sse * np.expm1(limit / np.maximum(solution.measured, 1)), np.nan)


def statistic(solution: Solution, sse: Array) -> Array:
    """Twice the fall in log-likelihood, for sums of squares with the curves as their first axis."""
    shape = (-1, *[1] * (sse.ndim - 1))
    if solution.data.sigma is not None:
        return np.asarray(np.maximum(sse - solution.sse.reshape(shape), 0) / solution.data.sigma.reshape(shape) ** 2)
    ratio = sse / np.where(solution.has_noise, solution.sse, np.nan).reshape(shape)
    return np.multiply(np.log(np.maximum(ratio, 1, out=ratio), out=ratio), solution.measured.reshape(shape), out=ratio)
