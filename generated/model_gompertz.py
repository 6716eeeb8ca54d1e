# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""gompertz: Gompertz growth.

    y = Y0 + (Ymax - Y0)*exp(-exp(-k*(x - Ti)))
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics, Transition
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The expected response."""
    t0 = -exp(-k*(-Ti + x))
    return -Y0*expm1(t0) + Ymax*exp(t0)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Y0 = at[0]
    Ymax = at[1]
    k = at[2]
    Ti = at[3]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = -exp(-k*(-Ti + x))
        out[i] = y + Y0*expm1(t0) - Ymax*exp(t0)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Y0 = at[0]
    Ymax = at[1]
    k = at[2]
    Ti = at[3]
    t4 = Y0 - Ymax
    for i in range(n):
        x = points[i]
        t0 = Ti - x
        t1 = exp(t0*k)
        t2 = -t1
        t3 = exp(t2)
        t5 = t1*t3
        out[i] = -expm1(t2)
        out[n + i] = t3
        out[2*n + i] = -t4*finite_or_zero(-t0*t5)
        out[3*n + i] = -t4*finite_or_zero(-t5*k)


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Y0 = at[0]
    Ymax = at[1]
    k = at[2]
    Ti = at[3]
    t4 = Y0 - Ymax
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = Ti - x
        t1 = exp(t0*k)
        t2 = -t1
        t3 = exp(t2)
        t5 = t1*t3
        by_Y0 = -expm1(t2)
        by_Ymax = t3
        by_k = -t4*finite_or_zero(-t0*t5)
        by_Ti = -t4*finite_or_zero(-t5*k)
        sum_0 += pull_*by_Y0
        sum_1 += pull_*by_Ymax
        sum_2 += pull_*by_k
        sum_3 += pull_*by_Ti
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Y0 = at[0]
    Ymax = at[1]
    k = at[2]
    Ti = at[3]
    t4 = Y0 - Ymax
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
        t0 = Ti - x
        t1 = exp(t0*k)
        t2 = -t1
        t3 = exp(t2)
        t5 = t1*t3
        by_Y0 = -expm1(t2)
        t6 = weight*by_Y0
        by_Ymax = t3
        t7 = weight*by_Ymax
        by_k = -t4*finite_or_zero(-t0*t5)
        by_Ti = -t4*finite_or_zero(-t5*k)
        sum_0 += weight*by_Y0**2
        sum_1 += t6*by_Ymax
        sum_2 += weight*by_Ymax**2
        sum_3 += t6*by_k
        sum_4 += t7*by_k
        sum_5 += weight*by_k**2
        sum_6 += t6*by_Ti
        sum_7 += t7*by_Ti
        sum_8 += weight*by_Ti*by_k
        sum_9 += weight*by_Ti**2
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
    Ymax = at[1]
    k = at[2]
    Ti = at[3]
    t5 = Y0 - Ymax
    t17 = k**2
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
        t0 = Ti - x
        t1 = -t0*k
        t2 = exp(-t1)
        t3 = -t2
        t4 = exp(t3)
        t6 = t2*t4
        t7 = t0*t6
        t8 = finite_or_zero(-t7)
        t9 = finite_or_zero(-t6*k)
        by_Y0 = -expm1(t3)
        t10 = bend*by_Y0
        t11 = pull_*t8
        by_Ymax = t4
        t12 = bend*by_Ymax
        t13 = t0**2
        t14 = exp(-2*t1)
        t15 = pull_*t5
        t16 = pull_*t9
        by_k = -t5*t8
        by_Ti = -t5*t9
        sum_0 += bend*by_Y0**2
        sum_1 += t10*by_Ymax
        sum_2 += bend*by_Ymax**2
        sum_3 += t10*by_k + t11
        sum_4 += -t11 + t12*by_k
        sum_5 += bend*by_k**2 + t15*finite_or_zero(t4*t13*t14 - t6*t13)
        sum_6 += t10*by_Ti + t16
        sum_7 += t12*by_Ti - t16
        sum_8 += bend*by_Ti*by_k + t15*finite_or_zero(t0*t4*t14*k - t6 - t7*k)
        sum_9 += bend*by_Ti**2 + t15*finite_or_zero(t4*t14*t17 - t6*t17)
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
    """The columns of Y0, Ymax, the offset."""
    k = exp(at[0])
    Ti_logit = at[1]
    nearest_from_anchor = at[8] - at[3]
    for i in range(n):
        from_anchor = points[i] - at[3]
        t0 = exp(Ti_logit - from_anchor*k)
        t1 = -t0
        out[i] = -expm1(t1)
        out[n + i] = exp(maximum(minimum(-t0 + exp(Ti_logit - k*nearest_from_anchor) - 200, -100), t1))
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    k = exp(at[0])
    Ti_logit = at[1]
    Y0 = at[4]
    Ymax = at[5]
    nearest_from_anchor = at[8] - at[3]
    t4 = exp(Ti_logit - k*nearest_from_anchor)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[i] - at[3]
        kept_0 = out[3*n + i]
        kept_1 = out[n + i]
        t0 = exp(-kept_0)
        t1 = from_anchor*kept_0
        t2 = t0*t1
        t3 = finite_or_zero(t2)
        t5 = -t4 + kept_0
        t6 = where(kept_0 + minimum(-t5 - 200, -100) > 0.0, 1.0, 0.0)
        t7 = 1 - t6
        t8 = 1 - where(-t5 - 100 > 0.0, 1.0, 0.0)
        t9 = t1*t7 + t6*t8*(t1 - t4*nearest_from_anchor)
        t10 = t9*kept_1
        t11 = finite_or_zero(t10)
        t12 = t3*Y0 - t11*Ymax
        t13 = t0*kept_0
        t14 = finite_or_zero(-t13)
        t15 = t7*kept_0
        t16 = -t5*t6*t8 - t15
        t17 = t16*kept_1
        t18 = finite_or_zero(t17)
        t19 = from_anchor**2
        t20 = exp(2*Ti_logit - 2*from_anchor*k)
        slopes[i] = -t12*k
        slopes[n + i] = -t14*Y0 + t18*Ymax
        sum_0 += pull[i]*(-t3*k)
        sum_1 += pull[i]*(-t14)
        sum_2 += pull[i]*(t11*k)
        sum_3 += pull[i]*(t18)
        sum_4 += pull[i]*(k*(-t12 - Y0*k*finite_or_zero(t0*t19*t20 - t13*t19) + Ymax*k*finite_or_zero(t9**2*kept_1 + kept_1*(t6*t8*(t4*nearest_from_anchor**2 - t19*kept_0) - t15*t19))))
        sum_6 += pull[i]*(k*(-Y0*finite_or_zero(-t0*t20*from_anchor + t2) + Ymax*finite_or_zero(t10*t16 + t10)))
        sum_7 += pull[i]*(-Y0*finite_or_zero(t0*t20 - t13) + Ymax*finite_or_zero(t16**2*kept_1 + t17))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The columns and the offset as k → ∞: a step, with a jump at x = 0."""
    t0 = Ti - x
    return (
        where(t0 > 0.0, 1.0, 0.0),
        where(-t0 > 0.0, 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The columns and the offset as k → 0: a straight line."""
    return (
        1,
        x,
        0,
    )


SPEC = Spec(
    name='gompertz',
    formula='Y0 + (Ymax - Y0)*exp(-exp(-k*(x - Ti)))',
    inputs=('x',),
    description='Gompertz growth',
    field_of_use='Growth and decay',
    linear_axis=True,
    parameters=(
        Parameter(name='Y0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='level before growth'),
        Parameter(name='Ymax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final level'),
        Parameter(name='k', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
        Parameter(name='Ti', domain='real', linear=False, dimension=(1.0, 0.0), meaning='time of fastest growth'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    shifted=('Y0', 'Ymax'),
    transition=Transition(location='Ti', steepness='k', power=1, logarithmic=False, reach=(40.0, 17.0), merging=(), tails='double-exponential'),
    places=('Ti',),
    limits=(
        Limit('k', float('inf'), 'a step, with a jump at x = 0', 'a*step(Ti - x) + b*step(x - Ti)', limit_0),
        Limit('k', 0.0, 'a straight line', 'a + b*x', limit_1),
    ),
)
