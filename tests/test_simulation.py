"""Coverage studies and simulated cutoffs, where theory gives the answer."""

import numpy as np
import pytest
from distributed import Client, LocalCluster
from noise_reference import draw, logistic
from numpy.testing import assert_equal
from scipy import stats

import halfmax as hm
from halfmax.analyses import study
from halfmax.assess.calibration import _cutoffs_at
from halfmax.inference.quantities import quantity_of

X = np.arange(1.0, 7)
LINE = {"A": 1, "B": 2}
DOSES = 10 / 3.0 ** np.arange(10)[::-1]
SIGMOID = {"A": 100, "B": 1, "C": 0.1, "D": 5}


def test_a_line_has_its_known_coverage():
    found = hm.simulate("linear", X, LINE, 0.5, replicates=20_000, methods=["profile", "wald", "chi2"])
    by_chi2 = stats.f.cdf(4 * np.expm1(stats.chi2.ppf(0.95, 1) / 6), 1, 4)
    for method, wanted in {"profile": 0.95, "wald": 0.95, "chi2": by_chi2}.items():
        assert found.coverage("B", method) == pytest.approx(wanted, abs=0.007)
    row = found.table.filter(quantity="B", method="profile").row(0, named=True)
    assert row["spread"] == pytest.approx(0.5 / np.sqrt(17.5), rel=0.03) and abs(row["bias"]) < 0.004
    assert row["coverage_error"] == pytest.approx(np.sqrt(0.95 * 0.05 / 20_000), rel=0.1) and row["open"] == 0


def test_the_profile_outdoes_wald_on_a_partial_curve():
    found = hm.simulate("4pl", DOSES, SIGMOID | {"C": 15}, 4, replicates=1000, quantities=["C", "EC10"])
    assert found.coverage("C") > 0.93 and found.coverage("C", "wald") < 0.7
    assert found.table["open"][0] > 0.5 and found.table["truth"][2] == pytest.approx(15 / 9)


@pytest.mark.parametrize("noise", ["proportional", "lognormal"])
def test_noise_models_cover(noise):
    found = hm.simulate("4pl", DOSES.repeat(2), SIGMOID, cv=0.15, noise=noise, replicates=1500, quantities="C")
    assert found.coverage("C") == pytest.approx(0.95, abs=0.02)


def test_only_the_seed_changes_a_study(monkeypatch):
    monkeypatch.setattr(study, "_CHUNK_POINTS", 500)

    def run(**how):
        found = hm.simulate("4pl", DOSES, SIGMOID, 4, replicates=230, quantities="C", **how)
        return found.table.rows(), found.estimates

    wanted = run(threads=1)
    assert_equal(run(threads=3), wanted)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **loopback)
    with cluster, Client(cluster, set_as_default=False) as client:
        assert_equal(run(client=client), wanted)
    assert run(seed=1)[0] != wanted[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"truth": {"A": 1}}, "needs a value for B"),
        ({"sigma": 0}, "no noise to simulate"),
        ({"sigma": -1}, "negative"),
        ({"replicates": 10**9}, "whole number"),
        ({"methods": "wold"}, "Did you mean 'wald'"),
        ({"noise": "lognormal"}, "no constant part"),
        ({"x": [X, X]}, "one experiment"),
    ],
)
def test_bad_studies_are_refused(change, cause):
    with pytest.raises(hm.InputError, match=cause):
        hm.simulate("linear", **{"x": X, "truth": LINE, "sigma": 1} | change)


@pytest.mark.parametrize(("model", "noise"), [("linear", "constant"), ("two-parameter-exponential", "lognormal")])
def test_where_the_f_cutoff_is_exact_simulation_finds_it(model, noise):
    y = 1 + X / 5 + np.random.default_rng(0).normal(0, 0.1, (40, 6))
    fit = hm.fit(model, X, np.exp(y) if noise == "lognormal" else y, noise=noise)
    exact, found = fit.interval("B"), fit.interval("B", cutoff="simulated")
    assert np.mean((found.upper - found.lower) / (exact.upper - exact.lower)) == pytest.approx(1, abs=0.04)
    assert not np.array_equal(found.upper, exact.upper)


def test_a_simulated_cutoff_depends_on_its_own_curve_alone():
    y = draw("combined", np.tile(logistic(DOSES, **SIGMOID), (4, 1)), np.random.default_rng(0))
    y[0], y[2, 3] = np.nan, np.nan
    one, three = (hm.fit("4pl", DOSES, y, threads=count).interval("C", cutoff="simulated") for count in (1, 3))
    assert_equal([one.lower, one.upper], [three.lower, three.upper])
    alone = hm.fit("4pl", DOSES, y[2]).to_frame(cutoff="simulated").select("C_lower", "C_upper").row(0)
    assert alone == pytest.approx((one.lower[2], one.upper[2]), rel=1e-4)


def test_simulated_cutoffs_mend_a_weak_design():
    truth, asked = {"Emax": 100, "EC50": 100}, {"quantities": "EC50", "methods": ["chi2", "simulated"]}
    found = hm.simulate("emax", [1, 2, 4], truth, 0.2, known_sigma=True, fixed={"E0": 0}, replicates=800, **asked)
    assert found.coverage("EC50", "chi2") > 0.97
    assert found.coverage("EC50", "simulated") == pytest.approx(0.95, abs=0.018)


def test_an_open_end_is_simulated_from_its_limiting_curve():
    x = 10 / 3.0 ** np.arange(6)
    solution = hm.fit("4pl", x, 100 / (1 + x / 10) + np.random.default_rng(0).normal(0, 4, (3, 6))).solution
    far, endless = (_cutoffs_at(solution, quantity_of(solution, "C"), np.full(3, C), 0.95) for C in (1e12, np.inf))
    assert endless == pytest.approx(far, rel=0.02)


def test_responses_and_their_doses_refuse_a_simulated_cutoff():
    fit = hm.fit("linear", X, 1 + X / 5 + np.random.default_rng(0).normal(0, 0.1, X.size))
    for ask in (fit.band, fit.invert):
        with pytest.raises(hm.InputError, match="simulated cutoff"):
            ask(1.5, cutoff="simulated")
