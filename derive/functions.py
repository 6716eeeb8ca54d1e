"""The functions that derivations use beside SymPy's own, each with its derivative."""

from typing import Any

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p


class Logistic(sp.Function):  # type: ignore[misc]
    """1/(1 + exp(-z))."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * Logistic(-self.args[0])


class Softplus(sp.Function):  # type: ignore[misc]
    """log(1 + exp(z))."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Logistic(self.args[0])


class Log(sp.Function):  # type: ignore[misc]
    """The logarithm of a power's base, which may be 0. SymPy would fold exp(b*log(x)) back into a power."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 / self.args[0]


class LogTail(sp.Function):  # type: ignore[misc]
    """log(erfc(z)/2), the logarithm of a normal distribution's tail."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -Hazard(self.args[0])


class Hazard(sp.Function):  # type: ignore[misc]
    """The rate at which `LogTail` falls."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * (self - 2 * self.args[0])


class LogRising(sp.Function):  # type: ignore[misc]
    """LogRising(a, k) is log Gamma(a + k) - log Gamma(a), which stays accurate where a is huge. k is data."""

    @classmethod
    def eval(cls, a: sp.Expr, k: sp.Expr) -> sp.Expr | None:
        return sp.S.Zero if k == 0 else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return RisingSlope(*self.args) if argindex == 1 else sp.digamma(sp.Add(*self.args))


class RisingSlope(LogRising):
    """Its derivative by a."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return RisingBend(*self.args) if argindex == 1 else sp.trigamma(sp.Add(*self.args))


class RisingBend(LogRising):
    """Its second derivative by a."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.polygamma(2, sp.Add(*self.args)) - (sp.polygamma(2, self.args[0]) if argindex == 1 else 0)


class RelativeEntropy(sp.Function):  # type: ignore[misc]
    """RelativeEntropy(a, b) is a*log(a/b), and 0 where a is."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        a, b = self.args
        return sp.log(a / b) + 1 if argindex == 1 else -a / b


class ExpDifference(sp.Function):  # type: ignore[misc]
    """The divided difference of exp at its arguments: (exp(a) - exp(b))/(a - b) for two. It is smooth at a = b."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return ExpDifference(*sorted((*self.args, self.args[argindex - 1]), key=sp.default_sort_key))


class _Spelled(sp.Function):  # type: ignore[misc]
    """A function that people read, under the name that formulas have for it."""

    spelling: str

    def _sympystr(self, printer: Any) -> str:
        return f"{self.spelling}({', '.join(map(printer.doprint, self.args))})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"\operatorname{{{self.spelling}}}\left({', '.join(map(printer._print, self.args))}\right)"
        return text + (f"^{{{exp}}}" if exp else "")


class Sign(_Spelled):
    """-1 below 0, and else 1."""

    spelling = "sign"

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.Zero


class Step(_Spelled):
    """1 where its argument is positive, and 0 elsewhere."""

    spelling = "step"

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return sp.S(int(bool(z > 0))) if z.is_comparable else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.Zero


class Magnitude(_Spelled):
    """abs(z) for a real z. SymPy's splits whatever it cannot prove real into real and imaginary parts."""

    spelling = "abs"

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return abs(z) if z.is_number else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Sign(self.args[0])

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return str(printer._print_Abs(self, exp))


class Larger(_Spelled):
    """max(a, b). SymPy's refuses what it cannot prove real, and has Dirac deltas for derivatives."""

    spelling = "max"

    @classmethod
    def eval(cls, a: sp.Expr, b: sp.Expr) -> sp.Expr | None:
        return max(a, b) if a.is_comparable and b.is_comparable else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        first = Step(self.args[0] - self.args[1])
        return first if argindex == 1 else 1 - first


class Smaller(_Spelled):
    """min(a, b)."""

    spelling = "min"

    @classmethod
    def eval(cls, a: sp.Expr, b: sp.Expr) -> sp.Expr | None:
        return min(a, b) if a.is_comparable and b.is_comparable else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        second = Step(self.args[0] - self.args[1])
        return second if argindex == 2 else 1 - second


class LogGamma(_Spelled):
    spelling = "lgamma"

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return sp.S.Zero if z in (1, 2) else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Digamma(self.args[0])


class Digamma(_Spelled):
    spelling = "digamma"

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Trigamma(self.args[0])


class Trigamma(_Spelled):
    spelling = "trigamma"


def spelled_out(expression: sp.Expr) -> sp.Expr:
    """With the functions that are kept whole for their accuracy in the notation of hand algebra."""
    meanings = {
        LogRising: lambda a, k: LogGamma(a + k) - LogGamma(a),
        Hazard: lambda z: 2 * sp.exp(-(z**2)) / sp.sqrt(sp.pi) / (1 - sp.erf(z)),
        LogTail: lambda z: sp.log((1 - sp.erf(z)) / 2),
        Log: sp.log,
        Softplus: lambda z: sp.log(1 + sp.exp(z)),
        Logistic: lambda z: 1 / (1 + sp.exp(-z)),
        log1p: lambda z: sp.log(1 + z),
        expm1: lambda z: sp.exp(z) - 1,
    }
    return expression.replace(lambda node: type(node) in meanings, lambda node: meanings[type(node)](*node.args))


class Either(sp.Function):  # type: ignore[misc]
    """Either(z, a, b): one smooth function in two forms, a for where z is positive and b for elsewhere."""

    def _eval_derivative(self, parameter: sp.Symbol) -> sp.Expr:
        slopes = [form.diff(parameter) for form in self.args[1:]]
        return self.func(self.args[0], *slopes) if any(slope != 0 for slope in slopes) else sp.S.Zero


class AtZero(Either):
    """AtZero(x, limit, elsewhere): an expression that is 0/0 at x = 0, with its limit there."""


class Saturating(sp.Function):  # type: ignore[misc]
    """Its argument, which levels off where a part of it overflows. The chain rule gives 0 times infinity there."""

    def _eval_derivative(self, parameter: sp.Symbol) -> sp.Expr:
        slope = self.args[0].diff(parameter)
        return FiniteOrZero(slope) if slope != 0 else slope


class FiniteOrZero(Saturating):
    """A derivative of something that is `Saturating`, and so 0 wherever it is not a finite number."""
