"""Each likelihood's agreement with SciPy, its coverage and its speed.

python likelihoods.py agreement|coverage|speed [CURVES [SEED [KIND ...]]]
"""

import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import halfmax as hm

sys.path.insert(0, str(Path(__file__).parent.parent))
from likelihood_referee import KINDS, Referee, experiment, faults

SERIES, SHORT = np.repeat(10 / 3.0 ** np.arange(8), 3), 10 / 2.0 ** np.arange(6)
FALLING, RISING = {"A": 100, "B": 1.2, "C": 0.25, "D": 5}, {"A": 0.05, "B": 1.5, "C": 0.3, "D": 1}
QUANTAL = {"trials": 20, "fixed": {"D": 1}}
STUDIES = {
    "binomial": (SERIES, RISING, QUANTAL),
    "binomial, six groups of 5": (SHORT, {"B": 2, "C": 1.7}, {"trials": 5, "fixed": {"A": 0, "D": 1}}),
    "beta-binomial": (SERIES, RISING | {"rho": 0.1}, QUANTAL | {"noise": "beta-binomial"}),
    "poisson": (SERIES, FALLING, {"noise": "poisson"}),
    "poisson, from a mean of 6": (SERIES, FALLING | {"A": 6, "D": 0}, {"noise": "poisson", "fixed": {"D": 0}}),
    "negative-binomial": (SERIES, FALLING | {"size": 15}, {"noise": "negative-binomial"}),
    "robust": (SERIES, FALLING | {"scale": 4}, {"noise": "robust"}),
    "robust, on normal errors": (SERIES, FALLING, {"noise": "robust", "sigma": 5}),
    "censored constant": (SERIES, FALLING, {"sigma": 5, "limits": (8, None)}),
    "censored proportional": (SERIES, FALLING, {"noise": "proportional", "cv": 0.1, "limits": (None, 98)}),
    "censored lognormal": (SERIES, FALLING, {"noise": "lognormal", "cv": 0.15, "limits": (7.5, None)}),
    "outliers=0.01": (SERIES, FALLING, {"sigma": 5, "outliers": 0.01}),
}


def agreement(curves=300, seed=1, *kinds):
    for kind in kinds or KINDS:
        found = faults(*experiment(kind, int(curves), int(seed)))
        wrong = [case for case in found if case[1]]
        print(f"{kind}: {len(found) - len(wrong)} of {len(found)} agree", *wrong, flush=True)


def coverage(replicates=10_000, seed=1, *kinds):
    for name in kinds or STUDIES:
        x, truth, options = STUDIES[name]
        asked = {"replicates": int(replicates), "seed": int(seed), "quantities": ["C", "B"], "methods": "profile"}
        covered = 100 * hm.simulate("4pl", x, truth, **asked, **options).table["coverage"]
        print(f"{name}: EC50 {covered[0]:.1f}%, slope {covered[1]:.1f}%", flush=True)


def speed(curves=3000, seed=1, *kinds):
    print("µs a curve: the fit, the fit with the EC50's interval, and one SciPy search from the best of 1,500 points")
    for kind in kinds or KINDS:
        x, y, options = experiment(kind, int(curves), int(seed))
        fit = partial(hm.fit, "4pl", x, y, threads=1, **options)
        jobs = lambda fit=fit: fit().se, lambda fit=fit: fit().interval("C")
        ours = [1e6 * min(timeit.repeat(job, number=1, repeat=2)) / len(y) for job in jobs]
        sides = options.get("censored", np.zeros(len(y)))
        searches = [partial(Referee(options["noise"], x, y[i], sides[i]).search, polished=1) for i in range(30)]
        theirs = 1e6 * np.mean([timeit.timeit(search, number=1) for search in searches])
        print(f"{kind}: {ours[0]:.0f}, {ours[1]:.0f}, {theirs:.0f} ({theirs / ours[0]:.0f}x)", flush=True)


if __name__ == "__main__":
    {"agreement": agreement, "coverage": coverage, "speed": speed}[sys.argv[1]](*sys.argv[2:])
