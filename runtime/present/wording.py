"""Results in words that tell a scientist what to trust."""

import math
from collections.abc import Sequence

import numpy as np

from halfmax.assess.levelling import levelling
from halfmax.calls.wording import NOISY, NOT_LEVELLED, NOT_STARTED
from halfmax.formatting import number
from halfmax.inference.equivalence import alike
from halfmax.inference.noise import has_trials, is_robust
from halfmax.inference.quantities import Quantity
from halfmax.inference.solution import Solution
from halfmax.inference.spans import Span
from halfmax.inference.status import Kind, Status
from halfmax.kernel.contract import Array, Flags
from halfmax.notation import variables
from halfmax.present.shapes import shape_name, simple_shapes
from halfmax.solver.projected.designs import distinct_rows

_REMOTE = 10  # ranges of the doses between them and 0
RIVAL = "The same fit has"
NO_NOISE = "the residuals cannot estimate the noise: pass sigma"
_ALIKE = "the curve meets nearly every point exactly, so a robust fit has no noise: use constant noise"
_FEW_MEASURED = "too few responses are measured to estimate the noise: fix a parameter"
_ANY_CAUSES = "the data do not rule out smaller values", "the data do not rule out larger values"
_END_PHRASES = {
    Kind.open: "no {side} limit: {cause}",
    Kind.bound: "the {side} end is {bound}, not a limit set by the data",
    Kind.unresolved: "the {side} end could not be found",
}
# Any fit's status in words. `points` are doses or observations.
STATUS_SENTENCES = {
    Status.limit: "The best {fit} is reached only in a limit ({detail}).",
    Status.bound: "{detail} lies on your bound, so the data do not support its value.",
    Status.not_identified: "These {points} cannot separate the parameters{detail}. {more}, or fix a parameter.",
    Status.failed: "The search did not converge. Check the model at these {points}, or pass start.",
}


def _open_causes(solution: Solution, quantity: Quantity, levelled: tuple[bool, bool]) -> tuple[str, str]:
    """Why the lower and the upper end would be open. `levelled`: whether the curve starts, and ends, level."""
    if quantity.base and quantity.to_base:
        return _open_causes(solution, quantity.base, levelled)[::-1]
    spec = solution.model.spec
    if spec.transition and quantity.name == spec.transition.steepness:
        causes = "the curve may be a straight line in log dose", "the doses are too far apart to show how steep it is"
        return causes if spec.transition.logarithmic else _ANY_CAUSES
    if quantity.percent:
        return NOISY if levelled[0] else NOT_STARTED, NOISY if levelled[1] else NOT_LEVELLED
    return _ANY_CAUSES


def with_notes(notes: np.ndarray, reasons: np.ndarray) -> np.ndarray:
    return np.asarray(np.where((notes == "") | (reasons == ""), notes + reasons, notes + "; " + reasons))


def rival_notes(estimate: Array, rival: Array) -> np.ndarray:
    """For each case in which an equivalent solution gives the quantity another value."""
    notes, differs = np.full(estimate.shape, "", object), ~np.isnan(rival) & ~alike(estimate, rival)
    notes[differs] = [f"{number(value)} fits exactly as well" for value in rival[differs].tolist()]
    return notes


def _may_be_a_dose(solution: Solution, index: int) -> bool:
    """Whether a formula's parameter has the dose's units, though nothing keeps it above 0."""
    parameter, spec = solution.model.spec.parameters[index], solution.model.spec
    undeclared = parameter.domain == "real" and not solution.model.built_in and parameter.name not in spec.places
    return undeclared and parameter.dimension[0] == 1 and not any(parameter.dimension[1:])


def end_sentence(kinds: tuple[Kind, Kind], causes: tuple[str, str] = _ANY_CAUSES, bound: str = "your bound") -> str:
    if kinds == (Kind.open, Kind.open):
        return "no limit on either side: the data do not determine it"
    sides = zip(kinds, ("lower", "upper"), causes, strict=True)
    phrases = (_END_PHRASES.get(kind, "").format(side=side, cause=cause, bound=bound) for kind, side, cause in sides)
    return "; ".join(filter(None, phrases))


