"""From a joint model's declaration to its generated module. The module does not depend on who shares what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from halfmax.derive.analysis import Structure, analyse, linear_subset, split_linear
from halfmax.derive.branches import BranchSource
from halfmax.derive.budget import bounded
from halfmax.derive.declaration import Declaration
from halfmax.derive.emit import module
from halfmax.derive.kernels import local
from halfmax.derive.likelihood import RESPONSE, WEIGHT, differentiate
from halfmax.derive.parse import FUNCTIONS, NAME, names_in, parse
from halfmax.derive.printer import Printer, function, indent, prepare
from halfmax.derive.singular import guarded, stable_column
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
    # Whether the inputs are doses and times, and so never negative.
    dose: bool = False


def _expanded(formula: str, known: dict[str, str]) -> str:
    return re.sub(rf"(?<![\w.]){NAME.pattern}", lambda m: f"({known[m[0]]})" if m[0] in known else m[0], formula)


def written_out(declaration: JointDeclaration) -> dict[str, str]:
    """Each stream's formula in the inputs and parameters alone."""
    known: dict[str, str] = {}
    parameters: set[str] = set()
    for name, formula in [*declaration.definitions.items(), *declaration.streams.items()]:
        parse(formula)  # so that a mistake is shown in the text as it was typed
        if name in parameters:
            raise InputError(f"{name} is used before it is defined. Put it first, or give it another name.")
        known[name] = _expanded(formula, {key: text for key, text in known.items() if key not in parameters})
        parameters |= set(names_in(known[name]))
    for name in declaration.definitions:
        if not NAME.fullmatch(name) or name in FUNCTIONS or name in parameters or name in declaration.streams:
            raise InputError(f"{name!r} cannot be defined. Use a new name of letters, digits and underscores.")
    return {name: known[name] for name in declaration.streams}


def analyse_joint(declaration: JointDeclaration) -> tuple[Structure, dict[str, sp.Expr]]:
    """The streams are analysed as one formula, the sum of each over its response, which ties their units together."""
    formulas = written_out(declaration)
    responses = tuple(f"response_{k}_" for k in range(len(formulas)))
    whole = Declaration(
        declaration.name,
        " + ".join(f"({text})/{y}" for text, y in zip(formulas.values(), responses, strict=True)),
        meanings=declaration.meanings,
        inputs=declaration.inputs + responses,
        positive=declaration.positive,
        fractions=declaration.fractions,
        ordered=declaration.ordered,
        dose=declaration.dose,
        project=False,
    )
    structure, count = analyse(whole), len(declaration.inputs)
    structure = replace(
        structure,
        inputs=structure.inputs[:count],
        input_domains=structure.input_domains[:count],
        parameters=tuple(replace(p, dimension=p.dimension[:-1]) for p in structure.parameters),
    )
    return structure, {name: parse(text) for name, text in formulas.items()}


def _pairs(size: int) -> list[tuple[int, int]]:
    return [(k, m) for k in range(size) for m in range(k + 1)]


def _derivatives(mean: sp.Expr, symbols: Sequence[sp.Symbol], rates: Sequence[sp.Expr]) -> list[sp.Expr]:
    """The first derivatives and then the lower triangle of the second, by coordinates with these rates."""
    first = [differentiate(mean, s) * rate for s, rate in zip(symbols, rates, strict=True)]
    return [*first, *(differentiate(first[k], symbols[m]) * rates[m] for k, m in _pairs(len(symbols)))]


def _rates(structure: Structure) -> list[sp.Expr]:
    """How fast each parameter moves with the solver's coordinate for it."""
    pairs = zip(structure.symbols, structure.parameters, strict=True)
    return [s if parameter.domain == "positive" else sp.S.One for s, parameter in pairs]


