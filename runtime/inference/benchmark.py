"""The dose at which a curve has moved from its response at dose 0 by a benchmark response."""

import numpy as np

from halfmax.inference.basins import Basins
from halfmax.inference.estimate import Part
from halfmax.inference.inverse import NOTES, Dose
from halfmax.inference.risk import Contrast
from halfmax.inference.status import Kind
from halfmax.inference.target import Ends
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.walk import InnerPoints

_FARTHEST_PLAIN_LOG = 15.0  # where the search ends if the model takes the dose itself, whose powers would overflow
_LEAST_SLACK = 1e-8  # share of the usual slack's variance. Less would make the valley too narrow to follow.
_NO_CHANGE = "there is no such change to make from dose 0"
_NEVER = "the fitted curve never reaches this response"
_AT_ONCE = "the fitted curve passes this response before the lowest dose"
_STEP = "the best curve is a step"


class BenchmarkTarget(Dose):
    def __init__(self, part: Part, budget: Array, contrast: Contrast) -> None:
        readings = contrast.constant[:, None]
        super().__init__(part, budget, readings, np.zeros(readings.shape), contrast.control)
        self.contrast, self.short, self.unreached = contrast, self.cases[:0], self.cases[:0]
        if self.space.spec.input_domains[0] == "real":
            self.farthest_log = _FARTHEST_PLAIN_LOG

    @cached_property
    def crossings(self) -> tuple[Array, Indices]:
        """Even where the curve's course is an accident of the search, it is one of the best."""
        return self.find_crossings(self._excess, bool(self.space.spec.potency), np.ones(self.cases.size, bool))

    @cached_property
    def _is_step(self) -> Flags:
        """Or as good as one, so that its steepness is undetermined."""
        shape, space = self.space.shape, self.space
        if shape.location < 0:
            return np.zeros(self.cases.size, bool)
        steepness = self.part.values[space.nonlinear[shape.steepness]]
        return np.asarray(np.isnan(steepness) | (steepness == (np.inf if shape.power > 0 else 0)))

    @cached_property
    def _is_past(self) -> Flags:
        """Whether the fitted curve has made the change by the lowest dose."""
        return np.asarray(self.contrast.sign * self._excess(self.cases, self._tested[:, 0]) > 0)

    @property
    def _tested(self) -> Array:
        return self.to_z(self.cases, np.exp(self.doses[self.row].T)).T

    @cached_property
    def estimate(self) -> Array:
        """Infinite where the fitted curve never gets there, and NaN where many doses fit equally well."""
        found, note = self.from_z(self.cases, self.crossings[0]), self.crossings[1]
        nonlinear = self.part.values[self.space.nonlinear]
        vague = np.isnan(nonlinear).any(0) & ~self._extrapolates & (note == 1) | self.part.redundant
        if self._is_step.any():
            # A step has a place only where it leaves one dose part way up.
            place, doses = nonlinear[self.space.shape.location], self.space.designs.x[self.design, 0]
            nearest = doses[self.cases, np.nan_to_num(abs(doses - place[:, None])).argmin(1)]
            found = np.where(self._is_step, np.where(np.isfinite(place), nearest, np.nan), found)
        return np.select([vague, note == 3], [np.nan, np.where(self._is_past, 0, np.inf)], found)

    @property
    def notes(self) -> np.ndarray:
        note, unknown = self.crossings[1], ~((self.estimate > 0) & (self.estimate < np.inf))
        is_step = self._is_step & (note == 0)
        cases = [np.isnan(self.reading), unknown & self._is_past, self.estimate == np.inf, is_step, unknown]
        return np.select(cases, np.array([_NO_CHANGE, _AT_ONCE, _NEVER, _STEP, ""], object), NOTES[note])

    @cached_property
    def slack_unit(self) -> Array:
        """A small benchmark response, or one close to the full effect, must be held more closely."""
        share = np.nan_to_num(self.contrast.room / self.scale[1], nan=1) ** 2
        return np.asarray(super().slack_unit * np.clip(share, _LEAST_SLACK, 1))

    def inner_points(self, basins: Basins) -> InnerPoints:
        """Where the fitted curve falls short, another may get there at a tested dose and then turn back."""
        usual = super().inner_points(basins)
        # Past a curve's return, another that has the change at the far end says nothing of where that first came.
        returned = (self.crossings[1] != 3) & (self.contrast.sign * self._excess(self.cases, self.range.far[1]) < 0)
        found = [usual.take(~(returned[usual.case] & (usual.z == self.range.far[1, usual.case])))]
        short = np.flatnonzero(basins.searched[self.curve] & (self.crossings[1] == 3) & ~self._is_past)
        if short.size and not self.space.spec.potency:
            case, z = short.repeat(self.doses.shape[1]), self._tested[short].ravel()
            there = self.solve(case, z, 0, self.best_position(case), globally=True)
            inside = self.allows(case, there.sse)
            found.append(InnerPoints(case, there.position, there.sse, z, np.ones(z.size)).take(inside))
        known = InnerPoints.joined(found)
        self.short, self.unreached = short, np.setdiff1d(short, known.case)
        return known

    def conclude(self, ends: Ends) -> Ends:
        """A curve that never gets there has an infinite dose. It may be that every curve in the set is one."""
        for row, endless in enumerate((self.unreached, self.short)):
            ends.value[row, endless], ends.kind[row, endless] = np.inf, Kind.open
        return ends
