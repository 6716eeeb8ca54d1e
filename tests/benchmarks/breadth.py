"""Each way of fitting, beside a SciPy loop in the same run: breadth.py [PART ...]

SciPy is given the true parameters to start from and does a local search only. Times are CPU time on one thread.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from itertools import repeat
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads spin, which would count against SciPy

import numpy as np
import polars as pl
from scipy.optimize import curve_fit

import halfmax as hm

sys.path.insert(0, str(Path(__file__).parents[1]))
from cases import DECLARED, case_of
from notation import plain_function
from screens import DOSES, screen

CURVES, FEW = 20_000, 100
BATCH_SECONDS = 0.3  # a slow model gets fewer curves
generator = np.random.default_rng(0)


def seconds(work, repeats=5, clock=time.process_time):
    work()
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def ours(model, x, y, **options):
    return seconds(lambda: hm.fit(model, x, y, threads=1, **options).se) / len(np.atleast_2d(y))


def scipy_loop(mean, x, y, start, shared=False):
    """Unless `x` is shared, its rows may be each curve's own doses."""

    def loop():
        for doses, responses in zip(repeat(x) if shared else np.broadcast_to(x, y.shape), y[:FEW], strict=False):
            with suppress(RuntimeError):
                curve_fit(mean, doses, responses, start, maxfev=20_000)

    return seconds(loop, 3) / len(y[:FEW])


def logistic(x, A, B, C, D):
    return D + (A - D) / (1 + np.abs(x / C) ** B)


def curves(x):
    slope, middle = generator.uniform(0.7, 2, (CURVES, 1)), 10 ** generator.uniform(-2.2, -0.2, (CURVES, 1))
    return logistic(x, 100, slope, middle, 0) + generator.normal(0, 4, (CURVES, x.shape[-1]))


def show(label, own, other, name):
    ratio = f"{other / own:.0f}x {name}" if name == "curve_fit" and other > 10 * own else f"{other / own:.1f}x {name}"
    print(
        f"{label:34} {own * 1e6:10.2f} us   {f'{own / other:.1f} times the plain case' if name == 'plain' else ratio}"
    )


def models():
    for name in DECLARED:
        case = case_of(name, control=False)  # a plain formula may divide by dose 0
        y = case.mean() + generator.normal(0, case.noise / 2, (CURVES, case.mean().size))
        y = y[: max(FEW, round(BATCH_SECONDS / ours(name, case.x, case.response(y[:FEW]))))]
        formula = plain_function(case.spec.formula, [*case.inputs, *case.truth])
        mean = formula if len(case.inputs) == 1 else lambda x, *params, formula=formula: formula(*x, *params)
        x = np.squeeze(list(case.inputs.values()))
        show(
            name,
            ours(name, case.x, case.response(y)),
            scipy_loop(mean, x, y, list(case.truth.values()), shared=True),
            "curve_fit",
        )


def options():
    y = curves(DOSES)
    plain = ours("4pl", DOSES, y)
    show("plain", plain, scipy_loop(logistic, DOSES, y, [100, 1, 0.1, 0]), "curve_fit")
    for label, responses, given in [
        ("shared weights", y, {"weights": generator.uniform(0.3, 3, DOSES.size)}),
        ("each curve's own weights", y, {"weights": generator.uniform(0.3, 3, y.shape)}),
        ("weights 1/y^2", y + 30, {"weights": "1/y^2"}),
        ("A and D fixed", y, {"fixed": {"A": 100, "D": 0}}),
        ("B fixed", y, {"fixed": {"B": 1}}),
        ("A fixed for each curve", y, {"fixed": {"A": generator.normal(100, 2, CURVES)}}),
        ("B and C bounded", y, {"bounds": {"B": (0.8, 1.8), "C": (1e-3, 10)}}),
        ("A and D bounded", y, {"bounds": {"A": (80, 100), "D": (0, None)}}),
        ("5% of wells missing", np.where(generator.random(y.shape) < 0.05, np.nan, y), {}),
    ]:
        show(label, ours("4pl", DOSES, responses, **given), plain, "plain")
    for label, x in [
        ("each curve's own top dose", DOSES * generator.uniform(0.3, 3, (CURVES, 1))),
        ("each curve's own doses", DOSES * generator.uniform(0.8, 1.25, y.shape)),
    ]:
        y = curves(x)
        show(label, ours("4pl", x, y), scipy_loop(logistic, x, y, [100, 1, 0.1, 0]), "curve_fit")


