"""The report of a population fit."""

from collections.abc import Sequence

from halfmax.analyses.two_stage import Strategies
from halfmax.formatting import number
from halfmax.plots import population_pictures as pictures
from halfmax.plots.pictures import Picture
from halfmax.population.predictive import main_input
from halfmax.present import population as present
from halfmax.report.document import LINE_POINTS, Document, Figure, Part, Table
from halfmax.report.of_fits import strategies_part
from halfmax.results.population_fit import PopulationFit

_MOST_DRAWN, _MOST_LISTED, _MOST_EFFECT_PICTURES = 120, 2_000, 60  # subjects' pictures, their rows, and pictures
_REPLICATES = 200
_GUIDE = {
    "Omega": "The SD of a parameter among the subjects, on the scale that its row names. For a logarithm it is about "
    "the coefficient of variation.",
    "Intervals": "A profile interval holds the values under which the data are nearly as likely as under the best. An "
    "end that the data leave open is shown as > or <. A Wald interval comes from the standard error.",
    "Shrinkage": "How far the subjects' estimates are drawn towards the typical value. Above about 30%, pictures of "
    "the effects and of individual predictions look better than the model is.",
    "Residuals": "CWRES are about the population and IWRES about each subject's own curve, in standard deviations. "
    "Both should lie evenly about 0, and mostly within 2.",
    "Predictive check": "Lines join the percentiles of the data. Each band holds that percentile in most of "
    f"{_REPLICATES} studies simulated from the fit. A line that leaves its band shows where the model is wrong.",
}


def _judgement(fit: PopulationFit, stream: int, level: float) -> Part:
    figures = [
        Figure(f"Observed against {kind} prediction", pictures.observed(fit, stream, kind))
        for kind in pictures.PREDICTIONS
    ]
    if is_drawn := main_input(fit.problem, stream) is not None:
        picture = pictures.residuals(fit, stream, "cwres", None)
        figures.append(Figure(f"CWRES against {picture.x_label}", picture))
    for kind, against in zip(pictures.RESIDUALS, pictures.PREDICTIONS, strict=True):
        figures.append(
            Figure(f"{kind.upper()} against {against} prediction", pictures.residuals(fit, stream, kind, against))
        )
    if is_drawn:
        figures.append(
            Figure("Visual predictive check", pictures.predictive(fit, stream, _REPLICATES, level, False, 0))
        )
    return Part("How well it fits" + f" {fit.model.streams[stream]}" * (len(fit.model.streams) > 1), figures=figures)


def _against_covariates(fit: PopulationFit) -> list[Part]:
    pairs = [(name, covariate) for covariate in fit.covariates for name in fit.random if fit.omega[name] != 0]
    figures = [
        Figure(f"{name} against {own}", pictures.effect(fit, name, own)) for name, own in pairs[:_MOST_EFFECT_PICTURES]
    ]
    findings = ["A trend is a covariate that the formula does not yet allow for."]
    findings += [f"These are the first {len(figures)} of {len(pairs):,}."] * (len(figures) < len(pairs))
    return [Part("Effects against covariates", findings, figures=figures)] * bool(figures)


def _subjects(fit: PopulationFit, level: float) -> Part:
    streams = [r for r in range(len(fit.model.streams)) if main_input(fit.problem, r) is not None]
    most, drawn = _MOST_DRAWN // max(len(streams), 1), list[tuple[int, Picture]]()
    for r in streams:
        chosen = pictures.observed_subjects(fit, r, most)
        drawn += zip(chosen.tolist(), pictures.subjects(fit, r, chosen, LINE_POINTS), strict=True)
    figures = [Figure(str(fit.subjects[s]), picture) for s, picture in sorted(drawn, key=lambda own: own[0])]
    rows = []
    for row in fit.individuals(level).head(_MOST_LISTED).iter_rows(named=True):
        rows.append({"subject": str(row["subject"]), "observations": str(row["n"])})
        for name in fit.random:
            value, lower, upper = (row[name + ending] for ending in ("", "_lower", "_upper"))
            middle, low, high = (number(own, upper - lower) for own in (value, lower, upper))
            rows[-1][f"{name} ({100 * level:g}% interval)"] = middle + f" ({low} to {high})" * (lower < upper)
    cut = [
        f"The first {count:,} subjects are {what}."
        for count, what in ((most, "drawn"), (_MOST_LISTED, "listed"))
        if count < len(fit.subjects)
    ]
    return Part("Each subject", cut, figures=figures, tables=[Table("", rows)])


def population_document(fit: PopulationFit, level: float, more: Sequence[str], both: Strategies | None) -> Document:
    """`more` names further quantities."""
    findings = [f"Its status is {fit.status}. {fit.reason}".strip(), *present.findings(fit)]
    parts = [Part("Population fit", findings, tables=[Table("", present.rows(fit, level, tuple(more)))])]
    parts += [strategies_part(both)] if both else []
    parts += [_judgement(fit, r, level) for r in range(len(fit.model.streams))]
    summary = f"{present.title(fit)}: {fit.model.equations}"
    return Document(summary, fit.design.notes, [*parts, *_against_covariates(fit), _subjects(fit, level)], _GUIDE)
