"""Is a curve active? A test says that an effect is real, and its size says whether it matters."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from halfmax.assess import activity as testing
from halfmax.assess import criteria
from halfmax.assess.activity import Level, Significance, Tests
from halfmax.assess.levelling import held_response
from halfmax.errors import InputError
from halfmax.inference import likelihood
from halfmax.inference.controls import plateaus
from halfmax.inference.cutoff import budget, check_level
from halfmax.inference.data import Data
from halfmax.inference.noise import has_trials
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array, Flags, Indices

MIN_EFFECT, WEAK_EFFECT = 20.0, 50.0  # percent of the full effect
# A small effect is one under the least that counts, where the data also rule out this many times that. Ruling out the
# least itself would leave most quiet curves of a real screen inconclusive.
_RULED_OUT = 2.0
# Wells share their plate's error, which a test cannot see. So where no full effect gives a scale, a shift with no trend
# must also be this many times a well's noise.
_SHIFT_IN_SDS = 4.0
_LONE = 0.5  # a well stands alone if no other has this share of its effect


class Verdict(IntEnum):
    dose_dependent = 0
    active_at_every_dose = 1
    active = 2
    inconclusive = 3
    opposite = 4
    inactive = 5
    flat = 6
    untested = 7


VERDICTS = np.array([verdict.name.replace("_", " ") for verdict in Verdict], object)
ACTIVE: list[str] = VERDICTS[: Verdict.active + 1].tolist()


class Effect(NamedTuple):
    """How far each curve moves from no effect or, where that level is unknown, from its own start."""

    efficacy: Array  # the fitted curve's greatest change within the doses: in percent of any full effect
    smallest_effect: Array  # of any dose's mean, from the no-effect level. It is 0 if they lie on both sides of it.
    has_level: Flags
    has_full: Flags
    large: Flags  # the efficacy counts
    large_throughout: Flags  # and so does every dose's mean
    small: Flags
    quantal: Flags  # its yardstick is all the trials
    lone: Flags  # but for one well the curve is as good as flat, and the rest have little effect
    rests_on_one_well: Flags  # a flat line is rejected, but would not be without one well


class Evidence(NamedTuple):
    tests: Tests
    effect: Effect
    # These are on the responses' own scale.
    level: Array  # NaN where it is unknown
    reached: Array  # (2, curves): the least and greatest response that a dose gives, by its mean or by the fit


class Judgement(NamedTuple):
    verdict: Indices
    on_one_well: Flags  # the curve would be active, but for that
    partial_shift: Flags  # active, but with no trend and under half of the full effect
    backward: Flags  # away from the full effect


def check_min_effect(percent: float) -> None:
    if not (isinstance(percent, int | float | np.number) and 0 <= percent < 100):
        raise InputError(f"`min_effect` must be a percentage from 0 to below 100, such as 20, not {percent!r}.")


def _dose_means(data: Data, ranks: Indices) -> tuple[Array, Array]:
    """(curves, points): each dose's weighted mean and its weight, and NaN after the last."""
    present, (curves, points) = data.present, data.y.shape
    cell = (ranks + points * np.arange(curves)[:, None])[present]
    weight = np.broadcast_to(data.weight, present.shape)
    total, mass = (np.bincount(cell, terms[present], curves * points) for terms in (weight * data.y, weight))
    masses = np.where(mass > 0, mass, np.nan).reshape(curves, points)
    return total.reshape(curves, points) / masses, masses


def _ends(values: Array) -> Array:
    return np.array([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])


def _pick(values: Array, least: Array) -> Array:
    """From each row, the value at which `least` is least."""
    return np.take_along_axis(values, np.where(np.isnan(least), np.inf, least).argmin(1)[:, None], 1)[:, 0]


