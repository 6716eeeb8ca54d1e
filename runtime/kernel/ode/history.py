"""The table of records from which a kernel learns what happened to a subject.

A *history* is a run of rows: one that begins it, and then those that follow in time. A point names the last row that
may apply to it. So a sample at the time of a dose comes before or after that dose, as its own row did.
"""

import numpy as np

from halfmax.kernel.contract import Array

# A record's columns. The system's covariates follow them.
TIME, FIRST, RESET, STATE, AMOUNT, RATE, INTERVAL, DOSES, STEADY = range(FIELDS := 9)
# FIRST     how many rows back its history begins
# RESET     1 if the states start afresh, as they do in the first row and at a steady state
# STATE     the number of the state that is dosed, from 0
# AMOUNT    of each dose, or 0
# RATE      of an infusion, or 0 for a bolus
# DOSES     how many there are from TIME on, INTERVAL apart
# STEADY    1 if they had been given for ever before

MAX_STATES = 20
MAX_OPEN = 64  # records whose doses are still waiting or running, at any one time


def undosed(covariates: int) -> Array:
    """A history in which nothing happens after time 0."""
    table = np.zeros((1, FIELDS + covariates))
    table[0, RESET] = 1
    return table


def addresses(table: Array, rows: np.ndarray) -> Array:
    """How a kernel's points name these rows. They hold only while the table lives, so they are never stored."""
    if not (table.flags.c_contiguous and table.dtype == float and 0 <= rows.min() <= rows.max() < len(table)):
        raise ValueError("Compiled code checks no index.")
    return np.asarray(table.ctypes.data + rows * table.strides[0], float)
