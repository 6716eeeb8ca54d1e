"""The source that tells a model's equivalent solutions apart: its orders, its symmetries, and which is conventional."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations

import sympy as sp

from halfmax.derive.analysis import Structure
from halfmax.derive.budget import within
from halfmax.derive.functions import Magnitude, Step
from halfmax.derive.parse import parse, written
from halfmax.derive.printer import Printer, function, listed
from halfmax.derive.stable import is_positive, logarithm, stabilise
from halfmax.derive.symmetries import Finder, Generator
from halfmax.derive.transfer import SystemFinder

# From a prefix and an expression that must be positive: the functions of its kernel, and their entry in an Inequality.
KernelWriter = Callable[[str, sp.Expr], tuple[list[str], str]]

_SECONDS = 8.0  # for a user's formula. Symmetries that are not found by then are left to the search for ties.
_SYSTEM_SECONDS = 4.0  # a system has more to compile afterwards
_LONGEST_WALL = 60  # in operations. The second derivatives of a longer one would take minutes, so it has no kernels.
# Words that make one name the greater of two that are otherwise alike.
_GREATER = ("top", "bottom"), ("top", "bot"), ("max", "min"), ("upper", "lower"), ("high", "low"), ("hi", "lo")
# Absorption comes before elimination, and binding before inhibition.
_EARLY = re.compile(r"(?:l|ln|log)?_?k_?(?:a|abs|01)|.*fast.*")
_LATE = re.compile(r"(?:l|ln|log)?_?k_?(?:e|el|10|i)|.*slow.*")
# Each kind of convention outweighs any number of those after it.
_SHARES, _NAMES, _SIGNS, _AMPLITUDES = 32**4, 32**3, 32**2, 32


def _rate_rank(side: sp.Expr) -> int:
    """1 for what is by its name the faster of two processes, and -1 for the slower."""
    names = [s.name.casefold() for s in side.free_symbols]
    return any(map(_EARLY.fullmatch, names)) - any(map(_LATE.fullmatch, names))


def _conventional_order(structure: Structure, sides: tuple[sp.Expr, sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
    """Smaller and larger, such that the term that is named as fast, or else is written first, acts first."""
    if sides[0] == 0:
        return sides
    place = {s: k for k, s in enumerate(structure.symbols)}
    early, late = sorted(sides, key=lambda side: (-_rate_rank(side), min(map(place.__getitem__, side.free_symbols))))
    power = structure.parameters[place[early]].dimension[0] if early.is_Symbol else 0
    is_time = early.is_Symbol and (power > 0 or (power == 0 and not _rate_rank(early) - _rate_rank(late)))
    return (early, late) if is_time else (late, early)


def _oddity(structure: Structure, generators: Sequence[Generator]) -> sp.Expr:
    """The conventions that a solution breaks, each by its weight."""
    moved = [s for s in structure.symbols if any(s in own.change for own in generators)]
    rules = [
        (_NAMES, a - b)
        for a, b in permutations(moved, 2)
        if any(
            big in a.name.casefold() and a.name.casefold().replace(big, small) == b.name.casefold()
            for big, small in _GREATER
        )
    ]
    # A share of the effect, which a swap of its terms turns into the rest.
    wholes = {
        s: s + value
        for own in generators
        for s, value in own.change.items()
        if (s + value).is_number and s + value != 0
    }
    rules += [(_SHARES, s * (whole - s)) for s, whole in wholes.items()]
    negated = {-value for own in generators for value in own.change.values()}
    signs = [own.sides[1] for own in generators if own.sides and own.sides[0] == 0]
    linear = {p.name for p in structure.parameters if p.linear}
    rules += [(_SIGNS if s in signs and s.name not in linear else _AMPLITUDES, s) for s in moved if s in negated]
    for sides in (own.sides for own in generators if own.sides and own.sides[0] != 0):
        smaller, larger = _conventional_order(structure, sides)
        rules.append((_NAMES if _rate_rank(smaller) != _rate_rank(larger) else 1, larger - smaller))
    return sp.Add(*(weight * Step(-margin) for weight, margin in rules))


class BranchSource:
    """`functions` and `fields` are a module's, and its Spec's."""

    def __init__(self, structure: Structure, printer: Printer, kernels: KernelWriter) -> None:
        self.structure, self.printer, self.kernels = structure, printer, kernels
        self.functions: list[str] = []
        self.fields: dict[str, str] = {}
        orders = [
            self._inequality(f"order_{k}_", parse(smaller), parse(larger), True)
            for k, (smaller, larger) in enumerate(structure.inequalities)
        ]
        if orders:
            self.fields["inequalities"] = listed("(", orders, ")")

    def _function(self, name: str, summary: str, values: Sequence[sp.Expr], wrap: str | None = None) -> str:
        stable = [stabilise(value, self.structure.positive) for value in values]
        self.functions.append(function(self.printer, name, self.structure.symbols, summary, stable, wrap, False))
        return name

    def _inequality(self, prefix: str, smaller: sp.Expr, larger: sp.Expr, with_kernels: bool) -> str:
        share = (larger - smaller) / (Magnitude(larger) + Magnitude(smaller))
        fields = [repr(written(smaller)), repr(written(larger))]
        fields.append(self._function(f"{prefix}margin", "By how much the order holds, from -1 to 1.", [share]))
        if with_kernels:
            positive = self.structure.positive
            low, high = (stabilise(side, positive) for side in (smaller, larger))
            by_ratio = is_positive(low, positive) and is_positive(high, positive)
            functions, entry = self.kernels(
                prefix, logarithm(high, positive) - logarithm(low, positive) if by_ratio else high - low
            )
            self.functions += functions
            fields.append(entry)
        return f"Inequality({', '.join(fields)})"

    def _symmetries(self, generators: Sequence[Generator], with_kernels: bool) -> Iterator[str]:
        for k, own in enumerate(generators):
            summary = "The same curve: " + ", ".join(f"{s} → {written(value)}" for s, value in own.change.items()) + "."
            is_short = not own.sides or sp.count_ops(own.sides) <= _LONGEST_WALL
            summary = (
                summary if is_short else f"The same curve, with other values of {', '.join(map(str, own.change))}."
            )
            image = self._function(
                f"image_{k}", summary, [own.change.get(s, s) for s in self.structure.symbols], "({})"
            )
            sides = own.sides and _conventional_order(self.structure, own.sides)
            wall = sides and self._inequality(f"wall_{k}_", *sides, with_kernels and is_short)
            moved = tuple(s.name for s in self.structure.symbols if s in own.change)
            yield f"Symmetry({image}, {moved!r}, {wall}, closed={own.closed}, relabels={own.relabels})"

    def add_symmetries(self, means: Sequence[sp.Expr], budgeted: bool, with_kernels: bool) -> None:
        generators: list[Generator] = []
        kind, seconds = (SystemFinder, _SYSTEM_SECONDS) if self.structure.equations else (Finder, _SECONDS)
        finder = kind(self.structure, means)
        with suppress(TimeoutError):
            within(seconds if budgeted else float("inf"), lambda: generators.extend(finder.generators()))
        if not (generators or finder.periods):
            return
        entries = listed("(", self._symmetries(generators, with_kernels), ")") if generators else "()"
        periods = ", ".join(
            f"{phase.name!r}: {self._function(f'period_{k}', f'The period of {phase}.', [Magnitude(period)])}"
            for k, (phase, period) in enumerate(finder.periods.items())
        )
        oddity = self._function("oddity", "The conventions that it breaks.", [_oddity(self.structure, generators)])
        self.fields["symmetries"] = f"Symmetries({entries}, {{{periods}}}, {oddity})"
