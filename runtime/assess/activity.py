"""Is a curve active at all? Tests against a flat line and against a no-effect level, with false-discovery control."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc

from halfmax.assess import log_variance, null
from halfmax.assess.criteria import fitted, flat_line, orthonormalised
from halfmax.assess.levelling import held_response
from halfmax.assess.points import points
from halfmax.errors import InputError
from halfmax.inference.controls import plateaus, within_domain
from halfmax.inference.data import LARGEST, Data, only, per_curve
from halfmax.inference.model import Model, as_model
from halfmax.inference.noise import CONSTANT, is_robust
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.solver.projected.designs import collapse

MOST_SIMULATED_DOSES = 100
_FEWEST_TO_BORROW = 20  # curves, from which a screen's spread of variances can be told
_MOST_BORROWED = 10.0  # degrees of freedom, so that a curve's own noise always counts


class Tests(NamedTuple):
    """For each curve, from that curve alone."""

    dependence_p: Array
    baseline_p: Array  # NaN without a no-effect level
    # With controls, the F test behind `baseline_p`, which the screen can sharpen. Otherwise NaN.
    explained: Array  # a mean square
    explained_df: Array
    noise: Array  # likewise
    noise_df: Array


class Significance(NamedTuple):
    """For each curve, given the whole screen. A q is a p adjusted for the number of curves."""

    dose_dependent_p: Array
    dose_dependent_q: Array
    baseline_p: Array
    baseline_q: Array


class Level(NamedTuple):
    """The no-effect response, on the scale of the fit. NaN where it is unknown."""

    value: Array
    anchored: Flags  # whether the model's curve must start there
    from_wells: bool = False


class Wells(NamedTuple):
    """A fit's data as the tests see them."""

    every: Data
    control: Flags  # those at dose 0
    treated: Data  # the rest
    ranks: Indices  # of their doses


def as_if_flat(solution: Solution) -> Data:
    """Weights that follow the response would bias the test, and a flat curve has no need of them.

    Its responses are also alike in how they are censored, so a limit can stand for its response. Counts and heavy tails
    keep their likelihood, and are tested by its ratio.
    """
    data = solution.data
    if data.likelihood and data.likelihood.family == "normal":
        data = replace(data, noise=CONSTANT, censored=None)
    if data.weighting not in ("none", "given"):
        return replace(data, weight=np.ones((1, data.y.shape[1])), sigma=None, weighting="none")
    return data


def drawn_in(solution: Solution, data: Data) -> Data:
    """For sizes and means: with a robust fit's outliers no further from its curve than their pull on it."""
    if not is_robust(data.noise):
        return data
    mean = fitted(solution)
    return replace(data, y=np.where(data.present, mean + np.nan_to_num(points(solution, mean).error), np.nan))


def up_to_limits(data: Data, mean: Array) -> Array:
    """How far a curve runs past a censored point's limit is neither a misfit nor an effect that was seen."""
    return mean if data.censored is None else np.where(data.censored * (mean - data.y) > 0, data.y, mean)


def polynomial_sse(data: Data, x: np.ndarray | None = None, degree: int = 0, level: Array | None = None) -> Array:
    """Under the data's likelihood, of a polynomial in `x`, which is (curves, points). `level` holds its constant."""
    model, lower = as_model("quadratic"), np.where(np.arange(3) <= degree, -np.inf, 0.0)[None]
    box = (lower, -lower) if level is None else (np.outer(np.nan_to_num(level), [1, 0, 0]),) * 2
    inputs = np.zeros((1, 1, data.y.shape[1])) if x is None else np.asarray(x, float)[:, None]
    return null.least_sse(model, replace(data, x=inputs, lower=box[0], upper=box[1]))


def flat_sse(data: Data) -> Array:
    return polynomial_sse(data) if data.likelihood else flat_line(data)[2]


def _dose_ranks(data: Data) -> Indices:
    """For each point the number of distinct doses below it, or -1 if it is missing."""
    weight = data.weight if data.complete else data.present.astype(float)
    count = len(data.y) and max(len(data.x), len(weight))
    x, weight = np.broadcast_to(data.x, (count, *data.x.shape[1:])), np.broadcast_to(weight, (count, weight.shape[1]))
    ranks, used = np.full(weight.shape, -1), np.flatnonzero(weight.any(1))
    for members, designs in collapse(x[used], weight[used]):
        ranks[used[members]] = designs.point_of
    return np.broadcast_to(ranks, data.y.shape)


