"""Work that takes every path through the compiled code. `test_compiled.py` runs it with NUMBA_BOUNDSCHECK=1."""

import numpy as np
import polars as pl
import pytest

import halfmax as hm
from halfmax.kernel.compiler import entry
from halfmax.kernel.layout import lay_out, scratch
from halfmax.kernel.rows import aligned_rows


@entry
def write(memory, row):
    aligned_rows(memory)[row] = 1.0


def checks_are_on():
    layout = lay_out({"first": 2, "second": 2})
    memory = scratch(layout.end, layout.fences)
    write(memory, layout.first["second"] + 1)
    for row, cause in ((2, "outside its block"), (layout.end + 1, "outside its array"), (-1, "outside its array")):
        with pytest.raises(IndexError, match=cause):
            write(memory, row)


def curves():
    random, x = np.random.default_rng(0), np.repeat([0, *np.geomspace(0.01, 10, 7)], 2)
    y = (5 + 95 / (1 + x / 10 ** random.uniform(-2, 2, (70, 1)))) * random.lognormal(0, 0.1, (70, x.size))
    gaps = np.where(random.random(y.shape) < 0.1, np.nan, y)
    long = np.linspace(0.01, 10, 301)
    for doses, responses, options in (
        (x, y, {}),
        (x, gaps, {"bounds": {"D": (0, 50), "A": (90, None)}}),
        (x * random.lognormal(0, 0.05, (5, x.size)), y[:5], {"weights": "1/y", "fixed": {"A": 100}}),
        (np.geomspace(0.01, 10, x.size) * random.lognormal(0, 0.02, (20, x.size)), y[:20], {}),
        (long, random.normal(50, 1, long.size), {}),
        (x, y, {"weights": np.vstack([np.arange(x.size) + 1, np.ones((69, x.size))])}),
        (x, y[:3] - 50, {"noise": "combined"}),
        (long, random.normal(5 + 95 / (1 + long), 1), {"noise": "combined"}),
        (x, np.rint(gaps[:20] / 8), {"noise": "beta-binomial", "trials": 20}),
        (x, gaps[:3], {"noise": "robust"}),
        (x, y[:3].clip(12), {"noise": "lognormal", "censored": -1 * (y[:3] < 12)}),
        (np.r_[long, long[:40]], random.poisson(5 + 95 / (1 + np.r_[long, long[:40]])), {"noise": "poisson"}),
    ):
        fit = hm.fit("4pl", doses, responses, **options)
        assert np.isfinite(fit.sse).all() and not np.isinf(fit.profile("C", [0.1, 1]).sse).any()
        for found in (*map(fit.interval, ("B", "C", "D", "EC90", "AUC")), fit.invert(40)):
            assert not np.any(found.lower > found.upper)
        assert np.shape(fit.information) == np.shape(fit.observed_information) and fit.independence
    t = np.array([0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24])
    oral = hm.Model("ka/(V*ka - CL)*(exp(-CL/V*x) - exp(-ka*x))", positive=["ka", "V", "CL"], ordered=["CL/V", "ka"])
    for model in ("linear", "bi-exponential", "plateau-then-decay", oral):
        fit = hm.fit(model, t, random.normal(np.exp(-0.2 * t) - np.exp(-t), 0.02, (3, t.size)))
        assert np.isfinite(fit.sse).all() and fit.interval(fit.free[1]).lower.shape == (3,)


def subjects():
    random = np.random.default_rng(0)
    streams = {"C": "A/B", "Y": "Emax*A/(2 + A) + B", "Z": "B"}
    model = hm.JointModel(streams, ["A", "B"], positive=["A", "B", "Emax"], ordered=["B", "2*A"])
    for count in (3, 21, 300):  # lanes of problems, lanes of subjects, and rough passes
        a = random.uniform(2, 10, count).repeat(2)
        y = np.concatenate([a, 10 * a / (2 + a) + 1, 0 * a + 1]) + random.normal(0, 0.2, 6 * count)
        data = {"subject": np.tile(np.arange(count).repeat(2), 3), "stream": np.repeat([*streams], 2 * count), "y": y}
        fit = hm.fit_joint(model, data, sigma={"C": 0.2})
        for found in (fit.interval("Emax"), fit.interval("Emax/(1 + Emax)"), fit.interval("Emax*A", subject=0)):
            assert found.lower < found.estimate < found.upper
    y = random.poisson(np.concatenate([a, 10 * a / (2 + a) + 1, 0 * a + 1]))
    for count in (3, 21):  # a stream's points may be more than the chain rule takes at once
        rows = np.flatnonzero(data["subject"] < count).repeat(9)
        counts = {name: column[rows] for name, column in (data | {"y": y}).items()}
        fit = hm.fit_joint(model, counts, noise={"C": "poisson", "Y": "combined"}, correct_bias=False)
        assert fit.interval("Emax*A", subject=0).lower > 0 and np.isfinite(fit.loglik)


def equations():
    times = np.array([0.5, 1, 2, 4, 7, 11, 16, 23])
    doses = {
        "time": [0, 3],
        "amt": [100, 20],
        "rate": [0, 8],
        "cmt": [1, 2],
        "ii": [12, 5],
        "ss": [1, 0],
        "addl": [1, 2],
    }
    samples = {"time": times, "stream": ["C", "Y"] * 4, "y": [7, 40, 8, 30, 9, 35, 5, 45], "wt": 70 + times // 8}
    data = pl.concat([pl.DataFrame(doses), pl.DataFrame(samples)], how="diagonal_relaxed").sort("time")
    text = "C = A/wt; Y = R; G' = -ka*G; A' = ka*G - k*A; R' = 300*(99/(1 + C/c) - R); R(0) = 99; lag(G) = 0.1/ka"
    fit = hm.fit_joint(hm.JointModel(text, positive=["ka", "k", "c"], inputs=["wt"]), data, sigma={"C": 3, "Y": 9})
    assert fit.interval("Cmax", method="wald").estimate > 0 and np.isfinite(fit.predict(times, "Y")).all()


def populations():
    random, x = np.random.default_rng(0), np.tile(np.linspace(0, 1, 20), 21)
    kept = random.random(x.size) < np.linspace(0.1, 1, x.size)  # some subjects have more points than a run takes
    subject = np.arange(21).repeat(20)
    y = random.normal(random.normal(1, 0.8, 21)[subject] ** 2 + 0.6 * x + x**2, 0.1)
    data = {"subject": subject[kept], "x": x[kept], "y": y[kept]}
    model = hm.JointModel({"y": "a^2 + f*x + b*x^2 + c*x^3 + d*x^4"}, inputs=["x"], fractions=["f"], ordered=["c", "b"])
    for effects in ("a", "f+a", "a, f, b, c, d"):  # two modes, a logit, and sampling
        fit = hm.fit_population(model, data, effects, noise="combined")
        assert fit.interval("omega[a]").upper > fit.omega["a"] and fit.individuals().height > 16


if __name__ == "__main__":
    checks_are_on()
    curves()
    subjects()
    equations()
    populations()
