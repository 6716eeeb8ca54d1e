"""Find where a profile crosses its threshold, for many problems in step. The caller solves each round's trials.

A walk moves towards larger z, whose sign is turned on the lower side, by the secant method with bisection as a
safeguard. It follows the *root*: the square root of the profile's excess over its minimum, scaled to be 1 at the
threshold, which is close to a straight line in z.

Most trials are cheap local solves from the last point. An end is accepted only from a global solve, since another
branch may lie lower, unless it is short of `local_until`, up to which the caller knows that there is no other branch.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.pipeline import inner

Walk: TypeAlias = Any

LOST, WALKING, CROSSING, JUMP, OPEN, BOUND = range(6)
# A walk's positions: the outermost in the set, the one before that, the latest, and where to start the next trial. If
# it is `leaping`, a second start carries on the way from the one before, as a long valley would.
INSIDE, _BEFORE, _LAST, START, LEAP = range(POSITIONS := 5)
_NUMBERS = (
    *("side", "best", "budget", "inside", "inside_root", "outside", "last", "last_root"),
    *("trial", "stride", "near", "beyond", "far", "local_until", "origin", "before"),
    "end",  # once it has one. This alone is on the quantity's own z scale, whichever the side.
)
# `first` is the inner point that it began at.
_COUNTS = "case", "first", "state", "at_far", "rounds", "most_rounds", "strides", "bracketed"
_FLAGS = (
    *("globally", "always_global", "confirmed", "retried", "far_tried", "leaping"),
    "probed",  # a local solve would add nothing to the global one that is due
    "local",  # its end is a crossing short of `local_until`
    "plain",  # its end needs no further check
)
WALK = np.dtype(
    [(name, kind) for names, kind in ((_NUMBERS, float), (_COUNTS, np.int64), (_FLAGS, bool)) for name in names],
    align=True,
)

_LOCAL_STRIDES = 1.6  # how far from a quadratic basin's optimum, in Wald half-widths, a local solve is trusted
_GLOBAL_STRIDE = 0.05  # the least stride where every solve is global, and so dear
_OVERSHOOT, _LEAST_STRIDE = 1.01, 1e-13  # the first trial aims just past the cutoff, and must survive rounding
_FEWEST_STRIDES = 6  # across the working range, so that the first does not pass over a feature
_CLOSE, _ARRIVED = 2e-2, 1e-4  # how near 1 the root is when the next solve should be global, and when it is the last
NEARLY_ARRIVED = 5e-4  # is near enough if the solve before was close
_EXACT = 1e-7  # a miss of the root, or a bracket's share of a stride, that no further solve could improve
_SECANT_ERROR = 1e-5  # about the length of the last step times that of the one before
_CONVERGING = 0.05  # the secant's correction is taken untried only if it is this small beside the last step
_BESIDE = 2e-6  # how far from a breakpoint its two sides are tried
_SHORT = 0.99  # a bracket that closes with the root still below this is a jump
_ABRUPT = 2.0  # a root, beyond which a trial may have passed a jump
ABOVE, _BELOW = 1e-3, 0.012  # by how much the root, at an end's own parameters, may miss 1
_NARROW = 0.01  # a bracket's share of a stride at which it starts to look like one
_GROWTH, _LONG_STEP = 3.0, 2.0  # a stride may be this many times the last step, of which this much counts
_PATIENCE = 2  # rounds of striding before the far end is tried, and of the secant method before bisection
_LONG_WALK, _MOST_ROUNDS = 12, 150  # rounds after which a lost bracket rules out local solves, and ends the walk


class InnerPoints(NamedTuple):
    """Points known to be inside the set, with the quantity's z and a first stride at each."""

    case: Indices
    position: Array
    sse: Array
    z: Array
    stride: Array

    def take(self, chosen: Flags | Indices) -> "InnerPoints":
        index = chosen.nonzero()[0] if chosen.dtype == bool else chosen
        return InnerPoints._make(field.take(index, axis=0) for field in self)

    @staticmethod
    def joined(several: "list[InnerPoints]") -> "InnerPoints":
        return InnerPoints(*map(np.concatenate, zip(*several, strict=True)))


