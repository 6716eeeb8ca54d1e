"""Standard errors from the information's blocks, without ever forming the whole matrix.

Matrices are (K, K, P, subjects) and vectors (K, P, subjects), by the logarithm of each positive parameter.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from halfmax.joint.problem import Problem, State
from halfmax.joint.solver import ORDER_GAP, Flags
from halfmax.kernel.contract import Array
from halfmax.solver.plan import Indices

# A variance this large, outright or beside that with the other parameters known, leaves a parameter undetermined.
_VAGUE, _REDUNDANT = 1e6, 1e11
_HELD = 1e200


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


class Blocks(NamedTuple):
    """A subject's parameters, shared ones included, have the covariance within + lift shared lift'."""

    within: Array  # of its own parameters, with the shared ones known
    lift: Array  # how they all follow the shared ones
    schur: Array  # (K, K, P, 1): the information left for the shared ones
    shared: Array  # its inverse
    variance: Array  # that covariance's diagonal


def eliminate(problem: Problem, information: Array, ridge: Array) -> Blocks:
    """`ridge` is added to the diagonal. A huge one holds a parameter."""
    own, shared = problem.moving & problem.own, problem.moving & ~problem.own
    both_own, crossed, both_shared = (
        np.outer(*pair)[..., None, None] for pair in ((own, own), (own, shared), (shared, shared))
    )
    raw = abs(diagonal(information))
    swept = sweep(information, np.flatnonzero(own), ridge + 1e-14 * raw)
    schur = swept.sum(-1, keepdims=True) * both_shared
    inverse = sweep(schur, np.flatnonzero(shared), ridge[..., :1] + 1e-14 * raw.sum(-1, keepdims=True))
    lift = swept * -crossed.astype(float)
    lift[shared, shared] = 1
    within, inverse = np.multiply(swept, -both_own.astype(float), out=swept), -inverse * both_shared
    variance = diagonal(within).copy("K")
    for a, b in np.argwhere(both_shared[..., 0, 0]):
        variance += lift[:, a] * inverse[a, b] * lift[:, b]
    return Blocks(within, lift, schur, inverse, variance)


def units(problem: Problem, state: State) -> Array:
    """A large change in each coordinate."""
    sizes = np.maximum(abs(problem.by_parameter(state.values)), problem.typical[:, None, None])
    sizes[problem.positive] = 1
    return np.asarray(sizes)


def on_bound(problem: Problem, state: State) -> Flags:
    values = problem.by_parameter(state.values)
    return np.asarray((values <= problem.box[0, :, None, None]) | (values >= problem.box[1, :, None, None]))


def gentle_ridge(problem: Problem, state: State) -> Array:
    held = ~problem.free.T[:, None] | on_bound(problem, state)
    return np.asarray(np.where(held, _HELD, 1e-10 / units(problem, state) ** 2))


def redundant(problem: Problem, information: Array, variance: Array) -> Flags:
    raw = diagonal(information).copy("K")
    raw[~problem.own] = raw[~problem.own].sum(-1, keepdims=True)
    return np.asarray((variance * raw > _REDUNDANT) | (raw == 0))


class Errors(NamedTuple):
    information: Array  # expected, at `sigma`
    blocks: Blocks
    sigma: Array  # (P, streams): as given, or else sqrt(RSS/df)
    df: Array  # (P, streams): the points, less each parameter's share in fitting them
    own_df: Array  # the same, less the subjects' own parameters alone
    vague: Flags  # has run off, or is undetermined
    merged: Flags  # has met its partner in an order
    regular: Flags  # is free, and none of those, and off its bounds


def errors(problem: Problem, state: State) -> Errors:
    with np.errstate(all="ignore"):
        by_stream = problem.sums(state, by_stream=True) if problem.estimated.any() else problem.sums(state)[None]
        ridge, size = gentle_ridge(problem, state), units(problem, state)
        information = unpacked(by_stream.sum(0) if len(by_stream) > 1 else by_stream[0])
        blocks = eliminate(problem, information, ridge)
        variance, loose = blocks.variance, ridge < _HELD
        merged = np.zeros_like(loose)
        for a, b in problem.pairs:
            gap = state.values[..., b] - state.values[..., a]
            merged[[a, b]] |= (gap < 3 * ORDER_GAP * abs(state.values[..., b])) & loose[a] & loose[b]
        vague = loose & (~(variance < _VAGUE * size**2) | redundant(problem, information, variance))
        if (vague | merged).any():
            # A loose tether leaves free any combination of them that the data determine.
            ridge = np.where(vague | merged, 1e-2 / size**2, ridge)
            blocks = eliminate(problem, information, ridge)
            for a, b in problem.pairs:  # where two rates meet, slopes cancel and nothing has run off
                vague &= ~(
                    merged[a]
                    & (abs(np.log(state.values / problem.typical)).transpose(2, 0, 1) < 8)
                    & (problem.own == problem.own[b])[:, None, None]
                )

        sigma = np.tile(problem.sigma, (len(state.values), 1))
        own_df = np.tile(problem.design.n * 1.0, (len(state.values), 1))
        df = own_df.copy()
        if problem.estimated.any():
            followed = product(blocks.lift, blocks.shared, transposed(blocks.lift))
            for r in np.flatnonzero(problem.streams):
                own_df[:, r] -= np.einsum("abps,abps->p", unpacked(by_stream[r]), blocks.within)
                df[:, r] = own_df[:, r] - np.einsum("abps,abps->p", unpacked(by_stream[r]), followed)
            if problem.streams.sum() == 1:
                df[:, problem.streams] = problem.df
            rss = np.einsum("psr->pr", state.rss) + problem.least_rss
            sigma = np.where(problem.estimated, np.sqrt(rss / np.maximum(df, 0.5)), sigma)
            scale = np.where(problem.streams, sigma**-2 / state.precision, 0)
            information = unpacked(np.einsum("rkps,pr->kps", by_stream, scale))
            blocks = eliminate(problem, information, ridge)
    return Errors(information, blocks, sigma, df, own_df, vague, merged & ~vague, loose & ~vague & ~merged)


def carried_variance(first: Errors, second: Errors) -> Array:
    """The second stage's variances, with the first stage's error carried through it by the delta method.

    That error has a part that is each subject's alone, and a part from the first stage's shared parameters.
    """
    earlier, later = first.blocks, second.blocks
    with np.errstate(all="ignore"):
        on_own = -product(later.within, second.information)
        on_shared = -product(later.shared, transposed(later.lift), second.information)
        direct, pooled = product(on_own, earlier.within), product(on_shared, earlier.within, transposed(on_shared))
        common = product(on_own, earlier.lift) + product(
            later.lift, product(on_shared, earlier.lift).sum(-1, keepdims=True)
        )
        added = (
            direct * (on_own + 2 * product(later.lift, on_shared))
            + product(later.lift, pooled.sum(-1, keepdims=True)) * later.lift
            + product(common, earlier.shared) * common
        )
    return np.asarray(later.variance + added.sum(1))
