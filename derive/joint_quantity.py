"""A function of a joint model's parameters, or a stream's mean, as a module with which the solver can hold it.

    value(inputs, parameters)   the function
    held(inputs, parameters)    g, which is its logarithm if POSITIVE and else itself, and then g's slopes
    kernel                      the weighted sum of g, as `halfmax.joint.state.Held` takes it
    TRENDS                      for each parameter in it: 1 if it always rises with that one, -1 if it falls, or 0

Derivatives are by the logarithm of each positive parameter.
"""

from halfmax.derive.budget import bounded
from halfmax.derive.emit import module
from halfmax.derive.expression import parse_quantity, trend
from halfmax.derive.joint import JointDeclaration, analyse_joint, by_coordinates, stream_mean
from halfmax.derive.loops import Loop, kernel, local, row
from halfmax.derive.printer import Printer, function, prepare
from halfmax.derive.stable import is_positive, logarithm, stabilise

_HEADER = "kernel(n: int, points: Rows, at: Rows, sums: Rows)"


def _source(declaration: JointDeclaration, text: str, is_stream: bool) -> str:
    structure, means = analyse_joint(declaration)
    symbols, arguments = structure.symbols, [*structure.inputs, *structure.symbols]
    plain = means[text] if is_stream else parse_quantity(structure, text)
    value = stream_mean(structure, plain)[0] if is_stream else stabilise(plain, structure.positive)
    positive = not is_stream and bool(is_positive(value, structure.positive))
    terms = by_coordinates(structure, logarithm(value, structure.positive) if positive else value)
    printer, share = Printer(arguments), local("share")
    loop = Loop(
        constants={s: f"at[{k}]" for k, s in enumerate(symbols)},
        per_point={s: f"points[{row(q)}]" for q, s in enumerate([*structure.inputs, share])},
        summed={k: share * term for k, term in enumerate(prepare(terms))},
    )
    trends = {s.name: 0 if is_stream else trend(plain, s, structure.positive) for s in symbols if plain.has(s)}
    blocks = [
        function(printer, "value", arguments, "Its value.", [value], shortened=False),
        function(printer, "held", arguments, "g and its slopes.", terms[: 1 + len(symbols)], "({})", shortened=False),
        kernel(printer, _HEADER, "The weighted sum of g, and its first and second derivatives.", loop),
        f"POSITIVE, TRENDS = {positive}, {trends}",
    ]
    return module(" ".join(text.split()), blocks)


def joint_quantity_source(declaration: JointDeclaration, text: str, is_stream: bool) -> str:
    """`text` is a stream's name, or else an expression of the parameters."""
    return bounded(lambda: _source(declaration, text, is_stream))
