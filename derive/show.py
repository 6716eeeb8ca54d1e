"""What `halfmax show` prints: a model's algebra, with short names for what repeats."""

from itertools import combinations_with_replacement

import sympy as sp

from halfmax.derive.algebra import Algebra, linear_estimate, schur_complement
from halfmax.derive.parse import symbol
from halfmax.derive.sheet import Label, Sheet, entry, typeset

Equations = list[tuple[sp.Expr, sp.Expr]]


def _abbreviations(algebra: Algebra) -> dict[sp.Expr, sp.Symbol]:
    """Names for the innermost long powers, such as u for (x/C)^B."""
    powers = {node for node in algebra.mean.atoms(sp.Pow) if not (node.exp.is_number or node.base.is_Atom)}
    powers |= {node for node in algebra.mean.atoms(sp.exp) if sp.count_ops(node) > 4}
    inner = sorted((node for node in powers if not node.has(*(powers - {node}))), key=sp.default_sort_key)
    return {node: algebra.unused("u" if len(inner) == 1 else f"u{k + 1}") for k, node in enumerate(inner)}


def named_matrix(letter: str, names: list[str]) -> sp.Matrix:
    return sp.Matrix(len(names), len(names), lambda i, j: entry(letter, names[min(i, j)], names[max(i, j)]))


def short_determinants(expression: sp.Expr, letter: str, names: list[str]) -> sp.Expr:
    """det(I[A,B; A,B]) for the determinant of those rows and columns."""
    place = {named_matrix(letter, names)[i, j]: {i, j} for i in range(len(names)) for j in range(len(names))}

    def shared(entries: sp.Matrix) -> str:
        return names[min(set.intersection(*(place[label] for label in entries)))]

    def label(matrix: sp.Matrix) -> Label:
        rows, columns = ([shared(m[k, :]) for k in range(m.rows)] for m in (matrix, matrix.T))
        block = entry(letter, *rows) if rows == columns else entry(letter, *rows, "|", *columns)
        return Label(f"det({block.name.replace(',|,', '; ')})", rf"\det {block.typeset.replace(',|,', ';')}")

    return expression.replace(sp.Determinant, label)


def _projection(algebra: Algebra) -> Equations:
    names = [*algebra.linear, algebra.y.name]
    sums = named_matrix("S", names)
    lines = [(sums[pair], algebra.gram[pair]) for pair in combinations_with_replacement(range(len(names)), 2)]
    for k, name in enumerate(algebra.linear):
        hat = Label(name, rf"\widehat{{{typeset(symbol(name))}}}")
        lines.append((hat, short_determinants(linear_estimate(sums, k), "S", names)))
    return [*lines, (symbol("RSS"), short_determinants(schur_complement(sums, len(algebra.linear)), "S", names))]


def model_sheet(algebra: Algebra) -> Sheet:
    declaration, names = algebra.structure.declaration, list(algebra.parameters)
    mu, r, short = algebra.unused("mu"), algebra.unused("r"), _abbreviations(algebra)
    pairs = list(combinations_with_replacement(range(len(names)), 2))
    information = named_matrix("I", names)
    bends = {(i, j): algebra.second_derivative(names[i], names[j]) for i, j in pairs}
    response = "log10 of the response" if declaration.log_response else "the response"
    fixed = [name if value.is_Symbol else f"{name} = {value}" for name, value in algebra.fixed.items()]
    title = ": ".join(filter(None, [declaration.name, declaration.description]))
    derived: dict[str, Equations] = {
        "Jacobian of the mean (the residual's has the other sign)": [
            (entry("J", name), slope) for name, slope in algebra.jacobian.items()
        ],
        f"Score, which is 0 at the optimum ({algebra.w} is a point's inverse variance)": [
            (entry("U", name), algebra.weighted_sum(algebra.y * slope).xreplace({algebra.y: r}))
            for name, slope in algebra.jacobian.items()
        ],
        "Expected information": [(information[pair], algebra.information[pair]) for pair in pairs],
        "Observed information, where it differs": [
            (
                entry("H", names[i], names[j]),
                information[i, j] - algebra.weighted_sum(algebra.y * bend).xreplace({algebra.y: r}),
            )
            for (i, j), bend in bends.items()
            if bend != 0
        ],
        "Profile information (Schur complements)": [
            (entry("P", name), short_determinants(schur_complement(information, k), "I", names))
            for k, name in enumerate(names)
        ],
        "Linear parameters in closed form, and the RSS that they leave": _projection(algebra) if algebra.linear else [],
    }
    return Sheet(
        {
            title + (f" (fixed: {', '.join(fixed)})" if fixed else ""): [
                (mu, algebra.mean),
                *((name, power) for power, name in short.items()),
            ],
            f"Residual ({algebra.y} is {response})": [(r, algebra.y - mu)],
            **{heading: [(left, right.subs(short)) for left, right in lines] for heading, lines in derived.items()},
            **{f"Limit as {limit.heading}": [(mu, limit.mean)] for limit in algebra.limits},
        }
    )
