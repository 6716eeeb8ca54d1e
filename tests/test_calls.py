"""What is quoted: against the truth of simulated screens, the raw wells of a real one, and closed forms."""

import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_equal
from polars.testing import assert_frame_equal
from scipy import optimize, stats
from screens import DOSES, long_table, screen

import halfmax as hm
from halfmax.assess import activity
from halfmax.assess.levelling import levelling
from halfmax.calls.request import Request
from halfmax.calls.scale import likely_controls
from halfmax.screen.analysis import Analysis
from halfmax.screen.ranking import rank_order
from halfmax.units import molarity

HERE = Path(__file__).parent
WOBBLE = 2 * np.sin(np.arange(10) * 2)
VIABILITY = {"controls": (100, 0)}
QUOTED = pl.col("potency_qualifier").is_in(["=", "between", "<"])
ACTIVE = pl.col("activity").is_in(["dose dependent", "active at every dose", "active"])


def falling(midpoint, effect=100, slope=1):
    return 100 - effect / (1 + (midpoint / DOSES) ** slope) + WOBBLE


def row(y, x=DOSES, model="4pl", **options):
    asked = {name: options.pop(name) for name in ("baseline", "min_effect") if name in options}
    return hm.fit(model, x, y, **options).to_frame(dose_at=[50], **asked).row(0, named=True)


@pytest.mark.parametrize(
    ("y", "plain", "with_controls"),
    [
        (falling(0.1), ("dose dependent", "=", "="), ("dose dependent", "=", "=")),
        (falling(20), ("dose dependent", ">", "not reached"), ("dose dependent", ">", ">")),
        (falling(2e-4), ("dose dependent", "<", "not reached"), ("dose dependent", "<", "<")),
        (falling(0.1, 0), ("flat", "unknown", "not reached"), ("inactive", ">", ">")),
        (falling(0.1, 0) - 10, ("flat", "unknown", "not reached"), ("inactive", ">", ">")),
        (falling(0.1, 0) - 60, ("flat", "unknown", "not reached"), ("active at every dose", "<", "<")),
        (falling(0.1, 0) - 30, ("flat", "unknown", "not reached"), ("active at every dose", "unknown", ">")),
        (falling(0.1, -60), ("dose dependent", "=", "not reached"), ("opposite", "unknown", ">")),
        (100 + 14 * WOBBLE, ("inconclusive", "unknown", "not reached"), ("inconclusive", "unknown", ">")),
        (np.r_[100 + WOBBLE[:9], 10], ("inconclusive", ">", ">"), ("inconclusive", ">", ">")),
        (np.r_[10, 100 + WOBBLE[:9]], ("inconclusive", "unknown", ">"), ("inconclusive", "unknown", ">")),
    ],
)
def test_each_kind_of_curve(y, plain, with_controls):
    for options, expected in (({}, plain), (VIABILITY, with_controls)):
        found, fit = row(y, **options), hm.fit("4pl", DOSES, y, **options)
        assert (found["activity"], found["potency_qualifier"], found["dose_at_50_qualifier"]) == expected
        # Print and notebook say the same.
        assert f"; {found['activity']}; " in repr(fit) and found["activity"] in fit._repr_html_()
        assert fit.activity().activity == found["activity"]
        for name, interval in (("potency", fit.interval("EC50")), ("dose_at_50", fit.invert(50))):
            assert interval.qualifier == found[f"{name}_qualifier"]
            assert_allclose(interval.call[1:4], [found[name + end] for end in ("", "_lower", "_upper")])


def test_a_drift_that_never_nears_the_response_is_above_the_top_dose():
    y = np.linspace(85, 104, 10) + WOBBLE / 2
    assert repr(hm.fit("4pl", DOSES, y).invert(50)).startswith("dose is not reached")
    for known in (VIABILITY, {"fixed": {"A": 100}}):
        assert repr(hm.fit("4pl", DOSES, y, **known).invert(50)).startswith("dose > 10 ")
    for found in (row(y, baseline=100), row(np.r_[99, 101, y], np.r_[0, 0, DOSES])):
        assert (found["dose_at_50_qualifier"], found["dose_at_50"]) == (">", 10)


def test_a_slight_effect_with_a_known_midpoint_is_not_said_to_lie_above_the_doses():
    fit = hm.fit("4pl", DOSES, 100 - (100 - falling(0.1)) / 7, **VIABILITY)
    found = fit.interval("EC50")
    assert fit.activity().activity == "inactive" and found.upper < 1
    assert found.qualifier == "unknown" and f"the fit alone gives {found.estimate:.3g} (" in repr(found)


