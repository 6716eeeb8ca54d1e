"""What a name such as "C", "EC90", "pEC50", "LC50", "AUC" or "Emax/EC50" asks for."""

from __future__ import annotations  # or each call would evaluate those of its inner functions

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter, itemgetter

import numpy as np
from numpy.typing import ArrayLike

from halfmax.errors import InputError, unknown_name
from halfmax.inference import formulas
from halfmax.inference.benchmark import BenchmarkTarget
from halfmax.inference.constraints import Area, LinearParameter, Response
from halfmax.inference.curve_target import Coordinate, CurveTarget
from halfmax.inference.estimate import Part
from halfmax.inference.expressions import Formula, ImplicitFormula, Midpoint, Potency
from halfmax.inference.inverse import Dose
from halfmax.inference.likelihood import weights as weights_at
from halfmax.inference.risk import Contrast, checked_risk, contrast_of
from halfmax.inference.solution import Solution
from halfmax.inference.twins import twin_expression
from halfmax.kernel.contract import Array, Expression
from halfmax.units import molarity, negative_log

_AREA_POINTS = 48
NO_AREA = "A curve's AUC is its mean over the doses. For an area over time, fit these equations with `fit_joint`."
POTENCY_NAME = re.compile(r"\b(p?)E[CD]([0-9]+(?:\.[0-9]+)?)\b")
RISK_NAME = re.compile(r"(LC|LD|BMD)([0-9]+(?:\.[0-9]+)?)")
_NOTES = attrgetter("notes")


@dataclass
class Quantity:
    """Something to profile. Each curve has `width` cases of it, or with None just one."""

    name: str
    make: Callable[[Part, Array], CurveTarget]
    width: int | None = None
    parameter: int | None = None  # if it is one of the model's
    # It may be a monotone function of another quantity, whose interval then carries over exactly.
    base: Quantity | None = None
    from_base: Callable[[Array], Array] = np.asarray
    to_base: Callable[[Array], Array] | None = None
    rising: bool = True
    is_dose: bool = False
    # A dose that gets a call is one for a percentage of the effect, or one for a response, (curves[, width]).
    percent: float | None = None
    response: Array | None = None
    origin: Array | None = None  # the response from which that one is reached, if the quantity itself says
    notes: Callable[[CurveTarget], np.ndarray] | None = None  # what there is to say of each of a target's cases
    # Its value from (parameters, curves), unless it is a property of the curve alone.
    of_parameters: Callable[[Array], Array] | None = None


def checked_name(name: str, parameters: tuple[str, ...]) -> str:
    if not isinstance(name, str):
        raise InputError(f"Name a parameter or an expression as text, such as {parameters[0]!r}.")
    if (name := name.strip()) not in parameters and re.fullmatch(r"p?IC[0-9.]+", name):
        relative = name.replace("IC", "EC")
        raise InputError(f"{name} can mean two things. Use {relative!r} for the relative one, or invert(response).")
    return name


def check_percent(name: str, percent: float) -> None:
    if not 0 < percent < 100:
        raise InputError(f"{name} is not a potency: the percentage must lie between 0 and 100.")


def parameter_quantity(solution: Solution, name: str) -> Quantity:
    index = solution.model.index(name)
    parameter = solution.model.spec.parameters[index]

    def make(part: Part, budget: Array) -> CurveTarget:
        spec = part.batch.space.spec
        if spec.midpoint and spec.potency and name == spec.ec50:
            return Midpoint(part, budget, spec.potency, 1.0)
        return (LinearParameter if spec.parameters[index].linear else Coordinate)(part, budget, index)

    is_dose = parameter.dimension[0] == 1 and not any(parameter.dimension[1:]) and parameter.domain == "positive"
    percent = 50.0 if name == solution.model.spec.ec50 and not solution.data.fixed[index] else None
    return Quantity(name, make, parameter=index, is_dose=is_dose, percent=percent, of_parameters=itemgetter(index))


def _expression_quantity(solution: Solution, name: str, expression: Expression, odds: float | None = None) -> Quantity:
    model = solution.model

    def make(part: Part, budget: Array) -> CurveTarget:
        spec, own = part.batch.space.spec, expression
        if spec.midpoint and spec.potency:
            own = twin_expression(spec, expression, name) if odds is None else spec.potency
        elif part.model != model:  # a branch, whose coordinates are its own
            own = formulas.expression(part.model.origin, name) if odds is None else spec.potency or own
        if odds is not None and Potency.suits(part, own):
            return Potency(part, budget, own, odds)
        return (ImplicitFormula if own.form == "implicit" else Formula)(part, budget, own, odds)

    quantity = Quantity(name, make, is_dose=odds is not None, of_parameters=partial(Formula.evaluate, expression, odds))
    free = [p for p in expression.trends if not solution.data.fixed[solution.model.index(p)]]
    if not free:
        raise InputError(f"{name} depends only on fixed parameters, so it has no interval or profile.")
    if len(free) > 1 or not expression.trends[free[0]]:
        return quantity
    base = parameter_quantity(solution, free[0])

    def from_base(value: Array) -> Array:
        parameters = solution.values.copy()
        parameters[base.parameter] = value
        return Formula.evaluate(expression, odds, parameters)

    return replace(quantity, base=base, from_base=from_base, rising=expression.trends[free[0]] > 0)