class Profiles(NamedTuple):
    """For each case, with the lower and upper side first where there are two."""

    best: Array  # the least objective
    budget: Array  # how far it may rise
    working: Array  # the z between which the profile has its shape
    far: Array  # where the search ends
    bounded: Flags  # whether that is a user's bound
    quadratic: Flags  # whether there is one basin, so small that the model is nearly linear across it


class Walks(NamedTuple):
    records: Walk
    positions: Array  # (walks, POSITIONS, coordinates)
    one_sided: bool  # whether a trial asks for at least its value, and not for exactly that
    final: bool  # whether their ends will be reported, so that it is worth finding which are `plain`


class Solutions(NamedTuple):
    best: Indices  # for each trial, its row of the other two
    sse: Array
    position: Array


class Breakpoints(NamedTuple):
    """Rows of the z at which a profile may jump, and each case's row."""

    z: Array
    row_of: Indices


@inner
def root_of(walk: Walk, sse: float) -> float:
    return math.sqrt((0.0 if sse < walk.best else sse - walk.best) / walk.budget)


@inner
def attains(root: Any, jumped: Any) -> Any:
    """Whether the root at an end's own parameters bears that end out."""
    return (root < 1.0 + ABOVE) & (jumped | (root > 1.0 - _BELOW))


@inner
def _begin(walk: Walk, known: InnerPoints, profiles: Profiles, careful: bool) -> None:
    case, upper, side = known.case[walk.first], int(walk.side > 0), walk.side
    z, reach = side * known.z[walk.first], known.stride[walk.first]
    walk.most_rounds = _MOST_ROUNDS
    walk.case, walk.best, walk.budget = case, profiles.best[case], profiles.budget[case]
    walk.near, walk.beyond = side * profiles.working[1 - upper, case], side * profiles.working[upper, case]
    walk.far, walk.at_far = side * profiles.far[upper, case], BOUND if profiles.bounded[upper, case] else OPEN
    walk.inside = walk.last = walk.before = walk.origin = max(z, side * profiles.far[1 - upper, case])
    walk.inside_root = walk.last_root = min(root_of(walk, known.sse[walk.first]), 1.0)
    walk.outside, walk.local_until = math.inf, z + _LOCAL_STRIDES * reach if profiles.quadratic[case] else -math.inf
    stride = (reach if reach == reach else 1.0) * (_OVERSHOOT - walk.inside_root)
    stride = min(max(stride, _LEAST_STRIDE), (walk.beyond - walk.near) / _FEWEST_STRIDES)
    walk.stride = max(stride, _GLOBAL_STRIDE * careful)
    walk.trial = min(max(walk.inside + walk.stride, walk.near), walk.far)
    walk.always_global, walk.globally = careful, careful or walk.trial == walk.near or walk.trial == walk.far
    walk.state, walk.end = (walk.at_far, side * walk.far) if walk.inside >= walk.far else (WALKING, math.nan)


@entry
def begin_walks(
    walks: Walks, side: int, group: Indices, known: InnerPoints, careful: Flags, profiles: Profiles
) -> None:
    """From the outermost of each group of points, on one side or, at 0, on the lower and then on the upper.

    The records come in as zeros, and that of a group with no point stays LOST. From a `careful` point, every solve is
    global.
    """
    records, positions = walks.records, walks.positions
    count = records.size if side else records.size // 2
    for index in range(records.size):
        walk = records[index]
        walk.side, walk.first, walk.end = side if side else -1 if index < count else 1, -1, math.nan
    for point in range(group.size):
        for index in range(group[point], records.size, count):
            walk = records[index]
            if walk.first < 0 or walk.side * known.z[point] > walk.side * known.z[walk.first]:
                walk.first = point
    for index in range(records.size):
        walk = records[index]
        for k in range(positions.shape[2]):
            here = known.position[walk.first, k] if walk.first >= 0 else math.nan
            positions[index, INSIDE, k] = positions[index, _LAST, k] = positions[index, START, k] = here
        if walk.first >= 0:
            _begin(walk, known, profiles, careful[walk.first])


