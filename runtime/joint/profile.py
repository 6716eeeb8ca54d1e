"""A joint fit's intervals and profiles. Each is moved and widened as a correction for bias moved the estimate."""

from dataclasses import replace

import numpy as np

from halfmax.inference import crossing
from halfmax.inference.ends import hull
from halfmax.inference.spans import Span, objects, plain_span
from halfmax.inference.status import Kind
from halfmax.joint.holding import Parameter
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.quantities import JointQuantity
from halfmax.joint.surface import Surface
from halfmax.joint.target import JointTarget
from halfmax.kernel.contract import Array, Indices

_CASES_AT_ONCE, _VALUES_AT_ONCE = 100, 8  # each has a copy of every subject's parameters, for each of its starts


def wald_span(surface: Surface, quantity: JointQuantity, multiplier: float) -> Span:
    target, shape = quantity.make(surface, np.arange(quantity.subject.size), 1.0), quantity.subject.shape
    estimate, reach = target.estimate, np.where(quantity.fixed, 0, multiplier * target.standard_error())
    ends, kind = np.array([estimate - reach, estimate + reach]), np.where(quantity.fixed, Kind.fixed, Kind.crossing)
    return plain_span(len(surface.problem.own), estimate.reshape(shape), ends.reshape(2, *shape), kind.reshape(shape))


def profile_span(surface: Surface, quantity: JointQuantity, cutoff: float) -> Span:
    """Its witnesses are each case's subject's parameters or, for one case alone, (2, parameters, subjects)."""
    plain, loose, found = wald_span(surface, quantity, np.nan), np.flatnonzero(~quantity.fixed), []
    ends, kinds = plain.ends.reshape(2, -1), plain.kinds.reshape(2, -1)
    ends[:, quantity.fixed], kinds[:, quantity.fixed] = plain.estimate.ravel()[quantity.fixed], Kind.fixed
    for first in range(0, loose.size, _CASES_AT_ONCE):
        target = quantity.make(surface, case := loose[first : first + _CASES_AT_ONCE], cutoff)
        known, quadratic = target.inner_points(), np.full(case.size, target.quadratic)
        sides = [*map(hull(target, known, quadratic).take, (0, 1))]
        ends[:, case] = [target.corrected(target.cases, end.value) for end in sides]
        pushed = (ends[:, case] == target.range.value) & target.range.bounded
        kinds[:, case] = np.where(pushed, Kind.bound, [end.kind for end in sides])
        found.append((case, target, known, sides))

    def witnesses() -> Array:
        subjects, size = surface.problem.free.shape
        whole = quantity.single and quantity.subject.ndim == 1
        values = np.full((2, size, subjects if whole else quantity.subject.size), np.nan)
        for case, target, _, sides in found:
            for row, side, end in zip(values, (-1, 1), sides, strict=True):
                own = np.flatnonzero((end.kind == Kind.crossing) | (end.kind == Kind.bound))
                there = target.witnesses(own, end, side, polish=True)[0].reshape(subjects, size, own.size)
                if whole and own.size:
                    row[:] = there[..., 0].T
                elif own.size:
                    row[:, case[own]] = there[target.subject[own], :, np.arange(own.size)].T
        return values if whole else values.reshape(2, size, *quantity.subject.shape)

    def pieces() -> np.ndarray:
        lists = objects([[(value, value)] for value in plain.estimate.ravel().tolist()])
        for case, target, known, sides in found:
            for own, pairs in enumerate(crossing.pieces(target, known, *sides)):
                lists[case[own]] = [tuple(target.corrected(np.full(2, own), np.array(pair)).tolist()) for pair in pairs]
        return lists.reshape(quantity.subject.shape)

    return plain._replace(witnesses=witnesses, pieces=pieces)


def held_fits(target: JointTarget, values: Array) -> tuple[Array, Array, Array]:
    """With its one case held at each value: the objective, the SSE, and (values, subjects, parameters)."""
    case, (lowest, highest) = np.zeros(values.size, int), target.range.far[:, 0]
    z = np.clip(np.nan_to_num(target.to_z(case, target.corrected(case, values, -1)), nan=lowest), lowest, highest)
    position, objective = target.best_position(case), np.empty(values.size)
    target.polished_within = np.inf
    # Outwards from the estimate, so that each lot starts from the last.
    for side in (-1, 1):
        own: Indices = np.flatnonzero((z >= np.nan_to_num(target.centre)) == (side > 0))
        own, start = own[np.argsort(side * z[own])], target.best_position(case[:1])
        for some in np.split(own, range(_VALUES_AT_ONCE, own.size, _VALUES_AT_ONCE)) if own.size else ():
            position[some], objective[some] = target.solve(case[some], z[some], 0, start.repeat(some.size, 0), True)
            start = position[some[-1:]]
    excluded = (values < target.allowed[0]) | (values > target.allowed[1])
    found = target.values_at(position)
    return np.where(excluded, np.inf, objective), np.where(excluded, np.inf, _sse(target, objective, found)), found


def _sse(target: JointTarget, objective: Array, values: Array) -> Array:
    problem, optimum = target.problem, target.surface.optimum
    if isinstance(problem, LikelihoodProblem):
        alone = optimum._replace(rss=objective[:, None, None])
        return problem.sse(alone)[:, 0] if len(problem.sigma) == 1 else objective
    weight = problem.design.weight
    if len(problem.sigma) > 1:
        weight = weight / target.fit.errors.sigma[0, problem.design.stream] ** 2
    return np.array([((problem.design.y - problem.mean(own[None])[0]) ** 2 * weight).sum() for own in values])


def held_pairs(first: Parameter, second: Parameter, values: tuple[Array, Array]) -> tuple[Array, Array]:
    """The objective and the SSE, with a row for each value of the first parameter."""
    surface, case, rows = first.surface, np.zeros(values[0].size, int), []
    held = np.zeros(surface.problem.free.shape, bool)
    held[first.subject if first.own else slice(None), first.k] = True
    for value, moved in zip(values[0], first.corrected(case, values[0], -1), strict=True):
        problem = replace(surface.problem, free=surface.problem.free & ~held)
        problem = replace(problem, values=np.where(held, moved, problem.values))
        target = Parameter(replace(surface, problem=problem), second.subject, second.cutoff, second.k)
        allowed = first.allowed[0, 0] <= value <= first.allowed[1, 0]
        rows.append(np.where(allowed, held_fits(target, values[1])[:2], np.inf))
    return np.array(rows)[:, 0], np.array(rows)[:, 1]
