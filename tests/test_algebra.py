"""`halfmax show`, `halfmax check` and their Python twins."""

import pickle
import re

import mpmath
import numpy as np
import pytest
import sympy as sp
from interpreted import curve
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.derive import Algebra, check
from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.parse import written

FITS = [declaration.name for declaration in CATALOGUE if not declaration.interpolation]
TEXTBOOK = {"k": "EC50", "f": "x/(k + x)", "g": "-Emax*x/(k + x)^2", "m": "sum(f)/n"}
NO_BASELINE = Algebra("emax", fixed={"E0": 0})


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return result.exit_code, result.output


@pytest.mark.parametrize(
    "claim",
    [
        ("jacobian", "Emax", "1 - k/(k + x)"),
        ("jacobian", "EC50", "-Emax*f^2/x"),
        ("score", "Emax", "sum((y - Emax*f)*f)/sigma^2"),
        ("score", "EC50", "w*r*g"),
        ("information", "Emax", "EC50", "sum(w*f*g)/sigma^2"),
        ("observed_information", "EC50", "Emax", "sum(f*g - r*g/Emax)"),
        ("profile_information", "Emax", "(sum(f^2) - sum(f*g)^2/sum(g^2))/sigma^2"),
        ("jacobian", "log(EC50)", "-Emax*x*EC50/(EC50+x)^2"),
        ("jacobian", "log10( EC50 )", "k*g*log(10)"),
        ("jacobian", "sigma", "0"),
        ("score", "sigma", "-n/sigma + sum(r^2)/sigma^3"),
        ("score", "ln(sigma)", "w*r^2/sigma^2 - 1"),
        ("information", "sigma", "sigma", "2*n/sigma^2"),
        ("information", "log(sigma)", "log(sigma)", "2*n"),
        ("information", "sigma", "Emax", "0"),
        ("observed_information", "sigma", "sigma", "3*sum(r^2)/sigma^4 - n/sigma^2"),
        ("observed_information", "sigma", "log(EC50)", "2*k*sum(w*r*g)/sigma^3"),
        ("profile_information", "log(EC50)", "k^2*(sum(g^2) - sum(f*g)^2/sum(f^2))"),
        ("profile_information", "sigma", "2*n/sigma^2"),
        ("estimate", "Emax", "sum(f*y)/sum(f^2)"),
        ("estimate", "Emax", "(sum(y) - k*sum(y/(k + x)))/sum(f^2)"),
        ("rss", "sum(y^2) - sum(f*y)^2/sum(f^2)"),
        ("rss", "sum((y - f*sum(f*y)/sum(f^2))^2)"),
    ],
)
def test_textbook_formulas_are_proved(claim):
    assert check(NO_BASELINE, *claim, let=TEXTBOOK).outcome == "proved"


@pytest.mark.parametrize(
    ("claim", "slip"),
    [
        (("jacobian", "EC50", "-g"), "that of the residual"),
        (("jacobian", "EC50", "k*g"), "by log(EC50)"),
        (("jacobian", "log(EC50)", "g"), "derivative by EC50"),
        (("score", "log10(EC50)", "k*sum(r*g)"), "the one by log(EC50)"),
        (("information", "sigma", "sigma", "2*n"), "the one by log(sigma)"),
        (("profile_information", "sigma", "2*n"), "the one by log(sigma)"),
        (("score", "sigma", "sum(r^2)/sigma^3"), "is missing"),
        (("jacobian", "EC50", "g/Emax"), "times 1/Emax"),
        (("jacobian", "EC50", "f"), "the one for Emax"),
        (("jacobian", "Emax", "f + 1"), "plus 1"),
        (("score", "Emax", "sum((Emax*f - y)*f)/sigma^2"), "negative log-likelihood"),
        (("score", "Emax", "-2*sum(r*f)"), "gradient of the RSS"),
        (("information", "Emax", "Emax", "sum(f^2)/sigma"), "times sigma"),
        (("information", "Emax", "Emax", "sum(f^2)/2"), "times 1/2"),
        (("observed_information", "Emax", "EC50", "sum(f*g)"), "is the expected information"),
        (("profile_information", "Emax", "sum(f^2)"), "has not been removed"),
        (("estimate", "Emax", "-sum(f*y)/sum(f^2)"), "The sign is wrong"),
        (("rss", "sum(y^2) + sum(f*y)^2/sum(f^2)"), "has the wrong sign"),
        (("rss", "sum(y^2)"), "is missing"),
    ],
)
def test_simple_slips_are_named(claim, slip):
    verdict = check(NO_BASELINE, *claim, let=TEXTBOOK)
    assert not verdict and slip in verdict.slip


