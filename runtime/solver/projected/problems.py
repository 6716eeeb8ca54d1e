"""What is asked of the solver, how accurately, and what comes back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH
from halfmax.solver.projected.descent import pick_best
from halfmax.solver.projected.plan import Accuracy, Constraint

ESTIMATE = Accuracy(gain=1e-10, last_step=3e-4, last_error=1e-9, iterations=300)  # whose digits are read
PATIENT = Accuracy(gain=1e-15, last_step=1e-8, last_error=1e-18, iterations=2000)  # for a long, curved valley
PROFILE = Accuracy(gain=3e-7, last_step=5e-2, last_error=1e-6, iterations=150)  # where only the SSE is read


@dataclass(slots=True)
class Problems:
    """For each problem a curve and, if something is held, a row of targets.

    That row is the value for coordinate `held`. For a `row` it is: the value; the side on which the quantity may
    exceed it (0 for neither); the variance with which it is imposed; the linear parameters to linearise about; the
    row's inputs, each followed by its logarithms; and its weights.
    """

    curve: Indices
    targets: Array | None = None
    held: int = -1
    row: Constraint | None = None

    def __getitem__(self, index: Indices) -> "Problems":
        return Problems(self.curve[index], None if self.targets is None else self.targets[index], self.held, self.row)

    @property
    def dense(self) -> bool:
        """Whether many curves in a row hold a coordinate at the same value, as in a profile."""
        return self.held >= 0 and self.curve.size > WIDTH and self.table[0, 0] == self.table[WIDTH, 0]

    @property
    def table(self) -> Array:
        if self.targets is None:
            return np.empty((self.curve.size, 0))
        # Numba would compile the solver again for an array of another kind.
        return self.targets if self.targets.flags.carray else self.targets.copy()


class Optima(NamedTuple):
    problem: Indices
    position: Array
    sse: Array
    converged: NDArray[np.bool_]

    def take(self, index: Indices | NDArray[np.bool_]) -> "Optima":
        index = np.flatnonzero(index) if index.dtype == bool else index
        return Optima._make(field.take(index, axis=0) for field in self)

    @staticmethod
    def joined(several: "list[Optima]") -> "Optima":
        return Optima._make(map(np.concatenate, zip(*several, strict=True)))

    def leaders(self, problems: int) -> Indices:
        """Which is the lowest for each problem."""
        best = np.full(problems, -1)
        pick_best(self.problem, self.sse, best)
        return best

    def best(self, problems: int) -> "Optima":
        return self.take(self.leaders(problems))
