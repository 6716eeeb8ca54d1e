"""A second search, for models whose grid is too coarse to show a small feature beside a large one.

Once the large feature is fitted, each coordinate in turn is started afresh from values across its range.
"""

from collections.abc import Callable, Iterator
from itertools import permutations, product

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.solver.coordinates import POSITIVE
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.problems import Problems
from halfmax.solver.projected.space import Space

# From some curves and their best optima: which of them each further start is for, and the starts.
Starts = Callable[[Batch, Indices, Optima], tuple[Indices, Array]]

# How many values of each coordinate are tried, and how often the search repeats. Each costs a descent.
_VALUES, _MULTIMODAL_VALUES, _MULTIMODAL_ROUNDS = 5, 24, 4
_MOST_STEPS = 24  # doses at which a step is tried
# In coordinates: a step's slope, a power law's slope and how far off its scale lies, and half the gap of merging terms.
_STEEP, _SHALLOW, _FAR_SCALE, _CLOSE = 2.2, -1.5, 12.0, 0.02
_OUTSIDE = 5.0  # how far beyond its range a coordinate is started
_RUN_OFF = 2.0  # and how far beyond it one has run to a limit
_BETTER, _ROUNDING = 1e-7, 1e-20  # the shares, of the sum of squares and of the total, by which an optimum must gain
_STARTS_A_COORDINATE = 50  # roughly, for dividing the work
_DISTINCT = 1e-4  # the share by which two optima's sums of squares must differ
_NUMBERS_A_CALL = 1 << 21


def _across(space: Space, k: int, design: Indices, count: int) -> Array:
    """(values, curves): a coordinate across its range, and beyond each end of that."""
    shares = (np.arange(count) + 0.5) / count
    low, high = (end[design] for end in space.axes[k][:2])
    inside = space.among_doses(k, shares, design).T if space.is_place(k) else low + np.outer(shares, high - low)
    return np.vstack([inside, low - _OUTSIDE, high + _OUTSIDE])


def _extremes(space: Space, base: Array, design: Indices, free: list[int]) -> Iterator[Array]:
    """Where no grid looks: a step at any dose, a power law, and two terms that have nearly merged."""
    parameters, shape = [space.spec.parameters[i] for i in space.nonlinear], space.shape
    slopes = [k for k in range(shape.nonlinear) if not any(parameters[k].dimension) and shape.transforms[k] == POSITIVE]
    doses = min(shape.points, _MOST_STEPS)
    for k in (k for k in free if parameters[k].dimension[0] == 1):
        steps = space.among_doses(k, np.linspace(0, 1, 2 * doses - 1), design).T
        far = np.array([space.axes[k].low[design] - _FAR_SCALE, space.axes[k].high[design] + _FAR_SCALE])
        yield _with(base, {k: steps})
        for m in slopes:
            yield _with(base, {k: steps, m: np.array(_STEEP)})
            yield _with(base, {k: steps[::2], m: base[:, m] + _OUTSIDE})
            yield _with(base, {k: far, m: np.array(_SHALLOW)})
    for k, m in permutations(slopes, 2):  # one can grow as another shrinks
        yield _with(base, {k: base[None, :, k] + _OUTSIDE, m: base[:, m] - _OUTSIDE})
    for (smaller, larger), (k, m) in product(shape.ordered, permutations(slopes, 2)):
        yield _with(base, {k: base[None, :, m], m: base[None, :, k]})
        places, sizes = ([*base.T[[i, j]], *_across(space, i, design, _VALUES)] for i, j in ((smaller, larger), (k, m)))
        for place, slope in product(places, sizes):
            yield _with(
                base, {smaller: place[None] - _CLOSE, larger: place + _CLOSE, k: slope - _CLOSE, m: slope + _CLOSE}
            )


def _with(base: Array, values: dict[int, Array]) -> Array:
    """(starts, curves, coordinates). The first of the values is (starts, curves)."""
    found = np.repeat(base[None], len(next(iter(values.values()))), axis=0)
    for k, own in values.items():
        found[..., k] = own
    return found


