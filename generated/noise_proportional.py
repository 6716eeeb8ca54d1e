# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""proportional: normal errors whose SD is in proportion to the mean.

    variance = cv**2*mu**2/w
"""

from math import inf
from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import hazard, log, log_tail, maximum, sqrt
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes, cv: Lanes) -> Lanes:
    """Of a response of weight w."""
    return mu**2*cv**2*(1/w)


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        mu,
        1,
    )


def reported(cv: Lanes) -> Lanes:
    """The parameters as users know them."""
    return (
        cv,
    )


def draw(random: Generator, mu: Lanes, w: Lanes, cv: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    z = random.standard_normal(mu.shape)
    return mu + cv*z*sqrt((1/w))*abs(mu)


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log cv."""
    cv = own[0]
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
        t1 = count*t0
        variance = mu**2*cv**2
        t2 = (1/variance)
        t3 = w*t2
        residual = -mu + y
        t4 = residual*t3
        t5 = spread*t0
        t6 = residual**2
        t7 = t3*t6
        t8 = t0**2
        t9 = count*t8
        t10 = spread*t2
        t11 = 3*t8
        t12 = w*t6
        t13 = t2*(spread + t12)
        log_variance = log(variance)
        out[i] = t0*t7 - t1 + t2*t5 + t4
        out[n + i] = 4*t0*t4 + t3 + t7*t11 - t9 + t10*t11
        out[2*n + i] = 2*t2*(residual*w + t0*t12 + t5)
        out[3*n + i] = t3 + 2*t9
        out[4*n + i] = 2*t1
        sum_0 += t13
        sum_1 += count*log_variance
        sum_2 += -count + t7 + t10
        sum_3 += 2*t13
        sum_4 += 2*count
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


def censored_terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """With limits: the deviance, and the score and both informations by mu, log cv."""
    cv = own[0]
    t2 = 1.4142135623730951
    t3 = t2/2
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
        mu = maximum(1e-30*y, mean[i])
        variance = mu**2*cv**2
        t0 = (1/variance)
        t1 = sqrt(w)*sqrt(t0)
        residual = -mu + y
        t4 = residual*t3
        t5 = t1*t4
        t6 = side*t5
        t7 = (1/mu)
        t8 = count*t7
        t9 = spread*t0
        t10 = t7*t9
        t11 = w*t0
        t12 = count*t11
        t13 = residual**2
        t14 = t11*t13
        rate = hazard(t6)
        t15 = t3*rate
        t16 = side**3
        t17 = t1*t16
        t18 = t7*rate
        t19 = t5*t16
        t20 = t15*t17 + t18*t19
        t21 = t7**2
        t22 = count*t21
        t23 = residual*t11
        t24 = t2*t17
        t25 = rate**2
        t26 = side**4
        t27 = t11*t25*t26
        t28 = t27/2
        t29 = t14*t25*t26/2
        t30 = side**5*sqrt(w)**3*sqrt(t0)**3
        t31 = t13*t30
        t32 = residual**3*t15*t30
        t33 = residual*t7*t27 - t2*t18*t31 - t4*t30*rate + t12 + t21*t29 - t21*t32 + t28
        t34 = 2*count
        t35 = 2*t8
        t36 = residual*t28 + t7*t29 - t7*t32 - t15*t31
        t37 = t9 + t12*t13
        t38 = t19*rate
        t39 = t29 - t32
        log_probability = log_tail(t6)
        log_variance = log(variance)
        out[i] = residual*t12 + t8*t14 - t8 + t10 + t20
        out[n + i] = residual*t21*t24*rate + 4*t8*t23 + 3*t9*t21 + 3*t14*t22 + t18*t24 - t22 + t33
        out[2*n + i] = 2*t10 + t14*t35 + t20 + t23*t34 + t36
        out[3*n + i] = 2*t22 + t33
        out[4*n + i] = t35 + t36
        sum_0 += -2*side**2*log_probability + t37
        sum_1 += count*log_variance
        sum_2 += -count + t37 + t38
        sum_3 += 2*t9 + t14*t34 + t38 + t39
        sum_4 += t34 + t39
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


LIKELIHOOD = Likelihood(
    name='proportional',
    family='normal',
    parameters=('cv',),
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
