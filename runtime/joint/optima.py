"""From starts to local optima, and which of those are the same."""

import numpy as np

from halfmax.joint.problem import Problem
from halfmax.joint.state import Held, State
from halfmax.kernel.contract import Array, Flags

ROUGH = 1e-6  # the tolerance for a fit that is only a start
SAME_OPTIMUM = 1e-3  # in deviance
KEPT = 8  # the optima that are kept for profiles
ASTRAY = 4.0  # in logarithms: a sample that puts a parameter this far out has not determined it


def descend(problem: Problem, starts: State, free: Flags | None = None, held: Held | None = None) -> State:
    """The linear parameters go first, so that the others see a curve of the right size."""
    linear = problem.moving & ~problem.nonlinear
    preludes = np.concatenate([problem.streams, linear])[None] if linear.any() and problem.nonlinear.any() else None
    return problem.solve(starts, free, tolerance=ROUGH, preludes=preludes, held=held)


def best_by_subject(found: State) -> tuple[Array, Array]:
    """Where nothing shared differs among the problems: each subject's best values, and every objective."""
    objective = np.fmin(np.einsum("psr,pr->ps", found.rss, found.precision), np.inf)
    return found.values[objective.argmin(0), np.arange(objective.shape[1])], objective


def ranked(problem: Problem, found: State) -> State:
    """The distinct optima, the best first."""
    if len(found.values) == 1:
        return found
    deviance = problem.deviance(found)
    order = np.argsort(deviance, kind="stable")
    with np.errstate(invalid="ignore"):
        return found.take(
            order[np.diff(deviance[order], prepend=-np.inf) > SAME_OPTIMUM][:KEPT]
            if np.isfinite(deviance).any()
            else [0]
        )
