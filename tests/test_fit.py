"""`hm.fit` against SciPy and closed forms, with each of its options."""

import pickle

import numpy as np
import pytest
from cases import four, spec_of
from referee import Referee
from scipy.optimize import curve_fit, least_squares
from screens import DOSES, screen

import halfmax as hm

FOUR = spec_of("4pl")
TRUTH = [100, 1.2, 0.1, 5]
Y = four(DOSES, *TRUTH) + np.random.default_rng(1).normal(0, 3, DOSES.size)
TIGHT = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15}


def values(mapping):
    return np.array(list(mapping.values()))


def test_estimates_errors_and_information_match_scipy():
    fit = hm.fit("4P", DOSES, Y)
    params, covariance = curve_fit(four, DOSES, Y, TRUTH, method="trf", jac="3-point", **TIGHT)
    assert fit.status == "ok" and fit.df == 6
    np.testing.assert_allclose(values(fit.params), params, rtol=1e-6)
    np.testing.assert_allclose(values(fit.se), np.sqrt(np.diag(covariance)), rtol=1e-5)
    np.testing.assert_allclose(fit.information, np.linalg.inv(covariance), rtol=1e-5)
    np.testing.assert_allclose(values(fit.profile_information), 1 / np.diag(covariance), rtol=1e-5)
    np.testing.assert_allclose(fit.predict(DOSES), four(DOSES, *params), rtol=1e-6)
    assert abs(values(fit.score) * values(fit.se)).max() < 1e-5


def test_replicates_weights_and_known_sigma_match_scipy():
    generator = np.random.default_rng(2)
    x = generator.permutation(np.r_[0, 0, np.repeat(DOSES, 3)])
    sigma = generator.uniform(1, 6, x.size)
    y = four(x, *TRUTH) + generator.normal(0, sigma)
    for options, absolute in ({"sigma": sigma}, True), ({"weights": sigma**-2}, False):
        fit = hm.fit("4pl", x, y, **options)
        params, covariance = curve_fit(four, x, y, TRUTH, sigma, absolute, method="trf", jac="3-point", **TIGHT)
        np.testing.assert_allclose(values(fit.params), params, rtol=1e-6)
        np.testing.assert_allclose(values(fit.se), np.sqrt(np.diag(covariance)), rtol=1e-5)
        assert fit.sse == pytest.approx((((y - four(x, *params)) / sigma) ** 2).sum(), rel=1e-9)
    assert fit.predict(0) == pytest.approx(fit.params["A"], rel=1e-14)


def test_emax_with_ec50_fixed_is_a_closed_form():
    x = np.array([0.5, 1, 2, 4, 8])
    y, share = np.array([2.2, 3.1, 5.2, 6.4, 8.1]), x / (2 + x)
    fit = hm.fit("emax", x, y, fixed={"E0": 0, "EC50": 2}, sigma=0.5)
    assert fit.params == pytest.approx({"E0": 0, "Emax": share @ y / (share @ share), "EC50": 2})
    assert fit.se["Emax"] == pytest.approx(0.5 / np.linalg.norm(share))
    assert np.isnan(fit.se["EC50"]) and fit.free == ("Emax",)


@pytest.mark.parametrize(
    "bounds", [{"D": (12, None)}, {"B": (None, 0.8)}, {"A": (None, 95), "D": (10, 50), "C": (0.2, 9)}]
)
def test_an_optimum_on_a_bound_says_so(bounds):
    ends = np.array([bounds.get(name, (None, None)) for name in "ABCD"], float).T
    ends = np.where(np.isnan(ends), [[-np.inf], [np.inf]], ends)
    peer = least_squares(lambda p: four(DOSES, *p) - Y, np.clip(TRUTH, *ends), bounds=ends, jac="3-point", **TIGHT)
    fit = hm.fit("4pl", DOSES, Y, bounds=bounds)
    assert fit.status == "bound" and "your bound" in fit.reason
    np.testing.assert_allclose(values(fit.params), peer.x, rtol=1e-5)
    assert np.isnan(values(fit.se)).tolist() == (peer.active_mask != 0).tolist()


