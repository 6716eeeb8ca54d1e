"""Rows on the heap, and at an address. A kernel is given no scratch, and a system's needs can outgrow the stack."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from halfmax.kernel.lanes import WIDTH, Rows, intrinsic
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import CACHE_LINE, rows, rows_at

ROW_BYTES = 8 * WIDTH
_WORD, _BYTES = ir.IntType(64), ir.IntType(8).as_pointer()


@intrinsic
def _malloc(_: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_BYTES, [_WORD]), "malloc")
        return builder.ptrtoint(builder.call(function, values), _WORD)

    return types.intp(types.intp), emit


@intrinsic
def _free(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), [_BYTES]), "free")
        builder.call(function, [builder.inttoptr(values[0], _BYTES)])

    return types.none(types.intp), emit


@intrinsic
def rows_from(_: Any, address: Any, size: Any) -> Any:
    """`size` bytes as rows, so that `[0, k]` is the k-th number there."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return rows_at(builder, builder.inttoptr(values[0], _BYTES), values[1])

    return rows(types.intp, types.intp), emit


@inner
def allocate(count: int) -> Rows:
    """That many unset rows, to be given back by `release`. A row before them remembers where the memory begins."""
    address = _malloc((count + 1) * ROW_BYTES + CACHE_LINE)
    found = rows_from(address + -address % CACHE_LINE, (count + 1) * ROW_BYTES)
    found[0, 0] = float(address)
    return found + 1


@inner
def release(allocated: Rows) -> None:
    _free(int(allocated[-1, 0]))
