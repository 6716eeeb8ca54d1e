"""Check what a user passes to `fit`, and give it one shape.

A fault in something that every curve shares raises. A fault in one curve of a batch marks that curve alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from halfmax.errors import InputError, unknown_name
from halfmax.inference.controls import (
    CHECK_CONTROLS,
    Controls,
    checked,
    constraints,
    contradicted,
    plateaus,
    within_domain,
)
from halfmax.inference.model import Model
from halfmax.inference.noise import (
    BINOMIAL,
    CONSTANT,
    check_observations,
    check_options,
    is_counts,
    likelihood_named,
    noise_named,
    unusable,
)
from halfmax.inference.weights import Suspect, by_rule
from halfmax.kernel.compiler import entry
from halfmax.kernel.contract import DOMAINS, Array, Flags, Likelihood

Bounds = Mapping[str, tuple[ArrayLike | None, ArrayLike | None]]

LARGEST = 1e100  # beyond it, squares overflow
_LOWEST = {"real": -LARGEST, "nonnegative": 0.0, "positive": 5e-324}


@dataclass
class Data:
    """Arrays have the curves first. All but `y` have one row if the curves share it."""

    x: Array  # (curves, inputs, points)
    y: Array  # NaN where a point is missing; on the scale on which the model is fitted
    weight: Array
    sigma: Array | None  # (curves,), of a point of weight 1
    lower: Array  # (curves, parameters); equal to `upper` for a fixed parameter
    upper: Array
    faults: dict[int, str]  # why a curve cannot be used
    single: bool
    complete: bool  # whether no point is missing
    weighting: str = "none"  # "given", or the rule that made the weights
    noise: str = CONSTANT
    controls: Controls | None = None
    capped: str = ""  # the parameter that the controls bound
    dose_unit: str | None = None
    censored: Array | None = None  # like `y`: -1 or 1 where that is a limit, below or above which the truth lies
    left_out: Array | None = None  # like `y`: the outliers that were taken from it, and NaN elsewhere
    confined: tuple[str, ...] = ()  # the plateaus whose only bounds are those of a probability or a count

    @property
    def likelihood(self) -> Likelihood | None:
        """None for least squares."""
        censored = self.censored is not None
        return likelihood_named(self.noise, censored) if censored or self.noise != CONSTANT else None

    @property
    def is_counts(self) -> bool:
        """Then `sigma` is 1, since `sse` is the deviance. With trials, they are the weights and `y` is a proportion."""
        return is_counts(self.noise)

    @property
    def noise_is_known(self) -> bool:
        """Whether it has no scale and no dispersion to estimate."""
        return self.sigma is not None and not (self.is_counts and likelihood_named(self.noise).parameters)

    @property
    def fixed(self) -> Flags:
        same = self.lower == self.upper
        return np.asarray(same[0] if len(same) == 1 else same.all(0))

    @property
    def free_count(self) -> int:
        return int(self.fixed.tolist().count(False))

    @property
    def present(self) -> Flags:
        return np.asarray(~np.isnan(self.y))

    @property
    def measured(self) -> Flags:
        return self.present if self.censored is None else self.present & (self.censored == 0)

    def take(self, rows: NDArray[np.int64], single: bool = False) -> "Data":
        x, weight, lower, upper = (rows_of(array, rows) for array in (self.x, self.weight, self.lower, self.upper))
        sigma = None if self.sigma is None else rows_of(self.sigma, rows)
        faults = {new: self.faults[old] for new, old in enumerate(rows.tolist()) if old in self.faults}
        own = {"x": x, "y": self.y[rows], "weight": weight, "sigma": sigma, "lower": lower, "upper": upper}
        for name in ("censored", "left_out"):
            own[name] = None if getattr(self, name) is None else getattr(self, name)[rows]
        return replace(self, **own, faults=faults, single=single)


def rows_of(array: Any, rows: Any) -> Any:
    """Some curves' rows of an array that may be shared."""
    return array if len(array) == 1 else array[rows]


def only(data: Data, kept: Flags) -> Data:
    """With every other point missing."""
    if (kept | ~data.present).all():
        return data
    y, censored = np.where(kept, data.y, np.nan), None if data.censored is None else data.censored * kept
    empty = np.flatnonzero((np.isnan(y) if censored is None else np.isnan(y) | (censored != 0)).all(1)).tolist()
    return replace(data, y=y, censored=censored, complete=False, faults=dict.fromkeys(empty, "") | data.faults)


