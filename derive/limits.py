"""A model's limit models: the curves that remain as a nonlinear parameter runs to an edge of its domain."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import sympy as sp
from sympy.codegen.cfunctions import expm1

from halfmax.derive.analysis import Structure, split_linear
from halfmax.derive.budget import within
from halfmax.derive.declaration import Approach
from halfmax.derive.functions import Log, Logistic, LogTail, Softplus, Step
from halfmax.derive.limit_names import limit_name
from halfmax.derive.parse import parse, symbol
from halfmax.derive.spans import SMALL, converges, span_limit
from halfmax.errors import InputError
from halfmax.kernel.contract import DOMAINS

# For all of a user's formula's limits together, and for any one of them.
_SECONDS, _SECONDS_EACH = 2.5, 1.0
# Each is 0 far below its middle, and this far above it.
_SIGMOIDS = {Logistic: sp.S.One, Softplus: 1 / SMALL, LogTail: -1 / SMALL, sp.exp: 1 / SMALL}


@dataclass(frozen=True)
class LimitModel:
    # A parameter, or "larger - smaller" where two of an order meet.
    parameter: str
    edge: float
    name: str
    # The limiting columns, and then the offset.
    columns: tuple[sp.Expr, ...]
    # The columns with a new coefficient each.
    mean: sp.Expr

    @property
    def heading(self) -> str:
        return f"{self.parameter} → {self.edge:g}".replace("→ inf", "→ ∞").replace("→ -inf", "→ -∞") + f": {self.name}"


def _approaches(structure: Structure) -> list[Approach]:
    """Where several parameters are at an edge, the runtime names the first that fits: stated ones, then a step."""
    stated, transition = structure.declaration.limits, structure.transition
    found = [Approach(f"{larger} - {smaller}", 0.0) for smaller, larger in structure.ordered]
    # A parameter cannot pass its neighbour in an order.
    blocked = {(s, 1) for s, _ in structure.ordered} | {(larger, 0) for _, larger in structure.ordered}
    for parameter in structure.nonlinear:
        edges = DOMAINS[parameter.domain]
        found += [Approach(parameter.name, edges[side]) for side in (1, 0) if (parameter.name, side) not in blocked]
    found = [a for a in found if (a.parameter, a.edge) not in {(s.parameter, s.edge) for s in stated}]
    sharp = transition and (transition.steepness, math.inf if transition.power > 0 else 0.0)
    return [*stated, *sorted(found, key=lambda approach: (approach.parameter, approach.edge) != sharp)]


def _path(approach: Approach) -> dict[sp.Symbol, sp.Expr]:
    """Each moving parameter, as a function of the small quantity."""
    if " - " in approach.parameter:
        larger, smaller = map(symbol, approach.parameter.split(" - "))
        return {larger: smaller + SMALL}
    paths = {0.0: SMALL, 1.0: 1 - SMALL, math.inf: 1 / SMALL, -math.inf: -1 / SMALL}
    own = {symbol(approach.parameter): paths[approach.edge]}
    return own | {symbol(name): parse(text).xreplace(own) for name, text in approach.along.items()}


def _step(structure: Structure, approach: Approach) -> list[sp.Expr] | None:
    """The columns as the parameter makes their sigmoids sharp, if it does: on each side, every sigmoid is 0 or 1."""
    steepness = symbol(approach.parameter)
    columns = sp.Tuple(*structure.columns).replace(expm1, lambda z: sp.exp(z) - 1)
    nested = {inner for outer in columns.atoms(sp.exp) for inner in outer.args[0].atoms(sp.exp)}
    sigmoids = sorted(columns.atoms(*_SIGMOIDS.keys() - {sp.exp}) | nested, key=sp.default_sort_key)
    rates = {node: node.args[0].diff(steepness) for node in sigmoids if node.has(steepness)}
    if math.isfinite(approach.edge) or not rates:
        return None
    first = next(iter(rates.values()))
    if first.has(steepness) or not first.has(*structure.inputs):
        return None

    def beyond(column: sp.Expr, side: int) -> sp.Expr:
        rising = {node: sp.cancel(rate / first) * side * approach.edge > 0 for node, rate in rates.items()}
        ends = {node: _SIGMOIDS[type(node)] * int(bool(up)) for node, up in rising.items()}
        signed = {s: sp.Dummy(positive=True) for s in structure.positive}
        value = column.xreplace(ends).xreplace(signed).limit(SMALL, 0)
        return value.xreplace({v: k for k, v in signed.items()}).replace(Log, sp.log)

    # log(x) - log(C) has the sign of x - C.
    scale, gap = sp.factor_terms(first).as_independent(*first.free_symbols, as_Add=False)
    gap = sp.expand_mul(sp.sign(scale) * gap.replace(Log, lambda base: base))
    sides = [(beyond(column, -1), beyond(column, 1)) for column in columns]
    return [below if below == above else below * Step(-gap) + above * Step(gap) for below, above in sides]


def _series(structure: Structure, columns: list[sp.Expr]) -> list[sp.Expr]:
    signed = {s: sp.Dummy(s.name, positive=True) for s in sorted(structure.positive, key=str)}
    limit = span_limit([column.xreplace(signed) for column in columns], [signed.get(x, x) for x in structure.inputs])
    return [column.xreplace({v: k for k, v in signed.items()}) for column in limit]


def _limit(structure: Structure, approach: Approach) -> LimitModel | None:
    """None unless mpmath confirms it."""
    columns = split_linear(structure.mean, structure.linear)
    if structure.shifted:
        # These add up to 1, which is simpler than the last of them.
        columns[structure.linear.index(symbol(structure.shifted[-1]))] = sp.S.One
    columns = [column.xreplace(_path(approach)) for column in columns]
    stated = [*map(parse, approach.columns), sp.S.Zero] if approach.columns else None
    limit = stated or _step(structure, approach) or _series(structure, columns)
    # A power of 0 is left where its exponent may have either sign, and is no curve.
    if any(power.base == 0 for power in sp.Tuple(*limit).atoms(sp.Pow)) or not converges(
        columns, limit, structure.inputs
    ):
        return None
    taken = {s.name for s in (*structure.inputs, *structure.symbols)}
    coefficients = (symbol(name) for k in range(100) if (name := "abcdefg"[k] if k < 7 else f"c{k}") not in taken)
    mean = limit[-1] + sp.Add(*(column * next(coefficients) for column in limit[:-1]))
    name = approach.name or limit_name(structure, limit, mean)
    if structure.input_domains[0] != "positive" and not converges(columns, limit, structure.inputs, Fraction(0)):
        name += f", with a jump at {structure.inputs[0]} = 0"
    return LimitModel(approach.parameter, approach.edge, name, tuple(limit), mean)


def _all_limits(structure: Structure, seconds_each: float | None) -> Iterator[LimitModel]:
    for approach in _approaches(structure):
        found = None
        # SymPy's series fail in many ways, and a limit without a name is still reached by the search.
        with suppress(Exception):
            work = partial(_limit, structure, approach)
            found = within(seconds_each, work) if seconds_each else work()
        if found:
            yield found
        elif approach in structure.declaration.limits:
            raise InputError(
                f"{structure.declaration.name}: mpmath does not confirm the limit as {approach.parameter} → "
                f"{approach.edge}. Correct its columns or its path."
            )


def limit_models(structure: Structure, budgeted: bool) -> tuple[LimitModel, ...]:
    """Without a budget the result depends on the declaration alone, as committed code must."""
    if not budgeted:
        return tuple(_all_limits(structure, None))
    found: list[LimitModel] = []
    with suppress(TimeoutError):
        within(_SECONDS, lambda: found.extend(_all_limits(structure, _SECONDS_EACH)))
    return tuple(found)
