"""An assay's results in a few lines, for a terminal."""

from typing import TYPE_CHECKING, Any

import polars as pl

from halfmax.formatting import aligned, filled_headings, number, printable
from halfmax.plates.quality import FLAGS

if TYPE_CHECKING:
    from halfmax.plates.analysis import Assay

SHOWN_PLATES = 4
_WEIGHTS = {"fitted": "weighted by a variance function from the replicates", "none": "unweighted"}


def _shown(value: float | None) -> str:
    return "" if value is None else number(value)


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}%"


def curve_lines(result: "Assay", index: int, plate: dict[str, Any]) -> list[str]:
    weights = _WEIGHTS.get(plate["weights"], f"weighted by {plate['weights']}")
    points = "means" if plate["means"] else "wells"
    parameters = [f"{name} = {number(values[index])}" for name, values in result.fit.params.items()]
    unit = f" {result.unit}" if result.unit else ""
    quantified = "none" if plate["lloq"] is None else f"{plate['lloq']:g} to {plate['uloq']:g}{unit}"
    passed = plate["controls"] - plate["controls_failed"]
    lines = [
        f"{result.fit.model.name} fit to the standards' {points}, {weights}: {plate['status']}",
        plate["reason"] or ", ".join(parameters),
        f"Blank subtracted: {number(plate['blank'])}" if plate["blank"] else "",
        f"Range of quantification: {quantified}",
        f"Accepted: {passed} of {plate['controls']} controls passed" if plate["accepted"] else "",
    ]
    return list(filter(None, lines))


def _table(rows: list[dict[str, str]]) -> list[str]:
    """Without the columns that are empty."""
    names = filled_headings(rows)
    return ["", *aligned([names, *([printable(row[name]) for name in names] for row in rows)])] if rows else []


def standard_cells(samples: pl.DataFrame) -> list[dict[str, str]]:
    return [
        {
            "standard": f"{row['nominal']:g}",
            "n": str(row["n"]),
            "signal": _shown(row["signal"]),
            "found": _shown(row["concentration"]),
            "recovery": _percent(row["recovery"]),
            "CV": _percent(row["cv"]),
            "flag": row["flag"] or "",
        }
        for row in samples.filter(role="standard").sort("nominal").iter_rows(named=True)
    ]


def _found(result: "Assay", row: dict[str, Any]) -> dict[str, str]:
    return {
        result.unit or "concentration": _shown(row["concentration"]),
        f"{100 * result.level:g}% interval": " to ".join(filter(None, map(_shown, (row["lower"], row["upper"])))),
    }


def sample_cells(result: "Assay", samples: pl.DataFrame) -> list[dict[str, str]]:
    return [
        {
            "sample": row["sample"],
            "dilution": f"{row['dilution']:g}" * (row["dilution"] != 1),
            "n": str(row["n"]),
            **_found(result, row),
            "recovery": _percent(row["recovery"]),
            "CV": _percent(row["cv"]),
            "flag": row["flag"] or "",
        }
        for row in samples.filter(pl.col("role").is_in(["unknown", "control"])).iter_rows(named=True)
    ]


def series_cells(result: "Assay", combined: pl.DataFrame) -> list[dict[str, str]]:
    return [
        {
            "sample": row["sample"],
            "dilutions used": f"{row['used']} of {row['dilutions']}",
            **_found(result, row),
            "linearity": _percent(row["linearity"]),
            "flag": row["flag"] or "",
        }
        for row in combined.iter_rows(named=True)
    ]


def _samples(result: "Assay", plate: str) -> list[str]:
    samples = result.samples.filter(plate=plate)
    series = result.combined.filter(pl.col("dilutions") > 1, plate=plate) if result.has_series else samples.clear()
    return [
        *_table(standard_cells(samples)),
        *_table(sample_cells(result, samples)),
        *_table(series_cells(result, series)),
        "",
    ]


def counts(result: "Assay") -> list[str]:
    flags = result.samples.filter(pl.col("role").is_in(["unknown", "control"]))["flag"]
    found, plates = dict(flags.value_counts().iter_rows()), result.plates.height
    lines = [f"Samples on {plates:,} plate{'s' * (plates > 1)}: {len(flags):,}, of which {flags.count():,} flagged"]
    if failed := result.plates.filter(~pl.col("accepted"))["plate"].to_list():
        names = ", ".join(map(printable, failed[:SHOWN_PLATES])) + ", …" * (len(failed) > SHOWN_PLATES)
        lines.insert(0, f"Plates that failed their controls: {len(failed):,}" + f" ({names})" * bool(names))
    lines += [f"  {found[name]:,} {name}: {words}" for name, words in FLAGS.items() if name in found]
    if result.has_series:
        flags = result.combined["flag"]
        lines.append(f"With their dilutions combined: {len(flags):,}, of which {flags.count():,} flagged")
    return lines


def lines(result: "Assay") -> list[str]:
    found = []
    for index, plate in enumerate(result.plates.head(SHOWN_PLATES).iter_rows(named=True)):
        found += [f"Plate {printable(plate['plate'])}"] * bool(plate["plate"])
        found += curve_lines(result, index, plate) + _samples(result, plate["plate"])
    if result.plates.height > SHOWN_PLATES:
        found += [f"... and {result.plates.height - SHOWN_PLATES:,} more plates", ""]
    return found + counts(result)
