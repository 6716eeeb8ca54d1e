"""Levenberg-Marquardt on two levels, in time and memory that are linear in the subjects.

With the shared parameters at a trial, each subject's own are optimised apart, with a damping of their own, so that a
difficult subject slows nobody else. Its block is then eliminated, and the Schur complements add up to the gradient
and Hessian of the profile, which is what the shared step needs.

A block of lanes holds subjects of one problem (`across`), or else one subject of many problems. A step is in the
logarithm of a positive parameter. This is one file because compiled code is cached under its own file's digest.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array
from halfmax.kernel.elementary import exp, maximum, minimum, sqrt, where
from halfmax.kernel.lanes import WIDTH, Lanes, Mask, Rows, aligned_rows, bits, call, splat, total
from halfmax.solver.algebra import backward, factorise, forward
from halfmax.solver.chart import clip
from halfmax.solver.plan import Indices
from halfmax.solver.step import FIRST_DAMPING, next_damping

Flags = NDArray[np.bool_]

ORDER_GAP = 1e-4  # two ordered parameters stay this share apart, where their slopes can still be told apart
_LONGEST_STEP, _FAR = 4.0, math.exp(8)
_OWN_STEPS, _SHARED_STEPS, _NOISE_ROUNDS, _SAME_NOISE = 60, 300, 200, 1e-6

# A level's rows. After these come the trial point, the best point, and the step's workspace.
_DAMPING, _PREDICTED, _LENGTH, _RUNNING, _FRESH, _TRIAL = range(6)


class Job(NamedTuple):
    """P problems on one design, with S subjects, K parameters and R streams. An axis of P or S may have length 1."""

    kernels: Indices  # (R,) addresses, with 0 for a stream that is left out
    first: Indices  # (R*S + 1,) where each stream's points of each subject begin
    order: Indices  # (S,) the subjects by their number of points, so that a block needs little padding
    lengths: Indices  # (blocks, R) the points in each block
    inputs: Array  # (inputs, points)
    weight: Array  # (points,)
    y: Array  # (P, points)
    own: Indices
    shared: Indices
    pairs: Indices  # (pairs, 2): smaller and larger
    box: Array  # (4, K): lower, upper, a typical size, and 1 for a positive parameter
    free: Flags  # (P, S, K)
    copies: Array  # (P, S): how many times a subject counts
    counts: Array  # (P, R): what the RSS is divided by where sigma is estimated, and 0 where it is not
    least_rss: Array  # (R,)
    values: Array  # (P, S, K), updated
    precision: Array  # (P, R), updated
    rss: Array  # (P, S, R), written
    converged: Flags  # (P,), written
    sums: Array  # (R or 1 or 0, rows, P*S), written with the lanes' axis fastest. If it is wanted, nothing moves.
    across: bool
    tolerance: float


def scratch_rows(size: int, streams: int, inputs: int, lengths: Indices) -> int:
    fixed = 2 * (_TRIAL + 2 * (size + 1) ** 2 + 2 * size + size * (size + 3)) + size * (size + 1) + 5 * streams
    return fixed + len(lengths) * (1 + 3 * size + 2 * streams) + int(lengths.sum()) * (inputs + 2)


@inner
def _point_rows(size: int) -> int:
    """A point holds K values, the objective, K scores, and two lower triangles: expected and observed information."""
    return 1 + 2 * size + size * (size + 1)


@inner
def _place(size: int, a: int, b: int) -> int:
    """Of the expected information. The observed is one triangle further."""
    return 1 + 2 * size + max(a, b) * (max(a, b) + 1) // 2 + min(a, b)


@inner
def _entry(size: int, point: Rows, a: int, b: int, newton: Lanes) -> Lanes:
    place = _place(size, a, b)
    return where(newton > 0.0, point[place + size * (size + 1) // 2], point[place])


@inner
def _unit(box: Array, value: Lanes, k: int) -> Lanes:
    """A step of this size is a large change."""
    return splat(1.0) if box[3, k] else maximum(box[2, k], abs(value))


@inner
def _ends(box: Array, pairs: Indices, point: Rows, free: Rows, k: int) -> tuple[Lanes, Lanes]:
    """A parameter's bounds, of which a held partner in an order is one."""
    lower, upper = splat(box[0, k]), splat(box[1, k])
    for pair in range(pairs.shape[0]):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if k == a:
            upper = where(free[b] > 0.0, upper, minimum(upper, point[b] - ORDER_GAP * abs(point[b])))
        elif k == b:
            lower = where(free[a] > 0.0, lower, maximum(lower, point[a] + ORDER_GAP * abs(point[a])))
    return lower, upper


