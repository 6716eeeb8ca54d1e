# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""weibull-1: Weibull type 1: slow to start, and quick to reach its end.

    y = D + (A - D)*exp(-(x/C)^B)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, log_dose, maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = -exp(B*(-log_dose(C) + log_dose(x)))
    return A*exp(t0) - D*expm1(t0)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = -exp(B*(-log_dose(C) + log_dose(x)))
        out[i] = y - A*exp(t0) + D*expm1(t0)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    t4 = A - D
    for i in range(n):
        x = points[i]
        t0 = -log_dose(C) + log_dose(x)
        t1 = exp(t0*B)
        t2 = -t1
        t3 = exp(t2)
        t5 = t1*t3
        out[i] = t3
        out[n + i] = t4*finite_or_zero(-t0*t5)
        out[2*n + i] = t4*finite_or_zero(t5*B*(1/C))
        out[3*n + i] = -expm1(t2)


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    t4 = A - D
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = -log_dose(C) + log_dose(x)
        t1 = exp(t0*B)
        t2 = -t1
        t3 = exp(t2)
        t5 = t1*t3
        by_A = t3
        by_B = t4*finite_or_zero(-t0*t5)
        by_C = t4*finite_or_zero(t5*B*(1/C))
        by_D = -expm1(t2)
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
        sum_3 += pull_*by_D
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    t4 = A - D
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
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = -log_dose(C) + log_dose(x)
        t1 = exp(t0*B)
        t2 = -t1
        t3 = exp(t2)
        t5 = t1*t3
        by_A = t3
        t6 = weight*by_A
        by_B = t4*finite_or_zero(-t0*t5)
        t7 = weight*by_B
        by_C = t4*finite_or_zero(t5*B*(1/C))
        by_D = -expm1(t2)
        sum_0 += weight*by_A**2
        sum_1 += t6*by_B
        sum_2 += weight*by_B**2
        sum_3 += t6*by_C
        sum_4 += t7*by_C
        sum_5 += weight*by_C**2
        sum_6 += t6*by_D
        sum_7 += t7*by_D
        sum_8 += weight*by_C*by_D
        sum_9 += weight*by_D**2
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


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    t5 = A - D
    t8 = (1/C)
    t19 = t8**2
    t20 = B**2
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
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t0 = -log_dose(C) + log_dose(x)
        t1 = t0*B
        t2 = exp(t1)
        t3 = -t2
        t4 = exp(t3)
        t6 = t2*t4
        t7 = finite_or_zero(-t0*t6)
        t9 = t6*t8
        t10 = finite_or_zero(t9*B)
        by_A = t4
        t11 = bend*by_A
        t12 = pull_*t7
        t13 = t0**2
        t14 = exp(2*t1)
        t15 = t4*t14
        t16 = pull_*t5
        t17 = pull_*t10
        by_B = t5*t7
        t18 = bend*by_B
        by_C = t5*t10
        by_D = -expm1(t3)
        sum_0 += bend*by_A**2
        sum_1 += t11*by_B - t12
        sum_2 += bend*by_B**2 - t16*finite_or_zero(-t6*t13 + t13*t15)
        sum_3 += t11*by_C - t17
        sum_4 += -t16*finite_or_zero(-t1*t8*t15 + t1*t9 + t9) + t18*by_C
        sum_5 += bend*by_C**2 - t16*finite_or_zero(t4*t14*t19*t20 - t6*t19*t20 - t6*t19*B)
        sum_6 += t11*by_D
        sum_7 += t12 + t18*by_D
        sum_8 += bend*by_C*by_D + t17
        sum_9 += bend*by_D**2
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
    pivot = where(0.99999999999999*I_2_2 > 0.0, I_2_2, inf)
    ratio_0 = I_2_0/pivot
    ratio_1 = I_2_1/pivot
    ratio_3 = I_3_2/pivot
    S1_0_0 = I_0_0 - I_2_0*ratio_0
    S1_1_0 = I_1_0 - I_2_1*ratio_0
    S1_1_1 = I_1_1 - I_2_1*ratio_1
    S1_3_0 = I_3_0 - I_3_2*ratio_0
    S1_3_1 = I_3_1 - I_3_2*ratio_1
    S1_3_3 = -I_3_2*ratio_3 + I_3_3
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_0 = S1_3_0/pivot
    ratio_1 = S1_3_1/pivot
    S1_0_0 = S1_0_0 - S1_3_0*ratio_0
    S1_1_0 = S1_1_0 - S1_3_1*ratio_0
    S1_1_1 = S1_1_1 - S1_3_1*ratio_1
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
    ratio_1 = I_1_0/pivot
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_3_2 = -I_3_0*ratio_2 + I_3_2
    S1_3_3 = -I_3_0*ratio_3 + I_3_3
    S1_3_1 = -I_3_0*ratio_1 + I_3_1
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    ratio_3 = S1_3_1/pivot
    S1_2_2 = -S1_2_1*ratio_2 + S1_2_2
    S1_3_2 = -S1_3_1*ratio_2 + S1_3_2
    S1_3_3 = -S1_3_1*ratio_3 + S1_3_3
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_2 = S1_3_2/pivot
    S2_2_2 = S1_2_2 - S1_3_2*ratio_2
    profile_2 = maximum(0, S2_2_2)
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_3 = S1_3_2/pivot
    S2_3_3 = -S1_3_2*ratio_3 + S1_3_3
    profile_3 = maximum(0, S2_3_3)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2
    sums[3] = profile_3


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    nearest_from_anchor = at[8] - at[3]
    t0 = -C_logit
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        t1 = exp(t0 + B*from_anchor)
        t2 = -t1
        out[i] = exp(maximum(minimum(-t1 + exp(t0 + B*nearest_from_anchor) - 200, -100), t2))
        out[n + i] = -expm1(t2)
        out[2*n + i] = 0
        out[3*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    A = at[4]
    D = at[5]
    nearest_from_anchor = at[8] - at[3]
    t4 = exp(B*nearest_from_anchor - C_logit)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        kept_0 = out[3*n + i]
        kept_1 = out[i]
        t0 = exp(-kept_0)
        t1 = from_anchor*kept_0
        t2 = t0*t1
        t3 = finite_or_zero(-t2)
        t5 = -t4 + kept_0
        t6 = where(kept_0 + minimum(-t5 - 200, -100) > 0.0, 1.0, 0.0)
        t7 = 1 - t6
        t8 = t1*t7
        t9 = t1 - t4*nearest_from_anchor
        t10 = 1 - where(-t5 - 100 > 0.0, 1.0, 0.0)
        t11 = -t6*t9*t10 - t8
        t12 = t11*kept_1
        t13 = finite_or_zero(t12)
        t14 = -t3*D + t13*A
        t15 = t0*kept_0
        t16 = finite_or_zero(t15)
        t17 = t7*kept_0
        t18 = t6*t10
        t19 = t5*t18 + t17
        t20 = finite_or_zero(t19*kept_1)
        t21 = from_anchor**2
        t22 = exp(2*B*from_anchor - 2*C_logit)
        slopes[i] = t14*B
        slopes[n + i] = -t16*D + t20*A
        sum_0 += pull[i]*(t13*B)
        sum_1 += pull[i]*(t20)
        sum_2 += pull[i]*(-t3*B)
        sum_3 += pull[i]*(-t16)
        sum_4 += pull[i]*(B*(t14 + A*B*finite_or_zero(t11**2*kept_1 + kept_1*(t6*t10*(t4*nearest_from_anchor**2 - t21*kept_0) - t17*t21)) - B*D*finite_or_zero(t0*t21*t22 - t15*t21)))
        sum_6 += pull[i]*(B*(A*finite_or_zero(t12*t19 + kept_1*(t8 + t9*t18)) - D*finite_or_zero(-t0*t22*from_anchor + t2)))
        sum_7 += pull[i]*(A*finite_or_zero(t19**2*kept_1 + kept_1*(-t5*t6*t10 - t17)) - D*finite_or_zero(t0*t22 - t15))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(C) + log_dose(log_dose(odds + 1))*(1/B))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    t0 = (1/B)
    for i in range(n):
        odds = points[i]
        t1 = log_dose(log_dose(odds + 1))
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*t1 + t0*C_logit + C_anchor
        out[3*n + i] = t1


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    t0 = (1/B)
    sum_4 = 0.0
    sum_6 = 0.0
    for i in range(n):
        kept_1 = out[3*n + i]
        t1 = t0**2*B*(C_logit + kept_1)
        slopes[i] = -t1
        slopes[n + i] = t0
        sum_4 += pull[i]*(t1*(2*t0*B - 1))
        sum_6 += pull[i]*(-t0)
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = 0.0


def limit_0(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line in log x, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a power law."""
    return (
        1,
        exp(B*log_dose(x)),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a spike."""
    return (
        1,
        where((-exp(B*log_dose(x))) == (-exp(B*log_dose(x))).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


SPEC = Spec(
    name='weibull-1',
    formula='D + (A - D)*exp(-(x/C)^B)',
    inputs=('x',),
    description='Weibull type 1: slow to start, and quick to reach its end',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose scale'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(17.0, 40.0), merging=(), tails='double-exponential'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'B': 0, 'C': 1}),
    limits=(
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_0),
        Limit('C', float('inf'), 'a power law', 'a + b*x^B', limit_1),
        Limit('C', 0.0, 'a spike', 'a + b*peak(-x^B)', limit_2),
    ),
)
