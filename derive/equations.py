"""A model's differential equations as expressions: which states need which, and what follows for their signs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import sympy as sp
from sympy.utilities.iterables import strongly_connected_components

from halfmax.derive.declaration import Declaration
from halfmax.derive.functions import Larger, Step
from halfmax.derive.parse import FUNCTIONS, NAME, names_in, parse, symbol
from halfmax.derive.stable import stabilise
from halfmax.errors import InputError, unknown_name
from halfmax.kernel.ode.history import MAX_STATES

ByState = Mapping[sp.Symbol, sp.Expr]
_NEARLY_ZERO = sp.Float(1e-300)


class Stated(Protocol):
    """A curve's declaration, or a joint model's."""

    @property
    def states(self) -> Mapping[str, str]: ...


@dataclass(frozen=True)
class Equations:
    """`rates` has every state, in the order of their numbers. The rest have those that differ from 0, 0 and 1."""

    time: sp.Symbol
    rates: ByState
    initial: ByState
    lag: ByState
    bioavailability: ByState

    @property
    def states(self) -> list[sp.Symbol]:
        return list(self.rates)

    def about(self, states: Collection[sp.Symbol]) -> sp.Tuple:
        """All that is stated of these states."""
        parts = self.rates, self.initial, self.lag, self.bioavailability
        return sp.Tuple(*(value for part in parts for state, value in part.items() if state in states))

    @cached_property
    def groups(self) -> list[list[sp.Symbol]]:
        """States that exchange with each other, each group after those that it needs."""
        edges = [(state, other) for state, rate in self.rates.items() for other in self.rates if rate.has(other)]
        return [sorted(own, key=self.states.index) for own in strongly_connected_components((self.states, edges))]

    def behind(self, expression: sp.Basic) -> list[sp.Symbol]:
        """The states that must be solved for to know an expression, in the order of `groups`."""
        needed, found = set(expression.free_symbols), list[sp.Symbol]()
        for group in reversed(self.groups):
            if not needed.isdisjoint(group):
                found, needed = group + found, needed | self.about(group).free_symbols
        return found

    def is_linear(self, states: Sequence[sp.Symbol]) -> bool:
        """Whether their rates are linear in the states, with coefficients that do not change in time."""
        rates = sp.Tuple(*(self.rates[state] for state in states))
        return not rates.has(self.time) and not any(r.diff(s).has(*self.rates) for r in rates for s in states)

    def nonnegative(self, positive: Collection[sp.Symbol]) -> list[sp.Symbol]:
        """The states that start at 0 or above and have no way down from 0, given that the others have none."""
        signs = {s: sp.Dummy(positive=True) for s in positive}
        found = [state for state in self.rates if self.initial.get(state, sp.S.Zero).xreplace(signs).is_nonnegative]
        while True:
            known = signs | {state: sp.Dummy(positive=True) for state in found}
            kept = [s for s in found if sp.together(self.rates[s].xreplace(known | {s: sp.S.Zero})).is_nonnegative]
            if kept == found:
                return found
            found = kept

    def stable(self, expression: sp.Expr, positive: Collection[sp.Symbol]) -> sp.Expr:
        """In stable form. A state under a fractional power is kept off 0, where the slope is infinite."""
        powers = {p for p in expression.atoms(sp.Pow) if not p.exp.is_Integer and p.base.has(*self.rates)}
        bases = {base: sp.Dummy(real=True) for base in sorted({p.base for p in powers}, key=sp.default_sort_key)}
        found = stabilise(
            expression.xreplace({p: bases[p.base] ** p.exp for p in powers}), {*positive, *bases.values()}
        )
        return found.xreplace({name: Larger(self.stable(base, positive), _NEARLY_ZERO) for base, name in bases.items()})


def stated(declaration: Stated) -> Iterator[tuple[str, str]]:
    """Each left side, as it may be typed, with its formula."""
    forms = {"states": "d{}/dt", "initial": "{}(0)", "lag": "lag({})", "bioavailability": "F({})"}
    for field, form in forms.items():
        yield from ((form.format(state), " ".join(text.split())) for state, text in getattr(declaration, field).items())


def typed(declaration: Stated) -> list[str]:
    return [f"{left} = {text}" for left, text in stated(declaration)]


def read_equations(declaration: Declaration) -> Equations:
    names, time = list(declaration.states), symbol(declaration.inputs[0])
    if len(names) > MAX_STATES:
        raise InputError(f"The model has {len(names)} states, and the limit is {MAX_STATES}. Merge or remove some.")
    for name in names:
        if not NAME.fullmatch(name) or name in (*FUNCTIONS, "pi", *declaration.inputs):
            raise InputError(f"{name!r} cannot be a state. Use a new name of letters, digits and underscores.")
    parts = []
    for given in (declaration.states, declaration.initial, declaration.lag, declaration.bioavailability):
        for name in sorted(set(given) - set(names)):
            raise unknown_name("state", name, names)
        parts.append({symbol(name): parse(text) for name, text in given.items()})
    parts[1] = {state: value for state, value in parts[1].items() if value != 0}
    equations = Equations(time, *parts)
    for left, text in stated(declaration):
        _check(equations, left, parse(text), declaration.inputs)
    for name in names_in(" + ".join([declaration.formula, *(text for _, text in stated(declaration))])):
        if (name == "t" or name.casefold() == "time") and name not in (*names, *declaration.inputs):
            raise InputError(f"{name} would be fitted as a parameter. For time write {time}, or else rename {name}.")
    return equations


def _check(equations: Equations, left: str, value: sp.Expr, inputs: Sequence[str]) -> None:
    if not left.endswith("/dt") and value.has(equations.time, *equations.rates):
        raise InputError(f"{left} depends on time or on a state. Write it in parameters and covariates alone.")
    if any(jump.free_symbols - set(map(symbol, inputs[1:])) for jump in value.atoms(Step)):
        raise InputError(
            f"{left} has a step() in time, a state or a parameter, which a solver can pass over. Use a dosing record, "
            "a lag or a covariate for the change, or a steep sigmoid."
        )
