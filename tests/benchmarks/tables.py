"""Time and memory of reading and writing tables, beside Polars alone: python tests/benchmarks/tables.py [CURVES]"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from halfmax.files import read_curves, write_table


def make_inputs(folder, count):
    frame = pl.DataFrame(
        {
            "curve": ("compound-" + pl.Series(np.arange(count)).cast(pl.String)).gather(np.arange(count).repeat(10)),
            "dose": np.tile(np.logspace(-3, 2, 10), count),
            "response": np.random.default_rng(0).normal(50, 30, count * 10),
        }
    )
    frame.write_csv(folder / "screen.csv")
    frame.write_parquet(folder / "screen.parquet")
    frame.sample(fraction=1, shuffle=True, seed=0).write_csv(folder / "shuffled.csv")
    frame.head(50_000).write_csv(folder / "50000-rows.csv")


def read_batches(path):
    assert sum(batch.rows.size for batch in read_curves(path).batches())


def polars_read(path):
    (pl.read_csv if path.suffix == ".csv" else pl.read_parquet)(path)


def write_results(path, count):
    part = pl.DataFrame(np.random.default_rng(0).normal(size=(min(count, 50_000), 45)))
    write_table((part for _ in range(count // part.height)), path)


def measure(job, *arguments):
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_fresh_process(job, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def main(count):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_fresh_process(make_inputs, folder, count)
        for path in sorted(folder.iterdir()):
            seconds, peak = in_fresh_process(measure, read_batches, path)
            ratio = seconds / in_fresh_process(measure, polars_read, path)[0]
            print(f"read  {path.name:16}{seconds:8.3f} s {peak:6.0f} MB {ratio:6.1f} × Polars' bare read")
        for name, rows in (("out.csv", count), ("out.parquet", count), ("out.xlsx", min(count, 10_000))):
            seconds, peak = in_fresh_process(measure, write_results, folder / name, rows)
            print(f"write {name:16}{seconds:8.3f} s {peak:6.0f} MB  {rows:,} rows of 45 columns")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
