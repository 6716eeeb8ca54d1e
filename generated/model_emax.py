# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""emax: hyperbolic Emax.

    y = E0 + Emax*x/(EC50 + x)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The expected response."""
    return E0 + Emax*x*(1/(EC50 + x))


def residual(x: Lanes, y: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - E0 - Emax*x*(1/(EC50 + x))


def jacobian(x: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(EC50 + x))
    return (
        1,
        t0*x,
        -t0**2*Emax*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(EC50 + x))
    t1 = t0*x
    t2 = w*(-y + t1*Emax + E0)
    return summed(
        -t2,
        -t1*t2,
        t0**2*t2*Emax*x,
    )


def expected_information(x: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(EC50 + x))
    t1 = w*x
    t2 = t0**2
    t3 = w*x**2
    return symmetric(summed(
        w,
        t0*t1,
        t2*t3,
        -t1*t2*Emax,
        -t0**3*t3*Emax,
        t0**4*t3*Emax**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(EC50 + x))
    t1 = t0*x
    t2 = x**2
    t3 = w*t0**2
    t4 = t3*x
    t5 = w*t2
    t6 = t0**3*Emax
    t7 = -y + t1*Emax + E0
    return symmetric(summed(
        w,
        w*t1,
        t2*t3,
        -t4*Emax,
        -t4*t7 - t5*t6,
        2*w*t6*t7*x + t0**4*t5*Emax**2,
    ))


def profile_information(x: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, E0, Emax, EC50))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50 = exp(at[0])
    for i in range(n):
        x = points[i]
        t0 = (1/(EC50 + x))
        out[i] = 1
        out[n + i] = t0*x
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50 = exp(at[0])
    Emax = at[3]
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[3*n + i]
        t0 = EC50*kept_0**2*x
        t1 = t0*Emax
        slopes[i] = -t1
        sum_1 += pull[i]*(-t0)
        sum_2 += pull[i]*(t1*(2*EC50*kept_0 - 1))
    sums[0] = 0.0
    sums[1] = sum_1
    sums[2] = sum_2


def potency_value(odds: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(EC50) + log_dose(odds))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    log_EC50 = at[0]
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = log_EC50 + log_odds


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 1
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0


def combination_0_value(E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """Its value."""
    return Emax*(1/EC50)


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50 = exp(at[0])
    for i in range(n):
        out[i] = 0
        out[n + i] = (1/EC50)
        out[2*n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50 = exp(at[0])
    Emax = at[3]
    t0 = (1/EC50)
    t1 = t0*Emax
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        slopes[i] = -t1
        sum_1 += pull[i]*(-t0)
        sum_2 += pull[i]*(t1)
    sums[0] = 0.0
    sums[1] = sum_1
    sums[2] = sum_2


def limit_0(x: Lanes, EC50: Lanes) -> Lanes:
    """The columns and the offset as EC50 → ∞: a straight line."""
    return (
        1,
        x,
        0,
    )


def limit_1(x: Lanes, EC50: Lanes) -> Lanes:
    """The columns and the offset as EC50 → 0: a straight line in 1/x, with a jump at x = 0."""
    return (
        1,
        (1/x),
        0,
    )


SPEC = Spec(
    name='emax',
    formula='E0 + Emax*x/(EC50 + x)',
    inputs=('x',),
    description='hyperbolic Emax',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='E0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='Emax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest change from E0'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose for half of Emax'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    shifted=('E0',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'EC50': 1}),
    ec50='EC50',
    combinations={
        'Emax/EC50': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'Emax': 1, 'EC50': 0}),
    },
    limits=(
        Limit('EC50', float('inf'), 'a straight line', 'a + b*x', limit_0),
        Limit('EC50', 0.0, 'a straight line in 1/x, with a jump at x = 0', 'a + b/x', limit_1),
    ),
)
