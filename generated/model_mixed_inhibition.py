# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""mixed-inhibition: rate against substrate, where the inhibitor changes Km and Vmax.

    y = Vmax*x/(Km*(1 + inhibitor/Ki) + x*(1 + inhibitor/(alpha*Ki)))
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The expected response."""
    t0 = inhibitor*(1/Ki)
    return Vmax*x*(1/(Km*(t0 + 1) + x*(t0*(1/alpha) + 1)))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    alpha = at[3]
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        y = points[2*n + i]
        t0 = inhibitor*(1/Ki)
        out[i] = y - Vmax*x*(1/(Km*(t0 + 1) + x*(t0*(1/alpha) + 1)))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    alpha = at[3]
    t3 = Km*alpha
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        t0 = inhibitor*(1/Ki)
        t1 = t0 + 1
        t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
        t4 = inhibitor*x
        t5 = Vmax*(1/(t3*Ki + t3*inhibitor + t4 + Ki*alpha*x))**2
        out[i] = t2*x
        out[n + i] = -t1*t2**2*Vmax*x
        out[2*n + i] = t4*t5*alpha*(t3 + x)
        out[3*n + i] = t5*Ki*inhibitor*x**2


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    alpha = at[3]
    t3 = Km*alpha
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        pull_ = points[2*n + i]
        t0 = inhibitor*(1/Ki)
        t1 = t0 + 1
        t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
        t4 = inhibitor*x
        t5 = Vmax*(1/(t3*Ki + t3*inhibitor + t4 + Ki*alpha*x))**2
        by_Vmax = t2*x
        by_Km = -t1*t2**2*Vmax*x
        by_Ki = t4*t5*alpha*(t3 + x)
        by_alpha = t5*Ki*inhibitor*x**2
        sum_0 += pull_*by_Vmax
        sum_1 += pull_*by_Km
        sum_2 += pull_*by_Ki
        sum_3 += pull_*by_alpha
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    alpha = at[3]
    t3 = Km*alpha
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
        inhibitor = points[n + i]
        weight = points[2*n + i]
        t0 = inhibitor*(1/Ki)
        t1 = t0 + 1
        t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
        t4 = inhibitor*x
        t5 = Vmax*(1/(t3*Ki + t3*inhibitor + t4 + Ki*alpha*x))**2
        by_Vmax = t2*x
        t6 = weight*by_Vmax
        by_Km = -t1*t2**2*Vmax*x
        t7 = weight*by_Km
        by_Ki = t4*t5*alpha*(t3 + x)
        by_alpha = t5*Ki*inhibitor*x**2
        sum_0 += weight*by_Vmax**2
        sum_1 += t6*by_Km
        sum_2 += weight*by_Km**2
        sum_3 += t6*by_Ki
        sum_4 += t7*by_Ki
        sum_5 += weight*by_Ki**2
        sum_6 += t6*by_alpha
        sum_7 += t7*by_alpha
        sum_8 += weight*by_Ki*by_alpha
        sum_9 += weight*by_alpha**2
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
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    alpha = at[3]
    t4 = Km*alpha
    t5 = t4*Ki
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
        inhibitor = points[n + i]
        bend = points[2*n + i]
        pull_ = points[3*n + i]
        t0 = inhibitor*(1/Ki)
        t1 = t0 + 1
        t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
        t3 = -t1*t2**2*x
        t6 = Ki*x
        t7 = t5 + t6*alpha
        t8 = inhibitor*x
        t9 = t4*inhibitor
        t10 = t8 + t9
        t11 = (1/(t7 + t10))
        t12 = t11**2
        t13 = t12*Vmax
        t14 = t8*(t4 + x)
        t15 = t14*alpha
        t16 = inhibitor*x**2
        t17 = t16*Ki
        by_Vmax = t2*x
        t18 = bend*by_Vmax
        t19 = Ki + inhibitor
        t20 = 2*t6
        t21 = pull_*t11**3*Vmax
        t22 = pull_*t12
        by_Km = t3*Vmax
        t23 = bend*by_Km
        t24 = t21*alpha**2
        t25 = 2*t17*t21
        by_Ki = t13*t15
        by_alpha = t13*t17
        sum_0 += bend*by_Vmax**2
        sum_1 += -pull_*t3 + t18*by_Km
        sum_2 += bend*by_Km**2 - t19**2*t20*t21*alpha**3
        sum_3 += -t15*t22 + t18*by_Ki
        sum_4 += -t8*t24*(-t5 - t10 - t20 + Ki*alpha*x) + t23*by_Ki
        sum_5 += bend*by_Ki**2 + 2*t14*t24*(Km + x)
        sum_6 += -t17*t22 + t18*by_alpha
        sum_7 += t19*t25*alpha + t23*by_alpha
        sum_8 += bend*by_Ki*by_alpha + t16*t21*(t7 - t8 - t9)
        sum_9 += bend*by_alpha**2 + t25*(t6 + Ki*Km + Km*inhibitor)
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
    """The columns of Vmax, the offset."""
    Km = exp(at[0])
    Ki = exp(at[1])
    alpha = exp(at[2])
    for i in range(n):
        x = points[i]
        inhibitor = points[2*n + i]
        t0 = inhibitor*(1/Ki)
        t1 = (1/(Km*(t0 + 1) + x*(t0*(1/alpha) + 1)))
        out[i] = t1*x
        out[n + i] = 0
        out[2*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    Km = exp(at[0])
    Ki = exp(at[1])
    alpha = exp(at[2])
    Vmax = at[6]
    t0 = (1/Ki)
    t8 = (1/alpha)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_9 = 0.0
    sum_10 = 0.0
    sum_11 = 0.0
    for i in range(n):
        x = points[i]
        inhibitor = points[2*n + i]
        kept_0 = out[2*n + i]
        t1 = t0*inhibitor
        t2 = t1 + 1
        t3 = kept_0**2
        t4 = t3*x
        t5 = t4*Km
        t6 = -t2*t5
        t7 = t4*Vmax
        t9 = t8*x
        t10 = t0**2*inhibitor
        t11 = t10*Ki
        t12 = t11*(t9 + Km)
        t13 = t7*t12
        t14 = x**2
        t15 = t1*t8*t14
        t16 = t3*t15
        t17 = 2*kept_0
        t18 = t17*Km
        t19 = t1*t18
        t20 = t9*t10
        t21 = Vmax*kept_0**3*(-2*t1 - 2)
        t22 = t1*t9*t17 - 1
        t23 = t3*t14*Vmax
        slopes[i] = t6*Vmax
        slopes[n + i] = t13
        slopes[2*n + i] = t16*Vmax
        sum_0 += pull[i]*(t6)
        sum_1 += pull[i]*(t4*t12)
        sum_2 += pull[i]*(t16)
        sum_3 += pull[i]*(t2*t5*Vmax*(t18 + t19 - 1))
        sum_6 += pull[i]*(Km*(t1*t7 + t21*Ki*x*(t10*Km + t20)))
        sum_7 += pull[i]*(t13*(-2*t0*Ki + t11*t18 + t17*t20*Ki + 1))
        sum_9 += pull[i]*(t15*t21*Km)
        sum_10 += pull[i]*(t8*t11*t23*(t19 + t22))
        sum_11 += pull[i]*(t1*t8**2*t22*t23*alpha)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[6] = sum_6
    sums[7] = sum_7
    sums[9] = sum_9
    sums[10] = sum_10
    sums[11] = sum_11


def limit_0(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The columns and the offset as Km → ∞: the curve a*x/(Ki + inhibitor)."""
    return (
        x*(1/(Ki + inhibitor)),
        0,
    )


