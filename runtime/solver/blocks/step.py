"""One Levenberg-Marquardt step at either level, and the elimination of a subject's own parameters."""

import math

from halfmax.kernel.compiler import inner
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import exp, maximum, minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, bits, splat
from halfmax.solver.blocks.job import (
    DAMPING,
    FRESH,
    LENGTH,
    PREDICTED,
    RUNNING,
    TRIAL,
    Job,
    level_rows,
    point_rows,
    triangle_row,
    unit,
)
from halfmax.solver.blocks.orders import add_springs, keep_orders
from halfmax.solver.linear import backward, factorise, forward
from halfmax.solver.projected.chart import clip
from halfmax.solver.projected.plan import WIDE_GAP
from halfmax.solver.step import FIRST_DAMPING, next_damping

_LONGEST_STEP, _FAR = 4.0, math.exp(8)


@inner
def _entry(size: int, point: Rows, a: int, b: int, newton: Lanes) -> Lanes:
    place = triangle_row(size, a, b)
    return where(newton > 0.0, point[place + size * (size + 1) // 2], point[place])


@inner
def _ends(box: Array, pairs: Indices, point: Rows, free: Rows, k: int) -> tuple[Lanes, Lanes]:
    """A parameter's bounds, of which a held partner in an order is one."""
    lower, upper = splat(box[0, k]), splat(box[1, k])
    for pair in range(pairs.shape[0]):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if k == a:
            upper = where(free[b] > 0.0, upper, minimum(upper, point[b] - WIDE_GAP * abs(point[b])))
        elif k == b:
            lower = where(free[a] > 0.0, lower, maximum(lower, point[a] + WIDE_GAP * abs(point[a])))
    return lower, upper


@inner
def begin(level: Rows, size: int, running: Lanes) -> None:
    level[DAMPING], level[RUNNING], level[FRESH], level[LENGTH] = FIRST_DAMPING, running, 1.0, 1.0
    for k in range(size):
        level[TRIAL + 2 * point_rows(size) + k] = 0.0


@inner
def _keep_if_better(level: Rows, size: int) -> tuple[Mask, Lanes]:
    """Which lanes kept their trial, and how well the prediction came true."""
    trial, best, fresh = level + TRIAL, level + TRIAL + point_rows(size), level[FRESH] > 0.0
    better = trial[size] <= best[size]
    agreement = where(fresh, 0.5, where(better, (best[size] - trial[size]) / level[PREDICTED], -1.0))
    kept = (fresh | better) & (level[RUNNING] > 0.0)
    level[DAMPING], level[FRESH] = next_damping(level[DAMPING], agreement, level[LENGTH]), 0.0
    for row in range(point_rows(size)):
        best[row] = where(kept, trial[row], best[row])
    return kept, agreement


@inner
def _factorise(job: Job, index: Indices, point: Rows, free: Rows, damping: Lanes, newton: Lanes, moving: Rows) -> Lanes:
    """Newton's matrix where it is wanted and positive definite (returning 1), and Gauss-Newton's elsewhere."""
    box, pairs, size, count = job.box, job.pairs, job.box.shape[1], index.size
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
            ridge = (
                damping * abs(point[size + 1 + k]) / unit(box, point[k], k) + 1e-14 * point[triangle_row(size, k, k)]
            )
            factor[i * count + i] += where(moving[i] > 0.0, ridge + 1e-280, 1.0)
        for pair in range(pairs.shape[0]):
            # Two parameters that press against each other move as one.
            a, b, i, j = pairs[pair, 0], pairs[pair, 1], -1, -1
            for m in range(count):
                i, j = m if index[m] == a else i, m if index[m] == b else j
            if min(i, j) >= 0:
                touching = point[b] - point[a] < 1.5 * WIDE_GAP * abs(point[b])
                pressing = touching & (point[size + 1 + a] > point[size + 1 + b]) & (moving[i] * moving[j] > 0.0)
                spring = where(pressing, 1e8 * (point[triangle_row(size, a, a)] + point[triangle_row(size, b, b)]), 0.0)
                factor[i * count + i] += spring
                factor[j * count + j] += spring
                factor[max(i, j) * count + min(i, j)] -= spring
        add_springs(job, point, free, index, moving, factor + size * size)
        definite = factorise(count, factor)
        if attempt or not bits((definite == 0.0) & (newton > 0.0)):
            break
        newton = newton * definite
    return newton


@inner
def confine(job: Job, level: Rows, free: Rows, index: Indices) -> None:
    box, pairs, size, trial = job.box, job.pairs, job.box.shape[1], level + TRIAL
    for pair in range(pairs.shape[0]):
        a, b = pairs[pair, 0], pairs[pair, 1]
        crossed = (trial[b] - trial[a] < 0.9 * WIDE_GAP * abs(trial[b])) & (free[a] * free[b] > 0.0)
        middle = sqrt(trial[a] * trial[b]) if box[3, a] else 0.5 * (trial[a] + trial[b])
        gap = 0.5 * WIDE_GAP * abs(middle)
        trial[a], trial[b] = where(crossed, middle - gap, trial[a]), where(crossed, middle + gap, trial[b])
    for k in index:
        lower, upper = _ends(box, pairs, trial, free, k)
        trial[k] = where(free[k] > 0.0, clip(trial[k], lower, upper), trial[k])
    if job.walls.size:
        keep_orders(job, trial, free, index, level + (level_rows(size) - size - 1))


@inner
def advance(job: Job, index: Indices, level: Rows, free: Rows, tolerance: Lanes) -> Mask:
    """Judge the trial, returning where it was kept, and set the next. A lane that has settled stays at its best."""
    box, size, count = job.box, job.box.shape[1], index.size
    kept, agreement = _keep_if_better(level, size)
    trial, best = level + TRIAL, level + TRIAL + point_rows(size)
    last = best + point_rows(size)
    step, moving, factor = last + size, last + 2 * size, last + 3 * size
    newton = _factorise(job, index, best, free, level[DAMPING], splat(1.0), moving)
    for i in range(count):
        step[i] = where(moving[i] > 0.0, best[size + 1 + index[i]], 0.0)
    forward(count, factor, step)
    backward(count, factor, step)
    length, gain, returning = splat(1e-30), splat(0.0), splat(0.0)
    for i in range(count):
        length = maximum(length, abs(step[i]) / unit(box, best[index[i]], index[i]))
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
    level[PREDICTED], level[LENGTH] = gain, minimum(_LONGEST_STEP, length)
    unsettled = (gain > tolerance * (1.0 + best[size])) | ((returning > 0.0) & (gain > 0.0))
    running = (level[RUNNING] > 0.0) & unsettled
    level[RUNNING] = where(running, 1.0, 0.0)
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
        confine(job, level, free, index)
    for k in index:
        trial[k] = where(running, trial[k], best[k])
    return kept


@inner
def eliminate(job: Job, level: Rows, free: Rows, copies: Lanes, cross: Rows, sums: Rows) -> None:
    """Add what the subjects at their optimum say about the shared parameters."""
    size, count = job.box.shape[1], job.own.size
    best = level + TRIAL + point_rows(size)
    score = best + point_rows(size) + size
    moving, factor = score + size, score + 2 * size
    sums[size] += where(copies > 0.0, copies * best[size], 0.0)
    for observed in range(2 if job.shared.size else 0):
        # The damping vanishes with the score, except at an edge, where it leaves the parameter as good as held.
        newton = _factorise(job, job.own, best, free, splat(FIRST_DAMPING), splat(observed), moving)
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
                place = triangle_row(size, k, job.shared[b]) + observed * (size * (size + 1) // 2)
                sums[place] += where(copies > 0.0, copies * left, 0.0)
