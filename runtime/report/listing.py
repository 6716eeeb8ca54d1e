"""The page's table of curves: its columns, each curve's verdict, and the groups that filter it."""

import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.calls.activity import ACTIVE
from halfmax.calls.columns import molarities
from halfmax.files import Curves, write_csv
from halfmax.formatting import number
from halfmax.present.cells import call_cell
from halfmax.report.packing import packed_array, packed_json
from halfmax.report.verdict import Verdict
from halfmax.screen.analysis import Analysis, named, with_curve_column
from halfmax.screen.legend import ACTIVITIES, HOW_TO_QUOTE, QUALIFIERS, STATUSES
from halfmax.screen.pipeline import Screen
from halfmax.screen.ranking import dose_columns

_EXPORTED_DIGITS = 6
_PLATES = {
    "passed": "the controls of the curve's plate are far enough apart, for their noise",
    "unjudged": "a control has one well, so the plate has no Z′",
    "failed": "they are not, or are the wrong way round, so the curve's calls cannot be relied on",
}
_CAUTIONS = {
    "none": ("no caution", "nothing to beware of was found"),
    "some": (
        "one or more",
        "a call that hangs on one well, an outlier, a poor fit, uneven scatter, an empty cell, a bad plate or no fit",
    ),
}


class Group(NamedTuple):
    label: str
    meaning: str
    size: int


class Facet(NamedTuple):
    """One way to divide the curves."""

    title: str
    groups: list[Group]
    member: list[int]  # each curve's group


def _facet(title: str, values: list[str], kinds: Mapping[str, tuple[str, str]]) -> Facet:
    found = set(values)
    position = {kind: i for i, kind in enumerate(kind for kind in kinds if kind in found)}
    member = [position[value] for value in values]
    return Facet(title, [Group(*kinds[kind], member.count(i)) for kind, i in position.items()], member)


def facets(results: pl.DataFrame, analysis: Analysis, cautioned: list[bool]) -> list[Facet]:
    size = f", and is at least {analysis.request.min_effect:g}% of the full effect" * analysis.has_full_effect
    activities = {"active": f"an effect passes the test and does not rest on one well{size}"}
    activities |= {kind: meaning for kind, meaning in ACTIVITIES.items() if kind not in ACTIVE}
    divisions = {
        "activity": ("Activity", {kind: (kind, meaning) for kind, meaning in activities.items()}),
        "potency_qualifier": ("EC50", {kind: (words, HOW_TO_QUOTE[kind]) for kind, words in QUALIFIERS.items()}),
        "plate_status": ("Plate", {kind: (kind, meaning) for kind, meaning in _PLATES.items()}),
        "status": ("Fit", {kind: (kind.replace("_", " "), meaning) for kind, meaning in STATUSES.items()}),
    }
    found = [
        _facet(title, results[analysis.column(name)].replace(ACTIVE, "active").to_list(), kinds)
        for name, (title, kinds) in divisions.items()
        if analysis.column(name) in results
    ]
    return [*found, _facet("Cautions", ["some" if own else "none" for own in cautioned], _CAUTIONS)]


def _column(heading: str, texts: list[str], keys: Any, **more: Any) -> dict[str, Any]:
    return {"heading": heading, "texts": packed_json(texts), "keys": packed_array(keys), **more}


def _dose_column(name: str, verdicts: list[Verdict], units: pl.Series, shared_unit: str | None) -> dict[str, Any]:
    """It sorts by the molar dose, with every lower limit after all the doses that can be quoted."""
    response, calls = verdicts[0].analysis.request.responses.get(name), [own.call(name) for own in verdicts]
    texts = [
        call_cell(*call) + own.unit * (not shared_unit and call[1] == call[1]) if own.fitted else "not fitted"
        for own, call in zip(verdicts, calls, strict=True)
    ]
    qualifiers, numbers = [call[0] for call in calls], np.array([call[1:] for call in calls])
    doses = numbers[:, 0] * np.nan_to_num(molarities(units), nan=1)
    places = np.unique(doses, return_inverse=True)[1] + len(doses) * (np.array(qualifiers) == ">")
    label = "EC50" if response is None else f"Dose at {response:g}"
    call = {
        "label": label,
        "response": response,
        "qualifiers": packed_json(qualifiers),
        "numbers": packed_array(numbers),
    }
    return _column(
        label + f" ({shared_unit})" * bool(shared_unit), texts, np.where(np.isnan(doses), np.nan, places), call=call
    )


def _number_columns(results: pl.DataFrame, analysis: Analysis, has_potency: bool) -> Iterator[dict[str, Any]]:
    headings = {} if has_potency else {name: name for name in analysis.model.parameters}
    if analysis.has_full_effect and analysis.column("efficacy") in results:
        headings[analysis.column("efficacy")] = "Efficacy (%)"
    fitted = ~results[analysis.column("status")].is_in(["invalid", "failed"])
    for name, heading in (headings | {analysis.column("top_response"): "At top dose"}).items():
        texts = [number(value) * shown for value, shown in zip(results[name], fitted, strict=True)]
        yield _column(heading, texts, results[name].to_numpy())


def _exported(screen: Screen, analysis: Analysis) -> str:
    """The names and the calls as CSV, or where no calls lead the table, the estimates."""
    results = screen.results
    status = results.get_column_index(analysis.column("status"))
    shown = results[:, : status + 1 if status else results.get_column_index(analysis.column("dose_min"))]
    text = io.StringIO()
    write_csv(
        named(screen.keys, shown.fill_nan(None).with_columns(pl.col(pl.Float64).round_sig_figs(_EXPORTED_DIGITS))), text
    )
    return text.getvalue()


def listing(screen: Screen, analysis: Analysis, curves: Curves) -> tuple[dict[str, Any], list[Facet]]:
    """What the page's script needs, and the facets."""
    results, doses = screen.results, dose_columns(screen.results, analysis)
    blanks = pl.repeat("", results.height, eager=True)
    units, cautions = (blanks if own is None else own.fill_null("") for own in (curves.units, curves.cautions))
    rows = zip(results.iter_rows(named=True), units, cautions, strict=True)
    verdicts = [Verdict(analysis, row, f" {unit}" * bool(unit), caution) for row, unit, caution in rows]
    words = {
        "names": with_curve_column(screen.keys)["curve"].cast(pl.String).fill_null("(no name)").to_list(),
        "units": units.to_list(),
        "findings": [own.findings() for own in verdicts],
        "cautions": [own.cautions() for own in verdicts],
        "statistics": [own.statistics() * own.fitted for own in verdicts],
    }
    cautioned = [bool(cautions) or not own.fitted for cautions, own in zip(words["cautions"], verdicts, strict=True)]
    divisions = facets(results, analysis, cautioned)
    columns = [_dose_column(name, verdicts, units, curves.dose_unit) for name in doses]
    columns += _number_columns(results, analysis, "potency" in doses)
    groups = [
        {"title": own.title, "labels": [group.label for group in own.groups], "member": packed_array(own.member, "i2")}
        for own in divisions
    ]
    data = {"words": packed_json(words), "columns": columns, "facets": groups}
    return data | {"csv": packed_json(_exported(screen, analysis))}, divisions
