"""Pictures of population fits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from halfmax.errors import InputError
from halfmax.plots import canvas
from halfmax.plots import population_pictures as pictures
from halfmax.plots.drawing import draw_picture
from halfmax.plots.pictures import Picture
from halfmax.results.population_fit import PopulationFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 48
_LINE_POINTS, _COLUMNS, _PANEL = 200, 4, (2.9, 2.3)  # the last in inches


def _checked(fit: object) -> PopulationFit:
    if not isinstance(fit, PopulationFit):
        raise InputError(f"Give the result of hm.fit_population, not {type(fit).__name__}.")
    return fit


def _drawn(picture: Picture, ax: "Axes | None", colors: Sequence[str] = ("C0",)) -> "Axes":
    draw_picture(ax := canvas.axes(ax), picture, list(colors), None)
    return ax


def _panels(count: int, columns: int) -> tuple["Figure", list["Axes"]]:
    import matplotlib.pyplot as plt

    if count > MOST_PANELS:
        raise InputError(f"A figure has room for {MOST_PANELS} panels, not {count:,}. Name fewer.")
    rows = -(-count // (columns := min(columns, count)))
    figure = plt.figure(figsize=(_PANEL[0] * columns, _PANEL[1] * rows), layout="constrained")
    found = [figure.add_subplot(rows, columns, 1 + index) for index in range(count)]
    for ax in found:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, found


def observed(
    fit: PopulationFit, ax: "Axes | None" = None, *, against: str = "population", stream: str | None = None
) -> "Axes":
    """The responses against the "population" prediction, or each subject's "individual" one."""
    return _drawn(pictures.observed(_checked(fit), fit._stream(stream), against), ax)


def weighted_residuals(
    fit: PopulationFit,
    ax: "Axes | None" = None,
    *,
    kind: str = "cwres",
    against: str | None = None,
    stream: str | None = None,
) -> "Axes":
    """ "cwres" or "iwres", against time or dose, another input, or the "population" or "individual" prediction."""
    return _drawn(pictures.residuals(_checked(fit), fit._stream(stream), kind, against), ax)


def vpc(
    fit: PopulationFit,
    ax: "Axes | None" = None,
    *,
    stream: str | None = None,
    replicates: int = 500,
    level: float = 0.95,
    corrected: bool = False,
    seed: int = 0,
) -> "Axes":
    """A visual predictive check. Lines are the data's percentiles, and bands are where the fit expects them."""
    picture = pictures.predictive(_checked(fit), fit._stream(stream), replicates, level, corrected, seed)
    return _drawn(picture, ax, ["0.7", "C0", "C1", "C2"])


def individuals(fit: PopulationFit, subjects: Sequence[object] | None = None, *, stream: str | None = None) -> "Figure":
    """A panel for each subject that is named, or for the first that there is room for."""
    r = _checked(fit)._stream(stream)
    named = None if subjects is None else np.unique([fit._subject(name) or 0 for name in subjects]).astype(int)
    chosen = pictures.observed_subjects(fit, r, MOST_PANELS) if named is None or not named.size else named
    figure, panels = _panels(chosen.size, _COLUMNS)
    for s, ax, picture in zip(chosen, panels, pictures.subjects(fit, r, chosen, _LINE_POINTS), strict=True):
        traces = [trace if ax is panels[0] else trace._replace(name="") for trace in picture.traces]
        _drawn(picture._replace(traces=traces), ax, ["C0", canvas.GREY]).set_title(
            canvas.literal(fit.subjects[s]), size="medium"
        )
    return figure


def effects(fit: PopulationFit, covariates: str | Sequence[str] | None = None) -> "Figure":
    """Each random effect against each covariate: by default, every column that describes the subjects."""
    names = [covariates] if isinstance(covariates, str) else list(covariates or _checked(fit).covariates) or [""]
    drawn = [pictures.effect(_checked(fit), name, covariate) for name in _checked(fit).random for covariate in names]
    figure, panels = _panels(len(drawn), len(names))
    for picture, ax in zip(drawn, panels, strict=True):
        _drawn(picture, ax)
    return figure