def _flat_by_likelihood(solution: Solution, level: float, well: Indices) -> tuple[Flags, Flags]:
    """As below. The middle response takes that well's place, so that both likelihoods are of as many points."""
    data, curve = solution.data, np.arange(solution.count)
    y = data.y.copy()
    y[curve, well] = np.sort(y, axis=1)[curve, solution.n // 2]
    threshold = solution.sse + np.nan_to_num(budget(solution, level, "auto"))
    return (solution.df > 0) & (testing.flat_sse(replace(data, y=y)) <= threshold), testing.flat_sse(data) <= threshold


def _flat_but_for_one_well(solution: Solution, level: float) -> tuple[Flags, Flags]:
    """Whether a flat line lies within the confidence set once one well is left out, and whether it does anyway."""
    data = solution.data
    weight = np.where(data.present, data.weight, 0)
    mass, mean, flat = criteria.flat_line(data)
    if data.likelihood and data.likelihood.has_trials:  # a group of trials is no one well
        return np.zeros(solution.count, bool), np.zeros(solution.count, bool)
    if data.likelihood and data.likelihood.family != "normal":
        return _flat_by_likelihood(solution, level, np.nan_to_num(weight * (data.y - mean[:, None]) ** 2).argmax(1))
    with np.errstate(invalid="ignore", divide="ignore"):
        gains = weight * (data.y - mean[:, None]) ** 2 * mass[:, None] / (mass[:, None] - weight)
    threshold = solution.sse + np.nan_to_num(budget(solution, level, "auto")) + 1e-12 * flat
    return (solution.df > 0) & (flat - np.fmax.reduce(gains, axis=1) <= threshold), flat <= threshold


def rests_on_one_well(solution: Solution, level: float) -> Flags:
    without_one, anyway = _flat_but_for_one_well(solution, level)
    return np.asarray(without_one & ~anyway)


def _stands_alone(fitted: Array, level: Array) -> Flags:
    """Whether one well has most of the effect. Without a level, the middle well stands for no effect."""
    ordered, count = np.sort(fitted, axis=1), np.count_nonzero(~np.isnan(fitted), axis=1)
    origin = np.where(np.isnan(level), ordered[np.arange(len(fitted)), count // 2], level)
    sizes = np.sort(np.nan_to_num(abs(fitted - origin[:, None])), axis=1)
    return np.asarray(sizes[:, :-1].max(1, initial=0) < _LONE * sizes[:, -1])


def _noise(solution: Solution, data: Data, fitted: Array, scatter: Array, level: float) -> tuple[Array, Any]:
    """The standard deviation of a well of weight 1, and how many of those a one-sided limit lies from an estimate."""
    if data.likelihood and data.is_counts:  # at its most variable, and with half a count's doubt about a certain one
        low, high = data.likelihood.domain
        mean = np.clip(fitted, low + 0.5 / (data.weight + 1), high - 0.5 / (data.weight + 1))
        variance = np.where(data.present, data.weight / likelihood.weights(solution, mean, data.weight), np.nan)
        return np.sqrt(np.fmax.reduce(variance, axis=1)), ndtri(level)
    if data.sigma is not None:
        return data.sigma, ndtri(level)
    distinct, back = np.unique(solution.df, return_inverse=True)
    return np.sqrt(scatter / np.maximum(solution.df, 1)), stdtrit(distinct, level)[back]


def evidence(solution: Solution, baseline: ArrayLike | None, level: float, min_effect: float) -> Evidence:
    """Kept, since the call of every dose needs it."""
    check_level(level)
    check_min_effect(min_effect)
    given = testing.no_effect_level(solution, baseline)
    key = given.value.tobytes(), given.from_wells, level, min_effect
    if solution.kept.get("evidence", [None])[0] != key:
        solution.kept["evidence"] = key, _evidence(solution, given, level, min_effect)
    kept: Evidence = solution.kept["evidence"][1]
    return kept


def _evidence(solution: Solution, given: Level, level: float, min_effect: float) -> Evidence:
    wells, fitted = testing.wells_of(solution), testing.up_to_limits(solution.data, criteria.fitted(solution))
    data, treated = (testing.drawn_in(solution, own) for own in (wells.every, wells.treated))
    scatter = np.nansum(data.weight * (data.y - fitted) ** 2, axis=1)
    means, mass = _dose_means(treated, wells.ranks)
    noise, multiplier = _noise(solution, data, fitted, scatter, level)
    margin = multiplier * noise / np.sqrt(np.fmin.reduce(mass, axis=1))  # at the least precise dose
    fitted = np.where(treated.present, fitted, np.nan)
    smallest = np.clip(0, *(_ends(means) - given.value))

    scaled = solution.response_scale
    permitted = scaled(_ends(fitted) + np.array([-margin, margin]))
    fitted, means, none = scaled(fitted), scaled(means), scaled(given.value)
    start, full = data.controls or (held_response(solution, own) for own in plateaus(solution.model))
    span = np.where(full != start, full - start, np.nan) * np.ones(solution.count)
    has_level, has_full = ~np.isnan(none), ~np.isnan(span)
    origin = np.where(has_level, none, _pick(fitted, np.where(treated.present, data.x[:, 0], np.nan)))
    change = _pick(fitted - origin[:, None], -abs(fitted - origin[:, None]))
    # Without a full effect, the yardstick is the loss of the whole response, or all the trials.
    quantal = has_trials(data.noise)
    least = min_effect / 100 * abs(np.where(has_full, span, 1 if quantal else origin))
    farthest = abs(np.vstack([permitted, _ends(means)]) - origin).max(0)
    weight = np.nansum(mass, axis=1) / np.maximum(treated.present.sum(1), 1)  # of a typical well
    well = noise / np.sqrt(np.where(weight > 0, weight, np.nan))
    counts = np.where(has_full | quantal, least, np.fmax(least, scaled(given.value + _SHIFT_IN_SDS * well) - none))
    without_one, anyway = _flat_but_for_one_well(solution, level)
    large = abs(change) >= counts
    effect = Effect(
        efficacy=np.where(has_full, 100 * change / span, change) + 0.0,
        smallest_effect=smallest,
        has_level=has_level,
        has_full=has_full,
        large=large,
        large_throughout=abs(np.clip(0, *(_ends(means) - none))) > counts,
        small=(abs(change) < least) & (farthest < _RULED_OUT * least),
        quantal=np.full(solution.count, quantal),
        lone=without_one & (_stands_alone(fitted, none) | has_level & ~large),
        rests_on_one_well=without_one & ~anyway,
    )
    return Evidence(testing.tests(solution, wells, given, scatter), effect, none, _ends(np.hstack([fitted, means])))


def judge(effect: Effect, found: Significance, level: float) -> Judgement:
    """At a false-discovery rate of 1 - level."""
    dependent, shifted = found.dose_dependent_q <= 1 - level, found.baseline_q <= 1 - level
    # A trend counts at any size where nothing says what size to expect.
    shown = (dependent | shifted) & effect.large | dependent & ~effect.has_full
    active, backward = shown & ~effect.lone, effect.has_full & (effect.efficacy < 0)
    cases = {
        Verdict.untested: np.isnan(effect.efficacy) | np.isnan(found.dose_dependent_p) & np.isnan(found.baseline_p),
        Verdict.opposite: active & backward,
        Verdict.dose_dependent: active & dependent,
        Verdict.active_at_every_dose: active & effect.large_throughout,
        Verdict.active: active,
        Verdict.inactive: effect.small & effect.has_level,
        Verdict.flat: effect.small,
    }
    verdict = np.select(list(cases.values()), list(cases), Verdict.inconclusive)
    partial = (verdict <= Verdict.active) & ~dependent & effect.has_full & (effect.efficacy < WEAK_EFFECT)
    return Judgement(verdict, shown & (verdict == Verdict.inconclusive), partial, backward)


@dataclass(frozen=True)
class Activity:
    """Fields are numbers for one curve, and arrays for many. A q is a p adjusted for the number of curves."""

    activity: Any  # one of VERDICTS
    dose_dependent: Any  # whether that test passes, whatever the effect's size
    dose_dependent_p: Any
    dose_dependent_q: Any
    baseline_p: Any  # NaN without a no-effect level
    baseline_q: Any
    smallest_effect: Any
    efficacy: Any

    def __str__(self) -> str:
        if not isinstance(self.activity, str):
            counts = {verdict: np.count_nonzero(self.activity == verdict) for verdict in VERDICTS}
            return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items() if count)
        tests = {"a flat line": self.dose_dependent_p, "the no-effect level": self.baseline_p}
        if self.dose_dependent:
            del tests["the no-effect level"]  # that test may take the trend for noise
        made = [f"p = {p:.2g} against {what}" for what, p in tests.items() if not np.isnan(p)]
        return self.activity + f" ({', '.join(made)})" * bool(made)


def activity_fields(effect: Effect, found: Significance, verdict: Indices, level: float) -> Activity:
    passes = found.dose_dependent_q <= 1 - level
    return Activity(VERDICTS[verdict], passes, *found, effect.smallest_effect, effect.efficacy)


def activity(solution: Solution, baseline: ArrayLike | None, level: float, min_effect: float) -> Activity:
    tests, effect, *_ = evidence(solution, baseline, level, min_effect)
    found = testing.significance(tests)
    whole = activity_fields(effect, found, judge(effect, found, level).verdict, level)
    return Activity(*map(solution.out, vars(whole).values()))
