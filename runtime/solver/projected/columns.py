"""Sums over a curve's points, and the orthogonal basis of its linear parameters' columns."""

from halfmax.kernel.lanes import Lanes, Rows, splat, total
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner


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
def rotate(p: Plan, w: Rows, vector: Rows, stride: int) -> None:
    """Re-express a function of the linear parameters in the orthogonal basis of their columns, in place."""
    for j in range(1, p.linear):
        for m in range(j):
            vector[j * stride] -= w[p.triangle + m * p.linear + j] * vector[m * stride]