def further_starts(space: Space, position: Array, design: Indices, held: int = -1) -> Array:
    """(starts, curves, coordinates). A coordinate that has run to a limit is brought back to where it matters."""
    low, high = (np.array([axis[end][design] for axis in space.axes]).T for end in (0, 1))
    base, own = position.copy(), position[:, : len(space.axes)]
    base[:, : len(space.axes)] = np.where((own < low - _RUN_OFF) | (own > high + _RUN_OFF), own.clip(low, high), own)
    free = [k for k, i in enumerate(space.nonlinear) if not space.fixed[i] and k != held]
    count = _MULTIMODAL_VALUES if space.multimodal else _VALUES
    afresh = (_with(base, {k: _across(space, k, design, count)}) for k in free)
    found = np.concatenate([position[None], *afresh, *_extremes(space, base, design, free)])
    for pair in space.shape.ordered:
        found[..., pair] = np.sort(found[..., pair], axis=-1)
    return found


def _starts(batch: Batch, curve: Indices, best: Optima) -> tuple[Indices, Array]:
    found = further_starts(batch.space, best.position, batch.design_of[curve])
    return np.tile(np.arange(curve.size), len(found)), found.reshape(-1, found.shape[2])


def _runs(batch: Batch, curve: Indices, position: Array) -> list[Indices]:
    """Few enough curves at a time for all their starts to fit in memory."""
    numbers = curve.size * _STARTS_A_COORDINATE * batch.shape.size * position.shape[1]
    return np.array_split(curve, max(1, min(curve.size, 1 + numbers // _NUMBERS_A_CALL)))


def improve(batch: Batch, curve: Indices, position: Array, sse: Array, starts: Starts, rounds: int) -> Optima:
    """The optima of those curves for which a better one is found, from further starts about the best so far."""
    best = Optima(curve, position.copy(), sse.copy(), np.ones(curve.size, bool))
    active = np.arange(curve.size)
    for _ in range(rounds):
        improved = []
        for own in _runs(batch, active, position):
            problem, start = starts(batch, curve[own], best.take(own))
            tried, problem = np.unique(problem, return_inverse=True)
            if not (own := own[tried]).size:
                continue
            found = batch.race(Problems(curve[own]), problem, start)
            # Where columns are merging, the last step can promise a gain that rounding takes away.
            found = found._replace(sse=batch.describe(Problems(curve[own]), found.position).sse)
            better = found.sse < best.sse[own] * (1 - _BETTER) - _ROUNDING * batch.total[curve[own]]
            for whole, field in zip(best[1:], found[1:], strict=True):
                whole[own[better]] = field[better]
            improved.append(own[better])
        if not (active := np.concatenate([active[:0], *improved])).size:
            break
    return best.take(best.sse < sse)


def restart(batch: Batch, curve: Indices, position: Array, sse: Array) -> Optima:
    return improve(batch, curve, position, sse, _starts, _MULTIMODAL_ROUNDS if batch.space.multimodal else 1)


def other_optima(batch: Batch, curve: Indices, position: Array) -> Optima:
    """The distinct optima that a second search reaches from each curve's best, by curve."""
    found = []
    for own in _runs(batch, np.arange(curve.size), position):
        starts = further_starts(batch.space, position[own], batch.design_of[curve[own]])
        each = np.tile(curve[own], len(starts))
        reached = batch.polish(Problems(each), starts.reshape(each.size, position.shape[1]))._replace(problem=each)
        reached = reached.take(np.lexsort([reached.sse, each]))
        with np.errstate(invalid="ignore"):
            new = (np.diff(reached.problem, prepend=-1) > 0) | (
                np.diff(reached.sse, prepend=0) > _DISTINCT * reached.sse
            )
        found.append(reached.take(new))
    return Optima.joined(found)
