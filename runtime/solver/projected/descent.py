"""Run many starts to their local optima. A lane takes the next start as soon as it finishes."""

import math

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH, Rows, aligned_rows, as_rows, bits, lowest_lane, store_shifted
from halfmax.solver.projected.chart import confine, enter
from halfmax.solver.projected.curvature import differentiate
from halfmax.solver.projected.description import describe
from halfmax.solver.projected.loading import hold, keep_logit, load_all, load_lane
from halfmax.solver.projected.plan import Plan
from halfmax.solver.projected.projection import project
from halfmax.solver.step import CONVERGED, advance


@inner
def _load(
    p: Plan,
    w: Rows,
    lane: int,
    designs: Array,
    design: int,
    curves: Array,
    curve: int,
    targets: Array,
    problem: int,
    positions: Array,
    start: int,
) -> None:
    """A design of -1 is in the lane already."""
    if p.across:
        if design >= 0:
            load_all(w, p.points, designs, design, p.lower - p.points)
        load_all(w, p.response, curves, curve, p.n)
        load_all(w, p.target, targets, problem, 0)
        load_all(w, p.position, positions, start, 0)
        w[p.iteration], w[p.rival_sse] = 0.0, math.inf
    else:
        if design >= 0:
            load_lane(w, p.points, lane, designs, design)
        load_lane(w, p.response, lane, curves, curve)
        load_lane(w, p.target, lane, targets, problem)
        load_lane(w, p.position, lane, positions, start)
        w[p.iteration, lane], w[p.rival_sse, lane], w[p.bar, lane] = 0.0, math.inf, math.inf
    if p.held == p.steepness >= 0:
        keep_logit(p, w, lane)


@entry
def descend(
    plan: Plan,
    scratch: Array,
    designs: Array,
    curves: Array,
    design_of: Indices,
    curve_of: Indices,
    targets: Array,
    allowances: Array,
    known: Array,
    problem_of: Indices,
    positions: Array,
    sse: Array,
    converged: NDArray[np.bool_],
    leaders: Indices,
    details: Array,
) -> None:
    """Improve `positions` in place, find each problem's best start, and describe that if `details` has rows.

    With allowances, a start that cannot come that near its problem's best is given up. Without room for `sse`, each
    problem's one position is only described. `leaders` and `details` have spare columns, for the lanes' use.
    The first starts stay as they are where their sum of squares is `known`.
    """
    p, w = plan[0], aligned_rows(scratch)
    problems, width = curve_of.size, 1 if p.across else WIDTH
    start_in, design_in = leaders[problems:], leaders[problems + WIDTH :]
    describing, vacant, busy, waiting = sse.size == 0, (1 << width) - 1, 0, 0
    for slot in range(leaders.size):
        leaders[slot] = slot if describing and slot < problems else -1
    while True:
        while vacant and waiting < (problems if describing else sse.size):
            if waiting < known.size and known[waiting] == known[waiting]:
                sse[waiting], converged[waiting], leaders[waiting] = known[waiting], True, waiting
                waiting += 1
                continue
            lane = lowest_lane(vacant)
            vacant, busy = vacant & (vacant - 1), busy | (1 << lane)
            problem, start = (waiting, leaders[waiting]) if describing else (problem_of[waiting], waiting)
            curve, leader = curve_of[problem], leaders[problem]
            design = design_of[curve] if design_in[lane] != design_of[curve] else -1
            _load(p, w, lane, designs, design, curves, curve, targets, problem, positions, start)
            if leader >= 0 and allowances.size and not (describing or p.across):
                load_lane(w, p.rival, lane, positions, leader)
                w[p.rival_sse, lane] = sse[leader]
                w[p.bar, lane] = sse[leader] + allowances[min(problem, allowances.size - 1)]
            start_in[lane], design_in[lane] = waiting, design_of[curve]
            waiting += 1
        if not busy:
            if describing or not details.size:
                return
            describing, waiting = True, 0
            continue

        hold(p, w)
        confine(p, w)
        enter(p, w)
        w[p.sse] = project(p, w, False)
        differentiate(p, w)
        if describing:
            describe(p, w, w + p.size)
            for row in range(details.shape[0]):
                store_shifted(as_rows(details), row * details.shape[1] + start_in[0], w[p.size + row])
            vacant, busy = vacant | busy, 0
            continue

        state = advance(p, w)
        ended, arrived = bits(state > 0.0) & busy, bits(state == CONVERGED)
        vacant, busy = vacant | ended, busy & ~ended
        while ended:
            lane = lowest_lane(ended)
            ended &= ended - 1
            start = start_in[lane]
            sse[start], converged[start] = w[p.sse, lane] + w[p.pure_error, lane], arrived >> lane & 1
            for k in range(p.nonlinear):
                positions[start, k] = w[p.position + k, lane]
            leader = leaders[problem_of[start]]
            if leader < 0 or sse[start] < sse[leader] or (sse[start] == sse[leader] and start < leader):
                leaders[problem_of[start]] = start


@entry
def pick_best(problem_of: Indices, sse: Array, best: Indices) -> None:
    """Each problem's lowest start. `best` comes in as -1, and the first of equals wins."""
    for start in range(problem_of.size):
        problem = problem_of[start]
        if best[problem] < 0 or sse[start] < sse[best[problem]]:
            best[problem] = start
