"""Where a search starts: from the scan of a batch's problems, or of nearby problems that are cheaper to scan."""

import sys
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from halfmax.kernel.contract import Array, Indices
from halfmax.kernel.lanes import WIDTH
from halfmax.kernel.layout import scratch, unset_rows
from halfmax.solver.projected.grids import NO_GRID, Grid, grid
from halfmax.solver.projected.loading import Task
from halfmax.solver.projected.problems import PROFILE, Problems
from halfmax.solver.projected.ranges import MOST_RANGES, range_rows
from halfmax.solver.projected.scan import BESIDE_STARTS, Sharing, Starts, scan, score_rows
from halfmax.solver.projected.space import Space
from halfmax.solver.projected.tables import memory_rows

if TYPE_CHECKING:
    from halfmax.solver.projected.batch import Batch

NONE_KNOWN, NO_ALLOWANCE = np.empty(0), np.zeros(1)
_STARTS, _MULTIMODAL_STARTS = 8, 64  # the most basins that are descended into, for one problem
_MANY, ROUNDING = 64, 1 / 16  # problems a design, and a step in a coordinate
_MOST_STEPS = 2047  # of that rounding, that are told apart in sorting
_MOST_TABLE_ENTRIES, _MOST_KEPT_ENTRIES = 1 << 24, 1 << 19  # which bound a table's memory, and that of one that is kept
_BINNING_DOUBT = 0.5  # the share of its misfit by which a binned curve's optimum may trail, and yet be the best
_BINS, _TRANSITION_BINS = 96, 40  # of a long curve. More resolve a narrower feature, and slow the scan.
_LASTING = 1  # the least run of problems for a table that is kept
_SAME_SSE = 1e-8


def readable(space: Space, problems: Problems) -> bool:
    """Whether the scan of each problem is one smooth row of scores, from which its sum of squares may be read."""
    if not problems.dense or problems.held != space.shape.location or space.shape.across:
        return False
    return space.shape.nonlinear == 2 and not (problems.constraint or space.with_bounds or space.fixed_nonlinear)


def starts(batch: "Batch", problems: Problems, allowance: Array | None, known: Array) -> tuple[Indices, Array]:
    """Each start's problem and position. `known` is filled as `scan` says, if it has room."""
    if batch.space.shape.across:
        return binned_starts(batch, problems, allowance, _TRANSITION_BINS if batch.is_sigmoid else _BINS)
    if not problems.dense and problems.curve.size >= many_to_round(batch.space, problems.held):
        return _rounded(batch, problems, allowance)
    return _scanned(batch, problems, allowance, known)


def many_to_round(space: Space, held: int) -> int:
    """A start need not be exact, so this many problems round their held coordinate, and share scans."""
    return sys.maxsize if held in (-1, space.shape.location) or space.multimodal else _MANY * len(space.lower)


class Scanner(NamedTuple):
    """All that `scan` needs for one kind of problem."""

    grid: Grid
    sharing: Sharing
    rows: int  # of scratch, after the plan's own
    most: int  # starts for one problem


NO_SCANNER = Scanner(NO_GRID, Sharing(np.empty(0), False, 0), 0, BESIDE_STARTS)


def scanner(batch: "Batch", problems: Problems, dense: bool = False) -> Scanner:
    space, kind = batch.space, ("scanner", problems.held, problems.constraint, dense)
    if kind in space.kept:
        return cast(Scanner, space.kept[kind])
    shape, own = space.shape, grid(space, *kind[1:])
    blocks, linear, ranged = len(own.lattice.masks), len(space.linear), own.ranged.size
    entries = blocks * (linear + 1) * shape.points * WIDTH
    tabled = ranged <= MOST_RANGES and entries <= _MOST_TABLE_ENTRIES
    # A table that depends on nothing but the one design is made even for one problem, since it serves later calls.
    lasting = tabled and entries <= _MOST_KEPT_ENTRIES and len(space.lower) == 1 and problems.held < 0
    sharing = space.kept.get(("table", ranged > 0)) if lasting else None
    if not sharing:
        memory = unset_rows(memory_rows(blocks, shape.points, shape.nonlinear, linear, tabled))
        sharing = Sharing(memory, False, _LASTING if lasting else 2 if tabled else sys.maxsize)
    rows = score_rows(blocks, linear) + range_rows(blocks, linear) * (ranged > 0)
    found = Scanner(own, sharing, rows, (_MULTIMODAL_STARTS if space.multimodal else _STARTS) + BESIDE_STARTS)
    return space.kept.setdefault(kind, found) if sharing.ready else found


