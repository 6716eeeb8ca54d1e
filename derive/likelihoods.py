"""The likelihoods: their declarations, and the source of their generated modules.

Errors are normal on some scale, with a variance that may depend on the mean. Everything here is by the mean and the
likelihood's own parameters, so it joins any model's Jacobian by the chain rule.
"""

from dataclasses import dataclass

import sympy as sp

from halfmax.derive.calculus import MEAN, RESIDUAL, RESPONSE, Calculus, LogLikelihood, Mean, along, lower_triangle
from halfmax.derive.emit import module
from halfmax.derive.loops import Loop, kernel, local, row
from halfmax.derive.printer import Assignment, Printer, function, indent, prepare, shorten
from halfmax.errors import InputError

# The replicates at a dose enter only through their number, their total weight, their weighted mean on the normal
# scale (the response), and their weighted sum of squares about that.
COUNT, DATA_WEIGHT, SPREAD = (sp.Dummy(name, real=True) for name in ("count", "w", "spread"))
SD, CV, LOG_SD = sp.symbols("sd cv log_sd", positive=True)
_DATA = COUNT, DATA_WEIGHT, RESPONSE, SPREAD
_SQUARES = DATA_WEIGHT * RESIDUAL**2 + SPREAD
_FITTED, _ERROR = sp.Symbol("mu", real=True), sp.Symbol("error", real=True)


def normal(
    variance: sp.Expr, weight: sp.Expr, count: sp.Expr = sp.S.One, spread: sp.Expr = sp.S.Zero, scale: sp.Expr = MEAN
) -> LogLikelihood:
    """Of one point, or of `count` pooled replicates, without the terms that involve no parameter."""

    def expectation(term: sp.Expr) -> sp.Expr:
        """Of a term that is linear in the spread and at most quadratic in the residual."""
        term = term.xreplace({spread: (count - 1) * variance}) if spread != 0 else term
        return sp.factor((term + term.diff(RESIDUAL, 2) * variance / (2 * weight)).xreplace({RESIDUAL: sp.S.Zero}))

    value = -(weight * RESIDUAL**2 + spread) / variance / 2 - count * sp.log(variance) / 2
    return LogLikelihood.of(value, expectation, scale)


@dataclass(frozen=True)
class Noise:
    name: str
    description: str
    # Of a point of weight 1. Multiplying every parameter by one factor must multiply the SD by it too.
    variance: sp.Expr
    dimensions: dict[sp.Symbol, float]  # for each parameter, its power of the response's unit
    # In units of the curve's largest response to that power. The last is the one nearest to constant noise.
    starts: tuple[tuple[float, ...], ...]
    scale: sp.Expr = MEAN  # the mean on the scale on which errors are normal
    positive: bool = True  # whether the responses and the mean must exceed 0

    def __post_init__(self) -> None:
        factor = sp.Dummy(positive=True)
        scaled = self.variance.xreplace({p: factor * p for p in self.parameters})
        if sp.expand(scaled - factor**2 * self.variance) != 0:
            raise InputError(f"The parameters of {self.name} must scale as an SD does. Write k**2*MEAN for k*MEAN.")

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return tuple(self.dimensions)

    @property
    def response(self) -> sp.Expr:
        """The one that lies a given number of SDs from the mean, on the normal scale."""
        (found,) = sp.solve(self.scale.subs(MEAN, RESPONSE) - self.scale - _ERROR * sp.sqrt(self.variance), RESPONSE)
        return found


NOISES = (
    Noise("proportional", "normal errors whose SD is in proportion to the mean", (CV * MEAN) ** 2, {CV: 0}, ((0.05,),)),
    Noise(
        "combined",
        "normal errors with a constant and a proportional part",
        SD**2 + (CV * MEAN) ** 2,
        {SD: 1, CV: 0},
        # Either part may be all there is, and the likelihood can have a maximum near each extreme.
        starts=((0.00005, 0.05), (0.005, 0.05), (0.05, 0.00005)),
        positive=False,
    ),
    Noise(
        "lognormal",
        "normal errors in log y, about the logarithm of the curve",
        LOG_SD**2,
        {LOG_SD: 0},
        starts=((0.05,),),
        scale=sp.log(MEAN),
    ),
)


def _calculus(noise: Noise, variance: sp.Expr) -> Calculus:
    """By the mean, and then by each parameter's logarithm, in which a part that has fallen to 0 simply drops out."""
    coordinates = [along({_FITTED: sp.S.One}), *(along({p: p}) for p in noise.parameters)]
    return Calculus(Mean(_FITTED, coordinates), normal(variance, DATA_WEIGHT, COUNT, SPREAD, noise.scale))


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
    return named, [sp.expand(term.xreplace(meanings)) for term in terms]


def _terms(noise: Noise, printer: Printer) -> str:
    """The kernel that `halfmax.kernel.contract.Likelihood` describes."""
    variance = sp.Function("variance", positive=True)(MEAN, *noise.parameters)
    calculus, size = _calculus(noise, variance), len(noise.parameters)
    informations = calculus.observed_information, calculus.expected_information
    written = [calculus.score(0), *(entry(0, b) for entry in informations for b in range(1 + size))]
    summed = [_SQUARES / variance, COUNT * sp.log(variance), *(calculus.score(1 + a) for a in range(size))]
    summed += [entry(1 + a, 1 + b) for entry in informations for a, b in lower_triangle(size)]
    named, terms = _in_ratios([*written, *summed], variance, noise.variance)
    named.append((RESIDUAL, calculus.likelihood.residual))
    terms = [shorten(term) for term in prepare(terms)]
    loop = Loop(
        constants={p: f"own[{k}]" for k, p in enumerate(noise.parameters)},
        per_point={**{s: f"data[{row(q)}]" for q, s in enumerate(_DATA)}, MEAN: "mean[i]"},
        written={f"out[{row(q)}]": term for q, term in enumerate(terms[: len(written)])},
        summed=dict(enumerate(terms[len(written) :])),
        named=[(name, *prepare([value])) for name, value in named],
    )
    header = "terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows)"
    names = ", ".join(["mu", *(f"log {parameter}" for parameter in noise.parameters)])
    return kernel(printer, header, f"The deviance, and the score and both informations by {names}.", loop)


def likelihood_source(noise: Noise) -> str:
    variables = (MEAN, *noise.parameters)
    printer, scale = Printer(variables), [noise.scale, noise.scale.diff(MEAN)]
    fields = {
        "name": repr(noise.name),
        "parameters": repr(tuple(map(str, noise.parameters))),
        "dimensions": repr(tuple(noise.dimensions.values())),
        "starts": repr(noise.starts),
        "positive": repr(noise.positive),
        **{name: name for name in ("terms", "variance", "scale", "draw")},
    }
    blocks = [
        function(printer, "variance", variables, "Of a point of weight 1, on the normal scale.", [noise.variance]),
        function(printer, "draw", [_ERROR, *variables], "The response for a standard normal error.", [noise.response]),
        function(printer, "scale", [MEAN], "The scale on which errors are normal, and its slope.", scale, "({})"),
        _terms(noise, printer),
        "\n".join(["LIKELIHOOD = Likelihood(", *indent(f"{name}={value}," for name, value in fields.items()), ")"]),
    ]
    variance = noise.variance.xreplace({MEAN: _FITTED})
    return module(f"{noise.name}: {noise.description}.\n\n    variance = {variance}\n", blocks)
