"""Search a model through its twin: the same curves, with the location where the curve bends and not at the EC50.

A very lopsided curve bends far from its EC50, where candidates placed by the EC50 would miss it.
"""

import re
from dataclasses import replace
from functools import cache

import numpy as np

from halfmax.inference import formulas
from halfmax.inference.estimate import Part
from halfmax.inference.expressions import Formula
from halfmax.inference.model import Model, as_model
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array, Expression, Spec
from halfmax.solver.projected.description import SUSPECT

_PINNED = 1e-12  # a variance times the total, below which a step has pinned the EC50 and it has no standard error


@cache
def _twin_spec(model: Model) -> Spec:
    own, twin = model.spec, as_model(model.spec.twin).spec
    assert own.potency and twin.potency
    potency = replace(own.potency, kernels=twin.potency.kernels)
    return replace(own, kernels=twin.kernels, transition=twin.transition, potency=potency, midpoint=twin.potency)


def search_spec(model: Model, lower: Array, upper: Array) -> Spec:
    """An EC50 that is fixed or bounded has to be a coordinate itself."""
    if not (model.spec.twin and model.spec.ec50):
        return model.spec
    index = model.index(model.spec.ec50)
    return model.spec if lower[:, index].any() or (upper[:, index] < np.inf).any() else _twin_spec(model)


def twin_expression(spec: Spec, own: Expression, text: str) -> Expression:
    """With kernels in the twin's coordinates."""
    twin = formulas.expression(spec.twin, re.sub(rf"\b{spec.ec50}\b", "EC50", text))
    return replace(twin, value=own.value)


def restated(part: Part) -> Part:
    """With the EC50's own variance, and its own value at a limit."""
    space = part.batch.space
    if space.spec.midpoint is None:
        return part
    design, shape = part.batch.design_of, space.shape
    place, variance = Formula(part, part.sse, space.spec.midpoint, 1.0).at_estimate
    steepness, index = part.values[space.nonlinear[shape.steepness]], space.nonlinear[shape.location]
    beyond = np.select([place < space.gaps.first[design], place > space.gaps.last[design]], [0, np.inf], np.nan)
    with np.errstate(over="ignore", invalid="ignore"):
        regular = (part.status == Status.ok) | (part.status == Status.bound)
        regular |= (variance * part.batch.total < SUSPECT) & (part.batch.total > 0) & (part.status == Status.limit)
        gradual = (steepness > 0) & (steepness < np.inf) & (part.status == Status.limit)
        value = part.values[index] = np.where(regular, np.exp(place), np.where(gradual, beyond, np.nan))
        part.variance[index] = np.where(regular & (variance * part.batch.total > _PINNED), variance * value**2, np.nan)
    return part
