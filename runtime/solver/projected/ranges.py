"""The cost, for each candidate of a table, of keeping one or two linear functions of the linear parameters in range.

A *ranged* function is a held quantity or a bounded parameter. How it follows from a curve's products with the columns
is worked out when a block of candidates first comes within reach, and is kept while the quantity stays the same.
"""

import math
from typing import NamedTuple

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import maximum, minimum, where
from halfmax.kernel.lanes import WIDTH, Lanes, Rows, bits, least, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import DOTS, load_single
from halfmax.solver.coordinates import clip
from halfmax.solver.projected.plan import SIDE, SOFTNESS, TARGET
from halfmax.solver.projected.projection import evaluate_quantity
from halfmax.solver.projected.tables import CANCELLED, COLUMNS, POSITION, Table, Turn, parameter_field

MOST_RANGES, THE_QUANTITY = 2, -1
# The rows begin with these, then say of each block whether it is worked out, and then hold the blocks.
_CENTRE, _SOFTNESS, _ENDS, _KNOWN = 0, 1, 2, 2 + 2 * MOST_RANGES
_VALUE, _LIFT, _VARIANCE, _GAINS = range(4)  # a block has its covariance, and then these for each function
_SPARED = 1.5  # a block that scores this many times the best with its cost is out of reach without it


class Ranges(NamedTuple):
    functions: Indices  # each a linear parameter, or THE_QUANTITY
    rows: Rows


@inner
def _block_row(blocks: int, linear: int, block: int) -> int:
    return _KNOWN + blocks // WIDTH + 1 + block * (1 + MOST_RANGES * (_GAINS + linear))


def range_rows(blocks: int, linear: int) -> int:
    return _block_row(blocks, linear, blocks)


@inner
def forget(ranges: Ranges, blocks: int) -> None:
    """The table or the quantity has changed."""
    for row in range((blocks // WIDTH + 1) * (ranges.functions.size > 0)):
        ranges.rows[_KNOWN + row] = 0.0


@inner
def set_ends(p: Plan, design: Array, target: Array, centre: float, ranges: Ranges) -> None:
    functions, rows = ranges
    rows[_CENTRE], rows[_SOFTNESS] = centre, 0.0
    for which in range(functions.size):
        j, lower, upper = functions[which], -math.inf, math.inf
        if j != THE_QUANTITY:
            lower, upper = design[p.linear_lower - p.design + j], design[p.linear_upper - p.design + j]
        if p.constrained and which == 0:
            rows[_SOFTNESS], value, side = target[SOFTNESS], target[TARGET], target[SIDE]
            lower, upper = value if side >= 0.0 else lower, value if side <= 0.0 else upper
        rows[_ENDS + 2 * which], rows[_ENDS + 1 + 2 * which] = lower, upper


@inner
def _work_out(p: Plan, w: Rows, table: Table, block: int, functions: Indices, found: Rows) -> None:
    """`w` holds the problem's targets."""
    blocks, linear, row, error = table.blocks, p.linear, w + p.quantity_row, w + p.quantity_rotated
    notes = table.memory + (1 + block)
    for which in range(functions.size):
        if functions[which] == THE_QUANTITY:
            for k in range(2 * p.nonlinear):
                w[p.at + k] = notes[(POSITION + p.nonlinear + k) * blocks]
            w[p.nearest_place] = notes[(POSITION + 3 * p.nonlinear) * blocks]
            evaluate_quantity(p, w)
        else:
            for j in range(linear + 1):
                row[j] = 1.0 if j == functions[which] else 0.0
        own, value, lift = found + (1 + which * (_GAINS + linear)), row[linear], splat(0.0)
        first, stride = notes + parameter_field(p.nonlinear, linear, 0) * blocks, (1 + 2 * linear) * blocks
        variance = covariance = splat(0.0)
        for m in range(linear):
            gain = part = splat(0.0)
            for j in range(linear):
                gain += row[j] * first[j * stride + (1 + m) * blocks]
                part += row[j] * first[j * stride + (1 + linear + m) * blocks]
            value, lift = value + row[m] * first[m * stride], lift + row[m] * p.shift[m]
            variance, covariance = variance + part * part, covariance + part * error[m]
            own[_GAINS + m], error[m] = gain, part
        own[_VALUE], own[_LIFT], own[_VARIANCE] = value, lift, where(variance < math.inf, variance, math.nan)
        found[0] = covariance


@inner
def _cost_of_two(
    value: Lanes, other: Lanes, ends: Rows, other_ends: Rows, variance: Lanes, rest: Lanes, covariance: Lanes
) -> Lanes:
    """Of bringing one function into range, and then the other."""
    move = clip(value, ends[0], ends[1]) - value
    share = covariance / variance
    other += share * move
    second = clip(other, other_ends[0], other_ends[1]) - other
    return move * move / variance + second * second / maximum(CANCELLED * rest, rest - share * covariance)


@inner
def _cost(p: Plan, table: Table, block: int, problem: Turn, ranges: Ranges, found: Rows) -> Lanes:
    (memory, blocks), (parts, turn, total), (functions, rows) = table, problem, ranges
    own, other = found + 1, found + (1 + (functions.size - 1) * (_GAINS + p.linear))
    first, second = own[_VALUE] + own[_LIFT] * rows[_CENTRE], other[_VALUE] + other[_LIFT] * rows[_CENTRE]
    for j in range(int(memory[0, COLUMNS])):
        part = math.sqrt(total) * load_single(parts, (j * blocks + block) * DOTS + turn)
        first, second = first + part * own[_GAINS + j], second + part * other[_GAINS + j]
    variance, ends, other_ends = own[_VARIANCE] + rows[_SOFTNESS], rows + _ENDS, rows + (_ENDS + 2)
    if functions.size == 1:
        move = clip(first, ends[0], ends[1]) - first
        return move * move / variance
    return minimum(
        _cost_of_two(first, second, ends, other_ends, variance, other[_VARIANCE], found[0]),
        _cost_of_two(second, first, other_ends, ends, other[_VARIANCE], variance, found[0]),
    )


@inner
def add_costs(
    p: Plan, w: Rows, table: Table, problem: Turn, ranges: Ranges, scores: Rows, best: float, slack: float
) -> Lanes:
    """Add the cost to the scores, whose `best` is known. A block that is out of reach without it is spared."""
    leader, blocks, rows = 0, table.blocks, ranges.rows
    while leader < blocks - 1 and not bits(scores[leader] <= best):
        leader += 1
    lowest, reach = splat(math.inf), math.inf
    for step in range(blocks):
        block = leader + step - blocks * (leader + step >= blocks)
        if bits(scores[block] <= reach):
            found = rows + _block_row(blocks, p.linear, block)
            if not rows[_KNOWN, block]:
                rows[_KNOWN, block] = 1.0
                _work_out(p, w, table, block, ranges.functions, found)
            scores[block] = minimum(scores[block] + _cost(p, table, block, problem, ranges, found), math.inf)
            lowest = minimum(lowest, scores[block])
            reach = reach if step else _SPARED * abs(least(lowest)) + slack
    return lowest
