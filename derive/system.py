"""The sensitivity equations behind one mean, and the kernels with which `halfmax.kernel.ode` solves them.

For y' = f(y, p), the sensitivity s = dy/dp obeys s' = (df/dy) s + df/dp. That is the derivative of f by a coordinate
that moves p, and each state at the rate s. A mean's slope is the same derivative of its formula.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy as sp

from halfmax.derive.analysis import Structure
from halfmax.derive.calculus import differentiate
from halfmax.derive.loops import Loop, local
from halfmax.derive.parse import symbol
from halfmax.derive.printer import Printer, indent, prepare
from halfmax.derive.stable import is_positive
from halfmax.kernel.ode.plan import ACCURACY, column_starts, shared_blocks

# In a joint model these follow each point's inputs.
LAST_RECORD, POINT_ACCURACY = local("last_record"), local("accuracy")


class System:
    """The states that an expression needs. `number` tells its kernels from those of the module's other systems.

    accumulating: how many of the last states only add up.
    """

    def __init__(self, structure: Structure, needed: sp.Basic, number: int = 0, accumulating: int = 0) -> None:
        assert structure.equations
        self.structure, self.equations, self.accumulating = structure, structure.equations, accumulating
        self.name, self.number, self.states = f"system_{number}", number, self.equations.behind(needed)
        self.linear = self.equations.is_linear(self.states)
        self.covariates = structure.inputs[1:]
        reach = [self.equations.about(self.equations.behind(state)).free_symbols for state in self.states]
        self.parameters = [p for p in structure.symbols if any(p in own for own in reach)]
        self.first = [next(i for i, own in enumerate(reach) if p in own) for p in self.parameters]
        self.inputs = [x for x in structure.inputs if x == self.equations.time or any(x in own for own in reach)]
        # The vector's rows. A sensitivity that it has room for may still be 0.
        self.rows = {state: i for i, state in enumerate(self.states)}
        self.sensitivities: dict[sp.Symbol, dict[sp.Symbol, sp.Symbol]] = {p: {} for p in structure.symbols}
        starts = column_starts(len(self.states), self.first)
        for p, first, start in zip(self.parameters, self.first, starts[1:], strict=False):
            for i, state in enumerate(self.states):
                if p in reach[i]:
                    self.sensitivities[p][state] = name = local(f"{state}_by_{p}")
                    self.rows[name] = start + i - first
        self.size = starts[-1]

    def rate_of(self, p: sp.Symbol) -> sp.Expr:
        """How fast a parameter moves with what its sensitivities are by."""
        return p if self.structure.parameters[self.structure.symbols.index(p)].domain == "positive" else sp.S.One

    def through_states(self, expression: sp.Expr, p: sp.Symbol) -> sp.Expr:
        """The part of an expression's derivative that comes through the states."""
        return sp.Add(*(differentiate(expression, state) * by for state, by in self.sensitivities[p].items()))

    def _by(self, expression: sp.Expr, p: sp.Symbol) -> sp.Expr:
        direct = (term * self.rate_of(p) for term in sp.Add.make_args(differentiate(expression, p)))
        return sp.Add(*direct, self.through_states(expression, p))

    def _stable(self, expression: sp.Expr) -> sp.Expr:
        return self.equations.stable(expression, self.structure.positive)

    def _vector(self, values: Mapping[sp.Symbol, sp.Expr]) -> dict[int, sp.Expr]:
        """By row: a value for each state, and their derivatives."""
        found = dict.fromkeys(range(self.size), sp.S.Zero)
        for state in self.states:
            found[self.rows[state]] = value = self._stable(values.get(state, sp.S.Zero))
            found |= {self.rows[by[state]]: self._by(value, p) for p, by in self.sensitivities.items() if state in by}
        return found

    def _prepared(self, sources: Mapping[sp.Symbol, sp.Expr]) -> dict[int, sp.Expr]:
        """The rows of `prepare`'s `out` that are not at their defaults."""
        count, found = len(self.states), self._vector(self.equations.initial)
        found |= {self.size + row: value for row, value in self._vector(sources).items()}
        found = {row: value for row, value in found.items() if value != 0}
        for turn, table in enumerate((self.equations.bioavailability, self.equations.lag)):
            for i, state in enumerate(self.states):
                if state in table:
                    value, start = self._stable(table[state]), 2 * self.size + turn * count * (1 + len(self.parameters))
                    columns = enumerate([value, *(self._by(value, p) for p in self.parameters)])
                    found |= {start + k * count + i: own for k, own in columns if own != 0 or not k}
        return found

    def _drains(self, state: sp.Symbol) -> bool:
        loss = -self.equations.rates[state] / state
        return not (self.linear or loss.has(self.equations.time, *self.states)) and is_positive(
            loss, self.structure.positive
        )

    def source(self, printer: Printer) -> list[str]:
        """The three kernels that `halfmax.kernel.contract.System` describes, and the function that gives their plan."""
        rates = {state: self.equations.rates[state] for state in self.states}
        sources: dict[sp.Symbol, sp.Expr] = {}
        if self.linear:
            sources = {state: rate.xreplace(dict.fromkeys(rates, sp.S.Zero)) for state, rate in rates.items()}
            rates = {state: sp.Add(*(rate.diff(other) * other for other in rates)) for state, rate in rates.items()}
        slopes, count = self._vector(rates), len(self.states)
        entries = {i * count + j: differentiate(slopes[i], own) for i in range(count) for j, own in enumerate(rates)}
        jacobian = {place: entry for place, entry in entries.items() if entry != 0}

        constants = _Constants({self.equations.time, *self.rows})
        slopes, jacobian = ({row: constants.lift(value) for row, value in own.items()} for own in (slopes, jacobian))
        given = {s: f"given[{k}]" for k, s in enumerate([*self.parameters, *self.covariates])}
        known = {name: f"constants[{k}]" for k, name in enumerate([self.equations.time, *constants.names.values()])}
        prepared = {known[name]: value for value, name in constants.names.items()} | _out(self._prepared(sources))
        known |= {name: f"vector[{row}]" for name, row in self.rows.items()}
        k, of = self.number, ", ".join(map(printer.doprint, self.states)) or "no state"
        nonnegative = () if self.linear else self.equations.nonnegative(self.structure.positive)
        fields = {
            "states": tuple(map(self.equations.states.index, self.states)),
            "first": tuple(self.first),
            "covariates": len(self.covariates),
            "constants": len(constants.names),
            **{name: f"{name}_{k}" for name in ("prepare", "rates", "jacobian")},
            "linear": self.linear,
            "lagged": any(state in self.equations.lag for state in self.states),
            "sourced": tuple(i for i, state in enumerate(self.states) if sources.get(state, 0) != 0),
            "nonnegative": tuple(i for i, state in enumerate(self.states) if state in nonnegative),
            "draining": tuple(i for i, state in enumerate(self.states) if self._drains(state)),
            "accumulating": self.accumulating,
        }
        facts = ", ".join(f"{name}={value}" for name, value in fields.items())
        arguments = "(n: int, constants: Rows, vector: Rows, out: Rows)"
        first = f"prepare_{k}(n: int, given: Rows, constants: Rows, out: Rows)"
        return [
            _straight(printer, first, "What does not change between two records.", given, prepared),
            _straight(
                printer, f"rates_{k}{arguments}", f"The rates of {of}, and of their sensitivities.", known, _out(slopes)
            ),
            _straight(
                printer, f"jacobian_{k}{arguments}", "Each rate's derivative by each state.", known, _out(jacobian)
            ),
            f'{self.name} = solver(System({facts}), "{self.name}")',
        ]

    def _lines(self, read: Mapping[sp.Symbol, str]) -> tuple[list[str], list[str], dict[sp.Symbol, str]]:
        """What opens a path, what follows it to a point, and how its results are read. `read` has the givens' texts."""
        row, first = 0, {}
        for name, size in shared_blocks(self.size, len(self.parameters), len(self.covariates)).items():
            first[name], row = row, row + size
        texts = {LAST_RECORD: "0.0", POINT_ACCURACY: repr(ACCURACY), **read}
        givens = enumerate([*self.parameters, *self.covariates, self.equations.time, LAST_RECORD, POINT_ACCURACY])
        lines, own = [f"path[{first['given'] + k}] = {texts[s]}" for k, s in givens], len(self.parameters)
        results = self.rows | {x: first["in_force"] + own + k for k, x in enumerate(self.covariates)}
        opening = [f"path = open_path({self.name}())", *lines[:own]]
        return opening, [*lines[own:], f"follow({self.name}(), path)"], {s: f"path[{k}]" for s, k in results.items()}

    def along(self, loop: Loop) -> Loop:
        """A kernel's loop, with the states and their sensitivities known at each point."""
        opening, following, results = self._lines({**loop.constants, **loop.per_point})
        per_point = {**loop.per_point, **results}
        return replace(loop, per_point=per_point, around=(opening, following, ["close_path(path)"]))

    def for_arrays(self, printer: Printer, arguments: Sequence[sp.Symbol], used: sp.Basic) -> list[str]:
        """The lines that do the same at the start of a function of arrays."""
        opening, following, results = self._lines({s: printer.doprint(s) for s in arguments})
        return [*opening, *following, *(f"{printer.doprint(s)} = {text}" for s, text in results.items() if used.has(s))]


