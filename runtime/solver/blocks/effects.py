"""Random effects in the block solver: a subject's likelihood at some effects, and the likeliest effects.

The effects are `factor @ z`, where z is standard normal. So a variance of 0 is an ordinary value of `factor`.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import where
from halfmax.kernel.lanes import WIDTH, Rows, bits, splat
from halfmax.kernel.layout import Blocks, Layout, Plan, lay_out, make_plans
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import aligned_rows
from halfmax.solver.blocks.plan import Job, Stage, Structure, plans_for
from halfmax.solver.blocks.records import evaluate, load_block, load_problems
from halfmax.solver.coordinates import FRACTION, from_coordinate
from halfmax.solver.step import advance, is_best
from halfmax.solver.stopping import RUNNING

_FURTHEST = 1e4  # in z. Only a population that is far from the data puts a subject beyond 10.


class Effects(NamedTuple):
    """A population, with Q effects among its K parameters, of which the likelihoods' own are the last."""

    values: Array  # (K,) the typical values
    place: Indices  # (Q,) each effect's parameter
    transform: Indices  # (Q,) from the scale on which it is normal
    centre: Array  # (Q,) the typical value on that scale
    factor: Array  # (Q, Q) lower triangular


@lru_cache(maxsize=256)
def effect_plans(structure: Structure, stage: Stage, estimated: int) -> tuple[Plan, Plan, Layout]:
    """The plans of a stage whose own parameters have the effects, and one for the rows that effects need besides."""
    plans, layout = plans_for(structure, (stage,))
    size, count = len(structure.own), sum(structure.own)
    blocks: Blocks = {
        **dict.fromkeys(("x", "z", "offset"), count + 1),
        **dict.fromkeys(("gain", "shift"), size * count),
        **dict.fromkeys(("observed", "eliminated", "prior"), size * size),
        "score": size,
        "total_information": estimated * estimated,
        "sums": {
            "mass": (count + 1) ** 2,
            "scores": size * (count + 1),
            "information": estimated * estimated,
            "end": 0,
        },
    }
    layout = lay_out(blocks, layout)
    return plans, make_plans(layout.first | {"records": layout.end}), layout


@inner
def triangle(a: int, b: int) -> int:
    """An entry's place in a lower triangle that is stored row by row."""
    return max(a, b) * (max(a, b) + 1) // 2 + min(a, b)


@inner
def _to_logit(size: int, k: int, point: Rows) -> None:
    """The kernels' derivatives are by a fraction itself."""
    score, rate = point + (size + 1), point[k] * (1.0 - point[k])
    expected = score + size
    observed = expected + triangle(size, 0)
    for m in range(size):
        expected[triangle(k, m)] *= rate * rate if m == k else rate
        observed[triangle(k, m)] *= rate * rate if m == k else rate
    score[k] *= rate
    observed[triangle(k, k)] -= score[k] * (1.0 - 2.0 * point[k])


@inner
def evaluate_at(p: Plan, job: Job, block: int, effects: Effects, z: Rows, w: Rows, record: Rows) -> None:
    """Fill `point`. The derivatives by a parameter that has an effect are on that effect's scale."""
    point = w + p.point
    for k in range(p.parameters):
        point[k] = effects.values[k]
    for j in range(p.size):
        coordinate = splat(effects.centre[j])
        for m in range(j + 1):
            coordinate += effects.factor[j, m] * z[m]
        point[effects.place[j]] = from_coordinate(effects.transform[j], coordinate, splat(1.0))[0]
    evaluate(p, job, block, range(p.streams), w, record)
    for j in range(p.size):
        if effects.transform[j] == FRACTION:
            _to_logit(p.parameters, effects.place[j], point)


@inner
def _gather(p: Plan, effects: Effects, w: Rows, column: Rows) -> None:
    """Fill the step rule's trial: the deviance with the effects' own, and its derivatives by z."""
    size, count, factor, z = p.parameters, p.size, effects.factor, w + p.position
    score = w + (p.point + size + 1)
    w[p.sse] = w[p.point + size]
    for a in range(count):
        w[p.sse] += z[a] * z[a]
        w[p.descent + a] = -z[a]
        for j in range(a, count):
            w[p.descent + a] += factor[j, a] * score[effects.place[j]]
        for observed in range(2):
            information, matrix = score + (size + observed * triangle(size, 0)), p.newton if observed else p.gauss
            for j in range(count):
                column[j] = 0.0
                for m in range(a, count):
                    column[j] += information[triangle(effects.place[j], effects.place[m])] * factor[m, a]
            for b in range(a + 1):
                found = splat(1.0 if a == b else 0.0)
                for j in range(b, count):
                    found += factor[j, b] * column[j]
                w[matrix + a * count + b] = found


@entry
def find_modes(plans: Plan, more: Plan, job: Job, effects: Effects, first: int, modes: Array, scratch: Array) -> None:
    """Take z to a local mode, in each lane of the blocks from `first` on.

    modes: (blocks, rows, WIDTH). The first rows have z, and the rest are given the first rows of `Stream.sums` there.
    """
    p, e, w = plans[0], more[0], aligned_rows(scratch)
    record, point, best = w + e.records, w + (p.point + p.parameters), w + p.best_point
    load_problems(p, job, 0, w)
    for j in range(p.size):
        w[p.lower + j], w[p.upper + j] = -_FURTHEST, _FURTHEST
    for block in range(len(modes)):
        load_block(p, job, 0, first + block, w, record)
        for j in range(p.size):
            for lane in range(WIDTH):
                w[p.position + j, lane] = modes[block, j, lane]
        w[p.iteration], running = 0.0, splat(1.0) > 0.0
        while bits(running):
            evaluate_at(p, job, first + block, effects, w + p.position, w, record)
            _gather(p, effects, w, w + e.x)
            kept = is_best(p, w)
            for row in range(modes.shape[1] - p.size):
                best[row] = where(kept, point[row], best[row])
            # A deviance has no natural 0, so the gain that ends a descent is not a share of it.
            irreducible = 1.0 - where(kept, w[p.sse], w[p.best_sse])
            running &= advance(p, w, splat(p.gain), irreducible, splat(0.0), splat(math.inf)).state == RUNNING
            for j in range(p.size):
                w[p.position + j] = w[p.best_position + j] + where(running, w[p.step + j], 0.0)
        for row in range(modes.shape[1]):
            for lane in range(WIDTH):
                modes[block, row, lane] = w[p.position + row, lane] if row < p.size else best[row - p.size, lane]
