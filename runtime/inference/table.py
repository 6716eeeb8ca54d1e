"""A fit as a table with a row for each curve, which stays useful where the potency is open."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from halfmax.inference.cutoff import Cutoff, budget, check_level
from halfmax.inference.fit import Fit
from halfmax.inference.interval import Interval
from halfmax.inference.solution import Solution
from halfmax.inference.subjects import area_doses
from halfmax.kernel.contract import DOMAINS

Columns = Iterator[tuple[str, Any]]


def rests_on_one_well(solution: Solution, level: float) -> np.ndarray:
    """A flat line is outside the confidence set, but fits the rest as well as that once one well is left out."""
    data = solution.data
    weight = np.where(data.present, data.weight, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mass = weight.sum(1, keepdims=True)
        y = np.nan_to_num(data.y)
        squares = weight * (y - (weight * y).sum(1, keepdims=True) / mass) ** 2
        flat = squares.sum(1)
        without_one = flat - np.fmax.reduce(squares * mass / (mass - weight), axis=1)
    threshold = solution.sse + np.nan_to_num(budget(solution, level, "auto")) + 1e-12 * flat
    return np.asarray((solution.df > 0) & (flat > threshold) & (without_one <= threshold))


def unsimulated(cutoff: Cutoff) -> Cutoff:
    """Responses and their doses have no simulated cutoff, and a picture has no room for one that differs by end."""
    return "auto" if isinstance(cutoff, str) and cutoff == "simulated" else cutoff


def potency_name(fit: Fit) -> str | None:
    """What to ask for to get the EC50, if the model has one and it is not fixed."""
    spec = fit.model.spec
    involved = {spec.ec50} if spec.ec50 else set(spec.potency.trends) if spec.potency else set()
    return "EC50" if involved & set(fit.free) else None


def _ends(name: str, interval: Interval, kinds: bool) -> Columns:
    yield f"{name}_lower", interval.lower
    yield f"{name}_upper", interval.upper
    if kinds:
        yield f"{name}_lower_kind", interval.lower_kind
        yield f"{name}_upper_kind", interval.upper_kind


def _parameters(fit: Fit, level: float, intervals: bool, cutoff: Cutoff) -> Columns:
    for i, parameter in enumerate(fit.model.spec.parameters):
        name, (low, high) = parameter.name, DOMAINS[parameter.domain]
        yield name, fit.params[name]
        yield f"{name}_se", fit.se[name]
        if intervals:
            # An end on a user's bound would otherwise look like any other number.
            bounded = name in fit.free and bool(
                (fit.data.lower[:, i] > low).any() or (fit.data.upper[:, i] < high).any()
            )
            yield from _ends(name, fit.interval(name, level, cutoff=cutoff), bounded)


def _screening(fit: Fit, level: float, dose_at: Sequence[float], intervals: bool, cutoff: Cutoff) -> Columns:
    solution, spec = fit.solution, fit.model.spec
    plain = unsimulated(cutoff)
    if intervals and potency_name(fit):
        potency = fit.interval("EC50", level, cutoff=cutoff)
        yield "potency_qualifier", potency.qualifier
        if not spec.ec50:
            yield "EC50", potency.estimate
            yield from _ends("EC50", potency, kinds=False)
    yield "dose_min", solution.dose_range[0]
    yield "dose_max", solution.dose_range[1]
    top = solution.dose_range[1][:, None]
    yield "top_response", fit.predict(top)
    if intervals:
        yield from _ends("top_response", fit.band(top, level, cutoff=plain), kinds=False)
    yield "auc", fit.predict(area_doses(solution)).mean(-1)
    yield "rests_on_one_well", rests_on_one_well(solution, level)
    for response in dose_at:
        name, dose = f"dose_at_{response:g}", fit.invert(response, level, cutoff=plain)
        yield name, dose.estimate
        yield from _ends(name, dose, kinds=False)
        yield f"{name}_qualifier", dose.qualifier


def _assessment(fit: Fit, level: float, baseline: ArrayLike | None) -> Columns:
    yield "r2", fit.r2
    yield "aic", fit.aic
    yield "aicc", fit.aicc
    yield "lack_of_fit_f", fit.goodness.lack_of_fit_f
    yield "lack_of_fit_p", fit.goodness.lack_of_fit_p
    yield "residual_flags", fit.goodness.flags
    yield from ((f"{name}_independence", share) for name, share in fit.independence.items())
    if len(fit.model.inputs) == 1:
        yield from vars(fit.activity(baseline, level)).items()


def series(name: str, values: Any) -> pl.Series:
    column = np.ravel(values)
    return pl.Series(name, column.tolist(), pl.String) if column.dtype.kind in "OU" else pl.Series(name, column)


def frame(
    fit: Fit, level: float, dose_at: Sequence[float], intervals: bool, baseline: ArrayLike | None, cutoff: Cutoff
) -> pl.DataFrame:
    check_level(level)
    assessment = dict(_assessment(fit, level, baseline)) if intervals or baseline is not None else {}
    intervals = intervals and bool(fit.model.parameters)
    parameters = dict(_parameters(fit, level, intervals, cutoff))
    first = {"curve": np.arange(len(fit)), "status": fit.status}
    last = {"sse": fit.sse, "points": fit.n, "df": fit.df}
    last |= {f"noise_{name}": size for name, size in fit.noise_params.items()} or {"residual_sd": fit.sigma}
    if len(fit.model.inputs) == 1:
        last = dict(_screening(fit, level, list(dict.fromkeys(np.ravel(dose_at).tolist())), intervals, cutoff)) | last
    last |= assessment | {"reason": fit.reason}

    # A formula's parameter keeps its name, and a column of ours that would clash takes an underscore.
    before, after = ({name + "_" * (name in parameters): v for name, v in own.items()} for own in (first, last))
    return pl.DataFrame([series(*column) for column in (before | parameters | after).items()])
