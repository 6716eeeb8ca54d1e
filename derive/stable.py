"""Rewrite an expression so that floating point can evaluate it at dose 0 and at extreme parameters.

Powers become exponentials of logarithms, which overflow only if the result does; sigmoids become `Logistic` and
`Softplus`, which never do; and differences that cancel become `expm1`, a sigmoid's complement or a root's conjugate.
A sum of exponentials that is 0/0 where two rates meet becomes `ExpDifference`.
"""

from collections.abc import Collection
from itertools import combinations, permutations

import sympy as sp
from sympy.codegen.cfunctions import expm1

from halfmax.derive.functions import Either, ExpDifference, Log, Logistic, LogTail, Magnitude, Sign, Softplus
from halfmax.derive.tidy import factored


def is_positive(expression: sp.Expr, positive: Collection[sp.Symbol]) -> bool:
    """Whether an expression is positive whenever the given symbols are."""
    plain = expression.replace(expm1, lambda z: z)  # it has the sign of its argument
    plain = plain.replace(
        lambda e: isinstance(e, sp.exp | Logistic | Softplus | ExpDifference), lambda _: sp.Dummy(positive=True)
    )
    plain = plain.replace(Log, lambda z: sp.Dummy(real=True, positive=is_positive(z - 1, positive) or None))
    return bool(plain.xreplace({s: sp.Dummy(positive=True) for s in positive}).is_positive)


def logarithm(base: sp.Expr, positive: Collection[sp.Symbol]) -> sp.Expr:
    """log(base), split over whatever factors are known to be positive."""
    if base.is_number:
        return sp.log(base)
    if isinstance(base, sp.exp):
        return base.args[0]
    if isinstance(base, Logistic):
        return -Softplus(-base.args[0])
    if isinstance(base, expm1) and is_positive(base, positive):
        return base.args[0] + Log(-expm1(-base.args[0]))
    if base.is_Pow and is_positive(base.base, positive):
        return base.exp * logarithm(base.base, positive)
    if parts := _factor_out(base, positive):
        return logarithm(parts[0], positive) + Softplus(parts[1])
    if base.is_Mul:
        split = [factor for factor in base.args if is_positive(factor, positive)]
        rest = sp.Mul(*(factor for factor in base.args if factor not in split))
        if split:
            return sp.Add(*(logarithm(factor, positive) for factor in split), logarithm(rest, positive))
    return Log(base)


def _factor_out(total: sp.Expr, positive: Collection[sp.Symbol]) -> tuple[sp.Expr, sp.Expr] | None:
    """For a sum of two positive terms that may overflow: a and z, such that it is a*(1 + exp(z))."""
    terms = sp.Add.make_args(total)
    if not (len(terms) == 2 and total.has(sp.exp) and all(is_positive(term, positive) for term in terms)):
        return None
    first, second = sorted(terms, key=lambda term: (not term.is_number, sp.default_sort_key(term)))
    return first, sp.factor_terms(logarithm(second, positive) - logarithm(first, positive))


def _power(power: sp.Pow, positive: Collection[sp.Symbol]) -> sp.Expr:
    base, exponent = power.args
    if parts := _factor_out(base, positive):
        if exponent.is_Integer and exponent < 0:
            return parts[0] ** exponent * Logistic(-parts[1]) ** -exponent
        return sp.exp(exponent * logarithm(base, positive))
    if exponent.is_Integer or power.is_number or abs(exponent) == sp.S.Half:
        return power
    return sp.exp(exponent * logarithm(base, positive))


def _difference(total: sp.Add) -> sp.Expr:
    """c - c*exp(z), c - c*Logistic(z), c ± c*erf(z) and b + sqrt(b^2 + c), whose terms cancel as z or c moves off."""
    sigmoids = {
        term: factor for term in total.args for factor in sp.Mul.make_args(term) if isinstance(factor, Logistic)
    }
    if len(sigmoids) > 1 and sp.expand_mul(total.xreplace(dict.fromkeys(sigmoids.values(), sp.S.One))) == 0:
        return -sp.Add(*(term / sigmoid * Logistic(-sigmoid.args[0]) for term, sigmoid in sigmoids.items()))
    for term in total.args:
        for factor in sp.Mul.make_args(term):
            scale = term / factor
            if isinstance(factor, sp.exp | Logistic) and -scale in total.args:
                z = factor.args[0]
                joined = expm1(z) if isinstance(factor, sp.exp) else -Logistic(-z)
                return total - term + scale + scale * joined
            for side in (1, -1) if isinstance(factor, sp.erf) else ():
                if side * scale in total.args:
                    return total - term - side * scale + 2 * side * scale * sp.exp(LogTail(-side * factor.args[0]))
            if factor.is_Pow and factor.exp == sp.S.Half and scale.is_number and factor.base.is_Add:
                b = sp.expand_mul((total - term) / scale)
                if not (c := sp.expand(factor.base - b**2)).is_Add:
                    root = sp.sqrt(b**2 + c)
                    return Either(b, scale * (b + root), scale * c / (root - b))
    return total


