# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""log-logit: 4PL with A and D held at the mean responses of the lowest and highest doses.

    y = D + (A - D)/(1 + (x/C)^B)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    return A*t0[1] + D*t0[0]


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    return y - A*t0[1] - D*t0[0]


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = t2*t3*(A - D)
    return (
        t2,
        t0*t4,
        t4*B*(1/C),
        t3,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = w*(-y + t2*A + t3*D)
    t5 = t2*t4
    t6 = t3*t5*(A - D)
    return summed(
        -t5,
        -t0*t6,
        -t6*B*(1/C),
        -t3*t4,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = w*t2**2
    t4 = A - D
    t5 = t0*t4
    t6 = t1[0]
    t7 = t3*t6
    t8 = t6**2
    t9 = t3*t4**2*t8
    t10 = (1/C)
    t11 = t10*B
    t12 = t4*t11
    t13 = w*t8
    t14 = t2*t13
    return symmetric(summed(
        t3,
        t5*t7,
        t0**2*t9,
        t7*t12,
        t0*t9*t11,
        t9*t10**2*B**2,
        w*t2*t6,
        t5*t14,
        t12*t14,
        t13,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C)
    t1 = log_dose(x)
    t2 = t0 - t1
    t3 = logistic_pair(-t2*B)
    t4 = t3[1]
    t5 = w*t4**2
    t6 = t3[0]
    t7 = A - D
    t8 = t2*t7
    t9 = -y + t4*A + t6*D
    t10 = w*t6
    t11 = t4*t10
    t12 = t9*t11
    t13 = t2*t12
    t14 = t2**2
    t15 = t6**2
    t16 = t5*t7**2*t15
    t17 = t6*B
    t18 = (1/C)
    t19 = t7*t18
    t20 = t4*B
    t21 = t9*t10*t20
    t22 = t18*t21
    t23 = t18**2
    t24 = w*t15
    return symmetric(summed(
        t5,
        t5*t6*t8 + t13,
        -t7*t12*t14*(t4 - t6) + t14*t16,
        t5*t17*t19 + t22,
        t2*t16*t18*B - t12*t19*(t0*t4*B - t0*t17 + t1*t6*B - t1*t20 - 1),
        -t7*t21*t23*(-t17 + t20 + 1) + t16*t23*B**2,
        t11,
        t4*t8*t24 - t13,
        t19*t20*t24 - t22,
        t24,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        t0 = logistic_pair(B*from_anchor - C_logit)
        out[i] = t0[1]
        out[n + i] = t0[0]
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[4]
    D = at[5]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        kept_0 = out[n + i]
        kept_1 = out[i]
        t0 = kept_0*kept_1
        t1 = t0*(A - D)
        t2 = B*from_anchor
        t3 = t1*t2
        t4 = t0*t2
        t5 = t1*(-kept_0 + kept_1)
        slopes[i] = -t3
        slopes[n + i] = t1
        sum_0 += pull[i]*(-t4)
        sum_1 += pull[i]*(t0)
        sum_2 += pull[i]*(t4)
        sum_3 += pull[i]*(-t0)
        sum_4 += pull[i]*(-t3*(-t2*kept_0 + t2*kept_1 + 1))
        sum_6 += pull[i]*(t2*t5)
        sum_7 += pull[i]*(-t5)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(C) + log_dose(odds)*(1/B))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    t0 = (1/B)
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*C_logit + t0*log_odds + C_anchor


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    t0 = (1/B)
    sum_4 = 0.0
    sum_6 = 0.0
    for i in range(n):
        log_odds = points[n + i]
        t1 = t0**2*B*(C_logit + log_odds)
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
    """The columns and the offset as B → ∞: a step."""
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


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a power law."""
    return (
        1,
        exp(B*log_dose(x)),
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a power law, with a jump at x = 0."""
    return (
        1,
        exp(-B*log_dose(x)),
        0,
    )


SPEC = Spec(
    name='log-logit',
    formula='D + (A - D)/(1 + (x/C)^B)',
    inputs=('x',),
    description='4PL with A and D held at the mean responses of the lowest and highest doses',
    field_of_use='Dose-response',
    held_at={'A': 'lowest', 'D': 'highest'},
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0), merging=(), tails='exponential'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'B': 0, 'C': 1}),
    ec50='C',
    limits=(
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C)', limit_0),
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_1),
        Limit('C', float('inf'), 'a power law', 'a + b*x^B', limit_2),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^B', limit_3),
    ),
)
