"""A fit whose long computations run on a Dask cluster, in the same chunks that threads take.

Workers keep nothing between calls. Each task solves its chunk afresh, which costs little beside an interval, so a
lost worker loses only the tasks it held.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from halfmax.inference.cutoff import Cutoff, statistic_cutoff
from halfmax.inference.data import Data, rows_of
from halfmax.inference.estimate import Part
from halfmax.inference.grouping import batches, chunks
from halfmax.inference.model import Model
from halfmax.inference.profile import Profile
from halfmax.inference.quantities import Quantity, band_quantity, dose_quantity, quantity_of
from halfmax.inference.solution import Solution, check_size
from halfmax.inference.spans import Span
from halfmax.kernel.contract import Array, Indices
from halfmax.parallel import Client, in_threads, map_chunks
from halfmax.results.fit import Fit, solve
from halfmax.results.interval import Interval, curve_interval
from halfmax.solver.projected.batch import Batch

Read = Callable[[Any], Any]


class _Task(NamedTuple):
    model: Model
    data: Data
    start: dict[int, Array]
    question: Callable[[Fit], Any]


def _answer(read: Read, task: _Task) -> Any:
    return read(task.question(solve(task.model, task.data, task.start, threads=1)))


def _without_batches(solution: Solution) -> list[dict[str, Any]]:
    """A batch holds addresses of compiled code, so each process lays out its own."""
    return [vars(part) | {"batch": _layout(part.batch)} for part in solution.parts]


def _layout(batch: Batch) -> tuple[Indices, Array]:
    """The rows and bounds from which it is laid out."""
    order, space = np.argsort(batch.rows), batch.space
    box = np.array([space.lower, space.upper])
    return batch.rows[order], box[:, :1] if (box == box[:, :1]).all() else box[:, batch.design_of[order]]


def _with_batch(data: Data, first_row: int, fields: dict[str, Any]) -> Part:
    (rows, box), ties = fields["batch"], {first_row + row: own for row, own in fields["ties"].items()}
    fields = {**fields, "batch": next(batches(fields["model"], data, first_row + rows, box)), "ties": ties}
    return Part(**fields)


def _plain(interval: Interval) -> tuple[Any, ...]:
    return interval.span.estimate, interval.span.ends, interval.span.kinds, interval.reason


def _witnesses(interval: Interval) -> Array:
    return interval.span.witnesses()


def _grids(profile: Profile) -> Array:
    return np.array(np.broadcast_arrays(profile.values, profile.sse, profile.statistic))


class ClusterFit(Fit):
    def __init__(self, model: Model, data: Data, start: Mapping[int, Array], threads: int, client: Client) -> None:
        self.model, self.data, self._start, self._client = model, data, start, client
        runs = chunks(data)
        # Unusable curves stay with their neighbours, so that the answers join end to end.
        self._edges = [0, *(run[0] for run in runs[1:]), len(data.y)]
        solved = self._ask(_without_batches, lambda _: attrgetter("solution"))
        pieces = [(int(first), fields) for first, found in zip(self._edges, solved, strict=False) for fields in found]
        parts = in_threads(lambda piece: _with_batch(data, *piece), pieces, threads)
        super().__init__(Solution(model, data, start, threads, parts))

    def _ask(self, read: Read, question: Callable[[Indices], Callable[[Fit], Any]]) -> list[Any]:
        """`read` of the answer to each chunk's question, which is made from the chunk's rows."""

        def tasks() -> Iterator[_Task]:
            for edges in pairwise(self._edges):
                rows = np.arange(*edges)
                start = {index: rows_of(value, rows) for index, value in self._start.items()}
                yield _Task(self.model, self.data.take(rows), start, question(rows))

        return list(map_chunks(partial(_answer, read), tasks(), 1, self._client))

    def _call(self, method: str, arguments: Mapping[str, Any], read: Read) -> list[Any]:
        def own(value: Any, rows: Indices) -> Any:
            return rows_of(value, rows) if isinstance(value, np.ndarray) and value.ndim == 2 else value

        def question(rows: Indices) -> Callable[[Fit], Any]:
            chosen = {name: own(value, rows) for name, value in arguments.items()}
            if "x" in chosen:
                chosen["x"] = {name: own(value, rows) for name, value in chosen["x"].items()}
            if not isinstance(chosen.get("cutoff", ""), str):
                chosen["cutoff"] = chosen["cutoff"][rows]
            return methodcaller(method, **chosen)

        return self._ask(read, question)

    def _table(self, values: ArrayLike | None, what: str) -> Any:
        """Checked here against all the curves, since a worker sees only its own."""
        if values is None:
            return None
        table, scalar = self.solution.grid(values, what)
        return table.item() if scalar else table

    def _interval(self, kind: str, quantity: Quantity, level: float, cutoff: Cutoff, **arguments: Any) -> Interval:
        cutoff = cutoff if isinstance(cutoff, str) else statistic_cutoff(self.solution, level, cutoff)
        ask = partial(self._call, kind, {"level": level, "cutoff": cutoff, **arguments})
        estimates, ends, kinds, reasons = zip(*ask(_plain), strict=True)
        span = Span(
            np.concatenate(estimates),
            np.concatenate(ends, axis=1),
            np.concatenate(kinds, axis=1),
            lambda: np.concatenate(ask(_witnesses), axis=2),
            lambda: np.concatenate(ask(attrgetter("pieces"))),
        )
        method = arguments.get("method", "profile")
        joined = curve_interval(self.solution, quantity, level, method, span)
        vars(joined)["reason"] = np.concatenate(reasons)
        return joined

    def interval(self, name: str, level: float = 0.95, method: str = "profile", cutoff: Cutoff = "auto") -> Interval:
        return self._interval("interval", quantity_of(self.solution, name), level, cutoff, name=name, method=method)

    def band(self, x: Any, level: float = 0.95, method: str = "profile", cutoff: Cutoff = "auto") -> Interval:
        inputs, scalar = self.solution.inputs(x)
        doses = {name: own.item() if scalar else own for name, own in zip(self.model.inputs, inputs, strict=True)}
        return self._interval("band", band_quantity(self.solution, x), level, cutoff, x=doses, method=method)

    def invert(
        self, response: ArrayLike, level: float = 0.95, weight: ArrayLike | None = None, cutoff: Cutoff = "auto"
    ) -> Interval:
        response, weight = self._table(response, "The responses"), self._table(weight, "The readings' weights")
        quantity = dose_quantity(self.solution, response, weight)
        return self._interval("invert", quantity, level, cutoff, response=response, weight=weight)

    def profile(self, name: str, values: ArrayLike | None = None) -> Profile:
        table = self._table(values, f"The values of {name}")
        ask = partial(self._call, "profile", {"name": name, "values": table})
        grid, sse, statistic = np.concatenate(ask(_grids), axis=1)

        def parameters() -> dict[str, Array]:
            check_size(len(self.model.parameters), *sse.shape)
            found = ask(attrgetter("params"))
            return {parameter: np.concatenate([own[parameter] for own in found]) for parameter in found[0]}

        shared = table is not None and len(np.atleast_2d(table)) < len(self)
        return Profile(name.strip(), grid[0] if shared else grid, sse, statistic, parameters)
