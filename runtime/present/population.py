"""A population fit's status in words, and its estimates as a table."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from halfmax.formatting import aligned, filled_headings, number
from halfmax.inference.status import Status
from halfmax.joint.branches import equivalence
from halfmax.population import rules
from halfmax.population.profile import depends_on
from halfmax.population.quantities import Quantity, noise_names
from halfmax.population.variation import omega_name
from halfmax.present.cells import interval_cells
from halfmax.present.joint_wording import bound_of
from halfmax.present.notebook import panel
from halfmax.present.wording import STATUS_SENTENCES
from halfmax.solver.coordinates import FRACTION, IDENTITY, POSITIVE

if TYPE_CHECKING:
    from halfmax.results.population_fit import PopulationFit

_SCALES = {POSITIVE: "SD of log {}", FRACTION: "SD of logit {}", IDENTITY: "SD of {}"}
_ROUGH, _ROUGH_EACH = 0.1, 1e-3  # an integration's error that is worth a sentence: in all, and for each subject


def _remarks(fit: "PopulationFit") -> dict[Status, list[str]]:
    estimate, found = fit._estimate, {status: list[str]() for status in Status}
    for name, quantity in fit._named.items():
        value, used = fit._values[name], np.flatnonzero(depends_on(estimate, quantity) & estimate.free)
        stages = list(map(estimate.stage_of, used.tolist()))
        if any(stage.on_bound[k] for stage, k in stages):
            found[Status.bound].append(name)
        elif stages and np.isnan(value) and all(stage.vague[k] for stage, k in stages):
            found[Status.not_identified].append(name)
        elif any(stage.floored[k] for stage, k in stages):
            found[Status.limit].append(f"{name} → 0, and is followed as far as {number(value)}")
        elif any(stage.zero[k] or stage.run_off[k] for stage, k in stages) and np.isnan(fit.se[name]):
            found[Status.limit] += [f"{name} → {number(value)}"] * (not np.isnan(value))
    for stage in estimate.stages:
        found[Status.limit] += stage.merged
    if estimate.zero.any() and not found[Status.limit]:
        found[Status.limit].append("one effect in a block follows exactly from the others")
    if found[Status.limit]:  # what has lost its meaning there is part of that limit
        found[Status.limit] += [f"{name} is undetermined" for name in found.pop(Status.not_identified)]
    return {status: remarks for status, remarks in found.items() if remarks}


def status(fit: "PopulationFit") -> Status:
    if not all(stage.optimum.found.converged for stage in fit._estimate.stages):
        return Status.failed
    return next((own for own in (Status.not_identified, Status.limit, Status.bound) if own in _remarks(fit)), Status.ok)


def _rival(fit: "PopulationFit") -> list[str]:
    problem, typical = fit._chart.problem.take(np.zeros(1, int)), np.array(list(fit.params.values()))
    other = equivalence(problem).rival(typical[:, None])[:, 0]
    moved = [
        f"{name} = {number(value)}"
        for name, value, own in zip(fit.params, other, typical, strict=True)
        if not np.isclose(value, own)
    ]
    sentence = (
        f"The typical curve is the same with {', '.join(moved)}. To fit that population, use `ordered` or `start`."
    )
    return [sentence] * bool(moved and not np.isnan(other).all())


def reason(fit: "PopulationFit") -> str:
    remarks, sentences = _remarks(fit), []
    if fit.status == "failed":
        sentences.append(STATUS_SENTENCES[Status.failed].format(points="data"))
    if own := remarks.get(Status.not_identified):
        sentences.append(
            f"These data cannot determine {', '.join(own)}. Leave an effect out of `random`, hold a parameter with "
            "`fixed`, or add observations."
        )
    if own := remarks.get(Status.limit):
        sentences.append(STATUS_SENTENCES[Status.limit].format(fit="fit", detail=", ".join(own)))
        absent = [name for name in fit.random if f"{omega_name(name)} → 0" in own]
        sentences += [f"The subjects differ in {' and '.join(absent)} no more than the noise explains."] * bool(absent)
    sentences += [f"{name} lies on {bound_of(fit, name)}." for name in remarks.get(Status.bound, ())]
    if fit.integration_error > max(_ROUGH, _ROUGH_EACH * len(fit.subjects)):
        sentences.append("The integration is rough, so small differences in the likelihood mean nothing.")
    return " ".join([*sentences, *_rival(fit)])


def in_own_words(quantity: Quantity, reasons: np.ndarray) -> np.ndarray:
    """An omega's open end is at 0, and a fraction's or a correlation's at 1."""
    text = str(reasons[0])
    for (end, beyond), z in zip((("lower", "smaller"), ("upper", "larger")), quantity.edges, strict=True):
        if np.isfinite(z):
            usual = f"no {end} limit: the data do not rule out {beyond} values"
            text = text.replace(usual, f"the data do not rule out {float(quantity.from_z(np.array(z))):g}")
    return np.array([text], object)


