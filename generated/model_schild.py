# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""schild: agonist curves that a competitive antagonist shifts (Gaddum-Schild).

    y = Bottom + (Top - Bottom)/(1 + (EC50*(1 + (antagonist/KB)^S)/x)^h)
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, maximum, softplus, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, antagonist: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(h*(log_dose(EC50) - log_dose(x) + softplus(S*(-log_dose(KB) + log_dose(antagonist)))))
    return Bottom*t0[0] + Top*t0[1]


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Bottom = at[0]
    Top = at[1]
    EC50 = at[2]
    h = at[3]
    KB = at[4]
    S = at[5]
    for i in range(n):
        x = points[i]
        antagonist = points[n + i]
        y = points[2*n + i]
        t0 = logistic_pair(h*(log_dose(EC50) - log_dose(x) + softplus(S*(-log_dose(KB) + log_dose(antagonist)))))
        out[i] = y - Bottom*t0[0] - Top*t0[1]


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Bottom = at[0]
    Top = at[1]
    EC50 = at[2]
    h = at[3]
    KB = at[4]
    S = at[5]
    for i in range(n):
        x = points[i]
        antagonist = points[n + i]
        t0 = log_dose(KB) - log_dose(antagonist)
        t1 = -t0*S
        t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
        t3 = logistic_pair(t2*h)
        t4 = t3[0]
        t5 = t3[1]
        t6 = t4*t5*(Bottom - Top)
        t7 = t6*h
        t8 = t7*logistic_pair(t1)[0]
        out[i] = t4
        out[n + i] = t5
        out[2*n + i] = t7*(1/EC50)
        out[3*n + i] = t2*t6
        out[4*n + i] = -t8*S*(1/KB)
        out[5*n + i] = -t0*t8


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Bottom = at[0]
    Top = at[1]
    EC50 = at[2]
    h = at[3]
    KB = at[4]
    S = at[5]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        antagonist = points[n + i]
        pull_ = points[2*n + i]
        t0 = log_dose(KB) - log_dose(antagonist)
        t1 = -t0*S
        t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
        t3 = logistic_pair(t2*h)
        t4 = t3[0]
        t5 = t3[1]
        t6 = t4*t5*(Bottom - Top)
        t7 = t6*h
        t8 = t7*logistic_pair(t1)[0]
        by_Bottom = t4
        by_Top = t5
        by_EC50 = t7*(1/EC50)
        by_h = t2*t6
        by_KB = -t8*S*(1/KB)
        by_S = -t0*t8
        sum_0 += pull_*by_Bottom
        sum_1 += pull_*by_Top
        sum_2 += pull_*by_EC50
        sum_3 += pull_*by_h
        sum_4 += pull_*by_KB
        sum_5 += pull_*by_S
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Bottom = at[0]
    Top = at[1]
    EC50 = at[2]
    h = at[3]
    KB = at[4]
    S = at[5]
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
    sum_15 = 0.0
    sum_16 = 0.0
    sum_17 = 0.0
    sum_18 = 0.0
    sum_19 = 0.0
    sum_20 = 0.0
    for i in range(n):
        x = points[i]
        antagonist = points[n + i]
        weight = points[2*n + i]
        t0 = log_dose(KB) - log_dose(antagonist)
        t1 = -t0*S
        t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
        t3 = logistic_pair(t2*h)
        t4 = t3[0]
        t5 = t3[1]
        t6 = t4*t5*(Bottom - Top)
        t7 = t6*h
        t8 = t7*logistic_pair(t1)[0]
        by_Bottom = t4
        t9 = weight*by_Bottom
        by_Top = t5
        t10 = weight*by_Top
        by_EC50 = t7*(1/EC50)
        t11 = weight*by_EC50
        by_h = t2*t6
        t12 = weight*by_h
        by_KB = -t8*S*(1/KB)
        by_S = -t0*t8
        sum_0 += weight*by_Bottom**2
        sum_1 += t9*by_Top
        sum_2 += weight*by_Top**2
        sum_3 += t9*by_EC50
        sum_4 += t10*by_EC50
        sum_5 += weight*by_EC50**2
        sum_6 += t9*by_h
        sum_7 += t10*by_h
        sum_8 += t11*by_h
        sum_9 += weight*by_h**2
        sum_10 += t9*by_KB
        sum_11 += t10*by_KB
        sum_12 += t11*by_KB
        sum_13 += t12*by_KB
        sum_14 += weight*by_KB**2
        sum_15 += t9*by_S
        sum_16 += t10*by_S
        sum_17 += t11*by_S
        sum_18 += t12*by_S
        sum_19 += weight*by_KB*by_S
        sum_20 += weight*by_S**2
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
    sums[15] = sum_15
    sums[16] = sum_16
    sums[17] = sum_17
    sums[18] = sum_18
    sums[19] = sum_19
    sums[20] = sum_20


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Bottom = at[0]
    Top = at[1]
    EC50 = at[2]
    h = at[3]
    KB = at[4]
    S = at[5]
    t8 = (1/EC50)
    t9 = Bottom - Top
    t17 = (1/KB)
    t36 = h**2
    t37 = t17*t36*S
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
    sum_15 = 0.0
    sum_16 = 0.0
    sum_17 = 0.0
    sum_18 = 0.0
    sum_19 = 0.0
    sum_20 = 0.0
    for i in range(n):
        x = points[i]
        antagonist = points[n + i]
        bend = points[2*n + i]
        pull_ = points[3*n + i]
        t0 = log_dose(KB) - log_dose(antagonist)
        t1 = -t0*S
        t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
        t3 = t2*h
        t4 = logistic_pair(t3)
        t5 = t4[0]
        t6 = t4[1]
        t7 = t6*h
        t10 = t5*t9
        t11 = t8*t10
        t12 = t2*t6
        t13 = logistic_pair(t1)
        t14 = t13[0]
        t15 = t7*t14
        t16 = t15*S
        t18 = t10*t17
        t19 = t0*t10
        by_Bottom = t5
        t20 = bend*by_Bottom
        t21 = pull_*t5
        t22 = t7*t8*t21
        by_Top = t6
        t23 = bend*by_Top
        t24 = t5*h
        t25 = pull_*t10
        t26 = t12*t21
        by_EC50 = t7*t11
        t27 = bend*by_EC50
        t28 = t6*t11
        t29 = t6**2
        t30 = t3*t29
        t31 = t5**2*t9
        t32 = t6*t31
        t33 = -t5 + t6
        t34 = t16*t17
        t35 = t21*t34
        t38 = pull_*t14*t28*t33
        by_h = t10*t12
        t39 = bend*by_h
        t40 = t6*t14
        t41 = t18*S
        t42 = t14*t30
        t43 = -t2*t31
        t44 = t13[1]
        t45 = t14*t24
        t46 = t0*t15
        t47 = t21*t46
        t48 = t14**2
        by_KB = -t16*t18
        by_S = -t15*t19
        sum_0 += bend*by_Bottom**2
        sum_1 += t20*by_Top
        sum_2 += bend*by_Top**2
        sum_3 += t20*by_EC50 - t22
        sum_4 += t22 + t23*by_EC50
        sum_5 += bend*by_EC50**2 - t7*t8**2*t25*(t6*h - t24 - 1)
        sum_6 += t20*by_h - t26
        sum_7 += t23*by_h + t26
        sum_8 += -pull_*(-t3*t8*t32 + t11*t30 + t28) + t27*by_h
        sum_9 += bend*by_h**2 - t2**2*t6*t25*t33
        sum_10 += t20*by_KB + t35
        sum_11 += t23*by_KB - t35
        sum_12 += t27*by_KB + t37*t38
        sum_13 += -pull_*(-t34*t43 - t40*t41 - t41*t42) + t39*by_KB
        sum_14 += bend*by_KB**2 - t16*t17**2*t25*(t16 + t44*S - t45*S + 1)
        sum_15 += t20*by_S + t47
        sum_16 += t23*by_S - t47
        sum_17 += t0*t36*t38 + t27*by_S
        sum_18 += -pull_*(-t19*t40 - t19*t42 - t43*t46) + t39*by_S
        sum_19 += bend*by_KB*by_S - pull_*(t0*t5*t6*t9*t14*t17*t44*S*h + t0*t5*t9*t17*t29*t36*t48*S - t0*t32*t37*t48 - t15*t18)
        sum_20 += bend*by_S**2 - t0**2*t15*t25*(t15 + t44 - t45)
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
    sums[15] = sum_15
    sums[16] = sum_16
    sums[17] = sum_17
    sums[18] = sum_18
    sums[19] = sum_19
    sums[20] = sum_20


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
    I_5_0 = at[15]
    I_5_1 = at[16]
    I_5_2 = at[17]
    I_5_3 = at[18]
    I_5_4 = at[19]
    I_5_5 = at[20]
    pivot = where(0.99999999999999*I_3_3 > 0.0, I_3_3, inf)
    ratio_0 = I_3_0/pivot
    ratio_1 = I_3_1/pivot
    ratio_2 = I_3_2/pivot
    ratio_4 = I_4_3/pivot
    ratio_5 = I_5_3/pivot
    S1_0_0 = I_0_0 - I_3_0*ratio_0
    S1_1_0 = I_1_0 - I_3_1*ratio_0
    S1_1_1 = I_1_1 - I_3_1*ratio_1
    S1_2_0 = I_2_0 - I_3_2*ratio_0
    S1_2_1 = I_2_1 - I_3_2*ratio_1
    S1_2_2 = I_2_2 - I_3_2*ratio_2
    S1_4_0 = I_4_0 - I_4_3*ratio_0
    S1_4_1 = I_4_1 - I_4_3*ratio_1
    S1_4_2 = I_4_2 - I_4_3*ratio_2
    S1_4_4 = -I_4_3*ratio_4 + I_4_4
    S1_5_0 = I_5_0 - I_5_3*ratio_0
    S1_5_1 = I_5_1 - I_5_3*ratio_1
    S1_5_2 = I_5_2 - I_5_3*ratio_2
    S1_5_4 = -I_5_3*ratio_4 + I_5_4
    S1_5_5 = -I_5_3*ratio_5 + I_5_5
    pivot = where(-1e-14*I_4_4 + S1_4_4 > 0.0, S1_4_4, inf)
    ratio_0 = S1_4_0/pivot
    ratio_1 = S1_4_1/pivot
    ratio_2 = S1_4_2/pivot
    ratio_5 = S1_5_4/pivot
    S1_0_0 = S1_0_0 - S1_4_0*ratio_0
    S1_1_0 = S1_1_0 - S1_4_1*ratio_0
    S1_1_1 = S1_1_1 - S1_4_1*ratio_1
    S1_2_0 = S1_2_0 - S1_4_2*ratio_0
    S1_2_1 = S1_2_1 - S1_4_2*ratio_1
    S1_2_2 = S1_2_2 - S1_4_2*ratio_2
    S1_5_0 = S1_5_0 - S1_5_4*ratio_0
    S1_5_1 = S1_5_1 - S1_5_4*ratio_1
    S1_5_2 = S1_5_2 - S1_5_4*ratio_2
    S1_5_5 = -S1_5_4*ratio_5 + S1_5_5
    pivot = where(-1e-14*I_5_5 + S1_5_5 > 0.0, S1_5_5, inf)
    ratio_0 = S1_5_0/pivot
    ratio_1 = S1_5_1/pivot
    ratio_2 = S1_5_2/pivot
    S1_0_0 = S1_0_0 - S1_5_0*ratio_0
    S1_1_0 = S1_1_0 - S1_5_1*ratio_0
    S1_1_1 = S1_1_1 - S1_5_1*ratio_1
    S1_2_0 = S1_2_0 - S1_5_2*ratio_0
    S1_2_1 = S1_2_1 - S1_5_2*ratio_1
    S1_2_2 = S1_2_2 - S1_5_2*ratio_2
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_0 = S1_1_0/pivot
    ratio_2 = S1_2_1/pivot
    S2_0_0 = S1_0_0 - S1_1_0*ratio_0
    S2_2_0 = S1_2_0 - S1_2_1*ratio_0
    S2_2_2 = -S1_2_1*ratio_2 + S1_2_2
    pivot = where(-1e-14*I_2_2 + S2_2_2 > 0.0, S2_2_2, inf)
    ratio_0 = S2_2_0/pivot
    S2_0_0 = S2_0_0 - S2_2_0*ratio_0
    profile_0 = maximum(0, S2_0_0)
    pivot = where(-1e-14*I_0_0 + S1_0_0 > 0.0, S1_0_0, inf)
    ratio_1 = S1_1_0/pivot
    ratio_2 = S1_2_0/pivot
    S2_1_1 = -S1_1_0*ratio_1 + S1_1_1
    S2_2_1 = -S1_2_0*ratio_1 + S1_2_1
    S2_2_2 = -S1_2_0*ratio_2 + S1_2_2
    pivot = where(-1e-14*I_2_2 + S2_2_2 > 0.0, S2_2_2, inf)
    ratio_1 = S2_2_1/pivot
    S3_1_1 = S2_1_1 - S2_2_1*ratio_1
    profile_1 = maximum(0, S3_1_1)
    pivot = where(-1e-14*I_1_1 + S2_1_1 > 0.0, S2_1_1, inf)
    ratio_2 = S2_2_1/pivot
    S3_2_2 = -S2_2_1*ratio_2 + S2_2_2
    profile_2 = maximum(0, S3_2_2)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_3 = I_3_0/pivot
    ratio_4 = I_4_0/pivot
    ratio_5 = I_5_0/pivot
    ratio_1 = I_1_0/pivot
    ratio_2 = I_2_0/pivot
    S1_3_3 = -I_3_0*ratio_3 + I_3_3
    S1_3_1 = -I_3_0*ratio_1 + I_3_1
    S1_3_2 = -I_3_0*ratio_2 + I_3_2
    S1_4_3 = -I_4_0*ratio_3 + I_4_3
    S1_4_4 = -I_4_0*ratio_4 + I_4_4
    S1_4_1 = -I_4_0*ratio_1 + I_4_1
    S1_4_2 = -I_4_0*ratio_2 + I_4_2
    S1_5_3 = -I_5_0*ratio_3 + I_5_3
    S1_5_4 = -I_5_0*ratio_4 + I_5_4
    S1_5_5 = -I_5_0*ratio_5 + I_5_5
    S1_5_1 = -I_5_0*ratio_1 + I_5_1
    S1_5_2 = -I_5_0*ratio_2 + I_5_2
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_3 = S1_3_1/pivot
    ratio_4 = S1_4_1/pivot
    ratio_5 = S1_5_1/pivot
    ratio_2 = S1_2_1/pivot
    S1_3_3 = -S1_3_1*ratio_3 + S1_3_3
    S1_3_2 = -S1_3_1*ratio_2 + S1_3_2
    S1_4_3 = -S1_4_1*ratio_3 + S1_4_3
    S1_4_4 = -S1_4_1*ratio_4 + S1_4_4
    S1_4_2 = -S1_4_1*ratio_2 + S1_4_2
    S1_5_3 = -S1_5_1*ratio_3 + S1_5_3
    S1_5_4 = -S1_5_1*ratio_4 + S1_5_4
    S1_5_5 = -S1_5_1*ratio_5 + S1_5_5
    S1_5_2 = -S1_5_1*ratio_2 + S1_5_2
    S1_2_2 = -S1_2_1*ratio_2 + S1_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_3 = S1_3_2/pivot
    ratio_4 = S1_4_2/pivot
    ratio_5 = S1_5_2/pivot
    S1_3_3 = -S1_3_2*ratio_3 + S1_3_3
    S1_4_3 = -S1_4_2*ratio_3 + S1_4_3
    S1_4_4 = -S1_4_2*ratio_4 + S1_4_4
    S1_5_3 = -S1_5_2*ratio_3 + S1_5_3
    S1_5_4 = -S1_5_2*ratio_4 + S1_5_4
    S1_5_5 = -S1_5_2*ratio_5 + S1_5_5
    pivot = where(-1e-14*I_4_4 + S1_4_4 > 0.0, S1_4_4, inf)
    ratio_3 = S1_4_3/pivot
    ratio_5 = S1_5_4/pivot
    S2_3_3 = S1_3_3 - S1_4_3*ratio_3
    S2_5_3 = S1_5_3 - S1_5_4*ratio_3
    S2_5_5 = -S1_5_4*ratio_5 + S1_5_5
    pivot = where(-1e-14*I_5_5 + S2_5_5 > 0.0, S2_5_5, inf)
    ratio_3 = S2_5_3/pivot
    S2_3_3 = S2_3_3 - S2_5_3*ratio_3
    profile_3 = maximum(0, S2_3_3)
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_4 = S1_4_3/pivot
    ratio_5 = S1_5_3/pivot
    S2_4_4 = -S1_4_3*ratio_4 + S1_4_4
    S2_5_4 = -S1_5_3*ratio_4 + S1_5_4
    S2_5_5 = -S1_5_3*ratio_5 + S1_5_5
    pivot = where(-1e-14*I_5_5 + S2_5_5 > 0.0, S2_5_5, inf)
    ratio_4 = S2_5_4/pivot
    S3_4_4 = S2_4_4 - S2_5_4*ratio_4
    profile_4 = maximum(0, S3_4_4)
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_5 = S2_5_4/pivot
    S3_5_5 = -S2_5_4*ratio_5 + S2_5_5
    profile_5 = maximum(0, S3_5_5)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2
    sums[3] = profile_3
    sums[4] = profile_4
    sums[5] = profile_5


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Bottom, Top, the offset."""
    log_EC50 = at[0]
    h = exp(at[1])
    log_KB = at[2]
    S = exp(at[3])
    for i in range(n):
        log_x = points[n + i]
        log_antagonist = points[3*n + i]
        t0 = softplus(S*(-log_KB + log_antagonist))
        t1 = logistic_pair(h*(t0 + log_EC50 - log_x))
        out[i] = t1[0]
        out[n + i] = t1[1]
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    log_EC50 = at[0]
    h = exp(at[1])
    log_KB = at[2]
    S = exp(at[3])
    Bottom = at[8]
    Top = at[9]
    t0 = Bottom - Top
    t16 = h**2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_8 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_16 = 0.0
    sum_17 = 0.0
    sum_18 = 0.0
    sum_20 = 0.0
    sum_21 = 0.0
    sum_22 = 0.0
    sum_23 = 0.0
    for i in range(n):
        log_x = points[n + i]
        log_antagonist = points[3*n + i]
        kept_0 = out[i]
        kept_1 = out[n + i]
        kept_2 = out[3*n + i]
        t1 = h*kept_0
        t2 = t1*kept_1
        t3 = t0*t2
        t4 = kept_2 + log_EC50 - log_x
        t5 = t3*t4
        t6 = log_KB - log_antagonist
        t7 = -t6
        t8 = t7*S
        t9 = logistic_pair(t8)
        t10 = t9[0]
        t11 = t10*S
        t12 = t3*t11
        t13 = t2*t11
        t14 = t8*t10
        t15 = -t4
        t17 = kept_0*kept_1
        t18 = t0*t16*t17*(-kept_0 + kept_1)
        t19 = h*kept_1
        t20 = -t1*kept_2 - t1*log_EC50 + t1*log_x + t19*kept_2 + t19*log_EC50 - t19*log_x + 1
        t21 = t3*t20
        t22 = t11*t18
        t23 = t9[1]
        t24 = t10*t19
        t25 = t1*t10
        t26 = t14*t17
        t27 = kept_1**2
        t28 = t4*t8*t25
        t29 = t27*Top
        t30 = kept_0**2
        t31 = t30*Bottom
        t32 = t8*t15*t24
        t33 = t23*S
        t34 = t2*t10
        t35 = t7**2
        t36 = t10**2
        t37 = t16*t35*t36*S
        slopes[i] = t3
        slopes[n + i] = t5
        slopes[2*n + i] = -t12
        slopes[3*n + i] = -t6*t12
        sum_0 += pull[i]*(t2)
        sum_1 += pull[i]*(t2*t4)
        sum_2 += pull[i]*(-t13)
        sum_3 += pull[i]*(t2*t14)
        sum_4 += pull[i]*(-t2)
        sum_5 += pull[i]*(t2*t15)
        sum_6 += pull[i]*(t13)
        sum_7 += pull[i]*(t6*t13)
        sum_8 += pull[i]*(t18)
        sum_12 += pull[i]*(t21)
        sum_13 += pull[i]*(t5*t20)
        sum_16 += pull[i]*(-t22)
        sum_17 += pull[i]*(-t11*t21)
        sum_18 += pull[i]*(t3*t10*S**2*(t23 + t24 - t25))
        sum_20 += pull[i]*(-t6*t22)
        sum_21 += pull[i]*(h*(t26*Bottom - t26*Top + t27*t28*Bottom - t28*t29 - t30*t32*Top + t31*t32))
        sum_22 += pull[i]*(t12*(t10*S*h*kept_0*log_antagonist + t10*S*h*kept_1*log_KB + t23*S*log_KB - t24*S*log_antagonist - t25*S*log_KB - t33*log_antagonist - 1))
        sum_23 += pull[i]*(S*(t7*t10*Bottom*h*kept_0*kept_1 - t7*t34*Top + t10*t23*t35*Bottom*S*h*kept_0*kept_1 + t16*t27*t35*t36*Bottom*S*kept_0 + t16*t30*t35*t36*S*Top*kept_1 - t29*t37*kept_0 - t31*t37*kept_1 - t33*t34*t35*Top))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[7] = sum_7
    sums[8] = sum_8
    sums[12] = sum_12
    sums[13] = sum_13
    sums[16] = sum_16
    sums[17] = sum_17
    sums[18] = sum_18
    sums[20] = sum_20
    sums[21] = sum_21
    sums[22] = sum_22
    sums[23] = sum_23


def limit_0(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as EC50 → ∞: the curve a + b*x^h/(1 + antagonist^S/KB^S)^h, with a jump at x = 0."""
    return (
        1,
        exp(h*log_dose(x))*exp(-h*softplus(S*(-log_dose(KB) + log_dose(antagonist)))),
        0,
    )


