"""The part of a plan that the step rule reads. Each solver adds its own."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from halfmax.kernel.contract import Kernels
from halfmax.kernel.layout import Blocks, kernel_address, listed
from halfmax.kernel.rows import CHECKED

# The least distance between ordered coordinates. A narrower gap comes nearer the limit in which they meet, but the
# valley between them is then too narrow to follow, unless the projection has left only the two of them.
ORDER_GAP, PAIR_GAP = 1e-4, 1e-6
TOUCHING = 1.5  # gaps within which two coordinates, or a position and a wall, count as touching


class Accuracy(NamedTuple):
    """When a lane stops, as `halfmax.solver.stopping` tests it. Gains are shares of the objective."""

    gain: float  # the predicted gain is below this, or
    last_step: float  # a Newton step is below this in every coordinate, and
    last_error: float  # its gain times its length is below this, so that it can be taken without a look at the result
    iterations: int
    last_damping: float = math.inf  # with more, the last step is tried after all
    probation: float = math.inf  # after this many steps, a start that trails is dropped however rough its prediction


class Orders(NamedTuple):
    """What keeps the coordinates apart."""

    pairs: Sequence[tuple[int, int]]  # the smaller and the larger
    walls: Sequence[tuple[Kernels, int]]  # orders between expressions, each with the sign that its margin must have
    gap: float
    # The walls' kernels know `nonlinear` parameters and `linear` ones. These are the coordinates' places among the
    # former. One that is not among them has a place outside that range.
    places: Sequence[int]
    nonlinear: int
    linear: int


def step_blocks(size: int, orders: Orders, own_state: dict[str, int]) -> Blocks:
    """For `size` coordinates. The solver fills `trial`, and the step rule copies it to `best` if it is better.

    `descent` is minus half the objective's gradient, and `newton` and `gauss` are half its Hessian, with and without
    the second derivatives of the residuals.
    """
    walls, known = len(orders.walls), orders.nonlinear + orders.linear
    state = {"sse": 1, "position": size, "descent": size, "newton": size * size, "gauss": size * size}
    state |= {"normals": walls * size, "distances": walls, **own_state}
    wall = {"wall_at": 2 * known, "wall_out": orders.linear + 1, "wall_slopes": known, "wall_sums": known * known}
    return {
        "trial": state,
        "best": {f"best_{name}": rows for name, rows in state.items()},
        **dict.fromkeys(("damping", "predicted", "iteration"), 1),
        **dict.fromkeys(("step", "last_step", "moving", "room"), size),
        **{"factor": size * size, "joined": len(orders.pairs)},
        **{name: rows * bool(walls) for name, rows in wall.items()},
    }


def step_fields(
    size: int, orders: Orders, accuracy: Accuracy, first: dict[str, int], corners: Sequence[int] = ()
) -> dict[str, Any]:
    """`first` has each block's first row. By the coordinates `corners`, the objective's slope jumps at each dose."""
    return {
        **first,
        "state_rows": first["best"] - first["trial"] - CHECKED,
        "size": size,
        "gain": float(accuracy.gain),
        "final_step": float(accuracy.last_step),
        "final_error": float(accuracy.last_error),
        "final_damping": accuracy.last_damping,
        "probation": float(accuracy.probation),
        "iterations": accuracy.iterations,
        "corners": len(corners),
        "corner": listed(corners),
        "gap": orders.gap,
        "pairs": len(orders.pairs),
        "smaller": listed([smaller for smaller, _ in orders.pairs]),
        "larger": listed([larger for _, larger in orders.pairs]),
        "walls": len(orders.walls),
        "wall_columns": listed([kernel_address(kernels.columns) for kernels, _ in orders.walls]),
        "wall_derivatives": listed([kernel_address(kernels.derivatives) for kernels, _ in orders.walls]),
        "wall_sign": listed([sign for _, sign in orders.walls]),
        "wall_scales": orders.nonlinear,
        "wall_margin": orders.linear,
        "place": listed(orders.places),
    }