def test_a_redundant_parameter_has_no_profile_information():
    assert check("2*a - b + c*exp(-k*x)", "profile_information", "a", "0")


def test_a_counterexample_holds():
    verdict = check(NO_BASELINE, "estimate", "Emax", "sum(f*y)/sum(f)^2", let=TEXTBOOK)
    x, y, k = (np.array(verdict.counterexample[name]) for name in ("x", "y", "EC50"))
    f = x / (k + x)
    assert verdict.outcome == "different" and verdict.slip == ""
    assert verdict.values == pytest.approx((f @ y / f.sum() ** 2, f @ y / (f @ f)))


@pytest.mark.parametrize(
    "formula", ["x/(EC50 + x) + 1e-30", "x/(EC50 + x) + abs(x - 50) + x - 50", "sqrt(-x)", "sum(x/(EC50 + x))"]
)
def test_near_misses_are_different(formula):
    assert not check("emax", "jacobian", "Emax", formula)


def test_a_formula_that_holds_only_for_one_sign_is_different():
    assert not check("emax", "jacobian", "EC50", "-sqrt(Emax^2)*x/(EC50 + x)^2")


def test_equal_without_a_proof():
    verdict = check("hyperbola", "jacobian", "A", "x/(B + x)*(atan(x) + atan(1/x))*2/pi")
    assert verdict and verdict.outcome == "numerical" and verdict.trials == 60


def test_a_free_baseline():
    assert "E0 fixed at 0" in check("emax", "estimate", "Emax", "sum(f*y)/sum(f^2)", let=TEXTBOOK).slip
    assert check("emax", "estimate", "Emax", "sum((f - m)*y)/sum((f - m)^2)", let=TEXTBOOK).outcome == "proved"


def test_a_known_parameter_keeps_its_name():
    claim = "profile_information", "Emax", "sum(f^2)/sigma^2"
    assert check("emax", *claim, let=TEXTBOOK, fixed={"E0": 0, "EC50": None}).outcome == "proved"
    assert check("emax", *claim, let=TEXTBOOK, fixed={"E0": 0, "EC50": 2}).outcome == "proved"


def test_powers_in_another_form_and_sympy_expressions():
    A, B, C, D, x = sp.symbols("A B C D x")
    assert check("4pl", "jacobian", "C", (A - D) * B * x**B * C ** (B - 1) / (C**B + x**B) ** 2).outcome == "proved"


def test_a_model_that_has_taken_our_names():
    assert check("y*x + n + w*x^2 + sigma*x^3", "information", "n", "n", "n_/sigma_^2")
    assert "r = y_ - mu" in str(Algebra("y*x + n + w*x^2 + sigma*x^3"))


def test_the_worked_example():
    data = {"x": [1, 2, 4], "y": [1, 1.5, 2]}
    assert NO_BASELINE.evaluate(NO_BASELINE.rss, EC50=4, **data) == pytest.approx(65 / 1444, rel=1e-14)
    assert NO_BASELINE.evaluate(NO_BASELINE.estimates["Emax"], EC50=1, **data) == pytest.approx(3.1 * 900 / 1201)


@pytest.mark.parametrize("name", FITS)
def test_the_algebra_is_that_of_the_generated_code(name):
    algebra, model, generator = Algebra(name), hm.models()[name], np.random.default_rng(1)
    at = dict(zip(model.parameters, np.array([0.3, 0.8, 1.7, 2.9, 0.55, 4.1, 1.2]), strict=False))
    x, y, w = np.geomspace(0.05, 9, 16), generator.normal(size=16), generator.uniform(1, 2, 16)
    inputs = {s.name: generator.permutation(x) for s in algebra.structure.inputs}
    free = [model.index(parameter) for parameter in algebra.parameters]

    def values(expressions):
        return np.array([algebra.evaluate(expression, **inputs, y=y, w=w, **at) for expression in expressions])

    generated, block = curve(model.spec, list(inputs.values()), at.values()), np.ix_(free, free)
    pull = w * generated.residual(y)
    information = generated.expected_information(w)[block]
    assert values(algebra.score.values()) == pytest.approx(generated.score(pull)[free])
    assert values(algebra.information) == pytest.approx(information.ravel())
    observed = generated.observed_information(w, pull)[block]
    assert values(algebra.observed_information) == pytest.approx(observed.ravel())
    profile = 1 / np.diag(np.linalg.inv(information))
    assert values(algebra.profile_information.values()) == pytest.approx(profile, rel=1e-4)
    if len(free) == len(at):
        assert generated.profile_information(information) == pytest.approx(profile, rel=1e-4)
    if algebra.linear:
        slopes = dict(zip(at, generated.jacobian(), strict=True))
        columns = np.transpose([slopes[parameter] * w**0.5 for parameter in algebra.linear])
        estimates, rss = np.linalg.lstsq(columns, y * w**0.5)[:2]
        assert values([*algebra.estimates.values(), algebra.rss]) == pytest.approx([*estimates, *rss])


