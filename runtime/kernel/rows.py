"""`Rows`, a pointer to consecutive vectors of `Lanes`.

`rows[i]` is a vector, `rows[i, lane]` one number, and `rows + i` the rows from i on. Under Numba's own switch,
NUMBA_BOUNDSCHECK=1, a pointer also carries the ends of its array. An access then raises IndexError if it passes them,
or if it touches a fence that `halfmax.kernel.layout` has put between two blocks.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, register_model

from halfmax.kernel.lanes import VECTOR, WIDTH, define, intrinsic, lanes, repeat

CHECKED = bool(numba.config.BOUNDSCHECK)
FENCE = 0x7FF8_FE9C_E000_0001  # the bits of a NaN that no arithmetic makes
CACHE_LINE = 64  # bytes
DOTS = 4  # products that `single_dots` forms at once

_WORD, _FLAG, _BIT, _NUMBER = ir.IntType(64), ir.IntType(32), ir.IntType(1), ir.DoubleType()
_SINGLES = ir.VectorType(ir.FloatType(), WIDTH)
_ROWS = ir.LiteralStructType([VECTOR.as_pointer(), _WORD, _WORD, _BIT]) if CHECKED else VECTOR.as_pointer()


class _Rows(types.Type):  # type: ignore[misc]
    pass


@register_model(_Rows)
class _RowsModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _ROWS)


rows = _Rows("Rows")


def rows_at(builder: Any, first: Any, size: Any, fenced: bool = False) -> Any:
    """A pointer into `size` bytes from `first`. Only scratch is `fenced`: other memory may hold its stale fences."""
    pointer, start = builder.bitcast(first, VECTOR.as_pointer()), builder.ptrtoint(first, _WORD)
    return (
        cgutils.pack_struct(builder, [pointer, start, builder.add(start, size), _BIT(fenced)]) if CHECKED else pointer
    )


def _moved(builder: Any, first: Any, count: Any, unit: Any = VECTOR) -> Any:
    pointer = builder.extract_value(first, 0) if CHECKED else first
    pointer = builder.bitcast(builder.gep(builder.bitcast(pointer, unit.as_pointer()), [count]), VECTOR.as_pointer())
    return builder.insert_value(first, pointer, 0) if CHECKED else pointer


def _refuse_if(builder: Any, wrong: Any, message: str) -> None:
    with builder.if_then(wrong, likely=False):
        cpu_target.target_context.call_conv.return_user_exc(builder, IndexError, (message,))


def _access(builder: Any, place: Any, kind: Any) -> Any:
    """The address of a value of this kind. Every read and write gets its address here."""
    if not CHECKED:
        return builder.bitcast(place, kind.as_pointer())
    pointer, start, stop, fenced = cgutils.unpack_tuple(builder, place, 4)
    pointer = builder.bitcast(pointer, kind.as_pointer())
    first, end = (builder.ptrtoint(own, _WORD) for own in (pointer, builder.gep(pointer, [_WORD(1)])))
    outside = builder.or_(builder.icmp_unsigned("<", first, start), builder.icmp_unsigned(">", end, stop))
    _refuse_if(builder, outside, "a row lies outside its array")
    held = builder.load(builder.bitcast(pointer, _WORD.as_pointer()), align=4)
    _refuse_if(
        builder, builder.and_(fenced, builder.icmp_unsigned("==", held, _WORD(FENCE))), "a row lies outside its block"
    )
    return pointer


def _indexed(builder: Any, first: Any, index: Any) -> Any:
    if index.type == _WORD:
        return _access(builder, _moved(builder, first, index), VECTOR)
    row, lane = cgutils.unpack_tuple(builder, index)
    return _access(builder, _moved(builder, _moved(builder, first, row), lane, _NUMBER), _NUMBER)


def _element(container: Any, index: Any) -> tuple[Any, Any] | None:
    if container != rows:
        return None
    return (lanes, types.intp) if isinstance(index, types.Integer) else (types.float64, types.UniTuple(types.intp, 2))


def _store(builder: Any, first: Any, index: Any, value: Any) -> Any:
    builder.store(value, _indexed(builder, first, index), align=8)
    return ir.Constant(ir.IntType(8).as_pointer(), None)


define(
    operator.getitem,
    lambda container, index: (found := _element(container, index)) and found[0](rows, found[1]),
    lambda builder, first, index: builder.load(_indexed(builder, first, index), align=8),
)
define(
    operator.setitem,
    lambda container, index, _: (found := _element(container, index)) and types.none(rows, found[1], found[0]),
    _store,
)
define(operator.add, lambda a, b: rows(rows, types.intp) if a == rows else None, _moved)


@intrinsic
def as_rows(_: Any, buffer: Any) -> Any:
    """A contiguous array, seen as rows of WIDTH numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(buffer)(context, builder, values[0])
        return rows_at(builder, array.data, builder.mul(array.nitems, array.itemsize))

    return rows(buffer), emit


