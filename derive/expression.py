"""Functions of a model's parameters, in a form that the solver can hold at a value."""

import sympy as sp

from halfmax.derive.analysis import Structure, linear_subset, split_linear
from halfmax.derive.kernels import KernelSource, kernel_source
from halfmax.derive.loops import local
from halfmax.derive.parse import names_in, parse, symbol
from halfmax.derive.printer import Printer, function
from halfmax.derive.stable import is_positive, logarithm, stabilise
from halfmax.errors import InputError, unknown_name

# A potency is written in the odds p/(1 - p), which unlike 1 - p are known to be positive.
ODDS = local("odds")


def potency(structure: Structure) -> sp.Expr:
    """The declared dose for a fraction of the effect."""
    p = symbol("p")
    return parse(structure.declaration.potency or "").xreplace({1 - p: 1 / (1 + ODDS), p: ODDS / (1 + ODDS)})


def parse_quantity(structure: Structure, text: str) -> sp.Expr:
    """An expression of the parameters. EC50, EC90 and the like stand for their formulas."""
    expression, known = parse(text), [parameter.name for parameter in structure.parameters]
    for name in names_in(text):
        if name in known:
            continue
        percent = name.removeprefix("EC")
        if not (structure.declaration.potency and percent.isdecimal() and 0 < int(percent) < 100):
            raise unknown_name("parameter", name, known)
        odds = sp.Rational(int(percent), 100 - int(percent))
        expression = expression.subs(symbol(name), potency(structure).subs(ODDS, odds))
    if not expression.free_symbols:
        raise InputError(f"{text!r} does not depend on the parameters, which are {', '.join(known)}.")
    return expression


def expression_source(prefix: str, structure: Structure, expression: sp.Expr, printer: Printer) -> KernelSource:
    """The kernels take one input: the odds for a potency, or the value to hold for an implicit form."""
    linear = structure.linear
    x = ODDS
    positive = structure.positive - set(linear) | {x}
    stable = stabilise(expression, positive)
    if expression.has(x) or (not expression.has(*linear) and is_positive(stable, positive)):
        form, columns = "log", [*[sp.S.Zero] * len(linear), logarithm(stable, positive)]
        stable = sp.exp(columns[-1], evaluate=False) if expression.has(x) else stable  # a part of it may overflow
    elif len(linear_subset(expression, list(linear))) == len(linear):
        form, columns = "linear", [stabilise(column, positive) for column in split_linear(expression, linear)]
    else:
        # Clearing the denominator makes a ratio linear, as in Fieller's method. Anything else is linearised
        # about the latest values of the linear parameters.
        x, form = local("value"), "implicit"
        numerator, denominator = expression.as_numer_denom()
        equation = numerator - x * denominator
        if len(linear_subset(equation, list(linear))) == len(linear):
            plain = split_linear(equation, linear)
        else:
            slopes = [equation.diff(parameter) for parameter in linear]
            plain = [*slopes, equation - sp.Add(*(p * slope for p, slope in zip(linear, slopes, strict=True)))]
        about = {parameter: local(f"{parameter.name}_about") for parameter in linear}
        columns = [stabilise(column, positive).xreplace(about) for column in plain]

    kernels = kernel_source(prefix, structure, [x], columns, printer)
    arguments = [*([ODDS] if expression.has(ODDS) else []), *structure.symbols]
    value = function(printer, f"{prefix}value", arguments, "Its value.", [stable])
    trends = {s.name: trend(expression, s, structure.positive | {ODDS}) for s in structure.symbols if expression.has(s)}
    return KernelSource(
        [value, *kernels.functions],
        f"Expression({kernels.constructor}, {prefix}value, form={form!r}, trends={trends})",
    )


def trend(expression: sp.Expr, parameter: sp.Symbol, positive: frozenset[sp.Symbol]) -> int:
    slope = stabilise(expression.diff(parameter), positive)
    return is_positive(slope, positive) - is_positive(-slope, positive)
