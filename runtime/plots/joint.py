"""Pictures of joint PK/PD fits."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.formatting import number
from halfmax.plots import canvas
from halfmax.plots.traces import input_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from halfmax.analyses.two_stage import Strategies

MOST_SUBJECTS = 200
_LINE_POINTS = 400


def subjects(result: object, stream: str | None, ax: "Axes | None", log: bool | None, color: Any) -> "Axes":
    """One stream's points and curve for each subject or group, along the model's first input."""
    from halfmax.analyses.groups import GroupFit, Potency
    from halfmax.results.joint_result import Result

    fit = result.fit if isinstance(result, Potency) else result
    if not isinstance(fit, Result):
        raise InputError(f"Give the result of hm.fit, or an assay, joint fit or potency, not {type(fit).__name__}.")
    model, grouped = fit.model, isinstance(fit, GroupFit)
    if not model.inputs or len(fit.subjects) > MOST_SUBJECTS:
        cause = f"there are over {MOST_SUBJECTS} of them" if model.inputs else "the model has no input such as time"
        raise InputError(f"The subjects' curves cannot be drawn, as {cause}. Plot the columns of fit.points().")
    if stream is None and len(model.streams) > 1:
        raise InputError(f"Choose a `stream` to draw: {', '.join(model.streams)}.")
    design, index = fit.design, model.stream(stream or model.streams[0])
    own = design.stream == index
    x, y, subject = design.inputs[0, own], design.y[own], design.subject[own]
    side = np.zeros(y.size) if design.censored is None else design.censored[own]
    if grouped and fit.question.options["log_response"]:
        y = 10**y
    axis = input_axis(x[None], log if grouped else bool(log))  # times crowd early too, but want a plain axis
    along = axis.doses(_LINE_POINTS)[0]
    ax = canvas.axes(ax)
    for i, (name, mean) in enumerate(zip(fit.subjects, fit.predict(along, model.streams[index]), strict=True)):
        shade = ax.plot(along, mean, color=color, label=canvas.literal(name), gid="curve")[0].get_color()
        measured = (subject == i) & (side == 0)
        ax.plot(x[measured], y[measured], "o", color=shade, ms=4.5, mew=0, alpha=0.8, gid="data")
        for limit, marker in ((-1, "v"), (1, "^")):  # it points to where the truth lies
            if (beyond := (subject == i) & (side == limit)).any():
                ax.plot(x[beyond], y[beyond], marker, color=shade, ms=5.5, mfc="none", gid="censored")
    if axis.log[0]:
        canvas.dose_scale(ax, x)
    names = ("Dose", "Response") if grouped else (model.inputs[0], model.streams[index])
    ax.set(xlabel=ax.get_xlabel() or names[0], ylabel=ax.get_ylabel() or names[1])
    if len(fit.subjects) <= canvas.MOST_CURVES:
        canvas.legend(ax)
    return ax


def strategies(result: "Strategies", name: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """One parameter's estimate and interval by two stages, beside the joint fit's. An arrow is an open end."""
    from halfmax.analyses.two_stage import Strategies

    if not isinstance(result, Strategies):
        raise InputError(f"Give the result of hm.compare_strategies, not {type(result).__name__}.")
    frame = result.to_frame()
    names = frame["parameter"].unique(maintain_order=True).to_list()
    name = name or next(iter(names), "")
    if name not in names:
        raise unknown_name("shared second-stage parameter", name, names)
    rows = frame.filter(parameter=name).select("strategy", "estimate", "lower", "upper").rows()
    # An open end is infinite, or 0 for a positive parameter.
    closed = [value for row in rows for value in row[1:] if math.isfinite(value) and value] or [1.0]
    room = 0.15 * (max(closed) - min(closed)) or abs(closed[0]) / 2
    frame_ends = min(closed) - room, max(closed) + room
    ax = canvas.axes(ax)
    for height, (strategy, estimate, *ends) in enumerate(rows):
        color = "C0" if strategy == "joint" else canvas.GREY
        places = [min(max(end, frame_ends[0]), frame_ends[1]) for end in ends]
        ax.plot(places, [height, height], color=color, lw=2.5, solid_capstyle="butt", gid="interval")
        ax.plot(estimate, height, "o", color=color, ms=8, gid="estimate")
        for end, place, arrow in zip(ends, places, "<>", strict=True):
            if math.isinf(end) or end == 0:
                ax.plot(place, height, arrow, color=canvas.ALERT, ms=9, clip_on=False, gid="open")
        middle, low, high = (number(value, ends[1] - ends[0]) for value in (estimate, *ends))
        where = ax.get_yaxis_transform()
        ax.text(0.5, height - 0.16, f"{middle} ({low} to {high})", transform=where, ha="center", size="small")
    ax.set_yticks(range(len(rows)), [row[0].replace(", ", ",\n") for row in rows])
    ax.set(xlim=frame_ends, ylim=(len(rows) - 0.5, -0.6))
    ax.set_xlabel(f"{canvas.literal(name)}, with its {100 * result.level:g}% interval")
    return ax
