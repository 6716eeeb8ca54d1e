"""Joint fits against SciPy, their scaling, and their coverage: python tests/benchmarks/joint.py [speed|study|coverage]

Times are the least CPU time of several runs on one thread. Ours start from a table and no starting values, and end with
standard errors. SciPy is handed arrays, good starting values and an analytic sparse Jacobian, and gives estimates only.
"""

import os
import sys
import time
from multiprocessing import get_context

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads spin, which would count against SciPy

import numpy as np
import polars as pl
from scipy.optimize import least_squares
from scipy.sparse import csr_matrix

import halfmax as hm

SIZES = 10_000, 100_000
KNOWN = {"fixed": {"EC50": 2}, "sigma": {"C": 1, "Y": 0.5}}


def seconds(work, repeats):
    found = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        found.append(time.process_time() - start)
    return min(found)


def exposures(subjects):
    return np.random.default_rng(subjects).uniform(1, 10, subjects)


def table(subjects):
    exposure, noise = exposures(subjects), np.random.default_rng(1).standard_normal((2, subjects))
    y = np.concatenate([exposure + noise[0], 10 * exposure / (2 + exposure) + 0.5 * noise[1]])
    return pl.DataFrame({"subject": np.tile(np.arange(subjects), 2), "stream": np.repeat(["C", "Y"], subjects), "y": y})


def ours(data):
    fit = hm.fit_joint("exposure-emax", data, correct_bias=False, threads=1, **KNOWN)
    return fit.params["Emax"], fit.se["Emax"]


def time_of(subjects):
    data = table(subjects)
    return seconds(lambda: ours(data), 10)


def theirs(c, y, sparse=True, held=None):
    """With `held`, Emax stays at that value."""
    count, skip = len(c), held is not None
    own = np.arange(count)
    places = np.concatenate([own, count + own, count + own]), np.concatenate([own + 1, 0 * own, own + 1])

    def split(v):
        return (held, v) if skip else (v[0], v[1:])

    def residuals(v):
        emax, a = split(v)
        return np.concatenate([a - c, (emax * a / (2 + a) - y) / 0.5])

    def jacobian(v):
        emax, a = split(v)
        entries = np.concatenate([np.ones(count), a / (2 + a) / 0.5, emax * 2 / (2 + a) ** 2 / 0.5])
        if sparse:
            return csr_matrix((entries, places))
        dense = np.zeros((2 * count, count + 1))
        dense[places] = entries
        return dense[:, int(skip) :]

    start = np.concatenate([[y.max()], np.maximum(c, 0.1)])[int(skip) :]
    return least_squares(residuals, start, jacobian, **({"bounds": (0, np.inf)} if sparse else {"method": "lm"}))


def bolus(subjects):
    """Seven concentrations and seven effects a subject: the table, and SciPy's fit of it."""
    random, times = np.random.default_rng(0), np.array([0.5, 1, 2, 4, 8, 12, 24])
    s, effect, time = (a.ravel() for a in np.meshgrid(np.arange(subjects), [False, True], times))
    dose, sigma, rows = 100.0 * (1 + s % 3), np.where(effect, 2, 0.3), np.tile(np.arange(s.size), 5)
    places = rows, np.concatenate([s, subjects + s, *(np.full(s.size, 2 * subjects + k) for k in range(3))])

    def parts(v):
        volume, ke, (e0, emax, ec50) = v[s], v[subjects + s], v[-3:]
        c = dose / volume * np.exp(-ke * time)
        share = c / (ec50 + c)
        return np.where(effect, e0 + emax * share, c), c, share, volume

    def jacobian(v):
        _, c, share, volume = parts(v)
        bend = v[-2] * share * (1 - share)
        by_log_c = np.where(effect, bend, c)
        columns = -by_log_c / volume, -by_log_c * time, effect, effect * share, effect * -bend / v[-1]
        return csr_matrix(((np.array(columns) / sigma).ravel(), places))

    centre = np.concatenate([np.full(subjects, 20), np.full(subjects, 0.2), [10, 50, 3]])
    y = parts(centre * np.append(random.lognormal(0, 0.2, 2 * subjects), [1, 1, 1]))[0] + random.normal(0, sigma)
    data = pl.DataFrame({"subject": s, "stream": np.where(effect, "Y", "C"), "time": time, "dose": dose, "y": y})
    return data, lambda: least_squares(lambda v: (parts(v)[0] - y) / sigma, centre, jacobian, x_scale="jac")


