"""Run many starts to their local optima. A lane takes the next start as soon as it finishes."""

import math
from typing import NamedTuple

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.elementary import maximum, minimum, where
from halfmax.kernel.lanes import WIDTH, Lanes, Mask, Rows, bits, lowest_lane, splat
from halfmax.kernel.layout import Plan, on_stack
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import aligned_rows, as_rows, call, store_shifted
from halfmax.solver.coordinates import confine
from halfmax.solver.lowest import lowest_of_each
from halfmax.solver.projected.chart import enter, leave, sharpness
from halfmax.solver.projected.curvature import differentiate
from halfmax.solver.projected.description import describe
from halfmax.solver.projected.loading import Curves, Task, hold, load_lane, load_start, store_mean
from halfmax.solver.projected.projection import evaluate_columns, project
from halfmax.solver.step import FIRST_DAMPING, advance
from halfmax.solver.stopping import CONVERGED, EXHAUSTED, RUNNING, is_outrun, joins_rival

_MODELLED_STEP = 1.5  # a start is judged by its prediction only if its step is shorter than this, and lightly damped


class Optima(NamedTuple):
    problem: Indices
    position: Array
    sse: Array
    converged: Flags

    def take(self, index: Indices | Flags) -> "Optima":
        index = index.nonzero()[0] if index.dtype == bool else index
        return Optima._make(field.take(index, axis=0) for field in self)

    @staticmethod
    def joined(several: "list[Optima]") -> "Optima":
        return Optima._make(map(np.concatenate, zip(*several, strict=True)))

    def leaders(self, problems: int) -> Indices:
        """Which is the lowest for each problem."""
        return lowest_of_each(self.problem, self.sse, problems)

    def best(self, problems: int) -> "Optima":
        return self.take(self.leaders(problems))


@inner
def _evaluate(p: Plan, w: Rows, busy: int, describing: bool) -> None:
    """Complete the trial from its `position`."""
    hold(p, w)
    confine(p, w)
    enter(p, w)
    evaluate_columns(p, w)
    if p.likelihood:
        call(p.reweighting, busy, int(describing), p, w)
    else:
        w[p.sse], w[p.response_size] = project(p, w, False), w[p.total]
        differentiate(p, w)


@inner
def _from_rival(p: Plan, w: Rows, position: Rows) -> Lanes:
    """How far a position is from the optimum that another start has reached."""
    distance = splat(0.0)
    for k in range(p.size):
        apart = abs(position[k] - w[p.rival + k])
        distance = maximum(distance, apart * sharpness(p, w) if k == p.location else apart)
    return distance


@inner
def _finish_rounds(p: Plan, w: Rows, state: Lanes) -> Lanes:
    """A lane tries its best point again if the reweighting there was cut short, without the gain that it counted on."""
    unfinished = (state == CONVERGED) & (w[p.best_pending] > 0.0) & (w[p.iteration] < p.iterations)
    w[p.best_sse] += where(unfinished, 2.0 * w[p.best_pending], 0.0)
    w[p.best_pending] = where(unfinished, 0.0, w[p.best_pending])
    w[p.damping] = where(unfinished, minimum(FIRST_DAMPING, w[p.damping]), w[p.damping])
    for k in range(p.size):
        w[p.position + k] = where(unfinished, w[p.best_position + k], w[p.position + k])
    return where(unfinished, RUNNING, state)


