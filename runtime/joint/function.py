"""A generated function of a subject's parameters, at some points: what a derived quantity is made of."""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from halfmax.inference.expressions import endless
from halfmax.joint.histories import kernel_points
from halfmax.joint.state import Held
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.statistics import summed


class Function(NamedTuple):
    """For each case, a weighted sum over some points. `derive/joint_quantity.py` writes `module`."""

    module: ModuleType
    inputs: Array  # (cases, inputs, points). With `records`, the last input is the number of the last that applies
    is_response: bool = False
    place: tuple[int, int] | None = None  # the input and stream, if it is a dose
    records: Array | None = None
    weights: tuple[float, ...] | None = None  # by default those of a mean

    def take(self, case: Indices) -> "Function":
        return self._replace(inputs=self.inputs[case])

    def _points(self) -> Array:
        """(inputs, cases, points), as kernels take them, and then the weights."""
        inputs = self.inputs.swapaxes(0, 1)
        if self.records is not None:
            inputs = kernel_points(inputs[:-1], self.records, inputs[-1])
        weights = np.broadcast_to(self.weights or 1 / inputs.shape[2], (1, *inputs.shape[1:]))
        return np.concatenate([inputs, weights])

    def _sums(self, name: str, values: Array) -> Array:
        """Of the module's function of that name. One that solves differential equations is a kernel alone."""
        points, size = self._points(), len(values)
        if not hasattr(self.module, name):
            return summed(self.module.kernel, points, values, (size + 1) * (size + 2) // 2)[: 1 + size]
        with np.errstate(all="ignore"):
            terms = getattr(self.module, name)(*points[:-1], *values[..., None])
            weights = points[-1] + np.zeros((values.shape[1], 1))
            return np.array([(term * weights).sum(1) for term in ([terms] if name == "value" else terms)])

    def value(self, values: Array) -> Array:
        """From (parameters, cases)."""
        with np.errstate(all="ignore"):
            return endless(self._sums("value", values)[0])

    def slopes(self, values: Array) -> Array:
        return self._sums("held", values)[1:]

    def held(self, subject: Indices, target: Array, precision: Array, side: Array) -> Held:
        return Held(self.module.kernel, subject, self._points().swapaxes(0, 1), target, precision, side)