def _unmasked(values: Any) -> Any:
    """NumPy drops the masks of arrays that are in a list."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    if isinstance(values, list | tuple) and not {float, int}.issuperset(map(type, values)):
        return list(map(_unmasked, values))
    return values


def numbers(values: object, what: str) -> Array:
    """A copy, so that a result never changes with the caller's array. Masked entries are missing."""
    try:
        array = np.asarray(_unmasked(values))
        if array.dtype.kind in "cmM":
            raise TypeError(f"they are {array.dtype}")
        return array.astype(float, "C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers, in rows of equal length with NaN for gaps ({error}).") from None


def _has_columns(x: Any, names: tuple[str, ...]) -> bool:
    return hasattr(x, "columns") and all(name in x.columns for name in names)


def named_inputs(model: Model, x: Any) -> dict[str, Any]:
    if isinstance(x, np.ndarray) or not (isinstance(x, Mapping) or _has_columns(x, model.inputs)):
        if len(model.inputs) > 1:
            raise InputError(f"This model has the inputs {', '.join(model.inputs)}. Pass x as a mapping of them.")
        return {model.inputs[0]: x}
    for name in model.inputs:
        if name not in x:
            raise unknown_name("column of x", name, map(str, x))
    return {name: x[name] for name in model.inputs}


def input_arrays(model: Model, x: Any) -> list[Array]:
    several = len(model.inputs) > 1
    return [
        numbers(own, f"The values of {name}" if several else "The doses")
        for name, own in named_inputs(model, x).items()
    ]


def _per_point(values: Array, shape: tuple[int, ...], what: str) -> Array:
    if values.shape not in (shape, shape[1:], (1, shape[1])):
        given = shape[1:] if shape[0] == 1 else shape
        hint = " Each row of y is a curve: try y.T." if values.shape == shape[:1] and shape[0] > 1 else ""
        raise InputError(f"{what} has shape {values.shape}, but y has {given}. Give one value for each point.{hint}")
    return values.reshape(-1, shape[1])


def _optional(values: ArrayLike | None, shape: tuple[int, ...], name: str) -> Array | None:
    """One number stands for every point."""
    if values is None:
        return None
    given = numbers(values, f"The values of `{name}`")
    return _per_point(np.full(shape[1], given) if given.ndim == 0 else given, shape, name)


def per_curve(value: object, curves: int, what: str) -> Array:
    array = numbers(value, what)
    if array.shape not in ((), (1,), (curves,)) or np.isnan(array).any():
        raise InputError(f"{what} must be one number, or one for each curve, and not NaN.")
    return array.reshape(-1)


@lru_cache(maxsize=256)
def domains(model: Model) -> tuple[Array, Array]:
    """The parameters' lower and upper edges, each as one row."""
    ends = np.array([DOMAINS[parameter.domain] for parameter in model.spec.parameters]).reshape(-1, 2)
    ends.flags.writeable = False
    return ends[None, :, 0], ends[None, :, 1]


def _box(model: Model, fixed: Mapping[str, ArrayLike], bounds: Bounds, curves: int) -> tuple[Array, Array]:
    if not fixed and not bounds:
        return domains(model)
    ends: list[list[Any]] = [list(DOMAINS[parameter.domain]) for parameter in model.spec.parameters]
    for name, pair in bounds.items():
        end = ends[model.index(name)]
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"The bounds of {name} must be a pair (lower, upper), with None for no bound.")
        domain = tuple(end)
        for side, tighten in enumerate((np.maximum, np.minimum)):
            if pair[side] is not None:
                end[side] = tighten(end[side], per_curve(pair[side], curves, f"A bound of {name}"))
        if np.any(end[0] >= end[1]):
            raise InputError(f"The bounds of {name} leave it no room in {domain}. Widen them, or use `fixed`.")
    for name, given in fixed.items():
        i, value = model.index(name), per_curve(given, curves, f"The fixed value of {name}")
        parameter = model.spec.parameters[i]
        needs_log = parameter.domain == "positive" and not parameter.linear
        if np.any((value < ends[i][0]) | (value > ends[i][1]) | (abs(value) > LARGEST) | (needs_log & (value == 0))):
            low, high = float(np.max(ends[i][0])), float(np.min(ends[i][1]))
            is_slope = model.spec.transition and name == model.spec.transition.steepness and model.spec.shifted
            hint = " A falling curve has a positive slope too: its plateaus set the direction." * bool(is_slope)
            raise InputError(f"{name} cannot be fixed at {given!s}: it must lie between {low:g} and {high:g}.{hint}")
        ends[i] = [value, value]
    box = np.array(np.broadcast_arrays(*(np.atleast_1d(side) for end in ends for side in end))).T
    lower, upper = box[:, 0::2], box[:, 1::2]
    for smaller, larger in model.spec.ordered:
        if np.any(lower[:, model.index(smaller)] >= upper[:, model.index(larger)]):
            raise InputError(f"{smaller} must be below {larger} in this model. Change the fixed values or bounds.")
    return lower, upper


