"""Limit models: known answers, their verification, and their agreement with what the solver finds numerically."""

from dataclasses import replace
from functools import partial
from math import inf

import numpy as np
import pytest
from cases import DECLARED, case_of
from scipy.optimize import brute, fmin

import halfmax as hm
from halfmax.derive import Algebra, limits
from halfmax.derive.declaration import Approach, Declaration
from halfmax.derive.emit import model_source
from halfmax.kernel.contract import DOMAINS

X = np.geomspace(0.25, 8, 11)
WOBBLE = 0.01 * np.cos(2.9 * np.arange(11))
POLISH = partial(fmin, xtol=1e-9, ftol=1e-16, full_output=True, disp=False)
DECAY = Declaration("decay", "a + b*exp(-k*x)", positive=("k",))
# Models whose every limit is known to be found, by the series or by a statement. A new model need not join them.
FULLY_NAMED = """emax sigmoid-emax 4pl 5pl 5pl-alternate brain-cousens log-logit exponential two-parameter-exponential
    bi-exponential hyperbola hyperbola-linear bi-hyperbola two-site-competition gaussian"""


def formulas(model):
    return {(limit.parameter, limit.edge): limit.formula for limit in model.spec.limits}


def test_known_limits():
    assert formulas(hm.models()["emax"]) == {("EC50", inf): "a + b*x", ("EC50", 0): "a + b/x"}
    assert list(formulas(hm.models()["4pl"]).values()) == [
        "a*step(C - x) + b*step(x - C)",
        "a + b*log(x)",
        "a + b*x^B",
        "a + b/x^B",
    ]
    oral = hm.Model("F*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))", positive=["ka", "ke"], ordered=["ke", "ka"])
    assert formulas(oral)["ka - ke", 0] == "a*x*exp(-ke*x)"
    assert formulas(hm.Model("1 - exp(-k*x)", positive="k"))["k", 0] == "0"


def edges_of(spec):
    wanted = {(p.name, edge) for p in spec.parameters if not p.linear for edge in DOMAINS[p.domain]}
    domains = {p.name: DOMAINS[p.domain] for p in spec.parameters}
    for smaller, larger in spec.ordered:
        wanted -= {(smaller, domains[smaller][1]), (larger, domains[larger][0])}
        wanted.add((f"{larger} - {smaller}", 0))
    return wanted


@pytest.mark.parametrize("name", DECLARED)
def test_each_limit_is_at_an_edge_and_keeps_every_column(name):
    """An edge may lack a limit: one that the series cannot find is still fitted, and only has no name."""
    spec, case = hm.models()[name].spec, case_of(name, control=False)
    found = {(limit.parameter, limit.edge) for limit in spec.limits}
    assert {(stated.parameter, stated.edge) for stated in DECLARED[name].limits} <= found <= edges_of(spec)
    nonlinear = [case.truth[p.name] for p in spec.parameters if not p.linear]
    linear = [p.name for p in spec.parameters if p.linear]
    has_offset = case.mean(case.truth | dict.fromkeys(linear, 0.0)).any()
    for limit in spec.limits:
        *columns, offset, _ = np.broadcast_arrays(*limit.columns(*case.inputs.values(), *nonlinear), case.mean())
        assert np.isfinite([*columns, offset]).all() and len(columns) == len(linear)
        assert has_offset or not offset.any()
        units = [column / abs(column).max() for column in columns]
        assert not units or np.linalg.matrix_rank(units) == len(units), limit


@pytest.mark.parametrize("name", FULLY_NAMED.split())
def test_every_edge_has_a_limit(name):
    spec = hm.models()[name].spec
    assert set(formulas(hm.models()[name])) == edges_of(spec)


def least_squares(limit, y, values):
    *columns, offset, _ = np.broadcast_arrays(*limit.columns(X, *values), X)
    design = np.transpose(columns).astype(float)
    return offset + design @ np.linalg.lstsq(design, y - offset)[0]


