"""Is a curve active at all? Tests against a flat line and against a no-effect level, with false-discovery control."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc

from halfmax.assess import null
from halfmax.assess.criteria import flat_line, orthonormalised
from halfmax.errors import InputError
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import LARGEST, Data, Flags, per_curve
from halfmax.inference.model import Model
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array
from halfmax.noise.models import CONSTANT
from halfmax.solver.designs import collapse
from halfmax.solver.plan import Indices

MOST_SIMULATED_DOSES = 100
VERDICTS = "dose dependent", "active at every dose", "active", "inactive", "flat", "untested"
EVIDENCE = "dose_dependent_p", "baseline_p", "smallest_effect"


@dataclass(frozen=True)
class Activity:
    """Fields are numbers for one curve, and arrays for many. A q is a p adjusted for the number of curves."""

    activity: Any  # one of VERDICTS
    dose_dependent: Any
    dose_dependent_p: Any
    dose_dependent_q: Any
    baseline_p: Any  # NaN without a no-effect level
    baseline_q: Any
    smallest_effect: Any  # of any dose's mean, from that level. It is 0 if they lie on both sides of it.

    def __str__(self) -> str:
        if not isinstance(self.activity, str):
            counts = {verdict: np.count_nonzero(self.activity == verdict) for verdict in VERDICTS}
            return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items() if count)
        tests = {"a flat line": self.dose_dependent_p, "the no-effect level": self.baseline_p}
        if self.dose_dependent:
            del tests["the no-effect level"]  # that test takes the trend for noise
        made = [f"p = {p:.2g} against {what}" for what, p in tests.items() if not np.isnan(p)]
        return self.activity + f" ({', '.join(made)})" * bool(made)


def _as_if_flat(solution: Solution) -> Data:
    """Weights that follow the response would bias the test, and a flat curve has no need of them."""
    data = solution.data
    if data.weighting not in ("none", "given"):
        return replace(data, weight=np.ones((1, data.y.shape[1])), sigma=None, weighting="none")
    return data if data.noise == CONSTANT else replace(data, noise=CONSTANT)


def _only(data: Data, kept: Flags) -> Data:
    if (kept | ~data.present).all():
        return data
    y = np.where(kept, data.y, np.nan)
    return replace(data, y=y, complete=False, faults=dict.fromkeys(np.flatnonzero(np.isnan(y).all(1)).tolist(), ""))


def _dose_ranks(data: Data) -> Indices:
    """For each point the number of distinct doses below it, or -1 if it is missing."""
    weight = data.weight if data.complete else data.present.astype(float)
    count = max(len(data.x), len(weight))
    x, weight = np.broadcast_to(data.x, (count, *data.x.shape[1:])), np.broadcast_to(weight, (count, weight.shape[1]))
    ranks, used = np.full(weight.shape, -1), np.flatnonzero(weight.any(1))
    for members, designs in collapse(x[used], weight[used]):
        ranks[used[members]] = designs.point_of
    return np.broadcast_to(ranks, data.y.shape)


def _f_test(data: Data, explained: Array, left: Array, df: Any, spare: Indices) -> Array:
    """The χ² test where sigma is known. NaN where there is nothing to test, or no noise to judge by."""
    df = np.where(df > 0, df, np.nan)
    if data.sigma is not None:
        return np.asarray(chdtrc(df, explained / data.sigma**2))
    with np.errstate(all="ignore"):
        return np.asarray(fdtrc(df, spare, np.where(explained > 0, explained / df / (left / spare), 0)))


def _holds_every_flat_line(model: Model) -> bool:
    """Whether shifting or stretching a curve of the model always gives another."""
    if not model.spec.shifted:
        return False
    with np.errstate(all="ignore"):
        return not model.module.mean(np.float64(0.7), *(0.4 * (not p.linear) for p in model.spec.parameters))


def _trend_p(data: Data, ranks: Indices) -> Array:
    """The exact test of a parabola in the doses' ranks, or of a line where the points are too few."""
    _, mean, flat = flat_line(data)
    root, n = np.sqrt(np.where(data.present, data.weight, 0)), data.present.sum(1)
    df = np.minimum(ranks.max(1), np.minimum(n - 1 - (data.sigma is None), 2))
    basis = orthonormalised(np.array([root * ranks**power * (df >= power)[:, None] for power in range(3)]))
    explained = (np.vecdot(basis[1:], root * np.nan_to_num(data.y - mean[:, None])) ** 2).sum(0)
    return _f_test(data, explained, np.maximum(flat - explained, 0), df, n - 1 - df)