def _noise(shape: tuple[int, ...], sigma: ArrayLike | None, weights: ArrayLike | None) -> tuple[Array, Array | None]:
    weight = np.empty((1, shape[1]))
    weight.fill(1.0)
    if weights is not None:
        given = numbers(weights, "The weights")
        weight = _per_point(given * weight if given.ndim == 0 else given, shape, "weights")
    if sigma is None:
        return weight, None
    known = numbers(sigma, "sigma")
    if known.shape in ((), (1,), (shape[0], 1)):
        if not np.all((known > 0) & (known < LARGEST)):
            raise InputError("sigma must be positive and finite. Leave it out to estimate it from the residuals.")
        return weight, known.reshape(-1)
    known = _per_point(known, shape, "sigma")
    with np.errstate(all="ignore"):
        return np.where((known > 0) & (known < np.inf), weight / known**2, np.nan), np.ones(1)


@entry
def _all_usable(x: Array, lowest_x: float, y: Array, lowest_y: float, weight: Array) -> bool:
    outside = 0
    for values, lowest in ((x, lowest_x), (y, lowest_y), (weight, 0.0)):
        for i in range(values.size):
            outside += not ((values[i] >= lowest) & (values[i] <= LARGEST))
    return outside == 0


def _suspects(model: Model, x: Array, y: Array, weight: Array) -> list[Suspect]:
    """Each way in which a point can be unusable: where, the values, and what to say."""
    lowest = max(map(_LOWEST.__getitem__, model.spec.input_domains))
    if _all_usable(
        x.ravel(), lowest, y.ravel(), _LOWEST["positive" if model.spec.log_response else "real"], weight.ravel()
    ):
        return []
    found = [
        (~(abs(y) <= LARGEST), y, "the response {} is infinite or too large. Use NaN for a missing point"),
        (~((weight >= 0) & (weight < np.inf)), weight, "its weight or sigma is not a positive, finite number"),
    ]
    for name, domain, values in zip(model.inputs, model.spec.input_domains, x.transpose(1, 0, 2), strict=True):
        found.append((~(abs(values) <= LARGEST), values, f"{name} is {{}}. Every response needs a finite {name}"))
        if model.spec.dynamics and name == model.inputs[0]:
            found.append((values < 0, values, "the time {} is before 0, where the states start. Count it from there"))
        elif domain != "real":
            found.append((values < 0, values, "the dose {} is negative. If the doses are logarithms, pass 10**x"))
        if domain == "positive":
            found.append((values == 0, values, "this model has no value at dose 0. Leave it out, or use another model"))
    if model.spec.log_response:
        found.append((y <= 0, y, "this model needs positive responses, not {}. Leave it out, or use another model"))
    return found


