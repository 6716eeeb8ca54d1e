"""Compare hand algebra with a model's, and name the usual slips."""

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from halfmax.derive.algebra import Algebra, Fixed
from halfmax.derive.compare import Verdict, compare
from halfmax.derive.joint_algebra import JointAlgebra, is_joint_model
from halfmax.derive.parse import FUNCTIONS, NAME, parse_by_hand, symbol, unparse
from halfmax.derive.points import PointSum
from halfmax.errors import InputError, unknown_name

# How many parameters each quantity names.
QUANTITIES = {
    "jacobian": 1,
    "score": 1,
    "information": 2,
    "observed_information": 2,
    "profile_information": 1,
    "estimate": 1,
    "rss": 0,
}
_SUMS_OF_TERMS = ("score", "information", "observed_information")


def algebra_of(model: object, fixed: Fixed = ()) -> Algebra:
    return (JointAlgebra if is_joint_model(model) else Algebra)(model, fixed)


def check(
    model: object, quantity: str, /, *arguments: object, let: Mapping[str, object] | None = None, fixed: Fixed = ()
) -> Verdict:
    """Whether a hand-derived formula is right: `check("emax", "jacobian", "Emax", "x/(EC50 + x)")`.

    quantity: one of QUANTITIES. After it come the parameters that it names, and then the formula.
    let: the formula's own definitions, such as {"f": "x/(EC50 + x)"}.
    fixed: parameters that are not estimated, as for `Algebra`.
    """
    quantity = quantity.replace("-", "_").replace(" ", "_")
    if quantity not in QUANTITIES:
        raise unknown_name("quantity", quantity, QUANTITIES)
    if len(arguments) != QUANTITIES[quantity] + 1:
        wanted = ("only", "a parameter and then", "two parameters and then")[QUANTITIES[quantity]]
        raise InputError(f"After {quantity!r} give {wanted} the formula.")
    if isinstance(model, Algebra) and fixed:
        raise InputError("This Algebra has its own fixed parameters. Pass fixed when you make it.")
    algebra = model if isinstance(model, Algebra) else algebra_of(model, fixed)
    if isinstance(algebra, JointAlgebra):
        return _check_joint(algebra, quantity, arguments, let or {})
    ours, mistakes = _ours(algebra, quantity, [str(name) for name in arguments[:-1]])
    sigma = algebra.unused("sigma")
    theirs = _theirs(algebra, arguments[-1], let or {}, sigma)

    notes = []
    loose = theirs.replace(PointSum, lambda _: sp.Dummy()).free_symbols & set(algebra.per_point)
    if quantity in _SUMS_OF_TERMS and not theirs.has(PointSum) and theirs != 0:
        theirs = PointSum(theirs)
        notes.append("Yours has no sum, so it was taken as one point's term.")
    elif loose and quantity != "jacobian":
        raise InputError(f"{min(map(str, loose))} differs from point to point, so it must stand inside sum(...).")
    # A formula that leaves out the weights or the noise is right for the case where they are 1.
    weight = algebra.w if theirs.has(algebra.w) else sp.S.One
    if quantity in (*_SUMS_OF_TERMS, "profile_information"):
        weight /= sigma**2 if theirs.has(sigma) else 1
        notes.append(f"Each point's variance was taken as {unparse(1 / weight)}.")
    variables = replace(algebra.variables, positive={*algebra.variables.positive, sigma})
    weighted = {sentence: wrong.xreplace({algebra.w: weight}) for sentence, wrong in mistakes.items()}
    return replace(compare(theirs, ours.xreplace({algebra.w: weight}), variables, weighted), notes=tuple(notes))


def _check_joint(
    algebra: JointAlgebra, quantity: str, arguments: tuple[object, ...], let: Mapping[str, object]
) -> Verdict:
    names, notes = [str(name) for name in arguments[:-1]], []
    ours, mistakes = algebra.answer(quantity, names)
    theirs = _theirs(algebra, arguments[-1], let, next(iter(algebra.sigmas.values())))
    summed = quantity != "jacobian" and algebra.is_summed(*names)
    if summed and not theirs.has(PointSum) and theirs != 0:
        theirs = PointSum(theirs)
        notes.append(
            f"Yours has no sum, so it was taken as one {'point' if algebra.model.inputs else 'subject'}'s term."
        )
    loose = theirs.replace(PointSum, lambda _: sp.Dummy()).free_symbols & set(algebra.per_point)
    if summed and loose:
        raise InputError(f"{min(map(str, loose))} differs from term to term, so it must stand inside sum(...).")
    if not summed and theirs.has(PointSum):
        raise InputError("This is one term, for one subject. Leave out sum(...).")
    unweighted = {} if theirs.has(*algebra.weights.values()) else dict.fromkeys(algebra.weights.values(), sp.S.One)
    slips = {sentence: wrong.xreplace(unweighted) for sentence, wrong in mistakes.items()}
    return replace(compare(theirs, ours.xreplace(unweighted), algebra.variables, slips), notes=tuple(notes))


