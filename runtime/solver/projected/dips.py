"""The dips among a problem's scores, and where between the candidates each has its foot."""

import math

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH, Rows, bits, lowest_lane
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import shifted
from halfmax.solver.projected.candidates import ELIGIBLE, LINKS, SMOOTH, Cells

_BLOCKS_A_WORD = 62
_TIED_BEND = 4.0  # ties that a parabola must bend by
_FURTHEST_FOOT = 0.6  # in candidates from the dip
# A foot's error is about these shares of the fourth and the third difference. At an end the scores may go on falling.
_FOURTH, _THIRD, _THIRD_AT_END = 0.02, 0.005, 2.0


@inner
def dips(scores: Rows, cutoff: float, tie: float, moves: Indices, masks: Cells, chosen: Indices) -> int:
    """List the lowest candidates that are within the cutoff and below their neighbours, best first."""
    count = live = first = last = 0
    while live or last < masks.shape[0]:
        if not live:
            # Which of the next blocks have a candidate in reach is hard to predict, so it is found without a branch.
            first, last = last, min(last + _BLOCKS_A_WORD, masks.shape[0])
            for block in range(first, last):
                live |= (bits(scores[block] <= cutoff) != 0) << (block - first)
            continue
        block, live = first + lowest_lane(live), live & (live - 1)
        own = scores[block]
        lanes = bits(own <= cutoff) & masks[block, ELIGIBLE]
        for move in range(moves.size):
            # Of two that tie, the earlier wins.
            earlier = bits(shifted(scores + block, -moves[move]) <= own + tie) & masks[block, LINKS + 2 * move]
            later = bits(shifted(scores + block, moves[move]) < own - tie) & masks[block, LINKS + 2 * move + 1]
            lanes &= ~(earlier | later)
        while lanes:
            cell = block * WIDTH + lowest_lane(lanes)
            lanes &= lanes - 1
            if count < chosen.size or scores[0, cell] < scores[0, chosen[count - 1]]:
                count = min(count + 1, chosen.size)
                place = count - 1
                while place and scores[0, cell] < scores[0, chosen[place - 1]]:
                    chosen[place] = chosen[place - 1]
                    place -= 1
                chosen[place] = cell
    return count


@inner
def refine(positions: Rows, scores: Rows, cell: int, tie: float, moves: Indices, masks: Cells, start: Array) -> None:
    """A dip's position, moved along each axis to the foot of a parabola through its neighbours."""
    blocks, block, bit = masks.shape[0], cell // WIDTH, 1 << (cell % WIDTH)
    for k in range(start.size):
        start[k] = positions[k * blocks, cell]
    for move in range(moves.size):
        if masks[block, SMOOTH] & masks[block, LINKS + 2 * move] & masks[block, LINKS + 2 * move + 1] & bit:
            before, after = cell - moves[move], cell + moves[move]
            bend = scores[0, before] + scores[0, after] - 2.0 * scores[0, cell]
            if _TIED_BEND * tie < bend < math.inf:
                t = 0.5 * (scores[0, before] - scores[0, after]) / bend
                for k in range(start.size):
                    low, high = positions[k * blocks, before], positions[k * blocks, after]
                    start[k] += 0.5 * t * (high - low + t * (high + low - 2.0 * positions[k * blocks, cell]))


@inner
def least_near(scores: Rows, cell: int, last: int) -> tuple[float, float]:
    """The least score about a dip in a single row of candidates, by a quartic through five, and its likely error."""
    a, b, c = scores[0, max(cell - 2, 0)], scores[0, max(cell - 1, 0)], scores[0, cell]
    d, e = scores[0, min(cell + 1, last)], scores[0, min(cell + 2, last)]
    third, fourth = 0.5 * (e - a) + b - d, a + e - 4.0 * (b + d) + 6.0 * c
    slope, bend = 0.5 * (d - b) - third / 6.0, b + d - 2.0 * c - fourth / 12.0
    t = min(max(-slope / bend, -_FURTHEST_FOOT), _FURTHEST_FOOT) if bend > 0.0 else 0.0
    foot = c + t * (slope + t * (0.5 * bend + t * (third / 6.0 + t * fourth / 24.0)))
    return foot, _FOURTH * abs(fourth) + (_THIRD if 1 < cell < last - 1 else _THIRD_AT_END) * abs(third)
