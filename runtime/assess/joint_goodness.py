"""What each stream's residuals say about a joint fit, in time that is linear in the points.

Leverage is that of the whole fit. The tests of pattern and spread take what is left of a stream's residuals once all
its parameters have had their way with it alone, since the other streams' pull would otherwise pass for a pattern.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halfmax.assess import joint_criteria
from halfmax.assess.joint_points import JointPoints, joint_points
from halfmax.assess.residuals import (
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
from halfmax.formatting import number
from halfmax.inference.noise import CONSTANT, is_robust
from halfmax.inference.spans import only_case
from halfmax.joint.design import Design
from halfmax.joint.information import on_bound
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.problem import Problem
from halfmax.joint.stage import Stage
from halfmax.joint.state import State
from halfmax.kernel.contract import Array, Flags, Indices

_NAMED = 5  # outliers in a sentence
_DEPENDENT = 1e-7  # the length of a unit column, once those before it are taken off, at which it adds nothing


@dataclass(frozen=True, repr=False)
class StreamGoodness(ResidualTests):
    """Its points are in the order of the table's rows."""

    r2: float
    outlier_places: tuple[str, ...]  # such as "subject 3, time 4"
    mending_noise: str  # the option that suits a spread that grows with the signal, where constant noise has one

    def _for_spread(self) -> str:
        return self.mending_noise or ("weights" if self.noise == CONSTANT else super()._for_spread())

    def noise_warnings(self) -> list[str]:
        """The flags that say that the noise model is wrong, and so the intervals too; and what it has discounted."""
        wrong, discounted = self.uneven_spread and bool(self.mending_noise), self.outliers & is_robust(self.noise)
        return replace(self, patterned=False, uneven_spread=wrong, outliers=discounted).warnings()

    def _outlier_places(self) -> str:
        more = len(self.outlier_places) - _NAMED
        return "; ".join([*self.outlier_places[:_NAMED], *[f"and {more:,} more"] * (more > 0)])

    def __repr__(self) -> str:
        return "\n".join([f"R² {self.r2:z.5f}", *self._lines()])


class ByStream(dict[str, StreamGoodness]):
    def warnings(self, of: Callable[[StreamGoodness], list[str]] = StreamGoodness.warnings) -> list[str]:
        return [f"Stream {name}: " * (len(self) > 1) + line for name, own in self.items() for line in of(own)]

    def __repr__(self) -> str:
        return "\n".join(f"Stream {name}: " + "\n  ".join(repr(own).splitlines()) for name, own in self.items())


def _slopes(problem: Problem, state: State, mean: Array) -> Array:
    """(parameters, points). Each is the score of a point that is a subject to itself and has a known residual."""
    problem, state = problem.as_least_squares(state)
    design, streams = problem.design, np.arange(len(problem.sigma))
    residual = problem.scales[len(problem.model.inputs) :][design.stream]
    sizes = (design.stream == streams[:, None]).astype(np.int64)
    apart = Design(np.arange(mean.size), sizes, design.inputs, mean + residual, 1 / residual, design.row)
    apart = replace(apart, histories=design.histories)
    alone = replace(problem, design=apart, free=problem.free[design.subject], values=problem.values[design.subject])
    each = alone.state(state.values[:, design.subject], np.ones(streams.size))
    slopes = alone.sums(each, wanted=1 + np.arange(len(problem.own)))[:, 0]
    loose = problem.free.T & ~on_bound(problem, problem.by_parameter(state.values))[:, 0]
    return np.where(loose[:, design.subject] & np.isfinite(slopes), slopes, 0)


def _leverage(stage: Stage, slopes: Array) -> Array:
    """From the information's blocks. `slopes` are in standard deviations."""
    blocks, subject = stage.estimate.errors.blocks, stage.problem.design.subject
    own, shared = np.zeros(subject.size), np.zeros(slopes.shape)
    for k, slope in enumerate(slopes):
        own += slope * (blocks.within[k, :, 0][:, subject] * slopes).sum(0)
        shared += slope * blocks.lift[k, :, 0][:, subject]
    return np.asarray(own + np.einsum("an,ab,bn->n", shared, blocks.shared[:, :, 0, 0], shared))


def _project(residuals: Array, columns: Array, subject: Indices, own: int) -> Projection:
    """By Gram and Schmidt, with each of the first `own` columns taken a subject at a time."""

    def dot(j: int, first: Array, second: Array) -> Any:
        return np.bincount(subject, first * second)[subject] if j < own else (first * second).sum()

    def unit(j: int, column: Array, least: float) -> Array:
        length = np.sqrt(dot(j, column, column))
        return np.asarray(column / np.where(length > least, length, np.inf))

    basis = np.zeros(columns.shape)
    for j, column in enumerate(columns):
        column = unit(j, column, 0.0)
        for i, earlier in enumerate(basis[:j]):
            column -= dot(i, column, earlier) * earlier
        basis[j] = unit(j, column, _DEPENDENT)
        residuals = residuals - dot(j, residuals, basis[j]) * basis[j]
    return Projection(residuals[None], basis[:, None], np.ones((1, subject.size), bool), subject, own)