def prepare(
    model: Model,
    x: Any,
    y: ArrayLike,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    noise: str | None = None,
    controls: object = None,
    *,
    trials: ArrayLike | None = None,
    censored: ArrayLike | None = None,
) -> Data:
    responses = numbers(y, "The responses")
    if responses.ndim not in (1, 2) or responses.shape[-1] == 0:
        raise InputError(f"y has shape {responses.shape}. Give (points,) for one curve or (curves, points) for many.")
    single = responses.ndim == 1
    responses = responses.reshape(-1, responses.shape[-1])
    inputs = [_per_point(values, responses.shape, "x") for values in input_arrays(model, x)]
    doses = inputs[0][:, None] if len(inputs) == 1 else np.stack(np.broadcast_arrays(*inputs), axis=1)
    totals, side = _optional(trials, responses.shape, "trials"), _optional(censored, responses.shape, "censored")
    side = np.broadcast_to(side, responses.shape) if side is not None and side.any() else None
    noise = noise_named(noise) if noise is not None else CONSTANT if totals is None else BINOMIAL
    counts = is_counts(noise)
    check_observations(noise, totals is not None, side is not None)
    check_options(noise, model.spec, sigma, weights, side is not None)
    weighting = "none" if weights is None else "given"
    unweighable: list[Suspect] = []
    if isinstance(weights, str):
        weighting, weights, unweighable = by_rule(weights, doses, responses, model.spec.log_response)
    weight, known = _noise(responses.shape, sigma, weights)
    refused = unweighable + unusable(noise, responses, totals)
    if side is not None:
        refused.append((~np.isin(side, (-1, 0, 1)), side, "`censored` is {}. Use -1 for below, 1 for above, or 0"))
    if counts:
        known, counted = np.ones(1), responses
        if totals is not None:  # where they are no use the count stays, so that it is refused and not missing
            with np.errstate(all="ignore"):
                weight = np.rint(totals)
                responses = np.where((weight > 0) | (weight == 0) & (counted == 0), np.rint(counted) / weight, counted)
    lower, upper = _box(model, fixed or {}, bounds or {}, len(responses))
    levels, capped = None if controls is None else checked(controls, model), ""
    if levels:
        used = np.where(weight == 0, np.nan, responses)
        fixed, bounds, capped = constraints(model, levels, fixed or {}, bounds or {}, used)
        lower, upper = _box(model, fixed, bounds, len(responses))

    confined: tuple[str, ...] = ()
    if counts:
        free, domain = _box(model, fixed or {}, {}, len(responses)), likelihood_named(noise).domain
        (lower, upper), natural = within_domain(model, lower, upper, domain), within_domain(model, *free, domain)
        alike = (lower == natural[0]) & (upper == natural[1]) & ((lower != free[0]) | (upper != free[1]))
        confined = tuple(np.array(model.parameters)[alike.all(0)].tolist())

    faults: dict[int, str] = {}
    complete = weights is None or bool(weight.all())
    if not complete:
        responses = np.where(weight == 0, np.nan, responses)
    suspects = _suspects(model, doses, responses, weight)
    suspects = refused + suspects if counts else suspects + refused
    if levels and plateaus(model)[0]:
        problem = f"the response at dose 0 is {{}}, but no effect is {levels.none:g}. {CHECK_CONTROLS}"
        suspects.append((contradicted(levels, doses[:, 0], responses), responses, problem))
    for wrong, values, problem in suspects:
        if not np.count_nonzero(wrong):
            continue
        complete = False
        shared = len(values) < len(responses) and not np.isnan(values[wrong]).all()
        wrong, values = wrong & ~np.isnan(responses), np.broadcast_to(values, responses.shape)
        for curve in np.flatnonzero(wrong.any(1)).tolist():
            point = int(wrong[curve].argmax())
            faults.setdefault(curve, f"At point {point + 1}, {problem.replace('{}', f'{values[curve, point]:g}')}.")
            if single or shared:
                raise InputError(faults[curve])
    if side is not None:
        for curve in np.flatnonzero(((side != 0) | np.isnan(responses)).all(1)).tolist():
            complete = False
            faults.setdefault(curve, "Every response is censored, so no curve is determined. One must be measured.")
            if single:
                raise InputError(faults[curve])
    if not complete:
        for curve in np.flatnonzero(np.isnan(responses).all(1)).tolist():
            faults[curve] = "The curve has no responses."
            if single:
                raise InputError(faults[curve])
        responses[list(faults)] = np.nan
    responses = np.log10(responses) if model.spec.log_response else responses
    data = Data(
        doses, responses, weight, known, lower, upper, faults, single, complete, weighting, noise, levels, capped
    )
    data.confined = confined
    data.censored = None if side is None else np.where(np.isnan(responses), 0.0, side)
    return _hold_at_data(model, data) if model.spec.held_at else data


def _hold_at_data(model: Model, data: Data) -> Data:
    """Fix the parameters that the model takes from the data, unless the user has."""
    lower, upper = (np.repeat(end, len(data.y) // len(end), axis=0) for end in (data.lower, data.upper))
    for name, end in model.spec.held_at.items():
        i = model.index(name)
        dose = np.where(data.present, data.x[:, 0] * (1 if end == "highest" else -1), -np.inf)
        weight = np.where(data.present & (dose == dose.max(1, keepdims=True)), data.weight, 0)
        mean = np.nansum(weight * data.y, axis=1) / np.maximum(weight.sum(1), 1e-300)
        lower[:, i] = upper[:, i] = np.clip(mean, lower[:, i], upper[:, i])
    return replace(data, lower=lower, upper=upper)
