"""The numbers of a confidence interval, by profile likelihood or by Wald."""

from __future__ import annotations  # or each call would evaluate those of its inner functions

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from halfmax.inference import crossing, cutoff
from halfmax.inference.basins import Basins, find_basins
from halfmax.inference.curve_target import CurveTarget
from halfmax.inference.cutoff import Cutoff
from halfmax.inference.ends import hull
from halfmax.inference.estimate import Part
from halfmax.inference.quantities import Quantity
from halfmax.inference.solution import Solution
from halfmax.inference.status import Kind
from halfmax.inference.target import Ends
from halfmax.kernel.contract import Array, Indices
from halfmax.parallel import in_threads
from halfmax.solver.walk import InnerPoints

_NOMINAL_RISE = 1e-3  # share of a curve's own sum of squares
_NUDGE = 1e-6  # of a value, for a slope by central differences


class Span(NamedTuple):
    """An interval's arrays, with the curves first. `ends` and `kinds` have the two sides before that."""

    estimate: Array
    ends: Array
    kinds: np.ndarray
    # The slow extras: each end's parameters as (2, parameters, curves, ...), and each case's pieces.
    witnesses: Callable[[], Array]
    pieces: Callable[[], np.ndarray]
    notes: Callable[[], np.ndarray] | None = None


def scatter(
    solution: Solution, quantity: Quantity, pieces: list[Any], missing: Any, leading: tuple[int, ...] = ()
) -> Any:
    """One array (*leading, curves[, width]) from each part's, whose last axis is its cases."""
    trailing = () if quantity.width is None else (quantity.width,)
    if solution.is_one_part:
        return np.asarray(pieces[0]).reshape(*leading, solution.count, *trailing)
    whole = np.full((*leading, solution.count, *trailing), missing)
    for part, piece in zip(solution.parts, pieces, strict=True):
        whole[(*[slice(None)] * len(leading), part.rows)] = np.reshape(piece, (*leading, part.sse.size, *trailing))
    return whole


def working_budget(part: Part, budget: Array) -> Array:
    """A rise in the sum of squares to scale the search by, even where there is no threshold."""
    own = budget[part.batch.rows]
    if np.count_nonzero(own > 0) == own.size:
        return own
    return np.where(own > 0, own, np.maximum(_NOMINAL_RISE * part.batch.total, 1e-200))


def basins_within(solution: Solution, budget: Array) -> list[Basins]:
    """Kept, since every interval at one level starts from them."""
    known = solution.kept.get("basins")
    if known is None or not (known[0] is budget or np.array_equal(known[0], budget, equal_nan=True)):
        known = budget, solution.each(lambda part: find_basins(part, budget[part.batch.rows]))
        solution.kept["basins"] = known
    return list(known[1])


def _witness(target: CurveTarget, ends: Ends, side: int) -> Array:
    found = np.full((len(target.space.fixed), target.cases.size), np.nan)
    case = np.flatnonzero((ends.kind == Kind.crossing) | (ends.kind == Kind.bound))
    found[:, case] = target.witnesses(case, ends, side, polish=True)[0]
    return found


def only_case(array: Any) -> Any:
    """Without its first axis, and as a plain number if that leaves one."""
    return array[0].item() if array.ndim == 1 and array.dtype != object else array[0]


def objects(items: list[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items))


