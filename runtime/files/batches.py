"""Curves of any lengths, stored end to end, and the rectangular batches that a fit takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.numbers import Floats, Indices

MAX_BATCH_POINTS = 4_000_000


class Batch(NamedTuple):
    rows: Indices  # (m,) ascending rows of `Curves.keys`
    x: Floats  # (n,) if the curves share their doses, else (m, n)
    y: Floats  # (m, n); NaN is a missing point or padding
    weight: Floats | None  # (m, n)
    sigma: Floats | None  # (m, n)


@dataclass(frozen=True, eq=False)
class Curves:
    """Curve i is `dose[offsets[i]:offsets[i + 1]]`, and likewise for the other flat arrays."""

    keys: pl.DataFrame  # a row a curve, in order of first appearance
    dose: Floats
    response: Floats  # NaN at a missing point, and throughout a curve with a problem
    weight: Floats | None
    sigma: Floats | None
    offsets: Indices
    missing: Indices  # by curve, the points with an empty cell
    problems: pl.Series  # by curve, why it cannot be fitted, or null
    dose_unit: str | None  # None if there is none, or if curves differ: then `keys` has a column dose_unit
    dose_name: str
    response_name: str
    notes: tuple[str, ...]  # choices made in reading, for the user to see

    def __len__(self) -> int:
        return self.keys.height

    def batches(self, max_curves: int = 50_000, *, start: int = 0, stop: int | None = None) -> Iterator[Batch]:
        """Each curve of `start:stop` once. Lengths in a batch differ by under a factor of two.

        Batches are in order of length, not of rows; ranges let a caller finish the rows in order, in bounded memory.
        """
        if max_curves < 1:
            raise InputError(f"`max_curves` must be at least 1, not {max_curves}.")
        chosen = np.arange(*slice(start, stop).indices(len(self)))
        lengths = self.offsets[chosen + 1] - self.offsets[chosen]
        classes = np.ceil(np.log2(lengths))
        for size_class in np.unique(classes):
            members = classes == size_class
            rows = chosen[members]
            step = max(1, min(max_curves, MAX_BATCH_POINTS // int(lengths[members].max())))
            for first in range(0, rows.size, step):
                yield self._batch(rows[first : first + step])

    def _batch(self, rows: Indices) -> Batch:
        starts, stops = self.offsets[rows, None], self.offsets[rows + 1, None]
        positions = starts + np.arange((stops - starts).max())
        padding = positions >= stops

        def gather(flat: Floats) -> Floats:
            block = flat.take(positions, mode="clip")
            block[padding] = np.nan
            return block

        x = gather(self.dose)
        # A dose that is absent from a curve has no response there either, so it agrees with any.
        shared = np.fmax.reduce(x, axis=0)
        if np.all((x == shared) | np.isnan(x)):
            x = shared
        weight, sigma = (None if flat is None else gather(flat) for flat in (self.weight, self.sigma))
        return Batch(rows, x, gather(self.response), weight, sigma)
