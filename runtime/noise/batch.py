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
from numpy.typing import NDArray

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH
from halfmax.noise.likelihood import Likelihood
from halfmax.noise.rounds import Contest, Pace, Quadratic, Settled, product
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.description import Description
from halfmax.solver.projected.designs import Designs
from halfmax.solver.projected.plan import Accuracy
from halfmax.solver.projected.problems import ESTIMATE, PROFILE, Optima, Problems
from halfmax.solver.projected.space import Space

_ROUNDS, _ROUNDS_OUTSIDE = 80, 12
_POINTS_A_CALL = 1 << 16
# Ratios of the constant part to the proportional one, relative to the largest response, from which searches start.
_RATIOS = (1e-3, 0.1, 1e3)
_DOUBT = 0.5  # the share of a guide's total sum of squares by which a basin may trail its best


def _joined(pieces: list[Settled]) -> Settled:
    return Settled(*(np.concatenate(fields, axis=-1) for fields in zip(*pieces, strict=True)))


def _designs(x: Array, weight: Array) -> Designs:
    own = np.ascontiguousarray(weight.T)
    return Designs(x, own, np.tile(np.arange(len(weight)), (len(own), 1)), own)


def _batch(space: Space, response: Array) -> Batch:
    own = np.arange(response.shape[1])
    return Batch(space, np.ascontiguousarray(response.T), own, own)


Entries = tuple[Indices, Array, Quadratic]  # problems, a start for each, and the curves' first quadratics


class Guide(NamedTuple):
    """A quadratic whose optima are starts, with a batch that can be scanned for them."""

    quadratic: Quadratic
    batch: Batch
    wanted: NDArray[np.bool_]  # the curves that it is for


