"""A population's parameters as one vector, the *position*, in whose coordinates a step of 1 is a large change.

It has the typical values, then the likelihoods' own parameters, and then the entries of L, the Cholesky factor of the
effects' covariance. A typical value has the block solver's coordinate. The rest are *spreads*, and are a unit times
sinh(coordinate): a large one moves by factors, and 0 is within reach.
"""

from dataclasses import dataclass, replace

import numpy as np

from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.population.variation import Blocks
from halfmax.solver.blocks.effects import Effects
from halfmax.solver.coordinates import FRACTION, IDENTITY, POSITIVE
from halfmax.solver.single import Order

_EFFECT_UNIT, _NOISE_UNIT = 0.02, 0.1  # as shares of a parameter's size, and of the noise's usual start
_LEAST_NOISE = 1e-7  # in its unit. The kernels take its logarithm, so this stands for 0.
_WIDEST_EFFECT, _WIDEST_SPREAD = 20.0, 1e6  # as an SD of logarithms or logits, and for any other in its unit


@dataclass(frozen=True, eq=False)
class Chart:
    problem: LikelihoodProblem
    blocks: Blocks
    held: Array | None = None  # the values of any that are fixed beyond what the problem says, and NaN for the rest

    @cached_property
    def random(self) -> tuple[str, ...]:
        return tuple(name for block in self.blocks for name in block)

    @cached_property
    def place(self) -> Indices:
        """Each effect's parameter."""
        return np.array(list(map(self.problem.model.index, self.random)))

    @cached_property
    def entries(self) -> tuple[Indices, Indices]:
        """The row and column of each entry of L that is estimated."""
        block = np.arange(len(self.blocks)).repeat(list(map(len, self.blocks)))
        row, column = np.nonzero(np.tril(block[:, None] == block))
        return row, column

    @cached_property
    def typical(self) -> slice:
        return slice(0, len(self.problem.own))

    @cached_property
    def noise(self) -> slice:
        return slice(self.typical.stop, self.typical.stop + self.problem.noise_stream.size)

    @cached_property
    def factor(self) -> slice:
        return slice(self.noise.stop, self.noise.stop + self.entries[0].size)

    @property
    def size(self) -> int:
        return int(self.factor.stop)

    @cached_property
    def moved(self) -> Indices:
        """For each coordinate, the parameter of a subject that it moves."""
        return np.append(np.arange(self.noise.stop), self.place[self.entries[0]])

    @cached_property
    def column(self) -> Indices:
        """And 0 if it does so for all alike, or else the number of the z by which it does."""
        return np.append(np.zeros(self.noise.stop, int), 1 + self.entries[1])

    @cached_property
    def transform(self) -> Indices:
        known = traits(self.problem.model)
        return np.select([known.positive, known.fraction], [POSITIVE, FRACTION], IDENTITY)[self.place]

    @cached_property
    def effect_sizes(self) -> Array:
        """For each effect, an SD that would be large."""
        return np.where(self.transform == IDENTITY, self.problem.typical[self.place], 1.0)

    @cached_property
    def unit(self) -> Array:
        spreads = _NOISE_UNIT * self.problem.noise_starts[0], _EFFECT_UNIT * self.effect_sizes[self.entries[0]]
        return np.concatenate([self.problem.typical, *spreads])

    @cached_property
    def is_log(self) -> Flags:
        return np.pad(self.problem.positive, (0, self.size - self.typical.stop))

    def values(self, position: Array) -> Array:
        """Along the last axis."""
        with np.errstate(over="ignore"):
            return np.where(self.is_log, np.exp(position), self.unit * np.sinh(position))

    def position(self, values: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.is_log, np.log(values), np.arcsinh(values / self.unit))

    @cached_property
    def box(self) -> Array:
        """(2, coordinates). A column of L may change its sign, which changes nothing."""
        problem, ends = self.problem, np.outer([-1, 1], _WIDEST_SPREAD * self.unit)
        # What only a later stage uses has no value yet.
        given = np.where(np.isnan(problem.values[0]), problem.typical / 2, problem.values[0])
        ends[:, self.typical] = np.where(problem.moving, problem.box[:2], given)
        ends[0, self.noise] = _LEAST_NOISE * self.unit[self.noise]
        known = ~problem.estimated[problem.noise_stream]
        ends[:, self.noise][:, known] = problem.noise_starts[0, known]
        ends[:, self.factor][:, self.transform[self.entries[0]] != IDENTITY] = [[-_WIDEST_EFFECT], [_WIDEST_EFFECT]]
        return self.position(ends if self.held is None else np.where(np.isnan(self.held), ends, self.held))

    @cached_property
    def free(self) -> Flags:
        return np.asarray(self.box[0] < self.box[1])

    @cached_property
    def is_bounded(self) -> Flags:
        """(2, coordinates): by the user."""
        own = self.problem.bounds != traits(self.problem.model).domains
        return np.pad(own, [(0, 0), (0, self.size - self.typical.stop)])

    @cached_property
    def is_spread(self) -> Flags:
        return np.asarray(np.arange(self.size) >= self.typical.stop)

    @cached_property
    def is_diagonal(self) -> Flags:
        """Of L."""
        return np.pad(self.entries[0] == self.entries[1], (self.factor.start, 0))

    @cached_property
    def has_sheets(self) -> bool:
        """Whether some subject's effects can meet all that was measured of a stream."""
        measured = self.problem.design.measured
        return bool(((measured > 0) & (measured <= self.problem.uses[:, self.place].sum(1)[:, None])).any())

    def row(self, effect: int) -> Indices:
        """The coordinates of an effect's row of L. The last is on the diagonal."""
        return np.asarray(self.factor.start + np.flatnonzero(self.entries[0] == effect))

    def take(self, subjects: Indices) -> "Chart":
        return replace(self, problem=self.problem.take(subjects))

    @cached_property
    def order(self) -> Order:
        """It applies to the typical values."""
        problem = self.problem
        pairs = tuple((a, b) for a, b in problem.pairs.tolist() if problem.moving[a] or problem.moving[b])
        walls = tuple((order.kernels, side) for order, side, _ in problem.orders if order.kernels)
        return Order(len(problem.own), pairs, walls)

    def cholesky(self, values: Array) -> Array:
        """(..., effects, effects), from values along the last axis."""
        found = np.zeros((*values.shape[:-1], self.place.size, self.place.size))
        found[..., *self.entries] = values[..., self.factor]
        return found

    def omega(self, values: Array) -> Array:
        return np.asarray(np.linalg.norm(self.cholesky(values), axis=-1))

    @cached_property
    def _logits(self) -> Indices:
        return np.asarray(self.place[self.transform == FRACTION])

    def normal_scale(self, values: Array) -> Array:
        """The parameters of a subject, as the kernels' derivatives take them and with each effect normal."""
        found, share = values[..., : self.noise.stop].copy(), values[..., self._logits]
        logged = np.r_[self.problem.positive, np.ones(self.problem.noise_stream.size, bool)]
        with np.errstate(divide="ignore"):
            found[..., logged], found[..., self._logits] = np.log(found[..., logged]), np.log(share / (1 - share))
        return found

    def effects(self, position: Array) -> Effects:
        values = self.values(position)
        centre = self.normal_scale(values)[self.place]
        return Effects(values[: self.noise.stop], self.place, self.transform, centre, self.cholesky(values))

    def with_effects(self, effects: Effects, eta: Array) -> Array:
        """(..., model's parameters) of subjects that have these effects, (..., effects)."""
        found, shifted = np.tile(effects.values[self.typical], (*eta.shape[:-1], 1)), effects.centre + eta
        with np.errstate(over="ignore"):
            scales = [np.exp(shifted), 1 / (1 + np.exp(-shifted))]
        found[..., self.place] = np.select([self.transform == POSITIVE, self.transform == FRACTION], scales, shifted)
        return found

    def rates(self, position: Array) -> tuple[Array, Array]:
        """The first and second derivative, by each coordinate, of what the integrals' derivatives are by."""
        value = self.values(position)
        first = np.where(self.is_log, 1, np.hypot(self.unit, value))
        second, share, noise = np.where(self.is_log, 0, value), value[self._logits], value[self.noise]
        for own, slope, bend in (
            (self.noise, 1 / noise, -(noise**-2.0)),
            (self._logits, 1 / (share * (1 - share)), (2 * share - 1) / (share * (1 - share)) ** 2),
        ):
            first[own], second[own] = slope * first[own], slope * second[own] + bend * first[own] ** 2
        return first, second
