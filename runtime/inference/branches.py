"""Fit each curve on one branch: a part of the parameters' space that holds each curve of the model only once.

A branch is the model declared again with the walls between its equivalent solutions as signs and orders, so the solver
needs to know nothing of symmetries. A phase, or a solution that only ties at these doses, is kept apart by bounds.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from halfmax.inference.data import Data, domains, rows_of
from halfmax.inference.equivalence import Equivalence, alike
from halfmax.inference.estimate import Part, estimate
from halfmax.inference.grouping import batches
from halfmax.inference.model import Model
from halfmax.inference.status import Status
from halfmax.inference.twins import restated
from halfmax.kernel.contract import Array, Indices

_MOST_PASSES = 3  # a refit can land on its window's edge, or find another tie
_ON_WINDOW = 1e-9
_NO_SIDES = np.zeros(0, np.int64)
_APART = 6.0  # standard errors. Tied solutions that are closer than this share one interval.


def equivalence(model: Model, data: Data, start: Mapping[int, Array], rows: Indices | slice) -> Equivalence:
    columns = (rows_of(start[i], rows) if i in start else np.full(1, np.nan) for i in range(len(model.parameters)))
    lower, upper = rows_of(data.lower, rows).T, rows_of(data.upper, rows).T
    return Equivalence(model.spec, lower, upper, np.array(np.broadcast_arrays(*columns)))


@lru_cache(maxsize=256)
def _branch(model: Model, sides: tuple[int, ...]) -> Model:
    generators = model.spec.symmetries.generators if model.spec.symmetries else ()
    pairs = [
        (own.wall.smaller, own.wall.larger)[::side]
        for own, side in zip(generators, sides, strict=True)
        if own.wall and side
    ]
    return Model.from_origin({"whole": model.origin, "branch": tuple(pairs)}) if pairs else model


def _first_sides(model: Model, rules: Equivalence) -> Indices:
    """Where nothing that the user gave tells the branches apart, any one of them holds the global fit."""
    lowest, highest = domains(model)
    untouched = ((rules.lower == lowest.T) & (rules.upper == highest.T)).all(1) & np.isnan(rules.start).all(1)
    intact = (
        own.wall and own.closed and untouched[list(map(model.index, own.moved))].all() for own in rules.generators
    )
    return np.array([bool(flag) for flag in intact], np.int64)


def _fit(
    model: Model, data: Data, rows: Indices, start: Mapping[int, Array], sides: Indices, window: Array | None
) -> Iterator[Part]:
    """`window` is (2, parameters, rows), and a start that is not one number has one for each of the rows."""
    branch, box, stated = _branch(model, tuple(sides.tolist())), None, None
    if branch is not model or window is not None:
        stated = np.clip([rows_of(data.lower, rows), rows_of(data.upper, rows)], *domains(branch))
        box = stated if window is None else np.clip(window.swapaxes(1, 2), *stated)
    for batch in batches(branch, data, rows, box):
        place = rows.searchsorted(batch.rows)
        part = estimate(branch, batch, {i: rows_of(value, place) for i, value in start.items()})
        if stated is not None and window is not None:
            part.stated = np.array([rows_of(end, place).T for end in stated])
        yield restated(part)


def _phase_windows(rules: Equivalence, values: Array, window: Array) -> None:
    """A period about each phase, or half of one where half a turn gives the same curve and no wall keeps it out."""
    for i, period in rules.periods(values).items():
        halves = (
            rules.image(own, values)[1] for own in rules.generators if not own.wall and rules.names[i] in own.moved
        )
        reach = period / np.where(next(halves, False), 4, 2)
        window[:, i] = np.where(np.isfinite(values[i] + reach), [values[i] - reach, values[i] + reach], window[:, i])


def _cut_from_ties(part: Part, rules: Equivalence, curve: int, chosen: Array, window: Array) -> list[Array]:
    """The tied solutions that no symmetry explains. Each is cut off half way, along what sets it apart best."""
    space, found = part.batch.space, list[Array]()
    noise = part.sse[curve] / max(part.batch.y.shape[1] - np.count_nonzero(~space.fixed), 1)
    for tie in rules.choose(part.ties[part.batch.rows[curve]]).T:
        with np.errstate(all="ignore"):
            apart = np.nan_to_num(abs(tie - chosen) / np.sqrt(part.variance[:, curve] * noise))
        apart[space.linear] = apart[alike(tie, chosen)] = 0
        if apart[i := apart.argmax()] > _APART and not any(alike(tie, other).all() for other in found):
            side = int(tie[i] > chosen[i])
            window[side, i] = (np.maximum, np.minimum)[side](window[side, i], (tie[i] + chosen[i]) / 2)
            found.append(tie)
    return found


def fit_rows(model: Model, data: Data, rows: Indices, start: Mapping[int, Array]) -> list[Part]:
    """The parts for some rows, in increasing order. Curves that are not on their branches are fitted again."""
    rules = equivalence(model, data, start, rows) if model.spec.symmetries else None
    first = _first_sides(model, rules) if rules else _NO_SIDES
    parts = list(_fit(model, data, rows, {i: rows_of(value, rows) for i, value in start.items()}, first, None))
    if not (rules or any(part.ties for part in parts)):
        return parts

    rules, sides = rules or equivalence(model, data, start, rows), first[:, None].repeat(rows.size, 1)
    values, ties = np.empty((len(model.parameters), rows.size)), dict[int, list[Array]]()
    whole = np.array([-np.inf, np.inf])[:, None, None] + np.zeros(values.shape)
    cuts, window = whole.copy(), whole
    for _ in range(_MOST_PASSES - 1):
        for part in parts:
            values[:, np.searchsorted(rows, part.batch.rows)] = part.finite_values
        chosen, known = rules.choose(values), sum(map(len, ties.values()))
        for part in parts:
            for curve in np.flatnonzero(np.isin(part.batch.rows, list(part.ties)) & (part.status == Status.ok)):
                place = int(np.searchsorted(rows, row := int(part.batch.rows[curve])))
                found = _cut_from_ties(part, rules.take(place), int(curve), chosen[:, place], cuts[..., place])
                ties[row] = ties.get(row, []) + found
        wanted, settled = rules.sides(chosen), window is not whole or not rules.periods(values)
        settled &= (
            not (np.isclose(values, window, rtol=_ON_WINDOW, atol=0)).any() and sum(map(len, ties.values())) == known
        )
        if settled and (wanted == sides).all() and alike(chosen, values).all():
            break
        sides, window, parts = wanted, cuts.copy(), []
        _phase_windows(rules, chosen, window)
        for own in np.unique(sides, axis=1).T if len(sides) else [first]:
            group = np.flatnonzero((sides == own[:, None]).all(0))
            limits = window[..., group] if np.isfinite(window[..., group]).any() else None
            parts += _fit(model, data, rows[group], dict(enumerate(chosen[:, group])), own, limits)
    for part in parts:
        part.ties = {row: np.transpose(ties[row]) for row in part.batch.rows.tolist() if ties.get(row)}
    return parts
