"""The vector maths that kernels call, against mpmath."""

import mpmath
import numba
import numpy as np
import pytest

from halfmax.kernel import elementary
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.pipeline import OPTIONS
from halfmax.kernel.rows import as_rows

GENERATOR = np.random.default_rng(0)
SIZES = 10 ** GENERATOR.uniform(-300, 300, 400)
SMALL = 10 ** GENERATOR.uniform(-20, 0, 400) * GENERATOR.choice([-1, 1], 400)
HALF_OCTAVES = np.log(2) * (np.arange(-20, 20) + 0.5)  # where the range reduction changes over


def spread(reach):
    return np.r_[GENERATOR.uniform(-reach, reach, 400), GENERATOR.uniform(-3, 3, 800), SMALL, HALF_OCTAVES]


POSITIVE = np.r_[SIZES, 1 + SMALL, GENERATOR.uniform(0.5, 2, 800), np.exp(HALF_OCTAVES)]
CASES = {
    "exp": (mpmath.exp, spread(707)),
    "expm1": (mpmath.expm1, spread(707)),
    "log": (mpmath.log, POSITIVE),
    "log1p": (mpmath.log1p, np.r_[SIZES, SMALL, GENERATOR.uniform(-1, 2, 800)]),
    "softplus": (lambda z: mpmath.log1p(mpmath.exp(z)), spread(700)),
    "rising": (mpmath.sigmoid, spread(339)),
    "falling": (lambda z: mpmath.sigmoid(-z), spread(339)),
    "log_dose": (mpmath.log, POSITIVE),
    "sqrt": (mpmath.sqrt, POSITIVE),
    **{name: (getattr(mpmath, name), spread(50)) for name in ("sin", "cos", "tan", "atan", "erf", "sinh")},
    "asinh": (mpmath.asinh, spread(1e100)),
    "log_tail": (lambda z: mpmath.log(mpmath.erfc(z) / 2), spread(200)),
    "hazard": (lambda z: 2 * mpmath.exp(-z * z) / mpmath.sqrt(mpmath.pi) / mpmath.erfc(z), abs(spread(200))),
    "erfinv": (mpmath.erfinv, GENERATOR.uniform(-1, 1, 400)),
    "inverse_sqrt": (lambda x: 1 / mpmath.sqrt(x), POSITIVE),
}
# Made from several of the others, so their errors add up.
ROUGH = {"log_tail", "hazard", "erfinv"}


@numba.njit(**OPTIONS)
def apply_all(given, results, blocks):
    e, source, out = elementary, as_rows(given), as_rows(results)
    for i in range(blocks):
        x, at = source[i], out + 20 * i
        at[0], at[1], at[2], at[3], at[4] = e.exp(x), e.expm1(x), e.log(x), e.log1p(x), e.softplus(x)
        at[5], at[6] = e.logistic_pair(x)
        at[7], at[8], at[9], at[10], at[11], at[12] = e.log_dose(x), e.sqrt(x), e.sin(x), e.cos(x), e.tan(x), e.atan(x)
        at[13], at[14], at[15] = e.erf(x), e.sinh(x), e.asinh(x)
        at[16], at[17], at[18], at[19] = e.log_tail(x), e.hazard(x), e.erfinv(x), e.inverse_sqrt(x)


def on_lanes(name, x):
    blocks = -(-len(x) // WIDTH)
    results = np.empty((blocks, len(CASES), WIDTH))
    apply_all(np.resize(np.array(x, float), blocks * WIDTH), results, blocks)
    return results[:, list(CASES).index(name)].ravel()[: len(x)]


def on_arrays(name, x):
    with np.errstate(all="ignore"):
        if name in ("rising", "falling"):
            return elementary.logistic_pair(np.array(x))[name == "falling"]
        return getattr(elementary, name)(np.array(x))


@pytest.mark.parametrize("run", [on_lanes, on_arrays])
@pytest.mark.parametrize("name", CASES)
def test_within_a_few_ulp(name, run):
    reference, x = CASES[name]
    with mpmath.workdps(40):
        wanted = [reference(mpmath.mpf(value)) for value in x]
        if name in ROUGH:
            assert run(name, x) == pytest.approx(list(map(float, wanted)), rel=1e-12, abs=1e-15)
            return
        errors = [
            abs(got - right) / np.spacing(abs(float(right))) for got, right in zip(run(name, x), wanted, strict=True)
        ]
    assert max(errors) <= 4


@pytest.mark.parametrize("run", [on_lanes, on_arrays])
@pytest.mark.parametrize(
    ("name", "x", "wanted"),
    [
        ("exp", [-np.inf, -800, 0, 800, np.inf], [0, 0, 1, np.inf, np.inf]),
        ("expm1", [-np.inf, -800, 0, 800, np.inf], [-1, -1, 0, np.inf, np.inf]),
        ("log", [-1, 0, 1, np.inf], [np.nan, -np.inf, 0, np.inf]),
        ("log1p", [-2, -1, 0, np.inf], [np.nan, -np.inf, 0, np.inf]),
        ("softplus", [-np.inf, -800, 800, np.inf], [0, 0, 800, np.inf]),
        ("rising", [-np.inf, -800, 0, 800, np.inf], [0, 0, 0.5, 1, 1]),
        ("falling", [-np.inf, -800, 0, 800, np.inf], [1, 1, 0.5, 0, 0]),
        ("log_dose", [-1, 0, 1], [np.nan, elementary.LOG_ZERO, 0]),
    ],
)
def test_edges_and_nan(name, x, wanted, run):
    np.testing.assert_array_equal(run(name, [*x, np.nan]), [*wanted, np.nan])


@numba.njit(**OPTIONS)
def confluent(given, times_a, times_b):
    nodes = as_rows(given)
    nodes[0] = elementary.exp_confluent(nodes[0], nodes[1], times_a, times_b)


@pytest.mark.parametrize("times", [(1, 1), (2, 1), (1, 2), (3, 1), (2, 2), (1, 3)])
def test_differences_of_exp_at_two_nodes(times):
    """They are the corner of the exponential of a matrix with the nodes on its diagonal, and ones above it."""
    apart = np.outer([-1, 1], [0, 1e-9, 1e-3, 0.5, 0.999, 1.001, 6, 300]).ravel()
    nodes, wanted = np.array([-0.7 + 0 * apart, -0.7 + apart]), []
    with mpmath.workdps(40):
        for pair in nodes.T:
            matrix = np.diag(pair.repeat(times)) + np.eye(sum(times), k=1)
            wanted.append(float(mpmath.expm(mpmath.matrix(matrix))[0, sum(times) - 1]))
    assert elementary.exp_confluent(*nodes, *times) == pytest.approx(wanted, rel=2e-14, abs=0)
    confluent(nodes, *times)
    assert nodes[0] == pytest.approx(wanted, rel=2e-14, abs=0)
