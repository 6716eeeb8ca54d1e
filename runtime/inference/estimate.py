"""The global fit of one batch: estimates, variances and a status for each curve."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from halfmax.inference.data import domains
from halfmax.inference.limits import UNDETERMINED, Divergence, LimitProbe
from halfmax.inference.model import Model
from halfmax.inference.status import Status
from halfmax.inference.ties import break_ties
from halfmax.kernel import statistics
from halfmax.kernel.contract import DOMAINS, Array, Flags, Indices
from halfmax.notation import variables
from halfmax.solver.plan import ORDER_GAP
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.descent import Optima
from halfmax.solver.projected.description import Description
from halfmax.solver.projected.likelihood_batch import LikelihoodBatch, reconsider
from halfmax.solver.projected.peaks import find_peaks, may_hide_peaks
from halfmax.solver.projected.problems import PATIENT, Problems
from halfmax.solver.projected.restarts import restart
from halfmax.solver.projected.steps import find_steps

_WELL_DETERMINED = 0.4  # the largest standard error of any coordinate
_STALLED = 1e-5  # a relative gain, over thousands of steps, that counts as none
_MET = 3 * ORDER_GAP  # the margin of an order whose sides are as good as equal
# The Jacobian's rank is tried at this many random positions, on at most this many points.
_RANK_TRIALS, _RANK_POINTS, _SINGULAR = 4, 256, 1e-12
_ON_BOUND = 1e-10  # the share by which a value can differ from its bound, after the way through its coordinate
_NO_COUNT = 1e-18  # a plateau of counts this near to 0 is there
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
    model: Model  # the one that was searched, which may be a branch of the user's
    # By row, (parameters, solutions): other optima that fit exactly as well.
    ties: dict[int, Array] = field(default_factory=dict)
    stated: Array | None = None  # `box`, where the search's own is narrower

    @property
    def box(self) -> Array:
        """(2, parameters, curves): the user's bounds, or the edges of the domain."""
        space, design = self.batch.space, self.batch.design_of
        if self.stated is None:
            return np.array([space.lower[design].T, space.upper[design].T])
        return np.broadcast_to(self.stated, (2, *self.values.shape))

    @property
    def redundant(self) -> Flags:
        return np.asarray(self.status == Status.not_identified)

    @property
    def finite_values(self) -> Array:
        """At a limit, a point that stands for it."""
        return self.batch.space.parameters(self.position, self.linear, self.batch.design_of)

    @property
    def rows(self) -> Indices | slice:
        """Its curves among all of the fit's. A slice is much quicker to write through."""
        rows = self.batch.rows
        first, last = rows.item(0), rows.item(-1)
        return slice(first, last + 1) if len(self.batch.space.lower) == 1 and last - first == rows.size - 1 else rows

    def is_rows(self, count: int) -> bool:
        """Whether its curves are all of that many, in order."""
        return self.sse.size == count and (count == 1 or len(self.batch.space.lower) == 1)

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
            position[:, k] = space.coordinate(k, start[i], batch.design_of)
    return position


