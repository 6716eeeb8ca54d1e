"""Pictures of joint PK/PD fits."""

import math
from typing import TYPE_CHECKING, Any

from halfmax.errors import InputError, unknown_name
from halfmax.formatting import number
from halfmax.plots import canvas
from halfmax.plots.drawing import draw_picture
from halfmax.plots.pictures import joint_picture, with_failed
from halfmax.results.joint_result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from halfmax.analyses.two_stage import Strategies

MOST_SUBJECTS = 200
_LINE_POINTS = 400


def subjects(
    result: object, stream: str | None, ax: "Axes | None", log: bool | None, color: Any, error_bars: str | None
) -> "Axes":
    """One stream's points and curve for each subject or group, along the model's first input."""
    from halfmax.analyses.combined import CombinedPotency
    from halfmax.analyses.judged import Potency

    if isinstance(result, CombinedPotency):
        raise InputError(f"Each run has its own curves. Pick one, as in result.runs[{next(iter(result.runs))!r}].")
    fit = result.fit if isinstance(result, Potency) else result
    if not isinstance(fit, Result):
        raise InputError(f"Give the result of hm.fit, or an assay, joint fit or potency, not {type(fit).__name__}.")
    model = fit.model
    if not model.inputs or len(fit.subjects) > MOST_SUBJECTS:
        cause = f"there are over {MOST_SUBJECTS} of them" if model.inputs else "the model has no input such as time"
        raise InputError(f"The subjects' curves cannot be drawn, as {cause}. Plot the columns of fit.points().")
    if stream is None and len(model.streams) > 1:
        raise InputError(f"Choose a `stream` to draw: {', '.join(model.streams)}.")
    picture, ax = joint_picture(fit, model.stream(stream or model.streams[0]), _LINE_POINTS, log), canvas.axes(ax)
    if isinstance(result, Potency):
        picture = with_failed(picture, result, _LINE_POINTS)
    draw_picture(ax, picture, [color] * len(picture.traces), error_bars)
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
