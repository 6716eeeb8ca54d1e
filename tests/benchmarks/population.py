"""Population fits: python tests/benchmarks/population.py speed | scaling | coverage [STUDIES] [FIRST SEED]

`speed` needs R with nlme, which is given a good start. Times are on one thread, with the standard errors.
"""

import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl

import halfmax as hm

sys.path.insert(0, str(Path(__file__).parent.parent))
from populations import OMEGA, TYPICAL, oral_model, oral_study

NLME = """
library(nlme)
study <- read.csv(file("stdin"))
oral <- deriv(~ dose*exp(la)/(exp(lv + la) - exp(lc))*(exp(-exp(lc - lv)*time) - exp(-exp(la)*time)),
               c("la", "lc", "lv"), function(dose, time, la, lc, lv) NULL)
fit <- function() nlme(y ~ oral(dose, time, la, lc, lv), study, fixed = la + lc + lv ~ 1, groups = ~subject,
                       random = pdDiag(la + lc + lv ~ 1), start = log(c(la = 1, lc = 2, lv = 25)))
cat(tryCatch(min(replicate(3, system.time(fit())[["elapsed"]])), error = function(e) "nan"))
"""


def fitted(study):
    fit = hm.fit_population(oral_model(), study, list(OMEGA), threads=1)
    assert fit.se
    return fit


def seconds(study, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        fitted(study)
        times.append(time.perf_counter() - began)
    return min(times)


def speed():
    for subjects, samples in ((30, 8), (100, 8), (1000, 8), (100, 3), (1000, 3), (1000, 2)):
        study = oral_study(1, subjects, samples)
        table = pl.DataFrame(study).write_csv()
        peer = float(subprocess.run(["Rscript", "-e", NLME], input=table, capture_output=True, text=True).stdout)
        ours = seconds(study)
        print(f"{subjects:,} x {samples}: halfmax {ours:.3f} s, nlme {peer:.3f} s, {peer / ours:.1f}x", flush=True)


def scaling():
    for samples in (8, 2):
        figures = []
        for subjects in (10_000, 100_000):
            study = oral_study(1, subjects, samples)
            tracemalloc.start()
            fitted(study)
            memory = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            figures.append((seconds(study, 2), memory / 1e6))
        (short, small), (long, large) = figures
        print(f"{samples} samples: {short:.2f} s to {long:.1f} s, {long / short:.1f}x; {small:.0f} to {large:.0f} MB")


def coverage(studies=1000, first=0):
    truth = TYPICAL | {"omega[CL]": OMEGA["CL"]}
    for subjects, samples in ((30, 8), (30, 2), (300, 8), (300, 2)):
        covered = []
        for seed in range(first, first + studies):
            fit = fitted(oral_study(seed, subjects, samples))
            covered.append([(own := fit.interval(name)).lower <= value <= own.upper for name, value in truth.items()])
        shares = ", ".join(f"{name} {share:.1%}" for name, share in zip(truth, np.mean(covered, 0), strict=True))
        print(f"{subjects} x {samples}: {shares}", flush=True)


if __name__ == "__main__":
    {"speed": speed, "scaling": scaling, "coverage": coverage}[sys.argv[1]](*map(int, sys.argv[2:]))
