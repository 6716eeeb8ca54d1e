# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""ligand-depletion: binding against the ligand added, some of which binding uses up.

    y = Bmax*(R + x + Kd - sqrt((R + x + Kd)^2 - 4*R*x))/(2*R)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The expected response."""
    t0 = Kd + R + x
    t1 = -t0
    t2 = sqrt(t1**2 - 4*R*x)
    return Bmax*where(t1 > 0.0, (t0 - t2)*(1/R)/2, 2*x*(1/(t0 + t2)))


def residual(x: Lanes, y: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = Kd + R + x
    t1 = -t0
    t2 = sqrt(t1**2 - 4*R*x)
    return y - Bmax*where(t1 > 0.0, (t0 - t2)*(1/R)/2, 2*x*(1/(t0 + t2)))


def jacobian(x: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = -t1
    t3 = t2**2 - 4*R*x
    t4 = sqrt(t3)
    t5 = t1 - t4
    t6 = (1/R)
    t7 = t6/2
    t8 = (1/(t1 + t4))
    t9 = 2*x
    t10 = sqrt((1/t3))
    t11 = finite_or_zero(t10*(t0 - x))
    t12 = t8**2
    t13 = finite_or_zero(t1*t10)
    return (
        where(t2 > 0.0, t5*t7, t8*t9),
        Bmax*where(t2 > 0.0, -t5*t6**2/2 + t7*(1 - t11), t9*finite_or_zero(t12*(-t11 - 1))),
        Bmax*where(t2 > 0.0, t7*(1 - t13), t9*finite_or_zero(t12*(-t13 - 1))),
    )


def score(x: Lanes, y: Lanes, w: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = -t1
    t3 = t2**2 - 4*R*x
    t4 = sqrt(t3)
    t5 = t1 - t4
    t6 = (1/R)
    t7 = t6/2
    t8 = (1/(t1 + t4))
    t9 = 2*x
    t10 = where(t2 > 0.0, t5*t7, t8*t9)
    t11 = w*(-y + t10*Bmax)
    t12 = sqrt((1/t3))
    t13 = finite_or_zero(t12*(t0 - x))
    t14 = t8**2
    t15 = t11*Bmax
    t16 = finite_or_zero(t1*t12)
    return summed(
        -t10*t11,
        -t15*where(t2 > 0.0, -t5*t6**2/2 + t7*(1 - t13), t9*finite_or_zero(t14*(-t13 - 1))),
        -t15*where(t2 > 0.0, t7*(1 - t16), t9*finite_or_zero(t14*(-t16 - 1))),
    )


def expected_information(x: Lanes, w: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = -t1
    t3 = t2**2 - 4*R*x
    t4 = sqrt(t3)
    t5 = t1 - t4
    t6 = (1/R)
    t7 = t6/2
    t8 = (1/(t1 + t4))
    t9 = 2*x
    t10 = where(t2 > 0.0, t5*t7, t8*t9)
    t11 = sqrt((1/t3))
    t12 = finite_or_zero(t11*(t0 - x))
    t13 = t8**2
    t14 = where(t2 > 0.0, -t5*t6**2/2 + t7*(1 - t12), t9*finite_or_zero(t13*(-t12 - 1)))
    t15 = w*t10*Bmax
    t16 = w*Bmax**2
    t17 = finite_or_zero(t1*t11)
    t18 = where(t2 > 0.0, t7*(1 - t17), t9*finite_or_zero(t13*(-t17 - 1)))
    return symmetric(summed(
        w*t10**2,
        t14*t15,
        t14**2*t16,
        t15*t18,
        t14*t16*t18,
        t16*t18**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = -t1
    t3 = t2**2 - 4*R*x
    t4 = sqrt(t3)
    t5 = t1 - t4
    t6 = (1/R)
    t7 = t6/2
    t8 = (1/(t1 + t4))
    t9 = 2*x
    t10 = where(t2 > 0.0, t5*t7, t8*t9)
    t11 = t6**2
    t12 = t11/2
    t13 = t0 - x
    t14 = (1/t3)
    t15 = sqrt(t14)
    t16 = finite_or_zero(t13*t15)
    t17 = 1 - t16
    t18 = t8**2
    t19 = -t16 - 1
    t20 = where(t2 > 0.0, -t5*t12 + t7*t17, t9*finite_or_zero(t18*t19))
    t21 = w*t10*Bmax
    t22 = w*(-y + t10*Bmax)
    t23 = w*Bmax**2
    t24 = sqrt(t14)**3
    t25 = -t13*t24
    t26 = finite_or_zero(t13*t25 + t15)
    t27 = t8**3
    t28 = t27*(-2*t16 - 2)
    t29 = t22*Bmax
    t30 = finite_or_zero(t1*t15)
    t31 = 1 - t30
    t32 = -t30 - 1
    t33 = where(t2 > 0.0, t7*t31, t9*finite_or_zero(t18*t32))
    t34 = finite_or_zero(t1*t25 + t15)
    t35 = finite_or_zero(t1*t2*t24 + t15)
    return symmetric(summed(
        w*t10**2,
        t20*t21 + t20*t22,
        t20**2*t23 + t29*where(t2 > 0.0, t5*t6**3 - t7*t26 - t11*t17, t9*finite_or_zero(-t18*t26 + t19*t28)),
        t21*t33 + t22*t33,
        t20*t23*t33 + t29*where(t2 > 0.0, -t7*t34 - t12*t31, t9*finite_or_zero(-t18*t34 + t28*t32)),
        t23*t33**2 + t29*where(t2 > 0.0, -t7*t35, t9*finite_or_zero(-t18*t35 + t27*t32*(-2*t30 - 2))),
    ))


def profile_information(x: Lanes, w: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, Bmax, R, Kd))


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
    parameters=(
        Parameter(name='Bmax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='signal at saturation'),
        Parameter(name='R', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='concentration of sites'),
        Parameter(name='Kd', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dissociation constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'R': 1, 'Kd': 1}),
    limits=(
        Limit('R', float('inf'), 'a straight line through the origin', 'a*x', limit_0),
        Limit('R', 0.0, 'a hyperbola', 'a*x/(Kd + x)', limit_1),
        Limit('Kd', float('inf'), 'a straight line through the origin', 'a*x', limit_2),
        Limit('Kd', 0.0, 'the curve a*(R + x - sqrt(R^2 + x^2 - 2*R*x))', 'a*(R + x - sqrt(R^2 + x^2 - 2*R*x))', limit_3),
    ),
)
