"""Find where a profile crosses its threshold, for many problems in step. The caller solves each round's trials.

A walk moves towards larger z, by the secant method with bisection as a safeguard. It follows the *root*: the square
root of the profile's excess over its minimum, scaled to be 1 at the threshold, which is close to a straight line in z.
Most trials are cheap local solves from the last point. An end is accepted only from a global solve, since another
branch may lie lower, unless it is short of `local_until`, up to which the caller knows that there is no other branch.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.pipeline import inner

Walk: TypeAlias = Any

WALKING, CROSSING, JUMP, REACHED, LOST = range(5)
WALK = np.dtype(
    [
        (name, np.float64)
        for name in (
            *("inside", "inside_root", "outside", "last", "last_root"),
            *("trial", "stride", "near", "beyond", "far", "local_until", "end"),
        )
    ]
    + [
        (name, np.int64)
        for name in (
            *("state", "globally", "always_global", "confirmed"),
            *("rounds", "bracketed", "retried", "breakpoint_row"),
        )
    ],
    align=True,
)

_CLOSE, _ARRIVED = 2e-2, 1e-4  # how near 1 the root is when the next solve should be global, and when it is the last
NEARLY_ARRIVED = 5e-4  # is near enough if the solve before was close
_EXACT = 1e-7  # a miss of the root, or a bracket's share of a stride, that no further solve could improve
_SECANT_ERROR = 1e-5  # about the length of the last step times that of the one before
_CONVERGING = 0.05  # the secant's correction is taken untried only if it is this small beside the last step
_BESIDE = 2e-6  # how far from a breakpoint its two sides are tried
_SHORT = 0.99  # a bracket that closes with the root still below this is a jump
_NARROW = 0.01  # a bracket's share of a stride at which it starts to look like one
_GROWTH, _LONG_STEP = 3.0, 2.0  # a stride may be this many times the last step, of which this much counts
_PATIENCE = 2  # rounds of striding before the far end is tried, and of the secant method before bisection
_LONG_WALK, _MOST_ROUNDS = 12, 150  # rounds after which a lost bracket rules out local solves, and ends the walk


def begin(inside: Array, root: Array, stride: Array, near: Array, beyond: Array, far: Array) -> Walk:
    """Walks from a point inside the set. Between `near` and `beyond` the profile has its shape; `far` is the end."""
    walks = np.zeros(inside.size, WALK)
    walks["inside"] = walks["last"] = inside
    walks["inside_root"] = walks["last_root"] = root
    walks["stride"], walks["near"], walks["beyond"], walks["far"] = stride, near, beyond, far
    walks["outside"], walks["local_until"] = np.inf, -np.inf
    walks["trial"] = np.minimum(np.maximum(inside + stride, near), far)
    walks["globally"] = (inside + stride < near) | (walks["trial"] == far)
    walks["state"] = np.where(inside >= far, REACHED, WALKING)
    return walks


@inner
def _past_breakpoint(walk: Walk, breakpoints: Array, trial: float) -> float:
    """The profile can jump at a breakpoint, so the one nearest the trial is tried on both sides first."""
    nearest = math.inf
    for column in range(breakpoints.shape[1]):
        at = breakpoints[walk.breakpoint_row, column]
        if (
            walk.inside < at + 0.5 * _BESIDE
            and at - 0.5 * _BESIDE < walk.outside
            and abs(at - trial) < abs(nearest - trial)
        ):
            nearest = at
    if nearest == math.inf:
        return trial
    if nearest + 1.5 * _BESIDE < walk.outside:
        return nearest + _BESIDE
    if walk.inside < nearest - 1.5 * _BESIDE:
        return nearest - _BESIDE
    walk.state, walk.end = JUMP, nearest
    return trial


@inner
def _choose(walk: Walk, secant: float, progress: bool, breakpoints: Array) -> float:
    inside, outside = float(walk.inside), float(walk.outside)
    if outside == math.inf:
        if inside < secant <= inside + walk.stride:
            return secant
        # A profile that has stopped rising is probably open, and the far end says so at once.
        levelled = inside + walk.stride > walk.beyond or walk.rounds > _PATIENCE
        return float(walk.far if levelled else inside + walk.stride)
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
    return _past_breakpoint(walk, breakpoints, trial) if walk.always_global else trial


@inner
def _record(walk: Walk, root: float, breakpoints: Array) -> None:
    z, moved = walk.trial, abs(walk.trial - walk.last)
    miss, last_miss = abs(root - 1.0), abs(walk.last_root - 1.0)
    secant = z + (1.0 - root) * (z - walk.last) / (root - walk.last_root)
    rising = (root - walk.last_root) * (z - walk.last) > 0.0 and root < math.inf and walk.last_root < math.inf
    walk.rounds += 1
    if root <= 1.0:
        walk.stride = max(walk.stride, _GROWTH * min(z - walk.inside, _LONG_STEP))
        walk.inside, walk.inside_root = z, root
        # A lower branch that turns up at the last moment makes the bracket from local solves worthless.
        if z >= walk.outside or (walk.globally and not walk.confirmed and miss > last_miss):
            walk.outside, walk.bracketed, walk.retried = math.inf, 0, False
            walk.always_global |= miss > max(2.0 * last_miss, _CLOSE) or walk.rounds > _LONG_WALK
    else:
        walk.outside, walk.confirmed = z, walk.globally
    walk.last, walk.last_root = z, root

    width, near = walk.outside - walk.inside, miss < _ARRIVED or (miss < NEARLY_ARRIVED and last_miss < _CLOSE)
    if walk.inside >= walk.far:
        walk.state = REACHED
    elif (walk.globally or z < walk.local_until) and (
        miss < _EXACT or (near and rising and abs(secant - z) <= min(_CONVERGING * moved, _SECANT_ERROR / moved))
    ):
        walk.state, walk.end = CROSSING, secant if miss >= _EXACT else z
    elif walk.confirmed and width < _EXACT * min(1.0, walk.stride) + 1e-14:
        walk.state, walk.end = JUMP if walk.inside_root < _SHORT else CROSSING, walk.inside
    elif walk.rounds >= _MOST_ROUNDS:
        walk.state = LOST
    else:
        progress = rising and miss < 0.5 * last_miss
        walk.trial = min(_choose(walk, secant if rising else math.nan, progress, breakpoints), walk.far)
        last = miss < _CLOSE and walk.trial >= walk.local_until
        walk.globally = walk.always_global or last or walk.trial >= walk.far or walk.trial <= walk.near


@entry
def advance_walks(
    walks: Walk,
    active: Indices,
    roots: Array,
    found: Array,
    inside: Array,
    outside: Array,
    start: Array,
    breakpoints: Array,
) -> None:
    """Record each active walk's root and position, and set its next trial and the position to start that from.

    `inside` and `outside` keep the positions at the two ends of each bracket.
    """
    for turn in range(active.size):
        index = active[turn]
        walk, root = walks[index], roots[turn]
        for k in range(found.shape[1]):
            (inside if root <= 1.0 else outside)[index, k] = found[turn, k]
        _record(walk, root, breakpoints)
        share = (walk.trial - walk.inside) / (walk.outside - walk.inside)
        for k in range(found.shape[1]):
            if not abs(outside[index, k] - inside[index, k]) < 1.0:
                share = 0.0
        for k in range(found.shape[1]):
            start[index, k] = inside[index, k] + (share * (outside[index, k] - inside[index, k]) if share else 0.0)
        if walk.state == CROSSING and root > 1.0:
            for k in range(found.shape[1]):
                inside[index, k] = found[turn, k]
