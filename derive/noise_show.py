"""A model's algebra under a likelihood, as a sheet. What a point's likelihood gives is named, and written once."""

from dataclasses import replace
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING

import sympy as sp

from halfmax.derive.calculus import MEAN, RESIDUAL
from halfmax.derive.points import PointSum
from halfmax.derive.sheet import Equations, Sheet, entry
from halfmax.derive.show import abbreviations, named_matrix, short_determinants, title

if TYPE_CHECKING:
    from halfmax.derive.noise_algebra import NoiseAlgebra


def _data(algebra: "NoiseAlgebra") -> str:
    if algebra.has_trials:
        return f"{algebra.y} counts the successes among {algebra.w}, and the mean is their probability"
    what = "log10 of the response" if algebra.structure.declaration.log_response else "the response"
    what = f"a limit, {algebra.censored} which {what} lies" if algebra.censored else what
    return f"{algebra.y} is {what}, and {algebra.w} its weight" if algebra.w.is_Symbol else f"{algebra.y} is a count"


def _profiles(algebra: "NoiseAlgebra") -> Equations:
    names = list(algebra.parameters)
    found = algebra.profile_of(named_matrix("I", names))
    return [(entry("P", name), short_determinants(found[name], "I", names)) for name in names]


def noise_sheet(algebra: "NoiseAlgebra") -> Sheet:
    names, point, short = list(algebra.parameters), algebra.point, abbreviations(algebra)
    mu, r, value, pull, bend, weight = map(algebra.unused, ("mu", "r", "l", "pull", "bend", "weight"))
    slopes = [entry("J", name) if name in algebra.mean_parameters else sp.S.Zero for name in names]
    calculus, pairs = algebra.point_calculus(slopes), list(combinations_with_replacement(range(len(names)), 2))

    def of_the_mean(factor: sp.Expr, of_mean: sp.Expr) -> sp.Expr:
        number, term = (factor * of_mean).as_coeff_Mul()
        return number * PointSum(term)

    # The model's own parameters act through the mean alone.
    by_name, size = point._replace(value=value, pull=pull, bend=bend, weight=weight), len(algebra.free)
    named = replace(calculus, likelihood=by_name, total=of_the_mean)
    expected = {
        (a, b): named.expected_information(a, b) if b < size else algebra.expected_entry(calculus, a, b)
        for a, b in pairs
    }
    remark = f" ({algebra.approximation})" * bool(algebra.approximation)
    derived: dict[str, Equations] = {
        f"Log-likelihood ({_data(algebra)})": [(value, point.value), (algebra.unused("L"), PointSum(value))],
        "A point's slope by the mean, minus its second derivative, and the expectation of that": [
            (pull, point.pull),
            (bend, point.bend),
            (weight, point.weight),
        ],
        "Jacobian of the mean": [(entry("J", name), algebra.jacobian[name]) for name in algebra.mean_parameters],
        "Score, which is 0 at the optimum": [
            (entry("U", name), (named if k < size else calculus).score(k)) for k, name in enumerate(names)
        ],
        f"Expected information{remark}": [(entry("I", names[a], names[b]), expected[a, b]) for a, b in pairs],
        "Observed information": [
            (entry("H", names[a], names[b]), (named if b < size else calculus).observed_information(a, b))
            for a, b in pairs
        ],
        "Profile information (Schur complements)": _profiles(algebra),
    }
    shown = {MEAN: mu, RESIDUAL: r, PointSum(1): algebra.unused("n")}
    varying = [
        mu,
        r,
        value,
        pull,
        bend,
        weight,
        "J[]",
        *(u for power, u in short.items() if power.has(*algebra.per_point)),
    ]
    return Sheet(
        {
            title(algebra, f"{algebra.noise.name} noise"): [
                (mu, algebra.mean),
                *((u, power) for power, u in short.items()),
            ],
            "Residual": [(r, algebra.point_residual.xreplace(shown))],
            **{
                heading: [(left, right.xreplace(shown).subs(short)) for left, right in lines]
                for heading, lines in derived.items()
            },
        },
        algebra.indices | dict.fromkeys(map(str, varying), algebra.index_letters[0]),
    )
