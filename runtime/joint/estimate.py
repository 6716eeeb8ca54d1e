"""From a maximum of the likelihood to the estimate that is reported. Everything here takes P problems at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from halfmax.inference.cutoff import critical_value
from halfmax.joint.bias import estimate_bias
from halfmax.joint.information import Errors, carried_variance, errors
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.kernel.contract import Array, Flags

NOTABLE_BIAS = 0.25  # standard errors


class Estimate(NamedTuple):
    """`bias`, `shift` and `inflation` are (K, P), and like `variance` are in the solver's coordinates."""

    optimum: State  # of the objective that profiles use
    state: State  # with any correction
    errors: Errors
    variance: Array  # (K, P, subjects)
    bias: Array  # NaN where it was not estimated
    shift: Array  # the bias, where it was taken off
    inflation: Array
    corrected: Flags  # (P,)
    reweighted: bool  # whether the streams are weighted by their degrees of freedom


def moved(problem: Problem, values: Array, shift: Array, k: int | slice = slice(None)) -> Array:
    """Values of parameter k after a step in the solver's coordinates, kept within their bounds."""
    with np.errstate(over="ignore", invalid="ignore"):
        found = np.where(problem.positive[k], values * np.exp(shift), values + shift)
    return np.asarray(np.clip(found, *problem.bounds[:, k]))


def has_incidental(stages: Sequence[Problem]) -> bool:
    last = stages[-1]
    return len(last.free) > 1 and any((stage.moving & stage.own).any() for stage in stages)


def plain(problem: Problem, likeliest: State) -> Estimate:
    found, nothing = errors(problem, likeliest), np.zeros(likeliest.values.shape[::-2])
    variance, corrected = found.variance, np.zeros(len(likeliest.values), bool)
    return Estimate(likeliest, likeliest, found, variance, nothing + np.nan, nothing, nothing + 1, corrected, False)


def _reweighted(problem: Problem, estimate: Estimate) -> Estimate:
    """Maximum likelihood takes too small a sigma for a stream that the subjects' own parameters help to fit."""
    if problem.estimated.any() and problem.streams.sum() > 1 and has_incidental([problem]):
        for _ in range(2):
            counts = np.maximum(estimate.errors.own_df, 1.0) * problem.estimated
            estimate = plain(problem, problem.solve(estimate.optimum._replace(counts=counts)))._replace(reweighted=True)
    return estimate


def _corrected(stages: Sequence[Problem], estimate: Estimate, sigma: Array, random: np.random.Generator) -> Estimate:
    """If any shared parameter's bias is notable they are all corrected, so that together they still make one curve."""
    problem, optimum = stages[-1], estimate.optimum
    shared = problem.moving & ~problem.own
    if not (shared.any() and has_incidental(stages)):
        return estimate
    bias = estimate_bias(stages, optimum, sigma, estimate.errors, random)
    # The correction is of first order, so it says nothing where it would change a parameter by its whole size.
    size = np.where(problem.positive, 1, np.maximum(abs(optimum.values[:, 0]), problem.typical)).T
    usable = (estimate.errors.regular[..., 0] & (abs(bias.shift) < size) & np.isfinite(bias.inflation))[shared].all(0)
    with np.errstate(invalid="ignore"):
        notable = abs(bias.shift) > NOTABLE_BIAS * np.sqrt(estimate.variance[..., 0])
    corrected = np.asarray(usable & notable[shared].any(0))
    estimate = estimate._replace(bias=np.where(usable & shared[:, None], bias.shift, np.nan))
    if not corrected.any():
        return estimate
    shift = np.where(corrected & shared[:, None], bias.shift, 0)
    inflation = np.where(corrected & (len(stages) == 1), bias.inflation, 1)
    values = np.where(shared, moved(problem, optimum.values, -shift.T[:, None]), optimum.values)
    state = problem.solve(optimum._replace(values=values), problem.own[None, None])
    state = state._replace(converged=optimum.converged)
    found = errors(problem, state)
    variance = np.where((shift != 0)[..., None], bias.variance[..., None], found.variance)
    return estimate._replace(
        state=state, errors=found, variance=variance, shift=shift, inflation=inflation, corrected=corrected
    )


def joint_estimate(problem: Problem, estimate: Estimate, random: np.random.Generator | None) -> Estimate:
    """From the plain estimate, which without `random` is left as it is."""
    if random is None:
        return estimate
    estimate = _reweighted(problem, estimate)
    return _corrected([problem], estimate, np.where(problem.streams, estimate.errors.sigma, 1.0), random)


def second_estimate(
    stages: Sequence[Problem], first: Estimate, estimate: Estimate, random: np.random.Generator | None
) -> Estimate:
    """Its variance has the first stage's error carried forward."""

    def carried(estimate: Estimate) -> Estimate:
        return estimate._replace(variance=carried_variance(first.errors, estimate.errors))

    if random is None:
        return carried(estimate)
    estimate = carried(_reweighted(stages[1], estimate))
    sigma = np.where(stages[0].streams, first.errors.sigma, estimate.errors.sigma)
    estimate = _corrected(stages, estimate, sigma, random)
    return carried(estimate) if estimate.corrected.any() else estimate


def standard_errors(problem: Problem, estimate: Estimate, conditional: bool = False) -> Array:
    """(K, P, subjects), on each parameter's own scale. NaN unless the estimate is a regular one."""
    variance = estimate.errors.variance if conditional else estimate.variance
    slope = np.where(problem.positive[:, None, None], problem.by_parameter(estimate.state.values), 1)
    return np.asarray(np.sqrt(np.where(estimate.errors.regular & (variance >= 0), variance, np.nan)) * slope)


def multiplier(stages: Sequence[Problem], level: float) -> float:
    return float(critical_value(min((stage.df for stage in stages if stage.estimated.any()), default=None), level))
