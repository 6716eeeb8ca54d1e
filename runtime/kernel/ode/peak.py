"""The highest point of a mean, as a kernel that the solver can hold at a value.

At a maximum over time, the derivatives by the parameters are those of the mean at that time (the envelope theorem).
"""

import math
from collections.abc import Callable

from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import Rows, splat
from halfmax.kernel.ode.memory import allocate, release
from halfmax.kernel.pipeline import inner

# Each round looks at this many times on either side of the best so far. The last leaves 1e-5 of the first's spacing.
_EACH_SIDE, _ROUNDS = 7, 7


def highest(derivatives: Callable[..., None], inputs: int, outputs: int) -> Callable[..., None]:
    """From a stream's `derivatives`, which reads and writes that many quantities. The points' times must ascend."""
    inner(derivatives)

    def kernel(n: int, points: Rows, at: Rows, sums: Rows) -> None:
        room = max(n, 2 * _EACH_SIDE + 1)
        tried = allocate((inputs + outputs) * room)
        out, count, spoilt = tried + inputs * room, n, splat(0.0)
        before = peak = after = points[0]
        for turn in range(_ROUNDS):
            for i in range(count):
                share = (i - _EACH_SIDE) / _EACH_SIDE
                tried[i] = peak + share * (after - peak if share > 0 else peak - before) if turn else points[i]
                for q in range(1, inputs):
                    tried[q * count + i] = points[q * n]
            derivatives(count, tried, at, out)
            sums[0] = -math.inf
            for i in range(count):
                higher, spoilt = out[i] > sums[0], spoilt + 0.0 * out[i]
                before, after = (
                    where(higher, tried[max(i - 1, 0)], before),
                    where(higher, tried[min(i + 1, count - 1)], after),
                )
                peak = where(higher, tried[i], peak)
                for q in range(outputs):
                    sums[q] = where(higher, out[q * count + i], sums[q])
            count = 2 * _EACH_SIDE + 1
        sums[0] += spoilt
        release(tried)

    return kernel
