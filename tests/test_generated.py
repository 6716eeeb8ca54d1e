"""Every generated function and kernel, against the declared formula and its finite differences in mpmath."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from numba import types

import halfmax as hm
from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.parse import parse, symbol
from halfmax.kernel.compiler import address, entry
from halfmax.kernel.contract import schur_complements
from halfmax.kernel.elementary import log_dose
from halfmax.kernel.lanes import WIDTH, as_rows, call, rows

DECLARED = {declaration.name: declaration for declaration in CATALOGUE if not declaration.interpolation}
# Between them these use every function and rewrite that no built-in does.
FORMULAS = {
    "waves": "a*sin(w*x) + b*cos(w*x) + atan(x/c) + tan(1/(2 + c^2))",
    "hyperbolic": "a*tanh(k*x) + b*sinh(k*x/50)/cosh(k/50) + sqrt(1 + c^2*x^2)",
    "corner": "a*abs(x - c) + b*abs(log(k + x^2)) + log10(k)",
}
MODELS = [*DECLARED, *FORMULAS]
STEP = mpmath.mpf(10) ** -40


@pytest.fixture(autouse=True)
def precise():
    with mpmath.workdps(250), np.errstate(over="ignore", under="ignore"):
        yield


def load(name):
    return hm.Model(FORMULAS[name]) if name in FORMULAS else hm.models()[name]


def exact(text, names):
    function = sp.lambdify([symbol(name) for name in names], parse(text), [{"Magnitude": abs}, "mpmath"])
    return lambda *values: mpmath.mpf(function(*map(mpmath.mpf, values)))


def over(x, formula):
    return lambda *parameters: [formula(dose, *parameters) for dose in x]


def calculus(function, at):
    """The values of a function that returns a list, with their gradients and Hessians along the last axes."""
    at, size = np.array([mpmath.mpf(value) for value in at], object), len(at)
    moves = np.diag([STEP * (abs(value) or 1) for value in at]).reshape(size, size)

    def near(move):
        return np.array(function(*(at + move)), object)

    middle, up, down = near(0), [near(move) for move in moves], [near(-move) for move in moves]
    gradient, hessian = np.empty((*middle.shape, size), object), np.empty((*middle.shape, size, size), object)
    for i in range(size):
        gradient[..., i] = (up[i] - down[i]) / (2 * moves[i, i])
        for j in range(i + 1):
            both = near(moves[i] + moves[j]) + near(-moves[i] - moves[j])
            bend = both - up[i] - down[i] - up[j] - down[j] + 2 * middle
            hessian[..., i, j] = hessian[..., j, i] = bend / (2 * moves[i, i] * moves[j, j])
    return middle.astype(float), gradient.astype(float), hessian.astype(float)


def doses(spec, far):
    """Dose 0 wherever it is allowed. With parameters far out, a negative input would truly overflow."""
    extra = {"positive": [], "nonnegative": [0.0], "real": [0.0] if far else [0.0, -0.6]}[spec.input_domains[0]]
    return np.array([*extra, 1e-7, 0.37, 2.9, 41.0])


def parameter_sets(spec):
    """An ordinary set, and then each nonlinear parameter far out on each side."""
    generator = np.random.default_rng(0)
    usual = {p.name: generator.uniform(0.2, 0.9) * (7 if p.linear else 1) for p in spec.parameters}
    yield usual
    for p in spec.parameters:
        unitless = not any(p.dimension)
        far = {"positive": (1e-4, 900.0) if unitless else (1e-9, 1e9), "fraction": (1e-9, 1 - 1e-9), "real": (-5, 5)}
        yield from (usual | {p.name: float(value)} for value in far[p.domain] if not p.linear)


def assert_close(found, wanted, scale=0.0, rtol=1e-9):
    """Relative to each value, or to the terms whose sum it is. Sigmoids' tails end at about 1e-148."""
    found, wanted = np.asarray(found, float), np.asarray(wanted, float)
    allowed = rtol * np.maximum(abs(wanted), scale) + 1e-60
    assert (abs(found - wanted) <= allowed).all(), f"\nfound  {found}\nwanted {wanted}"


