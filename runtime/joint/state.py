"""What the solver is given and gives back: where some problems stand, and what is held in them."""

from typing import Any, NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver.blocks.plan import Kernel


class Held(NamedTuple):
    """One more observation for each of P problems: of a weighted sum of some function at points of one subject."""

    kernel: Kernel
    subject: Indices
    points: Array  # (P, inputs + 1, n): each input, and then the weights
    target: Array
    precision: Array
    side: Array  # 0, or the side on which the quantity may pass its target at no cost

    def table(self) -> Array:
        facts = np.broadcast_arrays(self.subject, self.target, self.precision, self.side)
        return np.column_stack([*facts, self.points.reshape(len(self.points), -1)]).astype(float)


class State(NamedTuple):
    """P problems on one design, each at some point. `y` has one row if they share it.

    Under likelihoods `rss` is the deviance, and `precision` tempers it: see `halfmax.joint.likelihood`.
    """

    values: Array  # (P, subjects, parameters)
    precision: Array  # (P, streams): 1/sigma^2
    counts: Array  # (P, streams): sigma^2 is the RSS over this, or with 0 stays as it is
    y: Array
    rss: Array  # (P, subjects, streams)
    converged: Flags
    penalty: Array  # (P,): for missing a held quantity's target
    noise: Array  # (P, the likelihoods' own parameters)

    def take(self, index: Any, values: Array | None = None) -> "State":
        """Some of the problems, perhaps at other values."""

        def chosen(field: np.ndarray) -> Any:
            if field is self.y and len(field) == 1:
                return field
            return field[index] if isinstance(index, slice) else field.take(index, axis=0)

        return State(chosen(self.values) if values is None else values, *map(chosen, self[1:]))

    def at(self, values: Array) -> "State":
        """One problem's noise, for each of many starts."""
        return self.take(np.zeros(len(values), int), values)

    def with_noise_held(self, sigma: Array | None = None) -> "State":
        return self._replace(counts=0 * self.counts, precision=self.precision if sigma is None else sigma**-2.0)


def joined(*states: State) -> State:
    """Problems on the same data."""
    return State(*(np.concatenate(parts) for parts in zip(*states, strict=True)))._replace(y=states[0].y)
