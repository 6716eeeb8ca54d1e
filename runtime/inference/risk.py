"""How a benchmark response is measured from the response at dose 0.

Each way says that the response at the benchmark dose, less a multiple of that at dose 0, is a constant.
"""

from typing import NamedTuple

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.inference.controls import plateaus
from halfmax.inference.likelihood import point_terms
from halfmax.inference.noise import has_trials, likelihood_named
from halfmax.inference.solution import Solution
from halfmax.kernel.contract import Array

PHRASES = {
    "extra": "{percent:g}% extra risk",
    "added": "{percent:g}% added risk",
    "relative": "a change of {percent:g}%",
    "absolute": "a change of {bmr:g}",
    "sd": "a change of {bmr:g} SD",
}
DIRECTIONS = {"rising": 1.0, "falling": -1.0}
_USUAL_BMR = {"extra": 0.1, "added": 0.1, "relative": 0.1, "sd": 1.0}
_CLEAR_TREND = 10.83  # the deviance that a flat line adds at p = 0.001
_ROUNDING = 1e-12


class Risk(NamedTuple):
    kind: str
    bmr: float
    direction: str | None = None

    def __str__(self) -> str:
        return PHRASES[self.kind].format(bmr=self.bmr, percent=100 * self.bmr)


class Contrast(NamedTuple):
    """For each curve: mean(dose) - control*mean(0) = constant."""

    control: Array
    constant: Array
    sign: Array  # 1 if the effect is a rise, and -1 if a fall
    origin: Array  # the fitted response at dose 0
    room: Array  # the least change in the response that matters: to the benchmark's, or from that to the full effect

    @property
    def response(self) -> Array:
        """At the benchmark dose, on the fitted curve."""
        return np.asarray(self.constant + self.control * self.origin)


def _has_negative_dose(solution: Solution) -> np.ndarray:
    return np.asarray((solution.dose_range[0] < 0) & (solution.model.spec.input_domains[0] == "real"))


def _check_model(solution: Solution, name: str) -> None:
    spec = solution.model.spec
    if len(spec.inputs) > 1:
        raise InputError(f"{name} needs a model with one input.")
    if spec.input_domains[0] == "positive" or spec.log_response:
        raise InputError(f"{name} is measured from the response at dose 0, and {spec.name} has none. Use invert().")
    if _has_negative_dose(solution).all():
        raise InputError(f"{name} is measured from dose 0, and a dose is negative. If they are logarithms, pass 10**x.")


def _check_kind(solution: Solution, name: str, kind: str) -> None:
    data = solution.data
    if kind == "extra" and not (has_trials(data.noise) or data.controls):
        raise InputError(
            f"{name} as extra risk is a share of the way to the full effect, which these responses do not define. "
            "Fit counts with `trials`, or give `controls`, such as (0, 100) for percent dead."
        )
    if kind == "added" and not has_trials(data.noise):
        raise InputError('Added risk is for counts with `trials`. For a measured response, use risk="absolute".')
    noise = likelihood_named(data.noise)
    is_on_log_scale = noise.to_scale(1.0)[0] == 0
    if kind == "sd" and (noise.is_counts or not (noise.dimensions == (1,) or is_on_log_scale)):
        raise InputError(
            f'Under {data.noise} noise the SD follows the mean, so risk="sd" does not apply. '
            f'Use risk="{"extra" if noise.has_trials else "relative"}".'
        )


def checked_risk(
    solution: Solution, name: str, bmr: float | None, kind: str | None, direction: str | None = None
) -> Risk:
    """With the defaults that suit the fit. `name` is for messages."""
    _check_model(solution, name)
    if kind is None:
        kind = "extra" if has_trials(solution.data.noise) or solution.data.controls else "relative"
    if not (isinstance(kind, str) and kind in PHRASES):
        raise unknown_name("risk", str(kind), PHRASES)
    if direction is not None and not (isinstance(direction, str) and direction in DIRECTIONS):
        raise unknown_name("direction", str(direction), DIRECTIONS)
    _check_kind(solution, name, kind)
    bmr, is_share = _USUAL_BMR.get(kind) if bmr is None else bmr, kind in ("extra", "added")
    if isinstance(bmr, bool) or not (
        isinstance(bmr, int | float | np.number) and 0 < bmr < (1 if is_share else np.inf)
    ):
        wanted = "a share between 0 and 1, such as 0.1 for 10%" if is_share else "a positive number"
        raise InputError(f"With risk={kind!r}, the benchmark response must be {wanted}, not {bmr!r}.")
    return Risk(kind, float(bmr), direction)


