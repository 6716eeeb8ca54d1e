"""What the block solver is given, and where it keeps each value."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices, Kernels
from halfmax.kernel.layout import Layout, Plan, kernel_address, lay_out, listed, make_plans
from halfmax.solver.plan import ORDER_GAP, Accuracy, Orders, step_blocks, step_fields

Kernel = Callable[..., None]

_OWN_STEPS, _SHARED_STEPS = 60, 300  # a subject that runs out of steps goes on at the next shared one


class Job(NamedTuple):
    """P problems on one design, with S subjects, K parameters and R streams. An axis of P or S may have length 1."""

    across: bool  # whether the lanes are subjects of one problem, and not one subject of many problems
    first: Indices  # (R*S + 1,) where each stream's points of each subject begin
    order: Indices  # (S,) the subjects by their number of points, so that a block needs little padding
    lengths: Indices  # (blocks, R) the points in each block
    inputs: Array  # (inputs, points)
    weight: Array  # (points,)
    box: Array  # (3, K): lower, upper and a typical size
    least_rss: Array  # (R,)
    y: Array  # (P, points)
    free: Flags  # (P, S, K)
    copies: Array  # (P, S): how many times a subject counts
    held: Array  # (P, ...): the rows of the block `held`
    counts: Array  # (P, R): what the RSS is divided by where sigma is estimated, and 0 where it is not
    values: Array  # (P, S, K), updated
    precision: Array  # (P, R), updated
    rss: Array  # (P, S, R), written
    penalty: Array  # (P,), written
    converged: Flags  # (P,), written


class Structure(NamedTuple):
    """What every stage of a job has in common."""

    inputs: int
    own: tuple[bool, ...]
    positive: tuple[bool, ...]
    pairs: tuple[tuple[int, int], ...]
    walls: tuple[tuple[Kernels, int, int], ...]  # each with its sign, and a parameter of the level that keeps it
    held: Kernel | None = None  # of a quantity that is held at a value
    held_points: int = 0


class Stage(NamedTuple):
    kernels: tuple[Kernel | None, ...]  # for each stream that is fitted
    moving: tuple[bool, ...]
    tolerance: float


def point_rows(size: int) -> int:
    """K values, and then the rows of `Stream.sums`."""
    return size + (size + 1) ** 2


def _record_blocks(size: int, streams: int) -> dict[str, int]:
    """The start of each block of subjects' record, which its points follow. The last RSS is the penalty."""
    state = {"values": size, "rss": streams + 1}
    return {"copies": 1, "holds": 1, "free": size, **state, **{f"trial_{name}": rows for name, rows in state.items()}}


def record_rows(size: int, streams: int, inputs: int, blocks: int, points: int) -> int:
    """For that many blocks, with that many points in all."""
    return blocks * sum(_record_blocks(size, streams).values()) + points * (inputs + 2)


def _level(structure: Structure, stage: Stage, own: bool, after: Layout) -> tuple[dict[str, Any], Layout]:
    """The subjects' own parameters, or the shared ones. One that is fixed counts if it bounds another."""
    size = len(structure.own)
    moving = {k for k in range(size) if stage.moving[k] and structure.own[k] == own}
    index = sorted(moving.union(*(pair for pair in structure.pairs if moving & set(pair))))
    pairs = [(index.index(a), index.index(b)) for a, b in structure.pairs if moving & {a, b}]
    walls = [(kernels, sign) for kernels, sign, keeper in structure.walls if keeper in moving]
    orders, count = Orders(pairs, walls, ORDER_GAP, index, size, 0), len(index)
    layout = lay_out({**step_blocks(count, orders, {}), **dict.fromkeys(("lower", "upper", "scale"), count)}, after)
    first = layout.first  # a position is its own chart, and its bounds never change
    first |= {"best_chart": first["best_position"], "best_floor": first["lower"], "best_ceiling": first["upper"]}
    accuracy = Accuracy(stage.tolerance, 0.0, -np.inf, _OWN_STEPS if own else _SHARED_STEPS)
    return step_fields(count, orders, accuracy, first), layout


@lru_cache(maxsize=1024)
def plans_for(structure: Structure, stages: tuple[Stage, ...]) -> tuple[Plan, Layout]:
    """For each stage in turn, a plan for the subjects' own parameters and one for the shared."""
    size, streams = len(structure.own), len(stages[0].kernels)
    held = {"held_subject": 1, "target": 1, "stiffness": 1, "side": 1}
    layout = lay_out(
        {
            **dict.fromkeys(("point", "best_point"), point_rows(size)),
            **dict.fromkeys(("shared_values", "best_shared_values", "lowest", "highest", "typical"), size),
            **dict.fromkeys(("precision", "counts"), streams),
            **dict.fromkeys(("point_rss", "summed_rss", "best_summed_rss"), streams + 1),
            "cross": size * size,
            "held": held | {"held_points": (structure.inputs + 1) * structure.held_points},
            "held_sums": (size + 1) * (size + 2) // 2,
        }
    )
    record = lay_out({"record": _record_blocks(size, streams) | {"points": 0}}).first
    common = layout.first | {f"record_{name}": row for name, row in record.items()}
    common |= {"parameters": size, "streams": streams, "point_rows": point_rows(size)}
    common |= {"held_kernel": kernel_address(structure.held), "held_n": structure.held_points}
    plans = []
    for stage in stages:
        kernels = {"kernels": listed(list(map(kernel_address, stage.kernels))), "positive": listed(structure.positive)}
        for own in (True, False):
            level, layout = _level(structure, stage, own, layout)
            plans.append(common | kernels | level)
    return make_plans(*(plan | {"records": layout.end} for plan in plans)), layout
