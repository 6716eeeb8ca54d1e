"""From no starting values to the greatest marginal likelihood.

The typical values start where one curve fits all the subjects, which the joint search finds. Starts are compared under
the roughest rule, on a sample if the subjects are many. Only one that might be the best is then integrated closely.
"""

from dataclasses import replace

import numpy as np

from halfmax.errors import InputError
from halfmax.joint import search, starts
from halfmax.joint.branches import on_branch
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.optima import ASTRAY
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array
from halfmax.population.chart import Chart
from halfmax.population.descent import Found, Goal, Optimum, descend, has_drifted, positive, settled
from halfmax.population.marginal import Marginal, Point, Refinement
from halfmax.solver.coordinates import IDENTITY

# In deviance: in all, and for each subject. The step that would gain less is taken without a look at the result,
_TOLERANCE, _TOLERANCE_EACH = 1e-4, 2e-5
_LAST_STEP = 0.01  # unless it is longer than this, in coordinates
_PILOT, _PILOT_POINTS = 96, 768  # the least subjects and points on which starts are compared
_REHEARSAL, _VAST = 5_000, 30_000  # subjects on which the whole search is first made, where there are more than these
_POOLED, _SCATTERED = 3, 8  # starts from the pooled fit's optima, and further ones where those leave doubt
_POOLED_RISE = 0.2  # in deviance for each point: a pooled optimum that is further above the best is no start
_FIRST_OMEGA, _LEAST_SIZE = 0.4, 0.1  # as a share of the typical value, which counts as at least that of its usual size
_LEAST_PART, _FRACTION_INSET = 0.3, 0.05  # of a noise's usual start, and from the ends of a fraction
_ROUGH, _ROUGH_EACH = 0.02, 2e-4  # tolerances under the roughest rule: in all, and for each subject
_CONTENDING, _CONTENDING_EACH, _MOST_CONTENDERS = 6.0, 0.05, 3  # rises in deviance that the roughest rule may undo
_SAME = 1.0  # a rise in deviance, by the information at one optimum, within which another is the same
_DOUBTFUL, _DOUBTFUL_SPREAD = 1.0, 0.3  # standard errors, in coordinates: of a typical value, and of a spread
_RESHARED = 0.8  # in coordinates: how far a further start moves a spread
_DRIFT = 0.15  # in coordinates, beyond which the rules are made again


def _noise_of(pooled: Problem, pool: State) -> Array:
    if isinstance(pooled, LikelihoodProblem):
        return pool.noise
    return np.asarray(np.sqrt(pooled.sse(pool) / pooled.design.n))


def _start(chart: Chart, typical: Array, noise: Array) -> Array:
    """A value that has run off would never come back, and all the scatter is still taken for noise."""
    problem, values = chart.problem, np.zeros(chart.size)
    reach, known = problem.typical * np.exp(ASTRAY), traits(problem.model)
    typical = np.clip(np.nan_to_num(typical), np.where(known.positive, problem.typical**2 / reach, -reach), reach)
    values[chart.typical] = np.where(known.fraction, typical.clip(_FRACTION_INSET, 1 - _FRACTION_INSET), typical)
    values[chart.noise] = np.fmax(noise, _LEAST_PART * problem.noise_starts[0])
    size = np.maximum(abs(values[chart.place]), _LEAST_SIZE * chart.effect_sizes)
    values[chart.factor] = np.diag(_FIRST_OMEGA * np.where(chart.transform == IDENTITY, size, 1))[chart.entries]
    return np.asarray(np.clip(chart.position(values), *chart.box))


def _rough(marginal: Marginal, position: Array) -> Found:
    tolerance = _ROUGH + _ROUGH_EACH * marginal.levels.size
    return descend(marginal, Goal(marginal.chart.box, tolerance), marginal.at(position))


def _errors(chart: Chart, found: Found) -> Array:
    return np.asarray(np.sqrt(np.linalg.inv(positive(found.point.information, chart.free)).diagonal()) * chart.free)


def _is_in_doubt(chart: Chart, found: Found) -> bool:
    return not (found.converged and (_errors(chart, found)[~chart.is_spread] < _DOUBTFUL).all())


def _reshared(chart: Chart, found: Found, share: float) -> Array:
    """Further starts, with less noise, since scatter that several spreads could explain may have a maximum for each.

    share: of all the subjects, that which `found` is of.
    """
    values, count = chart.values(found.point.position), chart.place.size
    if (_errors(chart, found)[chart.is_spread] * share**0.5 < _DOUBTFUL_SPREAD).all():
        return np.empty((0, chart.size))
    moves = np.zeros((count + 1, chart.size))
    moves[:, chart.noise], moves[1:, chart.is_diagonal] = -_RESHARED, _RESHARED * (2 * np.eye(count) - 1)
    return np.asarray(np.clip(_start(chart, values[chart.typical], values[chart.noise]) + moves, *chart.box))


