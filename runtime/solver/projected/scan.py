"""Score a grid of candidate positions for each problem, and pass on the best of each basin as starts.

Lanes hold candidates here. Consecutive problems with the same doses share a table, and any other is scored directly.
"""

import math

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import log, maximum, minimum
from halfmax.kernel.lanes import DOTS, WIDTH, Rows, aligned_rows, bits, least, lowest_lane, shifted, splat
from halfmax.solver.projected.chart import clip, confine, enter, nearest_dose, sharpness
from halfmax.solver.projected.loading import hold, load_all
from halfmax.solver.projected.plan import Plan
from halfmax.solver.projected.projection import project
from halfmax.solver.projected.tables import (
    HAS_OFFSET,
    POSITION,
    THE_ROW,
    Singles,
    add_guards,
    multiply,
    score,
    score_reweighted,
    tabulate,
)

Cells = NDArray[np.int32]

ELIGIBLE, SMOOTH, LINKS = range(3)  # the masks that each block of a lattice has
RANGE_ROWS = 6
_OWN_TABLE = 48  # this many problems with the same weights are worth a table of their own
_ROUNDING = 3e-7  # scores this close, as a share of the total, are tied


@inner
def _place(p: Plan, w: Rows, knots: Array, layout: int, cells: Cells, block: int, steps: int) -> None:
    """Set `position` to a block of candidates. `halfmax.solver.projected.candidates` says what the knots mean."""
    size = p.nonlinear
    for lane in range(WIDTH):
        for k in range(size):
            w[p.position + k, lane] = knots[layout, k, cells[k, block * WIDTH + lane]]
        if p.location >= 0:
            cell = cells[p.location, block * WIDTH + lane]
            w[p.step, lane], w[p.step + 1, lane] = knots[layout, size, cell], knots[layout, size + 1, cell]
            w[p.anchor, lane] = cells[p.steepness, block * WIDTH + lane]
    if p.location >= 0:
        k = p.steepness
        if steps:
            # With the location held, steepness matters from a fraction of its distance to a dose to many times that.
            location = w[p.lower + p.location]
            near = -log(maximum(1e-12, abs(location - nearest_dose(p, w, location))))
            shallow = minimum(p.power * knots[layout, k, 0], near - 1.5)
            steep = maximum(p.power * knots[layout, k, steps], near + 2.9)
            shallow = maximum(shallow, minimum(p.power * w[p.lower + k], p.power * w[p.upper + k]))
            steep = minimum(steep, maximum(p.power * w[p.lower + k], p.power * w[p.upper + k]))
            share = w[p.anchor] / steps
            w[p.position + k] = p.power * (shallow + (steep - shallow) * share - 7.0 * (1.0 - share) ** 12)
        w[p.position + k] = clip(w[p.position + k], w[p.lower + k], w[p.upper + k])
        w[p.position + p.location] += clip(w[p.step] / sharpness(p, w), -w[p.step + 1], w[p.step + 1])
    confine(p, w)


@inner
def _same_targets(p: Plan, targets: Array, a: int, b: int) -> bool:
    """In all that a table depends on."""
    for column in range(0 if p.held >= 0 else p.about - p.target, targets.shape[1]):
        if targets[a, column] != targets[b, column]:
            return False
    return True


@inner
def _run(
    p: Plan,
    layout_of: Indices,
    weights_of: Indices,
    design_of: Indices,
    curve_of: Indices,
    targets: Array,
    first: int,
    mix: bool,
) -> tuple[int, bool]:
    """Where the problems that can share a table with the first come to an end, and whether their weights differ."""
    end = alike = first + 1
    layout, previous, mixed = layout_of[design_of[curve_of[first]]], weights_of[design_of[curve_of[first]]], False
    while (
        end < curve_of.size and layout_of[design_of[curve_of[end]]] == layout and _same_targets(p, targets, first, end)
    ):
        weights = weights_of[design_of[curve_of[end]]]
        if weights != previous:
            if not mix or (not mixed and end - first > _OWN_TABLE):
                break
            previous, alike, mixed = weights, end, True
        elif mixed and end - alike > _OWN_TABLE:
            return alike, True
        end += 1
    return end, mixed


@inner
def _set_ranges(p: Plan, design: Array, target: Array, centre: float, guards: Indices, ranges: Rows) -> None:
    ranges[0], ranges[1] = centre, 0.0
    for guard in range(guards.size):
        j, lower, upper = guards[guard], -math.inf, math.inf
        if j != THE_ROW:
            lower, upper = design[p.lower - p.points + p.nonlinear + j], design[p.upper - p.points + p.nonlinear + j]
        if p.has_row and guard == 0:
            ranges[1] = target[2]
            lower, upper = target[0] if target[1] >= 0.0 else lower, target[0] if target[1] <= 0.0 else upper
        ranges[2 + 2 * guard], ranges[3 + 2 * guard] = lower, upper


