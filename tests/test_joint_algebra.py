"""Joint models' algebra, and their generated kernels against the declared formulas in high precision."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from numba import types

import halfmax as hm
from halfmax.derive import JointAlgebra, check
from halfmax.derive.joint import analyse_joint
from halfmax.derive.joint_catalogue import JOINT_CATALOGUE
from halfmax.kernel.compiler import address, entry
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.rows import as_rows, call, rows

LET = {"f": "A/(EC50 + A)", "g": "EC50/(EC50 + A)^2"}
CROSS, OWN = "Emax*f*g/sigma_Y^2", "1/sigma_C^2 + Emax^2*g^2/sigma_Y^2"
BEND = "r_Y*Emax*A*g*(1 - 2*f)/sigma_Y^2"
ESTIMATE = "estimate", "Emax", "sum(f*y_Y)/sum(f^2)"
VALUES = {"A": 3.1, "V": 21.0, "ke": 0.2, "ka": 1.3, "ke0": 0.6, "E0": -4.0, "Emax": 9.0, "EC50": 2.5}


@pytest.mark.parametrize(
    "claim",
    [
        ("information", "Emax", "Emax", "sum(f^2)/sigma_Y^2"),
        ("information", "Emax", "A", CROSS),
        ("information", "A", "A", OWN),
        ("observed information", "A", "Emax", f"{CROSS} - r_Y*g/sigma_Y^2"),
        ("profile information", "Emax", f"sum(f^2)/sigma_Y^2 - sum(({CROSS})^2/({OWN}))"),
        ("score", "A", "(y_C - A)/sigma_C^2 + r_Y*Emax*g/sigma_Y^2"),
        ("jacobian", "Y:A", "Emax*g"),
        ("jacobian", "Y:log(A)", "A*Emax*g"),
        ("score", "sigma_C", "-n/sigma_C + sum(r_C^2)/sigma_C^3"),
        ("information", "log(sigma_Y)", "log(sigma_Y)", "2*n_Y"),
        ("information", "sigma_C", "sigma_Y", "0"),
        ("observed information", "sigma_C", "A", "2*r_C/sigma_C^3"),
        ("observed information", "log(A)", "log(A)", f"A^2*({OWN}) - A*r_C/sigma_C^2 - {BEND}"),
        ("profile information", "log(Emax)", f"Emax^2*sum(f^2/sigma_Y^2 - ({CROSS})^2/({OWN}))"),
        ("profile information", "sigma_Y", "2*n/sigma_Y^2"),
        ("estimate", "Emax", "sum(f*y_Y)/sum(f^2)"),
    ],
)
def test_hand_algebra_agrees(claim):
    assert check("exposure-emax", *claim, let=LET, fixed=["EC50"])


def test_slips_are_named():
    assert "stream C alone" in str(check("exposure-emax", "information", "A", "A", "1/sigma_C^2"))
    plain = check("exposure-emax", "profile information", "Emax", "sum(f^2)/sigma_Y^2", let=LET, fixed=["EC50"])
    assert not plain and "has not been removed" in str(plain)
    with pytest.raises(hm.InputError, match="which stream"):
        check("exposure-emax", "jacobian", "A", "1")


def test_with_inputs_sums_are_over_a_subjects_points():
    assert check("bolus-emax", "information", "E0", "Emax", "sum(mu_C/(EC50 + mu_C))/sigma_Y^2")
    assert not check("bolus-emax", "information", "E0", "Emax", "sum(mu_C/(EC50 + mu_C))/sigma_C^2")
    shown = JointAlgebra("bolus-emax")
    assert "S[E0,E0] = sum(det(I[V,ke,E0])/" in str(shown)


def test_with_inputs_a_stream_counts_its_own_points():
    for formula in ("-n/sigma_C + sum(r_C^2)/sigma_C^3", "-n_C/sigma_C + sum(w_C*r_C^2)/sigma_C^3"):
        assert check("bolus-emax", "score", "sigma_C", formula)
    assert check("bolus-emax", "information", "sigma_C", "sigma_C", "2*n_C/sigma_C^2")
    assert not check("bolus-emax", "information", "sigma_C", "sigma_C", "2*n_Y/sigma_C^2")
    assert "Write n_S" in check("bolus-emax", "score", "sigma_C", "-n/sigma_C + sum(w_C*r_C^2)/sigma_C^3").slip
    assert "I[sigma_C,sigma_C] = 2*n_C/sigma_C^2" in str(JointAlgebra("bolus-emax", by="sigma_C"))


@pytest.mark.parametrize(
    ("stream", "exposure", "right"),
    [("A", "y_C", True), ("2*A", "y_C", False), ("2*A", "y_C/2", True), ("log(A)", "exp(y_C)", True)],
)
def test_the_first_stage_may_be_put_in(stream, exposure, right):
    model = hm.JointModel({"C": stream, "Y": "Emax*A/(EC50 + A)"}, per_subject="A", positive=["A", "EC50"])
    assert bool(check(model, *ESTIMATE, let={"f": "a/(EC50 + a)", "a": exposure}, fixed={"EC50": 2})) == right


def test_half_a_first_stage_is_wrong():
    assert not check("exposure-emax", *ESTIMATE, let={"f": "y_C/(EC50 + A)"})


def test_the_closed_form_is_the_two_stage_fit():
    data = {"subject": [1, 2, 3] * 2, "stream": [*"CCCYYY"], "y": [14 / 3, 2, 7.8, 191 / 30, 5, 8.25]}
    fit = hm.fit_two_stage("exposure-emax", data, first="C", fixed={"EC50": 2}, sigma={"C": 1, "Y": 0.5})
    algebra, at = JointAlgebra("exposure-emax", {"EC50": 2}), {"A": data["y"][:3], "y_Y": data["y"][3:], "sigma_Y": 0.5}
    found = [algebra.evaluate(family["Emax"], **at) for family in (algebra.estimates, algebra.conditional_se)]
    assert found == pytest.approx([fit.params["Emax"], fit.conditional_se["Emax"]])
    assert found == pytest.approx([9.8458, 0.4266], abs=1e-4)
    lines = dict(line.strip().split(" = ") for line in str(algebra).splitlines() if line.startswith("  "))
    assert lines["A"] == "y_C" and lines["SE[Emax]"] == "sigma_Y/sqrt(sum(A^2/(2 + A)^2))"
    assert check(algebra, "estimate", "Emax", lines["Emax"]).outcome == "proved"


def test_estimates_with_a_baseline_are_weighted_least_squares_over_all_subjects():
    algebra, generator = JointAlgebra("bolus-emax"), np.random.default_rng(0)
    at = {name: generator.uniform(0.5, 2, 8) for name in ("time", "dose", "V", "ke", "y_Y", "w_Y")}
    level = at["dose"] / at["V"] * np.exp(-at["ke"] * at["time"])
    design = np.c_[np.ones(8), level / (0.7 + level)] * at["w_Y"][:, None] ** 0.5
    wanted = [
        *np.linalg.lstsq(design, at["y_Y"] * at["w_Y"] ** 0.5)[0],
        *3 * np.diag(np.linalg.inv(design.T @ design)) ** 0.5,
    ]
    ours = [*algebra.estimates.values(), *algebra.conditional_se.values()]
    assert [algebra.evaluate(expression, EC50=0.7, sigma_Y=3, **at) for expression in ours] == pytest.approx(wanted)
    let = {"f": "mu_C/(EC50 + mu_C)", "d": "f - sum(f)/n"}
    assert check(algebra, "estimate", "Emax", "sum(d*y_Y)/sum(d^2)", let=let)
    assert "E0 fixed at 0" in check(algebra, *ESTIMATE, let=let).slip
    with pytest.raises(hm.InputError, match="V differs from term to term"):
        check(algebra, "estimate", "Emax", "V*sum(y_Y)")


def test_an_estimate_names_its_stream_where_there_are_two():
    model = hm.JointModel({"C": "b + A", "Y": "b*A^k"}, per_subject="A")
    assert check(model, "estimate", "C:b", "sum(y_C - A)/n") and not check(model, "estimate", "Y:b", "sum(y_C - A)/n")
    with pytest.raises(hm.InputError, match="as Y:b"):
        check(model, "estimate", "b", "1")
    with pytest.raises(hm.InputError, match=r"k has no closed-form estimate.*These have one: C:b, Y:b"):
        check(model, "estimate", "k", "1")


@pytest.mark.parametrize("rates", [{}, {"ka": 0.2 + 1e-9, "ke0": 0.2 + 3e-9}, {"ka": 900.0, "ke0": 1e-4}])
@pytest.mark.parametrize("declaration", JOINT_CATALOGUE, ids=lambda declaration: declaration.name)
def test_kernels_match_their_expressions(declaration, rates):
    """The kernel's source runs on plain numbers too. Derivatives are mpmath's, of the formula as it was declared."""
    structure, means = analyse_joint(declaration)
    spec, size = hm.JointModel(declaration.name).spec, len(structure.symbols)
    values, inputs = [(VALUES | rates)[s.name] for s in structure.symbols], [3.0, 100.0][: len(structure.inputs)]
    pairs, y, weight, precision = [(a, b) for a in range(size) for b in range(a + 1)], 1.7, 0.8, 2.0
    for stream in spec.streams:
        formula = sp.lambdify([*structure.inputs, *structure.symbols], means[stream.name], "mpmath")

        def mean(*steps, formula=formula):
            own = zip(values, steps, spec.parameters, strict=True)
            return formula(*inputs, *(v * mpmath.exp(s) if p.domain == "positive" else v + s for v, s, p in own))

        def slope(*by, mean=mean):
            return float(mpmath.diff(mean, [0] * size, [by.count(k) for k in range(size)], h=mpmath.mpf(10) ** -30))

        with mpmath.workdps(140):
            residual, first = y - slope(), [slope(k) for k in range(size)]
            expected = [first[a] * first[b] for a, b in pairs]
            observed = [entry - residual * slope(*pair) for entry, pair in zip(expected, pairs, strict=True)]
        out = np.zeros((size + 1) ** 2)
        stream.sums(1, np.array([*inputs, y, weight]), np.array([*values, precision]), out)
        wanted = (
            weight
            * precision
            * np.array([residual**2 / precision, *(residual * j for j in first), *expected, *observed])
        )
        assert out == pytest.approx(wanted, rel=1e-9, abs=1e-12 * abs(wanted).max())
        assert stream.mean(*np.array(inputs + values)) == pytest.approx(y - residual, rel=1e-13)


@entry
def call_sums(function, n, points, at, out):
    call(function, n, as_rows(points), as_rows(at), as_rows(out))


@pytest.mark.parametrize(("name", "points"), [("exposure-emax", 1), ("bolus-emax", 5)])
def test_the_algebra_is_that_of_the_compiled_kernels(name, points):
    spec, generator = hm.JointModel(name).spec, np.random.default_rng(0)
    algebra = JointAlgebra(name, by=[f"log({p.name})" for p in spec.parameters if p.domain == "positive"])
    at, size = {p.name: VALUES[p.name] for p in spec.parameters}, len(spec.parameters)
    data = {x: generator.uniform(1, 9, points) for x in spec.inputs}
    out = np.zeros(((size + 1) ** 2, WIDTH))
    for stream, sigma in zip(spec.streams, (0.7, 1.9), strict=True):
        y, w = generator.uniform(1, 2, (2, points)) if spec.inputs else ([2.6], [1.0])
        given = np.ravel([*(data[x] for x in spec.inputs), y, w]), np.array([*at.values(), sigma**-2])
        kernel = address(stream.sums, types.none(types.intp, *[rows] * 3))
        call_sums(kernel, points, *(np.repeat(own[:, None], WIDTH, 1) for own in given), out)
        data |= {f"y_{stream.name}": y, f"w_{stream.name}": w, f"sigma_{stream.name}": sigma}
    lower = [(a, b) for a in range(size) for b in range(a + 1)]
    shown = [*algebra.score.values()]
    shown += [matrix[pair] for matrix in (algebra.information, algebra.observed_information) for pair in lower]
    assert [algebra.evaluate(own, **at, **data) for own in shown] == pytest.approx(out[1:, 0], rel=1e-10)
