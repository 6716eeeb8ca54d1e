"""Give the doses that are due, and move the states from each to the next.

As in NONMEM, bioavailability scales a bolus, and the duration of an infusion. Where a parameter moves the time of a
dose, the sensitivities jump by the change in the slopes times that time's derivative.
"""

import math

from halfmax.kernel.elementary import floor, maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Mask, Rows, bits, from_bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.ode import history
from halfmax.kernel.ode.plan import (
    ENDS_LEFT,
    FLOW,
    NEXT_END,
    NEXT_START,
    ROUTE,
    SIZE,
    SPACING,
    STARTS_LEFT,
    TRAIN_ROWS,
    TRAINS_IN_USE,
    fail,
    fill,
)
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call

_SAME_TIME = 1e-11  # a share of it, within which a repeated dose falls on a sample, and so comes after it
_MOST_OVERLAPPING = 1e6  # doses that a steady state may have under way. With more, their times would be rounding.


@inner
def _train(p: Plan, w: Rows, k: int) -> Rows:
    return w + (p.trains + k * TRAIN_ROWS)


@inner
def _of_route(p: Plan, table: Rows, route: Lanes, column: int) -> Lanes:
    """Each lane's bioavailability or lag, or one of its sensitivities."""
    found = splat(0.0)
    for i in range(p.states):
        found = where(route == i, table[column * p.states + i], found)
    return found


@inner
def _set_inflow(p: Plan, w: Rows) -> None:
    """Afresh each time, so that no rounding is left to flow once the infusions are over."""
    fill(p.states, w + p.inflow, 0.0)
    for k in range(int(w[p.counters, TRAINS_IN_USE])):
        train = _train(p, w, k)
        flow = train[FLOW] * (train[ENDS_LEFT] - train[STARTS_LEFT])
        for i in range(p.states):
            w[p.inflow + i] += where((train[ROUTE] == i) & (train[FLOW] > 0.0), flow, 0.0)


@inner
def cancel(p: Plan, w: Rows, lanes: Mask) -> None:
    """Every dose that is waiting or running."""
    for k in range(int(w[p.counters, TRAINS_IN_USE])):
        train = _train(p, w, k)
        train[STARTS_LEFT], train[ENDS_LEFT] = (
            where(lanes, 0.0, train[STARTS_LEFT]),
            where(lanes, 0.0, train[ENDS_LEFT]),
        )
    for i in range(p.states):
        w[p.inflow + i] = where(lanes, 0.0, w[p.inflow + i])


@inner
def schedule(p: Plan, w: Rows, lanes: Mask, count: Lanes) -> None:
    """Make a train of `count` doses from now, as `record` has them. At a steady state, earlier ones are under way."""
    record = w + p.record
    route, size, flow, spacing = (
        record[history.STATE],
        record[history.AMOUNT],
        record[history.RATE],
        record[history.INTERVAL],
    )
    lanes &= (size > 0.0) & (route >= 0.0)
    lag, share = _of_route(p, w + p.lag, route, 0), _of_route(p, w + p.bioavailability, route, 0)
    end, steady = lag + where(flow > 0.0, share * size / flow, 0.0), record[history.STEADY] > 0.0
    waiting, unfinished = where(steady, floor(lag / spacing), 0.0), where(steady, floor(end / spacing), 0.0)
    possible = (lag >= 0.0) & (end >= lag) & (unfinished < _MOST_OVERLAPPING)
    fail(p, w, lanes & ~possible)
    lanes &= possible
    ends = where(flow > 0.0, count + unfinished, 0.0)
    starting, ending = w[p.time] + (lag - waiting * spacing), w[p.time] + (end - unfinished * spacing)
    fields = starting, ending, count + waiting, ends, spacing, size, flow, route
    for k in range(history.MAX_OPEN):
        if not bits(lanes):
            break
        train = _train(p, w, k)
        if k == w[p.counters, TRAINS_IN_USE]:
            fill(TRAIN_ROWS, train, 0.0)
            w[p.counters, TRAINS_IN_USE] = k + 1
        free = lanes & (train[STARTS_LEFT] + train[ENDS_LEFT] == 0.0)
        for field in range(TRAIN_ROWS):
            train[field] = where(free, fields[field], train[field])
        lanes &= ~free
    fail(p, w, lanes)
    _set_inflow(p, w)


@inner
def _give(p: Plan, w: Rows, train: Rows, starting: Mask, ending: Mask) -> None:
    y, route, bolus, before, after = w + p.y, train[ROUTE], starting & (train[FLOW] == 0.0), w + p.stage, w + p.trial
    # What arrives in proportion to the bioavailability, and how much the inflow falls.
    amount = where(bolus, train[SIZE], 0.0) + where(ending, train[SIZE], 0.0)
    fall = where(ending, train[FLOW], 0.0) - where(starting, train[FLOW], 0.0)
    if p.lagged:
        w[p.constants] = w[p.time]
        call(p.rates, 0, w + p.constants, y, before)
    for i in range(p.states):
        here = (starting | ending) & (route == i)
        if bits(here):
            y[i] += where(here & bolus, amount * w[p.bioavailability + i], 0.0)
            w[p.peak + i] = maximum(w[p.peak + i], abs(y[i]))
            for column in range(1, p.columns):
                if p.first[column] <= i:
                    own = column * p.states + i
                    y[p.offset[column] + i] += where(
                        here, amount * w[p.bioavailability + own] + fall * w[p.lag + own], 0.0
                    )
    if p.lagged:
        call(p.rates, 0, w + p.constants, y, after)
        for column in range(1, p.columns):
            delay = _of_route(p, w + p.lag, route, column)
            for i in range(p.first[column], p.states):
                y[p.offset[column] + i] += where(bolus, (before[i] - after[i]) * delay, 0.0)


@inner
def _give_due(p: Plan, w: Rows, lanes: Mask) -> None:
    for k in range(int(w[p.counters, TRAINS_IN_USE])):
        train = _train(p, w, k)
        starting = lanes & (train[STARTS_LEFT] > 0.0) & (train[NEXT_START] <= w[p.time])
        ending = lanes & (train[ENDS_LEFT] > 0.0) & (train[NEXT_END] <= w[p.time])
        if bits(starting | ending):
            _give(p, w, train, starting, ending)
            train[NEXT_START] += where(starting, train[SPACING], 0.0)
            train[NEXT_END] += where(ending, train[SPACING], 0.0)
            train[STARTS_LEFT] -= where(starting, 1.0, 0.0)
            train[ENDS_LEFT] -= where(ending, 1.0, 0.0)
            w[p.stride] = where(starting, 0.0, w[p.stride])
    _set_inflow(p, w)


def run(opened: int, p: Plan, w: Rows) -> None:
    """From `time` to `until`, without the doses that fall on that, except in the lanes whose bits are in `opened`."""
    until = w[p.until]
    while True:
        soonest = splat(math.inf)
        for k in range(int(w[p.counters, TRAINS_IN_USE])):
            train = _train(p, w, k)
            soonest = minimum(soonest, where(train[STARTS_LEFT] > 0.0, train[NEXT_START], math.inf))
            soonest = minimum(soonest, where(train[ENDS_LEFT] > 0.0, train[NEXT_END], math.inf))
        due = (soonest < until - _SAME_TIME * abs(until)) | (from_bits(opened) & (soonest <= until))
        w[p.stop] = where(due, maximum(soonest, w[p.time]), until)
        if bits(w[p.stop] > w[p.time]):
            call(p.advance, 0, p, w)
        w[p.time] = w[p.stop]
        if not bits(due):
            return
        _give_due(p, w, due)
