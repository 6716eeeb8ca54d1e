"""What a table or a summary is to hold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from halfmax.calls.activity import MIN_EFFECT
from halfmax.inference.cutoff import Cutoff
from halfmax.inference.solution import Solution


class Request(NamedTuple):
    """The arguments of `Fit.to_frame`."""

    level: float = 0.95
    dose_at: Sequence[float] = ()
    intervals: bool = True
    baseline: ArrayLike | None = None
    cutoff: Cutoff = "auto"
    min_effect: float = MIN_EFFECT

    @property
    def responses(self) -> dict[str, float]:
        """Each of `dose_at` once, by the name of its column."""
        return {f"dose_at_{response:g}": response for response in np.ravel(self.dose_at).tolist()}


def unsimulated(cutoff: Cutoff) -> Cutoff:
    """Responses and their doses have no simulated cutoff, and a picture has no room for one that differs by end."""
    return "auto" if isinstance(cutoff, str) and cutoff == "simulated" else cutoff


def has_potency(solution: Solution) -> bool:
    """Whether the model has an EC50 that is not fixed."""
    model, spec = solution.model, solution.model.spec
    involved = [spec.ec50] if spec.ec50 else list(spec.potency.trends) if spec.potency else []
    return not solution.data.fixed[list(map(model.index, involved))].all()
