"""Profile intervals whose cutoffs come from simulation.

Where a parameter is weakly identified, the statistic's distribution depends on the value being tested. So each end
has a cutoff of its own, from replicates of the best curve that has the quantity at that end.
"""

import zlib
from dataclasses import replace

import numpy as np

from halfmax.errors import InputError
from halfmax.inference import cutoff, likelihood
from halfmax.inference.data import Data, rows_of
from halfmax.inference.estimate import Part
from halfmax.inference.noise import censor, unusable
from halfmax.inference.noise import limits as met_limits
from halfmax.inference.profile import profile
from halfmax.inference.quantities import Quantity, quantity_of
from halfmax.inference.solution import Solution
from halfmax.inference.spans import Span, profile_span, working_budget
from halfmax.kernel.contract import Array, Indices
from halfmax.parallel import in_threads
from halfmax.solver.projected.problems import ESTIMATE

HIGHEST_LEVEL = 0.999
MOST_POINTS = 2_000
# A new cutoff moves the end, and so the value at which to simulate, until the cutoff changes by less than this share.
_ROUNDS, _SETTLED = 6, 0.02
_BEYOND = 50  # replicates past the cutoff
_POINTS_A_BLOCK = 1 << 17
_LEAST_CUTOFF = 1e-3  # on a flat profile, the statistic is only the solver's tolerance


def _replicates(solution: Solution, rows: Indices, mean: Array, sigma: Array, count: int) -> Data:
    """That many of each curve. They are seeded by its own data, so that Monte Carlo errors average out."""
    data, copies = solution.data, solution.data.take(rows.repeat(count))
    own = likelihood.own_parameters(solution) if data.likelihood else np.empty((0, solution.count))
    y: Array = np.full((rows.size, count, data.y.shape[1]), np.nan)
    for drawn, row in zip(y, rows.tolist(), strict=True):
        present = ~np.isnan(data.y[row])
        random = np.random.default_rng(zlib.crc32(data.y[row, present].astype("<f4").tobytes()))
        centre = np.tile(mean[row, present], (count, 1))
        drawn[:, present] = likelihood.draw(solution, row, centre, sigma[row], own[:, row], random)
    y = y.reshape(copies.y.shape)
    if copies.censored is not None:
        # Each limit that was met is taken to hold for the whole curve.
        y, copies.censored = censor(y, *met_limits(copies.y, copies.censored))
    wrong = [] if data.is_counts else [where.any(1) for where, _, _ in unusable(data.noise, y)]
    wrong += [] if copies.censored is None else [((copies.censored != 0) | np.isnan(y)).all(1)]
    return replace(copies, y=y, faults=dict.fromkeys(np.flatnonzero(np.any(wrong, axis=0)).tolist(), ""))


def _held_curves(solution: Solution, quantity: Quantity, values: Array) -> tuple[Array, Array]:
    """The mean at each point, and the sum of squares, of each best curve that has the quantity at its value.

    The means come from the solver's columns, since at an open end the parameters no longer give the limiting curve.
    """
    mean, sse = np.full(solution.data.y.shape, np.nan), np.full(solution.count, np.nan)

    def fill(part: Part) -> None:
        target, rows = quantity.make(part, working_budget(part, 4 * solution.noise_variance)), part.batch.rows
        z = target.to_z(target.cases, values[rows])
        side = np.sign(z) * (np.isinf(z) & target.one_sided)
        z = np.where(np.isfinite(z) & target.one_sided, z, np.clip(z, *target.range.far))
        found = target.solve(target.cases, z, side, None, True, ESTIMATE)
        linear = part.batch.describe(target.held(target.cases, z, side), found.position).linear
        held = replace(part, position=found.position, linear=linear)
        mean[rows] = held.predict(slice(None), list(rows_of(solution.data.x, rows).transpose(1, 0, 2)))
        sse[rows] = found.sse

    solution.each(fill)
    return mean, sse


