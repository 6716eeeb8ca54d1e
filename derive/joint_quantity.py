"""A function of a joint model's parameters, or of a stream, as a module with which the solver can hold it.

    value(inputs, parameters)   the function
    held(inputs, parameters)    g, which is its logarithm if POSITIVE and else itself, and then g's slopes
    kernel                      the weighted sum of g, as `halfmax.joint.state.Held` takes it
    TRENDS                      for each parameter in it: 1 if it always rises with that one, -1 if it falls, or 0
    INPUTS                      for a half-life: those that it depends on
    LAGGED, SCALED              for a peak: the stream's states whose doses have a lag, and a bioavailability

Derivatives are by the logarithm of each positive parameter. What needs differential equations has the kernel alone.
"""

from dataclasses import replace
from functools import reduce
from typing import Literal

import sympy as sp

from halfmax.derive.analysis import Structure
from halfmax.derive.budget import bounded
from halfmax.derive.emit import module
from halfmax.derive.expression import parse_quantity, trend
from halfmax.derive.functions import Log, Smaller
from halfmax.derive.joint import (
    JointDeclaration,
    analyse_joint,
    by_coordinates,
    derivatives_source,
    point_inputs,
    stream_mean,
)
from halfmax.derive.loops import Loop, kernel, local, row
from halfmax.derive.printer import Printer, function, prepare
from halfmax.derive.stable import is_positive, logarithm, stabilise
from halfmax.derive.system import System, system_behind
from halfmax.derive.transfer import decay_rates
from halfmax.errors import InputError

# All but the first are of a stream: its mean, the integral of that since its history began, its maximum over the
# points, and the half-life of its slowest phase.
Kind = Literal["expression", "mean", "area", "peak", "half-life"]
_HEADER = "kernel(n: int, points: Rows, at: Rows, sums: Rows)"


def _weighted_sum(structure: Structure, terms: list[sp.Expr], printer: Printer, system: System | None = None) -> str:
    share = local("share")
    loop = Loop(
        constants={s: f"at[{k}]" for k, s in enumerate(structure.symbols)},
        per_point={s: f"points[{row(q)}]" for q, s in enumerate([*point_inputs(structure), share])},
        summed={k: share * term for k, term in enumerate(prepare(terms))},
    )
    summary = "The weighted sum of g, and its first and second derivatives."
    return kernel(printer, _HEADER, summary, system.along(loop) if system else loop)


def _of_formula(structure: Structure, value: sp.Expr, held: sp.Expr, trends: dict[str, int]) -> list[str]:
    """`held` is the value, or its logarithm."""
    arguments, terms = [*point_inputs(structure), *structure.symbols], by_coordinates(structure, held)
    printer, slopes = Printer(arguments), terms[: 1 + len(structure.symbols)]
    return [
        function(printer, "value", arguments, "Its value.", [value], shortened=False),
        function(printer, "held", arguments, "g and its slopes.", slopes, "({})", shortened=False),
        _weighted_sum(structure, terms, printer),
        f"POSITIVE, TRENDS = {held is not value}, {trends}",
    ]


def _of_system(system: System, plain: sp.Expr, is_peak: bool) -> list[str]:
    structure = system.structure
    terms, printer = by_coordinates(structure, stream_mean(structure, plain)[0], system), Printer(structure.symbols)
    trends = {s.name: 0 for s in structure.symbols if plain.has(s) or s in system.parameters}
    blocks = [*system.source(printer), f"POSITIVE, TRENDS = False, {trends}"]
    if not is_peak:
        return [*blocks, _weighted_sum(structure, terms, printer, system)]
    equations = system.equations
    for name, table in (("LAGGED", equations.lag), ("SCALED", equations.bioavailability)):
        blocks.append(f"{name} = {[k for k, s in enumerate(equations.states) if s in table and plain.has(s)]}")
    sizes = f"inputs={len(point_inputs(structure))}, outputs={len(terms)}"
    return [*blocks, derivatives_source("mean", structure, terms, printer, system), f"kernel = highest(mean, {sizes})"]


def _half_life(structure: Structure, name: str, mean: sp.Expr) -> sp.Expr:
    equations = structure.equations
    assert equations
    states = equations.behind(mean)
    phases = [decay_rates(equations, group) for group in equations.groups if group[0] in states]
    rates = [own[0] for own in phases if own and own[0] != 0]
    if not (rates and all(phases) and equations.is_linear(states)) or any(mean.diff(s).has(*states) for s in states):
        raise InputError(
            f"{name} has no one half-life: it must be linear in states that move at first-order rates, with up to "
            "three that exchange. Ask for an expression of the parameters, or for a time with `invert`."
        )
    return sp.log(2) / reduce(Smaller, rates)


def _blocks(declaration: JointDeclaration, text: str, kind: Kind) -> list[str]:
    structure, means = analyse_joint(declaration)
    if kind == "expression":
        plain = parse_quantity(structure, text)
        value = stabilise(plain, structure.positive)
        held = logarithm(value, structure.positive) if is_positive(value, structure.positive) else value
        trends = {s.name: trend(plain, s, structure.positive) for s in structure.symbols if plain.has(s)}
        return _of_formula(structure, value, held, trends)
    plain = _half_life(structure, text, means[text]) if kind == "half-life" else means[text]
    trends = {s.name: 0 for s in structure.symbols if plain.has(s)}
    if kind == "half-life":
        inputs = tuple(x.name for x in structure.inputs if plain.has(x))
        return [*_of_formula(structure, plain, Log(plain), trends), f"INPUTS = {inputs}"]
    if kind == "area":
        equations = structure.equations
        assert equations
        area = local("area")
        structure = replace(structure, equations=replace(equations, rates={**equations.rates, area: plain}))
        return _of_system(System(structure, area, accumulating=1), area, is_peak=False)
    if system := System(structure, plain) if kind == "peak" else system_behind(structure, plain):
        return _of_system(system, plain, kind == "peak")
    return _of_formula(structure, mean := stream_mean(structure, plain)[0], mean, trends)


def joint_quantity_source(declaration: JointDeclaration, text: str, kind: Kind) -> str:
    """`text` is an expression of the parameters, or else a stream's name."""
    return bounded(lambda: module(" ".join(text.split()), _blocks(declaration, text, kind)))
