"""What the residuals and the Jacobian say about a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, fdtrc, ndtr, stdtr

from halfmax.assess import criteria
from halfmax.formatting import aligned, number
from halfmax.inference.data import rows_of
from halfmax.inference.estimate import Part
from halfmax.inference.solution import Solution
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array, schur_complements
from halfmax.noise import results

FLAG_RATE = 0.01  # how often a sound curve raises each flag
_FLAGS = "patterned", "uneven spread", "outlier"
_FLAG_TEXTS = np.array(
    [", ".join(flag for flag, on in zip(_FLAGS, own, strict=True) if on) for own in product((0, 1), repeat=3)], object
)
_BARS, _BARS_A_DECADE = 10, 2
_LEAST_PURE_DF = 3  # with fewer, neighbouring residuals show a pattern better than replicates do


@dataclass(frozen=True, repr=False)
class Goodness:
    """Fields are numbers for one curve, and arrays for many. A test that the data are too few for gives NaN."""

    standardised_residuals: Any
    lack_of_fit_f: Any
    lack_of_fit_df: tuple[Any, Any]
    lack_of_fit_p: Any
    pattern_p: Any
    spread_p: Any
    outlier_p: Any  # for the most extreme point, allowing for the number of points
    patterned: Any
    uneven_spread: Any
    outliers: Any  # marks points. They stay in the fit.
    flags: Any  # those three in words
    aicc_reason: Any  # why AICc is NaN, where it is
    solution: Solution

    def __repr__(self) -> str:
        solution = self.solution
        if not solution.data.single:
            raised = self.patterned, self.uneven_spread, self.outliers.any(1)
            counts = (f"{np.count_nonzero(own):,} {flag}" for flag, own in zip(_FLAGS, raised, strict=True))
            return f"Residual flags among {solution.count:,} curves: {', '.join(counts)}"
        aicc = f"undefined: {self.aicc_reason}" if self.aicc_reason else f"{criteria.aicc(solution)[0]:.2f}"
        lines = [f"R² {criteria.r_squared(solution)[0]:z.5f}, AICc {aicc}"]
        if not np.isnan(self.lack_of_fit_p):
            ratio = f"F{self.lack_of_fit_df} = {number(self.lack_of_fit_f)}"
            lines.append(f"Lack of fit: {ratio}, p = {self.lack_of_fit_p:.2g}")
        names, shares = np.array(solution.model.parameters)[~solution.data.fixed], independence(solution)[:, 0]
        drawn = (("|" * count).ljust(_BARS, ".") for count in bars(shares))
        rows = [(f"  {name}", own, f"{share:.2g}") for name, own, share in zip(names, drawn, shares, strict=True)]
        lines += self._warnings() or ["The residuals raise no flag."] * (not np.isnan(self.outlier_p))
        return "\n".join([*lines, "Independence:", *aligned(rows)] if rows else lines)

    def _warnings(self) -> list[str]:
        """One curve's flags as sentences."""
        points = ", ".join(map(str, np.flatnonzero(self.outliers) + 1))
        sentences = (
            (self.patterned, f"The residuals are patterned (p = {self.pattern_p:.2g}): try another model."),
            (
                self.uneven_spread,
                f"The residuals' spread is uneven (p = {self.spread_p:.2g}): try a noise model or weights.",
            ),
            (points, f"Outlier at point {points} (p = {self.outlier_p:.2g}). It stays in the fit."),
        )
        return [sentence for raised, sentence in sentences if raised]


class _Projection(NamedTuple):
    """A part's curves as rows, scaled by the root of the weights. Missing points are 0."""

    residuals: Array
    basis: Array  # (parameters, curves, points): the directions in which the fit can move, orthonormal or 0
    present: np.ndarray


def _jacobian(solution: Solution, part: Part, weight: Array) -> Array:
    """(free parameters, curves, points), weighted. At a limit it is taken at the point that stands for the limit."""
    data, rows = solution.data, part.batch.rows
    values = part.batch.space.parameters(part.position, part.linear, part.batch.design_of)
    with np.errstate(all="ignore"):
        slopes = solution.model.module.jacobian(*rows_of(data.x, rows).transpose(1, 0, 2), *values[..., None])
        root = np.sqrt(np.where(np.isnan(data.y[rows]), 0, rows_of(weight, rows)))
        weighted = np.array([slope * root for slope in slopes])[~data.fixed]
    weighted[~np.isfinite(weighted)] = 0
    return weighted


