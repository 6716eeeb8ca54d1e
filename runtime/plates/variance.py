"""How noise grows with the signal, learnt from each plate's replicates or, lacking those, its standards' misfit.

The variance is scale · (floor^power + |signal|^power), or constant. A plate has too few replicates to fix the floor
and power, so the estimate averages over a grid of them by their likelihood, with the scale integrated out. That
average's spread gives the degrees of freedom at each signal, which are the usual ones when only one shape is plausible.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from halfmax.assess import log_variance
from halfmax.files.numbers import Floats, Indices
from halfmax.kernel.contract import Flags

FEWEST_DEGREES = 6
# A constant CV is the usual case, so it is in the middle: at the edge, averaging would understate high signals' noise.
_POWERS = (1.5, 2.0, 2.5)
_FLOORS = np.geomspace(3e-3, 0.5, 10)  # of the plate's largest signal
_CONSTANT_SHARES = 6  # constant variance counts as this many of the shapes
# A few residuals can hardly tell shapes apart, so they lean on what plates usually show: a small floor, and
# seldom constant noise. The curve's own error then comes from every signal at once, which averages out some of the
# doubt about the shape. Both were set by simulation: see tests/benchmarks/assay.py.
_PRIOR_FOR_MISFIT = np.r_[np.tile(_FLOORS < 0.06, len(_POWERS)), [1 / 6] * _CONSTANT_SHARES]
_DOUBT_FOR_MISFIT = 0.75


class Variance(NamedTuple):
    variance: Floats  # of one well of each group
    degrees: Floats  # of freedom in that estimate


class Misfit(NamedTuple):
    """How the standards' means miss a first curve. Arrays are (plates, standards), and 0 past a plate's last."""

    group: Indices
    residual: Floats
    precision: Floats  # of the residual, where one well has variance 1
    basis: Floats  # (parameters, plates, standards): the directions in which the curve can move, independent or 0

    @property
    def degrees(self) -> Floats:
        return np.asarray(np.maximum(np.count_nonzero(self.precision, axis=1) - self.basis.any(2).sum(0), 0))

    def refitted(self, shape: Floats) -> tuple[Floats, Floats]:
        """The sum of squares and log-determinants of the restricted likelihood (REML), with the curve linearised."""
        used = self.precision > 0
        weight = np.where(used, self.precision / shape[self.group], 0)
        information = np.einsum("jcn,cn,kcn->cjk", self.basis, weight, self.basis)
        information += np.eye(len(self.basis)) * ~np.asarray(self.basis.any(2)).T[:, None]
        pull = np.einsum("jcn,cn->cj", self.basis, weight * self.residual)
        explained = np.vecdot(pull, np.linalg.solve(information, pull[..., None])[..., 0])
        squares = np.maximum(np.vecdot(weight, self.residual**2) - explained, 0)
        return squares, np.linalg.slogdet(information)[1] - np.log(np.where(used, weight, 1)).sum(1)


def usual_shape(level: Floats) -> Floats:
    """The middle of the grid, for signals as shares of their plate's largest."""
    return np.asarray(np.median(_FLOORS) ** 2 + level**2)


def _shapes(level: Floats) -> Iterator[Floats]:
    for power in _POWERS:
        raised = level**power
        for floor in _FLOORS:
            yield floor**power + raised
    yield from [np.ones(level.size)] * _CONSTANT_SHARES


def levels(plate: Indices, signal: Floats, counted: Flags) -> Floats:
    """Each signal as a share of the largest that is `counted` on its plate."""
    size, largest = np.nan_to_num(abs(signal)), np.zeros(int(plate.max()) + 1)
    np.maximum.at(largest, plate, np.where(counted, size, 0))
    return np.asarray(size / np.where(largest > 0, largest, 1)[plate])


def variance_function(
    plate: Indices, signal: Floats, squares: Floats, degrees: Floats, misfit: Misfit | None = None
) -> Variance:
    """From groups of replicates: their plate, mean signal, sum of squares about it, and its degrees of freedom.

    A group with no degrees of freedom teaches nothing, but gets its estimate. NaN where a plate has too few, unless
    its `misfit` is there to learn from too.
    """
    plates, counted = int(plate.max()) + 1, degrees > 0
    if misfit:
        counted[misfit.group[misfit.precision > 0]] = True
    level = levels(plate, signal, counted)

    def total(terms: Floats) -> Floats:
        return np.asarray(np.bincount(plate, np.where(degrees > 0, terms, 0), plates))

    def sums_under(shape: Floats) -> Floats:
        replicates = np.array([total(squares / shape), total(degrees * np.log(shape))])
        return replicates + misfit.refitted(shape) if misfit else replicates

    with np.errstate(all="ignore"):
        sums, count = np.array(list(map(sums_under, _shapes(level)))), total(degrees)
        count, fewest = (count + misfit.degrees, 1) if misfit else (count, FEWEST_DEGREES)
        count = np.where((count >= fewest) & (sums[:, 0] > 0).all(0), count, np.nan)
        scales = sums[:, 0] / count
        deviance = count * np.log(scales) + sums[:, 1]
        chances = np.exp((deviance.min(0) - deviance) / 2) * (_PRIOR_FOR_MISFIT[:, None] if misfit else 1)
        chances /= chances.sum(0)

        # Replace the mixture by one estimate whose logarithm has the same mean and spread.
        first, second = np.zeros((2, plate.size))
        for shape, scale, chance in zip(_shapes(level), scales, chances, strict=True):
            logarithm = np.log(scale[plate] * shape)
            first += chance[plate] * logarithm
            second += chance[plate] * logarithm**2
        doubt = (second - first**2) * (_DOUBT_FOR_MISFIT if misfit else 1)
        left = log_variance.degrees_for(log_variance.spread(count)[plate] + doubt)
        return Variance(np.exp(first - log_variance.bias(count)[plate] + log_variance.bias(left)), left)
