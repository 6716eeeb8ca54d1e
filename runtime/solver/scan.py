"""Score a grid of candidate positions for each problem, and pass on the best of each basin as starts.

Lanes hold candidates here. Consecutive problems that differ only in their responses share a table of the candidates'
orthonormal columns, which makes a score one short dot product for each column.
"""

import math

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array
from halfmax.kernel.elementary import log, maximum, minimum, sqrt, where
from halfmax.kernel.lanes import WIDTH, Lanes, Rows, as_rows, bits, least, lowest_lane, single_dot, splat, store_single
from halfmax.solver.algebra import dot
from halfmax.solver.chart import clip, confine, enter, nearest_dose, sharpness
from halfmax.solver.loading import hold, load_all
from halfmax.solver.plan import Indices, Plan
from halfmax.solver.projection import project

Singles = NDArray[np.float32]
Cells = NDArray[np.int32]

# A block of candidates has these rows of notes, then its positions, then the row's gain on each column.
_LEFT_OVER, _OFFSET, _VALUE, _LIFT, _VARIANCE, NOTES = range(6)


@inner
def _place(p: Plan, w: Rows, knots: Array, design: int, cells: Cells, block: int, steps: int) -> None:
    """Set `position` to a block of candidates. `halfmax.solver.candidates` says what the knots mean."""
    size = p.nonlinear
    for lane in range(WIDTH):
        for k in range(size):
            w[p.position + k, lane] = knots[design, k, cells[k, block * WIDTH + lane]]
        if p.location >= 0:
            cell = cells[p.location, block * WIDTH + lane]
            w[p.step, lane], w[p.step + 1, lane] = knots[design, size, cell], knots[design, size + 1, cell]
            w[p.anchor, lane] = cells[p.steepness, block * WIDTH + lane]
    if p.location < 0:
        confine(p, w)
        return
    k = p.steepness
    if steps:
        # With the location held, steepness matters from a fraction of its distance to a dose to many times that.
        location = w[p.lower + p.location]
        near = -log(maximum(1e-12, abs(location - nearest_dose(p, w, location))))
        shallow = minimum(p.power * knots[design, k, 0] - 1.0, near - 2.5)
        steep = maximum(p.power * knots[design, k, steps], near + 2.3)
        shallow = maximum(shallow, minimum(p.power * w[p.lower + k], p.power * w[p.upper + k]))
        steep = minimum(steep, maximum(p.power * w[p.lower + k], p.power * w[p.upper + k]))
        w[p.position + k] = p.power * (shallow + (steep - shallow) * w[p.anchor] / steps)
    w[p.position + k] = clip(w[p.position + k], w[p.lower + k], w[p.upper + k])
    w[p.position + p.location] += clip(w[p.step] / sharpness(p, w), -w[p.step + 1], w[p.step + 1])
    confine(p, w)


@inner
def _tabulate(p: Plan, w: Rows, sse: Lanes, centred: bool, table: Singles, first: int, notes: Rows) -> None:
    """After projecting responses of 0, store the free columns and then the offset's residual, each of unit length.

    Centred responses have no part along the constant, so the basis is turned until its first vector is that, and
    the vector is left out.
    """
    n, gains, kept = p.n, notes + (NOTES + p.nonlinear), 0
    constant, along, lift, constant_gain = w + p.pull, splat(0.0), splat(0.0), splat(0.0)
    started = False
    for j in range(p.linear):
        if w[p.active + j, 0] != 0.0:
            continue
        column, scale = w + (p.basis + j * n), sqrt(w[p.inverse + j])
        gain = w[p.row_rotated + j] * scale
        lift += w[p.row + j] * p.shift[j]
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
            store_single(table, first + kept * n + i, cosine * entry - sine * previous)
            constant[i] = cosine * previous + sine * entry
        gains[kept] = cosine * gain - sine * constant_gain
        along, constant_gain, kept = length, cosine * constant_gain + sine * gain, kept + 1
    length = sqrt(sse)
    for i in range(n):
        store_single(table, first + kept * n + i, where(length > 0.0, w[p.residual + i] / length, 0.0))
    notes[_LEFT_OVER], notes[_OFFSET] = where(sse < math.inf, sse, math.inf), 2.0 * length
    notes[_VALUE], notes[_LIFT], notes[_VARIANCE] = w[p.row_value], lift, w[p.row_variance]


@inner
def _same_site(p: Plan, design_of: Indices, curve_of: Indices, targets: Array, a: int, b: int) -> bool:
    """Whether two problems can share a table."""
    if design_of[curve_of[a]] != design_of[curve_of[b]]:
        return False
    for column in range(0 if p.held >= 0 else p.about - p.target, targets.shape[1]):
        if targets[a, column] != targets[b, column]:
            return False
    return True


