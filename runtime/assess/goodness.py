"""What the residuals and the Jacobian say about a fit."""

from dataclasses import dataclass

import numpy as np

from halfmax.assess import criteria
from halfmax.assess.points import Points, discounted
from halfmax.assess.points import points as point_errors
from halfmax.assess.residuals import (
    FLAGS,
    NO_SLACK,
    Judged,
    LackOfFit,
    Projection,
    ResidualTests,
    dispersion_test,
    serial_test,
    spread_test,
    verdicts,
)
from halfmax.formatting import aligned
from halfmax.inference.cutoff import noise_df
from halfmax.inference.data import rows_of
from halfmax.inference.estimate import Part
from halfmax.inference.solution import Solution
from halfmax.inference.status import Status
from halfmax.kernel import statistics
from halfmax.kernel.contract import Array, Flags

_BARS, _BARS_A_DECADE = 10, 2


@dataclass(frozen=True, repr=False)
class Goodness(ResidualTests):
    """Fields are numbers for one curve, and arrays for many."""

    solution: Solution

    def __repr__(self) -> str:
        solution = self.solution
        if not solution.data.single:
            raised = self.patterned, self.uneven_spread, self.outliers.any(1), self.overdispersed
            counts = (
                f"{np.count_nonzero(own):,} {flag}"
                for flag, own in zip(FLAGS, raised, strict=True)
                if flag != FLAGS[-1] or solution.data.is_counts
            )
            return f"Residual flags among {solution.count:,} curves: {', '.join(counts)}"
        aicc = f"undefined: {self.aicc_reason}" if self.aicc_reason else f"{criteria.aicc(solution)[0]:.2f}"
        lines = [f"R² {criteria.r_squared(solution)[0]:z.5f}, AICc {aicc}", *self._lines()]
        names, shares = np.array(solution.model.parameters)[~solution.data.fixed], independence(solution)[:, 0]
        drawn = (("|" * count).ljust(_BARS, ".") for count in bars(shares))
        rows = [(f"  {name}", own, f"{share:.2g}") for name, own, share in zip(names, drawn, shares, strict=True)]
        return "\n".join([*lines, "Independence:", *aligned(rows)] if rows else lines)


def _jacobian(solution: Solution, part: Part, weight: Array) -> Array:
    """(parameters, curves, points), weighted. At a limit it is taken at the point that stands for the limit."""
    data, rows = solution.data, part.batch.rows
    values = part.batch.space.parameters(part.position, part.linear, part.batch.design_of)
    with np.errstate(all="ignore"):
        weighted = statistics.jacobian(solution.model.spec, rows_of(data.x, rows), values)
        weighted *= np.sqrt(np.where(np.isnan(data.y[rows]), 0, rows_of(weight, rows)))
    weighted[~np.isfinite(weighted)] = 0
    return weighted


def tangents(solution: Solution) -> Array:
    """(free parameters, curves, points): the directions in which the unweighted fit can move, orthonormal or 0."""
    shape, ones = (solution.data.free_count, solution.data.y.shape[1]), np.ones((1, 1))

    def read(part: Part) -> Array:
        return criteria.orthonormalised(_jacobian(solution, part, ones)[~solution.data.fixed]).transpose(0, 2, 1)

    return np.asarray(solution.gather(read, 0.0, shape).transpose(0, 2, 1))


def independence(solution: Solution) -> Array:
    """(free parameters, curves): the share of each one's information that the others cannot take over."""
    weight = criteria.weights(solution)

    def read(part: Part) -> Array:
        columns = criteria.unit(_jacobian(solution, part, weight)).transpose(1, 0, 2)
        shares = statistics.profile_information(solution.model.spec, columns @ columns.mT, ~solution.data.fixed).T
        # A parameter that has run off, or is undetermined, no longer moves the curve.
        lost = np.isnan(part.variance) & ~part.at_bound
        return np.where(part.status == Status.failed, np.nan, np.where(lost[~solution.data.fixed], 0, shares))

    return np.asarray(solution.gather(read, leading=(solution.data.free_count,)))


def bars(shares: Array) -> np.ndarray:
    """Ten down to 0.32, and two fewer for each factor of ten."""
    return np.asarray(np.ceil(_BARS + _BARS_A_DECADE * np.log10(np.fmax(shares, 1e-5))).clip(0, _BARS), np.int64)


