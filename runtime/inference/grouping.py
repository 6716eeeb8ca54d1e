"""Turn a run of curves into batches for the solver: one for each number of distinct doses."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from halfmax.inference.data import Data, rows_of
from halfmax.inference.model import Model
from halfmax.inference.twins import search_spec
from halfmax.kernel.contract import Array, Indices
from halfmax.solver.projected.batch import Batch
from halfmax.solver.projected.designs import collapse, distinct_rows
from halfmax.solver.projected.frame import LONG
from halfmax.solver.projected.layouts import layouts
from halfmax.solver.projected.likelihood_batch import LikelihoodBatch
from halfmax.solver.projected.space import Space

_CHUNK_CURVES, _CHUNK_POINTS = 8192, 1 << 19
_UNSIZED = np.ones(1)


def chunks(data: Data) -> list[Indices]:
    """The usable curves, in runs that fit the processor's cache and do not depend on the number of threads."""
    rows = np.delete(np.arange(len(data.y)), list(data.faults)) if data.faults else np.arange(len(data.y))
    size = max(1, min(_CHUNK_CURVES, _CHUNK_POINTS // data.y.shape[1]))
    return [rows] if 0 < rows.size <= size else np.array_split(rows, -(-rows.size // size)) if rows.size else []


def _spaces(model: Model, x: Array, weight: Array, *per_design: Array) -> list[tuple[Indices, Space]]:
    def own(array: Array, members: Indices) -> Array:
        return array[members] if array.strides[0] else array[: members.size]

    spec = search_spec(model, *per_design[:2])
    return [
        (members, Space(spec, designs, *(own(array, members) for array in per_design)))
        for members, designs in collapse(x, weight)
    ]


def _one_space(model: Model, x: Array, weight: Array, lower: Array, upper: Array) -> Space:
    return Space(search_spec(model, lower, upper), next(collapse(x, weight))[1], lower, upper, _UNSIZED)


@lru_cache(maxsize=64)
def _shared_space(model: Model, x: bytes, weight: bytes, lower: bytes, upper: bytes) -> Space:
    """A loop that fits one curve a call lays out its design once."""
    rows = [np.frombuffer(row)[None] for row in (weight, lower, upper)]
    return _one_space(model, np.frombuffer(x).reshape(1, len(model.inputs), -1), *rows)


@lru_cache(maxsize=256)
def _sized(model: Model) -> bool:
    """Whether the search depends on the size of the responses."""
    return any(parameter.dimension[-1] and not parameter.linear for parameter in model.spec.parameters)


def batches(model: Model, data: Data, rows: Indices, box: Array | None = None) -> Iterator[Batch]:
    """`box`, (2, rows or 1, parameters), takes the place of the data's bounds."""
    lower, upper = (rows_of(data.lower, rows), rows_of(data.upper, rows)) if box is None else box
    for batch in _least_squares_batches(model, data, rows, lower, upper):
        if likelihood := data.likelihood:
            side, sigma = (None if own is None else rows_of(own, batch.rows) for own in (data.censored, data.sigma))
            yield LikelihoodBatch(batch, likelihood, side, sigma)
        else:
            yield batch


def _least_squares_batches(model: Model, data: Data, rows: Indices, lower: Array, upper: Array) -> Iterator[Batch]:
    """Within a batch, curves of one layout, and of one design, are consecutive, which lets the scan share its table."""
    x, weight, sized = data.x, data.weight, _sized(model)
    if data.complete and not sized and len(x) == len(weight) == len(lower) == 1:
        if x.shape[2] <= LONG:
            space = _shared_space(model, x.tobytes(), weight.tobytes(), lower.tobytes(), upper.tobytes())
        else:
            space = _one_space(model, x, weight, lower, upper)
        yield Batch(space, data.y, rows, np.zeros(rows.size, np.int64))
        return

    x, weight = rows_of(x, rows), rows_of(weight, rows)
    size = _UNSIZED
    if sized:
        size = np.exp2(np.frexp(np.nanmax(abs(data.y[rows]), axis=1))[1])
    if not data.complete:
        weight = np.where(np.isnan(data.y[rows]), 0.0, weight)
        x = x if len(x) == 1 else np.where(weight[:, None] > 0, x, 0.0)
    arrays = x, weight, lower, upper, size
    varying = [array.reshape(rows.size, -1) for array in arrays if len(array) == rows.size]
    first, match = distinct_rows(np.hstack(varying) if varying and rows.size > 1 else np.zeros((rows.size, 1)))
    x, weight, *per_design = (
        np.broadcast_to(array, (first.size, *array.shape[1:])) if len(array) == 1 else array.take(first, axis=0)
        for array in arrays
    )
    for members, space in _spaces(model, x if x.strides[0] else x[:1], weight, *per_design):
        number = np.full(first.size, -1)
        number[members] = np.arange(members.size)
        own = np.flatnonzero(number[match] >= 0)
        design_of = number[match[own]]
        order = np.argsort(layouts(space).layout_of[design_of] * members.size + design_of, kind="stable")
        yield Batch(space, data.y, rows[own[order]], design_of[order])
