"""Joint and group fits under each likelihood, against SciPy's densities and against the fit of one curve."""

import pickle
from functools import cache

import numpy as np
import polars as pl
import pytest
from joint_reference import DECLARED, NOISES, STREAMS, Study
from scipy import optimize, stats
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app

CUTOFF = stats.chi2.ppf(0.95, 1)
DOSES = np.repeat([0, 0.3, 1, 3, 10, 30], 3)
EMAX = "E0 + Emax*x/(EC50 + x)"


@cache
def model():
    return hm.JointModel(STREAMS, **DECLARED)


@cache
def curve_model():
    return hm.JointModel({"y": EMAX}, inputs=["x"], positive=["EC50"])


@cache
def fitted(noise, censored=False):
    study = Study(noise, censored=censored)
    return study, hm.fit_joint(model(), study.table, noise=study.noise, correct_bias=False)


def responses(noise, mean, seed=0):
    distribution, own, _ = NOISES[noise]
    return distribution(mean, *own.values()).rvs(random_state=seed).astype(float)


def groups(noise, potencies=(1, 2, 0.5)):
    low, rise = NOISES[noise][2]
    dose = np.tile(DOSES, len(potencies))
    effective = dose * np.repeat(potencies, DOSES.size)
    y = responses(noise, low + rise * effective / (3 + effective))
    table = {"group": np.repeat(list("abc"), DOSES.size), "dose": dose, "response": y}
    return pl.DataFrame(table | ({"trials": 0 * dose + 30} if noise in ("binomial", "beta-binomial") else {}))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize(("noise", "censored"), [*((noise, False) for noise in NOISES), ("proportional", True)])
def test_the_fit_and_its_ends_are_scipys(noise, censored):
    study, fit = fitted(noise, censored)
    own = fit.noise_params["Y"] or ({"sd": np.sqrt(fit.sse["Y"] / 24)} if noise == "constant" else {})
    point = np.log(np.hstack([*fit.params.values(), fit.noise_params["C"]["log_sd"], *own.values()]))
    least = -2 * fit.loglik
    assert fit.status == "ok" and fit.noise == study.noise and list(own) == list(NOISES[noise][1])
    assert study.deviance(point) == pytest.approx(least, abs=1e-7)
    assert study.slopes(point) == pytest.approx(0, abs=1e-3)
    # A shared parameter and a subject's own take turns.
    held = "EC50" if list(NOISES).index(noise) % 2 else 1
    found = fit.interval("EC50", cutoff="chi2") if held == "EC50" else fit.interval("A", cutoff="chi2", subject=held)
    point[study.names.index(held)] = np.log(found.upper)
    assert study.least(point, held)[0] - least == pytest.approx(CUTOFF, abs=2e-3)


@pytest.mark.parametrize("noise", [*list(NOISES)[1:], "censored"])
def test_one_subject_is_a_curve(noise):
    censored, noise = noise == "censored", noise.replace("censored", "constant")
    low, rise = NOISES[noise][2]
    y, more = responses(noise, low + rise * DOSES / (3 + DOSES)), {}
    table = {"x": DOSES, "y": y}
    if noise in ("binomial", "beta-binomial"):
        table["trials"] = more["trials"] = 0 * y + 30
    if censored:
        more["censored"], table["cens"], y[:] = -1 * (y < 15), 1 * (y < 15), np.maximum(y, 15)
    curve = hm.fit(hm.Model(EMAX, positive=["EC50"]), DOSES, y, noise=noise, **more)
    joint = hm.fit_joint(curve_model(), table, noise=noise)
    assert joint.params == pytest.approx(curve.params, rel=1e-5)
    assert joint.noise_params["y"] == pytest.approx(curve.noise_params, rel=1e-3)
    for name in ("loglik", "aic", "aicc", "df"):
        assert getattr(joint, name) == pytest.approx(getattr(curve, name), abs=1e-6)
    for name in ("sse", "sigma", "r2"):
        assert getattr(joint, name)["y"] == pytest.approx(getattr(curve, name), rel=1e-5)
    if noise not in ("beta-binomial", "negative-binomial"):  # a curve's take the dispersion as known
        assert joint.se == pytest.approx(curve.se, rel=1e-4)
    for ask in (lambda fit: fit.interval("EC50"), lambda fit: fit.band(2.0)):
        ours, theirs = ask(joint), ask(curve)
        assert np.ravel([ours.lower, ours.upper]) == pytest.approx([theirs.lower, theirs.upper], rel=1e-4)
    if noise in ("proportional", "lognormal", "binomial", "poisson"):
        assert joint.goodness["y"].standardised_residuals == pytest.approx(curve.goodness.standardised_residuals, 1e-3)
        ours, theirs = (fit.invert(low + rise / 2, weight=30) for fit in (joint, curve))
        assert np.ravel([ours.lower, ours.upper]) == pytest.approx([theirs.lower, theirs.upper], rel=5e-3)


