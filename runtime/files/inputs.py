"""The names in a formula that are columns of a table, and so are inputs and not parameters."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from halfmax.files.header import is_number
from halfmax.files.names import CURVE_TIERS, RESPONSE, UNIT
from halfmax.files.table import Table


def named_columns(table: Table, names: Iterable[str], taken: Collection[str]) -> dict[str, str]:
    """By name, its column of numbers. Letter case counts only in a single letter, since v and V often differ."""
    found = {}
    for name in names:
        called = (column for column in table.called(name) if len(name) > 1 or name in table.headers[column])
        columns = [column for column in called if column not in taken and _holds_amounts(table, column)]
        if columns:
            found[name] = table.column(name, columns[0] if len(columns) == 1 else name)
    return found


def _holds_amounts(table: Table, column: str) -> bool:
    cells = table.sample(column)
    return 2 * sum(is_number(re.sub(rf"\s*{UNIT}$", "", cell)) for cell in cells) > len(cells)


def input_notes(columns: Mapping[str, str]) -> list[str]:
    return [f"{name} is read from the column {column!r}, and not fitted." for name, column in columns.items()]


def may_be_wide(table: Table, layout: str | None, response: Collection[str]) -> bool:
    """Then a column such as A may be a curve that happens to have a parameter's name."""
    if layout:
        return layout == "wide"
    keys = [key for key in table.matching(chain(*CURVE_TIERS)) if not table.holds_readings(key)]
    return not (response or keys or table.matching(RESPONSE))
