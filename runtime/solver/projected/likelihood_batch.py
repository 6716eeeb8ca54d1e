"""A batch that is fitted by a likelihood, and not by least squares. `reweighting` is the compiled part.

A position has the nonlinear parameters' coordinates and the logarithms of the likelihood's own. Then comes a 1 if those
have yet to be scaled to the residuals, and last the mean at each dose, from which the reweighting starts. So a position
keeps to its own maximum, where the linear parameters have several.

The scan knows only least squares, so starts come from *guides*: least-squares problems that resemble the likelihood.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices, Likelihood
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.description import Description
from halfmax.solver.projected.designs import Designs
from halfmax.solver.projected.observations import Observations
from halfmax.solver.projected.problems import ESTIMATE, Problems
from halfmax.solver.projected.space import Space, design_columns
from halfmax.solver.projected.starts import NONE_KNOWN, starts

# The logarithm of the largest own parameter, whose square is still a number. For counts, so is its sixth power.
_OWN_REACH, _COUNTS_REACH = 300.0, 30.0
_PRIOR_COUNT = 0.5  # is added to a dose's successes, and to its failures, for a guess inside the domain
_ONE_SIDED = 2.0  # scatters from 0, beyond which a dose's mean is surely on one side of it
_DOUBT = 0.25  # a guide ranks basins only roughly, so it keeps those that trail by up to this share of its total
_ABSENT = 1e-11  # the information below which a part of the noise has gone to 0
_COLLAPSED = 1e-22  # the ratio of a curve's least variance to its greatest
_IMPOSSIBLE = 1e-15, 1e-99  # a probability this near to 1, or any count's mean this near to 0, is there


class Guide(NamedTuple):
    """Arrays have a row for each curve."""

    batch: Batch
    mean: Array  # that it fits
    own: Array  # the logarithms of the own parameters, as a fresh start has them
    wanted: Flags | None = None  # the curves that it is for, if not all


class LikelihoodBatch(Batch):
    """Its sums of squares are those of `reweighting`, and its `centre` and `total` are weighted to match.

    side: (curves, observations), where some are censored. sigma: (curves,), where the noise is known.
    """

    def __init__(self, plain: Batch, likelihood: Likelihood, side: Array | None, sigma: Array | None) -> None:
        self.space, self.y, self.rows, self.design_of = plain.space, plain.y, plain.rows, plain.design_of
        self.plain, self.likelihood, self.curves = plain, likelihood, np.zeros(plain.curves.shape)
        self.centre, self.pure_error, self.total = self.curves[:, -3], self.curves[:, -2], self.curves[:, -1]
        with np.errstate(all="ignore"):
            self.observations = found = Observations(plain, likelihood, side)
            self.shape = plain.shape._replace(likelihood=likelihood, cells=found.cells, known=sigma is not None)
            self.guess = self._guess()
            self.weight, own = self._weights(self.guess, likelihood.starts[0])
        self.first_guide = Guide(plain, self.guess, own)
        weight, level, ones = self.weight, self.guess, np.ones(self.shape.points)
        # A mean near the end of its domain must keep its digits, so it is measured from there.
        if likelihood.domain[0] < 0:
            self.centre[:] = (weight * level) @ ones / (weight @ ones) if self.space.centred else plain.centre
        middle = (weight * level) @ ones / (weight @ ones) if self.space.centred else plain.centre
        self.total[:] = (weight * (level - middle[:, None]) ** 2) @ ones + found.measured * likelihood.is_counts
        facts = found.table[:, -3:]
        np.sqrt(weight, out=found.table[:, -3 - self.shape.padded :][:, : self.shape.points])
        facts[:, 0], facts[:, 1] = found.measured, found.log_jacobian
        facts[:, 2] = (weight * found.doses.spread / found.doses.mass) @ ones + self.least_sse
        if sigma is not None and not likelihood.is_counts:
            found.data[:, 1::2] /= sigma[:, None, None] ** 2
            facts[:, 1] -= np.log(sigma)
        self.tables = plain.tables._replace(designs=self._designs(), responses=self.curves, observed=found.table)

    def _guess(self) -> Array:
        """The mean at each dose, as the data alone have it."""
        doses = self.observations.doses
        if self.likelihood.is_counts:
            return (doses.level * doses.mass + _PRIOR_COUNT) / (
                doses.mass + 2 * _PRIOR_COUNT * self.likelihood.has_trials
            )
        return doses.level

    def _weights(self, mean: Array, start: tuple[float, ...]) -> tuple[Array, Array]:
        """Those that a mean would have, on the scale of `sse`, and the own parameters of a fresh start."""
        likelihood, doses = self.likelihood, self.observations.doses
        sizes = doses.size.max(1) if any(likelihood.dimensions) else np.ones(len(mean))
        own = np.array(start)[:, None] * sizes ** np.array(likelihood.dimensions)[:, None]
        if likelihood.is_counts:
            return doses.replicates / likelihood.variance(mean, doses.mass / doses.replicates, *own[..., None]), np.log(
                own.T
            )
        variance, ones = likelihood.variance(mean, 1.0, *own[..., None]) + np.zeros(mean.shape), np.ones(mean.shape[1])
        count = doses.replicates @ ones
        log_unit = (doses.replicates * np.log(variance)) @ ones / count
        weight = doses.mass * np.exp(log_unit)[:, None] / variance
        return weight, np.log(own.T) - (log_unit + np.log(count))[:, None] / 2

    def _designs(self) -> Array:
        """The table of designs, with each dose's cells and the own parameters' bounds."""
        columns, count = design_columns(self.space.shape), len(self.likelihood.parameters)
        reach = _COUNTS_REACH if self.likelihood.is_counts else 0.0 if self.shape.known else _OWN_REACH
        stops = [columns[name].stop for name in ("root_weight", "lower", "upper")]
        values = np.r_[self.observations.depth, np.repeat([-reach, reach], count)]
        return np.ascontiguousarray(
            np.insert(self.space.table, np.repeat(stops, [self.shape.padded, count, count]), values, 1)
        )

    def _weighted(self, mean: Array, weight: Array) -> Batch:
        space, design = self.space, self.design_of
        each, points = np.arange(design.size), np.tile(np.arange(weight.shape[1]), (design.size, 1))
        per_design = (array[design] for array in (space.lower, space.upper, space.response_size))
        weighted = Space(space.spec, Designs(space.designs.x[design], weight, points, weight), *per_design)
        return Batch(weighted, mean, each, each)

    @cached_property
    def further_guides(self) -> list[Guide]:
        """With each start's weights. Near 0, a mean can also follow the responses' size on either side."""
        likelihood, doses, guides = self.likelihood, self.observations.doses, []
        with np.errstate(all="ignore"):
            for start in likelihood.starts:
                weight, own = self._weights(self.guess, start)
                guides.append(Guide(self._weighted(self.guess, weight), self.guess, own))
            if len(likelihood.starts) > 1:
                margin = _ONE_SIDED * np.sqrt(doses.spread / doses.mass)
                near_zero = np.asarray(~((doses.level > margin).all(1) | (doses.level < -margin).all(1)))
                weight, own = self._weights(doses.size, likelihood.starts[1])
                for sign in (1, -1, np.sign(doses.level)) if near_zero.any() else ():
                    guides.append(
                        Guide(self._weighted(sign * doses.size / 2, weight), sign * doses.size / 2, own, near_zero)
                    )
        return guides

    @cached_property
    def least_sse(self) -> Array:
        return self.observations.rounding(self.weight)

    def _positions(self, guide: Guide, curve: Indices, coordinates: Array) -> Array:
        shape = self.shape
        found = np.empty((curve.size, shape.size + 1 + shape.padded))
        found[:, : shape.nonlinear], found[:, shape.nonlinear : shape.size] = coordinates, guide.own[curve]
        found[:, shape.size], found[:, shape.size + 1 :][:, : shape.points] = 1, guide.mean.take(curve, axis=0)
        found[:, shape.size + 1 + shape.points :] = found[:, shape.size + shape.points, None]
        return found

    def as_position(self, problems: Problems, start: Array) -> Array:
        complete = start.shape[1] > self.shape.nonlinear
        return start if complete else self._positions(self.first_guide, problems.curve, start)

    def _guided(
        self, guides: list[Guide], problems: Problems, allowance: Array | None, doubt: float
    ) -> tuple[Indices, Array]:
        found, extra = [], np.zeros(problems.curve.size) if allowance is None else allowance
        for guide in guides:
            asked = np.arange(extra.size) if guide.wanted is None else np.flatnonzero(guide.wanted[problems.curve])
            if asked.size or not found:
                own, total = problems[asked], guide.batch.total[problems.curve[asked]]
                share = extra[asked] / np.maximum(self.total[own.curve], 1e-300)
                problem, coordinates = starts(guide.batch, own, (2 * share + doubt) * total, NONE_KNOWN)
                found.append((asked[problem], self._positions(guide, own.curve[problem], coordinates)))
        return (
            found[0] if len(found) == 1 else (np.concatenate([a for a, _ in found]), np.vstack([b for _, b in found]))
        )

    def _starts(self, problems: Problems, allowance: Array | None, sse_only: bool) -> tuple[Indices, Array, Array]:
        guides, doubt = (
            ([self.first_guide], 0.0) if self._glancing else ([self.first_guide, *self.further_guides], _DOUBT)
        )
        return *self._guided(guides, problems, allowance, doubt), NONE_KNOWN

    _glancing = False

    def conclude(self, problems: Problems, also: Array | None) -> tuple[Optima, Indices, Description]:
        self._glancing = True
        found = super().conclude(problems, also)
        self._glancing = False
        return found

    def own_parameters(self, position: Array) -> Array:
        """(parameters, curves)."""
        return np.asarray(np.exp(position[:, self.shape.nonlinear : self.shape.size].T))

    def absent_parts(self, position: Array) -> Flags:
        """(parameters, curves): whether a part of the noise has gone to 0."""
        own = self.own_parameters(position)
        information = self.observations.terms(self.mean_of(position), own).own_expected.sum(2)
        return np.asarray(information[np.cumsum(1 + np.arange(len(own))) - 1] < _ABSENT)

    def mean_of(self, position: Array) -> Array:
        """(curves, doses)."""
        return position[:, self.shape.size + 1 :][:, : self.shape.points]

    def has_no_maximum(self, position: Array) -> Flags:
        """Where the curve rules out a count that was seen, or meets a response exactly as its variance falls to 0."""
        likelihood, mean, level = self.likelihood, self.mean_of(position), self.observations.doses.level
        ones = np.ones(level.shape[1], bool)
        if likelihood.is_counts:
            high = (mean > likelihood.domain[1] - _IMPOSSIBLE[0]) & (level < likelihood.domain[1])
            return np.asarray((high | (mean < _IMPOSSIBLE[1]) & (level > 0)) @ ones)
        if not (found := np.asarray((level == 0) @ ones)).any():
            return found
        variance = likelihood.variance(mean, 1.0, *self.own_parameters(position)[..., None]) + np.zeros(mean.shape)
        return np.asarray(found & (variance.min(1) < _COLLAPSED * variance.max(1)))


def reconsider(batch: Batch, curve: Indices, position: Array, sse: Array) -> Optima:
    """The optima of those curves for which the other guides lead to a better one."""
    found = batch.search(Problems(curve), ESTIMATE).best(curve.size)
    return found._replace(problem=curve).take(found.sse < sse * (1 - 1e-7))
