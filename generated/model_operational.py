# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""operational: operational model of agonism (Black-Leff).

    y = E0 + (Em - E0)*(tau*x)^n/((KA + x)^n + (tau*x)^n)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, logistic_pair, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(n_*(-log_dose(tau) - log_dose(x) + log_dose(KA + x)))
    return E0*t0[0] + Em*t0[1]


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    E0 = at[0]
    Em = at[1]
    tau = at[2]
    KA = at[3]
    n_ = at[4]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = logistic_pair(n_*(-log_dose(tau) - log_dose(x) + log_dose(KA + x)))
        out[i] = y - E0*t0[0] - Em*t0[1]


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    E0 = at[0]
    Em = at[1]
    tau = at[2]
    KA = at[3]
    n_ = at[4]
    for i in range(n):
        x = points[i]
        t0 = KA + x
        t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
        t2 = -t1
        t3 = logistic_pair(t2*n_)
        t4 = t3[0]
        t5 = t3[1]
        t6 = t4*t5
        t7 = t6*n_
        t8 = t7*(1/tau)
        t9 = t7*finite_or_zero((1/t0))
        out[i] = t4
        out[n + i] = t5
        out[2*n + i] = E0*finite_or_zero(-t8) + Em*finite_or_zero(t8)
        out[3*n + i] = E0*finite_or_zero(t9) + Em*finite_or_zero(-t9)
        out[4*n + i] = E0*finite_or_zero(t2*t6) + Em*finite_or_zero(t1*t6)


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    E0 = at[0]
    Em = at[1]
    tau = at[2]
    KA = at[3]
    n_ = at[4]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = KA + x
        t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
        t2 = -t1
        t3 = logistic_pair(t2*n_)
        t4 = t3[0]
        t5 = t3[1]
        t6 = t4*t5
        t7 = t6*n_
        t8 = t7*(1/tau)
        t9 = t7*finite_or_zero((1/t0))
        by_E0 = t4
        by_Em = t5
        by_tau = E0*finite_or_zero(-t8) + Em*finite_or_zero(t8)
        by_KA = E0*finite_or_zero(t9) + Em*finite_or_zero(-t9)
        by_n = E0*finite_or_zero(t2*t6) + Em*finite_or_zero(t1*t6)
        sum_0 += pull_*by_E0
        sum_1 += pull_*by_Em
        sum_2 += pull_*by_tau
        sum_3 += pull_*by_KA
        sum_4 += pull_*by_n
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    E0 = at[0]
    Em = at[1]
    tau = at[2]
    KA = at[3]
    n_ = at[4]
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
        t0 = KA + x
        t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
        t2 = -t1
        t3 = logistic_pair(t2*n_)
        t4 = t3[0]
        t5 = t3[1]
        t6 = t4*t5
        t7 = t6*n_
        t8 = t7*(1/tau)
        t9 = t7*finite_or_zero((1/t0))
        by_E0 = t4
        t10 = weight*by_E0
        by_Em = t5
        t11 = weight*by_Em
        by_tau = E0*finite_or_zero(-t8) + Em*finite_or_zero(t8)
        t12 = weight*by_tau
        by_KA = E0*finite_or_zero(t9) + Em*finite_or_zero(-t9)
        by_n = E0*finite_or_zero(t2*t6) + Em*finite_or_zero(t1*t6)
        sum_0 += weight*by_E0**2
        sum_1 += t10*by_Em
        sum_2 += weight*by_Em**2
        sum_3 += t10*by_tau
        sum_4 += t11*by_tau
        sum_5 += weight*by_tau**2
        sum_6 += t10*by_KA
        sum_7 += t11*by_KA
        sum_8 += t12*by_KA
        sum_9 += weight*by_KA**2
        sum_10 += t10*by_n
        sum_11 += t11*by_n
        sum_12 += t12*by_n
        sum_13 += weight*by_KA*by_n
        sum_14 += weight*by_n**2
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
    E0 = at[0]
    Em = at[1]
    tau = at[2]
    KA = at[3]
    n_ = at[4]
    t7 = (1/tau)
    t23 = t7**2
    t27 = n_**2
    t28 = t23*t27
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
        t0 = KA + x
        t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
        t2 = -t1
        t3 = t2*n_
        t4 = logistic_pair(t3)
        t5 = t4[0]
        t6 = t4[1]
        t8 = t5*t6
        t9 = t7*t8
        t10 = t9*n_
        t11 = finite_or_zero(t10)
        t12 = finite_or_zero(-t10)
        t13 = (1/t0)
        t14 = finite_or_zero(t13)
        t15 = t8*t14
        t16 = t15*n_
        t17 = finite_or_zero(t16)
        t18 = finite_or_zero(-t16)
        t19 = finite_or_zero(t1*t8)
        t20 = finite_or_zero(t2*t8)
        by_E0 = t5
        t21 = bend*by_E0
        by_Em = t6
        t22 = bend*by_Em
        t24 = t8*n_
        t25 = t6**2
        t26 = t5*t25
        t29 = t5**2
        t30 = t6*t29
        t31 = t23*t24 + t26*t28 - t28*t30
        by_tau = t11*Em + t12*E0
        t32 = bend*by_tau
        t33 = t7*t30
        t34 = t14*t27
        t35 = t7*t26
        t36 = t33*t34 - t34*t35
        t37 = t14**2*t27
        t38 = t24*finite_or_zero(-t13**2) + t26*t37 - t30*t37
        t39 = t1*n_
        t40 = t3*t14
        t41 = t1*t2
        by_KA = t17*E0 + t18*Em
        by_n = t19*Em + t20*E0
        sum_0 += bend*by_E0**2
        sum_1 += t21*by_Em
        sum_2 += bend*by_Em**2
        sum_3 += -pull_*t12 + t21*by_tau
        sum_4 += -pull_*t11 + t22*by_tau
        sum_5 += bend*by_tau**2 - pull_*(E0*finite_or_zero(t31) + Em*finite_or_zero(-t31))
        sum_6 += -pull_*t17 + t21*by_KA
        sum_7 += -pull_*t18 + t22*by_KA
        sum_8 += -pull_*(E0*finite_or_zero(t36) + Em*finite_or_zero(-t36)) + t32*by_KA
        sum_9 += bend*by_KA**2 - pull_*(E0*finite_or_zero(t38) + Em*finite_or_zero(-t38))
        sum_10 += -pull_*t20 + t21*by_n
        sum_11 += -pull_*t19 + t22*by_n
        sum_12 += -pull_*(E0*finite_or_zero(t2*t6*t7*t29*n_ - t3*t35 - t9) + Em*finite_or_zero(t9 + t33*t39 - t35*t39)) + t32*by_n
        sum_13 += bend*by_KA*by_n - pull_*(E0*finite_or_zero(t15 + t26*t40 - t30*t40) + Em*finite_or_zero(t1*t5*t14*t25*n_ - t14*t30*t39 - t15))
        sum_14 += bend*by_n**2 - pull_*(E0*finite_or_zero(t2**2*t26 + t30*t41) + Em*finite_or_zero(t1**2*t30 + t26*t41))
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
    """The columns of E0, Em, the offset."""
    log_tau = at[0]
    KA = exp(at[1])
    n_ = exp(at[2])
    for i in range(n):
        x = points[i]
        log_x = points[n + i]
        t0 = log_dose(KA + x)
        t1 = logistic_pair(n_*(t0 - log_tau - log_x))
        out[i] = t1[0]
        out[n + i] = t1[1]
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    log_tau = at[0]
    KA = exp(at[1])
    n_ = exp(at[2])
    E0 = at[6]
    Em = at[7]
    t15 = n_**2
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
        x = points[i]
        log_x = points[n + i]
        kept_0 = out[i]
        kept_1 = out[n + i]
        kept_2 = out[3*n + i]
        t0 = kept_0*kept_1
        t1 = t0*n_
        t2 = finite_or_zero(t1)
        t3 = finite_or_zero(-t1)
        t4 = (1/(KA + x))
        t5 = finite_or_zero(t4)
        t6 = t1*t5
        t7 = finite_or_zero(t6)
        t8 = finite_or_zero(-t6)
        t9 = t7*E0 + t8*Em
        t10 = -kept_2 + log_tau + log_x
        t11 = finite_or_zero(t0*t10)
        t12 = -t10
        t13 = finite_or_zero(t0*t12)
        t14 = t11*Em + t13*E0
        t16 = kept_0**2
        t17 = t16*kept_1
        t18 = t15*t17
        t19 = kept_1**2
        t20 = -t15*t19*kept_0 + t18
        t21 = t19*kept_0
        t22 = t15*t21
        t23 = t5*t18 - t5*t22
        t24 = t5**2
        t25 = t1*finite_or_zero(-t4**2) - t18*t24 + t22*t24
        t26 = t10*n_
        t27 = t17*t26
        t28 = t12*n_
        t29 = t21*t28
        t30 = t0*t5
        t31 = t10*t12
        slopes[i] = t2*Em + t3*E0
        slopes[n + i] = t9*KA
        slopes[2*n + i] = t14*n_
        sum_0 += pull[i]*(t3)
        sum_1 += pull[i]*(t7*KA)
        sum_2 += pull[i]*(t13*n_)
        sum_3 += pull[i]*(t2)
        sum_4 += pull[i]*(t8*KA)
        sum_5 += pull[i]*(t11*n_)
        sum_6 += pull[i]*(E0*finite_or_zero(-t20) + Em*finite_or_zero(t20))
        sum_9 += pull[i]*(KA*(E0*finite_or_zero(t23) + Em*finite_or_zero(-t23)))
        sum_10 += pull[i]*(KA*(t9 + E0*KA*finite_or_zero(t25) + Em*KA*finite_or_zero(-t25)))
        sum_12 += pull[i]*(n_*(E0*finite_or_zero(-t0 + t12*t16*kept_1*n_ - t29) + Em*finite_or_zero(t0 - t21*t26 + t27)))
        sum_13 += pull[i]*(KA*n_*(E0*finite_or_zero(-t5*t17*t28 + t5*t29 + t30) + Em*finite_or_zero(t5*t10*t19*kept_0*n_ - t5*t27 - t30)))
        sum_14 += pull[i]*(n_*(t14 + E0*n_*finite_or_zero(t12**2*t21 + t17*t31) + Em*n_*finite_or_zero(t10**2*t17 + t21*t31)))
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


