# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""biphasic: two logistic phases in one direction.

    y = D + (A - D)*(F/(1 + (x/C1)^B1) + (1 - F)/(1 + (x/C2)^B2))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = -log_dose(x)
    t1 = logistic_pair(B1*(-t0 - log_dose(C1)))
    t2 = F - 1
    t3 = logistic_pair(B2*(-t0 - log_dose(C2)))
    return A*(-t2*t3[1] + F*t1[1]) + D*(-t2*t3[0] + F*t1[0])


def residual(x: Lanes, y: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -log_dose(x)
    t1 = logistic_pair(B1*(-t0 - log_dose(C1)))
    t2 = F - 1
    t3 = logistic_pair(B2*(-t0 - log_dose(C2)))
    return y - A*(-t2*t3[1] + F*t1[1]) - D*(-t2*t3[0] + F*t1[0])


def jacobian(x: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = logistic_pair(-t1*B1)
    t3 = t2[1]
    t4 = t3*F
    t5 = F - 1
    t6 = t0 + log_dose(C2)
    t7 = logistic_pair(-t6*B2)
    t8 = t7[1]
    t9 = t2[0]
    t10 = t7[0]
    t11 = A - D
    t12 = t4*t9*t11
    t13 = t5*t10
    t14 = t8*t11*t13
    return (
        t4 - t5*t8,
        A*(t3 - t8) + D*(t9 - t10),
        t1*t12,
        t12*B1*(1/C1),
        -t6*t14,
        -t14*B2*(1/C2),
        t9*F - t13,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = logistic_pair(-t1*B1)
    t3 = t2[1]
    t4 = t3*F
    t5 = F - 1
    t6 = t0 + log_dose(C2)
    t7 = logistic_pair(-t6*B2)
    t8 = t7[1]
    t9 = t4 - t5*t8
    t10 = t2[0]
    t11 = t7[0]
    t12 = t5*t11
    t13 = t10*F - t12
    t14 = w*(-y + t9*A + t13*D)
    t15 = t14*(A - D)
    t16 = t4*t10*t15
    t17 = t8*t12*t15
    return summed(
        -t9*t14,
        -t14*(A*(t3 - t8) + D*(t10 - t11)),
        -t1*t16,
        -t16*B1*(1/C1),
        t6*t17,
        t17*B2*(1/C2),
        -t13*t14,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = logistic_pair(-t1*B1)
    t3 = t2[1]
    t4 = t3*F
    t5 = F - 1
    t6 = t0 + log_dose(C2)
    t7 = logistic_pair(-t6*B2)
    t8 = t7[1]
    t9 = t4 - t5*t8
    t10 = t2[0]
    t11 = t7[0]
    t12 = A*(t3 - t8) + D*(t10 - t11)
    t13 = w*t9
    t14 = A - D
    t15 = t13*t14
    t16 = t4*t10
    t17 = t1*t16
    t18 = w*t12
    t19 = t14*t18
    t20 = w*t14**2
    t21 = t3**2*t10**2*t20*F**2
    t22 = (1/C1)
    t23 = t22*B1
    t24 = t16*t23
    t25 = t5*t11
    t26 = t8*t25
    t27 = t6*t26
    t28 = t20*t27
    t29 = t5**2*t8**2*t11**2*t20
    t30 = (1/C2)
    t31 = t30*B2
    t32 = t26*t31
    t33 = t20*t32
    t34 = t10*F - t25
    t35 = w*t14*t34
    return symmetric(summed(
        w*t9**2,
        t12*t13,
        w*t12**2,
        t15*t17,
        t17*t19,
        t1**2*t21,
        t15*t24,
        t19*t24,
        t1*t21*t23,
        t21*t22**2*B1**2,
        -t15*t27,
        -t19*t27,
        -t17*t28,
        -t24*t28,
        t6**2*t29,
        -t15*t32,
        -t19*t32,
        -t17*t33,
        -t24*t33,
        t6*t29*t31,
        t29*t30**2*B2**2,
        t13*t34,
        t18*t34,
        t17*t35,
        t24*t35,
        -t27*t35,
        -t32*t35,
        w*t34**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C1)
    t1 = log_dose(x)
    t2 = -t1
    t3 = t0 + t2
    t4 = logistic_pair(-t3*B1)
    t5 = t4[1]
    t6 = t5*F
    t7 = F - 1
    t8 = log_dose(C2)
    t9 = t2 + t8
    t10 = logistic_pair(-t9*B2)
    t11 = t10[1]
    t12 = t6 - t7*t11
    t13 = -t11
    t14 = t5 + t13
    t15 = t4[0]
    t16 = t10[0]
    t17 = t15 - t16
    t18 = t14*A + t17*D
    t19 = w*t12
    t20 = t7*t16
    t21 = t15*F - t20
    t22 = w*(-y + t12*A + t21*D)
    t23 = A - D
    t24 = t19*t23
    t25 = t3*t15
    t26 = t6*t25
    t27 = t6*t22
    t28 = t25*t27
    t29 = w*t18
    t30 = t23*t29
    t31 = t22*t23
    t32 = t3**2
    t33 = w*t23**2
    t34 = t5**2*t15**2*t33*F**2
    t35 = t23*t27
    t36 = (1/C1)
    t37 = t15*B1
    t38 = t36*t37
    t39 = t6*t38
    t40 = t27*t38
    t41 = t5*B1
    t42 = t15*t36
    t43 = t36**2
    t44 = t9*t11
    t45 = t20*t44
    t46 = t20*t22
    t47 = t44*t46
    t48 = t16*t31
    t49 = t33*t45
    t50 = t9**2
    t51 = t7**2*t11**2*t16**2*t33
    t52 = t20*t31
    t53 = t11*t52
    t54 = (1/C2)
    t55 = t11*B2
    t56 = t54*t55
    t57 = t20*t56
    t58 = t46*t56
    t59 = t33*t57
    t60 = t16*B2
    t61 = t54**2
    t62 = w*t21*t23
    return symmetric(summed(
        w*t12**2,
        t14*t22 + t18*t19,
        w*t18**2,
        t24*t26 + t28,
        t5*t25*t31 + t26*t30,
        -t15*t32*t35*(t5 - t15) + t32*t34,
        t24*t39 + t40,
        t30*t39 + t31*t41*t42,
        t3*t34*t36*B1 - t35*t42*(t0*t5*B1 - t0*t37 + t1*t15*B1 - t1*t41 - 1),
        t34*t43*B1**2 - t35*t37*t43*(-t37 + t41 + 1),
        -t24*t45 - t47,
        -t30*t45 - t44*t48,
        -t26*t49,
        -t39*t49,
        t50*t51 + t50*t53*(-t13 - t16),
        -t24*t57 - t58,
        -t30*t57 - t48*t56,
        -t26*t59,
        -t39*t59,
        t9*t51*t54*B2 + t53*t54*(t1*t16*B2 - t1*t55 + t8*t11*B2 - t8*t60 - 1),
        t51*t61*B2**2 + t52*t55*t61*(t55 - t60 + 1),
        t19*t21,
        t17*t22 + t21*t29,
        t26*t62 - t28,
        t39*t62 - t40,
        -t45*t62 + t47,
        -t57*t62 + t58,
        w*t21**2,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, F, B1, C1, B2, C2, D))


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