def _f_test(data: Data, explained: Array, left: Array, df: Any, spare: Indices) -> Array:
    """The χ² test where sigma is known. NaN where there is nothing to test, or no noise to judge by."""
    df = np.where(df > 0, df, np.nan)
    if data.sigma is not None and data.noise_is_known:
        return np.asarray(chdtrc(df, explained / data.sigma**2))
    with np.errstate(all="ignore"):
        if data.is_counts:  # a deviance becomes F by the rule that gives an interval's cutoff
            explained, left = np.expm1(explained / data.present.sum(1)), np.ones(1)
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
    df = np.minimum(ranks.max(1), np.minimum(n - 2 + data.noise_is_known, 2))
    if data.likelihood:
        line, parabola = (polynomial_sse(data, ranks, degree) for degree in (1, 2))
        left = np.where(df > 1, parabola, line)
        return _f_test(data, np.maximum(flat_sse(data) - left, 0), left, df, n - 1 - df)
    basis = orthonormalised(np.array([root * ranks**power * (df >= power)[:, None] for power in range(3)]))
    explained = (np.vecdot(basis[1:], root * np.nan_to_num(data.y - mean[:, None])) ** 2).sum(0)
    return _f_test(data, explained, np.maximum(flat - explained, 0), df, n - 1 - df)


def _dose_dependence(solution: Solution, data: Data, ranks: Indices) -> Array:
    model, n, doses = solution.model, data.present.sum(1), ranks.max(1) + 1
    df = np.minimum(len(model.parameters), doses) - 1
    modelled = (
        (df > 0)
        & (n - 1 - df + data.is_counts * data.noise_is_known > 0)
        & (doses <= MOST_SIMULATED_DOSES)
        & _holds_every_flat_line(model)
    )
    p, rest = np.full(solution.count, np.nan), np.flatnonzero(~modelled)
    p[rest] = _trend_p(data.take(rest), ranks[rest])
    if not modelled.any():
        return p
    lower, upper = null.free_box(model)
    if data.likelihood and data.is_counts:
        lower, upper = within_domain(model, lower, upper, data.likelihood.domain)
    if data is solution.data and (data.lower == lower).all() and (data.upper == upper).all():
        fits = [(part.batch, part.sse) for part in solution.parts]
    else:
        skipped = data.faults | dict.fromkeys(rest.tolist(), "")
        fits = list(null.least_squares(model, replace(data, lower=lower, upper=upper, faults=skipped)))
    sse = np.full(solution.count, np.nan)
    for batch, own in fits:
        sse[batch.rows] = own
    nominal = _f_test(data, np.maximum(flat_sse(data) - sse, 0), sse, df, n - 1 - df)
    p[modelled] = nominal[modelled]
    if not all(parameter.linear for parameter in model.spec.parameters):
        for batch, _ in fits:
            rows, own = batch.rows, modelled[batch.rows]
            asked = np.where(own, nominal[rows], np.nan)
            p[rows[own]] = null.probabilities(model, batch, n[rows], df[rows], data.noise_is_known, asked)[own]
    return p


def _is_control(solution: Solution) -> Flags:
    """The wells at dose 0."""
    data = solution.data
    return np.asarray((data.x[:, 0] == 0) & (solution.model.spec.input_domains[0] != "real") & data.present)


def wells_of(solution: Solution) -> Wells:
    data, control = as_if_flat(solution), _is_control(solution)
    treated = only(data, ~control)
    return Wells(data, control, treated, _dose_ranks(treated))


def no_effect_level(solution: Solution, baseline: ArrayLike | None) -> Level:
    """As it was given, else where the curve is fixed to start, else the mean of the wells at dose 0."""
    if len(solution.model.inputs) > 1:
        raise InputError("The activity test needs a model with one input.")
    start, controls = held_response(solution, plateaus(solution.model)[0]), solution.data.controls
    if baseline is None and not controls:
        if not np.isnan(start).any():
            return Level(start, ~np.isnan(start))
        mass, mean, _ = flat_line(only(drawn_in(solution, as_if_flat(solution)), _is_control(solution)))
        return Level(np.where(mass > 0, mean, np.nan), ~np.isnan(start), from_wells=True)
    level = per_curve(controls.none if controls and baseline is None else baseline, solution.count, "The baseline")
    if controls and (level != controls.none).any():
        raise InputError("`baseline` differs from the no-effect response in `controls`. Leave out `baseline`.")
    logged = solution.model.spec.log_response
    if not np.all((abs(level) <= LARGEST) & ((level > 0) | (not logged))):
        raise InputError(f"The baseline must be a finite{', positive' * logged} response, such as 100.")
    level = np.broadcast_to(np.log10(level) if logged else level, solution.count)
    return Level(level, start == level)


