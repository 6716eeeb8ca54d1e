# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""proportional: normal errors whose SD is in proportion to the mean.

    variance = cv**2*mu**2
"""

from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import log
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, cv: Lanes) -> Lanes:
    """Of a point of weight 1, on the normal scale."""
    return mu**2*cv**2


def draw(error: Lanes, mu: Lanes, cv: Lanes) -> Lanes:
    """The response for a standard normal error."""
    return mu + cv*error*abs(mu)


def scale(mu: Lanes) -> Lanes:
    """The scale on which errors are normal, and its slope."""
    return (
        mu,
        1,
    )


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


LIKELIHOOD = Likelihood(
    name='proportional',
    parameters=('cv',),
    dimensions=(0,),
    starts=((0.05,),),
    positive=True,
    terms=terms,
    variance=variance,
    scale=scale,
    draw=draw,
)
