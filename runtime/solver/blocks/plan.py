"""What the block solver is given, and where it keeps each value."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

from halfmax.kernel.compiler import address
from halfmax.kernel.contract import Array, Flags, Indices, Kernels, Likelihood
from halfmax.kernel.layout import Layout, Plan, kernel_address, lay_out, listed, make_plans
from halfmax.kernel.rows import rows
from halfmax.solver.blocks import chain
from halfmax.solver.plan import ORDER_GAP, Accuracy, Orders, step_blocks, step_fields

Kernel = Callable[..., None]

_OWN_STEPS, _SHARED_STEPS = 60, 300  # a subject that runs out of steps goes on at the next shared one
# The most expected information that a count of one trial has. Near an end of its domain it would grow without bound,
# and a step by it would never let the mean go again. Standard errors, for which nothing moves, take it all.
_MOST_WEIGHT = 100.0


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
    y: Array  # (P, points), or under likelihoods (P, quantities*points): see `chain`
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
    # For each stream, unless all have constant noise. Their parameters are the last of `own` and `positive`.
    likelihoods: tuple[Likelihood, ...] = ()
    uses: tuple[int, ...] = ()  # with them: for each stream, a bit for each parameter in its mean
    run: int = chain.RUN  # and the points that its kernel is given at a time

    @property
    def mean_parameters(self) -> int:
        return len(self.own) - sum(len(own.parameters) for own in self.likelihoods)

    @property
    def point_size(self) -> int:
        """A point's rows in a record."""
        return self.inputs + 2 + chain.MORE_ROWS * bool(self.likelihoods)


class Stage(NamedTuple):
    kernels: tuple[Kernel | None, ...]  # for each stream that is fitted
    moving: tuple[bool, ...]
    tolerance: float
    softness: float = 0.0  # of the ends of the likelihoods' domains: see `chain`
    most_steps: tuple[int, int] = _OWN_STEPS, _SHARED_STEPS


def point_rows(size: int) -> int:
    """K values, and then the rows of `Stream.sums`."""
    return size + (size + 1) ** 2


def _record_blocks(size: int, streams: int) -> dict[str, int]:
    """The start of each block of subjects' record, which its points follow. The last RSS is the penalty."""
    state = {"values": size, "rss": streams + 1}
    return {"copies": 1, "holds": 1, "free": size, **state, **{f"trial_{name}": rows for name, rows in state.items()}}


def record_rows(structure: Structure, streams: int, blocks: int, points: int) -> int:
    """For that many blocks, with that many points in all."""
    return blocks * sum(_record_blocks(len(structure.own), streams).values()) + points * structure.point_size


def _level(structure: Structure, stage: Stage, own: bool, after: Layout) -> tuple[dict[str, Any], Layout]:
    """The subjects' own parameters, or the shared ones. One that is fixed counts if it bounds another."""
    size = len(structure.own)
    moving = {k for k in range(size) if stage.moving[k] and structure.own[k] == own}
    index = sorted(moving.union(*(pair for pair in structure.pairs if moving & set(pair))))
    pairs = [(index.index(a), index.index(b)) for a, b in structure.pairs if moving & {a, b}]
    walls = [(kernels, sign) for kernels, sign, keeper in structure.walls if keeper in moving]
    orders, count = Orders(pairs, walls, ORDER_GAP, index, structure.mean_parameters, 0), len(index)
    layout = lay_out({**step_blocks(count, orders, {}), **dict.fromkeys(("lower", "upper", "scale"), count)}, after)
    first = layout.first  # a position is its own chart, and its bounds never change
    first |= {"best_chart": first["best_position"], "best_floor": first["lower"], "best_ceiling": first["upper"]}
    accuracy = Accuracy(stage.tolerance, 0.0, -np.inf, stage.most_steps[not own])
    return step_fields(count, orders, accuracy, first), layout


def _likelihood_fields(structure: Structure) -> dict[str, Any]:
    likelihoods, sizes = structure.likelihoods, [len(own.parameters) for own in structure.likelihoods]
    return {
        "chain": 0,
        "terms": listed([kernel_address(own.terms) for own in likelihoods]),
        "uses": listed(structure.uses),
        "noise_size": listed(sizes),
        "noise_first": listed([structure.mean_parameters + sum(sizes[:r]) for r in range(len(sizes))]),
        "is_counts": listed([own.is_counts for own in likelihoods]),
        "lowest_mean": listed([own.domain[0] for own in likelihoods], float),
        "highest_mean": listed([own.domain[1] for own in likelihoods], float),
    }


@lru_cache(maxsize=1024)
def plans_for(structure: Structure, stages: tuple[Stage, ...]) -> tuple[Plan, Layout]:
    """For each stage in turn, a plan for the subjects' own parameters and one for the shared."""
    size, streams = len(structure.own), len(stages[0].kernels)
    held = {"held_subject": 1, "target": 1, "stiffness": 1, "side": 1}
    most = max((len(own.parameters) for own in structure.likelihoods), default=0)
    runs = chain.chain_blocks(structure.inputs, structure.mean_parameters, most, structure.run)
    layout = lay_out(
        {
            **(runs if structure.likelihoods else dict.fromkeys(runs, 0)),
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
    common |= {name: getattr(structure, name) for name in ("inputs", "mean_parameters", "point_size", "run")}
    common |= _likelihood_fields(structure)
    plans = []
    for stage in stages:
        kernels = {"kernels": listed(list(map(kernel_address, stage.kernels))), "positive": listed(structure.positive)}
        ends = {"softness": stage.softness, "most_weight": _MOST_WEIGHT if any(stage.moving) else np.inf}
        for own in (True, False):
            level, layout = _level(structure, stage, own, layout)
            plans.append(common | kernels | ends | level)
    made = make_plans(*(plan | {"records": layout.end} for plan in plans))
    if structure.likelihoods:
        signature = types.none(types.intp, types.intp, from_dtype(made.dtype), rows, rows)
        made["chain"] = address(chain.add_stream, signature)
    return made, layout
