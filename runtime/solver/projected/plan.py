"""One record that tells compiled code the problem's shape, its kernels, and where each value lives in scratch.

Scratch is an array of rows, each with a number for every lane. A field of `_SCRATCH` is the first row of a block.
"""

from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from halfmax.kernel.compiler import address
from halfmax.kernel.contract import MAX_PARAMETERS, Array, Kernels
from halfmax.kernel.lanes import WIDTH, rows

Plan: TypeAlias = Any

# Ordered coordinates stay this far apart, where their columns are still distinct in floating point. With more
# coordinates that can merge, it takes the wider gap for the valley between them to be followed.
ORDER_GAP, WIDE_GAP = 1e-6, 1e-4


class Accuracy(NamedTuple):
    """When a lane stops. Gains are relative to the sum of squares, and steps are in coordinates."""

    gain: float  # the predicted gain is below this, or
    last_step: float  # a Newton step is below this, and
    last_error: float  # its gain times its length is below this, so that it can be taken without a look at the result
    iterations: int


class Constraint(NamedTuple):
    """A quantity to hold at a value: `constant` times the linear parameters, plus a weighted sum of kernels.

    A `tied` one is the location plus a function of the other coordinates, so the location can follow them exactly.
    """

    kernels: Kernels | None = None
    points: int = 0
    constant: tuple[float, ...] = ()
    tied: bool = False


class Shape(NamedTuple):
    """Everything about a problem that is the same in every lane."""

    kernels: Kernels
    points: int
    inputs: int
    nonlinear: int
    transforms: tuple[int, ...]  # between each coordinate and its parameter
    slots: tuple[int, ...]  # where the model has each coordinate, and then each linear parameter
    shift: tuple[float, ...]  # one for each linear parameter
    bounded: bool  # whether any linear parameter has a bound without being fixed
    ordered: tuple[tuple[int, int], ...]
    location: int = -1
    steepness: int = -1
    power: int = 1
    logarithmic: bool = True
    reach: tuple[float, float] = (0.0, 0.0)
    normal_tails: bool = False
    walls: tuple[Kernels, ...] = ()  # orders between expressions
    corners: tuple[int, ...] = ()  # coordinates by which the sum of squares has a corner at each dose
    across: bool = False  # whether the lanes share out one long curve's points, instead of taking a problem each

    @property
    def gap(self) -> float:
        return WIDE_GAP if self.nonlinear > 2 else ORDER_GAP


def _blocks(n: int, inputs: int, k: int, linear: int, kept: int, row: Constraint, walls: int) -> dict[str, int]:
    row_columns = linear + 1 + (row.kernels.kept if row.kernels else 0)
    sums = (linear + k) * k
    state = {"sse": 1, "position": k, "chart": k, "anchor": 1, "floor": k, "ceiling": k, "descent": k}
    state |= {"newton": k * k, "gauss": k * k, "normals": walls * k, "distances": walls}
    return {
        # A design, a curve and a target are each copied in whole, so their blocks are in the order of those arrays.
        **{"points": 2 * inputs * n, "root_weight": n, "lower": k + linear, "upper": k + linear, "scale": k},
        **{"first_dose": 1, "last_dose": 1},
        **{"response": n, "centre": 1, "pure_error": 1, "total": 1},
        **{"target": 1, "side": 1, "softness": 1, "about": linear},
        **{"row_points": 2 * inputs * row.points, "row_weight": row.points},
        # What another start has already reached for this problem.
        **{"rival": k, "rival_sse": 1, "bar": 1},
        # The point being tried, then the best one so far.
        **state,
        **{f"best_{name}": size for name, size in state.items()},
        **{"damping": 1, "predicted": 1, "iteration": 1, "step": k, "last_step": k, "factor": k * k, "moving": k},
        **{"room": k, "joined": MAX_PARAMETERS * (k > 1), "wall_out": (linear + 1) * (walls > 0)},
        **{"at": 2 * (k + linear) + 1, "out": (linear + 1 + kept) * n, "basis": linear * n, "residual": n, "pull": n},
        **{"slopes": k * n, "sums": sums, "triangle": linear * linear, "overlap": linear * k},
        **dict.fromkeys(("inverse", "give", "coefficient", "active", "row_rotated", "first_rotated"), linear),
        **{"means": linear + 1, "right": linear + 1},
        **{"row_out": row_columns * row.points, "row_pull": row.points, "row_slopes": k * row.points},
        **{
            "row_sums": sums,
            "row": linear + 1,
            "row_slope": k,
            "quantity_value": 1,
            "quantity_variance": 1,
            "multiplier": 1,
        },
    }


