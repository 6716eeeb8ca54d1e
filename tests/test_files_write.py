"""Writing tables: whole or not at all, never over the input, and safe to open in a spreadsheet."""

import csv
import io
import zipfile
from math import inf, nan

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from halfmax.errors import InputError
from halfmax.files import check_output, output, read_cells, write_csv, write_table

RESULTS = pl.DataFrame({"curve": ["007", 'µ,"x"', "c"], "lower": [0.0, -inf, 1e-12], "upper": [inf, nan, 0.1 + 0.2]})
ENDINGS = [".csv", ".tsv", ".parquet", ".xlsx"]


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("ending", [".csv", ".TSV", ".parquet"])
def test_parts_round_trip_exactly(tmp_path, ending, size):
    path = tmp_path / f"out{ending}"
    write_table(RESULTS.iter_slices(size), path)
    separator = "," if ending == ".csv" else "\t"
    back = pl.read_parquet(path) if ending == ".parquet" else pl.read_csv(path, separator=separator)
    assert_frame_equal(back, RESULTS, check_exact=True)
    assert list(tmp_path.iterdir()) == [path]


def test_excel_shows_open_ends(tmp_path):
    write_table(RESULTS.iter_slices(2), tmp_path / "out.xlsx")
    rows = read_cells(tmp_path / "out.xlsx").rows()
    assert rows == [("curve", "lower", "upper"), ("007", "0", "∞"), ('µ,"x"', "−∞", None), ("c", "1e-12", "0.3")]


def test_names_cannot_become_formulas(tmp_path):
    frame = pl.DataFrame({"=key": ["=1+1", "@a", "-a+1", " +b", "-1.5", "(+)-x", "{=1}", "<r>a</r>"]})
    stream = io.StringIO()
    write_csv(frame.cast(pl.Categorical), stream)
    written = [cell for (cell,) in csv.reader(stream.getvalue().splitlines())]
    assert written == ["'=key", "'=1+1", "'@a", "'-a+1", "' +b", "-1.5", "(+)-x", "{=1}", "<r>a</r>"]
    write_table(frame, tmp_path / "out.xlsx")
    assert read_cells(tmp_path / "out.xlsx")["0"].to_list() == ["=key", *frame["=key"].str.strip_chars()]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, ending):
    def interrupted():
        yield RESULTS
        raise KeyboardInterrupt

    path = tmp_path / f"out{ending}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(interrupted(), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_the_input_is_never_overwritten(tmp_path, link):
    source = tmp_path / "in.csv"
    source.write_text("data")
    getattr(tmp_path / "alias.csv", link)(source)
    for path in (source, tmp_path / "alias.csv"):
        with pytest.raises(InputError, match="is the input"):
            write_table(RESULTS, path, source=str(source))
    assert source.read_text() == "data"


@pytest.mark.parametrize(
    ("name", "message"),
    [("no/out.csv", "does not exist"), ("out.xls", r"\.xlsx"), (".", "folder"), ("out.xlsx", "at most 1,048,575")],
)
def test_a_bad_destination_is_found_before_the_work(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, rows=2_000_000)
    assert not list(tmp_path.iterdir())


def test_rows_beyond_excels_limit_are_not_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "MAX_EXCEL_ROWS", 2)
    with pytest.raises(InputError, match="at most 2 rows"):
        write_table(RESULTS.iter_slices(1), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
