"""A model on a design, with what is fixed and known, and the door to the compiled solver."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from halfmax.joint.design import Design
from halfmax.joint.model import JointModel
from halfmax.kernel.contract import DOMAINS, Array, Flags, Indices, Inequality
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import scratch
from halfmax.notation import variables
from halfmax.parallel import in_threads
from halfmax.solver.blocks.descent import descend
from halfmax.solver.blocks.plan import Job, Kernel, Stage, Structure, plans_for, record_rows
from halfmax.solver.blocks.records import measure

TOLERANCE = 1e-13  # the share of the objective that the next step may still promise
_PRELUDE_TOLERANCE = 1e-3  # for a stage that only gives the next its start
# How far a parameter can run from its typical size, in logarithms. Further, its square would overflow. One without
# units may be an exponent, which if it were smaller would no longer tell dose 0 from the others.
_REACH, _REACH_WITHOUT_UNITS = 300.0, 80.0
_FRACTION_INSET = 1e-12  # keeps a fraction off 0 and 1, where its logarithms fail
_EXACT, _TINY = 1e-24, 1e-200  # what rounding leaves of an exact fit: a share of the responses' squares, and a number
_POINTS_A_CALL = 1 << 15  # few enough to share out among threads, and enough to hide the cost of a call
_ONCE_EACH, _NOTHING_HELD = np.ones((1, 1)), np.empty((1, 0))
_SHARED_FACTS = "typical", "box", "least_rss"


class Held(NamedTuple):
    """One more observation for each of P problems: of a weighted sum of some function at points of one subject."""

    kernel: Kernel
    subject: Indices
    points: Array  # (P, inputs + 1, n): each input, and then the weights
    target: Array
    precision: Array
    side: Array  # 0, or the side on which the quantity may pass its target at no cost

    def table(self) -> Array:
        facts = np.broadcast_arrays(self.subject, self.target, self.precision, self.side)
        return np.column_stack([*facts, self.points.reshape(len(self.points), -1)]).astype(float)


class State(NamedTuple):
    """P problems on one design, each at some point. `y` has one row if they share it."""

    values: Array  # (P, subjects, parameters)
    precision: Array  # (P, streams): 1/sigma^2
    counts: Array  # (P, streams): sigma^2 is the RSS over this, or with 0 stays as it is
    y: Array
    rss: Array  # (P, subjects, streams)
    converged: Flags
    penalty: Array  # (P,): for missing a held quantity's target

    def take(self, index: Any, values: Array | None = None) -> "State":
        """Some of the problems, perhaps at other values."""

        def chosen(field: np.ndarray) -> Any:
            if field is self.y and len(field) == 1:
                return field
            return field[index] if isinstance(index, slice) else field.take(index, axis=0)

        return State(chosen(self.values) if values is None else values, *map(chosen, self[1:]))

    def at(self, values: Array) -> "State":
        """One problem's noise, for each of many starts."""
        return self.take(np.zeros(len(values), int), values)


def joined(*states: State) -> State:
    """Problems on the same data."""
    return State(*(np.concatenate(parts) for parts in zip(*states, strict=True)))._replace(y=states[0].y)


class Traits(NamedTuple):
    """What follows from the model alone. The arrays are shared by every fit of it."""

    own: Flags
    positive: Flags
    fraction: Flags
    uses: Flags  # (streams, parameters)
    bends: Flags  # (streams, parameters): is used, and not linearly
    powers: Array  # (parameters, scales)
    reach: Array
    domains: Array  # (2, parameters)
    pairs: Indices  # an order tells terms apart that could be swapped, as a shared one and a subject's own cannot


@lru_cache(64)
def traits(model: JointModel) -> Traits:
    spec, names = model.spec, model.parameters
    own = np.array([name in model.per_subject for name in names])
    domains = np.array([parameter.domain for parameter in spec.parameters])
    uses = np.array([[name in stream.parameters for name in names] for stream in spec.streams])
    pairs = [tuple(map(model.index, pair)) for pair in spec.ordered]
    powers = np.array([parameter.dimension for parameter in spec.parameters])
    return Traits(
        own,
        domains == "positive",
        domains == "fraction",
        uses,
        uses & ~np.array([[name in stream.linear for name in names] for stream in spec.streams]),
        powers,
        np.where(powers.any(1), _REACH, _REACH_WITHOUT_UNITS),
        np.array([DOMAINS[parameter.domain] for parameter in spec.parameters]).T,
        np.array([(a, b) for a, b in pairs if own[a] == own[b]], np.int64).reshape(-1, 2),
    )


