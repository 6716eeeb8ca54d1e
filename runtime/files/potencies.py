"""A table of potencies that have been fitted already, by halfmax or by anything else."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.accounting import Leftovers
from halfmax.files.exclusions import excluded_rows, find_exclusions
from halfmax.files.keys import distinct
from halfmax.files.names import CURVE_TIERS, DOSE, LOG_DOSE
from halfmax.files.numbers import Numbers, parse_numbers
from halfmax.files.runs import OCCASIONS, PLATES, RUNS, run_columns
from halfmax.files.sources import read_records
from halfmax.files.table import Columns, Table, as_list
from halfmax.files.units import Converted, Units

POTENCIES = ["potency", "ic50", "ec50", "ac50", "gi50", "ed50", "lc50", "ki", "kd"]
_SCALES = "", "p", "log", "log10"
_TURNED = {"<": ">", ">": "<"}
RUN_TIERS = RUNS, OCCASIONS, [*PLATES, "plates"]
_OPENING = "sheet", "decimal", "encoding"
_MARKS, _UNITS = ["qualifier", "relation", "operator", "modifier"], ["unit", "units", "potency unit", "dose unit"]
_SIGNS = {"<=": "<", "≤": "<", ">=": ">", "≥": ">", "not reached": "unknown"}
_QUALIFIERS = ["=", "between", "<", ">", "unknown"]
_SIGN = r"^([<>]=?|[≤≥=])\s*"


class Potencies(NamedTuple):
    """A row for each run of each compound."""

    keys: pl.DataFrame  # which name the compound
    run: pl.Series
    qualifier: pl.Series  # as a call's
    potency: pl.Series
    failed: pl.Series  # whether its plate did
    unit: str | None
    notes: tuple[str, ...]


def _is_results(table: Table) -> bool:
    """Whether halfmax wrote it."""
    return table.columns[0] == "curve" and "potency_qualifier" in table.headers


def _names(quantity: str) -> list[str]:
    """Of the columns that may hold it. The default, EC50, stands for any potency."""
    names = POTENCIES if quantity == "EC50" else [quantity, quantity.upper().replace("EC", "IC")]
    return [scale + name for scale in _SCALES for name in names]


def holds_potencies(table: Table, quantity: str) -> bool:
    is_named = bool(table.matching(_names("EC50") + _names(quantity)))
    return _is_results(table) or (is_named and not table.matching(DOSE + LOG_DOSE))


def _column(table: Table, quantity: str, named: Columns) -> str:
    names = _names(quantity)
    plain = table.matching(names[:1]) or table.matching(names[: len(names) // len(_SCALES)])
    if not (named or table.matching(names)):
        raise table.error(f"Found no column of {quantity}. Name it with `response`, or give the curves themselves.")
    return table.column("response", next(iter(as_list(named) or plain * (len(plain) == 1)), None), names)


def _scale(table: Table, column: str) -> str:
    match = re.match(r"log|p(?=[eia]c\d|gi\d|k[id]$)", table.spelling(column))
    return match[0] if match else ""


def _beside(table: Table, column: str, names: list[str]) -> str | None:
    """The column that is named after this one, as "IC50 unit" is, or else has such a name alone."""
    return next(
        iter(table.matching(f"{table.spelling(column)} {name}" for name in names) or table.matching(names)), None
    )


def _keys(table: Table, named: Columns, runs: list[str]) -> list[str]:
    if named is not None:
        return [table.column("curve", name) for name in as_list(named)]
    tiers = [table.matching(tier) for tier in CURVE_TIERS]
    if _is_results(table):  # whose column `curve` has the run in its names too
        tiers.insert(0, table.columns[1 : table.columns.index("potency_qualifier")])
    if not (found := next(filter(None, ([own for own in tier if own not in runs] for tier in tiers)), [])):
        raise table.error("Found no column of compounds. Name it with `curve`.")
    return found


def _values(table: Table, column: str, marks: str | None) -> tuple[Numbers, pl.Series]:
    """With each one's qualifier, from its own cell or from the column of `marks`."""
    cells = table.text(column)
    qualifier = cells.str.extract(_SIGN).fill_null(table.text(marks) if marks else "=").fill_null("=").replace(_SIGNS)
    parsed = parse_numbers(cells.str.replace(_SIGN, ""), table.notation, place=partial(table.where, column), units=True)
    if scale := _scale(table, column):
        with np.errstate(over="ignore"):
            parsed = replace(parsed, values=10 ** (9 - parsed.values if scale == "p" else parsed.values))
        qualifier = qualifier.replace(_TURNED) if scale == "p" else qualifier
    wrong = (parsed.values <= 0) | np.isinf(parsed.values)
    wrong[parsed.unreadable] = True
    problems = {
        column: (wrong, "is not a potency. Write a positive number, perhaps after < or >, or empty the cell."),
        marks: (~qualifier.is_in(_QUALIFIERS).to_numpy(), "is not a qualifier. Write <, > or =."),
    }
    for own, (rows, problem) in problems.items():
        if own and rows.any():
            raise InputError(f"{table.name}, {table.faults(own, np.flatnonzero(rows)[:1], problem)[0]}")
    return parsed, qualifier.set(pl.Series(np.isnan(parsed.values)), "unknown")


