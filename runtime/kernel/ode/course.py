"""Follow each lane's history to the time of a point, going on from the last point wherever that is on the way."""

import math

from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import WIDTH, Mask, Rows, bits
from halfmax.kernel.layout import Plan
from halfmax.kernel.ode import history
from halfmax.kernel.ode.doses import cancel, schedule
from halfmax.kernel.ode.memory import rows_from
from halfmax.kernel.ode.plan import LEVELS_MADE, copy, fail, keep
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call


@inner
def _field(p: Plan, address: float, field: int) -> float:
    return float(rows_from(int(address), p.record_bytes)[0, field])


@inner
def _restart(p: Plan, w: Rows) -> Mask:
    """Send back to the start of its history each lane that has passed the point, or has another subject's values."""
    last, origin = w[p.last_record], w + p.stop
    for lane in range(WIDTH):
        origin[0, lane] = w[p.last_record, lane] - p.record_bytes * _field(p, w[p.last_record, lane], history.FIRST)
    same = (w[p.target] >= w[p.asked]) & (last + p.record_bytes >= w[p.cursor]) & (origin[0] == w[p.origin])
    for k in range(p.parameters + p.covariates):
        given, earlier = w[p.given + k], w[p.begun_with + k]
        same &= (given == earlier) | ~((given == given) | (earlier == earlier))
    w[p.asked], w[p.origin] = w[p.target], origin[0]
    if bits(~same):
        w[p.cursor] = where(same, w[p.cursor], origin[0])
        copy(p.parameters + p.covariates, w + p.begun_with, w + p.given)
        copy(p.parameters, w + p.in_force, w + p.given)
    return ~same


@inner
def _read(p: Plan, w: Rows, lanes: Mask) -> None:
    """Each lane's next record, with its state numbered as in this system, or -1 if that does without it."""
    flags = bits(lanes)
    for lane in range(WIDTH):
        if flags >> lane & 1:
            address = w[p.cursor, lane]
            for field in range(history.FIELDS + p.covariates):
                w[p.record + field, lane] = _field(p, address, field)
            w[p.record + history.STATE, lane] = p.route[int(w[p.record + history.STATE, lane])]
    w[p.cursor] += where(lanes, float(p.record_bytes), 0.0)


@inner
def _look_ahead(p: Plan, w: Rows) -> Mask:
    """The lanes with another record before the point. `upcoming` is its time, or NaN while that is unread."""
    more = w[p.cursor] <= w[p.last_record]
    unread = bits(more & ~(w[p.upcoming] == w[p.upcoming]))
    for lane in range(WIDTH * (unread != 0)):
        if unread >> lane & 1:
            w[p.upcoming, lane] = _field(p, w[p.cursor, lane], history.TIME)
    return more & (w[p.upcoming] <= w[p.target])


@inner
def _apply(p: Plan, w: Rows, lanes: Mask, beginning: Mask) -> None:
    """A covariate that the point does not give is the record's."""
    record, changed = w + p.record, beginning
    for c in range(p.covariates):
        given, kept = w[p.given + p.parameters + c], w[p.in_force + p.parameters + c]
        value = where(lanes, where(given == given, given, record[history.FIELDS + c]), kept)
        w[p.in_force + p.parameters + c], changed = value, changed | ~(value == kept)
    if bits(changed):
        call(p.prepare, 0, w + p.in_force, w + p.constants, w + p.prepared)
        w[p.counters, LEVELS_MADE] = 0.0
    reset = lanes & (record[history.RESET] > 0.0)
    if bits(reset):
        cancel(p, w, reset)
        w[p.time], w[p.stride] = where(reset, record[history.TIME], w[p.time]), where(reset, 0.0, w[p.stride])
        for column in range(p.columns):
            for i in range(p.first[column], p.states):
                row = p.offset[column] + i
                keep(1, w + (p.y + row), w + (p.initial + row), reset if i < p.periodic else beginning)
        for i in range(p.states):
            w[p.peak + i] = where(reset, abs(w[p.y + i]), w[p.peak + i])
    steady = bits(lanes & (record[history.STEADY] > 0.0))
    if steady:
        call(p.settle, steady, p, w)
    if bits(lanes & (record[history.AMOUNT] > 0.0)):
        schedule(p, w, lanes, record[history.DOSES])
        w[p.until] = w[p.time]
        call(p.run, bits(lanes), p, w)


def reach(_: int, p: Plan, w: Rows) -> None:
    """Set `y` to the solution at `target`. Before a history begins, that is as it begins."""
    w[p.last_record] = where(w[p.last_record] > 0.0, w[p.last_record], float(p.undosed))
    timeless = ~(abs(w[p.target]) < math.inf)
    w[p.target] = where(timeless, -math.inf, w[p.target])
    lanes = beginning = _restart(p, w)
    while True:
        if bits(lanes):
            _read(p, w, lanes)
            w[p.upcoming] = where(lanes, math.nan, w[p.upcoming])
            _apply(p, w, lanes, beginning)
        lanes, beginning = _look_ahead(p, w), beginning & ~beginning
        w[p.until] = where(lanes, w[p.upcoming], maximum(w[p.time], w[p.target]))
        call(p.run, 0, p, w)
        if not bits(lanes):
            break
    if bits(timeless):
        fail(p, w, timeless)
        w[p.asked] = where(timeless, math.nan, w[p.asked])
