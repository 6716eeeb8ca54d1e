"""The step rule and each reason for which it stops, on functions whose minima are known."""

from typing import NamedTuple

import numpy as np
import pytest

from halfmax.kernel.compiler import entry
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import WIDTH, splat
from halfmax.kernel.layout import lay_out, make_plans, scratch
from halfmax.kernel.rows import aligned_rows
from halfmax.solver import stopping
from halfmax.solver.coordinates import confine
from halfmax.solver.plan import ORDER_GAP, Accuracy, Orders, step_blocks, step_fields
from halfmax.solver.step import advance, next_damping

TIGHT = Accuracy(gain=1e-14, last_step=0.0, last_error=-np.inf, iterations=200)


@entry
def take_step(plans, memory, answer):
    p, w = plans[0], aligned_rows(memory)
    state, last, _, _ = advance(p, w, splat(p.gain), splat(0.0), splat(0.0), splat(np.inf))
    for k in range(p.size):
        w[p.position + k] = w[p.best_position + k] + where((state == stopping.RUNNING) | last, w[p.step + k], 0.0)
    confine(p, w)
    w[p.outcome], w[p.outcome + 1] = state, where(last, 1.0, 0.0)
    answer[0], answer[1] = w[p.outcome, 0], w[p.outcome + 1, 0]


class Ended(NamedTuple):
    position: np.ndarray
    state: float
    untried: bool
    trials: int


def minimise(function, start, accuracy=TIGHT, lower=-50, upper=50, pairs=()):
    """`function` gives the objective, its gradient and its Hessian."""
    size, orders = len(start), Orders(pairs, [], ORDER_GAP, [], 0, 0)
    layout = lay_out({**step_blocks(size, orders, {}), "lower": size, "upper": size, "scale": 0, "outcome": 2})
    at = layout.first
    at |= {"best_chart": at["best_position"], "best_floor": at["lower"], "best_ceiling": at["upper"]}
    plans, memory, answer = make_plans(step_fields(size, orders, accuracy, at)), scratch(layout.end), np.zeros(2)
    w = memory[-memory.ctypes.data % 64 // 8 :][: layout.end * WIDTH].reshape(-1, WIDTH)

    def put(name, values):
        w[at[name] :][: np.size(values)] = np.ravel(values)[:, None]

    for name, values in (("position", start), ("lower", np.full(size, lower)), ("upper", np.full(size, upper))):
        put(name, values)
    trials, position = 0, w[at["position"] :][:size, 0]
    while answer[0] == stopping.RUNNING:
        value, gradient, hessian = function(position.copy())
        eigenvalues, vectors = np.linalg.eigh(np.nan_to_num(hessian))
        put("sse", value), put("descent", -gradient / 2), put("newton", hessian / 2)
        put("gauss", (vectors * abs(eigenvalues)) @ vectors.T / 2)
        take_step(plans, memory, answer)
        trials += 1
    return Ended(position.copy(), answer[0], bool(answer[1]), trials)


def bowl(x):
    return 1 + np.sum((x - [2, 1]) ** 2), 2 * (x - [2, 1]), 2 * np.eye(2)


def rosenbrock(x):
    a, b = x
    gradient = np.array([-400 * a * (b - a * a) - 2 * (1 - a), 200 * (b - a * a)])
    hessian = np.array([[1200 * a * a - 400 * b + 2, -400 * a], [-400 * a, 200]])
    return 1 + 100 * (b - a * a) ** 2 + (1 - a) ** 2, gradient, hessian


def test_it_settles_at_the_minimum_of_a_curved_valley():
    ended = minimise(rosenbrock, [-1.2, 1])
    assert ended.position == pytest.approx([1, 1], abs=1e-6)
    assert (ended.state, ended.untried) == (stopping.CONVERGED, False)


def test_a_short_newton_step_is_taken_without_a_trial():
    tried = minimise(rosenbrock, [-1.2, 1], TIGHT._replace(gain=1e-10))
    untried = minimise(rosenbrock, [-1.2, 1], Accuracy(1e-10, 1e-2, 1e-6, 200))
    assert untried.untried and untried.trials < tried.trials
    assert untried.position == pytest.approx([1, 1], abs=1e-3)


def test_it_runs_out_of_steps():
    ended = minimise(rosenbrock, [-1.2, 1], TIGHT._replace(iterations=5))
    assert (ended.state, ended.trials) == (stopping.EXHAUSTED, 5)
    assert rosenbrock(ended.position)[0] < rosenbrock(np.array([-1.2, 1]))[0]


def test_it_stops_on_a_bound_and_against_an_order():
    assert minimise(bowl, [0, 0], upper=1.5).position == pytest.approx([1.5, 1])
    assert minimise(bowl, [0, 3], pairs=[(0, 1)]).position == pytest.approx(1.5 + ORDER_GAP * np.array([-0.5, 0.5]))


def test_it_reaches_a_limit_in_few_steps():
    """Newton's own steps along an exponential tail are all of length 1, and would take 32."""
    ended = minimise(lambda x: (1 + np.exp(-x[0]), -np.exp(-x), np.exp(-x)[None]), [0])
    assert ended.state == stopping.CONVERGED and np.exp(-ended.position[0]) < 1e-13 and ended.trials < 15


def test_it_never_ends_beyond_a_cliff():
    def cliff(x):
        value, gradient, hessian = bowl(x)
        return value + 100 * (x[0] > 1), gradient, hessian

    assert 0.99 < minimise(cliff, [0, 1], Accuracy(1e-7, 5e-2, 1e-6, 200, last_damping=4.0)).position[0] <= 1


def test_a_start_with_no_value_ends_at_once():
    assert minimise(lambda x: (np.nan, x * np.nan, np.full((1, 1), np.nan)), [0.0]).trials == 1


def rule(function, *arguments):
    return function(*(np.float64(own) if isinstance(own, float) else own for own in arguments))


def test_the_damping_follows_the_gain_ratio():
    assert [rule(next_damping, 1.0, ratio, 0.1) for ratio in (0.9, 0.5, 0.1, -1.0)] == [0.25, 1, 2, 10]


def test_no_gain_is_asked_for_that_rounding_would_hide():
    y = np.random.default_rng(0).normal(1e6, 1, 50)
    sse, nudged = (np.sum((own - 1e6) ** 2) for own in (y, np.nextafter(y, 2 * y - 1e6)))
    assert nudged - sse < rule(stopping.rounding_error, sse, y @ y) < 100 * (nudged - sse)


def test_a_start_is_given_up_only_where_it_cannot_matter():
    assert rule(stopping.is_outrun, 20.0, 0.5, 10.0)
    assert not rule(stopping.is_outrun, 20.0, 2.0, 10.0)  # it is still gaining fast
    assert not rule(stopping.is_outrun, 10.01, 0.0, 10.0)  # a near tie
    assert rule(stopping.joins_rival, 11.0, 10.0, 0.05, 0.06, 2)
    assert not rule(stopping.joins_rival, 11.0, 10.0, 0.5, 1.0, 2)
    assert rule(stopping.joins_rival, 11.0, 10.0, 0.5, 1.0, 3)  # along a valley
    assert not rule(stopping.joins_rival, 5.0, 10.0, 0.5, 1.0, 3)  # towards something better
