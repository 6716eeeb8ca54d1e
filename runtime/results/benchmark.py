"""A benchmark dose with its one-sided limits."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from halfmax.calls.quote import WIDEST_FOLD
from halfmax.errors import InputError
from halfmax.formatting import number
from halfmax.inference.benchmark_sd import fitted_scale, sd_span
from halfmax.inference.cutoff import Cutoff, check_level
from halfmax.inference.quantities import benchmark_quantity
from halfmax.inference.risk import checked_risk, contrast_of
from halfmax.inference.solution import Solution
from halfmax.inference.spans import Span, usual_span
from halfmax.inference.status import Kind
from halfmax.kernel.contract import Array
from halfmax.present.wording import interval_reasons
from halfmax.results.interval import Context, Interval


@dataclass(frozen=True, repr=False)
class BenchmarkDose(Interval):
    """`estimate`, `lower` and `upper` are the BMD, BMDL and BMDU. Each limit is one-sided at `level`."""

    definition: str  # such as "10% extra risk"
    direction: Any  # "rising" or "falling"

    @property
    def heading(self) -> str:
        return f"{self.definition}; BMDL and BMDU are each one-sided at {100 * self.level:g}%"

    def _line(self, bmd: float, bmdl: float, bmdu: float, qualifier: str, direction: str, reason: str) -> str:
        """The limits are what a risk assessment takes, so they are shown even outside the tested doses."""
        unit, width = f" {self.unit}" * bool(self.unit), bmdu - bmdl
        supported = qualifier == "=" and bmdu <= WIDEST_FOLD * bmdl
        parts = [f"BMD = {number(bmd, width)}{unit}" if supported else "no one BMD"]
        for name, end in (("BMDL", bmdl), ("BMDU", bmdu)):
            parts.append(f"{name} = {number(end, width)}{unit}" if 0 < end < np.inf else f"no {name}")
        notes = "; ".join(filter(None, ["for a fall" * (direction == "falling"), reason]))
        return ", ".join(parts) + f" ({notes})" * bool(notes)

    def __repr__(self) -> str:
        lines = self._lines(self._line, self.estimate, *self, self.qualifier, self.direction, self.reason)
        if np.ndim(self.lower) == 0:
            return f"{lines[0]}\nFor {self.heading}."
        return "\n  ".join([f"For {self.heading}", *lines])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"definition": self.definition, "direction": self.direction}


def _within_reach(span: Span, highest: Array) -> Span:
    """Where no curve in the set has the effect, the BMDL is weakened to the highest dose. Past it nothing was seen."""
    endless, ends, kinds, notes = span.ends[0] == np.inf, span.ends.copy(), span.kinds.copy(), span.notes
    ends[0, endless], kinds[0, endless] = highest[endless], Kind.crossing
    more = np.where(endless, ", nor does any that the data allow, so the BMDL is the highest dose", "").astype(object)
    return span._replace(ends=ends, kinds=kinds, notes=notes and (lambda: notes() + more))


def benchmark_dose(
    solution: Solution, bmr: float | None, kind: str | None, level: float, direction: str | None, cutoff: Cutoff
) -> BenchmarkDose:
    check_level(level)
    if level <= 0.5:
        raise InputError(f"A benchmark dose's limits are one-sided, so the level must exceed 0.5, not {level!r}.")
    risk, two_sided = checked_risk(solution, "A benchmark dose", bmr, kind, direction), 2 * level - 1
    in_sds = risk.kind == "sd"
    contrast = contrast_of(solution, risk, fitted_scale(solution) if in_sds else None)
    quantity = benchmark_quantity(solution, "BMD", contrast)
    span = sd_span(solution, risk, two_sided, cutoff) if in_sds else usual_span(solution, quantity, two_sided, cutoff)
    span = _within_reach(span, solution.dose_range[1])
    reasons = partial(interval_reasons, solution, quantity, span)
    context = Context(solution.out, solution.by_name, reasons, unit=solution.data.dose_unit)
    directions = solution.out(np.where(contrast.sign > 0, "rising", "falling").astype(object))
    return BenchmarkDose.of("BMD", level, "profile", span, context, str(risk), directions)
