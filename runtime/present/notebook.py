"""Results as tables in a notebook. The words are those that the results print."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from halfmax.calls.request import has_potency
from halfmax.formatting import number
from halfmax.inference.status import Status
from halfmax.present.cells import Cells, call_cell, interval_cells, quantities

if TYPE_CHECKING:
    import polars as pl

    from halfmax.analyses.combined import CombinedPotency
    from halfmax.analyses.comparison import Comparison
    from halfmax.analyses.judged import Potency
    from halfmax.analyses.two_stage import Strategies
    from halfmax.plates.analysis import Assay
    from halfmax.results.fit import Fit
    from halfmax.results.interval import Interval
    from halfmax.results.joint_result import Result

SHOWN_ROWS = 10


def _row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells) + "</tr>"


def panel(above: Iterable[str], header: Sequence[str], rows: Iterable[Sequence[object]], below: Iterable[str]) -> str:
    """A table between lines of text, without its empty columns. Nothing in it is read as HTML or as mathematics."""
    columns = [column for column in zip(header, *rows, strict=True) if any(cell != "" for cell in column[1:])]
    table = ""
    if columns:
        head, *body = zip(*columns, strict=True)
        table = (
            f"<table><thead>{_row('th', head)}</thead><tbody>{''.join(_row('td', own) for own in body)}</tbody></table>"
        )
    before, after = ("".join(f"<div>{escape(line)}</div>" for line in lines if line) for lines in (above, below))
    return f'<div class="tex2jax_ignore mathjax_ignore">{before}{table}{after}</div>'


def _more(count: int, shown: int = SHOWN_ROWS) -> str:
    return f"… and {count - shown:,} more" * (count > shown)


def frame_html(above: Iterable[str], frame: "pl.DataFrame", below: Iterable[str] = (), most: int = 100) -> str:
    def cell(value: Any) -> object:
        return "" if value is None or value != value else number(value) if isinstance(value, float) else value

    rows = [list(map(cell, row)) for row in frame.head(most).iter_rows()]
    return panel(above, frame.columns, rows, [_more(frame.height, most), *below])


def _batch_rows(fit: "Fit") -> tuple[list[str], list[Sequence[object]]]:
    """The first curves' calls, or for a model with no potency their estimates."""
    if not (has_potency(fit.solution) and len(fit)):
        columns = [range(SHOWN_ROWS), fit.status, *(map(number, values) for values in fit.params.values())]
        return ["curve", "status", *fit.params], list(zip(*columns, strict=False))
    from halfmax.present.table import first_rows, own_column

    names = "potency_qualifier", "potency", "potency_lower", "potency_upper", "status", "activity", "comment"
    found = first_rows(fit, SHOWN_ROWS).select(own_column(fit.model, name) for name in names)
    rows = [(curve, call_cell(*row[:4]), *row[4:]) for curve, row in enumerate(found.iter_rows())]
    return ["curve", "EC50" + f" ({fit.data.dose_unit})" * bool(fit.data.dose_unit), *names[4:]], list(rows)


def fit_html(fit: "Fit") -> str:
    lines = repr(fit).splitlines()
    if not fit.data.single:
        return panel(lines[:1], *_batch_rows(fit), [_more(len(fit)), *lines[1:]])
    above = list(takewhile(lambda line: not line.startswith(" "), lines))
    below = [line for line in lines[len(above) :] if not line.startswith(" ")]
    names = quantities(fit) if fit.solution.status[0] < Status.failed else {}
    rows = [(name, meaning, *_cells(fit.interval(name))[0]) for name, meaning in names.items()]
    return panel(above, ["", "meaning", "best fit", "interval", "note"], rows, below)


def _cells(interval: "Interval") -> list[Cells]:
    """Of its first cases. A dose shows its call, as it does in print."""
    if not interval.call:
        return interval_cells(interval, SHOWN_ROWS)
    cases = zip(*(np.ravel(field)[:SHOWN_ROWS].tolist() for field in interval.call), strict=True)
    return [
        Cells(call_cell(*call), call_cell("between", *call[1:]), reason)
        if call[0] == "="
        else Cells("–", call_cell(*call), reason)
        for *call, reason in cases
    ]


def interval_html(interval: "Interval") -> str:
    cases = zip(np.ndindex(np.shape(interval.lower)), _cells(interval), strict=False)
    rows = [(", ".join(map(str, place)), *own) for place, own in cases]
    name = interval.name + f" ({interval.unit})" * bool(interval.unit)
    header = ["", name, interval.heading, "note"]
    return panel([], header, rows, [_more(np.size(interval.lower))])


def comparison_html(result: "Comparison") -> str:
    lines = repr(result).splitlines()
    if not isinstance(result.best, str):
        names, wins = np.unique(result.best, return_counts=True)
        counts = [(names[i] or "not ranked", f"{wins[i]:,}") for i in np.argsort(-wins)]
        return panel(lines[:1], ["model", "curves"], counts, [])
    headings, *rows = result._rows()
    return panel([], list(headings), rows, lines[1 + len(rows) :])


def assay_html(result: "Assay", counts: Iterable[str]) -> str:
    shown = "plate", "sample", "role", "nominal", "dilution", "n"
    found = "concentration", "lower", "upper", "recovery", "cv", "flag"
    unit = f" Concentrations are in {result.unit}." * bool(result.unit)
    above = f"{result.fit.model.name} standard curve, with {100 * result.level:g}% intervals.{unit}"
    samples = result.samples.select(*shown, *found).sort("plate", "role", maintain_order=True)
    return frame_html([above], samples.rename({"recovery": "recovery %", "cv": "CV %"}), [*counts, *result.notes])


def joint_html(result: "Result") -> str:
    from halfmax.present.joint import noise_line

    model, rows = result.model, []
    for name in sorted(model.parameters, key=model.per_subject.__contains__):
        own = name in model.per_subject
        if own and len(result.subjects) > SHOWN_ROWS:
            rows.append((name, "", "", "", f"{len(result.subjects):,} values: see to_frame()"))
        else:
            cases = zip(result.subjects if own else [""], interval_cells(result.interval(name)), strict=True)
            rows += [(name, subject, *cells) for subject, cells in cases]
    lines = [line for line in repr(result).splitlines() if not line.startswith(" ")]
    noise = noise_line(result)
    return panel(lines, ["", "of", "best fit", "interval", "note"], rows, [noise])


def strategies_html(result: "Strategies") -> str:
    frame = result.to_frame().rename({"includes": "the error includes"})
    reasons = [fit.reason for fit in (result.two_stage, result.joint)]
    return frame_html([f"Two-stage beside joint, with {100 * result.level:g}% intervals:"], frame, reasons)


def potency_html(result: "Potency | CombinedPotency") -> str:
    rows = [(group, *cells) for group, cells in zip(result.groups, interval_cells(result.interval), strict=True)]
    lines = [line for line in repr(result).splitlines() if not line.startswith(" ")]
    return panel(lines, ["group", "potency", "interval", "note"], rows, [])
