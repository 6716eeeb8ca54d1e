"""What a screen's results mean, for those who get the table or the page without the command that made it."""

from collections.abc import Iterator, Mapping
from typing import Any

from halfmax.files import Curves
from halfmax.screen.analysis import Analysis

STATUSES = {
    "ok": "a finite best fit, whose intervals may still be open",
    "limit": "the best curve is a limit, such as a line or a step",
    "bound": "the best fit lies on one of your bounds",
    "not_identified": "the doses cannot separate the parameters",
    "failed": "the search did not converge",
    "invalid": "the data cannot be used",
}
QUALIFIERS = {
    "=": "measured",
    "between": "between two doses",
    ">": "above a dose",
    "<": "below a dose",
    "unknown": "unknown",
}
_HOW_TO_QUOTE = {
    "=": "Quote {0}, with {0}_lower and {0}_upper.",
    "between": "Quote the range from {0}_lower to {0}_upper.",
    ">": "Quote > {0}_lower, and not {0}.",
    "<": "Quote < {0}_upper, and not {0}.",
    "unknown": "The data support no EC50, so quote none.",
}
_COLUMNS = {
    "top_response": "The fitted response at the highest dose.",
    "auc": "The mean fitted response over the tested range of log dose, dose_min to dose_max.",
    "rests_on_one_well": "A flat line is rejected, but would not be without one well.",
    "sse": "The weighted sum of squares, on df degrees of freedom.",
    "missing": "Points left out for an empty cell.",
    "lack_of_fit_p": "Small where the curve misses the points by more than their replicates explain.",
    "residual_flags": "Patterned residuals, uneven spread or an outlier. No point is dropped.",
    "activity": "Tested against a flat line and any no-effect level, allowing for false discoveries.",
}


def settings(analysis: Analysis, reading: Mapping[str, Any]) -> Iterator[str]:
    """Whatever the user brought to the fit, which a reader needs to know."""
    options = analysis.options
    yield from (f"{name} fixed at {value:g}" for name, value in options.get("fixed", {}).items())
    for name, (lower, upper) in options.get("bounds", {}).items():
        yield (f"{lower:g} ≤ " if lower is not None else "") + name + (f" ≤ {upper:g}" if upper is not None else "")
    for name in ("sigma", "weights", "noise"):
        if name in options or name in reading:
            yield f"{name} {options[name]}" if name in options else f"{name} from the column {reading[name]}"
    if analysis.cutoff != "auto":
        yield f"cutoff {analysis.cutoff}"
    if analysis.baseline is not None:
        yield f"no-effect level {analysis.baseline:g}"


def about(
    title: str, curves: Curves, analysis: Analysis, reading: Mapping[str, Any], columns: list[str]
) -> list[tuple[str, str]]:
    """The rows of a workbook's second sheet."""
    from importlib.metadata import version

    model = analysis.model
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
    if analysis.intervals:
        ends = f"The {100 * analysis.level:g}% profile-likelihood interval."
        rows.append(
            ("_lower, _upper", f"{ends} An infinite end, or 0 for a dose or slope, is open: the data set no limit.")
        )
    rows += [(f"status {status}", meaning) for status, meaning in STATUSES.items()]
    if "potency_qualifier" in columns:
        potency = model.spec.ec50 or "EC50"
        rows += [(f"potency_qualifier {kind}", words.format(potency)) for kind, words in _HOW_TO_QUOTE.items()]
    rows += [
        (f"dose_at_{response:g}", f"The dose for a response of {response:g}. Quote it as its _qualifier says.")
        for response in dict.fromkeys(analysis.dose_at)
    ]
    rows += [(analysis.column(name), words) for name, words in _COLUMNS.items() if analysis.column(name) in columns]
    return [(name, words) for name, words in rows if words]