@pytest.mark.parametrize("name", MODELS)
def test_statistics(name):
    model = load(name)
    module, formula = model.module, exact(model.formula, ["x", *model.parameters])
    for k, values in enumerate(parameter_sets(model.spec)):
        x = doses(model.spec, far=k > 0)
        y, w = np.linspace(-1, 2, x.size), np.linspace(0.5, 3, x.size)
        at = [np.array(value) for value in values.values()]
        mean, slopes, bends = calculus(over(x, formula), values.values())
        assert_close(module.mean(x, *at), mean)
        assert_close(module.residual(x, y, *at), y - mean)
        assert_close(np.transpose(np.broadcast_arrays(x, *module.jacobian(x, *at))[1:]), slopes)
        pull = w * (y - mean)
        assert_close(module.score(x, y, w, *at), pull @ slopes, abs(pull) @ abs(slopes))
        information, size = (slopes.T * w) @ slopes, (abs(slopes.T) * w) @ abs(slopes)
        assert_close(module.expected_information(x, w, *at), information, size)
        observed = information - np.tensordot(pull, bends, 1)
        size += np.tensordot(abs(pull), abs(bends), 1)
        assert_close(module.observed_information(x, y, w, *at), observed, size, rtol=1e-8)


@pytest.mark.parametrize("name", MODELS)
def test_profile_information(name):
    model, x = load(name), np.geomspace(0.02, 8, 12)
    formula, values = exact(model.formula, ["x", *model.parameters]), next(parameter_sets(model.spec)).values()
    slopes = mpmath.matrix(calculus(over(x, formula), values)[1])
    covariance = (slopes.T * slopes) ** -1
    wanted = [1 / covariance[k, k] for k in range(len(values))]
    assert_close(model.module.profile_information(x, np.ones(12), *map(np.array, values)), wanted, rtol=1e-5)


def test_a_redundant_parameter_takes_no_more_information():
    slopes = np.array([[1.0, 1, 2], [2, 1, 2], [4, 1, 2]])
    assert schur_complements(slopes.T @ slopes) == pytest.approx([21 - 49 / 3, 0, 0])


@entry
def call_columns(function, n, points, at, out):
    call(function, n, as_rows(points), as_rows(at), as_rows(out))


@entry
def call_derivatives(function, n, points, at, out, pull, slopes, sums):
    call(function, n, as_rows(points), as_rows(at), as_rows(out), as_rows(pull), as_rows(slopes), as_rows(sums))


def run_kernels(kernels, compiled, x, at, pull, linear, size):
    """The columns (L + 1, n), slopes (K, n) and sums (L + K, K), each with the lanes last."""
    n = x.size
    points, pull = (np.repeat(part[:, None], WIDTH, 1) for part in (np.r_[x, log_dose(abs(x))], pull))
    out = np.full(((linear + 1 + kernels.kept) * n, WIDTH), np.nan)
    slopes, sums = np.full((size * n, WIDTH), np.nan), np.zeros(((linear + size) * size, WIDTH))
    if compiled:
        call_columns(address(kernels.columns, types.none(types.intp, *[rows] * 3)), n, points, at, out)
        derivatives = address(kernels.derivatives, types.none(types.intp, *[rows] * 6))
        call_derivatives(derivatives, n, points, at, out, pull, slopes, sums)
    else:
        kernels.columns(n, points, at, out)
        kernels.derivatives(n, points, at, out, pull, slopes, sums)
    shapes = (linear + 1, n, WIDTH), (size, n, WIDTH), (linear + size, size, WIDTH)
    return [part.reshape(shape) for part, shape in zip((out[: (linear + 1) * n], slopes, sums), shapes, strict=True)]


ANCHOR = 0.75


def from_coordinates(spec, coordinates):
    """The contract's chart, written out again."""
    transition, values = spec.transition, {}
    own = dict(zip((p for p in spec.parameters if not p.linear), coordinates, strict=True))
    for p, c in own.items():
        charts = {"positive": mpmath.exp(c), "fraction": mpmath.sigmoid(c), "real": ANCHOR * mpmath.sinh(c)}
        values[p.name] = charts[p.domain]
    for p, c in own.items():
        if transition and p.name == transition.location:
            place = ANCHOR + c / values[transition.steepness] ** transition.power
            values[p.name] = mpmath.exp(place) if transition.logarithmic else place
    return values


