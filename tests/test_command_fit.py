"""`halfmax fit`, as a user runs it."""

import io
import os
import signal
import subprocess
import sys
from importlib.metadata import version

import fastexcel
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from screens import DOSES, long_table, responses
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.cli.progress import explaining_compilation
from halfmax.files import read_cells

HALFMAX = [sys.executable, "-c", "from halfmax.cli import main; main()"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture(autouse=True)
def screen(tmp_path, monkeypatch):
    """A measured curve, one that has not levelled off, and one that starts too late."""
    monkeypatch.chdir(tmp_path)
    noise = np.sin(np.arange(10) * 2)
    wide = {"=cmd()": responses(1)[0], "weak": 100 - 3 * DOSES + noise, "strong": 0.02 / DOSES + noise}
    pl.DataFrame({"dose (µM)": DOSES, **wide}).write_csv("in.csv")


def run(*arguments):
    return CliRunner().invoke(app, ["fit", *arguments], catch_exceptions=False)


def on_terminal(*arguments):
    reader, writer = os.openpty()
    subprocess.run([*HALFMAX, "fit", *arguments], stdout=writer, check=True)
    text = os.read(reader, 10_000).decode()
    os.close(reader), os.close(writer)
    return text


def test_options_reach_the_fit():
    options = "--model sigmoid-emax --fix E0=100 --bound h=:3 --start EC50=1 --sigma 2 --level 0.9 --dose-at 50"
    assert run("in.csv", *options.split(), "--threads", "1", "--out", "out.parquet").exit_code == 0
    same = {"fixed": {"E0": 100}, "bounds": {"h": (None, 3)}, "start": {"EC50": 1}, "sigma": 2, "level": 0.9}
    assert_frame_equal(pl.read_parquet("out.parquet"), hm.fit_table("in.csv", "sigmoid-emax", dose_at=[50], **same))


def test_a_formula_takes_its_positive_parameters():
    piped = run("in.csv", "--model", "top/(1 + x/half)", "--positive", "half").stdout
    expected = hm.fit("4pl", DOSES, responses(1)[0], fixed={"B": 1, "D": 0}).interval("C").upper
    assert pl.read_csv(io.StringIO(piped))[0, "half_upper"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("name", "first"), [("out.csv", "'=cmd()"), ("out.xlsx", "=cmd()")])
def test_qualifiers_stay_as_they_are_and_names_stay_text(name, first):
    assert "3 curves" in run("in.csv", "--out", name).stdout
    columns = {column[0]: column[1:].to_list() for column in read_cells(name)}
    qualifiers = dict(zip(columns["curve"], columns["potency_qualifier"], strict=True))
    assert qualifiers == {first: "=", "weak": ">", "strong": "<"}


def test_what_was_left_out_goes_to_stderr():
    source = long_table(2).cast(pl.String)
    source[0, "response"], source[10, "response"] = None, "BLQ"
    source.write_csv("in.csv")
    result = run("in.csv")
    assert pl.read_csv(io.StringIO(result.stdout))["status"].to_list() == ["ok", "invalid"]
    assert "empty cell: 1" in result.stderr and "Row 12, column 'response': 'BLQ'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--fix A", "like --fix A=0"),
        ("--fix A=0,5", "Use a decimal point"),
        ("--fix A=0 --fix A=1", "twice"),
        ("--controls 100", "like 100,0 or DMSO,blank"),
        ("--controls 1,1", "two different numbers"),
        ("--controls 100%,0%", "no unit"),
        ("--controls 100,0 --baseline 1", "Leave out --baseline"),
        ("--min-effect 120", "--min-effect must be a percentage"),
        ("--dose-unit ng/mL", "the table says µM"),
        ("--bound B=3", "B=LO:HI"),
        ("--bound B=3:1", "Write B=1:3"),
        ("--fix Top=100", "D: response at infinite dose"),
        ("--model A*t", "Call the dose x"),
        ("--model A*e^(-k*x)", "Write exp(...)"),
        ("--model oral-emax", "halfmax joint"),
        ("--positive A", "are for formulas"),
        ("--model 4lp", "Did you mean '4pl'"),
        ("--dose time", "no column 'time' for --dose"),
        ("--threads 0", "from 1 up"),
        ("--out in.csv", "is the input"),
        ("--out out.txt", "which format"),
    ],
)
def test_a_mistake_is_one_message(arguments, message):
    result = run("in.csv", *arguments.split())
    assert (result.exit_code, result.stdout, os.listdir()) == (2, "", ["in.csv"])
    assert message in result.stderr


def test_commas_part_several_parameters():
    together = run("in.csv", "--fix", "A=100, D=0", "--bound", "B=:3,C=0.001:").stdout
    apart = run("in.csv", "--fix", "A=100", "--fix", "D=0", "--bound", "B=:3", "--bound", "C=0.001:").stdout
    assert together == apart and "C_lower_kind" in together


@pytest.mark.parametrize("name", ["X", "time"])
def test_a_formula_may_use_the_name_of_the_dose_column(name):
    pl.DataFrame({"time": [1, 2, 3], "y": [2.0, 4, 6.7]}).write_csv("line.csv")
    found = pl.read_csv(io.StringIO(run("line.csv", "--model", f"k*{name}", "--dose", "time").stdout))
    assert found["k"][0] == pytest.approx((2 + 8 + 20.1) / 14)


