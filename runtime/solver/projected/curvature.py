"""The slope and curvature of the projected sum of squares, from the generated derivatives.

The curvature is the Schur complement, on the linear parameters, of the full Hessian. Its Gauss-Newton part alone
converges slowly on the noisy, flat curves that fill a screen, so the second-order part is kept too.
"""

from halfmax.kernel.compiler import inner
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import Rows, call, splat
from halfmax.solver.linear import dot, gathered, rotate, sweep
from halfmax.solver.projected.plan import Plan


@inner
def _row_derivatives(p: Plan, w: Rows) -> None:
    """The constraint's own slope, and its share of the second-order sums."""
    size = p.nonlinear
    if p.row_n:
        for i in range(p.row_n):
            w[p.row_pull + i] = w[p.multiplier] * w[p.row_weight + i]
        points, out = w + p.row_points, w + p.row_out
        call(p.row_derivatives, p.row_n, points, w + p.at, out, w + p.row_pull, w + p.row_slopes, w + p.row_sums)
        for entry in range((p.linear + size) * size):
            w[p.sums + entry] += w[p.row_sums + entry]
    for k in range(size):
        slope = splat(0.0)
        for i in range(p.row_n):
            slope += w[p.row_weight + i] * w[p.row_slopes + k * p.row_n + i]
        for j in range(p.linear):
            slope -= w[p.row_rotated + j] * w[p.overlap + j * size + k]
        w[p.row_slope + k] = slope
        w[p.descent + k] += w[p.multiplier] * slope


@inner
def _follow_tie(p: Plan, w: Rows) -> None:
    """The chain rule, for a location that moves with the other coordinates so as to keep the row at its target."""
    size, own, rate = p.nonlinear, p.location, w + p.row_slope
    w[p.row_pull] = 1.0
    call(
        p.row_derivatives,
        1,
        w + p.row_points,
        w + p.at,
        w + p.row_out,
        w + p.row_pull,
        w + p.row_slopes,
        w + p.row_sums,
    )
    pull = w[p.descent + own] / w[p.row_slopes + own]
    for k in range(size):
        rate[k] = -w[p.row_slopes + k] / w[p.row_slopes + own]
        for m in range(k + 1):
            w[p.newton + k * size + m] += pull * w[p.row_sums + (p.linear + k) * size + m]
    for k in range(size):
        for m in range((k + 1) * (k != own)):
            for first in (p.gauss, p.newton):
                if m != own:
                    with_k, with_m = (
                        w[first + max(k, own) * size + min(k, own)],
                        w[first + max(m, own) * size + min(m, own)],
                    )
                    w[first + k * size + m] += rate[m] * with_k + rate[k] * (
                        with_m + rate[m] * w[first + own * size + own]
                    )
        if k != own:
            w[p.descent + k] += rate[k] * w[p.descent + own]


@inner
def differentiate(p: Plan, w: Rows) -> None:
    """After `project`: minus half the gradient in `descent`, and half the Hessian in `gauss` and `newton`.

    The entries of a held coordinate stay at 0.
    """
    n, size, linear = p.n, p.nonlinear, p.linear
    overlap, sums, idle = w + p.overlap, w + p.sums, -1 if p.tied else p.held
    for i in range(n):
        w[p.pull + i] = w[p.root_weight + i] * w[p.residual + i]
    call(p.derivatives, n, w + p.points, w + p.at, w + p.out, w + p.pull, w + p.slopes, sums)
    if p.across:
        for entry in range((linear + size) * size):
            sums[entry] = gathered(p, sums[entry])
    basis, residual = w + p.basis, w + p.residual
    for k in range(size):
        if k == idle:
            continue
        slope, first, square, along = w + (p.slopes + k * n), basis if linear else residual, splat(0.0), splat(0.0)
        for i in range(n):
            entry = slope[i] = slope[i] * w[p.root_weight + i]
            square += entry * entry
            along += entry * first[i]
        square, along = gathered(p, square), gathered(p, along)
        for j in range(linear):
            share = overlap[j * size + k] = along * w[p.inverse + j]
            square, along = sweep(p, slope, share, basis + j * n, basis + (j + 1) * n if j + 1 < linear else residual)
        w[p.descent + k], w[p.gauss + k * size + k] = along, square
    if p.has_row:
        _row_derivatives(p, w)

    stiffness = splat(0.0)
    if p.has_row:
        stiffness = where(abs(w[p.multiplier]) > 0.0, 1.0 / (w[p.quantity_variance] + w[p.softness]), 0.0)
    for k in range(size):
        if k == idle:
            continue
        rotate(p, w, sums + k, size)
        # How the constraint moves with this coordinate once the linear parameters have followed it.
        w[p.step + k] = w[p.row_slope + k]
        for j in range(linear * p.has_row):
            w[p.step + k] += w[p.row_rotated + j] * w[p.inverse + j] * sums[j * size + k]
        for m in range(k + 1):
            if m == idle:
                continue
            gauss = w[p.gauss + k * size + k] if m == k else dot(p, w + (p.slopes + k * n), w + (p.slopes + m * n))
            newton = gauss - sums[(linear + k) * size + m]
            for j in range(linear):
                bend_k, bend_m = sums[j * size + k], sums[j * size + m]
                newton += (overlap[j * size + k] - w[p.inverse + j] * bend_k) * bend_m + bend_k * overlap[j * size + m]
            w[p.gauss + k * size + m] = gauss + stiffness * w[p.row_slope + k] * w[p.row_slope + m]
            w[p.newton + k * size + m] = newton + stiffness * w[p.step + k] * w[p.step + m]
    if p.tied:
        _follow_tie(p, w)
