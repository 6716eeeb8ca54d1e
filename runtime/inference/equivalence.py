"""Parameters that give the same curve: which of them to report, and what the others are.

Curves and joint fits share this. Arrays of parameters are (parameters, cases), and a case is a curve or a subject.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices, JointSpec, Spec, Symmetry
from halfmax.lazy import cached_property

MOST_LISTED = 100  # of one case's equivalent solutions
_MOST_PAIRED = 6  # symmetries that are also tried two at a time, since a convention may need both
_START_WEIGHT = 1e13  # nearness to `start` outweighs every convention
_ROUNDING = 1e-9  # within which an image is on a bound, or a phase on the start of its period
_SAME = 1e-5  # within which two searches have found the same parameters


def alike(first: Array, second: Array) -> Flags:
    """For each parameter. It is judged against no other, since their units differ."""
    return np.asarray(np.isclose(first, second, rtol=_SAME, atol=0, equal_nan=True))


def _same(first: Array, second: Array) -> Flags:
    """A parameter that a later stage will fit is NaN."""
    return np.asarray((first == second) | (np.isnan(first) & np.isnan(second)))


def distance(values: Array, start: Array) -> Array:
    """Each parameter counts by a share of its size, and not at all if it has no start."""
    with np.errstate(all="ignore"):
        return np.asarray(np.nansum(((values - start) / (abs(values) + abs(start))) ** 2, axis=0))


@dataclass(frozen=True)
class Equivalence:
    """`start` is NaN where none is given. Like the bounds, it may have one column for all the cases."""

    spec: Spec | JointSpec
    lower: Array
    upper: Array
    start: Array
    shared: Flags | None = None  # parameters that must be the same in every case
    left_out: tuple[Symmetry, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.spec.parameters]

    @property
    def generators(self) -> Sequence[Symmetry]:
        known = self.spec.symmetries.generators if self.spec.symmetries else ()
        return [symmetry for symmetry in known if symmetry not in self.left_out]

    def take(self, case: int) -> "Equivalence":
        lower, upper, start = (a[:, [min(case, a.shape[1] - 1)]] for a in (self.lower, self.upper, self.start))
        return replace(self, lower=lower, upper=upper, start=start, shared=None)

    def periods(self, values: Array) -> dict[int, Array]:
        known = self.spec.symmetries.periods if self.spec.symmetries else {}
        with np.errstate(all="ignore"):
            return {self.names.index(name): period(*values) + 0 * values[0] for name, period in known.items()}

    def allows(self, image: Array, values: Array) -> Flags:
        """Whether what has moved stays within the bounds and the order, and stays shared if it is."""
        with np.errstate(all="ignore"):
            slack, still = _ROUNDING * abs(image), _same(image, values)
            inside = (still | ((image + slack >= self.lower) & (image - slack <= self.upper))).all(0)
            for smaller, larger in self.spec.ordered:
                inside &= ~(image[self.names.index(smaller)] > image[self.names.index(larger)])
            for inequality in self.spec.inequalities:
                inside &= ~(inequality.margin(*image) < 0)
        if self.shared is not None and not still[self.shared].all():
            inside &= inside.all() and alike(image[self.shared], image[self.shared, :1]).all()
        return np.asarray(inside)

    def in_first_period(self, values: Array) -> Array:
        """Or in the one nearest `start`, or in the first that the bounds allow."""
        for i, period in self.periods(values).items():
            with np.errstate(all="ignore"):
                origin = np.where(np.isnan(self.start[i]), -_ROUNDING * period, self.start[i] - period / 2)
                origin = np.maximum(np.minimum(origin, self.upper[i] - period), self.lower[i])
                moved = values.copy()
                moved[i] -= period * np.floor((values[i] - origin) / period)
            values = np.where(self.allows(moved, values), moved, values)
        return values

    def image(self, symmetry: Symmetry, values: Array) -> tuple[Array, Flags]:
        """The other solution, and whether it is allowed."""
        with np.errstate(all="ignore"):
            image = self.in_first_period(np.array(np.broadcast_arrays(*symmetry.image(*values))))
        return image, self.allows(image, values)

    def cost(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            oddity = self.spec.symmetries.oddity(*values) if self.spec.symmetries else 0
        return np.asarray(_START_WEIGHT * distance(values, self.start).round(9) + oddity)

    def choose(self, values: Array) -> Array:
        """The allowed solution nearest `start`, or else the conventional one. As in a bubble sort, by small moves."""
        values, moves = self.in_first_period(values), [(symmetry,) for symmetry in self.generators]
        for _ in range(len(moves) + 1):
            before = values
            for move in [*moves, *combinations(self.generators[:_MOST_PAIRED], 2)]:
                image = values
                for symmetry in move:
                    image = self.image(symmetry, image)[0]
                gain = self.cost(values) - self.cost(image)
                if self.shared is not None and not _same(image, values)[self.shared].all():
                    gain = gain.mean()
                values = np.where(self.allows(image, values) & (gain > 0.5), image, values)
            if np.array_equal(values, before, equal_nan=True):
                break
        return values

    def sides(self, values: Array) -> Indices:
        """(generators, cases): 1 or -1 for the side of its wall, or 0 where there is no other solution to keep from."""
        found = np.zeros((len(self.generators), values.shape[1]), np.int64)
        for side, symmetry in zip(found, self.generators, strict=True):
            if symmetry.wall:
                with np.errstate(all="ignore"):
                    side[:] = np.where(symmetry.wall.margin(*values) < 0, -1, 1) * self.image(symmetry, values)[1]
        return found

    def rival(self, values: Array) -> Array:
        """Another allowed solution that is more than a relabelling. NaN for a case that has none."""
        found = np.full(values.shape, np.nan)
        for symmetry in (symmetry for symmetry in self.generators[::-1] if not symmetry.relabels):
            image, allowed = self.image(symmetry, values)
            found = np.where(allowed & np.isfinite(image).all(0) & ~alike(image, values).all(0), image, found)
        return found

    def others(self, values: Array, ties: Sequence[Array] = ()) -> list[dict[str, float]]:
        """For one case, (parameters,), which this must be for. Of a phase's endless repeats, the two next to it."""
        found = [own[:, None] for own in (values, *ties)]

        def add(image: Array, allowed: Flags) -> None:
            if allowed[0] and len(found) <= MOST_LISTED and not alike(np.hstack(found), image).all(0).any():
                found.append(image)

        for solution in found:
            for symmetry in self.generators:
                add(*self.image(symmetry, solution))
        for solution in found[:]:
            for i, period in self.periods(solution).items():
                for turns in (-1, 1):
                    image = solution + np.outer(np.arange(len(values)) == i, turns * period)
                    add(image, self.allows(image, solution))
        return [dict(zip(self.names, own[:, 0].tolist(), strict=True)) for own in found[1:]]
