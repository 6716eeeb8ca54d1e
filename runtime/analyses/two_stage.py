"""`halfmax.fit_two_stage`, its bootstrap, and `halfmax.compare_strategies`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from halfmax.analyses.population import fit_population
from halfmax.errors import InputError, check_whole, unknown_name
from halfmax.files.table import listed
from halfmax.formatting import aligned, number
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds
from halfmax.joint.estimate import joint_estimate, moved, multiplier, second_estimate, standard_errors
from halfmax.joint.information import diagonal
from halfmax.joint.model import JointModel, Names, as_joint_model, as_names
from halfmax.joint.noise import Noise
from halfmax.joint.posing import check_noise_is_estimable, split
from halfmax.joint.quantities import parameter_quantity
from halfmax.joint.stage import Stage, likeliest
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.parallel import map_chunks
from halfmax.present.joint import noise_notes
from halfmax.present.notebook import strategies_html
from halfmax.results.interval import Interval
from halfmax.results.joint_fit import JointFit
from halfmax.results.joint_result import Result
from halfmax.results.population_fit import PopulationFit
from halfmax.results.question import Question, ask

MOST_REPLICATES = 10_000_000
_CHUNK_POINTS = 1 << 15
INCLUDES = {
    "two-stage, conditional": "the second stage's noise only: it leaves out the first stage's error",
    "two-stage": "the second stage's noise, and the first stage's error carried forward",
    "joint": "every stream's noise, with all the parameters estimated together",
}


def _check_first_stage_suffices(first: Stage, second: Stage) -> None:
    """Otherwise the second stage would be fitted to values that are arbitrary."""
    needed = first.unidentified & (diagonal(second.estimate.errors.information)[:, 0] > 0)
    if needed.any():
        problem = first.problem
        names = ", ".join(np.array(problem.model.parameters)[needed.any(1)])
        whose = listed([str(name) for name in problem.design.subjects[needed.any(0)]])
        raise InputError(
            f"The first stage has too few observations to determine {names} for {whose}, and the second needs them. "
            "Fit jointly, fix a parameter, or leave those subjects out."
        )


def chunks(replicates: object, seed: object, points: int) -> list[tuple[int, int]]:
    """Each chunk's number and size. They depend on the job alone, so neither threads nor a cluster change a result."""
    count = check_whole(replicates, "replicates", 2, MOST_REPLICATES)
    check_whole(seed, "seed", 0, 2**63)
    size = max(1, _CHUNK_POINTS // points)
    return [(index, min(size, count - first)) for index, first in enumerate(range(0, count, size))]


@dataclass(frozen=True, repr=False)
class Bootstrap:
    """`estimates` has each shared parameter's value in every replicate, before any correction for bias."""

    fit: "TwoStageFit"
    resample: str
    estimates: dict[str, Array]

    @cached_property
    def se(self) -> dict[str, float]:
        """Half the central 68% of the replicates, since an estimate that can run off has no standard deviation."""
        return {name: float(np.diff(self._quantiles(name, 0.6827))[0] / 2) for name in self.estimates}

    def _quantiles(self, name: str, level: float) -> Array:
        if name not in self.estimates:
            raise unknown_name("shared parameter", name, self.estimates)
        problem, k = self.fit.problem, self.fit.model.index(name)
        low, middle, high = np.quantile(self.estimates[name], [(1 - level) / 2, 0.5, (1 + level) / 2])
        shift = np.log(np.array([low, high]) / middle) if problem.positive[k] else np.array([low, high]) - middle
        return moved(problem, np.array(self.fit.params[name] if np.isfinite(self.fit.se[name]) else np.nan), shift, k)

    def interval(self, name: str, level: float = 0.95) -> Interval:
        """The replicates' percentiles, moved so that their median is the estimate. Unmoved, they double a bias."""
        check_level(level)
        ends = self._quantiles(name, level)[:, None]
        return self.fit._between(parameter_quantity(self.fit.problem, name, None), level, "bootstrap", ends)

    def summary(self, level: float = 0.95) -> str:
        count = len(next(iter(self.estimates.values())))
        title = f"{100 * level:g}% bootstrap intervals, from {count:,} repeats of both stages with new {self.resample}:"
        return "\n".join([title, *(f"  {self.interval(n, level)}, SE {number(se)}" for n, se in self.se.items())])

    def __repr__(self) -> str:
        return self.summary()


class TwoStageFit(Result):
    """`se` and the default intervals carry the first stage's error forward."""

    _strategy, _method = "two-stage", "Wald intervals, with the first stage's error carried forward"

    @staticmethod
    def _solve(question: Question) -> tuple[Stage, ...]:
        early, late = split(question.problem, question.options["first"])
        check_noise_is_estimable(early)
        check_noise_is_estimable(late)
        random, first = question.random(), likeliest(early, question.hints, question.start)
        first = replace(first, estimate=joint_estimate(first.problem, first.estimate, random))
        second = likeliest(late.after(first.estimate.state), question.hints, question.start)
        _check_first_stage_suffices(first, second)
        problems = first.problem, second.problem
        return first, replace(second, estimate=second_estimate(problems, first.estimate, second.estimate, random))

    @cached_property
    def _conditional(self) -> Array:
        return np.asarray(self._gathered(lambda stage: standard_errors(stage.problem, stage.estimate, True)[:, 0]))

    @cached_property
    def conditional_se(self) -> dict[str, Any]:
        """Standard errors that leave out the first stage, by taking its estimates as exact. They are too small."""
        return self._by_name(self._conditional)

    @cached_property
    def second(self) -> tuple[str, ...]:
        """The shared parameters of the second stage."""
        return tuple(name for name in self.shared if self.stages[1].problem.moving[self.model.index(name)])

    def interval(self, name: str, level: float = 0.95, method: str = "wald", subject: object = None) -> Interval:
        """`method` is "wald", with the first stage's error carried forward, or "conditional", without it."""
        if method not in ("wald", "conditional"):
            raise unknown_name("method", method, ["wald", "conditional"])
        se = self._conditional if method == "conditional" else self._gathered(lambda stage: stage.se)
        quantity, k = parameter_quantity(self.problem, name, self._subject(subject)), self.model.index(name)
        used = [stage.problem for stage in self.stages[: 1 if self.stages[0].problem.moving[k] else None]]
        reach = se[k, quantity.subject] * multiplier(used, level)
        estimate = self._gathered(lambda stage: stage.values)[k, quantity.subject]
        return self._between(quantity, level, method, np.array([estimate - reach, estimate + reach]))

    def bootstrap(self, replicates: int = 2000, seed: int = 0, resample: str = "noise") -> Bootstrap:
        """Repeat both stages, on new "noise" about the fitted curves or on "subjects" drawn with replacement."""
        if resample not in ("noise", "subjects"):
            raise unknown_name("way to resample", resample, ["noise", "subjects"])
        count = len(self.subjects)
        if not self.shared or (resample == "subjects" and count < 10):
            raise InputError(
                "A bootstrap is of shared parameters, and one of subjects needs at least 10. Resample noise."
            )
        sigma = np.array([[self._stage_of(r).estimate.errors.sigma[0, r] for r in range(len(self.model.streams))]])
        fitted = self.stages[1].estimate.state.with_noise_held(sigma)
        mean, stages = self.problem.mean(fitted.values), [replace(stage.problem, threads=1) for stage in self.stages]

        def repeat(chunk: tuple[int, int]) -> Array:
            random, size, copies = np.random.default_rng([seed, chunk[0]]), chunk[1], None
            state = fitted.take(np.zeros(size, int))
            if resample == "noise":
                state = state._replace(y=self.problem.draw(random, mean, fitted, size))
            else:
                copies = random.multinomial(count, np.full(count, 1 / count), size).astype(float)
            for problem, stage in zip(stages, self.stages, strict=True):
                counts = stage.estimate.optimum.counts.repeat(size, 0)
                state = problem.solve(state._replace(counts=counts), copies=copies)
            return state.values[:, 0].copy()

        found = np.concatenate(list(map_chunks(repeat, chunks(replicates, seed, self.n), self.problem.threads)))
        return Bootstrap(self, resample, {name: found[:, self.model.index(name)] for name in self.shared})

    def summary(self, level: float = 0.95) -> str:
        errors = (f"{name} {number(self.se[name])}, or {number(self.conditional_se[name])}" for name in self.second)
        lines = [
            f"Standard error of {text} conditional on the first stage, whose error that leaves out." for text in errors
        ]
        return "\n".join([super().summary(level), *lines])


@dataclass(frozen=True, repr=False)
class Strategies:
    """The same data fitted both ways."""

    two_stage: TwoStageFit | PopulationFit
    joint: JointFit | PopulationFit
    level: float

    def to_frame(self) -> pl.DataFrame:
        """Three rows for each shared parameter of the second stage."""
        staged, joint, rows = self.two_stage, self.joint, []
        for name in staged.second:
            found = (
                (staged.conditional_se[name], staged.interval(name, self.level, "conditional")),
                (staged.se[name], staged.interval(name, self.level)),
                (joint.se[name], joint.interval(name, self.level)),
            )
            for (strategy, includes), (se, interval) in zip(INCLUDES.items(), found, strict=True):
                rows.append((name, strategy, interval.estimate, se, interval.lower, interval.upper, includes))
        schema = ["parameter", "strategy", "estimate", "se", "lower", "upper", "includes"]
        return pl.DataFrame(rows, schema=schema, orient="row")

    def _repr_html_(self) -> str:
        return strategies_html(self)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.joint.design.notes])

    def summary(self) -> str:
        rows = [("parameter", "strategy", "estimate", "SE", f"{100 * self.level:g}% interval")]
        for name, strategy, estimate, se, lower, upper, _ in self.to_frame().iter_rows():
            middle, low, high = (number(value, upper - lower) for value in (estimate, lower, upper))
            rows.append((name, strategy, middle, number(se), f"{low} to {high}"))
        meanings = [f"  {strategy}: {text}" for strategy, text in INCLUDES.items()]
        reasons = [
            f"{fit._strategy.capitalize()} fit: {fit.reason}" for fit in (self.two_stage, self.joint) if fit.reason
        ]
        notes = noise_notes(self.joint) if isinstance(self.joint, JointFit) else []
        return "\n".join([*aligned(rows), "What each error includes:", *meanings, *reasons, *notes])


