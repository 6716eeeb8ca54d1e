"""Decide what each column of a table of curves is for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files.accounting import codes_of, is_bookkeeping, is_remark, splits
from halfmax.files.across import Across, doses_across
from halfmax.files.censoring import censoring_columns, with_owners
from halfmax.files.counts import ratio_share
from halfmax.files.dosing import Dosing, find_dosing
from halfmax.files.exclusions import Exclusion, find_exclusions
from halfmax.files.names import CURVE_TIERS, DOSE, LOG_DOSE, RESPONSE, fold, is_replicate
from halfmax.files.quantal import check_not_inputs, count_columns, find_counting, restated, total_columns
from halfmax.files.responses import Responses, Stated
from halfmax.files.table import SAMPLE_ROWS, Table, listed
from halfmax.files.units import unit_columns, unit_owners
from halfmax.files.wide import check_all_are_readings, series_names, spread_columns

LAYOUTS = ["long", "wide", "rows"]
_ROW_LETTERS = "ABCDEF"
_NO_RESPONSE = "Found no response column. Name it with `response`, or set `layout` to 'wide' for a curve a column."


@dataclass(frozen=True)
class Choices:
    """What the user said of the columns. See `read_curves`."""

    curve: Sequence[str] | None
    dose: str | None
    response: Sequence[str]
    inputs: Mapping[str, str]
    weights: str | None
    sigma: str | None
    exclude: Sequence[str]
    log_dose: bool
    layout: str | None
    stated: Stated
    apart: Sequence[str] = ()


@dataclass(frozen=True)
class Layout:
    keys: list[str]
    responses: list[str]
    exclusions: list[Exclusion]
    units: dict[str, str]  # by role, the column with its unit
    notes: list[str]
    kind: Responses
    dose: str | None = None  # None if the doses are in the header
    across: Across | None = None
    series: list[str] | None = None  # in a wide table, the curve that each response column belongs to
    factors: dict[str, str] = field(default_factory=dict)  # the columns of the weight and the sigma
    inputs: dict[str, str] = field(default_factory=dict)  # the columns of a formula's other inputs
    dosing: Dosing = field(default_factory=lambda: Dosing({}, ""))
    unused: list[str] = field(default_factory=list)  # columns such as SD and N, which a note must name

    @property
    def used(self) -> set[str | None]:
        mappings = self.units, self.factors, self.inputs, self.dosing.items
        named = [column for mapping in mappings for column in mapping.values()] + self.kind.columns
        marks = [exclusion.column for exclusion in self.exclusions]
        return {self.dose, *self.keys, *self.responses, *(() if self.across else self.unused), *named, *marks}


def input_roles(inputs: Mapping[str, str]) -> dict[str, str]:
    """The inputs' columns, by roles that nothing else can have, since a name in a formula holds no space."""
    return {f"input {name}": column for name, column in inputs.items()}


def find_layout(table: Table, chosen: Choices) -> Layout:
    """Give each column its role. Where a guess could pool different curves, ask instead."""
    if chosen.layout not in (None, *LAYOUTS):
        raise unknown_name("layout", str(chosen.layout), LAYOUTS)
    if chosen.layout == "rows" or not (chosen.layout or chosen.dose or chosen.response or _has_dose_column(table)):
        if across := doses_across(table, logarithms=chosen.log_dose):
            if chosen.dose or chosen.response or chosen.weights or chosen.sigma:
                raise table.error("With a row a curve, no column can be the `dose`, `response`, `weights` or `sigma`.")
            return _row_a_curve(table, across, chosen)
        if chosen.layout:
            raise table.error("With `layout` 'rows', at least three of the column names must be doses.")
    return _row_a_dose(table, chosen)


def _named_keys(table: Table, chosen: Choices) -> list[str]:
    return list(dict.fromkeys(table.column("curve", name) for name in chosen.curve or ()))


def _further_keys(table: Table, chosen: Choices) -> list[str]:
    return [table.column("apart", name) for name in chosen.apart]