def _shows_trend(solution: Solution, fitted: Array) -> np.ndarray:
    data = solution.data
    weight = np.where(data.present, data.weight, 0)
    pooled = np.nansum(weight * data.y, axis=1, keepdims=True) / weight.sum(1, keepdims=True)
    flat, curved = (point_terms(solution, mean).misfit.sum(1) for mean in (pooled + 0 * fitted, fitted))
    return np.asarray(flat - curved > _CLEAR_TREND)


def _sign(solution: Solution, origin: Array) -> Array:
    """That of the fitted curve's greatest change within the doses, unless the fit's options say."""
    model, data = solution.model, solution.data
    if data.controls:
        return np.full(solution.count, np.sign(data.controls.full - data.controls.none))
    fitted = solution.predict([data.x[:, 0]])
    change = np.nan_to_num(np.where(data.present, fitted - origin[:, None], 0))
    lean = change.max(1) + change.min(1)
    if has_trials(data.noise):
        # One dead control and no other death is no fall of 100%. Without a trend, the effect is the rarer outcome.
        lean = np.where(_shows_trend(solution, fitted), lean, 0.5 - origin)
        fixed = {name: data.lower[:, i] for i, name in enumerate(model.parameters) if data.fixed[i]}
        if (end := plateaus(model)[1]) and (full := end.held(fixed)) is not None:
            lean = np.where(full == origin, full - 0.5, full - origin)
    return np.where(lean < 0, -1.0, 1.0)


def _control_weight(solution: Solution) -> Array:
    """Of a typical point at the lowest dose."""
    data = solution.data
    x = np.where(data.present, data.x[:, 0], np.inf)
    lowest = data.present & (x == x.min(1, keepdims=True))
    return np.asarray(lowest.sum(1) / np.where(lowest, 1 / data.weight, 0).sum(1))


def _in_sds(solution: Solution, origin: Array, steps: Array, scale: Array) -> tuple[Array, Array]:
    """`control` and `constant`. Log-normal noise has its SD, and so the change, on the log scale."""
    noise = likelihood_named(solution.data.noise)
    change = steps * np.sqrt(noise.variance(1.0, _control_weight(solution), scale))
    return (1 + 0 * origin, change) if noise.dimensions == (1,) else (np.exp(change), 0 * origin)


def contrast_of(solution: Solution, risk: Risk, scale: Array | None = None, sign: Array | None = None) -> Contrast:
    """`scale` is the noise's own parameter, for a change in SDs. `sign` is the direction, if it is settled."""
    data, (kind, bmr, direction) = solution.data, risk
    origin, ones = solution.predict([np.zeros((1, 1))])[:, 0], np.ones(solution.count)
    with np.errstate(all="ignore"):
        if sign is None:
            sign = DIRECTIONS[direction] * ones if direction else _sign(solution, origin)
        full = data.controls.full * ones if data.controls else 1.0 * (sign > 0)
        if scale is not None:
            control, constant = _in_sds(solution, origin, sign * bmr, scale)
        elif kind == "extra":
            control, constant = (1 - bmr) * ones, bmr * full
        elif kind == "relative":
            control, constant = 1 + sign * bmr * np.sign(origin), 0 * ones
        else:
            control, constant = ones, sign * bmr
        change = constant + (control - 1) * origin
        room = abs(change) * (min(1, 1 / bmr - 1) if kind == "extra" else 1)
    # With no change to make, as from a response of 0 by a share of itself, there is no dose to find.
    usable = (sign * change > _ROUNDING * abs(origin)) & ~_has_negative_dose(solution)
    return Contrast(control, np.where(usable, constant, np.nan), sign, origin, room)
