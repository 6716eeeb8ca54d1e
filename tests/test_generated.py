"""Every generated function and kernel, against the declared formula and its finite differences in mpmath."""

from functools import cache, partial
from itertools import product

import numpy as np
import pytest
from cases import DECLARED, case_for, case_of, spec_of
from interpreted import curve
from notation import exactly, mp
from numba import types
from search import in_order

import halfmax as hm
from halfmax.kernel.compiler import address, entry
from halfmax.kernel.elementary import log_dose
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.rows import as_rows, call, rows

# Between them these use every function and rewrite that no built-in does.
FORMULAS = {
    "waves": "a*sin(w*x) + b*cos(w*x) + atan(x/c) + tan(1/(2 + c^2))",
    "hyperbolic": "a*tanh(k*x) + b*sinh(k*x/50)/cosh(k/50) + sqrt(1 + c^2*x^2)",
    "boltzmann": "a + (b - a)/(1 + exp((c - x)/k))",
    "corner": "a*abs(x - c) + b*abs(log(k + x^2)) + log10(k)",
}
MODELS = [*DECLARED, *FORMULAS]
STEP = mp.mpf(10) ** -40
NEAR_ZERO = mp.mpf(10) ** -100_000
FAR_AWAY, FAR_DIGITS = mp.mpf(10) ** 400, 1000  # enough for a difference of squares there
LARGEST = 1e100  # past this a value truly overflows once it is squared, so its dose is left out
NEGLIGIBLE = 1e-60
KNOWN_TO_MPMATH = 1e-200  # a smaller difference of two numbers near 1 has too few digits
SPARE_DIGITS = 1e5  # as a factor: between a float's rounding and the tolerance here
MOST_FAR_SETS = 12  # each costs the square of the number of parameters
DOSES = [1e-7, 0.37, 2.9, 41.0]


@pytest.fixture(autouse=True)
def quiet_far_out():
    """A NaN or an overflow that reaches a result still fails its comparison."""
    with np.errstate(all="ignore"):
        yield


@cache
def load(name):
    """The model and its Spec."""
    return (model := hm.Model(FORMULAS[name]), model.spec) if name in FORMULAS else (hm.models()[name], spec_of(name))


def exact(text, names):
    return lambda *values: exactly(text, dict(zip(names, values, strict=True)))


def exact_mean(spec):
    """A function of the inputs and the parameters. Where dose 0 gives 0/0 or the like, it is the limit."""
    formula, count = exact(spec.formula, [*spec.inputs, *(p.name for p in spec.parameters)]), len(spec.inputs)

    def mean(*values):
        value = formula(*values)
        return formula(*(x or NEAR_ZERO for x in values[:count]), *values[count:]) if mp.isnan(value) else value

    return mean


def over(x, formula):
    return lambda *parameters: [formula(*point, *parameters) for point in x.T]


def representable(*parts):
    """Which points, along the first axis, have values that a float can work with."""
    return np.all([(abs(part) < LARGEST).all(tuple(range(1, part.ndim))) for part in parts], axis=0)


def calculus(function, at, bends=True):
    """The values of a function that returns a list, with their gradients and Hessians along the last axes."""
    at, size = np.array([mp.mpf(value) for value in at], object), len(at)
    moves = np.diag([STEP * (abs(value) or 1) for value in at]).reshape(size, size)

    def near(move):
        return np.array(function(*(at + move)), object)

    middle, up, down = near(0), [near(move) for move in moves], [near(-move) for move in moves]
    gradient, hessian = np.empty((*middle.shape, size), object), np.zeros((*middle.shape, size, size), object)
    for i in range(size):
        gradient[..., i] = (up[i] - down[i]) / (2 * moves[i, i])
        for j in range(i + 1 if bends else 0):
            both = near(moves[i] + moves[j]) + near(-moves[i] - moves[j])
            bend = both - up[i] - down[i] - up[j] - down[j] + 2 * middle
            hessian[..., i, j] = hessian[..., j, i] = bend / (2 * moves[i, i] * moves[j, j])
    return middle.astype(float), gradient.astype(float), hessian.astype(float)


def doses(spec, far):
    """A row for each input, with dose 0 wherever it is allowed. Further inputs take their values in another order."""
    extra = {"positive": [], "nonnegative": [0.0], "real": [0.0] if far else [0.0, -0.6]}
    own = [[*extra[domain], *DOSES] for domain in spec.input_domains]
    rows = [np.resize(np.roll(values, 2 * k), max(map(len, own))) for k, values in enumerate(own)]
    # They also all take their first value together, as in an untreated control.
    return np.c_[rows, [values[0] for values in own]] if len(own) > 1 else np.array(rows)


