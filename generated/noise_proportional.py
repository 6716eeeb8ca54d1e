# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""proportional: normal errors whose SD is in proportion to the mean.

    variance = cv**2*mu**2
"""

from halfmax.kernel.lanes import Lanes


PARAMETERS = ('cv',)
POSITIVE = True


def variance(mu: Lanes, cv: Lanes) -> Lanes:
    """Of a point of weight 1, on the normal scale."""
    return cv**2*mu**2


def draw(error: Lanes, mu: Lanes, cv: Lanes) -> Lanes:
    """The response for a standard normal error."""
    return cv*error*abs(mu) + mu


def scale(mu: Lanes) -> Lanes:
    """The scale on which errors are normal, and its slope."""
    return (
        mu,
        1,
    )


def score(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, cv: Lanes) -> Lanes:
    """One dose's log-likelihood gradient by mu, log cv."""
    t0 = (1/mu)
    t1 = (1/cv)**2
    t2 = t0**2
    t3 = t1*(-spread - w*(-mu + y)**2)
    return (
        -t0**3*t3 - t0*count - t1*t2*w*(2*mu - 2*y)/2,
        -t2*t3 - count,
    )


def expected_information(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, cv: Lanes) -> Lanes:
    """Fisher's information about the same, as a lower triangle."""
    t0 = (1/mu)
    t1 = 2*count
    return (
        t0**2*(t1*cv**2 + w)*(1/cv)**2,
        t0*t1,
        t1,
    )


def observed_information(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, cv: Lanes) -> Lanes:
    """Minus the Hessian, as a lower triangle."""
    t0 = (1/mu)
    t1 = t0**2
    t2 = (1/cv)**2
    t3 = 2*mu - 2*y
    t4 = 2*t0**3
    t5 = -spread - w*(-mu + y)**2
    t6 = t2*t5
    t7 = t1*t2
    return (
        -3*t0**4*t6 + t1*t2*w - t1*count - t2*t3*t4*w,
        -t3*t7*w - t4*t6,
        -2*t5*t7,
    )


def by_mean(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, cv: Lanes) -> Lanes:
    """The score and both informations for mu alone."""
    t0 = (1/mu)
    t1 = 2*mu - 2*y
    t2 = t0**2
    t3 = (1/cv)**2
    t4 = t2*t3
    t5 = t0**3
    t6 = t3*(-spread - w*(-mu + y)**2)
    return (
        -t0*count - t1*t4*w/2 - t5*t6,
        -3*t0**4*t6 - 2*t1*t3*t5*w + t2*t3*w - t2*count,
        t4*(2*count*cv**2 + w),
    )


def by_noise(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, cv: Lanes) -> Lanes:
    """The score and observed information for the others alone."""
    t0 = (-spread - w*(-mu + y)**2)*(1/cv)**2*(1/mu)**2
    return (
        -t0 - count,
        -2*t0,
    )