def combination_0_value(E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """Its value."""
    return tau*(1/KA)


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Em, the offset."""
    log_tau = at[0]
    log_KA = at[1]
    for i in range(n):
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = -log_KA + log_tau


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 1
        slopes[n + i] = -1
        slopes[2*n + i] = 0
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = 0.0
    sums[9] = 0.0
    sums[10] = 0.0
    sums[12] = 0.0
    sums[13] = 0.0
    sums[14] = 0.0


def limit_0(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as tau → ∞: the curve a + b*(KA + x)^n/x^n, with a jump at x = 0."""
    return (
        1,
        exp(-n_*log_dose(x))*exp(n_*log_dose(KA + x)),
        0,
    )


def limit_1(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as tau → 0: the curve a + b*x^n/(KA + x)^n."""
    return (
        1,
        exp(n_*log_dose(x))*exp(-n_*log_dose(KA + x)),
        0,
    )


def limit_2(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as KA → ∞: a power law."""
    return (
        1,
        exp(n_*log_dose(x)),
        0,
    )


def limit_3(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as KA → 0: a straight line in 1/x, with a jump at x = 0."""
    return (
        1,
        (1/x),
        0,
    )


def limit_4(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as n → 0: the curve a + b*(log(x) - log(KA + x)), with a jump at x = 0."""
    return (
        1,
        log_dose(x) - log_dose(KA + x),
        0,
    )


SPEC = Spec(
    name='operational',
    formula='E0 + (Em - E0)*(tau*x)^n/((KA + x)^n + (tau*x)^n)',
    inputs=('x',),
    description='operational model of agonism (Black-Leff)',
    field_of_use='Binding and receptors',
    parameters=(
        Parameter(name='E0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response without agonist'),
        Parameter(name='Em', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest response of the system'),
        Parameter(name='tau', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='efficacy'),
        Parameter(name='KA', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dissociation constant'),
        Parameter(name='n', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope of the transducer'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('E0', 'Em'),
    raised=('tau', 'KA'),
    combinations={
        'tau/KA': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='log', trends={'tau': 1, 'KA': -1}),
    },
    limits=(
        Limit('tau', float('inf'), 'the curve a + b*(KA + x)^n/x^n, with a jump at x = 0', 'a + b*(KA + x)^n/x^n', limit_0),
        Limit('tau', 0.0, 'the curve a + b*x^n/(KA + x)^n', 'a + b*x^n/(KA + x)^n', limit_1),
        Limit('KA', float('inf'), 'a power law', 'a + b*x^n', limit_2),
        Limit('KA', 0.0, 'a straight line in 1/x, with a jump at x = 0', 'a + b/x', limit_3),
        Limit('n', 0.0, 'the curve a + b*(log(x) - log(KA + x)), with a jump at x = 0', 'a + b*(log(x) - log(KA + x))', limit_4),
    ),
)
