"""The solver as Python sees it: curves on one search space, and the three things that can be asked of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Array
from halfmax.kernel.lanes import DOTS, WIDTH
from halfmax.solver.descent import descend, pick_best
from halfmax.solver.description import Description, detail_rows, unpack
from halfmax.solver.designs import Designs, summarise
from halfmax.solver.grids import grid
from halfmax.solver.plan import Accuracy, Indices, Plan, Row, make_plan, scratch
from halfmax.solver.scan import RANGE_ROWS, scan
from halfmax.solver.space import Space
from halfmax.solver.tables import MOST_GUARDS, memory_rows

# For estimates, whose digits are read, and for profiles, where only the sum of squares is.
ESTIMATE = Accuracy(gain=1e-10, last_step=3e-4, last_error=1e-9, iterations=300)
PROFILE = Accuracy(gain=3e-7, last_step=5e-2, last_error=1e-6, iterations=150)
_RUGGED_ESTIMATE = Accuracy(gain=1e-15, last_step=1e-8, last_error=1e-18, iterations=2000)
_FEW_POINTS = 32  # with more, a unit of log-likelihood is a smaller share of the sum of squares

_STARTS, _RUGGED_STARTS = 8, 64
_MANY, _ROUNDING = 64, 1 / 16  # from this many problems a design, a held coordinate is scanned at multiples of this
_BINS, _TRANSITION_BINS = 96, 40
_MOST_TABLE_ENTRIES = 1 << 24
_NONE_KNOWN = np.empty(0)
_KEEP_ALL, _NO_ALLOWANCE, _NO_DETAILS = np.empty(0), np.zeros(1), np.empty((0, 0))


@dataclass(slots=True)
class Problems:
    """For each problem a curve and, if something is held, a row of targets.

    That row is the value for coordinate `held`. For a `row` it is: the value; the side on which the quantity may
    exceed it (0 for neither); the variance with which it is imposed; the linear parameters to linearise about; the
    row's inputs, each followed by its logarithms; and its weights.
    """

    curve: Indices
    targets: Array | None = None
    held: int = -1
    row: Row | None = None

    def __getitem__(self, index: Indices) -> "Problems":
        return Problems(self.curve[index], None if self.targets is None else self.targets[index], self.held, self.row)

    @property
    def dense(self) -> bool:
        """Whether many curves in a row hold a coordinate at the same value, as in a profile."""
        return self.held >= 0 and self.curve.size > WIDTH and self.table[0, 0] == self.table[WIDTH, 0]

    @property
    def table(self) -> Array:
        if self.targets is None:
            return np.empty((self.curve.size, 0))
        # Numba would compile the solver again for an array of another kind.
        return self.targets if self.targets.flags.carray else self.targets.copy()


class Optima(NamedTuple):
    problem: Indices
    position: Array
    sse: Array
    converged: NDArray[np.bool_]

    def take(self, index: Indices | NDArray[np.bool_]) -> "Optima":
        index = np.flatnonzero(index) if index.dtype == bool else index
        return Optima._make(field.take(index, axis=0) for field in self)

    def leaders(self, problems: int) -> Indices:
        """Which is the lowest for each problem."""
        best = np.full(problems, -1)
        pick_best(self.problem, self.sse, best)
        return best

    def best(self, problems: int) -> "Optima":
        return self.take(self.leaders(problems))


class Batch:
    """Rows `rows` of `y`, whose designs are `design_of`."""

    def __init__(self, space: Space, y: Array, rows: Indices, design_of: Indices) -> None:
        self.space, self.y, self.rows, self.design_of = space, y, rows, design_of
        designs, points = space.designs, space.shape.points
        self.curves = np.empty((rows.size, points + (-points % WIDTH if space.shape.across else 0) + 3))
        self.directions = np.empty((rows.size, 0 if space.shape.across else points), np.float32)
        observed = designs.point_of, designs.observation_weight, designs.weight
        summarise(y, rows, design_of, *observed, space.root_weight, space.centres, self.curves, self.directions)
        self.centre, self.pure_error, self.total = self.curves[:, -3], self.curves[:, -2], self.curves[:, -1]

    def _plan(self, problems: Problems, accuracy: Accuracy) -> tuple[Plan, int]:
        if self.y.shape[1] > _FEW_POINTS:
            share = _FEW_POINTS / self.y.shape[1]
            accuracy = accuracy._replace(gain=max(share * accuracy.gain, 1e-15), last_error=share * accuracy.last_error)
        return make_plan(self.space.shape, accuracy, problems.held, problems.row)

    def _run(
        self,
        problems: Problems,
        problem: Indices,
        position: Array,
        accuracy: Accuracy | None,
        allowance: Array = _KEEP_ALL,
        described: bool = False,
        known: Array = _NONE_KNOWN,
    ) -> tuple[Optima, Indices, Array]:
        """Each start's optimum, each problem's best start, and its details. Without an accuracy, nothing moves."""
        shape, count, starts = self.space.shape, problems.curve.size, problem.size if accuracy else 0
        plan, size = self._plan(problems, accuracy or PROFILE)
        found = Optima(problem, position, np.empty(starts), np.empty(starts, bool))
        leaders = np.empty(count + 2 * WIDTH, np.int64)
        details = (
            np.empty((detail_rows(shape.nonlinear, len(shape.shift)), count + WIDTH)) if described else _NO_DETAILS
        )
        data = self.space.table, self.curves, self.design_of, problems.curve, problems.table, allowance, known
        descend(plan, scratch(size + len(details)), *data, *found, leaders, details)
        return found, leaders[:count], details[:, :count]

    def _description(self, problems: Problems, details: Array) -> Description:
        space = self.space
        found = unpack(details, len(space.nonlinear), len(space.linear))
        for i in space.fixed_nonlinear:
            found.values[i] = space.lower[self.design_of[problems.curve], i]
        space.restate(found.values)
        return found

    def polish(self, problems: Problems, start: Array, accuracy: Accuracy = PROFILE) -> Optima:
        """The local optimum from one start for each problem."""
        return self._run(problems, np.arange(len(start)), np.array(start, order="C"), accuracy)[0]

    def describe(self, problems: Problems, position: Array) -> Description:
        details = self._run(problems, problems.curve, np.ascontiguousarray(position), None, described=True)[2]
        return self._description(problems, details)

    def _search(
        self, problems: Problems, accuracy: Accuracy, also: Array | None, allowance: Array | None, described: bool
    ) -> tuple[Optima, Indices, Array]:
        if accuracy is ESTIMATE and self.space.rugged:
            accuracy = _RUGGED_ESTIMATE
        shape, known = self.space.shape, _NONE_KNOWN
        if shape.across:
            problem, start = self._binned_starts(problems, allowance)
        elif self._may_round(problems):
            problem, start = self._rounded_starts(problems, allowance)
        else:
            # With the location held on a dense grid, one row of scores is often precise enough as it is.
            if problems.dense and problems.held == shape.location and accuracy is PROFILE and also is allowance is None:
                plain = shape.nonlinear == 2 and not (
                    problems.row or self.space.with_bounds or self.space.fixed_nonlinear
                )
                known = np.empty(problems.curve.size * plain)
            problem, start = self._starts(problems, allowance, known)
        if also is not None:
            problem, start = np.concatenate([np.arange(len(also)), problem]), np.concatenate([also, start])
        allowance = _KEEP_ALL if self.space.rugged else _NO_ALLOWANCE if allowance is None else allowance
        return self._run(problems, problem, start, accuracy, allowance, described, known)

    def search(
        self,
        problems: Problems,
        accuracy: Accuracy = PROFILE,
        also: Array | None = None,
        allowance: Array | None = None,
    ) -> Optima:
        """The optimum of every basin that may be best, or within `allowance` of the best. `also` is one more start."""
        return self._search(problems, accuracy, also, allowance, False)[0]

    def race(self, problems: Problems, problem: Indices, start: Array) -> Optima:
        """Each problem's best estimate from the given starts, of which the likeliest come first."""
        optima, leaders, _ = self._run(problems, problem, start, PROFILE._replace(iterations=40), _NO_ALLOWANCE)
        return self.polish(problems, optima.position[leaders], _RUGGED_ESTIMATE if self.space.rugged else ESTIMATE)

    def conclude(self, problems: Problems, also: Array | None) -> tuple[Optima, Indices, Description]:
        """A search for estimates, with each problem's best optimum and its description."""
        optima, leaders, details = self._search(problems, ESTIMATE, also, None, True)
        return optima, leaders, self._description(problems, details)

    def _may_round(self, problems: Problems) -> bool:
        shape, many = self.space.shape, problems.curve.size >= _MANY * len(self.space.lower)
        smooth = problems.held not in (-1, shape.location) and not self.space.rugged
        return many and smooth and not problems.dense

    def _rounded_starts(self, problems: Problems, allowance: Array | None) -> tuple[Indices, Array]:
        """A start need not be exact, so problems that hold nearly the same value share the scan at a rounded one."""
        steps = np.rint(problems.table[:, 0] / _ROUNDING)
        key = self.design_of[problems.curve] * 4096 + np.clip(steps, -2047, 2047).astype(np.int64)
        order = np.argsort(key)
        rounded = Problems(problems.curve[order], _ROUNDING * steps[order, None], problems.held)
        problem, start = self._starts(rounded, None if allowance is None else allowance[order])
        return order[problem], start

    def _starts(self, problems: Problems, allowance: Array | None, known: Array = _NONE_KNOWN) -> tuple[Indices, Array]:
        space, shape, count, targets = self.space, self.space.shape, problems.curve.size, problems.table
        layouts, guards, lifted, knots, lattice, *settings = grid(space, problems.held, problems.row, problems.dense)
        plan, size = self._plan(problems, PROFILE)
        blocks, linear = len(lattice.masks), len(space.linear)
        tabled = guards.size <= MOST_GUARDS and blocks * (linear + 1) * shape.points * WIDTH <= _MOST_TABLE_ENTRIES
        lasting = tabled and len(space.lower) == 1 and problems.held < 0 and not (problems.row and problems.row.points)
        memory = space.kept.get(("table", problems.row)) if lasting else None
        ready = memory is not None
        if memory is None:
            memory = scratch(memory_rows(blocks, shape.points, shape.nonlinear, linear, tabled))
        most = _RUGGED_STARTS if space.rugged else _STARTS
        problem, start = np.empty(count * most, np.int64), np.empty((count * most, shape.nonlinear))
        arguments: list[Any] = [
            plan,
            scratch(size + RANGE_ROWS + (2 + (linear + 1) * DOTS // 2) * blocks),
            memory,
            ready,
        ]
        arguments += space.table, *layouts, self.curves, self.design_of, problems.curve, targets
        arguments += _NO_ALLOWANCE if allowance is None else allowance, knots, *lattice, *settings
        arguments += space.centred, lifted, 1 if lasting else 2 if tabled else count + 1, guards, self.directions
        arguments += np.empty(most, np.int64), problem, start, known
        found = scan(*arguments)
        if lasting and count:
            space.kept["table", problems.row] = memory
        return problem[:found], start[:found]

    @cached_property
    def _binned(self) -> list["Batch"]:
        """For each long design, its curves with neighbouring points pooled. Several inputs can only be thinned."""
        space, points = self.space, self.space.shape.points
        batches, count = [], _TRANSITION_BINS if space.shape.location >= 0 and space.shape.logarithmic else _BINS
        for design, (x, summed, point_of, weight) in enumerate(zip(*space.designs, strict=True)):
            edges = np.concatenate([[0], np.linspace(1, points - 1, count + 1).astype(int), [points]])
            middle = (edges[:-1] + edges[1:]) // 2
            bins = np.repeat(np.arange(count + 3), np.diff(edges, append=points + 1))
            bins[-1] = -1  # for the observations that are missing
            bin_of, pooled = bins.take(point_of), np.add.reduceat(summed, edges[:-1])
            if len(x) > 1:
                bin_of[middle[bin_of] != point_of], pooled = -1, summed[middle]
            designs = Designs(x[:, middle].copy()[None], pooled[None], bin_of[None], weight[None])
            own = [design]
            coarse = Space(space.spec, designs, space.lower[own], space.upper[own], space.response_size[own])
            rows = self.rows[self.design_of == design]
            batches.append(Batch(coarse, self.y, rows, np.zeros_like(rows)))
        return batches

    def _binned_starts(self, problems: Problems, allowance: Array | None) -> tuple[Indices, Array]:
        """The distinct optima of the binned curves that come near their best."""
        found = []
        for design, batch in enumerate(self._binned):
            index = np.flatnonzero(self.design_of[problems.curve] == design)
            own = problems[index]
            curve = np.searchsorted(np.flatnonzero(self.design_of == design), own.curve)
            extra = np.zeros(index.size) if allowance is None else allowance[index]
            optima = batch.search(Problems(curve, own.targets, own.held, own.row), allowance=extra)
            optima = optima.take(np.lexsort([optima.sse, optima.problem]))
            best = optima.best(index.size).sse
            ceiling = best + extra + 0.5 * (best - batch.pure_error[curve])
            repeated = np.r_[False, (np.diff(optima.problem) == 0) & ~(np.diff(optima.sse) > 1e-8 * optima.sse[1:])]
            optima = optima.take(~repeated & ~(optima.sse > ceiling[optima.problem]))
            found.append((index[optima.problem], optima.position))
        return np.concatenate([problem for problem, _ in found]), np.vstack([start for _, start in found])