def test_a_known_sigma_beside_a_likelihood():
    study = Study("constant")
    fit = hm.fit_joint(model(), study.table, noise={"C": "lognormal"}, sigma={"Y": 3}, correct_bias=False)
    start = np.r_[study.truth[:-1], np.log(3)]
    assert -2 * fit.loglik == pytest.approx(study.least(start, "sd")[0], abs=1e-6) and fit.sigma["Y"] == 3
    assert fit.sse["Y"] == pytest.approx((fit.points().filter(stream="Y")["residual"] ** 2).sum())


def test_a_probability_may_rest_on_one():
    dose, dead = np.array([1, 2, 4, 8, 16.0]), np.array([2, 9, 17, 20, 20])
    fit = hm.fit_joint(curve_model(), {"x": dose, "y": dead, "trials": 0 * dose + 20}, fixed={"E0": 0})

    def deviance(half):
        """With the curve at 1 at the top dose."""
        return -2 * stats.binom.logpmf(dead, 20, (half + 16) / 16 * dose / (half + dose) * (1 - 1e-15)).sum()

    best = optimize.minimize_scalar(deviance, bounds=(0.1, 50), options={"xatol": 1e-9})
    assert fit.noise == {"y": "binomial"} and fit.predict(16.0) == pytest.approx(1, abs=1e-7)
    assert (fit.params["EC50"], -2 * fit.loglik) == pytest.approx((best.x, best.fun), rel=1e-5)
    found = fit.interval("EC50")
    assert [deviance(found.lower), deviance(found.upper)] == pytest.approx([best.fun + CUTOFF] * 2, abs=1e-3)


def test_a_part_of_the_noise_that_has_vanished_comes_back():
    study = Study("combined", seed=1, censored=True)
    fit = hm.fit_joint(model(), study.table, noise=study.noise, correct_bias=False)
    start = study.truth.copy()
    start[study.names.index("EC50")] = np.log(fit.interval("EC50", cutoff="chi2").lower)
    least, point = study.least(start, "EC50")
    assert fit.noise_params["Y"]["sd"] == 0 and np.exp(point[-2]) > 0.5
    assert least + 2 * fit.loglik == pytest.approx(CUTOFF, abs=2e-3)


def test_sparse_subjects_keep_their_coverage():
    times, sizes = [0.5, 3, 8], np.geomspace(8, 30, 15)
    plan = pl.DataFrame(Study("proportional", subjects=15).table).drop("y").filter(pl.col("time").is_in(times))
    truth = {"A": sizes, "k": 0.4, "E0": 10, "Emax": 60, "EC50": 3}
    own = hm.JointModel(STREAMS, **DECLARED | {"per_subject": ["A", "k"]})
    noise = {"noise": "proportional", "noise_params": {"Y": {"cv": 0.15}}}
    found = hm.simulate_joint(own, plan, truth, {"C": 0.15}, **noise, replicates=60).to_frame()
    assert 0.88 <= found.filter(method="joint")["coverage"].mean() <= 0.99


def test_the_noise_allows_for_the_subjects_own_parameters():
    study = Study("proportional", subjects=200)
    table = pl.DataFrame(study.table).filter(pl.col("time").is_in([1.0, 8.0]))
    fit = hm.fit_joint(model(), table, noise=study.noise)
    assert fit.noise_params["C"]["log_sd"] == pytest.approx(0.1, rel=0.12)
    assert fit.maximum_likelihood.noise_params["C"]["log_sd"] < 0.085
    assert fit.to_frame()["noise_Y_cv"][0] == fit.noise_params["Y"]["cv"] and np.isfinite(fit.bias["EC50"])


