"""The calculus of a likelihood: residual, Jacobian, score, information and Schur complements.

A point's log-likelihood l depends on the coordinates through its mean mu, and perhaps directly too, as it does on a
standard deviation. With J and H the mean's first and second derivatives, the chain rule gives

    score                   sum(pull * J[a])                          pull = dl/dmu
    observed information    sum(bend * J[a] * J[b] - pull * H[a,b])   bend = -d2l/dmu2
    expected information    sum(weight * J[a] * J[b])                 weight = E(bend), since E(pull) = 0

and the direct dependence adds terms of its own. The generated kernels, `halfmax show` and `halfmax check` all take
their derivations from here. They differ in their coordinates, and in how they write a sum.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import sympy as sp

from halfmax.derive.tidy import tidy

# Dummies cannot collide with a user's names.
MEAN, RESPONSE, RESIDUAL = (sp.Dummy(name, real=True) for name in ("mu", "y", "residual"))
PULL, BEND, WEIGHT = (sp.Dummy(name, real=True) for name in ("pull", "bend", "weight"))

# A coordinate is known by how to differentiate by it.
Derivative = Callable[[sp.Expr], sp.Expr]


def differentiate(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """A derivative that treats `abs` as smooth everywhere but at its corner."""
    return expression.diff(variable).replace(sp.DiracDelta, lambda *_: sp.S.Zero)


def along(rates: Mapping[sp.Symbol, sp.Expr]) -> Derivative:
    """The derivative by a coordinate that moves each symbol at its rate: {p: 1} for p itself, and {p: p} for log p."""
    return lambda expression: sp.Add(*(differentiate(expression, s) * rate for s, rate in rates.items()))


def lower_triangle(size: int) -> list[tuple[int, int]]:
    """The places of a symmetric matrix's entries, row by row."""
    return [(a, b) for a in range(size) for b in range(a + 1)]


class LogLikelihood(NamedTuple):
    """One point's, in MEAN, RESPONSE, RESIDUAL and any parameters of its own, with its derivatives by the mean."""

    value: sp.Expr
    pull: sp.Expr
    bend: sp.Expr
    weight: sp.Expr
    expectation: Callable[[sp.Expr], sp.Expr]  # of a term, over the point's data
    residual: sp.Expr = RESPONSE - MEAN  # what RESIDUAL stands for

    @classmethod
    def of(cls, value: sp.Expr, expectation: Callable[[sp.Expr], sp.Expr], centre: sp.Expr = MEAN) -> Self:
        """The residual is measured from `centre`, a function of the mean."""
        by_mean = along({MEAN: sp.S.One, RESIDUAL: -centre.diff(MEAN)})
        pull = by_mean(value)
        bend = -by_mean(pull)
        return cls(value, pull, bend, expectation(bend), expectation, RESPONSE - centre)


# Stands for every likelihood, where only the mean's parameters are differentiated by.
ANY_LIKELIHOOD = LogLikelihood(sp.S.Zero, PULL, BEND, WEIGHT, expectation=lambda term: term)


@dataclass(frozen=True)
class Mean:
    """A mean and its derivatives, which are indexed by coordinate."""

    value: sp.Expr
    coordinates: Sequence[Derivative]
    tidied: int = 0  # the highest order of derivative to put in factors
    first_order: bool = False  # whether second derivatives are taken as 0, as in the method of Gauss and Newton
    _hessian: dict[tuple[int, int], sp.Expr] = field(default_factory=dict, init=False)

    @cached_property
    def jacobian(self) -> list[sp.Expr]:
        slopes = [by(self.value) for by in self.coordinates]
        return list(map(tidy, slopes)) if self.tidied >= 1 else slopes

    def hessian(self, a: int, b: int) -> sp.Expr:
        if self.first_order:
            return sp.S.Zero
        if (a, b) not in self._hessian:
            second = self.coordinates[b](self.jacobian[a])
            self._hessian[a, b] = tidy(second) if self.tidied >= 2 else second
        return self._hessian[a, b]


