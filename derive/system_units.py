"""The units of a system's parameters, from which a search knows their typical sizes.

A typed number may be a known constant with units, as in -0.7*depot, or a change of units, as in 1000*central/V. So it
has units where the equations would otherwise disagree, and elsewhere its size passes to the parameters.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from halfmax.derive.dimensions import dimensions
from halfmax.derive.equations import Equations

_DIGITS, _LARGEST_LOG = 3, 100.0  # of a factor, which only places starts


class Units(NamedTuple):
    dimensions: dict[sp.Symbol, tuple[float, ...]]
    factors: tuple[float, ...]  # by which each parameter is larger than its dimension implies


def _alike(equations: Equations, amount: sp.Symbol | None) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Pairs with the same units, the surest first. Doses are taken to enter the first state that starts empty."""
    dosed = next((state for state in equations.rates if state not in equations.initial), equations.states[0])
    if amount is not None:
        yield dosed, amount * equations.bioavailability.get(dosed, 1)
    for state, rate in equations.rates.items():
        yield from ((state / equations.time, term) for term in sp.Add.make_args(rate) if term != 0)
    yield from ((state, value) for state, value in equations.initial.items() if value != 0)
    yield from ((equations.time, lag) for lag in equations.lag.values())
    yield from ((sp.S.One, share) for share in equations.bioavailability.values())


def system_units(
    equations: Equations, mean: sp.Expr, inputs: Sequence[sp.Symbol], parameters: Sequence[sp.Symbol], dosed: bool
) -> Units:
    """dosed: whether the last input is a dose's amount."""
    numbers: dict[sp.Expr, sp.Symbol] = {}

    def named(node: sp.Expr) -> sp.Expr:
        if node.is_Number and abs(node) not in (0, 1):
            size = max(abs(node), 1 / abs(node))  # x*15 and x/15 have the same constant
            return numbers.setdefault(size, sp.Dummy(real=True)) ** (1 if abs(node) > 1 else -1)
        if node.is_Pow:  # a Hill exponent is taken as 1
            return named(node.base) ** (node.exp if node.exp.is_number else 1)
        return node if node.is_Atom or (node.is_number and node.is_Function) else node.func(*map(named, node.args))

    mean, alike = named(mean), [(a, named(b)) for a, b in _alike(equations, inputs[-1] if dosed else None)]
    e = sp.Dummy()  # counts as one more unit, whose power is the logarithm of a factor
    alike += [(name, e ** sp.Rational(math.log(size))) for size, name in numbers.items()]
    others = sorted(equations.about(equations.states).free_symbols - {*inputs, *parameters}, key=str)
    # The earliest are solved for last.
    unknown = dict.fromkeys([*numbers.values(), *parameters, *others, *equations.states])
    found = dimensions(mean, [e, *inputs], list(unknown), alike)
    logs = (max(-_LARGEST_LOG, min(found[p][0], _LARGEST_LOG)) for p in parameters)
    factors = (float(f"{math.exp(log):.{_DIGITS}g}") for log in logs)
    return Units({p: found[p][1:] for p in parameters}, tuple(factors))
