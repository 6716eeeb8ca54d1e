"""A batch's responses as a likelihood's kernel takes them, and that kernel run on arrays."""

from typing import Any, NamedTuple

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices, Likelihood
from halfmax.kernel.lanes import WIDTH
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.plan import observed_blocks, places

LEAST_SCATTER = 1e-14  # is added to every response's, as a share of it, so that an exact fit has a likelihood
_CLEAR_OF_IT = 10.0  # times that, below which the residuals are no estimate of the noise
COUNTS_REACH = 30.0  # in logarithms, for the own parameter of a count, whose kernel takes its sixth power
_PRIOR_COUNT = 0.5


def guessed_count(likelihood: Likelihood, level: Array, mass: Array) -> Array:
    """A mean inside the domain, from half a success more, and with trials half a failure."""
    return (level * mass + _PRIOR_COUNT) / (mass + 2 * _PRIOR_COUNT * likelihood.has_trials)


def row_sums(values: np.ndarray) -> Array:
    """NumPy's own sum is slow along a short last axis."""
    return np.asarray(np.einsum("ij->i", values))


class Terms(NamedTuple):
    """What `Likelihood.terms` gives for each point. Of the informations, row 0 is by the mean twice."""

    pull: Array
    observed: Array
    expected: Array
    misfit: Array
    own_score: Array
    own_observed: Array  # lower triangles, along the first axis
    own_expected: Array


def terms_of(likelihood: Likelihood, data: Any, mean: Array, own: Array) -> Terms:
    """The kernel run on arrays. `own` is (parameters, curves), and the rest broadcast to (curves, points)."""
    count = len(own)
    out: list[Any] = [0.0] * (3 + 2 * count)
    sums: list[Any] = [0.0] * (2 + count * (count + 2))
    with np.errstate(all="ignore"):
        likelihood.terms(1, list(data), [mean], own[..., None], out, sums)
    found = np.array(np.broadcast_arrays(mean, *out, *sums)[1:], float)
    rows, (scores, *triangles) = np.split(found[1 : len(out)], 2), np.split(found[len(out) + 2 :], [count])
    return Terms(found[0], rows[0], rows[1], found[len(out)], scores, *np.split(triangles[0], 2))


class Doses(NamedTuple):
    """Of the responses at each dose, with limits taken at face value. Arrays are (curves, doses)."""

    replicates: Array
    mass: Array  # the total weight
    level: Array  # the weighted mean
    size: Array  # the weighted root mean square
    spread: Array  # the weighted sum of squares about that mean


@entry
def _pool(
    y: Array, scaled: Array, weight: Array, design_of: Indices, slots: Indices, cells: Array, doses: Array
) -> None:
    """Welford's updates, into zeros: of `scaled` into (curves, 4, cells), and of `y` into the fields of `Doses`.

    `slots` is (2, designs, observations): each one's dose, or -1, and its cell.
    """
    for curve in range(y.shape[0]):
        design = design_of[curve]
        for j in range(y.shape[1]):
            dose, cell, w = slots[0, design, j], slots[1, design, j], weight[design, j]
            if dose >= 0:
                mass, step = cells[curve, 1, cell] + w, scaled[curve, j] - cells[curve, 2, cell]
                share = w / mass
                cells[curve, 0, cell] += 1.0
                cells[curve, 3, cell] += cells[curve, 1, cell] * share * step * step
                cells[curve, 1, cell], cells[curve, 2, cell] = mass, cells[curve, 2, cell] + share * step
                mass, step = doses[1, curve, dose] + w, y[curve, j] - doses[2, curve, dose]
                share = w / mass
                doses[0, curve, dose] += 1.0
                doses[4, curve, dose] += doses[1, curve, dose] * share * step * step
                doses[1, curve, dose], doses[2, curve, dose] = mass, doses[2, curve, dose] + share * step
        for dose in range(doses.shape[2]):
            doses[3, curve, dose] = np.sqrt(doses[2, curve, dose] ** 2 + doses[4, curve, dose] / doses[1, curve, dose])


def replicate_numbers(point_of: Indices) -> Indices:
    """For each design and observation, how many before it share its dose."""
    order = np.argsort(point_of, axis=1, kind="stable")
    ranked, place = np.take_along_axis(point_of, order, 1), np.arange(point_of.shape[1])
    first = np.maximum.accumulate(np.where(np.diff(ranked, prepend=-2) > 0, place, 0), axis=1)
    numbers = np.empty_like(order)
    np.put_along_axis(numbers, order, place - first, 1)
    return np.where(point_of >= 0, numbers, 0)


