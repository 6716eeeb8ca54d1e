"""`halfmax.fit`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from halfmax.assess.outliers import without_outliers
from halfmax.errors import InputError
from halfmax.inference.data import Bounds, named_inputs, per_curve, prepare
from halfmax.inference.model import Model, as_model
from halfmax.kernel.contract import DOMAINS, Array
from halfmax.pairing import by_curve, paired
from halfmax.parallel import Client, thread_count
from halfmax.results.cluster import ClusterFit
from halfmax.results.fit import Fit, solve
from halfmax.units import unit_named


def fit(
    model: str | Model,
    x: Any,
    y: ArrayLike,
    *,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    noise: str | None = None,
    trials: ArrayLike | None = None,
    censored: ArrayLike | None = None,
    outliers: float | None = None,
    start: Mapping[str, ArrayLike] | None = None,
    controls: Sequence[float] | None = None,
    dose_unit: str | None = None,
    threads: int | None = None,
    client: Client | None = None,
) -> Fit:
    """The global maximum-likelihood fit of one curve, or of many.

    model: a built-in's name, a formula, or a `Model`.
    x: doses, (points,) or (curves, points). With several inputs, a mapping of their names to such arrays.
    y: responses, (points,) or (curves, points). NaN or a masked entry is a missing point. pandas objects
        with the same labels are paired by label, and a column, (points, 1), is one curve.
    fixed, bounds: values, and pairs (lower, upper) with None for no bound. Each is one number or one a curve.
    sigma: the noise, if it is known: one number, one a curve as (curves, 1), or one a point.
    weights: inverse variances, one a point. A weight of 0 leaves a point out. Or "1/y", "1/y^2" or "1/SD^2".
    noise: by default "constant", which is least squares. Or "proportional", "combined", "lognormal" or "robust"; for
        counts "poisson" or "negative-binomial"; and with `trials`, "binomial" (the default) or "beta-binomial".
    trials: one number, or one a point. Then y counts the successes among them, and the curve is their probability.
    censored: for each point, -1 if the truth is below y, 1 if it is above, and 0 if y was measured.
    outliers: a false-discovery rate, such as 0.01, at which to find outliers and leave them out.
    start: one more place to search from. None is needed.
    controls: the responses that mean no effect and full effect, such as (100, 0). The curve then starts at the first
        and ends no further than the second, and its effect is judged as a share of the full one.
    dose_unit: such as "nM". It is printed with each dose, and makes a pEC50 molar.
    threads: for this fit and every later call on it. By default, the usable cores.
    client: a Dask client, whose workers then fit a batch and find its intervals and profiles.
    """
    model = as_model(model)
    # No input can have these names, which hold a space.
    y, given = paired(
        y,
        named_inputs(model, x)
        | {"the weights": weights, "the sigma": sigma, "the trials": trials, "the censoring": censored},
    )
    return fit_paired(
        model,
        given,
        y,
        fixed=by_curve(y, fixed, "fixed"),
        bounds=by_curve(y, bounds, "bounds"),
        sigma=given["the sigma"],
        weights=given["the weights"],
        noise=noise,
        trials=given["the trials"],
        censored=given["the censoring"],
        outliers=outliers,
        start=by_curve(y, start, "start"),
        controls=controls,
        dose_unit=dose_unit,
        threads=threads,
        client=client,
    )


def fit_paired(
    model: Model,
    x: Any,
    y: ArrayLike,
    *,
    outliers: float | None = None,
    start: Mapping[str, ArrayLike] | None = None,
    dose_unit: str | None = None,
    threads: int | None = None,
    client: Client | None = None,
    **options: Any,
) -> Fit:
    """As `fit`, for arrays that are known to be in one order. A column of responses is then many curves."""
    data = prepare(model, x, y, **options)
    if dose_unit is not None:
        data.dose_unit = unit_named(dose_unit)
    starts = _starts(model, start, len(data.y)) if start else {}
    if outliers is not None:
        data = without_outliers(model, data, outliers, starts, thread_count(threads))
    if client is not None and len(data.y) > 1 and model.spec.kernels:
        return ClusterFit(model, data, starts, thread_count(threads), client)
    return solve(model, data, starts, thread_count(threads))


def _starts(model: Model, start: Mapping[str, ArrayLike], curves: int) -> dict[int, Array]:
    found = {model.index(name): per_curve(value, curves, f"The start of {name}") for name, value in start.items()}
    for i, value in found.items():
        parameter = model.spec.parameters[i]
        low, high = DOMAINS[parameter.domain]
        if not parameter.linear and np.any((value <= low) | (value >= high)):
            raise InputError(f"The start of {parameter.name} must lie between {low} and {high}.")
    return found
