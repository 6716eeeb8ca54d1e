"""A formula's text, evaluated by no code of halfmax: quickly over arrays, or exactly in mpmath."""

import ast
import operator
import re
from functools import cache, cached_property

import mpmath
import numpy as np
from scipy import special

DIGITS = 250
# Past this, exp counts as 0 or infinite: mpmath's time grows with the number of digits in its argument.
LARGEST_EXPONENT = 1e30

mp = mpmath.MPContext()
mp.dps = DIGITS


class Wide:
    """Arrays kept as a sign and a logarithm, so that u^900 cannot overflow and 1 - 1/(1 + u) keeps its digits."""

    def __init__(self, sign, log):
        self.sign, self.log = sign, log

    @classmethod
    def of(cls, value):
        value = np.asarray(value, float)
        negative = value < 0
        number = cls(1.0 - 2.0 * negative if negative.any() else 1.0, np.log(abs(value)))
        number.value = value
        return number

    @cached_property
    def value(self):
        return self.sign * np.exp(self.log)

    @property
    def is_positive(self):
        return isinstance(self.sign, float) and self.sign > 0

    def __neg__(self):
        negated = Wide(-self.sign, self.log)
        if "value" in vars(self):  # a whole exponent must stay whole
            negated.value = -self.value
        return negated

    def __add__(self, other):
        larger, gap = np.maximum(self.log, other.log), np.fmin(-abs(self.log - other.log), 0)
        if self.is_positive and other.is_positive:
            return Wide(1.0, larger + np.log1p(np.exp(gap)))
        share = self.sign * other.sign * np.exp(gap)
        change = np.where(share < -0.5, np.log(-np.expm1(gap)), np.log1p(share))
        return Wide(np.where(self.log < other.log, other.sign, self.sign), larger + change)

    def __sub__(self, other):
        return self + -other

    def __mul__(self, other):
        return Wide(self.sign * other.sign, self.log + other.log)

    def __truediv__(self, other):
        return Wide(self.sign * other.sign, self.log - other.log)

    def __pow__(self, other):
        sign = 1.0 if self.is_positive else np.where(self.log == -np.inf, 1.0, self.sign) ** other.value
        return Wide(sign, self.log * other.value)


def _through_floats(function):
    return lambda *numbers: Wide.of(function(*(number.value for number in numbers)))


def _saturating(function, shortfall):
    """An odd function that tends to 1. Its logarithm keeps the digits of what it falls short by."""

    def wide(z):
        size = abs(z.value)
        return Wide(z.sign, np.where(size < 1, np.log(function(size)), np.log1p(-shortfall(size))))

    return wide


def _exact_exp(z):
    return mp.exp(z * mp.inf if abs(z) > LARGEST_EXPONENT else z)


def _exact_log(z):
    return mp.log(z) if z >= 0 else mp.nan


def _exact_power(base, exponent):
    if mp.isint(exponent) and 0 <= exponent < LARGEST_EXPONENT:
        return base**exponent
    sign = (-1) ** exponent if base < 0 and mp.isint(exponent) else None
    return sign * _exact_exp(exponent * mp.log(-base)) if sign else _exact_exp(exponent * _exact_log(base))


def _completed(own):
    """The whole notation, from the few functions that each kind of number has for itself."""
    number, exp, log = own["number"], own["exp"], own["log"]
    return {
        "arctan": own["atan"],
        "cosh": lambda z: (exp(z) + exp(-z)) / number(2),
        "erfc": lambda z: number(1) - own["erf"](z),
        "expm1": lambda z: exp(z) - number(1),
        "ln": log,
        "log10": lambda z: log(z) / log(number(10)),
        "log1p": lambda z: log(number(1) + z),
        "log2": lambda z: log(z) / log(number(2)),
        "maximum": own["max"],
        "minimum": own["min"],
        "sinh": lambda z: (exp(z) - exp(-z)) / number(2),
        "sqrt": lambda z: own[ast.Pow](z, number(0.5)),
        ast.Add: operator.add,
        ast.Sub: operator.sub,
        ast.Mult: operator.mul,
        ast.USub: operator.neg,
        ast.UAdd: lambda z: z,
    } | own


_WIDE = _completed(
    {name: _through_floats(getattr(np, name)) for name in ("sin", "cos", "tan", "atan")}
    | {
        "number": Wide.of,
        "pi": np.pi,
        "abs": lambda z: Wide(1.0, z.log),
        "erf": _saturating(special.erf, special.erfc),
        "erfinv": _through_floats(special.erfinv),
        "exp": lambda z: Wide(1.0, z.value),
        "log": lambda z: Wide.of(np.where((z.sign > 0) | (z.log == -np.inf), z.log, np.nan)),
        "max": _through_floats(np.maximum),
        "min": _through_floats(np.minimum),
        "step": lambda z: Wide.of((z.sign > 0) & (z.log > -np.inf)),
        "tanh": _saturating(np.tanh, lambda size: 2 * special.expit(-2 * size)),
        ast.Div: operator.truediv,
        ast.Pow: operator.pow,
    }
)
_EXACT = _completed(
    {name: getattr(mp, name) for name in ("sin", "cos", "tan", "atan", "erf", "erfinv", "tanh", "pi")}
    | {
        "number": mp.mpf,
        "abs": abs,
        "exp": _exact_exp,
        "log": _exact_log,
        "max": max,
        "min": min,
        "step": lambda z: mp.mpf(z > 0),
        ast.Div: lambda top, bottom: top / bottom if bottom else top * mp.inf,
        ast.Pow: _exact_power,
    }
)


def _source(text):
    """Python's grammar is the notation's, once each name has a prefix that keeps `lambda` from being a keyword."""
    return re.sub(r"(?<![\w.])(?=[^\W\d])", "_", " ".join(text.split())).replace("^", "**")


@cache
def _tree(text):
    return ast.parse(_source(text), mode="eval").body


def _walk(node, arithmetic, values):
    match node:
        case ast.BinOp(left, sign, right):
            return arithmetic[type(sign)](_walk(left, arithmetic, values), _walk(right, arithmetic, values))
        case ast.UnaryOp(sign, operand):
            return arithmetic[type(sign)](_walk(operand, arithmetic, values))
        case ast.Call(ast.Name(name), arguments):
            return arithmetic[name[1:]](*(_walk(argument, arithmetic, values) for argument in arguments))
        case ast.Name(name):
            return arithmetic["number"](arithmetic["pi"]) if name == "_pi" else values[name[1:]]
    return arithmetic["number"](str(node.value))


def evaluate(text, values):
    """For arrays that broadcast together. Terms that nearly cancel still lose digits, which `exactly` does not."""
    with np.errstate(all="ignore"):
        return _walk(_tree(text), _WIDE, {name: Wide.of(value) for name, value in values.items()}).value


def exactly(text, values):
    """For single numbers. It is NaN where the formula has no real value."""
    return _walk(_tree(text), _EXACT, {name: mp.mpf(value) for name, value in values.items()})


def plain_function(text, names):
    """As one would type it for SciPy, and as quick."""
    known = (
        vars(special) | vars(np) | {"ln": np.log, "max": np.maximum, "min": np.minimum, "step": lambda z: 1.0 * (z > 0)}
    )
    functions = {f"_{name}": known.get(name) for name in _WIDE}
    return eval(f"lambda {_source(', '.join(names))}: {_source(text)}", functions)
