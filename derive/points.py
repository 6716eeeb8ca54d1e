"""Expressions over a set of data points, and their values in high precision."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

import mpmath
import sympy as sp

from halfmax.derive.functions import Digamma, Larger, LogGamma, Magnitude, Sign, Smaller, Step, Trigamma

_FUNCTIONS = {sp.Abs: "fabs", Magnitude: "fabs", Sign: "sign", LogGamma: "loggamma", Digamma: "digamma"} | {
    function: function.__name__
    for function in (
        sp.exp,
        sp.log,
        sp.sin,
        sp.cos,
        sp.tan,
        sp.atan,
        sp.sinh,
        sp.cosh,
        sp.tanh,
        sp.erf,
        sp.erfinv,
        sp.sign,
    )
}
_LARGEST_ARGUMENT = 1e40  # the cost of exp(z) grows with the number of digits in z


class PointSum(sp.Function):  # type: ignore[misc]
    """The sum of its argument over the data points."""

    is_number = False  # even sum(1) depends on the data

    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        slope = self.args[0].diff(variable)
        return PointSum(slope) if slope != 0 else slope

    def _sympystr(self, printer: Any) -> str:
        return f"sum({printer.doprint(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        term = printer._print(self.args[0])
        text = rf"\sum \left({term}\right)" if self.args[0].is_Add else rf"\sum {term}"
        return rf"\left({text}\right)" + (f"^{{{exp}}}" if exp else "")


class Peak(sp.Function):  # type: ignore[misc]
    """1 at the points where its argument is greatest, and 0 at the others."""

    def _sympystr(self, printer: Any) -> str:
        return f"peak({printer.doprint(self.args[0])})"


def total(term: sp.Expr, per_point: Collection[sp.Symbol]) -> sp.Expr:
    """The sum over the points, with the factors that they share in front."""
    shared, own = term.as_independent(*per_point, as_Add=False)
    return shared * PointSum(own)


@cache
def context(digits: int) -> Any:
    """mpmath at a precision of its own, since the global one is shared among threads."""
    numbers = mpmath.MPContext()
    numbers.dps = digits
    return numbers


class Evaluator:
    """Values by walking the expression, so that no text is run. A list gives a symbol's value at each point.

    Raises ArithmeticError where there is no finite value, and ValueError where there is no real one.
    """

    def __init__(self, values: Mapping[sp.Symbol, Any], digits: int = 50) -> None:
        self.mp, self.values = context(digits), values
        self.points = range(max((len(value) for value in values.values() if isinstance(value, list)), default=1))
        self.known: dict[tuple[sp.Expr, int], Any] = {}

    def __call__(self, node: sp.Expr, point: int = 0) -> Any:
        if (node, point) not in self.known:
            value = self._compute(node, point)
            if not self.mp.isfinite(value):
                raise ArithmeticError(f"{node} is not finite")
            if value.imag:
                raise ValueError(f"{node} is not real")
            self.known[node, point] = value.real
        return self.known[node, point]

    def _compute(self, node: sp.Expr, point: int) -> Any:
        mp = self.mp
        if node.is_Symbol:
            value = self.values[node]
            return mp.convert(value[point] if isinstance(value, list) else value)
        if node.is_Atom:
            return mp.convert(node.evalf(mp.dps)) if node.is_finite else mp.nan
        if isinstance(node, PointSum):
            return mp.fsum(self(node.args[0], i) for i in self.points) if point == 0 else self(node)
        if isinstance(node, Peak):
            return mp.mpf(self(node.args[0], point) == max(self(node.args[0], i) for i in self.points))
        if isinstance(node, sp.Determinant):
            entries = [[self(entry) for entry in row] for row in node.arg.tolist()]
            try:
                return mp.mpf(mp.det(entries))
            except TypeError:  # how mpmath meets a column with no pivot at all
                return mp.zero
        parts = [self(argument, point) for argument in node.args]
        if node.is_Add or node.is_Mul:
            return mp.fsum(parts) if node.is_Add else mp.fprod(parts)
        if isinstance(node, Step):
            return mp.mpf(parts[0] > 0)
        if isinstance(node, Larger | Smaller):
            return max(parts) if isinstance(node, Larger) else min(parts)
        if abs(parts[-1]) > _LARGEST_ARGUMENT and not isinstance(node, sp.log | Magnitude | Sign | sp.atan):
            raise OverflowError(f"{node} is out of range")
        if isinstance(node, Trigamma):
            return mp.psi(1, *parts)
        return mp.power(*parts) if node.is_Pow else getattr(mp, _FUNCTIONS[type(node)])(*parts)
