# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""morrison: rate against a tight-binding inhibitor.

    y = V0*(1 - (E + x + Ki - sqrt((E + x + Ki)^2 - 4*E*x))/(2*E))
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, maximum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    t0 = -E + Ki + x
    t1 = -t0
    t2 = sqrt(t1**2 + 4*E*Ki)
    return V0*where(t1 > 0.0, (t2 + E - Ki - x)*(1/E)/2, 2*Ki*(1/(t0 + t2)))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    V0 = at[0]
    E = at[1]
    Ki = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = -E + Ki + x
        t1 = -t0
        t2 = sqrt(t1**2 + 4*E*Ki)
        out[i] = y - V0*where(t1 > 0.0, (t2 + E - Ki - x)*(1/E)/2, 2*Ki*(1/(t0 + t2)))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    V0 = at[0]
    E = at[1]
    Ki = at[2]
    t7 = (1/E)
    t8 = t7/2
    t14 = 2*Ki
    for i in range(n):
        x = points[i]
        t0 = Ki + x
        t1 = t0 - E
        t2 = -t1
        t3 = t2**2 + 4*E*Ki
        t4 = sqrt(t3)
        t5 = E - x
        t6 = t4 + t5 - Ki
        t9 = (1/(t1 + t4))
        t10 = 2*t9
        t11 = sqrt((1/t3))
        t12 = finite_or_zero(t11*(t5 + Ki))
        t13 = t9**2
        t15 = finite_or_zero(t11*(t0 + E))
        out[i] = where(t2 > 0.0, t6*t8, t10*Ki)
        out[n + i] = V0*where(t2 > 0.0, -t6*t7**2/2 + t8*(t12 + 1), t14*finite_or_zero(t13*(1 - t12)))
        out[2*n + i] = V0*where(t2 > 0.0, t8*(t15 - 1), t10 + t14*finite_or_zero(t13*(-t15 - 1)))


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    V0 = at[0]
    E = at[1]
    Ki = at[2]
    t7 = (1/E)
    t8 = t7/2
    t14 = 2*Ki
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = Ki + x
        t1 = t0 - E
        t2 = -t1
        t3 = t2**2 + 4*E*Ki
        t4 = sqrt(t3)
        t5 = E - x
        t6 = t4 + t5 - Ki
        t9 = (1/(t1 + t4))
        t10 = 2*t9
        t11 = sqrt((1/t3))
        t12 = finite_or_zero(t11*(t5 + Ki))
        t13 = t9**2
        t15 = finite_or_zero(t11*(t0 + E))
        by_V0 = where(t2 > 0.0, t6*t8, t10*Ki)
        by_E = V0*where(t2 > 0.0, -t6*t7**2/2 + t8*(t12 + 1), t14*finite_or_zero(t13*(1 - t12)))
        by_Ki = V0*where(t2 > 0.0, t8*(t15 - 1), t10 + t14*finite_or_zero(t13*(-t15 - 1)))
        sum_0 += pull_*by_V0
        sum_1 += pull_*by_E
        sum_2 += pull_*by_Ki
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    V0 = at[0]
    E = at[1]
    Ki = at[2]
    t7 = (1/E)
    t8 = t7/2
    t14 = 2*Ki
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = Ki + x
        t1 = t0 - E
        t2 = -t1
        t3 = t2**2 + 4*E*Ki
        t4 = sqrt(t3)
        t5 = E - x
        t6 = t4 + t5 - Ki
        t9 = (1/(t1 + t4))
        t10 = 2*t9
        t11 = sqrt((1/t3))
        t12 = finite_or_zero(t11*(t5 + Ki))
        t13 = t9**2
        t15 = finite_or_zero(t11*(t0 + E))
        by_V0 = where(t2 > 0.0, t6*t8, t10*Ki)
        t16 = weight*by_V0
        by_E = V0*where(t2 > 0.0, -t6*t7**2/2 + t8*(t12 + 1), t14*finite_or_zero(t13*(1 - t12)))
        by_Ki = V0*where(t2 > 0.0, t8*(t15 - 1), t10 + t14*finite_or_zero(t13*(-t15 - 1)))
        sum_0 += weight*by_V0**2
        sum_1 += t16*by_E
        sum_2 += weight*by_E**2
        sum_3 += t16*by_Ki
        sum_4 += weight*by_E*by_Ki
        sum_5 += weight*by_Ki**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    V0 = at[0]
    E = at[1]
    Ki = at[2]
    t7 = (1/E)
    t8 = t7/2
    t11 = t7**2
    t12 = t11/2
    t27 = 2*Ki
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
        t0 = Ki + x
        t1 = t0 - E
        t2 = -t1
        t3 = t2**2 + 4*E*Ki
        t4 = sqrt(t3)
        t5 = E - x
        t6 = t4 + t5 - Ki
        t9 = (1/(t1 + t4))
        t10 = 2*t9
        t13 = t5 + Ki
        t14 = (1/t3)
        t15 = sqrt(t14)
        t16 = finite_or_zero(t13*t15)
        t17 = t16 + 1
        t18 = t9**2
        t19 = 1 - t16
        t20 = 2*finite_or_zero(t18*t19)
        t21 = where(t2 > 0.0, -t6*t12 + t8*t17, t20*Ki)
        t22 = t0 + E
        t23 = finite_or_zero(t15*t22)
        t24 = t23 - 1
        t25 = -t23 - 1
        t26 = finite_or_zero(t18*t25)
        t28 = where(t2 > 0.0, t8*t24, t10 + t26*t27)
        by_V0 = where(t2 > 0.0, t6*t8, t10*Ki)
        t29 = bend*by_V0
        t30 = sqrt(t14)**3
        t31 = -t13*t30
        t32 = finite_or_zero(t13*t31 + t15)
        t33 = t9**3
        t34 = t33*(2 - 2*t16)
        t35 = pull_*V0
        t36 = finite_or_zero(t15 + t22*t31)
        t37 = finite_or_zero(t15 - t22**2*t30)
        by_E = t21*V0
        by_Ki = t28*V0
        sum_0 += bend*by_V0**2
        sum_1 += -pull_*t21 + t29*by_E
        sum_2 += bend*by_E**2 - t35*where(t2 > 0.0, t6*t7**3 + t8*t32 - t11*t17, t27*finite_or_zero(-t18*t32 + t19*t34))
        sum_3 += -pull_*t28 + t29*by_Ki
        sum_4 += bend*by_E*by_Ki - t35*where(t2 > 0.0, t7*t36/2 - t12*t24, t20 + t27*finite_or_zero(-t18*t36 + t25*t34))
        sum_5 += bend*by_Ki**2 - t35*where(t2 > 0.0, t8*t37, 4*t26 + t27*finite_or_zero(-t18*t37 + t25*t33*(-2*t23 - 2)))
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
    """The columns of V0, the offset."""
    E = exp(at[0])
    Ki = exp(at[1])
    for i in range(n):
        x = points[i]
        t0 = -E + Ki + x
        t1 = -t0
        t2 = sqrt(t1**2 + 4*E*Ki)
        t3 = (1/(t0 + t2))
        out[i] = where(t1 > 0.0, (t2 + E - Ki - x)*(1/E)/2, 2*t3*Ki)
        out[n + i] = 0
        out[2*n + i] = t3


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    E = exp(at[0])
    Ki = exp(at[1])
    V0 = at[4]
    t2 = E*Ki
    t6 = (1/E)
    t7 = t6**2
    t8 = t7/2
    t14 = t6/2
    t25 = 2*Ki
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[2*n + i]
        t0 = Ki + x
        t1 = -t0 + E
        t3 = t1**2 + 4*t2
        t4 = E - x
        t5 = sqrt(t3) + t4 - Ki
        t9 = t4 + Ki
        t10 = (1/t3)
        t11 = sqrt(t10)
        t12 = finite_or_zero(t9*t11)
        t13 = t12 + 1
        t15 = kept_0**2
        t16 = 1 - t12
        t17 = 2*finite_or_zero(t15*t16)
        t18 = where(t1 > 0.0, -t5*t8 + t13*t14, t17*Ki)
        t19 = t18*E
        t20 = t0 + E
        t21 = finite_or_zero(t11*t20)
        t22 = t21 - 1
        t23 = -t21 - 1
        t24 = finite_or_zero(t15*t23)
        t26 = where(t1 > 0.0, t14*t22, t24*t25 + 2*kept_0)
        t27 = t26*Ki
        t28 = sqrt(t10)**3
        t29 = -t9*t28
        t30 = finite_or_zero(t9*t29 + t11)
        t31 = kept_0**3
        t32 = t31*(2 - 2*t12)
        t33 = finite_or_zero(t11 + t20*t29)
        t34 = finite_or_zero(t11 - t20**2*t28)
        slopes[i] = t19*V0
        slopes[n + i] = t27*V0
        sum_0 += pull[i]*(t19)
        sum_1 += pull[i]*(t27)
        sum_2 += pull[i]*(E*V0*(t18 + E*where(t1 > 0.0, t5*t6**3 - t7*t13 + t14*t30, t25*finite_or_zero(-t15*t30 + t16*t32))))
        sum_4 += pull[i]*(t2*V0*where(t1 > 0.0, t6*t33/2 - t8*t22, t17 + t25*finite_or_zero(-t15*t33 + t23*t32)))
        sum_5 += pull[i]*(Ki*V0*(t26 + Ki*where(t1 > 0.0, t14*t34, 4*t24 + t25*finite_or_zero(-t15*t34 + t23*t31*(-2*t21 - 2)))))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def potency_value(odds: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(E*odds*(1/(odds + 1)) + Ki*odds))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of V0, the offset."""
    E = exp(at[0])
    Ki = exp(at[1])
    for i in range(n):
        odds = points[i]
        t0 = (1/(odds + 1))
        out[i] = 0
        out[n + i] = log_dose(t0*E*odds + Ki*odds)
        out[2*n + i] = t0


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    E = exp(at[0])
    Ki = exp(at[1])
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        odds = points[i]
        kept_1 = out[2*n + i]
        t0 = (1/(E*kept_1*odds + Ki*odds))
        t1 = t0*odds
        t2 = finite_or_zero(t1*kept_1)
        t3 = finite_or_zero(t1)
        t4 = t0**2*odds**2
        slopes[i] = t2*E
        slopes[n + i] = t3*Ki
        sum_2 += pull[i]*(E*(t2 + E*finite_or_zero(-t4*kept_1**2)))
        sum_4 += pull[i]*(E*Ki*finite_or_zero(-t4*kept_1))
        sum_5 += pull[i]*(Ki*(t3 + Ki*finite_or_zero(-t4)))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def limit_0(x: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as E → ∞: a flat line."""
    return (
        1,
        0,
    )


