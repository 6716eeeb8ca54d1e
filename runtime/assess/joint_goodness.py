"""What each stream's residuals say about a joint fit, in time that is linear in the points.

Leverage is that of the whole fit. The tests of pattern and spread take what is left of a stream's residuals once all
its parameters have had their way with it alone, since the other streams' pull would otherwise pass for a pattern.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halfmax.assess import joint_criteria
from halfmax.assess.residuals import (
    NO_SLACK,
    Judged,
    LackOfFit,
    Projection,
    ResidualTests,
    serial_test,
    spread_test,
    verdicts,
)
from halfmax.formatting import number
from halfmax.inference.spans import only_case
from halfmax.joint.design import Design
from halfmax.joint.information import on_bound
from halfmax.joint.problem import Problem, State
from halfmax.joint.stage import Stage
from halfmax.kernel.contract import Array, Indices

_NAMED = 5  # outliers in a sentence
_DEPENDENT = 1e-7  # the length of a unit column, once those before it are taken off, at which it adds nothing


@dataclass(frozen=True, repr=False)
class StreamGoodness(ResidualTests):
    """Its points are in the order of the table's rows."""

    r2: float
    outlier_places: tuple[str, ...]  # such as "subject 3, time 4"

    def _for_spread(self) -> str:
        return "weights"

    def _outlier_places(self) -> str:
        more = len(self.outlier_places) - _NAMED
        return "; ".join([*self.outlier_places[:_NAMED], *[f"and {more:,} more"] * (more > 0)])

    def __repr__(self) -> str:
        return "\n".join([f"R² {self.r2:z.5f}", *self._lines()])


class ByStream(dict[str, StreamGoodness]):
    def warnings(self) -> list[str]:
        return [f"Stream {name}: " * (len(self) > 1) + line for name, own in self.items() for line in own.warnings()]

    def __repr__(self) -> str:
        return "\n".join(f"Stream {name}: " + "\n  ".join(repr(own).splitlines()) for name, own in self.items())


def _slopes(problem: Problem, state: State, mean: Array) -> Array:
    """(parameters, points). Each is the score of a point that is a subject to itself and has a known residual."""
    design, streams = problem.design, np.arange(len(problem.sigma))
    residual = problem.scales[len(problem.model.inputs) :][design.stream]
    sizes = (design.stream == streams[:, None]).astype(np.int64)
    apart = Design(np.arange(mean.size), sizes, design.inputs, mean + residual, 1 / residual, design.row)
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


def _stream(stage: Stage, r: int, mean: Array, slopes: Array, slack: Array, noun: str) -> StreamGoodness:
    problem, errors, design = stage.problem, stage.estimate.errors, stage.problem.design
    span, names = design.span(r), problem.model.spec.streams[r].inputs
    subject, x = design.subject[span], design.inputs[list(map(problem.model.inputs.index, names)), span]
    weight, error, n = design.weight[span], design.y[span] - mean[span], design.n[[r]]
    columns = np.nan_to_num(slopes[np.concatenate(problem.levels), span])
    own = _project(error * np.sqrt(weight), columns, subject, problem.levels[0].size)

    order = np.lexsort([*x, subject])
    changes = np.diff(np.vstack([subject, x])[:, order]) != 0
    cell = np.empty(subject.size, int)
    cell[order] = np.r_[0, changes.any(0).cumsum()]
    means = np.bincount(cell, weight * design.y[span]) / np.bincount(cell, weight)
    pure, sse = (weight * (design.y[span] - means[cell]) ** 2).sum(), (own.residuals**2).sum(1)
    df = problem.df if len(problem.sigma) == 1 else n[0] - round((own.basis**2).sum())
    lack = LackOfFit.of(sse, np.array([df]), pure, n - means.size)

    varying = (changes[1:] & ~changes[0]).any(1)  # the inputs that change within a subject
    serial = serial_test(own, order.argsort()[None]) if varying.sum() == 1 else np.full(1, np.nan)
    noisy = sse[0] > stage.rounding[r]
    tests = np.where(noisy, [serial, spread_test(own, mean[None, span])], np.nan)
    sigma, rows = errors.sigma[0, r] if stage.has_noise else np.nan, design.row[span].argsort()
    standardised = error * np.sqrt(weight / np.where(slack[span] > NO_SLACK, slack[span], np.nan)) / sigma
    freedom = errors.df[:, r] if problem.estimated[r] else None
    fields = verdicts(Judged(standardised[None, rows], tests, n, freedom), lack, np.full((2, 1), np.nan), only_case)

    def place(j: int) -> str:
        inputs = (
            f"{name} {number(value)}" for name, value in zip(np.array(names)[varying], x[varying, j], strict=True)
        )
        return ", ".join([*[f"{noun} {design.subjects[subject[j]]}"] * (len(design.subjects) > 1), *inputs])

    places = tuple(map(place, rows[fields["outliers"]]))
    r2 = float(joint_criteria.r_squared(stage)[r])
    return StreamGoodness(**fields, aicc_reason=joint_criteria.aicc_reason(stage), r2=r2, outlier_places=places)


def stream_goodness(stage: Stage, noun: str) -> ByStream:
    problem, state, design = stage.problem, stage.estimate.state, stage.problem.design
    mean = problem.mean(state.values)[0]
    slopes = _slopes(problem, state, mean) * np.sqrt(design.weight) / stage.estimate.errors.sigma[0, design.stream]
    slack = 1 - _leverage(stage, slopes)
    return ByStream(
        {name: _stream(stage, r, mean, slopes, slack, noun) for r, name in enumerate(problem.model.streams)}
    )
