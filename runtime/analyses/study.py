"""`halfmax.simulate`: how estimates and intervals would behave, over many repeats of an experiment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from halfmax.errors import InputError, check_whole, unknown_name
from halfmax.formatting import aligned, number
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import input_arrays, numbers, per_curve, prepare, rows_of
from halfmax.inference.model import Model, as_model
from halfmax.inference.noise import BINOMIAL, CONSTANT, censor, has_trials, is_counts, likelihood_named, noise_named
from halfmax.inference.roots import bracketed_roots
from halfmax.inference.status import Kind
from halfmax.kernel.contract import Array
from halfmax.pairing import PER_PARAMETER, by_name
from halfmax.parallel import Client, map_chunks, thread_count
from halfmax.results.fitting import fit_paired

MOST_REPLICATES = 10_000_000
METHODS: dict[str, dict[str, Any]] = {
    "profile": {},
    "wald": {"method": "wald"},
    "chi2": {"cutoff": "chi2"},
    "simulated": {"cutoff": "simulated"},
}
_FIT_OPTIONS = "fixed", "bounds", "weights", "noise", "start", "trials", "outliers"
_CHUNK_POINTS = 1 << 15
_MANY_TRIALS = 1e10  # which leave next to no noise
_OWN_RANGE = 1e-8, 1e8  # in which a count's own parameter is sought


@dataclass(frozen=True, repr=False)
class Study:
    """`table` has a row for each quantity and method, and `estimates` each quantity's value in every replicate."""

    table: pl.DataFrame
    estimates: dict[str, Array]
    replicates: int
    level: float

    def coverage(self, quantity: str, method: str = "profile") -> float:
        for column, name in (("quantity", quantity), ("method", method)):
            if name not in self.table[column]:
                raise unknown_name(column, name, self.table[column])
        return float(self.table.filter(quantity=quantity, method=method)["coverage"].item())

    def to_frame(self) -> pl.DataFrame:
        return self.table

    def __repr__(self) -> str:
        rows: list[tuple[str, ...]] = []
        rows.append(("quantity", "method", "truth", "bias", "spread", "coverage %", "open %", "unresolved %"))
        for row in self.table.iter_rows(named=True):
            sizes = (number(row[name]) for name in ("truth", "bias", "spread"))
            coverage = f"{100 * row['coverage']:.1f} ± {100 * row['coverage_error']:.1f}"
            shares = (f"{100 * row[name]:.1f}" for name in ("open", "unresolved"))
            rows.append((row["quantity"], row["method"], *sizes, coverage, *shares))
        return "\n".join([f"{100 * self.level:g}% intervals in {self.replicates:,} replicates", *aligned(rows)])


class _Chunk(NamedTuple):
    """Its size and seed depend on the study alone, so neither threads nor a cluster can change a result."""

    number: int
    size: int
    truth: Array  # (size or 1, parameters)


class _Outcome(NamedTuple):
    """Replicates are the last axis."""

    truth: Array  # (quantities, replicates)
    estimates: Array
    verdicts: np.ndarray  # (quantities, methods, 3, replicates): whether it covers, is open, and is unresolved


class _Noise(NamedTuple):
    """How the responses are drawn."""

    name: str
    own: list[Any]
    trials: Array | None
    limits: Array | None


@dataclass(frozen=True)
class _Experiment:
    model: Model
    x: dict[str, Array]
    truth: _Noise
    known_sigma: bool
    options: dict[str, Any]
    quantities: list[str]
    methods: list[str]
    level: float
    seed: int

    def _response(self, fitted: Array) -> Array:
        return 10**fitted if self.model.spec.log_response else fitted

    def _true_value(self, name: str, truth: Array, mean: Array) -> Array:
        if name in self.model.parameters:
            return truth[:, self.model.index(name)]
        if has_trials(self.truth.name):  # a dose for a share of the risk needs to know that it is one
            exact = fit_paired(self.model, self.x, np.rint(mean * _MANY_TRIALS), trials=_MANY_TRIALS, threads=1)
        else:
            exact = fit_paired(self.model, self.x, self._response(mean), sigma=1, threads=1)
        value: Array = exact.interval(name, method="wald").estimate
        if not np.isfinite(value).all():
            raise InputError(f"Even without noise these doses do not determine {name}. Add doses, or study another.")
        return value

    def _drawn(self, chunk: _Chunk, mean: Array) -> dict[str, Any]:
        """The responses, and what the fits are told of them."""
        (name, own, trials, limits), random = self.truth, np.random.default_rng([self.seed, chunk.number])
        likelihood, each = likelihood_named(name), np.broadcast_to(mean, (chunk.size, mean.shape[1]))
        if likelihood.is_counts and not np.allclose(mean.clip(*likelihood.domain), mean):
            what = "a probability, from 0 to 1" if likelihood.has_trials else "a mean count, which cannot be negative"
            raise InputError(f"Under {name} noise the curve is {what}. Change the truth.")
        with np.errstate(invalid="ignore"):
            y = self._response(likelihood.draw(random, each, 1.0 if trials is None else trials, *own))
        found = {"y": y if trials is None else np.rint(y * trials), "sigma": own[0] if self.known_sigma else None}
        if limits is not None:
            found["y"], found["censored"] = censor(y, *limits)
        return found

    def __call__(self, chunk: _Chunk) -> _Outcome:
        with np.errstate(all="ignore"):
            mean = self.model.module.mean(*self.x.values(), *chunk.truth.T[..., None])
        if not np.isfinite(mean).all():
            raise InputError("The true curve is not finite at every dose. Change the doses or the truth.")
        fitted = fit_paired(self.model, self.x, **self._drawn(chunk, mean), threads=1, **self.options)
        truth, estimates = np.empty((2, len(self.quantities), chunk.size))
        verdicts = np.empty((len(self.quantities), len(self.methods), 3, chunk.size), bool)
        for i, name in enumerate(self.quantities):
            truth[i] = self._true_value(name, chunk.truth, mean)
            for j, method in enumerate(self.methods):
                found = fitted.interval(name, self.level, **METHODS[method])
                kinds, estimates[i] = found.span.kinds, found.estimate
                covers = (found.lower <= truth[i]) & (truth[i] <= found.upper)
                verdicts[i, j] = covers, (kinds == Kind.open).any(0), (kinds == Kind.unresolved).any(0)
        return _Outcome(truth, estimates, verdicts)


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))