class _Constants:
    """The parts of some expressions that have none of the `varying` symbols, each under a name."""

    def __init__(self, varying: set[sp.Symbol]) -> None:
        self.varying, self.names = varying, dict[sp.Expr, sp.Symbol]()

    def lift(self, node: sp.Expr) -> sp.Expr:
        if node.is_number or node in self.varying:
            return node
        if node.free_symbols.isdisjoint(self.varying):
            if node.could_extract_minus_sign():
                return -self.lift(-node)
            return self.names.setdefault(node, node if node.is_Symbol else local(f"c{len(self.names)}"))
        if node.is_Add or node.is_Mul:
            steady, rest = node.as_independent(*self.varying, as_Add=node.is_Add)
            return node.func(self.lift(steady), *map(self.lift, node.func.make_args(rest)))
        return node.func(*map(self.lift, node.args))


def _out(values: Mapping[int, sp.Expr]) -> dict[str, sp.Expr]:
    return {f"out[{row}]": value for row, value in values.items()}


def _straight(
    printer: Printer, header: str, summary: str, read: Mapping[sp.Symbol, str], written: Mapping[str, sp.Expr]
) -> str:
    """A kernel with no loop."""
    assignments, results = printer.common(prepare(written.values()))
    used = sp.Tuple(*written.values()).free_symbols
    lines = [f"{printer.doprint(name)} = {text}" for name, text in read.items() if name in used]
    lines += printer.lines(assignments)
    for place, value in zip(written, results, strict=True):
        lines.append(f"{place} = {float(value) if value.is_number else printer.doprint(value)}")
    return "\n".join([f"def {header} -> None:", *indent([f'"""{summary}"""', *lines])])


