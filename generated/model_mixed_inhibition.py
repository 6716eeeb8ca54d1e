# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""mixed-inhibition: rate against substrate, where the inhibitor changes Km and Vmax.

    y = Vmax*x/(Km*(1 + inhibitor/Ki) + x*(1 + inhibitor/(alpha*Ki)))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The expected response."""
    t0 = inhibitor*(1/Ki)
    return Vmax*x*(1/(Km*(t0 + 1) + x*(t0*(1/alpha) + 1)))


def residual(x: Lanes, inhibitor: Lanes, y: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = inhibitor*(1/Ki)
    return y - Vmax*x*(1/(Km*(t0 + 1) + x*(t0*(1/alpha) + 1)))


def jacobian(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = inhibitor*(1/Ki)
    t1 = t0 + 1
    t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
    t3 = Km*alpha
    t4 = inhibitor*x
    t5 = Vmax*(1/(t3*Ki + t3*inhibitor + t4 + Ki*alpha*x))**2
    return (
        t2*x,
        -t1*t2**2*Vmax*x,
        t4*t5*alpha*(t3 + x),
        t5*Ki*inhibitor*x**2,
    )


def score(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = inhibitor*(1/Ki)
    t1 = t0 + 1
    t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
    t3 = w*(-y + t2*Vmax*x)
    t4 = t3*Vmax
    t5 = Km*alpha
    t6 = inhibitor*x
    t7 = t4*(1/(t5*Ki + t5*inhibitor + t6 + Ki*alpha*x))**2
    return summed(
        -t2*t3*x,
        t1*t2**2*t4*x,
        -t6*t7*alpha*(t5 + x),
        -t7*Ki*inhibitor*x**2,
    )


def expected_information(x: Lanes, inhibitor: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = inhibitor*(1/Ki)
    t1 = t0 + 1
    t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
    t3 = t2**2
    t4 = w*x**2
    t5 = t3*t4
    t6 = -t1
    t7 = t4*Vmax
    t8 = Vmax**2
    t9 = t4*t8
    t10 = Km*alpha
    t11 = Ki*alpha
    t12 = (1/(t10*Ki + t10*inhibitor + t11*x + inhibitor*x))
    t13 = t12**2*inhibitor
    t14 = t2*t13
    t15 = t10 + x
    t16 = t15*alpha
    t17 = t6*t13
    t18 = t12**4*inhibitor**2
    t19 = x**3
    t20 = t19*Ki
    t21 = w*t8
    t22 = t18*t21
    return symmetric(summed(
        t5,
        t2**3*t6*t7,
        t1**2*t2**4*t9,
        t7*t14*t16,
        t5*t8*t16*t17,
        t9*t15**2*t18*alpha**2,
        w*t14*t20*Vmax,
        t3*t17*t20*t21,
        t11*t15*t19*t22,
        t22*Ki**2*x**4,
    ))


def observed_information(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = inhibitor*(1/Ki)
    t1 = t0 + 1
    t2 = (1/(t1*Km + x*(t0*(1/alpha) + 1)))
    t3 = t2**2
    t4 = w*x**2
    t5 = t3*t4
    t6 = -t1
    t7 = t4*Vmax
    t8 = -y + t2*Vmax*x
    t9 = w*t8
    t10 = t3*t6
    t11 = Vmax**2
    t12 = t4*t11
    t13 = Ki + inhibitor
    t14 = Ki*x
    t15 = 2*t14
    t16 = Km*alpha
    t17 = t16*Ki
    t18 = t14*alpha + t17
    t19 = inhibitor*x
    t20 = t16*inhibitor
    t21 = t19 + t20
    t22 = (1/(t18 + t21))
    t23 = t22**3
    t24 = t23*Vmax
    t25 = t22**2
    t26 = t16 + x
    t27 = t26*alpha
    t28 = t25*t27
    t29 = t2*Vmax*inhibitor
    t30 = t9*t19
    t31 = alpha**2
    t32 = t24*t30*t31
    t33 = t22**4*inhibitor**2
    t34 = x**3
    t35 = t25*Ki
    t36 = t34*t35
    t37 = t8*inhibitor
    t38 = w*t11
    t39 = t7*t23*t37
    t40 = 2*t39*Ki
    t41 = t33*t38
    return symmetric(summed(
        t5,
        t2**3*t6*t7 + t9*t10*x,
        t2**4*t6**2*t12 + t9*t13**2*t15*t24*alpha**3,
        t4*t28*t29 + t28*t30,
        t5*t6*t11*t28*inhibitor + t32*(-t15 - t17 - t21 + Ki*alpha*x),
        t12*t26**2*t31*t33 - 2*t26*t32*(Km + x),
        w*t29*t36 + t4*t35*t37,
        t10*t36*t38*inhibitor - t13*t40*alpha,
        t27*t34*t41*Ki - t39*(t18 - t19 - t20),
        -t40*(t14 + Ki*Km + Km*inhibitor) + t41*Ki**2*x**4,
    ))


def profile_information(x: Lanes, inhibitor: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes, alpha: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, inhibitor, w, Vmax, Km, Ki, alpha))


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
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='Michaelis constant'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='inhibition constant'),
        Parameter(name='alpha', domain='positive', linear=False, dimension=(0.0, 0.0, 0.0), meaning='factor by which substrate raises Ki'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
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
