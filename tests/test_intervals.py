"""Profiles and interval ends, held against a search that shares no code with them."""

from dataclasses import replace

import numpy as np
import pytest
from cases import four, spec_of
from referee import Referee, threshold
from scipy.optimize import brentq
from scipy.stats import chi2, t
from screens import DOSES, screen

import halfmax as hm

FOUR = spec_of("4pl")
NOISE = np.random.default_rng(1).normal(0, 3, DOSES.size)
CLEAN, PARTIAL, STEEP = (four(DOSES, 100, b, c, 5) + NOISE for b, c in ((1.2, 0.1), (1.2, 12), (9, 0.07)))
# Each of these once had a false optimum or a false end.
HARD = {
    "a finite slope beside a step": (DOSES, [103.3, 97.6, 100.4, 72.9, -2.0, -9.8, -1.6, -8.3, -9.0, -5.2]),
    "one well in the middle": (DOSES, [99.1, 101.2, 98.8, 100.3, 71.0, 99.4, 100.9, 98.1, 101.5, 99.0]),
    "only the top well": (DOSES, [99.1, 101.2, 98.8, 100.3, 101.0, 99.4, 100.9, 98.1, 101.5, 60.0]),
    "a jump from the control": (
        np.r_[0, DOSES[1:]],
        [98.5, 104.9, 101.0, 106.2, 102.4, 103.1, 107.7, 101.9, 106.8, 104.4],
    ),
    "tiny responses": (DOSES, CLEAN * 1e-9),
}


@pytest.mark.parametrize("name", HARD)
def test_hard_curves(name):
    x, y = map(np.array, HARD[name])
    assert Referee(FOUR, x, y).judge(hm.fit("4pl", x, y)).disagreements == []


@pytest.mark.parametrize("fixed", [{}, {"A": 100}, {"B": 1}, {"A": 100, "D": 0}])
def test_every_end_in_a_screen_is_confirmed(fixed):
    y = screen(12, seed=7)
    fits = hm.fit("4pl", DOSES, y, fixed=fixed)
    for i, row in enumerate(y):
        assert Referee(FOUR, DOSES, row, fixed).judge(fits[i]).disagreements == []


def test_a_dense_profile_is_global_at_every_value():
    y, grid = screen(24, seed=8), np.geomspace(1e-4, 80, 101)
    profile = (fit := hm.fit("4pl", DOSES, y)).profile("C", grid)
    for i in range(0, 24, 2):
        found = [Referee(FOUR, DOSES, y[i]).least(C=c) for c in grid[3::12]]
        np.testing.assert_allclose(profile.sse[i, 3::12], found, rtol=1e-4)
    np.testing.assert_allclose(profile.statistic, 10 * np.log(profile.sse / fit.sse[:, None]), atol=1e-4)
    params = {name: own[0, 50] for name, own in profile.params.items()}
    assert Referee(FOUR, DOSES, y[0]).curve.exact_sse(params) == pytest.approx(profile.sse[0, 50], rel=1e-5)


def test_a_sharp_step_may_leave_a_dose_a_little_way_up():
    y = np.r_[[100.0] * 4, 96, [0.0] * 5] + NOISE / 10
    inner = ((y[:4] - y[:4].mean()) ** 2).sum() + ((y[5:] - y[5:].mean()) ** 2).sum()
    np.testing.assert_allclose(hm.fit("4pl", DOSES, y).profile("B", [50, 500, np.inf]).sse, inner, rtol=1e-5)


def test_the_emax_profile_and_its_ends_have_a_closed_form():
    x, y = np.array([0.5, 1, 2, 4, 8]), np.array([2.2, 3.1, 5.2, 6.4, 8.1])

    def rss(k):
        share = x / (k + x) if k < np.inf else x
        return y @ y - (share @ y) ** 2 / (share @ share)

    fit = hm.fit("emax", x, y, fixed={"E0": 0}, sigma=0.5)
    grid = [0, 0.3, 2, 50, np.inf]
    np.testing.assert_allclose(fit.profile("EC50", grid).sse, [rss(k) for k in grid], rtol=1e-6)
    level, best = fit.sse + 0.25 * chi2.ppf(0.9, 1), fit.params["EC50"]
    ends = [brentq(lambda k: rss(k) - level, *bracket) for bracket in ((1e-3, best), (best, 1e3))]
    assert list(fit.interval("EC50", 0.9)) == pytest.approx(ends, rel=1e-5)


