"""A model on a design, with what is fixed and known, and the door to the compiled solver."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from halfmax.joint.design import Design
from halfmax.joint.model import JointModel
from halfmax.kernel.compiler import address
from halfmax.kernel.contract import DOMAINS, Array, Flags, Indices, Inequality
from halfmax.kernel.lanes import WIDTH, rows
from halfmax.notation import variables
from halfmax.parallel import in_threads
from halfmax.solver.blocks import solver
from halfmax.solver.blocks.job import Job, scratch_rows
from halfmax.solver.blocks.records import measure
from halfmax.solver.projected.plan import scratch

TOLERANCE = 1e-13  # the share of the objective that the next step may still promise
_REACH = np.exp(80.0)  # how far a parameter can run from its typical size
_POINTS_A_CALL = 1 << 15
_KERNEL = types.none(types.intp, rows, rows, rows)
_ONCE_EACH = np.ones((1, 1))
_SHARED_FACTS = "typical", "box", "least_rss"


class State(NamedTuple):
    """P problems on one design, each at some point. `y` has one row if they share it."""

    values: Array  # (P, subjects, parameters)
    precision: Array  # (P, streams): 1/sigma^2
    counts: Array  # (P, streams): sigma^2 is the RSS over this, or with 0 stays as it is
    y: Array
    rss: Array  # (P, subjects, streams)
    converged: Flags

    def take(self, index: Any) -> "State":
        y = self.y if len(self.y) == 1 else self.y[index]
        return State(
            self.values[index], self.precision[index], self.counts[index], y, self.rss[index], self.converged[index]
        )

    def at(self, values: Array) -> "State":
        """One problem's noise, for each of many starts."""
        return self.take(np.zeros(len(values), int))._replace(values=values)


def joined(*states: State) -> State:
    """Problems on the same data."""
    return State(*(np.concatenate(parts) for parts in zip(*states, strict=True)))._replace(y=states[0].y)


class Traits(NamedTuple):
    """What follows from the model alone. The arrays are shared by every fit of it."""

    kernels: Indices  # (streams,) addresses
    own: Flags
    positive: Flags
    fraction: Flags
    uses: Flags  # (streams, parameters)
    bends: Flags  # (streams, parameters): is used, and not linearly
    powers: Array  # (parameters, scales)
    domains: Array  # (2, parameters)
    pairs: Indices  # an order tells terms apart that could be swapped, as a shared one and a subject's own cannot


