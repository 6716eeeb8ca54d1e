"""From the greatest likelihood to what is reported: which spreads are 0, the covariance, and what is irregular."""

import re
from dataclasses import dataclass, replace

import numpy as np

from halfmax.errors import InputError
from halfmax.joint.problem import Problem
from halfmax.kernel.contract import Array, Flags
from halfmax.lazy import cached_property
from halfmax.population import search
from halfmax.population.chart import Chart
from halfmax.population.descent import Optimum, positive
from halfmax.population.marginal import Point
from halfmax.population.posing import checked

_NO_LOSS, _WORTH_TRYING = 1e-3, 0.5  # in deviance: what a spread of 0 may cost, and what the information may predict
_ON_BOUND, _MERGED = 1e-9, 1e-3  # in coordinates, and as a share of an order's two sides
_RIDGE = 1e-6  # of information in each coordinate, so that a parameter without any has a large variance, and no other
_VAGUE = 5.0  # a typical value's standard error, in its coordinate
_CONFOUNDED = 1e-3  # the share of a spread's information that the other spreads leave to it
# For central differences: in standard errors, and in coordinates. Shorter ones would see nodes cross a corner.
_NUDGE, _LONGEST_NUDGE = 0.5, 0.1
_CORNER = re.compile(r"\b(?:min|max|step|abs|sign)\s*\(", re.IGNORECASE)
_RUN_OFF = 2.5  # in coordinates from its usual size, beyond which a vague parameter is at an edge


def without_effect(chart: Chart, position: Array, effect: int) -> Array:
    """The others keep their covariance, in a factor that has nothing in that effect's row or column."""
    values, others = chart.values(position), np.arange(chart.place.size) != effect
    factor, found = chart.cholesky(values), np.zeros((chart.place.size,) * 2)
    if not factor[others, effect].any():
        found[others] = factor[others]
    else:
        found[np.ix_(others, others)] = np.linalg.qr(factor[others].T)[1].T
    values[chart.factor] = found[chart.entries]
    return np.where(chart.free & (np.arange(chart.size) >= chart.factor.start), chart.position(values), position)


def _with_zeros(optimum: Optimum) -> tuple[Point, Flags]:
    """A descent only nears 0. An effect, a diagonal entry or a noise is set there if that costs nothing."""
    chart, point = optimum.marginal.chart, optimum.point
    zero, bar, effects = np.zeros(chart.size, bool), point.deviance + _NO_LOSS, range(chart.place.size)
    rows = [chart.row(j) for j in effects]
    singles = [*(row[-1:] for row in rows if row.size > 1), *np.arange(chart.size)[chart.noise, None]]
    for index, own in enumerate(rows + singles):
        x = point.position[own]
        if zero[own].all() or not chart.free[own].all() or x @ point.information[np.ix_(own, own)] @ x > _WORTH_TRYING:
            continue
        position = without_effect(chart, point.position, index) if index in effects else point.position.copy()
        position[own] = np.maximum(chart.box[0, own], 0)
        if (trial := optimum.marginal.at(position, point.modes)).deviance < bar:
            point, zero[own] = trial, True
            zero[chart.factor] |= chart.entries[1] == index if index in effects else False
    return point, zero


