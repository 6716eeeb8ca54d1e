"""Every column is used, harmless or dismissed. One that would change the result stops the run."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from halfmax.errors import InputError
from halfmax.files import cells, read_curves, sources

DOSES = [0, 1, 3, 10, 30, 100]
TWO = {"compound": ["a"] * 12, "dose": DOSES * 2, "response": np.arange(12.0)}


def points(curves):
    pairs = list(zip(curves.dose.tolist(), curves.response.tolist(), strict=True))
    return [[p for p in pairs[i:j] if p[1] == p[1]] for i, j in zip(curves.offsets, curves.offsets[1:], strict=False)]


def halves(first, second):
    return [first] * 6 + [second] * 6


def once(usual, other):
    return [usual] * 3 + [other] + [usual] * 8


@pytest.mark.parametrize("values", [halves(None, "blocker"), halves(24, 48), halves(0.0, 0.5), halves(True, False)])
def test_a_column_that_tells_curves_apart(values):
    table = TWO | {"condition": values}
    with pytest.raises(InputError, match=r"'condition' seems to tell curves apart.*`curve`.*'compound'.*`ignore`"):
        read_curves(table)
    assert len(read_curves(table, curve=["compound", "condition"])) == 2
    assert read_curves(table, ignore="Condition").notes == ()
    assert "'condition' are pooled" in read_curves(table, curve="compound").notes[0]


def test_every_such_column_is_named_however_late_it_varies(monkeypatch):
    monkeypatch.setattr(sources, "PART_ROWS", 16)
    rows = [(i, "wt", 1, x, 5.0) for i in range(20) for x in DOSES]
    rows += [(19, virus, hours, x, 5.0) for virus, hours in (("mutant", 1), ("wt", 2)) for x in DOSES]
    with pytest.raises(InputError, match="columns 'virus', 'hours' seem"):
        read_curves(pl.DataFrame(rows, ["curve", "virus", "hours", "dose", "response"], orient="row"))


@pytest.mark.parametrize(
    "column",
    [
        {"lot": ["L7"] * 12},
        {"Replicate": halves(1, 2)},
        {"well_id": list("ABCDEFGHIJKL")},
        {"assayed": halves("2024-05-01", "2024-05-02")},
        {"Unnamed: 0": range(12)},
    ],
)
def test_harmless_columns_pass_without_a_word(column):
    assert read_curves(column | TWO).notes == ()


@pytest.mark.parametrize(
    "column",
    [
        {"raw": np.sin(np.arange(12))},
        {"comment": once(None, "bubble")},
        {"is control": [1, 0, 0, 0, 0, 0] * 2},
        {"dilution": [0, 100, 33, 10, 3, 1] * 2},
    ],
)
def test_other_columns_are_named_in_a_note(column):
    assert read_curves(TWO | column).notes == (f"These columns are not used: {next(iter(column))!r}.",)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"flag": once(0, 2)}, "mark rows"),
        ({"QC": once("pass", "fail")}, "mark rows"),
        ({"checked": once(None, "?")}, "mark rows"),
        ({"notes": once(None, "an outlier")}, "mark rows"),
        ({"code": once("=", "<")}, "mark rows"),
        ({"kind": ["positive control", *["sample"] * 11]}, "mark rows"),
        ({"Dil factor": once(1, 10)}, "dilutions"),
        ({"volume unit": once("µL", "mL")}, "units"),
        ({"exclude": once(None, "ja")}, "row 4, column 'exclude': 'ja' does not say"),
        ({"include": once("yes", None)}, "row 4, column 'include': '' does not say"),
    ],
)
def test_a_column_that_may_change_the_result_stops_the_run(column, message):
    with pytest.raises(InputError, match=f"{message}.*`ignore`"):
        read_curves(TWO | column, curve="compound")
    assert len(points(read_curves(TWO | column, ignore=list(column)))[0]) == 12


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ({"Excluded?": once("no", "Yes")}, {}),
        ({"is_outlier": once(False, True)}, {}),
        ({"omit": once(np.nan, 1.0)}, {}),
        ({"Include": once(1, 0)}, {}),
        ({"Passed QC": once(1, 0)}, {"exclude": "Passed QC"}),
        ({"C": once(".", "C")}, {}),
        ({"QC": once("pass", "bubble")}, {"exclude": "qc"}),
        ({"response": [*"012", "3.0*", *map(str, range(4, 12))]}, {}),
    ],
)
def test_points_are_left_out_on_request(column, options):
    curves = read_curves(TWO | column, **options)
    assert [y for _, y in points(curves)[0]] == [0, 1, 2, *range(4, 12)]
    assert curves.missing.tolist() == [0] and curves.notes[0].endswith(": 1.")


def test_text_in_an_excluded_row_does_no_harm_and_an_excluded_curve_keeps_its_row(read):
    curves = read("curve,dose,response,exclude\na,1,2,\na,2,OVER,x\nb,1,2,x\n")
    assert points(curves) == [[(1, 2)], []]
    assert curves.problems[0] is None and "left out" in curves.problems[1]


@pytest.mark.parametrize(
    "text",
    [
        "dose,response\nVehicle,1\n10 nM,2\n0.03 µM,3\n100 nM,4\n",
        "dose (nM),response\nDMSO,1\n10,2\n0.03 uM,3\n1e-7 mol/l,4\n",
        "dose,UOM,response\n0,,1\n10,nM,2\n0.03,uM,3\n100,nM,4\n",
        "dose,response,Einheit\n0,1,M\n10,2,nM\n0.03,3,micromolar\n100,4,nM\n",
        "Ctrl,10nM,0.03uM,100nM\n1,2,3,4\n",
    ],
)
def test_prefixes_are_converted_wherever_they_stand(read, text):
    curves = read(text)
    assert (points(curves), curves.dose_unit) == ([[(0, 1), (10, 2), (30, 3), (100, 4)]], "nM")
    assert any("converted to nM" in note for note in curves.notes)


def test_units_between_curves(read):
    text = "curve,dose,response\na,2 µM,1\nb,5 nM,1\nc,1 nM,1\nc,5 ng/ml,2\n"
    curves = read(text)
    assert curves.keys["dose_unit"].to_list() == ["µM", "nM", None]
    assert "mixed units (nM, ng/mL)" in curves.problems[2]
    assert points(read(text, dose_unit="uM"))[:2] == [[(2, 1)], [(0.005, 1)]]


def test_a_unit_goes_to_the_column_that_it_belongs_to(read):
    options = {"dose": "time", "response": "conc"}
    for header in ("time,time unit,conc,conc unit", "time,unit,conc,unit", "time,TIMEU,conc,units"):
        curves = read(f"{header}\n30,min,2,µg/mL\n1,h,900,ng/mL\n2,h,400,ng/mL\n", **options)
        assert (points(curves), curves.dose_unit) == ([[(0.5, 2000), (1, 900), (2, 400)]], "h")
    assert read("time,conc,unit\n1,2,ng/mL\n", **options).dose_unit is None
    with pytest.raises(InputError, match="'unit' seems to hold units"):
        read("dose,response,mass,unit\n1,2,900,mg\n2,3,1.1,g\n")
    assert read("sex,dose,response\nM,1,2\n").dose_unit is None


def test_a_control_beside_a_vehicle_may_be_a_positive_one(read):
    assert "'Control' is not a number" in read("dose,response\nDMSO,100\nControl,2\n1,50\n").problems[0]
    assert points(read("drug,0,1,10,Control\na,100,50,9,2\n")) == [[(0, 100), (1, 50), (10, 9)]]


def test_the_decimal_mark_is_the_files(read):
    assert points(read("dose;response\n4,981e-09;7\n2.000;8\n")) == [[(4.981e-9, 7), (2000, 8)]]
    assert points(read("dose;response\n4,981e-09;7\n", decimal=",")) == [[(4.981e-9, 7)]]
    curves = read("curve;dose;response\na;0,5;1,5\na;1;2,5\nb;1;3.5\n")
    assert curves.problems[0] is None and "'3.5' has another decimal mark" in curves.problems[1]


@pytest.mark.parametrize("part", [40, 2**20])
def test_each_block_has_its_own_doses(read, monkeypatch, part):
    monkeypatch.setattr(cells, "PART_CHARACTERS", part)
    first = "Dose (nM),1,3,10,30\n"
    curves = read(f"{first}a,9,7,4,1\n\nDose (µM),2,4,8\nb,9,5,2\n{first}c,8,7,3,2\n", dose_unit="nM")
    assert [[x for x, _ in own] for own in points(curves)] == [[1, 3, 10, 30], [2000, 4000, 8000], [1, 3, 10, 30]]
    assert not curves.missing.any()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("A,1,3,10,30\nr1,9,7,4,1\n\nB,2,4,8,16\nr1,9,5,2,1\n", {"layout": "rows"}, "row 4 may be a header"),
        ("A,1,3,10,30\nr1,9,7,4,1\nB,10,30,100,300\nr1,9,5,2,1\n", {"layout": "rows"}, "row 3 may be a header"),
        ("curve,dose (nM),response\na,1,2\ncurve,dose (µM),response\nb,1,2\n", {}, "row 3 is a second header"),
        ("NT,1 µM,3 µM,10 µM\n30,16,3,1\n29,18,5,0\n", {}, "'NT' may hold names or readings"),
        ("drug,hours,1,3,10\na,24,9,5,1\na,48,8,3,0\n", {}, "'hours' seems to tell curves apart"),
        ("HeLa\ndrug,1,3,10\na,9,5,1\n\nMCF7\ndrug,1,3,10\na,8,3,0\n", {}, "'title' seems to tell curves apart"),
        ("dose,A,dose B,B\n1,9,2,8\n", {}, "'dose B' may hold doses too"),
        ("dose,A,A,A\n1,90.5,2.1,3\n3,50.1,4.2,3\n10,9.9,1.5,3\n", {}, "may be an SD"),
        ("dose,A,\n1,90.5,2.1\n3,50.1,4.2\n10,9.9,1.5\n", {}, "may be an SD"),
        ("dose,response\nnM,%\n1,2\n\ndose,response\nuM,%\n1,2\n", {}, "row 6 is a second header"),
        ("log[Drug],response\n0,100\n-9,90\n-6,5\n", {"log_dose": True}, "a logarithm of 0"),
        ("dose,response,hours\n1,9,24\n3,7,24\n10,2,24\n1,8,48\n3,4,48\n", {}, "'hours' seems to tell"),
        ("dose,response,QC\n1,9,1\n3,7,0\n10,2,1\n", {"exclude": "QC"}, "would leave out most rows"),
        ("ID TIME X Y\n1 0 1 2\n1 1 3\n1 2 4 5\n", {}, "row 3 has fewer cells"),
        ("dose,response\n1,2\n", {"ignore": "lot"}, "no column 'lot' for `ignore`"),
    ],
)
def test_an_unclear_shape_is_refused(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    "header",
    [
        "dose,a,,,b,,\n,Mean,SD,N,Mean,SD,N",
        ",a,,,b,,\ndose,Mean,SEM,N,Mean,SEM,N",
        "dose,a,,,b,,\n,Mean,Upper Limit,Lower Limit,Mean,Upper Limit,Lower Limit",
        "dose,a,a SD,a N,b,b SD,b N",
        "dose,a,sd_a,n_a,b,sd_b,n_b",
    ],
)
def test_spreads_are_not_curves(read, header):
    curves = read(f"{header}\n1,90,2,3,80,4,3\n10,20,1,3,10,2,2\n")
    assert curves.keys["curve"].to_list() == ["a", "b"]
    assert points(curves) == [[(1, 90), (10, 20)], [(1, 80), (10, 10)]]
    assert "not used" in curves.notes[-1]


def test_a_dismissed_curve_takes_its_replicates_along(read):
    assert points(read("dose,a,,b,\n1,2,3,4,5\n", ignore="b")) == [[(1, 2), (1, 3)]]


@pytest.mark.parametrize(
    "text",
    [
        "ID,TIME,AMT,DV,EVID\n1,0,100,0,1\n1,1,0,8,0\n1,2,0,7,0\n",
        "ID  TIME  AMT  DV\n 1     0  100   .\n 1     1    .   8\n 1     2    .   7\n",
        "ID\tTIME\t\tAMT\tDV\tMDV\n1\t\t0\t100\t\t5\t1\n1\t1\t0\t8\t0\n1\t2\t\t0\t7\t0\n",
    ],
)
def test_dosing_records_give_the_dose_and_are_not_observations(read, text):
    curves = read(text, dose="TIME", inputs={"D": "AMT"})
    assert (points(curves), curves.missing.tolist()) == ([[(1, 8), (2, 7)]], [0])
    assert curves.inputs["D"].tolist() == [100] * 3


@pytest.mark.parametrize("item", ["ADDL", "II", "SS", "RATE"])
def test_what_no_formula_can_do_is_refused(read, item):
    text = f"ID,TIME,AMT,DV,{item}\n1,0,100,.,{{}}\n1,1,.,8,0\n"
    with pytest.raises(InputError, match=f"row 2, column '{item}' describes"):
        read(text.format(1), dose="TIME")
    assert points(read(text.format("."), dose="TIME")) == [[(1, 8)]]


def test_names_that_look_alike_are_pointed_out(read):
    assert read("curve,dose,response\nAb,1,2\nAB.,2,3\nc,1,2\n").notes[0].startswith("'Ab', 'AB.' are taken as")


def test_a_footnote_is_left_out_and_a_total_across_is_pointed_out(read):
    curves = read("drug,1,3,10\na,9,5,1\nTotal,9,5,1\nRead on Monday\n")
    assert curves.keys["drug"].to_list() == ["a", "Total"]
    assert "'Total' is fitted" in curves.notes[0] and "'Read on Monday'" in curves.notes[1]


@pytest.mark.parametrize("titles", [["A\nViability", "B\nViability"], ["1001", "1002"]])
def test_titles_name_their_blocks(read, titles):
    curves = read("".join(f"{title}\ndose,response\n1,9\n3,5\n10,1\n\n" for title in titles), curve="title")
    assert curves.keys["title"].to_list() == [title.replace("\n", " / ") for title in titles]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("drug,1,1,3,3,0.5,0.5\na,1,2,3,4,5,6\n", {}),
        ("drug,1,1.1,3,10\na,1,2,3,4\n", {}),
        ("dose,A,,B,\n1,2,3,4,5\n", {}),
        (",1 nM,3 nM,10 nM\na,9,5,1\nb,8,4,2\n", {"index_col": 0}),
    ],
)
def test_a_frame_from_pandas_reads_as_its_file_does(read, text, options):
    assert points(read_curves(pd.read_csv(io.StringIO(text), **options))) == points(read(text))


def test_an_index_with_no_name_may_tell_curves_apart():
    with pytest.raises(InputError, match="'<A>' seems to tell curves apart"):
        read_curves(pd.concat(dict.fromkeys("pq", pd.DataFrame(TWO))))


def test_other_inputs_have_units_and_one_dose(read):
    for text in ("x,I,I unit,y\n1,2,nM,5\n1,3,nM,5\n1,4,µM,5\n", "x,I,y\n1,2 nM,5\n1,3 nM,5\n1,4 µM,5\n"):
        assert read(text, inputs={"I": "I"}).inputs["I"].tolist() == [2, 3, 4000]
    text = "ID,TIME,AMT,DV,DOSE\n1,0,5,.,5\n1,1,.,8,5\n1,6,5,.,5\n2,0,5,.,5\n2,1,.,8,5\n"
    problems = read(text, dose="TIME", inputs={"D": "DOSE"}).problems
    assert "exactly one dosing record" in problems[0] and problems[1] is None


def test_a_further_dose_among_the_samples_spoils_only_its_own_curve(read):
    rows = ["1,0,5,.", "1,1,.,8", "1,6,5,.", "1,7,.,9", "2,0,5,.", "2,6,5,.", "2,7,.,9", "2,9,.,6"]
    problems = read("\n".join(["ID,TIME,AMT,DV", *rows]), dose="TIME").problems
    assert "a further dose among its samples" in problems[0] and problems[1] is None
