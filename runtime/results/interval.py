"""The interval that every kind of fit gives."""

from __future__ import annotations  # or each call would evaluate those of its inner functions

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from halfmax.assess.calibration import calibrated_span
from halfmax.calls.activity import MIN_EFFECT, evidence
from halfmax.calls.interval import Call, call_of
from halfmax.calls.quote import holds_estimate
from halfmax.calls.wording import called_line
from halfmax.errors import unknown_name
from halfmax.inference.cutoff import Cutoff, check_level
from halfmax.inference.quantities import Quantity
from halfmax.inference.solution import Solution
from halfmax.inference.spans import Span, span_of, usual_span
from halfmax.inference.status import KIND_NAMES, Kind
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.present import wording
from halfmax.present.notebook import interval_html

_SHOWN_ROWS = 8


class Context(NamedTuple):
    """What an interval needs from its fit."""

    out: Callable[[Any], Any]  # an array over the cases as users get it: for a single case, without that axis
    by_name: Callable[[Array], dict[str, Any]]  # one side's witnesses as a dict of the parameters
    reasons: Callable[[], np.ndarray]
    # From the interval's own reason, a baseline and the least effect. Only a dose has a call.
    call: Callable[[Any, ArrayLike | None, float], Call] | None = None
    unit: str | None = None


@dataclass(frozen=True, repr=False)
class Interval:
    """The hull of a confidence set. Fields are numbers for one curve, and arrays for many."""

    name: str
    level: float
    method: str
    estimate: Any
    lower: Any
    upper: Any
    span: Span = field(compare=False)
    _context: Context = field(compare=False)

    @classmethod
    def of(cls, name: str, level: float, method: str, span: Span, context: Context, *more: Any) -> Self:
        estimate, lower, upper = (context.out(array.copy()) for array in (span.estimate, *span.ends))
        return cls(name, level, method, estimate, lower, upper, span, context, *more)

    @cached_property
    def lower_kind(self) -> Any:
        """One of "crossing", "open" (the edge of the domain), "bound" (the user's), "fixed" and "unresolved" (NaN)."""
        return self._context.out(KIND_NAMES[self.span.kinds[0]])

    @cached_property
    def upper_kind(self) -> Any:
        return self._context.out(KIND_NAMES[self.span.kinds[1]])

    @cached_property
    def qualifier(self) -> Any:
        """How to quote it: "=" the estimate, "<" upper, ">" lower, "between" them, or "unknown".

        For a dose it is that of `call`, which holds the numbers to go with it.
        """
        if self.call:
            return self.call.qualifier
        low, high = self.span.kinds == Kind.crossing
        fixed = (self.span.kinds[0] == Kind.fixed) & np.isfinite(self.span.estimate)
        supported = holds_estimate(*self.span[:3]) | fixed
        return self._context.out(np.select([supported, low & high, low, high], ["=", "between", ">", "<"], "unknown"))

    @cached_property
    def call(self) -> Call | None:
        """What to quote for a potency or for the dose that gives a response. None for anything else."""
        return self.called(None, MIN_EFFECT)

    def called(self, baseline: ArrayLike | None, min_effect: float) -> Call | None:
        """`call`, with the options of `Fit.activity`."""
        return self._context.call(self.reason, baseline, min_effect) if self._context.call else None

    @cached_property
    def unit(self) -> str | None:
        """That of the doses, if this is a dose and the fit was told it."""
        return self._context.unit

    @cached_property
    def reason(self) -> Any:
        """Why an end is not a plain crossing, in words."""
        return self._context.out(self._context.reasons())

    @cached_property
    def pieces(self) -> Any:
        """The separate (lower, upper) ranges that make up the set."""
        return self._context.out(self.span.pieces())

    @cached_property
    def _witnesses(self) -> list[dict[str, Any]]:
        return [self._context.by_name(side) for side in self.span.witnesses()]

    @property
    def lower_params(self) -> dict[str, Any]:
        """Parameters that attain a finite lower end, so that it can be verified. NaN for an open one."""
        return self._witnesses[0]

    @property
    def upper_params(self) -> dict[str, Any]:
        return self._witnesses[1]

    def __iter__(self) -> Any:
        return iter((self.lower, self.upper))

    @property
    def heading(self) -> str:
        """What kind of interval it is."""
        return f"{100 * self.level:g}% {self.method.replace('wald', 'Wald')} interval"

    def _lines(self, line: Callable[..., str], *fields: Any) -> list[str]:
        cases = zip(*(np.ravel(own)[:_SHOWN_ROWS].tolist() for own in fields), strict=True)
        lines, count = [line(*case) for case in cases], np.size(self.lower)
        return lines + [f"... and {count - _SHOWN_ROWS:,} more"] * (count > _SHOWN_ROWS)

    def __repr__(self) -> str:
        if self.call:
            lines = self._lines(partial(called_line, self.name, unit=self.unit), *self.call)
        else:
            fields = self.estimate, *self, self.qualifier, self.reason
            lines = self._lines(partial(wording.interval_line, self.name), *fields)
        return lines[0] if np.ndim(self.lower) == 0 else "\n  ".join([f"{self.heading}s", *lines])

    def _repr_html_(self) -> str:
        return interval_html(self)

    def __getstate__(self) -> dict[str, Any]:
        extras = "lower_kind", "upper_kind", "qualifier", "reason", "pieces", "_witnesses", "unit"
        names = "name", "level", "method", "estimate", "lower", "upper", *extras
        return {name: getattr(self, name) for name in names} | {"call": self.call and tuple(self.call)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first format has no call and no unit."""
        vars(self).update(state, call=state.get("call") and Call(*state["call"]), unit=state.get("unit"))


def curve_interval(solution: Solution, quantity: Quantity, level: float, method: str, span: Span) -> Interval:
    def call(reason: Any, baseline: ArrayLike | None, min_effect: float) -> Call:
        return call_of(solution, quantity, span, reason, evidence(solution, baseline, level, min_effect), level)

    has_call = method == "profile" and (quantity.percent is not None or quantity.response is not None)
    reasons = partial(wording.interval_reasons, solution, quantity, span)
    unit = solution.data.dose_unit if quantity.is_dose else None
    context = Context(solution.out, solution.by_name, reasons, call if has_call else None, unit)
    return Interval.of(quantity.name, level, method, span, context)


def check_method(method: str, level: float) -> None:
    if method not in ("profile", "wald"):
        raise unknown_name("method", method, ["profile", "wald"])
    check_level(level)


def interval(solution: Solution, quantity: Quantity, level: float, method: str, cutoff: Cutoff) -> Interval:
    check_method(method, level)
    simulated = isinstance(cutoff, str) and cutoff == "simulated" and quantity.name != "response"
    span = span_of(solution, quantity, level, method, cutoff, calibrated_span if simulated else usual_span)
    return curve_interval(solution, quantity, level, method, span)