@inner
def _dips(scores: Rows, cutoff: float, tie: float, moves: Indices, masks: Cells, chosen: Indices) -> int:
    """List the lowest candidates that are within the cutoff and below their neighbours, best first."""
    count = live = first = last = 0
    while live or last < masks.shape[0]:
        if not live:
            # Which of the next blocks have a candidate in reach is hard to predict, so it is found without a branch.
            first, last = last, min(last + 62, masks.shape[0])
            for block in range(first, last):
                live |= (bits(scores[block] <= cutoff) != 0) << (block - first)
            continue
        block, live = first + lowest_lane(live), live & (live - 1)
        own = scores[block]
        dips = bits(own <= cutoff) & masks[block, ELIGIBLE]
        for move in range(moves.size):
            # Of two that tie, the earlier wins.
            earlier = bits(shifted(scores + block, -moves[move]) <= own + tie) & masks[block, LINKS + 2 * move]
            later = bits(shifted(scores + block, moves[move]) < own - tie) & masks[block, LINKS + 2 * move + 1]
            dips &= ~(earlier | later)
        while dips:
            cell = block * WIDTH + lowest_lane(dips)
            dips &= dips - 1
            if count < chosen.size or scores[0, cell] < scores[0, chosen[count - 1]]:
                count = min(count + 1, chosen.size)
                place = count - 1
                while place and scores[0, cell] < scores[0, chosen[place - 1]]:
                    chosen[place] = chosen[place - 1]
                    place -= 1
                chosen[place] = cell
    return count


@inner
def _refine(positions: Rows, scores: Rows, cell: int, tie: float, moves: Indices, masks: Cells, start: Array) -> None:
    """A dip's position, moved along each axis to the foot of a parabola through its neighbours."""
    blocks, block, bit = masks.shape[0], cell // WIDTH, 1 << (cell % WIDTH)
    for k in range(start.size):
        start[k] = positions[k * blocks, cell]
    for move in range(moves.size):
        if masks[block, SMOOTH] & masks[block, LINKS + 2 * move] & masks[block, LINKS + 2 * move + 1] & bit:
            before, after = cell - moves[move], cell + moves[move]
            bend = scores[0, before] + scores[0, after] - 2.0 * scores[0, cell]
            if 4.0 * tie < bend < math.inf:
                t = 0.5 * (scores[0, before] - scores[0, after]) / bend
                for k in range(start.size):
                    low, middle, high = (
                        positions[k * blocks, before],
                        positions[k * blocks, cell],
                        positions[k * blocks, after],
                    )
                    start[k] += 0.5 * t * (high - low + t * (high + low - 2.0 * middle))


@inner
def _foot(scores: Rows, cell: int, last: int) -> tuple[float, float]:
    """The least score about a dip in a single row of candidates, by a quartic through five, and its likely error."""
    a, b, c = scores[0, max(cell - 2, 0)], scores[0, max(cell - 1, 0)], scores[0, cell]
    d, e = scores[0, min(cell + 1, last)], scores[0, min(cell + 2, last)]
    third, fourth = 0.5 * (e - a) + b - d, a + e - 4.0 * (b + d) + 6.0 * c
    slope, bend = 0.5 * (d - b) - third / 6.0, b + d - 2.0 * c - fourth / 12.0
    t = min(max(-slope / bend, -0.6), 0.6) if bend > 0.0 else 0.0
    foot = c + t * (slope + t * (0.5 * bend + t * (third / 6.0 + t * fourth / 24.0)))
    # At an end of the row, the scores may go on falling beyond it.
    return foot, 0.02 * abs(fourth) + (0.005 if 1 < cell < last - 1 else 2.0) * abs(third)


@inner
def _load(
    p: Plan, w: Rows, designs: Array, first: int, design: int, curves: Array, curve: int, targets: Array, problem: int
) -> None:
    """The doses and coordinates of the layout's first design, and all else of the problem's own."""
    load_all(w, p.points, designs, first, 0)
    for i in range(p.n):
        w[p.root_weight + i] = designs[design, p.root_weight - p.points + i]
    for j in range(p.nonlinear, p.nonlinear + p.linear):
        w[p.lower + j], w[p.upper + j] = (
            designs[design, p.lower - p.points + j],
            designs[design, p.upper - p.points + j],
        )
    load_all(w, p.response, curves, curve, 0)
    load_all(w, p.target, targets, problem, 0)
    hold(p, w)


