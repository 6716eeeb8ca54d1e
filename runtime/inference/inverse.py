"""The dose that gives a response, with the set of doses at which the data allow that response."""

from collections.abc import Callable

import numpy as np

from halfmax.inference.basins import Basins
from halfmax.inference.constraints import Response
from halfmax.inference.crossing import far_inner_points
from halfmax.inference.estimate import Part
from halfmax.inference.roots import bracketed_roots
from halfmax.inference.status import Status
from halfmax.inference.target import SAME_DOSE, Ends, Range, Target
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.projected.following import DOSE, LOG_DOSE, Hold
from halfmax.solver.projected.problems import Problems
from halfmax.solver.walk import Breakpoints, InnerPoints

# The fitted response minus the reading, for some cases at z, which is (..., cases).
Excess = Callable[[Indices, Array], Array]

_FARTHEST_LOG, _FARTHEST_RANGES = 600.0, 1e9  # where the search ends, on a log axis and on a plain one
_WORKING = 0.65  # z a little outside the tested range
_GRID = 65  # a curve that crosses and comes back between two of these points is missed
_TIGHTER = 1e-2  # the slack, where no linear parameter can meet the constraint exactly
_STEP = 1e-6  # in z, for a slope
_TESTED = np.arcsinh(0.5)  # z at the ends of the tested range
_OUTSIDE = np.array([0.02, 0.08, 0.25, 1.0])  # how much of the way to the far end to look beyond that range
_REGULAR = Status.ok, Status.bound
NOTES = np.array(
    [
        "",
        "it lies outside the tested doses",
        "the curve reaches this response more than once, and this is the lowest such dose",
        "the fitted curve never reaches this response",
        "there is no response to invert",
    ],
    object,
)


class DoseScale(Target):
    """z is the dose, measured from the middle of the tested range, and the response there is held at the reading."""

    farthest_log = _FARTHEST_LOG

    def lay_out(self, doses: Array, row: Indices, is_log: bool, reading: Array) -> None:
        """`doses` has ascending rows, of logarithms if `is_log`, and `row` has each case's."""
        span = doses[:, -1] - doses[:, 0]
        self.doses, self.row, self.is_log, self.reading = doses, row, is_log, reading
        self.middle, self.span = (doses[:, 0] + doses[:, -1]) / 2, np.where(span > 0, span, 1.0)

    def to_z(self, case: Indices, value: Array) -> Array:
        with np.errstate(divide="ignore"):
            place = np.log(value) if self.is_log else value
        return np.asarray(np.arcsinh((place - self.middle[self.row[case]]) / self.span[self.row[case]]))

    def from_z(self, case: Indices, z: Array) -> Array:
        place = self.middle[self.row[case]] + self.span[self.row[case]] * np.sinh(z)
        return np.asarray(np.exp(place) if self.is_log else place)

    @cached_property
    def range(self) -> Range:
        sides = np.array([[-1.0], [1.0]]) * np.ones(self.cases.size)
        far = np.arcsinh(self.farthest_log / self.span[self.row] if self.is_log else _FARTHEST_RANGES)
        edges = np.exp(np.inf * sides) if self.is_log else np.inf * sides
        return Range(_WORKING * sides, far * sides, sides == 0, edges)

    def breakpoints(self) -> Breakpoints:
        return Breakpoints(np.arcsinh((self.doses - self.middle[:, None]) / self.span[:, None]), self.row)

    def resolve_jump(self, case: Indices, z: Array, position: Array, side: int) -> tuple[Array, Flags]:
        return self.from_z(case, z), np.zeros(case.size, bool)

    def find_crossings(self, excess: Excess, monotone: bool, extrapolates: Flags) -> tuple[Array, Indices]:
        """z where the fitted curve meets the reading, and a note. A dose in the tested range comes first."""
        beyond = _TESTED + _OUTSIDE[:, None] * (self.range.far[1] - _TESTED)
        within = np.linspace(-_TESTED, _TESTED, 3 if monotone else _GRID)[:, None] * np.ones(self.cases.size)
        z = np.vstack([-beyond[::-1], within, beyond])
        above = excess(self.cases, z)
        changes = np.sign(above[:-1]) * np.sign(above[1:]) < 0
        changes |= (above[1:] == 0) & (above[:-1] != 0) & (abs(z[1:]) <= _TESTED)
        cell = np.arange(len(changes))[:, None]
        distance = np.maximum(np.maximum(_OUTSIDE.size - cell, cell + 1 + _OUTSIDE.size - len(changes)), 0)
        # Past the last dose, a step's or an unidentified fit's curve is an accident of the search.
        changes &= (distance == 0) | extrapolates
        first = np.where(changes, distance, len(changes)).argmin(0)
        case = np.flatnonzero(changes.any(0))
        found = np.full(self.cases.size, np.nan)
        bracket = z[first[case], case], z[first[case] + 1, case]
        found[case] = bracketed_roots(lambda own, trial: excess(case[own], trial), *bracket)
        note = np.select(
            [np.isnan(self.reading), np.isnan(found), changes.sum(0) > 1, abs(found) > _TESTED * (1 + SAME_DOSE)],
            [4, 3, 2, 1],
        )
        return found, note


