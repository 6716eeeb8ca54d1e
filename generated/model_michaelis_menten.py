# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""michaelis-menten: rate against substrate.

    y = Vmax*x/(Km + x)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, log_dose, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Vmax: Lanes, Km: Lanes) -> Lanes:
    """The expected response."""
    return Vmax*x*(1/(Km + x))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Vmax = at[0]
    Km = at[1]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - Vmax*x*(1/(Km + x))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Vmax = at[0]
    Km = at[1]
    for i in range(n):
        x = points[i]
        t0 = (1/(Km + x))
        out[i] = t0*x
        out[n + i] = -t0**2*Vmax*x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Vmax = at[0]
    Km = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = (1/(Km + x))
        by_Vmax = t0*x
        by_Km = -t0**2*Vmax*x
        sum_0 += pull_*by_Vmax
        sum_1 += pull_*by_Km
    sums[0] = sum_0
    sums[1] = sum_1


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Vmax = at[0]
    Km = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = (1/(Km + x))
        by_Vmax = t0*x
        by_Km = -t0**2*Vmax*x
        sum_0 += weight*by_Vmax**2
        sum_1 += weight*by_Km*by_Vmax
        sum_2 += weight*by_Km**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Vmax = at[0]
    Km = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t0 = (1/(Km + x))
        t1 = t0**2*x
        by_Vmax = t0*x
        by_Km = -t1*Vmax
        sum_0 += bend*by_Vmax**2
        sum_1 += bend*by_Km*by_Vmax + pull_*t1
        sum_2 += bend*by_Km**2 - 2*pull_*t0**3*Vmax*x
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    pivot = where(0.99999999999999*I_1_1 > 0.0, I_1_1, inf)
    ratio_0 = I_1_0/pivot
    S1_0_0 = I_0_0 - I_1_0*ratio_0
    profile_0 = maximum(0, S1_0_0)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_1 = I_1_0/pivot
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    profile_1 = maximum(0, S1_1_1)
    sums[0] = profile_0
    sums[1] = profile_1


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
    linear_axis=True,
    parameters=(
        Parameter(name='Vmax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest rate'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='Michaelis constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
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
