"""A population's intervals. The profile of the marginal likelihood goes through the same walk as a curve's."""

from typing import NamedTuple

import numpy as np

from halfmax.inference.cutoff import Cutoff, chosen_cutoff, critical_value
from halfmax.inference.ends import hull
from halfmax.inference.spans import Span, plain_span
from halfmax.inference.status import Kind
from halfmax.inference.target import Ends, Range, Target
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.population.descent import Goal, Optimum, Spring, has_drifted, positive, settled, slopes
from halfmax.population.estimate import Estimate, without_effect
from halfmax.population.marginal import Point, Refinement
from halfmax.population.quantities import Quantity
from halfmax.solver.walk import Breakpoints, InnerPoints, Walks

_TOLERANCE = 4e-3  # in deviance. What the next step would gain is taken off, which leaves far less.
_STIFFNESS = 1e4  # of the spring that holds an expression, times its variance
# When the rules are made again: in coordinates, sooner where subjects' posteriors are thin sheets, and in budgets.
_DRIFT, _SHEET_DRIFT, _FAR_ABOVE = 0.49, 0.15, 3.0
_WORKING, _FAR = 2.0, 10.0  # in z: where the profile has its shape, and how much further it is followed
_OFF_ZERO = 0.3  # in its coordinate: where a spread of 0 starts, so that a spring has a slope to pull by
# A trial that misses the cutoff by this share of it is the last, if the slope there is within this factor of a
# parabola's. Otherwise it must come nearer, but no nearer than the rules' blur.
_NEAR, _USUAL_SLOPE, _NEAREST = 0.06, 3.0, 1e-3
_SHORTEST_STRIDE = 0.5  # where there is no standard error
_MANY_SUBJECTS, _NUDGE = 200, 0.05  # with more, degrees of freedom hardly matter; and a share of a standard error
_FEWEST_DF = 5  # if there are as many subjects, and also the most subjects that may count as one
_SIDES = np.array([[-1.0], [1.0]])


def gradient(estimate: Estimate, quantity: Quantity) -> Array:
    return slopes(quantity.z, estimate.point.position)


def depends_on(estimate: Estimate, quantity: Quantity) -> Flags:
    """A spread has no slope at 0, so it is tried beside the estimate too."""
    beside = estimate.point.position + np.linspace(0.1, 0.2, estimate.zero.size)
    return np.asarray((gradient(estimate, quantity) != 0) | (slopes(quantity.z, beside) != 0))


def z_error(estimate: Estimate, quantity: Quantity, covariance: Array) -> float:
    """The standard error of z. NaN where that would mislead, and 0 for what is fixed."""
    slope, used = gradient(estimate, quantity), depends_on(estimate, quantity)
    # An entry of L can be 0 without the omega or the correlation that it is part of being at an edge.
    idle = (
        estimate.zero
        & (quantity.coordinate is None)
        & (quantity.edges[0] < quantity.z(estimate.point.position) < quantity.edges[1])
    )
    if (used & estimate.irregular & ~idle).any() or not np.isfinite(quantity.z(estimate.point.position)):
        return np.nan
    return float(np.sqrt(slope @ covariance @ slope))


def reported(estimate: Estimate, quantity: Quantity) -> float:
    """The estimate: the edge for one that has run off, and NaN for one that is undetermined."""
    z = float(quantity.z(estimate.point.position))
    if quantity.coordinate is not None:
        stage, k = estimate.stage_of(quantity.coordinate)
        side = -1 if stage.zero[k] else stage.run_off[k]
        z = quantity.edges[int(side > 0)] if side else np.nan if stage.vague[k] else z
    return float(quantity.from_z(np.array(z)))


def standard_error(estimate: Estimate, quantity: Quantity, covariance: Array) -> float:
    slope = slopes(lambda z: quantity.from_z(z[..., 0]), quantity.z(estimate.point.position[None]))[0]
    return float(abs(slope) * z_error(estimate, quantity, covariance) or np.nan)


def degrees_of_freedom(estimate: Estimate, quantity: Quantity) -> float:
    """With which its variance is known, by Satterthwaite's rule: about the subjects, unless each determines it."""
    chart, point, used = estimate.chart, estimate.point, depends_on(estimate, quantity)
    subjects, measured = int(np.count_nonzero(chart.problem.design.sizes.any(0))), chart.problem.measured
    if used[chart.noise].any() and not used[chart.factor].any():
        return float(measured)
    if (
        used[chart.factor].any()
        or subjects > _MANY_SUBJECTS
        or not (error := z_error(estimate, quantity, estimate.conditional)) > 0
    ):
        return float(subjects)
    # Third derivatives are symmetric, so the information's change along one direction gives the variance's gradient.
    along, spreads = estimate.conditional @ gradient(estimate, quantity) / error, chart.is_spread
    step = min(_NUDGE, _NUDGE / abs(along).max())
    moved = estimate.optimum.marginal.at(np.clip(point.position + step * along, *chart.box), point.modes)
    change = ((moved.information - point.information) @ along / step) * spreads
    return float(
        np.clip(
            2 / max(change @ estimate.conditional @ change, 1e-100),
            min(subjects, max(_FEWEST_DF, subjects / _FEWEST_DF)),
            max(subjects, measured),
        )
    )


