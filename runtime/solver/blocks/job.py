"""What the compiled solver is given, and how it lays out its rows."""

from typing import NamedTuple

from halfmax.kernel.compiler import inner
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.elementary import maximum
from halfmax.kernel.lanes import Lanes, splat

# A level's rows. After these come the trial point, the best point, and the step's workspace.
DAMPING, PREDICTED, LENGTH, RUNNING, FRESH, TRIAL = range(6)


class Job(NamedTuple):
    """P problems on one design, with S subjects, K parameters and R streams. An axis of P or S may have length 1."""

    kernels: Indices  # (R,) addresses, with 0 for a stream that is left out
    own: Indices  # the parameters that move at each level
    shared: Indices
    tolerance: float
    first: Indices  # (R*S + 1,) where each stream's points of each subject begin
    order: Indices  # (S,) the subjects by their number of points, so that a block needs little padding
    lengths: Indices  # (blocks, R) the points in each block
    inputs: Array  # (inputs, points)
    weight: Array  # (points,)
    y: Array  # (P, points)
    pairs: Indices  # (pairs, 2): smaller and larger
    walls: Indices  # (walls, 3): an order's kernel, the sign that it must have, and a parameter of its level
    box: Array  # (4, K): lower, upper, a typical size, and 1 for a positive parameter
    free: Flags  # (P, S, K)
    copies: Array  # (P, S): how many times a subject counts
    counts: Array  # (P, R): what the RSS is divided by where sigma is estimated, and 0 where it is not
    least_rss: Array  # (R,)
    values: Array  # (P, S, K), updated
    precision: Array  # (P, R), updated
    rss: Array  # (P, S, R), written
    converged: Flags  # (P,), written
    across: bool


def scratch_rows(size: int, streams: int, inputs: int, blocks: int, points: int) -> int:
    """For that many blocks, with that many points in all."""
    fixed = 2 * (TRIAL + 2 * (size + 1) ** 2 + 3 * size + 1 + size * (size + 3)) + size * (size + 1) + 5 * streams
    return fixed + blocks * (1 + 3 * size + 2 * streams) + points * (inputs + 2)


@inner
def point_rows(size: int) -> int:
    """A point holds K values, the objective, K scores, and two lower triangles: expected and observed information."""
    return 1 + 2 * size + size * (size + 1)


@inner
def level_rows(size: int) -> int:
    """The last K + 1 are for a wall's margin and normal."""
    return TRIAL + 2 * point_rows(size) + size * (size + 3) + size + 1


@inner
def unit(box: Array, value: Lanes, k: int) -> Lanes:
    """A step of this size is a large change."""
    return splat(1.0) if box[3, k] else maximum(box[2, k], abs(value))


@inner
def triangle_row(size: int, a: int, b: int) -> int:
    """Of the expected information. The observed is one triangle further."""
    return 1 + 2 * size + max(a, b) * (max(a, b) + 1) // 2 + min(a, b)