def limit_1(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as EC50 → 0: the curve a + b*(KB^S + antagonist^S)^h/x^h, with a jump at x = 0."""
    t0 = log_dose(KB)
    return (
        1,
        exp(h*(t0*S + softplus(S*(-t0 + log_dose(antagonist)))))*exp(-h*log_dose(x)),
        0,
    )


def limit_2(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as h → 0: the curve a + b*(log(x) - log(1 + antagonist^S/KB^S)), with a jump at x = 0."""
    return (
        1,
        log_dose(x) - softplus(S*(-log_dose(KB) + log_dose(antagonist))),
        0,
    )


def limit_3(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as KB → ∞: the curve a + b/(1 + EC50^h/x^h), with a jump at x = 0."""
    return (
        1,
        logistic_pair(h*(log_dose(EC50) - log_dose(x)))[1],
        0,
    )


def limit_4(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as KB → 0: the curve a + b*x^h/antagonist^(S*h), with a jump at x = 0."""
    return (
        1,
        exp(h*log_dose(x))*exp(-S*h*log_dose(antagonist)),
        0,
    )


def limit_5(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as S → 0: the curve a + b/(1 + 2^h*EC50^h/x^h), with a jump at x = 0."""
    return (
        1,
        logistic_pair(h*(log_dose(EC50) - log_dose(x) + 0.6931471805599453))[1],
        0,
    )


SPEC = Spec(
    name='schild',
    formula='Bottom + (Top - Bottom)/(1 + (EC50*(1 + (antagonist/KB)^S)/x)^h)',
    inputs=('x', 'antagonist'),
    description='agonist curves that a competitive antagonist shifts (Gaddum-Schild)',
    field_of_use='Binding and receptors',
    parameters=(
        Parameter(name='Bottom', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='response without agonist'),
        Parameter(name='Top', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest response'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='without antagonist'),
        Parameter(name='h', domain='positive', linear=False, dimension=(0.0, 0.0, 0.0), meaning='Hill coefficient'),
        Parameter(name='KB', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='antagonist that doubles the EC50'),
        Parameter(name='S', domain='positive', linear=False, dimension=(0.0, 0.0, 0.0), meaning='Schild slope'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative', 'nonnegative'),
    shifted=('Bottom', 'Top'),
    raised=('EC50', 'KB'),
    limits=(
        Limit('EC50', float('inf'), 'the curve a + b*x^h/(1 + antagonist^S/KB^S)^h, with a jump at x = 0', 'a + b*x^h/(1 + antagonist^S/KB^S)^h', limit_0),
        Limit('EC50', 0.0, 'the curve a + b*(KB^S + antagonist^S)^h/x^h, with a jump at x = 0', 'a + b*(KB^S + antagonist^S)^h/x^h', limit_1),
        Limit('h', 0.0, 'the curve a + b*(log(x) - log(1 + antagonist^S/KB^S)), with a jump at x = 0', 'a + b*(log(x) - log(1 + antagonist^S/KB^S))', limit_2),
        Limit('KB', float('inf'), 'the curve a + b/(1 + EC50^h/x^h), with a jump at x = 0', 'a + b/(1 + EC50^h/x^h)', limit_3),
        Limit('KB', 0.0, 'the curve a + b*x^h/antagonist^(S*h), with a jump at x = 0', 'a + b*x^h/antagonist^(S*h)', limit_4),
        Limit('S', 0.0, 'the curve a + b/(1 + 2^h*EC50^h/x^h), with a jump at x = 0', 'a + b/(1 + 2^h*EC50^h/x^h)', limit_5),
    ),
)
