"""The global fit of one batch: estimates, variances and a status for each curve."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from halfmax.inference.data import Flags, domains
from halfmax.inference.limits import UNDETERMINED, Fates, Prober
from halfmax.inference.model import Model
from halfmax.kernel.contract import DOMAINS, Array
from halfmax.solver.batch import Batch
from halfmax.solver.plan import Indices
from halfmax.solver.problems import Optima, Problems
from halfmax.solver.restarts import is_coarse, restart


class Status(IntEnum):
    ok = 0
    limit = 1
    bound = 2
    not_identified = 3
    failed = 4
    invalid = 5


_BY_CONVERGENCE = np.array([Status.failed, Status.ok], np.int8)


@dataclass
class Part:
    """A batch and its solution. Arrays of parameters are (parameters, curves)."""

    batch: Batch
    position: Array
    linear: Array  # as the solver left them: at a limit, large numbers that give the limiting curve
    sse: Array
    values: Array
    variance: Array  # for unit noise
    status: NDArray[np.int8]
    at_bound: Flags
    merged: Flags
    tied: Flags

    @property
    def rows(self) -> Indices | slice:
        """Its curves among all of the fit's. A slice is much quicker to write through."""
        rows = self.batch.rows
        first, last = rows.item(0), rows.item(-1)
        return slice(first, last + 1) if len(self.batch.space.lower) == 1 and last - first == rows.size - 1 else rows

    def predict(self, curve: Indices | slice, inputs: list[Array]) -> Array:
        """The fitted curves at inputs of shape (curves or 1, k)."""
        space = self.batch.space
        *columns, mean = space.columns(space.shape.kernels, inputs, self.position[curve], self.batch.design_of[curve])
        with np.errstate(all="ignore"):
            for value, column in zip(self.linear[:, curve], columns, strict=True):
                mean = mean + value[:, None] * column
        return mean


def _start_position(batch: Batch, start: Mapping[int, Array]) -> Array:
    space = batch.space
    position = space.middle[batch.design_of]
    for k, i in enumerate(space.nonlinear):
        if i in start:
            position[:, k] = space.coordinate(k, start[i][batch.rows % start[i].size], batch.design_of)
    return position


def _break_ties(batch: Batch, optima: Optima, best: Optima, start: Mapping[int, Array]) -> tuple[Optima, Flags]:
    """Among equally good optima take the nearest to `start`, or else the one with the fewest negative parameters."""
    level = best.sse + 1e-10 * (best.sse + 1e-3 * np.sqrt(best.sse * batch.total)) + 1e-26 * batch.total
    optima = optima.take(optima.sse <= level[optima.problem])
    tied = np.zeros(best.sse.size, bool)
    tied[optima.problem[(abs(optima.position - best.position[optima.problem]) > 1e-2).any(1)]] = True
    if not tied.any():
        return best, tied
    values = batch.describe(Problems(optima.problem), optima.position).values
    rows = batch.rows[optima.problem]
    if start:
        cost = sum(np.minimum(abs(values[i] - given[rows % given.size]), 1e150) ** 2 for i, given in start.items())
    else:
        cost = (values < 0).sum(0) + 1e-3 * np.tanh(optima.position / 50) @ 0.5 ** np.arange(optima.position.shape[1])
    chosen = optima._replace(sse=np.asarray(cost, float), problem=optima.problem).best(best.sse.size)
    return chosen._replace(sse=best.sse), tied


