"""The local optima of each curve that lie inside its confidence set. Every piece of that set holds one."""

from typing import NamedTuple

import numpy as np

from halfmax.inference.estimate import Part
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array, Flags
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.description import Description
from halfmax.solver.projected.problems import Problems
from halfmax.solver.projected.restarts import other_optima

SMALL, SMALL_WITH_RIDGES = 0.7, 0.3  # the Wald half-width, in any coordinate, below which a basin is small
_APART = 1e-2  # in any coordinate, for an optimum to be another


class Basins(NamedTuple):
    optima: Optima  # every distinct local optimum within the threshold, by curve and with the best first
    described: Description  # of those
    searched: Flags  # the curves that have a threshold
    quadratic: Flags  # those with one basin, so small that the model is nearly linear across it


def find_basins(part: Part, budget: Array) -> Basins:
    """A curve with no budget has none."""
    batch, space, searched = part.batch, part.batch.space, budget > 0
    curve = searched.nonzero()[0]
    best = Optima(curve, part.position.take(curve, axis=0), part.sse[curve], searched[curve])
    found = batch.search(Problems(curve), allowance=budget[curve])
    found = found._replace(problem=curve[found.problem])
    quadratic = (np.bincount(found.problem, minlength=budget.size) == 1) & (part.status == Status.ok.value)
    if space.multimodal and not space.shape.across:
        found = Optima.joined([found, other_optima(batch, curve, best.position)])
    if space.has_ridges:  # where a column is about to underflow, the last step can lose it
        found = found._replace(sse=batch.describe(Problems(found.problem), found.position).sse)
    apart = (abs(found.position - part.position.take(found.problem, axis=0))[:, : batch.shape.size] > _APART).any(1)
    if (others := (apart & (found.sse <= (part.sse + budget)[found.problem])).nonzero()[0]).size:
        best = Optima.joined([best, found.take(others)])
        best = best.take(np.argsort(best.problem, kind="stable"))
    described = batch.describe(Problems(best.problem), best.position)
    widest = described.chart_variance.max(0, initial=0)[best.problem.searchsorted(curve)] * budget[curve]
    quadratic[curve] &= widest < (SMALL_WITH_RIDGES if space.has_ridges else SMALL) ** 2
    quadratic &= ~batch.many_maxima & (not (space.with_bounds or space.multimodal))
    return Basins(best, described, searched, quadratic)
