"""Counts with totals, and censored values, as tables give them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import halfmax as hm
from halfmax.errors import InputError
from halfmax.files import cells, read_curves, write_table
from halfmax.records.table import read_design

DOSES, DEAD, TOTALS = [0, 1, 3, 10, 30, 100], [0, 1, 5, 12, 17, 21], [20, 20, 19, 21, 18, 21]
SHARES = np.divide(DEAD, TOTALS)
RATIOS = [f"{dead}/{total}" for dead, total in zip(DEAD, TOTALS, strict=True)]
MEANS = [0.5, 4.2, 26.9, 55.1, 93.3, 99.2]


def table(**columns):
    return {"dose": DOSES, **columns}


def saved(folder, text):
    (folder / "in.csv").write_text(text, encoding="utf-8")
    return folder / "in.csv"


def changed(values, index, cell):
    return [str(own) if own is not None else None for own in [*values[:index], cell, *values[index + 1 :]]]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"dead": DEAD, "n": TOTALS}, {}),
        ({"N": TOTALS, "Incidence": DEAD}, {}),
        ({"No. exposed": TOTALS, "No. dead (48 h)": DEAD, "compound": ["a"] * 6}, {}),
        ({"r": DEAD, "n": TOTALS}, {}),
        ({"response": DEAD, "trials": TOTALS}, {}),
        ({"dead": DEAD, "alive": np.subtract(TOTALS, DEAD)}, {}),
        ({"alive": np.subtract(TOTALS, DEAD), "dead": DEAD, "total": TOTALS, "% dead": 100 * SHARES}, {}),
        ({"proportion": SHARES.round(2), "n": TOTALS}, {}),
        ({"mortality": SHARES.astype(np.float32), "n": TOTALS}, {}),
        ({"Mortality (%)": (100 * SHARES).round(), "n": TOTALS}, {}),
        ({"affected": [f"{share:.1%}" for share in SHARES], "tested": TOTALS}, {}),
        ({"response": RATIOS}, {}),
        ({"dead/total": RATIOS}, {}),
        ({"response": DEAD, "n": TOTALS}, {"trials": "n"}),
        ({"response": DEAD, "n": TOTALS}, {"noise": "beta-binomial"}),
        ({"pupated": DEAD, "larvae": TOTALS}, {"trials": "larvae"}),
    ],
)
def test_counts_and_totals_in_their_usual_forms(columns, options):
    curves = read_curves(table(**columns), **options)
    assert (len(curves), curves.response.tolist(), curves.trials.tolist()) == (1, DEAD, TOTALS)
    assert curves.censored is None and "out of" in curves.notes[0]
    assert ("binomial" in curves.notes[0]) == ("noise" not in options)


def test_counts_in_wide_tables_and_with_doses_across(tmp_path):
    wide = read_curves(table(a=DEAD, b=DEAD[::-1]), trials=25)
    assert wide.response.tolist() == DEAD + DEAD[::-1] and set(wide.trials) == {25}
    shared = read_curves(table(n=TOTALS, a=DEAD, b=DEAD), noise="binomial")
    assert shared.keys["curve"].to_list() == ["a", "b"] and shared.trials.tolist() == TOTALS * 2
    steps = read_curves(table(a=RATIOS, b=["0/9"] * 2 + ["9/9"] * 4))
    assert steps.trials.tolist() == TOTALS + [9] * 6
    across = read_curves(saved(tmp_path, f"compound,{str(DOSES)[1:-1]}\na,{','.join(RATIOS)}\n"))
    assert (across.response.tolist(), across.trials.tolist()) == (DEAD, TOTALS)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"response": MEANS, "n": [3, 3, 2, 3, 3, 3]}, {}),
        ({"response": np.divide(MEANS, 100), "n": [3] * 6}, {}),
        ({"response": np.round(MEANS), "n": [3] * 6}, {}),
        ({"mean": DEAD, "n": [25] * 6}, {}),
        ({"response": DEAD, "SD": [1.5] * 6, "N": TOTALS}, {}),
        ({"response": DEAD, "n": TOTALS}, {"weights": "n"}),
        ({"% mortality": MEANS, "n": [3] * 6}, {"response": "% mortality"}),
        ({"dead": DEAD, "n": TOTALS}, {"ignore": "n"}),
        ({"dead": DEAD, "n": TOTALS}, {"noise": "poisson"}),
    ],
)
def test_a_number_of_replicates_is_no_total(columns, options):
    curves = read_curves(table(**columns), **options)
    assert curves.trials is None and curves.response.tolist() == list(next(iter(columns.values())))


def test_wide_readings_and_titres_are_not_counts():
    for names in (("nonspecific", "total"), ("positive", "negative")):
        assert len(read_curves(table(**{names[0]: DEAD, names[1]: [30, 90, 200, 340, 420, 500]}))) == 2
    assert len(read_curves(table(live=MEANS, dead=MEANS[::-1]))) == 2
    assert "not a number" in read_curves(table(response=[f"1/{10 * 2**k}" for k in range(6)])).problems[0]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"response": DEAD, "n": TOTALS}, {}, "may hold counts out of 'n'.*`trials`.*`ignore`"),
        ({"response": SHARES, "n": TOTALS}, {}, "may hold proportions.*`trials`.*`ignore`"),
        ({"pupated": DEAD, "n": TOTALS}, {}, "may hold counts"),
        ({"dead": DEAD, "affected": DEAD, "n": TOTALS}, {}, "could hold the counts"),
        ({"dead": DEAD, "total": TOTALS, "exposed": TOTALS}, {}, "could hold the totals"),
        ({"dead": DEAD}, {"noise": "binomial"}, "needs each count's total"),
        ({"dead": DEAD}, {"noise": "poisson", "trials": 30}, "no total"),
        ({"dead": DEAD}, {"trials": 2.5}, "whole number"),
        ({"dead": DEAD}, {"trials": TOTALS}, "one finite number or a column"),
        ({"dead": DEAD}, {"trials": "n"}, "no column 'n' for `trials`"),
        ({"response": MEANS}, {"loq": 5, "uloq": 1}, "lower limit"),
        ({"a": MEANS, "b": MEANS, "cens": [1, 0, 0, 0, 0, 0]}, {}, "row 1, column 'cens' does not say which"),
        ({"response (ng/mL)": MEANS, "LLOQ (pg/mL)": [50] * 6}, {}, "another unit"),
        ({"response": MEANS, "x1": [1] * 6, "relation": [*"<====="]}, {}, "'response qualifier'"),
    ],
)
def test_what_is_unclear_stops_with_the_remedy(columns, options, message):
    with pytest.raises(InputError, match=message):
        read_curves(table(**columns), **options)


@pytest.mark.parametrize(
    ("columns", "column", "cell", "options", "problem"),
    [
        ({"dead": DEAD, "n": TOTALS}, "dead", -1, {}, "'-1' is negative"),
        ({"dead": DEAD, "n": TOTALS}, "dead", 2.5, {}, "'2.5' is not a whole number"),
        ({"dead": DEAD, "n": TOTALS}, "dead", 20, {}, "'20' is more than its total"),
        ({"dead": DEAD, "n": TOTALS}, "dead", "<3", {}, "'<3' is censored"),
        ({"dead": DEAD, "n": TOTALS}, "n", None, {}, "the empty cell must be a whole number"),
        ({"dead": DEAD, "n": TOTALS}, "n", 19.5, {}, "'19.5' must be a whole number"),
        ({"dead": DEAD, "alive": TOTALS}, "alive", -2, {}, "'-2' must be a whole number"),
        ({"proportion": SHARES.round(2), "n": TOTALS}, "proportion", "0.30", {}, "'0.30' is not a proportion that"),
        ({"proportion": SHARES.round(2), "n": TOTALS}, "proportion", 26, {}, "'26' is a proportion above 1"),
        ({"response": RATIOS}, "response", "21/19", {}, "'21/19' is more than its total"),
        ({"response": RATIOS}, "response", 5, {}, "'5' has no total"),
        ({"colonies": DEAD}, "colonies", 2.5, {"noise": "poisson"}, "'2.5' is not a whole number"),
        ({"response": DEAD}, "response", -3, {"noise": "negative-binomial"}, "'-3' is negative"),
        ({"response": MEANS}, "response", "BLQ", {}, "'BLQ' stands for a limit that is not given. Give it with `loq`"),
        ({"response": MEANS}, "response", "OVRFLW", {"loq": 1}, "'OVRFLW' stands for a limit that is not given"),
        ({"response": MEANS}, "response", "ND", {"loq": 1}, "'ND' is not a number"),
        ({"response": MEANS}, "response", "1/2", {}, "'1/2' is not a number"),
        ({"response": MEANS, "cens": [0] * 6}, "cens", 2, {}, "'2' does not say on which side"),
        ({"response": MEANS, "censored": [0] * 6}, "censored", -1, {}, "'-1' does not say on which side"),
        ({"response": changed(MEANS, 2, "<9"), "cens": [0] * 6}, "cens", -1, {}, "'-1' contradicts"),
        ({"response": changed(MEANS, 2, "BLQ"), "LLOQ": [0.1] * 6}, "LLOQ", None, {}, "the empty cell is no limit"),
    ],
)
def test_a_bad_cell_is_named_and_sinks_only_its_curve(columns, column, cell, options, problem):
    both = {name: changed([*own, *own], 8, cell if name == column else own[2]) for name, own in columns.items()}
    curves = read_curves({"curve": [*"aaaaaabbbbbb"], "dose": DOSES * 2, **both}, **options)
    assert curves.problems[0] is None and curves.problems[1].startswith(f"row 9, column {column!r}: {problem}")
    assert np.isfinite(curves.response[:6]).all() and np.isnan(curves.response[6:]).all()


def test_empty_groups_are_missing_and_batches_carry_the_totals():
    source = {"curve": [*"ababbb"], "dose": DOSES, "dead": [1, 0, 2, None, 3, 4], "n": [5, 0, 6, None, 7, 8]}
    curves = read_curves(source)
    batch = curves.batch(np.arange(2))
    assert curves.missing.tolist() == [0, 2] and curves.problems.null_count() == 2
    assert batch.trials.tolist() == [[5, 6, 0, 0], [0, 0, 7, 8]]
    np.testing.assert_array_equal(curves.readable(batch)[1], [np.nan, np.nan, 3 / 7, 4 / 8])


def test_under_a_noise_of_measurements_counts_become_proportions():
    curves = read_curves(table(dead=DEAD, n=TOTALS), noise="constant")
    assert curves.trials is None and curves.response.tolist() == SHARES.tolist()
    assert "fitted as a measurement" in curves.notes[0]


LIMITED, SIDES = [0.5, 4.2, 26.9, 55.1, 93.3, 100], [-1, 0, 0, 0, 0, 1]


def with_ends(first, last):
    return [first, *map(str, LIMITED[1:-1]), last]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"response": with_ends("<0.5", ">100")}, {}),
        ({"response": with_ends("< 0,5", ">= 1e2")}, {}),
        ({"response": with_ends("≤.5", "≥100")}, {"loq": 0.1}),
        ({"response": with_ends("BLQ<(0.500)", "ALQ (>100)")}, {}),
        ({"response": with_ends("bql", "OVRFLW")}, {"loq": 0.5, "uloq": 100}),
        ({"response": with_ends("< LLOQ", ">ULOQ"), "LLOQ": [0.5] * 6, "top": [100] * 6}, {"uloq": "top"}),
        ({"response": LIMITED, "CENS": [1, 0, None, 0, 0, -1]}, {}),
        ({"response": with_ends("0", None), "cens": [1.0, 0, 0, 0, 0, -1]}, {"loq": 0.5, "uloq": 100}),
        ({"qualifier": ["<", "=", None, "=", "=", ">"], "response": LIMITED}, {}),
        ({"Result relation": [*"<====>"], "well": [*"abcdef"], "OD450": LIMITED}, {}),
    ],
)
def test_censored_values_in_their_usual_forms(columns, options):
    curves = read_curves(table(**columns), **options)
    assert (len(curves), curves.response.tolist(), curves.censored.tolist()) == (1, LIMITED, SIDES)
    assert curves.notes == ("Values censored below a limit: 1.", "Values censored above a limit: 1.")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "pandas"])
def test_censored_cells_of_a_wide_table_in_each_format(tmp_path, ending):
    frame = pl.DataFrame(table(a=MEANS, b=with_ends("BLQ", ">100"), LOQ=[0.5] * 6))
    source = tmp_path / f"in.{ending}"
    if ending == "pandas":
        source = pd.DataFrame(table(a=MEANS, b=["BLQ", *LIMITED[1:-1], ">100"], LOQ=[0.5] * 6))
    else:
        write_table(frame, source)
    curves = read_curves(source)
    assert curves.response.tolist() == MEANS + LIMITED
    assert [batch.censored.tolist() for batch in curves.batches()] == [[[0] * 6], [SIDES]]


def test_limits_follow_the_decimal_mark_the_unit_and_the_rows(tmp_path, monkeypatch):
    curves = read_curves(saved(tmp_path, "compound;1;3;10;30\na;<0,5;1,25;7,5;>1.200\n"))
    assert curves.response.tolist() == [0.5, 1.25, 7.5, 1200] and curves.censored.tolist() == [-1, 0, 0, 1]
    curves = read_curves({"dose": [1, 2, 3], "response": ["<500", "2", "3"], "response unit": ["pM", "nM", "nM"]})
    assert curves.response.tolist() == [0.5, 2, 3]
    monkeypatch.setattr(cells, "PART_CHARACTERS", 200)
    rows = "".join(f"{'ab'[row % 2]},{row},{'<' * (row == 91)}{row}.5\n" for row in range(100))
    curves = read_curves(saved(tmp_path, "curve,dose,response\n" + rows))
    assert curves.dose[curves.censored == -1].tolist() == [91]


def test_numbers_stay_measured_and_rows_that_are_left_out_are_not_censored():
    curves = read_curves(table(response=MEANS, cens=[0, 1, 0, 0, 0, 0], exclude=[0, 1, 0, 0, 0, 0]), loq=1)
    assert curves.censored is None and curves.response[0] == 0.5
    assert any("beyond a limit" in note and note.endswith(": 1.") for note in curves.notes)
    assert read_curves(table(response=MEANS, **{"IC50 qualifier": [">"] * 6})).censored is None


MODEL = hm.JointModel({"cp": "C*exp(-k*time)", "hit": "p"}, inputs=["time"], per_subject=["C"])
RECORDS = {
    "id": [1, 1, 1, 1, 2, 2, 2, 2],
    "time": [1, 1, 8, 8, 1, 1, 8, 8],
    "dvid": ["cp", "hit"] * 4,
    "dv": ["9.5", "3", "BLQ", "4", "0.7", "5", "<0.2", "0"],
    "cens": [0, 0, 0, 0, 1, 0, 0, 0],
    "trials": [None, 10, None, 11, None, 12, None, 13],
}


def test_joint_records_carry_limits_and_totals_by_stream():
    _, design = read_design(MODEL, RECORDS, loq=0.5)
    assert design.y.tolist() == [9.5, 0.5, 0.7, 0.2, 3, 4, 5, 0]
    assert design.censored.tolist() == [0, -1, -1, -1, 0, 0, 0, 0]
    np.testing.assert_array_equal(design.trials, [np.nan] * 4 + [10, 11, 12, 13])
    second = design.take(np.array([1]))
    assert second.censored.tolist() == [-1, -1, 0, 0] and second.trials[2:].tolist() == [12, 13]
    assert "Values censored below a limit: 3." in design.notes

    _, design = read_design(MODEL, RECORDS, loq=0.5, trials=20, ignore="trials", noise={"hit": "binomial"})
    np.testing.assert_array_equal(design.trials, [np.nan] * 4 + [20] * 4)
    _, design = read_design(MODEL, RECORDS, loq=0.5, noise="constant")
    assert design.trials is None and design.y[4:].tolist() == [3 / 10, 4 / 11, 5 / 12, 0]
    _, plan = read_design(MODEL, RECORDS, noise={"hit": "binomial"}, responses=False)
    assert plan.censored is None and plan.trials[4:].tolist() == [10, 11, 12, 13]


@pytest.mark.parametrize(
    ("column", "cell", "options", "message"),
    [
        ("dv", "4", {"loq": None}, "row 3, column 'dv': 'BLQ' stands for a limit"),
        ("dv", "12", {}, "row 4, column 'dv': '12' is more than its total"),
        ("trials", None, {}, "row 4, column 'trials': the empty cell"),
        ("dv", "1.5", {"noise": {"hit": "poisson"}}, "row 4, column 'dv': '1.5' is not a whole number"),
        ("dv", "BLQ", {"ignore": "trials"}, "Several streams are censored at 0.5"),
        ("dv", "4", {"trials": 20}, "which streams are counts"),
    ],
)
def test_joint_records_name_the_bad_cell(column, cell, options, message):
    with pytest.raises(InputError, match=message):
        read_design(MODEL, RECORDS | {column: changed(RECORDS[column], 3, cell)}, **{"loq": 0.5} | options)
