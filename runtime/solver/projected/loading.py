"""Copy a problem into a lane. A problem is a curve, its design, and perhaps a target."""

import math

from halfmax.kernel.compiler import inner
from halfmax.kernel.contract import Array
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import WIDTH, Rows, as_rows
from halfmax.solver.projected.plan import Plan

_NORMAL_TAIL = 3.0  # widths from the nearest dose


@inner
def load_lane(w: Rows, first: int, lane: int, table: Array, index: int) -> None:
    # Through pointers, which unlike arrays need no test for a negative index.
    source, start, target = as_rows(table), index * table.shape[1], w + first
    for row in range(table.shape[1]):
        target[row, lane] = source[0, start + row]


@inner
def load_all(w: Rows, first: int, table: Array, index: int, spread: int) -> None:
    """Into every lane, but for the first `spread` rows, whose numbers are dealt out across the lanes."""
    for entry in range(spread * WIDTH):
        w[first, entry] = table[index, entry]
    for row in range(table.shape[1] - spread * WIDTH):
        w[first + spread + row] = table[index, spread * WIDTH + row]


@inner
def hold(p: Plan, w: Rows) -> None:
    """Pin the held coordinate at its target and the fixed linear parameters at their values."""
    if p.held >= 0:
        w[p.lower + p.held] = w[p.upper + p.held] = w[p.target]
    for j in range(p.linear):
        fixed = w[p.lower + p.nonlinear + j] == w[p.upper + p.nonlinear + j]
        w[p.active + j] = where(fixed, -1.0, where(w[p.iteration] == 0.0, 0.0, w[p.active + j]))


@inner
def keep_logit(p: Plan, w: Rows, lane: int) -> None:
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
    if p.normal_tails and abs(logit) > _NORMAL_TAIL:  # there it is the slope of the logarithm that matters
        logit *= math.exp(p.power * (old - new))
    w[p.position + p.location, lane] = anchor + logit * math.exp(-p.power * new)
