"""Standard errors from the information's blocks, without ever forming the whole matrix.

Matrices are (K, K, P, subjects) and vectors (K, P, subjects), by the logarithm of each positive parameter.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.kernel.statistics import differenced
from halfmax.lazy import cached_property
from halfmax.solver.plan import ORDER_GAP

# A variance this large, outright or beside that with the other parameters known, leaves a parameter undetermined.
_VAGUE, _REDUNDANT = 1e6, 1e11
_GENTLE, HELD = 1e-10, 1e200  # ridges: one that only keeps a pivot from 0, and one that holds a parameter
# Ridges for parameters that have met, and that have run off. A tighter one would understate the others' errors.
_TETHER, _LOOSE_TETHER = 1e-2, 1e-7
_TETHERED = 10.0  # a variance that the tether cuts by this factor is set by it, and not by the data
ROUNDING = 1e-14  # share of a diagonal entry, below which what elimination leaves of it is noise
_NOT_RUN_OFF = 8.0  # in logarithms from the typical size


def product(first: Array, *others: Array) -> Array:
    for other in others:
        first = np.einsum("ab...,bc...->ac...", first, other)
    return first


def transposed(matrix: Array) -> Array:
    return matrix.swapaxes(0, 1)


def diagonal(matrix: Array) -> Array:
    return np.asarray(np.einsum("aa...->a...", matrix))


@cache
def _places(size: int) -> Indices:
    high, low = np.maximum(*np.indices((size, size))), np.minimum(*np.indices((size, size)))
    return np.asarray(1 + size + high * (high + 1) // 2 + low)


def unpacked(sums: Array, observed: bool = False) -> Array:
    """The information in a kernel's rows."""
    size = round(len(sums) ** 0.5) - 1
    return np.asarray(sums[_places(size) + observed * (size * (size + 1) // 2)])


def differenced_information(problem: Problem, state: State) -> Array:
    """The observed information, where the kernels have no second derivatives."""
    values, positive = state.values.transpose(2, 0, 1), problem.positive[:, None, None]

    def score(move: Array) -> Array:
        moved = values * np.exp(move * positive) + move * ~positive
        return problem.sums(state._replace(values=moved.transpose(1, 2, 0)), wanted=1 + np.arange(len(values)))

    return -differenced(score, 0 * values, np.sqrt(_units(problem, values)))


def sweep(matrix: Array, index: Indices, ridge: Array) -> Array:
    """Minus the inverse of these rows' block, their regression on the rest, and the rest's Schur complement."""
    matrix = matrix.copy("K")
    for k in index:
        pivot = np.maximum(matrix[k, k], 0) + ridge[k]
        column = matrix[k] / pivot
        pivot_row = matrix[k].copy("K")
        for row, share in zip(matrix, column, strict=True):
            row -= share * pivot_row
        matrix[k] = matrix[:, k] = column
        matrix[k, k] = -1 / pivot
    return matrix


@dataclass(frozen=True)
class Blocks:
    """A subject's parameters, shared ones included, have the covariance within + lift shared lift'.

    Where a likelihood has parameters of its own to estimate, by_noise by_noise' adds to that.

    The fields have the moving parameters alone, a subject's own first. A plain fit needs only `variance`.
    """

    levels: tuple[Indices, Indices]
    swept: Array
    left: Array
    inverse: Array
    variance: Array  # that covariance's diagonal
    by_noise: Array | None = None  # (K, own parameters, P, subjects): how they follow a likelihood's own

    def _placed(self, block: Array, rows: int, columns: int) -> Array:
        full = np.zeros_like(block, shape=(len(self.variance),) * 2 + block.shape[2:])
        full[self.levels[rows][:, None], self.levels[columns]] = block
        return full

    @cached_property
    def within(self) -> Array:
        """The covariance of a subject's own parameters, with the shared ones known."""
        count = self.levels[0].size
        return self._placed(-self.swept[:count, :count], 0, 0)

    @cached_property
    def lift(self) -> Array:
        """How they all follow the shared ones."""
        own, shared = self.levels
        lift = self._placed(-self.swept[: own.size, own.size :], 0, 1)
        lift[shared, shared] = 1
        return lift

    @cached_property
    def schur(self) -> Array:
        """(K, K, P, 1): the information left for the shared ones."""
        return self._placed(self.left, 1, 1)

    @cached_property
    def shared(self) -> Array:
        """Its inverse."""
        return self._placed(self.inverse, 1, 1)


def eliminate(problem: Problem, information: Array, ridge: Array) -> Blocks:
    """`ridge` is added to the diagonal. A huge one holds a parameter."""
    (own, shared), count = problem.levels, problem.levels[0].size
    moving, raw = np.concatenate(problem.levels), abs(diagonal(information))
    swept = sweep(information[moving[:, None], moving], np.arange(count), ridge[own] + ROUNDING * raw[own])
    left, cross = swept[count:, count:].sum(-1, keepdims=True), swept[:count, count:]
    inverse = -sweep(left, np.arange(shared.size), ridge[shared, :, :1] + ROUNDING * raw[shared].sum(-1, keepdims=True))
    variance = np.zeros_like(raw)
    variance[shared] = diagonal(inverse)
    variance[own] = np.einsum("ab...,ab...->a...", product(cross, inverse), cross) - diagonal(swept)[:count]
    return Blocks(problem.levels, swept, left, inverse, variance)


def _with_noise_unknown(blocks: Blocks, information: Array) -> Blocks:
    """`information` has a column for each of the likelihoods' own parameters, and their rows after the model's."""
    crossed, own = np.split(information, [len(blocks.variance)])
    pooled = product(transposed(blocks.lift), crossed).sum(-1, keepdims=True)
    follows = product(blocks.within, crossed) + product(blocks.lift, product(blocks.shared, pooled))
    left = (own - product(transposed(crossed), follows)).sum(-1, keepdims=True)
    for k in range(len(left)):  # one at a time. A part of the noise that has gone to 0 is held there.
        root = np.sqrt(np.maximum(left[k, k], 0) + _GENTLE)
        follows[:, k], column = follows[:, k] / root, left[k] / root
        follows[:, k + 1 :] -= follows[:, k, None] * column[k + 1 :]
        left = left - column * column[:, None]
    follows[~np.isfinite(follows)] = 0
    return replace(blocks, variance=blocks.variance + (follows**2).sum(1), by_noise=follows)


def _units(problem: Problem, values: Array) -> Array:
    """The square of a large change in each coordinate."""
    if problem.positive.all():
        return np.ones((len(values), 1, 1))
    sizes = np.maximum(abs(values), problem.typical[:, None, None])
    sizes[problem.positive] = 1
    return np.asarray(np.square(sizes, out=sizes))


def on_bound(problem: Problem, values: Array) -> Flags:
    return np.asarray((values <= problem.box[0, :, None, None]) | (values >= problem.box[1, :, None, None]))


def on_users_bound(problem: Problem, values: Array) -> Flags:
    return np.asarray((values == problem.bounds[0, :, None, None]) | (values == problem.bounds[1, :, None, None]))


def _loose(problem: Problem, values: Array) -> Flags:
    return np.asarray(~on_bound(problem, values) & problem.free.T.copy()[:, None])


def gentle_ridge(problem: Problem, state: State) -> Array:
    values = problem.by_parameter(state.values)
    return np.asarray(np.where(_loose(problem, values), _GENTLE / _units(problem, values), HELD))


def raw_information(problem: Problem, information: Array) -> Array:
    """Each parameter's, with all the others known."""
    raw = diagonal(information).copy("K")
    for k in problem.levels[1]:
        raw[k] = raw[k].sum(-1, keepdims=True)
    return raw


def redundant(problem: Problem, information: Array, variance: Array) -> Flags:
    raw = raw_information(problem, information)
    return np.asarray((variance * raw > _REDUNDANT) | (raw == 0))


class Errors(NamedTuple):
    information: Array  # expected, at `sigma`
    blocks: Blocks
    variance: Array  # as for a curve, and unlike that of `blocks`, it leaves a nonlinear parameter on a bound free
    sigma: Array  # (P, streams): as given, or else sqrt(RSS/df). Under likelihoods, a factor on the noise.
    df: Array  # (P, streams): the points, less each parameter's share in fitting them
    own_df: Array  # the same, less the subjects' own parameters alone
    vague: Flags  # has run off, or is undetermined
    merged: Flags  # has met its partner in an order
    regular: Flags  # is free, and none of those, and off its bounds


def errors(problem: Problem, state: State) -> Errors:
    with np.errstate(all="ignore"):
        estimating = bool(problem.estimated.any())
        by_stream = problem.sums(state, estimating, _places(len(problem.own)))
        values = problem.by_parameter(state.values)
        loose, size = _loose(problem, values), _units(problem, values)
        ridge = np.where(loose, _GENTLE / size, HELD)
        information = by_stream.sum(0) if estimating else by_stream
        blocks = eliminate(problem, information, ridge)
        variance, merged = blocks.variance, np.zeros_like(loose)
        for a, b in problem.pairs:
            gap = state.values[..., b] - state.values[..., a]
            merged[[a, b]] |= (gap < 3 * ORDER_GAP * abs(state.values[..., b])) & loose[a] & loose[b]
        for order, side, keeping in problem.orders:
            merged[keeping] |= (side * order.margin(*state.values.transpose(2, 0, 1)) < 3 * ORDER_GAP) & loose[keeping]
        vague = loose & (~(variance < _VAGUE * size) | redundant(problem, information, variance))
        if (vague | merged).any():
            # A loose tether leaves free any combination of them that the data determine.
            ridge = np.where(merged, _TETHER / size, np.where(vague, _LOOSE_TETHER / size, ridge))
            blocks = eliminate(problem, information, ridge)
            vague |= loose & (variance > _TETHERED * blocks.variance) & ~merged.any((0, 2), keepdims=True)
            for a, b in problem.pairs:  # where two rates meet, slopes cancel and nothing has run off
                vague &= ~(
                    merged[a]
                    & (abs(np.log(state.values / problem.typical)).transpose(2, 0, 1) < _NOT_RUN_OFF)
                    & (problem.own == problem.own[b])[:, None, None]
                )

        sigma, n = problem.known_sigma + np.zeros(state.precision.shape), problem.counted(state)
        df, own_df = n.copy(), n.copy()
        if estimating:
            followed = product(blocks.lift, blocks.shared, transposed(blocks.lift))
            for r in np.flatnonzero(problem.streams):
                own_df[:, r] -= np.einsum("abps,abps->p", by_stream[r], blocks.within)
                df[:, r] = own_df[:, r] - np.einsum("abps,abps->p", by_stream[r], followed)
            if problem.streams.sum() == 1:
                df[:, problem.streams] = n[:, problem.streams] - (problem.measured - problem.df)
            sigma = np.where(problem.estimated, problem.sigma_on(state, np.maximum(df, 0.5)), sigma)
            scale = np.where(problem.streams, sigma**-2 / state.precision, 0)
            information = np.einsum("rabps,pr->abps", by_stream, scale)
            blocks = eliminate(problem, information, ridge)
        freed = blocks
        if (bounded := (problem.free & problem.nonlinear).T[:, None] & on_users_bound(problem, values)).any():
            freed = eliminate(problem, information, np.where(bounded, _LOOSE_TETHER / size, ridge))
        if estimating and isinstance(problem, LikelihoodProblem):
            by_noise = problem.noise_information(state.with_noise_held(np.where(problem.streams, sigma, 1.0)))
            moving = problem.estimated[problem.noise_stream]
            by_noise = by_noise[np.r_[np.ones(len(values), bool), moving]][:, moving]
            blocks, freed = (_with_noise_unknown(own, by_noise) for own in (blocks, freed))
        variance = freed.variance
    return Errors(information, blocks, variance, sigma, df, own_df, vague, merged & ~vague, loose & ~vague & ~merged)


def carried_variance(first: Errors, second: Errors) -> Array:
    """The second stage's variances, with the first stage's error carried through it by the delta method.

    That error has a part that is each subject's alone, and a part from the first stage's shared parameters.
    """
    earlier, later = first.blocks, second.blocks
    early, late = np.concatenate(earlier.levels), np.concatenate(later.levels)
    (early_within, early_lift), (late_within, late_lift) = (
        (blocks.within[moving[:, None], moving], blocks.lift[moving[:, None], blocks.levels[1]])
        for blocks, moving in ((earlier, early), (later, late))
    )
    crossed, variance = -second.information[late[:, None], early], second.variance.copy("K")
    with np.errstate(all="ignore"):
        on_own, on_shared = product(late_within, crossed), product(later.inverse, transposed(late_lift), crossed)
        pooled = product(on_shared, early_within, transposed(on_shared)).sum(-1, keepdims=True)
        common = product(on_own, early_lift) + product(late_lift, product(on_shared, early_lift).sum(-1, keepdims=True))
        variance[late] += (
            (product(on_own, early_within) * (on_own + 2 * product(late_lift, on_shared))).sum(1)
            + (product(late_lift, pooled) * late_lift).sum(1)
            + (product(common, earlier.inverse) * common).sum(1)
        )
    return variance
