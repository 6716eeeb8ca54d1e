"""Between positions, which the rest of halfmax stores, and the chart in which the kernels and the step work.

They differ only in a transition's location. A position gives it directly, and the chart as a logit at the nearest
dose, in which the valleys that lead to a step or a power law are straight.
"""

import math

from halfmax.kernel.compiler import inner
from halfmax.kernel.elementary import asinh, exp, expm1, log, logistic_pair, maximum, minimum, sinh, where
from halfmax.kernel.lanes import Lanes, Rows, call, splat
from halfmax.solver.orders import keep_orders
from halfmax.solver.projected.plan import Plan

IDENTITY, POSITIVE, NEGATIVE, FRACTION, REAL = range(5)
AT_BOUND = 0.01  # a coordinate this near a bound is treated as on it
PAST_CORNER = 1e-11  # how far a step goes beyond a dose at which the slope changes


@inner
def from_coordinate(transform: int, coordinate: Lanes, scale: Lanes) -> tuple[Lanes, Lanes]:
    """A parameter's value, and its slope by the coordinate."""
    if transform == POSITIVE:
        value = exp(coordinate)
        return value, value
    if transform == NEGATIVE:
        value = exp(-coordinate)
        return -value, value
    if transform == FRACTION:
        share, rest = logistic_pair(coordinate)
        return share, share * rest
    if transform == REAL:
        up, down = expm1(coordinate), expm1(-coordinate)
        return 0.5 * scale * (up - down), 0.5 * scale * (up + down + 2.0)
    return coordinate, 0.0 * scale + 1.0


@inner
def clip(value: Lanes, lower: Lanes, upper: Lanes) -> Lanes:
    return minimum(upper, maximum(lower, value))


@inner
def sharpness(p: Plan, w: Rows) -> Lanes:
    return exp(p.power * w[p.position + p.steepness])


@inner
def nearest_dose(p: Plan, w: Rows, location: Lanes) -> Lanes:
    """A long curve's doses are as good as continuous."""
    if p.across:
        return clip(location, w[p.first_dose], w[p.last_dose])
    nearest = w[p.first_dose]
    for i in range(1, p.n):
        dose = w[p.points + p.axis + i]
        nearest = where(location + location > nearest + dose, dose, nearest)
    return nearest


@inner
def confine(p: Plan, w: Rows) -> None:
    """Bring `position` inside its bounds and into order."""
    for k in range(p.nonlinear):
        w[p.position + k] = clip(w[p.position + k], w[p.lower + k], w[p.upper + k])
    for pair in range(p.pairs):
        a, b = p.smaller[pair], p.larger[pair]
        small, large = w[p.position + a], w[p.position + b]
        lowest = maximum(w[p.lower + a], w[p.lower + b] - p.gap)
        highest = minimum(w[p.upper + a], w[p.upper + b] - p.gap)
        meeting = clip(0.5 * (small + large - p.gap), lowest, highest)
        crossed = large - small < p.gap
        w[p.position + a] = where(crossed, meeting, small)
        w[p.position + b] = where(crossed, meeting + p.gap, large)
    # In a chain, one meeting can undo another. Push up as far as the bounds allow, and then down.
    turns = p.pairs * p.pairs if p.pairs > 1 else 0
    for turn in range(turns):
        a, b = p.smaller[turn % p.pairs], p.larger[turn % p.pairs]
        w[p.position + b] = maximum(w[p.position + b], minimum(w[p.position + a] + p.gap, w[p.upper + b]))
    for turn in range(turns):
        a, b = p.smaller[turn % p.pairs], p.larger[turn % p.pairs]
        w[p.position + a] = minimum(w[p.position + a], maximum(w[p.position + b] - p.gap, w[p.lower + a]))
    if p.walls:
        keep_orders(p, w)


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
        w[p.at + k] = w[p.chart + k] = w[p.position + k]
        w[p.at + p.nonlinear + k] = w[p.scale + k]
        w[p.floor + k], w[p.ceiling + k] = w[p.lower + k], w[p.upper + k]
    k = p.location
    if k >= 0:
        steep, location, lower, upper = sharpness(p, w), w[p.position + k], w[p.lower + k], w[p.upper + k]
        width, lead = 1.0 / steep, splat(0.0)
        if p.tied:
            w[p.at + k] = w[p.at + p.nonlinear + k] = 0.0
            call(p.row_columns, 1, w + p.row_points, w + p.at, w + p.row_out)
            lead = w[p.row_out + p.linear]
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
        w[p.at + p.nonlinear + k] = w[p.anchor] = anchor
        w[p.floor + k] = minimum(logit, steep * (maximum(first, lower) - anchor))
        w[p.ceiling + k] = maximum(logit, steep * (minimum(last, upper) - anchor))
        w[p.at + 2 * (p.nonlinear + p.linear)] = clip(reached, w[p.first_dose], w[p.last_dose])
        if p.normal_tails:
            w[p.at + k] = w[p.chart + k] = asinh(logit)
            w[p.floor + k], w[p.ceiling + k] = asinh(w[p.floor + k]), asinh(w[p.ceiling + k])
    for corner in range(p.corners):
        _stop_at_doses(p, w, p.corner[corner])


@inner
def leave(p: Plan, w: Rows) -> None:
    """Set `position` to the best point plus `step`."""
    for k in range(p.nonlinear):
        w[p.position + k] = w[p.best_chart + k] + w[p.step + k]
    if p.location >= 0:
        logit = sinh(w[p.position + p.location]) if p.normal_tails else w[p.position + p.location]
        w[p.position + p.location] = w[p.best_anchor] + logit / sharpness(p, w)
    confine(p, w)