def _window(total: sp.Expr) -> sp.Expr:
    """One sigmoid less another, as between two phases. As written it cancels where they are nearly equal."""
    for rise, fall in permutations(total.args) if total.is_Add and len(total.args) == 2 else ():
        if isinstance(rise, Logistic) and isinstance(-fall, Logistic):
            a, b = rise.args[0], (-fall).args[0]
            return Either(a - b, -rise * Logistic(-b) * expm1(b - a), Logistic(b) * Logistic(-a) * expm1(a - b))
    return total


def _antilogarithm(total: sp.Expr) -> sp.Expr | None:
    """exp(total), if that is a product of whole powers."""
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(sp.expand_mul(total)) if term != 0]
    whole = all(power.is_Integer and isinstance(log, Log) for power, log in terms)
    return sp.Mul(*(log.args[0] ** power for power, log in terms)) if whole else None


def _absorb(product: sp.Mul) -> sp.Expr:
    """Join factors that would be infinity times 0 apart, or whose derivatives would cancel."""
    for forms in (factor for factor in product.args if isinstance(factor, Either)):
        return Either(forms.args[0], *(form * (product / forms) for form in forms.args[1:]))
    powers = [factor for factor in product.args if isinstance(factor, sp.exp) and not factor.is_number]
    exponent, rest = sp.Add(*(power.args[0] for power in powers)), [f for f in product.args if f not in powers]
    for k, factor in enumerate(rest if powers else ()):
        if isinstance(factor, Logistic) and (ratio := _antilogarithm(exponent + factor.args[0])) is not None:
            scale = sp.Mul(*rest[:k], *rest[k + 1 :])
            if sp.count_ops(scale * ratio) <= sp.count_ops(scale):
                return scale * ratio * Logistic(-factor.args[0])
        if isinstance(factor, expm1) and sp.expand_mul(exponent + factor.args[0]) == 0:
            return -sp.Mul(*rest[:k], expm1(exponent), *rest[k + 1 :])
        if factor.is_Pow and factor.exp == -1 and factor.base.is_Add and len(powers) == 1 and factor.has(*powers):
            divided = sp.Add(*(term / powers[0] for term in factor.base.args))
            return sp.Mul(*rest[:k], 1 / divided, *rest[k + 1 :])
    return sp.Mul(*rest, sp.exp(exponent)) if len(powers) > 1 and exponent.has(sp.exp, LogTail) else product


def _sums_in(product: sp.Expr) -> set[sp.Expr]:
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(product))
    return {-base if base.could_extract_minus_sign() else base for base in bases if base.is_Add}


def _meeting_rates(node: sp.Expr) -> sp.Expr:
    """Two or three exponentials, each over its exponent's gaps from the others, as in oral absorption."""
    divisor = sp.Mul(*(factor for factor in sp.Mul.make_args(node) if not factor.has(sp.exp)))
    for total in (factor for factor in sp.Mul.make_args(node) if factor.is_Add):
        powers = sorted((e for e in total.atoms(sp.exp) if not e.is_number), key=sp.default_sort_key)
        if len(powers) not in (2, 3):
            continue
        names = [sp.Dummy() for _ in powers]
        linear, nodes = total.xreplace(dict(zip(powers, names, strict=True))), [power.args[0] for power in powers]
        shares = [linear.diff(name) for name in names]
        if sp.Tuple(*shares).has(*names) or linear.xreplace(dict.fromkeys(names, sp.S.Zero)) != 0:
            continue
        scales = {
            factored(divisor * share * sp.Mul(*(z - other for other in nodes if other != z)))
            for share, z in zip(shares, nodes, strict=True)
        }
        gaps = set().union(*(_sums_in(factored(a - b)) for a, b in combinations(nodes, 2)))
        if len(scales) == 1 and gaps and gaps.isdisjoint(_sums_in(scale := scales.pop())):
            return node / (total * divisor) * scale * ExpDifference(*sorted(nodes, key=sp.default_sort_key))
    return node


def stabilise(expression: sp.Expr, positive: Collection[sp.Symbol]) -> sp.Expr:
    def rewrite(node: sp.Expr) -> sp.Expr:
        if node.is_number or node.is_Symbol:
            return node
        node = _meeting_rates(node.func(*map(rewrite, node.args)))
        if isinstance(node, sp.log):
            return logarithm(node.args[0], positive)
        if isinstance(node, sp.tanh):
            size = Magnitude(node.args[0])
            return -Sign(node.args[0]) * expm1(-2 * size) * Logistic(2 * size)
        if isinstance(node, sp.sinh):
            return (expm1(node.args[0]) - expm1(-node.args[0])) / 2
        if isinstance(node, sp.cosh):
            return node.rewrite(sp.exp)
        if node.is_Pow:
            return _power(node, positive)
        if node.is_Add:
            return _window(_difference(node))
        return _absorb(node) if node.is_Mul else node

    return rewrite(expression)
