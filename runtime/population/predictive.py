"""The visual predictive check: percentiles of the data beside those of studies simulated from the fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.inference.noise import censor
from halfmax.joint import starts
from halfmax.joint.model import TIME
from halfmax.joint.problem import Problem
from halfmax.kernel.contract import Array, Indices
from halfmax.population.simulation import Population

PERCENTILES = 5, 50, 95
_CHECKED_POINTS, _POINTS_AT_ONCE = 20_000, 1 << 18  # of a larger study, a check takes a sample of the subjects
_MOST_BINS, _IN_A_BIN, _FEWEST_AT_A_VALUE = 12, 25, 4


class Check(NamedTuple):
    """Percentiles are (PERCENTILES, bins)."""

    x: Array
    y: Array
    side: Array  # of each point, as a trace has it
    middle: Array  # of each bin
    size: Indices
    observed: Array
    simulated: Array  # (3, PERCENTILES, bins): the lower end of each percentile's band, its median and its upper end


def main_input(problem: Problem, stream: int) -> int | None:
    """The one that a stream is drawn along: time, or else the first that changes within a subject."""
    model, design, span = problem.model, problem.design, problem.design.span(stream)
    read = [model.inputs.index(name) for name in model.spec.streams[stream].inputs]
    same = np.diff(design.subject[span]) == 0
    return min(
        read, key=lambda k: (model.inputs[k] != TIME, not np.diff(design.inputs[k, span])[same].any(), k), default=None
    )


def _bins(x: Array) -> Indices:
    """Nominal times or doses are bins of their own. Others are cut so that the bins hold about equally many."""
    distinct, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    if distinct.size <= 2 * _MOST_BINS and counts.min() >= _FEWEST_AT_A_VALUE:
        return np.asarray(which)
    bins = np.clip(x.size // _IN_A_BIN, 1, _MOST_BINS)
    return np.asarray(np.unique((counts.cumsum() - counts / 2) * bins // x.size, return_inverse=True)[1][which])


def predictive_check(
    population: Population, stream: int, replicates: int, level: float, corrected: bool, shown: Callable[[Array], Array]
) -> Check:
    """Simulated responses are censored at the study's own limits, so that like is set beside like.

    shown: the responses as users know them, from the scale on which they are fitted.
    """
    chart = population.chart
    problem = chart.problem.only(np.arange(len(chart.problem.sigma)) == stream, chart.problem.moving)
    problem = problem.take(starts.sampled(problem, max(2, _CHECKED_POINTS * len(problem.free) // problem.n)))
    design, span = problem.design, problem.design.span(stream)
    x = design.inputs[axis, span] if (axis := main_input(chart.problem, stream)) is not None else 0 * design.y[span]
    which, factor = _bins(x), np.ones(x.size)
    members = [np.flatnonzero(which == own) for own in range(which.max() + 1)]
    if corrected:
        typical = problem.mean(np.tile(chart.values(population.position)[chart.typical], (1, len(problem.free), 1)))[
            0, span
        ]
        if (typical < 0).any():
            raise InputError("A check can be corrected only if no prediction is negative. Leave out `corrected`.")
        usual = np.array([np.median(typical[own]) for own in members])[which]
        factor = np.divide(usual, typical, out=factor, where=typical > 0)

    def percentiles(y: Array) -> Array:
        return np.stack([np.percentile(y[..., own] * factor[own], PERCENTILES, axis=-1) for own in members], -1)

    def repeat(count: int) -> Array:
        mean = problem.mean(population.subjects(count, len(problem.free)))[:, span]
        y = population.responses(stream, mean, design.weight[span])
        return percentiles(shown(censor(y, *problem.point_limits[:, span])[0]))

    size = max(1, _POINTS_AT_ONCE // design.y.size)
    found = np.concatenate([repeat(min(size, replicates - first)) for first in range(0, replicates, size)], axis=1)
    simulated = np.nanquantile(found, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=1)
    side, middle = design.side[span], [np.median(x[own]) for own in members]
    y = shown(design.y[span])
    return Check(x, y * factor, side, np.array(middle), np.bincount(which), percentiles(y), simulated)
