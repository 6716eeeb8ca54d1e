"""Fold shifts, expressions across groups, and repeated runs, against SciPy and closed forms."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from raw_plates import simulated
from scipy import stats
from scipy.optimize import least_squares, minimize
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app

DOSES = np.repeat(10 / 3.0 ** np.arange(9), 2)
EXAMPLES = Path(__file__).parent.parent / "examples"
TIGHT = {"xtol": 1e-14, "ftol": 1e-14}


def logistic(x, a, b, c, d):
    return d + (a - d) / (1 + (x / c) ** b)


def curves(seed=0, sd=(3,), **parameters):
    noise = np.random.default_rng(seed).normal(0, 1, (len(parameters), DOSES.size)) * np.array(sd)[:, None]
    y = np.array([logistic(DOSES, *own) for own in parameters.values()]) + noise
    return {"sample": np.repeat(list(parameters), DOSES.size), "dose": np.tile(DOSES, len(y)), "y": y.ravel()}, y


def least_sse(y, ec50=None):
    def residuals(v):
        return logistic(DOSES, v[0], v[1], ec50 or np.exp(v[3]), v[2]) - y

    return 2 * least_squares(residuals, [100, 1, 0, -2], **TIGHT).cost


def test_fold_shift_is_the_profile_of_two_curves_with_their_own_noise():
    data, y = curves(a=(100, 1, 0.05, 0), b=(95, 1.7, 0.09, 30), sd=(2, 5))
    row = hm.fold_shift("4pl", data, "a").table.row(0, named=True)

    def statistic(fold):
        def rise(u):
            held = np.exp(u[0]) * np.array([1, fold])
            return DOSES.size * sum(np.log(least_sse(own, c) / least_sse(own)) for own, c in zip(y, held, strict=True))

        return minimize(rise, [np.log(0.05)], method="Nelder-Mead", options={"xatol": 1e-4, "fatol": 1e-7}).fun

    def p(fold):
        return stats.f.sf(28 * np.expm1(statistic(fold) / 36), 1, 28)

    assert [p(row["fold_lower"]), p(row["fold_upper"]), p(1)] == pytest.approx([0.05, 0.05, row["p"]], rel=2e-3)
    assert statistic(row["fold"]) == pytest.approx(0, abs=1e-5)
    back = hm.fold_shift("4pl", data, "b").table.row(0, named=True)
    assert (1 / back["fold_upper"], back["p"]) == pytest.approx((row["fold_lower"], row["p"]), rel=1e-4)


def test_many_comparisons_are_adjusted():
    data, _ = curves(**{name: (100, 1, ec50, 0) for name, ec50 in zip("abcd", (0.05, 0.06, 0.07, 0.3), strict=True)})
    table = hm.fold_shift("4pl", data).table.sort("p")
    assert table.height == 6
    holm = np.minimum(np.maximum.accumulate(table["p"].to_numpy() * np.arange(6, 0, -1)), 1)
    assert table["p_adjusted"].to_numpy() == pytest.approx(holm) and table["different"].to_list() == list(holm < 0.05)
    wide = hm.fold_shift("4pl", data, level=1 - 0.05 / 6).table.sort("p")
    assert table["adjusted_lower"].to_list() == pytest.approx(wide["fold_lower"].to_list())


def test_no_tidy_shift_where_a_curve_has_no_potency():
    data, _ = curves(ref=(100, 1, 0.05, 0), partial=(100, 1, 25, 0), inactive=(100, 1, 1e6, 0), broken=(100, 1, 1, 0))
    data["y"] = [*map(str, data["y"][:-1]), "#DIV/0!"]
    found = hm.fold_shift("4pl", data, "REF", controls=(100, 0))
    assert found.table["fold_qualifier"].to_list() == [">", ">", "unknown"]
    assert found.table["fold"][1] == pytest.approx(10 / found.curves["potency_upper"][0])
    assert found.table["different"].to_list() == [True, False, False] and "not fitted" in str(found)


def test_curves_are_paired_within_the_other_columns():
    table = hm.fold_shift("4pl", EXAMPLES / "cell_lines.csv", "parental").table
    assert table["reference"].to_list() == [f"parental / {name}" for name in table["compound"]]
    with pytest.raises(hm.InputError, match="no pair to compare"):
        hm.fold_shift("4pl", pl.DataFrame(curves(a=(9, 1, 1, 0), b=(9, 1, 1, 0))[0]).with_columns(drug="sample"), "a")


@pytest.mark.parametrize(
    ("text", "shared", "held"),
    [
        ("C[b]/C[a]", "D", lambda v, value: v[:, 2].put(1, value * v[0, 2])),
        ("A['c'] - (A[a] + A[b])/2", "B", lambda v, value: v[:, 0].put(2, value + v[:2, 0].mean())),
        ("EC90[b]/EC90[a]", "D", lambda v, value: v[:, 2].put(1, value * v[0, 2] * 9 ** (1 / v[0, 1] - 1 / v[1, 1]))),
    ],
)
def test_expressions_across_groups(text, shared, held):
    data, y = curves(a=(100, 1, 0.05, 0), b=(95, 1.2, 0.2, 0), c=(90, 1.1, 0.1, 0))
    fit = hm.fit_groups("4pl", data, shared, correct_bias=False)
    start = np.column_stack([np.broadcast_to(own, 3) for own in fit.params.values()])

    def residuals(flat, value):
        v = flat.reshape(3, 4).copy()
        v[:, "ABCD".index(shared)] = v[0, "ABCD".index(shared)]
        held(v, value)
        return (logistic(DOSES, *v.T[..., None]) - y).ravel()

    found = fit.interval(text)
    f = [
        (2 * least_squares(residuals, start.ravel(), args=(own,), **TIGHT).cost / fit.sse - 1) * fit.df
        for own in (*found, found.estimate)
    ]
    assert f == pytest.approx([*[stats.f.ppf(0.95, 1, fit.df)] * 2, 0], abs=2e-3)
    assert found.name == fit.profile(text, list(found)).name == text


def test_groups_in_expressions_are_checked_and_a_flat_one_leaves_a_ratio_open():
    data, _ = curves(a=(100, 1, 0.05, 0), b=(100, 1, 1e6, 0))
    fit = hm.fit_groups("4pl", data, ["A", "B", "D"])
    assert fit.interval("C[b]/C[a]").qualifier == ">"
    assert tuple(fit.interval("C[a]")) == tuple(fit.interval("C", subject="a"))
    for text, message in {
        "C[a]/C[z]": "Unknown group 'z'",
        "C[a]/C": "Say whose",
        "K[a]/K[b]": "parameter 'K'",
    }.items():
        with pytest.raises(hm.InputError, match=message):
            fit.interval(text)


def test_one_potency_for_all_is_the_f_test_of_group_fits():
    data, _ = curves(a=(100, 1, 0.05, 0), b=(95, 1.5, 0.07, 20))
    apart, same = (hm.fit_groups("4pl", data, shared, correct_bias=False) for shared in ([], "C"))
    f = (same.sse / apart.sse - 1) * apart.df
    assert hm.compare(same, apart).p == pytest.approx(stats.f.sf(f, 1, apart.df))
    assert apart.profile("C[b]/C[a]", [1]).sse[0] == pytest.approx(same.sse, rel=1e-5)


def potencies(**compounds):
    return {
        "compound": [name for name, own in compounds.items() for _ in own],
        "IC50 (nM)": [str(cell) for own in compounds.values() for cell in own],
    }


def test_geometric_means_and_the_msr():
    a, b = np.array([10, 14, 9, 21.0]), np.array([50, 31, 44.0])
    found = hm.repeated_runs(potencies(a=a, b=b), reference="a")
    for row, logs in zip(found.table.iter_rows(named=True), map(np.log10, (a, b)), strict=True):
        ends = stats.t.interval(0.95, logs.size - 1, logs.mean(), stats.sem(logs))
        assert np.log10([row["potency"], row["potency_lower"], row["potency_upper"]]) == pytest.approx(
            [logs.mean(), *ends]
        )
        assert row["msr"] == pytest.approx(10 ** (2 * 2**0.5 * logs.std(ddof=1)))
    pooled = np.sqrt((3 * np.log10(a).var(ddof=1) + 2 * np.log10(b).var(ddof=1)) / 5)
    assert found.msr == pytest.approx(10 ** (2 * 2**0.5 * pooled)) and found.unit == "nM"
    assert found.shifts["fold"][0] == pytest.approx(stats.gmean(b) / stats.gmean(a))


def test_limits_are_censored_and_not_dropped():
    table = hm.repeated_runs(
        potencies(a=[40, 70, "0.055 µM", ">100", "> 100", "<30"], b=[">100", ">400"], c=["<1", ">9"], d=[4, ""])
    ).table
    logs = stats.CensoredData(np.log([40, 70, 55]), left=np.log([30]), right=np.log([100, 100]))
    assert table["potency"][0] == pytest.approx(np.exp(stats.norm.fit(logs)[0]), rel=1e-3)
    assert table.select("runs", "measured", "above", "below", "unused").row(0) == (6, 3, 2, 1, 0)
    assert table["potency_qualifier"].to_list() == ["=", ">", "unknown", "="]
    assert table["potency"][[1, 3]].to_list() == pytest.approx([200, 4]) and table["potency_lower"][1:].is_nan().all()


def test_runs_from_curves_and_from_their_table_agree(tmp_path):
    options = {"controls": (100, 0)}
    direct = hm.repeated_runs(EXAMPLES / "runs.csv", **options).table
    hm.fit_table(EXAMPLES / "runs.csv", curve=["compound", "run"], **options).write_csv(tmp_path / "fits.csv")
    assert hm.repeated_runs(tmp_path / "fits.csv").table.equals(direct)


def test_raw_plates_are_runs_and_a_failed_one_is_not_used():
    wells = simulated(4, rows=8).with_columns(pl.col("compound").replace(["C8", "C16", "C24"], "C0"))
    wells = wells.with_columns(wells["signal"].scatter(0, 0.0))
    found = hm.repeated_runs(wells, controls=("DMSO", "blank"))
    assert found.runs.filter(compound="C0")["used"].to_list() == [False, True, True, True]
    shifts = hm.fold_shift("4pl", wells, "C0", controls=("DMSO", "blank")).table
    assert shifts.filter(compound="C12")["reference"][0] == "C0 / P2"
    assert "P1 failed" in shifts.filter(compound="C4")["reason"][0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (potencies(a=[1, -2]), "row 2.*not a potency"),
        (potencies(a=["1 nM", "2 mg/L"]), "mixed units"),
        (potencies(a=[1, 2, 30, 40]) | {"assay": list("xxyy")}, "'assay' seems to tell results apart"),
        (curves(a=(9, 1, 1, 0))[0], "no column of runs"),
    ],
)
def test_mistakes_in_runs_are_named(table, message):
    with pytest.raises(hm.InputError, match=message):
        hm.repeated_runs(table)


def test_commands(tmp_path):
    out, more = tmp_path / "out.csv", tmp_path / "more.csv"

    def run(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--out", str(out)], catch_exceptions=False).stdout

    assert "resistant / alpha" in run("shift", EXAMPLES / "cell_lines.csv", "--reference", "parental")
    assert (
        pl.read_csv(out)["fold"].to_list()
        == hm.fold_shift("4pl", EXAMPLES / "cell_lines.csv", "parental").table["fold"].to_list()
    )
    assert "Minimum significant ratio" in run("runs", EXAMPLES / "runs.csv", "--reference", "parent", "--shifts", more)
    assert (pl.read_csv(out).height, pl.read_csv(more).height) == (3, 2)
    assert "C[lot A]/C[standard] = 1.21" in run(
        "groups", EXAMPLES / "potency.csv", "--shared", "A,B,D", "--interval", "C[lot A]/C[standard]"
    )
    assert pl.read_csv(out)["C[lot A]/C[standard]_lower"][0] == pytest.approx(1.099, abs=1e-3)


def test_a_table_of_potencies_gives_the_quantity_asked_for_on_any_scale():
    base, values = {"compound": ["a"] * 4, "run": [1, 2, 3, 4]}, np.array([10.0, 20, 80, 100])
    expected = hm.repeated_runs(base | {"IC50 (nM)": [*map(str, values[:3]), ">100"]}).table
    negative = hm.repeated_runs(base | {"pIC50": [*map(str, 9 - np.log10(values[:3])), "<7"]}).table
    logs = hm.repeated_runs(base | {"log IC50 (nM)": [*map(str, np.log10(values[:3])), ">2"]}).table
    for found in (negative, logs):
        assert found.row(0, named=True) == pytest.approx(expected.row(0, named=True))
    both = base | {"IC50": values, "IC90": 9 * values}
    assert hm.repeated_runs(both, quantity="EC90").table["potency"][0] == pytest.approx(9 * stats.gmean(values))
    with pytest.raises(hm.InputError, match="no column of EC20"):
        hm.repeated_runs(both, quantity="EC20")


def test_results_within_a_run_count_as_one():
    found = hm.repeated_runs({"compound": ["a"] * 5, "run": [1, 1, 2, 2, 3], "IC50": [10, 40, 20, 45, 50]})
    expected = hm.repeated_runs({"compound": ["a"] * 3, "run": [1, 2, 3], "IC50": [20, 30, 50]})
    assert found.table.row(0, named=True) == pytest.approx(expected.table.row(0, named=True))


def test_opposite_curves_are_remarked_and_a_name_may_have_brackets():
    data, _ = curves(**{"a": (100, 1, 0.05, 0), "[Leu5]-enk": (100, 1, 0.1, 0), "up": (0, 1, 0.1, 100)})
    assert hm.fold_shift("4pl", data, "a").table["reason"].to_list() == ["", "The curves run opposite ways."]
    fit = hm.fit_groups("4pl", data, "B", correct_bias=False)
    assert fit.interval("C[[Leu5]-enk]/C[a]").estimate == pytest.approx(fit.params["C"][1] / fit.params["C"][0], 1e-4)


def test_counts_run_the_way_of_their_proportions():
    dose, totals = 2.0 ** np.arange(7), np.array([[50] * 7, [6000, 2000, 600, 200, 100, 50, 30]])
    dead = (totals * logistic(dose, 0, 1.2, 8, 1)).round()
    data = {"sample": np.repeat(["a", "b"], 7), "dose": np.tile(dose, 2), "dead": dead.ravel(), "total": totals.ravel()}
    row = hm.fold_shift("4pl", data, "a", response="dead", trials="total").table.row(0, named=True)
    assert row["p"] > 0.05 and row["reason"] == ""
