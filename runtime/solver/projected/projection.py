"""The best linear parameters at a point, and the sum of squares that they leave.

This is variable projection: Golub and Pereyra, SIAM J. Numer. Anal. 10 (1973).

Columns are made orthogonal by modified Gram-Schmidt and the residual is formed explicitly, so accuracy falls with
the condition number and not its square. That is what lets the search reach a model's limits.
"""

import math

from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import Lanes, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call
from halfmax.solver.projected.columns import dot, gathered, rotate, sweep

# A column is left out when less than this share of its square is new, or when it is about to underflow.
_NEW_SHARE, _TINY = 1e-21, 1e-200
_RELEASES = 4  # for each linear parameter. Rounding can make the pivots cycle, so after that many they may only hold.


@inner
def evaluate_quantity(p: Plan, w: Rows) -> None:
    if p.quantity_n:
        for j in range(p.linear):
            w[p.at_about + j] = w[p.about + j]
        call(p.quantity_columns, p.quantity_n, w + p.quantity_points, w + p.at, w + p.quantity_out)
    for j in range(p.linear + 1):
        entry = splat(p.quantity_constant[j] if j < p.linear else 0.0)
        for i in range(p.quantity_n):
            entry += w[p.quantity_weight + i] * w[p.quantity_out + j * p.quantity_n + i]
        w[p.quantity_row + j] = entry


@inner
def _orthogonalise(p: Plan, w: Rows) -> Lanes:
    """Returns the sum of squares. `active` is -1 or 1 for a linear parameter held at a bound, and 0 if it is free."""
    n, linear = p.n, p.linear
    root_weight, residual, out, basis = w + p.root_weight, w + p.residual, w + p.out, w + p.basis
    for i in range(n):
        residual[i] = w[p.response + i] - root_weight[i] * out[linear * n + i]
    for j in range(linear):
        side = w[p.active + j]
        bound = where(side > 0.0, w[p.linear_upper + j], w[p.linear_lower + j])
        w[p.linear_values + j] = bound
        if bits(abs(side) > 0.0):
            held = where(side == 0.0, 0.0, bound - p.shift[j] * w[p.centre])
            for i in range(n):
                residual[i] -= held * root_weight[i] * out[j * n + i]
    sse = splat(0.0) if linear else dot(p, residual, residual)
    for j in range(linear):
        free = where(w[p.active + j] == 0.0, 1.0, 0.0)
        column, first, raw, along = basis + j * n, basis if j else residual, splat(0.0), splat(0.0)
        for i in range(n):
            entry = column[i] = free * root_weight[i] * out[j * n + i]
            raw += entry * entry
            along += entry * first[i]
        norm = raw = gathered(p, raw)
        along = gathered(p, along)
        for m in range(j):
            overlap = w[p.triangle + m * linear + j] = along * w[p.inverse + m]
            norm, along = sweep(p, column, overlap, basis + m * n, basis + (m + 1) * n if m + 1 < j else residual)
        least = maximum(_TINY, _NEW_SHARE * raw)
        # A column that is left out still gives way freely to a constraint.
        w[p.give + j] = free / maximum(least, norm)
        w[p.inverse + j] = where(norm > least, w[p.give + j], 0.0)
        w[p.coefficient + j] = along * w[p.inverse + j]
        sse = sweep(p, residual, w[p.coefficient + j], column, column)[0]
    return sse


@inner
def measure_quantity(p: Plan, w: Rows) -> None:
    """The value that the linear function in `quantity_row` takes when nothing holds it, and its variance."""
    rotated, value, variance = w + p.quantity_rotated, w[p.quantity_row + p.linear], splat(0.0)
    for j in range(p.linear):
        rotated[j] = w[p.quantity_row + j]
        known = where(w[p.active + j] == 0.0, p.shift[j] * w[p.centre], w[p.linear_values + j])
        value += w[p.quantity_row + j] * known
    rotate(p, w, rotated, 1)
    for j in range(p.linear):
        value += rotated[j] * w[p.coefficient + j]
        variance += rotated[j] * w[p.give + j] * rotated[j]
    w[p.quantity_value], w[p.quantity_variance] = value, where(variance < math.inf, variance, math.nan)


@inner
def _constrain(p: Plan, w: Rows, sse: Lanes) -> Lanes:
    """Move the linear parameters to meet the target, if `side` asks for it. Returns `sse` with the cost of that.

    The target acts as one more observation, whose variance is `softness`.
    """
    measure_quantity(p, w)
    rotated, value, variance = w + p.quantity_rotated, w[p.quantity_value], w[p.quantity_variance]
    short = w[p.target] - value
    multiplier = where(w[p.side] * short < 0.0, 0.0, short / (variance + w[p.softness]))
    w[p.multiplier] = multiplier
    for j in range(p.linear):
        change = multiplier * rotated[j] * w[p.give + j]
        w[p.coefficient + j] += change
        sse = sweep(p, w + p.residual, change, w + (p.basis + j * p.n), w + p.residual)[0]
    return sse + where(multiplier == 0.0, 0.0, multiplier * (multiplier * w[p.softness]))


@inner
def _solve_linear(p: Plan, w: Rows) -> None:
    for j in range(p.linear - 1, -1, -1):
        for m in range(j + 1, p.linear):
            w[p.coefficient + j] -= w[p.triangle + j * p.linear + m] * w[p.coefficient + m]
        slot = p.linear_values + j
        w[slot] = where(w[p.active + j] == 0.0, w[p.coefficient + j] + p.shift[j] * w[p.centre], w[slot])


@inner
def _pivot(p: Plan, w: Rows, release: bool) -> bool:
    """Hold the first linear parameter that is out of bounds, or free the first that pulls inwards (Murty's rule)."""
    changed = splat(0.0)
    for j in range(p.linear):
        value, side = w[p.linear_values + j], w[p.active + j]
        lower, upper = w[p.linear_lower + j], w[p.linear_upper + j]
        wanted = where(value < lower, -1.0, where(value > upper, 1.0, side))
        if release:
            pull = splat(0.0)
            for i in range(p.n):
                pull += w[p.root_weight + i] * w[p.out + j * p.n + i] * w[p.residual + i]
            pull = gathered(p, pull) + w[p.multiplier] * w[p.quantity_row + j]
            wanted = where((side * pull < 0.0) & (lower < upper), 0.0, wanted)
        w[p.active + j] = where(changed > 0.0, side, wanted)
        changed += abs(wanted - side)
    return bool(bits(changed > 0.0))


@inner
def evaluate_columns(p: Plan, w: Rows) -> None:
    """At the coordinates in `at`."""
    call(p.columns, p.n, w + p.points, w + p.at, w + p.out)
    if p.constrained:
        evaluate_quantity(p, w)


@inner
def project(p: Plan, w: Rows, as_is: bool) -> Lanes:
    """The least sum of squares on those columns, with any penalty. The linear parameters are left in `linear_values`.

    With `as_is`, stop at the orthogonal basis, before any target or bound is imposed.
    """
    rounds = 0
    while True:
        sse = _orthogonalise(p, w)
        if as_is:
            return sse
        if p.constrained:
            sse = _constrain(p, w, sse)
        _solve_linear(p, w)
        rounds += 1
        if not (p.bounded and _pivot(p, w, rounds <= _RELEASES * p.linear)):
            return sse
