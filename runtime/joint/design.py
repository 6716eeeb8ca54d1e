"""The observations of a joint fit, in the order in which the solver takes them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halfmax.joint.histories import Histories, kernel_points
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.ode.plan import ACCURACY
from halfmax.lazy import cached_property

_FEWEST_ACROSS, _FEWEST_DEAR = 8, 4  # subjects. Where a fit is dear, fewer starts run at once to fill the other lanes.


@dataclass(frozen=True, eq=False)
class Design:
    """Points are sorted by stream and then by subject."""

    subjects: Any  # an array of their names, by first appearance
    sizes: Indices  # (streams, subjects): the number of points
    inputs: Array  # (inputs, points)
    y: Array
    weight: Array
    row: Indices  # each point's place among the observations as they were given
    notes: tuple[str, ...] = ()  # what was passed over in reading, for the user to see
    censored: Array | None = None  # -1 where the truth is below y, 1 where it is above, and 0 where it is measured
    trials: Array | None = None  # the total that y is a count of, or NaN for a point that has none
    labels: tuple[str, ...] = ()  # for pictures' axes, with units: the first input's, and then each stream's
    histories: Histories | None = None  # for a model with differential equations
    covariates: dict[str, np.ndarray] | None = None  # for a population: each subject's numbers or texts, by column

    @classmethod
    def sorted(
        cls,
        names: Any,
        streams: int,
        subject: Indices,
        stream: Indices,
        columns: Array,
        notes: tuple[str, ...],
        censored: Array | None = None,
        trials: Array | None = None,
    ) -> "Design":
        """`columns` holds the inputs, the response and the weight."""
        cell = stream * len(names) + subject
        sizes = np.bincount(cell, minlength=streams * len(names)).reshape(streams, -1)
        order = cell.argsort(kind="stable")
        columns = columns.take(order, axis=1)
        censored, trials = (None if own is None else own[order] for own in (censored, trials))
        return cls(names, sizes, columns[:-2], columns[-2], columns[-1], order, notes, censored, trials)

    @cached_property
    def first(self) -> Indices:
        first = np.zeros(self.sizes.size + 1, np.int64)
        self.sizes.cumsum(out=first[1:])
        return first

    @cached_property
    def n(self) -> Indices:
        """The points of each stream."""
        return np.asarray(self.sizes.sum(1))

    @cached_property
    def measured(self) -> Indices:
        """(streams, subjects): the points that are not censored. Only they say how large the noise is."""
        if self.censored is None:
            return self.sizes
        cell = (self.stream * len(self.subjects) + self.subject)[self.censored == 0]
        return np.bincount(cell, minlength=self.sizes.size).reshape(self.sizes.shape)

    @cached_property
    def subject(self) -> Indices:
        return np.tile(np.arange(len(self.subjects)), len(self.sizes)).repeat(self.sizes.ravel())

    @cached_property
    def stream(self) -> Indices:
        return np.arange(len(self.sizes)).repeat(self.n)

    def span(self, stream: int) -> slice:
        return slice(self.first[stream * len(self.subjects)], self.first[(stream + 1) * len(self.subjects)])

    @cached_property
    def across(self) -> bool:
        """Whether the lanes are subjects. It depends on the design alone, so that no batch can change a result."""
        return len(self.subjects) >= (_FEWEST_DEAR if self.histories else _FEWEST_ACROSS)

    @cached_property
    def order(self) -> Indices:
        return np.lexsort(self.sizes)

    @cached_property
    def side(self) -> Array:
        """As `censored`, but all 0 where nothing is."""
        return np.zeros(self.y.size) if self.censored is None else self.censored

    @cached_property
    def lengths(self) -> Indices:
        return self.block_lengths(self.order, self.across)

    def block_lengths(self, order: Indices, across: bool) -> Indices:
        """(blocks, streams): the most points that any of a block's subjects has."""
        starts = np.arange(0, len(self.subjects), WIDTH if across else 1)
        return np.ascontiguousarray(np.maximum.reduceat(self.sizes.take(order, axis=1), starts, axis=1).T)

    def doses(self, axis: int, stream: int, subjects: Indices, positive: bool) -> Array:
        """A row for each subject: an input's values in a stream, ascending and padded with repeats."""
        cell = stream * len(self.subjects) + subjects
        sizes = np.maximum(self.sizes.ravel()[cell], 1)[:, None]
        x = self.inputs[axis].take(self.first[cell, None] + np.arange(sizes.max()) % sizes, mode="clip")
        if positive:
            x = np.where(x > 0, x, np.where(x.max(1) > 0, x.max(1), 1)[:, None])
        return np.sort(x)

    def take(self, subjects: Indices) -> "Design":
        """`subjects` ascend."""
        sizes = self.sizes.take(subjects, axis=1)
        counts, starts = sizes.ravel(), self.first[:-1].reshape(self.sizes.shape).take(subjects, axis=1).ravel()
        kept = (starts + counts - counts.cumsum()).repeat(counts)
        kept += np.arange(kept.size)
        columns = self.inputs.take(kept, axis=1), self.y[kept], self.weight[kept], self.row[kept]
        censored, trials = (None if own is None else own[kept] for own in (self.censored, self.trials))
        past = self.histories and self.histories.of_points(kept)._replace(whole=self.histories.whole[subjects])
        return Design(self.subjects[subjects], sizes, *columns, censored=censored, trials=trials, histories=past)

    def with_histories(self, past: Histories) -> "Design":
        """`past.last` is in the points' order, which becomes that of time, so that each lies on the way to the next."""
        order = np.lexsort([self.inputs[0], past.last, self.subject, self.stream])
        each = {name: getattr(self, name) for name in ("inputs", "y", "weight", "row", "censored", "trials")}
        each = {name: own if own is None else own.take(order, axis=-1) for name, own in each.items()}
        return replace(self, **each, histories=past.of_points(order))

    def points(self, accuracy: float = ACCURACY) -> Array:
        """The inputs as kernels take them."""
        if not self.histories:
            return self.inputs
        found = kernel_points(self.inputs, self.histories.table, self.histories.last, accuracy)
        found[1:-2] = np.nan
        return found

    @cached_property
    def settings(self) -> Array:
        """The inputs, and whatever else tells two of a subject's points from replicates."""
        return np.vstack([self.inputs, self.histories.last]) if self.histories else self.inputs
