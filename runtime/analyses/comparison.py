"""`halfmax.compare`: rank fits of the same data by AICc, and test the nested pairs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from scipy.special import chdtrc, fdtrc

from halfmax.analyses import joint_comparison, population_comparison
from halfmax.analyses.population_comparison import PopulationComparison
from halfmax.assess import criteria, joint_criteria
from halfmax.assess.nesting import Nesting, nesting, places_of_inputs
from halfmax.errors import InputError
from halfmax.formatting import aligned, number
from halfmax.inference.noise import CONSTANT
from halfmax.inference.solution import Solution
from halfmax.inference.spans import only_case
from halfmax.kernel.contract import DOMAINS, Array
from halfmax.present.notebook import comparison_html
from halfmax.results.fit import Fit
from halfmax.results.joint_fit import JointFit
from halfmax.results.population_fit import PopulationFit

if TYPE_CHECKING:
    import polars as pl

MOST_FITS = 50
_CLEAR_LEAD, _SIGNIFICANT = 2.0, 0.05  # in AICc, and for the F test


_REMEDIES = {
    "response scales": "Fit every model to the responses, or every one to their logarithms.",
    "kinds of noise": "A count's probability is no density. Fit both as counts, or neither.",
    "data": "Fit each model to the same points, in the same order.",
    "weights": "Fit each model with the same weights.",
    "sigmas": "Give each fit the same sigma, or none.",
}


class _Figures(NamedTuple):
    """For each curve. A joint fit counts as one, and with several streams has no one SSE or R²."""

    k: np.ndarray
    sse: Array
    r2: Array
    aicc: Array
    aicc_reasons: np.ndarray


def _figures(fit: Fit | JointFit) -> _Figures:
    if isinstance(fit, Fit):
        own = fit.solution
        return _Figures(
            criteria.estimated(own), own.sse, np.ravel(fit.r2), np.ravel(fit.aicc), criteria.aicc_reasons(own)
        )
    stage, alone = fit.stages[0], len(fit.model.streams) == 1
    sse = joint_criteria.least_sse(stage)[0] if alone else np.nan
    r2 = joint_criteria.r_squared(stage, stage.pool) if alone else np.full(1, np.nan)
    reasons = np.array([joint_criteria.aicc_reason(stage)], object)
    return _Figures(np.array([joint_criteria.estimated(stage)]), np.array([sse]), r2, np.array([fit.aicc]), reasons)


@dataclass(frozen=True)
class NestedTest:
    """Does `larger` lower the sum of squares by more than chance? NaN for a curve on which the two are not nested."""

    smaller: str
    larger: str
    f: Any
    df: tuple[Any, Any]  # the second is inf where sigma is known, which makes it the χ² test
    p: Any
    approximate: (
        Any  # the smaller model is a limit of the larger, or leaves a parameter idle, or there is a noise model
    )


@dataclass(frozen=True, repr=False)
class Comparison:
    """Dictionaries are by the fits' names. Values are numbers for one curve, and arrays for many."""

    fits: dict[str, Any]
    aicc: dict[str, Any]
    delta: dict[str, Any]  # AICc above the best
    weights: dict[str, Any]  # Akaike's
    best: Any  # a name, or "" where AICc is undefined
    tests: tuple[NestedTest, ...]
    conclusion: Any

    @property
    def f(self) -> Any:
        """Of the only nested pair, as is `p`."""
        return self._only_test().f

    @property
    def p(self) -> Any:
        return self._only_test().p

    def _only_test(self) -> NestedTest:
        if len(self.tests) != 1:
            raise InputError(f"These fits make {len(self.tests)} nested pairs, not one. See `tests` and `weights`.")
        return self.tests[0]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each curve and model. Its F test is against the best-fitting model that is nested in it."""
        import polars as pl

        frames = []
        for name, fit in self.fits.items():
            k, sse, r2 = _figures(fit)[:3]
            columns = {
                "curve": np.arange(k.size),
                "model": [name] * k.size,
                "status": fit.status,
                "k": k,
                "sse": sse,
                "r2": r2,
                "aicc": self.aicc[name],
                "delta_aicc": self.delta[name],
                "weight": self.weights[name],
                "best": self.best == name,
                **self._nearest_test(name),
                "conclusion": self.conclusion,
            }
            frames.append(pl.DataFrame({key: np.ravel(values).tolist() for key, values in columns.items()}))
        return pl.concat(frames).sort("curve", maintain_order=True)

    def _nearest_test(self, larger: str) -> dict[str, np.ndarray]:
        count = np.size(self.best)
        names, (f, p), least = np.full(count, "", object), np.full((2, count), np.nan), np.full(count, np.inf)
        for test in self.tests:
            figures = _figures(self.fits[test.smaller])
            sse = np.where(np.isnan(figures.sse), figures.aicc, figures.sse)
            own = (test.larger == larger) & ~np.isnan(test.p) & (sse < least)
            names[own] = test.smaller
            f[own], p[own], least[own] = np.ravel(test.f)[own], np.ravel(test.p)[own], sse[own]
        return {"tested_against": names, "f": f, "p": p}

    def _repr_html_(self) -> str:
        return comparison_html(self)

    def _rows(self) -> list[tuple[str, ...]]:
        """Of one curve's table, under its headings."""
        rows: list[tuple[str, ...]] = [("model", "status", "K", "SSE", "AICc", "ΔAICc", "weight")]
        for name in sorted(self.fits, key=self.aicc.__getitem__):
            fit = self.fits[name]
            sse = [fit.sse] if isinstance(fit, Fit) else joint_criteria.least_sse(fit.stages[0])
            ranks = f"{self.aicc[name]:.3f}", f"{self.delta[name]:.2f}", f"{self.weights[name]:.3f}"
            rows.append((name, fit.status, str(_figures(fit).k[0]), ", ".join(f"{own:.5g}" for own in sse), *ranks))
        return rows

    def __repr__(self) -> str:
        if not isinstance(self.best, str):
            return "\n".join(tally({name: int(np.sum(self.best == name)) for name in self.fits}, self.best.size))
        tests = [
            f"{test.smaller} within {test.larger}: F({test.df[0]}, {test.df[1]:g}) = {number(test.f, 0.1)}, "
            f"p = {test.p:.2g}" + " (approximate)" * test.approximate
            for test in self.tests
        ]
        return "\n".join([*aligned(self._rows()), *tests, self.conclusion])