class Observations:
    """`table` has the columns of `plan.observed_blocks`. This fills those that need no weights.

    A *cell* is one of the kernel's points. Each dose has as many as it has replicates in any design, unless they pool.
    """

    def __init__(self, plain: Batch, likelihood: Likelihood, side: Array | None) -> None:
        designs, shape, curves = plain.space.designs, plain.shape, plain.rows.size
        self.likelihood, self.point_of, lanes = likelihood, designs.point_of, WIDTH if shape.across else 1
        dose, self.y = np.maximum(self.point_of, 0), plain.y[plain.rows]
        self.number = np.zeros_like(dose) if likelihood.pools else replicate_numbers(self.point_of)
        depth = np.zeros(shape.padded // lanes, np.int64)  # for each row of lanes
        np.maximum.at(depth, dose // lanes, self.number + 1)
        self.depth, self.cells = depth.repeat(lanes), int(depth.sum()) * lanes
        cell = ((depth.cumsum() - depth)[dose // lanes] + self.number) * lanes + dose % lanes
        self.dose_of = (np.arange(depth.size).repeat(depth)[:, None] * lanes + np.arange(lanes)).ravel()
        self.dose_of = self.dose_of.clip(max=shape.points - 1)

        pinning = likelihood.reaches_domain and not plain.space.fixed[plain.space.linear].all()
        self.shape = shape._replace(likelihood=likelihood, cells=self.cells, pinning=pinning)
        self.columns = places(observed_blocks(self.shape, self.cells, shape.padded))
        self.table = np.zeros((curves, self.columns["slack"].stop))
        self.data = self.block("pooled").reshape(curves, -1, self.cells)
        scaled, slope = likelihood.to_scale(self.y)
        doses, slots = np.zeros((5, curves, shape.points)), np.array([self.point_of, cell])
        _pool(self.y, scaled, designs.observation_weight, plain.design_of, slots, self.data, doses)
        self.doses = Doses(*doses)
        self.doses.size[row_sums(doses[3]) == 0] = 1.0
        if side is not None:
            curve, own = np.nonzero((side != 0) & ~np.isnan(self.y))
            place = cell[plain.design_of[curve], own]
            self.data[curve, 0, place], self.data[curve, 4, place] = 0, side[curve, own]
        self.measured = self.block("count")[:, 0] = row_sums(self.data[:, 0])
        if np.ndim(slope):
            stretch = np.nansum(np.log(slope) * (True if side is None else side == 0), axis=1)
            self.block("log_jacobian")[:, 0] = stretch / self.measured
        if pinning:
            self.block("certain")[:, : shape.points] = self._certain()
        if not likelihood.is_counts:
            size = self.doses.size if self.cells == shape.points else self.doses.size[:, self.dose_of]
            self.data[:, 3] += (
                self.data[:, 1]
                * (side is None or self.data[:, 0])
                * (size * (LEAST_SCATTER * likelihood.to_scale(size)[1])) ** 2
            )

    def block(self, name: str) -> Array:
        return self.table[:, self.columns[name]]

    def _certain(self) -> Array:
        """For each dose, -1 or 1 if that end of the domain would make its responses certain, and else 0."""
        level, (lowest, highest) = self.doses.level, self.likelihood.domain
        if self.likelihood.is_censored:
            return np.where(self.by_dose(self.data[:, 4]) == -self.doses.replicates, -1.0, 0.0)
        return np.asarray(1.0 * (level == highest) - (level == lowest))

    def terms(self, mean: Array, own: Array, curve: Indices | slice = slice(None)) -> Terms:
        """For each cell, given the mean at each dose."""
        return terms_of(self.likelihood, self.data[curve].transpose(1, 0, 2), mean[:, self.dose_of], own)

    def by_dose(self, values: Array) -> Array:
        """The sums of what each cell has."""
        order = np.argsort(self.dose_of, kind="stable")
        first = np.flatnonzero(np.diff(self.dose_of[order], prepend=-1))
        return values if first.size == order.size else np.add.reduceat(values[:, order], first, axis=1)

    def rounding(self, weight: Array) -> Array:
        """The sum of squares, with these weights at the doses, below which the residuals say nothing of the noise."""
        return np.asarray((_CLEAR_OF_IT * LEAST_SCATTER) ** 2 * (weight * self.doses.size**2).sum(1))
