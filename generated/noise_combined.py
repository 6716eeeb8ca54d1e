# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""combined: normal errors with a constant and a proportional part.

    variance = cv**2*mu**2 + sd**2
"""

from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import log, sqrt
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """Of a point of weight 1, on the normal scale."""
    return mu**2*cv**2 + sd**2


def draw(error: Lanes, mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """The response for a standard normal error."""
    return mu + error*sqrt(mu**2*cv**2 + sd**2)


def scale(mu: Lanes) -> Lanes:
    """The scale on which errors are normal, and its slope."""
    return (
        mu,
        1,
    )


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log sd, log cv."""
    sd = own[0]
    cv = own[1]
    t0 = sd**2
    t2 = cv**2
    t24 = sd/2
    t26 = cv/2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_8 = 0.0
    sum_9 = 0.0
    for i in range(n):
        count = data[i]
        w = data[n + i]
        y = data[2*n + i]
        spread = data[3*n + i]
        mu = mean[i]
        t1 = mu**2
        variance = t0 + t1*t2
        t3 = (1/variance)
        t4 = 2*t3
        t5 = t2*t4
        t6 = t1*t4
        by_mu = mu*t5
        t7 = count*by_mu
        t8 = t7/2
        t9 = w*t3
        t10 = spread*t3
        t11 = t10/2
        residual = -mu + y
        t12 = residual**2
        t13 = t9*t12
        t14 = t13/2
        t15 = count/2
        t16 = by_mu**2
        t17 = t15*t16
        t18 = residual*w*t4
        t19 = spread*t4
        t20 = t19*by_mu
        t21 = w*t12
        t22 = t4*t21
        t23 = t22*by_mu
        by_sd = t4*sd
        t25 = t24*by_sd
        t27 = by_sd*sd
        t28 = -count
        t29 = t10 + t13 + t28
        by_cv = t6*cv
        t30 = t26*by_cv
        t31 = by_sd**2
        by_sd_sd = t4
        t32 = by_sd_sd*sd
        t33 = by_cv**2
        by_cv_cv = t6
        t34 = by_cv_cv*cv
        log_variance = log(variance)
        by_mu_mu = t5
        by_mu_cv = 4*mu*t3*cv
        out[i] = residual*t9 - t8 + t11*by_mu + t14*by_mu
        out[n + i] = t9 + t10*t16 - t11*by_mu_mu + t13*t16 - t14*by_mu_mu + t15*by_mu_mu - t17 + t18*by_mu
        out[2*n + i] = t25*(-t7 + t18 + t20 + t23)
        out[3*n + i] = t26*(count*by_mu_cv - t7*by_cv - t10*by_mu_cv - t13*by_mu_cv + t18*by_cv + t20*by_cv + t23*by_cv)
        out[4*n + i] = t9 + t17
        out[5*n + i] = t8*t27
        out[6*n + i] = t8*by_cv*cv
        sum_0 += t3*(spread + t21)
        sum_1 += count*log_variance
        sum_2 += t25*t29
        sum_3 += t29*t30
        sum_4 += t24*(-count*t31*sd + count*by_sd + count*by_sd_sd*sd + 2*spread*t3*t31*sd + 2*w*t3*t12*t31*sd - t10*t32 - t10*by_sd - t13*t32 - t13*by_sd)
        sum_5 += t27*t30*(t19 + t22 + t28)
        sum_6 += t26*(-count*t33*cv + count*by_cv + count*by_cv_cv*cv + 2*spread*t3*t33*cv + 2*w*t3*t12*t33*cv - t10*t34 - t10*by_cv - t13*t34 - t13*by_cv)
        sum_7 += t0*t15*t31
        sum_8 += count*t30*by_sd*sd
        sum_9 += t2*t15*t33
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[7] = sum_7
    sums[8] = sum_8
    sums[9] = sum_9


LIKELIHOOD = Likelihood(
    name='combined',
    parameters=('sd', 'cv'),
    dimensions=(1, 0),
    starts=((5e-05, 0.05), (0.005, 0.05), (0.05, 5e-05)),
    positive=False,
    terms=terms,
    variance=variance,
    scale=scale,
    draw=draw,
)
