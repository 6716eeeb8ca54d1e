"""Where the search saves time on a design, it must still find what an exhaustive one does."""

import gc
import weakref

import numpy as np
import pytest
from cases import four
from referee import threshold
from scipy.optimize import minimize
from scipy.special import expit
from screens import DOSES, screen

import halfmax as hm
from halfmax.solver.projected.layouts import layouts


def grid_of(x, slopes=70, places=600):
    """The logarithms of slopes and midpoints. The midpoints include each dose, and each gap's middle."""
    u = np.log(np.unique(x))
    middles = np.r_[np.linspace(u[0] - 8, u[-1] + 8, places), u, (u[1:] + u[:-1]) / 2]
    return [own.ravel() for own in np.meshgrid(np.linspace(-3, 9, slopes), middles)]


def least_on_grid(x, y):
    """For each row of y. With both plateaus free, the sum of squares follows from a correlation."""
    log_b, log_c = grid_of(x)
    shapes = expit(np.exp(log_b)[:, None] * (np.log(x) - log_c[:, None]))
    shapes, y = shapes - shapes.mean(1, keepdims=True), y - y.mean(-1, keepdims=True)
    sizes = np.linalg.norm(shapes, axis=1)
    return (y**2).sum(-1) - (((shapes[sizes > 1e-6] / sizes[sizes > 1e-6, None]) @ y.T) ** 2).max(0)


def test_dispensed_doses_share_a_table_and_lose_nothing():
    y = screen(240, seed=11)
    x = DOSES * np.random.default_rng(11).lognormal(0, 0.05, y.shape)
    fit = hm.fit("4pl", x, y)
    assert layouts(fit.solution.parts[0].batch.space).first.size < 10
    assert (fit.sse <= (1 + 1e-6) * np.array([least_on_grid(*curve) for curve in zip(x, y, strict=True)])).all()


def test_one_curve_with_its_own_weights_may_lead_many_that_share_theirs():
    for seed in range(8):  # the first is flat, and so has many optima
        y, weights = screen(66, seed)[2:], np.ones((64, DOSES.size))
        weights[0, 4] = 2
        doubled = least_on_grid(np.r_[DOSES, DOSES[4]], np.r_[y[0], y[0, 4]])
        assert hm.fit("4pl", DOSES, y, weights=weights).sse[0] <= (1 + 1e-6) * doubled


def test_replicates_whose_doses_differ_a_little_can_hold_a_step_between_them():
    generator = np.random.default_rng(12)
    x = DOSES.repeat(2) * generator.lognormal(0, 0.02, 20)
    y = generator.normal(100, 4, (300, x.size))
    assert (hm.fit("4pl", x, y).sse < 1.002 * least_on_grid(x, y)).all()


def test_a_long_flat_curve_finds_its_best_step():
    generator = np.random.default_rng(13)
    x, y = np.sort(10 ** generator.uniform(-3, 1, 400)), generator.normal(100, 4, (20, 400))
    steps = [[row[:k].var() * k + row[k:].var() * (x.size - k) for k in range(1, x.size)] for row in y]
    assert (hm.fit("4pl", x, y).sse <= (1 + 1e-6) * np.minimum(np.min(steps, axis=1), least_on_grid(x, y))).all()


def least_through(y, dose, response, top):
    """Among the curves through one point. One plateau is left to find, or none if `top` fixes the other."""

    def sse(log_b, log_c):
        at = expit(np.exp(log_b) * (np.log([*DOSES, dose])[:, None] - log_c))
        with np.errstate(all="ignore"):
            if top is None:
                column = at[:-1] - at[-1]
                left = y[:, None] - response - column * ((y - response) @ column) / (column**2).sum(0)
            else:
                left = y[:, None] - top - (response - top) * at[:-1] / at[-1]
            return np.fmin((left**2).sum(0), np.inf)

    grid = np.array(grid_of(np.r_[DOSES, dose], 40, 300))
    starts = grid[:, np.argsort(sse(*grid))[:3]].T
    return min(minimize(lambda p: sse(*p[:, None])[0], start, method="Nelder-Mead").fun for start in starts)


@pytest.mark.parametrize("top", [None, 100])
def test_the_ends_of_a_dose_for_a_response_lie_on_the_cutoff(top):
    y = screen(16, seed=14)
    fit = hm.fit("4pl", DOSES, y, fixed={"A": top} if top else None)
    found, cutoffs = fit.invert(50), threshold(fit.sse, DOSES.size, len(fit.free))
    checked = 0
    for ends, outward in ((found.lower, 0.99), (found.upper, 1.01)):
        for curve in np.flatnonzero((DOSES[0] < ends) & (ends < 10 * DOSES[-1])):
            past, within = (least_through(y[curve], ends[curve] * outward**side, 50, top) for side in (1, -1))
            assert within < cutoffs[curve] < past
            checked += 1
    assert checked >= 20


def test_a_band_that_a_step_takes_to_its_bound_ends_there():
    x = np.geomspace(1e-4, 0.1, 7)
    for seed in range(8):
        y = four(x, 1, 30, 0.011, 0.165) + np.random.default_rng(seed).normal(0, 0.08, (25, x.size))
        lower = hm.fit("4pl", x, y, controls=(1, 0)).band(0.1).lower
        assert (lower > -1e-3).all()


def test_a_fit_is_freed_without_the_collector():
    gc.disable()
    try:
        fit = hm.fit("4pl", DOSES, screen(8, seed=15))
        assert fit.to_frame().height == 8
        solution = weakref.ref(fit.solution)
        del fit
        assert solution() is None
    finally:
        gc.enable()


def test_an_interval_outlives_its_fit():
    interval = hm.fit("4pl", DOSES, screen(1, seed=15)[0]).interval("C")
    gc.collect()
    assert interval.pieces == [(interval.lower, interval.upper)]
    assert interval.lower_params["C"] == pytest.approx(interval.lower)
