"""A further likelihood is one declaration: its generated module fits, and gives intervals, like the rest."""

import sys
from importlib.util import module_from_spec, spec_from_file_location

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, stats

import halfmax as hm
from halfmax.derive import check
from halfmax.derive.calculus import MEAN, RESPONSE
from halfmax.derive.generate import module_name
from halfmax.derive.likelihoods import SCALE
from halfmax.derive.noise import ERROR, Counts, Scaled
from halfmax.derive.noise_source import likelihood_source
from halfmax.generated import NOISES
from halfmax.inference.noise import likelihood_named
from halfmax.solver.projected.observations import terms_of

LOGISTIC = Scaled(
    "logistic",
    "errors that follow the logistic distribution",
    shape=-ERROR - 2 * sp.log(1 + sp.exp(-ERROR)),
    draw="random.logistic(size=mu.shape)",
    dimensions={SCALE: 1},
    starts=((0.05,),),
)
GEOMETRIC = Counts(
    "geometric",
    "failures before the first success",
    RESPONSE * sp.log(MEAN) - (RESPONSE + 1) * sp.log(1 + MEAN),
    variance=MEAN * (1 + MEAN),
    draw="random.geometric(1/(1 + mu)) - 1.0",
)
BY_SCIPY = {
    "logistic": lambda y, mu, log_scale: stats.logistic.logpdf(y, mu, np.exp(log_scale)),
    "geometric": lambda y, mu: stats.geom.logpmf(y + 1, 1 / (1 + mu)),
}


@pytest.fixture(params=[LOGISTIC, GEOMETRIC], ids=lambda noise: noise.name)
def noise(request, tmp_path, monkeypatch):
    """As `halfmax generate` would leave it."""
    name = module_name(request.param.name, "noise")
    (path := tmp_path / f"{name}.py").write_text(likelihood_source(request.param), encoding="utf-8")
    spec = spec_from_file_location(f"halfmax.generated.{name}", path)
    monkeypatch.setitem(sys.modules, spec.name, module := module_from_spec(spec))
    spec.loader.exec_module(module)
    monkeypatch.setitem(NOISES, request.param.name, name)
    yield request.param
    likelihood_named.cache_clear()


def test_a_declared_likelihood_fits_as_scipy_does(noise):
    x, own = np.repeat([0, 1, 3, 10, 30, 100.0], 20), [4.0] * len(noise.parameters)
    y = likelihood_named(noise.name).draw(np.random.default_rng(1), 3 + 60 * x / (8 + x), 1.0, *own)
    fit = hm.fit("emax", x, y, noise=noise.name)

    def profile(ec50):
        def minus_loglik(p):
            return -BY_SCIPY[noise.name](y, np.exp(p[0]) + np.exp(p[1]) * x / (ec50 + x), *p[2:]).sum()

        return -optimize.minimize(minus_loglik, np.log([3, 60, *own]), tol=1e-6).fun

    best = optimize.minimize_scalar(lambda log_ec50: -profile(np.exp(log_ec50)), bracket=(1, 3), tol=1e-5)
    assert fit.params["EC50"] == pytest.approx(np.exp(best.x), rel=1e-3)
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-6)
    for end in fit.interval("EC50", cutoff="chi2"):
        assert 2 * (fit.loglik - profile(end)) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=5e-3)


def test_a_tail_does_not_overflow():
    source = likelihood_source(LOGISTIC)
    exec(source, module := {})
    found = terms_of(module["LIKELIHOOD"], (1, 1, np.array([[-1e4, 1e4]]), 0), np.zeros((1, 2)), np.ones((1, 1)))
    np.testing.assert_allclose([found.pull[0], found.misfit[0]], [[-1, 1], [2e4 - np.log(2 * np.pi)] * 2])


def test_its_algebra_follows_too():
    assert check("linear", "information", "B", "B", "sum(x^2)/(3*scale^2)", noise=LOGISTIC)
    assert check("linear", "information", "scale", "scale", "n*(3 + pi^2)/(9*scale^2)", noise=LOGISTIC)
    assert check("linear", "score", "B", "sum(x*r/(mu*(1 + mu)))", noise=GEOMETRIC)
    assert not check("linear", "score", "B", "sum(x*r/mu)", noise=GEOMETRIC)
