"""What a table's responses are, beyond plain numbers: the one way in to their limits and their totals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.files.censoring import Censoring, NumberOrColumn
from halfmax.files.counts import Counting
from halfmax.files.numbers import Floats, Indices
from halfmax.files.quantal import Asked, given_trials
from halfmax.files.readings import Readings
from halfmax.files.table import Table

RESPONSE_OPTIONS = "trials", "loq", "uloq"


class Noise(NamedTuple):
    """As much of a noise model as a reader needs."""

    name: str
    is_counts: bool
    has_trials: bool


def noise_of(text: str | None) -> Noise | None:
    if text is None:
        return None
    from halfmax.inference.noise import has_trials, is_counts, noise_named  # reading alone must not load Numba

    name = noise_named(text)
    return Noise(name, is_counts(name), has_trials(name))


class Stated(NamedTuple):
    """What the user said of the responses. See `read_curves`."""

    trials: NumberOrColumn = None
    loq: NumberOrColumn = None
    uloq: NumberOrColumn = None
    noises: Sequence[Noise | None] = (None,)  # by stream; None leaves it to the table

    def columns(self, table: Table) -> list[str]:
        given = zip(RESPONSE_OPTIONS, (self.trials, self.loq, self.uloq), strict=True)
        return [table.column(option, name) for option, name in given if isinstance(name, str)]

    def asked(self, table: Table) -> Asked:
        noises = list(filter(None, self.noises))
        counts, totals = any(own.is_counts for own in noises), any(own.has_trials for own in noises)
        return Asked(given_trials(table, self.trials), counts, totals)


class Responses(NamedTuple):
    censoring: Censoring
    counting: Counting | None  # None for measurements
    noises: Sequence[Noise | None]

    @property
    def columns(self) -> list[str]:
        return [*self.censoring.columns, *(self.counting.columns if self.counting else ())]

    @property
    def has_totals(self) -> bool:
        return self.counting is not None and self.counting.has_totals

    def read_counts(self, readings: Readings, stream: Indices | int = 0) -> list[str]:
        """Makes counts of the streams that have totals, or a noise of counts, and gives notes. -1 is no stream."""
        if self.counting is None:
            return []
        totals, notes = self.counting.totals(readings), []
        for index, noise in enumerate(self.noises):
            rows = np.broadcast_to(stream == index, totals.shape)
            if noise and noise.is_counts and not noise.has_trials:
                Counting().read(readings, np.full(totals.shape, np.nan), rows)
            elif (noise and noise.has_trials) or self._has_totals(self.counting, totals[rows]):
                own = self.counting.read(readings, totals, rows)
                if noise is None or noise.has_trials:
                    readings.trials = np.where(rows, own, np.nan if readings.trials is None else readings.trials)
                else:
                    np.divide(readings.values, own, out=readings.values, where=rows & (own > 0))
                notes.append(self._note(self.counting.described(readings.columns), noise))
        return notes

    def _has_totals(self, counting: Counting, totals: Floats) -> bool:
        """Of one stream. One of measurements has none, or the 0 that dosing software wants in an empty cell."""
        if len(self.noises) == 1:
            return True
        if not isinstance(counting.total, float):
            return bool((totals > 0).any())
        if not any(noise and noise.has_trials for noise in self.noises):
            raise InputError("One number for `trials` does not say which streams are counts. Set their `noise` too.")
        return False

    @staticmethod
    def _note(described: str, noise: Noise | None) -> str:
        if noise is None or noise.has_trials:
            return f"{described} The curve is a proportion{', and the noise is binomial' * (noise is None)}."
        return f"{described} With {noise.name} noise, each proportion is fitted as a measurement, whatever its total."