@intrinsic
def aligned_rows(_: Any, buffer: Any) -> Any:
    """The same for scratch, from its first whole cache line."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(buffer)(context, builder, values[0])
        skipped = builder.and_(builder.neg(builder.ptrtoint(array.data, _WORD)), _WORD(CACHE_LINE - 1))
        first = rows_at(builder, array.data, builder.mul(array.nitems, array.itemsize), fenced=True)
        return _moved(builder, first, skipped, ir.IntType(8))

    return rows(buffer), emit


@intrinsic
def shifted(_: Any, first: Any, offset: Any) -> Any:
    """The WIDTH numbers that start `offset` numbers into some rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_access(builder, _moved(builder, values[0], values[1], _NUMBER), VECTOR), align=8)

    return lanes(rows, types.intp), emit


@intrinsic
def store_shifted(_: Any, first: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _access(builder, _moved(builder, values[0], values[1], _NUMBER), VECTOR), align=8)

    return types.none(rows, types.intp, lanes), emit


def _single_row(builder: Any, table: Any, row: Any) -> Any:
    return _access(builder, _moved(builder, table, row, _SINGLES), _SINGLES)


@intrinsic
def load_single(_: Any, table: Any, row: Any) -> Any:
    """Read a row of a single-precision table."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(builder.load(_single_row(builder, *values), align=4), VECTOR)

    return lanes(table, types.intp), emit


@intrinsic
def store_single(_: Any, table: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(builder.fptrunc(values[2], _SINGLES), _single_row(builder, *values[:2]), align=4)

    return types.none(table, types.intp, lanes), emit


@intrinsic
def single_dots(_: Any, table: Any, first: Any, count: Any, factors: Any, chosen: Any, out: Any, place: Any) -> Any:
    """The products of `count` rows of a table with each of DOTS chosen rows of `factors`, to DOTS rows from `place`.

    All are in single precision, for twice the speed. Several sums at once share each load and hide its latency.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run, results = (_moved(builder, values[k], values[k + 1], _SINGLES) for k in (0, 5))
        numbers = context.make_array(factors)(context, builder, values[3]).data
        own = [builder.gep(numbers, [builder.mul(row, values[2])]) for row in cgutils.unpack_tuple(builder, values[4])]
        sums = [cgutils.alloca_once_value(builder, ir.Constant(_SINGLES, None)) for _ in own]
        with cgutils.for_range(builder, values[2]) as loop:
            entry = builder.load(_single_row(builder, run, loop.index), align=4)
            for row, kept in zip(own, sums, strict=True):
                factor = repeat(builder, builder.load(builder.gep(row, [loop.index])))
                term = builder.fmul(entry, factor, flags=("contract",))
                builder.store(builder.fadd(builder.load(kept), term, flags=("contract",)), kept)
        for row, kept in enumerate(sums):
            builder.store(builder.load(kept), _single_row(builder, results, _WORD(row)), align=4)

    return types.none(table, types.intp, types.intp, factors, types.UniTuple(types.intp, DOTS), rows, types.intp), emit


@intrinsic
def prefetch(_: Any, first: Any, row: Any) -> Any:
    """Ask for a row's cache lines. Any address will do."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, place = ir.IntType(8).as_pointer(), _moved(builder, *values)
        kind = ir.FunctionType(ir.VoidType(), [pointer, _FLAG, _FLAG, _FLAG])
        function = builder.module.declare_intrinsic("llvm.prefetch", fnty=kind)
        start = builder.bitcast(builder.extract_value(place, 0) if CHECKED else place, pointer)
        for offset in range(0, 8 * WIDTH, CACHE_LINE):
            builder.call(function, [builder.gep(start, [_FLAG(offset)]), _FLAG(0), _FLAG(3), _FLAG(1)])

    return types.none(first, types.intp), emit


@intrinsic
def call(_: Any, function: Any, count: Any, *arguments: Any) -> Any:
    """Call the kernel at an address with a number of points and some rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        passed = [values[1], *cgutils.unpack_tuple(builder, values[2])]
        kind = ir.FunctionType(ir.IntType(8).as_pointer(), [value.type for value in passed])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), passed)

    return types.none(types.int64, types.intp, types.StarArgTuple.from_types(arguments)), emit
