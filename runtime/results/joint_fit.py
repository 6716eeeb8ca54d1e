"""`halfmax.fit_joint` and its result."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from halfmax.assess import joint_criteria, joint_diagnostics
from halfmax.errors import InputError
from halfmax.inference.cutoff import Cutoff
from halfmax.inference.data import Bounds, numbers
from halfmax.inference.inverse import NOTES
from halfmax.inference.profile import CONTOUR_POINTS, GRID_LEVEL, GRID_POINTS, Contour, Profile, grid_over
from halfmax.inference.spans import Span, carried_over
from halfmax.joint import quantities, responses
from halfmax.joint.estimate import joint_estimate, multiplier
from halfmax.joint.exposure import Window
from halfmax.joint.holding import Inverse, Parameter
from halfmax.joint.information import differenced_information, unpacked
from halfmax.joint.model import JointModel
from halfmax.joint.noise import Noise
from halfmax.joint.posing import check_noise_is_estimable
from halfmax.joint.profile import held_fits, held_pairs, profile_span, wald_span
from halfmax.joint.quantities import Curve, JointQuantity
from halfmax.joint.stage import Stage, likeliest
from halfmax.joint.surface import Surface
from halfmax.joint.target import JointTarget
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.present.joint import LISTED_SUBJECTS
from halfmax.results.interval import Interval, check_method
from halfmax.results.joint_result import Result
from halfmax.results.question import Question, ask

MOST_PROFILED_SUBJECTS = 1000  # each subject's profile refits all the others
MOST_PROFILE_VALUES = 10_000


class JointFit(Result):
    _strategy, _method = "joint", "profile intervals"
    _most_tabled = LISTED_SUBJECTS  # beyond it, a table has Wald intervals for the subjects' own parameters

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        (stage,) = self.stages
        self._stage, self._surface = stage, Surface(stage.problem, stage.estimate, stage.pool, stage.values, stage.se)
        self._spans: dict[tuple[Any, ...], Span] = {}

    @staticmethod
    def _solve(question: Question) -> tuple[Stage, ...]:
        check_noise_is_estimable(question.problem)
        stage = likeliest(question.problem, question.hints, question.start)
        return (replace(stage, estimate=joint_estimate(stage.problem, stage.estimate, question.random())),)

    @cached_property
    def loglik(self) -> float:
        """The greatest log-likelihood, with all its constants, and any noise that is estimated at its likeliest."""
        return joint_criteria.log_likelihood(self._stage)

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
        state = estimate.state.with_noise_held(estimate.errors.sigma)
        sums = self.problem.sums(state)
        matrices = differenced_information(self.problem, state) if self.design.histories else unpacked(sums, True)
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

    @cached_property
    def r2(self) -> Any:
        """Of each stream, about its mean over all the subjects."""
        return self._by_stream(joint_criteria.r_squared)

    @cached_property
    def aic(self) -> float:
        """Of the maximum-likelihood fit, as is `aicc`."""
        return joint_criteria.aic(self._stage)

    @cached_property
    def aicc(self) -> float:
        return joint_criteria.aicc(self._stage)

    @cached_property
    def independence(self) -> dict[str, Any]:
        """For each free parameter: 1 if no other can stand in for it, and 0 if it is redundant."""
        found = self._by_name(joint_criteria.independence(self._stage))
        return {name: found[name] for name in self.free}

    @property
    def goodness(self) -> Any:
        """For each stream: standardised residuals, lack of fit, and flags for patterns, uneven spread and outliers."""
        return self._goodness

    def points(self) -> pl.DataFrame:
        """A row for each observation. Its standardised residual allows for leverage."""
        table = super().points()
        standardised, outlier = np.empty(self.n), np.empty(self.n, bool)
        for name, own in self._goodness.items():
            rows = (table["stream"] == name).to_numpy()
            standardised[rows], outlier[rows] = own.standardised_residuals, own.outliers
        return table.with_columns(standardised=standardised, outlier=outlier)

    def diagnose(self, level: float = 0.95) -> joint_diagnostics.JointDiagnostics:
        """Up to as many subjects as a table profiles, `wald_disagrees` has their own parameters too."""
        names = [name for name in self.model.parameters if self._tabled_method(name) == "profile"]
        spans = {name: [self.interval(name, level, way).span for way in ("profile", "wald")] for name in names}
        return joint_diagnostics.diagnose(self._surface, level, spans, self._by_name)

    def _is_exposure(self, name: object) -> bool:
        is_named = (
            isinstance(name, str) and name.casefold() in responses.EXPOSURES and name not in self.model.parameters
        )
        return is_named and self._noun == "subject" and self.model.for_any_doses() is not None

    def _quantity(
        self, name: str, subject: object, stream: str | None = None, doses: object = None, between: Window | None = None
    ) -> JointQuantity:
        if self._is_exposure(name):
            asked = self.model.stream(stream or self.model.streams[0]), self._subject(subject)
            return responses.exposure_quantity(self._surface, name, *asked, self._regimen(doses), between)
        if any(option is not None for option in (stream, doses, between)):
            raise InputError(
                "`stream`, `doses` and `between` are for the AUC, Cmax or half-life of a model with `states`."
            )
        curve = Curve(*self.question.options.get("curve", ()))
        return quantities.quantity_of(self._stage.problem, curve, name, self._subject(subject))

    def _of_one_group(self, name: str, subject: object) -> tuple["JointFit", str, object]:
        """The fit, expression and subject that stand for a name. A fit of groups also takes one that names several."""
        return self._for_any_doses if self._is_exposure(name) else self, name, subject

    def _span(self, quantity: JointQuantity, level: float, method: str, cutoff: Cutoff, kept: bool = False) -> Span:
        """`kept`: whether its name and subjects tell it from every other, so that the answer can be used again."""
        check_method(method, level)
        limit, normal = self._surface.cutoff(level, cutoff), isinstance(cutoff, str) and cutoff == "chi2"
        if method == "wald" or self._why_no_intervals:
            reach = np.nan if self._why_no_intervals else multiplier([] if normal else [self.problem], level)
            return wald_span(self._surface, quantity, reach)
        if quantity.base:
            return carried_over(
                self._span(quantity.base, level, method, cutoff, kept), quantity.from_base, quantity.rising
            )
        if len(quantity.subject) > MOST_PROFILED_SUBJECTS and not quantity.fixed.all():
            raise InputError(
                f"{quantity.name} can be profiled for up to {MOST_PROFILED_SUBJECTS:,} {self._noun}s at once, since "
                'each profile refits them all. Name one with `subject`, or use method="wald".'
            )
        key = quantity.name, quantity.subject.tobytes(), quantity.single, limit
        spans = self._spans if kept else {}
        if key not in spans:
            spans[key] = profile_span(self._surface, quantity, limit)
        return spans[key]

    def interval(
        self,
        name: str,
        level: float = 0.95,
        method: str = "profile",
        cutoff: Cutoff = "auto",
        subject: object = None,
        *,
        stream: str | None = None,
        doses: object = None,
        between: Window | None = None,
    ) -> Interval:
        """For a parameter or an expression. One that involves a subject's own has every subject's, unless one is named.

        In a fit of groups it may name them instead, as in "C[A375]/C[SW620]".
        `cutoff` is "auto" (by F where a sigma is estimated), "chi2", or a value of the profile statistic.
        With `states`, "AUC", "Cmax" and "half-life" are those of `stream`, by default the first. The first two are for
        each subject's own doses or for `doses`, as `predict` takes them, and `between` two times.
        """
        fit, text, subject = self._of_one_group(name, subject)
        quantity = fit._quantity(text, subject, stream, doses, between)
        kept = all(option is None for option in (stream, doses, between))
        found = fit._interval(quantity, level, method, fit._span(quantity, level, method, cutoff, kept))
        return found if text == name else replace(found, name=name)

    def band(
        self,
        x: Any = None,
        level: float = 0.95,
        method: str = "profile",
        cutoff: Cutoff = "auto",
        stream: str | None = None,
        subject: object = None,
        doses: object = None,
    ) -> Interval:
        """The interval of a stream's mean for each subject, or for one. Inputs and doses are given as to `predict`."""
        fit = self if doses is None else self._for_any_doses
        asked = self._stream(stream), self._subject(subject), fit._regimen(doses)
        quantity = responses.band_quantity(fit._stage.problem, x, *asked)
        span = fit._span(quantity, level, method, cutoff)
        if self.question.options.get("log_response"):
            span = carried_over(span, partial(np.power, 10.0), rising=True)
        return self._interval(quantity, level, method, span)

    def invert(
        self,
        response: ArrayLike,
        level: float = 0.95,
        weight: ArrayLike | None = None,
        cutoff: Cutoff = "auto",
        stream: str | None = None,
        subject: object = None,
    ) -> Interval:
        """The first input, such as a dose or a time, at which each subject's mean is `response`. See `Fit.invert`."""
        readings = numbers(response, "The responses")
        weights = numbers(np.inf if weight is None else weight, "The readings' weights")
        if np.isinf(readings).any() or not (weights > 0).all():
            raise InputError("A response to invert must be finite, or NaN if it is missing, and its weight positive.")
        if self.question.options.get("log_response"):
            readings = np.asarray(np.log10(np.where(readings > 0, readings, np.nan)))
        asked = self._stream(stream), self._subject(subject)
        dose = responses.dose_quantity(self._stage.problem, readings, weights, *asked)

        def notes() -> np.ndarray:
            target = cast(Inverse, dose.make(self._surface, np.arange(dose.subject.size), 1.0))
            return np.asarray(NOTES[target.crossings(target.of(target.fit.state))[1]].reshape(dose.subject.shape))

        return self._interval(dose, level, "profile", self._span(dose, level, "profile", cutoff)._replace(notes=notes))

    def _tabled_method(self, name: str) -> str:
        return "wald" if name in self.model.per_subject and len(self.subjects) > self._most_tabled else "profile"

    def _tabled(self, name: str, level: float) -> Interval:
        return self.interval(name, level, self._tabled_method(name))

    def _axis(self, name: str, subject: object, values: ArrayLike | None, points: int) -> tuple[JointTarget, Array]:
        """One case's target, and the values at which to hold it."""
        quantity = self._quantity(name, subject)
        if quantity.subject.size > 1:
            raise InputError(f"Each {self._noun} has its own {name}. Name one with `subject`.")
        if quantity.fixed[0]:
            raise InputError(f"{name} is fixed, so it has no profile. Fit again with it free.")
        target = quantity.make(self._surface, np.zeros(1, int), self._surface.cutoff(GRID_LEVEL))
        if values is None:
            return target, grid_over(target, self._span(quantity, GRID_LEVEL, "profile", "auto", True).ends, points)[0]
        grid, (low, high) = np.atleast_1d(numbers(values, f"The values of {name}")), target.limits()[0]
        if grid.ndim > 1 or not 0 < grid.size <= MOST_PROFILE_VALUES or not np.all((grid >= low) & (grid <= high)):
            raise InputError(f"Give from 1 to {MOST_PROFILE_VALUES:,} values of {name}, from {low:g} to {high:g}.")
        return target, grid

    def _statistic(self, objective: Array, inflation: Array) -> Array:
        return np.asarray(self._surface.statistic(objective) / (inflation if self._stage.has_noise else np.nan))

    def profile(self, name: str, values: ArrayLike | None = None, subject: object = None) -> Profile:
        """The best fit with a quantity held at each value, shifted and scaled like its interval by any correction.

        With several streams `sse` is the sum of each one's over its sigma², or under likelihoods the deviance.
        """
        fit, text, subject = self._of_one_group(name, subject)
        if fit is not self:
            return replace(fit.profile(text, values, subject), name=name)
        target, grid = self._axis(name, subject, values, GRID_POINTS)
        objective, sse, found = held_fits(target, grid)
        columns = zip(self.model.parameters, self.problem.own, found.transpose(2, 0, 1), strict=True)
        params = {name: column if own else column[:, 0] for name, own, column in columns}
        return Profile(name, grid, sse, self._statistic(objective, target.inflation), lambda: params)

    def contour(
        self,
        first: str,
        second: str,
        first_values: ArrayLike | None = None,
        second_values: ArrayLike | None = None,
        subject: object = None,
    ) -> Contour:
        """The best fit with two parameters held at each pair of values. A correction widens it by their mean."""
        if self.model.index(first) == self.model.index(second):
            raise InputError("A contour needs two different parameters.")
        one, rows = self._axis(first, subject, first_values, CONTOUR_POINTS)
        other, columns = self._axis(second, subject, second_values, CONTOUR_POINTS)
        objective, sse = held_pairs(cast(Parameter, one), cast(Parameter, other), (rows, columns))
        statistic = self._statistic(objective, (one.inflation + other.inflation) / 2)
        return Contour((first, second), (rows, columns), sse, statistic)


def fit_joint(
    model: str | JointModel,
    data: object,
    *,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: Mapping[str, float] | float | None = None,
    noise: Noise = None,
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
    noise: a noise model's name, as for `fit`, or one for each stream by name. By default it is "constant", or
        "binomial" for a stream with trials.
    correct_bias: False gives plain maximum likelihood.
    reading: `columns` and `streams` map the model's names to the table's; and `exclude`, `ignore`, `trials`, `loq`,
        `uloq`, `sheet`, `decimal` and `encoding`, as for `fit_table`.
    """
    options = {"fixed": fixed, "bounds": bounds, "sigma": sigma, "noise": noise, "start": start}
    return JointFit(ask(model, data, reading, **options, correct_bias=correct_bias, threads=threads))
