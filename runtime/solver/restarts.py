"""A second search, for models whose grid is too coarse to show a small feature beside a large one.

Once the large feature is fitted, each coordinate in turn is started afresh from values across its range.
"""

from collections.abc import Callable

import numpy as np

from halfmax.kernel.contract import Array
from halfmax.solver.batch import Batch
from halfmax.solver.plan import Indices
from halfmax.solver.problems import Optima, Problems
from halfmax.solver.space import Space

# From some curves and their best optima: which of them each further start is for, and the starts.
Starts = Callable[[Batch, Indices, Optima], tuple[Indices, Array]]

_VALUES, _RUGGED_VALUES, _RUGGED_ROUNDS = 5, 24, 4
_STARTS_A_CALL = 1 << 17


def is_coarse(space: Space) -> bool:
    free = space.shape.nonlinear - len(space.fixed_nonlinear)
    return free > 2 or (free == 2 and (space.rugged or bool(space.shape.ordered)))


def _starts(batch: Batch, curve: Indices, best: Optima) -> tuple[Indices, Array]:
    """A coordinate that has run to a limit is brought back to where it matters."""
    space, position, design = batch.space, best.position, batch.design_of[curve]
    low, high = (np.array([axis[end][design] for axis in space.axes]).T for end in (0, 1))
    base = np.where((position < low - 2) | (position > high + 2), np.clip(position, low, high), position)
    shares = (np.arange(count := _RUGGED_VALUES if space.rugged else _VALUES)[:, None] + 0.5) / count
    starts = [position[None]]
    for k, i in enumerate(space.nonlinear):
        if space.fixed[i]:
            continue
        own = np.repeat(base[None], count, axis=0)
        own[..., k] = low[:, k] + shares * (high - low)[:, k]
        if space.is_place(k):
            own[..., k] = space.among_doses(k, shares[:, 0], design).T
        starts.append(own)
    found = np.concatenate(starts)
    for pair in space.shape.ordered:
        found[..., pair] = np.sort(found[..., pair], axis=-1)
    return np.tile(np.arange(curve.size), len(found)), found.reshape(-1, position.shape[1])


def improve(batch: Batch, curve: Indices, position: Array, sse: Array, starts: Starts, rounds: int) -> Optima:
    """The optima of those curves for which a better one is found, from further starts about the best so far."""
    best = Optima(curve, position.copy(), sse.copy(), np.ones(curve.size, bool))
    active = np.arange(curve.size)
    for _ in range(rounds):
        improved = []
        for own in np.array_split(active, 1 + active.size * 50 * position.shape[1] // _STARTS_A_CALL):
            problem, start = starts(batch, curve[own], best.take(own))
            tried, problem = np.unique(problem, return_inverse=True)
            if not (own := own[tried]).size:
                continue
            found = batch.race(Problems(curve[own]), problem, start)
            # Where columns are merging, the last step can promise a gain that rounding takes away.
            found = found._replace(sse=batch.describe(Problems(curve[own]), found.position).sse)
            better = found.sse < best.sse[own] * (1 - 1e-7) - 1e-20 * batch.total[curve[own]]
            for whole, field in zip(best[1:], found[1:], strict=True):
                whole[own[better]] = field[better]
            improved.append(own[better])
        if not (active := np.concatenate([active[:0], *improved])).size:
            break
    return best.take(best.sse < sse)


def restart(batch: Batch, curve: Indices, position: Array, sse: Array) -> Optima:
    return improve(batch, curve, position, sse, _starts, _RUGGED_ROUNDS if batch.space.rugged else 1)
