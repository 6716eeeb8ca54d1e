"""Any likelihood in place of least squares: its `terms` join a stream's `derivatives` by the chain rule.

The likelihoods' own parameters follow the model's, as further shared ones that are positive. A stream's deviance takes
the place of its RSS, and its precision tempers that.

Near an end of the likelihood's domain, the deviance is continued by its quadratic about a *knot*. So a start outside
the domain has a way back, and a mean can rest on an end that its response lies at, where a stiff spring holds it. As in
the penalty method, the first stage is soft: it has the knots further in and the spring weaker.
"""

import math

from halfmax.kernel.elementary import maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Rows, splat
from halfmax.kernel.layout import Blocks, Plan, on_stack
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import call

# A point has its inputs, its response and its weight, and then the response on the errors' scale, its spread and side.
MORE_ROWS = 3
RUN = 16  # points at a time, so that their derivatives stay in the cache however many a subject has
_END_GAP = 1e-8  # from an end to the knot of a count that lies on it. Nearer, the kernel's slope is all rounding.
_LEAST_GAP, _SLACK = 1e-14, 1e-12  # from a probability of 1 to any knot, and past an end to the spring
_ANY_MEAN = 0.5  # for padding, which every likelihood allows


def chain_blocks(inputs: int, parameters: int, own: int, run: int) -> Blocks:
    """For a model's parameters, and at most `own` of a stream's likelihood."""
    per_point = {"run_x": inputs, "run_means": (parameters + 1) * (parameters + 2) // 2, "run_data": 5}
    per_point |= {"run_inside": 1, "run_terms": 3 + 2 * own}
    return {name: run * rows for name, rows in per_point.items()} | {"run_sums": 2 + own * (own + 2)}


@inner
def _load(p: Plan, w: Rows, n: int, points: Rows, m: int) -> None:
    """The first m of n points, as the two kernels take them."""
    data, own = w + p.run_data, points + p.inputs * n
    for i in range(m):
        for q in range(p.inputs):
            w[p.run_x + q * m + i] = points[q * n + i]
        weight = data[m + i] = own[n + i]
        for q in range(2, 2 + MORE_ROWS):
            data[q * m + i] = where(weight > 0.0, own[q * n + i], 0.0)
        data[i] = where((weight > 0.0) & (data[4 * m + i] == 0.0), 1.0, 0.0)


@inner
def _keep_inside(p: Plan, w: Rows, r: int, y: Rows, m: int) -> None:
    """Set the means at which the kernel is asked."""
    lowest, highest, share = p.lowest_mean[r], p.highest_mean[r], p.softness * p.softness
    for i in range(m):
        mean = w[p.run_means + i]
        if lowest > -math.inf:
            mean = maximum(mean, lowest + where(y[i] == lowest, _END_GAP, share * abs(y[i] - lowest)))
        if highest < math.inf:
            gap = where(y[i] == highest, _END_GAP, maximum(_LEAST_GAP, share * (highest - y[i])))
            mean = minimum(mean, highest - gap)
        w[p.run_inside + i] = where(w[p.run_data + m + i] > 0.0, mean, _ANY_MEAN)


@inner
def _continue(p: Plan, w: Rows, r: int, y: Rows, m: int) -> Lanes:
    """Carry the terms from there to the means themselves. Returns what that adds to the deviance."""
    terms, own, added = w + p.run_terms, p.noise_size[r], splat(0.0)
    for i in range(m):
        weight, mean = w[p.run_data + m + i], w[p.run_means + i]
        excess = where(weight > 0.0, mean - w[p.run_inside + i], 0.0)
        pull, bend, expected = terms[i], terms[m + i], terms[(2 + own) * m + i]
        bend = where(excess == 0.0, bend, maximum(bend, splat(0.0)))
        if p.is_counts[r]:
            expected = minimum(expected, maximum(p.most_weight * weight * weight, bend))
        past = minimum(mean - p.lowest_mean[r], splat(0.0)) + maximum(mean - p.highest_mean[r], splat(0.0))
        size = splat(1.0) if p.is_counts[r] else abs(y[i])
        spring = where(abs(past) > _SLACK * size, weight / (p.softness * size * size), 0.0)
        added += excess * (bend * excess - 2.0 * pull) + spring * past * past
        terms[i], terms[m + i] = pull - bend * excess - spring * past, bend + spring
        terms[(2 + own) * m + i] = expected + spring
        for k in range(own):
            w[p.run_sums + 2 + k] -= terms[(2 + k) * m + i] * excess
    return added


@inner
def _dot(first: Rows, second: Rows, m: int) -> Lanes:
    found = splat(0.0)
    for i in range(m):
        found += first[i] * second[i]
    return found


@inner
def _add_terms(p: Plan, w: Rows, r: int, m: int) -> None:
    """To the score and both informations of `point`."""
    size, own, first, precision = p.parameters, p.noise_size[r], p.noise_first[r], w[p.precision + r]
    score, terms, sums = w + (p.point + size + 1), w + p.run_terms, w + (p.run_sums + 2)
    expected = score + size
    observed, bends, weights = expected + size * (size + 1) // 2, terms + m, terms + (2 + own) * m
    slope = second = w + (p.run_means + m)
    for a in range(p.mean_parameters):
        second = second + m * (p.uses[r] >> a & 1)
    for a in range(p.mean_parameters):
        if not p.uses[r] >> a & 1:
            continue
        score[a] += precision * _dot(terms, slope, m)
        other = w + (p.run_means + m)
        for b in range(a + 1):
            if p.uses[r] >> b & 1:
                gauss = newton = splat(0.0)
                for i in range(m):
                    both = slope[i] * other[i]
                    gauss, newton = gauss + weights[i] * both, newton + bends[i] * both - terms[i] * second[i]
                expected[a * (a + 1) // 2 + b] += precision * gauss
                observed[a * (a + 1) // 2 + b] += precision * newton
                other, second = other + m, second + m
        for k in range(own):
            place = (first + k) * (first + k + 1) // 2 + a
            expected[place] += precision * _dot(weights + (1 + k) * m, slope, m)
            observed[place] += precision * _dot(bends + (1 + k) * m, slope, m)
        slope = slope + m
    for k in range(own):
        score[first + k] += precision * sums[k]
        for j in range(k + 1):
            place, row = (first + k) * (first + k + 1) // 2 + first + j, own + k * (k + 1) // 2 + j
            observed[place] += precision * sums[row]
            expected[place] += precision * sums[row + own * (own + 1) // 2]


def add_stream(n: int, r: int, plan: Plan, w: Rows, points: Rows) -> None:
    """Do for the n points of stream r what `Stream.sums` does under constant noise.

    The solver calls this by its address, so that a fit by least squares never waits for it to compile.
    """
    p, deviance = on_stack(plan), splat(0.0)
    point, sums = w + p.point, w + p.run_sums
    for first in range(0, n, p.run):
        m, y = min(p.run, n - first), points + (p.inputs * n + first)
        _load(p, w, n, points + first, m)
        call(p.kernels[r], m, w + p.run_x, point, w + p.run_means)
        _keep_inside(p, w, r, y, m)
        call(p.terms[r], m, w + p.run_data, w + p.run_inside, point + p.noise_first[r], w + p.run_terms, sums)
        deviance += sums[0] + sums[1]
        if p.lowest_mean[r] > -math.inf:
            deviance += _continue(p, w, r, y, m)
        _add_terms(p, w, r, m)
    point[p.parameters] = deviance
