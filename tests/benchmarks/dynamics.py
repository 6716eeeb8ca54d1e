"""Fits of differential equations beside other solvers: python tests/benchmarks/dynamics.py [SEED] [JOB ...]

It races those of amici, libroadrunner (each with antimony) and diffrax that are installed, and SciPy's solve_ivp. Each
peer starts 20% from the truth and runs MINPACK's Levenberg-Marquardt, with a Jacobian made subject by subject: from its
own sensitivities where it has them, and else by differences. All integrate to 1e-8, on one thread, and compilation is
not timed. halfmax is given no start, and reads its table. A peer that stops above halfmax's optimum is marked.
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "JAX_ENABLE_X64": "1"}

import sys
import tempfile
import time
from importlib.util import find_spec
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

import halfmax as hm

RTOL, ATOL = 1e-8, 1e-10


class Job(NamedTuple):
    streams: dict
    states: dict
    initial: dict
    truth: dict
    own: tuple
    subjects: int
    dose: float
    dosed_at: tuple
    times: tuple


ORAL = {"depot": "-ka*depot", "central": "ka*depot - CL/V*central"}
TURNOVER = Job(
    {"cp": "central/V", "effect": "R"},
    ORAL | {"R": "kout*R0*(1 - central/V/(IC50 + central/V)) - kout*R"},
    {"R": "R0"},
    {"ka": 0.8, "CL": 0.3, "V": 8.0, "kout": 0.05, "R0": 90.0, "IC50": 1.5},
    (),
    1,
    100.0,
    (0.0,),
    (0.5, 1, 2, 4, 8, 12, 24, 36, 48, 72, 96, 120),
)
WEEK = (0.5, 1, 2, 4, 8, 12, 23.5, 47.5, 95.5, 143.5, 145, 146, 148, 152, 156, 168, 192, 216)
DAILY = tuple(24.0 * day for day in range(7))
JOBS = {
    "turnover": TURNOVER,
    "two-compartment": Job(
        {"cp": "central/V"},
        {"central": "Q/V2*tissue - (CL + Q)/V*central", "tissue": "Q/V*central - Q/V2*tissue"},
        {},
        {"CL": 2.0, "V": 15.0, "Q": 6.0, "V2": 40.0},
        *((), 1, 500.0, DAILY, WEEK),
    ),
    "saturable": Job(
        {"cp": "central/V"},
        {"depot": "-ka*depot", "central": "ka*depot - Vmax*central/(Km*V + central)"},
        {},
        {"ka": 0.7, "Vmax": 22.0, "Km": 5.0, "V": 45.0},
        *((), 1, 350.0, DAILY, WEEK),
    ),
    "stiff-binding": Job(
        {"free": "drug/V", "total": "target + bound"},
        {
            "drug": "-CL/V*drug - 500*drug*target + 500*Kd*bound*V",
            "target": "kdeg*(R0 - target) - 500*drug/V*target + 500*Kd*bound",
            "bound": "500*drug/V*target - (500*Kd + kint)*bound",
        },
        {"target": "R0"},
        {"CL": 0.2, "V": 3.0, "Kd": 0.5, "kdeg": 0.3, "R0": 2.0, "kint": 0.05},
        *((), 1, 100.0, (0.0,), (0.25, 1, 2, 4, 7, 10, 14, 21, 28, 35, 42, 56)),
    ),
    "study-12": TURNOVER._replace(own=("ka", "CL", "V"), subjects=12, dose=20.0, dosed_at=DAILY, times=WEEK),
    "study-60": TURNOVER._replace(own=("ka", "CL", "V"), subjects=60, dose=20.0, dosed_at=DAILY, times=WEEK),
}


def compiled(job, formulas):
    return eval(f"lambda y, p: (lambda {', '.join([*job.states, *job.truth])}: [{', '.join(formulas)}])(*y, *p)")


def functions(job):
    starts = [job.initial.get(state, "0.0") for state in job.states]
    return [compiled(job, own) for own in (job.states.values(), starts, job.streams.values())]


def by_differences(solve):
    """From one subject's (streams, times) to all subjects' values, and their slopes by the logarithms."""

    def slopes(values):
        steps = np.exp(1e-5 * np.eye(values.shape[1]))
        return np.array(
            [np.stack([(solve(p * step) - y) / 1e-5 for step in steps], -1) for p in values for y in [solve(p)]]
        )

    return lambda values: np.array([solve(p) for p in values]), slopes


def scipy_peer(job):
    rates, initial, streams = functions(job)
    times, edges = np.array(job.times), [*job.dosed_at, job.times[-1]]

    def solve(p):
        y, found = np.array(initial([0] * len(job.states), p), float), []
        for start, end in pairwise(edges):
            y[0] += job.dose
            inside = times[(times > start) & (times < end)]
            path = solve_ivp(lambda _, y: rates(y, p), (start, end), y, "LSODA", [*inside, end], rtol=RTOL, atol=ATOL).y
            y, found = path[:, -1], [*found, path[:, :-1]]
        return np.array(streams(np.column_stack([*found, y]), p))

    return by_differences(solve)


def sbml(job):
    import antimony

    first = next(iter(job.states))
    lines = [f"{name} = {value}" for name, value in job.truth.items()]
    lines += [
        f"species {s}; {s} = {job.dose if s == first else job.initial.get(s, 0)}; {s}' = {rate}"
        for s, rate in job.states.items()
    ]
    lines += [f"at time >= {when}: {first} = {first} + {job.dose}" for when in job.dosed_at[1:]]
    antimony.loadAntimonyString("\n".join(["model job", *lines, "end"]))
    return antimony.getSBMLString("job")


def roadrunner_peer(job):
    import roadrunner

    runner, streams = roadrunner.RoadRunner(sbml(job)), functions(job)[2]
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = RTOL, ATOL
    runner.timeCourseSelections, times = list(job.states), [0, *job.times]

    def solve(p):
        runner.reset()
        for name, value in zip(job.truth, p, strict=True):
            runner.model[name] = value
        for state in job.initial:
            runner.model[state] = runner.model[job.initial[state]]
        return np.array(streams(np.array(runner.simulate(times=times))[1:].T, p))

    return by_differences(solve)


def amici_peer(job):
    import amici
    from amici.importers.sbml import SbmlImporter
    from amici.importers.utils import MeasurementChannel
    from amici.sim import sundials

    folder, name = tempfile.mkdtemp(), f"job_{time.monotonic_ns()}"
    observed = [MeasurementChannel(f"seen_{own}", formula=formula) for own, formula in job.streams.items()]
    SbmlImporter(sbml(job), from_file=False).sbml2amici(name, folder, observation_model=observed, verbose=False)
    model = amici.import_model_module(name, folder).get_model()
    model.set_timepoints(np.array(job.times, float))
    order = [list(job.truth).index(own) for own in model.get_free_parameter_ids()]
    solvers = model.create_solver(), model.create_solver()
    for solver in solvers:
        solver.set_relative_tolerance(RTOL)
        solver.set_absolute_tolerance(ATOL)
    solvers[1].set_sensitivity_order(sundials.SensitivityOrder.first)
    solvers[1].set_sensitivity_method(sundials.SensitivityMethod.forward)

    def run(p, solver):
        model.set_free_parameters(p[order])
        return sundials.run_simulation(model, solver)

    def slopes(values):
        return np.array([run(p, solvers[1]).sy.transpose(2, 0, 1)[..., np.argsort(order)] * p for p in values])

    return lambda values: np.array([run(p, solvers[0]).y.T for p in values]), slopes


def diffrax_peer(job):
    import diffrax
    import jax
    import jax.numpy as jnp

    rates, initial, streams = functions(job)
    times, edges = np.array(job.times, float), [*job.dosed_at, job.times[-1]]
    method = diffrax.Kvaerno5() if "bound" in job.states else diffrax.Tsit5()
    options = {"stepsize_controller": diffrax.PIDController(rtol=RTOL, atol=ATOL), "adjoint": diffrax.ForwardMode()}

    def solve(logs):
        p, term = jnp.exp(logs), diffrax.ODETerm(lambda _, y, p: jnp.array(rates(y, p)))
        y, found = jnp.array(initial([0.0] * len(job.states), p)), []
        for start, end in pairwise(edges):
            saved = diffrax.SaveAt(ts=jnp.array([*times[(times > start) & (times < end)], end]))
            path = diffrax.diffeqsolve(
                term, method, start, end, None, y.at[0].add(job.dose), p, saveat=saved, throw=False, **options
            ).ys
            y, found = path[-1], [*found, path[:-1]]
        return jnp.array(streams(jnp.vstack([*found, y]).T, p))

    mean, slopes = jax.jit(jax.vmap(solve)), jax.jit(jax.vmap(jax.jacfwd(solve)))
    return lambda values: np.asarray(mean(np.log(values))), lambda values: np.asarray(slopes(np.log(values)))


PEERS = {"amici": amici_peer, "roadrunner": roadrunner_peer, "diffrax": diffrax_peer, "scipy": scipy_peer}


def peer_fit(job, peer, y, sigma, start):
    """Its chi-square at the optimum."""
    (mean, slopes), own = peer, np.isin(list(job.truth), job.own)
    place = np.where(own, own.size * np.arange(job.subjects)[:, None], 0) + np.arange(own.size)
    used, place = np.unique(place, return_inverse=True)

    def jacobian(logs):
        whole = np.zeros((job.subjects, y[0].size, used.size))
        for s, part in enumerate(slopes(np.exp(logs[place])) / sigma[:, None, None]):
            whole[s][:, place[s]] = part.reshape(-1, own.size)
        return whole.reshape(y.size, -1)

    def residuals(logs):
        return np.nan_to_num((mean(np.exp(logs[place])) - y) / sigma[:, None], nan=1e6).ravel()

    return 2 * least_squares(residuals, np.log(start).ravel()[used], jacobian, method="lm", x_scale=1.0).cost


def study(job, seed):
    """The responses, their sigmas, a good start, and the same as halfmax's model and table."""
    random, own = np.random.default_rng(seed), np.isin(list(job.truth), job.own)
    truth = np.array(list(job.truth.values())) * np.exp(0.25 * own * random.normal(size=(job.subjects, own.size)))
    mean = scipy_peer(job)[0](truth)
    sigma = 0.03 * mean.mean((0, 2))
    y = mean + sigma[:, None] * random.normal(size=mean.shape)
    rows = [(s, when, 1, job.dose, None, None) for s in range(job.subjects) for when in job.dosed_at]
    rows += [(s, job.times[i], 0, 0.0, list(job.streams)[r], y[s, r, i]) for s, r, i in np.ndindex(y.shape)]
    table = pl.DataFrame(
        sorted(rows, key=lambda row: row[:2]),
        ["subject", "time", "evid", "amt", "stream", "y"],
        orient="row",
        infer_schema_length=None,
    )
    model = hm.JointModel(job.streams, job.own, list(job.truth), states=job.states, initial=job.initial)
    return y, sigma, truth * 1.2 ** random.choice([-1, 1], own.size), model, table


