"""Decide what each column of a table of curves is for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from halfmax.errors import unknown_name
from halfmax.files.across import Across, doses_across
from halfmax.files.header import is_number
from halfmax.files.names import fold, is_replicate
from halfmax.files.table import Table, listed

DOSE = ["dose", "doses", "conc", "concentration", "concentrations", "x"]
LOG_DOSE = [f"{log} {name}" for log in ("log", "log10") for name in DOSE]
RESPONSE = [
    *["response", "responses", "resp", "y", "effect", "signal", "value", "readout", "mean", "viability", "inhibition"],
    *["activity", "od", "absorbance", "density", "fluorescence", "luminescence", "rlu", "rfu"],
]
_SUBJECTS = ["compound", "cmpd", "drug", "chemical", "treatment", "sample", "cell line", "target", "analyte", "subject"]
# The first tier with a match names the curves, by all of its matches.
CURVE_TIERS = [
    ["curve", "curve id", "curve name"],
    [f"{subject} {ending}" for subject in _SUBJECTS for ending in ("", "id", "name")],
    ["name", "group", "series", "preparation"],
    ["id"],
]
LAYOUTS = ["long", "wide", "rows"]
_UNIT = ["unit", "units", *(f"{name} {unit}" for name in DOSE for unit in ("unit", "units"))]
_REMARKS = ["note", "notes", "comment", "comments", "remarks", "well", "rep", "replicate"]
_SPREAD = ["weight", "weights", "sigma", "sd", "sem", "se", "stdev", "cv"]


@dataclass(frozen=True)
class Layout:
    keys: list[str]
    dose: str | None  # None if the doses are in the header
    unit: str | None
    responses: list[str]
    series: list[str] | None  # in a wide table, the curve that each response column belongs to
    weight: str | None
    sigma: str | None
    notes: list[str]
    across: Across | None = None


def find_layout(
    table: Table,
    *,
    curve: Sequence[str] | None,
    dose: str | None,
    response: Sequence[str] | None,
    weights: str | None,
    sigma: str | None,
    log_dose: bool,
    layout: str | None,
) -> Layout:
    """Give each column its role. Where a guess could pool different curves, ask instead."""
    if layout not in (None, *LAYOUTS):
        raise unknown_name("layout", str(layout), LAYOUTS)
    if layout == "rows" or not (layout or dose or response or _has_dose_column(table)):
        if across := doses_across(table, signed=log_dose):
            if dose or response or weights or sigma:
                raise table.error("With a row a curve, no column can be the `dose`, `response`, `weights` or `sigma`.")
            return _row_a_curve(table, across, curve, asked=layout == "rows")
        if layout:
            raise table.error("With `layout` 'rows', at least three of the column names must be doses.")
    dose = _dose_column(table, dose, log_dose)
    unit = _unit_column(table)
    weight = table.column("weights", weights) if weights else None
    sigma = table.column("sigma", sigma) if sigma else None
    responses = [table.column("response", name) for name in response or ()]
    keys = list(dict.fromkeys(table.column("curve", name) for name in curve or ()))
    taken = {dose, unit, weight, sigma, *responses, *keys}
    if dose in responses or dose in keys:
        raise table.error(f"The column {dose!r} is the dose, and cannot have a second role.")
    if curve is None:
        tiers = ([column for column in table.matching(tier) if column not in taken] for tier in CURVE_TIERS)
        keys = next(filter(None, tiers), [])
        if layout == "wide" or not (responses or table.matching(RESPONSE)):
            keys = [key for key in keys if not _holds_readings(table, key)]  # a curve may be called "Drug"
    spread = [column for column in table.matching(_SPREAD) if column not in taken]
    taken |= {*keys, *spread, *table.matching(_REMARKS)}
    rest = _unclaimed(table, taken, dose)
    names = _series_names(table, responses or rest)

    if layout != "wide" and not responses:
        responses = _response_columns(table, rest, sure_of_long=bool(keys) or layout == "long")
        _check_next_column(table, responses, rest)
    wide = layout == "wide" or not responses
    splitting = _splitting_columns(table, [column for column in rest if column not in responses], keys, dose)
    if wide:
        responses = responses or rest
        if not responses or layout == "long" or (layout is None and (keys or splitting)):
            raise table.error(
                "Found no response column. Name it with `response`, or set `layout` to 'wide' for a curve a column."
            )
    notes = [f"The column {column!r} is not used unless named as `weights` or `sigma`." for column in spread]
    if splitting and curve is None and not wide:
        if not keys:
            raise table.error(
                f"The column {splitting[0]!r} seems to tell curves apart. Name it with `curve`, "
                "or give an empty `curve` to fit all rows as one."
            )
        notes += [
            f"Rows that differ in {column!r} are pooled. To keep them apart, add it to `curve`." for column in splitting
        ]
    _check_names_are_filled(table, keys)
    return Layout(keys, dose, unit, responses, names if wide else None, weight, sigma, notes)


def _has_dose_column(table: Table) -> bool:
    """A column called dose with no digit first in any cell is the corner of a table with doses across its header."""
    columns = (table.frame[column].head(1000) for column in table.matching(DOSE + LOG_DOSE))
    return any(cells.dtype != pl.String or cells.str.contains(r"^[-+−]?[.,]?\d").any() for cells in columns)


def _row_a_curve(table: Table, across: Across, curve: Sequence[str] | None, *, asked: bool) -> Layout:
    readings = set(across.columns)
    free = [column for column in table.columns if column not in readings and table.frame[column].count()]
    if curve is None:
        tiers = ([column for column in table.matching(tier) if column in free] for tier in [*CURVE_TIERS, DOSE])
        keys = next(filter(None, tiers), [column for column in free[:1] if asked or not table.headers[column]])
    else:
        keys = list(dict.fromkeys(table.column("curve", name) for name in curve))
    # A plate's columns are numbered too, and a file with no header may start with a name and numbers.
    counted = (np.diff(across.doses) == 1).all() and across.doses[0] in (0, 1)
    unnamed = curve is None and all(not table.headers[key] and _holds_readings(table, key) for key in keys)
    if not asked and (counted or unnamed):
        raise table.error(
            "Found no dose column. Name it with `dose`, or if the column names are doses, set `layout` to 'rows'."
        )
    _check_names_are_filled(table, keys)
    notes = ["The column names are read as doses, with a row for each curve or replicate."] * (not asked)
    if unused := [column for column in free if column not in keys and column not in table.matching(_REMARKS)]:
        notes.append(f"These columns are neither doses nor part of `curve`, and are not used: {listed(unused)}.")
    corner = [table.units[column] for column in table.matching(DOSE) if column in table.units]
    across = across._replace(unit=across.unit or next(iter(corner), None))
    return Layout(keys, None, None, across.columns, None, None, None, notes, across)


def _dose_column(table: Table, name: str | None, log_dose: bool) -> str:
    if name is None and log_dose and table.matching(LOG_DOSE):
        return table.column("dose", table.find("log dose", None, LOG_DOSE))
    if name is None and not log_dose:
        found = table.find("dose", None, DOSE)
        if "log" in fold(table.units.get(found, "")) if found else table.matching(LOG_DOSE):
            raise table.error("The doses seem to be logarithms. Set `log_dose`, or name the column with `dose`.")
    return table.column("dose", name, DOSE)


def _unit_column(table: Table) -> str | None:
    found = table.matching(_UNIT[2:]) or table.matching(_UNIT)
    if len(found) > 1:
        raise table.error("Several columns could hold the dose's unit. Call the right one 'dose unit'.")
    return found[0] if found else None


def _response_columns(table: Table, rest: list[str], *, sure_of_long: bool) -> list[str]:
    """The response of a long table, or its replicates; none if the table may be wide."""
    free = set(rest)
    plain = [column for column in table.matching(["response"]) if column in free]
    found = plain or [column for column in table.matching(RESPONSE) if column in free]
    if len({table.headers[column] for column in found}) > 1:
        raise table.error(f"Each of {listed(found)} could be the response. Choose with `response`, or set `layout`.")
    if found and not plain and not sure_of_long:
        others = [column for column in rest[:20] if column not in found and _holds_readings(table, column)]
        if others:
            raise table.error(f"Name the response with `response`, or set `layout` to 'wide' to fit {others[0]!r} too.")
    if not found:
        found = [column for column in rest if is_replicate(table.headers[column])]
        if not sure_of_long and found != rest:
            return []
    # A row of group names may make several curves of columns with the same names.
    names = set(_series_names(table, found))
    return found if len(names) == 1 or names <= set(table.headers.values()) else []


def _check_next_column(table: Table, responses: list[str], rest: list[str]) -> None:
    """Unnamed numbers beside the response may be replicates, or the tails of unquoted decimal commas."""
    for column in table.columns[table.columns.index(responses[-1]) + 1 :][:1] if responses else ():
        if not table.headers[column] and column in rest and _holds_readings(table, column):
            raise table.error(f"The column {column!r} has numbers but no name. List the readings in `response`.")


def _holds_readings(table: Table, column: str) -> bool:
    """Whether a column is numbers that mostly differ, where names would repeat."""
    cells = table.frame[column].head(1000).drop_nulls()
    if cells.dtype != pl.String and not cells.dtype.is_numeric():
        return False
    return 2 * cells.n_unique() > len(cells) and 2 * sum(is_number(str(cell)) for cell in cells) > len(cells)


def _unclaimed(table: Table, taken: set[str | None], dose: str) -> list[str]:
    """The columns with no role yet. A blank header left of the dose is a row index; to its right, a replicate."""
    columns = table.columns
    left = set(columns[: columns.index(dose)])
    return [
        column
        for column, header in table.headers.items()
        if column not in taken
        and (header or (column not in left and table.frame[column].null_count() < table.frame.height))
    ]


def _series_names(table: Table, columns: list[str]) -> list[str]:
    """Each column's curve in a wide table. Blank headers and group names stretch to the right, as merged cells do."""
    headers = [table.headers[column] for column in columns]
    repeated = max(Counter(filter(None, headers)).values(), default=0) > 1
    grouped = bool(columns) and columns[0] in table.groups and (repeated or all(map(is_replicate, headers)))
    names: list[str] = []
    group = ""
    for column, header in zip(columns, headers, strict=True):
        group = table.groups.get(column, group)
        if not header:
            names.append(names[-1] if names else column)
        elif grouped:
            names.append(group if is_replicate(header) else f"{group} {header}")
        else:
            names.append(header)
    return names


def _splitting_columns(table: Table, columns: list[str], keys: list[str], dose: str) -> list[str]:
    """Columns that cut the curves into dose series of their own, as a name would."""
    if not columns:
        return []
    frame = table.frame.head(50_000)
    curves = frame.n_unique(keys) if keys else 1
    points = frame.n_unique([*keys, dose])
    found = []
    for column in columns[:20]:
        if frame[column].dtype.is_nested() or frame[column].dtype == pl.Object or frame[column].null_count():
            continue
        pieces = frame.n_unique([*keys, column])
        split_points = frame.n_unique([*keys, column, dose])
        is_text = frame[column].cast(pl.String).str.contains(r"^\p{L}").all()
        if pieces > curves and split_points >= 3 * pieces and (split_points > points or is_text):
            found.append(column)
    return found


def _check_names_are_filled(table: Table, keys: list[str]) -> None:
    for key in keys:
        named = table.frame[key].is_not_null().to_numpy()
        if named[0] and 2 * named.sum() <= named.size and not (named[1:] & named[:-1]).any():
            raise table.error(f"The cell at {table.place(key, 1)} is empty. Fill the curve's name down to every row.")
