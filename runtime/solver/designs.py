"""Collapse replicates to weighted means, and find the curves that share a design."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array
from halfmax.solver.plan import Indices


class Designs(NamedTuple):
    """Designs with the same number of distinct points, each in increasing order of its first input."""

    x: Array  # (designs, inputs, points)
    weight: Array  # (designs, points), summed over replicates
    point_of: Indices  # (designs, observations), or -1 for one that is missing
    observation_weight: Array  # (designs, observations)


def distinct_rows(table: np.ndarray) -> tuple[Indices, Indices]:
    """A representative of each distinct row, and which one each row matches."""
    if (table == table[0]).all():
        return np.zeros(1, np.int64), np.zeros(len(table), np.int64)
    table = np.ascontiguousarray(table)
    whole = table.view(np.dtype((np.void, table.shape[1] * table.itemsize)))[:, 0]
    _, first, match = np.unique(whole, return_index=True, return_inverse=True)
    return first, match


def collapse(x: Array, weight: Array) -> Iterator[tuple[Indices, Designs]]:
    """Group designs by their number of distinct points. `x` is (designs, inputs, observations); weight 0 is missing."""
    present = weight > 0
    x = np.where(present[:, None], x, np.inf)
    order = np.argsort(x[:, 0]) if x.shape[1] == 1 else np.lexsort(x.transpose(1, 0, 2)[::-1])
    x = np.take_along_axis(x, order[:, None], axis=2)
    starts = x[:, 0] < np.inf
    starts[:, 1:] &= (x[..., 1:] != x[..., :-1]).any(1)
    point_of = np.empty_like(order)
    np.put_along_axis(point_of, order, starts.cumsum(1) - 1, axis=1)
    point_of[~present] = -1
    counts = starts.sum(1)
    for count in np.unique(counts):
        members = np.flatnonzero(counts == count)
        size, own = members.size, point_of[members]
        points = x[members].transpose(0, 2, 1)[starts[members]].reshape(size, count, -1).transpose(0, 2, 1)
        flat = np.maximum(own, 0) + count * np.arange(size)[:, None]
        summed = np.bincount(flat.ravel(), weight[members].ravel(), size * count).reshape(size, count)
        yield members, Designs(points, summed.astype(float), own, weight[members])


@entry
def summarise(
    y: Array,
    rows: Indices,
    design_of: Indices,
    point_of: Indices,
    observation_weight: Array,
    weight: Array,
    root_weight: Array,
    centres: Array,
    curves: Array,
    directions: NDArray[np.float32],
) -> None:
    """Fill a row of `curves` for each of `rows`: the weighted, centred means; the centre; pure error; and total.

    `directions` gets those means at unit length. A design's centre of NaN asks for each curve's own mean.
    Centring keeps a large offset from costing any digits.
    """
    n, last = weight.shape[1], curves.shape[1] - 3
    for curve in range(rows.size):
        row, design = rows[curve], design_of[curve]
        origin, mass, whole = np.nan, 0.0, 0.0
        for i in range(last):
            curves[curve, i] = 0.0
        for observation in range(y.shape[1]):
            point = point_of[design, observation]
            if point >= 0:
                origin = origin if origin == origin else y[row, observation]
                term = observation_weight[design, observation] * (y[row, observation] - origin)
                curves[curve, point] += term
                whole += term
                mass += observation_weight[design, observation]
        for i in range(n):
            curves[curve, i] /= weight[design, i]
        pure_error = total = 0.0
        if n < y.shape[1]:
            for observation in range(y.shape[1]):
                point = point_of[design, observation]
                if point >= 0:
                    deviation = y[row, observation] - origin - curves[curve, point]
                    pure_error += observation_weight[design, observation] * deviation * deviation
        centre = centres[design] if centres[design] == centres[design] else origin + whole / mass
        for i in range(n):
            curves[curve, i] = (curves[curve, i] + (origin - centre)) * root_weight[design, i]
            total += curves[curve, i] * curves[curve, i]
        curves[curve, last], curves[curve, last + 1], curves[curve, last + 2] = centre, pure_error, total
        inverse = 1.0 / math.sqrt(total) if total > 0.0 else 0.0
        for i in range(directions.shape[1]):
            directions[curve, i] = curves[curve, i] * inverse