def usual_parameters(spec):
    generator = np.random.default_rng(0)
    while True:
        usual = {p.name: generator.uniform(0.2, 0.9) * (7 if p.linear else 1) for p in spec.parameters}
        usual |= {p.name: -usual[p.name] for p in spec.parameters if p.domain == "negative"}
        if in_order(spec, usual):
            return usual


def some(options, most):
    return [options[k] for k in sorted(np.random.default_rng(0).permutation(len(options))[:most])]


def goes_far(spec, parameter):
    """An exponent does not, and nor does a frequency: the sine of a huge float has no digits."""
    return any(parameter.dimension) and not spec.oscillates


def far_parameters(spec):
    """Each nonlinear parameter far out on each side, where the order allows it."""
    usual, sets = usual_parameters(spec), []
    for p in spec.parameters:
        sizes = np.array((1e-9, 1e9) if goes_far(spec, p) else (1e-4, 900.0))
        far = {"positive": sizes, "negative": -sizes, "fraction": (1e-9, 1 - 1e-9), "real": (-5, 5)}
        sets += [usual | {p.name: float(value)} for value in far[p.domain] if not p.linear]
    return some([values for values in sets if in_order(spec, values)], MOST_FAR_SETS)


def assert_close(found, wanted, scale=0.0, rtol=1e-9):
    """Relative to each value, or to the terms whose sum it is. Sigmoids' tails end at about 1e-148."""
    found, wanted = np.asarray(found, float), np.asarray(wanted, float)
    allowed = rtol * np.maximum(abs(wanted), scale) + NEGLIGIBLE
    assert (abs(found - wanted) <= allowed).all(), f"\nfound  {found}\nwanted {wanted}"


def sizes_of(derivatives, mean, changes):
    """What errors count against. Terms that cancel may lose digits that the mean could not show."""
    return np.maximum(abs(derivatives), abs(np.multiply.outer(mean, 1 / changes)) / SPARE_DIGITS)


@pytest.mark.parametrize("name", MODELS)
def test_statistics(name):
    model, spec = load(name)
    for k, values in enumerate([usual_parameters(spec), *far_parameters(spec)]):
        x, at = doses(spec, far=k > 0), [np.array(value) for value in values.values()]
        wanted = calculus(over(x, exact_mean(spec)), values.values())
        kept = representable(*wanted)
        assert k or kept.any()
        x, (mean, slopes, bends) = x[:, kept], (part[kept] for part in wanted)
        y, w = np.linspace(-1, 2, kept.sum()), np.linspace(0.5, 3, kept.sum())
        own = curve(spec, x, at)
        assert_close(model.module.mean(*x, *at), mean)
        assert_close(own.residual(y), y - mean)
        sizes = sizes_of(slopes, mean, np.array(at))
        assert_close(own.jacobian().T, slopes, sizes)
        pull = w * (y - mean)
        assert_close(own.score(pull), pull @ slopes, abs(pull) @ sizes)
        information, size = (slopes.T * w) @ slopes, (sizes.T * w) @ abs(slopes)
        size = np.maximum(size, size.T)
        assert_close(own.expected_information(w), information, size)
        observed = information - np.tensordot(pull, bends, 1)
        size += np.tensordot(abs(pull), sizes_of(bends, mean, np.outer(at, at)), 1)
        assert_close(own.observed_information(w, pull), observed, size, rtol=1e-8)


@pytest.mark.parametrize("name", MODELS)
def test_profile_information(name):
    """It is what is left of a parameter's slopes once the others have explained what they can."""
    _, spec = load(name)
    case = case_for(spec) if name in FORMULAS else case_of(name)
    x, truth = np.array(list(case.inputs.values())), case.truth.values()
    slopes = calculus(over(x, exact_mean(spec)), truth, bends=False)[1]
    others = [np.delete(slopes, k, 1) for k in range(len(truth))]
    left = [own - rest @ np.linalg.lstsq(rest, own)[0] for own, rest in zip(slopes.T, others, strict=True)]
    generated = curve(spec, x, truth)
    found = generated.profile_information(generated.expected_information(np.ones(len(slopes))))
    lengths = np.linalg.norm(slopes, axis=0)
    # Information squares the condition number. A parameter that only moves a jump has no slope at all.
    condition = np.linalg.cond(slopes[:, lengths > 0] / lengths[lengths > 0])
    assert_close(found, np.square(left).sum(1), 1e-7 * lengths**2, rtol=max(1e-5, 1e-14 * condition**2))


