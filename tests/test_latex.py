"""The sheets' LaTeX, which pdflatex must compile within the margins."""

import math
import re
import shutil
import subprocess

import pytest

import halfmax as hm
from halfmax.derive import Algebra, JointAlgebra, typeset
from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.joint_catalogue import JOINT_CATALOGUE
from halfmax.derive.parse import symbol

EMAX = Algebra("emax", fixed={"E0": 0})
SIGNS = "50% \\input{a} $x^2$ #1 & ~_ <b> | [é ñ ß ą] µg/mL ± → ∞ доза 量 🙂\n\n\\end{flalign*}"
LATIN = " ".join(map(chr, range(0xA1, 0x250)))


def awkward_models():
    yield Algebra(hm.Model("a_b_c + _lead*x + trail_*x^2 + two__bars*x^3 + EC50_1*x^4", name=SIGNS))
    yield Algebra(hm.Model("α + β_max*x/(Κδ + x)", positive="Κδ", name=LATIN), by=["log10(Κδ)", "log(sigma)"])
    yield Algebra(hm.Model("é*доза + 量*доза^2 + µ2*доза^3", inputs="доза"))
    yield Algebra("y*x + n*x^2 + w*x^3 + sigma*x^4 + i + ka*k_a*abs(x - r)", fixed=["i", "y"], by="sigma_")
    yield Algebra(hm.Model("Bottom + (Top - Bottom)/(1 + 10^((LogIC50 - t_1)*HillSlope))", inputs="t_1"))
    yield Algebra("a*max(x - b, 0)^2 + c*step(x - 1)*erf(k*x) + min(x, d)", fixed=["b", "c"])
    yield JointAlgebra("oral-mm+indirect-1; lag(depot) = T_lag; F(depot) = F")
    yield Algebra(hm.Model("y = N_1; N_1' = r*N_1*(1 - N_1/K); N_1(0) = N0"))
    streams = {"C_1": "log(A_0)", "δ_": "E0 + b_1*A_0 + b_2*A_0^2", "Y2": "E0*A_0"}
    yield JointAlgebra(hm.JointModel(streams, per_subject="A_0", name=SIGNS), by=["log(A_0)", "sigma_δ_"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
@pytest.mark.slow
def test_every_sheet_compiles_and_fits_the_page(tmp_path):
    sheets = [Algebra(declaration.name) for declaration in CATALOGUE if not declaration.interpolation]
    for declaration in JOINT_CATALOGUE:
        sheets.append(JointAlgebra(declaration.name, by=[f"sigma_{stream}" for stream in declaration.streams]))
    sheets += awkward_models()
    lines = [r"\documentclass{article}", r"\usepackage{amsmath}", r"\begin{document}"]
    lines += "\n\\clearpage\n".join(sheet.latex() for sheet in sheets).splitlines()
    (tmp_path / "sheets.tex").write_text("\n".join([*lines, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "sheets.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stdout[-2000:]
    log = (tmp_path / "sheets.log").read_text(errors="replace")
    assert re.findall(r"^(?:Overfull|Missing character).*", log, re.MULTILINE) == []


@pytest.mark.parametrize(
    ("name", "latex"),
    {
        "EC50": r"\mathrm{EC}_{50}",
        "EC50_1": r"\mathrm{EC}_{50,1}",
        "LogIC50": r"\mathrm{LogIC}_{50}",
        "ic50": r"\mathrm{ic}_{50}",
        "Emax": r"E_{\mathrm{max}}",
        "E0": "E_{0}",
        "ka": r"k_{\mathrm{a}}",
        "ke0": r"k_{\mathrm{e0}}",
        "kfast": r"k_{\mathrm{fast}}",
        "Ki": r"K_{\mathrm{i}}",
        "KA": "K_{A}",
        "sigma_C": r"\sigma_{C}",
        "tau": r"\tau",
        "eta": r"\eta",
        "τ1": r"\tau_{1}",
        "CL": r"\mathrm{CL}",
        "Top": r"\mathrm{Top}",
        "Min": r"\mathrm{Min}",
        "dose": r"\mathrm{dose}",
        "HillSlope": r"\mathrm{HillSlope}",
        "n_": r"\mathrm{n\_}",
        "量": r"{\text{[U+91CF]}}",
    }.items(),
)
def test_names(name, latex):
    assert EMAX.latex(symbol(name)) == latex


def test_names_that_would_look_alike_are_spelt_out():
    algebra = Algebra("ka*x + k_a")
    assert algebra.latex(algebra.mean) == r"\mathrm{k\_a} + \mathrm{ka}\,x_{i}"


def test_sums_and_what_varies_have_an_index():
    assert r"r_{i} = y_{i} - \mu_{i}" in EMAX.latex()
    assert r"J_{E_{\mathrm{max}},i} = \frac{x_{i}}{\mathrm{EC}_{50} + x_{i}}" in EMAX.latex()
    slope = Algebra("i*x")
    assert slope.latex(slope.estimates["i"]) == r"\frac{\sum_{j} w_{j}\,x_{j}\,y_{j}}{\sum_{j} w_{j}\,x_{j}^{2}}"


def test_a_joint_model_indexes_subjects_and_their_points():
    assert r"\widehat{A}_{i} = y_{C,i}" in JointAlgebra("exposure-emax").latex()
    bolus = JointAlgebra("bolus-emax")
    assert r"I_{E_{0},E_{0},i} = \frac{\sum_{j} J_{Y,E_{0},ij}^{2}\,w_{Y,ij}}{\sigma_{Y}^{2}}" in bolus.latex()
    assert r"S_{E_{0},E_{0}} = \sum_{i} " in bolus.latex()
    assert r"G_{Y,E_{0},E_{0}} = \sum_{i,j} w_{Y,ij}" in bolus.latex()
    assert r"\sum_{j}" in bolus.latex(bolus.score["E0"]) and r"\sum_{j}" not in bolus.latex(bolus.estimates["E0"])


def test_a_long_part_that_recurs_is_named_once():
    latex = JointAlgebra("oral-effect-emax", fixed=["ke", "ka", "ke0"]).latex()
    assert latex.count("v_{1,ij} =") == 1 and latex.count("v_{1,ij}") > 10


@pytest.mark.parametrize("piece_width", [60, 120, 270])
def test_breaking_rows_keeps_the_value(piece_width, monkeypatch):
    """The rows are read back as Python."""
    monkeypatch.setattr(typeset, "_PIECE_WIDTH", piece_width)
    monkeypatch.setattr(typeset, "_ROW_WIDTH", piece_width + 45)
    algebra, at = Algebra("5pl-alternate"), {"A": 0.3, "B": 0.8, "C": 1.7, "D": 2.9, "G": 0.55, "x": 1.2}
    functions = {"frac": lambda a: lambda b: a / b, "ln": math.log, "exp": math.exp, "e": math.e}
    for pair in ("BB", "BG", "CG", "GG"):
        bend = algebra.second_derivative(*pair)
        rows = typeset.Typesetter([], {}).rows(symbol("H"), bend)
        text = re.sub(r"\\(left|right|bigg[lr]|quad)|H =", "", " ".join(rows)).replace("operatorname{ln}", "ln")
        text = re.sub(r"\\,|\\times", "*", text).translate(str.maketrans({"{": "(", "}": ")", "^": "**", "\\": ""}))
        assert len(rows) > 1 and eval(text, functions | at) == pytest.approx(algebra.evaluate(bend, **at))


def test_a_users_text_stays_text():
    algebra = Algebra(hm.Model("a*x", name="50% \\a 量"))
    assert r"50$\%$ $\backslash $a [U+91CF]" in algebra.latex()
    assert r"\text{50}\%\text{ }\backslash \text{a 量" in algebra._repr_latex_()
