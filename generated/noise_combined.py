# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""combined: normal errors with a constant and a proportional part.

    variance = cv**2*mu**2 + sd**2
"""

from halfmax.kernel.elementary import sqrt
from halfmax.kernel.lanes import Lanes


PARAMETERS = ('sd', 'cv')
POSITIVE = False


def variance(mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """Of a point of weight 1, on the normal scale."""
    return cv**2*mu**2 + sd**2


def draw(error: Lanes, mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """The response for a standard normal error."""
    return error*sqrt(cv**2*mu**2 + sd**2) + mu


def scale(mu: Lanes) -> Lanes:
    """The scale on which errors are normal, and its slope."""
    return (
        mu,
        1,
    )


def score(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """One dose's log-likelihood gradient by mu, log sd, log cv."""
    t0 = sd**2
    t1 = cv**2
    t2 = t1*mu**2
    t3 = (1/(t0 + t2))
    t4 = t3*count
    t5 = t1*mu
    t6 = t3**2*(-spread - w*(-mu + y)**2)
    return (
        -t3*w*(2*mu - 2*y)/2 - t4*t5 - t5*t6,
        -t0*t4 - t0*t6,
        -t2*t4 - t2*t6,
    )


def expected_information(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """Fisher's information about the same, as a lower triangle."""
    t0 = sd**2
    t1 = cv**2
    t2 = mu**2
    t3 = t1*t2
    t4 = (1/(t0 + t3))**2
    t5 = 2*count
    t6 = t5*cv**4
    t7 = t4*t5
    t8 = t0*t7
    t9 = t4*t6
    return (
        t4*(t0*w + t2*t6 + t3*w),
        t1*t8*mu,
        t7*sd**4,
        t9*mu**3,
        t3*t8,
        t9*mu**4,
    )


def observed_information(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """Minus the Hessian, as a lower triangle."""
    t0 = sd**2
    t1 = cv**2
    t2 = mu**2
    t3 = t1*t2
    t4 = (1/(t0 + t3))
    t5 = t4**2
    t6 = 2*count
    t7 = t5*t6
    t8 = cv**4
    t9 = t2*t8
    t10 = 2*mu
    t11 = w*(t10 - 2*y)
    t12 = t5*t11
    t13 = t1*t10
    t14 = -spread - w*(-mu + y)**2
    t15 = 4*t4**3*t14
    t16 = t0*t5
    t17 = t0*t15
    t18 = sd**4
    t19 = t8*mu**3
    t20 = t8*mu**4
    return (
        t1*t4*count + t1*t5*t14 + t4*w - t7*t9 - t9*t15 - t12*t13,
        -t1*t17*mu - t11*t16 - t13*t16*count,
        2*t0*t4*count + 2*t0*t5*t14 - t7*t18 - t15*t18,
        2*t1*t4*count*mu + 2*t1*t5*t14*mu - t3*t12 - t7*t19 - t15*t19,
        -t3*t6*t16 - t3*t17,
        2*t1*t2*t4*count + 2*t1*t2*t5*t14 - t7*t20 - t15*t20,
    )


def by_mean(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """The score and both informations for mu alone."""
    t0 = cv**2
    t1 = sd**2
    t2 = mu**2
    t3 = t0*t2
    t4 = (1/(t1 + t3))
    t5 = 2*mu
    t6 = t5 - 2*y
    t7 = -spread - w*(-mu + y)**2
    t8 = t4**2
    t9 = t0*t8
    t10 = t2*cv**4
    t11 = 2*t10*count
    return (
        -t0*t4*count*mu - t4*t6*w/2 - t7*t9*mu,
        t0*t4*count + t0*t7*t8 - 4*t4**3*t7*t10 + t4*w - t5*t6*t9*w - t8*t11,
        t8*(t1*w + t3*w + t11),
    )


def by_noise(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """The score and observed information for the others alone."""
    t0 = sd**2
    t1 = cv**2
    t2 = mu**2
    t3 = t1*t2
    t4 = (1/(t0 + t3))
    t5 = t4*count
    t6 = t4**2
    t7 = -spread - w*(-mu + y)**2
    t8 = t6*t7
    t9 = sd**4
    t10 = 2*t6*count
    t11 = 4*t4**3*t7
    t12 = t0*t3
    t13 = cv**4*mu**4
    return (
        -t0*t5 - t0*t8,
        -t3*t5 - t3*t8,
        2*t0*t4*count + 2*t0*t6*t7 - t9*t10 - t9*t11,
        -t10*t12 - t11*t12,
        2*t1*t2*t4*count + 2*t1*t2*t6*t7 - t10*t13 - t11*t13,
    )
