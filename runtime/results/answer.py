"""What every fit to subjects has from its question alone: the names of things, and how it is stored."""

from dataclasses import fields
from typing import Any, ClassVar

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.joint.design import Design
from halfmax.joint.histories import Histories
from halfmax.joint.model import JointModel
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.records.doses import read_regimen
from halfmax.results.question import Question

_PICKLE_FORMAT = 4  # each adds fields to the design, whose defaults stand for them in an earlier one


class Answer:
    _noun: ClassVar[str] = "subject"

    def __init__(self, question: Question) -> None:
        self.question, self.model, self.problem = question, question.model, question.problem
        self.design, self.n = self.problem.design, self.problem.n

    @cached_property
    def subjects(self) -> list[Any]:
        return list(self.design.subjects.tolist())

    def _stream(self, name: str | None) -> int:
        if name is None and len(self.model.streams) > 1:
            raise InputError(f"Choose a `stream`: {', '.join(self.model.streams)}.")
        return self.model.stream(name or self.model.streams[0])

    def _subject(self, name: object) -> int | None:
        if name is None or name in self.subjects:
            return None if name is None else self.subjects.index(name)
        if str(name) not in (texts := list(map(str, self.subjects))):  # a text file's subject 1 is "1"
            raise unknown_name(self._noun, str(name), texts[:30])
        return texts.index(str(name))

    def _regimen(self, doses: object, model: JointModel | None = None) -> Histories | None:
        model = model or self.model
        dynamics = model.spec.dynamics
        return read_regimen(doses, dynamics, model.inputs[1:]) if dynamics and doses is not None else None

    def _points(self, **results: Array) -> pl.DataFrame:
        """A row for each observation, in the table's order, with results that are in the design's."""
        design = self.design
        given = {"trials": design.trials, "censored": None if design.censored is None else design.censored.astype(int)}
        columns = {
            **dict(zip(self.model.inputs, design.inputs, strict=True)),
            self._noun: pl.Series(self.subjects)[design.subject],
            "stream": pl.Series(self.model.streams)[design.stream],
            "y": design.y,
            **{name: own for name, own in given.items() if own is not None},
        }
        return pl.DataFrame({self._noun: None, "stream": None} | columns | results)[np.argsort(design.row)]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the question and not the solver's state, so that any later version can open it."""
        design = {field.name: getattr(self.question.design, field.name) for field in fields(Design)}
        design["histories"] = design["histories"] and tuple(design["histories"])
        return _restore, (_PICKLE_FORMAT, type(self), self.model, design, self.question.options)


def _restore(version: int, kind: Any, model: JointModel, design: dict[str, Any], options: dict[str, Any]) -> Any:
    if version > _PICKLE_FORMAT:
        raise InputError("This fit was saved by a newer halfmax. Upgrade to open it.")
    if design.get("histories"):
        design["histories"] = Histories(*design["histories"])
    return kind(Question(model, Design(**design), options))
