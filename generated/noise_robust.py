# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""robust: errors that follow Student's t on 4 degrees of freedom.

    variance = 2*scale**2/w
"""

from math import inf
from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import log
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes, scale: Lanes) -> Lanes:
    """Of a response of weight w."""
    return 2*scale**2*(1/w)


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        mu,
        1,
    )


def reported(scale: Lanes) -> Lanes:
    """The parameters as users know them."""
    return (
        scale,
    )


def draw(random: Generator, mu: Lanes, w: Lanes, scale: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    return mu + scale*random.standard_t(4, mu.shape)/w**0.5


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log scale."""
    scale = own[0]
    t1 = (1/scale)**2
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
        residual = -mu + y
        t0 = residual**2
        t2 = w*t1
        t3 = t0*t2
        t4 = t3/4 + 1
        t5 = (1/t4)
        t6 = t2*t5
        t7 = residual*t6
        t8 = t3*t5
        t9 = spread*t1
        out[i] = 5*t7/4
        out[n + i] = -5*t6*(t8 - 2)/8
        out[2*n + i] = -5*t7*(t8 - 4)/8
        out[3*n + i] = 5*count*t2/7
        out[4*n + i] = 0
        sum_0 += -count*(-0.123781439614107) + t9 + 5*log(t4)
        sum_1 += 2*count*log(scale)
        sum_2 += -count + 5*t8/4 + t9
        sum_3 += -t1*(5*residual**4*w**2*t1*t5**2 - 16*spread - 20*w*t0*t5)/8
        sum_4 += 8*count/7
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


LIKELIHOOD = Likelihood(
    name='robust',
    family='scaled',
    parameters=('scale',),
    dimensions=(1,),
    starts=((0.05,),),
    domain=(-inf, inf),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    draw=draw,
    terms=terms,
)
