"""What one row of a screen's results means, in plain words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isfinite, isnan
from typing import Any

from halfmax.inference.wording import number
from halfmax.kernel.contract import DOMAINS
from halfmax.report.estimates import quoted
from halfmax.screen.analysis import Analysis

_ACTIVITY = {
    "dose dependent": "The response depends on the dose.",
    "active at every dose": "The response differs from the no-effect level at every dose, but shows no trend.",
    "active": "The response differs from the no-effect level overall, but shows no trend with the dose.",
    "inactive": "These data show no trend with the dose, and no difference from the no-effect level.",
    "flat": "These data do not show that the response depends on the dose.",
    "untested": "The data are too few to test whether the response depends on the dose.",
}
_FLAGS = {
    "patterned": "The points depart from the curve in a pattern, so the model may not suit them.",
    "uneven spread": "The scatter changes with the response, so the intervals may be too narrow or too wide.",
    "outlier": "A ringed point lies far from the curve. It was kept in the fit.",
}


def _q(value: float) -> str:
    return f"q = {value:.2g}" if value >= 1e-12 else "q < 1e-12"


@dataclass(frozen=True)
class Verdict:
    """One curve's. `row` is its row of the results, and `potency_reason` says why its EC50 has an open end."""

    analysis: Analysis
    row: Mapping[str, Any]
    unit: str  # of the doses, with a space before it, or empty
    potency_reason: str

    def get(self, column: str) -> Any:
        return self.row.get(self.analysis.column(column))

    @property
    def fitted(self) -> bool:
        return self.get("status") not in ("invalid", "failed")

    def interval(self, name: str) -> tuple[float, float, float]:
        return self.row[name], self.row[f"{name}_lower"], self.row[f"{name}_upper"]

    @property
    def potency(self) -> tuple[float, float, float, str]:
        return *self.interval(self.analysis.model.spec.ec50 or "EC50"), self.row["potency_qualifier"]

    def dose_at(self, name: str) -> tuple[float, float, float, str]:
        return *self.interval(name), self.row[f"{name}_qualifier"]

    def _with_interval(self, estimate: float, lower: float, upper: float, unit: str = "") -> str:
        middle, low, high = (number(value, upper - lower) for value in (estimate, lower, upper))
        closed = isfinite(upper - lower) and lower < upper
        return middle + unit + f" ({100 * self.analysis.level:g}% interval {low} to {high})" * closed

    def _dose(self, what: str, estimate: float, lower: float, upper: float, qualifier: str, reason: str = "") -> str:
        if qualifier == "=":
            return f"The {what} is {self._with_interval(estimate, lower, upper, self.unit)}."
        why = f" ({reason})" * bool(reason)
        if qualifier == "unknown":
            return f"The data do not determine the {what}, so quote none" + why * ("either side" not in why) + "."
        text = quoted(estimate, lower, upper, qualifier)[0] + self.unit
        if qualifier == "between":
            return f"The {what} lies in the range {text}, and no value there fits best."
        return f"Quote the {what} as {text}{why}."

    def _open_parameters(self) -> str:
        names = []
        for parameter in self.analysis.model.spec.parameters:
            (_, lower, upper), (least, most) = self.interval(parameter.name), DOMAINS[parameter.domain]
            if isnan(lower) or isnan(upper):
                return ""
            names += [parameter.name] * (lower < upper and (lower == least or upper == most))
        if len(names) > 1:
            return (
                f"The intervals of {', '.join(names[:-1])} and {names[-1]} are open, so do not quote their best fits."
            )
        return "".join(f"The interval of {name} is open, so do not quote its best fit." for name in names)

    def findings(self) -> list[str]:
        if not self.fitted:
            return [f"This curve was not fitted. {self.get('reason')}"]
        found = [_ACTIVITY.get(self.get("activity"), "")]
        if "potency_qualifier" in self.row:
            reason = self.potency_reason.removeprefix("no upper limit: ").removeprefix("no lower limit: ")
            found.append(self._dose("EC50", *self.potency, reason))
        elif self.analysis.intervals:
            found.append(self._open_parameters())
        for response in dict.fromkeys(self.analysis.dose_at):
            found.append(self._dose(f"dose for a response of {response:g}", *self.dose_at(f"dose_at_{response:g}")))
        if isfinite(top := self.get("top_response")):
            ends = (self.row.get(f"top_response_{side}", top) for side in ("lower", "upper"))
            dose = number(self.get("dose_max")) + self.unit
            found.append(f"At the highest dose, {dose}, the fitted response is {self._with_interval(top, *ends)}.")
        return list(filter(None, [*found, self.get("reason")]))

    def cautions(self) -> list[str]:
        if not self.fitted:
            return []
        found = [text for flag, text in _FLAGS.items() if flag in (self.get("residual_flags") or "")]
        if self.get("rests_on_one_well"):
            found.insert(0, "Any trend here rests on one well: without it, a flat line fits as well.")
        if self.row.get("potency_qualifier") == "=" and not self.get("dose_min") <= self.potency[0] <= self.get(
            "dose_max"
        ):
            found.append("The EC50 lies outside the tested doses, so it rests on the model's shape.")
        if missing := self.get("missing"):
            found.append(f"{missing:,} point{'s were' if missing > 1 else ' was'} left out for an empty cell.")
        return found

    def statistics(self) -> str:
        """The small print."""
        forms: dict[str, Callable[[float], str]] = {
            "points": lambda count: f"{count:,} point{'s' * (count != 1)}",
            "residual_sd": lambda sd: f"noise SD {number(sd)}",
            "noise_cv": lambda cv: f"noise CV {number(100 * cv)}%",
            "r2": lambda share: f"R² {share:.3f}",
            "dose_dependent_q": lambda q: f"dose dependence {_q(q)}",
            "baseline_q": lambda q: f"no-effect level {_q(q)}",
        }
        known = ((form, self.get(name)) for name, form in forms.items())
        return " · ".join(form(value) for form, value in known if value is not None and not isnan(value))
