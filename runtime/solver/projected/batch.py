"""The solver as Python sees it: curves on one search space, and what can be asked of them."""

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import FADED, Array, Indices
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import Layout, Plan, scratch
from halfmax.lazy import cached_property
from halfmax.solver.plan import Accuracy
from halfmax.solver.projected.descent import Optima, descend
from halfmax.solver.projected.description import Description, detail_rows, unpack
from halfmax.solver.projected.designs import Designs, summarise
from halfmax.solver.projected.loading import Curves, Task
from halfmax.solver.projected.plan import curve_blocks, make_plan
from halfmax.solver.projected.problems import ESTIMATE, HEAT, PATIENT, PROFILE, Problems
from halfmax.solver.projected.space import Space
from halfmax.solver.projected.starts import NO_ALLOWANCE, NONE_KNOWN, readable, starts
from halfmax.solver.stopping import ROUNDING

_MULTIMODAL_LAST_STEP = 1e-4  # a real coordinate can bend the sum of squares within far less than a step of 1
_FEW_POINTS = 32  # with more, a unit of log-likelihood is a smaller share of the sum of squares
_FINEST_GAIN = 1e-15
_SMALLEST_COLUMN, _LARGEST_COLUMN = 1e-95, 1e145  # past which a column's square is barely a number
_FADED_SIZE = np.exp(FADED - 10.0)
_BINS, _TRANSITION_BINS = 96, 40  # of a long curve. More resolve a narrower feature, and slow the scan.
_CURVE_FACTS = sum(curve_blocks(0).values())
_KEEP_ALL, _NO_DETAILS = np.empty(0), np.empty((0, 0))


