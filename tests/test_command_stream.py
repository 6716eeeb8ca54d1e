"""`halfmax fit` writes a large screen a few rows at a time. Here "large" is made small."""

import errno
import io
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from screens import DOSES, screen
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.files import write_csv

pytestmark = pytest.mark.filterwarnings("ignore:The curves' doses are in different units")


@pytest.fixture(autouse=True)
def curves(tmp_path, monkeypatch):
    """Of mixed lengths and units, so that no chunk is a run of the table's rows. One cannot be fitted."""
    monkeypatch.chdir(tmp_path)
    for module in ("drafts", "pipeline"):
        monkeypatch.setattr(f"halfmax.screen.{module}.ROWS_AT_ONCE", 16)
    y = screen(50, seed=3)
    y[20] = np.nan
    rows = [
        (f"c{curve}", dose, "nM" if curve % 2 else "µM", response)
        for curve, own in enumerate(y)
        for dose, response in zip(DOSES[: 10 - curve % 3 * 2], own, strict=False)
    ]
    table = pl.DataFrame(rows, ["curve", "dose", "unit", "response"], orient="row")
    table.write_csv("in.csv")
    return table


def run(*arguments):
    return CliRunner().invoke(app, ["fit", "in.csv", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--no-intervals"], {"intervals": False}),
        (["--controls", "100,0", "--dose-at", "50"], {"controls": (100, 0), "dose_at": [50]}),
    ],
)
def test_it_is_the_table_that_python_gives(flags, options):
    whole, text = hm.fit_table("in.csv", **options), io.StringIO()
    write_csv(whole, text)
    assert run(*flags).stdout == text.getvalue()
    assert "50 curves" in run(*flags, "--out", "out.parquet").stdout
    assert_frame_equal(pl.read_parquet("out.parquet"), whole, check_exact=True)
    assert sorted(os.listdir()) == ["in.csv", "out.parquet"]


def test_nothing_is_written_if_no_curve_can_be_fitted(curves):
    curves.with_columns(response=-pl.col("response").abs() - 1).write_csv("in.csv")
    result = run("--noise", "lognormal", "--out", "out.csv")
    assert result.exit_code == 2 and "No curve can be fitted" in result.stderr
    assert os.listdir() == ["in.csv"]


def test_a_disk_that_fills_leaves_the_old_output(monkeypatch, capfd):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("out.csv").write_text("old")
    hm.fit_table("in.csv")  # compile, while the cache can be written
    monkeypatch.setattr(Path, "write_bytes", full)
    monkeypatch.setattr(os, "dup2", lambda *_: None)  # which would silence the tests' own output
    assert app(["fit", "in.csv", "--out", "out.csv"], standalone_mode=False) == 2
    assert "Free some space" in capfd.readouterr().err
    assert sorted(os.listdir()) == ["in.csv", "out.csv"] and Path("out.csv").read_text() == "old"
