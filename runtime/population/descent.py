"""From a position to a local maximum of the marginal likelihood, by Newton's method under the usual step rule."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags
from halfmax.population.marginal import Marginal, Point, Refinement
from halfmax.solver.single import Stepper

_MOST_STEPS, _MOST_REFINEMENTS = 100, 12
_SHORT = 0.05  # in coordinates: over such a step the score says more exactly what was gained than the two values do
_PATIENCE = 4  # steps, after which a descent ends if what they gained is lost in the integration's error
_FLATTEST = 1e-10  # of a direction's curvature, as a share of its coordinates'
_SHRINKING = 0.6  # damps a spread that is too large, since the deviance is nearly straight in its logarithm there
_NEAR_ZERO, _KICK = 0.5, 1.0  # in the coordinate of a spread
_DIFFERENCE = 1e-4  # in coordinates
_PROJECTIONS, _LONGEST_MOVE = 8, 3.0
_LEAST_SLACK = 0.01  # in deviance
# Where a subject has no more points than effects, less noise makes its posterior a thinner sheet, which in the end no
# rule can follow. So the noise falls by steps, and not into such a blur unless the deviance says much against stopping.
_NOISE_STEP, _MOST_BLUR, _TELLING = 0.5, 0.05, 1.0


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
    slack: float = 0.0  # by how much the deviance may rise over a short step on which the score says that it falls


class Found(NamedTuple):
    point: Point
    objective: float  # with any spring, and less what the next step would gain
    converged: bool
    step: Array | None = None  # that next step


def _newton(marginal: Marginal, goal: Goal, start: Point) -> Found:
    chart, spring, free = marginal.chart, goal.spring, goal.box[0] < goal.box[1]
    stepper = Stepper(chart.order, goal.box, chart.unit)
    position, best, level, lowest = start.position, None, 0.0, np.inf
    history: list[float] = []
    for _ in range(_MOST_STEPS):
        position = stepper.confined(position)
        is_known = best is None and not np.isnan(start.deviance) and np.array_equal(position, start.position)
        point = trial = start if is_known else marginal.at(position, (best or start).modes)
        if spring:
            more = spring.terms(position)
            trial = Point(
                position, point.deviance + more[0], point.score + more[1], point.information + more[2], point.modes
            )
        if not (np.isfinite(trial.deviance) and np.isfinite(trial.information).all()):
            if best is None:
                return Found(point, np.inf, False)
            trial = trial._replace(deviance=np.inf, information=best.information)
        rise, lowest = trial.deviance - best.deviance if best else 0.0, min(lowest, trial.deviance)
        if best and trial.deviance < lowest + goal.slack and abs(step := position - best.position).max() < _SHORT:
            rise = float(step @ (best.information - trial.information) @ step / 6 - (best.score + trial.score) @ step)
        shrinking = chart.is_spread & (trial.score * position < 0)
        curvature = positive(trial.information, free) + np.diag(_SHRINKING * abs(point.score) * shrinking)
        step, gain = stepper.judge(level + rise, trial.score, curvature)
        if best is None or level + rise <= level:
            best, kept, level, metric = trial, point, level + rise, curvature
        if not gain > goal.tolerance:
            return Found(kept, best.deviance - max(np.nan_to_num(gain), 0), True, step if gain > 0 else None)
        history.append(lowest)
        if len(history) > _PATIENCE and gain < goal.slack > history[-1 - _PATIENCE] - lowest:
            return Found(kept, best.deviance, True)
        position = best.position + step
        if spring:
            aim = float(spring.function(best.position) + slopes(spring.function, best.position) @ step)
            position = spring.reach(position, aim, np.linalg.inv(metric + np.eye(free.size)) * free)
    assert best
    return Found(kept, best.deviance, False)


def descend(marginal: Marginal, goal: Goal, start: Point) -> Found:
    """The likelihood is even in a spread, and so is level at 0 even where it would rise beyond."""
    found = _newton(marginal, goal, start)
    point = found.point
    small = marginal.chart.is_spread & (goal.box[0] < goal.box[1]) & (abs(point.position) < _NEAR_ZERO)
    values, axes = np.linalg.eigh(point.information[np.ix_(small, small)])
    if not (rising := values < 0).any():
        return found
    position = point.position.copy()
    position[small] += _KICK * (axes * np.sign(axes.sum(0)))[:, rising].sum(1)
    other = _newton(marginal, goal, point.moved_to(position))
    return other if other.objective < found.objective else found


class Optimum(NamedTuple):
    found: Found
    rules: Refinement  # that it was found under
    floor: Array  # of the noise's coordinates, under which no rule would do

    @property
    def point(self) -> Point:
        return self.found.point

    @property
    def marginal(self) -> Marginal:
        return self.rules.marginal


def _under(rules: Refinement, floor: Array, goal: Goal, start: Point) -> Optimum:
    chart, box = rules.marginal.chart, goal.box.copy()
    lowest = np.maximum(floor, rules.point.position[chart.noise] - _NOISE_STEP) if chart.has_sheets else floor
    box[:, chart.noise] = np.maximum(box[:, chart.noise], lowest)
    goal = Goal(box, max(goal.tolerance, rules.blur**2), goal.spring, _LEAST_SLACK + rules.error)
    return Optimum(descend(rules.marginal, goal, start), rules, floor)


def settled(
    rules: Refinement, floor: Array, goal: Goal, start: Point, refine: Callable[[Optimum], Refinement | None]
) -> Optimum:
    """Descend, and again under new rules for as long as `refine` has any."""
    optimum, noise = _under(rules, floor, goal, start), rules.marginal.chart.noise
    for _ in range(_MOST_REFINEMENTS):
        if optimum.found.objective == np.inf or not (finer := refine(optimum)):
            break
        before, after = optimum.rules.point, finer.point
        fell = after.position[noise] < before.position[noise] - _NOISE_STEP / 2
        is_telling = abs(after.deviance - optimum.point.deviance) < _TELLING < abs(after.deviance - before.deviance)
        if fell.any() and finer.blur > _MOST_BLUR and not is_telling:
            floor = np.where(fell, before.position[noise], optimum.floor)
            optimum = _under(optimum.rules, floor, goal, optimum.point)
        else:
            optimum = _under(finer, optimum.floor, goal, after)
    return optimum


def has_drifted(optimum: Optimum, drift: float) -> bool:
    """From where its rules were made, in any coordinate."""
    return bool(abs(optimum.point.position - optimum.rules.point.position).max() > drift)
