"""Weights and noise models, against SciPy on likelihoods written out by hand."""

import pickle

import numpy as np
import pytest
from noise_reference import NOISES, draw, likelihood_fit, log_density, logistic
from scipy.differentiate import hessian
from scipy.optimize import curve_fit
from scipy.stats import f

import halfmax as hm

X = np.repeat(10 / 3.0 ** np.arange(8)[::-1], 3)
TRUTH = {"A": 100, "B": 1.2, "C": 0.2, "D": 5}
each_noise = pytest.mark.parametrize("noise", NOISES)


def curves(noise, count=1, seed=0):
    return draw(noise, np.tile(logistic(X, **TRUTH), (count, 1)), np.random.default_rng(seed)).clip(0.1)


RULES = {"1/y": lambda y: y, "1/Y²": lambda y: y**2, "1/SD^2": lambda y: y.reshape(-1, 3).var(1, ddof=1).repeat(3)}


@pytest.mark.parametrize("rule", RULES)
def test_weights_agree_with_scipy(rule):
    y = curves("proportional", 4)
    fit = hm.fit("4pl", X, y, weights=rule)
    for i, own in enumerate(y):
        sd = RULES[rule](own) ** 0.5
        best, covariance = curve_fit(logistic, X, own, list(TRUTH.values()), sd, ftol=1e-15, xtol=1e-15)
        assert [value[i] for value in fit.params.values()] == pytest.approx(best, rel=1e-5)
        assert [value[i] for value in fit.se.values()] == pytest.approx(np.diag(covariance) ** 0.5, rel=1e-4)
        assert fit.sse[i] == pytest.approx(np.sum(((own - logistic(X, *best)) / sd) ** 2))


@pytest.mark.parametrize(
    ("options", "points", "value", "cause"),
    [
        ({"weights": "1/y"}, [4], -1, "At point 5, the weight 1/y is undefined"),
        ({"weights": "1/y^2"}, [4], 0, "At point 5, the weight 1/y.2 is undefined"),
        ({"weights": "1/SD^2"}, [0, 1, 2], 0.1, "replicates at dose .* are equal"),
        ({"weights": "1/SD^2"}, [0, 1], np.nan, "has no replicate"),
        ({"noise": "Log-Normal"}, [4], 0, "needs positive responses"),
        ({"noise": "proportional"}, [4], -1, "needs positive responses"),
    ],
)
def test_an_undefined_weight_stops_only_its_own_curve(options, points, value, cause):
    y = curves("proportional", 2)
    y[0, points] = value
    with pytest.raises(hm.InputError, match=cause):
        hm.fit("4pl", X, y[0], **options)
    table = hm.fit("4pl", X, y, **options).to_frame()
    assert table["status"].to_list() == ["invalid", "ok"] and table["reason"].str.contains(cause)[0]
    assert table["C"][1] == pytest.approx(hm.fit("4pl", X, y[1], **options).params["C"], rel=1e-6)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("4pl", {"noise": "proportionl"}, "Did you mean 'proportional'"),
        ("4pl", {"weights": "1/z"}, "Unknown weights"),
        ("4pl", {"noise": "combined", "sigma": 1}, "Leave out `sigma`"),
        ("4pl", {"noise": "combined", "weights": "1/y"}, "twice"),
        ("log-log", {"noise": "lognormal"}, "already"),
        ("cubic-spline", {"noise": "combined"}, "interpolates"),
    ],
)
def test_options_that_clash(model, options, cause):
    with pytest.raises(hm.InputError, match=cause):
        hm.fit(model, X, curves("proportional")[0], **options)


@each_noise
def test_estimates_agree_with_scipy(noise):
    y, weight = curves(noise, 3), np.tile([1, 2, 0.5], 8)
    y[1, [3, 10]] = np.nan
    fit = hm.fit("4pl", X, y, noise=noise, weights=weight)
    for i, own in enumerate(y):
        kept = ~np.isnan(own)
        wanted, loglik = likelihood_fit(noise, logistic, X[kept], own[kept], [TRUTH], weight=weight[kept])
        found = {name: value[i] for name, value in (fit.params | fit.noise_params).items()}
        assert found == pytest.approx(wanted, rel=1e-5, abs=1e-6)
        assert fit.loglik[i] == pytest.approx(loglik, abs=1e-8)


@each_noise
@pytest.mark.parametrize("name", ["C", "D"])
def test_scipy_confirms_the_interval(noise, name):
    y = curves(noise)[0]
    fit, cutoff = hm.fit("4pl", X, y, noise=noise), 24 * np.log1p(f.ppf(0.95, 1, 20) / 20)
    found = fit.interval(name)
    for end in (found.lower, found.upper):
        held = likelihood_fit(noise, logistic, X, y, [fit.params], held={name: end}, polish=False)[1]
        assert 2 * (fit.loglik - held) == pytest.approx(cutoff, rel=1e-3)


