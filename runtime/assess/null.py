"""How much of pure noise a nonlinear model explains, simulated once for each design.

Under a flat line the dose means point in a uniformly random direction, whatever the level and the noise. The model
explains a share of their scatter that depends on that direction alone, and the size of the scatter has a known
distribution. So only the share is simulated. The result is kept as the factor by which the F test's probability is
wrong, since that factor changes slowly far into the tail.
"""

import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, chdtrc, chdtri

from halfmax.assess.criteria import flat_line
from halfmax.inference.data import Data
from halfmax.inference.grouping import batches, chunks
from halfmax.inference.model import Model
from halfmax.kernel.contract import DOMAINS, Array, Indices
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.designs import Designs, distinct_rows
from halfmax.solver.projected.problems import Problems

_STAGES = 512, 4096, 32768
# Values of -log p under the F test. At the last, p is beyond any threshold and the factor is taken as 1.
_KNOTS = np.array([0, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 12, 14, 28])
_MOST_ERROR = 0.25  # the relative Monte Carlo error beyond which a knot is left out


class _Design(NamedTuple):
    model: Model
    doses: tuple[float, ...]
    weights: tuple[float, ...]


def free_box(model: Model) -> tuple[Array, Array]:
    """With every parameter free, neither the flat line's level nor the noise affects the null distribution."""
    ends = np.array([DOMAINS["real" if parameter.linear else parameter.domain] for parameter in model.spec.parameters])
    return ends[None, :, 0], ends[None, :, 1]


def least_squares(model: Model, data: Data) -> Iterator[tuple[Batch, Array]]:
    """The least sums of squares alone, at less than half the cost of a fit."""
    for rows in chunks(data):
        for batch in batches(model, data, rows):
            yield batch, batch.search(Problems(np.arange(batch.rows.size))).best(batch.rows.size).sse


def least_sse(model: Model, data: Data) -> Array:
    """The same for each curve, or NaN."""
    sse = np.full(len(data.y), np.nan)
    for batch, own in least_squares(model, data):
        sse[batch.rows] = own
    return sse


@lru_cache(maxsize=256)
def _shares(design: _Design, replicates: int) -> Array:
    """Largest first. The seed comes from the design, so a curve's result never depends on the other curves."""
    model, doses, weights = design.model, np.array(design.doses), np.array(design.weights)
    generator = np.random.default_rng([replicates, zlib.crc32(np.r_[doses, weights].astype("<f4").tobytes())])
    y = generator.standard_normal((replicates, doses.size)) / np.sqrt(weights)
    data = Data(doses[None, None], y, weights[None], None, *free_box(model), {}, False, True)
    sse = np.concatenate([sse for _, sse in least_squares(model, data)])
    return -np.sort(-np.fmax(1 - sse / flat_line(data)[2], 1e-12))


def _tail(shares: Array, doses: int, points: int, df: int, known: bool) -> tuple[Array, Array]:
    """At each knot, the mean and the mean square of the replicates' chances of passing it."""
    nominal = np.exp(-_KNOTS[:, None])
    if not known:
        explained = 1 - betaincinv((points - 1 - df) / 2, df / 2, nominal)
        if points == doses:
            passed = np.searchsorted(-shares, -explained[:, 0], side="right") / shares.size
            return passed, passed
    # Neighbouring shares are pooled, and least so among the largest, on which the tail rests.
    edges = np.unique(np.rint(np.geomspace(1, shares.size / 2, 48) - 1).astype(int))
    edges = np.r_[edges, np.linspace(shares.size / 2, shares.size, 8, endpoint=False, dtype=int)]
    counts = np.diff(edges, append=shares.size)
    pooled = np.add.reduceat(shares, edges) / counts
    if known:
        chance = chdtrc(doses - 1, chdtri(df, nominal) / pooled)
    else:
        chance = betainc((points - doses) / 2, (doses - 1) / 2, np.maximum(1 - explained / pooled, 0))
    return chance @ counts / shares.size, chance**2 @ counts / shares.size


@lru_cache(maxsize=4096)
def _correction(design: _Design, points: int, df: int, known: bool, replicates: int) -> tuple[Array, Array]:
    """At each knot, the logarithm of the factor, and its Monte Carlo error."""
    mean, square = _tail(_shares(design, replicates), len(design.doses), points, df, known)
    with np.errstate(all="ignore"):
        error = np.sqrt(np.maximum(square / mean**2 - 1, 0) / replicates)
    trusted = np.flatnonzero(error[:-1] <= _MOST_ERROR)
    factor = np.interp(_KNOTS, _KNOTS[[*trusted, -1]], [*(np.log(mean[trusted]) + _KNOTS[trusted]), 0])
    return factor, np.fmin(error, 2 * _MOST_ERROR)


def _corrected(design: _Design, points: int, df: int, known: bool, depth: Array) -> Array:
    """Only a probability near the usual thresholds asks for the later stages."""
    p, active = np.empty(depth.size), np.arange(depth.size)
    # Weights this uneven are seldom shared between curves, so the last stage would be paid for again and again.
    for replicates in _STAGES[: 2 if len(set(design.weights)) > 2 else None]:
        knots = _correction(design, points, df, known, replicates)
        factor, error = (np.interp(depth[active], _KNOTS, values) for values in knots)
        p[active] = np.exp(np.minimum(factor - depth[active], 0))
        active = active[error > 0.025 * (1 + 2 * np.log10(p[active] / 0.05) ** 2)]
        if not active.size:
            break
    return p


def _rounded(values: Array, steps_an_octave: int) -> Array:
    return np.asarray(np.exp2(np.rint(np.log2(values) * steps_an_octave) / steps_an_octave))


def _alike(model: Model, designs: Designs) -> tuple[Array, Array]:
    """Doses and weights, less a dose factor and such details as barely move the null distribution."""
    doses, weights = designs.x[:, 0], _rounded(designs.weight / np.median(designs.weight, axis=1, keepdims=True), 1)
    scaled = any(parameter.dimension[0] and not parameter.linear for parameter in model.spec.parameters)
    if model.spec.input_domains[0] == "real" or not scaled:
        return doses, weights
    gaps = np.maximum(np.diff(np.log(doses)), 1e-9)
    steps = _rounded(gaps / np.median(gaps, axis=1, keepdims=True), 2).cumsum(1)
    steps *= _rounded(gaps.sum(1, keepdims=True), 8) / steps[:, -1:]
    return np.exp(np.pad(steps, [(0, 0), (1, 0)])), weights


def probabilities(model: Model, batch: Batch, points: Indices, df: Indices, known: bool, nominal: Array) -> Array:
    """For each of a batch's curves, the probability that belongs to the F test's `nominal` one on `df` degrees."""
    p = nominal.copy()
    curve = np.flatnonzero(nominal > np.exp(-_KNOTS[-1]))
    if not curve.size:
        return p
    doses, weights = _alike(model, batch.space.designs)
    design, depth = batch.design_of[curve], -np.log(nominal[curve])
    kind = distinct_rows(np.hstack([doses, weights]))[1][design] * (points.max() + 1) + points[curve]
    order = np.argsort(kind, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(kind[order])) + 1):
        first = own[0]
        key = _Design(model, tuple(doses[design[first]].tolist()), tuple(weights[design[first]].tolist()))
        p[curve[own]] = _corrected(key, int(points[curve[first]]), int(df[curve[first]]), known, depth[own])
    return p