@inner
def _past_breakpoint(walk: Walk, breakpoints: Array, trial: float) -> float:
    """The profile can jump at a breakpoint, so the one nearest the trial is tried on both sides first."""
    nearest = math.inf
    for column in range(breakpoints.size):
        at = walk.side * breakpoints[column]
        if (
            walk.inside < at + 0.5 * _BESIDE
            and at - 0.5 * _BESIDE < walk.outside
            and abs(at - trial) < abs(nearest - trial)
        ):
            nearest = at
    if nearest == math.inf:
        return trial
    walk.globally = True
    if nearest + 1.5 * _BESIDE < walk.outside:
        return nearest + _BESIDE
    if walk.inside < nearest - 1.5 * _BESIDE:
        return nearest - _BESIDE
    if not walk.confirmed:
        return float(walk.outside)
    walk.state, walk.end = JUMP, walk.side * nearest
    return trial


@inner
def _stride_on(walk: Walk, secant: float, progress: bool) -> float:
    """Without a bracket. A profile that has stopped rising is probably open, and the far end says so at once."""
    walk.strides += 1
    reach, aimed = walk.inside + walk.stride, walk.inside < secant <= walk.inside + walk.stride
    levelled = (walk.strides > _PATIENCE and not (aimed and progress)) or (reach > walk.beyond and not aimed)
    return float(walk.far if levelled and not walk.far_tried else secant if aimed else reach)


@inner
def _close_in(walk: Walk, secant: float, progress: bool, breakpoints: Array) -> float:
    inside, outside = float(walk.inside), float(walk.outside)
    walk.bracketed += 1
    walk.always_global |= walk.bracketed > _PATIENCE and not progress
    # The far side of what looks like a jump may only have been solved from too far away.
    doubtful = walk.inside_root < _SHORT and outside - inside < _NARROW * min(1.0, walk.stride) and not walk.retried
    if walk.always_global and (doubtful or not walk.confirmed):
        walk.retried = doubtful
        return outside
    trial = secant
    if not (inside < secant < outside and (progress or walk.bracketed <= _PATIENCE)):
        trial = 0.5 * (inside + outside)
    trial = min(trial, inside + walk.stride)
    if inside < walk.near - 1:  # out here nothing happens, so no stride limits the way in
        trial = max(trial, min(walk.near, 0.5 * (inside + outside)))
    abrupt = not progress and (walk.bracketed > 1 or walk.last_root > _ABRUPT)
    return _past_breakpoint(walk, breakpoints, trial) if walk.always_global or abrupt else trial


@inner
def _change_branch(walk: Walk) -> None:
    """A lower branch has turned up, which makes the bracket worthless. The walk begins afresh on that branch."""
    walk.outside, walk.bracketed, walk.strides, walk.retried, walk.far_tried = math.inf, 0, 0, False, False
    walk.stride = (_OVERSHOOT - walk.inside_root) * max(walk.stride, min(walk.inside - walk.origin, _LONG_STEP))
    walk.always_global |= walk.rounds > _LONG_WALK


