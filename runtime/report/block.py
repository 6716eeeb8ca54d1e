"""One chunk's pictures, packed small. templates/data.js reads them.

A line is kept as steps between whole-numbered heights, which compress to a few bits each.
"""

from typing import Any

import numpy as np

from halfmax.calls.request import Request, has_potency, unsimulated
from halfmax.formatting import number
from halfmax.inference.cutoff import Cutoff
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array
from halfmax.plots.traces import DoseAxis, dose_axis, extent, is_logarithmic, profile_trace
from halfmax.present.cells import Cells, interval_cells, quantities
from halfmax.report.packing import packed_array, packed_json
from halfmax.results.fit import Fit
from halfmax.results.interval import Interval
from halfmax.screen.analysis import Chunk

_LEVELS, _GAP = 1000, -1  # a line's heights, from its least to its greatest; and where it has none
_LINE_POINTS, _BAND_POINTS, _PROFILE_POINTS = 192, 48, 56
_PROFILE_HEIGHT = 4.0  # in cutoffs, above the top of the frame
_FITTED, _OUTLIER, _LEFT_OUT, _BELOW, _ABOVE = range(5)


def _packed_lines(lines: Array) -> dict[str, Any]:
    low, high = extent(lines)
    with np.errstate(all="ignore"):
        shares = (lines - low[:, None]) / np.where(high > low, high - low, 1)[:, None]
    heights = np.where(np.isfinite(shares), np.rint(_LEVELS * shares), _GAP)
    steps = packed_array(np.diff(heights, prepend=0), "i2")
    return {"length": lines.shape[1], "levels": _LEVELS, "range": packed_array(np.c_[low, high]), "steps": steps}


def _along(values: Array, log: Any) -> Array:
    """Places on an axis."""
    with np.errstate(all="ignore"):
        return np.where(log, np.log10(values), values)


def _points(chunk: Chunk, fit: Fit, x: Array) -> dict[str, Any]:
    shown = ~np.isnan(x)
    outliers = fit.goodness.outliers if fit.model.parameters else False
    kinds = np.where(fit.data.present, np.where(outliers, _OUTLIER, _FITTED), _LEFT_OUT)
    if (side := fit.data.censored) is not None:
        kinds = np.select([side < 0, side > 0], [_BELOW, _ABOVE], kinds)
    return {
        "starts": packed_array(np.r_[0, shown.sum(1).cumsum()], "i4"),
        "x": packed_array(x[shown]),
        "y": packed_array(chunk.readable[shown]),
        "kind": packed_array(kinds[shown], "i2"),
    }


def _band(fit: Fit, axis: DoseAxis, request: Request) -> dict[str, Any]:
    doses, log = axis.doses(_BAND_POINTS), fit.model.spec.log_response
    low, high = (end[:, None] for end in extent(fit.data.y))
    band = fit.band(doses, request.level, cutoff=unsimulated(request.cutoff))
    # An open end is drawn well out of the frame.
    lower, upper = (np.clip(_along(end, log), low - 3 * (high - low), high + 3 * (high - low)) for end in band)
    return {"lower": _packed_lines(lower), "upper": _packed_lines(upper)}


def _profile(fit: Fit, interval: Interval, cutoff: Cutoff) -> dict[str, Any]:
    trace, log = profile_trace(fit, interval, _PROFILE_POINTS, cutoff), is_logarithmic(fit, interval.name)
    return {
        "log": log,
        "x": _packed_lines(_along(trace.values, log)),
        "y": _packed_lines(np.minimum(trace.statistic / trace.cutoff[:, None], _PROFILE_HEIGHT)),
        "ends": packed_array(_along(np.c_[interval.lower, interval.upper], log)),
        "kinds": packed_json(np.c_[interval.lower_kind, interval.upper_kind].tolist()),
    }


def block(request: Request, thorough: bool, chunk: Chunk, fit: Fit) -> dict[str, Any]:
    """`thorough` adds the band, and every parameter's profile."""
    y, spec, names = chunk.readable, fit.model.spec, quantities(fit)
    x = np.where(np.isfinite(chunk.batch.x) & np.isfinite(y), chunk.batch.x, np.nan)
    fitted = fit.solution.status < Status.failed
    shown = dose_axis(fit, x)
    used = dose_axis(fit, np.where(fit.data.present, x, np.nan), shown.log)
    axis = DoseAxis(used.log & fitted, *(np.where(fitted, end, 1.0) for end in (used.low, used.high)))
    packed: dict[str, Any] = {
        "rows": packed_array(chunk.batch.rows, "i4"),
        "points": _points(chunk, fit, x),
        "logDose": packed_array(shown.log, "i2"),
        "doses": packed_array(np.c_[axis.low, axis.high]),
        "line": _packed_lines(_along(fit.predict(axis.doses(_LINE_POINTS)), spec.log_response)),
        "atZero": packed_array(_along(fit.predict(0.0), spec.log_response)),
        "profiles": [],
    }
    if not request.intervals or not fit.free:
        cells = {name: [Cells(number(value)) for value in fit.params[name].tolist()] for name in fit.model.parameters}
    else:
        intervals = {name: fit.interval(name, request.level, cutoff=request.cutoff) for name in names}
        cells = {name: interval_cells(interval) for name, interval in intervals.items()}
        potency = (spec.ec50 or "EC50") if has_potency(fit.solution) else None
        others = [name for name in fit.free if name != potency and (thorough or not potency)]
        for name in filter(None, [potency, *others]):
            naming = {"name": "EC50" if name == potency else name, "isEC50": name == potency}
            packed["profiles"].append(naming | _profile(fit, intervals[name], request.cutoff))
        if thorough:
            packed["band"] = _band(fit, axis, request)
    # By column, like texts lie together and compress better.
    columns = [[name, names[name], *zip(*own, strict=True)] for name, own in cells.items()]
    return packed | {"estimates": packed_json(columns)}
