"""Each subject's likeliest effects, and Laplace's approximation about them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.kernel.contract import Array, Indices, symmetric
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import Layout, Plan, scratch
from halfmax.lazy import cached_property
from halfmax.parallel import in_threads
from halfmax.population.chart import Chart
from halfmax.solver.blocks.effects import Effects, effect_plans, find_modes
from halfmax.solver.blocks.plan import Job, record_rows

_GAIN, _STEPS, _USUAL_STEPS = 1e-5, 60, 4  # in deviance. The nodes need only stand near a mode.
_POINTS_A_CALL, _DEAR = 1 << 11, 8  # vectors of points for a thread, and how much more differential equations cost
_SUBJECTS_SEARCHED = 256  # at a time
_START_SD = 1.5  # of the starts, in z
_NOTABLE = 1e-5  # of a subject's likelihood: the least that a further mode must hold
_APART = 3.0  # in SDs of a greater mode, within which that one's nodes cover another
_MOST_MODES = 4
_ROUNDING = 1e-13  # is added to a diagonal, as a share of it, so that the matrix stays positive definite


class Modes(NamedTuple):
    """At one population. A subject's modes follow one another, with the greatest first."""

    z: Array  # (modes, Q)
    deviance: Array  # with the effects' own. Inf where the model has no value.
    score: Array  # (modes, K)
    information: Array  # (modes, K, K), the expected
    effects: Effects

    def take(self, chosen: Indices) -> "Modes":
        return Modes(self.z[chosen], self.deviance[chosen], self.score[chosen], self.information[chosen], self.effects)

    def precision(self, factor: Array) -> Array:
        """Of z, under a population with this factor."""
        place = self.effects.place
        found = factor.T @ self.information[:, place[:, None], place] @ factor + np.eye(place.size)
        return np.asarray(found * (1 + _ROUNDING * np.eye(place.size)))

    def root(self) -> Array:
        """The lower Cholesky factor of the precision."""
        return np.asarray(np.linalg.cholesky(self.precision(self.effects.factor)), float)

    def laplace(self, root: Array) -> Array:
        """Each mode's part of the marginal likelihood, as a deviance."""
        return np.asarray(self.deviance + 2 * np.log(np.einsum("uaa->ua", root)).sum(1))


