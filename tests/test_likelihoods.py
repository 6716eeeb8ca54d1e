"""Each likelihood's kernel, against a density written by hand and its differences in mpmath."""

from functools import partial

import numpy as np
import pytest
from densities import COUNTS, NORMAL, distance, log_density
from notation import mp
from numba import types

from halfmax.derive.calculus import MEAN
from halfmax.derive.likelihoods import CV
from halfmax.derive.noise import Normal
from halfmax.errors import InputError
from halfmax.generated import NOISES
from halfmax.inference.noise import likelihood_named
from halfmax.kernel import counting
from halfmax.kernel.compiler import address, entry
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.rows import as_rows, call, rows

# A point is its readings, their weights or trials, the mean, and the side on which the truth lies.
POOLED = [([0.9, 1.4, 1.1], [1.0, 2.0, 0.5], 1.3, 0), ([7.5], [3.0], 6.0, 0), ([41.0, 36.0], [1.0, 1.0], 40.0, 0)]
SIGNED = [(y, w, mu, 0) for (y, w, _, _), mu in zip(POOLED, [-1.3, 0.0, 40.0], strict=True)]
SINGLE = [([0.9], [2.0], 1.3, 0), ([7.5], [0.5], 6.0, 0), ([400.0], [1.0], 40.0, 0)]
# The last two limits are far into either tail.
LIMITS = [
    *SINGLE[:2],
    ([1.2], [2.0], 1.3, -1),
    ([6.5], [0.5], 6.0, 1),
    ([2.0], [1.0], 40.0, -1),
    ([20.0], [1.0], 40.0, 1),
]
TRIALS = [([0], [12], 0.03, 0), ([7], [20], 0.5, 0), ([9], [9], 0.8, 0), ([1], [1], 1e-6, 0), ([29], [30], 0.999, 0)]
EVENTS = [([0], [1], 0.4, 0), ([3], [1], 5.5, 0), ([14], [1], 9.0, 0), ([2], [1], 1e-4, 0)]
PLAIN = [
    ("constant", (0.7,), SIGNED),
    ("proportional", (0.08,), POOLED),
    ("lognormal", (0.2,), POOLED),
    ("combined", (0.3, 0.08), SIGNED),
    ("robust", (0.6,), SINGLE),
    ("binomial", (), TRIALS),
    ("beta-binomial", (0.4,), TRIALS),
    ("poisson", (), EVENTS),
    ("negative-binomial", (0.5,), EVENTS),
]
EXTREME = [
    ("combined", (0.0, 0.08), POOLED),
    ("combined", (0.3, 0.0), SIGNED),
    ("combined", (0.3, 1e-200), POOLED),
    ("combined", (1e-60, 0.08), [(*POOLED[0][:2], 0.0, 0), *POOLED[1:]]),  # the variance's cube is beyond a float
    ("beta-binomial", (1e-3,), TRIALS),
    ("beta-binomial", (30.0,), TRIALS),
    ("negative-binomial", (1e-3,), EVENTS),
    ("negative-binomial", (30.0,), EVENTS),
]
CENSORED = [(name, own, LIMITS) for name, own, _ in PLAIN if name in NORMAL]


def cases(chosen):
    return pytest.mark.parametrize(("name", "own", "points"), chosen, ids=[f"{c[0]}{c[1]}" for c in chosen])


@entry
def call_terms(function, n, data, mean, own, out, sums):
    call(function, n, as_rows(data), as_rows(mean), as_rows(own), as_rows(out), as_rows(sums))


def kernel_and_data(name, points):
    """The data are rows of count, w, y, spread and side."""
    likelihood, table = likelihood_named(name, points is LIMITS), []
    for readings, weights, _, side in points:
        y = np.array([float(NORMAL[name][1](own)) for own in readings] if name in NORMAL else readings)
        y = y / weights if likelihood.has_trials else y
        centre = np.average(y, weights=weights)
        table.append(
            [len(y) * (not side), sum(weights), centre, np.dot(weights, (y - centre) ** 2) * (len(y) > 1), side]
        )
    return likelihood.terms, np.transpose(table)


def compiled_terms(name, own, points):
    """`out` as (quantities, points), and `sums`."""
    m, n, (kernel, data) = len(own), len(points), kernel_and_data(name, points)
    given = [np.repeat(np.ravel(part)[:, None], WIDTH, 1) for part in (data, [p[2] for p in points], [*own, 0.0])]
    out, sums = np.full(((3 + 2 * m) * n, WIDTH), np.nan), np.full((2 + m + m * (m + 1), WIDTH), np.nan)
    call_terms(address(kernel, types.none(types.intp, *[rows] * 5)), n, *given, out, sums)
    return out[:, -1].reshape(-1, n), sums[:, -1]


def derivative(function, mu, own, *by):
    """Of function(mu, *own), by the mean (0) and the parameters' logarithms."""

    def moved(mu, *changes):
        return function(mu, *(value * mp.exp(change) for value, change in zip(own, changes, strict=True)))

    return mp.diff(moved, (mu, *[0] * len(own)), [by.count(k) for k in range(1 + len(own))])


