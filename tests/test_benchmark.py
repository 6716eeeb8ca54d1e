"""Benchmark doses and lethal concentrations, against an independent profile."""

import pickle

import numpy as np
import pytest
from benchmark_reference import ONE_SIDED, continuous_profile, quantal_profile, quantal_short, share
from scipy import stats

import halfmax as hm
from halfmax.errors import InputError

X = np.array([0, 1, 2, 4, 8, 16, 32.0])
DEAD = np.array([2, 1, 4, 6, 13, 18, 20])
WELLS = np.repeat([0, 1, 3, 10, 30, 100.0], 4)
SIGNAL = 50 + 50 / (1 + WELLS / 10) + np.random.default_rng(0).normal(0, 4, WELLS.size)


def quantal(dead, **options):
    return hm.fit("4pl", X, dead, trials=20, **options)


@pytest.mark.parametrize(
    ("model", "top", "bmr", "risk"),
    [
        ("4pl", 1, 0.1, "extra"),
        ("4pl", None, 0.1, "extra"),
        ("weibull-1", 1, 0.01, "added"),
        ("log-normal", 1, 0.5, "extra"),
    ],
)
def test_complete_partial_and_flat_curves(model, top, bmr, risk):
    truth = 0.08 + 0.92 * share(model, X, np.array([[5], [30], [1e9]]), 0.5, 0.6)
    dead = np.random.default_rng(3).binomial(30, truth)
    fit = hm.fit(model, X, dead, trials=30, fixed={"D": top} if top else None)
    found = fit.benchmark_dose(bmr, risk)
    assert found.qualifier[0] == "=" and found.upper[2] == np.inf
    for y, best, reason, bmd, *ends in zip(dead, fit.sse, found.reason, found.estimate, *found, strict=True):

        def rise(dose, y=y, best=best):
            return quantal_profile(model, X, y, 30, dose, bmr, risk, top) - best

        if "nor does any" in reason:
            assert ends == [32, np.inf] and min(map(rise, [*X[1:], 1e3])) > ONE_SIDED
            continue
        assert not 0 < bmd < np.inf or bmd in X or rise(bmd) == pytest.approx(0, abs=2e-3)
        for side, end in zip((-1, 1), ends, strict=True):
            if 0 < end < np.inf:
                assert rise(end * 0.998**side) < ONE_SIDED < rise(end * 1.002**side)
            elif not top and side > 0:
                assert min(rise(1e30), quantal_short(model, X, y, 30, bmr, risk) - best) < ONE_SIDED
            else:
                assert rise(1e30**side) < ONE_SIDED


@pytest.mark.parametrize(
    ("risk", "bmr", "noise"),
    [
        ("relative", 0.1, "constant"),
        ("absolute", 7, "robust"),
        *(("sd", 2, own) for own in ("constant", "lognormal", "robust")),
    ],
)
def test_a_measured_response(risk, bmr, noise):
    fit = hm.fit("4pl", WELLS, SIGNAL, noise=noise)
    found = fit.benchmark_dose(bmr, risk, cutoff="chi2")
    rises = [
        2 * (fit.loglik - continuous_profile(WELLS, SIGNAL, own, bmr, risk, noise)) for own in (found.estimate, *found)
    ]
    np.testing.assert_allclose(rises, [0, ONE_SIDED, ONE_SIDED], atol=4e-3)
    assert found.direction == "falling"


def test_a_line_with_a_known_sd_has_a_closed_form():
    fit = hm.fit("linear", WELLS, SIGNAL, sigma=4)
    found, slopes = fit.benchmark_dose(risk="sd"), -fit.params["B"] + fit.se["B"] * stats.norm.ppf([0.5, 0.95, 0.05])
    np.testing.assert_allclose([found.estimate, *found], 4 / slopes, rtol=1e-4)


@pytest.mark.parametrize("percent", ["0.1", "10", "50", "99.9"])
def test_with_every_animal_susceptible_a_lethal_dose_is_an_effective_one(percent):
    fit = quantal(DEAD, fixed={"D": 1})
    lethal, effective = fit.interval(f"LD{percent}"), fit.interval(f"EC{percent}")
    np.testing.assert_allclose([lethal.estimate, *lethal], [effective.estimate, *effective], rtol=5e-4)
    np.testing.assert_allclose(fit.profile(f"LC{percent}", [*effective]).statistic, stats.chi2.ppf(0.95, 1), rtol=2e-3)
    np.testing.assert_allclose(
        [*fit.interval(f"LD{percent}", method="wald")], [*fit.interval(f"EC{percent}", method="wald")], rtol=1e-3
    )


def test_survivors_give_the_same_doses_as_the_dead():
    found = quantal([DEAD, 20 - DEAD]).benchmark_dose()
    assert list(found.direction) == ["rising", "falling"]
    np.testing.assert_allclose(*np.transpose([found.estimate, *found]), rtol=1e-4)
    np.testing.assert_allclose([*quantal(DEAD).interval("BMD10", 0.9)], np.array([*found])[:, 0], rtol=1e-6)


