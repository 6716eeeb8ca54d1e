"""The solver's two block kernels for a set of columns: their change of coordinates, derivatives and source.

`halfmax.kernel.contract` states what the kernels compute.
"""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from sympy.codegen.cfunctions import expm1

from halfmax.derive.analysis import Structure
from halfmax.derive.calculus import Mean, along, lower_triangle
from halfmax.derive.functions import Larger, Log, Logistic, LogTail, Saturating, Smaller, Softplus
from halfmax.derive.loops import Loop, kernel, local, row
from halfmax.derive.parse import symbol
from halfmax.derive.printer import Item, Printer, Reciprocal, prepare, shorten
from halfmax.derive.singular import guarded
from halfmax.derive.system import System
from halfmax.kernel.contract import FADED


class KernelSource(NamedTuple):
    functions: list[str]
    constructor: str


class Chart:
    """The solver's coordinates. Parameters keep their symbols, and derivatives go through the chain rule."""

    def __init__(self, structure: Structure, inputs: Sequence[sp.Symbol]) -> None:
        self.structure, self.inputs = structure, inputs
        self.substitutions: dict[sp.Expr, sp.Expr] = {}
        # How each symbol is read from a kernel's arguments, in order, and how it changes with each coordinate.
        self.constants: dict[sp.Symbol, str] = {}
        self.per_point: dict[sp.Symbol, str] = {}
        self.rates: list[dict[sp.Symbol, sp.Expr]] = []
        for k, x in enumerate(inputs):
            self.substitutions[Log(x)] = local(f"log_{x.name}")
            self.per_point[x] = f"points[{row(2 * k)}]"
            self.per_point[self.substitutions[Log(x)]] = f"points[{row(2 * k + 1)}]"
        size = len(structure.nonlinear)
        for k, parameter in enumerate(structure.nonlinear):
            self._add(symbol(parameter.name), parameter.domain, f"at[{k}]", f"at[{size + k}]")
        for j, parameter in enumerate(structure.linear):
            self.constants[parameter] = f"at[{2 * size + j}]"
            self.constants[local(f"{parameter.name}_about")] = f"at[{2 * size + len(structure.linear) + j}]"

    def _add(self, p: sp.Symbol, domain: str, coordinate: str, anchor: str) -> None:
        transition = self.structure.transition
        if transition and p.name == transition.location:
            logit, base = local(f"{p.name}_logit"), local(f"{p.name}_anchor")
            self.constants |= {logit: coordinate, base: anchor}
            steepness = next(own for own in self.structure.parameters if own.name == transition.steepness)
            sign = -1 if steepness.domain == "negative" else 1
            place = base + logit / (sign * symbol(steepness.name)) ** (sign * transition.power)
            self.substitutions |= {Log(p): place, p: sp.exp(place)} if transition.logarithmic else {p: place}
            self.rates.append({logit: sp.S.One})
            if transition.tails == "normal":
                self._add_sinh(logit, coordinate, "")
        elif domain == "negative":
            self.constants[p] = f"-exp(-{coordinate})"
            self.rates.append({p: -p})
        elif domain == "positive":
            log_p = self.substitutions[Log(p)] = local(f"log_{p.name}")
            self.constants |= {p: f"exp({coordinate})", log_p: coordinate}
            self.rates.append({p: p, log_p: sp.S.One})
        elif domain == "fraction":
            rest = self.substitutions[1 - p] = local(f"{p.name}_rest")
            self.constants |= {p: f"logistic_pair({coordinate})[0]", rest: f"logistic_pair({coordinate})[1]"}
            self.rates.append({p: p * rest, rest: -p * rest})
        else:
            self.rates.append({})
            self._add_sinh(p, coordinate, f"{anchor}*")

    def _add_sinh(self, p: sp.Symbol, coordinate: str, scale: str) -> None:
        rate = local(f"{p.name}_rate")
        self.constants[p] = f"{scale}sinh({coordinate})"
        self.constants[rate] = f"0.5*{scale}(exp({coordinate}) + exp(-{coordinate}))"
        self.rates[-1] = {p: rate, rate: p}

    def enter(self, expression: sp.Expr, scalable: bool) -> sp.Expr:
        """The expression in these coordinates, with steepness*(dose - anchor) - logit as a sigmoid's argument.

        It is `scalable` if it is a column whose linear parameter would make up for any factor.
        """
        expression = guarded(expression, self.inputs, self.structure.positive).xreplace(self.substitutions)
        transition = self.structure.transition
        if transition is None:
            return expression
        x, anchor, gap = self.structure.inputs[0], local(f"{transition.location}_anchor"), local("from_anchor")
        axis = local(f"log_{x.name}") if transition.logarithmic else x
        if axis not in self.per_point:
            return expression
        self.per_point[gap] = f"{self.per_point[axis]} - {self.constants[anchor]}"

        def cancel(node: sp.Expr) -> sp.Expr:
            argument = node.args[0].xreplace({axis: gap + anchor})
            return node.func(sp.expand_mul(argument) if argument.diff(gap, 2) == 0 else sp.factor(argument))

        shapes = Logistic | Softplus | LogTail | sp.erf | sp.exp | expm1
        expression = expression.replace(
            lambda node: isinstance(node, shapes) and node.has(axis) and node.has(anchor), cancel
        )
        return sp.Mul(*(self._unfaded(f, axis, gap) for f in sp.Mul.make_args(expression))) if scalable else expression

    def _unfaded(self, factor: sp.Expr, axis: sp.Symbol, gap: sp.Symbol) -> sp.Expr:
        """A tail that falls faster than an exponential, kept from underflowing as the contract describes."""
        tail = factor.args[0] if isinstance(factor, Saturating) else factor
        if not (isinstance(tail, sp.exp) and (exponent := tail.args[0]).free_symbols & set(self.per_point) == {gap}):
            return factor
        assert self.structure.transition
        if self.structure.transition.tails == "exponential" or not (
            exponent.has(sp.exp, LogTail) or exponent.diff(gap).has(gap)
        ):
            return factor
        slot, nearest = f"at[{2 * len(self.structure.parameters)}]", local("nearest_from_anchor")
        self.constants[nearest] = f"{slot} - {self.constants[local(f'{self.structure.transition.location}_anchor')]}"
        fall = exponent - exponent.xreplace({gap: nearest})
        if exponent.is_polynomial(gap):  # then the large parts cancel exactly
            beyond = local("from_nearest")
            self.per_point[beyond] = f"{self.per_point[axis]} - {slot}"
            fall = sp.factor(fall.xreplace({gap: nearest + beyond}))
        # A tested dose 0 keeps the column's parameter at its usual size, so the scaled tail must stay negligible.
        return factor.xreplace({tail: sp.exp(Larger(Smaller(fall - FADED, -(FADED // 2)), exponent))})


def kernel_source(
    prefix: str,
    structure: Structure,
    inputs: Sequence[sp.Symbol],
    columns: Sequence[sp.Expr],
    printer: Printer,
    system: System | None = None,
) -> KernelSource:
    """`columns` ends with the offset. They may use the states of a system."""
    chart = Chart(structure, inputs)
    size, linear = len(structure.nonlinear), len(structure.linear)
    columns = [chart.enter(column, j < linear) for j, column in enumerate(columns)]
    if system:
        for rates, p in zip(chart.rates, (symbol(own.name) for own in structure.nonlinear), strict=True):
            rates |= {state: by * rates[p] / system.rate_of(p) for state, by in system.sensitivities[p].items()}
    coordinates = [along(rates) for rates in chart.rates]
    first = [Mean(column, coordinates).jacobian for column in columns]
    weights = (*structure.linear, 1)
    slopes = [sp.Add(*(p * own[k] for p, own in zip(weights, first, strict=True))) for k in range(size)]
    sums = {j * size + k: first[j][k] for j in range(linear) for k in range(size)}
    for k, m in lower_triangle(size):
        sums[(linear + k) * size + m] = sp.S.Zero if system else coordinates[m](slopes[k])

    values, later = prepare(columns), prepare([*slopes, *sums.values()])
    costly = sp.Tuple(*values).atoms(Item, Reciprocal, Softplus, Log, LogTail, sp.erf, sp.exp, expm1, sp.sin, sp.cos)
    shared = sorted((node for node in costly if node.has(*chart.per_point)), key=sp.default_sort_key)
    if system:  # so that the second kernel need not solve it again
        shared = [*system.rows]
    names = {node: local(f"kept_{k}") for k, node in enumerate(shared)}
    later = [shorten(expression.xreplace(names)) for expression in later]
    shared = [node for node in shared if sp.Tuple(*later).has(names[node])]
    extra = [node for node in shared if node not in values]
    stored = [*values, *extra]
    reloaded = {names[node]: f"out[{row(stored.index(node))}]" for node in shared}

    arguments = "n: int, points: Rows, at: Rows, out: Rows"
    first_loop = Loop(chart.constants, chart.per_point, {f"out[{row(q)}]": value for q, value in enumerate(stored)})
    functions = [
        kernel(
            printer,
            f"{prefix}columns({arguments})",
            f"The columns of {', '.join([*map(printer.doprint, structure.linear), 'the offset'])}.",
            system.along(first_loop) if system else first_loop,
        ),
        kernel(
            printer,
            f"{prefix}derivatives({arguments}, pull: Rows, slopes: Rows, sums: Rows)",
            "Slopes by each coordinate, and the second-order sums that make the step Newton's.",
            Loop(
                chart.constants,
                chart.per_point | reloaded,
                written={f"slopes[{row(k)}]": value for k, value in enumerate(later[:size])},
                summed=dict(zip(sums, later[size:], strict=True)),
                summand="pull[i]*({})",
            ),
        ),
    ]
    return KernelSource(functions, f"Kernels({prefix}columns, {prefix}derivatives, kept={len(extra)})")