def _truth(model: Model, x: dict[str, Array], given: Mapping[str, ArrayLike], replicates: int) -> Array:
    """(replicates or 1, parameters)."""
    for name in given:
        model.index(name)
    if missing := [name for name in model.parameters if name not in given]:
        raise InputError(f"`truth` needs a value for {', '.join(missing)}.")
    values = {name: per_curve(given[name], replicates, f"The true {name}") for name in model.parameters}
    for extreme in (np.min, np.max):  # a true value must be one at which the parameter could be fixed
        prepare(model, x, np.ones(len(x[model.inputs[0]])), {name: extreme(own) for name, own in values.items()})
    return np.array(np.broadcast_arrays(*values.values())).T


def _noise(sigma: ArrayLike, cv: float, known: bool, lognormal: bool, points: int) -> Array:
    size, share = numbers(sigma, "`sigma`"), numbers(cv, "`cv`")
    sizes = np.append(size, share)
    if size.shape not in ((), (points,)) or share.ndim or not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise InputError("`sigma` must be one number or one a dose, and `cv` one number. Neither can be negative.")
    if not (size + share).all():
        raise InputError("There is no noise to simulate. Give `sigma`, `cv` or both.")
    if lognormal and size.any():
        raise InputError("Log-normal noise has no constant part. Give the SD of log y as `cv`, and leave out `sigma`.")
    if known and share:
        raise InputError("`known_sigma` is for noise that does not depend on the curve. Leave out `cv`.")
    return size


def _own_parameters(name: str, given: Mapping[str, ArrayLike], has_normal: Any) -> list[Any]:
    """From what users know them as."""
    likelihood = likelihood_named(name)
    if has_normal:
        raise InputError(f"The responses are drawn from {name} noise. Leave out `sigma`, `cv` and `known_sigma`.")
    if missing := [own for own in likelihood.parameters if own not in given]:
        raise InputError(f"`truth` needs a value for {', '.join(missing)}, which says how much {name} noise varies.")
    found = []
    for k, own in enumerate(likelihood.parameters):
        value = per_curve(given[own], 1, f"The true {own}")

        def excess(_: Any, log_size: Array, k: int = k, value: Array = value) -> Array:
            return np.asarray(np.log(likelihood.reported(*[np.exp(log_size)] * len(given))[k] / value))

        ends = np.log(_OWN_RANGE)[:, None] + np.log(abs(value) + 1e-300) * likelihood.dimensions[k]
        if not (value > 0 and excess(None, ends[0]) * excess(None, ends[1]) < 0):
            raise InputError(f"{name} noise cannot have {own} = {value[0]:g}. Give a value inside its range.")
        found.append(float(np.exp(bracketed_roots(excess, *ends))[0]))
    return found


def _limits(given: tuple[float | None, float | None] | None) -> Array | None:
    if given is None:
        return None
    ends = numbers([np.nan if end is None else end for end in np.ravel(np.array(given, object))], "`limits`")
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise InputError("`limits` must be a lower and a higher response, with None for no limit, such as (0.5, None).")
    return np.where(np.isnan(ends), [-np.inf, np.inf], ends)


