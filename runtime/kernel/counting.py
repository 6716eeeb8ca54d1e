"""The functions that the likelihoods of counts call. Like those of `elementary`, they take arrays or `Lanes`.

The rising factorial's logarithm, log Gamma(a + k) - log Gamma(a), is taken as one function, since a grows without
bound as overdispersion vanishes, and the difference of two would then be all rounding. Each of the three moves a up by
the recurrence, to where Stirling's series is exact.
"""

from halfmax.kernel.elementary import log, log1p, where
from halfmax.kernel.lanes import Lanes
from halfmax.kernel.pipeline import inner

_SHIFT = 8
# The coefficients of 1/x, 1/x^3 and so on in log Gamma(x), last first, and those of its two derivatives.
_STIRLING = (1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_SLOPES = tuple(-term * power for term, power in zip(_STIRLING, range(13, 0, -2), strict=True))
_BENDS = tuple(-term * power for term, power in zip(_SLOPES, range(14, 0, -2), strict=True))


@inner
def relative_entropy(a: Lanes, b: Lanes) -> Lanes:
    """a*log(a/b), and 0 where a is."""
    return a * log(where(a > 0.0, a * (1 / b), 1.0))


@inner
def _series(terms: tuple[float, ...], inverse: Lanes) -> Lanes:
    result = 0.0 * inverse
    for term in terms:
        result = result * (inverse * inverse) + term
    return result * inverse


@inner
def _per_step(a: Lanes, k: Lanes) -> Lanes:
    """Each of the three takes the recurrence in terms of this, so that a kernel can share its division."""
    return 1.0 / (a * (a + k))


@inner
def log_rising(a: Lanes, k: Lanes) -> Lanes:
    low, ratios = a + _SHIFT, 1.0 + 0.0 * k
    for j in range(_SHIFT):
        ratios = ratios * (1.0 + k * _per_step(a + j, k) * (a + j + k))
    near, far = 1.0 / low, 1.0 / (low + k)
    remainder = _series(_STIRLING, far) - _series(_STIRLING, near)
    return (low - 0.5) * log1p(k * near) + k * (log(low + k) - 1.0) + remainder - log(ratios)


@inner
def rising_slope(a: Lanes, k: Lanes) -> Lanes:
    """By a."""
    near, far = 1.0 / (a + _SHIFT), 1.0 / (a + _SHIFT + k)
    result = log1p(k * near) + 0.5 * k * near * far + (_series(_SLOPES, far) * far - _series(_SLOPES, near) * near)
    for j in range(_SHIFT):
        result = result + k * _per_step(a + j, k)
    return result


@inner
def rising_bend(a: Lanes, k: Lanes) -> Lanes:
    """By a twice."""
    near, far = 1.0 / (a + _SHIFT), 1.0 / (a + _SHIFT + k)
    remainder = _series(_BENDS, far) * far * far - _series(_BENDS, near) * near * near
    result = remainder - k * near * far * (1.0 + 0.5 * (near + far))
    for j in range(_SHIFT):
        result = result - k * _per_step(a + j, k) * _per_step(a + j, k) * (2.0 * (a + j) + k)
    return result
