# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""binomial: successes among independent trials, whose probability is the curve.

    variance = mu*(1 - mu)/w
"""

from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.counting import log_rising, relative_entropy
from halfmax.kernel.elementary import maximum, minimum
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes) -> Lanes:
    """Of a response of weight w."""
    return mu*(1 - mu)*(1/w)


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        mu,
        1,
    )


def reported() -> Lanes:
    """The parameters as users know them."""
    return (
    )


def saturated(y: Lanes, w: Lanes) -> Lanes:
    """The log-likelihood of a response whose deviance is 0."""
    t0 = w*y
    return w*relative_entropy(y, 0.5) + w*relative_entropy(1 - y, 0.5) - w*0.6931471805599453 + log_rising(1, w) - log_rising(1, t0) - log_rising(1, w - t0)


def draw(random: Generator, mu: Lanes, w: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    mu = minimum(0.9999999999999999, maximum(1e-100, mu))
    return random.binomial(w.astype(int), mu)/w


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu."""
    sum_0 = 0.0
    for i in range(n):
        count = data[i]
        w = data[n + i]
        y = data[2*n + i]
        mu = minimum(0.9999999999999999, maximum(1e-100, mean[i]))
        t0 = (1/mu)
        t1 = 1 - mu
        t2 = (1/t1)
        t3 = count*w
        t4 = y - 1
        out[i] = t3*(y*t0 + y*t2 - t2)
        out[n + i] = t3*(y*t0**2 - t2**2*t4)
        out[2*n + i] = t0*t2*t3
        sum_0 += 2*t3*(relative_entropy(y, mu) + relative_entropy(-t4, t1))
    sums[0] = sum_0
    sums[1] = 0.0


LIKELIHOOD = Likelihood(
    name='binomial',
    family='counts',
    parameters=(),
    dimensions=(),
    starts=((),),
    domain=(0.0, 1.0),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    saturated=saturated,
    draw=draw,
    terms=terms,
)
