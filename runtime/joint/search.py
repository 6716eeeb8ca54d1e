"""From no starting values to the best optimum that several starts can find.

The streams are first fitted one after another, each for the parameters that it brings in. Then everything is freed,
and subjects that fit badly are tried from other starts.
"""

from functools import cache

import numpy as np

from halfmax.joint.problem import Problem, State, joined
from halfmax.joint.solver import Flags
from halfmax.kernel.contract import Array

_MOST_STARTS, _FEWEST_STARTS, _SUBJECT_STARTS = 32, 3, 8
_POINTS = 1 << 13  # starts times points, beyond which there are fewer starts
_ROUGH = 1e-6  # the tolerance for a fit that is only a start
_RETRIED_SUBJECTS, _RETRIES = 64, 3
_KEPT, _PILOT = 8, 1024
_NEAR_EDGE = 3.5  # in logarithms: where a hint of 0 or infinity starts


@cache
def _even_points(size: int) -> Array:
    """Points from -1 to 1 that fill a cube evenly however few are taken: Roberts' sequence. The first is the centre."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (size + 1))
    return np.asarray(2 * ((0.5 + np.outer(np.arange(_MOST_STARTS + 1), ratio ** -np.arange(1.0, size + 1))) % 1) - 1)


def scattered(problem: Problem, base: Array, count: int, skip: int = 0) -> Array:
    """(count, subjects, parameters): `base`, with the free parameters spread about their typical sizes."""
    parameters, moving = problem.model.spec.parameters, np.flatnonzero(problem.moving)
    unit = np.zeros((count, len(parameters)))
    unit[:, moving] = _even_points(moving.size)[skip : skip + count]
    spread = np.array([3.0 if any(parameter.dimension) else 1.5 for parameter in parameters])
    starts = problem.typical * np.where(problem.positive, np.exp(spread * unit), 1 + 3 * unit)
    starts = np.where([parameter.domain == "fraction" for parameter in parameters], 0.5 + 0.45 * unit, starts)
    starts = np.clip(starts, *problem.box[:2])
    for a, b in problem.pairs:
        if problem.moving[a] and problem.moving[b]:
            low, high = np.sort(starts[:, [a, b]]).T
            starts[:, a], starts[:, b] = low - abs(low) / 2, high + abs(high)
    values = np.repeat(base[None], count, axis=0)
    for k in moving:
        np.copyto(values[..., k], starts[:, k, None], where=problem.free[:, k])
    return values


def start_count(problem: Problem) -> int:
    """Many points make for a simple surface, and dear starts."""
    return min(_MOST_STARTS, _POINTS // problem.n)


def _linear(problem: Problem) -> Flags:
    streams = [stream for stream, used in zip(problem.model.spec.streams, problem.streams, strict=True) if used]
    return np.array(
        [all(name in s.linear or name not in s.parameters for s in streams) for name in problem.model.parameters]
    )


def descend(problem: Problem, starts: State, free: Flags | None = None, tolerance: float = _ROUGH) -> State:
    """The linear parameters go first, so that the others see a curve of the right size."""
    linear = _linear(problem) & problem.moving
    if linear.any() and (problem.moving & ~linear).any():
        held = starts._replace(counts=np.zeros(starts.counts.shape))
        first = problem.solve(held, linear[None, None] if free is None else free & linear, tolerance=1e-3)
        starts = starts._replace(values=first.values)
    return problem.solve(starts, free, tolerance=tolerance)


def _best_by_subject(found: State) -> tuple[Array, Array]:
    """Where nothing shared differs among the problems: each subject's best values, and every objective."""
    objective = np.fmin(np.einsum("psr,pr->ps", found.rss, found.precision), np.inf)
    return found.values[objective.argmin(0), np.arange(objective.shape[1])], objective


def _ranked(problem: Problem, found: State) -> State:
    """The distinct optima, the best first."""
    if len(found.values) == 1:
        return found
    deviance = problem.deviance(found)
    order = np.argsort(deviance, kind="stable")
    with np.errstate(invalid="ignore"):
        return found.take(
            order[np.diff(deviance[order], prepend=-np.inf) > 1e-3][:_KEPT] if np.isfinite(deviance).any() else [0]
        )