def tangents(solution: Solution) -> Array:
    """(free parameters, curves, points): the directions in which the unweighted fit can move, orthonormal or 0."""
    shape, ones = (solution.data.free_count, solution.data.y.shape[1]), np.ones((1, 1))

    def read(part: Part) -> Array:
        return criteria.orthonormalised(_jacobian(solution, part, ones)).transpose(0, 2, 1)

    return np.asarray(solution.gather(read, 0.0, shape).transpose(0, 2, 1))


def independence(solution: Solution) -> Array:
    """(free parameters, curves): the share of each one's information that the others cannot take over."""
    weight = criteria.weights(solution)

    def read(part: Part) -> Array:
        columns = criteria.unit(_jacobian(solution, part, weight)).transpose(1, 0, 2)
        shares = schur_complements(columns @ columns.mT).T
        # A parameter that has run off, or is undetermined, no longer moves the curve.
        lost = np.isnan(part.variance) & ~part.at_bound
        return np.where(part.status == Status.failed, np.nan, np.where(lost[~solution.data.fixed], 0, shares))

    return np.asarray(solution.gather(read, leading=(solution.data.free_count,)))


def bars(shares: Array) -> np.ndarray:
    """Ten down to 0.32, and two fewer for each factor of ten."""
    return np.asarray(np.ceil(_BARS + _BARS_A_DECADE * np.log10(np.fmax(shares, 1e-5))).clip(0, _BARS), np.int64)


def _project(solution: Solution, part: Part, points: results.Points) -> _Projection:
    data, rows = solution.data, part.batch.rows
    with np.errstate(invalid="ignore"):
        root = np.sqrt(rows_of(points.weight, rows))
        weighted, pull = np.nan_to_num(points.error[rows] * root), np.nan_to_num(points.pull[rows] / root)
    columns = criteria.unit(_jacobian(solution, part, points.weight))
    # Where the residuals still pull, a bound or a limit holds the parameter, and it absorbs no noise.
    columns[abs(np.vecdot(columns, criteria.unit(pull))) > 1e-3] = 0
    basis = criteria.orthonormalised(columns)
    return _Projection(weighted, basis, ~np.isnan(data.y[rows]))


def _share_below(own: _Projection, apply: Callable[[Array], Array], trace: Array, trace_of_square: Array) -> Array:
    """P(r'Ar / r'r is below what was seen), for a symmetric A with eigenvalues in [0, 1] that `apply` multiplies by.

    It is the beta distribution with the ratio's exact mean and variance, as Durbin and Watson proposed.
    """
    moved = apply(own.basis)
    inner = own.basis.transpose(1, 0, 2) @ moved.transpose(1, 2, 0)
    first = trace - np.einsum("cjj->c", inner)
    second = trace_of_square - 2 * np.vecdot(moved, moved).sum(0) + np.einsum("cjk,cjk->c", inner, inner)
    df = own.present.sum(1) - np.vecdot(own.basis, own.basis).sum(0)
    with np.errstate(all="ignore"):
        mean, variance = first / df, 2 * (df * second - first**2) / (df**2 * (df + 2))
        size = np.where((df > 2.5) & (variance > 1e-12), mean * (1 - mean) / variance - 1, np.nan)
        seen = np.vecdot(own.residuals, apply(own.residuals)) / np.vecdot(own.residuals, own.residuals)
    return np.asarray(betainc(mean * size, (1 - mean) * size, seen.clip(0, 1)))


def _serial_p(own: _Projection, dose: Array) -> Array:
    """Whether residuals at neighbouring doses are too alike."""
    order = np.argsort(np.where(own.present, dose, np.inf), axis=1, kind="stable")
    curve = np.arange(len(order))[:, None]
    own = _Projection(own.residuals[curve, order], own.basis[:, curve, order], own.present[curve, order])

    def roughness(values: Array) -> Array:
        steps = np.diff(values) * own.present[:, 1:]
        return np.asarray(np.diff(steps, prepend=0, append=0) / -4)

    gaps = own.present.sum(1) - 1
    return _share_below(own, roughness, gaps / 2, (6 * gaps - 2) / 16)