def gradient(function, mu, own):
    return np.array([float(derivative(function, mu, own, k)) for k in range(1 + len(own))])


def lower_triangle(size):
    return list(zip(*np.tril_indices(size), strict=True))


def at_no_deviance(name, y, w, side):
    """The log density that the deviance is measured from."""
    if name in COUNTS:
        plain, mean = ("binomial", mp.mpf(y) / w) if likelihood_named(name).has_trials else ("poisson", y)
        return log_density(plain, y, w, mean)
    return 0 if side else mp.log(w / (2 * mp.pi)) / 2 - (mp.log(y) if name == "lognormal" else 0)


@cases(PLAIN + EXTREME + CENSORED)
def test_deviance_score_and_observed_information(name, own, points):
    m, (out, sums) = len(own), compiled_terms(name, own, points)

    def of_point(readings, weights, side, mu, *own):
        pairs = zip(readings, weights, strict=True)
        return sum(log_density(name, y, w, mu, *own, side=side) - at_no_deviance(name, y, w, side) for y, w in pairs)

    def each(*by):
        return np.array([float(derivative(partial(of_point, y, w, s), mu, own, *by)) for y, w, mu, s in points])

    close = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-8 if name in COUNTS else 1e-25)
    wanted = [-2 * each().sum(), *(each(1 + k).sum() for k in range(m))]
    wanted += [-each(1 + a, 1 + b).sum() for a, b in lower_triangle(m)]
    close([sums[0] + sums[1], *sums[2 : 1 + len(wanted)]], wanted)
    close(out[: 2 + m], [each(0), *(-each(0, k) for k in range(1 + m))])
    if name in NORMAL:
        logs = [len(y) * 2 * mp.log(NORMAL[name][0](mu, *own)) for y, _, mu, side in points if not side]
        close(sums[1], float(sum(logs)))


def outcomes(name, w, mu, own):
    """Responses and their probabilities: every count that matters, or the nodes of a quadrature."""
    if name in COUNTS:
        y = np.arange(w + 1 if likelihood_named(name).has_trials else 150)
        return y, np.array([float(mp.exp(log_density(name, int(k), w, mu, *own))) for k in y])
    if name in NORMAL:
        z, weights = np.polynomial.hermite_e.hermegauss(12)
        errors = z * float(NORMAL[name][0](mu, *own)) / np.sqrt(w)
        return mu * np.exp(errors) if name == "lognormal" else mu + errors, weights / weights.sum()
    # By this angle, Student's t has no long tail.
    (angle, weights), size = np.polynomial.legendre.leggauss(24), 2 * own[0] / np.sqrt(w)
    y = mu + size * np.tan(angle * np.pi / 2)
    density = np.array([float(mp.exp(log_density(name, own_y, w, mu, *own))) for own_y in y])
    return y, weights * density * size * np.pi / 2 / np.cos(angle * np.pi / 2) ** 2


def fisher(name, w, mu, own):
    """The variance of one reading's score."""
    y, probability = outcomes(name, w, mu, own)
    scores = np.array([gradient(partial(log_density, name, float(one), w), mu, own) for one in y])
    return scores.T * probability @ scores


def assert_expected_information(name, own, points, matrices):
    m, (out, sums) = len(own), compiled_terms(name, own, points)
    np.testing.assert_allclose(out[2 + m :], np.transpose(matrices)[0], rtol=1e-9, atol=1e-12)
    own_block = [np.sum(matrices, 0)[1 + a, 1 + b] for a, b in lower_triangle(m)]
    np.testing.assert_allclose(sums[len(sums) - len(own_block) :], own_block, rtol=1e-9)


@cases([case for case in PLAIN if not (case[0] in COUNTS and case[1])])
def test_expected_information_is_the_variance_of_the_score(name, own, points):
    matrices = [sum(fisher(name, w, mu, own) for w in weights) for _, weights, mu, _ in points]
    assert_expected_information(name, own, points, matrices)


@cases([case for case in PLAIN if case[0] in COUNTS and case[1]])
def test_a_dispersed_count_has_the_information_of_its_mean_and_variance(name, own, points):
    def variance(n, mu, cv):
        return mu * (1 - mu) * (1 + n * cv**2) / (1 + cv**2) / n if name == "beta-binomial" else mu + (cv * mu) ** 2

    matrices = []
    for _, (n,), mu, _ in points:
        slope = gradient(partial(variance, n), mu, own)[1] / variance(n, mu, *own)
        matrices.append(np.diag([1 / variance(n, mu, *own), slope**2 / 2]))
    assert_expected_information(name, own, points, matrices)
    # For the mean that is exact under the negative binomial, and a little short under the beta-binomial.
    _, (n,), mu, _ = points[1]
    share = matrices[1][0, 0] / fisher(name, n, mu, own)[0, 0]
    assert share == pytest.approx(1, abs=1e-9) if name == "negative-binomial" else 0.95 < share < 1


