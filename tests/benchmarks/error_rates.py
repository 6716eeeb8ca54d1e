"""Error rates by simulation: python tests/benchmarks/error_rates.py intervals|calibrated|activity|flags"""

import sys

import numpy as np
from scipy.stats import f

import halfmax as hm

DOSES = 10 / 3.0 ** np.arange(10)[::-1]
NOISE = 4


def population(count, slopes, positions):
    """4PL curves from 100 to 0. A position of 0 is the lowest dose and 1 the highest, on a log scale."""
    generator = np.random.default_rng(1)
    potency = DOSES[0] * (DOSES[-1] / DOSES[0]) ** generator.uniform(*positions, count)
    return {"A": 100, "B": generator.uniform(*slopes, count), "C": potency, "D": 0}


def intervals(count=10_000):
    kinds = {"clean": ((0.7, 2), (0.25, 0.72)), "partial": ((0.7, 2), (0.88, 1.23)), "steep": ((4, 10), (0.25, 0.72))}
    for name, ranges in kinds.items():
        options = {"quantities": "C", "methods": ("profile", "chi2", "wald"), "replicates": count}
        print(name, hm.simulate("4pl", DOSES, population(count, *ranges), NOISE, **options), sep="\n")


def calibrated(count=4_000, seed=0):
    options = {"methods": ("chi2", "profile", "simulated"), "replicates": count, "seed": seed}
    for name, x, potency in (
        ("six doses that stop at", DOSES[4:], 10),
        ("eight doses that stop short of", DOSES[2:], 30),
    ):
        print(f"4PL, {name} the EC50, sigma estimated")
        print(hm.simulate("4pl", x, {"A": 100, "B": 1, "C": potency, "D": 0}, NOISE, quantities="C", **options))
    print("Emax, three doses far below the EC50, sigma known")
    truth, known = {"Emax": 100, "EC50": 100}, {"fixed": {"E0": 0}, "known_sigma": True}
    print(hm.simulate("emax", [1, 2, 4], truth, 0.2, quantities="EC50", **known, **options))


def activity(count=100_000):
    generator = np.random.default_rng(2)
    uneven = np.repeat([0.1, 0.25, 1, 2, 8, 30], [4, 3, 4, 2, 4, 4])
    cases = {
        "4PL, 10 doses": ("4pl", DOSES, {}),
        "4PL, 10 doses, sigma known": ("4pl", DOSES, {"sigma": NOISE}),
        "4PL, 10 doses, weights 1/y^2": ("4pl", DOSES, {"weights": "1/y^2"}),
        "4PL, 6 uneven doses, 2 to 4 wells": ("4pl", uneven, {}),
        "5PL, 10 doses": ("5pl", DOSES, {}),
        "Emax, 10 doses": ("emax", DOSES, {}),
        "hyperbola, 10 doses": ("hyperbola", DOSES, {}),
    }
    print("per cent of flat curves with p at most 0.05, 0.01 and 0.001, and at most 0.05 by the F distribution")
    for name, (model, x, options) in cases.items():
        fit = hm.fit(model, x, generator.normal(100, NOISE, (count, x.size)), **options)
        p, extra = fit.activity().dose_dependent_p, len(fit.free) - 1
        by_f = f.sf(fit.r2 / extra / ((1 - fit.r2) / fit.df), extra, fit.df)
        rates = [(p <= level).mean() for level in (0.05, 0.01, 0.001)] + [(by_f <= 0.05).mean()] * (not options)
        print(f"{name:36}", *(f"{100 * rate:7.3f}" for rate in rates))


def flags(count=20_000):
    print("per cent of sound curves flagged as patterned, of uneven spread, and with an outlier")
    for wells in (1, 3):
        x = DOSES.repeat(wells)
        y = 100 / (1 + x / 0.1) + np.random.default_rng(3).normal(0, NOISE, (count, x.size))
        found = hm.fit("4pl", x, y).goodness
        raised = found.patterned, found.uneven_spread, found.outliers.any(1)
        print(f"{wells} at each dose", *(f"{100 * own.mean():5.2f}" for own in raised))


if __name__ == "__main__":
    {job.__name__: job for job in (intervals, calibrated, activity, flags)}[sys.argv[1]](*map(int, sys.argv[2:]))