@inner
def _step(p: Plan, w: Rows) -> Lanes:
    """Set `position` to the next trial. A lane that ends has its answer there and in `sse`. Returns the states."""
    # A deviance can fall towards 0 for ever, so its gains are judged beside its own unit too.
    irreducible = w[p.pure_error] + w[p.unit] if p.known else w[p.pure_error]
    threshold = w[p.threshold] - w[p.pure_error]
    state, last, newton, length = advance(p, w, splat(p.gain), irreducible, w[p.response_size], threshold)
    leave(p, w)
    if p.likelihood:
        state = _finish_rounds(p, w, state)
    sse, gain = w[p.best_sse] + w[p.pure_error], w[p.predicted]
    repeated: Mask = w[p.rival_sse] < sse
    if bits(repeated):
        modelled = (w[p.damping] <= FIRST_DAMPING) & (length < _MODELLED_STEP)
        distances = _from_rival(p, w, w + p.position), _from_rival(p, w, w + p.best_position)
        repeated &= modelled & joins_rival(sse - gain, w[p.rival_sse], distances[0], distances[1], p.nonlinear)
        judged = (modelled & newton) | (w[p.iteration] >= p.probation)
        hopeless = repeated | (judged & is_outrun(sse, gain, w[p.bar]))
        state = where(hopeless & (state == RUNNING), EXHAUSTED, state)
    for k in range(p.size):
        w[p.position + k] = where((state > RUNNING) & ~last, w[p.best_position + k], w[p.position + k])
    found = maximum(0.0, w[p.best_sse] - where(last, gain, 0.0))
    w[p.sse] = where((found >= 0.0) & ~repeated, found + w[p.pure_error], math.inf)
    return state


@entry
def descend(
    plans: Plan, scratch: Array, curves: Curves, task: Task, optima: Optima, leaders: Indices, details: Array
) -> None:
    """Improve the starts in `optima` in place, find each problem's best, and describe that if `details` has rows.

    Without room for `optima.sse`, each problem's one position is only described. `leaders` and `details` have spare
    columns, for the lanes' use. The first starts stay as they are where their sum of squares is `task.known`.
    """
    p, w, (problem_of, positions, sse, converged) = on_stack(plans[0]), aligned_rows(scratch), optima
    problems, known, allowances = task.curve_of.size, task.known, task.allowances
    start_in, design_in = leaders[problems:], leaders[problems + WIDTH :]
    describing, vacant, busy, waiting = sse.size == 0, 1 if p.across else (1 << WIDTH) - 1, 0, 0
    for slot in range(leaders.size):
        leaders[slot] = slot if describing and slot < problems else -1
    while True:
        while vacant and waiting < (problems if describing else sse.size):
            if waiting < known.size and known[waiting] == known[waiting]:
                sse[waiting], converged[waiting], leaders[waiting] = known[waiting], True, waiting
                waiting += 1
                continue
            problem, start = (waiting, leaders[waiting]) if describing else (problem_of[waiting], waiting)
            design, leader = curves.design_of[task.curve_of[problem]], leaders[problem]
            lane = lowest_lane(vacant)
            vacant, busy = vacant & (vacant - 1), busy | (1 << lane)
            load_start(p, w, lane, curves, task, problem, positions, start, design_in[lane] != design)
            if leader >= 0 and allowances.size and not (describing or p.across):
                load_lane(w, p.rival, lane, positions, leader, p.size)
                w[p.rival_sse, lane] = sse[leader]
                w[p.bar, lane] = min(sse[leader], w[p.threshold, lane]) + allowances[min(problem, allowances.size - 1)]
            start_in[lane], design_in[lane] = waiting, design
            waiting += 1
        if not busy:
            if describing or not details.size:
                return
            describing, waiting = True, 0
            continue

        _evaluate(p, w, -1 if p.across else busy, describing)
        if describing:
            describe(p, w, w + p.end)
            for row in range(details.shape[0]):
                store_shifted(as_rows(details), row * details.shape[1] + start_in[0], w[p.end + row])
            vacant, busy = vacant | busy, 0
            continue

        state = _step(p, w)
        ended, arrived = bits(state > RUNNING) & busy, bits(state == CONVERGED)
        vacant, busy = vacant | ended, busy & ~ended
        for lane in range(WIDTH if p.likelihood else 0):
            if ended >> lane & 1:
                store_mean(p, w, lane, positions, start_in[lane])
        while ended:
            lane = lowest_lane(ended)
            ended &= ended - 1
            start = start_in[lane]
            sse[start], converged[start] = w[p.sse, lane], arrived >> lane & 1
            for k in range(p.size):
                positions[start, k] = w[p.position + k, lane]
            leader = leaders[problem_of[start]]
            if leader < 0 or sse[start] < sse[leader] or (sse[start] == sse[leader] and start < leader):
                leaders[problem_of[start]] = start