def test_swapped_controls_are_caught():
    x, y = np.r_[0, DOSES], np.r_[101, falling(0.1)]
    with pytest.raises(hm.InputError, match="the response at dose 0 is 101, but no effect is 0"):
        hm.fit("4pl", x, y, controls=(0, 100))
    assert hm.fit("4pl", x, np.r_[3, y[1:]], **VIABILITY).status != "invalid"  # one bad well
    with pytest.warns(UserWarning, match="no effect first"):
        hm.fit_table(long_table(5), controls=(0, 100))


@pytest.mark.parametrize("count", [5, 8, 10, 12, 40])
def test_a_line_is_never_level_and_a_finished_step_is(count):
    along = np.linspace(0, 1, count)
    y = np.array([100 * along, 100.0 * (along > 0.6)]) + np.sin(np.arange(count) * 2) / 10
    found = levelling(hm.fit("4pl", 1e4**along, y).solution)
    assert found.levels_off.tolist() == found.starts_level.tolist() == [False, True]


def test_a_limit_past_the_doses_is_weakened_and_the_interval_is_not():
    found = hm.fit("4pl", DOSES, falling(20) - 0.9 * WOBBLE, **VIABILITY, fixed={"D": 0}).interval("EC50")
    assert 10 < found.lower < 20 < found.upper and found.call[:2] == (">", 10)
    assert "the fit extrapolates to" in repr(found)


def test_a_new_reading_is_measured_and_not_called():
    fit = hm.fit("linear", DOSES, 3 * DOSES + WOBBLE / 10)
    assert fit.invert(36).qualifier == "not reached" and fit.invert(36, weight=1).qualifier == "="


@pytest.mark.parametrize("options", [{}, VIABILITY, {"baseline": 100}, {"fixed": {"A": 100}}])
@pytest.mark.parametrize("doses", [slice(None), slice(1, None, 2)])
def test_calls_on_a_simulated_screen_are_true(options, doses):
    rng, x = np.random.default_rng(4), DOSES[doses]
    midpoint, effect = 10 ** rng.uniform(-4.5, 2.5, 2000), rng.choice([0, 10, 60, 100], 2000)
    mean = 100 - effect[:, None] / (1 + (midpoint[:, None] / x) ** rng.uniform(0.7, 3, (2000, 1)))
    y = rng.normal(mean, 5)
    source = {"curve": np.arange(2000).repeat(x.size), "dose": np.tile(x, 2000), "response": y.ravel()}
    table = hm.fit_table(source, dose_at=[50], **options).with_columns(truth=midpoint, moved=np.ptp(mean, axis=1))
    lower, upper = pl.col("potency_lower").fill_nan(0), pl.col("potency_upper").fill_nan(np.inf)
    quoted, measured = table.filter(QUOTED), table.filter(potency_qualifier="=")
    assert quoted.select(ACTIVE.all()).item()
    # On one degree of freedom, the few curves that get a potency are those whose noise happened to look small.
    least = 0.88 if table["df"][0] > 1 else 0.75
    assert quoted.select(pl.col("truth").is_between(lower, upper)).mean().fill_null(1).item() > least
    assert measured.select((pl.col("potency").is_between(x[0], x[-1]) & (upper <= 100 * lower)).all()).item()
    limits = table.filter(pl.col("potency_qualifier") != "=")["potency_lower", "potency_upper"].to_numpy()
    assert not ((limits < x[0]) | (limits > x[-1])).any()
    assert table.filter(pl.col("activity").is_in(["flat", "inactive"]))["moved"].max() < 40
    assert set(table.filter(mean.min(1) > 80)["dose_at_50_qualifier"]) <= {">", "not reached"}
    if "controls" in options:
        assert table.filter(effect < 20).select(ACTIVE.mean()).item() < 0.01
        assert table.filter((mean[:, 1] > 80) & (mean[:, -2] < 25)).select(QUOTED.mean()).item() > 0.95


def test_a_real_screen_against_its_wells():
    path = HERE.parent / "examples" / "toxcast.csv"
    means = pl.read_csv(path).group_by("curve", "dose").agg(pl.col("response").mean()).sort("dose")
    wells = means.group_by(pl.col("curve").cast(pl.String)).agg(
        quiet=pl.col("response").abs().max() < 15,
        clear=(pl.col("response").head(2).abs().max() < 25) & (pl.col("response").tail(2).min() > 75),
    )
    table = hm.fit_table(path, controls=(0, 100), dose_at=[50]).cast({"curve": pl.String}).join(wells, "curve")
    quiet = table.filter("quiet")
    assert not quiet.select((ACTIVE | QUOTED).any()).item() and (quiet["dose_at_50"] == quiet["dose_max"]).all()
    assert table.filter("clear").select((ACTIVE & QUOTED).all()).item()


