"""`halfmax.compare` for populations: AIC, BIC, and likelihood-ratio tests that allow for a variance of 0."""

from dataclasses import dataclass
from itertools import permutations, product
from math import comb
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import chdtrc

from halfmax.errors import InputError
from halfmax.formatting import aligned
from halfmax.inference.noise import CONSTANT
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array, Likelihood
from halfmax.population.chart import Chart
from halfmax.present.notebook import panel
from halfmax.results.population_fit import PopulationFit

_CLEAR_LEAD, _SIGNIFICANT = 2.0, 0.05  # in AIC, and for the test
_MOST_FURTHER = 8  # parameters of a larger formula, each of which is tried at 0 and at 1
_VANISHING = 1e-12  # of its usual size: what stands for 0 in a positive parameter
_SAME_MEAN = 1e-5  # as a share of the largest
_NO_GAIN = 2e-3  # in deviance


class RatioTest(NamedTuple):
    """Does `larger` raise the likelihood by more than chance?"""

    smaller: str
    larger: str
    statistic: float  # twice the gain in log-likelihood
    df: int
    boundary: int  # of those, how many `smaller` holds on an edge of their range
    p: float
    approximate: bool  # several are on an edge, or a parameter of the formula is

    def __str__(self) -> str:
        edge = f", {self.boundary} on a boundary" * bool(self.boundary)
        ending = " (approximate)" * self.approximate
        test = f"χ² = {self.statistic:.2f} on {self.df} df{edge}, p = {self.p:.2g}"
        return f"{self.smaller} within {self.larger}: {test}{ending}"


def label(fit: PopulationFit, others: list[PopulationFit]) -> str:
    """What tells it from the other fits."""

    def traits_of(own: PopulationFit) -> list[str]:
        fixed = [
            f"{name}={value:g}"
            for name, value in own._values.items()
            if name in own.params and not own._estimate.free[own.model.index(name)]
        ]
        fixed += [f"omega[{name}]={value:g}" for name, value in own.question.options["omegas"].items()]
        noises = [
            f"{noise} noise" + f" in {name}" * (len(own.noise) > 1)
            for name, noise in own.noise.items()
            if noise != CONSTANT
        ]
        free = [name for name, moving in zip(own.params, own.problem.moving, strict=True) if moving]
        is_one_formula = all(other.model.origin == own.model.origin for other in others)
        return [f"random {', '.join(map('+'.join, own.blocks))}", *fixed, *noises, *free * (not is_one_formula)]

    notes = [own for own in traits_of(fit) if not all(own in traits_of(other) for other in others)]
    if len({other.model.name for other in others}) == len(others):
        notes = [own for own in notes if own not in fit.params]
    return f"{fit.model.name} with {', '.join(notes)}" if notes else fit.model.name


def _has_same_subjects(one: PopulationFit, other: PopulationFit) -> bool:
    first, second = (fit.design.subject[fit.design.row.argsort()] for fit in (one, other))
    return np.array_equal(first, second)


def _means(fit: PopulationFit, values: Array) -> Array:
    return np.asarray(fit.problem.mean(values[:, None].repeat(len(fit.subjects), 1))[:, fit.design.row.argsort()])


def _formula_edges(small: PopulationFit, large: PopulationFit) -> int | None:
    """If the larger's further parameters at 0 or 1 give the smaller's means: how many are then on an edge."""
    if not set(small.params) <= set(large.params):
        return None
    place, problem = list(map(large.model.index, small.params)), large.problem
    lower, upper = np.where(problem.moving, problem.bounds, problem.values[0])
    least, most = np.where(small.problem.moving, small.problem.bounds, small.problem.values[0])
    further = np.setdiff1d(np.flatnonzero(problem.moving), place)
    if further.size > _MOST_FURTHER or ((least < lower[place]) | (upper[place] < most)).any():
        return None
    at = small._chart.values(small._estimate.point.position)[small._chart.typical]
    trials = np.tile(problem.values[0], (2**further.size, 1))
    trials[:, place], trials[:, further] = (
        at,
        np.reshape(list(product((0.0, 1.0), repeat=further.size)), (len(trials), -1)),
    )
    trials = trials[((lower <= trials) & (trials <= upper)).all(1)]
    held = np.isin(np.arange(lower.size), place) & problem.moving
    held[place] &= ~small.problem.moving
    held[further] = True
    for values in trials:
        wanted, shown = (
            _means(small, at[None]),
            np.where(traits(large.model).positive & (values == 0), _VANISHING * problem.typical, values),
        )
        if (abs(_means(large, shown[None]) - wanted) <= _SAME_MEAN * abs(wanted).max()).all():
            return int(np.count_nonzero(held & ((values == lower) | (values == upper))))
    return None


def _noise_edges(small: Likelihood, large: Likelihood) -> int | None:
    """1 if the smaller is the larger with a part of its noise at 0."""
    if small is large:
        return 0
    if small.family != large.family or len(large.parameters) != len(small.parameters) + 1:
        return None
    mean, own = np.array([0.2, 0.5, 0.7]), [0.3] * len(small.parameters)
    variances = (large.variance(mean, 5.0, *own[:k], _VANISHING, *own[k:]) for k in range(len(large.parameters)))
    same = np.allclose(small.to_scale(mean)[0], large.to_scale(mean)[0])
    return 1 if same and any(np.allclose(small.variance(mean, 5.0, *own), other) for other in variances) else None