def _spread_p(own: _Projection, fitted: Array) -> Array:
    """Whether the squared residuals rise or fall with the fitted response."""
    fitted = np.where(own.present, fitted, np.nan)
    height = fitted - np.fmin.reduce(fitted, axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        height = np.nan_to_num(height / np.fmax.reduce(height, axis=1, keepdims=True))
    below = _share_below(own, lambda values: values * height, height.sum(1), np.vecdot(height, height))
    return np.asarray(2 * np.minimum(below, 1 - below))


def _lack_of_fit(solution: Solution) -> tuple[Array, np.ndarray, np.ndarray]:
    """F and its degrees of freedom: the misfit of the dose means, against the scatter of replicates."""
    pure = solution.gather(results.pure_error)
    pure_df = solution.n - solution.gather(lambda part: part.batch.space.shape.points, 0)
    df = np.maximum(solution.df - pure_df, 0)
    with np.errstate(all="ignore"):
        ratio = np.maximum(solution.sse - pure, 0) / df / (pure / pure_df)
    return np.where((df > 0) & (pure > 0), ratio, np.nan), df, pure_df


def _outlier_p(solution: Solution, standardised: Array) -> Array:
    """Bonferroni's probability for a residual, judged by the noise of the curve's other points."""
    df, n = solution.df[:, None], solution.n[:, None]
    if solution.data.sigma is not None:
        return np.asarray(np.minimum(2 * n * ndtr(-abs(standardised)), 1))
    with np.errstate(all="ignore"):
        deleted = abs(standardised) * np.sqrt((df - 1) / np.maximum(df - standardised**2, 0))
    return np.asarray(np.minimum(2 * n * stdtr(df - 1, -deleted), 1))


def goodness(solution: Solution) -> Goodness:
    data, fitted = solution.data, criteria.fitted(solution)
    points = results.points(solution, fitted)
    standardised = np.full(data.y.shape, np.nan)
    serial_p, spread_p = np.full((2, solution.count), np.nan)
    noise = np.where(solution.has_noise | (data.sigma is not None), solution.noise_variance, np.nan)
    lack, lack_df, pure_df = _lack_of_fit(solution)
    replicated = (pure_df >= _LEAST_PURE_DF) & ~np.isnan(lack)

    def fill(part: Part) -> None:
        rows, own = part.batch.rows, _project(solution, part, points)
        slack = 1 - np.einsum("jcn,jcn->cn", own.basis, own.basis)
        variance = np.where(own.present & (slack > 1e-8), slack, np.nan) * noise[rows, None]
        standardised[rows] = own.residuals / np.sqrt(variance)
        spread_p[rows] = _spread_p(own, fitted[rows])
        if data.x.shape[1] == 1 and not replicated[rows].all():
            serial_p[rows] = _serial_p(own, rows_of(data.x, rows)[:, 0])

    solution.each(fill)
    lack_p = fdtrc(lack_df, pure_df, lack)
    pattern_p, spread_p = np.where(solution.has_noise, [np.where(replicated, lack_p, serial_p), spread_p], np.nan)
    outlier_p = _outlier_p(solution, np.fmax.reduce(abs(standardised), axis=1, keepdims=True))[:, 0]
    patterned, uneven, wild = (p < FLAG_RATE for p in (pattern_p, spread_p, outlier_p))
    outliers = np.zeros(data.y.shape, bool)
    if wild.any():
        outliers = _outlier_p(solution, np.where(wild[:, None], standardised, np.nan)) < FLAG_RATE
    flags = _FLAG_TEXTS[4 * patterned + 2 * uneven + wild]
    out = solution.out
    tests = map(out, (lack_p, pattern_p, spread_p, outlier_p, patterned, uneven, outliers, flags))
    fields: list[Any] = [out(standardised), out(lack), (out(lack_df), out(pure_df)), *tests]
    fields += [out(criteria.aicc_reasons(solution)), solution]
    return Goodness(*fields)
