"""Matplotlib pictures, checked by what they draw, and tables for notebooks."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import halfmax as hm
from halfmax import plots

EXAMPLES = Path(__file__).parent.parent / "examples"
X = np.repeat([0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10], 2)
NOISE = np.random.default_rng(1).normal(0, 2, X.size)
FULL, PARTIAL = 100 / (1 + X / 0.2) + NOISE, 100 / (1 + X / 30) + NOISE
LINE_X = np.arange(1.0, 19)
LINE_Y = 2 + 3 * LINE_X + NOISE
LINE = stats.linregress(LINE_X, LINE_Y)


@pytest.fixture
def ax():
    """Whatever a test draws must also render, with no warning."""
    figure = Figure(layout="constrained")
    yield figure.subplots()
    figure.draw_without_rendering()


def drawn(ax, name):
    return [line.get_xydata().T for line in ax.lines if name in (line.get_gid(), line.get_label())]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def test_curve_shows_dose_zero_beside_a_log_axis(ax):
    fit = hm.fit("4pl", X, FULL)
    assert plots.curve(fit, ax) is ax
    np.testing.assert_array_equal(drawn(ax, "data")[0], [X, FULL])
    (x, y), (a, b, c, d) = drawn(ax, "curve")[0], fit.params.values()
    np.testing.assert_allclose(y, d + (a - d) / (1 + (x / c) ** b))
    places = (ax.transData - ax.transAxes).transform([(dose, 0) for dose in (0, 0.01, 0.1, 1, 10)])[:, 0]
    assert 0 < places[0] < places[1] < places[-1] < 1
    np.testing.assert_allclose(np.diff(places[1:]), places[2] - places[1])
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["0", "0.01", "0.1", "1", "10"]


def test_a_second_curve_keeps_the_first_in_view(ax):
    plots.curve(hm.fit("4pl", X, FULL), ax, label="_$a^$")
    plots.curve(hm.fit("4pl", 100 * X[2:], FULL[2:]), ax, label="b")
    assert ax.get_xlim()[0] < 0 and ax.get_xlim()[1] > 1000 and len(legend(ax)) == 2


def test_the_band_of_a_line_is_the_textbook_one(ax):
    plots.curve(hm.fit("linear", LINE_X, LINE_Y), ax, level=0.9)
    x, y = ax.collections[0].get_paths()[0].vertices.T
    half = stats.t.ppf(0.95, 16) * LINE.stderr * np.sqrt(LINE_X.var() + (x - LINE_X.mean()) ** 2)
    np.testing.assert_allclose(abs(y - LINE.intercept - LINE.slope * x), half, rtol=1e-4)
    assert ax.get_xscale() == "linear"


def test_a_batch_is_overlaid_and_names_what_it_could_not_fit(ax):
    plots.curve(hm.fit("4pl", X, [FULL, PARTIAL, X * np.nan]), ax, band=False)
    assert legend(ax) == ["curve 0", "curve 1", "curve 2 (not fitted)"] and len(drawn(ax, "curve")) == 2


@pytest.mark.parametrize("model", ["emax", "log-log", "semi-log", "quadratic", "point-to-point"])
def test_other_models(ax, model):
    plots.curve(hm.fit(model, X[2:], PARTIAL[2:]), ax)
    np.testing.assert_allclose(drawn(ax, "data")[0], [X[2:], PARTIAL[2:]])
    assert np.isfinite(drawn(ax, "curve")[0]).all()
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log" if model == "log-log" else "linear")


def test_for_a_line_the_profile_is_wald_and_crosses_at_the_t_interval(ax):
    plots.profile(hm.fit("linear", LINE_X, LINE_Y), "B", ax)
    (x, y), t = drawn(ax, "profile")[0], stats.t.ppf(0.975, 16)
    np.testing.assert_allclose(y, 18 * np.log1p(((x - LINE.slope) / LINE.stderr) ** 2 / 16), atol=1e-6)
    np.testing.assert_allclose(drawn(ax, "Wald")[0][1], y, atol=1e-6)
    ends = [[LINE.slope + side * t * LINE.stderr, 18 * np.log1p(t**2 / 16)] for side in (-1, 1)]
    np.testing.assert_allclose(np.squeeze(drawn(ax, "crossing")), ends, rtol=1e-5)


@pytest.mark.parametrize(
    ("y", "name", "options", "marks"),
    [
        (FULL, None, {}, ["crossing", "crossing"]),
        (PARTIAL, None, {}, ["crossing", "open"]),
        (PARTIAL, "pEC50", {}, ["open", "crossing"]),
        (PARTIAL, "C", {"bounds": {"C": (None, 50)}}, ["crossing", "bound"]),
        (FULL, "EC90", {"sigma": 2}, ["crossing", "crossing"]),
        (NOISE, None, {}, ["open", "open"]),
    ],
)
def test_each_end_is_marked_as_what_it_is(ax, y, name, options, marks):
    plots.profile(hm.fit("4pl", X, y, **options), name, ax)
    assert [line.get_gid() for line in ax.lines if line.get_gid() in ("crossing", "open", "bound")] == marks


@pytest.mark.parametrize("joint", [False, True])
def test_the_contours_of_a_line_are_the_f_ellipses(ax, joint):
    model, data = hm.JointModel("y = A + B*x", inputs="x"), {"x": LINE_X, "y": LINE_Y}
    plots.contour(hm.fit_joint(model, data) if joint else hm.fit("linear", LINE_X, LINE_Y), "A", "B", ax)
    least = ((LINE_Y - LINE.intercept - LINE.slope * LINE_X) ** 2).sum()
    for held, outline in zip((1, 2), ax.collections[1].get_paths(), strict=True):
        a, b = outline.vertices.T[..., None]
        rise = ((LINE_Y - a - b * LINE_X) ** 2).sum(1) / least - 1
        np.testing.assert_allclose(rise * 16 / held, stats.f.ppf(0.95, held, 16), rtol=0.03)


def test_residuals_ring_an_outlier(ax):
    y = LINE_Y + 25 * (LINE_X == 7)
    plots.residuals(hm.fit("linear", LINE_X, y), ax)
    plain = y - np.polyval(np.polyfit(LINE_X, y, 1), LINE_X)
    leverage = (1 + stats.zscore(LINE_X) ** 2) / 18
    np.testing.assert_allclose(drawn(ax, "data")[0][1], plain / np.sqrt(plain @ plain / 16 * (1 - leverage)))
    assert drawn(ax, "outliers")[0][0].tolist() == [7]


def test_comparison_lists_the_best_first(ax):
    plots.comparison(hm.compare([hm.fit(model, X, FULL) for model in ("linear", "emax")]), ax)
    assert legend(ax)[0] == "emax: ΔAICc 0.0, weight 1.00" and len(drawn(ax, "curve")) == 2


def test_comparison_of_a_batch_counts_wins(ax):
    y = np.array([FULL, FULL + 1, 3 * X + NOISE, X * np.nan])
    plots.comparison(hm.compare([hm.fit(model, X, y) for model in ("linear", "emax")]), ax)
    wins = {label.get_text(): bar.get_width() for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)}
    assert wins == {"emax": 2, "linear": 1, "not ranked": 1}


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda: plots.profile(hm.fit("4pl", X, [FULL, FULL])), r"fit\[0\]"),
        (lambda: plots.profile(hm.fit("4pl", X, FULL, fixed={"B": 1}), "B"), "fixed"),
        (lambda: plots.profile(hm.fit("linear", [1, 2], [1, 3])), "sigma"),
        (lambda: plots.curve(hm.fit("4pl", X, [FULL, X * np.nan])[1]), "no responses"),
        (lambda: plots.curve(FULL), "result of hm.fit"),
        (lambda: plots.residuals(hm.fit("4pl", X, FULL), against="time"), "fitted"),
    ],
)
def test_refusals_name_the_remedy(draw, words):
    with pytest.raises(hm.InputError, match=words):
        draw()


def cells(result):
    return [[cell.text for cell in row] for row in ElementTree.fromstring(result._repr_html_()).iter("tr")]


def test_notebook_tables():
    fit, batch = hm.fit("4pl", X, PARTIAL), hm.fit("4pl", X, np.tile(FULL, (12, 1)))
    row = cells(fit)[3]
    assert row[:2] == ["C", "EC50"] and row[3] == f"> {fit.interval('C').lower:.3g}" and "levelled off" in row[4]
    assert cells(fit.interval("C"))[1] == row[2:]
    assert len(cells(batch)) == len(cells(batch.band([1, 2]))) == 11 and "2 more" in batch._repr_html_()
    assert cells(hm.fit("cubic-spline", X, FULL)) == []
    plate = hm.assay(EXAMPLES / "elisa_plate.csv", EXAMPLES / "elisa_layout.csv", signal=450)
    assert len(cells(plate)) == plate.samples.height + 1


def test_notebook_tables_escape_names():
    name = "<script>alert(1)</script> & co"
    result = hm.compare({name: hm.fit("emax", X, FULL), "line": hm.fit("linear", X, FULL)})
    assert cells(result)[1][0] == name and "<script" not in result._repr_html_()


def test_two_stage_beside_joint(ax):
    both = hm.compare_strategies("exposure-emax", EXAMPLES / "three_subjects.csv", sigma={"C": 1, "Y": 0.5}, level=0.99)
    plots.strategies(both, "EC50", ax)
    staged, joint = (fit.interval("EC50", 0.99) for fit in (both.two_stage, both.joint))
    bars = [x for x, _ in drawn(ax, "interval")]
    np.testing.assert_allclose([*bars[1], bars[2][0]], [*staged, joint.lower])
    assert joint.upper == np.inf and [x[0] for x, _ in drawn(ax, "open")] == [ax.get_xlim()[1]]
    assert [row[:2] for row in cells(both)[1:]] == [list(row) for row in both.to_frame()[:, :2].rows()]
    for fit in (both.joint, both.two_stage):
        assert [row[1] for row in cells(fit) if row[0] == "A"] == list(map(str, fit.subjects))


def test_notebook_table_of_relative_potency():
    table = {"group": ["<b>"] * 18 + ["half"] * 18, "dose": np.r_[X, 2 * X], "response": np.r_[FULL, FULL]}
    assert cells(hm.relative_potency("4pl", table, reference="<b>"))[2][:2] == ["half", "0.5"]


def lines_of(ax, gid):
    return [line.get_xydata() for line in ax.lines if line.get_gid() == gid]


def test_parallel_curves_are_drawn_from_their_parameters(ax):
    found = hm.relative_potency("4pl", EXAMPLES / "potency.csv", reference="standard")
    plots.curve(found, ax)
    A, B, C, D = (found.fit.params[name] for name in "ABCD")
    for line, potency in zip(lines_of(ax, "curve"), found.potency, strict=True):
        np.testing.assert_allclose(line[:, 1], D + (A - D) / (1 + (potency * line[:, 0] / C) ** B))
    assert ax.get_xscale() != "linear" and sum(map(len, lines_of(ax, "data"))) == found.fit.points().height


def test_a_joint_fit_draws_one_stream(ax):
    fit = hm.fit_joint("oral-emax", EXAMPLES / "oral_pkpd.csv", correct_bias=False)
    with pytest.raises(hm.InputError, match="Choose a `stream`"):
        plots.curve(fit, ax)
    plots.curve(fit, ax, stream="Y")
    first = fit.points().filter(stream="Y", subject=fit.subjects[0])
    np.testing.assert_array_equal(lines_of(ax, "data")[0], first.select("time", "y").to_numpy())
    assert lines_of(ax, "curve")[0][-1, 1] == pytest.approx(first["fitted"][-1])
    assert (ax.get_xscale(), ax.get_xlabel(), ax.get_ylabel()) == ("linear", "time", "Y")


def test_a_groups_profile_meets_its_cutoff_at_the_intervals_ends(ax):
    fit = hm.fit_groups("4pl", EXAMPLES / "potency.csv", ["A", "B", "D"])
    plots.profile(fit, "EC50", ax, subject="lot A")
    (line,), (cutoff,) = lines_of(ax, "profile"), lines_of(ax, "cutoff")
    np.testing.assert_allclose(np.interp([*fit.interval("C", subject="lot A")], *line.T), cutoff[0, 1], rtol=1e-4)


def test_an_assay_draws_its_standard_curve(ax):
    result = hm.assay(EXAMPLES / "elisa_plate.csv", EXAMPLES / "elisa_layout.csv", signal=450)
    plots.curve(result, ax)
    (line,) = lines_of(ax, "curve")
    np.testing.assert_allclose(line[:, 1], result.fit[0].predict(line[:, 0]))
    assert ax.get_xlabel().startswith("Concentration")


@pytest.mark.parametrize(("kind", "divisor"), [("sd", 1), ("SEM", 2**0.5)])
def test_means_with_error_bars(ax, kind, divisor):
    plots.curve(hm.fit("4pl", X, FULL), ax, error_bars=kind, band=False)
    pairs = FULL.reshape(-1, 2)
    np.testing.assert_allclose(drawn(ax, "data")[0], [X[::2], pairs.mean(1)])
    bars = np.array(ax.collections[0].get_segments())[..., 1]
    np.testing.assert_allclose(np.diff(bars)[:, 0] / 2, pairs.std(1, ddof=1) / divisor)


def test_only_a_measured_potency_is_marked(ax):
    fit = hm.fit("4pl", X, [FULL, PARTIAL], dose_unit="nM", controls=(100, 0))
    plots.curve(fit, ax, potency=True, label=["a", "b"])
    ((x, y),), found = drawn(ax, "potency"), fit[0].interval("EC50")
    assert (x[0], y[0]) == pytest.approx((found.estimate, (100 + fit.params["D"][0]) / 2))
    assert legend(ax)[0] == f"a: {found}" and legend(ax)[1].startswith("b: EC50 > ")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Dose (nM)", "Response (%)")


def test_enzyme_rates_are_a_family_on_a_linear_axis(ax):
    x, inhibitor = np.tile([1.0, 2, 5, 20, 200], 3), np.repeat([0, 2, 8], 5)
    rate = 90 * x / (12 * (1 + inhibitor / 3) + x)
    plots.curve(hm.fit("competitive-inhibition", {"x": x, "inhibitor": inhibitor}, rate), ax)
    assert ax.get_xscale() == "linear" and legend(ax) == ["0", "2", "8"]
    for (along, y), level in zip(drawn(ax, "curve"), (0, 2, 8), strict=True):
        np.testing.assert_allclose(y, 90 * along / (12 * (1 + level / 3) + along), rtol=1e-5)
    assert plots.curve(hm.fit("emax", x[:5], rate[:5]), Figure().subplots()).get_xscale() == "log"
