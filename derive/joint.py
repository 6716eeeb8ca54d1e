"""From a joint model's declaration to its generated module. The module does not depend on who shares what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from halfmax.derive.analysis import Structure, analyse, linear_subset, split_linear
from halfmax.derive.branches import BranchSource
from halfmax.derive.budget import bounded
from halfmax.derive.calculus import (
    ANY_LIKELIHOOD,
    MEAN,
    PULL,
    RESIDUAL,
    RESPONSE,
    WEIGHT,
    Calculus,
    Derivative,
    Mean,
    differentiate,
    lower_triangle,
)
from halfmax.derive.declaration import Declaration
from halfmax.derive.emit import module
from halfmax.derive.equations import stated, typed
from halfmax.derive.kernels import KernelSource, kernel_source
from halfmax.derive.loops import Loop, kernel, local, row
from halfmax.derive.noise import DATA_WEIGHT, normal
from halfmax.derive.parse import FUNCTIONS, NAME, names_in, parse
from halfmax.derive.printer import Printer, function, indent, prepare
from halfmax.derive.singular import guarded, stable_column
from halfmax.derive.system import LAST_RECORD, POINT_ACCURACY, System, dynamics_source, system_behind
from halfmax.errors import InputError


@dataclass(frozen=True)
class JointDeclaration:
    name: str
    # Each stream's mean. A formula may use the name of an earlier stream, or of a definition, for its value.
    streams: dict[str, str]
    description: str = ""
    definitions: dict[str, str] = field(default_factory=dict)
    meanings: dict[str, str] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    per_subject: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    fractions: tuple[str, ...] = ()
    ordered: tuple[str, ...] = ()
    further_orders: tuple[tuple[str, str], ...] = ()  # pairs (smaller, larger) beside that chain
    # Whether the inputs are doses and times, and so never negative.
    dose: bool = False
    # As for a `Declaration`. These formulas may use any stream or definition, and the first input is time.
    states: dict[str, str] = field(default_factory=dict)
    initial: dict[str, str] = field(default_factory=dict)
    lag: dict[str, str] = field(default_factory=dict)
    bioavailability: dict[str, str] = field(default_factory=dict)


def _expanded(formula: str, known: dict[str, str]) -> str:
    return re.sub(rf"(?<![\w.]){NAME.pattern}", lambda m: f"({known[m[0]]})" if m[0] in known else m[0], formula)


def _written_out(declaration: JointDeclaration) -> dict[str, str]:
    """Each definition's and stream's formula in the inputs, states and parameters alone."""
    known: dict[str, str] = {}
    parameters = set(declaration.states)
    for name, formula in [*declaration.definitions.items(), *declaration.streams.items()]:
        parse(formula)  # so that a mistake is shown in the text as it was typed
        if name in declaration.states and formula.strip() != name:
            raise InputError(f"{name} is a state, and is defined as something else too. Give one of them another name.")
        if name in parameters - set(declaration.states):
            raise InputError(f"{name} is used before it is defined. Put it first, or give it another name.")
        known[name] = _expanded(formula, {key: text for key, text in known.items() if key not in parameters})
        parameters |= set(names_in(known[name]))
    for name in declaration.definitions:
        if not NAME.fullmatch(name) or name in FUNCTIONS or name in parameters or name in declaration.streams:
            raise InputError(f"{name!r} cannot be defined. Use a new name of letters, digits and underscores.")
    return known


def analyse_joint(declaration: JointDeclaration) -> tuple[Structure, dict[str, sp.Expr]]:
    """The streams are analysed as one formula, the sum of each over its response, which ties their units together."""
    known = _written_out(declaration)
    formulas, by_state = {name: known[name] for name in declaration.streams}, {}
    for _, text in stated(declaration):
        parse(text)
    for part in ("states", "initial", "lag", "bioavailability"):
        by_state[part] = {state: _expanded(text, known) for state, text in getattr(declaration, part).items()}
    responses = tuple(f"response_{k}_" for k in range(len(formulas)))
    whole = Declaration(
        declaration.name,
        " + ".join(f"({text})/{y}" for text, y in zip(formulas.values(), responses, strict=True)),
        meanings=declaration.meanings,
        inputs=declaration.inputs + responses + ("amount_",) * bool(declaration.states),
        positive=declaration.positive,
        fractions=declaration.fractions,
        ordered=declaration.ordered,
        branch=declaration.further_orders,
        dose=declaration.dose,
        project=False,
        dosed=bool(declaration.states),
        **by_state,  # type: ignore[arg-type]
    )
    structure, count = analyse(whole), len(declaration.inputs)
    structure = replace(
        structure,
        inputs=structure.inputs[:count],
        input_domains=structure.input_domains[:count],
        parameters=tuple(replace(p, dimension=p.dimension[:-1]) for p in structure.parameters),
    )
    return structure, {name: parse(text) for name, text in formulas.items()}


def point_inputs(structure: Structure) -> list[sp.Symbol]:
    """What a kernel reads of each point."""
    return [*structure.inputs, *[LAST_RECORD, POINT_ACCURACY] * bool(structure.equations)]


def _rates(structure: Structure) -> list[sp.Expr]:
    """How fast each parameter moves with the solver's coordinate for it."""
    pairs = zip(structure.symbols, structure.parameters, strict=True)
    return [s if parameter.domain == "positive" else sp.S.One for s, parameter in pairs]


