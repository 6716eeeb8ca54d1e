# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""operational: operational model of agonism (Black-Leff).

    y = E0 + (Em - E0)*(tau*x)^n/((KA + x)^n + (tau*x)^n)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, logistic_pair
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(n_*(-log_dose(tau) - log_dose(x) + log_dose(KA + x)))
    return E0*t0[0] + Em*t0[1]


def residual(x: Lanes, y: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = logistic_pair(n_*(-log_dose(tau) - log_dose(x) + log_dose(KA + x)))
    return y - E0*t0[0] - Em*t0[1]


def jacobian(x: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = KA + x
    t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
    t2 = -t1
    t3 = logistic_pair(t2*n_)
    t4 = t3[0]
    t5 = t3[1]
    t6 = t4*t5
    t7 = t6*n_
    t8 = t7*(1/tau)
    t9 = t7*finite_or_zero((1/t0))
    return (
        t4,
        t5,
        E0*finite_or_zero(-t8) + Em*finite_or_zero(t8),
        E0*finite_or_zero(t9) + Em*finite_or_zero(-t9),
        E0*finite_or_zero(t2*t6) + Em*finite_or_zero(t1*t6),
    )


def score(x: Lanes, y: Lanes, w: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = KA + x
    t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
    t2 = -t1
    t3 = logistic_pair(t2*n_)
    t4 = t3[0]
    t5 = t3[1]
    t6 = w*(-y + t4*E0 + t5*Em)
    t7 = t4*t5
    t8 = t7*n_
    t9 = t8*(1/tau)
    t10 = t8*finite_or_zero((1/t0))
    return summed(
        -t4*t6,
        -t5*t6,
        -t6*(E0*finite_or_zero(-t9) + Em*finite_or_zero(t9)),
        -t6*(E0*finite_or_zero(t10) + Em*finite_or_zero(-t10)),
        -t6*(E0*finite_or_zero(t2*t7) + Em*finite_or_zero(t1*t7)),
    )


def expected_information(x: Lanes, w: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = KA + x
    t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
    t2 = -t1
    t3 = logistic_pair(t2*n_)
    t4 = t3[0]
    t5 = t3[1]
    t6 = w*t4
    t7 = t4*t5
    t8 = t7*n_
    t9 = t8*(1/tau)
    t10 = E0*finite_or_zero(-t9) + Em*finite_or_zero(t9)
    t11 = w*t5
    t12 = t8*finite_or_zero((1/t0))
    t13 = E0*finite_or_zero(t12) + Em*finite_or_zero(-t12)
    t14 = w*t10
    t15 = E0*finite_or_zero(t2*t7) + Em*finite_or_zero(t1*t7)
    return symmetric(summed(
        w*t4**2,
        t5*t6,
        w*t5**2,
        t6*t10,
        t10*t11,
        w*t10**2,
        t6*t13,
        t11*t13,
        t13*t14,
        w*t13**2,
        t6*t15,
        t11*t15,
        t14*t15,
        w*t13*t15,
        w*t15**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = KA + x
    t1 = -log_dose(t0) + log_dose(tau) + log_dose(x)
    t2 = -t1
    t3 = t2*n_
    t4 = logistic_pair(t3)
    t5 = t4[0]
    t6 = t5**2
    t7 = t4[1]
    t8 = w*t5
    t9 = t7**2
    t10 = (1/tau)
    t11 = t5*t7
    t12 = t10*t11
    t13 = t12*n_
    t14 = finite_or_zero(-t13)
    t15 = w*(-y + t5*E0 + t7*Em)
    t16 = finite_or_zero(t13)
    t17 = t14*E0 + t16*Em
    t18 = w*t7
    t19 = t10**2
    t20 = t11*n_
    t21 = t5*t9
    t22 = n_**2
    t23 = t19*t22
    t24 = t6*t7
    t25 = t19*t20 + t21*t23 - t23*t24
    t26 = (1/t0)
    t27 = finite_or_zero(t26)
    t28 = t11*t27
    t29 = t28*n_
    t30 = finite_or_zero(t29)
    t31 = finite_or_zero(-t29)
    t32 = t30*E0 + t31*Em
    t33 = w*t17
    t34 = t10*t24
    t35 = t22*t27
    t36 = t10*t21
    t37 = t34*t35 - t35*t36
    t38 = t22*t27**2
    t39 = t20*finite_or_zero(-t26**2) + t21*t38 - t24*t38
    t40 = finite_or_zero(t2*t11)
    t41 = finite_or_zero(t1*t11)
    t42 = t40*E0 + t41*Em
    t43 = t1*n_
    t44 = t3*t27
    t45 = t1*t2
    return symmetric(summed(
        w*t6,
        t7*t8,
        w*t9,
        t8*t17 + t14*t15,
        t15*t16 + t17*t18,
        w*t17**2 + t15*(E0*finite_or_zero(t25) + Em*finite_or_zero(-t25)),
        t8*t32 + t15*t30,
        t15*t31 + t18*t32,
        t15*(E0*finite_or_zero(t37) + Em*finite_or_zero(-t37)) + t32*t33,
        w*t32**2 + t15*(E0*finite_or_zero(t39) + Em*finite_or_zero(-t39)),
        t8*t42 + t15*t40,
        t15*t41 + t18*t42,
        t15*(E0*finite_or_zero(t2*t6*t7*t10*n_ - t3*t36 - t12) + Em*finite_or_zero(t12 + t34*t43 - t36*t43)) + t33*t42,
        w*t32*t42 + t15*(E0*finite_or_zero(t21*t44 - t24*t44 + t28) + Em*finite_or_zero(t1*t5*t9*t27*n_ - t24*t27*t43 - t28)),
        w*t42**2 + t15*(E0*finite_or_zero(t2**2*t21 + t24*t45) + Em*finite_or_zero(t1**2*t24 + t21*t45)),
    ))


def profile_information(x: Lanes, w: Lanes, E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, E0, Em, tau, KA, n_))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Em, the offset."""
    log_tau = at[0]
    KA = exp(at[1])
    n_ = exp(at[2])
    for i in range(n):
        x = points[i]
        log_x = points[n + i]
        t0 = log_dose(KA + x)
        t1 = logistic_pair(n_*(t0 - log_tau - log_x))
        out[i] = t1[0]
        out[n + i] = t1[1]
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    log_tau = at[0]
    KA = exp(at[1])
    n_ = exp(at[2])
    E0 = at[6]
    Em = at[7]
    t15 = n_**2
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
        x = points[i]
        log_x = points[n + i]
        kept_0 = out[i]
        kept_1 = out[n + i]
        kept_2 = out[3*n + i]
        t0 = kept_0*kept_1
        t1 = t0*n_
        t2 = finite_or_zero(t1)
        t3 = finite_or_zero(-t1)
        t4 = (1/(KA + x))
        t5 = finite_or_zero(t4)
        t6 = t1*t5
        t7 = finite_or_zero(t6)
        t8 = finite_or_zero(-t6)
        t9 = t7*E0 + t8*Em
        t10 = -kept_2 + log_tau + log_x
        t11 = finite_or_zero(t0*t10)
        t12 = -t10
        t13 = finite_or_zero(t0*t12)
        t14 = t11*Em + t13*E0
        t16 = kept_0**2
        t17 = t16*kept_1
        t18 = t15*t17
        t19 = kept_1**2
        t20 = -t15*t19*kept_0 + t18
        t21 = t19*kept_0
        t22 = t15*t21
        t23 = t5*t18 - t5*t22
        t24 = t5**2
        t25 = t1*finite_or_zero(-t4**2) - t18*t24 + t22*t24
        t26 = t10*n_
        t27 = t17*t26
        t28 = t12*n_
        t29 = t21*t28
        t30 = t0*t5
        t31 = t10*t12
        slopes[i] = t2*Em + t3*E0
        slopes[n + i] = t9*KA
        slopes[2*n + i] = t14*n_
        sum_0 += pull[i]*(t3)
        sum_1 += pull[i]*(t7*KA)
        sum_2 += pull[i]*(t13*n_)
        sum_3 += pull[i]*(t2)
        sum_4 += pull[i]*(t8*KA)
        sum_5 += pull[i]*(t11*n_)
        sum_6 += pull[i]*(E0*finite_or_zero(-t20) + Em*finite_or_zero(t20))
        sum_9 += pull[i]*(KA*(E0*finite_or_zero(t23) + Em*finite_or_zero(-t23)))
        sum_10 += pull[i]*(KA*(t9 + E0*KA*finite_or_zero(t25) + Em*KA*finite_or_zero(-t25)))
        sum_12 += pull[i]*(n_*(E0*finite_or_zero(-t0 + t12*t16*kept_1*n_ - t29) + Em*finite_or_zero(t0 - t21*t26 + t27)))
        sum_13 += pull[i]*(KA*n_*(E0*finite_or_zero(-t5*t17*t28 + t5*t29 + t30) + Em*finite_or_zero(t5*t10*t19*kept_0*n_ - t5*t27 - t30)))
        sum_14 += pull[i]*(n_*(t14 + E0*n_*finite_or_zero(t12**2*t21 + t17*t31) + Em*n_*finite_or_zero(t10**2*t17 + t21*t31)))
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


def combination_0_value(E0: Lanes, Em: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """Its value."""
    return tau*(1/KA)


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Em, the offset."""
    log_tau = at[0]
    log_KA = at[1]
    for i in range(n):
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = -log_KA + log_tau


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 1
        slopes[n + i] = -1
        slopes[2*n + i] = 0
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = 0.0
    sums[9] = 0.0
    sums[10] = 0.0
    sums[12] = 0.0
    sums[13] = 0.0
    sums[14] = 0.0


def limit_0(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as tau → ∞: the curve a + b*(KA + x)^n/x^n, with a jump at x = 0."""
    return (
        1,
        exp(-n_*log_dose(x))*exp(n_*log_dose(KA + x)),
        0,
    )


def limit_1(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as tau → 0: the curve a + b*x^n/(KA + x)^n."""
    return (
        1,
        exp(n_*log_dose(x))*exp(-n_*log_dose(KA + x)),
        0,
    )


def limit_2(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as KA → ∞: a power law."""
    return (
        1,
        exp(n_*log_dose(x)),
        0,
    )


def limit_3(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as KA → 0: a straight line in 1/x, with a jump at x = 0."""
    return (
        1,
        (1/x),
        0,
    )


def limit_4(x: Lanes, tau: Lanes, KA: Lanes, n_: Lanes) -> Lanes:
    """The columns and the offset as n → 0: the curve a + b*(log(x) - log(KA + x)), with a jump at x = 0."""
    return (
        1,
        log_dose(x) - log_dose(KA + x),
        0,
    )


SPEC = Spec(
    name='operational',
    formula='E0 + (Em - E0)*(tau*x)^n/((KA + x)^n + (tau*x)^n)',
    inputs=('x',),
    description='operational model of agonism (Black-Leff)',
    field_of_use='Binding and receptors',
    parameters=(
        Parameter(name='E0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response without agonist'),
        Parameter(name='Em', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest response of the system'),
        Parameter(name='tau', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='efficacy'),
        Parameter(name='KA', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dissociation constant'),
        Parameter(name='n', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope of the transducer'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    shifted=('E0', 'Em'),
    raised=('tau', 'KA'),
    combinations={
        'tau/KA': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='log', trends={'tau': 1, 'KA': -1}),
    },
    limits=(
        Limit('tau', float('inf'), 'the curve a + b*(KA + x)^n/x^n, with a jump at x = 0', 'a + b*(KA + x)^n/x^n', limit_0),
        Limit('tau', 0.0, 'the curve a + b*x^n/(KA + x)^n', 'a + b*x^n/(KA + x)^n', limit_1),
        Limit('KA', float('inf'), 'a power law', 'a + b*x^n', limit_2),
        Limit('KA', 0.0, 'a straight line in 1/x, with a jump at x = 0', 'a + b/x', limit_3),
        Limit('n', 0.0, 'the curve a + b*(log(x) - log(KA + x)), with a jump at x = 0', 'a + b*(log(x) - log(KA + x))', limit_4),
    ),
)
