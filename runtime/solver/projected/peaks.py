"""A second search among many points, where a peak can be narrower than the gaps between the scan's candidates.

The residuals are summed over windows of every width, as a matched filter does, and the windows that stand out become
starts for each parameter that is a place among the doses.
"""

from itertools import product

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.problems import Problems
from halfmax.solver.projected.restarts import improve

_MANY_POINTS = 40
_WIDEST = 1 / 12  # of the points. The scan sees anything wider.
_WINDOWS = 4  # widths that are tried, of those that stand out most
_STANDS_OUT = 3.0  # times log(points) variances. Noise alone reaches about 2.
_BOX_SHARE = 0.5  # a window holds at least this much of what a peak in its place would explain


def may_hide_peaks(batch: Batch) -> bool:
    space = batch.space
    return bool(space.spec.places) and space.shape.inputs == 1 and space.shape.points > _MANY_POINTS


def _windows(batch: Batch, curve: Indices, position: Array) -> tuple[Array, Array, Array]:
    """(windows, curves): the sum of squares that each would explain, its middle, and half its width."""
    space, design, points = batch.space, batch.design_of[curve], batch.space.shape.points
    x, root_weight = space.designs.x[design, 0], space.root_weight[design]
    *columns, offset = space.columns(space.shape.kernels, [x], position, design)
    linear = batch.describe(Problems(curve), position).linear
    with np.errstate(all="ignore"):
        fitted = offset + sum(value[:, None] * column for value, column in zip(linear, columns, strict=True))
        pull = root_weight * (batch.curves[curve, :points] + root_weight * (batch.centre[curve, None] - fitted))
    pulls, weights = (np.pad(np.cumsum(own, axis=1), [(0, 0), (1, 0)]) for own in (np.nan_to_num(pull), root_weight**2))
    found, own = [], np.arange(curve.size)
    for count in 2 ** np.arange(int(np.log2(points * _WIDEST)) + 1):
        explained = (pulls[:, count:] - pulls[:, :-count]) ** 2 / (weights[:, count:] - weights[:, :-count])
        first = explained.argmax(1)
        low, high = x[own, first], x[own, first + count - 1]
        found.append([explained[own, first], (low + high) / 2, (high - low + (x[:, -1] - x[:, 0]) / points) / 2])
    table = np.array(found)
    explained, middle, width = np.take_along_axis(table, np.argsort(-table[:, :1], axis=0)[:_WINDOWS], 0).swapaxes(0, 1)
    return explained, middle, width


def _starts(batch: Batch, curve: Indices, best: Optima) -> tuple[Indices, Array]:
    """Each place is moved to each window, with each parameter that may be its width set to match."""
    space, design = batch.space, batch.design_of[curve]
    explained, middle, width = _windows(batch, curve, best.position)
    noise, fitted = best.sse / batch.y.shape[1], batch.total[curve] + batch.pure_error[curve] - best.sse
    window, problem = np.nonzero(
        explained > np.minimum(_STANDS_OUT * np.log(space.shape.points) * noise, _BOX_SHARE * fitted)
    )
    free = {k: space.spec.parameters[i] for k, i in enumerate(space.nonlinear) if not space.fixed[i]}
    places = [k for k, parameter in free.items() if parameter.name in space.spec.places]
    widths = [k for k, parameter in free.items() if parameter.dimension[0] and k not in places]
    starts = []
    for k, m in ((k, m) for k in places for m in widths or places[:1]):
        start = best.position[problem]
        size = width[window, problem] ** free[m].dimension[0] * (-1 if free[m].domain == "negative" else 1)
        start[:, m] = space.coordinate(m, size, design[problem]) if widths else start[:, m]
        start[:, k] = space.coordinate(k, middle[window, problem], design[problem])
        starts.append(start)
        # Peaks are kept in order, so the one that was here may have to become another.
        for place, breadth in product(set(places) - {k}, set(widths) - {m}):
            starts.append(start.copy())
            starts[-1][:, [place, breadth]] = best.position[problem][:, [k, m]]
    return np.tile(problem, len(starts)), np.vstack([best.position[:0], *starts])


def find_peaks(batch: Batch, curve: Indices, position: Array, sse: Array) -> Optima:
    """The optima of those curves for which a better one is found. Each round can find one more peak."""
    return improve(batch, curve, position, sse, _starts, len(batch.space.spec.places))
