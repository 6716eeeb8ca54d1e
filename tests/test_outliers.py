"""Robust fits, outliers that are left out, and censored values."""

import pickle

import numpy as np
import pytest
from likelihood_referee import KINDS, experiment, faults
from scipy import optimize, stats

import halfmax as hm

X = np.repeat(10 / 3.0 ** np.arange(8), 2)
CLEAN = 100 / (1 + X / 0.2) + np.random.default_rng(0).normal(0, 3, 16)
SPIKED = np.where(np.arange(16) == 3, 140, CLEAN)
SIDE = -1 * (CLEAN < 12)
LIMITED = CLEAN.clip(12)


@pytest.mark.parametrize("kind", KINDS[4:])
def test_fits_and_ends_agree_with_scipy(kind):
    assert faults(*experiment(kind, 3, seed=4)) == [(0, []), (1, []), (2, [])]


def test_a_robust_fit_names_its_bad_well_and_keeps_the_potency():
    fit = hm.fit("4pl", X, SPIKED, noise="robust")
    scale = fit.noise_params["scale"]
    assert fit.loglik == pytest.approx(stats.t.logpdf(SPIKED, 4, fit.predict(X), scale).sum())
    np.testing.assert_array_equal(fit.discounted, 1 / (1 + (fit.residuals / scale) ** 2 / 4) < 0.2)
    assert np.flatnonzero(fit.discounted).tolist() == np.flatnonzero(fit.goodness.outliers).tolist() == [3]
    row = fit.to_frame().row(0, named=True)
    assert (row["potency_qualifier"], row["discounted"]) == ("=", "140 at dose 3.33")
    assert row["potency_lower"] < 0.2 < row["potency_upper"]
    assert "The fit has discounted 140 at dose 3.33." in repr(fit)
    assert hm.fit("4pl", X, SPIKED).interval("EC50").qualifier == "unknown"


def test_robust_errors_use_the_information_of_students_t():
    fit = hm.fit("linear", X, SPIKED, noise="robust", fixed={"B": 0})
    assert fit.se["A"] == pytest.approx(fit.noise_params["scale"] * np.sqrt(7 / 5 / (16 - 1)))


@pytest.mark.parametrize("size", [1e-9, 1e9])
def test_a_robust_fit_follows_the_unit_and_ignores_how_wild_a_well_is(size):
    fit, wild = (hm.fit("4pl", X, y, noise="robust") for y in (SPIKED, np.where(SPIKED == 140, 1e7, CLEAN) * size))
    assert tuple(wild.interval("C")) == pytest.approx(tuple(fit.interval("C")), rel=0.01)


def test_a_robust_fit_that_is_all_but_exact_gives_no_interval():
    found = hm.fit("4pl", X, np.where(np.arange(16) == 5, 83, 100.0), noise="robust").interval("A")
    assert np.isnan(found.lower)
    assert "use constant noise" in found.reason


def test_outliers_are_left_out_and_named():
    fit, by_hand = hm.fit("4pl", X, SPIKED, outliers=0.01), hm.fit("4pl", np.delete(X, 3), np.delete(SPIKED, 3))
    assert fit.params == pytest.approx(by_hand.params)
    assert tuple(fit.interval("C")) == pytest.approx(tuple(by_hand.interval("C")))
    assert np.flatnonzero(pickle.loads(pickle.dumps(fit)).left_out).tolist() == [3]
    assert "Left out as an outlier: 140 at dose 3.33." in repr(fit)
    assert fit.to_frame()["left_out"].to_list() == ["140 at dose 3.33"]


@pytest.mark.parametrize("noise", ["constant", "proportional"])
def test_sound_curves_seldom_lose_a_point(noise):
    mean, errors = 10 + 90 / (1 + X / 0.2), np.random.default_rng(1).standard_normal((1000, 16))
    y = mean + errors * (4 if noise == "constant" else 0.08 * mean)
    assert hm.fit("4pl", X, y, noise=noise, outliers=0.01).left_out.any(1).mean() < 0.04


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outliers": 1}, "false-discovery rate"),
        ({"outliers": 0.01, "noise": "robust"}, "discounts them already"),
        ({"outliers": 0.01, "censored": SIDE}, "censored value"),
        ({"censored": 2 * SIDE}, "At point 1, `censored` is -2"),
        ({"censored": -1}, "Every response is censored"),
        ({"censored": SIDE, "noise": "robust"}, "cannot take censored values"),
    ],
)
def test_what_does_not_go_together_is_refused(options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.fit("4pl", X, LIMITED, **options)


@pytest.mark.parametrize("sigma", [None, 3.0])
def test_a_censored_line_is_tobit_regression(sigma):
    x, weight = np.log(X), np.tile([1.0, 2.0], 8)
    fit = hm.fit("linear", x, LIMITED, censored=SIDE, weights=weight, sigma=sigma)

    def cost(p):
        normal = stats.norm(p[0] + p[1] * x, (sigma or np.exp(p[2])) / np.sqrt(weight))
        return -np.where(SIDE, normal.logcdf(LIMITED), normal.logpdf(LIMITED)).sum()

    best = optimize.minimize(cost, [20, -10, 2], method="BFGS")
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-6)
    assert list(fit.params.values()) == pytest.approx(best.x[:2], rel=1e-4)
    assert f"16 points, {-SIDE.sum()} of them censored" in repr(fit)


def test_a_curve_with_nothing_censored_is_fitted_as_usual():
    both, alone = hm.fit("4pl", X, [LIMITED, CLEAN], censored=[SIDE, 0 * SIDE]), hm.fit("4pl", X, CLEAN)
    assert (both.loglik[1], both.se["C"][1]) == pytest.approx((alone.loglik, alone.se["C"]), rel=1e-5)
    assert both.interval("C").lower[1] == pytest.approx(alone.interval("C").lower, rel=1e-3)
    assert both.activity().dose_dependent_p[1] == pytest.approx(alone.activity().dose_dependent_p, rel=1e-3)


def test_censored_simulation_covers():
    truth = {"A": 100, "B": 1, "C": 0.2}
    asked = {"fixed": {"D": 0}, "limits": (15, None), "replicates": 500, "quantities": "C", "methods": "profile"}
    assert 0.92 < hm.simulate("4pl", X, truth, sigma=5, **asked).coverage("C") < 0.98


def test_pictures_mark_limits_and_outliers():
    def marked(fit, gid):
        return [line.get_ydata().tolist() for line in hm.plots.curve(fit, band=False).lines if line.get_gid() == gid]

    assert marked(hm.fit("4pl", X, LIMITED, censored=SIDE), "censored") == [[12] * -SIDE.sum()]
    assert marked(hm.fit("4pl", X, SPIKED, noise="robust"), "outliers") == [[140]]
    assert marked(hm.fit("4pl", X, SPIKED, outliers=0.01), "left out") == [[140]]
