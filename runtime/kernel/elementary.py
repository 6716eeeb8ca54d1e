"""The functions that generated code calls. Each takes NumPy arrays, or `Lanes` inside compiled code.

Numba has no vector maths library, so `exp` and `log` are branch-free polynomials, good to about 2 ulp. Results
below the normal range are flushed to 0, which keeps denormal numbers from slowing every lane.
"""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from halfmax.kernel.lanes import (
    BITS,
    VECTOR,
    WIDTH,
    Lanes,
    Mask,
    Rows,
    define,
    elementwise,
    intrinsic,
    lanes,
    llvm,
    mask,
)
from halfmax.kernel.pipeline import compile_as, inner
from halfmax.kernel.rows import rows, rows_at

# Stands for log 0. Any slope times it underflows `exp` to exactly 0, and 0 times its square is 0, not NaN.
LOG_ZERO = -1e100

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_EXP_TERMS = tuple(1 / math.factorial(k) for k in range(2, 14))
_LOG_TERMS = tuple(2 / k for k in range(3, 23, 2))
_SERIES_TERMS = tuple(1 / math.factorial(k) for k in range(20, 0, -1))
_PHI_TERMS = tuple(1 / math.factorial(k) for k in range(3, 19))
_FAR_TAIL = 25.0  # erfc underflows soon after, and its asymptotic series is already exact
_INVERSE_STEPS = 6
_INVERSE_SQRT_BITS, _INVERSE_SQRT_STEPS = 0x5FE6EB50C7B537A9, 4
_MOST_NODES = 5  # three rates, differentiated twice