@each_noise
def test_the_calculus_is_that_of_the_density(noise):
    y = curves(noise)[0]
    fit = hm.fit("4pl", X, y, noise=noise)
    at = np.array([*fit.params.values(), *fit.noise_params.values()])

    def density(shares):
        return log_density(noise, y, logistic(X, *(shares * at)[:4]), (shares * at)[4:])

    bend = hessian(lambda p: np.apply_along_axis(density, 0, p), np.ones(at.size), initial_step=0.01, maxiter=2).ddf
    covariance = np.linalg.inv(-bend / np.outer(at, at))[:4, :4] * 24 / 20
    assert np.linalg.inv(fit.observed_information) == pytest.approx(covariance, rel=1e-4)
    assert all(abs(fit.score[name] * fit.se[name]) < 1e-4 for name in TRUTH)
    assert list(fit.se.values()) == pytest.approx(np.diag(np.linalg.inv(fit.information)) ** 0.5)


def test_lognormal_noise_is_least_squares_on_logarithms():
    x, y = X / 5, np.exp(2 - X / 5 + np.random.default_rng(0).normal(0, 0.2, X.size))
    fit, line = hm.fit("two-parameter-exponential", x, y, noise="lognormal"), hm.fit("linear", x, np.log(y))
    assert (fit.params["B"], fit.se["B"]) == pytest.approx((line.params["B"], line.se["B"]), rel=1e-6)
    assert fit.interval("A").upper == pytest.approx(np.exp(line.interval("A").upper), rel=1e-4)
    assert fit.independence["B"] == pytest.approx(line.independence["B"])
    for field in ("standardised_residuals", "lack_of_fit_f", "outlier_p"):
        assert getattr(fit.goodness, field) == pytest.approx(getattr(line.goodness, field), rel=1e-5, abs=1e-6)


@each_noise
def test_the_right_noise_model_quiets_the_flags(noise):
    y = curves(noise, 300)
    found, plain = hm.fit("4pl", X, y, noise=noise).goodness, hm.fit("4pl", X, y).goodness
    assert np.std(found.standardised_residuals) == pytest.approx(1, abs=0.03)
    assert (found.flags != "").mean() < 0.06 and plain.uneven_spread.mean() > 0.5
    assert (found.lack_of_fit_p < 0.2).mean() == pytest.approx(0.2, abs=0.07)


@each_noise
def test_flat_and_partial_curves_reach_scipys_likelihood(noise):
    y = draw(noise, np.array([50 + 0 * X, logistic(X, 100, 1, 30, 5)]), np.random.default_rng(1))
    starts = [{"A": y[0, 0], "B": B, "C": C, "D": 40} for B in (1, 5) for C in (0.05, 5)]
    wanted = [likelihood_fit(noise, logistic, X, own, starts, polish=False)[1] for own in y]
    assert (hm.fit("4pl", X, y, noise=noise).loglik >= np.array(wanted) - 1e-4).all()


@each_noise
def test_exact_data_have_no_noise(noise):
    fit = hm.fit("linear", X, np.full(X.size, 7), noise=noise)
    assert fit.params["A"] == pytest.approx(7) and fit.se["A"] == pytest.approx(0) and np.isnan(fit.aicc)


def test_a_mean_of_zero_has_no_proportional_noise():
    fit = hm.fit("hyperbola", [0, 1, 2, 4, 8], [0.1, 3, 5, 7, 8], noise="proportional")
    assert fit.status == "failed" and "must be 0 at a dose" in fit.reason


def test_results_name_the_noise_and_pickle():
    fit = hm.fit("4pl", X, curves("combined")[0], noise="combined")
    assert "under combined noise, with sd" in str(fit)
    assert fit.to_frame().select("noise_sd", "noise_cv").row(0) == tuple(fit.noise_params.values())
    assert pickle.loads(pickle.dumps(fit)).loglik == fit.loglik


def test_a_flat_valley_between_the_curve_and_its_noise_is_followed_to_the_end():
    x = np.repeat([0.138, 0.412, 1.2, 3.7, 11.1, 33.3], 4)
    level, spread = [2.1, 3.21, -0.81, -4.71, -11.27, 11.11], [4.69, 7.48, 5.11, 7.78, 11.85, 24.37]
    y = np.repeat(level, 4) + np.outer(spread, [1, -1, 1, -1]).ravel()
    fit = hm.fit("4pl", x, y, noise="combined")
    wanted = likelihood_fit("combined", logistic, x, y, [{"A": 2, "B": 1, "C": 10, "D": -10}])[1]
    assert fit.status == "ok" and fit.loglik >= wanted - 1e-8
    assert fit.loglik == pytest.approx(log_density("combined", y, fit.predict(x), [*fit.noise_params.values()]))


def test_an_end_is_found_where_the_parts_of_the_noise_trade_places():
    y = curves("combined", 3000)[1884]
    fit = hm.fit("4pl", X, y, noise="combined")
    held = likelihood_fit("combined", logistic, X, y, [fit.params], held={"D": fit.interval("D").upper}, polish=False)
    assert 2 * (fit.loglik - held[1]) == pytest.approx(24 * np.log1p(f.ppf(0.95, 1, 20) / 20), rel=1e-3)
