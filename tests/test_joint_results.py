"""Derived intervals, goodness, diagnostics and comparison of joint and group fits, against SciPy and dense algebra."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.optimize import least_squares
from test_groups import DOSES, curves, logistic
from test_joint import KNOWN, THREE, bolus, bolus_mean, exposures, jacobian
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app

SIGMA, CUTOFF = {"C": 0.3, "Y": 2}, stats.chi2.ppf(0.95, 1)


@cache
def fitted(subjects):
    """The fit, its parameters as one vector, and the residuals as a function of that."""
    data, _, sigma = bolus(subjects)
    fit = hm.fit_joint("bolus-emax", data, sigma=SIGMA, correct_bias=False)

    def residuals(v):
        return (data["y"] - bolus_mean(data, v[:subjects], v[subjects:-3], *v[-3:])) / sigma

    return fit, np.hstack(list(fit.params.values())), residuals


def rise(residuals, best, index, solved_for):
    """In deviance, with one parameter tied to the others so as to hold a quantity."""

    def tied(others):
        v = np.insert(others, index, 1.0)
        v[index] = solved_for(v)
        return residuals(v)

    held = least_squares(tied, np.delete(best, index), method="lm", xtol=1e-14, ftol=1e-14)
    return 2 * held.cost - np.sum(residuals(best) ** 2)


@pytest.mark.parametrize("subjects", [3, 9])  # lanes of problems, and lanes of subjects
def test_derived_intervals_match_scipy(subjects):
    fit, best, residuals = fitted(subjects)
    ke, clearance = subjects + 1, fit.interval("V*ke")
    for end in (clearance.lower[1], clearance.upper[1]):
        assert rise(residuals, best, 1, lambda v, end=end: end / v[ke]) == pytest.approx(CUTOFF, abs=1e-3)
    assert (clearance.lower_params["V"] * clearance.lower_params["ke"]) == pytest.approx(clearance.lower, rel=1e-4)
    assert fit.profile("V*ke", clearance.pieces[1][0], subject=1).statistic == pytest.approx(CUTOFF, abs=1e-3)
    for end in fit.interval("E0 + Emax"):
        assert rise(residuals, best, best.size - 3, lambda v, end=end: end - v[-2]) == pytest.approx(CUTOFF, abs=1e-3)
    band = fit.band([2, 6], stream="C", subject=1)
    assert band.estimate == pytest.approx(fit.predict([2, 6], "C")[1])
    for level, time in ((band.upper[1], 6), *((3, end) for end in fit.invert(3, stream="C", subject=1))):
        held = rise(residuals, best, 1, lambda v, c=level, t=time: 200 * np.exp(-v[ke] * t) / c)
        assert held == pytest.approx(CUTOFF, abs=1e-3)
    slopes, by = jacobian(residuals, best), jacobian(lambda v: v[[1]] * v[ke] / v[-1], best)[0]
    wald = fit.interval("V*ke/EC50", method="wald", subject=1)
    assert wald.upper - wald.estimate == pytest.approx((CUTOFF * by @ np.linalg.solve(slopes.T @ slopes, by)) ** 0.5)
    half_life, rate = fit.interval("log(2)/ke"), fit.interval("ke")
    assert half_life.lower == pytest.approx(np.log(2) / rate.upper)


def test_a_contour_matches_scipy():
    fit, best, residuals = fitted(3)
    found = fit.contour("Emax", "EC50", [48, 52], [2.5, 3, 3.5])
    held = least_squares(lambda v: residuals(np.r_[v, 52, 3.5]), best[:-2], method="lm", ftol=1e-14)
    assert found.statistic[1, 2] == pytest.approx(2 * held.cost - np.sum(residuals(best) ** 2), abs=1e-5)


def test_leverage_and_independence_match_dense_algebra():
    fit, best, residuals = fitted(9)
    slopes = jacobian(residuals, best)
    covariance = np.linalg.inv(slopes.T @ slopes)
    wanted = residuals(best) / np.sqrt(1 - np.einsum("ia,ab,ib->i", slopes, covariance, slopes))
    points = fit.points()
    assert points["standardised"].to_numpy() == pytest.approx(wanted, abs=1e-6)
    assert fit.goodness["Y"].standardised_residuals == pytest.approx(wanted[points["stream"] == "Y"], abs=1e-6)
    assert np.hstack(list(fit.independence.values())) == pytest.approx(1 / np.diag(covariance) / (slopes**2).sum(0))
    assert fit.aic == pytest.approx(np.sum(residuals(best) ** 2) + 2 * best.size)
    checked = fit.diagnose()
    assert np.abs(np.hstack(list(checked.scaled_score.values()))).max() < 1e-4
    assert 0 < checked.agreeing_starts <= checked.starts and not checked.other_optima


def test_the_pattern_test_matches_dense_algebra():
    """Durbin and Watson's ratio within the groups, by the beta distribution with its exact moments."""
    data, which = curves([3, 9, 5])
    data, which = pl.DataFrame(data).gather_every(2), which[::2]
    fit = hm.fit_groups("4pl", data, ["A", "D"], correct_bias=False)
    x = data["dose"].to_numpy() + 1e-300
    slopes = jacobian(
        lambda v: logistic(x, v[0], v[1:4][which], v[4:7][which], v[7]), np.hstack([*fit.params.values()])
    )
    steps = np.diff(np.eye(x.size), axis=0)[np.diff(which) == 0] / 2
    moved = steps.T @ steps @ (np.eye(x.size) - slopes @ np.linalg.pinv(slopes))
    mean = np.trace(moved) / fit.df
    size = mean * (1 - mean) * fit.df * (fit.df + 2) / (2 * (np.trace(moved @ moved) - fit.df * mean**2)) - 1
    seen = np.sum((steps @ fit.residuals) ** 2) / fit.sse
    assert fit.goodness.pattern_p == pytest.approx(stats.beta.cdf(seen, mean * size, (1 - mean) * size), rel=1e-4)


