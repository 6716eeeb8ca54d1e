"""Collapse replicates to weighted means, and find the curves that share a design."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, for Fibonacci hashing


class Designs(NamedTuple):
    """Designs with the same number of distinct points, each in increasing order of its first input."""

    x: Array  # (designs, inputs, points)
    weight: Array  # (designs, points), summed over replicates
    point_of: Indices  # (designs, observations), or -1 for one that is missing
    observation_weight: Array  # (designs, observations)


@entry
def _match_rows(table: NDArray[np.uint64], slots: Indices, first: Indices, match: Indices) -> int:
    """By hashing, into `slots`, which comes in as -1 and has a power of two of them."""
    count = 0
    for row in range(table.shape[0]):
        digest = np.uint64(0)
        for column in range(table.shape[1]):
            digest = (digest ^ (digest >> np.uint64(32)) ^ table[row, column]) * _GOLDEN
        slot = np.int64(((digest ^ (digest >> np.uint64(32))) * _GOLDEN) >> np.uint64(33))
        while True:
            slot = (slot + 1) & (slots.size - 1)
            if slots[slot] < 0:
                slots[slot], first[count], count = count, row, count + 1
                break
            differences = 0
            for column in range(table.shape[1]):
                differences += table[row, column] != table[first[slots[slot]], column]
            if not differences:
                break
        match[row] = slots[slot]
    return count


def distinct_rows(table: np.ndarray) -> tuple[Indices, Indices]:
    """The first of each distinct row, and which of those each row matches."""
    first, match = np.empty((2, len(table)), np.int64)
    slots = np.full(2 << len(table).bit_length(), -1)
    return first[: _match_rows(np.array(table, float, order="C").view(np.uint64), slots, first, match)], match


@entry
def _pool(
    x: Array,
    weight: Array,
    order: Indices,
    ranks: Indices,
    points: Array,
    summed: Array,
    point_of: Indices,
    counts: Indices,
) -> None:
    """Each design's distinct points, at the start of its rows. `x` and `order` may have one row for all."""
    for design in range(weight.shape[0]):
        own, count = min(design, x.shape[0] - 1), 0
        # Gathering and scattering have loops of their own, in which a long curve's cache misses overlap.
        for place in range(ranks.size):
            summed[design, place] = weight[design, order[own, place]]
        for k in range(x.shape[1]):
            for place in range(ranks.size):
                points[design, k, place] = x[own, k, order[own, place]]
        for place in range(ranks.size):
            mass, new = summed[design, place], count == 0
            for k in range(x.shape[1]):
                new = new or points[design, k, place] != points[design, k, count - 1]
            if mass > 0.0 and new:
                for k in range(x.shape[1]):
                    points[design, k, count] = points[design, k, place]
                summed[design, count], count = mass, count + 1
            elif mass > 0.0:
                summed[design, count - 1] += mass
            ranks[place] = count - 1 if mass > 0.0 else -1
        for place in range(ranks.size):
            point_of[design, order[own, place]] = ranks[place]
        counts[design] = count


def collapse(x: Array, weight: Array) -> Iterator[tuple[Indices, Designs]]:
    """Group designs by their number of distinct points. `x` is (designs or 1, inputs, observations)."""
    x, weight = np.array(x, float, order="C"), np.array(weight, float, order="C")
    order = x[:, 0].argsort() if x.shape[1] == 1 else np.lexsort(x.transpose(1, 0, 2)[::-1])
    points, summed = np.empty((len(weight), *x.shape[1:])), np.empty(weight.shape)
    point_of, counts = np.empty(weight.shape, np.int64), np.empty(len(weight), np.int64)
    _pool(x, weight, order, np.empty(weight.shape[1], np.int64), points, summed, point_of, counts)
    for count in sorted(set(counts.tolist())):
        members = (counts == count).nonzero()[0]
        own = slice(None) if members.size == counts.size else members
        arrays = points[own, :, :count], summed[own, :count], point_of[own], weight[own]
        yield members, Designs._make(map(np.ascontiguousarray, arrays))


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
