"""A joint fit's quantity as a walk sees it: its value, error, scale and range.

Each case is about one subject. A position has every subject's parameters, each over about its typical size. z is the
logarithm of a positive quantity over its unit, or the inverse sinh of any other.
"""

import numpy as np

from halfmax.inference.target import Range, Target, on_doses
from halfmax.joint.state import State
from halfmax.joint.surface import Surface
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.walk import Breakpoints

_SIDES = np.array([[-1.0], [1.0]])
_WORKING = 2.0  # in z, about the unit
# How far past the working range, in z, a profile is followed before it is called open. A shallow curve's midpoint
# still matters much further out.
_FAR, FAR_PLACE = 10.0, 50.0


class JointScale(Target):
    place: tuple[int, int] | None = None  # the input and stream, if it is a place among the doses
    own = True  # whether it differs between subjects

    def __init__(self, surface: Surface, subject: Indices, cutoff: float, unit: Array) -> None:
        """`cutoff` is a value of the profile statistic. In a study, each case is a replicate."""
        self.surface, self.problem, self.fit = surface, surface.problem, surface.estimate
        self.subject, self.cutoff, self.unit, self.cases = subject, cutoff, unit, np.arange(subject.size)
        self.owner = self.cases % len(surface.best)
        self.scale = np.exp2(np.log2(self.problem.typical).round())  # so that dividing by it rounds nothing
        self._flat_scale = np.tile(self.scale, len(self.problem.free))
        self.inflation, self.shift = self._correction()
        self.best, self.budget = surface.best[self.owner], surface.rise(cutoff * self.inflation)

    def value(self, case: Indices, values: Array) -> Array:
        """From each case's subject's parameters, (parameters, cases)."""
        raise NotImplementedError

    def slopes(self, values: Array) -> Array:
        """(parameters, cases): of each case's value, or if `logarithmic` its logarithm, by the solver's coordinates."""
        raise NotImplementedError

    def of(self, state: State) -> Array:
        return np.asarray(state.values[self.owner, self.subject].T)

    def variance(self, widening: Array | None = None) -> Array:
        """By the delta method, with the shared parameters' variances times `widening`, (parameters, fits)."""
        blocks, slopes = self.fit.errors.blocks, self.slopes(self.of(self.fit.state))
        within, lift = (block[:, :, self.owner, self.subject] for block in (blocks.within, blocks.lift))
        shared = np.einsum("abc,ac->bc", lift, slopes) * (1 if widening is None else np.sqrt(widening))
        pairs = (slopes, within), (shared, blocks.shared[:, :, self.owner, 0])
        variance = sum(np.einsum("ac,abc,bc->c", side, matrix, side) for side, matrix in pairs)
        if blocks.by_noise is not None:
            variance += (np.einsum("abc,ac->bc", blocks.by_noise[:, :, self.owner, self.subject], slopes) ** 2).sum(0)
        return np.asarray(variance)

    def _correction(self) -> tuple[Array, Array]:
        """How much a correction for bias widens each case's variance, and how far it moves its value or logarithm."""
        if not self.fit.corrected.any():
            return np.ones(self.cases.size), np.zeros(self.cases.size)
        before, after = (self.value(self.cases, self.of(state)) for state in (self.fit.optimum, self.fit.state))
        with np.errstate(all="ignore"):
            inflation = self.variance(self.fit.inflation[:, self.owner]) / self.variance()
            shift = np.log(after / before) if self.logarithmic else after - before
        return np.where(np.isfinite(inflation), inflation, 1), np.where(self.regular & np.isfinite(shift), shift, 0)

    def standard_error(self) -> Array:
        with np.errstate(all="ignore"):
            widening = (self.fit.variance / self.fit.errors.blocks.variance)[:, self.owner, 0]
            variance = self.variance(np.where(np.isfinite(widening), widening, 1))
            return np.where(self.regular, np.sqrt(variance) * (self.estimate if self.logarithmic else 1), np.nan)

    def corrected(self, case: Indices, value: Array, sign: int = 1) -> Array:
        """Values moved as the estimate was, or with `sign` -1 moved back. One on a bound stays there."""
        shift, (lower, upper) = sign * self.shift[case], self.range.value[:, case]
        moved = value * np.exp(shift) if self.logarithmic else value + shift
        return np.where((lower < value) & (value < upper), np.clip(moved, lower, upper), value)

    @cached_property
    def regular(self) -> Flags:
        """Whether the delta method applies."""
        raise NotImplementedError

    def to_z(self, case: Indices, value: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray((np.log if self.logarithmic else np.arcsinh)(value / self.unit[case]))

    def from_z(self, case: Indices, z: Array) -> Array:
        return np.asarray((np.exp if self.logarithmic else np.sinh)(z) * self.unit[case])

    @cached_property
    def centre(self) -> Array:
        return self.to_z(self.cases, self.value(self.cases, self.of(self.fit.optimum)))

    @cached_property
    def stride(self) -> Array:
        """The Wald half-width in z, or 1 where that is wider or says nothing."""
        with np.errstate(all="ignore"):
            reach = np.sqrt(self.variance() * self.cutoff)
            reach = reach if self.logarithmic else reach / self.unit / np.cosh(self.centre)
        return np.where(self.regular & (reach > 0), np.minimum(reach, 1), 1)

    def limits(self) -> tuple[Array, Array]:
        """The edges of its domain, and those of the user's bounds."""
        return (edges := np.array([0 if self.logarithmic else -np.inf, np.inf])), edges

    @cached_property
    def doses(self) -> Array:
        """A row for each case, or one for all."""
        assert self.place
        subjects = self.subject if self.own else np.arange(len(self.problem.free))
        doses = self.problem.design.doses(*self.place, subjects, self.logarithmic)
        return doses if self.own else np.unique(doses)[None]

    @cached_property
    def range(self) -> Range:
        ones, (edges, bounds) = np.ones(self.cases.size), self.limits()
        working = self.to_z(self.cases, self.doses.T[[0, -1]]) + _SIDES / 2 if self.place else _WORKING * _SIDES * ones
        known = np.where(self.stride < 1, self.centre, np.nan)
        working = np.array([np.fmin(working[0], known - 1), np.fmax(working[1], known + 1)])
        far = working + _SIDES * (FAR_PLACE if self.place and self.logarithmic else _FAR)
        value = bounds[:, None] * ones
        limit = self.to_z(self.cases, value)
        far = np.where(np.isfinite(limit), limit, np.clip(far, *limit))
        return Range(np.clip(working, *far), far, value != edges[:, None], value)

    def breakpoints(self) -> Breakpoints:
        if not self.place:
            return super().breakpoints()
        z = self.to_z(self.cases[: len(self.doses)], self.doses.T).T
        return Breakpoints(z.copy(), self.cases % len(self.doses))

    def resolve_jump(self, case: Indices, z: Array, position: Array, side: int) -> tuple[Array, Flags]:
        value = self.from_z(case, z)
        return on_doses(value, self.doses[case % len(self.doses)]) if self.place else value, np.zeros(case.size, bool)

    def values_at(self, position: Array) -> Array:
        values, held = position * self._flat_scale, np.flatnonzero(~self.problem.free)
        values[:, held] = self.problem.values.ravel()[held]
        return np.asarray(values.reshape(len(position), *self.problem.free.shape))

    def position_of(self, values: Array) -> Array:
        return np.asarray(values.reshape(len(values), self.problem.free.size) / self._flat_scale)

    def best_position(self, case: Indices) -> Array:
        return self.position_of(self.fit.optimum.values.take(self.owner[case], axis=0))

    def at(self, case: Indices, position: Array) -> tuple[Array, Array]:
        values = self.values_at(position)[np.arange(case.size), self.subject[case]].T
        return self.to_z(case, self.value(case, values)), self.stride[case]
