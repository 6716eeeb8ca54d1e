"""Whether one fit's model is a special case of another's, found by trying it.

No list could cover users' formulas, fixed parameters and bounds. So arbitrary curves of the smaller model are drawn
without noise at many doses, and the larger model must fit every one of them exactly.
"""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from halfmax.assess.criteria import mean_parameters
from halfmax.inference.data import Data, rows_of
from halfmax.inference.grouping import batches
from halfmax.inference.solution import Solution
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array
from halfmax.solver.projected.designs import distinct_rows

_PROBES, _DOSES = 4, 32
_EXACT = 1e-13  # a share of the curve's sum of squares


class Nesting(IntEnum):
    none = 0
    # The smaller model is a limit of the larger, or leaves one of its parameters idle. F is then approximate.
    degenerate = 1
    regular = 2


def _probe_doses(data: Data) -> Array:
    """(1, inputs, doses). A wide range keeps a polynomial from passing for a smooth curve."""
    inputs = []
    for k, values in enumerate(data.x.transpose(1, 0, 2)):
        values = np.broadcast_to(values, data.y.shape)[data.present]
        low, high = values.min(), values.max()
        wide = np.geomspace(high / 300, high, _DOSES) if low >= 0 and high > 0 else np.linspace(low, high, _DOSES)
        inputs.append(np.random.default_rng(k).permutation(wide))
    return np.array(inputs)[None]


def _probe_curves(small: Solution, blank: Data, probe: np.ndarray) -> Array:
    """Curves from the middle of the solver's working range, inside the fit's bounds."""
    curves, generator = np.empty(blank.y.shape), np.random.default_rng(0)
    for batch in batches(small.model, blank, np.arange(len(curves))):
        space, design, own = batch.space, batch.design_of, probe[batch.rows]
        steps = np.linspace(-1.5, 1.5, _PROBES)[:, None] + generator.uniform(-0.2, 0.2, space.shape.nonlinear)
        position = space.middle[design] + generator.permuted(steps, axis=0)[own]
        linear = space.linear_units[design].T * generator.uniform(-2, 2, (len(space.linear), _PROBES))[:, own]
        values = batch.space.parameters(position, linear, batch.design_of)
        values = values.clip(space.lower[design].T, space.upper[design].T)
        with np.errstate(all="ignore"):
            curves[batch.rows] = small.model.module.mean(*blank.x[0], *values[..., None])
    return curves


def places_of_inputs(fewer: Solution, more: Solution) -> list[int] | None:
    """Where each input of one fit is among the other's, if all are. The first is the dose, whatever its name."""
    own, others = fewer.model.inputs, more.model.inputs
    if len(own) == len(others):
        return list(range(len(own)))
    return [0, *map(others.index, own[1:])] if set(own[1:]) <= set(others) else None


def nesting(small: Solution, large: Solution) -> np.ndarray:
    """For each curve, since fixed values and bounds may differ between curves."""
    found = np.full(small.count, Nesting.none)
    rows = np.flatnonzero((mean_parameters(small) < mean_parameters(large)) & ~np.isnan(small.sse + large.sse))
    places = places_of_inputs(small, large)
    if not (rows.size and places) or any(
        fit.model.spec.interpolation or fit.model.spec.held_at for fit in (small, large)
    ):
        return found
    boxes = [end for fit in (small, large) for end in (fit.data.lower, fit.data.upper)]
    first, match = distinct_rows(np.hstack([end[rows % len(end)] for end in boxes]))
    boxes = [rows_of(end, rows[first].repeat(_PROBES)) for end in boxes]
    ones = np.ones((first.size * _PROBES, _DOSES))
    doses = _probe_doses(large.data)
    blank = Data(doses.take(places, axis=1), ones, ones[:1], None, boxes[0], boxes[1], {}, False, True)
    curves = _probe_curves(small, blank, np.tile(np.arange(_PROBES), first.size))
    if not np.isfinite(curves).all():
        return found
    refit = Solution(large.model, replace(blank, x=doses, y=curves, lower=boxes[2], upper=boxes[3]), {}, large.threads)
    exact = (refit.sse <= _EXACT * np.vecdot(curves, curves)).reshape(-1, _PROBES).all(1)
    regular = (refit.status == Status.ok).reshape(-1, _PROBES).any(1)
    found[rows] = np.select([exact & regular, exact], [Nesting.regular, Nesting.degenerate], Nesting.none)[match]
    # The probes can miss a bound of the larger model that shuts out the smaller one's fit.
    bounded = large.status == Status.bound
    return np.where(bounded & (large.sse > small.sse * (1 + 1e-6)), Nesting.none, found)
