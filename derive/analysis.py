"""From a declaration to a model's structure: domains, linear parameters, columns and the transition."""

from dataclasses import dataclass
from itertools import chain, combinations, pairwise
from typing import Literal

import sympy as sp

from halfmax.derive.declaration import Declaration
from halfmax.derive.dimensions import dimensions
from halfmax.derive.equations import Equations, read_equations, stated
from halfmax.derive.functions import AtZero, Step
from halfmax.derive.parse import NAME, names_in, parse, symbol
from halfmax.derive.singular import stable_column
from halfmax.derive.system_units import system_units
from halfmax.derive.tidy import factored
from halfmax.derive.transition import find_transition
from halfmax.errors import InputError, unknown_name
from halfmax.kernel.contract import MAX_PARAMETERS, Domain, Parameter, Transition

InputDomain = Literal["real", "nonnegative", "positive"]


@dataclass(frozen=True)
class Structure:
    declaration: Declaration
    mean: sp.Expr
    inputs: tuple[sp.Symbol, ...]
    input_domains: tuple[InputDomain, ...]
    parameters: tuple[Parameter, ...]
    # Symbols whose logarithm may be taken: positive parameters, and doses.
    positive: frozenset[sp.Symbol]
    # The mean is the last of these, plus each of the others times its linear parameter. They are in stable form.
    columns: tuple[sp.Expr, ...]
    shifted: tuple[str, ...]
    transition: Transition | None
    # Pairs (smaller, larger): of parameters that share a coordinate's scale, and of any other expressions.
    ordered: tuple[tuple[str, str], ...]
    inequalities: tuple[tuple[str, str], ...]
    equations: Equations | None = None
    factors: tuple[float, ...] = ()  # with equations: see `halfmax.kernel.contract.Dynamics`

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol(parameter.name) for parameter in self.parameters)

    @property
    def linear(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol(parameter.name) for parameter in self.parameters if parameter.linear)

    @property
    def nonlinear(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if not parameter.linear)

    @property
    def stable_mean(self) -> sp.Expr:
        return sp.Add(*(p * column for p, column in zip((*self.linear, 1), self.columns, strict=True)))


def analyse(declaration: Declaration) -> Structure:
    mean = parse(declaration.formula)
    equations = read_equations(declaration) if declaration.states else None
    states, behind = (equations.states, equations.about(equations.behind(mean))) if equations else ([], sp.Tuple())
    names = _parameter_names(declaration, sp.Tuple(mean, *behind))
    inputs, symbols = tuple(map(symbol, declaration.inputs)), tuple(map(symbol, names))
    positive = {*map(symbol, declaration.positive + declaration.fractions), *_implied_positive(sp.Tuple(mean, *behind))}
    positive |= set(inputs) if declaration.dose else set()
    if equations:
        positive |= {*equations.lag.values(), *equations.bioavailability.values()} & set(symbols)
        positive = positive - set(states) | (set() if declaration.dosed else {equations.time})

    orders = _orders(declaration)
    positive |= {symbol(larger) for smaller, larger in declaration.branch if smaller == "0"}
    negative = {smaller for smaller, larger in declaration.branch if larger == "0"}

    excluded = {*declaration.fractions, *names_in(" ".join(chain(*orders))), *map(str, behind.free_symbols)}
    signed = {*chain(*declaration.branch)}
    linear = linear_subset(mean, [s for s in symbols if declaration.project and s.name not in excluded | signed])
    plain = split_linear(mean, linear)
    if equations:
        columns = tuple(equations.stable(column, positive) for column in plain)
        units, factors = system_units(equations, mean, inputs, symbols, declaration.dosed)
    else:
        columns = tuple(stable_column(_tidy(column), inputs, positive) for column in plain)
        units, factors = dimensions(mean, inputs, symbols), ()

    def domain(parameter: sp.Symbol) -> Domain:
        if parameter.name in declaration.fractions:
            return "fraction"
        return "positive" if parameter in positive else "negative" if parameter.name in negative else "real"

    parameters = tuple(
        Parameter(s.name, domain(s), s in linear, units[s], declaration.meanings.get(s.name, "")) for s in symbols
    )
    kinds = {p.name: (p.domain, p.dimension) for p in parameters}
    alike = tuple(pair for pair in orders if pair[0] in kinds and kinds[pair[0]] == kinds.get(pair[1]))
    shifted = _shifted(linear, plain)
    movable = [p for p in parameters if not p.linear and p.name not in excluded]
    transition = declaration.transition
    if not (transition or equations):
        transition = find_transition(columns, inputs[0], movable, len(shifted) == 1)
    unlimited = sp.Add(*(own for own, column in zip(plain, columns, strict=True) if not isinstance(column, AtZero)))
    domains = tuple(_input_domain(unlimited, x, positive) for x in inputs)
    others = tuple(pair for pair in orders if pair not in alike)
    found = declaration, mean, inputs, domains, parameters, frozenset(positive), columns, shifted, transition
    return Structure(*found, alike, others, equations, factors)


