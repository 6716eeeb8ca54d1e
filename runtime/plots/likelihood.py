"""Pictures of the likelihood: one quantity's profile, and two parameters' contours."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtri

from halfmax.calls.request import has_potency
from halfmax.calls.wording import quoted, unit_note
from halfmax.errors import InputError
from halfmax.inference import cutoff as cutoffs
from halfmax.inference.quantities import quantity_of
from halfmax.kernel.contract import Array
from halfmax.plots import canvas
from halfmax.plots.traces import is_logarithmic, profile_trace
from halfmax.present.wording import interval_line
from halfmax.results.fit import Fit
from halfmax.results.interval import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PROFILE_POINTS = 301
_HEIGHT = 2.4  # of the frame, in cutoffs


def _with_likelihood(fit: Fit) -> Fit:
    fit = canvas.one_curve(fit)
    if not fit.free:
        raise InputError("This fit has no free parameter, so it has no profile. Plot its curve instead.")
    if fit.data.sigma is None and not fit.solution.has_noise[0]:
        raise InputError("The residuals cannot estimate the noise, so there is no profile. Fit again with `sigma`.")
    return fit


def _axis_label(fit: Fit, name: str) -> str:
    meaning = next((parameter.meaning for parameter in fit.model.spec.parameters if parameter.name == name), "")
    if name.startswith("pE") and name not in fit.model.parameters:
        meaning = unit_note(fit.data.dose_unit).partition(":")[0]
    return canvas.literal(name + f" ({meaning})" * bool(meaning))


def _draw_wald(ax: "Axes", fit: Fit, name: str, values: Array) -> None:
    """A parabola in the sum of squares, which is the profile itself where the model is linear."""
    wald = fit.interval(name, method="wald")
    if wald.lower < wald.upper:
        with np.errstate(over="ignore"):
            reach = ((values - wald.estimate) / (wald.upper - wald.estimate)) ** 2
            sse = fit.sse + cutoffs.budget(fit.solution, wald.level, "auto") * np.minimum(reach, 1e12)
        ax.plot(values, cutoffs.statistic(fit.solution, sse[None])[0], "--", color=canvas.GREY, lw=1.1, label="Wald")


def _draw_interval(ax: "Axes", interval: Interval, values: Array, height: float, color: Any) -> None:
    """Along the cutoff: a dot where the profile crosses it, an arrow for an open end, and a square at a bound."""
    for piece in interval.pieces:
        ends = np.clip(piece, values[0], values[-1])
        ax.axvspan(*ends, color=color, alpha=0.1, lw=0)
        ax.plot(ends, [height, height], color=color, lw=2.5, solid_capstyle="butt")
    for side, (end, kind) in enumerate(zip(interval, (interval.lower_kind, interval.upper_kind), strict=True)):
        if kind == "unresolved":
            continue
        at, marker = np.clip(end, values[0], values[-1]), {"crossing": "o", "bound": "s", "open": "<>"[side]}[kind]
        shade, size = (color, 6) if kind == "crossing" else (canvas.ALERT, 9)
        ax.plot(at, height, marker, color=shade, ms=size, clip_on=False, zorder=5, gid=kind)
        if kind != "crossing":
            place: dict[str, Any] = {"textcoords": "offset points", "ha": ("left", "right")[side]}
            ax.annotate(
                kind, (at, height), (4 - 8 * side, 8), color=shade, size="small", annotation_clip=False, **place
            )


def profile(
    fit: Fit,
    name: str | None = None,
    ax: "Axes | None" = None,
    *,
    level: float = 0.95,
    cutoff: cutoffs.Cutoff = "auto",
    wald: bool = True,
    color: Any = None,
) -> "Axes":
    """The profile of anything that `Fit.interval` takes, with its cutoff, its interval and the Wald approximation.

    name: by default the EC50, or for a model that has none, the first free parameter.
    """
    fit = _with_likelihood(fit)
    name = name or ("EC50" if has_potency(fit.solution) else fit.free[0])
    interval = fit.interval(name, level, cutoff=cutoff)
    values, statistic, height = (own[0] for own in profile_trace(fit, interval, _PROFILE_POINTS, cutoff))
    if np.isnan(statistic).all():
        raise InputError(f"{name} has no profile to draw for this curve. See fit.interval({name!r}).")
    ax = canvas.axes(ax)
    line = ax.plot(values, np.minimum(statistic, 1e3 * height), color=color, label="profile", zorder=3, gid="profile")
    if wald:
        _draw_wald(ax, fit, name, values)
    named = {"auto": f"{100 * level:g}% cutoff", "chi2": f"{100 * level:g}% χ² cutoff", "simulated": "usual cutoff"}
    label = named.get(str(cutoff), "cutoff")
    ax.axhline(height, color=canvas.GREY, lw=0.9, ls=":", label=label, gid="cutoff")
    _draw_interval(ax, interval, values, height, line[0].get_color())
    if is_logarithmic(fit, name):
        canvas.log_scale(ax, "x", values[0], values[-1])
    if quantity_of(fit.solution, name).is_dose and len(fit.model.inputs) == 1:
        doses = np.unique(fit.data.x[0, 0, fit.data.present[0]])
        doses = doses[(values[0] <= doses) & (doses <= values[-1])]
        ax.plot(doses, 0 * doses, "|", color="0.2", ms=7, label="tested doses" * bool(doses.size))
    ax.set(xlim=values[[0, -1]], ylim=(-0.05 * height, _HEIGHT * height))
    ax.set(xlabel=_axis_label(fit, name), ylabel="2 × fall in log-likelihood")
    if interval.call:
        title = quoted(name, *interval.call[:4], unit=interval.unit)
    else:
        title = interval_line(name, interval.estimate, interval.lower, interval.upper, interval.qualifier, "")
    ax.set_title(canvas.literal(title))
    canvas.legend(ax)
    return ax


def _joint_cutoff(fit: Fit, level: float) -> float:
    """For two parameters at once: χ² on 2 df, or where sigma is estimated, the same from F(2, df)."""
    return float(chdtri(2, 1 - level) * (1 if fit.data.sigma is not None else fit.n / fit.df))


def contour(
    fit: Fit, first: str, second: str, ax: "Axes | None" = None, *, level: float = 0.95, color: Any = "C0"
) -> "Axes":
    """Two parameters' joint confidence region, and inside it the contour whose extent is each one's own interval."""
    fit = _with_likelihood(fit)
    single, joint = cutoffs.statistic_cutoff(fit.solution, level, "auto")[0], _joint_cutoff(fit, level)
    found = fit.contour(first, second)
    # Its root is nearly linear in the parameters, so contours stay smooth between the grid's points.
    distance = np.sqrt(np.minimum(found.statistic.T, 10 * joint))
    ax = canvas.axes(ax)
    ax.contourf(*found.values, distance, [-1, joint**0.5], colors=[color], alpha=0.16)
    ax.contour(*found.values, distance, np.sqrt([single, joint]), colors=[color], linestyles=["--", "-"])
    ax.plot([], [], color=color, label=f"{100 * level:g}% region for both")
    ax.plot([], [], "--", color=color, label=f"{100 * level:g}% for each alone")
    best = [fit.params[name] for name in found.names]
    if all(grid.min() <= value <= grid.max() for grid, value in zip(found.values, best, strict=True)):
        ax.plot(*best, "+", color="0.1", ms=9, label="best fit")
    for which, name, grid in (("x", first, found.values[0]), ("y", second, found.values[1])):
        if is_logarithmic(fit, name):
            canvas.log_scale(ax, "x" if which == "x" else "y", grid[0], grid[-1])
        ax.set(**{f"{which}label": _axis_label(fit, name), f"{which}lim": grid[[0, -1]]})
    canvas.legend(ax)
    return ax
