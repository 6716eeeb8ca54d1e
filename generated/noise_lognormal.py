# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""lognormal: normal errors in log y, about the logarithm of the curve.

    variance = log_sd**2
"""

from halfmax.kernel.elementary import exp, log
from halfmax.kernel.lanes import Lanes


PARAMETERS = ('log_sd',)
POSITIVE = True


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


def score(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, log_sd: Lanes) -> Lanes:
    """One dose's log-likelihood gradient by mu, log log_sd."""
    t0 = (1/log_sd)**2
    t1 = y - log(mu)
    return (
        t0*t1*w*(1/mu),
        -t0*(-t1**2*w - spread) - count,
    )


def expected_information(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, log_sd: Lanes) -> Lanes:
    """Fisher's information about the same, as a lower triangle."""
    return (
        w*(1/log_sd)**2*(1/mu)**2,
        0,
        2*count,
    )


def observed_information(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, log_sd: Lanes) -> Lanes:
    """Minus the Hessian, as a lower triangle."""
    t0 = (1/log_sd)**2
    t1 = (1/mu)
    t2 = y - log(mu)
    t3 = 2*t0
    return (
        t0*t1**2*w*(t2 + 1),
        t1*t2*t3*w,
        -t3*(-t2**2*w - spread),
    )


def by_mean(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, log_sd: Lanes) -> Lanes:
    """The score and both informations for mu alone."""
    t0 = y - log(mu)
    t1 = (1/mu)
    t2 = w*(1/log_sd)**2
    t3 = t1**2*t2
    return (
        t0*t1*t2,
        t3*(t0 + 1),
        t3,
    )


def by_noise(count: Lanes, w: Lanes, y: Lanes, spread: Lanes, mu: Lanes, log_sd: Lanes) -> Lanes:
    """The score and observed information for the others alone."""
    t0 = (-spread - w*(y - log(mu))**2)*(1/log_sd)**2
    return (
        -t0 - count,
        -2*t0,
    )