_SCRATCH = tuple(_blocks(0, 0, 0, 0, 0, Constraint(), 0))
_COUNTS = "n nonlinear linear location steepness power axis bounded across pairs held tied has_row row_n iterations"
_COUNTS += " normal_tails walls corners"
_KERNELS = "columns derivatives row_columns row_derivatives"
_RECORD = np.dtype(
    [(name, np.int64) for name in (*_COUNTS.split(), *_KERNELS.split(), *_SCRATCH, "size")]
    + [(name, np.float64) for name in ("reach_below", "reach_above", "gain", "final_step", "final_error", "gap")]
    + [(name, np.float64, MAX_PARAMETERS) for name in ("shift", "row_constant")]
    + [(name, np.int64, MAX_PARAMETERS) for name in ("smaller", "larger", "transform", "slot", "corner")]
    + [(name, np.int64, MAX_PARAMETERS) for name in ("wall_columns", "wall_derivatives")],
    align=True,
)


def _addresses(kernels: Kernels) -> tuple[int, int]:
    return (
        address(kernels.columns, types.none(types.intp, *[rows] * 3)),
        address(kernels.derivatives, types.none(types.intp, *[rows] * 6)),
    )


@lru_cache(maxsize=1024)
def make_plan(shape: Shape, accuracy: Accuracy, held: int = -1, row: Constraint | None = None) -> tuple[Plan, int]:
    """With `held`, each problem's target is a value for that coordinate; with `row`, for that quantity.

    Also returns the number of rows of scratch.
    """
    n = -(-shape.points // WIDTH) if shape.across else shape.points
    linear = len(shape.shift)
    blocks = _blocks(
        n, shape.inputs, shape.nonlinear, linear, shape.kernels.kept, row or Constraint(), len(shape.walls)
    )
    plan = np.zeros(1, _RECORD)
    fields: dict[str, Any] = dict(zip([*blocks, "size"], np.cumsum([0, *blocks.values()]), strict=True))
    fields |= {name: getattr(shape, name) for name in ("nonlinear", "location", "steepness", "power", "bounded")}
    fields |= {"n": n, "linear": linear, "axis": n * shape.logarithmic, "across": shape.across, "held": held}
    fields |= {"reach_below": shape.reach[0], "reach_above": shape.reach[1], "pairs": len(shape.ordered)}
    fields |= dict(zip(("gain", "final_step", "final_error", "iterations"), accuracy, strict=True))
    fields["columns"], fields["derivatives"] = _addresses(shape.kernels)
    plan["shift"][0, :linear] = shape.shift
    plan["transform"][0, : shape.nonlinear], plan["slot"][0, : len(shape.slots)] = shape.transforms, shape.slots
    for k, pair in enumerate(shape.ordered):
        plan["smaller"][0, k], plan["larger"][0, k] = pair
    fields |= {"normal_tails": shape.normal_tails, "walls": len(shape.walls), "corners": len(shape.corners)}
    fields["gap"] = shape.gap
    plan["corner"][0, : len(shape.corners)] = shape.corners
    for k, kernels in enumerate(shape.walls):
        plan["wall_columns"][0, k], plan["wall_derivatives"][0, k] = _addresses(kernels)
    if row:
        fields |= {"has_row": not row.tied, "tied": row.tied, "row_n": row.points}
        plan["row_constant"][0, : len(row.constant)] = row.constant
        if row.kernels:
            fields["row_columns"], fields["row_derivatives"] = _addresses(row.kernels)
    if shape.bounded or shape.walls or (row and row.tied):
        # A step that is not tried could pass a linear parameter's bound or a wall, or leave a tied location behind.
        fields["final_error"] = -np.inf
    for name, value in fields.items():
        plan[name] = value
    return plan, int(fields["size"])


def scratch(rows: int) -> Array:
    """Zeroed memory for that many rows, with room for `aligned_rows` to start them on a cache line."""
    return np.zeros(rows * WIDTH + 8)