def _shift_ratio_p(every: Data, control: Flags, level: Level) -> Array:
    """The test of the mean response by the ratio of likelihoods."""
    data = every if level.from_wells else only(every, ~control)
    if level.from_wells:
        same, apart = flat_sse(data), polynomial_sse(data, ~control, 1)
    else:
        same, apart = polynomial_sse(data, level=level.value), flat_sse(data)
    measured = data.measured.sum(1)
    p = _f_test(data, np.maximum(same - apart, 0), apart, np.ones(1), measured - 1 - level.from_wells)
    return np.where(np.isnan(level.value) | ~(every.present & ~control).any(1), np.nan, p)


def _shift_p(wells: Wells, level: Level) -> Array:
    """The t test of the mean response. Wells at dose 0 bring their own noise."""
    data, control, treated, _ = wells
    mass, mean, scatter = flat_line(treated)
    spare = treated.present.sum(1) - 1
    with np.errstate(all="ignore"):
        if level.from_wells:
            control_mass, _, control_scatter = flat_line(only(data, control))
            mass = 1 / (1 / mass + 1 / control_mass)
            scatter, spare = scatter + control_scatter, spare + control.sum(1) - 1
        p = _f_test(data, mass * (mean - level.value) ** 2, scatter, 1 * (mass > 0), spare)
    return np.where(np.isnan(level.value), np.nan, p)


def tests(solution: Solution, wells: Wells, level: Level, scatter: Array) -> Tests:
    """`scatter` is the sum of squares of the wells about the fitted curve."""
    data, dependence = wells.every, _dose_dependence(solution, wells.treated, wells.ranks)
    shift, parts = np.full(solution.count, np.nan), np.full((4, solution.count), np.nan)
    side = solution.data.censored
    if not np.isnan(level.value).all():
        shift = _shift_ratio_p(data, wells.control, level) if data.likelihood else _shift_p(wells, level)
        if side is not None:  # a limit that stood for its response would shift the mean
            shift = np.where(side.any(1), _shift_ratio_p(replace(data, censored=side), wells.control, level), shift)
    # The t test takes a trend for noise. A curve that starts at the level holds it as a special case, and so has the
    # F test, which errs on the safe side: some parameters do nothing to a flat curve.
    nested = level.anchored & ((solution.df > 0) | data.is_counts & data.noise_is_known) & (data.free_count > 0)
    if nested.any():
        held = np.nansum(data.weight * (data.y - up_to_limits(solution.data, level.value[:, None])) ** 2, axis=1)
        if data.likelihood:
            held = polynomial_sse(data, level=level.value)
            scatter = solution.sse if data is solution.data else null.least_sse(solution.model, data)
        explained = np.maximum(held - scatter, 0)
        df, spare = np.full(solution.count, data.free_count), np.maximum(solution.df, 1)
        shift = np.where(nested, _f_test(data, explained, scatter, df, spare), shift)
        if data.controls and data.sigma is None:
            parts = np.where(nested, [explained / df, df, scatter / spare, spare], np.nan)
    return Tests(dependence, np.where(np.isnan(solution.sse), np.nan, shift), *parts)


def _moderated_p(own: Tests) -> Array:
    """With each curve's noise drawn towards the screen's, by Smyth's (2004) empirical Bayes.

    Controls put all curves on one scale. The less alike their variances are, the less is borrowed.
    """
    used = own.noise > 0
    if np.count_nonzero(used) < _FEWEST_TO_BORROW:
        return own.baseline_p
    logs = np.log(own.noise[used]) - log_variance.bias(own.noise_df[used])
    excess = logs.var(ddof=1) - log_variance.spread(own.noise_df[used]).mean()
    borrowed = min(float(log_variance.degrees_for(excess)), _MOST_BORROWED)
    typical = np.exp(logs.mean() + log_variance.bias(borrowed))
    df = own.noise_df + borrowed
    p = fdtrc(own.explained_df, df, own.explained * df / (own.noise * own.noise_df + typical * borrowed))
    return np.where(np.isnan(own.noise), own.baseline_p, p)


def adjusted(p: Array) -> Array:
    """Benjamini and Hochberg's q, among the tests that were made. SciPy's takes half a second to import."""
    q, order = np.full(p.size, np.nan), np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    q[order] = np.minimum.accumulate(p[order] * order.size / np.arange(order.size, 0, -1))
    return q


def significance(own: Tests) -> Significance:
    baseline_p = _moderated_p(own)
    return Significance(own.dependence_p, adjusted(own.dependence_p), baseline_p, adjusted(baseline_p))
