"""Small symmetric systems by L D L', a separate one in each lane. A matrix is its lower triangle, in rows of `size`."""

from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import Lanes, Rows, splat
from halfmax.kernel.pipeline import inner


@inner
def entry_of(size: int, a: int, b: int) -> int:
    return max(a, b) * size + min(a, b)


@inner
def factorise(size: int, matrix: Rows) -> Lanes:
    """Replace a lower triangle by L and 1/D of L D L'. Returns 1 where it is positive definite, and 0 elsewhere."""
    definite = splat(1.0)
    for k in range(size):
        pivot = matrix[k * size + k]
        for m in range(k):
            entry = matrix[k * size + m]
            for j in range(m):
                entry -= matrix[k * size + j] * matrix[m * size + j]
            matrix[k * size + m] = entry
        for m in range(k):
            entry = matrix[k * size + m]
            matrix[k * size + m] = entry * matrix[m * size + m]
            pivot -= entry * matrix[k * size + m]
        definite = where(pivot > 0.0, definite, 0.0)
        matrix[k * size + k] = 1.0 / pivot
    return definite


@inner
def forward(size: int, factor: Rows, vector: Rows) -> Lanes:
    """The first half of a solve, in place. Returns v' A^-1 v."""
    form = splat(0.0)
    for k in range(size):
        entry = vector[k]
        for m in range(k):
            entry -= factor[k * size + m] * vector[m]
        vector[k] = entry
        form += entry * entry * factor[k * size + k]
    return form


@inner
def backward(size: int, factor: Rows, vector: Rows) -> None:
    for k in range(size - 1, -1, -1):
        entry = vector[k] * factor[k * size + k]
        for m in range(k + 1, size):
            entry -= factor[m * size + k] * vector[m]
        vector[k] = entry
