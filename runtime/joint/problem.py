"""A model on a design, with what is fixed and known, and the door to the compiled solver."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import ArrayLike

from halfmax.errors import InputError
from halfmax.inference.data import LARGEST, Bounds, numbers
from halfmax.inference.parallel import in_threads
from halfmax.joint import solver
from halfmax.joint.design import Design
from halfmax.joint.model import JointModel
from halfmax.joint.solver import Flags
from halfmax.kernel.compiler import address
from halfmax.kernel.contract import DOMAINS, Array, Stream
from halfmax.kernel.lanes import WIDTH, rows
from halfmax.solver.plan import Indices, scratch

TOLERANCE = 1e-13  # the share of the objective that the next step may still promise
_REACH = np.exp(80.0)  # how far a parameter can run from its typical size
_POINTS_A_CALL = 1 << 15
_SHARED_FACTS = "own", "positive", "uses", "typical", "box", "pairs", "least_rss"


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


@cache
def _kernel(stream: Stream) -> int:
    return address(stream.sums, types.none(types.intp, rows, rows, rows))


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

    @cached_property
    def own(self) -> Flags:
        return np.array([name in self.model.per_subject for name in self.model.parameters])

    @cached_property
    def moving(self) -> Flags:
        """The parameters that are free for some subject."""
        return np.array([column.any() for column in self.free.T])

    @cached_property
    def positive(self) -> Flags:
        return np.array([parameter.domain == "positive" for parameter in self.model.spec.parameters])

    @cached_property
    def uses(self) -> Flags:
        """(streams, parameters)."""
        return np.array([[name in s.parameters for name in self.model.parameters] for s in self.model.spec.streams])

    @cached_property
    def estimated(self) -> Flags:
        return np.asarray(self.streams & np.isnan(self.sigma))

    @cached_property
    def typical(self) -> Array:
        powers = np.array([parameter.dimension for parameter in self.model.spec.parameters])
        return np.asarray(np.exp(powers @ np.log(self.scales)))

    @cached_property
    def box(self) -> Array:
        lowest = np.where(self.positive, self.typical / _REACH, -self.typical * _REACH)
        ends = np.clip([lowest, self.typical * _REACH], *self.bounds)
        ends += np.outer([1e-12, -1e-12], [p.domain == "fraction" for p in self.model.spec.parameters])
        return np.array([*ends, self.typical, self.positive])

    @cached_property
    def pairs(self) -> Indices:
        """An order tells terms apart that could be swapped, as a shared one and a subject's own cannot."""
        pairs = [tuple(map(self.model.index, pair)) for pair in self.model.spec.ordered]
        return np.array([(a, b) for a, b in pairs if self.own[a] == self.own[b]], np.int64).reshape(-1, 2)

    @cached_property
    def least_rss(self) -> Array:
        """Below this the residuals are rounding."""
        design = self.design
        return np.asarray(1e-24 * np.bincount(design.stream, design.weight * design.y**2, design.n.size) + 1e-200)

    @cached_property
    def n(self) -> int:
        return int(self.design.n @ self.streams)

    @cached_property
    def df(self) -> int:
        return self.n - int(np.count_nonzero(self.free[:, self.own]) + np.count_nonzero(self.moving & ~self.own))

    def only(self, streams: Flags, parameters: Flags) -> "Problem":
        """Some of the streams, with no other parameters free."""
        return self._alike(streams=streams, free=self.free & parameters)

    def take(self, subjects: Indices) -> "Problem":
        return self._alike(design=self.design.take(subjects), free=self.free[subjects], values=self.values[subjects])

    def _alike(self, **changes: Any) -> "Problem":
        """A copy that keeps what follows from the model and the scales, since a search makes many."""
        other = replace(self, **changes)
        vars(other).update({name: getattr(self, name) for name in _SHARED_FACTS})
        return other

    def by_parameter(self, values: Array) -> Array:
        """(parameters, P, subjects), laid out as `sums` is, with the longer axis running fastest."""
        return values.transpose(2, 0, 1).copy() if self.design.across else values.T.copy().swapaxes(1, 2)

    def state(self, values: Array, precision: Array, y: Array | None = None) -> State:
        """With every sigma held."""
        shape = len(values), len(self.sigma)
        y = self.design.y[None] if y is None else y
        rss = np.zeros((*values.shape[:2], shape[1]))
        return State(values, precision * np.ones(shape), np.zeros(shape), y, rss, np.zeros(shape[0], bool))

    def with_noise_free(self, state: State) -> State:
        """Lets each estimated sigma move, as maximum likelihood has it."""
        return state._replace(counts=np.ones((len(state.values), 1)) * self.design.n * self.estimated)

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
        self, state: State, free: Flags | None = None, copies: Array | None = None, tolerance: float = TOLERANCE
    ) -> State:
        """Each problem's local optimum. `free`, (P or 1, subjects or 1, parameters), may hold more than `self.free`."""
        return self._run(state, self.free[None] if free is None else self.free & free, copies, tolerance, 0)[0]

    def sums(self, state: State, by_stream: bool = False) -> Array:
        """(rows, P, subjects): the score and information in the rows of `Stream.sums`, or those for each stream."""
        held = np.zeros((1, 1, len(self.own)), bool)
        parts = len(self.sigma) if by_stream else 1
        found = self._run(state._replace(counts=np.zeros(state.counts.shape)), held, None, TOLERANCE, parts)[1]
        return found if by_stream else found[0]

    def _run(
        self, state: State, free: Flags, copies: Array | None, tolerance: float, measure: int
    ) -> tuple[State, Array]:
        design, (count, subjects, size), streams = self.design, state.values.shape, len(self.sigma)
        values, precision = (np.array(array, order="C") for array in (state.values, state.precision))
        found = State(
            values,
            precision,
            state.counts * self.streams,
            state.y,
            np.empty((count, subjects, streams)),
            np.empty(count, bool),
        )
        kernels = np.array(
            [_kernel(s) if used else 0 for s, used in zip(self.model.spec.streams, self.streams, strict=True)]
        )
        moving = self.moving & (not measure)
        levels: tuple[Any, Any] = np.flatnonzero(moving & self.own), np.flatnonzero(moving & ~self.own)
        arrays: tuple[Any, ...] = state.y, free, np.ones((1, 1)) if copies is None else copies
        scratch_rows = solver.scratch_rows(size, streams, len(design.inputs), design.lengths)
        step = max(1, _POINTS_A_CALL // design.y.size)
        step = step if design.across else -(-step // WIDTH) * WIDTH

        def run(first: int) -> Array:
            part = slice(first, first + step)
            cut: list[Any] = [np.ascontiguousarray(a if len(a) == 1 else a[part]) for a in arrays]
            y, own_free, own_copies = cut
            sums = np.empty((measure, (size + 1) ** 2, len(values[part]) * subjects))
            fields: tuple[Any, ...] = (
                *(kernels, design.first, design.order, design.lengths, design.inputs, design.weight, y),
                *(*levels, self.pairs, self.box, own_free, own_copies, found.counts[part], self.least_rss),
                *(values[part], precision[part], found.rss[part], found.converged[part], sums),
                *(design.across, tolerance),
            )
            solver.solve(solver.Job(*fields), scratch(scratch_rows))
            shape = (*sums.shape[:2], len(values[part]), subjects)
            return sums.reshape(shape) if design.across else sums.reshape(*shape[:2], subjects, shape[2]).swapaxes(2, 3)

        parts = in_threads(run, range(0, count, step), self.threads)
        return found._replace(counts=state.counts), parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)


def parameter_values(model: JointModel, subjects: int, given: Mapping[str, ArrayLike] | None, what: str) -> Array:
    """(subjects, parameters), with NaN where nothing is given."""
    if not isinstance(given or {}, Mapping):
        raise InputError(f"`{what}` must map names to values, such as {{{model.parameters[-1]!r}: 1}}.")
    values = np.full((subjects, len(model.parameters)), np.nan)
    for name, value in (given or {}).items():
        k, array = model.index(name), numbers(value, f"In `{what}`, {name}")
        own, domain = name in model.per_subject, model.spec.parameters[k].domain
        if array.shape != () and not (own and array.shape == (subjects,)):
            raise InputError(f"In `{what}`, {name} must be one number{f', or {subjects:,}: one each' * own}.")
        low, high = DOMAINS[domain]
        wrong = (array < low) | (array > high) | (abs(array) > LARGEST) | ((array == 0) & (domain == "positive"))
        if wrong.any() or np.isnan(array).all():
            raise InputError(f"In `{what}`, {name} must be a finite number between {low:g} and {high:g}.")
        values[:, k] = array
    return values


def _bounds(model: JointModel, given: Bounds) -> Array:
    ends = np.array([DOMAINS[parameter.domain] for parameter in model.spec.parameters]).T
    for name, pair in given.items():
        k = model.index(name)
        if isinstance(pair, str) or np.shape(np.array(pair, object)) != (2,):
            raise InputError(f"The bounds of {name} must be a pair (lower, upper), with None for no bound.")
        lower, upper = numbers([np.nan if end is None else end for end in pair], f"The bounds of {name}")
        ends[:, k] = np.fmax(ends[0, k], lower), np.fmin(ends[1, k], upper)
        if ends[0, k] >= ends[1, k]:
            raise InputError(f"The bounds of {name} leave it no room. Widen them, or use `fixed`.")
    return ends


def stream_sigmas(model: JointModel, given: Mapping[str, float] | float | None) -> Array:
    if given is not None and not isinstance(given, Mapping):
        if len(model.streams) > 1:
            raise InputError(f"Give `sigma` for each stream by name, such as {model.streams[0]}=0.5.")
        given = {model.streams[0]: given}
    sigma = np.full(len(model.streams), np.nan)
    for name, value in (given or {}).items():
        size = numbers(value, f"The sigma of {name}")
        if size.ndim or not 1 / LARGEST < size < LARGEST:
            raise InputError(f"The sigma of {name} must be one positive, finite number. Leave it out to estimate it.")
        sigma[model.stream(name)] = size
    return sigma


def _scales(design: Design) -> Array:
    """An input's geometric mean, since doses and times spread over decades, and a response's root mean square."""
    sizes = [np.exp(np.log(abs(x[x != 0])).mean()) if x.any() else 1.0 for x in design.inputs]
    responses = (design.y[design.span(r)] for r in range(len(design.n)))
    return np.array([*sizes, *(np.sqrt(np.einsum("i,i", y, y) / y.size) if y.any() else 1.0 for y in responses)])


def pose(
    model: JointModel,
    design: Design,
    fixed: Mapping[str, ArrayLike] | None,
    bounds: Bounds | None,
    sigma: Mapping[str, float] | float | None,
    threads: int,
) -> Problem:
    values, ends = parameter_values(model, len(design.subjects), fixed, "fixed"), _bounds(model, bounds or {})
    for name in fixed or ():
        k = model.index(name)
        if ((values[:, k] < ends[0, k]) | (values[:, k] > ends[1, k])).any():
            raise InputError(f"{name} is fixed outside its bounds. Change one or the other.")
    streams = np.ones(len(model.streams), bool)
    return Problem(
        model, design, streams, np.isnan(values), values, ends, stream_sigmas(model, sigma), _scales(design), threads
    )


def check_noise_is_estimable(problem: Problem) -> None:
    """A stream that can be fitted exactly would have sigma 0 and an infinite likelihood."""
    design, model = problem.design, problem.model
    for r in np.flatnonzero(problem.estimated).tolist():
        used, span = problem.uses[r] & problem.moving, design.span(r)
        own = problem.free[:, used & problem.own].sum(1)
        if np.maximum(design.sizes[r] - own, 0).sum() > np.count_nonzero(used & ~problem.own):
            continue
        read = [name in model.spec.streams[r].inputs for name in model.inputs]
        if len(np.unique(np.column_stack([design.subject[span], *design.inputs[read, span]]), axis=0)) == design.n[r]:
            names = ", ".join(np.array(model.parameters)[used])
            raise InputError(
                f"{names} can fit the stream {model.streams[r]} exactly, so its noise cannot be estimated. "
                f"Give it with `sigma`, such as {model.streams[r]}=0.5, or share or fix more parameters."
            )
