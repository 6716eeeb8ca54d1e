"""A screen's results in a few lines, for a terminal."""

from typing import Any

import polars as pl

from halfmax.assess.activity import VERDICTS
from halfmax.files import Curves
from halfmax.inference.summary import summary as printed_fit
from halfmax.inference.table import unsimulated
from halfmax.inference.wording import aligned, interval_line, number
from halfmax.screen.analysis import Analysis, chunk_of, chunk_rows
from halfmax.screen.legend import QUALIFIERS, STATUSES

LEADING_ROWS = 10
_NAME_WIDTH = 40


def printable(name: object) -> str:
    """A name from a file must not move the cursor."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= _NAME_WIDTH else text[: _NAME_WIDTH - 1] + "…"


def _tally(column: pl.Series, kinds: dict[str, str]) -> list[tuple[str, int, str]]:
    found = dict(column.rename("kind").value_counts().iter_rows())
    return [(kind, found[kind], words) for kind, words in kinds.items() if kind in found]


def counts(table: pl.DataFrame, analysis: Analysis) -> list[str]:
    width = len(f"{table.height:,}")
    lines = [f"{analysis.model.name} fits of {table.height:,} curve{'s' * (table.height > 1)}"]
    statuses = _tally(table[analysis.column("status")], STATUSES)
    lines += [f"  {count:>{width},} {status}: {words}" for status, count, words in statuses]
    if "potency_qualifier" in table.columns:
        kinds = _tally(table["potency_qualifier"], QUALIFIERS)
        lines.append("EC50: " + ", ".join(f"{count:,} {words}" for _, count, words in kinds))
    if analysis.column("activity") in table.columns:
        kinds = _tally(table[analysis.column("activity")], dict.fromkeys(VERDICTS, ""))
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count, _ in kinds)
        lines.append(f"At {100 * (1 - analysis.level):.3g}% false discoveries: {verdicts}")
    return lines


def cautions(table: pl.DataFrame, analysis: Analysis) -> list[str]:
    """What was left out, which the user should hear of wherever the table goes."""
    lines = []
    if missing := int(table[analysis.column("missing")].sum()):
        lines.append(f"Points left out for an empty cell: {missing:,}. See the column missing.")
    invalid = (table[analysis.column("status")] == "invalid").arg_true()
    if invalid.len():
        name, reason = table[invalid[0], 0], table[invalid[0], analysis.column("reason")]
        lines.append(f"Curves not fitted: {invalid.len():,}. The first is {printable(name)!r}. {reason}")
    return lines


def _quoted(row: dict[str, Any], label: str, column: str, qualifier: str) -> str:
    estimate, lower, upper = (row[column + end] for end in ("", "_lower", "_upper"))
    return interval_line(label, estimate, lower, upper, row[qualifier], "")


def _leading_rows(table: pl.DataFrame, analysis: Analysis, unit: str | None) -> list[str]:
    """Each curve's potency as it should be quoted, or for a model that has none its estimates, and any `dose_at`."""
    has_potency, responses = "potency_qualifier" in table.columns, list(dict.fromkeys(analysis.dose_at))
    heading = f"potency{f' in {unit}' if unit else ''} ({100 * analysis.level:g}% interval)"
    doses = [f"for a response of {response:g}" for response in responses]
    cells, reasons = (
        [["curve", "status", heading if has_potency else "estimates" * bool(analysis.model.parameters), *doses]],
        [""],
    )
    for row in table.head(LEADING_ROWS).iter_rows(named=True):
        status = row[analysis.column("status")]
        if has_potency:
            results = [_quoted(row, "EC50", analysis.model.spec.ec50 or "EC50", "potency_qualifier")]
        else:
            results = [", ".join(f"{name} = {number(row[name])}" for name in analysis.model.parameters)]
        results += [_quoted(row, "dose", f"dose_at_{y:g}", f"dose_at_{y:g}_qualifier") for y in responses]
        fitted = status not in ("invalid", "failed")
        cells.append([printable(row[table.columns[0]]), status, *(text * fitted for text in results)])
        reasons.append("" if fitted else f"  {row[analysis.column('reason')]}")  # too long to set a column's width
    lines = [line + reason for line, reason in zip(aligned(cells), reasons, strict=True)]
    return lines + [f"... and {table.height - LEADING_ROWS:,} more"] * (table.height > LEADING_ROWS)


def summary(table: pl.DataFrame, curves: Curves, analysis: Analysis) -> list[str]:
    """For one curve the printed fit, and for a screen its counts and its first curves."""
    if table.height == 1:
        fitted, cutoff = analysis.fit(chunk_of(curves, chunk_rows(curves)[0]))[0], unsimulated(analysis.cutoff)
        doses = [
            f"For a response of {y:g}, {fitted.invert(y, analysis.level, cutoff=cutoff)}" for y in analysis.dose_at
        ]
        doses += [f"Doses are in {printable(curves.dose_unit)}."] * bool(curves.dose_unit)
        verdicts = [repr(fitted.goodness), f"Activity: {fitted.activity(analysis.baseline, analysis.level)}"]
        return [printed_fit(fitted, analysis.level, analysis.cutoff), *doses, *verdicts]
    rows = _leading_rows(table, analysis, curves.dose_unit)
    return [*counts(table, analysis), "", *rows, "", "For every column of every curve, add --out results.csv."]
