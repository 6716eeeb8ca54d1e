"""The columns that describe the subjects, such as weight and sex, whether or not the model uses them."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from halfmax.files.accounting import is_bookkeeping, is_remark
from halfmax.files.numbers import MISSING, Indices
from halfmax.files.table import Table

MOST_COVARIATES, MOST_CATEGORIES = 50, 12


def _cells(table: Table, column: str) -> pl.Series:
    if table.holds_numbers(column):
        return pl.Series(column, table.parse(column, units=True).values, nan_to_null=True)
    cells = table.text(column)
    return cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)


def covariates_in(table: Table, columns: Iterable[str], subject: Indices, count: int) -> dict[str, np.ndarray]:
    """Those that have one value for each subject, and not the same for all. A row whose subject is -1 has no say."""
    found: dict[str, np.ndarray] = {}
    for column in columns:
        if len(found) == MOST_COVARIATES or is_bookkeeping(table, column) or is_remark(table.headers[column]):
            continue
        rows = pl.DataFrame({"subject": subject, "cell": _cells(table, column)}).filter(subject >= 0).drop_nulls()
        rows = rows.unique()
        is_text, distinct = rows["cell"].dtype == pl.String, rows["cell"].n_unique()
        if rows["subject"].is_unique().all() and 1 < distinct <= (MOST_CATEGORIES if is_text else count):
            found[column] = np.full(count, None if is_text else np.nan)
            found[column][rows["subject"].to_numpy()] = rows["cell"].to_numpy()
    return found
