"""A formula's symmetries: changes of the parameters that leave every curve as it is.

Each is guessed from the formula's features, and kept only if mpmath confirms it at random points. A guess first moves
the parameters inside the features, by a sign, a swap or half a period, and then lets amplitudes make up for that.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise, permutations
from typing import Any

import sympy as sp

from halfmax.derive.analysis import Structure
from halfmax.derive.parse import parse
from halfmax.derive.points import Evaluator
from halfmax.derive.tidy import factored
from halfmax.kernel.contract import DOMAINS

Change = dict[sp.Symbol, sp.Expr]

_DIGITS, _TOLERANCE = 60, 1e-30
_DRAWS, _LEAST_DRAWS = 12, 2
_MOST_SWAPPED = 4  # parameters in each of two features, all of whose pairings are tried
_FAR_INPUTS = (17, 130, 2600, 10**5)  # a term such as step(x - 100) is not seen nearer 1


@dataclass(frozen=True)
class Generator:
    change: Change  # of the parameters that move
    # Two expressions that it exchanges, or 0 and a parameter whose sign it changes. Half a period may have neither.
    sides: tuple[sp.Expr, sp.Expr] | None
    closed: bool
    relabels: bool


@dataclass(frozen=True)
class _Guess:
    change: Change
    sides: tuple[sp.Expr, sp.Expr] | None


class _Trials:
    """The means at seeded random points, among the parameters that the declaration allows."""

    def __init__(self, structure: Structure, means: Sequence[sp.Expr]) -> None:
        self.structure, self.means, self.random = structure, means, random.Random(0)
        self.orders = [(parse(a), parse(b)) for a, b in pairwise(structure.declaration.ordered)]
        count = len(structure.symbols) + 4
        self.near = range(count)
        self.inputs = {
            x: [*(self._number(0.2, 3) for _ in range(count)), *_FAR_INPUTS, Fraction(-7, 3) if domain == "real" else 1]
            for x, domain in zip(structure.inputs, structure.input_domains, strict=True)
        }
        self.draws = [draw for k in range(_DRAWS) if (draw := self._draw(signed=k >= _DRAWS // 2))]

    def _number(self, low: float, high: float) -> Fraction:
        return Fraction(self.random.uniform(low, high))

    def _draw(self, signed: bool) -> dict[sp.Symbol, Any] | None:
        for _ in range(200):
            draw = {}
            for s, parameter in zip(self.structure.symbols, self.structure.parameters, strict=True):
                sign = self.random.choice((-1, 1)) if signed and parameter.domain == "real" else 1
                draw[s] = sign * self._number(0.2, 0.9 if parameter.domain == "fraction" else 2.5)
            if self.allows(draw):
                return draw
        return None

    def allows(self, values: dict[sp.Symbol, Any]) -> bool:
        ends = (DOMAINS[parameter.domain] for parameter in self.structure.parameters)
        inside = all(low < values[s] < high for s, (low, high) in zip(self.structure.symbols, ends, strict=True))
        return inside and all(Evaluator(values)(larger - smaller) > 0 for smaller, larger in self.orders)

    def at(self, values: dict[sp.Symbol, Any]) -> Evaluator:
        return Evaluator(values | self.inputs, _DIGITS)

    def images(self, change: Change) -> Iterator[tuple[dict[sp.Symbol, Any], dict[sp.Symbol, Any]]]:
        for draw in self.draws:
            try:
                evaluate = Evaluator(draw, _DIGITS)
                yield draw, draw | {s: evaluate(value) for s, value in change.items()}
            except (ArithmeticError, ValueError):
                continue

    def confirms(self, change: Change) -> bool:
        """Wherever the formula has a value, in enough of the draws. Both signs of a real parameter are tried."""
        confirmed = 0
        for draw, image in list(self.images(change))[:: _DRAWS // 4]:
            before, after, compared = self.at(draw), self.at(image), 0
            for point in before.points:
                for mean in self.means:
                    if (value := _value(before, mean, point)) is not None:
                        moved, compared = _value(after, mean, point), compared + 1
                        if moved is None or abs(moved - value) > _TOLERANCE * (1 + abs(value)):
                            return False
            confirmed += compared > len(self.means) * len(before.points) // 2
        return confirmed >= _LEAST_DRAWS

    def shares(self, columns: Sequence[sp.Expr], change: Change) -> sp.Matrix | None:
        """How the changed columns add up to each of the present ones, if they do, and in simple numbers.

        The last column is an offset, which no parameter scales.
        """
        draw, image = next(self.images(change), ({}, {}))
        if not draw or not 1 < len(columns) < len(self.near):
            return None
        before, after, size = self.at(draw), self.at(image), len(columns) - 1
        mp = before.mp
        try:
            old, new = (mp.matrix([[at(column, i) for column in columns] for i in self.near]) for at in (before, after))
            old[:, size] -= new[:, size]
            basis = new[:, :size]
            shares = mp.inverse(basis.T * basis) * basis.T * old
        except (ArithmeticError, ValueError):
            return None
        if mp.mnorm(basis * shares - old, 1) > _TOLERANCE * mp.mnorm(old, 1):
            return None
        return sp.Matrix(shares.tolist()).applyfunc(lambda share: sp.Rational(float(share)).limit_denominator(1000))


def _value(evaluate: Evaluator, mean: sp.Expr, point: int) -> Any:
    try:
        return evaluate(mean, point)
    except (ArithmeticError, ValueError):
        return None


class Finder:
    def __init__(self, structure: Structure, means: Sequence[sp.Expr]) -> None:
        self.structure, self.means, self.trials = structure, means, _Trials(structure, means)
        whole = sp.Tuple(*means)
        bends = [*whole.atoms(sp.Function), *(p for p in whole.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0))]
        # A feature is a part of the formula that is not a polynomial in the inputs. Small ones come first.
        features = [node for node in bends if node.has(*structure.inputs) and self._own(node)]
        self.features = sorted(features, key=lambda node: (sp.count_ops(node), sp.default_sort_key(node)))
        self.real = [s for s, p in zip(structure.symbols, structure.parameters, strict=True) if p.domain == "real"]
        self.periods = self._periods()

    def _own(self, node: sp.Expr) -> list[sp.Symbol]:
        return [s for s in self.structure.symbols if node.has(s)]

    def _periods(self) -> dict[sp.Symbol, sp.Expr]:
        found: dict[sp.Symbol, sp.Expr] = {}
        for wave in (node for node in self.features if isinstance(node, sp.sin | sp.cos | sp.tan)):
            for phase in (s for s in self.real if wave.has(s) and s not in found):
                rate = wave.args[0].diff(phase)
                for turn in () if rate.has(phase, *self.structure.inputs) else (sp.pi, 2 * sp.pi):
                    if phase not in found and self.trials.confirms({phase: phase + turn / rate}):
                        found[phase] = turn / rate
        return found

    def _signs(self) -> Iterator[_Guess]:
        """A parameter changes sign: alone, or with another's sign or reciprocal."""
        inside = [s for s in self.real if s not in self.periods and any(node.has(s) for node in self.features)]
        yield from (_Guess({p: -p}, (sp.S.Zero, p)) for p in inside)
        for node in self.features:
            own = self._own(node)
            # One that multiplies an input is a slope, whose sign is the one that people choose.
            slopes = sorted(set(own) & set(inside), key=lambda p: (not self._is_slope(p), own.index(p)))
            for p, q in ((p, q) for p in slopes for q in own if p != q and len(own) <= _MOST_SWAPPED):
                yield from (_Guess({p: -p, q: other}, (sp.S.Zero, p)) for other in (-q, 1 / q))

    def _is_slope(self, p: sp.Symbol) -> bool:
        smallest = next(node for node in self.features if node.has(p))
        return any(part.diff(p).has(*self.structure.inputs) for part in smallest.args) or smallest.args[-1] == p

    def _rate(self, node: sp.Expr) -> sp.Expr | None:
        """What multiplies the input in an exponential, or is added to it in a denominator."""
        inner = node.args[0]
        for x in (x for x in self.structure.inputs if inner.has(x)):
            rate = inner.diff(x) if isinstance(node, sp.exp) else inner.xreplace({x: sp.S.Zero}) / inner.diff(x)
            if not rate.has(*self.structure.inputs) and (isinstance(node, sp.exp) or node.args[-1] == -1):
                return factored(-rate if rate.could_extract_minus_sign() else rate)
        return None

    def _swaps(self) -> Iterator[_Guess]:
        """Two features of one kind trade places."""
        for first, second in combinations(self.features, 2):
            ones, others = ([s for s in self._own(a) if not b.has(s)] for a, b in ((first, second), (second, first)))
            if type(first) is not type(second) or not (ones and others):
                continue
            for order in permutations(others) if len(ones) == len(others) <= _MOST_SWAPPED else ():
                pairs = list(zip(ones, order, strict=True))
                yield _Guess(dict(pairs) | {q: p for p, q in pairs}, min(pairs, key=lambda pair: self._rank(pair[0])))
            rates = self._rate(first), self._rate(second)
            if rates[0] is not None and rates[1] is not None:
                for p, q in ((p, q) for p in ones for q in others):
                    solved = (
                        sp.solve(rates[0] - rates[1], p, check=False),
                        sp.solve(rates[0] - rates[1], q, check=False),
                    )
                    if len(solved[0]) == len(solved[1]) == 1:
                        yield _Guess({p: solved[0][0], q: solved[1][0]}, (rates[0], rates[1]))

    def _rank(self, p: sp.Symbol) -> tuple[bool, bool, bool]:
        """Terms are best told apart by a place among the doses, and else by a rate."""
        power = self.structure.parameters[self.structure.symbols.index(p)].dimension[0]
        return p in self.periods, power <= 0, power == 0

    def _amplitudes(self, mean: sp.Expr, change: Change, rest: Sequence[sp.Symbol]) -> Iterator[Change]:
        """New values for the parameters that only weight the features, such that each shape keeps its weight."""
        opaque = {node: sp.Dummy() for node in self.features}
        outside = [
            s
            for s in rest
            if mean.xreplace(opaque).has(s) and not any(node.has(s) for node in mean.atoms(sp.Basic) & opaque.keys())
        ]
        weights: dict[sp.Expr | None, sp.Expr] = {}
        for term in sp.Add.make_args(sp.expand_mul(mean.xreplace(opaque))) if outside else ():
            shape, weight = term.as_independent(*outside, as_Add=False)
            number, shape = shape.as_coeff_Mul()
            shape = shape.xreplace({name: node for node, name in opaque.items()}) if weight != 1 else None
            weights[shape] = weights.get(shape, 0) + (number * weight if shape else term)
        offset = sp.sympify(weights.pop(None, 0)).xreplace({name: node for node, name in opaque.items()})
        if (shares := self.trials.shares([*weights, offset], change)) is None:
            return
        new = {s: sp.Dummy(real=True) for s in outside}
        wanted = shares * sp.Matrix([*weights.values(), 1])
        equations = [weight.xreplace(new) - value for weight, value in zip(weights.values(), wanted, strict=True)]
        for solved in sp.solve(equations, list(new.values()), dict=True, check=False):
            image = {s: solved.get(name, s).xreplace({name: s for s, name in new.items()}) for s, name in new.items()}
            yield {s: factored(value) for s, value in image.items() if factored(value) != s}

    def _completions(self, guess: _Guess) -> Iterator[tuple[Change, bool]]:
        """The guess with each way for amplitudes to follow, and whether that only relabels them."""
        plain = all(
            value.is_Symbol or not value.free_symbols - {s} or not guess.sides for s, value in guess.change.items()
        )
        yield guess.change, plain
        rest = [s for s in self.structure.symbols if s not in guess.change and s not in self.periods]
        for mean in self.means:
            yield from ((guess.change | image, plain) for image in self._amplitudes(mean, guess.change, rest))
        for s in rest:
            yield guess.change | {s: -s}, plain
            if guess.sides and guess.sides[0] != 0:
                ratio = guess.sides[0] / guess.sides[1]
                yield from ((guess.change | {s: s * scale}, False) for scale in (ratio, 1 / ratio, -ratio, -1 / ratio))

    def generators(self) -> Iterator[Generator]:
        halves = [_Guess({phase: phase + period / 2}, None) for phase, period in self.periods.items()]
        tried: list[Change] = []
        walls: list[set[sp.Expr]] = []
        signed: set[sp.Symbol] = set()
        for guess in (guess for kind in (self._signs(), self._swaps(), halves) for guess in kind):
            is_sign = bool(guess.sides and guess.sides[0] == 0)
            if guess.change in tried or set(guess.sides or ()) in walls or (is_sign and signed & set(guess.change)):
                continue
            tried.append(guess.change)
            for change, relabels in self._completions(guess):
                if self.trials.confirms(change):
                    allowed = [self.trials.allows(image) for _, image in self.trials.images(change)]
                    sides = guess.sides or next(((sp.S.Zero, s) for s in change if change[s] == -s), None)
                    walls += [set(sides)] if sides else []
                    signed |= {guess.sides[1]} if guess.sides and is_sign else set()
                    if any(allowed):
                        yield Generator(change, sides, all(allowed), relabels)
                    break
