"""The limit models of a model as it is fitted, with some of its parameters known."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import sympy as sp

from halfmax.derive.analysis import Structure, split_linear
from halfmax.derive.declaration import Approach
from halfmax.derive.functions import Step
from halfmax.derive.limit_names import limit_name
from halfmax.derive.limits import LimitModel, limit_models
from halfmax.derive.parse import parse, symbol, unparse
from halfmax.errors import InputError

# Each known parameter's value, or its own symbol.
Known = Mapping[sp.Symbol, sp.Expr]


def fixed_limits(structure: Structure, known: Known, linear: tuple[str, ...], budgeted: bool) -> tuple[LimitModel, ...]:
    """`linear` names the free parameters that the mean is linear in, once the known ones are put in."""
    # Series in a power such as x^1.37 can take any time, even for a built-in.
    valued = {s: value for s, value in known.items() if value != s and s not in structure.linear}
    found = _limits(structure, known, linear, budgeted or bool(valued))
    if valued:
        # Two kinds need a symbol in the value's place: a step, which mpmath confirms only among its own few doses,
        # and a parameter's meeting with its neighbour in an order.
        still_linear = tuple(name for name in linear if symbol(name) in structure.linear)
        general = _limits(structure, {**known, **{s: s for s in valued}}, still_linear, budgeted)
        reduced = _reduced(structure, known, linear)
        kept = {
            key: _put_in(reduced, limit, valued) if limit.mean.has(Step) or " - " in limit.parameter else None
            for key, limit in general.items()
            if limit.parameter not in linear
        }
        return tuple(filter(None, (kept | found).values()))
    return tuple(found.values())


def _limits(
    structure: Structure, known: Known, linear: tuple[str, ...], budgeted: bool
) -> dict[tuple[str, float], LimitModel]:
    reduced = _reduced(structure, known, linear)
    stated = (next(_confirmed(reduced, approach, known, budgeted), None) for approach in structure.declaration.limits)
    found = {}
    for limit in limit_models(_stating(reduced, *filter(None, stated)), budgeted):
        moving = [symbol(name) for name in limit.parameter.split(" - ")]
        if not all(s in known for s in moving) and all(reduced.mean.has(s) for s in moving):
            # A meeting is written in the smaller of the two, which then has the value of a known larger one.
            meeting = {moving[-1]: moving[0]} if moving[0] in known else {}
            found[limit.parameter, limit.edge] = _put_in(reduced, limit, meeting)
    return found


def _reduced(structure: Structure, known: Known, linear: tuple[str, ...]) -> Structure:
    mean = structure.mean.xreplace(known)
    # A known symbol stays listed, so that no new coefficient takes its name. It comes last, to leave the budget.
    parameters = sorted(
        (replace(p, linear=p.name in linear) for p in structure.parameters if mean.has(symbol(p.name))),
        key=lambda p: symbol(p.name) in known,
    )
    columns = split_linear(structure.stable_mean.xreplace(known), [symbol(p.name) for p in parameters if p.linear])
    shifted = structure.shifted if set(structure.shifted) <= set(linear) else ()
    # An offset such as exp(-k*x) has a limit only once x has a sign, and limits are confirmed for positive inputs.
    positive = structure.positive | set(structure.inputs)
    return replace(
        structure, mean=mean, parameters=tuple(parameters), columns=tuple(columns), shifted=shifted, positive=positive
    )


def _stating(structure: Structure, *approaches: Approach) -> Structure:
    return replace(structure, declaration=replace(structure.declaration, limits=approaches))


def _confirmed(reduced: Structure, stated: Approach, known: Known, budgeted: bool) -> Iterator[Approach]:
    """The forms of a stated limit that still hold. Its name was given to the whole model's curve, so it is dropped."""
    if any(symbol(name) in known for name in (*stated.parameter.split(" - "), *stated.along)):
        return
    along = {name: unparse(parse(text).xreplace(known)) for name, text in stated.along.items()}
    columns = [unparse(parse(text).xreplace(known)) for text in stated.columns]
    # With no nonlinear parameter listed and no order, only the stated limit is tried.
    alone = replace(reduced, parameters=tuple(p for p in reduced.parameters if p.linear), ordered=())
    for chosen in dict.fromkeys([*combinations(columns, len(reduced.linear)), ()]):
        approach = Approach(stated.parameter, stated.edge, along=along, columns=chosen)
        with suppress(InputError):
            if limit_models(_stating(alone, approach), budgeted):
                yield approach


def _put_in(structure: Structure, limit: LimitModel, values: Known) -> LimitModel:
    """With the values in place, and named again. Known parameters leave an offset, which the columns may absorb."""
    *columns, offset = (column.xreplace(values) for column in limit.columns)
    terms = sp.Add.make_args(sp.expand_mul(offset))
    shapes = {term: term.as_independent(*structure.inputs, as_Add=False)[1] for term in terms if term != 0}
    left = {term: shape for term, shape in shapes.items() if shape not in columns}
    offset = offset if left == shapes else sp.Add(*left)
    mean = (limit.mean - limit.columns[-1]).xreplace(values) + offset
    _, comma, jump = limit.name.partition(", with ")
    name = limit_name(structure, [*columns, *left.values()], mean) + comma + jump
    return replace(limit, name=name, columns=(*columns, offset), mean=mean)
