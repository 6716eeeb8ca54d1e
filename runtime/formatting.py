"""Numbers, names and tables as text."""

import math
from collections.abc import Mapping, Sequence

_NAME_WIDTH = 40


def number(value: float, width: float = math.inf) -> str:
    """Three digits, or as many as it takes to show a difference of `width`."""
    if not math.isfinite(value):
        return "undetermined" if math.isnan(value) else "∞" if value > 0 else "-∞"
    size, digits = abs(value), 3
    if 0 < width < size:
        digits = min(max(math.ceil(math.log10(size) - math.log10(width)) + 2, digits), 12)
    return f"{value:.0f}" if size > 999 and 10**digits <= round(size) < 1e6 else f"{value:.{digits}g}"


def with_unit(name: str, unit: str | None) -> str:
    return name + f" ({unit})" * bool(unit and not name.endswith(f"({unit})"))


def printable(name: object) -> str:
    """A name from a file must not move the cursor."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= _NAME_WIDTH else text[: _NAME_WIDTH - 1] + "…"


def filled_headings(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """Those of a table's columns that are not empty."""
    return [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table's lines."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
