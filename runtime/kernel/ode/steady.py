"""The steady state: the states that one dosing interval brings back to themselves, by Newton's method (shooting).

Repeating the doses until nothing changed would take as many intervals as the slowest state needs. The sensitivities
obey the same condition, so they take the same corrections.
"""

from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import Mask, Rows, bits, from_bits, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.ode import history
from halfmax.kernel.ode.doses import cancel, schedule
from halfmax.kernel.ode.plan import add_product, copy, error_share, fail, fill, invert, is_sound, keep
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call

_MOST_ROUNDS = 40  # where elimination cannot keep up with the doses, there is no steady state to find
_NUDGE, _LEAST_NUDGED = 1e-4, 1e-9  # of a state's size, and of the largest state's, for the interval's Jacobian
_CHORD = 1e-2  # after a correction this small, the last Jacobian will do
_SETTLED = 10.0  # times the accuracy of a step, which is about that of an interval


@inner
def _interval(p: Plan, w: Rows, lanes: Mask) -> None:
    """Take `y` through the dosing interval that ends now."""
    w[p.until], w[p.stride] = w[p.time], where(lanes, 0.0, w[p.stride])
    w[p.time] -= where(lanes, w[p.record + history.INTERVAL], 0.0)
    schedule(p, w, lanes, splat(1.0))
    call(p.run, 0, p, w)
    cancel(p, w, lanes)


@inner
def _invert_monodromy(p: Plan, w: Rows, lanes: Mask) -> None:
    """Set `monodromy` to the inverse of 1 less the derivative of `image` by `guess`. Differences are good enough."""
    y, n, largest = w + p.y, p.states, splat(1e-200)
    for i in range(p.periodic):
        largest = maximum(largest, maximum(w[p.peak + i], abs(w[p.image + i])))
    for j in range(p.periodic):
        nudge = _NUDGE * maximum(_LEAST_NUDGED * largest, maximum(abs(w[p.guess + j]), abs(w[p.image + j])))
        nudge = largest if p.linear else maximum(nudge, _NUDGE * _NUDGE * w[p.peak + j])
        keep(p.size, y, w + p.guess, lanes)
        y[j] += where(lanes, nudge, 0.0)
        _interval(p, w, lanes)
        for i in range(n):
            w[p.fresh_monodromy + i * n + j] = (w[p.image + i] - y[i]) / nudge if i < p.periodic else splat(0.0)
    for i in range(n):
        fill(n - p.periodic, w + (p.fresh_monodromy + i * n + p.periodic), 0.0)
        w[p.fresh_monodromy + i * n + i] += 1.0
    invert(n, w + p.fresh_monodromy)
    keep(n * n, w + p.monodromy, w + p.fresh_monodromy, lanes)


def settle(chosen: int, p: Plan, w: Rows) -> None:
    """Put the lanes whose bits are `chosen` at the steady state of the doses in `record`, just before the next."""
    y, guess, image, correction = w + p.y, w + p.guess, w + p.image, w + p.error
    lanes = far = from_bits(chosen)
    for _ in range(_MOST_ROUNDS):
        copy(p.size, guess, y)
        _interval(p, w, lanes)
        copy(p.size, image, y)
        if bits(far & lanes):
            _invert_monodromy(p, w, far & lanes)
        for column in range(p.columns):
            for i in range(p.first[column], p.states):
                row = p.offset[column] + i
                image[row] = image[row] - guess[row] if i < p.periodic else splat(0.0)
        fill(p.size, correction, 0.0)
        add_product(p, w + p.monodromy, image, correction, range(p.columns))
        for row in range(p.size):
            y[row] = where(lanes, guess[row] + correction[row], y[row])
        for i in range(p.states):
            if p.nonnegative >> i & 1:
                y[i] = where(lanes, maximum(0.0, y[i]), y[i])
        change = error_share(p, w, correction, y)
        far = change > (1e300 if p.linear else _CHORD)
        lanes &= is_sound(p, w) & ~(change <= _SETTLED * w[p.accuracy])
        if not bits(lanes):
            return
    fail(p, w, lanes)