def test_the_least_effect_is_a_share_of_the_full_one():
    y = 100 - (100 - falling(0.1, 90)) / 3
    assert row(y, **VIABILITY)["efficacy"] == pytest.approx(30, abs=1.5)
    assert [row(y, **VIABILITY, min_effect=least)["activity"] for least in (20, 40)] == ["dose dependent", "inactive"]
    assert row(y, controls=(100, 70))["efficacy"] == pytest.approx(100, abs=4)


@pytest.mark.parametrize(("level", "shift"), [(100, -12), (0, 4)])
def test_a_plates_offset_is_no_activity(level, shift):
    found = row(level + shift + WOBBLE, baseline=level)
    assert found["baseline_p"] < 1e-4 and found["activity"] in ("inactive", "inconclusive")


@pytest.mark.parametrize(
    ("model", "same"),
    [
        ("4pl", {"fixed": {"A": 100}, "bounds": {"D": (0, None)}}),
        ("5pl", {"fixed": {"A": 100}, "bounds": {"D": (0, None)}}),
        ("sigmoid-emax", {"fixed": {"E0": 100}, "bounds": {"Emax": (-100, None)}}),
        ("exponential", {"fixed": {"A": 100}, "bounds": {"B": (-100, None)}}),
        ("brain-cousens", {"fixed": {"A": 100}}),
        (
            hm.Model("top - drop*x/(half + x)", "half", potency="half*p/(1 - p)"),
            {"fixed": {"top": 100}, "bounds": {"drop": (None, 100)}},
        ),
        ("quadratic", {}),
    ],
)
def test_controls_settle_the_plateaus_of_any_model_that_has_them(model, same):
    y = falling(5, 130)
    assert_equal(hm.fit(model, DOSES, y, **VIABILITY).params, hm.fit(model, DOSES, y, **same).params)


def test_the_users_own_constraints_come_before_the_controls():
    y = falling(5, 130)
    own = {"fixed": {"A": 98}, "bounds": {"D": (10, None)}}
    assert hm.fit("4pl", DOSES, y, **VIABILITY, **own).params == hm.fit("4pl", DOSES, y, **own).params
    assert hm.fit("emax", DOSES, y, **VIABILITY, fixed={"E0": 98}).params["Emax"] == pytest.approx(-98)


def test_a_curve_that_passes_the_full_effect_is_not_held_to_it():
    y = np.array([falling(0.1, 160), falling(5, 130)])
    fit = hm.fit("4pl", DOSES, y, **VIABILITY)
    assert_allclose(fit.params["D"], [-60, 0], atol=3)
    assert fit.params["C"][0] == pytest.approx(0.1, rel=0.1) and "full effect of the controls" in fit.reason[1]
    assert fit[0].to_frame().columns == fit.to_frame().columns


def test_the_test_of_a_curve_that_starts_at_no_effect_is_the_f_test():
    y = falling(0.1, 10)
    residuals = optimize.least_squares(
        lambda p: y - p[2] - (100 - p[2]) / (1 + (DOSES / p[1]) ** p[0]), [1, 0.1, 90]
    ).fun
    ratio = (np.sum((y - 100) ** 2) / np.sum(residuals**2) - 1) * 7 / 3
    assert row(y, **VIABILITY)["baseline_p"] == pytest.approx(stats.f.sf(ratio, 3, 7), rel=1e-3)


def test_borrowed_noise_keeps_a_tests_size():
    rng, count = np.random.default_rng(0), 100_000
    variance, df = 6 / rng.chisquare(6, count), np.full(count, 2.0)
    explained, noise = (variance * rng.chisquare(2, count) / 2 for _ in range(2))
    p = activity.significance(activity.Tests(df * np.nan, df * np.nan, explained, df, noise, df)).baseline_p
    assert_allclose([(p < 0.05).mean(), (p < 0.01).mean()], [0.05, 0.01], rtol=0.1)


@pytest.mark.parametrize("options", [{}, VIABILITY])
@pytest.mark.parametrize("well", range(10))
def test_one_bad_well_is_named_and_never_makes_a_curve_flat(options, well):
    y = falling(0.07, slope=1.5)
    y[well] = 100 * (y[well] < 50)
    found = row(y, **options)
    assert found["activity"] not in ("flat", "inactive")
    if found["potency_qualifier"] not in ("=", "between"):
        without = hm.fit("4pl", np.delete(DOSES, well), np.delete(y, well), **options).params["C"]
        assert f"at dose {DOSES[well]:.3g}, the EC50 is {without:.3g} (" in found["comment"]
        assert "hangs on one well" in found["comment"] and found["rests_on_one_well"]


