"""Responses that are counts, perhaps out of a total: as a count, a proportion, a percentage, or cells such as 3/20."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.files.numbers import Flags, Floats
from halfmax.files.readings import Readings
from halfmax.files.table import Table

COUNT, PROPORTION, PERCENT = 0, 1, 100  # what a response's column holds. The last two are its value for "all".

_RATIO = r"^([-−]?[0-9]+(?:[.,][0-9]+)?)\s*(?:/|of|out of)\s*([0-9]+)$"
_SLACK = 1e-6  # for numbers that were worked out in single precision
_SAMPLE_COLUMNS = 20


class Counting(NamedTuple):
    total: float | str | None = None  # one for all rows, or a column
    others: str = ""  # in its place, the column of those that did not respond
    whole: int = COUNT
    ratios: bool = False  # whether cells such as 3/20 give their own totals

    @property
    def columns(self) -> list[str]:
        return [own for own in (self.total, self.others) if own and isinstance(own, str)]

    @property
    def has_totals(self) -> bool:
        return bool(self.total or self.others or self.ratios)

    def totals(self, readings: Readings) -> Floats:
        """NaN where a reading has none. Cells such as 3/20 become their counts."""
        totals = np.full(readings.values.shape, self.total if isinstance(self.total, float) else np.nan)
        for column in self.columns:
            totals[:] = Readings.of(readings.table, [column]).values
        if self.ratios and readings.unread.any():
            counts, own = np.full((2, *totals.shape), np.nan)
            counts[readings.unread], own[readings.unread] = _ratios(readings.text(readings.unread))
            found = ~np.isnan(own)
            readings.values[found], readings.unread[found] = counts[found], False
            readings.refuse(abs(own - totals) > 0, "has another total than `trials` gives. Correct one of them.")
            totals[found] = own[found]
        return totals

    def read(self, readings: Readings, totals: Floats, rows: Flags | bool = True) -> Floats:
        """Makes counts of the readings in `rows`, and refuses those that cannot be one. Gives their totals."""
        values, column = readings.values, next(iter(self.columns), "")
        rows = rows & ~np.isnan(values)
        if readings.censored is not None:
            readings.refuse(rows & (readings.censored != 0), "is censored, which a count cannot be. Give the count.")
        readings.refuse(rows & (values < 0), "is negative, which a count cannot be. Correct the cell.")
        if self.has_totals:
            lacking = "must be a whole number of 0 or more, to go with the count in its row. Correct it."
            if not column:
                lacking = "has no total. Write it like the others, as in 3/20."
            readings.refuse(rows & ~((totals >= 0) & _is_whole(totals)), lacking, column)
            totals = np.rint(totals + values if self.others else totals)
        if self.whole:
            self._from_shares(readings, totals, rows)
        readings.refuse(rows & ~_is_whole(values), "is not a whole number, as a count must be. Correct the cell.")
        np.rint(values, out=values, where=rows)
        hint = "Correct the cell, or if the column holds percentages, put % in its header."
        readings.refuse(rows & (values > totals), f"is more than its total. {hint}")
        values[rows & (totals == 0)] = np.nan
        return totals

    def _from_shares(self, readings: Readings, totals: Floats, rows: Flags) -> None:
        values, what = readings.values, "proportion" if self.whole == PROPORTION else "percentage"
        readings.refuse(rows & (values > self.whole), f"is a {what} above {self.whole}. Correct the cell.")
        rows = rows & ~np.isnan(values)  # less those just refused
        counts, rounding = np.rint(values * totals / self.whole), np.zeros(values.shape)
        rounding[rows] = _rounding(readings.text(rows))
        is_off = abs(counts * self.whole - values * totals) > (rounding + _SLACK * self.whole) * totals
        remedy = "Correct the cell, or if it is a mean of replicates, dismiss their number with `ignore`."
        readings.refuse(rows & is_off, f"is not a {what} that any count out of its total gives. {remedy}")
        rows &= ~is_off
        values[rows] = counts[rows]

    def described(self, responses: Sequence[str]) -> str:
        what = {COUNT: "counts", PROPORTION: "proportions", PERCENT: "percentages"}[self.whole]
        subject = f"The column {responses[0]!r} is" if len(responses) == 1 else "The responses are"
        total = f"{self.total:g}" if isinstance(self.total, float) else repr(self.total or "")
        total = f"its sum with {self.others!r}" if self.others else total if self.total else "the totals in the cells"
        return f"{subject} read as {what} out of {total}."


def _is_whole(values: Floats) -> Flags:
    return np.asarray(abs(values - np.rint(values)) <= _SLACK)


def _ratios(text: pl.Series) -> Floats:
    """(2, cells): the counts and totals, or NaN."""
    parts = (text.str.extract(_RATIO, group).str.replace_many([",", "−"], [".", "-"]) for group in (1, 2))
    return np.array([part.cast(pl.Float64).to_numpy() for part in parts])


def _rounding(text: pl.Series) -> Floats:
    """Half a unit in the last place that was typed."""
    decimals = text.str.extract(r"[.,](\d+)").str.len_chars().cast(pl.Int64).fill_null(0)
    exponent = text.str.extract(r"[eE]([-+]?\d+)").cast(pl.Int64, strict=False).fill_null(0)
    return np.asarray(0.5 * 10.0 ** np.minimum((exponent - decimals).to_numpy(), 0))


def ratio_share(table: Table, columns: Sequence[str]) -> float:
    """Of the first cells, the share like 3/20. Titres, as in 1/40 and 1/80, are not such cells."""
    texts = (column for column in columns[:_SAMPLE_COLUMNS] if table.frame[column].dtype == pl.String)
    cells = [cell for column in texts for cell in table.sample(column)]
    if not any("/" in cell or "of" in cell for cell in cells):
        return 0
    counts, totals = _ratios(pl.Series(cells, dtype=pl.String))
    found = ~np.isnan(totals)
    return 0 if (counts[found] == 1).all() and np.unique(totals[found]).size > 1 else float(found.mean())
