"""Doses written as the names of columns."""

from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.files.names import standard_unit
from halfmax.files.numbers import Floats, parse_numbers
from halfmax.files.table import Table, listed

_FEWEST_DOSES = 3


class Across(NamedTuple):
    columns: list[str]
    doses: Floats  # one for each column
    unit: str | None


def doses_across(table: Table, *, signed: bool) -> Across | None:
    """None if too few names are numbers. A blank name repeats the dose to its left, as a merged cell does."""
    headers = pl.Series([header or None for header in table.headers.values()], dtype=pl.String).forward_fill()
    parsed = parse_numbers(
        headers,
        place=lambda index: f"{table.name}, the column names",
        decimal=table.decimal,
        nearby_marks=table.marks,
        typed=table.typed,
        units=True,
    )
    is_filled = [bool(header or table.frame[column].count()) for column, header in table.headers.items()]
    found = np.flatnonzero((parsed.values < np.inf) & is_filled)
    doses = parsed.values[found]
    if np.unique(doses).size < _FEWEST_DOSES:
        return None
    if (doses <= 0).all() and not signed:
        raise table.error("The column names seem to be logarithms of doses. Set `log_dose`.")
    columns = pl.Series(table.columns)[found].to_list()
    own = [None] * found.size if parsed.units is None else parsed.units[found].to_list()
    written = (unit or table.units.get(column) for unit, column, dose in zip(own, columns, doses, strict=True) if dose)
    units = sorted({standard_unit(unit) for unit in written if unit})
    if len(units) > 1:
        raise table.error(f"The doses are in mixed units ({listed(units)}). Convert them to one unit.")
    return Across(columns, doses, units[0] if units else None)
