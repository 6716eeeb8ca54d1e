"""What is asked of a stream: its mean at some inputs, the input for a mean, and its area, peak and half-life."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.inference import formulas
from halfmax.inference.data import numbers
from halfmax.joint import exposure
from halfmax.joint.function import Function
from halfmax.joint.histories import Histories, kernel_points
from halfmax.joint.holding import Inverse
from halfmax.joint.problem import Problem
from halfmax.joint.quantities import JointQuantity, asked_subjects, derived
from halfmax.joint.surface import Surface
from halfmax.joint.target import JointTarget
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.ode import history

# By the name in lower case.
EXPOSURES = {"auc": "area", "cmax": "peak", **dict.fromkeys(("half-life", "half_life", "t1/2"), "half-life")}
_GONE = 1e-6  # of its area up to then: what a stream that has returned to 0 may add in as long again


def _subject_constant(problem: Problem, name: str, stream: int) -> Array:
    """An input that never changes within a subject, such as the dose."""
    model, design = problem.model, problem.design
    reading = np.array([name in s.inputs for s in model.spec.streams])[design.stream]
    x, subject = design.inputs[model.inputs.index(name), reading], design.subject[reading]
    values = np.full(len(design.subjects), np.nan)
    values[subject] = x
    if (values[subject] != x).any():
        how = "in `doses`" if design.histories and name != model.inputs[0] else f"as in {{{name!r}: [1, 2, 4]}}"
        raise InputError(f"To predict {model.streams[stream]}, give {name}, {how}.")
    return values[:, None]


def cases_shape(subjects: Indices, *arrays: Array) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes((subjects.size, 1), *map(np.shape, arrays))
    except ValueError:
        shape = ()
    if shape[:-1] != (subjects.size,):
        raise InputError(f"Give the values as a number, (k,) or ({subjects.size}, k).")
    return shape


def _last_records(problem: Problem, subjects: Indices, regimen: Histories | None) -> Indices:
    past = problem.design.histories
    assert past
    if regimen:
        return regimen.whole.repeat(subjects.size)
    for name in problem.design.subjects[subjects[past.whole[subjects] < 0]]:
        raise InputError(f"The times of subject {name} start again, so a time does not say when. Give the `doses`.")
    return np.asarray(past.whole[subjects])


def input_grid(
    problem: Problem, x: Any, stream: int, subjects: Indices, regimen: Histories | None = None
) -> tuple[Array, bool]:
    """(subjects, k, inputs), from what `predict` takes, and whether that was a single point.

    With histories, one more input numbers each subject's last record, and a covariate that is NaN comes from those.
    """
    model, past = problem.model, problem.design.histories
    given = x if isinstance(x, Mapping) else {} if x is None else {(*model.inputs, "x")[0]: x}
    for name in set(given) - set(model.inputs):
        raise unknown_name("input", name, model.inputs)
    arrays = {name: numbers(values, name) for name, values in given.items()}
    scalar = not any(array.ndim for array in arrays.values())
    for name in (name for name in model.spec.streams[stream].inputs if name not in arrays):
        place = model.inputs.index(name)
        is_recorded = past and place and not (regimen and np.isnan(regimen.table[0, history.FIELDS + place - 1]))
        arrays[name] = np.array(np.nan) if is_recorded else _subject_constant(problem, name, stream)[subjects]
    grid = np.zeros((*cases_shape(subjects, *arrays.values()), len(model.inputs) + bool(past)))
    for name, array in arrays.items():
        grid[..., model.inputs.index(name)] = array
    if past:
        grid[..., -1] = _last_records(problem, subjects, regimen)[:, None]
    return grid, scalar


def predicted(problem: Problem, values: Array, x: Any, stream: int, regimen: Histories | None) -> Array:
    """`values` are (subjects, parameters)."""
    grid, scalar = input_grid(problem, x, stream, np.arange(len(values)), regimen)
    points, past = grid.transpose(2, 0, 1), regimen or problem.design.histories
    if past and grid.size:
        points = kernel_points(points[:-1], past.table, points[-1])
    with np.errstate(all="ignore"):
        mean = np.zeros(grid.shape[:2])
        mean += problem.model.spec.streams[stream].mean(*points, *values.T[..., None]) if mean.size else 0
    return np.asarray(mean[:, 0] if scalar else mean)


def _function(problem: Problem, stream: int, kind: str, inputs: Array, regimen: Histories | None = None) -> Function:
    module, past = (
        formulas.joint_quantity(problem.model.origin, problem.model.streams[stream], kind),
        problem.design.histories,
    )
    return Function(module, inputs, kind != "half-life", records=(regimen or past).table if past else None)


def band_quantity(
    problem: Problem, x: Any, stream: int, subject: int | None, regimen: Histories | None = None
) -> JointQuantity:
    subjects, single = asked_subjects(problem, subject, True)
    grid, scalar = input_grid(problem, x, stream, subjects, regimen)
    inputs, domains = grid[..., : len(problem.model.inputs)], problem.model.spec.input_domains
    needed = inputs[..., :1] if problem.design.histories else inputs
    if not np.isfinite(needed).all() or (inputs[..., np.array([own != "real" for own in domains], bool)] < 0).any():
        raise InputError("A band needs finite inputs, and no negative dose or time. Leave such points out.")
    cases = subjects if scalar else subjects[:, None].repeat(grid.shape[1], 1)
    inputs = grid.reshape(cases.size, grid.shape[2], 1)
    return derived(problem, "response", cases, single, _function(problem, stream, "mean", inputs, regimen))


def dose_quantity(problem: Problem, reading: Array, weight: Array, stream: int, subject: int | None) -> JointQuantity:
    """Of the stream's first input. Any other must be constant within each subject."""
    model, (subjects, single) = problem.model, asked_subjects(problem, subject, True)
    if not (inputs := model.spec.streams[stream].inputs):
        raise InputError(f"{model.streams[stream]} has no input to solve for. Ask `interval` for an expression.")
    shape = cases_shape(subjects, reading, weight)
    grid = input_grid(problem, {inputs[0]: np.zeros(shape)}, stream, subjects)[0]
    function = _function(problem, stream, "mean", grid.reshape(-1, grid.shape[2], 1))
    function = function._replace(place=(model.inputs.index(inputs[0]), stream))
    cases = subjects[:, None].repeat(shape[1], 1) if reading.ndim or weight.ndim else subjects
    reading, weight = (np.broadcast_to(array, shape).ravel() for array in (reading, weight))

    def make(surface: Surface, case: Indices, cutoff: float) -> JointTarget:
        return Inverse(surface, cases.ravel()[case], cutoff, function.take(case), reading[case], weight[case])

    return JointQuantity(
        inputs[0] if len(model.streams) > 1 or model.spec.dynamics else "dose",
        cases,
        single,
        np.zeros(cases.size, bool),
        make,
    )


