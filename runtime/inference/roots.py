"""Roots of many bracketed functions at once."""

from collections.abc import Callable

import numpy as np

from halfmax.kernel.contract import Array, Indices


def bracketed_roots(function: Callable[[Indices, Array], Array], low: Array, high: Array) -> Array:
    """`function` takes which of the brackets are being tried, and where."""
    from scipy.optimize.elementwise import find_root  # slow to import, and a plain fit never needs it

    if not low.size:
        return low

    def finite(z: Array, own: Array) -> Array:
        return np.clip(function(np.atleast_1d(own).astype(int), np.atleast_1d(z)), -1e300, 1e300)

    with np.errstate(all="ignore"):
        return np.asarray(find_root(finite, (low, high), args=(np.arange(low.size),), tolerances={"xatol": 1e-15}).x)
