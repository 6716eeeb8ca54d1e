"""The ends of an interval as they are reported: each is checked, and searched again if it fails."""

import numpy as np

from halfmax.inference import crossing
from halfmax.inference.constraints import NOTHING, Constrained
from halfmax.inference.crossing import Ends
from halfmax.inference.status import Kind
from halfmax.inference.target import InnerPoints, Target
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver.projected.descent import pick_best
from halfmax.solver.projected.problems import ESTIMATE, Optima, Problems

_ABOVE, _BELOW = 1e-3, 0.012  # by how much the root of the profile, at an end's own parameters, may miss 1
_INSIDE = 1e-4  # and by how much it must fall short of 1, past an end, to move that end
_SMALL = 1e-4  # of a quantity's usual size. Nearer 0 than this, an end may be set by a constraint's slack.
_VANISHED = 1e-7  # of that size. An end that a limit draws this near 0 is 0.
_MATCHED = 1e-4  # the share of an end by which the value at its parameters may differ
_ROUNDING = 1e-9
_LEVEL = 0.01  # a change in the root of the profile, over a quarter of the walk, that counts as none
_PAST = 1e-4  # how far beyond an end, on the z scale, it is tested
_UNINFORMED = 1e4  # a Wald half-width, on the z scale, that is as good as infinite
_MOST_WALKS = 10  # for one end. Each starts on a ridge that the last one missed.


def _at_ends(target: Target, case: Indices, ends: Ends, side: int, polish: bool) -> tuple[Array, Array]:
    """The parameters at these cases' ends, (parameters, cases), and their sum of squares."""
    values, sse = np.empty((len(target.space.fixed), case.size)), np.empty(case.size)
    for own, chosen in ((target, ~ends.magnified[case]), (None, ends.magnified[case])):
        if (some := case[chosen]).size:
            z = ends.z[some] if own else target.magnified.to_z(some, ends.value[some])
            own, lean, position = own or target.magnified, side * target.one_sided, ends.position[some]
            found = own.batch.describe(problems := own.held(some, z, lean), position)
            if polish:
                better = own.batch.describe(problems, own.solve(some, z, lean, position, False, ESTIMATE).position)
                # The last step of a solve is not tried, and on a narrow ridge it can do harm.
                kept = better.sse <= found.sse * (1 + _ROUNDING)
                found = found._replace(
                    values=np.where(kept, better.values, found.values), sse=np.where(kept, better.sse, found.sse)
                )
            values[:, chosen], sse[chosen] = found.values, found.sse
    return values, sse


def witness(target: Target, case: Indices, ends: Ends, side: int) -> Array:
    """The parameters that attain these cases' ends."""
    return _at_ends(target, case, ends, side, polish=True)[0]


def _is_regular(target: Target, case: Indices, position: Array) -> Flags:
    """Whether the model is far from all of its limits there."""
    return np.asarray(target.batch.describe(Problems(target.curve[case]), position).suspect == 0)


def _is_lost(target: Constrained, case: Indices, ends: Ends, side: int) -> Flags:
    """Whether each finite end is too small for the usual scale to resolve, or so large that it lies off that."""
    value, z = ends.value[case], ends.z[case]
    lost = np.asarray(abs(value) < _SMALL * target.scale[1][case])
    if lost.any():
        attained = target.attained(case[lost], z[lost], ends.position[case[lost]], side)
        lost[lost] = ends.jumped[case[lost]] | ~(abs(attained - value[lost]) <= _MATCHED * abs(value[lost]))
    lost |= ends.jumped[case] & (abs(z - target.range.far[int(side < 0), case]) < _PAST)
    return lost


def _magnify(target: Constrained, case: Indices, ends: Ends, side: int) -> None:
    """Walk again by orders of magnitude, where an end is lost on the usual scale or seems open for no good reason."""
    finite, endless = case[ends.kind[case] == Kind.crossing], case[ends.kind[case] == Kind.open]
    finite, endless = finite[_is_lost(target, finite, ends, side)], endless[np.isinf(ends.value[endless])]
    endless = endless if target.one_sided else endless[:0]  # a ratio can pass through infinity
    if endless.size:
        endless = endless[_is_regular(target, endless, ends.position[endless])]
    if not (case := np.r_[finite, endless]).size:
        return
    fine, position = target.magnified, ends.position[case]
    (z, stride), sse = fine.at(case, position), target.batch.describe(Problems(target.curve[case]), position).sse
    start = InnerPoints(case, position, sse, z, np.clip(np.nan_to_num(stride, nan=1.0), 1e-9, 3.0))
    found = crossing.walk_from(fine, start, side, leaping=True)
    regular, crossed = _is_regular(target, case, found.position), found.kind == Kind.crossing
    # Towards a limit the search ends at some tiny value that stands for 0, or some huge one that stands for infinity.
    shrinking = ~regular & (side * found.value < 0) & (abs(found.value) < _VANISHED * target.scale[1][case])
    vanished = crossed & (shrinking | (abs(found.value) < NOTHING))
    found.value[vanished], found.jumped[vanished], found.magnified[~vanished] = 0.0, True, True
    found.kind[vanished & target.part.redundant[target.curve[case]]] = Kind.open
    found.z[:] = np.clip(target.to_z(case, found.value), *target.range.far[:, case])
    kept = (np.arange(case.size) < finite.size) | (regular & crossed)
    ends.put(case[kept], found.take(kept))


