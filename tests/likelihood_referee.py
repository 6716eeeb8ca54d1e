"""A search for the 4PL under each likelihood by SciPy alone, from densities written out by hand.

A point is (first, last, log B, log C, the logarithms of the noise's parameters). For counts, `first` and `last` are the
plateaus, which have bounds. Otherwise they are the curve at the lowest and highest dose, which stay finite at a limit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

import halfmax as hm

COUNTS = "binomial", "beta-binomial", "poisson", "negative-binomial"
KINDS = (*COUNTS, "robust", "censored constant", "censored proportional", "censored lognormal", "combined")
TRIALS, LIMITS = 20, (9.0, 108.0)
FIT_TOLERANCE, END_TOLERANCE = 2e-3, 0.03  # in deviance


def log_density(noise, y, mean, own, side=0):
    """Of each response. `own` has the noise's parameters first: an SD, or one over the root of a `size`."""
    if noise in COUNTS:
        mean = np.clip(mean, 1e-200, 1 - 1e-16 if "negative" not in noise and "binomial" in noise else None)
        size = own[0] ** -2 if len(own) else None
        if noise == "poisson":
            return special.xlogy(y, mean) - mean - special.gammaln(y + 1)
        if noise == "negative-binomial":
            ways = -special.betaln(size, y + 1) - np.log(size + y)
            return ways - size * np.log1p(mean / size) + special.xlogy(y, mean / (size + mean))
        ways = np.log(special.comb(TRIALS, y))
        if noise == "binomial":
            return ways + special.xlogy(y, mean) + special.xlog1py(TRIALS - y, -mean)
        a, b = mean * size, (1 - mean) * size
        return ways + special.betaln(y + a, TRIALS - y + b) - special.betaln(a, b)
    if noise == "robust":
        return np.log(3 / 8 / own[0]) - 2.5 * np.log1p(((y - mean) / own[0]) ** 2 / 4)
    if noise in ("proportional", "lognormal"):
        mean = np.maximum(mean, 1e-100)
    sd = {"proportional": own[0] * mean, "combined": np.hypot(own[0], own[-1] * mean)}.get(noise, own[0])
    z, stretch = (np.log(y / mean) / sd, y) if noise == "lognormal" else ((y - mean) / sd, 1)
    return np.where(side == 0, -(z**2) / 2 - np.log(np.sqrt(2 * np.pi) * sd * stretch), special.log_ndtr(-side * z))


def experiment(kind, curves, seed, doses=8, replicates=2):
    """Doses, responses and options, for complete, partial and flat curves in turn."""
    random, noise = np.random.default_rng(seed), kind.split()[-1]
    x, shape = np.repeat(10 / 3.0 ** np.arange(doses)[::-1], replicates), np.arange(curves)[:, None] % 3
    place = np.where(shape == 1, random.uniform(0.9, 1.25, shape.shape), random.uniform(0.25, 0.7, shape.shape))
    slope = np.exp(random.uniform(np.log(0.7), np.log(4), shape.shape))
    effect = special.expit(slope * (np.log(x / x[0]) - place * np.log(x[-1] / x[0]))) * (shape < 2)
    mean, z, options = 100 - 94 * effect, random.standard_normal(effect.shape), {"noise": noise}
    if noise in COUNTS[:2]:
        chance, options["trials"] = 0.06 + 0.9 * effect, TRIALS
        y = random.binomial(TRIALS, chance if noise == "binomial" else random.beta(9 * chance, 9 - 9 * chance))
    elif noise in COUNTS:
        y = random.poisson(mean / 3 if noise == "poisson" else random.gamma(12, mean / 24))
    elif noise == "robust":
        y = mean + 4 * z + 40 * random.standard_normal(z.shape) * (random.random(z.shape) < 0.05)
    elif noise == "combined":  # these start from 0, about which the likelihood has many maxima
        y = 100 * effect + np.hypot(5, 8 * effect) * z
    else:
        y = {"constant": mean + 5 * z, "proportional": mean * (1 + 0.1 * z), "lognormal": mean * np.exp(0.15 * z)}[
            noise
        ]
        y, options["censored"] = y.clip(*LIMITS), 1.0 * (y > LIMITS[1]) - (y < LIMITS[0])
    return x, y, options


