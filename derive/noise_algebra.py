"""A model's mathematics under any declared likelihood, to read and to check against."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import NoReturn, Self

import sympy as sp

from halfmax.derive.algebra import Algebra, Fixed, Names, Quantity
from halfmax.derive.calculus import MEAN, RESIDUAL, RESPONSE, Calculus, LogLikelihood, Mean, schur_complement
from halfmax.derive.compare import Variables, Verdict, compare
from halfmax.derive.coordinates import Coordinate
from halfmax.derive.functions import spelled_out
from halfmax.derive.likelihoods import NOISES
from halfmax.derive.noise import COUNT, DATA_WEIGHT, SIDE, SPREAD, Counts, Noise, Normal, Scaled
from halfmax.derive.noise_show import noise_sheet
from halfmax.derive.parse import symbol
from halfmax.derive.points import PointSum, total
from halfmax.derive.sheet import Sheet
from halfmax.derive.tidy import tidy
from halfmax.errors import InputError, unknown_name

LEAST_SQUARES_ONLY = "Closed-form estimates and the RSS belong to least squares. Leave out the noise model."
SIDES = {"below": -1, "above": 1}
_SUCCESSES, _TRIALS = range(10), range(10, 31)  # at which hand algebra is tried


def _declared(noise: str | Noise) -> Noise:
    from halfmax.inference.noise import noise_named

    return noise if isinstance(noise, Noise) else {own.name: own for own in NOISES}[noise_named(noise)]


@cache
def _readable(term: sp.Expr) -> sp.Expr:
    """In factors, with 1 - mu where SymPy has mu - 1."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(tidy(term)))
    flipped = ((-1, -base, k) if (base + 1).is_Symbol and k.is_Integer else (1, base, k) for base, k in powers)
    return sp.Mul(*(factor**k for *factors, k in flipped for factor in map(sp.S, factors)))