def _project(solution: Solution, part: Part, points: Points, kept: Flags) -> Projection:
    """Of the points that are kept."""
    data, rows = solution.data, part.batch.rows
    with np.errstate(all="ignore"):
        root = np.sqrt(rows_of(points.weight, rows))
        weighted, pull = (
            np.nan_to_num(points.error[rows] * root),
            np.nan_to_num(points.pull[rows] / root, posinf=0, neginf=0),
        )
    columns = criteria.unit(_jacobian(solution, part, points.weight)[~data.fixed])
    # Where the residuals still pull, a bound or a limit holds the parameter, and it absorbs no noise.
    columns[abs(np.vecdot(columns, criteria.unit(pull))) > 1e-3] = 0
    basis, weighted = criteria.orthonormalised(columns * kept[rows]), weighted * kept[rows]
    if kept is points.tested and data.likelihood:
        weighted -= np.einsum("jc,jcn->cn", np.vecdot(basis, weighted), basis)
    return Projection(weighted, basis, kept[rows])


def _lack_of_fit(solution: Solution, points: Points) -> LackOfFit:
    if not solution.data.likelihood:
        pure_df = solution.n - solution.gather(lambda part: part.batch.space.shape.points, 0)
        return LackOfFit.of(solution.sse, solution.df, solution.gather(lambda part: part.batch.pure_error), pure_df)

    def read(part: Part) -> list[Array]:
        batch, doses = part.batch, part.batch.space.shape.points
        weight, error = (
            np.nan_to_num(own[batch.rows]) * points.tested[batch.rows] for own in (points.weight, points.error)
        )
        cell = batch.space.designs.point_of[batch.design_of].clip(0) + doses * np.arange(batch.rows.size)[:, None]
        mass, total = (np.bincount(cell.ravel(), own.ravel(), doses * len(cell)) for own in (weight, weight * error))
        scatter = error - (total / np.where(mass > 0, mass, 1))[cell]
        return [np.vecdot(weight, error**2), np.vecdot(weight, scatter**2), (mass > 0).reshape(-1, doses).sum(1)]

    sse, pure, doses = solution.gather(read, 0.0, (3,))
    n = points.tested.sum(1)
    return LackOfFit.of(sse, n - solution.data.free_count, pure, n - doses.astype(int))


def goodness(solution: Solution) -> Goodness:
    data, fitted = solution.data, criteria.fitted(solution)
    points, present = point_errors(solution, fitted), data.present
    standardised = np.full(data.y.shape, np.nan)
    serial_p, spread_p = np.full((2, solution.count), np.nan)
    noise = np.where(solution.has_noise | (data.sigma is not None), solution.noise_variance, np.nan)
    if data.is_counts and not data.noise_is_known:  # a dispersion has been fitted to all n points
        noise = noise * solution.n / np.where(solution.df, solution.df, np.nan)
    lack = _lack_of_fit(solution, points)
    replicated = lack.replicated

    def fill(part: Part) -> None:
        rows, own = part.batch.rows, _project(solution, part, points, present)
        slack = 1 - np.einsum("jcn,jcn->cn", own.basis, own.basis)
        variance = np.where(own.present & (slack > NO_SLACK), slack, np.nan) * noise[rows, None]
        standardised[rows] = points.shown[rows] * np.sqrt(rows_of(points.weight, rows) / variance)
        own = _project(solution, part, points, points.tested) if data.likelihood else own
        if not data.is_counts:  # whose errors are skewed where they are small, and have the test of dispersion
            spread_p[rows] = spread_test(own, fitted[rows])
        if data.x.shape[1] == 1 and not replicated[rows].all():
            serial_p[rows] = serial_test(own, rows_of(data.x, rows)[:, 0])

    solution.each(fill)
    tests, df = np.where(solution.has_noise, [serial_p, spread_p], np.nan), noise_df(solution)
    pearson, deviance = (np.nansum(points.weight * own**2, axis=1) for own in (points.error, points.shown))
    judged = Judged(standardised, tests, solution.n, df, data.noise, discounted(solution, fitted))
    fields = verdicts(judged, lack, dispersion_test(data.noise, pearson, deviance, solution.df), solution.out)
    return Goodness(**fields, aicc_reason=solution.out(criteria.aicc_reasons(solution)), solution=solution)