def _fixed_omegas(fit: PopulationFit, names: set[str]) -> dict[str, float]:
    """An effect that is left out has an omega of 0."""
    return dict.fromkeys(names - set(fit.random), 0.0) | dict(fit.question.options["omegas"])


def _scales(chart: Chart) -> dict[str, int]:
    return dict(zip(chart.random, chart.transform.tolist(), strict=True))


def _effect_edges(small: PopulationFit, large: PopulationFit) -> int | None:
    """How many of the larger's free omegas are 0 in the smaller, if its covariance is a case of the larger's."""
    names = {*small.random, *large.random}
    few, many = (_fixed_omegas(fit, names) for fit in (small, large))
    if any(few.get(name) != value for name, value in many.items()):
        return None
    if not all(len(block) == 1 or any(set(block) <= set(own) for own in large.blocks) for block in small.blocks):
        return None
    if any(_scales(large._chart).get(name, scale) != scale for name, scale in _scales(small._chart).items()):
        return None
    return sum(value == 0 for name, value in few.items() if name not in many)


def _test(small: PopulationFit, large: PopulationFit) -> tuple[float, int, int, float, bool] | None:
    """With b on an edge, the statistic is a binomial mixture of χ² (Self and Liang, 1987; Stram and Lee, 1994)."""
    if (df := large.k - small.k) <= 0 or not _has_same_subjects(small, large):
        return None
    if any(fit.status == "failed" or fit._estimate.earlier for fit in (small, large)):
        return None
    noises = map(_noise_edges, small._chart.problem.likelihoods, large._chart.problem.likelihoods)
    spreads = [_effect_edges(small, large), *noises]
    if None in spreads or (formula := _formula_edges(small, large)) is None:
        return None
    edges, rise = min(df, formula + sum(filter(None, spreads))), max(2 * (large.loglik - small.loglik), 0.0)
    p = sum(comb(edges, j) / 2**edges * chdtrc(df - j, rise) for j in range(edges + 1) if j < df)
    return rise, df, edges, float(p) if rise > _NO_GAIN else 1.0, edges > 1 or formula > 0


@dataclass(frozen=True, repr=False)
class PopulationComparison:
    """Dictionaries are by the fits' names."""

    fits: dict[str, PopulationFit]
    aic: dict[str, float]
    bic: dict[str, float]
    delta: dict[str, float]  # AIC above the best
    weights: dict[str, float]  # Akaike's
    best: str
    tests: tuple[RatioTest, ...]

    @classmethod
    def of(cls, fits: dict[str, PopulationFit]) -> "PopulationComparison":
        aic, bic = {name: fit.aic for name, fit in fits.items()}, {name: fit.bic for name, fit in fits.items()}
        delta = {name: own - min(aic.values()) for name, own in aic.items()}
        total = sum(np.exp(-own / 2) for own in delta.values())
        weights = {name: float(np.exp(-own / 2) / total) for name, own in delta.items()}
        tests = (RatioTest(a, b, *found) for a, b in permutations(fits, 2) if (found := _test(fits[a], fits[b])))
        return cls(fits, aic, bic, delta, weights, min(aic, key=aic.__getitem__), tuple(tests))

    @property
    def p(self) -> float:
        """Of the only nested pair."""
        if len(self.tests) != 1:
            raise InputError(f"These fits make {len(self.tests)} nested pairs, not one. See `tests` and `weights`.")
        return self.tests[0].p

    @property
    def conclusion(self) -> str:
        best, second = sorted(self.fits, key=self.aic.__getitem__)[:2]
        narrowly = " narrowly" * (self.delta[second] < _CLEAR_LEAD)
        text = f"{best} is{narrowly} preferred to {second} (Akaike weight {self.weights[best]:.2f})"
        for test in (test for test in self.tests if {test.smaller, test.larger} == {best, second}):
            agrees = (test.p < _SIGNIFICANT) == (test.larger == best)
            text += (", and the test agrees" if agrees else f", but the test favours {second}") + f" (p = {test.p:.2g})"
        by_bic = min(self.bic, key=self.bic.__getitem__)
        return f"{text}." + f" BIC prefers {by_bic}." * (by_bic != best)

    def to_frame(self) -> pl.DataFrame:
        """A row for each fit. Its test is against the likeliest fit that is nested in it."""
        rows = []
        for name, fit in self.fits.items():
            test = min((own for own in self.tests if own.larger == name), key=lambda own: own.statistic, default=None)
            tested = (test.smaller, test.statistic, test.df, test.p) if test else ("", np.nan, None, np.nan)
            ranks = fit.aic, fit.bic, self.delta[name], self.weights[name], name == self.best
            rows.append((name, fit.status, fit.k, fit.loglik, *ranks, *tested))
        names = "model status k loglik aic bic delta_aic weight best tested_against statistic df p".split()  # noqa: SIM905
        return pl.DataFrame(rows, schema=names, orient="row")

    def _rows(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [("model", "status", "K", "log-likelihood", "AIC", "BIC", "ΔAIC", "weight")]
        for name in sorted(self.fits, key=self.aic.__getitem__):
            fit = self.fits[name]
            figures = fit.loglik, fit.aic, fit.bic, self.delta[name], self.weights[name]
            rows.append((name, fit.status, str(fit.k), *(f"{own:.2f}" for own in figures)))
        return rows

    def __repr__(self) -> str:
        return "\n".join([*aligned(self._rows()), *map(str, self.tests), self.conclusion])

    def _repr_html_(self) -> str:
        headings, *rows = self._rows()
        return panel([], headings, rows, [*map(str, self.tests), self.conclusion])
