"""`halfmax generate`, and the steps of docs/adding-a-model.md."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares
from typer.testing import CliRunner

import halfmax as hm
from halfmax import generated
from halfmax.cli import app
from halfmax.derive import generate as generator
from halfmax.derive.catalogue import CATALOGUE
from halfmax.inference import model as registry

ROOT = Path(__file__).parent.parent
FEW = [declaration for name in ("linear", "hyperbola") for declaration in CATALOGUE if declaration.name == name]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A checkout with nothing generated yet. CI checks the whole catalogue, which takes too long here."""
    (tmp_path / "generated").mkdir()
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / generator.PAGE, tmp_path / "docs")
    monkeypatch.setattr(generator, "JOINT_CATALOGUE", ())
    monkeypatch.setattr(generator, "DYNAMIC_CATALOGUE", ())
    monkeypatch.setattr(generator, "NOISES", ())
    return tmp_path


def test_the_bytes_do_not_depend_on_the_process():
    script = (
        "import sys; from halfmax.derive.catalogue import CATALOGUE; from halfmax.derive.emit import model_source\n"
        "sys.stdout.buffer.write(model_source(next(d for d in CATALOGUE if d.name == '4pl'), False).encode())"
    )
    for seed in "12":
        written = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        assert written == (ROOT / "generated/model_4pl.py").read_bytes()


def test_factors_do_not_depend_on_the_process():
    """They would, if SymPy were left to order two names that differ only by a 0."""
    script = "from halfmax.derive.tidy import factored, sp; print(factored(sp.S('(ke - ke0)/(ke0*t - ke*t)')))"
    for seed in "1678":
        written = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        assert written.strip() == b"-1/t"


def test_check_finds_drift_and_names_the_fix(checkout, monkeypatch):
    monkeypatch.setattr(generator, "generate", partial(generator.generate, checkout, FEW))

    def run(*flags):
        result = CliRunner().invoke(app, ["generate", *flags], catch_exceptions=False)
        return result.exit_code, result.output

    def files():
        return {path.name: path.read_bytes() for path in checkout.glob("*/*")}

    assert run()[0] == 0
    clean = files()
    (checkout / "generated/model_linear.py").write_text("edited")
    (checkout / "generated/model_hyperbola.py").rename(checkout / "generated/model_old.py")
    drifted = files()
    code, output = run("--check")
    assert code == 1 and files() == drifted
    assert output.splitlines() == [
        "model_linear.py is out of date",
        "model_hyperbola.py is missing",
        "model_old.py has no declaration",
        "Run `halfmax generate`, and commit the result.",
    ]
    assert run()[0] == 0 and files() == clean
    assert run("--check") == (0, "generated/ is up to date.\n")


def test_models_are_listed_by_field():
    lines = CliRunner().invoke(app, ["models"], catch_exceptions=False).output.splitlines()
    places = {line.split()[0]: place for place, line in reversed(list(enumerate(lines))) if line.strip()}
    assert places["Dose-response"] < places["emax"] < places["Enzyme"] < places["morrison"] < places["Growth"]


def test_names_that_share_a_module_are_refused(checkout):
    with pytest.raises(hm.InputError, match="Two models are called"):
        generator.generate(checkout, [FEW[0], replace(FEW[0], name="Linear")])
    assert not list(checkout.glob("generated/*"))


def test_adding_a_model_as_the_manual_says(checkout, monkeypatch):
    block = re.search(r"```python\n(.*?)```", (ROOT / "docs/adding-a-model.md").read_text("utf-8"), re.DOTALL)[1]
    scope, index = {}, {}
    exec(block.replace("\nDeclaration(", "\nadded = Declaration("), scope)
    generator.generate(checkout, [scope["added"]])
    assert "| `two-phase-association` |" in (checkout / generator.PAGE).read_text("utf-8")

    # What a new process would read from the new generated/.
    exec((checkout / "generated/__init__.py").read_text("utf-8"), index)
    monkeypatch.setattr(generated, "__path__", [*generated.__path__, str(checkout / "generated")])
    for name, module in index["MODULES"].items():
        monkeypatch.setitem(generated.MODULES, name, module)
        monkeypatch.setitem(registry._NAMES, name, name)

    def misfit(P, F, kf, S, ks):
        return P - F * np.expm1(-kf * x) - S * np.expm1(-ks * x) - y

    x, y, truth = np.r_[0, np.geomspace(0.05, 30, 15)], 0, [5, 60, 3, 35, 0.2]
    y = misfit(*truth) + np.random.default_rng(0).normal(0, 0.5, x.size)
    fit, best = (
        hm.fit("two-phase-association", x, y),
        least_squares(lambda p: misfit(*p), truth, ftol=1e-14, xtol=1e-14),
    )
    assert fit.status == "ok" and list(fit.params.values()) == pytest.approx(best.x, rel=1e-5)

    def held(kf):
        return 2 * least_squares(lambda p: misfit(*p[:2], kf, *p[2:]), np.delete(truth, 2), ftol=1e-14).cost

    assert fit.profile("kf", [2, 3, 5]).sse == pytest.approx([held(2), held(3), held(5)], rel=1e-5)
    ends = fit.interval("kf", cutoff=4.0)
    assert [x.size * np.log(held(end) / fit.sse) for end in (ends.lower, ends.upper)] == pytest.approx([4, 4], rel=1e-3)
