"""The solver as Python sees it: curves on one search space, and what can be asked of them."""

from functools import lru_cache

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
from halfmax.solver.projected.starts import NO_ALLOWANCE, NONE_KNOWN, binned_starts, readable, starts
from halfmax.solver.stopping import ROUNDING

_MULTIMODAL_LAST_STEP = 1e-4  # a real coordinate can bend the sum of squares within far less than a step of 1
_FEW_POINTS = 32  # with more, a unit of log-likelihood is a smaller share of the sum of squares
_FINEST_GAIN = 1e-15
_SMALLEST_COLUMN, _LARGEST_COLUMN = 1e-95, 1e145  # past which a column's square is barely a number
_FADED_SIZE = np.exp(FADED - 10.0)
_FIRST_BINS = 14  # show a long sigmoid that is well determined. Any other gets a second search.
_CURVE_FACTS = sum(curve_blocks(0).values())
_KEEP_ALL, _NO_DETAILS = np.empty(0), np.empty((0, 0))


@lru_cache(maxsize=256)
def _sharpened(accuracy: Accuracy, observations: int, multimodal: bool) -> Accuracy:
    share = min(_FEW_POINTS / observations, 1.0)
    last_step = min(accuracy.last_step, _MULTIMODAL_LAST_STEP) if multimodal else accuracy.last_step
    gain, last_error = max(share * accuracy.gain, _FINEST_GAIN), share * accuracy.last_error
    return accuracy._replace(gain=gain, last_error=last_error, last_step=last_step)


@lru_cache(maxsize=256)
def _bins(points: int, count: int) -> tuple[Indices, Indices, Indices]:
    """Each bin's first point, its middle one and its size. Each end point has its own, and a spare one follows."""
    edges = np.concatenate([[0], np.linspace(1, points - 1, count + 1).astype(int), [points]])
    return edges[:-1], (edges[:-1] + edges[1:]) // 2, np.diff(edges, append=points + 1)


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
        if self.y.shape[1] > _FEW_POINTS or self.space.multimodal:
            accuracy = _sharpened(accuracy, self.y.shape[1], self.space.multimodal)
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
        if self.may_hide_steps:
            return *binned_starts(self, problems, None, _FIRST_BINS), NONE_KNOWN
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

    @property
    def is_sigmoid(self) -> bool:
        return self.shape.location >= 0 and self.shape.logarithmic

    @property
    def may_hide_steps(self) -> bool:
        return self.shape.across and self.is_sigmoid and self.shape.inputs == 1 and not self.shape.likelihood

    @cached_property
    def _binned(self) -> dict[int, list["Batch"]]:
        return {}

    def binned(self, count: int) -> list["Batch"]:
        """For each long design, its curves with neighbouring points pooled. Several inputs can only be thinned."""
        if count in self._binned:
            return self._binned[count]
        space, batches, (edges, middle, sizes) = self.space, [], _bins(self.shape.points, count)
        bins = np.arange(sizes.size).repeat(sizes)
        bins[-1] = -1  # for the observations that are missing
        for design in range(len(space.lower)):
            own = slice(design, design + 1)
            x, summed, point_of, weight = Designs._make(array[own] for array in space.designs)
            bin_of, pooled = bins.take(point_of), np.add.reduceat(summed, edges, axis=1)
            if x.shape[1] > 1:
                bin_of[middle[bin_of] != point_of], pooled = -1, summed.take(middle, axis=1)
            designs, rows = Designs(x.take(middle, axis=2), pooled, bin_of, weight), self.rows[self.design_of == design]
            coarse = Space(space.spec, designs, space.lower[own], space.upper[own], space.response_size[own])
            batches.append(Batch(coarse, self.y, rows, np.zeros(rows.size, np.int64)))
        return self._binned.setdefault(count, batches)
