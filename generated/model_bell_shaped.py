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
    t2 = logistic_pair(B2*(t0 + log_dose(C2)))[1]
    return t2*D + A*t1[1] + M*(-t2 + t1[0])


def residual(x: Lanes, y: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -log_dose(x)
    t1 = logistic_pair(B1*(-t0 - log_dose(C1)))
    t2 = logistic_pair(B2*(t0 + log_dose(C2)))[1]
    return y - t2*D - A*t1[1] - M*(-t2 + t1[0])


def jacobian(x: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = logistic_pair(-t1*B1)
    t3 = t2[1]
    t4 = t2[0]
    t5 = t0 + log_dose(C2)
    t6 = logistic_pair(t5*B2)
    t7 = t6[1]
    t8 = -M
    t9 = t3*t4*(t8 + A)
    t10 = t7*(t8 + D)*t6[0]
    return (
        t3,
        t4 - t7,
        t1*t9,
        t9*B1*(1/C1),
        -t5*t10,
        -t10*B2*(1/C2),
        t7,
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
    t8 = -t6 + t7
    t9 = w*(-y + t3*A + t6*D + t8*M)
    t10 = t3*t9
    t11 = -M
    t12 = t7*t10*(t11 + A)
    t13 = t6*t9
    t14 = t13*(t11 + D)*t5[0]
    return summed(
        -t10,
        -t8*t9,
        -t1*t12,
        -t12*B1*(1/C1),
        t4*t14,
        t14*B2*(1/C2),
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
    t9 = t8[1]
    t10 = t5 - t9
    t11 = w*t3
    t12 = t10*t11
    t13 = -M
    t14 = t13 + A
    t15 = t5*t14
    t16 = t1*t4
    t17 = t1*t15
    t18 = t5**2*t14**2
    t19 = t4*t18
    t20 = (1/C1)
    t21 = t20*B1
    t22 = t15*t21
    t23 = t9*t11
    t24 = t13 + D
    t25 = t8[0]
    t26 = t24*t25
    t27 = t6*t26
    t28 = t23*t27
    t29 = w*t9*t10
    t30 = w*t9**2
    t31 = t24**2*t25**2*t30
    t32 = (1/C2)
    t33 = t26*t32*B2
    t34 = t23*t33
    t35 = t17*t23
    return symmetric(summed(
        t4,
        t12,
        w*t10**2,
        t15*t16,
        t12*t17,
        t1**2*t19,
        t4*t22,
        t12*t22,
        t16*t18*t21,
        t19*t20**2*B1**2,
        -t28,
        -t27*t29,
        -t17*t28,
        -t22*t28,
        t6**2*t31,
        -t34,
        -t29*t33,
        -t33*t35,
        -t22*t34,
        t7*t31*t32,
        t31*t32**2*B2**2,
        t23,
        t29,
        t35,
        t22*t23,
        -t27*t30,
        -t30*t33,
        t30,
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
    t12 = t11[1]
    t13 = -t12
    t14 = t7 + t13
    t15 = w*t5
    t16 = t14*t15
    t17 = t3*t7
    t18 = -M
    t19 = t18 + A
    t20 = t6*t19
    t21 = -y + t5*A + t12*D + t14*M
    t22 = t15*t21
    t23 = t17*t22
    t24 = t17*t19
    t25 = t3**2
    t26 = t6*t7**2*t19**2
    t27 = t19*t22
    t28 = (1/C1)
    t29 = t7*B1
    t30 = w*t21
    t31 = t5*B1
    t32 = t7*t28
    t33 = t31*t32
    t34 = t30*t33
    t35 = w*t14
    t36 = t19*t33
    t37 = t28**2
    t38 = t12*t15
    t39 = t18 + D
    t40 = t11[0]
    t41 = t9*t40
    t42 = t39*t41
    t43 = t38*t42
    t44 = w*t12
    t45 = t14*t44
    t46 = t21*t44
    t47 = t41*t46
    t48 = t36*t44
    t49 = t9**2
    t50 = w*t12**2
    t51 = t39**2*t40**2*t50
    t52 = t39*t46
    t53 = t12*B2
    t54 = (1/C2)
    t55 = t40*t54
    t56 = t53*t55
    t57 = t39*t56
    t58 = t15*t57
    t59 = t30*t56
    t60 = t40*B2
    t61 = t54**2
    return symmetric(summed(
        t6,
        t16,
        w*t14**2,
        t17*t20 + t23,
        t16*t24 - t23,
        -t7*t25*t27*(t5 - t7) + t25*t26,
        t20*t28*t29 + t34,
        -t34 + t35*t36,
        t3*t26*t28*B1 - t27*t32*(t0*t5*B1 - t0*t29 + t1*t7*B1 - t1*t31 - 1),
        -t7*t19*t30*t31*t37*(-t29 + t31 + 1) + t26*t37*B1**2,
        -t43,
        -t42*t45 + t47,
        -t24*t43,
        -t42*t48,
        -t40*t49*t52*(-t13 - t40) + t49*t51,
        -t58,
        -t35*t57 + t59,
        -t24*t58,
        -w*t36*t57,
        t10*t51*t54 - t52*t55*(-t1*t53 + t1*t60 + t8*t53 - t8*t60 + 1),
        -t30*t39*t40*t53*t61*(t12*B2 - t60 - 1) + t51*t61*B2**2,
        t38,
        t45,
        t24*t38,
        t48,
        -t42*t50 - t47,
        -t39*t50*t54*t60 - t59,
        t50,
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
        t2 = t1[0]
        t3 = logistic_pair(B2*(t0 + log_C2))[1]
        out[i] = t1[1]
        out[n + i] = t2 - t3
        out[2*n + i] = t3
        out[3*n + i] = 0
        out[4*n + i] = t2


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B1 = exp(at[0])
    log_C1 = at[1]
    B2 = exp(at[2])
    log_C2 = at[3]
    A = at[8]
    M = at[9]
    D = at[10]
    t2 = -M
    t3 = t2 + A
    t8 = t2 + D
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
        kept_2 = out[2*n + i]
        t0 = -log_x
        t1 = t0 + log_C1
        t4 = B1*kept_0
        t5 = t4*kept_1
        t6 = t3*t5
        t7 = t1*t6
        t9 = t0 + log_C2
        t10 = t9*B2
        t11 = logistic_pair(t10)[0]
        t12 = t11*kept_2
        t13 = t10*t12
        t14 = t8*t13
        t15 = B2*kept_2
        t16 = t11*t15
        t17 = t8*t16
        t18 = -t4*log_C1 + B1*kept_0*log_x + B1*kept_1*log_C1 - B1*kept_1*log_x - 1
        t19 = t11*B2*log_C2 - t11*B2*log_x - t15*log_C2 + B2*kept_2*log_x - 1
        slopes[i] = t7
        slopes[n + i] = t6
        slopes[2*n + i] = -t14
        slopes[3*n + i] = -t17
        sum_0 += pull[i]*(t1*t5)
        sum_1 += pull[i]*(t5)
        sum_4 += pull[i]*(-t1*t5)
        sum_5 += pull[i]*(-t5)
        sum_6 += pull[i]*(t13)
        sum_7 += pull[i]*(t16)
        sum_10 += pull[i]*(-t9*t16)
        sum_11 += pull[i]*(-t16)
        sum_12 += pull[i]*(-t7*t18)
        sum_16 += pull[i]*(-t6*t18)
        sum_17 += pull[i]*(-t3*B1**2*kept_0*kept_1*(-kept_0 + kept_1))
        sum_22 += pull[i]*(t14*t19)
        sum_26 += pull[i]*(t17*t19)
        sum_27 += pull[i]*(t8*t12*B2**2*(t11 - kept_2))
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
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    ordered=(('C1', 'C2'),),
    raised=('C1', 'C2'),
    limits=(
        Limit('C2 - C1', 0.0, 'the curve a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2), with a jump at x = 0', 'a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2)', limit_0),
        Limit('C1', 0.0, 'the curve a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2)), with a jump at x = 0', 'a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2))', limit_1),
        Limit('C2', float('inf'), 'the curve a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2, with a jump at x = 0', 'a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2', limit_2),
    ),
)
