"""A model on a design, with what is fixed and known, and the door to the compiled solver."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from halfmax.inference.noise import CONSTANT, likelihood_named
from halfmax.joint.design import Design
from halfmax.joint.model import JointModel
from halfmax.joint.state import Held, State
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags, Indices, Inequality, Likelihood
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import scratch
from halfmax.kernel.ode.plan import ACCURACY, LOOSE
from halfmax.lazy import cached_property
from halfmax.notation import variables
from halfmax.parallel import in_threads
from halfmax.solver.blocks.descent import descend
from halfmax.solver.blocks.plan import Job, Kernel, Stage, Structure, plans_for, record_rows
from halfmax.solver.blocks.records import measure

TOLERANCE = 1e-13  # the share of the objective that the next step may still promise
_PRELUDE_TOLERANCE = 1e-3  # for a stage that only gives the next its start
# Differential equations are solved loosely for a fit that is only a start, which any tolerance from the first on marks.
# That is several times faster. Such a fit has a tolerance to match, and is not waited for if it is still creeping.
_START_TOLERANCE, _LOOSE_TOLERANCE, _LOOSE_STEPS = 1e-6, 1e-4, (10, 30)
# Without second derivatives each further digit takes a step, so a fit ends at this gain in deviance, or this share.
_LEAST_GAIN, _LEAST_SHARE = 1e-7, 1e-11
_FRACTION_INSET = 1e-12  # keeps a fraction off 0 and 1, where its logarithms fail
_EXACT, _TINY = 1e-24, 1e-200  # what rounding leaves of an exact fit: a share of the responses' squares, and a number
_POINTS_A_CALL = 1 << 15  # few enough to share out among threads, and enough to hide the cost of a call
_DEAR_POINTS_A_CALL = 1 << 10
_ONCE_EACH, _NOTHING_HELD = np.ones((1, 1)), np.empty((1, 0))
_SHARED_FACTS = "typical", "box", "least_rss"


@dataclass(frozen=True, eq=False)
class Problem:
    """Under constant noise. `LikelihoodProblem` has the other kinds."""

    model: JointModel
    design: Design
    streams: Flags  # those that are fitted
    free: Flags  # (subjects, parameters)
    values: Array  # (subjects, parameters): of those that are not free
    bounds: Array  # (2, parameters): the user's, or else the domain's ends
    sigma: Array  # (streams,), NaN where it is to be estimated
    scales: Array  # a typical size of each input, of each stream's response, and with histories of a dose
    threads: int
    branch: tuple[tuple[Inequality, int], ...] = ()  # walls between equivalent solutions, each with the side to keep to
    accuracy: float | None = None  # of an integrator's steps, where every fit is to be a loose one

    @property
    def own(self) -> Flags:
        return traits(self.model).own

    @property
    def positive(self) -> Flags:
        return traits(self.model).positive

    @property
    def uses(self) -> Flags:
        return traits(self.model).uses

    @property
    def pairs(self) -> Indices:
        return traits(self.model).pairs

    @cached_property
    def orders(self) -> list[tuple[Inequality, int, list[int]]]:
        """Each order between expressions, its side, and the parameters that keep it.

        As with pairs, there is none between what is shared and what is a subject's own.
        """
        found = []
        for order, side in (*((order, 1) for order in self.model.spec.inequalities), *self.branch):
            sides = [list(map(self.model.index, variables(text))) for text in (order.smaller, order.larger)]
            levels = {bool(self.own[used].any()) for used in sides if used}
            keeping = [k for used in sides for k in used if {self.own[k]} == levels and self.moving[k]]
            found += [(order, side, keeping)] * bool(keeping)
        return found

    @cached_property
    def _structure(self) -> Structure:
        walls = tuple((order.kernels, side, keeping[0]) for order, side, keeping in self.orders if order.kernels)
        own, positive, pairs = self.own.tolist(), self.positive.tolist(), map(tuple, self.pairs.tolist())
        found = Structure(len(self.model.inputs), tuple(own), tuple(positive), tuple(pairs), walls)
        if not self.design.histories:
            return found
        if len(self.free) == 1:  # a step on two levels would solve the equations many times over
            found = found._replace(own=(False,) * len(own))
        # A kernel follows a history from its start in each call, so it is given all of a subject's points at once.
        return found._replace(inputs=found.inputs + 2, run=1 << int(self.design.lengths.max()).bit_length())

    @cached_property
    def free_counts(self) -> Indices:
        """For each parameter, the subjects for which it is free."""
        return np.array([np.count_nonzero(column) for column in self.free.T])

    @cached_property
    def moving(self) -> Flags:
        """The parameters that are free for some subject."""
        return self.free_counts > 0

    @cached_property
    def levels(self) -> tuple[Indices, Indices]:
        """The moving parameters: the subjects' own, and the shared."""
        return (self.moving & self.own).nonzero()[0], (self.moving > self.own).nonzero()[0]

    @cached_property
    def nonlinear(self) -> Flags:
        """The moving parameters that need more than one start."""
        return np.asarray((self.streams @ traits(self.model).bends) & self.moving)

    @cached_property
    def estimated(self) -> Flags:
        return np.asarray(self.streams & np.isnan(self.sigma))

    @cached_property
    def typical(self) -> Array:
        typical, past = np.exp(traits(self.model).powers @ np.log(self.scales)), self.design.histories
        if past and (dynamics := self.model.spec.dynamics):
            typical *= dynamics.factors
            if dynamics.lags:  # a lag shows in the first samples
                elapsed = past.since_dose(self.design.inputs[0])
                typical[list(dynamics.lags)] = elapsed[elapsed > 0].min(initial=self.scales[0])
        return np.asarray(typical)

    @cached_property
    def box(self) -> Array:
        known = traits(self.model)
        highest, inset = self.typical * np.exp(known.reach), _FRACTION_INSET * known.fraction
        ends = np.array([np.where(self.positive, self.typical * np.exp(-known.reach), -highest), highest])
        lower, upper = np.minimum(np.maximum(ends, self.bounds[0]), self.bounds[1])
        return np.array([lower + inset, upper - inset, self.typical])

    @property
    def _solver_box(self) -> Array:
        return self.box

    @cached_property
    def least_rss(self) -> Array:
        """Below this the residuals are rounding."""
        y, weight, spans = self.design.y, self.design.weight, map(self.design.span, range(len(self.sigma)))
        return np.array([_EXACT * np.einsum("i,i,i", weight[span], y[span], y[span]) + _TINY for span in spans])

    @cached_property
    def n(self) -> int:
        return int(self.design.n @ self.streams)

    @cached_property
    def measured(self) -> int:
        return int(self.design.measured.sum(1) @ self.streams)

    @cached_property
    def df(self) -> int:
        return self.measured - int(self.free_counts @ self.own) - self.levels[1].size

    @cached_property
    def likelihoods(self) -> tuple[Likelihood, ...]:
        return (likelihood_named(CONSTANT),) * len(self.sigma)

    @cached_property
    def is_counts(self) -> Flags:
        return np.array([own.is_counts for own in self.likelihoods])

    def only(self, streams: Flags, parameters: Flags) -> Self:
        """Some of the streams, with no other parameters free."""
        free = self.free.copy()
        free[:, ~parameters] = False
        return self._alike(streams=streams, free=free, free_counts=self.free_counts * parameters)

    def take(self, subjects: Indices, parameters: Flags | bool = True) -> Self:
        """Some of the subjects, with no other parameters free."""
        free, values = self.free.take(subjects, axis=0) & parameters, self.values.take(subjects, axis=0)
        return self._alike(design=self.design.take(subjects), free=free, values=values)

    def _alike(self, **changes: Any) -> Self:
        """A copy that keeps what follows from the model and the scales, since a search makes many."""
        other, kept = object.__new__(type(self)), (*self.__dataclass_fields__, *_SHARED_FACTS)
        vars(other).update({name: getattr(self, name) for name in kept}, **changes)
        return other

    def after(self, state: State) -> Self:
        """With what it does not fit held where an earlier stage has left it."""
        return replace(self, values=state.values[0])

    def as_least_squares(self, state: State) -> tuple["Problem", State]:
        """A problem under constant noise that resembles this one, and the same points in it."""
        return self, state

    def by_parameter(self, values: Array) -> Array:
        """(parameters, P, subjects), laid out as `sums` is, with the longer axis running fastest."""
        return values.transpose(2, 0, 1).copy() if self.design.across else values.T.copy().swapaxes(1, 2)

    def state(self, values: Array, precision: Array, y: Array | None = None) -> State:
        """With every sigma held."""
        (count, subjects, _), streams = values.shape, len(self.sigma)
        zeros, rss = np.zeros((count, streams)), np.zeros((count, subjects, streams))
        y, converged = self.design.y[None] if y is None else y, np.zeros(count, bool)
        return State(values, precision + zeros, zeros, y, rss, converged, np.zeros(count), np.zeros((count, 0)))

    def under_noise_of(self, state: State, values: Array) -> State:
        """Starts with the noise held as the first of `state` has it, which may be on other subjects."""
        return self.state(values, state.precision[0])._replace(noise=state.noise[:1].repeat(len(values), 0))

    def counted(self, state: State) -> Array:
        """(P, streams): the points that are measured."""
        return np.asarray(self.design.n + np.zeros(state.counts.shape))

    def with_noise_free(self, state: State) -> State:
        """Lets each estimated sigma move, as maximum likelihood has it."""
        return state._replace(counts=self.counted(state) * self.estimated)

    def sse(self, state: State) -> Array:
        """(P, streams)."""
        return np.asarray(state.rss.sum(1))

    def sigma_on(self, state: State, df: Array) -> Array:
        """(P, streams): where it is estimated, the noise on these degrees of freedom, as a `precision` takes it."""
        return np.asarray(np.sqrt((np.einsum("psr->pr", state.rss) + self.least_rss) / df))

    @property
    def known_sigma(self) -> Array:
        """The same where it is not estimated."""
        return self.sigma

    def draw(self, random: np.random.Generator, mean: Array, noise: State, count: int, paired: bool = False) -> Array:
        """A `y` with `count` rows for each problem's mean. Its noise is that of the state, as `sigma_on` has it.

        paired: whether the second half may mirror the first.
        """
        draws = random.standard_normal((len(mean), count // (1 + paired), mean.shape[1]))
        draws = np.concatenate([draws, -draws], axis=1) if paired else draws
        spread = (noise.precision[:, None, self.design.stream] * self.design.weight) ** -0.5
        return np.asarray((mean[:, None] + draws * spread).reshape(-1, mean.shape[1]))

    def deviance(self, state: State) -> Array:
        """Minus twice the log-likelihood, but for a constant. Inf where the model has no value."""
        rss = np.einsum("psr->pr", state.rss)
        with np.errstate(all="ignore"):
            terms = np.where(state.counts > 0, state.counts * np.log(rss + self.least_rss), state.precision * rss)
        return np.asarray(np.fmin(terms[:, self.streams].sum(1) + state.penalty, np.inf))

    def mean(self, values: Array) -> Array:
        """(P, points)."""
        design, fitted = self.design, np.empty((len(values), self.design.y.size))
        points = design.points(self.accuracy or ACCURACY)
        for r, stream in enumerate(self.model.spec.streams):
            span = design.span(r)
            with np.errstate(all="ignore"):
                fitted[:, span] = stream.mean(*points[:, span], *values[:, design.subject[span]].transpose(2, 0, 1))
        return fitted

    def solve(
        self,
        state: State,
        free: Flags | None = None,
        copies: Array | None = None,
        tolerance: float = TOLERANCE,
        preludes: Flags | None = None,
        held: Held | None = None,
    ) -> State:
        """Each problem's local optimum. `free`, (P or 1, subjects or 1, parameters), may hold more than `self.free`.

        preludes: rows of flags for the streams and then the parameters, each lot to be fitted alone first.
        """
        streams, earlier = len(self.sigma), () if preludes is None else preludes
        stages = [self._stage(row[:streams], row[streams:], _PRELUDE_TOLERANCE) for row in earlier]
        free = self.free[None] if free is None else self.free & free
        return self._descend(state, free, (*stages, self._stage(True, True, tolerance)), copies, held)

    def _descend(
        self, state: State, free: Flags, stages: tuple[Stage, ...], copies: Array | None, held: Held | None
    ) -> State:
        (count, subjects, _), streams, lengths = state.values.shape, len(self.sigma), self.design.lengths
        outcome = np.empty((count, subjects, streams)), np.empty(count, bool), np.empty(count)
        found = State(state.values.copy(), state.precision.copy(), state.counts, state.y, *outcome, state.noise)
        plans, layout = plans_for(self._holding(held), stages)
        rows = layout.end + record_rows(self._structure, streams, len(lengths), int(lengths.sum()))

        def work(job: Job) -> None:
            descend(plans, job, scratch(rows, layout.fences))

        self._run(work, found, free, copies, held, stages[-1].tolerance >= _LOOSE_TOLERANCE)
        return found

    def sums(self, state: State, by_stream: bool = False, wanted: Indices | None = None) -> Array:
        """(rows, P, subjects): the score and information in the rows of `Stream.sums`, or those for each stream.

        wanted: some of the rows, in an array whose shape takes the place of the first axis.
        """
        return self._measure(state, by_stream, np.arange((len(self.own) + 1) ** 2) if wanted is None else wanted)

    def _measure(self, state: State, by_stream: bool, chosen: Indices) -> Array:
        design, (_, subjects, size), streams = self.design, state.values.shape, len(self.sigma)
        plans, layout = plans_for(self._structure, (self._stage(True, False, 0.0),))
        rows = layout.end + record_rows(self._structure, streams, 1, int(design.lengths.sum(1).max()))

        def work(job: Job) -> Array:
            count, shape = job.converged.size, (streams if by_stream else 1, *chosen.shape)
            sums = np.empty((shape[0], chosen.size, count * subjects))
            measure(plans, job, chosen.ravel(), sums, scratch(rows, layout.fences))
            return (
                sums.reshape(*shape, count, -1) if design.across else sums.reshape(*shape, -1, count).swapaxes(-1, -2)
            )

        values, precision = (np.ascontiguousarray(array) for array in (state.values, state.precision))
        parts = self._run(work, state._replace(values=values, precision=precision), np.zeros((1, 1, size), bool))
        found = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-2)
        return np.asarray(found if by_stream else found[0])

    def _holding(self, held: Held | None) -> Structure:
        return self._structure._replace(held=held.kernel, held_points=held.points.shape[2]) if held else self._structure

    @property
    def _kernels(self) -> list[Kernel]:
        return [stream.sums for stream in self.model.spec.streams]

    def _stage(self, streams: Flags | bool, parameters: Flags | bool, tolerance: float) -> Stage:
        fitted = zip(self._kernels, (self.streams & streams).tolist(), strict=True)
        kernels = tuple(kernel if chosen else None for kernel, chosen in fitted)
        stage = Stage(kernels, tuple((self.moving & parameters).tolist()), tolerance)
        if not self.design.histories:
            return stage
        if tolerance >= _START_TOLERANCE or self.accuracy:
            steps = _LOOSE_STEPS if (self.moving & parameters & ~self.own).any() else (max(_LOOSE_STEPS),) * 2
            return stage._replace(tolerance=max(tolerance, _LOOSE_TOLERANCE), most_steps=steps)
        return stage._replace(tolerance=max(tolerance, _LEAST_GAIN / self.n, _LEAST_SHARE))

    def _run(
        self,
        work: Callable[[Job], Any],
        state: State,
        free: Flags,
        copies: Array | None = None,
        held: Held | None = None,
        loosely: bool = False,
    ) -> list[Any]:
        """The work's result for each run of problems."""
        design, counts = self.design, state.counts * self.streams
        step = max(1, (_DEAR_POINTS_A_CALL if design.histories else _POINTS_A_CALL) // design.y.size)
        step = step if design.across else -(-step // WIDTH) * WIDTH
        common = (
            design.across,
            design.first,
            design.order,
            design.lengths,
            design.points(self.accuracy or (LOOSE if loosely else ACCURACY)),
            design.weight,
        )
        given: tuple[np.ndarray, ...] = state.y, free, _ONCE_EACH if copies is None else copies
        given += (held.table() if held else _NOTHING_HELD,)
        changing = counts, state.values, state.precision, state.rss, state.penalty, state.converged

        def run(first: int) -> Any:
            part = slice(first, first + step)
            own = (np.ascontiguousarray(array if len(array) == 1 else array[part]) for array in given)
            return work(
                Job._make([*common, self._solver_box, self.least_rss, *own, *(array[part] for array in changing)])
            )

        return in_threads(run, range(0, len(state.values), step), self.threads)
