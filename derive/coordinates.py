"""What the likelihood is differentiated by: a parameter, the noise's sigma, or a logarithm of either."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import sympy as sp

from halfmax.derive.calculus import differentiate
from halfmax.derive.parse import FUNCTIONS, NAME, symbol
from halfmax.errors import InputError

SCALES = ("", "log", "log10", "log2")
_LOGARITHM = re.compile(rf"(ln|log|log10|log2)\s*\(\s*({NAME.pattern})\s*\)")


@dataclass(frozen=True)
class Coordinate:
    """Expressions keep the parameter's own symbol, and only their derivatives change with the scale."""

    parameter: str
    scale: str = ""

    @classmethod
    def read(cls, text: str) -> "Coordinate":
        found = _LOGARITHM.fullmatch(text.strip())
        return cls(found[2], "log" if found[1] == "ln" else found[1]) if found else cls(text.strip())

    @property
    def name(self) -> str:
        return f"{self.scale}({self.parameter})" if self.scale else self.parameter

    @property
    def symbol(self) -> sp.Symbol:
        return symbol(self.parameter)

    @property
    def rate(self) -> sp.Expr:
        """The parameter's derivative by this coordinate."""
        return 1 / FUNCTIONS[self.scale](self.symbol).diff(self.symbol) if self.scale else sp.S.One

    def derivative(self, expression: sp.Expr) -> sp.Expr:
        """Term by term, so that the rate cancels where it can."""
        return sp.Add(*(self.rate * term for term in sp.Add.make_args(differentiate(expression, self.symbol))))


def read_coordinates(texts: Iterable[str], positive: Collection[sp.Symbol], known: list[str]) -> dict[str, Coordinate]:
    """By parameter. A name that is not `known` is left for the caller to refuse."""
    chosen: dict[str, Coordinate] = {}
    for coordinate in map(Coordinate.read, texts):
        name = coordinate.parameter
        if coordinate.scale and name in known and coordinate.symbol not in positive:
            raise InputError(
                f"{name} may be negative, so there is no {coordinate.name}. Use {name} itself, or write the model as "
                "a formula and declare it positive."
            )
        if (earlier := chosen.setdefault(name, coordinate)) != coordinate:
            raise InputError(f"{earlier.name} and {coordinate.name} are one parameter on two scales. Keep one.")
    return chosen
