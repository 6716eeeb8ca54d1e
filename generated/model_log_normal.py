# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""log-normal: normal distribution of log dose.

    y = D + (A - D)*(1 - erf(B*log(x/C)/sqrt(2)))/2
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import erfinv, exp, finite_or_zero, hazard, log_dose, log_tail, maximum, minimum, sinh, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = 1.4142135623730951*B*(-log_dose(C) + log_dose(x))/2
    return A*exp(log_tail(t0)) + D*exp(log_tail(-t0))


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = 1.4142135623730951*B*(-log_dose(C) + log_dose(x))/2
    return y - A*exp(log_tail(t0)) - D*exp(log_tail(-t0))


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = 1.4142135623730951
    t1 = t0*(-log_dose(C) + log_dose(x))/2
    t2 = t1*B
    t3 = exp(log_tail(t2))
    t4 = t3*hazard(t2)
    t5 = -t2
    t6 = exp(log_tail(t5))
    t7 = t6*hazard(t5)
    t8 = t0*B*(1/C)/2
    return (
        t3,
        A*finite_or_zero(-t1*t4) + D*finite_or_zero(t1*t7),
        A*finite_or_zero(t4*t8) + D*finite_or_zero(-t7*t8),
        t6,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = 1.4142135623730951
    t1 = t0*(-log_dose(C) + log_dose(x))/2
    t2 = t1*B
    t3 = exp(log_tail(t2))
    t4 = -t2
    t5 = exp(log_tail(t4))
    t6 = w*(-y + t3*A + t5*D)
    t7 = t3*hazard(t2)
    t8 = t5*hazard(t4)
    t9 = t0*B*(1/C)/2
    return summed(
        -t3*t6,
        -t6*(A*finite_or_zero(-t1*t7) + D*finite_or_zero(t1*t8)),
        -t6*(A*finite_or_zero(t7*t9) + D*finite_or_zero(-t8*t9)),
        -t5*t6,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = 1.4142135623730951
    t1 = t0*(-log_dose(C) + log_dose(x))/2
    t2 = t1*B
    t3 = log_tail(t2)
    t4 = exp(t3)
    t5 = t4*hazard(t2)
    t6 = -t2
    t7 = log_tail(t6)
    t8 = exp(t7)
    t9 = t8*hazard(t6)
    t10 = A*finite_or_zero(-t1*t5) + D*finite_or_zero(t1*t9)
    t11 = w*t4
    t12 = t0*B*(1/C)/2
    t13 = A*finite_or_zero(t5*t12) + D*finite_or_zero(-t9*t12)
    t14 = w*t10
    return symmetric(summed(
        w*exp(2*t3),
        t10*t11,
        w*t10**2,
        t11*t13,
        t13*t14,
        w*t13**2,
        t8*t11,
        t8*t14,
        w*t8*t13,
        w*exp(2*t7),
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = 1.4142135623730951
    t1 = -log_dose(C) + log_dose(x)
    t2 = t0*t1
    t3 = t2*B
    t4 = t3/2
    t5 = log_tail(t4)
    t6 = t2/2
    t7 = exp(t5)
    t8 = hazard(t4)
    t9 = t7*t8
    t10 = finite_or_zero(-t6*t9)
    t11 = -t4
    t12 = log_tail(t11)
    t13 = exp(t12)
    t14 = w*(-y + t7*A + t13*D)
    t15 = hazard(t11)
    t16 = t13*t15
    t17 = finite_or_zero(t6*t16)
    t18 = t10*A + t17*D
    t19 = w*t7
    t20 = t1**2
    t21 = t15**2
    t22 = t3 + t15
    t23 = t20/2
    t24 = t8**2
    t25 = -t3 + t8
    t26 = (1/C)
    t27 = t26/2
    t28 = t0*t27
    t29 = t9*t28
    t30 = finite_or_zero(t29*B)
    t31 = t16*t28
    t32 = finite_or_zero(-t31*B)
    t33 = t30*A + t32*D
    t34 = w*t18
    t35 = t13*t21
    t36 = t1*t27*B
    t37 = t9*t25
    t38 = t26**2
    t39 = t38/2
    t40 = t0*t39*B
    t41 = B**2
    t42 = t39*t41
    return symmetric(summed(
        w*exp(2*t5),
        t10*t14 + t18*t19,
        w*t18**2 + t14*(A*finite_or_zero(-t7*t8*t23*t25 + t7*t20*t24/2) + D*finite_or_zero(-t13*t15*t22*t23 + t13*t20*t21/2)),
        t14*t30 + t19*t33,
        t14*(A*finite_or_zero(-t7*t24*t36 + t29 + t36*t37) + D*finite_or_zero(t1*t13*t15*t22*t26*B/2 - t31 - t35*t36)) + t33*t34,
        w*t33**2 + t14*(A*finite_or_zero(t7*t24*t38*t41/2 - t9*t40 - t37*t42) + D*finite_or_zero(-t16*t22*t42 + t16*t40 + t35*t42)),
        t13*t19,
        t13*t34 + t14*t17,
        w*t13*t33 + t14*t32,
        w*exp(2*t12),
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D))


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
        out[i] = exp(maximum(minimum(t5 - log_tail(t3) - 200, 0), t5))
        out[n + i] = exp(maximum(minimum(t6 - log_tail(-t3) - 200, 0), t6))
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
        t6 = kept_1 - log_tail(t5) - 200
        t7 = where(-kept_1 + minimum(t6, 0) > 0.0, 1.0, 0.0)
        t8 = 1 - t7
        t9 = t2 + t4*from_anchor
        t10 = hazard(t9)
        t11 = t3*t10
        t12 = t11*from_anchor
        t13 = 1 - where(t6 > 0.0, 1.0, 0.0)
        t15 = t7*t13*(t0*t14*nearest_from_anchor/2 - t12) - t8*t12
        t16 = t15*kept_3
        t17 = finite_or_zero(t16)
        t19 = kept_0 - log_tail(t18) - 200
        t20 = where(-kept_0 + minimum(t19, 0) > 0.0, 1.0, 0.0)
        t21 = 1 - t20
        t22 = hazard(-t9)
        t23 = t3*t22
        t24 = t23*from_anchor
        t26 = 1 - where(t19 > 0.0, 1.0, 0.0)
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
    aliases=('probit',),
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=2),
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