def _input_columns(table: Table, chosen: Choices) -> dict[str, str]:
    return {name: table.column("inputs", column) for name, column in chosen.inputs.items()}


def _row_a_dose(table: Table, chosen: Choices) -> Layout:
    dose, is_wide = _dose_column(table, chosen.dose, chosen.log_dose), chosen.layout == "wide"
    given = ("weight", "weights", chosen.weights), ("sigma", "sigma", chosen.sigma)
    factors = {role: table.column(option, name) for role, option, name in given if name}
    inputs = _input_columns(table, chosen)
    responses, keys = [table.column("response", name) for name in chosen.response], _named_keys(table, chosen)
    if dose in responses or dose in keys:
        raise table.error(f"The column {dose!r} is the dose, and cannot have a second role.")
    taken = {dose, *factors.values(), *inputs.values(), *responses, *keys, *chosen.stated.columns(table)}
    taken.update(_further_keys(table, chosen))
    if chosen.curve is None:
        tiers = ([column for column in table.matching(tier) if column not in taken] for tier in CURVE_TIERS)
        keys = next(filter(None, tiers), [])
        if is_wide or not (responses or table.matching(RESPONSE)):
            keys = [key for key in keys if not table.holds_readings(key)]  # a curve may be called "Drug"
    taken.update(keys)
    free = [column for column in table.columns if column not in taken]
    exclusions, spreads = find_exclusions(table, free, chosen.exclude), spread_columns(table, free)
    of_units = unit_columns(table, free)
    taken |= {*spreads, *of_units, *(own.column for own in exclusions)}
    free = [column for column in free if column not in taken]
    censoring, asked = censoring_columns(table, free, chosen.stated.loq, chosen.stated.uloq), chosen.stated.asked(table)
    rest = _candidates(table, taken | {*censoring.columns}, dose)

    by_header = []
    if not (is_wide or responses or table.matching(RESPONSE)):
        responses = by_header = count_columns(table, [*rest, *total_columns(table, [*inputs.values()])], asked)
    if not (is_wide or responses):
        responses = _response_columns(table, rest, sure_of_long=bool(keys) or chosen.layout == "long")
        _check_next_column(table, responses, rest)
    series = None
    if is_wide or not responses:
        responses = responses or _curve_columns(table, rest, keys, dose, chosen)
        # Totals are no curve, where the noise needs some or they may be those of the one other column.
        if not asked.trials and (asked.totals or (len(responses) == 2 and not is_wide)):
            totals = total_columns(table, responses)
            curves = [column for column in responses if column not in totals]
            responses = curves if totals and curves and find_counting(table, curves, totals, asked) else responses
        series = series_names(table, responses)
        if not is_wide:
            check_all_are_readings(table, responses, series, dose)
    _check_names_are_filled(table, keys)
    keys = list(dict.fromkeys(keys + _further_keys(table, chosen)))
    taken.update(responses)
    spare = [column for column in rest if column not in taken]
    counting = find_counting(table, responses, spare, asked, by_header=bool(by_header))
    check_not_inputs(table, responses[0], inputs.values(), counting)
    kind = Responses(with_owners(table, censoring, responses), counting, chosen.stated.noises)
    if kind.has_totals:
        spreads += restated(table, [column for column in spare if column not in kind.columns])
    # A weight or a sigma may be in the response's unit, or in none. Then units that differ are not converted.
    units = unit_owners(table, of_units, {"dose": dose, **input_roles(inputs), "response": responses[0]})
    units = {role: column for role, column in units.items() if role != "response" or not (factors or counting)}
    layout = Layout(keys, responses, exclusions, units, [], kind, dose, None, series, factors, inputs)
    others = [*(column for column in rest if column not in responses[:1]), *inputs.values()]
    return replace(layout, unused=spreads, dosing=find_dosing(table, () if series else others, responses[0]))


