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
    t1 = F*logistic_pair(B1*(-t0 - log_dose(C1)))[1] + (1 - F)*logistic_pair(B2*(-t0 - log_dose(C2)))[1]
    return t1*A + D*(1 - t1)


def residual(x: Lanes, y: Lanes, A: Lanes, F: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -log_dose(x)
    t1 = F*logistic_pair(B1*(-t0 - log_dose(C1)))[1] + (1 - F)*logistic_pair(B2*(-t0 - log_dose(C2)))[1]
    return y - t1*A - D*(1 - t1)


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
    t9 = t4 - t5*t8
    t10 = A - D
    t11 = t4*t10*t2[0]
    t12 = t5*t8*t10*t7[0]
    return (
        t9,
        t10*(t3 - t8),
        t1*t11,
        t11*B1*(1/C1),
        -t6*t12,
        -t12*B2*(1/C2),
        1 - t9,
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
    t10 = 1 - t9
    t11 = w*(-y + t9*A + t10*D)
    t12 = t11*(A - D)
    t13 = t4*t12*t2[0]
    t14 = t5*t8*t12*t7[0]
    return summed(
        -t9*t11,
        -t12*(t3 - t8),
        -t1*t13,
        -t13*B1*(1/C1),
        t6*t14,
        t14*B2*(1/C2),
        -t10*t11,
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
    t10 = w*t9
    t11 = A - D
    t12 = t3 - t8
    t13 = t11*t12
    t14 = w*t11**2
    t15 = t10*t11
    t16 = t2[0]
    t17 = t4*t16
    t18 = t1*t17
    t19 = t12*t14
    t20 = t3**2*t14*t16**2*F**2
    t21 = (1/C1)
    t22 = t21*B1
    t23 = t17*t22
    t24 = t7[0]
    t25 = t5*t8*t24
    t26 = t6*t25
    t27 = t14*t26
    t28 = t5**2*t8**2*t14*t24**2
    t29 = (1/C2)
    t30 = t29*B2
    t31 = t25*t30
    t32 = t14*t31
    t33 = 1 - t9
    t34 = w*t33
    t35 = t11*t34
    t36 = w*t11*(t4 - t8*F + t8 - 1)
    return symmetric(summed(
        w*t9**2,
        t10*t13,
        t12**2*t14,
        t15*t18,
        t18*t19,
        t1**2*t20,
        t15*t23,
        t19*t23,
        t1*t20*t22,
        t20*t21**2*B1**2,
        -t15*t26,
        -t19*t26,
        -t18*t27,
        -t23*t27,
        t6**2*t28,
        -t15*t31,
        -t19*t31,
        -t18*t32,
        -t23*t32,
        t6*t28*t30,
        t28*t29**2*B2**2,
        t10*t33,
        t13*t34,
        t18*t35,
        t23*t35,
        t26*t36,
        t31*t36,
        w*t33**2,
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
    t13 = w*t12
    t14 = -t11
    t15 = t5 + t14
    t16 = A - D
    t17 = t15*t16
    t18 = 1 - t12
    t19 = w*(-y + t12*A + t18*D)
    t20 = w*t16**2
    t21 = t4[0]
    t22 = t3*t21
    t23 = t6*t22
    t24 = t13*t16
    t25 = t6*t19
    t26 = t22*t25
    t27 = t15*t20
    t28 = t16*t19
    t29 = t3**2
    t30 = t5**2*t20*t21**2*F**2
    t31 = t16*t25
    t32 = (1/C1)
    t33 = t21*B1
    t34 = t32*t33
    t35 = t6*t34
    t36 = t25*t34
    t37 = t5*B1
    t38 = t21*t32
    t39 = t32**2
    t40 = t10[0]
    t41 = t7*t40
    t42 = t9*t11
    t43 = t41*t42
    t44 = t19*t41
    t45 = t42*t44
    t46 = t28*t40
    t47 = t20*t43
    t48 = t9**2
    t49 = t7**2*t11**2*t20*t40**2
    t50 = t28*t41
    t51 = t11*t50
    t52 = (1/C2)
    t53 = t11*B2
    t54 = t52*t53
    t55 = t41*t54
    t56 = t44*t54
    t57 = t20*t55
    t58 = t40*B2
    t59 = t52**2
    t60 = w*t18
    t61 = t16*t60
    return symmetric(summed(
        w*t12**2,
        t13*t17 + t15*t19,
        t15**2*t20,
        t23*t24 + t26,
        t5*t22*t28 + t23*t27,
        -t21*t29*t31*(t5 - t21) + t29*t30,
        t24*t35 + t36,
        t27*t35 + t28*t37*t38,
        t3*t30*t32*B1 - t31*t38*(t0*t5*B1 - t0*t33 + t1*t21*B1 - t1*t37 - 1),
        t30*t39*B1**2 - t31*t33*t39*(-t33 + t37 + 1),
        -t24*t43 - t45,
        -t27*t43 - t42*t46,
        -t23*t47,
        -t35*t47,
        t48*t49 + t48*t51*(-t14 - t40),
        -t24*t55 - t56,
        -t27*t55 - t46*t54,
        -t23*t57,
        -t35*t57,
        t9*t49*t52*B2 + t51*t52*(t1*t40*B2 - t1*t53 + t8*t11*B2 - t8*t58 - 1),
        t49*t59*B2**2 + t50*t53*t59*(t53 - t58 + 1),
        t13*t18,
        -t15*t19 + t17*t60,
        t23*t61 - t26,
        t35*t61 - t36,
        -t43*t61 + t45,
        -t55*t61 + t56,
        w*t18**2,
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
        t1 = logistic_pair(B1*(-t0 - log_C1))[1]
        t2 = logistic_pair(B2*(-t0 - log_C2))[1]
        t3 = t1*F + t2*F_rest
        out[i] = t3
        out[n + i] = 1 - t3
        out[2*n + i] = 0
        out[3*n + i] = t1
        out[4*n + i] = t2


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
    t0 = A - D
    t1 = F*F_rest
    t21 = t0*t1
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
        t2 = t1*(kept_0 - kept_1)
        t3 = t0*t2
        t4 = -log_x
        t5 = t4 + log_C1
        t6 = logistic_pair(-t5*B1)[0]
        t7 = B1*kept_0
        t8 = t6*t7
        t9 = t8*F
        t10 = t0*t9
        t11 = t5*t10
        t12 = t4 + log_C2
        t13 = logistic_pair(-t12*B2)[0]
        t14 = B2*kept_1
        t15 = t13*t14
        t16 = t15*F_rest
        t17 = t0*t16
        t18 = t12*t17
        t19 = t5*t9
        t20 = t12*t16
        t22 = t8*t21
        t23 = t6*B1
        t24 = -t7*log_C1 + t7*log_x + t23*log_C1 - t23*log_x + 1
        t25 = t15*t21
        t26 = t13*B2
        t27 = -t14*log_C2 + t14*log_x + t26*log_C2 - t26*log_x + 1
        slopes[i] = t3
        slopes[n + i] = t11
        slopes[2*n + i] = t10
        slopes[3*n + i] = t18
        slopes[4*n + i] = t17
        sum_0 += pull[i]*(t2)
        sum_1 += pull[i]*(t19)
        sum_2 += pull[i]*(t9)
        sum_3 += pull[i]*(t20)
        sum_4 += pull[i]*(t16)
        sum_5 += pull[i]*(-t2)
        sum_6 += pull[i]*(-t19)
        sum_7 += pull[i]*(-t9)
        sum_8 += pull[i]*(-t20)
        sum_9 += pull[i]*(-t16)
        sum_10 += pull[i]*(-t3*(F - F_rest))
        sum_15 += pull[i]*(t5*t22)
        sum_16 += pull[i]*(t11*t24)
        sum_20 += pull[i]*(t22)
        sum_21 += pull[i]*(t10*t24)
        sum_22 += pull[i]*(t0*t6*B1**2*F*kept_0*(t6 - kept_0))
        sum_25 += pull[i]*(-t12*t25)
        sum_28 += pull[i]*(t18*t27)
        sum_30 += pull[i]*(-t25)
        sum_33 += pull[i]*(t17*t27)
        sum_34 += pull[i]*(t0*t13*B2**2*F_rest*kept_1*(t13 - kept_1))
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
    kernels=Kernels(columns, derivatives, kept=2),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    ordered=(('C1', 'C2'),),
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
