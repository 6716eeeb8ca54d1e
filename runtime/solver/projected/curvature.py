"""The slope and curvature of the projected sum of squares, from the generated derivatives.

The curvature is the Schur complement, on the linear parameters, of the full Hessian. Its Gauss-Newton part alone
converges slowly on the noisy, flat curves that fill a screen, so the second-order part is kept too.
"""

from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import Lanes, Rows, splat
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call
from halfmax.solver.linear import entry_of
from halfmax.solver.projected.columns import dot, gathered, rotate, sweep


@inner
def _second_order(p: Plan, sums: Rows, row: int, k: int) -> Lanes:
    """An entry of a `derivatives` kernel's sums. The likelihood's own coordinates have none."""
    return sums[row * p.nonlinear + k] if k < p.nonlinear and row < p.linear + p.nonlinear else splat(0.0)


@inner
def _differentiate_quantity(p: Plan, w: Rows) -> None:
    points, out, pull = w + p.quantity_points, w + p.quantity_out, w + p.quantity_pull
    call(p.quantity_derivatives, p.quantity_n, points, w + p.at, out, pull, w + p.quantity_slopes, w + p.quantity_sums)


@inner
def _add_constraint(p: Plan, w: Rows) -> None:
    """The held quantity's own slope, and its share of the second-order sums."""
    if p.quantity_n:
        for i in range(p.quantity_n):
            w[p.quantity_pull + i] = w[p.multiplier] * w[p.quantity_weight + i]
        _differentiate_quantity(p, w)
        for entry in range((p.linear + p.nonlinear) * p.nonlinear):
            w[p.sums + entry] += w[p.quantity_sums + entry]
    for k in range(p.size):
        slope = splat(0.0)
        for i in range(p.quantity_n):
            slope += w[p.quantity_weight + i] * w[p.quantity_slopes + k * p.quantity_n + i]
        for j in range(p.linear):
            slope -= w[p.quantity_rotated + j] * w[p.overlap + j * p.size + k]
        w[p.quantity_slope + k] = slope
        w[p.descent + k] += w[p.multiplier] * slope


@inner
def _follow_tie(p: Plan, w: Rows) -> None:
    """The chain rule, for a location that moves with the other coordinates so as to keep the quantity at its target."""
    size, own, rate = p.size, p.location, w + p.quantity_slope
    w[p.quantity_pull] = 1.0
    _differentiate_quantity(p, w)
    pull = w[p.descent + own] / w[p.quantity_slopes + own]
    for k in range(size):
        rate[k] = -w[p.quantity_slopes + k] / w[p.quantity_slopes + own]
        for m in range(k + 1):
            w[p.newton + k * size + m] += pull * _second_order(p, w + p.quantity_sums, p.linear + k, m)
    for k in range(size):
        if k == own:
            continue
        w[p.descent + k] += rate[k] * w[p.descent + own]
        for m in range(k + 1):
            for matrix in (w + p.gauss, w + p.newton):
                if m != own:
                    with_m = matrix[entry_of(size, m, own)] + rate[m] * matrix[own * size + own]
                    matrix[k * size + m] += rate[m] * matrix[entry_of(size, k, own)] + rate[k] * with_m


@inner
def _project_slope(p: Plan, w: Rows, k: int) -> None:
    """Weight coordinate k's slopes, and take out what the linear parameters can make up for."""
    n, basis, residual = p.n, w + p.basis, w + p.residual
    slope, first, square, along = w + (p.slopes + k * n), basis if p.linear else residual, splat(0.0), splat(0.0)
    for i in range(n):
        entry = slope[i] = slope[i] * w[p.root_weight + i]
        square += entry * entry
        along += entry * first[i]
    square, along = gathered(p, square), gathered(p, along)
    for j in range(p.linear):
        share = w[p.overlap + j * p.size + k] = along * w[p.inverse + j]
        square, along = sweep(p, slope, share, basis + j * n, basis + (j + 1) * n if j + 1 < p.linear else residual)
    w[p.descent + k], w[p.gauss + k * p.size + k] = along, square


@inner
def differentiate(p: Plan, w: Rows) -> None:
    """After `project`, fill the trial's `descent`, `gauss` and `newton`. The entries of a held coordinate stay at 0."""
    n, size, linear = p.n, p.size, p.linear
    overlap, sums, idle, stiffness = w + p.overlap, w + p.sums, -1 if p.tied else p.held, splat(0.0)
    for i in range(n):
        w[p.pull + i] = w[p.root_weight + i] * w[p.residual + i]
    call(p.derivatives, n, w + p.points, w + p.at, w + p.out, w + p.pull, w + p.slopes, sums)
    for entry in range((linear + p.nonlinear) * p.nonlinear * p.across):
        sums[entry] = gathered(p, sums[entry])
    for k in range(size):
        if k != idle:
            _project_slope(p, w, k)
    if p.constrained:
        _add_constraint(p, w)
        stiffness = where(abs(w[p.multiplier]) > 0.0, 1.0 / (w[p.quantity_variance] + w[p.softness]), 0.0)
    slope, followed = w + p.quantity_slope, w + p.step  # the quantity's, before and after the linear parameters follow
    for k in range(size):
        if k == idle:
            continue
        if k < p.nonlinear:
            rotate(p, w, sums + k, p.nonlinear)
        followed[k] = slope[k]
        for j in range(linear * p.constrained):
            followed[k] += w[p.quantity_rotated + j] * w[p.inverse + j] * _second_order(p, sums, j, k)
        for m in range(k + 1):
            if m == idle:
                continue
            gauss = w[p.gauss + k * size + k] if m == k else dot(p, w + (p.slopes + k * n), w + (p.slopes + m * n))
            newton = gauss - _second_order(p, sums, linear + k, m)
            for j in range(linear):
                bend_k, bend_m = _second_order(p, sums, j, k), _second_order(p, sums, j, m)
                newton += (overlap[j * size + k] - w[p.inverse + j] * bend_k) * bend_m + bend_k * overlap[j * size + m]
            w[p.gauss + k * size + m] = gauss + stiffness * slope[k] * slope[m]
            w[p.newton + k * size + m] = newton + stiffness * followed[k] * followed[m]
    if p.tied:
        _follow_tie(p, w)
