"""Whether two expressions are the same function: by many high-precision values first, and then by proof."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, islice, takewhile
from typing import Any, Literal

import sympy as sp

from halfmax.derive.budget import bounded, within
from halfmax.derive.functions import Digamma, LogGamma, Trigamma
from halfmax.derive.parse import written
from halfmax.derive.points import Evaluator, PointSum, context, total
from halfmax.errors import InputError

TRIALS, DIGITS = 60, 40
_PROOF_SECONDS = 3.0
_FEWEST_TRIALS = 10
# The precisions that are tried in turn. Gamma functions would take minutes at the usual ones.
_DIGITS, _GAMMA_DIGITS = (DIGITS + 20, 400, 800), (DIGITS + 20, 120, 180)

Values = dict[sp.Symbol, Any]


@dataclass(frozen=True)
class Variables:
    """What the symbols may be. Any that is not listed is one real number."""

    per_point: Collection[sp.Symbol]
    positive: Collection[sp.Symbol]
    fractions: Collection[sp.Symbol] = ()
    # Enough points that no fit passes through them all.
    points: int = 4
    whole: Mapping[sp.Symbol, range] = field(default_factory=dict)  # counts, with the values to try


@dataclass(frozen=True)
class Verdict:
    """True if the two are equal. `outcome` is "proved", "numerical" (equal in every trial) or "different"."""

    outcome: Literal["proved", "numerical", "different"]
    expected: sp.Expr
    trials: int = 0
    counterexample: dict[str, float | list[float]] = field(default_factory=dict)
    # Their value and ours at the counter-example. Theirs is None where it is not a real number.
    values: tuple[float | None, float] | None = None
    slip: str = ""
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.outcome != "different"

    def __repr__(self) -> str:
        if self.values is None:
            tried = f"Equal to {DIGITS} digits at {self.trials} random points, though not proved."
            return "\n".join(["Proved equal." if self.outcome == "proved" else tried, *self.notes])
        place = ", ".join(f"{name} = {value}" for name, value in self.counterexample.items())
        theirs = "no real number" if self.values[0] is None else f"{self.values[0]:.12g}"
        lines = [
            f"Different. {self.slip}".strip(),
            f"{f'At {place}' if place else 'Everywhere'}: yours gives {theirs}, and ours {self.values[1]:.12g}.",
        ]
        if sp.count_ops(self.expected) < 80 and not self.expected.has(sp.Determinant):
            lines.append(f"Ours is {written(self.expected)}")
        return "\n".join([*lines, *self.notes])


def compare(
    theirs: sp.Expr, ours: sp.Expr, variables: Variables, mistakes: Mapping[str, sp.Expr] | None = None
) -> Verdict:
    """`mistakes` maps a sentence to the expression that someone who made that slip would have written."""
    verdict = bounded(lambda: _by_trials(theirs, ours, variables, mistakes or {}))
    try:
        if verdict and within(_PROOF_SECONDS, lambda: _is_zero(theirs - ours, variables)):
            return Verdict("proved", ours, verdict.trials)
    except (TimeoutError, sp.PolynomialError):
        pass
    return verdict


def _draws(symbols: Collection[sp.Symbol], variables: Variables, summed: bool) -> Iterator[Values]:
    """Short positive decimals first, which make a counter-example easy to follow; then both signs and all sizes."""
    generator = random.Random(0)

    def number(symbol: sp.Symbol, trial: int) -> Fraction:
        if symbol in variables.whole:
            return Fraction(generator.choice(variables.whole[symbol]))
        if symbol in variables.fractions:
            return Fraction(generator.randint(1, 99), 100)
        if trial < 10:
            return Fraction(generator.randint(3, 40), 10)
        size = Fraction(generator.randint(100, 999), 10 ** generator.choice((0, 1, 2, 2, 2, 3, 3, 3, 4)))
        return size if symbol in variables.positive else size * generator.choice((1, -1))

    for trial in range(10 * TRIALS):
        yield {
            s: [number(s, trial) for _ in range(variables.points)]
            if summed and s in variables.per_point
            else number(s, trial)
            for s in sorted(symbols, key=str)
        }


def _outcome(theirs: sp.Expr, ours: sp.Expr, values: Values) -> tuple[bool, Any, Any] | None:
    """Whether they agree, and both values. None where ours is undefined, or rounding leaves it open."""
    gap, precisions = None, _GAMMA_DIGITS if sp.Tuple(theirs, ours).has(LogGamma, Digamma, Trigamma) else _DIGITS
    for digits in precisions:
        evaluate = Evaluator(values, digits)
        try:
            right = evaluate(ours)
        except (ArithmeticError, ValueError):
            return None
        try:
            given = evaluate(theirs)
        except ArithmeticError:
            continue
        except ValueError:
            return False, None, right
        earlier, gap = gap, abs(given - right)
        if gap <= abs(right) / 10**DIGITS or (ours == 0 and gap * 10**300 < 1):
            return True, given, right
        # A true difference stays as digits are added, and is not so small that both sums could have lost it.
        if digits == precisions[-1] and earlier and abs(gap - earlier) < gap / 10**10 and 1e-250 < gap < 1e250:
            return False, given, right
    return None


def _trials(theirs: sp.Expr, ours: sp.Expr, variables: Variables) -> Iterator[tuple[Values, bool, Any, Any]]:
    both = sp.Tuple(theirs, ours)
    symbols = both.free_symbols
    if both.has(PointSum) and symbols.isdisjoint(variables.per_point):
        symbols |= {min(variables.per_point, key=str)}  # sums of constants still need a number of points
    for values in _draws(symbols, variables, both.has(PointSum)):
        if found := _outcome(theirs, ours, values):
            yield values, *found


def _agree(theirs: sp.Expr, ours: sp.Expr, variables: Variables) -> bool:
    agreeing = takewhile(lambda trial: trial[1], islice(_trials(theirs, ours, variables), _FEWEST_TRIALS))
    return len(list(agreeing)) == _FEWEST_TRIALS


def _by_trials(theirs: sp.Expr, ours: sp.Expr, variables: Variables, mistakes: Mapping[str, sp.Expr]) -> Verdict:
    count = 0
    for values, equal, given, right in islice(_trials(theirs, ours, variables), TRIALS):
        if not equal:
            shown = {s.name: list(map(float, v)) if isinstance(v, list) else float(v) for s, v in values.items()}
            if given is None:
                return Verdict("different", ours, count, shown, (None, float(right)))
            slips = chain(mistakes.items(), _simple_slips(ours, given, right, values))
            slip = next((sentence for sentence, wrong in slips if _agree(theirs, wrong, variables)), "")
            return Verdict("different", ours, count, shown, (float(given), float(right)), slip)
        count += 1
    if count < _FEWEST_TRIALS:
        raise InputError("The expressions have no finite value at almost any point. Look for a division by zero.")
    return Verdict("numerical", ours, count)


def _constant(value: Any) -> sp.Expr | None:
    """A number as a simple fraction, perhaps times or over a constant that hand algebra tends to drop."""
    mp = context(DIGITS)
    for unit in (sp.S.One, *(c**k for c in (sp.log(10), sp.log(2), sp.pi) for k in (1, -1))):
        ratio = mp.convert(value) / Evaluator({})(unit)
        if 1e-6 < abs(ratio) < 1e6:
            near = Fraction(float(ratio)).limit_denominator(1000)
            if abs(ratio - mp.convert(near)) < 1e-30:
                return sp.Rational(near) * unit
    return None


def _simple_slips(ours: sp.Expr, given: Any, right: Any, values: Values) -> Iterator[tuple[str, sp.Expr]]:
    """Guesses from one counter-example, for other trials to confirm."""
    scalars = [s for s, value in values.items() if not isinstance(value, list)]
    for factor in (sp.S.One, *(s**k for k in (1, -1, 2, -2) for s in scalars)) if right else ():
        if constant := _constant(given / right / Evaluator(values)(factor)):
            factor = constant * factor
            yield "The sign is wrong." if factor == -1 else f"Yours is ours times {written(factor)}.", factor * ours
    if gap := _constant(given - right):
        yield f"Yours is ours {'plus' if gap > 0 else 'minus'} {written(abs(gap))}.", ours + gap
    for term in ours.args if ours.is_Add else ():
        if sp.count_ops(term) < 40:
            yield f"The term {written(term)} has the wrong sign.", ours - 2 * term
            yield f"The term {written(term)} is missing.", ours - term


def _is_zero(difference: sp.Expr, variables: Variables) -> bool:
    """Sums that are not the same become unknowns, so a proof holds for any number of points."""
    if difference == 0:
        return True
    signed = {s: sp.Dummy(s.name, positive=True) for s in (*variables.positive, *variables.fractions)}
    per_point = [signed.get(s, s) for s in variables.per_point]
    difference = difference.replace(sp.Determinant, lambda matrix: matrix.det(method="laplace")).xreplace(signed)
    difference = sp.expand(difference, mul=False, multinomial=False)
    difference = difference.replace(PointSum, lambda term: _unnested(term, per_point))
    while innermost := [node for node in difference.atoms(PointSum) if not node.args[0].has(PointSum)]:
        difference = difference.xreplace(_in_common_terms(innermost, per_point))
    numerator = sp.together(difference).as_numer_denom()[0]
    if numerator.free_symbols and numerator.is_polynomial() and not numerator.atoms(sp.Function, sp.NumberSymbol):
        return bool(sp.ring(list(numerator.free_symbols), sp.QQ)[0](numerator) == 0)  # far quicker than expand
    return bool(sp.expand(numerator) == 0 or sp.simplify(difference) == 0)


def _unnested(term: sp.Expr, per_point: list[sp.Symbol]) -> sp.Expr:
    """The sum of a term, with the sums inside it, such as a mean, moved in front."""
    inner = {node: sp.Dummy() for node in term.atoms(PointSum)}
    if not inner:
        return PointSum(term)
    flat = sp.Add(*(total(sp.factor(part), per_point) for part in sp.Add.make_args(sp.expand(term.xreplace(inner)))))
    return flat.xreplace({name: node for node, name in inner.items()})


def _in_common_terms(sums: list[sp.Expr], per_point: list[sp.Symbol]) -> dict[sp.Expr, sp.Expr]:
    """Over one denominator, each sum is a combination of the same few, which exposes the relations among them."""
    ratios = [sp.fraction(sp.cancel(node.args[0])) for node in sums]
    common = sp.lcm_list([denominator for _, denominator in ratios])
    unknowns: defaultdict[sp.Expr, sp.Symbol] = defaultdict(sp.Dummy)
    rewritten = {}
    for node, (numerator, denominator) in zip(sums, ratios, strict=True):
        terms = sp.Add.make_args(sp.expand(numerator * sp.cancel(common / denominator)))
        split = [term.as_independent(*per_point, as_Add=False) for term in terms]
        rewritten[node] = sp.Add(*(shared * unknowns[own] for shared, own in split))
    return rewritten
