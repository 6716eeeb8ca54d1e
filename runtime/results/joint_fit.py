"""`halfmax.fit_joint` and its result."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from halfmax.errors import InputError, unknown_name
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds, numbers
from halfmax.inference.profile import Profile
from halfmax.inference.status import Kind
from halfmax.joint.estimate import joint_estimate, moved, multiplier, statistic_cutoff
from halfmax.joint.information import unpacked
from halfmax.joint.model import JointModel
from halfmax.joint.posing import check_noise_is_estimable
from halfmax.joint.problem import joined
from halfmax.joint.profile import Profiler
from halfmax.joint.stage import likeliest
from halfmax.kernel.contract import DOMAINS, Array
from halfmax.present.joint import LISTED_SUBJECTS
from halfmax.results.interval import Interval
from halfmax.results.joint_result import Result
from halfmax.results.question import Question, ask

MOST_PROFILED_SUBJECTS = 1000  # each subject's profile refits all the others
_PROFILED_AT_ONCE = 100  # which bounds the memory
MOST_PROFILE_VALUES = 10_000
_GRID_POINTS, _GRID_REACH = 101, 8.0


class JointFit(Result):
    _strategy, _method = "joint", "profile intervals"
    _most_tabled = LISTED_SUBJECTS  # beyond it, a table has Wald intervals for the subjects' own parameters

    def __init__(self, question: Question) -> None:
        check_noise_is_estimable(question.problem)
        stage = likeliest(question.problem, question.hints, question.start)
        self._stage = replace(stage, estimate=joint_estimate(stage.problem, stage.estimate, question.random()))
        self._intervals: dict[tuple[Any, ...], Interval] = {}
        super().__init__(question, [self._stage])

    @cached_property
    def maximum_likelihood(self) -> "JointFit":
        """The same fit with no correction for bias, and the streams weighted as the likelihood has them."""
        return type(self)(self.question.but(correct_bias=False))

    @cached_property
    def loglik(self) -> float:
        """The greatest log-likelihood, with all its constants and each estimated sigma² at sse/n."""
        n, rss = self.design.n, self._stage.pool.rss[0].sum(0)
        variance = np.where(self.problem.estimated, rss / n + 1e-300, self.problem.sigma**2)
        return float(np.log(self.design.weight).sum() - (n * np.log(2 * np.pi * variance) + rss / variance).sum()) / 2

    def _per_unit(self, values: Array) -> Array:
        """(parameters, subjects): turns a derivative by the solver's coordinate into one by the parameter."""
        return np.where(self.problem.positive[:, None], 1 / values[0].T, 1)

    @cached_property
    def score(self) -> dict[str, Any]:
        """The log-likelihood's gradient at its maximum, and so before any correction. It is 0 but at an edge."""
        best = self._stage.pool.take(slice(1))
        slopes = self.problem.sums(best)[1 : 1 + len(self.model.parameters), 0] * self._per_unit(best.values)
        return self._by_name(np.where(self.problem.own[:, None], slopes, slopes.sum(1, keepdims=True)))

    def _matrices(self, matrices: Array, names: tuple[str, ...]) -> Array:
        scale = self._per_unit(self._stage.estimate.state.values)[:, : matrices.shape[-1]]
        index = np.array([self.model.index(name) for name in names], int)
        return np.asarray((matrices[:, :, 0] * scale * scale[:, None])[np.ix_(index, index)].transpose(2, 0, 1))

    @cached_property
    def information(self) -> Array:
        """The expected information for `shared` once the subjects' own parameters are eliminated."""
        return np.asarray(self._matrices(self._stage.estimate.errors.blocks.schur, self.shared)[0])

    @cached_property
    def information_blocks(self) -> Array:
        """(subjects, free, free): each subject's part of the expected information, in the order of `free`."""
        return self._matrices(self._stage.estimate.errors.information, self.free)

    @cached_property
    def observed_information_blocks(self) -> Array:
        estimate = self._stage.estimate
        sums = self.problem.sums(estimate.state._replace(precision=estimate.errors.sigma**-2.0))
        matrices = unpacked(sums, observed=True)
        for k in np.flatnonzero(self.problem.positive):  # a second derivative by a logarithm includes the first
            matrices[k, k] += sums[1 + k]
        return self._matrices(matrices, self.free)

    @cached_property
    def profile_information(self) -> dict[str, Any]:
        """For each free parameter, the expected information that is left once the others are estimated."""
        estimate = self._stage.estimate
        with np.errstate(all="ignore"):
            left = self._per_unit(estimate.state.values) ** 2 / estimate.errors.blocks.variance[:, 0]
        found = self._by_name(np.where(estimate.errors.regular[:, 0], left, np.nan))
        return {name: found[name] for name in self.free}

    def _profiler(self, k: int) -> Profiler:
        stage, problem = self._stage, self._stage.problem
        optimum, others = stage.estimate.optimum, stage.pool.values[1:]
        if stage.estimate.reweighted and len(others):
            return Profiler(problem, joined(optimum, problem.solve(optimum.at(others))), k)
        return Profiler(problem, optimum if stage.estimate.reweighted else stage.pool, k)

    def _cutoff(self, level: float, cutoff: str | float) -> float:
        if isinstance(cutoff, str):
            if cutoff not in ("auto", "chi2"):
                raise unknown_name("cutoff", cutoff, ["auto", "chi2"])
            auto = statistic_cutoff(self.problem, self._stage.estimate, level)
            return auto if cutoff == "auto" else float(chdtri(1, 1 - level))
        if not (np.ndim(cutoff) == 0 and 0 < cutoff < np.inf):
            raise InputError("A cutoff must be one positive, finite number.")
        return float(cutoff)

    def interval(
        self,
        name: str,
        level: float = 0.95,
        method: str = "profile",
        cutoff: str | float = "auto",
        subject: object = None,
    ) -> Interval:
        """For a shared parameter, or for a subject's own: every subject's, unless one is named.

        `cutoff` is "auto" (by F where a sigma is estimated), "chi2", or a value of the profile statistic.
        """
        check_level(level)
        if method not in ("profile", "wald"):
            raise unknown_name("method", method, ["profile", "wald"])
        (k, cases, _), limit = self._cases(name, subject), self._cutoff(level, cutoff)
        if method == "wald" or not self.problem.free[cases, k].any() or not self._stage.has_noise:
            return self._wald(name, level, method, subject, self._stage.se, normal=cutoff == "chi2")
        if len(cases) > MOST_PROFILED_SUBJECTS:
            raise InputError(
                f"{name} can be profiled for up to {MOST_PROFILED_SUBJECTS:,} {self._noun}s at once, since each "
                'profile refits them all. Name one with `subject`, or use method="wald".'
            )
        key = name, level, limit, subject
        if key not in self._intervals:
            self._intervals[key] = self._interval(name, level, method, subject, *self._ends(k, cases, level, limit))
        return self._intervals[key]

    def _ends(self, k: int, cases: np.ndarray, level: float, cutoff: float) -> tuple[Array, np.ndarray, Array]:
        stage, problem, profiler = self._stage, self.problem, self._profiler(k)
        free = problem.free[cases, k]
        value, reach = stage.values[k, cases[free]], stage.se[k, cases[free]] * multiplier([problem], level)
        with np.errstate(invalid="ignore"):
            steps = np.clip(np.nan_to_num(profiler.to_z(value + reach) - profiler.to_z(value), nan=1.0), 1e-9, 1.0)
        ends, kinds = np.full((2, len(cases)), np.nan), np.zeros((2, len(cases)), np.int8)
        witnesses = np.full((2, len(cases), *problem.free.shape), np.nan)
        inflated, run_off = cutoff * stage.estimate.inflation[k, 0], stage.run_off[k, cases[free]]
        for start in range(0, steps.size, _PROFILED_AT_ONCE):
            some = slice(start, start + _PROFILED_AT_ONCE)
            own = np.flatnonzero(free)[some]
            ends[:, own], kinds[:, own], witnesses[:, own] = profiler.ends(
                cases[own], inflated, steps[some], run_off[some]
            )
        shifted = np.where(kinds == Kind.crossing, moved(problem, ends, -stage.estimate.shift[k, 0], k), ends)
        return (
            shifted,
            np.where((shifted != ends) & np.isin(shifted, problem.bounds[:, k]), Kind.bound, kinds),
            witnesses,
        )

    def _tabled(self, name: str, level: float) -> Interval:
        many = name in self.model.per_subject and len(self.subjects) > self._most_tabled
        return self.interval(name, level, "wald" if many else "profile")

    def _grid(self, name: str, subject: object, profiler: Profiler, centre: Array) -> Array:
        """Over the 99.9% interval, or where that is open, far enough to show it level off."""
        low, high = np.nan_to_num(profiler.to_z(np.array(list(self.interval(name, 0.999, subject=subject)))), nan=0)
        middle = np.clip(profiler.to_z(centre), -_GRID_REACH / 2, _GRID_REACH / 2)
        low = low if abs(low) < 1e300 else min(middle, high) - _GRID_REACH
        high = high if abs(high) < 1e300 else max(middle, low) + _GRID_REACH
        z = np.linspace(low - (high - low) / 20, high + (high - low) / 20, _GRID_POINTS)
        return np.asarray(np.clip(profiler.from_z(z), *self.problem.bounds[:, profiler.k]))

    def profile(self, name: str, values: ArrayLike | None = None, subject: object = None) -> Profile:
        """The best fit with a parameter held at each value, shifted and scaled like its interval by any correction.

        With several streams `sse` is the sum of each one's over its sigma².
        """
        (k, cases, single), estimate, problem = self._cases(name, subject), self._stage.estimate, self.problem
        if not single and len(cases) > 1:
            raise InputError(f"Each {self._noun} has its own {name}. Name one with `subject`.")
        if not problem.free[cases[0], k]:
            raise InputError(f"{name} is fixed, so it has no profile. Fit again with it free.")
        profiler, (low, high) = self._profiler(k), DOMAINS[self.model.spec.parameters[k].domain]
        if values is None:
            values = self._grid(name, self.subjects[cases[0]], profiler, estimate.state.values[0, cases[0], k])
        grid = np.atleast_1d(numbers(values, f"The values of {name}"))
        if grid.ndim > 1 or not 0 < grid.size <= MOST_PROFILE_VALUES or not np.all((grid >= low) & (grid <= high)):
            raise InputError(f"Give from 1 to {MOST_PROFILE_VALUES:,} values of {name}, from {low:g} to {high:g}.")
        found, statistic = profiler.curve(int(cases[0]), moved(problem, grid, estimate.shift[k, 0], k))
        excluded = (grid < problem.bounds[0, k]) | (grid > problem.bounds[1, k])
        sse = found.rss.sum(1) @ (estimate.errors.sigma[0] ** -2.0 if len(self.model.streams) > 1 else np.ones(1))
        statistic = statistic / estimate.inflation[k, 0] if self._stage.has_noise else statistic * np.nan
        columns = zip(self.model.parameters, problem.own, found.values.transpose(2, 0, 1), strict=True)
        params = {name: column if own else column[:, 0] for name, own, column in columns}
        return Profile(
            name, grid, np.where(excluded, np.inf, sse), np.where(excluded, np.inf, statistic), lambda: params
        )


def fit_joint(
    model: str | JointModel,
    data: object,
    *,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: Mapping[str, float] | float | None = None,
    start: Mapping[str, ArrayLike] | None = None,
    correct_bias: bool = True,
    threads: int | None = None,
    **reading: Any,
) -> JointFit:
    """Fit every stream and subject at once.

    model: a `JointModel`, or a ready-made one's name.
    data: a path, a data frame or a mapping, with the columns subject, stream, y and the model's inputs.
    fixed, start: a number, or for a subject's own parameter one each, with NaN for a subject that is left out.
    bounds: pairs (lower, upper), with None for no bound.
    sigma: the noise of each stream for which it is known. The others' is estimated.
    correct_bias: False gives plain maximum likelihood.
    reading: `columns` and `streams` map the model's names to the table's; and `exclude`, `ignore`, `sheet`,
        `decimal` and `encoding`, as for `fit_table`.
    """
    options = {"fixed": fixed, "bounds": bounds, "sigma": sigma, "start": start}
    return JointFit(ask(model, data, reading, **options, correct_bias=correct_bias, threads=threads))
