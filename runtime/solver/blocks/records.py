"""Move subjects between the job's arrays and blocks of lanes, and evaluate a block."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import WIDTH, Mask, Rows, aligned_rows, call, intrinsic, splat
from halfmax.solver.blocks.job import Job, point_rows

_ROWS_AHEAD = 64


@intrinsic
def _prefetch(_: Any, first: Any, row: Any) -> Any:
    """Ask for a row's cache lines. Any address will do."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", fnty=kind)
        start = builder.bitcast(builder.gep(values[0], [values[1]]), pointer)
        for offset in range(0, 8 * WIDTH, 64):
            builder.call(function, [builder.gep(start, [flag(offset)]), flag(0), flag(3), flag(1)])

    return types.none(first, types.intp), emit


@inner
def following(job: Job, block: int, record: Rows) -> Rows:
    """The next block's record. It is fetched now, since the records of very many subjects outgrow the cache."""
    rows = _record_rows(job, block)
    for row in range(rows, rows + min(rows, _ROWS_AHEAD)):
        _prefetch(record, row)
    return record + rows


@inner
def whose(job: Job, first: int, block: int, lane: int) -> tuple[int, int, bool]:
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
def _on(length: int, index: int) -> np.uint64:
    """An axis of length 1 serves every index."""
    return np.uint64(index if length > 1 else 0)


@inner
def load(job: Job, first: int, block: int, record: Rows) -> None:
    """A block's record: its copies, K flags, the best and the trial K values and R sums of squares, and its points."""
    size, streams, inputs = job.box.shape[1], job.kernels.size, job.inputs.shape[0]
    for lane in range(WIDTH):
        p, s, real = whose(job, first, block, lane)
        record[0, lane] = job.copies[_on(job.copies.shape[0], p), _on(job.copies.shape[1], s)] * real
        free = job.free[_on(job.free.shape[0], p), _on(job.free.shape[1], s)]
        values, y = job.values[p, s], job.y[_on(len(job.y), p)]
        for k in range(size):
            record[1 + k, lane], record[1 + size + k, lane] = free[k], values[k]
        points = record + (1 + 3 * size + 2 * streams)
        for r in range(streams):
            n, cell = job.lengths[block, r], r * job.order.size + s
            start, stop = job.first[cell], job.first[cell + 1]
            last = max(stop - 1, job.first[cell - s])  # padding repeats a point, with no weight
            for i in range(n if job.kernels[r] else 0):
                j = np.uint64(start + i if start + i < stop else last)
                for q in range(inputs):
                    points[q * n + i, lane] = job.inputs[q, j]
                points[inputs * n + i, lane] = y[j]
                points[(inputs + 1) * n + i, lane] = job.weight[j] if start + i < stop else 0.0
            points = points + n * (inputs + 2)


@inner
def evaluate(job: Job, block: int, streams: range, points: Rows, precision: Rows, trial: Rows, rss: Rows) -> None:
    """Complete a trial point from these streams."""
    size, objective = job.box.shape[1], splat(0.0)
    for row in range(size, point_rows(size)):
        trial[row] = 0.0
    for r in range(streams.stop):
        rss[r] = 0.0
        if job.kernels[r] and r >= streams.start:
            trial[size] = precision[r]
            call(job.kernels[r], job.lengths[block, r], points, trial, trial + size)
            rss[r] = trial[size]
            objective += precision[r] * rss[r]
        points = points + job.lengths[block, r] * (job.inputs.shape[0] + 2)
    trial[size] = where(objective >= 0.0, objective, math.inf)


@entry
def measure(job: Job, wanted: Indices, sums: Array, scratch: Array) -> None:
    """Write the wanted rows of `Stream.sums` to `sums`: (R or 1, wanted, P*S), with the lanes' axis fastest."""
    size, streams, trial = job.box.shape[1], job.kernels.size, aligned_rows(scratch)
    precision = trial + point_rows(size)
    rss, record = precision + streams, precision + 2 * streams
    for first in range(0, job.converged.size, 1 if job.across else WIDTH):
        for lane in range(WIDTH):
            for r in range(streams):
                precision[r, lane] = job.precision[whose(job, first, 0, lane)[0], r]
        for block in range(job.lengths.shape[0]):
            load(job, first, block, record)
            for k in range(size):
                trial[k] = record[1 + size + k]
            for part in range(len(sums)):
                chosen = range(part, streams if len(sums) == 1 else part + 1)
                evaluate(job, block, chosen, record + (1 + 3 * size + 2 * streams), precision, trial, rss)
                for lane in range(WIDTH):
                    p, s, _ = whose(job, first, block, lane)
                    place = np.uint64(p * job.order.size + s if job.across else s * job.converged.size + p)
                    for row in range(wanted.size):
                        sums[part, row, place] = trial[size + wanted[row], lane]


@inner
def commit(job: Job, record: Rows, accepted: Mask) -> None:
    """Make a block's trial its best. It is done at the next visit, to spare a pass over all the subjects."""
    size, rows = job.box.shape[1], job.box.shape[1] + job.kernels.size
    for row in range(1 + size, 1 + size + rows):
        record[row] = where(accepted, record[row + rows], record[row])


@inner
def store(job: Job, first: int, record: Rows, accepted: Mask, precision: Rows, settled: int) -> None:
    size = job.box.shape[1]
    for block in range(job.lengths.shape[0]):
        ahead = following(job, block, record)
        commit(job, record, accepted)
        for lane in range(WIDTH):
            p, s, _ = whose(job, first, block, lane)
            job.converged[p] = settled >> lane & 1
            for k in range(size):
                job.values[p, s, k] = record[1 + size + k, lane]
            for r in range(job.kernels.size):
                job.rss[p, s, r], job.precision[p, r] = record[1 + 2 * size + r, lane], precision[r, lane]
        record = ahead