def _unidentified(model: Model, batch: Batch, curve: Indices) -> Flags:
    """Whether the design leaves the Jacobian short of rank, wherever in their working range the parameters are."""
    space = batch.space
    # The place of a jump has no slope, and yet the doses bound it.
    free, points = np.flatnonzero(~space.fixed & ~np.isin(model.parameters, model.spec.corners)), space.shape.points
    if points < free.size or not free.size or (model.built_in and points > free.size + 1):
        return np.full(curve.size, points < free.size)
    design, back = np.unique(batch.design_of[curve], return_inverse=True)
    inputs = space.designs.x[design][..., :: max(1, points // _RANK_POINTS)]
    short, generator = np.ones(design.size, bool), np.random.default_rng(0)
    for _ in range(_RANK_TRIALS):
        position = space.middle[design] + generator.uniform(-1, 1, space.shape.nonlinear)
        linear = space.linear_units[design].T * generator.uniform(1, 2, (len(space.linear), 1))
        with np.errstate(all="ignore"):
            values = space.parameters(position, linear, design)
            jacobian = statistics.jacobian(model.spec, inputs, values)[free].transpose(1, 2, 0)
            jacobian = np.nan_to_num(jacobian / np.linalg.norm(jacobian, axis=1, keepdims=True), posinf=0, neginf=0)
        short &= np.linalg.svd(jacobian, compute_uv=False)[:, -1] < _SINGULAR
    return short[back]


def _report_limits(model: Model, part: Part, curve: Indices, divergence: Divergence) -> None:
    batch, space = part.batch, part.batch.space
    runs_to = np.zeros((len(space.fixed), curve.size))
    runs_to[space.nonlinear], runs_to[space.linear] = divergence.nonlinear, divergence.linear
    merged = np.zeros(runs_to.shape, bool)
    merged[space.nonlinear] = divergence.merged
    unidentified = _unidentified(model, batch, curve)
    runs_to[(runs_to != 0) & unidentified] = np.nan
    if unidentified.any():
        # A step can pin a plateau to one point, which any other of the equally good curves would leave free.
        own = curve[unidentified]
        variance = batch.describe(Problems(own), space.middle[batch.design_of[own]]).variance[space.linear]
        loose = variance > UNDETERMINED * space.linear_units[batch.design_of[own]].T ** 2
        runs_to[np.ix_(np.array(space.linear, int), np.flatnonzero(unidentified))] += np.where(loose, np.nan, 0)
    lowest, highest = domains(model)
    values = np.where(runs_to < 0, lowest.T, np.where(runs_to > 0, highest.T, part.values[:, curve] + runs_to))
    variance = np.where((runs_to == 0) & ~merged & np.isfinite(values), part.variance[:, curve], np.nan)
    if divergence.on_dose.any():
        i, own = space.nonlinear[space.shape.location], curve[divergence.on_dose]
        doses = space.designs.x[batch.design_of[own], 0]
        nearest = abs(doses - part.values[i, own, None]).argmin(1)
        if not space.fixed[i]:
            values[i, divergence.on_dose] = doses[np.arange(own.size), nearest] + runs_to[i, divergence.on_dose]
        variance[i, divergence.on_dose] = np.nan
    part.values[:, curve], part.variance[:, curve], part.merged[:, curve] = values, variance, merged
    limit = ((runs_to != 0) | merged | np.isinf(values)).any(0)
    part.status[curve] = np.where(
        unidentified, Status.not_identified, np.where(limit, Status.limit, part.status[curve])
    )


def _mark_walls(model: Model, part: Part) -> None:
    """Two sides of an order that have met are a limit, as two ordered parameters are."""
    for order in model.spec.inequalities:
        with np.errstate(all="ignore"):
            met = (order.margin(*part.finite_values) < _MET) & (part.status <= Status.limit)
        for i in map(model.index, variables(f"{order.smaller} {order.larger}")):
            part.values[i, met] = np.where(np.isnan(part.values[i]), part.finite_values[i], part.values[i])[met]
            part.merged[i, met], part.variance[i, met], part.status[met] = True, np.nan, Status.limit


def _mark_bounds(model: Model, part: Part) -> None:
    """A user's bound gives the status `bound`. The edge of a linear parameter's own domain is a limit."""
    space, design, likelihood = part.batch.space, part.batch.design_of, part.batch.shape.likelihood
    for i in space.with_bounds:
        nothing = _NO_COUNT if likelihood and likelihood.is_counts and i in space.linear else 0.0
        for end, edge in zip(
            (space.lower[design, i], space.upper[design, i]), DOMAINS[model.spec.parameters[i].domain], strict=True
        ):
            there = np.isfinite(end) & np.isclose(part.values[i], end, rtol=_ON_BOUND, atol=nothing)
            part.values[i, there], part.variance[i, there] = end[there], np.nan
            part.at_bound[i] |= there & (end != edge)
            regular = there & (part.status == Status.ok)
            part.status[regular] = np.where(end[regular] == edge, Status.limit, Status.bound)


def _unsure(batch: Batch, position: Array, found: Description) -> Indices:
    """A well determined optimum has already found a use for every feature, and needs no second search."""
    likelihood = batch.shape.likelihood
    noise = 1 if likelihood and likelihood.is_counts else found.sse / batch.y.shape[1]
    variance = found.chart_variance.max(0, initial=0) * noise
    in_doubt = isinstance(batch, LikelihoodBatch) and batch.in_doubt(position)
    return np.flatnonzero((found.suspect > 0) | (variance > _WELL_DETERMINED**2) | in_doubt)


def estimate(model: Model, batch: Batch, start: Mapping[int, Array]) -> Part:
    """`start` maps a parameter's position in the model to its value, for all the batch's curves or for each."""
    everyone = Problems(np.arange(batch.rows.size))
    optima, leaders, found = batch.conclude(everyone, _start_position(batch, start) if start else None)
    position, converged = optima.position.take(leaders, axis=0), optima.converged.take(leaders)

    def move(curve: Indices, to: Array) -> None:
        position[curve] = to
        for whole, own in zip(found, batch.describe(Problems(curve), to), strict=True):
            whole[..., curve] = own

    searches = (reconsider,) * isinstance(batch, LikelihoodBatch) + (find_peaks,) * may_hide_peaks(batch)
    for search in searches + (find_steps,) * batch.may_hide_steps + (restart,) * batch.space.has_ridges:
        curve = everyone.curve if search is find_peaks or batch.space.multimodal else _unsure(batch, position, found)
        if curve.size and (better := search(batch, curve, position[curve], found.sse[curve])).problem.size:
            converged[better.problem] = better.converged
            move(better.problem, better.position)
            optima = optima if model.built_in else Optima.joined([optima, better])

    if np.count_nonzero(converged) < converged.size:
        # On a ridge to a limit the steps may never shrink, though they have stopped gaining.
        curve = np.flatnonzero(~converged)
        further = batch.polish(Problems(curve), position[curve], PATIENT)
        converged[curve] = further.converged | (further.sse > (1 - _STALLED) * found.sse[curve])
        move(curve, further.position)

    ties: dict[int, Array] = {}
    if not model.built_in and optima.sse.size > leaders.size:
        best, ties = break_ties(model, batch, optima, start)
        if ties:
            tied = np.flatnonzero(np.isin(batch.rows, list(ties)))
            move(tied, best.position[tied])

    curve = found.suspect.nonzero()[0]
    if curve.size:
        probe = LimitProbe(batch, curve, position[curve], found.sse[curve], found.chart_variance[:, curve])
        changed, divergence = probe.run()
        position[curve] = probe.position
        for name in ("sse", "values", "variance", "linear"):
            getattr(found, name)[..., curve] = getattr(changed, name)
    results = found.linear, found.sse, found.values, found.variance
    at_bound, merged = np.zeros(found.values.shape, bool), np.zeros(found.values.shape, bool)
    part = Part(batch, position, *results, _BY_CONVERGENCE.take(converged), at_bound, merged, model, ties)
    if curve.size:
        _report_limits(model, part, curve, divergence)
        _mark_walls(model, part)
    # A search that overflow has stopped, with the sum of squares still falling, has found no optimum.
    broken = ~np.isfinite(part.sse)
    if batch.space.nonlinear and batch.space.shape.location < 0:
        broken |= (found.suspect == 0) & batch.strained(everyone.curve, part.linear)
    if isinstance(batch, LikelihoodBatch):
        broken |= batch.has_no_maximum(position)
    if np.count_nonzero(broken):
        part.status[broken] = Status.failed
        part.sse[broken] = part.values[:, broken] = part.variance[:, broken] = np.nan
    _mark_bounds(model, part)
    return part