def cutoffs(estimate: Estimate, quantity: Quantity, level: float, cutoff: Cutoff) -> tuple[float, float]:
    """The greatest rise in deviance within an interval, and the standard errors in a Wald interval's half."""
    n = degrees_of_freedom(estimate, quantity) if isinstance(cutoff, str) and cutoff == "auto" else None
    t = critical_value(n and n - 1, level)
    return float(chosen_cutoff(cutoff, level, 1, n, n and n - 1, t)[0]), float(t)


class _Found(NamedTuple):
    position: Array
    sse: Array


class _Held(Target):
    """Its one case is the quantity, whose z is also its value here."""

    def __init__(self, estimate: Estimate, quantity: Quantity, cutoff: float) -> None:
        self.chart, self.quantity, self.cases = estimate.chart, quantity, np.zeros(1, int)
        self.best, self.budget = np.array([estimate.optimum.found.objective]), np.array([cutoff])
        self.centre, self.error = (
            float(quantity.z(estimate.optimum.point.position)),
            z_error(estimate, quantity, estimate.covariance),
        )
        self.stride = min(self.error * cutoff**0.5, 1) if self.error > 0 else _SHORTEST_STRIDE
        self.optima = [own for own in estimate.coarser if own.found.objective <= self.best[0] + cutoff]
        self.solved = [(float(quantity.z(own.point.position)), own) for own in self.optima]
        self.arrived: dict[float, tuple[float, Array]] = {}  # by a last trial's z: that of the end, and its position

    @cached_property
    def range(self) -> Range:
        k, edges = self.quantity.coordinate, np.array(self.quantity.edges)[:, None]
        working, bounded = self.centre + _WORKING * _SIDES, np.zeros((2, 1), bool)
        limits = edges.clip(*self.quantity.reach)
        if k is not None:
            limits, bounded = self.chart.box[:, [k]].clip(*edges), self.chart.is_bounded[:, [k]]
            usual = 0 if self.chart.is_spread[k] else self.chart.position(self.chart.unit)[k]
            working = np.sort([np.minimum(working[0], usual), np.maximum(working[1], usual)], axis=0)
        far = np.where(np.isfinite(limits) & np.isfinite(edges), limits, np.clip(working + _FAR * _SIDES, *limits))
        return Range(np.clip(working, *far), far, bounded, edges)

    def to_z(self, case: Indices, value: Array) -> Array:
        return value

    def from_z(self, case: Indices, z: Array) -> Array:
        return z

    def at(self, case: Indices, position: Array) -> tuple[Array, Array]:
        return self.quantity.z(position), np.full(case.size, self.stride)

    def _without(self, effect: int) -> Optimum:
        known, box, row = self.optima[0], self.chart.box.copy(), self.chart.row(effect)
        start, box[:, row] = known.point.moved_to(without_effect(self.chart, known.point.position, effect)), 0
        return settled(known.rules, known.floor, Goal(box, _TOLERANCE), start, self._refine)

    def inner_points(self) -> InnerPoints:
        """Each optimum within the budget, and each edge that is."""
        known, effects = list(self.solved), self.quantity.effects
        for own in map(self._without, effects):
            known += [(z, own) for z in self.range.far[: len(effects), 0]]
        z, sse = np.array([(z, own.found.objective) for z, own in known]).T
        case, position = np.zeros(z.size, int), np.array([own.point.position for _, own in known])
        points = InnerPoints(case, position, sse, z.clip(*self.range.far[:, 0]), np.full(z.size, self.stride))
        return points.take(self.allows(case, sse))

    def _matters(self, optimum: Optimum) -> bool:
        return bool(optimum.found.objective < self.best[0] + _FAR_ABOVE * self.budget[0])

    def _refine(self, optimum: Optimum) -> Refinement | None:
        if not (self._matters(optimum) and has_drifted(optimum, _SHEET_DRIFT if self.chart.has_sheets else _DRIFT)):
            return None
        rules = optimum.marginal.refined(optimum.point)
        return rules._replace(marginal=rules.marginal.coarser(rules.point))

    def _covariance(self, point: Point, moving: Flags) -> Array:
        """With no coordinate freer than a large change."""
        return np.asarray(np.linalg.inv(positive(point.information, moving) + np.eye(moving.size)) * moving)

    def _held_at(self, z: float) -> Optimum:
        """From the nearest solution on the way there, along the valley that its information shows."""
        passed = [own for own in self.solved if self._matters(own[1])]
        known, k, box = min(passed, key=lambda own: abs(own[0] - z))[1], self.quantity.coordinate, self.chart.box.copy()
        free, position = self.chart.free, known.point.position.copy()
        if k is None:
            small = self.chart.is_diagonal & free & (abs(position) < _OFF_ZERO)
            position[small] = np.copysign(_OFF_ZERO, position[small])
        covariance = self._covariance(known.point, free)
        slope = slopes(self.quantity.z, position)
        spring = Spring(self.quantity.z, z, _STIFFNESS / float(slope @ covariance @ slope or 1.0))
        start = spring.reach(position, z, covariance)
        if k is not None:
            box[:, k] = start[k] = np.clip(np.copysign(z, position[k]) if self.chart.is_spread[k] else z, *box[:, k])
        goal = Goal(box, _TOLERANCE, spring if k is None else None)
        found = settled(known.rules, known.floor, goal, known.point.moved_to(start), self._refine)
        self.solved.append((z, found))
        return found

    def _arrives(self, z: float, found: Optimum) -> bool:
        """Whether one step of Newton's method, on the root of the profile, will do for the rest of the way."""
        point, budget, rise = found.point, self.budget[0], found.found.objective - self.best[0]
        if not abs(rise - budget) < _NEAR * budget + found.rules.blur / 2:
            return False
        inside = (self.chart.box[0] < point.position) & (point.position < self.chart.box[1])
        gradient = slopes(self.quantity.z, point.position)
        with np.errstate(all="ignore"):
            valley = (valley := self._covariance(point, inside) @ gradient) / (valley @ gradient)
            slope = -2 * point.score @ valley
            if 1 / _USUAL_SLOPE < slope * (z - self.centre) / (2 * rise) < _USUAL_SLOPE:
                end = float(np.clip(z + 2 * ((budget * rise) ** 0.5 - rise) / slope, *self.range.far[:, 0]))
                self.arrived[z] = end, point.position + (end - z) * valley
        return z in self.arrived or bool(abs(rise - budget) < _NEAREST * budget + found.rules.blur / 2)

    def solve(self, case: Indices, z: Array, side: Array | int, start: Array, globally: bool) -> _Found:
        each, threshold = [(own, self._held_at(own)) for own in z.tolist()], self.best[0] + self.budget[0]
        objective = [threshold if self._arrives(*own) else own[1].found.objective for own in each]
        return _Found(
            np.reshape([own.point.position for _, own in each], (z.size, self.chart.size)), np.array(objective)
        )

    def follow(self, walks: Walks, breakpoints: Breakpoints) -> bool:
        """There is one kind of solve, so each is final."""
        walks.records["globally"] = True
        return True

    def conclude(self, ends: Ends) -> Ends:
        for side in (0, 1):
            if ends.kind[side, 0] == Kind.crossing and (z := float(ends.z[side, 0])) in self.arrived:
                ends.value[side], ends.position[side] = self.arrived[z]
        return ends

    def solve_widely(self, case: Indices, z: Array, side: int, start: Array, also: InnerPoints | None = None) -> _Found:
        return self.solve(case, z, side, start, True)

    def witnesses(self, case: Indices, ends: Ends, side: int, polish: bool) -> tuple[Array, Array]:
        """An end lies where the last solutions bracket the cutoff, so it needs no more."""
        return ends.position[case].T, (self.best + self.budget)[case]


