"""Pictures of joint PK/PD fits."""

import math
from typing import TYPE_CHECKING

from halfmax.errors import InputError, unknown_name
from halfmax.inference.wording import number
from halfmax.plots import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from halfmax.joint.two_stage import Strategies


def strategies(result: "Strategies", name: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """One parameter's estimate and interval by two stages, beside the joint fit's. An arrow is an open end."""
    from halfmax.joint.two_stage import Strategies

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
