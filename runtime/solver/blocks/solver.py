"""Levenberg-Marquardt on two levels, in time and memory that are linear in the subjects.

With the shared parameters at a trial, each subject's own are optimised apart, with a damping of their own, so that a
difficult subject slows nobody else. Its block is then eliminated, and the Schur complements add up to the gradient
and Hessian of the profile, which is what the shared step needs.

A block of lanes holds subjects of one problem (`across`), or else one subject of many problems. A step is in the
logarithm of a positive parameter.
"""

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.elementary import maximum, minimum, where
from halfmax.kernel.lanes import WIDTH, Lanes, Mask, Rows, aligned_rows, bits, splat, total
from halfmax.solver.blocks.job import FRESH, PREDICTED, RUNNING, TRIAL, Job, level_rows, point_rows
from halfmax.solver.blocks.records import commit, evaluate, following, load, store, whose
from halfmax.solver.blocks.step import advance, begin, confine, eliminate

MANY_SUBJECTS, _ROUGHEST, _PRELUDE_TOLERANCE = 256, 1e-2, 1e-3
_OWN_STEPS, _SHARED_STEPS, _NOISE_ROUNDS, _SAME_NOISE = 60, 300, 200, 1e-6


@inner
def _fit_own(
    job: Job,
    block: int,
    record: Rows,
    outer: Rows,
    level: Rows,
    precision: Rows,
    rss: Rows,
    tolerance: Lanes,
) -> None:
    """A block's subjects at the shared trial."""
    size, streams = job.box.shape[1], job.kernels.size
    trial, found = level + TRIAL, record + (1 + 2 * size + streams)
    for k in range(size):
        trial[k] = record[1 + size + k]
    for k in job.shared:
        trial[k] = outer[TRIAL + k]
    begin(level, size, outer[RUNNING])
    confine(job, level, record + 1, job.own)
    for _ in range(_OWN_STEPS):
        evaluate(job, block, range(streams), found + (size + streams), precision, trial, rss)
        kept = advance(job, job.own, level, record + 1, tolerance)
        for r in range(streams):
            found[size + r] = where(kept, rss[r], found[size + r])
        if not bits(level[RUNNING] > 0.0):
            break
    for k in range(size):
        found[k] = trial[point_rows(size) + k]


@inner
def _own_tolerance(job: Job, outer: Rows) -> Lanes:
    """While the shared parameters still move far, it is wasted work to fit each of very many subjects closely."""
    if not (job.order.size >= MANY_SUBJECTS and job.own.size and job.shared.size):
        return splat(0.1 * job.tolerance)
    size = job.box.shape[1]
    share = outer[PREDICTED] / (job.order.size + outer[TRIAL + point_rows(size) + size])
    rough = where(outer[FRESH] > 0.0, _ROUGHEST, minimum(_ROUGHEST, share * minimum(0.01, share)))
    return where(rough > job.tolerance, rough, 0.1 * job.tolerance)


@inner
def _prelude(job: Job, chosen: Flags, room: Indices) -> Job:
    """The job with only the chosen streams and parameters, to be done roughly."""
    streams = end = job.kernels.size
    for r in range(streams):
        room[r] = job.kernels[r] * chosen[r]
    for k in job.own:
        room[end], end = k, end + chosen[streams + k]
    middle = end
    for k in job.shared:
        room[end], end = k, end + chosen[streams + k]
    return Job(*((room[:streams], room[streams:middle], room[middle:end], _PRELUDE_TOLERANCE) + job[4:]))  # noqa: RUF005


@inner
def _descend(job: Job, outer: Rows, precision: Rows, active: Lanes, accepted: Mask) -> Mask:
    """Step the shared parameters until they settle. Returns where the last trial was accepted, and awaits `commit`."""
    size, streams = job.box.shape[1], job.kernels.size
    shared, level, cross = outer + TRIAL, outer + level_rows(size), outer + 2 * level_rows(size)
    best_rss, trial_rss, rss = precision + streams, precision + 2 * streams, precision + 3 * streams
    records = precision + 5 * streams
    begin(outer, size, active)
    confine(job, outer, records + 1, job.shared)
    for _ in range(_SHARED_STEPS):
        for row in range(size, point_rows(size)):
            shared[row] = 0.0
        for r in range(streams):
            trial_rss[r] = 0.0
        record, own_tolerance = records, _own_tolerance(job, outer)
        for block in range(job.lengths.shape[0]):
            ahead = following(job, block, record)
            commit(job, record, accepted)
            _fit_own(job, block, record, outer, level, precision, rss, own_tolerance)
            eliminate(job, level, record + 1, record[0], cross, shared)
            for r in range(streams):
                trial_rss[r] += where(record[0] > 0.0, record[0] * record[1 + 3 * size + streams + r], 0.0)
            record = ahead
        for row in range(size, point_rows(size) if job.across else size):
            shared[row] = total(shared[row])
        # The shared parameters cannot settle while the subjects are only roughly fitted.
        tolerance = where(own_tolerance > job.tolerance, -1.0, splat(job.tolerance))
        accepted = advance(job, job.shared, outer, records + 1, tolerance)
        for r in range(streams):
            best_rss[r] = where(accepted, splat(total(trial_rss[r])) if job.across else trial_rss[r], best_rss[r])
        if not bits(outer[RUNNING] > 0.0):
            break
    return accepted


@entry
def solve(job: Job, preludes: Flags, room: Indices, scratch: Array) -> None:
    """Take each problem to a local optimum. An estimated sigma and the parameters are improved in turn.

    preludes: (any number, R + K) streams and parameters, each lot to be fitted alone first.
    room: space for R + K + 1 integers.
    """
    size, streams, outer = job.box.shape[1], job.kernels.size, aligned_rows(scratch)
    precision = outer + (2 * level_rows(size) + size * (size + 1))
    best_rss, counts, records = precision + streams, precision + 4 * streams, precision + 5 * streams
    for first in range(0, job.converged.size, 1 if job.across else WIDTH):
        record = records
        for block in range(job.lengths.shape[0]):
            ahead = following(job, block, record)
            load(job, first, block, record)
            record = ahead
        for lane in range(WIDTH):
            p = whose(job, first, 0, lane)[0]
            for r in range(streams):
                precision[r, lane], counts[r, lane] = job.precision[p, r], job.counts[p, r]
        for k in range(size):
            outer[TRIAL + k] = records[1 + size + k]
        active, settled = splat(1.0), splat(0.0)
        accepted = settled > 0.0
        for turn in range(len(preludes) + _NOISE_ROUNDS):
            part = _prelude(job, preludes[turn], room) if turn < len(preludes) else job
            accepted = _descend(part, outer, precision, active, accepted)
            if turn < len(preludes):
                continue
            settled, change = where(active > 0.0, 1.0 - outer[RUNNING], settled), splat(0.0)
            for r in range(streams):
                updated = counts[r] / (job.least_rss[r] + best_rss[r])
                updated = where((active > 0.0) & (updated > 0.0), updated, precision[r])
                change, precision[r] = maximum(change, abs(updated / precision[r] - 1.0)), updated
            active = where(change > _SAME_NOISE, settled, 0.0)
            if not bits(active > 0.0):
                break
        store(job, first, records, accepted, precision, bits(settled > 0.0))
