"""What a relative potency must pass: the assay's suitability, and each sample's similarity to the reference."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from halfmax.analyses.contrast import contrast
from halfmax.errors import InputError
from halfmax.formatting import number
from halfmax.inference.data import Bounds, numbers
from halfmax.kernel.contract import Indices
from halfmax.results.fit import Fit

DATA, SUITABILITY, PARALLELISM, EQUIVALENCE = "data", "suitability", "parallelism", "equivalence"
Limits = dict[str, tuple[float, float]]
OF_CONTROL = re.compile(r"potency\s*\[(.*)\]")
_STATISTICS: dict[str, Callable[[Fit], Any]] = {
    "r2": lambda fit: fit.r2,
    "sigma": lambda fit: fit.sigma,
    "lack_of_fit_p": lambda fit: fit.goodness.lack_of_fit_p,
}


class Check(NamedTuple):
    """One criterion, as one group met it. A failure of suitability fails every group."""

    group: Any
    kind: str
    name: str
    passed: bool
    words: str
    value: float = np.nan
    lower: float = np.nan  # of its interval, for a test of equivalence
    upper: float = np.nan
    least: float = -np.inf  # that passes
    most: float = np.inf

    @property
    def is_untested(self) -> bool:
        return self.kind == PARALLELISM and bool(np.isnan(self.value))


def limits_of(given: Bounds | None, option: str) -> Limits:
    if not isinstance(given, Mapping | None):
        raise InputError(f'Give `{option}` as names with their limits, such as {{"B": (0.8, 1.25)}}.')
    found = {}
    for name, pair in (given or {}).items():
        if isinstance(pair, str) or np.shape(np.array(pair, object)) != (2,):
            raise InputError(f"In `{option}`, {name} must have a pair (lower, upper), with None for no limit.")
        ends = [side if end is None else end for end, side in zip(pair, (-np.inf, np.inf), strict=True)]
        lower, upper = numbers(ends, f"In `{option}`, the limits of {name}").tolist()
        if not lower < upper:
            raise InputError(f"In `{option}`, the limits of {name} leave it no room. Give the lower one first.")
        found[str(name).strip()] = lower, upper
    return found


def margins_of(given: Bounds | None, fixed: Collection[str]) -> Limits:
    found = limits_of(given, "margins")
    for name, (lower, upper) in found.items():
        if name in fixed:
            raise InputError(f"{name} is the same for all when it is `fixed`, so a margin on it would test nothing.")
        if not (0 < lower < 1 < upper < np.inf or -np.inf < lower < 0 < upper < np.inf):
            raise InputError(
                f"In `margins`, {name} needs two limits about 1 for a ratio, such as 0.8 and 1.25, or about 0 for a "
                "difference."
            )
    return found


def _allowed(least: float, most: float) -> str:
    if np.isinf([least, most]).any():
        return f"at least {least:g}" if most == np.inf else f"at most {most:g}"
    return f"within {least:g} to {most:g}"


def within_limits(group: Any, name: str, value: float, limits: tuple[float, float], whose: str) -> Check:
    passed, gap = bool(limits[0] <= value <= limits[1]), min(abs(value - limit) for limit in limits)
    words = f"{whose} is {number(value, 10 * gap)}, which is {'not ' * (not passed)}{_allowed(*limits)}"
    return Check(group, SUITABILITY, name, passed, words, value, least=limits[0], most=limits[1])


def of_reference(fit: Fit, group: Any, limits: Limits, level: float) -> Iterator[Check]:
    """From the reference's own curve, which must at least depend on the dose."""
    if len(fit.model.inputs) == 1 and not np.isnan(p := fit.activity(level=level).dose_dependent_p):
        passed = bool(p < 1 - level)
        words = f"the reference {'depends' if passed else 'is not shown to depend'} on the dose (p = {p:.2g})"
        yield Check(group, SUITABILITY, "dose_dependent_p", passed, words, p, most=1 - level)
    for name in (name for name in limits if not OF_CONTROL.fullmatch(name)):
        is_statistic = name in _STATISTICS and name not in fit.model.parameters
        value = _STATISTICS[name](fit) if is_statistic else fit.interval(name, method="wald").estimate
        yield within_limits(group, name, float(value), limits[name], f"the reference's {name}")


def directions(separate: Fit, pairs: Indices, names: list[Any], level: float) -> Iterator[Check]:
    """A slope such as the 4PL's has no sign, so a margin on it would pass a curve that runs the other way."""
    if len(separate.model.inputs) > 1:
        return
    low, high = separate.predict(np.transpose(separate.solution.dose_range)).T
    way = np.sign(high - low) * (separate.activity(level=level).dose_dependent_p < 1 - level)
    for row in pairs[0, way[pairs].prod(0) < 0]:
        yield Check(names[row], EQUIVALENCE, "direction", False, "its curve runs the other way")


def equivalence(
    fit_of: Callable[[Indices], Fit], pairs: Indices, names: list[Any], margins: Limits, level: float
) -> Iterator[Check]:
    """Two one-sided tests at 1 - level, on separate curves: the interval must lie wholly within the margins."""
    if not level > 0.5:
        raise InputError("With `margins`, the `level` must be over 0.5, such as 0.95.")
    for name, (least, most) in margins.items():
        found = contrast(fit_of, pairs, name, [2 * level - 1], is_ratio=least > 0, tested=False)
        for row, value, lower, upper in zip(pairs[0], found.estimate.tolist(), *found.ends[0].tolist(), strict=True):
            passed = bool(least <= lower and upper <= most)
            middle, low, high = (number(own, min(upper - lower, most - least)) for own in (value, lower, upper))
            words = (
                f"the {'ratio of' if least > 0 else 'difference in'} {name} is {middle}, and its "
                f"{200 * level - 100:.4g}% interval, {low} to {high}, "
                f"is {'not ' * (not passed)}{_allowed(least, most)}"
            )
            yield Check(names[row], EQUIVALENCE, name, passed, words, value, lower, upper, least, most)
