"""From no starting values to the best optimum that several starts can find.

The streams are first fitted one after another, each for the parameters that it brings in. Then everything is freed,
and subjects that fit badly are tried from other starts. Of many subjects, a sample is used to compare a stage's starts.

Under likelihoods the first step is instead that whole search on *guides*: least-squares problems that resemble them.
Differential equations are dear to solve, so `frugal.py` fits their stages, and says when to try no more.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from halfmax.joint import frugal
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.model import JointModel
from halfmax.joint.optima import ASTRAY, KEPT, ROUGH, SAME_OPTIMUM, best_by_subject, descend, ranked
from halfmax.joint.problem import Problem
from halfmax.joint.starts import MOST_STARTS, extremes, places, sampled, scattered, start_count, with_linear_solved
from halfmax.joint.state import State, joined
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags
from halfmax.kernel.ode.plan import LOOSE
from halfmax.solver.blocks.descent import MANY_SUBJECTS

_FEWEST_STARTS, _SUBJECT_STARTS = 3, 8  # of a stage however large, and of a subject that is tried again
_RETRIED_SUBJECTS, _RETRIES = 64, 3  # more would find more subjects' own optima, and cost more than the fit
_RETRIED_SHARE, _GAIN = 20, 1e-4  # at least one subject in so many is tried again, and must gain this in deviance
_NOISE_GUESS = 10.0  # a response's size over its noise, until a stage says better
_ABOVE_ROUNDING = 1e16  # the least sum of squares by which a stage may weight its stream, over `least_rss`
_PLACINGS = 16  # the starts for a subject among steep curves
_PILOT, _PILOT_POINTS = 64, 1024  # the subjects on which starts are compared, and the points for a shared parameter
_SKETCH = 1e-2  # the tolerance for a start that the joint fit will polish
_NEAR_EDGE = 3.5  # in logarithms: where a hint of 0 or infinity starts


def _squares(problem: Problem, best: State, objective: Array) -> Array:
    """Each subject's squared residuals, in variances. A deviance also grows with the size of its responses."""
    if not isinstance(problem, LikelihoodProblem):
        return objective
    guide, state = problem.as_least_squares(best)
    return np.asarray(guide.sums(state, wanted=np.zeros(1, int))[0, 0])


