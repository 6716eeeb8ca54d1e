"""Splines through the mean responses. They have no parameters, so they predict and invert but give no intervals."""

from typing import Any

import numpy as np

from halfmax.errors import InputError
from halfmax.inference.data import Data, rows_of
from halfmax.inference.model import Model
from halfmax.inference.solution import EXACT, Solution
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected.designs import collapse, distinct_rows

_ROUNDING = 1e-12


class Splines(Solution):
    """One piecewise polynomial for each design, with a column for each of its curves."""

    def __init__(self, model: Model, data: Data, threads: int) -> None:
        super().__init__(model, data, {}, threads)
        self.splines: list[tuple[Indices, Any]] = []
        self.sse, self.df = np.full(self.count, np.nan), np.zeros(self.count, np.int64)
        self.status = np.full(self.count, Status.invalid)
        x = np.where(data.present, data.x[:, 0], 0.0)
        weight = np.where(data.present, data.weight, 0.0)
        first, match = distinct_rows(np.hstack([x, weight])) if self.count else (self.df, self.df)
        for row, rows in zip(
            first, np.split(np.argsort(match, kind="stable"), np.bincount(match).cumsum()), strict=False
        ):
            if weight[row].any():
                self._add(rows, x[row], weight[row])
        self.has_noise = (self.df > 0) & (self.sse > EXACT * np.nansum(weight * data.y**2, axis=1))
        if data.single and data.faults:
            raise InputError(data.faults[0])

    def _add(self, rows: Indices, x: Array, weight: Array) -> None:
        from scipy.interpolate import CubicSpline, PPoly  # slow to import, and no other fit needs it

        design = next(collapse(x[None, None], weight[None]))[1]
        knots, point_of, y = design.x[0, 0], design.point_of[0], np.nan_to_num(self.data.y[rows]).T
        if knots.size < 2:
            self.data.faults.update(dict.fromkeys(rows.tolist(), "Interpolation needs at least two distinct doses."))
            return
        means = np.zeros((knots.size, rows.size))
        np.add.at(means, point_of, weight[:, None] * y)
        means /= design.weight[0, :, None]
        if self.model.spec.interpolation == 1:
            spline = PPoly(np.array([np.diff(means, axis=0) / np.diff(knots)[:, None], means[:-1]]), knots, False)
        else:
            spline = CubicSpline(knots, means, bc_type="natural", extrapolate=False)
        self.splines.append((rows, spline))
        self.sse[rows], self.df[rows] = weight @ (y - means[point_of]) ** 2, np.count_nonzero(weight) - knots.size
        self.status[rows] = Status.ok

    def predict(self, inputs: list[Array]) -> Array:
        """NaN outside the tested doses."""
        result = np.full((self.count, inputs[0].shape[1]), np.nan)
        for rows, spline in self.splines:
            x = np.broadcast_to(rows_of(inputs[0], rows), (rows.size, result.shape[1]))
            piece = np.clip(np.searchsorted(spline.x, x, side="right") - 1, 0, spline.x.size - 2)
            value = np.zeros(x.shape)
            for coefficients in spline.c:
                value = value * (x - spline.x[piece]) + coefficients[piece, np.arange(rows.size)[:, None]]
            result[rows] = np.where((spline.x[0] <= x) & (x <= spline.x[-1]), value, np.nan)
        return result

    def doses(self, readings: Array) -> Array:
        """The lowest dose that gives each reading, between two means that lie on either side of it."""
        from scipy.interpolate import PPoly

        result = np.full((self.count, readings.shape[1]), np.nan)
        for rows, spline in self.splines:
            own = np.broadcast_to(rows_of(readings, rows), (rows.size, readings.shape[1]))
            shifted = spline.c[..., None].repeat(own.shape[1], axis=-1)
            shifted[-1] -= np.where(np.isfinite(own), own, 0)
            # A spline can swing far past the data, most of all on a dilution series.
            sides = np.sign(spline(spline.x)[..., None] - own)
            overshoot = sides[:-1] * sides[1:] > 0
            shifted[:-1, overshoot], shifted[-1, overshoot] = 0, 1
            roots = PPoly(shifted, spline.x).roots(discontinuity=False, extrapolate=False)
            lowest = np.array([np.fmin.reduce(found, initial=np.nan) for found in roots.flat]).reshape(own.shape)
            # Rounding can put a root at the last dose just outside it.
            last = np.isnan(lowest) & np.isclose(spline(spline.x[-1])[:, None], own, rtol=_ROUNDING, atol=0)
            result[rows] = np.where(np.isfinite(own), np.where(last, spline.x[-1], lowest), np.nan)
        return result
