"""The runner of the generated statistics, and their agreement with the solver's own standard errors."""

import numpy as np
import pytest
from cases import case_for, case_of
from interpreted import Interpreted, curve

import halfmax as hm
from halfmax.kernel import statistics

EMAX = hm.models()["emax"].spec
VARIED = [
    *("4pl", "5pl", "emax", "quadratic", "two-phase-decay", "gaussian", "gompertz", "morrison", "weibull-1"),
    *("competitive-inhibition", "two-site-competition", "substrate-inhibition", "a + (b - a)/(1 + exp((c - x)/k))"),
]


def batch(curves, points):
    """x, y, weight and values."""
    generator = np.random.default_rng(0)
    x, (y, weight) = generator.uniform(0, 9, (curves, 1, points)), generator.uniform(1, 2, (2, curves, points))
    return x, y, weight, generator.uniform(1, 2, (3, curves))


@pytest.mark.parametrize(("curves", "points"), [(0, 5), (1, 1), (37, 9), (3, 64), (5, 1100), (1, 1_000_000)])
@pytest.mark.parametrize("shared", [False, True])
def test_every_shape_of_batch_against_hand_algebra(curves, points, shared):
    x, y, weight, values = batch(curves, points)
    x, weight = (x[:1], weight[:1]) if shared and curves else (x, weight)
    (base, top, half), dose = values[..., None], x[:, 0]
    share = dose / (half + dose)
    slopes = np.array([np.ones_like(share), share, -top * share / (half + dose)])
    np.testing.assert_allclose(statistics.residual(EMAX, x, y, values), y - base - top * share, atol=1e-14)
    np.testing.assert_allclose(statistics.jacobian(EMAX, x, values), slopes, rtol=1e-13)
    np.testing.assert_allclose(statistics.score(EMAX, x, y, values), (slopes * y).sum(-1).T, rtol=1e-11)
    information = np.einsum("pci,qci->cpq", slopes * weight, slopes)
    np.testing.assert_allclose(statistics.expected_information(EMAX, x, weight, values), information, rtol=1e-11)


def test_a_curve_does_not_depend_on_its_batch():
    x, y, weight, values = batch(19, 333)
    values[:, 4] = np.nan
    together = statistics.observed_information(EMAX, x, weight, y, values)
    for k in 0, 3, 5, 18:
        alone = statistics.observed_information(EMAX, x[[k]], weight[[k]], y[[k]], values[:, [k]])
        assert (alone[0] == together[k]).all()


def test_arrays_that_do_not_suit_are_refused():
    x, _, _, values = batch(4, 5)
    for given in (x[:2], values), (x, values[:2]), (np.hstack([x, x]), values):
        with pytest.raises(ValueError, match="not suit"):
            statistics.jacobian(EMAX, *given)


def test_redundant_and_fixed_parameters_take_no_information():
    slopes = np.array([[1.0, 1, 2], [2, 1, 2], [4, 1, 2]])
    information = (slopes.T @ slopes)[None]
    assert statistics.profile_information(EMAX, information, np.ones(3, bool))[0] == pytest.approx([21 - 49 / 3, 0, 0])
    information[:, 2] = information[:, :, 2] = np.nan
    found = statistics.profile_information(EMAX, information, np.array([True, True, False]))
    assert found[0] == pytest.approx([21 - 49 / 3, 3 - 49 / 21])


@pytest.mark.parametrize("name", VARIED)
def test_the_solvers_standard_errors_are_those_of_the_profile_information(name):
    """The solver's come from variable projection in its own coordinates, and share no code with these."""
    model = hm.models().get(name) or hm.Model(name)
    case = case_of(name) if model.built_in else case_for(model.spec)
    x = list(case.inputs.values())
    mean = model.module.mean(*x, *case.truth.values())
    fit = hm.fit(model, case.inputs, mean + np.random.default_rng(0).normal(0, 1e-3 * np.ptp(mean), mean.size))
    own = curve(model.spec, x, fit.params.values())
    profile = own.profile_information(own.expected_information(np.full(mean.size, fit.sigma**-2)))
    assert fit.status == "ok" and list(fit.se.values()) == pytest.approx(profile**-0.5, rel=1e-5)


def test_a_plain_fit_compiles_none_of_them(monkeypatch):
    monkeypatch.setattr(statistics, "kernel_address", None)
    fit = hm.fit("4pl", [1, 2, 4, 8, 16, 32], [9, 8.8, 7, 3, 1.1, 1])
    assert fit.status == "ok" and fit.se["C"] > 0


def test_a_parameter_may_have_the_name_of_a_kernels_variable():
    model = hm.Model("inf + sum_0*x + weight*x^2 + by_inf*x^3 + pull*x^4")
    x, values = np.linspace(1, 2, 7), np.arange(1.0, 6)
    own, powers = Interpreted(model.spec, [x], values), x ** np.arange(5)[:, None]
    assert own.residual(0 * x) == pytest.approx(-values @ powers)
    assert own.observed_information(x, x) == pytest.approx((powers * x) @ powers.T)
