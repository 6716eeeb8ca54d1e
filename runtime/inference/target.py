"""The things that can be profiled, each as the solver must be asked about it.

A quantity belongs to one part of a fit. It has a *case* for each of the part's curves or, for a band or an inverse,
for each curve and dose. Walks move on its z scale, which is linear where the data are and logarithmic beyond.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from halfmax.inference.estimate import Part
from halfmax.kernel.contract import DOMAINS, Array, Flags, Indices
from halfmax.solver.projected.plan import Accuracy
from halfmax.solver.projected.problems import ESTIMATE, PROFILE, Optima, Problems
from halfmax.solver.projected.restarts import further_starts

NO_WALLS = np.empty((1, 0))
_CASES_A_CALL = 256  # of a wide search
_HEAT, _FINALISTS = PROFILE._replace(iterations=6), 16
_FINAL = ESTIMATE._replace(last_error=-np.inf)  # every step is tried, so the sum of squares is the position's own
_FAR_OUT = 6.0  # past its working range, in a coordinate or in pairs of a transition's widths


class Range(NamedTuple):
    """On the z scale, (2, cases) for the lower and upper side."""

    working: Array  # where the profile has its shape
    far: Array  # where the search ends
    bounded: Flags  # whether that is a user's bound
    value: Array  # the quantity there, on its own scale


class InnerPoints(NamedTuple):
    """Points known to be inside the set, with the quantity's z and a first stride at each."""

    case: Indices
    position: Array
    sse: Array
    z: Array
    stride: Array

    def take(self, chosen: Flags | Indices) -> "InnerPoints":
        return InnerPoints._make(field[chosen] for field in self)

    @staticmethod
    def joined(several: "list[InnerPoints]") -> "InnerPoints":
        return InnerPoints(*map(np.concatenate, zip(*several, strict=True)))


