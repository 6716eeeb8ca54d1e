"""Score a grid of candidate positions for each problem, and pass on the best of each basin as starts.

Lanes hold candidates here. Consecutive problems with the same doses share a table, and any other is scored directly.
"""

import math
from typing import NamedTuple

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import LOG_ZERO, log, maximum, minimum
from halfmax.kernel.lanes import WIDTH, Lanes, Rows, least, splat
from halfmax.kernel.layout import Plan, on_stack
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import DOTS, aligned_rows
from halfmax.solver.coordinates import clip, confine
from halfmax.solver.projected.candidates import Cells
from halfmax.solver.projected.chart import enter, held_dose, nearest_dose, sharpness
from halfmax.solver.projected.dips import dips, least_near, refine
from halfmax.solver.projected.grids import Grid
from halfmax.solver.projected.layouts import Layouts, carry_over
from halfmax.solver.projected.loading import Curves, Task, hold, load_all
from halfmax.solver.projected.projection import evaluate_columns, project
from halfmax.solver.projected.ranges import THE_QUANTITY, Ranges, add_costs, forget, set_ends
from halfmax.solver.projected.tables import (
    HAS_OFFSET,
    POSITION,
    Table,
    Turn,
    multiply,
    score,
    score_reweighted,
    tabulate,
)
from halfmax.solver.step import ON_BOUND

BESIDE_STARTS = 4
_OWN_TABLE = 48  # this many problems with the same weights are worth a table of their own
_ROUNDING = 3e-7  # scores this close, as a share of the total, are tied. They are in single precision.
_TIED_REACH = 8.0  # ties by which a dip may pass the cutoff
_READABLE = 10.0  # a score that is read off a row stands for a descent, within this many times the descent's error
# With the location held, the steepnesses cover these logarithms of the logit at the nearest dose, from a fifth to 18.
_LEAST_LOGIT, _GREATEST_LOGIT = -1.5, 2.9
_TAIL_DEPTH, _TAIL_POWER = 7.0, 12  # and the first few of them reach this much further, towards a straight line
# Steps beside a dose that was not tested, by their logits at that and at the next that was. Half leave it on a
# plateau, and half part way up.
_BESIDE_LOGITS = (
    (10.0, -10.0),
    (10.0, -1.6),
    (10.0, 0.0),
    (10.0, 1.6),
    (0.0, -1.2),
    (0.0, -2.2),
    (0.0, -3.5),
    (0.0, -6.0),
)
_BESIDE_REACH = 2.0  # times the cutoff, within which one of those must score
_SAME_DOSE = 1e-9  # of the doses' span


class Sharing(NamedTuple):
    memory: Array  # for a table
    ready: bool  # whether that holds the only table that is needed, and so is only read
    least_run: int  # of problems with the same doses, for which a table is made


class Starts(NamedTuple):
    problem: Indices
    position: Array
    chosen: Indices  # room for one problem's candidates


