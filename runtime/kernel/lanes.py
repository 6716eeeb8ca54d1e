"""A Numba number type that is a SIMD vector: WIDTH independent problems in each value.

Arithmetic on `Lanes` becomes vector instructions directly, so nothing depends on an auto-vectoriser's mood.
`Rows` is a pointer to consecutive vectors: `rows[i]` is a vector, `rows[i, lane]` one number, and `rows + i`
the rows from i on.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

WIDTH = 16
DOTS = 4

# Names for annotations. The same code runs on `Lanes` under Numba and on arrays under NumPy.
Lanes: TypeAlias = Any
Mask: TypeAlias = Any
Rows: TypeAlias = Any

VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
BITS = ir.VectorType(ir.IntType(64), WIDTH)
FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_SINGLES = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)

# A function that writes LLVM's instructions is called from compiled code without its first argument.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class _Native(types.Type):  # type: ignore[misc]
    """A type whose values are held as they are in LLVM."""

    def unify(self, context: Any, other: Any) -> Any:
        return self if self == lanes and _is_number(other) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self == lanes and _is_number(other) else None


lanes, mask, rows = _Native("Lanes"), _Native("Mask"), _Native("Rows")


@register_model(_Native)
class _NativeModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, {"Lanes": VECTOR, "Mask": FLAGS, "Rows": VECTOR.as_pointer()}[kind.name])


def _is_number(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Float)


def are_lanes(*kinds: Any) -> bool:
    """Whether these types mix as vectors: at least one is `Lanes`, and the rest are numbers."""
    return lanes in kinds and all(kind == lanes or _is_number(kind) for kind in kinds)


def _repeat(builder: Any, value: Any) -> Any:
    vector = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    first = builder.insert_element(vector, value, _INDEX(0))
    return builder.shuffle_vector(first, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))


def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return _repeat(builder, context.cast(builder, value, source, types.float64))


lower_cast(types.Number, _Native)(_broadcast)


def llvm(builder: Any, name: str, *operands: Any) -> Any:
    """Call one of LLVM's vector intrinsics."""
    kind = ir.FunctionType(VECTOR, [VECTOR] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64"), operands)


def define(function: Callable[..., Any], typer: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Teach Numba `function`: `typer` maps argument types to a signature or None, and `emit` writes the IR."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Loops over lanes are short and vectorised already. Unrolling them costs time, both to compile and to run.
        builder.function.attributes.add("optsize")
        return emit(builder, *values)

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            found = typer(*arguments)
            if found is not None:
                lower_builtin(function, *found.args)(lower)
            return found

    infer_global(function, types.Function(infer(Template)))


def elementwise(function: Callable[..., Any], emit: Callable[..., Any], result: Any = lanes) -> None:
    """Define a function of vectors. Numbers among its arguments are broadcast."""
    define(function, lambda *kinds: result(*[lanes] * len(kinds)) if are_lanes(*kinds) else None, emit)


def _integer_power(builder: Any, base: Any, exponent: Any) -> Any:
    kind = ir.FunctionType(VECTOR, [VECTOR, _INDEX])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.powi.v{WIDTH}f64.i32")
    return builder.call(function, [base, exponent])


def _define_operators() -> None:
    def arithmetic(name: str) -> Callable[..., Any]:
        return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract", "nsz"))

    for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        elementwise(getattr(operator, name), arithmetic(instruction))
        elementwise(getattr(operator, "i" + name), arithmetic(instruction))
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        elementwise(getattr(operator, name), lambda builder, a, b, s=symbol: builder.fcmp_ordered(s, a, b), mask)
    define(operator.pow, lambda a, b: lanes(lanes, types.int32) if a == lanes else None, _integer_power)
    elementwise(operator.neg, lambda builder, a: builder.fneg(a))
    elementwise(abs, lambda builder, a: llvm(builder, "fabs", a))
    for name, method in {"and_": "and_", "iand": "and_", "or_": "or_", "ior": "or_", "invert": "not_"}.items():
        define(
            getattr(operator, name),
            lambda *kinds: mask(*kinds) if set(kinds) == {mask} else None,
            lambda builder, *values, m=method: getattr(builder, m)(*values),
        )


def _pointer(builder: Any, first: Any, index: Any) -> Any:
    if index.type == ir.IntType(64):
        return builder.gep(first, [index])
    row, lane = cgutils.unpack_tuple(builder, index)
    return builder.gep(builder.bitcast(builder.gep(first, [row]), ir.DoubleType().as_pointer()), [lane])


def _element(container: Any, index: Any) -> tuple[Any, Any] | None:
    if container != rows:
        return None
    return (lanes, types.intp) if isinstance(index, types.Integer) else (types.float64, types.UniTuple(types.intp, 2))


def _store(builder: Any, first: Any, index: Any, value: Any) -> Any:
    builder.store(value, _pointer(builder, first, index), align=8)
    return ir.Constant(ir.IntType(8).as_pointer(), None)


def _define_rows() -> None:
    define(
        operator.getitem,
        lambda container, index: (found := _element(container, index)) and found[0](rows, found[1]),
        lambda builder, first, index: builder.load(_pointer(builder, first, index), align=8),
    )
    define(
        operator.setitem,
        lambda container, index, _: (found := _element(container, index)) and types.none(rows, found[1], found[0]),
        _store,
    )
    define(operator.add, lambda a, b: rows(rows, types.intp) if a == rows else None, _pointer)


_define_operators()
_define_rows()


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    return lanes(lanes), lambda context, builder, _, values: values[0]


@intrinsic
def as_rows(_: Any, buffer: Any) -> Any:
    """A contiguous float64 array, seen as rows of WIDTH numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(context.make_array(buffer)(context, builder, values[0]).data, VECTOR.as_pointer())

    return rows(buffer), emit


@intrinsic
def aligned_rows(_: Any, buffer: Any) -> Any:
    """The same from the array's first cache line, which may cost up to 7 of its numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, word = context.make_array(buffer)(context, builder, values[0]).data, ir.IntType(64)
        skipped = builder.lshr(builder.and_(builder.neg(builder.ptrtoint(data, word)), word(63)), word(3))
        return builder.bitcast(builder.gep(data, [skipped]), VECTOR.as_pointer())

    return rows(buffer), emit


def _shifted(builder: Any, first: Any, offset: Any) -> Any:
    number = builder.gep(builder.bitcast(first, ir.DoubleType().as_pointer()), [offset])
    return builder.bitcast(number, VECTOR.as_pointer())


@intrinsic
def shifted(_: Any, first: Any, offset: Any) -> Any:
    """The WIDTH numbers that start `offset` numbers into some rows."""
    return lanes(rows, types.intp), lambda context, builder, _, values: builder.load(
        _shifted(builder, *values), align=8
    )


@intrinsic
def store_shifted(_: Any, first: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _shifted(builder, *values[:2]), align=8)

    return types.none(rows, types.intp, lanes), emit


@intrinsic
def bits(_: Any, flags: Any) -> Any:
    """A mask as an integer whose bit i is lane i."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def lowest_lane(_: Any, flags: Any) -> Any:
    """The position of an integer's lowest set bit."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(1))


def _fold(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    span = WIDTH // 2
    while span:
        partners = ir.Constant(ir.VectorType(_INDEX, WIDTH), [lane ^ span for lane in range(WIDTH)])
        value = combine(value, builder.shuffle_vector(value, value, partners))
        span //= 2
    return builder.extract_element(value, _INDEX(0))


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum over the lanes."""
    return types.float64(lanes), lambda context, builder, _, values: _fold(builder, values[0], builder.fadd)


@intrinsic
def least(_: Any, value: Any) -> Any:
    """The minimum over the lanes, none of which is NaN."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _fold(builder, values[0], lambda a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))

    return types.float64(lanes), emit


@intrinsic
def single_dots(_: Any, table: Any, first: Any, count: Any, factors: Any, chosen: Any, out: Any, place: Any) -> Any:
    """The products of `count` rows of a table with each of DOTS chosen rows of `factors`, to DOTS rows from `place`.

    All are in single precision, for twice the speed. Several sums at once share each load and hide its latency.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run, results = (builder.gep(builder.bitcast(values[k], _SINGLES.as_pointer()), [values[k + 1]]) for k in (0, 5))
        numbers = context.make_array(factors)(context, builder, values[3]).data
        own = [builder.gep(numbers, [builder.mul(row, values[2])]) for row in cgutils.unpack_tuple(builder, values[4])]
        sums = [cgutils.alloca_once_value(builder, ir.Constant(_SINGLES, None)) for _ in own]
        with cgutils.for_range(builder, values[2]) as loop:
            entry = builder.load(builder.gep(run, [loop.index]), align=4)
            for row, kept in zip(own, sums, strict=True):
                factor = _repeat(builder, builder.load(builder.gep(row, [loop.index])))
                term = builder.fmul(entry, factor, flags=("contract",))
                builder.store(builder.fadd(builder.load(kept), term, flags=("contract",)), kept)
        for row, kept in enumerate(sums):
            builder.store(builder.load(kept), builder.gep(results, [_INDEX(row)]), align=4)

    return types.none(table, types.intp, types.intp, factors, types.UniTuple(types.intp, DOTS), rows, types.intp), emit


@intrinsic
def load_single(_: Any, table: Any, row: Any) -> Any:
    """Read a row of a single-precision table."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = builder.bitcast(values[0], _SINGLES.as_pointer())
        return builder.fpext(builder.load(builder.gep(vectors, [values[1]]), align=4), VECTOR)

    return lanes(table, types.intp), emit


@intrinsic
def store_single(_: Any, table: Any, row: Any, value: Any) -> Any:
    """Write a vector to a row of a single-precision table."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = builder.bitcast(values[0], _SINGLES.as_pointer())
        builder.store(builder.fptrunc(values[2], _SINGLES), builder.gep(vectors, [values[1]]), align=4)

    return types.none(table, types.intp, lanes), emit


@intrinsic
def call(_: Any, function: Any, count: Any, *arguments: Any) -> Any:
    """Call the kernel at an address with a number of points and some rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        passed = [values[1], *cgutils.unpack_tuple(builder, values[2])]
        kind = ir.FunctionType(ir.IntType(8).as_pointer(), [value.type for value in passed])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), passed)

    return types.none(types.int64, types.intp, types.StarArgTuple.from_types(arguments)), emit
