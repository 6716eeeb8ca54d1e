"""A screen's report."""

from functools import partial

import numpy as np

from halfmax.files import Curves
from halfmax.files.cells import FilePath
from halfmax.inference.data import LARGEST
from halfmax.kernel.contract import Array
from halfmax.report.block import block
from halfmax.report.heat_maps import heat_maps
from halfmax.report.listing import listing
from halfmax.report.writing import check_report, title_of, write_page
from halfmax.screen.legend import efficacy_meaning, settings
from halfmax.screen.opening import Opened
from halfmax.screen.overview import advice
from halfmax.screen.pipeline import Screen

MOST_CURVES, MOST_POINTS = 100_000, 5_000_000
MOST_THOROUGH = 500  # curves that get a band and every profile. A band costs 30 times what a row of the table does.
_SCRIPTS = "data.js", "charts.js", "table.js", "detail.js", "plates.js", "saving.js", "page.js"
_LEAST_HEIGHT, _LEAST_WIDTH = 0.05, 0.3  # of a shared scale, that a typical curve must fill
_OFF_SCALE = 0.01  # the share of curves at each extreme whose points may lie beyond it, and are then drawn as arrows


def _extremes(values: Array, curves: Curves) -> tuple[Array, Array]:
    low, high = (reduce.reduceat(values, curves.offsets[:-1]) for reduce in (np.fmin, np.fmax))
    return low[~np.isnan(low)], high[~np.isnan(low)]


def _shared_range(low: Array, high: Array, least_share: float, left_out: float = 0) -> list[float] | None:
    """One range for all curves, given each one's own, unless a typical curve would fill too small a share of it."""
    if low.size < 2:
        return None
    ends = [float(np.quantile(low, left_out, method="lower")), float(np.quantile(high, 1 - left_out, method="higher"))]
    return ends if np.median(high - low) / least_share > ends[1] - ends[0] > 0 else None


def _shared_scale(curves: Curves, log_response: bool) -> dict[str, list[float] | None] | None:
    """The responses' range, and that of the log doses if they too can share one."""
    responses = np.where(abs(curves.observed) < LARGEST, curves.observed, np.nan)
    if log_response or not (up := _shared_range(*_extremes(responses, curves), _LEAST_HEIGHT, _OFF_SCALE)):
        return None
    one_unit = curves.units is None or curves.units.n_unique() == 1
    doses = np.log10(np.where(curves.dose > 0, curves.dose, np.nan))
    return {"response": up, "logDose": _shared_range(*_extremes(doses, curves), _LEAST_WIDTH) if one_unit else None}


class Report:
    """`visit` packs each chunk's pictures, which `write` finds in its screen."""

    def __init__(self, path: FilePath, opened: Opened) -> None:
        curves, analysis = opened.curves, opened.analysis
        check_report(path, opened.inputs)
        analysis.check_one_input("report")
        opened.check_size("report", MOST_CURVES, MOST_POINTS)
        self.path, self.opened = path, opened
        self.visit = partial(block, analysis.request, len(curves) <= MOST_THOROUGH)

    def write(self, screen: Screen) -> None:
        source, reading, analysis, curves, plates = self.opened
        model = analysis.model
        request = analysis.request
        data, facets = listing(screen, analysis, curves)
        data |= {
            "blocks": screen.visited,
            "plates": heat_maps(plates),
            "doseName": curves.dose_name,
            "responseName": curves.response_name,
            "logResponse": model.spec.log_response,
            "shared": _shared_scale(curves, model.spec.log_response),
            "anyZero": bool((curves.dose == 0).any()),
            "level": f"{100 * request.level:g}%",
        }
        write_page(
            self.path,
            self.opened.inputs,
            "screen.html",
            _SCRIPTS,
            title=title_of(source, "Fitted curves"),
            count=len(curves),
            model=model,
            settings=list(settings(analysis, reading)),
            notes=[*curves.notes, *advice(screen.results, analysis)],
            efficacy=efficacy_meaning(analysis),
            facets=facets,
            plates=data["plates"],
            data=data,
            discoveries=f"{100 * (1 - request.level):.3g}%",
            simulated=request.cutoff == "simulated",
            most_thorough=MOST_THOROUGH,
        )
