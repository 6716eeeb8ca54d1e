"""A model's mathematics as SymPy expressions, in the form that a person would derive by hand."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import sympy as sp

from halfmax.derive.analysis import analyse, linear_subset
from halfmax.derive.budget import bounded
from halfmax.derive.calculus import RESIDUAL, RESPONSE, Calculus, Mean, lower_triangle, schur_complement
from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.compare import Variables
from halfmax.derive.coordinates import Coordinate, read_coordinates
from halfmax.derive.declaration import Declaration
from halfmax.derive.fixed_limits import fixed_limits
from halfmax.derive.joint import JointDeclaration
from halfmax.derive.limits import LimitModel, limit_models
from halfmax.derive.noise import normal
from halfmax.derive.parse import parse, symbol
from halfmax.derive.points import Evaluator, PointSum, total
from halfmax.derive.projection import Projection, linear_estimate, project
from halfmax.derive.sheet import Sheet
from halfmax.derive.show import model_sheet
from halfmax.derive.system_algebra import Sensitivities
from halfmax.derive.tex_text import for_pdflatex
from halfmax.derive.typeset import Typesetter
from halfmax.errors import InputError, unknown_name
from halfmax.kernel.contract import DOMAINS

Fixed = Mapping[str, float | str | None] | Iterable[str]
Names = str | Iterable[str]
Quantity = Callable[..., sp.Expr]  # a method of Calculus, such as its score


class Stream(NamedTuple):
    """One kind of observation, with normal errors of variance sigma^2/w. A curve has one, and a joint model several."""

    mean: Mean
    y: sp.Symbol
    w: sp.Expr
    sigma: sp.Expr
    count: sp.Expr  # of its points

    @property
    def residual(self) -> sp.Expr:
        return Calculus(self.mean).residual.xreplace({RESPONSE: self.y})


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
        self.per_point = (*structure.inputs, *self.solved, self.y, self.w)
        self.mean = self.with_fixed(structure.mean)
        if self.mean.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise InputError("The formula has no real value with the parameters fixed there. Choose other values.")
        mean = Mean(self.mean, self._derivatives, tidied=2)
        self.streams = {"": Stream(mean, self.y, self.w, self.sigma if self.noises else sp.S.One, PointSum(1))}
        self.residual = self.streams[""].residual

    def _hold(self, fixed: Fixed) -> None:
        structure, declaration = self.structure, self.structure.declaration
        given = fixed if isinstance(fixed, Mapping) else dict.fromkeys([fixed] if isinstance(fixed, str) else fixed)
        self.fixed = {name: self._value(name, v) for name, v in {**dict.fromkeys(declaration.held_at), **given}.items()}
        self.free = tuple(s.name for s in structure.symbols if s.name not in self.fixed)
        if not self.free:
            raise InputError("Every parameter is fixed, so there is nothing to derive. Leave one free.")
        self.symbols = {s.name: s for s in (*structure.inputs, *structure.symbols)}
        equations = structure.equations
        self.symbols |= {state.name: state for state in equations.states} if equations else {}
        self.sensitivities = equations and Sensitivities(equations, self.free, self.unused, self.with_fixed)
        # The states and their derivatives, which are known at each point.
        self.solved = tuple(self.sensitivities.names.values()) if self.sensitivities else ()
        self.symbols |= {s.name: s for s in self.solved}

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
        self._derivatives = [own.derivative(by) if (own := self.sensitivities) else by.derivative for by in listed]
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
        sizes = {s for stream in self.streams.values() for s in (stream.w, stream.count) if s.is_Symbol}
        return Variables(self.per_point, self.positive | sizes, fractions, len(self.parameters) + 2)

    def weighted_sum(self, term: sp.Expr) -> sp.Expr:
        return total(self.w * term, self.per_point)

    def _total(self, stream: Stream, term: sp.Expr) -> sp.Expr:
        """How a sum over a stream's points is written."""
        return total(term, (*self.per_point, RESIDUAL))

    def is_summed(self, *names: str) -> bool:
        """Whether the entry for these parameters is a sum. In a joint model it may be one subject's single term."""
        return True

    def calculus(
        self, name: str, summed: bool = True, slope_names: Sequence[sp.Expr] = (), residual: sp.Expr = RESIDUAL
    ) -> Calculus:
        """One stream's, with `residual` written for its residual."""
        stream = self.streams[name]

        def over_points(factor: sp.Expr, of_mean: sp.Expr) -> sp.Expr:
            """Term by term, with the noise in front of each sum."""
            found = sp.S.Zero
            for part in sp.Add.make_args(factor) if factor != 0 and of_mean != 0 else ():
                noise, data = part.as_independent(RESIDUAL, *stream.w.free_symbols, as_Add=False)
                weight, misfit = data.as_independent(RESIDUAL, as_Add=False)
                term = weight * (misfit.xreplace({RESIDUAL: residual}) * of_mean)
                found += noise * (self._total(stream, term) if summed else term)
            return found

        return Calculus(stream.mean, normal(stream.sigma**2, stream.w), over_points, slope_names)

    def parts(self, quantity: Quantity, *names: str, summed: bool | None = None) -> dict[str, sp.Expr]:
        """What each stream adds to a quantity's entry for these parameters."""
        place, summed = sorted(map(self.index, names)), self.is_summed(*names) if summed is None else summed
        return {
            name: quantity(self.calculus(name, summed, residual=stream.residual), *place)
            for name, stream in self.streams.items()
        }

    def entry(self, quantity: Quantity, *names: str, summed: bool | None = None) -> sp.Expr:
        return sp.Add(*self.parts(quantity, *names, summed=summed).values())

    def _matrix(self, quantity: Quantity, names: Sequence[str], summed: bool | None = None) -> sp.ImmutableMatrix:
        lower = {(a, b): self.entry(quantity, names[a], names[b], summed=summed) for a, b in lower_triangle(len(names))}
        return sp.ImmutableMatrix(len(names), len(names), lambda a, b: lower[max(a, b), min(a, b)])

    @cached_property
    def jacobian(self) -> dict[str, sp.Expr]:
        """The mean's derivative by each parameter. The residual's has the other sign."""
        return dict(zip(self.parameters, self.streams[""].mean.jacobian, strict=True))

    def second_derivative(self, first: str, second: str) -> sp.Expr:
        return self.streams[""].mean.hessian(self.index(first), self.index(second))

    @cached_property
    def score(self) -> dict[str, sp.Expr]:
        """The log-likelihood's gradient."""
        return {name: self.entry(Calculus.score, name) for name in self.parameters}

    @cached_property
    def information(self) -> sp.ImmutableMatrix:
        """The expected information, in the order of `parameters`."""
        return self._matrix(Calculus.expected_information, self.parameters)

    @cached_property
    def observed_information(self) -> sp.ImmutableMatrix:
        """Minus the log-likelihood's Hessian."""
        return self._matrix(Calculus.observed_information, self.parameters)

    def _profiles_of_the_mean(self) -> dict[str, sp.Expr]:
        block = self.information[: len(self.free), : len(self.free)]
        return {name: schur_complement(block, k) for k, name in enumerate(self.mean_parameters)}

    @cached_property
    def profile_information(self) -> dict[str, sp.Expr]:
        """The expected information left for each parameter once the others are estimated too."""
        # A sigma shares none with any other parameter.
        noises = {name: self.entry(Calculus.expected_information, name, name) for name in self.noises}
        return self._profiles_of_the_mean() | noises

    def _linear_in(self, mean: sp.Expr, names: Iterable[str]) -> tuple[str, ...]:
        candidates = sorted(map(symbol, names), key=lambda s: s not in self.structure.linear)
        usable = [s for s in candidates if mean.has(s) and s.name not in self.structure.declaration.fractions]
        if equations := self.structure.equations:
            usable = [s for s in usable if not equations.about(equations.behind(mean)).has(s)]
        return tuple(s.name for s in linear_subset(mean, usable))

    @cached_property
    def linear(self) -> tuple[str, ...]:
        """The free parameters that have a closed-form estimate once the others are given."""
        return self._linear_in(self.mean, self.free)

    @cached_property
    def projection(self) -> Projection:
        return project(self.mean, self.linear, self.y, self.weighted_sum)

    @cached_property
    def estimates(self) -> dict[str, sp.Expr]:
        """The linear parameters' least-squares values, as functions of the others."""
        return {name: linear_estimate(self.projection.gram, k) for k, name in enumerate(self.linear)}

    @cached_property
    def rss(self) -> sp.Expr:
        """The weighted residual sum of squares, with the linear parameters at their estimates."""
        return schur_complement(self.projection.gram, len(self.linear))

    @cached_property
    def limits(self) -> tuple[LimitModel, ...]:
        """The curves that remain as a free parameter runs to an edge, with the fixed parameters put in."""
        if self.sensitivities:
            return ()
        budgeted = self.structure.declaration not in CATALOGUE
        if not self.fixed:
            return limit_models(self.structure, budgeted)
        known = {symbol(name): value for name, value in self.fixed.items()}
        return fixed_limits(self.structure, known, self.linear, budgeted)

    def evaluate(self, expression: sp.Expr, /, **values: Any) -> float:
        """An expression's value, given a number for each parameter and a sequence for each of x, y and w (or 1)."""
        given = {stream.w: 1 for stream in self.streams.values() if stream.w.is_Symbol} | {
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

    def sensitivity(self, state: str, parameter: str) -> sp.Expr:
        """The derivative by time of a state's derivative by a parameter."""
        if not self.sensitivities:
            raise InputError("Only a model with `states` has sensitivity equations. Check its jacobian instead.")
        self._require(parameter, self.free)
        return self.sensitivities.rate(state, parameter)

    def _sheet(self) -> Sheet:
        return model_sheet(self)

    @cached_property
    def sheet(self) -> Sheet:
        if own := self.sensitivities:
            return bounded(lambda: own.added_to(self._sheet(), self.indices[self.structure.inputs[0].name]))
        return bounded(self._sheet)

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
