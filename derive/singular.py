"""Limits at dose 0 and against overflow, for any formula and in every derivative."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import sympy as sp
from sympy.codegen.cfunctions import expm1

from halfmax.derive.functions import (
    AtZero,
    Either,
    ExpDifference,
    Larger,
    Log,
    Logistic,
    Magnitude,
    Saturating,
    Sign,
    Smaller,
    Softplus,
    Step,
)
from halfmax.derive.stable import is_positive, stabilise

# These grow no faster than their arguments, and their slopes are bounded.
_GENTLE = Logistic, Softplus, Magnitude, Sign, Step, Larger, Smaller, sp.sin, sp.cos


def _is_indeterminate(column: sp.Expr, x: sp.Symbol) -> bool:
    """Whether one of its terms divides by something that is 0 at x = 0, or takes the logarithm of such a thing."""
    for factor in (factor for term in sp.Add.make_args(column) for factor in sp.Mul.make_args(term)):
        base, exponent = factor.as_base_exp()
        if isinstance(base, sp.log) and exponent.is_positive:
            base, exponent = base.args[0], sp.S.NegativeOne
        if exponent.is_negative and base.has(x) and base.xreplace({x: sp.S.Zero}) == 0:
            return True
        if base.is_Add and exponent.is_positive and _is_indeterminate(base, x):
            return True
    return False


def stable_column(column: sp.Expr, inputs: Sequence[sp.Symbol], positive: Collection[sp.Symbol]) -> sp.Expr:
    """In stable form and, where it is 0/0 as sin(k*x)/x is, with its limit at 0."""
    stable = stabilise(column, positive)
    for x in (x for x in inputs if _is_indeterminate(column, x)):
        signed = {s: sp.Dummy(positive=True) for s in sorted({x, *positive}, key=str)}
        with suppress(NotImplementedError, ValueError, sp.PoleError):
            limit = column.xreplace(signed).limit(signed[x], 0).xreplace({v: k for k, v in signed.items()})
            if not limit.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit, sp.AccumBounds, sp.sign, x):
                stable = AtZero(x, stabilise(limit, positive), stable)
    return stable


def guarded(expression: sp.Expr, inputs: Collection[sp.Symbol], positive: Collection[sp.Symbol]) -> sp.Expr:
    """A stable form, with each function marked whose argument, or whose own slope, can be infinite."""

    def is_tame(node: sp.Expr) -> bool:
        """Finite with finite slopes, wherever the search goes."""
        if node.is_Atom or not node.has(*inputs):
            return True
        if isinstance(node, Log):
            return node.args[0] in inputs
        if isinstance(node, sp.exp | expm1 | ExpDifference):
            return all(is_tame(z) and is_positive(-z, positive) for z in node.args)
        if node.is_Pow:
            divides = node.base.is_Add and any(not term.has(*inputs) for term in node.base.args)
            whole = node.exp.is_Integer and not isinstance(node.base, Log) and not node.base.has(Log)
            return bool(whole and (node.exp > 0 or divides) and is_tame(node.base))
        return (node.is_Add or node.is_Mul or isinstance(node, _GENTLE)) and all(map(is_tame, node.args))

    def mark(node: sp.Expr) -> sp.Expr:
        if node.is_Atom or not node.has(*inputs) or not node.free_symbols - set(inputs):
            return node
        rebuilt = node.func(*map(mark, node.args))
        if (
            node.is_Add
            or node.is_Mul
            or isinstance(node, Either)
            or (node.is_Pow and node.exp.is_Integer and node.exp > 0)
        ):
            return rebuilt
        steep_at_zero = isinstance(node, Log | sp.erf) or (node.is_Pow and not node.exp.is_Integer)
        return Saturating(rebuilt) if steep_at_zero or not all(map(is_tame, node.args)) else rebuilt

    return mark(expression)
