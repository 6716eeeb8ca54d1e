"""Simulated experiments for any model, made from its declaration alone."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from notation import evaluate
from referee import Referee
from scipy.special import expit
from search import SIGNS, axis_of, columns_of, in_order

import halfmax as hm
from halfmax.derive.catalogue import CATALOGUE
from halfmax.kernel.contract import Spec

DECLARED = {declaration.name: declaration for declaration in CATALOGUE if not declaration.interpolation}

POINTS, POINTS_A_PARAMETER = 12, 2.4
GRID_POINTS, GRID_LEVELS = 8, 4  # of the first input, and of each other one
LOG_RANGE, EVEN_RANGE, LEVEL_RANGE = (0.01, 100), (0.5, 12), (0.2, 20)
RESPONSE_SIZE, LOG_RESPONSE_SIZE = 100.0, 2.0
NOISE = 0.04  # of the curve's range
DRAWS = 2000
# The share of each search range that truths are drawn from, and that of a parameter with no units, such as a slope.
PLAUSIBLE, PLAUSIBLE_SHAPE = 0.4, 0.2
TERM_SIZES = (0.3, 1.0)  # of each linear parameter's term, as a share of the response's size
NUDGE = 1e-5  # relative, for slopes. It is also their error, so a smaller singular value counts as 0
SCATTER = (0.8, 1.25)  # of each curve's parameters about the truth
# What a partial curve's doses are multiplied by, so that most of its change lies past them.
LOG_SHRINK, EVEN_SHRINK = (0.004, 0.04), (0.1, 0.4)


def four(x, A, B, C, D):
    with np.errstate(divide="ignore"):
        logit = B * np.log(x / C)
    return A * expit(-logit) + D * expit(logit)


def spec_of(name):
    """With the formula and the order as they were declared, and not as they were generated."""
    declaration = DECLARED[name]
    return replace(hm.models()[name].spec, formula=declaration.formula, ordered=tuple(pairwise(declaration.ordered)))


@dataclass(frozen=True)
class Case:
    spec: Spec
    inputs: dict
    truth: dict
    # Whether the design tells every parameter from the others. Some models need one fixed, whatever the design.
    determined: bool
    noise: float
    flat: float

    @property
    def x(self):
        """As `hm.fit` takes it."""
        return self.inputs if len(self.inputs) > 1 else self.inputs[self.spec.inputs[0]]

    def mean(self, params=None, stretch=1.0):
        """By default at the truth. `stretch` multiplies the first input."""
        first = self.spec.inputs[0]
        return evaluate(self.spec.formula, self.inputs | {first: self.inputs[first] * stretch} | (params or self.truth))

    def simulate(self, curves, seed):
        """In turn: a complete curve, a partial one and a flat one."""
        generator, rows = np.random.default_rng(seed), []
        for i in range(curves):
            params = {name: value * generator.uniform(*SCATTER) for name, value in self.truth.items()}
            shrink = generator.uniform(*(EVEN_SHRINK if self.spec.input_domains[0] == "real" else LOG_SHRINK))
            rows.append([*params.values(), shrink if i % 3 == 1 else 1.0])
        *params, stretch = np.transpose(rows)[..., None]
        y = self.mean(dict(zip(self.truth, params, strict=True)), stretch)
        y[2::3] = self.flat
        return y + generator.normal(0, self.noise, y.shape)

    def response(self, y):
        """What is measured, where the formula gives `y`."""
        return 10**y if self.spec.log_response else y

    def fit(self, y, **options):
        return hm.fit(self.spec.name, self.x, self.response(y), **options)

    def verdict(self, y, fit):
        doses, spec = self.inputs[self.spec.inputs[0]], _on_branch(self.spec, fit.params)
        ends = {"lowest": doses.min(), "highest": doses.max()}
        held = {name: y[doses == ends[end]].mean() for name, end in spec.held_at.items()}
        return Referee(spec, self.inputs, y, held, twin=spec.twin and spec_of(spec.twin)).judge(fit)


def _on_branch(spec, params):
    """Intervals leave out the fit's mirror images, so the referee keeps to its side of each wall between them."""
    mirrors = spec.symmetries.generators if spec.symmetries else ()
    for wall in (mirror.wall for mirror in mirrors if mirror.wall and mirror.closed):
        is_reversed = evaluate(wall.smaller, params) > evaluate(wall.larger, params)
        if wall.smaller == "0" and wall.larger in params:
            domain = "negative" if is_reversed else "positive"
            signed = (replace(p, domain=domain) if p.name == wall.larger else p for p in spec.parameters)
            spec = replace(spec, parameters=tuple(signed))
        else:
            spec = replace(spec, ordered=(*spec.ordered, (wall.smaller, wall.larger)[:: -1 if is_reversed else 1]))
    return spec


