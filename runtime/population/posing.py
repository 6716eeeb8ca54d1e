"""From the effects that a user asks for to a chart, if the design can carry them."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from halfmax.errors import InputError
from halfmax.inference.data import LARGEST, numbers
from halfmax.joint import starts
from halfmax.joint.likelihood import as_likelihood
from halfmax.joint.problem import Problem
from halfmax.kernel.contract import Array
from halfmax.population.chart import Chart
from halfmax.population.marginal import Marginal
from halfmax.population.variation import Blocks, omega_name

_OMEGA = re.compile(r"\s*(?:omega|ω)\s*(?:\[\s*(\w+)\s*\]|\(\s*(\w+)\s*\))\s*", re.IGNORECASE)
_TRIED = 3  # typical values. What the data cannot tell at any of them is so by the design.
_USUAL_OMEGA = 0.3
_SINGULAR, _INVOLVED = 1e-11, 0.1  # an eigenvalue of a matrix of correlations, and an entry of its vector


def omega_of(text: object) -> str | None:
    """The parameter in a name such as omega[CL]."""
    return (match := _OMEGA.fullmatch(str(text))) and (match[1] or match[2])


def _held(chart: Chart, omegas: Mapping[str, object]) -> Array:
    held = np.full(chart.size, np.nan)
    for name, value in omegas.items():
        if (name,) not in chart.blocks:
            raise InputError(f"{omega_name(name)} can be fixed only if {name} is in `random`, and in no block.")
        size = numbers(value, f"In `fixed`, {omega_name(name)}")
        if size.ndim or not 0 <= size < LARGEST:
            raise InputError(f"In `fixed`, {omega_name(name)} must be one finite number, from 0 up.")
        held[chart.row(chart.random.index(name))] = size
    return held


def _check_counts(chart: Chart) -> None:
    problem, count = chart.problem, np.count_nonzero(chart.problem.design.sizes[chart.problem.streams].any(0))
    if count < 2:
        raise InputError(
            "The table has one subject, and a population needs several. Name the column that tells them apart with "
            "`subject`, or fit this one with hm.fit or hm.fit_joint."
        )
    for block in (block for block in chart.blocks if len(block) >= count):
        raise InputError(
            f"{count} subjects cannot show how {', '.join(block)} vary together: {len(block)} correlated effects need "
            f"at least {len(block) + 1}. Make the effects independent, or leave some out of `random`."
        )
    if (free := np.count_nonzero(chart.free)) > problem.measured:
        raise InputError(
            f"{problem.measured} measured responses cannot carry {free} parameters, counting the omegas and the noise. "
            "Leave some effects out of `random`, or hold some parameters with `fixed`."
        )


def _untold(chart: Chart, typical: Array) -> tuple[list[str], list[str]]:
    """The effects that move no response, and those whose variances the linearised model cannot tell apart."""
    values, place, (row, column) = np.zeros(chart.size), chart.place, chart.entries
    values[chart.typical], values[chart.noise] = typical, chart.problem.noise_starts[0]
    modes = Marginal.rough(chart).solver.follow(chart.effects(np.clip(chart.position(values), *chart.box)), None)
    if not np.isfinite(modes.deviance).all():
        return [], []
    sizes, free = _USUAL_OMEGA * chart.effect_sizes, chart.free[chart.factor]
    own = modes.information[:, place[:, None], place] * np.outer(sizes, sizes)
    if idle := [chart.random[j] for j in np.unique(row[free]) if not own[:, j, j].any()]:
        return idle, []
    # Any weighting of the subjects leaves the rank of the variances' information as it is.
    own /= 1e-300 + np.einsum("saa->s", own)[:, None, None]
    flat, a, b = own.reshape(len(own), -1), row[free], column[free]
    products = (flat.T @ flat).reshape((place.size,) * 4)
    gram = products[a[:, None], a, b[:, None], b] + products[a[:, None], b, b[:, None], a]
    size = np.sqrt(gram.diagonal()) + 1e-300
    eigenvalues, axes = np.linalg.eigh(gram / size / size[:, None])
    involved = (abs(axes[:, eigenvalues < _SINGULAR]) > _INVOLVED).any(1)
    return [], [chart.random[j] for j in np.union1d(a[involved], b[involved])]


def _check_design(chart: Chart) -> None:
    problem, found = chart.problem, []
    for typical in starts.scattered(problem.take(np.zeros(1, int)), problem.values[:1], _TRIED)[:, 0]:
        found.append(_untold(chart, np.nan_to_num(typical, nan=1.0)))
        if not any(found[-1]):
            return
    if idle := [name for name in chart.random if all(name in own for own, _ in found)]:
        raise InputError(
            f"No observation depends on {', '.join(idle)}, so the data cannot show how it varies. Leave it out of "
            "`random`, and hold it with `fixed`."
        )
    if confused := [name for name in chart.random if all(name in own for _, own in found)]:
        raise InputError(
            f"These data cannot tell the effects on {', '.join(confused)} apart. Leave one out of `random`, or sample "
            "at more distinct times or doses."
        )


def checked(chart: Chart) -> Chart:
    _check_counts(chart)
    _check_design(chart)
    return chart


def chart_of(problem: Problem, blocks: Blocks, omegas: Mapping[str, object]) -> Chart:
    """`omegas` are those that are fixed."""
    chart = Chart(as_likelihood(problem), blocks)
    return replace(chart, held=_held(chart, omegas))
