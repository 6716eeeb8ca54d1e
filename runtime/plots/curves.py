"""Pictures along the dose axis: data with the fitted curve, residuals, and rival models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from halfmax.analyses.comparison import Comparison
from halfmax.calls.wording import quoted
from halfmax.errors import InputError, unknown_name
from halfmax.formatting import with_unit
from halfmax.inference.noise import has_trials
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array
from halfmax.plots import canvas
from halfmax.plots.drawing import draw_line, draw_picture, draw_points, graded
from halfmax.plots.joint import subjects
from halfmax.plots.pictures import check_error_bars, curve_pictures
from halfmax.plots.traces import DoseAxis, dose_axis
from halfmax.results.fit import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from halfmax.analyses.judged import Potency
    from halfmax.plates.analysis import Assay
    from halfmax.results.joint_result import Result

_LINE_POINTS, _BAND_POINTS, _MOST_KNOTS = 400, 100, 50


def _points(fit: Fit) -> tuple[Array, Array]:
    if len(fit.model.inputs) > 1:
        raise InputError("This model has several inputs, so it has no one dose axis. Draw each fit with `curve`.")
    present = fit.data.present[0]
    return fit.data.x[0, 0, present], fit.solution.response_scale(fit.data.y[0, present])


def _grid(axis: DoseAxis, doses: Array, count: int) -> Array:
    """A band can pinch at a tested dose, so those are included."""
    knots = np.unique(doses[doses >= axis.low[0]])
    return np.union1d(axis.doses(count)[0], knots[: knots.size * (knots.size <= _MOST_KNOTS)])


def _draw_marks(ax: "Axes", fit: Fit, x: Array, y: Array) -> None:
    """A discounted point is ringed, and one that was left out is a cross."""
    if (own := np.ravel(fit.discounted)[fit.data.present[0]]).any():
        ax.plot(x[own], y[own], "o", ms=10, mfc="none", color=canvas.ALERT, gid="outliers")
    if fit.data.left_out is not None and (own := np.ravel(fit.left_out)).any():
        taken = fit.solution.response_scale(fit.data.left_out[0, own])
        ax.plot(fit.data.x[0, 0, own], taken, "x", color=canvas.ALERT, zorder=3, gid="left out")


def _response_label(fit: Fit) -> str:
    is_percent = fit.data.controls and set(map(abs, fit.data.controls)) == {0, 100}
    return (
        "Proportion"
        if has_trials(fit.noise)
        else "Count"
        if fit.data.is_counts
        else "Response" + " (%)" * bool(is_percent)
    )


def _draw_data(
    ax: "Axes", fit: Fit, log: bool | None, color: Any, error_bars: str | None = None
) -> tuple[DoseAxis, Any]:
    x, y = _points(fit)
    axis = dose_axis(fit, x[None], log)
    if log and not axis.log[0]:
        raise InputError("A log axis needs positive doses, and no negative one. Leave out `log`.")
    side = np.zeros(x.size) if fit.data.censored is None else fit.data.censored[0, fit.data.present[0]]
    color = draw_points(ax, x, y, side, color, error_bars)
    _draw_marks(ax, fit, x, y)
    if axis.log[0]:
        canvas.dose_scale(ax, x)
    if fit.model.spec.log_response:
        canvas.log_scale(ax, "y", y.min(), y.max())
    canvas.name_axes(ax, _dose_label(fit), _response_label(fit))
    return axis, color


def _dose_label(fit: Fit) -> str:
    name = fit.model.inputs[0]
    return with_unit("Dose" if name == "x" and fit.model.spec.input_domains[0] != "real" else name, fit.data.dose_unit)


def _draw_line(ax: "Axes", fit: Fit, axis: DoseAxis, **style: Any) -> Any:
    """Over the tested doses only, since beyond them a limiting curve is arbitrary."""
    doses = _points(fit)[0]
    x = np.union1d(_grid(axis, doses, _LINE_POINTS), doses[doses == 0])
    return draw_line(ax, x, fit.predict(x), axis.log[0], **style)


def _draw_potency(ax: "Axes", fit: Fit, name: str, level: float, color: Any) -> str:
    """Gives its call in words. Only a measured one is led to from the curve, and has a bar for its interval."""
    found = fit.interval(name, level)
    if not found.call:
        raise InputError(f"`potency` must name a dose, such as EC50 or LC10, not {name!r}.")
    qualifier, value, lower, upper = call = found.call[:4]
    if qualifier == "=":
        height = fit.predict(value)
        ax.add_artist(_drop(ax, value, height, color))
        ax.plot(value, height, "D", color=color, mfc="white", ms=5, zorder=4, gid="potency")
        ax.plot([lower, upper], [height, height], color=color, lw=1, marker="|", ms=5, gid="potency interval")
    return quoted(name, *call, unit=found.unit)


def _drop(ax: "Axes", dose: float, height: float, color: Any) -> Any:
    """From a point down to the axis, wherever that comes to lie."""
    from matplotlib.patches import ConnectionPatch

    return ConnectionPatch((dose, height), (dose, 0), ax.transData, ax.get_xaxis_transform(), color=color, ls=":", lw=1)


def _family(fit: Fit, ax: "Axes | None", log: bool | None, color: Any, error_bars: str | None) -> "Axes":
    fit = canvas.one_curve(fit)
    picture = next(curve_pictures(fit, _LINE_POINTS, log))._replace(
        x_label=_dose_label(fit), y_label=_response_label(fit)
    )
    ax, count = canvas.axes(ax), len(picture.traces)
    draw_picture(ax, picture, [color] * count if color else graded(count), error_bars, fit.model.inputs[1])
    return ax


def _draw_band(ax: "Axes", fit: Fit, axis: DoseAxis, level: float, color: Any) -> None:
    x = _grid(axis, _points(fit)[0], _BAND_POINTS)
    band = fit.band(x, level)
    if np.isnan(band.lower).all():
        return
    # An end that is open, or far off, runs out of the frame and does not squash the data.
    forward, back = (np.log10, lambda y: 10**y) if fit.model.spec.log_response else (np.asarray, np.asarray)
    seen = forward(_points(fit)[1])
    room = np.ptp(seen) or 1.0
    far, near = (back(np.array([seen.min() - share * room, seen.max() + share * room])) for share in (5, 0.35))
    limits = ax.dataLim.frozen()
    ax.fill_between(x, *np.clip([band.lower, band.upper], *far), color=color, alpha=0.16, lw=0, gid="band")
    ax.dataLim.set(limits)
    ax.update_datalim([(x[0], y) for y in np.clip([np.nanmin(band.lower), np.nanmax(band.upper)], *near)])
    ax.autoscale_view()


def _standard_curves(result: "Assay", ax: "Axes | None", **style: Any) -> "Axes":
    names = result.plates["plate"].to_list()
    ax = canvas.axes(ax)
    canvas.name_axes(ax, with_unit("Concentration", result.unit), "Signal")
    style["label"] = style["label"] or names
    return curve(result.fit, ax, **style)


def curve(
    fit: "Fit | Assay | Result | Potency",
    ax: "Axes | None" = None,
    *,
    band: bool = True,
    level: float = 0.95,
    log: bool | None = None,
    label: str | Sequence[str] | None = None,
    color: Any = None,
    stream: str | None = None,
    error_bars: str | None = None,
    potency: bool | str = False,
) -> "Axes":
    """The data, the fitted curve and its pointwise profile band. A batch of up to ten is overlaid, with a label each.

    log: whether the dose axis is logarithmic. By default it is as the model's field draws it.
    stream: of a joint fit. That, a fit of groups and a relative potency get a curve for each subject, with no band.
        So does each value of a model's second input.
    error_bars: "sd" or "sem", to draw each dose's mean with that in place of its wells.
    potency: True to mark the EC50 and quote it in the legend, or the name of another dose, such as "EC90".
    """
    error_bars = check_error_bars(error_bars)
    if potency and not (isinstance(fit, Fit) and len(fit.model.inputs) == 1):
        raise InputError("`potency` marks a fit from hm.fit, in one input. Leave it out.")
    if not isinstance(fit, Fit):
        from halfmax.plates.analysis import Assay

        if isinstance(fit, Assay):
            return _standard_curves(
                fit, ax, band=band, level=level, log=log, label=label, color=color, error_bars=error_bars
            )
        return subjects(fit, stream, ax, log, color, error_bars)
    if len(fit.model.inputs) > 1:
        return _family(fit, ax, log, color, error_bars)
    fits = [fit[i] for i in range(len(fit))] if 1 < len(fit) <= canvas.MOST_CURVES else []
    fits = fits or [canvas.one_curve(fit)]
    numbered = [f"curve {i}" * (len(fits) > 1) for i in range(len(fits))]
    labels = numbered if label is None else [label] if isinstance(label, str) else list(label)
    if len(labels) != len(fits):
        raise InputError(f"Give a label for each of the {len(fits)} curves, not {len(labels)}.")
    ax = canvas.axes(ax)
    for own, name in zip(fits, map(canvas.literal, labels), strict=True):
        if own.solution.status[0] >= Status.failed:
            ax.plot([], [], " ", color=canvas.GREY, label=f"{name} (not fitted)")
            continue
        axis, shade = _draw_data(ax, own, log, color, error_bars)
        if potency:
            call = _draw_potency(ax, own, potency if isinstance(potency, str) else "EC50", level, shade)
            name = ": ".join(filter(None, [name, canvas.literal(call)]))
        _draw_line(ax, own, axis, color=shade, label=name)
        if band and own.free:
            _draw_band(ax, own, axis, level, shade)
    if potency or any(labels):
        canvas.legend(ax)
    return ax


def residuals(fit: Fit, ax: "Axes | None" = None, *, against: str | None = None, log: bool | None = None) -> "Axes":
    """Standardised residuals `against` "dose" or "fitted", with outliers ringed. Plain ones if the noise is unknown."""
    fit = canvas.one_curve(fit)
    against = against or ("dose" if len(fit.model.inputs) == 1 else "fitted")
    if against not in ("dose", "fitted"):
        raise unknown_name("axis", against, ["dose", "fitted"])
    present, goodness = fit.data.present[0], fit.goodness
    x = _points(fit)[0] if against == "dose" else fit.solution.response_scale(fit.data.y[0] - fit.residuals)[present]
    standardised = not np.isnan(goodness.standardised_residuals).all()
    # The curve passes through a point that has no standardised residual.
    y = np.nan_to_num(goodness.standardised_residuals if standardised else fit.residuals)[present]
    ax = canvas.axes(ax)
    ax.axhline(0, color=canvas.GREY, lw=0.8)
    ax.plot(x, y, "o", ms=4.5 if x.size < 200 else 2, mew=0, alpha=0.8, gid="data")
    if standardised:
        ax.axhspan(-2, 2, color=canvas.GREY, alpha=0.1, lw=0)
    if (wild := goodness.outliers[present]).any():
        ax.plot(x[wild], y[wild], "o", ms=10, mfc="none", color=canvas.ALERT, gid="outliers")
    if against == "dose" and dose_axis(fit, x[None], log).log[0]:
        canvas.dose_scale(ax, x)
    reach = 1.15 * max(abs(y).max(), 2.5 * standardised) or 1
    ax.set_ylim(-reach, reach)
    ax.set_xlabel(_dose_label(fit) if against == "dose" else "Fitted response")
    ax.set_ylabel(
        ("Deviance residual" if fit.data.is_counts else "Standardised residual") if standardised else "Residual"
    )
    return ax


def _draw_wins(ax: "Axes", result: Comparison) -> None:
    wins = {canvas.literal(name): np.count_nonzero(result.best == name) for name in result.fits}
    names = sorted(wins, key=wins.__getitem__)
    if unranked := np.count_nonzero(result.best == ""):
        names, wins = ["not ranked", *names], wins | {"not ranked": unranked}
    ax.bar_label(ax.barh(names, [wins[name] for name in names], 0.6), fmt="{:,.0f}", padding=3)
    ax.margins(x=0.1)
    ax.locator_params("x", integer=True)
    ax.set_xlabel(f"Curves on which it is best by AICc, of {len(result.best):,}")


def comparison(result: Comparison, ax: "Axes | None" = None, *, log: bool | None = None) -> "Axes":
    """For one curve, each model over the data, best first. For a batch, how often each model is the best."""
    if not isinstance(result, Comparison):
        raise InputError(f"Give the result of hm.compare, not {type(result).__name__}.")
    ax = canvas.axes(ax)
    if not isinstance(result.best, str):
        _draw_wins(ax, result)
        return ax
    axis = _draw_data(ax, result.fits[result.best], log, "0.2")[0]
    for rank, name in enumerate(sorted(result.fits, key=result.delta.__getitem__)):
        label = f"{canvas.literal(name)}: ΔAICc {result.delta[name]:.1f}, weight {result.weights[name]:.2f}"
        dashes = ("--", "-.", ":")[(rank - 1) % 3] if rank else "-"
        _draw_line(ax, result.fits[name], axis, label=label, ls=dashes, lw=1.4 if rank else 2.2)
    canvas.legend(ax)
    return ax
