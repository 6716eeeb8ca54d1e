"""What `halfmax show` prints: a model's algebra, with short names for what repeats."""

from itertools import combinations_with_replacement
from typing import TYPE_CHECKING

import sympy as sp

from halfmax.derive.calculus import MEAN, RESIDUAL, RESPONSE, schur_complement
from halfmax.derive.parse import symbol
from halfmax.derive.points import PointSum
from halfmax.derive.projection import linear_estimate
from halfmax.derive.sheet import Equations, Sheet, entry
from halfmax.derive.typeset import Label

if TYPE_CHECKING:
    from halfmax.derive.algebra import Algebra


def abbreviations(algebra: "Algebra") -> dict[sp.Expr, sp.Symbol]:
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
        listed = (*rows,) if rows == columns else (*rows, ";", *columns)
        return Label(f"det({entry(letter, *listed).name.replace(',;,', '; ')})", letter, listed, r"\det %s")

    return expression.replace(sp.Determinant, label)


def closed_forms(letter: str, names: list[str], gram: sp.Matrix) -> Equations:
    """The sums of products, and the estimates in terms of them. `names` ends with the response's."""
    sums = named_matrix(letter, names)
    lines = [(sums[pair], gram[pair]) for pair in combinations_with_replacement(range(len(names)), 2)]
    for k, name in enumerate(names[:-1]):
        lines.append((estimated(name), short_determinants(linear_estimate(sums, k), letter, names)))
    return lines


def estimated(name: str) -> Label:
    return Label(name, name, form=r"\widehat{%s}")


def title(algebra: "Algebra", *remarks: str) -> str:
    declaration = algebra.declaration
    fixed = [name if value.is_Symbol else f"{name} = {value}" for name, value in algebra.fixed.items()]
    said = "; ".join([*remarks, *([f"fixed: {', '.join(fixed)}"] if fixed else [])])
    return ": ".join(filter(None, [declaration.name, declaration.description])) + (f" ({said})" if said else "")


def _projection(algebra: "Algebra") -> Equations:
    names = [*algebra.linear, algebra.y.name]
    rss = short_determinants(schur_complement(named_matrix("S", names), len(algebra.linear)), "S", names)
    return [*closed_forms("S", names, algebra.projection.gram), (symbol("RSS"), rss)]


def model_sheet(algebra: "Algebra") -> Sheet:
    names, of_mean, y = list(algebra.parameters), list(algebra.mean_parameters), algebra.y
    mu, r, short = algebra.unused("mu"), algebra.unused("r"), abbreviations(algebra)
    pairs = list(combinations_with_replacement(range(len(names)), 2))
    information, calculus = named_matrix("I", names), algebra.calculus("")

    def abbreviated(expression: sp.Expr) -> sp.Expr:
        return expression.xreplace({RESIDUAL: r, PointSum(1): algebra.unused("n")})

    def observed(i: int, j: int) -> sp.Expr:
        """For two of the mean's parameters, by its difference from the expected."""
        found = calculus.observed_information(i, j)
        return found if names[j] in algebra.noises else found - algebra.information[i, j] + information[i, j]

    response = "log10 of the response" if algebra.structure.declaration.log_response else "the response"
    variance = f"{algebra.w} is a point's inverse variance"
    if algebra.noises:
        variance = f"each of the {algebra.unused('n')} points has the variance {algebra.sigma}^2/{algebra.w}"
    block = named_matrix("I", of_mean)
    derived: dict[str, Equations] = {
        "Jacobian of the mean (the residual's has the other sign)": [
            (entry("J", name), algebra.jacobian[name]) for name in of_mean
        ],
        f"Score, which is 0 at the optimum ({variance})": [
            (entry("U", name), abbreviated(calculus.score(k))) for k, name in enumerate(names)
        ],
        "Expected information": [(information[pair], abbreviated(algebra.information[pair])) for pair in pairs],
        "Observed information, where it differs": [
            (entry("H", names[i], names[j]), abbreviated(found))
            for i, j in pairs
            if (found := observed(i, j)) != information[i, j]
        ],
        "Profile information (Schur complements)": [
            *(
                (entry("P", name), short_determinants(schur_complement(block, k), "I", of_mean))
                for k, name in enumerate(of_mean)
            ),
            *((entry("P", name), entry("I", name, name)) for name in algebra.noises),
        ],
        "Linear parameters in closed form, and the RSS that they leave": _projection(algebra) if algebra.linear else [],
    }
    varying = [mu, r, "J[]", *(name for power, name in short.items() if power.has(*algebra.per_point))]
    return Sheet(
        {
            title(algebra): [(mu, algebra.mean), *((name, power) for power, name in short.items())],
            f"Residual ({y} is {response})": [(r, calculus.likelihood.residual.xreplace({RESPONSE: y, MEAN: mu}))],
            **{heading: [(left, right.subs(short)) for left, right in lines] for heading, lines in derived.items()},
            **{f"Limit as {limit.heading}": [(mu, limit.mean)] for limit in algebra.limits},
        },
        algebra.indices | dict.fromkeys(map(str, varying), algebra.index_letters[0]),
    )