# Each curve bends a little further than its model can, so that the best fit is the limit. `free` is the position of
# the limit's own nonlinear parameter, if it has one.
@pytest.mark.parametrize(
    ("name", "y", "called", "free"),
    [
        ("emax", X**1.2, "a straight line", None),
        ("emax", X**-1.3, "a straight line in 1/x", None),
        ("hyperbola", X**1.2, "a straight line through the origin", None),
        ("hyperbola-linear", X**2.3, "a straight line plus a parabola", None),
        ("exponential", X**1.2, "a straight line", None),
        ("4pl", np.exp(X / 3), "a power law", 0),
        ("4pl", np.exp(0.5 / X), "a power law, with a jump", 0),
        ("sigmoid-emax", np.exp(X / 3), "a power law", 1),
        ("4pl", (X > 1.2) * (1.2 - X / 20) + (X < 1.2) * -X / 5, "a step", 1),
        ("5pl-alternate", np.exp(-np.expm1(X / 2)), "a Weibull curve", (0, 1)),
        ("bi-exponential", np.exp(-X / 2) * np.cos(X / 3), "the curve a*exp(-D*x) + b*x*exp(-D*x)", 1),
        ("bi-exponential", np.exp(-X) + 1 + X / 100, "an exponential plus a constant", 0),
        ("bi-hyperbola", X / (1 + X) + X**1.3 / 9, "a hyperbola plus a straight line", 0),
        ("A*(1 - exp(-x/T))*T^0.5", X**1.2, "a straight line through the origin", None),
    ],
)
def test_the_fit_at_a_limit_is_the_limit_models_own(name, y, called, free):
    y = y + WOBBLE / 10
    fit = hm.fit(name, X, y)
    assert fit.status == "limit" and fit.limit.startswith(called)
    spec = fit.model.spec
    size = sum(not p.linear for p in spec.parameters)

    def best(limit):
        def curve(logs):
            values = np.ones(size)
            values[np.ravel(free).tolist() if free is not None else []] = np.exp(logs)
            return least_squares(limit, y, values)

        if free is None:
            return curve([])
        ranges = [(-2, 2)] * np.size(free)
        return curve(brute(lambda logs: np.sum((y - curve(logs)) ** 2), ranges, Ns=15, finish=POLISH))

    named = [best(limit) for limit in spec.limits if fit.limit.startswith(f"{limit.name}:")]
    wanted = min(named, key=lambda curve: np.sum((y - curve) ** 2))
    assert fit.predict(X) == pytest.approx(wanted, abs=1e-5 * np.ptp(y))
    assert fit.sse == pytest.approx(np.sum((y - wanted) ** 2), rel=1e-5)


def test_with_dose_zero_only_the_jump_remains():
    fit = hm.fit("emax", [0, 1, 2, 4, 8], [0, 5.2, 5.1, 4.9, 4.8])
    assert "with a jump at x = 0" in fit.limit
    assert fit.predict([0, 1, 8]) == pytest.approx([0, 5, 5], abs=1e-6)


def test_a_stated_limit_is_verified():
    right = replace(DECAY, limits=(Approach("k", 0.0, "a ramp", columns=("1", "x")),))
    assert Algebra(right).limits[0].name == "a ramp"
    with pytest.raises(hm.InputError, match="does not confirm the limit as k → 0"):
        model_source(replace(DECAY, limits=(Approach("k", 0.0, columns=("1", "x^1.001")),)))


def test_a_series_that_never_ends_costs_only_the_names(monkeypatch):
    def forever(*_):
        while True:
            pass

    monkeypatch.setattr(limits, "span_limit", forever)
    monkeypatch.setattr(limits, "_SECONDS", 0.2)
    source = model_source(DECAY)
    assert "def columns" in source and "limits=" not in source


def test_built_ins_have_no_budget(monkeypatch):
    monkeypatch.setattr(limits, "_SECONDS", 0.0)
    assert len(Algebra("4pl").limits) == 4


def test_a_gaussian_comes_within_a_percent_of_its_exponential_limit():
    y = 1 / (1 + X) + WOBBLE / 10
    fit, limit = hm.fit("gaussian", X, y), hm.fit("two-parameter-exponential", X, y)
    assert fit.limit.startswith("an exponential") and limit.sse <= fit.sse < 1.01 * limit.sse