def with_span_notes(span: Span, reasons: np.ndarray) -> tuple[np.ndarray, Flags]:
    """Also, the cases that have no ends and no note to say why."""
    unresolved = (span.kinds == Kind.unresolved).all(0)
    if not span.notes:
        return reasons, unresolved
    notes, absent = span.notes(), np.isnan(span.estimate)
    return np.where(
        unresolved & absent | (span.ends[0] == np.inf), notes, with_notes(notes, reasons)
    ), unresolved & ~absent


def edge_of_range(noise: str) -> str:
    return f"the edge of a {'probability' if has_trials(noise) else 'count'}'s range"


def interval_reasons(solution: Solution, quantity: Quantity, span: Span) -> np.ndarray:
    bound = "the full effect of the controls" if quantity.name == solution.data.capped else "your bound"
    bound = edge_of_range(solution.data.noise) if quantity.name in solution.data.confined else bound
    shape = (len(Kind), len(Kind), 2, 2)
    ends = levelling(solution)[2:] if quantity.percent else (0, 0)
    distinct, back = np.unique(np.ravel_multi_index((*span.kinds, *ends), shape), return_inverse=True)
    cases = np.transpose(np.unravel_index(distinct, shape)).tolist()
    sentences = [
        end_sentence((Kind(low), Kind(high)), _open_causes(solution, quantity, (start, end)), bound)
        for low, high, start, end in cases
    ]
    reasons, unresolved = with_span_notes(span, np.array(sentences, object)[back])
    if quantity.of_parameters and not np.isnan(solution.rival).all():
        reasons = with_notes(rival_notes(*map(quantity.of_parameters, (solution.values, solution.rival))), reasons)
    if quantity.parameter is not None and _may_be_a_dose(solution, quantity.parameter):
        crosses = (span.ends[0] < 0) & (span.ends[1] > 0) & (solution.dose_range[0] >= 0)
        advice = f"if {quantity.name} is a dose, declare it `positive`"
        reasons = with_notes(reasons, np.where(crosses, advice, "").astype(object))
    if not solution.model.spec.kernels:
        reasons[unresolved] = "an interpolation has no intervals"
    elif solution.data.sigma is None:
        reasons[(unresolved.T & ~solution.has_noise).T] = _ALIKE if is_robust(solution.data.noise) else NO_NOISE
        reasons[(unresolved.T & (solution.df == 0) & (solution.measured < solution.n)).T] = _FEW_MEASURED
    reasons[solution.status >= Status.failed] = "the curve was not fitted"
    return np.asarray(reasons)


def interval_line(name: str, estimate: float, lower: float, upper: float, qualifier: str, reason: str) -> str:
    low, high, middle = (number(value, upper - lower) for value in (lower, upper, estimate))
    text = {
        "=": f"{name} = {middle} " + (f"({low} to {high})" if lower < upper else "(fixed)"),
        "between": f"{name} is between {low} and {high}",
        ">": f"{name} > {low}",
        "<": f"{name} < {high}",
        "unknown": f"{name} = {middle}" if math.isnan(lower) and math.isfinite(estimate) else f"{name} is unknown",
    }[qualifier]
    return f"{text} ({reason})" if reason else text


