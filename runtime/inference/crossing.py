"""The ends of a quantity's confidence set, and the pieces between them."""

import numpy as np

from halfmax.inference.status import Kind
from halfmax.inference.target import Ends, Target
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver import walk
from halfmax.solver.walk import InnerPoints, Profiles, Walks

BOTH = 0  # sides
_PIECE_GRID = 48  # a gap narrower than this grid's step can be missed
_KINDS = np.zeros(walk.BOUND + 1, np.int8)
_KINDS[[walk.CROSSING, walk.JUMP, walk.OPEN, walk.BOUND]] = Kind.crossing, Kind.crossing, Kind.open, Kind.bound


def root(target: Target, case: Indices, sse: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.sqrt(np.maximum(sse - target.best[case], 0) / target.budget[case])


def begin(
    target: Target, known: InnerPoints, side: int, quadratic: Flags | None = None, careful: Flags | None = None
) -> Walks:
    """From each point on one side, or on BOTH from each case's outermost. With `quadratic`, their ends are final."""
    count, group = (known.case.size, np.arange(known.case.size)) if side else (2 * target.cases.size, known.case)
    positions, final = np.empty((count, walk.POSITIONS, known.position.shape[1])), quadratic is not None
    walks = Walks(np.zeros(count, walk.WALK), positions, target.one_sided, final)
    local = quadratic if quadratic is not None and target.smooth else np.zeros(target.cases.size, bool)
    profiles = Profiles._make(map(np.ascontiguousarray, (target.best, target.budget, *target.range[:3], local)))
    careful = target.needs_global(known.case, known.position) if careful is None else careful
    walk.begin_walks(walks, side, group, InnerPoints._make(map(np.ascontiguousarray, known)), careful, profiles)
    return walks


def advance(target: Target, walks: Walks, widely: bool = False, to_bracket: bool = False) -> None:
    """Until each walk has ended or, with `to_bracket`, has a bracket."""
    breakpoints, records = target.breakpoints(), walks.records
    while widely or target.follow(walks, breakpoints):
        active = np.flatnonzero(records["state"] == walk.WALKING)
        if to_bracket:
            active = active[records["outside"][active] >= records["far"][active]]
        if not active.size:
            return
        globally = records["globally"][active]
        for flag, turn in ((False, active[~globally]), (True, active[globally])):
            if turn.size:
                case, side, start = records["case"][turn], records["side"][turn], walks.positions[turn, walk.START]
                z, lean = side * records["trial"][turn], side * walks.one_sided
                found = (
                    target.solve_widely(case, z, int(lean[0]), start)
                    if widely
                    else target.solve(case, z, lean, start, flag)
                )
                solved = walk.Solutions(np.arange(turn.size), found.sse, found.position)
                walk.advance_walks(walks, turn, turn.size * flag, solved, breakpoints)


def read(target: Target, walks: Walks, case: Indices, edge: Array) -> Ends:
    """As the walks left them, in the shape of `edge`, which has the quantity's value at the end of each search."""
    records, position = walks.records.reshape(edge.shape), walks.positions[:, walk.INSIDE]
    state, z = records["state"], records["end"].copy()
    value = np.where(state >= walk.OPEN, edge, target.from_z(case, z))
    position = position.reshape(*edge.shape, position.shape[1])
    return Ends(value, _KINDS.take(state), z, position, state == walk.JUMP, np.zeros(edge.shape, bool))


def resolve(target: Target, case: Indices, ends: Ends, records: walk.Walk, side: int) -> Ends:
    """Settle the jumps, and the crossings that only the edge of the search has set."""
    value, kind, z, position = ends[:4]
    edge = target.range.value[int(side > 0), case]
    if (jumps := np.flatnonzero(ends.jumped)).size:
        value[jumps], beyond = target.resolve_jump(case[jumps], z[jumps], position[jumps], side)
        kind[jumps[beyond]], z[jumps] = Kind.open, side * records["inside"][jumps]
    finite = np.flatnonzero(kind == Kind.crossing)
    endless = finite[target.runs_off(case[finite], position[finite], side)]
    value[endless] = edge[endless]
    # A crossing can lie past the largest number.
    kind[(kind == Kind.crossing) & (value == edge)] = Kind.open
    return ends


def _run(target: Target, case: Indices, walks: Walks, side: int, widely: bool = False) -> Ends:
    advance(target, walks, widely)
    if widely and not walks.one_sided:
        # With a value held exactly, a narrow ridge leaves no room for the secant's last, untried correction.
        records = walks.records
        tried = (records["state"] == walk.CROSSING) & (abs(records["last_root"] - 1) < walk.NEARLY_ARRIVED)
        records["end"][tried] = side * records["last"][tried]
    return resolve(
        target, case, read(target, walks, case, target.range.value[int(side > 0), case]), walks.records, side
    )


def walk_from(target: Target, start: InnerPoints, side: int, widely: bool = False, any_stride: bool = False) -> Ends:
    """`widely` searches so at every step. With `any_stride`, one step may cross the whole range."""
    walks = begin(target, start, side, careful=np.ones(start.case.size, bool) if widely else None)
    if any_stride:
        walks.records["stride"] = np.inf
    return _run(target, start.case, walks, side, widely)


def is_open(target: Target, start: InnerPoints) -> Flags:
    """Whether each case reaches an edge of the domain. It is much cheaper than finding the ends."""
    walks = begin(target, start, BOTH, careful=np.zeros(start.case.size, bool))
    advance(target, walks, to_bracket=True)
    return np.asarray((walks.records["state"] == walk.OPEN).reshape(2, -1).any(0))


def far_inner_points(target: Target, case: Indices, quadratic: Flags | None = None) -> InnerPoints:
    """The ends of the search, where they lie within the threshold. In a `quadratic` basin a local solve can tell."""
    far, position = target.range.far, target.best_position(case)
    walks = begin(target, InnerPoints(case, position, target.best[case], far[:, case].mean(0), far[1, case]), BOTH)
    records = walks.records
    records["trial"], records["most_rounds"] = records["far"], 1
    records["globally"] = True if quadratic is None else ~quadratic[records["case"]]
    advance(target, walks)
    reached = records["state"] >= walk.OPEN
    case, z, used = (records[name][reached] for name in ("case", "end", "inside_root"))
    return InnerPoints(
        case, walks.positions[reached, walk.INSIDE], target.best[case] + used**2 * target.budget[case], z, z**2
    )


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
    position = np.vstack([lower.position[case[: grid.size]], known.position[own]])
    order = np.lexsort([z, case])
    case, z = case[order], z[order]
    found = target.solve(case, z, 0, position[order], globally=True)
    inside = (root(target, case, found.sse) <= 1) | (order >= grid.size) | (z <= lower.z[case]) | (z >= upper.z[case])

    edges: list[list[float]] = [[] for _ in target.cases]
    for side in (1, -1):
        last = np.flatnonzero((np.diff(case) == 0) & (np.diff(inside.astype(int)) == -side)) + (side < 0)
        start = InnerPoints(
            case[last], found.position[last], found.sse[last], z[last], abs(z[last + side] - z[last]) / 2
        )
        walks = begin(target, start, side, careful=np.ones(last.size, bool))
        records = walks.records
        records["outside"], records["confirmed"] = side * z[last + side], True
        records["trial"], records["near"] = (records["inside"] + records["outside"]) / 2, -np.inf
        for index, value in zip(
            start.case, _run(target, start.case, walks._replace(one_sided=False), side).value, strict=True
        ):
            edges[index].append(float(value))
    result: list[list[tuple[float, float]]] = [[] for _ in target.cases]
    for index in usable:
        ordered = [float(lower.value[index]), *sorted(edges[index]), float(upper.value[index])]
        result[index] = list(zip(ordered[::2], ordered[1::2], strict=True))
    return result
