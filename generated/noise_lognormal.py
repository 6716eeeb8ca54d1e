# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""lognormal: normal errors in log y, about the logarithm of the curve.

    variance = log_sd**2*mu**2/w
"""

from math import inf
from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import exp, hazard, log, log_tail, maximum, sqrt
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes, log_sd: Lanes) -> Lanes:
    """Of a response of weight w."""
    return mu**2*log_sd**2*(1/w)


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        log(mu),
        (1/mu),
    )


def reported(log_sd: Lanes) -> Lanes:
    """The parameters as users know them."""
    return (
        log_sd,
    )


def draw(random: Generator, mu: Lanes, w: Lanes, log_sd: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    z = random.standard_normal(mu.shape)
    return mu*exp(log_sd*z*sqrt((1/w)))


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log log_sd."""
    log_sd = own[0]
    variance = log_sd**2
    t1 = (1/variance)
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
        t0 = (1/mu)
        t2 = w*t1
        residual = y - log(mu)
        t3 = residual*t0*t2
        t4 = t0**2*t2
        t5 = residual**2*w
        t6 = t1*(spread + t5)
        out[i] = t3
        out[n + i] = t4*(residual + 1)
        out[2*n + i] = 2*t3
        out[3*n + i] = t4
        out[4*n + i] = 0
        sum_0 += t6
        sum_1 += count*log_variance
        sum_2 += -count + spread*t1 + t1*t5
        sum_3 += 2*t6
        sum_4 += 2*count
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


def censored_terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """With limits: the deviance, and the score and both informations by mu, log log_sd."""
    log_sd = own[0]
    t0 = 1.4142135623730951
    variance = log_sd**2
    t3 = (1/variance)
    t24 = sqrt(t3)**3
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
        mu = maximum(1e-30*exp(y), mean[i])
        residual = y - log(mu)
        t1 = residual*t0
        t2 = side*t1
        t4 = sqrt(w)*sqrt(t3)
        t5 = t4/2
        t6 = t2*t5
        t7 = w*t3
        t8 = count*t7
        t9 = (1/mu)
        t10 = residual*t9
        t11 = side**3
        t12 = t5*t11
        rate = hazard(t6)
        t13 = t0*rate
        t14 = t9*t13
        t15 = t12*t14
        t16 = t9**2
        t17 = t8*t16
        t18 = t16/2
        t19 = side**4
        t20 = t7*t19*rate**2
        t21 = t1*rate
        t22 = side**5
        t23 = sqrt(w)**3
        t25 = t23*t24
        t26 = t22*t25
        t27 = 2*count
        t28 = t7*t27
        t29 = t10/2
        t30 = residual**2
        t31 = t30/2
        t32 = spread*t3
        t33 = t8*t30 + t32
        t34 = t12*t21
        t35 = -residual**3*t13*t26/2 + t20*t31
        log_probability = log_tail(t6)
        out[i] = t8*t10 + t15
        out[n + i] = residual*t17 + t4*t11*t13*t18 + t17 + t18*t20 - t18*t21*t26
        out[2*n + i] = t10*t28 - t14*t26*t31 + t15 + t20*t29
        out[3*n + i] = -t18*(residual*t0*t22*t23*t24*rate - t20 - t28)
        out[4*n + i] = -t19*t29*rate*(t2*t25 - t7*rate)
        sum_0 += -2*side**2*log_probability + t33
        sum_1 += count*log_variance
        sum_2 += -count + t33 + t34
        sum_3 += t28*t30 + 2*t32 + t34 + t35
        sum_4 += t27 + t35
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


LIKELIHOOD = Likelihood(
    name='lognormal',
    family='normal',
    parameters=('log_sd',),
    dimensions=(0,),
    starts=((0.05,),),
    domain=(0.0, inf),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    draw=draw,
    terms=terms,
    censored_terms=censored_terms,
)
