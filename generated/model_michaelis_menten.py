# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""michaelis-menten: rate against substrate.

    y = Vmax*x/(Km + x)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """The expected response."""
    return Vmax*x*(1/(Km + x))


def residual(x: Lanes, y: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - Vmax*x*(1/(Km + x))


def jacobian(x: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(Km + x))
    return (
        t0*x,
        -t0**2*Vmax*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(Km + x))
    t1 = w*(-y + t0*Vmax*x)
    return summed(
        -t0*t1*x,
        t0**2*t1*Vmax*x,
    )


def expected_information(x: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(Km + x))
    t1 = w*x**2
    return symmetric(summed(
        t0**2*t1,
        -t0**3*t1*Vmax,
        t0**4*t1*Vmax**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(Km + x))
    t1 = t0**2
    t2 = w*x**2
    t3 = t0**3
    t4 = w*(-y + t0*Vmax*x)
    return symmetric(summed(
        t1*t2,
        -t1*t4*x - t2*t3*Vmax,
        t0**4*t2*Vmax**2 + 2*t3*t4*Vmax*x,
    ))


def profile_information(x: Lanes, w: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, Vmax, Km))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Vmax, the offset."""
    Km = exp(at[0])
    for i in range(n):
        x = points[i]
        t0 = (1/(Km + x))
        out[i] = t0*x
        out[n + i] = 0
        out[2*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    Km = exp(at[0])
    Vmax = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[2*n + i]
        t0 = Km*kept_0**2*x
        t1 = t0*Vmax
        slopes[i] = -t1
        sum_0 += pull[i]*(-t0)
        sum_1 += pull[i]*(t1*(2*Km*kept_0 - 1))
    sums[0] = sum_0
    sums[1] = sum_1


def potency_value(odds: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(Km) + log_dose(odds))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Vmax, the offset."""
    log_Km = at[0]
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = log_Km + log_odds


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 1
    sums[0] = 0.0
    sums[1] = 0.0


def combination_0_value(Vmax: Lanes, Km: Lanes) -> Lanes:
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
    Vmax = at[2]
    t0 = (1/Km)
    t1 = t0*Vmax
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        slopes[i] = -t1
        sum_0 += pull[i]*(-t0)
        sum_1 += pull[i]*(t1)
    sums[0] = sum_0
    sums[1] = sum_1


def limit_0(x: Lanes, Km: Lanes) -> Lanes:
    """The columns and the offset as Km → ∞: a straight line through the origin."""
    return (
        x,
        0,
    )


def limit_1(x: Lanes, Km: Lanes) -> Lanes:
    """The columns and the offset as Km → 0: a flat line, with a jump at x = 0."""
    return (
        1,
        0,
    )


SPEC = Spec(
    name='michaelis-menten',
    formula='Vmax*x/(Km + x)',
    inputs=('x',),
    description='rate against substrate',
    field_of_use='Enzyme kinetics',
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='Michaelis constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'Km': 1}),
    ec50='Km',
    combinations={
        'Vmax/Km': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'Vmax': 1, 'Km': 0}),
    },
    limits=(
        Limit('Km', float('inf'), 'a straight line through the origin', 'a*x', limit_0),
        Limit('Km', 0.0, 'a flat line, with a jump at x = 0', 'a', limit_1),
    ),
)
