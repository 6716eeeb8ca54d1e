# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""beta-binomial: successes among trials whose probability varies from group to group.

    variance = mu*(1 - mu)*(cv**2*(w - 1)/(cv**2 + 1) + 1)/w
"""

from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.counting import log_rising, relative_entropy, rising_bend, rising_slope
from halfmax.kernel.elementary import log, maximum, minimum
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes, cv: Lanes) -> Lanes:
    """Of a response of weight w."""
    t0 = cv**2
    return mu*(1 - mu)*(t0*(w - 1)*(1/(t0 + 1)) + 1)*(1/w)


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        mu,
        1,
    )


def reported(cv: Lanes) -> Lanes:
    """The parameters as users know them."""
    t0 = cv**2
    return (
        t0*(1/(t0 + 1)),
    )


def saturated(y: Lanes, w: Lanes) -> Lanes:
    """The log-likelihood of a response whose deviance is 0."""
    t0 = w*y
    return w*relative_entropy(y, 0.5) + w*relative_entropy(1 - y, 0.5) - w*0.6931471805599453 + log_rising(1, w) - log_rising(1, t0) - log_rising(1, w - t0)


def draw(random: Generator, mu: Lanes, w: Lanes, cv: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    mu = minimum(0.9999999999999999, maximum(1e-100, mu))
    return random.binomial(w.astype(int), random.beta(mu/cv**2, (1 - mu)/cv**2))/w


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log cv."""
    cv = own[0]
    t0 = (1/cv)
    t1 = t0**2
    t10 = t0**4
    t13 = t0**3
    t16 = cv**2
    t17 = t16 + 1
    t22 = 4*t13
    t25 = t0**6
    t26 = 12*t10
    t27 = 8*t25
    sum_0 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        count = data[i]
        w = data[n + i]
        y = data[2*n + i]
        mu = minimum(0.9999999999999999, maximum(1e-100, mean[i]))
        t2 = mu*t1
        t3 = w*y
        t4 = rising_slope(t2, t3)
        t5 = 1 - mu
        t6 = t1*t5
        t7 = w - t3
        t8 = rising_slope(t6, t7)
        t9 = t4 - t8
        t11 = rising_bend(t2, t3)
        t12 = rising_bend(t6, t7)
        t14 = 2*count
        t15 = t13*t14*cv
        t18 = (1/(w*t16 + 1))
        t19 = log(t5)
        t20 = rising_slope(t1, w)
        t21 = mu*t4
        t23 = t5*t8
        t24 = count/2
        out[i] = count*t1*t9
        out[n + i] = -count*t10*(t11 + t12)
        out[2*n + i] = t15*(-t1*t12 + t2*t11 + t2*t12 + t9)
        out[3*n + i] = count*w*t17*t18*(1/mu)*(1/t5)
        out[4*n + i] = 0
        sum_0 += t14*(w*t19 + w*relative_entropy(y, mu) + w*relative_entropy(1 - y, t5) - t3*t19 + t3*log(mu) + log_rising(t1, w) - log_rising(t2, t3) - log_rising(t6, t7))
        sum_2 += -t15*(-mu*t8 + t8 - t20 + t21)
        sum_3 += -cv*(-t24*cv*(-mu**2*t11*t27 - t5**2*t12*t27 + 12*t10*t20 - t21*t26 - t23*t26 + 8*t25*rising_bend(t1, w)) - t24*(-t20*t22 + t21*t22 + t22*t23))
        sum_4 += t14*t18**2*cv**4*(w - 1)**2*(1/t17)**2
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


LIKELIHOOD = Likelihood(
    name='beta-binomial',
    family='counts',
    parameters=('rho',),
    dimensions=(0,),
    starts=((0.3,),),
    domain=(0.0, 1.0),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    saturated=saturated,
    draw=draw,
    terms=terms,
)
