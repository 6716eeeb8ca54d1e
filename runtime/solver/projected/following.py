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
from halfmax.solver.projected.description import QUANTITY, detail_rows
from halfmax.solver.projected.grids import Grid
from halfmax.solver.projected.loading import Curves, Task
from halfmax.solver.projected.plan import SIDE, SOFTNESS, TARGET
from halfmax.solver.projected.problems import ESTIMATE, PROFILE, Problems
from halfmax.solver.projected.scan import BESIDE_STARTS, Sharing, Starts, scan
from halfmax.solver.projected.starts import NO_SCANNER, ROUNDING, many_to_round, scanner
from halfmax.solver.walk import START, WALKING, Breakpoints, Walks, advance_walks

if TYPE_CHECKING:
    from halfmax.solver.projected.batch import Batch

# What z sets: the target itself; the target on a scale of sinh; or on that scale a dose or its logarithm.
PLAIN, WARPED, DOSE, LOG_DOSE = range(4)
NO_TIGHTENING = np.empty(0)
_HASHED = 7919.0  # spreads held values over the buckets
_scan, _descend, _advance_walks = map(linked, (scan, descend, advance_walks))


class Hold(NamedTuple):
    """For each case, how a value of z becomes a problem."""

    curve: Indices
    targets: Array  # at any z
    origin: Array  # and the unit, of a scale of sinh
    unit: Array
    form: int
    one_sided: bool
    tightening: Array  # if it has room: the softness with which each solution is finished
    fitted: Array  # by curve, the best position


class _Room(NamedTuple):
    """For one round. The problems are some of the walks' trials."""

    walk_of: Indices
    curve_of: Indices
    targets: Array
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
        if walk.state == WALKING and walk.globally == globally:
            room.walk_of[count] = index
            count += 1
    return count


@inner
def _pose(p: Plan, walks: Walks, hold: Hold, room: _Room, count: int) -> None:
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
            row[TARGET] = value
        if hold.one_sided:
            row[SIDE] = walk.side
        room.curve_of[problem] = hold.curve[walk.case]


@inner
def _bucket(walks: Walks, hold: Hold, index: int, step: float, buckets: int) -> int:
    walk = walks.records[index]
    value = _value(hold, walk.case, walk.side * walk.trial)
    return int(abs((np.rint(value / step) if step else value) * _HASHED + 0.25) % buckets)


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
    return Task(room.curve_of[:count], room.targets[:count], room.allowances, room.sse[:0])


@inner
def _solve(plans: Plan, rows: Array, curves: Curves, room: _Room, count: int, starts: int) -> None:
    """With no starts, each problem's position is described."""
    optima = Optima(room.problem, room.position, room.sse[:starts], room.converged)
    details = room.details[: 0 if starts else len(room.details)]
    _descend(plans, rows, curves, _task(room, count), optima, room.leaders[: count + 2 * WIDTH], details)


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
    p, size = plans[0][0], room.position.shape[1]
    while True:
        searched = _gather(walks, True, room, 0)
        count = starts = _gather(walks, False, room, searched if scanning.many else 0)
        if not count:
            return searched
        searched *= scanning.many > 0
        step = ROUNDING * (searched >= scanning.many)
        if searched and p.held >= 0:
            _group(walks, hold, step, room, searched)
        _pose(p, walks, hold, room, count)
        if hold.form >= DOSE:
            # The curve must come at least as far as the target, from whichever side the fitted one is on.
            for problem in range(count):
                for k in range(size):
                    room.position[problem, k] = hold.fitted[room.curve_of[problem], k]
            _solve(plans[0], rows, curves, room, count, 0)
            for problem in range(count):
                short = room.targets[problem, TARGET] - room.details[QUANTITY, problem]
                room.targets[problem, SIDE] = (short > 0.0) - (short < 0.0)
        for problem in range(count):
            room.problem[problem] = problem
            for k in range(size):
                room.position[problem, k] = walks.positions[room.walk_of[problem], START, k]
        if searched:
            for problem in range(searched if step else 0):
                room.targets[problem, TARGET] = step * np.rint(room.targets[problem, TARGET] / step)
            more = Starts(room.problem[count:], room.position[count:], room.chosen)
            starts += _scan(plans[0], rows, curves, _task(room, searched), scanning.grid, scanning.sharing, more)
            _pose(p, walks, hold, room, searched if step else 0)
        _solve(plans[0], rows, curves, room, count, starts)
        if hold.tightening.size:
            for problem in range(count):
                room.targets[problem, SOFTNESS] = hold.tightening[walks.records[room.walk_of[problem]].case]
            _solve(plans[1], rows, curves, room, count, starts)
        _advance_walks(walks, room.walk_of[:count], room.leaders, room.sse, room.position, breakpoints)


def follow(batch: "Batch", problems: Problems, hold: Hold, walks: Walks, breakpoints: Breakpoints, scans: bool) -> int:
    """`problems` are those of `hold`. Unless it `scans`, walks stop at a global trial. Returns how many have."""
    (plans, layout), count, space = batch.plan(problems, PROFILE), walks.records.size, batch.space
    using = scanner(batch, problems) if scans else NO_SCANNER
    starts, height = count * (1 + using.most), detail_rows(space.shape.nonlinear, len(space.linear))
    room = _Room(
        *(np.empty(count, np.int64), np.empty(count, np.int64), np.empty((count, hold.targets.shape[1]))),
        *(
            np.empty(count + 2 * WIDTH, np.int64),
            np.empty(starts, np.int64),
            np.empty((starts, walks.positions.shape[2])),
        ),
        *(np.empty(starts), np.empty(starts, bool), np.empty(using.most - BESIDE_STARTS, np.int64)),
        *(np.empty((height, count + WIDTH)), batch.allowance_of(None)),
    )
    scanning = _Scanning(using.grid, using.sharing, many_to_round(space, problems.held) * scans)
    both = plans, batch.plan(problems, ESTIMATE)[0] if hold.tightening.size else plans
    rows = scratch(layout.end + max(using.rows, height), layout.fences)
    return _follow(both, rows, batch.tables, scanning, hold, walks, breakpoints, room)
