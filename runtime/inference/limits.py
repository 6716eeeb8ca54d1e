"""Decide whether an optimum is really a limit, and what becomes of each parameter there.

A coordinate with almost no information is pushed to each edge of its domain, and the others re-optimised. If the
fit is no worse there, the limit wins.
"""

from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.description import NEARLY_MERGED, SUSPECT, Description
from halfmax.solver.projected.problems import ESTIMATE, Problems

# A variance times the total sum of squares, past which the data say nothing about a parameter.
UNDETERMINED = 1e9
_SINGULAR, _COLLINEAR = 3e13, 1e19  # and past which a coordinate, or a linear parameter, is lost to rounding
_RUNAWAY = 1e3  # a linear parameter that is undetermined and this many times its usual size has run off
_NUDGE = 0.7  # a doubling
_OUTSIDE = 6.0  # two coordinates that meet this far past their working range have run off, and not merged
# A limit ties with the optimum within the errors of the columns at an edge, or of merging ones, or of an exact fit.
_EDGE_ERROR, _MERGING_ERROR, _EXACT = 1e-8, 1e-7, 1e-20
# How long the others are given to follow. A transition's chart makes its valleys straight.
_GLANCE, _STRAIGHT_VALLEY, _CURVED_VALLEY = (ESTIMATE._replace(iterations=steps) for steps in (1, 4, 25))


class Divergence(NamedTuple):
    """For each parameter and curve: -1 or 1 where it runs to an edge, NaN where it is undetermined, and else 0."""

    nonlinear: Array
    linear: Array
    merged: Flags  # nonlinear parameters that have met their neighbour in an order
    on_dose: Flags  # a step that leaves one dose part way up, so that its location is that dose