def system_behind(structure: Structure, mean: sp.Basic, number: int = 0) -> System | None:
    """A mean that has a covariate needs one too, since the records say which value is in force."""
    if structure.equations and mean.has(*structure.equations.states, *structure.inputs[1:]):
        return System(structure, mean, number)
    return None


def dynamics_source(structure: Structure, typed: str) -> str:
    """The model's `halfmax.kernel.contract.Dynamics`."""
    equations = structure.equations
    assert equations
    empty = dict.fromkeys(equations.states, sp.S.Zero)
    modified, lagging = {*equations.lag, *equations.bioavailability}, sp.Tuple(*equations.lag.values())
    fields = {
        "states": tuple(map(str, equations.states)),
        "equations": typed,
        "takes_doses": not any(
            x.name.casefold() in ("dose", "amt") and sp.Tuple(*equations.initial.values()).has(x)
            for x in structure.inputs
        ),
        "at_rest": not equations.initial and all(rate.xreplace(empty) == 0 for rate in equations.rates.values()),
        "modified": tuple(k for k, state in enumerate(equations.states) if state in modified),
        "factors": structure.factors,
        "lags": tuple(
            k for k, p in enumerate(structure.parameters) if p.dimension[0] == 1 and lagging.has(symbol(p.name))
        ),
    }
    return f"Dynamics({', '.join(f'{name}={value!r}' for name, value in fields.items())})"
