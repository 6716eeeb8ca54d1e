"""Population fits against marginal likelihoods that are exact, or are summed on a fine grid."""

from functools import cache

import numpy as np
import pytest
from populations import OMEGA, grid, linear_marginal, marginal, oral, oral_model, oral_study
from scipy import optimize, special, stats

import halfmax as hm

LINE = hm.JointModel({"y": "a + b*x"}, inputs=["x"])
DECAY = hm.JointModel({"y": "top*exp(-k*x)"}, inputs=["x"], positive=["k"], fractions=["top"])


def hessian(function, at, steps):
    moves = np.diag(steps)
    sums = [
        [function(at + a + b) - function(at + a - b) - function(at - a + b) + function(at - a - b) for a in moves]
        for b in moves
    ]
    return np.array(sums) / (4 * np.outer(steps, steps))


def assert_is_maximum(fit, loglik, tolerance=2e-3):
    """`loglik` takes the estimates that are free, in the order of `se`."""
    at, se = np.transpose([(fit._values[name], own) for name, own in fit.se.items() if not np.isnan(own)])
    assert fit.status == "ok" and fit.loglik == pytest.approx(loglik(at), abs=max(tolerance, fit.integration_error))
    slopes = np.array([loglik(at + step) - loglik(at - step) for step in np.diag(se / 100)]) * 50 / se
    covariance = np.linalg.inv(-hessian(loglik, at, se / 20))
    assert covariance @ slopes / se == pytest.approx(0, abs=0.03)
    assert se == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.03)


@cache
def lines():
    """Unbalanced, with correlated intercepts and slopes."""
    random = np.random.default_rng(4)
    subject = np.arange(14).repeat(random.integers(1, 8, 14))
    x, own = random.uniform(0, 4, subject.size), random.multivariate_normal([10, 2], [[4, 0.2], [0.2, 0.8]], 14)
    table = {"subject": subject, "x": x, "y": random.normal(own[subject, 0] + own[subject, 1] * x, 0.7)}

    def loglik(values):
        a, b, one, other, correlation, sigma = values
        covariance = np.outer([one, other], [one, other]) * [[1, correlation], [correlation, 1]]
        return linear_marginal(table["y"], subject, a + b * x, np.column_stack([1 + 0 * x, x]), covariance, sigma)

    return table, hm.fit_population(LINE, table, [["a", "b"]]), loglik


@pytest.mark.parametrize(
    ("seed", "better"),
    [(80, [1.45, 3.03, 30.7, 0.5, 0.29, 0.23, 0.33]), (1033, [1.31, 2.52, 31, 0.55, 0.21, 0.135, 0.62])],
)
def test_scatter_that_two_spreads_could_explain_goes_to_the_likelier(seed, better):
    """The maximum that is nearest to the pooled fit is 0.7 or more below these points."""
    study, (z, weights) = oral_study(seed, 30, 2), grid(3, 41, 4.5)
    own = np.array(better[:3])[:, None] * np.exp(np.array(better[3:6])[:, None] * z)
    density = stats.norm.logpdf(study["y"][:, None], oral(study["time"][:, None], *own), better[6])
    assert (
        hm.fit_population(oral_model(), study, list(OMEGA)).loglik > marginal(density, study["subject"], weights) - 0.1
    )


def test_a_linear_model_has_its_exact_maximum():
    _, fit, loglik = lines()
    assert_is_maximum(fit, loglik, 1e-6)
    assert (fit.k, fit.aic, fit.bic) == pytest.approx((6, 12 - 2 * fit.loglik, 6 * np.log(14) - 2 * fit.loglik))


