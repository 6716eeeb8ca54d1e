"""Writing the HTML report: from Python and the command line, and whole or not at all."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from screens import MIXED, long_table
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.report import page as report_page


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, ["fit", *arguments], catch_exceptions=False)


def test_the_command_and_python_write_the_same_page_and_table():
    MIXED.write_parquet("in.parquet")
    result = run("in.parquet", "--out", "out.parquet", "--report", "a.html")
    assert "Wrote out.parquet and a.html" in result.stdout
    assert_frame_equal(hm.fit_table("in.parquet", report="b.html"), pl.read_parquet("out.parquet"))
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    assert run("in.parquet", "--report", "c.html").stdout == run("in.parquet").stdout


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("in.csv", "in.csv", "is the input"),
        ("in.csv", "link.html", "is the input"),
        ("in.csv", "r.xlsx", "with .html"),
        ("in.csv", "absent/r.html", "does not exist"),
        (".", "r.html", "not a folder"),
        ("large.csv", "r.html", "at most 3 curves, not 4. Fit them without it"),
    ],
)
def test_refusals_come_first_and_write_nothing(source, target, words, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_CURVES", 3)
    long_table(3).write_csv("in.csv")
    long_table(4).write_csv("large.csv")
    os.link("in.csv", "link.html")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(source, "--out", "out.csv", "--report", target)
    assert result.exit_code == 2 and words in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_write_keeps_the_earlier_report(monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    Path("r.html").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(hm.InputError, match="No space left"):
        hm.fit_table(MIXED, report="r.html")
    assert os.listdir() == ["r.html"] and Path("r.html").read_text() == "earlier"


def test_a_report_does_not_load_matplotlib():
    code = "import sys, halfmax.report.page; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