class Target:
    # Whether "at least this value" can be asked, which makes the profile monotone and the scan more reliable.
    one_sided = False
    logarithmic = False
    smooth = True  # whether it is nearly linear in the parameters across a small basin
    held_coordinate = -1  # if it is held exactly, as one of the solver's own
    same_for_all = False  # whether every case has the same z scale

    def __init__(self, part: Part, budget: Array, curve: Indices | None = None) -> None:
        """`budget` is, for each curve, a rise in the sum of squares that matters."""
        self.part, self.batch, self.space = part, part.batch, part.batch.space
        self.curve = np.arange(part.sse.size) if curve is None else curve
        self.design, self.budget = self.batch.design_of[self.curve], budget[self.curve]
        self.cases = np.arange(self.curve.size)

    def to_z(self, case: Indices, value: Array) -> Array:
        raise NotImplementedError

    def from_z(self, case: Indices, z: Array) -> Array:
        raise NotImplementedError

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        raise NotImplementedError

    def at(self, case: Indices, position: Array) -> tuple[Array, Array]:
        """z at positions, and the step in z that uses up the budget if the profile is a parabola."""
        raise NotImplementedError

    @cached_property
    def range(self) -> Range:
        raise NotImplementedError

    @cached_property
    def estimate(self) -> Array:
        raise NotImplementedError

    @property
    def magnified(self) -> "Target":
        """The same, on a scale that resolves its smallest and largest values. A logarithmic one does already."""
        return self

    @property
    def may_miss_ridges(self) -> bool:
        """Whether a wide search is worth its cost. Many points make for a simple surface, and dear starts."""
        space = self.space
        left = space.shape.nonlinear - len(space.fixed_nonlinear) - (self.held_coordinate >= 0)
        # Held just beside a dose, a place can be met by a step that is steeper than any in the scan.
        is_place = self.held_coordinate >= 0 and space.is_place(self.held_coordinate)
        return space.has_ridges and left + is_place > 1 and not space.shape.across

    @property
    def allowed(self) -> Array:
        """(2, cases): the values at which it can be held."""
        return self.range.value

    def inner_points(self, optima: Optima) -> InnerPoints:
        """`optima` holds every local optimum within the threshold, by curve. Each piece of the set contains one."""
        first = np.searchsorted(optima.problem, np.arange(self.part.sse.size + 1))
        counts = np.diff(first)[self.curve]
        case = np.repeat(self.cases, counts)
        own = optima.take(np.arange(case.size) + np.repeat(first[self.curve] - (counts.cumsum() - counts), counts))
        z, stride = self.at(case, own.position)
        return InnerPoints(case, own.position, own.sse, z, stride).take(~np.isnan(z))

    @property
    def edges(self) -> list[tuple[int, int]]:
        """Each free coordinate, with each side."""
        return [(k, side) for k, i in enumerate(self.space.nonlinear) if not self.space.fixed[i] for side in (-1, 1)]

    def allows(self, case: Indices, sse: Array) -> Flags:
        return np.asarray(sse <= self.part.sse[self.curve[case]] + self.budget[case])

    def far_inner_points(self, case: Indices) -> list[InnerPoints]:
        """The ends of the search, where they lie within the threshold."""
        found = []
        for far in self.range.far[:, case]:
            there = self.solve(case, far, 0, self.part.position[self.curve[case]], globally=True)
            found.append(InnerPoints(case, there.position, there.sse, far, far**2).take(self.allows(case, there.sse)))
        return found

    def runs_off(self, case: Indices, position: Array, side: int) -> Flags:
        """Whether an end that these positions attain is set by the edge of the search, and not by the data."""
        return np.zeros(case.size, bool)

    def standard_error(self) -> Array:
        """By the delta method, for unit noise."""
        raise NotImplementedError

    def held(self, case: Indices, z: Array, side: Array | int = 0) -> Problems:
        """The problems as they are finally solved."""
        return self.problems(case, z, side)

    def parameters(self, case: Indices, z: Array, position: Array, side: Array | int = 0) -> Array:
        """(parameters, cases) at solutions."""
        return self.batch.describe(self.held(case, z, side), position).values

    def walls(self) -> tuple[Array, Indices]:
        """Rows of the z at which the profile may jump, and each case's row."""
        return NO_WALLS, np.zeros_like(self.cases)

    def wary(self, case: Indices, position: Array) -> Flags:
        """Where local solves are not to be trusted from the start."""
        return np.zeros(case.size, bool)

    def resolve_jump(self, case: Indices, z: Array, position: Array, side: int) -> tuple[Array, Flags]:
        """The end to report where the profile jumps, and whether the jump is only the limit of the arithmetic."""
        return self.from_z(case, z), np.zeros(case.size, bool)

    def solve(
        self,
        case: Indices,
        z: Array,
        side: Array | int,
        start: Array | None,
        globally: bool,
        accuracy: Accuracy = PROFILE,
    ) -> Optima:
        """The least sum of squares with the quantity at z (or beyond it on `side`): the global one if `globally`."""
        problems = self.problems(case, z, side)
        if start is not None and not globally:
            return self.batch.polish(problems, start, accuracy)
        return self.batch.search(problems, accuracy, start).best(case.size)

    def solve_widely(self, case: Indices, z: Array, side: int, start: Array, also: Optima | None = None) -> Optima:
        """The same with many more starts about `start`. In `also`, each problem is a place in `case`."""
        found = [self.solve(case, z, side, start, globally=True)]
        for own in np.array_split(np.arange(case.size), -(-case.size // _CASES_A_CALL)) if self.may_miss_ridges else ():
            starts = further_starts(self.space, start[own], self.design[case[own]], self.held_coordinate)
            # As in a tournament, only those that lead after a few steps go on.
            for accuracy, places in ((_HEAT, _FINALISTS), (PROFILE, 1)):
                each = np.tile(own, len(starts))
                _, starts, sse, _ = self.solve(
                    case[each], z[each], side, starts.reshape(each.size, -1), False, accuracy
                )
                order = np.argsort(sse.reshape(-1, own.size), axis=0)[:places] * own.size + np.arange(own.size)
                starts = starts[order]
            found.append(Optima(own, starts[0], sse[order[0]], np.ones(own.size, bool)))
        if also:
            each = also.problem
            found.append(self.solve(case[each], z[each], side, also.position, False)._replace(problem=each))
        best = Optima.joined(found).best(case.size)
        return self.solve(case, z, side, best.position, False, _FINAL)


class Coordinate(Target):
    """A nonlinear parameter, which the solver holds exactly."""

    def __init__(self, part: Part, budget: Array, index: int) -> None:
        super().__init__(part, budget)
        self.index, self.k = index, self.space.nonlinear.index(index)
        self.axis, self.domain = self.space.axes[self.k], self.space.spec.parameters[index].domain
        self.is_location, self.logarithmic = self.k == self.space.shape.location, self.domain == "positive"
        self.same_for_all, self.held_coordinate = len(self.space.lower) == 1, self.k

    def _z(self, design: Indices, coordinate: Array) -> Array:
        if not self.is_location:
            return coordinate
        return np.asarray(
            np.arcsinh((coordinate - (self.axis.low + self.axis.high)[design] / 2) / self.axis.scale[design])
        )

    def _coordinate(self, design: Indices, z: Array) -> Array:
        if not self.is_location:
            return z
        return np.asarray((self.axis.low + self.axis.high)[design] / 2 + self.axis.scale[design] * np.sinh(z))

    def to_z(self, case: Indices, value: Array) -> Array:
        return self._z(self.design[case], self.space.coordinate(self.k, value, self.design[case]))

    def from_z(self, case: Indices, z: Array) -> Array:
        return self.space.value(self.k, self._coordinate(self.design[case], z), self.design[case])

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        return Problems(self.curve[case], self._coordinate(self.design[case], z)[:, None], self.k)

    def at(self, case: Indices, position: Array) -> tuple[Array, Array]:
        found, z = (
            self.batch.describe(Problems(self.curve[case]), position),
            self._z(self.design[case], position[:, self.k]),
        )
        if not self.is_location:
            return z, np.sqrt(abs(found.chart_variance[self.k]) * self.budget[case])
        return z, np.sqrt(abs(found.location_variance) * self.budget[case]) / self.axis.scale[
            self.design[case]
        ] / np.cosh(z)

    @property
    def allowed(self) -> Array:
        return np.clip(
            self.range.value, self.space.lower[self.design, self.index], self.space.upper[self.design, self.index]
        )

    @cached_property
    def range(self) -> Range:
        """A profile that reaches the next branch is open, since that is a copy of this one."""
        space, design, box = self.space, self.design, self.part.box
        ends = box[:, self.index].copy()
        far = space.edges[:, design, self.k]
        # A parameter cannot pass its neighbour in an order, so the neighbour's bounds hold for it too.
        for pair in space.shape.ordered:
            for side, (other, own) in enumerate((pair, pair[::-1])):
                if own == self.k:
                    tighten = (np.maximum, np.minimum)[side]
                    far[side] = tighten(far[side], space.edges[side, design, other])
                    ends[side] = tighten(ends[side], box[side, space.nonlinear[other]])
        working = np.array([self.axis.low[design], self.axis.high[design]])
        working += np.array([[-0.2], [0.2]]) * self.axis.scale[design] * self.is_location
        bounded = ends != np.array(DOMAINS[self.domain])[:, None]
        return Range(self._z(design, working), self._z(design, far), bounded, ends)

    @cached_property
    def estimate(self) -> Array:
        return np.asarray(self.part.values[self.index])

    def standard_error(self) -> Array:
        return np.asarray(np.sqrt(self.part.variance[self.index]))

    def walls(self) -> tuple[Array, Indices]:
        space = self.space
        if self.k in space.shape.corners and not self.is_location:
            return np.fmax(
                space.coordinate(self.k, space.designs.x[:, 0].T, slice(None)).T, -np.inf
            ).copy(), self.design
        if not self.is_location:
            return super().walls()
        return self._z(np.arange(len(space.lower))[:, None], space.doses()), self.design

    def wary(self, case: Indices, position: Array) -> Flags:
        if not self.is_location:
            return super().wary(case, position)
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
        return np.asarray(held_back & ~self.range.bounded[int(side > 0), case])

    def resolve_jump(self, case: Indices, z: Array, position: Array, side: int) -> tuple[Array, Flags]:
        value = self.from_z(case, z)
        if self.is_location or self.k in self.space.shape.corners:
            doses = self.space.designs.x[self.design[case], 0]
            nearest = doses[np.arange(case.size), abs(doses - value[:, None]).argmin(1)]
            return np.where(np.isclose(nearest, value, rtol=1e-9, atol=0), nearest, value), np.zeros(case.size, bool)
        beyond = side * (z - self.range.working[int(side > 0), case]) > 0
        return np.where(beyond, self.range.value[int(side > 0), case], value), beyond