def limit_1(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The columns and the offset as Km → 0: the curve a/(Ki*alpha + inhibitor), with a jump at x = 0."""
    return (
        (1/(Ki*alpha + inhibitor)),
        0,
    )


def limit_2(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The columns and the offset as Ki → ∞: the curve a*x/(Km + x)."""
    return (
        x*(1/(Km + x)),
        0,
    )


def limit_3(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The columns and the offset as Ki → 0: the curve a*x/(inhibitor*(Km*alpha + x)), with a jump at x = 0."""
    return (
        x*(1/inhibitor)*(1/(Km*alpha + x)),
        0,
    )


def limit_4(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The columns and the offset as alpha → ∞: the curve a*x/(Km + x + Km*inhibitor/Ki)."""
    return (
        x*(1/(Km*inhibitor*(1/Ki) + Km + x)),
        0,
    )


def limit_5(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The columns and the offset as alpha → 0: the curve a/inhibitor, with a jump at x = 0."""
    return (
        (1/inhibitor),
        0,
    )


SPEC = Spec(
    name='mixed-inhibition',
    formula='Vmax*x/(Km*(1 + inhibitor/Ki) + x*(1 + inhibitor/(alpha*Ki)))',
    inputs=('x', 'inhibitor'),
    description='rate against substrate, where the inhibitor changes Km and Vmax',
    field_of_use='Enzyme kinetics',
    linear_axis=True,
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='Michaelis constant'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='inhibition constant'),
        Parameter(name='alpha', domain='positive', linear=False, dimension=(0.0, 0.0, 0.0), meaning='factor by which substrate raises Ki'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative', 'nonnegative'),
    limits=(
        Limit('Km', float('inf'), 'the curve a*x/(Ki + inhibitor)', 'a*x/(Ki + inhibitor)', limit_0),
        Limit('Km', 0.0, 'the curve a/(Ki*alpha + inhibitor), with a jump at x = 0', 'a/(Ki*alpha + inhibitor)', limit_1),
        Limit('Ki', float('inf'), 'the curve a*x/(Km + x)', 'a*x/(Km + x)', limit_2),
        Limit('Ki', 0.0, 'the curve a*x/(inhibitor*(Km*alpha + x)), with a jump at x = 0', 'a*x/(inhibitor*(Km*alpha + x))', limit_3),
        Limit('alpha', float('inf'), 'the curve a*x/(Km + x + Km*inhibitor/Ki)', 'a*x/(Km + x + Km*inhibitor/Ki)', limit_4),
        Limit('alpha', 0.0, 'the curve a/inhibitor, with a jump at x = 0', 'a/inhibitor', limit_5),
    ),
)
