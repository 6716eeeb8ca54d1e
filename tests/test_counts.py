"""Fits of counts, against SciPy and closed forms."""

import pickle

import numpy as np
import pytest
from likelihood_referee import COUNTS, experiment, faults
from scipy import optimize, special, stats

import halfmax as hm

DOSES = np.array([0, 0.5, 1.5, 5, 15, 50])
DEAD = np.array([1, 1, 2, 6, 14, 19])
CERTAIN = {"A": 0, "D": 1}


@pytest.mark.parametrize("kind", COUNTS)
def test_fits_and_ends_agree_with_scipy(kind):
    assert faults(*experiment(kind, 3, seed=4)) == [(0, []), (1, []), (2, [])]


@pytest.mark.parametrize(
    ("kind", "seed", "curve"),
    [
        pytest.param("poisson", 2027, 127, id="a start on a level ridge"),
        pytest.param("beta-binomial", 2027, 138, id="a second maximum with more dispersion"),
        pytest.param("robust", 11, 129, id="the other replicate is the outlier"),
        pytest.param("censored lognormal", 11, 33, id="a censored plateau rests on zero"),
    ],
)
def test_hard_curves_agree_with_scipy(kind, seed, curve):
    assert faults(*experiment(kind, 300, seed), [curve]) == [(curve, [])]


@pytest.mark.parametrize("noise", COUNTS)
def test_loglik_has_every_constant(noise):
    x, y, options = experiment(noise, 1, seed=2, replicates=4)
    fit = hm.fit("4pl", x, y[0], **options)
    mean, own = fit.predict(x), next(iter(fit.noise_params.values()), np.nan)
    distribution = {
        "binomial": lambda: stats.binom(20, mean),
        "beta-binomial": lambda: stats.betabinom(20, mean * (1 / own - 1), (1 - mean) * (1 / own - 1)),
        "poisson": lambda: stats.poisson(mean),
        "negative-binomial": lambda: stats.nbinom(own, own / (own + mean)),
    }[noise]()
    assert fit.loglik == pytest.approx(distribution.logpmf(y[0]).sum(), abs=1e-6)


def test_logistic_regression_has_the_errors_of_a_glm():
    x = np.log(DOSES[1:])
    fit = hm.fit("1/(1 + exp(-(a + b*x)))", x, DEAD[1:], trials=20)
    design, chance = np.c_[np.ones(5), x], fit.predict(x)
    np.testing.assert_allclose(design.T @ (DEAD[1:] - 20 * chance), 0, atol=1e-5)
    information = design.T * 20 * chance * (1 - chance) @ design
    np.testing.assert_allclose(list(fit.se.values()), np.sqrt(np.diag(np.linalg.inv(information))), rtol=1e-5)
    np.testing.assert_allclose(fit.information, information, rtol=1e-5)


def test_survivors_give_the_same_fit_as_deaths():
    dead, alive = (hm.fit("4pl", DOSES, y, trials=20) for y in (DEAD, 20 - DEAD))
    assert alive.loglik == pytest.approx(dead.loglik, abs=1e-7)
    assert tuple(alive.interval("C")) == pytest.approx(tuple(dead.interval("C")), rel=1e-3)
    assert tuple(alive.interval("A")) == pytest.approx(1 - np.array(tuple(dead.interval("A")))[::-1], abs=2e-4)


def test_one_animal_a_row_gives_the_same_fit_as_groups():
    grouped = hm.fit("4pl", DOSES, DEAD, trials=20, fixed={"D": 1})
    single = hm.fit("4pl", DOSES.repeat(20), (np.arange(20) < DEAD[:, None]).ravel(), trials=1, fixed={"D": 1})
    assert single.params == pytest.approx(grouped.params, rel=1e-5)
    assert tuple(single.interval("C")) == pytest.approx(tuple(grouped.interval("C")), rel=1e-4)
    assert not single.goodness.overdispersed


def test_complete_separation_is_a_step_between_two_doses():
    fit = hm.fit("4pl", [1, 2, 4, 8, 16], [0, 0, 0, 10, 10], trials=10, fixed=CERTAIN)
    assert (fit.status, fit.params["B"]) == ("limit", np.inf)
    assert fit.loglik == pytest.approx(0, abs=1e-8)
    assert tuple(fit.interval("C")) == pytest.approx((4, 8))
    assert "EC50 is between 4 and 8" in repr(fit)


def test_a_separated_curve_and_its_band_stay_probabilities():
    fit = hm.fit("4pl", [0, 0.1, 1, 3.2, 10], [0, 0, 0, 40, 40], trials=40, fixed={"D": 1})
    band = fit.band([0, 10])
    assert (fit.params["A"], band.lower[0], band.upper[1]) == (0, 0, 1)


