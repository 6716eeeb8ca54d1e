"""Dimensional analysis: each parameter's units, as powers of the inputs' and the response's.

The scan looks for a rate near 1/x and for a half dose near x, so no formula needs starting values and a change of
units changes nothing else.
"""

from collections.abc import Sequence

import sympy as sp

from halfmax.derive.functions import Larger, Magnitude, Smaller, Step


def dimensions(
    mean: sp.Expr,
    inputs: Sequence[sp.Symbol],
    parameters: Sequence[sp.Symbol],
    alike: Sequence[tuple[sp.Expr, sp.Expr]] = (),
) -> dict[sp.Symbol, tuple[float, ...]]:
    """Rules that contradict earlier ones are passed over: many formulas assume particular units.

    alike: further pairs that have the same units.
    """
    bases = [sp.Dummy() for _ in range(len(inputs) + 1)]
    unknown = {parameter: sp.Dummy() for parameter in parameters}
    units = {**dict(zip(inputs, bases, strict=False)), **unknown}
    solved: dict[sp.Symbol, sp.Expr] = {}
    open_units = list(unknown.values())

    def require(a: sp.Expr, b: sp.Expr) -> None:
        equation = sp.expand((a - b).xreplace(solved))
        for unit in reversed(open_units):
            if coefficient := equation.coeff(unit):
                value = sp.expand(unit - equation / coefficient)
                solved.update({other: known.xreplace({unit: value}) for other, known in solved.items()})
                solved[unit] = value
                return

    def unit_of(node: sp.Expr) -> sp.Expr:
        if node.is_number:
            return sp.S.Zero
        if node.is_Symbol:
            return units[node]
        parts = [unit_of(argument) for argument in node.args]
        if node.is_Mul or isinstance(node, Magnitude):
            return sp.Add(*parts)
        if isinstance(node, Step):
            return sp.S.Zero
        if node.is_Add or isinstance(node, Larger | Smaller):
            parts = [part for part, argument in zip(parts, node.args, strict=True) if argument != 0]
            for part in parts[1:]:
                require(part, parts[0])
            return parts[0]
        if node.is_Pow and node.exp.is_Rational:
            return parts[0] * node.exp
        for part in parts:
            require(part, sp.S.Zero)
        return sp.S.Zero

    require(unit_of(mean), bases[-1])
    for a, b in alike:
        require(unit_of(a), unit_of(b))
    found = {parameter: sp.expand(unit.xreplace(solved)) for parameter, unit in unknown.items()}
    return {parameter: tuple(float(unit.coeff(base)) for base in bases) for parameter, unit in found.items()}