def _dose_dependence(solution: Solution, data: Data, ranks: Indices) -> Array:
    model, n, doses = solution.model, data.present.sum(1), ranks.max(1) + 1
    df = np.minimum(len(model.parameters), doses) - 1
    modelled = (df > 0) & (n - 1 - df > 0) & (doses <= MOST_SIMULATED_DOSES) & _holds_every_flat_line(model)
    p, rest = np.full(solution.count, np.nan), np.flatnonzero(~modelled)
    p[rest] = _trend_p(data.take(rest), ranks[rest])
    if not modelled.any():
        return p
    lower, upper = null.free_box(model)
    if data is solution.data and (data.lower == lower).all() and (data.upper == upper).all():
        fits = [(part.batch, part.sse) for part in solution.parts]
    else:
        skipped = dict.fromkeys(rest.tolist(), "")
        fits = list(null.least_squares(model, replace(data, lower=lower, upper=upper, faults=skipped)))
    sse = np.full(solution.count, np.nan)
    for batch, own in fits:
        sse[batch.rows] = own
    nominal = _f_test(data, np.maximum(flat_line(data)[2] - sse, 0), sse, df, n - 1 - df)
    p[modelled] = nominal[modelled]
    if not all(parameter.linear for parameter in model.spec.parameters):
        for batch, _ in fits:
            rows, own = batch.rows, modelled[batch.rows]
            asked = np.where(own, nominal[rows], np.nan)
            p[rows[own]] = null.probabilities(model, batch, n[rows], df[rows], data.sigma is not None, asked)[own]
    return p


def _smallest_effect(data: Data, ranks: Indices, level: Array) -> Array:
    present, (curves, points) = data.present, data.y.shape
    cell, weight = (ranks + points * np.arange(curves)[:, None])[present], np.broadcast_to(data.weight, ranks.shape)
    sums = (np.bincount(cell, terms[present], curves * points) for terms in (weight * data.y, weight))
    with np.errstate(invalid="ignore"):
        effects = np.divide(*sums).reshape(curves, points) - level[:, None]
    return np.asarray(np.clip(0, np.fmin.reduce(effects, axis=1), np.fmax.reduce(effects, axis=1)))


def _no_effect_level(solution: Solution, baseline: ArrayLike) -> Array:
    level = per_curve(baseline, solution.count, "The baseline")
    logged = solution.model.spec.log_response
    if not np.all((abs(level) <= LARGEST) & ((level > 0) | (not logged))):
        raise InputError(f"The baseline must be a finite{', positive' * logged} response, such as 100.")
    return np.broadcast_to(np.log10(level) if logged else level, solution.count)


def evidence(solution: Solution, baseline: ArrayLike | None = None) -> tuple[Array, Array, Array]:
    """EVIDENCE, which for each curve depends on that curve alone."""
    if len(solution.model.inputs) > 1:
        raise InputError("The activity test needs a model with one input.")
    data = _as_if_flat(solution)
    control = (data.x[:, 0] == 0) & (solution.model.spec.input_domains[0] != "real") & data.present
    treated = _only(data, ~control)
    ranks = _dose_ranks(treated)
    dependence = _dose_dependence(solution, treated, ranks)
    if baseline is None and not control.any():
        return dependence, np.full(solution.count, np.nan), np.full(solution.count, np.nan)

    mass, mean, scatter = flat_line(treated)
    spare = treated.present.sum(1) - 1
    with np.errstate(all="ignore"):
        if baseline is None:
            control_mass, level, control_scatter = flat_line(_only(data, control))
            mass, level = 1 / (1 / mass + 1 / control_mass), np.where(control_mass > 0, level, np.nan)
            scatter, spare = scatter + control_scatter, spare + control.sum(1) - 1
        else:
            level = _no_effect_level(solution, baseline)
        shift = _f_test(data, mass * (mean - level) ** 2, scatter, 1 * (mass > 0), spare)
    return dependence, shift, _smallest_effect(treated, ranks, level)


def adjusted(p: Array) -> Array:
    """Benjamini and Hochberg's q, among the tests that were made. SciPy's takes half a second to import."""
    q, order = np.full(p.size, np.nan), np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    q[order] = np.minimum.accumulate(p[order] * order.size / np.arange(order.size, 0, -1))
    return q


def decide(dependence_p: Array, baseline_p: Array, smallest_effect: Array, level: float) -> Activity:
    """For a whole screen's EVIDENCE, at a false-discovery rate of 1 - level."""
    check_level(level)
    dependence_q, baseline_q = adjusted(dependence_p), adjusted(baseline_p)
    dependent, shifted = dependence_q <= 1 - level, baseline_q <= 1 - level
    cases = [dependent, shifted & (smallest_effect != 0), shifted, ~np.isnan(baseline_p), ~np.isnan(dependence_p)]
    verdicts = np.array(VERDICTS, object)[np.select(cases, range(len(cases)), len(cases))]
    return Activity(verdicts, dependent, dependence_p, dependence_q, baseline_p, baseline_q, smallest_effect)


def activity(solution: Solution, baseline: ArrayLike | None, level: float) -> Activity:
    return Activity(*map(solution.out, vars(decide(*evidence(solution, baseline), level)).values()))