@dataclass(frozen=True)
class Calculus:
    """A likelihood through a mean. The score and information keep MEAN and RESIDUAL as symbols."""

    mean: Mean
    likelihood: LogLikelihood = ANY_LIKELIHOOD
    # The sum over the points of a factor from the likelihood times one from the mean. By default, one point's term.
    total: Callable[[sp.Expr, sp.Expr], sp.Expr] = operator.mul
    slope_names: Sequence[sp.Expr] = ()  # to write in place of the Jacobian's entries

    @property
    def residual(self) -> sp.Expr:
        return self.likelihood.residual.xreplace({MEAN: self.mean.value})

    def log_likelihood(self) -> sp.Expr:
        return self.total(self.likelihood.value, sp.S.One)

    def score(self, a: int) -> sp.Expr:
        """The log-likelihood's derivative."""
        direct = self.mean.coordinates[a](self.likelihood.value)
        return self.total(self.likelihood.pull, self._slope(a)) + self.total(direct, sp.S.One)

    def observed_information(self, a: int, b: int) -> sp.Expr:
        """Minus the log-likelihood's second derivative."""
        through_mean = self.total(self.likelihood.bend, self._slope(a) * self._slope(b))
        direct = sp.Add(*(self.total(factor, slope) for factor, slope in self._direct_terms(a, b)))
        return through_mean - self.total(self.likelihood.pull, self.mean.hessian(a, b)) + direct

    def expected_information(self, a: int, b: int) -> sp.Expr:
        """Fisher's information: the expectation of the observed."""
        expectation = self.likelihood.expectation
        through_mean = self.total(self.likelihood.weight, self._slope(a) * self._slope(b))
        direct = sp.Add(*(self.total(expectation(factor), slope) for factor, slope in self._direct_terms(a, b)))
        return through_mean + direct

    def _slope(self, a: int) -> sp.Expr:
        return (self.slope_names or self.mean.jacobian)[a]

    def _direct_terms(self, a: int, b: int) -> list[tuple[sp.Expr, sp.Expr]]:
        """What the likelihood's own parameters add to the observed information, as pairs of factors."""
        by_a, by_b, likelihood = self.mean.coordinates[a], self.mean.coordinates[b], self.likelihood
        return [
            (-by_a(likelihood.pull), self._slope(b)),
            (-by_b(likelihood.pull), self._slope(a)),
            (-by_b(by_a(likelihood.value)), sp.S.One),
        ]


def determinant(matrix: sp.Matrix) -> sp.Expr:
    """Written out while that is short."""
    if matrix.rows == 2:
        return matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]
    return matrix[0, 0] if matrix.rows == 1 else sp.Determinant(sp.ImmutableMatrix(matrix))


def schur_entry(matrix: sp.Matrix, others: Sequence[int], a: int, b: int) -> sp.Expr:
    """M[a,b] - M[a,n] M[n,n]^-1 M[n,b]: what is left of an entry once the rows n, the `others`, are eliminated."""
    if len(others) > 1:
        return determinant(matrix.extract([*others, a], [*others, b])) / determinant(matrix.extract(others, others))
    return matrix[a, b] - sp.Add(*(matrix[a, n] * matrix[n, b] / matrix[n, n] for n in others))


def schur_complement(matrix: sp.Matrix, k: int) -> sp.Expr:
    """Of all but row k in a symmetric matrix. In an information matrix, it is that parameter's profile information."""
    others = [n for n in range(matrix.rows) if n != k]
    if len(others) < 2:
        return schur_entry(matrix, others, k, k)
    rest, cross = matrix.extract(others, others), matrix.extract(others, [k])
    if len(others) > 2:
        return determinant(matrix) / determinant(rest)
    removed = cross[0] ** 2 * rest[1, 1] - 2 * cross[0] * cross[1] * rest[0, 1] + cross[1] ** 2 * rest[0, 0]
    return matrix[k, k] - removed / determinant(rest)
