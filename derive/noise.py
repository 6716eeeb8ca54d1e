"""The three ways to declare how responses scatter about their mean.

Everything here is by the mean and the likelihood's own parameters, so it joins any model's Jacobian by the chain rule.
Each of those parameters scales as an SD does, and where it is 0 its part of the noise is absent.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import mpmath
import sympy as sp

from halfmax.derive.calculus import MEAN, RESIDUAL, RESPONSE, Calculus, Derivative, LogLikelihood, Mean, along
from halfmax.derive.functions import LogRising, LogTail, RelativeEntropy, spelled_out
from halfmax.derive.stable import stabilise
from halfmax.errors import InputError

# A kernel's point stands for COUNT measured responses, of total weight w, whose weighted mean is RESPONSE and whose
# weighted sum of squares about that is SPREAD. SIDE is -1 or 1 where RESPONSE is only a limit.
COUNT, DATA_WEIGHT, SPREAD, SIDE = (sp.Dummy(name, real=True) for name in ("count", "w", "spread", "side"))
TRIALS = DATA_WEIGHT  # with which RESPONSE and MEAN are proportions
SUCCESSES = TRIALS * RESPONSE
ERROR = sp.Symbol("z", real=True)  # a residual over its scale
FITTED = sp.Symbol("mu", real=True)
_DIGITS, _ROUNDING = 30, 1e-20  # of a quadrature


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


class Derivation(NamedTuple):
    """What the kernel gives for a point. Index 0 is the mean, and the rest are the parameters' logarithms."""

    misfit: sp.Expr  # with `log_variance`, minus twice the log-likelihood but for a constant
    log_variance: sp.Expr
    score: sp.Matrix
    observed: sp.Matrix
    expected: sp.Matrix

    @classmethod
    def of(cls, calculus: Calculus, misfit: sp.Expr, log_variance: sp.Expr = sp.S.Zero) -> "Derivation":
        size, mean = len(calculus.mean.coordinates), {MEAN: calculus.mean.value, FITTED: MEAN}
        informations = calculus.observed_information, calculus.expected_information
        matrices = sp.Matrix(size, 1, lambda a, _: calculus.score(a)), *(sp.Matrix(size, size, f) for f in informations)
        return cls(*(part.xreplace(mean).xreplace({FITTED: MEAN}) for part in (misfit, log_variance, *matrices)))


@dataclass(frozen=True)
class Noise:
    name: str
    description: str
    # For each parameter, its power of the response's unit.
    dimensions: dict[sp.Symbol, float] = field(default_factory=dict, kw_only=True)
    # Values to start from, in units of the curve's largest response to that power.
    starts: tuple[tuple[float, ...], ...] = field(default=((),), kw_only=True)
    # What users are told in place of the parameters, if the field has another name for them.
    reported: dict[str, sp.Expr] = field(default_factory=dict, kw_only=True)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return tuple(self.dimensions)

    @property
    def coordinates(self) -> Sequence[Derivative]:
        """The mean, and then each parameter's logarithm, by which a part that has fallen to 0 simply drops out."""
        return [along({FITTED: sp.S.One}), *(along({p: p}) for p in self.parameters)]

    @property
    def log_density(self) -> sp.Expr:
        """Of one response, with every constant, in RESPONSE, MEAN, DATA_WEIGHT and the parameters."""
        raise NotImplementedError

    @property
    def point_variance(self) -> sp.Expr:
        """Of one response of weight DATA_WEIGHT, in its own units, to first order."""
        raise NotImplementedError

    @property
    def drawn(self) -> sp.Expr | str:
        """A response: from a standard normal ERROR, or as code that uses NumPy's generator `random`."""
        raise NotImplementedError

    def derivation(self) -> Derivation:
        raise NotImplementedError


