"""A batch that is fitted by a likelihood, and not by least squares. `reweighting` is the compiled part.

A position has the nonlinear parameters' coordinates, the logarithms of the likelihood's own parameters, and last the
number of the guess at the mean from which its reweighting starts. The scan knows only least squares, so starts come
from *guides*: weighted least-squares problems that resemble the likelihood.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices, Likelihood
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.designs import Designs
from halfmax.solver.projected.problems import PROFILE, Problems
from halfmax.solver.projected.space import Space, design_columns
from halfmax.solver.projected.starts import NONE_KNOWN

_OWN_REACH = 300.0  # the logarithm of the largest own parameter, whose square is still a number
_LEAST_SCATTER = 1e-14  # is added to every response's, as a share of it, so that an exact fit has a likelihood
_CLEAR_OF_IT = 10.0  # times that, below which the residuals are no estimate of the noise
_ONE_SIDED = 2.0  # scatters from 0, beyond which a dose's mean is surely on one side of it
# The variances differ between basins, so a guide ranks them only roughly. It descends into those that trail by up to
# this share of its total, and an optimum is a start if it is within this factor of its best.
_DOUBT, _NEAR_BEST = 0.5, 2.0
_EXACT = 1e-12  # of that total: exact fits all count as the best
_SAME_START = 1e-2  # in coordinates
_ABSENT = 1e-11  # the information below which a part of the noise has gone to 0
_COLLAPSED = 1e-22  # the ratio of a curve's least variance to its greatest


class Pooled(NamedTuple):
    """The replicates at each dose, as `Likelihood.terms` takes them. Arrays are (curves, doses)."""

    replicates: Array
    weight: Array
    average: Array
    spread: Array


class Terms(NamedTuple):
    """What `Likelihood.terms` gives for each point. Of the informations, row 0 is by the mean twice."""

    pull: Array
    observed: Array
    expected: Array
    squares: Array
    own_observed: Array  # lower triangles, along the first axis
    own_expected: Array


def terms_of(likelihood: Likelihood, data: Any, mean: Array, own: Array) -> Terms:
    """The kernel run on arrays. `own` is (parameters, curves), and the rest broadcast to (curves, points)."""
    count = len(own)
    out: list[Any] = [0.0] * (3 + 2 * count)
    sums: list[Any] = [0.0] * (2 + count * (count + 2))
    with np.errstate(all="ignore"):
        likelihood.terms(1, list(data), [mean], own[..., None], out, sums)
    found = np.array(np.broadcast_arrays(mean, *out, *sums)[1:], float)
    rows, triangles = np.split(found[1 : len(out)], 2), np.split(found[len(out) + 2 + count :], 2)
    return Terms(found[0], rows[0], rows[1], found[len(out)], triangles[0], triangles[1])


class Guide(NamedTuple):
    """Arrays have a row for each curve."""

    batch: Batch
    wanted: Flags
    guess: int
    own: Array  # the logarithms of the own parameters to start with, but for a common factor
    # The replicates' part of the guide's sum of squares, if that leaves it out, and the whole that `own` would give.
    spread: Array
    expected: Array

    def positions(self, curve: Indices, coordinates: Array, sse: Array) -> Array:
        """With the noise as large as the guide's sum of squares says."""
        with np.errstate(all="ignore"):
            factor = np.log((sse + self.spread[curve]) / self.expected[curve]) / 2
        own = self.own[curve] + np.nan_to_num(factor, nan=0, posinf=0, neginf=0)[:, None]
        return np.column_stack([coordinates, own, np.full(curve.size, self.guess)])


