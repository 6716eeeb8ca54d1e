"""What a user asks for, checked and kept so that the fit can be made again."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.files.responses import RESPONSE_OPTIONS
from halfmax.joint.design import Design
from halfmax.joint.histories import single_doses
from halfmax.joint.model import JointModel, as_joint_model
from halfmax.joint.noise import by_stream
from halfmax.joint.posing import parameter_values, pose
from halfmax.joint.problem import Problem
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.pairing import PER_PARAMETER, by_name, by_subject
from halfmax.parallel import thread_count
from halfmax.records.table import read_design


@dataclass(frozen=True)
class Question:
    """All that a fit is made from."""

    model: JointModel
    design: Design
    options: dict[str, Any]  # fixed, bounds, sigma, noise, start, correct_bias, threads, and whatever the strategy adds

    @cached_property
    def problem(self) -> Problem:
        fixed, bounds, sigma, noise, threads = map(self.options.get, ("fixed", "bounds", "sigma", "noise", "threads"))
        return pose(self.model, self.design, fixed, bounds, sigma, thread_count(threads), noise)

    @cached_property
    def start(self) -> Array | None:
        given = self.options.get("start")
        return parameter_values(self.model, len(self.design.subjects), given, "start") if given else None

    @cached_property
    def hints(self) -> Array | None:
        starts = [*([] if self.start is None else [self.start]), *self.options.get("hints", ())]
        return np.array(starts) if starts else None

    def random(self) -> np.random.Generator | None:
        return np.random.default_rng(0) if self.options.get("correct_bias", True) else None

    def but(self, **options: Any) -> "Question":
        return Question(self.model, self.design, self.options | options)

    def for_any_doses(self) -> "Question":
        """With a ready-made closed form as the differential equations that it solves."""
        model, design = self.model.for_any_doses(), self.design
        if model is None:
            raise InputError("This needs a model with `states`. A formula takes its dose as an input, with the times.")
        if model is self.model:
            return self
        amounts = np.zeros(len(design.subjects))
        amounts[design.subject] = design.inputs[1]
        if (amounts[design.subject] != design.inputs[1]).any():
            raise InputError(
                "A subject has samples after several single doses. Give each as a dosing record, with evid 4."
            )
        past = single_doses(amounts, design.subject, design.inputs[:1])
        return Question(model, replace(design, inputs=design.inputs[:1]).with_histories(past), self.options)


def ask(model: str | JointModel, data: object, reading: Mapping[str, Any], **options: Any) -> Question:
    model, known = as_joint_model(model), ["columns", "streams", "exclude", "ignore", "sheet", "decimal", "encoding"]
    for name in set(reading) - {*known, *RESPONSE_OPTIONS}:
        raise unknown_name("option", name, [*options, *known, *RESPONSE_OPTIONS])
    options["noise"] = by_stream(model, options["noise"])
    held = [name for option in PER_PARAMETER for name in by_name(options[option], option) or ()]
    held += [name for block in options.get("random", ()) for name in block]
    model, design = read_design(model, data, held, noise=options["noise"], covariates="random" in options, **reading)
    options |= {name: by_subject(design.subjects, options[name], name) for name in PER_PARAMETER}
    return Question(model, design, deepcopy(options))
