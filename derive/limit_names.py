"""Plain names for limit models."""

from collections.abc import Sequence

import sympy as sp

from halfmax.derive.analysis import Structure
from halfmax.derive.functions import Step
from halfmax.derive.parse import written
from halfmax.derive.points import Peak


def _term(shape: sp.Expr, x: sp.Symbol, has_constant: bool) -> str | None:
    """What one column looks like, where there is a word for it."""
    if shape.has(Step):
        return "a step"
    if isinstance(shape, Peak):
        slope = shape.args[0].diff(x)
        return "a spike" + ("" if not slope.is_number else f" at the {'highest' if slope > 0 else 'lowest'} {x}")
    if shape == x:
        return "a straight line" + ("" if has_constant else " through the origin")
    if shape == x**2:
        return "a parabola"
    if shape == 1 / x:
        return f"a straight line in 1/{x}"
    if not sp.cancel(x * shape.diff(x)).has(x):
        return f"a straight line in log {x}"
    if not sp.cancel(sp.expand(x * shape.diff(x) / shape)).has(x):
        return "a power law"
    if not (shape.diff(x) / shape).has(x):
        return "an exponential"
    top, bottom = shape.as_numer_denom()
    if bottom.has(x) and top.diff(x, 2) == bottom.diff(x, 2) == 0:
        return "a hyperbola"
    return None


def limit_name(structure: Structure, columns: Sequence[sp.Expr], mean: sp.Expr) -> str:
    """In words where there are some, and else the formula. `columns` ends with the offset."""
    x = structure.inputs[0]
    shapes = [column for column in columns if column.has(*structure.inputs)]
    has_constant = any(column != 0 and column not in shapes for column in columns)
    terms = [_term(s, x, has_constant or len(shapes) > 1) if len(structure.inputs) == 1 else None for s in shapes]
    if None in terms:
        return f"the curve {written(mean)}"
    # A line has its constant anyway, and so has any limit of a model with a baseline.
    if has_constant and not structure.shifted and terms and not any("line" in str(term) for term in terms):
        terms.append("a constant")
    return " plus ".join(dict.fromkeys(map(str, terms))) or "a flat line"
