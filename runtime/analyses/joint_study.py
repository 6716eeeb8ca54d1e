"""`halfmax.simulate_joint`: how two-stage and joint intervals would behave over many repeats of a study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from halfmax.analyses.study import Study
from halfmax.analyses.two_stage import chunks
from halfmax.errors import InputError
from halfmax.inference.crossing import is_open
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds
from halfmax.joint.estimate import (
    Estimate,
    joint_estimate,
    multiplier,
    plain,
    second_estimate,
    standard_errors,
)
from halfmax.joint.holding import Parameter
from halfmax.joint.model import JointModel, Names, as_joint_model
from halfmax.joint.noise import Noise, by_stream
from halfmax.joint.planning import Limit, NoiseParameters, Scatter, planned
from halfmax.joint.posing import check_noise_is_estimable, parameter_values, split
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.joint.surface import Surface
from halfmax.kernel.contract import Array
from halfmax.pairing import by_name, by_subject
from halfmax.parallel import Client, map_chunks, thread_count
from halfmax.records.table import read_design
from halfmax.solver.walk import InnerPoints

METHODS = "two-stage, conditional", "two-stage", "joint, wald", "joint"
_TOLERANCE, _OPEN_TOLERANCE = 1e-7, 1e-3  # looser than a fit's, since only which side of the cutoff is read


def _likeliest(problem: Problem, start: State) -> Estimate:
    return plain(problem, problem.solve(problem.with_noise_free(start), tolerance=_TOLERANCE))


class _Verdict(NamedTuple):
    """For each replicate."""

    estimate: Array
    covered: np.ndarray
    open: np.ndarray
    unresolved: np.ndarray


@dataclass(frozen=True)
class _Experiment:
    problem: Problem
    stages: tuple[Problem, ...]  # none, if only the joint fit is studied
    true: State  # the parameters and the noise
    mean: Array
    studied: list[int]
    correct_bias: bool
    level: float
    seed: int

    @property
    def truth(self) -> Array:
        return np.asarray(self.true.values[0])

    def _wald(self, stages: tuple[Problem, ...], estimate: Estimate, k: int, conditional: bool = False) -> _Verdict:
        value, se = estimate.state.values[:, 0, k], standard_errors(stages[-1], estimate, conditional)[k, :, 0]
        covered = abs(value - self.truth[0, k]) <= se * multiplier(stages, self.level)
        return _Verdict(value, covered, np.zeros(value.size, bool), np.isnan(se))

    def _profile(self, estimate: Estimate, k: int) -> _Verdict:
        """An interval holds the truth if the profile there is under the cutoff, so its ends are never needed."""
        surface, optimum = Surface(self.problem, estimate), estimate.optimum
        target = Parameter(surface, np.zeros(len(optimum.values), int), surface.cutoff(self.level), k)
        case, ones = target.cases, np.ones(target.cases.size)
        z = target.to_z(case, target.corrected(case, self.truth[0, k] * ones, -1))
        target.tolerance, start = _TOLERANCE, target.position_of(self.truth[None]).repeat(case.size, 0)
        covered = target.allows(case, target.solve(case, z, 0, start, globally=False).sse)
        # A long first stride brackets most ends at once.
        best = InnerPoints(case, target.best_position(case), target.best, target.centre, np.inf * ones)
        target.tolerance = _OPEN_TOLERANCE
        opened = is_open(target, best)
        return _Verdict(estimate.state.values[:, 0, k], covered & optimum.converged, opened, ~optimum.converged)

    def __call__(self, chunk: tuple[int, int]) -> Array:
        """(parameters, methods, 4, replicates)."""
        problem, size = self.problem, chunk[1]
        random = np.random.default_rng([self.seed, chunk[0]])
        start = self.true.take(np.zeros(size, int))._replace(y=problem.draw(random, self.mean, self.true, size))
        correcting = random if self.correct_bias else None
        verdicts: list[list[_Verdict]] = [[] for _ in self.studied]
        if self.stages:
            early, late = self.stages
            first = joint_estimate(early, _likeliest(early, start), correcting)
            second = second_estimate(self.stages, first, _likeliest(late, first.state), correcting)
            for own, k in zip(verdicts, self.studied, strict=True):
                stages, found = (self.stages, second) if late.moving[k] else ((early,), first)
                own += [self._wald(stages, found, k, conditional=True), self._wald(stages, found, k)]
        joint = joint_estimate(problem, _likeliest(problem, start), correcting)
        for own, k in zip(verdicts, self.studied, strict=True):
            own += [self._wald((problem,), joint, k), self._profile(joint, k)]
        return np.array(verdicts)


def _study(experiment: _Experiment, outcome: Array) -> Study:
    """Bias and spread are by quantiles, since an estimate that can run off has no mean."""
    rows, estimates = [], {}
    for k, own in zip(experiment.studied, outcome, strict=True):
        name, truth = experiment.problem.model.parameters[k], experiment.truth[0, k]
        for method, (values, *verdicts) in zip(METHODS[-len(own) :], own, strict=True):
            estimates[f"{name}, {method.partition(',')[0]}"] = values.copy()
            low, bias, high = np.quantile(values - truth, [0.1587, 0.5, 0.8413], method="nearest")
            covered, opened, unresolved = np.mean(verdicts, axis=1)
            error = np.sqrt(covered * (1 - covered) / values.size)
            rows.append((name, method, truth, bias, (high - low) / 2, covered, error, opened, unresolved))
    schema = ["quantity", "method", "truth", "bias", "spread", "coverage", "coverage_error", "open", "unresolved"]
    return Study(pl.DataFrame(rows, schema=schema, orient="row"), estimates, outcome.shape[-1], experiment.level)


def simulate_joint(
    model: str | JointModel,
    design: object,
    truth: Mapping[str, ArrayLike],
    sigma: Mapping[str, float] | float | None = None,
    *,
    noise: Noise = None,
    noise_params: NoiseParameters = None,
    loq: Limit = None,
    uloq: Limit = None,
    first: Names | None = None,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    known_sigma: bool | Names = False,
    correct_bias: bool = True,
    replicates: int = 10_000,
    level: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
    advance: Callable[[int], None] = lambda replicates: None,
    **reading: Any,
) -> Study:
    """Draw a study many times, fit each both ways, and count how often the shared parameters' intervals hold the truth.

    design: a table as for `fit_joint`, which needs no y.
    truth: each parameter's value, with one each for a subject's own. A fixed one that is left out is truly as fixed.
    sigma: the size of each stream's constant noise, or the cv, log_sd or scale of another that has only that.
        `known_sigma` tells the fits all those of constant noise, or those of the streams that it names.
    noise: as for `fit_joint`. The responses are drawn from it, and fitted by it.
    noise_params: by stream, its true parameters, as a fit's `noise_params` has them.
    loq, uloq: by stream, the limits beyond which a response is censored.
    first: the streams of the first stage. A model with one stream has only the joint methods.
    The methods are "two-stage, conditional", "two-stage", "joint, wald" and "joint", which is the profile interval.
    Each replicate is searched from the truth alone.
    """
    model = as_joint_model(model)
    check_level(level)
    valued = [name for what, given in (("truth", truth), ("fixed", fixed)) for name in by_name(given, what) or ()]
    noise = by_stream(model, noise)
    model, plan = read_design(model, design, valued, noise=noise, **reading, responses=False)
    pieces = chunks(replicates, seed, plan.y.size)
    truth, fixed = by_subject(plan.subjects, truth, "truth"), by_subject(plan.subjects, fixed, "fixed")
    bounds = by_name(bounds, "bounds")
    true, held = (parameter_values(model, len(plan.subjects), *given) for given in ((truth, "truth"), (fixed, "fixed")))
    true = np.where(np.isnan(true), held, true)
    problem, state = planned(
        model, plan, true, Scatter(noise, sigma, noise_params, known_sigma, (loq, uloq)), fixed, bounds
    )
    stages = split(problem, first) if len(model.streams) > 1 else ()
    check_noise_is_estimable(problem)
    studied = np.flatnonzero(problem.moving & ~problem.own).tolist()
    if not studied:
        raise InputError("A study is of the shared parameters, and none is free. Share or free one.")
    experiment, outcomes = (
        _Experiment(problem, stages, state, problem.mean(state.values), studied, correct_bias, level, seed),
        [],
    )
    for outcome in map_chunks(experiment, pieces, thread_count(threads), client):
        outcomes.append(outcome)
        advance(outcome.shape[-1])
    return _study(experiment, np.concatenate(outcomes, axis=-1))
