# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""5pl: five-parameter logistic.

    y = D + (A - D)/(1 + (x/C)^B)^G
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, log_dose, logistic_pair, softplus, where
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
    t5 = logistic_pair(t1)[0]
    t6 = t0*t5
    t7 = A - D
    t8 = t7*G
    t9 = t4*t8
    t10 = t4*t7**2
    t11 = t5**2*t10*G**2
    t12 = (1/C)
    t13 = t12*B
    t14 = t5*t13
    t15 = -t3
    t16 = expm1(t15)
    t17 = w*t16*exp(t15)
    t18 = t8*t17
    t19 = t2*t7
    t20 = t3*t10
    return symmetric(summed(
        t4,
        t6*t9,
        t0**2*t11,
        t9*t14,
        t0*t11*t13,
        t11*t12**2*B**2,
        -t17,
        -t6*t18,
        -t14*t18,
        w*t16**2,
        -t4*t19,
        -t6*t20,
        -t14*t20,
        t17*t19,
        t2**2*t10,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C)
    t1 = log_dose(x)
    t2 = t0 - t1
    t3 = -t2*B
    t4 = softplus(t3)
    t5 = t4*G
    t6 = w*exp(-2*t5)
    t7 = logistic_pair(t3)
    t8 = t7[0]
    t9 = t8*G
    t10 = t2*t9
    t11 = A - D
    t12 = t6*t11
    t13 = -t5
    t14 = expm1(t13)
    t15 = exp(t13)
    t16 = w*t15
    t17 = t16*(-y - t14*D + t15*A)
    t18 = t10*t17
    t19 = t2**2
    t20 = t6*t11**2
    t21 = t8**2*t20*G**2
    t22 = t7[1]
    t23 = t11*t17
    t24 = t9*t23
    t25 = (1/C)
    t26 = t9*B
    t27 = t25*t26
    t28 = t17*t27
    t29 = t25*B
    t30 = t22*B
    t31 = t25**2
    t32 = t14*t16
    t33 = t11*t32
    t34 = t4*t11
    t35 = t4*t17
    t36 = t2*t8
    t37 = t5*t20
    t38 = t23*(t5 - 1)
    t39 = t8*t29
    t40 = t4**2
    return symmetric(summed(
        t6,
        t10*t12 + t18,
        t19*t21 - t19*t24*(-t9 + t22),
        t12*t27 + t28,
        t2*t21*t29 - t24*t25*(t0*t22*B - t0*t26 + t1*t8*B*G - t1*t30 - 1),
        t21*t31*B**2 - t23*t26*t31*(-t26 + t30 + 1),
        -t32,
        -t10*t33 - t18,
        -t27*t33 - t28,
        w*t14**2,
        -t6*t34 - t35,
        -t36*t37 - t36*t38,
        -t37*t39 - t38*t39,
        t32*t34 + t35,
        t20*t40 + t23*t40,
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
        sum_0 += pull[i]*(-t11)
        sum_1 += pull[i]*(t5)
        sum_2 += pull[i]*(-t9)
        sum_3 += pull[i]*(t11)
        sum_4 += pull[i]*(-t5)
        sum_5 += pull[i]*(t9)
        sum_6 += pull[i]*(t7*(-t0*t12 + t3*B*G*from_anchor - 1))
        sum_9 += pull[i]*(-t0*t13)
        sum_10 += pull[i]*(t13)
        sum_12 += pull[i]*(t0*t15)
        sum_13 += pull[i]*(-t15)
        sum_14 += pull[i]*(t10*t14)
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
    t0 = log_dose(odds + 1)*(1/G)
    return exp((t0 + log_dose(-expm1(-t0)))*(1/B) + log_dose(C))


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
        t2 = t1*(1/G)
        t3 = expm1(-t2)
        t4 = log_dose(-t3)
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*C_logit + t0*(t2 + t4) + C_anchor
        out[3*n + i] = t1
        out[4*n + i] = t4
        out[5*n + i] = t3


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    t0 = (1/B)
    t1 = (1/G)
    sum_6 = 0.0
    sum_9 = 0.0
    sum_12 = 0.0
    sum_14 = 0.0
    for i in range(n):
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        t2 = t1*kept_0
        t3 = t0**2*B*(t2 + C_logit + kept_1)
        t4 = t1**2*kept_0
        t5 = (1/kept_2)
        t6 = exp(-t2)
        t7 = finite_or_zero(t4*t6)
        t8 = t0*(-t4 + finite_or_zero(t5*t7))
        t9 = t8*G
        t10 = 2*t1**3*kept_0
        slopes[i] = -t3
        slopes[n + i] = t0
        slopes[2*n + i] = t9
        sum_6 += pull[i]*(t3*(2*t0*B - 1))
        sum_9 += pull[i]*(-t0)
        sum_12 += pull[i]*(-t9)
        sum_14 += pull[i]*(G*(t0*G*(t10 + finite_or_zero(-t5**2*t7**2 + t5*finite_or_zero(t1**4*t6*kept_0**2 - t6*t10))) + t8))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = sum_6
    sums[9] = sum_9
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
        exp(-exp(B*(-log_dose(C) + log_dose(x)))),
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
    return (
        1,
        exp(-B*G*log_dose(x)),
        0,
    )


SPEC = Spec(
    name='5pl',
    formula='D + (A - D)/(1 + (x/C)^B)^G',
    inputs=('x',),
    description='five-parameter logistic',
    aliases=('5P',),
    field_of_use='Dose-response',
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
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0), merging=(), tails='exponential'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=3), potency_value, form='log', trends={'B': 0, 'C': 1, 'G': -1}),
    limits=(
        Limit('G', 0.0, 'a one-sided curve', 'a + b*log(1 + x^B/C^B)', limit_0),
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C)', limit_1),
        Limit('G', float('inf'), 'a Weibull curve', 'a + b*exp(-(x/C)^B)', limit_2),
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_3),
        Limit('C', float('inf'), 'a power law', 'a + b*x^B', limit_4),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^(B*G)', limit_5),
    ),
)
