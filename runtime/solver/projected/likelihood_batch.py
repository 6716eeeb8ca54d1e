"""A batch that is fitted by a likelihood, and not by least squares. `reweighting` is the compiled part.

A position has the nonlinear parameters' coordinates and the logarithms of the likelihood's own. Then comes a 1 if those
have yet to be scaled to the residuals, and last the mean at each dose, from which the reweighting starts. So a position
keeps to its own maximum, where the linear parameters have several.

A fit starts from one guide, whose scan the curves share. Those that this leaves in doubt get the others, as does every
global solve for an interval.
"""

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices, Likelihood
from halfmax.kernel.layout import Layout, Plan
from halfmax.lazy import cached_property
from halfmax.solver.plan import Accuracy
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.guides import Guide, near_zero, ranked_replicates, running_median
from halfmax.solver.projected.observations import COUNTS_REACH, Observations, guessed_count, row_sums
from halfmax.solver.projected.problems import ESTIMATE, HEAT, Problems
from halfmax.solver.projected.restarts import improve
from halfmax.solver.projected.starts import NONE_KNOWN, joined, starts

_OWN_REACH = 300.0  # the logarithm of the largest own parameter, whose square is still a number
_DOUBT = 0.25  # a guide ranks basins only roughly, so it keeps those that trail by up to this share of its total
_DOUBT_OF_MISFIT = 0.5  # and by no more than this share of what a fit leaves of it
_DISCOUNTED = 3.0  # SDs from a fit with heavy tails, past which a response may have been given up in place of another
_PROBATION = 3  # steps. The guides give many starts, and noise in one part has settled by then.
_MOST_CHANGES = 16  # places among the doses at which a change of sign is tried
_SLACK = 1e-8  # of the responses' sum: how far a mean may lie outside its domain
_EXACT = 1e6  # times the least sum of squares, below which a scale has fallen to nothing
_ABSENT = 1e-11  # the information below which a part of the noise has gone to 0
_COLLAPSED = 1e-22  # the ratio of a curve's least variance to its greatest
_CERTAIN, _IMPOSSIBLE = 1e-15, 1e-99  # a probability this near to 1, or any count's mean this near to 0, is there