def _sums(name: str, structure: Structure, mean: sp.Expr, printer: Printer) -> str:
    """The solver's kernel, as `halfmax.kernel.contract.Stream` describes it."""
    symbols, size, pairs = structure.symbols, len(structure.symbols), _pairs(len(structure.symbols))
    assignments, (fitted, *derived) = printer.common(prepare([mean, *_derivatives(mean, symbols, _rates(structure))]))
    precision, mu, residual, weight, pull = map(local, ("precision", "mu", "residual", "weight", "pull"))
    slopes = [local(f"by_{s.name}") if slope != 0 else slope for s, slope in zip(symbols, derived, strict=False)]
    assignments += [(mu, fitted), (residual, RESPONSE - mu), (weight, precision * WEIGHT), (pull, weight * residual)]
    assignments += [(by, slope) for by, slope in zip(slopes, derived, strict=False) if slope != 0]
    expected = [weight * slopes[k] * slopes[m] for k, m in pairs]
    observed = [entry - pull * bend for entry, bend in zip(expected, derived[size:], strict=True)]
    terms = [WEIGHT * residual**2, *(pull * slope for slope in slopes), *expected, *observed]
    used = mean.free_symbols | {RESPONSE, WEIGHT, precision}

    def reads(names: Sequence[sp.Symbol], source: str) -> list[str]:
        return [f"{printer.doprint(s)} = {source.format(k)}" for k, s in enumerate(names) if s in used]

    loop = reads([*structure.inputs, RESPONSE, WEIGHT], "points[{}*n + i]") + printer.lines(assignments)
    loop += [f"out[{row}] += {printer.doprint(term)}" for row, term in enumerate(terms) if term != 0]
    summary = '"""The RSS, the score, and the expected and observed information."""'
    body = [summary, *reads([*symbols, precision], "at[{}]"), "out[0] = 0.0", "for i in range(n):", *indent(loop)]
    return "\n".join([f"def {name}(n: int, points: Rows, at: Rows, out: Rows) -> None:", *indent(body)])


def _order_kernel(structure: Structure, printer: Printer, prefix: str, margin: sp.Expr) -> tuple[list[str], str]:
    """As `halfmax.kernel.contract.Inequality` describes it."""
    symbols = structure.symbols
    slopes = [differentiate(margin, s) * rate for s, rate in zip(symbols, _rates(structure), strict=True)]
    assignments, results = printer.common(prepare([margin, *slopes]))
    body = [f"{printer.doprint(s)} = at[{k}]" for k, s in enumerate(symbols) if margin.has(s)]
    body += [*printer.lines(assignments), *(f"out[{k}] = {printer.doprint(value)}" for k, value in enumerate(results))]
    header = f"def {prefix}kernel(n: int, points: Rows, at: Rows, out: Rows) -> None:"
    return [
        "\n".join([header, *indent(['"""What the order keeps positive, and its slopes."""', *body])])
    ], f"{prefix}kernel"


def _joint_source(declaration: JointDeclaration, budgeted: bool) -> str:
    structure, means = analyse_joint(declaration)
    symbols = structure.symbols
    arguments = [*structure.inputs, *symbols]
    printer, blocks, streams = Printer(arguments), [], []
    for k, (name, plain) in enumerate(means.items()):
        linear = linear_subset(plain, [s for s in symbols if plain.has(s)])
        # Column by column, so that a linear parameter that runs off does not cancel against itself.
        columns = zip([*linear, 1], split_linear(plain, linear), strict=True)
        mean = sp.Add(*(p * stable_column(column, structure.inputs, structure.positive) for p, column in columns))
        mean = guarded(mean, structure.inputs, structure.positive)
        blocks.append(function(printer, f"mean_{k}", arguments, f"The mean of stream {k}.", [mean], shortened=False))
        blocks.append(_sums(f"sums_{k}", structure, mean, printer))
        used = [tuple(s.name for s in kind if plain.has(s)) for kind in (symbols, structure.inputs)]
        facts = ", ".join(
            map(repr, (name, " ".join(declaration.streams[name].split()), *used, tuple(map(str, linear))))
        )
        streams.append(f"Stream({facts}, mean_{k}, sums_{k}),")
    branches = BranchSource(structure, printer, partial(_order_kernel, structure, printer))
    branches.add_symmetries(list(means.values()), budgeted, with_kernels=True)
    blocks += branches.functions
    fields = [
        *(f"{name}={getattr(declaration, name)!r}," for name in ("name", "description", "inputs")),
        *(f"{name}={getattr(structure, name)!r}," for name in ("input_domains", "ordered")),
        *("parameters=(", *indent(f"{parameter!r}," for parameter in structure.parameters), "),"),
        *("streams=(", *indent(streams), "),"),
        *(f"{name}={value}," for name, value in branches.fields.items()),
    ]
    spec = ["SPEC = JointSpec(", *indent(fields), ")", f"PER_SUBJECT: tuple[str, ...] = {declaration.per_subject!r}"]
    formulas = [*declaration.definitions.items(), *declaration.streams.items()]
    equations = indent(" ".join(f"{name} = {text}".split()) for name, text in formulas)
    title = f"{declaration.name}: {declaration.description or 'a joint model'}."
    return module("\n".join([title, "", *equations, ""]), [*blocks, "\n".join(spec)])


def joint_source(declaration: JointDeclaration, budgeted: bool = True) -> str:
    return bounded(lambda: _joint_source(declaration, True)) if budgeted else _joint_source(declaration, False)
