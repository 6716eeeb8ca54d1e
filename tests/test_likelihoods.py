"""Each likelihood's kernel, against a density written by hand and its differences in mpmath."""

from importlib import import_module

import numpy as np
import pytest
from notation import mp
from numba import types

from halfmax.derive.calculus import MEAN
from halfmax.derive.likelihoods import CV, Noise
from halfmax.errors import InputError
from halfmax.generated import NOISES
from halfmax.kernel.compiler import address, entry
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.rows import as_rows, call, rows

# The SD of a reading of weight 1, and the scale on which it is normal.
BY_HAND = {
    "proportional": (lambda mu, cv: cv * mu, lambda y: y),
    "combined": (lambda mu, sd, cv: mp.hypot(sd, cv * mu), lambda y: y),
    "lognormal": (lambda mu, log_sd: log_sd, mp.log),
}
# At each dose, the readings and their weights.
READINGS = [([0.9, 1.4, 1.1], [1.0, 2.0, 0.5]), ([7.5], [3.0]), ([41.0, 36.0], [1.0, 1.0])]
MEANS = [1.3, 6.0, 40.0]
CASES = [
    ("proportional", (0.08,), MEANS),
    ("lognormal", (0.2,), MEANS),
    ("combined", (0.3, 0.08), [-1.3, 0.0, 40.0]),
    ("combined", (0.0, 0.08), MEANS),
    ("combined", (0.3, 0.0), [-1.3, 0.0, 40.0]),
    ("combined", (0.3, 1e-200), MEANS),
    ("combined", (1e-60, 0.08), [0.0, 6.0, 40.0]),  # the first variance's cube is beyond a float
]


@entry
def call_terms(function, n, data, mean, own, out, sums):
    call(function, n, as_rows(data), as_rows(mean), as_rows(own), as_rows(out), as_rows(sums))


def likelihood_of(name):
    return import_module(f"halfmax.generated.{NOISES[name]}").LIKELIHOOD


def pooled(name):
    """Rows of count, w, y and spread."""
    doses = []
    for readings, weights in READINGS:
        y = np.array([float(BY_HAND[name][1](reading)) for reading in readings])
        centre = np.average(y, weights=weights)
        doses.append([len(y), sum(weights), centre, np.dot(weights, (y - centre) ** 2)])
    return np.transpose(doses)


def compiled_terms(name, own, means):
    """`out` as (quantities, points), and `sums`."""
    m, n = len(own), len(means)
    given = [np.repeat(np.ravel(part)[:, None], WIDTH, 1) for part in (pooled(name), means, own)]
    out, sums = np.full(((3 + 2 * m) * n, WIDTH), np.nan), np.full((2 + m + m * (m + 1), WIDTH), np.nan)
    call_terms(address(likelihood_of(name).terms, types.none(types.intp, *[rows] * 5)), n, *given, out, sums)
    return out[:, -1].reshape(-1, n), sums[:, -1]


def log_density(name, own, dose):
    """Of one dose's readings but for constants, by the mean and by the change in each parameter's logarithm."""
    sd, scale = BY_HAND[name]

    def density(mu, *changes):
        size = sd(mu, *(value * mp.exp(change) for value, change in zip(own, changes, strict=True)))
        return sum(-w * ((scale(y) - scale(mu)) / size) ** 2 / 2 - mp.log(size) for y, w in zip(*dose, strict=True))

    return density


@pytest.mark.parametrize(("name", "own", "means"), CASES)
def test_deviance_score_and_observed_information(name, own, means):
    m, (out, sums) = len(own), compiled_terms(name, own, means)
    unit = np.eye(1 + m, dtype=int)

    def derivative(orders):
        pairs = zip(READINGS, means, strict=True)
        return np.array([float(mp.diff(log_density(name, own, d), (mu, *[0] * m), orders.tolist())) for d, mu in pairs])

    logs = sum(len(y) * 2 * mp.log(BY_HAND[name][0](mu, *own)) for (y, _), mu in zip(READINGS, means, strict=True))
    wanted = [-2 * derivative(0 * unit[0]).sum() - float(logs), float(logs)]
    wanted += [derivative(order).sum() for order in unit[1:]]
    wanted += [-derivative(unit[1 + a] + unit[1 + b]).sum() for a, b in zip(*np.tril_indices(m), strict=True)]
    np.testing.assert_allclose(sums[: len(wanted)], wanted, rtol=1e-11, atol=1e-30)
    by_mean = [derivative(unit[0]), *(-derivative(unit[0] + order) for order in unit)]
    np.testing.assert_allclose(out[: 2 + m], by_mean, rtol=1e-11, atol=1e-30)


@pytest.mark.parametrize(("name", "own", "means"), CASES)
def test_expected_information(name, own, means):
    """A normal reading's is w/variance for its centre, and 2 for its log SD."""
    m, (out, sums), (sd, scale) = len(own), compiled_terms(name, own, means), BY_HAND[name]
    count, w = pooled(name)[:2]

    def log_size(mu, *changes):
        return mp.log(sd(mu, *(value * mp.exp(change) for value, change in zip(own, changes, strict=True))))

    orders = np.eye(1 + m, dtype=int).tolist()
    log_sd = np.array([[float(mp.diff(log_size, (mu, *[0] * m), order)) for mu in means] for order in orders])
    wanted = 2 * count * log_sd[:, None] * log_sd
    wanted[0, 0] += w * [float(mp.diff(scale, mu) / sd(mu, *own)) ** 2 for mu in means]
    np.testing.assert_allclose(out[2 + m :], wanted[0], rtol=1e-12, atol=1e-30)
    own_block = wanted[1:, 1:].sum(-1)[np.tril_indices(m)]
    np.testing.assert_allclose(sums[-m * (m + 1) // 2 :], own_block, rtol=1e-12, atol=1e-30)


@pytest.mark.parametrize(("name", "own", "means"), CASES[:3])
def test_the_kernel_runs_on_arrays_too(name, own, means):
    wanted_out, wanted_sums = compiled_terms(name, own, means)
    out, sums = [None] * len(wanted_out), [None] * len(wanted_sums)
    likelihood_of(name).terms(1, list(pooled(name)), [np.array(means)], list(own), out, sums)
    np.testing.assert_allclose(np.broadcast_arrays(*out), wanted_out, rtol=1e-12)
    np.testing.assert_allclose(np.sum(np.broadcast_arrays(*sums), axis=1), wanted_sums, rtol=1e-12)


def test_every_likelihood_has_a_case():
    assert {name for name, _, _ in CASES} == set(NOISES)


def test_a_parameter_must_scale_as_an_sd():
    assert Noise("counts", "", CV**2 * MEAN, {CV: 0.5}, ((0.05,),)).parameters == (CV,)
    with pytest.raises(InputError, match="scale as an SD"):
        Noise("counts", "", CV * MEAN, {CV: 1}, ((0.05,),))


@pytest.mark.parametrize("name", NOISES)
def test_dimensions_make_the_noise_follow_the_unit(name):
    likelihood = likelihood_of(name)
    for start in likelihood.starts:
        rescaled = np.multiply(start, 1000.0 ** np.array(likelihood.dimensions))
        assert likelihood.draw(0.7, 3000.0, *rescaled) == pytest.approx(1000 * likelihood.draw(0.7, 3.0, *start))