@pytest.mark.parametrize(
    ("name", "k", "solved"),
    [
        ("b", 1, None),
        ("omega[a]", 2, None),
        ("omega(b)", 3, None),
        ("corr[b, a]", 4, None),
        ("sigma", 5, None),
        ("a/b + omega[b]^2", 0, lambda end, values: (end - values[3] ** 2) * values[1]),
    ],
)
def test_ends_lie_where_the_exact_profile_crosses(name, k, solved):
    _, fit, loglik = lines()
    found = fit.interval(name, cutoff="chi2")
    for end, witness in zip(found, (found.lower_params, found.upper_params), strict=True):

        def deviance(others, end=end):
            values = np.insert(others, k, end)
            values[k] = solved(end, values) if solved else end
            return 2 * (fit.loglik - loglik(values))

        bounds = np.delete([(None, None)] * 4 + [(-0.999, 0.999), (None, None)], k, 0)
        start = np.delete(list(witness.values()), k)
        assert optimize.minimize(deviance, start, bounds=bounds).fun == pytest.approx(3.8415, abs=0.02)


def test_subjects_are_the_best_linear_predictions():
    (table, fit, _), sigma = lines(), lines()[1].noise_params["y"]["sigma"]
    omega, correlation = list(fit.omega.values()), fit.correlation["a", "b"]
    covariance = np.outer(omega, omega) * [[1, correlation], [correlation, 1]]
    points, each, effects = fit.points(), fit.individuals(), []
    for s in range(14):
        own = np.flatnonzero(table["subject"] == s)
        own = own[table["x"][own].argsort()]
        slopes = np.column_stack([np.ones(own.size), table["x"][own]])
        error, spread = (
            table["y"][own] - slopes @ list(fit.params.values()),
            slopes @ covariance @ slopes.T + sigma**2 * np.eye(own.size),
        )
        gain = covariance @ slopes.T @ np.linalg.inv(spread)
        effects.append(gain @ error)
        follows = np.eye(2) - gain @ slopes
        typical = fit._estimate.covariance[:2, :2]
        typical = typical / np.sqrt(np.outer(*[typical.diagonal()] * 2)) * np.outer(*[[fit.se["a"], fit.se["b"]]] * 2)
        variance = follows @ covariance + follows @ typical @ follows.T
        assert each["a_se", "b_se"].row(s) == pytest.approx(np.sqrt(variance.diagonal()), rel=1e-3)
        assert points["cwres"][own].to_list() == pytest.approx(
            np.linalg.solve(np.linalg.cholesky(spread), error), abs=1e-3
        )
        assert points["iwres"][own].to_list() == pytest.approx((error - slopes @ effects[-1]) / sigma, abs=5e-3)
    assert np.transpose(list(fit.eta.values())) == pytest.approx(np.array(effects), abs=2e-3)
    assert list(fit.shrinkage.values()) == pytest.approx(1 - np.sqrt(np.mean(np.square(effects), 0)) / omega, abs=1e-3)


def one_way(seed, runs, between):
    random = np.random.default_rng(seed)
    y = random.normal(random.normal(5, between, (runs, 1)), 1, (runs, 6))
    return y, {"subject": np.arange(runs).repeat(6), "x": np.tile([-1.0, 1.0], 3 * runs), "y": y.ravel()}


def test_few_runs_give_students_interval():
    y, table = one_way(0, 4, 3)
    fit = hm.fit_population(LINE, table, "a")
    assert tuple(fit.interval("a")) == pytest.approx(
        stats.t.interval(0.95, 3, y.mean(), stats.sem(y.mean(1))), rel=5e-3
    )
    # The slope is found within each run, and so has many more degrees of freedom.
    error = y - y.mean(1, keepdims=True) - fit.params["b"] * table["x"][:6]
    half = stats.t.ppf(0.975, 19) * np.sqrt((error**2).sum() / 19 / 24)
    assert np.diff(list(fit.interval("b")))[0] / 2 == pytest.approx(half, rel=0.01)


