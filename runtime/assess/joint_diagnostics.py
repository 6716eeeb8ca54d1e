"""A curve's checks on a joint fit, and how readily its search finds the optimum."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from halfmax.assess.diagnostics import Diagnostics, condition_numbers, wald_disagrees
from halfmax.inference.spans import Span
from halfmax.joint import starts
from halfmax.joint.optima import SAME_OPTIMUM, descend
from halfmax.joint.surface import Surface
from halfmax.kernel.contract import Array

_FEWEST_STARTS = 3  # however large the table


@dataclass(frozen=True)
class JointDiagnostics(Diagnostics):
    """`condition` is the worst of the shared parameters' profile information and each subject's own block.

    An optimum's "sse" is by stream where there are several.
    """

    # The search's scattered starts, each followed alone with everything free, and those that reach the optimum.
    starts: int
    agreeing_starts: int


def _scaled_score(surface: Surface) -> Array:
    problem, errors = surface.problem, surface.estimate.errors
    score = problem.sums(surface.optimum)[1 : 1 + len(problem.own), 0]
    score = np.where(problem.own[:, None], score, score.sum(1, keepdims=True))
    return np.asarray(score * np.sqrt(np.where(errors.regular, errors.blocks.variance, np.nan))[:, 0])


def _condition(surface: Surface) -> float:
    problem, errors = surface.problem, surface.estimate.errors
    if errors.vague.any():
        return np.inf
    own = problem.levels[0]
    free = problem.free[:, own]
    blocks = errors.information[own[:, None], own, 0].transpose(2, 0, 1)
    matrices = np.where(free[:, None] & free[..., None], blocks, np.eye(own.size)), errors.blocks.left[None, :, :, 0, 0]
    return max((float(condition_numbers(each).max()) for each in matrices if each.size), default=np.inf)


def diagnose(
    surface: Surface, level: float, spans: Mapping[str, Sequence[Span]], by_name: Callable[[Array], dict[str, Any]]
) -> JointDiagnostics:
    """`spans` has parameters' profile and Wald intervals."""
    problem, optima, streams = surface.problem, surface.optima, surface.problem.model.streams
    statistic, others = surface.statistic(problem.deviance(optima)), []
    for j in np.flatnonzero((statistic > SAME_OPTIMUM) & (statistic <= surface.cutoff(level))):
        sse = problem.sse(optima)[j].tolist()
        others.append(
            by_name(optima.values[j].T) | {"sse": dict(zip(streams, sse, strict=True)) if sse[1:] else sse[0]}
        )
    count = max(starts.start_count(problem), _FEWEST_STARTS)
    found = descend(problem, surface.optimum.at(starts.scattered(problem, problem.values, count)))
    agreeing = int((surface.statistic(problem.deviance(problem.solve(found))) < SAME_OPTIMUM).sum())
    disagrees = {name: wald_disagrees(*pair) for name, pair in spans.items()}
    flags = {name: own if name in problem.model.per_subject else bool(own[0]) for name, own in disagrees.items()}
    return JointDiagnostics(by_name(_scaled_score(surface)), _condition(surface), others, flags, count, agreeing)
