"""What a name asks of a joint fit, and of which subjects."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.inference import formulas
from halfmax.inference.quantities import NO_AREA, POTENCY_NAME, check_percent, checked_name, midpoints
from halfmax.joint.function import Function
from halfmax.joint.holding import Derived, Parameter
from halfmax.joint.problem import Problem
from halfmax.joint.surface import Surface
from halfmax.joint.target import JointTarget
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.units import negative_log


class Curve(NamedTuple):
    """What a fit of groups knows from the model of one curve."""

    potency: str | None = None  # the dose for a fraction p of the effect, as a formula
    ec50: str | None = None  # the parameter that is the EC50
    moles: float = 1.0  # a litre, in a unit of dose


@dataclass(frozen=True)
class JointQuantity:
    """It has a case for each subject, or for each subject and point. One that they all share has a single case."""

    name: str
    subject: Indices  # in the shape of the cases
    single: bool  # whether the first axis is left out of the answer
    fixed: Flags  # for each case, flattened
    make: Callable[[Surface, Indices, float], JointTarget]  # for some of the cases, and a cutoff
    parameter: int | None = None
    of_parameters: Callable[[Array], Array] | None = None  # from (parameters, cases)
    # As for a curve, it may be a monotone function of another quantity.
    base: "JointQuantity | None" = None
    from_base: Callable[[Array], Array] = np.asarray
    rising: bool = True


def asked_subjects(problem: Problem, subject: int | None, own: bool) -> tuple[Indices, bool]:
    if own and subject is None:
        return np.arange(len(problem.free)), False
    return np.array([subject if own else 0]), True


def parameter_quantity(problem: Problem, name: str, subject: int | None) -> JointQuantity:
    k = problem.model.index(name)
    subjects, single = asked_subjects(problem, subject, bool(problem.own[k]))

    def make(surface: Surface, case: Indices, cutoff: float) -> JointTarget:
        return Parameter(surface, subjects[case], cutoff, k)

    return JointQuantity(name, subjects, single, ~problem.free[subjects, k], make, k, itemgetter(k))


def derived(
    problem: Problem, name: str, subjects: Indices, single: bool, function: Function, of_parameters: bool = False
) -> JointQuantity:
    """`of_parameters`: whether it is a function of those alone, and so may differ between equivalent solutions."""

    def make(surface: Surface, case: Indices, cutoff: float) -> JointTarget:
        return Derived(surface, subjects.ravel()[case], cutoff, function.take(case))

    used = np.isin(problem.model.parameters, list(function.module.TRENDS))
    fixed = np.asarray(~(problem.free[subjects.ravel()] & used).any(1))
    return JointQuantity(name, subjects, single, fixed, make, of_parameters=function.value if of_parameters else None)


def written_out(problem: Problem, curve: Curve, text: str) -> str:
    """With each potency's formula in place of its name."""

    def formula(match: re.Match[str]) -> str:
        if match[0] in problem.model.parameters:
            return match[0]
        if (dose := match[0].removeprefix("p")) not in problem.model.parameters:
            if not curve.potency:
                raise InputError(f"This fit has no formula for {match[0]}. For a response's dose, use invert().")
            check_percent(match[0], float(match[2]))
            whole, _, decimals = match[2].partition(".")
            dose = re.sub(r"\bp\b", f"({int(whole + decimals)}/{100 * 10 ** len(decimals)})", curve.potency)
        return f"(-log10({curve.moles!r}*({dose})))" if match[1] else f"({dose})"

    return POTENCY_NAME.sub(formula, text)


def _expression(problem: Problem, curve: Curve, name: str, subject: int | None) -> JointQuantity:
    model, potency = problem.model, POTENCY_NAME.fullmatch(name)
    module = formulas.joint_quantity(model.origin, written_out(problem, curve, name))
    used = list(map(model.index, module.TRENDS))
    if not (free := [k for k in used if problem.moving[k]]):
        raise InputError(f"{name} depends only on fixed parameters, so it has no interval or profile.")
    subjects, single = asked_subjects(problem, subject, bool(problem.own[used].any()))
    place = (0, 0) if potency and not potency[1] else None
    past = problem.design.histories
    inputs = np.zeros((subjects.size, len(model.inputs) + bool(past), 1))
    function = Function(module, inputs, place=place, records=past.table if past else None)
    quantity = derived(problem, name, subjects, single, function, of_parameters=True)
    if potency and potency[1]:
        dose = quantity_of(problem, curve, name.removeprefix("p"), subject)
        return replace(quantity, base=dose, from_base=partial(negative_log, curve.moles), rising=False)
    trend = module.TRENDS[model.parameters[free[0]]]
    if len(free) > 1 or not trend or problem.own[free[0]] != problem.own[used].any():
        return quantity

    def from_base(value: Array) -> Array:
        values = problem.values[subjects].T
        values[free[0]] = value
        return function.value(values)

    base = parameter_quantity(problem, model.parameters[free[0]], subject)
    return replace(quantity, base=base, from_base=from_base, rising=trend > 0)


def _area(problem: Problem, subject: int | None) -> JointQuantity:
    model = problem.model
    if model.spec.dynamics:
        raise InputError(NO_AREA)
    if len(model.inputs) != 1 or len(model.streams) > 1:
        raise InputError("AUC needs a model with one input and one stream. Write it as an expression of parameters.")
    (subjects, single), is_log = asked_subjects(problem, subject, True), model.spec.input_domains[0] != "real"
    doses = problem.design.doses(0, 0, subjects, is_log)
    inputs = midpoints(doses[:, :1], doses[:, -1:], is_log)[:, None]
    function = Function(formulas.joint_quantity(model.origin, model.streams[0], "mean"), inputs, is_response=True)
    return derived(problem, "AUC", subjects, single, function)


def quantity_of(problem: Problem, curve: Curve, name: str, subject: int | None) -> JointQuantity:
    parameters = problem.model.parameters
    if (name := checked_name(name, parameters)) in parameters:
        return parameter_quantity(problem, name, subject)
    if name in ("EC50", "ED50") and curve.ec50:
        return replace(parameter_quantity(problem, curve.ec50, subject), name=name)
    if name == "AUC":
        return _area(problem, subject)
    if name.isidentifier() and not POTENCY_NAME.fullmatch(name):
        raise unknown_name("parameter", name, [*parameters, *["EC50"] * bool(curve.potency)])
    return _expression(problem, curve, name, subject)
