"""SymPy expressions to straight-line Python that runs on arrays and on lanes alike."""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p
from sympy.printing.precedence import precedence
from sympy.printing.str import StrPrinter

from halfmax.derive.functions import (
    AtZero,
    Either,
    ExpDifference,
    FiniteOrZero,
    Hazard,
    Larger,
    Log,
    Logistic,
    LogRising,
    LogTail,
    Magnitude,
    RelativeEntropy,
    RisingBend,
    RisingSlope,
    Saturating,
    Smaller,
    Softplus,
    Step,
)
from halfmax.derive.points import Peak
from halfmax.derive.tidy import factored

# The name in `halfmax.kernel.elementary` of each function.
_FUNCTIONS = {
    sp.exp: "exp",
    expm1: "expm1",
    sp.log: "log",
    log1p: "log1p",
    Log: "log_dose",
    Softplus: "softplus",
    sp.sin: "sin",
    sp.cos: "cos",
    sp.tan: "tan",
    sp.atan: "atan",
    sp.erf: "erf",
    sp.erfinv: "erfinv",
    LogTail: "log_tail",
    Hazard: "hazard",
    Larger: "maximum",
    Smaller: "minimum",
    FiniteOrZero: "finite_or_zero",
    sp.Abs: "abs",
    Magnitude: "abs",
}
_PRINTED_APART = "exp_confluent", "exp_difference", "logistic_pair", "sinh", "sqrt", "where"
ELEMENTARY = sorted({*_FUNCTIONS.values(), *_PRINTED_APART} - {"abs"})
# And in `halfmax.kernel.counting`.
_COUNTING = {
    LogRising: "log_rising",
    RelativeEntropy: "relative_entropy",
    RisingBend: "rising_bend",
    RisingSlope: "rising_slope",
}
COUNTING = sorted(_COUNTING.values())
_NAMES = _FUNCTIONS | _COUNTING
_TAKEN = {*ELEMENTARY, *COUNTING, "abs", "inf", "range", "n", "i", "at", "out", "pull", "slopes", "sums", "points"}
_TAKEN |= {"path", "open_path", "follow", "close_path", "constants", "vector", "given"}

Assignment = tuple[sp.Symbol, sp.Expr]


class Reciprocal(sp.Function):  # type: ignore[misc]
    """1/x as a value of its own, so that all the powers of a denominator share one division."""


class LogisticPair(sp.Function):  # type: ignore[misc]
    """Logistic(z) and Logistic(-z), which cost no more than one of them."""


class Item(sp.Function):  # type: ignore[misc]
    """One member of a pair."""


