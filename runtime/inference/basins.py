"""The local optima of each curve that lie inside its confidence set. Every piece of that set holds one."""

from typing import NamedTuple

import numpy as np

from halfmax.inference.estimate import Part
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array, Flags
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.problems import Problems
from halfmax.solver.projected.restarts import other_optima

SMALL, SMALL_WITH_RIDGES = 0.7, 0.3  # the Wald half-width, in any coordinate, below which a basin is small
_APART = 1e-2  # in any coordinate, for an optimum to be another


class Basins(NamedTuple):
    optima: Optima  # every distinct local optimum within the threshold, by curve
    quadratic: Flags  # curves with one basin, so small that the model is nearly linear across it


def find_basins(part: Part, budget: Array) -> Basins:
    """A curve with no budget has none."""
    batch, curve = part.batch, np.flatnonzero(budget > 0)
    found = batch.search(Problems(curve), allowance=budget[curve])
    found = found._replace(problem=curve[found.problem])
    quadratic = (np.bincount(found.problem, minlength=budget.size) == 1) & (part.status == Status.ok)
    variance = batch.describe(Problems(np.arange(budget.size)), part.position).chart_variance
    quadratic &= variance.max(0, initial=0) * budget < (SMALL_WITH_RIDGES if batch.space.has_ridges else SMALL) ** 2
    quadratic &= ~batch.many_maxima & (not (batch.space.with_bounds or batch.space.multimodal))
    if batch.space.multimodal and not batch.space.shape.across:
        found = Optima.joined([found, other_optima(batch, curve, part.position[curve])])
    if batch.space.has_ridges:  # where a column is about to underflow, the last step can lose it
        found = found._replace(sse=batch.describe(Problems(found.problem), found.position).sse)
    found = found.take(found.sse <= (part.sse + budget)[found.problem])
    apart = (abs(found.position - part.position[found.problem])[:, : batch.shape.size] > _APART).any(1)
    best = Optima(curve, part.position[curve], part.sse[curve], np.ones(curve.size, bool))
    found = Optima.joined([best, found.take(np.flatnonzero(apart))])
    return Basins(found.take(np.argsort(found.problem, kind="stable")), quadratic)
