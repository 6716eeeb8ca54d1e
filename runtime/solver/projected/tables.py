"""Score candidates from a table of their orthonormal columns, which problems with the same doses share.

A score is then one short dot product for each column. Notes and table lie in one piece of memory: a row of facts,
then each field of the notes with a row for every block of candidates, then the columns in single precision.

Some linear functions of the linear parameters are *ranged*: a held quantity, or a bounded
parameter. With one or two, the cost of bringing them into range has a closed form.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Indices
from halfmax.kernel.elementary import maximum, minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows, bits, least, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import DOTS, load_single, single_dots, store_single
from halfmax.solver.coordinates import clip
from halfmax.solver.linear import factorise, forward
from halfmax.solver.projected.columns import dot
from halfmax.solver.projected.projection import measure_quantity
from halfmax.solver.step import LEAST_PIVOT

Singles = NDArray[np.float32]

MOST_RANGES, THE_QUANTITY = 2, -1
COLUMNS, HAS_OFFSET = range(2)  # the facts
_LEFT_OVER, _OFFSET, _COVARIANCE, POSITION = range(4)
_VALUE, _LIFT, _VARIANCE, _GAINS = range(4)  # after the positions, for each ranged function
_SPARED = 1.5  # a block that scores this many times the best with its cost is out of reach without it
_CANCELLED = 1e-13  # the share of a square that rounding can take away


class Table(NamedTuple):
    memory: Rows
    blocks: int  # of candidates


class Turn(NamedTuple):
    """One of the DOTS problems whose products with the columns lie side by side in `parts`."""

    parts: Rows
    place: int
    total: float  # its responses' sum of squares


def memory_rows(blocks: int, points: int, nonlinear: int, linear: int, tabled: bool) -> int:
    fields = POSITION + nonlinear + MOST_RANGES * (_GAINS + linear)
    return 1 + fields * blocks + tabled * (blocks * (linear + 1) * points + 1) // 2


@inner
def _range_field(p: Plan, which: int) -> int:
    return int(POSITION + p.nonlinear + which * (_GAINS + p.linear))


@inner
def tabulate(p: Plan, w: Rows, sse: Lanes, centred: bool, ranged: Indices, table: Table, block: int) -> None:
    """After projecting responses of 0, store the free columns and then the offset's residual, each of unit length.

    Centred responses have no part along the constant, so the basis is turned until its first vector is that, and
    the vector is left out.
    """
    memory, blocks = table
    n, notes, columns = p.n, memory + (1 + block), memory + (1 + _range_field(p, MOST_RANGES) * blocks)
    constant, kept = w + p.pull, 0
    for which in range(max(ranged.size, 1)):
        own, lift, covariance = notes + _range_field(p, which) * blocks, splat(0.0), splat(0.0)
        if ranged.size:
            for j in range((p.linear + 1) * (ranged[which] != THE_QUANTITY)):
                w[p.quantity_row + j] = 1.0 if j == ranged[which] else 0.0
            measure_quantity(p, w)
            for j in range(p.linear):
                lift += w[p.quantity_row + j] * p.shift[j]
                covariance += w[p.first_rotated + j] * w[p.give + j] * w[p.quantity_rotated + j]
                w[p.first_rotated + j] = w[p.quantity_rotated + j]
        own[_VALUE * blocks], own[_LIFT * blocks], own[_VARIANCE * blocks] = (
            w[p.quantity_value],
            lift,
            w[p.quantity_variance],
        )
        notes[_COVARIANCE * blocks] = covariance

        along, constant_gain, started, kept = splat(0.0), splat(0.0), False, 0
        for j in range(p.linear):
            if w[p.active + j, 0] != 0.0:
                continue
            column, scale = w + (p.basis + j * n), sqrt(w[p.inverse + j])
            gain = w[p.quantity_rotated + j] * scale
            share = dot(p, column, w + p.root_weight) * scale if centred else splat(0.0)
            length = sqrt(along * along + share * share)
            cosine, sine = where(length > 0.0, along / length, 1.0), where(length > 0.0, share / length, 0.0)
            if centred and not started:
                for i in range(n):
                    constant[i] = scale * column[i]
                started, along, constant_gain = True, share, gain
                continue
            for i in range(n):
                entry, previous = scale * column[i], constant[i] if centred else splat(0.0)
                store_single(columns, (kept * blocks + block) * n + i, cosine * entry - sine * previous)
                constant[i] = cosine * previous + sine * entry
            own[(_GAINS + kept) * blocks] = cosine * gain - sine * constant_gain
            along, constant_gain, kept = length, cosine * constant_gain + sine * gain, kept + 1
    length = sqrt(sse)
    if bits(sse > 0.0):
        memory[0, HAS_OFFSET] = 1.0
    inverse = where(length > 0.0, 1.0 / length, 0.0)
    for i in range(n):
        store_single(columns, (kept * blocks + block) * n + i, w[p.residual + i] * inverse)
    memory[0, COLUMNS] = kept
    notes[_LEFT_OVER * blocks], notes[_OFFSET * blocks] = where(sse < math.inf, sse, math.inf), length


@inner
def _cost_of_two(
    value: Lanes, other: Lanes, ends: Rows, other_ends: Rows, variance: Lanes, rest: Lanes, covariance: Lanes
) -> Lanes:
    """Of bringing one function into range, and then the other."""
    move = clip(value, ends[0], ends[1]) - value
    share = covariance / variance
    other += share * move
    second = clip(other, other_ends[0], other_ends[1]) - other
    return move * move / variance + second * second / maximum(_CANCELLED * rest, rest - share * covariance)


@inner
def _range_cost(p: Plan, table: Table, block: int, problem: Turn, ranged: int, ranges: Rows) -> Lanes:
    """A block's cost of meeting the ranges, which has the centre, the softness, and then each function's ends."""
    (memory, blocks), (parts, turn, total) = table, problem
    notes, length = memory + (1 + block), math.sqrt(total)
    own, other = notes + _range_field(p, 0) * blocks, notes + _range_field(p, ranged - 1) * blocks
    first = own[_VALUE * blocks] + own[_LIFT * blocks] * ranges[0]
    second = other[_VALUE * blocks] + other[_LIFT * blocks] * ranges[0]
    for j in range(int(memory[0, COLUMNS])):
        part = length * load_single(parts, (j * blocks + block) * DOTS + turn)
        first, second = first + part * own[(_GAINS + j) * blocks], second + part * other[(_GAINS + j) * blocks]
    variance = own[_VARIANCE * blocks] + ranges[1]
    if ranged == 1:
        move = clip(first, ranges[2], ranges[3]) - first
        return move * move / variance
    rest, covariance = other[_VARIANCE * blocks], notes[_COVARIANCE * blocks]
    return minimum(
        _cost_of_two(first, second, ranges + 2, ranges + 4, variance, rest, covariance),
        _cost_of_two(second, first, ranges + 4, ranges + 2, rest, variance, covariance),
    )


@inner
def add_range_costs(
    p: Plan, table: Table, problem: Turn, ranged: int, ranges: Rows, scores: Rows, best: float, slack: float
) -> Lanes:
    """Add the ranges' cost to the scores, whose `best` is known. A block that is out of reach without it is spared."""
    leader, blocks = 0, table.blocks
    while leader < blocks - 1 and not bits(scores[leader] <= best):
        leader += 1
    lowest, reach = splat(math.inf), math.inf
    for step in range(blocks):
        block = leader + step - blocks * (leader + step >= blocks)
        if bits(scores[block] <= reach):
            cost = _range_cost(p, table, block, problem, ranged, ranges)
            scores[block] = minimum(scores[block] + cost, math.inf)
            lowest = minimum(lowest, scores[block])
            reach = reach if step else _SPARED * abs(least(lowest)) + slack
    return lowest


