"""Certified answers to hard problems: ill-conditioned, with two inputs, and with peaks that a grid cannot find."""

import json
from pathlib import Path

import pytest

import halfmax as hm

PROBLEMS = json.loads(Path(__file__).with_name("nist.json").read_text())["problems"]


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem["name"])
def test_six_digits_from_a_start_and_the_least_sse_from_none(problem):
    model = hm.Model(problem["formula"], inputs=problem["inputs"])
    fit = hm.fit(model, problem["x"], problem["y"], start=problem["start"])
    assert fit.status == "ok"
    assert fit.params == pytest.approx(problem["params"], rel=1e-6, abs=0)
    assert fit.se == pytest.approx(problem["se"], rel=1e-4, abs=0)
    assert hm.fit(model, problem["x"], problem["y"]).sse == pytest.approx(problem["sse"], rel=1e-6, abs=0)