@dataclass
class Referee:
    noise: str
    x: np.ndarray
    y: np.ndarray
    side: np.ndarray | int = 0

    def mean(self, points):
        first, last, steepness, place = points.T[:4, :, None]
        z = np.exp(steepness) * (np.log(self.x) - place)
        if self.noise in COUNTS:
            return first * special.expit(-z) + last * special.expit(z)
        # Through the nearer tail's logarithm, so that a transition far from the doses keeps its shape.
        tail = special.log_expit(np.where(z.sum(1, keepdims=True) > 0, -z, z))
        tail = np.exp(tail - tail.max(1, keepdims=True))
        low, high = tail[:, [self.x.argmin()]], tail[:, [self.x.argmax()]]
        return first + (last - first) * (tail - low) / (high - low)

    def deviance(self, points):
        with np.errstate(all="ignore"):
            found = log_density(self.noise, self.y, self.mean(points), np.exp(points.T[4:, :, None]), self.side)
            return np.fmin(-2 * found.sum(1), 1e10)

    @property
    def size(self):
        return 1.0 if self.noise in COUNTS[:2] else np.ptp(self.y) + 1.0

    @property
    def own(self):
        """The logarithms of typical noise parameters."""
        spread = np.log(np.abs(np.diff(self.y)).mean() / 2 + 1e-3)
        known = {
            "binomial": [],
            "poisson": [],
            "robust": [spread],
            "constant": [spread],
            "combined": [spread - 1, -0.5],
        }
        return np.array(known.get(self.noise, [-1.7]))

    def scattered(self, count=1500):
        random, y = np.random.default_rng(0), self.y / (TRIALS if self.noise in COUNTS[:2] else 1)
        steepness, ranked = random.uniform(-1, 3, count), y[self.x.argsort()]
        place = np.log(random.choice(self.x, count)) + random.normal(0, 2, count) * np.exp(-steepness)
        ends = [own[(y.size * random.random(count) ** 3).astype(int)] for own in (ranked, ranked[::-1])]
        ends += random.normal(0, 0.01 * self.size, (2, count))
        return np.column_stack([*ends, steepness, place, self.own + random.normal(0, 0.8, (count, self.own.size))])

    def search(self, held=None, also=(), polished=8):
        """The least deviance that L-BFGS-B reaches from the best of many random points, with log C perhaps held."""
        positive = self.noise in (*COUNTS, "proportional", "lognormal")
        ends = (0 if positive else -np.inf, 1 if self.noise in COUNTS[:2] else np.inf)
        bounds = [ends, ends, (-6, 16), (-60, 60) if held is None else (held, held), *[(-8, 6)] * self.own.size]
        box, unit = np.array(bounds).T, np.array([self.size / 10] * 2 + [1.0] * (2 + self.own.size))
        points = self.scattered().clip(*box)
        # The best in each stretch of the doses, or of the steepness, so that they are not all in one basin.
        groups = np.array_split(points[points[:, 3 if held is None else 2].argsort()], polished)
        starts = [own[self.deviance(own).argmin()] for own in groups] + [np.clip(own, *box) for own in also]

        def with_slope(point):
            step = 1e-6 * np.eye(point.size) * np.minimum(1, np.exp(2 - point[2] * (np.arange(point.size) == 3)))
            trials = (np.vstack([point, point + step, point - step]) * unit).clip(*box)
            values, apart = self.deviance(trials), np.diag(trials[1 : 1 + point.size] - trials[1 + point.size :]) / unit
            return values[0], (values[1 : 1 + point.size] - values[1 + point.size :]) / np.where(apart > 0, apart, 1)

        options = {
            "bounds": (box / unit).T,
            "jac": True,
            "method": "L-BFGS-B",
            "options": {"ftol": 1e-11, "maxiter": 150},
        }
        return min(optimize.minimize(with_slope, start / unit, **options).fun for start in starts)

    def at_best_noise(self, mean):
        """The deviance of a given curve."""

        def deviance(own):
            with np.errstate(all="ignore"):
                return min(1e10, -2 * log_density(self.noise, self.y, mean, np.exp(own), self.side).sum())

        if not self.own.size:
            return deviance(self.own)
        starts = self.own + np.array([[0, 0], [-6, 2], [1, -6]])[:, : self.own.size]
        options = {"method": "Nelder-Mead", "bounds": [(-25 if self.noise == "combined" else -8, 12)] * self.own.size}
        return min(optimize.minimize(deviance, start, **options).fun for start in starts)

    def attained(self, values):
        """The deviance of halfmax's own parameters for an end."""
        with np.errstate(all="ignore"):
            z = values["B"] * (np.log(self.x) - np.log(values["C"]))
            return self.at_best_noise(values["A"] * special.expit(-z) + values["D"] * special.expit(z))


def faults(x, y, options, chosen=slice(None)):
    """For each curve, how halfmax's fit and the ends of its EC50 differ from the referee's."""
    fit = hm.fit("4pl", x, y, **options)
    interval, fitted, found = fit.interval("C"), fit.predict(x), []
    for i in np.arange(len(y))[chosen]:
        side = options["censored"][i] if "censored" in options else 0
        doses, kept = np.broadcast_to(x, y.shape)[i], ~np.isnan(y[i])
        referee = Referee(options["noise"], doses[kept], y[i, kept], side)
        n = np.count_nonzero(kept & (side == 0))
        if n <= 4 or (np.isnan(fit.loglik[i]) and fit.status[i] != "failed"):
            continue  # the noise cannot be estimated, and halfmax says so
        best, own = -2 * fit.loglik[i], []
        cutoff = n * np.log1p(stats.f.ppf(0.95, 1, n - 4) / (n - 4)) if referee.own.size else stats.chi2.ppf(0.95, 1)
        own += ["a better fit"] * (not referee.search() > best - FIT_TOLERANCE)
        own += ["another likelihood"] * (not abs(referee.at_best_noise(fitted[i, kept]) - best) < END_TOLERANCE)
        for name, outward in (("lower", -1), ("upper", 1)):
            end, kind = getattr(interval, name)[i], getattr(interval, f"{name}_kind")[i]
            if kind == "crossing":
                beyond = min(referee.search(np.log(end) + outward * step, polished=4) for step in (2e-3, 1.0))
                own += [f"{name} too narrow"] * (not beyond - best > cutoff - END_TOLERANCE)
                values = {key: column[i] for key, column in getattr(interval, f"{name}_params").items()}
                own += [f"{name} too wide"] * (not referee.attained(values) - best < cutoff + END_TOLERANCE)
            elif kind == "open":
                far = np.log(referee.x).mean() + outward * (np.ptp(np.log(referee.x)) / 2 + 10)
                values = {key: column[0] for key, column in fit[i].profile("C", [np.exp(far)]).params.items()}
                reached = referee.attained(values) - best < cutoff + END_TOLERANCE
                own += [f"{name} not open"] * (not (reached or referee.search(far) - best < cutoff + END_TOLERANCE))
            else:
                own.append(f"{name} {kind}")
        found.append((int(i), own))
    return found
