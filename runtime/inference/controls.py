"""The responses that mean no effect and full effect, and the parameters of a model that they settle."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.inference.model import Model
from halfmax.kernel.contract import Array

_SATURATING_DOSE = 1e100
# Trial values for the nonlinear parameters: on both sides of 1, and of 0 where that is allowed.
_TRIALS = {"positive": (0.7, 1.9), "fraction": (0.3, 0.6), "real": (0.7, -1.3)}
CHECK_CONTROLS = "Check that `controls` has no effect first, and is in the responses' units"
OVERSHOOT = 0.2  # of the full effect. A curve that passes it by more is evidently not limited by it.


class Controls(NamedTuple):
    none: float
    full: float


def far_from_no_effect(controls: Controls, responses: Array) -> np.ndarray:
    """Over half the full effect away, as when the two levels are swapped or the responses are not normalised."""
    return np.asarray(abs(responses - controls.none) > abs(controls.full - controls.none) / 2)


def contradicted(controls: Controls, x: Array, y: Array) -> np.ndarray:
    """Marks the wells at dose 0, where all of a curve's are far from no effect. One alone may just be a bad well."""
    x, far = np.where(np.isnan(y), np.inf, x), far_from_no_effect(controls, y)
    zero, lowest = x == 0, x == np.where(x > 0, x, np.inf).min(1, keepdims=True)
    confirmed = (zero.sum(1) > 1) | (far | ~lowest).all(1)
    return np.asarray(zero & (confirmed & (far | ~zero).all(1))[:, None])


class Plateau(NamedTuple):
    """A response that is `offset` plus a sum of linear parameters, each times its factor."""

    offset: float
    factors: dict[str, float]

    def held(self, fixed: Mapping[str, Any]) -> Any:
        """The response, or None if a free parameter moves it."""
        if self.factors.keys() - fixed.keys():
            return None
        return self.offset + sum(factor * fixed[name] for name, factor in self.factors.items())

    def solved(self, response: float, fixed: Mapping[str, Any]) -> tuple[str, Any, float] | None:
        """The one parameter that is left to give this response, its value then, and its factor."""
        free = self.factors.keys() - fixed.keys()
        if len(free) != 1:
            return None
        name = free.pop()
        rest = self.held({own: np.asarray(value) for own, value in fixed.items()} | {name: 0})
        return name, (response - rest) / self.factors[name], self.factors[name]


def checked(given: Any, model: Model) -> Controls:
    try:
        controls = Controls(*map(float, [] if isinstance(given, str) else given))
    except (TypeError, ValueError):
        controls = Controls(np.nan, np.nan)
    if not np.isfinite(controls).all() or controls.none == controls.full:
        raise InputError(
            f"`controls` must be two different numbers, the responses for no effect and full effect, not {given!r}. "
            "For percent viability they are 100 and 0."
        )
    if len(model.inputs) > 1:
        raise InputError("`controls` needs a model with one input. Leave it out, and use `fixed` and `bounds`.")
    if model.spec.log_response and controls.none <= 0:
        raise InputError("This model fits log y, so in `controls` no effect must be positive. Use another model.")
    return controls


def _plateau(model: Model, dose: float) -> Plateau | None:
    """None if the response at this dose depends on a nonlinear parameter, or is not finite."""
    parameters = model.spec.parameters
    linear = np.array([parameter.linear for parameter in parameters])
    # No two alike, since some formulas are singular where two rates meet.
    trials = np.array([np.multiply(_TRIALS[own.domain], 1 + i / 64) for i, own in enumerate(parameters)])
    switched_on = np.eye(len(parameters) + 1)[1:, np.r_[True, linear]]
    values = np.where(linear[:, None, None], switched_on[..., None], trials[:, None])
    with np.errstate(all="ignore"):
        means = model.module.mean(np.float64(dose), *values) * np.ones(values.shape[1:])
        terms = np.vstack([means[:1], means[1:] - means[0]]).round(12)
    if not (abs(terms) < np.sqrt(_SATURATING_DOSE)).all() or (terms[:, 0] != terms[:, 1]).any():
        return None
    offset, *factors = terms[:, 0].tolist()
    names = np.array(model.parameters)[linear].tolist()
    return Plateau(offset, {name: factor for name, factor in zip(names, factors, strict=True) if factor})


@lru_cache(maxsize=256)
def plateaus(model: Model) -> tuple[Plateau | None, Plateau | None]:
    """At dose 0 and at infinite dose. A model whose input may be a log dose, such as a line, has neither."""
    spec = model.spec
    if not spec.parameters or len(spec.inputs) > 1 or not (spec.potency or spec.input_domains[0] == "nonnegative"):
        return None, None
    return _plateau(model, 0.0), _plateau(model, _SATURATING_DOSE)


class Constraints(NamedTuple):
    fixed: dict[str, Any]
    bounds: dict[str, Any]
    capped: str  # the parameter that the full effect bounds, if there is one


def constraints(
    model: Model, controls: Controls, fixed: Mapping[str, Any], bounds: Mapping[str, Any], y: Array | None = None
) -> Constraints:
    """The user's own, which come first, with the curve starting at no effect and ending no further than full effect.

    With the responses `y`, a curve that plainly passes the full effect is not held to it.
    """
    (start, end), fixed, bounds = plateaus(model), dict(fixed), dict(bounds)
    if start and (found := start.solved(controls.none, fixed)) and found[0] not in bounds:
        fixed[found[0]] = found[1]
    if not (end and (found := end.solved(controls.full, fixed))) or found[0] in bounds:
        return Constraints(fixed, bounds, "")
    (name, bound, factor), span = found, controls.full - controls.none
    outward = np.sign(factor * span)
    if y is not None:
        with np.errstate(all="ignore"):
            passes = np.count_nonzero((y - controls.full) / span > OVERSHOOT, axis=1) > 1  # one well may be a bad one
        bound = np.where(passes, outward * np.inf, bound) if passes.any() else bound
    bounds[name] = (None, bound) if outward > 0 else (bound, None)
    return Constraints(fixed, bounds, name)


def within_domain(model: Model, lower: Array, upper: Array, domain: tuple[float, float]) -> tuple[Array, Array]:
    """Bounds, (curves or 1, parameters), that keep each plateau a possible mean, such as a probability."""
    held = (lower == upper).all(0)
    fixed = {name: lower[:, i] for i, name in enumerate(model.parameters) if held[i]}
    lower, upper = lower.copy(), upper.copy()
    for plateau in filter(None, plateaus(model)):
        if (found := plateau.solved(domain[0], fixed)) and (other := plateau.solved(domain[1], fixed)):
            i, ends = model.index(found[0]), (found[1], other[1])[:: 1 if found[2] > 0 else -1]
            lower[:, i], upper[:, i] = np.maximum(lower[:, i], ends[0]), np.minimum(upper[:, i], ends[1])
            wrong = bool(np.any(lower[:, i] >= upper[:, i]))
        else:
            level = plateau.held(fixed)
            wrong = bool(level is not None and plateau.factors and np.any((level < domain[0]) | (level > domain[1])))
        if wrong:
            what = "a probability, from 0 to 1" if domain[1] == 1 else "a mean count, which cannot be negative"
            names = " and ".join(plateau.factors)
            raise InputError(f"Under this noise the curve is {what}. Give {names} on that scale.")
    return lower, upper
