"""Calls in words. A printed line puts its cause in brackets, and a table's comment makes a sentence of it."""

import math

from halfmax.calls.activity import Verdict
from halfmax.calls.quote import Cause
from halfmax.formatting import number
from halfmax.units import molarity

NOT_LEVELLED = "the curve has not levelled off"
NOT_STARTED = "the change has begun by the lowest dose"
NOISY = "the points are too few or too noisy to show the plateau"

CAUSES = {
    Cause.measured: "",
    Cause.extrapolated_plateau: "",
    Cause.step: "no one value fits best, as where the change is a step between two doses",
    Cause.imprecise: "the interval is too wide for one number",
    Cause.not_levelled: NOT_LEVELLED,
    Cause.not_started: NOT_STARTED,
    Cause.neither_plateau: "the curve shows neither plateau",
    Cause.noisy: NOISY,
    Cause.your_bound: "its interval ends on your bound, not on a limit set by the data",
    Cause.unresolved: "it has no interval, as where the residuals cannot estimate the noise",
    Cause.partial_shift: "the fitted effect is under half of the full one, with no trend firm enough for a potency",
    Cause.one_well: "the effect rests on one well",
    Cause.no_effect_shown: "the data neither show an effect nor rule one out",
    Cause.opposite: "the response lies on the other side of no effect from the full effect",
    Cause.small: "any effect is too small to count",
    Cause.short_of: "no tested dose reaches this response",
    Cause.past: "every tested dose is past this response",
    Cause.not_reached: "no tested dose gives this response",
    Cause.unplaced: "the data do not confine it to the tested doses",
}
COMMENTS = {cause: phrase[:1].upper() + phrase[1:] + "." for cause, phrase in CAUSES.items()} | {
    Cause.measured: "Measured within the tested doses.",
    Cause.extrapolated_plateau: "The doses do not show both plateaus, so the potency leans on the model.",
    Cause.one_well: "The call hangs on one well: no other has half of its effect. Retest.",
    Cause.small: "Any effect within the tested doses is too small to count.",
}
VERDICT_MEANINGS = {
    Verdict.dose_dependent: "active, with a response that depends on the dose",
    Verdict.active_at_every_dose: "active from the lowest dose on, with no trend shown",
    Verdict.active: "active as against the no-effect level, with no trend shown",
    Verdict.inconclusive: "an effect is neither shown nor ruled out, or it rests on one well",
    Verdict.opposite: "an effect the other way from the full effect",
    Verdict.inactive: "the data show that the response stays near the no-effect level",
    Verdict.flat: "the data show little change with the dose, and the no-effect level is unknown",
    Verdict.untested: "the data are unusable, or too few to test",
}


def unit_note(unit: str | None) -> str:
    """What a pEC50 takes for granted."""
    if not unit:
        return "this assumes molar doses: if they are not, give dose_unit"
    return f"of doses in {unit}, so not molar" * math.isnan(molarity(unit))


def with_limits(value: float, lower: float, upper: float, unit: str = "") -> str:
    middle, low, high = (number(own, upper - lower) for own in (value, lower, upper))
    return f"{middle}{unit} ({low} to {high})"


def quoted(name: str, qualifier: str, value: float, lower: float, upper: float, unit: str | None = None) -> str:
    """One call, as a chemist would write it."""
    unit = f" {unit}" if unit else ""
    if qualifier == "=":
        return f"{name} = {with_limits(value, lower, upper, unit)}"
    if qualifier == "between":
        return f"{name} is between {number(lower, upper - lower)} and {number(upper, upper - lower)}{unit}"
    if math.isnan(value):
        return f"{name} is {qualifier}"
    return f"{name} {qualifier.replace('unknown', '=')} {number(value)}{unit}"  # an interpolation has no interval


def called_line(
    name: str, qualifier: str, value: float, lower: float, upper: float, reason: str, unit: str | None = None
) -> str:
    return quoted(name, qualifier, value, lower, upper, unit) + f" ({reason})" * bool(reason)