@inner
def _begin(level: Rows, size: int, running: Lanes) -> None:
    level[_DAMPING], level[_RUNNING], level[_FRESH], level[_LENGTH] = FIRST_DAMPING, running, 1.0, 1.0
    for k in range(size):
        level[_TRIAL + 2 * _point_rows(size) + k] = 0.0


@inner
def _keep_if_better(level: Rows, size: int) -> tuple[Mask, Lanes]:
    """Which lanes kept their trial, and how well the prediction came true."""
    trial, best, fresh = level + _TRIAL, level + _TRIAL + _point_rows(size), level[_FRESH] > 0.0
    better = trial[size] <= best[size]
    agreement = where(fresh, 0.5, where(better, (best[size] - trial[size]) / level[_PREDICTED], -1.0))
    kept = (fresh | better) & (level[_RUNNING] > 0.0)
    level[_DAMPING], level[_FRESH] = next_damping(level[_DAMPING], agreement, level[_LENGTH]), 0.0
    for row in range(_point_rows(size)):
        best[row] = where(kept, trial[row], best[row])
    return kept, agreement


@inner
def _factorise(
    box: Array, pairs: Indices, index: Indices, point: Rows, free: Rows, damping: Lanes, newton: Lanes, moving: Rows
) -> Lanes:
    """Newton's matrix where it is wanted and positive definite (returning 1), and Gauss-Newton's elsewhere."""
    size, count = box.shape[1], index.size
    factor = moving + size
    for i in range(count):
        k = index[i]
        lower, upper = _ends(box, pairs, point, free, k)
        score = point[size + 1 + k]
        moving[i] = where(((score > 0.0) & (point[k] >= upper)) | ((score < 0.0) & (point[k] <= lower)), 0.0, free[k])
    for attempt in range(2):
        for i in range(count):
            k = index[i]
            for j in range(i + 1):
                factor[i * count + j] = where(
                    moving[i] * moving[j] > 0.0, _entry(size, point, k, index[j], newton), 0.0
                )
            ridge = damping * abs(point[size + 1 + k]) / _unit(box, point[k], k) + 1e-14 * point[_place(size, k, k)]
            factor[i * count + i] += where(moving[i] > 0.0, ridge + 1e-280, 1.0)
        for pair in range(pairs.shape[0]):
            # Two parameters that press against each other move as one.
            a, b, i, j = pairs[pair, 0], pairs[pair, 1], -1, -1
            for m in range(count):
                i, j = m if index[m] == a else i, m if index[m] == b else j
            if min(i, j) >= 0:
                touching = point[b] - point[a] < 1.5 * ORDER_GAP * abs(point[b])
                pressing = touching & (point[size + 1 + a] > point[size + 1 + b]) & (moving[i] * moving[j] > 0.0)
                spring = where(pressing, 1e8 * (point[_place(size, a, a)] + point[_place(size, b, b)]), 0.0)
                factor[i * count + i] += spring
                factor[j * count + j] += spring
                factor[max(i, j) * count + min(i, j)] -= spring
        definite = factorise(count, factor)
        if attempt or not bits((definite == 0.0) & (newton > 0.0)):
            break
        newton = newton * definite
    return newton


@inner
def _confine(box: Array, pairs: Indices, trial: Rows, free: Rows, index: Indices) -> None:
    for pair in range(pairs.shape[0]):
        a, b = pairs[pair, 0], pairs[pair, 1]
        crossed = (trial[b] - trial[a] < 0.9 * ORDER_GAP * abs(trial[b])) & (free[a] * free[b] > 0.0)
        middle = sqrt(trial[a] * trial[b]) if box[3, a] else 0.5 * (trial[a] + trial[b])
        gap = 0.5 * ORDER_GAP * abs(middle)
        trial[a], trial[b] = where(crossed, middle - gap, trial[a]), where(crossed, middle + gap, trial[b])
    for k in index:
        lower, upper = _ends(box, pairs, trial, free, k)
        trial[k] = where(free[k] > 0.0, clip(trial[k], lower, upper), trial[k])