class NoiseAlgebra(Algebra):
    """The noise's own parameters follow the model's, under the names that a fit reports.

    noise: a name that `halfmax.fit` takes, or a declaration. With trials, `y` counts the successes among `trials`.
        Other counts have no weight, and any other point has the weight `w`.
    censored: "below" or "above", for points whose true response lies on that side of the limit `y`.
    """

    def __init__(
        self, model: object, noise: str | Noise, fixed: Fixed = (), by: Names = (), censored: str | None = None
    ) -> None:
        super().__init__(model, fixed)
        self.noise, self.censored = _declared(noise), censored
        self._check_noise()
        self.has_trials = isinstance(self.noise, Counts) and self.noise.has_trials
        if isinstance(self.noise, Counts):
            del self.symbols[self.w.name]
            self.w = self.unused("trials") if self.has_trials else sp.S.One
            self.symbols |= {s.name: s for s in self.w.free_symbols}
        self.per_point = (*self.structure.inputs, *self.solved, self.y, *self.w.free_symbols)
        reported = self.noise.reported or {parameter.name: parameter for parameter in self.noise.parameters}
        self._own = {self.unused(name): value for name, value in reported.items()}
        asked = [by] if isinstance(by, str) else list(map(str, by))
        named = {Coordinate.read(text).parameter for text in asked}
        self._choose([*asked, *(own.name for own in self._own if own.name not in named)], list(self._own))
        self._centre = self.noise.scale if isinstance(self.noise, Normal) else MEAN
        self.point_residual = self._written(self._centre.xreplace({MEAN: RESPONSE}) - self._centre)
        self.residual = self.point_residual.xreplace({MEAN: self.mean})
        mean = Mean(self.mean, self._derivatives, tidied=2)
        self.streams = {"": self.streams[""]._replace(mean=mean, w=sp.S.One if self.has_trials else self.w)}

    def _check_noise(self) -> None:
        noise, declaration = self.noise, self.structure.declaration
        if self.censored is not None and self.censored not in SIDES:
            raise unknown_name("side of a limit", str(self.censored), SIDES)
        if self.censored and not isinstance(noise, Normal):
            choices = ", ".join(own.name for own in NOISES if isinstance(own, Normal))
            raise InputError(f"{noise.name} noise cannot take censored values. Use one of {choices}.")
        if declaration.log_response and not (isinstance(noise, Scaled) or noise.name == "constant"):
            raise InputError(f"{declaration.name} fits log y, so its noise is log-normal already. Use constant noise.")

    def remade(self, by: Names = (), fixed: Mapping[str, float] | None = None) -> Self:
        held = {name: None if value.is_Symbol else str(value) for name, value in self.fixed.items()}
        return type(self)(self.model, self.noise, {**held, **(fixed or {})}, by, self.censored)

    @cached_property
    def _declared_parameters(self) -> dict[sp.Symbol, sp.Expr]:
        """In terms of the reported ones."""
        if not self.noise.reported:
            return dict(zip(self.noise.parameters, self._own, strict=True))
        positive = {own: sp.Dummy(positive=True) for own in self._own}
        equations = [positive[own] - value for own, value in self._own.items()]
        found = sp.solve(equations, self.noise.parameters, dict=True)[-1]
        return {p: sp.sqrt(_readable(found[p] ** 2).xreplace({v: k for k, v in positive.items()})) for p in found}

    def _written(self, term: sp.Expr) -> sp.Expr:
        """A declaration's term for one point, in MEAN, RESIDUAL and the names that users see."""
        noise, one = self.noise, {COUNT: sp.S(0 if self.censored else 1), SPREAD: sp.S.Zero}
        if isinstance(noise, Normal):
            term = term.subs(noise.unknown_variance, noise.variance).doit()
        data = {RESPONSE: self.y / self.w if self.has_trials else self.y, DATA_WEIGHT: self.w}
        term = term.xreplace({**one, **data, SIDE: sp.S(SIDES.get(self.censored or "", 0))})
        term = spelled_out(term).xreplace(self._declared_parameters)
        # Each is positive, though a user's symbols are only known to be real.
        return term.replace(sp.Abs, lambda size: size)

    @cached_property
    def point(self) -> LogLikelihood:
        """One point's log-likelihood, with every constant, and its derivatives by MEAN."""
        noise = self.noise
        value = noise.censored_log_probability if isinstance(noise, Normal) and self.censored else noise.log_density
        value = self._written(value)
        value = value if isinstance(noise, Counts) else value.subs(self.point_residual, RESIDUAL)
        found = LogLikelihood.of(value, lambda term: term, self._centre)
        return found._replace(pull=_readable(found.pull), bend=_readable(found.bend), weight=self._expected[0, 0])

    @cached_property
    def _expected(self) -> sp.Matrix:
        """The kernels' own, by the mean and the declared parameters' logarithms."""
        noise = self.noise
        found = noise.censored_derivation() if isinstance(noise, Normal) and self.censored else noise.derivation()
        return found.expected.applyfunc(lambda term: _readable(self._written(term)))

    @property
    def approximation(self) -> str:
        """How the expected information falls short of being exact, if it does."""
        if self.censored:
            return "a limit has none of its own, so this is Gauss-Newton's in its distance from the mean"
        is_exact = not isinstance(self.noise, Counts) or (self.noise.is_linear and not self.noises)
        return "" if is_exact else "as if from the mean and variance alone, where it would be a sum over the counts"

    def _in_full(self, term: sp.Expr) -> sp.Expr:
        return term.xreplace({MEAN: self.mean, RESIDUAL: self.residual})

    def point_calculus(self, slope_names: Sequence[sp.Expr] = ()) -> Calculus:
        """With names for the slopes, the mean and the residual stay as symbols too."""

        def over_points(factor: sp.Expr, of_mean: sp.Expr) -> sp.Expr:
            term = (_readable(factor) if slope_names else self._in_full(_readable(factor))) * of_mean
            return total(term, (*self.per_point, MEAN, RESIDUAL, *slope_names)) if term != 0 else term

        return Calculus(self.streams[""].mean, self.point, over_points, slope_names)

    def expected_entry(self, calculus: Calculus, a: int, b: int) -> sp.Expr:
        """By the chain rule from a point's own matrix."""
        slopes = calculus.slope_names or calculus.mean.jacobian
        sizes = [self._declared_parameters[parameter] for parameter in self.noise.parameters]
        first, second = ([slopes[k], *(_readable(self._derivatives[k](p) / p) for p in sizes)] for k in (a, b))
        places = product(range(len(first)), repeat=2)
        return sp.Add(*(calculus.total(self._expected[k, m], first[k] * second[m]) for k, m in places))

    def parts(self, quantity: Quantity, *names: str, summed: bool | None = None) -> dict[str, sp.Expr]:
        quantity = self.expected_entry if quantity is Calculus.expected_information else quantity
        return {"": quantity(self.point_calculus(), *sorted(map(self.index, names)))}

    @cached_property
    def log_likelihood(self) -> sp.Expr:
        return PointSum(self._in_full(self.point.value))

    @cached_property
    def _varying_part(self) -> sp.Expr:
        """Of the log-likelihood."""
        terms = sp.Add.make_args(sp.expand_log(self.point.value, force=True))
        return PointSum(self._in_full(sp.Add(*(term for term in terms if term.has(MEAN, RESIDUAL, *self._own)))))

    def profile_of(self, information: sp.Matrix) -> dict[str, sp.Expr]:
        """Each parameter's Schur complement, within its own block if the mean and the noise share no information."""
        names, size = self.parameters, len(self.free)
        blocks = [slice(None)] if any(self._expected[0, 1:]) else [slice(size), slice(size, None)]
        return {name: schur_complement(information[own, own], k) for own in blocks for k, name in enumerate(names[own])}

    @cached_property
    def profile_information(self) -> dict[str, sp.Expr]:
        return self.profile_of(self.information)

    @cached_property
    def projection(self) -> NoReturn:
        raise InputError(LEAST_SQUARES_ONLY)

    @property
    def variables(self) -> Variables:
        """Hand algebra is tried where the mean is likely to be one that the likelihood allows."""
        found, linear, noise = super().variables, {symbol(name) for name in self.linear}, self.noise
        if isinstance(noise, Counts):
            whole = {self.y: _SUCCESSES} | ({self.w: _TRIALS} if self.has_trials else {})
            shares = {*linear, *self._own} if self.has_trials else set()
            return replace(
                found, positive={*found.positive, *linear}, fractions={*found.fractions, *shares}, whole=whole
            )
        is_positive = isinstance(noise, Normal) and noise.positive
        return replace(found, positive={*found.positive, *linear, self.y}) if is_positive else found

    def judge(
        self, quantity: str, theirs: sp.Expr, ours: sp.Expr, mistakes: dict[str, sp.Expr], notes: list[str]
    ) -> Verdict:
        """Hand algebra may leave out the weights, and a log-likelihood the terms that involve no parameter."""
        unweighted = {} if self.has_trials or not self.w.is_Symbol or theirs.has(self.w) else {self.w: sp.S.One}
        notes = notes + ["Each point's weight was taken as 1."] * bool(unweighted and ours.has(self.w))
        if self.has_trials:
            slip = f"Yours takes {self.y} for a proportion. It is the number of successes."
            mistakes = {slip: ours.xreplace({self.y: self.y * self.w}), **mistakes}
        if self.approximation and quantity in ("information", "profile_information"):
            notes.append(f"Our expected information is approximate: {self.approximation}.")
        slips = {sentence: wrong.xreplace(unweighted) for sentence, wrong in mistakes.items()}
        verdict = compare(theirs, ours.xreplace(unweighted), self.variables, slips)
        if quantity == "log_likelihood" and not verdict:
            shorter = compare(theirs, self._varying_part.xreplace(unweighted), self.variables)
            notes += ["Yours leaves out the terms that involve no parameter."] * bool(shorter)
            verdict = shorter or verdict
        return replace(verdict, notes=tuple(notes))

    def _sheet(self) -> Sheet:
        return noise_sheet(self)
