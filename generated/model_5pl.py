# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""5pl: five-parameter logistic.

    y = D + (A - D)/(1 + (x/C)^B)^G
"""

from halfmax.kernel.contract import Expression, Kernels, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, log_dose, logistic_pair, softplus
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = -G*softplus(B*(-log_dose(C) + log_dose(x)))
    return A*exp(t0) - D*expm1(t0)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -G*softplus(B*(-log_dose(C) + log_dose(x)))
    return y - A*exp(t0) + D*expm1(t0)


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(C) - log_dose(x)
    t1 = -t0*B
    t2 = softplus(t1)
    t3 = -t2*G
    t4 = exp(t3)
    t5 = t4*(A - D)
    t6 = t5*G*logistic_pair(t1)[0]
    return (
        t4,
        t0*t6,
        t6*B*(1/C),
        -expm1(t3),
        -t2*t5,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(C) - log_dose(x)
    t1 = -t0*B
    t2 = softplus(t1)
    t3 = -t2*G
    t4 = exp(t3)
    t5 = expm1(t3)
    t6 = w*(-y + t4*A - t5*D)
    t7 = t4*t6
    t8 = t7*(A - D)
    t9 = t8*G*logistic_pair(t1)[0]
    return summed(
        -t7,
        -t0*t9,
        -t9*B*(1/C),
        t5*t6,
        t2*t8,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(C) - log_dose(x)
    t1 = -t0*B
    t2 = softplus(t1)
    t3 = t2*G
    t4 = w*exp(-2*t3)
    t5 = t0*t4
    t6 = A - D
    t7 = logistic_pair(t1)[0]
    t8 = t7*G
    t9 = t6*t8
    t10 = t6**2
    t11 = t4*t10
    t12 = t7**2*G**2
    t13 = B*(1/C)
    t14 = t9*t13
    t15 = t5*t10
    t16 = -t3
    t17 = exp(t16)
    t18 = t8*t13*t17
    t19 = expm1(t16)
    t20 = w*t17*t19
    t21 = t2*t6
    t22 = t3*t7
    return symmetric(summed(
        t4,
        t5*t9,
        t0**2*t11*t12,
        t4*t14,
        t12*t13*t15,
        w*(t18*A - t18*D)**2,
        -t20,
        -t0*t9*t20,
        -t14*t20,
        w*t19**2,
        -t4*t21,
        -t15*t22,
        -t11*t13*t22,
        t20*t21,
        w*(-t2*t17*A + t2*t17*D)**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C) - log_dose(x)
    t1 = -t0
    t2 = t1*B
    t3 = softplus(t2)
    t4 = t3*G
    t5 = -t4
    t6 = exp(t5)
    t7 = t6*D
    t8 = expm1(t5)
    t9 = t8*D
    t10 = y + t9
    t11 = 2*t6*A - t7 - t10
    t12 = w*t6
    t13 = t11*t12
    t14 = logistic_pair(t2)
    t15 = t14[0]
    t16 = t15*G
    t17 = t0*t16
    t18 = t6*A
    t19 = t1*t15
    t20 = t18*t19
    t21 = t1*t6*t15*D*G - t20*G
    t22 = t1**2
    t23 = t18*t22
    t24 = G**2
    t25 = t15**2
    t26 = t24*t25
    t27 = t7*t22
    t28 = t14[1]
    t29 = t16*t28
    t30 = -t6*A
    t31 = w*(-t10 - t30)
    t32 = (1/C)
    t33 = t15*t32
    t34 = t33*G
    t35 = t34*B
    t36 = t7*t34
    t37 = t18*t34*B - t36*B
    t38 = w*t21
    t39 = t16*B
    t40 = t32**2
    t41 = t7*t40
    t42 = t18*t40
    t43 = B**2
    t44 = t26*t43
    t45 = t29*t43
    t46 = -y + t8*A - 2*t9 - t30
    t47 = t12*t46
    t48 = t3*t12
    t49 = t3*t6*D - t3*t18
    t50 = t7*t19
    t51 = t33*B
    return symmetric(summed(
        w*exp(-2*t4),
        t13*t17,
        w*t21**2 + t31*(t23*t26 - t23*t29 - t26*t27 + t27*t29),
        t13*t35,
        t31*(t1*t6*t15*t28*t32*A*B*G + t1*t6*t24*t25*t32*B*D - t2*t18*t26*t32 - t2*t28*t36 + t6*t15*t32*A*G - t36) + t37*t38,
        w*t37**2 + t31*(t39*t41 - t39*t42 - t41*t44 + t41*t45 + t42*t44 - t42*t45),
        -t8*t12,
        -t17*t47,
        -t35*t47,
        w*t8**2,
        -t11*t48,
        t31*(t4*t20 - t4*t50 - t20 + t50) + t38*t49,
        w*t37*t49 + t31*(t3*t6*t15*t32*B*D*G - t4*t18*t51 + t6*t15*t32*A*B - t7*t51),
        t46*t48,
        t3**2*t13*(A - D),
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D, G))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    for i in range(n):
        from_anchor = points[n + i] - at[4]
        t0 = softplus(B*from_anchor - C_logit)
        t1 = -t0*G
        out[i] = exp(t1)
        out[n + i] = -expm1(t1)
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    A = at[6]
    D = at[7]
    t1 = A - D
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
    for i in range(n):
        from_anchor = points[n + i] - at[4]
        kept_0 = out[3*n + i]
        kept_1 = out[i]
        t0 = B*from_anchor
        t2 = logistic_pair(t0 - C_logit)
        t3 = t2[0]
        t4 = t3*G
        t5 = t4*kept_1
        t6 = t1*t5
        t7 = t0*t6
        t8 = G*kept_0
        t9 = t8*kept_1
        t10 = t1*t9
        t11 = t0*t5
        t12 = t2[1]
        t13 = t6*(t4 - t12)
        t14 = t8 - 1
        t15 = t6*t14
        slopes[i] = -t7
        slopes[n + i] = t6
        slopes[2*n + i] = -t10
        sums[0] += pull[i]*(-t11)
        sums[1] += pull[i]*(t5)
        sums[2] += pull[i]*(-t9)
        sums[3] += pull[i]*(t11)
        sums[4] += pull[i]*(-t5)
        sums[5] += pull[i]*(t9)
        sums[6] += pull[i]*(t7*(-t0*t12 + t3*B*G*from_anchor - 1))
        sums[9] += pull[i]*(-t0*t13)
        sums[10] += pull[i]*(t13)
        sums[12] += pull[i]*(t0*t15)
        sums[13] += pull[i]*(-t15)
        sums[14] += pull[i]*(t10*t14)


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Its value."""
    return C*exp(log_dose(expm1(log_dose(odds + 1)*(1/G)))*(1/B))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[4]
    G = exp(at[2])
    t0 = (1/B)
    for i in range(n):
        odds = points[i]
        t1 = log_dose(odds + 1)
        t2 = expm1(t1*(1/G))
        t3 = log_dose(t2)
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*t3 + t0*C_logit + C_anchor
        out[3*n + i] = t1
        out[4*n + i] = t3
        out[5*n + i] = t2


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    t0 = (1/B)
    t2 = (1/G)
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
    for i in range(n):
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        t1 = t0**2*B*(C_logit + kept_1)
        t3 = t2*kept_0
        t4 = exp(t3)
        t5 = t3*t4
        t6 = (1/kept_2)
        t7 = t0*t6
        t8 = t5*t7
        slopes[i] = -t1
        slopes[n + i] = t0
        slopes[2*n + i] = -t8
        sums[6] += pull[i]*(t1*(2*t0*B - 1))
        sums[9] += pull[i]*(-t0)
        sums[12] += pull[i]*(t8)
        sums[14] += pull[i]*(-t2**2*t7*G*kept_0*(t2*t6*kept_0*exp(2*t3) - t4 - t5))


SPEC = Spec(
    name='5pl',
    formula='D + (A - D)/(1 + (x/C)^B)^G',
    inputs=('x',),
    description='five-parameter logistic',
    aliases=('5P',),
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose scale'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='asymmetry'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0)),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=3), potency_value, form='log', trends={'B': 0, 'C': 1, 'G': -1}),
)
