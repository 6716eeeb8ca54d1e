"""Where a formula's features sit among the doses: a sigmoid or a peak, and any other place or corner."""

from collections.abc import Iterator, Sequence

import sympy as sp
from sympy.codegen.cfunctions import expm1

from halfmax.derive.functions import Larger, Log, Logistic, LogTail, Magnitude, Smaller, Softplus, Step
from halfmax.derive.parse import symbol
from halfmax.kernel.contract import Parameter, Tails, Transition

# How far a transition can go, in its own argument, before its column stops changing shape or loses its digits.
_EXPONENTIAL_REACH, _DOUBLE_EXPONENTIAL_REACH, _NORMAL_REACH, _PEAK_REACH = 40.0, 17.0, 1e4, 1e6
# Beside a constant column, a sigmoid that is nearly 1 keeps only half its digits past these.
_NEARLY_ONE, _NEARLY_ONE_NORMAL, _NEARLY_ONE_DOUBLE = 17.0, 4.0, 2.8

Reach = tuple[float, float]  # as the argument rises, and as it falls


def _shapes(columns: sp.Tuple, lone_constant: bool) -> Iterator[tuple[sp.Expr, Reach, Tails]]:
    """Each sigmoid's or peak's argument, its reach, and its tails."""
    near_one = _NEARLY_ONE if lone_constant else _EXPONENTIAL_REACH
    for node in columns.atoms(Logistic, Softplus):
        reach = (near_one, _EXPONENTIAL_REACH)
        yield node.args[0], reach if isinstance(node, Logistic) else reach[::-1], "exponential"
    for node in columns.atoms(LogTail):
        yield node.args[0], (_NORMAL_REACH, _NEARLY_ONE_NORMAL if lone_constant else _NORMAL_REACH), "normal"
    for node in columns.atoms(sp.erf):
        yield node.args[0], (_NEARLY_ONE_NORMAL, _NEARLY_ONE_NORMAL), "exponential"
    for node in columns.atoms(sp.exp, expm1):
        factor, inner = sp.factor_terms(node.args[0]).as_coeff_Mul()
        powers = [part.as_base_exp() for part in sp.Mul.make_args(inner)]
        if factor < 0 and isinstance(inner, sp.exp):
            alone = lone_constant and isinstance(node, expm1)
            rising = _NEARLY_ONE_DOUBLE if alone else _DOUBLE_EXPONENTIAL_REACH
            yield (
                inner.args[0],
                (rising, _EXPONENTIAL_REACH if isinstance(node, expm1) else near_one),
                "double-exponential",
            )
        elif len(delays := [part for part in inner.args if isinstance(part, Larger) and 0 in part.args]) == 1:
            yield -factor * inner / delays[0] * sp.Add(*delays[0].args), (_EXPONENTIAL_REACH,) * 2, "exponential"
        elif factor < 0 and all(power.is_even for _, power in powers):
            root = sp.Mul(*(base ** (power / 2) for base, power in powers))
            yield sp.sqrt(-2 * factor) * root, (_PEAK_REACH, _PEAK_REACH), "normal"


def find_transition(
    columns: Sequence[sp.Expr], x: sp.Symbol, candidates: Sequence[Parameter], lone_constant: bool
) -> Transition | None:
    """A single sigmoid or peak in (log x - log C) or (x - C), times or over a parameter that has one sign."""
    found: dict[tuple[str, str, int, bool], list[tuple[float, float, Tails]]] = {}
    axis, place = sp.Dummy(), sp.Dummy()
    for z, reach, tails in _shapes(sp.Tuple(*columns), lone_constant):
        for location in (p for p in candidates if p.domain in ("positive", "real")):
            logarithmic = location.domain == "positive"
            along = Log if logarithmic else sp.sympify
            own = z.xreplace({along(x): axis, along(symbol(location.name)): place})
            if sp.expand(own - (rate := own.diff(axis)) * (axis - place)) != 0:
                continue
            for steepness in (p for p in candidates if p != location and p.domain in ("positive", "negative")):
                sign = 1 if steepness.domain == "positive" else -1
                factor, power = rate.as_coeff_exponent(symbol(steepness.name))
                if factor.is_number and abs(power) == 1:
                    # The argument rises as the location falls, or the other way about.
                    below, above = reach[:: 1 if sign * factor > 0 else -1]
                    key, size = (location.name, steepness.name, sign * int(power), logarithmic), abs(float(factor))
                    found.setdefault(key, []).append((below / size, above / size, tails))
    if len(found) != 1:
        return None
    key, reaches = found.popitem()
    belows, aboves, kinds = zip(*reaches, strict=True)
    return Transition(*key, reach=(round(min(belows), 2), round(min(aboves), 2)), tails=max(kinds))


def places(mean: sp.Expr, x: sp.Symbol, names: Sequence[str]) -> tuple[str, ...]:
    """The parameters that are subtracted from the dose."""
    gaps = [*mean.atoms(sp.Add), *_switches(mean)]
    slopes = [(gap, slope) for gap in gaps if (slope := gap.diff(x)) != 0 and not slope.has(x)]
    return tuple(name for name in names if any(gap.diff(symbol(name)) == -slope for gap, slope in slopes))


def corners(mean: sp.Expr, x: sp.Symbol, names: Sequence[str]) -> tuple[str, ...]:
    """The parameters that are a dose at which the curve has a corner or a jump."""
    switches = [z for z in _switches(mean) if z.has(x)]
    return tuple(name for name in names if any(sp.expand(z.xreplace({x: symbol(name)})) == 0 for z in switches))


def raised(mean: sp.Expr, x: sp.Symbol, names: Sequence[str]) -> tuple[str, ...]:
    """The parameters in the base of a fitted power, other than exponents."""
    powers = [power for power in mean.atoms(sp.Pow) if power.exp.free_symbols - {x}]
    bases, exponents = (sp.Tuple(*(power.args[k] for power in powers)) for k in (0, 1))
    return tuple(name for name in names if bases.has(symbol(name)) and not exponents.has(symbol(name)))


def oscillates(mean: sp.Expr, x: sp.Symbol) -> bool:
    return any(wave.args[0].diff(x).free_symbols - {x} for wave in mean.atoms(sp.sin, sp.cos, sp.tan))


def _switches(mean: sp.Expr) -> list[sp.Expr]:
    """Whatever changes the formula as it changes sign."""
    return [node.args[0] - sp.Add(*node.args[1:]) for node in mean.atoms(Larger, Smaller, Step, Magnitude)]
