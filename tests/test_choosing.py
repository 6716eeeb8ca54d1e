"""Goodness of fit and comparison, against closed forms and SciPy."""

import numpy as np
import pytest
from noise_reference import draw, logistic
from scipy import stats

import halfmax as hm

X = np.repeat(10 / 3.0 ** np.arange(8)[::-1], 3)
MEAN = logistic(X, 100, 1.2, 0.2, 5)


def noisy(mean=MEAN, *count, sd=2):
    return mean + np.random.default_rng(0).normal(0, sd, (*count, len(mean)))


def test_a_weighted_parabola_by_its_closed_forms():
    x, w = np.repeat(np.arange(1.0, 7), 2), np.tile([1.0, 3], 6)
    y = noisy(np.exp(x / 2), sd=0.3)
    fit, design = hm.fit("quadratic", x, y, weights=w), np.vander(x, 3, increasing=True) * w[:, None] ** 0.5
    hat, information = design @ np.linalg.pinv(design), design.T @ design
    weighted = (np.eye(12) - hat) @ (y * w**0.5)
    sse, pure = weighted @ weighted, np.sum(np.diff(y)[::2] ** 2) * 3 / 4
    assert fit.residuals == pytest.approx(weighted / w**0.5)
    assert fit.r2 == pytest.approx(1 - sse / (w @ (y - np.average(y, weights=w)) ** 2))
    assert (fit.aic, fit.aicc) == pytest.approx((12 * np.log(sse / 12) + 8, 12 * np.log(sse / 12) + 8 + 40 / 7))
    assert list(fit.independence.values()) == pytest.approx(1 / np.diag(information * np.linalg.inv(information)))
    found, ratio = fit.goodness, (sse - pure) / 3 / (pure / 6)
    standardised = weighted / np.sqrt(sse / 9 * (1 - np.diag(hat)))
    assert found.standardised_residuals == pytest.approx(standardised)
    assert found.lack_of_fit_df == (3, 6)
    assert (found.lack_of_fit_f, found.lack_of_fit_p) == pytest.approx((ratio, stats.f.sf(ratio, 3, 6)))
    largest = abs(standardised).max()
    assert found.outlier_p == pytest.approx(min(1, 24 * stats.t.sf(largest * np.sqrt(8 / (9 - largest**2)), 8)))


def test_bars_fall_where_a_plateau_is_missing():
    whole, partial = hm.fit("4pl", X, noisy()), hm.fit("4pl", X, noisy(logistic(X, 100, 1, 30, 5), sd=0.05))
    assert min(whole.independence_bars.values()) >= 9 and partial.independence_bars["D"] <= 4
    assert hm.fit("linear", [-1, 0, 1], [1, 3, 4]).independence_bars == {"A": 10, "B": 10}
    assert "D  ||||||||||" in str(whole.goodness)


def test_each_flag_is_raised_by_its_fault():
    wild = noisy() + 25 * (np.arange(24) == 7)
    fit = hm.fit("4pl", X, wild)
    assert np.flatnonzero(fit.goodness.outliers).tolist() == [7] and fit.n == 24
    assert "Outlier at point 8" in str(fit.goodness)
    assert hm.fit("semi-log", X, noisy()).goodness.patterned
    x = np.linspace(0, 10, 60)
    assert hm.fit("linear", x, noisy(x**2)).goodness.patterned
    assert hm.fit("linear", x, x + noisy(0 * x) * x**2).goodness.uneven_spread


@pytest.mark.parametrize("step", [1, 3], ids=["replicates", "single wells"])
def test_sound_curves_are_seldom_flagged(step):
    found = hm.fit("4pl", X[::step], noisy(MEAN[::step], 4000)).goodness
    for raised in (found.patterned, found.uneven_spread, found.outliers.any(1)):
        assert raised.mean() < 0.015


