"""Maximum likelihood as lanes of the least-squares solver.

About a fitted curve, the likelihood is a quadratic in the mean at each dose, and that is a weighted least-squares
problem with working responses. The solver finds its optimum, the quadratic is renewed there, and so on. Each
quadratic has the likelihood's whole slope, including the part that comes through the variance, so the fixed point is
a maximum of the likelihood, which that of plain reweighting is not. The model keeps its own kernels, and with them
its projected linear parameters, its limits and its constraints.
"""

from copy import copy
from types import ModuleType
from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array
from halfmax.kernel.lanes import WIDTH
from halfmax.noise.likelihood import Likelihood
from halfmax.solver.batch import ESTIMATE, PROFILE, Batch, Optima, Problems
from halfmax.solver.description import Description
from halfmax.solver.designs import Designs
from halfmax.solver.plan import Accuracy, Indices
from halfmax.solver.space import Space

_ROUNDS, _ROUNDS_OUTSIDE = 80, 12
_POINTS_A_CALL = 1 << 16
# Ratios of the constant part to the proportional one, relative to the largest response, from which searches start.
_RATIOS = (1e-3, 0.1, 1e3)


class Quadratic(NamedTuple):
    """sum(weight * (response - mean)^2), which has the slope of `sse` at `about`. Arrays are (doses, lanes)."""

    weight: Array
    response: Array
    about: Array  # NaN for a first guess

    def take(self, lane: Indices) -> "Quadratic":
        return Quadratic(*(field.take(lane, axis=1) for field in self))


class Settled(NamedTuple):
    """Arrays have the lanes as their last axis."""

    sse: Array
    penalty: Array  # its part that comes from missing a soft constraint
    converged: Array
    position: Array
    linear: Array
    row_value: Array
    mean: Array
    noise: Array

    def take(self, lane: Indices) -> "Settled":
        return Settled(*(field.take(lane, axis=-1) for field in self))

    def optima(self, problem: Indices) -> Optima:
        return Optima(problem, np.ascontiguousarray(self.position.T), self.sse, self.converged > 0)


def _joined(pieces: list[Settled]) -> Settled:
    return Settled(*(np.concatenate(fields, axis=-1) for fields in zip(*pieces, strict=True)))


def _designs(x: Array, weight: Array) -> Designs:
    own = np.ascontiguousarray(weight.T)
    return Designs(x, own, np.tile(np.arange(len(weight)), (len(own), 1)), own)


def _batch(space: Space, response: Array) -> Batch:
    own = np.arange(response.shape[1])
    return Batch(space, np.ascontiguousarray(response.T), own, own)


