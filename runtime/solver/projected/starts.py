"""Where a search starts: from the scan of a batch's problems, or of nearby problems that are cheaper to scan."""

from typing import TYPE_CHECKING, Any

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import DOTS, WIDTH
from halfmax.solver.projected.grids import grid
from halfmax.solver.projected.plan import scratch
from halfmax.solver.projected.problems import PROFILE, Problems
from halfmax.solver.projected.scan import RANGE_ROWS, scan
from halfmax.solver.projected.space import Space
from halfmax.solver.projected.tables import MOST_GUARDS, memory_rows

if TYPE_CHECKING:
    from halfmax.solver.projected.batch import Batch

NONE_KNOWN, NO_ALLOWANCE = np.empty(0), np.zeros(1)
_STARTS, _MULTIMODAL_STARTS = 8, 64
_MANY, _ROUNDING = 64, 1 / 16  # from this many problems a design, a held coordinate is scanned at multiples of this
_MOST_TABLE_ENTRIES, _MOST_KEPT_ENTRIES = 1 << 24, 1 << 19


def readable(space: Space, problems: Problems) -> bool:
    """Whether the scan of each problem is one smooth row of scores, from which its sum of squares may be read."""
    if not problems.dense or problems.held != space.shape.location or space.shape.across:
        return False
    return space.shape.nonlinear == 2 and not (problems.row or space.with_bounds or space.fixed_nonlinear)


def starts(batch: "Batch", problems: Problems, allowance: Array | None, known: Array) -> tuple[Indices, Array]:
    """Each start's problem and position. `known` is filled as `scan` says, if it has room."""
    space = batch.space
    if space.shape.across:
        return _binned(batch, problems, allowance)
    smooth = problems.held not in (-1, space.shape.location) and not space.multimodal
    if smooth and problems.curve.size >= _MANY * len(space.lower) and not problems.dense:
        return _rounded(batch, problems, allowance)
    return _scanned(batch, problems, allowance, known)


def _scanned(batch: "Batch", problems: Problems, allowance: Array | None, known: Array) -> tuple[Indices, Array]:
    space, shape, count, row = batch.space, batch.space.shape, problems.curve.size, problems.row
    layouts, guards, level_removed, knots, lattice, *settings = grid(space, problems.held, row, problems.dense)
    plan, size = batch.plan(problems, PROFILE)
    blocks, linear = len(lattice.masks), len(space.linear)
    entries = blocks * (linear + 1) * shape.points * WIDTH
    tabled = guards.size <= MOST_GUARDS and entries <= _MOST_TABLE_ENTRIES
    # A table that depends on nothing but the one design serves later calls too.
    lasting = tabled and entries <= _MOST_KEPT_ENTRIES and len(space.lower) == 1
    lasting = lasting and problems.held < 0 and not (row and row.points)
    memory = space.kept.get(("table", row)) if lasting else None
    ready = memory is not None
    if memory is None:
        memory = scratch(memory_rows(blocks, shape.points, shape.nonlinear, linear, tabled))
    most = _MULTIMODAL_STARTS if space.multimodal else _STARTS
    problem, start = np.empty(count * most, np.int64), np.empty((count * most, shape.nonlinear))

    rows = size + RANGE_ROWS + (2 + (linear + 1) * DOTS // 2) * blocks
    arguments: list[Any] = [plan, scratch(rows), memory, ready]
    arguments += space.table, *layouts, batch.curves, batch.design_of, problems.curve, problems.table
    arguments += NO_ALLOWANCE if allowance is None else allowance, knots, *lattice, *settings
    arguments += space.centred, level_removed, 1 if lasting else 2 if tabled else count + 1, guards, batch.directions
    arguments += np.empty(most, np.int64), problem, start, known
    found = scan(*arguments)
    if lasting and count:
        space.kept["table", row] = memory
    return problem[:found], start[:found]


def _rounded(batch: "Batch", problems: Problems, allowance: Array | None) -> tuple[Indices, Array]:
    """A start need not be exact, so problems that hold nearly the same value share the scan at a rounded one."""
    steps = np.rint(problems.table[:, 0] / _ROUNDING)
    order = np.argsort(batch.design_of[problems.curve] * 4096 + np.clip(steps, -2047, 2047).astype(np.int64))
    rounded = Problems(problems.curve[order], _ROUNDING * steps[order, None], problems.held)
    problem, start = _scanned(batch, rounded, None if allowance is None else allowance[order], NONE_KNOWN)
    return order[problem], start


def _binned(long: "Batch", problems: Problems, allowance: Array | None) -> tuple[Indices, Array]:
    """The distinct optima of the binned curves that come near their best."""
    found = []
    for design, batch in enumerate(long.binned):
        index = np.flatnonzero(long.design_of[problems.curve] == design)
        own = problems[index]
        curve = np.searchsorted(np.flatnonzero(long.design_of == design), own.curve)
        extra = np.zeros(index.size) if allowance is None else allowance[index]
        optima = batch.search(Problems(curve, own.targets, own.held, own.row), allowance=extra)
        optima = optima.take(np.lexsort([optima.sse, optima.problem]))
        best = optima.best(index.size).sse
        ceiling = best + extra + 0.5 * (best - batch.pure_error[curve])
        repeated = np.r_[False, (np.diff(optima.problem) == 0) & ~(np.diff(optima.sse) > 1e-8 * optima.sse[1:])]
        optima = optima.take(~repeated & ~(optima.sse > ceiling[optima.problem]))
        found.append((index[optima.problem], optima.position))
    return np.concatenate([problem for problem, _ in found]), np.vstack([start for _, start in found])