def _cutoffs_at(solution: Solution, quantity: Quantity, values: Array, level: float) -> Array:
    """For each curve, the quantile of the statistic if the quantity is truly at its value. NaN if there is none."""
    data, replicates = solution.data, max(999, round(_BEYOND / (1 - level)) - 1)
    mean, sse = _held_curves(solution, quantity, np.where(np.isnan(values), 1, values))
    sigma = np.sqrt(sse / (solution.df + 1) if data.sigma is None else solution.noise_variance)
    usable = np.flatnonzero(~np.isnan(values) & (np.isfinite(mean) | ~data.present).all(1) & np.isfinite(sigma))

    def quantiles(rows: Indices) -> Array:
        refit = Solution(solution.model, _replicates(solution, rows, mean, sigma, replicates), {}, 1)
        found = profile(refit, quantity_of(refit, quantity.name), values[rows].repeat(replicates)[:, None]).statistic
        ranked = np.sort(found.reshape(rows.size, replicates))
        rank = np.ceil(level * (np.count_nonzero(~np.isnan(ranked), axis=1) + 1) - 1e-9).astype(int)
        return np.asarray(ranked[np.arange(rows.size), rank - 1])

    step = max(1, _POINTS_A_BLOCK // (replicates * data.y.shape[1]))
    blocks = [usable[first : first + step] for first in range(0, usable.size, step)]
    cutoffs = np.full(solution.count, np.nan)
    for rows, found in zip(blocks, in_threads(quantiles, blocks, solution.threads), strict=True):
        cutoffs[rows] = np.maximum(found, _LEAST_CUTOFF)
    return cutoffs


def _one_side(solution: Solution, quantity: Quantity, level: float, side: int, span: Span) -> Span:
    """Where replicates cannot be drawn or fitted, the usual cutoff stays."""
    limits = np.fmax(cutoff.statistic_cutoff(solution, level, "auto"), _LEAST_CUTOFF)  # an unusable curve has none
    tried, settled = np.full(solution.count, np.nan), np.zeros(solution.count, bool)
    for _ in range(_ROUNDS):
        ends = span.ends[side]
        settled |= (ends == tried) | np.isnan(ends)
        if settled.all():
            break
        found = _cutoffs_at(solution, quantity, np.where(settled, np.nan, ends), level)
        settled |= ~np.isfinite(found) | (abs(found - limits) <= _SETTLED * limits)
        limits, tried = np.where(np.isfinite(found), found, limits), ends
        span = profile_span(solution, quantity, cutoff.budget(solution, level, limits))
    return span


def calibrated_span(solution: Solution, quantity: Quantity, level: float, limit: cutoff.Cutoff) -> Span:
    key = limit, quantity.name if quantity.parameter is None else quantity.parameter, level
    if key not in solution.kept:
        solution.kept[key] = _calibrated(solution, quantity, level)
    kept: Span = solution.kept[key]
    return kept


def _calibrated(solution: Solution, quantity: Quantity, level: float) -> Span:
    if level > HIGHEST_LEVEL or solution.data.y.shape[1] > MOST_POINTS:
        raise InputError(
            f'Simulated cutoffs stop at the level {HIGHEST_LEVEL} and at {MOST_POINTS:,} points a curve. Use "auto".'
        )
    usual = profile_span(solution, quantity, cutoff.budget(solution, level, "auto"))
    lower, upper = (_one_side(solution, quantity, level, side, usual) for side in (0, 1))

    def pieces() -> np.ndarray:
        """Below the estimate as by the lower end's cutoff, and above it as by the upper's."""
        joined = lower.pieces()
        for curve, (below, above) in enumerate(zip(joined, upper.pieces(), strict=True)):
            middle = usual.estimate[curve]
            if np.isnan(middle) or not (below and above):
                joined[curve] = [(below[0][0], above[-1][1])] if below and above else []
                continue
            below = [piece for piece in below if piece[0] <= middle] or below[:1]
            above = [piece for piece in above if piece[1] >= middle] or above[-1:]
            joined[curve] = [*below[:-1], (below[-1][0], above[0][1]), *above[1:]]
        return joined

    return Span(
        usual.estimate,
        np.array([lower.ends[0], upper.ends[1]]),
        np.array([lower.kinds[0], upper.kinds[1]]),
        lambda: np.array([lower.witnesses()[0], upper.witnesses()[1]]),
        pieces,
    )
