"""The search where each evaluation is dear, as it is for differential equations.

Starts are tried in rounds, with the equations solved loosely, until the best optimum lies among the typical sizes, and
most starts that end there have reached it. The usual traps are limits, such as two compartments acting as one, and
those lie far out. Only an optimum that might be the best is then solved closely.
"""

import numpy as np

from halfmax.joint.optima import ASTRAY, KEPT, ROUGH, best_by_subject, descend
from halfmax.joint.problem import Problem
from halfmax.joint.starts import MOST_STARTS, sampled, scattered
from halfmax.joint.state import State, joined
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.lanes import WIDTH

BLUR, _BLURRED_SHARE = 0.05, 2e-3  # by how much two loose fits at one optimum may differ: in deviance, and as a share
_ALIKE = 0.1  # and in any parameter, as a share of its size
_FIRST_ROUND = 6  # starts, where the lanes are taken by subjects
_FEWEST_VOTES = 4  # for the best optimum, before the rounds may end
_SAMPLE_POINTS = 256  # on which the starts of shared parameters are compared
# Rises in deviance, beyond which a loose optimum cannot be the best, or matter at all.
_CONTENDING, _HOPELESS = 3.0, 60.0
_UNUSUAL = 3.0  # standard deviations of a subject's chi-square


def _is_usual(stage: Problem, values: Array) -> Flags:
    """Whether the parameters, along the last axis, lie among their typical sizes."""
    with np.errstate(all="ignore"):
        size = np.log(abs(values / stage.typical) + ~stage.positive)[..., stage.nonlinear]
    return np.asarray((abs(size) < ASTRAY).all(-1))


def _settled(objective: Array, usual: Flags) -> Flags:
    """For each column of (starts, columns). A worse start that ran off to a limit has no vote."""
    least = objective.min(0)
    reached = objective <= least + BLUR + _BLURRED_SHARE * least
    agree = reached.sum(0) >= np.maximum(_FEWEST_VOTES, (usual & ~reached).sum(0) + 1)
    return np.asarray(agree & usual[objective.argmin(0), np.arange(least.size)] & (least < np.inf))


def _round(stage: Problem, base: Array, precision: Array, done: int) -> State:
    """As many further starts as have been tried."""
    count = min(2 * done, MOST_STARTS) or (_FIRST_ROUND if stage.design.across else WIDTH)
    return descend(stage, stage.state(scattered(stage, base, count)[done:], precision))


def _own_in_rounds(stage: Problem, base: Array, precision: Array) -> tuple[State, bool]:
    """With nothing shared, each subject has only as many starts as it needs."""
    left, values, objective = sampled(stage, len(base)), scattered(stage, base, 1)[0], np.empty((0, len(base)))
    usual = np.empty(objective.shape, bool)
    while left.size and len(objective) < MOST_STARTS:
        best, tried = best_by_subject(found := _round(stage.take(left), base[left], precision, len(objective)))
        better = tried.min(0) < objective[:, left].min(0, initial=np.inf)
        values[left[better]] = best[better]
        objective, usual = (np.pad(own, [(0, len(tried)), (0, 0)]) for own in (objective, usual))
        objective[-len(tried) :, left], usual[-len(tried) :, left] = tried, _is_usual(stage, found.values)
        left = left[~_settled(objective[:, left], usual[:, left])]
    return stage.solve(stage.state(values[None], precision), tolerance=ROUGH), not left.size


def _in_rounds(stage: Problem, base: Array, precision: Array) -> tuple[State, bool]:
    found = _round(stage, base, precision, 0)
    while True:
        deviance, usual = stage.deviance(found), np.asarray(_is_usual(stage, found.values).all(1))
        settled = bool(_settled(deviance[:, None], usual[:, None])[0])
        if settled or len(deviance) >= MOST_STARTS:
            return found, settled
        found = joined(found, _round(stage, base, precision, len(deviance)))


def _distinct(problem: Problem, found: State) -> tuple[State, Array]:
    """Loose optima that matter, the best first, and how far each lies above that."""
    deviance = problem.deviance(found)
    order = np.argsort(deviance, kind="stable")
    with np.errstate(all="ignore"):
        rise, values = (
            np.nan_to_num(deviance[order] - deviance[order[0]]),
            found.values[order, :WIDTH][..., problem.moving],
        )
        size = np.maximum(abs(values), np.where(problem.positive, 0, problem.typical)[problem.moving])
        repeats = np.tril((abs(values[:, None] - values) < _ALIKE * size).all((2, 3)), -1).any(1)
    kept = np.flatnonzero(~repeats & (rise < _HOPELESS + _BLURRED_SHARE * problem.n))[:KEPT]
    return found.take(order[kept]), rise[kept]


def fit_stage(stage: Problem, base: Array, precision: Array) -> tuple[State, int, bool]:
    """A stage's loose optima, their degrees of freedom, and whether the starts agreed."""
    own, shared = stage.levels
    if not stage.nonlinear.any():
        return descend(stage, stage.state(scattered(stage, base, 1), precision)), stage.df, True
    if len(base) > 1 and not shared.size:
        found, settled = _own_in_rounds(stage, base, precision)
        return found, stage.df, settled
    count = WIDTH * -(-_SAMPLE_POINTS * len(base) // (WIDTH * stage.n))
    if own.size or len(base) <= count:
        found, settled = _in_rounds(stage, base, precision)
    else:
        sample = sampled(stage, count)
        found, settled = _in_rounds(part := stage.take(sample), base[sample], precision)
        starts = np.where(stage.moving, _distinct(part, found)[0].values[:, :1], base)
        found = stage.solve(stage.state(starts, precision), tolerance=ROUGH)
    return _distinct(stage, found)[0], stage.df, settled


def solve(problem: Problem, starts: State) -> State:
    """As `Problem.solve`, but without repeats, and with the optima that cannot be the best left loose."""
    if len(starts.values) == 1:
        return problem.solve(starts)
    found, rise = _distinct(problem, problem.solve(starts, tolerance=ROUGH))
    count = np.count_nonzero(rise < _CONTENDING + _BLURRED_SHARE * problem.n)
    return joined(problem.solve(found.take(slice(count))), found.take(slice(count, None)))


def misfits(problem: Problem, subjects: Indices, mean_squares: Array) -> Indices:
    """Those whose residuals are too large for chance. Every subject has had all the starts that it seemed to need."""
    points = problem.design.sizes[problem.streams][:, subjects].sum(0) + 1
    return np.asarray(subjects[mean_squares > 1 + _UNUSUAL * np.sqrt(2 / points)])