def meanings(fit: "PopulationFit") -> dict[str, str]:
    chart = fit._chart
    found = {own.name: own.meaning for own in fit.model.spec.parameters}
    found |= {
        omega_name(name): _SCALES[own].format(name) for name, own in zip(fit.random, chart.transform, strict=True)
    }
    noises = (chart.problem.likelihoods[r].name for r in chart.problem.noise_stream)
    return found | {name: f"{noise} noise" for name, noise in zip(noise_names(chart), noises, strict=True)}


def _shrinkage(fit: "PopulationFit") -> dict[str, float]:
    return {omega_name(name): own for name, own in fit.shrinkage.items() if not np.isnan(own)}


def frame(fit: "PopulationFit", level: float) -> pl.DataFrame:
    found, shrinkage, meaning = [fit._tabled(name, level) for name in fit._named], _shrinkage(fit), meanings(fit)
    return pl.DataFrame(
        {
            "parameter": [own.name for own in found],
            "estimate": [own.estimate for own in found],
            "se": [fit.se[own.name] for own in found],
            **{name: [getattr(own, name) for own in found] for name in ("lower", "upper", "qualifier", "method")},
            "shrinkage": [shrinkage.get(own.name, np.nan) for own in found],
            "meaning": [meaning.get(own.name, "") for own in found],
            "reason": [own.reason for own in found],
            "status": fit.status,
            "loglik": fit.loglik,
        }
    )


def rows(fit: "PopulationFit", level: float, more: tuple[str, ...] = ()) -> list[dict[str, str]]:
    """By heading. `more` names further quantities."""
    found = [*(fit._tabled(name, level) for name in fit._named), *(fit.interval(name, level) for name in more)]
    shrinkage, meaning, table = _shrinkage(fit), meanings(fit), []
    for own in found:
        (cells,), error = interval_cells(own), fit.se.get(own.name, np.nan)
        notes = [cells.note, f"by {own.method.replace('wald', 'Wald')}" * (own.method != found[0].method)]
        table.append(
            {
                "": own.name,
                "estimate": cells.estimate,
                "SE": "" if np.isnan(error) else number(error),
                found[0].heading: cells.interval,
                "shrinkage": f"{max(shrinkage[own.name], 0):.0%}" if own.name in shrinkage else "",
                "meaning": meaning.get(own.name, ""),
                "note": "; ".join(filter(None, notes)),
            }
        )
    return table


def title(fit: "PopulationFit") -> str:
    kind = "two-stage population" if fit._estimate.earlier else "population"
    limits = fit.n - fit.problem.measured
    points = f"{fit.n:,} observations" + f" ({limits:,} censored)" * bool(limits)
    return f"{fit.model.name}: {kind} fit to {len(fit.subjects):,} subjects and {points}"


def findings(fit: "PopulationFit") -> list[str]:
    method = "importance sampling" if rules.is_sampled(len(fit.random)) else "adaptive quadrature"
    error = f"{fit.integration_error:.1g}" if 1e-3 < fit.integration_error < 1 else f"{fit.integration_error:.2g}"
    error = "under 0.001" if fit.integration_error <= 1e-3 else f"about {error}"
    lines = [
        f"Log-likelihood {fit.loglik:.2f}, by {method} with an error of {error}. AIC {fit.aic:.2f}, BIC {fit.bic:.2f}."
    ]
    return lines + ["The second stage's errors include the first's."] * bool(fit._estimate.earlier)


def summary(fit: "PopulationFit", level: float) -> str:
    table = rows(fit, level)
    headings = ["", *filter(None, filled_headings(table))]
    lines = aligned([headings, *([row[name] for name in headings] for row in table)])
    return "\n".join(
        [f"{title(fit)}: {fit.status}", *filter(None, [fit.reason]), *(f"  {own}" for own in lines), *findings(fit)]
    )


def html(fit: "PopulationFit") -> str:
    table = rows(fit, 0.95)
    above, below = [f"{title(fit)}: {fit.status}", fit.reason], [*findings(fit), *fit.design.notes]
    return panel(above, list(table[0]), [list(row.values()) for row in table], below)
