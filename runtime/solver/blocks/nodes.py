"""Integrate the effects out of each subject's likelihood, with a node in each lane.

The score is the posterior mean of the score at given effects (Fisher's identity), and the information is the mean of
the information there less the score's variance (Louis's). As they stand, both are small differences of large terms
wherever a subject is well determined. So the nodes move with the population as the mode does, which changes neither
integral. With g and H the kernels' score and information, and the *gain* G = H L (I + L'H L)^-1 taken at the mode:

    T = I - L G'        how a subject's parameters follow the typical values
    s = T'g + G z       the score with the effects eliminated
    W = T'H T + G G'    its information, which for a linear model is the Schur complement

A linear model then has the same s and W at every node. Each estimated parameter moves one of the K parameters, in
proportion to one of t = (1, z): a typical value goes with 1, and an entry of the factor L with its column's z.
"""

import math
from typing import NamedTuple

from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.elementary import exp, log, minimum, where
from halfmax.kernel.lanes import Lanes, Rows, splat, total
from halfmax.kernel.layout import Plan
from halfmax.kernel.pipeline import inner
from halfmax.kernel.rows import aligned_rows, as_rows
from halfmax.solver.blocks.effects import Effects, evaluate_at, triangle
from halfmax.solver.blocks.plan import Job
from halfmax.solver.blocks.records import load_block, load_problems

_MOST_EXPONENT = 600.0  # of a node's weight, which is near 1 unless a higher mode has been missed


class Frames(NamedTuple):
    """U normal distributions in which the nodes stand, mostly about modes. Each of S subjects has one or more."""

    first: Indices  # (S + 1,) where each subject's begin
    block: Indices  # (S,) its block in the job
    gain: Array  # (S, K, Q)
    least: Array  # (S,) the deviance at its greatest mode, with the effects' own
    centre: Array  # (U, Q)
    scale: Array  # (U, Q, Q): z is the centre plus this times a node
    inverse: Array  # (U, Q, Q)
    log_height: Array  # (U,) of its density times its share
    share: Array  # (U,) of its subject


class Rule(NamedTuple):
    nodes: Array  # (vectors, Q + 1, WIDTH) for a standard normal distribution, and then their weights
    vectors: int  # that a subject takes. Where there are more, the subjects take them in turn.


class Integrals(NamedTuple):
    """For P estimated parameters. The first three are given, and the rest are written."""

    moved: Indices  # (P,) the parameter that each moves
    column: Indices  # (P,) and its place in t
    tolerance: float  # a subject whose deviance changes by more is left out of the sums, for a finer rule to add
    deviance: Array  # (subjects,), which comes in as a coarser rule had it
    moments: Array  # (subjects, Q + 1, Q + 1) the lower triangle of the mean of t t', with z taken from the centre
    score: Array  # (P,) summed over the subjects
    information: Array  # (P, P) its lower triangle


@inner
def _prepare(p: Plan, e: Plan, effects: Effects, gain: Array, w: Rows) -> None:
    """For one subject: G, the effects' rows of T - I, and G G'."""
    size, count = p.parameters, p.size
    for k in range(size):
        for j in range(count):
            shift = 0.0
            for m in range(j + 1):
                shift -= effects.factor[j, m] * gain[k, m]
            w[e.gain + k * count + j], w[e.shift + k * count + j] = gain[k, j], shift
        for m in range(k + 1):
            product = 0.0
            for j in range(count):
                product += gain[k, j] * gain[m, j]
            w[e.prior + k * size + m] = product
    for row in range(e.sums, e.end):
        w[row] = 0.0


@inner
def _place(count: int, frames: Frames, subject: int, unit: int, node: Rows, z: Rows) -> Lanes:
    """Set z, and return the logarithm of its own density over that of all the subject's frames together."""
    square, density = splat(0.0), splat(0.0)
    for j in range(count):
        z[j] = frames.centre[unit, j]
        for m in range(count):
            z[j] += frames.scale[unit, j, m] * node[m]
        square += node[j] * node[j]
    own = frames.log_height[unit] - 0.5 * square
    for other in range(frames.first[subject], frames.first[subject + 1]):
        if other == unit:
            continue
        square = splat(0.0)
        for j in range(count):
            apart = splat(0.0)
            for m in range(count):
                apart += frames.inverse[other, j, m] * (z[m] - frames.centre[other, m])
            square += apart * apart
        density += exp(frames.log_height[other] - 0.5 * square - own)
    ratio = -own if frames.first[subject + 1] - frames.first[subject] == 1 else -own - log(1.0 + density)
    for j in range(count):
        ratio -= 0.5 * z[j] * z[j]
    return ratio


