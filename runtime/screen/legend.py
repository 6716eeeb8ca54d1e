"""What a screen's results mean, for those who get the table or the page without the command that made it."""

from collections.abc import Iterator, Mapping
from typing import Any

from halfmax.calls.activity import VERDICTS
from halfmax.calls.quote import WIDEST_FOLD
from halfmax.calls.wording import VERDICT_MEANINGS
from halfmax.files import Curves
from halfmax.files.responses import RESPONSE_OPTIONS
from halfmax.inference.controls import Controls, constraints
from halfmax.screen.analysis import Analysis

STATUSES = {
    "ok": "a finite best fit, whose intervals may still be open",
    "limit": "the best curve is a limit, such as a line or a step",
    "bound": "the best fit lies on one of your bounds, on the controls' full effect, or on the edge of a probability",
    "not_identified": "the doses cannot separate the parameters",
    "failed": "the search did not converge",
    "invalid": "the data cannot be used",
}
QUALIFIERS = {
    "=": "measured",
    "between": "between two doses",
    "<": "below a dose",
    ">": "above a dose",
    "unknown": "unknown",
}
HOW_TO_QUOTE = {
    "=": f"the curve is active, and the estimate lies within the tested doses and is known to {WIDEST_FOLD}-fold",
    "between": "the curve is active, but the data give only a range, as where it is a step",
    "<": "the curve is active, but the data give only an upper limit",
    ">": "the data give only a lower limit, or the curve is inactive up to this top dose",
    "unknown": "the data support no number",
}
ACTIVITIES = {VERDICTS[verdict]: meaning for verdict, meaning in VERDICT_MEANINGS.items()}
_COLUMNS = {
    "potency": "The EC50, or the limit or middle of the range that potency_qualifier stands for.",
    "potency_lower": "With potency_upper, the limits to quote. Only those of an = may lie outside the tested doses.",
    "pEC50": "The negative logarithm of the molar potency. Its own qualifier points the other way.",
    "plate_status": "Failed if a plate of this curve did. Do not rely on its calls then.",
    "z_prime": "1 − 3(SD + SD)/|mean − mean| of the two controls, on the curve's worst plate.",
    "plate_flags": "An edge effect or a drift on the curve's plate. It is not corrected.",
    "top_response": "The fitted response at the highest dose.",
    "auc": "The mean fitted response over the tested range of log dose, dose_min to dose_max.",
    "rests_on_one_well": "One well decides the call or the trend.",
    "sse": "The weighted sum of squares, on df degrees of freedom. For counts, the deviance.",
    "dispersion": "The counts' variance, as a multiple of what their noise model allows.",
    "discounted": "The wells to which the robust fit gives under a fifth of their weight.",
    "left_out": "The outliers that were left out of the fit.",
    "missing": "Points left out for an empty cell.",
    "lack_of_fit_p": "Small where the curve misses the points by more than their replicates explain.",
    "residual_flags": "Patterned residuals, uneven spread, an outlier or overdispersion. A flag drops no point.",
}


def efficacy_meaning(analysis: Analysis) -> str:
    if analysis.has_full_effect:
        return "The fitted curve's greatest effect within the tested doses, in percent of the full effect."
    return "The fitted curve's greatest change within the tested doses, in the response's units."


def _constraints(fixed: Mapping[str, Any], bounds: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"{name} fixed at {value:g}" for name, value in fixed.items())
    for name, (lower, upper) in bounds.items():
        yield (f"{lower:g} ≤ " if lower is not None else "") + name + (f" ≤ {upper:g}" if upper is not None else "")


def settings(analysis: Analysis, reading: Mapping[str, Any]) -> Iterator[str]:
    """Whatever the user brought to the fit, which a reader needs to know."""
    options, request = analysis.options, analysis.request
    held = options.get("fixed", {}), options.get("bounds", {})
    own = list(_constraints(*held))
    yield from own
    if "controls" in options:
        levels = Controls(*map(float, options["controls"]))
        added = [text for text in _constraints(*constraints(analysis.model, levels, *held)[:2]) if text not in own]
        yield f"no effect {levels.none:g} and full effect {levels.full:g}" + f" ({', '.join(added)})" * bool(added)
    if analysis.has_full_effect:
        yield f"active from {request.min_effect:g}% of the full effect"
    for name in ("sigma", "weights", "noise", *RESPONSE_OPTIONS):
        if name in options or name in reading:
            is_column = name not in options and isinstance(reading[name], str)
            yield f"{name} from the column {reading[name]}" if is_column else f"{name} {({**reading, **options})[name]}"
    if "outliers" in options:
        yield f"outliers left out at {100 * options['outliers']:g}% false discoveries"
    if request.cutoff != "auto":
        yield f"cutoff {request.cutoff}"
    if request.baseline is not None:
        yield f"no-effect level {request.baseline:g}"


def about(
    title: str, curves: Curves, analysis: Analysis, reading: Mapping[str, Any], columns: list[str]
) -> list[tuple[str, str]]:
    """The rows of a workbook's last sheet."""
    from importlib.metadata import version

    model, request = analysis.model, analysis.request
    rows = [
        ("Data", title),
        *(("Note", note) for note in curves.notes),
        ("Dose unit", curves.dose_unit or ""),
        ("Model", ": ".join(filter(None, dict.fromkeys([model.name, model.formula])))),
        ("Settings", "; ".join(settings(analysis, reading))),
        ("Made by", f"halfmax {version('halfmax')}"),
        *((parameter.name, parameter.meaning) for parameter in model.spec.parameters),
        ("_se", "The standard error. An empty cell is a value that the data do not determine."),
    ]
    if request.intervals:
        ends = f"The {100 * request.level:g}% profile-likelihood interval."
        rows.append(
            ("_lower, _upper", f"{ends} An infinite end, or 0 for a dose or slope, is open: the data set no limit.")
        )
    rows += [(f"status {status}", meaning) for status, meaning in STATUSES.items()]
    if analysis.column("potency_qualifier") in columns or request.responses:
        ranks = "Active curves with a dose to quote come first, from the most potent, and then the rest by activity."
        slight = " Effects under a third of the screen's strong ones rank lower." * (not analysis.has_full_effect)
        rows += [("Sheet calls", ranks + slight), *((f"qualifier {kind}", own) for kind, own in HOW_TO_QUOTE.items())]
    if request.responses:
        rows.append(("qualifier not reached", "no tested dose gives the response, and the no-effect level is unknown"))
    if analysis.column("activity") in columns:
        rows += [(f"activity {kind}", words) for kind, words in ACTIVITIES.items()]
        rows.append((analysis.column("efficacy"), efficacy_meaning(analysis)))
    rows += [
        (name, f"The dose for a response of {response:g}. Quote it as its _qualifier says.")
        for name, response in request.responses.items()
    ]
    rows += [(name, "Quote this dose as its _qualifier says.") for name in request.named_doses]
    if request.has_benchmark:
        asked = f"benchmark response {request.bmd or 'default'}, risk {request.risk or 'default'}"
        limits = f"Each limit is one-sided at {100 * request.level:g}%."
        rows.append(("bmd, bmdl, bmdu", f"The benchmark dose ({asked}). {limits}"))
    rows += [(analysis.column(name), words) for name, words in _COLUMNS.items() if analysis.column(name) in columns]
    return [(name, words) for name, words in rows if words]
