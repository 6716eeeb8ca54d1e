"""A screen's curves as a PDF of many pages, ranked as in a workbook. sheets.py draws a page."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from halfmax.calls.activity import ACTIVE
from halfmax.calls.wording import quoted
from halfmax.errors import InputError
from halfmax.files.atomic import atomic_write, check_writable
from halfmax.files.cells import FilePath
from halfmax.files.numbers import Indices
from halfmax.formatting import number, with_unit
from halfmax.plots.pictures import Picture, check_error_bars, curve_pictures
from halfmax.report.writing import title_of
from halfmax.results.fit import Fit
from halfmax.screen.analysis import Analysis, Chunk, with_curve_column
from halfmax.screen.opening import Opened
from halfmax.screen.pipeline import Screen
from halfmax.screen.ranking import rank_order

MOST_CURVES, MOST_POINTS = 50_000, 2_000_000
_LINE_POINTS = 120


def _pictures(chunk: Chunk, fit: Fit) -> tuple[Indices, list[Picture]]:
    seen = np.broadcast_to(chunk.batch.x, chunk.readable.shape), chunk.readable
    return chunk.batch.rows, list(curve_pictures(fit, _LINE_POINTS, seen=seen))


def _in_words(row: Mapping[str, Any], analysis: Analysis, unit: str | None) -> str:
    if row[analysis.column("status")] in ("invalid", "failed"):
        return "not fitted"
    if analysis.column("potency_qualifier") not in row:
        return ", ".join(f"{name} = {number(row[name])}" for name in analysis.model.parameters)
    call, activity = analysis.call(row, "potency"), row[analysis.column("activity")]
    return quoted("EC50", *call, unit) + f", {activity}" * (activity not in ACTIVE)


class Figures:
    """`visit` keeps each chunk's pictures, which `write` finds in its screen."""

    visit = staticmethod(_pictures)

    def __init__(self, path: FilePath, opened: Opened, error_bars: str | None) -> None:
        if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".pdf":
            raise InputError(f"`figures` writes a PDF, so end the name {path} with .pdf.")
        check_writable(path, source=opened.inputs)
        if len(opened.analysis.model.inputs) > 2:
            raise InputError("`figures` draws models with one input or two. Leave it out.")
        opened.check_size("figures", MOST_CURVES, MOST_POINTS)
        self.path, self.opened, self.error_bars = path, opened, check_error_bars(error_bars)

    def _key(self) -> str:
        model = self.opened.analysis.model
        points = f"Means ± {self.error_bars.upper()}" if self.error_bars else "Single wells"
        family = f", with a curve for each {model.inputs[-1]}" * (len(model.inputs) > 1)
        level = f"{100 * self.opened.analysis.request.level:g}%"
        bar = f" A bar is a measured EC50's {level} interval." * bool(model.spec.potency)
        return f"{points}, and the fit of {model.name}{family}.{bar}"

    def write(self, screen: Screen) -> None:
        from matplotlib import rc_context
        from matplotlib.backends.backend_pdf import PdfPages
        from matplotlib.figure import Figure

        from halfmax.report.sheets import COLUMNS, PAGE, ROWS, Panel, Sheet

        analysis, curves, units = self.opened.analysis, self.opened.curves, self.opened.curves.units
        pictures = {row: own for rows, each in screen.visited for row, own in zip(rows.tolist(), each, strict=True)}
        names, cautions = with_curve_column(screen.keys)["curve"].cast(str).fill_null("(no name)"), curves.cautions

        def panel(index: int) -> Panel:
            row, unit = screen.results.row(index, named=True), None if units is None else units[index]
            picture = pictures[index]._replace(x_label=with_unit(curves.dose_name, unit), y_label=curves.response_name)
            measured = (
                analysis.call(row, "potency")[1:] if row.get(analysis.column("potency_qualifier")) == "=" else None
            )
            caution = "" if cautions is None else cautions[index] or ""
            caution = caution or "One well decides the call." * bool(row.get(analysis.column("rests_on_one_well")))
            title, levels = (
                "Curve " * names[index].isdigit() + " ".join(names[index].split()),
                analysis.options.get("controls", ()),
            )
            return Panel(picture, title, _in_words(row, analysis, unit), caution, measured, levels)

        order, size, widths = rank_order(screen.results, analysis, units), COLUMNS * ROWS, dict[str, float]()
        title, pages = title_of(self.opened.source, "Fitted curves"), math.ceil(len(order) / size)
        # Journals refuse the Type 3 fonts that Matplotlib embeds by default.
        with (
            atomic_write(self.path, source=self.opened.inputs) as scratch,
            rc_context({"pdf.fonttype": 42, "savefig.bbox": None}),
            PdfPages(scratch, metadata={"Title": title}) as document,
        ):
            figure = Figure((PAGE[0] / 72, PAGE[1] / 72), 72)
            for page in range(pages):
                panels = list(map(panel, order[page * size : (page + 1) * size]))
                footing = f"Page {page + 1:,} of {pages:,}. {self._key()}"
                sheet = figure.add_artist(Sheet(panels, title, footing, self.error_bars, widths))
                document.savefig(figure, dpi=72)
                sheet.remove()
