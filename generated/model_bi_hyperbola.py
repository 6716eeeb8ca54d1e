# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bi-hyperbola: binding to two sites.

    y = A*x/(B + x) + C*x/(D + x)
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    return x*(A*(1/(B + x)) + C*(1/(D + x)))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A*x*(1/(B + x)) - C*x*(1/(D + x))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        t1 = (1/(D + x))
        out[i] = t0*x
        out[n + i] = -t0**2*A*x
        out[2*n + i] = t1*x
        out[3*n + i] = -t1**2*C*x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = (1/(B + x))
        t1 = (1/(D + x))
        by_A = t0*x
        by_B = -t0**2*A*x
        by_C = t1*x
        by_D = -t1**2*C*x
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
        t0 = (1/(B + x))
        t1 = (1/(D + x))
        by_A = t0*x
        t2 = weight*by_A
        by_B = -t0**2*A*x
        t3 = weight*by_B
        by_C = t1*x
        by_D = -t1**2*C*x
        sum_0 += weight*by_A**2
        sum_1 += t2*by_B
        sum_2 += weight*by_B**2
        sum_3 += t2*by_C
        sum_4 += t3*by_C
        sum_5 += weight*by_C**2
        sum_6 += t2*by_D
        sum_7 += t3*by_D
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
        t0 = (1/(B + x))
        t1 = t0**2*x
        t2 = (1/(D + x))
        t3 = t2**2*x
        by_A = t0*x
        t4 = bend*by_A
        t5 = 2*pull_*x
        by_B = -t1*A
        t6 = bend*by_B
        by_C = t2*x
        by_D = -t3*C
        sum_0 += bend*by_A**2
        sum_1 += pull_*t1 + t4*by_B
        sum_2 += bend*by_B**2 - t0**3*t5*A
        sum_3 += t4*by_C
        sum_4 += t6*by_C
        sum_5 += bend*by_C**2
        sum_6 += t4*by_D
        sum_7 += t6*by_D
        sum_8 += bend*by_C*by_D + pull_*t3
        sum_9 += bend*by_D**2 - t2**3*t5*C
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
    """The columns of A, C, the offset."""
    B = exp(at[0])
    D = exp(at[1])
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        t1 = (1/(D + x))
        out[i] = t0*x
        out[n + i] = t1*x
        out[2*n + i] = 0
        out[3*n + i] = t0
        out[4*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    D = exp(at[1])
    A = at[4]
    C = at[5]
    sum_0 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_7 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        t0 = B*kept_0**2*x
        t1 = t0*A
        t2 = D*kept_1**2*x
        t3 = t2*C
        slopes[i] = -t1
        slopes[n + i] = -t3
        sum_0 += pull[i]*(-t0)
        sum_3 += pull[i]*(-t2)
        sum_4 += pull[i]*(t1*(2*B*kept_0 - 1))
        sum_7 += pull[i]*(t3*(2*D*kept_1 - 1))
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = 0.0
    sums[7] = sum_7


def limit_0(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as D - B → 0: the curve a*x/(B + x) + b*x/(B + x)^2."""
    t0 = (1/(B + x))
    return (
        t0*x,
        t0**2*x,
        0,
    )


def limit_1(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a hyperbola plus a constant, with a jump at x = 0."""
    return (
        x*(1/(D + x)),
        1,
        0,
    )


def limit_2(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as D → ∞: a hyperbola plus a straight line."""
    return (
        x*(1/(B + x)),
        x,
        0,
    )


SPEC = Spec(
    name='bi-hyperbola',
    formula='A*x/(B + x) + C*x/(D + x)',
    inputs=('x',),
    description='binding to two sites',
    field_of_use='Binding and receptors',
    linear_axis=True,
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning="tighter site's maximum"),
        Parameter(name='B', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its half dose'),
        Parameter(name='C', domain='real', linear=True, dimension=(0.0, 1.0), meaning="weaker site's maximum"),
        Parameter(name='D', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its half dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=2),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    ordered=(('B', 'D'),),
    limits=(
        Limit('D - B', 0.0, 'the curve a*x/(B + x) + b*x/(B + x)^2', 'a*x/(B + x) + b*x/(B + x)^2', limit_0),
        Limit('B', 0.0, 'a hyperbola plus a constant, with a jump at x = 0', 'a*x/(D + x) + b', limit_1),
        Limit('D', float('inf'), 'a hyperbola plus a straight line', 'a*x/(B + x) + b*x', limit_2),
    ),
)