def test_an_omega_of_zero_is_a_limit():
    y, table = one_way(2, 8, 0)
    table["y"] = (y - 0.7 * y.mean(1, keepdims=True)).ravel()
    fit, plain = hm.fit_population(LINE, table, "a"), hm.fit("linear", table["x"], table["y"])
    assert (fit.status, fit.omega["a"]) == ("limit", 0) and "omega[a] → 0" in fit.reason
    assert fit.loglik == pytest.approx(plain.loglik) and np.isnan(fit.se["omega[a]"]) and fit.se["a"] > 0
    found = fit.interval("omega[a]")
    assert (found.lower, found.qualifier) == (0, "<") and 0 < found.upper < 1 and "rule out 0" in found.reason
    assert tuple(fit.interval("omega[a]^2")) == pytest.approx((0, found.upper**2))


def test_ratio_tests_allow_for_the_boundary():
    table, full, _ = lines()
    fits = {"full": full} | {name: hm.fit_population(LINE, table, name) for name in ("a", "a, b", "b")}
    found = hm.compare(fits)
    tests = {(own.smaller, own.larger): own for own in found.tests}
    assert set(tests) == {("a", "a, b"), ("b", "a, b"), ("a", "full"), ("b", "full"), ("a, b", "full")}
    for pair, degrees in {("a", "a, b"): (0, 1), ("a", "full"): (1, 2), ("a, b", "full"): (1, 1)}.items():
        rise = 2 * (fits[pair[1]].loglik - fits[pair[0]].loglik)
        assert tests[pair].p == pytest.approx(sum(stats.chi2.sf(rise, df) for df in degrees if df) / 2)
    assert found.best == min(fits, key=lambda name: fits[name].aic) and sum(found.weights.values()) == pytest.approx(1)
    assert "1 on a boundary" in repr(found) and found.to_frame()["bic"].to_list() == [own.bic for own in fits.values()]
    noisier = hm.compare(fits["a"], hm.fit_population(LINE, table, "a", noise="combined"))
    assert [(own.df, own.boundary) for own in noisier.tests] == [(1, 1)]
    flat = hm.fit_population(LINE, table, "a", fixed={"b": 0})
    assert [(own.df, own.boundary) for own in hm.compare(flat, fits["a"]).tests] == [(1, 0)]
    with pytest.raises(hm.InputError, match="different data"):
        hm.compare(full, hm.fit_population(LINE, table | {"y": table["y"] + 1}, "a"))


@pytest.mark.parametrize("samples", [1, 2])
def test_sparse_kinetics_match_a_grid(samples):
    table = oral_study(4, 40, samples, sigma=0.7)
    fit, (z, weights) = hm.fit_population(oral_model(), table, "ka, V", sigma=0.7), grid(2, 81)

    def loglik(values):
        ka, V, CL, *omega = values
        mean = oral(table["time"][:, None], ka * np.exp(omega[0] * z[0]), CL, V * np.exp(omega[1] * z[1]))
        return marginal(
            -(((table["y"][:, None] - mean) / 0.7) ** 2) / 2 - np.log(0.7 * np.sqrt(2 * np.pi)),
            table["subject"],
            weights,
        )

    assert_is_maximum(fit, loglik)


DENSITIES = {
    "combined": lambda y, mu, sd, cv: stats.norm(mu, np.hypot(sd, cv * mu)),
    "lognormal": lambda y, mu, sd: stats.lognorm(sd, scale=mu),
    "robust": lambda y, mu, scale: stats.t(4, mu, scale),
    "binomial": lambda y, mu: stats.binom(30, mu),
    "beta-binomial": lambda y, mu, rho: stats.betabinom(30, mu * (1 / rho - 1), (1 - mu) * (1 / rho - 1)),
}


