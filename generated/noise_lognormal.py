# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""lognormal: normal errors in log y, about the logarithm of the curve.

    variance = log_sd**2
"""

from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import exp, log
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, log_sd: Lanes) -> Lanes:
    """Of a point of weight 1, on the normal scale."""
    return log_sd**2


def draw(error: Lanes, mu: Lanes, log_sd: Lanes) -> Lanes:
    """The response for a standard normal error."""
    return mu*exp(error*log_sd)


def scale(mu: Lanes) -> Lanes:
    """The scale on which errors are normal, and its slope."""
    return (
        log(mu),
        (1/mu),
    )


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


LIKELIHOOD = Likelihood(
    name='lognormal',
    parameters=('log_sd',),
    dimensions=(0,),
    starts=((0.05,),),
    positive=True,
    terms=terms,
    variance=variance,
    scale=scale,
    draw=draw,
)
