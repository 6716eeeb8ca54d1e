"""Simulated populations, and marginal likelihoods that share no code with halfmax."""

from functools import cache

import numpy as np
from scipy.special import logsumexp

import halfmax as hm

ORAL = "dose*ka/(V*(ka - CL/V))*(exp(-CL/V*time) - exp(-ka*time))"
TYPICAL, OMEGA = {"ka": 1.5, "CL": 2.7, "V": 31.0}, {"ka": 0.5, "CL": 0.3, "V": 0.2}
TIMES, DOSE = np.array([0.25, 0.5, 1, 2, 4, 8, 12, 24]), 320.0


@cache
def oral_model():
    return hm.JointModel({"C": ORAL}, inputs=["dose", "time"], positive=["ka", "CL", "V"], ordered=["CL/V", "ka"])


def oral(time, ka, CL, V):
    return DOSE * ka / (V * ka - CL) * (np.exp(-CL / V * time) - np.exp(-ka * time))


def oral_study(seed, subjects, samples=8, sigma=0.5):
    """Each subject has its own choice of the times."""
    random = np.random.default_rng(seed)
    own = {name: value * random.lognormal(0, OMEGA[name], (subjects, 1)) for name, value in TYPICAL.items()}
    time = np.sort(random.permuted(np.tile(TIMES, (subjects, 1)), axis=1)[:, :samples])
    y = random.normal(oral(time, **own), sigma).ravel()
    return {"subject": np.arange(subjects).repeat(samples), "dose": 0 * y + DOSE, "time": time.ravel(), "y": y}


def grid(effects, count, reach=6.0):
    """The trapezoid rule for a standard normal distribution: (effects, nodes), and the logarithms of the weights."""
    axis = np.linspace(-reach, reach, count)
    z = np.array(np.meshgrid(*[axis] * effects)).reshape(effects, -1)
    weights = -(z**2).sum(0) / 2
    return z, weights - logsumexp(weights)


def marginal(log_density, subject, weights):
    """`log_density` is (points, nodes)."""
    return sum(logsumexp(log_density[subject == s].sum(0) + weights) for s in np.unique(subject))


def linear_marginal(y, subject, mean, slopes, covariance, sigma):
    """For a model that is linear in its effects, by which `slopes` are (points, effects)."""
    total = 0.0
    for own in (subject == s for s in np.unique(subject)):
        spread = slopes[own] @ covariance @ slopes[own].T + sigma**2 * np.eye(own.sum())
        error = y[own] - mean[own]
        total -= (np.linalg.slogdet(2 * np.pi * spread)[1] + error @ np.linalg.solve(spread, error)) / 2
    return total