@inner
def multiply(p: Plan, table: Table, directions: Singles, curve_of: Indices, first: int, parts: Rows) -> None:
    """Each column's product with the responses of DOTS problems, which lie side by side in `parts`."""
    memory, blocks = table
    columns, last = memory + (1 + _range_field(p, MOST_RANGES) * blocks), curve_of.size - 1
    curves = (
        curve_of[first],
        curve_of[min(first + 1, last)],
        curve_of[min(first + 2, last)],
        curve_of[min(first + 3, last)],
    )
    for run in range(int(memory[0, COLUMNS] + memory[0, HAS_OFFSET]) * blocks):
        single_dots(columns, run * p.n, p.n, directions, curves, parts, run * DOTS)


@inner
def score(table: Table, problem: Turn, scores: Rows) -> Lanes:
    """Returns each lane's lowest score."""
    (memory, blocks), (parts, turn, total) = table, problem
    notes, columns, offset = memory + 1, int(memory[0, COLUMNS]), int(memory[0, HAS_OFFSET])
    lowest, left_over = splat(math.inf), notes + _LEFT_OVER * blocks
    if columns == 1 and not offset:
        # The usual case has a loop with no branches.
        for block in range(blocks):
            part = load_single(parts, block * DOTS + turn)
            found = scores[block] = minimum(total - total * part * part + left_over[block], math.inf)
            lowest = minimum(lowest, found)
        return lowest
    length = math.sqrt(total)
    for block in range(blocks):
        found = total + left_over[block]
        for j in range(columns):
            part = length * load_single(parts, (j * blocks + block) * DOTS + turn)
            found -= part * part
        if offset:
            along = load_single(parts, (columns * blocks + block) * DOTS + turn)
            found += 2.0 * length * notes[_OFFSET * blocks + block] * along
        found = scores[block] = minimum(found, math.inf)
        lowest = minimum(lowest, found)
    return lowest


