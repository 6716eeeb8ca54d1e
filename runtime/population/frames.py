"""Where the nodes stand: by Laplace's approximation about each mode, moved to the moments that a rule has found.

That adaptation (Naylor and Smith, 1982) is kept relative to Laplace's frame, and so follows the mode as the population
changes. A posterior that is far from normal can stay as it was while its mode jumps, as across the end of a lag. Such a
subject then has a second frame, where the first would be had the mode moved smoothly.
"""

from typing import NamedTuple

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.population.modes import Modes, Solver
from halfmax.solver.blocks.nodes import Frames

_NARROWEST = 0.5  # of Laplace's variance: what adaptation leaves at least, since a coarse rule may see a single node
_JUMP = 3.0  # twice Jeffreys' divergence between two frames
_LEAST_SHARE = 1e-100


class Adaptation(NamedTuple):
    """Of each mode's nodes."""

    shift: Array
    stretch: Array  # lower triangular
    inverse: Array
    made_at: Modes
    irregular: Indices  # the modes of subjects that the first two rules did not settle


class _Normals(NamedTuple):
    centre: Array
    scale: Array
    inverse: Array
    log_height: Array


def _log_det(triangular: Array) -> Array:
    return np.asarray(np.log(np.einsum("uaa->ua", triangular)).sum(1))


def _laplace(modes: Modes) -> _Normals:
    inverse = modes.root().swapaxes(1, 2)
    return _Normals(modes.z, np.asarray(np.linalg.inv(inverse), float), inverse, _log_det(inverse))


def _moved(normals: _Normals, by: Adaptation, units: Indices | slice) -> _Normals:
    centre, scale, inverse, log_height = normals
    centre = centre + np.einsum("uab,ub->ua", scale, by.shift[units])
    return _Normals(
        centre, scale @ by.stretch[units], by.inverse[units] @ inverse, log_height + _log_det(by.inverse[units])
    )


def _jumped(solver: Solver, modes: Modes, normals: _Normals, adaptation: Adaptation) -> tuple[Indices, _Normals]:
    """The modes that have, and their frames had they not."""
    units, place, before = adaptation.irregular, solver.chart.place, adaptation.made_at
    sizes = [own.information[:, place, place].sum(1) + _LEAST_SHARE for own in (modes, before)]
    known = before.take(units)
    # Less noise sharpens every subject alike.
    known = known._replace(
        **{name: getattr(known, name) * np.median(sizes[0] / sizes[1]) for name in ("score", "information")}
    )
    smooth = _moved(
        _laplace(known._replace(z=solver.predict(modes.effects, known), effects=modes.effects)), adaptation, units
    )
    apart = (normals.centre[units] - smooth.centre)[..., None]
    pairs = (smooth.inverse, normals.scale[units]), (normals.inverse[units], smooth.scale)
    divergence = sum(((inverse @ np.concatenate([scale, apart], 2)) ** 2).sum((1, 2)) for inverse, scale in pairs)
    jumped = np.asarray(divergence - 2 * place.size > _JUMP)
    return units[jumped], _Normals._make(own[jumped] for own in smooth)


def frames_about(solver: Solver, modes: Modes, adaptation: Adaptation | None) -> Frames:
    normals, first, main, share = _laplace(modes), solver.first, solver.first[:-1], np.ones(len(modes.z))
    spread = normals.scale[main] @ normals.scale[main].swapaxes(1, 2)
    gain = modes.information[main[:, None], :, solver.chart.place].swapaxes(1, 2) @ modes.effects.factor @ spread
    if share.size > main.size:
        parts = modes.deviance + 2 * normals.log_height
        share = np.exp((np.minimum.reduceat(parts, main)[solver.subject] - parts) / 2) + _LEAST_SHARE
        share /= np.add.reduceat(share, main)[solver.subject]
    normals = _moved(normals, adaptation, slice(None)) if adaptation else normals
    if adaptation and adaptation.irregular.size and modes is not adaptation.made_at:
        units, smooth = _jumped(solver, modes, normals, adaptation)
        share[units] /= 2
        first, share = first + units.searchsorted(first), np.insert(share, units, share[units])
        normals = _Normals._make(np.insert(own, units, more, 0) for own, more in zip(normals, smooth, strict=True))
    arrays = (
        first,
        main,
        gain,
        np.minimum.reduceat(modes.deviance, main),
        *normals[:3],
        normals.log_height + np.log(share),
        share,
    )
    return Frames._make(map(np.ascontiguousarray, arrays))


def adapted(
    solver: Solver, modes: Modes, earlier: Adaptation | None, subjects: Indices, mean: Array, covariance: Array
) -> Adaptation:
    """To these subjects' moments. One with several modes keeps Laplace's frames."""
    eye, kept = np.tile(np.eye(mean.shape[1]), (len(modes.z), 1, 1)), solver.counts[subjects] == 1
    if earlier is None:
        whole = Adaptation(0 * modes.z, eye, eye.copy(), modes, subjects[:0])
    else:
        irregular = np.union1d(earlier.irregular, np.flatnonzero(np.isin(solver.subject, subjects)))
        whole = Adaptation(earlier.shift.copy(), earlier.stretch.copy(), earlier.inverse.copy(), modes, irregular)
    kept &= np.isfinite(covariance).all((1, 2))
    units = solver.first[subjects[kept]]
    root = modes.take(units).root()
    variances, axes = np.linalg.eigh(root.swapaxes(1, 2) @ covariance[kept] @ root)
    stretch = np.linalg.cholesky(axes * np.maximum(variances, _NARROWEST)[:, None] @ axes.swapaxes(1, 2))
    whole.shift[units] = np.einsum("ua,uab->ub", mean[kept] - modes.z[units], root)
    whole.stretch[units], whole.inverse[units] = stretch, np.linalg.inv(stretch)
    return whole
