"""Whether a fitted curve shows its plateaus within the tested doses."""

from typing import Any, NamedTuple

import numpy as np

from halfmax.inference.controls import Plateau, plateaus
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Flags

# An end is judged over a stretch that runs to the tested dose nearest this share of the axis. It is level if that holds
# little of the whole change, and less than a straight line would put there.
_STRETCH, _LEVEL_CHANGE, _LEVEL_SLOPE = 1 / 8, 0.15, 0.8


class Levelling(NamedTuple):
    lowest: Array  # dose
    highest: Array
    starts_level: Flags
    levels_off: Flags


def held_response(solution: Solution, plateau: Plateau | None) -> Array:
    """A plateau that the model or the user has set, or else NaN."""
    model, data = solution.model, solution.data
    names = set(np.array(model.parameters)[data.fixed].tolist()) - {*model.spec.held_at}
    held = plateau.held({name: data.lower[:, model.index(name)] for name in names}) if plateau else None
    return np.full(solution.count, np.nan if held is None else held)


def _levelling(solution: Solution) -> Levelling:
    low, high = solution.dose_range
    if not solution.model.spec.potency:
        return Levelling(low, high, *np.zeros((2, solution.count), bool))
    x = np.where(solution.data.present, solution.data.x[:, 0], np.nan)
    with np.errstate(all="ignore"):
        place: Any = np.asarray if solution.model.spec.input_domains[0] == "real" else np.log
        along = (place(x) - place(low)[:, None]) / (place(high) - place(low))[:, None]
    curve, stretches = np.arange(solution.count), np.where((along > 0) & (along < 1), [along, 1 - along], np.inf)
    inner = abs(stretches - _STRETCH).argmin(2)
    start, early, late, end = solution.predict([np.column_stack([low, *x[curve, inner], high])]).T
    held = held_response(solution, plateaus(solution.model)[0])
    start = np.where(np.isnan(held), start, held)
    stretch = np.take_along_axis(stretches, inner[..., None], 2)[..., 0]
    allowed = np.minimum(_LEVEL_CHANGE, _LEVEL_SLOPE * stretch) * abs(end - start)
    starts_level, levels_off = (abs(np.array([early - start, end - late])) <= allowed) & np.isfinite(stretch)
    return Levelling(low, high, starts_level, levels_off)


def levelling(solution: Solution) -> Levelling:
    if "levelling" not in solution.kept:
        solution.kept["levelling"] = _levelling(solution)
    kept: Levelling = solution.kept["levelling"]
    return kept
