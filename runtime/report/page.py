"""A screen as one HTML page that needs no other file and no network."""

import base64
import hashlib
import os
from collections.abc import Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from halfmax.errors import InputError
from halfmax.files import Curves
from halfmax.files.atomic import atomic_write, check_writable
from halfmax.files.cells import FilePath
from halfmax.inference.data import LARGEST
from halfmax.kernel.contract import Array
from halfmax.report.block import block
from halfmax.report.listing import listing
from halfmax.screen.analysis import Analysis
from halfmax.screen.legend import efficacy_meaning, settings
from halfmax.screen.overview import advice
from halfmax.screen.pipeline import Screen

MOST_CURVES, MOST_POINTS = 100_000, 5_000_000
MOST_THOROUGH = 500  # curves that get a band and every profile. A band costs 30 times what a row of the table does.
_SCRIPTS = "data.js", "axes.js", "charts.js", "table.js", "detail.js", "saving.js", "page.js"
_LEAST_HEIGHT, _LEAST_WIDTH = 0.05, 0.3  # of a shared scale, that a typical curve must fill
_OFF_SCALE = 0.01  # the share of curves at each extreme whose points may lie beyond it, and are then drawn as arrows


def _template(name: str) -> str:
    return files("halfmax.report").joinpath("templates", name).read_text(encoding="utf-8")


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
    """Made before the fit, so that a mistake shows at once. Give `visit` to `fit_screen`, and its result to `write`."""

    def __init__(
        self, path: FilePath, source: object, curves: Curves, analysis: Analysis, reading: Mapping[str, Any]
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f'`report` must name a file, such as "report.html", not {path!r}.')
        analysis.check_one_input("report")
        check_writable(path, source=source)
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, so end the name {path} with .html.")
        for count, most, what in ((len(curves), MOST_CURVES, "curves"), (curves.dose.size, MOST_POINTS, "points")):
            if count > most:
                raise InputError(
                    f"A report holds at most {most:,} {what}, not {count:,}. "
                    "Fit them without `report`, and report on the curves that matter."
                )
        self.path, self.source, self.curves, self.analysis, self.reading = path, source, curves, analysis, reading
        self.visit = partial(block, analysis.request, len(curves) <= MOST_THOROUGH)

    def write(self, screen: Screen) -> None:
        from importlib.metadata import version

        import jinja2

        curves, analysis, model = self.curves, self.analysis, self.analysis.model
        request = analysis.request
        data, facets = listing(screen, analysis, curves.units, curves.dose_unit)
        data |= {
            "blocks": screen.visited,
            "doseName": curves.dose_name,
            "responseName": curves.response_name,
            "logResponse": model.spec.log_response,
            "shared": _shared_scale(curves, model.spec.log_response),
            "anyZero": bool((curves.dose == 0).any()),
            "level": f"{100 * request.level:g}%",
        }
        script = "\n".join(map(_template, _SCRIPTS))
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
        page = environment.from_string(_template("page.html")).stream(
            # Only the file's name: its folder is nobody else's business.
            title=Path(self.source).name if isinstance(self.source, str | os.PathLike) else "Fitted curves",
            count=len(curves),
            model=model,
            settings=list(settings(analysis, self.reading)),
            notes=[*curves.notes, *advice(screen.results, analysis)],
            efficacy=efficacy_meaning(analysis),
            facets=facets,
            data=data,
            discoveries=f"{100 * (1 - request.level):.3g}%",
            simulated=request.cutoff == "simulated",
            most_thorough=MOST_THOROUGH,
            version=version("halfmax"),
            style=_template("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        with atomic_write(self.path, source=self.source) as scratch:
            page.dump(str(scratch), encoding="utf-8", errors="replace")
