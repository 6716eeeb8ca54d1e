# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""two-phase-decay: fast and slow decay to a plateau.

    y = Plateau + Fast*exp(-kfast*x) + Slow*exp(-kslow*x)
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """The expected response."""
    return Fast*exp(-kfast*x) + Plateau + Slow*exp(-kslow*x)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Plateau = at[0]
    Fast = at[1]
    kfast = at[2]
    Slow = at[3]
    kslow = at[4]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - Fast*exp(-kfast*x) - Plateau - Slow*exp(-kslow*x)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Fast = at[1]
    kfast = at[2]
    Slow = at[3]
    kslow = at[4]
    for i in range(n):
        x = points[i]
        t0 = exp(-kfast*x)
        t1 = exp(-kslow*x)
        out[i] = 1
        out[n + i] = t0
        out[2*n + i] = -t0*Fast*x
        out[3*n + i] = t1
        out[4*n + i] = -t1*Slow*x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Fast = at[1]
    kfast = at[2]
    Slow = at[3]
    kslow = at[4]
    by_Plateau = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = exp(-kfast*x)
        t1 = exp(-kslow*x)
        by_Fast = t0
        by_kfast = -t0*Fast*x
        by_Slow = t1
        by_kslow = -t1*Slow*x
        sum_0 += pull_*by_Plateau
        sum_1 += pull_*by_Fast
        sum_2 += pull_*by_kfast
        sum_3 += pull_*by_Slow
        sum_4 += pull_*by_kslow
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Fast = at[1]
    kfast = at[2]
    Slow = at[3]
    kslow = at[4]
    by_Plateau = 1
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
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = exp(-kfast*x)
        t1 = exp(-kslow*x)
        t2 = weight*by_Plateau
        by_Fast = t0
        t3 = weight*by_Fast
        by_kfast = -t0*Fast*x
        t4 = weight*by_kfast
        by_Slow = t1
        by_kslow = -t1*Slow*x
        sum_0 += weight*by_Plateau**2
        sum_1 += t2*by_Fast
        sum_2 += weight*by_Fast**2
        sum_3 += t2*by_kfast
        sum_4 += t3*by_kfast
        sum_5 += weight*by_kfast**2
        sum_6 += t2*by_Slow
        sum_7 += t3*by_Slow
        sum_8 += t4*by_Slow
        sum_9 += weight*by_Slow**2
        sum_10 += t2*by_kslow
        sum_11 += t3*by_kslow
        sum_12 += t4*by_kslow
        sum_13 += weight*by_Slow*by_kslow
        sum_14 += weight*by_kslow**2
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
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Fast = at[1]
    kfast = at[2]
    Slow = at[3]
    kslow = at[4]
    by_Plateau = 1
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
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t0 = exp(-kfast*x)
        t1 = t0*x
        t2 = exp(-kslow*x)
        t3 = t2*x
        t4 = bend*by_Plateau
        by_Fast = t0
        t5 = bend*by_Fast
        t6 = pull_*x**2
        by_kfast = -t1*Fast
        t7 = bend*by_kfast
        by_Slow = t2
        by_kslow = -t3*Slow
        sum_0 += bend*by_Plateau**2
        sum_1 += t4*by_Fast
        sum_2 += bend*by_Fast**2
        sum_3 += t4*by_kfast
        sum_4 += pull_*t1 + t5*by_kfast
        sum_5 += bend*by_kfast**2 - t0*t6*Fast
        sum_6 += t4*by_Slow
        sum_7 += t5*by_Slow
        sum_8 += t7*by_Slow
        sum_9 += bend*by_Slow**2
        sum_10 += t4*by_kslow
        sum_11 += t5*by_kslow
        sum_12 += t7*by_kslow
        sum_13 += bend*by_Slow*by_kslow + pull_*t3
        sum_14 += bend*by_kslow**2 - t2*t6*Slow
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
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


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
    I_4_0 = at[10]
    I_4_1 = at[11]
    I_4_2 = at[12]
    I_4_3 = at[13]
    I_4_4 = at[14]
    pivot = where(0.99999999999999*I_2_2 > 0.0, I_2_2, inf)
    ratio_0 = I_2_0/pivot
    ratio_1 = I_2_1/pivot
    ratio_3 = I_3_2/pivot
    ratio_4 = I_4_2/pivot
    S1_0_0 = I_0_0 - I_2_0*ratio_0
    S1_1_0 = I_1_0 - I_2_1*ratio_0
    S1_1_1 = I_1_1 - I_2_1*ratio_1
    S1_3_0 = I_3_0 - I_3_2*ratio_0
    S1_3_1 = I_3_1 - I_3_2*ratio_1
    S1_3_3 = -I_3_2*ratio_3 + I_3_3
    S1_4_0 = I_4_0 - I_4_2*ratio_0
    S1_4_1 = I_4_1 - I_4_2*ratio_1
    S1_4_3 = -I_4_2*ratio_3 + I_4_3
    S1_4_4 = -I_4_2*ratio_4 + I_4_4
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_0 = S1_3_0/pivot
    ratio_1 = S1_3_1/pivot
    ratio_4 = S1_4_3/pivot
    S1_0_0 = S1_0_0 - S1_3_0*ratio_0
    S1_1_0 = S1_1_0 - S1_3_1*ratio_0
    S1_1_1 = S1_1_1 - S1_3_1*ratio_1
    S1_4_0 = S1_4_0 - S1_4_3*ratio_0
    S1_4_1 = S1_4_1 - S1_4_3*ratio_1
    S1_4_4 = -S1_4_3*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S1_4_4 > 0.0, S1_4_4, inf)
    ratio_0 = S1_4_0/pivot
    ratio_1 = S1_4_1/pivot
    S1_0_0 = S1_0_0 - S1_4_0*ratio_0
    S1_1_0 = S1_1_0 - S1_4_1*ratio_0
    S1_1_1 = S1_1_1 - S1_4_1*ratio_1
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
    ratio_4 = I_4_0/pivot
    ratio_1 = I_1_0/pivot
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_3_2 = -I_3_0*ratio_2 + I_3_2
    S1_3_3 = -I_3_0*ratio_3 + I_3_3
    S1_3_1 = -I_3_0*ratio_1 + I_3_1
    S1_4_2 = -I_4_0*ratio_2 + I_4_2
    S1_4_3 = -I_4_0*ratio_3 + I_4_3
    S1_4_4 = -I_4_0*ratio_4 + I_4_4
    S1_4_1 = -I_4_0*ratio_1 + I_4_1
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    ratio_3 = S1_3_1/pivot
    ratio_4 = S1_4_1/pivot
    S1_2_2 = -S1_2_1*ratio_2 + S1_2_2
    S1_3_2 = -S1_3_1*ratio_2 + S1_3_2
    S1_3_3 = -S1_3_1*ratio_3 + S1_3_3
    S1_4_2 = -S1_4_1*ratio_2 + S1_4_2
    S1_4_3 = -S1_4_1*ratio_3 + S1_4_3
    S1_4_4 = -S1_4_1*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_2 = S1_3_2/pivot
    ratio_4 = S1_4_3/pivot
    S2_2_2 = S1_2_2 - S1_3_2*ratio_2
    S2_4_2 = S1_4_2 - S1_4_3*ratio_2
    S2_4_4 = -S1_4_3*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_2 = S2_4_2/pivot
    S2_2_2 = S2_2_2 - S2_4_2*ratio_2
    profile_2 = maximum(0, S2_2_2)
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_3 = S1_3_2/pivot
    ratio_4 = S1_4_2/pivot
    S2_3_3 = -S1_3_2*ratio_3 + S1_3_3
    S2_4_3 = -S1_4_2*ratio_3 + S1_4_3
    S2_4_4 = -S1_4_2*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_3 = S2_4_3/pivot
    S3_3_3 = S2_3_3 - S2_4_3*ratio_3
    profile_3 = maximum(0, S3_3_3)
    pivot = where(-1e-14*I_3_3 + S2_3_3 > 0.0, S2_3_3, inf)
    ratio_4 = S2_4_3/pivot
    S3_4_4 = -S2_4_3*ratio_4 + S2_4_4
    profile_4 = maximum(0, S3_4_4)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2
    sums[3] = profile_3
    sums[4] = profile_4


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Plateau, Fast, Slow, the offset."""
    kfast = exp(at[0])
    kslow = exp(at[1])
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = exp(-kfast*x)
        out[2*n + i] = exp(-kslow*x)
        out[3*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    kfast = exp(at[0])
    kslow = exp(at[1])
    Fast = at[5]
    Slow = at[6]
    sum_2 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_9 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[n + i]
        kept_1 = out[2*n + i]
        t0 = kfast*x
        t1 = t0*kept_0
        t2 = t1*Fast
        t3 = kslow*x
        t4 = t3*kept_1
        t5 = t4*Slow
        slopes[i] = -t2
        slopes[n + i] = -t5
        sum_2 += pull[i]*(-t1)
        sum_5 += pull[i]*(-t4)
        sum_6 += pull[i]*(t2*(t0 - 1))
        sum_9 += pull[i]*(t5*(t3 - 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = sum_5
    sums[6] = sum_6
    sums[8] = 0.0
    sums[9] = sum_9


def limit_0(x: Lanes, kfast: Lanes, kslow: Lanes) -> Lanes:
    """The columns and the offset as kfast - kslow → 0: the curve a + b*exp(-kslow*x) + c*x*exp(-kslow*x)."""
    t0 = exp(-kslow*x)
    return (
        1,
        t0,
        t0*x,
        0,
    )


def limit_1(x: Lanes, kfast: Lanes, kslow: Lanes) -> Lanes:
    """The columns and the offset as kfast → ∞: an exponential plus a spike at the lowest x."""
    return (
        1,
        exp(-kslow*x),
        where((-x) == (-x).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_2(x: Lanes, kfast: Lanes, kslow: Lanes) -> Lanes:
    """The columns and the offset as kslow → 0: an exponential plus a straight line."""
    return (
        1,
        exp(-kfast*x),
        x,
        0,
    )


SPEC = Spec(
    name='two-phase-decay',
    formula='Plateau + Fast*exp(-kfast*x) + Slow*exp(-kslow*x)',
    inputs=('x',),
    description='fast and slow decay to a plateau',
    field_of_use='Growth and decay',
    linear_axis=True,
    parameters=(
        Parameter(name='Plateau', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final response'),
        Parameter(name='Fast', domain='real', linear=True, dimension=(0.0, 1.0), meaning='fast amplitude'),
        Parameter(name='kfast', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='fast rate'),
        Parameter(name='Slow', domain='real', linear=True, dimension=(0.0, 1.0), meaning='slow amplitude'),
        Parameter(name='kslow', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='slow rate'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    shifted=('Plateau',),
    ordered=(('kslow', 'kfast'),),
    limits=(
        Limit('kfast - kslow', 0.0, 'the curve a + b*exp(-kslow*x) + c*x*exp(-kslow*x)', 'a + b*exp(-kslow*x) + c*x*exp(-kslow*x)', limit_0),
        Limit('kfast', float('inf'), 'an exponential plus a spike at the lowest x', 'a + b*exp(-kslow*x) + c*peak(-x)', limit_1),
        Limit('kslow', 0.0, 'an exponential plus a straight line', 'a + b*exp(-kfast*x) + c*x', limit_2),
    ),
)