def limit_names(solution: Solution) -> np.ndarray:
    """For each curve at a limit, the limiting curve and the parameters that lead to it."""
    spec, values = solution.model.spec, solution.values
    curve = np.flatnonzero(solution.status == Status.limit)
    names = np.full(solution.count, "", object)
    if not curve.size:
        return names
    merged = solution.gather(lambda part: part.merged, False, (len(values),))[:, curve]
    floor = np.array([parameter.domain != "real" for parameter in spec.parameters])[:, None] & (values[:, curve] == 0)
    full = np.array([parameter.domain == "fraction" for parameter in spec.parameters])[:, None] & (
        values[:, curve] == 1
    )
    codes = np.select(
        [floor, full, values[:, curve] == np.inf, values[:, curve] == -np.inf, np.isnan(values[:, curve]), merged],
        [1, 2, 3, 4, 5, 6],
    )
    codes[solution.data.fixed] = 0
    orders = [order for model in {part.model for part in solution.parts} for order in model.spec.inequalities]
    shapes = simple_shapes(solution, curve) if solution.data.fixed.any() else np.zeros(curve.size, int)
    patterns, pattern_of = distinct_rows(np.column_stack([codes.T, shapes]))

    def describe(code: np.ndarray, shape: str) -> str:
        own = dict(zip(solution.model.parameters, code.tolist(), strict=True))
        edges = {name: (0.0, 1.0, math.inf, -math.inf)[c - 1] for name, c in own.items() if 0 < c < 5}
        moves = [f"{name} → {number(edge)}" for name, edge in edges.items()]
        met = [name for name, c in own.items() if c == 6]
        sides = [f"{order.smaller} = {order.larger}" for order in orders]
        moves += [next((text for text in sides if set(variables(f"({text})")) == set(met)), " = ".join(met))] * bool(
            met
        )
        unknown = [name for name, c in own.items() if c == 5]
        edges |= {f"{larger} - {smaller}": 0.0 for smaller, larger in spec.ordered if own[smaller] == own[larger] == 6}
        known = shape or next((limit.name for limit in spec.limits if edges.get(limit.parameter) == limit.edge), "")
        return f"{known}: " * bool(known) + "; ".join(
            filter(None, [", ".join(moves), f"{', '.join(unknown)} undetermined" * bool(unknown)])
        )

    names[curve] = np.array(
        [describe(codes[:, first], shape_name(solution, shapes[first])) for first in patterns], object
    )[pattern_of]
    return names


def rival_sentence(names: Sequence[str], values: Array, rival: Array) -> str:
    moved = [
        f"{name} = {number(other)}"
        for name, other, same in zip(names, rival, alike(values, rival), strict=True)
        if not same
    ]
    return f"{RIVAL} {', '.join(moved)}, and the data cannot choose. Choose with `ordered`, `bounds` or `start`."


def rival_tally(count: int, first: object, reason: str) -> str:
    """For many curves, from the name and the `reason` of the first that has a rival."""
    return f"Curves with an equivalent solution: {count:,}. The first is {first!r}. {reason[reason.index(RIVAL) :]}"


def status_reasons(solution: Solution) -> np.ndarray:
    status, reasons = solution.status, np.full(solution.count, "", object)
    for kind in (Status.not_identified, Status.failed):
        reasons[status == kind] = STATUS_SENTENCES[kind].format(
            points="doses", detail="", more="Test more distinct doses"
        )
    if (status == Status.failed).any():
        low, high = solution.dose_range
        reasons[(status == Status.failed) & (np.minimum(abs(low), abs(high)) > _REMOTE * (high - low))] = (
            f"The formula overflows at these values of {(x := solution.model.inputs[0])}, which are far from 0. "
            f"Measure {x} from the start of the data, as in years since the first."
        )
    if solution.data.is_counts:
        reasons[status == Status.failed] = (
            "The curve gives no chance to a count that was seen, as where a control responds but the curve is fixed at "
            "0 there. Free that plateau, or use another model."
        )
    elif solution.data.noise != "constant":
        reasons[status == Status.failed] = (
            f"The likelihood has no maximum under {solution.data.noise} noise, as where the curve must be 0 at a dose. "
            "Leave out that dose, or use other noise."
        )
    limits = status == Status.limit
    reasons[limits] = [
        STATUS_SENTENCES[Status.limit].format(fit="curve", detail=name) for name in limit_names(solution)[limits]
    ]
    at_bound = solution.gather(lambda part: part.at_bound, False, (len(solution.values),))
    for name, own in zip(solution.model.parameters, at_bound, strict=True):
        reasons[own & (reasons != "")] += " "
        reasons[own] += (
            f"{name} is held at the full effect of the controls."
            if name == solution.data.capped
            else f"{name} lies on {edge_of_range(solution.data.noise)}."
            if name in solution.data.confined
            else STATUS_SENTENCES[Status.bound].format(detail=name)
        )
    for curve in np.flatnonzero(~np.isnan(solution.rival).all(0)).tolist():
        sentence = rival_sentence(solution.model.parameters, solution.values[:, curve], solution.rival[:, curve])
        reasons[curve] = f"{reasons[curve]} {sentence}".strip()
    for curve, fault in solution.data.faults.items():
        reasons[curve] = fault
    return np.asarray(reasons)