def test_a_band_at_a_lone_dose_is_the_binomial_profile():
    band = hm.fit("linear", [0, 1], [3, 12], trials=20).band(0.0)

    def excess(p):
        return 2 * (stats.binom.logpmf(3, 20, 0.15) - stats.binom.logpmf(3, 20, p)) - stats.chi2.ppf(0.95, 1)

    assert tuple(band) == pytest.approx([optimize.brentq(excess, *ends) for ends in ((1e-6, 0.15), (0.15, 0.9))], 1e-3)


def test_a_mean_rests_on_zero_and_does_not_cross_it():
    """The line through 0 at the first dose has its slope in closed form."""
    x, y = np.arange(6.0), np.array([0, 0, 1, 5, 9, 16])
    fit = hm.fit("linear", x, y, noise="poisson")
    assert list(fit.params.values()) == pytest.approx([0, y.sum() / x.sum()], abs=1e-6)


def test_a_plateau_stays_a_probability():
    fit = hm.fit("4pl", DOSES, [0, 0, 1, 2, 7, 19], trials=20)
    assert (fit.params["D"], fit.status) == (1, "bound")
    assert "D lies on the edge of a probability's range" in fit.reason
    with pytest.raises(hm.InputError, match=r"a probability, from 0 to 1\. Give D"):
        hm.fit("4pl", DOSES, DEAD, trials=20, fixed={"D": 100})


def test_a_death_that_the_curve_rules_out_fails_that_curve_alone():
    fit = hm.fit("4pl", DOSES, [DEAD, DEAD * (DOSES > 0)], trials=20, fixed=CERTAIN)
    assert fit.status.tolist() == ["failed", "ok"]
    assert "Free that plateau" in fit.reason[0]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 1, 2, 6, 14, 21], {"trials": 20}, "point 6, the count 21 is above its number of trials"),
        ([1, -1, 2, 6, 14, 19], {"noise": "poisson"}, "point 2, the count -1 is not from 0"),
        (DEAD / 20, {"trials": 20}, "not their proportion"),
        (DEAD, {"trials": [20, 20, 20.5, 20, 20, 20]}, "point 3, the number of trials is 20.5"),
        (DEAD, {"trials": [20, 20, np.nan, 20, 20, 20]}, "point 3, the number of trials is nan"),
        (DEAD, {"trials": [20, 0, 20, 20, 20, 20]}, "point 2, the count 1 is above"),
        (DEAD, {"noise": "binomial"}, "needs `trials`"),
        (DEAD, {"noise": "poisson", "trials": 20}, "`trials` go with binomial or beta-binomial"),
        (DEAD, {"trials": 20, "weights": "1/y"}, "Leave out `sigma` and `weights`"),
        (DEAD, {"trials": 20, "censored": [1, 0, 0, 0, 0, 0]}, "cannot take censored values"),
    ],
)
def test_bad_counts_are_named(y, options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.fit("4pl", DOSES, y, **options)


def test_an_empty_group_is_a_missing_point():
    fit = hm.fit("4pl", [*DOSES, 3], [*DEAD, 0], trials=[20] * 6 + [0])
    assert (fit.n, fit.loglik) == (6, pytest.approx(hm.fit("4pl", DOSES, DEAD, trials=20).loglik))


@pytest.mark.parametrize(("plain", "wider"), [COUNTS[:2], COUNTS[2:]])
def test_overdispersion_is_flagged_with_its_remedy(plain, wider):
    x, y, options = experiment(wider, 1, seed=0, replicates=5)
    narrow, wide = (hm.fit("4pl", x, y[0], **options | {"noise": noise}) for noise in (plain, wider))
    assert f"try {wider} noise" in repr(narrow)
    assert "overdispersed" in narrow.to_frame()["comment"][0]
    assert not wide.goodness.overdispersed
    assert hm.compare(narrow, wide).best == f"4pl with {wider} noise"
    x, y, options = experiment(plain, 300, seed=0)
    assert hm.fit("4pl", x, y, **options).goodness.overdispersed.mean() < 0.03


def test_no_overdispersion_is_the_plain_likelihood():
    x, y = DOSES.repeat(2), (DEAD + 3).repeat(2)
    wide, plain = (hm.fit("4pl", x, y, noise=noise) for noise in ("negative-binomial", "poisson"))
    assert wide.noise_params == {"size": np.inf}
    assert wide.loglik == pytest.approx(plain.loglik, abs=1e-6)


def test_residuals_are_those_of_the_deviance():
    fit = hm.fit("linear", np.arange(6), DEAD + 1, noise="poisson", fixed={"A": 2, "B": 3})
    y, mean = DEAD + 1, 2 + 3 * np.arange(6)
    wanted = np.sign(y - mean) * np.sqrt(2 * special.kl_div(y, mean))
    np.testing.assert_allclose(fit.goodness.standardised_residuals, wanted, atol=1e-9)


def test_nested_fits_are_tested_by_chi_squared():
    small, large = (hm.fit("4pl", DOSES, DEAD, trials=20, fixed=fixed) for fixed in ({"D": 1, "B": 1}, {"D": 1}))
    assert hm.compare(small, large).p == pytest.approx(stats.chi2.sf(2 * (large.loglik - small.loglik), 1))
    with pytest.raises(hm.InputError, match="kinds of noise"):
        hm.compare(hm.fit("4pl", DOSES, DEAD, noise="poisson"), hm.fit("4pl", DOSES, DEAD))


def test_the_activity_test_keeps_its_rate():
    y = np.random.default_rng(0).binomial(20, 0.15, (600, 8))
    found = hm.fit("4pl", 2.0 ** np.arange(8), y, trials=20).activity(baseline=0.15)
    assert 0.02 < (found.dose_dependent_p < 0.05).mean() < 0.09
    assert 0.02 < (found.baseline_p < 0.05).mean() < 0.09
    assert hm.fit("4pl", DOSES, DEAD, trials=20).activity().activity == "dose dependent"


def test_simulation_draws_from_the_likelihood():
    truth, x = {"A": 0.1, "B": 2, "C": 5, "rho": 0.15}, DOSES.repeat(4)
    asked = {"trials": 20, "fixed": {"D": 1}, "replicates": 500, "quantities": "C", "methods": "profile"}
    assert 0.92 < hm.simulate("4pl", x, truth, noise="beta-binomial", **asked).coverage("C") < 0.98
    with pytest.raises(hm.InputError, match="needs a value for size"):
        hm.simulate("4pl", x, {"A": 9, "B": 2, "C": 5, "D": 1}, noise="negative-binomial")


def test_a_simulated_cutoff_is_near_chi_squared():
    fit = hm.fit("4pl", DOSES[1:], [1, 6, 21, 41, 49], trials=50, fixed=CERTAIN)
    assert tuple(fit.interval("C", cutoff="simulated")) == pytest.approx(tuple(fit.interval("C")), rel=0.04)


def test_a_curve_does_not_depend_on_its_batch_or_its_pickle():
    x, y, options = experiment("beta-binomial", 40, seed=3)
    y = np.where(np.random.default_rng(0).random(y.shape) < 0.1, np.nan, y)
    fit = hm.fit("4pl", x, y, **options)
    np.testing.assert_allclose([fit[i].loglik for i in range(0, 40, 5)], fit.loglik[::5], atol=1e-6)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).loglik, fit.loglik)


