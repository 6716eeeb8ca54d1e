# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""4pl: four-parameter logistic.

    y = D + (A - D)/(1 + (x/C)^B)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    return A*t0[1] + D*t0[0]


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
        out[i] = y - A*t0[1] - D*t0[0]


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    for i in range(n):
        x = points[i]
        t0 = log_dose(C) - log_dose(x)
        t1 = logistic_pair(-t0*B)
        t2 = t1[1]
        t3 = t1[0]
        t4 = t2*t3*(A - D)
        out[i] = t2
        out[n + i] = t0*t4
        out[2*n + i] = t4*B*(1/C)
        out[3*n + i] = t3


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = log_dose(C) - log_dose(x)
        t1 = logistic_pair(-t0*B)
        t2 = t1[1]
        t3 = t1[0]
        t4 = t2*t3*(A - D)
        by_A = t2
        by_B = t0*t4
        by_C = t4*B*(1/C)
        by_D = t3
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
        sum_3 += pull_*by_D
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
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
        t0 = log_dose(C) - log_dose(x)
        t1 = logistic_pair(-t0*B)
        t2 = t1[1]
        t3 = t1[0]
        t4 = t2*t3*(A - D)
        by_A = t2
        t5 = weight*by_A
        by_B = t0*t4
        t6 = weight*by_B
        by_C = t4*B*(1/C)
        by_D = t3
        sum_0 += weight*by_A**2
        sum_1 += t5*by_B
        sum_2 += weight*by_B**2
        sum_3 += t5*by_C
        sum_4 += t6*by_C
        sum_5 += weight*by_C**2
        sum_6 += t5*by_D
        sum_7 += t6*by_D
        sum_8 += weight*by_C*by_D
        sum_9 += weight*by_D**2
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
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    t0 = log_dose(C)
    t8 = (1/C)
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
        t3 = logistic_pair(-t2*B)
        t4 = t3[1]
        t5 = t3[0]
        t6 = t5*(A - D)
        t7 = t2*t4
        t9 = t4*B
        t10 = t8*t9
        by_A = t4
        t11 = bend*by_A
        t12 = pull_*t5
        t13 = t7*t12
        t14 = pull_*t6
        t15 = t4*t14
        t16 = t10*t12
        by_B = t6*t7
        t17 = bend*by_B
        t18 = t5*B
        by_C = t6*t10
        by_D = t5
        sum_0 += bend*by_A**2
        sum_1 += t11*by_B - t13
        sum_2 += bend*by_B**2 + t2**2*t15*(t4 - t5)
        sum_3 += t11*by_C - t16
        sum_4 += t8*t15*(t0*t4*B - t0*t18 + t1*t5*B - t1*t9 - 1) + t17*by_C
        sum_5 += bend*by_C**2 + t8**2*t9*t14*(t9 - t18 + 1)
        sum_6 += t11*by_D
        sum_7 += t13 + t17*by_D
        sum_8 += bend*by_C*by_D + t16
        sum_9 += bend*by_D**2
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
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        t0 = logistic_pair(B*from_anchor - C_logit)
        out[i] = t0[1]
        out[n + i] = t0[0]
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[4]
    D = at[5]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        kept_0 = out[n + i]
        kept_1 = out[i]
        t0 = kept_0*kept_1
        t1 = t0*(A - D)
        t2 = B*from_anchor
        t3 = t1*t2
        t4 = t0*t2
        t5 = t1*(-kept_0 + kept_1)
        slopes[i] = -t3
        slopes[n + i] = t1
        sum_0 += pull[i]*(-t4)
        sum_1 += pull[i]*(t0)
        sum_2 += pull[i]*(t4)
        sum_3 += pull[i]*(-t0)
        sum_4 += pull[i]*(-t3*(-t2*kept_0 + t2*kept_1 + 1))
        sum_6 += pull[i]*(t2*t5)
        sum_7 += pull[i]*(-t5)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(C) + log_dose(odds)*(1/B))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    t0 = (1/B)
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*C_logit + t0*log_odds + C_anchor


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    t0 = (1/B)
    sum_4 = 0.0
    sum_6 = 0.0
    for i in range(n):
        log_odds = points[n + i]
        t1 = t0**2*B*(C_logit + log_odds)
        slopes[i] = -t1
        slopes[n + i] = t0
        sum_4 += pull[i]*(t1*(2*t0*B - 1))
        sum_6 += pull[i]*(-t0)
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = 0.0


def combination_0_value(A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return (-A + D)*exp(-B*log_dose(C))


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    t0 = exp(-B*(C_anchor + C_logit*(1/B)))
    for i in range(n):
        out[i] = -t0
        out[n + i] = t0
        out[2*n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    A = at[4]
    D = at[5]
    t0 = exp(-B*(C_anchor + C_logit*(1/B)))
    t1 = t0*(A - D)
    t2 = B*C_anchor
    t3 = t1*t2
    t4 = t0*t2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        slopes[i] = t3
        slopes[n + i] = t1
        sum_0 += pull[i]*(t4)
        sum_1 += pull[i]*(t0)
        sum_2 += pull[i]*(-t4)
        sum_3 += pull[i]*(-t0)
        sum_4 += pull[i]*(-t3*(t2 - 1))
        sum_6 += pull[i]*(-t3)
        sum_7 += pull[i]*(-t0*A + t0*D)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a step."""
    t0 = C - x
    return (
        where(t0 > 0.0, 1.0, 0.0),
        where(-t0 > 0.0, 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line in log x, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a power law."""
    return (
        1,
        exp(B*log_dose(x)),
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a power law, with a jump at x = 0."""
    return (
        1,
        exp(-B*log_dose(x)),
        0,
    )


SPEC = Spec(
    name='4pl',
    formula='D + (A - D)/(1 + (x/C)^B)',
    inputs=('x',),
    description='four-parameter logistic',
    aliases=('4P', 'log-logistic'),
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0), merging=(), tails='exponential'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'B': 0, 'C': 1}),
    ec50='C',
    combinations={
        '(D - A)/C^B': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'A': -1, 'B': 0, 'C': 0, 'D': 1}),
    },
    limits=(
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C)', limit_0),
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_1),
        Limit('C', float('inf'), 'a power law', 'a + b*x^B', limit_2),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^B', limit_3),
    ),
)
