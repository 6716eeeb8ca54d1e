# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""5pl-alternate: five-parameter logistic in which C is the EC50.

    y = D + (A - D)/(1 + (2^(1/G) - 1)*(x/C)^B)^G
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, log_dose, logistic_pair, maximum, softplus, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = (1/G)*0.6931471805599453
    t1 = -G*softplus(t0 + B*(-log_dose(C) + log_dose(x)) + log_dose(-expm1(-t0)))
    return A*exp(t1) - D*expm1(t1)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    t0 = (1/G)*0.6931471805599453
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t1 = -G*softplus(t0 + B*(-log_dose(C) + log_dose(x)) + log_dose(-expm1(-t0)))
        out[i] = y - A*exp(t1) + D*expm1(t1)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t4 = -t2
    t5 = expm1(t4)
    for i in range(n):
        x = points[i]
        t3 = log_dose(C) - log_dose(x)
        t6 = t2 - t3*B + log_dose(-t5)
        t7 = G*softplus(t6)
        t8 = -t7
        t9 = exp(t8)
        t10 = logistic_pair(t6)[0]
        t11 = t9*(A - D)
        t12 = t10*t11*G
        t13 = t1*t10
        out[i] = t9
        out[n + i] = t3*t12
        out[2*n + i] = t12*B*(1/C)
        out[3*n + i] = -expm1(t8)
        out[4*n + i] = -t0*t11*(t5*t7 - t5*t13 + t13*exp(t4))*(1/t5)


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t4 = -t2
    t5 = expm1(t4)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t3 = log_dose(C) - log_dose(x)
        t6 = t2 - t3*B + log_dose(-t5)
        t7 = G*softplus(t6)
        t8 = -t7
        t9 = exp(t8)
        t10 = logistic_pair(t6)[0]
        t11 = t9*(A - D)
        t12 = t10*t11*G
        t13 = t1*t10
        by_A = t9
        by_B = t3*t12
        by_C = t12*B*(1/C)
        by_D = -expm1(t8)
        by_G = -t0*t11*(t5*t7 - t5*t13 + t13*exp(t4))*(1/t5)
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
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t4 = -t2
    t5 = expm1(t4)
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
        t3 = log_dose(C) - log_dose(x)
        t6 = t2 - t3*B + log_dose(-t5)
        t7 = G*softplus(t6)
        t8 = -t7
        t9 = exp(t8)
        t10 = logistic_pair(t6)[0]
        t11 = t9*(A - D)
        t12 = t10*t11*G
        t13 = t1*t10
        by_A = t9
        t14 = weight*by_A
        by_B = t3*t12
        t15 = weight*by_B
        by_C = t12*B*(1/C)
        t16 = weight*by_C
        by_D = -expm1(t8)
        by_G = -t0*t11*(t5*t7 - t5*t13 + t13*exp(t4))*(1/t5)
        sum_0 += weight*by_A**2
        sum_1 += t14*by_B
        sum_2 += weight*by_B**2
        sum_3 += t14*by_C
        sum_4 += t15*by_C
        sum_5 += weight*by_C**2
        sum_6 += t14*by_D
        sum_7 += t15*by_D
        sum_8 += t16*by_D
        sum_9 += weight*by_D**2
        sum_10 += t14*by_G
        sum_11 += t15*by_G
        sum_12 += t16*by_G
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
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t3 = log_dose(C)
    t7 = -t2
    t8 = expm1(t7)
    t14 = A - D
    t20 = (1/C)
    t23 = exp(t7)
    t29 = (1/t8)
    t30 = t0*t29
    t46 = t0**2
    t47 = t1*t46
    t48 = t23*t29*t47 - t47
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
        t4 = log_dose(x)
        t5 = t3 - t4
        t6 = -t5
        t9 = t2 + t6*B + log_dose(-t8)
        t10 = softplus(t9)
        t11 = t10*G
        t12 = -t11
        t13 = exp(t12)
        t15 = t13*t14
        t16 = logistic_pair(t9)
        t17 = t16[0]
        t18 = t17*G
        t19 = t5*t18
        t21 = t18*B
        t22 = t20*t21
        t24 = t1*t17
        t25 = t23*t24
        t26 = t8*t24
        t27 = t8*t11 + t25 - t26
        t28 = t15*t27
        t31 = t28*t30
        by_A = t13
        t32 = bend*by_A
        t33 = pull_*t13
        t34 = t19*t33
        t35 = t16[1]
        t36 = pull_*t15
        t37 = t18*t36
        t38 = t22*t33
        by_B = t15*t19
        t39 = bend*by_B
        t40 = t35*B
        by_C = t15*t22
        t41 = bend*by_C
        t42 = t27*t30*t33
        t43 = t17*t28*t29
        t44 = t6*t35
        t45 = t15*t30
        t49 = t18*t48
        t50 = t35*t48
        by_D = -expm1(t12)
        by_G = -t31
        sum_0 += bend*by_A**2
        sum_1 += t32*by_B - t34
        sum_2 += bend*by_B**2 + t5**2*t37*(-t18 + t35)
        sum_3 += t32*by_C - t38
        sum_4 += t20*t37*(-t3*t21 + t3*t35*B + t4*t17*B*G - t4*t40 - 1) + t39*by_C
        sum_5 += bend*by_C**2 + t20**2*t21*t36*(-t21 + t40 + 1)
        sum_6 += t32*by_D
        sum_7 += t34 + t39*by_D
        sum_8 += t38 + t41*by_D
        sum_9 += bend*by_D**2
        sum_10 += t32*by_G + t42
        sum_11 += -pull_*(t6*t43 - t45*(t6*t8*t18 + t25*t44 - t26*t44)) + t39*by_G
        sum_12 += -pull_*(-t20*t43*B - t45*(t1*t8*t17*t20*t35*B - t8*t22 - t20*t25*t40)) + t41*by_G
        sum_13 += bend*by_D*by_G - t42
        sum_14 += bend*by_G**2 - pull_*(t0**3*t1*t13*t14*t23*t27*t29**2 + t13*t14*t27*t29*t46 - t31*(-t10 - t49) - t45*(t2*t10*t23 + t8*t10 + t8*t49 + t25*t50 - t26*t50))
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
    log_C = at[1]
    G = exp(at[2])
    t0 = (1/G)*0.6931471805599453
    for i in range(n):
        log_x = points[n + i]
        t1 = softplus(t0 + B*(-log_C + log_x) + log_dose(-expm1(-t0)))
        t2 = -t1*G
        out[i] = exp(t2)
        out[n + i] = -expm1(t2)
        out[2*n + i] = 0
        out[3*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    log_C = at[1]
    G = exp(at[2])
    A = at[6]
    D = at[7]
    t1 = A - D
    t2 = (1/G)
    t3 = 0.6931471805599453
    t4 = t2*t3
    t7 = -t4
    t8 = expm1(t7)
    t16 = t2**2*t3
    t18 = (1/t8)
    t19 = exp(t7)
    t20 = t18*t19
    t22 = t16*t20 - t16
    t32 = G**2
    t42 = t2**3
    t43 = t2**4
    t44 = t3**2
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
        log_x = points[n + i]
        kept_0 = out[3*n + i]
        kept_1 = out[i]
        t0 = log_C - log_x
        t5 = -t0
        t6 = t5*B
        t9 = logistic_pair(t4 + t6 + log_dose(-t8))
        t10 = t9[0]
        t11 = t10*G
        t12 = t11*B
        t13 = t12*kept_1
        t14 = t1*t13
        t15 = t0*t14
        t17 = t11*t16
        t21 = G*kept_1
        t23 = t11*t22
        t24 = -t23 - kept_0
        t25 = t24*kept_1
        t26 = t25*G
        t27 = t11*kept_1
        t28 = t9[1]
        t29 = t28*B
        t30 = t12*log_C - t12*log_x - t29*log_C + t29*log_x + 1
        t31 = t25*A
        t33 = t5*t10
        t34 = -t5*t23*t28 - t33
        t35 = t10*B
        t36 = t32*t35
        t37 = t25*D
        t38 = t21*(t23*t29 + t35)
        t39 = t24**2
        t40 = t21*A
        t41 = t21*D
        t45 = -2*t10*t22 - t11*t22**2*t28 - t11*(-2*t3*t20*t42 + 2*t3*t42 - t18**2*t43*t44*exp(-2*t4) + t18*t19*t43*t44)
        slopes[i] = t15
        slopes[n + i] = t14
        slopes[2*n + i] = -t1*t21*(t17*t20 - t17 + kept_0)
        sum_0 += pull[i]*(t0*t13)
        sum_1 += pull[i]*(t13)
        sum_2 += pull[i]*(t26)
        sum_3 += pull[i]*(t6*t27)
        sum_4 += pull[i]*(-t13)
        sum_5 += pull[i]*(-t26)
        sum_6 += pull[i]*(t15*t30)
        sum_9 += pull[i]*(t14*t30)
        sum_10 += pull[i]*(t1*t27*B**2*(t11 - t28))
        sum_12 += pull[i]*(B*(t5*t10*t24*t32*D*kept_1 - t21*t34*D - t31*t32*t33 + t34*A*G*kept_1))
        sum_13 += pull[i]*(t31*t36 - t36*t37 + t38*A - t38*D)
        sum_14 += pull[i]*(G*(t31 - t37 + t39*t40 - t39*t41 + t40*t45 - t41*t45))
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
    t0 = (1/G)
    t1 = -t0*0.6931471805599453
    t2 = t0*log_dose(odds + 1)
    return exp((t1 + t2 - log_dose(-expm1(t1)) + log_dose(-expm1(-t2)))*(1/B) + log_dose(C))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    log_C = at[1]
    G = exp(at[2])
    t0 = (1/G)
    t1 = -t0*0.6931471805599453
    for i in range(n):
        odds = points[i]
        t2 = log_dose(odds + 1)
        t3 = t0*t2
        t4 = expm1(-t3)
        t5 = log_dose(-t4)
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = log_C + (t1 + t3 + t5 - log_dose(-expm1(t1)))*(1/B)
        out[3*n + i] = t2
        out[4*n + i] = t5
        out[5*n + i] = t4


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    G = exp(at[2])
    t0 = (1/B)
    t1 = (1/G)
    t3 = 0.6931471805599453
    t4 = t1*t3
    t5 = -t4
    t6 = expm1(t5)
    t8 = t1**2
    t13 = (1/t6)
    t14 = t13*exp(t5)
    t17 = 2*t1**3
    t19 = t3*t17
    t20 = t1**4
    t21 = t3**2*t20
    sum_6 = 0.0
    sum_12 = 0.0
    sum_14 = 0.0
    for i in range(n):
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        t2 = t1*kept_0
        t7 = t2 + t5 + kept_1 - log_dose(-t6)
        t9 = t8*kept_0
        t10 = (1/kept_2)
        t11 = exp(-t2)
        t12 = finite_or_zero(t9*t11)
        t15 = t0*(-t3*t8*t14 + t3*t8 - t9 + finite_or_zero(t10*t12))
        t16 = t15*G
        t18 = t17*kept_0
        slopes[i] = -t0*t7
        slopes[n + i] = 1
        slopes[2*n + i] = t16
        sum_6 += pull[i]*(t0*t7)
        sum_12 += pull[i]*(-t16)
        sum_14 += pull[i]*(G*(t0*G*(t13**2*t21*exp(-2*t4) + t14*t19 - t14*t21 + t18 - t19 + finite_or_zero(-t10**2*t12**2 + t10*finite_or_zero(-t11*t18 + t11*t20*kept_0**2))) + t15))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = sum_6
    sums[9] = 0.0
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
        exp(-exp(-B*log_dose(C))*exp(B*log_dose(x))*0.6931471805599453),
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
    t0 = (1/G)*0.6931471805599453
    return (
        1,
        exp(-G*(t0 + B*log_dose(x) + log_dose(-expm1(-t0)))),
        0,
    )


SPEC = Spec(
    name='5pl-alternate',
    formula='D + (A - D)/(1 + (2^(1/G) - 1)*(x/C)^B)^G',
    inputs=('x',),
    description='five-parameter logistic in which C is the EC50',
    aliases=('5P-alternate',),
    field_of_use='Dose-response',
    twin='5pl',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='asymmetry'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=3), potency_value, form='log', trends={'B': 0, 'C': 1, 'G': 0}),
    ec50='C',
    limits=(
        Limit('G', 0.0, 'a one-sided curve', 'a + b*log(1 + (x/C)^B)', limit_0),
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C)', limit_1),
        Limit('G', float('inf'), 'a Weibull curve', 'a + b*exp(-x^B*log(2)/C^B)', limit_2),
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_3),
        Limit('C', float('inf'), 'a power law', 'a + b*x^B', limit_4),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/(x^B*(2^(1/G) - 1))^G', limit_5),
    ),
)
