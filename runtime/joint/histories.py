"""Subjects' doses and covariates over time, as the table of records that kernels read."""

from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.ode import history
from halfmax.kernel.ode.plan import ACCURACY

MAX_DOSES = 100_000  # of one subject, with the additional ones


class Rows(NamedTuple):
    """Doses, resets and samples, in the order in which those at one time apply."""

    subject: Indices
    clock: Indices  # counts up each time that a subject's times start again
    fields: Array  # (rows, history.FIELDS)
    covariates: Array  # (rows, covariates), with NaN where the last value holds
    is_event: Flags


class Histories(NamedTuple):
    table: Array
    last: Indices  # for each point, the last record before it
    whole: Indices  # for each subject, its last record. -1 if its times start again, so that it has several histories

    def of_points(self, kept: Indices) -> "Histories":
        return self._replace(last=self.last[kept])

    def doses(self, last: int) -> Array:
        """The dosing records of the history that ends there."""
        own = self.table[last - int(self.table[last, history.FIRST]) : last + 1]
        return np.asarray(own[own[:, history.AMOUNT] > 0])

    def since_dose(self, times: Array) -> Array:
        """For each point, the time since its latest dose, or since its history began."""
        table, index = self.table, np.arange(len(self.table))
        marks = (table[:, history.AMOUNT] > 0) | (table[:, history.FIRST] == 0)
        record = table[np.maximum.accumulate(index * marks)[self.last]]
        elapsed, interval = times - record[:, history.TIME], record[:, history.INTERVAL]
        later = np.clip(
            np.ceil(elapsed / np.where(interval > 0, interval, np.inf)), 1, np.maximum(record[:, history.DOSES], 1)
        )
        return np.asarray(elapsed - (later - 1) * interval)


def _carried(values: Array, first: Flags) -> Array:
    """Each gap filled from the row before, or at the start of a subject from its first value. NaN if it has none."""
    index, group = np.arange(len(values))[:, None], first.cumsum()[:, None]
    for turn in (1, -1):
        values, group = values[::turn], group[::turn]
        source = np.maximum.accumulate(np.where(np.isnan(values), 0, index))
        values = np.where(group[source, 0] == group, np.take_along_axis(values, source, 0), np.nan)[::turn]
    return values


def histories(rows: Rows, subjects: int) -> tuple[Histories, Array]:
    """With `last` for every row, and each row's covariates. A history begins at time 0, or at any earlier row."""
    time, count = rows.fields[:, history.TIME], len(rows.subject)
    clock = rows.subject * (rows.clock.max() + 1) + rows.clock
    order = np.lexsort([time, clock])
    heads = np.flatnonzero(np.diff(clock[order], prepend=-1))
    source = np.insert(order, heads, order[heads])
    is_head = np.insert(np.zeros(count, bool), heads, True)
    fields, subject = rows.fields[source], rows.subject[source]
    begins = np.minimum(fields[is_head, history.TIME], 0)
    fields[is_head] = history.undosed(0)
    fields[is_head, history.TIME] = begins
    covariates = _carried(rows.covariates[source], np.diff(subject, prepend=-1) != 0)
    kept = is_head | rows.is_event[source] | np.diff(covariates, axis=0, prepend=covariates[:1]).any(1)
    table, record = np.hstack([fields, covariates])[kept], kept.cumsum() - 1
    index = np.arange(len(table))
    table[:, history.FIRST] = index - np.maximum.accumulate(index * is_head[kept])
    last, whole, place = np.empty(count, np.int64), np.zeros(subjects, np.int64), np.empty(count, np.int64)
    place[order] = np.flatnonzero(~is_head)
    last[:], whole[subject] = record[place], record
    whole[np.bincount(subject[is_head], minlength=subjects) > 1] = -1
    return Histories(np.ascontiguousarray(table), last, whole), covariates[place]


def single_doses(amounts: Array, subject: Indices, inputs: Array) -> Histories:
    """For subjects that each have one dose at time 0, which may be 0, and samples at these times and covariates."""
    count, everyone = amounts.size, np.r_[np.arange(amounts.size), subject]
    fields, covariates = np.zeros((everyone.size, history.FIELDS)), np.full((everyone.size, len(inputs) - 1), np.nan)
    fields[:count, history.AMOUNT], fields[:count, history.DOSES] = amounts, 1
    fields[count:, history.TIME], covariates[count:] = inputs[0], inputs[1:].T
    rows = Rows(everyone, 0 * everyone, fields, covariates, np.arange(everyone.size) < count)
    return histories(rows, count)[0].of_points(np.arange(count, everyone.size))


def kernel_points(inputs: Array, table: Array, last: np.ndarray, accuracy: float = ACCURACY) -> Array:
    """What a kernel reads, along the first axis: see `halfmax.kernel.contract.Dynamics`."""
    found = np.empty((len(inputs) + 2, *inputs.shape[1:]))
    found[:-2], found[-2], found[-1] = inputs, history.addresses(table, last), accuracy
    return found
