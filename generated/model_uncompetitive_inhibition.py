# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""uncompetitive-inhibition: rate against substrate, where the inhibitor lowers Km and Vmax alike.

    y = Vmax*x/(Km + x*(1 + inhibitor/Ki))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    return Vmax*x*(1/(Km + x*(inhibitor*(1/Ki) + 1)))


def residual(x: Lanes, inhibitor: Lanes, y: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - Vmax*x*(1/(Km + x*(inhibitor*(1/Ki) + 1)))


def jacobian(x: Lanes, inhibitor: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
    return (
        t0*x,
        -t0**2*Vmax*x,
        Vmax*inhibitor*x**2*(1/(Ki*Km + Ki*x + inhibitor*x))**2,
    )


def score(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
    t1 = w*(-y + t0*Vmax*x)
    t2 = t1*Vmax
    return summed(
        -t0*t1*x,
        t0**2*t2*x,
        -t2*inhibitor*x**2*(1/(Ki*Km + Ki*x + inhibitor*x))**2,
    )


def expected_information(x: Lanes, inhibitor: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
    t1 = t0**2
    t2 = w*x**2
    t3 = Vmax**2
    t4 = (1/(Ki*Km + Ki*x + inhibitor*x))
    t5 = t4**2*inhibitor*x**3
    t6 = w*t3
    return symmetric(summed(
        t1*t2,
        -t0**3*t2*Vmax,
        t0**4*t2*t3,
        w*t0*t5*Vmax,
        -t1*t5*t6,
        t4**4*t6*inhibitor**2*x**4,
    ))


def observed_information(x: Lanes, inhibitor: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(Km + x*(inhibitor*(1/Ki) + 1)))
    t1 = t0**2
    t2 = w*x**2
    t3 = t0**3
    t4 = t2*Vmax
    t5 = -y + t0*Vmax*x
    t6 = w*t5
    t7 = Vmax**2
    t8 = (1/(Ki*Km + Ki*x + inhibitor*x))
    t9 = t8**2*inhibitor
    t10 = t9*x**3
    t11 = w*t7
    t12 = 2*t4*t5*t8**3*inhibitor
    return symmetric(summed(
        t1*t2,
        -t1*t6*x - t3*t4,
        t0**4*t2*t7 + 2*t3*t6*Vmax*x,
        w*t0*t10*Vmax + t2*t5*t9,
        -t1*t10*t11 - t12*Ki,
        t8**4*t11*inhibitor**2*x**4 - t12*(Km + x),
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
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='Michaelis constant'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='inhibition constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative', 'nonnegative'),
    limits=(
        Limit('Km', float('inf'), 'the curve a*x', 'a*x', limit_0),
        Limit('Km', 0.0, 'the curve a/(Ki + inhibitor), with a jump at x = 0', 'a/(Ki + inhibitor)', limit_1),
        Limit('Ki', float('inf'), 'the curve a*x/(Km + x)', 'a*x/(Km + x)', limit_2),
        Limit('Ki', 0.0, 'the curve a/inhibitor, with a jump at x = 0', 'a/inhibitor', limit_3),
    ),
)