def _unidentified(model: Model, batch: Batch, curve: Indices) -> Flags:
    """Whether the design leaves the Jacobian short of rank, wherever in their working range the parameters are."""
    space = batch.space
    free, points = np.flatnonzero(~space.fixed), space.shape.points
    if points < free.size or not free.size or (model.built_in and points > free.size + 1):
        return np.full(curve.size, points < free.size)
    design, back = np.unique(batch.design_of[curve], return_inverse=True)
    inputs = space.designs.x[design][..., :: max(1, points // 256)].transpose(1, 0, 2)
    short, generator = np.ones(design.size, bool), np.random.default_rng(0)
    for _ in range(4):
        position = space.middle[design] + generator.uniform(-1, 1, space.shape.nonlinear)
        linear = space.linear_units[design].T * generator.uniform(1, 2, (len(space.linear), 1))
        with np.errstate(all="ignore"):
            values = space.parameters(position, linear, design)
            slopes = np.broadcast_arrays(inputs[0], *model.module.jacobian(*inputs, *values[..., None]))[1:]
            jacobian = np.stack(slopes, axis=-1)[..., free]
            jacobian = np.nan_to_num(jacobian / np.linalg.norm(jacobian, axis=1, keepdims=True), posinf=0, neginf=0)
        short &= np.linalg.svd(jacobian, compute_uv=False)[:, -1] < 1e-12
    return short[back]


def _apply_fates(model: Model, part: Part, curve: Indices, fates: Fates) -> None:
    batch, space = part.batch, part.batch.space
    fate = np.zeros((len(space.fixed), curve.size))
    fate[space.nonlinear], fate[space.linear] = fates.nonlinear, fates.linear
    merged = np.zeros(fate.shape, bool)
    merged[space.nonlinear] = fates.merged
    unidentified = _unidentified(model, batch, curve)
    fate[(fate != 0) & unidentified] = np.nan
    if unidentified.any():
        # A step can pin a plateau to one point, which any other of the equally good curves would leave free.
        own = curve[unidentified]
        variance = batch.describe(Problems(own), space.middle[batch.design_of[own]]).variance[space.linear]
        loose = variance > UNDETERMINED * space.linear_units[batch.design_of[own]].T ** 2
        fate[np.ix_(np.array(space.linear, int), np.flatnonzero(unidentified))] += np.where(loose, np.nan, 0)
    lowest, highest = domains(model)
    values = np.where(fate < 0, lowest.T, np.where(fate > 0, highest.T, part.values[:, curve] + fate))
    variance = np.where((fate == 0) & ~merged, part.variance[:, curve], np.nan)
    if fates.on_dose.any():
        i, own = space.nonlinear[space.shape.location], curve[fates.on_dose]
        doses = space.designs.x[batch.design_of[own], 0]
        nearest = abs(doses - part.values[i, own, None]).argmin(1)
        if not space.fixed[i]:
            values[i, fates.on_dose] = doses[np.arange(own.size), nearest] + fate[i, fates.on_dose]
        variance[i, fates.on_dose] = np.nan
    part.values[:, curve], part.variance[:, curve], part.merged[:, curve] = values, variance, merged
    limit = ((fate != 0) | merged).any(0)
    part.status[curve] = np.where(
        unidentified, Status.not_identified, np.where(limit, Status.limit, part.status[curve])
    )


def _mark_bounds(model: Model, part: Part) -> None:
    """A user's bound gives the status `bound`. The edge of a linear parameter's own domain is a limit."""
    space, design = part.batch.space, part.batch.design_of
    for i in space.with_bounds:
        for end, edge in zip(
            (space.lower[design, i], space.upper[design, i]), DOMAINS[model.spec.parameters[i].domain], strict=True
        ):
            there = np.isfinite(end) & np.isclose(part.values[i], end, rtol=1e-10, atol=0)
            part.values[i, there], part.variance[i, there] = end[there], np.nan
            part.at_bound[i] |= there & (end != edge)
            regular = there & (part.status == Status.ok)
            part.status[regular] = np.where(end[regular] == edge, Status.limit, Status.bound)


def estimate(model: Model, batch: Batch, start: Mapping[int, Array]) -> Part:
    """`start` maps a parameter's position in the model to its value, for all curves or for each."""
    everyone = Problems(np.arange(batch.rows.size))
    optima, leaders, found = batch.conclude(everyone, _start_position(batch, start) if start else None)
    position, converged = optima.position.take(leaders, axis=0), optima.converged.take(leaders)
    flags = np.zeros((2 * len(found.values) + 1, leaders.size), bool)
    at_bound, merged, tied = flags[:-1:2], flags[1::2], flags[-1]
    if not model.built_in and optima.sse.size > leaders.size:
        best, tied = _break_ties(batch, optima, optima.take(leaders), start)
        if tied.any():
            position, converged, found = best.position, best.converged, batch.describe(everyone, best.position)

    if is_coarse(batch.space):
        # A regular optimum has already found a use for every feature.
        curve = everyone.curve if batch.space.rugged else found.suspect.nonzero()[0]
        better = restart(batch, curve, position[curve], found.sse[curve]) if curve.size else None
        if better and better.problem.size:
            position[better.problem], converged[better.problem], tied[better.problem] = (
                better.position,
                better.converged,
                False,
            )
            found = batch.describe(everyone, position)

    curve = found.suspect.nonzero()[0]
    if curve.size:
        prober = Prober(batch, curve, position[curve], found.sse[curve], found.chart_variance[:, curve])
        changed, fates = prober.run()
        position[curve] = prober.position
        for name in ("sse", "values", "variance", "linear"):
            getattr(found, name)[..., curve] = getattr(changed, name)
    results = found.linear.copy(), found.sse.copy(), found.values.copy(), found.variance.copy()
    part = Part(batch, position, *results, _BY_CONVERGENCE.take(converged), at_bound, merged, tied)
    if curve.size:
        _apply_fates(model, part, curve, fates)
        broken = curve[~np.isfinite(part.sse[curve])]
        part.status[broken] = Status.failed
        part.sse[broken] = part.values[:, broken] = part.variance[:, broken] = np.nan
    _mark_bounds(model, part)
    return part
