"""Expressions in LaTeX, with indices, and in rows that fit a page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

from halfmax.derive.coordinates import Coordinate
from halfmax.derive.parse import NaturalOrder, written
from halfmax.derive.points import PointSum
from halfmax.derive.tex_text import for_pdflatex, name_parts, upright

# In points at 10 pt. The text of LaTeX's article class is 345 wide, and rows are indented.
_ROW_WIDTH, _PIECE_WIDTH = 315, 270
_SCRIPT_SIZE = 0.8
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_WIDTHS = (
    dict.fromkeys([r"\mathrm", r"\text", r"\operatorname"], 0.0)
    | dict.fromkeys([r"\,", r"\left", r"\right", r"\biggl", r"\biggr", ","], 2.5)
    | dict.fromkeys([*"+-=", r"\times", r"\ln", r"\sqrt"], 12.5)
    | dict.fromkeys([*"mwMW"], 9.5)
)
_SCALES = {"log": r"\ln ", "log10": r"\log_{10} ", "log2": r"\log_{2} "}

# Something that is not broken, after the operator that joins it to the piece before.
Piece = tuple[str, str]


class Label(sp.Symbol):  # type: ignore[misc]
    """A symbol such as I[A,B]. In LaTeX it is `form` around the letter, with `names` as further subscripts."""

    def __new__(cls, text: str, letter: str, names: tuple[str, ...] = (), form: str = "%s") -> "Label":
        label: Label = sp.Symbol.__xnew__(cls, text)
        label.letter, label.names, label.form = letter, names, form
        return label

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.letter, self.names, self.form), {}


def width(latex: str) -> float:
    """A generous estimate, since TeX is not at hand."""
    tokens = iter(_TOKEN.findall(for_pdflatex(latex)))

    def of(token: str) -> float:
        if token == "{":
            return sum(map(of, iter(lambda: next(tokens, "}"), "}")))
        if token == r"\frac":
            return max(of(next(tokens)), of(next(tokens))) + 3
        if token in "_^":
            return _SCRIPT_SIZE * of(next(tokens))
        if token in _WIDTHS:
            return _WIDTHS[token]
        return 7.8 if token.isupper() else 5.3 if len(token) == 1 else min(16, 4 * len(token[1:]))

    return of("{")


class Typesetter(NaturalOrder, LatexPrinter):  # type: ignore[misc]
    """`indices` gives the index letters of each name that has some. "J[]" stands for every entry of J."""

    def __init__(self, symbols: Iterable[sp.Symbol], indices: Mapping[str, str], unsummed: str = "") -> None:
        super().__init__({"ln_notation": True, "mul_symbol": r"\,"})
        self.indices, self.unsummed = indices, unsummed
        names = {s.name for s in symbols if not isinstance(s, Label)}
        looks = Counter(tuple(name_parts(name)) for name in names)
        # Such as ka beside k_a.
        self.lookalikes = {name for name in names if looks[tuple(name_parts(name))] > 1}

    def _parts(self, name: str) -> list[str]:
        return [upright(name)] if name in self.lookalikes else name_parts(name)

    def _subscript(self, name: str) -> str:
        coordinate = Coordinate.read(name)
        return _SCALES.get(coordinate.scale, "") + _subscripted(*self._parts(coordinate.parameter))

    def index(self, symbol: sp.Symbol) -> str:
        is_entry = isinstance(symbol, Label) and symbol.names
        return self.indices.get(symbol.letter + "[]" if is_entry else symbol.name, "")

    def letters(self, expression: sp.Expr) -> set[str]:
        return {letter for symbol in expression.free_symbols for letter in self.index(symbol)}

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        if not isinstance(symbol, Label):
            return _subscripted(*self._parts(symbol.name), self.index(symbol))
        stem, *subscripts = self._parts(symbol.letter)
        names = ",".join(name if name == ";" else self._subscript(name) for name in symbol.names).replace(",;,", ";")
        return _subscripted(symbol.form % stem, *subscripts, names, self.index(symbol))

    def _hprint_Function(self, func: str) -> str:
        return str(super()._hprint_Function(func.lower()))  # step, as it is typed

    def _sum_sign(self, total: PointSum) -> str:
        """A sum runs over its term's indices, but for those that the left side has too."""
        letters = self.letters(total) - set(self.unsummed)
        letters = letters or set("".join(self.indices.values())) - set(self.unsummed)
        return _subscripted(r"\sum", *sorted(letters)) + " "

    def _print(self, node: Any, **options: Any) -> str:
        if not isinstance(node, PointSum):
            return str(super()._print(node, **options))
        term = self._print(node.args[0])
        bracketed = node.args[0].is_Add or node.args[0].could_extract_minus_sign()
        text = self._sum_sign(node) + (rf"\left({term}\right)" if bracketed else term)
        return rf"\left({text}\right)^{{{options['exp']}}}" if options.get("exp") else text

    def _needs_mul_brackets(self, node: sp.Expr, first: bool = False, last: bool = False) -> bool:
        return not last if isinstance(node, PointSum) else bool(super()._needs_mul_brackets(node, first, last))

    def rows(self, left: sp.Symbol, right: sp.Expr) -> list[str]:
        """An equation, broken before operators."""
        self.unsummed = self.index(left)
        rows = [f"{self._print(left)} ="]
        if width(whole := f"{rows[0]} {self._print(right)}") <= _ROW_WIDTH:
            return [whole]
        for operator, text in self._pieces(right):
            joined = " ".join(filter(None, [rows[-1], r"\," if operator == r"\times" else operator, text]))
            if width(joined) <= _ROW_WIDTH:
                rows[-1] = joined
            else:
                rows.append(rf"\quad {operator} {text}")
        return rows

    def _pieces(self, node: sp.Expr) -> list[Piece]:
        if self.fits(node) or node.is_Atom:
            return [("", self._print(node))]
        if node.is_Add:
            terms = self._as_ordered_terms(node)
            return [piece for k, term in enumerate(terms) for piece in self._term(term, "+" if k else "")]
        if node.is_Mul:
            return self._term(node, "") if node.could_extract_minus_sign() else list(self._product(node))
        if node.is_Pow and width(exponent := self._print(node.exp)) < _ROW_WIDTH - _PIECE_WIDTH:
            return _bracketed(self._pieces(node.base), after=f"^{{{exponent}}}")
        if node.is_Pow:
            return _bracketed(self._pieces(node.exp * sp.log(node.base)), r"\exp")
        if isinstance(node, PointSum):
            return _bracketed(self._pieces(node.args[0]), self._sum_sign(node))
        name = "ln" if isinstance(node, sp.log) else written(node).partition("(")[0]
        arguments = [piece for k, part in enumerate(node.args) for piece in _after("," * bool(k), self._pieces(part))]
        return _bracketed(arguments, rf"\operatorname{{{name}}}")

    def fits(self, node: sp.Expr) -> bool:
        return width(self._print(node)) <= _PIECE_WIDTH

    def _factor(self, node: sp.Expr) -> list[Piece]:
        return _bracketed(self._pieces(node)) if node.is_Add else self._pieces(node)

    def _term(self, term: sp.Expr, plus: str) -> list[Piece]:
        negative = term.could_extract_minus_sign()
        return _after("-" if negative else plus, self._factor(-term if negative else term))

    def _product(self, product: sp.Mul) -> Iterator[Piece]:
        """Factors are gathered into fractions that fit, narrowest first. Sums come last, to show where they end."""
        groups: list[sp.Expr] = []
        for factor in sorted(product.args, key=lambda factor: (factor.has(PointSum), width(self._print(factor)))):
            if groups and self.fits(groups[-1] * factor):
                groups[-1] *= factor
            else:
                groups.append(factor)
        for k, group in enumerate(groups):
            open_ended = group.has(PointSum) and k < len(groups) - 1
            pieces = _bracketed(self._pieces(group)) if open_ended else self._factor(group)
            yield from _after(r"\times" if k else "", pieces)


def _subscripted(stem: str, *subscripts: str) -> str:
    return f"{stem}_{{{','.join(filter(None, subscripts))}}}" if any(subscripts) else stem


def _after(operator: str, pieces: list[Piece]) -> list[Piece]:
    return [(operator, " ".join(pieces[0]).strip()), *pieces[1:]]


def _bracketed(pieces: list[Piece], before: str = "", after: str = "") -> list[Piece]:
    """In brackets of a set size, since those that stretch cannot span rows."""
    *others, (operator, last) = [("", rf"{before}\biggl( {' '.join(pieces[0]).strip()}"), *pieces[1:]]
    return [*others, (operator, rf"{last} \biggr){after}")]
