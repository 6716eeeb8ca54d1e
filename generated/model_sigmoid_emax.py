# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""sigmoid-emax: Hill equation.

    y = E0 + Emax*x^h/(EC50^h + x^h)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The expected response."""
    return E0 + Emax*logistic_pair(h*(-log_dose(EC50) + log_dose(x)))[0]


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    E0 = at[0]
    Emax = at[1]
    EC50 = at[2]
    h = at[3]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - E0 - Emax*logistic_pair(h*(-log_dose(EC50) + log_dose(x)))[0]


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Emax = at[1]
    EC50 = at[2]
    h = at[3]
    for i in range(n):
        x = points[i]
        t0 = log_dose(EC50) - log_dose(x)
        t1 = logistic_pair(-t0*h)
        t2 = t1[0]
        t3 = t2*Emax*t1[1]
        out[i] = 1
        out[n + i] = t2
        out[2*n + i] = -t3*h*(1/EC50)
        out[3*n + i] = -t0*t3


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Emax = at[1]
    EC50 = at[2]
    h = at[3]
    by_E0 = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = log_dose(EC50) - log_dose(x)
        t1 = logistic_pair(-t0*h)
        t2 = t1[0]
        t3 = t2*Emax*t1[1]
        by_Emax = t2
        by_EC50 = -t3*h*(1/EC50)
        by_h = -t0*t3
        sum_0 += pull_*by_E0
        sum_1 += pull_*by_Emax
        sum_2 += pull_*by_EC50
        sum_3 += pull_*by_h
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Emax = at[1]
    EC50 = at[2]
    h = at[3]
    by_E0 = 1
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
        x = points[i]
        weight = points[n + i]
        t0 = log_dose(EC50) - log_dose(x)
        t1 = logistic_pair(-t0*h)
        t2 = t1[0]
        t3 = t2*Emax*t1[1]
        t4 = weight*by_E0
        by_Emax = t2
        t5 = weight*by_Emax
        by_EC50 = -t3*h*(1/EC50)
        by_h = -t0*t3
        sum_0 += weight*by_E0**2
        sum_1 += t4*by_Emax
        sum_2 += weight*by_Emax**2
        sum_3 += t4*by_EC50
        sum_4 += t5*by_EC50
        sum_5 += weight*by_EC50**2
        sum_6 += t4*by_h
        sum_7 += t5*by_h
        sum_8 += weight*by_EC50*by_h
        sum_9 += weight*by_h**2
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


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Emax = at[1]
    EC50 = at[2]
    h = at[3]
    t0 = log_dose(EC50)
    t6 = (1/EC50)
    by_E0 = 1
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
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t1 = log_dose(x)
        t2 = t0 - t1
        t3 = logistic_pair(-t2*h)
        t4 = t3[0]
        t5 = t4*Emax
        t7 = t3[1]
        t8 = t7*h
        t9 = t6*t8
        t10 = t2*t7
        t11 = bend*by_E0
        by_Emax = t4
        t12 = bend*by_Emax
        t13 = pull_*t4
        t14 = t4*h
        t15 = pull_*t5
        t16 = t7*t15
        by_EC50 = -t5*t9
        by_h = -t5*t10
        sum_0 += bend*by_E0**2
        sum_1 += t11*by_Emax
        sum_2 += bend*by_Emax**2
        sum_3 += t11*by_EC50
        sum_4 += t9*t13 + t12*by_EC50
        sum_5 += bend*by_EC50**2 - t6**2*t8*t15*(t8 - t14 + 1)
        sum_6 += t11*by_h
        sum_7 += t10*t13 + t12*by_h
        sum_8 += bend*by_EC50*by_h - t6*t16*(t0*t7*h - t0*t14 + t1*t4*h - t1*t8 - 1)
        sum_9 += bend*by_h**2 - t2**2*t16*(-t4 + t7)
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


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    I_2_0 = at[3]
    I_2_1 = at[4]
    I_2_2 = at[5]
    I_3_0 = at[6]
    I_3_1 = at[7]
    I_3_2 = at[8]
    I_3_3 = at[9]
    pivot = where(0.99999999999999*I_2_2 > 0.0, I_2_2, inf)
    ratio_0 = I_2_0/pivot
    ratio_1 = I_2_1/pivot
    ratio_3 = I_3_2/pivot
    S1_0_0 = I_0_0 - I_2_0*ratio_0
    S1_1_0 = I_1_0 - I_2_1*ratio_0
    S1_1_1 = I_1_1 - I_2_1*ratio_1
    S1_3_0 = I_3_0 - I_3_2*ratio_0
    S1_3_1 = I_3_1 - I_3_2*ratio_1
    S1_3_3 = -I_3_2*ratio_3 + I_3_3
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_0 = S1_3_0/pivot
    ratio_1 = S1_3_1/pivot
    S1_0_0 = S1_0_0 - S1_3_0*ratio_0
    S1_1_0 = S1_1_0 - S1_3_1*ratio_0
    S1_1_1 = S1_1_1 - S1_3_1*ratio_1
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_0 = S1_1_0/pivot
    S2_0_0 = S1_0_0 - S1_1_0*ratio_0
    profile_0 = maximum(0, S2_0_0)
    pivot = where(-1e-14*I_0_0 + S1_0_0 > 0.0, S1_0_0, inf)
    ratio_1 = S1_1_0/pivot
    S2_1_1 = -S1_1_0*ratio_1 + S1_1_1
    profile_1 = maximum(0, S2_1_1)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_2 = I_2_0/pivot
    ratio_3 = I_3_0/pivot
    ratio_1 = I_1_0/pivot
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_3_2 = -I_3_0*ratio_2 + I_3_2
    S1_3_3 = -I_3_0*ratio_3 + I_3_3
    S1_3_1 = -I_3_0*ratio_1 + I_3_1
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    ratio_3 = S1_3_1/pivot
    S1_2_2 = -S1_2_1*ratio_2 + S1_2_2
    S1_3_2 = -S1_3_1*ratio_2 + S1_3_2
    S1_3_3 = -S1_3_1*ratio_3 + S1_3_3
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_2 = S1_3_2/pivot
    S2_2_2 = S1_2_2 - S1_3_2*ratio_2
    profile_2 = maximum(0, S2_2_2)
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_3 = S1_3_2/pivot
    S2_3_3 = -S1_3_2*ratio_3 + S1_3_3
    profile_3 = maximum(0, S2_3_3)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2
    sums[3] = profile_3


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50_logit = at[0]
    h = exp(at[1])
    for i in range(n):
        from_anchor = points[n + i] - at[2]
        out[i] = 1
        out[n + i] = logistic_pair(EC50_logit - from_anchor*h)[1]
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50_logit = at[0]
    h = exp(at[1])
    Emax = at[5]
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[n + i] - at[2]
        kept_0 = out[n + i]
        t0 = from_anchor*h
        t1 = logistic_pair(-t0 + EC50_logit)[0]
        t2 = t1*kept_0
        t3 = t2*Emax
        t4 = t0*t3
        t5 = t3*(t1 - kept_0)
        slopes[i] = -t3
        slopes[n + i] = t4
        sum_2 += pull[i]*(-t2)
        sum_3 += pull[i]*(t0*t2)
        sum_4 += pull[i]*(t5)
        sum_6 += pull[i]*(-t0*t5)
        sum_7 += pull[i]*(t4*(t0*t1 - t0*kept_0 + 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def potency_value(odds: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(EC50) + log_dose(odds)*(1/h))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50_logit = at[0]
    EC50_anchor = at[2]
    h = exp(at[1])
    t0 = (1/h)
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*EC50_logit + t0*log_odds + EC50_anchor


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50_logit = at[0]
    h = exp(at[1])
    t0 = (1/h)
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        log_odds = points[n + i]
        t1 = t0**2*h*(EC50_logit + log_odds)
        slopes[i] = t0
        slopes[n + i] = -t1
        sum_6 += pull[i]*(-t0)
        sum_7 += pull[i]*(t1*(2*t0*h - 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[6] = sum_6
    sums[7] = sum_7


def combination_0_value(E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Its value."""
    return Emax*exp(-h*log_dose(EC50))


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50_logit = at[0]
    EC50_anchor = at[2]
    h = exp(at[1])
    for i in range(n):
        out[i] = 0
        out[n + i] = exp(-h*(EC50_anchor + EC50_logit*(1/h)))
        out[2*n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50_logit = at[0]
    EC50_anchor = at[2]
    h = exp(at[1])
    Emax = at[5]
    t0 = exp(-h*(EC50_anchor + EC50_logit*(1/h)))
    t1 = t0*Emax
    t2 = EC50_anchor*h
    t3 = t1*t2
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        slopes[i] = -t1
        slopes[n + i] = -t3
        sum_2 += pull[i]*(-t0)
        sum_3 += pull[i]*(-t0*t2)
        sum_4 += pull[i]*(t1)
        sum_6 += pull[i]*(t3)
        sum_7 += pull[i]*(t3*(t2 - 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as h → ∞: a step."""
    return (
        1,
        where(-EC50 + x > 0.0, 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as EC50 → ∞: a power law."""
    return (
        1,
        exp(h*log_dose(x)),
        0,
    )


def limit_2(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as EC50 → 0: a power law, with a jump at x = 0."""
    return (
        1,
        exp(-h*log_dose(x)),
        0,
    )


def limit_3(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as h → 0: a straight line in log x, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        0,
    )


SPEC = Spec(
    name='sigmoid-emax',
    formula='E0 + Emax*x^h/(EC50^h + x^h)',
    inputs=('x',),
    description='Hill equation',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='E0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='Emax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest change from E0'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='dose for half of Emax'),
        Parameter(name='h', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='Hill coefficient'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('E0',),
    transition=Transition(location='EC50', steepness='h', power=1, logarithmic=True, reach=(17.0, 40.0), merging=(), tails='exponential'),
    raised=('EC50',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'EC50': 1, 'h': 0}),
    ec50='EC50',
    combinations={
        'Emax/EC50^h': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'Emax': 1, 'EC50': 0, 'h': 0}),
    },
    limits=(
        Limit('h', float('inf'), 'a step', 'a + b*step(x - EC50)', limit_0),
        Limit('EC50', float('inf'), 'a power law', 'a + b*x^h', limit_1),
        Limit('EC50', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^h', limit_2),
        Limit('h', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_3),
    ),
)