@inner
def score_rows(blocks: int, linear: int) -> int:
    """The scan's scratch, between the plan's own and that of the ranges."""
    return (2 + (linear + 1) * DOTS // 2) * blocks


@inner
def _place(p: Plan, w: Rows, knots: Array, layout: int, cells: Cells, block: int, steps: int) -> None:
    """Set `position` to a block of candidates. `candidates` says what the knots mean."""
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
            location = w[p.lower + p.location]
            near = -log(maximum(ON_BOUND, abs(location - nearest_dose(p, w, location))))
            shallow = minimum(p.power * knots[layout, k, 0], near + _LEAST_LOGIT)
            steep = maximum(p.power * knots[layout, k, steps], near + _GREATEST_LOGIT)
            shallow = maximum(shallow, minimum(p.power * w[p.lower + k], p.power * w[p.upper + k]))
            steep = minimum(steep, maximum(p.power * w[p.lower + k], p.power * w[p.upper + k]))
            share = w[p.anchor] / steps
            w[p.position + k] = p.power * (
                shallow + (steep - shallow) * share - _TAIL_DEPTH * (1.0 - share) ** _TAIL_POWER
            )
        w[p.position + k] = clip(w[p.position + k], w[p.lower + k], w[p.upper + k])
        w[p.position + p.location] += clip(w[p.step] / sharpness(p, w), -w[p.step + 1], w[p.step + 1])


@inner
def _score_directly(p: Plan, w: Rows, as_is: bool) -> Lanes:
    confine(p, w)
    enter(p, w)
    evaluate_columns(p, w)
    return minimum(project(p, w, as_is), math.inf)


@inner
def _same_targets(p: Plan, targets: Array, a: int, b: int) -> bool:
    """In a held coordinate's value, or else in the points at which a quantity is taken."""
    for column in range(0 if p.held >= 0 else p.about - p.target, targets.shape[1]):
        if targets[a, column] != targets[b, column]:
            return False
    return True


@inner
def _run(p: Plan, layouts: Layouts, design_of: Indices, task: Task, first: int, mix: bool) -> tuple[int, bool]:
    """Where the problems that can share a table with the first come to an end, and whether their weights differ."""
    layout_of, weights_of, curve_of, targets = layouts.layout_of, layouts.weights_of, task.curve_of, task.targets
    end = alike = first + 1
    layout, previous, mixed = layout_of[design_of[curve_of[first]]], weights_of[design_of[curve_of[first]]], False
    while end < curve_of.size and layout_of[design_of[curve_of[end]]] == layout:
        if p.held >= 0 and not _same_targets(p, targets, first, end):
            break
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
def _load(p: Plan, w: Rows, curves: Curves, task: Task, problem: int, first: int) -> None:
    """The doses and coordinates of the layout's first design, and all else of the problem's own."""
    curve, designs = task.curve_of[problem], curves.designs
    own = designs[curves.design_of[curve]]
    load_all(w, p.design, designs, first, designs.shape[1], 0)
    for row in range(p.root_weight, p.lower):
        w[row] = own[row - p.design]
    for row in range(p.linear_lower, p.first_dose):
        w[row] = own[row - p.design]
    load_all(w, p.curve, curves.responses, curve, curves.responses.shape[1], 0)
    load_all(w, p.targets, task.targets, problem, task.targets.shape[1], 0)
    w[p.iteration] = 0.0
    hold(p, w)


@inner
def _evaluate(p: Plan, w: Rows, grid: Grid, layout: int, table: Table, tabled: bool, mixed: bool, scores: Rows) -> None:
    """Score every candidate for the problem that is loaded, or tabulate them for responses of 0."""
    for i in range((p.n + grid.level_removed) * tabled):
        w[p.response + i] = 0.0
    for i in range(p.n * mixed):
        w[p.root_weight + i] = 1.0
    for j in grid.ranged:
        if tabled and j != THE_QUANTITY:
            w[p.active + j] = 0.0
    table.memory[0, HAS_OFFSET] = 0.0
    for block in range(table.blocks):
        _place(p, w, grid.knots, layout, grid.lattice.cells, block, grid.steps)
        sse = scores[block] = _score_directly(p, w, tabled)
        for k in range(p.nonlinear):
            table.memory[1 + (POSITION + k) * table.blocks + block] = w[p.position + k]
        if tabled:
            tabulate(p, w, sse, grid.centred, grid.ranged.size > 0, table, block)


@inner
def _steps_beside(p: Plan, w: Rows, cutoff: float, problem: int, starts: Starts, count: int) -> int:
    """A step can fall on either side of a dose that was not tested, however near that is to one that was.

    On each side, the best of each kind becomes a start if it is promising. Returns the number of starts after those.
    """
    place, span = least(held_dose(p, w)), w[p.last_dose, 0] - w[p.first_dose, 0]
    below, above = -math.inf, math.inf
    for i in range(p.n):
        gap = max(w[p.points + p.axis + i, 0], w[p.first_dose, 0]) - place
        below, above = max(below, gap) if gap <= 0.0 else below, min(above, gap) if gap > 0.0 else above
    if min(-below, above) <= _SAME_DOSE * span or not place > LOG_ZERO:
        return count
    for k in range(p.nonlinear):
        w[p.position + k] = 0.5 * (w[p.lower + k] + w[p.upper + k])
    for lane in range(WIDTH):
        (own, other), gap = _BESIDE_LOGITS[lane % (WIDTH // 2)], above if 2 * lane >= WIDTH else below
        w[p.step, lane] = max((own - other) / abs(gap), own * (p.n - 1) / span)
        w[p.position + p.location, lane] = place + gap * own / (own - other)
    w[p.position + p.steepness] = p.power * log(w[p.step])
    w[p.sse] = _score_directly(p, w, False)
    for first in range(0, WIDTH, WIDTH // BESIDE_STARTS):
        best = first
        for lane in range(first, first + WIDTH // BESIDE_STARTS):
            best = lane if w[p.sse, lane] < w[p.sse, best] else best
        if w[p.sse, best] <= _BESIDE_REACH * cutoff and abs(above if 2 * first >= WIDTH else below) < math.inf:
            starts.problem[count] = problem
            for k in range(p.nonlinear):
                starts.position[count, k] = w[p.position + k, best]
            count += 1
    return count


@entry
def scan(plans: Plan, scratch: Array, curves: Curves, task: Task, grid: Grid, sharing: Sharing, starts: Starts) -> int:
    """Write the starts, every problem's best coming first, and return how many there are. Fill `task.known` too."""
    p, w = on_stack(plans[0]), aligned_rows(scratch)
    lattice, layouts, chosen = grid.lattice, grid.layouts, starts.chosen
    blocks, problems, ranged = len(lattice.masks), task.curve_of.size, grid.ranged
    # Neighbours that do not exist are read, and masked, so the scores have spare rows on both sides.
    table, scores = Table(aligned_rows(sharing.memory), blocks), w + (p.end + blocks)
    parts, positions = scores + blocks, table.memory + (1 + POSITION * blocks)
    ranges = Ranges(ranged, w + (p.end + score_rows(blocks, p.linear)))
    tabled, mixed = sharing.ready, False
    end, count, turn = problems * tabled, problems, 0
    for problem in range(problems):
        curve = task.curve_of[problem]
        design, responses = curves.design_of[curve], curves.responses[curve]
        total = responses[p.total - p.curve]
        if problem >= end or not problem or not _same_targets(p, task.targets, problem - 1, problem):
            load_all(w, p.targets, task.targets, problem, task.targets.shape[1], 0)
            forget(ranges, blocks)
        if problem >= end:
            end, mixed, turn = problem + 1, False, 0
            if sharing.least_run <= problems:
                end, mixed = _run(p, layouts, curves.design_of, task, problem, ranged.size == 0)
            tabled, layout = end - problem >= sharing.least_run, layouts.layout_of[design]
            mixed &= tabled  # only a table can be reweighted
            _load(p, w, curves, task, problem, layouts.first[layout])
            _evaluate(p, w, grid, layout, table, tabled, mixed, scores)

        lowest = splat(math.inf)
        allowance = task.allowances[min(problem, task.allowances.size - 1)] if task.allowances.size else 0.0
        if mixed:
            for i in range(p.n):
                w[p.root_weight + i] = curves.designs[design, p.root_weight - p.design + i]
                w[p.response + i] = responses[i]
            lowest = score_reweighted(p, w, table, grid.centred, total, scores)
        elif tabled:
            if turn == 0:
                multiply(p, table, curves.directions, task.curve_of, problem, parts)
            own = Turn(parts, turn, total)
            lowest = score(table, own, scores)
            if ranged.size:
                centre = responses[p.centre - p.curve] * grid.level_removed
                set_ends(p, curves.designs[design], task.targets[problem], centre, ranges)
                best, slack = least(lowest), allowance + 2.0 * grid.margin * total
                lowest = add_costs(p, w, table, own, ranges, scores, best, slack)
            turn = (turn + 1) % DOTS
        else:
            for block in range(blocks):
                lowest = minimum(lowest, scores[block])

        best, tie, stray = least(lowest), _ROUNDING * total, layouts.strays[design]
        explained = abs(total - best)
        if stray:
            allowance += stray * math.sqrt(abs(best) * explained)  # about the error of a nominal design's scores
        cutoff = min(best + allowance + grid.margin * explained + grid.doubt * abs(best), 1e308)
        found = dips(scores, cutoff + _TIED_REACH * tie, tie, lattice.moves, lattice.masks, chosen)
        if not found:
            found, chosen[0] = 1, 0
            for cell in range(blocks * WIDTH):
                chosen[0] = cell if scores[0, cell] < scores[0, chosen[0]] else chosen[0]
        if task.known.size:
            foot, error = least_near(scores, chosen[0], grid.steps)
            foot += responses[p.pure_error - p.curve]
            task.known[problem] = foot if found == 1 and error + tie <= _READABLE * p.final_error * foot else math.nan
        nominal, carried = curves.designs[layouts.first[layouts.layout_of[design]]], stray > 0.0 and p.location >= 0
        for rank in range(found + carried):
            slot, cell = count if rank else problem, chosen[rank if rank < found else 0]
            starts.problem[slot], start = problem, starts.position[slot]
            refine(positions, scores, cell, tie, lattice.moves[: lattice.axes], lattice.masks, start)
            is_step = carried and carry_over(p, nominal, curves.designs[design], start, rank == found)
            for k in range(p.nonlinear):
                start[k] += 0.0 if carried and k == p.location else layouts.shifts[design, k]
            count += rank > 0 and (rank < found or is_step)
        if p.beside:
            _load(p, w, curves, task, problem, design)
            count = _steps_beside(p, w, cutoff, problem, starts, count)
    return count
