"""Move subjects between the job's arrays and blocks of lanes, and evaluate a block."""

import math

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import WIDTH, Mask, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import aligned_rows, call, prefetch
from halfmax.solver.blocks.plan import Job

_ROWS_AHEAD = 64  # more would push the present block out of the cache


@inner
def following(p: Plan, job: Job, block: int, record: Rows) -> Rows:
    """The next block's record. It is fetched now, since the records of very many subjects outgrow the cache."""
    rows = p.record_points
    for r in range(p.streams):
        rows += job.lengths[block, r] * p.point_size
    for row in range(rows, rows + min(rows, _ROWS_AHEAD)):
        prefetch(record, row)
    return record + rows


@inner
def _whose(job: Job, first: int, block: int, lane: int) -> tuple[int, int, bool]:
    """A lane's problem and subject, and whether it counts towards that problem. A spare lane repeats the last one."""
    if job.across:
        return first, job.order[min(block * WIDTH + lane, job.order.size - 1)], block * WIDTH + lane < job.order.size
    return min(first + lane, job.converged.size - 1), job.order[block], True


@inner
def _on(length: int, index: int) -> np.uint64:
    """An axis of length 1 serves every index."""
    return np.uint64(index if length > 1 else 0)


@inner
def load_problems(p: Plan, job: Job, first: int, w: Rows) -> None:
    for lane in range(WIDTH):
        problem = _whose(job, first, 0, lane)[0]
        for r in range(p.streams):
            w[p.precision + r, lane], w[p.counts + r, lane] = job.precision[problem, r], job.counts[problem, r]
        for row in range(job.held.shape[1]):
            w[p.held + row, lane] = job.held[problem, row]


@inner
def load_block(p: Plan, job: Job, first: int, block: int, w: Rows, record: Rows) -> None:
    inputs = job.inputs.shape[0]
    for lane in range(WIDTH):
        problem, s, real = _whose(job, first, block, lane)
        copies = job.copies[_on(job.copies.shape[0], problem), _on(job.copies.shape[1], s)]
        record[p.record_copies, lane] = copies * real
        record[p.record_holds, lane] = p.held_n > 0 and s == w[p.held_subject, lane]
        free = job.free[_on(job.free.shape[0], problem), _on(job.free.shape[1], s)]
        values, y = job.values[problem, s], job.y[_on(len(job.y), problem)]
        for k in range(p.parameters):
            record[p.record_free + k, lane], record[p.record_values + k, lane] = free[k], values[k]
        points = record + p.record_points
        for r in range(p.streams):
            n, cell = job.lengths[block, r], r * job.order.size + s
            start, stop = job.first[cell], job.first[cell + 1]
            last = max(stop - 1, job.first[cell - s])  # padding repeats a point, with no weight
            for i in range(n if p.kernels[r] else 0):
                j = np.uint64(start + i if start + i < stop else last)
                for q in range(inputs):
                    points[q * n + i, lane] = job.inputs[q, j]
                points[inputs * n + i, lane] = y[j]
                points[(inputs + 1) * n + i, lane] = job.weight[j] if start + i < stop else 0.0
                for q in range(inputs + 2, p.point_size):
                    points[q * n + i, lane] = y[j + np.uint64((q - inputs - 1) * job.weight.size)]
            points = points + n * p.point_size


@inner
def _add_penalty(p: Plan, w: Rows, holds: Mask) -> None:
    """The held quantity's target counts as one more observation of its subject."""
    size, found, sums = p.mean_parameters, w + p.held_sums, w + (p.point + p.parameters)
    call(p.held_kernel, p.held_n, w + p.held_points, w + p.point, found)
    short = w[p.target] - found[0]
    holds &= ~(w[p.side] * short < 0.0)
    pull, row, triangle = w[p.stiffness] * short, 1 + size, p.parameters * (p.parameters + 1) // 2
    information = sums + (p.parameters - size)  # past the scores of the likelihoods' own parameters
    w[p.point_rss + p.streams] = where(holds, pull * short, 0.0)
    for k in range(size):
        sums[1 + k] += where(holds, pull * found[1 + k], 0.0)
        for m in range(k + 1):
            expected = w[p.stiffness] * found[1 + k] * found[1 + m]
            information[row] += where(holds, expected, 0.0)
            information[row + triangle] += where(holds, expected - pull * found[row], 0.0)
            row += 1


