"""Every model in the catalogue, with no starting values."""

from dataclasses import replace

import numpy as np
import pytest
from cases import DECLARED, case_of
from scipy.interpolate import CubicSpline

import halfmax as hm
from halfmax.derive.catalogue import CATALOGUE

# By degree.
SPLINES = {1: lambda x, y: lambda at: np.interp(at, x, y), 3: lambda x, y: CubicSpline(x, y, bc_type="natural")}
INTERPOLATING = {model.name: SPLINES[model.interpolation] for model in CATALOGUE if model.interpolation}
BETWEEN = 1.1  # times each dose


def without_control(name, **truth):
    """The experiment in which a fault was once found."""
    return replace(case_of(name, control=False), truth=truth, noise=4.0, flat=50.0)


def five_parameter_case():
    return without_control("5pl", A=100, B=1.3, C=0.8, D=10, G=0.7)


def test_every_model_is_covered():
    assert {*DECLARED, *INTERPOLATING} == set(hm.models())


@pytest.mark.parametrize("name", DECLARED)
def test_an_exact_curve_is_recovered(name):
    case = case_of(name)
    fit = case.fit(case.mean(), fixed={held: case.truth[held] for held in case.spec.held_at})
    assert (fit.status == "ok") == case.determined
    if case.determined:
        # By their curve, since a mirror image of the parameters may give the same one.
        assert case.mean(fit.params, BETWEEN) == pytest.approx(case.mean(stretch=BETWEEN), abs=1e-5 * case.noise)
    assert fit.predict(case.x) == pytest.approx(case.response(case.mean()), rel=1e-6, abs=1e-5 * case.noise)


@pytest.mark.parametrize("name", [name for name in DECLARED if len(DECLARED[name].inputs) == 1])
def test_a_response_is_inverted(name):
    case = case_of(name)
    fit, steepest = case.fit(case.mean()), abs(np.diff(case.mean())).argmax()
    response = fit.predict(case.x[steepest : steepest + 2].mean())
    assert fit.predict(fit.invert(response).estimate) == pytest.approx(response, rel=1e-8)


@pytest.mark.parametrize("curve", range(3), ids=["complete", "partial", "flat"])
@pytest.mark.parametrize("name", DECLARED)
def test_the_referee_agrees(name, curve):
    case = case_of(name)
    y = case.simulate(3, seed=0)[curve]
    assert not (found := case.verdict(y, case.fit(y)).disagreements), "\n".join(found)


@pytest.mark.parametrize("name", INTERPOLATING)
def test_interpolation(name):
    x, means = np.array([1.0, 2, 4, 8]), np.array([1.0, 3, 4, 4.5])
    fit, between = hm.fit(name, np.tile(x, 2), np.r_[means - 0.1, means + 0.1]), np.array([1.5, 3, 7])
    np.testing.assert_allclose(fit.predict(between), INTERPOLATING[name](x, means)(between))
    np.testing.assert_allclose(fit.invert(fit.predict(between[:2])).estimate, between[:2])
    assert np.isnan(fit.invert(9).estimate) and "could not be found" not in fit.invert(2).reason


def test_the_two_five_parameter_forms_are_the_same_curves():
    case = five_parameter_case()
    y = case.simulate(60, seed=1)
    plain, alternate = hm.fit("5pl", case.x, y), hm.fit("5pl-alternate", case.x, y)
    np.testing.assert_allclose(list(alternate.interval("C")), list(plain.interval("EC50")), rtol=1e-6)
    # A bound makes it use its own kernels.
    direct, regular = hm.fit("5pl-alternate", case.x, y, bounds={"C": (1e-30, None)}), alternate.se["G"] < 1
    assert regular.sum() > 5
    for field in "params", "se":
        np.testing.assert_allclose(
            getattr(alternate, field)["C"][regular], getattr(direct, field)["C"][regular], rtol=1e-4
        )


def test_parameters_that_run_off_together_are_both_open():
    """A sharp corner and then a slow decay: B → ∞ and G → 0."""
    x = five_parameter_case().x
    y = 100 * np.minimum(1, (x / 0.3) ** -0.5) + np.random.default_rng(0).normal(0, 1, x.size)
    for name in "5pl", "5pl-alternate":
        fit = hm.fit(name, x, y)
        assert (fit.interval("B").upper, fit.interval("G").lower) == (np.inf, 0)
        assert fit.interval("EC50").lower < 1.2 < fit.interval("EC50").upper < 2


def test_the_amplitudes_of_terms_that_can_merge_have_no_limit():
    x = np.geomspace(0.01, 100, 17)
    logit = 1.2 * np.log(x)
    y = 50 + 80 / (2 + 2 * np.cosh(logit)) + np.random.default_rng(0).normal(0, 0.5, x.size)  # a logistic's slope
    assert hm.fit("bell-shaped", x, y).interval("M").upper_kind == "open"


def test_a_splines_overshoot_is_not_inverted():
    fit = hm.fit("cubic-spline", 4.0 ** np.arange(8), [98, 96, 101, 95, 99, 93, 62, 66])
    assert fit.predict(np.linspace(4096, 16384)).max() > 110
    assert np.isnan(fit.invert(110).estimate) and 1024 < fit.invert(70).estimate < 4096


def test_a_five_parameter_fit_is_never_worse_than_the_four_parameter_one_inside_it():
    case = five_parameter_case()
    y = case.simulate(6000, seed=2)
    assert (hm.fit("5pl", case.x, y).sse <= hm.fit("4pl", case.x, y).sse * (1 + 1e-4)).all()


def test_brain_cousens_ends_are_resolved_beside_its_limit_at_a_slope_of_one():
    case = without_control("brain-cousens", A=100, B=2.2, C=0.8, D=10, G=60)
    fit = hm.fit("brain-cousens", case.x, case.simulate(300, seed=21))
    assert not np.isnan([list(fit.interval(name)) for name in "DG"]).any()


@pytest.mark.parametrize("name", ["bi-hyperbola", "bi-exponential", "two-site-competition"])
def test_a_second_term_never_makes_a_fit_worse(name):
    case, single = case_of(name, control=False), {"bi-hyperbola": "hyperbola", "two-site-competition": "emax"}.get(name)
    y = case.simulate(6000, seed=31)
    simpler = (
        hm.fit(single, case.x, y) if single else hm.fit("two-parameter-exponential", case.x, y, bounds={"B": (None, 0)})
    )
    assert (hm.fit(name, case.x, y).sse <= simpler.sse * (1 + 1e-5)).all()
