# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""negative-binomial: counts of events whose rate varies from well to well.

    variance = cv**2*mu**2 + mu
"""

from math import inf
from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.counting import log_rising, relative_entropy, rising_bend, rising_slope
from halfmax.kernel.elementary import log, log1p, maximum
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes, cv: Lanes) -> Lanes:
    """Of a response of weight w."""
    return mu**2*cv**2 + mu


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        mu,
        1,
    )


def reported(cv: Lanes) -> Lanes:
    """The parameters as users know them."""
    return (
        (1/cv)**2,
    )


def saturated(y: Lanes, w: Lanes) -> Lanes:
    """The log-likelihood of a response whose deviance is 0."""
    return -y - y*0.6931471805599453 + relative_entropy(y, 0.5) - log_rising(1, y)


def draw(random: Generator, mu: Lanes, w: Lanes, cv: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    mu = maximum(1e-100, mu)
    return random.poisson(random.gamma(1/cv**2, mu*cv**2))


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log cv."""
    cv = own[0]
    t1 = cv**2
    t4 = (1/cv)
    t5 = t4**2
    t13 = t4**3
    t19 = 3*cv
    t20 = t4**4*t19
    t21 = 2*t4**6*cv
    sum_0 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        count = data[i]
        y = data[2*n + i]
        mu = maximum(1e-100, mean[i])
        t0 = (1/mu)
        t2 = mu*t1
        t3 = (1/(t2 + 1))
        t6 = mu + t5
        t7 = (1/t6)
        t8 = y*t7
        t9 = t7**2
        t10 = y*t9
        t11 = t3**2
        t12 = t11*cv
        t14 = 2*count
        t15 = t14*cv
        t16 = log1p(t2)
        t17 = mu*t3
        t18 = rising_slope(t5, y)
        t22 = mu**2
        out[i] = count*(y*t0 - t3 - t8)
        out[n + i] = count*(y*t0**2 - t1*t11 - t10)
        out[2*n + i] = t15*(-mu*t12 + y*t9*t13)
        out[3*n + i] = count*t0*t3
        out[4*n + i] = 0
        sum_0 += t14*(y*log(t6) - y + t5*t16 + relative_entropy(y, mu) - log_rising(t5, y))
        sum_2 += t4*t15*(y*t5*t7 + t5*t16 - t5*t18 - t17)
        sum_3 += -t15*(-t4*t17 + t5*t17*t19 + t8*t13 - t8*t20 + t10*t21 + 2*t12*t22 + t13*t16 - t13*t18 - t16*t20 + t18*t20 + t21*rising_bend(t5, y))
        sum_4 += t11*t14*t22*cv**4
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


LIKELIHOOD = Likelihood(
    name='negative-binomial',
    family='counts',
    parameters=('size',),
    dimensions=(0,),
    starts=((0.3,),),
    domain=(0.0, inf),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    saturated=saturated,
    draw=draw,
    terms=terms,
)