def _variants():
    generator, shape = np.random.default_rng(3), (400, DOSES.size)
    return {
        "plain": (DOSES, {}),
        "own weights": (DOSES, {"weights": 10 ** generator.uniform(-2, 2, shape)}),
        "own weights, A fixed": (DOSES, {"weights": generator.uniform(0.2, 5, shape), "fixed": {"A": 100}}),
        "own A": (DOSES, {"fixed": {"A": generator.normal(100, 3, 400)}}),
        "own A, D fixed": (DOSES, {"fixed": {"A": generator.normal(100, 3, 400), "D": 0}}),
        "one bound": (DOSES, {"bounds": {"D": (0, 120)}}),
        "two bounds": (DOSES, {"bounds": {"A": (90, 101), "D": (0, 99)}}),
        "own top dose": (DOSES * 10 ** generator.uniform(-3, 3, (400, 1)), {}),
        "own doses": (DOSES * generator.uniform(0.8, 1.2, shape), {}),
    }


@pytest.mark.parametrize("name", _variants())
def test_curves_that_share_a_scan_get_the_answers_they_would_get_alone(name):
    (x, options), y = _variants()[name], screen(400, seed=4)
    batch = hm.fit("4pl", x, y, **options)
    ends = {p: np.array(list(batch.interval(p))) for p in batch.free}
    for curve in range(0, 400, 5):
        alone = batch[curve]
        assert alone.sse == pytest.approx(batch.sse[curve], rel=1e-6)
        for p in batch.free if curve % 20 == 0 else ():
            assert list(alone.interval(p)) == pytest.approx(ends[p][:, curve], rel=2e-4, abs=1e-9)


def test_own_weights_and_fixed_values_reach_the_global_optimum():
    y, generator = screen(30, seed=5), np.random.default_rng(5)
    weights, top = generator.uniform(0.1, 10, y.shape), generator.normal(100, 3, 30)
    weighted, fixed = hm.fit("4pl", DOSES, y, weights=weights), hm.fit("4pl", DOSES, y, fixed={"A": top})
    for i, row in enumerate(y):
        assert weighted.sse[i] <= Referee(FOUR, DOSES, row, weights=weights[i]).least() * (1 + 1e-6)
        assert fixed.sse[i] <= Referee(FOUR, DOSES, row, {"A": top[i]}).least() * (1 + 1e-6)
    np.testing.assert_allclose((weights * (y - weighted.predict(DOSES)) ** 2).sum(1), weighted.sse, rtol=1e-6)


def test_missing_points_are_the_same_as_absent_ones():
    y = screen(60, seed=6)
    y[np.random.default_rng(6).random(y.shape) < 0.15] = np.nan
    batch = hm.fit("4pl", np.where(np.isnan(y), np.nan, DOSES), y)
    for i, kept in enumerate(~np.isnan(y)):
        assert batch.n[i] == kept.sum()
        assert batch.sse[i] == pytest.approx(hm.fit("4pl", DOSES[kept], y[i, kept]).sse, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("name", "mean", "truth"),
    [
        ("4pl", four, [100, 1.3, 0.8, 10]),
        ("two-parameter-exponential", lambda x, A, B: A * np.exp(B * x), [100, -0.25]),
    ],
)
def test_a_long_curve_matches_scipy(name, mean, truth, seed):
    generator = np.random.default_rng(seed)
    x = generator.uniform(0, 12, 3001)
    y = mean(x, *truth) + generator.normal(0, 4, x.size)
    params, covariance = curve_fit(mean, x, y, truth, method="trf", **TIGHT)
    fit, errors = hm.fit(name, x, y), np.sqrt(np.diag(covariance))
    assert (abs(values(fit.params) - params) < 1e-4 * errors).all()
    np.testing.assert_allclose(values(fit.se), errors, rtol=1e-4)
    assert list(fit.interval("B")) == pytest.approx(
        params[1] + np.array([-1.96, 1.96]) * errors[1], abs=0.15 * errors[1]
    )


def test_projecting_out_the_linear_parameters_changes_nothing():
    fields = {"name": "full", "formula": "E0 + Emax*x/(EC50 + x)", "positive": ("EC50",), "dose": True}
    full = hm.fit(hm.Model.from_origin(fields | {"project": False}), DOSES, Y)
    projected = hm.fit("emax", DOSES, Y)
    assert not any(parameter.linear for parameter in full.model.spec.parameters)
    assert full.params == pytest.approx(projected.params, rel=1e-6)
    assert full.se == pytest.approx(projected.se, rel=1e-5)
    for name in projected.free:
        assert list(full.interval(name)) == pytest.approx(list(projected.interval(name)), rel=1e-4)


