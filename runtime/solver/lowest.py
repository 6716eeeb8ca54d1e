"""The lowest value in each of many groups, in one pass."""

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices


def lowest_of_each(group_of: Indices, values: Array, groups: int) -> Indices:
    """Where each group's lowest value is, or -1 if it has none. The first of equals wins."""
    lowest = np.full(groups, -1)
    _find(group_of, values, lowest)
    return lowest


@entry
def _find(group_of: Indices, values: Array, lowest: Indices) -> None:
    for place, group in enumerate(group_of):
        if lowest[group] < 0 or values[place] < values[lowest[group]]:
            lowest[group] = place