def test_the_technical_notes_figures():
    """SoftMax Pro's note gives n = 60 and two sums of squares. Those of a cubic and a quartic can be set exactly."""
    x = np.linspace(-1, 1, 60)
    basis = np.linalg.qr(np.vander(x, 6, increasing=True))[0]
    y = x + basis[:, 4] * np.sqrt(0.058023 - 0.027383) + basis[:, 5] * np.sqrt(0.027383)
    found = hm.compare(hm.fit("cubic", x, y), hm.fit("quartic", x, y))
    assert found.f == pytest.approx(61.54, abs=0.005) and found.p < 0.0005
    assert found.aicc == pytest.approx({"cubic": -405.365, "quartic": -447.945}, abs=0.001)
    assert found.conclusion.startswith("quartic is preferred to cubic (Akaike weight 1.00), and the F test agrees")


def test_nested_pairs_are_found_and_tested():
    y = noisy()
    fits = {name: hm.fit(name, X, y) for name in ("emax", "4pl", "5pl", "cubic")}
    fits["held"] = hm.fit("4pl", X, y, fixed={"A": 100})
    found = hm.compare(fits)
    pairs = {("emax", "4pl"), ("emax", "5pl"), ("4pl", "5pl"), ("held", "4pl"), ("held", "5pl")}
    assert {(test.smaller, test.larger) for test in found.tests} == pairs
    for test in found.tests:
        small, large = fits[test.smaller], fits[test.larger]
        ratio = (small.sse / large.sse - 1) * large.df / (small.df - large.df)
        assert (test.f, test.p) == pytest.approx((ratio, stats.f.sf(ratio, small.df - large.df, large.df)))
    odds = np.exp([-fit.aicc / 2 for fit in fits.values()])
    assert list(found.weights.values()) == pytest.approx(odds / odds.sum())
    assert found.best == list(fits)[odds.argmax()]


def test_with_sigma_known_the_test_is_chi_squared():
    small, large = (hm.fit(name, X, noisy(), sigma=2) for name in ("emax", "4pl"))
    assert hm.compare(small, large).p == pytest.approx(stats.chi2.sf((small.sse - large.sse) / 4, 1))


def test_noise_models_are_ranked_by_their_likelihoods():
    y = draw("lognormal", MEAN, np.random.default_rng(0))
    sizes = {"constant": 5, "proportional": 5, "combined": 6, "lognormal": 5}
    fits = [hm.fit("4pl", X, y, noise=noise) for noise in sizes]
    found = hm.compare(*fits)
    wanted = np.array([2 * k * 24 / (23 - k) - 2 * fit.loglik for fit, k in zip(fits, sizes.values(), strict=True)])
    assert list(found.delta.values()) == pytest.approx(wanted - wanted.min())
    assert found.delta["4pl"] > 10 and "4pl with combined noise" in found.fits
    assert not hm.compare(hm.fit("emax", X, y), fits[1]).tests


@pytest.mark.parametrize(
    ("model", "change", "cause"),
    [
        ("emax", {"y": noisy() + 1}, "different data"),
        ("emax", {"x": 2 * X}, "different data"),
        ("emax", {"y": np.r_[np.nan, noisy()[1:]]}, "different data"),
        ("emax", {"weights": "1/y"}, "different weights"),
        ("emax", {"sigma": 2}, "different sigmas"),
        ("log-log", {}, "different response scales"),
    ],
)
def test_unlike_fits_are_refused(model, change, cause):
    with pytest.raises(hm.InputError, match=cause):
        hm.compare(hm.fit("4pl", X, noisy()), hm.fit(model, **{"x": X, "y": noisy()} | change))


def test_an_undefined_aicc_is_not_ranked():
    y = noisy(MEAN, 3)
    y[1, np.arange(24) % 4 > 0] = np.nan
    fits = [hm.fit(name, X, y) for name in ("emax", "4pl")]
    found, alone = hm.compare(*fits), hm.compare(*(fit[2] for fit in fits))
    assert found.best[1] == "" and "needs at least 7 points" in found.conclusion[1]
    assert (found.best[2], found.conclusion[2]) == (alone.best, alone.conclusion)
    assert found.to_frame()["p"][5] == pytest.approx(alone.p)
    with pytest.raises(hm.InputError, match="AICc is undefined for 4pl"):
        hm.compare(*(fit[1] for fit in fits))
