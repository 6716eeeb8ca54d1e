# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""biphasic: two logistic phases in one direction.

    y = D + (A - D)*(F/(1 + (x/C1)^B1) + (1 - F)/(1 + (x/C2)^B2))
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = -log_dose(x)
    t1 = logistic_pair(B1*(-t0 - log_dose(C1)))
    t2 = F - 1
    t3 = logistic_pair(B2*(-t0 - log_dose(C2)))
    return A*(-t2*t3[1] + F*t1[1]) + D*(-t2*t3[0] + F*t1[0])


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    F = at[1]
    B1 = at[2]
    C1 = at[3]
    B2 = at[4]
    C2 = at[5]
    D = at[6]
    t2 = F - 1
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = -log_dose(x)
        t1 = logistic_pair(B1*(-t0 - log_dose(C1)))
        t3 = logistic_pair(B2*(-t0 - log_dose(C2)))
        out[i] = y - A*(-t2*t3[1] + F*t1[1]) - D*(-t2*t3[0] + F*t1[0])


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    F = at[1]
    B1 = at[2]
    C1 = at[3]
    B2 = at[4]
    C2 = at[5]
    D = at[6]
    t5 = F - 1
    t11 = A - D
    for i in range(n):
        x = points[i]
        t0 = -log_dose(x)
        t1 = t0 + log_dose(C1)
        t2 = logistic_pair(-t1*B1)
        t3 = t2[1]
        t4 = t3*F
        t6 = t0 + log_dose(C2)
        t7 = logistic_pair(-t6*B2)
        t8 = t7[1]
        t9 = t2[0]
        t10 = t7[0]
        t12 = t4*t9*t11
        t13 = t5*t10
        t14 = t8*t11*t13
        out[i] = t4 - t5*t8
        out[n + i] = A*(t3 - t8) + D*(t9 - t10)
        out[2*n + i] = t1*t12
        out[3*n + i] = t12*B1*(1/C1)
        out[4*n + i] = -t6*t14
        out[5*n + i] = -t14*B2*(1/C2)
        out[6*n + i] = t9*F - t13


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    F = at[1]
    B1 = at[2]
    C1 = at[3]
    B2 = at[4]
    C2 = at[5]
    D = at[6]
    t5 = F - 1
    t11 = A - D
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = -log_dose(x)
        t1 = t0 + log_dose(C1)
        t2 = logistic_pair(-t1*B1)
        t3 = t2[1]
        t4 = t3*F
        t6 = t0 + log_dose(C2)
        t7 = logistic_pair(-t6*B2)
        t8 = t7[1]
        t9 = t2[0]
        t10 = t7[0]
        t12 = t4*t9*t11
        t13 = t5*t10
        t14 = t8*t11*t13
        by_A = t4 - t5*t8
        by_F = A*(t3 - t8) + D*(t9 - t10)
        by_B1 = t1*t12
        by_C1 = t12*B1*(1/C1)
        by_B2 = -t6*t14
        by_C2 = -t14*B2*(1/C2)
        by_D = t9*F - t13
        sum_0 += pull_*by_A
        sum_1 += pull_*by_F
        sum_2 += pull_*by_B1
        sum_3 += pull_*by_C1
        sum_4 += pull_*by_B2
        sum_5 += pull_*by_C2
        sum_6 += pull_*by_D
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    F = at[1]
    B1 = at[2]
    C1 = at[3]
    B2 = at[4]
    C2 = at[5]
    D = at[6]
    t5 = F - 1
    t11 = A - D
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
    sum_21 = 0.0
    sum_22 = 0.0
    sum_23 = 0.0
    sum_24 = 0.0
    sum_25 = 0.0
    sum_26 = 0.0
    sum_27 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = -log_dose(x)
        t1 = t0 + log_dose(C1)
        t2 = logistic_pair(-t1*B1)
        t3 = t2[1]
        t4 = t3*F
        t6 = t0 + log_dose(C2)
        t7 = logistic_pair(-t6*B2)
        t8 = t7[1]
        t9 = t2[0]
        t10 = t7[0]
        t12 = t4*t9*t11
        t13 = t5*t10
        t14 = t8*t11*t13
        by_A = t4 - t5*t8
        t15 = weight*by_A
        by_F = A*(t3 - t8) + D*(t9 - t10)
        t16 = weight*by_F
        by_B1 = t1*t12
        t17 = weight*by_B1
        by_C1 = t12*B1*(1/C1)
        t18 = weight*by_C1
        by_B2 = -t6*t14
        t19 = weight*by_B2
        by_C2 = -t14*B2*(1/C2)
        by_D = t9*F - t13
        sum_0 += weight*by_A**2
        sum_1 += t15*by_F
        sum_2 += weight*by_F**2
        sum_3 += t15*by_B1
        sum_4 += t16*by_B1
        sum_5 += weight*by_B1**2
        sum_6 += t15*by_C1
        sum_7 += t16*by_C1
        sum_8 += t17*by_C1
        sum_9 += weight*by_C1**2
        sum_10 += t15*by_B2
        sum_11 += t16*by_B2
        sum_12 += t17*by_B2
        sum_13 += t18*by_B2
        sum_14 += weight*by_B2**2
        sum_15 += t15*by_C2
        sum_16 += t16*by_C2
        sum_17 += t17*by_C2
        sum_18 += t18*by_C2
        sum_19 += t19*by_C2
        sum_20 += weight*by_C2**2
        sum_21 += t15*by_D
        sum_22 += t16*by_D
        sum_23 += t17*by_D
        sum_24 += t18*by_D
        sum_25 += t19*by_D
        sum_26 += weight*by_C2*by_D
        sum_27 += weight*by_D**2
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
    sums[21] = sum_21
    sums[22] = sum_22
    sums[23] = sum_23
    sums[24] = sum_24
    sums[25] = sum_25
    sums[26] = sum_26
    sums[27] = sum_27


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    A = at[0]
    F = at[1]
    B1 = at[2]
    C1 = at[3]
    B2 = at[4]
    C2 = at[5]
    D = at[6]
    t0 = log_dose(C1)
    t7 = F - 1
    t8 = log_dose(C2)
    t17 = A - D
    t20 = (1/C1)
    t26 = (1/C2)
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
    sum_21 = 0.0
    sum_22 = 0.0
    sum_23 = 0.0
    sum_24 = 0.0
    sum_25 = 0.0
    sum_26 = 0.0
    sum_27 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t1 = log_dose(x)
        t2 = -t1
        t3 = t0 + t2
        t4 = logistic_pair(-t3*B1)
        t5 = t4[1]
        t6 = t5*F
        t9 = t2 + t8
        t10 = logistic_pair(-t9*B2)
        t11 = t10[1]
        t12 = -t11
        t13 = t5 + t12
        t14 = t4[0]
        t15 = t10[0]
        t16 = t14 - t15
        t18 = t6*t17
        t19 = t3*t14
        t21 = t14*B1
        t22 = t20*t21
        t23 = t7*t15
        t24 = t17*t23
        t25 = t9*t11
        t27 = t11*B2
        t28 = t26*t27
        by_A = t6 - t7*t11
        t29 = bend*by_A
        t30 = pull_*t19
        t31 = t6*t30
        by_F = t13*A + t16*D
        t32 = bend*by_F
        t33 = pull_*t14
        t34 = pull_*t6*t22
        t35 = t5*B1
        t36 = t20*t33
        by_B1 = t18*t19
        t37 = bend*by_B1
        t38 = pull_*t25
        t39 = t23*t38
        t40 = t15*t17
        by_C1 = t18*t22
        t41 = bend*by_C1
        t42 = pull_*t24
        t43 = t11*t42
        t44 = pull_*t28
        t45 = t23*t44
        by_B2 = -t24*t25
        t46 = bend*by_B2
        t47 = t15*B2
        by_C2 = -t24*t28
        by_D = t14*F - t23
        sum_0 += bend*by_A**2
        sum_1 += -pull_*t13 + t29*by_F
        sum_2 += bend*by_F**2
        sum_3 += t29*by_B1 - t31
        sum_4 += -t5*t17*t30 + t32*by_B1
        sum_5 += bend*by_B1**2 + t3**2*t18*t33*(t5 - t14)
        sum_6 += t29*by_C1 - t34
        sum_7 += -t17*t35*t36 + t32*by_C1
        sum_8 += t18*t36*(t0*t5*B1 - t0*t21 + t1*t14*B1 - t1*t35 - 1) + t37*by_C1
        sum_9 += bend*by_C1**2 + pull_*t18*t20**2*t21*(-t21 + t35 + 1)
        sum_10 += t29*by_B2 + t39
        sum_11 += t32*by_B2 + t38*t40
        sum_12 += t37*by_B2
        sum_13 += t41*by_B2
        sum_14 += bend*by_B2**2 - t9**2*t43*(-t12 - t15)
        sum_15 += t29*by_C2 + t45
        sum_16 += t32*by_C2 + t40*t44
        sum_17 += t37*by_C2
        sum_18 += t41*by_C2
        sum_19 += -t26*t43*(t1*t15*B2 - t1*t27 + t8*t11*B2 - t8*t47 - 1) + t46*by_C2
        sum_20 += bend*by_C2**2 - t26**2*t27*t42*(t27 - t47 + 1)
        sum_21 += t29*by_D
        sum_22 += -pull_*t16 + t32*by_D
        sum_23 += t31 + t37*by_D
        sum_24 += t34 + t41*by_D
        sum_25 += -t39 + t46*by_D
        sum_26 += bend*by_C2*by_D - t45
        sum_27 += bend*by_D**2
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
    sums[21] = sum_21
    sums[22] = sum_22
    sums[23] = sum_23
    sums[24] = sum_24
    sums[25] = sum_25
    sums[26] = sum_26
    sums[27] = sum_27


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
    I_6_0 = at[21]
    I_6_1 = at[22]
    I_6_2 = at[23]
    I_6_3 = at[24]
    I_6_4 = at[25]
    I_6_5 = at[26]
    I_6_6 = at[27]
    pivot = where(0.99999999999999*I_3_3 > 0.0, I_3_3, inf)
    ratio_0 = I_3_0/pivot
    ratio_1 = I_3_1/pivot
    ratio_2 = I_3_2/pivot
    ratio_4 = I_4_3/pivot
    ratio_5 = I_5_3/pivot
    ratio_6 = I_6_3/pivot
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
    S1_6_0 = I_6_0 - I_6_3*ratio_0
    S1_6_1 = I_6_1 - I_6_3*ratio_1
    S1_6_2 = I_6_2 - I_6_3*ratio_2
    S1_6_4 = -I_6_3*ratio_4 + I_6_4
    S1_6_5 = -I_6_3*ratio_5 + I_6_5
    S1_6_6 = -I_6_3*ratio_6 + I_6_6
    pivot = where(-1e-14*I_4_4 + S1_4_4 > 0.0, S1_4_4, inf)
    ratio_0 = S1_4_0/pivot
    ratio_1 = S1_4_1/pivot
    ratio_2 = S1_4_2/pivot
    ratio_5 = S1_5_4/pivot
    ratio_6 = S1_6_4/pivot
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
    S1_6_0 = S1_6_0 - S1_6_4*ratio_0
    S1_6_1 = S1_6_1 - S1_6_4*ratio_1
    S1_6_2 = S1_6_2 - S1_6_4*ratio_2
    S1_6_5 = -S1_6_4*ratio_5 + S1_6_5
    S1_6_6 = -S1_6_4*ratio_6 + S1_6_6
    pivot = where(-1e-14*I_5_5 + S1_5_5 > 0.0, S1_5_5, inf)
    ratio_0 = S1_5_0/pivot
    ratio_1 = S1_5_1/pivot
    ratio_2 = S1_5_2/pivot
    ratio_6 = S1_6_5/pivot
    S1_0_0 = S1_0_0 - S1_5_0*ratio_0
    S1_1_0 = S1_1_0 - S1_5_1*ratio_0
    S1_1_1 = S1_1_1 - S1_5_1*ratio_1
    S1_2_0 = S1_2_0 - S1_5_2*ratio_0
    S1_2_1 = S1_2_1 - S1_5_2*ratio_1
    S1_2_2 = S1_2_2 - S1_5_2*ratio_2
    S1_6_0 = S1_6_0 - S1_6_5*ratio_0
    S1_6_1 = S1_6_1 - S1_6_5*ratio_1
    S1_6_2 = S1_6_2 - S1_6_5*ratio_2
    S1_6_6 = -S1_6_5*ratio_6 + S1_6_6
    pivot = where(-1e-14*I_6_6 + S1_6_6 > 0.0, S1_6_6, inf)
    ratio_0 = S1_6_0/pivot
    ratio_1 = S1_6_1/pivot
    ratio_2 = S1_6_2/pivot
    S1_0_0 = S1_0_0 - S1_6_0*ratio_0
    S1_1_0 = S1_1_0 - S1_6_1*ratio_0
    S1_1_1 = S1_1_1 - S1_6_1*ratio_1
    S1_2_0 = S1_2_0 - S1_6_2*ratio_0
    S1_2_1 = S1_2_1 - S1_6_2*ratio_1
    S1_2_2 = S1_2_2 - S1_6_2*ratio_2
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
    ratio_6 = I_6_0/pivot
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
    S1_6_3 = -I_6_0*ratio_3 + I_6_3
    S1_6_4 = -I_6_0*ratio_4 + I_6_4
    S1_6_5 = -I_6_0*ratio_5 + I_6_5
    S1_6_6 = -I_6_0*ratio_6 + I_6_6
    S1_6_1 = -I_6_0*ratio_1 + I_6_1
    S1_6_2 = -I_6_0*ratio_2 + I_6_2
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_3 = S1_3_1/pivot
    ratio_4 = S1_4_1/pivot
    ratio_5 = S1_5_1/pivot
    ratio_6 = S1_6_1/pivot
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
    S1_6_3 = -S1_6_1*ratio_3 + S1_6_3
    S1_6_4 = -S1_6_1*ratio_4 + S1_6_4
    S1_6_5 = -S1_6_1*ratio_5 + S1_6_5
    S1_6_6 = -S1_6_1*ratio_6 + S1_6_6
    S1_6_2 = -S1_6_1*ratio_2 + S1_6_2
    S1_2_2 = -S1_2_1*ratio_2 + S1_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_3 = S1_3_2/pivot
    ratio_4 = S1_4_2/pivot
    ratio_5 = S1_5_2/pivot
    ratio_6 = S1_6_2/pivot
    S1_3_3 = -S1_3_2*ratio_3 + S1_3_3
    S1_4_3 = -S1_4_2*ratio_3 + S1_4_3
    S1_4_4 = -S1_4_2*ratio_4 + S1_4_4
    S1_5_3 = -S1_5_2*ratio_3 + S1_5_3
    S1_5_4 = -S1_5_2*ratio_4 + S1_5_4
    S1_5_5 = -S1_5_2*ratio_5 + S1_5_5
    S1_6_3 = -S1_6_2*ratio_3 + S1_6_3
    S1_6_4 = -S1_6_2*ratio_4 + S1_6_4
    S1_6_5 = -S1_6_2*ratio_5 + S1_6_5
    S1_6_6 = -S1_6_2*ratio_6 + S1_6_6
    pivot = where(-1e-14*I_5_5 + S1_5_5 > 0.0, S1_5_5, inf)
    ratio_3 = S1_5_3/pivot
    ratio_4 = S1_5_4/pivot
    ratio_6 = S1_6_5/pivot
    S2_3_3 = S1_3_3 - S1_5_3*ratio_3
    S2_4_3 = S1_4_3 - S1_5_4*ratio_3
    S2_4_4 = S1_4_4 - S1_5_4*ratio_4
    S2_6_3 = S1_6_3 - S1_6_5*ratio_3
    S2_6_4 = S1_6_4 - S1_6_5*ratio_4
    S2_6_6 = -S1_6_5*ratio_6 + S1_6_6
    pivot = where(-1e-14*I_6_6 + S2_6_6 > 0.0, S2_6_6, inf)
    ratio_3 = S2_6_3/pivot
    ratio_4 = S2_6_4/pivot
    S2_3_3 = S2_3_3 - S2_6_3*ratio_3
    S2_4_3 = S2_4_3 - S2_6_4*ratio_3
    S2_4_4 = S2_4_4 - S2_6_4*ratio_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_3 = S2_4_3/pivot
    S3_3_3 = S2_3_3 - S2_4_3*ratio_3
    profile_3 = maximum(0, S3_3_3)
    pivot = where(-1e-14*I_3_3 + S2_3_3 > 0.0, S2_3_3, inf)
    ratio_4 = S2_4_3/pivot
    S3_4_4 = -S2_4_3*ratio_4 + S2_4_4
    profile_4 = maximum(0, S3_4_4)
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_5 = S1_5_3/pivot
    ratio_6 = S1_6_3/pivot
    ratio_4 = S1_4_3/pivot
    S2_5_5 = -S1_5_3*ratio_5 + S1_5_5
    S2_5_4 = -S1_5_3*ratio_4 + S1_5_4
    S2_6_5 = -S1_6_3*ratio_5 + S1_6_5
    S2_6_6 = -S1_6_3*ratio_6 + S1_6_6
    S2_6_4 = -S1_6_3*ratio_4 + S1_6_4
    S2_4_4 = -S1_4_3*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_5 = S2_5_4/pivot
    ratio_6 = S2_6_4/pivot
    S2_5_5 = -S2_5_4*ratio_5 + S2_5_5
    S2_6_5 = -S2_6_4*ratio_5 + S2_6_5
    S2_6_6 = -S2_6_4*ratio_6 + S2_6_6
    pivot = where(-1e-14*I_6_6 + S2_6_6 > 0.0, S2_6_6, inf)
    ratio_5 = S2_6_5/pivot
    S3_5_5 = S2_5_5 - S2_6_5*ratio_5
    profile_5 = maximum(0, S3_5_5)
    pivot = where(-1e-14*I_5_5 + S2_5_5 > 0.0, S2_5_5, inf)
    ratio_6 = S2_6_5/pivot
    S3_6_6 = -S2_6_5*ratio_6 + S2_6_6
    profile_6 = maximum(0, S3_6_6)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2
    sums[3] = profile_3
    sums[4] = profile_4
    sums[5] = profile_5
    sums[6] = profile_6


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    F = logistic_pair(at[0])[0]
    F_rest = logistic_pair(at[0])[1]
    B1 = exp(at[1])
    log_C1 = at[2]
    B2 = exp(at[3])
    log_C2 = at[4]
    for i in range(n):
        log_x = points[n + i]
        t0 = -log_x
        t1 = logistic_pair(B1*(-t0 - log_C1))
        t2 = t1[1]
        t3 = logistic_pair(B2*(-t0 - log_C2))
        t4 = t3[1]
        t5 = t1[0]
        t6 = t3[0]
        out[i] = t2*F + t4*F_rest
        out[n + i] = t5*F - t6*(F - 1)
        out[2*n + i] = 0
        out[3*n + i] = t5
        out[4*n + i] = t2
        out[5*n + i] = t6
        out[6*n + i] = t4


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    F = logistic_pair(at[0])[0]
    F_rest = logistic_pair(at[0])[1]
    B1 = exp(at[1])
    log_C1 = at[2]
    B2 = exp(at[3])
    log_C2 = at[4]
    A = at[10]
    D = at[11]
    t0 = F*F_rest
    t4 = -D
    t5 = t4 + A
    t12 = t4 + A*F_rest + D*F
    t20 = t0*t5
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
    sum_15 = 0.0
    sum_16 = 0.0
    sum_20 = 0.0
    sum_21 = 0.0
    sum_22 = 0.0
    sum_25 = 0.0
    sum_28 = 0.0
    sum_30 = 0.0
    sum_33 = 0.0
    sum_34 = 0.0
    for i in range(n):
        log_x = points[n + i]
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        kept_3 = out[6*n + i]
        t1 = t0*(A*kept_1 - A*kept_3 + D*kept_0 - D*kept_2)
        t2 = -log_x
        t3 = t2 + log_C1
        t6 = B1*kept_0
        t7 = t6*kept_1
        t8 = t7*F
        t9 = t5*t8
        t10 = t3*t9
        t11 = t2 + log_C2
        t13 = B2*kept_2
        t14 = t13*kept_3
        t15 = t12*t14
        t16 = t11*t15
        t17 = -kept_3
        t18 = t14*F_rest
        t19 = t14*(F - 1)
        t21 = t7*t20
        t22 = -t6*log_C1 + B1*kept_0*log_x + B1*kept_1*log_C1 - B1*kept_1*log_x - 1
        t23 = t14*t20
        t24 = B2*kept_3
        t25 = t13*log_C2 - t13*log_x - t24*log_C2 + t24*log_x + 1
        slopes[i] = t1
        slopes[n + i] = t10
        slopes[2*n + i] = t9
        slopes[3*n + i] = t16
        slopes[4*n + i] = t15
        sum_0 += pull[i]*(t0*(t17 + kept_1))
        sum_1 += pull[i]*(t3*t8)
        sum_2 += pull[i]*(t8)
        sum_3 += pull[i]*(t11*t18)
        sum_4 += pull[i]*(t18)
        sum_5 += pull[i]*(t0*(kept_0 - kept_2))
        sum_6 += pull[i]*(-t3*t8)
        sum_7 += pull[i]*(-t8)
        sum_8 += pull[i]*(t11*t19)
        sum_9 += pull[i]*(t19)
        sum_10 += pull[i]*(-t1*(F - F_rest))
        sum_15 += pull[i]*(t3*t21)
        sum_16 += pull[i]*(-t10*t22)
        sum_20 += pull[i]*(t21)
        sum_21 += pull[i]*(-t9*t22)
        sum_22 += pull[i]*(-t5*B1**2*F*kept_0*kept_1*(-kept_0 + kept_1))
        sum_25 += pull[i]*(-t11*t23)
        sum_28 += pull[i]*(t16*t25)
        sum_30 += pull[i]*(-t23)
        sum_33 += pull[i]*(t15*t25)
        sum_34 += pull[i]*(t12*B2**2*kept_2*kept_3*(t17 + kept_2))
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
    sums[15] = sum_15
    sums[16] = sum_16
    sums[20] = sum_20
    sums[21] = sum_21
    sums[22] = sum_22
    sums[25] = sum_25
    sums[26] = 0.0
    sums[27] = 0.0
    sums[28] = sum_28
    sums[30] = sum_30
    sums[31] = 0.0
    sums[32] = 0.0
    sums[33] = sum_33
    sums[34] = sum_34