@entry
def scan(
    plan: Plan,
    scratch: Array,
    memory: Array,
    ready: bool,
    designs: Array,
    first_of: Indices,
    layout_of: Indices,
    weights_of: Indices,
    shifts: Array,
    curves: Array,
    design_of: Indices,
    curve_of: Indices,
    targets: Array,
    allowances: Array,
    knots: Array,
    cells: Cells,
    moves: Indices,
    masks: Cells,
    axes: int,
    steps: int,
    margin: float,
    doubt: float,
    centred: bool,
    level_removed: bool,
    least_run: int,
    guards: Indices,
    directions: Singles,
    chosen: Indices,
    problem_of: Indices,
    starts: Array,
    known: Array,
) -> int:
    """Write the starts and the problem of each, every problem's best coming first, and return how many there are.

    A basin is passed on if its best candidate is near the best of all, plus the allowance. How near is a share
    `margin` of the sum of squares that the model explains, and a share `doubt` of what it leaves. A run of `least_run`
    problems gets a table. `memory` may be `ready` with the only one, and is then only read.

    For a dense profile, `known` gets each sum of squares that the scores already give accurately enough, or NaN.
    """
    p, w, kept = plan[0], aligned_rows(scratch), aligned_rows(memory)
    n, blocks, problems = p.n, masks.shape[0], curve_of.size
    # Neighbours that do not exist are read, and masked, so the scores have spare rows on both sides.
    ranges = w + p.size
    scores = ranges + (RANGE_ROWS + blocks)
    parts, positions = scores + blocks, kept + (1 + POSITION * blocks)
    tabled, reweighted = ready, False
    end, count, turn = problems * tabled, problems, 0
    for problem in range(problems):
        curve = curve_of[problem]
        design, total = design_of[curve], curves[curve, n + 2]
        if problem >= end:
            end, reweighted, turn = problem + 1, False, 0
            if least_run <= problems:
                end, reweighted = _run(
                    p, layout_of, weights_of, design_of, curve_of, targets, problem, guards.size == 0
                )
            tabled = end - problem >= least_run
            _load(p, w, designs, first_of[layout_of[design]], design, curves, curve, targets, problem)
            for i in range((n + level_removed) * tabled):
                w[p.response + i] = 0.0
            for i in range(n * reweighted):
                w[p.root_weight + i] = 1.0
            for guard in range(guards.size * tabled):
                if guards[guard] != THE_ROW:
                    w[p.active + guards[guard]] = 0.0
            kept[0, HAS_OFFSET] = 0.0
            for block in range(blocks):
                _place(p, w, knots, layout_of[design], cells, block, steps)
                for k in range(p.nonlinear):
                    positions[k * blocks + block] = w[p.position + k]
                enter(p, w)
                sse = project(p, w, tabled)
                scores[block] = minimum(sse, math.inf)
                if tabled:
                    tabulate(p, w, sse, centred, guards, kept, blocks, block)

        lowest, allowance = splat(math.inf), allowances[min(problem, allowances.size - 1)]
        if reweighted:
            for i in range(n):
                w[p.root_weight + i], w[p.response + i] = (
                    designs[design, p.root_weight - p.points + i],
                    curves[curve, i],
                )
            lowest = score_reweighted(p, w, kept, blocks, centred, total, w + p.triangle, scores)
        elif tabled:
            if turn == 0:
                multiply(p, kept, blocks, directions, curve_of, problem, parts)
            lowest = score(p, kept, blocks, parts, turn, total, scores)
            if guards.size:
                _set_ranges(p, designs[design], targets[problem], curves[curve, n] * level_removed, guards, ranges)
                best, slack = least(lowest), allowance + 2.0 * margin * total
                lowest = add_guards(p, kept, blocks, parts, turn, total, guards.size, ranges, scores, best, slack)
            turn = (turn + 1) % DOTS
        else:
            for block in range(blocks):
                lowest = minimum(lowest, scores[block])

        best, tie = least(lowest), _ROUNDING * total
        cutoff = min(best + allowance + margin * abs(total - best) + doubt * abs(best), 1e308)
        found = _dips(scores, cutoff + 8.0 * tie, tie, moves, masks, chosen)
        if not found:
            found, chosen[0] = 1, 0
            for cell in range(blocks * WIDTH):
                chosen[0] = cell if scores[0, cell] < scores[0, chosen[0]] else chosen[0]
        if known.size:
            foot, error = _foot(scores, chosen[0], steps)
            foot += curves[curve, n + 1]
            known[problem] = foot if found == 1 and error + tie <= 10.0 * p.final_error * foot else math.nan
        for rank in range(found):
            slot = count + rank - 1 if rank else problem
            problem_of[slot] = problem
            _refine(positions, scores, chosen[rank], tie, moves[:axes], masks, starts[slot])
            for k in range(p.nonlinear):
                starts[slot, k] += shifts[design, k]
        count += found - 1
    return count
