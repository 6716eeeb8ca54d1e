"""A table with a row a well, and where each well is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.files import Notation, Table
from halfmax.files.cells import column_letters, file_kind
from halfmax.files.names import CURVE_TIERS, DOSE, RESPONSE
from halfmax.files.numbers import Indices
from halfmax.files.sources import read_alike_sheets, read_records
from halfmax.files.table import as_list
from halfmax.plates.columns import COLUMNS, found_columns
from halfmax.plates.grids import SHAPES, well_names
from halfmax.plates.readings import SIGNAL_NAMES

SIGNALS = [*RESPONSE, *SIGNAL_NAMES, "raw", "raw signal", "raw value", "intensity", "lum", "cps", "result"]
_EXPECTED = [*SIGNALS, *DOSE, *chain(*CURVE_TIERS), "plate", "well", *COLUMNS["plate"], *COLUMNS["well"]]
_PLACES = {  # as dispensers and imagers head them
    role: re.compile(f"(?:dest|destination|assay|metadata)?{role}(?:id|name|barcode|index)?")
    for role in ("plate", "well")
}
_ROW_LETTERS = {str(row + 1): column_letters(row) for row in range(SHAPES[-1][0])}


@dataclass(frozen=True, eq=False)
class WellTable(Table):
    """Made from grids or from several files, so that a message names a well where there is no one row to name."""

    wells: pl.DataFrame = field(default_factory=pl.DataFrame)  # the `plate` and `well` that `rows` count, from 1

    def row_names(self, indices: Indices) -> pl.Series:
        own = self.wells[self.rows[indices] - 1]
        return ("well " + own["well"] + " of ").fill_null("") + "plate " + own["plate"]


class Located(NamedTuple):
    table: Table
    plate: pl.Series | None  # each row's, unless nothing names the plates
    well: pl.Series | None
    columns: list[str]  # those that say where a well is


def made_table(frame: pl.DataFrame, name: str, notation: Notation) -> Table:
    return Table(frame, np.arange(1, frame.height + 1), name, {own: own for own in frame.columns}, {}, {}, notation)


def spelt_alike(wells: pl.Series) -> pl.Series:
    """`well_names`, of many plates' wells."""
    distinct = wells.unique()
    return wells.replace_strict(distinct, well_names(distinct), return_dtype=pl.String)


def _named(table: Table, role: str, names: Sequence[str]) -> list[str]:
    """With two tables, a column that the user names may be in either."""
    found = [table.column(role, name) for name in names if table.called(name)] or found_columns(table, role, ())
    return found or [column for column in table.columns if _PLACES[role].fullmatch(table.spelling(column))][:1]


def _wells(table: Table, names: Sequence[str]) -> tuple[pl.Series | None, list[str]]:
    """From a column of names, or from one of rows and one of columns."""
    if found := _named(table, "well", names):
        return spelt_alike(table.text(found[0])), found
    rows, columns = table.matching(["row", "well row"]), table.matching(["column", "col", "well column", "well col"])
    if not (rows and columns):
        return None, []
    return spelt_alike(table.text(rows[0]).replace(_ROW_LETTERS) + table.text(columns[0])), [rows[0], columns[0]]


def _expected(options: Mapping[str, Any]) -> list[str]:
    roles = "plate", "well", "dose", "response", "curve"
    return _EXPECTED + [name for option in roles for name in as_list(options.get(option))]


def sheets_of_plates(path: Path, options: Mapping[str, Any]) -> dict[str, Table]:
    """By name, where a workbook has like tables on several sheets and none was chosen."""
    if options.get("sheet") is not None or file_kind(path) != "workbook":
        return {}
    sheets = read_alike_sheets(path, _expected(options), options.get("decimal"))
    return sheets if len(sheets) > 1 else {}


def located(source: object, options: Mapping[str, Any], sheet: str | int | None = None) -> Located:
    """A long table."""
    how = {name: options.get(name) for name in ("decimal", "encoding")}
    table = read_records(source, sheet=sheet, expect=_expected(options), **how)
    table = table.without(filter(table.called, as_list(options.get("ignore"))))
    plates = _named(table, "plate", as_list(options.get("plate")))
    well, columns = _wells(table, as_list(options.get("well")))
    if not plates:
        return Located(table, None, well, columns)
    plate = pl.select(pl.concat_str([pl.lit(table.text(own)) for own in plates], separator=" / ")).to_series()
    for index in plate.is_null().arg_true()[:1]:
        raise table.error(f"The well in row {table.rows[index]} has no plate. Fill its name down to every row.")
    return Located(table, plate, well, plates + columns)
