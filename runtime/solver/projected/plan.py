"""The projected solver's plan: the problem's shape, its kernels, and where each value lives."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

from halfmax.kernel.compiler import address
from halfmax.kernel.contract import Kernels, Likelihood
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import Blocks, Layout, Plan, kernel_address, lay_out, listed, make_plans
from halfmax.kernel.rows import rows
from halfmax.solver.plan import ORDER_GAP, PAIR_GAP, Accuracy, Orders, step_blocks, step_fields
from halfmax.solver.projected import reweighting

_CLIFF_DAMPING = 4.0  # a step that more has made short may end just before a mean that the likelihood forbids

# The least curvature that a round of reweighting takes, as a share of the expected one. Lower is nearer Newton's
# method, and overshoots more.
_LEAST_CURVATURE = {"normal": 0.25, "scaled": 0.1, "counts": 0.02}


class Constraint(NamedTuple):
    """A quantity to hold at a value: `constant` times the linear parameters, plus a weighted sum of kernels.

    A `tied` one is the location plus a function of the other coordinates, so the location can follow them exactly.
    """

    kernels: Kernels | None = None
    points: int = 0
    constant: tuple[float, ...] = ()
    tied: bool = False
    at_dose: bool = False  # whether its first point is a dose, which may lie between those that were tested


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
    likelihood: Likelihood | None = None  # without one, it is least squares
    cells: int = 0  # the points of its kernel, with padding. Unless it pools them, each replicate is one.
    known: bool = False  # whether it has no scale to estimate
    pinning: bool = False  # whether linear parameters can take the best mean to an end of its domain

    @property
    def gap(self) -> float:
        return ORDER_GAP if self.nonlinear > 2 else PAIR_GAP

    @property
    def size(self) -> int:
        """The step's coordinates: the nonlinear parameters', and then the logarithms of the likelihood's own."""
        return self.nonlinear + (len(self.likelihood.parameters) if self.likelihood else 0)

    @property
    def padded(self) -> int:
        """The points, and those of no weight that fill a long curve's last row."""
        return self.points + -self.points % WIDTH * self.across


# A design, a curve, a target and a curve's observations are each a row of an array, which is copied in whole.


def design_blocks(shape: Shape, n: int) -> dict[str, int]:
    points = {"points": 2 * shape.inputs * n, "root_weight": n, "depth": n * bool(shape.likelihood)}
    linear = dict.fromkeys(("linear_lower", "linear_upper"), len(shape.shift))
    ends = {"lower": shape.size, "upper": shape.size, "scale": shape.nonlinear, **linear}
    return points | ends | {"first_dose": 1, "last_dose": 1}


def curve_blocks(n: int) -> dict[str, int]:
    return {"response": n, "centre": 1, "pure_error": 1, "total": 1}


def target_blocks(shape: Shape, points: int) -> dict[str, int]:
    """What holds a constraint's quantity.

    `side` is the one on which it may pass the target, or 0, and `softness` the variance with which that is imposed.
    `about` has the linear parameters to linearise about. Each input at the points is followed by its logarithms.
    """
    quantity = {"about": len(shape.shift), "quantity_points": 2 * shape.inputs * points, "quantity_weight": points}
    return {"target": 1, "side": 1, "softness": 1, **quantity}


TARGET, SIDE, SOFTNESS = range(3)  # the first of those columns


def observed_blocks(shape: Shape, cells: int, n: int) -> dict[str, int]:
    """The data of `Likelihood.terms`, the root weights at a first guess of the mean, and the end of the domain, if any,
    on which each dose's mean may rest.

    Then the number of measured responses, their mean log Jacobian, their scatter about the dose means, and how far a
    mean may lie outside its domain.
    """
    quantities = 5 if shape.likelihood and shape.likelihood.is_censored else 4
    for_each = {"pooled": quantities * cells, "guess_root": n, "certain": n * shape.pinning}
    return for_each | {"count": 1, "log_jacobian": 1, "scatter": 1, "slack": 1}


def places(blocks: dict[str, int]) -> dict[str, slice]:
    """Each block's columns in such an array."""
    first = lay_out({"row": blocks}).first
    return {name: slice(first[name], first[name] + size) for name, size in blocks.items()}


@lru_cache(maxsize=256)
def target_columns(shape: Shape, points: int) -> dict[str, slice]:
    return places(target_blocks(shape, points))