class NoisyBatch(Batch):
    """Answers as a `Batch` does, in the likelihood's `sse`. Its arrays are those of each curve's best quadratic."""

    def __init__(self, plain: Batch, module: ModuleType) -> None:
        self.plain, self.likelihood = plain, Likelihood.of(module, plain)
        everyone, size = Problems(np.arange(plain.rows.size)), plain.rows.size
        with np.errstate(all="ignore"):
            self.guesses, self.near_zero = self._guesses(), self.likelihood.near_zero()
            guides = [self._guide(own) for own in self.guesses]
            signed = [self._guide(own, self.near_zero) for own in self._signed_guesses()]
            problem, found = self._explore(everyone, guides + signed, ESTIMATE)
            self._adopt(found.take(_lowest(problem, found.sse, size)))
            more, again = self._explore(everyone, [self.guide], ESTIMATE)
            problem, found = np.r_[problem, more], _joined([found, again])
            self._adopt(found.take(_lowest(problem, found.sse, size)))
        # Two parts can trade places as the curve changes, so each of them alone is a place to start from too.
        self.rivals = guides[::2] + signed if len(module.PARAMETERS) > 1 else []
        self.final: Settled | None = None  # at the estimates, once they are known
        self.optima = found.optima(problem)
        vars(self).update(vars(self.guide.batch), rows=plain.rows)

    def _guide(self, quadratic: Quadratic, wanted: NDArray[np.bool_] | None = None) -> Guide:
        space, design = self.plain.space, self.plain.design_of
        per_design = (array[design] for array in (space.lower, space.upper, space.response_size))
        own = Space(space.spec, _designs(space.designs.x[design], quadratic.weight), *per_design)
        return Guide(
            quadratic, _batch(own, quadratic.response), np.ones(design.size, bool) if wanted is None else wanted
        )

    def _signed_guesses(self) -> list[Quadratic]:
        """Near 0 a mean can follow the size of the responses instead of their level, and on either side of 0."""
        if not self.near_zero.any():
            return []
        doses = self.likelihood.doses
        size = np.sqrt(doses.average**2 + doses.spread / doses.weight)
        largest = np.where(size.any(0), size.max(0), 1.0)
        weight = self.likelihood.weights(size, np.array([_RATIOS[0] * largest, np.ones(largest.size)]))
        return [Quadratic(weight, sign * size / 2, self.guesses[0].about) for sign in (1, -1, np.sign(doses.average))]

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
        pull, _, weight = self.likelihood.slopes(best.mean, best.noise, best.sse)
        own = Quadratic(weight, best.mean + pull / weight, best.mean)
        usable = np.isfinite(own.response).all(0) & (best.sse < np.inf)
        own = Quadratic(*(np.where(usable, *pair) for pair in zip(own, self.guesses[0], strict=True)))
        self.guide = self._guide(own)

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

    def _solve(
        self, problems: Problems, likelihood: Likelihood, quadratic: Quadratic, start: Array, accuracy: Accuracy | None
    ) -> Settled:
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
        sse, noise = likelihood.assess(mean)
        penalty = np.zeros(sse.size)
        if problems.row:
            penalty = found.sse - (quadratic.weight * (quadratic.response - mean) ** 2).sum(0)
        sse = np.where(np.isfinite(penalty), np.maximum(sse + penalty, 0), np.inf)
        return Settled(
            sse, penalty, converged.astype(float), position.T, found.linear, found.quantity_value, mean, noise
        )

    def _iterate(
        self, problems: Problems, quadratic: Quadratic, start: Array, accuracy: Accuracy | None, contest: Contest
    ) -> Settled:
        tolerance = 1e-7 if accuracy is PROFILE else 1e-12
        lane, likelihood = np.arange(len(start)), self.likelihood[problems.curve]
        trial = self._solve(problems, likelihood, quadratic, start, accuracy)
        best, pace = Settled(*(field.copy() for field in trial)), Pace.first(*trial.mean.shape)
        rivalry = not np.diff(contest.problem).all()
        for turn in range(_ROUNDS):
            better = (trial.sse <= best.sse[lane]) & ~(trial.sse == np.inf) | (best.sse[lane] == np.inf)
            improved = lane[better]
            for whole, field in zip(best, trial, strict=True):
                whole[..., improved] = field[..., better]
            step, sse, weight = trial.mean - quadratic.about, best.sse[lane], quadratic.weight
            level = tolerance * sse + 1e-28 * product(weight, quadratic.response, quadratic.response)
            overshot = pace.leap.any(0) & (trial.sse > sse + level)
            pace = pace.after(trial.mean, step, weight, better)
            promise = product(weight, step, step) + abs(product(weight, pace.leap, step))
            going = np.where(sse < np.inf, ~(promise <= level) | overshot, turn < _ROUNDS_OUTSIDE)
            if rivalry:
                going &= ~contest.lost(best, lane, weight, np.where(better & (turn > 0), promise, np.inf))
            kept = np.flatnonzero(going)
            if not kept.size:
                return best
            if kept.size < lane.size:
                lane, problems, likelihood = lane[kept], problems[kept], likelihood[kept]
                quadratic, pace = quadratic.take(kept), pace.take(kept)

            here = best.take(lane)
            sse, noise = here.sse - here.penalty, here.noise
            if (leaping := np.flatnonzero(pace.leap.any(0))).size:
                there = likelihood[leaping].assess((here.mean + pace.leap).take(leaping, axis=1))
                allowed = there.sse < np.inf
                sse[leaping[allowed]], noise[:, leaping[allowed]] = there.sse[allowed], there.noise[:, allowed]
                pace.leap[:, leaping[~allowed]] = 0
            about = here.mean + pace.leap
            pull, observed, expected = likelihood.slopes(about, noise, sse)
            weight = pace.damping * np.maximum(observed, expected / 4)
            last, quadratic = quadratic, Quadratic(weight, about + pull / weight, about)
            if (outside := ~np.isfinite(quadratic.response).all(0) | (here.sse == np.inf)).any():
                quadratic = Quadratic(*np.where(outside, self._inwards(problems.curve, last, here.mean), quadratic))
            trial = self._solve(problems, likelihood, quadratic, here.position.T, accuracy)
        best.converged[lane] = 0
        return best

    def _inwards(self, curve: Indices, last: Quadratic, mean: Array) -> Quadratic:
        """Where a mean is not allowed, draw it harder towards its dose's responses."""
        allowed, level = self.likelihood.allows(mean), self.guesses[0].response.take(curve, axis=1)
        weight = np.where(allowed, last.weight, 10 * last.weight)
        return Quadratic(weight, np.where(allowed, last.response, level), np.full(mean.shape, np.nan))

    def _compete(
        self, problems: Problems, entries: list[Entries], accuracy: Accuracy | None, allowance: Array
    ) -> tuple[Indices, Settled]:
        """Every start settles in the same rounds, whose cost is mostly fixed, and each problem's in the same call."""
        problem, start = np.concatenate([own for own, _, _ in entries]), np.vstack([own for _, own, _ in entries])
        firsts = [quadratic.take(problems.curve[own]) for own, _, quadratic in entries]
        order = np.argsort(problem, kind="stable")
        problem, start, first = problem[order], start[order], Quadratic(*np.concatenate(firsts, axis=2)).take(order)
        edges = np.unique(np.searchsorted(problem, problem[:: max(1, _POINTS_A_CALL // len(first.weight))]))[1:]
        found = []
        with np.errstate(all="ignore"):
            for run in np.split(np.arange(problem.size), edges):
                own = problem[run]
                contest = Contest(own - own[:1], allowance[own])
                found.append(self._iterate(problems[own], first.take(run), start[run], accuracy, contest))
        return problem, _joined(found)

    def settle(self, problems: Problems, start: Array, accuracy: Accuracy | None = None) -> Settled:
        """The likelihood's local optimum from each start. Without an accuracy, its best with the positions held."""
        entries = [(np.arange(len(start)), start, self.guide.quadratic)]
        # Near 0, or under a constraint, one position can have several maxima, each with its own levels and noise.
        unsure = self.near_zero[problems.curve] | bool(problems.row)
        for rival in self.rivals:
            own = np.flatnonzero(unsure & rival.wanted[problems.curve])
            entries.append((own, start[own], rival.quadratic))
        problem, found = self._compete(problems, entries, accuracy, np.zeros(len(start)))
        return found.take(_lowest(problem, found.sse, len(start))) if problem.size > len(start) else found

    def _explore(
        self,
        problems: Problems,
        guides: list[Guide],
        accuracy: Accuracy,
        also: Array | None = None,
        allowance: Array | None = None,
    ) -> tuple[Indices, Settled]:
        """Settle from each distinct optimum of each guide that is anywhere near the guide's best."""
        entries: list[Entries] = []
        extra = np.zeros(problems.curve.size) if allowance is None else allowance
        for quadratic, batch, wanted in guides:
            asked = np.flatnonzero(wanted[problems.curve])
            if not asked.size and entries:
                continue
            own = problems[asked]
            # Near 0 the variances change so much from one basin to the next that a guide's ranking says little.
            doubt = _DOUBT * (batch.total * self.near_zero)[own.curve]
            optima = batch.search(own, PROFILE, None if also is None else also[asked], 2 * extra[asked] + doubt)
            optima = optima.take(np.lexsort([optima.sse, optima.problem]))
            ceiling = 2 * (optima.best(asked.size).sse + extra[asked]) + 1e-12 * batch.total[own.curve]
            repeated = (np.diff(optima.problem) == 0) & (abs(np.diff(optima.position, axis=0)) < 1e-2).all(1)
            far = optima.sse > ceiling[optima.problem]
            optima = optima.take(~(np.r_[False, repeated][: far.size] | far))
            entries.append((asked[optima.problem], optima.position, quadratic))
        return self._compete(problems, entries, accuracy, extra)

    def polish(self, problems: Problems, start: Array, accuracy: Accuracy = PROFILE) -> Optima:
        return self.settle(problems, start, accuracy).optima(np.arange(len(start)))

    def describe(self, problems: Problems, position: Array) -> Description:
        """Variances are those of least squares with the fitted weights."""
        found, guide = self.settle(problems, position), self.guide.quadratic.take(problems.curve)
        with np.errstate(all="ignore"):
            weight = self.likelihood[problems.curve].weights(found.mean, found.noise)
        own = Quadratic(weight, found.mean, found.mean)
        lanes = self._lanes(problems.curve, Quadratic(*np.where(np.isfinite(weight).all(0), own, guide)))
        described = lanes.describe(Problems(lanes.rows, problems.targets, problems.held, problems.row), position)
        described.values[lanes.space.linear] = found.linear
        return described._replace(sse=found.sse, linear=found.linear, quantity_value=found.quantity_value)

    def race(self, problems: Problems, problem: Indices, start: Array) -> Optima:
        return self.polish(problems, self.guide.batch.race(problems, problem, start).position, ESTIMATE)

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
            return Optima.joined(known)
        problem, found = self._explore(problems, [self.guide, *self.rivals], accuracy, also, allowance)
        return found.optima(problem)


def _lowest(problem: Indices, sse: Array, size: int) -> Indices:
    order = np.lexsort([sse, problem])
    return order[np.searchsorted(problem[order], np.arange(size))]