def _overflows(target: Target, case: Indices, ends: Ends, side: int) -> Flags:
    """Whether the formula overflows just past each end. Where it only has no value there, the end is real."""
    space, found = target.space, np.zeros(case.size, bool)
    beyond = target.solve(case, ends.z[case] + side * _PAST, side * target.one_sided, ends.position[case], False)
    for j in np.flatnonzero(~np.isfinite(beyond.sse)):
        design = target.design[case[j], None]
        try:
            space.columns(
                space.shape.kernels,
                list(space.designs.x[design].swapaxes(0, 1)),
                beyond.position[j, None],
                design,
                "raise",
            )
        except FloatingPointError:
            found[j] = True
    return found


def _has_levelled(target: Target, start: InnerPoints, ends: Ends, side: int) -> Flags:
    """Whether the profile was flat on the way to each end."""
    roots, position = [], start.position
    for share in (0.25, 0.5, 0.75):
        z = start.z + share * (ends.z[start.case] - start.z)
        _, position, sse, _ = target.solve(start.case, z, side * target.one_sided, position, globally=True)
        roots.append(np.minimum(crossing.root(target, start.case, sse), 1))
    return np.asarray((roots[2] < 1) & (abs(roots[2] - roots[1]) < _LEVEL))


def _withdraw(target: Target, start: InnerPoints, ends: Ends, side: int, values: Array) -> None:
    """An end that the arithmetic has set is none: it is open if the profile was flat, and else unresolved."""
    case, space = start.case, target.space
    stopped, jumps = target.batch.strained(target.curve[case], values[space.linear]), ends.jumped[case]
    if jumps.any():
        stopped[jumps] |= _overflows(target, case[jumps], ends, side)
    outside = side * (ends.z[case] - target.range.working[int(side > 0), case]) > 0
    if (doubtful := stopped | (outside & (space.has_ridges | target.part.redundant[target.curve[case]]))).any():
        flat = stopped & (target.at(case, ends.position[case])[1] > _UNINFORMED)
        flat[doubtful] |= _has_levelled(target, start.take(doubtful), ends, side)
        # A wide search would have got round an overflow that the end does not depend on.
        lost, level = case[stopped & (jumps | (not target.may_miss_ridges))], case[flat]
        ends.value[lost], ends.kind[lost] = np.nan, Kind.unresolved
        ends.value[level] = target.range.value[int(side > 0), level]
        ends.kind[level] = np.where(target.range.bounded[int(side > 0), level], Kind.bound, Kind.open)


def _beyond(target: Target, case: Indices, known: InnerPoints, ends: Ends, side: int) -> InnerPoints:
    """Points past these ends that are inside the set after all."""
    others, z = known.take(np.isin(known.case, case)), ends.z[case] + side * _PAST
    also = Optima(np.searchsorted(case, others.case), others.position, others.sse, others.sse > 0)
    _, position, sse, _ = target.solve_widely(case, z, side * target.one_sided, ends.position[case], also)
    inside = crossing.root(target, case, sse) < 1 - _INSIDE
    return InnerPoints(case, position, sse, z, target.at(case, position)[1]).take(inside)


def _check(
    target: Target, start: InnerPoints, known: InnerPoints, ends: Ends, side: int
) -> tuple[InnerPoints, InnerPoints]:
    """Where to walk from again: for ends that their own parameters do not attain, and for those that are too narrow."""
    start = start.take((ends.kind[start.case] == Kind.crossing) & (ends.value[start.case] != 0))
    if not (case := start.case).size:
        return start, start
    values, sse = _at_ends(target, case, ends, side, polish=False)
    if (stale := ~(crossing.root(target, case, sse) < 1 + _ABOVE)).any():
        values[:, stale], sse[stale] = _at_ends(target, case[stale], ends, side, polish=True)
    _withdraw(target, start, ends, side, values)
    miss, finite = crossing.root(target, case, sse) - 1, ends.kind[case] == Kind.crossing
    deep = case[finite & ~ends.magnified[case] & target.may_miss_ridges]
    further = _beyond(target, deep, known, ends, side) if deep.size else start.take(deep)
    attained = (miss < _ABOVE) & (ends.jumped[case] | (miss > -_BELOW))
    return start.take(finite & ~attained & ~np.isin(case, further.case)), further


def hull_end(target: Target, known: InnerPoints, calm: Flags, side: int) -> Ends:
    """The outermost value on one side. A case with no foothold is unresolved."""
    outermost = np.full(target.cases.size, -1)
    pick_best(known.case, -side * known.z, outermost)
    start = known.take(outermost[outermost >= 0])
    ends, failures = Ends.unresolved(target), np.zeros(target.cases.size, int)
    sure = calm[target.curve[start.case]] & target.smooth
    for attempt in range(_MOST_WALKS):
        ends.put(start.case, crossing.walk_from(target, start, side, sure, wary=attempt > 0))
        astray = ends.kind[start.case] == Kind.unresolved
        if isinstance(target, Constrained) and target.can_magnify:
            _magnify(target, start.case, ends, side)
        # Across a calm basin the model is nearly linear, and the walk's last solve was check enough.
        sure &= abs(ends.z[start.case] - start.z) < crossing.CALM_STRIDES * start.stride
        sure &= ~(ends.jumped | ends.magnified)[start.case]
        failed, further = _check(target, start.take(~sure), known, ends, side)
        failed = InnerPoints.joined([failed, start.take(astray)])
        failures[failed.case] += 1
        start = InnerPoints.joined([failed.take(failures[failed.case] < 2), further])
        start, sure = start.take(np.argsort(start.case)), np.zeros(start.case.size, bool)
        if not start.case.size:
            break
    lost = np.r_[start.case, np.flatnonzero(failures > 1)]
    ends.value[lost], ends.kind[lost] = np.nan, Kind.unresolved
    return ends