def _theirs(algebra: Algebra, formula: object, let: Mapping[str, object], sigma: sp.Symbol) -> sp.Expr:
    def text(given: object) -> str:
        return str(given) if isinstance(given, str | int | float) else unparse(given)

    for name in let:
        if name in algebra.symbols:
            raise InputError(f"{name} already has a meaning in this model. Give your definition another name.")
        if not NAME.fullmatch(name) or name in FUNCTIONS:
            raise InputError(f"{name!r} cannot be defined. Use a name of letters, digits and underscores.")
    expression = parse_by_hand(text(formula), {name: text(value) for name, value in let.items()})
    meanings = {algebra.unused(name): value for name, value in algebra.provided.items()}
    known = [*algebra.symbols, sigma.name, *map(str, meanings), *let]
    if unknown := sorted({s.name for s in expression.free_symbols} - set(known)):
        raise InputError(f"{unknown_name('name', unknown[0], known)} Or define it, with --let or let=.")
    return algebra.with_fixed(expression.xreplace(meanings))


def _ours(algebra: Algebra, quantity: str, names: list[str]) -> tuple[sp.Expr, dict[str, sp.Expr]]:
    """The right answer, and what each likely misunderstanding would give."""
    place = tuple(map(algebra.index, names))
    if quantity == "rss":
        plain = algebra.weighted_sum(algebra.residual**2)
        return algebra.rss, {f"Yours has not put {', '.join(algebra.linear)} at the estimate.": plain} | _unfixed(
            algebra, quantity, names
        )
    if quantity in ("information", "observed_information"):
        expected, observed = algebra.information[place], algebra.observed_entry(*names)
        ours = expected if quantity == "information" else observed
        return ours, {
            "Yours is the expected information, without the term in the residuals.": expected,
            "Yours is the observed information, not the expected.": observed,
            "The sign is wrong: the information is minus the log-likelihood's Hessian.": -ours,
        }
    name = names[0]
    if quantity == "estimate" and name not in algebra.linear:
        closed = f"These have one: {', '.join(algebra.linear)}." if algebra.linear else "No free parameter has."
        raise InputError(f"{name} has no closed-form estimate. {closed}")
    family = getattr(algebra, "estimates" if quantity == "estimate" else quantity)
    ours = family[name]
    if quantity == "jacobian":
        mistakes = {
            "The sign is wrong for the mean's derivative: yours is that of the residual, y - mean.": -ours,
            f"Yours is the derivative by log({name}).": symbol(name) * ours,
        }
    elif quantity == "score":
        mistakes = {
            "The sign is wrong: yours is the gradient of the negative log-likelihood.": -ours,
            "Yours is ours times -2: it is the gradient of the RSS, not of the log-likelihood.": -2 * ours,
        }
    elif quantity == "profile_information":
        mistakes = {
            "Yours is the plain information: the other parameters' share has not been removed.": algebra.information[
                place * 2
            ],
            "Yours is the reciprocal, which is the variance.": 1 / ours,
        }
    else:
        mistakes = _unfixed(algebra, quantity, names)
    return ours, mistakes | {f"Yours is the one for {other}.": value for other, value in family.items()}


def _unfixed(algebra: Algebra, quantity: str, names: list[str]) -> dict[str, sp.Expr]:
    """Textbook formulas often leave out a baseline."""
    mistakes = {}
    for name in algebra.linear if len(algebra.linear) == 2 else ():
        if name not in names:
            held = {other: None if value.is_Symbol else unparse(value) for other, value in algebra.fixed.items()}
            smaller = Algebra(algebra.structure.declaration, held | {name: 0})
            value = smaller.rss if quantity == "rss" else smaller.estimates.get(names[0], sp.nan)
            mistakes[f"Yours holds only with {name} fixed at 0."] = value
    return mistakes
