"""Linear equations with constant rates, y' = A y + b, by the matrix exponential and its derivatives.

The solution is E y + F b, where E = exp(A h) and F is its integral. Both are made by scaling and squaring (Moler and
Van Loan, 2003), and every square is kept, as a *ladder* that all the intervals climb. Nothing divides by a difference
of rates, so it is as accurate where they meet. A level has a vector for each column of E, and then of F.
"""

from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import Lanes, Rows, bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.ode.plan import (
    COLUMNS_MADE,
    LEVELS_MADE,
    MOST_LEVELS,
    MOST_ROUNDING,
    copy,
    fail,
    fill,
    is_sound,
    keep,
    rounding_rate,
)
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call

_LOWEST_RUNG, _TERMS = 0.25, 12  # the norm of A h there, and the terms of Taylor's series that are then exact
_SLOWEST = 1e-100  # a norm that stands for 0


@inner
def _add_series(p: Plan, w: Rows, h: Lanes, y: Rows, b: Rows, change: Rows) -> None:
    """Add the change in y over a short time. Horner's rule takes the smallest terms first."""
    slope, nested, turned = w + p.slopes, w + (p.slopes + p.size), w + (p.slopes + 2 * p.size)
    call(p.rates, 0, w + p.constants, y, slope)
    for row in range(p.size):
        nested[row] = slope[row] = slope[row] + b[row]
    for order in range(_TERMS, 1, -1):
        call(p.rates, 0, w + p.constants, nested, turned)
        factor = h * (1.0 / order)
        for row in range(p.size):
            nested[row] = slope[row] + factor * turned[row]
    for row in range(p.size):
        change[row] += h * nested[row]


@inner
def _add_moved(p: Plan, level: Rows, used: int, vector: Rows, out: Rows) -> None:
    """Add a level's E, or its F, times a vector, by the product rule. `used` has a bit for each state that counts."""
    for j in range(p.states):
        if used >> j & 1:
            own, value = level + j * p.size, vector[j]
            for row in range(p.size):
                out[row] += own[row] * value
            for column in range(1, p.columns):
                if p.first[column] <= j:
                    offset = p.offset[column]
                    slope = vector[offset + j]
                    for i in range(p.first[column], p.states):
                        out[offset + i] += own[i] * slope


@inner
def _level(p: Plan, w: Rows, level: int) -> Rows:
    return w + (p.ladder + level * 2 * p.states * p.size)


@inner
def _first_level(p: Plan, w: Rows, fed: int) -> None:
    unit, nothing = w + p.trial, w + p.error
    fill(p.size, unit, 0.0)
    fill(p.size, nothing, 0.0)
    for k in range(2 * p.states):
        j, is_fed, own = k % p.states, k >= p.states, w + (p.ladder + k * p.size)
        if fed >> j & 1 or not is_fed:
            fill(p.size, own, 0.0)
            unit[j] = 1.0
            _add_series(p, w, w[p.rung], nothing if is_fed else unit, unit if is_fed else nothing, own)
            unit[j] = 0.0
            if not is_fed:
                w[p.near_one + j], own[j] = own[j], own[j] + 1.0


@inner
def _next_level(p: Plan, w: Rows, fed: int, level: int) -> None:
    """A slow state beside a fast one would be lost in rounding, so E's diagonal is also carried less 1."""
    below, above = _level(p, w, level - 1), _level(p, w, level)
    for k in range(2 * p.states):
        if k < p.states or fed >> (k - p.states) & 1:
            for row in range(k * p.size, (k + 1) * p.size):
                above[row] = below[row] if k >= p.states else splat(0.0)
            _add_moved(p, below, -1, below + k * p.size, above + k * p.size)
    for j in range(p.states):
        short = w[p.near_one + j] * (2.0 + w[p.near_one + j])
        for k in range(p.states):
            if k != j:
                short += below[k * p.size + j] * below[j * p.size + k]
        w[p.near_one + j], above[j * p.size + j] = short, where(abs(short) < 0.5, 1.0 + short, above[j * p.size + j])


@inner
def _set_rung(p: Plan, w: Rows) -> None:
    call(p.jacobian_kernel, 0, w + p.constants, w + p.y, w + p.jacobian)
    norm = splat(_SLOWEST)
    for j in range(p.states):
        total = splat(0.0)
        for i in range(p.states):
            total += abs(w[p.jacobian + i * p.states + j])
        norm = maximum(norm, total)
    w[p.rung], w[p.rounding] = _LOWEST_RUNG / norm, rounding_rate(p, w)


def advance(_: int, p: Plan, w: Rows) -> None:
    """From `time` to `stop`."""
    y, b, moved, fed = w + p.y, w + p.stage, w + p.trial, p.sourced
    copy(p.size, b, w + p.sources)
    for i in range(p.states):
        b[i] += w[p.inflow + i]
        fed |= (bits(w[p.inflow + i] > 0.0) != 0) << i
    made, columns = int(w[p.counters, LEVELS_MADE]), int(w[p.counters, COLUMNS_MADE])
    if fed & ~columns or not made:
        made, columns = 0, columns | fed
        _set_rung(p, w)
    left, span, levels = w[p.stop] - w[p.time], w[p.rung], 0
    fail(p, w, (left > 0.0) & ~((left < span * 2.0**MOST_LEVELS) & (left * w[p.rounding] < MOST_ROUNDING)))
    left = where(is_sound(p, w), left, 0.0)
    moving = left > 0.0
    while bits(moving & (left >= span)):
        span, levels = 2.0 * span, levels + 1
    for level in range(made, levels):
        if level:
            _next_level(p, w, columns, level)
        else:
            _first_level(p, w, columns)
    w[p.counters, LEVELS_MADE], w[p.counters, COLUMNS_MADE] = max(made, levels), columns
    for level in range(levels - 1, -1, -1):
        span = 0.5 * span
        climbing = moving & (left >= span)
        if bits(climbing):
            fill(p.size, moved, 0.0)
            for half in range(2):
                own = _level(p, w, level) + half * p.states * p.size
                _add_moved(p, own, fed if half else -1, b if half else y, moved)
            keep(p.size, y, moved, climbing)
            left = where(climbing, left - span, left)
    copy(p.size, moved, y)
    _add_series(p, w, left, y, b, moved)
    keep(p.size, y, moved, moving)