class LikelihoodBatch(Batch):
    """Its sums of squares are those of `reweighting`, and its `centre` and `total` are weighted to match.

    side: (curves, observations), where some are censored. sigma: (curves,) or (1,), where the noise is known.
    """

    scans_itself = False

    def __init__(self, plain: Batch, likelihood: Likelihood, side: Array | None, sigma: Array | None) -> None:
        self.space, self.y, self.rows, self.design_of = plain.space, plain.y, plain.rows, plain.design_of
        self.plain, self.likelihood, self.curves = plain, likelihood, np.zeros(plain.curves.shape)
        self.centre, self.pure_error, self.total = self.curves[:, -3], self.curves[:, -2], self.curves[:, -1]
        with np.errstate(all="ignore"):
            self.observations = found = Observations(plain, likelihood, side)
            self.shape = found.shape._replace(known=sigma is not None)
            self.guess = self._guess()
            weight, own = self._weights(self.guess, likelihood.starts[0])
        self.weight = weight
        self.first_guide = Guide(self.guess, None, own, whole=None if likelihood.family == "scaled" else plain)
        middle = row_sums(weight * self.guess) / row_sums(weight) if self.space.centred else plain.centre
        # A mean near the end of its domain must keep its digits, so it is measured from there.
        self.centre[:] = middle if likelihood.domain[0] < 0 else 0
        self.total[:] = row_sums(weight * (self.guess - middle[:, None]) ** 2) + found.measured * likelihood.is_counts
        np.sqrt(weight, out=found.block("guess_root")[:, : self.shape.points])
        found.block("scatter")[:, 0] = row_sums(weight * found.doses.spread / found.doses.mass) + self.least_sse
        if likelihood.reaches_domain:
            found.block("slack")[:, 0] = _SLACK * row_sums(self.guess)
        if sigma is not None and not likelihood.is_counts:
            found.data[:, 1::2] /= sigma[:, None, None] ** 2
            found.block("log_jacobian")[:, 0] -= np.log(sigma)
        self.tables = plain.tables._replace(designs=self._designs(), responses=self.curves, observed=found.table)

    def _guess(self) -> Array:
        """The mean at each dose, as the data alone have it."""
        doses, likelihood = self.observations.doses, self.likelihood
        if likelihood.is_counts:
            return guessed_count(likelihood, doses.level, doses.mass)
        return running_median(self._replicates[1]) if likelihood.family == "scaled" else doses.level

    @cached_property
    def _replicates(self) -> Array:
        return ranked_replicates(self.observations)

    def _weights(self, mean: Array, start: tuple[float, ...]) -> tuple[Array, Array]:
        """Those that a mean would have, on the scale of `sse`, and the own parameters of a fresh start."""
        likelihood, doses = self.likelihood, self.observations.doses
        sizes = np.sqrt(row_sums(doses.size**2)) if any(likelihood.dimensions) else np.ones(len(mean))
        own = np.array(start)[:, None] * sizes ** np.array(likelihood.dimensions)[:, None]
        if likelihood.is_counts:
            variance = likelihood.variance(mean, doses.mass / doses.replicates, *own[..., None])
            return doses.replicates / variance, np.log(own.T)
        variance, count = likelihood.variance(mean, 1.0, *own[..., None]), row_sums(doses.replicates)
        log_unit = row_sums(doses.replicates * np.log(variance)) / count
        weight = doses.mass * (np.exp(log_unit)[:, None] / variance)
        return weight, np.log(own.T) - (log_unit + np.log(count))[:, None] / 2

    def _designs(self) -> Array:
        """The table of designs, with each dose's cells and the own parameters' bounds."""
        columns, count = self.space.frame.columns, len(self.likelihood.parameters)
        reach = COUNTS_REACH if self.likelihood.is_counts else 0.0 if self.shape.known else _OWN_REACH
        stops = [columns[name].stop for name in ("root_weight", "lower", "upper")]
        places = np.repeat(stops, [self.shape.padded, count, count])
        values = np.r_[self.observations.depth, np.repeat([-reach, reach], count)]
        return np.ascontiguousarray(np.insert(self.space.table, places, values, 1))

    @cached_property
    def least_sse(self) -> Array:
        return self.observations.rounding(self.weight)

    @cached_property
    def many_maxima(self) -> Flags:
        """Heavy tails can discount any response, and a variance that vanishes with the mean keeps it from 0.

        Overdispersed proportions have heavy tails too, since their mass gathers at none and at all.
        """
        likelihood = self.likelihood
        if len(likelihood.starts) > 1:
            return near_zero(self.observations)
        heavy = likelihood.family == "scaled" or (likelihood.has_trials and bool(likelihood.parameters))
        return np.full(self.rows.size, heavy)

    @cached_property
    def further_guides(self) -> list[Guide]:
        if self.likelihood.family == "scaled":
            # The first guide took a spike between two doses for an outlier. These take those at the ends, and
            # either side of each dose's replicates.
            mean = self.observations.doses.level.copy()
            mean[:, [0, -1]] = mean[:, [1 % len(mean.T), -2 % len(mean.T)]]
            means = [mean, *(self._replicates[::2] if self.observations.number.any() else ())]
            return [Guide(own, None, self.first_guide.own) for own in means]
        with np.errstate(all="ignore"):
            others = [self._weights(self.guess, start) for start in self.likelihood.starts[1:]]
        return [Guide(self.observations.doses.level, *own) for own in [(self.weight, self.first_guide.own), *others]]

    @cached_property
    def sign_guides(self) -> list[Guide]:
        """About 0, a mean can earn its likelihood by following the responses' size, and change its sign at any dose."""
        doses, starts = self.observations.doses, self.likelihood.starts
        if len(starts) < 2 or not self.many_maxima.any():
            return []
        with np.errstate(all="ignore"):
            dose, own = np.arange(self.shape.points), self._weights(doses.size, starts[1])[1]
        changes = np.unique(np.linspace(0, dose.size - 1, _MOST_CHANGES).round())
        means = (np.where(dose < change, -sign, sign) * doses.size / 2 for change in changes for sign in (1, -1))
        return [Guide(mean, None, own, wanted=self.many_maxima) for mean in means]

    def scoring_guide(self, position: Array, curve: Indices) -> Guide:
        """Fisher's scoring from a fit: the working responses, which have each outlier drawn in, and their weights."""
        mean, own = np.zeros(self.guess.shape), np.zeros(self.first_guide.own.shape)
        mean[curve], own[curve] = self.mean_of(position), position[:, self.shape.nonlinear : self.shape.size]
        terms = self.observations.terms(mean[curve], np.exp(own[curve].T), curve)
        pull, fisher = (self.observations.by_dose(term) for term in (terms.pull, terms.expected[0]))
        with np.errstate(all="ignore"):
            mean[curve] += np.nan_to_num(pull / fisher, posinf=0, neginf=0)
        lowest, highest = self.likelihood.domain
        return Guide(np.where((lowest < mean) & (mean < highest), mean, self.guess), None, own, fresh=False)

    def _positions(self, guide: Guide, curve: Indices, coordinates: Array) -> Array:
        shape = self.shape
        found = np.empty((curve.size, shape.size + 1 + shape.padded))
        found[:, : shape.nonlinear], found[:, shape.nonlinear : shape.size] = coordinates, guide.own[curve]
        found[:, shape.size], found[:, shape.size + 1 :][:, : shape.points] = (
            guide.fresh,
            guide.mean.take(curve, axis=0),
        )
        found[:, shape.size + 1 + shape.points :] = found[:, shape.size + shape.points, None]
        return found

    def as_position(self, problems: Problems, start: Array) -> Array:
        complete = start.shape[1] > self.shape.nonlinear
        return start if complete else self._positions(self.first_guide, problems.curve, start)

    def guided(
        self, guides: list[Guide], problems: Problems, doubt: Array, fitted: Array | None = None
    ) -> tuple[Indices, Array]:
        """Each start's problem and position. `doubt` is the share of a guide's total by which a dip may trail.

        A second search has each problem's `fitted` mean, and where that is close there is less to doubt.
        """
        found: list[tuple[Indices, Array]] = []
        for guide in guides:
            asked = np.arange(doubt.size) if guide.wanted is None else np.flatnonzero(guide.wanted[problems.curve])
            if asked.size or not found:
                own = problems[asked]
                curve = own.curve
                batch, own.curve = guide.batch(self.plain, curve, fitted is not None)
                allowance = doubt[asked] * batch.total[own.curve]
                if fitted is not None:
                    allowance = np.fmin(allowance, _DOUBT_OF_MISFIT * guide.left_by(self.plain, curve, fitted[asked]))
                problem, coordinates = starts(batch, own, allowance, NONE_KNOWN)
                found.append((asked[problem], self._positions(guide, curve[problem], coordinates)))
        return joined(found)

    def _starts(self, problems: Problems, allowance: Array | None, sse_only: bool) -> tuple[Indices, Array, Array]:
        doubt = np.full(problems.curve.size, _DOUBT)
        if allowance is not None:
            doubt += 2 * allowance / np.maximum(self.total[problems.curve], 1e-300)
        guides = [self.first_guide, *self.further_guides, *(self.sign_guides if problems.targets is None else ())]
        return *self.guided(guides, problems, doubt), NONE_KNOWN

    def _first_starts(self, problems: Problems) -> tuple[Indices, Array, Array]:
        return *self.guided([self.first_guide], problems, np.zeros(problems.curve.size)), NONE_KNOWN

    def plan(self, problems: Problems, accuracy: Accuracy) -> tuple[Plan, Layout]:
        parts = len(self.likelihood.parameters) + self.likelihood.is_counts
        hurried = (accuracy is ESTIMATE or accuracy is HEAT) and parts == 1
        return super().plan(problems, accuracy._replace(probation=_PROBATION) if hurried else accuracy)

    def in_doubt(self, position: Array) -> Flags:
        """The fits that need a second search, however well their curves are determined."""
        if self.likelihood.family != "scaled":  # noise in several parts can have a maximum where each vanishes
            return np.full(len(position), len(self.likelihood.parameters) > 1)
        doses, mean = self.observations.doses, self.mean_of(position)
        variance = self.likelihood.variance(mean, 1.0, *self.own_parameters(position)[..., None])
        squares = doses.spread + doses.mass * (doses.level - mean) ** 2
        return np.asarray(row_sums(squares > _DISCOUNTED**2 * doses.replicates * variance), bool)

    def own_parameters(self, position: Array) -> Array:
        """(parameters, curves)."""
        return np.asarray(np.exp(position[:, self.shape.nonlinear : self.shape.size].T))

    def mean_of(self, position: Array) -> Array:
        """(curves, doses)."""
        return position[:, self.shape.size + 1 :][:, : self.shape.points]

    def absent_parts(self, position: Array) -> Flags:
        """(parameters, curves): whether a part of the noise has gone to 0."""
        own = self.own_parameters(position)
        information = self.observations.terms(self.mean_of(position), own).own_expected.sum(2)
        return np.asarray(information[np.cumsum(1 + np.arange(len(own))) - 1] < _ABSENT)

    def is_exact(self, position: Array) -> Flags:
        """Heavy tails can give up a few points to fit the rest exactly, and `sse` then still counts those few."""
        with np.errstate(all="ignore"):
            variance = self.likelihood.variance(self.guess, 1.0, *self.own_parameters(position)[..., None])
            return np.asarray(row_sums(self.observations.doses.replicates * variance) < _EXACT * self.least_sse)

    def has_no_maximum(self, position: Array) -> Flags:
        """Where the curve rules out a count that was seen, or meets a response exactly as its variance falls to 0."""
        likelihood, mean, level = self.likelihood, self.mean_of(position), self.observations.doses.level
        if likelihood.is_counts:
            high = (mean > likelihood.domain[1] - _CERTAIN) & (level < likelihood.domain[1])
            return np.asarray(row_sums(high | (mean < _IMPOSSIBLE) & (level > 0)), bool)
        if not (found := np.asarray(row_sums(level == 0), bool)).any():
            return found
        variance = likelihood.variance(mean, 1.0, *self.own_parameters(position)[..., None]) + np.zeros(mean.shape)
        return np.asarray(found & (variance.min(1) < _COLLAPSED * variance.max(1)))


def _second_starts(batch: Batch, curve: Indices, best: Optima) -> tuple[Indices, Array]:
    """Where every guide has only steps for its dips, the likelihood may yet prefer a gentle curve."""
    assert isinstance(batch, LikelihoodBatch)
    problems, each = Problems(curve), np.arange(curve.size)
    found = [(each, best.position), (each, batch.as_position(problems, batch.space.middle[batch.design_of[curve]]))]
    # Maxima that a guide ranks wrongly come of plateaus or noise that are free to suit each shape.
    if batch.shape.pinning or batch.likelihood.parameters:
        guides = [batch.scoring_guide(best.position, curve), *batch.further_guides, *batch.sign_guides]
        found.insert(1, batch.guided(guides, problems, np.full(curve.size, _DOUBT), batch.mean_of(best.position)))
    return joined(found)


def reconsider(batch: Batch, curve: Indices, position: Array, sse: Array) -> Optima:
    """The optima of those curves for which the other guides lead to a better one."""
    return improve(batch, curve, position, sse, _second_starts, 1)
