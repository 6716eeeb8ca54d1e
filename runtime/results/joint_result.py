"""What joint and two-stage fits have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, ClassVar

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import numbers
from halfmax.inference.spans import Span
from halfmax.inference.status import STATUS_NAMES, Kind
from halfmax.joint.branches import equivalence
from halfmax.joint.design import Design
from halfmax.joint.estimate import NOTABLE_BIAS, multiplier
from halfmax.joint.model import JointModel
from halfmax.joint.stage import Stage, subject_sentence, worst
from halfmax.kernel.contract import Array, Indices
from halfmax.present.joint import frame, summary
from halfmax.present.notebook import joint_html
from halfmax.present.wording import rival_notes, rival_sentence
from halfmax.results.interval import Context, Interval
from halfmax.results.joint_interval import joint_reasons
from halfmax.results.question import Question

_PICKLE_FORMAT = 1


class Result:
    """A shared parameter's results are numbers. A subject's own are arrays, in the order of `subjects`."""

    _noun: ClassVar[str] = "subject"
    _strategy: ClassVar[str]
    _method: ClassVar[str]

    def __init__(self, question: Question, stages: Sequence[Stage]) -> None:
        self.question, self.stages = question, tuple(stages)
        self.model, self.problem, self.design = question.model, question.problem, question.design
        self.n, self.df = self.problem.n, self.problem.df
        self.corrected = any(bool(stage.estimate.corrected[0]) for stage in stages)  # for bias

    def _gathered(self, read: Callable[[Stage], Any]) -> Any:
        """Each parameter's row from the stage that fits it."""
        first, last = self.stages[0], self.stages[-1]
        return read(last) if first is last else np.where(first.problem.moving[:, None], read(first), read(last))

    def _by_name(self, array: Array) -> dict[str, Any]:
        rows = zip(self.model.parameters, self.problem.own, array, strict=True)
        return {name: row.copy() if own else float(row[0]) for name, own, row in rows}

    def _by_stream(self, read: Callable[[Stage], Array]) -> Any:
        values = np.where(self.stages[0].problem.streams, read(self.stages[0]), read(self.stages[-1]))
        return dict(zip(self.model.streams, values.tolist(), strict=True))

    @cached_property
    def subjects(self) -> list[Any]:
        return list(self.design.subjects.tolist())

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
        rules = replace(rules, left_out=tuple(own for own in rules.generators if not rules.image(own, values)[1].any()))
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
        """Each stream's weighted sum of squared residuals."""
        return self._by_stream(lambda stage: stage.estimate.state.rss[0].sum(0))

    @cached_property
    def sigma(self) -> Any:
        """Each stream's noise: as given, or else sqrt(sse/df), where df allows for every parameter that fits it."""
        return self._by_stream(lambda stage: stage.estimate.errors.sigma[0])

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
            self.subjects[s]: ", ".join(remark for stage in self.stages for remark in stage.remarks(True, s))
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
        remarks = ", ".join(remark for stage in self.stages for remark in stage.remarks(False))
        opening = {
            "failed": "The search did not converge. Check the model, or pass `start`.",
            "not_identified": f"These data cannot separate the parameters ({remarks}). Fix one, or add observations.",
            "limit": f"The best fit is reached only in a limit ({remarks}).",
            "bound": f"{remarks}, so the data do not support its value.",
        }.get(self.status if remarks or self.status == "failed" else "", "")
        sizes = ", ".join(f"{name} {bias:+.3g}" for name, bias in self.bias.items() if not np.isnan(bias))
        correction = (
            f"Corrected for the bias from each {self._noun}'s own parameters, which passes {NOTABLE_BIAS:g} standard "
            f"errors ({sizes}). Turn off `correct_bias` for the plain estimates."
        )
        rivals = [f"{self._noun.capitalize()} {name}: {sentence}" for name, sentence in islice(self._rivals.items(), 1)]
        rivals += [f"The same holds for {len(self._rivals) - 1:,} more."] * (len(self._rivals) > 1)
        sentences = opening, subject_sentence(self.subject_reasons, self._noun), *rivals, correction * self.corrected
        return " ".join(filter(None, sentences))

    @cached_property
    def _fitted(self) -> Array:
        return np.asarray(self.problem.mean(self.stages[-1].estimate.state.values)[0])

    @cached_property
    def residuals(self) -> Array:
        """Observed minus fitted, in the order of the table's observations."""
        return np.asarray((self.design.y - self._fitted)[np.argsort(self.design.row)])

    def points(self) -> pl.DataFrame:
        """A row for each observation, with its fitted value, its residual, and that over its standard deviation."""
        design = self.design
        sigma = np.array(list(Result._by_stream(self, lambda stage: stage.estimate.errors.sigma[0]).values()))
        columns = {
            **dict(zip(self.model.inputs, design.inputs, strict=True)),
            self._noun: pl.Series(self.subjects)[design.subject],
            "stream": pl.Series(self.model.streams)[design.stream],
            "y": design.y,
            "fitted": self._fitted,
            "residual": design.y - self._fitted,
            "standardised": (design.y - self._fitted) * np.sqrt(design.weight) / sigma[design.stream],
        }
        return pl.DataFrame({self._noun: None, "stream": None} | columns)[np.argsort(design.row)]

    def _subject_constant(self, name: str, stream: int) -> Array:
        """An input that never changes within a subject, such as the dose."""
        design, reading = self.design, np.array([name in s.inputs for s in self.model.spec.streams])
        x, subject = (
            array[reading[design.stream]] for array in (design.inputs[self.model.inputs.index(name)], design.subject)
        )
        values = np.full(len(design.subjects), np.nan)
        values[subject] = x
        if (values[subject] != x).any():
            raise InputError(f"To predict {self.model.streams[stream]}, give {name}, as in {{{name!r}: [1, 2, 4]}}.")
        return values[:, None]

    def predict(self, x: Any = None, stream: str | None = None) -> Array:
        """A stream's mean for each subject: (subjects,) at one point, and (subjects, k) at k.

        x: each input's values, as a number, (k,) or (subjects, k). One that is constant within each subject, such
        as the dose, may be left out. The first input needs no name.
        """
        if stream is None and len(self.model.streams) > 1:
            raise InputError(f"Choose a `stream` to predict: {', '.join(self.model.streams)}.")
        r = self.model.stream(stream or self.model.streams[0])
        given = x if isinstance(x, Mapping) else {} if x is None else {(*self.model.inputs, "x")[0]: x}
        for name in set(given) - set(self.model.inputs):
            raise unknown_name("input", name, self.model.inputs)
        arrays, needed = {name: numbers(v, name) for name, v in given.items()}, self.model.spec.streams[r].inputs
        inputs = [
            arrays[n] if n in arrays else self._subject_constant(n, r) if n in needed else 0.0
            for n in self.model.inputs
        ]
        values = self.stages[-1].estimate.state.values[0].T[..., None]
        try:
            shape = np.broadcast_shapes(values.shape[1:], *map(np.shape, inputs))
        except ValueError:
            raise InputError(f"Give each input as a number, (k,) or ({len(self.subjects)}, k).") from None
        with np.errstate(all="ignore"):
            mean = np.broadcast_to(self.model.spec.streams[r].mean(*inputs, *values), shape).copy()
        return np.asarray(mean if any(array.ndim for array in arrays.values()) else mean[:, 0])

    def _cases(self, name: str, subject: object) -> tuple[int, Indices, bool]:
        """The parameter, the subjects that are asked about, and whether the answer is one number."""
        k, own = self.model.index(name), name in self.model.per_subject
        if subject is not None and subject not in self.subjects:
            raise unknown_name(self._noun, str(subject), map(str, self.subjects[:30]))
        if own and subject is None:
            return k, np.arange(len(self.subjects)), False
        return k, np.array([self.subjects.index(subject) if own else 0]), True

    def _interval(
        self,
        name: str,
        level: float,
        method: str,
        subject: object,
        ends: Array,
        kinds: Any = None,
        witnesses: Array | None = None,
    ) -> Interval:
        k, cases, single = self._cases(name, subject)
        estimate, free = self._gathered(lambda stage: stage.values)[k, cases], self.problem.free[cases, k]
        noiseless = not all(stage.has_noise for stage in self.stages)
        why = (
            "the residuals cannot estimate the noise: pass sigma"
            if noiseless
            else "the fit failed" * (self.status == "failed")
        )
        ends = np.where(free, ends * np.nan if why else ends, estimate)
        kinds = np.where(
            free, np.where(np.isnan(ends), Kind.unresolved, Kind.crossing if kinds is None else kinds), Kind.fixed
        )
        attained = np.full((2, len(cases), 1, len(self.model.parameters)), np.nan) if witnesses is None else witnesses

        def by_name(side: Array) -> dict[str, Any]:
            """With many cases, each has its own subject's values."""
            if single:
                return self._by_name(np.broadcast_to(side[0], self.problem.free.shape).T)
            return dict(zip(self.model.parameters, side[cases, cases % side.shape[1]].T, strict=True))

        def pieces() -> np.ndarray:
            return np.fromiter(([] if np.isnan(pair).any() else [tuple(pair.tolist())] for pair in ends.T), object)

        def out(array: Any) -> Any:
            return array if not single else array[0] if array.dtype == object else array[0].item()

        notes = partial(rival_notes, estimate, self._rival[k, cases])
        span = Span(estimate, ends, kinds.astype(np.int8), lambda: attained, pieces, notes)
        return Interval.of(name, level, method, span, Context(out, by_name, partial(joint_reasons, span, why)))

    def _wald(self, name: str, level: float, method: str, subject: object, se: Array, normal: bool = False) -> Interval:
        check_level(level)
        k, cases, _ = self._cases(name, subject)
        used = [stage.problem for stage in self.stages[: 1 if self.stages[0].problem.moving[k] else None]]
        reach = se[k, cases] * multiplier([] if normal else used, level)
        estimate = self._gathered(lambda stage: stage.values)[k, cases]
        return self._interval(name, level, method, subject, np.array([estimate - reach, estimate + reach]))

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

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the question and not the solver's state, so that any later version can open it."""
        design = {field.name: getattr(self.design, field.name) for field in fields(Design)}
        return _restore, (_PICKLE_FORMAT, type(self), self.model, design, self.question.options)


def _restore(version: int, kind: Any, model: JointModel, design: dict[str, Any], options: dict[str, Any]) -> Any:
    if version > _PICKLE_FORMAT:
        raise InputError("This fit was saved by a newer halfmax. Upgrade to open it.")
    return kind(Question(model, Design(**design), options))
