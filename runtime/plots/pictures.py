"""What a picture of points and curves holds, whether Matplotlib's axes, a PDF's panel or a web page draws it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.inference.status import Status
from halfmax.joint.design import Design
from halfmax.kernel.contract import Array
from halfmax.kernel.ode import history
from halfmax.plots.traces import DoseAxis, dose_axis, input_axis
from halfmax.results.fit import Fit
from halfmax.results.joint_result import Result

if TYPE_CHECKING:
    from halfmax.analyses.judged import Potency

ERROR_BARS = "sd", "sem"
MOST_LEVELS = 16  # of a second input, each of which gets a curve
_POINTS_A_DOSE, _MOST_POINTS = 60, 2000  # of a line under repeated doses


class Trace(NamedTuple):
    """One curve and its points."""

    name: str
    x: Array
    y: Array
    side: Array  # -1 where the truth is below y, 1 where it is above
    line: tuple[Array, Array]  # over the tested doses. On a log axis it begins with dose 0, if that was tested.


class Band(NamedTuple):
    trace: int  # whose colour it has
    x: Array
    lower: Array
    upper: Array


class Picture(NamedTuple):
    traces: list[Trace]
    log_dose: bool
    log_response: bool
    x_label: str = ""
    y_label: str = ""
    bands: tuple[Band, ...] = ()
    categories: tuple[str, ...] = ()  # what x of 0, 1, 2… stand for


def check_error_bars(kind: str | None) -> str | None:
    if kind is not None and str(kind).lower() not in ERROR_BARS:
        raise unknown_name("kind of `error_bars`", kind, ERROR_BARS)
    return kind and kind.lower()


def replicate_means(x: Array, y: Array, kind: str) -> tuple[Array, Array, Array]:
    """Each dose, its mean response, and the SD or SEM. That is NaN for a single well."""
    doses, which, count = np.unique(x, return_inverse=True, return_counts=True)
    mean = np.bincount(which, y) / count
    variance = np.bincount(which, (y - mean[which]) ** 2) / np.where(count > 1, count - 1, np.nan)
    return doses, mean, np.sqrt(variance / (count if kind == "sem" else 1))


def _along(axis: DoseAxis, count: int) -> Array:
    """(curves, 1 + count): dose 0 where the axis has a place for it, and then the tested range."""
    doses = axis.doses(count)
    return np.column_stack([np.where(axis.log, 0, doses[:, 0]), doses])


def _trace(name: str, x: Array, y: Array, side: Array, along: Array, mean: Array) -> Trace:
    first = int(not (along[0] == 0 < along[1] and (x == 0).any()))
    return Trace(name, x, y, side, (along[first:], mean[first:]))


def _levels(second: Array, shown: np.ndarray, name: str) -> Array:
    """(curves, levels): the values of a second input, padded with the last."""
    each = [np.unique(row[own]) if own.any() else np.zeros(1) for row, own in zip(second, shown, strict=True)]
    if (most := max(map(len, each))) > MOST_LEVELS:
        raise InputError(
            f"{name} takes {most:,} values, and a family has at most {MOST_LEVELS} curves. Plot the residuals instead."
        )
    return np.array([np.pad(own, (0, most - own.size), "edge") for own in each])


def curve_pictures(
    fit: Fit, points: int, log: bool | None = None, seen: tuple[Array, Array] | None = None
) -> Iterator[Picture]:
    """One for each curve of a batch. A model with two inputs has a trace for each value of the second.

    seen: the doses and responses to show, where those are more than were fitted.
    """
    data, inputs = fit.data, fit.model.inputs
    if len(inputs) > 2:
        raise InputError("This model has over two inputs, so it has no one dose axis. Plot its residuals instead.")
    given = np.broadcast_to(data.x, (len(fit), *data.x.shape[1:]))
    x, y = seen or (given[:, 0], np.where(data.present, fit.solution.response_scale(data.y), np.nan))
    shown = np.isfinite(x) & np.isfinite(y)
    x, fitted = np.where(shown, x, np.nan), fit.solution.status < Status.failed
    axis = dose_axis(fit, x, log)
    along = _along(DoseAxis(axis.log, *(np.where(fitted, end, 1.0) for end in (axis.low, axis.high))), points)
    second = given[:, -1] * (len(inputs) > 1)
    levels = _levels(second, shown, inputs[1]) if inputs[1:] else np.zeros((len(fit), 1))
    means = [np.atleast_2d(fit.predict(dict(zip(inputs, (along, own[:, None]), strict=False)))) for own in levels.T]
    side = np.zeros(x.shape) if data.censored is None else data.censored
    for i, own_levels in enumerate(levels):
        traces = []
        for level, mean in dict(zip(own_levels.tolist(), means, strict=True)).items():
            own, name = shown[i] & ((second[i] == level) | (len(inputs) == 1)), f"{level:g}" * (len(inputs) > 1)
            traces.append(_trace(name, x[i, own], y[i, own], side[i, own], along[i], mean[i]))
        yield Picture(traces, bool(axis.log[i]), fit.model.spec.log_response)


def has_curves(design: Design, axis: int = 0) -> bool:
    """Whether each subject has one curve along an input: any other stays as it is, or is in its one history."""
    if design.histories:
        return bool((design.histories.whole >= 0).all())
    others = np.delete(design.inputs, axis, 0)
    return all(np.unique([design.subject, x], axis=1).shape[1] == design.sizes.any(0).sum() for x in others)


def line_inputs(design: Design, x: Array, points: int, log: bool) -> Array:
    """Over the range of x, after dose 0 where the axis has a place for it."""
    if past := design.histories:  # so that no peak between doses is passed over
        doses = max(past.doses(last)[:, history.DOSES].sum() for last in past.whole)
        points = int(np.clip(_POINTS_A_DOSE * doses, points, max(points, _MOST_POINTS)))
    return np.asarray(_along(input_axis(x[None], log), points)[0])


def joint_picture(fit: Result, stream: int, points: int, log: bool | None = None) -> Picture:
    """One stream, with a trace for each subject or group along the model's first input."""
    design, model, options = fit.design, fit.model, fit.question.options
    span = design.span(stream)
    x, y = design.inputs[0, span], 10 ** design.y[span] if options.get("log_response") else design.y[span]
    side = design.side[span]
    # Times crowd early too, but want a plain axis.
    axis = input_axis(x[None], log if fit._noun == "group" else bool(log), options.get("axis", ""))
    along = line_inputs(design, x, points, bool(axis.log[0]))
    ends = design.sizes[stream].cumsum()[:-1]
    each = zip(fit.subjects, *(np.split(own, ends) for own in (x, y, side)), strict=True)
    means = fit.predict(along, model.streams[stream])
    traces = [_trace(str(name), *own, along, mean) for (name, *own), mean in zip(each, means, strict=True)]  # type: ignore[call-arg]
    usual = ("Dose", "Response") if fit._noun == "group" else (model.inputs[0], *model.streams)
    labels = design.labels or usual
    return Picture(traces, bool(axis.log[0]), bool(options.get("log_response")), labels[0], labels[1 + stream])


def with_failed(picture: Picture, result: "Potency", points: int) -> Picture:
    """A sample that fails is not parallel to the rest, so it shows its own curve."""
    traces = {trace.name: trace for trace in picture.traces}
    if result.separate is not None and len(result.separate.model.inputs) == 1:
        own, none_passed = curve_pictures(result.separate, points, picture.log_dose), not result.reportable.any()
        for name, failure, alone in zip(map(str, result.groups), result.failures, own, strict=True):
            if (failure or none_passed) and alone.traces[0].x.size:
                traces[name] = alone.traces[0]._replace(name=name + " (failed)" * (bool(failure) and result.suitable))
    return picture._replace(traces=list(traces.values()))
