"""A model's calculus under normal errors, for one point. Sums over the points give the score and information."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from halfmax.derive.tidy import tidy

# Dummies cannot collide with a user's names.
RESPONSE, WEIGHT = sp.Dummy("y", real=True), sp.Dummy("w", positive=True)


@dataclass(frozen=True)
class Calculus:
    """With w the inverse variance of the point. Matrices are in the order of the parameters."""

    mean: sp.Expr
    residual: sp.Expr
    jacobian: tuple[sp.Expr, ...]
    score: tuple[sp.Expr, ...]
    expected_information: sp.ImmutableMatrix
    observed_information: sp.ImmutableMatrix


def differentiate(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """A derivative that treats `abs` as smooth everywhere but at its corner."""
    return expression.diff(variable).replace(sp.DiracDelta, lambda *_: sp.S.Zero)


def normal_log_likelihood(mean: sp.Expr) -> sp.Expr:
    """One point's, without the terms that involve no parameter."""
    return -WEIGHT * (RESPONSE - mean) ** 2 / 2


def calculus(
    mean: sp.Expr,
    parameters: tuple[sp.Symbol, ...],
    log_likelihood: Callable[[sp.Expr], sp.Expr] = normal_log_likelihood,
) -> Calculus:
    """The chain rule through the mean, so that another likelihood is one more argument."""
    mu = sp.Dummy(real=True)
    pull, bend = log_likelihood(mu).diff(mu), -log_likelihood(mu).diff(mu, 2)
    # In an exponential family the curvature is linear in y, so its expectation is its value at y = mean.
    expected_bend = bend.subs(RESPONSE, mu).subs(mu, mean)
    pull, bend = sp.factor(pull).subs(mu, mean), bend.subs(mu, mean)
    jacobian = tuple(tidy(differentiate(mean, parameter)) for parameter in parameters)
    size = len(parameters)
    second = {(i, j): tidy(differentiate(jacobian[i], parameters[j])) for i in range(size) for j in range(i + 1)}
    return Calculus(
        mean=mean,
        residual=RESPONSE - mean,
        jacobian=jacobian,
        score=tuple(pull * slope for slope in jacobian),
        expected_information=sp.ImmutableMatrix(size, size, lambda i, j: expected_bend * jacobian[i] * jacobian[j]),
        observed_information=sp.ImmutableMatrix(
            size, size, lambda i, j: bend * jacobian[i] * jacobian[j] - pull * second[max(i, j), min(i, j)]
        ),
    )