@inner
def evaluate(p: Plan, job: Job, block: int, streams: range, w: Rows, record: Rows) -> None:
    """Complete `point` from its values and these streams, and fill `point_rss`."""
    point, sums, rss = w + p.point, w + (p.point + p.parameters), w + p.point_rss
    points, objective = record + p.record_points, splat(0.0)
    for row in range(p.parameters, p.point_rows):
        point[row] = 0.0
    for r in range(streams.stop):
        rss[r] = 0.0
        if p.kernels[r] and r >= streams.start:
            sums[0] = w[p.precision + r]
            if p.chain:
                call(p.chain, job.lengths[block, r], r, p, w, points)
            else:
                call(p.kernels[r], job.lengths[block, r], points, point, sums)
            rss[r] = sums[0]
            objective += w[p.precision + r] * rss[r]
        points = points + job.lengths[block, r] * p.point_size
    rss[p.streams] = 0.0
    if bits(record[p.record_holds] > 0.0):
        _add_penalty(p, w, record[p.record_holds] > 0.0)
    sums[0] = where(objective + rss[p.streams] > -math.inf, objective + rss[p.streams], math.inf)


@entry
def measure(plans: Plan, job: Job, wanted: Indices, sums: Array, scratch: Array) -> None:
    """Write the wanted rows of `Stream.sums` to `sums`: (R or 1, wanted, P*S), with the lanes' axis fastest."""
    p, w = plans[0], aligned_rows(scratch)
    record = w + p.records
    for first in range(0, job.converged.size, 1 if job.across else WIDTH):
        load_problems(p, job, first, w)
        for block in range(job.lengths.shape[0]):
            load_block(p, job, first, block, w, record)
            for k in range(p.parameters):
                w[p.point + k] = record[p.record_values + k]
            for part in range(len(sums)):
                evaluate(p, job, block, range(part, p.streams if len(sums) == 1 else part + 1), w, record)
                for lane in range(WIDTH):
                    problem, s, _ = _whose(job, first, block, lane)
                    place = np.uint64(problem * job.order.size + s if job.across else s * job.converged.size + problem)
                    for row in range(wanted.size):
                        sums[part, row, place] = w[p.point + p.parameters + wanted[row], lane]


@inner
def commit(p: Plan, record: Rows, accepted: Mask) -> None:
    """Make a block's trial its best. It is done at the next visit, to spare a pass over all the subjects."""
    best, trial = record + p.record_values, record + p.record_trial_values
    for row in range(p.record_trial_values - p.record_values):
        best[row] = where(accepted, trial[row], best[row])


@inner
def store(p: Plan, job: Job, first: int, w: Rows, accepted: Mask, converged: Mask) -> None:
    record, flags = w + p.records, bits(converged)
    for lane in range(WIDTH):
        problem = _whose(job, first, 0, lane)[0]
        job.converged[problem], job.penalty[problem] = flags >> lane & 1, w[p.best_summed_rss + p.streams, lane]
        for r in range(p.streams):
            job.precision[problem, r] = w[p.precision + r, lane]
    for block in range(job.lengths.shape[0]):
        ahead = following(p, job, block, record)
        commit(p, record, accepted)
        for lane in range(WIDTH):
            problem, s, _ = _whose(job, first, block, lane)
            for k in range(p.parameters):
                job.values[problem, s, k] = record[p.record_values + k, lane]
            for r in range(p.streams):
                job.rss[problem, s, r] = record[p.record_rss + r, lane]
        record = ahead
