"""A joint model's likelihood, score and information blocks, to read and to check against."""

from functools import cached_property
from itertools import combinations_with_replacement

import sympy as sp

from halfmax.derive.algebra import Algebra, Fixed, determinant, schur_complement
from halfmax.derive.budget import bounded
from halfmax.derive.compare import Variables
from halfmax.derive.joint import JointDeclaration, analyse_joint
from halfmax.derive.joint_catalogue import JOINT_CATALOGUE
from halfmax.derive.likelihood import differentiate
from halfmax.derive.parse import symbol
from halfmax.derive.points import PointSum
from halfmax.derive.sheet import Sheet, entry
from halfmax.derive.show import Equations, named_matrix, short_determinants
from halfmax.derive.tidy import tidy
from halfmax.errors import InputError


def is_joint_model(model: object) -> bool:
    from halfmax.joint.model import JointModel, is_joint

    return isinstance(model, JointModel) or (isinstance(model, str) and is_joint(model))


class JointAlgebra(Algebra):
    """Stream S has the response `y_S`, the mean `mu_S`, the residual `r_S` and the noise `sigma_S`.

    A model without inputs has one observation of each stream for each subject, and sums run over the subjects. With
    inputs, a formula is one subject's part, and sums run over its points, where `w_S` is 0 if S was not observed.
    """

    def __init__(self, model: object, fixed: Fixed = ()) -> None:
        from halfmax.joint.model import as_joint_model

        self.model = joint = as_joint_model(model)  # type: ignore[arg-type]
        ready = {declaration.name: declaration for declaration in JOINT_CATALOGUE}
        self.declaration = ready[joint.origin] if isinstance(joint.origin, str) else JointDeclaration(**joint.origin)
        self.structure, means = analyse_joint(self.declaration)
        self._hold(fixed)
        self.own = tuple(name for name in self.parameters if name in joint.per_subject)
        self.shared = tuple(name for name in self.parameters if name not in self.own)
        self.means = {stream: self.with_fixed(mean) for stream, mean in means.items()}
        self.responses, self.sigmas, self.weights = (
            {stream: self.unused(f"{letter}_{stream}") for stream in means} for letter in ("y", "sigma", "w")
        )
        self.weights = self.weights if joint.inputs else dict.fromkeys(means, sp.S.One)
        varying = (*self.responses.values(), *(self.weights.values() if joint.inputs else ()))
        self.symbols |= {s.name: s for s in (*varying, *self.sigmas.values())}
        self.per_point = (*(self.structure.inputs or map(symbol, joint.per_subject)), *varying)

    @property
    def provided(self) -> dict[str, sp.Expr]:
        residuals = {f"r_{stream}": self.responses[stream] - mean for stream, mean in self.means.items()}
        return {f"mu_{stream}": mean for stream, mean in self.means.items()} | residuals | {"n": PointSum(1)}

    @property
    def variables(self) -> Variables:
        positive = {*self.structure.positive, *self.sigmas.values(), *self.weights.values()} - {sp.S.One}
        fractions = [symbol(name) for name in self.declaration.fractions]
        return Variables(self.per_point, positive, fractions, len(self.parameters) + 2)

    def is_summed(self, *names: str) -> bool:
        """Whether the entry for these parameters is a sum, and not one subject's single term."""
        return bool(self.model.inputs) or not set(names) & set(self.own)

    @cached_property
    def slopes(self) -> dict[str, dict[str, sp.Expr]]:
        """By stream and then by parameter."""
        return {
            stream: {name: tidy(differentiate(mean, symbol(name))) for name in self.parameters}
            for stream, mean in self.means.items()
        }

    def over_streams(self, terms: dict[str, sp.Expr], summed: bool) -> sp.Expr:
        """Each stream's term, over its variance."""
        weighted = {stream: self.weights[stream] * term for stream, term in terms.items() if term != 0}
        return sp.Add(*((PointSum(t) if summed else t) / self.sigmas[s] ** 2 for s, t in weighted.items()))

    def _residual(self, stream: str) -> sp.Expr:
        return self.responses[stream] - self.means[stream]

    @cached_property
    def score(self) -> dict[str, sp.Expr]:
        return {
            name: self.over_streams(
                {s: self._residual(s) * J[name] for s, J in self.slopes.items()}, self.is_summed(name)
            )
            for name in self.parameters
        }

    def _expected(self, a: str, b: str, summed: bool) -> sp.Expr:
        return self.over_streams({stream: J[a] * J[b] for stream, J in self.slopes.items()}, summed)

    @cached_property
    def information(self) -> sp.ImmutableMatrix:
        names = self.parameters
        return sp.ImmutableMatrix([[self._expected(a, b, self.is_summed(a, b)) for b in names] for a in names])

    def observed_entry(self, first: str, second: str) -> sp.Expr:
        place = self.index(first), self.index(second)
        bends = {s: self._residual(s) * differentiate(J[first], symbol(second)) for s, J in self.slopes.items()}
        return self.information[place] - self.over_streams(bends, self.is_summed(first, second))

    def eliminated(self, block: sp.Matrix, a: str, b: str) -> sp.Expr:
        """What a subject's block leaves for two shared parameters, once its own are eliminated."""
        own, (i, j) = list(map(self.index, self.own)), map(self.index, (a, b))
        if len(own) == 1:
            return block[i, j] - block[i, own[0]] * block[own[0], j] / block[own[0], own[0]]
        return determinant(block.extract([*own, i], [*own, j])) / (determinant(block.extract(own, own)) if own else 1)

    @cached_property
    def profile_information(self) -> dict[str, sp.Expr]:
        """For each shared parameter. With inputs it is that of a study of one subject."""
        names, inputs = self.parameters, bool(self.model.inputs)
        block = sp.Matrix([[self._expected(a, b, inputs) for b in names] for a in names])
        left = sp.Matrix([[self.eliminated(block, a, b) for b in self.shared] for a in self.shared])
        left = left if inputs else left.applyfunc(PointSum)
        return {name: schur_complement(left, k) for k, name in enumerate(self.shared)}

    def answer(self, quantity: str, names: list[str]) -> tuple[sp.Expr, dict[str, sp.Expr]]:
        """The right answer for `halfmax check`, and what each likely misunderstanding would give."""
        if quantity == "jacobian":
            stream, _, name = names[0].rpartition(":")
            self.index(name)
            using = [s for s, slopes in self.slopes.items() if slopes[name] != 0]
            if not stream and len(using) != 1:
                raise InputError(f"Say which stream's derivative by {name} it is, as {self.model.streams[-1]}:{name}.")
            ours = self.slopes[self.model.streams[self.model.stream(stream or using[0])]][name]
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
                "In a joint model, check a derivative, a score, an information or a shared parameter's profile one."
            )
        ours = self.profile_information[names[0]]
        return ours, {
            "Yours is the plain information: the other parameters' share has not been removed.": self.information[
                place * 2
            ],
            "Yours is the reciprocal, which is the variance.": 1 / ours,
        }

    @cached_property
    def sheet(self) -> Sheet:
        return bounded(self._sheet)

    def _sheet(self) -> Sheet:
        names, inputs, shared = list(self.parameters), bool(self.model.inputs), list(self.shared)
        mu, r = ({stream: self.unused(f"{letter}_{stream}") for stream in self.means} for letter in ("mu", "r"))
        slopes = {s: {n: entry(f"J_{s}", n) if J[n] != 0 else sp.S.Zero for n in names} for s, J in self.slopes.items()}
        block, left = named_matrix("I", names), named_matrix("S", shared)
        likelihood = self.over_streams({s: r[s] ** 2 / 2 for s in r}, inputs)
        likelihood += sp.Add(*(self.unused(f"n_{s}") ** int(inputs) * sp.log(self.sigmas[s]) for s in r))
        information = [
            (block[i, j], self.over_streams({s: J[names[i]] * J[names[j]] for s, J in slopes.items()}, inputs))
            for i, j in combinations_with_replacement(range(len(names)), 2)
        ]
        complements: Equations = [
            (left[i, j], PointSum(short_determinants(self.eliminated(block, shared[i], shared[j]), "I", names)))
            for i, j in combinations_with_replacement(range(len(shared)), 2)
        ]
        over = " (sums are over its points, and w is a point's weight)" if inputs else ""
        fixed = [name if value.is_Symbol else f"{name} = {value}" for name, value in self.fixed.items()]
        title = ": ".join(filter(None, [self.declaration.name, self.declaration.description]))
        title += f" (per subject: {', '.join(self.own) or 'none'}" + f"; fixed: {', '.join(fixed)}" * bool(fixed) + ")"
        return Sheet(
            {
                title: [(mu[stream], mean) for stream, mean in self.means.items()],
                "Residuals": [(r[stream], self.responses[stream] - mu[stream]) for stream in r],
                f"One subject's part of the negative log-likelihood{over}": [(self.unused("L"), likelihood)],
                "Jacobians of the means": [
                    (slopes[s][n], J[n]) for s, J in self.slopes.items() for n in names if J[n] != 0
                ],
                "One subject's score. At the optimum it is 0, or for a shared parameter sums to 0 over the subjects": [
                    (entry("U", n), self.over_streams({s: r[s] * J[n] for s, J in slopes.items()}, inputs))
                    for n in names
                ],
                "One subject's block of the expected information": information,
                "With the subjects' own parameters eliminated (sums are over the subjects)": complements,
                "Profile information (Schur complements)": [
                    (entry("P", name), short_determinants(schur_complement(left, k), "S", shared))
                    for k, name in enumerate(shared)
                ],
            }
        )
