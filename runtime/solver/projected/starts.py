"""Where a search starts: from the scan of a batch's problems, or of nearby problems that are cheaper to scan."""

from typing import TYPE_CHECKING

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import scratch
from halfmax.kernel.rows import DOTS
from halfmax.solver.projected.grids import Grid, grid
from halfmax.solver.projected.loading import Task
from halfmax.solver.projected.problems import PROFILE, Problems
from halfmax.solver.projected.scan import RANGE_ROWS, Sharing, Starts, scan
from halfmax.solver.projected.space import Space
from halfmax.solver.projected.tables import MOST_RANGES, memory_rows

if TYPE_CHECKING:
    from halfmax.solver.projected.batch import Batch

NONE_KNOWN, NO_ALLOWANCE = np.empty(0), np.zeros(1)
_STARTS, _MULTIMODAL_STARTS = 8, 64  # the most basins that are descended into, for one problem
_MANY, _ROUNDING = 64, 1 / 16  # from this many problems a design, a held coordinate is scanned at multiples of this
_MOST_STEPS = 2047  # of that rounding, that are told apart in sorting
_MOST_TABLE_ENTRIES, _MOST_KEPT_ENTRIES = 1 << 24, 1 << 19  # which bound a table's memory, and that of one that is kept
_BINNING_DOUBT = (
    0.5  # the share of its misfit by which a binned curve's optimum may trail, and yet be the best unbinned
)
_SAME_SSE = 1e-8


def readable(space: Space, problems: Problems) -> bool:
    """Whether the scan of each problem is one smooth row of scores, from which its sum of squares may be read."""
    if not problems.dense or problems.held != space.shape.location or space.shape.across:
        return False
    return space.shape.nonlinear == 2 and not (problems.constraint or space.with_bounds or space.fixed_nonlinear)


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
    space, count, (plans, layout) = batch.space, problems.curve.size, batch.plan(problems, PROFILE)
    own = grid(space, problems.held, problems.constraint, problems.dense)
    blocks, linear = len(own.lattice.masks), len(space.linear)
    kept = space.kept.get(("table", problems.constraint)) if problems.held < 0 else None
    sharing = kept or _sharing(space, problems, own)
    most = _MULTIMODAL_STARTS if space.multimodal else _STARTS
    problem, start = np.empty(count * most, np.int64), np.empty((count * most, space.shape.nonlinear))

    rows = scratch(layout.end + RANGE_ROWS + (2 + (linear + 1) * DOTS // 2) * blocks, layout.fences)
    task = Task(problems.curve, problems.table, NO_ALLOWANCE if allowance is None else allowance, known)
    found = scan(plans, rows, batch.tables, task, own, sharing, Starts(problem, start, np.empty(most, np.int64)))
    if not kept and sharing.least_run == 1 and count:
        space.kept["table", problems.constraint] = sharing._replace(ready=True)
    return problem[:found], start[:found]


def _sharing(space: Space, problems: Problems, own: Grid) -> Sharing:
    """A table that depends on nothing but the one design is made even for one problem, since it serves later calls."""
    shape, blocks, linear, constraint = space.shape, len(own.lattice.masks), len(space.linear), problems.constraint
    entries = blocks * (linear + 1) * shape.points * WIDTH
    tabled = own.ranged.size <= MOST_RANGES and entries <= _MOST_TABLE_ENTRIES
    lasting = tabled and entries <= _MOST_KEPT_ENTRIES and len(space.lower) == 1
    lasting = lasting and problems.held < 0 and not (constraint and constraint.points)
    memory = scratch(memory_rows(blocks, shape.points, shape.nonlinear, linear, tabled))
    return Sharing(memory, False, 1 if lasting else 2 if tabled else problems.curve.size + 2)


def _rounded(batch: "Batch", problems: Problems, allowance: Array | None) -> tuple[Indices, Array]:
    """A start need not be exact, so problems that hold nearly the same value share the scan at a rounded one."""
    steps = np.rint(problems.table[:, 0] / _ROUNDING)
    order = np.argsort(batch.design_of[problems.curve] * (2 * _MOST_STEPS + 2) + steps.clip(-_MOST_STEPS, _MOST_STEPS))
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
        optima = batch.search(Problems(curve, own.targets, own.held, own.constraint), allowance=extra)
        optima = optima.take(np.lexsort([optima.sse, optima.problem]))
        best = optima.best(index.size).sse
        ceiling = best + extra + _BINNING_DOUBT * (best - batch.pure_error[curve])
        repeated = np.r_[False, (np.diff(optima.problem) == 0) & ~(np.diff(optima.sse) > _SAME_SSE * optima.sse[1:])]
        optima = optima.take(~repeated & ~(optima.sse > ceiling[optima.problem]))
        found.append((index[optima.problem], optima.position))
    return np.concatenate([problem for problem, _ in found]), np.vstack([start for _, start in found])
