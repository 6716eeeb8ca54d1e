# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""non-competitive-inhibition: rate against substrate, where the inhibitor lowers Vmax.

    y = Vmax*x/((Km + x)*(1 + inhibitor/Ki))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    return Vmax*x*(1/(Km + x))*(1/(inhibitor*(1/Ki) + 1))


def residual(x: Lanes, inhibitor: Lanes, y: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - Vmax*x*(1/(Km + x))*(1/(inhibitor*(1/Ki) + 1))


def jacobian(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(Km + x))
    t1 = t0*x
    t2 = (1/(Ki + inhibitor))
    t3 = t2*Ki
    return (
        t1*t3,
        -t0**2*t3*Vmax*x,
        t1*t2**2*Vmax*inhibitor,
    )


def score(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(Km + x))
    t1 = t0*x
    t2 = (1/(Ki + inhibitor))
    t3 = w*(-y + t0*Vmax*x*(1/(inhibitor*(1/Ki) + 1)))
    t4 = t2*t3*Ki
    return summed(
        -t1*t4,
        t0**2*t4*Vmax*x,
        -t1*t2**2*t3*Vmax*inhibitor,
    )


def expected_information(x: Lanes, inhibitor: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(Km + x))
    t1 = w*x**2
    t2 = t0**2*t1
    t3 = (1/(Ki + inhibitor))
    t4 = t3**2*Ki**2
    t5 = t0**3
    t6 = t1*t4
    t7 = Vmax**2
    t8 = t3**3*Ki*inhibitor
    return symmetric(summed(
        t2*t4,
        -t5*t6*Vmax,
        t0**4*t6*t7,
        t2*t8*Vmax,
        -t1*t5*t7*t8,
        t2*t3**4*t7*inhibitor**2,
    ))


def observed_information(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = x**2
    t1 = (1/(Km + x))
    t2 = w*t1**2
    t3 = t0*t2
    t4 = (1/(Ki + inhibitor))
    t5 = t4**2
    t6 = t5*Ki**2
    t7 = w*t0*t6
    t8 = t1**3
    t9 = t8*Vmax
    t10 = -y + t1*Vmax*x*(1/(inhibitor*(1/Ki) + 1))
    t11 = t2*t10*x
    t12 = t4*Ki
    t13 = Vmax**2
    t14 = t4**3
    t15 = t14*Ki
    t16 = Vmax*inhibitor
    t17 = t1*x
    t18 = w*inhibitor
    t19 = t10*t18
    return symmetric(summed(
        t3*t6,
        -t7*t9 - t11*t12,
        2*w*t9*t10*t12*x + t1**4*t7*t13,
        t3*t15*t16 + t5*t17*t19,
        -t0*t8*t13*t15*t18 - t5*t11*t16,
        t3*t4**4*t13*inhibitor**2 - 2*t14*t17*t19*Vmax,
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
        t0 = (1/(Km + x))
        t1 = (1/(inhibitor*(1/Ki) + 1))
        out[i] = t0*t1*x
        out[n + i] = 0
        out[2*n + i] = t0
        out[3*n + i] = t1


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
        kept_1 = out[3*n + i]
        t0 = Km*kept_0**2*x
        t1 = t0*kept_1
        t2 = t1*Vmax
        t3 = kept_1**2
        t5 = t4*inhibitor
        t6 = t3*t5
        t7 = kept_0*x
        t8 = t6*t7
        slopes[i] = -t2
        slopes[n + i] = t8*Vmax
        sum_0 += pull[i]*(-t1)
        sum_1 += pull[i]*(t8)
        sum_2 += pull[i]*(t2*(2*Km*kept_0 - 1))
        sum_4 += pull[i]*(-t0*t6*Vmax)
        sum_5 += pull[i]*(t3*t4**2*t7*Ki*Vmax*inhibitor*(2*t5*kept_1 - 1))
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
    """The columns and the offset as Ki → 0: the curve a*x/(inhibitor*(Km + x)), with a jump at x = 0."""
    return (
        x*(1/inhibitor)*(1/(Km + x)),
        0,
    )


SPEC = Spec(
    name='non-competitive-inhibition',
    formula='Vmax*x/((Km + x)*(1 + inhibitor/Ki))',
    inputs=('x', 'inhibitor'),
    description='rate against substrate, where the inhibitor lowers Vmax',
    field_of_use='Enzyme kinetics',
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='Michaelis constant'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='inhibition constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=2),
    input_domains=('nonnegative', 'nonnegative'),
    limits=(
        Limit('Km', float('inf'), 'the curve a*x/(Ki + inhibitor)', 'a*x/(Ki + inhibitor)', limit_0),
        Limit('Km', 0.0, 'the curve a/(Ki + inhibitor), with a jump at x = 0', 'a/(Ki + inhibitor)', limit_1),
        Limit('Ki', float('inf'), 'the curve a*x/(Km + x)', 'a*x/(Km + x)', limit_2),
        Limit('Ki', 0.0, 'the curve a*x/(inhibitor*(Km + x)), with a jump at x = 0', 'a*x/(inhibitor*(Km + x))', limit_3),
    ),
)