def test_groups_have_potencies_areas_and_a_nested_test():
    data, which = curves([3, 9, 5])
    fit, free = (hm.fit_groups("4pl", data, list(shared), correct_bias=False) for shared in ("ABD", "AD"))
    best = np.hstack(list(fit.params.values()))

    def residuals(v):
        return (data["response"] - logistic(data["dose"], v[0], v[1], v[2:5][which], v[5])) / fit.sigma

    ec90 = fit.interval("EC90")
    held = rise(residuals, best, 3, lambda v: ec90.upper[1] / 9 ** (1 / v[1]))
    assert held == pytest.approx(stats.f.ppf(0.95, 1, fit.df), abs=1e-3)
    assert fit.interval("pEC50").lower == pytest.approx(-np.log10(fit.interval("C").upper))
    assert fit.interval("pEC90").lower == pytest.approx(-np.log10(ec90.upper))
    along = fit.predict(np.geomspace(DOSES[2], DOSES[-1], 2001)).mean(1)
    assert fit.interval("AUC").estimate == pytest.approx(along, rel=1e-3)
    assert fit.invert((best[0] + best[5]) / 2).estimate == pytest.approx(best[2:5])
    found = hm.compare(fit, free)
    f = (fit.sse - free.sse) / 2 / free.sigma**2
    assert (found.f, found.p) == pytest.approx((f, stats.f.sf(f, 2, free.df)))
    assert found.best == "4pl with B shared" and found.to_frame()["k"].to_list() == [7, 9]
    assert "4pl with B per group" in pickle.loads(pickle.dumps(found))._repr_html_()
    assert not hm.compare(fit, hm.fit_groups("4pl", data, list("ACD"))).tests