def shares(costs: Indices) -> list[slice]:
    """Runs of items for the threads to take. They do not depend on how many threads there are."""
    ends = np.r_[0, np.flatnonzero(np.diff((costs.cumsum() - costs) // _POINTS_A_CALL)) + 1, costs.size].tolist()
    return list(map(slice, ends, ends[1:]))


@dataclass(frozen=True, eq=False)
class Solver:
    """The door to the compiled code, for subjects that have `counts` modes each."""

    chart: Chart
    counts: Indices
    accuracy: float  # of an integrator's steps

    @cached_property
    def first(self) -> Indices:
        return np.append(0, self.counts.cumsum())

    @cached_property
    def subject(self) -> Indices:
        return np.arange(self.counts.size).repeat(self.counts)

    @cached_property
    def problem(self) -> LikelihoodProblem:
        """With a copy of a subject for each of its modes."""
        return self.chart.problem if self.subject.size == self.counts.size else self.chart.problem.take(self.subject)

    @cached_property
    def plans(self) -> tuple[Plan, Plan, Layout]:
        chart = self.chart
        return effect_plans(*chart.problem.for_effects(chart.place, _GAIN, _STEPS), chart.size)

    @cached_property
    def across(self) -> Job:
        return self.problem.plain_job(True, self.accuracy)

    @cached_property
    def alone(self) -> Job:
        """Every lane has the same subject."""
        return self.problem.plain_job(False, self.accuracy)

    @cached_property
    def _rows(self) -> int:
        """With room for any one block of subjects."""
        structure, sizes = self.problem.for_effects(self.chart.place, _GAIN, _STEPS)[0], self.problem.design.sizes
        return self.plans[2].end + record_rows(structure, len(sizes), 1, int(sizes.max(1).sum()))

    def scratch(self) -> Array:
        return scratch(self._rows, self.plans[2].fences)

    def _costs(self, lengths: Indices) -> Indices:
        return np.asarray(lengths.sum(1) * (_DEAR if self.problem.design.histories else 1))

    @cached_property
    def costs(self) -> Indices:
        """Of a vector of nodes about each mode, in vectors of a formula's points."""
        return self._costs(self.alone.lengths)

    def _descend(self, job: Job, effects: Effects, first: int, starts: Array) -> Modes:
        """From (blocks, WIDTH, Q), for the blocks from `first` on."""
        count, size = effects.place.size, effects.values.size
        rows = np.zeros((len(starts), count + (size + 1) * (size + 2) // 2, WIDTH))
        rows[:, :count] = starts.swapaxes(1, 2)

        def run(part: slice) -> None:
            find_modes(*self.plans[:2], job, effects, first + part.start, rows[part], self.scratch())

        in_threads(run, shares(_USUAL_STEPS * self._costs(job.lengths[first:][: len(starts)])), self.problem.threads)
        flat = rows.swapaxes(1, 2).reshape(-1, rows.shape[1])
        flat[~np.isfinite(flat).all(1)] = np.where(np.arange(flat.shape[1]) == count, np.inf, 0)
        z, score, information = flat[:, :count], flat[:, count + 1 :][:, :size], flat[:, count + 1 + size :]
        return Modes(z, flat[:, count] + np.einsum("ua,ua->u", z, z), score, symmetric(information), effects)

    def descend(self, effects: Effects, z: Array) -> Modes:
        order = self.across.order
        lanes = order[np.minimum(np.arange(len(self.across.lengths) * WIDTH), order.size - 1)]
        return self._descend(self.across, effects, 0, z[lanes].reshape(-1, WIDTH, z.shape[1])).take(self._lanes)

    @cached_property
    def _lanes(self) -> Indices:
        return np.argsort(self.across.order)

    def predict(self, effects: Effects, known: Modes) -> Array:
        """Where z would be if each subject's likelihood were the quadratic that it is at the known modes."""
        chart, moves = self.chart, np.zeros(known.score.shape)
        before, after = (chart.normal_scale(own.values)[chart.typical] for own in (known.effects, effects))
        moves[:, chart.typical] = before - after
        moves[:, chart.place] += known.z @ known.effects.factor.T
        pull = (known.score + np.einsum("uab,ub->ua", known.information, moves))[:, chart.place] @ effects.factor
        return np.asarray(np.linalg.solve(known.precision(effects.factor), pull[..., None])[..., 0], float)

    def follow(self, effects: Effects, known: Modes | None) -> Modes:
        z = self.predict(effects, known) if known else np.zeros((self.subject.size, effects.place.size))
        found = self.descend(effects, z)
        if known and (lost := found.deviance == np.inf).any():
            found = self.descend(effects, np.where(lost[:, None], 0, found.z))
        return found

    def search(self, known: Modes) -> tuple["Solver", Modes]:
        """With each subject's modes that matter, from a vector of starts that includes those known."""
        count, parts, counts = known.z.shape[1], [], []
        table = np.random.default_rng(0).normal(0, _START_SD, (WIDTH // 2, count))
        single = Solver(self.chart, np.ones(self.counts.size, int), self.accuracy)
        for first in range(0, self.counts.size, _SUBJECTS_SEARCHED):
            own = np.arange(*self.first[[first, min(first + _SUBJECTS_SEARCHED, self.counts.size)]])
            starts = np.tile(np.vstack([table, -table]), (self.subject[own[-1]] + 1 - first, 1, 1))
            starts[self.subject[own] - first, own - self.first[self.subject[own]]] = known.z[own]
            found = single._descend(single.alone, known.effects, first, starts)
            chosen = _notable(found)
            parts.append(found.take(chosen))
            counts.append(np.bincount(chosen // WIDTH))
        modes = Modes._make([*map(np.concatenate, zip(*(part[:4] for part in parts), strict=True)), known.effects])
        same = np.array_equal(np.concatenate(counts), self.counts)
        return self if same else replace(self, counts=np.concatenate(counts)), modes


def _notable(found: Modes) -> Indices:
    """Of the modes from each subject's WIDTH starts: the greatest, and any that its nodes would not cover."""
    count, root = found.z.shape[1], found.root()
    z, subjects = found.z.reshape(-1, WIDTH, count), np.arange(len(found.z) // WIDTH)
    left, chosen = found.laplace(root).reshape(-1, WIDTH), []
    bar = left.min(1) - 2 * np.log(_NOTABLE)
    for turn in range(_MOST_MODES):
        best = left.argmin(1)
        chosen.append((subjects * WIDTH + best)[(left.min(1) < bar) | (turn == 0)])
        apart = (z - z[subjects, best, None]) @ root[subjects * WIDTH + best]
        left = np.where((apart**2).sum(2) < _APART**2, np.inf, left)
    every = np.concatenate(chosen)
    return every[np.argsort(every // WIDTH, kind="stable")]
