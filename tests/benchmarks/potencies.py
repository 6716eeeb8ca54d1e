"""How often intervals hold the truth: python tests/benchmarks/potencies.py [shift] [combined] [runs] [dilutions]"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import halfmax as hm

sys.path.insert(0, str(Path(__file__).parent.parent))
from plates import NOISES, curve, simulated

REPLICATES, FOLD, POTENCY = 4000, 3.0, 0.8
TEN, DUPLICATES = 10 / 3.0 ** np.arange(10), np.repeat(10 / 4.0 ** np.arange(8), 2)
random = np.random.default_rng(0)


def falling(x, ec50, slope=1.0, bottom=0.0):
    return bottom + (100 - bottom) / (1 + (x / ec50) ** slope)


def percent(lower, truth, upper):
    """A missing interval is left out, and counted."""
    lower, upper = np.asarray(lower), np.asarray(upper)
    known = ~np.isnan(lower)
    return f"{100 * np.mean((lower[known] <= truth) & (truth <= upper[known])):5.1f}% of {known.sum():,}"


def shift():
    def normal(sd):
        return lambda mean: mean + random.normal(0, sd, mean.shape)

    def proportional(mean):
        return (mean + 5) * random.normal(1, 0.06, mean.shape)

    def counts(mean):
        return random.binomial(20, mean / 100)

    designs = {
        "10 doses": (TEN, {}, normal(4), normal(4), {}),
        "10 doses, with controls": (TEN, {}, normal(4), normal(4), {"controls": (100, 0)}),
        "8 doses in duplicate": (DUPLICATES, {}, normal(4), normal(4), {}),
        "another slope and plateau": (DUPLICATES, {"slope": 1.8, "bottom": 30}, normal(4), normal(4), {}),
        "three times the noise": (DUPLICATES, {}, normal(2), normal(6), {}),
        "a 6% CV": (DUPLICATES, {"bottom": 10}, proportional, proportional, {"noise": "proportional"}),
        "20 animals a dose": (TEN, {}, counts, counts, {"trials": 20, "fixed": {"A": 1, "D": 0}}),
    }
    for name, (x, shape, first, second, options) in designs.items():
        ones = np.ones((REPLICATES, 1))
        y = np.hstack([first(ones * falling(x, 0.04)), second(ones * falling(x, 0.04 * FOLD, **shape))])
        table = {
            "compound": np.arange(REPLICATES).repeat(2 * x.size),
            "cell line": np.tile(np.repeat(["a", "b"], x.size), REPLICATES),
            "dose": np.tile(x, 2 * REPLICATES),
            "response": y.ravel(),
        }
        found = hm.fold_shift("4pl", table, "a", **options).table
        print(f"fold shift, {name:28}", percent(found["fold_lower"], FOLD, found["fold_upper"]))


def combined(plates=3000):
    """Each plate has a gain and an EC50 of its own. The same plates are drawn into many sets."""
    x = np.tile(DUPLICATES, (plates, 2, 1))
    for scatter in (0, 0.1, 0.3):
        potency = np.stack([np.ones(plates), POTENCY * np.exp(random.normal(0, scatter, plates))], 1)[..., None]
        gain, ec50 = random.uniform(0.5, 2, (2, plates, 1, 1))
        y = gain * (falling(x * potency, 0.08 * ec50) + random.normal(0, 3, x.shape))
        plate, sample, _ = np.indices(x.shape).reshape(3, -1)
        whole = hm.relative_potency("4pl", {"plate": plate, "sample": sample, "dose": x.ravel(), "y": y.ravel()}, 0)
        for count, combine in ((2, "unweighted"), (3, "unweighted"), (6, "unweighted"), (3, "weighted")):
            sets = (random.choice(plates, count, replace=False).tolist() for _ in range(REPLICATES))
            each = (replace(whole, runs={run: whole.runs[run] for run in own}, combine=combine) for own in sets)
            lower, upper = np.array([own.to_frame()[1, ["potency_lower", "potency_upper"]].row(0) for own in each]).T
            print(f"{count} runs, {combine:10}, scatter {scatter:3}", percent(lower, POTENCY, upper), flush=True)


def runs():
    for count, limit in ((3, np.inf), (6, np.inf), (6, 1.5), (12, 1.0)):
        values = 10 ** random.normal(0, 0.25, REPLICATES * count)
        cells = [f">{limit}" if value > limit else str(value) for value in values]
        found = hm.repeated_runs({"compound": np.arange(REPLICATES).repeat(count), "IC50": cells})
        share, table = f"{100 * np.mean(values > limit):.0f}% censored", found.table
        print(
            f"{count:2} runs, {share:12}",
            percent(table["potency_lower"], 1, table["potency_upper"]),
            f"MSR {found.msr:.2f}",
        )
    print(f"The true MSR is {10 ** (2 * 2**0.5 * 0.25):.2f}.")


def dilutions():
    for factors in ((1, 2, 4), (1, 4, 16)):
        dilution = np.tile(np.repeat(factors, 2), REPLICATES)
        mean = curve(600 / dilution)
        series = {"plate": np.arange(REPLICATES).repeat(6), "sample": "serum", "dilution": dilution}
        series["signal"] = random.normal(mean, NOISES["floor and 5% CV"](mean))
        table = pl.concat([simulated(REPLICATES).drop("well"), pl.DataFrame(series)], how="diagonal")
        found = hm.assay(table).combined.filter(sample="serum")
        print(f"dilutions {factors}", percent(found["lower"], 600, found["upper"]), "that are not flagged nonlinear")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["shift", "combined", "runs", "dilutions"]:
        globals()[part]()