@inner
def _eliminate(p: Plan, e: Plan, place: Indices, w: Rows, weight: Lanes) -> None:
    """From `point`: s in `score`, and W - s s' in `eliminated`. A node without weight may have no value."""
    size, count, pull, half = p.parameters, p.size, w + (p.point + p.parameters + 1), w + e.observed
    observed, score = pull + (size + triangle(size, 0)), w + e.score
    for row in range(size):
        pull[row] = where(weight > 0.0, pull[row], 0.0)
    for row in range(triangle(size, 0)):
        observed[row] = where(weight > 0.0, observed[row], 0.0)
    for k in range(size):
        shift, found = w + (e.shift + k * count), pull[k]
        for j in range(count):
            found += shift[j] * pull[place[j]] + w[e.gain + k * count + j] * w[e.z + 1 + j]
        score[k] = found
        for m in range(size):
            found = observed[triangle(m, k)]
            for j in range(count):
                found += observed[triangle(m, place[j])] * shift[j]
            half[k * size + m] = found
        for m in range(k + 1):
            found = half[k * size + m] + w[e.prior + k * size + m] - score[k] * score[m]
            for j in range(count):
                found += w[e.shift + m * count + j] * half[k * size + place[j]]
            w[e.eliminated + k * size + m] = w[e.eliminated + m * size + k] = found


@inner
def _add_node(p: Plan, e: Plan, out: Integrals, centre: Array, w: Rows, weight: Lanes) -> None:
    size, columns, estimated, t, offset = p.parameters, p.size + 1, out.moved.size, w + e.z, w + e.offset
    for c in range(columns):
        offset[c] = t[c] - centre[c - 1] if c else t[c]
        for d in range(c + 1):
            w[e.mass + c * columns + d] += weight * offset[c] * offset[d]
        for k in range(size):
            w[e.scores + k * columns + c] += weight * t[c] * w[e.score + k]
    for a in range(estimated):
        row, weighted = w + (e.eliminated + out.moved[a] * size), weight * t[out.column[a]]
        for b in range(a + 1):
            w[e.information + a * estimated + b] += weighted * t[out.column[b]] * row[out.moved[b]]


@inner
def _gain(gain: Array, k: int, column: int) -> float:
    return gain[k, column - 1] if column else 0.0


@inner
def _add_subject(p: Plan, e: Plan, out: Integrals, mass: float, gain: Array, w: Rows) -> None:
    """Most of the information stays spread over the lanes until the end."""
    columns, estimated, means = p.size + 1, out.moved.size, w + e.scores
    for row in range(p.parameters * columns):
        means[row, 0] = total(means[row]) / mass
    for a in range(estimated):
        k, c = out.moved[a], out.column[a]
        out.score[a] += means[k * columns + c, 0] - _gain(gain, k, c)
        for b in range(a + 1):
            m, d = out.moved[b], out.column[b]
            one, other = _gain(gain, m, c), _gain(gain, k, d)
            moving = one * means[k * columns + d, 0] + other * means[m * columns + c, 0] - one * other
            out.information[a, b] += means[k * columns + c, 0] * means[m * columns + d, 0] + moving
            w[e.total_information + a * estimated + b] += w[e.information + a * estimated + b] * (1.0 / mass)


@entry
def integrate(
    plans: Plan,
    more: Plan,
    job: Job,
    effects: Effects,
    frames: Frames,
    rule: Rule,
    subjects: Indices,
    out: Integrals,
    scratch: Array,
) -> None:
    """The sums and the scratch come in as zeros."""
    p, e, w = plans[0], more[0], aligned_rows(scratch)
    record, z, sums, estimated = w + e.records, w + (e.z + 1), w + (p.point + p.parameters), out.moved.size
    load_problems(p, job, 0, w)
    w[e.z] = 1.0
    for index in range(subjects.size):
        subject = subjects[index]
        main, block = frames.first[subject], frames.block[subject]
        load_block(p, job, 0, block, w, record)
        _prepare(p, e, effects, frames.gain[subject], w)
        for unit in range(main, frames.first[subject + 1]):
            for turn in range(subject * rule.vectors, (subject + 1) * rule.vectors):
                node = as_rows(rule.nodes) + turn % len(rule.nodes) * (p.size + 1)
                exponent = _place(p.size, frames, subject, unit, node, z)
                evaluate_at(p, job, block, effects, z, w, record)
                exponent += 0.5 * (frames.least[subject] - sums[0])
                weight, size = frames.share[unit] * node[p.size] * exp(minimum(_MOST_EXPONENT, exponent)), splat(0.0)
                for row in range(p.point_rows - p.parameters):
                    size += abs(sums[row])
                weight = where(size < math.inf, weight, 0.0)
                _eliminate(p, e, effects.place, w, weight)
                _add_node(p, e, out, frames.centre[main], w, weight)
        mass, before = total(w[e.mass]), out.deviance[index]
        out.deviance[index] = frames.least[subject] - 2.0 * math.log(mass)
        for c in range(p.size + 1):
            for d in range(c + 1):
                out.moments[index, c, d] = total(w[e.mass + c * (p.size + 1) + d]) / mass
        if not abs(out.deviance[index] - before) > out.tolerance:
            _add_subject(p, e, out, mass, frames.gain[subject], w)
    for a in range(estimated):
        for b in range(a + 1):
            out.information[a, b] += total(w[e.total_information + a * estimated + b])
