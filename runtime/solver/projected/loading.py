"""Copy a problem into a lane. A problem is a curve, its design, and perhaps a target."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import WIDTH, Rows
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import as_rows

_NORMAL_TAIL = 3.0  # widths from the nearest dose, past which it is the slope of the tail's logarithm that matters


class Curves(NamedTuple):
    """A batch as compiled code reads it. `halfmax.solver.projected.plan` gives the columns of the tables."""

    designs: Array
    responses: Array
    design_of: Indices
    directions: NDArray[np.float32]  # each curve's responses at unit length
    observed: Array  # for a likelihood


class Task(NamedTuple):
    """Each problem's curve and targets."""

    curve_of: Indices
    targets: Array
    # By how much a start may trail its problem's best and still matter: one for all, or one each. With none, all do.
    allowances: Array
    known: Array  # if it has room: the sum of squares, where the scan gives it accurately enough, or else NaN
    thresholds: Array  # if it has room: all that matters of each sum of squares is how it compares with this


@inner
def load_lane(w: Rows, first: int, lane: int, table: Array, index: int, count: int) -> None:
    # Through pointers, which unlike arrays need no test for a negative index.
    source, start, target = as_rows(table), index * table.shape[1], w + first
    for row in range(count):
        target[row, lane] = source[0, start + row]


@inner
def load_all(w: Rows, first: int, table: Array, index: int, count: int, spread: int) -> None:
    """Into every lane, but for the first `spread` rows, whose numbers are dealt out across the lanes."""
    for entry in range(spread * WIDTH):
        w[first, entry] = table[index, entry]
    for row in range(count - spread * WIDTH):
        w[first + spread + row] = table[index, spread * WIDTH + row]


@inner
def _load_row(p: Plan, w: Rows, first: int, lane: int, table: Array, index: int, per_point: int) -> None:
    """A whole row of a table, which starts with `per_point` rows of scratch that differ from point to point."""
    if p.across:
        load_all(w, first, table, index, table.shape[1], per_point)
    else:
        load_lane(w, first, lane, table, index, table.shape[1])


@inner
def _keep_logit(p: Plan, w: Rows, lane: int) -> None:
    """A start that is given a new steepness keeps the response at its nearest dose, and so stays in its valley."""
    old, new = w[p.position + p.steepness, lane], w[p.target, lane]
    location, anchor = w[p.position + p.location, lane], w[p.first_dose, lane]
    if old == new or p.across:
        return
    for i in range(1, p.n):
        dose = w[p.points + p.axis + i, lane]
        if abs(dose - location) < abs(anchor - location):
            anchor = dose
    logit = min(max(math.exp(p.power * old) * (location - anchor), -p.reach_below), p.reach_above)
    if p.normal_tails and abs(logit) > _NORMAL_TAIL:
        logit *= math.exp(p.power * (old - new))
    w[p.position + p.location, lane] = anchor + logit * math.exp(-p.power * new)


@inner
def _mean_place(p: Plan, lane: int, i: int) -> tuple[int, int]:
    """A likelihood's position goes on with whether its noise has yet to be scaled, and then the mean at each dose."""
    return (p.best_carried + i // WIDTH, i % WIDTH) if p.across else (p.best_carried + i, lane)


@inner
def store_mean(p: Plan, w: Rows, lane: int, positions: Array, start: int) -> None:
    positions[start, p.size] = 0.0
    for i in range(positions.shape[1] - p.size - 1):
        positions[start, p.size + 1 + i] = w[_mean_place(p, lane, i)]


@inner
def load_start(
    p: Plan,
    w: Rows,
    lane: int,
    curves: Curves,
    task: Task,
    problem: int,
    positions: Array,
    start: int,
    new_design: bool,
) -> None:
    curve = task.curve_of[problem]
    if new_design:
        _load_row(p, w, p.design, lane, curves.designs, curves.design_of[curve], p.lower - p.design)
    _load_row(p, w, p.curve, lane, curves.responses, curve, p.n)
    _load_row(p, w, p.targets, lane, task.targets, problem, 0)
    if p.likelihood:
        _load_row(p, w, p.observed, lane, curves.observed, curve, p.count - p.observed)
        for i in range(positions.shape[1] - p.size - 1):
            w[_mean_place(p, lane, i)] = positions[start, p.size + 1 + i]
    if p.across:
        load_all(w, p.position, positions, start, p.size, 0)
        w[p.iteration], w[p.rival_sse] = 0.0, math.inf
    else:
        load_lane(w, p.position, lane, positions, start, p.size)
        w[p.iteration, lane], w[p.rival_sse, lane], w[p.bar, lane] = 0.0, math.inf, math.inf
    for own in range(WIDTH) if p.across else range(lane, lane + 1):
        w[p.threshold, own] = task.thresholds[problem] if task.thresholds.size else math.inf
        if p.likelihood:
            w[p.fresh, own] = positions[start, p.size]
    if p.held == p.steepness >= 0:
        _keep_logit(p, w, lane)


@inner
def hold(p: Plan, w: Rows) -> None:
    """Pin the held coordinate at its target and the fixed linear parameters at their values."""
    if p.held >= 0:
        w[p.lower + p.held] = w[p.upper + p.held] = w[p.target]
    for j in range(p.linear):
        fixed = w[p.linear_lower + j] == w[p.linear_upper + j]
        w[p.active + j] = where(fixed, -1.0, where(w[p.iteration] == 0.0, 0.0, w[p.active + j]))
