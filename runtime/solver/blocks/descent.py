"""Levenberg-Marquardt on two levels, in time and memory that are linear in the subjects.

With the shared parameters at a trial, each subject's own are optimised apart, with a damping of their own, so that a
difficult subject slows nobody else. Its block is then eliminated, and the Schur complements add up to the gradient
and Hessian of the profile, which is what the shared step needs.
"""

import math

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array
from halfmax.kernel.elementary import maximum, minimum, where
from halfmax.kernel.lanes import WIDTH, Lanes, Mask, Rows, bits, splat, total
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import aligned_rows
from halfmax.solver.blocks.levels import apply_chain_rule, begin, coordinate, eliminate, gather, move
from halfmax.solver.blocks.plan import Job
from halfmax.solver.blocks.records import commit, evaluate, following, load_block, load_problems, store
from halfmax.solver.step import advance, is_best
from halfmax.solver.stopping import CONVERGED, RUNNING

MANY_SUBJECTS = 256  # from here on, a pass over the subjects costs more than a wasted shared step
_ROUGHEST = 1e-2  # the tolerance for their own parameters while the shared ones still move far
_OWN_SHARE = 0.1  # of the shared level's tolerance, so that the subjects' errors cannot mislead it
_NOISE_ROUNDS, _SAME_NOISE = 200, 1e-6


@inner
def _step(p: Plan, w: Rows, values: Rows, running: Mask, tolerance: Lanes, points: float) -> Lanes:
    """Judge a level's trial, and set `position` to the next, or for a lane that has ended to its best."""
    apply_chain_rule(p, w, values)
    irreducible = splat(1.0)  # the objective is in variances, so 1 is its noise
    if p.chain:  # a deviance can be 0 or less, however many terms it has
        irreducible += points - 2.0 * minimum(where(is_best(p, w), w[p.sse], w[p.best_sse]), splat(0.0))
    state = advance(p, w, tolerance, irreducible, splat(0.0), splat(math.inf)).state
    for i in range(p.size):
        w[p.position + i] = w[p.best_position + i] + where(running & (state == RUNNING), w[p.step + i], 0.0)
    return state


@inner
def _fit_subjects(p: Plan, job: Job, block: int, w: Rows, record: Rows, running: Mask, tolerance: Lanes) -> None:
    """From the values in `point`. The optimum is left in `best_point`, and as the record's trial."""
    point, best = w + p.point, w + p.best_point
    begin(p, w, point, record + p.record_free)
    while True:
        move(p, w, job.box, point)
        evaluate(p, job, block, range(p.streams), w, record)
        gather(p, w)
        kept = is_best(p, w)
        for row in range(p.point_rows):
            best[row] = where(kept, point[row], best[row])
        for r in range(p.streams + 1):
            record[p.record_trial_rss + r] = where(kept, w[p.point_rss + r], record[p.record_trial_rss + r])
        if p.size:
            running &= _step(p, w, point, running, tolerance, job.weight.size / job.order.size) == RUNNING
        if not (p.size and bits(running)):
            break
    for k in range(p.parameters):
        record[p.record_trial_values + k] = best[k]


@inner
def _own_tolerance(own: Plan, shared: Plan, job: Job, w: Rows) -> Lanes:
    """While the shared parameters still move far, it is wasted work to fit each of very many subjects closely."""
    if not (job.order.size >= MANY_SUBJECTS and own.size and shared.size):
        return splat(_OWN_SHARE * shared.gain)
    share = w[shared.predicted] / (job.order.size + abs(w[shared.best_sse]))
    rough = where(w[shared.iteration] == 0.0, _ROUGHEST, minimum(_ROUGHEST, share * minimum(_ROUGHEST, share)))
    return where(rough > shared.gain, rough, _OWN_SHARE * shared.gain)


