"""Joint models' algebra, and their generated kernels against the declared formulas in high precision."""

import mpmath
import numpy as np
import pytest
import sympy as sp

import halfmax as hm
from halfmax.derive import JointAlgebra, check
from halfmax.derive.joint import analyse_joint
from halfmax.derive.joint_catalogue import JOINT_CATALOGUE

LET = {"f": "A/(EC50 + A)", "g": "EC50/(EC50 + A)^2"}
CROSS, OWN = "Emax*f*g/sigma_Y^2", "1/sigma_C^2 + Emax^2*g^2/sigma_Y^2"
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
    assert "S[E0,E0] = sum(det(I[V,ke,E0])/" in str(shown) and shown.latex().startswith("\\begin{align*}")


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