@pytest.mark.parametrize(
    ("y", "words", "params"),
    [
        (3 + 2 * DOSES**0.7, "a power law", {"A": 3, "B": 0.7, "C": np.inf, "D": np.inf}),
        (5 - np.log(DOSES), "a straight line in log x", {"A": np.inf, "B": 0, "C": np.nan, "D": -np.inf}),
        (np.r_[[1.0] * 5, [9.0] * 5], "a step", {"A": 1, "B": np.inf, "C": np.nan, "D": 9}),
        (np.r_[[1.0] * 5, 4, [9.0] * 4], "a step", {"A": 1, "B": np.inf, "C": DOSES[5], "D": 9}),
    ],
)
def test_a_limit_is_named_and_has_no_large_numbers(y, words, params):
    fit = hm.fit("4pl", DOSES, y)
    assert fit.status == "limit" and words in fit.limit
    assert fit.params == pytest.approx(params, rel=1e-5, nan_ok=True)
    assert np.isnan(fit.se["C"])
    np.testing.assert_allclose(fit.predict(DOSES), y, atol=1e-6)


def test_degenerate_curves_get_a_truthful_status_and_sink_no_other():
    y = np.tile(Y, (7, 1))
    y[1], y[2], y[3, 3:], y[4, 4:], y[5, 2], y[6] = 7.0, np.nan, np.nan, np.nan, np.inf, four(DOSES, *TRUTH)
    fit = hm.fit("4pl", DOSES, y)
    assert fit.status[[0, 1, 2, 3, 5, 6]].tolist() == ["ok", "limit", "invalid", "not_identified", "invalid", "ok"]
    assert fit.params["C"][0] == pytest.approx(hm.fit("4pl", DOSES, Y).params["C"], rel=1e-7)
    assert np.isnan(fit.params["C"][[1, 2, 3, 5]]).all() and fit.predict(1.0)[1] == pytest.approx(7)
    interval = fit.interval("C")
    assert (interval.lower_kind[1:] == "unresolved").all()
    assert all("pass sigma" in reason for reason in interval.reason[[1, 3, 4, 6]])
    assert "infinite" in fit.reason[5] and fit.to_frame().height == 7


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("4lp", DOSES, Y), {}, "4pl"),
        (("logistic", DOSES, Y), {}, "4pl"),
        (("4pl", DOSES, Y), {"fixed": {"B": -1}}, "plateaus set the direction"),
        (("4pl", DOSES[1:], Y), {}, "shape"),
        (("4pl", DOSES, np.c_[Y, Y, Y]), {}, r"y\.T"),
        (("4pl", np.log10(DOSES), Y), {}, r"negative.*10\*\*x"),
        (("4pl", DOSES, np.r_[Y[1:], np.inf]), {}, "point 10.*infinite"),
        (("4pl", DOSES, ["high"] * 10), {}, "must be numbers"),
        (("semi-log", np.r_[0, DOSES[1:]], Y), {}, "dose 0"),
        (("emax", DOSES, Y), {"fixed": {"ec50": 1}}, "EC50"),
        (("4pl", DOSES, Y), {"fixed": {"C": -1}}, "cannot be fixed"),
        (("4pl", DOSES, Y), {"bounds": {"B": (2, 1)}}, "no room"),
        (("4pl", DOSES, Y), {"sigma": 0}, "positive"),
        (("4pl", DOSES, Y), {"threads": 0}, "threads"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, words):
    with pytest.raises(hm.InputError, match=words):
        hm.fit(*arguments, **options)


def test_a_result_keeps_its_own_copy_of_the_data_and_pickles():
    y = Y.copy()
    fit = hm.fit("4pl", DOSES, y, bounds={"D": (0, None)})
    y[:] = 0
    again = pickle.loads(pickle.dumps(fit))
    assert again.params == fit.params and tuple(again.interval("C")) == tuple(fit.interval("C"))
    assert fit.interval("C").lower < TRUTH[2] < fit.interval("C").upper


def test_the_printed_result_says_what_to_trust():
    fit = hm.fit("4pl", DOSES, four(DOSES, 100, 1.2, 20, 0) + (Y - four(DOSES, *TRUTH)) / 2)
    assert f"EC50 > {fit.interval('C').lower:.3g} (no upper limit: the curve has not levelled off)" == repr(
        fit.interval("EC50")
    )
    assert "has not levelled off" in repr(fit)


def test_too_few_doses_give_only_what_they_fix():
    assert np.isnan(values(hm.fit("4pl", [1, 10], [2, 5]).params)).all()
    with_control = hm.fit("4pl", [0, 1, 10], [1, 2, 5])
    assert with_control.status == "not_identified" and with_control.params["A"] == pytest.approx(1)
