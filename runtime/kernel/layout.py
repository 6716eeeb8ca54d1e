"""Compiled code allocates nothing. It works in one array of rows, and a *plan* tells it where each value lives.

A plan is a NumPy record. Some of its fields are facts about the problem, such as a count or a kernel's address, and
the rest are the first rows of named blocks. By convention `p` is the plan and `w` the rows, so `w[p.step + k]` is row k
of the block `step`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types
from numba.core import cgutils

from halfmax.kernel.compiler import address
from halfmax.kernel.contract import MAX_PARAMETERS, Array
from halfmax.kernel.lanes import WIDTH, intrinsic
from halfmax.kernel.rows import CACHE_LINE, CHECKED, FENCE, rows

Plan: TypeAlias = Any
# Rows by name. The blocks of an inner mapping are adjacent, so that they can be copied as one.
Blocks: TypeAlias = Mapping[str, int | Mapping[str, int]]
LISTED = MAX_PARAMETERS + MAX_PARAMETERS // 2  # the room in a field that is a list
_UNSET = 1e9


class Layout(NamedTuple):
    first: dict[str, int]  # each block's first row
    end: int
    fences: tuple[int, ...]  # rows between the blocks, which exist only under bounds checks


def lay_out(blocks: Blocks, after: Layout | None = None) -> Layout:
    first, (_, row, fences) = {}, after or Layout({}, 0, ())
    for name, block in blocks.items():
        first[name] = row
        for part, size in block.items() if isinstance(block, Mapping) else [(name, block)]:
            first[part], row = row, row + size
        if CHECKED:
            fences, row = (*fences, row), row + 1
    return Layout(first, row, fences)


def scratch(count: int, fences: Sequence[int] = ()) -> Array:
    """That many rows of zeros, as `aligned_rows` finds them."""
    memory = np.zeros(count * WIDTH + CACHE_LINE // 8)
    for row in fences:
        memory[-memory.ctypes.data % CACHE_LINE // 8 + row * WIDTH :][:WIDTH].view(np.uint64).fill(FENCE)
    return memory


def unset_rows(count: int) -> Array:
    """The same with whatever the memory held. Under bounds checks, a number that is too large to count anything."""
    return scratch(count) + _UNSET if CHECKED else np.empty(count * WIDTH + CACHE_LINE // 8)


def listed(values: Sequence[float], kind: type = int) -> np.ndarray:
    """A field with room for any model, since a plan of another size would be compiled for again."""
    field: np.ndarray = np.zeros(LISTED, kind)
    field[: len(values)] = values
    return field


@cache
def _record_type(fields: tuple[tuple[str, type, tuple[int, ...]], ...]) -> np.dtype:
    """Numba recognises the same object much faster than an equal one."""
    return np.dtype(list(fields), align=True)


def make_plans(*plans: Mapping[str, Any]) -> Plan:
    """An array of records, whose fields are numbers and `listed` ones."""
    kinds = (
        (name, value.dtype.type, value.shape)
        if isinstance(value, np.ndarray)
        else (name, np.float64 if isinstance(value, float) else np.int64, ())
        for name, value in plans[0].items()
    )
    return np.array([tuple(plan.values()) for plan in plans], _record_type(tuple(kinds)))


@intrinsic
def on_stack(_: Any, plan: Any) -> Any:
    """A copy of a plan. The compiler can see that no write to a row changes it, and so reads it outside the loops."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        copy = cgutils.alloca_once(builder, values[0].type.pointee)
        copy.align = 8
        cgutils.raw_memcpy(builder, copy, values[0], context.get_constant(types.intp, plan.size), 1)
        return copy

    return plan(plan), emit


def kernel_address(kernel: Callable[..., None] | None) -> int:
    """Of a generated kernel, whose arguments are a number of points and then rows. 0 stands for none."""
    return address(kernel, _signature(kernel.__code__.co_argcount)) if kernel else 0


@cache
def _signature(arguments: int) -> Any:
    return types.none(types.intp, *[rows] * (arguments - 1))
