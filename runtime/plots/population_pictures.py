"""What the pictures of a population hold, for Matplotlib and for a report alike."""

from collections.abc import Iterator

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.joint import starts
from halfmax.joint.responses import predicted
from halfmax.kernel.contract import Array, Indices
from halfmax.plots.pictures import Band, Picture, Trace, has_curves, line_inputs
from halfmax.plots.traces import input_axis
from halfmax.population.predictive import PERCENTILES, main_input
from halfmax.results.population_fit import PopulationFit

PREDICTIONS, RESIDUALS = ("population", "individual"), ("cwres", "iwres")
_MOST_POINTS = 5_000  # of a scatter, beyond which it shows a sample
_NOTHING = np.empty(0)


def _labels(fit: PopulationFit, stream: int) -> tuple[str, str]:
    """The stream's main input, and its response."""
    axis, known = main_input(fit.problem, stream), fit.design.labels
    across = "" if axis is None else known[0] if known and not axis else fit.model.inputs[axis]
    return across, known[1 + stream] if known else fit.model.streams[stream]


def _is_log(fit: PopulationFit, x: Array) -> bool:
    """Times crowd early too, but want a plain axis."""
    options = fit.question.options
    return "axis" in options and bool(input_axis(x[None], None, options["axis"]).log[0])


def _points(fit: PopulationFit, stream: int) -> Indices:
    span = fit.design.span(stream)
    every = np.arange(span.start, span.stop)
    return np.sort(np.random.default_rng(0).choice(every, min(every.size, _MOST_POINTS), replace=False))


def _ends(x: Array) -> Array:
    return np.array([np.nanmin(x), np.nanmax(x)]) if np.isfinite(x).any() else _NOTHING


def _prediction(fit: PopulationFit, kind: str) -> Array:
    if kind not in PREDICTIONS:
        raise unknown_name("prediction", kind, PREDICTIONS)
    return fit._shown(fit._each.population if kind == "population" else fit._each.fitted)


def observed(fit: PopulationFit, stream: int, against: str) -> Picture:
    """With the line on which they would agree."""
    points = _points(fit, stream)
    x, y = _prediction(fit, against)[points], fit._shown(fit.design.y[points])
    trace = Trace("", x, y, fit.design.side[points], (_ends(x), _ends(x)))
    return Picture([trace], False, False, f"{against.capitalize()} prediction", f"Observed {_labels(fit, stream)[1]}")


def residuals(fit: PopulationFit, stream: int, kind: str, against: str | None) -> Picture:
    """Against the stream's main input, or else any input or either prediction. A censored point has none."""
    if kind not in RESIDUALS:
        raise unknown_name("kind of residual", kind, RESIDUALS)
    if against not in (None, *PREDICTIONS, *fit.model.inputs):
        raise unknown_name("input or prediction", str(against), [*PREDICTIONS, *fit.model.inputs])
    points, y = _points(fit, stream), getattr(fit._each, kind)
    points, axis = points[np.isfinite(y[points])], main_input(fit.problem, stream)
    if against in PREDICTIONS or (against is None and axis is None):
        against = against or PREDICTIONS[RESIDUALS.index(kind)]
        x, label, is_log = _prediction(fit, against)[points], f"{against.capitalize()} prediction", False
    else:
        x = fit.design.inputs[fit.model.inputs.index(against) if against else axis, points]
        label, is_log = against or _labels(fit, stream)[0], _is_log(fit, x)
    line = _ends(x[x > 0] if is_log else x)
    return Picture([Trace("", x, y[points], 0 * x, (line, 0 * line))], is_log, False, label, kind.upper())


