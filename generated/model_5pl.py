# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""5pl: five-parameter logistic.

    y = D + (A - D)/(1 + (x/C)^B)^G
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, log_dose, logistic_pair, maximum, softplus, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = -G*softplus(B*(-log_dose(C) + log_dose(x)))
    return A*exp(t0) - D*expm1(t0)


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
        t0 = -G*softplus(B*(-log_dose(C) + log_dose(x)))
        out[i] = y - A*exp(t0) + D*expm1(t0)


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
        t1 = -t0*B
        t2 = softplus(t1)
        t3 = -t2*G
        t4 = exp(t3)
        t5 = t4*(A - D)
        t6 = t5*G*logistic_pair(t1)[0]
        out[i] = t4
        out[n + i] = t0*t6
        out[2*n + i] = t6*B*(1/C)
        out[3*n + i] = -expm1(t3)
        out[4*n + i] = -t2*t5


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
        t1 = -t0*B
        t2 = softplus(t1)
        t3 = -t2*G
        t4 = exp(t3)
        t5 = t4*(A - D)
        t6 = t5*G*logistic_pair(t1)[0]
        by_A = t4
        by_B = t0*t6
        by_C = t6*B*(1/C)
        by_D = -expm1(t3)
        by_G = -t2*t5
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
        t1 = -t0*B
        t2 = softplus(t1)
        t3 = -t2*G
        t4 = exp(t3)
        t5 = t4*(A - D)
        t6 = t5*G*logistic_pair(t1)[0]
        by_A = t4
        t7 = weight*by_A
        by_B = t0*t6
        t8 = weight*by_B
        by_C = t6*B*(1/C)
        t9 = weight*by_C
        by_D = -expm1(t3)
        by_G = -t2*t5
        sum_0 += weight*by_A**2
        sum_1 += t7*by_B
        sum_2 += weight*by_B**2
        sum_3 += t7*by_C
        sum_4 += t8*by_C
        sum_5 += weight*by_C**2
        sum_6 += t7*by_D
        sum_7 += t8*by_D
        sum_8 += t9*by_D
        sum_9 += weight*by_D**2
        sum_10 += t7*by_G
        sum_11 += t8*by_G
        sum_12 += t9*by_G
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
    t8 = A - D
    t14 = (1/C)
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
        t3 = -t2*B
        t4 = softplus(t3)
        t5 = t4*G
        t6 = -t5
        t7 = exp(t6)
        t9 = t7*t8
        t10 = logistic_pair(t3)
        t11 = t10[0]
        t12 = t11*G
        t13 = t2*t12
        t15 = t12*B
        t16 = t14*t15
        t17 = t4*t7
        by_A = t7
        t18 = bend*by_A
        t19 = pull_*t7
        t20 = t13*t19
        t21 = t10[1]
        t22 = pull_*t9
        t23 = t12*t22
        t24 = t16*t19
        by_B = t9*t13
        t25 = bend*by_B
        t26 = t21*B
        by_C = t9*t16
        t27 = bend*by_C
        t28 = pull_*t17
        t29 = t11*t22*(t5 - 1)
        by_D = -expm1(t6)
        by_G = -t8*t17
        sum_0 += bend*by_A**2
        sum_1 += t18*by_B - t20
        sum_2 += bend*by_B**2 + t2**2*t23*(-t12 + t21)
        sum_3 += t18*by_C - t24
        sum_4 += t14*t23*(-t0*t15 + t0*t21*B + t1*t11*B*G - t1*t26 - 1) + t25*by_C
        sum_5 += bend*by_C**2 + t14**2*t15*t22*(-t15 + t26 + 1)
        sum_6 += t18*by_D
        sum_7 += t20 + t25*by_D
        sum_8 += t24 + t27*by_D
        sum_9 += bend*by_D**2
        sum_10 += t18*by_G + t28
        sum_11 += t2*t29 + t25*by_G
        sum_12 += t14*t29*B + t27*by_G
        sum_13 += bend*by_D*by_G - t28
        sum_14 += bend*by_G**2 - t4**2*t22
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
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    for i in range(n):
        from_anchor = points[n + i] - at[4]
        t0 = softplus(B*from_anchor - C_logit)
        t1 = -t0*G
        out[i] = exp(t1)
        out[n + i] = -expm1(t1)
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    A = at[6]
    D = at[7]
    t1 = A - D
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_9 = 0.0
    sum_10 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        from_anchor = points[n + i] - at[4]
        kept_0 = out[3*n + i]
        kept_1 = out[i]
        t0 = B*from_anchor
        t2 = logistic_pair(t0 - C_logit)
        t3 = t2[0]
        t4 = t3*G
        t5 = t4*kept_1
        t6 = t1*t5
        t7 = t0*t6
        t8 = G*kept_0
        t9 = t8*kept_1
        t10 = t1*t9
        t11 = t0*t5
        t12 = t2[1]
        t13 = t6*(t4 - t12)
        t14 = t8 - 1
        t15 = t6*t14
        slopes[i] = -t7
        slopes[n + i] = t6
        slopes[2*n + i] = -t10
        sum_0 += pull[i]*(-t11)
        sum_1 += pull[i]*(t5)
        sum_2 += pull[i]*(-t9)
        sum_3 += pull[i]*(t11)
        sum_4 += pull[i]*(-t5)
        sum_5 += pull[i]*(t9)
        sum_6 += pull[i]*(t7*(-t0*t12 + t3*B*G*from_anchor - 1))
        sum_9 += pull[i]*(-t0*t13)
        sum_10 += pull[i]*(t13)
        sum_12 += pull[i]*(t0*t15)
        sum_13 += pull[i]*(-t15)
        sum_14 += pull[i]*(t10*t14)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[9] = sum_9
    sums[10] = sum_10
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Its value."""
    t0 = log_dose(odds + 1)*(1/G)
    return exp((t0 + log_dose(-expm1(-t0)))*(1/B) + log_dose(C))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[4]
    G = exp(at[2])
    t0 = (1/B)
    for i in range(n):
        odds = points[i]
        t1 = log_dose(odds + 1)
        t2 = t1*(1/G)
        t3 = expm1(-t2)
        t4 = log_dose(-t3)
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*C_logit + t0*(t2 + t4) + C_anchor
        out[3*n + i] = t1
        out[4*n + i] = t4
        out[5*n + i] = t3


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    t0 = (1/B)
    t1 = (1/G)
    sum_6 = 0.0
    sum_9 = 0.0
    sum_12 = 0.0
    sum_14 = 0.0
    for i in range(n):
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        t2 = t1*kept_0
        t3 = t0**2*B*(t2 + C_logit + kept_1)
        t4 = t1**2*kept_0
        t5 = (1/kept_2)
        t6 = exp(-t2)
        t7 = finite_or_zero(t4*t6)
        t8 = t0*(-t4 + finite_or_zero(t5*t7))
        t9 = t8*G
        t10 = 2*t1**3*kept_0
        slopes[i] = -t3
        slopes[n + i] = t0
        slopes[2*n + i] = t9
        sum_6 += pull[i]*(t3*(2*t0*B - 1))
        sum_9 += pull[i]*(-t0)
        sum_12 += pull[i]*(-t9)
        sum_14 += pull[i]*(G*(t0*G*(t10 + finite_or_zero(-t5**2*t7**2 + t5*finite_or_zero(t1**4*t6*kept_0**2 - t6*t10))) + t8))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = sum_6
    sums[9] = sum_9
    sums[10] = 0.0
    sums[12] = sum_12
    sums[13] = 0.0
    sums[14] = sum_14


def limit_0(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as G → 0: a one-sided curve."""
    return (
        1,
        softplus(B*(-log_dose(C) + log_dose(x))),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a step."""
    t0 = C - x
    return (
        where(t0 > 0.0, 1.0, 0.0),
        where(-t0 > 0.0, 1.0, 0.0),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as G → ∞: a Weibull curve."""
    return (
        1,
        exp(-exp(B*(-log_dose(C) + log_dose(x)))),
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line in log x, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        0,
    )


def limit_4(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a power law."""
    return (
        1,
        exp(B*log_dose(x)),
        0,
    )


def limit_5(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a power law, with a jump at x = 0."""
    return (
        1,
        exp(-B*G*log_dose(x)),
        0,
    )


SPEC = Spec(
    name='5pl',
    formula='D + (A - D)/(1 + (x/C)^B)^G',
    inputs=('x',),
    description='five-parameter logistic',
    aliases=('5P',),
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose scale'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='asymmetry'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0), merging=(), tails='exponential'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=3), potency_value, form='log', trends={'B': 0, 'C': 1, 'G': -1}),
    limits=(
        Limit('G', 0.0, 'a one-sided curve', 'a + b*log(1 + x^B/C^B)', limit_0),
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C)', limit_1),
        Limit('G', float('inf'), 'a Weibull curve', 'a + b*exp(-(x/C)^B)', limit_2),
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_3),
        Limit('C', float('inf'), 'a power law', 'a + b*x^B', limit_4),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^(B*G)', limit_5),
    ),
)
