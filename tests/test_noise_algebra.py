"""`show` and `check` under each likelihood, against densities written by hand."""

import numpy as np
import pytest
from densities import NORMAL, log_density
from notation import mp
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.derive import NoiseAlgebra, check
from halfmax.errors import InputError
from halfmax.generated import NOISES

X, Y, W = [0.5, 1, 3, 9], [1, 4, 3, 8], [8, 12, 9, 10]
OWN = {
    "constant": {"sd": 3.0},
    "proportional": {"cv": 9.0},
    "combined": {"sd": 3.0, "cv": 4.0},
    "lognormal": {"log_sd": 5.0},
    "robust": {"scale": 2.0},
    "beta-binomial": {"rho": 0.2},
    "negative-binomial": {"size": 3.0},
}
TO_CV = {"beta-binomial": lambda rho: mp.sqrt(rho / (1 - rho)), "negative-binomial": lambda size: 1 / mp.sqrt(size)}
CASES = [(name, None) for name in NOISES] + [
    (name, side) for name, side in zip(NORMAL, ["below", "above"] * 2, strict=True)
]


@pytest.mark.parametrize(("noise", "censored"), CASES)
def test_against_differences_of_the_density(noise, censored):
    algebra, at = NoiseAlgebra("hyperbola", noise, censored=censored), {"A": 0.8, "B": 2.0, **OWN.get(noise, {})}
    assert algebra.parameters == tuple(at)

    def loglik(a, b, *own):
        own, side = list(map(TO_CV.get(noise, mp.mpf), own)), {"below": -1, "above": 1, None: 0}[censored]
        return sum(log_density(noise, y, w, a * x / (b + x), *own, side=side) for x, y, w in zip(X, Y, W, strict=True))

    def agrees(expression, *by):
        with mp.workdps(17):
            wanted = mp.diff(loglik, tuple(at.values()), [by.count(k) for k in range(len(at))])
        return algebra.evaluate(expression, x=X, y=Y, w=W, trials=W, **at) == pytest.approx(float(wanted), rel=1e-10)

    assert agrees(algebra.log_likelihood)
    for a, name in enumerate(at):
        assert agrees(algebra.score[name], a)
        assert all(agrees(-algebra.observed_information[a, b], a, b) for b in range(a + 1))
    text, latex = str(algebra), algebra.latex()
    assert all(f"{letter}[{name}]" in text for letter in "UP" for name in at) and "_mu" not in text
    assert latex.count("{") == latex.count("}") and r"\mathrm{pull}_{i}" in latex and "align" in algebra._repr_latex_()


def test_the_information_is_that_of_a_fit():
    fit, algebra = hm.fit("hyperbola", X, Y, trials=W), NoiseAlgebra("hyperbola", "binomial")
    found = algebra.information.applyfunc(lambda entry: algebra.evaluate(entry, x=X, y=Y, trials=W, **fit.params))
    np.testing.assert_allclose(np.array(found, float), fit.information, rtol=1e-6)


def test_profile_information_allows_for_the_noises_own_parameters():
    algebra = NoiseAlgebra("hyperbola", "combined", by="log(cv)")
    at = {"x": X, "w": W, "A": 8, "B": 2, "sd": 0.3, "cv": 0.4}
    information = np.array(algebra.information.applyfunc(lambda entry: algebra.evaluate(entry, **at)), float)
    found = [algebra.evaluate(algebra.profile_information[name], **at) for name in ("A", "B", "sd", "log(cv)")]
    np.testing.assert_allclose(found, 1 / np.diag(np.linalg.inv(information)))


@pytest.mark.parametrize(
    ("noise", "claim", "wrong", "slip"),
    [
        (
            "binomial",
            ("score", "B", "x*(y - trials*mu)/(mu*(1 - mu))"),
            "x*trials*(y - mu)/(mu*(1 - mu))",
            "proportion",
        ),
        (
            "binomial",
            ("information", "A", "B", "x*trials/(mu - mu^2)"),
            "x*(y/mu^2 + (trials - y)/(1 - mu)^2)",
            "observed",
        ),
        ("binomial", ("log_likelihood", "y*log(mu/(1 - mu)) + trials*log(1 - mu)"), "y*log(mu)", ""),
        ("poisson", ("log_likelihood", "y*log(mu) - mu - lgamma(y + 1)"), "y*log(mu) + mu", ""),
        ("poisson", ("profile_information", "B", "sum(x^2/mu) - sum(x/mu)^2/sum(1/mu)"), "sum(x^2/mu)", "plain"),
        ("negative-binomial", ("score", "A", "r/(mu + mu^2/size)"), "r/(mu + mu^2*size)", ""),
        ("robust", ("score", "A", "5*r/(4*scale^2 + r^2)"), "r/(4*scale^2 + r^2)", "times 1/5"),
        (
            "lognormal",
            ("score", "log(log_sd)", "sum(w*r^2)/log_sd^2 - n"),
            "(sum(w*r^2)/log_sd^2 - n)/log_sd",
            "by log_sd",
        ),
        ("proportional", ("information", "A", "A", "(1/cv^2 + 2)/mu^2"), "1/(cv*mu)^2", ""),
    ],
)
def test_hand_algebra(noise, claim, wrong, slip):
    assert check("linear", *claim, noise=noise)
    verdict = check("linear", *claim[:-1], wrong, noise=noise)
    assert not verdict and slip in verdict.slip


def test_hand_algebra_with_special_functions():
    score = "s*(digamma(mu*s + y) - digamma(mu*s) - digamma((1 - mu)*s + trials - y) + digamma((1 - mu)*s))"
    assert check("emax", "score", "E0", score, let={"s": "1/rho - 1"}, noise="beta-binomial")
    assert not check("emax", "score", "E0", score, let={"s": "1/rho"}, noise="beta-binomial")
    below = "log((1 + erf(r/(sd*sqrt(2))))/2)"
    assert check("linear", "log_likelihood", below, censored="below")
    assert not check("linear", "log_likelihood", below, censored="above")


def test_commands():
    run = CliRunner().invoke
    shown = run(app, ["show", "linear", "--noise", "binomial"]).output
    assert "pull = (y - mu*trials)/(mu*(1 - mu))" in shown and "I[A,B] = sum(J[A]*J[B]*weight)" in shown
    assert "a limit, above which" in run(app, ["show", "linear", "--censored", "above", "--latex"]).output
    for formula, code in (("y*log(mu) - mu", 0), ("y*log(mu)", 1)):
        assert run(app, ["check", "linear", "--noise", "poisson", "--log-likelihood", formula]).exit_code == code


@pytest.mark.parametrize(
    ("model", "claim", "options", "message"),
    [
        ("emax", ("score", "E0", "r"), {"noise": "binomal"}, "binomial"),
        ("emax", ("score", "E0", "r"), {"noise": "poisson", "censored": "below"}, "cannot take censored"),
        ("emax", ("score", "E0", "r"), {"censored": "left"}, "below"),
        ("emax", ("score", "E0", "w*r"), {"noise": "poisson"}, "'w'"),
        ("emax", ("rss", "sum(r^2)"), {"noise": "robust"}, "least squares"),
        ("emax", ("log_likelihood", "-r^2/2"), {}, "name its noise model"),
        ("log-log", ("score", "A", "r"), {"noise": "poisson"}, "fits log y"),
    ],
)
def test_what_cannot_be_asked(model, claim, options, message):
    with pytest.raises(InputError, match=message):
        check(model, *claim, **options)
