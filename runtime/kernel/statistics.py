"""A curve's statistics for NumPy arrays, from its generated kernels. Each kernel is compiled when first used.

`x` is (curves or 1, inputs, points), what belongs to each point is (curves or 1, points), and `values` is
(parameters, curves). `halfmax.kernel.contract.Statistics` says what pull, weight and bend are.
"""

from collections.abc import Callable

import numpy as np

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Flags, Spec, symmetric
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import kernel_address
from halfmax.kernel.rows import as_rows, call

_STEP = 1e-4  # of a difference, as a share of the size. Its error is then about that of the integrator.
_PIECE = 64  # points in a lane at once: few enough to stay in the cache, and enough to pay for gathering the sums


@entry
def _run(kernel: int, start: int, pieces: int, n: int, arrays: tuple[Array, ...], blocks: tuple[Array, ...]) -> None:
    """Every curve's `pieces` of n points from `start` on, WIDTH at a time. Sums are added in the pieces' order."""
    points, at, out, sums = arrays
    points_block, at_block, out_block, sums_block = blocks
    count = len(at) * pieces
    for first in range(0, count, WIDTH):
        for lane in range(WIDTH):
            curve, piece = divmod(min(first + lane, count - 1), pieces)  # spare lanes repeat the last
            own, begin = min(curve, len(points) - 1), start + piece * n
            for q in range(points.shape[1]):
                for i in range(n):
                    points_block[q * n + i, lane] = points[own, q, begin + i]
            for k in range(at.shape[1]):
                at_block[k, lane] = at[curve, k]
        call(kernel, n, as_rows(points_block), as_rows(at_block), as_rows(out_block), as_rows(sums_block))
        for lane in range(min(WIDTH, count - first)):
            curve, piece = divmod(first + lane, pieces)
            for q in range(len(out)):
                for i in range(n):
                    out[q, curve, start + piece * n + i] = out_block[q * n + i, lane]
            for k in range(sums.shape[1]):
                sums[curve, k] += sums_block[k, lane]


def _evaluate(
    spec: Spec, name: str, x: Array, data: list[Array], values: Array, written: int = 0, summed: int = 0
) -> tuple[Array, Array]:
    """What a kernel writes, (quantities, curves, points), and what it sums, (curves, quantities)."""
    quantities, curves, size = [*x.transpose(1, 0, 2), *data], values.shape[1], x.shape[2]
    points = np.ascontiguousarray(np.stack(np.broadcast_arrays(*quantities), axis=1), float)
    # Compiled code checks no index.
    if len(points) not in (1, curves) or points.shape[1:] != (len(spec.inputs) + len(data), size):
        raise ValueError(f"Points of shape {points.shape} do not suit {curves} curves of {spec.name}.")
    if len(values) != (_entries(spec) if name == "profile_information" else len(spec.parameters)):
        raise ValueError(f"Values of shape {values.shape} do not suit {spec.name}.")
    out, sums = np.empty((written, curves, size)), np.zeros((curves, summed))
    arrays = points, np.array(values.T, float, order="C"), out, sums
    heights = len(quantities) * _PIECE, len(values), written * _PIECE, summed
    blocks = tuple(np.empty((height, WIDTH)) for height in heights)
    kernel = kernel_address(getattr(spec.statistics, name))
    # The cuts depend on the number of points alone, so a curve's results do not depend on its batch.
    whole, rest = divmod(size, _PIECE)
    _run(kernel, 0, whole, _PIECE, arrays, blocks)
    _run(kernel, size - rest, int(rest > 0), rest, arrays, blocks)
    return out, sums


@entry
def _run_blocks(kernel: int, n: int, points: Array, at: Array, sums: Array) -> None:
    for block in range(len(at)):
        call(kernel, n, as_rows(points[block]), as_rows(at[block]), as_rows(sums[block]))


def summed(kernel: Callable[..., None], points: Array, values: Array, rows: int) -> Array:
    """(rows, cases): the sums of any kernel(n, points, at, sums), from (quantities, cases or 1, n) and (K, cases)."""
    count = values.shape[1]
    lanes = np.minimum(np.arange(-(-count // WIDTH) * WIDTH), count - 1).reshape(-1, WIDTH)
    given = np.broadcast_to(points, (len(points), count, points.shape[2]))[:, lanes].transpose(1, 0, 3, 2)
    at, sums = np.array(values[:, lanes].swapaxes(0, 1), float, order="C"), np.zeros((len(lanes), rows, WIDTH))
    _run_blocks(kernel_address(kernel), points.shape[2], np.array(given, float, order="C"), at, sums)
    return np.asarray(sums.swapaxes(0, 1).reshape(rows, -1)[:, :count])


def _entries(spec: Spec) -> int:
    """In the lower triangle of an information matrix."""
    return len(spec.parameters) * (len(spec.parameters) + 1) // 2


def residual(spec: Spec, x: Array, y: Array, values: Array) -> Array:
    """(curves, points): observed minus expected."""
    return np.asarray(_evaluate(spec, "residual", x, [y], values, written=1)[0][0])


def jacobian(spec: Spec, x: Array, values: Array) -> Array:
    """(parameters, curves, points): the mean's slope by each parameter."""
    return _evaluate(spec, "jacobian", x, [], values, written=len(spec.parameters))[0]


def score(spec: Spec, x: Array, pull: Array, values: Array) -> Array:
    """(curves, parameters): the log-likelihood's gradient."""
    return _evaluate(spec, "score", x, [pull], values, summed=len(spec.parameters))[1]


def expected_information(spec: Spec, x: Array, weight: Array, values: Array) -> Array:
    """(curves, parameters, parameters): Fisher's information."""
    return symmetric(_evaluate(spec, "expected_information", x, [weight], values, summed=_entries(spec))[1])


def observed_information(spec: Spec, x: Array, bend: Array, pull: Array, values: Array) -> Array:
    """(curves, parameters, parameters): minus the log-likelihood's Hessian."""
    found = symmetric(_evaluate(spec, "observed_information", x, [bend, pull], values, summed=_entries(spec))[1])
    if spec.dynamics:
        found -= differenced(lambda moved: score(spec, x, pull, moved).T, values, abs(values) + (values == 0)).T
    return found


def differenced(slopes: Callable[[Array], Array], at: Array, sizes: Array) -> Array:
    """(K, K, ...): second derivatives from the first, (K, ...), for kernels that have none."""
    steps = _STEP * sizes * np.eye(len(at)).reshape(len(at), len(at), *[1] * (at.ndim - 1))
    found = np.array([(slopes(at + step) - slopes(at - step)) / (2 * step[k]) for k, step in enumerate(steps)])
    return np.asarray((found + found.swapaxes(0, 1)) / 2)


def profile_information(spec: Spec, information: Array, free: Flags) -> Array:
    """(curves, free parameters), from the information about all of them, (curves, parameters, parameters)."""
    a, b = np.tril_indices(len(free))
    # A fixed parameter is given no information, so it takes none from the others.
    lower = np.where(free[a] & free[b], information[:, a, b], 0.0)
    unread = np.zeros((1, len(spec.inputs), 1))  # a single point, so that each curve has one call
    return _evaluate(spec, "profile_information", unread, [], lower.T, summed=len(free))[1][:, free]
