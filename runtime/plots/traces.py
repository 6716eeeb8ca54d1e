"""The numbers behind a picture, for a whole batch at once. Arrays have the curves first."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from halfmax.calls.request import unsimulated
from halfmax.inference import cutoff
from halfmax.inference.profile import shapely_grid
from halfmax.inference.quantities import quantity_of
from halfmax.inference.spans import Span
from halfmax.kernel.contract import Array, Flags
from halfmax.results.fit import Fit
from halfmax.results.interval import Interval

_DILUTION_SERIES = 100  # doses that span this factor, and crowd at the low end, want a log axis
_TOO_WIDE = 3000  # and with this factor they do even where the model's field draws a linear one


class DoseAxis(NamedTuple):
    """The tested range. On a log axis it leaves out dose 0."""

    log: Flags
    low: Array
    high: Array

    def doses(self, count: int) -> Array:
        """(curves, count), evenly spaced along the axis."""
        share, low, high = np.linspace(0, 1, count), self.low[:, None], self.high[:, None]
        with np.errstate(all="ignore"):
            spaced = np.where(self.log[:, None], low ** (1 - share) * high**share, low + (high - low) * share)
        return np.clip(spaced, low, high)


def extent(values: Array) -> tuple[Array, Array]:
    """Each row's least and greatest finite value, or NaN."""
    finite = np.where(np.isfinite(values), values, np.nan)
    return np.fmin.reduce(finite, axis=1), np.fmax.reduce(finite, axis=1)


def dose_axis(fit: Fit, doses: Array, log: bool | Flags | None = None) -> DoseAxis:
    """`doses` is (curves, points), with NaN where there is no point."""
    return input_axis(doses, log, fit.model.spec.axis)


def input_axis(doses: Array, log: bool | Flags | None, usual: str = "") -> DoseAxis:
    """Where `log` is None the doses decide, with the model's `usual` axis."""
    (least, high), (lowest, _) = extent(doses), extent(np.where(doses > 0, doses, np.nan))
    crowded = (doses < high[:, None] / 4).sum(1) * 2 >= np.isfinite(doses).sum(1)
    suits = (usual == "log") | crowded & (high >= (_TOO_WIDE if usual == "linear" else _DILUTION_SERIES) * lowest)
    is_log = (suits if log is None else log) & (least >= 0) & (high > 0)
    return DoseAxis(is_log, np.where(is_log, lowest, least), high)


def is_logarithmic(fit: Fit, name: str) -> bool:
    quantity = quantity_of(fit.solution, name)
    if quantity.parameter is None:
        return quantity.is_dose
    parameter = fit.model.spec.parameters[quantity.parameter]
    return parameter.domain == "positive" and not parameter.linear


class ProfileTrace(NamedTuple):
    values: Array  # ascending
    statistic: Array  # NaN throughout for a curve that has no profile
    cutoff: Array


def through_interval(grid: Callable[[int], Array], span: Span, log: bool, points: int) -> tuple[Array, Flags]:
    """A row of values for each curve, from a `grid` of so many, and which rows are usable.

    The estimate and the interval's ends are among them, so that the line meets them.
    """
    near = points // 3
    wide = grid(points - near - 3)
    low, high = (end[:, None] for end in extent(np.where(log & (wide <= 0), np.nan, wide)))
    # That grid can be far wider than the interval, whose own shape needs points too.
    lower, upper = np.clip(span.ends[..., None], low, high)
    share = np.linspace(-0.4, 1.4, near)
    with np.errstate(all="ignore"):
        around = lower * (upper / lower) ** share if log else lower + (upper - lower) * share
    values = np.column_stack([wide, around, span.estimate, *span.ends])
    return np.sort(np.where((low <= values) & (values <= high), values, low), axis=1), low < high


def profile_trace(fit: Fit, interval: Interval, points: int, limit: cutoff.Cutoff) -> ProfileTrace:
    solution, quantity = fit.solution, quantity_of(fit.solution, interval.name)

    def grid(count: int) -> Array:
        if quantity.to_base and quantity.base:
            return quantity.from_base(shapely_grid(solution, quantity.base, count))
        return shapely_grid(solution, quantity, count)

    values, usable = through_interval(grid, interval.span, is_logarithmic(fit, interval.name), points)
    statistic = np.atleast_2d(fit.profile(interval.name, np.where(usable, values, 1)).statistic)
    threshold = cutoff.statistic_cutoff(solution, interval.level, unsimulated(limit))
    return ProfileTrace(values, np.where(usable, statistic, np.nan), threshold)
