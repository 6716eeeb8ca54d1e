"""Shared parameters and parallel lines, against SciPy and Fieller's theorem."""

import pickle
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.optimize import least_squares

import halfmax as hm

DOSES = np.repeat([0, *0.25 * 3.0 ** np.arange(7)], 2)


def logistic(x, a, b, c, d):
    return d + (a - d) / (1 + (x / c) ** b)


def curves(ec50s, slopes=1.3, seed=0):
    which, x = np.arange(len(ec50s)).repeat(DOSES.size), np.tile(DOSES, len(ec50s))
    y = logistic(x, 0.1, np.broadcast_to(slopes, len(ec50s))[which], np.array(ec50s)[which], 2.4)
    noise = np.random.default_rng(seed).normal(0, 0.05, x.size)
    return {"sample": [f"lot {k}" for k in which], "dose": x, "response": y + noise}, which


@pytest.mark.parametrize(("count", "weights"), [(3, None), (11, "1/y")])
def test_shared_fit_matches_scipy(count, weights):
    ec50s = np.geomspace(2, 20, count)
    data, which = curves(ec50s)
    data["response"] += 0.2
    root = data["response"] ** -0.5 if weights else 1

    def residuals(v):
        return root * (data["response"] - logistic(data["dose"], v[0], v[1], v[2:-1][which], v[-1]))

    best = least_squares(residuals, [0.3, 1.3, *ec50s, 2.6], "3-point", method="trf", xtol=1e-14, ftol=1e-14)
    fit = hm.fit_groups("4pl", data, ["A", "B", "D"], weights=weights, correct_bias=False)
    assert np.hstack(list(fit.params.values())) == pytest.approx(best.x, rel=1e-5)
    assert (fit.sse, fit.df) == (pytest.approx(2 * best.cost), which.size - count - 3)
    variances = np.diag(np.linalg.inv(best.jac.T @ best.jac)) * fit.sse / fit.df
    assert np.hstack(list(fit.se.values())) == pytest.approx(variances**0.5, rel=1e-4)
    for end in (fit.to_frame()["C_lower"][1], fit.interval("C").upper[1]):
        held = least_squares(lambda v, end=end: residuals(np.insert(v, 3, end)), np.delete(best.x, 3), ftol=1e-14)
        assert (held.cost / best.cost - 1) * fit.df == pytest.approx(stats.f.ppf(0.95, 1, fit.df), rel=1e-4)
    assert fit.predict(DOSES)[1] == pytest.approx(logistic(DOSES, *best.x[[0, 1, 3, -1]]), rel=1e-5)
    assert pickle.loads(pickle.dumps(fit)).sse == fit.sse


def test_sharing_everything_or_nothing_gives_the_plain_fits():
    data, _ = curves([3, 9])
    pooled, apart = hm.fit("4pl", data["dose"], data["response"]), hm.fit("4pl", DOSES, data["response"].reshape(2, -1))
    assert tuple(hm.fit_groups("4pl", data, list("ABCD")).interval("C")) == pytest.approx(
        tuple(pooled.interval("C")), rel=1e-4
    )
    assert hm.fit_groups("4pl", data, []).params["B"] == pytest.approx(apart.params["B"], rel=1e-4)


def test_an_inactive_group_is_named_and_sinks_nobody():
    data, which = curves([3, 9, 5])
    data["response"][which == 2] = 0.05
    fit = hm.fit_groups("4pl", data, ["A", "B", "D"])
    assert (fit.status, fit.subject_reasons) == ("limit", {"lot 2": "C → ∞"})
    assert fit.to_frame()["status"].to_list() == ["ok", "ok", "limit"]
    assert fit.interval("C").qualifier.tolist() == ["=", "=", ">"]


def test_data_without_noise_ask_for_sigma():
    fit = hm.fit_groups("semi-log", {"group": list("aaabbb"), "x": [1, 10, 100] * 2, "y": [1, 2, 3, 2, 3, 4]}, "B")
    assert fit.params["A"] == pytest.approx([1, 2])
    assert np.isnan(fit.interval("B").lower) and "pass sigma" in fit.interval("B").reason


def test_no_start_turns_rounding_into_a_perfect_fit():
    """With D huge, y - D - (A - D)*f is exactly 0 in floating point."""
    fit = hm.fit_groups("4pl", curves([3, 9])[0], list("ABD"), start={"B": 0.86, "C": 1e25, "D": 5e20})
    assert fit.sse == pytest.approx(hm.fit_groups("4pl", curves([3, 9])[0], list("ABD")).sse)


