# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""brain-cousens: logistic with hormesis.

    y = D + (A - D + G*x)/(1 + (x/C)^B)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    t1 = t0[1]
    return t1*A + t1*G*x + D*t0[0]


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    t1 = t0[1]
    return y - t1*A - t1*G*x - D*t0[0]


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = t2*t3*(A - D + G*x)
    return (
        t2,
        t0*t4,
        t4*B*(1/C),
        t3,
        t2*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = G*x
    t5 = w*(-y + t2*t4 + t2*A + t3*D)
    t6 = t2*t5
    t7 = t3*t6*(t4 + A - D)
    return summed(
        -t6,
        -t0*t7,
        -t7*B*(1/C),
        -t3*t5,
        -t6*x,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = w*t2**2
    t4 = A - D + G*x
    t5 = t0*t4
    t6 = t1[0]
    t7 = t3*t6
    t8 = t6**2
    t9 = t3*t4**2*t8
    t10 = (1/C)
    t11 = t10*B
    t12 = t4*t11
    t13 = w*t2*t6
    t14 = w*t8
    t15 = t2*t14
    t16 = t3*x
    t17 = t6*t16
    return symmetric(summed(
        t3,
        t5*t7,
        t0**2*t9,
        t7*t12,
        t0*t9*t11,
        t9*t10**2*B**2,
        t13,
        t5*t15,
        t12*t15,
        t14,
        t16,
        t5*t17,
        t12*t17,
        t13*x,
        t3*x**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C)
    t1 = log_dose(x)
    t2 = t0 - t1
    t3 = logistic_pair(-t2*B)
    t4 = t3[1]
    t5 = t4**2
    t6 = w*t5
    t7 = t3[0]
    t8 = G*x
    t9 = t8 + A - D
    t10 = t2*t9
    t11 = t7*t10
    t12 = w*t7
    t13 = t4*t12
    t14 = -y + t4*t8 + t4*A + t7*D
    t15 = t2*t14
    t16 = t13*t15
    t17 = t2**2
    t18 = t9**2
    t19 = t7**2
    t20 = t13*t14
    t21 = t7*B
    t22 = (1/C)
    t23 = t9*t22
    t24 = t21*t23
    t25 = t4*B
    t26 = t12*t14*t25
    t27 = t22*t26
    t28 = t6*t18*t19
    t29 = t22**2
    t30 = w*t19
    t31 = t6*x
    t32 = t13*x
    return symmetric(summed(
        t6,
        t6*t11 + t16,
        w*t5*t17*t18*t19 - t9*t17*t20*(t4 - t7),
        t6*t24 + t27,
        t2*t22*t28*B - t20*t23*(t0*t4*B - t0*t21 + t1*t7*B - t1*t25 - 1),
        -t9*t26*t29*(-t21 + t25 + 1) + t28*t29*B**2,
        t13,
        t4*t10*t30 - t16,
        t23*t25*t30 - t27,
        t30,
        t31,
        t11*t31 + t15*t32,
        t24*t31 + t27*x,
        t32,
        t6*x**2,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D, G))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, G, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    for i in range(n):
        x = points[i]
        from_anchor = points[n + i] - at[3]
        t0 = logistic_pair(B*from_anchor - C_logit)
        t1 = t0[1]
        out[i] = t1
        out[n + i] = t0[0]
        out[2*n + i] = t1*x
        out[3*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[4]
    D = at[5]
    G = at[6]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_8 = 0.0
    sum_9 = 0.0
    for i in range(n):
        x = points[i]
        from_anchor = points[n + i] - at[3]
        kept_0 = out[n + i]
        kept_1 = out[i]
        t0 = kept_0*kept_1
        t1 = t0*(A - D + G*x)
        t2 = B*from_anchor
        t3 = t1*t2
        t4 = t0*t2
        t5 = t0*x
        t6 = t1*(-kept_0 + kept_1)
        slopes[i] = -t3
        slopes[n + i] = t1
        sum_0 += pull[i]*(-t4)
        sum_1 += pull[i]*(t0)
        sum_2 += pull[i]*(t4)
        sum_3 += pull[i]*(-t0)
        sum_4 += pull[i]*(-t2*t5)
        sum_5 += pull[i]*(t5)
        sum_6 += pull[i]*(-t3*(-t2*kept_0 + t2*kept_1 + 1))
        sum_8 += pull[i]*(t2*t6)
        sum_9 += pull[i]*(-t6)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[8] = sum_8
    sums[9] = sum_9


def limit_0(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a step."""
    t0 = C - x
    t1 = where(t0 > 0.0, 1.0, 0.0)
    return (
        t1,
        where(-t0 > 0.0, 1.0, 0.0),
        t1*x,
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line in log x plus a straight line, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        x,
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a power law plus a straight line."""
    return (
        1,
        exp(B*log_dose(x)),
        x,
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a power law, with a jump at x = 0."""
    t0 = log_dose(x)
    return (
        1,
        exp(-t0*B),
        exp(t0*(1 - B)),
        0,
    )


SPEC = Spec(
    name='brain-cousens',
    formula='D + (A - D + G*x)/(1 + (x/C)^B)',
    inputs=('x',),
    description='logistic with hormesis',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose scale'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='low-dose stimulation'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0), merging=(1.0,), tails='exponential'),
    raised=('C',),
    limits=(
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C) + c*x*step(C - x)', limit_0),
        Limit('B', 0.0, 'a straight line in log x plus a straight line, with a jump at x = 0', 'a + b*log(x) + c*x', limit_1),
        Limit('C', float('inf'), 'a power law plus a straight line', 'a + b*x^B + c*x', limit_2),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^B + c*x^(1 - B)', limit_3),
    ),
)