def _half_life(problem: Problem, name: str, stream: int, subject: int | None) -> JointQuantity:
    model, function = problem.model, _function(problem, stream, "half-life", np.empty(0))
    own = problem.own[list(map(model.index, function.module.TRENDS))].any()
    subjects, single = asked_subjects(problem, subject, bool(own or function.module.INPUTS))
    inputs = np.zeros((subjects.size, len(model.inputs) + 1, 1))
    for covariate in function.module.INPUTS:
        try:
            inputs[:, model.inputs.index(covariate)] = _subject_constant(problem, covariate, stream)[subjects]
        except InputError:
            raise InputError(
                f"The half-life changes with {covariate}. Ask for an expression of the parameters."
            ) from None
    return derived(problem, name, subjects, single, function._replace(inputs=inputs), of_parameters=True)


def exposure_quantity(
    surface: Surface,
    name: str,
    stream: int,
    subject: int | None,
    regimen: Histories | None,
    between: exposure.Window | None,
) -> JointQuantity:
    """`name` is one of EXPOSURES."""
    problem, kind = surface.problem, EXPOSURES[name.casefold()]
    if kind == "half-life":
        return _half_life(problem, name, stream, subject)
    past = regimen or problem.design.histories
    assert past
    subjects, single = asked_subjects(problem, subject, True)
    grid, usual = input_grid(problem, 0.0, stream, subjects, regimen)[0], problem.scales[0]
    lasts, which = np.unique(grid[:, 0, -1].astype(int), return_inverse=True)
    spans = [exposure.window(past, last, between) for last in lasts]
    times = [
        exposure.area_times(span, usual) if kind == "area" else exposure.peak_times(past.doses(last), span, usual)
        for last, span in zip(lasts, spans, strict=True)
    ]
    size = max(map(len, times))
    inputs = grid.swapaxes(1, 2).repeat(size, 2)
    inputs[:, 0] = np.array([np.pad(own, (0, size - own.size), "edge") for own in times])[which]
    function = _function(problem, stream, kind, inputs, regimen)
    if kind == "area":
        function = function._replace(weights=(-1.0, 1.0))
        endless = np.array([span[1] == np.inf for span in spans])[which]
        _check_area_ends(surface, name, function.take(np.flatnonzero(endless)), subjects[endless])
    elif _has_moving_corner(past.table[past.table[:, history.AMOUNT] > 0], function):
        raise InputError(f"{name} lies at a corner that a lag or bioavailability moves. Ask `band` for a time instead.")
    quantity, dynamics = derived(problem, name, subjects, single, function), problem.model.spec.dynamics
    undosed = np.array([not len(past.doses(last)) for last in lasts])[which] & bool(dynamics and dynamics.at_rest)
    is_zero = (
        undosed & (function.value(surface.estimate.state.values[0, subjects].T) == 0) if undosed.any() else undosed
    )
    return replace(quantity, fixed=quantity.fixed | is_zero)


def _has_moving_corner(doses: Array, peak: Function) -> bool:
    """There the peak's derivatives are not those of the mean at a fixed time."""
    states, infused = doses[:, history.STATE], doses[:, history.RATE] > 0
    return bool(np.isin(states, peak.module.LAGGED).any() or np.isin(states[infused], peak.module.SCALED).any())


def _check_area_ends(surface: Surface, name: str, function: Function, subjects: Indices) -> None:
    """A stream with a baseline has no area to the end of time. An undosed subject says nothing of that."""
    if subjects.size:
        values, later = surface.estimate.state.values[0, subjects].T, function.inputs.copy()
        later[:, 0, 1] *= 2
        area, more = function.value(values), function._replace(inputs=later).value(values)
        if area.any() and not (abs(more - area) < _GONE * abs(area)).any():
            raise InputError(f"This stream does not return to 0, so its {name} has no end. Give the times `between`.")