def test_two_stages_and_their_bootstrap():
    study, joint = fitted("poisson")
    both = hm.compare_strategies(model(), study.table, noise=study.noise, correct_bias=False)
    staged, effect = both.two_stage, study.y[1]
    level = staged.predict({"time": np.unique(study.table["time"])}, "C")

    def deviance(v):
        return -2 * stats.poisson.logpmf(effect, v[0] + v[1] * level / (v[2] + level)).sum()

    best = optimize.minimize(deviance, [10, 60, 3], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-10})
    assert [staged.params[name] for name in staged.second] == pytest.approx(best.x, rel=1e-4)
    assert both.joint.loglik == pytest.approx(joint.loglik) and staged.noise_params["C"]["log_sd"] > 0
    assert staged.bootstrap(300).se["k"] == pytest.approx(staged.se["k"], rel=0.2)
    assert staged.bootstrap(300).se["E0"] == pytest.approx(staged.se["E0"], rel=0.2)


def test_comparison_and_pickles():
    study, fit = fitted("lognormal")
    plain = hm.fit_joint(model(), study.table, correct_bias=False)
    found = hm.compare(fit, plain)
    assert found.best == "joint model with lognormal noise in C, lognormal noise in Y" and not found.tests
    assert plain.aic - fit.aic == pytest.approx(2 * (fit.loglik - plain.loglik))
    study, counts = fitted("poisson")
    with pytest.raises(hm.InputError, match="kinds of noise"):
        hm.compare(counts, hm.fit_joint(model(), study.table))
    assert hm.compare(counts, hm.fit_joint(model(), study.table, noise=study.noise | {"Y": "negative-binomial"})).best
    for fit in (fitted("beta-binomial")[1], fitted("proportional", True)[1]):
        again = pickle.loads(pickle.dumps(fit))
        assert (again.loglik, again.noise) == (fit.loglik, fit.noise) and again.points().equals(fit.points())


def test_the_summary_names_the_noise_that_mends_it(tmp_path):
    study = Study("beta-binomial", subjects=12)
    summary = hm.fit_joint(model(), study.table).summary()
    assert 'try noise="proportional" for C.' in summary and "try beta-binomial noise" in summary
    assert " try " not in hm.fit_joint(model(), study.table, noise=study.noise).summary()
    pl.DataFrame(study.table).write_csv(path := tmp_path / "study.csv")
    equations = "; ".join(map(" = ".join, STREAMS.items()))
    options = "--model", equations, "--per-subject", "A", "--inputs", "time", "--positive", "A,k,E0,Emax,EC50"
    assert run("joint", path, *options).stdout.count("try --noise C=proportional.") == 1
    mended = run("joint", path, *options, "--noise", "lognormal,Y=beta-binomial").stdout
    assert "log_sd 0.0" in mended and "rho 0.0" in mended
    truth = [f"--truth={text}" for text in ("A=20", "k=0.4", "E0=0.15", "Emax=0.7", "EC50=3")]
    noise = "--noise", "C=lognormal,Y=beta-binomial", "--noise-params", "C.log_sd=0.1,Y.rho=0.06", "--loq", "C=0.3"
    assert "two-stage" in run("simulate-joint", path, *options, *truth, *noise, "--replicates", 4).stdout