def test_logarithms_and_sigma_against_the_likelihood_itself():
    algebra = Algebra("sigmoid-emax", fixed={"E0": 0}, by=["log(sigma)", "log10(EC50)"])
    assert algebra.parameters == ("Emax", "log10(EC50)", "h", "log(sigma)")
    x, y, w, at = [0.5, 1, 2, 4, 9], [0.4, 1.1, 1.4, 2.3, 2.5], [1, 2, 1, 3, 2], (3, 0.25, 1.5, -0.5)

    def mean(dose, top, log_half, h):
        return top / (1 + (10**log_half / dose) ** h)

    def derivative(responses, *by):
        def likelihood(*theta):
            sds = [mpmath.exp(theta[3]) / mpmath.sqrt(weight) for weight in w]
            points = zip(x, responses, sds, strict=True)
            return sum(mpmath.log(mpmath.npdf(seen, mean(dose, *theta[:3]), sd)) for dose, seen, sd in points)

        return float(mpmath.diff(likelihood, at, [by.count(k) for k in range(4)]))

    def curvature(responses):
        return -np.array([[derivative(responses, a, b) for b in range(4)] for a in range(4)])

    def values(expressions):
        given = {"Emax": 3, "EC50": 10**0.25, "h": 1.5, "sigma": np.exp(-0.5)}
        return [algebra.evaluate(expression, x=x, y=y, w=w, **given) for expression in expressions]

    # The curvature is quadratic in y, so its mean at one SD to either side is its expectation.
    expected = sum(curvature(mean(np.array(x), *at[:3]) + side * np.exp(-0.5) / np.sqrt(w)) for side in (1, -1)) / 2
    assert values(algebra.score.values()) == pytest.approx([derivative(y, k) for k in range(4)])
    assert values(algebra.observed_information) == pytest.approx(curvature(y).ravel())
    assert values(algebra.information) == pytest.approx(expected.ravel(), abs=1e-9)
    assert values(algebra.profile_information.values()) == pytest.approx(1 / np.diag(np.linalg.inv(expected)))


def test_the_sheet_by_a_logarithm_and_sigma_passes_check():
    code, sheet = run("show", "emax", "--fix", "E0=0", "--by", "log(EC50)", "--by", "sigma")
    quantities = {"J": "jacobian", "U": "score", "I": "information", "H": "observed_information"}
    lines = re.findall(r"^  ([JUIH])\[(.*?)\] = ([^\[\n]*)$", sheet, re.MULTILINE)
    assert code == 0 and len(lines) == 14
    for letter, names, formula in lines:
        assert check(NO_BASELINE, quantities[letter], *names.split(","), formula)


def test_a_claim_chooses_its_own_coordinates():
    algebra = Algebra("emax", by=["log(EC50)", "sigma"])
    assert check(algebra, "score", "EC50", "sum(r*g)", let=TEXTBOOK)
    assert check(algebra, "score", sp.log(algebra.symbols["EC50"]), "k*sum(r*g)/sigma^2", let=TEXTBOOK)


