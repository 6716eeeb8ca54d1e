"""A model's mathematics as SymPy expressions, in the form that a person would derive by hand."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import sympy as sp

from halfmax.derive.analysis import analyse, linear_subset, split_linear
from halfmax.derive.budget import bounded
from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.compare import Variables
from halfmax.derive.coordinates import Coordinate, noise_information, noise_score, read_coordinates
from halfmax.derive.declaration import Declaration
from halfmax.derive.fixed_limits import fixed_limits
from halfmax.derive.joint import JointDeclaration
from halfmax.derive.limits import LimitModel, limit_models
from halfmax.derive.parse import parse, symbol
from halfmax.derive.points import Evaluator, PointSum, total
from halfmax.derive.sheet import Sheet
from halfmax.derive.tex_text import for_pdflatex
from halfmax.derive.tidy import tidy
from halfmax.derive.typeset import Typesetter
from halfmax.errors import InputError, unknown_name
from halfmax.kernel.contract import DOMAINS

Fixed = Mapping[str, float | str | None] | Iterable[str]
Names = str | Iterable[str]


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


def linear_columns(mean: sp.Expr, linear: Sequence[str]) -> list[sp.Expr]:
    return [tidy(column) for column in split_linear(mean, [symbol(name) for name in linear])]


def sums_of_products(columns: list[sp.Expr], y: sp.Expr, summed: Callable[[sp.Expr], sp.Expr]) -> sp.ImmutableMatrix:
    """Of the linear parameters' columns and, last, of the response less the rest of the mean."""
    terms = [*columns[:-1], y - columns[-1]]
    return sp.ImmutableMatrix([[summed(a * b) for b in terms] for a in terms])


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
    by: what to differentiate by, such as "log(EC50)" in place of EC50. "sigma" or "log(sigma)" adds the noise as a
        parameter, and a point's variance is then sigma^2/w.
    """

    def __init__(self, model: object, fixed: Fixed = (), by: Names = ()) -> None:
        declaration = _declaration(model)
        self.model: Any = declaration
        self.declaration: Declaration | JointDeclaration = declaration
        if declaration.interpolation:
            raise InputError(f"{declaration.name} interpolates, so it has no parameters and no algebra. Choose a fit.")
        self.structure = structure = analyse(replace(declaration, project=True))
        self._hold(fixed)
        self.y, self.w = self.unused("y"), self.unused("w")
        self.symbols |= {self.y.name: self.y, self.w.name: self.w}
        self.sigma = self.unused("sigma")
        self._choose(by, [self.sigma])
        self.per_point = (*structure.inputs, self.y, self.w)
        self.mean = self.with_fixed(structure.mean)
        if self.mean.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise InputError("The formula has no real value with the parameters fixed there. Choose other values.")
        self.residual = self.y - self.mean

    def _hold(self, fixed: Fixed) -> None:
        structure, declaration = self.structure, self.structure.declaration
        given = fixed if isinstance(fixed, Mapping) else dict.fromkeys([fixed] if isinstance(fixed, str) else fixed)
        self.fixed = {name: self._value(name, v) for name, v in {**dict.fromkeys(declaration.held_at), **given}.items()}
        self.free = tuple(s.name for s in structure.symbols if s.name not in self.fixed)
        if not self.free:
            raise InputError("Every parameter is fixed, so there is nothing to derive. Leave one free.")
        self.symbols = {s.name: s for s in (*structure.inputs, *structure.symbols)}

    def _choose(self, by: Names, sigmas: list[sp.Symbol]) -> None:
        """The mean's parameters come first, and then whichever sigmas are asked for."""
        self.positive = {*self.structure.positive, *sigmas}
        known = [*self.free, *(sigma.name for sigma in sigmas)]
        chosen = read_coordinates([by] if isinstance(by, str) else map(str, by), self.positive, known)
        for name in chosen:
            self._require(name, known)
        listed = [chosen.get(name, Coordinate(name)) for name in known if name in self.free or name in chosen]
        self.coordinates = {coordinate.name: coordinate for coordinate in listed}
        self.parameters = tuple(self.coordinates)
        self.mean_parameters = self.parameters[: len(self.free)]
        self.noises = {coordinate.name: coordinate for coordinate in listed[len(self.free) :]}
        self.symbols |= {noise.parameter: noise.symbol for noise in self.noises.values()}

    def remade(self, by: Names = (), fixed: Mapping[str, float] | None = None) -> Self:
        """The same model by other coordinates, and perhaps with more parameters fixed."""
        held = {name: None if value.is_Symbol else str(value) for name, value in self.fixed.items()}
        return type(self)(self.model, {**held, **(fixed or {})}, by)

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

    def _require(self, name: str, known: Sequence[str]) -> None:
        if name in self.fixed:
            raise InputError(f"{name} is fixed. Choose from: {', '.join(known)}.")
        if name not in known:
            logarithms = [f"log({other})" for other in known if symbol(other) in self.positive]
            raise unknown_name("parameter", name, [*known, *logarithms])

    def index(self, name: str) -> int:
        self._require(name, self.parameters)
        return self.parameters.index(name)

    @property
    def variables(self) -> Variables:
        fractions = [symbol(name) for name in self.structure.declaration.fractions]
        return Variables(self.per_point, self.positive | {self.w}, fractions, len(self.parameters) + 2)

    def weighted_sum(self, term: sp.Expr) -> sp.Expr:
        return total(self.w * term, self.per_point)

    def over_variance(self, term: sp.Expr) -> sp.Expr:
        """The sum over the points of a term over its point's variance."""
        return self.weighted_sum(term) / (self.sigma**2 if self.noises else 1)

    @cached_property
    def jacobian(self) -> dict[str, sp.Expr]:
        """The mean's derivative by each parameter. The residual's has the other sign."""
        return {name: self.slope(self.mean, name) for name in self.parameters}

    def slope(self, expression: sp.Expr, name: str) -> sp.Expr:
        return tidy(self.coordinates[name].derivative(expression))

    def second_derivative(self, first: str, second: str) -> sp.Expr:
        return self.slope(self.jacobian[first], second)

    def score_entry(self, name: str, residual: sp.Expr) -> sp.Expr:
        if name in self.noises:
            return noise_score(self.noises[name], PointSum(1), self.weighted_sum(residual**2))
        return self.over_variance(residual * self.jacobian[name])

    @cached_property
    def score(self) -> dict[str, sp.Expr]:
        """The log-likelihood's gradient."""
        return {name: self.score_entry(name, self.residual) for name in self.parameters}

    def _expected_entry(self, first: str, second: str) -> sp.Expr:
        if first == second and first in self.noises:
            return noise_information(self.noises[first], PointSum(1))
        return self.over_variance(self.jacobian[first] * self.jacobian[second])

    @cached_property
    def information(self) -> sp.ImmutableMatrix:
        """The expected information, in the order of `parameters`."""
        return sp.ImmutableMatrix([[self._expected_entry(a, b) for b in self.parameters] for a in self.parameters])

    def _residual_term(self, first: str, second: str) -> sp.Expr:
        """By how much the observed information of two of the mean's parameters falls short of the expected."""
        return self.over_variance(self.residual * self.second_derivative(first, second))

    def observed_entry(self, first: str, second: str) -> sp.Expr:
        first, second = sorted((first, second), key=self.index)
        if second in self.noises:
            return -self.noises[second].derivative(self.score[first])
        return self._expected_entry(first, second) - self._residual_term(first, second)

    @cached_property
    def observed_information(self) -> sp.ImmutableMatrix:
        """Minus the log-likelihood's Hessian."""
        return sp.ImmutableMatrix([[self.observed_entry(a, b) for b in self.parameters] for a in self.parameters])

    def _profiles_of_the_mean(self) -> dict[str, sp.Expr]:
        block = self.information[: len(self.free), : len(self.free)]
        return {name: schur_complement(block, k) for k, name in enumerate(self.mean_parameters)}

    @cached_property
    def profile_information(self) -> dict[str, sp.Expr]:
        """The expected information left for each parameter once the others are estimated too."""
        return self._profiles_of_the_mean() | {name: self._expected_entry(name, name) for name in self.noises}

    def _linear_in(self, mean: sp.Expr, names: Iterable[str]) -> tuple[str, ...]:
        candidates = sorted(map(symbol, names), key=lambda s: s not in self.structure.linear)
        usable = [s for s in candidates if mean.has(s) and s.name not in self.structure.declaration.fractions]
        return tuple(s.name for s in linear_subset(mean, usable))

    @cached_property
    def linear(self) -> tuple[str, ...]:
        """The free parameters that have a closed-form estimate once the others are given."""
        return self._linear_in(self.mean, self.free)

    @cached_property
    def columns(self) -> list[sp.Expr]:
        """What multiplies each linear parameter, and then the rest of the mean."""
        return linear_columns(self.mean, self.linear)

    @cached_property
    def gram(self) -> sp.ImmutableMatrix:
        return sums_of_products(self.columns, self.y, self.weighted_sum)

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
        """The curves that remain as a free parameter runs to an edge, with the fixed parameters put in."""
        budgeted = self.structure.declaration not in CATALOGUE
        if not self.fixed:
            return limit_models(self.structure, budgeted)
        known = {symbol(name): value for name, value in self.fixed.items()}
        return fixed_limits(self.structure, known, self.linear, budgeted)

    @property
    def _weight_symbols(self) -> list[sp.Symbol]:
        return [self.w]

    def evaluate(self, expression: sp.Expr, /, **values: Any) -> float:
        """An expression's value, given a number for each parameter and a sequence for each of x, y and w (or 1)."""
        given = dict.fromkeys(self._weight_symbols, 1) | {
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

    @cached_property
    def index_letters(self) -> str:
        return "".join(letter for letter in "ijklpqstvz" if letter not in self.symbols)

    @property
    def indices(self) -> dict[str, str]:
        """For LaTeX: the index of each symbol that varies."""
        return {s.name: self.index_letters[0] for s in self.per_point}

    def _unsummed(self, expression: sp.Expr) -> str:
        """The indices that an expression's sums do not run over."""
        return ""

    def latex(self, expression: sp.Expr | None = None) -> str:
        """The whole sheet, for a document with amsmath, or else one expression in the sheet's notation."""
        if expression is None:
            return self.sheet.latex()
        typesetter = Typesetter(self.symbols.values(), self.indices, self._unsummed(expression))
        return for_pdflatex(typesetter.doprint(expression))

    def __repr__(self) -> str:
        return self.sheet.text()

    def _repr_latex_(self) -> str:
        return self.sheet.notebook_latex()
