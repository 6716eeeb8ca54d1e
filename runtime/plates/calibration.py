"""Fit each plate's standard curve, and read concentrations from it. All plates go through the solver together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.special import fdtrc, stdtrit

from halfmax.assess.goodness import tangents
from halfmax.errors import InputError
from halfmax.files.numbers import Floats, Indices
from halfmax.inference.data import Data, prepare
from halfmax.inference.estimate import Part
from halfmax.inference.inverse import Dose
from halfmax.inference.model import Model
from halfmax.inference.weights import rule_named
from halfmax.kernel.contract import Flags
from halfmax.kernel.statistics import jacobian
from halfmax.plates.variance import Misfit, Variance, levels, usual_shape, variance_function
from halfmax.results.fit import Fit, solve

MAX_STANDARD_WELLS = 1536
_CELLS_AT_ONCE = 500_000
_TINY = 1e-300


@dataclass(frozen=True)
class Method:
    model: Model
    weights: str  # "fitted", "none", or a rule
    means: bool
    options: Mapping[str, Any]  # fixed and bounds
    threads: int


def weighting_named(text: str) -> str:
    name = text.strip().casefold() if isinstance(text, str) else ""
    found = name if name in ("fitted", "none") else rule_named(name)
    if found is None:
        raise InputError(f"Unknown `weights` {text!r}. Use fitted, none, 1/y, 1/y^2 or 1/SD^2.")
    return found


def _ranks(plate: Indices) -> Indices:
    return pl.DataFrame({"plate": plate}).select(pl.int_range(pl.len()).over("plate")).to_series().to_numpy()


class Calibration:
    """`groups` has a row for each set of replicates, and `wells` one for each well, with the row of its `group`.

    Variances here are relative: a plate's `scale` times one of them is a variance on the scale of the fit.
    """

    def __init__(self, wells: pl.DataFrame, groups: pl.DataFrame, method: Method) -> None:
        self.method, self.plate = method, groups["plate_index"].to_numpy()
        self.count = int(self.plate.max()) + 1
        self.n, self.signal = groups["n"].to_numpy().astype(float), groups["signal"].to_numpy()
        self.standard = groups["on_curve"].to_numpy() & (self.n > 0)
        with np.errstate(all="ignore"):
            self._weigh(groups)
            self._fit(wells, groups)

    def _total(self, terms: Any, where: Flags) -> Floats:
        return np.asarray(np.bincount(self.plate, np.where(where, terms, 0), self.count))

    def _rule(self, signal: Floats, spread: Floats) -> Floats:
        """The variance by the chosen rule, or NaN where it has none."""
        by_rule = {"1/y": signal, "1/y^2": np.where(signal > 0, signal**2, 0), "1/SD^2": spread}
        variance = by_rule.get(self.method.weights, np.ones(signal.size))
        return np.where(variance > 0, variance, np.nan)

    def _weigh(self, groups: pl.DataFrame) -> None:
        """Each group's `variance` of one well, and the `degrees` of freedom that replicates gave to it."""
        # Noise follows the signal as it was read, with the blank still in it.
        read, sd = self.signal + groups["blank"].to_numpy(), groups["signal_sd"].to_numpy()
        # A saturated detector gives replicates that agree too well, so those beyond the standards are left out.
        highest = np.full(self.count, -np.inf)
        np.maximum.at(highest, self.plate[self.standard], read[self.standard])
        degrees = np.where((self.n > 1) & (read <= highest[self.plate]), self.n - 1, 0) * (
            self.method.weights == "fitted"
        )
        self.stretch = (self.signal * np.log(10)) ** 2 if self.method.model.spec.log_response else 1.0
        replicates = self.plate, read, degrees * sd**2, degrees
        function = variance_function(*replicates)
        scarce = np.isnan(function.variance) & (self.method.weights == "fitted") & bool(self.method.model.parameters)
        if (scarce & self.standard).any():
            misfit = self._misfit(np.flatnonzero(scarce & self.standard), groups["nominal"].to_numpy(), read)
            function = Variance(*np.where(scarce, variance_function(*replicates, misfit), function))
        learnt = ~np.isnan(function.variance)
        self.learnt, self.from_misfit = self._total(1, learnt) > 0, self._total(1, learnt & scarce) > 0
        self.spread = sd**2 / self.stretch
        self.variance = np.where(learnt, function.variance / self.stretch, self._rule(self.signal, self.spread))
        self.degrees = np.where(learnt, function.degrees, 0)
        self.replicate_degrees = self._total(degrees, learnt)

    def _data(self, plate: Indices, x: Floats, y: Floats, variance: Floats) -> Data:
        if np.bincount(plate, minlength=1).max() > MAX_STANDARD_WELLS:
            raise InputError(
                f"A plate has over {MAX_STANDARD_WELLS:,} standards. Name the plates' column with `plate`."
            )
        # A spare row makes this a batch, in which a bad plate is marked and the rest go on.
        doses, responses, weights = (self._by_plate(plate, v, self.count + 1) for v in (x, y, 1 / variance))
        weights = np.where(np.isnan(responses), 1, weights)
        data = prepare(self.method.model, doses, responses, weights=weights, **self.method.options)
        return data.take(np.arange(self.count))

    def _misfit(self, group: Indices, nominal: Floats, read: Floats) -> Misfit:
        """Of these standards, from a curve that is weighted for the usual kind of noise."""
        plate, precision = self.plate[group], (self.n * self.stretch)[group]
        variance = usual_shape(levels(self.plate, read, self.standard))[group] / precision
        data = self._data(plate, nominal[group], self.signal[group], variance)
        first = solve(self.method.model, data, {}, self.method.threads)
        places, precision = (self._by_plate(plate, own, self.count) for own in (group.astype(float), precision))
        used = ~np.isnan(first.residuals)
        parts = (np.where(used, own, 0) for own in (first.residuals, precision, tangents(first.solution)))
        return Misfit(np.nan_to_num(places).astype(np.int64), *parts)

    def _fit(self, wells: pl.DataFrame, groups: pl.DataFrame) -> None:
        method, learnt = self.method, self.learnt[self.plate]
        # The usual fit to means counts each alike, so its unit of noise is a typical standard's mean.
        typical = self._total(1, self.standard) / self._total(1 / self.n, self.standard)
        self.unit = np.where(method.means & ~learnt, np.nan_to_num(typical[self.plate], nan=1), 1)
        if method.means:
            group = np.flatnonzero(self.standard)
            y, variance = self.signal[group], (self.variance / np.where(learnt, self.n, 1))[group]
        else:
            points = wells.filter(pl.col("used") & pl.lit(pl.Series(self.standard)).gather(pl.col("group")))
            group, y = points["group"].to_numpy(), points["signal"].to_numpy()
            variance = np.where(learnt[group], self.variance[group], self._rule(y, self.spread[group]))
        plate, x = self.plate[group], groups["nominal"].to_numpy()[group]
        data = self._data(plate, x, y, variance)
        for point in np.flatnonzero(np.isnan(variance)):
            data.faults[int(plate[point])] = (
                f"The weight {method.weights} is undefined for the standard {x[point]:g}, with signal {y[point]:.3g}. "
                "Use other `weights`, or mask it."
            )
        self.fit = solve(method.model, data, {}, method.threads)

        # With a variance function the replicates have been counted, and only the standards' means have more to add.
        counted = self.standard & learnt & (self.n > 1) & (not method.means)
        misfit = np.maximum(self.fit.sse - self._total((self.n - 1) * self.spread / self.variance, counted), 0)
        self.misfit_degrees = np.maximum(self.fit.df - self._total(self.n - 1, counted), 0)
        self.scale = (self.replicate_degrees + misfit) / (self.replicate_degrees + self.misfit_degrees)
        self.scale[self.from_misfit], self.misfit_degrees[self.from_misfit] = 1, 0  # it has been counted too
        self.scale[~(self.learnt | self.fit.solution.has_noise if method.model.parameters else self.learnt)] = np.nan
        self.lack_of_fit = fdtrc(self.misfit_degrees, self.replicate_degrees, misfit / self.misfit_degrees)
        self.usable = np.isin(self.fit.status, ["ok", "limit", "bound"])

    def _by_plate(self, plate: Indices, values: Floats, rows: int) -> Floats:
        rank = _ranks(plate)
        table = np.full((rows, int(rank.max(initial=0)) + 1), np.nan)
        table[plate, rank] = values
        return table

    @property
    def noise(self) -> Floats:
        """The standard deviation of one well's signal, in each group."""
        with np.errstate(invalid="ignore"):  # a signal of 0 has no variance on a log scale
            return np.asarray(np.sqrt(self.scale[self.plate] * self.variance * self.unit * self.stretch))

    def concentrations(self, plate: Indices, signal: Floats) -> Floats:
        """Estimates alone, where `Fit.invert` would also profile every well."""
        readings, solution = self._by_plate(plate, signal, self.count), self.fit.solution
        if self.method.model.spec.log_response:
            readings = np.log10(np.where(readings > 0, readings, np.nan))

        def doses(part: Part) -> Floats:
            own = readings[part.batch.rows]
            return Dose(part, np.ones(len(own)), own, np.zeros(own.shape)).estimate.reshape(own.shape).T

        if self.method.model.parameters:
            found = solution.gather(doses, leading=readings.shape[1:]).T
        else:
            found = self.fit.invert(readings).estimate
        return np.where(self.usable[plate], found[plate, _ranks(plate)], np.nan)

    def shared_errors(self, found: Floats, groups: Indices) -> Floats:
        """(groups, directions): the part of each one's error, of size 1 in all, that comes from its plate's curve.

        The product of two rows of a plate is their correlation. `found` has every group's concentration in the well.
        """
        solution, data, plate = self.fit.solution, self.fit.data, self.plate[groups]
        if not self.fit.free:
            return np.empty((groups.size, 0))
        with np.errstate(all="ignore"):
            standards, samples = (
                jacobian(self.method.model.spec, x, values)[~data.fixed].transpose(1, 2, 0)
                for x, values in ((data.x, solution.values), (found[groups, None, None], solution.values[:, plate]))
            )
            standards = np.where(data.present[..., None], standards * np.sqrt(data.weight)[..., None], 0)
            sound = np.asarray(np.isfinite(standards).all((1, 2)))
            # In units of each parameter's own slopes, so that their sizes cannot pass for a loss of rank.
            size = np.where(sound[:, None, None], np.linalg.norm(standards, axis=1, keepdims=True), 1) + _TINY
            root = np.linalg.pinv(np.linalg.qr(np.where(sound[:, None, None], standards / size, 0)).R)
            shared = (samples / size[plate] @ root[plate])[:, 0]
            shared /= np.sqrt((shared**2).sum(1) + (self.unit * self.variance / self.n)[groups])[:, None]
        # At a limit the errors are taken to be all the curve's, which is the safe side.
        return np.where((sound[plate] & np.isfinite(shared).all(1))[:, None], shared, np.eye(1, shared.shape[1]))

    def intervals(self, wanted: Flags, level: float) -> Floats:
        """(2, groups). Each group has its own degrees of freedom, so each gets its own copy of its plate's curve."""
        ends = np.full((2, self.plate.size), np.nan)
        rows = np.flatnonzero(wanted & self.usable[self.plate] & (self.noise > 0) & (self.n > 0))
        step = max(_CELLS_AT_ONCE // self.fit.data.y.shape[1], 1)
        for own in np.split(rows, range(step, rows.size, step)) if rows.size else ():
            plate = self.plate[own]
            data = replace(self.fit.data.take(plate), sigma=np.sqrt(self.scale[plate]))
            copies: Fit = solve(self.method.model, data, {}, self.method.threads)
            cutoff = stdtrit(self.degrees[own] + self.misfit_degrees[plate], (1 + level) / 2) ** 2
            weight = self.n[own] / (self.unit * self.variance)[own]
            found = copies.invert(self.signal[own, None], level, weight[:, None], cutoff)
            ends[:, own] = found.lower[:, 0], found.upper[:, 0]
        return ends
