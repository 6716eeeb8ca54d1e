# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""plateau-then-decay: exponential decay after a delay.

    y = Plateau + (Y0 - Plateau)*exp(-k*max(x - X0, 0))
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, expm1, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The expected response."""
    t0 = -k*maximum(-X0 + x, 0)
    return -Plateau*expm1(t0) + Y0*exp(t0)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    X0 = at[3]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = -k*maximum(-X0 + x, 0)
        out[i] = y + Plateau*expm1(t0) - Y0*exp(t0)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    X0 = at[3]
    for i in range(n):
        x = points[i]
        t0 = -X0 + x
        t1 = maximum(t0, 0)
        t2 = -t1*k
        t3 = exp(t2)
        t4 = t3*(Plateau - Y0)
        out[i] = t3
        out[n + i] = -expm1(t2)
        out[2*n + i] = t1*t4
        out[3*n + i] = -t4*k*where(t0 > 0.0, 1.0, 0.0)


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    X0 = at[3]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = -X0 + x
        t1 = maximum(t0, 0)
        t2 = -t1*k
        t3 = exp(t2)
        t4 = t3*(Plateau - Y0)
        by_Y0 = t3
        by_Plateau = -expm1(t2)
        by_k = t1*t4
        by_X0 = -t4*k*where(t0 > 0.0, 1.0, 0.0)
        sum_0 += pull_*by_Y0
        sum_1 += pull_*by_Plateau
        sum_2 += pull_*by_k
        sum_3 += pull_*by_X0
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    X0 = at[3]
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
        t0 = -X0 + x
        t1 = maximum(t0, 0)
        t2 = -t1*k
        t3 = exp(t2)
        t4 = t3*(Plateau - Y0)
        by_Y0 = t3
        t5 = weight*by_Y0
        by_Plateau = -expm1(t2)
        t6 = weight*by_Plateau
        by_k = t1*t4
        by_X0 = -t4*k*where(t0 > 0.0, 1.0, 0.0)
        sum_0 += weight*by_Y0**2
        sum_1 += t5*by_Plateau
        sum_2 += weight*by_Plateau**2
        sum_3 += t5*by_k
        sum_4 += t6*by_k
        sum_5 += weight*by_k**2
        sum_6 += t5*by_X0
        sum_7 += t6*by_X0
        sum_8 += weight*by_X0*by_k
        sum_9 += weight*by_X0**2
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
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    X0 = at[3]
    t5 = Plateau - Y0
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
        t0 = -X0 + x
        t1 = maximum(t0, 0)
        t2 = t1*k
        t3 = -t2
        t4 = exp(t3)
        t6 = t1*t4
        t7 = t4*t5
        t8 = where(t0 > 0.0, 1.0, 0.0)
        t9 = t8*k
        by_Y0 = t4
        t10 = bend*by_Y0
        t11 = pull_*t6
        by_Plateau = -expm1(t3)
        t12 = bend*by_Plateau
        t13 = pull_*t7
        t14 = pull_*t4*t9
        by_k = t5*t6
        by_X0 = -t7*t9
        sum_0 += bend*by_Y0**2
        sum_1 += t10*by_Plateau
        sum_2 += bend*by_Plateau**2
        sum_3 += t10*by_k + t11
        sum_4 += -t11 + t12*by_k
        sum_5 += bend*by_k**2 + t1**2*t13
        sum_6 += t10*by_X0 - t14
        sum_7 += t12*by_X0 + t14
        sum_8 += bend*by_X0*by_k - t8*t13*(t2 - 1)
        sum_9 += bend*by_X0**2 + t8**2*t13*k**2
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
    """The columns of Y0, Plateau, the offset."""
    k = exp(at[0])
    X0_logit = at[1]
    for i in range(n):
        from_anchor = points[i] - at[3]
        t0 = -k*maximum(-X0_logit*(1/k) + from_anchor, 0)
        out[i] = exp(t0)
        out[n + i] = -expm1(t0)
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    k = exp(at[0])
    X0_logit = at[1]
    Y0 = at[4]
    Plateau = at[5]
    t0 = Plateau - Y0
    t1 = X0_logit*(1/k)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[i] - at[3]
        kept_0 = out[i]
        t2 = -t1 + from_anchor
        t3 = maximum(t2, 0)
        t4 = where(t2 > 0.0, 1.0, 0.0)
        t5 = t1*t4
        t6 = t3 + t5
        t7 = k*kept_0
        t8 = t6*t7
        t9 = t0*t8
        t10 = t4*kept_0
        t11 = t0*t10
        slopes[i] = t9
        slopes[n + i] = -t11
        sum_0 += pull[i]*(-t6*t7)
        sum_1 += pull[i]*(t10)
        sum_2 += pull[i]*(t8)
        sum_3 += pull[i]*(-t10)
        sum_4 += pull[i]*(-t9*(t3*k + t5*k - 1))
        sum_6 += pull[i]*(t6*t11*k)
        sum_7 += pull[i]*(-t0*t4**2*kept_0)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The columns and the offset as k → ∞: a spike."""
    return (
        1,
        where((-maximum(-X0 + x, 0)) == (-maximum(-X0 + x, 0)).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The columns and the offset as k → 0: the curve a + b*max(x - X0, 0)."""
    return (
        1,
        maximum(-X0 + x, 0),
        0,
    )


SPEC = Spec(
    name='plateau-then-decay',
    formula='Plateau + (Y0 - Plateau)*exp(-k*max(x - X0, 0))',
    inputs=('x',),
    description='exponential decay after a delay',
    field_of_use='Growth and decay',
    linear_axis=True,
    parameters=(
        Parameter(name='Y0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response until X0'),
        Parameter(name='Plateau', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final response'),
        Parameter(name='k', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
        Parameter(name='X0', domain='real', linear=False, dimension=(1.0, 0.0), meaning='when the decay begins'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    shifted=('Y0', 'Plateau'),
    transition=Transition(location='X0', steepness='k', power=1, logarithmic=False, reach=(40.0, 40.0), merging=(), tails='exponential'),
    places=('X0',),
    corners=('X0',),
    limits=(
        Limit('k', float('inf'), 'a spike', 'a + b*peak(-max(x - X0, 0))', limit_0),
        Limit('k', 0.0, 'the curve a + b*max(x - X0, 0)', 'a + b*max(x - X0, 0)', limit_1),
    ),
)
