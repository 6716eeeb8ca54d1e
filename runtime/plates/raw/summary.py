"""The plates' quality in words. A frame of None stands for plates that have no controls."""

from typing import Any

import polars as pl

from halfmax.formatting import aligned, number, printable
from halfmax.plates.raw.quality import PATTERNS

_MOST_NAMED, _MOST_LISTED = 6, 20


def _names(plates: pl.Series) -> str:
    return ", ".join(map(printable, plates[:_MOST_NAMED])) + ", …" * (len(plates) > _MOST_NAMED)


def counts(quality: pl.DataFrame | None) -> list[str]:
    if quality is None:
        return []
    ends = quality["z_prime"].drop_nulls().sort()
    low, high = (f"{end:.2f}" for end in ends[[0, -1]]) if len(ends) else ("", "")
    spread = f", with Z′ {low}" if low == high else f", with Z′ from {low} to {high}"
    lines = [f"{quality.height:,} plate{'s' * (quality.height > 1)}" + spread * bool(low)]
    kinds = {
        "failed, with every curve marked": quality["status"] == "failed",
        "unjudged, for having one well of a control": quality["status"] == "unjudged",
        **{f"flagged for {words}": quality["flags"].str.contains(words) for words in PATTERNS.values()},
    }
    found = {words: quality["plate"].filter(own) for words, own in kinds.items()}
    return lines + [f"  {len(plates):,} {words}: {_names(plates)}" for words, plates in found.items() if len(plates)]


def cells(plate: dict[str, Any]) -> dict[str, str]:
    """By heading, from a row of the quality."""

    def shown(name: str, form: str) -> str:
        return "" if plate[name] is None else form.format(plate[name])

    return {
        "Plate": plate["plate"],
        "Status": plate["status"],
        "Z′": shown("z_prime", "{:.2f}"),
        "Robust Z′": shown("robust_z_prime", "{:.2f}"),
        "S/B": "" if plate["signal_to_background"] is None else number(plate["signal_to_background"]),
        "CV, no effect": shown("no_effect_cv", "{:.1f}%"),
        "CV, full effect": shown("full_effect_cv", "{:.1f}%"),
        "Flags": ", ".join(
            f"{words} {plate[name]:+.0f}%" for name, words in PATTERNS.items() if words in (plate["flags"] or "")
        ),
    }


def table(quality: pl.DataFrame | None) -> list[str]:
    if quality is None:
        return []
    rows = [cells(row) | {"Plate": printable(row["plate"])} for row in quality.head(_MOST_LISTED).iter_rows(named=True)]
    rest = [f"... and {quality.height - _MOST_LISTED:,} more"] * (quality.height > _MOST_LISTED)
    return [*aligned([list(rows[0]), *(list(row.values()) for row in rows)]), *rest]