def fit_two_stage(
    model: str | JointModel,
    data: object,
    first: Names | None = None,
    *,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: Mapping[str, float] | float | None = None,
    noise: Noise = None,
    start: Mapping[str, ArrayLike] | None = None,
    correct_bias: bool = True,
    threads: int | None = None,
    **reading: Any,
) -> TwoStageFit:
    """Fit the streams `first` (by default the model's first) alone, and then the others with those estimates held.

    The other arguments are those of `fit_joint`.
    """
    options = {"fixed": fixed, "bounds": bounds, "sigma": sigma, "start": start, "correct_bias": correct_bias}
    first = None if first is None else as_names(first)
    return TwoStageFit(ask(model, data, reading, **options, noise=noise, first=first, threads=threads))


def compare_strategies(
    model: str | JointModel, data: object, first: Names | None = None, *, level: float = 0.95, **options: Any
) -> Strategies:
    """Two-stage beside joint, with what each standard error includes.

    The options are those of `fit_joint`, or with `random` among them those of `fit_population`.
    """
    check_level(level)
    if "random" in options:
        early = fit_population(model, data, first=first or as_joint_model(model).streams[0], **options)
        return Strategies(early, PopulationFit(early.question.but(first=None)), level)
    staged = fit_two_stage(model, data, first, **options)
    if not staged.second:
        raise InputError("The second stage has no shared parameter to compare. Share one, or fit each way apart.")
    return Strategies(staged, JointFit(staged.question), level)
