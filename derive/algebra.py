"""A model's mathematics as SymPy expressions, in the form that a person would derive by hand."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from halfmax.derive.analysis import analyse, linear_subset, split_linear
from halfmax.derive.budget import bounded
from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.compare import Variables
from halfmax.derive.declaration import Declaration
from halfmax.derive.likelihood import differentiate
from halfmax.derive.limits import LimitModel, limit_models
from halfmax.derive.parse import parse, symbol
from halfmax.derive.points import Evaluator, PointSum, total
from halfmax.derive.sheet import Sheet
from halfmax.derive.tidy import tidy
from halfmax.errors import InputError, unknown_name
from halfmax.kernel.contract import DOMAINS

Fixed = Mapping[str, float | str | None] | Iterable[str]


def determinant(matrix: sp.Matrix) -> sp.Expr:
    """Written out while that is short."""
    if matrix.rows == 2:
        return matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]
    return matrix[0, 0] if matrix.rows == 1 else sp.Determinant(sp.ImmutableMatrix(matrix))


def schur_complement(matrix: sp.Matrix, k: int) -> sp.Expr:
    """M[k,k] - M[k,n] M[n,n]^-1 M[n,k] of a symmetric matrix, where n is all the other rows."""
    others = [i for i in range(matrix.rows) if i != k]
    if not others:
        return matrix[k, k]
    rest, cross = matrix.extract(others, others), matrix.extract(others, [k])
    if len(others) > 2:
        return determinant(matrix) / determinant(rest)
    removed = cross[0] ** 2
    if len(others) == 2:
        removed = removed * rest[1, 1] - 2 * cross[0] * cross[1] * rest[0, 1] + cross[1] ** 2 * rest[0, 0]
    return matrix[k, k] - removed / determinant(rest)


def linear_estimate(gram: sp.Matrix, k: int) -> sp.Expr:
    """Cramer's rule, from the sums of products of the columns and, last, the response."""
    size = range(gram.rows - 1)
    return determinant(gram.extract(size, [len(size) if j == k else j for j in size])) / determinant(gram[:-1, :-1])


def _declaration(model: object) -> Declaration:
    if isinstance(model, Declaration):
        return model
    from halfmax.inference.formulas import declaration
    from halfmax.inference.model import Model, as_model

    found: Declaration = declaration((as_model(model) if isinstance(model, str | Model) else Model(model)).origin)
    return found