@pytest.mark.parametrize("noise", ["binomial", "proportional"])
def test_potency_and_parallelism(noise):
    table, (distribution, own, plateaus) = groups(noise), NOISES[noise]
    found = hm.relative_potency("emax", table, "a", noise=noise)
    y = table["response"].to_numpy().reshape(3, -1)

    def deviance(point, parallel):
        shapes, noise = np.split(np.exp(point.clip(-20, 20)), [5 if parallel else 9])
        low, high, half = (shapes[0], shapes[1], shapes[2:, None]) if parallel else shapes.reshape(3, 3, 1)
        law = distribution(low + (high - low) * DOSES / (half + DOSES), *noise)
        return -2 * np.nan_to_num((law.logpdf if own else law.logpmf)(y).sum(), nan=-1e9)

    start = np.log([plateaus[0], sum(plateaus), 3])
    one, each = (
        optimize.minimize(
            deviance, np.r_[start.repeat(counts), np.log([*own.values()])], counts[0] == 1, "SLSQP", tol=1e-10
        )
        for counts in ([1, 1, 3], [3, 3, 3])
    )
    rise = one.fun - each.fun
    assert found.potency == pytest.approx(np.exp(one.x[2] - one.x[2:5]), rel=1e-3)
    assert found.p == pytest.approx(
        stats.f.sf(np.expm1(rise / 54) * 45 / 4, 4, 45) if own else stats.chi2.sf(rise, 4), 1e-3
    )
    shared = hm.fit_groups("emax", table, [name for name in found.fit.shared if name != "EC50"], noise=noise)
    assert (
        -2 * shared.loglik == pytest.approx(one.fun) and shared.noise == noise and list(shared.noise_params) == [*own]
    )


def test_a_plateau_of_counts_keeps_to_its_range():
    table = groups("binomial").with_columns(response=pl.when(pl.col("dose") == 0).then(0).otherwise("response"))
    fit = hm.fit_groups("4pl", table, ["A", "B", "D"])
    assert fit.params["A"] == 0 and fit.reason.startswith("A lies on the edge of a probability's range.")
    assert fit.interval("D").upper <= 1 and "your bound" not in fit.summary()


def test_censored_points_are_marked():
    study, fit = fitted("proportional", True)
    points = fit.points()
    assert points["censored"].to_list() == study.side.ravel().tolist()
    assert (
        points["censored"] * points["standardised"] >= 0
    ).all() and f"({np.count_nonzero(study.side[0])} censored)" in repr(fit)
    assert "censored" in {line.get_gid() for line in hm.plots.curve(fit, stream="C").lines}


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 2, 3, 4, 4], {"noise": "lognormal"}, "row of y for x 0, lognormal noise needs positive .* Leave it out"),
        ([1, 2, 3, 4, 4], {"noise": "proportional"}, "row of y for x 0, the model is 0 whatever .* censor it"),
        ([1, 2, 3, 4, 4], {"noise": "poisson"}, "row of y for x 0, the model is 0 whatever .* background"),
        ([0, 2, 3, 4, 4], {"noise": "combined"}, "row of y for x 0, the model and the response are both exactly 0"),
        ([0, 2.5, 3, 4, 4], {"noise": "poisson"}, "2.5"),
        ([0, 2, 3, 4, 4], {"noise": "robust", "sigma": 1}, "`sigma` is the size of constant noise"),
        (["<1", 2, 3, 4, 4], {"noise": "robust"}, "cannot take censored"),
        (["<1"] * 5, {}, "One must be measured"),
        ([0, 2, 3, 4, 4], {"noise": "gaussian"}, "noise model"),
        ([0, 2, 3, 4, 4], {"noise": {"z": "robust"}}, "stream"),
    ],
)
def test_bad_noise_is_explained(y, options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.fit_joint(curve_model(), {"x": [0, 1, 2, 4, 8], "y": list(map(str, y))}, fixed={"E0": 0}, **options)


def test_a_group_that_the_model_rules_out_is_named():
    with pytest.raises(hm.InputError, match=r"row for group a, x 0 .* the model is 0 whatever"):
        hm.fit_groups("hyperbola", groups("poisson"), [], noise="poisson")


def test_a_blank_below_its_limit_is_certain():
    table = {"x": [0, 1, 2, 4, 8, 16], "y": ["<0.5", "2", "3.1", "3.8", "4.7", "4.9"]}
    whole, rest = (
        hm.fit_joint(curve_model(), pl.DataFrame(table)[first:], fixed={"E0": 0}, noise="lognormal") for first in (0, 1)
    )
    assert whole.loglik == pytest.approx(rest.loglik) and whole.se["EC50"] == pytest.approx(rest.se["EC50"], rel=1e-5)
    assert whole.points()["standardised"].is_finite().all() and whole.summary()
