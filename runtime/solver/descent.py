"""Run many starts to their local optima. A lane takes the next start as soon as it finishes."""

import math

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array
from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import WIDTH, Rows, aligned_rows, bits, lowest_lane, splat
from halfmax.solver.algebra import factorise, forward, rotate
from halfmax.solver.chart import confine, enter, sharpness
from halfmax.solver.curvature import differentiate
from halfmax.solver.loading import hold, keep_logit, load_all, load_lane
from halfmax.solver.plan import Indices, Plan
from halfmax.solver.projection import project
from halfmax.solver.step import CONVERGED, advance

# A direction with no information gets a variance of this over the total sum of squares, instead of infinity.
VAGUE = 1e18


@inner
def _variances(p: Plan, w: Rows, out: Rows) -> None:
    """For unit noise: of each coordinate, each linear parameter, the location itself, and the row's quantity."""
    size, linear, matrix, vector = p.nonlinear, p.linear, w + p.factor, w + p.step
    for k in range(size):
        w[p.moving + k] = where(w[p.lower + k] == w[p.upper + k], 0.0, 1.0)
        for m in range(k + 1):
            entry = w[p.gauss + k * size + m]
            matrix[k * size + m] = where(w[p.moving + k] * w[p.moving + m] > 0.0, entry, 0.0)
        ridge = maximum(1e-280, w[p.total] / VAGUE + 2e-15 * matrix[k * size + k])
        matrix[k * size + k] += ridge
    factorise(size, matrix)
    for target in range(size + linear + 2):
        direct = splat(0.0)
        for k in range(size):
            vector[k] = 1.0 if k == target else 0.0
        if size <= target < size + linear:
            rotated = w + p.coefficient
            for j in range(linear):
                rotated[j] = 1.0 if j == target - size else 0.0
            rotate(p, w, rotated, 1)
            for j in range(linear):
                direct += rotated[j] * rotated[j] * w[p.give + j]
                for k in range(size):
                    vector[k] -= rotated[j] * w[p.overlap + j * size + k]
        elif target == size + linear and p.location >= 0:
            width = 1.0 / sharpness(p, w)
            vector[p.location], vector[p.steepness] = width, -p.power * width * w[p.chart + p.location]
        elif target > size + linear and p.has_row:
            direct = w[p.row_variance]
            for k in range(size):
                vector[k] = w[p.row_slope + k]
        for k in range(size):
            vector[k] *= w[p.moving + k]
        out[target] = direct + forward(size, matrix, vector)


@entry
def descend(
    plan: Plan,
    scratch: Array,
    lanes: Indices,
    designs: Array,
    curves: Array,
    design_of: Indices,
    curve_of: Indices,
    targets: Array,
    allowances: Array,
    problem_of: Indices,
    positions: Array,
    sse: Array,
    converged: NDArray[np.bool_],
    details: Array,
) -> None:
    """Improve `positions` in place. If `details` has rows, stay at each position and describe it instead.

    Those rows are: the linear parameters, the row's value and its variance with the coordinates held, then the
    variances. `lanes` is scratch for each lane's start and design, and then for each problem's best start so far.
    With allowances, a start that cannot come that near its leader is given up.
    """
    p, w = plan[0], aligned_rows(scratch)
    width = 1 if p.across else WIDTH
    describing = details.shape[0] > 0
    vacant, busy, waiting = (1 << width) - 1, 0, 0
    for slot in range(lanes.size):
        lanes[slot] = -1
    leaders = lanes[2 * WIDTH :]
    while True:
        while vacant and waiting < problem_of.size:
            lane = lowest_lane(vacant)
            vacant, busy = vacant & (vacant - 1), busy | (1 << lane)
            problem = problem_of[waiting]
            curve = curve_of[problem]
            if p.across:
                load_all(w, p.points, designs, design_of[curve], p.lower - p.points)
                load_all(w, p.response, curves, curve, p.n)
                load_all(w, p.target, targets, problem, 0)
                load_all(w, p.position, positions, waiting, 0)
                w[p.iteration] = 0.0
            else:
                if lanes[WIDTH + lane] != design_of[curve]:
                    load_lane(w, p.points, lane, designs, design_of[curve])
                load_lane(w, p.response, lane, curves, curve)
                load_lane(w, p.target, lane, targets, problem)
                load_lane(w, p.position, lane, positions, waiting)
                w[p.iteration, lane] = 0.0
            leader = leaders[problem]
            w[p.rival_sse, lane] = w[p.bar, lane] = math.inf
            if leader >= 0 and allowances.size:
                load_lane(w, p.rival, lane, positions, leader)
                w[p.rival_sse, lane], w[p.bar, lane] = (
                    sse[leader],
                    sse[leader] + allowances[min(problem, allowances.size - 1)],
                )
            if p.held == p.steepness >= 0:
                keep_logit(p, w, lane)
            lanes[lane], lanes[WIDTH + lane] = waiting, design_of[curve]
            waiting += 1
        if not busy:
            return

        hold(p, w)
        confine(p, w)
        enter(p, w)
        w[p.sse] = project(p, w, False)
        differentiate(p, w)
        if describing:
            for j in range(p.linear):
                w[p.size + j] = w[p.at + 2 * p.nonlinear + j]
            w[p.size + p.linear], w[p.size + p.linear + 1] = w[p.row_value], w[p.row_variance]
            _variances(p, w, w + (p.size + p.linear + 2))
            state = splat(CONVERGED)
        else:
            state = advance(p, w)

        ended, arrived = bits(state > 0.0) & busy, bits(state == CONVERGED)
        vacant, busy = vacant | ended, busy & ~ended
        while ended:
            lane = lowest_lane(ended)
            ended &= ended - 1
            start = lanes[lane]
            sse[start], converged[start] = w[p.sse, lane] + w[p.pure_error, lane], arrived >> lane & 1
            leader = leaders[problem_of[start]]
            if leader < 0 or sse[start] < sse[leader] or (sse[start] == sse[leader] and start < leader):
                leaders[problem_of[start]] = start
            for k in range(p.nonlinear):
                positions[start, k] = w[p.position + k, lane]
            for row in range(details.shape[0]):
                details[row, start] = w[p.size + row, lane]


@entry
def pick_best(problem_of: Indices, sse: Array, best: Indices) -> None:
    """Each problem's lowest start. `best` comes in as -1, and the first of equals wins."""
    for start in range(problem_of.size):
        problem = problem_of[start]
        if best[problem] < 0 or sse[start] < sse[best[problem]]:
            best[problem] = start
