"""A curve gives the same answers through `hm.fit` and through a joint fit with one stream.

python tests/test_one_engine.py 240 lists what differs among that many further curves.
"""

import sys

import numpy as np
import pytest
from scipy import stats

import halfmax as hm

FORMULA = "y = D + (A - D)/(1 + (x/C)^B)"
KINDS = "complete", "partial", "flat", "steep"
EC90 = "C*9^(1/B)"


def joint_model():
    return hm.JointModel(FORMULA, inputs="x", positive=["B", "C"])


def curve(index, seed=0):
    random, kind = np.random.default_rng([seed, index]), KINDS[index % 4]
    x = np.repeat(np.geomspace(0.01, 100, random.integers(7, 11)), random.integers(1, 3))
    x = np.r_[0, x] if random.random() < 0.3 else x
    ec50 = np.exp(random.uniform(3.5, 6) if kind == "partial" else random.uniform(-2, 2))
    slope = random.uniform(4, 12) if kind == "steep" else random.uniform(0.6, 2)
    effect = 0 if kind == "flat" else 100 * x**slope / (x**slope + ec50**slope)
    return x, 100 - effect + random.normal(0, random.uniform(2, 8), x.size)


def same_ends(one, other, is_ratio):
    """To a share of the width or, for a ratio, of the logarithm."""
    with np.errstate(divide="ignore"):
        ends = np.log([[*one], [*other]]) if is_ratio else np.array([[*one], [*other]])
    finite = ends[0][np.isfinite(ends[0])]
    size = np.ptp(finite) if finite.size == 2 else max([1, *abs(finite)])
    kinds = [(own.lower_kind, own.upper_kind) for own in (one, other)]
    return kinds[0] == kinds[1] and np.allclose(*ends, rtol=0, atol=2e-3 * size, equal_nan=True)


def differences(x, y):
    fit, joint = (
        hm.fit("4pl", x, y),
        hm.fit_joint(joint_model(), {"x": x, "y": y}),
    )
    alone = {"subject": joint.subjects[0]}
    numbers = {"sse": (fit.sse, joint.sse["y"]), "aic": (fit.aic, joint.aic), "aicc": (fit.aicc, joint.aicc)}
    numbers |= {"r2": (fit.r2, joint.r2["y"]), "loglik": (fit.loglik, joint.loglik)}
    numbers |= {name: (fit.params[name], joint.params[name]) for name in fit.free}
    # A plateau's error depends on whether a step that could be anywhere in a gap was left touching a dose.
    if not np.isnan(fit.params["C"]):
        numbers |= {f"se of {name}": (fit.se[name], joint.se[name]) for name in fit.free}
    if fit.status == "ok":
        numbers |= {
            f"independence of {name}": (own, joint.independence[name]) for name, own in fit.independence.items()
        }
        for name in ("standardised_residuals", "lack_of_fit_p", "pattern_p", "spread_p", "outlier_p", "outliers"):
            numbers[name] = getattr(fit.goodness, name), getattr(joint.goodness["y"], name)
        numbers["condition"] = fit.diagnose().condition, joint.diagnose().condition
        numbers["Wald"] = [[*own.interval(EC90, method="wald")] for own in (fit, joint)]
    found = [name for name, pair in numbers.items() if not np.allclose(*pair, rtol=2e-3, atol=1e-4, equal_nan=True)]
    intervals = {name: (fit.interval(name), joint.interval(name)) for name in (*fit.free, "A - D")}
    intervals[EC90] = fit.interval("EC90"), joint.interval(EC90)
    intervals["band"] = fit.band(2.0), joint.band(2.0, **alone)
    intervals["dose"] = fit.invert(70), joint.invert(70, **alone)
    intervals["dose of a reading"] = fit.invert(90, weight=2), joint.invert(90, weight=2, **alone)
    for name, pair in intervals.items():
        if not same_ends(*pair, name in ("B", "C", EC90) or name.startswith("dose")):
            found.append(f"interval of {name}: {[*pair[0]]} and {[*pair[1]]}")
    return found + ["status"] * (fit.status != joint.status)


@pytest.mark.parametrize("index", [0, 1, 2, 3, 4, 5, 10, 23])
def test_both_routes_agree(index):
    assert not differences(*curve(index))


@pytest.mark.parametrize("index", [18, 42, 209])
def test_a_plateau_that_one_dose_shows_is_undetermined_on_both_routes(index):
    assert np.isnan([hm.fit("4pl", *curve(index, seed=7)).params[name] for name in "AD"]).any()
    assert not differences(*curve(index, seed=7))


def test_an_end_that_the_joint_solver_cannot_reach_is_not_given_too_narrow():
    x, y = curve(129, seed=7)
    fit, joint = hm.fit("4pl", x, y).interval("A"), hm.fit_joint(joint_model(), {"x": x, "y": y}).interval("A")
    assert fit.upper_params["C"] > np.exp(300) * x.max()
    assert joint.upper_kind == "unresolved" and joint.lower == pytest.approx(fit.lower, rel=1e-5)


def test_a_line_in_log_dose_leaves_a_potency_open_on_both_routes():
    x, y = curve(104, seed=7)
    line = np.polyfit(np.log(x), y, 1, full=True)[1][0]
    fit, joint = hm.fit("4pl", x, y), hm.fit_joint(joint_model(), {"x": x, "y": y})
    assert line < fit.sse * (1 + stats.f.ppf(0.95, 1, fit.df) / fit.df)
    assert [*fit.interval("EC90")] == [*joint.interval(EC90)] == [0, np.inf]


@pytest.mark.parametrize("index", [3, 11, 15, 19])
def test_an_asymmetry_that_runs_off_takes_the_location_with_it(index):
    """As G grows the 5PL becomes a Weibull curve, with C at any distance."""
    x, y = curve(index, seed=2)
    fit = hm.fit("5pl", x, y)
    assert hm.fit("D + (A - D)*exp(-(x/C)^B)", x, y).sse < fit.sse * (1 + stats.f.ppf(0.95, 1, fit.df) / fit.df)
    assert fit.interval("C").upper == np.inf


def test_a_large_table_that_is_near_a_limit_agrees():
    """Its size alone would leave it no starts but the estimate, from which no solve comes back."""
    x = np.repeat(np.geomspace(0.01, 100, 9), 1000)
    y = x**0.5 + np.random.default_rng(1).normal(0, 10, x.size)
    assert same_ends(
        hm.fit("4pl", x, y).interval("B"), hm.fit_joint(joint_model(), {"x": x, "y": y}).interval("B"), True
    )


if __name__ == "__main__":
    for index in range(int(sys.argv[1])):
        if found := differences(*curve(index, seed=7)):
            print(index, KINDS[index % 4], *found, sep="\n  ")
