"""The report and the figures of a screen, which both need to see each chunk's fit."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from halfmax.errors import InputError
from halfmax.files.cells import FilePath
from halfmax.report.figures import Figures
from halfmax.report.page import Report
from halfmax.results.fit import Fit
from halfmax.screen.analysis import Chunk
from halfmax.screen.opening import Opened
from halfmax.screen.pipeline import Screen, Visit


def _visit_all(visits: Sequence[Visit], chunk: Chunk, fit: Fit) -> list[Any]:
    return [visit(chunk, fit) for visit in visits]


class Pictures:
    """Made before the fit, so that a mistake shows at once. Give `visit` to `fit_screen`, and its result to `write`."""

    def __init__(
        self, opened: Opened, report: FilePath | None, figures: FilePath | None, error_bars: str | None
    ) -> None:
        if error_bars and figures is None:
            raise InputError("`error_bars` are drawn in `figures`. Name a .pdf file with that, or leave them out.")
        self.writers: list[Report | Figures] = [] if report is None else [Report(report, opened)]
        self.writers += [] if figures is None else [Figures(figures, opened, error_bars)]
        self.visit = partial(_visit_all, [writer.visit for writer in self.writers])

    def write(self, screen: Screen) -> None:
        for index, writer in enumerate(self.writers):
            writer.write(screen._replace(visited=[seen[index] for seen in screen.visited]))