def _summary(experiment: _Experiment, outcome: _Outcome) -> pl.DataFrame:
    """Bias and spread are by quantiles, since an estimate that can run off has no mean."""
    rows = []
    for name, truth, estimates, verdicts in zip(experiment.quantities, *outcome, strict=True):
        errors = (estimates - truth)[~np.isnan(estimates)]
        quantiles = np.quantile(errors, [0.1587, 0.5, 0.8413], method="nearest").tolist() if errors.size else None
        low, bias, high = quantiles or [np.nan] * 3
        for method, (covered, opened, unresolved) in zip(experiment.methods, verdicts.mean(-1), strict=True):
            rows.append(
                {
                    "quantity": name,
                    "method": method,
                    "truth": np.median(truth),
                    "bias": bias,
                    "spread": (high - low) / 2,
                    "finite": np.isfinite(estimates).mean(),
                    "coverage": covered,
                    "coverage_error": np.sqrt(covered * (1 - covered) / truth.size),
                    "open": opened,
                    "unresolved": unresolved,
                }
            )
    return pl.DataFrame(rows)


def simulate(
    model: str | Model,
    x: Any,
    truth: Mapping[str, ArrayLike],
    sigma: ArrayLike = 0,
    *,
    cv: float = 0,
    known_sigma: bool = False,
    limits: tuple[float | None, float | None] | None = None,
    replicates: int = 10_000,
    quantities: str | Sequence[str] = (),
    methods: str | Sequence[str] = ("profile", "wald"),
    level: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
    advance: Callable[[int], None] = lambda replicates: None,
    **options: Any,
) -> Study:
    """Draw an experiment many times, fit each, and count how often the intervals hold the truth.

    x: the doses of one experiment. Repeat a dose for each of its wells.
    truth: each parameter's value, as one number or one a replicate. A fixed one that is left out is truly as fixed.
    sigma, cv: the noise is normal, with variance sigma² + (cv·mean)². With `known_sigma` the fits are told it.
        With noise="lognormal" it is log-normal, and `cv` is the SD of log y. Counts are drawn from their own
        likelihood, whose "rho" or "size" goes in `truth`. So are a robust fit's errors, if `truth` has their "scale".
    limits: the least and the greatest response that can be measured, or None. Any beyond them is censored.
    quantities: any that `Fit.interval` takes. By default, the free parameters.
    methods: of "profile", "wald", and the profile with the cutoff "chi2" or "simulated".
    advance: is told of each number of replicates that is done.
    options: for `halfmax.fit`: fixed, bounds, weights, noise, trials, outliers and start.
    """
    options |= {name: by_name(options[name], name) for name in PER_PARAMETER if name in options}
    model, fixed, truth = as_model(model), options.get("fixed") or {}, by_name(truth, "truth") or {}
    check_level(level)
    replicates, seed = check_whole(replicates, "replicates", 2, MOST_REPLICATES), check_whole(seed, "seed", 0, 2**63)
    for kind, names, known in (("option", options, _FIT_OPTIONS), ("method", _names(methods) or [""], METHODS)):
        for name in set(names) - set(known):
            raise unknown_name(kind, name, known)
    free = [name for name in model.parameters if name not in fixed and name not in model.spec.held_at]
    if not free:
        raise InputError(f"{model.name} has no free parameter to study. Free one, or use another model.")
    inputs = dict(zip(model.inputs, input_arrays(model, x), strict=True))
    if any(values.ndim != 1 or not values.size for values in inputs.values()):
        raise InputError("Give the doses of one experiment, as a flat list.")
    name = noise_named(options.get("noise") or (CONSTANT if options.get("trials") is None else BINOMIAL))
    told = (
        set(likelihood_named(name).parameters) - set(model.parameters)
        if likelihood_named(name).family != "normal"
        else ()
    )
    own, truth = ({key: value for key, value in truth.items() if (key in told) == kept} for kept in (True, False))
    points, true = len(inputs[model.inputs[0]]), _truth(model, inputs, {**fixed, **truth}, replicates)
    trials = None if options.get("trials") is None else numbers(options["trials"], "`trials`")
    # Any other fault in the options is found by the first fit.
    prepare(model, inputs, np.zeros(points) + (trials is None), noise=name, trials=trials)
    if own or is_counts(name):
        drawn = name, _own_parameters(name, own, np.any(sigma) or cv or known_sigma)
    else:
        sd = _noise(sigma, cv, known_sigma, name == "lognormal", points)
        drawn = (name, [cv]) if name == "lognormal" else ("combined", [sd, cv])
    noise, asked = _Noise(*drawn, trials, _limits(limits)), (_names(quantities) or free, _names(methods))
    experiment = _Experiment(model, inputs, noise, known_sigma, options, *asked, level, seed)

    size = max(2, _CHUNK_POINTS // points)
    chunks = (
        _Chunk(index, min(size, replicates - first), rows_of(true, slice(first, first + size)))
        for index, first in enumerate(range(0, replicates, size))
    )
    outcomes = []
    for outcome in map_chunks(experiment, chunks, thread_count(threads), client):
        outcomes.append(outcome)
        advance(outcome.truth.shape[1])
    whole = _Outcome(*(np.concatenate(arrays, axis=-1) for arrays in zip(*outcomes, strict=True)))
    estimates = dict(zip(experiment.quantities, whole.estimates, strict=True))
    return Study(_summary(experiment, whole), estimates, replicates, level)
