"""Where the solver of a system keeps each value, and the loops that several of its parts share.

A *vector* is the states and their sensitivities, column after column: see `halfmax.kernel.contract.System`.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, splat
from halfmax.kernel.layout import Blocks, Plan
from halfmax.kernel.ode.history import FIELDS, MAX_OPEN
from halfmax.kernel.pipeline import inner

# The rows of a *train*, which is a record's doses that are not yet over.
NEXT_START, NEXT_END, STARTS_LEFT, ENDS_LEFT, SPACING, SIZE, FLOW, ROUTE = range(TRAIN_ROWS := 8)
MOST_LEVELS = 96  # of the exact solution's ladder, each for twice the time of the last
SLOPES = 7  # the vectors that a step keeps
ACCURACY, LOOSE = 1e-7, 1e-3  # of a step of the integrator: as a rule, and the loosest that a point may ask for
# A loose solution's sensitivities need only point a fit the right way. Beside a sharp turn they would set the step.
_LOOSE_SLACK = 100.0
# A state's error is judged against its size, but against no less than these shares of the largest that it has been, and
# that any state has. Smaller shares would follow a tail further, in more steps.
_OF_ITS_PEAK, _OF_ANY_PEAK = 1e-3, 1e-9
_ROUNDING, MOST_ROUNDING = 1e-16, 1e-4  # of a flow, and what it may add up to between two stops before the lane fails


def column_starts(states: int, first: Sequence[int]) -> list[int]:
    """The row at which each column of a vector begins, and then where the last ends."""
    return [0, *accumulate(states - own for own in (0, *first))]


def shared_blocks(size: int, parameters: int, covariates: int) -> dict[str, int]:
    """The first rows of a path, which a generated kernel reads and writes by number."""
    given = {"given": parameters + covariates, "target": 1, "last_record": 1, "accuracy": 1}
    return {"y": size, "in_force": parameters + covariates, **given}


def blocks(states: int, size: int, parameters: int, covariates: int, constants: int, linear: bool) -> Blocks:
    each_route = states * (1 + parameters)
    return {
        "shared": shared_blocks(size, parameters, covariates),
        "prepared": {"initial": size, "sources": size, "bioavailability": each_route, "lag": each_route},
        "constants": 1 + constants,
        "begun_with": parameters + covariates,
        **dict.fromkeys(("time", "stop", "until", "stride", "asked", "origin", "cursor", "upcoming", "counters"), 1),
        **dict.fromkeys(("peak", "floor", "inflow"), states),
        **dict.fromkeys(("trial", "stage", "error", "guess", "image"), size),
        **dict.fromkeys(("jacobian", "inverse", "monodromy", "fresh_monodromy"), states * states),
        "slopes": SLOPES * size,
        "record": FIELDS + covariates,
        "trains": MAX_OPEN * TRAIN_ROWS,
        "rung": 1,
        "rounding": 1,
        "near_one": states,
        "ladder": linear * MOST_LEVELS * 2 * states * size,
    }


# Whole numbers that all the lanes share are kept in the lanes of the row `counters`.
TRAINS_IN_USE, LEVELS_MADE, COLUMNS_MADE = range(3)


@inner
def is_sound(p: Plan, w: Rows) -> Mask:
    """The lanes whose solution has not failed."""
    return abs(w[p.y]) < math.inf if p.states else splat(1.0) < 0.0


@inner
def fail(p: Plan, w: Rows, failed: Mask) -> None:
    """Their points are NaN from here on, which makes the fit reject the step that asked for them."""
    for row in range(p.size):
        w[p.y + row] = where(failed, math.nan, w[p.y + row])


@inner
def keep(count: int, target: Rows, source: Rows, chosen: Mask) -> None:
    for row in range(count):
        target[row] = where(chosen, source[row], target[row])


@inner
def copy(count: int, target: Rows, source: Rows) -> None:
    for row in range(count):
        target[row] = source[row]


@inner
def fill(count: int, target: Rows, value: float) -> None:
    for row in range(count):
        target[row] = value


@inner
def error_share(p: Plan, w: Rows, error: Rows, reached: Rows) -> Lanes:
    """The worst error in a move from `y` to `reached`, as a share of what it is an error of. NaN if any is."""
    largest, worst, total = splat(0.0), splat(0.0), splat(0.0)
    for i in range(p.states):
        largest = maximum(largest, maximum(w[p.peak + i], abs(reached[i])))
    for i in range(p.states):
        least = maximum(_OF_ITS_PEAK * w[p.peak + i], _OF_ANY_PEAK * largest + 1e-300)
        w[p.floor + i] = maximum(least, maximum(abs(w[p.y + i]), abs(reached[i])))
    for column in range(p.columns):
        slack = where(w[p.accuracy] < LOOSE, splat(1.0), _LOOSE_SLACK if column else 1.0)
        for i in range(p.first[column], p.states):
            row = p.offset[column] + i
            share = abs(error[row]) / (slack * maximum(w[p.floor + i], abs(reached[row])))
            worst, total = maximum(worst, share), total + share
    return worst + 0.0 * total


@inner
def rounding_rate(p: Plan, w: Rows) -> Lanes:
    """The share of the states that is lost in a unit of time, by rounding the flows between two that exchange fast."""
    n, jacobian, fastest = p.states, w + p.jacobian, splat(0.0)
    for i in range(n):
        for j in range(i):
            own = maximum(abs(jacobian[i * n + i]), abs(jacobian[j * n + j]))
            fastest = maximum(where(own > 0.0, jacobian[i * n + j] * jacobian[j * n + i] / own, 0.0), fastest)
    return _ROUNDING * fastest


@inner
def invert(size: int, matrix: Rows) -> None:
    """By Gauss and Jordan, in place. There is no pivoting, since the diagonal of these matrices dominates."""
    for k in range(size):
        pivot, matrix[k * size + k] = 1.0 / matrix[k * size + k], 1.0
        for j in range(size):
            matrix[k * size + j] *= pivot
        for i in range(size):
            if i != k:
                factor, matrix[i * size + k] = matrix[i * size + k], 0.0
                for j in range(size):
                    matrix[i * size + j] -= factor * matrix[k * size + j]


@inner
def add_product(p: Plan, matrix: Rows, vector: Rows, out: Rows, columns: range) -> None:
    """Add a matrix of the states times these columns of a vector."""
    for column in columns:
        offset = p.offset[column]
        for i in range(p.first[column], p.states):
            total = out[offset + i]
            for j in range(p.first[column], p.states):
                total += matrix[i * p.states + j] * vector[offset + j]
            out[offset + i] = total
