# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""morrison: rate against a tight-binding inhibitor.

    y = V0*(1 - (E + x + Ki - sqrt((E + x + Ki)^2 - 4*E*x))/(2*E))
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, sqrt
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    t0 = E + Ki + x
    return V0*(-2*x*(1/(t0 + sqrt(t0**2 - 4*E*x))) + 1)


def residual(x: Lanes, y: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = E + Ki + x
    return y - V0*(-2*x*(1/(t0 + sqrt(t0**2 - 4*E*x))) + 1)


def jacobian(x: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = E + Ki
    t1 = t0 + x
    t2 = t1**2 - 4*E*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = 2*x
    t5 = t3**2
    t6 = sqrt(1/t2)
    t7 = t4*V0
    return (
        -t3*t4 + 1,
        -t7*finite_or_zero(t5*(-finite_or_zero(t6*(t0 - x)) - 1)),
        -t7*finite_or_zero(t5*(-finite_or_zero(t1*t6) - 1)),
    )


def score(x: Lanes, y: Lanes, w: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = E + Ki
    t1 = t0 + x
    t2 = t1**2 - 4*E*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = 2*x
    t5 = -t3*t4 + 1
    t6 = w*(-y + t5*V0)
    t7 = t3**2
    t8 = sqrt(1/t2)
    t9 = t4*t6*V0
    return summed(
        -t5*t6,
        t9*finite_or_zero(t7*(-finite_or_zero(t8*(t0 - x)) - 1)),
        t9*finite_or_zero(t7*(-finite_or_zero(t1*t8) - 1)),
    )


def expected_information(x: Lanes, w: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = E + Ki
    t1 = t0 + x
    t2 = t1**2 - 4*E*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = 2*x
    t5 = t3*t4 - 1
    t6 = t3**2
    t7 = sqrt(1/t2)
    t8 = finite_or_zero(t6*(-finite_or_zero(t7*(t0 - x)) - 1))
    t9 = w*t4*t5*V0
    t10 = 4*w*V0**2*x**2
    t11 = finite_or_zero(t6*(-finite_or_zero(t1*t7) - 1))
    return symmetric(summed(
        w*t5**2,
        t8*t9,
        t8**2*t10,
        t9*t11,
        t8*t10*t11,
        t10*t11**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = E + Ki
    t1 = t0 + x
    t2 = t1**2 - 4*E*x
    t3 = (1/(t1 + sqrt(t2)))
    t4 = 2*x
    t5 = -t3*t4 + 1
    t6 = t3**2
    t7 = t0 - x
    t8 = (1/t2)
    t9 = sqrt(t8)
    t10 = finite_or_zero(t7*t9)
    t11 = -t10 - 1
    t12 = finite_or_zero(t6*t11)
    t13 = w*t4
    t14 = t5*t13*V0
    t15 = t13*(-y + t5*V0)
    t16 = 4*w*V0**2*x**2
    t17 = sqrt(t8)**3
    t18 = -t7*t17
    t19 = t3**3
    t20 = t19*(-2*t10 - 2)
    t21 = t15*V0
    t22 = finite_or_zero(t1*t9)
    t23 = -t22 - 1
    t24 = finite_or_zero(t6*t23)
    return symmetric(summed(
        w*t5**2,
        -t12*t14 - t12*t15,
        t12**2*t16 - t21*finite_or_zero(-t6*finite_or_zero(t7*t18 + t9) + t11*t20),
        -t14*t24 - t15*t24,
        t12*t16*t24 - t21*finite_or_zero(-t6*finite_or_zero(t1*t18 + t9) + t20*t23),
        t16*t24**2 - t21*finite_or_zero(-t6*finite_or_zero(-t1**2*t17 + t9) + t19*t23*(-2*t22 - 2)),
    ))


def profile_information(x: Lanes, w: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, V0, E, Ki))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of V0, the offset."""
    E = exp(at[0])
    Ki = exp(at[1])
    for i in range(n):
        x = points[i]
        t0 = E + Ki + x
        t1 = (1/(t0 + sqrt(t0**2 - 4*E*x)))
        out[i] = -2*t1*x + 1
        out[n + i] = 0
        out[2*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    E = exp(at[0])
    Ki = exp(at[1])
    V0 = at[4]
    t1 = E + Ki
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
        t3 = E*x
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
        t15 = 2*Ki*x
        t16 = t14*t15
        t17 = sqrt(t5)**3
        t18 = -t2*t17
        t19 = kept_0**3
        t20 = t19*(-2*t7 - 2)
        t21 = t10*V0
        slopes[i] = -t11*V0
        slopes[n + i] = -t16*V0
        sum_0 += pull[i]*(-t11)
        sum_1 += pull[i]*(-t16)
        sum_2 += pull[i]*(-t21*(t9 + E*finite_or_zero(-t0*finite_or_zero(t2*t18 + t6) + t8*t20)))
        sum_4 += pull[i]*(-t21*Ki*finite_or_zero(-t0*finite_or_zero(t4*t18 + t6) + t13*t20))
        sum_5 += pull[i]*(-t15*V0*(t14 + Ki*finite_or_zero(-t0*finite_or_zero(-t4**2*t17 + t6) + t13*t19*(-2*t12 - 2))))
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
    return (
        E - x + sqrt(E**2 - 2*E*x + x**2),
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
    input_domains=('nonnegative',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'E': 1, 'Ki': 1}),
    limits=(
        Limit('E', float('inf'), 'a flat line', 'a', limit_0),
        Limit('E', 0.0, 'a hyperbola', 'a/(Ki + x)', limit_1),
        Limit('Ki', float('inf'), 'a flat line', 'a', limit_2),
        Limit('Ki', 0.0, 'the curve a*(E + sqrt(E^2 + x^2 - 2*E*x) - x)', 'a*(E + sqrt(E^2 + x^2 - 2*E*x) - x)', limit_3),
    ),
)
