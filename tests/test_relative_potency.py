"""What a relative potency must pass, and how runs are combined."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy import integrate, stats
from scipy.optimize import least_squares

import halfmax as hm

DOSES = np.repeat(300 / 3.0 ** np.arange(8), 2)


def logistic(x, a, b, c, d):
    return d + (a - d) / (1 + (x / c) ** b)


def plate(seed=0, sd=1.0, gain=1.0, **samples):
    """Each sample is its potency, or that and its slope."""
    each = {"ref": 1} | samples
    y = np.concatenate(
        [logistic(DOSES * np.ravel(own)[0], 10, [*np.ravel(own), 1.2][1], 6, 110) for own in each.values()]
    )
    y = gain * (y + np.random.default_rng(seed).normal(0, sd, y.size))
    return pl.DataFrame({"sample": np.repeat(list(each), DOSES.size), "dose": np.tile(DOSES, len(each)), "y": y})


def plates(*each):
    return pl.concat(own.with_columns(plate=number) for number, own in enumerate(each, 1))


def test_a_sample_that_fails_has_no_potency_and_does_not_touch_the_rest():
    data = plate(good=0.8, skewed=(1, 2.2), broken=1)
    found = hm.relative_potency("4pl", data.with_columns(data["y"].cast(str).scatter(60, "#N/A!")), "ref")
    alone, table = hm.relative_potency("4pl", data.head(32), "ref"), found.to_frame()
    assert table.select("^potency.*$").row(1) == alone.to_frame().select("^potency.*$").row(1)
    assert table["reportable"].to_list() == [False, True, False, False]
    assert np.isnan([found.potency[2:], *table.select("^potency.*$")[2:].to_numpy().T]).all()
    assert "skewed: no potency. It is NOT parallel" in str(found) and "row 61" in table["reason"][3]
    assert pickle.loads(pickle.dumps(found)).to_frame().equals(table)


def test_a_stored_result_that_was_not_parallel_is_judged_on_loading():
    found = hm.relative_potency("4pl", plate(skewed=(1, 2.2)), "ref")
    stored = object.__new__(type(found))
    stored.__setstate__(
        {name: getattr(found, name) for name in ("fit", "reference", "level", "statistic", "df", "p", "separate_sse")}
    )
    assert stored.to_frame().equals(found.to_frame()) and not stored.parallel


def test_margins_hold_the_90_percent_interval_of_separate_curves():
    data = plate(lot=(0.8, 1.3))
    y = data["y"].to_numpy().reshape(2, -1)
    ratio, difference = (
        hm.relative_potency("4pl", data, "ref", margins={"B": (0.8, 1.25), "A": (-5, 5)})
        .checks[-2:]
        .iter_rows(named=True)
    )

    def rise(tie):
        def residuals(flat, tie, weights):
            v = tie(flat.reshape(2, 4).copy())
            return ((logistic(DOSES, *v.T[..., None]) - y) * weights[:, None]).ravel()

        def sse(tie):
            weights, start = np.ones(2), np.array([10, 1.2, 6, 110] * 2, float)
            for _ in range(8):  # each curve's own noise, in turn with the fit
                start = least_squares(residuals, start, args=(tie, weights), xtol=1e-13, ftol=1e-13).x
                own = (residuals(start, tie, np.ones(2)).reshape(2, -1) ** 2).sum(1)
                weights = own**-0.5
            return own

        return 24 * np.expm1(16 * np.log(sse(tie) / sse(lambda v: v)).sum() / 32)

    def tied(k, value, operation):
        return lambda v: np.where(np.arange(8).reshape(2, 4) == 4 + k, operation(v[0, k], value), v)

    ties = (
        tied(1, ratio["lower"], np.multiply),
        tied(1, ratio["upper"], np.multiply),
        tied(0, difference["upper"], np.add),
    )
    assert list(map(rise, ties)) == pytest.approx([stats.f.ppf(0.9, 1, 24)] * 3, rel=2e-3)


def test_margins_pass_a_precise_assay_and_fail_a_noisy_one_where_the_f_test_does_the_opposite():
    precise, noisy, margins = plate(sd=0.1, lot=(1, 1.26)), plate(sd=9, lot=1), {"B": (0.8, 1.25)}
    assert [hm.relative_potency("4pl", own, "ref").reportable[1] for own in (precise, noisy)] == [False, True]
    assert [hm.relative_potency("4pl", own, "ref", margins=margins).reportable[1] for own in (precise, noisy)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("suitability", "suitable"),
    [
        (
            {
                "D/A": (5, None),
                "r2": (0.99, None),
                "EC50": (3, 9),
                "potency[qc]": (0.4, 0.6),
                "lack_of_fit_p": (0.001, None),
            },
            True,
        ),
        ({"D/A": (20, None)}, False),
        ({"sigma": (None, 0.1)}, False),
        ({"potency[qc]": (0.8, 1.25)}, False),
    ],
)
def test_an_unsuitable_assay_gives_no_potency(suitability, suitable):
    found = hm.relative_potency("4pl", plate(1, lot=0.8, qc=0.5), "ref", suitability=suitability)
    assert found.suitable == found.reportable[1] == np.isfinite(found.potency[1]) == suitable


def test_a_dead_reference_is_not_suitable():
    found = hm.relative_potency("4pl", plate(lot=1).with_columns(y=np.sin(np.arange(32) * 2.0)), "ref")
    assert not found.suitable and "not shown to depend on the dose" in str(found)


def test_runs_are_fitted_apart_and_combined_by_their_own_scatter():
    each = [
        plate(seed, gain=gain, lot=potency) for seed, (gain, potency) in enumerate(((1, 0.7), (3, 0.8), (0.5, 0.95)))
    ]
    logs = np.log([hm.relative_potency("4pl", own, "ref").potency[1] for own in each])
    for combine in ("unweighted", "weighted"):  # these runs disagree
        found = hm.relative_potency("4pl", plates(*each), "ref", combine=combine).interval
        expected = [logs.mean(), *stats.t.interval(0.95, 2, logs.mean(), stats.sem(logs))]
        assert np.log([found.estimate[1], found.lower[1], found.upper[1]]) == pytest.approx(expected)


def test_runs_that_agree_by_chance_keep_a_floor_under_their_interval():
    one = hm.relative_potency("4pl", plate(lot=0.8), "ref")
    se = np.log(one.interval.upper[1] / one.interval.lower[1]) / (2 * stats.t.ppf(0.975, 27)) / 3**0.5
    reach = {}
    for combine in ("unweighted", "weighted"):
        found = hm.relative_potency("4pl", plates(*[plate(lot=0.8)] * 3), "ref", combine=combine)
        reach[combine] = np.log(found.interval.upper[1] / found.potency[1]) / se
    assert reach["weighted"] == pytest.approx(stats.t.ppf(0.975, 81))
    t = stats.t.ppf(0.975, 2)
    missed = integrate.quad(
        lambda z: 2 * stats.norm.pdf(z) * stats.chi2.cdf(2 * (z / t) ** 2, 2), reach["unweighted"], 9
    )
    assert missed[0] == pytest.approx(0.0375, abs=1e-4)


def test_failed_runs_are_left_out_and_a_sample_must_pass_in_most():
    each = [plate(seed + 1, lot=0.8, poor=(1, 1.2 + seed)) for seed in range(3)]
    found = hm.relative_potency("4pl", plates(*each, plate(lot=0.8).filter(sample="lot")), "ref")
    assert found.to_frame().select("runs_used", "reportable").rows()[1:] == [(3, True), (1, False)]
    assert list(found.lost) == [4] and "It has no ref" in str(found) and np.isnan(found.potency[2])
    assert found.each_run.height == 9 and "<table>" in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margins": {"B": (1.1, 1.3)}}, "about 1 for a ratio"),
        ({"margins": {"Hill": (0.8, 1.25)}}, "Unknown.*'Hill'"),
        ({"suitability": {"B": 2}}, "pair"),
        ({"suitability": {"potency[QC]": (0.8, 1.2)}}, "Unknown control sample"),
        ({"combine": "median"}, "unweighted, weighted"),
        ({"run": "day"}, "no column 'day'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.relative_potency("4pl", plate(lot=1), "ref", **options)


def test_a_margin_on_the_slope_passes_no_curve_that_runs_the_other_way():
    data, margins = plate(good=0.5, inverse=1), {"B": (0.7, 1.43)}
    turned = data.with_columns(y=pl.when(sample="inverse").then(120 - pl.col("y")).otherwise("y"))
    found = hm.relative_potency("4pl", turned, "ref", margins=margins)
    assert "runs the other way" in found.failures[2]
    assert found.potency[1] == hm.relative_potency("4pl", data.head(32), "ref").potency[1]
    with pytest.raises(hm.InputError, match="would test nothing"):
        hm.relative_potency("4pl", data, "ref", margins=margins, fixed={"B": 1.2})


def test_an_inactive_sample_is_a_limit_that_can_contradict_other_runs():
    each = [plate(seed, good=0.5, varied=potency) for seed, potency in enumerate((0.5, 0.5, 1e-9), 1)]
    found = hm.relative_potency("4pl", plates(*each), "ref")
    assert found.reportable.tolist() == [False, True, False] and "run 3 contradicts" in str(found)
    assert "every sample passes" not in str(found) and found.runs[3].to_frame()["status"][1] == "ok"


def test_dates_are_runs_where_each_has_every_sample():
    data = plates(plate(0, a=0.5), plate(1, a=0.9))
    dated = data.with_columns(date=pl.date(2026, 1, "plate")).drop("plate")
    found, expected = (hm.relative_potency("4pl", own, "ref") for own in (dated, data))
    assert found.to_frame().equals(expected.to_frame())
    made = plate(a=0.5).with_columns(date=pl.col("sample").replace({"ref": "2025-03-01", "a": "2026-01-01"}))
    assert hm.relative_potency("4pl", made, "ref").potency[1] == pytest.approx(0.5, rel=0.1)


def test_a_higher_dilution_is_a_lower_dose():
    data = plate(twice=2)
    found = hm.relative_potency(
        "4pl", data.with_columns(dilution=600 / pl.col("dose")).drop("dose"), "ref", dose="dilution"
    )
    assert found.potency == pytest.approx(hm.relative_potency("4pl", data, "ref").potency, rel=1e-5)


def test_the_summary_says_what_was_not_tested_and_what_fits_badly():
    assert "only assumed, for 'b'" in str(hm.relative_potency("4pl", plate(a=1, b=1)[[*range(32), 40, 41]], "ref"))
    assert "2: The residuals" in str(hm.relative_potency("semi-log", plates(plate(0, a=1), plate(1, a=1)), "ref"))
