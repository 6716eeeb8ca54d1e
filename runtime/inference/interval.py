"""Confidence intervals, by profile likelihood or by Wald."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from halfmax.calls.activity import MIN_EFFECT, evidence
from halfmax.calls.interval import Call, Doses, call_of
from halfmax.calls.quote import holds_estimate
from halfmax.calls.wording import called_line
from halfmax.errors import unknown_name
from halfmax.inference import crossing, cutoff, wording
from halfmax.inference.crossing import Basins, Ends, Kind
from halfmax.inference.cutoff import Cutoff
from halfmax.inference.ends import hull_end, witness
from halfmax.inference.estimate import Part
from halfmax.inference.parallel import in_threads
from halfmax.inference.quantity import Footholds, Quantity
from halfmax.inference.solution import Solution
from halfmax.inference.subjects import Subject
from halfmax.kernel.contract import Array

_KINDS = np.array([kind.name for kind in Kind])
_SHOWN_ROWS = 8


class Span(NamedTuple):
    """An interval's arrays, with the curves first. `ends` and `kinds` have the two sides before that."""

    estimate: Array
    ends: Array
    kinds: np.ndarray
    # The slow extras: each end's parameters as (2, parameters, curves, ...), and each case's pieces.
    witnesses: Callable[[], Array]
    pieces: Callable[[], np.ndarray]
    notes: Callable[[], np.ndarray] | None = None

    @property
    def doses(self) -> Doses:
        """What a call is made from."""
        return Doses(self.estimate, self.ends, self.kinds)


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
    _solution: Solution = field(compare=False)
    _subject: Subject = field(compare=False)

    @cached_property
    def lower_kind(self) -> Any:
        """One of "crossing", "open" (the edge of the domain), "bound" (the user's), "fixed" and "unresolved" (NaN)."""
        return self._solution.out(_KINDS[self.span.kinds[0]])

    @cached_property
    def upper_kind(self) -> Any:
        return self._solution.out(_KINDS[self.span.kinds[1]])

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
        return self._solution.out(np.select([supported, low & high, low, high], ["=", "between", ">", "<"], "unknown"))

    @cached_property
    def call(self) -> Call | None:
        """What to quote for a potency or for the dose that gives a response. None for anything else."""
        return self.called(None, MIN_EFFECT)

    def called(self, baseline: ArrayLike | None, min_effect: float) -> Call | None:
        """`call`, with the options of `Fit.activity`."""
        subject = self._subject
        if self.method != "profile" or not subject or (subject.percent is None and subject.response is None):
            return None
        known = evidence(self._solution, baseline, self.level, min_effect)
        return call_of(self._solution, subject, self.span.doses, self.reason, known, self.level)

    @cached_property
    def unit(self) -> str | None:
        """That of the doses, if this is a dose and the fit was told it."""
        return self._solution.data.dose_unit if self._subject and self._subject.is_dose else None

    @cached_property
    def reason(self) -> Any:
        """Why an end is not a plain crossing, in words."""
        return self._solution.out(wording.interval_reasons(self._solution, self._subject, self.span))

    @cached_property
    def pieces(self) -> Any:
        """The separate (lower, upper) ranges that make up the set."""
        return self._solution.out(self.span.pieces())

    @cached_property
    def _witnesses(self) -> list[dict[str, Any]]:
        return [self._solution.by_name(side) for side in self.span.witnesses()]

    @property
    def lower_params(self) -> dict[str, Any]:
        """Parameters that attain a finite lower end, so that it can be verified. NaN for an open one."""
        return self._witnesses[0]

    @property
    def upper_params(self) -> dict[str, Any]:
        return self._witnesses[1]

    def __iter__(self) -> Any:
        return iter((self.lower, self.upper))

    def __repr__(self) -> str:
        fields: tuple[Any, ...]
        line: Callable[..., str]
        if self.call:
            fields, line = self.call, partial(called_line, unit=self.unit)
        else:
            fields, line = (self.estimate, *self, self.qualifier, self.reason), wording.interval_line
        cases = zip(*(np.ravel(own)[:_SHOWN_ROWS].tolist() for own in fields), strict=True)
        lines, count = [line(self.name, *case) for case in cases], np.size(self.lower)
        if np.ndim(self.lower) == 0:
            return lines[0]
        more = [f"... and {count - _SHOWN_ROWS:,} more"] * (count > _SHOWN_ROWS)
        return "\n  ".join([f"{100 * self.level:g}% {self.method} intervals", *lines, *more])

    def _repr_html_(self) -> str:
        from halfmax.report.notebook import interval_html

        return interval_html(self)

    def __getstate__(self) -> dict[str, Any]:
        extras = "lower_kind", "upper_kind", "qualifier", "reason", "pieces", "_witnesses", "unit"
        names = "name", "level", "method", "estimate", "lower", "upper", *extras
        return {name: getattr(self, name) for name in names} | {"call": self.call and tuple(self.call)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first format has no call and no unit."""
        vars(self).update(state, call=state.get("call") and Call(*state["call"]), unit=state.get("unit"))


def scatter(
    solution: Solution, subject: Subject, pieces: list[Any], missing: Any, leading: tuple[int, ...] = ()
) -> Any:
    """One array (*leading, curves[, width]) from each part's, whose last axis is its cases."""
    trailing = () if subject.width is None else (subject.width,)
    whole = np.full((*leading, solution.count, *trailing), missing)
    for part, piece in zip(solution.parts, pieces, strict=True):
        whole[(*[slice(None)] * len(leading), part.rows)] = np.reshape(piece, (*leading, part.sse.size, *trailing))
    return whole


def working_budget(part: Part, budget: Array) -> Array:
    """A rise in the sum of squares to scale the search by, even where there is no threshold."""
    own = budget[part.batch.rows]
    return np.where(own > 0, own, np.maximum(1e-3 * part.batch.total, 1e-200))


def basins_within(solution: Solution, budget: Array) -> list[Basins]:
    """Kept, since every interval at one level starts from them."""
    known = solution.kept.get("basins")
    if known is None or not np.array_equal(known[0], budget, equal_nan=True):
        known = budget, solution.each(lambda part: crossing.basins_within(part, budget[part.batch.rows]))
        solution.kept["basins"] = known
    return list(known[1])


def _witness(quantity: Quantity, ends: Ends, side: int) -> Array:
    found = np.full((len(quantity.space.fixed), quantity.cases.size), np.nan)
    case = np.flatnonzero((ends.kind == Kind.crossing) | (ends.kind == Kind.bound))
    found[:, case] = witness(quantity, case, ends, side)
    return found


def _objects(items: list[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items))


def profile_span(solution: Solution, subject: Subject, budget: Array) -> Span:
    basins = basins_within(solution, budget)

    def prepare(index: int) -> tuple[Quantity, Footholds]:
        part = solution.parts[index]
        quantity = subject.make(part, working_budget(part, budget))
        return quantity, quantity.footholds(basins[index].optima)

    def solve(index: int) -> tuple[Array, Ends, Ends]:
        quantity, known = prepare(index)
        spare = solution.threads // len(solution.parts) if quantity.cases.size > 200 else 1
        end = partial(hull_end, quantity, known, basins[index].calm)
        lower, upper = in_threads(end, (-1, 1), max(spare, 1))
        return quantity.estimate, lower, upper

    indices = range(len(solution.parts))
    found = in_threads(solve, indices, solution.threads)

    def witnesses() -> Array:
        sides = [
            [_witness(prepare(i)[0], lower, -1), _witness(prepare(i)[0], upper, 1)]
            for i, (_, lower, upper) in enumerate(found)
        ]
        return np.asarray(scatter(solution, subject, sides, np.nan, (2, len(solution.model.parameters))))

    def pieces() -> np.ndarray:
        lists = in_threads(lambda i: _objects(crossing.pieces(*prepare(i), *found[i][1:])), indices, solution.threads)
        whole = scatter(solution, subject, lists, None)
        return _objects([own or [] for own in whole.flat]).reshape(whole.shape)

    return Span(
        scatter(solution, subject, [estimate for estimate, _, _ in found], np.nan),
        scatter(solution, subject, [[lower.value, upper.value] for _, lower, upper in found], np.nan, (2,)),
        scatter(solution, subject, [[lower.kind, upper.kind] for _, lower, upper in found], np.int8(0), (2,)),
        witnesses,
        pieces,
    )


def plain_span(solution: Solution, estimate: Array, ends: Array, kind: Kind) -> Span:
    """An interval in one piece that no parameters attain."""
    pairs = ends.reshape(2, -1).T
    return Span(
        estimate,
        ends,
        np.where(np.isnan(ends), np.int8(Kind.unresolved), np.int8(kind)),
        lambda: np.full((2, len(solution.model.parameters), *estimate.shape), np.nan),
        lambda: _objects([[] if np.isnan(pair).any() else [tuple(pair.tolist())] for pair in pairs]).reshape(
            estimate.shape
        ),
    )


def estimate_and_error(solution: Solution, subject: Subject) -> tuple[Array, Array]:
    """The delta method's standard error, which is NaN where the estimate is not a regular one."""

    def read(part: Part) -> list[Array]:
        quantity = subject.make(part, working_budget(part, solution.noise_variance))
        return [
            quantity.estimate,
            quantity.standard_error() * np.sqrt(solution.noise_variance[part.batch.rows])[quantity.curve],
        ]

    estimate, error = scatter(solution, subject, solution.each(read), np.nan, (2,))
    return estimate, error


def _wald_span(solution: Solution, subject: Subject, multiplier: Array) -> Span:
    estimate, error = estimate_and_error(solution, subject)
    if solution.data.sigma is None:
        multiplier = np.where(solution.has_noise, multiplier, np.nan)
    if subject.to_base:
        step = 1e-6 * np.maximum(abs(estimate), 1e-300)
        with np.errstate(invalid="ignore"):
            error = error * abs(subject.from_base(estimate + step) - subject.from_base(estimate - step)) / (2 * step)
        estimate = subject.from_base(estimate)
    reach = (error.T * multiplier).T
    return plain_span(solution, estimate, np.array([estimate - reach, estimate + reach]), Kind.crossing)


def _carried_over(subject: Subject, base: Span) -> Span:
    order = slice(None, None, 1 if subject.rising else -1)

    def pieces() -> np.ndarray:
        whole = base.pieces()
        edges = [[edge for piece in own for edge in piece] for own in whole.flat]
        table = np.full((max(map(len, edges), default=0), len(edges)), np.nan)
        for case, own in enumerate(edges):
            table[: len(own), case] = own
        table = np.array([subject.from_base(row.reshape(whole.shape)).ravel() for row in table]).reshape(table.shape)
        mapped = [table[: len(own), case].tolist()[order] for case, own in enumerate(edges)]
        return _objects([list(zip(own[::2], own[1::2], strict=True)) for own in mapped]).reshape(whole.shape)

    ends = np.array([subject.from_base(end) for end in base.ends])[order]
    return base._replace(
        estimate=subject.from_base(base.estimate),
        ends=ends,
        kinds=base.kinds[order],
        witnesses=lambda: base.witnesses()[order],
        pieces=pieces,
    )


def _span(solution: Solution, subject: Subject, level: float, method: str, limit: Cutoff) -> Span:
    if subject.parameter is not None and solution.data.fixed[subject.parameter]:
        value = solution.values[subject.parameter]
        return plain_span(solution, value, np.array([value, value]), Kind.fixed)
    if method == "wald" and (subject.width is None or subject.base is None):
        return _wald_span(
            solution, subject, cutoff.multiplier(solution, level, normal=isinstance(limit, str) and limit == "chi2")
        )
    if subject.base:
        return _carried_over(subject, _span(solution, subject.base, level, method, limit))
    if isinstance(limit, str) and limit == "simulated" and subject.name != "response":
        from halfmax.assess.calibration import calibrated_span

        return calibrated_span(solution, subject, level)
    # A table asks for a parameter or a potency more than once.
    if (subject.parameter is None and subject.percent is None) or not isinstance(limit, str | float):
        return profile_span(solution, subject, cutoff.budget(solution, level, limit))
    key = subject.name if subject.parameter is None else subject.parameter, level, limit
    if key not in solution.kept:
        solution.kept[key] = profile_span(solution, subject, cutoff.budget(solution, level, limit))
    kept: Span = solution.kept[key]
    return kept


def from_span(solution: Solution, subject: Subject, level: float, method: str, span: Span) -> Interval:
    numbers = (solution.out(array.copy()) for array in (span.estimate, *span.ends))
    return Interval(subject.name, level, method, *numbers, span, solution, subject)  # type: ignore[call-arg]


def interval(solution: Solution, subject: Subject, level: float, method: str, limit: Cutoff) -> Interval:
    if method not in ("profile", "wald"):
        raise unknown_name("method", method, ["profile", "wald"])
    cutoff.check_level(level)
    return from_span(solution, subject, level, method, _span(solution, subject, level, method, limit))
