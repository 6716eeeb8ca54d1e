"""Small dense linear algebra, a separate problem in each lane."""

from halfmax.kernel.compiler import inner
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import Lanes, Rows, splat, total
from halfmax.solver.projected.plan import Plan


@inner
def gathered(p: Plan, partial: Lanes) -> Lanes:
    """A sum over the points, completed where they are spread across the lanes."""
    return splat(total(partial)) if p.across else partial


@inner
def dot(p: Plan, a: Rows, b: Rows) -> Lanes:
    result = splat(0.0)
    for i in range(p.n):
        result += a[i] * b[i]
    return gathered(p, result)


@inner
def sweep(p: Plan, target: Rows, factor: Lanes, column: Rows, other: Rows) -> tuple[Lanes, Lanes]:
    """Subtract a multiple of a column, and in the same pass find the target's products with itself and with `other`."""
    square = product = splat(0.0)
    for i in range(p.n):
        entry = target[i] = target[i] - factor * column[i]
        square += entry * entry
        product += entry * other[i]
    return gathered(p, square), gathered(p, product)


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


@inner
def rotate(p: Plan, w: Rows, vector: Rows, stride: int) -> None:
    """Re-express a function of the linear parameters in the orthogonal basis of their columns, in place."""
    for j in range(1, p.linear):
        for m in range(j):
            vector[j * stride] -= w[p.triangle + m * p.linear + j] * vector[m * stride]