def profile_span(solution: Solution, quantity: Quantity, budget: Array) -> Span:
    basins = basins_within(solution, budget)

    def prepare(index: int) -> tuple[CurveTarget, InnerPoints]:
        part = solution.parts[index]
        target = quantity.make(part, working_budget(part, budget))
        return target, target.inner_points(basins[index])

    def solve(index: int) -> tuple[Array, Ends]:
        (target, known), spare = prepare(index), max(solution.threads // len(solution.parts), 1)
        return target.estimate, hull(target, known, basins[index].quadratic[target.curve], spare)

    indices = range(len(solution.parts))
    found = in_threads(solve, indices, solution.threads)

    def witnesses() -> Array:
        sides = [
            [_witness(prepare(i)[0], ends.take(row), 2 * row - 1) for row in (0, 1)]
            for i, (_, ends) in enumerate(found)
        ]
        return np.asarray(scatter(solution, quantity, sides, np.nan, (2, len(solution.model.parameters))))

    def pieces() -> np.ndarray:
        lists = in_threads(
            lambda i: objects(crossing.pieces(*prepare(i), *map(found[i][1].take, (0, 1)))), indices, solution.threads
        )
        whole = scatter(solution, quantity, lists, None)
        return objects([own or [] for own in whole.flat]).reshape(whole.shape)

    def notes(read: Callable[[CurveTarget], np.ndarray]) -> np.ndarray:
        texts = solution.each(lambda part: read(quantity.make(part, working_budget(part, budget))))
        return np.asarray(scatter(solution, quantity, texts, np.array("", object)))

    return Span(
        scatter(solution, quantity, [estimate for estimate, _ in found], np.nan),
        scatter(solution, quantity, [ends.value for _, ends in found], np.nan, (2,)),
        scatter(solution, quantity, [ends.kind for _, ends in found], np.int8(0), (2,)),
        witnesses,
        pieces,
        partial(notes, quantity.notes) if quantity.notes else None,
    )


def plain_span(parameters: int, estimate: Array, ends: Array, kind: Kind | Indices = Kind.crossing) -> Span:
    """An interval in one piece that none of a model's parameters attain."""
    pairs = ends.reshape(2, -1).T
    return Span(
        estimate,
        ends,
        np.where(np.isnan(ends), Kind.unresolved, kind).astype(np.int8),
        lambda: np.full((2, parameters, *estimate.shape), np.nan),
        lambda: objects([[] if np.isnan(pair).any() else [tuple(pair.tolist())] for pair in pairs]).reshape(
            estimate.shape
        ),
    )


def estimate_and_error(solution: Solution, quantity: Quantity) -> tuple[Array, Array]:
    """The delta method's standard error, which is NaN where the estimate is not a regular one."""

    def read(part: Part) -> list[Array]:
        target = quantity.make(part, working_budget(part, solution.noise_variance))
        return [
            target.estimate,
            target.standard_error() * np.sqrt(solution.noise_variance[part.batch.rows])[target.curve],
        ]

    estimate, error = scatter(solution, quantity, solution.each(read), np.nan, (2,))
    return estimate, error


def _wald_span(solution: Solution, quantity: Quantity, multiplier: Array) -> Span:
    estimate, error = estimate_and_error(solution, quantity)
    if solution.data.sigma is None:
        multiplier = np.where(solution.has_noise, multiplier, np.nan)
    if quantity.to_base:
        step = _NUDGE * np.maximum(abs(estimate), 1e-300)
        with np.errstate(invalid="ignore"):
            error = error * abs(quantity.from_base(estimate + step) - quantity.from_base(estimate - step)) / (2 * step)
        estimate = quantity.from_base(estimate)
    reach = (error.T * multiplier).T
    return plain_span(len(solution.values), estimate, np.array([estimate - reach, estimate + reach]))


def carried_over(base: Span, from_base: Callable[[Array], Array], rising: bool) -> Span:
    """Through a monotone function."""
    order = slice(None, None, 1 if rising else -1)

    def pieces() -> np.ndarray:
        whole = base.pieces()
        edges = [[edge for piece in own for edge in piece] for own in whole.flat]
        table = np.full((max(map(len, edges), default=0), len(edges)), np.nan)
        for case, own in enumerate(edges):
            table[: len(own), case] = own
        table = np.array([from_base(row.reshape(whole.shape)).ravel() for row in table]).reshape(table.shape)
        mapped = [table[: len(own), case].tolist()[order] for case, own in enumerate(edges)]
        return objects([list(zip(own[::2], own[1::2], strict=True)) for own in mapped]).reshape(whole.shape)

    ends = np.array([from_base(end) for end in base.ends])[order]
    return base._replace(
        estimate=from_base(base.estimate),
        ends=ends,
        kinds=base.kinds[order],
        witnesses=lambda: base.witnesses()[order],
        pieces=pieces,
    )


def usual_span(solution: Solution, quantity: Quantity, level: float, limit: Cutoff) -> Span:
    """At a cutoff that is not simulated. Kept, since a table asks for a parameter or a potency more than once."""
    if (quantity.parameter is None and quantity.percent is None) or not isinstance(limit, str | float):
        return profile_span(solution, quantity, cutoff.budget(solution, level, limit))
    key = quantity.name if quantity.parameter is None else quantity.parameter, level, limit
    if key not in solution.kept:
        # A span that held its solution would make a cycle, and the fit's memory would wait for the collector.
        solution.kept[key] = profile_span(weakref.proxy(solution), quantity, cutoff.budget(solution, level, limit))
    kept: Span = solution.kept[key]
    return kept


def span_of(
    solution: Solution,
    quantity: Quantity,
    level: float,
    method: str = "profile",
    limit: Cutoff = "auto",
    profiled: Callable[[Solution, Quantity, float, Cutoff], Span] = usual_span,
) -> Span:
    """`profiled` finds the profile interval of a quantity that is neither fixed nor a function of another."""
    if quantity.parameter is not None and solution.data.fixed[quantity.parameter]:
        value = solution.values[quantity.parameter]
        return plain_span(len(solution.values), value, np.array([value, value]), Kind.fixed)
    if method == "wald" and (quantity.width is None or quantity.base is None):
        normal = isinstance(limit, str) and limit == "chi2"
        return _wald_span(solution, quantity, cutoff.multiplier(solution, level, normal))
    if quantity.base:
        base = span_of(solution, quantity.base, level, method, limit, profiled)
        return carried_over(base, quantity.from_base, quantity.rising)
    return profiled(solution, quantity, level, limit)
