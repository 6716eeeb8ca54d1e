# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""poisson: counts of independent events.

    variance = mu
"""

from math import inf
from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.counting import log_rising, relative_entropy
from halfmax.kernel.elementary import maximum
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes) -> Lanes:
    """Of a response of weight w."""
    return mu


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
    return -y - y*0.6931471805599453 + relative_entropy(y, 0.5) - log_rising(1, y)


def draw(random: Generator, mu: Lanes, w: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    mu = maximum(1e-100, mu)
    return random.poisson(mu)


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu."""
    sum_0 = 0.0
    for i in range(n):
        count = data[i]
        y = data[2*n + i]
        mu = maximum(1e-100, mean[i])
        t0 = (1/mu)
        out[i] = count*(y*t0 - 1)
        out[n + i] = count*y*t0**2
        out[2*n + i] = count*t0
        sum_0 += 2*count*(mu - y + relative_entropy(y, mu))
    sums[0] = sum_0
    sums[1] = 0.0


LIKELIHOOD = Likelihood(
    name='poisson',
    family='counts',
    parameters=(),
    dimensions=(),
    starts=((),),
    domain=(0.0, inf),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    saturated=saturated,
    draw=draw,
    terms=terms,
)
