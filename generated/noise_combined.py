# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""combined: normal errors with a constant and a proportional part.

    variance = (cv**2*mu**2 + sd**2)/w
"""

from math import inf
from numpy.random import Generator
from halfmax.kernel.contract import Likelihood
from halfmax.kernel.elementary import hazard, log, log_tail, sqrt
from halfmax.kernel.lanes import Lanes, Rows


def variance(mu: Lanes, w: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """Of a response of weight w."""
    return (mu**2*cv**2 + sd**2)*(1/w)


def to_scale(mu: Lanes) -> Lanes:
    """The scale of the errors, and its slope."""
    return (
        mu,
        1,
    )


def reported(sd: Lanes, cv: Lanes) -> Lanes:
    """The parameters as users know them."""
    return (
        sd,
        cv,
    )


def draw(random: Generator, mu: Lanes, w: Lanes, sd: Lanes, cv: Lanes) -> Lanes:
    """Responses in the shape of `mu`."""
    z = random.standard_normal(mu.shape)
    return mu + z*sqrt(mu**2*cv**2 + sd**2)*sqrt((1/w))


def terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """The deviance, and the score and both informations by mu, log sd, log cv."""
    sd = own[0]
    cv = own[1]
    t4 = cv**2
    t6 = sd**2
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
        t0 = mu**2
        variance = t0*t4 + t6
        t1 = (1/variance)
        t2 = 2*t1
        t3 = t0*t2
        t5 = t2*t4
        by_mu = mu*t5
        t7 = count*by_mu
        t8 = t7/2
        t9 = w*t1
        t10 = spread*t1
        t11 = t10/2
        residual = -mu + y
        t12 = residual**2
        t13 = t9*t12
        t14 = t13/2
        t15 = count/2
        t16 = by_mu**2
        t17 = t15*t16
        t18 = residual*w*t2
        t19 = spread*t2
        t20 = t19*by_mu
        t21 = w*t12
        t22 = t2*t21
        t23 = t22*by_mu
        by_sd = t2*sd
        t25 = t24*by_sd
        t27 = by_sd*sd
        t28 = -count
        t29 = t10 + t13 + t28
        by_cv = t3*cv
        t30 = t26*by_cv
        t31 = by_sd**2
        by_sd_sd = t2
        t32 = by_sd_sd*sd
        t33 = by_cv**2
        by_cv_cv = t3
        t34 = by_cv_cv*cv
        by_mu_cv = 4*mu*t1*cv
        by_mu_mu = t5
        log_variance = log(variance)
        out[i] = residual*t9 - t8 + t11*by_mu + t14*by_mu
        out[n + i] = t9 + t10*t16 - t11*by_mu_mu + t13*t16 - t14*by_mu_mu + t15*by_mu_mu - t17 + t18*by_mu
        out[2*n + i] = t25*(-t7 + t18 + t20 + t23)
        out[3*n + i] = t26*(count*by_mu_cv - t7*by_cv - t10*by_mu_cv - t13*by_mu_cv + t18*by_cv + t20*by_cv + t23*by_cv)
        out[4*n + i] = t9 + t17
        out[5*n + i] = t8*t27
        out[6*n + i] = t8*by_cv*cv
        sum_0 += t1*(spread + t21)
        sum_1 += count*log_variance
        sum_2 += t25*t29
        sum_3 += t29*t30
        sum_4 += t24*(-count*t31*sd + count*by_sd + count*by_sd_sd*sd + 2*spread*t1*t31*sd + 2*w*t1*t12*t31*sd - t10*t32 - t10*by_sd - t13*t32 - t13*by_sd)
        sum_5 += t27*t30*(t19 + t22 + t28)
        sum_6 += t26*(-count*t33*cv + count*by_cv + count*by_cv_cv*cv + 2*spread*t1*t33*cv + 2*w*t1*t12*t33*cv - t10*t34 - t10*by_cv - t13*t34 - t13*by_cv)
        sum_7 += t6*t15*t31
        sum_8 += count*t30*by_sd*sd
        sum_9 += t4*t15*t33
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


def censored_terms(n: int, data: Rows, mean: Rows, own: Rows, out: Rows, sums: Rows) -> None:
    """With limits: the deviance, and the score and both informations by mu, log sd, log cv."""
    sd = own[0]
    cv = own[1]
    t5 = cv**2
    t14 = sd**2
    t7 = 1.4142135623730951
    t8 = t7/2
    t29 = t7/4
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
        side = data[4*n + i]
        mu = mean[i]
        t0 = mu**2
        variance = t0*t5 + t14
        t1 = (1/variance)
        t2 = 2*t1
        t3 = t0*t2
        t4 = 4*mu*t1*cv
        t6 = t2*t5
        residual = -mu + y
        t9 = residual*t8
        t10 = sqrt(w)
        t11 = sqrt(t1)
        t12 = t10*t11
        t13 = side*t9*t12
        t15 = count/2
        by_mu = mu*t6
        t16 = t15*by_mu
        t17 = spread*t1
        t18 = t17/2
        t19 = w*t1
        t20 = count*t19
        t21 = residual*t20
        t22 = residual**2
        t23 = t19*t22
        rate = hazard(t13)
        t24 = t8*rate
        t25 = side**3
        t26 = t12*t25
        t27 = t24*t26
        t28 = residual*by_mu
        t30 = t26*rate
        t31 = t29*t30
        by_mu_mu = t6
        t32 = t15*by_mu_mu
        t33 = by_mu**2
        t34 = t15*t33
        t35 = t20*t22
        t36 = residual*t31
        t37 = 3*t7*t30/8
        t38 = residual*t37
        t39 = rate**2
        t40 = side**4
        t41 = t19*t39*t40
        t42 = t41/2
        t43 = side**5*sqrt(w)**3*sqrt(t1)**3
        t44 = t43*rate
        t45 = t33/8
        t46 = t22*t41
        t47 = residual**3*t7*t44
        t48 = -t9*t44 + t20 - t22*t24*t43*by_mu + t28*t42 + t42 + t45*t46 - t45*t47
        by_sd = t2*sd
        t49 = by_sd*sd
        t50 = t16*t49
        t51 = t17*by_mu
        t52 = t35*by_mu
        t53 = t28*t37
        t54 = residual*t41/4
        t55 = t22*t29*t44
        t56 = t46/8
        t57 = t56*by_mu
        t58 = t47/8
        t59 = t58*by_mu
        t60 = t49*t54 - t49*t55 + t49*t57 - t49*t59
        t61 = t15*cv
        by_mu_cv = t4
        t62 = t61*by_mu_cv
        by_cv = t3*cv
        t63 = by_cv*cv
        t64 = t16*t63
        t65 = t54*t63 - t55*t63 + t57*t63 - t59*t63
        t66 = t15*t49
        t67 = t18*t49 + t23*t66 + t36*t49 - t66
        t68 = t61*by_cv
        t69 = t18*t63 + t23*t68 + t36*t63 - t68
        t70 = by_sd**2
        t71 = t14*t15
        t72 = t70*t71
        by_sd_sd = t2
        t73 = t14*by_sd_sd
        t74 = t14*t70
        t75 = t58*t74
        t76 = t49*t68
        t77 = t49*t63
        t78 = t56*t77 - t58*t77
        t79 = by_cv**2
        t80 = t5*t15
        t81 = t79*t80
        by_cv_cv = t3
        t82 = t5*by_cv_cv
        t83 = t5*t79
        t84 = t58*t83
        by_cv_mu = t4
        log_probability = log_tail(t13)
        log_variance = log(variance)
        out[i] = t16*t23 - t16 + t18*by_mu + t21 + t27 + t28*t31
        out[n + i] = count*w*t2*t28 + t17*t33 - t18*by_mu_mu - t23*t32 + t27*by_mu + t32 + t33*t35 + t33*t38 - t34 - t36*by_mu_mu + t48
        out[2*n + i] = t21*t49 + t31*t49 + t49*t51 + t49*t52 + t49*t53 - t50 + t60
        out[3*n + i] = -t18*by_mu_cv*cv + t21*t63 - t23*t62 + t31*t63 - t36*by_cv_mu*cv + t51*t63 + t52*t63 + t53*t63 + t62 - t64 + t65
        out[4*n + i] = t34 + t48
        out[5*n + i] = t50 + t60
        out[6*n + i] = t64 + t65
        sum_0 += -2*side**2*log_probability + t17 + t35
        sum_1 += count*log_variance
        sum_2 += t67
        sum_3 += t69
        sum_4 += count*w*t1*t14*t22*t70 + count*t14*by_sd_sd/2 + 3*residual*t7*t10*t11*t14*t25*t70*rate/8 + spread*t1*t14*t70 + w*t1*t14*t22*t39*t40*t70/8 - t18*t73 - t23*t71*by_sd_sd - t36*t73 - t67 - t72 - t75
        sum_5 += t17*t77 + t35*t77 + t38*t77 - t76 + t78
        sum_6 += count*w*t1*t5*t22*t79 + count*t5*by_cv_cv/2 + 3*residual*t5*t7*t10*t11*t25*t79*rate/8 + spread*t1*t5*t79 + w*t1*t5*t22*t39*t40*t79/8 - t18*t82 - t23*t80*by_cv_cv - t36*t82 - t69 - t81 - t84
        sum_7 += t56*t74 + t72 - t75
        sum_8 += t76 + t78
        sum_9 += t56*t83 + t81 - t84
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
    family='normal',
    parameters=('sd', 'cv'),
    dimensions=(1, 0),
    starts=((0.005, 0.05), (5e-05, 0.05), (0.05, 5e-05)),
    domain=(-inf, inf),
    variance=variance,
    to_scale=to_scale,
    reported=reported,
    draw=draw,
    terms=terms,
    censored_terms=censored_terms,
)