def _span(estimate: Estimate, quantity: Quantity, value: float, z: Array, kinds: np.ndarray) -> Span:
    ends = np.where(kinds == Kind.unresolved, np.nan, quantity.from_z(z))
    inside = np.clip(quantity.z(estimate.point.position) + np.array([-_NUDGE, _NUDGE]), *quantity.edges)
    order = slice(None, None, -1 if np.diff(quantity.from_z(inside))[0] < 0 else 1)
    return plain_span(estimate.zero.size, np.array([value]), ends[order, None], kinds[order, None])


def wald_span(estimate: Estimate, quantity: Quantity, value: float, reach: float) -> Span:
    """On the scale of z, so that a positive quantity's stays above 0. `reach` is a half-width there."""
    z = np.clip(quantity.z(estimate.point.position) + reach * _SIDES[:, 0], *quantity.edges)
    return _span(estimate, quantity, value, z, np.where(z == quantity.edges, Kind.open, Kind.crossing))


def profile_span(estimate: Estimate, quantity: Quantity, value: float, cutoff: float) -> Span:
    """Its witnesses are positions."""
    target = _Held(estimate, quantity, cutoff)
    if np.isnan(target.centre):  # a correlation with an effect that does not vary
        return _span(estimate, quantity, value, np.array(quantity.edges), np.full(2, Kind.open))
    ends = hull(target, target.inner_points(), np.zeros(1, bool))
    span = _span(estimate, quantity, value, ends.value[:, 0], ends.kind[:, 0])
    positions = np.where(np.isin(ends.kind, (Kind.crossing, Kind.bound)), ends.position[:, 0], np.nan)
    is_falling = quantity.value(ends.position[0, 0]) > quantity.value(ends.position[1, 0])
    return span._replace(witnesses=lambda: positions[:: -1 if is_falling else 1, :, None])
