"""Least squares with no code of halfmax's solver: a dense random search, many descents, and SciPy to finish."""

from typing import NamedTuple

import numpy as np
from notation import evaluate, exactly, mp
from scipy.optimize import leastsq
from scipy.special import expit, logit

SAMPLES = {0: 1, 1: 300, 2: 1200}  # by the number of coordinates
SAMPLES_EACH = 800  # a coordinate, where there are more
ORDER_SURPLUS = 6  # draws for each sample, since most may be out of order
STARTS_EACH = 4  # a coordinate
START_SPACING = 0.15  # as a share of each coordinate's range
FAR_SHARE, FAR_STRETCH = 0.25, 2.5  # of the samples, and how many times wider their ranges are
DESCENT_STEPS, FINISHING_STEPS = 30, 40
LONGEST_STEP = 3.0
FIRST_DAMPING, LEAST_DAMPING, DAMPING_CHANGE = 1e-2, 1e-12, 5.0
SETTLED = 1e-7  # a relative gain in the sum of squares that is not worth another step
DIFFERENCE = 1e-6
ORDER_GAP = 1e-4  # between ordered parameters that would cross, so that their columns stay distinct
# A column with less than this share of its own is rounding, and one that is this short needs too large a coefficient.
INDEPENDENT, SHORTEST_COLUMN = 1e-8, 1e-140
WORST_RESIDUAL = 1e100

# Half widths of the ranges to sample, in coordinates. A positive parameter's grows with the range of its doses.
POSITIVE_REACH, FRACTION_REACH, REAL_REACH = np.log(60), 7.0, 3.0
# For each domain: a coordinate's value, its inverse, and how far it can go in floats.
CHARTS = {"positive": (np.exp, np.log, 700.0), "fraction": (expit, logit, 36.0), "real": (np.sinh, np.arcsinh, 30.0)}
CHARTS["negative"] = CHARTS["positive"]  # with a negative scale
SIGNS = {"real": 0, "positive": 1, "negative": -1}


class Axis(NamedTuple):
    """A nonlinear parameter's coordinate, which is 0 at a typical value, and in which 1 is a large change."""

    domain: str
    reach: float
    scale: float = 1.0
    centre: float = 0.0

    def value(self, place):
        forward, _, furthest = CHARTS[self.domain]
        return self.centre + self.scale * forward(np.clip(place, -furthest, furthest))

    def place(self, value):
        return CHARTS[self.domain][1]((value - self.centre) / self.scale)


def axis_of(parameter, inputs, response_size):
    """From the parameter's units, so that a half dose is looked for among the doses and a rate near their inverse."""
    if parameter.domain == "fraction":
        return Axis("fraction", FRACTION_REACH)
    *powers, response_power = parameter.dimension
    sign = SIGNS[parameter.domain]
    scale, centre, reach = (sign or 1) * response_size**response_power, 0.0, POSITIVE_REACH if sign else REAL_REACH
    for x, power in zip(inputs.values(), powers, strict=True):
        if sign:
            logs = np.log(abs(x[x != 0]))
            scale, reach = scale * np.exp(power * logs.mean()), reach + abs(power) * np.ptp(logs) / 2
        else:
            scale *= x.std() ** power
            centre += x.mean() if power == 1 and np.count_nonzero(parameter.dimension) == 1 else 0
    return Axis(parameter.domain, reach, scale, centre)


def in_order(spec, values):
    kept = np.True_
    for smaller, larger in spec.ordered:
        kept = kept & (evaluate(smaller, values) <= evaluate(larger, values))
    return kept


def columns_of(spec, values, linear):
    """The column of each of these linear parameters, and the curve without them."""
    dimensions = max(map(np.ndim, values.values()))
    units = np.eye(len(linear), len(linear) + 1).reshape(len(linear), len(linear) + 1, *[1] * dimensions)
    if not linear:
        return [], evaluate(spec.formula, values)
    # Taking a held parameter's term away again would cost a short column its digits.
    held = [p.name for p in spec.parameters if p.linear and p.name not in linear]
    curves = evaluate(spec.formula, values | dict.fromkeys(held, 0.0) | dict(zip(linear, units, strict=True)))
    offset = evaluate(spec.formula, values | dict.fromkeys(linear, 0.0)) if held else curves[-1]
    return curves[:-1] - curves[-1], offset


