"""Places to search from: spread evenly, at the edges, and with a step on each dose."""

from functools import lru_cache

import numpy as np

from halfmax.joint.information import HELD, eliminate, unpacked
from halfmax.joint.model import JointModel
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags, Indices

MOST_STARTS = 32
_POINTS = 1 << 13  # starts times points, beyond which there are fewer starts
# How far starts spread. Wider finds remote optima, and leaves fewer starts near the likely one.
_WITH_UNITS, _WITHOUT_UNITS, _REAL, _FRACTION = 3.0, 1.5, 3.0, 0.45  # the first two in logarithms
_MOST_STEPS = 16  # doses on which a step is tried. More doses make a smoother surface, and dearer starts.
_STEEP = 8.0  # times the typical steepness: nearly a step between doses, but with slope enough left to move it
_EDGE = 4.0  # in logarithms: far enough out to lie in the valley that leads to a limit
_SHALLOW = 0.008  # about the least slope whose EC90 lies within the solver's reach of its EC50
_STEEPER = 2.0, 8.0, 12.0  # the same, for a step that must stand ever nearer to a dose


def _even_points(size: int) -> Array:
    """Points from -1 to 1 that fill a cube evenly however few are taken: Roberts' sequence. The first is the centre."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (size + 1))
    return np.asarray(2 * ((0.5 + np.outer(np.arange(2 * MOST_STARTS), ratio ** -np.arange(1.0, size + 1))) % 1) - 1)


@lru_cache(256)
def _factors(model: JointModel, moving: tuple[int, ...]) -> Array:
    """Each start as multiples of the typical sizes, or for a fraction as it is."""
    known, unit = traits(model), np.zeros((2 * MOST_STARTS, len(model.parameters)))
    unit[:, list(moving)] = _even_points(len(moving))
    factors = np.where(
        known.positive, np.exp(np.where(known.powers.any(1), _WITH_UNITS, _WITHOUT_UNITS) * unit), 1 + _REAL * unit
    )
    return np.where(known.fraction, 0.5 + _FRACTION * unit, factors)


def scattered(problem: Problem, base: Array, count: int) -> Array:
    """(count, subjects, parameters): `base`, with the free parameters spread about their typical sizes."""
    moving = problem.moving.nonzero()[0]
    factors, fraction = _factors(problem.model, tuple(moving.tolist()))[:count], traits(problem.model).fraction
    starts = np.minimum(np.maximum(np.where(fraction, 1, problem.typical) * factors, problem.box[0]), problem.box[1])
    for a, b in problem.pairs:
        if problem.moving[a] and problem.moving[b]:
            low, high = np.sort(starts[:, [a, b]]).T
            starts[:, a], starts[:, b] = low - abs(low) / 2, high + abs(high)
    values = base[None].repeat(count, axis=0)
    for k in moving:
        np.copyto(values[..., k], starts[:, k, None], where=problem.free[:, k])
    return values


@lru_cache(16)
def _draw(total: int, count: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))


def sampled(stage: Problem, count: int) -> Indices:
    """Some of the subjects that a stage observes, on which to compare starts."""
    observed = np.flatnonzero(stage.design.sizes[stage.streams].any(0))
    return np.asarray(observed[_draw(observed.size, count)])


def start_count(problem: Problem) -> int:
    """Many points make for a simple surface, and dear starts."""
    return min(MOST_STARTS, _POINTS // problem.n)


def place_of(problem: Problem, k: int) -> tuple[int, int] | None:
    """The input and the first stream in which a parameter is a place, as an EC50 is among the doses."""
    known = traits(problem.model)
    powers, streams = known.powers[k], np.flatnonzero(known.bends[:, k] & problem.streams)
    axis = int(powers.argmax())
    is_place = streams.size and axis < len(problem.model.inputs) and powers[axis] == 1 == abs(powers).sum()
    return (axis, int(streams[0])) if is_place else None


def places(problem: Problem) -> dict[int, tuple[int, int]]:
    return {k: place for k in np.flatnonzero(problem.nonlinear).tolist() if (place := place_of(problem, k))}


def _steps(problem: Problem, k: int, axis: int, at: Array, steepness: Array | float = _STEEP) -> Array:
    """(..., parameters). Whatever else has no units but the dose's is a steepness or, with the dose's own, a width."""
    known = traits(problem.model)
    shaping = problem.nonlinear & ~known.fraction & ~np.delete(known.powers, axis, 1).any(1)
    steep = problem.typical * np.asarray(steepness)[..., None] ** np.where(known.powers[:, axis] > 0, -1.0, 1.0)
    return np.where(np.arange(shaping.size) == k, at[..., None], np.where(shaping, steep, np.nan))


def extremes(problem: Problem) -> Array:
    """(starts, parameters), with NaN for a value that stays as it is. A steep curve has an optimum at every dose."""
    powers, typical, rows = traits(problem.model).powers, problem.typical, []
    for k in np.flatnonzero(problem.nonlinear).tolist():
        shifts = [-_EDGE, _EDGE, *_STEEPER * (not powers[k].any())]
        edges = typical[k] * np.exp(shifts)
        if place := place_of(problem, k):
            doses = np.unique(problem.design.inputs[place[0], problem.design.span(place[1])])
            doses = doses[(doses > 0) | ~problem.positive[k]]
            chosen = np.linspace(0, doses.size - 1, min(doses.size, _MOST_STEPS)).round().astype(int)
            rows += list(_steps(problem, k, place[0], doses[chosen]))
            edges = doses[[0, -1]] * np.exp(shifts) if doses.size else edges
        rows += [np.where(np.arange(typical.size) == k, edge, np.nan) for edge in edges if problem.positive[k]]
    return np.asarray(np.clip(np.reshape(rows, (-1, typical.size)), *problem.box[:2]))


def shallow(problem: Problem, values: Array) -> Array:
    """With each steepness, which is a positive parameter without units, near 0."""
    steepness = problem.nonlinear & problem.positive & ~traits(problem.model).powers.any(1)
    return np.where(steepness, problem.typical * _SHALLOW, values)


def steps_beside(problem: Problem, subjects: Indices, point: Array) -> Array:
    """(cases, starts, parameters): a step between each case's point and the tested dose on either side of it."""
    found = [np.empty((subjects.size, 0, len(problem.own)))]
    for k, (axis, stream) in places(problem).items():
        with np.errstate(all="ignore"):
            apart = np.log(problem.design.doses(axis, stream, subjects, True) / point[:, axis, None])
            gaps = np.array([np.where(apart < 0, apart, -np.inf).max(1), np.where(apart > 0, apart, np.inf).min(1)]).T
            gaps[np.isinf(gaps)] = np.nan
            found.append(_steps(problem, k, axis, point[:, axis, None] * np.exp(gaps / 2), 2 * _STEEP / abs(gaps)))
    return np.asarray(np.clip(np.concatenate(found, axis=1), *problem.box[:2]))


def with_linear_solved(problem: Problem, state: State, free: Flags) -> State:
    """As in variable projection. Near a limit the columns are so small that damped steps would never get there."""
    if not (problem.moving & ~problem.nonlinear).any():
        return state
    part, squares = problem.only(problem.streams, ~problem.nonlinear).as_least_squares(state)
    loose, size = np.broadcast_to(free & part.free, state.values.shape), len(part.own)
    values = np.where(loose, problem.typical, state.values)
    with np.errstate(all="ignore"):
        sums = part.sums(squares._replace(values=values))
        blocks = eliminate(part, unpacked(sums), np.where(loose.transpose(2, 0, 1), 1 / HELD, HELD))
        score = sums[1 : 1 + size]
        shared = np.einsum("abp,cbps,cps->ap", blocks.shared[..., 0], blocks.lift, score)
        step = np.einsum("abps,bps->psa", blocks.within, score) + np.einsum("abps,bp->psa", blocks.lift, shared)
        values = values + step * np.where(problem.positive, values, 1)
    values = np.where(problem.positive & (values <= 0), problem.typical * np.exp(-_EDGE), values)
    return state._replace(values=np.where(loose & np.isfinite(values), np.clip(values, *problem.box[:2]), state.values))