@cases(CENSORED)
def test_a_limit_has_gauss_newtons_information(name, own, points):
    matrices = []
    for (y,), (w,), mu, side in points:
        z = partial(distance, name, y, w)
        bend = -mp.diff(lambda z, side=side: mp.log(mp.ncdf(-side * z)), z(mp.mpf(mu), *own), 2)
        slopes = gradient(z, mu, own)
        matrices.append(float(bend) * np.outer(slopes, slopes) if side else fisher(name, w, mu, own))
    assert_expected_information(name, own, points, matrices)


@cases(PLAIN + CENSORED)
def test_the_kernel_runs_on_arrays_too(name, own, points):
    (wanted_out, wanted_sums), (kernel, data) = compiled_terms(name, own, points), kernel_and_data(name, points)
    out, sums, mean = [None] * len(wanted_out), [None] * len(wanted_sums), np.array([p[2] for p in points])
    kernel(1, list(data), [mean], list(own), out, sums)
    np.testing.assert_allclose(np.broadcast_arrays(mean, *out)[1:], wanted_out, rtol=1e-10, atol=1e-25)
    np.testing.assert_allclose(np.sum(np.broadcast_arrays(mean, *sums)[1:], axis=1), wanted_sums, rtol=1e-10)


@cases([case for case in PLAIN if case[0] in COUNTS])
def test_saturated_log_likelihood(name, own, points):
    _, w, y, *_ = kernel_and_data(name, points)[1]
    wanted = [float(at_no_deviance(name, k, n, 0)) for (k,), (n,), _, _ in points]
    np.testing.assert_allclose(likelihood_named(name).saturated(y, w), wanted, atol=1e-11)


@cases(PLAIN)
def test_variance_and_draws(name, own, points):
    likelihood, (_, (w, *_), mu, _) = likelihood_named(name), points[1]
    y, probability = outcomes(name, w, mu, own)
    drawn = likelihood.draw(np.random.default_rng(0), np.full(200_000, mu), np.array(float(w)), *own)
    y = y / w if likelihood.has_trials else y
    (y, _), (drawn, _), (centre, slope) = map(likelihood.to_scale, (y, drawn, mu))
    variance = probability @ (y - centre) ** 2
    assert likelihood.variance(mu, w, *own) * slope**2 == pytest.approx(variance, rel=1e-8)
    assert drawn.mean() == pytest.approx(centre, abs=4 * np.sqrt(variance / drawn.size))
    assert drawn.var() == pytest.approx(variance, rel=0.05 if name == "robust" else 0.02)


@pytest.mark.parametrize("a", [1e-30, 1e-6, 0.3, 1.0, 7.9, 250.0, 1e9, 1e26])
def test_the_rising_factorial_keeps_its_digits(a):
    k = np.array([0, 1, 2, 17, 1e3, 1e12])
    with mp.workdps(120):
        for function, exact in (
            (counting.log_rising, mp.loggamma),
            (counting.rising_slope, mp.digamma),
            (counting.rising_bend, partial(mp.psi, 1)),
        ):
            wanted = [float(exact(mp.mpf(a) + own) - exact(mp.mpf(a))) for own in k]
            # The logarithm is 0 at a = k = 1, where only its absolute error can be small.
            np.testing.assert_allclose(function(a, k), wanted, rtol=1e-12, atol=1e-13 * (exact is mp.loggamma))


def test_relative_entropy_is_0_for_a_count_of_0():
    a, b = np.array([0, 0, 1e-12, 0.5, 1e12]), np.array([1e-100, 1, 1e-100, 0.25, 1e-100])
    wanted = [float(own * mp.log(mp.mpf(own) / other)) if own else 0 for own, other in zip(a, b, strict=True)]
    np.testing.assert_allclose(counting.relative_entropy(a, b), wanted, rtol=1e-14)


def test_every_likelihood_has_a_case():
    assert {name for name, _, _ in PLAIN} == set(NOISES)
    assert {name for name, _, _ in CENSORED} == {name for name in NOISES if likelihood_named(name).censored_terms}


def test_a_parameter_must_scale_as_an_sd():
    assert Normal("counts", "", CV**2 * MEAN, dimensions={CV: 0.5}).parameters == (CV,)
    with pytest.raises(InputError, match="scale as an SD"):
        Normal("counts", "", CV * MEAN, dimensions={CV: 1})


@pytest.mark.parametrize("name", [*NORMAL, "robust"])
def test_dimensions_make_the_noise_follow_the_unit(name):
    likelihood = likelihood_named(name)
    for start in likelihood.starts:
        rescaled = np.multiply(start, 1000.0 ** np.array(likelihood.dimensions))
        large, small = (
            likelihood.draw(np.random.default_rng(0), np.full(3, mu), 1.0, *own)
            for mu, own in ((3000.0, rescaled), (3.0, start))
        )
        np.testing.assert_allclose(large, 1000 * small)
