"""The bias that a free parameter for each subject leaves in the shared ones (Neyman and Scott's problem).

With the subjects' parameters fitted, the shared parameters' score no longer averages 0 at the truth, and its variance
is no longer the information. Both are found by simulating from the fit, after McCullagh and Tibshirani.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halfmax.joint.information import ROUNDING, Errors, diagonal, eliminate, gentle_ridge, product, sweep, unpacked
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.kernel.contract import Array
from halfmax.kernel.ode.plan import ACCURACY, LOOSE

_FEWEST_PAIRS, _MOST_PAIRS, _SUBJECTS = 16, 128, 4096
# Where a fit is dear, a few pairs come first. They are enough if they show less than this share of a standard error.
_GLANCE_PAIRS, _GLANCE_SUBJECTS, _NEGLIGIBLE = 2, 64, 0.125
_OF_NOISE = 0.05  # the most error that a step of the integrator may then have, beside the noise
_POINTS_AT_ONCE = 1 << 16
_TOLERANCE = 1e-9
_SOUND = 4.0  # in expectation, a subject's own parameters take at most 1 times its information away


class Bias(NamedTuple):
    """(K, P), in the solver's coordinates."""

    shift: Array
    variance: Array
    inflation: Array  # that variance over the one that the likelihood's curvature implies


def _refitted(stages: Sequence[Problem], state: State, pairs: int, random: np.random.Generator) -> State:
    """Each problem's replicates, with the subjects' own parameters fitted. Mirrored noise cancels the linear error."""
    last = stages[-1]
    y = last.draw(random, last.mean(state.values), state, 2 * pairs, paired=True)
    found = state.take(np.arange(len(state.values)).repeat(2 * pairs))._replace(y=y)
    for stage in stages:
        found = stage.solve(found, stage.own[None, None], tolerance=_TOLERANCE)
    return found


def _with_every_stream(stages: Sequence[Problem], state: State) -> State:
    """The first stage's estimates alone are too scattered to stand for the true subjects."""
    first, last = stages
    both = replace(last, streams=first.streams | last.streams, free=first.free | last.free)
    return both.solve(state, both.own[None, None], tolerance=_TOLERANCE)


def _linear_part(problem: Problem, at_truth: State, errors: Errors) -> Array:
    """(K, P, replicates, subjects): of the shared parameters' score."""
    size, (count, subjects) = len(problem.own), errors.variance.shape[1:]
    score = problem.sums(at_truth, wanted=1 + np.arange(size)).reshape(size, count, -1, subjects)
    return np.asarray(np.einsum("abps,apns->bpns", errors.blocks.lift, score))


def _curvature(problem: Problem, state: State, sums: Array) -> Array:
    """Of the shared parameters' profile. A subject whose own optimum is flat or constrained gives its expected one."""
    own, shared = np.flatnonzero(problem.moving & problem.own), problem.moving & ~problem.own
    expected, observed, ridge = unpacked(sums), unpacked(sums, observed=True), gentle_ridge(problem, state)
    ridge = ridge + ROUNDING * diagonal(expected)
    swept = sweep(observed, own, ridge)
    sound = (abs(diagonal(observed - swept)) <= _SOUND * diagonal(expected))[shared].all(0)
    both = np.outer(shared, shared)[..., None, None]
    return np.asarray(np.where(both, np.where(sound, swept, sweep(expected, own, ridge)), 0).sum(-1, keepdims=True))


def _accuracy(problem: Problem, state: State) -> float:
    """As loose as the noise hides."""
    design, y = problem.design, state.y[0, : problem.design.y.size]
    squares = (np.bincount(design.stream, own**2) for own in (y - problem.mean(state.values[:1])[0], y))
    with np.errstate(all="ignore"):
        return float(np.clip(np.fmin.reduce(_OF_NOISE * np.sqrt(np.divide(*squares)), initial=1), ACCURACY, LOOSE))


def estimate_bias(
    stages: Sequence[Problem], state: State, sigma: Array, errors: Errors, random: np.random.Generator
) -> Bias:
    """Of the last stage's shared parameters, where the stages fit the subjects' own parameters in turn."""
    subjects = state.values.shape[1]
    if stages[-1].design.histories:
        # The data are drawn from the same loose solution that is fitted, so its error cancels.
        accuracy = _accuracy(stages[-1], state)
        stages = [replace(stage, accuracy=accuracy) for stage in stages]
        glance = _simulated(stages, state, sigma, errors, random, max(_GLANCE_PAIRS, _GLANCE_SUBJECTS // subjects))
        with np.errstate(invalid="ignore"):
            if not (abs(glance.shift) > _NEGLIGIBLE * np.sqrt(errors.variance[..., 0])).any():
                return glance
    return _simulated(stages, state, sigma, errors, random, min(_MOST_PAIRS, max(_FEWEST_PAIRS, _SUBJECTS // subjects)))


def _simulated(
    stages: Sequence[Problem], state: State, sigma: Array, errors: Errors, random: np.random.Generator, pairs: int
) -> Bias:
    last, (count, subjects, size) = stages[-1], state.values.shape
    at_once = max(1, min(pairs, _POINTS_AT_ONCE // (count * last.design.y.size)))
    rounds = -(-pairs // at_once)
    scores, excess = np.zeros((size, count, subjects)), np.zeros((size, size, count))
    state = state.with_noise_held(sigma)
    truth, drift = state if len(stages) == 1 else _with_every_stream(stages, state), np.zeros(scores.shape)
    control = drift.copy()
    with np.errstate(all="ignore"):
        for _ in range(rounds):
            found = _refitted(stages, truth, at_once, random)
            sums = np.nan_to_num(last.sums(found))
            score = sums[1 : 1 + size].reshape(size, count, -1, subjects)
            # The score's linear part has the information for its variance, so only the rest need be simulated.
            at_truth = found._replace(values=truth.values.repeat(2 * at_once, 0))
            linear = _linear_part(last, at_truth, errors)
            squares = np.einsum("apns,bpns->abp", score, score) - np.einsum("apns,bpns->abp", linear, linear)
            excess += (
                squares / (2 * at_once) - _curvature(last, found, sums).reshape(size, size, count, -1).mean(-1)
            ) / rounds
            scores += score.mean(2) / rounds
            if isinstance(last, LikelihoodProblem):
                # In place of mirrors: under the very noise that was drawn, the linear part is known to average 0.
                drawn = at_truth._replace(noise=last.true_noise(at_truth), precision=np.ones(at_truth.counts.shape))
                control += _linear_part(last, drawn, errors).mean(2) / rounds
                drift += linear.mean(2) / rounds
        # The fitted subjects are more spread out than the true ones, so the curvature is the data's own.
        excess += errors.blocks.schur[..., 0] - np.einsum("aps,bps->abp", scores, scores)
        excess += np.einsum("aps,bps->abp", drift, drift)
        curvature = _curvature(last, state, last.sums(state))
        inverse = eliminate(last.only(last.streams, ~last.own), curvature, gentle_ridge(last, state)[..., :1]).shared
        plain = diagonal(inverse)[..., 0]
        variance = np.maximum(plain, plain + diagonal(product(inverse, excess[..., None], inverse))[..., 0])
        shift = np.einsum("abp,bp->ap", inverse[..., 0], (scores - control).sum(-1))
        inflation, by_noise = np.where(plain > 0, variance / plain, 1.0), errors.blocks.by_noise
        return Bias(shift, variance if by_noise is None else variance + (by_noise[..., 0] ** 2).sum(1), inflation)