@dataclass(frozen=True, eq=False)
class Problem:
    model: JointModel
    design: Design
    streams: Flags  # those that are fitted
    free: Flags  # (subjects, parameters)
    values: Array  # (subjects, parameters): of those that are not free
    bounds: Array  # (2, parameters): the user's, or else the domain's ends
    sigma: Array  # (streams,), NaN where it is to be estimated
    scales: Array  # a typical size of each input and then of each stream's response
    threads: int
    branch: tuple[tuple[Inequality, int], ...] = ()  # walls between equivalent solutions, each with the side to keep to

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
        return Structure(len(self.model.inputs), tuple(own), tuple(positive), tuple(pairs), walls)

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
        return np.asarray(np.exp(traits(self.model).powers @ np.log(self.scales)))

    @cached_property
    def box(self) -> Array:
        known = traits(self.model)
        highest, inset = self.typical * np.exp(known.reach), _FRACTION_INSET * known.fraction
        ends = np.array([np.where(self.positive, self.typical * np.exp(-known.reach), -highest), highest])
        lower, upper = np.minimum(np.maximum(ends, self.bounds[0]), self.bounds[1])
        return np.array([lower + inset, upper - inset, self.typical])

    @cached_property
    def least_rss(self) -> Array:
        """Below this the residuals are rounding."""
        y, weight, spans = self.design.y, self.design.weight, map(self.design.span, range(len(self.sigma)))
        return np.array([_EXACT * np.einsum("i,i,i", weight[span], y[span], y[span]) + _TINY for span in spans])

    @cached_property
    def n(self) -> int:
        return int(self.design.n @ self.streams)

    @cached_property
    def df(self) -> int:
        return self.n - int(self.free_counts @ self.own) - self.levels[1].size

    def only(self, streams: Flags, parameters: Flags) -> "Problem":
        """Some of the streams, with no other parameters free."""
        free = self.free.copy()
        free[:, ~parameters] = False
        return self._alike(streams=streams, free=free, free_counts=self.free_counts * parameters)

    def take(self, subjects: Indices, parameters: Flags | bool = True) -> "Problem":
        """Some of the subjects, with no other parameters free."""
        free, values = self.free.take(subjects, axis=0) & parameters, self.values.take(subjects, axis=0)
        return self._alike(design=self.design.take(subjects), free=free, values=values)

    def _alike(self, **changes: Any) -> "Problem":
        """A copy that keeps what follows from the model and the scales, since a search makes many."""
        other, kept = object.__new__(Problem), (*self.__dataclass_fields__, *_SHARED_FACTS)
        vars(other).update({name: getattr(self, name) for name in kept}, **changes)
        return other

    def by_parameter(self, values: Array) -> Array:
        """(parameters, P, subjects), laid out as `sums` is, with the longer axis running fastest."""
        return values.transpose(2, 0, 1).copy() if self.design.across else values.T.copy().swapaxes(1, 2)

    def state(self, values: Array, precision: Array, y: Array | None = None) -> State:
        """With every sigma held."""
        shape = len(values), len(self.sigma)
        y = self.design.y[None] if y is None else y
        rss = np.zeros((*values.shape[:2], shape[1]))
        return State(
            values, precision + np.zeros(shape), np.zeros(shape), y, rss, np.zeros(shape[0], bool), np.zeros(shape[0])
        )

    def with_noise_free(self, state: State) -> State:
        """Lets each estimated sigma move, as maximum likelihood has it."""
        return state._replace(counts=np.zeros(state.counts.shape) + self.design.n * self.estimated)

    def deviance(self, state: State) -> Array:
        """Minus twice the log-likelihood, but for a constant. Inf where the model has no value."""
        rss = np.einsum("psr->pr", state.rss)
        with np.errstate(all="ignore"):
            terms = np.where(state.counts > 0, state.counts * np.log(rss + self.least_rss), state.precision * rss)
        return np.asarray(np.fmin(terms[:, self.streams].sum(1) + state.penalty, np.inf))

    def mean(self, values: Array) -> Array:
        """(P, points)."""
        design, fitted = self.design, np.empty((len(values), self.design.y.size))
        for r, stream in enumerate(self.model.spec.streams):
            span = design.span(r)
            with np.errstate(all="ignore"):
                fitted[:, span] = stream.mean(
                    *design.inputs[:, span], *values[:, design.subject[span]].transpose(2, 0, 1)
                )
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
        (count, subjects, size), streams, lengths = state.values.shape, len(self.sigma), self.design.lengths
        outcome = np.empty((count, subjects, streams)), np.empty(count, bool), np.empty(count)
        found = State(state.values.copy(), state.precision.copy(), state.counts, state.y, *outcome)
        earlier = () if preludes is None else preludes
        stages = [self._stage(row[:streams], row[streams:], _PRELUDE_TOLERANCE) for row in earlier]
        plans, layout = plans_for(self._holding(held), (*stages, self._stage(True, True, tolerance)))
        rows = layout.end + record_rows(size, streams, len(self.design.inputs), len(lengths), int(lengths.sum()))

        def work(job: Job) -> None:
            descend(plans, job, scratch(rows, layout.fences))

        self._run(work, found, self.free[None] if free is None else self.free & free, copies, held)
        return found

    def sums(self, state: State, by_stream: bool = False, wanted: Indices | None = None) -> Array:
        """(rows, P, subjects): the score and information in the rows of `Stream.sums`, or those for each stream.

        wanted: some of the rows, in an array whose shape takes the place of the first axis.
        """
        design, (_, subjects, size), streams = self.design, state.values.shape, len(self.sigma)
        chosen = np.arange((size + 1) ** 2) if wanted is None else wanted
        plans, layout = plans_for(self._structure, (self._stage(True, False, 0.0),))
        rows = layout.end + record_rows(size, streams, len(design.inputs), 1, int(design.lengths.sum(1).max()))

        def work(job: Job) -> Array:
            count, shape = job.converged.size, (streams if by_stream else 1, *chosen.shape)
            sums = np.empty((shape[0], chosen.size, count * subjects))
            measure(plans, job, chosen.ravel(), sums, scratch(rows, layout.fences))
            return (
                sums.reshape(*shape, count, -1) if design.across else sums.reshape(*shape, -1, count).swapaxes(-1, -2)
            )

        values, precision = (np.ascontiguousarray(array) for array in (state.values, state.precision))
        parts = self._run(work, state._replace(values=values, precision=precision), self.free[None])
        found = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-2)
        return np.asarray(found if by_stream else found[0])

    def _holding(self, held: Held | None) -> Structure:
        return self._structure._replace(held=held.kernel, held_points=held.points.shape[2]) if held else self._structure

    def _stage(self, streams: Flags | bool, parameters: Flags | bool, tolerance: float) -> Stage:
        fitted = zip(self.model.spec.streams, (self.streams & streams).tolist(), strict=True)
        kernels = tuple(stream.sums if chosen else None for stream, chosen in fitted)
        return Stage(kernels, tuple((self.moving & parameters).tolist()), tolerance)

    def _run(
        self,
        work: Callable[[Job], Any],
        state: State,
        free: Flags,
        copies: Array | None = None,
        held: Held | None = None,
    ) -> list[Any]:
        """The work's result for each run of problems."""
        design, counts = self.design, state.counts * self.streams
        step = max(1, _POINTS_A_CALL // design.y.size)
        step = step if design.across else -(-step // WIDTH) * WIDTH
        common = design.across, design.first, design.order, design.lengths, design.inputs, design.weight
        given: tuple[np.ndarray, ...] = state.y, free, _ONCE_EACH if copies is None else copies
        given += (held.table() if held else _NOTHING_HELD,)
        changing = counts, state.values, state.precision, state.rss, state.penalty, state.converged

        def run(first: int) -> Any:
            part = slice(first, first + step)
            own = (np.ascontiguousarray(array if len(array) == 1 else array[part]) for array in given)
            return work(Job._make([*common, self.box, self.least_rss, *own, *(array[part] for array in changing)]))

        return in_threads(run, range(0, len(state.values), step), self.threads)
