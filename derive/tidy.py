"""Shorter forms of an expression. Sizes decide what is tried, never the clock, so results are reproducible."""

from math import comb, prod

import sympy as sp

_MOST_TERMS, _MOST_SYMBOLS, _HIGHEST_POWER = 200, 10, 8


def _terms(polynomial: sp.Expr) -> int:
    """How many terms it could have once multiplied out."""
    if polynomial.is_Pow:
        power = abs(int(polynomial.exp))
        return comb(_terms(polynomial.base) + power - 1, power)
    counts = map(_terms, polynomial.args)
    return sum(counts) if polynomial.is_Add else prod(counts)


def factored(expression: sp.Expr) -> sp.Expr:
    """Factors of a small expression, as a ratio of polynomials in its functions. A large one is left as it is."""
    powers = {power for power in expression.atoms(sp.Pow) if not power.exp.is_Integer}
    parts = sorted(expression.atoms(sp.Function) | powers, key=sp.default_sort_key)
    opaque = {part: sp.Symbol(f"#part{k:03}") for k, part in enumerate(parts)}
    # SymPy ranks ke and ke0 alike, so which came first, and with it each factor's sign, would vary between runs.
    opaque |= {s: sp.Symbol(f"{s}#") for s in expression.atoms(sp.Symbol) if s.name.endswith("0")}
    ratio = expression.xreplace(opaque)
    if (
        sp.count_ops(ratio) > 80
        or len(ratio.free_symbols) > _MOST_SYMBOLS
        or any(abs(power.exp) > _HIGHEST_POWER for power in ratio.atoms(sp.Pow))
        or max(map(_terms, ratio.as_numer_denom())) > _MOST_TERMS
    ):
        return expression
    return sp.factor(ratio).xreplace({name: part for part, name in opaque.items()})


def tidy(expression: sp.Expr) -> sp.Expr:
    """The form that a person would write: in factors, unless that is clearly longer."""
    candidate = factored(expression)
    return candidate if sp.count_ops(candidate) <= sp.count_ops(expression) + 1 else expression