@dataclass(frozen=True)
class Normal(Noise):
    """Errors that are normal on some scale. Replicates are pooled, and a response may be censored."""

    variance: sp.Expr  # of a point of weight 1
    scale: sp.Expr = MEAN  # the mean on the scale on which errors are normal
    positive: bool = False  # whether the responses and the mean must exceed 0

    def __post_init__(self) -> None:
        factor = sp.Dummy(positive=True)
        scaled = self.variance.xreplace({p: factor * p for p in self.parameters})
        if sp.expand(scaled - factor**2 * self.variance) != 0:
            raise InputError(f"The parameters of {self.name} must scale as an SD does. Write k**2*MEAN for k*MEAN.")

    @property
    def _residual(self) -> sp.Expr:
        return self.scale.subs(MEAN, RESPONSE) - self.scale

    @property
    def log_density(self) -> sp.Expr:
        variance, stretch = self.variance / DATA_WEIGHT, self.scale.diff(MEAN).subs(MEAN, RESPONSE)
        return -(self._residual**2) / variance / 2 - sp.log(2 * sp.pi * variance) / 2 + sp.log(stretch)

    @property
    def censored_log_probability(self) -> sp.Expr:
        """That the response lies beyond the limit RESPONSE, on SIDE."""
        return LogTail(SIDE * self._residual * sp.sqrt(DATA_WEIGHT / (2 * self.variance)))

    @property
    def point_variance(self) -> sp.Expr:
        return self.variance / self.scale.diff(MEAN) ** 2 / DATA_WEIGHT

    @property
    def drawn(self) -> sp.Expr:
        (found,) = sp.solve(self._residual - ERROR * sp.sqrt(self.variance), RESPONSE)
        return found.subs(ERROR, ERROR / sp.sqrt(DATA_WEIGHT))

    @property
    def unknown_variance(self) -> sp.Expr:
        """Derivations keep the variance as a function, so that a kernel can name it and its slopes."""
        return sp.Function("variance", positive=True)(MEAN, *self.parameters)

    def derivation(self, weight: sp.Expr = DATA_WEIGHT) -> Derivation:
        variance = self.unknown_variance
        calculus = Calculus(Mean(FITTED, self.coordinates), normal(variance, weight, COUNT, SPREAD, self.scale))
        return Derivation.of(calculus, (weight * RESIDUAL**2 + SPREAD) / variance, COUNT * sp.log(variance))

    def censored_derivation(self) -> Derivation:
        """A limit has no expected information of its own. It counts by how its probability bends with its distance."""
        distance = SIDE * (RESPONSE - self.scale) * sp.sqrt(DATA_WEIGHT / 2) / sp.sqrt(self.unknown_variance)
        tail = LogLikelihood.of(SIDE**2 * LogTail(MEAN), lambda term: term)
        calculus = Calculus(Mean(distance.xreplace({MEAN: FITTED}), self.coordinates), tail)
        parts = zip(self.derivation(COUNT * DATA_WEIGHT), Derivation.of(calculus, -2 * tail.value), strict=True)
        return Derivation(*(measured + limit.xreplace({RESPONSE: RESIDUAL + self.scale}) for measured, limit in parts))


def _integral(integrand: sp.Expr) -> sp.Expr:
    """Over all ERROR. It is exact where it is a + b*pi^2 with simple a and b, as for the usual distributions."""
    with mpmath.workdps(_DIGITS):
        value = mpmath.quad(sp.lambdify(ERROR, spelled_out(integrand), "mpmath"), [-mpmath.inf, 0, mpmath.inf])
        if abs(value) < _ROUNDING:
            return sp.S.Zero
        whole = mpmath.pslq([value, 1, mpmath.pi**2], _ROUNDING, maxcoeff=10_000, maxsteps=1000)
    return -(whole[1] + whole[2] * sp.pi**2) / sp.S(whole[0]) if whole else sp.Float(value, _DIGITS)


@dataclass(frozen=True)
class Scaled(Noise):
    """Errors of any one shape, times the only parameter. The search allows for tails that discount a response."""

    shape: sp.Expr  # the log density of ERROR, with every constant
    draw: str  # code for an array of such errors in `mu.shape`, from NumPy's generator `random`

    def _average(self, term: sp.Expr) -> sp.Expr:
        """Over ERROR, of a sum of factors in that alone times factors without it."""
        parts: defaultdict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for part in sp.Add.make_args(sp.expand_mul(term)):
            outside, inside = sp.factor_terms(part).as_independent(ERROR, as_Add=False)
            number, outside = outside.as_coeff_Mul()
            parts[outside] += number * inside
        return sp.Add(*(outside * _integral(inside * sp.exp(self.shape)) for outside, inside in parts.items()))

    def _at(self, residual: sp.Expr) -> sp.Expr:
        """In a form that does not overflow far into a tail."""
        shape = stabilise(self.shape, ()) if self.shape.has(sp.exp, sp.cosh) else self.shape
        return shape.subs(ERROR, residual * sp.sqrt(DATA_WEIGHT) / self.parameters[0])

    @property
    def log_density(self) -> sp.Expr:
        return self._at(RESPONSE - MEAN) - sp.log(self.parameters[0]) + sp.log(DATA_WEIGHT) / 2

    @property
    def point_variance(self) -> sp.Expr:
        return self._average(ERROR**2) * self.parameters[0] ** 2 / DATA_WEIGHT

    @property
    def drawn(self) -> str:
        return f"mu + {self.parameters[0]}*{self.draw}/w**0.5"

    def derivation(self) -> Derivation:
        (scale,) = self.parameters

        def expectation(term: sp.Expr) -> sp.Expr:
            one = {RESIDUAL: ERROR * scale / sp.sqrt(DATA_WEIGHT), COUNT: sp.S.One, SPREAD: sp.S.Zero}
            return COUNT * self._average(term.xreplace(one))

        # The constant is the one left over beside the normal's, so that `sse` compares between the two.
        peak = self.shape.subs(ERROR, 0)
        misfit = -2 * (self._at(RESIDUAL) - peak) - COUNT * (2 * peak + sp.log(2 * sp.pi)) + SPREAD / scale**2
        log_variance = 2 * COUNT * sp.log(scale)
        likelihood = LogLikelihood.of(-(misfit + log_variance) / 2, expectation)
        found = Derivation.of(Calculus(Mean(FITTED, self.coordinates), likelihood), misfit, log_variance)
        # In units of the scale, so that no high power of it can overflow.
        ratios, by = {scale: sp.S.One, RESIDUAL: RESIDUAL / scale, SPREAD: SPREAD / scale**2}, sp.diag(1 / scale, 1)
        misfit, _, score, observed, expected = (part.xreplace(ratios) for part in found)
        return Derivation(misfit, log_variance, by * score, by * observed * by, by * expected * by)


