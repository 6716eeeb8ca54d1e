# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bell-shaped: two logistic phases, such as a rise and then a fall.

    y = M + (A - M)/(1 + (x/C1)^B1) + (D - M)/(1 + (C2/x)^B2)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = -log_dose(x)
    t1 = logistic_pair(B1*(-t0 - log_dose(C1)))
    t2 = t1[1]
    t3 = logistic_pair(B2*(t0 + log_dose(C2)))
    t4 = t3[1]
    return t2*A + t4*D + M*(-t2*t4 + t1[0]*t3[0])


def residual(x: Lanes, y: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -log_dose(x)
    t1 = logistic_pair(B1*(-t0 - log_dose(C1)))
    t2 = t1[1]
    t3 = logistic_pair(B2*(t0 + log_dose(C2)))
    t4 = t3[1]
    return y - t2*A - t4*D - M*(-t2*t4 + t1[0]*t3[0])


def jacobian(x: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = logistic_pair(-t1*B1)
    t3 = t2[1]
    t4 = t2[0]
    t5 = t0 + log_dose(C2)
    t6 = logistic_pair(t5*B2)
    t7 = t6[0]
    t8 = t6[1]
    t9 = t3*t4*(t7*M + t8*M - A)
    t10 = t7*t8*(t3*M + t4*M - D)
    return (
        t3,
        -t3*t8 + t4*t7,
        -t1*t9,
        -t9*B1*(1/C1),
        t5*t10,
        t10*B2*(1/C2),
        t8,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = logistic_pair(-t1*B1)
    t3 = t2[1]
    t4 = t0 + log_dose(C2)
    t5 = logistic_pair(t4*B2)
    t6 = t5[1]
    t7 = t2[0]
    t8 = t5[0]
    t9 = -t3*t6 + t7*t8
    t10 = w*(-y + t3*A + t6*D + t9*M)
    t11 = t3*t10
    t12 = t7*t11*(t6*M + t8*M - A)
    t13 = t6*t10
    t14 = t8*t13*(t3*M + t7*M - D)
    return summed(
        -t11,
        -t9*t10,
        t1*t12,
        t12*B1*(1/C1),
        -t4*t14,
        -t14*B2*(1/C2),
        -t13,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = logistic_pair(-t1*B1)
    t3 = t2[1]
    t4 = w*t3**2
    t5 = t2[0]
    t6 = t0 + log_dose(C2)
    t7 = t6*B2
    t8 = logistic_pair(t7)
    t9 = t8[0]
    t10 = t5*t9
    t11 = t8[1]
    t12 = t3*t11
    t13 = t10 - t12
    t14 = w*t13
    t15 = t3*t14
    t16 = t9*M + t11*M - A
    t17 = t5*t16
    t18 = t1*t4
    t19 = t1*t17
    t20 = t5**2*t16**2
    t21 = t4*t20
    t22 = (1/C1)
    t23 = t22*B1
    t24 = t17*t23
    t25 = w*t12
    t26 = t3*M + t5*M - D
    t27 = t9*t26
    t28 = t6*t27
    t29 = t11*t14
    t30 = t10*t16*t25*t26
    t31 = t6*t30
    t32 = w*t11**2
    t33 = t9**2*t26**2*t32
    t34 = (1/C2)
    t35 = t34*B2
    t36 = t27*t35
    t37 = t30*t35
    return symmetric(summed(
        t4,
        t15,
        w*t13**2,
        -t17*t18,
        -t15*t19,
        t1**2*t21,
        -t4*t24,
        -t15*t24,
        t18*t20*t23,
        t21*t22**2*B1**2,
        t25*t28,
        t28*t29,
        -t1*t31,
        -t23*t31,
        t6**2*t33,
        t25*t36,
        t29*t36,
        -t1*t37,
        -t23*t37,
        t7*t33*t34,
        t33*t34**2*B2**2,
        t25,
        t29,
        -t19*t25,
        -t24*t25,
        t28*t32,
        t32*t36,
        t32,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C1)
    t1 = log_dose(x)
    t2 = -t1
    t3 = t0 + t2
    t4 = logistic_pair(-t3*B1)
    t5 = t4[1]
    t6 = w*t5**2
    t7 = t4[0]
    t8 = log_dose(C2)
    t9 = t2 + t8
    t10 = t9*B2
    t11 = logistic_pair(t10)
    t12 = t11[0]
    t13 = t7*t12
    t14 = t11[1]
    t15 = t5*t14
    t16 = t13 - t15
    t17 = w*t16
    t18 = t5*t17
    t19 = t12*M + t14*M - A
    t20 = t3*t7
    t21 = t19*t20
    t22 = -y + t5*A + t14*D + t16*M
    t23 = t12 + t14
    t24 = w*t22
    t25 = t5*t24
    t26 = t3**2
    t27 = t6*t7**2*t19**2
    t28 = t19*t25
    t29 = t7*B1
    t30 = (1/C1)
    t31 = t19*t30
    t32 = t29*t31
    t33 = t5*B1
    t34 = t7*t30
    t35 = t33*t34
    t36 = t30**2
    t37 = w*t15
    t38 = t5*M + t7*M - D
    t39 = t9*t12
    t40 = t38*t39
    t41 = t14*t17
    t42 = t5 + t7
    t43 = t14*t24
    t44 = t39*t43
    t45 = t37*t38
    t46 = t13*t45
    t47 = t9*t46
    t48 = t3*t19
    t49 = t31*B1
    t50 = t9**2
    t51 = w*t14**2
    t52 = t12**2*t38**2*t51
    t53 = t38*t43
    t54 = (1/C2)
    t55 = t12*B2
    t56 = t54*t55
    t57 = t14*B2
    t58 = t12*t54
    t59 = t57*t58
    t60 = t24*t59
    t61 = t46*t54*B2
    t62 = t54**2
    t63 = t38*t51
    return symmetric(summed(
        t6,
        t18,
        w*t16**2,
        w*t3*t5*t7*t22 - t6*t21,
        -t18*t21 - t20*t23*t25,
        t7*t26*t28*(t5 - t7) + t26*t27,
        w*t5*t7*t22*t30*B1 - t6*t32,
        -t17*t19*t35 - t23*t24*t35,
        t3*t27*t30*B1 + t28*t34*(t0*t5*B1 - t0*t29 + t1*t7*B1 - t1*t33 - 1),
        t7*t19*t24*t33*t36*(-t29 + t33 + 1) + t27*t36*B1**2,
        t37*t40,
        t40*t41 + t42*t44,
        -t47*t48,
        -t47*t49,
        t12*t50*t53*(-t12 + t14) + t50*t52,
        t45*t56,
        t17*t38*t59 + t42*t60,
        -t48*t61,
        -t49*t61,
        t10*t52*t54 + t53*t58*(t1*t55 - t1*t57 - t8*t55 + t8*t57 + 1),
        t12*t24*t38*t57*t62*(t14*B2 - t55 - 1) + t52*t62*B2**2,
        t37,
        t41,
        -t21*t37,
        -t32*t37,
        t39*t63 - t44,
        t56*t63 - t60,
        t51,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, M, B1, C1, B2, C2, D))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, M, D, the offset."""
    B1 = exp(at[0])
    log_C1 = at[1]
    B2 = exp(at[2])
    log_C2 = at[3]
    for i in range(n):
        log_x = points[n + i]
        t0 = -log_x
        t1 = logistic_pair(B1*(-t0 - log_C1))
        t2 = t1[1]
        t3 = t1[0]
        t4 = logistic_pair(B2*(t0 + log_C2))
        t5 = t4[0]
        t6 = t4[1]
        out[i] = t2
        out[n + i] = -t2*t6 + t3*t5
        out[2*n + i] = t6
        out[3*n + i] = 0
        out[4*n + i] = t3
        out[5*n + i] = t5


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B1 = exp(at[0])
    log_C1 = at[1]
    B2 = exp(at[2])
    log_C2 = at[3]
    A = at[8]
    M = at[9]
    D = at[10]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_16 = 0.0
    sum_17 = 0.0
    sum_22 = 0.0
    sum_26 = 0.0
    sum_27 = 0.0
    for i in range(n):
        log_x = points[n + i]
        kept_0 = out[4*n + i]
        kept_1 = out[i]
        kept_2 = out[5*n + i]
        kept_3 = out[2*n + i]
        t0 = -log_x
        t1 = t0 + log_C1
        t2 = A - M*kept_2 - M*kept_3
        t3 = B1*kept_0
        t4 = t3*kept_1
        t5 = t2*t4
        t6 = t1*t5
        t7 = t0 + log_C2
        t8 = D - M*kept_0 - M*kept_1
        t9 = B2*kept_2
        t10 = t9*kept_3
        t11 = t8*t10
        t12 = t7*t11
        t13 = t1*t4
        t14 = kept_2 + kept_3
        t15 = t10*(kept_0 + kept_1)
        t16 = -t3*log_C1 + B1*kept_0*log_x + B1*kept_1*log_C1 - B1*kept_1*log_x - 1
        t17 = -t9*log_x + B2*kept_2*log_C2 - B2*kept_3*log_C2 + B2*kept_3*log_x - 1
        slopes[i] = t6
        slopes[n + i] = t5
        slopes[2*n + i] = -t12
        slopes[3*n + i] = -t11
        sum_0 += pull[i]*(t13)
        sum_1 += pull[i]*(t4)
        sum_4 += pull[i]*(-t13*t14)
        sum_5 += pull[i]*(-t4*t14)
        sum_6 += pull[i]*(t7*t15)
        sum_7 += pull[i]*(t15)
        sum_10 += pull[i]*(-t7*t10)
        sum_11 += pull[i]*(-t10)
        sum_12 += pull[i]*(-t6*t16)
        sum_16 += pull[i]*(-t5*t16)
        sum_17 += pull[i]*(-t2*B1**2*kept_0*kept_1*(-kept_0 + kept_1))
        sum_22 += pull[i]*(t12*t17)
        sum_26 += pull[i]*(t11*t17)
        sum_27 += pull[i]*(t8*B2**2*kept_2*kept_3*(kept_2 - kept_3))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[7] = sum_7
    sums[8] = 0.0
    sums[9] = 0.0
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[16] = sum_16
    sums[17] = sum_17
    sums[20] = 0.0
    sums[21] = 0.0
    sums[22] = sum_22
    sums[24] = 0.0
    sums[25] = 0.0
    sums[26] = sum_26
    sums[27] = sum_27


def limit_0(x: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C2 - C1 → 0: the curve a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2), with a jump at x = 0."""
    t0 = log_dose(C1)
    t1 = log_dose(x)
    t2 = t0 - t1
    t3 = exp(t0*B1)*exp(t1*B2)
    t4 = exp(t0*B2)*exp(t1*B1)
    t5 = B1 + B2
    return (
        logistic_pair(-t2*B1)[1],
        (t3 - t4)*(1/(t3 + t4 + exp(t0*t5) + exp(t1*t5))),
        logistic_pair(t2*B2)[1],
        0,
    )


def limit_1(x: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C1 → 0: the curve a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2)), with a jump at x = 0."""
    t0 = log_dose(x)
    t1 = logistic_pair(B2*(-t0 + log_dose(C2)))
    return (
        t1[1],
        exp(-t0*B1),
        t1[0],
        0,
    )


def limit_2(x: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C2 → ∞: the curve a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2, with a jump at x = 0."""
    t0 = log_dose(x)
    t1 = logistic_pair(B1*(t0 - log_dose(C1)))
    return (
        t1[1],
        t1[0],
        exp(t0*B2),
        0,
    )


SPEC = Spec(
    name='bell-shaped',
    formula='M + (A - M)/(1 + (x/C1)^B1) + (D - M)/(1 + (C2/x)^B2)',
    inputs=('x',),
    description='two logistic phases, such as a rise and then a fall',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='M', domain='real', linear=True, dimension=(0.0, 1.0), meaning='plateau between the phases'),
        Parameter(name='B1', domain='positive', linear=False, dimension=(0.0, 0.0), meaning="first phase's slope"),
        Parameter(name='C1', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its EC50'),
        Parameter(name='B2', domain='positive', linear=False, dimension=(0.0, 0.0), meaning="second phase's slope"),
        Parameter(name='C2', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=2),
    input_domains=('nonnegative',),
    ordered=(('C1', 'C2'),),
    raised=('C1', 'C2'),
    limits=(
        Limit('C2 - C1', 0.0, 'the curve a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2), with a jump at x = 0', 'a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2)', limit_0),
        Limit('C1', 0.0, 'the curve a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2)), with a jump at x = 0', 'a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2))', limit_1),
        Limit('C2', float('inf'), 'the curve a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2, with a jump at x = 0', 'a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2', limit_2),
    ),
)
