"""Each stream's noise model: what it asks of the table, and whether its likelihood can have a maximum."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from halfmax.errors import InputError
from halfmax.formatting import number
from halfmax.inference.noise import (
    BINOMIAL,
    CONSTANT,
    check_observations,
    has_trials,
    is_counts,
    likelihood_named,
    noise_named,
    unusable,
)
from halfmax.joint import starts
from halfmax.joint.design import Design
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.model import JointModel
from halfmax.joint.problem import Problem
from halfmax.kernel.contract import Array, Flags
from halfmax.pairing import by_name, is_labelled

Noise = str | Mapping[str, str] | None
_TRIED = 8  # scattered values of the parameters. A mean that is the same at all of them is so by the formula.


def by_stream(model: JointModel, given: Noise) -> dict[str, str]:
    """The streams whose noise is named."""
    given = by_name(given, "noise") if is_labelled(given) else given
    named = given if isinstance(given, Mapping) else dict.fromkeys(model.streams, given)
    return {model.streams[model.stream(name)]: noise_named(own) for name, own in named.items() if own is not None}


def stream_noises(model: JointModel, design: Design, given: Noise, sigma: Array) -> tuple[str, ...]:
    """By default a stream with trials is binomial, and any other has constant noise."""
    named, found = by_stream(model, given), []
    for r, stream in enumerate(model.streams):
        span = design.span(r)
        trials = design.trials is not None and not np.isnan(design.trials[span]).all()
        found.append(name := named.get(stream, BINOMIAL if trials else CONSTANT))
        try:
            check_observations(name, trials, design.censored is not None and bool(design.censored[span].any()))
            if name != CONSTANT and not np.isnan(sigma[r]):
                raise InputError(
                    f"`sigma` is the size of constant noise, and not of {name}. Leave out one or the other."
                )
            if is_counts(name) and (design.weight[span] != 1).any():
                raise InputError(f"Under {name} noise each count has its own variance. Leave out the weights.")
        except InputError as error:
            raise InputError(f"In the stream {stream}, " * (len(model.streams) > 1) + str(error)) from None
    return tuple(found)


def _refuse(model: JointModel, design: Design, wrong: Flags, values: Array, problem: str) -> None:
    """Names the first such row of the table."""
    if not wrong.any():
        return
    j = np.flatnonzero(wrong)[design.row[wrong].argmin()]
    stream, count = model.spec.streams[design.stream[j]], np.count_nonzero(wrong) - 1
    place = [f"{name} {number(design.inputs[model.inputs.index(name), j])}" for name in stream.inputs]
    place = [*[f"subject {design.subjects[design.subject[j]]}"] * (len(design.subjects) > 1), *place]
    row = (
        f"the row of {stream.name}" + f" for {', '.join(place)}" * bool(place) + f" (and {count:,} more)" * bool(count)
    )
    raise InputError(f"At {row}, {problem.replace('{}', f'{values[j]:g}')}.")


def as_fitted(design: Design, noises: tuple[str, ...]) -> Design:
    """Counts among trials as proportions, with the trials for their weights."""
    counted = np.array(list(map(has_trials, noises)))[design.stream]
    if design.trials is None or not counted.any():
        return design
    weight = np.where(counted, np.rint(design.trials), design.weight)
    return replace(design, y=np.where(counted, design.y / weight, design.y), weight=weight)


def checked_responses(model: JointModel, design: Design, noises: tuple[str, ...]) -> Design:
    """With each count a whole number exactly."""
    for r, name in enumerate(noises):
        own, trials = design.stream == r, design.trials if has_trials(name) else None
        suspects = unusable(name, design.y, trials)
        if trials is not None:
            suspects.append((trials == 0, trials, "there are no trials. Leave the row out"))
        elif suspects and not is_counts(name):
            remedy = "Leave it out if it is from before the dose, censor it as in <0.5, or set `noise` to combined"
            suspects = [(design.y <= 0, design.y, f"{name} noise needs positive responses, not {{}}. {remedy}")]
        for wrong, values, problem in suspects:
            _refuse(model, design, wrong & own, values, problem)
        if not design.measured[r].any():
            raise InputError(f"Every response of {model.streams[r]} is censored. One must be measured.")
    return replace(
        design, y=np.where(np.array(list(map(is_counts, noises)))[design.stream], np.rint(design.y), design.y)
    )


def check_likelihood_has_maximum(problem: Problem) -> None:
    """It has none if the formula alone rules out a response, or meets one with a variance that can fall to 0."""
    if not isinstance(problem, LikelihoodProblem):
        return
    design, y = problem.design, problem.design.y
    means = problem.mean(starts.scattered(problem, problem.values, _TRIED))
    mean = np.where((means == means[0]).all(0), means[0], np.nan)
    below = np.zeros(y.size, bool) if design.censored is None else design.censored < 0
    for r, own, _, _ in problem.each():
        here, (lowest, highest) = design.stream == r, own.domain
        wrong = ((mean <= lowest) | (mean >= highest)) & (mean != y) & ~(below & (mean == lowest))
        remedy = "Leave it out, or use a model with a background response"
        if not own.is_counts:
            remedy = "Leave it out, censor it as in <0.5, or set `noise` to combined"
        text = f"the model is {{}} whatever its parameters, and under {own.name} noise that rules out the response"
        _refuse(problem.model, design, wrong & here, mean, f"{text}. {remedy}")
        blank = here & (mean == 0) & ~below
        if _can_vanish_at_zero(own.name) and not y[blank].any():
            text = f"the model and the response are both exactly 0, so {own.name} noise would shrink there without end"
            _refuse(problem.model, design, blank, y, f"{text}. Leave it out: it says nothing of the parameters")


def _can_vanish_at_zero(name: str) -> bool:
    """Whether some part of the noise is left at other means, once there is none at 0."""
    own = likelihood_named(name)
    parts = np.eye(len(own.parameters))
    return own.domain[0] < 0 and any(
        own.variance(0.0, 1.0, *part) == 0 < own.variance(1.0, 1.0, *part) for part in parts
    )
