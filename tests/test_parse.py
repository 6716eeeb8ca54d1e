"""The formula parser: it agrees with Python's arithmetic, and refuses everything else with a pointer."""

import math
import re

import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from halfmax.derive.parse import parse, parse_by_hand, symbol, unparse
from halfmax.derive.points import Evaluator
from halfmax.errors import InputError

VALUES = {"x": 1.25, "E": 0.5, "I": 2.0, "gamma": 0.75, "κ": 1.5}
FUNCTIONS = {"exp": math.exp, "log": math.log, "sqrt": math.sqrt, "abs": abs, "atan": math.atan, "log10": math.log10}
quick = settings(max_examples=200, deadline=None, derandomize=True, database=None)

# Brackets are left to chance, so that precedence is tested too.
formulas = st.recursive(
    st.sampled_from([*VALUES, "2", "3", "0.5", ".25", "1e-1", "2."]),
    lambda part: st.one_of(
        st.tuples(part, st.sampled_from([" + ", "-", "*", " / ", "^", "**"]), part).map("".join),
        part.map("-{}".format),
        part.map("({})".format),
        st.tuples(st.sampled_from(list(FUNCTIONS)), part).map(lambda call: "{}({})".format(*call)),
    ),
    max_leaves=6,
)


def value_of(expression):
    return float(Evaluator({symbol(name): value for name, value in VALUES.items()})(expression))


@quick
@given(formulas)
def test_agrees_with_python_and_survives_a_round_trip(text):
    try:
        expression = parse(text)
        floats = re.sub(r"(?<![\w.-])(\d)(?![\w.])", r"\1.", text)  # whole numbers would grow without limit
        wanted = eval(floats.replace("^", "**"), FUNCTIONS | VALUES)
        found = value_of(expression)
    except (ArithmeticError, ValueError, TypeError):
        assume(False)
    assert found == pytest.approx(wanted, rel=1e-9, abs=1e-12)
    assert value_of(parse(unparse(expression))) == pytest.approx(found, rel=1e-12, abs=1e-30)


@quick
@given(
    st.text(max_size=30) | st.lists(st.sampled_from([*"()+-*/^.,=e019x ", "exp(", "log(", "abs(", "tan("])).map("".join)
)
def test_any_text_gives_an_expression_or_an_input_error(text):
    try:
        expression = parse(text)
    except InputError as error:
        assert "formula" in str(error)
    else:
        assert isinstance(expression, sp.Expr) and not expression.has(sp.I, sp.zoo, sp.nan)


@pytest.mark.parametrize("name", ["E", "I", "S", "N", "O", "Q", "gamma", "beta", "lambda", "oo", "nan", "sum", "半"])
def test_ordinary_names(name):
    assert parse(f"{name}*x") == symbol(name) * symbol("x")


def test_typeset_signs_and_exact_decimals():
    assert parse("0.1·a − b×x") == symbol("a") / 10 - symbol("b") * symbol("x")


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("A + 2.5x", 8, "Write * to multiply"),
        ("log(y) = a*x", 8, "left side"),
        ("a*(x > b)", 6, "step"),
        ("a*max(x)", 8, "a comma"),
        ("a*(x + 1", 9, "closing bracket"),
        ("1,5*x", 2, "comma"),
        ("a*x²", 3, "Write powers with ^"),
        ("x.real", 2, "found '.'"),
        ("x[0]", 2, "found '['"),
        ("open('f')", 1, "no function"),
        ("sum(x)", 1, "no function"),
        ("exp*x", 1, "is a function"),
        ("x/0", 2, "no real value"),
        ("x*sqrt(-1)", 3, "no real value"),
        ("x*9^9^9^9", 6, "at most 100"),
        ("x*((9^99)^99)^99", 10, "out of range"),
        ("x*1e999999999", 3, "out of range"),
        ("x*exp(exp(exp(9)))", 7, "out of range"),
        ("", 1, "it ends"),
        ("(" * 99 + "x" + ")" * 99, 25, "nesting"),
        ("x" + "+x" * 201, 402, "200 operations"),
    ],
)
def test_errors_point_at_the_place(text, place, cause):
    with pytest.raises(InputError, match=f"at character {place}: .*{re.escape(cause)}"):
        parse(text)


def test_long_text_is_refused_unread():
    with pytest.raises(InputError, match="limit is 1,000"):
        parse("x+" * 10**6)


def test_definitions_may_come_in_any_order_but_not_in_a_circle():
    assert parse_by_hand("f^2", {"f": "k + 1", "k": "2*x"}) == (2 * symbol("x") + 1) ** 2
    with pytest.raises(InputError, match="in terms of itself"):
        parse_by_hand("f", {"f": "g + 1", "g": "2*f"})


def test_definitions_cannot_multiply_without_limit():
    doubling = {f"f{k}": f"f{k + 1}*(f{k + 1} + f{k + 1}/x + f{k + 1}/y)" for k in range(10)}
    with pytest.raises(InputError, match="2,000 operations"):
        parse_by_hand("f0", doubling)


def test_e_to_a_power_is_refused_unless_it_reads_as_a_parameter():
    for text in ("A*(1 - e^(-k*x))", "A*e^x", "e**-t"):
        with pytest.raises(InputError, match="Write exp"):
            parse(text)
    assert symbol("e") in parse("x^b/(e^b + x^b) + e^2").free_symbols
