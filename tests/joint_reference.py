"""A two-stream study under any noise, and its likelihood from SciPy's densities, with none of halfmax's code."""

import numpy as np
from scipy import optimize, stats

TIMES = np.array([0.5, 1, 2, 3, 4, 6, 8, 12])
STREAMS = {"C": "A*exp(-k*time)", "Y": "E0 + Emax*C/(EC50 + C)"}
DECLARED = {"per_subject": ["A"], "positive": ["A", "k", "E0", "Emax", "EC50"], "inputs": ["time"]}
TRIALS = 30


def _beta_binomial(mu, rho):
    return stats.betabinom(TRIALS, mu * (1 / rho - 1), (1 - mu) * (1 / rho - 1))


# For the effect: its distribution from the mean and the noise's parameters, their true values, and its E0 and Emax.
NOISES = {
    "constant": (lambda mu, sd: stats.norm(mu, sd), {"sd": 2.0}, (10, 60)),
    "proportional": (lambda mu, cv: stats.norm(mu, cv * mu), {"cv": 0.1}, (10, 60)),
    "combined": (lambda mu, sd, cv: stats.norm(mu, np.hypot(sd, cv * mu)), {"sd": 1.5, "cv": 0.06}, (10, 60)),
    "lognormal": (lambda mu, log_sd: stats.lognorm(log_sd, scale=mu), {"log_sd": 0.1}, (10, 60)),
    "robust": (lambda mu, scale: stats.t(4, mu, scale), {"scale": 2.0}, (10, 60)),
    "binomial": (lambda mu: stats.binom(TRIALS, mu), {}, (0.15, 0.7)),
    "beta-binomial": (_beta_binomial, {"rho": 0.06}, (0.15, 0.7)),
    "poisson": (stats.poisson, {}, (10, 60)),
    "negative-binomial": (lambda mu, size: stats.nbinom(size, size / (size + mu)), {"size": 15.0}, (10, 60)),
}


class Study:
    """C is log-normal, and Y has this noise. A point is the logarithms of each A, k, E0, Emax, EC50 and the noise."""

    def __init__(self, noise, seed=0, subjects=3, censored=False):
        random, (self.effect, own, plateaus) = np.random.default_rng(seed), NOISES[noise]
        self.noise, self.subjects = {"C": "lognormal", "Y": noise}, subjects
        self.names = [*range(subjects), "k", "E0", "Emax", "EC50", "C", *own]
        self.truth = np.log([*np.geomspace(8, 30, subjects), 0.4, *plateaus, 3, 0.1, *own.values()])
        self.y = np.array([own.rvs(random_state=random) for own in self.distributions(self.truth)], float)
        limits = np.array([[0.3, 17], [np.inf, 60]] if censored else [[-np.inf] * 2, [np.inf] * 2])[..., None, None]
        self.side, self.y = 1 * (self.y > limits[1]) - (self.y < limits[0]), np.clip(self.y, *limits)

    @property
    def table(self):
        stream, subject, time = np.indices(self.y.shape).reshape(3, -1)
        table = {"stream": np.array(["C", "Y"])[stream], "subject": subject, "time": TIMES[time], "y": self.y.ravel()}
        table |= {"cens": -self.side.ravel()} if self.side.any() else {}
        return table | ({"trials": TRIALS * stream} if self.noise["Y"] in ("binomial", "beta-binomial") else {})

    def distributions(self, point):
        size, (k, low, rise, half, log_sd, *own) = np.split(np.exp(point), [self.subjects])
        level = size[:, None] * np.exp(-k * TIMES)
        return stats.lognorm(log_sd, scale=level), self.effect(low + rise * level / (half + level), *own)

    def deviance(self, point):
        total = 0
        with np.errstate(all="ignore"):
            for own, y, side in zip(self.distributions(point), self.y, self.side, strict=True):
                total += (own.logpmf if hasattr(own.dist, "pmf") else own.logpdf)(y)[side == 0].sum()
                total += own.logcdf(y)[side < 0].sum() + own.logsf(y)[side > 0].sum() if side.any() else 0
        return -2 * total if np.isfinite(total) else 1e9

    def slopes(self, point):
        return (
            np.array([self.deviance(point + step) - self.deviance(point - step) for step in 1e-5 * np.eye(point.size)])
            / 2e-5
        )

    def least(self, start, held=None):
        """The least deviance and its point, perhaps with one coordinate held as it starts."""
        free, point = np.array([name != held for name in self.names]), np.array(start)

        def objective(values):
            point[free] = values
            return self.deviance(point)

        found = optimize.minimize(objective, point[free], method="SLSQP", options={"ftol": 1e-10, "maxiter": 500})
        return objective(found.x), point
