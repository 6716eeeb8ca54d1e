"""The source of a curve's statistics: the kernels that `halfmax.kernel.contract.Statistics` describes."""

from collections.abc import Sequence

import sympy as sp

from halfmax.derive.analysis import Structure
from halfmax.derive.calculus import BEND, PULL, RESPONSE, WEIGHT, Calculus, Mean, along, lower_triangle, schur_entry
from halfmax.derive.functions import Either, Larger
from halfmax.derive.kernels import KernelSource
from halfmax.derive.loops import Loop, kernel, local, row
from halfmax.derive.printer import Assignment, Printer, function, indent, prepare, shorten
from halfmax.derive.singular import guarded
from halfmax.derive.system import System
from halfmax.kernel.contract import Statistics

_ARGUMENTS = "n: int, points: Rows, at: Rows, out: Rows, sums: Rows"
# A parameter with no more than this share of its information left is redundant with those already eliminated.
_REDUNDANT = sp.Float(1e-14)

# A symmetric matrix, by the places of its lower triangle.
Triangle = dict[tuple[int, int], sp.Symbol]


def statistics_source(structure: Structure, printer: Printer, system: System | None = None) -> KernelSource:
    """The mean as a function of arrays, and then the kernels."""
    symbols, pairs = structure.symbols, lower_triangle(len(structure.symbols))
    stable = guarded(structure.stable_mean, structure.inputs, structure.positive)
    mean = Mean(stable, [along({s: sp.S.One}) for s in symbols], tidied=2)
    if system:
        moved = ({state: by / system.rate_of(s) for state, by in system.sensitivities[s].items()} for s in symbols)
        mean = Mean(
            stable, [along({s: sp.S.One, **own}) for s, own in zip(symbols, moved, strict=True)], first_order=True
        )
    slopes = [shorten(slope) for slope in prepare(mean.jacobian)]
    names = [local(f"by_{s.name}") for s in symbols]
    calculus = Calculus(mean, slope_names=names)

    def source(
        name: str, summary: str, data: list[sp.Symbol], written: Sequence[sp.Expr] = (), summed: Sequence[sp.Expr] = ()
    ) -> str:
        loop = Loop(
            constants={s: f"at[{k}]" for k, s in enumerate(symbols)},
            per_point={s: f"points[{row(q)}]" for q, s in enumerate([*structure.inputs, *data])},
            written={f"out[{row(q)}]": value for q, value in enumerate(written)},
            summed=dict(enumerate(prepare(summed))),
            named=list(zip(names, slopes, strict=True)) if summed else [],
        )
        return kernel(printer, f"{name}({_ARGUMENTS})", summary, system.along(loop) if system else loop)

    residual = [shorten(value) for value in prepare([calculus.residual])]
    score = [calculus.score(a) for a in range(len(symbols))]
    expected = [calculus.expected_information(*pair) for pair in pairs]
    observed = [calculus.observed_information(*pair) for pair in pairs]
    arguments = [*structure.inputs, *symbols]
    opening = system.for_arrays(printer, arguments, mean.value) if system else ()
    functions = [
        function(printer, "mean", arguments, "The expected response.", [mean.value], opening=opening),
        source("residual", "Observed minus expected.", [RESPONSE], written=residual),
        source("jacobian", "The mean's slope by each parameter.", [], written=slopes),
        source("score", "The log-likelihood's gradient.", [PULL], summed=score),
        source("expected_information", "Fisher's information, as a lower triangle.", [WEIGHT], summed=expected),
        source("observed_information", "Minus the log-likelihood's Hessian, likewise.", [BEND, PULL], summed=observed),
        _profile_kernel(len(symbols)),
    ]
    return KernelSource(functions, f"Statistics({', '.join(Statistics._fields)})")


def _place(a: int, b: int) -> tuple[int, int]:
    return max(a, b), min(a, b)


def _eliminate(
    matrix: Triangle, n: int, rest: list[int], whole: Triangle, name: str
) -> tuple[list[Assignment], Triangle]:
    """One step of Gaussian elimination: the Schur complement of row n in the `rest`."""
    pivot, ratios = local("pivot"), {b: local(f"ratio_{b}") for b in rest}
    # A redundant parameter takes no more information away.
    steps = [(pivot, Either(matrix[n, n] - _REDUNDANT * whole[n, n], matrix[n, n], sp.oo))]
    steps += [(ratios[b], matrix[_place(n, b)] / pivot) for b in rest]
    left = {(a, b): local(f"{name}_{a}_{b}") for a in rest for b in rest if b <= a}
    for (a, b), entry in left.items():
        # With the pivot's row divided through first, no product of two entries can overflow.
        block = sp.Matrix([[1, ratios[b]], [matrix[_place(a, n)], matrix[a, b]]])
        steps.append((entry, schur_entry(block, [0], 1, 1)))
    return steps, left


def _profiles(matrix: Triangle, rows: list[int], whole: Triangle, depth: int) -> list[Assignment]:
    """Each half of the rows is eliminated once for all of the other half, so the steps grow as the size cubed."""
    if len(rows) == 1:
        return [(local(f"profile_{rows[0]}"), Larger(0, matrix[rows[0], rows[0]]))]
    steps, middle = [], len(rows) // 2
    for kept, others in (rows[:middle], rows[middle:]), (rows[middle:], rows[:middle]):
        left = matrix
        for k, n in enumerate(others):
            step, left = _eliminate(left, n, [*kept, *others[k + 1 :]], whole, f"S{depth}")
            steps += step
        steps += _profiles(left, kept, whole, depth + 1)
    return steps


def _profile_kernel(size: int) -> str:
    printer = Printer()  # no name of the user's appears
    whole = {(a, b): local(f"I_{a}_{b}") for a, b in lower_triangle(size)}
    body = [
        '"""Schur complements: the information that is left for each parameter once the rest are free."""',
        *(f"{entry} = at[{k}]" for k, entry in enumerate(whole.values())),
        *printer.lines(_profiles(whole, list(range(size)), whole, depth=1)),
        *(f"sums[{k}] = profile_{k}" for k in range(size)),
    ]
    return "\n".join([f"def profile_information({_ARGUMENTS}) -> None:", *indent(body)])
