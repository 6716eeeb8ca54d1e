"""Formula text to a SymPy expression. Nothing is evaluated, and no name but `pi` and the functions is special."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, NoReturn

import sympy as sp
from sympy.printing.str import StrPrinter

from halfmax.derive.functions import Digamma, Larger, LogGamma, Magnitude, Smaller, Step, Trigamma
from halfmax.derive.points import PointSum
from halfmax.errors import InputError
from halfmax.notation import right_side

MAX_LENGTH = 1000
MAX_DEPTH = 24
MAX_OPERATIONS = 200
MAX_EXPONENT = 100
MAX_EXPANDED = 2000

FUNCTIONS: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    "abs": Magnitude,
    "arctan": sp.atan,
    "atan": sp.atan,
    "cos": sp.cos,
    "cosh": sp.cosh,
    "exp": sp.exp,
    "expm1": lambda z: sp.exp(z) - 1,
    "ln": sp.log,
    "log": sp.log,
    "log10": lambda z: sp.log(z) / sp.log(10),
    "log1p": lambda z: sp.log(1 + z),
    "log2": lambda z: sp.log(z) / sp.log(2),
    "sin": sp.sin,
    "sinh": sp.sinh,
    "sqrt": sp.sqrt,
    "tan": sp.tan,
    "tanh": sp.tanh,
}
# These are functions only before a bracket, since plateaus are often called min and max. Each has its arguments' count.
_CALLS: dict[str, tuple[Callable[..., sp.Expr], int]] = {
    "erf": (sp.erf, 1),
    "erfc": (lambda z: 1 - sp.erf(z), 1),
    "erfinv": (sp.erfinv, 1),
    "step": (Step, 1),
    **dict.fromkeys(("max", "maximum"), (Larger, 2)),
    **dict.fromkeys(("min", "minimum"), (Smaller, 2)),
    **dict.fromkeys(("pow", "power"), (sp.Pow, 2)),
}
_BY_HAND = {"sum": PointSum, "lgamma": LogGamma, "digamma": Digamma, "trigamma": Trigamma}
NAME = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME.pattern})|(?P<sign>\*\*|\S)"
)
_TYPESET = {"−": "-", "·": "*", "×": "*", "**": "^"}


class _Token(NamedTuple):
    kind: str
    text: str
    place: int


def symbol(name: str) -> sp.Symbol:
    """The one symbol that stands for a name throughout the derivation."""
    return sp.Symbol(name, real=True)


def names_in(text: str) -> list[str]:
    """The variables of a formula, in order of first appearance."""
    found = [token.text for token, after in pairwise(_tokens(text)) if token.kind == "name" and after.text != "("]
    return [name for name in dict.fromkeys(found) if name != "pi" and name not in FUNCTIONS]


def parse(text: str) -> sp.Expr:
    return _Parser(text, FUNCTIONS, {}).formula()


def parse_by_hand(text: str, definitions: Mapping[str, str]) -> sp.Expr:
    """Hand algebra, which may also sum over the points and use names that are defined by further text."""
    return _Parser(right_side(text), FUNCTIONS | _BY_HAND, definitions).formula()


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        yield _Token(str(match.lastgroup), _TYPESET.get(match[0], match[0]), match.start())
    yield _Token("end", "", len(text))


class _Parser:
    """Recursive descent, with Python's precedence: -x^2 is -(x^2), and a^b^c is a^(b^c)."""

    def __init__(
        self, text: str, functions: Mapping[str, Callable[[sp.Expr], sp.Expr]], definitions: Mapping[str, str | None]
    ) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"The formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it.")
        # A definition is None while it is itself being read.
        self.functions, self.definitions = functions, definitions
        self.text, self.tokens = text, _tokens(text)
        self.next = next(self.tokens)
        self.depth = self.operations = self.expanded = 0

    def fail(self, token: _Token, problem: str) -> NoReturn:
        start = max(0, token.place - 60)
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : token.place + 20])
        pointer = " " * (token.place - start) + "^"
        raise InputError(f"In the formula at character {token.place + 1}: {problem}\n    {shown}\n    {pointer}")

    def take(self, *signs: str) -> _Token | None:
        if self.next.kind != "sign" or self.next.text not in signs:
            return None
        self.operations += self.next.text not in "()"
        if self.operations > MAX_OPERATIONS:
            self.fail(self.next, f"the limit of {MAX_OPERATIONS} operations is passed. Simplify it.")
        return self.advance()

    def advance(self) -> _Token:
        token, self.next = self.next, next(self.tokens, self.next)
        return token

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.next
        if token.kind == "end":
            self.fail(token, f"it ends where {wanted} should follow.")
        if token.text == "=":
            self.fail(token, "the left side of an equation can only be a name. Give the response alone there.")
        if token.text in "<>":
            self.fail(
                token, "write a condition with step(...), which is 1 where its argument is positive, or with max."
            )
        if token.text == ",":
            self.fail(token, "a comma has no place here. Decimals take a point, and this takes no more arguments.")
        hint = " Write * to multiply." if token.kind != "sign" or token.text == "(" else ""
        self.fail(token, f"found {token.text!r} where {wanted} should be.{hint}")

    def checked(self, token: _Token, value: sp.Expr) -> sp.Expr:
        if value.has(sp.zoo, sp.nan, sp.oo, sp.I) or (value.is_number and value.is_real is False):
            self.fail(token, "this has no real value.")
        huge = any(max(abs(number.p), number.q).bit_length() > 1000 for number in value.atoms(sp.Rational))
        if huge or (value.is_number and abs(value.evalf()) > 1e300):
            self.fail(token, "this number is out of range.")
        return value

    def formula(self) -> sp.Expr:
        result = self.sum()
        if self.next.kind != "end":
            self.unexpected("an operator")
        return result.replace(sp.Abs, Magnitude)  # SymPy makes one of sqrt(x^2)

    def sum(self) -> sp.Expr:
        result = self.product()
        while sign := self.take("+", "-"):
            result = self.checked(sign, result + self.product() * (1 if sign.text == "+" else -1))
        return result

    def product(self) -> sp.Expr:
        result = self.signed()
        while sign := self.take("*", "/"):
            result = self.checked(sign, result * self.signed() if sign.text == "*" else result / self.signed())
        return result

    def signed(self) -> sp.Expr:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(self.next, f"the limit of {MAX_DEPTH} levels of nesting is passed. Simplify it.")
        sign = self.take("+", "-")
        result = self.signed() * (1 if sign.text == "+" else -1) if sign else self.power()
        self.depth -= 1
        return result

    def power(self) -> sp.Expr:
        base = self.atom()
        if not (sign := self.take("^")):
            return base
        return self.raised(sign, base, self.signed())

    def raised(self, sign: _Token, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        # e^b is a usual ED50 term.
        if base == symbol("e") and (not exponent.is_Atom or str(exponent) in ("x", "X")):
            self.fail(sign, "e would be fitted as a parameter. Write exp(...), or give the parameter another name.")
        if exponent.is_number and abs(exponent) > MAX_EXPONENT:
            self.fail(sign, f"a constant power can be at most {MAX_EXPONENT}.")
        return self.checked(sign, base**exponent)

    def bracketed(self) -> sp.Expr:
        result = self.sum()
        if not self.take(")"):
            self.unexpected("a closing bracket")
        return result

    def atom(self) -> sp.Expr:
        if self.take("("):
            return self.bracketed()
        if self.next.kind not in ("number", "name"):
            self.unexpected("a number, a name or a bracket")
        token = self.advance()
        if token.kind == "number":
            if len(token.text.lower().partition("e")[2].lstrip("+-0")) > 3:
                self.fail(token, "this number is out of range.")
            return self.checked(token, sp.Rational(token.text))
        if self.take("("):
            return self.checked(token, self.called(token))
        if token.text in FUNCTIONS:
            self.fail(token, f"{token.text} is a function: write {token.text}(...).")
        if not token.text.isidentifier():
            self.fail(token, f"{token.text!r} cannot be a name. Write powers with ^.")
        if token.text in self.definitions:
            return self.defined(token)
        return sp.pi if token.text == "pi" else symbol(token.text)

    def called(self, token: _Token) -> sp.Expr:
        if token.text in self.functions:
            return self.functions[token.text](self.bracketed())
        if token.text not in _CALLS:
            known = ", ".join(sorted([*self.functions, *_CALLS]))
            self.fail(token, f"{token.text!r} is no function. Write * to multiply, or use: {known}.")
        function, count = _CALLS[token.text]
        arguments = [self.sum()]
        while (len(arguments) < count or function in (Larger, Smaller)) and self.take(","):
            arguments.append(self.sum())
        if len(arguments) < count or not self.take(")"):
            self.unexpected("a comma" if len(arguments) < count else "a closing bracket")
        if function is sp.Pow:
            return self.raised(token, *arguments)
        return reduce(function, arguments) if count > 1 else function(*arguments)

    def defined(self, token: _Token) -> sp.Expr:
        """Each use counts towards the depth and has its operations counted again, which bounds the result's size."""
        if (text := self.definitions[token.text]) is None:
            self.fail(token, f"{token.text} is defined in terms of itself.")
        inner = _Parser(text, self.functions, {**self.definitions, token.text: None})
        inner.depth = self.depth
        result = inner.formula()
        self.expanded += inner.operations + inner.expanded
        if self.expanded > MAX_EXPANDED:
            self.fail(token, f"the definitions come to more than {MAX_EXPANDED:,} operations. Simplify them.")
        return result


class NaturalOrder:
    """For a printer: write 1 + u and y - mu, where SymPy has u + 1 and -mu + y."""

    def _as_ordered_terms(self, total: sp.Add, order: str | None = None) -> list[sp.Expr]:
        return sorted(total.as_ordered_terms(), key=lambda term: (term.could_extract_minus_sign(), not term.is_number))


class _Unparser(NaturalOrder, StrPrinter):  # type: ignore[misc]
    def _print_Float(self, number: sp.Float) -> str:
        return repr(float(number))

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"

    def _print_Abs(self, node: sp.Abs) -> str:
        return f"abs({self._print(node.args[0])})"

    def _print_LatticeOp(self, node: sp.Max | sp.Min) -> str:
        return f"{type(node).__name__.lower()}({self.stringify(node.args, ', ')})"

    def _print_Heaviside(self, node: sp.Heaviside) -> str:
        return f"step({self._print(node.args[0])})"


def unparse(expression: object) -> str:
    """Text that `parse` reads back as the same formula."""
    if not isinstance(expression, sp.Expr):
        raise InputError(f"A formula is text or a SymPy expression, not {type(expression).__name__}.")
    if expression.has(sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan):
        raise InputError("The formula holds an imaginary or infinite number. Only real, finite ones can be fitted.")
    for name in sorted(variable.name for variable in expression.free_symbols):
        if not NAME.fullmatch(name) or name == "pi":
            raise InputError(f"{name!r} cannot be a name in a formula. Use letters, digits and underscores.")
    return written(expression)


def written(expression: sp.Expr) -> str:
    """An expression in the notation of formulas."""
    return str(_Unparser().doprint(expression)).replace("**", "^")
