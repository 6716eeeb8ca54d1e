"""What a generated kernel calls. It opens a *path*, writes the parameters and each point into it, and reads the states.

    path = open_path(system())
    path[...] = the parameters
    for each point:
        path[...] = its covariates, its time, the address of its last record or 0, and the accuracy
        follow(system(), path)
        ... = path[...], the states and their sensitivities, and the covariates that are in force
    close_path(path)

`plan.shared_blocks` numbers those rows. Uncompiled, the same lines take arrays of any shape.
"""

import math
from collections.abc import Callable

import numpy as np
from numba import from_dtype, types

from halfmax.kernel.compiler import address, entry, linked_record
from halfmax.kernel.contract import Array, System
from halfmax.kernel.lanes import WIDTH, Rows
from halfmax.kernel.layout import Plan, kernel_address, lay_out, listed, make_plans
from halfmax.kernel.ode import course, doses, exact, history, integrate, steady
from halfmax.kernel.ode.memory import allocate, release
from halfmax.kernel.ode.plan import blocks, column_starts, fill
from halfmax.kernel.pipeline import compile_as
from halfmax.kernel.rows import call, rows

# Compiled code holds the addresses of these, so the first of each is kept for good, even if two threads make it.
_undosed: dict[int, Array] = {}
_plans: dict[System, Plan] = {}


def _make_plans(system: System) -> Plan:
    undosed = _undosed.setdefault(system.covariates, history.undosed(system.covariates))
    states, starts = len(system.states), column_starts(len(system.states), system.first)
    counts = {"states": states, "size": starts[-1], "parameters": len(system.first), "covariates": system.covariates}
    layout = lay_out(blocks(**counts, constants=system.constants, linear=system.linear))
    first = (0, *system.first)
    facts = {
        "rows": layout.end,
        "columns": len(first),
        "first": listed(first),
        "offset": listed([start - own for start, own in zip(starts, first, strict=False)]),
        "route": listed([system.states.index(k) if k in system.states else -1 for k in range(history.MAX_STATES)]),
        "periodic": states - system.accumulating,
        **{name: sum(1 << i for i in getattr(system, name)) for name in ("sourced", "nonnegative", "draining")},
        "linear": system.linear,
        "lagged": system.lagged,
        "record_bytes": undosed.strides[0],
        "undosed": undosed.ctypes.data,
    }
    own = {"prepare": system.prepare, "rates": system.rates, "jacobian_kernel": system.jacobian}
    parts = {"reach": course.reach, "run": doses.run, "settle": steady.settle}
    parts["advance"] = exact.advance if system.linear else integrate.advance
    kernels = {name: kernel_address(kernel) for name, kernel in own.items()} | dict.fromkeys(parts, 0)
    plans = make_plans(layout.first | counts | facts | kernels)
    for name, part in parts.items():
        plans[name] = address(part, types.none(types.intp, from_dtype(plans.dtype), rows))
    return plans


def solver(system: System, name: str) -> Callable[[], Plan]:
    """A function that gives the system's plan. It must be called `name`, in the module of the system's kernels."""

    def plans() -> Plan:
        return _plans[system] if system in _plans else _plans.setdefault(system, _make_plans(system))

    return linked_record(plans, system.rates.__module__, name)


def open_path(p: Plan) -> Rows:
    return {}


def follow(p: Plan, path: Rows) -> None:
    first, last = int(p["given"][0]), int(p["accuracy"][0])
    given = np.array(np.broadcast_arrays(*(path[row] for row in range(first, last + 1))), float)
    found = np.empty((first, *given.shape[1:]))
    if found.size:
        _follow_each(p, given.reshape(len(given), -1), found.reshape(first, -1))
    path.update(enumerate(found))


def close_path(path: Rows) -> None:
    pass


def _open_path(p: Plan) -> Rows:
    w = allocate(p.rows)
    fill(p.trains, w, 0.0)
    fill(p.states, w + p.bioavailability, 1.0)
    w[p.asked] = math.nan
    return w


def _follow(p: Plan, path: Rows) -> None:
    call(p.reach, 0, p, path)


def _close_path(path: Rows) -> None:
    release(path)


compile_as(open_path, _open_path)
compile_as(follow, _follow)
compile_as(close_path, _close_path)


@entry
def _follow_each(plans: Plan, given: Array, found: Array) -> None:
    """Each lane takes a run of the points, since neighbours mostly lie on one path."""
    p, count = plans[0], given.shape[1]
    path, run = open_path(p), -(-count // WIDTH)
    for i in range(run):
        for lane in range(WIDTH):
            for row in range(len(given)):
                path[p.given + row, lane] = given[row, min(lane * run + i, count - 1)]
        follow(p, path)
        for lane in range(WIDTH):
            for row in range(len(found)):
                found[row, min(lane * run + i, count - 1)] = path[row, lane]
    close_path(path)
