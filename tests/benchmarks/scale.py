"""Time and memory of a whole screen, by stage, at two sizes: python tests/benchmarks/scale.py [CURVES]"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from tables import in_fresh_process

import halfmax as hm
from halfmax.files import read_curves, write_table
from halfmax.screen.analysis import Analysis
from halfmax.screen.pipeline import fit_screen

DOSES = 10 / 3.0 ** np.arange(10)[::-1]
MOST_MEGABYTES, MOST_GROWTH = 2000, 11


def make_screen(path, count):
    """A quarter of the curves are flat, and midpoints reach past the top dose."""
    rng = np.random.default_rng(0)
    effect = 100 * (rng.random((count, 1)) > 0.25)
    midpoint, slope = 10 ** rng.uniform(-2.2, 1.5, (count, 1)), 10 ** rng.uniform(-0.2, 0.7, (count, 1))
    y = 100 - effect / (1 + (midpoint / DOSES) ** slope) + rng.normal(0, 4, (count, DOSES.size))
    names = ("compound-" + pl.Series(np.arange(count)).cast(pl.String)).gather(np.arange(count).repeat(DOSES.size))
    write_table(pl.DataFrame({"curve": names, "dose": np.tile(DOSES, count), "response": y.ravel()}), path)


def stages(path):
    """Wall and processor seconds of reading, fitting and writing."""
    hm.fit_table({"dose": DOSES, "response": np.sin(DOSES)})  # load the compiled code
    clocks = []

    def tick():
        clocks.append((time.perf_counter(), time.process_time()))

    tick()
    curves = read_curves(path)
    tick()
    table = fit_screen(curves, Analysis(hm.models()["4pl"])).table
    tick()
    write_table(table, path.with_stem("results"))
    tick()
    return np.diff(clocks, axis=0).T, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(count):
    passed = True
    print("format       curves    read     fit   write   processor s   peak MB")
    for ending in ("parquet", "csv"):
        totals = []
        for size in (count // 10, count):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"screen.{ending}")
                in_fresh_process(make_screen, path, size)
                ((read, fit, write), processor), peak = in_fresh_process(stages, path)
            print(
                f"{ending:8}{size:11,}{read:8.1f}{fit:8.1f}{write:8.1f}{sum(processor):14.1f}{peak:10.0f}", flush=True
            )
            totals.append(sum(processor))
            passed &= peak < MOST_MEGABYTES and read + write < fit
        print(f"Ten times the curves take {totals[1] / totals[0]:.1f} times the processor time.")
        passed &= totals[1] < MOST_GROWTH * totals[0]
    return passed


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000) else "A goal was missed.")
