# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""substrate-inhibition: a rate that falls again at high substrate (Haldane).

    y = Vmax*x/(Km + x*(1 + x/Ki))
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The expected response."""
    return Vmax*x*(1/(Km + x*(x*(1/Ki) + 1)))


def residual(x: Lanes, y: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - Vmax*x*(1/(Km + x*(x*(1/Ki) + 1)))


def jacobian(x: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(Km + x*(x*(1/Ki) + 1)))
    return (
        t0*x,
        -t0**2*Vmax*x,
        Vmax*x**3*(1/(Ki*Km + Ki*x + x**2))**2,
    )


def score(x: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(Km + x*(x*(1/Ki) + 1)))
    t1 = w*(-y + t0*Vmax*x)
    t2 = t1*Vmax
    return summed(
        -t0*t1*x,
        t0**2*t2*x,
        -t2*x**3*(1/(Ki*Km + Ki*x + x**2))**2,
    )


def expected_information(x: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(Km + x*(x*(1/Ki) + 1)))
    t1 = t0**2
    t2 = x**2
    t3 = w*t2
    t4 = Vmax**2
    t5 = (1/(t2 + Ki*Km + Ki*x))
    t6 = t5**2*x**4
    t7 = w*t4
    return symmetric(summed(
        t1*t3,
        -t0**3*t3*Vmax,
        t0**4*t3*t4,
        w*t0*t6*Vmax,
        -t1*t6*t7,
        t5**4*t7*x**6,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(Km + x*(x*(1/Ki) + 1)))
    t1 = t0**2
    t2 = x**2
    t3 = w*t2
    t4 = t0**3*Vmax
    t5 = w*(-y + t0*Vmax*x)
    t6 = t5*x
    t7 = Vmax**2
    t8 = (1/(t2 + Ki*Km + Ki*x))
    t9 = t8**2
    t10 = t9*x**4
    t11 = t5*x**3
    t12 = w*t7
    t13 = 2*t8**3*t11*Vmax
    return symmetric(summed(
        t1*t3,
        -t1*t6 - t3*t4,
        t0**4*t3*t7 + 2*t4*t6,
        w*t0*t10*Vmax + t9*t11,
        -t1*t10*t12 - t13*Ki,
        t8**4*t12*x**6 - t13*(Km + x),
    ))


def profile_information(x: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, Vmax, Km, Ki))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Vmax, the offset."""
    Km = exp(at[0])
    Ki = exp(at[1])
    for i in range(n):
        x = points[i]
        t0 = (1/(Km + x*(x*(1/Ki) + 1)))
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
        kept_0 = out[2*n + i]
        t0 = kept_0**2
        t1 = t0*Km*x
        t2 = t1*Vmax
        t3 = x**3
        t5 = t3*t4
        t6 = t0*t5
        t7 = 2*kept_0
        slopes[i] = -t2
        slopes[n + i] = t6*Vmax
        sum_0 += pull[i]*(-t1)
        sum_1 += pull[i]*(t6)
        sum_2 += pull[i]*(t2*(t7*Km - 1))
        sum_4 += pull[i]*(-2*t5*Km*Vmax*kept_0**3)
        sum_5 += pull[i]*(t0*t3*t4**2*Ki*Vmax*(t4*t7*x**2 - 1))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def combination_0_value(Vmax: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """Its value."""
    return Vmax*(1/Km)


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Vmax, the offset."""
    Km = exp(at[0])
    for i in range(n):
        out[i] = (1/Km)
        out[n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    Km = exp(at[0])
    Vmax = at[4]
    t0 = (1/Km)
    t1 = t0*Vmax
    sum_0 = 0.0
    sum_2 = 0.0
    for i in range(n):
        slopes[i] = -t1
        slopes[n + i] = 0
        sum_0 += pull[i]*(-t0)
        sum_2 += pull[i]*(t1)
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[4] = 0.0
    sums[5] = 0.0


def limit_0(x: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Km → ∞: a straight line through the origin."""
    return (
        x,
        0,
    )


def limit_1(x: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Km → 0: a hyperbola, with a jump at x = 0."""
    return (
        (1/(Ki + x)),
        0,
    )


def limit_2(x: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → ∞: a hyperbola."""
    return (
        x*(1/(Km + x)),
        0,
    )


def limit_3(x: Lanes, Km: Lanes, Ki: Lanes) -> Lanes:
    """The columns and the offset as Ki → 0: a straight line in 1/x, with a jump at x = 0."""
    return (
        (1/x),
        0,
    )


SPEC = Spec(
    name='substrate-inhibition',
    formula='Vmax*x/(Km + x*(1 + x/Ki))',
    inputs=('x',),
    description='a rate that falls again at high substrate (Haldane)',
    field_of_use='Enzyme kinetics',
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='Michaelis constant'),
        Parameter(name='Ki', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='inhibition constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    combinations={
        'Vmax/Km': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'Vmax': 1, 'Km': 0}),
    },
    limits=(
        Limit('Km', float('inf'), 'a straight line through the origin', 'a*x', limit_0),
        Limit('Km', 0.0, 'a hyperbola, with a jump at x = 0', 'a/(Ki + x)', limit_1),
        Limit('Ki', float('inf'), 'a hyperbola', 'a*x/(Km + x)', limit_2),
        Limit('Ki', 0.0, 'a straight line in 1/x, with a jump at x = 0', 'a/x', limit_3),
    ),
)
