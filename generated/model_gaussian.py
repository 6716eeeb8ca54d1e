# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""gaussian: bell curve.

    y = A*exp(-(x - B)^2/(2*C^2))
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, maximum, minimum, sinh, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return A*exp(-(-B + x)**2*(1/C)**2/2)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A*exp(-(-B + x)**2*(1/C)**2/2)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    t0 = (1/C)
    t1 = t0**2
    for i in range(n):
        x = points[i]
        t2 = -B + x
        t3 = t2**2
        t4 = exp(-t1*t3/2)
        t5 = t4*A
        out[i] = t4
        out[n + i] = t1*t2*t5
        out[2*n + i] = t0**3*t3*t5


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    t0 = (1/C)
    t1 = t0**2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t2 = -B + x
        t3 = t2**2
        t4 = exp(-t1*t3/2)
        t5 = t4*A
        by_A = t4
        by_B = t1*t2*t5
        by_C = t0**3*t3*t5
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    B = at[1]
    C = at[2]
    t0 = (1/C)
    t1 = t0**2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t2 = -B + x
        t3 = t2**2
        t4 = exp(-t1*t3/2)
        t5 = t4*A
        by_A = t4
        t6 = weight*by_A
        by_B = t1*t2*t5
        by_C = t0**3*t3*t5
        sum_0 += weight*by_A**2
        sum_1 += t6*by_B
        sum_2 += weight*by_B**2
        sum_3 += t6*by_C
        sum_4 += weight*by_B*by_C
        sum_5 += weight*by_C**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    A = at[0]
    B = at[1]
    C = at[2]
    t0 = (1/C)
    t1 = t0**2
    t12 = C**2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t2 = B - x
        t3 = -t2
        t4 = t3**2
        t5 = exp(-t1*t4/2)
        t6 = t5*A
        t7 = t1*t3
        t8 = t0**3*t4
        by_A = t5
        t9 = bend*by_A
        t10 = pull_*t5
        t11 = pull_*t6
        t13 = B**2 - 2*B*x + x**2
        by_B = t6*t7
        by_C = t6*t8
        sum_0 += bend*by_A**2
        sum_1 += -t7*t10 + t9*by_B
        sum_2 += bend*by_B**2 - t0**4*t11*(-t2 - C)*(-B + C + x)
        sum_3 += -t8*t10 + t9*by_C
        sum_4 += bend*by_B*by_C - t0**5*t3*t11*(-2*t12 + t13)
        sum_5 += bend*by_C**2 - t0**6*t4*t11*(-3*t12 + t13)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    I_2_0 = at[3]
    I_2_1 = at[4]
    I_2_2 = at[5]
    pivot = where(0.99999999999999*I_1_1 > 0.0, I_1_1, inf)
    ratio_0 = I_1_0/pivot
    ratio_2 = I_2_1/pivot
    S1_0_0 = I_0_0 - I_1_0*ratio_0
    S1_2_0 = I_2_0 - I_2_1*ratio_0
    S1_2_2 = -I_2_1*ratio_2 + I_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_0 = S1_2_0/pivot
    S1_0_0 = S1_0_0 - S1_2_0*ratio_0
    profile_0 = maximum(0, S1_0_0)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_1 = I_1_0/pivot
    ratio_2 = I_2_0/pivot
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_1 = S1_2_1/pivot
    S2_1_1 = S1_1_1 - S1_2_1*ratio_1
    profile_1 = maximum(0, S2_1_1)
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    S2_2_2 = -S1_2_1*ratio_2 + S1_2_2
    profile_2 = maximum(0, S2_2_2)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, the offset."""
    B_logit = sinh(at[0])
    C = exp(at[1])
    nearest_from_anchor = at[6] - at[2]
    t0 = (1/C)**2/2
    for i in range(n):
        from_anchor = points[i] - at[2]
        from_nearest = points[i] - at[6]
        out[i] = exp(maximum(minimum(t0*from_nearest*(2*B_logit*C - from_nearest - 2*nearest_from_anchor) - 200, -100), -t0*(B_logit*C - from_anchor)**2))
        out[n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B_logit = sinh(at[0])
    B_logit_rate = 0.5*(exp(at[0]) + exp(-at[0]))
    C = exp(at[1])
    A = at[4]
    nearest_from_anchor = at[6] - at[2]
    t0 = (1/C)
    t3 = t0**2
    t4 = t3/2
    t15 = t0**3
    t24 = t0**4
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        from_anchor = points[i] - at[2]
        from_nearest = points[i] - at[6]
        kept_0 = out[i]
        t1 = B_logit*C - from_anchor
        t2 = t1**2
        t5 = 2*B_logit*C - from_nearest - 2*nearest_from_anchor
        t6 = t5*from_nearest
        t7 = t4*t6
        t8 = where(t2*t4 + minimum(t7 - 200, -100) > 0.0, 1.0, 0.0)
        t9 = t8 - 1
        t10 = -t9
        t11 = t8*(1 - where(t7 - 100 > 0.0, 1.0, 0.0))
        t12 = -t0*t1*t10 + t0*t11*from_nearest
        t13 = B_logit_rate*kept_0
        t14 = t12*t13
        t16 = t3*from_nearest
        t17 = t10*(-t1*t3*B_logit + t2*t15) + t11*(-t6*t15 + t16*B_logit)
        t18 = t17*kept_0
        t19 = t18*C
        t20 = t19*A
        t21 = A*kept_0
        t22 = t13*A
        t23 = t21*C
        slopes[i] = t14*A
        slopes[n + i] = t20
        sum_0 += pull[i]*(t14)
        sum_1 += pull[i]*(t19)
        sum_2 += pull[i]*(t12*t21*B_logit + B_logit_rate*(t9*t22 + t12**2*t22))
        sum_4 += pull[i]*(B_logit_rate*(t12*t20 + t23*(t10*(-t0*B_logit + t1*t3) - t11*t16)))
        sum_5 += pull[i]*(C*(t17**2*t23 + t18*A + t23*(t10*(4*t1*t15*B_logit - 3*t2*t24 - t3*B_logit**2) + t11*(3*t5*t24*from_nearest - 4*t15*B_logit*from_nearest))))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def limit_0(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a spike."""
    return (
        where((-(-B + x)**2) == (-(-B + x)**2).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: an exponential."""
    return (
        exp(x*(1/C)),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → -∞: an exponential."""
    return (
        exp(-x*(1/C)),
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a flat line."""
    return (
        1,
        0,
    )


SPEC = Spec(
    name='gaussian',
    formula='A*exp(-(x - B)^2/(2*C^2))',
    inputs=('x',),
    description='bell curve',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='height'),
        Parameter(name='B', domain='real', linear=False, dimension=(1.0, 0.0), meaning='centre'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='width'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    transition=Transition(location='B', steepness='C', power=-1, logarithmic=False, reach=(1000000.0, 1000000.0), merging=(), tails='normal'),
    places=('B',),
    limits=(
        Limit('C', 0.0, 'a spike', 'a*peak(-(x - B)^2)', limit_0),
        Limit('B', float('inf'), 'an exponential', 'a*exp(x/C)', limit_1),
        Limit('B', float('-inf'), 'an exponential', 'a*exp(-x/C)', limit_2),
        Limit('C', float('inf'), 'a flat line', 'a', limit_3),
    ),
)