class Batch:
    """Rows `rows` of `y`, whose designs are `design_of`."""

    scans_itself = True  # whether its starts come from a scan of its own problems, unless they are long

    def __init__(self, space: Space, y: Array, rows: Indices, design_of: Indices) -> None:
        self.space, self.y, self.rows, self.design_of = space, y, rows, design_of
        self.shape, designs = space.shape, space.designs
        self.curves = np.empty((rows.size, self.shape.padded + _CURVE_FACTS))
        directions = np.empty((rows.size, 0 if self.shape.across else self.shape.points), np.float32)
        observed = designs.point_of, designs.observation_weight, designs.weight
        summarise(y, rows, design_of, *observed, space.root_weight, space.centres, self.curves, directions)
        self.centre, self.pure_error, self.total = self.curves[:, -3], self.curves[:, -2], self.curves[:, -1]
        self.tables = Curves(space.table, self.curves, design_of, directions, _NO_DETAILS)

    @cached_property
    def least_sse(self) -> Array:
        """What the rounding of each curve's responses can leave of an exact fit."""
        return np.asarray(ROUNDING**2 * self.space.designs.weight.sum(1)[self.design_of] * self.centre**2)

    @cached_property
    def many_maxima(self) -> NDArray[np.bool_]:
        """The curves whose noise makes for more optima than one scan shows."""
        return np.zeros(self.rows.size, bool)

    def strained(self, curve: Indices, linear: Array) -> NDArray[np.bool_]:
        """Whether these linear parameters, (linear, curves), belong to a column whose square is barely a number."""
        size = np.sqrt(self.total[curve])
        with np.errstate(over="ignore", invalid="ignore"):
            extreme = (abs(linear) * _SMALLEST_COLUMN > size) | (abs(linear) * _LARGEST_COLUMN < size)
        return np.asarray(
            (
                extreme & (linear != 0) & np.isfinite(linear) & (size > 0) & ~self.space.fixed[self.space.linear, None]
            ).any(0)
        )

    def plan(self, problems: Problems, accuracy: Accuracy) -> tuple[Plan, Layout]:
        if self.y.shape[1] > _FEW_POINTS:
            share = _FEW_POINTS / self.y.shape[1]
            accuracy = accuracy._replace(
                gain=max(share * accuracy.gain, _FINEST_GAIN), last_error=share * accuracy.last_error
            )
        if self.space.multimodal:
            accuracy = accuracy._replace(last_step=min(accuracy.last_step, _MULTIMODAL_LAST_STEP))
        return make_plan(self.shape, accuracy, problems.held, problems.constraint)

    def _run(
        self,
        problems: Problems,
        problem: Indices,
        position: Array,
        accuracy: Accuracy | None,
        allowance: Array = _KEEP_ALL,
        described: bool = False,
        known: Array = NONE_KNOWN,
    ) -> tuple[Optima, Indices, Array]:
        """Each start's optimum, each problem's best start, and its details. Without an accuracy, nothing moves."""
        shape, count, runs = self.space.shape, problems.curve.size, problem.size if accuracy else 0
        plans, layout = self.plan(problems, accuracy or PROFILE)
        found = Optima(problem, position, np.empty(runs), np.empty(runs, bool))
        leaders = np.empty(count + 2 * WIDTH, np.int64)
        details = (
            np.empty((detail_rows(shape.nonlinear, len(shape.shift)), count + WIDTH)) if described else _NO_DETAILS
        )
        task = Task(problems.curve, problems.table, allowance, known, NONE_KNOWN)
        descend(plans, scratch(layout.end + len(details), layout.fences), self.tables, task, found, leaders, details)
        return found, leaders[:count], details[:, :count]

    def _description(self, problems: Problems, details: Array) -> Description:
        space = self.space
        found = unpack(details, len(space.nonlinear), len(space.linear))
        for i in space.fixed_nonlinear:
            found.values[i] = space.lower[self.design_of[problems.curve], i]
        if space.spec.transition and space.spec.transition.tails != "exponential":
            # The kernels scale up a column that has faded, so its true parameter is larger than the one found.
            faded = abs(found.linear) > _FADED_SIZE * np.sqrt(self.total[problems.curve])
            faded &= ~space.fixed[space.linear, None] & (self.total[problems.curve] > 0)
            found.values[space.linear] = np.where(faded, np.copysign(np.inf, found.linear), found.linear)
        space.restate(found.values)
        return found

    def polish(self, problems: Problems, start: Array, accuracy: Accuracy = PROFILE) -> Optima:
        """The local optimum from one start for each problem."""
        return self._run(
            problems, np.arange(len(start)), np.array(self.as_position(problems, start), order="C"), accuracy
        )[0]

    def describe(self, problems: Problems, position: Array) -> Description:
        position = np.ascontiguousarray(self.as_position(problems, position))
        details = self._run(problems, problems.curve, position, None, described=True)[2]
        return self._description(problems, details)

    def as_position(self, problems: Problems, start: Array) -> Array:
        """A start may give the nonlinear parameters' coordinates alone."""
        return start

    def _starts(self, problems: Problems, allowance: Array | None, sse_only: bool) -> tuple[Indices, Array, Array]:
        """Each start's problem and position, and `Task.known`."""
        sse_only = sse_only and allowance is None and readable(self.space, problems)
        known = np.empty(problems.curve.size) if sse_only else NONE_KNOWN
        return *starts(self, problems, allowance, known), known

    def _first_starts(self, problems: Problems) -> tuple[Indices, Array, Array]:
        """Those of a fit, after which a second search can follow."""
        return self._starts(problems, None, False)

    def _search(
        self, problems: Problems, accuracy: Accuracy, also: Array | None, allowance: Array | None, described: bool
    ) -> tuple[Optima, Indices, Array]:
        if accuracy is ESTIMATE and self.space.multimodal:
            accuracy = PATIENT
        sse_only = accuracy is PROFILE and also is None
        problem, start, known = (
            self._first_starts(problems) if described else self._starts(problems, allowance, sse_only)
        )
        if also is not None:
            problem, start = (
                np.concatenate([np.arange(len(also)), problem]),
                np.concatenate([self.as_position(problems, also), start]),
            )
        return self._run(problems, problem, start, accuracy, self.allowance_of(allowance), described, known)

    def allowance_of(self, allowance: Array | None) -> Array:
        """As `Task` has it."""
        return _KEEP_ALL if self.space.multimodal else NO_ALLOWANCE if allowance is None else allowance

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
        optima, leaders, _ = self._run(problems, problem, start, HEAT, NO_ALLOWANCE)
        return self.polish(problems, optima.position[leaders], PATIENT if self.space.multimodal else ESTIMATE)

    def conclude(self, problems: Problems, also: Array | None) -> tuple[Optima, Indices, Description]:
        """A search for estimates, with each problem's best optimum and its description."""
        optima, leaders, details = self._search(problems, ESTIMATE, also, None, True)
        return optima, leaders, self._description(problems, details)

    @cached_property
    def binned(self) -> list["Batch"]:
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
