"""Every model in the catalogue, with no starting values."""

import numpy as np
import pytest
from referee import CASES, disagreements, fit_case, simulate
from scipy.interpolate import CubicSpline

import halfmax as hm

INTERPOLATING = {
    "point-to-point": lambda x, y: lambda at: np.interp(at, x, y),
    "cubic-spline": lambda x, y: CubicSpline(x, y, bc_type="natural"),
}


def test_every_model_is_covered():
    assert {*CASES, *INTERPOLATING} == set(hm.models()) and len(hm.models()) == 23


@pytest.mark.parametrize("name", CASES)
def test_model(name):
    case = CASES[name]
    exact = case.mean(case.x, **case.truth)
    if name == "log-logit":
        exact[[0, -1]] = case.truth["A"], case.truth["D"]
    fit = fit_case(name, exact)
    assert fit.status == "ok" and fit.params == pytest.approx(case.truth, rel=1e-5)

    response = fit.predict(case.x[4] * 1.1)
    assert fit.predict(fit.invert(response).estimate) == pytest.approx(response, rel=1e-8)
    assert disagreements(name, simulate(case, 3, seed=0)) == {}


@pytest.mark.parametrize("name", INTERPOLATING)
def test_interpolation(name):
    x, means = np.array([1.0, 2, 4, 8]), np.array([1.0, 3, 4, 4.5])
    fit, between = hm.fit(name, np.tile(x, 2), np.r_[means - 0.1, means + 0.1]), np.array([1.5, 3, 7])
    np.testing.assert_allclose(fit.predict(between), INTERPOLATING[name](x, means)(between))
    np.testing.assert_allclose(fit.invert(fit.predict(between[:2])).estimate, between[:2])
    assert np.isnan(fit.invert(9).estimate) and "could not be found" not in fit.invert(2).reason


def test_the_two_five_parameter_forms_are_the_same_curves():
    case = CASES["5pl"]
    y = simulate(case, 60, seed=1)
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
    x = CASES["5pl"].x
    y = 100 * np.minimum(1, (x / 0.3) ** -0.5) + np.random.default_rng(0).normal(0, 1, x.size)
    for name in "5pl", "5pl-alternate":
        fit = hm.fit(name, x, y)
        assert (fit.interval("B").upper, fit.interval("G").lower) == (np.inf, 0)
        assert fit.interval("EC50").lower < 1.2 < fit.interval("EC50").upper < 2


def test_a_splines_overshoot_is_not_inverted():
    fit = hm.fit("cubic-spline", 4.0 ** np.arange(8), [98, 96, 101, 95, 99, 93, 62, 66])
    assert fit.predict(np.linspace(4096, 16384)).max() > 110
    assert np.isnan(fit.invert(110).estimate) and 1024 < fit.invert(70).estimate < 4096


def test_a_five_parameter_fit_is_never_worse_than_the_four_parameter_one_inside_it():
    case = CASES["5pl"]
    y = simulate(case, 6000, seed=2)
    assert (hm.fit("5pl", case.x, y).sse <= hm.fit("4pl", case.x, y).sse * (1 + 1e-4)).all()


def test_brain_cousens_ends_are_resolved_beside_its_limit_at_a_slope_of_one():
    case = CASES["brain-cousens"]
    fit = hm.fit("brain-cousens", case.x, simulate(case, 300, seed=21))
    assert not np.isnan([list(fit.interval(name)) for name in "DG"]).any()


@pytest.mark.parametrize("name", ["bi-hyperbola", "bi-exponential", "two-site-competition"])
def test_a_second_term_never_makes_a_fit_worse(name):
    case, single = CASES[name], {"bi-hyperbola": "hyperbola", "two-site-competition": "emax"}.get(name)
    y = simulate(case, 6000, seed=31)
    simpler = (
        hm.fit(single, case.x, y) if single else hm.fit("two-parameter-exponential", case.x, y, bounds={"B": (None, 0)})
    )
    assert (hm.fit(name, case.x, y).sse <= simpler.sse * (1 + 1e-5)).all()
