"""Ends of a curve's constrained quantity that are too small or too large for its usual scale to resolve."""

from typing import TYPE_CHECKING

import numpy as np

from halfmax.inference import crossing
from halfmax.inference.curve_target import CurveTarget
from halfmax.inference.status import Kind
from halfmax.inference.target import PAST, Ends
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver.projected.problems import Problems
from halfmax.solver.stopping import ROUNDING
from halfmax.solver.walk import InnerPoints

if TYPE_CHECKING:
    from halfmax.inference.constraints import Constrained

SMALL = 1e-4  # of a quantity's usual size. Nearer 0 than this, an end may be set by a constraint's slack.
_VANISHED = 1e-7  # of that size. An end that a limit draws this near 0 is 0.
_MATCHED = 1e-4  # the share of an end by which the value at its parameters may differ
_STRIDES = 1e-9, 3.0  # the least and the most for a first one, in logarithms
_NOTHING = 1e-140  # a value on the magnified scale that stands for 0


def _is_regular(target: CurveTarget, case: Indices, position: Array) -> Flags:
    """Whether the model is far from all of its limits there."""
    return np.asarray(target.batch.describe(Problems(target.curve[case]), position).suspect == 0)


def _is_lost(target: "Constrained", case: Indices, ends: Ends, side: int) -> Flags:
    """Whether each finite end is too small for the usual scale to resolve, or so large that it lies off that."""
    value, z = ends.value[case], ends.z[case]
    lost = np.asarray(abs(value) < SMALL * target.scale[1][case])
    if lost.any():
        attained = target.attained(case[lost], z[lost], ends.position[case[lost]], side)
        lost[lost] = ends.jumped[case[lost]] | ~(abs(attained - value[lost]) <= _MATCHED * abs(value[lost]))
    lost |= ends.jumped[case] & (abs(z - target.range.far[int(side < 0), case]) < PAST)
    return lost


def magnify(target: "Constrained", case: Indices, ends: Ends, side: int) -> None:
    """Walk again by orders of magnitude, where an end is lost on the usual scale or seems open for no good reason."""
    finite, endless = case[ends.kind[case] == Kind.crossing], case[ends.kind[case] == Kind.open]
    finite, endless = finite[_is_lost(target, finite, ends, side)], endless[np.isinf(ends.value[endless])]
    endless = endless if target.one_sided else endless[:0]  # a ratio can pass through infinity
    if endless.size:
        endless = endless[_is_regular(target, endless, ends.position[endless])]
    if not (case := np.concatenate([finite, endless])).size:
        return
    fine, position = target.magnified, ends.position[case]
    (z, stride), sse = fine.at(case, position), target.batch.describe(Problems(target.curve[case]), position).sse
    start = InnerPoints(case, position, sse, z, np.clip(np.nan_to_num(stride, nan=1.0), *_STRIDES))
    found = crossing.walk_from(fine, start, side, any_stride=True)
    regular, crossed = _is_regular(target, case, found.position), found.kind == Kind.crossing
    # Towards a limit the search ends at some tiny value that stands for 0, or some huge one that stands for infinity.
    past_zero = side * found.value / target.scale[1][case]
    shrinking = ~regular & (past_zero > -_VANISHED) & (past_zero < ROUNDING)
    vanished = crossed & (shrinking | (abs(found.value) < _NOTHING))
    found.value[vanished], found.jumped[vanished], found.magnified[~vanished] = 0.0, True, True
    found.kind[vanished & target.part.redundant[target.curve[case]]] = Kind.open
    found.z[:] = np.clip(target.to_z(case, found.value), *target.range.far[:, case])
    kept = (np.arange(case.size) < finite.size) | (regular & crossed)
    ends.put(case[kept], found.take(kept))
