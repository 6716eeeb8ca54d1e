"""A second search of a long sigmoid, whose best curve can be a step between any two of its points."""

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.problems import Problems
from halfmax.solver.projected.restarts import improve
from halfmax.solver.projected.starts import joined

_STEPS = 4  # gaps that are tried, of those at which a step would explain most
_LOGITS = 0.3, 2.0, 30.0  # across the gap, for each of its starts


def _starts(batch: Batch, curve: Indices, best: Optima) -> tuple[Indices, Array]:
    """The optima from the usual bins, and steps, whose gains follow from running sums."""
    space, shape, design, each = batch.space, batch.shape, batch.design_of[curve], np.arange(curve.size)
    root_weight, doses = space.root_weight[design], space.doses(design)
    mass, pull = np.cumsum(root_weight**2, axis=1), np.cumsum(root_weight * batch.curves[curve, : shape.points], axis=1)
    share = mass[:, :-1] / mass[:, -1:]
    with np.errstate(all="ignore"):
        explained = np.nan_to_num((pull[:, :-1] - share * pull[:, -1:]) ** 2 / (share * (1 - share)))
    explained *= np.diff(doses) > 0
    optima = batch.search(Problems(curve))
    found = [(optima.problem, optima.position)]
    for gap in np.argpartition(-explained, _STEPS, axis=1)[:, :_STEPS].T:
        below, above = doses[each, gap], doses[each, gap + 1]
        for logits in _LOGITS:
            start = best.position.copy()
            start[:, shape.location] = (below + above) / 2
            start[:, shape.steepness] = shape.power * np.log(
                logits / np.maximum(above - below, space.gaps.smallest[design])
            )
            found.append((each, start))
    return joined(found)


def find_steps(batch: Batch, curve: Indices, position: Array, sse: Array) -> Optima:
    """The optima of those curves for which a better one is found."""
    return improve(batch, curve, position, sse, _starts, 1)