@inner
def _record(walk: Walk, root: float, breakpoints: Array) -> None:
    z, moved = walk.trial, abs(walk.trial - walk.last)
    miss, last_miss = abs(root - 1.0), abs(walk.last_root - 1.0)
    secant = z + (1.0 - root) * (z - walk.last) / (root - walk.last_root)
    rising = (root - walk.last_root) * (z - walk.last) > 0.0 and root < math.inf and walk.last_root < math.inf
    walk.rounds += 1
    if root <= 1.0:
        walk.stride = max(walk.stride, _GROWTH * min(z - walk.inside, _LONG_STEP))
        walk.before, walk.inside, walk.inside_root = walk.inside, z, root
        if z >= walk.outside or (walk.globally and not walk.confirmed and last_miss < min(0.5 * miss, _CLOSE)):
            _change_branch(walk)
            walk.before, rising = z, False
    elif z >= walk.far > walk.inside + walk.stride and not walk.far_tried:
        # A leap that fails says nothing of the profile on the way.
        walk.far_tried, z, root, rising = True, walk.last, walk.last_root, False
    else:
        walk.outside, walk.confirmed = z, walk.globally
    walk.last, walk.last_root = z, root

    width, near = walk.outside - walk.inside, miss < _ARRIVED or (miss < NEARLY_ARRIVED and last_miss < _CLOSE)
    if walk.inside >= walk.far:
        walk.state, walk.end = walk.at_far, walk.side * walk.far
    elif (walk.globally or z < walk.local_until) and (
        miss < _EXACT or (near and rising and abs(secant - z) <= min(_CONVERGING * moved, _SECANT_ERROR / moved))
    ):
        walk.state, walk.end = CROSSING, walk.side * (secant if miss >= _EXACT else z)
    elif walk.confirmed and width < _EXACT * min(1.0, walk.stride) + 1e-14:
        walk.state, walk.end = JUMP if walk.inside_root < _SHORT else CROSSING, walk.side * walk.inside
    elif walk.rounds >= walk.most_rounds:
        walk.state = LOST
    else:
        secant, progress, walk.globally = secant if rising else math.nan, rising and miss < 0.5 * last_miss, False
        trial = (
            _close_in(walk, secant, progress, breakpoints) if width < math.inf else _stride_on(walk, secant, progress)
        )
        walk.trial, walk.probed = min(trial, walk.far), miss < _CLOSE and trial >= walk.local_until
        walk.globally |= walk.always_global or walk.probed or not walk.near < walk.trial < walk.far


@entry
def advance_walks(walks: Walks, active: Indices, searched: int, solved: Solutions, breakpoints: Breakpoints) -> None:
    """Record the trial of each active walk, of which the first `searched` were solved globally, and set its next."""
    records, positions, (best, sse, found) = walks.records, walks.positions, solved
    for turn in range(active.size):
        walk, own, row = records[active[turn]], positions[active[turn]], best[turn]
        root, moved = root_of(walk, sse[row]), walk.trial - walk.last
        if walk.globally and turn >= searched and not root < 1.0 - _CLOSE:  # well inside, any solution will do
            walk.probed, walk.leaping = True, False
            for k in range(found.shape[1]):
                own[START, k] = found[row, k] if sse[row] < math.inf else own[START, k]
            continue
        _record(walk, root, breakpoints.z[breakpoints.row_of[walk.case]])
        walk.local = walk.state == CROSSING and walk.side * walk.end < walk.local_until
        # The next start is on the line through the last two solutions, if those are on one branch and near enough.
        share, ahead = (walk.trial - walk.last) / moved, (walk.trial - walk.inside) / (walk.inside - walk.before)
        on_line = abs(share) <= 1.0
        for k in range(found.shape[1]):
            on_line &= abs(found[row, k] - own[_LAST, k]) < 1.0
        walk.leaping = not on_line and ahead < math.inf
        for k in range(found.shape[1]):
            here = found[row, k]
            if root <= 1.0 or walk.state == CROSSING:
                own[_BEFORE, k], own[INSIDE, k] = own[INSIDE, k], here
            own[_LAST, k], own[START, k] = here, here + share * (here - own[_LAST, k]) if on_line else own[INSIDE, k]
            own[LEAP, k] = own[INSIDE, k] + ahead * (own[INSIDE, k] - own[_BEFORE, k])