def speed():
    data, reference = bolus(1000)

    def fit():
        return hm.fit_joint("bolus-emax", data, sigma={"C": 0.3, "Y": 2}, correct_bias=False, threads=1).params

    assert abs(fit()["Emax"] / reference().x[-2] - 1) < 1e-4
    mine, scipy = seconds(fit, 10), seconds(reference, 3)
    print(f"bolus-emax, 1,000 subjects: {1e3 * mine:.1f} ms, and SciPy {1e3 * scipy:.0f} ms: {scipy / mine:.1f}x")
    data = table(1000)
    c, y = data["y"].to_numpy().reshape(2, -1)
    assert abs(ours(data)[0] / theirs(c, y).x[0] - 1) < 1e-5
    mine, scipy = seconds(lambda: ours(data), 100), seconds(lambda: theirs(c, y), 10)
    print(f"exposure-emax, 1,000 subjects: {1e3 * mine:.2f} ms, and SciPy {1e3 * scipy:.1f} ms: {scipy / mine:.1f}x")
    problem = hm.fit_joint("exposure-emax", data, correct_bias=False, threads=1, **KNOWN).problem
    start = problem.state(np.stack(np.broadcast_arrays(np.maximum(c, 0.1), y.max(), 2), -1)[None], np.array([1, 4.0]))
    alone = seconds(lambda: problem.solve(start), 100)
    print(f"The solver alone, doing SciPy's job from SciPy's start: {1e3 * alone:.2f} ms: {scipy / alone:.1f}x")
    corrected = seconds(lambda: hm.fit_joint("exposure-emax", data, threads=1, **KNOWN), 5)
    print(f"1,000 subjects, with the bias simulated and corrected: {1e3 * corrected:.1f} ms")
    # A process that has freed large arrays keeps enough pages for the smaller fit, and not for the larger.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        fresh = pool.map(time_of, SIZES, chunksize=1)
    for where, (small, large) in (("a process each", fresh), ("this process", map(time_of, SIZES))):
        print(
            f"10,000 and 100,000 subjects, in {where}: {1e3 * small:.1f} and {1e3 * large:.1f} ms: {large / small:.1f}x"
        )


def scipy_study(replicates):
    """Both strategies' estimates, errors and coverage, by MINPACK, which is SciPy's fastest at this size."""
    random, exposure, covered = np.random.default_rng(0), np.array([4.0, 2, 8]), []
    for _ in range(replicates):
        c, y = exposure + random.standard_normal(3), 10 * exposure / (2 + exposure) + 0.5 * random.standard_normal(3)
        a = np.maximum(c, 0)
        f = a / (2 + a)
        staged = f @ y / (f @ f)
        conditional = 0.5 / np.sqrt(f @ f)
        carried = np.hypot(conditional, np.linalg.norm(staged * f * 2 / (2 + a) ** 2) / (f @ f))
        joint = theirs(c, y, sparse=False)
        se = np.sqrt(np.linalg.inv(joint.jac.T @ joint.jac)[0, 0])
        statistic = 2 * (theirs(c, y, sparse=False, held=10).cost - joint.cost)
        misses = abs(staged - 10) / conditional, abs(staged - 10) / carried, abs(joint.x[0] - 10) / se
        covered.append(np.array([*misses, np.sqrt(max(statistic, 0))]) <= 1.959964)
    return np.mean(covered, axis=0)


def study():
    def run():
        truth = {"A": [4, 2, 8], "Emax": 10}
        options = {"known_sigma": True, "correct_bias": False, "replicates": 100_000, "threads": 1}
        return hm.simulate_joint("exposure-emax", table(3), truth, **KNOWN, **options)

    print(run(), f"SciPy's coverage in 2,000 replicates: {scipy_study(2000)}", sep="\n")
    mine, scipy = seconds(run, 3) / 100_000, seconds(lambda: scipy_study(500), 3) / 500
    print(f"A replicate: {1e6 * mine:.2f} µs, and SciPy {1e6 * scipy:.0f} µs: {scipy / mine:.0f}x")


def coverage():
    for subjects, replicates in ((30, 4000), (1000, 2000)):
        for correct in (False, True):
            truth = {"A": exposures(subjects), "Emax": 10}
            options = {"known_sigma": True, "correct_bias": correct, "replicates": replicates}
            print(f"{subjects:,} subjects, {'by default' if correct else 'uncorrected'}")
            print(hm.simulate_joint("exposure-emax", table(subjects), truth, **KNOWN, **options), flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("speed", "study", "coverage"):
        {"speed": speed, "study": study, "coverage": coverage}[name]()
