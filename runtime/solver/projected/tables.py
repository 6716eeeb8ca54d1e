"""Score candidates from a table of their orthonormal columns, which problems with the same doses share.

A score is then one short dot product for each column. Notes and table lie in one piece of memory: a row of facts,
then each field of the notes with a row for every block of candidates, then the columns in single precision.

Where linear parameters are held or bounded, the notes also say how each follows from those products.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Indices
from halfmax.kernel.elementary import minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import DOTS, load_single, single_dots, store_single
from halfmax.solver.linear import factorise, forward
from halfmax.solver.projected.columns import dot
from halfmax.solver.projected.projection import measure_quantity
from halfmax.solver.step import LEAST_PIVOT

Singles = NDArray[np.float32]

COLUMNS, HAS_OFFSET = range(2)  # the facts
_LEFT_OVER, _OFFSET, POSITION = range(3)  # the notes. The kernels' arguments follow the position.
CANCELLED = 1e-13  # the share of a square that rounding can take away


class Table(NamedTuple):
    memory: Rows
    blocks: int  # of candidates


class Turn(NamedTuple):
    """One of the DOTS problems whose products with the columns lie side by side in `parts`."""

    parts: Rows
    place: int
    total: float  # its responses' sum of squares


@inner
def parameter_field(nonlinear: int, linear: int, j: int) -> int:
    """Where the notes on linear parameter j begin: its value for responses of 0, its gain from each column's product,
    and the independent parts of its standard error."""
    return POSITION + 3 * nonlinear + 1 + j * (1 + 2 * linear)


def memory_rows(blocks: int, points: int, nonlinear: int, linear: int, tabled: bool) -> int:
    return 1 + parameter_field(nonlinear, linear, linear) * blocks + tabled * (blocks * (linear + 1) * points + 1) // 2


@inner
def _columns(p: Plan, table: Table) -> Rows:
    return table.memory + (1 + parameter_field(p.nonlinear, p.linear, p.linear) * table.blocks)


@inner
def _note_parameters(p: Plan, w: Rows, notes: Rows, blocks: int) -> None:
    """Their gains are for the basis as it stands."""
    for k in range(2 * p.nonlinear):
        notes[(POSITION + p.nonlinear + k) * blocks] = w[p.at + k]
    notes[(POSITION + 3 * p.nonlinear) * blocks] = w[p.nearest_place]
    for j in range(p.linear):
        for m in range(p.linear + 1):
            w[p.quantity_row + m] = 1.0 if m == j else 0.0
        measure_quantity(p, w)
        own = notes + parameter_field(p.nonlinear, p.linear, j) * blocks
        own[0] = w[p.quantity_value]
        for m in range(p.linear):
            own[(1 + m) * blocks] = w[p.quantity_rotated + m] * sqrt(w[p.inverse + m])
            own[(1 + p.linear + m) * blocks] = w[p.quantity_rotated + m] * sqrt(w[p.give + m])


@inner
def tabulate(p: Plan, w: Rows, sse: Lanes, centred: bool, ranged: bool, table: Table, block: int) -> None:
    """After projecting responses of 0, store the free columns and then the offset's residual, each of unit length.

    Centred responses have no part along the constant, so the basis is turned until its first vector is that, and
    the vector is left out.
    """
    memory, blocks = table
    n, notes, columns = p.n, memory + (1 + block), _columns(p, table)
    constant, constant_gain, along, started, kept = w + p.pull, w + p.means, splat(0.0), False, 0
    if ranged:
        _note_parameters(p, w, notes, blocks)
    for j in range(p.linear):
        if w[p.active + j, 0] != 0.0:
            continue
        column, scale = w + (p.basis + j * n), sqrt(w[p.inverse + j])
        share = dot(p, column, w + p.root_weight) * scale if centred else splat(0.0)
        length = sqrt(along * along + share * share)
        cosine, sine = where(length > 0.0, along / length, 1.0), where(length > 0.0, share / length, 0.0)
        if centred and not started:
            cosine, sine, length = splat(0.0), splat(1.0), share
        for i in range(n):
            entry, previous = scale * column[i], constant[i] if started else splat(0.0)
            store_single(columns, (kept * blocks + block) * n + i, cosine * entry - sine * previous)
            constant[i] = cosine * previous + sine * entry
        for m in range(p.linear * ranged):
            gains = notes + (parameter_field(p.nonlinear, p.linear, m) + 1) * blocks
            entry, previous = gains[j * blocks], constant_gain[m] if started else splat(0.0)
            gains[kept * blocks], constant_gain[m] = cosine * entry - sine * previous, cosine * previous + sine * entry
        along, kept, started = length, kept + (started or not centred), centred
    length = sqrt(sse)
    if bits(sse > 0.0):
        memory[0, HAS_OFFSET] = 1.0
    inverse = where(length > 0.0, 1.0 / length, 0.0)
    for i in range(n):
        store_single(columns, (kept * blocks + block) * n + i, w[p.residual + i] * inverse)
    memory[0, COLUMNS] = kept
    notes[_LEFT_OVER * blocks], notes[_OFFSET * blocks] = where(sse < math.inf, sse, math.inf), length


@inner
def multiply(p: Plan, table: Table, directions: Singles, curve_of: Indices, first: int, parts: Rows) -> None:
    """Each column's product with the responses of DOTS problems, which lie side by side in `parts`."""
    memory, blocks = table
    columns, last = _columns(p, table), curve_of.size - 1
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
    return (1.0 + CANCELLED) * square - share * mean * mean + LEAST_PIVOT, mean, along


@inner
def score_reweighted(p: Plan, w: Rows, stored: Table, centred: bool, total: float, scores: Rows) -> Lanes:
    """The same from a table made with equal weights, by the normal equations. `w` holds the weights and responses."""
    (memory, blocks), gram = stored, w + p.triangle
    n, table = p.n, _columns(p, stored)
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