def test_sound_curves_seldom_hang_on_a_well():
    assert hm.fit("4pl", DOSES, screen(4000, 1)).to_frame()["comment"].str.contains("without the").mean() < 0.02


def test_only_an_unfinished_curve_has_not_levelled_off():
    fit = hm.fit("4pl", DOSES[::2], [[101, 88, 30, 12, 11], [101, 98, 99, 60, 10]], sigma=15)
    assert np.isinf(fit.interval("EC50").upper).all()
    assert ["levelled off" in own for own in fit.to_frame()["comment"]] == [False, True]
    assert "levelled off" not in fit.interval("EC50").reason[0]


@pytest.mark.parametrize(
    ("unit", "moles"),
    [("M", 1), ("mM", 1e-3), ("µM", 1e-6), ("μM", 1e-6), ("uM", 1e-6), ("NM", 1e-9), ("nmol/L", 1e-9), ("pM", 1e-12)],
)
def test_a_p_potency_is_molar(unit, moles):
    fit = hm.fit("4pl", DOSES, np.array([falling(0.1), falling(20), falling(1, 0)]), dose_unit=unit)
    table, found = fit.to_frame(), fit.interval("pEC50")
    assert_allclose(table["pEC50"], -np.log10(table["potency"] * moles))
    assert table["pEC50_qualifier"].to_list() == found.qualifier.tolist() == ["=", "<", "unknown"]
    assert_allclose(found.call.value, table["pEC50"])
    assert found.lower[0] == pytest.approx(-np.log10(table["C_upper"][0] * moles)) and "assumes" not in repr(found)
    assert fit.profile("pEC50", [found.estimate[0]]).statistic[0, 0] == pytest.approx(0, abs=1e-3)


def test_without_a_molar_unit_a_p_potency_says_what_it_assumes():
    assert np.isnan([molarity(unit) for unit in ("mm", "m", "mg/mL", "%", "", None)]).all()
    for unit, words in ((None, "assumes molar"), ("mg/kg", "in mg/kg, so not molar")):
        fit = hm.fit("4pl", DOSES, falling(0.1), dose_unit=unit)
        assert words in repr(fit.interval("pEC50")) and "pEC50" not in fit.to_frame().columns


@pytest.mark.filterwarnings("ignore:The curves' doses")
def test_curves_rank_by_their_molar_potency():
    curves = {
        "flat": (falling(1, 0), "nM"),
        "weak": (falling(20), "nM"),
        "µ": (falling(0.01), "µM"),
        "n": (falling(0.3), "nM"),
    }
    rows = [(name, x, unit, y) for name, (own, unit) in curves.items() for x, y in zip(DOSES, own, strict=True)]
    table = hm.fit_table(pl.DataFrame(rows, ["curve", "dose", "unit", "response"], orient="row"), **VIABILITY)
    assert table.columns[1:11] == [
        *("dose_unit", "potency_qualifier", "potency", "potency_lower", "potency_upper", "potency_unit"),
        *("pEC50_qualifier", "pEC50", "activity", "efficacy"),
    ]
    order = rank_order(table, Analysis(hm.models()["4pl"], VIABILITY, Request()), table["potency_unit"])
    assert table["curve"][order].to_list() == ["n", "µ", "weak", "flat"]


@pytest.mark.parametrize(("none", "full"), [(100, 0), (1, 0), (0, 100), (0, 1), (0, -100), (52_000, 900), (3, 0.5)])
def test_normalised_responses_are_recognised(none, full):
    table = hm.fit("4pl", DOSES, full + (none - full) * screen(200, 2) / 100).to_frame()
    found = likely_controls(table["top_response"].to_numpy(), table["efficacy"].to_numpy())
    assert found == ((none, full) if none in (0, 1, 100) else None)


@pytest.mark.parametrize("controls", [(1, 1), (1,), (1, 2, 3), "10", 5, (0, np.nan), ("DMSO", "blank")])
def test_controls_are_two_different_numbers(controls):
    with pytest.raises(hm.InputError, match="two different numbers"):
        hm.fit("4pl", DOSES, falling(1), controls=controls)


def test_controls_units_and_calls_pickle():
    fit = hm.fit("4pl", DOSES, screen(8, 0), **VIABILITY, dose_unit="nM")
    assert_frame_equal(pickle.loads(pickle.dumps(fit)).to_frame(), fit.to_frame())
    assert repr(pickle.loads(pickle.dumps(fit.invert(50)))) == repr(fit.invert(50))
