"""Formulas that give one curve for several sets of parameters."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy.optimize import brentq, least_squares
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.report.verdict import Verdict

ORAL = "100*ka/(V*ka - CL)*(exp(-CL/V*x) - exp(-ka*x))"
PRISM = "Y=Bottom + (Top-Bottom)/(1+10^((LogIC50-X)*HillSlope))"
POSITIVE, TRUTH = ["ka", "V", "CL"], {"ka": 1.5, "V": 10.0, "CL": 2.0}
TIMES, LOG_DOSES = np.array([0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24]), np.linspace(-9, -4, 11)


def oral(ka, V, CL):
    return 100 * ka / (V * ka - CL) * (np.exp(-CL / V * TIMES) - np.exp(-ka * TIMES))


def noisy(mean, sd, seed=0):
    return mean + np.random.default_rng(seed).normal(0, sd, np.shape(mean))


def flipped(ka, V, CL):
    return {"ka": CL / V, "V": CL / ka, "CL": CL}


def local_fit(misfit, start):
    return least_squares(misfit, start, ftol=1e-14, xtol=1e-14)


Y = noisy(oral(**TRUTH), 0.15)
BEST = dict(zip(TRUTH, local_fit(lambda p: oral(*p) - Y, list(TRUTH.values())).x, strict=True))


@pytest.fixture(scope="module")
def model():
    return hm.Model(ORAL, positive=POSITIVE)


def test_flip_flop_gives_fast_absorption_in_any_order_and_lists_the_other(model):
    for order in (slice(None), slice(None, None, -1), np.random.default_rng(0).permutation(TIMES.size)):
        fit = hm.fit(model, TIMES[order], Y[order])
        assert fit.params == pytest.approx(BEST, rel=1e-6)
        assert fit.equivalent == [pytest.approx(flipped(**BEST), rel=1e-6)]


def test_an_interval_stays_on_its_branch(model):
    fit = hm.fit(model, TIMES, Y, sigma=0.15)

    def excess(V):
        held = local_fit(lambda p: oral(p[0], V, p[1]) - Y, [BEST["ka"], BEST["CL"]])
        return (2 * held.cost - np.sum((oral(**BEST) - Y) ** 2)) / 0.15**2 - 3.841459

    wanted = [brentq(excess, BEST["V"], factor * BEST["V"]) for factor in (0.7, 1.3)]
    assert list(fit.interval("V")) == pytest.approx(wanted, rel=1e-3)


def test_the_other_solution_is_named_beside_what_it_changes(model):
    fit = hm.fit(model, TIMES, Y)
    other = f"{flipped(**BEST)['V']:.3g}"
    assert f"{other} fits exactly as well" in str(fit.interval("V")) and not fit.interval("CL").reason
    batch = hm.fit(model, TIMES, [Y, Y])
    for text in (fit.reason, repr(fit), fit._repr_html_(), repr(batch), batch.to_frame()["comment"][1]):
        assert f"V = {other}, and the data cannot choose" in text


def test_the_command_and_its_report_name_it_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cautions, own = [], Verdict.cautions
    monkeypatch.setattr(Verdict, "cautions", lambda self: cautions.extend(own(self)) or own(self))
    pl.DataFrame({"curve": np.repeat(["a", "b"], 10), "dose": np.tile(TIMES, 2), "y": np.r_[Y, Y]}).write_csv("pk.csv")
    command = ["fit", "pk.csv", "--model", ORAL, "--positive", "ka,V,CL", "--out", "out.csv", "--report", "out.html"]
    said = CliRunner().invoke(app, command, catch_exceptions=False).output
    assert "Curves with an equivalent solution: 2. The first is 'a'." in said and "--ordered" in said
    assert any("the data cannot choose" in text for text in cautions)
    said = CliRunner().invoke(app, [*command, "--ordered", "ka,CL/V"], catch_exceptions=False).output
    assert "equivalent" not in said
    assert pl.read_csv("out.csv")["V"][0] == pytest.approx(flipped(**BEST)["V"], rel=1e-6)


def test_order_and_bounds_choose_before_start_does(model):
    slow, other = hm.Model(ORAL, positive=POSITIVE, ordered=["ka", "CL/V"]), flipped(**BEST)
    started = hm.fit(model, TIMES, Y, start={"V": 1})
    assert started.params == pytest.approx(other, rel=1e-6) and len(started.equivalent) == 1
    for fit in (hm.fit(slow, TIMES, Y, start=TRUTH), hm.fit(model, TIMES, Y, bounds={"V": (None, 5)}, start={"V": 5})):
        assert fit.params == pytest.approx(other, rel=1e-6)
        assert not fit.equivalent and not fit.reason and fit.interval("V").upper < 2


def test_a_pickle_keeps_its_branch(model):
    fit = hm.fit(model, TIMES, Y, start={"V": 1})
    again = pickle.loads(pickle.dumps(fit))
    assert (again.params, again.equivalent) == (fit.params, fit.equivalent)


@pytest.mark.parametrize("direction", [1, -1])
def test_prisms_equation_is_the_4pl_with_top_above_bottom(direction):
    y = noisy(np.tile(50 + direction * 100 * (1 / (1 + 10 ** (LOG_DOSES + 6.5)) - 0.5), (12, 1)), 4)
    typed, plain = hm.fit(PRISM, LOG_DOSES, y), hm.fit("4pl", 10**LOG_DOSES, y)
    for name, own in zip(["Top", "Bottom"], "AD"[::direction], strict=True):
        assert np.array(list(typed.interval(name))) == pytest.approx(np.array(list(plain.interval(own))), abs=0.01)
    assert typed.params["HillSlope"] == pytest.approx(-direction * plain.params["B"], rel=1e-5)
    assert 10 ** typed.interval("LogIC50").upper == pytest.approx(plain.interval("C").upper, rel=1e-3)
    assert not any(typed.reason) and typed[0].equivalent[0]["Top"] == pytest.approx(typed.params["Bottom"][0])


def test_a_rhythm_has_a_positive_amplitude_and_a_phase_in_its_first_period():
    hours = np.arange(24.0)
    y = noisy(10 - 3 * np.cos(2 * np.pi * (hours - 11.8) / 24), 0.5)
    terms = np.transpose([hours**0, np.cos(2 * np.pi * hours / 24), np.sin(2 * np.pi * hours / 24)])
    _, cosine, sine = np.linalg.lstsq(terms, y)[0]
    fit = hm.fit("M + A*cos(2*pi*(x - phi)/24)", hours, y)
    assert fit.params["A"] == pytest.approx(np.hypot(cosine, sine))
    assert fit.params["phi"] == pytest.approx(np.arctan2(sine, cosine) * 12 / np.pi % 24)
    lower, upper = fit.interval("phi")
    assert 0 < upper - lower < 1.5
    for other in fit.equivalent:
        assert other["M"] + other["A"] * np.cos(np.pi * (hours - other["phi"]) / 12) == pytest.approx(
            fit.predict(hours)
        )


def test_a_wave_seen_at_even_times_takes_its_slowest_alias():
    times = np.arange(24.0)
    fit = hm.fit("a*sin(w*x) + b*cos(w*x)", times, noisy(np.sin(0.5 * times + 1), 0.1))
    assert 0.47 < fit.interval("w").lower < fit.interval("w").upper < 0.53


def test_subjects_are_on_one_branch_whatever_the_order_of_the_rows():
    volumes = [8.0, 10, 13]
    y = noisy(np.ravel([oral(1.5, V, 2) for V in volumes]), 0.1)
    table = pl.DataFrame({"subject": np.repeat(list("abc"), 10), "x": np.tile(TIMES, 3), "y": y, "stream": "C"})
    declared = {"inputs": ["x"], "per_subject": POSITIVE, "positive": POSITIVE}
    alone = [local_fit(lambda p, own=own: oral(*p) - own, list(TRUTH.values())).x for own in y.reshape(3, -1)]
    for rows in (table, table.reverse()):
        fit = hm.fit_joint(hm.JointModel({"C": ORAL}, **declared), rows)
        assert fit.params["V"][np.argsort(fit.subjects)] == pytest.approx([own[1] for own in alone], rel=1e-5)
        assert "the data cannot choose" in fit.reason
        assert fit.equivalent[list(fit.subjects).index("a")] == [pytest.approx(flipped(*alone[0]), rel=1e-5)]
    slow = hm.fit_joint(hm.JointModel({"C": ORAL}, ordered=["ka", "CL/V"], **declared), table)
    assert slow.params["V"] == pytest.approx([flipped(*own)["V"] for own in alone], rel=1e-5)
    assert "cannot choose" not in slow.reason


def test_the_first_of_two_stages_chooses_for_each_subject():
    plasma = np.array([oral(1.5, V, 2) for V in (8, 10, 12, 13, 15)])
    y = np.r_[noisy(plasma.ravel(), 0.1), noisy(50 * plasma / (3 + plasma), 1, seed=1).ravel()]
    columns = {"subject": np.tile(np.repeat(range(5), 10), 2), "x": np.tile(TIMES, 10)}
    table = pl.DataFrame({**columns, "stream": np.repeat(["C", "E"], 50), "y": y})
    streams = {"C": ORAL, "E": "Emax*C/(EC50 + C)"}
    model = hm.JointModel(streams, inputs=["x"], per_subject=POSITIVE, positive=[*POSITIVE, "EC50"])
    for rows in (table, table.reverse()):
        assert hm.fit_two_stage(model, rows, first="C").params["ka"] == pytest.approx([1.5] * 5, rel=0.2)
