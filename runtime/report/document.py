"""A report that is read from top to bottom: parts that each have findings, pictures and tables."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.files.cells import FilePath
from halfmax.formatting import filled_headings
from halfmax.kernel.contract import Array
from halfmax.plots.pictures import Picture
from halfmax.report.packing import packed_json
from halfmax.report.writing import title_of, write_page

MOST_ROWS, MOST_PICTURES = 100_000, 300
LINE_POINTS = 120
_MOST_POINTS = 5_000  # of one trace, beyond which it shows an even sample
_DIGITS = 6


class Table(NamedTuple):
    title: str
    rows: Sequence[Mapping[str, str]]  # by heading. An empty column is left out.
    alerts: Sequence[bool] = ()  # for each row

    @property
    def headings(self) -> list[str]:
        return filled_headings(self.rows)


class Figure(NamedTuple):
    title: str
    picture: Picture


class Part(NamedTuple):
    title: str
    findings: Sequence[str] = ()
    cautions: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()


class Document(NamedTuple):
    summary: str
    notes: Sequence[str]
    parts: Sequence[Part]
    guide: Mapping[str, str]  # terms, and what they mean

    def reworded(self, change: Callable[[str], str]) -> "Document":
        """In its notes, findings and cautions."""
        parts = [
            own._replace(findings=[*map(change, own.findings)], cautions=[*map(change, own.cautions)])
            for own in self.parts
        ]
        return self._replace(notes=[*map(change, self.notes)], parts=parts)


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"A report holds at most {MOST_ROWS:,} rows, not {count:,}. Report on a part of the data.")


def _listed(values: Array) -> list[float | None]:
    return [float(f"{own:.{_DIGITS}g}") if math.isfinite(own) else None for own in values.tolist()]


def _packed(picture: Picture) -> dict[str, Any]:
    traces = []
    for name, *points, line in picture.traces:
        x, y, side = (own[:: -(-len(own) // _MOST_POINTS) or 1] for own in np.array(points))
        traces.append(
            {"name": name, "x": _listed(x), "y": _listed(y), "side": _listed(side), "line": [*map(_listed, line)]}
        )
    bands = [{"trace": trace, "edges": [*map(_listed, edges)]} for trace, *edges in picture.bands]
    return picture._asdict() | {"traces": traces, "bands": bands}


def _with_room(parts: Iterable[Part]) -> Iterable[Part]:
    room = MOST_PICTURES
    for part in parts:
        cut = [f"A report has room for {MOST_PICTURES} pictures, so some of these are left out."] * (
            len(part.figures) > room
        )
        yield part._replace(figures=part.figures[:room], findings=[*part.findings, *cut])
        room = max(room - len(part.figures), 0)


def write_document(document: Document, path: FilePath, source: object) -> None:
    check_rows(sum(len(table.rows) for part in document.parts for table in part.tables))
    parts = list(_with_room(document.parts))
    pictures = [_packed(figure.picture) for part in parts for figure in part.figures]
    content = document._asdict() | {"parts": parts, "data": {"pictures": packed_json(pictures)}}
    title = title_of(source[0] if isinstance(source, list) else source, "Results")
    write_page(path, source, "document.html", ["document.js"], title=title, **content)