@pytest.mark.parametrize(
    ("model", "fixed", "heading", "curve"),
    [
        ("emax", {"E0": 0}, "EC50 → 0: a flat line, with a jump at x = 0", "a"),
        ("emax", {"E0": 0}, "EC50 → ∞: a straight line through the origin", "a*x"),
        ("emax", ["E0"], "EC50 → ∞: a straight line", "E0 + a*x"),
        ("emax", {"Emax": 100}, "EC50 → ∞: a flat line", "a"),
        ("4pl", {"B": 1}, "C → ∞: a straight line", "a + b*x"),
        ("4pl", ["B"], "C → ∞: a power law", "a + b*x^B"),
        ("4pl", {"C": 100, "D": 0}, "B → ∞: a step", "a*step(100 - x)"),
        ("log-logit", {}, "C → ∞: a flat line", "A"),
        ("5pl", {"B": 1}, "G → ∞: an exponential", "a + b*exp(-x/C)"),
        ("5pl", {"D": 0}, "G → ∞: the curve a*exp(-(x/C)^B)", "a*exp(-(x/C)^B)"),
        ("bi-exponential", {"D": 0}, "B - D → 0: a straight line", "a + b*x"),
        ("one-phase-decay", {"Y0": 100}, "k → ∞: a flat line, with a jump at x = 0", "a"),
        ("hyperbola-linear", {"C": 3}, "B → ∞: a straight line through the origin", "a*x"),
        ("a + b*x/(k + x)", ["a"], "k → ∞: a straight line", "a + c*x"),
    ],
)
def test_limits_are_those_of_the_model_as_fitted(model, fixed, heading, curve):
    limits = Algebra(model, fixed).limits
    assert {limit.heading: written(limit.mean) for limit in limits}[heading] == curve
    assert not {limit.parameter for limit in limits} & set(fixed)


def test_a_parameter_that_has_lost_its_effect_has_no_limits():
    assert Algebra("emax", {"Emax": 0}).limits == ()


def test_what_show_prints_passes_check():
    code, sheet = run("show", "4P")
    assert code == 0 and "J[D] = u/(1 + u)" in sheet and "Limit as B → ∞: a step" in sheet
    algebra, quantities = Algebra("4pl"), {"J": "jacobian", "U": "score", "I": "information"}
    lines = re.findall(r"^  ([JUI])\[(.*?)\] = (.*)", sheet, re.MULTILINE)
    assert len(lines) == 18
    for letter, names, formula in lines[::2]:
        assert check(algebra, quantities[letter], *names.split(","), formula, let={"u": "(x/C)^B"})


def test_latex_and_notebooks():
    code, latex = run("show", "emax", "--fix", "E0=0", "--latex")
    assert code == 0 and latex.strip() == NO_BASELINE.latex()
    assert NO_BASELINE._repr_latex_().startswith(r"\begin{align*}") and r"\sum" in NO_BASELINE.rss._repr_latex_()
    assert str(pickle.loads(pickle.dumps(NO_BASELINE))) == str(NO_BASELINE)


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["emax", "--jacobian", "EC50", "-Emax*x/(EC50+x)^2"], 0, "Proved equal"),
        (["emax", "--jacobian", "EC50", "Emax*x/(EC50+x)^2"], 1, "residual"),
        (["emax", "--jacobian", "E0", "1", "--score", "E0", "sum(y)"], 1, "score: Different"),
        (["a*t^2", "--input", "t", "--jacobian", "a", "f^2", "--let", "f=t"], 0, "Proved equal"),
        (["emax"], 2, "Say what to check"),
        (["emax", "--jacobian", "ec5", "1"], 2, "Did you mean 'EC50'"),
        (["emax", "--jacobian", "Emax", "C/(EC50+C)"], 2, "--let"),
        (["emax", "--jacobian", "E0", "1", "--fix", "E0=0"], 2, "E0 is fixed"),
        (["emax", "--jacobian", "E0", "1", "--fix", "EC50=-1"], 2, "from 0 to inf"),
        (["emax", "--jacobian", "E0", "1", "--let", "x=1"], 2, "already has a meaning"),
        (["emax", "--jacobian", "E0", "1", "--let", "f"], 2, "a name and its formula"),
        (["emax", "--jacobian", "E0", "1", "--positive", "E0"], 2, "built-in"),
        (["emax", "--score", "sigma", "-n/sigma + sum(r^2)/sigma^3"], 0, "Proved equal"),
        (["emax", "--jacobian", "log(Emax)", "1"], 2, "Emax may be negative"),
        (["emax", "--jacobian", "logEC50", "1"], 2, "Did you mean 'log(EC50)'"),
        (["emax", "--jacobian", "log(EC50)", "1", "--fix", "EC50"], 2, "EC50 is fixed"),
        (["emax", "--information", "EC50", "log(EC50)", "1"], 2, "two scales"),
        (["emax", "--estimate", "sigma", "1"], 2, "Check its score"),
        (["emax", "--estimate", "EC50", "1"], 2, "no closed-form"),
        (["emax", "--rss", "y^2"], 2, "inside sum"),
        (["cubic-spline", "--rss", "1"], 2, "interpolates"),
    ],
)
def test_the_command(arguments, code, text):
    found, output = run("check", *arguments)
    assert found == code and text in output
