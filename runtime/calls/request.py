"""What a table or a summary is to hold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from halfmax.calls.activity import MIN_EFFECT
from halfmax.errors import InputError
from halfmax.inference.cutoff import Cutoff
from halfmax.inference.quantities import POTENCY_NAME, RISK_NAME
from halfmax.inference.solution import Solution


class Request(NamedTuple):
    """The arguments of `Fit.to_frame`."""

    level: float = 0.95
    dose_at: Sequence[float] = ()
    intervals: bool = True
    baseline: ArrayLike | None = None
    cutoff: Cutoff = "auto"
    min_effect: float = MIN_EFFECT
    quantities: str | Sequence[str] = ()
    bmd: float | None = None
    risk: str | None = None

    @property
    def has_benchmark(self) -> bool:
        return self.bmd is not None or self.risk is not None

    @property
    def named_doses(self) -> list[str]:
        """Each of `quantities` once. It is also the name of its column."""
        names = [str(name).strip() for name in np.ravel(self.quantities).tolist()]
        for name in names:
            if not (RISK_NAME.fullmatch(name) or POTENCY_NAME.fullmatch(name)) or name.startswith("p"):
                raise InputError(f"`quantities` takes doses such as LC50, LD10, BMD5 and EC90, not {name!r}.")
        return [name for name in dict.fromkeys(names) if name != "EC50"]  # which is `potency`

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
