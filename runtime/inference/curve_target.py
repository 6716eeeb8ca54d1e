"""Targets that the projected solver holds, for a batch of curves.

A target belongs to one part of a fit. It has a case for each of the part's curves or, for a band or an inverse, for
each curve and dose.
"""

import numpy as np

from halfmax.inference.basins import Basins
from halfmax.inference.estimate import Part
from halfmax.inference.target import PAST, Ends, Range, Target, nudged, on_doses
from halfmax.kernel.contract import DOMAINS, Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.plan import Accuracy
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.description import Description
from halfmax.solver.projected.following import PLAIN, WARPED, Hold, follow
from halfmax.solver.projected.problems import ESTIMATE, PROFILE, Problems
from halfmax.solver.projected.restarts import further_starts
from halfmax.solver.walk import Breakpoints, InnerPoints, Walks

_CASES_A_CALL = 256  # of a wide search, which bounds the memory
# Each heat of a wide search has this many steps, and this many starts go on. More finds more ridges, and costs more.
_HEATS = (6, 16), (PROFILE.iterations, 1)
_FINAL = ESTIMATE._replace(last_error=-np.inf)  # every step is tried, so the sum of squares is the position's own
_FAR_OUT = 6.0  # past its working range, in a coordinate or in pairs of a transition's widths
# An edge presses on an end if a small step back from it costs this share of the budget, for each unit of the step.
_STEP_BACK, _PRESSING = 1e-3, 1e-3
_MARGIN = 0.2  # of the doses' range, by which a location's working range passes them
_ROUNDING = 1e-9