def tally(wins: Mapping[str, int], curves: int) -> list[str]:
    rows = [(f"  {name}", f"{wins[name]:,}") for name in sorted(wins, key=lambda name: -wins[name])]
    unranked = curves - sum(wins.values())
    return [
        f"Best by AICc, of {curves:,} curves:",
        *aligned(rows + [("  not ranked", f"{unranked:,}")] * bool(unranked)),
    ]


def _label(fit: Fit) -> str:
    data, notes = fit.data, []
    for i, parameter in enumerate(fit.model.spec.parameters):
        name, lower, upper, (low, high) = parameter.name, data.lower[:, i], data.upper[:, i], DOMAINS[parameter.domain]
        if data.fixed[i] and name not in fit.model.spec.held_at:
            notes.append(f"{name}={lower[0]:g}" if (lower == lower[0]).all() else f"{name} fixed")
        elif not data.fixed[i] and name not in data.confined and ((lower > low).any() or (upper < high).any()):
            notes.append(f"{name} bounded")
    notes += [f"{data.noise} noise"] * (data.noise != CONSTANT)
    return f"{fit.model.name} with {', '.join(notes)}" if notes else fit.model.name


def _named(given: Sequence[Any]) -> dict[str, Any]:
    named = given[0] if len(given) == 1 and isinstance(given[0], Mapping) else {}
    fits = list(named.values() or (given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given))
    labels: dict[type, Callable[[Any, Any], str]] = {
        Fit: lambda fit, _: _label(fit),
        JointFit: joint_comparison.label,
        PopulationFit: population_comparison.label,
    }
    label = next((own for kind, own in labels.items() if all(isinstance(fit, kind) for fit in fits)), None)
    if not (label and 2 <= len(fits) <= MOST_FITS):
        raise InputError(
            f"Give from 2 to {MOST_FITS} results of hm.fit, or of hm.fit_joint and hm.fit_groups, or of "
            "hm.fit_population, or one dictionary of names to them."
        )
    names = list(map(str, named)) or [label(fit, fits) for fit in fits]
    return {name + f" #{i + 1}" * (names.count(name) > 1): fits[i] for i, name in enumerate(names)}


def _difference(one: Solution, other: Solution) -> str:
    """What keeps two fits from being compared, if anything."""
    if one.model.spec.log_response != other.model.spec.log_response:
        return "response scales"
    if one.data.is_counts != other.data.is_counts:
        return "kinds of noise"
    one, other = sorted((one, other), key=lambda fit: len(fit.model.inputs))
    a, b, places = one.data, other.data, places_of_inputs(one, other)
    if a.y.shape != b.y.shape or not places:
        return "data"
    # A curve that one model cannot take is not ranked, and does not stop the rest.
    used = (a.present | b.present) & a.present.any(1, keepdims=True) & b.present.any(1, keepdims=True)
    sides = [0 if own.censored is None else own.censored for own in (a, b)]
    if (((a.y != b.y) | (sides[0] != sides[1]) | (a.x != b.x[:, places]).any(1)) & used).any():
        return "data"
    if ((a.weight != b.weight) & used).any():
        return "weights"
    return "sigmas" if (a.sigma is None) != (b.sigma is None) or np.any(a.sigma != b.sigma) else ""


