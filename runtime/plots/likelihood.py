"""Pictures of the likelihood: one quantity's profile, and two parameters' contours."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import chdtri

from halfmax.calls.request import has_potency
from halfmax.calls.wording import quoted, unit_note
from halfmax.errors import InputError
from halfmax.inference import cutoff as cutoffs
from halfmax.inference.quantities import quantity_of
from halfmax.kernel.contract import Array
from halfmax.plots import canvas
from halfmax.plots.traces import is_logarithmic, profile_trace, through_interval
from halfmax.present.wording import interval_line
from halfmax.results.fit import Fit
from halfmax.results.interval import Interval
from halfmax.results.joint_fit import JointFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PROFILE_POINTS, _JOINT_POINTS = 301, 91  # a joint fit refits every subject at each
_HEIGHT = 2.4  # of the frame, in cutoffs


def _with_likelihood(fit: Fit) -> Fit:
    fit = canvas.one_curve(fit)
    if not fit.free:
        raise InputError("This fit has no free parameter, so it has no profile. Plot its curve instead.")
    if fit.data.sigma is None and not fit.solution.has_noise[0]:
        raise InputError("The residuals cannot estimate the noise, so there is no profile. Fit again with `sigma`.")
    return fit


def _axis_label(fit: Fit | JointFit, name: str) -> str:
    meaning = next((parameter.meaning for parameter in fit.model.spec.parameters if parameter.name == name), "")
    if name.startswith("pE") and name not in fit.model.parameters and isinstance(fit, Fit):
        meaning = unit_note(fit.data.dose_unit).partition(":")[0]
    return canvas.literal(name + f" ({meaning})" * bool(meaning))


class _Picture(NamedTuple):
    interval: Interval
    wald: Interval
    values: Array
    statistic: Array
    height: float  # of the cutoff
    wald_statistic: Callable[[Array], Array]  # from the share of the usual budget that is used
    log: bool
    doses: Array


def _curve_picture(fit: Fit, name: str, level: float, cutoff: cutoffs.Cutoff) -> _Picture:
    interval, wald, solution = fit.interval(name, level, cutoff=cutoff), fit.interval(name, method="wald"), fit.solution
    values, statistic, height = (own[0] for own in profile_trace(fit, interval, _PROFILE_POINTS, cutoff))

    def wald_statistic(share: Array) -> Array:
        sse = fit.sse + cutoffs.budget(solution, wald.level, "auto") * share
        return np.asarray(cutoffs.statistic(solution, sse[None])[0])

    is_dose = quantity_of(solution, name).is_dose and len(fit.model.inputs) == 1
    doses = np.unique(fit.data.x[0, 0, fit.data.present[0] & is_dose])
    return _Picture(interval, wald, values, statistic, height, wald_statistic, is_logarithmic(fit, name), doses)


def _subject_of(fit: JointFit, subject: object) -> object:
    """Also checks that there is a likelihood to draw."""
    if fit._why_no_intervals:
        raise InputError(f"There is no profile to draw, as {fit._why_no_intervals}.")
    return subject if len(fit.subjects) > 1 else fit.subjects[0]


def _joint_picture(fit: JointFit, name: str, level: float, cutoff: cutoffs.Cutoff, subject: object) -> _Picture:
    target, surface = fit._axis(name, subject, None, 2)[0], fit._surface
    interval, wald = (
        fit.interval(name, level, cutoff=cutoff, subject=subject),
        fit.interval(name, 0.95, "wald", subject=subject),
    )
    values = through_interval(
        lambda count: fit._axis(name, subject, None, count)[1][None], interval.span, target.logarithmic, _JOINT_POINTS
    )[0][0]

    def wald_statistic(share: Array) -> Array:
        return surface.statistic(surface.best + share * surface.rise(np.array(surface.cutoff(wald.level))))

    statistic, doses = fit.profile(name, values, subject).statistic, target.doses[0] if target.place else values[:0]
    height = surface.cutoff(level, cutoff)
    return _Picture(interval, wald, values, statistic, height, wald_statistic, target.logarithmic, doses)


def _draw_wald(ax: "Axes", picture: _Picture) -> None:
    """A parabola in the sum of squares, which is the profile itself where the model is linear."""
    estimate, (lower, upper) = picture.wald.estimate, picture.wald
    if lower < upper:
        with np.errstate(over="ignore"):
            share = np.minimum(((picture.values - estimate) / (upper - estimate)) ** 2, 1e12)
        ax.plot(picture.values, picture.wald_statistic(share), "--", color=canvas.GREY, lw=1.1, label="Wald")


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
    fit: Fit | JointFit,
    name: str | None = None,
    ax: "Axes | None" = None,
    *,
    level: float = 0.95,
    cutoff: cutoffs.Cutoff = "auto",
    wald: bool = True,
    subject: object = None,
    color: Any = None,
) -> "Axes":
    """The profile of anything that `Fit.interval` takes, with its cutoff, its interval and the Wald approximation.

    name: by default the EC50, or for a model that has none, the first free parameter.
    subject: for a joint or group fit, whose quantity it is, unless they all share it.
    """
    if isinstance(fit, JointFit):
        name = name or next(iter(fit.shared or fit.free or fit.model.parameters))
        own, text, whose = fit._of_one_group(name, subject)
        picture = _joint_picture(own, text, level, cutoff, _subject_of(own, whose))
    else:
        fit = _with_likelihood(fit)
        name = name or ("EC50" if has_potency(fit.solution) else fit.free[0])
        picture = _curve_picture(fit, name, level, cutoff)
    interval, _, values, statistic, height = picture[:5]
    if np.isnan(statistic).all():
        raise InputError(f"{name} has no profile to draw for this curve. See fit.interval({name!r}).")
    ax = canvas.axes(ax)
    line = ax.plot(values, np.minimum(statistic, 1e3 * height), color=color, label="profile", zorder=3, gid="profile")
    if wald:
        _draw_wald(ax, picture)
    named = {"auto": f"{100 * level:g}% cutoff", "chi2": f"{100 * level:g}% χ² cutoff", "simulated": "usual cutoff"}
    label = named.get(str(cutoff), "cutoff")
    ax.axhline(height, color=canvas.GREY, lw=0.9, ls=":", label=label, gid="cutoff")
    _draw_interval(ax, interval, values, height, line[0].get_color())
    if picture.log:
        canvas.log_scale(ax, "x", values[0], values[-1])
    if picture.doses.size:
        doses = picture.doses[(values[0] <= picture.doses) & (picture.doses <= values[-1])]
        ax.plot(doses, 0 * doses, "|", color="0.2", ms=7, label="tested doses" * bool(doses.size))
    ax.set(xlim=values[[0, -1]], ylim=(-0.05 * height, _HEIGHT * height))
    ax.set(xlabel=_axis_label(fit, name), ylabel="2 × fall in log-likelihood")
    if interval.call:
        title = quoted(name, *interval.call[:4], unit=interval.unit)
    else:
        name += f"[{subject}]" * (subject is not None)
        title = interval_line(name, interval.estimate, interval.lower, interval.upper, interval.qualifier, "")
    ax.set_title(canvas.literal(title))
    canvas.legend(ax)
    return ax


def contour(
    fit: Fit | JointFit,
    first: str,
    second: str,
    ax: "Axes | None" = None,
    *,
    level: float = 0.95,
    subject: object = None,
    color: Any = "C0",
) -> "Axes":
    """Two parameters' joint confidence region, and inside it the contour whose extent is each one's own interval.

    subject: for a joint or group fit, whose parameters they are, unless all share them.
    """
    if isinstance(fit, JointFit):
        subject, surface = _subject_of(fit, subject), fit._surface
        found, single = fit.contour(first, second, subject=subject), surface.cutoff(level)
        targets = [fit._axis(name, subject, None, 2)[0] for name in found.names]
        best, logarithmic = [own.estimate[0] for own in targets], [own.logarithmic for own in targets]
        widening = surface.n / surface.problem.df if surface.problem.estimated.any() else 1
    else:
        fit = _with_likelihood(fit)
        found, single = fit.contour(first, second), cutoffs.statistic_cutoff(fit.solution, level, "auto")[0]
        best, logarithmic = [fit.params[name] for name in found.names], [is_logarithmic(fit, n) for n in found.names]
        widening = fit.n / fit.df if fit.data.sigma is None else 1
    joint = float(chdtri(2, 1 - level) * widening)  # χ² on 2 df, or where sigma is estimated, the same from F(2, df)
    # Its root is nearly linear in the parameters, so contours stay smooth between the grid's points.
    distance = np.sqrt(np.minimum(found.statistic.T, 10 * joint))
    ax = canvas.axes(ax)
    ax.contourf(*found.values, distance, [-1, joint**0.5], colors=[color], alpha=0.16)
    ax.contour(*found.values, distance, np.sqrt([single, joint]), colors=[color], linestyles=["--", "-"])
    ax.plot([], [], color=color, label=f"{100 * level:g}% region for both")
    ax.plot([], [], "--", color=color, label=f"{100 * level:g}% for each alone")
    if all(grid.min() <= value <= grid.max() for grid, value in zip(found.values, best, strict=True)):
        ax.plot(*best, "+", color="0.1", ms=9, label="best fit")
    for which, name, grid, log in zip("xy", found.names, found.values, logarithmic, strict=True):
        if log:
            canvas.log_scale(ax, "x" if which == "x" else "y", grid[0], grid[-1])
        ax.set(**{f"{which}label": _axis_label(fit, name), f"{which}lim": grid[[0, -1]]})
    canvas.legend(ax)
    return ax