def prepare(expressions: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Expose the work that different expressions can share."""

    def paired(z: sp.Expr) -> sp.Expr:
        flip = z.could_extract_minus_sign()
        return Item(LogisticPair(-z if flip else z), int(flip))

    def is_division(node: sp.Expr) -> bool:
        return bool(node.is_Pow and node.exp.is_negative and node.exp.is_Rational and not node.is_number)

    return [
        sp.sympify(expression, strict=True)
        .replace(lambda node: type(node) is Saturating, lambda node: node.args[0])
        .replace(Logistic, paired)
        .replace(is_division, lambda power: Reciprocal(power.base) ** -power.exp)
        for expression in expressions
    ]


def shorten(expression: sp.Expr) -> sp.Expr:
    """A prepared expression in factors, if that saves operations."""
    candidate = factored(expression)
    return candidate if _cost(candidate) < _cost(expression) else expression


def _cost(expression: sp.Expr) -> int:
    """Functions are free, since each is computed once however often it is used."""
    return int(sp.count_ops(expression.xreplace({part: sp.Dummy() for part in expression.atoms(sp.Function)})))


class Printer(StrPrinter):  # type: ignore[misc]
    """Gives every symbol an identifier of its own, whatever a user called it."""

    printmethod = "_kernel"  # not the functions' own notation for people

    def __init__(self, first: Iterable[sp.Symbol] = ()) -> None:
        super().__init__()
        self.identifiers: dict[sp.Symbol, str] = {}
        for symbol in first:
            self.doprint(symbol)

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        if symbol not in self.identifiers:
            name = unicodedata.normalize("NFKC", symbol.name)
            name = name if name.isidentifier() and not re.fullmatch(r"(t|sum_|system_)\d+|__.*", name) else "p"
            while keyword.iskeyword(name) or name in _TAKEN or name in self.identifiers.values():
                name += "_"
            self.identifiers[symbol] = name
        return self.identifiers[symbol]

    _print_Dummy = _print_Symbol

    def _print(self, expression: sp.Basic, **settings: object) -> str:
        if isinstance(expression, sp.Expr) and expression.is_number and not expression.is_Integer:
            return repr(float(expression.evalf(30)))
        if type(expression) in _NAMES:
            return f"{_NAMES[type(expression)]}({self.stringify(expression.args, ', ')})"
        return str(super()._print(expression, **settings))

    def _print_Integer(self, number: sp.Integer) -> str:
        return str(number) if abs(number) < 2**31 else repr(float(number))

    def _print_Pow(self, power: sp.Pow, rational: bool = False) -> str:
        base, exponent = power.args
        if exponent.is_Integer:
            return f"{self.parenthesize(base, precedence(power))}**{exponent}"
        if exponent.is_Rational and exponent.q == 2:
            return f"sqrt({self._print(base)})" + (f"**{exponent.p}" if exponent.p != 1 else "")
        return f"exp(({self._print(exponent)})*log_dose({self._print(base)}))"

    def _print_Reciprocal(self, node: Reciprocal) -> str:
        return f"(1/{self.parenthesize(node.args[0], 100)})"

    def _print_LogisticPair(self, node: LogisticPair) -> str:
        return f"logistic_pair({self._print(node.args[0])})"

    def _print_ExpDifference(self, node: ExpDifference) -> str:
        times: Counter[sp.Expr] = Counter(node.args)
        if len(times) == 2 and len(node.args) <= 4:
            return f"exp_confluent({', '.join([*map(self._print, times), *map(str, times.values())])})"
        return f"exp_difference(({', '.join(map(self._print, node.args))}))"

    def _print_Item(self, node: Item) -> str:
        return f"{self._print(node.args[0])}[{node.args[1]}]"

    def _print_sign(self, node: sp.sign) -> str:
        return f"where({self._print(node.args[0])} < 0.0, -1.0, 1.0)"

    _print_Sign = _print_sign

    def _print_Step(self, node: Step) -> str:
        return f"where({self._print(node.args[0])} > 0.0, 1.0, 0.0)"

    def _print_Either(self, node: Either) -> str:
        return "where({} > 0.0, {}, {})".format(*map(self._print, node.args))

    def _print_AtZero(self, node: AtZero) -> str:
        return "where({} == 0.0, {}, {})".format(*map(self._print, node.args))

    def _print_Peak(self, node: Peak) -> str:
        height = self.parenthesize(node.args[0], 1000, strict=True)
        return f"where({height} == {height}.max(-1, keepdims=True), 1.0, 0.0)"

    def _print_Function(self, node: sp.Function) -> str:
        raise NotImplementedError(f"No kernel can compute {node.func}.")

    def _temporaries(self) -> Iterator[sp.Symbol]:
        for number in count():
            temporary = sp.Symbol(f"#{number:04}")
            self.identifiers[temporary] = f"t{number}"
            yield temporary

    def common(self, expressions: Sequence[sp.Expr]) -> tuple[list[Assignment], list[sp.Expr]]:
        """Pull out the common subexpressions of prepared expressions."""
        assignments, results = sp.cse(list(expressions), symbols=self._temporaries())
        return assignments, results

    def lines(self, assignments: Iterable[Assignment]) -> list[str]:
        return [f"{self.doprint(name)} = {self.doprint(value)}" for name, value in assignments]


def indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def listed(opening: str, items: Iterable[str], closing: str) -> str:
    """A collection with an item on each line, as the value of a Spec's field."""
    return "\n".join([opening, *indent(indent(f"{item}," for item in items)), f"    {closing}"])


def function(
    printer: Printer,
    name: str,
    arguments: Sequence[sp.Symbol],
    summary: str,
    expressions: Sequence[sp.Expr],
    wrap: str | None = None,
    shortened: bool = True,
    opening: Sequence[str] = (),
) -> str:
    """A function of arrays. It returns the one expression or, with `wrap`, all of them in place of its {}."""
    assignments, results = printer.common([shorten(e) if shortened else e for e in prepare(expressions)])
    if wrap is None:
        returned = [f"return {printer.doprint(results[0])}"]
    else:
        before, after = wrap.split("{}")
        returned = [f"return {before}", *indent(f"{printer.doprint(result)}," for result in results), after]
    body = [f'"""{summary}"""', *opening, *printer.lines(assignments), *returned]
    typed = ", ".join(f"{printer.doprint(argument)}: Lanes" for argument in arguments)
    return "\n".join([f"def {name}({typed}) -> Lanes:", *indent(body)])
