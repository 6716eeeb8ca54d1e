"""An independent answer for any model: its formula typed again, a dense random search, and SciPy to finish."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import leastsq
from scipy.special import expit
from scipy.stats import f as f_distribution

import halfmax as hm

LOG_DOSES, EVEN_DOSES = np.geomspace(0.01, 100, 12), np.linspace(0.5, 12, 12)


def falling(x, slope, middle):
    with np.errstate(divide="ignore"):
        return expit(-slope * np.log(x / middle))


def five(x, A, B, log_c, D, G):
    with np.errstate(divide="ignore"):
        exponent = -G * np.logaddexp(0, B * (np.log(x) - log_c))
    return A * np.exp(exponent) - D * np.expm1(exponent)


def five_alternate(x, A, B, C, D, G):
    log_factor = np.log(2) / G + np.log(-np.expm1(-np.log(2) / G))
    return five(x, A, B, np.log(C) - log_factor / B, D, G)


def four(x, A, B, C, D):
    return A * falling(x, B, C) + D * falling(x, -B, C)


@dataclass(frozen=True)
class Case:
    mean: object
    truth: dict
    x: np.ndarray = field(default_factory=lambda: EVEN_DOSES)
    # For each nonlinear parameter: its kind, and the range in which to look.
    search: dict = field(default_factory=dict)
    ordered: tuple = ()


SLOPE, DOSE, SHAPE = ("log", 0.03, 30), ("log", 1e-4, 1e4), ("log", 0.02, 50)
TIME, RATE = ("log", 0.05, 500), ("log", 0.002, 20)
FOUR = {"A": 100, "B": 1.3, "C": 0.8, "D": 10}
CASES = {
    "emax": Case(
        lambda x, E0, Emax, EC50: E0 + Emax * x / (EC50 + x),
        {"E0": 10, "Emax": 90, "EC50": 1.2},
        LOG_DOSES,
        {"EC50": DOSE},
    ),
    "sigmoid-emax": Case(
        lambda x, E0, Emax, EC50, h: E0 + Emax * falling(x, -h, EC50),
        {"E0": 10, "Emax": 90, "EC50": 1.2, "h": 1.4},
        LOG_DOSES,
        {"EC50": DOSE, "h": SLOPE},
    ),
    "4pl": Case(four, FOUR, LOG_DOSES, {"B": SLOPE, "C": DOSE}),
    "5pl": Case(
        lambda x, A, B, C, D, G: five(x, A, B, np.log(C), D, G),
        FOUR | {"G": 0.7},
        LOG_DOSES,
        {"B": SLOPE, "C": DOSE, "G": SHAPE},
    ),
    "5pl-alternate": Case(five_alternate, FOUR | {"G": 0.7}, LOG_DOSES, {"B": SLOPE, "C": DOSE, "G": SHAPE}),
    "brain-cousens": Case(
        lambda x, A, B, C, D, G: four(x, A, B, C, D) + G * x * falling(x, B, C),
        FOUR | {"B": 2.2, "G": 60},
        LOG_DOSES,
        {"B": SLOPE, "C": DOSE},
    ),
    "log-logit": Case(four, FOUR | {"B": 3}, LOG_DOSES, {"B": SLOPE, "C": DOSE}),
    "linear": Case(lambda x, A, B: A + B * x, {"A": 10, "B": 8}),
    "quadratic": Case(lambda x, A, B, C: A + B * x + C * x**2, {"A": 10, "B": 20, "C": -1.2}),
    "cubic": Case(lambda x, A, B, C, D: A + B * x + C * x**2 + D * x**3, {"A": 10, "B": 30, "C": -5, "D": 0.25}),
    "quartic": Case(
        lambda x, A, B, C, D, G: A + B * x + C * x**2 + D * x**3 + G * x**4,
        {"A": 10, "B": 30, "C": -5, "D": 0.2, "G": 0.006},
    ),
    "semi-log": Case(lambda x, A, B: A + B * np.log10(x), {"A": 50, "B": 22}, LOG_DOSES),
    "log-log": Case(lambda x, A, B: A + B * np.log10(x), {"A": 30, "B": 12}, LOG_DOSES),
    "exponential": Case(lambda x, A, B, C: A - B * np.expm1(-x / C), {"A": 10, "B": 90, "C": 3}, search={"C": TIME}),
    "two-parameter-exponential": Case(
        lambda x, A, B: A * np.exp(B * x), {"A": 100, "B": -0.25}, search={"B": ("real", -4, 4)}
    ),
    "bi-exponential": Case(
        lambda x, A, B, C, D: A * np.exp(-B * x) + C * np.exp(-D * x),
        {"A": 120, "B": 1.1, "C": 50, "D": 0.08},
        search={"B": RATE, "D": RATE},
        ordered=("D", "B"),
    ),
    "hyperbola": Case(lambda x, A, B: A * x / (B + x), {"A": 100, "B": 1.2}, LOG_DOSES, {"B": DOSE}),
    "hyperbola-linear": Case(
        lambda x, A, B, C: A * x / (B + x) + C * x, {"A": 70, "B": 0.6, "C": 0.4}, LOG_DOSES, {"B": DOSE}
    ),
    "bi-hyperbola": Case(
        lambda x, A, B, C, D: A * x / (B + x) + C * x / (D + x),
        {"A": 50, "B": 0.06, "C": 60, "D": 12},
        LOG_DOSES,
        {"B": DOSE, "D": DOSE},
        ("B", "D"),
    ),
    "two-site-competition": Case(
        lambda x, A, B, C, D, G: D + (A - D) * (B / (1 + x / C) + (1 - B) / (1 + x / G)),
        {"A": 100, "B": 0.45, "C": 0.06, "D": 5, "G": 12},
        LOG_DOSES,
        {"B": ("logit", 1e-3, 1 - 1e-3), "C": DOSE, "G": DOSE},
        ("C", "G"),
    ),
    "gaussian": Case(
        lambda x, A, B, C: A * np.exp(-((x - B) ** 2) / (2 * C**2)),
        {"A": 100, "B": 6, "C": 1.8},
        search={"B": ("real", -10, 22), "C": ("log", 0.15, 60)},
    ),
}

_TO = {"log": np.log, "real": np.asarray, "logit": lambda p: np.log(p / (1 - p))}
_FROM = {"log": np.exp, "real": np.asarray, "logit": expit}
_SLACK = 6.0  # how far past its range SciPy may take a parameter; further out, rounding would fit the noise


def simulate(case, curves, seed, noise=4.0):
    """In turn: a noisy curve, a partial one whose change lies mostly past the doses, and a flat one."""
    generator = np.random.default_rng(seed)
    y = np.empty((curves, case.x.size))
    for i in range(curves):
        truth = {name: value * generator.uniform(0.8, 1.25) for name, value in case.truth.items()}
        shrink = generator.uniform(0.004, 0.04) if case.x is LOG_DOSES else generator.uniform(0.1, 0.4)
        y[i] = [case.mean(case.x, **truth), case.mean(case.x * shrink, **truth), 50.0][i % 3]
    return y + generator.normal(0, noise, y.shape)


def threshold(sse, points, parameters, level=0.95):
    return sse * (1 + f_distribution.ppf(level, 1, points - parameters) / (points - parameters))


class Referee:
    def __init__(self, case, x, y, fixed=(), weights=1.0, samples=3000, starts=4):
        self.case, self.x, self.y, self.fixed = case, x, y, dict(fixed)
        self.root_weight, self.samples, self.starts = np.sqrt(weights), samples, starts

    def sse_at(self, params):
        return float((((self.y - self.case.mean(self.x, **params)) * self.root_weight) ** 2).sum())

    def _residuals(self, places, names, held):
        """With the linear parameters at their best, for each row of places."""
        case, given = self.case, dict(held)
        for name, place in zip(names, places.T, strict=True):
            kind, *ends = case.search[name]
            low, high = _TO[kind](np.array(ends))
            given[name] = _FROM[kind](np.clip(place, low - _SLACK, high + _SLACK))[:, None]
        if case.ordered:
            small, large = case.ordered
            if small in held:
                given[large] = np.maximum(given[large], given[small] * 1.0001)
            else:
                given[small] = np.minimum(given[small], given[large] / 1.0001)
        linear = dict.fromkeys((name for name in case.truth if name not in given), 0.0)
        blank = np.zeros((len(places), self.x.size))
        left = (self.y - case.mean(self.x, **given, **linear) + blank) * self.root_weight
        nothing = {name: 0.0 for name in given if name not in case.search}
        basis = []
        for name in linear:
            column = (case.mean(self.x, **(given | nothing | linear | {name: 1.0})) + blank) * self.root_weight
            # A formula that takes 1 - f has no digits left in a column this small.
            least = 1e-7 * np.maximum(np.linalg.norm(column, axis=1, keepdims=True), 1e-3)
            for other in basis:
                column = column - (column * other).sum(1, keepdims=True) * other
            length = np.linalg.norm(column, axis=1, keepdims=True)
            basis.append(np.where(length > least, column / length, 0.0))
            left = left - (left * basis[-1]).sum(1, keepdims=True) * basis[-1]
        return np.clip(np.nan_to_num(left, nan=1e100), -1e100, 1e100)

    def least(self, **held):
        """The least sum of squares that can be found with some parameters held."""
        held = self.fixed | held
        names = [name for name in self.case.search if name not in held]
        ends = np.array([_TO[self.case.search[name][0]](np.array(self.case.search[name][1:])) for name in names])
        with np.errstate(all="ignore"):
            if not names:
                return float((self._residuals(np.zeros((1, 0)), names, held) ** 2).sum())
            places = np.random.default_rng(0).uniform(*ends.T, (self.samples // (1, 10)[len(names) == 1], len(names)))
            scores = (self._residuals(places, names, held) ** 2).sum(1)
            best = scores.min()
            for _ in range(self.starts):
                start = places[scores.argmin()]
                scores[(abs(places - start) < 0.15 * np.ptp(ends)).all(1)] = np.inf
                found = leastsq(lambda p: self._residuals(p[None], names, held)[0], start, full_output=True, maxfev=120)
                best = min(best, (found[2]["fvec"] ** 2).sum())
        return float(best)

    def disagreements(self, fit):
        """With one curve's fit: a better optimum, an end that its parameters do not attain, or a value beyond it."""
        found = []
        if not fit.sse <= (least := self.least()) * (1 + 1e-5):
            return [f"sse {fit.sse}, but SciPy finds {least}"]
        level = threshold(fit.sse, self.y.size, len(fit.free))
        for name in fit.free:
            interval = fit.interval(name)
            ends = [(-1, interval.lower, interval.lower_kind), (1, interval.upper, interval.upper_kind)]
            for (side, end, kind), witness in zip(ends, (interval.lower_params, interval.upper_params), strict=True):
                if kind == "unresolved":
                    found.append(f"{name} is unresolved")
                if kind != "crossing":
                    continue
                positive = self.case.search.get(name, ["real"])[0] != "real"
                beyond = end * (1 + 2e-3 * side) if positive else end + 2e-3 * side * (abs(end) + 1e-3)
                if (there := self.least(**{name: beyond})) < level * (1 - 1e-4):
                    found.append(f"{name} ends at {end}, but {beyond} has sse {there} < {level}")
                with np.errstate(all="ignore"):
                    attained = self.sse_at(witness)
                # A 5PL's EC50 can be 2^(1/G) with G near 0, and then no float can stand witness.
                attained = 0 if self.case.mean is five_alternate and witness["C"] == np.inf else attained
                if not attained <= level * 1.002 and not self.least(**{name: 2 * end - beyond}) <= level * 1.002:
                    found.append(f"{name} = {end} is not attained: sse {attained} > {level} at {witness}")
        return found


def fit_case(name, y):
    return hm.fit(name, CASES[name].x, 10**y if name == "log-log" else y)


def disagreements(name, y):
    """By curve, for those that have any."""
    case, fits, found = CASES[name], fit_case(name, y), {}
    for curve, row in enumerate(y):
        fixed = {"A": row[0], "D": row[-1]} if name == "log-logit" else {}
        if faults := Referee(case, case.x, row, fixed).disagreements(fits[curve]):
            found[curve] = faults
    return found
