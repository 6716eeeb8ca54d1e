"""Time and memory of `halfmax fit` on a whole screen, at three sizes: python tests/benchmarks/scale.py [CURVES]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from tables import in_fresh_process

from halfmax.files import write_table

DOSES = 10 / 3.0 ** np.arange(10)[::-1]
MOST_MEGABYTES, MOST_GROWTH = 1000, 11


def make_screen(path, count):
    """A quarter of the curves are flat, and midpoints reach past the top dose."""
    rng = np.random.default_rng(0)
    effect = 100 * (rng.random((count, 1)) > 0.25)
    midpoint, slope = 10 ** rng.uniform(-2.2, 1.5, (count, 1)), 10 ** rng.uniform(-0.2, 0.7, (count, 1))
    y = 100 - effect / (1 + (midpoint / DOSES) ** slope) + rng.normal(0, 4, (count, DOSES.size))
    names = ("compound-" + pl.Series(np.arange(count)).cast(pl.String)).gather(np.arange(count).repeat(DOSES.size))
    write_table(pl.DataFrame({"curve": names, "dose": np.tile(DOSES, count), "response": y.ravel()}), path)


def measure(path):
    """Wall seconds, processor seconds and peak megabytes."""
    command = [Path(sys.executable).with_name("halfmax"), "fit", path, "--out", path.with_stem("results")]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main(count):
    passed = True
    print("format       curves    wall s   processor s   peak MB")
    for ending in ("parquet", "csv"):
        totals = []
        for size in (count // 100, count // 10, count):  # the first may have to compile
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"screen.{ending}")
                in_fresh_process(make_screen, path, size)
                wall, processor, peak = measure(path)
            print(f"{ending:8}{size:11,}{wall:10.1f}{processor:14.1f}{peak:10.0f}", flush=True)
            totals.append(processor)
        print(f"Ten times the curves take {totals[-1] / totals[-2]:.1f} times the processor time.")
        passed &= peak < MOST_MEGABYTES and totals[-1] < MOST_GROWTH * totals[-2]
    return passed


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000) else "A goal was missed.")
