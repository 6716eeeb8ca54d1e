"""The limit of the span of some columns, as a small quantity falls to 0: found by series, and verified by mpmath.

The linear parameters absorb any scale, so a column counts only by the shape of its leading term. Where two shapes
are the same, the difference of the columns takes the place of one, and its leading term shows what is left.
"""

import random
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

from halfmax.derive.points import Evaluator, Peak
from halfmax.derive.tidy import tidy

SMALL = sp.Dummy("small", positive=True)
_MOST_DIFFERENCES = 3
_DIGITS, _TOLERANCE = 400, 1e-6
# An exponential is close to its limit long before a power is, and past that it outruns any precision.
_APPROACH = (Fraction(1, 10), Fraction(1, 100), Fraction(1, 1000), Fraction(1, 10**20))


class NoSeries(Exception):
    """The expansion gave no usable shape."""


def _in_whole_powers(columns: list[sp.Expr]) -> list[sp.Expr]:
    """Where the small quantity occurs only as small^B, that power is as good a small quantity, and has a series."""
    split = sp.Tuple(*(sp.expand_power_base(column) for column in columns))
    for power in sorted(split.atoms(sp.Pow), key=sp.default_sort_key):
        if power.base == SMALL and not power.exp.is_number and (size := abs(power.exp)).is_positive:
            return [column.xreplace({SMALL: SMALL ** (1 / size)}) for column in split]
    return columns


def _leading(column: sp.Expr, inputs: Collection[sp.Symbol]) -> tuple[sp.Expr, sp.Expr]:
    """A column's scale, and its shape over the inputs."""
    exponent = sp.Add(*(factor.args[0] for factor in sp.Mul.make_args(column) if isinstance(factor, sp.exp)))
    if exponent.has(SMALL):
        rate, order = sp.factor_terms(sp.expand_mul(exponent)).as_leading_term(SMALL).as_coeff_exponent(SMALL)
        if order.is_negative and rate.has(*inputs):
            scale, shape = rate.as_independent(*inputs, as_Add=False)
            return sp.S.One, Peak(sp.sign(scale) * shape if scale.is_nonzero else rate)
    try:
        leading = column.as_leading_term(SMALL)
    except sp.PoleError:
        # A term such as exp(-x/small) has no series, but for positive x it vanishes.
        signed = {x: sp.Dummy(positive=True) for x in inputs}
        leading = column.xreplace(signed).limit(SMALL, 0).xreplace({v: k for k, v in signed.items()})
    # Splitting powers may be wrong for some signs, which mpmath then finds.
    leading = sp.factor_terms(sp.expand_power_base(sp.expand_log(leading), force=True))
    scale, shape = leading.as_independent(*inputs, as_Add=False)
    if shape.has(SMALL) or scale == 0:
        raise NoSeries
    return scale, shape


def _bare(column: sp.Expr, inputs: Collection[sp.Symbol], beside_constant: bool) -> sp.Expr:
    """A column without what its coefficient, or a constant column's, would absorb."""
    if not column.has(*inputs):
        return sp.S.One
    for as_sum in (False, True, False) if beside_constant else (False,):
        column = column.as_independent(*inputs, as_Add=as_sum)[1]
    return column


def span_limit(columns: Sequence[sp.Expr], inputs: Collection[sp.Symbol]) -> list[sp.Expr]:
    """The limiting columns. The last, here and in the result, is the offset, which no parameter scales."""
    *columns, offset = _in_whole_powers(list(columns))
    normalised: dict[sp.Expr, sp.Expr] = {}
    for column in sorted(columns, key=lambda column: (column != 1, column.has(SMALL))):
        column = _bare(column, inputs, 1 in columns)
        for _ in range(_MOST_DIFFERENCES):
            scale, shape = _leading(column, inputs)
            if shape not in normalised:
                normalised[shape] = column / scale
                break
            column = sp.together(column / scale - normalised[shape])
        else:
            raise NoSeries
    return [*(_bare(tidy(shape), inputs, 1 in normalised) for shape in normalised), offset.limit(SMALL, 0)]


def _basis(evaluate: Evaluator, columns: Sequence[sp.Expr]) -> Iterator[list[Any]]:
    """Orthonormal vectors. One more coordinate, 1 for the offset alone, turns its affine space into a span."""
    mp, found = evaluate.mp, list[list[Any]]()
    for k, column in enumerate(columns):
        vector = [*(evaluate(column, i) for i in evaluate.points), mp.mpf(k == len(columns) - 1)]
        rest = _rejection(mp, vector, found)
        if (length := mp.norm(rest)) <= mp.norm(vector) / 10 ** (_DIGITS - 50):
            raise ArithmeticError("the columns are not independent")
        found.append([value / length for value in rest])
        yield found[-1]


def _rejection(mp: Any, vector: list[Any], basis: list[list[Any]]) -> list[Any]:
    for unit in basis:
        share = mp.fdot(vector, unit)
        vector = [value - share * part for value, part in zip(vector, unit, strict=True)]
    return vector


def converges(
    columns: Sequence[sp.Expr],
    limit: Sequence[sp.Expr],
    inputs: Collection[sp.Symbol],
    lowest: Fraction = Fraction(3, 10),
) -> bool:
    """Whether the span of `columns` comes to that of `limit`, at each of a few seeded designs and parameters."""
    generator = random.Random(0)
    symbols = sorted(sp.Tuple(*columns, *limit).free_symbols - {SMALL} | set(inputs), key=lambda s: s.name)

    def close(values: dict[sp.Symbol, Any]) -> bool:
        evaluate = Evaluator(values, _DIGITS)
        try:
            target = list(_basis(evaluate, limit))
            gaps = [_rejection(evaluate.mp, unit, target) for unit in _basis(evaluate, columns)]
        except (ArithmeticError, ValueError):
            return False
        return all(evaluate.mp.norm(gap) < _TOLERANCE for gap in gaps)

    def draw(symbol: sp.Symbol) -> Any:
        if symbol not in inputs:
            return Fraction(generator.randint(500, 990), 1000)
        # Well apart, and on both sides of the parameters.
        doses = [lowest, Fraction(2, 5), *(Fraction(5 + 2 * k, 4) for k in range(len(columns) + 2))]
        return generator.sample(doses, len(doses))

    designs = [{symbol: draw(symbol) for symbol in symbols} for _ in range(2)]
    return len(columns) == len(limit) and all(
        any(close(values | {SMALL: small}) for small in reversed(_APPROACH)) for values in designs
    )
