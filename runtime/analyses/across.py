"""Expressions that name groups, such as C[A375]/C[SW620].

The solver can hold a function of one group's parameters and the shared ones. So the same fit is posed again, with the
parameters that are wanted of any further group declared as shared, in a term that applies to that group's points alone.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.inference.quantities import checked_name
from halfmax.joint.model import JointModel
from halfmax.joint.quantities import Curve, written_out
from halfmax.notation import renamed, variables
from halfmax.results.joint_fit import JointFit
from halfmax.results.question import Question

MOST_GROUPS = 6  # in one expression
_OF_GROUP = re.compile(r"""([^\W\d][\w.]*)\s*\[\s*(["']?)((?:\[[^][]*\]|.)*?)\2\s*\]""")


class Lifted(NamedTuple):
    """The expression as one of a single group, in a fit with the same likelihood."""

    fit: JointFit
    text: str
    group: Any


def names_groups(text: object) -> bool:
    return isinstance(text, str) and _OF_GROUP.search(text) is not None


def _name(parameter: str, place: int) -> str:
    return f"{parameter}_of_{place}" if place else parameter


def _rewritten(fit: JointFit, text: str, index_of: Callable[[str], int]) -> tuple[str, list[int]]:
    """In parameters that `_name` names by their group's place in the list."""
    model, groups, curve = fit.model, list[int](), Curve(*fit.question.options["curve"])
    for name in variables(written_out(fit.problem, curve, _OF_GROUP.sub("1", text))):
        if name in model.per_subject:
            raise InputError(f"Each group has its own {name}. Say whose, as in {name}[{fit.subjects[0]}].")

    def term(match: re.Match[str]) -> str:
        name, group = checked_name(match[1], model.parameters), index_of(match[3])
        groups.extend({group} - {*groups})
        formula = curve.ec50 if name == "EC50" and curve.ec50 else written_out(fit.problem, curve, name)
        for own in variables(formula):
            model.index(own)
        return renamed(formula, {own: _name(own, groups.index(group)) for own in model.per_subject})

    return _OF_GROUP.sub(term, text), groups


def _model(model: JointModel, wanted: list[list[str]]) -> JointModel:
    """`wanted` has the parameters of each group after the first. An input is 1 where each term applies."""
    assert isinstance(model.origin, dict)
    origin, ((stream, formula),) = dict(model.origin), model.origin["streams"].items()
    terms, orders = [], list(pairwise(origin["ordered"]))
    for place, own in enumerate([[], *wanted]):
        names = {name: _name(name, place) for name in own}
        terms.append(f"in_group_{place}*({renamed(formula, names)})")
        origin["inputs"] = (*origin["inputs"], f"in_group_{place}")
        origin["meanings"] = origin["meanings"] | dict.fromkeys(names.values(), "")
        for domain in ("positive", "fractions"):
            origin[domain] = (*origin[domain], *(names[name] for name in own if name in origin[domain]))
        moved = [(renamed(low, names), renamed(high, names)) for low, high in orders]
        origin["further_orders"] = (*origin.get("further_orders", ()), *(pair for pair in moved if pair not in orders))
    return JointModel.from_origin(origin | {"streams": {stream: " + ".join(terms)}}, model.per_subject)


def lifted(fit: JointFit, text: str, index_of: Callable[[str], int]) -> Lifted:
    text, (first, *others) = _rewritten(fit, text, index_of)
    if others and fit.model.spec.dynamics:
        raise InputError(
            "With `states`, an expression may name only one group. Compare fits that share a parameter instead."
        )
    if not others:
        return Lifted(fit, text, fit.subjects[first])
    if len(others) >= MOST_GROUPS:
        raise InputError(f"An expression can name up to {MOST_GROUPS} groups. Ask for its parts one by one.")
    model, problem, options, used = fit.model, fit.problem, fit.question.options, variables(text)
    # Terms that an order tells apart move together, so that the order still holds between them.
    ordered = variables(" + ".join(model.origin["ordered"]))  # type: ignore[index]
    wanted = [
        [name for name in model.per_subject if _name(name, place) in used or name in ordered]
        for place in range(1, len(others) + 1)
    ]
    optima, held, bounds = fit.stages[0].pool.values, problem.values.copy(), dict(options["bounds"] or {})
    fixed, hints = dict[str, Any](), [optima]
    for place, (group, names) in enumerate(zip(others, wanted, strict=True), 1):
        for name, k in zip(names, map(model.index, names), strict=True):
            fixed |= {} if problem.free[group, k] else {_name(name, place): held[group, k]}
            bounds |= {_name(name, place): bounds[name]} if name in bounds else {}
            held[group, k] = np.clip(problem.typical[k], *problem.bounds[:, k])  # it is no longer used
            hints.append(np.broadcast_to(optima[:, [group], k, None], (*optima.shape[:2], 1)))
    for name, values, is_own in zip(model.parameters, held.T, problem.own, strict=True):
        fixed |= {} if np.isnan(values).all() else {name: values if is_own else values[0]}
    design = fit.question.design
    applies = design.subject == np.array(others)[:, None]
    design = replace(design, inputs=np.vstack([design.inputs, ~applies.any(0), applies]))
    changes = {"fixed": fixed, "bounds": bounds, "hints": np.concatenate(hints, axis=2), "start": None}
    question = Question(_model(model, wanted), design, options | changes | {"correct_bias": False})
    return Lifted(type(fit)(question), text, fit.subjects[first])
