"""The times at which a stream is read for its area or its peak, under one history."""

import numpy as np

from halfmax.errors import InputError
from halfmax.joint.histories import Histories
from halfmax.kernel.contract import Array
from halfmax.kernel.ode import history

Window = tuple[float, float]

_FOREVER = 2.0**40  # times the time after a dose at which samples are usually taken
_MOST_PEAKS = 1000  # doses among which a peak is looked for
# Where it is first looked for: as shares of the time to the next dose, and after the last in those usual times.
_BETWEEN_DOSES = np.array([0, 0.004, 0.012, 0.03, 0.06, 0.1, 0.16, 0.24, 0.35, 0.5, 0.7, 0.85, 1])
_AFTER_DOSES = np.geomspace(1e-3, 1e3, 40)
_JUST_AFTER = 1e-10  # a share of the time, so that a repeated dose has been given


def window(past: Histories, last: int, between: Window | None) -> Window:
    """By default all of the history, or if that ends at a steady state, its dosing interval."""
    if between is not None:
        if np.shape(between) != (2,) or not -np.inf < between[0] < between[1]:
            raise InputError("`between` is a time and a later one, such as (0, 24). The second may be inf.")
        return float(between[0]), float(between[1])
    doses = past.doses(last)
    if len(doses) and doses[-1, history.STEADY] and doses[-1, history.DOSES]:
        return doses[-1, history.TIME], doses[-1, history.TIME] + doses[-1, history.INTERVAL]
    return past.table[last - int(past.table[last, history.FIRST]), history.TIME], np.inf


def area_times(span: Window, usual: float) -> Array:
    return np.array([span[0], span[1] if span[1] < np.inf else span[0] + _FOREVER * usual])


def peak_times(doses: Array, span: Window, usual: float) -> Array:
    """They include each corner: the start of every dose, and the end of every infusion."""
    own = doses.repeat(counts := doses[:, history.DOSES].astype(int), axis=0).T
    starts = own[history.TIME] + own[history.INTERVAL] * (
        np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    )
    lasting = own[history.AMOUNT] / np.where(own[history.RATE] > 0, own[history.RATE], np.inf)
    corners = np.unique(np.r_[span[0], starts, starts + lasting, span[1]])
    corners = corners[(corners >= span[0]) & (corners <= span[1]) & (corners < np.inf)]
    if np.count_nonzero((starts >= span[0]) & (starts <= span[1])) > _MOST_PEAKS:
        raise InputError(f"A peak is looked for among up to {_MOST_PEAKS:,} doses. Narrow the times with `between`.")
    times = (corners[:-1, None] + np.diff(corners)[:, None] * _BETWEEN_DOSES[:-1]).ravel()
    times = np.r_[times, corners, corners + _JUST_AFTER * abs(corners), corners[-1] + usual * _AFTER_DOSES]
    # At the very end the next dose may have been given, and that belongs to the next window.
    end = span[1] - _JUST_AFTER * abs(span[1]) if span[1] < np.inf else np.inf
    return np.unique(np.minimum(times, end))
