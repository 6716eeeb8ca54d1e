"""Name a limiting curve by trial. With parameters fixed it is often simpler than the model's own limit."""

import numpy as np

from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Indices

# Simplest first, each with its columns.
_SHAPES = {
    "a flat line": lambda x: [x**0],
    "a straight line through the origin": lambda x: [x],
    "a straight line": lambda x: [x**0, x],
    "a straight line in log {x}": lambda x: [x**0, np.log(x)],
    "a straight line in 1/{x}": lambda x: [x**0, 1 / x],
}
_SHARES = np.array([0, 0.01, 0.1, 0.3, 0.55, 0.8, 1])  # of the tested range, at which the curve is looked at
_EXACT = 1e-5  # a limit's columns have about eight digits


def _misfit(columns: list[np.ndarray], values: np.ndarray) -> np.ndarray:
    """What least squares on one or two columns leaves of each row, the second of them beside a constant."""
    *constant, last = columns
    if constant:
        last, values = last - last.mean(1, keepdims=True), values - values.mean(1, keepdims=True)
    return np.asarray(values - last * ((last * values).sum(1) / (last * last).sum(1))[:, None])


def simple_shapes(solution: Solution, curve: Indices) -> Indices:
    """For each of these curves, 0 or a code for `shape_name`."""
    codes = np.zeros(solution.count, int)
    for part in solution.parts if len(solution.model.inputs) == 1 else ():
        own = np.flatnonzero(np.isin(part.batch.rows, curve))
        rows, lowest = part.batch.rows[own], part.batch.space.designs.x[part.batch.design_of[own], 0, :1]
        low, high = solution.dose_range[:, rows, None]
        x = np.hstack([lowest, low + (high - low) * _SHARES])
        fitted = part.predict(own, [x])
        with np.errstate(all="ignore"):
            slack = _EXACT * np.ptp(fitted, axis=1) + 1e-2 * _EXACT * abs(fitted).max(1)
            for code, columns in reversed(list(enumerate(_SHAPES.values(), 1))):
                fits, whole = (abs(_misfit(columns(x[:, k:]), fitted[:, k:])).max(1) <= slack for k in (1, 0))
                codes[rows[fits]] = np.where(whole, code, -code)[fits]
    return codes[curve]


def shape_name(solution: Solution, code: int) -> str:
    x = solution.model.inputs[0]
    return ["", *_SHAPES][abs(code)].format(x=x) + f", with a jump at {x} = 0" * int(code < 0)
