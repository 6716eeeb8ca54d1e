# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""morrison: rate against a tight-binding inhibitor.

    y = V0*(1 - (E + x + Ki - sqrt((E + x + Ki)^2 - 4*E*x))/(2*E))
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    t0 = -E + Ki + x
    t1 = -t0
    t2 = sqrt(t1**2 + 4*E*Ki)
    return V0*where(t1 > 0.0, (t2 + E - Ki - x)*(1/E)/2, 2*Ki*(1/(t0 + t2)))


def residual(x: Lanes, y: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -E + Ki + x
    t1 = -t0
    t2 = sqrt(t1**2 + 4*E*Ki)
    return y - V0*where(t1 > 0.0, (t2 + E - Ki - x)*(1/E)/2, 2*Ki*(1/(t0 + t2)))


def jacobian(x: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = Ki + x
    t1 = t0 - E
    t2 = -t1
    t3 = t2**2 + 4*E*Ki
    t4 = sqrt(t3)
    t5 = E - x
    t6 = t4 + t5 - Ki
    t7 = (1/E)
    t8 = t7/2
    t9 = (1/(t1 + t4))
    t10 = 2*t9
    t11 = sqrt((1/t3))
    t12 = finite_or_zero(t11*(t5 + Ki))
    t13 = t9**2
    t14 = 2*Ki
    t15 = finite_or_zero(t11*(t0 + E))
    return (
        where(t2 > 0.0, t6*t8, t10*Ki),
        V0*where(t2 > 0.0, -t6*t7**2/2 + t8*(t12 + 1), t14*finite_or_zero(t13*(1 - t12))),
        V0*where(t2 > 0.0, t8*(t15 - 1), t10 + t14*finite_or_zero(t13*(-t15 - 1))),
    )


def score(x: Lanes, y: Lanes, w: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = Ki + x
    t1 = t0 - E
    t2 = -t1
    t3 = t2**2 + 4*E*Ki
    t4 = sqrt(t3)
    t5 = E - x
    t6 = t4 + t5 - Ki
    t7 = (1/E)
    t8 = t7/2
    t9 = (1/(t1 + t4))
    t10 = 2*t9
    t11 = where(t2 > 0.0, t6*t8, t10*Ki)
    t12 = w*(-y + t11*V0)
    t13 = sqrt((1/t3))
    t14 = finite_or_zero(t13*(t5 + Ki))
    t15 = t9**2
    t16 = 2*Ki
    t17 = t12*V0
    t18 = finite_or_zero(t13*(t0 + E))
    return summed(
        -t11*t12,
        -t17*where(t2 > 0.0, -t6*t7**2/2 + t8*(t14 + 1), t16*finite_or_zero(t15*(1 - t14))),
        -t17*where(t2 > 0.0, t8*(t18 - 1), t10 + t16*finite_or_zero(t15*(-t18 - 1))),
    )


def expected_information(x: Lanes, w: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = Ki + x
    t1 = t0 - E
    t2 = -t1
    t3 = t2**2 + 4*E*Ki
    t4 = sqrt(t3)
    t5 = E - x
    t6 = t4 + t5 - Ki
    t7 = (1/E)
    t8 = t7/2
    t9 = (1/(t1 + t4))
    t10 = 2*t9
    t11 = where(t2 > 0.0, t6*t8, t10*Ki)
    t12 = sqrt((1/t3))
    t13 = finite_or_zero(t12*(t5 + Ki))
    t14 = t9**2
    t15 = 2*Ki
    t16 = where(t2 > 0.0, -t6*t7**2/2 + t8*(t13 + 1), t15*finite_or_zero(t14*(1 - t13)))
    t17 = w*t11*V0
    t18 = w*V0**2
    t19 = finite_or_zero(t12*(t0 + E))
    t20 = where(t2 > 0.0, t8*(t19 - 1), t10 + t15*finite_or_zero(t14*(-t19 - 1)))
    return symmetric(summed(
        w*t11**2,
        t16*t17,
        t16**2*t18,
        t17*t20,
        t16*t18*t20,
        t18*t20**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, V0: Lanes, E: Lanes, Ki: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = Ki + x
    t1 = t0 - E
    t2 = -t1
    t3 = t2**2 + 4*E*Ki
    t4 = sqrt(t3)
    t5 = E - x
    t6 = t4 + t5 - Ki
    t7 = (1/E)
    t8 = t7/2
    t9 = (1/(t1 + t4))
    t10 = 2*t9
    t11 = where(t2 > 0.0, t6*t8, t10*Ki)
    t12 = t7**2
    t13 = t12/2
    t14 = t5 + Ki
    t15 = (1/t3)
    t16 = sqrt(t15)
    t17 = finite_or_zero(t14*t16)
    t18 = t17 + 1
    t19 = t9**2
    t20 = 1 - t17
    t21 = 2*finite_or_zero(t19*t20)
    t22 = where(t2 > 0.0, -t6*t13 + t8*t18, t21*Ki)
    t23 = w*t11*V0
    t24 = w*(-y + t11*V0)
    t25 = w*V0**2
    t26 = sqrt(t15)**3
    t27 = -t14*t26
    t28 = finite_or_zero(t14*t27 + t16)
    t29 = t9**3
    t30 = t29*(2 - 2*t17)
    t31 = 2*Ki
    t32 = t24*V0
    t33 = t0 + E
    t34 = finite_or_zero(t16*t33)
    t35 = t34 - 1
    t36 = -t34 - 1
    t37 = finite_or_zero(t19*t36)
    t38 = where(t2 > 0.0, t8*t35, t10 + t31*t37)
    t39 = finite_or_zero(t16 + t27*t33)
    t40 = finite_or_zero(t16 - t26*t33**2)
    return symmetric(summed(
        w*t11**2,
        t22*t23 + t22*t24,
        t22**2*t25 + t32*where(t2 > 0.0, t6*t7**3 + t8*t28 - t12*t18, t31*finite_or_zero(-t19*t28 + t20*t30)),
        t23*t38 + t24*t38,
        t22*t25*t38 + t32*where(t2 > 0.0, t7*t39/2 - t13*t35, t21 + t31*finite_or_zero(-t19*t39 + t30*t36)),
        t25*t38**2 + t32*where(t2 > 0.0, t8*t40, t31*finite_or_zero(-t19*t40 + t29*t36*(-2*t34 - 2)) + 4*t37),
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
    input_domains=('nonnegative',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=1), potency_value, form='log', trends={'E': 1, 'Ki': 1}),
    limits=(
        Limit('E', float('inf'), 'a flat line', 'a', limit_0),
        Limit('E', 0.0, 'a hyperbola', 'a/(Ki + x)', limit_1),
        Limit('Ki', float('inf'), 'a flat line', 'a', limit_2),
        Limit('Ki', 0.0, 'the curve a*(E + sqrt(E^2 + x^2 - 2*E*x) - x)', 'a*(E + sqrt(E^2 + x^2 - 2*E*x) - x)', limit_3),
    ),
)