def stream_mean(structure: Structure, plain: sp.Expr) -> tuple[sp.Expr, Sequence[sp.Symbol]]:
    """A stream's formula as it is computed, and the parameters in which it is linear."""
    if equations := structure.equations:
        behind = equations.about(equations.behind(plain))
        linear = linear_subset(plain, [s for s in structure.symbols if plain.has(s) and not behind.has(s)])
        return equations.stable(plain, structure.positive), linear
    linear = linear_subset(plain, [s for s in structure.symbols if plain.has(s)])
    # Column by column, so that a linear parameter that runs off does not cancel against itself.
    columns = zip([*linear, 1], split_linear(plain, linear), strict=True)
    mean = sp.Add(*(p * stable_column(column, structure.inputs, structure.positive) for p, column in columns))
    return guarded(mean, structure.inputs, structure.positive), linear


def _in_coordinates(structure: Structure, value: sp.Expr, system: System | None) -> Mean:
    def by(s: sp.Symbol, rate: sp.Expr) -> Derivative:
        def derivative(expression: sp.Expr) -> sp.Expr:
            # Term by term, so that a rate cancels against the slope of its logarithm.
            terms = [term * rate for term in sp.Add.make_args(differentiate(expression, s))]
            return sp.Add(*terms, system.through_states(expression, s) if system else 0)

        return derivative

    return Mean(value, list(map(by, structure.symbols, _rates(structure))), first_order=bool(structure.equations))


def _with_derivatives(mean: Mean) -> list[sp.Expr]:
    return [mean.value, *mean.jacobian, *(mean.hessian(*pair) for pair in lower_triangle(len(mean.coordinates)))]


def by_coordinates(structure: Structure, value: sp.Expr, system: System | None = None) -> list[sp.Expr]:
    """A value, its slopes by the solver's coordinates, and the lower triangle of its second derivatives."""
    return _with_derivatives(_in_coordinates(structure, value, system))


def _sums(name: str, structure: Structure, derived: Mean, printer: Printer, system: System | None) -> str:
    """The solver's kernel, as `halfmax.kernel.contract.Stream` describes it."""
    symbols, pairs, precision = structure.symbols, lower_triangle(len(structure.symbols)), local("precision")
    parts = _with_derivatives(derived)
    computed, likelihood = dict(zip(parts, prepare(parts), strict=True)), normal(1 / precision, DATA_WEIGHT)
    names = [local(f"by_{s.name}") if slope != 0 else slope for s, slope in zip(symbols, derived.jacobian, strict=True)]
    # Under constant noise the bend is the weight.
    noise = ANY_LIKELIHOOD._replace(bend=WEIGHT)
    calculus = Calculus(derived, noise, lambda factor, part: factor * computed.get(part, part), names)
    named = [(MEAN, computed[derived.value]), (RESIDUAL, likelihood.residual), (WEIGHT, likelihood.weight)]
    named += [(PULL, likelihood.pull.subs(likelihood.weight, WEIGHT))]
    named += [(by, computed[slope]) for by, slope in zip(names, derived.jacobian, strict=True) if slope != 0]
    terms = [DATA_WEIGHT * RESIDUAL**2, *map(calculus.score, range(len(symbols)))]
    for information in calculus.expected_information, calculus.observed_information:
        terms += [information(*pair) for pair in pairs]
    loop = Loop(
        constants={s: f"at[{k}]" for k, s in enumerate([*symbols, precision])},
        per_point={s: f"points[{row(q)}]" for q, s in enumerate([*point_inputs(structure), RESPONSE, DATA_WEIGHT])},
        summed=dict(enumerate(terms)),
        named=named,
        added=range(1, len(terms)),
    )
    header = f"{name}(n: int, points: Rows, at: Rows, sums: Rows)"
    summary = "The RSS, the score, and the expected and observed information."
    return kernel(printer, header, summary, system.along(loop) if system else loop)


