"""A model's differential equations as a person would differentiate them, to read and to check against."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import sympy as sp

from halfmax.derive.calculus import Derivative, differentiate
from halfmax.derive.coordinates import Coordinate
from halfmax.derive.equations import Equations
from halfmax.derive.parse import symbol
from halfmax.derive.sheet import Sheet
from halfmax.derive.tidy import tidy
from halfmax.derive.typeset import Label
from halfmax.errors import unknown_name


class Sensitivities:
    """The derivative of the state A by the parameter k is called S_A_k, and that again by V, S_A_k_V.

    `unused` gives a name's symbol, and `with_fixed` puts the known parameters into an expression.
    """

    def __init__(
        self,
        equations: Equations,
        free: Sequence[str],
        unused: Callable[[str], sp.Symbol],
        with_fixed: Callable[[sp.Expr], sp.Expr],
    ) -> None:
        self.equations, self.free, self.with_fixed = equations, free, with_fixed
        self.names: dict[tuple[sp.Symbol, tuple[str, ...]], sp.Symbol] = {}
        for state in equations.states:
            moving = [p for p in free if equations.about(equations.behind(state)).has(symbol(p))]
            orders = (own for order in range(3) for own in combinations_with_replacement(moving, order))
            self.names |= {(state, by): unused("_".join(["S", state.name, *by])) if by else state for by in orders}

    def _through_states(self, expression: sp.Expr, p: str) -> sp.Expr:
        terms, present = [], expression.free_symbols
        for (state, by), name in self.names.items():
            if name in present and p in self.free:
                further = self.names.get((state, tuple(sorted((*by, p), key=self.free.index))), sp.S.Zero)
                terms.append(tidy(differentiate(expression, name)) * further)
        return sp.Add(*terms)

    def derivative(self, by: Coordinate) -> Derivative:
        return lambda expression: by.derivative(expression) + by.rate * self._through_states(expression, by.parameter)

    def rate(self, state: str, parameter: str) -> sp.Expr:
        """The derivative by time of a state's sensitivity."""
        if symbol(state) not in self.equations.rates:
            raise unknown_name("state", state, map(str, self.equations.states))
        rate = self.with_fixed(self.equations.rates[symbol(state)])
        return tidy(differentiate(rate, symbol(parameter))) + self._through_states(rate, parameter)

    def added_to(self, sheet: Sheet, index: str) -> Sheet:
        """With the equations after the sheet's first section. `index` is that of a point."""
        equations, first = self.equations, {key: name for key, name in self.names.items() if len(key[1]) == 1}
        initial = {state: self.with_fixed(value) for state, value in equations.initial.items()}

        def left(form: str, tex: str, state: sp.Symbol, by: tuple[str, ...] = ()) -> Label:
            letter, names = ("S", (state.name, *by)) if by else (state.name, ())
            return Label(form.format(self.names[state, by]), letter, names, tex)

        rate, start = ("d{}/dt", r"\tfrac{d}{dt}%s"), ("{}(0)", r"%s(0)")
        starts = {key: differentiate(initial.get(key[0], sp.S.Zero), symbol(key[1][0])) for key in first}
        linear = [str(state) for state in equations.states if equations.is_linear(equations.behind(state))]
        remark = f" (a stream that needs only {', '.join(linear)} is solved exactly)" * bool(linear)
        sections = {
            f"Differential equations{remark}": [
                (left(*rate, s), self.with_fixed(f)) for s, f in equations.rates.items()
            ],
            "Initial values that are not 0": [(left(*start, state), value) for state, value in initial.items()],
            "Lag and bioavailability of a dose": [
                (Label(f"{letter}({state})", letter, (state.name,)), self.with_fixed(value))
                for letter, table in (("lag", equations.lag), ("F", equations.bioavailability))
                for state, value in table.items()
            ],
            "Sensitivity equations between doses, where S_A_k is the derivative of A by k": [
                *((left(*rate, state, by), self.rate(state.name, by[0])) for state, by in first),
                *((left(*start, *key), value) for key, value in starts.items() if value != 0),
            ],
        }
        (heading, lines), *rest = sheet.sections.items()
        varying = {name.name: index for name in self.names.values()}
        return Sheet({heading: lines, **sections, **dict(rest)}, sheet.indices | varying)