def _has_dose_column(table: Table) -> bool:
    """A column called dose with no digit first in any cell is the corner of a table with doses across its header."""
    columns = (table.frame[column].head(SAMPLE_ROWS) for column in table.matching(DOSE + LOG_DOSE))
    return any(cells.dtype != pl.String or cells.str.contains(r"^[-+−]?[.,]?\d").any() for cells in columns)


def _row_a_curve(table: Table, across: Across, chosen: Choices) -> Layout:
    inputs = _input_columns(table, chosen)
    readings, asked, keys = {*across.columns, *inputs.values()}, chosen.layout == "rows", _named_keys(table, chosen)
    readings.update(chosen.stated.columns(table), _further_keys(table, chosen))
    free = [column for column in table.columns if column not in readings and table.frame[column].count()]
    exclusions = find_exclusions(table, [column for column in free if column not in keys], chosen.exclude)
    of_units = unit_columns(table, [column for column in free if column not in keys])
    free = [column for column in free if column not in {*of_units, *(own.column for own in exclusions)}]
    spare = [column for column in free if column not in keys]
    censoring = censoring_columns(table, spare, chosen.stated.loq, chosen.stated.uloq)
    counting = find_counting(table, across.columns, spare, chosen.stated.asked(table))
    kind = Responses(with_owners(table, censoring, across.columns), counting, chosen.stated.noises)
    free = [column for column in free if column not in kind.columns]
    guessed = [column for column in free if column not in table.added][:1]
    if chosen.curve is None:
        tiers = ([column for column in table.matching(tier) if column in free] for tier in [*CURVE_TIERS, DOSE])
        keys = next(filter(None, tiers), [])
        if not keys and guessed:
            keys = guessed if asked or not table.headers[guessed[0]] else []
            if (asked or across.is_explicit) and table.headers[guessed[0]] and table.holds_readings(guessed[0]):
                raise table.error(
                    f"The column {guessed[0]!r} may hold names or readings. Name it with `curve`, call it by its dose "
                    "(0 for a control), or dismiss it with `ignore`."
                )
    # A plate's columns are numbered too, and a file with no header may start with a name and numbers.
    counted = (np.diff(across.doses) == 1).all() and across.doses[0] in (0, 1)
    unnamed = chosen.curve is None and all(not table.headers[key] and table.holds_readings(key) for key in keys)
    if not (asked or across.is_explicit) and counted and _has_row_letters(table):
        raise InputError(
            f"{table.name} is a plate's grid of readings, which does not say what is in each well. For a screen, give "
            "`halfmax fit` its plate map with `layout`, and name the control wells with `controls`. For a standard "
            "curve, use `halfmax assay`."
        )
    if not (asked or across.is_explicit) and (counted or unnamed):
        raise table.error(
            "Found no dose column. Name it with `dose`, or if the column names are doses, set `layout` to 'rows'."
        )
    _check_names_are_filled(table, keys)
    keys = list(dict.fromkeys(keys + _further_keys(table, chosen)))
    notes = ["The column names are read as doses, with a row for each curve or replicate."] * (not asked)
    numbers = [column for column in free if column not in keys and table.holds_readings(column)]
    units = unit_owners(table, of_units, {"dose": "<doses>", "response": "<readings>"})
    corner = next(iter(guessed + keys), None)
    return Layout(
        keys,
        across.columns,
        exclusions,
        units,
        notes,
        kind,
        across=replace(across, corner=corner),
        inputs=inputs,
        unused=numbers,
    )


def _has_row_letters(table: Table) -> bool:
    starts = ("".join(table.sample(column)[: len(_ROW_LETTERS)]).upper() for column in table.columns[:3])
    return any(start in (_ROW_LETTERS, "BCDEFG") for start in starts)  # the outer wells may be left out


def _dose_column(table: Table, name: str | None, log_dose: bool) -> str:
    if name is None and log_dose:
        logs = [column for column, header in table.headers.items() if re.match(r"(?i)log(10)?\s*[\[(]", header)]
        if found := table.find("log dose", None, LOG_DOSE) or (len(logs) == 1 and not table.matching(DOSE) and logs[0]):
            return found
    if name is None and not log_dose:
        plain = table.find("dose", None, DOSE)
        if "log" in fold(table.units.get(plain, "")) if plain else table.matching(LOG_DOSE):
            raise table.error("The doses seem to be logarithms. Set `log_dose`, or name the column with `dose`.")
    return table.column("dose", name, DOSE)


