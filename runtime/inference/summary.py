"""What a printed fit says."""

from collections import Counter

import numpy as np

from halfmax.inference.cutoff import Cutoff
from halfmax.inference.estimate import Status
from halfmax.inference.fit import Fit
from halfmax.inference.wording import number


def _pinned_combinations(fit: Fit, level: float) -> list[str]:
    """Where parameters have open intervals, the declared combinations of them that do not."""
    if sum(fit.interval(name, level).qualifier != "=" for name in fit.free) < 2:
        return []
    return [f"The data do pin down {found}" for found in fit.combinations(level).values() if found.qualifier == "="]


def _curve(fit: Fit, level: float, cutoff: Cutoff) -> list[str]:
    lines = [f"{fit.model.name} fit to {fit.n} points: {fit.status}", *filter(None, [fit.reason])]
    if fit.solution.status[0] >= Status.failed or not fit.model.parameters:
        return lines
    noise = "given" if fit.data.sigma is not None else f"on {fit.df} df"
    misfit = f"SSE {number(fit.sse)}, sigma {number(fit.sigma)} ({noise})"
    if sizes := ", ".join(f"{name} {number(size)}" for name, size in fit.noise_params.items()):
        misfit = f"Log-likelihood {fit.loglik:.2f} under {fit.noise} noise, with {sizes}"
    lines += [f"{misfit}. {100 * level:g}% profile intervals:"]
    spec = fit.model.spec
    meanings = {parameter.name: parameter.meaning for parameter in spec.parameters}
    if spec.potency and not spec.ec50 and set(spec.potency.trends) & set(fit.free):
        meanings["EC50"] = ""
    for name, meaning in meanings.items():
        lines.append(f"  {fit.interval(name, level, cutoff=cutoff)}" + f"  [{meaning}]" * bool(meaning))
    return lines + _pinned_combinations(fit, level)


def summary(fit: Fit, level: float = 0.95, cutoff: Cutoff = "auto") -> str:
    if fit.data.single:
        return "\n".join(_curve(fit, level, cutoff))
    counts = Counter(dict(zip(*np.unique(fit.status, return_counts=True), strict=True)))
    statuses = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    return f"{fit.model.name} fits of {len(fit):,} curves: {statuses}\nfit[i] shows one curve, and fit.to_frame() all."