def _doses(domain, count, log_range, control):
    if domain == "real":
        return np.linspace(*EVEN_RANGE, count)
    zeros = int(control and domain == "nonnegative")
    return np.r_[np.zeros(zeros), np.geomspace(*log_range, count - zeros)]


def _design(spec, control):
    first, *others = spec.input_domains
    points = max(POINTS, POINTS_A_PARAMETER * len(spec.parameters)) / GRID_LEVELS ** len(others)
    doses = _doses(first, max(GRID_POINTS, round(points)), LOG_RANGE, control)
    grid = np.meshgrid(doses, *(_doses(domain, GRID_LEVELS, LEVEL_RANGE, control) for domain in others))
    return {name: values.ravel() for name, values in zip(spec.inputs, grid, strict=True)}


def _draws(spec, inputs):
    """Plausible parameters, each as a column, in which no linear parameter's term is lost beside the others."""
    generator, size = np.random.default_rng(0), LOG_RESPONSE_SIZE if spec.log_response else RESPONSE_SIZE
    values, linear = {}, [p for p in spec.parameters if p.linear]
    for p in spec.parameters:
        if not p.linear:
            axis, share = axis_of(p, inputs, size), PLAUSIBLE if any(p.dimension) else PLAUSIBLE_SHAPE
            middle = share * axis.reach * generator.uniform(-1, 1, (DRAWS, 1))
            values[p.name] = axis.value(np.clip(middle, -1, 1) if p.domain == "fraction" else middle)
    columns, _ = columns_of(spec, inputs | values, [p.name for p in linear])
    for p, column in zip(linear, columns, strict=True):
        signs = SIGNS[p.domain] or generator.choice([-1, 1], (DRAWS, 1))
        values[p.name] = signs * size * generator.uniform(*TERM_SIZES, (DRAWS, 1)) / abs(column).max(-1, keepdims=True)
    return {p.name: values[p.name] for p in spec.parameters}


def case_for(spec, control=True):
    """At the draw whose parameters have the least relative errors, and whose responses are positive if any are.

    `control` puts dose 0 in the design, where the model allows it.
    """
    inputs = _design(spec, control)
    with np.errstate(all="ignore"):
        draws = _draws(spec, inputs)
        means = evaluate(spec.formula, inputs | draws)
        nudged = [evaluate(spec.formula, inputs | draws | {name: draws[name] * (1 + NUDGE)}) for name in draws]
        slopes = np.stack(nudged - means, -1) / (NUDGE * abs(means).max(1)[:, None, None])
    usable = np.flatnonzero(np.isfinite(slopes).all((1, 2)) & np.ravel(in_order(spec, draws)))
    if control and not usable.size:  # as x*log(x), which has only a limit at dose 0
        return case_for(spec, control=False)
    assert usable.size, f"{spec.name} has no value on {inputs}. Declare what is positive, and whether x is a dose."
    singular = np.linalg.svd(slopes[usable], compute_uv=False)
    best = np.lexsort([(np.maximum(singular, NUDGE) ** -2).sum(1), (means[usable] < 0).any(1)])[0]
    truth, mean = {name: values[usable[best]].item() for name, values in draws.items()}, means[usable[best]]
    determined = singular[best].min() > NUDGE
    return Case(spec, inputs, truth, determined, NOISE * np.ptp(mean), mean[abs(mean).argmax()] / 2)


@cache
def case_of(name, control=True):
    return case_for(spec_of(name), control)
