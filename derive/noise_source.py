"""From a likelihood's declaration to its generated module."""

import sympy as sp

from halfmax.derive.calculus import MEAN, RESIDUAL, RESPONSE, lower_triangle
from halfmax.derive.emit import module
from halfmax.derive.functions import Hazard, LogTail
from halfmax.derive.loops import Loop, kernel, local, row
from halfmax.derive.noise import COUNT, DATA_WEIGHT, ERROR, FITTED, SIDE, SPREAD, Counts, Derivation, Noise, Normal
from halfmax.derive.printer import Assignment, Printer, function, indent, prepare, shorten

_DATA = COUNT, DATA_WEIGHT, RESPONSE, SPREAD, SIDE
# A count's mean is kept this far inside its domain, so that a response which it makes certain has finite terms.
_LEAST_MEAN, _GREATEST_PROBABILITY = 1e-100, 1 - 2.0**-53
_FAR_BELOW = 1e-30  # and a positive one at this share of the response, where it is surely below a limit


def _in_ratios(terms: list[sp.Expr], unknown: sp.Expr, variance: sp.Expr) -> tuple[list[Assignment], list[sp.Expr]]:
    """Put in the variance for an unknown function, with each of its derivatives as a named ratio to it.

    Multiplied out, the terms would hold the variance's cube, which overflows long before they do.
    """
    name, log_name = local("variance"), local("log_variance")
    named, meanings = [(name, variance), (log_name, sp.log(name))], {unknown: name, sp.log(unknown): log_name}
    for derivative in sorted(sp.Tuple(*terms).atoms(sp.Derivative), key=str):
        ratio = variance.diff(*derivative.variables) / variance
        if variance.is_Add and ratio != 0:  # otherwise it cancels to something simpler than a name
            label = local("_".join(["by", *(variable.name for variable in derivative.variables)]))
            named.append((label, ratio.xreplace({variance: name})))
            ratio = label
        meanings[derivative] = name * ratio
    for tail in sp.Tuple(*terms).atoms(Hazard, LogTail):
        meanings[tail] = local("rate" if isinstance(tail, Hazard) else "log_probability")
        named.append((meanings[tail], tail.xreplace({unknown: name})))
    return sorted(named, key=str), [sp.expand(term.xreplace(meanings)) for term in terms]


def _inside(noise: Noise, mean: str, printer: Printer | None = None) -> str:
    """With a printer, it is for a kernel that has limits."""
    if printer and isinstance(noise, Normal) and noise.positive:
        (limit,) = sp.solve(noise.scale - RESPONSE, MEAN)
        return f"maximum({_FAR_BELOW!r}*{printer.doprint(limit)}, {mean})"
    if not isinstance(noise, Counts):
        return mean
    mean = f"maximum({_LEAST_MEAN!r}, {mean})"
    return f"minimum({_GREATEST_PROBABILITY!r}, {mean})" if noise.has_trials else mean


def _terms(name: str, summary: str, noise: Noise, found: Derivation, printer: Printer) -> str:
    """The kernel that `halfmax.kernel.contract.Likelihood` describes."""
    size, informations = len(noise.parameters), (found.observed, found.expected)
    written = [found.score[0], *(entry for matrix in informations for entry in matrix.row(0))]
    summed = [found.misfit, found.log_variance, *found.score[1:]]
    summed += [matrix[1 + a, 1 + b] for matrix in informations for a, b in lower_triangle(size)]
    named: list[Assignment] = []
    terms, centre = [*written, *summed], MEAN
    if isinstance(noise, Normal):
        (named, terms), centre = _in_ratios(terms, noise.unknown_variance, noise.variance), noise.scale
    named += [(RESIDUAL, RESPONSE - centre)] * (not isinstance(noise, Counts))
    terms = [shorten(term) for term in prepare(terms)]
    mean = _inside(noise, "mean[i]", printer if found.misfit.has(SIDE) else None)
    loop = Loop(
        constants={p: f"own[{k}]" for k, p in enumerate(noise.parameters)},
        per_point={**{s: f"data[{row(q)}]" for q, s in enumerate(_DATA)}, MEAN: mean},
        written={f"out[{row(q)}]": term for q, term in enumerate(terms[: len(written)])},
        summed=dict(enumerate(terms[len(written) :])),
        named=[(label, *prepare([value])) for label, value in named],
    )
    header = f"{name}(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows)"
    names = ", ".join(["mu", *(f"log {parameter}" for parameter in noise.parameters)])
    return kernel(printer, header, f"{summary}, and the score and both informations by {names}.", loop)


def _draw(noise: Noise, printer: Printer) -> str:
    typed = ", ".join(f"{printer.doprint(argument)}: Lanes" for argument in (MEAN, DATA_WEIGHT, *noise.parameters))
    body = ['"""Responses in the shape of `mu`."""']
    if isinstance(noise, Counts):
        body.append(f"mu = {_inside(noise, 'mu')}")
    if not isinstance(drawn := noise.drawn, str):
        body.append(f"{printer.doprint(ERROR)} = random.standard_normal(mu.shape)")
        drawn = printer.doprint(prepare([drawn])[0])
    return "\n".join([f"def draw(random: Generator, {typed}) -> Lanes:", *indent([*body, f"return {drawn}"])])


def likelihood_source(noise: Noise) -> str:
    own, counts = noise.parameters, isinstance(noise, Counts)
    printer, scale = Printer((MEAN, DATA_WEIGHT, *own)), noise.scale if isinstance(noise, Normal) else MEAN
    reported = noise.reported or {parameter.name: parameter for parameter in own}
    positive = counts or (isinstance(noise, Normal) and noise.positive)
    highest = "1.0" if isinstance(noise, Counts) and noise.has_trials else "inf"
    functions = {
        "variance": ((MEAN, DATA_WEIGHT, *own), "Of a response of weight w.", [noise.point_variance], None),
        "to_scale": ([MEAN], "The scale of the errors, and its slope.", [scale, scale.diff(MEAN)], "({})"),
        "reported": (own, "The parameters as users know them.", list(reported.values()), "({})"),
    }
    if isinstance(noise, Counts):
        summary = "The log-likelihood of a response whose deviance is 0."
        functions["saturated"] = (RESPONSE, DATA_WEIGHT), summary, [noise.saturated], None
    blocks = [function(printer, name, *rest) for name, rest in functions.items()]
    blocks += [_draw(noise, printer), _terms("terms", "The deviance", noise, noise.derivation(), printer)]
    fields = {
        "name": repr(noise.name),
        "family": repr(type(noise).__name__.lower()),
        "parameters": repr(tuple(reported)),
        "dimensions": repr(tuple(noise.dimensions.values())),
        "starts": repr(noise.starts),
        "domain": f"({0.0 if positive else '-inf'}, {highest})",
        **{name: name for name in (*functions, "draw", "terms")},
    }
    if isinstance(noise, Normal):
        blocks.append(
            _terms("censored_terms", "With limits: the deviance", noise, noise.censored_derivation(), printer)
        )
        fields["censored_terms"] = "censored_terms"
    blocks.append("\n".join(["LIKELIHOOD = Likelihood(", *indent(f"{k}={v}," for k, v in fields.items()), ")"]))
    names = {MEAN: FITTED, DATA_WEIGHT: sp.Symbol("w")}
    return module(
        f"{noise.name}: {noise.description}.\n\n    variance = {noise.point_variance.xreplace(names)}\n", blocks
    )
