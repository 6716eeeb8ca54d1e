"""Noise models, diagnostics and studies beside SciPy: python tests/benchmarks/assessment.py speed|digits|screen

SciPy starts from the true values, and searches locally. Times are processor times on one thread.
"""

import sys
import time
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats
from scipy.optimize import curve_fit

import halfmax as hm

sys.path.insert(0, str(Path(__file__).parent.parent))
from noise_reference import NOISES, draw, likelihood_fit, logistic

X = np.repeat(10 / 3.0 ** np.arange(8)[::-1], 3)
TRUTH = {"A": 100, "B": 1.2, "C": 0.2, "D": 5}
SPREADS = {"1/y": np.sqrt, "1/y^2": np.abs, "1/SD^2": lambda y: y.reshape(-1, 3).std(1, ddof=1).repeat(3)}
fit = partial(hm.fit, "4pl", X, threads=1)


def curves(noise, count, **truth):
    return draw(noise, np.tile(logistic(X, **TRUTH | truth), (count, 1)), np.random.default_rng(0)).clip(0.1)


def five(x, A, B, C, D, G):
    return D + (A - D) / (1 + (x / C) ** B) ** G


def by_scipy(y, sd=None, curve=logistic, more=(), **tolerances):
    with suppress(RuntimeError):
        return curve_fit(curve, X, y, [*TRUTH.values(), *more], sd, **tolerances)[0]
    return np.array([*TRUTH.values(), *more])


def f_test(small, large, extra, df):
    return stats.f.sf((small / large - 1) * df / extra, extra, df)


def scipy_goodness(y):
    sse = np.sum((y - logistic(X, *by_scipy(y))) ** 2)
    return f_test(sse, 3 * y.reshape(-1, 3).var(1).sum(), 4, 16)


def scipy_comparison(y):
    small, large = y - logistic(X, *by_scipy(y)), y - five(X, *by_scipy(y, curve=five, more=[1]))
    return f_test(small @ small, large @ large, 1, 19)


def scipy_activity(y):
    return f_test(y.size * y.var(), np.sum((y - logistic(X, *by_scipy(y))) ** 2), 3, 20)


def scipy_profile_point(y):
    """All that a replicate needs to say whether the profile interval covers: the fit, and the fit at the true C."""
    return by_scipy(y), curve_fit(lambda x, A, B, D: logistic(x, A, B, TRUTH["C"], D), X, y, [100, 1.2, 5])


def race(name, ours, theirs, y, replicates=1):
    ours(y[:2])
    start = time.process_time()
    ours(y)
    middle = time.process_time()
    for own in np.resize(y, (100, X.size)):
        theirs(own)
    mine, other = (middle - start) / len(y), (time.process_time() - middle) / 100 * replicates
    print(f"{name:24} {1e6 * mine:9.1f} {1e6 * other:11.0f} {other / mine:6.0f}x")


def speed(count=10_000):
    print("µs a curve: halfmax, a SciPy loop, and their ratio")
    y = curves("lognormal", count)
    for rule, spread in SPREADS.items():
        race(rule, partial(fit, weights=rule), lambda y, spread=spread: by_scipy(y, spread(y)), y)
    for noise in NOISES:
        theirs = partial(likelihood_fit, noise, logistic, X, starts=[TRUTH], polish=False)
        race(noise, partial(fit, noise=noise), theirs, curves(noise, count))
    y = logistic(X, **TRUTH) + np.random.default_rng(0).normal(0, 4, (count, X.size))
    race("goodness", lambda y: fit(y).goodness, scipy_goodness, y)
    race("4PL against 5PL", lambda y: hm.compare(fit(y), hm.fit("5pl", X, y, threads=1)), scipy_comparison, y)
    race("activity", lambda y: fit(y).activity(), scipy_activity, curves("combined", count, D=100))
    study = partial(hm.simulate, "4pl", X, TRUTH, 4, quantities="C", threads=1)
    race("coverage study", lambda y: study(replicates=len(y)), scipy_profile_point, y)
    race("simulated cutoff", lambda y: fit(y).interval("C", cutoff="simulated"), scipy_profile_point, y[:50], 4 * 999)


def digits(count=100):
    print("the fewest digits to which any parameter of the curve agrees with SciPy's")

    def report(name, found, wanted):
        errors = abs(np.transpose(list(found.params.values())) / wanted - 1)
        print(f"{name:14} {-np.log10(errors.max()):.1f}")

    y = curves("lognormal", count)
    for rule, spread in SPREADS.items():
        report(rule, fit(y, weights=rule), [by_scipy(own, spread(own), ftol=1e-15, xtol=1e-15) for own in y])
    for noise in NOISES:
        y = curves(noise, count)
        wanted = (likelihood_fit(noise, logistic, X, own, [TRUTH])[0] for own in y)
        report(noise, fit(y, noise=noise), [[own[name] for name in TRUTH] for own in wanted])


def screen(step=12, checked=40):
    """Combined noise on every `step`th ToxCast curve. SciPy has 16 starts on each of the first few."""
    own = pl.read_csv(Path(__file__).parents[2] / "examples" / "toxcast.csv").partition_by("curve")[::step]
    x, y = np.full((2, len(own), max(map(len, own))), np.nan)
    for i, curve in enumerate(own):
        x[i, : len(curve)], y[i, : len(curve)] = curve["dose"], curve["response"]
    for noise in ("constant", "combined"):
        hm.fit("4pl", x[0], y[0], noise=noise).to_frame()
        start = time.process_time()
        found = hm.fit("4pl", x, y, noise=noise, threads=1)
        unresolved = np.isnan(found.to_frame().select("^[A-D]_(lower|upper)$").to_numpy()).sum()
        seconds, failed = time.process_time() - start, (found.status == "failed").sum()
        print(f"{noise}: {len(own)} curves in {seconds:.1f} s; {failed} failed, and {unresolved} ends unresolved")
    lead = []
    for curve, loglik in zip(own[:checked], found.loglik, strict=False):
        dose, response = curve["dose"].to_numpy(), curve["response"].to_numpy()
        levels = {"A": response[dose == dose.min()].mean(), "D": response[dose == dose.max()].mean()}
        starts = [levels | {"B": B, "C": C} for B in (1, 5) for C in np.geomspace(dose.min(), dose.max(), 4)]
        lead.append(loglik - likelihood_fit("combined", logistic, dose, response, starts, polish=False)[1])
    above, below = np.greater(lead, 1e-3).sum(), np.less(lead, -1e-3).sum()
    print(f"of {len(lead)} log-likelihoods, {above} are above SciPy's and {below} below, by at most {-min(lead):.2g}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"speed": speed, "digits": digits, "screen": screen}[sys.argv[1]](*map(int, sys.argv[2:]))