def subjects(fit: PopulationFit, stream: int, chosen: Indices, count: int) -> Iterator[Picture]:
    """For each, its points and its own curve, and the curve that it would have with no effects."""
    problem, axis, labels = fit.problem.take(chosen), main_input(fit.problem, stream), _labels(fit, stream)
    if axis is None:
        raise InputError(f"{fit.model.streams[stream]} has no input such as time to be drawn along.")
    design, values = problem.design, (fit._each.values[chosen], fit._each.typical[chosen])
    x, span = design.inputs[axis], design.span(stream)
    is_log = _is_log(fit, fit.design.inputs[axis, fit.design.span(stream)])
    if is_smooth := has_curves(design, axis):
        along = line_inputs(design, np.r_[x[span], [0] * ("axis" not in fit.question.options)], count, is_log)
        along = along[int(along[0] not in x[span] and is_log) :]
        means = [predicted(problem, own, {fit.model.inputs[axis]: along}, stream, None) for own in values]
    else:
        means = list(problem.mean(np.array(values)))
    for s in range(chosen.size):
        own = span.start + np.flatnonzero(design.subject[span] == s)
        own = own[x[own].argsort(kind="stable")]
        shown = along <= 1.05 * x[own].max(initial=-np.inf) if is_smooth else own
        lines = [
            ((along if is_smooth else x)[shown], fit._shown((mean[s] if is_smooth else mean)[shown])) for mean in means
        ]
        traces = [Trace("individual", x[own], fit._shown(design.y[own]), design.side[own], lines[0])]
        traces.append(Trace("population", _NOTHING, _NOTHING, _NOTHING, lines[1]))
        yield Picture(traces, is_log, bool(fit.question.options.get("log_response")), *labels)


def observed_subjects(fit: PopulationFit, stream: int, most: int) -> Indices:
    """The first of those that the stream has."""
    return np.flatnonzero(fit.design.sizes[stream])[:most]


def effect(fit: PopulationFit, name: str, covariate: str) -> Picture:
    """With the straight line through numbers, or through the means of categories."""
    if name not in fit.random:
        raise unknown_name("random effect", name, fit.random)
    if not fit.covariates:
        raise InputError("The table has no column that describes the subjects. Add one, such as their weight.")
    if covariate not in fit.covariates:
        raise unknown_name("covariate", covariate, fit.covariates)
    own, chosen = fit.covariates[covariate], starts.sampled(fit.problem, _MOST_POINTS)
    chosen = chosen[[value is not None and value == value for value in own[chosen]]]
    x, y, categories = own[chosen], fit.eta[name][chosen], ()
    if own.dtype == object:
        names, x = np.unique(x.astype(str), return_inverse=True)
        line, categories = (
            (np.arange(names.size, dtype=np.float64), np.bincount(x, y) / np.bincount(x)),
            tuple(names.tolist()),
        )
    else:
        apart = x - x.mean()
        line = _ends(x), y.mean() + (_ends(x) - x.mean()) * (apart @ y) / (apart @ apart or 1)
    trace = Trace("", x * 1.0, y, np.zeros(y.size), line)
    return Picture([trace], False, False, covariate, f"Effect on {name}", categories=categories)


def predictive(fit: PopulationFit, stream: int, replicates: int, level: float, corrected: bool, seed: int) -> Picture:
    if main_input(fit.problem, stream) is None:
        raise InputError(f"{fit.model.streams[stream]} has no input such as time to be drawn along. Use fit.vpc().")
    check, (across, up) = fit._check(stream, replicates, level, corrected, seed), _labels(fit, stream)
    shown = slice(None, None, -(-check.x.size // _MOST_POINTS))
    traces, bands = [Trace("", check.x[shown], check.y[shown], check.side[shown], (_NOTHING, _NOTHING))], []
    for row, percentile in enumerate(PERCENTILES):
        traces.append(
            Trace(f"{percentile}th percentile", _NOTHING, _NOTHING, _NOTHING, (check.middle, check.observed[row]))
        )
        bands.append(Band(len(traces) - 1, check.middle, *check.simulated[::2, row]))
    is_log = bool(fit.question.options.get("log_response"))
    return Picture(
        traces, _is_log(fit, check.x), is_log, across, up + ", prediction-corrected" * corrected, tuple(bands)
    )
