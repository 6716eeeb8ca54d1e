"""What the pictures share: axes, scales and labels. Matplotlib loads on first use, so the report never pays for it."""

import math
from typing import TYPE_CHECKING, Literal

import numpy as np

from halfmax.errors import InputError
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array
from halfmax.results.fit import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

GREY, ALERT = "0.45", "#c2410c"
MOST_CURVES = 10  # then Matplotlib's colours repeat
_ZERO_GAP = 0.12  # between dose 0 and the log part of the axis, as a share of that part


def axes(ax: "Axes | None") -> "Axes":
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(5.6, 4), layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object) -> str:
    """Matplotlib would read text between dollar signs as mathematics, and hide a label that starts with _."""
    escaped = str(text).replace("$", r"\$")
    return " " * escaped.startswith("_") + escaped


def legend(ax: "Axes", title: str = "") -> None:
    ax.legend(
        title=title and literal(title), fontsize="small", title_fontsize="small", framealpha=0.85, edgecolor="none"
    )


def name_axes(ax: "Axes", x_label: str, y_label: str) -> None:
    """Unless they have names already."""
    ax.set(xlabel=ax.get_xlabel() or literal(x_label), ylabel=ax.get_ylabel() or literal(y_label))


def one_curve(fit: Fit) -> Fit:
    if not isinstance(fit, Fit):
        remedy = " Its contour(first, second) has the values and the statistic to draw." * hasattr(fit, "contour")
        raise InputError(f"Give the result of hm.fit, not {type(fit).__name__}.{remedy}")
    if len(fit) != 1:
        raise InputError(f"This picture shows one curve, and the fit has {len(fit):,}. Pick one, as in fit[0].")
    if fit.solution.status[0] >= Status.failed:
        raise InputError(f"The curve was not fitted, so there is nothing to draw. {np.ravel(fit.reason)[0]}")
    return fit if fit.data.single else fit[0]


def _label_ticks(axis: "Axis", low: float, high: float) -> None:
    """Plain numbers where they are short, and more of them where the axis spans few decades."""
    from matplotlib import ticker

    decades = math.log10(high) - math.log10(low)
    if decades < 2.5:
        even = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if decades > 0.9 else even)
        axis.set_minor_formatter(ticker.NullFormatter())
    if decades < 2.5 or 1e-4 < low < high < 5e5:
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))


def log_scale(ax: "Axes", which: Literal["x", "y"], low: float, high: float) -> None:
    ax.set(**{f"{which}scale": "log"})
    _label_ticks(ax.xaxis if which == "x" else ax.yaxis, low, high)


def dose_scale(ax: "Axes", doses: Array) -> None:
    """A log axis over these doses and whatever is drawn already. Dose 0 stands at the left, behind a break."""
    from matplotlib import ticker

    drawn = [np.asarray(line.get_xdata(), float) for line in ax.lines if line.get_gid() == "data"]
    doses = np.concatenate([doses, *drawn])
    low, high = doses[doses > 0].min(), doses.max()
    if not (doses == 0).any():
        log_scale(ax, "x", low, high)
        return
    edge, decades = low / 1.25, math.log10(high / low) + 0.2
    ax.set_xscale("symlog", linthresh=edge, linscale=_ZERO_GAP * decades)
    powers = 10.0 ** np.arange(math.floor(math.log10(edge)), math.ceil(math.log10(high)) + 1)
    major = np.outer(powers, (1, 2, 5)).ravel() if decades < 2.5 else powers[:: math.ceil(decades / 7)]
    minor = np.outer(powers, range(1, 10)).ravel()
    ax.xaxis.set_major_locator(ticker.FixedLocator([0, *major[major >= edge]]))
    ax.xaxis.set_minor_locator(ticker.FixedLocator(minor[minor >= edge].tolist()))
    if 1e-4 < low <= high < 1e5 or decades < 2.5:
        ax.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    for old in [text for text in ax.texts if text.get_gid() == "break"]:
        old.remove()
    blank = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 0}
    where = ax.get_xaxis_transform()
    ax.text(edge / 2, 0, "//", transform=where, ha="center", va="center", bbox=blank, gid="break", zorder=5)
    ax.set_xlim(-0.35 * edge, high * 10 ** (0.04 * decades))