@dataclass(frozen=True, eq=False)
class Estimate:
    """Flags and matrices are by the chart's coordinates."""

    optima: list[Optimum]  # the greatest first
    point: Point
    zero: Flags
    earlier: "tuple[Estimate, Flags] | None" = None  # a first stage, and where its coordinates are among these

    @property
    def optimum(self) -> Optimum:
        return self.optima[0]

    @property
    def chart(self) -> Chart:
        return self.optimum.marginal.chart

    @cached_property
    def coarser(self) -> list[Optimum]:
        """The optima, with the rules on which their profiles begin."""
        return [own._replace(rules=own.rules._replace(marginal=own.marginal.coarser(own.point))) for own in self.optima]

    @cached_property
    def values(self) -> Array:
        return np.where(self.zero, 0, self.chart.values(self.point.position))

    @cached_property
    def stuck(self) -> Array:
        """-1 or 1 for a coordinate that has stopped at an end of its box."""
        lower, upper = abs(self.point.position - self.chart.box) < _ON_BOUND
        return np.asarray((upper * 1 - lower) * (self.chart.free & ~self.zero))

    @cached_property
    def on_bound(self) -> Flags:
        """The user's."""
        return np.asarray((self.stuck != 0) & self.chart.is_bounded[(self.stuck > 0) * 1, np.arange(self.stuck.size)])

    @cached_property
    def merged(self) -> dict[str, list[int]]:
        """Each order whose two sides have met, with the parameters that keep it."""
        problem, x, names = self.chart.problem, self.point.position, self.chart.problem.model.parameters
        found = {f"{names[a]} = {names[b]}": [a, b] for a, b in self.chart.order.pairs if x[b] - x[a] < _MERGED}
        for order, _, keeping in problem.orders:
            if abs(order.margin(*self.values[self.chart.typical])) < _MERGED:
                found[f"{order.smaller} = {order.larger}"] = keeping
        return found

    @cached_property
    def observed(self) -> Array:
        """The information. It is by differences of the score where kernels lack second derivatives, or at a corner."""
        point, chart, model = self.point, self.chart, self.chart.problem.model
        if not (model.spec.dynamics or _CORNER.search(str(model.origin))):
            return point.information
        marginal, found = self.coarser[0].marginal, point.information.copy()
        moved = self.free & ~self.zero & (self.stuck == 0)
        lower, upper = np.where(chart.free, chart.box, [[-np.inf], [np.inf]])
        for k in np.flatnonzero(moved):
            step = min(_LONGEST_NUDGE, _NUDGE / (abs(found[k, k]) + _RIDGE) ** 0.5) * (np.arange(chart.size) == k)
            behind, ahead = (
                marginal.at(np.clip(point.position + own, lower, upper), point.modes) for own in (-step, step)
            )
            if behind.deviance + ahead.deviance < np.inf:
                found[k, moved] = (behind.score - ahead.score)[moved] / (ahead.position[k] - behind.position[k])
        return np.asarray((found + found.T) / 2)

    @cached_property
    def _information(self) -> tuple[Array, Flags]:
        inside = self.chart.free & ~self.zero & ~self.floored & (self.stuck == 0)
        return positive(self.observed, inside) + _RIDGE * np.eye(inside.size), inside

    @cached_property
    def conditional(self) -> Array:
        """The covariance with any first stage taken as exact. It is 0 for what is fixed, or is held at an edge."""
        information, inside = self._information
        return np.asarray(np.linalg.inv(information) * np.outer(inside, inside))

    @cached_property
    def covariance(self) -> Array:
        """With any first stage's error carried forward, as Murphy and Topel (1985) do."""
        if not self.earlier:
            return self.conditional
        first, place = self.earlier
        lift = (np.eye(place.size) - self.conditional @ self.observed)[:, place]
        return np.asarray(self.conditional + lift @ first.covariance @ lift.T)

    @cached_property
    def vague(self) -> Flags:
        """What the data leave undetermined."""
        information, inside = self._information
        spreads = self.chart.is_spread & inside
        found = ~self.chart.is_spread & (self.conditional.diagonal() > _VAGUE**2)
        among = information[np.ix_(spreads, spreads)]
        left = 1 / np.linalg.inv(among).diagonal()
        found[spreads] = (left < _CONFOUNDED * among.diagonal()) | (left < 2 * _RIDGE)
        return np.asarray(found)

    @cached_property
    def run_off(self) -> Array:
        """-1 or 1 for a parameter that has run to an edge of its domain."""
        chart, x = self.chart, self.point.position
        apart = (x - np.where(chart.is_log, chart.position(chart.unit), 0)) * (self.vague & ~chart.is_spread)
        return np.where(self.on_bound, 0, self.stuck + np.sign(apart) * (abs(apart) > _RUN_OFF))

    @cached_property
    def irregular(self) -> Flags:
        """Where a standard error would mislead."""
        found = self.zero | self.floored | self.vague | (self.stuck != 0)
        found[[k for keeping in self.merged.values() for k in keeping]] = True
        if self.earlier:
            found[self.earlier[1]] |= self.earlier[0].irregular
        return np.asarray(found)

    def stage_of(self, k: int) -> tuple["Estimate", int]:
        """The stage that fits a coordinate, and its place there."""
        if self.earlier and (place := self.earlier[1])[k] and self.earlier[0].chart.free[own := int(place[:k].sum())]:
            return self.earlier[0], own
        return self, k

    @property
    def stages(self) -> tuple["Estimate", ...]:
        return (self.earlier[0], self) if self.earlier else (self,)

    @cached_property
    def free(self) -> Flags:
        return np.array([stage.chart.free[own] for stage, own in map(self.stage_of, range(self.chart.size))])

    @cached_property
    def constant(self) -> float:
        """What the kernels' deviance leaves out of the log-likelihood."""
        design, total = self.chart.problem.design, 0.0
        for _, own, span, _ in self.chart.problem.each():
            measured = design.side[span] == 0
            y, weight = design.y[span][measured], design.weight[span][measured]
            if own.saturated:
                total += own.saturated(y, weight).sum()
            else:
                total += np.log(weight * own.to_scale(y)[1] ** 2 / (2 * np.pi)).sum() / 2
        return float(total)

    @cached_property
    def floored(self) -> Flags:
        """A noise that would fall further, but that the integration cannot follow."""
        found, noise, floor = np.zeros(self.zero.size, bool), self.chart.noise, self.optimum.floor
        found[noise] = (floor > self.chart.box[0, noise]) & (self.point.position[noise] < floor + _ON_BOUND)
        return found

    @cached_property
    def integration_error(self) -> float:
        """Of the log-likelihood. That is even in a noise, which says what the rest of the way to 0 would add."""
        return float(self.optimum.rules.error + abs(self.point.score[self.floored]).sum()) / 2


def estimate(chart: Chart, pooled: Problem, hints: Array | None, start: Array | None) -> Estimate:
    optima = search.likeliest(chart, pooled, hints, start)
    return Estimate(optima, *_with_zeros(optima[0]))


def in_two_stages(chart: Chart, stages: tuple[Problem, Problem], hints: Array | None, start: Array | None) -> Estimate:
    """The second holds the first's population but keeps its observations, so no subject counts as known."""
    early, late = stages
    taken = np.asarray(early.uses[early.streams].any(0))
    first_names = {name for name, own in zip(early.model.parameters, taken, strict=True) if own}
    blocks = tuple(tuple(sorted(block, key=lambda name: name not in first_names)) for block in chart.blocks)
    chart = Chart(chart.problem, blocks, chart.held)
    place = np.r_[np.ones(chart.noise.stop, bool), taken[chart.moved[chart.factor]]]
    own = tuple(filter(None, (tuple(name for name in block if name in first_names) for block in blocks)))
    if not own:
        raise InputError("The first stage has no random effect. Add one to `random`, or fit the streams together.")
    assert chart.held is not None
    first = estimate(
        checked(Chart(chart.problem.only(early.streams, taken), own, chart.held[place])), early, hints, start
    )
    held, values = chart.held.copy(), first.chart.values(first.point.position)
    held[place] = np.where(first.chart.free, values, held[place])
    late = replace(late, values=np.where(early.moving, values[chart.typical], late.values))
    return replace(estimate(replace(chart, held=held), late, hints, start), earlier=(first, place))