def _in_one_unit(table: Table, column: str, parsed: Numbers, beside: str | None, wanted: str) -> Converted:
    """In place."""
    own = "nM" if _scale(table, column) == "p" else table.units.get(column)
    units, values = Units("potencies", own or wanted), parsed.values[:, None]
    units.add(len(values), parsed.units, table.text(beside) if beside else None)
    found = units.convert(values, np.zeros(len(values), np.int64), 1, wanted=wanted or units.default, always=True)
    for text in found.clashes["text"]:
        raise InputError(f"{table.name}: {text}")
    return found


def read_potencies(source: object, run: Columns, quantity: str, reading: Mapping[str, Any]) -> Potencies:
    get = reading.get
    table = read_records(
        source, expect=[*_names(quantity), *chain(*CURVE_TIERS)], **{name: get(name) for name in _OPENING}
    )
    table = table.without(as_list(get("ignore")))
    exclusions = find_exclusions(table, table.columns, as_list(get("exclude")))
    excluded = excluded_rows(table, exclusions)
    table, runs = table.keeping(~excluded), run_columns(table, run, RUN_TIERS, get("curve"))
    column, keys = _column(table, quantity, get("response")), _keys(table, get("curve"), runs)
    marks, unit = _beside(table, column, _MARKS), _beside(table, column, _UNITS)
    parsed, qualifier = _values(table, column, marks)
    units, _, notes = _in_one_unit(table, column, parsed, unit, get("dose_unit", ""))
    names, everywhere = pl.DataFrame([table.text(key) for key in keys]), np.ones(len(table.rows), bool)
    if not _is_results(table):
        leftovers = Leftovers(table, {column, marks, unit, *keys, *runs, *(own.column for own in exclusions)})
        leftovers.add(table, everywhere)
        apart = "Name it with `curve` or with `run`, beside any column that has that role already"
        notes += leftovers.settle(
            distinct(names)[1], None, apart=apart, what="results", may_pool=get("curve") is not None
        )
    notes += [f"Rows left out by a column of exclusions: {excluded.sum():,}."] * bool(excluded.any())
    return Potencies(
        names,
        table.frame.select(pl.concat_str(runs, separator=" / ")).to_series()
        if runs
        else table.row_names(everywhere.nonzero()[0]),
        qualifier,
        pl.Series(parsed.values),
        table.text("plate_status").eq_missing("failed") if "plate_status" in table.headers else pl.Series(~everywhere),
        units[0],
        (*table.notes, *notes),
    )
