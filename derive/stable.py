"""Rewrite an expression so that floating point can evaluate it at dose 0 and at extreme parameters.

Powers become exponentials of logarithms, which overflow only if the result does; sigmoids become `Logistic` and
`Softplus`, which never do; and differences that cancel become `expm1` or the logistic's complement.
"""

from collections.abc import Collection

import sympy as sp
from sympy.codegen.cfunctions import expm1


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


def is_positive(expression: sp.Expr, positive: Collection[sp.Symbol]) -> bool:
    """Whether an expression is positive whenever the given symbols are."""
    plain = expression.replace(expm1, lambda z: z)  # it has the sign of its argument
    plain = plain.replace(lambda e: isinstance(e, Logistic | Softplus), lambda _: sp.Dummy(positive=True))
    plain = plain.replace(Log, lambda _: sp.Dummy(real=True))
    return bool(plain.xreplace({s: sp.Dummy(positive=True) for s in positive}).is_positive)


def logarithm(base: sp.Expr, positive: Collection[sp.Symbol]) -> sp.Expr:
    """log(base), split over whatever factors are known to be positive."""
    if base.is_number:
        return sp.log(base)
    if isinstance(base, sp.exp):
        return base.args[0]
    if isinstance(base, Logistic):
        return -Softplus(-base.args[0])
    if isinstance(base, expm1) and is_positive(base, positive):
        return base.args[0] + Log(-expm1(-base.args[0]))
    if base.is_Pow and is_positive(base.base, positive):
        return base.exp * logarithm(base.base, positive)
    if base.is_Mul:
        split = [factor for factor in base.args if is_positive(factor, positive)]
        rest = sp.Mul(*(factor for factor in base.args if factor not in split))
        if split:
            return sp.Add(*(logarithm(factor, positive) for factor in split), logarithm(rest, positive))
    return Log(base)


def _power(power: sp.Pow, positive: Collection[sp.Symbol]) -> sp.Expr:
    base, exponent = power.args
    if base.is_Add and len(base.args) == 2 and base.has(sp.exp) and all(is_positive(t, positive) for t in base.args):
        # (a + b)^e = a^e (1 + b/a)^e
        first, second = sorted(base.args, key=lambda term: (not term.is_number, sp.default_sort_key(term)))
        z = sp.factor_terms(logarithm(second, positive) - logarithm(first, positive))
        if exponent.is_Integer and exponent < 0:
            return first**exponent * Logistic(-z) ** -exponent
        return sp.exp(exponent * (logarithm(first, positive) + Softplus(z)))
    if exponent.is_Integer or power.is_number or abs(exponent) == sp.S.Half:
        return power
    return sp.exp(exponent * logarithm(base, positive))


def _difference(total: sp.Add) -> sp.Expr:
    """c - c*exp(z) and c - c*Logistic(z), whose terms cancel as z moves off."""
    for term in total.args:
        for factor in sp.Mul.make_args(term):
            if isinstance(factor, sp.exp | Logistic) and -(scale := term / factor) in total.args:
                z = factor.args[0]
                joined = expm1(z) if isinstance(factor, sp.exp) else -Logistic(-z)
                return total - term + scale + scale * joined
    return total


def _absorb(product: sp.Mul) -> sp.Expr:
    """exp(z)*Logistic(-z) is Logistic(z), which cannot be infinity times 0."""
    exponent = sp.Add(*(factor.args[0] for factor in product.args if isinstance(factor, sp.exp)))
    for factor in product.args:
        if isinstance(factor, Logistic) and sp.expand_mul(exponent + factor.args[0]) == 0:
            rest = (other for other in product.args if other != factor and not isinstance(other, sp.exp))
            return sp.Mul(*rest, Logistic(-factor.args[0]))
    return product


def stabilise(expression: sp.Expr, positive: Collection[sp.Symbol]) -> sp.Expr:
    def rewrite(node: sp.Expr) -> sp.Expr:
        if node.is_number or node.is_Symbol:
            return node
        node = node.func(*map(rewrite, node.args))
        if isinstance(node, sp.log):
            return logarithm(node.args[0], positive)
        if isinstance(node, sp.tanh):
            return 2 * Logistic(2 * node.args[0]) - 1
        if isinstance(node, sp.sinh):
            return (expm1(node.args[0]) - expm1(-node.args[0])) / 2
        if isinstance(node, sp.cosh):
            return node.rewrite(sp.exp)
        if node.is_Pow:
            return _power(node, positive)
        if node.is_Add:
            return _difference(node)
        return _absorb(node) if node.is_Mul else node

    return rewrite(expression)
