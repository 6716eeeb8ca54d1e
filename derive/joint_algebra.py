"""A joint model's likelihood, score and information blocks, to read and to check against."""

from contextlib import suppress
from functools import cached_property

import sympy as sp

from halfmax.derive.algebra import Algebra, Fixed, Names, Stream
from halfmax.derive.budget import within
from halfmax.derive.calculus import Calculus, Mean, schur_complement, schur_entry
from halfmax.derive.dynamic_catalogue import ready_made
from halfmax.derive.joint import JointDeclaration, analyse_joint
from halfmax.derive.joint_show import joint_sheet
from halfmax.derive.parse import symbol
from halfmax.derive.points import PointSum, total
from halfmax.derive.projection import Projection, conditional_error, linear_estimate, project
from halfmax.derive.sheet import Sheet

_SOLVING_SECONDS = 3.0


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
        self.declaration = (
            ready_made(joint.origin) if isinstance(joint.origin, str) else JointDeclaration(**joint.origin)
        )
        self.structure, means = analyse_joint(self.declaration)
        self._hold(fixed)
        y, sigma, w, n = ({name: self.unused(f"{s}_{name}") for name in means} for s in ("y", "sigma", "w", "n"))
        varying = (*y.values(), *(w.values() if joint.inputs else ()))
        if not joint.inputs:
            w, n = dict.fromkeys(means, sp.S.One), dict.fromkeys(means, PointSum(1))
        self.symbols |= {s.name: s for s in (*varying, *sigma.values())}
        self.per_point = (*(self.structure.inputs or map(symbol, joint.per_subject)), *self.solved, *varying)
        # What differs among the observations of all the subjects.
        self.per_observation = tuple(dict.fromkeys([*self.per_point, *map(symbol, joint.per_subject)]))
        self._choose(by, list(sigma.values()))
        self.streams = {
            name: Stream(
                Mean(self.with_fixed(mean), self._derivatives, tidied=1), y[name], w[name], sigma[name], n[name]
            )
            for name, mean in means.items()
        }
        self.own = tuple(name for name, by in self.coordinates.items() if by.parameter in joint.per_subject)
        self.shared = tuple(name for name in self.mean_parameters if name not in self.own)

    @property
    def provided(self) -> dict[str, sp.Expr]:
        names = {"n": PointSum(1)}
        for name, stream in self.streams.items():
            names |= {f"mu_{name}": stream.mean.value, f"r_{name}": stream.residual, f"n_{name}": stream.count}
        return names

    def is_summed(self, *names: str) -> bool:
        return bool(self.model.inputs) or not set(names) & set(self.own)

    def _total(self, stream: Stream, term: sp.Expr) -> sp.Expr:
        """Nothing goes in front of the sum, since any of the mean's parameters might be a subject's own."""
        return stream.count if term == 1 else PointSum(term)

    def eliminated(self, block: sp.Matrix) -> sp.Matrix:
        """What a subject's block of the information leaves for the shared parameters, once its own are eliminated."""
        own, shared = (list(map(self.index, names)) for names in (self.own, self.shared))
        return sp.Matrix([[schur_entry(block, own, a, b) for b in shared] for a in shared])

    def _profiles_of_the_mean(self) -> dict[str, sp.Expr]:
        """For each shared parameter. With inputs it is that of a study of one subject."""
        inputs = bool(self.model.inputs)
        left = self.eliminated(self._matrix(Calculus.expected_information, self.mean_parameters, summed=inputs))
        left = left if inputs else left.applyfunc(PointSum)
        return {name: schur_complement(left, k) for k, name in enumerate(self.shared)}

    def _stream_fit(self, stream: Stream) -> Projection:
        linear = self._linear_in(stream.mean.value, [name for name in self.free if name not in self.model.per_subject])
        return project(stream.mean.value, linear, stream.y, lambda term: total(stream.w * term, self.per_observation))

    @cached_property
    def stream_fits(self) -> dict[str, Projection]:
        """Each stream's least squares for the shared parameters that it is linear in, if any, given all the others."""
        return {name: fit for name, stream in self.streams.items() if (fit := self._stream_fit(stream)).linear}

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
        return {
            name: conditional_error(self.stream_fits[s].gram, k, self.streams[s].sigma)
            for name, (s, k) in self.closed_forms.items()
        }

    def first_stage(self, second: str) -> dict[sp.Symbol, sp.Expr]:
        """The subjects' own parameters that one observation of a stream other than `second` gives exactly."""
        own = {self.coordinates[name].symbol for name in self.own}
        solved: dict[sp.Symbol, sp.Expr] = {}
        for name, stream in () if self.model.inputs else self.streams.items():
            mean = stream.mean.value
            left = mean.xreplace(solved)
            unknown = left.free_symbols & own
            if name != second and len(unknown) == 1 and not mean.has(*map(symbol, self.stream_fits[second].linear)):
                solved |= _only_solution(left - stream.y, unknown.pop())
        return {s: value for s, value in solved.items() if self.streams[second].mean.value.has(s)}

    @property
    def indices(self) -> dict[str, str]:
        subject, point = self.index_letters[0], self.index_letters[1]
        varying = dict.fromkeys(self.per_point, subject + point if self.model.inputs else subject)
        counts = [stream.count for stream in self.streams.values() if stream.count.is_Symbol]
        own = dict.fromkeys([*map(symbol, self.model.per_subject), *counts], subject)
        return {s.name: index for s, index in (varying | own).items()}

    def _unsummed(self, expression: sp.Expr) -> str:
        of_the_study = expression in (*self.estimates.values(), *self.conditional_se.values())
        return self.index_letters[0] if self.model.inputs and not of_the_study else ""

    def _sheet(self) -> Sheet:
        return joint_sheet(self)


def _only_solution(equation: sp.Expr, unknown: sp.Symbol) -> dict[sp.Symbol, sp.Expr]:
    with suppress(NotImplementedError, TimeoutError):
        roots = within(_SOLVING_SECONDS, lambda: sp.solve(equation, unknown))
        # SymPy may answer with functions that formulas do not have, such as Lambert's.
        if len(roots) == 1 and all(isinstance(f, sp.exp | sp.log) for f in roots[0].atoms(sp.Function)):
            return {unknown: roots[0]}
    return {}