def test_for_a_line_profile_wald_and_the_textbook_agree():
    x = np.arange(8.0)
    y = 2 + 3 * x + NOISE[:8]
    fit, (slope, intercept) = hm.fit("linear", x, y), np.polyfit(x, y, 1)
    spread, s = ((x - x.mean()) ** 2).sum(), np.sqrt(((y - intercept - slope * x) ** 2).sum() / 6)
    reach = t.ppf(0.975, 6) * s * np.array([-1, 1])
    for method in "profile", "wald":
        assert list(fit.interval("B", method=method)) == pytest.approx(slope + reach / np.sqrt(spread), rel=1e-6)
        band = intercept + 9 * slope + reach * np.sqrt(1 / 8 + (9 - x.mean()) ** 2 / spread)
        assert list(fit.band(9.0, method=method)) == pytest.approx(band, rel=1e-6)

    # Fieller's limits, for a new reading with its own noise.
    def excess(dose):
        return abs(15 - intercept - slope * dose) - reach[1] * np.sqrt(1 + 1 / 8 + (dose - x.mean()) ** 2 / spread)

    middle, dose = (15 - intercept) / slope, fit.invert(15, weight=1)
    assert dose.estimate == pytest.approx(middle)
    assert list(dose) == pytest.approx([brentq(excess, -20, middle), brentq(excess, middle, 30)], rel=1e-5)


def test_open_ends_are_the_edge_of_the_domain():
    fit = hm.fit("4pl", DOSES, PARTIAL)
    potency = fit.interval("C")
    assert (potency.lower_kind, potency.upper_kind, potency.upper, potency.qualifier) == (
        "crossing",
        "open",
        np.inf,
        ">",
    )
    assert fit.interval("D").lower == -np.inf and np.isnan(potency.upper_params["C"])
    assert [fit.interval(name).upper for name in ("EC10", "EC90", "B*C")] == [np.inf] * 3
    assert list(fit.interval("pEC50")) == pytest.approx([-np.inf, -np.log10(potency.lower)])


def test_a_step_between_two_doses_gives_those_doses():
    y = np.r_[[100.0] * 5, [0.0] * 5] + np.array([-1, 1, -1, -2, 9, -9, 2, 1, -1, 1]) / 3
    fit = hm.fit("4pl", DOSES, y)
    assert list(fit.interval("C")) == pytest.approx(DOSES[4:6], rel=1e-12)
    assert fit.interval("C").qualifier == "between" and fit.interval("B").upper == np.inf
    assert fit.profile("C", np.geomspace(*DOSES[4:6], 9)[1:-1]).flat.all()
    assert np.isnan(fit.interval("EC90", method="wald").lower)


def test_an_estimate_on_its_own_end_is_not_quoted_as_measured():
    y = np.r_[[0.0] * 5, 20, [60.0] * 4] + np.array([1, -1, 2, 0, -4, 0, 4, 0, -2, 1])
    fit = hm.fit("4pl", DOSES, y)
    assert fit.params["B"] == np.inf and fit.params["C"] == DOSES[5]
    assert fit.interval("ED50").qualifier == fit.invert(50).qualifier == "between"
    assert repr(fit.profile("C", [0.1, 2])) == "<Profile of C: sse and statistic of shape (2,), from 0.1 to 2>"


def test_a_disjoint_set_gives_its_pieces():
    x, y = np.geomspace(0.01, 100, 9), np.array([0, 0, 0, 5, 5, 5, 10, 10, 10.0])
    fit = hm.fit("4pl", x, y + NOISE[:9] / 100, fixed={"B": 30}, sigma=0.5)
    pieces, level = fit.interval("C").pieces, fit.sse + 0.25 * chi2.ppf(0.95, 1)
    grid = np.geomspace(0.011, 99, 400)
    inside = np.array([Referee(FOUR, x, y + NOISE[:9] / 100, {"B": 30}).least(C=c) <= level for c in grid])
    assert len(pieces) == 2 and len(fit.diagnose().other_optima) >= 1
    assert [any(low <= c <= high for low, high in pieces) for c in grid] == inside.tolist()


def test_an_end_on_a_bound_is_not_a_crossing():
    free, bounded = (hm.fit("4pl", DOSES, PARTIAL, bounds=bounds) for bounds in (None, {"D": (0, None)}))
    bottom = bounded.interval("D")
    assert (bottom.lower, bottom.lower_kind, bottom.qualifier) == (0, "bound", "<") and "your bound" in bottom.reason
    assert free.interval("C").upper == np.inf > bounded.interval("C").upper
    there = Referee(FOUR, DOSES, PARTIAL, {"D": 0}).least(C=bounded.interval("C").upper)
    assert there == pytest.approx(threshold(bounded.sse, 10, 4), rel=1e-4)