class Algebra:
    """Under normal errors, with `y` a point's response and `w` its inverse variance. Sums run over the points.

    model: a built-in's name, a formula or a `halfmax.Model`.
    fixed: parameters that are not estimated, each with its value or with None to keep it as a symbol.
    """

    def __init__(self, model: object, fixed: Fixed = ()) -> None:
        declaration = _declaration(model)
        if declaration.interpolation:
            raise InputError(f"{declaration.name} interpolates, so it has no parameters and no algebra. Choose a fit.")
        self.structure = structure = analyse(replace(declaration, project=True))
        self._hold(fixed)
        self.y, self.w = self.unused("y"), self.unused("w")
        self.symbols |= {self.y.name: self.y, self.w.name: self.w}
        self.per_point = (*structure.inputs, self.y, self.w)
        self.mean = self.with_fixed(structure.mean)
        if self.mean.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise InputError("The formula has no real value with the parameters fixed there. Choose other values.")
        self.residual = self.y - self.mean

    def _hold(self, fixed: Fixed) -> None:
        structure, declaration = self.structure, self.structure.declaration
        given = fixed if isinstance(fixed, Mapping) else dict.fromkeys([fixed] if isinstance(fixed, str) else fixed)
        self.fixed = {name: self._value(name, v) for name, v in {**dict.fromkeys(declaration.held_at), **given}.items()}
        self.parameters = tuple(s.name for s in structure.symbols if s.name not in self.fixed)
        if not self.parameters:
            raise InputError("Every parameter is fixed, so there is nothing to derive. Leave one free.")
        self.symbols = {s.name: s for s in (*structure.inputs, *structure.symbols)}

    @property
    def provided(self) -> dict[str, sp.Expr]:
        """The names that hand algebra may use without defining them."""
        return {"mu": self.mean, "r": self.residual, "n": PointSum(1)}

    def _value(self, name: str, value: float | str | None) -> sp.Expr:
        parameters = {parameter.name: parameter for parameter in self.structure.parameters}
        if name not in parameters:
            raise unknown_name("parameter", name, parameters)
        if value is None:
            return symbol(name)
        low, high = DOMAINS[parameters[name].domain]
        number = parse(str(value))
        if not (number.is_number and low <= number <= high):
            raise InputError(f"{name} cannot be fixed at {value}. Give a number from {low:g} to {high:g}.")
        return number

    def with_fixed(self, expression: sp.Expr) -> sp.Expr:
        return expression.xreplace({symbol(name): value for name, value in self.fixed.items()})

    def unused(self, name: str) -> sp.Symbol:
        """A symbol of this name, with underscores added if the formula has taken it."""
        return self.unused(name + "_") if name in self.symbols else symbol(name)

    def index(self, name: str) -> int:
        if name in self.fixed:
            raise InputError(f"{name} is fixed. Choose from: {', '.join(self.parameters)}.")
        if name not in self.parameters:
            raise unknown_name("parameter", name, self.parameters)
        return self.parameters.index(name)

    @property
    def variables(self) -> Variables:
        structure = self.structure
        fractions = [symbol(name) for name in structure.declaration.fractions]
        return Variables(self.per_point, structure.positive | {self.w}, fractions, len(self.parameters) + 2)

    def weighted_sum(self, term: sp.Expr) -> sp.Expr:
        return total(self.w * term, self.per_point)

    def _products(self, terms: list[sp.Expr]) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix([[self.weighted_sum(a * b) for b in terms] for a in terms])

    @cached_property
    def jacobian(self) -> dict[str, sp.Expr]:
        """The mean's derivative by each parameter. The residual's has the other sign."""
        return {name: tidy(differentiate(self.mean, symbol(name))) for name in self.parameters}

    def second_derivative(self, first: str, second: str) -> sp.Expr:
        return tidy(differentiate(self.jacobian[first], symbol(second)))

    @cached_property
    def score(self) -> dict[str, sp.Expr]:
        """The log-likelihood's gradient."""
        return {name: self.weighted_sum(self.residual * slope) for name, slope in self.jacobian.items()}

    @cached_property
    def information(self) -> sp.ImmutableMatrix:
        """The expected information, in the order of `parameters`."""
        return self._products(list(self.jacobian.values()))

    def observed_entry(self, first: str, second: str) -> sp.Expr:
        i, j = sorted((self.index(first), self.index(second)))
        bend = self.second_derivative(self.parameters[i], self.parameters[j])
        return self.information[i, j] - self.weighted_sum(self.residual * bend)

    @cached_property
    def observed_information(self) -> sp.ImmutableMatrix:
        """Minus the log-likelihood's Hessian."""
        return sp.ImmutableMatrix([[self.observed_entry(a, b) for b in self.parameters] for a in self.parameters])

    @cached_property
    def profile_information(self) -> dict[str, sp.Expr]:
        """The expected information left for each parameter once the others are estimated too."""
        return {name: schur_complement(self.information, k) for k, name in enumerate(self.parameters)}

    @cached_property
    def linear(self) -> tuple[str, ...]:
        """The free parameters that have a closed-form estimate once the others are given."""
        candidates = sorted(map(symbol, self.parameters), key=lambda s: s not in self.structure.linear)
        usable = [s for s in candidates if self.mean.has(s) and s.name not in self.structure.declaration.fractions]
        return tuple(s.name for s in linear_subset(self.mean, usable))

    @cached_property
    def columns(self) -> list[sp.Expr]:
        """What multiplies each linear parameter, and then the rest of the mean."""
        return [tidy(column) for column in split_linear(self.mean, [symbol(name) for name in self.linear])]

    @cached_property
    def gram(self) -> sp.ImmutableMatrix:
        return self._products([*self.columns[:-1], self.y - self.columns[-1]])

    @cached_property
    def estimates(self) -> dict[str, sp.Expr]:
        """The linear parameters' least-squares values, as functions of the others."""
        return {name: linear_estimate(self.gram, k) for k, name in enumerate(self.linear)}

    @cached_property
    def rss(self) -> sp.Expr:
        """The weighted residual sum of squares, with the linear parameters at their estimates."""
        return schur_complement(self.gram, len(self.linear))

    @cached_property
    def limits(self) -> tuple[LimitModel, ...]:
        """The curves that remain as a free parameter runs to an edge, with every linear parameter free."""
        found = limit_models(self.structure, budgeted=self.structure.declaration not in CATALOGUE)
        return tuple(limit for limit in found if self.fixed.keys().isdisjoint(limit.parameter.split(" - ")))

    def evaluate(self, expression: sp.Expr, /, **values: Any) -> float:
        """An expression's value, given a number for each parameter and a sequence for each of x, y and w (or 1)."""
        given = {self.w: 1} | {
            symbol(name): list(map(float, v)) if np.iterable(v) else float(v) for name, v in values.items()
        }
        if missing := sorted(s.name for s in expression.free_symbols - set(given)):
            raise InputError(f"Give a value for {', '.join(missing)}.")
        if len({len(value) for value in given.values() if isinstance(value, list)}) > 1:
            raise InputError("The sequences differ in length. Give each one value a point.")
        try:
            return float(Evaluator(given)(expression))
        except (ArithmeticError, ValueError):
            raise InputError("The expression has no finite, real value there. Try other values.") from None

    @cached_property
    def sheet(self) -> Sheet:
        from halfmax.derive.show import model_sheet

        return bounded(lambda: model_sheet(self))

    def latex(self) -> str:
        return self.sheet.latex()

    def __repr__(self) -> str:
        return self.sheet.text()

    def _repr_latex_(self) -> str:
        return self.sheet.latex()
