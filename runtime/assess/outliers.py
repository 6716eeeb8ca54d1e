"""Find outliers at a false-discovery rate, after Motulsky and Brown's ROUT (BMC Bioinformatics 7:123, 2006).

A robust fit gives residuals that no outlier has pulled on, and each of the largest is tested against their 68th
percentile. Their robust fit is Lorentzian, and this one is Student's t on 4 degrees of freedom.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from halfmax.assess import criteria
from halfmax.errors import InputError
from halfmax.inference.data import Data, only
from halfmax.inference.model import Model
from halfmax.inference.noise import CONSTANT, ROBUST, is_robust
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Flags, Indices

MOST_RATE = 0.1
_ONE_SD = 0.6827  # the share of normal errors that lie within it
_SURELY_SOUND = 0.7  # the share of the points that is never tested
_ROUNDING = 1e-9  # of the responses: no residual that small is an outlier, though the rest be 0


def _check(model: Model, data: Data, rate: object) -> None:
    if isinstance(rate, bool) or not (isinstance(rate, float | np.floating) and 0 < rate <= MOST_RATE):
        raise InputError(
            f"`outliers` is a false-discovery rate above 0 and up to {MOST_RATE}, such as 0.01, not {rate!r}."
        )
    refusals = (
        (model.spec.interpolation, f"{model.name} passes through every point. Use a model with parameters"),
        (data.is_counts, "Counts that stray are overdispersed. Use beta-binomial or negative-binomial noise"),
        (data.censored is not None, "A censored value has no residual to judge. Leave out one or the other"),
        (is_robust(data.noise), "A robust fit discounts them already. Leave out one or the other"),
    )
    for refused, why in refusals:
        if refused:
            raise InputError(f"`outliers` does not apply here. {why}.")


def discoveries(residuals: Array, df: Indices, rate: float, least: Array) -> Flags:
    """`residuals` are sizes in any one unit for each curve, and NaN where a point is missing."""
    ranked, n, curve = np.sort(residuals, axis=1), np.count_nonzero(~np.isnan(residuals), axis=1), np.arange(len(df))
    place = _ONE_SD * np.maximum(n - 1, 0)
    below, above = ranked[curve, np.floor(place).astype(int)], ranked[curve, np.ceil(place).astype(int)]
    rank, n, df = np.arange(1, ranked.shape[1] + 1), n[:, None], df[:, None]
    with np.errstate(all="ignore"):
        sd = (below + (above - below) * (place % 1))[:, None] * n / df
        p = 2 * stdtr(df, -ranked / sd)
        found = (rank > _SURELY_SOUND * n) & (p < rate * (n - rank + 1) / n) & (ranked > least[:, None])
    # What is left must still estimate the noise.
    return np.asarray(residuals >= np.where(found & (n - rank + 1 < df), ranked, np.inf).min(1, keepdims=True))


def without_outliers(model: Model, data: Data, rate: float, start: Mapping[int, Array], threads: int) -> Data:
    _check(model, data, rate)
    plain = replace(data, noise=ROBUST, sigma=None)
    if data.noise != CONSTANT:  # so that a high response may scatter more
        plain.weight = np.nan_to_num(criteria.weights(Solution(model, data, start, threads)), nan=1.0, posinf=1.0)
    robust, root = Solution(model, plain, start, threads), np.sqrt(plain.weight)
    least = _ROUNDING * np.nan_to_num(abs(data.y) * root).max(1)
    found = discoveries(abs(criteria.residuals(robust)) * root, robust.df, rate, least)
    return replace(only(data, ~found), left_out=np.where(found, data.y, np.nan))