def ready_scanner(batch: "Batch", problems: Problems) -> Scanner:
    """For many rounds of scans, which should not each make a table that could last."""
    found = scanner(batch, problems)
    if found.sharing.ready or found.sharing.least_run != _LASTING:
        return found
    _scan(batch, problems[np.zeros(1, np.int64)], found, NO_ALLOWANCE, NONE_KNOWN)
    return scanner(batch, problems)


def _scan(batch: "Batch", problems: Problems, using: Scanner, allowance: Array, known: Array) -> tuple[Indices, Array]:
    (own, sharing, height, most), (plans, layout) = using, batch.plan(problems, PROFILE)
    room, rows = problems.curve.size * most, scratch(layout.end + height, layout.fences)
    found = Starts(
        np.empty(room, np.int64), np.empty((room, batch.shape.nonlinear)), np.empty(most - BESIDE_STARTS, np.int64)
    )
    task = Task(problems.curve, problems.table, allowance, known, NONE_KNOWN)
    count = scan(plans, rows, batch.tables, task, own, sharing, found)
    if count and not sharing.ready and sharing.least_run == _LASTING:
        batch.space.kept["table", own.ranged.size > 0] = Sharing(sharing.memory, True, _LASTING)
    return found.problem[:count], found.position[:count]


def _scanned(batch: "Batch", problems: Problems, allowance: Array | None, known: Array) -> tuple[Indices, Array]:
    using = scanner(batch, problems, problems.dense)
    return _scan(batch, problems, using, NO_ALLOWANCE if allowance is None else allowance, known)


def _rounded(batch: "Batch", problems: Problems, allowance: Array | None) -> tuple[Indices, Array]:
    steps = np.rint(problems.table[:, 0] / ROUNDING)
    order = np.argsort(batch.design_of[problems.curve] * (2 * _MOST_STEPS + 2) + steps.clip(-_MOST_STEPS, _MOST_STEPS))
    rounded = Problems(problems.curve[order], ROUNDING * steps[order, None], problems.held)
    problem, start = _scanned(batch, rounded, None if allowance is None else allowance[order], NONE_KNOWN)
    return order[problem], start


def binned_starts(long: "Batch", problems: Problems, allowance: Array | None, bins: int) -> tuple[Indices, Array]:
    """The distinct optima of the binned curves that come near their best."""
    found, design_of = [], long.design_of[problems.curve]
    for design, batch in enumerate(long.binned(bins)):
        index = (design_of == design).nonzero()[0]
        own = problems[index]
        own.curve = (long.design_of == design).nonzero()[0].searchsorted(own.curve)
        extra = np.zeros(index.size) if allowance is None else allowance[index]
        problem, position, sse, _ = optima = batch.search(own, allowance=extra)
        best, order = sse[optima.leaders(index.size)], np.lexsort([sse, problem])
        problem, sse = problem[order], sse[order]
        kept = ~(sse > (best + extra + _BINNING_DOUBT * (best - batch.pure_error[own.curve]))[problem])
        kept[1:] &= (problem[1:] > problem[:-1]) | (sse[1:] * (1 - _SAME_SSE) > sse[:-1])
        found.append((index[problem[kept]], position[order[kept]]))
    return joined(found)


def joined(lots: list[tuple[Indices, Array]]) -> tuple[Indices, Array]:
    """Of starts, each lot of which has their problems and their positions."""
    if len(lots) == 1:
        return lots[0]
    return np.concatenate([problem for problem, _ in lots]), np.vstack([position for _, position in lots])
