"""Nodes and weights for a standard normal distribution, in *levels* that each have several times the nodes of the last.

Few effects take products of Gauss-Hermite rules. Many take importance sampling, on a scrambled Sobol sequence.
"""

from functools import lru_cache
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtri

from halfmax.kernel.contract import Array
from halfmax.kernel.lanes import WIDTH
from halfmax.solver.blocks.nodes import Rule

# By the number of effects, the nodes along each axis at each level after the first.
_ORDERS = {1: (32, 64, 128, 256), 2: (8, 12, 20, 32, 56, 96), 3: (4, 6, 8, 12, 18, 28), 4: (3, 4, 6, 8, 10, 14)}
_SAMPLES = 128, 512, 2048, 8192, 32768
_SEQUENCE = 1 << 16
_TAILS = 1.25  # how far samples are stretched outwards, since a posterior's tails are heavier than its mode says
_NEGLIGIBLE = {1: 1e-60, 2: 1e-30, 3: 1e-12, 4: 1e-11}  # weights, as in the corners of a product


def is_sampled(effects: int) -> bool:
    return effects not in _ORDERS


def level_count(effects: int) -> int:
    return 1 + len(_ORDERS.get(effects, _SAMPLES))


def _gauss_hermite(effects: int, order: int) -> tuple[Array, Array]:
    x, weight = hermegauss(order)
    index = np.indices((order,) * effects).reshape(effects, -1).T
    weights = (weight / weight.sum())[index].prod(1)
    # A posterior is often a thin sheet along the axes, across which a grid that is askew has many more distinct places.
    turn = np.linalg.qr(np.sin(np.arange(1.0, 1 + effects**2) ** 2).reshape(effects, -1))[0]
    kept = weights > _NEGLIGIBLE[effects]
    return x[index[kept]] @ turn, weights[kept]


def _first(effects: int) -> tuple[Array, Array]:
    """About one vector of nodes, which is exact for cubics."""
    if effects < 3:
        return _gauss_hermite(effects, round(WIDTH ** (1 / effects)))
    if effects < 5:
        corners = np.array(list(product((-1.0, 1.0), repeat=effects)))
        if effects == 4:
            return corners, np.ones(WIDTH)
        axes = 2.5**0.5 * np.vstack([np.eye(3), -np.eye(3)])
        return np.vstack([axes, 5**0.5 * corners]), np.r_[np.full(6, 0.16), np.full(8, 0.005)]
    signs = np.ones((1, 1))
    while len(signs) < effects:
        signs = np.block([[signs, signs], [signs, -signs]])
    return np.vstack([signs, -signs])[:, :effects], np.ones(2 * len(signs))


def _samples(effects: int, count: int) -> tuple[Array, Array]:
    """(runs, count, effects) and their weights. Each run has its mirror image in it."""
    from scipy.stats.qmc import Sobol  # which takes as long to import as a small fit takes to run

    normal = ndtri(Sobol(effects, rng=0).random(_SEQUENCE)).reshape(-1, count // 2, effects)
    normal = np.concatenate([normal, -normal], axis=1)
    square = (normal**2).sum(-1)
    stretch = 1 + _TAILS * square / effects**2
    x = normal * stretch[..., None]
    weight = np.exp(square * (1 - stretch**2) / 2) * stretch ** (effects - 1) * (3 * stretch - 2)
    weight /= weight.sum(1, keepdims=True)
    # A run with the exact mean and covariance gives the exact score of a model that is linear in its effects.
    root = np.linalg.cholesky(np.einsum("rn,rna,rnb->rab", weight, x, x))
    return np.asarray(np.linalg.solve(root, x.swapaxes(1, 2)).swapaxes(1, 2), float), weight


@lru_cache(32)
def rule(effects: int, level: int) -> Rule:
    if level and is_sampled(effects):
        x, weight = _samples(effects, _SAMPLES[level - 1])
    else:
        x, weight = _gauss_hermite(effects, _ORDERS[effects][level - 1]) if level else _first(effects)
        spare = -len(x) % WIDTH
        x, weight = np.pad(x, [(0, spare), (0, 0)])[None], np.pad(weight / weight.sum(), (0, spare))[None]
    table = np.concatenate([x, weight[..., None]], axis=2).reshape(-1, WIDTH, effects + 1)
    return Rule(np.ascontiguousarray(table.swapaxes(1, 2)), x.shape[1] // WIDTH)
