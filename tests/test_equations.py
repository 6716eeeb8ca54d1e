"""The solutions of differential equations, and their sensitivities, against mpmath and SciPy."""

import mpmath
import numpy as np
import pytest
from dynamics_reference import records, solve, table

import halfmax as hm
from halfmax.joint.posing import pose
from halfmax.records.table import read_design

TIMES = [0.1, 0.7, 2, 5, 11.9, 13, 20, 26.5, 40, 61]
LINEAR = {
    "streams": {"C": "central/V"},
    "states": {
        "depot": "-ka*depot",
        "central": "made + ka*depot - CL/V*central - Q*(C - far/V2)",
        "far": "Q*(C - far/V2)",
    },
    "initial": {"far": "start*V2"},
    "lag": {"depot": "tlag", "central": "wait"},
    "bioavailability": {"depot": "F", "central": "F^2"},
    "positive": ["ka", "CL", "V", "Q", "V2"],
}
LINEAR_AT = {
    "ka": 0.9,
    "CL": 4,
    "V": 12,
    "Q": 5,
    "V2": 20,
    "made": 0.3,
    "start": 0.5,
    "tlag": 0.43,
    "wait": 1.21,
    "F": 0.7,
}
SATURABLE = {
    "streams": {"C": "central/V", "Y": "R"},
    "states": {"depot": "-ka*depot", "central": "ka*depot - Vmax*C/(Km + C)", "R": "k*(R0 - R*(1 + C^h/(Km^h + C^h)))"},
    "initial": {"R": "R0"},
    "lag": {"depot": "tlag"},
    "bioavailability": {"central": "F"},
    "positive": ["ka", "Vmax", "Km", "V", "k", "h"],
}
SATURABLE_AT = {"ka": 0.9, "Vmax": 30, "Km": 4, "V": 12, "k": 0.2, "R0": 50, "h": 1.4, "tlag": 0.43, "F": 0.7}
REGIMENS = {
    "bolus": [{"amt": 100}],
    "repeated by two routes": [{"amt": 100, "ii": 12, "addl": 2}, {"time": 3, "amt": 40, "cmt": 2}],
    "overlapping infusions": [{"amt": 90, "rate": 5, "cmt": 2, "ii": 9, "addl": 2}, {"time": 1, "amt": 30, "rate": 11}],
    "steady": [{"amt": 100, "ii": 12, "ss": 1, "addl": 1}],
    "steady and still running": [{"amt": 100, "rate": 4, "cmt": 2, "ii": 12, "ss": 1}],
}


def computed(model, params, doses, times):
    """(streams, times), and the slopes by the solver's coordinates."""
    rows = records(doses, times, dict.fromkeys(model.streams, np.ones(len(times))))
    problem = pose(model, read_design(model, table(rows))[1], None, None, None, 1)
    values = np.array([[[params[name] for name in model.parameters]]], float)
    mean = problem.mean(values)[0]
    # A slope is what one more residual of 1 adds to the score.
    responses = mean + np.eye(mean.size + 1, mean.size)
    state = problem.state(values.repeat(len(responses), 0), np.ones(1), responses)
    scores = problem.sums(state)[1 : 1 + values.size, :, 0].T
    return mean, (scores[:-1] - scores[-1]) / np.where(problem.positive, values[0, 0], 1)


def assert_agrees(declared, params, doses, times, tolerance):
    model = hm.JointModel(**declared)
    mean, slopes = computed(model, params, doses, times)

    def expected(name=None, share=0):
        moved = params | ({name: params[name] * (1 + share)} if name else {})
        return np.concatenate(list(solve(declared, moved, doses, times).values()))

    size = abs(expected()).reshape(len(model.streams), -1).max(1).repeat(len(times))
    assert abs((mean - expected()) / size).max() < tolerance
    for name, slope in zip(model.parameters, slopes.T, strict=True):
        near, far = (expected(name, step) - expected(name, -step) for step in (5e-4, 1e-3))
        difference = (8 * near - far) / 6e-3
        assert abs((slope * params[name] - difference) / size).max() < max(2e-6, 25 * tolerance), name


@pytest.mark.parametrize("regimen", REGIMENS)
def test_linear_equations_under_each_regimen(regimen):
    assert_agrees(LINEAR, LINEAR_AT, REGIMENS[regimen], TIMES, 1e-10)