@inner
def _weighted_sums(
    table: Rows, first: int, n: int, weight: Rows, pull: Rows, share: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """A column's square about its mean, its sum, and its product with the responses."""
    square, mean, along = splat(0.0), splat(0.0), splat(0.0)
    for i in range(n):
        entry = load_single(table, first + i)
        square += weight[i] * entry * entry
        mean += weight[i] * entry
        along += pull[i] * entry
    return (1.0 + _CANCELLED) * square - share * mean * mean + LEAST_PIVOT, mean, along


@inner
def score_reweighted(p: Plan, w: Rows, stored: Table, centred: bool, total: float, scores: Rows) -> Lanes:
    """The same from a table made with equal weights, by the normal equations. `w` holds the weights and responses."""
    (memory, blocks), gram = stored, w + p.triangle
    n, table = p.n, memory + (1 + _range_field(p, MOST_RANGES) * blocks)
    columns, offset = int(memory[0, COLUMNS]), int(memory[0, HAS_OFFSET])
    weight, pull, means, right, mass = w + p.pull, w + p.residual, w + p.means, w + p.right, splat(0.0)
    for i in range(n):
        weight[i], pull[i] = w[p.root_weight + i] * w[p.root_weight + i], w[p.root_weight + i] * w[p.response + i]
        mass += weight[i]
    share, lowest = (1.0 if centred else 0.0) / mass, splat(math.inf)
    if columns == 1 and not offset:
        for block in range(blocks):
            square, _, along = _weighted_sums(table, block * n, n, weight, pull, share)
            found = total - along * along / square + memory[1 + _LEFT_OVER * blocks + block]
            scores[block] = minimum(found, math.inf)
            lowest = minimum(lowest, scores[block])
        return lowest
    for block in range(blocks):
        found, length = total + 0.0 * memory[1 + _LEFT_OVER * blocks + block], memory[1 + _OFFSET * blocks + block]
        for a in range(columns + offset):
            square, mean, along = _weighted_sums(table, (a * blocks + block) * n, n, weight, pull, share)
            means[a], right[a] = mean, along
            for b in range(a):
                product = -share * mean * means[b]
                for i in range(n):
                    entry = load_single(table, (a * blocks + block) * n + i)
                    product += weight[i] * entry * load_single(table, (b * blocks + block) * n + i)
                if a < columns:
                    gram[a * columns + b] = product
                else:
                    right[b] += length * product
            if a < columns:
                gram[a * columns + a] = square
            else:
                found += length * (length * square + 2.0 * along)
        factorise(columns, gram)
        found = scores[block] = minimum(found - forward(columns, gram, right), math.inf)
        lowest = minimum(lowest, found)
    return lowest
