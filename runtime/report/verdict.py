"""What one row of a screen's results says, in sentences. The calls are the table's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isfinite, isnan
from typing import Any

from halfmax.calls.activity import ACTIVE
from halfmax.formatting import number
from halfmax.kernel.contract import DOMAINS
from halfmax.present.cells import call_cell
from halfmax.present.wording import RIVAL
from halfmax.screen.analysis import Analysis

_UNEVEN = "The scatter changes with the response, so the intervals may be too narrow or too wide."


def _q(value: float) -> str:
    return f"q = {value:.2g}" if value >= 1e-12 else "q < 1e-12"


_SMALL_PRINT: dict[str, Callable[[float], str]] = {
    "points": lambda count: f"{count:,} point{'s' * (count != 1)}",
    "residual_sd": lambda sd: f"noise SD {number(sd)}",
    "noise_cv": lambda cv: f"noise CV {number(100 * cv)}%",
    "noise_scale": lambda scale: f"noise scale {number(scale)}",
    "noise_rho": lambda rho: f"correlation within groups {number(rho)}",
    "noise_size": lambda size: f"negative binomial size {number(size)}",
    "dispersion": lambda ratio: f"dispersion {ratio:.2g}",
    "r2": lambda share: f"R² {share:.3f}",
    "dose_dependent_q": lambda q: f"dose dependence {_q(q)}",
    "baseline_q": lambda q: f"no-effect level {_q(q)}",
}


@dataclass(frozen=True)
class Verdict:
    """One curve's. `row` is its row of the results."""

    analysis: Analysis
    row: Mapping[str, Any]
    unit: str  # of the doses, with a space before it, or empty
    caution: str  # from the reader, with which the comment begins

    def get(self, column: str) -> Any:
        return self.row.get(self.analysis.column(column))

    @property
    def fitted(self) -> bool:
        return self.get("status") not in ("invalid", "failed")

    def call(self, name: str) -> tuple[str, float, float, float]:
        return self.analysis.call(self.row, name)

    def _with_interval(self, estimate: float, lower: float, upper: float, unit: str = "") -> str:
        middle, low, high = (number(value, upper - lower) for value in (estimate, lower, upper))
        closed = isfinite(upper - lower) and lower < upper
        return middle + unit + f" ({100 * self.analysis.request.level:g}% interval {low} to {high})" * closed

    def _dose(self, what: str, name: str) -> str:
        qualifier, value, lower, upper = call = self.call(name)
        if isnan(value):
            return f"The {what} is not reached." if qualifier == "not reached" else f"No {what} can be quoted."
        if qualifier in ("=", "unknown"):
            return f"The {what} is {self._with_interval(value, lower, upper, self.unit)}."
        return f"Quote the {what} as {call_cell(*call)}{self.unit}."

    def _benchmark(self) -> str:
        if not self.analysis.request.has_benchmark:
            return ""
        doses = {name.upper(): self.get(name) for name in ("bmd", "bmdl", "bmdu")}
        known = [
            f"{name} {number(dose) + self.unit if isfinite(dose) else 'infinite'}"
            for name, dose in doses.items()
            if dose is not None and not isnan(dose)
        ]
        return f"Benchmark dose: {', '.join(known)}." if known else ""

    def _activity(self) -> str:
        if not (activity := self.get("activity")):
            return ""
        kind = f"Active ({activity})" if activity in ACTIVE[:-1] else activity.capitalize()
        efficacy = number(self.get("efficacy")) + "%" * self.analysis.has_full_effect
        return kind + f", with an efficacy of {efficacy}" * (activity in ACTIVE) + "."

    def _p_potency(self) -> str:
        qualifier, value = self.get("pEC50_qualifier"), self.get("pEC50")
        return (
            f"The pEC50 is {qualifier.strip('=')} {value:.2f}.".replace("  ", " ")
            if qualifier in ("=", "<", ">")
            else ""
        )

    def _open_parameters(self) -> str:
        names = []
        for parameter in self.analysis.model.spec.parameters:
            lower, upper = self.row[f"{parameter.name}_lower"], self.row[f"{parameter.name}_upper"]
            least, most = DOMAINS[parameter.domain]
            if isnan(lower) or isnan(upper):
                return ""
            names += [parameter.name] * (lower < upper and (lower == least or upper == most))
        if len(names) > 1:
            return (
                f"The intervals of {', '.join(names[:-1])} and {names[-1]} are open, so do not quote their best fits."
            )
        return "".join(f"The interval of {name} is open, so do not quote its best fit." for name in names)

    def _without_rival(self, column: str) -> str:
        """An equivalent solution is told of once, among the cautions."""
        return (self.get(column) or "").removeprefix(self.caution).partition(RIVAL)[0].strip()

    @property
    def _comment_warns(self) -> bool:
        flags = self.get("residual_flags") or ""
        raised = any(flag in flags for flag in ("outlier", "patterned", "overdispersed"))
        return raised or bool(self.get("left_out")) or " one well" in (self.get("comment") or "")

    def findings(self) -> list[str]:
        if not self.fitted:
            return [f"This curve was not fitted. {self.get('reason')}"]
        request, found = self.analysis.request, [self._activity()]
        if self.get("potency_qualifier"):
            found += [self._dose("EC50", "potency"), self._p_potency()]
        elif request.intervals:
            found.append(self._open_parameters())
        found.append("" if self._comment_warns else self._without_rival("comment"))
        found += [self._dose(f"dose for a response of {y:g}", name) for name, y in request.responses.items()]
        found += [self._dose(name, name) for name in request.named_doses] + [self._benchmark()]
        if isfinite(top := self.get("top_response")):
            ends = (self.row.get(f"top_response_{side}", top) for side in ("lower", "upper"))
            dose = number(self.get("dose_max")) + self.unit
            found.append(f"At the highest dose, {dose}, the fitted response is {self._with_interval(top, *ends)}.")
        return list(filter(None, [*found, self._without_rival("reason")]))

    def cautions(self) -> list[str]:
        found = [self.caution] * bool(self.caution)
        if not self.fitted:
            return found
        found += [self._without_rival("comment")] * self._comment_warns
        if flags := self.get("plate_flags"):
            found.append(f"Its plate is flagged for {flags}.")
        if rival := self.get("reason").partition(RIVAL)[2]:
            found.append(RIVAL + rival)
        found += [_UNEVEN] * ("uneven spread" in (self.get("residual_flags") or ""))
        if missing := self.get("missing"):
            found.append(f"{missing:,} point{'s were' if missing > 1 else ' was'} left out for an empty cell.")
        return found

    def statistics(self) -> str:
        """The small print."""
        known = ((form, self.get(name)) for name, form in _SMALL_PRINT.items())
        return " · ".join(form(value) for form, value in known if value is not None and not isnan(value))