def test_a_long_curve_with_replicates():
    random = np.random.default_rng(0)
    x = np.r_[np.zeros(50), np.geomspace(0.01, 10, 400).repeat(2)]
    y = random.poisson(2 + 20 / (1 + x / 0.3))
    fit = hm.fit("4pl", x, y, noise="poisson")

    def cost(p):
        return -stats.poisson.logpmf(y, p[3] + (p[0] - p[3]) / (1 + (x / p[2]) ** p[1])).sum()

    assert fit.loglik == pytest.approx(-optimize.minimize(cost, [22, 1, 0.3, 2], method="Nelder-Mead").fun, abs=1e-4)


@pytest.mark.parametrize("model", [name for name, own in hm.models().items() if len(own.inputs) == 1][::4])
def test_any_model_takes_counts(model):
    spec, x = hm.models()[model].spec, np.geomspace(0.2, 20, 12)
    if spec.interpolation or spec.log_response:
        with pytest.raises(hm.InputError, match="noise"):
            hm.fit(model, x, np.arange(12), noise="poisson")
        return
    y = np.random.default_rng(1).poisson(4 + 30 * x / (2 + x))
    fit, plain = hm.fit(model, x, y, noise="poisson"), hm.fit(model, x, y)
    assert fit.loglik == pytest.approx(stats.poisson.logpmf(y, fit.predict(x).clip(0)).sum(), abs=1e-4)
    if min(plain.predict([0.0 if spec.input_domains[0] != "positive" else 0.2, *x, 1e9])) > 0:
        assert fit.loglik > stats.poisson.logpmf(y, plain.predict(x)).sum() - 1e-6
