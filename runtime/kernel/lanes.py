"""A Numba number type that is a SIMD vector: WIDTH independent problems in each value.

Arithmetic on `Lanes` becomes vector instructions directly, so nothing depends on an auto-vectoriser's mood.
`halfmax.kernel.rows` reads and writes them.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

from halfmax.kernel.pipeline import teach

WIDTH = 16

# Names for annotations. The same code runs on `Lanes` under Numba and on arrays under NumPy.
Lanes: TypeAlias = Any
Mask: TypeAlias = Any
Rows: TypeAlias = Any

VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
BITS = ir.VectorType(ir.IntType(64), WIDTH)
FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_INDEX = ir.IntType(32)

# A function that writes LLVM's instructions is called from compiled code without its first argument.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class _Native(types.Type):  # type: ignore[misc]
    """A type whose values are held as they are in LLVM."""

    def unify(self, context: Any, other: Any) -> Any:
        return self if self == lanes and _is_number(other) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self == lanes and _is_number(other) else None


lanes, mask = _Native("Lanes"), _Native("Mask")


@register_model(_Native)
class _NativeModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, {"Lanes": VECTOR, "Mask": FLAGS}[kind.name])


def _is_number(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Float)


def are_lanes(*kinds: Any) -> bool:
    """Whether these types mix as vectors: at least one is `Lanes`, and the rest are numbers."""
    return lanes in kinds and all(kind == lanes or _is_number(kind) for kind in kinds)


def repeat(builder: Any, value: Any) -> Any:
    vector = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    first = builder.insert_element(vector, value, _INDEX(0))
    return builder.shuffle_vector(first, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))


def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return repeat(builder, context.cast(builder, value, source, types.float64))


lower_cast(types.Number, _Native)(_broadcast)


def llvm(builder: Any, name: str, *operands: Any) -> Any:
    """Call one of LLVM's vector intrinsics."""
    kind = ir.FunctionType(VECTOR, [VECTOR] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64"), operands)


def define(function: Callable[..., Any], typer: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """As `teach`, for an operation on vectors. `emit` takes a builder and the operands."""

    teach(function, typer, lambda context, builder, signature, values: emit(builder, *values))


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
    # Only to a whole power, since the instruction would truncate any other.
    define(
        operator.pow,
        lambda a, b: lanes(lanes, types.int32) if a == lanes and isinstance(b, types.Integer) else None,
        _integer_power,
    )
    elementwise(operator.neg, lambda builder, a: builder.fneg(a))
    elementwise(abs, lambda builder, a: llvm(builder, "fabs", a))
    for name, method in {"and_": "and_", "iand": "and_", "or_": "or_", "ior": "or_", "invert": "not_"}.items():
        define(
            getattr(operator, name),
            lambda *kinds: mask(*kinds) if set(kinds) == {mask} else None,
            lambda builder, *values, m=method: getattr(builder, m)(*values),
        )


_define_operators()


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    return lanes(lanes), lambda context, builder, _, values: values[0]


@intrinsic
def bits(_: Any, flags: Any) -> Any:
    """A mask as an integer whose bit i is lane i."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def from_bits(_: Any, flags: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.trunc(values[0], ir.IntType(WIDTH)), FLAGS)

    return mask(types.int64), emit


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
