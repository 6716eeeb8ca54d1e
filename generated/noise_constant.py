# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""constant: normal errors of one size.

    variance = sd**2/w
"""

from math import inf
from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import hazard, log, log_tail, sqrt
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes, sd: Lanes) -> Lanes:
    """Of a response of weight w."""
    return sd**2*(1/w)


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        mu,
        1,
    )


def reported(sd: Lanes) -> Lanes:
    """The parameters as users know them."""
    return (
        sd,
    )


def draw(random: Generator, mu: Lanes, w: Lanes, sd: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    z = random.standard_normal(mu.shape)
    return mu + sd*z*sqrt((1/w))


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log sd."""
    sd = own[0]
    variance = sd**2
    t0 = (1/variance)
    log_variance = log(variance)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        count = data[i]
        w = data[n + i]
        y = data[2*n + i]
        spread = data[3*n + i]
        mu = mean[i]
        t1 = w*t0
        residual = -mu + y
        t2 = residual*t1
        t3 = residual**2
        t4 = t0*(spread + w*t3)
        out[i] = t2
        out[n + i] = t1
        out[2*n + i] = 2*t2
        out[3*n + i] = t1
        out[4*n + i] = 0
        sum_0 += t4
        sum_1 += count*log_variance
        sum_2 += -count + spread*t0 + t1*t3
        sum_3 += 2*t4
        sum_4 += 2*count
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


def censored_terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """With limits: the deviance, and the score and both informations by mu, log sd."""
    sd = own[0]
    t0 = 1.4142135623730951
    variance = sd**2
    t3 = (1/variance)
    log_variance = log(variance)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        count = data[i]
        w = data[n + i]
        y = data[2*n + i]
        spread = data[3*n + i]
        side = data[4*n + i]
        mu = mean[i]
        residual = -mu + y
        t1 = residual*t0
        t2 = side*t1
        t4 = sqrt(w)*sqrt(t3)/2
        t5 = t2*t4
        t6 = w*t3
        t7 = count*t6
        rate = hazard(t5)
        t8 = t0*rate
        t9 = side**3*t4
        t10 = t8*t9
        t11 = side**4/2
        t12 = t6*t11*rate**2
        t13 = t1*rate
        t14 = sqrt(w)**3*sqrt(t3)**3
        t15 = side**5*t14/2
        t16 = t7 + t12 - t13*t15
        t17 = 2*count
        t18 = t6*t17
        t19 = residual**2
        t20 = t8*t15
        t21 = spread*t3
        t22 = t7*t19 + t21
        t23 = t9*t13
        t24 = -residual**3*t20 + t12*t19
        log_probability = log_tail(t5)
        out[i] = residual*t7 + t10
        out[n + i] = t16
        out[2*n + i] = residual*t12 + residual*t18 + t10 - t19*t20
        out[3*n + i] = t16
        out[4*n + i] = -residual*t11*rate*(t2*t14 - t6*rate)
        sum_0 += -2*side**2*log_probability + t22
        sum_1 += count*log_variance
        sum_2 += -count + t22 + t23
        sum_3 += t18*t19 + 2*t21 + t23 + t24
        sum_4 += t17 + t24
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


LIKELIHOOD = Likelihood(
    name='constant',
    family='normal',
    parameters=('sd',),
    dimensions=(1,),
    starts=((0.05,),),
    domain=(-inf, inf),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    draw=draw,
    terms=terms,
    censored_terms=censored_terms,
)
