"""A joint or two-stage fit as a table, and as it is printed."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from halfmax.assess.joint_goodness import StreamGoodness
from halfmax.formatting import aligned, number
from halfmax.inference.noise import CONSTANT
from halfmax.inference.status import STATUS_NAMES
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.stage import worst
from halfmax.present import joint_wording
from halfmax.present.wording import interval_line

if TYPE_CHECKING:
    from halfmax.results.joint_fit import JointFit
    from halfmax.results.joint_result import Result

LISTED_SUBJECTS = 8


def frame(fit: "Result", level: float, more: Sequence[str] = ()) -> pl.DataFrame:
    """`more` names further quantities."""
    count, status = len(fit.subjects), fit.subject_status
    shared = (
        fit.status
        if fit._noun == "subject" or fit.status == "failed"
        else STATUS_NAMES[worst(fit._statuses[~fit.problem.own])]
    )
    columns: dict[str, Any] = {
        fit._noun: fit.subjects,
        "status": np.where(status == "ok", shared, status),
        "n": fit.design.sizes.sum(0),
    }
    methods = set()
    for name in fit.model.parameters:
        found = fit._tabled(name, level)
        methods |= {found.method} if name in fit.model.per_subject else set()
        values = fit.params[name], fit.se[name], found.lower, found.upper
        for ending, value in zip(("", "_se", "_lower", "_upper"), values, strict=True):
            columns[name + ending + "_" * (name + ending in columns)] = np.broadcast_to(value, count)
    for name in more:
        found = fit.interval(name, level)
        ends = {name: found.estimate, f"{name}_lower": found.lower, f"{name}_upper": found.upper}
        columns = columns | {own: np.broadcast_to(value, count) for own, value in ends.items() if own not in columns}
    shared_remarks = joint_wording.remarks(fit)
    columns |= {f"{fit._noun}_intervals": [method] * count for method in methods}
    columns["bias_corrected"] = [fit.corrected] * count
    remarks = (", ".join(filter(None, [shared_remarks, fit.subject_reasons.get(s)])) for s in fit.subjects)
    for r, stream in enumerate(fit.model.streams):
        prefix = "noise_" + f"{stream}_" * (len(fit.model.streams) > 1)
        columns |= {prefix + name: [size] * count for name, size in fit._noise_params(r).items()}
    columns["reason"] = [
        ". ".join(filter(None, [own, fit._rivals.get(s)])) for s, own in zip(fit.subjects, remarks, strict=True)
    ]
    return pl.DataFrame(columns)


def _own_lines(fit: "Result", name: str, level: float) -> list[str]:
    values = fit.params[name]
    if name not in fit.free and np.ptp(values) == 0:
        return [f"{name} = {number(values[0])} (fixed)"]
    if len(values) > LISTED_SUBJECTS:
        known = values[~np.isnan(values)]
        low, middle, high = map(
            number, np.quantile(known, [0, 0.5, 1], method="nearest") if known.size else [np.nan] * 3
        )
        return [f"{name} runs from {low} to {high} among the {fit._noun}s, with median {middle}"]
    return quantity_lines(fit, name, level)


def band_lines(fit: "JointFit", times: list[float], level: float, doses: object) -> list[str]:
    lines = []
    for stream in fit.model.streams:
        band = fit.band(times, level, stream=stream, doses=doses)
        parts = band.estimate, band.lower, band.upper, band.qualifier, band.reason
        for (s, subject), (k, time) in product(enumerate(fit.subjects), enumerate(times)):
            lines.append(interval_line(f"{stream}[{subject}] at {time:g}", *(part[s, k] for part in parts)))
    return lines


def quantity_lines(fit: "Result", name: str, level: float, **asked: Any) -> list[str]:
    """One, or one for each subject."""
    found = fit.interval(name, level, **asked)
    if not np.ndim(found.lower):
        return [str(found)]
    rows = zip(fit.subjects, found.estimate, found.lower, found.upper, found.qualifier, found.reason, strict=True)
    return [interval_line(f"{name}[{subject}]", *row) for subject, *row in rows]


def noise_sizes(fit: "Result", stream: int) -> str:
    """Such as "cv 0.15", or "sigma 2" under constant noise."""
    sizes = fit._noise_params(stream)
    if fit.problem.likelihoods[stream].name == CONSTANT:
        sizes = {"sigma": fit._stage_of(stream).sigma[stream]}
    return ", ".join(f"{name} {number(size)}" for name, size in sizes.items())


def noise_line(fit: "Result") -> str:
    streams = enumerate(zip(fit.model.streams, fit.problem.likelihoods, strict=True))
    if fit._noun == "group":  # whose one stream has no name that the user knows
        return f"Noise: {fit.noise}, {noise_sizes(fit, 0)}".removesuffix(", ")
    if not isinstance(fit.problem, LikelihoodProblem):
        return "Sigma: " + ", ".join(f"{name} {number(fit._stage_of(r).sigma[r])}" for r, (name, _) in streams)
    return "Noise: " + "; ".join(
        f"{name} {own.name}, {noise_sizes(fit, r)}".removesuffix(", ") for r, (name, own) in streams
    )


def _noise_rows(fit: "Result") -> list[tuple[str, ...]]:
    plain = not isinstance(fit.problem, LikelihoodProblem)
    rows: list[tuple[str, ...]] = [("stream", "points", *(("SSE", "sigma") if plain else ("noise", "size")))]
    for r, (name, own) in enumerate(zip(fit.model.streams, fit.problem.likelihoods, strict=True)):
        stage, n = fit._stage_of(r), fit.design.n[r]
        source = f"on {number(stage.estimate.errors.df[0, r])} df" if fit.problem.estimated[r] else "given"
        sse, limits = number(stage.problem.sse(stage.estimate.state)[0, r]), n - fit.design.measured[r].sum()
        size = f"{noise_sizes(fit, r)} ({source})" if own.parameters else f"deviance {sse}"
        cells = (sse, size.removeprefix("sigma ")) if plain else (own.name, size)
        rows.append((name, f"{n:,}" + f" ({limits:,} censored)" * bool(limits), *cells))
    return rows


def noise_notes(fit: "Result") -> list[str]:
    """What a robust fit has discounted, and where the residuals say that the noise model is wrong."""
    return fit._goodness.warnings(StreamGoodness.noise_warnings)


def summary(fit: "Result", level: float) -> str:
    count, noise = len(fit.subjects), _noise_rows(fit)
    title = f"{fit.model.name}: {fit._strategy} fit to {count:,} {fit._noun}{'s' * (count > 1)}: {fit.status}"
    lines = [title, *filter(None, [fit.reason]), *(f"  {line}" for line in aligned(noise))]
    lines.append(f"{100 * level:g}% {fit._method}:")
    for parameter in sorted(fit.model.spec.parameters, key=lambda p: p.name in fit.model.per_subject):
        name, meaning = parameter.name, f"  [{parameter.meaning}]" * bool(parameter.meaning)
        own = _own_lines(fit, name, level) if name in fit.model.per_subject else [str(fit.interval(name, level))]
        lines += [f"  {own[0]}{meaning}", *(f"  {line}" for line in own[1:])]
    return "\n".join([*lines, *noise_notes(fit)])
