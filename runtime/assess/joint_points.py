"""Each observation's residual in a joint fit, in the form that suits its stream's likelihood."""

from typing import NamedTuple

import numpy as np

from halfmax.assess.points import beyond_limit, is_discounted, is_near_limit, is_testable, residuals
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.kernel.contract import Array, Flags
from halfmax.solver.projected.observations import terms_of


class JointPoints(NamedTuple):
    """A residual here has been multiplied by the root of its weight, so that its SD is `Errors.sigma`."""

    mean: Array
    weight: Array
    information: Array  # about the mean, on the same scale
    error: Array  # for tests
    shown: Array  # for people: a count's deviance residual, and an outlier at its full size
    tested: Flags  # whether the error is near enough to normal for the tests
    discounted: Flags


def joint_points(problem: Problem, state: State) -> JointPoints:
    design, mean = problem.design, problem.mean(state.values[:1])[0]
    tested, discounted = np.ones(mean.size, bool), np.zeros(mean.size, bool)
    if not isinstance(problem, LikelihoodProblem):
        error = (design.y - mean) * np.sqrt(design.weight)
        return JointPoints(mean, design.weight, design.weight, error, error, tested, discounted)
    variance, (information, error, shown) = problem.variance(mean, state.noise[0]), np.empty((3, mean.size))
    for _, own, span, place in problem.each():
        y, weight = design.y[span], design.weight[span]
        side = design.side[span]
        data = 1.0 * (side == 0), weight, own.to_scale(y)[0], 0.0, side
        inside = np.clip(mean[span], *own.domain)
        at_mean, at_y = (terms_of(own, data, at, state.noise[0, place]) for at in (inside, y))
        found = residuals(own, y, inside, variance[span], at_mean, at_y)
        with np.errstate(all="ignore"):
            error[span], shown[span] = np.where(side == 0, found, np.nan_to_num(beyond_limit(found[0], side)))
        information[span], tested[span] = at_mean.expected[0], (side == 0) & is_testable(own, variance[span], weight)
        discounted[span] = is_discounted(own, y, inside, at_mean, at_y)
    tested &= ~is_near_limit(mean, variance, *problem.point_limits)
    # A response that the curve makes certain says nothing more.
    weight = 1 / np.where(variance > 0, variance, np.inf)
    return JointPoints(
        mean, weight, np.where(variance > 0, np.nan_to_num(information), 0), error, shown, tested, discounted
    )