def timed(work, repeats=20, seconds=2.0):
    """The least of a few runs, unless the first is long."""
    best, began = np.inf, time.perf_counter()
    for turn in range(repeats):
        start, result = time.perf_counter(), work()
        best = min(best, time.perf_counter() - start)
        if turn and time.perf_counter() - began > seconds:
            break
    return best, result


def race(name, seed):
    job = JOBS[name]
    y, sigma, start, model, table = study(job, seed)
    known = dict(zip(job.streams, sigma, strict=True))
    ours, fit = timed(lambda: hm.fit_joint(model, table, sigma=known, threads=1))
    best = sum(fit.maximum_likelihood.sse[own] / known[own] ** 2 for own in known)
    line = f"{name}: halfmax {1e3 * ours:.3g} ms"
    for peer in (own for own in PEERS if find_spec(own)):
        solver = PEERS[peer](job)
        try:
            theirs, reached = timed(lambda solver=solver: peer_fit(job, solver, y, sigma, start))
        except (RuntimeError, ValueError):  # a solver's error in mid-fit
            line += f", {peer} fails"
            continue
        mark = " (stops short)" * bool(reached > best + 0.01) + " (BETTER FIT)" * bool(reached < best - 0.01)
        line += f", {peer} {theirs / ours:.3g}x{mark}"
    print(line, flush=True)


def first_fit():
    """Of a system that has never been seen, since its numbers are new, once the engine has been compiled."""
    job = JOBS["stiff-binding"]
    hm.fit_joint(*study(job, 0)[3:])
    job = job._replace(
        states={
            name: rate.replace("500", f"{500 + np.random.default_rng().random()}") for name, rate in job.states.items()
        }
    )
    table, began = study(JOBS["stiff-binding"], 0)[4], time.perf_counter()
    hm.fit_joint(hm.JointModel(job.streams, positive=list(job.truth), states=job.states, initial=job.initial), table)
    print(f"a new system is derived, compiled and fitted in {time.perf_counter() - began:.2g} s")


if __name__ == "__main__":
    first_fit()
    for chosen in sys.argv[2:] or JOBS:
        race(chosen, int(sys.argv[1]) if sys.argv[1:] else 0)