def test_controls_define_the_full_effect():
    fit = hm.fit("4pl", WELLS, SIGNAL, controls=(100, 0))
    np.testing.assert_allclose([*fit.interval("LC25")], [*fit.invert(75)], rtol=1e-4)
    assert fit.benchmark_dose().definition == "10% extra risk"


def test_complete_separation_has_no_estimate_but_true_limits():
    fit = quantal([0, 0, 0, 0, 20, 20, 20])
    found = fit.benchmark_dose()
    assert np.isnan(found.estimate) and [*found] == pytest.approx([4, 8]) and str(found).startswith("no one BMD")
    assert str(fit.interval("LC50")).startswith("LC50 is between 4 and 8")


def test_curves_that_never_get_there():
    fit = hm.fit("4pl", X, [[0, 10, 25, 30, 31, 29, 30], [2, 1, 0, 1, 0, 0, 1]], trials=100)
    found = fit.benchmark_dose(0.5)
    assert (
        list(found.estimate) == list(found.upper) == [np.inf] * 2
        and found.lower[0] == 32
        and fit.interval("LC50").lower[0] == np.inf
    )
    assert "never reaches" in found.reason[0]
    # Two dead controls do not make the second a fall by half.
    assert found.direction[1] == "rising" and found.lower[1] >= 32 - 1e-9
    assert list(fit.interval("LC50").qualifier) == [">", ">"] and list(fit.interval("LC50").call.value) == [32, 32]
    assert fit.benchmark_dose(0.5, direction="falling").lower[1] < 1


@pytest.mark.parametrize("model", ["weibull-1", "log-normal"])
def test_a_faded_tail_adds_nothing_below_the_lowest_dose(model):
    """These counts rule out a rise from the controls, at whatever dose below the lowest it is asked for."""
    dead = np.array([9, 7, 5, 7, 7, 6, 6])
    fit = hm.fit(model, X, dead, trials=50)
    wanted = [quantal_profile(model, X, dead, 50, dose, top=None) - fit.sse for dose in (1e-30, 0.5)]
    np.testing.assert_allclose(fit.profile("BMD10", [1e-30, 0.5]).statistic, wanted, atol=0.01)


def test_print_pickle_and_table():
    fit = quantal([DEAD, DEAD + 1], dose_unit="mg/L")
    found, lethal = fit.benchmark_dose(0.05, "added"), fit.interval("LC50")
    assert "5% added risk; BMDL and BMDU are each one-sided at 95%" in str(found) and "not fitted" in str(found)
    assert str(pickle.loads(pickle.dumps(found))) == str(found) and "one-sided" in found._repr_html_()
    row = fit.to_frame(quantities=["LC50", "EC90"], bmd=0.05, risk="added").row(0, named=True)
    assert [row["bmd"], row["bmdl"], row["bmdu"]] == [found.estimate[0], found.lower[0], found.upper[0]]
    assert (row["LC50_qualifier"], row["LC50"], row["LC50_lower"]) == ("=", lethal.estimate[0], lethal.lower[0])
    assert row["EC90"] == fit.interval("EC90").call.value[0]


def test_simulation_covers():
    truth = {"A": 0.1, "B": 2, "C": 5}
    study = hm.simulate("4pl", X, truth, trials=30, fixed={"D": 1}, quantities="LC10", replicates=300)
    assert study.table["truth"][0] == pytest.approx(5 / 3, rel=1e-5) and 0.91 < study.coverage("LC10") < 0.99


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: hm.fit("4pl", WELLS, SIGNAL).interval("LC50"), "`trials`, or give `controls`"),
        (lambda: hm.fit("4pl", WELLS, SIGNAL).benchmark_dose(risk="added"), "absolute"),
        (lambda: hm.fit("4pl", WELLS, SIGNAL).benchmark_dose(risk="absolute"), "a positive number, not None"),
        (lambda: hm.fit("linear", WELLS - 1, SIGNAL).benchmark_dose(), "negative"),
        (lambda: hm.fit("log-log", WELLS + 1, SIGNAL).benchmark_dose(), "dose 0"),
        (lambda: quantal(DEAD).benchmark_dose(10), "0.1 for 10%"),
        (lambda: quantal(DEAD).benchmark_dose(risk="sd"), 'Use risk="extra"'),
        (lambda: quantal(DEAD).benchmark_dose(risk="exta"), "extra"),
        (lambda: quantal(DEAD).benchmark_dose(level=0.5), "one-sided"),
        (lambda: quantal(DEAD).interval("LC100"), "between 0 and 100"),
        (lambda: quantal(DEAD).to_frame(quantities="B"), "such as LC50"),
    ],
)
def test_what_cannot_be_asked(ask, message):
    with pytest.raises(InputError, match=message):
        ask()