@entry
def call_columns(function, n, points, at, out):
    call(function, n, as_rows(points), as_rows(at), as_rows(out))


@entry
def call_derivatives(function, n, points, at, out, pull, slopes, sums):
    call(function, n, as_rows(points), as_rows(at), as_rows(out), as_rows(pull), as_rows(slopes), as_rows(sums))


def run_kernels(kernels, compiled, x, at, pull, linear, size):
    """The columns (L + 1, n), slopes (K, n) and sums (L + K, K), each with the lanes last."""
    n, inputs = x.shape[1], np.ravel([(row, log_dose(abs(row))) for row in x])
    points, pull = (np.repeat(part[:, None], WIDTH, 1) for part in (inputs, pull))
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
# By a transition's tails, its location's coordinate just before the kernels scale a column up, and after.
UNFADED = {"exponential": np.inf, "double-exponential": 5.0, "normal": np.arcsinh(18)}
FADED = {"double-exponential": (5.7, 40.0), "normal": (np.arcsinh(25),)}


def from_coordinates(spec, coordinates):
    """The contract's chart, written out again."""
    transition, nonlinear = spec.transition, [p for p in spec.parameters if not p.linear]
    own = {p.name: mp.mpf(c) for p, c in zip(nonlinear, coordinates, strict=True)}
    charts = {
        "positive": mp.exp,
        "negative": lambda c: -mp.exp(-c),
        "fraction": mp.sigmoid,
        "real": lambda c: ANCHOR * mp.sinh(c),
    }
    values = {p.name: charts[p.domain](own[p.name]) for p in nonlinear}
    if transition:
        widths = mp.sinh(own[transition.location]) if transition.tails == "normal" else own[transition.location]
        place = ANCHOR + widths / mp.exp(transition.power * own[transition.steepness])
        values[transition.location] = mp.exp(place) if transition.logarithmic else place
    return values


def places_for(spec, reach):
    """Usual coordinates, and then each one far out on each side, where the order allows it."""
    nonlinear, generator = [p for p in spec.parameters if not p.linear], np.random.default_rng(0)

    def is_allowed(place):
        return in_order(spec, {name: float(value) for name, value in from_coordinates(spec, place).items()})

    usual, places = np.linspace(-0.4, 0.3, len(nonlinear)), []
    while not is_allowed(usual):
        usual = generator.uniform(-1, 1, len(nonlinear))
    for k, p in enumerate(nonlinear):
        is_location = spec.transition and p.name == spec.transition.location
        far = reach * (1 if is_location or (goes_far(spec, p) and p.domain != "real") else 0.08)
        far = min(far, UNFADED[spec.transition.tails]) if is_location else far
        places += [np.where(np.arange(usual.size) == k, side * far, usual) for side in (-1, 1)]
    return [usual, *some(list(filter(is_allowed, places)), min(MOST_FAR_SETS, WIDTH - 1))]


def lanes_at(places, coefficients):
    at = np.array([[*place, *[ANCHOR] * len(place), *coefficients, *coefficients, ANCHOR] for place in places])
    return np.ascontiguousarray(at[np.arange(WIDTH) % len(at)].T)


def exact_columns(spec, function, x, *coordinates):
    """A row for each point, which ends with the offset."""
    held, linear = from_coordinates(spec, coordinates), [p.name for p in spec.parameters if p.linear]
    units = [held | {name: int(name == one) for name in linear} for one in (*linear, None)]
    means = np.array([over(x, function)(*(u[p.name] for p in spec.parameters)) for u in units])
    return np.transpose([*(means[:-1] - means[-1]), means[-1]])


