"""The ends of an interval as they are reported: each is checked, and searched again if it fails."""

from functools import partial

import numpy as np

from halfmax.inference import crossing
from halfmax.inference.status import Kind
from halfmax.inference.target import PAST, Ends, Target
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.parallel import in_threads
from halfmax.solver.walk import ABOVE, InnerPoints, Walk, attains

_INSIDE = 1e-4  # by how much the root of the profile must fall short of 1, past an end, to move that end
_LEVEL = 0.01  # a change in the root of the profile, over a quarter of the walk, that counts as none
_UNINFORMED = 1e4  # a Wald half-width, on the z scale, that is as good as infinite
_THREADED_CASES = 200  # with fewer, a thread for each side costs more than it saves
_MOST_WALKS = 10  # for one end. Each starts on a ridge that the last one missed.


def _has_levelled(target: Target, start: InnerPoints, ends: Ends, side: int) -> Flags:
    """Whether the profile was flat on the way to each end."""
    roots, position = [], start.position
    for share in (0.25, 0.5, 0.75):
        z = start.z + share * (ends.z[start.case] - start.z)
        found = target.solve(start.case, z, side * target.one_sided, position, globally=True)
        position = found.position
        roots.append(np.minimum(crossing.root(target, start.case, found.sse), 1))
    return np.asarray((roots[2] < 1) & (abs(roots[2] - roots[1]) < _LEVEL))


def _withdraw(target: Target, start: InnerPoints, ends: Ends, side: int, values: Array) -> None:
    """An end that the arithmetic has set is none: it is open if the profile was flat, and else unresolved."""
    case = start.case
    stopped, jumps = target.is_strained(case, ends, side, values), ends.jumped[case]
    outside = side * (ends.z[case] - target.range.working[int(side > 0), case]) > 0
    if (doubtful := stopped | (outside & target.may_lose_valleys(case))).any():
        flat = stopped & (target.at(case, ends.position[case])[1] > _UNINFORMED)
        flat[doubtful] |= _has_levelled(target, start.take(doubtful), ends, side)
        # A wide search would have got round an overflow that the end does not depend on.
        lost, level = case[stopped & (jumps | (not target.may_miss_ridges))], case[flat]
        ends.value[lost], ends.kind[lost] = np.nan, Kind.unresolved
        ends.value[level] = target.range.value[int(side > 0), level]
        ends.kind[level] = np.where(target.range.bounded[int(side > 0), level], Kind.bound, Kind.open)


def _beyond(target: Target, case: Indices, known: InnerPoints, ends: Ends, side: int) -> InnerPoints:
    """Points past these ends that are inside the set after all."""
    others, z = known.take(np.isin(known.case, case)), ends.z[case] + side * PAST
    also = others._replace(case=np.searchsorted(case, others.case))
    found = target.solve_widely(case, z, side * target.one_sided, ends.position[case], also)
    inside = crossing.root(target, case, found.sse) < 1 - _INSIDE
    return InnerPoints(case, found.position, found.sse, z, target.at(case, found.position)[1]).take(inside)


def _check(
    target: Target, start: InnerPoints, known: InnerPoints, ends: Ends, side: int
) -> tuple[InnerPoints, InnerPoints]:
    """Where to walk from again: for ends that their own parameters do not attain, and for those that are too narrow."""
    start = start.take((ends.kind[start.case] == Kind.crossing) & (ends.value[start.case] != 0))
    if not (case := start.case).size:
        return start, start
    values, sse = target.witnesses(case, ends, side, polish=False)
    if (stale := ~(crossing.root(target, case, sse) < 1 + ABOVE)).any():
        values[:, stale], sse[stale] = target.witnesses(case[stale], ends, side, polish=True)
    _withdraw(target, start, ends, side, values)
    # Where the equations cannot be solved the objective is infinite, but it is not the data that rule those values out.
    lost = case[(ends.kind[case] == Kind.crossing) & target.borders_failure(case, values)]
    ends.value[lost], ends.kind[lost] = np.nan, Kind.unresolved
    attained, finite = attains(crossing.root(target, case, sse), ends.jumped[case]), ends.kind[case] == Kind.crossing
    deep = case[finite & ~ends.magnified[case] & target.may_miss_ridges]
    further = _beyond(target, deep, known, ends, side) if deep.size else start.take(deep)
    return start.take(finite & ~attained & ~np.isin(case, further.case)), further


def _settle(target: Target, known: InnerPoints, ends: Ends, records: Walk, case: Indices, side: int) -> None:
    """Check these cases' ends on one side, and walk again to those that fail."""
    case = case[records["first"][case] >= 0]
    start, sure, failures = known.take(records["first"][case]), records["local"][case], np.zeros(target.cases.size, int)
    found = crossing.resolve(target, case, ends.take(case), records[case], side)
    for _ in range(_MOST_WALKS):
        ends.put(start.case, found)
        astray = found.kind == Kind.unresolved
        target.refine(start.case, ends, side)
        # Across a quadratic basin, the walk's last solve was check enough.
        sure &= ~(ends.jumped | ends.magnified)[start.case]
        if sure.all() and not astray.any():
            return
        failed, further = _check(target, start.take(~sure), known, ends, side)
        failed = InnerPoints.joined([failed, start.take(astray)])
        failures[failed.case] += 1
        start = InnerPoints.joined([failed.take(failures[failed.case] < 2), further])
        start, sure = start.take(np.argsort(start.case)), np.zeros(start.case.size, bool)
        if not start.case.size:
            break
        found = crossing.walk_from(target, start, side, widely=True)
    lost = np.concatenate([start.case, np.flatnonzero(failures > 1)])
    ends.value[lost], ends.kind[lost] = np.nan, Kind.unresolved


def hull(target: Target, known: InnerPoints, quadratic: Flags, threads: int = 1) -> Ends:
    """The outermost value on each side, (2, cases). A case with no inner point is unresolved.

    quadratic: the cases that have one basin, so small that the model is nearly linear across it.
    """
    walks, count = crossing.begin(target, known, crossing.BOTH, quadratic), target.cases.size
    records = walks.records.reshape(2, count)
    if count > _THREADED_CASES:  # which alone decides how the work is split, so that no result depends on the threads
        positions = walks.positions.reshape(2, count, *walks.positions.shape[1:])
        sides = [walks._replace(records=records[row], positions=positions[row]) for row in (0, 1)]
        in_threads(partial(crossing.advance, target), sides, threads)
    else:
        crossing.advance(target, walks)
        threads = 1
    ends, plain = crossing.read(target, walks, target.cases, target.range.value), records["plain"]
    if np.count_nonzero(plain) < plain.size:

        def settle(row: int) -> None:
            _settle(target, known, ends.take(row), records[row], np.flatnonzero(~plain[row]), 2 * row - 1)

        in_threads(settle, np.flatnonzero(~plain.all(1)).tolist(), threads)
    return target.conclude(ends)