@posix
def test_a_terminal_shows_the_dose_for_a_response():
    doses = hm.fit_table("in.csv", dose_at=[50])["dose_at_50"]
    assert f"dose = {doses[0]:.3g} µM (" in on_terminal("in.csv", "--dose-at", "50")


@posix
def test_one_printed_curve_has_the_cutoff_and_unit_of_its_table():
    lower = hm.fit_table("in.csv", ignore=["weak", "strong"], dose_at=[50], cutoff=30)["dose_at_50_lower"][0]
    text = on_terminal("in.csv", "--response", "=cmd()", "--dose-at", "50", "--cutoff", "30")
    assert f"({lower:.3g} to" in text.partition("For a response of 50")[2] and "Doses are in µM" in text


def test_a_workbook_opens_on_its_calls_ranked_and_as_numbers():
    run("in.csv", "--controls", "100,0", "--dose-at", "50", "--out", "out.xlsx")
    calls, whole = (fastexcel.read_excel("out.xlsx").load_sheet(sheet).to_polars() for sheet in (0, 1))
    assert calls["curve"].to_list() == ["strong", "=cmd()", "weak"]
    assert calls.columns == whole.columns[: calls.width] and calls.columns[-1] == "comment"
    assert whole["curve"].to_list() == ["=cmd()", "weak", "strong"] and "C_se" in whole.columns
    numbers = calls.select("^(potency|dose_at_50)(_lower|_upper)?$", "pEC50", "efficacy")
    assert all(kind.is_numeric() for kind in numbers.dtypes)


def test_controls_are_suggested_until_they_are_given():
    assert "add --controls 100,0" in run("in.csv", "--out", "out.csv").stdout
    assert "add --controls 100,0" in run("in.csv").stderr
    assert "add --controls" not in run("in.csv", "--controls", "100,0", "--out", "out.csv").output


def test_a_workbook_explains_itself():
    run("in.csv", "--fix", "A=100", "--out", "out.xlsx")
    about = dict(read_cells("out.xlsx", sheet="about").rows())
    assert (about["Dose unit"], about["Settings"], about["C"]) == ("µM", "A fixed at 100", "EC50")
    assert "lower limit" in about["qualifier >"]


@pytest.mark.parametrize("command", [[], ["fit"], ["show"]])
def test_help_shows_no_value_after_a_flag(command):
    text = CliRunner().invoke(app, [*command, "-h"]).stdout
    assert "Usage" in text and "bool" not in text


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"halfmax {version('halfmax')}\n"


def test_a_folder_gives_a_folder():
    os.mkdir("parts")
    long_table(3).write_parquet("parts/a.parquet")
    assert "Name a new one with --out" in run("parts").stderr
    assert "3 curves" in run("parts", "--out", "results").stdout
    assert_frame_equal(pl.read_parquet("results/a.parquet"), hm.fit_table("parts/a.parquet"))


def test_compiling_is_explained_once(capsys):
    import numba

    with explaining_compilation():
        numba.njit(lambda: 1)(), numba.njit(lambda: 2)()
    assert capsys.readouterr().err.count("Compiling") == 1


def test_help_imports_nothing_heavy():
    script = "import sys, halfmax.cli; print({'numpy', 'numba', 'polars', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@posix
def test_a_terminal_gets_potencies_as_they_should_be_quoted():
    text = on_terminal("in.csv")
    assert all(part in text for part in ("3 curves", " µM", "EC50 = ", "EC50 > ", "EC50 < ", "--controls 100,0"))


@posix
def test_a_terminal_gets_one_curve_in_full():
    text = on_terminal("in.csv", "--response", "=cmd()", "--level", "0.9")
    assert "90% profile intervals" in text
    assert repr(hm.fit("4pl", DOSES, responses(1)[0]).interval("C", 0.9)) in text and "pEC50 = 7.07" in text


def test_a_closed_pipe_is_quiet():
    hm.fit_table("in.csv")  # compile
    with subprocess.Popen([*HALFMAX, "fit", "in.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_output(stop, tmp_path):
    long_table(100_000).write_parquet("big.parquet")
    (tmp_path / "out.csv").write_text("old")
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from halfmax.cli import main, progress; progress._SECONDS_BETWEEN_LINES = 0; main()"
    )
    command = [sys.executable, "-c", script, "fit", "big.parquet", "--out", "out.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Done"))
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert sorted(os.listdir()) == ["big.parquet", "in.csv", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


def test_a_fixed_ec50_is_not_counted_as_measured():
    assert "measured" not in run("in.csv", "--fix", "C=1", "--out", "out.csv").stdout
    assert "potency_qualifier" not in pl.read_csv("out.csv").columns


def test_show_takes_lists_as_fit_does():
    arguments = ["show", "D/V*exp(-k*x)", "--positive", "V,k", "--fix", "D=1,V=2"]
    assert "J[k] = -x*exp(-k*x)/2" in CliRunner().invoke(app, arguments).stdout