class LimitProbe:
    """Moves the given curves to whichever limits tie with their optima."""

    def __init__(self, batch: Batch, curve: Indices, position: Array, sse: Array, chart_variance: Array) -> None:
        self.batch, self.space, self.curve, self.design = batch, batch.space, curve, batch.design_of[curve]
        self.position, self.total = position, batch.total[curve]
        self.tie = sse + _EDGE_ERROR * (sse + np.sqrt(sse * self.total)) + _EXACT * self.total
        self.vague = ~(chart_variance * self.total <= SUSPECT) | (self.total == 0)
        self.runs_to = np.zeros(chart_variance.shape)
        self.merged = np.zeros(chart_variance.shape, bool)
        self.stepped = np.zeros(curve.size, bool)
        self.elsewhere: list[tuple[Indices, Array]] = []

    def _try(self, index: Indices, k: int, value: Array, glance: bool = False) -> tuple[Indices, Array]:
        """Which of these curves tie with coordinate k held at a value, and where."""
        if not index.size:
            return index, self.position[index]
        accuracy = _GLANCE if glance else _STRAIGHT_VALLEY if self.space.shape.location >= 0 else _CURVED_VALLEY
        problems, transition = Problems(self.curve[index], value[:, None], k), self.space.spec.transition
        if not glance and k == self.space.shape.location and transition and transition.tails != "exponential":
            found = self.batch.search(problems, ESTIMATE, self.position[index]).best(index.size)
        else:
            found = self.batch.polish(problems, self.position[index], accuracy)
        ties = found.sse <= self.tie[index]
        if self.space.shape.ordered:
            # Once it is let go, a coordinate that has pushed its partner past the edge is moved back.
            ties &= self.batch.describe(Problems(self.curve[index]), found.position).sse <= self.tie[index]
        return index[ties], found.position[ties]

    def _edge(self, index: Indices, k: int, side: Array) -> tuple[Indices, Array]:
        """Those of the curves that have no bound on that side, and the edge there."""
        axis, design = self.space.axes[k], self.design[index]
        edge = np.where(side > 0, axis.highest[design], axis.lowest[design])
        unbounded = (self.space.floor[design, k] <= edge) & (edge <= self.space.ceiling[design, k])
        return index[unbounded], edge[unbounded]

    def _push(self, k: int) -> None:
        shape, axis = self.space.shape, self.space.axes[k]
        index = (self.vague[k] & ~self.merged[k]).nonzero()[0]
        if not index.size:
            return
        outward = np.where(self.position[:, k] > (axis.low + axis.high)[self.design] / 2, 1.0, -1.0)
        index, edge = self._edge(index, k, outward[index])
        tied, position = self._try(index, k, edge)
        if k == shape.location:
            # A step stays where it is, but learns what else would fit as well.
            steps = self.stepped[tied]
            if steps.any():
                self.elsewhere.append((tied[steps], position[steps]))
            tied, position = tied[~steps], position[~steps]
        elif k != shape.steepness:
            # The edge can be out of reach, behind an overflow or along a curved valley. Levelling off is enough.
            rest = np.setdiff1d(index, tied)
            arrived = self.space.at_edge(k, 1, self.position[rest], self.design[rest])
            arrived |= self.space.at_edge(k, -1, self.position[rest], self.design[rest])
            stay, rest = rest[arrived], rest[~arrived]
            nudged, there = self._try(rest, k, self.position[rest, k] + _NUDGE * outward[rest])
            tied, position = np.r_[tied, stay, nudged], np.vstack([position, self.position[stay], there])
        self.position[tied], self.runs_to[k, tied] = position, outward[tied]
        if k == shape.steepness:
            self.stepped[tied] = outward[tied] == shape.power
        index, edge = self._edge(tied, k, -outward[tied])
        self.runs_to[k, self._try(index, k, edge, glance=True)[0]] = np.nan

    def _merge(self, smaller: int, larger: int) -> None:
        axis = self.space.axes[smaller]
        gap, middle = np.diff(self.position[:, [smaller, larger]])[:, 0], self.position[:, [smaller, larger]].mean(1)
        index = np.flatnonzero(
            (gap < NEARLY_MERGED)
            & (
                abs(middle - (axis.low + axis.high)[self.design] / 2)
                < (axis.high - axis.low)[self.design] / 2 + _OUTSIDE
            )
        )
        start = self.position[index]
        start[:, [smaller, larger]] = middle[index, None] + self.space.shape.gap * np.array([-0.5, 0.5])
        found = self.batch.polish(Problems(self.curve[index]), start, _GLANCE)
        ties = found.sse <= self.tie[index] * (1 + _MERGING_ERROR)
        self.position[index[ties]] = found.position[ties]
        self.merged[smaller, index[ties]] = self.merged[larger, index[ties]] = True

    def run(self) -> tuple[Description, Divergence]:
        space, shape = self.space, self.space.shape
        for pair in shape.ordered:
            self._merge(*pair)
        for k in sorted(range(shape.nonlinear), key=lambda k: k != shape.steepness):
            if not space.fixed[space.nonlinear[k]]:
                self._push(k)
        found = self.batch.describe(Problems(self.curve), self.position)

        free = ~space.fixed[space.nonlinear, None]
        # A large variance alone is no limit: a weak design can have one at a regular optimum.
        singular = (self.runs_to != 0).any(0) | self.merged.any(0) | (self.total == 0)
        singular |= ~(found.chart_variance * self.total <= _SINGULAR).all(0)
        unknown = free & (~(found.chart_variance * self.total <= UNDETERMINED) | (self.total == 0)) & ~self.merged
        unknown &= singular
        self.runs_to[unknown & (self.runs_to == 0)] = np.nan
        units = space.linear_units[self.design].T
        loose = found.variance[space.linear] > np.where(singular, UNDETERMINED, _COLLINEAR) * units**2
        for index, position in self.elsewhere:
            there = self.batch.describe(Problems(self.curve[index]), position)
            loose[:, index] |= there.variance[space.linear] > UNDETERMINED * units[:, index] ** 2
        size = (found.linear - np.outer(shape.shift, self.batch.centre[self.curve])) / units
        ran_off = (size**2 > _RUNAWAY**2 * self.total) & ~self.stepped & (self.total > 0)
        linear = np.where(loose, np.where(ran_off, np.sign(size), np.nan), 0.0)
        on_dose = self.stepped & (self.runs_to[shape.location] == 0 if shape.location >= 0 else False)
        return found, Divergence(self.runs_to, linear, self.merged, on_dose)