@pytest.mark.parametrize(("noise", "own"), [*zip(DENSITIES, [(0.02, 0.15), (0.2,), (0.03,), (), (0.08,)], strict=True)])
def test_each_kind_of_likelihood_with_an_effect_on_a_fraction(noise, own):
    random, density, (z, weights) = np.random.default_rng(1), DENSITIES[noise], grid(1, 301)
    subject, x = np.arange(16).repeat(6), np.tile([0, 0.5, 1, 2, 4, 7.0], 16)
    y = density(None, special.expit(random.normal(0.8, 0.9, 16))[subject] * np.exp(-0.5 * x), *own).rvs(
        random_state=random
    )
    below, counted = (y < 0.03) & (noise in ("combined", "lognormal")), "binomial" in noise
    table = {"subject": subject, "x": x, "y": (y := np.where(below, 0.03, y))} | (
        {"cens": below * 1} if below.any() else {}
    )
    fit = hm.fit_population(DECAY, table, "top", noise=noise, trials=30 if counted else None)

    def loglik(values):
        top, k, omega, *own = values
        found = density(None, special.expit(special.logit(top) + omega * z) * np.exp(-k * x[:, None]), *own)
        terms = (found.logpmf if counted else found.logpdf)(y[:, None])
        return marginal(np.where(below[:, None], found.logcdf(0.03), terms) if below.any() else terms, subject, weights)

    assert_is_maximum(fit, loglik)


def test_a_subject_with_two_modes_counts_both():
    """At a top near 0, the sign of a subject's own is in doubt."""
    random, (z, weights) = np.random.default_rng(0), grid(1, 3001)
    subject = np.arange(30).repeat(3)
    y = random.normal(random.normal(1, 0.8, 30)[subject] ** 2, 0.1)
    fit = hm.fit_population(hm.JointModel({"y": "a^2"}), {"subject": subject, "y": y}, "a")
    assert fit._estimate.optimum.marginal.solver.counts.max() == 2
    assert_is_maximum(
        fit, lambda v: marginal(stats.norm.logpdf(y[:, None], (v[0] + v[1] * z) ** 2, v[2]), subject, weights)
    )


def test_many_effects_are_sampled():
    """Each point has a parameter of its own, so the likelihood is a product of single integrals."""
    random, names, (z, weights) = np.random.default_rng(5), list("abcde"), grid(1, 601)
    subject, which = np.arange(12).repeat(10), np.tile(np.arange(5), 24)
    y = random.normal(random.lognormal(1, 0.4, (12, 5))[subject, which], 0.4)
    model = hm.JointModel({"y": "a*u + b*v + c*w + d*x + e*z"}, inputs=list("uvwxz"), positive=names)
    table = {"subject": subject, "y": y} | {name: 1.0 * (which == k) for k, name in enumerate("uvwxz")}
    fit = hm.fit_population(model, table, names)
    assert "importance sampling" in repr(fit) and 0 < fit.integration_error < 0.05

    def loglik(values):
        mean = values[which, None] * np.exp(values[5 + which, None] * z)
        return marginal(
            -(((y[:, None] - mean) / values[10]) ** 2) / 2 - np.log(values[10] * np.sqrt(2 * np.pi)),
            5 * subject + which,
            weights,
        )

    assert_is_maximum(fit, loglik, 0.02)


def test_equations_agree_with_their_closed_form():
    table = oral_study(1, 12)
    closed, solved = (hm.fit_population(model, table, list(OMEGA)) for model in (oral_model(), "oral-1cpt"))
    assert solved.loglik == pytest.approx(closed.loglik, abs=0.01)
    for mine, other in ((solved.params, closed.params), (solved.omega, closed.omega), (solved.se, closed.se)):
        assert mine == pytest.approx(other, rel=0.01)
    assert tuple(solved.interval("half-life")) == pytest.approx(tuple(closed.interval("log(2)*V/CL")), rel=2e-3)