def _with_subjects_retried(problem: Problem, best: State) -> State | None:
    """A better start, if some subject has a better optimum of its own. Of many, those that fit worst are tried."""
    if not (problem.own & problem.moving & ~_linear(problem)).any():
        return None
    objective = np.einsum("sr,r->s", best.rss[0], best.precision[0])  # not @, whose threads cost more than they save
    own = int((problem.own & problem.moving).sum())
    count = min(len(objective), max(_RETRIED_SUBJECTS * own**2, len(objective) // 20))
    worst = np.sort(np.argpartition(-objective / (problem.design.sizes[problem.streams].sum(0) + 1), count - 1)[:count])
    part = problem.take(worst).only(problem.streams, problem.own)
    starts = scattered(part, best.values[0, worst], min(_SUBJECT_STARTS, 3 * own))
    values, tried = _best_by_subject(descend(part, part.state(starts, best.precision[0])))
    better = tried.min(0) < objective[worst] - 1e-4
    if not better.any():
        return None
    improved = best.values.copy()
    improved[0, worst[better]] = values[better]
    return best._replace(values=improved)


def _stage_by_stage(problem: Problem) -> State:
    """The last stage's optima, with each estimated sigma at what its stage leaves."""
    guess = np.where(np.isnan(problem.sigma), problem.scales[len(problem.model.inputs) :] / 10, problem.sigma)
    found = problem.state(scattered(problem, problem.values, 1), guess**-2.0)
    taken, precision = ~problem.moving, guess**-2.0
    for r in sorted(np.flatnonzero(problem.streams), key=lambda r: (problem.uses[r] & problem.moving).sum()):
        stage = problem.only(np.arange(len(guess)) == r, problem.uses[r] & ~taken)
        taken = taken | problem.uses[r]
        count = max(start_count(stage), _FEWEST_STARTS) if (stage.moving & ~_linear(stage)).any() else 1
        everyone = base = found.values[0]
        if piloted := len(base) > 2 * _PILOT and not (stage.moving & stage.own).any():
            # Shared parameters alone can be started from a sample of the subjects.
            observed = np.flatnonzero(stage.design.sizes[r])
            sample = np.sort(np.random.default_rng(0).choice(observed, min(_PILOT, observed.size), replace=False))
            stage, base = stage.take(sample), base[sample]
        found = descend(stage, stage.state(scattered(stage, base, count), precision))
        if count > 1 and not (stage.moving & ~stage.own).any():
            found = stage.solve(found.at(_best_by_subject(found)[0][None]), tolerance=_ROUGH)
        found = _ranked(stage, found)
        if problem.estimated[r]:
            # A stage may fit its stream exactly, and must not tie the joint fit to that.
            precision[r] = max(stage.df, 1) / np.fmax(found.rss[0, :, r].sum(), 1e16 * problem.least_rss[r])
        if piloted:
            found = found._replace(values=np.where(stage.moving, found.values[:, :1], everyone))
    return problem.state(found.values, precision)


def search(problem: Problem, hints: Array | None = None) -> State:
    """The distinct optima of the likelihood that were found, the best first.

    hints: (starts, subjects, parameters) more places to search from, with NaN for a value that is left open.
    """
    staged, count = _stage_by_stage(problem), start_count(problem)
    staged = problem.with_noise_free(staged.take(slice(max(1, count // 2))))
    found = [problem.solve(staged)]
    if hints is not None:
        near_edge = problem.typical * np.exp(np.where(hints > 0, _NEAR_EDGE, -_NEAR_EDGE))
        hints = np.where(problem.positive & ((hints <= 0) | (hints == np.inf)), near_edge, hints)
        found.append(problem.solve(staged.at(np.where(np.isfinite(hints) & problem.free, hints, staged.values[0]))))
    if count >= _KEPT and problem.streams.sum() > 1:
        found.append(problem.solve(descend(problem, staged.at(scattered(problem, problem.values, count // 2)))))
    pool = _ranked(problem, joined(*found)) if len(found) > 1 else _ranked(problem, found[0])
    for _ in range(_RETRIES):
        if (start := _with_subjects_retried(problem, pool.take(slice(1)))) is None:
            break
        pool = _ranked(problem, joined(problem.solve(start), pool))
    return pool
