"""Units, order and threads change nothing but the units."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from screens import DOSES, screen

import halfmax as hm

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32 - 1)


def answers(fit, dose=1.0, size=1.0, offset=0.0):
    """In the first units, on a scale that makes distant ends comparable."""
    ends = {name: np.array(list(fit.interval(name))) for name in "ABCD"}
    with np.errstate(divide="ignore"):
        levels = [np.arcsinh(((ends[name] - offset) / size) / 100) for name in "AD"]
        return np.vstack([np.log(fit.sse / size**2), *levels, np.log(ends["B"]), np.arcsinh(np.log(ends["C"] / dose))])


@quick
@given(seeds, st.floats(-12, 9), st.floats(-9, 9), st.floats(-1e6, 1e6))
def test_units(seed, log_dose, log_size, shift):
    y, dose, size = screen(20, seed), 10**log_dose, 10**log_size
    plain, scaled = hm.fit("4pl", DOSES, y), hm.fit("4pl", DOSES * dose, (y + shift) * size)
    assert scaled.status.tolist() == plain.status.tolist()
    np.testing.assert_allclose(answers(scaled, dose, size, shift * size), answers(plain), atol=5e-4)


@quick
@given(seeds)
def test_order_of_points_and_curves(seed):
    y, generator = screen(80, seed), np.random.default_rng(seed)
    curves, points = generator.permutation(80), generator.permutation(DOSES.size)
    shuffled = answers(hm.fit("4pl", DOSES[points], y[curves][:, points]))
    np.testing.assert_allclose(shuffled, answers(hm.fit("4pl", DOSES, y))[:, curves], atol=5e-4)


def test_threads_change_no_bit():
    y = screen(20_000, seed=1)
    y[np.random.default_rng(1).random(y.shape) < 0.01] = np.nan
    one, three = (hm.fit("4pl", DOSES, y, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(answers(one), answers(three))
    np.testing.assert_array_equal(*(fit.profile("C", [0.01, 1]).sse for fit in (one, three)))


@quick
@given(seeds, st.sampled_from(["4pl", "5pl", "emax", "bi-exponential", "gaussian", "quartic"]))
def test_odd_curves_never_raise_and_never_invent_an_answer(seed, model):
    generator = np.random.default_rng(seed)
    x = generator.choice(np.r_[0, DOSES] * 10 ** generator.uniform(-12, 6), (30, 8))
    y = generator.choice([0, 1, 1, 2, np.pi, np.nan], (30, 8)) * 10 ** generator.uniform(-9, 9, (30, 1))
    fit = hm.fit(model, x, y)
    table, fitted = fit.to_frame(dose_at=[1.0]), ~np.isin(fit.status, ["invalid", "failed"])
    assert table.height == 30 and (fit.status != "failed").mean() > 0.9
    total = np.nansum(y**2, axis=1)[fitted]
    np.testing.assert_allclose(
        np.nansum((y - fit.predict(x)) ** 2, axis=1)[fitted] / (total + 1e-300),
        fit.sse[fitted] / (total + 1e-300),
        atol=1e-4,
    )
    for name in fit.free:
        lower, upper = fit.interval(name)
        estimate, slack = fit.params[name], 1e-6 * np.nan_to_num(abs(fit.params[name]), posinf=0)
        assert not (
            (lower > upper) | (fit.status == "ok") & ((estimate < lower - slack) | (estimate > upper + slack))
        ).any()


@pytest.mark.parametrize("model", ["4pl", "emax"])
def test_an_empty_batch_gives_empty_results(model):
    fit = hm.fit(model, DOSES, np.empty((0, DOSES.size)))
    assert fit.sse.shape == fit.interval("EC50").lower.shape == (0,) and fit.to_frame().height == 0
