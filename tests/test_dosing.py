"""Dosing records as users write them, and those that are refused."""

import numpy as np
import polars as pl
import pytest
from dynamics_reference import solve

import halfmax as hm
from halfmax.joint.posing import pose
from halfmax.records.table import read_design

ORAL = {"streams": {"C": "central/V"}, "states": {"depot": "-ka*depot", "central": "ka*depot - CL/V*central"}}
AT = {"CL": 2.0, "V": 10.0, "ka": 1.0}
K = 0.2


def means(tmp_path, text, model="iv-1cpt", at=AT, **reading):
    """In the order of the rows."""
    (path := tmp_path / "records.csv").write_text("\n".join(line.strip() for line in text.strip().splitlines()))
    model, design = read_design(hm.JointModel(model) if isinstance(model, str) else model, path, **reading)
    values = np.tile([at[name] for name in model.parameters], (1, len(design.subjects), 1))
    return pose(model, design, None, None, None, 1).mean(values)[0][design.row.argsort()]


def left(*times):
    return 10 * np.exp(-K * np.array(times))


def test_rows_at_one_time_apply_in_their_order(tmp_path):
    found = means(tmp_path, "time,amt,dv\n0,.,1\n0,100,.\n0,.,1\n5,.,1\n5,100,.\n5,.,1")
    np.testing.assert_allclose(found, [0, 10, *left(5), *left(5) + 10])


def test_a_sample_at_an_additional_dose_is_a_trough_despite_rounding(tmp_path):
    found = means(tmp_path, "time,amt,ii,addl,dv\n0,100,0.1,9,.\n0.3,.,.,.,1\n0.8,.,.,.,1")
    np.testing.assert_allclose(found, [left(0.1, 0.2, 0.3).sum(), left(*np.arange(1, 9) / 10).sum()])


@pytest.mark.parametrize(
    "text",
    [
        "ID,TIME,AMT,RATE,CMT,EVID,MDV,DV\n7,0,100,50,2,1,1,.\n7,1,.,.,2,0,0,1\n7,2.5,.,.,2,0,0,1\n7,3,0,0,2,0,1,.",
        "id;Time (h);Dose (mg);tinf;cmt;conc\n7;0;100;2;Central;\n7;1;;;;1\n7;2,5;;;;1",
        "time,amt,duration,cmt,TAD,y\n0,100 mg,2,2,0,\n1,,,,1,1\n2.5,,,,2.5,1",
        "A study\n\ntime,amt,dur,cmt,mdv,y\n0,100,2,central,1,0\n\n1,0,0,0,0,1\n2.5,0,0,0,0,1",
    ],
)
def test_one_infusion_as_it_may_be_written(tmp_path, text):
    expected = solve(ORAL, AT, [{"amt": 100, "rate": 50, "cmt": 2}], [1, 2.5])["C"]
    columns = {"y": "conc"} if "conc" in text else None
    np.testing.assert_allclose(means(tmp_path, text, "oral-1cpt", columns=columns), expected, rtol=1e-9)


def test_a_regimen_that_is_repeated_on_the_samples_rows(tmp_path):
    found = means(tmp_path, "id,time,dose,tinf,y\n1,3,100,2,1\n1,1,100,2,1\n2,1,50,0,1\n3,1,0,0,1")
    np.testing.assert_allclose(
        found, [(left(1) - left(3))[0] / (2 * K), (10 - left(1))[0] / (2 * K), left(1)[0] / 2, 0]
    )


def test_resets_and_a_clock_that_starts_again(tmp_path):
    text = "time,evid,amt,y\n0,1,100,.\n2,0,.,1\n3,3,.,.\n4,0,.,1\n5,1,100,.\n6,0,.,1\n0,4,200,.\n2,0,.,1"
    np.testing.assert_allclose(means(tmp_path, text), [*left(2), 0, *left(1), *2 * left(2)])


def test_a_constant_infusion_at_steady_state(tmp_path):
    found = means(tmp_path, "time,evid,amt,rate,ss,ii,y\n0,1,0,20,1,0,.\n0,0,.,.,.,.,1\n3,0,.,.,.,.,1")
    np.testing.assert_allclose(found, left(0, 3))


def test_a_covariate_holds_from_its_row_on(tmp_path):
    model = hm.JointModel("C = A/(V*wt); dA/dt = -CL/V*wt*A", inputs=["wt"])
    found = means(tmp_path, "time,evid,amt,wt,y\n0,1,100,.,.\n1,0,.,1,1\n2,2,.,2,.\n3,0,.,.,1", model)
    np.testing.assert_allclose(found, [*left(1), *left(4) / 2])


def test_a_flag_for_below_quantification_and_columns_that_change_over_time():
    columns = {"time": [0, 1, 2, 3, 4, 5, 6], "amt": [100, *[None] * 6], "dv": [None, 8, 7, 5, 4, 3, None]}
    columns |= {"BLQ": [0] * 6 + [1], "LLOQ": [3] * 7, "CRCL": [90] * 4 + [60] * 3}
    design = read_design(hm.JointModel("iv-1cpt"), columns)[1]
    assert design.y[-1] == 3 and design.censored.tolist() == [0] * 5 + [-1]
    assert "These columns are not used: 'CRCL'." in design.notes


