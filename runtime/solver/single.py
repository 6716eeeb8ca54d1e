"""The step rule for one problem whose objective Python evaluates, because each evaluation is a large job of its own."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Kernels
from halfmax.kernel.lanes import WIDTH, splat
from halfmax.kernel.layout import Layout, Plan, lay_out, make_plans, scratch
from halfmax.kernel.rows import CACHE_LINE, aligned_rows
from halfmax.solver.coordinates import confine
from halfmax.solver.plan import ORDER_GAP, Accuracy, Orders, step_blocks, step_fields
from halfmax.solver.step import advance

MOST_COORDINATES = 200


class Order(NamedTuple):
    """As in `Orders`, among a model's parameters, which are the first coordinates."""

    parameters: int
    pairs: tuple[tuple[int, int], ...]
    walls: tuple[tuple[Kernels, int], ...]


@lru_cache(maxsize=256)
def _plan(size: int, order: Order) -> tuple[Plan, Layout]:
    orders = Orders(order.pairs, order.walls, ORDER_GAP, (), order.parameters, 0)
    layout = lay_out({**step_blocks(size, orders, {}), **dict.fromkeys(("lower", "upper", "scale"), size)})
    first = layout.first
    first |= {"best_chart": first["best_position"], "best_floor": first["lower"], "best_ceiling": first["upper"]}
    fields = step_fields(size, orders, Accuracy(0.0, 0.0, -np.inf, 0), first)
    return make_plans(fields | {"place": np.arange(MOST_COORDINATES)}), layout


@entry
def _turn(plans: Plan, judging: bool, memory: Array) -> None:
    p, w = plans[0], aligned_rows(memory)
    if judging:
        advance(p, w, splat(0.0), splat(0.0), splat(0.0), splat(math.inf))
    else:
        confine(p, w)


class Stepper:
    """`confined` makes a position the trial, and `judge` takes the objective there. The caller says when to stop."""

    def __init__(self, order: Order, box: Array, scale: Array) -> None:
        self._plans, layout = _plan(scale.size, order)
        self._memory, self._first, self._size = scratch(layout.end, layout.fences), layout.first, scale.size
        skipped = -self._memory.ctypes.data % CACHE_LINE // 8
        self._rows = self._memory[skipped:][: layout.end * WIDTH].reshape(-1, WIDTH)
        self._write(lower=box[0], upper=box[1], scale=scale)

    def _write(self, **blocks: Array | float) -> None:
        for name, values in blocks.items():
            self._rows[self._first[name] :][: np.size(values)] = np.reshape(values, (-1, 1))

    def _read(self, name: str) -> Array:
        return self._rows[self._first[name] :][: self._size, 0].copy()

    def confined(self, position: Array) -> Array:
        self._write(position=position)
        _turn(self._plans, False, self._memory)
        return self._read("position")

    def judge(self, objective: float, descent: Array, curvature: Array) -> tuple[Array, float]:
        """The next step from the best position, and its predicted gain. `curvature` must be positive definite."""
        self._write(sse=objective, descent=descent, newton=curvature, gauss=curvature)
        _turn(self._plans, True, self._memory)
        return self._read("step"), float(self._rows[self._first["predicted"], 0])