def check_kernels(spec, kernels, function, x, reach):
    """`function(*inputs, *parameters)` is what the columns add up to."""
    places, coefficients = places_for(spec, reach), np.linspace(1.5, -2.25, sum(p.linear for p in spec.parameters))
    at, weights = lanes_at(places, coefficients), np.r_[coefficients, 1]
    for lane, place in enumerate(places):
        wanted = calculus(partial(exact_columns, spec, function, x), place)
        kept = representable(*wanted)
        assert lane or kept.any()
        (value, first, second), pull = (part[kept] for part in wanted), np.linspace(-1, 2, kept.sum())
        # A step of 1 is a large change, so a slope counts against the size of its column.
        scale = (1e-4 * abs(value) + abs(first).sum(-1)) @ abs(weights)
        bends = np.tril(np.einsum("j,i,ijkl->kl", weights, pull, second))
        for compiled in False, True:
            with np.errstate(all="ignore"):  # other lanes may overflow at these points
                out, slopes, sums = run_kernels(kernels, compiled, x[:, kept], at, pull, coefficients.size, place.size)
            assert_close(out[..., lane], value.T)
            assert_close(slopes[..., lane], np.einsum("j,ijk->ki", weights, first), scale)
            assert_close(sums[..., lane], np.r_[np.einsum("i,ijk->jk", pull, first[:, :-1]), bends], abs(pull) @ scale)


@pytest.mark.parametrize("reach", [1, 40])
@pytest.mark.parametrize("name", MODELS)
def test_block_kernels(name, reach):
    _, spec = load(name)
    check_kernels(spec, spec.kernels, exact_mean(spec), doses(spec, far=reach > 1), reach)


def fades(spec):
    return spec.transition and spec.transition.tails in FADED


@pytest.mark.parametrize("name", [name for name in DECLARED if fades(spec_of(name))])
def test_a_faded_column_keeps_its_shape(name):
    _, spec = load(name)
    nonlinear, coefficients = (
        [p.name for p in spec.parameters if not p.linear],
        [1.0 for p in spec.parameters if p.linear],
    )
    for side, far in product((-1, 1), FADED[spec.transition.tails]):
        place = np.where(np.equal(nonlinear, spec.transition.location), side * far, places_for(spec, 1)[0])
        axis = ANCHOR - side * np.linspace(0, 0.01, 4)  # the anchor is the nearest dose
        x = np.ones((len(spec.inputs), axis.size))
        x[0] = np.exp(axis) if spec.transition.logarithmic else axis
        at = lanes_at([place], coefficients)
        found = run_kernels(spec.kernels, True, x, at, axis, len(coefficients), place.size)[0][..., 0]
        for own, wanted in zip(found, exact_columns(spec, exact_mean(spec), x, *place).T, strict=True):
            if abs(wanted[0]) > KNOWN_TO_MPMATH:
                assert_close(own / own[0], wanted / wanted[0])


@pytest.mark.parametrize("name", [name for name in DECLARED if DECLARED[name].potency])
def test_potency(name):
    (model, spec), odds = load(name), np.array([1e-6, 1.0, 9.0, 1e6])
    declared, usual = exact(DECLARED[name].potency, ["p", *model.parameters]), usual_parameters(spec).values()

    def dose(odds, *parameters):
        return declared(1 - 1 / (1 + mp.mpf(odds)), *parameters)

    def response(x):
        """With no other input given."""
        with mp.workdps(FAR_DIGITS):
            return exact_mean(spec)(x, *[0] * (len(spec.inputs) - 1), *usual)

    assert_close(spec.potency.value(odds, *usual), [dose(value, *usual) for value in odds])
    # An input that may be negative, such as a log dose, may have its baseline at -inf.
    baselines = [response(x) for x in ([0, -FAR_AWAY] if spec.input_domains[0] == "real" else [0])]
    shares = [(response(dose(9, *usual)) - low) / (response(FAR_AWAY) - low) for low in baselines]
    assert pytest.approx(0.9, rel=1e-9) in map(float, shares)
    check_kernels(spec, spec.potency.kernels, in_form(spec.potency, dose), odds[None], reach=20)


def in_form(expression, function):
    return {"log": lambda *at: mp.log(function(*at)), "linear": function}[expression.form]


@pytest.mark.parametrize(("name", "text"), [(name, text) for name in DECLARED for text in DECLARED[name].combinations])
def test_combinations(name, text):
    model, spec = load(name)
    expression, value, usual = spec.combinations[text], exact(text, model.parameters), usual_parameters(spec).values()
    assert_close(expression.value(*usual), value(*usual))
    if expression.form != "implicit":  # whose kernels may give any function with the right zero
        function = in_form(expression, lambda _, *at: value(*at))
        check_kernels(spec, expression.kernels, function, np.ones((1, 1)), reach=20)