@inner
def _dips(scores: Rows, blocks: int, cutoff: float, neighbours: Cells, chosen: Indices) -> int:
    """List the lowest candidates that are within the cutoff and below their neighbours, best first."""
    count = 0
    for block in range(blocks):
        within = bits(scores[block] <= cutoff)
        while within:
            cell = block * WIDTH + lowest_lane(within)
            within &= within - 1
            score, lowest = scores[0, cell], True
            for k in range(neighbours.shape[1]):
                other = neighbours[cell, k]
                if scores[0, other] < score or (scores[0, other] == score and other < cell):
                    lowest = False
                    break
            if lowest and (count < chosen.size or score < scores[0, chosen[count - 1]]):
                count = min(count + 1, chosen.size)
                place = count - 1
                while place and score < scores[0, chosen[place - 1]]:
                    chosen[place] = chosen[place - 1]
                    place -= 1
                chosen[place] = cell
    return count


@entry
def scan(
    plan: Plan,
    scratch: Array,
    designs: Array,
    curves: Array,
    design_of: Indices,
    curve_of: Indices,
    targets: Array,
    allowances: Array,
    knots: Array,
    cells: Cells,
    neighbours: Cells,
    steps: int,
    margin: float,
    centred: bool,
    table: Singles,
    factors: Singles,
    chosen: Indices,
    problem_of: Indices,
    starts: Array,
) -> int:
    """Write the starts and the problem of each, and return how many there are.

    A basin is passed on if its best candidate is near the best of all, plus any allowance. `margin` says how near, as
    a share of the sum of squares that the model explains.
    """
    p, w = plan[0], as_rows(scratch)
    n, size, blocks = p.n, p.nonlinear, cells.shape[1] // WIDTH
    scores, stride = w + p.size, NOTES + size + p.linear
    notes = scores + blocks
    tabled, offset, columns, count = False, False, 0, 0
    for problem in range(curve_of.size):
        curve = curve_of[problem]
        total = curves[curve, n + 2]
        if not (tabled and _same_site(p, design_of, curve_of, targets, problem - 1, problem)):
            shared = problem + 1 < curve_of.size and _same_site(p, design_of, curve_of, targets, problem, problem + 1)
            tabled = shared and table.size > 0
            load_all(w, p.points, designs, design_of[curve], 0)
            load_all(w, p.response, curves, curve, 0)
            load_all(w, p.target, targets, problem, 0)
            if tabled:
                for i in range(n + centred):
                    w[p.response + i] = 0.0
                w[p.softness] = math.inf
            hold(p, w)
            offset, columns = False, -centred
            for j in range(p.linear):
                columns += w[p.active + j, 0] == 0.0
            for block in range(blocks):
                _place(p, w, knots, design_of[curve], cells, block, steps)
                for k in range(size):
                    notes[block * stride + NOTES + k] = w[p.position + k]
                enter(p, w)
                sse = project(p, w)
                scores[block] = where(sse < math.inf, sse, math.inf)
                if tabled:
                    _tabulate(p, w, sse, centred, table, block * (columns + 1) * n, notes + block * stride)
                    offset |= bits(sse > 0.0) != 0

        lowest = splat(math.inf)
        length = math.sqrt(total)
        if tabled:
            for i in range(n):
                factors[i] = curves[curve, i] * (1.0 / length if length > 0.0 else 0.0)
        for block in range(blocks):
            if tabled:
                note, first = notes + block * stride, block * (columns + 1) * n
                score, value = total + note[_LEFT_OVER], splat(0.0)
                for j in range(columns):
                    part = length * single_dot(table, first + j * n, factors, n)
                    score -= part * part
                    if p.has_row:
                        value += part * note[NOTES + size + j]
                if offset:
                    score += length * note[_OFFSET] * single_dot(table, first + columns * n, factors, n)
                if p.has_row:
                    short = targets[problem, 0] - value - note[_VALUE] - note[_LIFT] * (curves[curve, n] * centred)
                    penalty = short * short / (note[_VARIANCE] + targets[problem, 2])
                    score += where(targets[problem, 1] * short < 0.0, 0.0, penalty)
                scores[block] = where(score < math.inf, score, math.inf) if offset or p.has_row else score
            lowest = minimum(lowest, scores[block])

        best = least(lowest)
        level = best + allowances[problem] if allowances.size else best
        cutoff = min(level + margin * (abs(total - best) + 0.5 * abs(best)), 1e308)
        found = _dips(scores, blocks, cutoff, neighbours, chosen)
        for rank in range(max(found, 1)):
            cell = chosen[rank] if found else 0
            problem_of[count] = problem
            for k in range(size):
                starts[count, k] = notes[cell // WIDTH * stride + NOTES + k, cell % WIDTH]
            count += 1
    return count