def derivatives_source(
    name: str, structure: Structure, parts: Sequence[sp.Expr], printer: Printer, system: System | None
) -> str:
    """The kernel that any likelihood joins, as `halfmax.kernel.contract.Stream` describes it."""
    loop = Loop(
        constants={s: f"at[{k}]" for k, s in enumerate(structure.symbols)},
        per_point={s: f"points[{row(q)}]" for q, s in enumerate(point_inputs(structure))},
        written={f"out[{row(q)}]": part for q, part in enumerate(prepare(parts))},
    )
    header, summary = (
        f"{name}(n: int, points: Rows, at: Rows, out: Rows)",
        "The mean, its slopes and its second derivatives.",
    )
    return kernel(printer, header, summary, system.along(loop) if system else loop)


def _wall_kernels(structure: Structure, printer: Printer, prefix: str, margin: sp.Expr) -> KernelSource:
    """In the block solver's coordinates, where a fraction is a real parameter with bounds."""
    parameters = tuple(replace(p, domain="real") if p.domain == "fraction" else p for p in structure.parameters)
    return kernel_source(prefix, replace(structure, parameters=parameters, transition=None), [], [margin], printer)


def _joint_source(declaration: JointDeclaration, budgeted: bool) -> str:
    structure, means = analyse_joint(declaration)
    symbols = structure.symbols
    arguments = [*point_inputs(structure), *symbols]
    printer, blocks, streams = Printer(arguments), [], []
    for k, (name, plain) in enumerate(means.items()):
        (mean, linear), system = stream_mean(structure, plain), system_behind(structure, plain, k)
        blocks += system.source(printer) if system else []
        opening, summary = system.for_arrays(printer, arguments, mean) if system else (), f"The mean of stream {k}."
        blocks.append(function(printer, f"mean_{k}", arguments, summary, [mean], shortened=False, opening=opening))
        derived = _in_coordinates(structure, mean, system)
        blocks.append(_sums(f"sums_{k}", structure, derived, printer, system))
        reads = plain.free_symbols | ({*system.parameters, *system.inputs} if system else set())
        own = [a for a, s in enumerate(symbols) if s in reads]
        parts = [derived.value, *(derived.jacobian[a] for a in own)]
        parts += [derived.hessian(own[a], own[b]) for a, b in lower_triangle(len(own))]
        blocks.append(derivatives_source(f"derivatives_{k}", structure, parts, printer, system))
        used = [tuple(s.name for s in kind if s in reads) for kind in (symbols, structure.inputs)]
        facts = ", ".join(
            map(repr, (name, " ".join(declaration.streams[name].split()), *used, tuple(map(str, linear))))
        )
        streams.append(f"Stream({facts}, mean_{k}, sums_{k}, derivatives_{k}),")
    branches = BranchSource(structure, printer, partial(_wall_kernels, structure, printer))
    branches.add_symmetries(list(means.values()), budgeted, with_kernels=True)
    blocks += branches.functions
    fields = [
        *(f"{name}={getattr(declaration, name)!r}," for name in ("name", "description", "inputs")),
        *(f"{name}={getattr(structure, name)!r}," for name in ("input_domains", "ordered")),
        *("parameters=(", *indent(f"{parameter!r}," for parameter in structure.parameters), "),"),
        *("streams=(", *indent(streams), "),"),
        *(f"{name}={value}," for name, value in branches.fields.items()),
    ]
    if structure.equations:
        named = [f"{name} := {' '.join(text.split())}" for name, text in declaration.definitions.items()]
        fields.append(f"dynamics={dynamics_source(structure, '; '.join([*named, *typed(declaration)]))},")
    spec = ["SPEC = JointSpec(", *indent(fields), ")", f"PER_SUBJECT: tuple[str, ...] = {declaration.per_subject!r}"]
    formulas = [*declaration.definitions.items(), *declaration.streams.items()]
    equations = indent([*(" ".join(f"{name} = {text}".split()) for name, text in formulas), *typed(declaration)])
    title = f"{declaration.name}: {declaration.description or 'a joint model'}."
    return module("\n".join([title, "", *equations, ""]), [*blocks, "\n".join(spec)])


def joint_source(declaration: JointDeclaration, budgeted: bool = True) -> str:
    return bounded(lambda: _joint_source(declaration, True)) if budgeted else _joint_source(declaration, False)
