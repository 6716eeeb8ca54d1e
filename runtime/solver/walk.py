"""Find where a profile crosses its threshold, for many problems in step. The caller solves each round's trials.

A walk moves towards larger z. It follows the *root*: the square root of the profile's excess over its minimum,
scaled to be 1 at the threshold, which is close to a straight line in z. Most trials are cheap local solves from the
last point. An end is accepted only from a global solve, since another branch may lie lower, unless it is short of
`calm`, up to which the caller knows that there is no other branch.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from halfmax.kernel.compiler import entry, inner
from halfmax.kernel.contract import Array, Indices

Walk: TypeAlias = Any

WALKING, CROSSING, JUMP, REACHED, LOST = range(5)
WALK = np.dtype(
    [
        (name, np.float64)
        for name in (
            *("inside", "inside_root", "outside", "last", "last_root"),
            *("trial", "stride", "near", "beyond", "far", "calm", "end"),
        )
    ]
    + [
        (name, np.int64)
        for name in ("state", "globally", "wary", "confirmed", "rounds", "bracketed", "retried", "wall_row")
    ],
    align=True,
)

_CLOSE, _ARRIVED = 2e-2, 1e-4  # how near 1 the root is when the next solve should be global, and when it is the last
NEARLY_ARRIVED = 5e-4  # is near enough if the solve before was close
_SECANT_ERROR = 1e-5  # about the length of the last step times that of the one before
_BESIDE = 2e-6  # how far from a wall its two sides are tried
_MOST_ROUNDS = 150


def begin(inside: Array, root: Array, stride: Array, near: Array, beyond: Array, far: Array) -> Walk:
    """Walks from a point inside the set. Between `near` and `beyond` the profile has its shape; `far` is the end."""
    walks = np.zeros(inside.size, WALK)
    walks["inside"] = walks["last"] = inside
    walks["inside_root"] = walks["last_root"] = root
    walks["stride"], walks["near"], walks["beyond"], walks["far"] = stride, near, beyond, far
    walks["outside"], walks["calm"] = np.inf, -np.inf
    walks["trial"] = np.minimum(np.maximum(inside + stride, near), far)
    walks["globally"] = (inside + stride < near) | (walks["trial"] == far)
    walks["state"] = np.where(inside >= far, REACHED, WALKING)
    return walks


@inner
def _past_wall(walk: Walk, walls: Array, trial: float) -> float:
    """The profile can jump at a wall, so the one nearest the trial is tried on both sides before anything else."""
    nearest = math.inf
    for wall in range(walls.shape[1]):
        at = walls[walk.wall_row, wall]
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
def _choose(walk: Walk, secant: float, progress: bool, walls: Array) -> float:
    inside, outside = float(walk.inside), float(walk.outside)
    if outside == math.inf:
        if inside < secant <= inside + walk.stride:
            return secant
        # A profile that has stopped rising is probably open, and the far end says so at once.
        return float(walk.far if inside + walk.stride > walk.beyond or walk.rounds > 2 else inside + walk.stride)
    walk.bracketed += 1
    walk.wary |= walk.bracketed > 2 and not progress
    # The far side of what looks like a jump may only have been solved from too far away.
    doubtful = walk.inside_root < 0.99 and outside - inside < 0.01 * min(1.0, walk.stride) and not walk.retried
    if walk.wary and (doubtful or not walk.confirmed):
        walk.retried = doubtful
        return outside
    trial = secant
    if not (inside < secant < outside and (progress or walk.bracketed < 3)):
        trial = 0.5 * (inside + outside)
    trial = max(
        min(trial, inside + walk.stride), min(walk.near, 0.5 * (inside + outside)) if inside < walk.near - 1 else inside
    )
    if inside < walk.near - 1 and outside <= walk.near + 1e-9 and not progress:
        trial = max(trial, outside - max(walk.stride, walk.near - outside))
    return _past_wall(walk, walls, trial) if walk.wary else trial


@inner
def _record(walk: Walk, root: float, walls: Array) -> None:
    z, moved = walk.trial, abs(walk.trial - walk.last)
    miss, last_miss = abs(root - 1.0), abs(walk.last_root - 1.0)
    secant = z + (1.0 - root) * (z - walk.last) / (root - walk.last_root)
    rising = (root - walk.last_root) * (z - walk.last) > 0.0 and root < math.inf and walk.last_root < math.inf
    walk.rounds += 1
    if root <= 1.0:
        walk.stride = max(walk.stride, 3.0 * min(z - walk.inside, 2.0))
        walk.inside, walk.inside_root = z, root
        # A lower branch that turns up at the last moment makes the bracket from local solves worthless.
        if z >= walk.outside or (walk.globally and not walk.confirmed and miss > last_miss):
            walk.outside, walk.bracketed, walk.retried = math.inf, 0, False
            walk.wary |= miss > max(2.0 * last_miss, _CLOSE) or walk.rounds > 12
    else:
        walk.outside, walk.confirmed = z, walk.globally
    walk.last, walk.last_root = z, root

    width, near = walk.outside - walk.inside, miss < _ARRIVED or (miss < NEARLY_ARRIVED and last_miss < _CLOSE)
    if walk.inside >= walk.far:
        walk.state = REACHED
    elif (walk.globally or z < walk.calm) and (
        miss < 1e-7 or (near and rising and abs(secant - z) <= min(0.05 * moved, _SECANT_ERROR / moved))
    ):
        walk.state, walk.end = CROSSING, secant if miss >= 1e-7 else z
    elif walk.confirmed and width < 1e-7 * min(1.0, walk.stride) + 1e-14:
        walk.state, walk.end = JUMP if walk.inside_root < 0.99 else CROSSING, walk.inside
    elif walk.rounds >= _MOST_ROUNDS:
        walk.state = LOST
    else:
        progress = rising and miss < 0.5 * last_miss
        walk.trial = min(_choose(walk, secant if rising else math.nan, progress, walls), walk.far)
        last = miss < _CLOSE and walk.trial >= walk.calm
        walk.globally = walk.wary or last or walk.trial >= walk.far or walk.trial <= walk.near


@entry
def advance_walks(
    walks: Walk, active: Indices, roots: Array, found: Array, inside: Array, outside: Array, start: Array, walls: Array
) -> None:
    """Record each active walk's root and position, and set its next trial and the position to start that from.

    `inside` and `outside` keep the positions at the two ends of each bracket.
    """
    for turn in range(active.size):
        index = active[turn]
        walk, root = walks[index], roots[turn]
        for k in range(found.shape[1]):
            (inside if root <= 1.0 else outside)[index, k] = found[turn, k]
        _record(walk, root, walls)
        share = (walk.trial - walk.inside) / (walk.outside - walk.inside)
        for k in range(found.shape[1]):
            if not abs(outside[index, k] - inside[index, k]) < 1.0:
                share = 0.0
        for k in range(found.shape[1]):
            start[index, k] = inside[index, k] + (share * (outside[index, k] - inside[index, k]) if share else 0.0)
        if walk.state == CROSSING and root > 1.0:
            for k in range(found.shape[1]):
                inside[index, k] = found[turn, k]
