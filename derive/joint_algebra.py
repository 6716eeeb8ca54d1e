"""A joint model's likelihood, score and information blocks, to read and to check against."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from halfmax.derive.algebra import (
    Algebra,
    Fixed,
    Names,
    determinant,
    linear_columns,
    linear_estimate,
    schur_complement,
    sums_of_products,
)
from halfmax.derive.budget import bounded, within
from halfmax.derive.compare import Variables
from halfmax.derive.coordinates import noise_information, noise_score
from halfmax.derive.joint import JointDeclaration, analyse_joint
from halfmax.derive.joint_catalogue import JOINT_CATALOGUE
from halfmax.derive.parse import symbol
from halfmax.derive.points import PointSum, total
from halfmax.derive.sheet import Sheet
from halfmax.errors import InputError

_SOLVING_SECONDS = 3.0


@dataclass(frozen=True)
class StreamFit:
    """One stream's least squares for the shared parameters that its mean is linear in, given all the others."""

    linear: tuple[str, ...]
    gram: sp.ImmutableMatrix


def conditional_error(gram: sp.Matrix, k: int, sigma: sp.Symbol) -> sp.Expr:
    """The standard error of a linear estimate, if its columns were exact."""
    return sigma / sp.sqrt(schur_complement(gram[:-1, :-1], k))


def is_joint_model(model: object) -> bool:
    from halfmax.joint.model import JointModel, is_joint

    return isinstance(model, JointModel) or (isinstance(model, str) and is_joint(model))


