"""The likelihoods. `halfmax generate` derives each one's score and information, and writes its module."""

import sympy as sp
from sympy.codegen.cfunctions import log1p

from halfmax.derive.calculus import MEAN, RESPONSE
from halfmax.derive.functions import LogRising
from halfmax.derive.noise import (
    BINOMIAL,
    ERROR,
    LOG_CHOICES,
    POISSON,
    SUCCESSES,
    TRIALS,
    Counts,
    Noise,
    Normal,
    Scaled,
    log_factorial,
)

SD, CV, LOG_SD, SCALE = sp.symbols("sd cv log_sd scale", positive=True)
_SIZE = 1 / CV**2  # of the gamma or beta distribution from which each count's own mean is drawn
_RHO = CV**2 / (1 + CV**2)  # the correlation between two trials of one group

NOISES: tuple[Noise, ...] = (
    Normal("constant", "normal errors of one size", SD**2, dimensions={SD: 1}, starts=((0.05,),)),
    Normal(
        "proportional",
        "normal errors whose SD is in proportion to the mean",
        (CV * MEAN) ** 2,
        positive=True,
        dimensions={CV: 0},
        starts=((0.05,),),
    ),
    Normal(
        "combined",
        "normal errors with a constant and a proportional part",
        SD**2 + (CV * MEAN) ** 2,
        dimensions={SD: 1, CV: 0},
        # Either part may be all there is, and the likelihood can have a maximum near each extreme.
        starts=((0.005, 0.05), (0.00005, 0.05), (0.05, 0.00005)),
    ),
    Normal(
        "lognormal",
        "normal errors in log y, about the logarithm of the curve",
        LOG_SD**2,
        scale=sp.log(MEAN),
        positive=True,
        dimensions={LOG_SD: 0},
        starts=((0.05,),),
    ),
    Scaled(
        "robust",
        "errors that follow Student's t on 4 degrees of freedom",
        shape=sp.log(sp.Rational(3, 8)) - 5 * sp.log(1 + ERROR**2 / 4) / 2,
        draw="random.standard_t(4, mu.shape)",
        dimensions={SCALE: 1},
        starts=((0.05,),),
    ),
    Counts(
        "binomial",
        "successes among independent trials, whose probability is the curve",
        BINOMIAL,
        variance=MEAN * (1 - MEAN) / TRIALS,
        draw="random.binomial(w.astype(int), mu)/w",
    ),
    Counts(
        "beta-binomial",
        "successes among trials whose probability varies from group to group",
        LOG_CHOICES
        + LogRising(MEAN * _SIZE, SUCCESSES)
        + LogRising((1 - MEAN) * _SIZE, TRIALS - SUCCESSES)
        - LogRising(_SIZE, TRIALS),
        variance=MEAN * (1 - MEAN) * (1 + (TRIALS - 1) * _RHO) / TRIALS,
        draw="random.binomial(w.astype(int), random.beta(mu/cv**2, (1 - mu)/cv**2))/w",
        dimensions={CV: 0},
        starts=((0.3,),),
        reported={"rho": _RHO},
    ),
    Counts("poisson", "counts of independent events", POISSON, variance=MEAN, draw="random.poisson(mu)"),
    Counts(
        "negative-binomial",
        "counts of events whose rate varies from well to well",
        LogRising(_SIZE, RESPONSE)
        - log_factorial(RESPONSE)
        + RESPONSE * (sp.log(MEAN) - sp.log(_SIZE + MEAN))
        - _SIZE * log1p(MEAN / _SIZE),
        variance=MEAN + MEAN**2 / _SIZE,
        draw="random.poisson(random.gamma(1/cv**2, mu*cv**2))",
        dimensions={CV: 0},
        starts=((0.3,),),
        reported={"size": _SIZE},
    ),
)
