# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""ligand-depletion: binding against the ligand added, some of which binding uses up.

    y = Bmax*(R + x + Kd - sqrt((R + x + Kd)^2 - 4*R*x))/(2*R)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, maximum, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The expected response."""
    t0 = Kd + R + x
    t1 = -t0
    t2 = sqrt(t1**2 - 4*R*x)
    return Bmax*where(t1 > 0.0, (t0 - t2)*(1/R)/2, 2*x*(1/(t0 + t2)))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Bmax = at[0]
    R = at[1]
    Kd = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = Kd + R + x
        t1 = -t0
        t2 = sqrt(t1**2 - 4*R*x)
        out[i] = y - Bmax*where(t1 > 0.0, (t0 - t2)*(1/R)/2, 2*x*(1/(t0 + t2)))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Bmax = at[0]
    R = at[1]
    Kd = at[2]
    t0 = Kd + R
    t6 = (1/R)
    t7 = t6/2
    for i in range(n):
        x = points[i]
        t1 = t0 + x
        t2 = -t1
        t3 = t2**2 - 4*R*x
        t4 = sqrt(t3)
        t5 = t1 - t4
        t8 = (1/(t1 + t4))
        t9 = 2*x
        t10 = sqrt((1/t3))
        t11 = finite_or_zero(t10*(t0 - x))
        t12 = t8**2
        t13 = finite_or_zero(t1*t10)
        out[i] = where(t2 > 0.0, t5*t7, t8*t9)
        out[n + i] = Bmax*where(t2 > 0.0, -t5*t6**2/2 + t7*(1 - t11), t9*finite_or_zero(t12*(-t11 - 1)))
        out[2*n + i] = Bmax*where(t2 > 0.0, t7*(1 - t13), t9*finite_or_zero(t12*(-t13 - 1)))


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Bmax = at[0]
    R = at[1]
    Kd = at[2]
    t0 = Kd + R
    t6 = (1/R)
    t7 = t6/2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t1 = t0 + x
        t2 = -t1
        t3 = t2**2 - 4*R*x
        t4 = sqrt(t3)
        t5 = t1 - t4
        t8 = (1/(t1 + t4))
        t9 = 2*x
        t10 = sqrt((1/t3))
        t11 = finite_or_zero(t10*(t0 - x))
        t12 = t8**2
        t13 = finite_or_zero(t1*t10)
        by_Bmax = where(t2 > 0.0, t5*t7, t8*t9)
        by_R = Bmax*where(t2 > 0.0, -t5*t6**2/2 + t7*(1 - t11), t9*finite_or_zero(t12*(-t11 - 1)))
        by_Kd = Bmax*where(t2 > 0.0, t7*(1 - t13), t9*finite_or_zero(t12*(-t13 - 1)))
        sum_0 += pull_*by_Bmax
        sum_1 += pull_*by_R
        sum_2 += pull_*by_Kd
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Bmax = at[0]
    R = at[1]
    Kd = at[2]
    t0 = Kd + R
    t6 = (1/R)
    t7 = t6/2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t1 = t0 + x
        t2 = -t1
        t3 = t2**2 - 4*R*x
        t4 = sqrt(t3)
        t5 = t1 - t4
        t8 = (1/(t1 + t4))
        t9 = 2*x
        t10 = sqrt((1/t3))
        t11 = finite_or_zero(t10*(t0 - x))
        t12 = t8**2
        t13 = finite_or_zero(t1*t10)
        by_Bmax = where(t2 > 0.0, t5*t7, t8*t9)
        t14 = weight*by_Bmax
        by_R = Bmax*where(t2 > 0.0, -t5*t6**2/2 + t7*(1 - t11), t9*finite_or_zero(t12*(-t11 - 1)))
        by_Kd = Bmax*where(t2 > 0.0, t7*(1 - t13), t9*finite_or_zero(t12*(-t13 - 1)))
        sum_0 += weight*by_Bmax**2
        sum_1 += t14*by_R
        sum_2 += weight*by_R**2
        sum_3 += t14*by_Kd
        sum_4 += weight*by_Kd*by_R
        sum_5 += weight*by_Kd**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Bmax = at[0]
    R = at[1]
    Kd = at[2]
    t0 = Kd + R
    t6 = (1/R)
    t7 = t6/2
    t10 = t6**2
    t11 = t10/2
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
        t1 = t0 + x
        t2 = -t1
        t3 = t2**2 - 4*R*x
        t4 = sqrt(t3)
        t5 = t1 - t4
        t8 = (1/(t1 + t4))
        t9 = 2*x
        t12 = t0 - x
        t13 = (1/t3)
        t14 = sqrt(t13)
        t15 = finite_or_zero(t12*t14)
        t16 = 1 - t15
        t17 = t8**2
        t18 = -t15 - 1
        t19 = where(t2 > 0.0, -t5*t11 + t7*t16, t9*finite_or_zero(t17*t18))
        t20 = finite_or_zero(t1*t14)
        t21 = 1 - t20
        t22 = -t20 - 1
        t23 = where(t2 > 0.0, t7*t21, t9*finite_or_zero(t17*t22))
        by_Bmax = where(t2 > 0.0, t5*t7, t8*t9)
        t24 = bend*by_Bmax
        t25 = sqrt(t13)**3
        t26 = -t12*t25
        t27 = finite_or_zero(t12*t26 + t14)
        t28 = t8**3
        t29 = t28*(-2*t15 - 2)
        t30 = pull_*Bmax
        t31 = finite_or_zero(t1*t26 + t14)
        t32 = finite_or_zero(t1*t2*t25 + t14)
        by_R = t19*Bmax
        by_Kd = t23*Bmax
        sum_0 += bend*by_Bmax**2
        sum_1 += -pull_*t19 + t24*by_R
        sum_2 += bend*by_R**2 - t30*where(t2 > 0.0, t5*t6**3 - t7*t27 - t10*t16, t9*finite_or_zero(-t17*t27 + t18*t29))
        sum_3 += -pull_*t23 + t24*by_Kd
        sum_4 += bend*by_Kd*by_R - t30*where(t2 > 0.0, -t7*t31 - t11*t21, t9*finite_or_zero(-t17*t31 + t22*t29))
        sum_5 += bend*by_Kd**2 - t30*where(t2 > 0.0, -t7*t32, t9*finite_or_zero(-t17*t32 + t22*t28*(-2*t20 - 2)))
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
    """The columns of Bmax, the offset."""
    R = exp(at[0])
    Kd = exp(at[1])
    for i in range(n):
        x = points[i]
        t0 = Kd + R + x
        t1 = -t0
        t2 = sqrt(t1**2 - 4*R*x)
        t3 = (1/(t0 + t2))
        out[i] = where(t1 > 0.0, (t0 - t2)*(1/R)/2, 2*t3*x)
        out[n + i] = 0
        out[2*n + i] = t3


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    R = exp(at[0])
    Kd = exp(at[1])
    Bmax = at[4]
    t0 = Kd + R
    t5 = (1/R)
    t6 = t5**2
    t7 = t6/2
    t13 = t5/2
    t29 = Bmax*R
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[2*n + i]
        t1 = t0 + x
        t2 = -t1
        t3 = t2**2 - 4*R*x
        t4 = t1 - sqrt(t3)
        t8 = t0 - x
        t9 = (1/t3)
        t10 = sqrt(t9)
        t11 = finite_or_zero(t8*t10)
        t12 = 1 - t11
        t14 = kept_0**2
        t15 = -t11 - 1
        t16 = 2*x
        t17 = where(t2 > 0.0, -t4*t7 + t12*t13, t16*finite_or_zero(t14*t15))
        t18 = t17*R
        t19 = finite_or_zero(t1*t10)
        t20 = 1 - t19
        t21 = -t19 - 1
        t22 = where(t2 > 0.0, t13*t20, t16*finite_or_zero(t14*t21))
        t23 = t22*Kd
        t24 = sqrt(t9)**3
        t25 = -t8*t24
        t26 = finite_or_zero(t8*t25 + t10)
        t27 = kept_0**3
        t28 = t27*(-2*t11 - 2)
        t30 = finite_or_zero(t1*t25 + t10)
        t31 = finite_or_zero(t1*t2*t24 + t10)
        slopes[i] = t18*Bmax
        slopes[n + i] = t23*Bmax
        sum_0 += pull[i]*(t18)
        sum_1 += pull[i]*(t23)
        sum_2 += pull[i]*(t29*(t17 + R*where(t2 > 0.0, t4*t5**3 - t6*t12 - t13*t26, t16*finite_or_zero(-t14*t26 + t15*t28))))
        sum_4 += pull[i]*(t29*Kd*where(t2 > 0.0, -t7*t20 - t13*t30, t16*finite_or_zero(-t14*t30 + t21*t28)))
        sum_5 += pull[i]*(Bmax*Kd*(t22 + Kd*where(t2 > 0.0, -t13*t31, t16*finite_or_zero(-t14*t31 + t21*t27*(-2*t19 - 2)))))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def potency_value(odds: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(Kd*odds + R*odds*(1/(odds + 1))))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Bmax, the offset."""
    R = exp(at[0])
    Kd = exp(at[1])
    for i in range(n):
        odds = points[i]
        t0 = (1/(odds + 1))
        out[i] = 0
        out[n + i] = log_dose(t0*R*odds + Kd*odds)
        out[2*n + i] = t0


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    R = exp(at[0])
    Kd = exp(at[1])
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        odds = points[i]
        kept_1 = out[2*n + i]
        t0 = (1/(Kd*odds + R*kept_1*odds))
        t1 = t0*odds
        t2 = finite_or_zero(t1*kept_1)
        t3 = finite_or_zero(t1)
        t4 = t0**2*odds**2
        slopes[i] = t2*R
        slopes[n + i] = t3*Kd
        sum_2 += pull[i]*(R*(t2 + R*finite_or_zero(-t4*kept_1**2)))
        sum_4 += pull[i]*(Kd*R*finite_or_zero(-t4*kept_1))
        sum_5 += pull[i]*(Kd*(t3 + Kd*finite_or_zero(-t4)))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def limit_0(x: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The columns and the offset as R → ∞: a straight line through the origin."""
    return (
        x,
        0,
    )


def limit_1(x: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The columns and the offset as R → 0: a hyperbola."""
    return (
        x*(1/(Kd + x)),
        0,
    )


def limit_2(x: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The columns and the offset as Kd → ∞: a straight line through the origin."""
    return (
        x,
        0,
    )


def limit_3(x: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The columns and the offset as Kd → 0: the curve a*(R + x - sqrt(R^2 + x^2 - 2*R*x))."""
    t0 = R + x
    t1 = -t0
    t2 = 4*R*x
    t3 = sqrt(t1**2 - t2)
    return (
        where(t1 > 0.0, t0 - t3, t2*(1/(t0 + t3))),
        0,
    )


SPEC = Spec(
    name='ligand-depletion',
    formula='Bmax*(R + x + Kd - sqrt((R + x + Kd)^2 - 4*R*x))/(2*R)',
    inputs=('x',),
    description='binding against the ligand added, some of which binding uses up',
    field_of_use='Binding and receptors',
    linear_axis=True,
    parameters=(
        Parameter(name='Bmax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='signal at saturation'),
        Parameter(name='R', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='concentration of sites'),
        Parameter(name='Kd', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dissociation constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'R': 1, 'Kd': 1}),
    limits=(
        Limit('R', float('inf'), 'a straight line through the origin', 'a*x', limit_0),
        Limit('R', 0.0, 'a hyperbola', 'a*x/(Kd + x)', limit_1),
        Limit('Kd', float('inf'), 'a straight line through the origin', 'a*x', limit_2),
        Limit('Kd', 0.0, 'the curve a*(R + x - sqrt(R^2 + x^2 - 2*R*x))', 'a*(R + x - sqrt(R^2 + x^2 - 2*R*x))', limit_3),
    ),
)
