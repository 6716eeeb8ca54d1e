"""How a fit ended, and what set each end of an interval. Every kind of fit shares these."""

from enum import IntEnum

import numpy as np


class Status(IntEnum):
    ok = 0
    limit = 1  # the best curve is reached only as parameters run to an edge of their domain, or meet
    bound = 2  # a parameter lies on the user's bound
    not_identified = 3  # the design cannot separate the parameters, wherever they are
    failed = 4
    invalid = 5  # the data cannot be used


class Kind(IntEnum):
    unresolved = 0
    crossing = 1  # the profile passes its cutoff there
    open = 2  # it stays below the cutoff as far as the edge of the domain
    bound = 3  # or as far as the user's bound
    fixed = 4


STATUS_NAMES = np.array([status.name for status in Status])
KIND_NAMES = np.array([kind.name for kind in Kind])
