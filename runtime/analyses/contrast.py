"""The ratio or difference of a quantity between two curves that share nothing, not even their noise.

Their profile statistics add. So an end of the interval is the furthest that the two curves' own ends reach, over the
ways of dividing the cutoff between them. Those ends are global and may be open, and so are these.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from halfmax.inference.cutoff import chosen_cutoff, critical_value
from halfmax.inference.spans import Span
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.results.fit import Fit

_PAIRS_AT_ONCE = 2048
# The first curve's share of the cutoff is cos² of an angle. A coarse grid of those is halved about the best.
_ANGLES, _HALVINGS = 8, 5
_LEAST_ANGLE = 0.003  # a cutoff must be positive
_GRID, _ZOOMS = 17, 3  # for the common value, in the test
_FAR = 1e4  # stands for an estimate that has run off, as a factor beyond the doses


class Contrast(NamedTuple):
    """The first of each pair against the second. Arrays have the pairs last."""

    estimate: Array
    ends: Array  # (levels, 2, pairs). NaN where a curve has no interval.
    p: Array  # against no difference, where that was asked for


def _combined(first: Array, second: Array, is_ratio: bool) -> Array:
    """The least and greatest result, from the two curves' (lower, upper)."""
    with np.errstate(all="ignore"):
        corners = first[:, None] / second if is_ratio else first[:, None] - second
    ends = np.array([np.fmin.reduce(corners, (0, 1)), np.fmax.reduce(corners, (0, 1))])
    if is_ratio:
        ends[:, (second[0] < 0) & (second[1] > 0)] = [[-np.inf], [np.inf]]
    return np.where(np.isnan(first).any(0) | np.isnan(second).any(0), np.nan, ends)


def _ends(copies: Fit, name: str, cutoff: Array, is_ratio: bool) -> Array:
    """`copies` has the first curves four times over, and then the second ones."""
    pairs, sign = np.arange(cutoff.size), np.array([-1, 1])[:, None, None]

    def reach(angles: Array) -> Array:
        """(sides, angles, pairs): how far outwards each end lies."""
        angles = np.clip(angles, _LEAST_ANGLE, np.pi / 2 - _LEAST_ANGLE)
        shares = np.array([np.cos(angles), np.sin(angles)]) ** 2
        ends = copies.interval(name, cutoff=(shares * cutoff).ravel()).span.ends.reshape(2, *shares.shape)
        return np.asarray(sign * _combined(ends[:, 0], ends[:, 1], is_ratio))

    angles = np.linspace(0, np.pi / 2, _ANGLES)[:, None] * np.ones(cutoff.size)
    found = np.concatenate([reach(own) for own in np.split(angles, _ANGLES // 4)], axis=1)
    tried, step = np.array([angles, angles]), np.pi / 2 / (_ANGLES - 1)
    for _ in range(_HALVINGS):
        best, step = np.nan_to_num(found, nan=-np.inf, neginf=-np.inf).argmax(1), step / 2
        near = tried[[[0], [1]], best, pairs][:, None] + np.array([[-step], [step]])
        more = reach(near.reshape(4, -1))
        tried, found = (
            np.concatenate([tried, near], axis=1),
            np.concatenate([found, [more[0, :2], more[1, 2:]]], axis=1),
        )
    # An end that was not found might have reached further.
    return np.asarray(sign[:, 0] * np.where(np.isposinf(found).any(1), np.inf, found.max(1)))


def _least_statistic(both: Fit, name: str, span: Span, is_ratio: bool) -> Array:
    """With one value for both curves, which lies between their estimates, or for one that has none, its ends."""
    count, (lowest, highest) = len(both) // 2, (own.reshape(2, -1) for own in both.solution.dose_range)
    places = np.where(np.isnan(span.estimate), span.ends, span.estimate).reshape(4, count)
    if is_ratio:
        places = np.log(np.clip(places, lowest.min(0) / _FAR, highest.max(0) * _FAR))
    low, high = np.nan_to_num([np.fmin.reduce(places), np.fmax.reduce(places)])
    least = np.full(count, np.inf)
    for _ in range(_ZOOMS + 1):
        grid, step = np.linspace(low, high, _GRID, axis=1), (high - low) / (_GRID - 1)
        values = np.tile(np.exp(grid) if is_ratio else grid, (2, 1))
        statistic = both.profile(name, values).statistic.reshape(2, count, _GRID).sum(0)
        best, least = grid[np.arange(count), statistic.argmin(1)], np.minimum(least, statistic.min(1))
        low, high = best - step, best + step
    return least


def _contrast(both: Fit, name: str, levels: list[float], is_ratio: bool, tested: bool) -> Contrast:
    count, known = len(both) // 2, both.data.noise_is_known
    n, df = (np.maximum(own.reshape(2, count).sum(0), 1) for own in (both.solution.measured, both.solution.df))
    copies, ends = both[np.arange(2 * count).reshape(2, 1, count).repeat(4, 1).ravel()], []
    for level in levels:
        cutoff = chosen_cutoff("auto", level, count, n, None if known else df, critical_value(df, level))
        ends.append(_ends(copies, name, cutoff, is_ratio))
    span = both.interval(name).span
    own = span.estimate.reshape(2, count)
    rise = _least_statistic(both, name, span, is_ratio) if tested else np.full(count, np.nan)
    with np.errstate(all="ignore"):
        p = chdtrc(1, rise) if known else fdtrc(1, df, df * np.expm1(rise / n))
        return Contrast(own[0] / own[1] if is_ratio else own[0] - own[1], np.array(ends), p)


def contrast(
    fit_of: Callable[[Indices], Fit], pairs: Indices, name: str, levels: list[float], *, is_ratio: bool, tested: bool
) -> Contrast:
    """`pairs` is (2, pairs), of the rows that `fit_of` takes in ascending order. A ratio is `tested` only of doses."""
    found = [Contrast(np.empty(0), np.empty((len(levels), 2, 0)), np.empty(0))]
    for first in range(0, pairs.shape[1], _PAIRS_AT_ONCE):
        rows, which = np.unique(pairs[:, first : first + _PAIRS_AT_ONCE].ravel(), return_inverse=True)
        found.append(_contrast(fit_of(rows)[which], name, levels, is_ratio, tested))
    return Contrast(*(np.concatenate(own, axis=-1) for own in zip(*found, strict=True)))


def holm(p: Array) -> Array:
    """Adjusted for as many tests as have a p, so that any false finding among them is as rare as one."""
    tested: Flags = ~np.isnan(p)
    order, adjusted = np.flatnonzero(tested)[np.argsort(p[tested])], np.full(p.size, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(order.size, 0, -1)), 1)
    return adjusted