def rise(excess: Excess, case: Indices, z: Array) -> Array:
    """The fitted curve's slope by z."""
    return np.asarray((excess(case, z + _STEP) - excess(case, z - _STEP)) / (2 * _STEP)) if case.size else z


def _with_control(dose: Array, points: int) -> Array:
    """(cases, 1, points): each dose, and then dose 0 if there are two points."""
    return np.pad(dose[:, None, None], [(0, 0), (0, 0), (0, points - 1)])


class Dose(DoseScale, Response):
    """Where the response, less `control` times that at dose 0 if that is given, equals the reading.

    Arguments are (curves, readings).
    """

    def __init__(self, part: Part, budget: Array, readings: Array, noise: Array, control: Array | None = None) -> None:
        space, curve = part.batch.space, np.arange(part.sse.size).repeat(readings.shape[1])
        x, is_log = space.designs.x[:, 0], space.spec.input_domains[0] != "real" or control is not None
        weights = np.column_stack([np.ones(curve.size), *([] if control is None else [-control.ravel()])])
        top = x[part.batch.design_of[curve], -1]
        super().__init__(part, budget, _with_control(top, weights.shape[1]), weights, curve)
        self.lay_out(space.log_doses() if is_log else x, self.design, is_log, readings.ravel())
        self.noise, self.aim, self.fitted_reading = noise.ravel(), self.reading, self.reading
        if control is not None:
            self.fitted_reading = self.reading + control.ravel() * part.predict(curve, [np.zeros((1, 1))])[:, 0]

    def _excess(self, case: Indices, z: Array) -> Array:
        x = self.from_z(case, z).reshape(-1, case.size).T
        return np.asarray((self.part.predict(self.curve[case], [x]).T - self.fitted_reading[case]).reshape(z.shape))

    def problems(self, case: Indices, z: Array, side: Array | int) -> Problems:
        # The curve must come at least as far as the reading, from whichever side the fitted one is on.
        towards = -np.sign(np.nan_to_num(self._excess(case, z))) if case.size else 0
        inputs = _with_control(self.from_z(case, z), self.constraint.points)
        return self.at_value(case, self.reading[case], towards, inputs)

    @cached_property
    def hold(self) -> tuple[Problems, Hold] | None:
        usual = super().hold
        assert usual
        form = LOG_DOSE if self.is_log else DOSE
        return usual[0], usual[1]._replace(origin=self.middle[self.row], unit=self.span[self.row], form=form, small=0.0)

    def refine(self, case: Indices, ends: Ends, side: int) -> None:
        """The scale resolves every dose already."""

    @cached_property
    def crossings(self) -> tuple[Array, Indices]:
        extrapolates = ~np.isnan(self.part.values[:, self.curve]).any(0) | self._extrapolates
        return self.find_crossings(self._excess, bool(self.space.spec.potency), extrapolates)

    @cached_property
    def _extrapolates(self) -> Flags:
        """A line in log dose leaves the location undetermined, but is still a curve that can be followed."""
        shape = self.space.shape
        if shape.location < 0:
            return np.zeros(self.cases.size, bool)
        return np.asarray(
            self.part.values[self.space.nonlinear[shape.steepness], self.curve] == (0 if shape.power > 0 else np.inf)
        )

    @cached_property
    def estimate(self) -> Array:
        return self.from_z(self.cases, self.crossings[0])

    @cached_property
    def scale(self) -> tuple[Array, Array]:
        return self._usual(self.inputs)

    @cached_property
    def slack_unit(self) -> Array:
        return np.asarray(self.scale[1] ** 2 / self.budget) * (1 if self.exact else _TIGHTER)

    @property
    def notes(self) -> np.ndarray:
        return np.asarray(NOTES[self.crossings[1]])

    def _error(self, case: Indices) -> Array:
        """Of z by the delta method, for unit noise."""
        z = self.crossings[0][case]
        found = self.batch.describe(self.problems(case, z, 0), self.best_position(case))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.sqrt(found.quantity_variance + self.noise[case]) / abs(rise(self._excess, case, z)))

    def standard_error(self) -> Array:
        case = np.flatnonzero(np.isfinite(self.estimate) & np.isin(self.part.status[self.curve], _REGULAR))
        error, z = np.full(self.cases.size, np.nan), self.crossings[0][case]
        error[case] = self._error(case) * rise(self.from_z, case, z)
        return error

    def inner_points(self, basins: Basins) -> InnerPoints:
        """The estimate, and each far end at which the reading is allowed."""
        case = np.flatnonzero(basins.searched[self.curve] & ~np.isnan(self.reading))
        own = case[~np.isnan(self.crossings[0][case])]
        z, position = self.crossings[0][own], self.part.position[self.curve[own]]
        stride = np.maximum(self._error(own) * np.sqrt(self.budget[own]), _STEP)
        return InnerPoints.joined(
            [
                InnerPoints(own, position, self.part.sse[self.curve[own]], z, stride),
                far_inner_points(self, case, basins.quadratic[self.curve]),
            ]
        )

    def breakpoints(self) -> Breakpoints:
        return Target.breakpoints(self) if self.space.shape.location < 0 else super().breakpoints()
