"""Linear states by their Laplace transforms, in which a system's symmetries are those of a formula.

Parameters that leave every transfer function as it is give the same curves for any doses into the first state.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from halfmax.derive.analysis import Structure
from halfmax.derive.equations import Equations
from halfmax.derive.functions import Magnitude
from halfmax.derive.symmetries import Change, Finder, Generator

_MOST_IN_CLOSED_FORM = 3


def _transforms(equations: Equations, s: sp.Symbol, dose: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
    """As continued fractions, in which each compartment is still a term of its own."""
    found: dict[sp.Symbol, sp.Expr] = {}
    for group in (group for group in equations.groups if equations.is_linear(equations.behind(group[0]))):
        rates = {state: equations.rates[state] for state in group}
        matrix = {(a, b): s * int(a == b) - rates[a].diff(b) for a in group for b in group}
        given = {
            state: equations.initial.get(state, 0)
            + (dose * equations.bioavailability.get(state, 1) if state == equations.states[0] else 0)
            + sp.Add(*(rate.diff(other) * value for other, value in found.items()))
            + rate.xreplace(dict.fromkeys(equations.states, sp.S.Zero)) / s
            for state, rate in rates.items()
        }
        for k, last in reversed(list(enumerate(group))):
            for a in group[:k]:
                ratio = matrix[a, last] / matrix[last, last]
                given[a] -= ratio * given[last]
                matrix |= {(a, b): matrix[a, b] - ratio * matrix[last, b] for b in group[:k]}
        for k, state in enumerate(group):
            found[state] = (given[state] - sp.Add(*(matrix[state, b] * found[b] for b in group[:k]))) / matrix[
                state, state
            ]
    return found


def decay_rates(equations: Equations, group: Sequence[sp.Symbol]) -> list[sp.Expr] | None:
    """Of compartments that exchange with the first of them: minus their matrix's eigenvalues, the slowest first.

    They are found as time constants, so that the slowest is a sum and loses nothing to cancellation.
    """
    matrix = -sp.Matrix([equations.rates[state] for state in group]).jacobian(group)
    if len(group) == 1:
        return [matrix[0, 0]]
    if len(group) > _MOST_IN_CLOSED_FORM or not matrix[1:, 1:].is_diagonal():
        return None
    total, product = sp.expand(matrix.trace()), sp.factor(matrix.det())
    if len(group) == 2:
        fastest = (total + sp.sqrt((matrix[0, 0] - matrix[1, 1]) ** 2 + 4 * matrix[0, 1] * matrix[1, 0])) / 2
        return [product / fastest, fastest]
    if product == 0:
        return None
    # Viète's solution of the cubic t^3 - 3 a t^2 + b t - c.
    a, b, c = sp.expand(matrix.adjugate().trace()) / (3 * product), total / product, 1 / product
    radius = sp.sqrt(a**2 - b / 3)
    cosine = (a**3 - a * b / 2 + c / 2) / radius**3
    angle = 2 * sp.atan(sp.sqrt(Magnitude(1 - cosine) / (1 + cosine)))
    return [1 / (a + 2 * radius * sp.cos((angle + turn * sp.pi) / 3)) for turn in (0, 4, 2)]


class SystemFinder(Finder):
    """Whatever is not linear must not change either, with the linear states' transforms in place of them."""

    def __init__(self, structure: Structure, means: Sequence[sp.Expr]) -> None:
        equations = structure.equations
        assert equations
        self.equations, self.shown = equations, means
        s, dose = sp.Dummy("s", real=True), sp.Dummy("dose", real=True)
        transforms = _transforms(equations, s, dose if structure.declaration.dosed else sp.S.Zero)
        others = [state for state in equations.states if state not in transforms]
        kept = [*means, *equations.about(others), *equations.lag.values()]
        inputs = (s, dose, *structure.inputs, *others)
        proxy = replace(structure, inputs=inputs, input_domains=tuple("positive" for _ in inputs))
        super().__init__(proxy, [own.xreplace(transforms) for own in kept])

    def _flip_flops(self) -> Iterator[tuple[Change, tuple[sp.Expr, sp.Expr]]]:
        """Absorption trades its rate with a phase of several compartments. The zeros of their transform stay put."""
        equations = self.equations
        depot, group = equations.states[0], next((own for own in equations.groups if len(own) > 1), [])
        if not group or depot in group or not equations.is_linear(equations.behind(group[0])):
            return
        centre, ka, phase = group[0], -equations.rates[depot].diff(depot), sp.Dummy(real=True)
        constants = {ka: phase}
        for state in group[1:]:
            outward, back = equations.rates[state].diff(centre), -equations.rates[state].diff(state)
            constants |= {outward: outward * (ka - back) / (phase - back), back: back}
        leaving = sp.expand(-sp.Add(*(equations.rates[state] for state in group)).diff(centre))
        constants[leaving] = leaving * ka / phase
        scales = [
            scale for mean in self.shown if (scale := mean.diff(centre)) != 0 and not scale.has(*equations.states)
        ]
        constants |= {scale: scale * ka / phase for scale in scales[:1]}
        new = {p: sp.Dummy(positive=True) for p in self.structure.symbols if sp.Tuple(*constants).has(p)}
        wanted = [sp.Dummy(positive=True) for _ in constants]
        solutions = sp.solve(
            [old.xreplace(new) - own for old, own in zip(constants, wanted, strict=True)],
            list(new.values()),
            dict=True,
            check=False,
        )
        for solved in solutions if len(new) == len(constants) else ():
            values = dict(zip(wanted, constants.values(), strict=True))
            change = {p: sp.factor(solved.get(name, p).xreplace(values)) for p, name in new.items()}
            for rate in decay_rates(equations, group) or ():
                yield {p: value.xreplace({phase: rate}) for p, value in change.items() if value != p}, (rate, ka)

    def generators(self) -> Iterator[Generator]:
        for change, sides in self._flip_flops():
            if self.trials.confirms(change) and any(
                self.trials.allows(image) for _, image in self.trials.images(change)
            ):
                yield Generator(change, sides, closed=False, relabels=False)
        yield from super().generators()
