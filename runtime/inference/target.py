"""What the search for an interval's ends must know of the thing that it profiles, whichever solver holds it.

A target has *cases*, such as curves, subjects or doses, which are walked in step. Walks move on its z scale, which is
linear where the data are and logarithmic beyond. A *position* is a row of the solver's own coordinates. `sse` is the
objective: a sum of squares or, where several sigmas are estimated, a deviance.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.solver.walk import Breakpoints, InnerPoints, Walks

PAST = 1e-4  # how far beyond an end, on the z scale, it is tested
SAME_DOSE = 1e-9  # the share by which rounding can move a dose on its way through z
_NUDGE = 1e-3  # a share of a parameter: further than a search stays from where it cannot go
_NO_BREAKPOINTS = np.empty((1, 0))


def nudged(values: Array) -> Array:
    """(2K, ..., K): with each parameter in turn a little smaller, and a little larger."""
    moves = np.vstack([-np.eye(size := values.shape[-1]), np.eye(size)]).reshape(-1, *[1] * (values.ndim - 1), size)
    return np.asarray(values * (1 + _NUDGE * moves))


class Solved(Protocol):
    @property
    def position(self) -> Array: ...

    @property
    def sse(self) -> Array: ...


class Range(NamedTuple):
    """On the z scale, (2, cases) for the lower and upper side."""

    working: Array  # where the profile has its shape
    far: Array  # where the search ends
    bounded: Flags  # whether that is a user's bound
    value: Array  # the quantity there, on its own scale


class Ends(NamedTuple):
    """For each case, on one side or with the two sides first."""

    value: Array
    kind: NDArray[np.int8]
    z: Array
    position: Array
    jumped: Flags  # the profile passes the cutoff by a jump
    magnified: Flags  # it was found on the quantity's magnified scale

    def take(self, chosen: Flags | Indices | int) -> "Ends":
        return Ends._make(field[chosen] for field in self)

    def put(self, case: Indices, found: "Ends") -> None:
        for name in self._fields:
            getattr(self, name)[case] = getattr(found, name)


def on_doses(value: Array, doses: Array) -> Array:
    """Each value, or the one in its row of doses from which it differs only by rounding."""
    nearest = doses[np.arange(value.size), abs(doses - value[:, None]).argmin(1)]
    return np.where(np.isclose(nearest, value, rtol=SAME_DOSE, atol=0), nearest, value)


class Target:
    cases: Indices
    best: Array  # the least objective
    budget: Array  # how far it may rise inside the confidence set
    # Whether "at least this value" can be asked, which makes the profile monotone and the search more reliable.
    one_sided = False
    logarithmic = False
    smooth = True  # whether it is nearly linear in the parameters across a small basin

    @cached_property
    def range(self) -> Range:
        raise NotImplementedError

    @cached_property
    def estimate(self) -> Array:
        raise NotImplementedError

    def standard_error(self) -> Array:
        """By the delta method. For a curve it is that of unit noise."""
        raise NotImplementedError

    def to_z(self, case: Indices, value: Array) -> Array:
        raise NotImplementedError

    def from_z(self, case: Indices, z: Array) -> Array:
        raise NotImplementedError

    def best_position(self, case: Indices) -> Array:
        raise NotImplementedError

    def at(self, case: Indices, position: Array) -> tuple[Array, Array]:
        """z at positions, and the step in z that uses up the budget if the profile is a parabola."""
        raise NotImplementedError

    def solve(self, case: Indices, z: Array, side: Array | int, start: Array, globally: bool) -> Solved:
        """The least objective with the quantity at z (or beyond it on `side`): the global one if `globally`."""
        raise NotImplementedError

    def solve_widely(self, case: Indices, z: Array, side: int, start: Array, also: InnerPoints | None = None) -> Solved:
        """The same with many more starts about `start`.

        To check an end, whose walk has made the usual search, `also` has inner points. Each case is a place in `case`.
        """
        raise NotImplementedError

    def witnesses(self, case: Indices, ends: Ends, side: int, polish: bool) -> tuple[Array, Array]:
        """The parameters at these cases' ends, (parameters, cases), and their objective."""
        raise NotImplementedError

    @property
    def may_miss_ridges(self) -> bool:
        """Whether a wide search past each end is worth its cost."""
        return False

    @property
    def allowed(self) -> Array:
        """(2, cases): the values at which it can be held."""
        return self.range.value

    def breakpoints(self) -> Breakpoints:
        return Breakpoints(_NO_BREAKPOINTS, np.zeros(self.cases.size, np.int64))

    def follow(self, walks: Walks, breakpoints: Breakpoints) -> bool:
        """Take the walks as far as compiled code can alone. Returns whether any may be left for `solve`."""
        return True

    def needs_global(self, case: Indices, position: Array) -> Flags:
        """Where local solves are not to be trusted from the start."""
        return np.zeros(case.size, bool)

    def resolve_jump(self, case: Indices, z: Array, position: Array, side: int) -> tuple[Array, Flags]:
        """The end to report where the profile jumps, and whether the jump is only the limit of the arithmetic."""
        return self.from_z(case, z), np.zeros(case.size, bool)

    def runs_off(self, case: Indices, position: Array, side: int) -> Flags:
        """Whether an end that these positions attain is set by the edge of the search, and not by the data."""
        return np.zeros(case.size, bool)

    def refine(self, case: Indices, ends: Ends, side: int) -> None:
        """Improve those of these ends that the z scale cannot resolve."""

    def conclude(self, ends: Ends) -> Ends:
        """Both sides as they are reported."""
        return ends

    def is_strained(self, case: Indices, ends: Ends, side: int, values: Array) -> Flags:
        """Whether the arithmetic is at its limit at these ends, whose `witnesses` are `values`."""
        return np.zeros(case.size, bool)

    def borders_failure(self, case: Indices, values: Array) -> Flags:
        """Whether differential equations cannot be solved just beside these ends, whose `witnesses` are `values`."""
        return np.zeros(case.size, bool)

    def may_lose_valleys(self, case: Indices) -> Flags:
        """Whether the solver can fail to follow a level valley outside the working range, and so feign an end."""
        return np.zeros(case.size, bool)

    def allows(self, case: Indices, sse: Array) -> Flags:
        return np.asarray(sse <= self.best[case] + self.budget[case])
