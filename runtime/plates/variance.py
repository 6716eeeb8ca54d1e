"""How noise grows with the signal, learnt from each plate's replicates.

The variance is scale · (floor^power + |signal|^power), or constant. A plate has too few replicates to fix the floor
and power, so the estimate averages over a grid of them by their likelihood, with the scale integrated out. That
average's spread gives the degrees of freedom at each signal, which are the usual ones when only one shape is plausible.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from halfmax.files.numbers import Floats, Indices

FEWEST_DEGREES = 6
# A constant CV is the usual case, so it is in the middle: at the edge, averaging would understate high signals' noise.
_POWERS = (1.5, 2.0, 2.5)
_FLOORS = np.geomspace(3e-3, 0.5, 10)  # of the plate's largest signal
_CONSTANT_SHARES = 6  # constant variance counts as this many of the shapes


class Variance(NamedTuple):
    variance: Floats  # of one well of each group
    degrees: Floats  # of freedom in that estimate


def _shapes(level: Floats) -> Iterator[Floats]:
    for power in _POWERS:
        raised = level**power
        for floor in _FLOORS:
            yield floor**power + raised
    yield from [np.ones(level.size)] * _CONSTANT_SHARES


def variance_function(plate: Indices, signal: Floats, squares: Floats, degrees: Floats) -> Variance:
    """From groups of replicates: their plate, mean signal, sum of squares about it, and its degrees of freedom.

    A group with no degrees of freedom teaches nothing, but gets its estimate. NaN where a plate has too few.
    """
    plates = int(plate.max()) + 1
    size = np.nan_to_num(abs(signal))
    largest = np.full(plates, np.finfo(float).tiny)
    np.maximum.at(largest, plate, np.where(degrees > 0, size, 0))

    def total(terms: Floats) -> Floats:
        return np.asarray(np.bincount(plate, np.where(degrees > 0, terms, 0), plates))

    with np.errstate(all="ignore"):
        level = size / largest[plate]
        count = np.where((total(degrees) >= FEWEST_DEGREES) & (total(squares) > 0), total(degrees), np.nan)
        sums = np.array([(total(squares / shape), total(degrees * np.log(shape))) for shape in _shapes(level)])
        scales = sums[:, 0] / count
        deviance = count * np.log(scales) + sums[:, 1]
        chances = np.exp((deviance.min(0) - deviance) / 2)
        chances /= chances.sum(0)

        # Given a shape the precision has a gamma distribution. Match the mixture's two moments with another gamma.
        first, second = np.zeros((2, plate.size))
        for shape, scale, chance in zip(_shapes(level), scales, chances, strict=True):
            precision = 1 / (scale[plate] * shape)
            first += chance[plate] * precision
            second += chance[plate] * precision**2
        return Variance(1 / first, 2 / (second / first**2 * (1 + 2 / count[plate]) - 1))