def _with_subjects_retried(problem: Problem, best: State, agreed: bool) -> State | None:
    """A better start, if some subject has a better optimum of its own. Of many, those that fit worst are tried."""
    if not (problem.own & problem.nonlinear).any():
        return None
    objective = np.einsum("sr,r->s", best.rss[0], best.precision[0])  # not @, whose threads cost more than they save
    own, merit = (
        problem.levels[0].size,
        -_squares(problem, best, objective) / (problem.design.sizes[problem.streams].sum(0) + 1),
    )
    count = min(merit.size, max(_RETRIED_SUBJECTS * own**2, merit.size // _RETRIED_SHARE))
    worst = np.sort(merit.argpartition(count - 1)[:count])
    if agreed and not (worst := frugal.misfits(problem, worst, -merit[worst])).size:
        return None
    part = problem.take(worst, problem.own)
    starts = scattered(part, best.values[0, worst], min(_SUBJECT_STARTS, 3 * own))
    values, tried = best_by_subject(descend(part, part.under_noise_of(best, starts)))
    better = tried.min(0) < objective[worst] - (frugal.BLUR if problem.design.histories else _GAIN)
    if not better.any():
        return None
    improved = best.values.copy()
    improved[0, worst[better]] = values[better]
    return best._replace(values=improved)


def _pilot(stage: Problem, base: Array, precision: Array, starts: int, subjects: int) -> State:
    """A stage from each start, on a sample of the subjects that it observes."""
    part = stage.take(sample := sampled(stage, subjects))
    return descend(part, part.state(scattered(part, base[sample], starts), precision))


def _shared_by_pilot(stage: Problem, base: Array, precision: Array, starts: int) -> State | None:
    """Shared parameters alone can be started from a sample of the subjects. A larger one follows if they run off."""
    for subjects in (max(_PILOT, _PILOT_POINTS * len(base) // stage.n), _PILOT_POINTS):
        if len(base) > 2 * subjects:
            found = ranked(stage, _pilot(stage, base, precision, starts, subjects))
            size = np.log(abs(found.values[0, 0] / stage.typical) + ~stage.positive)[stage.moving]
            if subjects >= _PILOT_POINTS or (abs(size) < ASTRAY).all():
                return found
    return None


def _own_by_pilot(stage: Problem, base: Array, precision: Array, starts: int) -> State | None:
    """If every start takes each subject of a sample to the same optimum, one start from their middle will do."""
    values, objective = best_by_subject(_pilot(stage, base, precision, starts, _PILOT))
    if not (objective.max(0) < (1 + SAME_OPTIMUM) * objective.min(0) + SAME_OPTIMUM).all():
        return None
    middle = np.sort(values, axis=0)[len(values) // 2]
    return stage.solve(stage.state(np.where(stage.free, middle, base)[None], precision), tolerance=_SKETCH)


def _fit_stage(stage: Problem, base: Array, precision: Array) -> tuple[State, int]:
    """A stage's optima, and the degrees of freedom behind their sums of squares."""
    (own, shared), many = stage.levels, len(base) >= MANY_SUBJECTS
    count = max(start_count(stage), _FEWEST_STARTS) if stage.nonlinear.any() else 1
    if many and not own.size and (found := _shared_by_pilot(stage, base, precision, count)):
        df = stage.df * found.values.shape[1] // np.count_nonzero(stage.design.sizes[stage.streams])
        return found._replace(values=np.where(stage.moving, found.values[:, :1], base)), int(df)
    if many and count > 1 and not shared.size and (found := _own_by_pilot(stage, base, precision, count)):
        return found, stage.df
    found = descend(stage, stage.state(scattered(stage, base, count), precision))
    if count > 1 and not shared.size:
        found = stage.solve(found.at(best_by_subject(found)[0][None]), tolerance=ROUGH)
    return ranked(stage, found), stage.df


@lru_cache(256)
def _stages(model: JointModel, streams: bytes, moving: bytes) -> tuple[Flags, bool]:
    """Each stage's stream and the parameters that it brings in, as one row of flags, and whether all are linear."""
    known, left, rows, linear = traits(model), np.frombuffer(moving, bool), [], True
    for r in sorted(np.frombuffer(streams, bool).nonzero()[0], key=(known.uses & left).sum(1).__getitem__):
        rows.append(np.concatenate([np.arange(len(streams)) == r, known.uses[r] & left]))
        # A stream with nothing of its own to fit may still show what the one before it cannot.
        if model.spec.dynamics and rows[1:] and not (known.uses[r] & left).any():
            rows[-2:] = [rows[-2] | rows[-1]]
        linear, left = linear and not (known.bends[r] & left).any(), left & ~known.uses[r]
    return np.array(rows), linear


class _Staged(NamedTuple):
    starts: State
    undone: Flags | None = None
    agreed: bool = False  # whether the starts were tried until they left no doubt


def _stage_by_stage(problem: Problem) -> _Staged:
    """The last stage's optima, with each estimated sigma at what its stage leaves.

    Linear stages with known noise leave nothing to choose. They are returned undone, for the solver to run in one go.
    """
    stages, linear = _stages(problem.model, problem.streams.tobytes(), problem.moving.tobytes())
    sizes = problem.scales[len(problem.model.inputs) :][: problem.sigma.size]
    guess = np.where(np.isnan(problem.sigma), sizes / _NOISE_GUESS, problem.sigma)
    values, precision = scattered(problem, problem.values, 1), guess**-2.0
    if linear and not problem.estimated.any():
        return _Staged(problem.state(values, precision), stages)
    agreed = bool(problem.design.histories)
    for row in stages:
        stage = problem.only(row[: guess.size], row[guess.size :])
        if problem.design.histories:
            found, df, settled = frugal.fit_stage(stage, values[0], precision)
            agreed &= settled
        else:
            found, df = _fit_stage(stage, values[0], precision)
        values = found.values
        for r in np.flatnonzero(stage.estimated):
            # A stage may fit its stream exactly, and must not tie the joint fit to that.
            squares = np.fmax(found.rss[0, :, r].sum(), _ABOVE_ROUNDING * problem.least_rss[r])
            precision[r] = max(df * (problem.design.n[r] / stage.n), 1) / squares
    return _Staged(problem.state(values, precision), None, agreed)


def _with_subjects_placed(problem: Problem, starts: State) -> State:
    """Each start with its shared parameters kept, and every subject's own the best of many tries."""
    own = problem.only(problem.streams, problem.own)
    tries = np.concatenate([scattered(own, values, _PLACINGS) for values in starts.values])
    found = descend(own, own.under_noise_of(starts, tries))
    parts = (found.take(slice(first, first + _PLACINGS)) for first in range(0, len(tries), _PLACINGS))
    return starts._replace(values=np.array([best_by_subject(part)[0] for part in parts]))


def _solved(problem: Problem, starts: State) -> State:
    return frugal.solve(problem, starts) if problem.design.histories else problem.solve(starts)


def _guided(problem: LikelihoodProblem, hints: Array | None) -> _Staged:
    """The likelihood's optima from those of its guides, one for each start of the noise.

    Weights from the responses favour the lowest. So where it is cheap, a last guide has the same for all.
    """
    design, starts, thorough = problem.design, [], start_count(problem) >= KEPT
    level = np.array([abs(problem.guess[span]).mean() for _, _, span, _ in problem.each()])[design.stream]
    guides = [(noise, problem.guide(noise)) for noise in problem.noise_starts]
    even = problem.guide(problem.noise_starts[0], level)
    if thorough and not np.array_equal(even.design.weight, guides[0][1].design.weight):
        guides.append((problem.noise_starts[0], even))
    agreed = True
    for turn, (noise, guide) in enumerate(guides):
        if thorough or not turn:
            pool, settled = _search(replace(guide, accuracy=LOOSE), hints)
            pool, agreed = pool.take(slice(KEPT if thorough else 1)), agreed and settled
        squares = guide.sums(guide.state(pool.values, np.ones(len(guide.sigma))), True, np.zeros(1, int))
        scale = np.sqrt((squares[:, 0].sum(-1).T + guide.least_rss) / design.n)
        scale = np.where(guide.estimated & np.isfinite(scale), scale, 1)[:, problem.noise_stream]
        starts.append(problem.state(pool.values, np.ones(len(guide.sigma)))._replace(noise=noise * scale))
    return _Staged(ranked(problem, _solved(problem, problem.with_noise_free(joined(*starts)))), None, agreed)


def search(problem: Problem, hints: Array | None = None) -> State:
    """The distinct optima of the likelihood that were found, the best first.

    hints: (starts, subjects, parameters) more places to search from, with NaN for a value that is left open.
    """
    return _search(problem, hints)[0]


def _search(problem: Problem, hints: Array | None) -> tuple[State, bool]:
    count, guided = start_count(problem), isinstance(problem, LikelihoodProblem)
    staged, undone, agreed = (
        _guided(problem, hints) if isinstance(problem, LikelihoodProblem) else _stage_by_stage(problem)
    )
    staged = problem.with_noise_free(staged.take(slice(max(1, count // 2))))
    found = [_solved(problem, staged) if undone is None else problem.solve(staged, preludes=undone)]
    staged = staged if undone is None else found[0]
    if hints is not None:
        near_edge = problem.typical * np.exp(np.where(hints > 0, _NEAR_EDGE, -_NEAR_EDGE))
        hints = np.where(problem.positive & ((hints <= 0) | (hints == np.inf)), near_edge, hints)
        hinted = staged.at(np.where(np.isfinite(hints) & problem.free, hints, staged.values[0]))
        if count >= KEPT and (problem.own & problem.nonlinear).any() and problem.levels[1].size:
            # A steep curve has an optimum between any two doses, and which is best changes with what is shared.
            hinted = problem.solve(joined(hinted, _with_subjects_placed(problem, hinted)), tolerance=ROUGH)
            hinted = joined(hinted, _with_subjects_placed(problem, hinted))
        found.append(_solved(problem, hinted))
    if count >= KEPT and (guided or problem.streams.sum() > 1) and not agreed:
        tried = MOST_STARTS * bool(problem.design.histories)  # by the rounds, which may have had every stream
        starts = staged.at(scattered(problem, problem.values, tried + count // 2)[tried:])
        found.append(_solved(problem, descend(problem, starts)))
    pool = ranked(problem, joined(*found)) if len(found) > 1 else ranked(problem, found[0])
    if (count >= KEPT or not problem.levels[0].size) and places(problem):
        table = extremes(problem)[:, None]
        starts = pool.at(np.where(np.isnan(table) | ~problem.free, pool.values[0], table))
        pool = ranked(problem, joined(pool, _solved(problem, with_linear_solved(problem, starts, problem.free))))
    for _ in range(_RETRIES):
        if (start := _with_subjects_retried(problem, pool.take(slice(1)), agreed)) is None:
            break
        pool = ranked(problem, joined(problem.solve(start), pool))
    return pool, agreed
