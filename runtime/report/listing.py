"""The page's table of curves: its columns, each curve's verdict, and the groups that filter it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.assess.activity import VERDICTS
from halfmax.inference.wording import number
from halfmax.report.block import packed_array, packed_json
from halfmax.report.estimates import quoted
from halfmax.report.verdict import Verdict
from halfmax.screen.analysis import Analysis
from halfmax.screen.legend import QUALIFIERS, STATUSES

Cell = tuple[str, float]  # as shown, and to sort by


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


def facets(table: pl.DataFrame, analysis: Analysis, cautioned: list[bool]) -> list[Facet]:
    divisions = {
        "potency_qualifier": ("EC50", {kind: (words, "") for kind, words in QUALIFIERS.items()}),
        analysis.column("activity"): ("Activity", {kind: (kind, "") for kind in VERDICTS}),
        analysis.column("status"): ("Fit", {kind: (kind.replace("_", " "), m) for kind, m in STATUSES.items()}),
    }
    found = [_facet(title, table[name].to_list(), kinds) for name, (title, kinds) in divisions.items() if name in table]
    kinds = {"none": ("none", ""), "some": ("one or more", "such as an outlier, or a trend that rests on one well")}
    return [*found, _facet("Cautions", ["some" if own else "none" for own in cautioned], kinds)]


def _cells(verdict: Verdict, unit: str) -> Iterator[tuple[str, Cell]]:
    """By heading. `unit` is that of the whole table."""
    row, own_unit = verdict.row, verdict.unit * (not unit)

    def dose(*interval: Any) -> Cell:
        text, key = quoted(*interval)
        return text + own_unit * (not math.isnan(key)), key

    if "potency_qualifier" in row:
        yield "EC50" + unit, dose(*verdict.potency)
    else:
        yield from ((name, (number(row[name]), row[name])) for name in verdict.analysis.model.parameters)
    for response in verdict.analysis.dose_at:
        yield f"Dose at {response:g}{unit}", dose(*verdict.dose_at(f"dose_at_{response:g}"))
    yield "At top dose", (number(top := verdict.get("top_response")), top)


def listing(
    table: pl.DataFrame, analysis: Analysis, unit: str | None, potency_reasons: list[str]
) -> tuple[dict[str, Any], list[Facet]]:
    """What the page's script needs, and the facets."""
    units = table["dose_unit"].to_list() if not unit and "dose_unit" in table else [unit] * table.height
    names = table["curve"].cast(pl.String).fill_null("(no name)").to_list()
    # A naming column must not pass for a result.
    table = table[:, table.get_column_index(analysis.column("status")) :]
    findings, cautions, statistics = [], [], []
    columns: dict[str, list[Cell]] = {}
    for row, own_unit, reason in zip(table.iter_rows(named=True), units, potency_reasons, strict=True):
        verdict = Verdict(analysis, row, f" {own_unit}" * bool(own_unit), reason)
        findings.append(verdict.findings())
        cautions.append(verdict.cautions())
        statistics.append(verdict.statistics() * verdict.fitted)
        for i, (heading, cell) in enumerate(dict(_cells(verdict, f" ({unit})" * bool(unit))).items()):
            columns.setdefault(heading, []).append(cell if verdict.fitted else ("not fitted" * (i == 0), math.nan))
    divisions = facets(table, analysis, list(map(bool, cautions)))
    words = {"names": names, "units": units, "findings": findings, "cautions": cautions, "statistics": statistics}
    with np.errstate(over="ignore"):
        packed = [
            {"heading": heading, "texts": packed_json(texts), "keys": packed_array(keys, "f4")}
            for heading, cells in columns.items()
            for texts, keys in [zip(*cells, strict=True)]
        ]
    groups = [
        {"title": own.title, "labels": [group.label for group in own.groups], "member": packed_array(own.member, "i2")}
        for own in divisions
    ]
    return {"words": packed_json(words), "columns": packed, "facets": groups}, divisions
