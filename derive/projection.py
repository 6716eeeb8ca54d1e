"""Least squares in closed form, for the parameters that a mean is linear in."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp

from halfmax.derive.analysis import split_linear
from halfmax.derive.calculus import determinant, schur_complement
from halfmax.derive.parse import symbol
from halfmax.derive.tidy import tidy


class Projection(NamedTuple):
    linear: tuple[str, ...]
    # The sums of products of their columns and, last, of the response less the rest of the mean.
    gram: sp.ImmutableMatrix


def project(mean: sp.Expr, linear: Sequence[str], y: sp.Expr, summed: Callable[[sp.Expr], sp.Expr]) -> Projection:
    *columns, offset = map(tidy, split_linear(mean, [symbol(name) for name in linear]))
    terms = [*columns, y - offset]
    return Projection(tuple(linear), sp.ImmutableMatrix([[summed(a * b) for b in terms] for a in terms]))


def linear_estimate(gram: sp.Matrix, k: int) -> sp.Expr:
    """By Cramer's rule."""
    size = range(gram.rows - 1)
    return determinant(gram.extract(size, [len(size) if j == k else j for j in size])) / determinant(gram[:-1, :-1])


def conditional_error(gram: sp.Matrix, k: int, sigma: sp.Symbol) -> sp.Expr:
    """The standard error of a linear estimate, if its columns were exact."""
    return sigma / sp.sqrt(schur_complement(gram[:-1, :-1], k))
