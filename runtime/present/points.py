"""The points that a fit has discounted or left out, in words."""

from typing import TYPE_CHECKING

import numpy as np

from halfmax.formatting import number
from halfmax.inference.noise import is_robust

if TYPE_CHECKING:
    from halfmax.results.fit import Fit

_NAMED = 12  # points of one curve


def _listed(fit: "Fit", marked: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each curve, such as "181.6 at dose 0.37; 12 at dose 10"."""
    texts, name = np.full(len(fit), "", object), fit.model.inputs[0]
    doses, y = np.broadcast_to(fit.data.x[:, 0], y.shape), fit.solution.response_scale(y)
    for curve in np.flatnonzero(marked.any(1)).tolist():
        own = np.flatnonzero(marked[curve])
        places = (
            f"{number(y[curve, j])} at {'dose' if name == 'x' else name} {number(doses[curve, j])}"
            for j in own[:_NAMED]
        )
        texts[curve] = "; ".join([*places, *[f"and {own.size - _NAMED:,} more"] * (own.size > _NAMED)])
    return texts


def set_aside(fit: "Fit") -> dict[str, np.ndarray]:
    """The column `discounted` of a robust fit, or `left_out` of one that looked for outliers."""
    if is_robust(fit.noise):
        return {"discounted": _listed(fit, np.atleast_2d(fit.discounted), fit.data.y)}
    if fit.data.left_out is not None:
        return {"left_out": _listed(fit, np.atleast_2d(fit.left_out), fit.data.left_out)}
    return {}


SENTENCES = {"discounted": "The fit has discounted ", "left_out": "Left out as an outlier: "}