def _nested_test(small: Solution, large: Solution) -> tuple[Any, Any, Any, Any] | None:
    if small.data.noise != large.data.noise or not (kind := nesting(small, large)).any():
        return None
    extra = criteria.mean_parameters(large) - criteria.mean_parameters(small)
    known = large.data.noise_is_known
    noise = np.where((kind != Nesting.none) & (large.has_noise | known), large.noise_variance, np.nan)
    rise = np.maximum(small.sse - large.sse, 0) / noise
    if large.data.is_counts and not known:  # a deviance becomes F by the rule that gives an interval's cutoff
        rise = np.expm1(rise / large.n) * large.df
    f = rise / extra
    p = chdtrc(extra, extra * f) if known else fdtrc(extra, large.df, f)
    out, df = large.out, np.full(large.count, np.inf) if known else large.df
    approximate = (kind == Nesting.degenerate) | (large.data.noise != CONSTANT) | (large.measured < large.n)
    return out(f), (out(extra), out(df)), out(p), out(approximate)


def _conclusions(names: np.ndarray, delta: Array, weights: Array, tests: Sequence[NestedTest]) -> np.ndarray:
    """About each curve's best model and its runner-up."""
    best, second = np.argsort(delta, axis=0, kind="stable")[:2]
    curve = np.arange(best.size)
    verdict = np.where(delta[second, curve] < _CLEAR_LEAD, " narrowly", "").astype(object)
    share = np.array([f"{percent / 100:.2f}" for percent in range(101)], object)
    share = share[np.rint(100 * np.nan_to_num(weights[best, curve])).astype(int)]
    lines = names[best] + " is" + verdict + " preferred to " + names[second] + " (Akaike weight " + share + ")"
    for test in tests:
        p = np.ravel(test.p)
        for winner, loser, agrees in (
            (test.larger, test.smaller, p < _SIGNIFICANT),
            (test.smaller, test.larger, p >= _SIGNIFICANT),
        ):
            own = (names[best] == winner) & (names[second] == loser) & ~np.isnan(p)
            words = np.where(agrees[own], ", and the F test agrees", f", but the F test favours {loser}")
            lines[own] += words.astype(object) + np.char.mod(" (p = %.2g)", p[own]).astype(object)
    return np.asarray(lines + ".")


@overload
def compare(*fits: Fit | JointFit | Sequence[Fit | JointFit] | Mapping[str, Fit | JointFit]) -> Comparison: ...


@overload
def compare(*fits: PopulationFit | Sequence[PopulationFit] | Mapping[str, PopulationFit]) -> PopulationComparison: ...


def compare(*fits: Any) -> Comparison | PopulationComparison:
    """Rank fits of the same data, given one by one or as a dictionary of names to fits.

    Their noise models may differ, since each likelihood is that of the responses in their own units.
    Where a fit's AICc is undefined, one curve is refused. In a batch that curve alone is left unranked.
    """
    named = _named(fits)
    names, first = np.array(list(named), object), next(iter(named.values()))
    joint = not isinstance(first, Fit)
    inner: dict[str, Any] = {name: fit if joint else fit.solution for name, fit in named.items()}
    difference = joint_comparison.difference if joint else _difference
    for name in names[1:]:
        if what := difference(inner[names[0]], inner[name]):
            raise InputError(
                f"{names[0]} and {name} have different {what}, so they cannot be compared. {_REMEDIES[what]}"
            )
    if isinstance(first, PopulationFit):
        return PopulationComparison.of(named)
    figures = {name: _figures(fit) for name, fit in named.items()}
    aicc, out = np.array([own.aicc for own in figures.values()]), only_case if joint else first.solution.out
    delta = aicc - aicc.min(0)
    weights = np.exp(-delta / 2) / np.exp(-delta / 2).sum(0)
    test = joint_comparison.nested_test if joint else _nested_test
    tests = tuple(NestedTest(a, b, *found) for a, b in permutations(named, 2) if (found := test(inner[a], inner[b])))
    conclusions = _conclusions(names, delta, weights, tests)
    for name, own in zip(names[::-1], np.isnan(aicc[::-1]), strict=True):
        reasons = figures[name].aicc_reasons[own]
        conclusions[own] = f"Cannot rank, because AICc is undefined for {name}: " + reasons + "."
    unranked = np.isnan(delta[0])
    if (joint or first.data.single) and unranked[0]:
        raise InputError(conclusions[0])
    best = np.where(unranked, "", names[delta.argmin(0)])
    by_name = (dict(zip(named, map(out, values), strict=True)) for values in (aicc, delta, weights))
    return Comparison(named, *by_name, out(best), tests, out(conclusions))  # type: ignore[call-arg, arg-type]
