"""What is asked of the solver, and how accurately."""

from dataclasses import dataclass

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH
from halfmax.solver.plan import Accuracy
from halfmax.solver.projected.plan import Constraint

ESTIMATE = Accuracy(gain=1e-10, last_step=3e-4, last_error=1e-9, iterations=300)  # whose digits are read
PATIENT = Accuracy(gain=1e-15, last_step=1e-8, last_error=1e-18, iterations=2000)  # for a long, curved valley
PROFILE = Accuracy(gain=3e-7, last_step=5e-2, last_error=1e-6, iterations=150)  # where only the SSE is read
HEAT = PROFILE._replace(iterations=40)  # enough to tell which of many starts leads


@dataclass(slots=True)
class Problems:
    """For each problem a curve and, if something is held, a row of targets.

    That row is the value for coordinate `held`, or for a `constraint` the columns of `plan.target_blocks`.
    """

    curve: Indices
    targets: Array | None = None
    held: int = -1
    constraint: Constraint | None = None

    def __getitem__(self, index: Indices) -> "Problems":
        targets = None if self.targets is None else self.targets[index]
        return Problems(self.curve[index], targets, self.held, self.constraint)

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
