"""Which of a space's designs can share a table of candidates."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.solver.coordinates import NEGATIVE, POSITIVE
from halfmax.solver.projected.designs import distinct_rows
from halfmax.solver.projected.ranges import MOST_RANGES
from halfmax.solver.projected.space import Space

_LOG_DOSE_STEPS = 4096  # doses that agree to one part in this many are the same
_ROUNDING = 1e-9
# Doses that stray from a nominal series by less than this share of its gaps, as a dispenser's do, use its table.
_MOST_STRAY = 0.2
# Series that are worth one, how many nominal ones are sought, and among how many.
_FEWEST_STRAYS, _MOST_NOMINAL, _SAMPLED = 8, 8, 256
# Logits across a gap: from which a candidate is a step there, and at which a descent can still go either way.
_STEP_LOGITS, _GENTLE_LOGITS = 3.0, 1.5


class Layouts(NamedTuple):
    """Designs with one layout differ only in their weights, in linear bounds, by a factor in the doses, or a little."""

    first: Indices  # a design for each layout
    layout_of: Indices
    weights_of: Indices  # the same number for designs with the same weights
    shifts: Array  # (designs, coordinates), from the layout's candidates to the design's
    strays: Array  # for each design, how far its doses then lie from the layout's, as a share of a gap


@cache
def alone(coordinates: int) -> Layouts:
    """Those of one design."""
    zero = np.zeros(1, np.int64)
    return Layouts(zero, zero, zero, np.zeros((1, coordinates)), np.zeros(1))


def ranged(space: Space) -> tuple[list[int], bool]:
    """The linear parameters that are bounded. If a fixed one differs between designs, the fixed ones count too."""
    if not space.frame.is_restrained:
        return [], False
    varying = any(space.fixed[i] and np.ptp(space.lower[:, i]) > 0 for i in space.linear)
    return [j for j, i in enumerate(space.linear) if space.limited[i] or (varying and space.fixed[i])], varying


def dose_powers(space: Space) -> Array:
    """How far each coordinate moves when the logarithm of every dose rises by 1."""
    powers = [space.spec.parameters[i].dimension[0] for i in space.nonlinear]
    return np.where(np.equal(space.shape.transforms, POSITIVE), powers, 0.0)


def _scalable(space: Space) -> bool:
    """Whether a factor in the doses only moves the coordinates. A formula that assumes units fails the trial."""
    parameters, shape = space.spec.parameters, space.shape
    dosed = [i for i, parameter in enumerate(parameters) if parameter.dimension[0]]
    if shape.inputs > 1 or set(shape.transforms) - {POSITIVE, NEGATIVE} or (space.fixed | space.limited)[dosed].any():
        return False
    x, here, first = space.designs.x[:1, 0], space.middle[:1], slice(0, 1)
    pair = (space.columns(shape.kernels, [x * np.exp(u)], here + u * dose_powers(space), first) for u in (0.0, 0.5))
    sizes = [*np.exp(0.5 * np.array([parameters[i].dimension[0] for i in space.linear])), 1.0]
    alike = (np.allclose(a, b * size, rtol=_ROUNDING, atol=0) for a, b, size in zip(*pair, sizes, strict=True))
    return bool(space.designs.x.min() >= 0 and space.designs.x[:, 0, -1].all()) and all(alike)


def _join_strays(series: Array, kind: Indices, nominal: Indices) -> Array:
    """Give designs of one `kind` and nearly one series the most central as their `nominal`. Returns the strays."""
    strays, left = np.zeros(len(series)), np.arange(len(series))
    for _ in range(_MOST_NOMINAL):
        sample = left[:: 1 + left.size // _SAMPLED]
        centre = sample[abs(series[sample] - np.median(series[sample], axis=0)).max(1).argmin()]
        gaps = np.diff(series[centre])
        # Weighted by their size, so that replicates which differ a little count for nothing.
        apart = abs(series.T.take(left, axis=1) - series[centre, :, None]).max(0) * (gaps.sum() / (gaps @ gaps))
        near = (apart < _MOST_STRAY) & (kind[left] == kind[centre])
        if np.count_nonzero(np.bincount(nominal[left[near]])) >= _FEWEST_STRAYS:
            nominal[left[near]], strays[left[near]] = centre, apart[near]
        if (left := left[~near]).size < _FEWEST_STRAYS:
            break
    return strays


def _layouts(space: Space, may_scale: bool) -> Layouts:
    x, count = space.designs.x, len(space.lower)
    if count == 1:
        return alone(space.shape.nonlinear)
    bounded = ranged(space)[0]
    bounded *= len(bounded) <= MOST_RANGES
    kept = [i for i in range(len(space.fixed)) if i not in [space.linear[j] for j in bounded]]
    ends = [end[:, kept] for end in (space.lower, space.upper) if end.strides[0]]
    kind = distinct_rows(np.column_stack([*ends, space.response_size, x[:, 0, 0] > 0]))[1]
    series, level, strays = x.reshape(count, -1), np.zeros(count), np.zeros(count)
    if scaled := may_scale and bool((x != x[0]).any()) and _scalable(space):
        series = space.log_doses()
        level = series.mean(1)
        series -= level[:, None]
    rounded = np.rint(series * _LOG_DOSE_STEPS) + 0.0 if scaled else series  # which has no -0
    first, layout_of = distinct_rows(np.column_stack([rounded, kind]))
    nominal = first[layout_of]
    if (
        scaled
        and first.size >= _FEWEST_STRAYS
        and space.shape.points > 2
        and not (space.has_ridges or space.multimodal)
    ):
        strays = _join_strays(series, kind, nominal)
        first, layout_of = np.unique(nominal, return_inverse=True)
    shifts = np.outer(level - level[nominal], dose_powers(space))
    return Layouts(first, layout_of, distinct_rows(space.designs.weight)[1], shifts, strays)


def layouts(space: Space, may_scale: bool = True) -> Layouts:
    return space.keep(("layouts", may_scale), lambda: _layouts(space, may_scale))


@inner
def carry_over(p: Plan, nominal: Array, own: Array, start: Array, gentle: bool) -> bool:
    """From a nominal design to one near it. A start keeps its place beside its dose, and a step stays a step.

    With `gentle` a step is softened, since at its own doses a smooth curve may fit better. Returns whether it was one.
    """
    first, steep = p.points - p.design + p.axis, math.exp(p.power * start[p.steepness])
    last, nearest = first + p.n - 1, first
    for i in range(first + 1, last + 1):
        nearest = i if 2.0 * start[p.location] > nominal[i - 1] + nominal[i] else nearest
    gap = own_gap = math.inf
    for i in range(max(nearest - 1, first), min(nearest + 1, last)):
        gap, own_gap = min(gap, nominal[i + 1] - nominal[i]), min(own_gap, own[i + 1] - own[i])
    is_step = steep * gap > _STEP_LOGITS
    stretch = 1.0 if not is_step else steep * own_gap / _GENTLE_LOGITS if gentle else own_gap / gap
    offset = start[p.location] - nominal[nearest]
    other = min(nearest + 1, last) if offset > 0.0 else max(nearest - 1, first)
    room = 0.5 * abs(own[other] - own[nearest]) if other != nearest else math.inf
    start[p.location] = own[nearest] + min(max(stretch * offset, -room), room)
    start[p.steepness] -= p.power * math.log(stretch)
    return is_step