@lru_cache(64)
def traits(model: JointModel) -> Traits:
    spec, names = model.spec, model.parameters
    own = np.array([name in model.per_subject for name in names])
    domains = np.array([parameter.domain for parameter in spec.parameters])
    uses = np.array([[name in stream.parameters for name in names] for stream in spec.streams])
    pairs = [tuple(map(model.index, pair)) for pair in spec.ordered]
    return Traits(
        np.array([address(stream.sums, _KERNEL) for stream in spec.streams]),
        own,
        domains == "positive",
        domains == "fraction",
        uses,
        uses & ~np.array([[name in stream.linear for name in names] for stream in spec.streams]),
        np.array([parameter.dimension for parameter in spec.parameters]),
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
    def walls(self) -> Indices:
        rows = [(address(order.kernels, _KERNEL), side, keeping[0]) for order, side, keeping in self.orders]
        return np.array(rows, np.int64).reshape(-1, 3)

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
        highest, inset = self.typical * _REACH, 1e-12 * traits(self.model).fraction
        ends = np.array([np.where(self.positive, self.typical / _REACH, -highest), highest])
        lower, upper = np.minimum(np.maximum(ends, self.bounds[0]), self.bounds[1])
        return np.array([lower + inset, upper - inset, self.typical, self.positive])

    @cached_property
    def least_rss(self) -> Array:
        """Below this the residuals are rounding."""
        y, weight, spans = self.design.y, self.design.weight, map(self.design.span, range(len(self.sigma)))
        return np.array([1e-24 * np.einsum("i,i,i", weight[span], y[span], y[span]) + 1e-200 for span in spans])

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
        return State(values, precision + np.zeros(shape), np.zeros(shape), y, rss, np.zeros(shape[0], bool))

    def with_noise_free(self, state: State) -> State:
        """Lets each estimated sigma move, as maximum likelihood has it."""
        return state._replace(counts=np.zeros(state.counts.shape) + self.design.n * self.estimated)

    def deviance(self, state: State) -> Array:
        """Minus twice the log-likelihood, but for a constant. Inf where the model has no value."""
        rss = np.einsum("psr->pr", state.rss)
        with np.errstate(all="ignore"):
            terms = np.where(state.counts > 0, state.counts * np.log(rss + self.least_rss), state.precision * rss)
        return np.asarray(np.fmin(terms[:, self.streams].sum(1), np.inf))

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
    ) -> State:
        """Each problem's local optimum. `free`, (P or 1, subjects or 1, parameters), may hold more than `self.free`.

        preludes: rows of flags for the streams and then the parameters, each lot to be fitted alone first.
        """
        shape, streams, lengths = state.values.shape, len(self.sigma), self.design.lengths
        rss, converged = np.empty((*shape[:2], streams)), np.empty(shape[0], bool)
        found = State(state.values.copy(), state.precision.copy(), state.counts, state.y, rss, converged)
        earlier = np.empty((0, streams + shape[2]), bool) if preludes is None else preludes
        needed = scratch_rows(shape[2], streams, len(self.design.inputs), len(lengths), int(lengths.sum()))

        def work(job: Job) -> None:
            solver.solve(job, earlier, np.empty(streams + shape[2] + 1, np.int64), scratch(needed))

        self._run(work, found, self.free[None] if free is None else self.free & free, copies, tolerance)
        return found

    def sums(self, state: State, by_stream: bool = False, wanted: Indices | None = None) -> Array:
        """(rows, P, subjects): the score and information in the rows of `Stream.sums`, or those for each stream.

        wanted: some of the rows, in an array whose shape takes the place of the first axis.
        """
        design, (_, subjects, size), streams = self.design, state.values.shape, len(self.sigma)
        chosen = np.arange((size + 1) ** 2) if wanted is None else wanted
        needed = scratch_rows(size, streams, len(design.inputs), 1, int(design.lengths.sum(1).max()))

        def work(job: Job) -> Array:
            count, shape = job.converged.size, (streams if by_stream else 1, *chosen.shape)
            sums = np.empty((shape[0], chosen.size, count * subjects))
            measure(job, chosen.ravel(), sums, scratch(needed))
            return (
                sums.reshape(*shape, count, -1) if design.across else sums.reshape(*shape, -1, count).swapaxes(-1, -2)
            )

        values, precision = (np.ascontiguousarray(array) for array in (state.values, state.precision))
        parts = self._run(work, state._replace(values=values, precision=precision), self.free[None])
        found = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-2)
        return np.asarray(found if by_stream else found[0])

    def _run(
        self, work: Callable[[Job], Any], state: State, free: Flags, copies: Array | None = None, tolerance: float = 0.0
    ) -> list[Any]:
        """The work's result for each run of problems."""
        design, counts = self.design, state.counts * self.streams
        kernels, step = traits(self.model).kernels * self.streams, max(1, _POINTS_A_CALL // design.y.size)
        step = step if design.across else -(-step // WIDTH) * WIDTH
        given: tuple[Any, ...] = state.y, free, _ONCE_EACH if copies is None else copies

        def run(first: int) -> Any:
            part = slice(first, first + step)
            y, own_free, own_copies = (np.ascontiguousarray(a if len(a) == 1 else a[part]) for a in given)
            fields: tuple[Any, ...] = (
                *(kernels, *self.levels, tolerance, design.first, design.order, design.lengths, design.inputs),
                *(design.weight, y, self.pairs, self.walls, self.box),
                *(own_free, own_copies, counts[part], self.least_rss),
                *(state.values[part], state.precision[part], state.rss[part], state.converged[part], design.across),
            )
            return work(Job(*fields))

        return in_threads(run, range(0, len(state.values), step), self.threads)
