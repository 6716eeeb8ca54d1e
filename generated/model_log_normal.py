# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""log-normal: normal distribution of log dose.

    y = D + (A - D)*(1 - erf(B*log(x/C)/sqrt(2)))/2
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import erfinv, exp, finite_or_zero, hazard, log_dose, log_tail, maximum, minimum, sinh, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = 1.4142135623730951*B*(-log_dose(C) + log_dose(x))/2
    return A*exp(log_tail(t0)) + D*exp(log_tail(-t0))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = 1.4142135623730951*B*(-log_dose(C) + log_dose(x))/2
        out[i] = y - A*exp(log_tail(t0)) - D*exp(log_tail(-t0))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    t0 = 1.4142135623730951
    t8 = t0*B*(1/C)/2
    for i in range(n):
        x = points[i]
        t1 = t0*(-log_dose(C) + log_dose(x))/2
        t2 = t1*B
        t3 = exp(log_tail(t2))
        t4 = t3*hazard(t2)
        t5 = -t2
        t6 = exp(log_tail(t5))
        t7 = t6*hazard(t5)
        out[i] = t3
        out[n + i] = A*finite_or_zero(-t1*t4) + D*finite_or_zero(t1*t7)
        out[2*n + i] = A*finite_or_zero(t4*t8) + D*finite_or_zero(-t7*t8)
        out[3*n + i] = t6


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    t0 = 1.4142135623730951
    t8 = t0*B*(1/C)/2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t1 = t0*(-log_dose(C) + log_dose(x))/2
        t2 = t1*B
        t3 = exp(log_tail(t2))
        t4 = t3*hazard(t2)
        t5 = -t2
        t6 = exp(log_tail(t5))
        t7 = t6*hazard(t5)
        by_A = t3
        by_B = A*finite_or_zero(-t1*t4) + D*finite_or_zero(t1*t7)
        by_C = A*finite_or_zero(t4*t8) + D*finite_or_zero(-t7*t8)
        by_D = t6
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
    t0 = 1.4142135623730951
    t8 = t0*B*(1/C)/2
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
        t1 = t0*(-log_dose(C) + log_dose(x))/2
        t2 = t1*B
        t3 = exp(log_tail(t2))
        t4 = t3*hazard(t2)
        t5 = -t2
        t6 = exp(log_tail(t5))
        t7 = t6*hazard(t5)
        by_A = t3
        t9 = weight*by_A
        by_B = A*finite_or_zero(-t1*t4) + D*finite_or_zero(t1*t7)
        t10 = weight*by_B
        by_C = A*finite_or_zero(t4*t8) + D*finite_or_zero(-t7*t8)
        by_D = t6
        sum_0 += weight*by_A**2
        sum_1 += t9*by_B
        sum_2 += weight*by_B**2
        sum_3 += t9*by_C
        sum_4 += t10*by_C
        sum_5 += weight*by_C**2
        sum_6 += t9*by_D
        sum_7 += t10*by_D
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
    t0 = 1.4142135623730951
    t15 = (1/C)
    t16 = t15/2
    t17 = t0*t16
    t33 = t15**2
    t34 = t33/2
    t35 = t0*t34*B
    t36 = B**2
    t37 = t34*t36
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
        t1 = -log_dose(C) + log_dose(x)
        t2 = t0*t1
        t3 = t2*B
        t4 = t3/2
        t5 = exp(log_tail(t4))
        t6 = t2/2
        t7 = hazard(t4)
        t8 = t5*t7
        t9 = finite_or_zero(-t6*t8)
        t10 = -t4
        t11 = exp(log_tail(t10))
        t12 = hazard(t10)
        t13 = t11*t12
        t14 = finite_or_zero(t6*t13)
        t18 = t8*t17
        t19 = finite_or_zero(t18*B)
        t20 = t13*t17
        t21 = finite_or_zero(-t20*B)
        by_A = t5
        t22 = bend*by_A
        t23 = t1**2
        t24 = t12**2
        t25 = t3 + t12
        t26 = t23/2
        t27 = t7**2
        t28 = -t3 + t7
        by_B = t9*A + t14*D
        t29 = bend*by_B
        t30 = t11*t24
        t31 = t1*t16*B
        t32 = t8*t28
        by_C = t19*A + t21*D
        by_D = t11
        sum_0 += bend*by_A**2
        sum_1 += -pull_*t9 + t22*by_B
        sum_2 += bend*by_B**2 - pull_*(A*finite_or_zero(-t5*t7*t26*t28 + t5*t23*t27/2) + D*finite_or_zero(-t11*t12*t25*t26 + t11*t23*t24/2))
        sum_3 += -pull_*t19 + t22*by_C
        sum_4 += -pull_*(A*finite_or_zero(-t5*t27*t31 + t18 + t31*t32) + D*finite_or_zero(t1*t11*t12*t15*t25*B/2 - t20 - t30*t31)) + t29*by_C
        sum_5 += bend*by_C**2 - pull_*(A*finite_or_zero(t5*t27*t33*t36/2 - t8*t35 - t32*t37) + D*finite_or_zero(-t13*t25*t37 + t13*t35 + t30*t37))
        sum_6 += t22*by_D
        sum_7 += -pull_*t14 + t29*by_D
        sum_8 += bend*by_C*by_D - pull_*t21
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
    C_logit = sinh(at[1])
    nearest_from_anchor = at[8] - at[3]
    t0 = 0.7071067811865476
    t1 = -t0*C_logit
    t2 = t0*B
    t3 = t1 + t2*nearest_from_anchor
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        t4 = t1 + t2*from_anchor
        t5 = log_tail(t4)
        t6 = log_tail(-t4)
        out[i] = exp(maximum(minimum(t5 - log_tail(t3) - 200, -100), t5))
        out[n + i] = exp(maximum(minimum(t6 - log_tail(-t3) - 200, -100), t6))
        out[2*n + i] = 0
        out[3*n + i] = t6
        out[4*n + i] = t5


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = sinh(at[1])
    C_logit_rate = 0.5*(exp(at[1]) + exp(-at[1]))
    A = at[4]
    D = at[5]
    nearest_from_anchor = at[8] - at[3]
    t0 = 1.4142135623730951
    t1 = t0*C_logit
    t2 = -t1/2
    t3 = t0/2
    t4 = t3*B
    t5 = t2 + t4*nearest_from_anchor
    t14 = hazard(t5)
    t18 = -t5
    t25 = hazard(t18)
    t39 = t0*B
    t43 = nearest_from_anchor**2
    t44 = t39*nearest_from_anchor
    t45 = t1 + t14 - t44
    t46 = -t1
    t49 = t25 + t44 + t46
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
        kept_1 = out[4*n + i]
        kept_2 = out[n + i]
        kept_3 = out[i]
        t6 = -kept_1 + log_tail(t5)
        t7 = where(-kept_1 + minimum(-t6 - 200, -100) > 0.0, 1.0, 0.0)
        t8 = 1 - t7
        t9 = t2 + t4*from_anchor
        t10 = hazard(t9)
        t11 = t3*t10
        t12 = t11*from_anchor
        t13 = 1 - where(-t6 - 100 > 0.0, 1.0, 0.0)
        t15 = t7*t13*(t0*t14*nearest_from_anchor/2 - t12) - t8*t12
        t16 = t15*kept_3
        t17 = finite_or_zero(t16)
        t19 = -kept_0 + log_tail(t18)
        t20 = where(-kept_0 + minimum(-t19 - 200, -100) > 0.0, 1.0, 0.0)
        t21 = 1 - t20
        t22 = hazard(-t9)
        t23 = t3*t22
        t24 = t23*from_anchor
        t26 = 1 - where(-t19 - 100 > 0.0, 1.0, 0.0)
        t27 = t20*t26
        t28 = t21*t24 + t27*(-t3*t25*nearest_from_anchor + t24)
        t29 = t28*kept_2
        t30 = finite_or_zero(t29)
        t31 = t17*A + t30*D
        t32 = t7*t13
        t33 = t8*t11 + t32*(-t3*t14 + t11)
        t34 = finite_or_zero(t33*kept_3)
        t35 = t20*t26*(t0*t25/2 - t23) - t21*t23
        t36 = finite_or_zero(t35*kept_2)
        t37 = t34*A + t36*D
        t38 = from_anchor**2
        t40 = t39*from_anchor
        t41 = t10*(t1 + t10 - t40)/2
        t42 = t38*t41
        t47 = t22*(t22 + t40 + t46)/2
        t48 = t38*t47
        t50 = t41*from_anchor
        t51 = t47*from_anchor
        slopes[i] = t31*B
        slopes[n + i] = t37*C_logit_rate
        sum_0 += pull[i]*(t17*B)
        sum_1 += pull[i]*(t34*C_logit_rate)
        sum_2 += pull[i]*(t30*B)
        sum_3 += pull[i]*(t36*C_logit_rate)
        sum_4 += pull[i]*(B*(t31 + A*B*finite_or_zero(t15**2*kept_3 + kept_3*(t7*t13*(t14*t43*t45/2 - t42) - t8*t42)) + B*D*finite_or_zero(t28**2*kept_2 + kept_2*(t20*t26*(t25*t43*t49/2 - t48) - t21*t48))))
        sum_6 += pull[i]*(B*C_logit_rate*(A*finite_or_zero(t16*t33 + kept_3*(t8*t50 + t32*(-t14*t45*nearest_from_anchor/2 + t50))) + D*finite_or_zero(t29*t35 + kept_2*(t21*t51 + t27*(-t25*t49*nearest_from_anchor/2 + t51)))))
        sum_7 += pull[i]*(t37*C_logit + C_logit_rate*(A*C_logit_rate*finite_or_zero(t33**2*kept_3 + kept_3*(t7*t13*(t14*t45/2 - t41) - t8*t41)) + C_logit_rate*D*finite_or_zero(t35**2*kept_2 + kept_2*(t20*t26*(t25*t49/2 - t47) - t21*t47))))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(C) + 1.4142135623730951*(1/B)*erfinv(2*odds*(1/(odds + 1)) - 1))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = sinh(at[1])
    C_anchor = at[3]
    t0 = (1/B)
    for i in range(n):
        odds = points[i]
        t1 = (1/(odds + 1))
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*C_logit + 1.4142135623730951*t0*erfinv(2*t1*odds - 1) + C_anchor
        out[3*n + i] = t1


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = sinh(at[1])
    C_logit_rate = 0.5*(exp(at[1]) + exp(-at[1]))
    t0 = (1/B)
    t2 = t0*C_logit_rate
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        odds = points[i]
        kept_0 = out[3*n + i]
        t1 = t0**2*B*(C_logit + 1.4142135623730951*erfinv(2*kept_0*odds - 1))
        slopes[i] = -t1
        slopes[n + i] = t2
        sum_4 += pull[i]*(t1*(2*t0*B - 1))
        sum_6 += pull[i]*(-t2)
        sum_7 += pull[i]*(t0*C_logit)
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a step, with a jump at x = 0."""
    t0 = C - x
    return (
        where(t0 > 0.0, 1.0, 0.0),
        where(-t0 > 0.0, 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line in log x, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        0,
    )


SPEC = Spec(
    name='log-normal',
    formula='D + (A - D)*(1 - erf(B*log(x/C)/sqrt(2)))/2',
    inputs=('x',),
    description='normal distribution of log dose',
    aliases=('probit', 'log-probit'),
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=2),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(14142.14, 14142.14), merging=(), tails='normal'),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'B': 0, 'C': 1}),
    ec50='C',
    limits=(
        Limit('B', float('inf'), 'a step, with a jump at x = 0', 'a*step(C - x) + b*step(x - C)', limit_0),
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_1),
    ),
)
