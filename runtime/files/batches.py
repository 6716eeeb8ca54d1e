"""Curves of any lengths, stored end to end, and the rectangular batches that a fit takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.numbers import Floats, Indices
from halfmax.files.readings import Sides

MAX_BATCH_POINTS = 500_000


class Batch(NamedTuple):
    rows: Indices  # (m,) ascending rows of `Curves.keys`
    x: Floats  # (n,) if the curves share their doses, else (m, n)
    y: Floats  # (m, n); NaN is a missing point or padding
    weight: Floats | None  # (m, n)
    sigma: Floats | None  # (m, n)
    inputs: dict[str, Floats]  # a formula's inputs other than the dose, each as `x`
    trials: Floats | None = None  # (m, n): the totals that `y` are counts of; 0 where `y` is NaN
    censored: Sides | None = None  # (m, n): -1 where the truth is below `y`, 1 where it is above

    @property
    def per_point(self) -> dict[str, Any]:
        """What goes with the responses, by the names that `halfmax.fit` gives it."""
        given = {"weights": self.weight, "sigma": self.sigma, "trials": self.trials, "censored": self.censored}
        return {name: values for name, values in given.items() if values is not None}

    def by_name(self, inputs: Sequence[str]) -> dict[str, Floats]:
        """For a model with these inputs, of which the first is the dose."""
        return {inputs[0]: self.x} | {name: self.inputs[name] for name in inputs[1:]}


@dataclass(frozen=True, eq=False)
class Curves:
    """Curve i is `dose[offsets[i]:offsets[i + 1]]`, and likewise for the other flat arrays."""

    keys: pl.DataFrame  # a row a curve, in order of first appearance
    dose: Floats
    response: Floats  # NaN at a missing point, and throughout a curve with a problem
    weight: Floats | None
    sigma: Floats | None
    inputs: dict[str, Floats]  # a formula's inputs other than the dose
    offsets: Indices
    missing: Indices  # by curve, the points with an empty cell
    problems: pl.Series  # by curve, why it cannot be fitted, or null
    dose_unit: str | None  # None if there is none, or if curves differ: then `keys` has a column dose_unit
    dose_name: str
    response_name: str
    notes: tuple[str, ...]  # choices made in reading, for the user to see
    withheld: tuple[Indices, Floats]  # the places in `response`, and the values, of points that a problem made NaN
    trials: Floats | None = None  # the totals, if the responses are counts out of them
    censored: Sides | None = None  # -1 where the truth is below the response, 1 where it is above; None if nowhere
    rows: Indices | None = None  # if asked for, each point's row in the source
    # A row a curve, with columns for its results. A `caution` is a sentence that leads its comment.
    marks: pl.DataFrame | None = None

    def __len__(self) -> int:
        return self.keys.height

    @property
    def units(self) -> pl.Series | None:
        """Each curve's dose unit, unless none has one."""
        if self.dose_unit:
            return pl.repeat(self.dose_unit, len(self), eager=True)
        return self.keys["dose_unit"].cast(pl.String) if "dose_unit" in self.keys.columns else None

    @property
    def point_curves(self) -> Indices:
        """For each point, its curve's row."""
        return np.arange(len(self)).repeat(np.diff(self.offsets))

    @property
    def cautions(self) -> pl.Series | None:
        return None if self.marks is None else self.marks["caution"]

    @property
    def observed(self) -> Floats:
        """The responses on the scale of the fitted curve, on which counts with totals are proportions."""
        return self.response if self.trials is None else self.response / self.trials

    def take(self, rows: Indices) -> "Curves":
        """Some of the curves, in that order. The points of one with a problem are no longer `withheld`."""
        lengths = np.diff(self.offsets)[rows]
        offsets = np.concatenate([[0], lengths.cumsum()])
        points = (self.offsets[rows] - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])
        flat = {
            name: getattr(self, name) for name in ("dose", "response", "weight", "sigma", "trials", "censored", "rows")
        }
        each = {name: getattr(self, name) for name in ("keys", "missing", "problems", "marks")}
        taken = {
            name: own[at]
            for part, at in ((flat, points), (each, rows))
            for name, own in part.items()
            if own is not None
        }
        inputs = {name: own[points] for name, own in self.inputs.items()}
        return replace(self, **taken, inputs=inputs, offsets=offsets, withheld=(points[:0], self.response[:0]))

    def batches(self, max_curves: int = 50_000) -> Iterator[Batch]:
        return map(self.batch, self.groups(max_curves))

    def groups(self, max_curves: int) -> list[Indices]:
        """Each curve's row once, in groups whose lengths differ by under a factor of two, the shortest first.

        Curves with censored values are kept apart, so that the others are fitted as they would be without them.
        """
        if max_curves < 1:
            raise InputError(f"`max_curves` must be at least 1, not {max_curves}.")
        lengths = np.diff(self.offsets)
        classes = np.ceil(np.log2(lengths))
        if self.censored is not None:
            classes += np.logical_or.reduceat(self.censored != 0, self.offsets[:-1]) / 2
        groups = []
        for size_class in np.unique(classes):
            rows = np.flatnonzero(classes == size_class)
            most = max(1, min(max_curves, MAX_BATCH_POINTS // int(lengths[rows].max())))
            groups += np.array_split(rows, -(-rows.size // most))
        return groups

    def readable(self, batch: Batch) -> Floats:
        """A batch's `observed` responses for a picture, in which a curve with a problem still has its sound points."""
        among = slice(*np.searchsorted(self.withheld[0], self.offsets[[batch.rows[0], batch.rows[-1] + 1]]))
        places, values = self.withheld[0][among], self.withheld[1][among]
        curve = np.searchsorted(self.offsets, places, side="right") - 1
        own = np.isin(curve, batch.rows)
        y = batch.y if batch.trials is None else batch.y / batch.trials
        if not own.any():
            return y
        y, values = y.copy(), values if self.trials is None else values / self.trials[places]
        y[np.searchsorted(batch.rows, curve[own]), (places - self.offsets[curve])[own]] = values[own]
        return y

    def batch(self, rows: Indices) -> Batch:
        starts, stops = self.offsets[rows, None], self.offsets[rows + 1, None]
        positions = starts + np.arange((stops - starts).max())
        padding = positions >= stops

        def gather(flat: Floats) -> Floats:
            block = flat.take(positions, mode="clip")
            block[padding] = np.nan
            return block

        def once_if_shared(flat: Floats) -> Floats:
            # A dose that is absent from a curve has no response there either, so it agrees with any.
            x = gather(flat)
            shared: Floats = np.fmax.reduce(x, axis=0)
            return shared if np.all((x == shared) | np.isnan(x)) else x

        weight, sigma = (None if flat is None else gather(flat) for flat in (self.weight, self.sigma))
        inputs = {name: once_if_shared(flat) for name, flat in self.inputs.items()}
        y = gather(self.response)
        trials = None if self.trials is None else np.where(np.isnan(y), 0, gather(self.trials))
        censored = None if self.censored is None else self.censored.take(positions, mode="clip") * ~np.isnan(y)
        return Batch(rows, once_if_shared(self.dose), y, weight, sigma, inputs, trials, censored)