class NoisyBatch(Batch):
    """Answers as a `Batch` does, in the likelihood's `sse`. Its arrays are those of each curve's best quadratic."""

    def __init__(self, plain: Batch, module: ModuleType) -> None:
        self.plain, self.likelihood = plain, Likelihood.of(module, plain)
        everyone, size = Problems(np.arange(plain.rows.size)), plain.rows.size
        with np.errstate(all="ignore"):
            problem, found = self._explore(everyone, [self._guide(own) for own in self._guesses()], ESTIMATE)
            self._adopt(found.take(_lowest(problem, found.sse, size)))
            more, again = self._explore(everyone, self.guides[:1], ESTIMATE)
            problem, found = np.r_[problem, more], _joined([found, again])
            self._adopt(found.take(_lowest(problem, found.sse, size)))
        self.final: Settled | None = None  # at the estimates, once they are known
        self.optima = found.optima(problem)
        vars(self).update(vars(self.guides[0][1]), rows=plain.rows)

    def _guide(self, quadratic: Quadratic) -> tuple[Quadratic, Batch]:
        """With a batch that can be scanned."""
        space, design = self.plain.space, self.plain.design_of
        per_design = (array[design] for array in (space.lower, space.upper, space.response_size))
        own = Space(space.spec, _designs(space.designs.x[design], quadratic.weight), *per_design)
        return quadratic, _batch(own, quadratic.response)

    def _guesses(self) -> list[Quadratic]:
        """The mean responses, with weights from constant to proportional."""
        plain, likelihood = self.plain, self.likelihood
        doses = len(likelihood.doses.weight)
        level = (plain.curves[:, :doses] / plain.space.root_weight[plain.design_of]).T + plain.centre
        if len(likelihood.module.PARAMETERS) == 1:
            weights = [likelihood.weights(level, np.ones(1)), likelihood.doses.weight]
        else:
            size = np.where(level.any(0), abs(level).max(0), 1.0)
            weights = [likelihood.weights(level, np.array([ratio * size, np.ones(size.size)])) for ratio in _RATIOS]
        return [Quadratic(weight, level, np.full(level.shape, np.nan)) for weight in weights]

    def _adopt(self, best: Settled) -> None:
        """Later searches start from the quadratic at each curve's best fit."""
        guesses = self._guesses()
        pull, _, weight = self.likelihood.slopes(best.mean, best.noise, best.sse)
        own = Quadratic(weight, best.mean + pull / weight, best.mean)
        usable = np.isfinite(own.response).all(0) & (best.sse < np.inf)
        own = Quadratic(*(np.where(usable, *pair) for pair in zip(own, guesses[0], strict=True)))
        # Two parts can trade places as the curve changes, so each of them alone is a place to start from too.
        rivals = guesses[::2] if len(best.noise) > 1 else []
        self.guides = [self._guide(quadratic) for quadratic in (own, *rivals)]

    def _lanes(self, curve: Indices, quadratic: Quadratic) -> Batch:
        """A curve for each lane, on a space that has no grid and so can only be polished and described."""
        base, design = self.plain.space, self.plain.design_of[curve]
        space, (inputs, doses) = copy(base), base.designs.x.shape[1:]
        space.designs = _designs(base.designs.x[design], quadratic.weight)
        space.root_weight, space.centres = np.sqrt(space.designs.weight), base.centres[design]
        space.table, space.lower = base.table[design], base.lower[design]
        first = 2 * inputs * (doses + -doses % WIDTH * base.shape.across)
        space.table[:, first : first + doses] = space.root_weight
        return _batch(space, quadratic.response)

    def _solve(self, problems: Problems, quadratic: Quadratic, start: Array, accuracy: Accuracy | None) -> Settled:
        """The quadratic's optimum, and the likelihood there. Without an accuracy, the positions stay as they are."""
        lanes, space, design = self._lanes(problems.curve, quadratic), self.plain.space, self.plain.design_of
        own = Problems(lanes.rows, problems.targets, problems.held, problems.row)
        position, converged = start, np.ones(len(start))
        if accuracy and space.shape.nonlinear:
            _, position, _, converged = lanes.polish(own, start, accuracy)  # type: ignore[assignment]
        found, design = lanes.describe(own, position), design[problems.curve]
        inputs = list((space.designs.x if len(space.lower) == 1 else lanes.space.designs.x).transpose(1, 0, 2))
        *columns, offset = space.columns(space.shape.kernels, inputs, position, design)
        mean = np.array(offset.T, float, order="C")
        for value, column in zip(found.linear, columns, strict=True):
            mean += value * column.T
        sse, noise = self.likelihood[problems.curve].assess(mean)
        penalty = np.zeros(sse.size)
        if problems.row:
            penalty = found.sse - (quadratic.weight * (quadratic.response - mean) ** 2).sum(0)
        sse = np.where(np.isfinite(penalty), np.maximum(sse + penalty, 0), np.inf)
        return Settled(sse, penalty, converged.astype(float), position.T, found.linear, found.row_value, mean, noise)

    def _iterate(self, problems: Problems, quadratic: Quadratic, start: Array, accuracy: Accuracy | None) -> Settled:
        tolerance = 1e-7 if accuracy is PROFILE else 1e-12
        lane = np.arange(len(start))
        trial = self._solve(problems, quadratic, start, accuracy)
        best, damping = Settled(*(field.copy() for field in trial)), np.ones(lane.size)
        for turn in range(_ROUNDS):
            better = (trial.sse <= best.sse[lane]) & ~(trial.sse == np.inf) | (best.sse[lane] == np.inf)
            for whole, field in zip(best, trial, strict=True):
                whole[..., lane[better]] = field[..., better]
            step = trial.mean - quadratic.about
            moved, sse = (quadratic.weight * step**2).sum(0), best.sse[lane]
            level = tolerance * sse + 1e-28 * (quadratic.weight * quadratic.response**2).sum(0)
            going = np.flatnonzero(np.where(sse < np.inf, ~(moved <= level), turn < _ROUNDS_OUTSIDE))
            lane = lane[going]
            if not lane.size:
                return best
            here, last, own = best.take(lane), quadratic.take(going), problems[lane]
            likelihood = self.likelihood[own.curve]
            pull, observed, expected = likelihood.slopes(here.mean, here.noise, here.sse - here.penalty)
            weight, step = np.maximum(observed, expected / 4), step.take(going, axis=1)
            # The quadratic leaves out how the noise follows the curve. The last step shows how much that matters.
            secant = ((last.weight * (last.response - last.about) - pull) * step).sum(0) / (weight * step**2).sum(0)
            secant = np.where(np.isfinite(secant) & (turn > 0), np.clip(secant, 0.2, 4), 1.0)
            damping[lane] = np.where(better[going], secant, np.maximum(1, 4 * damping[lane]))
            weight *= damping[lane]
            quadratic = Quadratic(weight, here.mean + pull / weight, here.mean)
            if (outside := ~np.isfinite(quadratic.response).all(0) | (here.sse == np.inf)).any():
                quadratic = Quadratic(*np.where(outside, self._inwards(own.curve, last, here.mean), quadratic))
            trial = self._solve(own, quadratic, here.position.T, accuracy)
        best.converged[lane] = 0
        return best

    def _inwards(self, curve: Indices, last: Quadratic, mean: Array) -> Quadratic:
        """Where a mean is not allowed, draw it harder towards its dose's responses."""
        allowed, level = self.likelihood.allows(mean), self._guesses()[0].response.take(curve, axis=1)
        weight = np.where(allowed, last.weight, 10 * last.weight)
        return Quadratic(weight, np.where(allowed, last.response, level), np.full(mean.shape, np.nan))

    def settle(
        self, problems: Problems, start: Array, accuracy: Accuracy | None = None, guide: Quadratic | None = None
    ) -> Settled:
        """The likelihood's local optimum from each start. Without an accuracy, its best with the positions held."""
        guide = guide or self.guides[0][0]
        runs = np.array_split(np.arange(len(start)), 1 + len(start) * len(guide.weight) // _POINTS_A_CALL)
        with np.errstate(all="ignore"):
            return _joined(
                [self._iterate(problems[run], guide.take(problems.curve[run]), start[run], accuracy) for run in runs]
            )

    def _explore(
        self,
        problems: Problems,
        guides: list[tuple[Quadratic, Batch]],
        accuracy: Accuracy,
        also: Array | None = None,
        allowance: Array | None = None,
    ) -> tuple[Indices, Settled]:
        """Settle from each distinct optimum of each guide that is anywhere near the guide's best."""
        index, found, size = [], [], problems.curve.size
        for quadratic, batch in guides:
            optima = batch.search(problems, PROFILE, also, None if allowance is None else 2 * allowance)
            optima = optima.take(np.lexsort([optima.sse, optima.problem]))
            ceiling = 2 * (optima.best(size).sse + (0 if allowance is None else allowance))
            repeated = (np.diff(optima.problem) == 0) & (abs(np.diff(optima.position, axis=0)) < 1e-2).all(1)
            far = optima.sse > (ceiling + 1e-12 * batch.total[problems.curve])[optima.problem]
            optima = optima.take(~(np.r_[False, repeated][: far.size] | far))
            index.append(optima.problem)
            found.append(self.settle(problems[optima.problem], optima.position, accuracy, quadratic))
        return np.concatenate(index), _joined(found)

    def polish(self, problems: Problems, start: Array, accuracy: Accuracy = PROFILE) -> Optima:
        return self.settle(problems, start, accuracy).optima(np.arange(len(start)))

    def describe(self, problems: Problems, position: Array) -> Description:
        """Variances are those of least squares with the fitted weights."""
        found, guide = self.settle(problems, position), self.guides[0][0].take(problems.curve)
        with np.errstate(all="ignore"):
            weight = self.likelihood[problems.curve].weights(found.mean, found.noise)
        own = Quadratic(weight, found.mean, found.mean)
        lanes = self._lanes(problems.curve, Quadratic(*np.where(np.isfinite(weight).all(0), own, guide)))
        described = lanes.describe(Problems(lanes.rows, problems.targets, problems.held, problems.row), position)
        described.values[lanes.space.linear] = found.linear
        return described._replace(sse=found.sse, linear=found.linear, row_value=found.row_value)

    def race(self, problems: Problems, problem: Indices, start: Array) -> Optima:
        return self.polish(problems, self.guides[0][1].race(problems, problem, start).position, ESTIMATE)

    def conclude(self, problems: Problems, also: Array | None) -> tuple[Optima, Indices, Description]:
        optima = self.search(problems, ESTIMATE, also)
        leaders = optima.leaders(problems.curve.size)
        return optima, leaders, self.describe(problems, optima.position[leaders])

    def search(
        self,
        problems: Problems,
        accuracy: Accuracy = PROFILE,
        also: Array | None = None,
        allowance: Array | None = None,
    ) -> Optima:
        if problems.targets is None and allowance is None and np.array_equal(problems.curve, self.design_of):
            known = [self.optima] + ([] if also is None else [self.polish(problems, also, accuracy)])
            return Optima(*map(np.concatenate, zip(*known, strict=True)))
        problem, found = self._explore(problems, self.guides, accuracy, also, allowance)
        return found.optima(problem)


def _lowest(problem: Indices, sse: Array, size: int) -> Indices:
    order = np.lexsort([sse, problem])
    return order[np.searchsorted(problem[order], np.arange(size))]