def limit_0(x: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C2 - C1 → 0: the curve a + b*(C1^B1*F*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) - C1^B2*F*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2))."""
    t0 = log_dose(C1)
    t1 = log_dose(x)
    t2 = exp(t0*B1)*exp(t1*B2)
    t3 = B1 + B2
    t4 = exp(t0*B2)*exp(t1*B1)
    t5 = t4 + exp(t0*t3)
    return (
        1,
        (t2*F - t4*F + t5)*(1/(t2 + t5 + exp(t1*t3))),
        0,
    )


def limit_1(x: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as F → 1: the curve a + b/(1 + x^B1/C1^B1)."""
    return (
        1,
        logistic_pair(B1*(-log_dose(C1) + log_dose(x)))[1],
        0,
    )


def limit_2(x: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as F → 0: the curve a + b/(1 + x^B2/C2^B2)."""
    return (
        1,
        logistic_pair(B2*(-log_dose(C2) + log_dose(x)))[1],
        0,
    )


def limit_3(x: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as B1 → 0: the curve a + b*(C2^B2*F - 2*C2^B2 - F*x^B2)/(C2^B2 + x^B2), with a jump at x = 0."""
    t0 = log_dose(C2)
    t1 = t0*B2
    t2 = log_dose(x)
    t3 = exp(t1)
    return (
        1,
        (t3*F - 2*t3 - F*exp(t2*B2))*logistic_pair(B2*(-t0 + t2))[1]*exp(-t1),
        0,
    )


def limit_4(x: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C1 → 0: the curve a + b/(C2^B2 + x^B2), with a jump at x = 0."""
    t0 = log_dose(C2)
    return (
        1,
        logistic_pair(B2*(-t0 + log_dose(x)))[1]*exp(-t0*B2),
        0,
    )


def limit_5(x: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as B2 → 0: the curve a + b*(C1^B1*F + C1^B1 + x^B1 - F*x^B1)/(C1^B1 + x^B1), with a jump at x = 0."""
    t0 = log_dose(C1)
    t1 = t0*B1
    t2 = log_dose(x)
    t3 = exp(t1)
    t4 = exp(t2*B1)
    return (
        1,
        (t3*F + t3 - t4*F + t4)*logistic_pair(B1*(-t0 + t2))[1]*exp(-t1),
        0,
    )


def limit_6(x: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C2 → ∞: the curve a + b*(C1^B1 + x^B1 - F*x^B1)/(C1^B1 + x^B1)."""
    t0 = log_dose(C1)
    t1 = t0*B1
    t2 = log_dose(x)
    t3 = exp(t2*B1)
    return (
        1,
        (-t3*F + t3 + exp(t1))*logistic_pair(B1*(-t0 + t2))[1]*exp(-t1),
        0,
    )


SPEC = Spec(
    name='biphasic',
    formula='D + (A - D)*(F/(1 + (x/C1)^B1) + (1 - F)/(1 + (x/C2)^B2))',
    inputs=('x',),
    description='two logistic phases in one direction',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='F', domain='fraction', linear=False, dimension=(0.0, 0.0), meaning='share of the first phase'),
        Parameter(name='B1', domain='positive', linear=False, dimension=(0.0, 0.0), meaning="first phase's slope"),
        Parameter(name='C1', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its EC50'),
        Parameter(name='B2', domain='positive', linear=False, dimension=(0.0, 0.0), meaning="second phase's slope"),
        Parameter(name='C2', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=4),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    ordered=(('C1', 'C2'),),
    raised=('C1', 'C2'),
    limits=(
        Limit('C2 - C1', 0.0, 'the curve a + b*(C1^B1*F*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) - C1^B2*F*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2))', 'a + b*(C1^B1*F*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) - C1^B2*F*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2))', limit_0),
        Limit('F', 1.0, 'the curve a + b/(1 + x^B1/C1^B1)', 'a + b/(1 + x^B1/C1^B1)', limit_1),
        Limit('F', 0.0, 'the curve a + b/(1 + x^B2/C2^B2)', 'a + b/(1 + x^B2/C2^B2)', limit_2),
        Limit('B1', 0.0, 'the curve a + b*(C2^B2*F - 2*C2^B2 - F*x^B2)/(C2^B2 + x^B2), with a jump at x = 0', 'a + b*(C2^B2*F - 2*C2^B2 - F*x^B2)/(C2^B2 + x^B2)', limit_3),
        Limit('C1', 0.0, 'the curve a + b/(C2^B2 + x^B2), with a jump at x = 0', 'a + b/(C2^B2 + x^B2)', limit_4),
        Limit('B2', 0.0, 'the curve a + b*(C1^B1*F + C1^B1 + x^B1 - F*x^B1)/(C1^B1 + x^B1), with a jump at x = 0', 'a + b*(C1^B1*F + C1^B1 + x^B1 - F*x^B1)/(C1^B1 + x^B1)', limit_5),
        Limit('C2', float('inf'), 'the curve a + b*(C1^B1 + x^B1 - F*x^B1)/(C1^B1 + x^B1)', 'a + b*(C1^B1 + x^B1 - F*x^B1)/(C1^B1 + x^B1)', limit_6),
    ),
)
