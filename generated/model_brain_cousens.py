# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""brain-cousens: logistic with hormesis.

    y = D + (A - D + G*x)/(1 + (x/C)^B)
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    t1 = t0[1]
    return t1*A + t1*G*x + D*t0[0]


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
        t1 = t0[1]
        out[i] = y - t1*A - t1*G*x - D*t0[0]


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    for i in range(n):
        x = points[i]
        t0 = log_dose(C) - log_dose(x)
        t1 = logistic_pair(-t0*B)
        t2 = t1[1]
        t3 = t1[0]
        t4 = t2*t3*(A - D + G*x)
        out[i] = t2
        out[n + i] = t0*t4
        out[2*n + i] = t4*B*(1/C)
        out[3*n + i] = t3
        out[4*n + i] = t2*x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = log_dose(C) - log_dose(x)
        t1 = logistic_pair(-t0*B)
        t2 = t1[1]
        t3 = t1[0]
        t4 = t2*t3*(A - D + G*x)
        by_A = t2
        by_B = t0*t4
        by_C = t4*B*(1/C)
        by_D = t3
        by_G = t2*x
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
        sum_3 += pull_*by_D
        sum_4 += pull_*by_G
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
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
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = log_dose(C) - log_dose(x)
        t1 = logistic_pair(-t0*B)
        t2 = t1[1]
        t3 = t1[0]
        t4 = t2*t3*(A - D + G*x)
        by_A = t2
        t5 = weight*by_A
        by_B = t0*t4
        t6 = weight*by_B
        by_C = t4*B*(1/C)
        t7 = weight*by_C
        by_D = t3
        by_G = t2*x
        sum_0 += weight*by_A**2
        sum_1 += t5*by_B
        sum_2 += weight*by_B**2
        sum_3 += t5*by_C
        sum_4 += t6*by_C
        sum_5 += weight*by_C**2
        sum_6 += t5*by_D
        sum_7 += t6*by_D
        sum_8 += t7*by_D
        sum_9 += weight*by_D**2
        sum_10 += t5*by_G
        sum_11 += t6*by_G
        sum_12 += t7*by_G
        sum_13 += weight*by_D*by_G
        sum_14 += weight*by_G**2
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
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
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
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t1 = log_dose(x)
        t2 = t0 - t1
        t3 = logistic_pair(-t2*B)
        t4 = t3[1]
        t5 = t3[0]
        t6 = t5*(A - D + G*x)
        t7 = t2*t4
        t9 = t4*B
        t10 = t8*t9
        t11 = t4*x
        by_A = t4
        t12 = bend*by_A
        t13 = pull_*t5
        t14 = t7*t13
        t15 = pull_*t6
        t16 = t4*t15
        t17 = t10*t13
        by_B = t6*t7
        t18 = bend*by_B
        t19 = t5*B
        by_C = t6*t10
        t20 = bend*by_C
        by_D = t5
        by_G = t11
        sum_0 += bend*by_A**2
        sum_1 += t12*by_B - t14
        sum_2 += bend*by_B**2 + t2**2*t16*(t4 - t5)
        sum_3 += t12*by_C - t17
        sum_4 += t8*t16*(t0*t4*B - t0*t19 + t1*t5*B - t1*t9 - 1) + t18*by_C
        sum_5 += bend*by_C**2 + t8**2*t9*t15*(t9 - t19 + 1)
        sum_6 += t12*by_D
        sum_7 += t14 + t18*by_D
        sum_8 += t17 + t20*by_D
        sum_9 += bend*by_D**2
        sum_10 += t12*by_G
        sum_11 += -t2*t11*t13 + t18*by_G
        sum_12 += -pull_*t8*t11*t19 + t20*by_G
        sum_13 += bend*by_D*by_G
        sum_14 += bend*by_G**2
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
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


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
    I_4_0 = at[10]
    I_4_1 = at[11]
    I_4_2 = at[12]
    I_4_3 = at[13]
    I_4_4 = at[14]
    pivot = where(0.99999999999999*I_2_2 > 0.0, I_2_2, inf)
    ratio_0 = I_2_0/pivot
    ratio_1 = I_2_1/pivot
    ratio_3 = I_3_2/pivot
    ratio_4 = I_4_2/pivot
    S1_0_0 = I_0_0 - I_2_0*ratio_0
    S1_1_0 = I_1_0 - I_2_1*ratio_0
    S1_1_1 = I_1_1 - I_2_1*ratio_1
    S1_3_0 = I_3_0 - I_3_2*ratio_0
    S1_3_1 = I_3_1 - I_3_2*ratio_1
    S1_3_3 = -I_3_2*ratio_3 + I_3_3
    S1_4_0 = I_4_0 - I_4_2*ratio_0
    S1_4_1 = I_4_1 - I_4_2*ratio_1
    S1_4_3 = -I_4_2*ratio_3 + I_4_3
    S1_4_4 = -I_4_2*ratio_4 + I_4_4
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_0 = S1_3_0/pivot
    ratio_1 = S1_3_1/pivot
    ratio_4 = S1_4_3/pivot
    S1_0_0 = S1_0_0 - S1_3_0*ratio_0
    S1_1_0 = S1_1_0 - S1_3_1*ratio_0
    S1_1_1 = S1_1_1 - S1_3_1*ratio_1
    S1_4_0 = S1_4_0 - S1_4_3*ratio_0
    S1_4_1 = S1_4_1 - S1_4_3*ratio_1
    S1_4_4 = -S1_4_3*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S1_4_4 > 0.0, S1_4_4, inf)
    ratio_0 = S1_4_0/pivot
    ratio_1 = S1_4_1/pivot
    S1_0_0 = S1_0_0 - S1_4_0*ratio_0
    S1_1_0 = S1_1_0 - S1_4_1*ratio_0
    S1_1_1 = S1_1_1 - S1_4_1*ratio_1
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
    ratio_4 = I_4_0/pivot
    ratio_1 = I_1_0/pivot
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_3_2 = -I_3_0*ratio_2 + I_3_2
    S1_3_3 = -I_3_0*ratio_3 + I_3_3
    S1_3_1 = -I_3_0*ratio_1 + I_3_1
    S1_4_2 = -I_4_0*ratio_2 + I_4_2
    S1_4_3 = -I_4_0*ratio_3 + I_4_3
    S1_4_4 = -I_4_0*ratio_4 + I_4_4
    S1_4_1 = -I_4_0*ratio_1 + I_4_1
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    ratio_3 = S1_3_1/pivot
    ratio_4 = S1_4_1/pivot
    S1_2_2 = -S1_2_1*ratio_2 + S1_2_2
    S1_3_2 = -S1_3_1*ratio_2 + S1_3_2
    S1_3_3 = -S1_3_1*ratio_3 + S1_3_3
    S1_4_2 = -S1_4_1*ratio_2 + S1_4_2
    S1_4_3 = -S1_4_1*ratio_3 + S1_4_3
    S1_4_4 = -S1_4_1*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_2 = S1_3_2/pivot
    ratio_4 = S1_4_3/pivot
    S2_2_2 = S1_2_2 - S1_3_2*ratio_2
    S2_4_2 = S1_4_2 - S1_4_3*ratio_2
    S2_4_4 = -S1_4_3*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_2 = S2_4_2/pivot
    S2_2_2 = S2_2_2 - S2_4_2*ratio_2
    profile_2 = maximum(0, S2_2_2)
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_3 = S1_3_2/pivot
    ratio_4 = S1_4_2/pivot
    S2_3_3 = -S1_3_2*ratio_3 + S1_3_3
    S2_4_3 = -S1_4_2*ratio_3 + S1_4_3
    S2_4_4 = -S1_4_2*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_3 = S2_4_3/pivot
    S3_3_3 = S2_3_3 - S2_4_3*ratio_3
    profile_3 = maximum(0, S3_3_3)
    pivot = where(-1e-14*I_3_3 + S2_3_3 > 0.0, S2_3_3, inf)
    ratio_4 = S2_4_3/pivot
    S3_4_4 = -S2_4_3*ratio_4 + S2_4_4
    profile_4 = maximum(0, S3_4_4)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2
    sums[3] = profile_3
    sums[4] = profile_4


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, G, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    for i in range(n):
        x = points[i]
        from_anchor = points[n + i] - at[3]
        t0 = logistic_pair(B*from_anchor - C_logit)
        t1 = t0[1]
        out[i] = t1
        out[n + i] = t0[0]
        out[2*n + i] = t1*x
        out[3*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[4]
    D = at[5]
    G = at[6]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_8 = 0.0
    sum_9 = 0.0
    for i in range(n):
        x = points[i]
        from_anchor = points[n + i] - at[3]
        kept_0 = out[n + i]
        kept_1 = out[i]
        t0 = kept_0*kept_1
        t1 = t0*(A - D + G*x)
        t2 = B*from_anchor
        t3 = t1*t2
        t4 = t0*t2
        t5 = t0*x
        t6 = t1*(-kept_0 + kept_1)
        slopes[i] = -t3
        slopes[n + i] = t1
        sum_0 += pull[i]*(-t4)
        sum_1 += pull[i]*(t0)
        sum_2 += pull[i]*(t4)
        sum_3 += pull[i]*(-t0)
        sum_4 += pull[i]*(-t2*t5)
        sum_5 += pull[i]*(t5)
        sum_6 += pull[i]*(-t3*(-t2*kept_0 + t2*kept_1 + 1))
        sum_8 += pull[i]*(t2*t6)
        sum_9 += pull[i]*(-t6)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[8] = sum_8
    sums[9] = sum_9


def limit_0(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a step."""
    t0 = C - x
    t1 = where(t0 > 0.0, 1.0, 0.0)
    return (
        t1,
        where(-t0 > 0.0, 1.0, 0.0),
        t1*x,
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line in log x plus a straight line, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        x,
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a power law plus a straight line."""
    return (
        1,
        exp(B*log_dose(x)),
        x,
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a power law, with a jump at x = 0."""
    t0 = log_dose(x)
    return (
        1,
        exp(-t0*B),
        exp(t0*(1 - B)),
        0,
    )


SPEC = Spec(
    name='brain-cousens',
    formula='D + (A - D + G*x)/(1 + (x/C)^B)',
    inputs=('x',),
    description='logistic with hormesis',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose scale'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='low-dose stimulation'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0), merging=(1.0,), tails='exponential'),
    raised=('C',),
    limits=(
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C) + c*x*step(C - x)', limit_0),
        Limit('B', 0.0, 'a straight line in log x plus a straight line, with a jump at x = 0', 'a + b*log(x) + c*x', limit_1),
        Limit('C', float('inf'), 'a power law plus a straight line', 'a + b*x^B + c*x', limit_2),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^B + c*x^(1 - B)', limit_3),
    ),
)