def _dot(first, second):
    return np.einsum("...i,...i->...", first, second)[..., None]


def _project(columns, target):
    """The residuals and coefficients of each row's linear least squares, by Gram-Schmidt."""
    basis, recipes, coefficients = [], [], np.zeros((len(target), len(columns)))
    for column, recipe in zip(columns, np.eye(len(columns)), strict=True):
        least = np.maximum(INDEPENDENT * np.sqrt(_dot(column, column)), SHORTEST_COLUMN)
        for other, other_recipe in zip(basis, recipes, strict=True):
            overlap = _dot(column, other)
            column, recipe = column - overlap * other, recipe - overlap * other_recipe
        length = np.sqrt(_dot(column, column))
        factor = np.where(length > least, 1 / length, 0.0)
        basis.append(column * factor)
        recipes.append(recipe * factor)
        share = _dot(target, basis[-1])
        target, coefficients = target - share * basis[-1], coefficients + share * recipes[-1]
    return target, coefficients


class Point(NamedTuple):
    """Parameters in their domains and order. The sum of squares is in floats, and may be spoilt by rounding."""

    sse: float
    params: dict


class Curve:
    """A model's formula and one curve's data."""

    def __init__(self, spec, x, y, weights=1.0):
        self.spec, self.y, self.weights = spec, y, np.broadcast_to(weights, y.shape)
        self.inputs = x if isinstance(x, dict) else {spec.inputs[0]: x}
        self.axes = {p.name: axis_of(p, self.inputs, abs(y).max()) for p in spec.parameters if not p.linear}

    def rough_sse(self, params):
        with np.errstate(all="ignore"):
            return float(self.weights @ (self.y - evaluate(self.spec.formula, self.inputs | params)) ** 2)

    def exact_sse(self, params):
        """Infinite where the formula has no value."""
        points = (dict(zip(self.inputs, point, strict=True)) for point in zip(*self.inputs.values(), strict=True))
        means = (exactly(self.spec.formula, point | params) for point in points)
        sse = mp.fsum(w * (mean - y) ** 2 for w, mean, y in zip(self.weights, means, self.y, strict=True))
        return np.inf if mp.isnan(sse) else float(sse)


