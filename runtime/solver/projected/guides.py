"""Least-squares problems that resemble a likelihood. The scan knows only those, so their dips are the starts."""

from dataclasses import dataclass, field

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.designs import Designs
from halfmax.solver.projected.observations import Observations, row_sums
from halfmax.solver.projected.space import Space

_ONE_SIDED = 2.0  # scatters from 0, beyond which a dose's mean is surely on one side of it


@dataclass
class Guide:
    """Arrays have a row for each curve, and a column for each dose or parameter."""

    mean: Array  # the responses that it fits
    weight: Array | None  # without any, the design's own, so that the curves share the scan's table
    own: Array  # the logarithms of the own parameters to start with
    fresh: bool = True  # whether those have yet to be scaled to the residuals
    wanted: Flags | None = None  # the curves that it is for, if not all
    whole: Batch | None = field(default=None, repr=False)

    def batch(self, plain: Batch, curve: Indices, once: bool) -> tuple[Batch, Indices]:
        """A batch with these curves, and their places in it. Unless it is needed only `once`, it is kept for all."""
        if self.whole is None and once:
            return self._batch(plain, curve), np.arange(curve.size)
        self.whole = self.whole or self._batch(plain, np.arange(len(self.mean)))
        return self.whole, curve

    def left_by(self, plain: Batch, curve: Indices, mean: Array) -> Array:
        """The sum of squares that a mean at each dose leaves of this guide."""
        weight = plain.space.designs.weight[plain.design_of[curve]] if self.weight is None else self.weight[curve]
        return row_sums(weight * (self.mean[curve] - mean) ** 2)

    def _batch(self, plain: Batch, curve: Indices) -> Batch:
        space, design, each = plain.space, plain.design_of[curve], np.arange(curve.size)
        if self.weight is None:
            return Batch(space, self.mean[curve[:, None], space.designs.point_of[design]], each, design)
        weight, points = self.weight[curve], np.tile(np.arange(self.mean.shape[1]), (curve.size, 1))
        per_design = (array[design] for array in (space.lower, space.upper, space.response_size))
        weighted = Space(space.spec, Designs(space.designs.x[design], weight, points, weight), *per_design)
        return Batch(weighted, self.mean[curve], each, each)


def near_zero(observations: Observations) -> Flags:
    """The curves whose mean could pass through 0."""
    doses = observations.doses
    margin = _ONE_SIDED * np.sqrt(doses.spread / doses.mass)
    return np.asarray(~((doses.level > margin).all(1) | (doses.level < -margin).all(1)))


def ranked_replicates(observations: Observations) -> Array:
    """(3, curves, doses): the lowest, median and highest response at each dose."""
    level, count = observations.doses.level, observations.doses.replicates.astype(int)
    if observations.cells == level.shape[1]:
        return np.broadcast_to(level, (3, *level.shape))
    y = np.where(observations.data[:, 0] > 0, observations.data[:, 2], np.inf)
    ranked = np.take_along_axis(y, np.lexsort([y, np.broadcast_to(observations.dose_of, y.shape)]), 1)
    first = np.searchsorted(np.sort(observations.dose_of), np.arange(level.shape[1]))
    low, below, above, high = (
        np.take_along_axis(ranked, first + rank, 1) for rank in (0 * count, (count - 1) // 2, count // 2, count - 1)
    )
    return np.array([low, (below + above) / 2, high])


def running_median(level: Array) -> Array:
    """Of each dose with its neighbours. It leaves a monotone curve as it is, and takes out a lone spike."""
    smooth, before, after = level.copy(), level[:, :-2], level[:, 2:]
    smooth[:, 1:-1] = np.clip(level[:, 1:-1], np.minimum(before, after), np.maximum(before, after))
    return smooth