def limit_1(x: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as E → 0: a hyperbola."""
    return (
        (1/(Ki + x)),
        0,
    )


def limit_2(x: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → ∞: a flat line."""
    return (
        1,
        0,
    )


def limit_3(x: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → 0: the curve a*(E + sqrt(E^2 + x^2 - 2*E*x) - x)."""
    t0 = E - x
    return (
        where(t0 > 0.0, t0 + abs(t0), 0),
        0,
    )


SPEC = Spec(
    name='morrison',
    formula='V0*(1 - (E + x + Ki - sqrt((E + x + Ki)^2 - 4*E*x))/(2*E))',
    inputs=('x',),
    description='rate against a tight-binding inhibitor',
    field_of_use='Enzyme kinetics',
    parameters=(
        Parameter(name='V0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='rate without inhibitor'),
        Parameter(name='E', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='concentration of enzyme'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='apparent inhibition constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'E': 1, 'Ki': 1}),
    limits=(
        Limit('E', float('inf'), 'a flat line', 'a', limit_0),
        Limit('E', 0.0, 'a hyperbola', 'a/(Ki + x)', limit_1),
        Limit('Ki', float('inf'), 'a flat line', 'a', limit_2),
        Limit('Ki', 0.0, 'the curve a*(E + sqrt(E^2 + x^2 - 2*E*x) - x)', 'a*(E + sqrt(E^2 + x^2 - 2*E*x) - x)', limit_3),
    ),
)
