"""When a descent ends. Each rule is a function of numbers, so the tests call it as it stands.

`gain` is the fall in the objective that the next step is predicted to bring, and `length` is that step's longest move.
"""

import math

from halfmax.kernel.elementary import minimum, sqrt, where
from halfmax.kernel.lanes import Lanes, Mask
from halfmax.kernel.pipeline import inner

RUNNING, CONVERGED, EXHAUSTED = 0.0, 1.0, 2.0

ROUNDING = 1e-15  # of a response, as a share of it
_GUIDING = 0.1  # of the distance to a threshold
_SETTLED_STEP = 1e-3  # once the gain is negligible, a step this short is still worth taking, for its digits
# The next four trade the time spent on losing starts against the chance of dropping one that would have won.
_SAME_BASIN = 0.1  # in coordinates
_CLOSING = 0.8  # in the long valleys of three coordinates, a step that shrinks the distance to this share heads there
_NO_BETTER = 0.9  # unless it promises to fall below this share of what is already known
_HOPE, _DISCOUNT = 6.0, 0.998  # a near tie can be won along a valley that promises nothing


@inner
def rounding_error(sse: Lanes, total: Lanes) -> Lanes:
    """Of a sum of squares, where the responses' own squares add up to `total`. No smaller gain can be seen."""
    return ROUNDING * sqrt(sse * total) + 0.1 * ROUNDING**2 * total


@inner
def leeway(predicted: Lanes, threshold: Lanes) -> Lanes:
    """The error that is harmless in an objective that only guides a walk. It vanishes fast towards the threshold."""
    apart = abs(predicted - threshold)
    return where(threshold < math.inf, _GUIDING * apart * minimum(apart / threshold, 1.0), 0.0)


@inner
def has_settled(gain: Lanes, tolerance: Lanes) -> Mask:
    """A gain that is NaN settles too, since no step can be had from that point."""
    return ~(gain > tolerance)


@inner
def is_last_step(gain: Lanes, length: Lanes, settled: Mask, longest: float, tolerance: Lanes) -> Mask:
    """Whether a Newton step can be taken without a look at the result, whose error is about `gain` times `length`."""
    return (length < where(settled, max(_SETTLED_STEP, longest), longest)) & (gain * length <= tolerance)


@inner
def is_outrun(sse: Lanes, gain: Lanes, bar: Lanes) -> Mask:
    """Whether many times the predicted gain would still leave a start above the bar that another has set."""
    return _DISCOUNT * sse - _HOPE * gain > bar


@inner
def joins_rival(predicted: Lanes, rival: Lanes, distance: Lanes, last_distance: Lanes, coordinates: int) -> Mask:
    """Whether a start is heading to the optimum that another has reached, whose objective is `rival`."""
    closing = (distance < (_CLOSING if coordinates > 2 else 0.0) * last_distance) & (predicted > _NO_BETTER * rival)
    return (distance < _SAME_BASIN) | closing
