"""Put every subject on one branch of a model with equivalent solutions, and keep later searches there."""

from dataclasses import replace

import numpy as np

from halfmax.inference.equivalence import Equivalence
from halfmax.joint.problem import Problem
from halfmax.joint.starts import scattered
from halfmax.joint.state import State
from halfmax.kernel.contract import Array, Symmetry
from halfmax.kernel.ode import history

# The sets of parameters at which a symmetry is tried, and the share by which means may then differ.
_TRIED, _SAME_MEAN = 3, 1e-6


def equivalence(problem: Problem, start: Array | None = None) -> Equivalence:
    """With the subjects as its cases. `start` is (subjects, parameters)."""
    lower, upper = np.where(problem.free, problem.bounds[:, None], problem.values).swapaxes(1, 2)
    given = np.full((len(lower), 1), np.nan) if start is None else start.T
    return Equivalence(problem.model.spec, lower, upper, given, ~problem.own, _broken(problem))


def _broken(problem: Problem) -> tuple[Symmetry, ...]:
    """A system's symmetries are for doses into its first state, and constant covariates. Others may tell them apart."""
    past, symmetries = problem.design.histories, problem.model.spec.symmetries
    if not (past and symmetries and (past.table[:, history.STATE].any() or len(problem.model.inputs) > 1)):
        return ()
    values = scattered(problem, np.where(np.isnan(problem.values), problem.typical, problem.values), _TRIED)
    with np.errstate(all="ignore"):
        images = [
            np.stack(np.broadcast_arrays(*own.image(*values.T)), -1).swapaxes(0, 1) for own in symmetries.generators
        ]
        means = problem.mean(np.concatenate([values, *images])).reshape(-1, _TRIED, problem.design.y.size)
        differs = abs(means[1:] - means[0]) > _SAME_MEAN * abs(means[0]).max(1, keepdims=True)
    return tuple(own for own, wrong in zip(symmetries.generators, differs, strict=True) if wrong.any())


def on_branch(problem: Problem, pool: State, start: Array | None) -> tuple[Problem, State]:
    """A wall is put up where all the subjects that could cross it are on one side of it."""
    if not problem.model.spec.symmetries:
        return problem, pool
    rules = equivalence(problem, start)
    values = np.array([rules.choose(own.T).T for own in pool.values])
    for i, period in rules.periods(values[0].T).items():  # other optima take the turn that is nearest the best
        values[..., i] -= (
            np.nan_to_num(period * np.rint((values[..., i] - values[0, :, i]) / period)) * problem.free[:, i]
        )
    walls = [
        (symmetry.wall, int(sides[0]))
        for symmetry, sides in zip(rules.generators, rules.sides(values[0].T), strict=True)
        if symmetry.wall and sides[0] and (sides == sides[0]).all()
    ]
    # An optimum that is conventional only on the other side of a wall is a copy of one on this side.
    with np.errstate(all="ignore"):
        inside = [not any((side * wall.margin(*own.T) < 0).any() for wall, side in walls) for own in values]
    return replace(problem, branch=tuple(walls)), pool._replace(values=values).take(np.flatnonzero(inside))
