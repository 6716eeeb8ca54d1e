"""Likelihood fits by SciPy alone, from densities written out by hand, to check the noise models against."""

import numpy as np
from scipy import optimize, special

NOISES = {"proportional": ("cv",), "combined": ("sd", "cv"), "lognormal": ("log_sd",)}


def logistic(x, A, B, C, D):
    z = B * (np.log(x) - np.log(C))
    return A * special.expit(-z) + D * special.expit(z)


def log_density(noise, y, mean, sizes, weight=1.0):
    """Summed over the points. -inf where the mean is not allowed."""
    if noise != "combined" and not np.all(mean > 0):
        return -np.inf
    if noise == "lognormal":
        residual, sd, stretch = np.log(y / mean), sizes[0] + 0 * y, np.log(y).sum()
    else:
        residual, sd, stretch = y - mean, np.hypot(sizes[0] * (noise == "combined"), sizes[-1] * mean), 0
    sd = sd / np.sqrt(weight)
    total = -(np.log(2 * np.pi * sd**2) + (residual / sd) ** 2).sum() / 2 - stretch
    return total if np.isfinite(total) else -np.inf


def draw(noise, mean, generator, cv=0.1, sd=1.5):
    errors = generator.standard_normal(np.shape(mean))
    if noise == "lognormal":
        return mean * np.exp(cv * errors)
    return mean + np.hypot(sd * (noise == "combined"), cv * mean) * errors


def maximise(function, starts, polish=True):
    """The highest point that BFGS reaches from any start, refined by Nelder-Mead."""

    def cost(point):
        return min(-function(point), 1e10)

    with np.errstate(all="ignore"):
        best = min((optimize.minimize(cost, start, method="BFGS") for start in starts), key=lambda found: found.fun)
        if polish:
            options = {"xatol": 1e-9, "fatol": 1e-13, "maxfev": 6000, "adaptive": True}
            best = optimize.minimize(cost, best.x, method="Nelder-Mead", options=options)
    return best.x, -best.fun


def likelihood_fit(noise, curve, x, y, starts, positive=("B", "C"), held=None, weight=1.0, polish=True):
    """The parameters of the curve and the noise, by name, and the log-likelihood. `starts` are dicts."""
    held = held or {}
    names = [name for name in starts[0] if name not in held]

    def unpack(point):
        return {name: np.exp(v) if name in positive else v for name, v in zip(names, point, strict=False)} | held

    def function(point):
        return log_density(noise, y, curve(x, **unpack(point)), abs(point[len(names) :]), weight)

    sizes = [[0.02 * np.std(y), 0.1], [0.3 * np.std(y), 0.02]] if noise == "combined" else [[0.15]]
    points = [
        [*(np.log(start[name]) if name in positive else start[name] for name in names), *size]
        for start in starts
        for size in sizes
    ]
    point, loglik = maximise(function, points, polish)
    return unpack(point) | dict(zip(NOISES[noise], abs(point[len(names) :]), strict=True)), loglik
