"""Take walks to their ends without a return to Python: pose each round's trials, scan, descend and record."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from halfmax.kernel.compiler import entry, linked
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.elementary import LOG_ZERO
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import Plan, scratch
from halfmax.kernel.pipeline import inner
from halfmax.solver.projected.descent import Optima, descend
from halfmax.solver.projected.description import MAY_BE_LIMIT, QUANTITY, SSE, detail_rows
from halfmax.solver.projected.grids import Grid
from halfmax.solver.projected.loading import Curves, Task
from halfmax.solver.projected.plan import SIDE, SOFTNESS, TARGET
from halfmax.solver.projected.problems import ESTIMATE, PROFILE, Problems
from halfmax.solver.projected.scan import BESIDE_STARTS, Sharing, Starts, scan
from halfmax.solver.projected.starts import NO_SCANNER, ROUNDING, many_to_round, ready_scanner
from halfmax.solver.walk import (
    BOUND,
    CROSSING,
    INSIDE,
    LEAP,
    OPEN,
    START,
    WALKING,
    Breakpoints,
    Solutions,
    Walks,
    advance_walks,
    attains,
    root_of,
)

if TYPE_CHECKING:
    from halfmax.solver.projected.batch import Batch

# What z sets: the target itself; the target on a scale of sinh; or on that scale a dose or its logarithm.
PLAIN, WARPED, DOSE, LOG_DOSE = range(4)
NO_TIGHTENING = np.empty(0)
_HASHED = 7919.0  # spreads held values over the buckets
_scan, _descend, _advance_walks = linked(scan), linked(descend), linked(advance_walks)


class Hold(NamedTuple):
    """For each case, how a value of z becomes a problem."""

    curve: Indices
    targets: Array  # at any z
    origin: Array  # and the unit, of a scale of sinh
    unit: Array
    form: int
    fitted: Array  # by curve, the best position
    trusting: bool  # whether an end at a regular position needs no wider search
    tightening: Array = NO_TIGHTENING  # if it has room: the softness with which each solution is finished
    small: float = 0.0  # if there is a finer scale: the share of the unit below which an end may need that


class _Room(NamedTuple):
    """For one round. The problems are some of the walks' trials."""

    walk_of: Indices
    curve_of: Indices
    targets: Array
    thresholds: Array
    leaders: Indices
    problem: Indices  # and the next three: for each start
    position: Array
    sse: Array
    converged: Flags
    chosen: Indices
    details: Array
    allowances: Array


class _Scanning(NamedTuple):
    grid: Grid
    sharing: Sharing
    many: int  # problems, whose held value is rounded. At 0, global trials are left for the caller.


@inner
def _value(hold: Hold, case: int, z: float) -> float:
    return z if hold.form == PLAIN else hold.origin[case] + hold.unit[case] * math.sinh(z)


@inner
def _gather(walks: Walks, globally: bool, room: _Room, count: int) -> int:
    for index in range(walks.records.size):
        walk = walks.records[index]
        if walk.state == WALKING and (walk.globally and walk.probed) == globally:
            room.walk_of[count] = index
            count += 1
    return count


@inner
def _pose(p: Plan, walks: Walks, hold: Hold, room: _Room, count: int, step: float) -> None:
    """With a `step`, each value is rounded to that."""
    for problem in range(count):
        walk, row = walks.records[room.walk_of[problem]], room.targets[problem]
        value = _value(hold, walk.case, walk.side * walk.trial)
        for column in range(row.size):
            row[column] = hold.targets[walk.case, column]
        if hold.form >= DOSE:
            first, logarithm = p.quantity_points - p.target, math.log(value) if value > 0.0 else LOG_ZERO
            row[first], row[first + p.quantity_n] = (
                (value, logarithm) if hold.form == DOSE else (math.exp(value), value)
            )
        else:
            row[TARGET] = step * np.rint(value / step) if step else value
        if walks.one_sided:
            row[SIDE] = walk.side
        room.curve_of[problem] = hold.curve[walk.case]
        room.thresholds[problem] = walk.best + walk.budget


@inner
def _bucket(walks: Walks, hold: Hold, index: int, step: float, buckets: int) -> int:
    walk = walks.records[index]
    value = _value(hold, walk.case, walk.side * walk.trial)
    place = abs((np.rint(value / step) if step else value) * _HASHED + 0.25) % buckets
    return int(place) if place < buckets else 0  # and not NaN


@inner
def _group(walks: Walks, hold: Hold, step: float, room: _Room, count: int) -> None:
    """Bring together the trials that hold one value, to the nearest `step`, since neighbours share a table."""
    ends, before, bucket = room.leaders, room.problem, room.problem[count:]
    for place in range(count + 1):
        ends[place] = 0
    for place in range(count):
        before[place], bucket[place] = room.walk_of[place], _bucket(walks, hold, room.walk_of[place], step, count)
        ends[bucket[place] + 1] += 1
    for place in range(count):
        ends[place + 1] += ends[place]
    for place in range(count):
        room.walk_of[ends[bucket[place]]] = before[place]
        ends[bucket[place]] += 1


@inner
def _task(room: _Room, count: int) -> Task:
    return Task(room.curve_of[:count], room.targets[:count], room.allowances, room.sse[:0], room.thresholds[:count])


@inner
def _solve(plans: Plan, rows: Array, curves: Curves, room: _Room, count: int, starts: int) -> None:
    """With no starts, each problem's position is described."""
    optima = Optima(room.problem, room.position, room.sse[:starts], room.converged)
    details = room.details[: 0 if starts else len(room.details)]
    _descend(plans, rows, curves, _task(room, count), optima, room.leaders[: count + 2 * WIDTH], details)