def _tests(stage: Stage, r: int, points: JointPoints, slopes: Array, x: Array) -> tuple[LackOfFit, Array, bool]:
    """Lack of fit, the p of the serial test and of the spread's, and whether the spread grows with the mean."""
    problem, design = stage.problem, stage.problem.design
    tested = points.tested[design.span(r)]
    kept, x = np.flatnonzero(tested) + design.span(r).start, x[:, tested]
    if not kept.size:
        return LackOfFit(np.full(1, np.nan), *np.zeros((2, 1), int)), np.full((2, 1), np.nan), False
    subject, root, error, mean = (
        design.subject[kept],
        np.sqrt(points.weight[kept]),
        points.error[kept],
        points.mean[kept],
    )
    columns = np.nan_to_num(slopes[np.concatenate(problem.levels)][:, kept] * root)
    own = _project(error, columns, subject, problem.levels[0].size)

    order, changes = _in_order(subject, x)
    cell = np.empty(subject.size, int)
    cell[order] = np.r_[0, changes.any(0).cumsum()]
    # Measured from one of a cell's own errors, equal replicates have no scatter at all, not just a rounding's worth.
    apart = error / root
    apart -= apart[order[np.r_[True, changes.any(0)]]][cell]
    means = np.bincount(cell, root**2 * apart) / np.bincount(cell, root**2)
    pure, sse = ((root * (apart - means[cell])) ** 2).sum(), (own.residuals**2).sum(1)
    df = problem.df if len(problem.sigma) == 1 and tested.all() else kept.size - round((own.basis**2).sum())
    lack = LackOfFit.of(sse, np.array([df]), pure, np.array([kept.size - means.size]))

    serial = serial_test(own, order.argsort()[None]) if _varying(changes).sum() == 1 else np.full(1, np.nan)
    noisy = stage.has_noise if isinstance(problem, LikelihoodProblem) else sse[0] > stage.rounding[r]
    slack = 1 - (own.basis**2).sum((0, 1))
    grows = own.residuals[0] ** 2 @ mean * slack.sum() > slack @ mean * sse[0]
    return lack, np.where(noisy, [serial, spread_test(own, mean[None])], np.nan), bool(grows)


def _in_order(subject: Indices, x: Array) -> tuple[Indices, Flags]:
    """By subject and then by input, and where the subject and each input then change."""
    order = np.lexsort([*x, subject])
    return order, np.diff(np.vstack([subject, x])[:, order]) != 0


def _varying(changes: Flags) -> Flags:
    """The inputs that change within a subject."""
    return np.asarray((changes[1:] & ~changes[0]).any(1))


def _mending_noise(problem: Problem, r: int, mean: Array) -> str:
    design, span = problem.design, problem.design.span(r)
    below = False if design.censored is None else design.censored[span] < 0
    name = "proportional" if ((design.y[span] > 0) & ((mean[span] > 0) | below)).all() else "combined"
    known = ", in place of `sigma`" * (not problem.estimated[r])
    return f'noise="{name}"' + f" for {problem.model.streams[r]}" * (len(problem.sigma) > 1) + known


def _stream(stage: Stage, r: int, points: JointPoints, slopes: Array, slack: Array, noun: str) -> StreamGoodness:
    problem, errors, design = stage.problem, stage.estimate.errors, stage.problem.design
    span, names, noise = design.span(r), problem.model.spec.streams[r].inputs, problem.likelihoods[r].name
    subject, x = design.subject[span], design.inputs[list(map(problem.model.inputs.index, names)), span]
    where = x
    if design.histories:  # a point's place in its history stands for every input
        where = np.unique(design.settings[[-1, 0], span], axis=1, return_inverse=True)[1].reshape(1, -1).astype(float)
    (lack, tests, grows), varying = _tests(stage, r, points, slopes, where), _varying(_in_order(subject, x)[1])
    sigma, rows = errors.sigma[0, r] if stage.has_noise else np.nan, design.row[span].argsort()
    standardised = points.shown[span] / np.sqrt(np.where(slack[span] > NO_SLACK, slack[span], np.nan)) / sigma
    freedom = errors.df[:, r] if problem.estimated[r] else None
    judged = Judged(standardised[None, rows], tests, design.n[[r]], freedom, noise, points.discounted[span][None, rows])
    pearson, deviance = (np.array([own[span] @ own[span]]) for own in (points.error, points.shown))
    df = problem.df if len(problem.sigma) == 1 else slack[span].sum()
    dispersion = dispersion_test(noise, pearson, deviance, np.array([df]))

    def place(j: int) -> str:
        inputs = (
            f"{name} {number(value)}" for name, value in zip(np.array(names)[varying], x[varying, j], strict=True)
        )
        return ", ".join([*[f"{noun} {design.subjects[subject[j]]}"] * (len(design.subjects) > 1), *inputs])

    fields = verdicts(judged, lack, dispersion, only_case)
    return StreamGoodness(
        **fields,
        aicc_reason=joint_criteria.aicc_reason(stage),
        r2=float(joint_criteria.r_squared(stage)[r]),
        outlier_places=tuple(map(place, rows[fields["outliers"]])),
        mending_noise=_mending_noise(problem, r, points.mean) if grows and noise == CONSTANT else "",
    )


def stream_goodness(stage: Stage, noun: str) -> dict[str, StreamGoodness]:
    """Of the streams that the stage fits."""
    problem, state, design = stage.problem, stage.estimate.state, stage.problem.design
    points = joint_points(problem, state)
    slopes = _slopes(problem, state, points.mean)
    slack = 1 - _leverage(stage, slopes * np.sqrt(points.information) / stage.estimate.errors.sigma[0, design.stream])
    fitted = np.flatnonzero(problem.streams).tolist()
    return {problem.model.streams[r]: _stream(stage, r, points, slopes, slack, noun) for r in fitted}