def _blocks(shape: Shape, n: int, constraint: Constraint, orders: Orders) -> Blocks:
    nonlinear, linear, size, points = shape.nonlinear, len(shape.shift), shape.size, constraint.points
    sums, own, noisy = (linear + nonlinear) * nonlinear, size - nonlinear, bool(shape.likelihood)
    chart = {"chart": size, "anchor": 1, "floor": size, "ceiling": size}
    chart |= {"carried": n * noisy, "carried_root": n * noisy, "pending": int(noisy)}
    cells = shape.cells // (WIDTH if shape.across else 1)
    at = {"coordinates": nonlinear, "anchors": nonlinear, "linear_values": linear, "at_about": linear}
    quantity_columns = linear + 1 + (constraint.kernels.kept if constraint.kernels else 0)
    return {
        "design": design_blocks(shape, n),
        "curve": curve_blocks(n),
        "targets": target_blocks(shape, points),
        **step_blocks(size, orders, chart),
        # What another start has already reached for this problem.
        **{"rival": size, "rival_sse": 1, "bar": 1, "threshold": 1},
        "response_size": 1,  # the weighted responses' sum of squares
        # The kernels' arguments, and the projection.
        "at": at | {"nearest_place": 1},
        **{"out": (linear + 1 + shape.kernels.kept) * n, "basis": linear * n, "residual": n, "pull": n},
        **{"slopes": size * n, "sums": sums, "triangle": linear * linear, "overlap": linear * size},
        **dict.fromkeys(("inverse", "give", "coefficient", "active", "quantity_rotated"), linear),
        **dict.fromkeys(("means", "right", "quantity_row"), linear + 1),
        # The quantity that is held.
        **{"quantity_out": quantity_columns * points, "quantity_pull": points, "quantity_slopes": size * points},
        **{"quantity_sums": sums, "quantity_slope": size, "quantity_value": 1, "quantity_variance": 1, "multiplier": 1},
        # The likelihood.
        "observed": observed_blocks(shape, cells, n * noisy),
        **dict.fromkeys(("mean", "expanded_at", "fitted", "free_root", "free_response", "give_way", "pins"), n * noisy),
        **{"each_mean": cells, "each_terms": (3 + 2 * own) * cells, "fresh": 1},
        **{"own": own, "terms": (3 + 2 * own) * n * noisy, "term_sums": 2 + own * (own + 2), "unit": 1},
    }


def _likelihood_fields(shape: Shape, accuracy: Accuracy) -> dict[str, Any]:
    likelihood = shape.likelihood
    lowest, highest = likelihood.domain if likelihood else (0.0, 0.0)
    counts = bool(likelihood and likelihood.is_counts)
    return {
        "likelihood": kernel_address(likelihood.terms if likelihood else None),
        "reweighting": 0,
        **{"cells": shape.cells // (WIDTH if shape.across else 1), "known": shape.known},
        **{
            "counts": counts,
            "pinning": shape.pinning,
            "lowest_mean": lowest,
            "highest_mean": highest,
        },
        "least_curvature": _LEAST_CURVATURE[likelihood.family if likelihood else "normal"],
        # The last round's gain is counted, with an error that is about that gain to the power 3/2.
        "rounds_gain": accuracy.gain ** (2 / 3),
    }


@lru_cache(maxsize=1024)
def make_plan(shape: Shape, accuracy: Accuracy, held: int, quantity: Constraint | None) -> tuple[Plan, Layout]:
    """With `held`, each problem's target is a value for that coordinate; with `quantity`, for that."""
    n, linear, constraint = shape.padded // (WIDTH if shape.across else 1), len(shape.shift), quantity or Constraint()
    known = [k if k < shape.nonlinear else -1 for k in range(shape.size)]
    orders = Orders(shape.ordered, [(wall, 1) for wall in shape.walls], shape.gap, known, shape.nonlinear, linear)
    layout = lay_out(_blocks(shape, n, constraint, orders))
    if shape.bounded or shape.walls or constraint.tied:
        # A step that is not tried could pass a linear parameter's bound or a wall, or leave a tied location behind.
        accuracy = accuracy._replace(last_error=-np.inf)
    if shape.likelihood:
        accuracy = accuracy._replace(last_damping=_CLIFF_DAMPING)
    copied = "nonlinear", "location", "steepness", "power", "bounded", "across", "normal_tails"
    fields: dict[str, Any] = {
        **step_fields(shape.size, orders, accuracy, layout.first, shape.corners),
        **{name: getattr(shape, name) for name in copied},
        **{"end": layout.end, "n": n, "linear": linear, "axis": n * shape.logarithmic, "held": held},
        **{"reach_below": float(shape.reach[0]), "reach_above": float(shape.reach[1])},
        **{"shift": listed(shape.shift, float), "transform": listed(shape.transforms), "slot": listed(shape.slots)},
        "columns": kernel_address(shape.kernels.columns),
        "derivatives": kernel_address(shape.kernels.derivatives),
        "constrained": bool(quantity) and not constraint.tied,
        "tied": constraint.tied,
        "beside": constraint.at_dose and shape.location >= 0,
        "quantity_n": constraint.points,
        "quantity_constant": listed(constraint.constant, float),
        "quantity_columns": kernel_address(constraint.kernels.columns if constraint.kernels else None),
        "quantity_derivatives": kernel_address(constraint.kernels.derivatives if constraint.kernels else None),
        **_likelihood_fields(shape, accuracy),
    }
    plans = make_plans(fields)
    if shape.likelihood:
        plans["reweighting"] = address(
            reweighting.evaluate, types.none(types.intp, types.intp, from_dtype(plans.dtype), rows)
        )
    return plans, layout