@inner
def _advance(box: Array, pairs: Indices, index: Indices, level: Rows, free: Rows, tolerance: float) -> Mask:
    """Judge the trial, returning where it was kept, and set the next. A lane that has settled stays at its best."""
    size, count = box.shape[1], index.size
    kept, agreement = _keep_if_better(level, size)
    trial, best = level + _TRIAL, level + _TRIAL + _point_rows(size)
    last = best + _point_rows(size)
    step, moving, factor = last + size, last + 2 * size, last + 3 * size
    newton = _factorise(box, pairs, index, best, free, level[_DAMPING], splat(1.0), moving)
    for i in range(count):
        step[i] = where(moving[i] > 0.0, best[size + 1 + index[i]], 0.0)
    forward(count, factor, step)
    backward(count, factor, step)
    length, gain, returning = splat(1e-30), splat(0.0), splat(0.0)
    for i in range(count):
        length = maximum(length, abs(step[i]) / _unit(box, best[index[i]], index[i]))
    for i in range(count):
        k = index[i]
        step[i] *= minimum(1.0, _LONGEST_STEP / length)
        slope = 2.0 * best[size + 1 + k]
        for j in range(i + 1):
            slope -= (1.0 if i == j else 2.0) * _entry(size, best, k, index[j], newton) * step[j]
        gain += where(step[i] == 0.0, 0.0, slope * step[i])
        if box[3, k]:
            # On the way back from an edge the gains are tiny at first, and must not pass for convergence.
            small, large = best[k] * _FAR < box[2, k], best[k] > _FAR * box[2, k]
            returning = where((small & (step[i] > 0.5)) | (large & (step[i] < -0.5)), 1.0, returning)
    level[_PREDICTED], level[_LENGTH] = gain, minimum(_LONGEST_STEP, length)
    unsettled = (gain > tolerance * (1.0 + best[size])) | ((returning > 0.0) & (gain > 0.0))
    running = (level[_RUNNING] > 0.0) & unsettled
    level[_RUNNING] = where(running, 1.0, 0.0)
    if bits(running):
        # Towards an edge the objective falls off exponentially, and Newton's steps neither shrink nor grow.
        for i in range(count):
            k = index[i]
            marching = (agreement > 1.1) & (step[i] * last[i] > 0.5 * last[i] * last[i])
            last[i], stride = step[i], step[i] * where(marching, 2.5, 1.0)
            if box[3, k]:
                trial[k] = best[k] * exp(stride)
            else:  # a large one moves by factors too, along the valley that leads to a limit
                trial[k] = where(abs(best[k]) > 4.0 * box[2, k], best[k] * exp(stride / best[k]), best[k] + stride)
        _confine(box, pairs, trial, free, index)
    for k in index:
        trial[k] = where(running, trial[k], best[k])
    return kept