def test_a_profile_that_jumps_at_a_dose_ends_there():
    """Two groups fall from one plateau to the other, the first somewhere between doses 2 and 4."""
    x, noise = np.tile([0.5, 1, 2, 4, 8, 16], 2), np.random.default_rng(0).normal(0, 1, 12)
    y = np.r_[100, 100, 100, 0, 0, 0, 100, 95, 80, 50, 20, 5] + noise
    found = hm.fit_groups("4pl", {"group": np.repeat([1, 2], 6), "x": x, "y": y}, ["A", "D"], correct_bias=False)
    assert tuple(found.interval("C", subject=1)) == (2, 4)


def test_an_inactive_group_has_no_upper_limits():
    data, which = curves([3, 9, 5])
    data["response"][which == 2] = np.random.default_rng(0).normal(0.05, 0.05, DOSES.size)
    fit = hm.fit_groups("4pl", data, ["A", "B", "D"])
    assert fit.invert(1).qualifier.tolist() == fit.interval("EC90").qualifier.tolist() == ["=", "=", ">"]
    assert "lot 2" in fit._repr_html_()


def test_a_correction_moves_and_widens_derived_intervals():
    fit = hm.fit_joint("exposure-emax", exposures(3000), sigma=KNOWN["sigma"])
    plain, name = fit.maximum_likelihood, "Emax/EC50"
    assert fit.corrected and f"EC50 up from {plain.params['EC50']:.2f}" in fit.reason
    for method in ("profile", "wald"):
        moved, unmoved = (own.interval(name, method=method) for own in (fit, plain))
        assert moved.estimate == pytest.approx(fit.params["Emax"] / fit.params["EC50"])
        assert np.mean([*moved]) == pytest.approx(moved.estimate, rel=5e-3)
        assert moved.upper < unmoved.upper
    widened = hm.fit_joint("exposure-emax", exposures(3000), **KNOWN)
    for method in ("profile", "wald"):
        fits = widened, widened.maximum_likelihood
        ends, unmoved = ([*own.interval("Emax + A/1e9", method=method, subject=0)] for own in fits)
        assert ends == pytest.approx([*widened.interval("Emax", method=method)], rel=1e-6)
        assert np.ptp(np.log(ends)) > 1.001 * np.ptp(np.log(unmoved))
    staged = hm.fit_two_stage("exposure-emax", exposures(3000), **KNOWN)
    assert staged.params["Emax"] + staged.bias["Emax"] == pytest.approx(staged.maximum_likelihood.params["Emax"])


def test_a_wrong_model_is_flagged_and_not_corrected_into_a_limit():
    fit = hm.fit_joint("bolus-emax", Path(__file__).parent.parent / "examples/oral_pkpd.csv")
    assert not fit.corrected and fit.goodness["C"].patterned


def test_the_command_names_an_outlier(tmp_path):
    data = curves([3, 9, 5])[0]
    data["response"][20] += 0.6
    pl.DataFrame(data).write_csv(source := tmp_path / "in.csv")
    assert (
        "Outlier at group lot 1, x 0.75" in CliRunner().invoke(app, ["groups", str(source), "--shared", "A,B,D"]).output
    )


def test_mistakes_are_named():
    fit, three = fitted(3)[0], hm.fit_joint("exposure-emax", THREE, **KNOWN)
    for message, call in {
        "Choose a `stream`": lambda: fit.band(1),
        "no negative dose": lambda: fit.band(-1, stream="C"),
        r"\(k,\) or \(3, k\)": lambda: fit.band(np.ones((2, 2)), stream="C"),
        "Name one with `subject`": lambda: fit.profile("V*ke"),
        "no formula for EC90": lambda: fit.interval("EC90"),
        "Unknown parameter 'CL'": lambda: fit.interval("CL/V"),
        "one input and one stream": lambda: three.interval("AUC"),
        "only on fixed parameters": lambda: three.interval("2*EC50"),
        "no input to solve for": lambda: three.invert(5, stream="Y"),
        "different data": lambda: hm.compare(fit, three),
        "or of hm.fit_joint": lambda: hm.compare(fit, hm.fit("linear", [1, 2, 3], [1, 2, 4])),
    }.items():
        with pytest.raises(hm.InputError, match=message):
            call()
