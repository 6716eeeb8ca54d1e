"""What joint and two-stage fits have in common."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from halfmax.assess.joint_goodness import ByStream, stream_goodness
from halfmax.assess.joint_points import joint_points
from halfmax.inference.spans import Span, only_case, plain_span
from halfmax.inference.status import STATUS_NAMES, Kind
from halfmax.joint.branches import equivalence
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.quantities import JointQuantity
from halfmax.joint.responses import predicted
from halfmax.joint.stage import Stage, worst
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.present import joint_wording
from halfmax.present.joint import frame, summary
from halfmax.present.notebook import joint_html
from halfmax.present.wording import NO_NOISE, rival_notes, rival_sentence
from halfmax.results.answer import Answer
from halfmax.results.interval import Context, Interval
from halfmax.results.question import Question


class Result(Answer):
    """A shared parameter's results are numbers. A subject's own are arrays, in the order of `subjects`."""

    _strategy: ClassVar[str]
    _method: ClassVar[str]

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.stages, self.df = self._solve(question), self.problem.df
        self.corrected = any(bool(stage.estimate.corrected[0]) for stage in self.stages)  # for bias

    @staticmethod
    def _solve(question: Question) -> tuple[Stage, ...]:
        raise NotImplementedError

    def _gathered(self, read: Callable[[Stage], Any]) -> Any:
        """Each parameter's row from the stage that fits it."""
        first, last = self.stages[0], self.stages[-1]
        return read(last) if first is last else np.where(first.problem.moving[:, None], read(first), read(last))

    def _by_name(self, array: Array) -> dict[str, Any]:
        rows = zip(self.model.parameters, self.problem.own, array, strict=True)
        return {name: row.copy() if own else float(row[0]) for name, own, row in rows}

    def _by_stream(self, read: Callable[[Stage], Array]) -> Any:
        values = np.where(self.stages[0].problem.streams, read(self.stages[0]), read(self.stages[-1]))
        return self._of_streams(values.tolist())

    @cached_property
    def maximum_likelihood(self) -> Self:
        """The same fit with no correction for bias, and the streams weighted as the likelihood has them."""
        return type(self)(self.question.but(correct_bias=False))

    @cached_property
    def params(self) -> dict[str, Any]:
        """The estimates. One that runs off is 0 or ±inf, and one that the data leave undetermined is NaN."""
        return self._by_name(self._gathered(lambda stage: stage.values))

    @cached_property
    def se(self) -> dict[str, Any]:
        """Standard errors. NaN unless the estimate is free, finite and off its bounds."""
        return self._by_name(self._gathered(lambda stage: stage.se))

    @cached_property
    def equivalent(self) -> np.ndarray:
        """For each subject, a list of other parameters with the same curves, which the intervals leave out."""
        rules, values = equivalence(self.problem), self._gathered(lambda stage: stage.values)
        # What moves a shared parameter must do so for every subject alike.
        apart = tuple(own for own in rules.generators if not rules.image(own, values)[1].any())
        rules = replace(rules, left_out=rules.left_out + apart)
        return np.fromiter((rules.take(s).others(own) for s, own in enumerate(values.T)), object, len(self.subjects))

    @cached_property
    def _rival(self) -> Array:
        return equivalence(self.problem).rival(self._gathered(lambda stage: stage.values))

    @cached_property
    def _rivals(self) -> dict[Any, str]:
        """By subject, where there is an equivalent solution that is more than a relabelling."""
        values = self._gathered(lambda stage: stage.values)
        return {
            self.subjects[s]: rival_sentence(self.model.parameters, values[:, s], self._rival[:, s])
            for s in np.flatnonzero(~np.isnan(self._rival).all(0))
        }

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name, moving in zip(self.model.parameters, self.problem.moving, strict=True) if moving)

    @cached_property
    def shared(self) -> tuple[str, ...]:
        """The free parameters that all the subjects share."""
        return tuple(name for name in self.free if name not in self.model.per_subject)

    @cached_property
    def sse(self) -> Any:
        """Each stream's weighted sum of squared residuals, or what stands for it under its noise, as for a curve."""
        return self._by_stream(lambda stage: stage.problem.sse(stage.estimate.state)[0])

    def _stage_of(self, stream: int) -> Stage:
        return self.stages[0] if self.stages[0].problem.streams[stream] else self.stages[-1]

    def _of_streams(self, values: list[Any]) -> Any:
        return dict(zip(self.model.streams, values, strict=True))

    @cached_property
    def noise(self) -> Any:
        """The name of each stream's noise model."""
        return self._of_streams([own.name for own in self.problem.likelihoods])

    def _noise_params(self, stream: int) -> dict[str, float]:
        return self._stage_of(stream).noise_parameters(stream, self.question.options.get("correct_bias", True))

    @cached_property
    def noise_params(self) -> Any:
        """Each stream's, such as "cv". Empty under constant noise.

        They are by maximum likelihood, but unless `correct_bias` is off they allow for the degrees of freedom that the
        subjects' own parameters take.
        """
        return self._of_streams(list(map(self._noise_params, range(len(self.model.streams)))))

    @cached_property
    def _goodness(self) -> ByStream:
        found = {name: own for stage in self.stages for name, own in stream_goodness(stage, self._noun).items()}
        return ByStream({name: found[name] for name in self.model.streams})

    @cached_property
    def sigma(self) -> Any:
        """Each stream's noise: as given, or else sqrt(sse/df), where df allows for every parameter that fits it."""
        return self._by_stream(lambda stage: stage.sigma)

    @cached_property
    def bias(self) -> dict[str, float]:
        """The simulated bias of each shared parameter before any correction. NaN where it was not estimated."""
        shift, before = (
            self._gathered(lambda s: s.estimate.bias),
            self._gathered(lambda s: s.estimate.optimum.values[0].T[:, :1]),
        )
        with np.errstate(over="ignore"):
            bias = np.where(self.problem.positive[:, None], -before * np.expm1(-shift), shift)[:, 0]
        return {name: float(bias[self.model.index(name)]) for name in self.shared}

    @cached_property
    def _statuses(self) -> np.ndarray:
        return np.asarray(self._gathered(lambda stage: stage.status))

    @cached_property
    def subject_status(self) -> np.ndarray:
        """Of each subject's own parameters."""
        return np.asarray(STATUS_NAMES[worst(self._statuses[self.problem.own])])

    @cached_property
    def subject_reasons(self) -> dict[Any, str]:
        """For each subject whose status is not "ok", what its parameters do."""
        return {
            self.subjects[s]: joint_wording.remarks(self, s)
            for s in np.flatnonzero(self.subject_status != "ok").tolist()
        }

    @cached_property
    def status(self) -> str:
        """As for a curve. It is the shared parameters' status: one subject at an edge leaves the fit "ok"."""
        if any(stage.failed for stage in self.stages):
            return "failed"
        judged = self._statuses[~self.problem.own] if self.shared and self._noun == "subject" else self._statuses
        return str(STATUS_NAMES[worst(judged.reshape(-1, 1))[0]])

    @cached_property
    def reason(self) -> str:
        """The status in words, the subjects at an edge or with a rival solution, and any correction for bias."""
        return joint_wording.reason(self)

    @cached_property
    def _fitted(self) -> Array:
        return np.asarray(self.problem.mean(self.stages[-1].estimate.state.values)[0])

    @cached_property
    def residuals(self) -> Array:
        """Observed minus fitted, in the order of the table's observations."""
        return np.asarray((self.design.y - self._fitted)[np.argsort(self.design.row)])

    def points(self) -> pl.DataFrame:
        """A row for each observation, with its fitted value, its residual, and that over its standard deviation.

        With trials, `y` is a proportion. A censored point's standardised residual is the one expected beyond its limit.
        """
        design, standardised = self.design, np.empty(self.n)
        for stage in self.stages:
            own, estimate = stage.problem.streams[design.stream], stage.estimate
            shown = joint_points(stage.problem, estimate.state).shown
            standardised[own] = (shown / estimate.errors.sigma[0, design.stream])[own]
        return self._points(fitted=self._fitted, residual=design.y - self._fitted, standardised=standardised)

    @cached_property
    def _for_any_doses(self) -> Self:
        """A ready-made closed form is fitted again, as the differential equations that it solves."""
        question = self.question.for_any_doses()
        if question is self.question:
            return self
        return type(self)(question.but(hints=self.stages[-1].estimate.state.values))

    def predict(self, x: Any = None, stream: str | None = None, doses: object = None) -> Array:
        """A stream's mean for each subject: (subjects,) at one point, and (subjects, k) at k.

        x: each input's values, as a number, (k,) or (subjects, k). One that is constant within each subject, such
        as the dose, may be left out. The first input needs no name.
        doses: a regimen in place of each subject's own, as dosing records: {"amt": 100, "ii": 12, "addl": 5}.
        """
        fit = self if doses is None else self._for_any_doses
        values = fit.stages[-1].estimate.state.values[0]
        return predicted(fit.problem, values, x, fit._stream(stream), fit._regimen(doses))

    @cached_property
    def _why_no_intervals(self) -> str:
        if not all(stage.has_noise for stage in self.stages):
            # Only constant noise can be given.
            return NO_NOISE.partition(":")[0] if isinstance(self.problem, LikelihoodProblem) else NO_NOISE
        return "the fit failed" * (self.status == "failed")

    def _interval(self, quantity: JointQuantity, level: float, method: str, span: Span) -> Interval:
        def out(array: Any) -> Any:
            return only_case(array) if quantity.single else array

        def by_name(side: Array) -> dict[str, Any]:
            """With many cases, each has its own subject's values."""
            if quantity.single and quantity.subject.ndim == 1:
                return self._by_name(np.broadcast_to(side, self.problem.free.T.shape))
            return dict(zip(self.model.parameters, map(out, side), strict=True))

        def reasons() -> np.ndarray:
            rival = np.full(span.estimate.shape, np.nan)
            if quantity.of_parameters:
                rival = quantity.of_parameters(self._rival[:, quantity.subject])
            bound = joint_wording.bound_of(self, quantity.name)
            return joint_wording.interval_reasons(
                span, rival_notes(span.estimate, rival), self._why_no_intervals, bound
            )

        return Interval.of(quantity.name, level, method, span, Context(out, by_name, reasons))

    def _between(self, quantity: JointQuantity, level: float, method: str, ends: Array) -> Interval:
        """A parameter's interval, from ends that no profile found."""
        estimate = self._gathered(lambda stage: stage.values)[quantity.parameter, quantity.subject]
        ends = np.where(quantity.fixed, estimate, np.nan if self._why_no_intervals else ends)
        kind = np.where(quantity.fixed, Kind.fixed, Kind.crossing)
        return self._interval(quantity, level, method, plain_span(len(self.model.parameters), estimate, ends, kind))

    def interval(self, name: str, level: float = 0.95) -> Interval:
        raise NotImplementedError

    def _tabled(self, name: str, level: float) -> Interval:
        return self.interval(name, level)

    def to_frame(self, level: float = 0.95) -> pl.DataFrame:
        """A row for each subject, with the columns P, P_se, P_lower and P_upper. Shared values repeat down the rows."""
        return frame(self, level)

    def summary(self, level: float = 0.95) -> str:
        return summary(self, level)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.design.notes])

    def _repr_html_(self) -> str:
        return joint_html(self)
