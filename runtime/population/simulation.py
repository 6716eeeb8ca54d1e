"""New subjects from a fitted population."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.joint.histories import Histories
from halfmax.joint.problem import Problem
from halfmax.joint.responses import input_grid, predicted
from halfmax.kernel.contract import Array, Indices
from halfmax.population.chart import Chart

MOST_SIMULATED = 20_000_000  # responses


class Simulated(NamedTuple):
    """Flat, but for `values`, which are (subjects, parameters)."""

    values: Array
    subject: Indices
    stream: Indices
    inputs: Array  # (inputs, responses)
    mean: Array
    y: Array  # with trials, a proportion
    trials: Array  # NaN for a response that has none


class Population(NamedTuple):
    chart: Chart
    position: Array
    random: np.random.Generator

    def subjects(self, *shape: int) -> Array:
        """(*shape, parameters)."""
        effects = self.chart.effects(self.position)
        z = self.random.standard_normal((*shape, effects.place.size))
        return self.chart.with_effects(effects, z @ effects.factor.T)

    def responses(self, stream: int, mean: Array, weight: Array) -> Array:
        """NaN where the model has no value."""
        _, own, _, place = list(self.chart.problem.each())[stream]
        noise = self.chart.values(self.position)[self.chart.noise][place]
        with np.errstate(all="ignore"):
            return np.where(np.isfinite(mean), own.draw(self.random, np.nan_to_num(mean), weight, *noise), np.nan)

    def _like_the_study(self, problem: Problem, count: int | None, responses: float) -> Problem:
        """Each of the study's subjects as often as goes into `count`, and the rest at random."""
        whole, rest = divmod(count or len(problem.free), studied := len(problem.free))
        if (size := round((whole * studied + rest) * responses)) > MOST_SIMULATED:
            raise InputError(
                f"A simulation can have {MOST_SIMULATED:,} responses, not {size:,}. Ask for fewer subjects."
            )
        chosen = np.r_[np.arange(studied).repeat(whole), self.random.choice(studied, rest, replace=False)]
        return problem.take(np.sort(chosen))

    def _observed(
        self, values: Array, subject: Indices, stream: Indices, inputs: Array, mean: Array, weight: Array
    ) -> Simulated:
        y, trials = np.empty(mean.size), np.full(mean.size, np.nan)
        for r, own in enumerate(self.chart.problem.likelihoods):
            here = stream == r
            y[here] = self.responses(r, mean[here], weight[here])
            trials[here] = weight[here] if own.has_trials else np.nan
        return Simulated(values, subject, stream, inputs, mean, y, trials)

    def of_design(self, count: int | None) -> Simulated:
        """With the doses, covariates and samples of the study's subjects."""
        problem = self._like_the_study(self.chart.problem, count, self.chart.problem.n / len(self.chart.problem.free))
        design, values = problem.design, self.subjects(len(problem.free))
        mean = problem.mean(values[None])[0]
        return self._observed(values, design.subject, design.stream, design.inputs, mean, design.weight)

    def at_inputs(
        self, study: Problem, count: int | None, x: Any, streams: list[int], regimen: Histories | None
    ) -> Simulated:
        """An input that is not given, such as a covariate, is that of one of the study's subjects."""
        lengths = (np.shape(own)[-1] for own in (x.values() if isinstance(x, Mapping) else [x]) if np.ndim(own))
        problem, parts = self._like_the_study(study, count, max(lengths, default=1) * len(streams)), []
        everyone, values = np.arange(len(problem.free)), self.subjects(len(problem.free))
        for r in streams:
            grid = input_grid(problem, x, r, everyone, regimen)[0][..., : len(study.model.inputs)]
            recorded = np.full((everyone.size, 1, grid.shape[2]), np.nan)
            recorded[problem.design.subject, 0] = problem.design.inputs.T
            grid = np.where(np.isnan(grid), recorded, grid)
            mean, usual = predicted(problem, values, x, r, regimen).ravel(), study.design.weight[study.design.span(r)]
            each = (np.full(mean.size, own) for own in (r, np.quantile(usual, 0.5, method="nearest")))
            parts.append((everyone.repeat(grid.shape[1]), next(each), grid.reshape(mean.size, -1).T, mean, next(each)))
        return self._observed(values, *(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True)))
