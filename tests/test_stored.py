"""Pickles that release 0.1.0 wrote open, and give the numbers that it gave."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import halfmax as hm


@cache
def stored():
    files = sorted(Path(__file__).parent.glob("stored_v1*.pickle"))
    return {name: own for file in files for name, own in pickle.loads(file.read_bytes()).items()}


@pytest.mark.parametrize(
    ("name", "estimates"),
    [
        ("joint", [4, 2, 8, 10, 2]),
        ("two-stage", [14 / 3, 2, 7.8, 9.845745, 2]),
        ("groups", [97.39259, 1.009005, 0.2093086, 0.6802108, 4.756639]),
        ("noisy", [94.56537, 1.022256, 0.2275690, 5.036674]),
        ("formula", [4.845968, 90.40935, 0.2229850]),
    ],
)
def test_fits(name, estimates):
    for fit in (stored()[name], pickle.loads(pickle.dumps(stored()[name]))):
        assert np.hstack(list(fit.params.values())) == pytest.approx(estimates, rel=1e-5)
        assert fit.status == "ok" and "intervals" in repr(fit)


def test_a_fit_and_its_intervals():
    fit, potency, dose = (stored()[name] for name in ("fit", "EC50", "dose"))
    assert fit.sse == pytest.approx(21.635469) and fit.model == stored()["model"]
    assert fit.to_frame()["potency"][0] == pytest.approx(potency.lower, rel=1e-4)
    assert repr(potency) == "EC50 > 4.19 (no upper limit: the curve has not levelled off)"
    assert repr(pickle.loads(pickle.dumps(dose))) == "dose = 2.9 (2.22 to 3.66)"
    assert "2.22 to 3.66" in dose._repr_html_()


def test_joint_models_and_intervals():
    shared, own = stored()["joint interval"], stored()["subjects' intervals"]
    assert isinstance(shared, hm.Interval) and repr(shared) == "Emax = 10 (8.93 to 11.2)"
    assert shared.lower_params["Emax"] == pytest.approx(8.927431)
    assert own.upper == pytest.approx([5.801377, 3.023118, 9.899963]) and list(own.lower_kind) == ["crossing"] * 3
    assert stored()["joint model"].per_subject == ("A",)


def test_what_is_made_from_fits():
    found = stored()
    assert found["spline"].predict(1.0) == pytest.approx(22.52675)
    assert found["profile"].statistic == pytest.approx([20.611767, 11.052656])
    assert found["joint profile"].statistic == pytest.approx([3.313972, 2.629424])
    assert found["potency"].potency == pytest.approx([1, 0.3077114])
    assert found["bootstrap"].se["Emax"] == pytest.approx(0.792452)
    assert found["strategies"].to_frame()["se"].to_list() == pytest.approx([0.4266364, 0.6692175, 0.5642960])
    assert "4pl with proportional noise is preferred" in repr(found["comparison"])
    assert found["diagnostics"].condition == pytest.approx(31.610629)
    assert found["study"].replicates == 20
