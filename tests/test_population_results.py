"""What a user gives to a population fit, and gets from it."""

import pickle
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from pages import HOSTILE, spoilt
from populations import OMEGA, oral, oral_model, oral_study
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app

EXAMPLES = Path(__file__).parent.parent / "examples"
STUDY, PLATES = EXAMPLES / "sparse_study.csv", EXAMPLES / "six_plates.csv"
RICH = oral_study(0, 20)


@cache
def study():
    return hm.fit_population("oral-1cpt", STUDY, noise="lognormal")


@cache
def rich():
    return hm.fit_population(oral_model(), RICH, "ka, CL+V")


def rows(table, kept):
    return {name: own[kept] for name, own in table.items()}


@pytest.mark.parametrize(
    ("table", "random", "options", "message"),
    [
        (rows(RICH, slice(8)), "CL", {}, "has one subject"),
        (RICH, None, {}, "Say which parameters vary"),
        (RICH, "CL, cl", {}, "Did you mean 'CL'"),
        (RICH, "CL, V+CL", {}, "has CL twice"),
        (RICH, 3, {}, "lists parameters' names"),
        (rows(RICH, slice(24)), "ka+CL+V", {}, "need at least 4"),
        (rows(RICH, slice(0, 32, 7)), "ka, CL, V", {}, "5 measured responses cannot carry 7"),
        (rows(RICH, slice(3, None, 8)), "CL, V", {}, "cannot tell the effects on CL, V apart"),
        (RICH, "CL+V", {"fixed": {"omega[V]": 0.2}}, "in no block"),
        (RICH, "CL", {"fixed": {"omega[CL]": -1}}, "from 0 up"),
        (RICH, "CL", {"first": "C"}, "Each stage needs a stream"),
        (RICH | {"V": np.repeat(["big", "small"], 80)}, "CL", {}, "holds words"),
    ],
)
def test_what_cannot_be_fitted_is_explained(table, random, options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.fit_population(oral_model(), table, random, **options)


def test_an_effect_without_data_is_refused():
    with pytest.raises(hm.InputError, match="No observation depends on ka"):
        hm.fit_population("oral-1cpt", pl.read_csv(STUDY).with_columns(cmt=2), "ka, CL")


def test_an_effect_that_is_the_noise_again_is_not_identified():
    table = {"subject": np.arange(40), "x": np.arange(40) % 5, "y": np.random.default_rng(0).normal(size=40)}
    fit = hm.fit_population(hm.JointModel({"y": "a + b*x"}, inputs=["x"]), table, "a")
    assert fit.status == "not_identified" and "cannot determine omega[a], sigma" in fit.reason
    assert np.isnan(fit.omega["a"]) and fit.se["b"] > 0


def test_fixed_values_and_bounds_hold():
    fit = hm.fit_population(oral_model(), RICH, list(OMEGA), fixed={"ka": 1.4, "omega(ka)": 0.5}, bounds={"V": (0, 25)})
    assert (fit.params["ka"], fit.omega["ka"], fit.params["V"]) == pytest.approx((1.4, 0.5, 25))
    assert (fit.status, fit.k) == ("bound", 5) and fit.loglik < rich().loglik
    assert [fit.interval(name).upper_kind for name in ("ka", "omega[ka]", "V", "CL")] == [
        "fixed",
        "fixed",
        "bound",
        "crossing",
    ]


def test_predictions_are_each_subjects_curve():
    fit, times = rich(), np.array([1.0, 30])
    own = {name: values[:, None] for name, values in fit.individual.items()}
    assert fit.predict({"time": times}) == pytest.approx(oral(times, **own))
    assert fit.predict({"time": times}, typical=True)[3] == pytest.approx(oral(times, **fit.params))
    assert fit.points()["individual"].to_numpy() == pytest.approx(oral(RICH["time"][:8], **own).ravel())


def test_new_subjects_follow_the_population():
    fit = rich()
    new = fit.simulate({"time": [2.0]}, subjects=40_000, seed=1)
    own = {name: new[f"{name}_individual"].to_numpy() for name in fit.random}
    logs = np.log(list(own.values()))
    assert np.exp(logs.mean(1)) == pytest.approx([fit.params[name] for name in own], rel=0.01)
    assert logs.std(1) == pytest.approx(list(fit.omega.values()), rel=0.02)
    assert np.corrcoef(logs)[[1, 0], 2] == pytest.approx([fit.correlation["CL", "V"], 0], abs=0.02)
    assert new["mean"].to_numpy() == pytest.approx(oral(2, **own))
    assert (new["y"] - new["mean"]).std() == pytest.approx(fit.noise_params["C"]["sigma"], rel=0.02)
    assert fit.simulate().equals(fit.simulate()) and fit.simulate()["time"].to_list() == RICH["time"].tolist()
    with pytest.raises(hm.InputError, match="Ask for fewer subjects"):
        fit.simulate(subjects=10**7)


def test_a_new_regimen_is_the_sum_of_its_doses():
    new = study().simulate([30.0], doses={"amt": 320, "ii": 12, "addl": 5}, subjects=5)
    own = {name: new[f"{name}_individual"].to_numpy() for name in OMEGA}
    assert new["mean"].to_numpy() == pytest.approx(sum(oral(time, **own) for time in (30, 18, 6)))


def test_a_predictive_check_shows_a_wrong_model():
    table = oral_study(1, 300)

    def outside(random):
        check = hm.fit_population(oral_model(), table, random).vpc(replicates=200)
        medians = check.filter(percentile=50)
        assert medians["observed"].to_numpy() == pytest.approx(np.median(table["y"].reshape(-1, 8), 0))
        return check.filter(~pl.col("observed").is_between("lower", "upper")).height

    assert outside(list(OMEGA)) <= 3 < 8 <= outside("V")


def test_covariates_are_kept_and_one_in_the_formula_is_tested():
    base = study()
    assert list(base.covariates) == ["wt", "age", "sex"] and base.individuals()["wt"][:2].to_list() == [98.6, 53.4]
    text = "Vi := V*(wt/70)^b; C = A/Vi; dG/dt = -ka*G; dA/dt = ka*G - CL/Vi*A"
    model = hm.JointModel(text, positive=["CL", "V", "ka"])
    found = hm.compare(base, by_weight := hm.fit_population(model, STUDY, base.random, noise="lognormal"))
    assert [(own.df, own.boundary) for own in found.tests] == [(1, 0)] and found.p < 1e-4
    assert by_weight.omega["V"] < base.omega["V"]


def test_a_curve_model_takes_plates_long_or_wide():
    long = pl.read_csv(PLATES)
    fit = hm.fit_population("4pl", long.with_columns(analyst=pl.col("plate") % 2), "C, D")
    wide = long.with_columns(well=pl.int_range(96) % 2).pivot("plate", index=["dose", "well"]).drop("well")
    wide = wide.rename(lambda name: name if name == "dose" else f"plate {name}")
    assert hm.fit_population("4pl", wide, "C, D").loglik == pytest.approx(fit.loglik)
    assert list(fit.covariates) == ["analyst"] and fit.interval("EC50").lower == fit.interval("C").lower
    assert fit.interval("EC90").estimate == pytest.approx(fit.params["C"] * 9 ** (1 / fit.params["B"]))
    with pytest.raises(hm.InputError, match="several curves, which differ in 'compound'"):
        hm.fit_population("4pl", EXAMPLES / "runs.csv", "C")


def test_a_subject_may_be_wholly_censored():
    table = pl.read_csv(PLATES).filter((pl.col("plate") < 6) | (pl.col("dose") < 0.1))
    limited = table.with_columns(response=pl.when(plate=6).then(pl.lit("<0.3")).otherwise(pl.col("response").cast(str)))
    fit = hm.fit_population("4pl", limited, "C, D")
    assert len(fit.subjects) == 6 and "(4 censored)" in repr(fit) and fit.points()["cwres"].is_nan().sum() == 4


def test_a_pickle_fits_again():
    fit = pickle.loads(pickle.dumps(study()))
    assert (fit.loglik, list(fit.covariates)) == (study().loglik, ["wt", "age", "sex"])
    assert repr(pickle.loads(pickle.dumps(fit.interval("omega[V]")))) == repr(fit.interval("omega[V]"))


def drawn(ax, gid):
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_gid() == gid])


