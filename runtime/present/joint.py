"""A joint or two-stage fit as a table, and as it is printed."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from halfmax.formatting import aligned, number
from halfmax.inference.status import STATUS_NAMES
from halfmax.joint.stage import worst
from halfmax.present import joint_wording
from halfmax.present.wording import interval_line

if TYPE_CHECKING:
    from halfmax.results.joint_result import Result

LISTED_SUBJECTS = 8


def frame(fit: "Result", level: float) -> pl.DataFrame:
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
    shared_remarks = joint_wording.remarks(fit)
    columns |= {f"{fit._noun}_intervals": [method] * count for method in methods}
    columns["bias_corrected"] = [fit.corrected] * count
    remarks = (", ".join(filter(None, [shared_remarks, fit.subject_reasons.get(s)])) for s in fit.subjects)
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
    found = fit.interval(name, level)
    rows = zip(fit.subjects, found.estimate, found.lower, found.upper, found.qualifier, found.reason, strict=True)
    return [interval_line(f"{name}[{subject}]", *row) for subject, *row in rows]


def summary(fit: "Result", level: float) -> str:
    count, noise = len(fit.subjects), [("stream", "points", "SSE", "sigma")]
    for r, name in enumerate(fit.model.streams):
        estimate = next(stage.estimate for stage in fit.stages if stage.problem.streams[r])
        source = f"on {number(estimate.errors.df[0, r])} df" if fit.problem.estimated[r] else "given"
        sse, sigma = estimate.state.rss[0, :, r].sum(), estimate.errors.sigma[0, r]
        noise.append((name, f"{fit.design.n[r]:,}", number(sse), f"{number(sigma)} ({source})"))
    title = f"{fit.model.name}: {fit._strategy} fit to {count:,} {fit._noun}{'s' * (count > 1)}: {fit.status}"
    lines = [title, *filter(None, [fit.reason]), *(f"  {line}" for line in aligned(noise))]
    lines.append(f"{100 * level:g}% {fit._method}:")
    for parameter in sorted(fit.model.spec.parameters, key=lambda p: p.name in fit.model.per_subject):
        name, meaning = parameter.name, f"  [{parameter.meaning}]" * bool(parameter.meaning)
        own = _own_lines(fit, name, level) if name in fit.model.per_subject else [str(fit.interval(name, level))]
        lines += [f"  {own[0]}{meaning}", *(f"  {line}" for line in own[1:])]
    return "\n".join(lines)
