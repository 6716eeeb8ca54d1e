"""The reports of joint fits, groups and relative potencies."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from halfmax.analyses.combined import CombinedPotency
from halfmax.analyses.criteria import PARALLELISM
from halfmax.analyses.judged import Potency
from halfmax.analyses.two_stage import Strategies
from halfmax.formatting import number
from halfmax.plots.pictures import Picture, Trace, has_curves, joint_picture, with_failed
from halfmax.present.cells import Cells, interval_cells
from halfmax.present.joint import noise_line
from halfmax.report.document import LINE_POINTS, MOST_PICTURES, Document, Figure, Part, Table, check_rows
from halfmax.results.interval import Interval
from halfmax.results.joint_result import Result

_MOST_OVERLAID, _FEWEST_APART = 200, 5  # subjects in one picture, and for each to get its own too
_POINTS = (
    "The points are the data, and each line is a fitted curve. A hollow triangle points from a limit to where the "
    "response lies."
)
_INTERVAL = (
    "A profile interval holds the values that fit the data nearly as well as the best one does. An end that the data "
    "leave open is shown as > or <. A Wald interval is the estimate with a multiple of its standard error."
)
_OF_POTENCY = {
    "Potency": "At a potency of 2, half the dose of a sample has the reference's effect. A sample has one only if its "
    "curve is parallel to the reference's, and the assay is suitable.",
    "Parallelism": "With margins, the interval of each ratio or difference between a sample's own curve and the "
    "reference's must lie wholly within them. Without, a sample fails only if an F test finds a departure.",
    "Suitability": "The reference's own curve must depend on the dose, and meet any limits that were set for it.",
    "Pictures": _POINTS + " A sample that fails is drawn with its own curve.",
}
_OF_RUNS = (
    "Each run is fitted and judged for itself. A sample's potency is the geometric mean over the runs in which it is "
    "reportable, which must be over half of the suitable ones. The GCV is its scatter between them."
)


def _cells(found: Interval, cells: Cells) -> dict[str, str]:
    return {"best fit": cells.estimate, found.heading: cells.interval, "note": cells.note}


def _shared(fit: Result, level: float, more: Sequence[str]) -> Table:
    meanings, rows = {own.name: own.meaning for own in fit.model.spec.parameters}, []
    for name in [*(name for name in meanings if name not in fit.model.per_subject), *more]:
        found = fit.interval(name, level)
        each = interval_cells(found)
        for whose, cells in zip(fit.subjects if np.ndim(found.lower) else [""], each, strict=True):
            rows.append({"": name, "of": str(whose), "meaning": meanings.get(name, ""), **_cells(found, cells)})
    return Table("Shared parameters" + " and other quantities" * bool(more), rows)


def _own(fit: Result, level: float) -> Table:
    rows = [{fit._noun: str(name)} for name in fit.subjects]
    for name in fit.model.per_subject:
        found = fit._tabled(name, level)
        for row, cells in zip(rows, interval_cells(found), strict=True):
            row[f"{name} ({found.heading})"] = cells.estimate + f" ({cells.interval})" * bool(cells.interval)
    for row, name in zip(rows, fit.subjects, strict=True):
        row["note"] = ". ".join(filter(None, [fit.subject_reasons.get(name), fit._rivals.get(name)]))
    return Table(f"Each {fit._noun}", rows if fit.model.per_subject else [], [bool(row["note"]) for row in rows])


def _pictures(fit: Result) -> list[Picture]:
    """For each stream that runs along the first input, where any other input is constant within a subject."""
    drawn = [
        r for r, own in enumerate(fit.model.spec.streams) if fit.model.inputs and fit.model.inputs[0] in own.inputs
    ]
    return [joint_picture(fit, stream, LINE_POINTS) for stream in drawn] if drawn and has_curves(fit.design) else []


def _observed_and_fitted(fit: Result) -> Iterator[Figure]:
    design = fit.design
    for r, name in enumerate(fit.model.streams):
        x, y = fit._fitted[design.span(r)], design.y[design.span(r)]
        ends, side = np.array([x.min(), x.max()]), design.side[design.span(r)]
        picture = Picture([Trace("", x, y, side, (ends, ends))], False, False, "Fitted", "Observed")
        yield Figure("Observed against fitted" + f": {name}" * (len(fit.model.streams) > 1), picture)


def fit_parts(fit: Result, level: float, more: Sequence[str] = ()) -> list[Part]:
    check_rows(count := len(fit.subjects))
    pictures, title = _pictures(fit), f"{fit._strategy.capitalize()} fit"
    findings = [f"Its status is {fit.status}. {fit.reason}".strip(), noise_line(fit) + "."]
    together = [Figure(own.y_label, own) for own in pictures if count <= _MOST_OVERLAID] + [*_observed_and_fitted(fit)]
    apart = [
        Figure(own.traces[index].name, own._replace(traces=[own.traces[index]._replace(name="")]))
        for index in range(min(count, MOST_PICTURES) * (count >= _FEWEST_APART))
        for own in pictures
        if own.traces[index].x.size
    ]
    parts = [Part(title, findings, fit._goodness.warnings(), together, [_shared(fit, level, more), _own(fit, level)])]
    return parts + [Part(f"Each {fit._noun}'s curves", figures=apart)] * bool(apart)


def _described(fit: Result) -> str:
    formulas = fit.model.equations
    return f"{fit.model.name}, fitted to {len(fit.subjects):,} {fit._noun}{'s' * (len(fit.subjects) > 1)}: {formulas}"


def strategies_part(result: Strategies) -> Part:
    rows = [{name: _text(value) for name, value in row.items()} for row in result.to_frame().iter_rows(named=True)]
    return Part("Two stages beside the joint fit", [*filter(None, [result.two_stage.reason])], tables=[Table("", rows)])


def joint_document(
    fit: Result, level: float, more: Sequence[str], lines: Sequence[str], both: Strategies | None
) -> Document:
    """`more` names further quantities, and `lines` are further findings."""
    parts = [strategies_part(both)] if both else []
    parts += [Part("Further results", lines)] * bool(lines)
    whole, *each = fit_parts(fit, level, more)
    return Document(
        _described(fit), fit.design.notes, [whole, *parts, *each], {"Intervals": _INTERVAL, "Pictures": _POINTS}
    )


def _text(value: Any) -> str:
    return "" if value is None or value != value else number(value) if isinstance(value, float) else str(value)


def _potencies(result: Potency | CombinedPotency) -> Table:
    found, frame, rows = result.interval, result.to_frame(), []
    for row, cells in zip(frame.iter_rows(named=True), interval_cells(found), strict=True):
        shown = {
            "sample": str(row["group"]),
            "potency": cells.estimate * (not np.isnan(row["potency"])),
            found.heading: cells.interval,
        }
        if "runs" in row:
            shown |= {"runs used": f"{row['runs_used']} of {row['runs']}", "GCV (%)": _text(row["gcv"])}
        if row["group"] != result.reference:
            rows.append(shown | {"reportable": "yes" if row["reportable"] else "no", "note": cells.note})
    return Table("", rows, [row["reportable"] == "no" for row in rows])


def _run(result: Potency, title: str) -> Part:
    deciding = [own for own in result.criteria if own.kind != PARALLELISM or np.isfinite(own.least)]
    rows = [
        {
            "of": str(own.group),
            "test": own.kind,
            "result": "not tested" if own.is_untested else "passed" if own.passed else "failed",
            "finding": own.words,
        }
        for own in deciding
    ]
    figures = [
        Figure("Curves", with_failed(own, result, LINE_POINTS))
        for own in _pictures(result.fit)
        if len(result.groups) <= _MOST_OVERLAID
    ]
    tables = [_potencies(result), Table("Criteria", rows, [not own.passed for own in deciding])]
    if not result.reportable.any():
        return Part(title, [], [result.verdict()], figures, tables)
    findings, verdict = [*filter(None, [result.fit.reason]), noise_line(result.fit) + "."], [result.verdict()]
    cautions = verdict * any(result.failures) + result.fit._goodness.warnings()
    return Part(
        title,
        verdict * (not any(result.failures)) + findings,
        cautions,
        figures,
        [*tables, _shared(result.fit, result.level, ())],
    )


def potency_document(result: Potency | CombinedPotency) -> Document:
    fit = result.fit if isinstance(result, Potency) else next(iter(result.runs.values())).fit
    summary = f"Potency relative to {result.reference}, by {fit.model.name}: {fit.model.spec.streams[0].formula}"
    if isinstance(result, Potency):
        return Document(summary, fit.design.notes, [_run(result, "Relative potency")], _OF_POTENCY)
    lost = [f"Run {run} was not fitted. {cause}" for run, cause in result.lost.items()]
    whole = Part(f"The runs combined, {result.combine}", [result.verdict()], lost, tables=[_potencies(result)])
    runs = (_run(own, f"Run {run}") for run, own in result.runs.items())
    return Document(summary, result.notes, [whole, *runs], _OF_POTENCY | {"Runs": _OF_RUNS})