def test_streams_may_follow_each_other(tmp_path):
    model = hm.JointModel("C = A/V; D = A; dA/dt = -CL/V*A")
    found = means(tmp_path, "time,amt,stream,y\n0,100,,\n1,,C,1\n4,,C,1\n1,,D,1\n2,,D,1", model)
    np.testing.assert_allclose(found, [*left(1, 4), *10 * left(1, 2)])


def test_a_dose_that_is_an_initial_value_is_not_given_twice(tmp_path):
    model = hm.JointModel("C = A/V; dA/dt = -CL/V*A; A(0) = dose", inputs=["dose"])
    np.testing.assert_allclose(means(tmp_path, "time,amt,y\n0,100,\n1,,1\n4,,1", model), left(1, 4))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0.5,0,.,.,.,.,.,.,1", "row 4, column 'time' runs backwards"),
        ("0.5,1,5,.,.,.,.,.,.", "row 4, column 'time' runs backwards"),
        (".,1,5,.,.,.,.,.,.", "row 4, column 'time' is empty"),
        (
            "2,1,5,3,.,.,.,.,.",
            "row 4, column 'cmt' is no compartment of this model. Use one of: 1 or depot, 2 or central",
        ),
        ("2,1,5,gut,.,.,.,.,.", "row 4, column 'cmt' is no compartment"),
        ("2,0,.,1,.,.,.,.,1", "row 4, column 'cmt' samples a second compartment"),
        ("2,1,-5,.,.,.,.,.,.", "row 4, column 'amt' is empty or negative"),
        ("2,1,.,.,.,.,.,.,.", "row 4, column 'amt' is empty or negative"),
        ("2,0,5,.,.,.,.,.,1", "row 4, column 'amt' holds a dose, in a row whose evid"),
        ("2,101,5,.,.,.,.,.,.", "row 4, column 'evid' must be from 0 to 4"),
        ("2,1,5,.,-2,.,.,.,.", "row 4, column 'rate' asks for a fitted rate"),
        ("2,1,0,.,4,.,.,.,.", "row 4, column 'rate' is an infusion of nothing"),
        ("2,1,5,.,.,3,.,.,.", "row 4, column 'addl' needs the time between doses"),
        ("2,1,5,.,.,1.5,4,.,.", "row 4, column 'addl' must be a whole number"),
        ("2,1,5,.,.,1e9,4,.,.", "over 100,000 doses"),
        ("2,1,5,.,.,.,.,1,.", "row 4, column 'ss' needs the time between doses"),
        ("2,1,5,.,.,.,4,2,.", "row 4, column 'ss' must be 0 or 1"),
        ("\n".join(["2,1,5,.,.,9,4,.,."] * 70), "overlaps 64 other dosing records"),
    ],
)
def test_a_bad_record_is_named(tmp_path, row, message):
    with pytest.raises(hm.InputError, match=message):
        means(
            tmp_path, f"time,evid,amt,cmt,rate,addl,ii,ss,y\n0,1,100,1,.,.,.,.,.\n1,0,.,2,.,.,.,.,1\n{row}", "oral-1cpt"
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,y\n1,1\n2,1", "Found no doses"),
        ("time,dose,y\n1,100,1\n2,50,1", "row 3, column 'dose' has another regimen"),
        ("time,amt,adm,y\n0,100,1,\n1,100,2,\n2,,,1", "row 3, column 'adm' gives a route"),
        ("time,amt,route,y\n0,100,Oral,\n2,,,1", "row 2, column 'route' gives a route"),
        (
            "time,amt,mdv,y\n0,100,1,\n1,100,0,2\n3,100,1,\n4,100,0,1",
            "row 4, column 'amt' has an amount and no response",
        ),
        ("time,amt,tau,y\n0,100,12,\n2,,,1", "row 2, column 'tau' seems to describe a dose"),
        ("time (h),amt,ii (d),addl,y\n0,100,1,3,\n2,,,,1", "Use one unit"),
    ],
)
def test_a_table_that_would_mislead_is_refused(tmp_path, text, message):
    with pytest.raises(hm.InputError, match=message):
        means(tmp_path, text)


@pytest.mark.parametrize("name", ["bolus-emax", "oral-effect-emax"])
def test_a_closed_form_takes_dosing_records(name):
    """Two half doses at once are the one dose, but no longer suit the formula."""
    samples = pl.read_csv("examples/oral_pkpd.csv").filter(pl.col("subject") < "S05")
    halves = samples.group_by("subject", maintain_order=True).agg(time=pl.lit(0.0), amt=pl.col("dose").first() / 2)
    records = pl.concat([halves, halves, samples.drop("dose")], how="diagonal")
    closed, dosed = (hm.fit_joint(name, own, correct_bias=False) for own in (samples, records))
    assert dosed.model.spec.dynamics and dosed.model.name == name and list(dosed.params) == list(closed.params)
    assert dosed.loglik == pytest.approx(closed.loglik, abs=1e-4)
    assert dosed.params["V"] == pytest.approx(closed.params["V"], rel=1e-3)


def test_a_model_in_measured_exposures_holds_under_any_dosing():
    samples = pl.read_csv("examples/three_subjects.csv")
    doses = samples.select("subject").unique().with_columns(amt=10, addl=3, ii=12)
    known = {"fixed": {"EC50": 2}, "sigma": {"C": 1, "Y": 0.5}}
    fit = hm.fit_joint("exposure-emax", pl.concat([doses, samples], how="diagonal"), **known)
    assert fit.params["Emax"] == pytest.approx(10)
