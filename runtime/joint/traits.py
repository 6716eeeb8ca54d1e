"""What follows from a joint model alone, as arrays."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from halfmax.joint.model import JointModel
from halfmax.kernel.contract import DOMAINS, Array, Flags, Indices

# How far a parameter can run from its typical size, in logarithms. Further, its square would overflow. One without
# units may be an exponent, which if it were smaller would no longer tell dose 0 from the others.
_REACH, _REACH_WITHOUT_UNITS = 300.0, 80.0
_REACH_OF_SYSTEMS = 22.0  # further, an exchange between states would be lost in its own rounding


class Traits(NamedTuple):
    """The arrays are shared by every fit of the model."""

    own: Flags
    positive: Flags
    fraction: Flags
    uses: Flags  # (streams, parameters)
    bends: Flags  # (streams, parameters): is used, and not linearly
    powers: Array  # (parameters, scales)
    reach: Array
    domains: Array  # (2, parameters)
    pairs: Indices  # an order tells terms apart that could be swapped, as a shared one and a subject's own cannot


@lru_cache(64)
def traits(model: JointModel) -> Traits:
    spec, names = model.spec, model.parameters
    own = np.array([name in model.per_subject for name in names])
    domains = np.array([parameter.domain for parameter in spec.parameters])
    uses = np.array([[name in stream.parameters for name in names] for stream in spec.streams])
    pairs = [tuple(map(model.index, pair)) for pair in spec.ordered]
    powers = np.array([parameter.dimension for parameter in spec.parameters])
    return Traits(
        own,
        domains == "positive",
        domains == "fraction",
        uses,
        uses & ~np.array([[name in stream.linear for name in names] for stream in spec.streams]),
        powers,
        np.full(len(names), _REACH_OF_SYSTEMS)
        if spec.dynamics
        else np.where(powers.any(1), _REACH, _REACH_WITHOUT_UNITS),
        np.array([DOMAINS[parameter.domain] for parameter in spec.parameters]).T,
        np.array([(a, b) for a, b in pairs if own[a] == own[b]], np.int64).reshape(-1, 2),
    )