class CurveTarget(Target):
    held_coordinate = -1  # if it is held exactly, as one of the solver's own
    scans_alone = True  # whether the scan gives all the starts of a global solve
    same_for_all = False  # whether every case has the same z scale

    def __init__(self, part: Part, budget: Array, curve: Indices | None = None) -> None:
        """`budget` is, for each curve, a rise in the sum of squares that matters."""
        self.part, self.batch, self.space = part, part.batch, part.batch.space
        self.cases = np.arange(part.sse.size if curve is None else curve.size)
        self.curve, self.design, self.budget, self.best = self.cases, self.batch.design_of, budget, part.sse
        if curve is not None:
            self.curve, self.design, self.budget, self.best = curve, self.design[curve], budget[curve], part.sse[curve]

    def best_position(self, case: Indices) -> Array:
        return self.part.position.take(self.curve[case], axis=0)

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        raise NotImplementedError

    @cached_property
    def hold(self) -> tuple[Problems, Hold] | None:
        """Its problems at any z, and how z changes them. None if compiled code cannot pose them."""
        return None

    def follow(self, walks: Walks, breakpoints: Breakpoints) -> bool:
        scans = self.scans_alone and self.batch.scans_itself and not self.space.shape.across
        return not self.hold or follow(self.batch, *self.hold, walks, breakpoints, scans) > 0

    @property
    def is_trusting(self) -> bool:
        """Whether an end at a regular position needs no more checks. A transition's columns never strain a float."""
        return self.space.shape.location >= 0 and not self.may_miss_ridges

    @property
    def magnified(self) -> "CurveTarget":
        """The same, on a scale that resolves its smallest and largest values. A logarithmic one does already."""
        return self

    @property
    def may_miss_ridges(self) -> bool:
        """Whether a wide search is worth its cost. Many points make for a simple surface, and dear starts."""
        space = self.space
        left = space.shape.nonlinear - len(space.fixed_nonlinear) - (self.held_coordinate >= 0)
        # Held just beside a dose, a place can be met by a step that is steeper than any in the scan.
        is_place = self.held_coordinate >= 0 and space.is_place(self.held_coordinate)
        ridged = space.has_ridges and left + is_place > 1
        return bool(ridged or np.count_nonzero(self.batch.many_maxima)) and not space.shape.across

    def inner_points(self, basins: Basins) -> InnerPoints:
        """Each piece of the set contains a local optimum."""
        optima, case, plain = basins.optima, basins.optima.problem, basins.described
        if self.curve is not self.cases:
            first = np.searchsorted(optima.problem, np.arange(self.part.sse.size + 1))
            counts = np.diff(first)[self.curve]
            case = np.repeat(self.cases, counts)
            optima = optima.take(
                np.arange(case.size) + np.repeat(first[self.curve] - (counts.cumsum() - counts), counts)
            )
        z, stride = self.at(case, optima.position, plain if self.curve is self.cases else None)
        found, lost = InnerPoints(case, optima.position, optima.sse, z, stride), np.isnan(z)
        return found.take(~lost) if np.count_nonzero(lost) else found

    def at(self, case: Indices, position: Array, plain: Description | None = None) -> tuple[Array, Array]:
        """`plain` describes these positions with nothing held, if that is at hand."""
        raise NotImplementedError

    @property
    def edges(self) -> list[tuple[int, int]]:
        """Each free coordinate, with each side."""
        return [(k, side) for k, i in enumerate(self.space.nonlinear) if not self.space.fixed[i] for side in (-1, 1)]

    def held(self, case: Indices, z: Array, side: Array | int = 0) -> Problems:
        """The problems as they are finally solved."""
        return self.problems(case, z, side)

    def parameters(self, case: Indices, z: Array, position: Array, side: Array | int = 0) -> Array:
        """(parameters, cases) at solutions."""
        return self.batch.describe(self.held(case, z, side), position).values

    def witnesses(self, case: Indices, ends: Ends, side: int, polish: bool) -> tuple[Array, Array]:
        values, sse = np.empty((len(self.space.fixed), case.size)), np.empty(case.size)
        for own, chosen in ((self, ~ends.magnified[case]), (None, ends.magnified[case])):
            if (some := case[chosen]).size:
                z = ends.z[some] if own else self.magnified.to_z(some, ends.value[some])
                own, lean, position = own or self.magnified, side * self.one_sided, ends.position[some]
                found = own.batch.describe(problems := own.held(some, z, lean), position)
                if polish:
                    better = own.batch.describe(problems, own.solve(some, z, lean, position, False, ESTIMATE).position)
                    # The last step of a solve is not tried, and on a narrow ridge it can do harm.
                    kept = better.sse <= found.sse * (1 + _ROUNDING)
                    found = found._replace(
                        values=np.where(kept, better.values, found.values), sse=np.where(kept, better.sse, found.sse)
                    )
                values[:, chosen], sse[chosen] = found.values, found.sse
        return values, sse

    def is_strained(self, case: Indices, ends: Ends, side: int, values: Array) -> Flags:
        stopped, jumps = self.batch.strained(self.curve[case], values[self.space.linear]), ends.jumped[case]
        if jumps.any():
            stopped[jumps] |= self._overflows(case[jumps], ends, side)
        return stopped

    def _overflows(self, case: Indices, ends: Ends, side: int) -> Flags:
        """Whether the formula overflows just past each end. Where it only has no value there, the end is real."""
        space, found = self.space, np.zeros(case.size, bool)
        beyond = self.solve(case, ends.z[case] + side * PAST, side * self.one_sided, ends.position[case], False)
        for j in np.flatnonzero(~np.isfinite(beyond.sse)):
            design = self.design[case[j], None]
            inputs = list(space.designs.x[design].swapaxes(0, 1))
            try:
                space.columns(space.shape.kernels, inputs, beyond.position[j, None], design, "raise")
            except FloatingPointError:
                found[j] = True
        return found

    def borders_failure(self, case: Indices, values: Array) -> Flags:
        if not self.part.model.spec.dynamics:
            return super().borders_failure(case, values)
        x, beside = self.space.designs.x[self.design[case]].swapaxes(0, 1), np.moveaxis(nudged(values.T), -1, 0)
        with np.errstate(all="ignore"):
            return np.asarray(np.isnan(self.part.model.module.mean(*x, *beside[..., None])).any((0, 2)))

    def may_lose_valleys(self, case: Indices) -> Flags:
        return self.space.has_ridges | self.part.redundant[self.curve[case]]

    def solve(
        self,
        case: Indices,
        z: Array,
        side: Array | int,
        start: Array | None,
        globally: bool,
        accuracy: Accuracy = PROFILE,
    ) -> Optima:
        problems = self.problems(case, z, side)
        if start is not None and not globally:
            return self.batch.polish(problems, start, accuracy)
        return self.batch.search(problems, accuracy, start).best(case.size)

    def solve_widely(self, case: Indices, z: Array, side: int, start: Array, also: InnerPoints | None = None) -> Optima:
        found = [self.solve(case, z, side, start, globally=also is None)]
        for own in np.array_split(np.arange(case.size), -(-case.size // _CASES_A_CALL)) if self.may_miss_ridges else ():
            starts = further_starts(self.space, start[own], self.design[case[own]], self.held_coordinate)
            # Successive halving: only those that lead after a few steps go on.
            for steps, places in _HEATS:
                each, accuracy = np.tile(own, len(starts)), PROFILE._replace(iterations=steps)
                _, starts, sse, _ = self.solve(
                    case[each], z[each], side, starts.reshape(each.size, -1), False, accuracy
                )
                order = np.argsort(sse.reshape(-1, own.size), axis=0)[:places] * own.size + np.arange(own.size)
                starts = starts[order]
            found.append(Optima(own, starts[0], sse[order[0]], np.ones(own.size, bool)))
        if also:
            each = also.case
            found.append(self.solve(case[each], z[each], side, also.position, False)._replace(problem=each))
        best = Optima.joined(found).best(case.size)
        return self.solve(case, z, side, best.position, False, _FINAL)


class Coordinate(CurveTarget):
    """A nonlinear parameter, which the solver holds exactly."""

    def __init__(self, part: Part, budget: Array, index: int) -> None:
        super().__init__(part, budget)
        self.index, self.k = index, self.space.nonlinear.index(index)
        self.axis, self.domain = self.space.axes[self.k], self.space.spec.parameters[index].domain
        self.is_location, self.logarithmic = self.k == self.space.shape.location, self.domain == "positive"
        self.same_for_all, self.held_coordinate = len(self.space.lower) == 1, self.k
        self.middle = self.space.keep(("middle", self.k), lambda: (self.axis.low + self.axis.high) / 2)

    def _z(self, design: Indices, coordinate: Array) -> Array:
        return (
            np.arcsinh((coordinate - self.middle[design]) / self.axis.scale[design]) if self.is_location else coordinate
        )

    def _coordinate(self, design: Indices, z: Array) -> Array:
        return self.middle[design] + self.axis.scale[design] * np.sinh(z) if self.is_location else z

    def to_z(self, case: Indices, value: Array) -> Array:
        return self._z(self.design[case], self.space.coordinate(self.k, value, self.design[case]))

    def from_z(self, case: Indices, z: Array) -> Array:
        return self.space.value(self.k, self._coordinate(self.design[case], z), self.design[case])

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        return Problems(self.curve[case], self._coordinate(self.design[case], z)[:, None], self.k)

    def unset(self) -> Problems:
        return Problems(self.curve, np.empty((self.cases.size, 1)), self.k)

    @cached_property
    def hold(self) -> tuple[Problems, Hold]:
        problems, scale = self.unset(), (self.middle[self.design], self.axis.scale[self.design])
        form = WARPED if self.is_location else PLAIN
        return problems, Hold(self.curve, problems.table, *scale, form, self.part.position, self.is_trusting)

    def at(self, case: Indices, position: Array, plain: Description | None = None) -> tuple[Array, Array]:
        found, design = plain or self.batch.describe(Problems(self.curve[case]), position), self.design[case]
        z = self._z(design, position[:, self.k])
        if not self.is_location:
            return z, np.sqrt(abs(found.chart_variance[self.k]) * self.budget[case])
        return z, np.sqrt(abs(found.location_variance) * self.budget[case]) / (self.axis.scale[design] * np.cosh(z))

    @property
    def allowed(self) -> Array:
        return np.clip(
            self.range.value, self.space.lower[self.design, self.index], self.space.upper[self.design, self.index]
        )

    @cached_property
    def range(self) -> Range:
        space = self.space
        if self.part.stated is not None:
            return self._range(self.design, self.part.box)
        by_design = space.keep(
            ("range", self.k),
            lambda: self._range(np.arange(len(space.lower)), np.array([space.lower.T, space.upper.T])),
        )
        return Range._make([own.take(self.design, axis=1) for own in by_design])

    def _range(self, design: Indices, box: Array) -> Range:
        """A profile that reaches the next branch is open, since that is a copy of this one."""
        space, ends = self.space, box[:, self.index].copy()
        far = space.edges[:, design, self.k]
        # A parameter cannot pass its neighbour in an order, so the neighbour's bounds hold for it too.
        for pair in space.shape.ordered:
            for side, (other, own) in enumerate((pair, pair[::-1])):
                if own == self.k:
                    tighten = (np.maximum, np.minimum)[side]
                    far[side] = tighten(far[side], space.edges[side, design, other])
                    ends[side] = tighten(ends[side], box[side, space.nonlinear[other]])
        working = np.array([self.axis.low[design], self.axis.high[design]])
        working += np.array([[-_MARGIN], [_MARGIN]]) * self.axis.scale[design] * self.is_location
        bounded = ends != np.array(DOMAINS[self.domain])[:, None]
        return Range(self._z(design, working), self._z(design, far), bounded, ends)

    @cached_property
    def estimate(self) -> Array:
        return np.asarray(self.part.values[self.index])

    def standard_error(self) -> Array:
        return np.asarray(np.sqrt(self.part.variance[self.index]))

    def breakpoints(self) -> Breakpoints:
        space = self.space
        if self.is_location:
            doses = space.keep("breakpoints", lambda: self._z(np.arange(len(space.lower))[:, None], space.doses()))
            return Breakpoints(doses, self.design)
        if self.k not in space.shape.corners:
            return super().breakpoints()
        doses = space.coordinate(self.k, space.designs.x[:, 0].T, slice(None)).T
        return Breakpoints(np.fmax(doses, -np.inf).copy(), self.design)

    def needs_global(self, case: Indices, position: Array) -> Flags:
        if not self.is_location:
            return super().needs_global(case, position)
        shape, axis = self.space.shape, self.space.axes[self.space.shape.steepness]
        steep = (axis.high if shape.power > 0 else axis.low)[self.design[case]]
        return np.asarray(shape.power * (position[:, shape.steepness] - steep) > -1)

    def runs_off(self, case: Indices, position: Array, side: int) -> Flags:
        """Two coordinates can run to a limit together, and the first to meet its edge then holds the other back."""
        space, design = self.space, self.design[case]
        beyond = side * (position[:, self.k] - (self.axis.high if side > 0 else self.axis.low)[design])
        if self.is_location:
            beyond = beyond * np.exp(space.shape.power * position[:, space.shape.steepness]) / 2
        found = np.flatnonzero(beyond > _FAR_OUT)
        held_back = np.zeros(case.size, bool)
        for k, lean in self.edges if found.size else ():
            held_back[found] |= space.at_edge(k, lean, position[found], design[found])
        for k, lean in self.edges if self.is_location else ():
            if k not in (self.k, space.shape.steepness):  # an asymmetry can hold it back even among the doses
                found = np.flatnonzero(space.at_edge(k, lean, position, design))
                held_back[found] |= self._presses(case[found], position[found], k, lean) if found.size else False
        return np.asarray(held_back & ~self.range.bounded[int(side > 0), case])

    def _presses(self, case: Indices, position: Array, k: int, lean: int) -> Flags:
        """Whether the profile would fall if coordinate k could pass its edge. At an optimum its own slope says so."""
        problems = Problems(self.curve[case], position[:, self.k, None], self.k)
        there = self.batch.polish(problems, position, _FINAL).position
        back = self.space.inward(k, lean, there, self.design[case], _STEP_BACK)
        rise = self.batch.describe(problems, back).sse - self.batch.describe(problems, there).sse
        return np.asarray(rise > _PRESSING * _STEP_BACK * self.budget[case])

    def resolve_jump(self, case: Indices, z: Array, position: Array, side: int) -> tuple[Array, Flags]:
        value = self.from_z(case, z)
        if self.is_location or self.k in self.space.shape.corners:
            return on_doses(value, self.space.designs.x[self.design[case], 0]), np.zeros(case.size, bool)
        beyond = side * (z - self.range.working[int(side > 0), case]) > 0
        return np.where(beyond, self.range.value[int(side > 0), case], value), beyond
