"""The ends of a quantity's confidence set, and the pieces between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.inference.estimate import Part
from halfmax.inference.status import Kind, Status
from halfmax.inference.target import InnerPoints, Target
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver import walk
from halfmax.solver.projected.problems import Optima, Problems
from halfmax.solver.projected.restarts import other_optima

_PIECE_GRID = 48
CALM_STRIDES = 1.6  # how far from such a basin's optimum, in Wald half-widths, a local solve is trusted
_WARY_STRIDE = 0.05
_CALM, _INTRICATE_CALM = 0.7, 0.3  # the Wald half-width, in any coordinate, below which a basin is small


class Ends(NamedTuple):
    """One side, for each case."""

    value: Array
    kind: NDArray[np.int8]
    z: Array
    position: Array
    jumped: Flags  # the profile passes the cutoff by a jump
    magnified: Flags  # it was found on the quantity's magnified scale

    @staticmethod
    def unresolved(target: Target) -> "Ends":
        value, z = np.full((2, target.cases.size), np.nan)
        jumped, magnified = np.zeros((2, z.size), bool)
        return Ends(value, np.zeros(z.size, np.int8), z, target.part.position[target.curve], jumped, magnified)

    def take(self, chosen: Flags) -> "Ends":
        return Ends._make(field[chosen] for field in self)

    def put(self, case: Indices, found: "Ends") -> None:
        for name in self._fields:
            getattr(self, name)[case] = getattr(found, name)


class Basins(NamedTuple):
    optima: Optima  # every distinct local optimum within the threshold, by curve
    calm: Flags  # curves with one basin, so small that the model is nearly linear across it


def basins_within(part: Part, budget: Array) -> Basins:
    """A curve with no budget has none."""
    batch, curve = part.batch, np.flatnonzero(budget > 0)
    found = batch.search(Problems(curve), allowance=budget[curve])
    found = found._replace(problem=curve[found.problem])
    calm = (np.bincount(found.problem, minlength=budget.size) == 1) & (part.status == Status.ok)
    variance = batch.describe(Problems(np.arange(budget.size)), part.position).chart_variance
    calm &= (variance.max(0, initial=0) * budget < (_INTRICATE_CALM if batch.space.has_ridges else _CALM) ** 2) & (
        not (batch.space.with_bounds or batch.space.multimodal)
    )
    if batch.space.multimodal and not batch.space.shape.across:
        found = Optima.joined([found, other_optima(batch, curve, part.position[curve])])
    if batch.space.has_ridges:  # where a column is about to underflow, the last step can lose it
        found = found._replace(sse=batch.describe(Problems(found.problem), found.position).sse)
    found = found.take(found.sse <= (part.sse + budget)[found.problem])
    apart = (abs(found.position - part.position[found.problem]) > 1e-2).any(1)
    best = Optima(curve, part.position[curve], part.sse[curve], np.ones(curve.size, bool))
    found = Optima.joined([best, found.take(np.flatnonzero(apart))])
    return Basins(found.take(np.argsort(found.problem, kind="stable")), calm)


def root(target: Target, case: Indices, sse: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.sqrt(np.maximum(sse - target.part.sse[target.curve[case]], 0) / target.budget[case])


def _run(
    target: Target,
    case: Indices,
    walks: walk.Walk,
    inside: Array,
    side: int,
    one_sided: bool,
    wary: bool = False,
) -> Ends:
    """Walks are on the scale side*z, so that they all move upwards."""
    walls, rows = target.walls()
    walls, walks["wall_row"] = side * walls, rows[case]
    start, outside = inside.copy(), np.full(inside.shape, np.nan)
    active = np.flatnonzero(walks["state"] == walk.WALKING)
    while active.size:
        globally = walks["globally"][active] > 0
        for flag, turn in ((False, active[~globally]), (True, active[globally])):
            if turn.size:
                asked = case[turn], side * walks["trial"][turn], side * one_sided, start[turn]
                found = target.solve_widely(*asked) if wary else target.solve(*asked, flag)
                roots = root(target, case[turn], found.sse)
                walk.advance_walks(walks, turn, roots, found.position, inside, outside, start, walls)
        active = active[walks["state"][active] == walk.WALKING]

    # A narrow ridge leaves no room for the secant's last correction, which is not tried.
    state, which = walks["state"], int(side > 0)
    z = side * np.where(
        wary & (state == walk.CROSSING) & (abs(walks["last_root"] - 1) < walk.NEARLY_ARRIVED),
        walks["last"],
        walks["end"],
    )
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
    stride = np.where(np.isnan(stride), 1.0, stride) * (1.01 - used)
    stride = np.minimum(np.maximum(stride, 1e-13), (working[1] - working[0]) / 6)
    return walk.begin(np.maximum(side * z, far[0]), used, stride, working[0], working[1], far[1])


def walk_from(
    target: Target,
    start: InnerPoints,
    side: int,
    calm: Flags | bool = False,
    wary: bool = False,
    leaping: bool = False,
) -> Ends:
    """A `wary` walk searches widely at every step. A `leaping` one may cross its whole range in a step."""
    case, position, sse, z, stride = start
    walks = _begin(target, case, z, sse, stride, side)
    walks["calm"] = np.where(calm, side * z + CALM_STRIDES * stride, -np.inf)
    if leaping:
        walks["stride"] = np.inf
    if (careful := np.flatnonzero(target.wary(case, position) | wary)).size:
        own = walks[careful]
        own["wary"], own["globally"], own["stride"] = 1, 1, np.maximum(own["stride"], _WARY_STRIDE)
        own["trial"] = np.minimum(np.maximum(own["trial"], own["inside"] + _WARY_STRIDE), own["far"])
        walks[careful] = own
    return _run(target, case, walks, position.copy(), side, target.one_sided, wary)


def pieces(target: Target, known: InnerPoints, lower: Ends, upper: Ends) -> list[list[tuple[float, float]]]:
    """For each case, the separate ranges that make up its set, found between the inner_points and on a grid."""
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
        walks["wary"] = walks["globally"] = walks["confirmed"] = 1
        for index, value in zip(
            case[last], _run(target, case[last], walks, found.position[last], side, False).value, strict=True
        ):
            edges[index].append(float(value))
    result: list[list[tuple[float, float]]] = [[] for _ in target.cases]
    for index in usable:
        ordered = [float(lower.value[index]), *sorted(edges[index]), float(upper.value[index])]
        result[index] = list(zip(ordered[::2], ordered[1::2], strict=True))
    return result