class Search:
    """Over the nonlinear parameters that are not held. A row of `places` has a coordinate for each."""

    def __init__(self, curve, held):
        self.curve, self.spec, self.held = curve, curve.spec, held
        self.axes = {name: axis for name, axis in curve.axes.items() if name not in held}
        self.reach = np.array([axis.reach for axis in self.axes.values()])
        linear = [p for p in self.spec.parameters if p.linear and p.name not in held]
        self.linear, self.signs = [p.name for p in linear], np.array([SIGNS[p.domain] for p in linear])

    def points(self, hints=()):
        """Local optima, best first. Hints are further parameters to start from."""
        with np.errstate(all="ignore"):
            places = self._starts()
            if self.axes:
                hinted = [[axis.place(hint[name]) for name, axis in self.axes.items()] for hint in hints]
                edge = FAR_STRETCH * self.reach
                hinted = [np.where(np.isinf(row), np.sign(row) * edge, np.nan_to_num(row)) for row in hinted]
                places, scores = self._descend(np.vstack([places, *hinted]))
                places = np.vstack([places, self._finish(places[scores.argmin()])])
            residuals, values = self._solve(places)
        table = {name: np.broadcast_to(value, (len(places), 1))[:, 0].tolist() for name, value in values.items()}
        scores = _dot(residuals, residuals)[:, 0]
        rows = (i for i in scores.argsort() if scores[i] < WORST_RESIDUAL)
        return [Point(scores[i], {p.name: table[p.name][i] for p in self.spec.parameters}) for i in rows]

    def _values(self, places):
        columns = zip(self.axes.items(), places.T, strict=True)
        return self.held | {name: axis.value(place)[:, None] for (name, axis), place in columns}

    def _pushed_into_order(self, values):
        """So that a descent can slide along the order's edge. Where no plain parameter can move, it stops there."""
        moves = [(larger, smaller, 1, np.maximum) for smaller, larger in self.spec.ordered]
        moves += [(smaller, larger, -1, np.minimum) for smaller, larger in reversed(self.spec.ordered)]
        for name, neighbour, side, keep in moves:
            if name in self.axes:
                edge = evaluate(neighbour, values)
                moved = keep(values[name], edge + side * ORDER_GAP * abs(edge))
                values = values | {name: np.where(np.isfinite(self.axes[name].place(moved)), moved, values[name])}
        return values

    def _solve(self, places):
        """Each row's residuals and parameters, with the linear ones at their best."""
        values = self._pushed_into_order(self._values(places))
        root_weight = np.broadcast_to(np.sqrt(self.curve.weights), (len(places), self.curve.y.size))
        inputs = {name: x[None] for name, x in self.curve.inputs.items()}
        columns, offset = columns_of(self.spec, inputs | values, self.linear)
        columns, target = [column * root_weight for column in columns], (self.curve.y - offset) * root_weight
        residuals, coefficients = _project(columns, target)
        while (outside := coefficients * self.signs < 0).any():
            columns = [column * ~dropped[:, None] for column, dropped in zip(columns, outside.T, strict=True)]
            residuals, coefficients = _project(columns, target)
        values |= dict(zip(self.linear, coefficients.T[..., None], strict=True))
        usable = (abs(residuals) < WORST_RESIDUAL) & in_order(self.spec, values)
        return np.where(usable, residuals, WORST_RESIDUAL), values

    def _starts(self):
        """The best samples that are not near each other."""
        size, generator = len(self.axes), np.random.default_rng(0)
        count = SAMPLES.get(size, SAMPLES_EACH * size)
        places = generator.uniform(-1, 1, (count * (ORDER_SURPLUS if self.spec.ordered else 1), size)) * self.reach
        places[generator.random(len(places)) < FAR_SHARE] *= FAR_STRETCH
        ordered = np.broadcast_to(in_order(self.spec, self._values(places)), (len(places), 1))[:, 0]
        places = places[np.argsort(~ordered, kind="stable")[:count]]
        residuals = self._solve(places)[0]
        left, starts = places[_dot(residuals, residuals)[:, 0].argsort()], []
        while len(left) and len(starts) <= STARTS_EACH * size:
            starts.append(left[0])
            left = left[(abs(left - left[0]) > 2 * START_SPACING * self.reach).any(1)]
        return np.array(starts)

    def _linearise(self, places):
        """Each row's residuals, and their slopes by each coordinate."""
        count, size = places.shape
        near = places[:, None] + DIFFERENCE * np.eye(size + 1, size)
        residuals = self._solve(near.reshape(-1, size))[0].reshape(count, size + 1, -1)
        slopes = (residuals[:, :-1] - residuals[:, -1:]) / DIFFERENCE
        return residuals[:, -1], np.where(abs(slopes) < WORST_RESIDUAL, slopes, 0.0)

    def _descend(self, places):
        """Levenberg-Marquardt from every row at once, which costs little more than from one."""
        residuals, slopes = self._linearise(places)
        scores, damping = _dot(residuals, residuals)[:, 0], np.full(len(places), FIRST_DAMPING)
        for _ in range(DESCENT_STEPS):
            normal = slopes @ slopes.mT
            ridge = damping * (np.trace(normal, axis1=1, axis2=2) + SETTLED * scores) + np.finfo(float).tiny
            pull = slopes @ residuals[..., None]
            step = -np.linalg.solve(normal + ridge[:, None, None] * np.eye(len(self.axes)), pull)[..., 0]
            if (-_dot(step, pull[..., 0])[:, 0] < SETTLED * scores).all():
                break
            step /= np.maximum(1, abs(step).max(1, keepdims=True) / LONGEST_STEP)
            tried = self._linearise(places + step)
            tried_scores = _dot(tried[0], tried[0])[:, 0]
            better = tried_scores < scores
            for kept, new in zip(
                (places, residuals, slopes, scores), (places + step, *tried, tried_scores), strict=True
            ):
                kept[better] = new[better]
            damping = np.maximum(damping * np.where(better, 1 / DAMPING_CHANGE, DAMPING_CHANGE**2), LEAST_DAMPING)
        return places, scores

    def _finish(self, start):
        return leastsq(
            lambda place: self._solve(place[None])[0][0],
            start,
            Dfun=lambda place: self._linearise(place[None])[1][0].T,
            full_output=True,
            maxfev=FINISHING_STEPS,
        )[0]
