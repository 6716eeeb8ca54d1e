"""The source of a generated module. The same declaration always gives the same bytes."""

import math
import re
from collections.abc import Sequence

import sympy as sp

from halfmax.derive.analysis import Structure, analyse
from halfmax.derive.branches import BranchSource
from halfmax.derive.budget import bounded
from halfmax.derive.declaration import Declaration
from halfmax.derive.equations import typed
from halfmax.derive.expression import ODDS, expression_source, parse_quantity, potency
from halfmax.derive.kernels import kernel_source
from halfmax.derive.limits import LimitModel, limit_models
from halfmax.derive.parse import symbol, written
from halfmax.derive.printer import COUNTING, ELEMENTARY, Printer, function, indent, listed
from halfmax.derive.stable import stabilise
from halfmax.derive.statistics import statistics_source
from halfmax.derive.system import dynamics_source, system_behind
from halfmax.derive.transition import corners, oscillates, places, raised

BANNER = "# Written by `halfmax generate`. Do not edit: change the declaration and run that again."
_IMPORTS = {
    "math": ["inf"],
    "numpy.random": ["Generator"],
    "halfmax.kernel.contract": [
        *("Expression", "JointSpec", "Kernels", "Limit", "Parameter", "Spec", "Statistics", "Stream", "Transition"),
        *("Inequality", "Likelihood", "Symmetries", "Symmetry", "Dynamics", "System"),
    ],
    "halfmax.kernel.counting": COUNTING,
    "halfmax.kernel.elementary": ELEMENTARY,
    "halfmax.kernel.lanes": ["Lanes", "Rows"],
    "halfmax.kernel.ode.path": ["close_path", "follow", "open_path", "solver"],
    "halfmax.kernel.ode.peak": ["highest"],
}


def module(summary: str, blocks: Sequence[str]) -> str:
    """A module with the imports that its blocks use."""
    body = "\n\n\n".join(blocks)
    code = re.sub(r'""".*?"""|"[^"\n]*"|\'[^\'\n]*\'', "", body)
    imports = [
        f"from {source} import {', '.join(used)}"
        for source, names in _IMPORTS.items()
        if (used := [name for name in names if re.search(rf"(?<![\w.]){name}\b(?!=)", code)])
    ]
    docstring = summary.replace("\\", "\\\\").replace('"', '\\"')
    return "\n".join([BANNER, f'"""{docstring}"""', "", *imports, "", "", body, ""])


def model_source(declaration: Declaration, budgeted: bool = True) -> str:
    """Only built-ins go without a budget, so that their bytes do not depend on the machine's speed."""
    return bounded(lambda: _model_source(declaration, True)) if budgeted else _model_source(declaration, False)


def _model_source(declaration: Declaration, budgeted: bool) -> str:
    fields = {
        name: repr(getattr(declaration, name))
        for name in (
            "name",
            "formula",
            "inputs",
            "description",
            "aliases",
            "field_of_use",
            "linear_axis",
            "log_response",
            "held_at",
            "interpolation",
            "twin",
        )
        if getattr(declaration, name) or name == "formula"
    }
    title = f"{declaration.name}: {declaration.description or 'a formula'}."
    if declaration.interpolation:
        return module(title, [_spec(fields | {"parameters": "()", "kernels": "None"})])

    structure = analyse(declaration)
    printer = Printer([*structure.inputs, *structure.symbols])
    system = system_behind(structure, structure.mean)
    kernels = kernel_source("", structure, structure.inputs, structure.columns, printer, system)
    statistics = statistics_source(structure, printer, system)
    blocks = [*(system.source(printer) if system else ()), *statistics.functions, *kernels.functions]
    if system:
        fields |= {
            "linear_axis": "True",
            "dynamics": dynamics_source(structure, "; ".join(typed(declaration))),
        }
    fields["parameters"] = listed("(", map(repr, structure.parameters), ")")
    fields["kernels"] = kernels.constructor
    fields["statistics"] = statistics.constructor
    for name in ("input_domains", "shifted", "transition", "ordered"):
        if value := getattr(structure, name):
            fields[name] = repr(value)
    for name, find in (("places", places), ("corners", corners), ("raised", raised)):
        if value := find(structure.mean, structure.inputs[0], [p.name for p in structure.nonlinear]):
            fields[name] = repr(value)
    if oscillates(structure.mean, structure.inputs[0]):
        fields["oscillates"] = "True"
    if declaration.potency:
        source = expression_source("potency_", structure, potency(structure), printer)
        blocks += source.functions
        fields["potency"] = source.constructor
        if (half := sp.simplify(potency(structure).subs(ODDS, 1))).is_Symbol:
            fields["ec50"] = repr(half.name)
    entries = []
    for k, text in enumerate(declaration.combinations):
        source = expression_source(f"combination_{k}_", structure, parse_quantity(structure, text), printer)
        blocks += source.functions
        entries.append(f"{text!r}: {source.constructor}")
    if entries:
        fields["combinations"] = listed("{", entries, "}")

    def order_kernels(prefix: str, margin: sp.Expr) -> tuple[list[str], str]:
        return kernel_source(prefix, structure, [ODDS], [*[sp.S.Zero] * len(structure.linear), margin], printer)

    # A branch has its symmetries and the names of its limits from the whole model.
    branches = BranchSource(structure, printer, order_kernels)
    if not declaration.branch:
        branches.add_symmetries([structure.mean], budgeted, with_kernels=False)
    blocks, fields = blocks + branches.functions, fields | branches.fields
    found = () if declaration.branch or system else limit_models(structure, budgeted)
    if limits := [_limit(k, limit, structure, printer) for k, limit in enumerate(found)]:
        blocks += [source for source, _ in limits]
        fields["limits"] = listed("(", [constructor for _, constructor in limits], ")")
    left = "log10(y)" if declaration.log_response else "y"
    equations = indent([f"{left} = {' '.join(declaration.formula.split())}", *typed(declaration)])
    return module("\n".join([title, "", *equations, ""]), [*blocks, _spec(fields)])


def quantity_source(declaration: Declaration, text: str) -> str:
    """A module whose EXPRESSION is a function of a model's parameters."""
    structure = analyse(declaration)
    source = bounded(
        lambda: expression_source("", structure, parse_quantity(structure, text), Printer(structure.symbols))
    )
    return module(" ".join(text.split()), [*source.functions, f"EXPRESSION = {source.constructor}"])


def _limit(k: int, limit: LimitModel, structure: Structure, printer: Printer) -> tuple[str, str]:
    """The function that gives a limit's columns, and its entry in the Spec."""
    arguments = [*structure.inputs, *(symbol(parameter.name) for parameter in structure.nonlinear)]
    columns = [stabilise(column, structure.positive) for column in limit.columns]
    summary = f"The columns and the offset as {limit.heading}."
    edge = repr(limit.edge) if math.isfinite(limit.edge) else f"float('{limit.edge}')"
    return (
        function(printer, f"limit_{k}", arguments, summary, columns, "({})"),
        f"Limit({limit.parameter!r}, {edge}, {limit.name!r}, {written(limit.mean)!r}, limit_{k})",
    )


def _spec(fields: dict[str, str]) -> str:
    return "\n".join(["SPEC = Spec(", *indent(f"{name}={value}," for name, value in fields.items()), ")"])
