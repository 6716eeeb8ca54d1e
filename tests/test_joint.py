"""Joint and two-stage fits, against SciPy and dense linear algebra."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy.optimize import least_squares, minimize
from scipy.stats import chi2
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app

KNOWN = {"fixed": {"EC50": 2}, "sigma": {"C": 1, "Y": 0.5}}
THREE = {"subject": [1, 2, 3] * 2, "stream": list("CCCYYY"), "y": [14 / 3, 2, 7.8, 191 / 30, 5, 8.25]}
TIMES = np.array([0.5, 1, 2, 4, 8, 12, 24])


def exposures(subjects, seed=0):
    random = np.random.default_rng(seed)
    a = random.uniform(1, 10, subjects)
    y = np.concatenate([a, 10 * a / (2 + a)]) + random.normal(0, np.repeat([1, 0.5], subjects))
    return {"subject": np.tile(np.arange(subjects), 2), "stream": np.repeat(["C", "Y"], subjects), "y": y}


def bolus_mean(data, volume, ke, e0, emax, ec50):
    s = data["subject"]
    c = data["dose"] / volume[s] * np.exp(-np.broadcast_to(ke, volume.shape)[s] * data["time"])
    return np.where(data["stream"] == "C", c, np.broadcast_to(e0, volume.shape)[s] + emax * c / (ec50 + c))


def bolus(subjects, seed=0):
    """Ragged and shuffled, but with the subjects first appearing in order."""
    random = np.random.default_rng(seed)
    s, stream, time = (a.ravel() for a in np.meshgrid(np.arange(subjects), ["C", "Y"], TIMES))
    kept = np.concatenate([np.unique(s, return_index=True)[1], random.permutation(s.size)[: int(0.9 * s.size)]])
    data = {"subject": s[kept], "stream": stream[kept], "time": time[kept], "dose": 100.0 * (1 + s[kept] % 3)}
    truth = random.lognormal(np.log(20), 0.2, subjects), random.lognormal(np.log(0.2), 0.2, subjects), 10, 50, 3
    sigma = np.where(data["stream"] == "C", 0.3, 2)
    return data | {"y": bolus_mean(data, *truth) + random.normal(0, sigma)}, truth, sigma


def jacobian(function, at):
    return np.array([function(at + 1e-30j * step).imag / 1e-30 for step in np.eye(at.size)]).T


def test_three_subjects():
    joint, staged = hm.fit_joint("exposure-emax", THREE, **KNOWN), hm.fit_two_stage("exposure-emax", THREE, **KNOWN)
    assert [joint.params["Emax"], *joint.params["A"]] == pytest.approx([10, 4, 2, 8])
    a = np.array([4, 2, 8])
    f, g = a / (2 + a), 2 / (2 + a) ** 2
    left = np.sum(4 * f**2 - (40 * f * g) ** 2 / (1 + 400 * g**2))
    assert [joint.profile_information["Emax"], joint.information[0, 0], joint.se["Emax"] ** -2] == pytest.approx(
        [left] * 3
    )
    assert np.abs([joint.score["Emax"], *joint.score["A"]]).max() < 1e-5
    assert (joint.status, joint.corrected) == ("ok", False)
    f = np.array(THREE["y"][:3]) / (2 + np.array(THREE["y"][:3]))
    assert staged.params["Emax"] == pytest.approx(f @ THREE["y"][3:] / (f @ f))
    assert staged.conditional_se["Emax"] == pytest.approx(0.5 / np.linalg.norm(f))
    both = hm.compare_strategies("exposure-emax", THREE, **KNOWN)
    assert both.to_frame()["se"].to_list() == [staged.conditional_se["Emax"], staged.se["Emax"], joint.se["Emax"]]
    assert "leaves out the first stage" in str(both)
    assert pickle.loads(pickle.dumps(both)).joint.to_frame().equals(joint.to_frame())
    assert tuple(pickle.loads(pickle.dumps(joint.interval("Emax")))) == tuple(joint.interval("Emax"))


@pytest.mark.parametrize("subjects", [3, 21])  # lanes of problems, and lanes of subjects
def test_fit_errors_and_profiles_match_scipy(subjects):
    data, truth, sigma = bolus(subjects)
    fit = hm.fit_joint("bolus-emax", data, sigma={"C": 0.3, "Y": 2}, correct_bias=False)

    def residuals(v):
        return (data["y"] - bolus_mean(data, v[:subjects], v[subjects:-3], *v[-3:])) / sigma

    def solved(function, start):
        return least_squares(function, start, method="lm", xtol=1e-14, ftol=1e-14)

    best = solved(residuals, np.hstack(truth))
    assert np.hstack(list(fit.params.values())) == pytest.approx(best.x, rel=1e-5)
    slopes = jacobian(residuals, best.x)
    assert np.hstack(list(fit.se.values())) == pytest.approx(np.diag(np.linalg.inv(slopes.T @ slopes)) ** 0.5, rel=1e-4)
    assert fit.residuals == pytest.approx(best.fun * sigma, abs=1e-4)
    for index, found in ((len(best.x) - 1, fit.interval("EC50")), (1, fit.interval("V", subject=1))):
        for end in found:
            held = solved(lambda v, i=index, end=end: residuals(np.insert(v, i, end)), np.delete(best.x, index))
            assert 2 * (held.cost - best.cost) == pytest.approx(chi2.ppf(0.95, 1), abs=1e-4)
    assert fit.profile("EC50", list(fit.interval("EC50"))).statistic == pytest.approx(3.841459, abs=1e-4)
    own = {name: values[1] for name, values in fit.params.items() if name in ("V", "ke")}
    assert fit.predict(TIMES, "C")[1] == pytest.approx(200 / own["V"] * np.exp(-own["ke"] * TIMES))


def test_many_subjects_reach_scipys_optimum():
    """Their starts come from a sample, and their first passes are rough."""
    data, truth, sigma = bolus(400)
    fit = hm.fit_joint("bolus-emax", data, sigma={"C": 0.3, "Y": 2}, correct_bias=False)

    def residuals(v):
        return (data["y"] - bolus_mean(data, v[:400], v[400:-3], *v[-3:])) / sigma

    own = np.eye(400, dtype=bool)[data["subject"]]
    sparsity = np.column_stack([own, own, np.ones((len(own), 3), bool)])
    best = least_squares(residuals, np.hstack(truth), jac_sparsity=sparsity, x_scale="jac", ftol=1e-13)
    found = np.hstack(list(fit.params.values()))
    assert found == pytest.approx(best.x, rel=1e-3)
    assert np.sum(residuals(found) ** 2) <= 2 * best.cost + 1e-8
    assert np.abs([fit.score[name] * fit.se[name] for name in fit.shared]).max() < 1e-4


def test_carried_errors_match_the_dense_delta_method():
    """Each stage has a shared parameter and one for each subject."""
    data, _, sigma = bolus(4)
    model = hm.JointModel("bolus-emax", per_subject=["V", "E0"])
    fit = hm.fit_two_stage(model, data, "C", sigma={"C": 0.3, "Y": 2}, correct_bias=False)
    slopes = jacobian(
        lambda v: bolus_mean(data, v[:4], v[4], v[5:9], *v[9:]) / sigma, np.hstack(list(fit.params.values()))
    )
    early = data["stream"] == "C"
    first, second = (np.linalg.inv(j.T @ j) for j in (slopes[early, :5], slopes[~early, 5:]))
    follows = second @ slopes[~early, 5:].T @ slopes[~early, :5]
    carried = second + follows @ first @ follows.T
    assert np.hstack(list(fit.se.values())) ** 2 == pytest.approx(
        np.hstack([np.diag(first), np.diag(carried)]), rel=1e-6
    )
    assert np.hstack(list(fit.conditional_se.values()))[5:] ** 2 == pytest.approx(np.diag(second), rel=1e-6)


def test_estimated_sigmas_maximise_the_likelihood():
    data, truth, _ = bolus(2)
    early = data["stream"] == "C"

    def deviance(v):
        squares = (data["y"] - bolus_mean(data, *np.exp([v[:2], v[2:4]]), *np.exp(v[4:]))) ** 2
        return sum(part.size * (np.log(2 * np.pi * part.mean()) + 1) for part in (squares[early], squares[~early]))

    best = minimize(deviance, np.log(np.hstack(truth)))
    fit = hm.fit_joint("bolus-emax", data)
    assert fit.loglik == pytest.approx(-best.fun / 2, abs=1e-6)
    assert fit.maximum_likelihood.params["Emax"] == pytest.approx(np.exp(best.x[-2]), rel=1e-4)


def test_sigma_allows_for_the_subjects_parameters():
    fit = hm.fit_joint("bolus-emax", bolus(2100)[0])
    assert fit.sigma == pytest.approx({"C": 0.3, "Y": 2}, rel=0.04)
    assert fit.sse["C"] / fit.design.n[0] < 0.85 * 0.3**2


def test_a_subject_at_the_edge_is_named():
    data = {key: [*THREE[key], *more] for key, more in (("subject", [9, 9]), ("stream", "CY"), ("y", [-0.5, -0.2]))}
    for fit in (hm.fit_joint("exposure-emax", data, **KNOWN), hm.fit_two_stage("exposure-emax", data, **KNOWN)):
        assert (fit.status, fit.subject_reasons, fit.params["A"][3]) == ("ok", {9: "A → 0"}, 0)
        assert "subject 9" in fit.reason and np.isnan(fit.se["A"][3]) and np.isfinite(fit.se["Emax"])
    found = hm.fit_joint("exposure-emax", data, **KNOWN)
    assert found.params["Emax"] == pytest.approx(10)
    assert (found.interval("A").lower_kind[3], found.interval("A").upper_kind[3]) == ("open", "crossing")


def test_a_subject_with_no_first_stage_is_fitted_only_jointly():
    data = {key: [*THREE[key], more] for key, more in (("subject", 9), ("stream", "Y"), ("y", 4))}
    assert hm.fit_joint("exposure-emax", data, **KNOWN).params["A"][3] == pytest.approx(4 / 3)
    with pytest.raises(hm.InputError, match="determine A for '9'"):
        hm.fit_two_stage("exposure-emax", data, **KNOWN)


def test_statuses():
    line = THREE | {"y": [1, 2, 4, 0.9, 2, 4.3]}
    fit = hm.fit_joint("exposure-emax", line, sigma={"C": 0.1, "Y": 0.1})
    assert (fit.status, fit.params["Emax"], fit.params["EC50"]) == ("limit", np.inf, np.inf)
    assert fit.interval("EC50").qualifier == ">"
    bounded = hm.fit_joint("exposure-emax", THREE, bounds={"Emax": (None, 9.5)}, **KNOWN)
    assert (bounded.status, bounded.params["Emax"], bounded.interval("Emax").upper_kind) == ("bound", 9.5, "bound")
    lone = hm.fit_joint("exposure-emax", {"subject": [1, 1], "stream": ["C", "Y"], "y": [3, 6]}, sigma=KNOWN["sigma"])
    assert lone.status == "not_identified" and np.isnan(lone.params["Emax"])


def test_bias_is_corrected_only_where_it_is_notable():
    many = hm.fit_joint("exposure-emax", exposures(20_000), **KNOWN)
    plain = many.maximum_likelihood
    assert many.corrected and "Corrected for the bias" in many.reason and not plain.corrected
    assert plain.interval("Emax").lower > 10
    assert many.interval("Emax").lower < 10 < many.interval("Emax").upper
    assert many.params["Emax"] + many.bias["Emax"] == pytest.approx(plain.params["Emax"])
    assert not hm.fit_joint("exposure-emax", exposures(10), **KNOWN).corrected


def test_study_is_seeded_and_covers():
    def run(**options):
        truth = {"A": [4, 2, 8], "Emax": 10}
        return hm.simulate_joint(
            "exposure-emax", THREE, truth, known_sigma=True, correct_bias=False, **KNOWN, **options
        )

    study = run(replicates=20_000, threads=1)
    assert study.table.equals(run(replicates=20_000, threads=3).table)
    assert not study.table.equals(run(replicates=20_000, seed=1).table)
    a = np.array([[4], [2], [8]])
    c, y = np.random.default_rng(5).normal([a, 10 * a / (2 + a)], [[[1]], [[0.5]]], (2, 3, 200_000))
    f = np.maximum(c, 0) / (2 + np.maximum(c, 0))
    conditional = np.mean(abs((f * y).sum(0) / (f * f).sum(0) - 10) < 1.96 * 0.5 / np.linalg.norm(f, axis=0))
    assert study.coverage("Emax", "two-stage, conditional") == pytest.approx(conditional, abs=0.01)
    assert study.coverage("Emax", "joint") == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("resample", ["noise", "subjects"])
def test_bootstrap_repeats_both_stages(resample):
    fits = [hm.fit_two_stage("exposure-emax", exposures(300), threads=threads, **KNOWN) for threads in (1, 3)]
    one, other = (fit.bootstrap(600, resample=resample) for fit in fits)
    assert np.array_equal(one.estimates["Emax"], other.estimates["Emax"])
    assert one.se["Emax"] == pytest.approx(fits[0].se["Emax"], rel=0.2)
    assert one.se["Emax"] > 1.1 * fits[0].conditional_se["Emax"]
    assert one.interval("Emax").lower < fits[0].params["Emax"] < one.interval("Emax").upper


def test_units_change_nothing_else():
    data = bolus(9)[0]
    scaled = data | {"time": data["time"] * 3600, "y": data["y"] * np.where(data["stream"] == "C", 1e-9, 1e4)}
    plain, other = (hm.fit_joint("bolus-emax", table) for table in (data, scaled))
    assert other.params["EC50"] == pytest.approx(1e-9 * plain.params["EC50"], rel=1e-5)
    assert other.se["ke"] == pytest.approx(plain.se["ke"] / 3600, rel=1e-4)


def test_a_nonmem_file_as_people_save_it(tmp_path):
    data = bolus(3)[0]
    rows = [f"{s};0;{100 * (1 + s)};0;cp;1" for s in range(3)]
    for s, stream, time, _, y in pl.DataFrame(data).iter_rows():
        rows.append(f"{s};{time};.;{y};{'CP' if stream == 'C' else 'effect'};0".replace(".", ",").replace(";,;", ";.;"))
    path = tmp_path / "study.csv"
    path.write_text("\n".join(["Study 12", "ID;TIME;AMT;DV;DVID;EVID", *rows]))
    fit = hm.fit_joint("bolus-emax", path, streams={"C": "cp", "Y": "effect"})
    assert fit.params["V"] == pytest.approx(hm.fit_joint("bolus-emax", data).params["V"], rel=1e-5)
    no_evid = pl.read_csv(path, separator=";", skip_rows=1, infer_schema=False).drop("EVID")
    assert hm.fit_joint("bolus-emax", no_evid, streams={"C": "cp", "Y": "effect"}).params["V"] == pytest.approx(
        fit.params["V"]
    )
    formulas = hm.JointModel("C = dose/V*exp(-k*time); Y = C/(c + C)", inputs=["time", "dose"], per_subject="V")
    with pytest.raises(hm.InputError, match="row 1, column 'SS' describes a steady state"):
        hm.fit_joint(formulas, no_evid.with_columns(SS=1), streams={"C": "cp", "Y": "effect"})
    path.write_text(path.read_text() + "\n1;24;100;0;cp;1")
    with pytest.raises(hm.InputError, match="subject 1 does not have exactly one dosing record"):
        hm.fit_joint(formulas, path, streams={"C": "cp", "Y": "effect"})


def test_a_further_dose_is_refused_by_a_model_that_names_none():
    table = {"id": [1] * 5, "time": [0, 1, 2, 6, 7], "amt": [5, 0, 0, 5, 0], "dv": [0, 8, 7, 0, 9]}
    with pytest.raises(hm.InputError, match="subject 1 has a further dose"):
        hm.fit_joint(hm.JointModel("C = C0*exp(-k*time)", inputs="time"), table)


def test_other_columns_are_accounted_for():
    data = pl.DataFrame(bolus(3)[0])
    wanted = hm.fit_joint("bolus-emax", data).params["V"]
    twice = pl.concat([data.with_columns(period=1), data.with_columns(pl.col("y") * 2, period=2)])
    with pytest.raises(hm.InputError, match=r"'period' seems to tell one subject's series apart.*`ignore`"):
        hm.fit_joint("bolus-emax", twice)
    for both in (["subject", "period"], "subject,period"):
        assert len(hm.fit_joint("bolus-emax", twice, columns={"subject": both}).subjects) == 6
    marked = twice.with_columns(omit=pl.col("period") == 2)
    assert hm.fit_joint("bolus-emax", marked).params["V"] == pytest.approx(wanted)
    by_stream = pl.col("stream").replace({"C": "µg/mL", "Y": "ng/mL"})
    assert hm.fit_joint("bolus-emax", data.with_columns(unit=by_stream)).params["V"] == pytest.approx(wanted)
    early = pl.col("time") < 2
    units = {
        "time": pl.col("time") * (1 + 59 * early),
        "unit": pl.when(early).then(pl.lit("min")).otherwise(pl.lit("h")),
    }
    assert hm.fit_joint("bolus-emax", data.with_columns(**units)).params["V"] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"sigma": {"Y": 0.5}}, "can fit the stream C exactly.*`sigma`"),
        ({}, {"sigma": 1}, "for each stream by name"),
        ({}, {"fixed": {"ec50": 2}}, "Did you mean 'EC50'"),
        ({}, {"fixed": {"EC50": -1}}, "between 0 and inf"),
        ({}, {"sigmas": 1}, "Did you mean 'sigma'"),
        ({"stream": list("CCCYYZ")}, {}, "Match them with `streams`"),
        ({"stream": list("CCCCCC")}, {}, "no observations of Y"),
        ({"subject": [1, 2, None, 1, 2, 3]}, {}, "row 3, column 'subject' is empty"),
        ({"y": [1, 2, 3, 4, 5, np.inf]}, {}, "row 6"),
        ({"y": ["1", "2", "BLQ", "4", "5", "6"]}, {}, "'BLQ' stands for a limit"),
        ({"Emax": [2] * 6}, {}, "Emax is a column.*`ignore`"),
    ],
)
def test_mistakes_are_named(change, options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.fit_joint("exposure-emax", THREE | change, **KNOWN | options)


def test_command_writes_both_strategies(tmp_path):
    pl.DataFrame(THREE).write_csv(source := tmp_path / "in.csv")
    command = ["joint", str(source), "--model", "exposure-emax", "--fix", "EC50=2"]
    assert "--sigma" in CliRunner().invoke(app, command).output
    command += ["--sigma", "C=1,Y=0.5", "--strategy", "both", "--out"]
    assert CliRunner().invoke(app, [*command, str(source)]).exit_code == 2
    assert CliRunner().invoke(app, [*command, str(tmp_path / "out.csv")]).exit_code == 0
    assert pl.read_csv(tmp_path / "out.csv")["estimate"].to_list() == pytest.approx([9.845745, 9.845745, 10])
