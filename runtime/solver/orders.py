"""Orders between expressions of the coordinates, such as CL/V < ka. A generated kernel gives each one's margin."""

import math

from halfmax.kernel.compiler import inner
from halfmax.kernel.elementary import maximum, minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows, bits, call, splat
from halfmax.solver.projected.plan import ORDER_GAP, Plan

ROUNDS, LONGEST_MOVE = 16, 3.0  # of Newton's method, by which a position is brought back to a wall
STIFFNESS = 1e8  # of the spring that holds a step to a wall, beside the curvature there


@inner
def _measure(p: Plan, w: Rows, wall: int) -> Lanes:
    """Set a wall's unit normal, among the coordinates that are not held, and return how far inside it `position` is."""
    size, normal, square = p.nonlinear, w + (p.normals + wall * p.nonlinear), splat(1e-300)
    for k in range(size):
        w[p.at + k], w[p.at + size + k] = w[p.position + k], w[p.scale + k]
    call(p.wall_columns[wall], 1, w + p.points, w + p.at, w + p.wall_out)
    call(p.wall_derivatives[wall], 1, w + p.points, w + p.at, w + p.wall_out, w + p.pull, normal, w + p.sums)
    for k in range(size):
        normal[k] = where(w[p.lower + k] == w[p.upper + k], 0.0, normal[k])
        square += normal[k] * normal[k]
    for k in range(size):
        normal[k] /= sqrt(square)
    distance = w[p.distances + wall] = w[p.wall_out + p.linear] / sqrt(square)
    return distance


@inner
def keep_orders(p: Plan, w: Rows) -> None:
    """Bring `position` inside every wall. Where that cannot be done it becomes NaN, and so the worst of all."""
    for turn in range(ROUNDS + 1):
        outside = splat(0.0)
        for wall in range(p.walls):
            distance, normal, share = _measure(p, w, wall), w + (p.normals + wall * p.nonlinear), splat(1e-12)
            crossed = ~(distance > 0.5 * ORDER_GAP)
            outside = where(crossed, 1.0, outside)
            for k in range(p.nonlinear):
                room = where(normal[k] > 0.0, w[p.upper + k] - w[p.position + k], w[p.position + k] - w[p.lower + k])
                share += where(room > 0.0, normal[k] * normal[k], 0.0)
            move = minimum(LONGEST_MOVE, (ORDER_GAP - distance) / share) if turn < ROUNDS else splat(math.nan)
            for k in range(p.nonlinear):
                moved = minimum(w[p.upper + k], maximum(w[p.lower + k], w[p.position + k] + move * normal[k]))
                w[p.position + k] = where(crossed, moved, w[p.position + k])
        if not bits(outside > 0.0):
            break


@inner
def add_springs(p: Plan, w: Rows, matrix: Rows) -> None:
    """A step that presses against a wall goes along it."""
    size, moving = p.nonlinear, w + p.moving
    for wall in range(p.walls):
        normal, push, curvature = w + (p.best_normals + wall * size), splat(0.0), splat(0.0)
        for k in range(size):
            push += moving[k] * normal[k] * w[p.best_descent + k]
            curvature += where(moving[k] * abs(normal[k]) > 0.0, abs(matrix[k * size + k]), 0.0)
        spring = where((w[p.best_distances + wall] < 2.0 * ORDER_GAP) & (push < 0.0), STIFFNESS * curvature, 0.0)
        for k in range(size):
            for m in range(k + 1):
                matrix[k * size + m] += spring * moving[k] * normal[k] * moving[m] * normal[m]
