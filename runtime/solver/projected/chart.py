"""Between positions, which the rest of halfmax stores, and the chart in which the kernels and the step work.

They differ only in a transition's location. A position gives it directly, and the chart as a logit at the nearest
dose, in which the valleys that lead to a step or a power law are straight.
"""

import math

from halfmax.kernel.elementary import asinh, exp, log, maximum, minimum, sinh, where
from halfmax.kernel.lanes import Lanes, Rows, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call
from halfmax.solver.coordinates import REAL, clip, confine, from_coordinate
from halfmax.solver.step import AT_BOUND, PAST_CORNER


@inner
def sharpness(p: Plan, w: Rows) -> Lanes:
    return exp(p.power * w[p.position + p.steepness])


@inner
def held_dose(p: Plan, w: Rows) -> Lanes:
    """On the transition's axis."""
    return w[p.quantity_points + p.quantity_n * (p.axis > 0)]


@inner
def nearest_dose(p: Plan, w: Rows, location: Lanes) -> Lanes:
    """A long curve's doses are as good as continuous."""
    if p.across:
        return clip(location, w[p.first_dose], w[p.last_dose])
    nearest = w[p.first_dose]
    for i in range(1, p.n):
        dose = w[p.points + p.axis + i]
        nearest = where(location + location > nearest + dose, dose, nearest)
    if p.beside:  # a dose at which the response is held makes a valley as narrow as any that was tested
        dose = held_dose(p, w)
        nearest = where(abs(location - dose) < abs(location - nearest), dose, nearest)
    return nearest


@inner
def _stop_at_doses(p: Plan, w: Rows, k: int) -> None:
    """A step ends just past the next dose, where the slope changes. If that slope points back, the dose holds it."""
    value = from_coordinate(p.transform[k], w[p.position + k], w[p.scale + k])[0]
    below, above = splat(-math.inf), splat(math.inf)
    for i in range(p.n):
        dose = w[p.points + i]
        below, above = (
            where(dose < value, maximum(below, dose), below),
            where(dose < value, above, minimum(above, dose)),
        )
    if k == p.location:
        below, above = (below - w[p.anchor]) * sharpness(p, w), (above - w[p.anchor]) * sharpness(p, w)
    elif p.transform[k] == REAL:
        below, above = asinh(below / w[p.scale + k]), asinh(above / w[p.scale + k])
    else:
        below, above = log(maximum(0.0, below)), log(above)
    w[p.floor + k] = maximum(w[p.floor + k], below - PAST_CORNER)
    w[p.ceiling + k] = minimum(w[p.ceiling + k], above + PAST_CORNER)


@inner
def enter(p: Plan, w: Rows) -> None:
    """From `position`, fill the kernels' `at`, and the chart with its `floor` and `ceiling`."""
    for k in range(p.nonlinear):
        w[p.at + k], w[p.anchors + k] = w[p.position + k], w[p.scale + k]
    for k in range(p.size):
        w[p.chart + k], w[p.floor + k], w[p.ceiling + k] = w[p.position + k], w[p.lower + k], w[p.upper + k]
    k = p.location
    if k >= 0:
        steep, location, lower, upper = sharpness(p, w), w[p.position + k], w[p.lower + k], w[p.upper + k]
        width, lead = 1.0 / steep, splat(0.0)
        if p.tied:
            w[p.at + k] = w[p.anchors + k] = 0.0
            call(p.quantity_columns, 1, w + p.quantity_points, w + p.at, w + p.quantity_out)
            lead = w[p.quantity_out + p.linear]
            location = w[p.position + k] = lower - lead
        # Further out the columns only shrink, which changes no fit but would end in underflow.
        first, last = w[p.first_dose] - p.reach_below * width, w[p.last_dose] + p.reach_above * width
        reached = clip(location, first, last)
        anchor, logit = reached + lead, -steep * lead
        if p.held != k:
            anchor = where(steep * (reached - lower) < AT_BOUND, lower, nearest_dose(p, w, reached))
            anchor = where(steep * (upper - reached) < AT_BOUND, upper, anchor)
            anchor = clip(anchor, first, last)
            logit = steep * (reached - anchor)
        elif not p.tied:
            # Beyond its reach it is the logit that is held, since the location then moves with the width.
            anchor = where(reached == location, anchor, clip(location, w[p.first_dose], w[p.last_dose]))
            logit = steep * (reached - anchor)
        w[p.at + k] = w[p.chart + k] = logit
        w[p.anchors + k] = w[p.anchor] = anchor
        w[p.floor + k] = minimum(logit, steep * (maximum(first, lower) - anchor))
        w[p.ceiling + k] = maximum(logit, steep * (minimum(last, upper) - anchor))
        w[p.nearest_place] = clip(reached, w[p.first_dose], w[p.last_dose])
        if p.normal_tails:
            w[p.at + k] = w[p.chart + k] = asinh(logit)
            w[p.floor + k], w[p.ceiling + k] = asinh(w[p.floor + k]), asinh(w[p.ceiling + k])
    for corner in range(p.corners):
        _stop_at_doses(p, w, p.corner[corner])


@inner
def leave(p: Plan, w: Rows) -> None:
    """Set `position` to the best point plus `step`."""
    for k in range(p.size):
        w[p.position + k] = w[p.best_chart + k] + w[p.step + k]
    if p.location >= 0:
        logit = sinh(w[p.position + p.location]) if p.normal_tails else w[p.position + p.location]
        w[p.position + p.location] = w[p.best_anchor] + logit / sharpness(p, w)
    confine(p, w)