def _p_quantity(solution: Solution, name: str, dose: Quantity) -> Quantity:
    moles = np.nan_to_num(molarity(solution.data.dose_unit), nan=1.0)

    def to_dose(p: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(10.0**-p / moles)

    to_p = partial(negative_log, moles)
    return Quantity(name, dose.make, base=dose, from_base=to_p, to_base=to_dose, rising=False, percent=dose.percent)


def _potency_quantity(solution: Solution, name: str, percent: float) -> Quantity:
    spec = solution.model.spec
    if spec.potency is None:
        raise InputError(f"{spec.name} has no two asymptotes to define {name} by. For a response's dose, use invert().")
    check_percent(name, percent)
    if percent == 50 and spec.ec50:
        return replace(parameter_quantity(solution, spec.ec50), name=name)
    return replace(_expression_quantity(solution, name, spec.potency, percent / (100 - percent)), percent=percent)


def midpoints(low: Array, high: Array, is_log: bool) -> Array:
    """Of equal steps from one column to the other, over which an area is taken."""
    share = (np.arange(_AREA_POINTS) + 0.5) / _AREA_POINTS
    return np.asarray(low * (high / low) ** share if is_log else low + (high - low) * share)


def area_doses(solution: Solution) -> Array:
    """(curves, k): over the tested range, in log dose where the model takes doses."""
    low, high = solution.dose_range[..., None]
    if solution.count and (solution.dose_range == solution.dose_range[:, :1]).all():
        low, high = low[:1], high[:1]
    return midpoints(low, high, solution.model.spec.input_domains[0] != "real")


def band_quantity(solution: Solution, x: object) -> Quantity:
    """The response at each of some doses, for each curve."""
    inputs, scalar = solution.inputs(x)
    doses = np.broadcast_to(np.stack(inputs, axis=-1), (solution.count, inputs[0].shape[1], len(inputs)))

    def make(part: Part, budget: Array) -> CurveTarget:
        own = doses[part.batch.rows].reshape(-1, len(inputs), 1)
        return Response(part, budget, own, np.ones((len(own), 1)), np.arange(part.sse.size).repeat(doses.shape[1]))

    quantity = Quantity("response", make, None if scalar else doses.shape[1])
    return (
        replace(quantity, base=quantity, from_base=solution.response_scale)
        if solution.model.spec.log_response or solution.is_confined
        else quantity
    )


def _area_quantity(solution: Solution) -> Quantity:
    if solution.model.spec.dynamics:
        raise InputError(NO_AREA)
    if len(solution.model.inputs) > 1:
        raise InputError("The area under the curve needs a model with one input.")
    doses = np.broadcast_to(area_doses(solution), (solution.count, _AREA_POINTS))

    def make(part: Part, budget: Array) -> CurveTarget:
        own = doses[part.batch.rows]
        return Area(part, budget, own[:, None], np.full(own.shape, 1 / _AREA_POINTS))

    return Quantity("AUC", make)


def dose_quantity(solution: Solution, response: ArrayLike, weight: ArrayLike | None) -> Quantity:
    if len(solution.model.inputs) > 1:
        raise InputError("Only a model with one input can be inverted.")
    readings, scalar = solution.grid(response, "The responses")
    if np.isinf(readings).any():
        raise InputError("A response to invert is infinite. Use NaN for a missing one.")
    weights = np.full((1, 1), np.inf) if weight is None else solution.grid(weight, "The readings' weights")[0]
    if (weights <= 0).any() or weights.shape[1] not in (1, readings.shape[1]):
        raise InputError("Give the readings one positive weight, or one each.")
    shape = solution.count, readings.shape[1]
    # A new reading's dose is a measurement, and no potency, so it gets no call.
    asked = np.broadcast_to(readings, shape)[:, 0 if scalar else slice(None)] if weight is None else None
    if solution.model.spec.log_response:
        readings = np.log10(np.where(readings > 0, readings, np.nan))
    readings, noise = (
        np.broadcast_to(np.where(np.isnan(weights), np.nan, readings), shape),
        np.nan_to_num(1 / weights_at(solution, np.broadcast_to(readings, shape), weights)),
    )

    def make(part: Part, budget: Array) -> Dose:
        return Dose(part, budget, readings[part.batch.rows], noise[part.batch.rows])

    width = None if scalar else shape[1]
    return Quantity("dose", make, width, is_dose=True, response=asked, notes=_NOTES)


def benchmark_quantity(solution: Solution, name: str, contrast: Contrast) -> Quantity:
    def make(part: Part, budget: Array) -> CurveTarget:
        return BenchmarkTarget(part, budget, Contrast._make(own[part.batch.rows] for own in contrast))

    return Quantity(name, make, is_dose=True, response=contrast.response, origin=contrast.origin, notes=_NOTES)


def _risk_quantity(solution: Solution, name: str, kind: str, percent: float) -> Quantity:
    check_percent(name, percent)
    risk = checked_risk(solution, name, percent / 100, None if kind == "BMD" else "extra")
    return benchmark_quantity(solution, name, contrast_of(solution, risk))


def quantity_of(solution: Solution, name: str) -> Quantity:
    model = solution.model
    name = checked_name(name, model.parameters)
    if name in model.parameters:
        return parameter_quantity(solution, name)
    if match := POTENCY_NAME.fullmatch(name):
        dose = _potency_quantity(solution, name.removeprefix("p"), float(match[2]))
        return _p_quantity(solution, name, dose) if match[1] else dose
    if match := RISK_NAME.fullmatch(name):
        return _risk_quantity(solution, name, match[1], float(match[2]))
    if name == "AUC":
        return _area_quantity(solution)
    if name.isidentifier():
        raise unknown_name(f"{model.name} parameter", name, [*model.parameters, *["EC50"] * bool(model.spec.potency)])
    known = {text.replace(" ", ""): expression for text, expression in model.spec.combinations.items()}
    return _expression_quantity(
        solution, name, known.get(name.replace(" ", "")) or formulas.expression(model.origin, name)
    )