@pytest.mark.parametrize("regimen", REGIMENS)
def test_other_equations_under_each_regimen(regimen):
    assert_agrees(SATURABLE, SATURABLE_AT, REGIMENS[regimen], TIMES, 2e-7)


def test_a_stiff_system():
    """Robertson's reactions, whose rates span eleven orders."""
    states = {"a": "-k1*a + k3*b*c", "b": "k1*a - k3*b*c - k2*b^2", "c": "k2*b^2"}
    declared = {"streams": {"A": "a", "B": "b"}, "states": states, "positive": ["k1", "k2", "k3"]}
    assert_agrees(declared, {"k1": 0.04, "k2": 3e7, "k3": 1e4}, [{"amt": 1}], np.geomspace(1e-3, 1e5, 9), 5e-7)


def test_equations_that_depend_on_time():
    declared = {"streams": {"C": "A"}, "states": {"A": "p*(1 + cos(w*time)) - k*A"}, "positive": ["k"]}
    assert_agrees(declared, {"p": 3, "w": 0.4, "k": 0.3}, [{"amt": 5, "time": 4}], TIMES, 2e-7)


@pytest.mark.parametrize("ka", [0.2, 0.2 * (1 + 1e-9), 0.2 * (1 + 1e-4), 3.0, 1e12])
def test_exact_where_rates_meet_or_lie_far_apart(ka):
    """Far down the tail too, since log-normal noise judges that by its own size."""
    times, params = [1e-6, 0.5, 7, 300, 2000], {"CL": 2.0, "V": 10.0, "ka": ka}
    mean, slopes = computed(hm.JointModel("oral-1cpt"), params, [{"amt": 100}], times)

    def exact(t, clearance, volume, ka):
        return 100 * mpmath.expm(mpmath.matrix([[-ka, 0], [ka, -clearance / volume]]) * t)[1, 0] / volume

    with mpmath.workdps(50):
        at = list(map(mpmath.mpf, params.values()))
        for t, value, own in zip(times, mean, slopes, strict=True):
            assert value == pytest.approx(float(exact(t, *at)), rel=1e-11, abs=0)
            for k, slope in enumerate(own if t < 100 else ()):
                step = [p * mpmath.mpf("1e-15") * (j == k) for j, p in enumerate(at)]
                rise = exact(t, *np.add(at, step)) - exact(t, *np.subtract(at, step))
                assert slope * at[k] == pytest.approx(float(rise / mpmath.mpf("2e-15")), abs=1e-11 * value + 1e-13)


@pytest.mark.parametrize("seed", range(4))
def test_doses_add_up_in_a_linear_system(seed):
    random, model = np.random.default_rng(seed), hm.JointModel("iv-3cpt")
    params = {name: float(np.exp(2 * random.normal())) for name in model.parameters}
    doses = [
        {"time": 30 * random.random(), "amt": 1 + random.random(), "rate": k % 2 * random.random()} for k in range(5)
    ]
    apart = sum(computed(model, params, [dose], TIMES)[0] for dose in doses)
    np.testing.assert_allclose(computed(model, params, doses, TIMES)[0], apart, rtol=1e-9)


def test_a_saturated_pathway_runs_dry_and_stays_there():
    mean = computed(hm.JointModel("iv-mm"), {"Vmax": 10, "Km": 1e-9, "V": 1}, [{"amt": 100}], [4, 9, 11, 50])[0]
    np.testing.assert_allclose(mean, [60, 10, 0, 0], atol=1e-5)


def test_a_failure_spoils_no_earlier_point():
    model = hm.JointModel("y = A; dA/dt = k*A^2")
    mean = computed(model, {"k": 1.0}, [{"amt": 1}], [0.5, 0.9, 1.5, 2])[0]
    np.testing.assert_allclose(mean, [2, 10, np.nan, np.nan], rtol=1e-6)


def test_no_steady_state_is_found_where_there_is_none():
    params, doses = {"Vmax": 5, "Km": 1, "V": 1}, [{"amt": 100, "ii": 12, "ss": 1}]
    assert np.isnan(computed(hm.JointModel("iv-mm"), params, doses, [1, 2])[0]).all()