def test_parallel_lines_give_fiellers_interval():
    x, test = np.tile([1.0, 2, 4, 8], 4), np.repeat([0, 1], 8)
    y = 3 + 2 * np.log10(x * 1.7**test) + np.random.default_rng(2).normal(0, 0.15, 16)
    found = hm.relative_potency("semi-log", {"sample": np.array(["S", "T"])[test], "dose": x, "y": y}, "s")
    columns = np.column_stack([np.ones(16), np.log10(x), test, test * np.log10(x)])
    (_, slope, gap), (sse,) = np.linalg.lstsq(columns[:, :3], y)[:2]
    v = np.linalg.inv(columns[:, :3].T @ columns[:, :3]) * sse / 13 * stats.t.ppf(0.975, 13) ** 2
    ends = 10 ** np.sort(np.roots([slope**2 - v[1, 1], -2 * (slope * gap - v[1, 2]), gap**2 - v[2, 2]]))
    assert found.potency == pytest.approx([1, 10 ** (gap / slope)])
    assert [found.interval.lower[1], found.interval.upper[1]] == pytest.approx(ends, rel=1e-6)
    separate = np.linalg.lstsq(columns, y)[1][0]
    assert (found.df, found.p) == ((1, 12), pytest.approx(stats.f.sf((sse / separate - 1) * 12, 1, 12), rel=1e-5))


def test_potency_is_the_ratio_of_ec50s_and_unequal_slopes_are_caught():
    data, _ = curves([3, 9, 0.5], seed=1)
    found = hm.relative_potency("4pl", data, "lot 1")
    ec50s = hm.fit_groups("4pl", data, ["A", "B", "D"], correct_bias=False).params["C"]
    assert found.parallel and found.to_frame()["potency"].to_list() == pytest.approx(ec50s[1] / ec50s, rel=1e-5)
    skewed = hm.relative_potency("4pl", curves([3, 9], slopes=[0.8, 2])[0], "lot 0")
    assert not skewed.parallel and "NOT parallel" in str(skewed)


def test_mistakes_are_named():
    data = pl.DataFrame(curves([3, 9])[0])
    for message, call in {
        "Unknown reference": lambda: hm.relative_potency("4pl", data, "standard"),
        "Unknown 4pl parameter 'Hill'": lambda: hm.fit_groups("4pl", data, "Hill"),
        "holds one curve": lambda: hm.fit_groups("4pl", data.head(16), "B"),
        "need a formula": lambda: hm.fit_groups("cubic-spline", data, []),
        "exactly.*`sigma`": lambda: hm.fit_groups("4pl", data.gather_every(4), []),
    }.items():
        with pytest.raises(hm.InputError, match=message):
            call()


@pytest.mark.parametrize("chosen", [[80, 847, 1378], [711, 1165, 1400]])
def test_noisy_groups_fit_as_well_as_any_shared_step(chosen):
    """A step is a limit of the 4PL, and every placing of one in each group can be tried."""
    data = pl.read_csv(Path(__file__).parent.parent / "examples/toxcast.csv").filter(pl.col("curve").is_in(chosen))
    group, x, y = np.unique(data["curve"], return_inverse=True)[1], data["dose"].to_numpy(), data["response"].to_numpy()
    placings = product(*([*np.unique(x[group == k]), np.inf] for k in range(3)))
    steps = (x >= np.array(edges)[group] for edges in placings)
    least = min(sum(y[side].var() * side.sum() for side in (above, ~above) if side.any()) for above in steps)
    assert hm.fit_groups("4pl", data, ["A", "B", "D"], group="curve", correct_bias=False).sse <= least * (1 + 1e-6)


def test_potency_of_many_groups_in_two_units(monkeypatch):
    x, potency = np.geomspace(1, 1000, 6), np.geomspace(1, 3, 120)
    y = 100 / (1 + potency[:, None] * x / 30) + np.random.default_rng(0).normal(0, 0.5, (120, 6))
    doses = [f"{dose / 1000} µM" if group % 2 else f"{dose} nM" for group in range(120) for dose in x]
    table = {"group": np.arange(120).repeat(6), "dose": doses, "y": y.ravel()}
    found = hm.relative_potency("4pl", table, 0)
    assert found.potency == pytest.approx(potency, rel=0.08)
    last = found.fit.interval("potency", subject=119)
    assert found.to_frame()[-1, ["potency_lower", "potency_upper"]].row(0) == pytest.approx(tuple(last))
    monkeypatch.setattr("halfmax.analyses.judged.MOST_PROFILED_SUBJECTS", 119)
    with pytest.raises(hm.InputError, match=r"up to 119 groups, not 120.*Split the table"):
        hm.relative_potency("4pl", table, 0)


def test_a_printed_result_names_what_was_pooled():
    x = np.tile(np.geomspace(1, 1000, 6), 4)
    table = {"group": np.repeat([1, 2], 12), "lab": np.tile(np.repeat([1, 2], 6), 2), "dose": x}
    table["y"] = 100 / (1 + x / 30) + np.sin(np.arange(24))
    for found in (hm.relative_potency("4pl", table, 1, group="group"), hm.fit_groups("4pl", table, "B", group="group")):
        assert repr(found).endswith("'lab' are pooled. To keep them apart, add it to `group`.")
