"""Simulated ELISA plates, whose true concentrations are known."""

import numpy as np
import polars as pl

STANDARDS = np.array([0, *(1000 / 2.0 ** np.arange(6, -1, -1))])
TRUTHS = {"low": 25.0, "middle": 150.0, "high": 800.0}
NOISES = {
    "floor and 5% CV": lambda mean: np.hypot(0.003, 0.05 * mean),
    "4% CV": lambda mean: 0.04 * mean,
    "power 0.75": lambda mean: 0.04 * mean**0.75,
    "constant": lambda mean: 0.015 + 0 * mean,
}


def curve(x):
    return 3.5 + (0.05 - 3.5) / (1 + (x / 600) ** 1.15)


def simulated(plates, others=30, replicates=2, noise="floor and 5% CV", seed=0):
    """A long table. Each plate has eight standards, the three `TRUTHS`, and `others` unknowns spread over the range."""
    rng = np.random.default_rng(seed)
    known = np.tile([*STANDARDS, *TRUTHS.values()], (plates, 1))
    truth = np.hstack([known, np.exp(rng.uniform(np.log(10), np.log(1200), (plates, others)))]).repeat(replicates, 1)
    names = np.repeat([*(f"STD {x:g}" for x in STANDARDS), *TRUTHS, *(f"S{i}" for i in range(others))], replicates)
    mean = curve(truth)
    return pl.DataFrame(
        {
            "plate": np.arange(plates).repeat(names.size),
            "well": np.tile([f"{'ABCDEFGHIJKLMNOP'[i // 12]}{i % 12 + 1}" for i in range(names.size)], plates),
            "sample": np.tile(names, plates),
            "signal": rng.normal(mean, NOISES[noise](mean)).ravel(),
        }
    )


def coverage(samples):
    """For each of `TRUTHS`, the percentage of intervals that hold it. A missing interval is a miss."""
    return {
        name: 100
        * samples.filter(sample=name)
        .select(holds=pl.lit(x).is_between("lower", "upper"))["holds"]
        .fill_null(False)
        .mean()
        for name, x in TRUTHS.items()
    }
