"""The ends of a quantity's confidence set, and the pieces between them."""

import numpy as np

from halfmax.inference.status import Kind
from halfmax.inference.target import Ends, InnerPoints, Target
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver import walk

LOCAL_STRIDES = 1.6  # how far from a quadratic basin's optimum, in Wald half-widths, a local solve is trusted
_PIECE_GRID = 48  # a gap narrower than this grid's step can be missed
_GLOBAL_STRIDE = 0.05  # the least stride where every solve is global, and so dear
_OVERSHOOT, _LEAST_STRIDE = 1.01, 1e-13  # the first trial aims just past the cutoff, and must survive rounding
_FEWEST_STRIDES = 6  # across the working range, so that the first does not pass over a feature


def root(target: Target, case: Indices, sse: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.sqrt(np.maximum(sse - target.best[case], 0) / target.budget[case])


def _advance(
    target: Target,
    case: Indices,
    walks: walk.Walk,
    inside: Array,
    side: int,
    one_sided: bool,
    widely: bool = False,
    to_bracket: bool = False,
) -> None:
    """Walks are on the scale side*z, so that they all move upwards. `to_bracket` stops each once it has one."""
    breakpoints, rows = target.breakpoints()
    breakpoints, walks["breakpoint_row"] = side * breakpoints, rows[case]
    start, outside = inside.copy(), np.full(inside.shape, np.nan)
    active = np.flatnonzero(walks["state"] == walk.WALKING)
    while active.size:
        globally = walks["globally"][active] > 0
        for flag, turn in ((False, active[~globally]), (True, active[globally])):
            if turn.size:
                asked = case[turn], side * walks["trial"][turn], side * one_sided, start.take(turn, axis=0)
                found = target.solve_widely(*asked) if widely else target.solve(*asked, flag)
                roots = root(target, case[turn], found.sse)
                walk.advance_walks(walks, turn, roots, found.position, inside, outside, start, breakpoints)
        active = active[walks["state"][active] == walk.WALKING]
        if to_bracket:
            active = active[walks["outside"][active] >= walks["far"][active]]


def _run(
    target: Target, case: Indices, walks: walk.Walk, inside: Array, side: int, one_sided: bool, widely: bool = False
) -> Ends:
    _advance(target, case, walks, inside, side, one_sided, widely)
    state, which = walks["state"], int(side > 0)
    # Where a value is held exactly, a narrow ridge leaves no room for the secant's last correction, which is not tried.
    tried = (state == walk.CROSSING) & (abs(walks["last_root"] - 1) < walk.NEARLY_ARRIVED)
    z = side * np.where(tried & (widely and not one_sided), walks["last"], walks["end"])
    reached = state == walk.REACHED
    value = np.where(reached, target.range.value[which, case], target.from_z(case, z))
    kind = np.where(reached, np.where(target.range.bounded[which, case], Kind.bound, Kind.open), Kind.crossing)
    if (jumps := np.flatnonzero(state == walk.JUMP)).size:
        value[jumps], beyond = target.resolve_jump(case[jumps], z[jumps], inside[jumps], side)
        kind[jumps[beyond]] = Kind.open
    finite = np.flatnonzero(kind == Kind.crossing)
    if (endless := finite[target.runs_off(case[finite], inside[finite], side)]).size:
        value[endless] = target.range.value[which, case[endless]]
    value[state == walk.LOST], kind[state == walk.LOST] = np.nan, Kind.unresolved
    # A crossing can lie past the largest number.
    kind[(kind == Kind.crossing) & (value == target.range.value[which, case])] = Kind.open
    z = np.where(state == walk.JUMP, side * walks["inside"], np.where(reached, side * walks["far"], z))
    return Ends(value, kind.astype(np.int8), z, inside, state == walk.JUMP, np.zeros(z.size, bool))


def _begin(target: Target, case: Indices, z: Array, sse: Array, stride: Array, side: int) -> walk.Walk:
    working, far = (side * ends[::side, case] for ends in target.range[:2])
    used = np.minimum(root(target, case, sse), 1)
    stride = np.where(np.isnan(stride), 1.0, stride) * (_OVERSHOOT - used)
    stride = np.minimum(np.maximum(stride, _LEAST_STRIDE), (working[1] - working[0]) / _FEWEST_STRIDES)
    return walk.begin(np.maximum(side * z, far[0]), used, stride, working[0], working[1], far[1])


def walk_from(
    target: Target,
    start: InnerPoints,
    side: int,
    quadratic: Flags | bool = False,
    widely: bool = False,
    any_stride: bool = False,
) -> Ends:
    """`widely` searches so at every step. With `any_stride`, one step may cross the whole range."""
    case, position, sse, z, stride = start
    walks = _begin(target, case, z, sse, stride, side)
    walks["local_until"] = np.where(quadratic, side * z + LOCAL_STRIDES * stride, -np.inf)
    if any_stride:
        walks["stride"] = np.inf
    if (careful := np.flatnonzero(target.needs_global(case, position) | widely)).size:
        own = walks[careful]
        own["always_global"], own["globally"], own["stride"] = 1, 1, np.maximum(own["stride"], _GLOBAL_STRIDE)
        own["trial"] = np.minimum(np.maximum(own["trial"], own["inside"] + _GLOBAL_STRIDE), own["far"])
        walks[careful] = own
    return _run(target, case, walks, position.copy(), side, target.one_sided, widely)


def is_open(target: Target, start: InnerPoints, side: int) -> Flags:
    """Whether each walk reaches the edge of the domain. It is much cheaper than finding the end that it meets."""
    walks = _begin(target, start.case, start.z, start.sse, start.stride, side)
    _advance(target, start.case, walks, start.position.copy(), side, target.one_sided, to_bracket=True)
    return np.asarray((walks["state"] == walk.REACHED) & ~target.range.bounded[int(side > 0), start.case])


def pieces(target: Target, known: InnerPoints, lower: Ends, upper: Ends) -> list[list[tuple[float, float]]]:
    """For each case, the separate ranges that make up its set, found between the inner points and on a grid."""
    usable = np.flatnonzero((lower.kind != Kind.unresolved) & (upper.kind != Kind.unresolved))
    spread = np.bincount(known.case, minlength=target.cases.size)[usable] > 1
    wide = usable[spread]  # with one optimum the set is connected
    ends = np.array([lower.z[wide], upper.z[wide]])
    core = np.clip(target.range.working[:, wide], *ends)
    grid = np.vstack([np.linspace(ends[0], ends[1], _PIECE_GRID // 3), np.linspace(core[0], core[1], _PIECE_GRID)])
    own = np.isin(known.case, wide)
    case = np.r_[np.tile(wide, len(grid)), known.case[own]]
    z = np.clip(np.r_[grid.ravel(), known.z[own]], lower.z[case], upper.z[case])
    start = np.vstack([lower.position[case[: grid.size]], known.position[own]])
    order = np.lexsort([z, case])
    case, z = case[order], z[order]
    found = target.solve(case, z, 0, start[order], globally=True)
    inside = (root(target, case, found.sse) <= 1) | (order >= grid.size) | (z <= lower.z[case]) | (z >= upper.z[case])

    edges: list[list[float]] = [[] for _ in target.cases]
    for side in (1, -1):
        last = np.flatnonzero((np.diff(case) == 0) & (np.diff(inside.astype(int)) == -side)) + (side < 0)
        walks = _begin(target, case[last], z[last], found.sse[last], abs(z[last + side] - z[last]) / 2, side)
        walks["outside"] = side * z[last + side]
        walks["trial"], walks["near"] = (walks["inside"] + walks["outside"]) / 2, -np.inf
        walks["always_global"] = walks["globally"] = walks["confirmed"] = 1
        for index, value in zip(
            case[last], _run(target, case[last], walks, found.position[last], side, False).value, strict=True
        ):
            edges[index].append(float(value))
    result: list[list[tuple[float, float]]] = [[] for _ in target.cases]
    for index in usable:
        ordered = [float(lower.value[index]), *sorted(edges[index]), float(upper.value[index])]
        result[index] = list(zip(ordered[::2], ordered[1::2], strict=True))
    return result
