"""Does one bad well hide a call? Such a well inflates the noise, until a clean curve shows nothing for certain.

The well is only named. It stays in the fit, and the call without it is never the one that is given.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from halfmax.assess import criteria, null
from halfmax.assess.activity import Significance, as_if_flat
from halfmax.assess.levelling import levelling
from halfmax.calls import quote
from halfmax.calls.activity import Verdict, evidence, judge
from halfmax.calls.interval import hull_of
from halfmax.calls.quote import Qualifier
from halfmax.calls.request import Request, has_potency, unsimulated
from halfmax.inference.data import Data, only, rows_of
from halfmax.inference.quantities import quantity_of
from halfmax.inference.solution import Solution
from halfmax.inference.spans import span_of
from halfmax.kernel.contract import Array, Flags, Indices

_SUSPICION = 0.05  # the chance that a sound curve has so bad a well


class Retrial(NamedTuple):
    """The calls without each curve's bad well. Where there is none, the verdict is `untested`."""

    dose: Array  # of that well
    response: Array
    extends_trend: Flags
    verdict: Indices
    qualifier: Indices  # and the rest: of the potency
    value: Array
    lower: Array
    upper: Array


def _without(data: Data, well: Indices) -> Data:
    return only(data, np.arange(data.y.shape[1]) != well[:, None])


def _most_jagged(data: Data) -> Indices:
    """(2, curves): the wells that lie furthest outside their neighbours by dose. An end has but one neighbour."""
    order = np.argsort(np.where(data.present, data.x[:, 0], np.inf), axis=1, kind="stable")
    y = np.pad(np.take_along_axis(data.y, order, 1), [(0, 0), (1, 1)], constant_values=np.nan)
    before, own, after = y[:, :-2], y[:, 1:-1], y[:, 2:]
    outside = np.nan_to_num(abs(own - np.clip(own, np.fmin(before, after), np.fmax(before, after))), nan=-1)
    return np.take_along_axis(order, np.argsort(-outside, axis=1, kind="stable")[:, :2], 1).T


def _bad_wells(solution: Solution, rows: Indices) -> tuple[Indices, Indices]:
    """Those of `rows` that have one, and where it is."""
    plain = as_if_flat(solution)
    data, model = plain.take(rows), solution.model
    misfit = np.nan_to_num(data.weight * criteria.residuals(solution)[rows] ** 2, nan=-1)
    # A sigmoid can step to meet a bad well, which then has no residual to show for it.
    suspects = np.vstack([misfit.argmax(1), _most_jagged(data)])
    left = np.nan_to_num([null.least_sse(model, _without(data, well)) for well in suspects], nan=np.inf)
    sse = solution.sse[rows] if plain is solution.data else null.least_sse(model, data)
    gain, spare = np.maximum(sse - left.min(0), 0), solution.df[rows] - 1
    with np.errstate(all="ignore"):
        p = fdtrc(1, spare, spare * gain / left.min(0)) if data.sigma is None else chdtrc(1, gain / data.sigma**2)
    bad = np.flatnonzero(p * solution.n[rows] < _SUSPICION)
    return rows[bad], suspects[left.argmin(0)[bad], bad]


def retrial(solution: Solution, doubtful: np.ndarray, request: Request) -> Retrial:
    numbers, codes = np.full((5, solution.count), np.nan), np.full((2, solution.count), Verdict.untested, np.int8)
    codes[1] = Qualifier.unknown
    result = Retrial(*numbers[:2], np.zeros(solution.count, bool), *codes, *numbers[2:])  # type: ignore[call-arg]
    # A robust fit has discounted its bad wells already, and a count that strays is flagged as overdispersed.
    doubtful = doubtful & (not as_if_flat(solution).likelihood)
    rows = np.flatnonzero(doubtful & (solution.df > 1) & ~np.isnan(solution.sse) & bool(solution.model.parameters))
    rows, well = _bad_wells(solution, rows) if rows.size else (rows, rows)
    if not rows.size:
        return result

    data, own = solution.data.take(rows), np.arange(rows.size)
    result.dose[rows] = np.broadcast_to(data.x[:, 0], data.y.shape)[own, well]
    result.response[rows] = solution.response_scale(data.y[own, well])
    start = {index: rows_of(value, rows) for index, value in solution.start.items()}
    again = Solution(solution.model, replace(_without(data, well), single=False), start, solution.threads)
    (lowest, highest), dose = again.dose_range, result.dose[rows]
    first, last = again.predict([again.dose_range.T]).T
    beyond = np.select([dose < lowest, dose > highest], [first - data.y[own, well], data.y[own, well] - last])
    result.extends_trend[rows] = beyond * (last - first) > 0
    baseline = None if request.baseline is None else rows_of(np.ravel(request.baseline), rows)
    known = evidence(again, baseline, request.level, request.min_effect)
    # Any of the wells could have been the one left out, so each test is one of that many.
    tests = np.array(known.tests[:2]) * solution.n[rows]
    judged = judge(known.effect, Significance(*tests.repeat(2, axis=0)), request.level)
    result.verdict[rows] = judged.verdict
    if request.intervals and has_potency(solution):
        cutoff = unsimulated(request.cutoff)
        cutoff = cutoff if isinstance(cutoff, str) else rows_of(np.ravel(cutoff), rows)
        span = span_of(again, quantity_of(again, "EC50"), request.level, limit=cutoff)
        quoted = quote.potency(hull_of(again, span, known), levelling(again), judged)
        for column, values in zip(result[4:], quoted, strict=False):
            column[rows] = values
    return result