def test_neither_threads_nor_rows_nor_units_change_a_fit():
    table = oral_study(2, 300, 4)
    one, two = (hm.fit_population(oral_model(), table, list(OMEGA), threads=threads) for threads in (1, 3))
    assert (one.loglik, one.se, one.omega, one.interval("CL")) == (two.loglik, two.se, two.omega, two.interval("CL"))
    order = np.random.default_rng(0).permutation(1200)
    scaled = {name: own[order] * {"y": 1e-9, "time": 60}.get(name, 1) for name, own in table.items()}
    other = hm.fit_population(oral_model(), scaled, list(OMEGA))
    assert other.loglik == pytest.approx(one.loglik + 1200 * np.log(1e9), abs=0.02)
    assert (other.params["V"], other.omega) == (
        pytest.approx(one.params["V"] * 1e9, rel=1e-3),
        pytest.approx(one.omega, rel=2e-3),
    )


def test_a_search_that_is_rehearsed_on_a_sample_ends_at_the_same_maximum(monkeypatch):
    study = oral_study(0, 600, 4)
    whole = hm.fit_population(oral_model(), study, list(OMEGA))
    monkeypatch.setattr("halfmax.population.search._VAST", 500)
    monkeypatch.setattr("halfmax.population.search._REHEARSAL", 250)
    rehearsed = hm.fit_population(oral_model(), study, list(OMEGA))
    assert rehearsed.loglik == pytest.approx(whole.loglik, abs=0.01)
    assert rehearsed.params == pytest.approx(whole.params, rel=1e-3)
    assert rehearsed.se == pytest.approx(whole.se, rel=0.01)


def test_an_open_fraction_is_said_to_reach_one():
    random, x, subject = np.random.default_rng(1), np.tile([0, 1, 2, 4], 10), np.arange(10).repeat(4)
    y = random.normal(np.exp(-random.lognormal(-1, 0.4, 10)[subject] * x), 0.03)
    found = hm.fit_population(DECAY, {"subject": subject, "x": x, "y": y}, "k").interval("top")
    assert found.upper == pytest.approx(1) and found.reason == "the data do not rule out 1"


def test_a_noise_that_vanishes_is_a_limit():
    fit = hm.fit_population(oral_model(), oral_study(4, 30, 1), list(OMEGA))
    assert fit.status == "limit" and "sigma → 0" in fit.reason and fit.interval("sigma").qualifier == "<"
    assert fit.integration_error < 0.5 and fit.interval("CL").qualifier == "="


def test_two_stages_carry_the_first_ones_error():
    random, subject, is_effect = np.random.default_rng(0), np.arange(25).repeat(4), np.tile([0, 0, 1, 1], 25) > 0
    y = random.normal(random.normal(4, 1, 25)[subject] * np.where(is_effect, 2.5, 1), 0.8)
    model, known = hm.JointModel({"C": "A", "Y": "S*A"}), {"sigma": {"C": 0.8, "Y": 0.8}, "random": "A"}
    table = {"subject": subject, "stream": np.where(is_effect, "Y", "C"), "y": y}
    both = hm.compare_strategies(model, table, **known)

    def loglik(values, rows=slice(None)):
        slope = np.where(is_effect, values[2], 1)[rows]
        return linear_marginal(
            y[rows], subject[rows], values[0] * slope, slope[:, None], values[1] ** 2 * np.eye(1), 0.8
        )

    first = optimize.minimize(lambda own: -loglik([*own, 0], ~is_effect), [4, 1]).x
    at = np.array([*first, optimize.minimize_scalar(lambda own: -loglik([*first, own])).x])
    early, whole = (-hessian(own, at, np.full(3, 1e-3)) for own in (lambda own: loglik(own, ~is_effect), loglik))
    lever = whole[2, :2] / whole[2, 2]
    errors = np.sqrt(1 / whole[2, 2] + np.array([0, lever @ np.linalg.solve(early[:2, :2], lever)]))
    staged = both.two_stage
    assert [staged.params["A"], staged.omega["A"], staged.params["S"]] == pytest.approx(at, rel=1e-3)
    assert both.to_frame()["se"][:2].to_list() == pytest.approx(errors, rel=5e-3) and errors[1] > 1.1 * errors[0]
    assert both.joint.loglik > staged.loglik == pytest.approx(loglik(at), abs=5e-3)
