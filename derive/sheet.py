"""A page of named equations, as text or LaTeX."""

import re
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

from halfmax.derive.parse import NaturalOrder, written


class Label(sp.Symbol):  # type: ignore[misc]
    """A symbol that reads one way in text and another in LaTeX."""

    def __new__(cls, text: str, latex: str) -> "Label":
        label: Label = sp.Symbol.__xnew__(cls, text)
        label.typeset = latex
        return label

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.name, self.typeset), {}

    def _latex(self, _: object) -> str:
        return str(self.typeset)


def _typeset_name(name: str) -> str:
    """EC50 is one name, not a product of letters."""
    plain = str(sp.latex(sp.Symbol(name)))
    if re.fullmatch(r"(.|\\[A-Za-z]+)(_\{\w+\})?", plain) and not name.endswith("_"):
        return plain
    return r"\mathrm{" + name.replace("_", r"\_") + "}"


def entry(letter: str, *names: str) -> Label:
    """An element of a vector or matrix, such as I[A,B]."""
    return Label(f"{letter}[{','.join(names)}]", f"{_typeset_name(letter)}_{{{','.join(map(_typeset_name, names))}}}")


class _Typesetter(NaturalOrder, LatexPrinter):  # type: ignore[misc]
    pass


def typeset(expression: sp.Expr) -> str:
    names = {s: _typeset_name(s.name) for s in expression.free_symbols}
    return str(_Typesetter({"symbol_names": names, "ln_notation": True, "mul_symbol": r"\,"}).doprint(expression))


def _prose(text: str) -> str:
    """Text stays text, whatever a model or a parameter is called."""
    runs = re.split(r"([_^#$%&{}\\~→∞])", text)
    signs = {"^": r"\hat{}", "\\": r"\backslash ", "~": r"\sim ", "→": r"\to ", "∞": r"\infty "}
    return "".join(signs.get(run, "\\" + run) if k % 2 else rf"\text{{{run}}}" for k, run in enumerate(runs) if run)


@dataclass
class Sheet:
    # Each heading's equations, as left and right sides.
    sections: dict[str, list[tuple[sp.Expr, sp.Expr]]] = field(default_factory=dict)

    def text(self) -> str:
        return "\n\n".join(
            "\n".join([heading, *(f"  {written(left)} = {written(right)}" for left, right in equations)])
            for heading, equations in self.sections.items()
            if equations
        )

    def latex(self) -> str:
        """For amsmath, and for notebooks."""
        rows = []
        for heading, equations in self.sections.items():
            rows += [f"& {_prose(heading)}"] if equations else []
            rows += [rf"& \quad {typeset(left)} = {typeset(right)}" for left, right in equations]
        return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"
