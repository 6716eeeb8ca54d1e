# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""ligand-depletion: binding against the ligand added, some of which binding uses up.

    y = Bmax*(R + x + Kd - sqrt((R + x + Kd)^2 - 4*R*x))/(2*R)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, sqrt
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The expected response."""
    t0 = Kd + R + x
    return 2*Bmax*x*(1/(t0 + sqrt(t0**2 - 4*R*x)))


def residual(x: Lanes, y: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = Kd + R + x
    return y - 2*Bmax*x*(1/(t0 + sqrt(t0**2 - 4*R*x)))


def jacobian(x: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = t1**2 - 4*R*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = 2*x
    t5 = t3**2
    t6 = sqrt(1/t2)
    t7 = t4*Bmax
    return (
        t3*t4,
        t7*finite_or_zero(t5*(-finite_or_zero(t6*(t0 - x)) - 1)),
        t7*finite_or_zero(t5*(-finite_or_zero(t1*t6) - 1)),
    )


def score(x: Lanes, y: Lanes, w: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = t1**2 - 4*R*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = w*(-y + 2*t3*Bmax*x)
    t5 = t3**2
    t6 = sqrt(1/t2)
    t7 = 2*t4*Bmax*x
    return summed(
        -2*t3*t4*x,
        -t7*finite_or_zero(t5*(-finite_or_zero(t6*(t0 - x)) - 1)),
        -t7*finite_or_zero(t5*(-finite_or_zero(t1*t6) - 1)),
    )


def expected_information(x: Lanes, w: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = t1**2 - 4*R*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = t3**2
    t5 = 4*w*x**2
    t6 = sqrt(1/t2)
    t7 = finite_or_zero(t4*(-finite_or_zero(t6*(t0 - x)) - 1))
    t8 = t3*t5*Bmax
    t9 = t5*Bmax**2
    t10 = finite_or_zero(t4*(-finite_or_zero(t1*t6) - 1))
    return symmetric(summed(
        t4*t5,
        t7*t8,
        t7**2*t9,
        t8*t10,
        t7*t9*t10,
        t9*t10**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Bmax: Lanes, R: Lanes, Kd: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = Kd + R
    t1 = t0 + x
    t2 = t1**2 - 4*R*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = t3**2
    t5 = 4*w*x**2
    t6 = t0 - x
    t7 = (1/t2)
    t8 = sqrt(t7)
    t9 = finite_or_zero(t6*t8)
    t10 = -t9 - 1
    t11 = finite_or_zero(t4*t10)
    t12 = t3*t5*Bmax
    t13 = 2*w*x*(-y + 2*t3*Bmax*x)
    t14 = t5*Bmax**2
    t15 = sqrt(t7)**3
    t16 = -t6*t15
    t17 = t3**3
    t18 = t17*(-2*t9 - 2)
    t19 = t13*Bmax
    t20 = finite_or_zero(t1*t8)
    t21 = -t20 - 1
    t22 = finite_or_zero(t4*t21)
    return symmetric(summed(
        t4*t5,
        t11*t12 + t11*t13,
        t11**2*t14 + t19*finite_or_zero(-t4*finite_or_zero(t6*t16 + t8) + t10*t18),
        t12*t22 + t13*t22,
        t11*t14*t22 + t19*finite_or_zero(-t4*finite_or_zero(t1*t16 + t8) + t18*t21),
        t14*t22**2 + t19*finite_or_zero(-t4*finite_or_zero(-t1**2*t15 + t8) + t17*t21*(-2*t20 - 2)),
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
        t1 = (1/(t0 + sqrt(t0**2 - 4*R*x)))
        out[i] = 2*t1*x
        out[n + i] = 0
        out[2*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    R = exp(at[0])
    Kd = exp(at[1])
    Bmax = at[4]
    t1 = Kd + R
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[2*n + i]
        t0 = kept_0**2
        t2 = t1 - x
        t3 = R*x
        t4 = t1 + x
        t5 = (1/(-4*t3 + t4**2))
        t6 = sqrt(t5)
        t7 = finite_or_zero(t2*t6)
        t8 = -t7 - 1
        t9 = finite_or_zero(t0*t8)
        t10 = 2*t3
        t11 = t9*t10
        t12 = finite_or_zero(t4*t6)
        t13 = -t12 - 1
        t14 = finite_or_zero(t0*t13)
        t15 = 2*Kd*x
        t16 = t14*t15
        t17 = sqrt(t5)**3
        t18 = -t2*t17
        t19 = kept_0**3
        t20 = t19*(-2*t7 - 2)
        t21 = t10*Bmax
        slopes[i] = t11*Bmax
        slopes[n + i] = t16*Bmax
        sum_0 += pull[i]*(t11)
        sum_1 += pull[i]*(t16)
        sum_2 += pull[i]*(t21*(t9 + R*finite_or_zero(-t0*finite_or_zero(t2*t18 + t6) + t8*t20)))
        sum_4 += pull[i]*(t21*Kd*finite_or_zero(-t0*finite_or_zero(t4*t18 + t6) + t13*t20))
        sum_5 += pull[i]*(t15*Bmax*(t14 + Kd*finite_or_zero(-t0*finite_or_zero(-t4**2*t17 + t6) + t13*t19*(-2*t12 - 2))))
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
    t0 = R*x
    return (
        4*t0*(1/(R + x + sqrt(-2*t0 + R**2 + x**2))),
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