def _orders(declaration: Declaration) -> list[tuple[str, str]]:
    declared = list(pairwise(text.strip() for text in declaration.ordered))
    for smaller, larger in declared:
        if (parse(larger) - parse(smaller)).is_number:
            raise InputError(f"{smaller} and {larger} cannot be ordered, since no parameter tells them apart.")
    return declared + [pair for pair in declaration.branch if "0" not in pair]


def linear_subset(expression: sp.Expr, candidates: list[sp.Symbol]) -> list[sp.Symbol]:
    """As many of the candidates, taken in order, as the expression is jointly linear in."""
    linear: list[sp.Symbol] = []
    for candidate in candidates:
        jumps = any(step.has(candidate) for step in expression.atoms(Step))
        if not (jumps or expression.diff(candidate).has(candidate, *linear)):
            linear.append(candidate)
    return linear


def split_linear(expression: sp.Expr, linear: list[sp.Symbol] | tuple[sp.Symbol, ...]) -> list[sp.Expr]:
    """The coefficient of each linear parameter, then what is left."""
    return [*(expression.diff(p) for p in linear), expression.xreplace(dict.fromkeys(linear, sp.S.Zero))]


def _parameter_names(declaration: Declaration, mean: sp.Tuple) -> list[str]:
    """`mean` has the formula, and any equations behind it."""
    texts = [*(text for _, text in stated(declaration)), declaration.formula]
    written = [name for text in texts for name in names_in(text) if name not in declaration.states]
    implied = [*declaration.inputs[:1], *declaration.inputs[-1:] * declaration.dosed] if declaration.states else []
    if declaration.states and not mean.has(*map(symbol, declaration.states)):
        raise InputError(
            f"No formula uses a state. Write what is observed in terms of {', '.join(declaration.states)}."
        )
    for name in declaration.inputs:
        if not NAME.fullmatch(name) or name not in (*written, *implied):
            raise InputError(f"The formula has no input {name!r}. Use it, or name the inputs with `inputs`.")
    if not declaration.inputs or len(set(declaration.inputs)) < len(declaration.inputs):
        raise InputError("Name each of the formula's inputs once, and at least one.")
    names = [name for name in dict.fromkeys([*declaration.meanings, *written]) if name not in declaration.inputs]
    for name in [*declaration.positive, *declaration.fractions, *names_in(" ".join(declaration.ordered))]:
        if name not in names:
            raise unknown_name("parameter", name, names)
    if absent := [name for name in names if not mean.has(symbol(name))]:
        raise InputError(f"{', '.join(absent)} has no effect on the formula. Remove it.")
    if not 0 < len(names) <= MAX_PARAMETERS:
        raise InputError(f"The formula has {len(names)} parameters. It needs from 1 to {MAX_PARAMETERS}.")
    return names


def _implied_positive(mean: sp.Tuple) -> set[sp.Symbol]:
    """The factors of a product under a logarithm or a fractional power, as x and C are in (x/C)^B."""
    bases = [node.args[0] for node in mean.atoms(sp.log)]
    bases += [node.base for node in mean.atoms(sp.Pow) if not node.exp.is_Integer]
    found = set()
    for base in bases:
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(base)]
        if all(b.is_Symbol or (b.is_number and b.is_positive) for b, _ in factors):
            found |= {b for b, power in factors if b.is_Symbol and not power.is_even}
    return found


def _input_domain(mean: sp.Expr, x: sp.Symbol, positive: set[sp.Symbol]) -> InputDomain:
    if x not in positive:
        return "real"
    # A logarithm inside a function may still have a limit at 0, as in a sigmoid of log(x).
    bare = mean.replace(
        lambda node: isinstance(node, sp.exp | sp.Pow | sp.tanh | sp.atan | sp.erf), lambda _: sp.Dummy()
    )
    return (
        "positive"
        if any(node.has(x) and node.args[0].subs(x, 0) == 0 for node in bare.atoms(sp.log))
        else "nonnegative"
    )


def _tidy(column: sp.Expr) -> sp.Expr:
    """Put 1 - a/(a + x) over one denominator, where its terms would cancel."""
    powers = {power.exp for power in column.atoms(sp.Pow) if not power.exp.is_Integer}
    if column.atoms(sp.Function) or not (column.is_Add and sp.S.One in column.args):
        return column
    if powers == {sp.S.Half}:
        return sp.together(column)
    return column if powers or sp.count_ops(column) >= 20 else factored(column)


def _shifted(linear: list[sp.Symbol], columns: list[sp.Expr]) -> tuple[str, ...]:
    for size in (1, 2):
        for chosen in combinations(range(len(linear)), size):
            if sp.Add(*(columns[j] for j in chosen)) == 1:
                return tuple(linear[j].name for j in chosen)
    return ()