def check_kernels(spec, kernels, function, x, reach):
    """`function(dose, *parameters)` is what the columns add up to."""
    linear = [p.name for p in spec.parameters if p.linear]
    size = len(spec.parameters) - len(linear)
    coefficients, pull = np.linspace(1.5, -2.25, len(linear)), np.linspace(-1, 2, x.size)
    usual = np.linspace(-0.4, 0.3, size)
    places = [usual]
    for k, p in enumerate(p for p in spec.parameters if not p.linear):
        is_location = spec.transition and p.name == spec.transition.location
        far = reach * (1 if is_location or (any(p.dimension) and p.domain != "real") else 0.08)
        places += [np.where(np.arange(size) == k, side * far, usual) for side in (-1, 1)]
    at = np.array([[*place, *[ANCHOR] * size, *coefficients, *coefficients] for place in places])
    at = np.ascontiguousarray(at[np.arange(WIDTH) % len(at)].T)
    results = [run_kernels(kernels, compiled, x, at, pull, len(linear), size) for compiled in (False, True)]

    def columns(*coordinates):
        held = from_coordinates(spec, coordinates)
        units = [held | {name: int(name == one) for name in linear} for one in (*linear, None)]
        means = np.array([[function(dose, *(u[p.name] for p in spec.parameters)) for dose in x] for u in units])
        return [*(means[:-1] - means[-1]), means[-1]]

    weights = np.r_[coefficients, 1]
    for lane, place in enumerate(places[:WIDTH]):
        value, first, second = calculus(columns, place)
        for out, slopes, sums in results:
            assert_close(out[..., lane], value)
            # A step of 1 is a large change, so a slope counts against the size of its column.
            scale = 1e-4 * np.einsum("j,ji->i", abs(weights), abs(value)) + np.einsum(
                "j,jik->i", abs(weights), abs(first)
            )
            assert_close(slopes[..., lane], np.einsum("j,jik->ki", weights, first), scale)
            wanted = [
                *np.einsum("i,jik->jk", pull, first[:-1]),
                *np.tril(np.einsum("j,i,jikl->kl", weights, pull, second)),
            ]
            assert_close(sums[..., lane], np.reshape(wanted, sums.shape[:2]), abs(pull) @ scale)


@pytest.mark.parametrize("name", MODELS)
def test_block_kernels(name):
    model = load(name)
    formula = exact(model.formula, ["x", *model.parameters])
    for reach in (1, 40):
        check_kernels(model.spec, model.spec.kernels, formula, doses(model.spec, far=reach > 1), reach)


@pytest.mark.parametrize("name", [name for name in DECLARED if DECLARED[name].potency])
def test_potency(name):
    model, odds = load(name), np.array([1e-6, 1.0, 9.0, 1e6])
    formula = exact(model.formula, ["x", *model.parameters])
    declared = exact(DECLARED[name].potency, ["p", *model.parameters])

    def dose(odds, *parameters):
        return declared(1 - 1 / (1 + mpmath.mpf(odds)), *parameters)

    usual = next(parameter_sets(model.spec)).values()
    assert_close(model.spec.potency.value(odds, *usual), [dose(value, *usual) for value in odds])
    low, high, there = (formula(x, *usual) for x in (0, mpmath.mpf(10) ** 400, dose(9, *usual)))
    assert_close((there - low) / (high - low), 0.9)
    check_kernels(model.spec, model.spec.potency.kernels, lambda *at: mpmath.log(dose(*at)), odds, reach=20)


@pytest.mark.parametrize(("name", "text"), [(name, text) for name in DECLARED for text in DECLARED[name].combinations])
def test_combinations(name, text):
    model = load(name)
    expression, value = model.spec.combinations[text], exact(text, model.parameters)
    usual = next(parameter_sets(model.spec)).values()
    assert_close(expression.value(*usual), value(*usual))
    assert expression.form == "linear"
    check_kernels(model.spec, expression.kernels, lambda _, *at: value(*at), np.ones(1), reach=20)