@pytest.mark.parametrize("y", [CLEAN, STEEP, PARTIAL], ids=["clean", "steep", "partial"])
@pytest.mark.parametrize("percent", [10, 90])
def test_ecx_is_a_parameter_of_the_same_curves_written_another_way(y, percent):
    referee = Referee(replace(FOUR, formula=f"D + (A - D)/(1 + {percent}/(100 - {percent})*(x/C)^B)"), DOSES, y)
    fit = hm.fit("4pl", DOSES, y)
    interval, level = fit.interval(f"EC{percent}"), threshold(fit.sse, 10, 4)
    finite = [(end, side) for end, side in zip(interval, (-1, 1), strict=True) if 0 < end < np.inf]
    assert finite
    for end, side in finite:
        assert level < referee.least(C=end * (1 + 0.01 * side))
        assert end in DOSES or referee.least(C=end * (1 - 0.01 * side)) < level  # a step on a dose is a piece by itself


def test_a_combination_is_pinned_down_while_its_parts_run_off():
    x = np.linspace(0.1, 1, 8)
    y = 4 * x + 0.1 * x**2 + NOISE[:8] / 60
    fit = hm.fit("emax", x, y, fixed={"E0": 0})
    ratio = fit.combinations()["Emax/EC50"]
    assert fit.status == "limit" and fit.interval("Emax").upper == np.inf and "Emax/EC50" in repr(fit)
    assert ratio.estimate == pytest.approx(x @ y / (x @ x), rel=1e-6)
    slope = replace(spec_of("hyperbola"), formula="A*x/(1 + x/B)")
    for end in ratio:
        assert Referee(slope, x, y).least(A=end) == pytest.approx(threshold(fit.sse, 8, 2), rel=1e-3)


def test_a_ratio_whose_denominator_may_be_zero_has_two_unbounded_pieces():
    fit = hm.fit("4pl", DOSES, CLEAN - 5)
    assert fit.interval("D").lower < 0 < fit.interval("D").upper
    (far_left, left), (right, far_right) = fit.interval("A/D").pieces
    assert (far_left, far_right) == (-np.inf, np.inf) and left < 0 < right
    tied = replace(FOUR, formula=f"D*(1 + ({right} - 1)/(1 + (x/C)^B))")
    assert Referee(tied, DOSES, CLEAN - 5).least() == pytest.approx(threshold(fit.sse, 10, 4), rel=1e-3)


def test_invert_is_one_sided_near_a_plateau_and_nan_past_it():
    fit = hm.fit("4pl", DOSES, CLEAN)
    A, B, C, D = fit.params.values()
    dose = fit.invert([50, D + 0.5, D - 30])
    assert dose.estimate[0] == pytest.approx(C * ((A - 50) / (50 - D)) ** (1 / B), rel=1e-9)
    assert [fit.band(dose.lower[0]).lower, fit.band(dose.upper[0]).upper] == pytest.approx([50, 50], rel=1e-4)
    assert dose.qualifier[1] == ">" and dose.upper[1] == np.inf
    assert np.isnan(dose.estimate[2]) and "never reaches" in dose.reason[2]


def test_a_band_between_two_doses_allows_a_step_on_either_side():
    y = np.r_[[100.0] * 5, [0.0] * 5] + NOISE
    fit = hm.fit("4pl", DOSES, y)
    band = fit.band([DOSES[4] * 1.02, DOSES[5] / 1.02])
    assert fit.interval("B").upper == np.inf
    assert (band.lower < y[5:].mean()).all() and (band.upper > y[:5].mean()).all()


def test_a_contour_is_the_fit_with_both_held():
    slopes, middles = [0.7, 1.2, 3], [0.03, 0.1, 0.2, 1]
    contour = hm.fit("4pl", DOSES, CLEAN).contour("B", "C", slopes, middles)
    expected = [[Referee(FOUR, DOSES, CLEAN).least(B=b, C=c) for c in middles] for b in slopes]
    np.testing.assert_allclose(contour.sse, expected, rtol=1e-7)


def test_diagnostics_say_where_wald_misleads():
    assert hm.fit("4pl", DOSES, PARTIAL).diagnose().wald_disagrees["C"]
    precise = hm.fit("4pl", DOSES, four(DOSES, 100, 1.2, 0.1, 5) + NOISE / 50).diagnose()
    assert not any(precise.wald_disagrees.values()) and not precise.other_optima