def _candidates(table: Table, taken: set[str], dose: str) -> list[str]:
    """The columns that may hold readings. A blank header left of the dose is a row index; to its right, a replicate."""
    columns = table.columns
    left = set(columns[: columns.index(dose)])
    return [
        column
        for column, header in table.headers.items()
        if column not in taken
        and (header or (column not in left and table.frame[column].count()))
        and not (is_remark(header) or fold(header) in ("weight", "weights"))
        and not (header and is_bookkeeping(table, column) and not table.holds_readings(column))
    ]


def _response_columns(table: Table, rest: list[str], *, sure_of_long: bool) -> list[str]:
    """The response of a long table, or its replicates; none if the table may be wide."""
    free = set(rest)
    plain = [column for column in table.matching(["response"]) if column in free]
    found = plain or [column for column in table.matching(RESPONSE) if column in free]
    if len({table.headers[column] for column in found}) > 1:
        raise table.error(f"Each of {listed(found)} could be the response. Choose with `response`, or set `layout`.")
    if found and not plain and not sure_of_long:
        others = [column for column in rest[:20] if column not in found and table.holds_readings(column)]
        if others:
            raise table.error(f"Name the response with `response`, or set `layout` to 'wide' to fit {others[0]!r} too.")
    if not found:
        found = [column for column in rest if is_replicate(table.headers[column])]
        if not sure_of_long and found != [column for column in rest if column not in table.added]:
            return []
    # A row of group names may make several curves of columns with the same names.
    names = set(series_names(table, found))
    return found if len(names) == 1 or names <= set(table.headers.values()) else []


def _curve_columns(table: Table, rest: list[str], keys: list[str], dose: str, chosen: Choices) -> list[str]:
    """In a wide table, the columns that hold curves, and not labels for its rows."""
    if not rest or chosen.layout == "long" or (chosen.layout is None and keys):
        raise table.error(_NO_RESPONSE)
    left, labels = set(table.columns[: table.columns.index(dose)]), set()
    doses = codes_of(table, dose).astype(np.float64) + 1
    curves = (
        table.frame.select(pl.struct(keys).rank("dense")).to_series().to_numpy() if keys else np.zeros(doses.size, int)
    )
    for column in (column for index, column in enumerate(rest) if index < 20 or table.begins_with_text(column)):
        numeric = table.holds_numbers(column) or not table.frame[column].count() or ratio_share(table, [column]) > 0
        is_split = not table.holds_readings(column) and splits(
            codes_of(table, column), curves, doses, numeric=numeric, overlapping=numeric
        )
        if is_split and chosen.layout is None:
            raise table.error(_NO_RESPONSE)
        if (is_split and not numeric) or (column in left and (is_split or not numeric)):
            labels.add(column)
    if len(labels) == len(rest):
        raise table.error(_NO_RESPONSE)
    return [column for column in rest if column not in labels]


def _check_next_column(table: Table, responses: list[str], rest: list[str]) -> None:
    """Unnamed numbers beside the response may be replicates, or the tails of unquoted decimal commas."""
    for column in table.columns[table.columns.index(responses[-1]) + 1 :][:1] if responses else ():
        if not table.headers[column] and column in rest and table.holds_readings(column):
            raise table.error(f"The column {column!r} has numbers but no name. List the readings in `response`.")


def _check_names_are_filled(table: Table, keys: list[str]) -> None:
    for key in keys:
        named = table.frame[key].is_not_null().to_numpy()
        if named[0] and 2 * named.sum() <= named.size and not (named[1:] & named[:-1]).any():
            raise table.error(f"The cell at {table.place(key, 1)} is empty. Fill the curve's name down to every row.")
