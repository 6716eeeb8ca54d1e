"""Users' formulas: the cache, pickles, and derivations that run out of time."""

import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import curve_fit

import halfmax as hm
from halfmax.derive import budget, emit, limits
from halfmax.kernel import cache

X, Y = np.array([0, 1, 2, 4, 8, 16.0]), np.array([0.1, 2.5, 4.6, 6.9, 9.2, 9.9])
UPTAKE = "A*(1 - exp(-k*x))"
WANTED = curve_fit(lambda x, A, k: A * (1 - np.exp(-k * x)), X, Y, [10, 0.3], ftol=1e-14, xtol=1e-14)[0]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    return tmp_path


def forever(*_):
    while True:
        pass


def test_text_and_sympy_give_the_same_fit():
    A, k, x = sp.symbols("A k x")
    for formula in (UPTAKE, A * (1 - sp.exp(-k * x))):
        fit = hm.fit(hm.Model(formula, positive=[A, k]), X, Y)
        assert [fit.params["A"], fit.params["k"]] == pytest.approx(WANTED, rel=1e-6)


def test_models_and_fits_pickle():
    fit = hm.fit(hm.Model(UPTAKE, positive=["A", "k"]), X, [Y, 2 * Y], bounds={"k": (None, 0.3)})
    again = pickle.loads(pickle.dumps(fit))
    assert again.model == fit.model == pickle.loads(pickle.dumps(fit.model))
    assert again.to_frame().equals(fit.to_frame())


RACER = """
import pickle, sys
import halfmax.derive.emit
from numba import types
from halfmax.kernel.compiler import address
from halfmax.kernel.rows import rows

print(flush=True)
model = pickle.loads(bytes.fromhex(input()))
assert address(model.spec.kernels.columns, types.none(types.intp, rows, rows, rows))
print(model.module.mean(2.0, 10.0, 0.25))
"""


def test_processes_race_to_rebuild_a_pickled_model(tmp_path):
    saved, environment = pickle.dumps(hm.Model(UPTAKE)).hex(), os.environ | {"HALFMAX_CACHE_DIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", RACER], env=environment, **pipes) for _ in range(2)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(saved, file=racer.stdin, flush=True)
    for racer in racers:
        assert float(racer.communicate(timeout=200)[0]) == pytest.approx(-10 * np.expm1(-0.5))
    assert sorted(path.name[:7] for path in tmp_path.glob("*/*")) == ["columns", "halfmax"]


def test_without_its_limits_a_formula_is_still_fitted_to_them(own_cache, monkeypatch):
    monkeypatch.setattr(limits, "span_limit", forever)
    monkeypatch.setattr(limits, "_SECONDS", 0.1)
    model, y = hm.Model(UPTAKE, positive="k", name="uptake without limits"), X**1.1
    fit, slope = hm.fit(model, X, y), X @ y / (X @ X)
    assert not model.spec.limits and fit.status == "limit" and fit.params["k"] == 0
    assert fit.sse == pytest.approx(np.sum((y - slope * X) ** 2), rel=1e-6)
    assert fit.interval("k").lower == 0


def test_a_derivation_that_never_ends_is_stopped_and_leaves_nothing(own_cache, monkeypatch):
    monkeypatch.setattr(emit, "statistics_source", forever)
    monkeypatch.setattr(budget, "DERIVATION_SECONDS", 0.2)
    threads = set(threading.enumerate())
    with pytest.raises(hm.InputError, match="too intricate"):
        hm.Model("a*x + b*x^7")
    assert set(threading.enumerate()) <= threads and not list(own_cache.iterdir())


def test_budgets_within_budgets_leave_no_thread_running():
    before = set(threading.enumerate())
    for outer in np.linspace(0.03, 0.08, 8):
        with pytest.raises(TimeoutError):
            budget.within(outer, lambda: budget.within(0.04, forever))
    assert set(threading.enumerate()) <= before
