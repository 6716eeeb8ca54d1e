"""Formulas and designs that strain the arithmetic or the search, against closed forms and SciPy."""

import numpy as np
import pytest
from scipy.optimize import brentq, least_squares, minimize_scalar
from scipy.special import erf

import halfmax as hm

CHI2 = 3.841459
DOSES = np.r_[0, np.geomspace(0.01, 100, 11)]


def noisy(mean, sd, seed=0):
    return mean + np.random.default_rng(seed).normal(0, sd, np.shape(mean))


def local_sse(misfit, start):
    return 2 * least_squares(misfit, start, ftol=1e-14, xtol=1e-14).cost


@pytest.mark.parametrize(
    ("formula", "function", "truth"),
    [
        ("A*exp(-(C/x)^B)", lambda x, A, C, B: A * np.exp(-((C / x) ** B)), [80, 2, 0.9]),
        (
            "Y = A*(1 + scipy.special.erf(np.log(X/C)*B))",
            lambda x, A, C, B: A * (1 + erf(np.log(x / C) * B)),
            [40, 2, 1],
        ),
        ("min(A, B*x)", lambda x, A, B: np.minimum(A, B * x), [80, 12]),
        ("A + B*step(x - 2)", lambda x, A, B: A + B * (x > 2), [10, 50]),
    ],
)
def test_a_formula_as_typed_with_a_control_at_dose_0(formula, function, truth):
    with np.errstate(divide="ignore"):
        y = noisy(function(DOSES, *truth), 2)
        wanted = local_sse(lambda p: function(DOSES, *p) - y, truth)
    fit = hm.fit(formula, DOSES, y)
    assert fit.status == "ok" and fit.sse == pytest.approx(wanted, rel=1e-7)
    assert np.isfinite([*fit.se.values(), *fit.observed_information.ravel(), *fit.interval("A")]).all()


def test_overflow_does_not_close_the_slope_of_a_step():
    fit = hm.fit("weibull-1", DOSES, noisy(100 * np.exp(-((DOSES / 1.5) ** 30)), 3))
    slope = fit.interval("B")
    assert (slope.upper, slope.upper_kind) == (np.inf, "open")
    assert fit.profile("B", [1e3]).statistic[0] < CHI2


@pytest.mark.parametrize(("first", "rate"), [(100, 0.2), (2000, 0.05)])
def test_a_tiny_parameter_has_its_own_interval(first, rate):
    x = first + np.arange(11.0)
    y = noisy(50 * np.exp(rate * (x - first)), 1)

    def least(log_size):
        def sse(k):
            return np.sum((np.exp(log_size + k * x) - y) ** 2)

        near = (np.log(y.mean()) - log_size) / x.mean()
        return minimize_scalar(sse, (near, near + 1e-6), tol=1e-14).fun

    best = minimize_scalar(least, np.log(50) - rate * first + np.array([0, 0.1]))
    ends = [brentq(lambda z: least(z) - best.fun - CHI2, best.x, best.x + side * 20) for side in (-1, 1)]
    assert np.log(list(hm.fit("A*exp(k*x)", x, y, sigma=1).interval("A"))) == pytest.approx(ends, abs=0.01)


def test_a_band_far_down_a_tail_keeps_its_sign_and_size():
    x = np.arange(10.0)
    y = noisy(-100 * np.exp(-0.5 * x), 1)
    fit = hm.fit("A*exp(k*x)", x, y, sigma=1)
    for end in np.ravel(list(fit.band([60.0]))):
        held = minimize_scalar(lambda k, end=end: np.sum((end * np.exp(k * (x - 60)) - y) ** 2), (-0.5, -0.501))
        assert end < 0 and held.fun - fit.sse == pytest.approx(CHI2, rel=0.01)


def test_three_rates_that_meet_stay_in_order():
    model = hm.Model("A*exp(-a*x) + B*exp(-b*x) + C*exp(-c*x)", positive=["a", "b", "c"], ordered=["c", "b", "a"])
    x = np.linspace(0, 12, 18)
    fit = hm.fit(model, x, noisy((10 + 30 * x + 20 * x**2) * np.exp(-0.6 * x), 1))
    for at in (fit.params, fit.interval("a").lower_params, fit.interval("c").upper_params):
        assert at["c"] <= at["b"] <= at["a"]


def test_a_flat_profile_is_open():
    x = np.arange(1.0, 9)
    fit = hm.fit(hm.Model("a*b*x", positive=["a", "b"]), x, noisy(2 * x, 0.1))
    assert [(*own, own.lower_kind, own.upper_kind) for own in map(fit.interval, "ab")] == [
        (0, np.inf, "open", "open")
    ] * 2


@pytest.mark.parametrize("seed", range(4))
def test_a_narrow_peak_among_thousands_of_points(seed):
    x, truth = np.linspace(0, 100, 5000), [5, np.random.default_rng(seed).uniform(5, 95), 0.05]

    def peak(A, B, C):
        return A * np.exp(-((x - B) ** 2) / (2 * C**2))

    y = noisy(peak(*truth), 1, seed)
    assert hm.fit("gaussian", x, y).sse == pytest.approx(local_sse(lambda p: peak(*p) - y, truth), rel=1e-7)


def test_two_narrow_peaks_are_found_in_either_order():
    x, places = np.linspace(400, 700, 4000), np.random.default_rng(0).uniform(410, 690, (2, 6, 1))
    truth = 6 * np.exp(-(((x - places) / 0.1) ** 2)).sum(0)
    y = noisy(truth, 1)
    fit = hm.fit("A*exp(-((x - m)/s)^2) + B*exp(-((x - n)/t)^2)", x, y)
    assert (fit.sse <= np.sum((y - truth) ** 2, axis=1)).all()


def test_a_gaussian_reaches_the_exponential_that_is_its_limit():
    x = np.arange(12.0)
    y = 3 * np.exp(0.3 * x + 0.001 * x**2)
    fit = hm.fit("gaussian", x, y)
    assert fit.status == "limit"
    assert fit.sse == pytest.approx(local_sse(lambda p: p[0] * np.exp(p[1] * x) - y, [3, 0.3]), rel=1e-6)


def test_a_limit_is_named_for_the_model_as_fitted():
    fit = hm.fit("emax", [1, 2, 4, 8], [10.2, 10.1, 9.9, 9.8], fixed={"E0": 0})
    assert fit.limit == "a flat line: EC50 → 0" and fit.predict([1, 8]) == pytest.approx([10, 10])


def test_a_dose_whose_interval_crosses_0_should_be_declared():
    x, y = [2, 4, 8, 16, 32], [9.6, 10.3, 9.7, 10.2, 9.9]
    half = hm.fit("V*x/(Km + x)", x, y).interval("Km")
    assert half.lower < 0 < half.upper and "declare it `positive`" in half.reason
    assert "positive" not in hm.fit("michaelis-menten", x, y).interval("Km").reason
