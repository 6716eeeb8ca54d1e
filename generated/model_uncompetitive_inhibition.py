# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""uncompetitive-inhibition: rate against substrate, where the inhibitor lowers Km and Vmax alike.

    y = Vmax*x/(Km + x*(1 + inhibitor/Ki))
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    return Vmax*x*(1/(Km + x*(inhibitor*(1/Ki) + 1)))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        y = points[2*n + i]
        out[i] = y - Vmax*x*(1/(Km + x*(inhibitor*(1/Ki) + 1)))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
        out[i] = t0*x
        out[n + i] = -t0**2*Vmax*x
        out[2*n + i] = Vmax*inhibitor*x**2*(1/(Ki*Km + Ki*x + inhibitor*x))**2


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        pull_ = points[2*n + i]
        t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
        by_Vmax = t0*x
        by_Km = -t0**2*Vmax*x
        by_Ki = Vmax*inhibitor*x**2*(1/(Ki*Km + Ki*x + inhibitor*x))**2
        sum_0 += pull_*by_Vmax
        sum_1 += pull_*by_Km
        sum_2 += pull_*by_Ki
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        weight = points[2*n + i]
        t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
        by_Vmax = t0*x
        t1 = weight*by_Vmax
        by_Km = -t0**2*Vmax*x
        by_Ki = Vmax*inhibitor*x**2*(1/(Ki*Km + Ki*x + inhibitor*x))**2
        sum_0 += weight*by_Vmax**2
        sum_1 += t1*by_Km
        sum_2 += weight*by_Km**2
        sum_3 += t1*by_Ki
        sum_4 += weight*by_Ki*by_Km
        sum_5 += weight*by_Ki**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Vmax = at[0]
    Km = at[1]
    Ki = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        inhibitor = points[n + i]
        bend = points[2*n + i]
        pull_ = points[3*n + i]
        t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
        t1 = t0**2*x
        t2 = x**2
        t3 = (1/(Ki*Km + Ki*x + inhibitor*x))
        t4 = t2*t3**2*inhibitor
        by_Vmax = t0*x
        t5 = bend*by_Vmax
        t6 = 2*pull_*Vmax
        t7 = t2*t3**3*t6*inhibitor
        by_Km = -t1*Vmax
        by_Ki = t4*Vmax
        sum_0 += bend*by_Vmax**2
        sum_1 += pull_*t1 + t5*by_Km
        sum_2 += bend*by_Km**2 - t0**3*t6*x
        sum_3 += -pull_*t4 + t5*by_Ki
        sum_4 += bend*by_Ki*by_Km + t7*Ki
        sum_5 += bend*by_Ki**2 + t7*(Km + x)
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
    """The columns of Vmax, the offset."""
    Km = exp(at[0])
    Ki = exp(at[1])
    for i in range(n):
        x = points[i]
        inhibitor = points[2*n + i]
        t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
        out[i] = t0*x
        out[n + i] = 0
        out[2*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    Km = exp(at[0])
    Ki = exp(at[1])
    Vmax = at[4]
    t4 = (1/Ki)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        inhibitor = points[2*n + i]
        kept_0 = out[2*n + i]
        t0 = kept_0**2
        t1 = t0*Km*x
        t2 = t1*Vmax
        t3 = x**2
        t5 = t4*inhibitor
        t6 = t3*t5
        t7 = t0*t6
        t8 = 2*kept_0
        slopes[i] = -t2
        slopes[n + i] = t7*Vmax
        sum_0 += pull[i]*(-t1)
        sum_1 += pull[i]*(t7)
        sum_2 += pull[i]*(t2*(t8*Km - 1))
        sum_4 += pull[i]*(-2*t6*Km*Vmax*kept_0**3)
        sum_5 += pull[i]*(t0*t3*t4**2*Ki*Vmax*inhibitor*(t5*t8*x - 1))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def limit_0(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Km → ∞: the curve a*x."""
    return (
        x,
        0,
    )


def limit_1(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Km → 0: the curve a/(Ki + inhibitor), with a jump at x = 0."""
    return (
        (1/(Ki + inhibitor)),
        0,
    )


def limit_2(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → ∞: the curve a*x/(Km + x)."""
    return (
        x*(1/(Km + x)),
        0,
    )


def limit_3(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → 0: the curve a/inhibitor, with a jump at x = 0."""
    return (
        (1/inhibitor),
        0,
    )


SPEC = Spec(
    name='uncompetitive-inhibition',
    formula='Vmax*x/(Km + x*(1 + inhibitor/Ki))',
    inputs=('x', 'inhibitor'),
    description='rate against substrate, where the inhibitor lowers Km and Vmax alike',
    field_of_use='Enzyme kinetics',
    linear_axis=True,
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='Michaelis constant'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='inhibition constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative', 'nonnegative'),
    limits=(
        Limit('Km', float('inf'), 'the curve a*x', 'a*x', limit_0),
        Limit('Km', 0.0, 'the curve a/(Ki + inhibitor), with a jump at x = 0', 'a/(Ki + inhibitor)', limit_1),
        Limit('Ki', float('inf'), 'the curve a*x/(Km + x)', 'a*x/(Km + x)', limit_2),
        Limit('Ki', 0.0, 'the curve a/inhibitor, with a jump at x = 0', 'a/inhibitor', limit_3),
    ),
)
