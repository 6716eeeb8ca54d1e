"""Orders between expressions of the parameters, such as CL/V < ka. A generated kernel gives each one's margin."""

import math

from halfmax.kernel.compiler import inner
from halfmax.kernel.contract import Indices
from halfmax.kernel.elementary import exp, minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows, bits, call, splat
from halfmax.solver.blocks.job import Job, unit
from halfmax.solver.orders import LONGEST_MOVE, ROUNDS, STIFFNESS
from halfmax.solver.projected.chart import clip
from halfmax.solver.projected.plan import WIDE_GAP


@inner
def _applies(job: Job, wall: int, index: Indices) -> bool:
    found = False
    for k in index:
        found |= k == job.walls[wall, 2]
    return found


@inner
def _measure(job: Job, wall: int, point: Rows, free: Rows, index: Indices, normal: Rows) -> Lanes:
    """Set a wall's unit normal from row 1 of `normal`, in large steps, and return how far inside it a point is."""
    call(job.walls[wall, 0], 0, point, point, normal)
    square = splat(1e-300)
    for k in index:
        normal[1 + k] *= job.walls[wall, 1] * free[k] * unit(job.box, point[k], k)
        square += normal[1 + k] * normal[1 + k]
    for k in index:
        normal[1 + k] /= sqrt(square)
    return job.walls[wall, 1] * normal[0] / sqrt(square)


@inner
def keep_orders(job: Job, trial: Rows, free: Rows, index: Indices, normal: Rows) -> None:
    """Bring a trial inside this level's walls. Where that cannot be done it becomes NaN, and so the worst of all."""
    for turn in range(ROUNDS + 1):
        outside = splat(0.0)
        for wall in range(job.walls.shape[0]):
            if _applies(job, wall, index):
                distance = _measure(job, wall, trial, free, index, normal)
                crossed = distance < 0.5 * WIDE_GAP
                outside = where(crossed, 1.0, outside)
                length = minimum(LONGEST_MOVE, WIDE_GAP - distance) if turn < ROUNDS else splat(math.nan)
                for k in index:
                    move = length * normal[1 + k] * unit(job.box, trial[k], k)
                    moved = trial[k] * exp(move) if job.box[3, k] else trial[k] + move
                    trial[k] = where(crossed, clip(moved, splat(job.box[0, k]), splat(job.box[1, k])), trial[k])
        if not bits(outside > 0.0):
            break


@inner
def add_springs(job: Job, point: Rows, free: Rows, index: Indices, moving: Rows, normal: Rows) -> None:
    """A step that presses against a wall goes along it. The matrix follows `moving`."""
    size, count = job.box.shape[1], index.size
    matrix = moving + size
    for wall in range(job.walls.shape[0]):
        if _applies(job, wall, index):
            distance, push, curvature = _measure(job, wall, point, free, index, normal), splat(0.0), splat(0.0)
            for i in range(count):
                k, scale = index[i], unit(job.box, point[index[i]], index[i])
                push += moving[i] * normal[1 + k] * scale * point[size + 1 + k]
                curvature += where(
                    moving[i] * abs(normal[1 + k]) > 0.0, abs(matrix[i * count + i]) * scale * scale, 0.0
                )
                normal[1 + k] *= moving[i] / scale
            spring = where((distance < 2.0 * WIDE_GAP) & (push < 0.0), STIFFNESS * curvature, 0.0)
            for i in range(count):
                for j in range(i + 1):
                    matrix[i * count + j] += where(
                        spring > 0.0, spring * normal[1 + index[i]] * normal[1 + index[j]], 0.0
                    )
