# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""weibull-2: Weibull type 2: quick to start, and slow to reach its end.

    y = D + (A - D)*(1 - exp(-(C/x)^B))
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, log_dose, maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = -exp(B*(log_dose(C) - log_dose(x)))
    return -A*expm1(t0) + D*exp(t0)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -exp(B*(log_dose(C) - log_dose(x)))
    return y + A*expm1(t0) - D*exp(t0)


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(C) - log_dose(x)
    t1 = exp(t0*B)
    t2 = -t1
    t3 = A - D
    t4 = exp(t2)
    t5 = t1*t4
    return (
        -expm1(t2),
        -t3*finite_or_zero(-t0*t5),
        -t3*finite_or_zero(-t5*B*(1/C)),
        t4,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(C) - log_dose(x)
    t1 = exp(t0*B)
    t2 = -t1
    t3 = expm1(t2)
    t4 = exp(t2)
    t5 = w*(-y - t3*A + t4*D)
    t6 = t1*t4
    t7 = t5*(A - D)
    return summed(
        t3*t5,
        t7*finite_or_zero(-t0*t6),
        t7*finite_or_zero(-t6*B*(1/C)),
        -t4*t5,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(C) - log_dose(x)
    t1 = exp(t0*B)
    t2 = -t1
    t3 = expm1(t2)
    t4 = exp(t2)
    t5 = t1*t4
    t6 = finite_or_zero(-t0*t5)
    t7 = A - D
    t8 = w*t3
    t9 = t7*t8
    t10 = w*t7**2
    t11 = finite_or_zero(-t5*B*(1/C))
    t12 = w*t4*t7
    return symmetric(summed(
        w*t3**2,
        t6*t9,
        t6**2*t10,
        t9*t11,
        t6*t10*t11,
        t10*t11**2,
        -t4*t8,
        -t6*t12,
        -t11*t12,
        w*exp(-2*t1),
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C) - log_dose(x)
    t1 = t0*B
    t2 = exp(t1)
    t3 = -t2
    t4 = expm1(t3)
    t5 = exp(t3)
    t6 = t2*t5
    t7 = finite_or_zero(-t0*t6)
    t8 = A - D
    t9 = w*t4
    t10 = t8*t9
    t11 = w*(-y - t4*A + t5*D)
    t12 = -t7*t11
    t13 = w*t8**2
    t14 = t0**2
    t15 = exp(2*t1)
    t16 = t5*t15
    t17 = t8*t11
    t18 = (1/C)
    t19 = t6*t18
    t20 = finite_or_zero(-t19*B)
    t21 = -t11*t20
    t22 = t18**2
    t23 = t6*t22
    t24 = B**2
    t25 = w*t5*t8
    return symmetric(summed(
        w*t4**2,
        t7*t10 + t12,
        t7**2*t13 - t17*finite_or_zero(-t6*t14 + t14*t16),
        t10*t20 + t21,
        t7*t13*t20 - t17*finite_or_zero(t0*t5*t15*t18*B - t1*t19 - t19),
        t13*t20**2 - t17*finite_or_zero(t16*t22*t24 - t23*t24 + t23*B),
        -t5*t9,
        -t7*t25 - t12,
        -t20*t25 - t21,
        w*exp(-2*t2),
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    nearest_from_anchor = at[8] - at[3]
    t0 = -C_logit
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        t1 = exp(-t0 - B*from_anchor)
        t2 = -t1
        out[i] = -expm1(t2)
        out[n + i] = exp(maximum(minimum(-t1 + exp(-t0 - B*nearest_from_anchor) - 200, 0), t2))
        out[2*n + i] = 0
        out[3*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    A = at[4]
    D = at[5]
    nearest_from_anchor = at[8] - at[3]
    t4 = exp(-B*nearest_from_anchor + C_logit)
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
        kept_1 = out[n + i]
        t0 = exp(-kept_0)
        t1 = from_anchor*kept_0
        t2 = t0*t1
        t3 = finite_or_zero(t2)
        t5 = -t4 + kept_0
        t6 = -t5 - 200
        t7 = where(kept_0 + minimum(t6, 0) > 0.0, 1.0, 0.0)
        t8 = 1 - t7
        t9 = 1 - where(t6 > 0.0, 1.0, 0.0)
        t10 = t1*t8 + t7*t9*(t1 - t4*nearest_from_anchor)
        t11 = t10*kept_1
        t12 = finite_or_zero(t11)
        t13 = t3*A - t12*D
        t14 = t0*kept_0
        t15 = finite_or_zero(-t14)
        t16 = t8*kept_0
        t17 = -t5*t7*t9 - t16
        t18 = t17*kept_1
        t19 = finite_or_zero(t18)
        t20 = from_anchor**2
        t21 = exp(-2*B*from_anchor + 2*C_logit)
        slopes[i] = -t13*B
        slopes[n + i] = -t15*A + t19*D
        sum_0 += pull[i]*(-t3*B)
        sum_1 += pull[i]*(-t15)
        sum_2 += pull[i]*(t12*B)
        sum_3 += pull[i]*(t19)
        sum_4 += pull[i]*(B*(-t13 - A*B*finite_or_zero(t0*t20*t21 - t14*t20) + B*D*finite_or_zero(t10**2*kept_1 + kept_1*(t7*t9*(t4*nearest_from_anchor**2 - t20*kept_0) - t16*t20))))
        sum_6 += pull[i]*(B*(-A*finite_or_zero(-t0*t21*from_anchor + t2) + D*finite_or_zero(t11*t17 + t11)))
        sum_7 += pull[i]*(-A*finite_or_zero(t0*t21 - t14) + D*finite_or_zero(t17**2*kept_1 + t18))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(C) - log_dose(-log_dose(odds) + log_dose(odds + 1))*(1/B))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    t0 = (1/B)
    for i in range(n):
        odds = points[i]
        log_odds = points[n + i]
        t1 = log_dose(-log_odds + log_dose(odds + 1))
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = -t0*t1 + t0*C_logit + C_anchor
        out[3*n + i] = t1


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    t0 = (1/B)
    sum_4 = 0.0
    sum_6 = 0.0
    for i in range(n):
        kept_0 = out[3*n + i]
        t1 = t0**2*B*(C_logit - kept_0)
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
    """The columns and the offset as C → ∞: a spike, with a jump at x = 0."""
    return (
        1,
        where((-exp(-B*log_dose(x))) == (-exp(-B*log_dose(x))).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a power law, with a jump at x = 0."""
    return (
        1,
        exp(-B*log_dose(x)),
        0,
    )


SPEC = Spec(
    name='weibull-2',
    formula='D + (A - D)*(1 - exp(-(C/x)^B))',
    inputs=('x',),
    description='Weibull type 2: quick to start, and slow to reach its end',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose scale'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 17.0), merging=(), tails='double-exponential'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'B': 0, 'C': 1}),
    limits=(
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_0),
        Limit('C', float('inf'), 'a spike, with a jump at x = 0', 'a + b*peak(-1/x^B)', limit_1),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^B', limit_2),
    ),
)
