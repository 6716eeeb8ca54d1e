"""A screen's results in a few lines, for a terminal."""

from typing import Any

import polars as pl

from halfmax.calls.activity import ACTIVE, VERDICTS
from halfmax.calls.request import unsimulated
from halfmax.calls.scale import ON_COMMAND_LINE, suggestion
from halfmax.calls.wording import called_line, quoted
from halfmax.files import Curves
from halfmax.formatting import aligned, number, printable
from halfmax.present.summary import summary as printed_fit
from halfmax.present.wording import RIVAL, rival_tally
from halfmax.screen.analysis import Analysis, chunk_of, chunk_rows, with_curve_column
from halfmax.screen.legend import QUALIFIERS, STATUSES
from halfmax.screen.pipeline import Screen
from halfmax.screen.ranking import dose_columns, rank_order

LEADING_ROWS = 10


def _tally(column: pl.Series, kinds: dict[str, str]) -> list[tuple[str, int, str]]:
    found = dict(column.rename("kind").value_counts().iter_rows())
    return [(kind, found[kind], words) for kind, words in kinds.items() if kind in found]


def counts(results: pl.DataFrame, analysis: Analysis) -> list[str]:
    width = len(f"{results.height:,}")
    lines = [f"{analysis.model.name} fits of {results.height:,} curve{'s' * (results.height > 1)}"]
    statuses = _tally(results[analysis.column("status")], STATUSES)
    lines += [f"  {count:>{width},} {status}: {words}" for status, count, words in statuses]
    if analysis.column("activity") in results.columns:
        activity = results[analysis.column("activity")].replace(ACTIVE, "active")
        verdicts = ", ".join(f"{count:,} {kind}" for kind, count, _ in _tally(activity, dict.fromkeys(VERDICTS, "")))
        lines.append(f"At {100 * (1 - analysis.request.level):.3g}% false discoveries: {verdicts}")
    if analysis.column("potency_qualifier") in results.columns:
        kinds = _tally(results[analysis.column("potency_qualifier")], QUALIFIERS)
        lines.append("EC50: " + ", ".join(f"{count:,} {words}" for _, count, words in kinds))
    return lines


def advice(results: pl.DataFrame, analysis: Analysis) -> list[str]:
    if "controls" in analysis.options and not (
        analysis.model.spec.potency or analysis.request.responses or analysis.request.quantities
    ):
        return ["This model defines no EC50. For a dose to quote, add --dose-at, or use a model such as 4pl."]
    names = list(map(analysis.column, ("top_response", "efficacy")))
    if analysis.has_full_effect or not (names[1] in results.columns and analysis.model.spec.potency):
        return []
    if analysis.column("dispersion") in results.columns:  # counts are not normalised, and their controls respond too
        return []
    top_response, efficacy = (results[name].to_numpy() for name in names)
    return suggestion(top_response, efficacy, ON_COMMAND_LINE)


def cautions(screen: Screen, analysis: Analysis) -> list[str]:
    """What was left out or chosen for the user, who should hear of it wherever the table goes."""
    lines, results = [], screen.results
    reasons = results[analysis.column("reason")]

    def name(curve: int) -> str:
        return printable(with_curve_column(screen.keys[curve])[0, 0])

    if missing := int(results[analysis.column("missing")].sum()):
        lines.append(f"Points left out for an empty cell: {missing:,}. See the column missing.")
    if (invalid := (results[analysis.column("status")] == "invalid").arg_true()).len():
        lines.append(f"Curves not fitted: {invalid.len():,}. The first is {name(invalid[0])!r}. {reasons[invalid[0]]}")
    if (rivals := reasons.str.contains(RIVAL, literal=True).arg_true()).len():
        lines.append(rival_tally(rivals.len(), name(rivals[0]), reasons[rivals[0]]))
    return lines


def _cells(row: dict[str, Any], analysis: Analysis, doses: list[str], unit: str | None) -> dict[str, str]:
    """By heading: each dose as it should be quoted, and for a model with no potency its estimates."""

    def get(name: str) -> Any:
        return row[analysis.column(name)]

    cells, request = {}, analysis.request
    if "potency" not in doses and analysis.model.parameters:
        cells["estimates"] = ", ".join(f"{name} = {number(row[name])}" for name in analysis.model.parameters)
    for name in doses:
        label, heading = (
            ("EC50", name) if name == "potency" else ("dose", f"for a response of {request.responses[name]:g}")
        )
        call = analysis.call(row, name)
        cells[f"{heading} ({100 * request.level:g}% interval)"] = quoted(label, *call, unit and printable(unit))
    for name in request.named_doses:
        cells[name] = quoted(name, *analysis.call(row, name), unit and printable(unit))
    if request.has_benchmark:
        cells |= {name.upper(): number(get(name)) for name in ("bmd", "bmdl", "bmdu")}
    if doses or "controls" in analysis.options:
        cells |= {"activity": get("activity"), "efficacy": number(get("efficacy")) + "%" * analysis.has_full_effect}
    return cells | ({"plate": get("plate_status")} if analysis.column("plate_status") in row else {})


def _leading_rows(screen: Screen, curves: Curves, analysis: Analysis) -> list[str]:
    results, doses, units = screen.results, dose_columns(screen.results, analysis), curves.units
    shown, rows, reasons = rank_order(results, analysis, units)[:LEADING_ROWS], [], [""]
    for index, name in zip(shown, with_curve_column(screen.keys[shown])[:, 0], strict=True):
        row = results.row(index, named=True)
        status = row[analysis.column("status")]
        cells = _cells(row, analysis, doses, None if units is None else units[index])
        fitted = status not in ("invalid", "failed")
        rows.append([printable(name), status, *(text * fitted for text in cells.values())])
        reasons.append("" if fitted else f"  {row[analysis.column('reason')]}")  # too long to set a column's width
    table = aligned([["curve", "status", *cells], *rows])
    lines = [line + reason for line, reason in zip(table, reasons, strict=True)]
    return lines + [f"... and {results.height - LEADING_ROWS:,} more"] * (results.height > LEADING_ROWS)


def summary(screen: Screen, curves: Curves, analysis: Analysis) -> list[str]:
    """For one curve the printed fit, and for a screen its counts and its top-ranked curves."""
    if len(curves) == 1:
        unit, request = curves.dose_unit and printable(curves.dose_unit), analysis.request
        fitted = analysis.fit(chunk_of(curves, chunk_rows(curves)[0]), dose_unit=unit)[0]
        lines = [printed_fit(fitted, request, ON_COMMAND_LINE), *[f"Doses are in {unit}."] * bool(unit)]
        for name in request.named_doses:
            call = fitted.interval(name, request.level, cutoff=request.cutoff).called(
                request.baseline, request.min_effect
            )
            lines += [called_line(name, *call, unit=unit)] if call else []
        if request.has_benchmark:
            cutoff = unsimulated(request.cutoff)
            lines.append(repr(fitted.benchmark_dose(request.bmd, request.risk, request.level, cutoff=cutoff)))
        lines.append(repr(fitted.goodness))
        if len(analysis.model.inputs) == 1:
            lines.append(f"Activity: {fitted.activity(request.baseline, request.level, request.min_effect)}")
        return lines
    ending = [*advice(screen.results, analysis), "For every column of every curve, add --out results.csv."]
    return [*counts(screen.results, analysis), "", *_leading_rows(screen, curves, analysis), "", *ending]