class LikelihoodBatch(Batch):
    """Its sums of squares are those of `reweighting`, and its `centre` and `total` are weighted to match."""

    def __init__(self, plain: Batch, likelihood: Likelihood) -> None:
        super().__init__(plain.space, plain.y, plain.rows, plain.design_of)
        self.likelihood, self.shape = likelihood, plain.shape._replace(likelihood=likelihood)
        with np.errstate(all="ignore"):
            self._pool()
            guesses = self._set_guides(plain)
        self.centre[:], self.total[:] = self.guides[0].batch.centre, self.guides[0].batch.total
        self.pure_error[:] = 0  # the kernel counts the replicates' spread itself
        self.tables = self.tables._replace(designs=self._with_own_bounds(), observed=self._observed(guesses))

    def _pool(self) -> None:
        point = self.space.designs.point_of[self.design_of]
        present, (curves, doses) = point >= 0, (self.rows.size, self.shape.points)
        cell = (point + doses * np.arange(curves)[:, None])[present]
        weight, y = self.space.designs.observation_weight[self.design_of][present], self.y[self.rows][present]
        normal, slope = self.likelihood.scale(y)

        def totals(terms: Array) -> Array:
            return np.asarray(np.bincount(cell, terms, curves * doses), float).reshape(curves, doses)

        replicates, mass = totals(np.ones(y.size)), totals(weight)
        average = totals(weight * normal) / mass
        self.level, self.n = totals(weight * y) / mass, replicates.sum(1)
        self.pooled = Pooled(replicates, mass, average, totals(weight * (normal - average.ravel()[cell]) ** 2))
        self.log_jacobian = totals(np.log(slope) + np.zeros(y.size)).sum(1) / self.n
        self.size = np.sqrt(totals(weight * y * y) / mass)
        self.size[~self.size.any(1)] = 1.0

    def _set_guides(self, plain: Batch) -> list[Array]:
        """Returns the guesses: the mean responses, and near 0 their size with each sign, which a mean can follow."""
        likelihood, everyone, level = self.likelihood, np.ones(self.rows.size, bool), self.level
        units = self.size.max(1) ** np.array(likelihood.dimensions)[:, None]
        owns, guesses = [units * np.array(start)[:, None] for start in likelihood.starts], [level]
        self.guides = [self._guide(everyone, guesses, level, own) for own in owns[:-1] or owns]
        unweighted = (self.pooled.replicates * self._variance(level, owns[-1])).sum(1)
        self.guides.append(Guide(plain, everyone, 0, np.log(owns[-1].T), np.zeros(unweighted.size), unweighted))
        margin = _ONE_SIDED * np.sqrt(self.pooled.spread / self.pooled.weight)
        near_zero = np.asarray(~((level > margin).all(1) | (level < -margin).all(1)) & (not likelihood.positive))
        for sign in (1, -1, np.sign(level)) if near_zero.any() else ():
            guesses.append(sign * self.size / 2)
            self.guides.append(self._guide(near_zero, guesses, self.size, owns[0]))
        return guesses

    def _variance(self, mean: Array, own: Array) -> Array:
        """In the response's own units, to first order."""
        return np.asarray(self.likelihood.variance(mean, *own[..., None]) / self.likelihood.scale(mean)[1] ** 2)

    def _guide(self, wanted: Flags, guesses: list[Array], mean: Array, own: Array) -> Guide:
        """Least squares on the last guess, with the weights that a mean would have, on the scale of `sse`."""
        space, design, variance = self.space, self.design_of, self._variance(mean, own)
        unit = np.exp((self.pooled.replicates * np.log(variance)).sum(1) / self.n)
        weight = self.pooled.weight * unit[:, None] / variance
        each, points = np.arange(design.size), np.tile(np.arange(weight.shape[1]), (design.size, 1))
        per_design = (array[design] for array in (space.lower, space.upper, space.response_size))
        weighted = Space(space.spec, Designs(space.designs.x[design], weight, points, weight), *per_design)
        spread = unit * terms_of(self.likelihood, self.pooled, guesses[-1], own).squares.sum(1)
        batch = Batch(weighted, guesses[-1], each, each)
        return Guide(batch, wanted, len(guesses) - 1, np.log(own.T), spread, self.n * unit)

    def _with_own_bounds(self) -> Array:
        columns, count = design_columns(self.space.shape), len(self.likelihood.parameters)
        places = np.repeat([columns["lower"].stop, columns["upper"].stop], count)
        return np.ascontiguousarray(np.insert(self.space.table, places, np.repeat([-_OWN_REACH, _OWN_REACH], count), 1))

    def _observed(self, guesses: list[Array]) -> Array:
        """Padding has no replicates, and repeats the last dose's responses."""
        replicates, weight, average, spread = self.pooled
        spread = spread + weight * (_LEAST_SCATTER * self.size * self.likelihood.scale(self.size)[1]) ** 2
        padding = [(0, 0), (0, self.shape.padded - self.shape.points)]
        pooled = [np.pad(replicates, padding), np.pad(weight, padding), np.pad(average, padding, "edge")]
        pooled.append(np.pad(spread, padding))
        facts = self.n, self.log_jacobian
        return np.vstack([np.column_stack([*pooled, np.pad(guess, padding, "edge"), *facts]) for guess in guesses])

    @cached_property
    def least_sse(self) -> Array:
        weight = self.guides[0].batch.space.designs.weight
        return np.asarray((_CLEAR_OF_IT * _LEAST_SCATTER) ** 2 * (weight * self.size**2).sum(1))

    def as_position(self, problems: Problems, start: Array) -> Array:
        complete = start.shape[1] > self.shape.nonlinear
        return start if complete else self.guides[0].positions(problems.curve, start, np.full(len(start), np.nan))

    def _starts(self, problems: Problems, allowance: Array | None, sse_only: bool) -> tuple[Indices, Array, Array]:
        """Each distinct optimum of each guide that is anywhere near the guide's best."""
        found, extra = list[tuple[Indices, Array]](), np.zeros(problems.curve.size) if allowance is None else allowance
        for guide in self.guides:
            batch, asked = guide.batch, np.flatnonzero(guide.wanted[problems.curve])
            if found and not asked.size:
                continue
            own = problems[asked]
            optima = batch.search(own, PROFILE, None, _NEAR_BEST * extra[asked] + _DOUBT * batch.total[own.curve])
            optima = optima.take(np.lexsort([optima.sse, optima.problem]))
            ceiling = _NEAR_BEST * (optima.best(asked.size).sse + extra[asked]) + _EXACT * batch.total[own.curve]
            with np.errstate(invalid="ignore"):
                repeated = (np.diff(optima.problem) == 0) & (abs(np.diff(optima.position, axis=0)) < _SAME_START).all(1)
            far = optima.sse > ceiling[optima.problem]
            problem, position, sse, _ = optima.take(~(np.r_[False, repeated][: far.size] | far))
            found.append((asked[problem], guide.positions(own.curve[problem], position, sse)))
        return np.concatenate([own for own, _ in found]), np.vstack([own for _, own in found]), NONE_KNOWN

    def own_parameters(self, position: Array, mean: Array) -> Array:
        """(parameters, curves), at each curve's position and its mean at the doses. A part that has vanished is 0."""
        own = np.exp(position[:, self.shape.nonlinear : self.shape.size].T)
        information = terms_of(self.likelihood, self.pooled, mean, own).own_expected.sum(2)
        return np.where(information[np.cumsum(1 + np.arange(len(own))) - 1] < _ABSENT, 0.0, own)

    def is_unbounded(self, mean: Array, own: Array) -> Flags:
        """A variance that falls to nothing at a response that the curve meets exactly has no greatest likelihood."""
        variance = self.likelihood.variance(mean, *own[..., None]) + np.zeros(mean.shape)
        return np.asarray((variance.min(1) < _COLLAPSED * variance.max(1)) & (self.level == 0).any(1))
