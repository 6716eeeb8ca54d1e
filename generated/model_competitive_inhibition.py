# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""competitive-inhibition: rate against substrate, where the inhibitor raises Km.

    y = Vmax*x/(Km*(1 + inhibitor/Ki) + x)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    return Vmax*x*(1/(Km*(inhibitor*(1/Ki) + 1) + x))


def residual(x: Lanes, inhibitor: Lanes, y: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - Vmax*x*(1/(Km*(inhibitor*(1/Ki) + 1) + x))


def jacobian(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = Ki*x
    t1 = Km*inhibitor
    t2 = Vmax*(1/(t0 + t1 + Ki*Km))**2
    return (
        x*(1/(Km*(inhibitor*(1/Ki) + 1) + x)),
        -t0*t2*(Ki + inhibitor),
        t1*t2*x,
    )


def score(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(Km*(inhibitor*(1/Ki) + 1) + x))
    t1 = w*(-y + t0*Vmax*x)
    t2 = Ki*x
    t3 = Km*inhibitor
    t4 = t1*Vmax*(1/(t2 + t3 + Ki*Km))**2
    return summed(
        -t0*t1*x,
        t2*t4*(Ki + inhibitor),
        -t3*t4*x,
    )


def expected_information(x: Lanes, inhibitor: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(Km*(inhibitor*(1/Ki) + 1) + x))
    t1 = w*x**2
    t2 = Ki + inhibitor
    t3 = Ki*Km
    t4 = Km*inhibitor
    t5 = (1/(t3 + t4 + Ki*x))
    t6 = t0*t1*t5**2*Vmax
    t7 = t1*t5**4*Vmax**2
    return symmetric(summed(
        t0**2*t1,
        -t2*t6*Ki,
        t2**2*t7*Ki**2,
        t4*t6,
        -t2*t3*t7*inhibitor,
        t7*Km**2*inhibitor**2,
    ))


def observed_information(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(Km*(inhibitor*(1/Ki) + 1) + x))
    t1 = w*x**2
    t2 = Ki*x
    t3 = Ki*Km
    t4 = Km*inhibitor
    t5 = t3 + t4
    t6 = (1/(t2 + t5))
    t7 = t6**2
    t8 = Ki + inhibitor
    t9 = t7*t8
    t10 = t0*t1*Vmax
    t11 = -y + t0*Vmax*x
    t12 = w*t11
    t13 = t2*t12
    t14 = t8**2
    t15 = t1*t6**4*Vmax**2
    t16 = t6**3
    t17 = t16*Vmax
    t18 = t4*t7
    t19 = t12*x
    return symmetric(summed(
        t0**2*t1,
        -t9*t10*Ki - t9*t13,
        2*t13*t14*t17 + t14*t15*Ki**2,
        t10*t18 + t18*t19,
        w*t11*t16*Vmax*inhibitor*x*(-t5 + Ki*x) - t3*t8*t15*inhibitor,
        -2*t4*t17*t19*(Km + x) + t15*Km**2*inhibitor**2,
    ))


def profile_information(x: Lanes, inhibitor: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, inhibitor, w, Vmax, Km, Ki))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Vmax, the offset."""
    Km = exp(at[0])
    Ki = exp(at[1])
    for i in range(n):
        x = points[i]
        inhibitor = points[2*n + i]
        t0 = (1/(Km*(inhibitor*(1/Ki) + 1) + x))
        out[i] = t0*x
        out[n + i] = 0
        out[2*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    Km = exp(at[0])
    Ki = exp(at[1])
    Vmax = at[4]
    t0 = (1/Ki)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        inhibitor = points[2*n + i]
        kept_0 = out[2*n + i]
        t1 = t0*inhibitor
        t2 = t1 + 1
        t3 = Km*kept_0**2*x
        t4 = -t2*t3
        t5 = t1*t3
        t6 = t5*Vmax
        t7 = 2*Km*kept_0
        t8 = t1*t7 - 1
        t9 = t7 + t8
        t10 = t3*Vmax
        slopes[i] = t4*Vmax
        slopes[n + i] = t6
        sum_0 += pull[i]*(t4)
        sum_1 += pull[i]*(t5)
        sum_2 += pull[i]*(t2*t9*t10)
        sum_4 += pull[i]*(-t6*t9)
        sum_5 += pull[i]*(t0**2*t8*t10*Ki*inhibitor)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def limit_0(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Km → ∞: the curve a*x/(Ki + inhibitor)."""
    return (
        x*(1/(Ki + inhibitor)),
        0,
    )


def limit_1(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Km → 0: a flat line, with a jump at x = 0."""
    return (
        1,
        0,
    )


def limit_2(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → ∞: the curve a*x/(Km + x)."""
    return (
        x*(1/(Km + x)),
        0,
    )


def limit_3(x: Lanes, inhibitor: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → 0: the curve a*x/inhibitor, with a jump at x = 0."""
    return (
        x*(1/inhibitor),
        0,
    )


SPEC = Spec(
    name='competitive-inhibition',
    formula='Vmax*x/(Km*(1 + inhibitor/Ki) + x)',
    inputs=('x', 'inhibitor'),
    description='rate against substrate, where the inhibitor raises Km',
    field_of_use='Enzyme kinetics',
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='Michaelis constant'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='inhibition constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative', 'nonnegative'),
    limits=(
        Limit('Km', float('inf'), 'the curve a*x/(Ki + inhibitor)', 'a*x/(Ki + inhibitor)', limit_0),
        Limit('Km', 0.0, 'a flat line, with a jump at x = 0', 'a', limit_1),
        Limit('Ki', float('inf'), 'the curve a*x/(Km + x)', 'a*x/(Km + x)', limit_2),
        Limit('Ki', 0.0, 'the curve a*x/inhibitor, with a jump at x = 0', 'a*x/inhibitor', limit_3),
    ),
)
