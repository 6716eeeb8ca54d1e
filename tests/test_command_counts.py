"""Counts and censored values on their way from a table to a fit."""

import base64
import io
import re
import zlib

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.errors import InputError
from halfmax.inference.noise import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DOSES = np.array([0.3, 1, 2, 4, 8, 16, 32, 100])
DEAD, TOTALS = np.array([0, 2, 3, 9, 12, 17, 17, 21]), np.array([20, 20, 19, 21, 18, 20, 19, 21])
CELLS = ["BLQ", "<0.1", "0.18", "0.41", "0.58", "0.83", "0.88", ">0.95"]
PLATEAUS = {"A": 0, "D": 1}
QUANTAL = pl.DataFrame({"curve": "a", "dose": DOSES, "dead": DEAD, "n": TOTALS})
LIMITED = pl.DataFrame({"curve": "a", "dose": DOSES, "response": CELLS})
CLEAN = LIMITED.with_columns(curve=pl.lit("b"), response=pl.Series(DEAD / TOTALS).cast(pl.String))


def hill(slope, middle):
    return 1 / (1 + (middle / DOSES) ** slope)


def best(deviance, start):
    found = optimize.minimize(lambda logs: deviance(*np.exp(logs)), np.log(start), method="Nelder-Mead", tol=1e-10)
    return np.exp(found.x[:2])


def run(folder, frame, command, *options):
    frame.write_csv(folder / "in.csv")
    return CliRunner().invoke(app, [command, str(folder / "in.csv"), *options])


def printed(result):
    assert result.exit_code == 0, result.stderr
    return pl.read_csv(io.StringIO(result.stdout))


def test_counts_are_fitted_by_the_binomial_likelihood_and_a_bad_one_sinks_one_curve(tmp_path):
    expected = best(lambda *own: -stats.binom.logpmf(DEAD, TOTALS, hill(*own)).sum(), [2, 4])
    screen = pl.concat([QUANTAL, QUANTAL.with_columns(curve=pl.lit("b"), dead=pl.col("dead") + 1)])
    result = run(tmp_path, screen, "fit", "--fix", "A=0,D=1", "--no-intervals")
    assert printed(result).select("B", "C").row(0) == pytest.approx(expected, rel=1e-4)
    assert "noise is binomial" in result.stderr and "Row 17, column 'dead': '22' is more than" in result.stderr


def test_a_slope_called_n_is_not_read_from_the_totals():
    formula = hm.Model("x^n/(C^n + x^n)", positive=["C", "n"])
    with pytest.raises(InputError, match="the formula names it too"):
        hm.fit_table(QUANTAL, formula)
    expected = best(lambda *own: -stats.binom.logpmf(DEAD, TOTALS, hill(*own)).sum(), [2, 4])
    found = hm.fit_table(QUANTAL, formula, trials="n", intervals=False)
    assert found.select("n", "C").row(0) == pytest.approx(expected, rel=1e-4)


def test_censored_cells_are_fitted_as_limits_and_leave_other_curves_alone():
    y = np.array([0.05, 0.1, *map(float, CELLS[2:-1]), 0.95])

    def deviance(slope, middle, sd):
        noise = stats.norm(hill(slope, middle), sd)
        return -(noise.logcdf(y)[:2].sum() + noise.logpdf(y)[2:-1].sum() + noise.logsf(y)[-1])

    found = hm.fit_table(pl.concat([LIMITED, CLEAN]), fixed=PLATEAUS, loq=0.05)
    assert found.select("B", "C").row(0) == pytest.approx(best(deviance, [2, 4, 0.1]), rel=1e-4)
    columns = "B", "C", "C_lower", "sse"
    assert found.select(columns).row(1) == hm.fit_table(CLEAN, fixed=PLATEAUS).select(columns).row(0)


def test_a_model_that_takes_no_limits_loses_only_the_curves_that_have_some():
    found = hm.fit_table(pl.concat([LIMITED, CLEAN]), "point-to-point", loq=0.05, intervals=False)
    assert found["status"].to_list() == ["invalid", "ok"] and "censored" in found["reason"][0]


def test_a_folder_gives_what_one_table_gives(tmp_path):
    (tmp_path / "in").mkdir()
    for name, frame in (("1", LIMITED), ("2", CLEAN)):
        frame.write_parquet(tmp_path / "in" / f"{name}.parquet")
    options = {"fixed": PLATEAUS, "loq": 0.05, "intervals": False}
    parts = hm.fit_parts(tmp_path / "in", tmp_path / "out", **options).collect()
    assert parts.equals(hm.fit_table(pl.concat([LIMITED, CLEAN]), **options))


def test_residuals_carry_totals_and_limits(tmp_path):
    points = printed(run(tmp_path, QUANTAL, "residuals", "--fix", "A=0,D=1", "--trials", "n"))
    assert (points["count"].to_list(), points["trials"].to_list()) == (DEAD.tolist(), TOTALS.tolist())
    assert (points["fitted"] + points["residual"]).to_numpy() == pytest.approx(points["response"].to_numpy())
    points = printed(run(tmp_path, pl.concat([LIMITED, CLEAN]), "residuals", "--fix", "A=0,D=1", "--loq", "0.05"))
    assert "".join(points["response_qualifier"]) == "<<=====>" + "=" * 8 and points["response"][0] == 0.05


@pytest.mark.parametrize(
    ("frame", "arguments", "message"),
    [
        (LIMITED, ["fit"], "Give it with --loq"),
        (QUANTAL, ["fit", "--weights", "1/y"], "set --noise to constant"),
        (QUANTAL.rename({"dead": "response"}), ["fit"], "name 'n' with --trials"),
        (QUANTAL, ["compare", "--model", "4pl", "--model", "4pl with constant noise"], "cannot be ranked"),
    ],
)
def test_mistakes_name_the_option(tmp_path, frame, arguments, message):
    result = run(tmp_path, frame, *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_the_help_lists_every_noise():
    text = CliRunner().invoke(app, ["fit", "--help"], env={"COLUMNS": "300"}).stdout
    assert all(name in text for name in NAMES)


def test_a_report_quotes_the_named_doses_and_counts_are_not_taken_for_normalised(tmp_path):
    both = pl.concat([QUANTAL, QUANTAL.with_columns(curve=pl.lit("b"))])
    asked = "--fix", "A=0", "--fix", "D=1", "--quantities", "LC10", "--bmd", "0.1", "--report", str(tmp_path / "r.html")
    result = run(tmp_path, both, "fit", *asked)
    slope, middle = best(lambda b, c: -stats.binom.logpmf(DEAD, TOTALS, hill(b, c)).sum(), [1.5, 5])
    packed = re.findall(r'"content": "([^"]+)", "packed": "json"', (tmp_path / "r.html").read_text("utf-8"))
    page, dose = b"".join(zlib.decompress(base64.b64decode(own)) for own in packed).decode(), middle / 9 ** (1 / slope)
    assert f"The LC10 is {dose:.3g} " in page
    assert f"Benchmark dose: BMD {dose:.3g}, BMDL " in page
    assert "--controls" not in result.output
