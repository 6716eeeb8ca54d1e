"""Points, means and lines on Matplotlib's axes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from halfmax.kernel.contract import Array
from halfmax.plots import canvas
from halfmax.plots.pictures import Picture, replicate_means

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MANY_POINTS = 200  # which are drawn smaller


def draw_points(ax: "Axes", x: Array, y: Array, side: Array, color: Any, error_bars: str | None = None) -> Any:
    """Gives their colour. A limit points to where the truth lies, and is in no mean."""
    doses, responses = x[side == 0], y[side == 0]
    if error_bars and doses.size:
        doses, responses, spread = replicate_means(doses, responses, error_bars)
    style: dict[str, Any] = {
        "ms": 4.5 if doses.size < _MANY_POINTS else 2,
        "mew": 0,
        "alpha": 1 if error_bars else 0.8,
        "zorder": 3,
    }
    color = ax.plot(doses, responses, "o", color=color, **style, gid="data")[0].get_color()
    if error_bars and doses.size:
        ax.errorbar(doses, responses, spread, fmt="none", ecolor=color, lw=1, capsize=2.5, zorder=3, gid="error bars")
    for own, marker in ((side < 0, "v"), (side > 0, "^")):
        if own.any():
            ax.plot(x[own], y[own], marker, color=color, mfc="none", ms=6, zorder=3, gid="censored")
    return color


def draw_line(ax: "Axes", x: Array, y: Array, log: bool, **style: Any) -> Any:
    """Gives its colour. On a log axis it is dotted across the break from dose 0."""
    first = int(log and x.size > 0 and x[0] == 0)
    color = ax.plot(x[first:], y[first:], gid="curve", **style)[0].get_color()
    if first:
        ax.plot(x[:2], y[:2], ":", color=color)
    return color


def graded(count: int) -> list[Any]:
    """Colours for the values of a second input, in order. They stay apart in grey too."""
    from matplotlib import colormaps

    return list(colormaps["viridis"](np.linspace(0, 0.85, count)))


def draw_picture(ax: "Axes", picture: Picture, colors: list[Any], error_bars: str | None, title: str = "") -> None:
    """`title` is the legend's."""
    for trace, color in zip(picture.traces, colors, strict=True):
        shade = draw_line(ax, *trace.line, picture.log_dose, color=color, label=canvas.literal(trace.name))
        draw_points(ax, trace.x, trace.y, trace.side, shade, error_bars)
    for band in picture.bands:
        ax.fill_between(band.x, band.lower, band.upper, color=colors[band.trace], alpha=0.2, lw=0, gid="band")
    if picture.categories:
        ax.set_xticks(range(len(picture.categories)), list(map(canvas.literal, picture.categories)))
        ax.set_xlim(-0.5, len(picture.categories) - 0.5)
    if picture.log_dose:
        canvas.dose_scale(ax, np.concatenate([trace.x for trace in picture.traces]))
    if picture.log_response:
        responses = np.concatenate([trace.y for trace in picture.traces])
        canvas.log_scale(ax, "y", responses.min(), responses.max())
    canvas.name_axes(ax, picture.x_label, picture.y_label)
    if title or (len(picture.traces) <= canvas.MOST_CURVES and any(trace.name for trace in picture.traces)):
        canvas.legend(ax, title)
