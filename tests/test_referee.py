"""The referee itself: it reads the whole notation, sees faults that are planted, and is not fooled by rounding."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from cases import case_of, spec_of
from notation import evaluate, exactly, plain_function
from referee import Referee
from search import Curve, Search

CASE = case_of("4pl")
Y = CASE.simulate(1, seed=0)[0]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("-x^2 + 2^3^lambda - (x - 4)^-3 + 1e-1*pi", -4 + 2**3**0.5 + 1 / 8 + math.pi / 10),
        ("exp(x) + expm1(-x)*sqrt(x)/abs(1 - x^2)", math.exp(2) + math.expm1(-2) * 2**0.5 / 3),
        ("log(x) + ln(3) + log10(1000) + log2(x) + log1p(x)", math.log(18) + 4),
        ("sin(x) + cos(x)*tan(x) + atan(x) + arctan(lambda)", 2 * math.sin(2) + math.pi / 2),
        ("sinh(x) + cosh(x) + tanh(-x) + tanh(lambda)", math.exp(2) - math.tanh(2) + math.tanh(0.5)),
        ("erf(-x) + erfinv(erf(lambda)) + erfc(x)", 1.5 - 2 * math.erf(2)),
        ("min(x, lambda) + max(x, -3) + maximum(0, minimum(x, -1)) + step(x) + step(x - 2) + step(-x)", 3.5),
    ],
)
def test_the_notation(text, wanted):
    values = {"x": 2.0, "lambda": 0.5}
    found = evaluate(text, values), float(exactly(text, values)), plain_function(text, values)(*values.values())
    assert found == pytest.approx([wanted] * 3, rel=1e-13)


@pytest.mark.parametrize(
    ("text", "x", "wanted"),
    [
        ("x^900/(3^900 + x^900)", 3, 0.5),
        ("1 - 1/(1 + x)", 1e-40, 1e-40),
        ("1 + erf(-x)", 9, math.erfc(9)),
        ("1 - exp(-(2/x)^1.5)", 0, 1),
        ("exp(-exp(x))", 1e9, 0),
    ],
)
def test_values_that_plain_floats_would_lose(text, x, wanted):
    assert [evaluate(text, {"x": x}), float(exactly(text, {"x": x}))] == pytest.approx([wanted] * 2, rel=1e-12, abs=0)


def with_upper_end_of_c(factor, kind="crossing", **witness):
    """The verdict on a right fit, once one of its ends is changed."""
    fit = CASE.fit(Y)
    right = fit.interval("C")
    wrong = SimpleNamespace(
        **{field: getattr(right, field) for field in ("lower", "lower_kind", "lower_params")},
        upper=right.upper * factor,
        upper_kind=kind,
        upper_params=right.upper_params | {"C": right.upper * factor} | witness,
    )
    kept = {field: getattr(fit, field) for field in ("sse", "status", "free", "params")}
    planted = SimpleNamespace(**kept, interval=lambda name: wrong if name == "C" else fit.interval(name))
    return CASE.verdict(Y, planted)


@pytest.mark.parametrize(
    ("factor", "kind", "fault"),
    [(0.99, "crossing", "too narrow"), (1.02, "crossing", "not attained"), (np.nan, "unresolved", "unresolved")],
)
def test_a_wrong_end_is_found(factor, kind, fault):
    (found,) = with_upper_end_of_c(factor, kind).disagreements
    assert "upper end of C" in found and fault in found


def test_an_end_at_a_limit_is_checked_by_the_search_or_else_set_apart():
    assert with_upper_end_of_c(1, B=np.inf) == ([], [])
    assert [len(part) for part in with_upper_end_of_c(1.02, B=np.inf)] == [0, 1]


def test_a_worse_fit_is_found():
    bounded = CASE.fit(Y, bounds={"B": (1.02 * CASE.fit(Y).params["B"], None)})
    assert CASE.verdict(Y, bounded).disagreements[0].startswith("the sse is")


def test_a_fit_to_rounding_errors_is_not_believed():
    """The second column is x, but for rounding."""
    spec = replace(spec_of("hyperbola-linear"), formula="A*x + C*((1e9*(1 + B) + x) - 1e9*(1 + B))")
    x, y = CASE.x[1:], Y[1:]
    line = y @ y - (x @ y) ** 2 / (x @ x)
    assert Search(Curve(spec, x, y), {}).points()[0].sse < 0.99 * line
    assert Referee(spec, x, y).least() >= line * (1 - 1e-12)


def test_an_order_may_be_a_chain_with_expressions():
    free, fit = spec_of("4pl"), CASE.fit(Y)
    B, C = fit.params["B"], fit.params["C"]
    loose, tight = (replace(free, ordered=((f"{share * B * C}/C", "B"), ("B", "30"))) for share in (0.5, 2))
    assert Referee(loose, CASE.x, Y).least() == pytest.approx(fit.sse, rel=1e-6)
    on_the_edge = replace(free, formula=f"D + (A - D)/(1 + (x/C)^({2 * B * C}/C))")
    assert Referee(tight, CASE.x, Y).least() == pytest.approx(Referee(on_the_edge, CASE.x, Y).least(), rel=1e-3)
