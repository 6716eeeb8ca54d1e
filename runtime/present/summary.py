"""What a printed fit says."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from halfmax.assess.activity import significance
from halfmax.calls import decision
from halfmax.calls.activity import VERDICTS
from halfmax.calls.quote import Cause, Qualifier, holds_estimate
from halfmax.calls.request import Request, has_potency, unsimulated
from halfmax.calls.scale import IN_PYTHON, suggestion
from halfmax.calls.wording import called_line, quoted
from halfmax.formatting import number
from halfmax.inference.noise import CONSTANT
from halfmax.inference.status import Status
from halfmax.present.points import SENTENCES, set_aside
from halfmax.present.wording import rival_tally
from halfmax.units import molarity

if TYPE_CHECKING:
    from halfmax.results.fit import Fit
    from halfmax.results.interval import Interval


def _pinned_combinations(fit: "Fit", level: float) -> list[str]:
    """Where parameters have open intervals, the declared combinations of them that do not."""
    if sum(not holds_estimate(*fit.interval(name, level).span[:3]) for name in fit.free) < 2:
        return []
    return [f"The data do pin down {found}" for found in fit.combinations(level).values() if found.qualifier == "="]


def _line(interval: "Interval", request: Request, unit: str | None = None) -> str:
    call = interval.called(request.baseline, request.min_effect)
    return called_line(interval.name, *call, unit=unit) if call else repr(interval)


def _calls(fit: "Fit", request: Request, spelling: str) -> list[str]:
    """What a table's leading columns would say."""
    level, unit, lines = request.level, fit.data.dose_unit, []
    for response in request.responses.values():
        dose = fit.invert(response, level, cutoff=unsimulated(request.cutoff))
        lines.append(f"For a response of {response:g}, {_line(dose, request, unit)}")
    if not (has_potency(fit.solution) or fit.data.controls) or len(fit.model.inputs) > 1:
        return lines
    known = decision.facts(fit, request._replace(dose_at=(), intervals=True))
    calls, effect = decision.decide(known, significance(known.tests), level), known.effect
    parts = [
        VERDICTS[calls.judged.verdict[0]],
        f"efficacy {number(effect.efficacy[0])}" + "%" * int(effect.has_full[0]),
    ]
    advice = []
    if potency := calls.quotes.get(decision.POTENCY):
        names = ["EC50", *["pEC50"] * bool(molarity(unit) > 0 and potency.qualifier[0] != Qualifier.unknown)]
        for place, name in enumerate(names):
            found = fit.interval(name, level, cutoff=request.cutoff)
            call = found.called(request.baseline, request.min_effect)
            parts[place:place] = [quoted(name, *call[:4], unit=found.unit)] if call else []
        if (
            potency.qualifier[0] != Qualifier.measured
            and potency.cause[0] != Cause.unresolved
            and not (effect.has_full[0] or fit.data.is_counts)
        ):
            advice = suggestion(np.ravel(fit.predict(known.tested.highest)), effect.efficacy, spelling)
    return [f"Call: {'; '.join(parts)}. {decision.comments(known, calls)[0]}", *lines, *advice]


def _misfit(fit: "Fit") -> str:
    sigma = f"sigma {number(fit.sigma)} " + ("(given)" if fit.data.sigma is not None else f"(on {fit.df} df)")
    if fit.solution.measured[0] == fit.n and fit.noise == CONSTANT:
        return f"SSE {number(fit.sse)}, {sigma}"
    sizes = ", ".join(f"{name} {number(size)}" for name, size in fit.noise_params.items())
    rest = sizes or (f"a deviance of {fit.sse:.2f} on {fit.df} df" if fit.data.is_counts else sigma)
    return f"Log-likelihood {fit.loglik:z.2f} under {fit.noise} noise, with {rest}"


def _cautions(fit: "Fit") -> list[str]:
    """What the likelihood has made of the points. Any other flag waits for `goodness`."""
    lines = [f"{SENTENCES[name]}{texts[0]}." for name, texts in set_aside(fit).items() if texts[0]]
    return list(filter(None, [*lines, fit.goodness.dispersion_sentence() if fit.data.is_counts else ""]))


def _curve(fit: "Fit", request: Request) -> list[str]:
    level = request.level
    censored = fit.n - int(fit.solution.measured[0])
    points = f"{fit.n} points" + f", {censored} of them censored" * bool(censored)
    lines = [f"{fit.model.name} fit to {points}: {fit.status}", *filter(None, [fit.reason])]
    if fit.solution.status[0] >= Status.failed or not fit.model.parameters:
        return lines
    lines += [f"{_misfit(fit)}. {100 * level:g}% profile intervals:"]
    spec = fit.model.spec
    meanings = {parameter.name: parameter.meaning for parameter in spec.parameters}
    if has_potency(fit.solution) and not spec.ec50:
        meanings["EC50"] = ""
    for name, meaning in meanings.items():
        line = _line(fit.interval(name, level, cutoff=request.cutoff), request)
        lines.append(f"  {line}" + f"  [{meaning}]" * bool(meaning))
    return lines + _pinned_combinations(fit, level) + _cautions(fit)


def summary(fit: "Fit", request: Request, spelling: str = IN_PYTHON) -> str:
    """`spelling` is how the reader would give controls."""
    if fit.data.single:
        fitted = fit.solution.status[0] < Status.failed
        return "\n".join(_curve(fit, request) + (_calls(fit, request, spelling) if fitted else []))
    counts = Counter(dict(zip(*np.unique(fit.status, return_counts=True), strict=True)))
    statuses = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    lines = [f"{fit.model.name} fits of {len(fit):,} curves: {statuses}"]
    if rivals := np.flatnonzero(~np.isnan(fit.solution.rival).all(0)).tolist():
        lines.append(rival_tally(len(rivals), rivals[0], fit[rivals[0]].reason))
    return "\n".join([*lines, "fit[i] shows one curve, and fit.to_frame() all."])
