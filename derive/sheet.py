"""A page of named equations, as text or LaTeX."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import sympy as sp

from halfmax.derive.parse import written
from halfmax.derive.points import PointSum
from halfmax.derive.tex_text import for_pdflatex, paragraph, text_in_math
from halfmax.derive.typeset import Label, Typesetter

# Left and right sides.
Equations = list[tuple[sp.Expr, sp.Expr]]

_NOTEBOOK_LINE = 90
_USES_WORTH_A_NAME = 3


def entry(letter: str, *names: str) -> Label:
    """An element of a vector or matrix, such as I[A,B]."""
    return Label(f"{letter}[{','.join(names)}]", letter, names)


def _names_for_long_parts(sides: sp.Tuple, typesetter: Typesetter) -> dict[sp.Expr, sp.Symbol]:
    """v1, v2 and so on for the innermost brackets that recur and would be broken across rows each time."""
    uses = Counter(node for node in sp.preorder_traversal(sides) if node.is_Add and not node.has(PointSum))
    long = [node for node, count in uses.items() if count >= _USES_WORTH_A_NAME and not typesetter.fits(node)]
    innermost = [node for node in long if not any(node.has(other) for other in long if other != node)]
    taken = {symbol.name.replace("_", "") for symbol in sides.free_symbols}
    fresh = (name for name in sp.numbered_symbols("v", start=1) if name.name not in taken)
    return dict(zip(innermost, fresh, strict=False))


@dataclass
class Sheet:
    sections: dict[str, Equations] = field(default_factory=dict)
    # For LaTeX: the index letters of what varies from point to point or from subject to subject, by name.
    indices: dict[str, str] = field(default_factory=dict)

    def text(self) -> str:
        return "\n\n".join(
            "\n".join([heading, *(f"  {written(left)} = {written(right)}" for left, right in equations)])
            for heading, equations in self.sections.items()
            if equations
        )

    def _typeset(self) -> Iterator[tuple[str, list[str]]]:
        sides = sp.Tuple(*(side for equations in self.sections.values() for pair in equations for side in pair))
        typesetter = Typesetter(sides.free_symbols, self.indices)
        names = _names_for_long_parts(sides, typesetter)
        indices = {name.name: "".join(sorted(typesetter.letters(part))) for part, name in names.items()}
        typesetter.indices = self.indices | indices
        undefined = dict(names)
        for heading, equations in self.sections.items():
            rows = []
            for left, right in equations:
                rows += typesetter.rows(left, right.xreplace(names))
                for part in [part for part in undefined if right.has(part)]:
                    rows += typesetter.rows(undefined.pop(part), part)
            if rows:
                yield heading, [rf"& \quad {row}" for row in rows]

    def latex(self) -> str:
        """For a document with amsmath. Headings are paragraphs, and a page may end after any row."""
        blocks = [
            "\n".join([paragraph(heading), r"\begin{flalign*}", " & \\\\\n".join(rows) + " &", r"\end{flalign*}"])
            for heading, rows in self._typeset()
        ]
        settings = r"\begingroup\allowdisplaybreaks\raggedright\interlinepenalty=10000 % a heading stays on one page"
        return for_pdflatex("\n".join([settings, *blocks, r"\par\endgroup"]))

    def notebook_latex(self) -> str:
        """One environment, since a notebook typesets nothing but mathematics."""
        lines = []
        for heading, rows in self._typeset():
            lines += [*(f"& {text_in_math(line)}" for line in textwrap.wrap(heading, _NOTEBOOK_LINE)), *rows]
        return "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}"