def log_factorial(count: sp.Expr) -> sp.Expr:
    return LogRising(1, count)


POISSON = RESPONSE * sp.log(MEAN) - MEAN - log_factorial(RESPONSE)
LOG_CHOICES = log_factorial(TRIALS) - log_factorial(SUCCESSES) - log_factorial(TRIALS - SUCCESSES)
BINOMIAL = LOG_CHOICES + SUCCESSES * sp.log(MEAN) + (TRIALS - SUCCESSES) * sp.log(1 - MEAN)


@dataclass(frozen=True)
class Counts(Noise):
    """Whole numbers. One whose mass involves TRIALS counts successes among that many."""

    log_mass: sp.Expr  # with every constant
    variance: sp.Expr  # of RESPONSE
    draw: str  # code for RESPONSE, from NumPy's generator `random`, `mu`, the trials `w` and the parameters

    @property
    def has_trials(self) -> bool:
        return bool(self.log_mass.has(TRIALS))

    @property
    def log_density(self) -> sp.Expr:
        return self.log_mass

    @property
    def point_variance(self) -> sp.Expr:
        return self.variance

    @property
    def drawn(self) -> str:
        return self.draw

    @property
    def deviance(self) -> sp.Expr:
        """From the binomial or Poisson whose mean is the response itself, which no mixture of them can beat."""
        entropy = RelativeEntropy(RESPONSE, MEAN)
        if self.has_trials:
            return 2 * TRIALS * (entropy + RelativeEntropy(1 - RESPONSE, 1 - MEAN)) - 2 * (self.log_mass - BINOMIAL)
        return 2 * (entropy - RESPONSE + MEAN) - 2 * (self.log_mass - POISSON)

    @property
    def saturated(self) -> sp.Expr:
        """The log-likelihood at a deviance of 0. The mean drops out, so any will do."""
        return (self.log_mass + self.deviance / 2).xreplace({MEAN: sp.S.Half, **dict.fromkeys(self.parameters, 1)})

    @property
    def _likelihood(self) -> LogLikelihood:
        return LogLikelihood.of(-COUNT * self.deviance / 2, lambda term: term.xreplace({RESPONSE: MEAN}))

    @property
    def is_linear(self) -> bool:
        """Whether the observed information of the mean is linear in the count, and so has an exact expectation."""
        bend = self._likelihood.bend
        return not bend.has(LogRising) and sp.simplify(bend.diff(RESPONSE, 2)) == 0

    def derivation(self) -> Derivation:
        """An expectation that would be a sum over the counts is taken as if from the mean and variance alone."""
        likelihood = self._likelihood
        found = Derivation.of(Calculus(Mean(FITTED, self.coordinates), likelihood), COUNT * self.deviance)
        slopes = sp.Matrix([sp.factor(p * self.variance.diff(p) / self.variance) for p in self.parameters])
        by_mean = sp.factor(likelihood.weight if self.is_linear else COUNT / self.variance)
        by_mean = by_mean.xreplace({1 / (MEAN - 1): -1 / (1 - MEAN)})  # as the score has it, which saves a division
        return found._replace(expected=sp.diag(by_mean, COUNT * slopes * slopes.T / 2) if slopes else sp.diag(by_mean))
