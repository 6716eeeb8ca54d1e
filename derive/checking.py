"""Compare hand algebra with a model's, and name the usual slips."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import sympy as sp

from halfmax.derive.algebra import Algebra, Fixed, Names
from halfmax.derive.calculus import Calculus
from halfmax.derive.compare import Variables, Verdict, compare
from halfmax.derive.coordinates import SCALES, Coordinate
from halfmax.derive.joint_algebra import JointAlgebra, is_joint_model
from halfmax.derive.noise_algebra import LEAST_SQUARES_ONLY, NoiseAlgebra
from halfmax.derive.parse import FUNCTIONS, NAME, parse_by_hand, unparse, written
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
    "sensitivity": 2,  # a state, and a parameter
    "rss": 0,
    "log_likelihood": 0,
}
_SUMS_OF_TERMS = ("log_likelihood", "score", "information", "observed_information")
_NEGATED_SCORE = "The sign is wrong: yours is the gradient of the negative log-likelihood."
_NEEDS_NOISE = "To check a log-likelihood, name its noise model, such as constant or binomial."


def algebra_of(
    model: object, fixed: Fixed = (), by: Names = (), noise: str | None = None, censored: str | None = None
) -> Algebra:
    if noise is None and censored is None:
        return (JointAlgebra if is_joint_model(model) else Algebra)(model, fixed, by)
    if is_joint_model(model):
        raise InputError("A joint model's algebra is for normal errors. For another noise, give one stream's formula.")
    return NoiseAlgebra(model, noise or "constant", fixed, by, censored)


def check(
    model: object,
    quantity: str,
    /,
    *arguments: object,
    let: Mapping[str, object] | None = None,
    fixed: Fixed = (),
    noise: str | None = None,
    censored: str | None = None,
) -> Verdict:
    """Whether a hand-derived formula is right: `check("emax", "jacobian", "Emax", "x/(EC50 + x)")`.

    quantity: one of QUANTITIES. After it come the parameters that it names, and then the formula. A parameter
        may be "sigma", or a logarithm such as "log(EC50)".
    let: the formula's own definitions, such as {"f": "x/(EC50 + x)"}.
    fixed: parameters that are not estimated, as for `Algebra`.
    noise, censored: the likelihood, as for `NoiseAlgebra`. By default, normal errors.
    """
    quantity = quantity.replace("-", "_").replace(" ", "_")
    if quantity not in QUANTITIES:
        raise unknown_name("quantity", quantity, QUANTITIES)
    if len(arguments) != QUANTITIES[quantity] + 1:
        wanted = ("only", "a parameter and then", "two parameters and then")[QUANTITIES[quantity]]
        raise InputError(f"After {quantity!r} give {wanted} the formula.")
    if isinstance(model, Algebra) and (fixed or noise or censored):
        raise InputError("This Algebra has its own fixed parameters and noise. Pass those when you make it.")
    algebra = model if isinstance(model, Algebra) else algebra_of(model, fixed, (), noise, censored)
    if quantity in (("estimate", "rss") if isinstance(algebra, NoiseAlgebra) else ("log_likelihood",)):
        raise InputError(_NEEDS_NOISE if quantity == "log_likelihood" else LEAST_SQUARES_ONLY)
    if quantity == "sensitivity":
        return _check_sensitivity(algebra, *map(str, arguments[:-1]), theirs=_theirs(algebra, arguments[-1], let or {}))
    algebra, names = _in_coordinates(algebra, quantity, [str(name) for name in arguments[:-1]])
    theirs = _theirs(algebra, arguments[-1], let or {})
    if not isinstance(algebra, JointAlgebra):
        return _check_curve(algebra, quantity, names, theirs)
    if quantity == "estimate":
        return _check_joint_estimate(algebra, names[0], theirs)
    return _check_joint(algebra, quantity, names, theirs)


def _check_sensitivity(algebra: Algebra, *names: str, theirs: sp.Expr) -> Verdict:
    ours = algebra.sensitivity(*names)
    assert algebra.sensitivities
    direct = ours.xreplace({name: 0 for (_, by), name in algebra.sensitivities.names.items() if by})
    mistakes = {
        "Yours leaves out that the states move with the parameter too.": direct,
        "Yours leaves out the rate's own derivative by the parameter.": ours - direct,
    }
    return compare(theirs, ours, algebra.variables, mistakes)


def _in_coordinates(algebra: Algebra, quantity: str, given: list[str]) -> tuple[Algebra, list[str]]:
    """The algebra by the coordinates that a claim names, and their names as it spells them."""
    has_stream = isinstance(algebra, JointAlgebra) and quantity in ("jacobian", "estimate")
    parts = [text.rpartition(":") if has_stream else ("", "", text) for text in given]
    names = [Coordinate.read(text).name for _, _, text in parts]
    if algebra.noises or not set(names) <= set(algebra.parameters):
        algebra = algebra.remade(names)
    if quantity == "estimate" and ((by := algebra.coordinates[names[0]]).scale or algebra.noises):
        remedy = "Check its score instead." if algebra.noises else f"Name {by.parameter} itself."
        raise InputError(f"Estimates are checked for linear parameters of the mean, and not for {by.name}. {remedy}")
    return algebra, [stream + colon + name for (stream, colon, _), name in zip(parts, names, strict=True)]


def _other_scales(algebra: Algebra, quantity: str, names: list[str], ours: sp.Expr) -> dict[str, sp.Expr]:
    """The answer on each other scale, where the chain rule only multiplies it."""
    if quantity not in ("jacobian", "score", "information", "profile_information"):
        return {}
    named = [algebra.coordinates[name.rpartition(":")[2]] for name in names]
    named *= 2 if quantity == "profile_information" else 1
    noun = "derivative" if quantity == "jacobian" else "one"
    return {
        f"Yours is the {noun} by {other.name}.": ours * (other.rate / by.rate) ** named.count(by)
        for by in named
        if by.symbol in algebra.positive
        for other in (replace(by, scale=scale) for scale in SCALES if scale != by.scale)
    }


def _outside_sums(theirs: sp.Expr, varying: Collection[sp.Symbol]) -> str | None:
    return min(map(str, theirs.replace(PointSum, lambda _: sp.Dummy()).free_symbols & set(varying)), default=None)


def _check_curve(algebra: Algebra, quantity: str, names: list[str], theirs: sp.Expr) -> Verdict:
    ours, mistakes = _ours(algebra, quantity, names)
    mistakes |= _other_scales(algebra, quantity, names, ours)
    notes, loose = [], _outside_sums(theirs, algebra.per_point)
    if quantity in _SUMS_OF_TERMS and not theirs.has(PointSum) and theirs != 0:
        theirs = PointSum(theirs)
        notes.append("Yours has no sum, so it was taken as one point's term.")
    elif loose and quantity != "jacobian":
        raise InputError(f"{loose} differs from point to point, so it must stand inside sum(...).")
    if isinstance(algebra, NoiseAlgebra):
        return algebra.judge(quantity, theirs, ours, mistakes, notes)
    # A formula that leaves out the weights or the noise is right for the case where they are 1.
    weight = algebra.w if theirs.has(algebra.w) else sp.S.One
    if quantity in (*_SUMS_OF_TERMS, "profile_information"):
        # Where sigma is a parameter, ours has it already.
        variance = algebra.sigma**2 if algebra.noises or theirs.has(algebra.sigma) else 1
        notes.append(f"Each point's variance was taken as {unparse(variance / weight)}.")
        weight /= 1 if algebra.noises else variance
    weighted = {sentence: wrong.xreplace({algebra.w: weight}) for sentence, wrong in mistakes.items()}
    verdict = compare(theirs, ours.xreplace({algebra.w: weight}), algebra.variables, weighted)
    return replace(verdict, notes=tuple(notes))


def _check_joint(algebra: JointAlgebra, quantity: str, names: list[str], theirs: sp.Expr) -> Verdict:
    ours, mistakes = _ours_joint(algebra, quantity, names)
    mistakes |= _other_scales(algebra, quantity, names, ours)
    summed, notes = quantity != "jacobian" and algebra.is_summed(*names), []
    counts = [stream.count for stream in algebra.streams.values()]
    if summed and not theirs.has(PointSum, *counts) and theirs != 0:
        theirs = PointSum(theirs)
        notes.append(
            f"Yours has no sum, so it was taken as one {'point' if algebra.model.inputs else 'subject'}'s term."
        )
    if not summed and theirs.has(PointSum):
        raise InputError("This is one term, for one subject. Leave out sum(...).")
    if summed:
        _require_sums(theirs, algebra.per_point)
    every_point = dict.fromkeys(counts, PointSum(1))
    mistakes["Yours counts the points of every stream. Write n_S for those of stream S."] = ours.xreplace(every_point)
    return _compare_joint(algebra, theirs, ours, algebra.variables, mistakes, notes)


def _require_sums(theirs: sp.Expr, varying: Collection[sp.Symbol]) -> None:
    if loose := _outside_sums(theirs, varying):
        raise InputError(f"{loose} differs from term to term, so it must stand inside sum(...).")


def _compare_joint(
    algebra: JointAlgebra,
    theirs: sp.Expr,
    ours: sp.Expr,
    variables: Variables,
    mistakes: Mapping[str, sp.Expr],
    notes: list[str],
) -> Verdict:
    """A formula without weights is right for the case where they are 1, so that each stream has every point."""
    streams, unweighted = algebra.streams.values(), {}
    if not theirs.has(*(stream.w for stream in streams)):
        unweighted = {stream.w: sp.S.One for stream in streams}
        unweighted |= {stream.count: PointSum(1) for stream in streams if not theirs.has(stream.count)}
    slips = {sentence: wrong.xreplace(unweighted) for sentence, wrong in mistakes.items()}
    return replace(compare(theirs, ours.xreplace(unweighted), variables, slips), notes=tuple(notes))


def _check_joint_estimate(algebra: JointAlgebra, given: str, theirs: sp.Expr) -> Verdict:
    """The formula may take the subjects' own parameters as given, or put in the first stage's estimates."""
    stream, _, name = given.rpartition(":")
    if stream:
        algebra.model.stream(stream)
    having = [s for s, fit in algebra.stream_fits.items() if name in fit.linear and stream in ("", s)]
    if not having:
        raise _no_closed_form(given, algebra.estimates)
    if len(having) > 1:
        raise InputError(f"Say which stream's estimate of {name} it is, as {having[-1]}:{name}.")
    stream, key = having[0], name if name in algebra.estimates else f"{having[0]}:{name}"
    _require_sums(theirs, algebra.per_observation)
    staged = {
        own: value
        for own, value in algebra.first_stage(stream).items()
        if not theirs.has(own) and theirs.has(*value.free_symbols.intersection(s.y for s in algebra.streams.values()))
    }
    ours = algebra.estimates[key]
    mistakes = _unfixed(algebra, "estimate", [key], algebra.stream_fits[stream].linear)
    mistakes |= {f"Yours is the one for {other}.": value for other, value in algebra.estimates.items()}
    notes = [f"This is the estimate from stream {stream} alone, given the parameters that it is not linear in."]
    for own, value in staged.items():
        domain = ", where that is positive" if own in algebra.positive else ""
        notes.append(f"The first stage gives {own} = {written(value)}{domain}.")
    variables = replace(algebra.variables, per_point=algebra.per_observation)
    measured = {value for own, value in staged.items() if value.is_Symbol and own in algebra.positive}
    variables = replace(variables, positive={*variables.positive, *measured})
    mistakes = {sentence: wrong.xreplace(staged) for sentence, wrong in mistakes.items()}
    return _compare_joint(algebra, theirs, ours.xreplace(staged), variables, mistakes, notes)


def _no_closed_form(name: str, estimates: Collection[str]) -> InputError:
    closed = f"These have one: {', '.join(estimates)}." if estimates else "No free parameter has."
    return InputError(f"{name} has no closed-form estimate. {closed}")


def _theirs(algebra: Algebra, formula: object, let: Mapping[str, object]) -> sp.Expr:
    def text(given: object) -> str:
        return str(given) if isinstance(given, str | int | float) else unparse(given)

    for name in let:
        if name in algebra.symbols:
            raise InputError(f"{name} already has a meaning in this model. Give your definition another name.")
        if not NAME.fullmatch(name) or name in FUNCTIONS:
            raise InputError(f"{name!r} cannot be defined. Use a name of letters, digits and underscores.")
    expression = parse_by_hand(text(formula), {name: text(value) for name, value in let.items()})
    meanings = {algebra.unused(name): value for name, value in algebra.provided.items()}
    if own := algebra.sensitivities:  # one that is 0 may be written all the same
        absent = ((state, p) for state in own.equations.states for p in own.free if (state, (p,)) not in own.names)
        meanings |= {algebra.unused(f"S_{state}_{p}"): sp.S.Zero for state, p in absent}
    known = [*algebra.symbols, *sorted(map(str, algebra.positive)), *map(str, meanings), *let]
    if unknown := sorted({s.name for s in expression.free_symbols} - set(known)):
        raise InputError(f"{unknown_name('name', unknown[0], known)} Or define it, with --let or let=.")
    return algebra.with_fixed(expression.xreplace(meanings))


def _information(algebra: Algebra, quantity: str, names: list[str]) -> tuple[sp.Expr, dict[str, sp.Expr]]:
    expected = algebra.entry(Calculus.expected_information, *names)
    observed = algebra.entry(Calculus.observed_information, *names)
    return expected if quantity == "information" else observed, {
        "Yours is the expected information, without the term in the residuals.": expected,
        "Yours is the observed information, not the expected.": observed,
    }


def _profile_slips(algebra: Algebra, name: str) -> dict[str, sp.Expr]:
    plain = algebra.entry(Calculus.expected_information, name, name)
    return {
        "Yours is the plain information: the other parameters' share has not been removed.": plain,
        "Yours is the reciprocal, which is the variance.": 1 / algebra.profile_information[name],
    }


def _ours_joint(algebra: JointAlgebra, quantity: str, names: list[str]) -> tuple[sp.Expr, dict[str, sp.Expr]]:
    """The right answer, and what each likely misunderstanding would give."""
    if quantity == "jacobian":
        given, _, name = names[0].rpartition(":")
        slopes = {s: stream.mean.jacobian[algebra.index(name)] for s, stream in algebra.streams.items()}
        using, model = [s for s, slope in slopes.items() if slope != 0], algebra.model
        if not given and len(using) != 1 and name not in algebra.noises:
            raise InputError(f"Say which stream's derivative by {name} it is, as {model.streams[-1]}:{name}.")
        ours = slopes[model.streams[model.stream(given or [*using, *slopes][0])]]
        return ours, {"The sign is wrong for the mean's derivative: yours is that of the residual.": -ours}
    if quantity == "score":
        return algebra.score[names[0]], {_NEGATED_SCORE: -algebra.score[names[0]]}
    if quantity in ("information", "observed_information"):
        ours, mistakes = _information(algebra, quantity, names)
        parts = algebra.parts(Calculus.expected_information, *names)
        return ours, mistakes | {f"Yours has the stream {stream} alone.": part for stream, part in parts.items()}
    if quantity != "profile_information" or names[0] in algebra.own:
        raise InputError(
            "In a joint model, check a derivative, a score, an information, or a shared parameter's estimate or "
            "profile information."
        )
    return algebra.profile_information[names[0]], _profile_slips(algebra, names[0])


def _ours(algebra: Algebra, quantity: str, names: list[str]) -> tuple[sp.Expr, dict[str, sp.Expr]]:
    """The right answer, and what each likely misunderstanding would give."""
    if isinstance(algebra, NoiseAlgebra) and quantity == "log_likelihood":
        return algebra.log_likelihood, {}
    if quantity == "rss":
        plain = algebra.weighted_sum(algebra.residual**2)
        return algebra.rss, {f"Yours has not put {', '.join(algebra.linear)} at the estimate.": plain} | _unfixed(
            algebra, quantity, names, algebra.linear
        )
    if quantity in ("information", "observed_information"):
        ours, mistakes = _information(algebra, quantity, names)
        return ours, mistakes | {"The sign is wrong: the information is minus the log-likelihood's Hessian.": -ours}
    name = names[0]
    if quantity == "estimate" and name not in algebra.linear:
        raise _no_closed_form(name, algebra.linear)
    family = getattr(algebra, "estimates" if quantity == "estimate" else quantity)
    ours = family[name]
    if quantity == "jacobian":
        mistakes = {"The sign is wrong for the mean's derivative: yours is that of the residual, y - mean.": -ours}
    elif quantity == "score":
        misfit = "deviance" if isinstance(algebra, NoiseAlgebra) else "RSS"
        mistakes = {
            _NEGATED_SCORE: -ours,
            f"Yours is ours times -2: it is the gradient of the {misfit}, not of the log-likelihood.": -2 * ours,
        }
    elif quantity == "profile_information":
        mistakes = _profile_slips(algebra, name)
    else:
        mistakes = _unfixed(algebra, quantity, names, algebra.linear)
    return ours, mistakes | {f"Yours is the one for {other}.": value for other, value in family.items()}


def _unfixed(algebra: Algebra, quantity: str, names: list[str], linear: tuple[str, ...]) -> dict[str, sp.Expr]:
    """Textbook formulas often leave out a baseline."""
    mistakes = {}
    for name in linear if len(linear) == 2 else ():
        if name not in (given.rpartition(":")[2] for given in names):
            smaller = algebra.remade(fixed={name: 0})
            value = smaller.rss if quantity == "rss" else smaller.estimates.get(names[0], sp.nan)
            mistakes[f"Yours holds only with {name} fixed at 0."] = value
    return mistakes
