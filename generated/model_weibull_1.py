# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""weibull-1: Weibull type 1: slow to start, and quick to reach its end.

    y = D + (A - D)*exp(-(x/C)^B)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, log_dose, maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = -exp(B*(-log_dose(C) + log_dose(x)))
    return A*exp(t0) - D*expm1(t0)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -exp(B*(-log_dose(C) + log_dose(x)))
    return y - A*exp(t0) + D*expm1(t0)


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -log_dose(C) + log_dose(x)
    t1 = exp(t0*B)
    t2 = -t1
    t3 = exp(t2)
    t4 = A - D
    t5 = t1*t3
    return (
        t3,
        t4*finite_or_zero(-t0*t5),
        t4*finite_or_zero(t5*B*(1/C)),
        -expm1(t2),
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = -log_dose(C) + log_dose(x)
    t1 = exp(t0*B)
    t2 = -t1
    t3 = exp(t2)
    t4 = expm1(t2)
    t5 = w*(-y + t3*A - t4*D)
    t6 = t1*t3
    t7 = t5*(A - D)
    return summed(
        -t3*t5,
        -t7*finite_or_zero(-t0*t6),
        -t7*finite_or_zero(t6*B*(1/C)),
        t4*t5,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = -log_dose(C) + log_dose(x)
    t1 = exp(t0*B)
    t2 = -t1
    t3 = exp(t2)
    t4 = t1*t3
    t5 = finite_or_zero(-t0*t4)
    t6 = A - D
    t7 = w*t3
    t8 = t6*t7
    t9 = w*t6**2
    t10 = finite_or_zero(t4*B*(1/C))
    t11 = expm1(t2)
    t12 = w*t6*t11
    return symmetric(summed(
        w*exp(-2*t1),
        t5*t8,
        t5**2*t9,
        t8*t10,
        t5*t9*t10,
        t9*t10**2,
        -t7*t11,
        -t5*t12,
        -t10*t12,
        w*t11**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = -log_dose(C) + log_dose(x)
    t1 = t0*B
    t2 = exp(t1)
    t3 = -t2
    t4 = exp(t3)
    t5 = t2*t4
    t6 = finite_or_zero(-t0*t5)
    t7 = A - D
    t8 = w*t4
    t9 = t7*t8
    t10 = expm1(t3)
    t11 = w*(-y + t4*A - t10*D)
    t12 = t6*t11
    t13 = w*t7**2
    t14 = t0**2
    t15 = exp(2*t1)
    t16 = t4*t15
    t17 = t7*t11
    t18 = (1/C)
    t19 = t5*t18
    t20 = finite_or_zero(t19*B)
    t21 = t11*t20
    t22 = t18**2
    t23 = B**2
    t24 = w*t7*t10
    return symmetric(summed(
        w*exp(-2*t2),
        t6*t9 + t12,
        t6**2*t13 + t17*finite_or_zero(-t5*t14 + t14*t16),
        t9*t20 + t21,
        t6*t13*t20 + t17*finite_or_zero(-t1*t16*t18 + t1*t19 + t19),
        t13*t20**2 + t17*finite_or_zero(t4*t15*t22*t23 - t5*t22*t23 - t5*t22*B),
        -t8*t10,
        -t6*t24 - t12,
        -t20*t24 - t21,
        w*t10**2,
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
        t1 = exp(t0 + B*from_anchor)
        t2 = -t1
        out[i] = exp(maximum(minimum(-t1 + exp(t0 + B*nearest_from_anchor) - 200, 0), t2))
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
        t6 = -t5 - 200
        t7 = where(kept_0 + minimum(t6, 0) > 0.0, 1.0, 0.0)
        t8 = 1 - t7
        t9 = t1*t8
        t10 = t1 - t4*nearest_from_anchor
        t11 = 1 - where(t6 > 0.0, 1.0, 0.0)
        t12 = -t7*t10*t11 - t9
        t13 = t12*kept_1
        t14 = finite_or_zero(t13)
        t15 = -t3*D + t14*A
        t16 = t0*kept_0
        t17 = finite_or_zero(t16)
        t18 = t8*kept_0
        t19 = t7*t11
        t20 = t5*t19 + t18
        t21 = finite_or_zero(t20*kept_1)
        t22 = from_anchor**2
        t23 = exp(2*B*from_anchor - 2*C_logit)
        slopes[i] = t15*B
        slopes[n + i] = -t17*D + t21*A
        sum_0 += pull[i]*(t14*B)
        sum_1 += pull[i]*(t21)
        sum_2 += pull[i]*(-t3*B)
        sum_3 += pull[i]*(-t17)
        sum_4 += pull[i]*(B*(t15 + A*B*finite_or_zero(t12**2*kept_1 + kept_1*(t7*t11*(t4*nearest_from_anchor**2 - t22*kept_0) - t18*t22)) - B*D*finite_or_zero(t0*t22*t23 - t16*t22)))
        sum_6 += pull[i]*(B*(A*finite_or_zero(t13*t20 + kept_1*(t9 + t10*t19)) - D*finite_or_zero(-t0*t23*from_anchor + t2)))
        sum_7 += pull[i]*(A*finite_or_zero(t20**2*kept_1 + kept_1*(-t5*t7*t11 - t18)) - D*finite_or_zero(t0*t23 - t16))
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
