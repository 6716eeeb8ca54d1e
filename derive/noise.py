"""The noise models: their declarations, their calculus, and the source of their generated modules.

Errors are normal on some scale, with a variance that may depend on the mean. Everything here is by the mean and the
noise's own parameters, so it joins any model's Jacobian by the chain rule.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import sympy as sp

from halfmax.derive.emit import module
from halfmax.derive.printer import Printer, function

MEAN = sp.Symbol("mu", real=True)
# The replicates at a dose enter only through their number, their total weight, their weighted mean on the normal
# scale, and their weighted sum of squares about that.
COUNT, WEIGHT, AVERAGE, SPREAD = sp.symbols("count w y spread", real=True)
ERROR = sp.Symbol("error", real=True)
SD, CV, LOG_SD = sp.symbols("sd cv log_sd", positive=True)


@dataclass(frozen=True)
class Noise:
    name: str
    description: str
    # Of a point of weight 1. Multiplying every parameter by one factor must multiply the SD by it too.
    variance: sp.Expr
    parameters: tuple[sp.Symbol, ...]
    scale: sp.Expr = MEAN  # the mean on the scale on which errors are normal
    positive: bool = True  # whether the responses and the mean must exceed 0

    @cached_property
    def log_likelihood(self) -> sp.Expr:
        """One dose's, without the terms that involve no parameter."""
        squares = WEIGHT * (AVERAGE - self.scale) ** 2 + SPREAD
        return -squares / self.variance / 2 - COUNT * sp.log(self.variance) / 2

    @cached_property
    def response(self) -> sp.Expr:
        """The one that lies a given number of SDs from the mean, on the normal scale."""
        (found,) = sp.solve(self.scale.subs(MEAN, AVERAGE) - self.scale - ERROR * sp.sqrt(self.variance), AVERAGE)
        return found

    def expectation(self, term: sp.Expr) -> sp.Expr:
        """Of a term that is linear in the spread and at most quadratic in the average."""
        term = term.subs(SPREAD, (COUNT - 1) * self.variance)
        return sp.factor((term + term.diff(AVERAGE, 2) * self.variance / (2 * WEIGHT)).subs(AVERAGE, self.scale))


NOISES = (
    Noise("proportional", "normal errors whose SD is in proportion to the mean", (CV * MEAN) ** 2, (CV,)),
    Noise(
        "combined",
        "normal errors with a constant and a proportional part",
        SD**2 + (CV * MEAN) ** 2,
        (SD, CV),
        positive=False,
    ),
    Noise("lognormal", "normal errors in log y, about the logarithm of the curve", LOG_SD**2, (LOG_SD,), sp.log(MEAN)),
)


def _slope(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """By the mean, or by a noise parameter's logarithm, in which a part that has fallen to 0 simply drops out."""
    rate = 1 if variable == MEAN else variable
    return sp.Add(*(rate * term for term in sp.Add.make_args(expression.diff(variable))))


def noise_source(noise: Noise) -> str:
    variables = (MEAN, *noise.parameters)
    printer, data = Printer(variables), [COUNT, WEIGHT, AVERAGE, SPREAD, *variables]
    score = [_slope(noise.log_likelihood, variable) for variable in variables]
    pairs = sorted(combinations_with_replacement(range(len(variables)), 2), key=lambda pair: pair[::-1])
    observed = [-_slope(score[j], variables[i]) for i, j in pairs]
    expected = [noise.expectation(entry) for entry in observed]
    own = [entry for (i, _), entry in zip(pairs, observed, strict=True) if i]
    names = ", ".join(["mu", *(f"log {parameter}" for parameter in noise.parameters)])
    functions = {
        "scale": (
            [MEAN],
            "The scale on which errors are normal, and its slope.",
            [noise.scale, noise.scale.diff(MEAN)],
        ),
        "score": (data, f"One dose's log-likelihood gradient by {names}.", score),
        "expected_information": (data, "Fisher's information about the same, as a lower triangle.", expected),
        "observed_information": (data, "Minus the Hessian, as a lower triangle.", observed),
        "by_mean": (data, "The score and both informations for mu alone.", [score[0], observed[0], expected[0]]),
        "by_noise": (data, "The score and observed information for the others alone.", [*score[1:], *own]),
    }
    constants = [f"PARAMETERS = {tuple(map(str, noise.parameters))!r}", f"POSITIVE = {noise.positive}"]
    blocks = [
        "\n".join(constants),
        function(printer, "variance", variables, "Of a point of weight 1, on the normal scale.", [noise.variance]),
        function(printer, "draw", [ERROR, *variables], "The response for a standard normal error.", [noise.response]),
        *(function(printer, name, *fields, "({})") for name, fields in functions.items()),
    ]
    return module(f"{noise.name}: {noise.description}.\n\n    variance = {noise.variance}\n", blocks)
