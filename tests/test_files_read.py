"""Reading tables: a file as people save it gives what a clean one gives, or a message that names the cause."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from halfmax.errors import InputError
from halfmax.files import Notation, cells, parse_numbers, read_cells, read_curves, read_table, sources

LONG = "curve,dose,response\n007,0.1,1.5\nCafé µ,0.1,-3.5\n007,1000,1234.5\nCafé µ,1,\nCafé µ,1000,98.125\n"
POINTS = {("007",): [(0.1, 1.5), (1000, 1234.5)], ("Café µ",): [(0.1, -3.5), (1000, 98.125)]}
GERMAN = LONG.replace(",", ";").replace(".", ",")


def points(curves):
    pairs = list(zip(curves.dose, curves.response, strict=True))
    return {
        key: [pair for pair in pairs[curves.offsets[i] : curves.offsets[i + 1]] if not np.isnan(pair[1])]
        for i, key in enumerate(curves.keys.rows())
    }


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data [1].csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index + 1, 1, row)
        return tmp_path / "book.xlsx"

    return save


SAME = {
    "clean": LONG,
    "semicolons and decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1000", "1.000").replace("1234", "1.234"),
    "thousands commas": LONG.replace("1000", '"1,000"').replace("1234.5", '"1,234.5"'),
    "tabs": LONG.replace(",", "\t"),
    "utf-16": LONG.encode("utf-16"),
    "byte-order mark": LONG.encode("utf-8-sig"),
    "windows": LONG.replace("\n", "\r\n").encode("cp1252"),
    "old mac": LONG.replace("\n", "\r"),
    "titles": "Screen 4, day 2\nPlate,3\nConcentration,µM\n\n" + LONG,
    "titles with commas": "Screen 4, day 2\nBy: lab, floor, room\n" + GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "empty rows": LONG.replace("\n", "\n\n , ,\n"),
    "units row": LONG.replace("response\n", "response\n,µM,%\n"),
    "row of dashes": LONG.replace("response\n", "response\n-,-,-\n"),
    "aliases": LONG.replace("curve,dose,response", "Compound ID ,CONC_uM,Inhibition (%)"),
    "spaces before quotes": LONG.replace(",", ", ").replace("1.5", '"1.5"'),
    "trailing separators": LONG.replace("5\n", "5,,\n"),
    "repeated header": LONG.replace("007,1000", "curve,dose,response\n007,1000"),
    "typographic minus": LONG.replace("-", "−"),
    "NA": LONG.replace(",\n", ",NA\n"),
    "percent signs": LONG.replace("5\n", "5%\n"),
    "unseen differences": LONG.replace("Café µ,1000", "Cafe\u0301\u00a0µ,1000"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_as_a_clean_one(saved, content):
    curves = read_curves(saved(content))
    assert points(curves) == POINTS
    assert curves.missing.tolist() == [0, 1]
    assert curves.problems.to_list() == [None, None]


REFUSED = {
    "": "is empty",
    "curve,dose,response\n": "no rows of data",
    "1,2\n3,4\n": "no row of column names",
    "curve,amount,response\na,1,2\n": "no dose column.*'curve', 'amount', 'response'",
    "curve,dose,colour\na,1,2\n": "no response column",
    "dose,signal,viability\n1,2,3\n": "'signal', 'viability' could be the response",
    "curve,dose,response\na,1,2\na,0,5,2,5\n": "row 3 has more cells",
    'curve,dose,response\na,1,2\n"a,2,3\na,3,4\n': "row 3: a quote",
    "dose;response\n1;1,234\n2;2,345\n": "row 2, column 'response': '1,234'.*`decimal`",
    "dose;response\n500;9\n2.000;5\n": "'2.000'.*`decimal`",
    "curve,dose,response,\na,1,2,\na,0,5,2\n": "'<D>' has numbers but no name",
    "dose,W,Y,Z\n1,2,3,4\n": "`layout` to 'wide'",
    "log dose,response\n-9,1\n": "`log_dose`",
    "dose,a,b\n1,2,3\nhigh,2,3\n": "row 3, column 'dose': 'high'",
    ",1,2,3\nA,5,6,7\nB,5,6,7\n": "`layout` to 'rows'",
    "a,90,50,10\nb,80,40,5\n": "no dose column",
    "time,3,7,12\n0.5,1,2,3\n1,2,3,4\n": "no dose column",
    "drug,-9,-8,-7\na,3,2,1\n": "`log_dose`",
    "curve,dose,response\na,1,1\n,2,1\nb,1,1\n,2,1\n": "row 3.*name down",
    "weed,dose,response\n" + "".join(f"{k},{x},1\n" for k in "ab" for x in "123"): "'weed' seems to tell curves apart",
    "run,dose,od450\n" + "".join(f"{k},{x},1\n" for k in "12" for x in "123"): "no response column",
    "PK\x03\x04 cut short": "as a workbook",
    "PAR1 cut short": "Export it again",
    "\0".join("dose,response\n1,2\n"): "`encoding`",
}


@pytest.mark.parametrize(("content", "message"), REFUSED.items(), ids=range(len(REFUSED)))
def test_an_unclear_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_curves(saved(content))


def test_options_settle_what_is_unclear(saved):
    path = saved("dose;response\n1;1,234\n")
    assert read_curves(path, decimal=",").response.tolist() == [1.234]
    assert read_curves(path, decimal=".").response.tolist() == [1234]
    path = saved("curve,dose,response\nДоза,1,2\n".encode("cp1251"))
    assert read_curves(path, encoding="cp1251").keys.item() == "Доза"
    curves = read_curves(saved("Log Dose (log M),response\n-inf,1\n-2,2\n"), log_dose=True)
    assert (curves.dose.tolist(), curves.dose_unit) == ([0, 0.01], "M")


@pytest.mark.parametrize("name", ["截惩郸帮", '5" disc', "a;b;c", "NA"])
def test_names_come_back_unchanged(saved, name):
    assert read_curves(saved(f"curve,dose,response\n{name},1,2\n{name},2,3\n")).keys.item() == name


@pytest.mark.parametrize("text", ["OVER", "BLQ", "inf", "10³", "1-2", "5 mg", "1,2,3", "(3)", "#DIV/0!", "-"])
def test_text_spoils_only_its_own_curve(saved, text):
    curves = read_curves(saved(f'title\ncurve,dose,response\n\na,1,2\nb,1,3\nb,2,"{text}"\n'))
    assert points(curves) == {("a",): [(1, 2)], ("b",): []}
    assert curves.problems[0] is None
    assert f"row 6, column 'response': '{text}'" in curves.problems[1]


def test_a_row_without_a_name_is_reported(saved):
    curves = read_curves(saved("curve,dose,response\na,1,2\na,2,3\n,3,4\n"))
    assert "row 4 has no curve name" in curves.problems[1]
    for names in ([1.0, 1.0, np.nan], ["a", "a", ""]):
        assert "row 3 has no" in read_curves({"curve": names, "dose": [1, 2, 3], "response": [1, 2, 3]}).problems[1]


def test_odd_headers_and_first_rows_are_not_misread(saved):
    assert "row 2" in read_curves(saved("curve,dose,response,*\nS,DMSO,OVER,1\nS,1,3,1\n")).problems[0]
    assert read_curves({"dose": [1, 2, 3], "response": [1.234, "0,5", "1.234"]}).response.tolist() == [1.234, 0.5, 1234]


def test_several_key_columns_weights_and_sigma(saved):
    path = saved("drug,cell line,dose,response,w,sd\na,01,1,2,3,4\na,1,1,5,6,7\na,01,2,8,,9\n")
    curves = read_curves(path, weights="W", sigma="sd")
    assert points(curves) == {("a", "01"): [(1, 2)], ("a", "1"): [(1, 5)]}
    assert_array_equal(curves.weight, [3, np.nan, 6])
    assert_array_equal(curves.sigma, [4, 9, 7])
    assert len(read_curves(path, curve="drug")) == len(read_curves(path, curve=[])) == 1


PAIRS = {("a",): [(1, 2), (1, 3)], ("b",): [(1, 4), (1, 5)]}


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("dose,007,8\n1,2,3\n2,,4\n", {}, {("007",): [(1, 2)], ("8",): [(1, 3), (2, 4)]}),
        ("dose,control,drug\n1,2,3\n", {}, {("control",): [(1, 2)], ("drug",): [(1, 3)]}),
        ("dose,a,b,a,b\n1,2,4,3,5\n", {}, PAIRS),
        ("dose,a,,b,\n1,2,3,4,5\n", {}, PAIRS),
        (",a,,b,\ndose,rep1,rep2,rep1,rep2\n1,2,3,4,5\n", {}, PAIRS),
        (
            ",a,a,b,b\ndose,signal,signal,signal,signal\n1,2,3,4,5\n",
            {},
            {(f"{k} signal",): v for (k,), v in PAIRS.items()},
        ),
        ("dose,a,,b,\n,rep1,rep2,rep1,rep2\n1,2,3,4,5\n", {}, PAIRS),
        ("curve,dose,Rep 1,Rep 2\na,1,2,3\nb,1,4,5\n", {}, PAIRS),
        ("curve,dose,p,q\na,1,2,3\nb,1,4,5\n", {"response": ["p", "q"]}, PAIRS),
        (",dose,y1,y2\n0,1,2,3\n", {}, {(1,): [(1, 2), (1, 3)]}),
        ("drug,dose,p,q\na,1,2,OVER\n", {"layout": "wide"}, {("a", "p"): [(1, 2)], ("a", "q"): []}),
    ],
)
def test_wide_tables(saved, content, options, expected):
    assert points(read_curves(saved(content), **options)) == expected


def test_a_workbook_keeps_every_digit_and_its_own_row_numbers(workbook):
    rows = [["curve", "dose", "response"], ["007", 1.23456789012e-12, 1.234], [7, 1, "OVER"]]
    path = workbook(notes=[["Read me", "first"]], data=rows)
    curves = read_curves(path)
    assert points(curves) == {("007",): [(1.23456789012e-12, 1.234)], ("7",): []}
    assert "row 4" in curves.problems[1]
    assert read_cells(path, sheet=2)[2, 1] == "007"
    with pytest.raises(InputError, match="Did you mean 'data'"):
        read_curves(path, sheet="date")


def test_a_workbook_with_numbers_typed_as_text(workbook):
    path = workbook(data=[["dose", "response"], ["0,5", 1.234], ["1.000", "2,5"], [2.345, "3.456"]])
    assert points(read_curves(path)) == {(1,): [(0.5, 1.234), (1000, 2.5), (2.345, 3456)]}


def test_frames_mappings_and_parquet(tmp_path):
    columns = {"curve": ["007", "b", "007"], "dose": [1, 2, 3], "response": [0.5, None, 2]}
    pl.DataFrame(columns, strict=False).write_parquet(tmp_path / "a[1].parquet")
    frame = pd.DataFrame(columns)
    sources = [columns, frame, frame.convert_dtypes(), frame.set_index("curve"), frame.astype({"curve": "category"})]
    for source in [*sources, pl.DataFrame(columns, strict=False).lazy(), tmp_path / "a[1].parquet"]:
        assert points(read_curves(source)) == {("007",): [(1, 0.5), (3, 2)], ("b",): []}
    assert "row 2" in read_curves(pd.DataFrame({"dose": [1, 2], "response": [1.5, "OVER"]})).problems[0]
    with pytest.raises(InputError, match="differ in length"):
        read_curves({"dose": [1], "response": [1, 2]})


def test_a_general_table(saved):
    data = read_table(saved("Study 4\n\nID;Time (h);DV\n01;0,5;<0.1\n02;;3\n"))
    assert data.frame["ID"].to_list() == ["01", "02"]
    assert_array_equal(data.numbers(data.column("time")), [0.5, np.nan])
    assert data.find("amount") is None
    with pytest.raises(InputError, match=r"row 4, column 'DV': '<0.1'"):
        data.numbers(data.column("response", aliases=["dv"]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,"))
def test_numbers_round_trip_exactly(values, mark):
    text = pl.Series([repr(value).replace(".", mark) for value in values])
    assert parse_numbers(text, Notation(mark)).values.tolist() == values


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3), st.integers(-9, 9)), min_size=1), st.integers(1, 4))
def test_batches_hold_every_point_once(rows, max_curves):
    expected = {}
    for key, x, y in rows:
        expected.setdefault(key, []).append((x, y))
    curves = read_curves(pl.DataFrame(rows, schema=["curve", "dose", "response"], orient="row"))
    assert curves.keys["curve"].to_list() == list(expected)
    for batch in curves.batches(max_curves):
        assert len(batch.rows) <= max_curves
        for row, x, y in zip(batch.rows, np.broadcast_to(batch.x, batch.y.shape), batch.y, strict=True):
            used = ~np.isnan(y)
            assert 2 * used.sum() > y.size
            assert list(zip(x[used], y[used], strict=True)) == expected.pop(curves.keys[int(row), 0])
    assert not expected


def test_shared_doses_are_one_row(saved):
    (batch,) = read_curves(saved("dose,a,b,c\n1,2,3,4\n5,6,,8\n")).batches()
    assert (batch.rows.tolist(), batch.x.tolist()) == ([0, 1, 2], [1, 5])
    assert_array_equal(batch.y, [[2, 6], [3, np.nan], [4, 8]])


def test_reading_in_parts_changes_nothing(saved, monkeypatch):
    lines = "".join(f'"c\n{i % 7}",{i},{"OVER" if i == 150 else i / 4}\n' for i in range(200))
    path = saved("curve,dose,response\n" + lines)
    whole = read_curves(path)
    monkeypatch.setattr(cells, "PART_CHARACTERS", 101)
    monkeypatch.setattr(sources, "PART_ROWS", 16)
    assert points(read_curves(path)) == points(read_curves(read_table(path).frame)) == points(whole)
    assert "row 152" in read_curves(path).problems[150 % 7]


def test_the_example_screen_agrees_with_pandas_and_loads_little():
    path = Path(__file__).parent.parent / "examples" / "toxcast.csv"
    groups = pd.read_csv(path, dtype={"curve": str}).groupby("curve", sort=False)
    assert points(read_curves(path)) == {(k,): list(zip(g.dose, g.response, strict=True)) for k, g in groups}
    script = "import sys, halfmax.files as f; f.read_curves(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True).stdout
    assert {"numba", "pandas", "fastexcel", "xlsxwriter", "scipy"}.isdisjoint(loaded.split())