@inner
def _profile(own: Plan, p: Plan, job: Job, w: Rows, running: Mask, accepted: Mask, tolerance: Lanes) -> None:
    """Fill the shared trial, with every subject at its best for `shared_values`."""
    record, summed = w + p.records, w + p.summed_rss
    w[p.sse] = 0.0
    for row in range(p.descent, p.normals):
        w[row] = 0.0
    for r in range(p.streams + 1):
        summed[r] = 0.0
    for block in range(job.lengths.shape[0]):
        ahead, copies = following(p, job, block, record), record[p.record_copies]
        commit(p, record, accepted)
        for k in range(p.parameters):
            w[p.point + k] = record[p.record_values + k]
        for i in range(p.size):
            w[p.point + p.place[i]] = w[p.shared_values + p.place[i]]
        _fit_subjects(own, job, block, w, record, running, tolerance)
        eliminate(own, p, w, copies)
        for r in range(p.streams + 1):
            summed[r] += where(copies > 0.0, copies * record[p.record_trial_rss + r], 0.0)
        record = ahead
    if job.across:
        w[p.sse] = total(w[p.sse])
        for row in range(p.descent, p.normals):
            w[row] = total(w[row])
        for r in range(p.streams + 1):
            summed[r] = total(summed[r])


@inner
def _descend(own: Plan, p: Plan, job: Job, w: Rows, running: Mask, accepted: Mask) -> tuple[Mask, Mask]:
    """Step the shared parameters until they settle. Returns where they did, and where a trial awaits `commit`."""
    values, best, converged = w + p.shared_values, w + p.best_shared_values, running & ~running
    for k in range(p.parameters):
        values[k] = best[k]
    begin(p, w, values, w + (p.records + p.record_free))
    while bits(running):
        move(p, w, job.box, values)
        own_tolerance = _own_tolerance(own, p, job, w)
        _profile(own, p, job, w, running, accepted, own_tolerance)
        accepted = is_best(p, w) & running
        for k in range(p.parameters):
            best[k] = where(accepted, values[k], best[k])
        for r in range(p.streams + 1):
            w[p.best_summed_rss + r] = where(accepted, w[p.summed_rss + r], w[p.best_summed_rss + r])
        # The shared parameters cannot settle while the subjects are only roughly fitted.
        state = _step(p, w, values, running, where(own_tolerance > p.gain, -1.0, splat(p.gain)), float(job.weight.size))
        converged |= running & (state == CONVERGED)
        running &= state == RUNNING
    return converged, accepted


@entry
def descend(plans: Plan, job: Job, scratch: Array) -> None:
    """Take each problem through the stages to a local optimum. The last alternates with the estimated sigmas."""
    p, w, last = plans[len(plans) - 1], aligned_rows(scratch), len(plans) // 2 - 1
    for k in range(p.parameters):
        w[p.typical + k] = job.box[2, k]
        w[p.lowest + k] = coordinate(p, w, k, splat(job.box[0, k]))
        w[p.highest + k] = coordinate(p, w, k, splat(job.box[1, k]))
    for first in range(0, job.converged.size, 1 if job.across else WIDTH):
        record = w + p.records
        load_problems(p, job, first, w)
        for block in range(job.lengths.shape[0]):
            ahead = following(p, job, block, record)
            load_block(p, job, first, block, w, record)
            record = ahead
        for k in range(p.parameters):
            w[p.best_shared_values + k] = w[p.records + p.record_values + k]
        running = splat(1.0) > 0.0
        converged = accepted = ~running
        for turn in range(last + _NOISE_ROUNDS):
            stage = 2 * min(turn, last)
            settled, accepted = _descend(plans[stage], plans[stage + 1], job, w, running, accepted)
            if turn < last:
                continue
            converged, change = settled | (converged & ~running), splat(0.0)
            for r in range(p.streams):
                updated = w[p.counts + r] / (job.least_rss[r] + w[p.best_summed_rss + r])
                updated = where(running & (updated > 0.0), updated, w[p.precision + r])
                change, w[p.precision + r] = maximum(change, abs(updated / w[p.precision + r] - 1.0)), updated
            running = settled & (change > _SAME_NOISE)
            if not bits(running):
                break
        store(p, job, first, w, accepted, converged)
