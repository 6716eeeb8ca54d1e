"""A screen's results in a few lines, for a terminal."""

import polars as pl

from halfmax.assess.activity import VERDICTS
from halfmax.files import Curves
from halfmax.inference.summary import summary as printed_fit
from halfmax.inference.wording import interval_line, number
from halfmax.screen.analysis import Analysis, chunk_of, chunk_rows

LEADING_ROWS = 10
_NAME_WIDTH = 40
_MEANINGS = {
    "ok": "a finite best fit, whose intervals may still be open",
    "limit": "the best curve is a limit, such as a line or a step",
    "bound": "the best fit lies on one of your bounds",
    "not_identified": "the doses cannot separate the parameters",
    "failed": "the search did not converge",
    "invalid": "the data cannot be used",
}
_QUALIFIERS = {
    "=": "measured",
    "between": "between two doses",
    ">": "above a dose",
    "<": "below a dose",
    "unknown": "unknown",
}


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
    statuses = _tally(table[analysis.column("status")], _MEANINGS)
    lines += [f"  {count:>{width},} {status}: {words}" for status, count, words in statuses]
    if "potency_qualifier" in table.columns:
        kinds = _tally(table["potency_qualifier"], _QUALIFIERS)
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


def _leading_rows(table: pl.DataFrame, analysis: Analysis, unit: str | None) -> list[str]:
    """Each curve's potency as it should be quoted, or for a model that has none, its estimates."""
    potency = analysis.model.spec.ec50 or "EC50"
    has_potency = "potency_qualifier" in table.columns
    heading = f"potency{f' in {unit}' if unit else ''} ({100 * analysis.level:g}% interval)"
    cells = [("curve", "status", heading if has_potency else "estimates")]
    for row in table.head(LEADING_ROWS).iter_rows(named=True):
        status = row[analysis.column("status")]
        if status in ("invalid", "failed"):
            result = row[analysis.column("reason")]
        elif has_potency:
            estimate, lower, upper = (row[potency + end] for end in ("", "_lower", "_upper"))
            result = interval_line("EC50", estimate, lower, upper, row["potency_qualifier"], "")
        else:
            result = ", ".join(f"{name} = {number(row[name])}" for name in analysis.model.parameters)
        cells.append((printable(row[table.columns[0]]), status, result))
    widths = [max(len(row[column]) for row in cells) for column in (0, 1)]
    lines = [f"{name:<{widths[0]}}  {status:<{widths[1]}}  {result}" for name, status, result in cells]
    return lines + [f"... and {table.height - LEADING_ROWS:,} more"] * (table.height > LEADING_ROWS)


def summary(table: pl.DataFrame, curves: Curves, analysis: Analysis) -> list[str]:
    """For one curve the printed fit, and for a screen its counts and its first curves."""
    if table.height == 1:
        fitted = analysis.fit(chunk_of(curves, chunk_rows(curves)[0]))[0]
        doses = [f"For a response of {y:g}, {fitted.invert(y, analysis.level)}" for y in analysis.dose_at]
        verdicts = [repr(fitted.goodness), f"Activity: {fitted.activity(analysis.baseline, analysis.level)}"]
        return [printed_fit(fitted, analysis.level, analysis.cutoff), *doses, *verdicts]
    rows = _leading_rows(table, analysis, curves.dose_unit)
    return [*counts(table, analysis), "", *rows, "", "For every column of every curve, add --out results.csv."]
