"""From a position to a local maximum of the marginal likelihood, by Newton's method under the usual step rule."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags
from halfmax.population.marginal import Marginal, Point
from halfmax.population.modes import Modes
from halfmax.solver.single import Stepper

_MOST_STEPS, _MOST_REFINEMENTS = 100, 4
_SHORT = 0.05  # in coordinates: over such a step the score says more exactly what was gained than the two values do
_FLATTEST = 1e-10  # of a direction's curvature, as a share of its coordinates'
_NEAR_ZERO, _KICK = 0.5, 1.0  # in the coordinate of a spread
_DIFFERENCE = 1e-4  # in coordinates
_PROJECTIONS, _LONGEST_MOVE = 8, 3.0


def positive(matrix: Array, free: Flags) -> Array:
    """With each eigenvalue's sign dropped, so that a step leaves a saddle as fast as it would near a maximum."""
    found, own = np.eye(free.size), np.ix_(free, free)
    size = np.sqrt(abs(matrix.diagonal()[free])) + 1e-100
    values, axes = np.linalg.eigh(matrix[own] / np.outer(size, size))
    found[own] = axes * np.maximum(abs(values), _FLATTEST) @ axes.T * np.outer(size, size)
    return found


def slopes(function: Callable[[Array], Array], position: Array) -> Array:
    """Of a cheap function of positions, along the last axis, by central differences."""
    steps = _DIFFERENCE * np.eye(position.shape[-1])
    ahead, behind = function(position[..., None, :] + steps), function(position[..., None, :] - steps)
    with np.errstate(invalid="ignore"):
        return np.nan_to_num((ahead - behind) / (2 * _DIFFERENCE), posinf=0, neginf=0)


class Spring(NamedTuple):
    """Holds a function of the position at a target."""

    function: Callable[[Array], Array]
    target: float
    stiffness: float

    def terms(self, position: Array) -> tuple[float, Array, Array]:
        """What it adds to the deviance, the score and the information."""
        short, slope = self.target - float(self.function(position)), slopes(self.function, position)
        bend = slopes(lambda moved: np.moveaxis(slopes(self.function, moved), -1, 0), position)
        pull = self.stiffness * short
        return pull * short, pull * slope, self.stiffness * np.outer(slope, slope) - pull * bend

    def reach(self, position: Array, value: float, covariance: Array) -> Array:
        """The nearest position with this value. A stiff spring would undo a step along its curved valley."""
        for _ in range(_PROJECTIONS):
            slope = slopes(self.function, position)
            with np.errstate(all="ignore"):
                move = np.nan_to_num(
                    covariance @ slope * (value - self.function(position)) / (slope @ covariance @ slope)
                )
            position = position + move / max(1.0, (length := abs(move).max()) / _LONGEST_MOVE)
            if length < _DIFFERENCE**2:
                break
        return position


class Goal(NamedTuple):
    box: Array
    tolerance: float  # the gain in deviance that is not worth another evaluation
    spring: Spring | None = None
    exact: bool = True  # whether the rules are fine enough for the score to be the deviance's slope


class Found(NamedTuple):
    point: Point
    objective: float  # with any spring, and less what the next step would gain
    converged: bool


def _newton(marginal: Marginal, goal: Goal, position: Array, near: Modes | None) -> Found:
    chart, spring, free = marginal.chart, goal.spring, goal.box[0] < goal.box[1]
    stepper, best, level = Stepper(chart.order, *goal.box, chart.unit), None, 0.0
    for _ in range(_MOST_STEPS):
        position = stepper.confined(position)
        point = trial = marginal.at(position, best.modes if best else near)
        if spring:
            more = spring.terms(position)
            trial = Point(
                position, point.deviance + more[0], point.score + more[1], point.information + more[2], point.modes
            )
        if not (np.isfinite(trial.deviance) and np.isfinite(trial.information).all()):
            if best is None:
                return Found(point, np.inf, False)
            trial = trial._replace(deviance=np.inf, information=best.information)
        rise = trial.deviance - best.deviance if best else 0.0
        if best and goal.exact and rise < np.inf and abs(step := position - best.position).max() < _SHORT:
            rise = step @ (best.information - trial.information) @ step / 6 - (best.score + trial.score) @ step
        curvature = positive(trial.information, free)
        step, gain = stepper.judge(level + rise, trial.score, curvature)
        if best is None or level + rise <= level:
            best, kept, level, metric = trial, point, level + rise, curvature
        if not gain > goal.tolerance:
            return Found(kept, best.deviance - max(np.nan_to_num(gain), 0), True)
        position = best.position + step
        if spring:
            aim = float(spring.function(best.position) + slopes(spring.function, best.position) @ step)
            position = spring.reach(position, aim, np.linalg.inv(metric + np.eye(free.size)) * free)
    assert best
    return Found(kept, best.deviance, False)


def descend(marginal: Marginal, goal: Goal, position: Array, near: Modes | None = None) -> Found:
    """The likelihood is even in a spread, and so is level at 0 even where it would rise beyond."""
    found = _newton(marginal, goal, position, near)
    point = found.point
    small = marginal.chart.is_spread & (goal.box[0] < goal.box[1]) & (abs(point.position) < _NEAR_ZERO)
    values, axes = np.linalg.eigh(point.information[np.ix_(small, small)])
    if not (rising := values < 0).any():
        return found
    position = point.position.copy()
    position[small] += _KICK * (axes * np.sign(axes.sum(0)))[:, rising].sum(1)
    other = _newton(marginal, goal, position, point.modes)
    return other if other.objective < found.objective else found


class Optimum(NamedTuple):
    """With the rules that found it."""

    found: Found
    marginal: Marginal
    refined_at: Array
    change: Array  # of each subject's deviance under its last rule, from the one before

    @property
    def point(self) -> Point:
        return self.found.point


def settled(known: Optimum, goal: Goal, drift: float) -> Optimum:
    """Refine the rules and descend again, until they were made within `drift` of the optimum."""
    for _ in range(_MOST_REFINEMENTS):
        position = known.point.position
        if known.found.objective == np.inf or abs(position - known.refined_at).max() < drift:
            break
        marginal, modes, change = known.marginal.refined(known.point.modes)
        known = Optimum(descend(marginal, goal, position, modes), marginal, position, change)
    return known