@inner
def _eliminate(job: Job, level: Rows, free: Rows, copies: Lanes, cross: Rows, sums: Rows) -> None:
    """Add what the subjects at their optimum say about the shared parameters."""
    size, count = job.box.shape[1], job.own.size
    best = level + _TRIAL + _point_rows(size)
    score = best + _point_rows(size) + size
    moving, factor = score + size, score + 2 * size
    sums[size] += where(copies > 0.0, copies * best[size], 0.0)
    for observed in range(2 if job.shared.size else 0):
        # The damping vanishes with the score, except at an edge, where it leaves the parameter as good as held.
        newton = _factorise(job.box, job.pairs, job.own, best, free, splat(FIRST_DAMPING), splat(observed), moving)
        for i in range(count):
            score[i] = where(moving[i] > 0.0, best[size + 1 + job.own[i]], 0.0)
        forward(count, factor, score)
        for a in range(job.shared.size):
            k, mine = job.shared[a], cross + a * count
            for i in range(count):
                mine[i] = where(moving[i] > 0.0, _entry(size, best, k, job.own[i], newton), 0.0)
            forward(count, factor, mine)
            slope = best[size + 1 + k]
            for i in range(count):
                slope -= mine[i] * factor[i * count + i] * score[i]
            sums[size + 1 + k] += where(copies * observed > 0.0, copies * slope, 0.0)
            for b in range(a + 1):
                left = _entry(size, best, k, job.shared[b], newton)
                for i in range(count):
                    left -= mine[i] * factor[i * count + i] * cross[b * count + i]
                place = _place(size, k, job.shared[b]) + observed * (size * (size + 1) // 2)
                sums[place] += where(copies > 0.0, copies * left, 0.0)


@inner
def _whose(job: Job, first: int, block: int, lane: int) -> tuple[int, int, bool]:
    """A lane's problem and subject, and whether it counts towards that problem. A spare lane repeats the last one."""
    if job.across:
        return first, job.order[min(block * WIDTH + lane, job.order.size - 1)], block * WIDTH + lane < job.order.size
    return min(first + lane, job.converged.size - 1), job.order[block], True


@inner
def _record_rows(job: Job, block: int) -> int:
    rows = 1 + 3 * job.box.shape[1]
    for r in range(job.kernels.size):
        rows += 2 + job.lengths[block, r] * (job.inputs.shape[0] + 2)
    return int(rows)


@inner
def _load(job: Job, first: int, record: Rows) -> None:
    """A block's record: its copies, K flags, the best and the trial K values and R sums of squares, and its points."""
    size, streams, inputs = job.box.shape[1], job.kernels.size, job.inputs.shape[0]
    for block in range(job.lengths.shape[0]):
        for lane in range(WIDTH):
            p, s, real = _whose(job, first, block, lane)
            record[0, lane] = job.copies[min(p, job.copies.shape[0] - 1), min(s, job.copies.shape[1] - 1)] * real
            for k in range(size):
                record[1 + k, lane] = job.free[min(p, job.free.shape[0] - 1), min(s, job.free.shape[1] - 1), k]
                record[1 + size + k, lane] = job.values[p, s, k]
            points, data_set = record + (1 + 3 * size + 2 * streams), min(p, job.y.shape[0] - 1)
            for r in range(streams):
                n, cell = job.lengths[block, r], r * job.order.size + s
                start, stop = job.first[cell], job.first[cell + 1]
                for i in range(n):
                    j = start + i if start + i < stop else max(stop - 1, job.first[cell - s])
                    for q in range(inputs):
                        points[q * n + i, lane] = job.inputs[q, j]
                    points[inputs * n + i, lane] = job.y[data_set, j]
                    points[(inputs + 1) * n + i, lane] = job.weight[j] if start + i < stop else 0.0
                points = points + n * (inputs + 2)
        record = record + _record_rows(job, block)


@inner
def _evaluate(job: Job, first: int, block: int, points: Rows, precision: Rows, trial: Rows, rss: Rows) -> None:
    size, objective = job.box.shape[1], splat(0.0)
    for r in range(job.kernels.size):
        if r == 0 or job.sums.shape[0] > 1:
            for row in range(size, _point_rows(size)):
                trial[row] = 0.0
        rss[r] = 0.0
        if job.kernels[r]:
            trial[size] = precision[r]
            call(job.kernels[r], job.lengths[block, r], points, trial, trial + size)
            rss[r] = trial[size]
            objective += precision[r] * rss[r]
        points = points + job.lengths[block, r] * (job.inputs.shape[0] + 2)
        part = r - (job.kernels.size - job.sums.shape[0])
        for lane in range(WIDTH if part >= 0 else 0):
            p, s, _ = _whose(job, first, block, lane)
            place = p * job.order.size + s if job.across else s * job.converged.size + p
            for row in range(job.sums.shape[1]):
                job.sums[part, row, place] = trial[size + row, lane]
    trial[size] = where(objective >= 0.0, objective, math.inf)


@inner
def _commit(job: Job, record: Rows, accepted: Mask) -> None:
    """Make a block's trial its best. It is done at the next visit, to spare a pass over all the subjects."""
    size, rows = job.box.shape[1], job.box.shape[1] + job.kernels.size
    for row in range(1 + size, 1 + size + rows):
        record[row] = where(accepted, record[row + rows], record[row])


@inner
def _fit_own(
    job: Job, first: int, block: int, record: Rows, outer: Rows, level: Rows, precision: Rows, rss: Rows
) -> None:
    """A block's subjects at the shared trial."""
    size, streams = job.box.shape[1], job.kernels.size
    trial, found = level + _TRIAL, record + (1 + 2 * size + streams)
    for k in range(size):
        trial[k] = record[1 + size + k]
    for k in job.shared:
        trial[k] = outer[_TRIAL + k]
    _begin(level, size, outer[_RUNNING])
    _confine(job.box, job.pairs, trial, record + 1, job.own)
    for _ in range(_OWN_STEPS):
        _evaluate(job, first, block, found + (size + streams), precision, trial, rss)
        if job.sums.size:
            break
        kept = _advance(job.box, job.pairs, job.own, level, record + 1, 0.1 * job.tolerance)
        for r in range(streams):
            found[size + r] = where(kept, rss[r], found[size + r])
        if not bits(level[_RUNNING] > 0.0):
            break
    for k in range(size):
        found[k] = trial[_point_rows(size) + k]


@inner
def _store(job: Job, first: int, record: Rows, accepted: Mask, precision: Rows, settled: int) -> None:
    size = job.box.shape[1]
    for block in range(job.lengths.shape[0]):
        _commit(job, record, accepted)
        for lane in range(WIDTH):
            p, s, _ = _whose(job, first, block, lane)
            job.converged[p] = settled >> lane & 1
            for k in range(size):
                job.values[p, s, k] = record[1 + size + k, lane]
            for r in range(job.kernels.size):
                job.rss[p, s, r], job.precision[p, r] = record[1 + 2 * size + r, lane], precision[r, lane]
        record = record + _record_rows(job, block)


@entry
def solve(job: Job, scratch: Array) -> None:
    """Take each problem to a local optimum. An estimated sigma and the parameters are improved in turn."""
    size, streams = job.box.shape[1], job.kernels.size
    level_rows = _TRIAL + 2 * _point_rows(size) + size * (size + 3)
    outer = aligned_rows(scratch)
    shared, level, cross = outer + _TRIAL, outer + level_rows, outer + 2 * level_rows
    precision = cross + size * (size + 1)
    counts, rss, trial_rss = precision + streams, precision + 2 * streams, precision + 3 * streams
    best_rss, records = precision + 4 * streams, precision + 5 * streams
    for first in range(0, job.converged.size, 1 if job.across else WIDTH):
        _load(job, first, records)
        for lane in range(WIDTH):
            p = _whose(job, first, 0, lane)[0]
            for r in range(streams):
                precision[r, lane], counts[r, lane] = job.precision[p, r], job.counts[p, r]
        for k in range(size):
            shared[k] = records[1 + size + k]
        active, settled = splat(1.0), splat(0.0)
        accepted = settled > 0.0
        for _ in range(_NOISE_ROUNDS):
            _begin(outer, size, active)
            _confine(job.box, job.pairs, shared, records + 1, job.shared)
            for _ in range(_SHARED_STEPS):
                for row in range(size, _point_rows(size)):
                    shared[row] = 0.0
                for r in range(streams):
                    trial_rss[r] = 0.0
                record = records
                for block in range(job.lengths.shape[0]):
                    _commit(job, record, accepted)
                    _fit_own(job, first, block, record, outer, level, precision, rss)
                    _eliminate(job, level, record + 1, record[0], cross, shared)
                    for r in range(streams):
                        trial_rss[r] += where(record[0] > 0.0, record[0] * record[1 + 3 * size + streams + r], 0.0)
                    record = record + _record_rows(job, block)
                for row in range(size, _point_rows(size) if job.across else size):
                    shared[row] = total(shared[row])
                accepted = _advance(job.box, job.pairs, job.shared, outer, records + 1, job.tolerance)
                for r in range(streams):
                    best_rss[r] = where(
                        accepted, splat(total(trial_rss[r])) if job.across else trial_rss[r], best_rss[r]
                    )
                if job.sums.size or not bits(outer[_RUNNING] > 0.0):
                    break
            settled, change = where(active > 0.0, 1.0 - outer[_RUNNING], settled), splat(0.0)
            for r in range(streams):
                updated = counts[r] / (job.least_rss[r] + best_rss[r])
                updated = where((active > 0.0) & (updated > 0.0), updated, precision[r])
                change, precision[r] = maximum(change, abs(updated / precision[r] - 1.0)), updated
            active = where(change > _SAME_NOISE, settled, 0.0)
            if not bits(active > 0.0):
                break
        if not job.sums.size:
            _store(job, first, records, accepted, precision, bits(settled > 0.0))