def where(condition: Mask, yes: Lanes, no: Lanes) -> Lanes:
    return np.where(condition, yes, no)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    return np.minimum(a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    return np.maximum(a, b)


def sqrt(x: Lanes) -> Lanes:
    return np.sqrt(x)


def floor(x: Lanes) -> Lanes:
    return np.floor(x)


def _extreme(symbol: str) -> Callable[..., Any]:
    """One instruction on x86; a NaN in the second operand comes through."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


define(
    where,
    lambda condition, *_: lanes(mask, lanes, lanes) if condition == mask else None,
    # The fence stops LLVM from making a masked store of it, which on AMD's processors costs as much as forty others.
    lambda builder, *values: llvm(builder, "arithmetic.fence", builder.select(*values)),
)
elementwise(minimum, _extreme("<"))
elementwise(maximum, _extreme(">"))
elementwise(sqrt, lambda builder, x: llvm(builder, "sqrt", x))
elementwise(floor, lambda builder, x: llvm(builder, "floor", x))


def _scalar_library(name: str, module: str = "numpy") -> Callable[..., Any]:
    """Rarely used functions go to the C library a lane at a time."""

    def function(x: Lanes) -> Lanes:
        return getattr(import_module(module), name)(x)

    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        scalar = cgutils.get_or_insert_function(builder.module, kind, name)
        for lane in map(ir.IntType(32), range(WIDTH)):
            x = builder.insert_element(x, builder.call(scalar, [builder.extract_element(x, lane)]), lane)
        return x

    elementwise(function, emit)
    return function


sin, cos, tan, atan = map(_scalar_library, ("sin", "cos", "tan", "atan"))
erf, _erfc = (_scalar_library(name, "scipy.special") for name in ("erf", "erfc"))


def _integers(value: int) -> Any:
    return ir.Constant(BITS, [value] * WIDTH)


@intrinsic
def _power_of_two(_: Any, rounded: Any) -> Any:
    """2**k, from k + _ROUNDER."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        biased = builder.add(builder.bitcast(values[0], BITS), _integers(1023))
        return builder.bitcast(builder.shl(biased, _integers(52)), VECTOR)

    return lanes(lanes), emit


@intrinsic
def _exponent(_: Any, x: Any) -> Any:
    """floor(log2(x)) + _ROUNDER, for a positive normal x."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        biased = builder.lshr(builder.bitcast(values[0], BITS), _integers(52))
        return builder.bitcast(builder.add(biased, _integers(int(np.float64(_ROUNDER - 1023).view(np.int64)))), VECTOR)

    return lanes(lanes), emit


@intrinsic
def _rough_inverse_sqrt(_: Any, x: Any) -> Any:
    """Within 4%, since a number's bits are nearly its logarithm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halved = builder.lshr(builder.bitcast(values[0], BITS), _integers(1))
        return builder.bitcast(builder.sub(_integers(_INVERSE_SQRT_BITS), halved), VECTOR)

    return lanes(lanes), emit


def _vectorised(reference: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Use the decorated function on `Lanes`, and `reference` on arrays."""

    def register(on_lanes: Callable[..., Any]) -> Callable[..., Any]:
        def function(x: Lanes) -> Lanes:
            return reference(x)

        return compile_as(function, on_lanes)

    return register


@inner
def _reduce(x: Lanes) -> tuple[Lanes, Lanes]:
    """exp(x) as scale * (1 + rest), with scale a power of two, for x from -708 to 709."""
    rounded = x * (1 / math.log(2)) + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    c, r2 = _EXP_TERMS, r * r
    even = c[0] + r2 * (c[2] + r2 * (c[4] + r2 * (c[6] + r2 * (c[8] + r2 * c[10]))))
    odd = c[1] + r2 * (c[3] + r2 * (c[5] + r2 * (c[7] + r2 * (c[9] + r2 * c[11]))))
    return _power_of_two(rounded), r + r2 * (even + r * odd)


@_vectorised(np.exp)
def exp(x: Lanes) -> Lanes:
    scale, rest = _reduce(minimum(709.0, maximum(-708.0, x)))
    return where(x < -708.0, 0.0, where(x > 709.0, math.inf, scale + scale * rest))


@_vectorised(np.expm1)
def expm1(x: Lanes) -> Lanes:
    scale, rest = _reduce(minimum(709.0, maximum(-708.0, x)))
    return where(x > 709.0, math.inf, (scale - 1.0) + scale * rest)


@inner
def _logarithm(x: Lanes, plus_one: bool) -> Lanes:
    """Of x or of x + 1, which is a positive normal number. That sum's rounding does not enter."""
    rounded = _exponent(minimum(2.0**1022, (x + 1.0) if plus_one else x) * math.sqrt(2))
    k = rounded - _ROUNDER
    scale = _power_of_two(_ROUNDER - k)
    f = x * scale + ((scale - 1.0) if plus_one else -1.0)
    s = f / (2.0 + f)
    c, z = _LOG_TERMS, s * s
    z2 = z * z
    even = c[0] + z2 * (c[2] + z2 * (c[4] + z2 * (c[6] + z2 * c[8])))
    odd = c[1] + z2 * (c[3] + z2 * (c[5] + z2 * (c[7] + z2 * c[9])))
    return k * _LN2_HIGH + (f - (s * (f - (z * even + z2 * odd)) - k * _LN2_LOW))


@inner
def _within_range(x: Lanes, logarithm: Lanes) -> Lanes:
    return where(x >= 2.0**-1022, where(x > 2.0**1022, x * math.inf, logarithm), where(x >= 0.0, -math.inf, math.nan))


@_vectorised(np.log)
def log(x: Lanes) -> Lanes:
    return _within_range(x, _logarithm(x, False))


@_vectorised(lambda x: 1 / np.sqrt(x))
def inverse_sqrt(x: Lanes) -> Lanes:
    """Of a positive normal number. Newton's method takes a fraction of the time of a root and a division."""
    result, half = _rough_inverse_sqrt(x), 0.5 * x
    for _ in range(_INVERSE_SQRT_STEPS):
        result += result * (0.5 - half * result * result)
    return result


@_vectorised(np.log1p)
def log1p(x: Lanes) -> Lanes:
    return _within_range(1.0 + x, _logarithm(x, True))


@_vectorised(lambda z: np.where(abs(z) > 340.0, 0.0, np.exp(-np.minimum(340.0, abs(z)))))
def _decay(z: Lanes) -> Lanes:
    """exp(-|z|), or 0 where its square would not be a normal number."""
    scale, rest = _reduce(-minimum(340.0, abs(z)))
    return where(abs(z) > 340.0, 0.0, scale + scale * rest)


@inner
def logistic_pair(z: Lanes) -> tuple[Lanes, Lanes]:
    """1/(1 + exp(-z)) and 1/(1 + exp(z)), each to full relative accuracy, for one exponential and one division."""
    small = _decay(z)
    large = 1.0 / (1.0 + small)
    return where(z > 0.0, large, small * large), where(z > 0.0, small * large, large)


@inner
def softplus(z: Lanes) -> Lanes:
    """log(1 + exp(z)) without overflow."""
    return maximum(0.0, z) + log1p(exp(-abs(z)))


@inner
def log_dose(x: Lanes) -> Lanes:
    """log(x), with dose 0 kept exact."""
    return where(x > 0.0, log(where(x > 0.0, x, 1.0)), where(x == 0.0, LOG_ZERO, math.nan))


@inner
def finite_or_zero(x: Lanes) -> Lanes:
    return where(abs(x) < math.inf, x, 0.0)


@_vectorised(np.arcsinh)
def asinh(x: Lanes) -> Lanes:
    size = minimum(1e150, abs(x))
    return where(x < 0.0, -1.0, 1.0) * log1p(size + size * size / (1.0 + sqrt(1.0 + size * size)))


@_vectorised(np.sinh)
def sinh(x: Lanes) -> Lanes:
    return 0.5 * (expm1(x) - expm1(-x))


@inner
def far_hazard(z: Lanes) -> Lanes:
    """From the asymptotic series of erfc."""
    far = maximum(_FAR_TAIL, z)
    u = 0.5 / (far * far)
    return (
        2.0 * far / (1.0 - u * (1.0 - 3.0 * u * (1.0 - 5.0 * u * (1.0 - 7.0 * u * (1.0 - 9.0 * u * (1.0 - 11.0 * u))))))
    )


@inner
def log_tail(z: Lanes) -> Lanes:
    """log(erfc(z)/2), which does not underflow."""
    near = z < _FAR_TAIL
    tail = where(near, 0.5 * _erfc(z), 1.0 / (math.sqrt(math.pi) * far_hazard(z)))
    return log(tail) - where(near, 0.0, z * z)


@inner
def hazard(z: Lanes) -> Lanes:
    """Minus the slope of `log_tail`."""
    near = minimum(_FAR_TAIL, z)
    return where(z < _FAR_TAIL, 2.0 / math.sqrt(math.pi) * exp(-near * near) / _erfc(near), far_hazard(z))


@inner
def erfinv(u: Lanes) -> Lanes:
    """By Newton's method on `log_tail`, which is concave, from a start beyond the answer."""
    goal = log(0.5 - 0.5 * abs(u))
    z = sqrt(-goal)
    for _ in range(_INVERSE_STEPS):
        z = z + (log_tail(z) - goal) / hazard(z)
    return where(u < 0.0, -z, z)


@intrinsic
def _stack_rows(_: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = cgutils.alloca_once(builder, VECTOR, size=3 * _MOST_NODES)
        return rows_at(builder, first, ir.IntType(64)(3 * _MOST_NODES * 8 * WIDTH))

    return rows(), emit


@_vectorised(lambda _: [0.0] * (3 * _MOST_NODES))
def _scratch(_: Lanes) -> Rows:
    return _stack_rows()


@inner
def exp_difference(nodes: tuple[Lanes, ...]) -> Lanes:
    """The divided difference of exp, such as (exp(a) - exp(b))/(a - b), accurate however close the nodes are.

    With the nodes in order, each entry of the usual table is a Taylor series where its nodes lie within 1.
    """
    count, w = len(nodes), _scratch(nodes[0])
    table, series = _MOST_NODES, 2 * _MOST_NODES
    for j in range(count):
        w[j] = nodes[j]
        for i in range(j, 0, -1):
            w[i - 1], w[i] = minimum(w[i], w[i - 1]), maximum(w[i - 1], w[i])
    for i in range(count - 1, -1, -1):
        w[table + i] = exp(w[i])
        for j in range(i + 1, count):
            w[series + j] = 0.0
        for term in _SERIES_TERMS:
            lower = term + 0.0 * w[i]
            for j in range(i + 1, count):
                lower, w[series + j] = w[series + j], w[series + j] * minimum(1.0, w[j] - w[i]) + lower
        for j in range(i + 1, count):
            apart = (w[table + j] - w[table + j - 1]) / maximum(1.0, w[j] - w[i])
            w[table + j] = where(w[j] - w[i] < 1.0, w[table + i] * w[series + j], apart)
    return w[table + count - 1]


@inner
def exp_confluent(a: Lanes, b: Lanes, times_a: int, times_b: int) -> Lanes:
    """The same for two nodes that are repeated, up to four in all. A kernel's calls share all but their last lines."""
    apart, at_a, at_b = b - a, exp(a), exp(b)
    near, c = abs(apart) < 1.0, _PHI_TERMS
    d, rate = where(near, apart, 0.0), 1.0 / where(near, 1.0, apart)
    # phi_k is exp(d) less the first k terms of its series, over d^k.
    d2 = d * d
    even = c[0] + d2 * (c[2] + d2 * (c[4] + d2 * (c[6] + d2 * (c[8] + d2 * (c[10] + d2 * (c[12] + d2 * c[14]))))))
    odd = c[1] + d2 * (c[3] + d2 * (c[5] + d2 * (c[7] + d2 * (c[9] + d2 * (c[11] + d2 * (c[13] + d2 * c[15]))))))
    phi_3 = even + d * odd
    phi_2 = 0.5 + d * phi_3
    phi_1, first = 1.0 + d * phi_2, (at_b - at_a) * rate
    towards_a, towards_b = (first - at_a) * rate, (at_b - first) * rate
    if times_a == 3:
        series, table = phi_3, (towards_a - 0.5 * at_a) * rate
    elif times_b == 3:
        series, table = 0.5 * phi_1 - phi_2 + phi_3, (0.5 * at_b - towards_b) * rate
    elif times_a == 2:
        series, table = (phi_2, towards_a) if times_b == 1 else (phi_2 - 2.0 * phi_3, (towards_b - towards_a) * rate)
    else:
        series, table = (phi_1, first) if times_b == 1 else (phi_1 - phi_2, towards_b)
    return where(near, at_a * series, table)
