"""Benchmark doses by SciPy alone: the curve is written with the dose as one of its parameters."""

import numpy as np
from scipy import optimize, special, stats

# For each model, the share of the effect at t = B*log(x/C), and its inverse.
SHAPES = {
    "4pl": (special.expit, special.logit),
    "weibull-1": (lambda t: -np.expm1(-np.exp(np.minimum(t, 50))), lambda p: np.log(-np.log1p(-p))),
    "log-normal": (special.ndtr, special.ndtri),
}
ONE_SIDED = stats.chi2.ppf(0.9, 1)


def share(model, x, dose, at_dose, log_slope):
    """Of the whole effect at each x, on the curve that has the share `at_dose` at `dose`."""
    forward, inverse = SHAPES[model]
    with np.errstate(all="ignore"):
        return np.where(x > 0, forward(inverse(at_dose) + np.exp(log_slope) * np.log(x / dose)), 0)


def least(function, axes, bounds, starts=4):
    """From the best points of a grid. `function` broadcasts over the leading axis of its arguments."""
    grid = np.stack(np.meshgrid(*axes), -1).reshape(-1, len(axes))
    values = function(*grid.T[..., None])
    return min(
        optimize.minimize(
            lambda p: float(function(*p)), start, method="Nelder-Mead", bounds=bounds, options={"fatol": 1e-6}
        ).fun
        for start in grid[np.argsort(values)[:starts]]
    )


def _deviance(dead, n, p):
    p = np.clip(p, 1e-300, 1 - 1e-16)
    return np.nan_to_num(2 * (special.rel_entr(dead, n * p) + special.rel_entr(n - dead, n * (1 - p))).sum(-1), nan=1e9)


def quantal_profile(model, x, dead, n, dose, bmr=0.1, risk="extra", top=1.0):
    """The least deviance of a rising curve with this benchmark dose. With `top` None, the plateau is free."""

    def deviance(natural, log_slope, log_height=0.0):
        change = bmr * (1 - natural if risk == "extra" else 1)
        # The whole effect lies between the change and all that is left.
        effect = change + (1 - natural - change) * np.exp(log_height) if top is None else top - natural
        return _deviance(dead, n, natural + effect * share(model, x, dose, change / effect, log_slope))

    axes, bounds = [np.linspace(0, 0.6, 25), np.linspace(-8, 12, 81)], [(0, 0.99 - bmr), (-14, 25)]
    if top is None:
        axes, bounds = [*axes, [-20, -10, -5, -3, -2, -1.4, -0.9, -0.5, -0.2, 0]], [*bounds, (-30, 0)]
    with np.errstate(all="ignore"):
        return least(deviance, axes, bounds)


def continuous_profile(x, y, dose, bmr, risk, noise="constant"):
    """The greatest log-likelihood of a falling 4PL with this benchmark dose."""

    def minus_loglik(control, log_scale, log_slope, logit):
        scale = np.exp(log_scale)
        sd = scale * (2**0.5 if noise == "robust" else 1)
        in_sds = -control * np.expm1(-bmr * sd) if noise == "lognormal" else bmr * sd
        change, at_dose = {"relative": bmr * control, "absolute": bmr, "sd": in_sds}[risk], special.expit(logit)
        mean = control - change / at_dose * share("4pl", x, dose, at_dose, log_slope)
        z = (np.log(y / mean) if noise == "lognormal" else y - mean) / scale
        if noise == "robust":
            density = np.log(3 / 8) - 2.5 * np.log1p(z**2 / 4)
        else:
            density = -(z**2 + np.log(2 * np.pi)) / 2 - (np.log(y) if noise == "lognormal" else 0)
        return np.nan_to_num((log_scale - density).sum(-1), nan=1e9)

    controls = y[x == 0]
    spread = np.log(controls.std() / (controls.mean() if noise == "lognormal" else 1))
    axes = [[controls.mean()], spread + np.array([-0.5, 0, 0.5, 1]), np.linspace(-2, 2, 17), np.linspace(-6, 2, 33)]
    with np.errstate(all="ignore"):
        return -least(minus_loglik, axes, None)


def quantal_short(model, x, dead, n, bmr=0.1, risk="extra"):
    """The least deviance of a rising curve that levels off short of the benchmark response."""

    def deviance(natural, height, log_dose, log_slope):
        effect = height * bmr * (1 - natural if risk == "extra" else 1)
        return _deviance(dead, n, natural + effect * share(model, x, np.exp(log_dose), 0.5, log_slope))

    axes = [
        np.linspace(0, 0.6, 25),
        [0, 0.5, 1],
        np.linspace(*np.log(x[x > 0][[0, -1]]) + np.array([-1, 1]), 29),
        [-1, 1, 3],
    ]
    return least(deviance, axes, [(0, 0.99 - bmr), (0, 1), (-50, 50), (-14, 25)])
