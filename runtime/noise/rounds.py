"""What the rounds that lead to a maximum of the likelihood pass on, where each leaps to, and which are given up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected.descent import pick_best
from halfmax.solver.projected.problems import Optima

_FIRST_REACH = 4.0
# A start is given up when its mean is this near the leader's, as a share of the sum of squares, or when this many
# times its promised gain would still leave it too far behind.
_SAME_BASIN, _HOPE = 3e-4, 100.0


class Quadratic(NamedTuple):
    """sum(weight * (response - mean)^2), which has the slope of `sse` at `about`. Arrays are (doses, lanes)."""

    weight: Array
    response: Array
    about: Array  # NaN for a first guess

    def take(self, lane: Indices) -> "Quadratic":
        return Quadratic(*(field.take(lane, axis=1) for field in self))


class Settled(NamedTuple):
    """Arrays have the lanes as their last axis."""

    sse: Array
    penalty: Array  # its part that comes from missing a soft constraint
    converged: Array
    position: Array
    linear: Array
    quantity_value: Array
    mean: Array
    noise: Array

    def take(self, lane: Indices) -> "Settled":
        return Settled(*(field.take(lane, axis=-1) for field in self))

    def optima(self, problem: Indices) -> Optima:
        return Optima(problem, np.ascontiguousarray(self.position.T), self.sse, self.converged > 0)


class Pace(NamedTuple):
    """Anderson's acceleration, with the lanes as the last axis.

    A round maps the mean about which a quadratic is taken to that quadratic's optimum. The quadratic leaves out how
    the noise follows the curve, so plain rounds creep where the two trade off. The last three show where they lead.
    """

    reached: Array  # (rounds, doses, lanes), the latest first
    steps: Array  # likewise, as if undamped, and NaN where forgotten
    damping: Array  # a factor in the next quadratic's weights
    reach: Array  # the longest leap, in steps
    leap: Array  # from the best mean to the one about which the next quadratic is taken

    @classmethod
    def first(cls, doses: int, lanes: int) -> "Pace":
        unknown = np.full((3, doses, lanes), np.nan)
        return cls(unknown, unknown, np.ones(lanes), np.full(lanes, _FIRST_REACH), np.zeros((doses, lanes)))

    def take(self, lane: Indices) -> "Pace":
        return Pace(*(field.take(lane, axis=-1) for field in self))

    def after(self, mean: Array, step: Array, weight: Array, better: NDArray[np.bool_]) -> "Pace":
        """A leap that fails shortens the next, and a plain step that fails is damped."""
        reached = np.concatenate([mean[None], self.reached[:-1]])
        steps = np.concatenate([(self.damping * step)[None], self.steps[:-1]])
        steps[..., ~better] = np.nan
        leapt = self.leap.any(0)
        reach = np.where(leapt, np.where(better, 2, 0.25) * self.reach, self.reach)
        damping = np.where(better, np.maximum(1, self.damping / 2), np.where(leapt, self.damping, 4 * self.damping))
        leap = _mixture(reached, steps, weight)
        moved, length, ahead = product(weight, step, step), product(weight, leap, leap), product(weight, leap, step)
        # Where the steps grow, the mixture points back to the saddle that they are leaving.
        leap = np.where(ahead < -moved, reach * step, leap * np.minimum(1, reach * np.sqrt(moved / length)))
        return Pace(reached, steps, damping, reach, np.where(np.isfinite(leap), leap, 0))


def product(weight: Array, first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("dl,dl,dl->l", weight, first, second))


def _mixture(reached: Array, steps: Array, weight: Array) -> Array:
    """From the latest mean to the mixture of them all whose step would be shortest."""
    (a, b), (near, far) = steps[0] - steps[1:], reached[0] - reached[1:]
    aa, ab, bb, af, bf = (product(weight, *pair) for pair in ((a, a), (a, b), (b, b), (a, steps[0]), (b, steps[0])))
    determinant = aa * bb - ab**2
    both = (near * (bf * ab - af * bb) + far * (af * ab - bf * aa)) / determinant
    return np.asarray(np.where(determinant > 1e-6 * aa * bb, both, -near * (af / aa)))


class Contest(NamedTuple):
    """Starts, with those of a problem consecutive. One matters if it ends within `allowance` of its problem's best."""

    problem: Indices
    allowance: Array

    def lost(self, best: Settled, lane: Indices, weight: Array, promise: Array) -> NDArray[np.bool_]:
        """Which of these lanes have joined their problem's leader, or are too slow to come near it."""
        leaders = np.full(self.problem.max(initial=0) + 1, -1)
        pick_best(self.problem, best.sse, leaders)
        leader = leaders[self.problem[lane]]
        sse, bar = best.sse[lane], best.sse[leader]
        apart = best.mean.take(lane, axis=1) - best.mean.take(leader, axis=1)
        joined = (product(weight, apart, apart) < _SAME_BASIN * bar) & (sse < np.inf)
        return np.asarray((leader != lane) & (joined | (0.998 * sse - _HOPE * promise > bar + self.allowance[lane])))