class JointAlgebra(Algebra):
    """Stream S has the response `y_S`, the mean `mu_S`, the residual `r_S` and the noise `sigma_S`.

    A model without inputs has one observation of each stream for each subject, and sums run over the subjects. With
    inputs, a formula is one subject's part, and sums run over its points, where `w_S` is 0 if S was not observed and
    `n_S` counts those where it was. The sums of an estimate run over every subject's points.
    """

    def __init__(self, model: object, fixed: Fixed = (), by: Names = ()) -> None:
        from halfmax.joint.model import as_joint_model

        self.model = joint = as_joint_model(model)  # type: ignore[arg-type]
        ready = {declaration.name: declaration for declaration in JOINT_CATALOGUE}
        self.declaration = ready[joint.origin] if isinstance(joint.origin, str) else JointDeclaration(**joint.origin)
        self.structure, means = analyse_joint(self.declaration)
        self._hold(fixed)
        self.means = {stream: self.with_fixed(mean) for stream, mean in means.items()}
        self.responses, self.sigmas, self.weights = (
            {stream: self.unused(f"{letter}_{stream}") for stream in means} for letter in ("y", "sigma", "w")
        )
        self.weights = self.weights if joint.inputs else dict.fromkeys(means, sp.S.One)
        varying = (*self.responses.values(), *(self.weights.values() if joint.inputs else ()))
        self.symbols |= {s.name: s for s in (*varying, *self.sigmas.values())}
        self.per_point = (*(self.structure.inputs or map(symbol, joint.per_subject)), *varying)
        # What differs among the observations of all the subjects.
        self.per_observation = tuple(dict.fromkeys([*self.per_point, *map(symbol, joint.per_subject)]))
        self.counts = {stream: self.unused(f"n_{stream}") if joint.inputs else PointSum(1) for stream in means}
        self._choose(by, list(self.sigmas.values()))
        self.own = tuple(name for name, by in self.coordinates.items() if by.parameter in joint.per_subject)
        self.shared = tuple(name for name in self.mean_parameters if name not in self.own)

    @property
    def provided(self) -> dict[str, sp.Expr]:
        residuals = {f"r_{stream}": self.responses[stream] - mean for stream, mean in self.means.items()}
        counts = {"n": PointSum(1)} | {f"n_{stream}": count for stream, count in self.counts.items()}
        return {f"mu_{stream}": mean for stream, mean in self.means.items()} | residuals | counts

    @property
    def variables(self) -> Variables:
        positive = self.positive | {s for s in (*self.weights.values(), *self.counts.values()) if s.is_Symbol}
        fractions = [symbol(name) for name in self.declaration.fractions]
        return Variables(self.per_point, positive, fractions, len(self.parameters) + 2)

    @property
    def _weight_symbols(self) -> list[sp.Symbol]:
        return list(self.weights.values()) if self.model.inputs else []

    def is_summed(self, *names: str) -> bool:
        """Whether the entry for these parameters is a sum, and not one subject's single term."""
        return bool(self.model.inputs) or not set(names) & set(self.own)

    @cached_property
    def slopes(self) -> dict[str, dict[str, sp.Expr]]:
        """By stream and then by parameter."""
        return {
            stream: {name: self.slope(mean, name) for name in self.parameters} for stream, mean in self.means.items()
        }

    def over_streams(self, terms: dict[str, sp.Expr], summed: bool) -> sp.Expr:
        """Each stream's term, over its variance."""
        weighted = {stream: self.weights[stream] * term for stream, term in terms.items() if term != 0}
        return sp.Add(*((PointSum(t) if summed else t) / self.sigmas[s] ** 2 for s, t in weighted.items()))

    def _residual(self, stream: str) -> sp.Expr:
        return self.responses[stream] - self.means[stream]

    def stream_of(self, noise: str) -> str:
        return next(stream for stream, sigma in self.sigmas.items() if sigma == self.noises[noise].symbol)

    def _score_entry(self, name: str) -> sp.Expr:
        if name in self.noises:
            stream = self.stream_of(name)
            squares = PointSum(self.weights[stream] * self._residual(stream) ** 2)
            return noise_score(self.noises[name], self.counts[stream], squares)
        return self.over_streams({s: self._residual(s) * J[name] for s, J in self.slopes.items()}, self.is_summed(name))

    @cached_property
    def score(self) -> dict[str, sp.Expr]:
        return {name: self._score_entry(name) for name in self.parameters}

    def _expected(self, a: str, b: str, summed: bool) -> sp.Expr:
        return self.over_streams({stream: J[a] * J[b] for stream, J in self.slopes.items()}, summed)

    def _expected_entry(self, first: str, second: str) -> sp.Expr:
        if first == second and first in self.noises:
            return noise_information(self.noises[first], self.counts[self.stream_of(first)])
        return self._expected(first, second, self.is_summed(first, second))

    def _residual_term(self, first: str, second: str) -> sp.Expr:
        by = self.coordinates[second]
        bends = {s: self._residual(s) * by.derivative(J[first]) for s, J in self.slopes.items()}
        return self.over_streams(bends, self.is_summed(first, second))

    def eliminated(self, block: sp.Matrix, a: str, b: str) -> sp.Expr:
        """What a subject's block leaves for two shared parameters, once its own are eliminated."""
        own, (i, j) = list(map(self.index, self.own)), map(self.index, (a, b))
        if len(own) == 1:
            return block[i, j] - block[i, own[0]] * block[own[0], j] / block[own[0], own[0]]
        return determinant(block.extract([*own, i], [*own, j])) / (determinant(block.extract(own, own)) if own else 1)

    def _profiles_of_the_mean(self) -> dict[str, sp.Expr]:
        """For each shared parameter. With inputs it is that of a study of one subject."""
        names, inputs = self.mean_parameters, bool(self.model.inputs)
        block = sp.Matrix([[self._expected(a, b, inputs) for b in names] for a in names])
        left = sp.Matrix([[self.eliminated(block, a, b) for b in self.shared] for a in self.shared])
        left = left if inputs else left.applyfunc(PointSum)
        return {name: schur_complement(left, k) for k, name in enumerate(self.shared)}

    def _stream_fit(self, stream: str) -> StreamFit:
        mean, weight = self.means[stream], self.weights[stream]
        linear = self._linear_in(mean, [name for name in self.free if name not in self.model.per_subject])
        columns, y = linear_columns(mean, linear), self.responses[stream]
        return StreamFit(linear, sums_of_products(columns, y, lambda term: total(weight * term, self.per_observation)))

    @cached_property
    def stream_fits(self) -> dict[str, StreamFit]:
        """By stream, for those that are linear in a shared parameter."""
        return {stream: fit for stream in self.means if (fit := self._stream_fit(stream)).linear}

    @cached_property
    def closed_forms(self) -> dict[str, tuple[str, int]]:
        """Each estimate's stream and place. It is called "Y:E0" where several streams are linear in E0."""
        found = [(name, stream, k) for stream, fit in self.stream_fits.items() for k, name in enumerate(fit.linear)]
        names = [name for name, _, _ in found]
        return {name if names.count(name) == 1 else f"{stream}:{name}": (stream, k) for name, stream, k in found}

    @cached_property
    def estimates(self) -> dict[str, sp.Expr]:
        """The second of two stages: least squares on one stream, given the parameters that it is not linear in."""
        return {name: linear_estimate(self.stream_fits[s].gram, k) for name, (s, k) in self.closed_forms.items()}

    @cached_property
    def conditional_se(self) -> dict[str, sp.Expr]:
        """The standard errors of `estimates`, if what they are given were exact."""
        fits = self.stream_fits
        return {name: conditional_error(fits[s].gram, k, self.sigmas[s]) for name, (s, k) in self.closed_forms.items()}

    def first_stage(self, second: str) -> dict[sp.Symbol, sp.Expr]:
        """The subjects' own parameters that one observation of a stream other than `second` gives exactly."""
        own = {self.coordinates[name].symbol for name in self.own}
        solved: dict[sp.Symbol, sp.Expr] = {}
        for stream, mean in () if self.model.inputs else self.means.items():
            left = mean.xreplace(solved)
            unknown = left.free_symbols & own
            if stream != second and len(unknown) == 1 and not mean.has(*map(symbol, self.stream_fits[second].linear)):
                solved |= _only_solution(left - self.responses[stream], unknown.pop())
        return {s: value for s, value in solved.items() if self.means[second].has(s)}

    def answer(self, quantity: str, names: list[str]) -> tuple[sp.Expr, dict[str, sp.Expr]]:
        """The right answer for `halfmax check`, and what each likely misunderstanding would give."""
        if quantity == "jacobian":
            stream, _, name = names[0].rpartition(":")
            using = [s for s, slopes in self.slopes.items() if slopes[name] != 0]
            if not stream and len(using) != 1 and name not in self.noises:
                raise InputError(f"Say which stream's derivative by {name} it is, as {self.model.streams[-1]}:{name}.")
            ours = self.slopes[self.model.streams[self.model.stream(stream or [*using, *self.means][0])]][name]
            return ours, {"The sign is wrong for the mean's derivative: yours is that of the residual.": -ours}
        place = tuple(map(self.index, names))
        if quantity == "score":
            ours = self.score[names[0]]
            return ours, {"The sign is wrong: yours is the gradient of the negative log-likelihood.": -ours}
        if quantity in ("information", "observed_information"):
            expected, observed = self.information[place], self.observed_entry(*names)
            alone = {
                f"Yours has the stream {stream} alone.": self.over_streams(
                    {stream: J[names[0]] * J[names[1]]}, self.is_summed(*names)
                )
                for stream, J in self.slopes.items()
            }
            return expected if quantity == "information" else observed, {
                "Yours is the expected information, without the term in the residuals.": expected,
                "Yours is the observed information, not the expected.": observed,
                **alone,
            }
        if quantity != "profile_information" or names[0] in self.own:
            raise InputError(
                "In a joint model, check a derivative, a score, an information, or a shared parameter's estimate or "
                "profile information."
            )
        ours = self.profile_information[names[0]]
        return ours, {
            "Yours is the plain information: the other parameters' share has not been removed.": self.information[
                place * 2
            ],
            "Yours is the reciprocal, which is the variance.": 1 / ours,
        }

    @property
    def indices(self) -> dict[str, str]:
        subject, point = self.index_letters[0], self.index_letters[1]
        varying = dict.fromkeys(self.per_point, subject + point if self.model.inputs else subject)
        counts = [count for count in self.counts.values() if count.is_Symbol]
        own = dict.fromkeys([*map(symbol, self.model.per_subject), *counts], subject)
        return {s.name: index for s, index in (varying | own).items()}

    def _unsummed(self, expression: sp.Expr) -> str:
        of_the_study = expression in (*self.estimates.values(), *self.conditional_se.values())
        return self.index_letters[0] if self.model.inputs and not of_the_study else ""

    @cached_property
    def sheet(self) -> Sheet:
        from halfmax.derive.joint_show import joint_sheet

        return bounded(lambda: joint_sheet(self))


def _only_solution(equation: sp.Expr, unknown: sp.Symbol) -> dict[sp.Symbol, sp.Expr]:
    with suppress(NotImplementedError, TimeoutError):
        roots = within(_SOLVING_SECONDS, lambda: sp.solve(equation, unknown))
        # SymPy may answer with functions that formulas do not have, such as Lambert's.
        if len(roots) == 1 and all(isinstance(f, sp.exp | sp.log) for f in roots[0].atoms(sp.Function)):
            return {unknown: roots[0]}
    return {}