def test_pictures_show_the_fits_numbers():
    fit = study()
    points = fit.points().filter(censored=0)
    assert drawn(hm.plots.observed(fit, against="individual"), "data") == pytest.approx(
        points["individual", "y"].to_numpy()
    )
    assert drawn(hm.plots.weighted_residuals(fit), "data") == pytest.approx(points["time", "cwres"].to_numpy())
    ax = hm.plots.vpc(fit, replicates=50)
    assert drawn(ax, "curve") == pytest.approx(fit.vpc(replicates=50)["x", "observed"].to_numpy())
    assert len(ax.collections) == 3
    ax = hm.plots.individuals(fit, [2, 5]).axes[1]
    x, y = ax.lines[0].get_xydata().T
    assert ax.get_title() == "5" and y == pytest.approx(fit.predict(x)[4])
    panels = hm.plots.effects(fit).axes
    assert drawn(panels[0], "data") == pytest.approx(np.column_stack([fit.covariates["wt"], fit.eta["CL"]]))
    assert len(panels) == 9 and [label.get_text() for label in panels[2].get_xticklabels()] == ["F", "M"]
    plt.close("all")


def command(*words):
    return CliRunner().invoke(app, ["population", *map(str, words)], catch_exceptions=False)


def test_the_command_writes_what_python_gives(tmp_path):
    files = {name: tmp_path / f"{name}.csv" for name in ("out", "individuals", "points", "simulate")}
    written = [word for name, path in files.items() for word in (f"--{name}", path)]
    result = command(
        PLATES, "--model", "4pl", "--random", "C+D", "--fix", "B=1.1", "--subjects", 2, "--at", "1,2", *written
    )
    fit = hm.fit_population("4pl", PLATES, [("C", "D")], fixed={"B": 1.1})
    assert result.exit_code == 0 and fit.summary() in result.output
    assert pl.read_csv(files["out"])["upper"].to_list() == pytest.approx(fit.to_frame()["upper"].to_list())
    assert [pl.read_csv(files[name]).height for name in ("individuals", "points", "simulate")] == [6, 96, 4]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "4pl"], "with --random"),
        (["--model", "4pl", "--random", "C", "--at", "1"], "--at is for a simulation"),
        (["--model", "4pl", "--random", "C", "--strategy", "both"], "several streams"),
        (["--model", "4pl", "--random", "C", "--columns", "y=response"], "--columns is for a model with streams"),
        (["--model", "oral-1cpt", "--response", "response"], "--response is for a curve's model"),
    ],
)
def test_the_command_explains_mistakes(words, message):
    result = command(PLATES, *words)
    assert result.exit_code == 2 and message in result.output


@pytest.mark.slow
def test_the_report_in_a_browser(page, tmp_path):
    table = pl.read_csv(STUDY).filter(pl.col("id") < 15).rename({"age": HOSTILE[0]})
    table = table.with_columns(pl.col("id").cast(str).replace("1", HOSTILE[1]), pl.col("sex").replace("F", HOSTILE[2]))
    hm.write_report(hm.fit_population("oral-1cpt", table, "CL, V", noise="lognormal"), tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector("figure svg")
    assert page.locator("figure svg[role=img]").count() == 6 + 6 + 14 and page.locator("path.expected").count() == 3
    assert page.title() != "run" and all(text in page.inner_text("main") for text in HOSTILE[:2])
    assert not spoilt(page)
