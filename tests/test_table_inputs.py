"""A name in a formula that is a column of the table is an input, in every analysis."""

import io

import numpy as np
import polars as pl
import pytest
from scipy.optimize import curve_fit
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app

FORMULA = "Vmax*S/(Km*(1 + I/Ki) + S)"
S, INHIBITOR = (grid.ravel() for grid in np.meshgrid([1.0, 3, 10, 30, 100], [0.0, 2, 8]))


def rate(inputs, vmax, km, ki):
    return vmax * inputs[0] / (km * (1 + inputs[1] / ki) + inputs[0])


V = rate((S, INHIBITOR), 100, 8, 2) + np.sin(np.arange(15))
TABLE = pl.DataFrame({"S": S, "I": INHIBITOR, "v": V})
WANTED = dict(zip(["Vmax", "Km", "Ki"], curve_fit(rate, (S, INHIBITOR), V, [100, 8, 2])[0], strict=True))
MODEL = {"positive": ["Km", "Ki"], "inputs": ["S", "I"]}


def run(tmp_path, command, *options):
    TABLE.write_csv(tmp_path / "in.csv")
    arguments = [command, str(tmp_path / "in.csv"), "--model", FORMULA, "--positive", "Km,Ki", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_two_inputs_at_the_command_line(tmp_path):
    result = run(tmp_path, "fit")
    assert pl.read_csv(io.StringIO(result.stdout))[list(WANTED)].row(0, named=True) == pytest.approx(WANTED, rel=1e-5)
    assert "I is read from the column 'I'" in result.stderr
    residuals = pl.read_csv(io.StringIO(run(tmp_path, "residuals").stdout))
    assert residuals["input_I"].to_list() == INHIBITOR.tolist()
    ranked = pl.read_csv(io.StringIO(run(tmp_path, "compare", "--model", "hyperbola").stdout))
    assert ranked.filter("best")["model"].item() == FORMULA
    assert "--dose-at needs a curve in one input" in run(tmp_path, "fit", "--dose-at", "50").stderr


@pytest.mark.filterwarnings("ignore:I is read")
def test_a_parameter_of_a_model_that_is_a_column():
    for inputs in ("S", ["S", "I"]):
        found = hm.fit_table(TABLE, hm.Model(FORMULA, **MODEL | {"inputs": inputs}), response="v")
        assert found[list(WANTED)].row(0, named=True) == pytest.approx(WANTED, rel=1e-5)
    with pytest.raises(hm.InputError, match="has the input I, but no column"):
        hm.fit_table(TABLE.drop("I"), hm.Model(FORMULA, **MODEL))


def test_a_curve_or_a_fixed_name_stays_a_parameter():
    x = np.array([0, 1, 2, 4, 8, 16.0])
    wide = {"dose": x, "A": 10 * -np.expm1(-0.3 * x), "B": 5 * -np.expm1(-0.2 * x)}
    assert hm.fit_table(wide, "A*(1 - exp(-k*x))", intervals=False)["A"].to_list() == pytest.approx([10, 5])
    long = {"dose": x, "response": wide["A"], "A": [3] * 6}
    assert hm.fit_table(long, "A*(1 - exp(-k*x))", fixed={"A": 10}, intervals=False)["k"][0] == pytest.approx(0.3)


def test_groups_and_joint_fits():
    both = pl.concat([TABLE.with_columns(group=pl.lit(name)) for name in "ab"])
    fit = hm.fit_groups(hm.Model(FORMULA, **MODEL), both, ["Km", "Ki"], response="v", correct_bias=False)
    assert fit.params["Ki"] == pytest.approx(WANTED["Ki"], rel=1e-5)
    model = hm.JointModel({"v": FORMULA}, positive=MODEL["positive"], inputs="S")
    fit = hm.fit_joint(model, TABLE, columns={"y": "v"}, correct_bias=False)
    assert fit.params == pytest.approx(WANTED, rel=1e-5)


def test_a_built_in_model_reads_its_second_input_from_a_column():
    substrate, inhibitor = np.tile([1.0, 3, 10, 30], 3), np.repeat([0.0, 2, 8], 4)
    table = {"dose": substrate, "Inhibitor": inhibitor, "response": 10 * substrate / (4 + 2 * inhibitor + substrate)}
    with pytest.warns(UserWarning, match="read from the column 'Inhibitor'"):
        found = hm.fit_table(table, "competitive-inhibition")
    assert found.select("Vmax", "Km", "Ki").row(0) == pytest.approx((10, 4, 2))