def single():
    y = curves(DOSES)[:300]
    for label, x in (
        ("one a call, the same doses", np.tile(DOSES, (300, 1))),
        ("one a call, new doses", DOSES * generator.uniform(0.8, 1.25, y.shape)),
    ):
        own = seconds(lambda x=x: [hm.fit("4pl", *curve).se for curve in zip(x, y, strict=True)]) / len(y)
        show(label, own, scipy_loop(logistic, x, y, [100, 1, 0.1, 0]), "curve_fit")


def inference():
    """Each with the fit, for a batch and for one curve. iminuit comes with the `benchmark` extra."""
    from iminuit import Minuit

    y, grid, start = curves(DOSES)[:2000], np.geomspace(1e-4, 100, 101), [100, 1, 0.1, 0]

    def scipy_profile(row):
        found = [100, 1, 0]
        for c in grid[::4]:
            with suppress(RuntimeError):
                found = curve_fit(lambda x, A, B, D, c=c: logistic(x, A, B, c, D), DOSES, row, found)[0]

    def minos(row):
        minuit = Minuit(lambda p: ((logistic(DOSES, *p) - row) ** 2).sum() / 16, start).migrad()
        return minuit.valid and minuit.minos()

    for label, work, peer, name, times in [
        ("101-point profile", lambda fit: fit.profile("C", grid), scipy_profile, "curve_fit", 101 / 26),
        ("four intervals", lambda fit: [fit.interval(p) for p in "ABCD"], minos, "iminuit", 1),
    ]:
        other = seconds(lambda peer=peer: [peer(row) for row in y[:30]], 2) / 30 * times
        for size, own in (f"{len(y):,} curves", y), ("one curve", y[0]):
            cost = seconds(lambda work=work, own=own: work(hm.fit("4pl", DOSES, own, threads=1)))
            show(f"{label}, {size}", cost / len(np.atleast_2d(own)), other, name)


def interfaces():
    """Wall time of the whole table, with intervals, on every core."""
    program = Path(sys.executable).with_name("halfmax")
    for count in 100, 100_000:
        y = screen(count, seed=0)
        table = pl.DataFrame(
            {"curve": np.arange(count).repeat(10), "dose": np.tile(DOSES, count), "response": y.ravel()}
        )
        with tempfile.TemporaryDirectory() as folder:
            table.write_csv(source := Path(folder, "screen.csv"))
            job = [program, "fit", source, "--out", Path(folder, "fits.csv")]
            for label, work in [
                ("arrays", lambda y=y: hm.fit("4pl", DOSES, y).to_frame()),
                ("a frame", lambda table=table: hm.fit_table(table)),
                ("the command", lambda job=job: subprocess.run(job, check=True, capture_output=True)),
            ]:
                print(f"{f'{count:,} curves, {label}':34} {seconds(work, 2, time.perf_counter):10.3f} s")


def formula():
    y = curves(DOSES)
    show(
        "the 4PL as a formula",
        ours(hm.Model("D + (A - D)/(1 + (x/C)^B)", positive=["B", "C"]), DOSES, y),
        ours("4pl", DOSES, y),
        "plain",
    )


def long():
    for points in (1_000, 1_000_000):
        x = 10 ** generator.uniform(-3.3, 1, points)
        y = logistic(x, 100, 1.3, 0.1, 0) + generator.normal(0, 4, points)
        show(
            f"one curve of {points:,} points",
            ours("4pl", x, y),
            scipy_loop(logistic, x, y[None], [100, 1, 0.1, 0]),
            "curve_fit",
        )


def command():
    """Wall time, on every core."""
    screen = Path(__file__).parents[2] / "examples" / "toxcast.csv"
    program = Path(sys.executable).with_name("halfmax")
    with tempfile.TemporaryDirectory() as folder:
        job = ["fit", screen, "--out", Path(folder, "fits.csv")]
        for label, arguments in [
            ("halfmax --help", ["--help"]),
            ("the example screen, first run", job),
            ("and again", job),
            ("with controls", [*job, "--controls", "0,100"]),
            ("and a report", [*job, "--controls", "0,100", "--report", Path(folder, "fits.html")]),
        ]:
            began = time.perf_counter()
            subprocess.run(
                [program, *arguments], env=os.environ | {"HALFMAX_CACHE_DIR": folder}, check=True, capture_output=True
            )
            print(f"{label:34} {time.perf_counter() - began:10.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or [
        "models",
        "options",
        "single",
        "inference",
        "formula",
        "long",
        "interfaces",
        "command",
    ]:
        globals()[part]()