@inner
def _set_trials(plans: Plan, rows: Array, curves: Curves, hold: Hold, walks: Walks, room: _Room, count: int) -> None:
    _pose(plans[0], walks, hold, room, count, 0.0)
    if hold.form >= DOSE:
        # The curve must come at least as far as the target, from whichever side the fitted one is on.
        for problem in range(count):
            for k in range(room.position.shape[1]):
                room.position[problem, k] = hold.fitted[room.curve_of[problem], k]
        _solve(plans, rows, curves, room, count, 0)
        for problem in range(count):
            short = room.targets[problem, TARGET] - room.details[QUANTITY, problem]
            room.targets[problem, SIDE] = 1.0 if short > 0.0 else -1.0 if short < 0.0 else 0.0


@inner
def _tighten(hold: Hold, walks: Walks, room: _Room, count: int) -> None:
    for problem in range(count if hold.tightening.size else 0):
        room.targets[problem, SOFTNESS] = hold.tightening[walks.records[room.walk_of[problem]].case]


@inner
def _check(plans: Plan, rows: Array, curves: Curves, hold: Hold, walks: Walks, room: _Room) -> None:
    """Mark the ends that are plain. Of the others, few are wrong."""
    count = 0
    for index in range(walks.records.size):
        walk = walks.records[index]
        resolved = not (hold.small and abs(_value(hold, walk.case, walk.end)) < hold.small * hold.unit[walk.case])
        walk.plain = (walk.local and resolved) or walk.state == BOUND or (walk.state == OPEN and not hold.small)
        among = walk.state == CROSSING and walk.near < walk.side * walk.end < walk.beyond
        if not walk.plain and (walk.state == OPEN or (among and resolved and hold.trusting)):
            walk.trial, room.walk_of[count] = walk.side * walk.end, index
            count += 1
    if count:
        _set_trials(plans, rows, curves, hold, walks, room, count)
        _tighten(hold, walks, room, count)
        for problem in range(count):
            for k in range(room.position.shape[1]):
                room.position[problem, k] = walks.positions[room.walk_of[problem], INSIDE, k]
        _solve(plans, rows, curves, room, count, 0)
    for problem in range(count):
        walk, at_limit = walks.records[room.walk_of[problem]], room.details[MAY_BE_LIMIT, problem] > 0.0
        attained = attains(root_of(walk, room.details[SSE, problem]), False)
        walk.plain = at_limit if walk.state == OPEN else attained and not at_limit


@entry
def _follow(
    plans: tuple[Plan, Plan],
    rows: Array,
    curves: Curves,
    scanning: _Scanning,
    hold: Hold,
    walks: Walks,
    breakpoints: Breakpoints,
    room: _Room,
) -> int:
    p = plans[0][0]
    while True:
        searched = _gather(walks, True, room, 0)
        count = starts = _gather(walks, False, room, searched if scanning.many else 0)
        if not count:
            if walks.final and not searched:
                _check(plans[0], rows, curves, hold, walks, room)
            return searched
        searched *= scanning.many > 0
        step = ROUNDING * (searched >= scanning.many)
        if searched and p.held >= 0:
            _group(walks, hold, step, room, searched)
        _set_trials(plans[0], rows, curves, hold, walks, room, count)
        for problem in range(count):
            own, leaping = walks.positions[room.walk_of[problem]], walks.records[room.walk_of[problem]].leaping
            room.problem[problem] = room.problem[starts] = problem
            for k in range(own.shape[1]):
                room.position[problem, k], room.position[starts, k] = own[LEAP if leaping else START, k], own[START, k]
            starts += leaping
        if searched:
            _pose(p, walks, hold, room, searched if step else 0, step)
            more = Starts(room.problem[starts:], room.position[starts:], room.chosen)
            starts += _scan(plans[0], rows, curves, _task(room, searched), scanning.grid, scanning.sharing, more)
            _pose(p, walks, hold, room, searched if step else 0, 0.0)
        _solve(plans[0], rows, curves, room, count, starts)
        if hold.tightening.size:
            _tighten(hold, walks, room, count)
            _solve(plans[1], rows, curves, room, count, starts)
        solved = Solutions(room.leaders, room.sse, room.position)
        _advance_walks(walks, room.walk_of[:count], searched, solved, breakpoints)


def follow(batch: "Batch", problems: Problems, hold: Hold, walks: Walks, breakpoints: Breakpoints, scans: bool) -> int:
    """`problems` are those of `hold`. Unless it `scans`, walks stop at a global trial. Returns how many have."""
    (plans, layout), (count, _, size), space = batch.plan(problems, PROFILE), walks.positions.shape, batch.space
    using = ready_scanner(batch, problems) if scans else NO_SCANNER
    starts, height = count * (2 + using.most), detail_rows(space.shape.nonlinear, len(space.linear))
    room = _Room(
        walk_of=np.empty(count, np.int64),
        curve_of=np.empty(count, np.int64),
        targets=np.empty((count, hold.targets.shape[1])),
        thresholds=np.empty(count),
        leaders=np.empty(count + 2 * WIDTH, np.int64),
        problem=np.empty(starts, np.int64),
        position=np.empty((starts, size)),
        sse=np.empty(starts),
        converged=np.empty(starts, bool),
        chosen=np.empty(using.most - BESIDE_STARTS, np.int64),
        details=np.empty((height, count + WIDTH)),
        allowances=batch.allowance_of(None),
    )
    scanning = _Scanning(using.grid, using.sharing, many_to_round(space, problems.held) * scans)
    both = plans, batch.plan(problems, ESTIMATE)[0] if hold.tightening.size else plans
    rows = scratch(layout.end + max(using.rows, height), layout.fences)
    return _follow(both, rows, batch.tables, scanning, hold, walks, breakpoints, room)
