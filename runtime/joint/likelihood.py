"""A joint problem in which some stream has a likelihood other than least squares, or censored values.

Every stream then goes by its likelihood's kernel. In a `State`, `rss` is the deviance, and `noise` has the likelihoods'
own parameters, which the solver takes as further shared ones. A known sigma pins its parameter.

Maximum likelihood takes too small a noise. Least squares mends that with `precision`, and so does this: a stream's
deviance is tempered by `counts` over its measured points, and its information by its degrees of freedom over them.
So a *sigma* here is the factor by which the noise's own parameters understate it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from halfmax.inference.noise import CONSTANT, censor, likelihood_named
from halfmax.joint.problem import Problem
from halfmax.joint.state import Held, State
from halfmax.kernel.contract import Array, Flags, Indices, Likelihood
from halfmax.lazy import cached_property
from halfmax.solver.blocks.plan import Job, Kernel, Stage, Structure
from halfmax.solver.projected.observations import COUNTS_REACH, LEAST_SCATTER, guessed_count

_REACH = 100.0  # how far an own parameter can run from its start, in logarithms
# Of the ends of a domain, stage by stage. A mean that rests on one misses it by about this much.
_SOFT, _FIRM, _HARD = 1e-2, 1e-5, 1e-9
_SOFT_TOLERANCE = 1e-4
_NOTICEABLE = 0.01  # the share of some point's variance at which a part of the noise starts, if it has vanished
_LIMIT_WEIGHT = 0.02  # of a censored point in a guide, which takes its limit for a response


@cache
def _rows(size: int, whole: int) -> Indices:
    """Where the rows of `Stream.sums` for the first `size` parameters are among those for `whole`."""
    triangle = np.arange(size * (size + 1) // 2)
    return np.concatenate([np.arange(1 + size), 1 + whole + triangle, 1 + whole * (whole + 3) // 2 + triangle])


@dataclass(frozen=True, eq=False)
class LikelihoodProblem(Problem):
    """With trials, the design has them as its weights, and proportions as its responses."""

    noise: tuple[str, ...] = field(kw_only=True)  # for each stream
    held_noise: Array | None = field(default=None, kw_only=True)  # an earlier stage's estimates
    censored: tuple[bool, ...] = field(kw_only=True)  # whether each stream has limits, or may have in a simulation
    limits: Array | None = field(default=None, kw_only=True)  # (2, points), for a simulation. By default the design's.

    @cached_property
    def likelihoods(self) -> tuple[Likelihood, ...]:
        return tuple(map(likelihood_named, self.noise, self.censored))

    @cached_property
    def _places(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *accumulate(len(own.parameters) for own in self.likelihoods)])]

    def each(self) -> Iterator[tuple[int, Likelihood, slice, slice]]:
        """Each stream, with its points and its place in `noise`."""
        return ((r, own, self.design.span(r), self._places[r]) for r, own in enumerate(self.likelihoods))

    @cached_property
    def noise_stream(self) -> Indices:
        """Whose each own parameter is."""
        return np.arange(len(self.noise)).repeat([len(own.parameters) for own in self.likelihoods])

    @cached_property
    def noise_starts(self) -> Array:
        """(starts, own parameters). Those that are not estimated have their values."""
        rows = np.empty((max(len(own.starts) for own in self.likelihoods), self.noise_stream.size))
        for r, own, _, place in self.each():
            starts = np.resize(own.starts, (len(rows), len(own.parameters)))
            rows[:, place] = starts * self.scales[len(self.model.inputs) + r] ** np.array(own.dimensions)
        known = self.sigma[self.noise_stream]
        rows = np.where(np.isnan(known), rows, known)
        return rows if self.held_noise is None else np.where(self.streams[self.noise_stream], rows, self.held_noise)

    def variance(self, mean: Array, noise: Array) -> Array:
        """Of each point, at these means, under one problem's noise."""
        found = np.empty(mean.size)
        for _, own, span, place in self.each():
            found[span] = own.variance(np.clip(mean[span], *own.domain), self.design.weight[span], *noise[place])
        return found

    @cached_property
    def guess(self) -> Array:
        """Each point's mean, as the point alone has it."""
        guess, weight = self.design.y.copy(), self.design.weight
        for _, own, span, _ in self.each():
            if own.is_counts:
                guess[span] = guessed_count(own, guess[span], weight[span])
        return guess

    def guide(self, noise: Array, mean: Array | None = None) -> Problem:
        """Least squares, with the weights that this noise gives to the guesses, or to other means."""
        design, weight = self.design, 1 / self.variance(self.guess if mean is None else mean, noise)
        weight = weight if design.censored is None else np.where(design.censored == 0, 1, _LIMIT_WEIGHT) * weight
        plain = {own.name: getattr(self, own.name) for own in fields(Problem)}
        plain["design"] = replace(design, weight=weight, censored=None, trials=None)
        plain["sigma"] = np.where(self.is_counts, 1.0, self.known_sigma)
        return Problem(**plain)

    def as_least_squares(self, state: State) -> tuple[Problem, State]:
        guide = self.guide(state.noise[0])
        return guide, guide.state(state.values, np.ones(len(self.noise)), state.y[:, : self.design.y.size])

    def after(self, state: State) -> Self:
        return replace(self, values=state.values[0], held_noise=state.noise[0])

    def observed(self, y: Array, side: Array | None) -> Array:
        """A `State`'s `y`, from (P, points): the responses, those on the errors' scale, their spread and their side."""
        table = np.zeros((len(y), 4, y.shape[1]))
        table[:, 0], table[:, 3] = y, 0 if side is None else side
        for _, own, span, _ in self.each():
            with np.errstate(all="ignore"):
                table[:, 1, span], slope = own.to_scale(y[:, span])
            table[:, 2, span] = self.design.weight[span] * (LEAST_SCATTER * y[:, span] * slope) ** 2
        table[:, 2] *= table[:, 3] == 0
        return table.reshape(len(y), -1)

    @cached_property
    def _observed(self) -> Array:
        return self.observed(self.design.y[None], self.design.censored)

    def state(self, values: Array, precision: Array, y: Array | None = None) -> State:
        found = super().state(values, precision, self._observed if y is None else y)
        return found._replace(noise=self.noise_starts[:1].repeat(len(values), 0))

    def counted(self, state: State) -> Array:
        if not any(self.censored):
            return super().counted(state)
        measured = state.y[:, -self.design.y.size :] == 0
        counts = np.array([measured[:, span].sum(1) for _, _, span, _ in self.each()]).T
        return np.asarray(np.maximum(counts, 1) + np.zeros(state.counts.shape))

    def deviance(self, state: State) -> Array:
        return super().deviance(state.with_noise_held())

    def sse(self, state: State) -> Array:
        """As for a curve: what would give the same likelihood under constant noise, or for counts the deviance."""
        design, deviance, n = self.design, state.rss.sum(1), self.counted(state)
        for r, own, span, _ in self.each():
            if np.ndim(slope := own.to_scale(design.y[span])[1]):
                deviance[:, r] -= (
                    2 * np.log(slope if design.censored is None else slope[design.censored[span] == 0]).sum()
                )
        with np.errstate(over="ignore"):
            known = (deviance - 2 * n * np.log(self.sigma)) * self.sigma**2
            found = np.where(np.isnan(self.sigma), n * np.exp(deviance / n - 1), known)
        return np.asarray(np.where(self.is_counts, deviance, found))

    def sigma_on(self, state: State, df: Array) -> Array:
        return np.asarray(np.sqrt(self.counted(state) / df))

    @property
    def known_sigma(self) -> Array:
        return np.where(np.isnan(self.sigma), np.nan, 1.0)

    @cached_property
    def point_limits(self) -> Array:
        """(2, points). A measured point is taken to have had the nearest of its stream's limits that it lies within."""
        design = self.design
        if self.limits is not None or design.censored is None:
            return np.array([[-np.inf], [np.inf]]) + 0 * design.y if self.limits is None else self.limits
        limits = np.empty((2, design.y.size))
        for _, _, span, _ in self.each():
            for row, side in zip(limits, (-1, 1), strict=True):
                inward = -side * design.y[span]
                known = np.r_[-np.inf, np.unique(inward[design.censored[span] == side])]
                row[span] = -side * known[known.searchsorted(inward, "right") - 1]
        return limits

    def draw(self, random: np.random.Generator, mean: Array, noise: State, count: int, paired: bool = False) -> Array:
        """No draw mirrors another, since few likelihoods are symmetric."""
        mean = np.nan_to_num(mean).repeat(count, 0)  # a first stage has no mean for the second's streams
        own_values = self.true_noise(noise).repeat(count, 0).T[..., None]
        for _, own, span, place in self.each():
            mean[:, span] = own.draw(random, mean[:, span], self.design.weight[span], *own_values[place])
        return self.observed(*censor(mean, *self.point_limits))

    def true_noise(self, state: State) -> Array:
        """The own parameters, with the tempering put into them."""
        return np.asarray(state.noise / np.sqrt(state.precision[:, self.noise_stream]))

    @cached_property
    def _structure(self) -> Structure:
        plain, more = super()._structure, self.noise_stream.size
        uses = tuple((self.uses @ (1 << np.arange(len(self.own)))).tolist())
        own, positive = plain.own + (False,) * more, plain.positive + (True,) * more
        return plain._replace(own=own, positive=positive, likelihoods=self.likelihoods, uses=uses)

    @property
    def _kernels(self) -> list[Kernel]:
        return [stream.derivatives for stream in self.model.spec.streams]

    @cached_property
    def _solver_box(self) -> Array:
        reach = np.where(self.is_counts[self.noise_stream], COUNTS_REACH, _REACH)
        return np.hstack([self.box, self.noise_starts[0] * np.exp([-reach, reach, 0 * reach])])

    def _extended(self, state: State, noise: Array) -> State:
        each = np.broadcast_to(noise[:, None], (*state.values.shape[:2], noise.shape[1]))
        return state._replace(values=np.concatenate([state.values, each], axis=2))

    @cached_property
    def _extremes(self) -> list[tuple[Array, float]]:
        """For each stream: its least and greatest guess, but for any at 0, and its greatest weight."""
        sizes = [abs(self.guess[span]) for _, _, span, _ in self.each()]
        ends = [np.array([own[own > 0].min(initial=np.inf), own.max(initial=0)]) for own in sizes]
        return [(ends[r], self.design.weight[span].max(initial=1)) for r, _, span, _ in self.each()]

    def variance_shares(self, noise: Array) -> Array:
        """(P, own parameters): the most that each adds to a point's variance, as a share of what the rest give."""
        shares = np.full(noise.shape, np.inf)
        for r, own, _, place in self.each():
            (ends, weight), values = self._extremes[r], noise[:, place].T[..., None]
            for k in range(len(values)) if own.is_counts or len(values) > 1 else ():
                # At its start, since what a part that has vanished adds is lost in rounding.
                start = self.noise_starts[0, place][k]
                with np.errstate(all="ignore"):
                    without, full = (
                        own.variance(ends, weight, *values[:k], v, *values[k + 1 :]) for v in (1e-100, start)
                    )
                    share = np.fmax.reduce(np.atleast_2d(full / without - 1), axis=1)
                shares[:, place.start + k] = share * (values[k, :, 0] / start) ** 2
        return shares

    def _descend(
        self, state: State, free: Flags, stages: tuple[Stage, ...], copies: Array | None, held: Held | None
    ) -> State:
        size, last = len(self.own), stages[-1]
        moving = ((state.counts > 0).any(0) & self.streams)[self.noise_stream]
        # On the solver's log scale, a part of the noise that has vanished would never come back.
        shares = self.variance_shares(state.noise)
        faint = moving & (shares > 0) & (shares < _NOTICEABLE)
        noise = state.noise * np.sqrt(_NOTICEABLE / np.where(faint, shares, _NOTICEABLE))
        precision = np.where(state.counts > 0, state.counts / self.counted(state), state.precision)
        posed = self._extended(state._replace(precision=precision).with_noise_held(), noise)

        bounded = self.streams & [own.domain[0] > -np.inf for own in self.likelihoods]
        soft = [last._replace(tolerance=max(last.tolerance, _SOFT_TOLERANCE))] * bool(bounded.any())
        earlier = [stage._replace(softness=_SOFT) for stage in (*stages[:-1], *soft)]
        last = last._replace(moving=(*last.moving[:size], *moving.tolist()))
        firm = [last._replace(softness=_FIRM)] * bool((bounded & (self.is_counts | self.censored)).any())
        free = np.concatenate([free, np.broadcast_to(moving, (*free.shape[:2], moving.size))], axis=2)
        found = super()._descend(posed, free, (*earlier, *firm, last), copies, held)
        values, noise = (np.ascontiguousarray(part) for part in (found.values[..., :size], found.values[:, 0, size:]))
        return found._replace(values=values, noise=noise, counts=state.counts)

    def _stage(self, streams: Flags | bool, parameters: Flags | bool, tolerance: float) -> Stage:
        """With the noise held."""
        stage = super()._stage(streams, parameters, tolerance)
        return stage._replace(moving=stage.moving + (False,) * self.noise_stream.size, softness=_HARD)

    def for_effects(self, place: Indices, tolerance: float, steps: int) -> tuple[Structure, Stage]:
        """For descents in which these parameters of each subject move, in no order, and all else is held."""
        own = tuple(k in place for k in range(len(self._structure.own)))
        stage = Stage(self._stage(True, False, 0.0).kernels, own, tolerance, _HARD, (steps, steps))
        return self._structure._replace(own=own, pairs=(), walls=()), stage

    def plain_job(self, across: bool, accuracy: float) -> Job:
        """The observations, for compiled code that has the parameters from elsewhere."""
        design, size, streams = self.design, len(self._structure.own), len(self.sigma)
        order = design.order if across else np.arange(len(self.free))
        return Job(
            *(across, design.first, order, design.block_lengths(order, across), design.points(accuracy), design.weight),
            *(self._solver_box, self.least_rss, self._observed, np.zeros((1, 1, size), bool), np.ones((1, 1))),
            *(np.empty((1, 0)), np.zeros((1, streams)), np.zeros((1, order.size, size)), np.ones((1, streams))),
            *(np.empty((1, 0, streams)), np.empty(1), np.empty(1, bool)),
        )

    def _measure(self, state: State, by_stream: bool, chosen: Indices) -> Array:
        rows = _rows(len(self.own), len(self._structure.own))[chosen]
        return super()._measure(self._extended(state, state.noise), by_stream, rows)

    def noise_information(self, state: State) -> Array:
        """(parameters and then own ones, own ones, P, subjects): the expected information, by their logarithms."""
        size, whole = len(self.own), len(self._structure.own)
        pair = np.arange(whole)[:, None], np.arange(size, whole)
        high, low = np.maximum(*pair), np.minimum(*pair)
        return super()._measure(self._extended(state, state.noise), False, 1 + whole + high * (high + 1) // 2 + low)


def as_likelihood(problem: Problem) -> LikelihoodProblem:
    """Constant noise too can go by its likelihood's kernel."""
    if isinstance(problem, LikelihoodProblem):
        return problem
    plain, count = {own.name: getattr(problem, own.name) for own in fields(Problem)}, len(problem.sigma)
    return LikelihoodProblem(**plain, noise=(CONSTANT,) * count, censored=(False,) * count)
