"""A joint fit's statuses, intervals and correction in words, from the sentences that a curve's have."""

from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from halfmax.formatting import number
from halfmax.inference.spans import Span
from halfmax.inference.status import Kind, Status
from halfmax.joint.stage import Stage
from halfmax.present.wording import STATUS_SENTENCES, edge_of_range, end_sentence, with_notes, with_span_notes

if TYPE_CHECKING:
    from halfmax.results.answer import Answer
    from halfmax.results.joint_result import Result

_NAMED = 5  # subjects in a sentence
_YOURS = "your bound"


def bound_of(fit: "Answer", name: str) -> str:
    """A plateau of counts has bounds without being given any."""
    return (
        edge_of_range(fit.problem.likelihoods[0].name) if name in fit.question.options.get("confined", ()) else _YOURS
    )


def interval_reasons(span: Span, rivals: np.ndarray, why_unresolved: str, bound: str) -> np.ndarray:
    sentences = np.array([[end_sentence((low, high), bound=bound) for high in Kind] for low in Kind], object)
    reasons, unresolved = with_span_notes(span, sentences[tuple(span.kinds)])
    reasons[unresolved & bool(why_unresolved)] = why_unresolved
    return with_notes(rivals, reasons)


def _remarks(fit: "Result", stage: Stage, own: bool, subject: int) -> list[str]:
    problem, found = stage.problem, []
    for k in np.flatnonzero((problem.own == own) & (stage.status[:, subject] != Status.ok)):
        name, value = problem.model.parameters[k], stage.values[k, subject]
        if stage.status[k, subject] == Status.bound:
            found.append(f"{name} lies on {bound_of(fit, name)}")
        elif stage.estimate.errors.merged[k, 0, subject]:
            found += [f"{name} = {problem.model.parameters[b]}" for a, b in problem.pairs if a == k]
            found += [f"{order.smaller} = {order.larger}" for order, _, keeping in problem.orders if keeping[0] == k]
        else:
            found.append(f"{name} is undetermined" if np.isnan(value) else f"{name} → {number(value)}")
    return found


def remarks(fit: "Result", subject: int | None = None) -> str:
    """What is amiss with a subject's own parameters, or with the shared ones."""
    return ", ".join(
        remark for stage in fit.stages for remark in _remarks(fit, stage, subject is not None, subject or 0)
    )


def _status(fit: "Result") -> list[str]:
    status, detail = Status[fit.status], remarks(fit)
    if status == Status.bound:
        held = [name for name in fit.shared if fit._statuses[fit.model.index(name), 0] == Status.bound]
        bounds = {name: bound_of(fit, name) for name in held}
        return [
            STATUS_SENTENCES[status].format(detail=name) if own == _YOURS else f"{name} lies on {own}."
            for name, own in bounds.items()
        ]
    if not detail and status != Status.failed:
        return []
    detail = f" ({detail})" if status == Status.not_identified else detail
    return [STATUS_SENTENCES[status].format(fit="fit", points="data", detail=detail, more="Add observations")]


def _subjects(fit: "Result") -> list[str]:
    reasons, noun = fit.subject_reasons, fit._noun
    named = ", ".join(f"{name} ({reason})" for name, reason in islice(reasons.items(), _NAMED))
    more = f", and {len(reasons) - _NAMED:,} more" * (len(reasons) > _NAMED)
    sentences = [f"No regular estimate for {noun}{'s' * (len(reasons) > 1)} {named}{more}."] * bool(reasons)
    sentences += [f"{noun.capitalize()} {name}: {sentence}" for name, sentence in islice(fit._rivals.items(), 1)]
    return sentences + [f"The same holds for {len(fit._rivals) - 1:,} more."] * (len(fit._rivals) > 1)


def _correction(fit: "Result") -> list[str]:
    moves = []
    for stage in fit.stages:
        before, after = stage.estimate.optimum.values[0, 0], stage.estimate.state.values[0, 0]
        for k in np.flatnonzero(stage.estimate.shift[:, 0]):
            width = max(abs(after[k] - before[k]), stage.se[k, 0] / 10)
            way = "up" if after[k] > before[k] else "down"
            moves.append(
                f"{fit.model.parameters[k]} {way} from {number(before[k], width)} to {number(after[k], width)}"
            )
    opening = f"Corrected for the bias from each {fit._noun}'s own parameters, which moved {', '.join(moves)}."
    return [opening, "For the plain estimates, see `correct_bias`."] * fit.corrected


def reason(fit: "Result") -> str:
    return " ".join([*_status(fit), *_subjects(fit), *_correction(fit)])