def _contenders(chart: Chart, tried: list[Found]) -> list[Found]:
    kept: list[Found] = []
    margin = _CONTENDING + _CONTENDING_EACH * len(chart.problem.free)

    def is_new(found: Found) -> bool:
        for other in kept:
            mine, theirs = (np.where(chart.is_spread, abs(x), x) for x in (found.point.position, other.point.position))
            apart = (mine - theirs) * np.where(chart.is_spread & (other.point.position < 0), -1, 1)
            if apart @ positive(other.point.information, chart.free) @ apart < _SAME:
                return False
        return True

    for found in sorted(tried, key=lambda own: own.objective):
        if found.objective < (kept[0].objective + margin if kept else np.inf) and is_new(found):
            kept.append(found)
    return kept[:_MOST_CONTENDERS]


def _finished(marginal: Marginal, found: Found) -> Optimum:
    def refine(optimum: Optimum) -> Refinement | None:
        return optimum.marginal.refined(optimum.point) if has_drifted(optimum, _DRIFT) else None

    chart, rules = marginal.chart, marginal.refined(found.point)
    goal = Goal(chart.box, max(_TOLERANCE, _TOLERANCE_EACH * marginal.levels.size))
    optimum = settled(rules, chart.box[0, chart.noise], goal, rules.point, refine)
    point, objective, converged, step = optimum.found
    if step is None or point.deviance - objective > goal.tolerance or abs(step).max() > _LAST_STEP:
        return optimum._replace(found=Found(point, point.deviance, converged))
    modes = optimum.marginal.solver.follow(chart.effects(point.position + step), point.modes)
    point = Point(point.position + step, objective, point.score - point.information @ step, point.information, modes)
    return optimum._replace(found=Found(point, objective, converged))


def likeliest(chart: Chart, pooled: Problem, hints: Array | None, start: Array | None) -> list[Optimum]:
    """The distinct maxima that were found, the greatest first.

    pooled: the same observations with nothing random. hints, start: (..., parameters), with NaN for what is left open.
    """
    count = len(pooled.free)
    size = max(_PILOT, _PILOT_POINTS * count // pooled.n)
    sample = starts.sampled(pooled, size) if count > 2 * size else np.arange(count)
    pooled = pooled.take(sample) if sample.size < count else pooled
    each = (None if own is None else own[..., None, :].repeat(sample.size, -2) for own in (hints, start))
    pooled, pool = on_branch(pooled, search.search(pooled, next(each)), next(each))
    chart = replace(chart, problem=replace(chart.problem, branch=pooled.branch))
    pilot, noise = Marginal.rough(chart.take(sample) if sample.size < count else chart), _noise_of(pooled, pool)

    deviance = pooled.deviance(pool)
    typical = list(pool.values[deviance <= deviance[0] + _CONTENDING + _POOLED_RISE * pooled.n][:_POOLED, 0])
    typical += [] if hints is None else list(np.where(np.isnan(hints), pool.values[0, 0], hints))
    tried = [_rough(pilot, _start(chart, own, noise[0])) for own in typical]
    if _is_in_doubt(chart, min(tried, key=lambda own: own.objective)):
        typical = list(starts.scattered(pooled, pooled.values, _SCATTERED)[:, 0])
        tried += [_rough(pilot, _start(chart, own, noise[0])) for own in typical]
    best = min(tried, key=lambda own: own.objective)
    tried += [_rough(pilot, own) for own in _reshared(chart, best, sample.size / count)]
    whole, contenders = pilot, _contenders(chart, tried)
    if sample.size < count:
        whole = Marginal.rough(chart)
        contenders = _carried_over(whole, contenders)
    optima = sorted((_finished(whole, own) for own in contenders), key=lambda own: own.found.objective)
    if not (optima and optima[0].found.objective < np.inf):
        raise InputError("Some subject has no likelihood at any start. Check the model at its inputs, or pass `start`.")
    return optima


def _carried_over(whole: Marginal, contenders: list[Found]) -> list[Found]:
    """From a sample to all the subjects. Of very many, a larger sample ends nearer than the roughest rule does."""
    chart, is_vast = whole.chart, whole.levels.size > _VAST
    part = Marginal.rough(chart.take(starts.sampled(chart.problem, _REHEARSAL))) if is_vast else whole
    contenders = _contenders(chart, [_rough(part, _inside(chart, own.point.position)) for own in contenders])
    if not is_vast:
        return contenders
    points = (whole.at(_inside(chart, _finished(part, own).point.position)) for own in contenders)
    return _contenders(chart, [Found(point, point.deviance, True) for point in points])


def _inside(chart: Chart, position: Array) -> Array:
    """What a sample has let run off is brought back for the rest to judge."""
    middle = chart.position(chart.unit)
    return np.where(chart.is_spread, position, np.clip(position, middle - 2 * ASTRAY, middle + 2 * ASTRAY))
