# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""emax: hyperbolic Emax.

    y = E0 + Emax*x/(EC50 + x)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, log_dose, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The expected response."""
    return E0 + Emax*x*(1/(EC50 + x))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    E0 = at[0]
    Emax = at[1]
    EC50 = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - E0 - Emax*x*(1/(EC50 + x))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Emax = at[1]
    EC50 = at[2]
    for i in range(n):
        x = points[i]
        t0 = (1/(EC50 + x))
        out[i] = 1
        out[n + i] = t0*x
        out[2*n + i] = -t0**2*Emax*x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Emax = at[1]
    EC50 = at[2]
    by_E0 = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = (1/(EC50 + x))
        by_Emax = t0*x
        by_EC50 = -t0**2*Emax*x
        sum_0 += pull_*by_E0
        sum_1 += pull_*by_Emax
        sum_2 += pull_*by_EC50
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Emax = at[1]
    EC50 = at[2]
    by_E0 = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = (1/(EC50 + x))
        t1 = weight*by_E0
        by_Emax = t0*x
        by_EC50 = -t0**2*Emax*x
        sum_0 += weight*by_E0**2
        sum_1 += t1*by_Emax
        sum_2 += weight*by_Emax**2
        sum_3 += t1*by_EC50
        sum_4 += weight*by_EC50*by_Emax
        sum_5 += weight*by_EC50**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Emax = at[1]
    EC50 = at[2]
    by_E0 = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t0 = (1/(EC50 + x))
        t1 = t0**2*x
        t2 = bend*by_E0
        by_Emax = t0*x
        by_EC50 = -t1*Emax
        sum_0 += bend*by_E0**2
        sum_1 += t2*by_Emax
        sum_2 += bend*by_Emax**2
        sum_3 += t2*by_EC50
        sum_4 += bend*by_EC50*by_Emax + pull_*t1
        sum_5 += bend*by_EC50**2 - 2*pull_*t0**3*Emax*x
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    I_2_0 = at[3]
    I_2_1 = at[4]
    I_2_2 = at[5]
    pivot = where(0.99999999999999*I_1_1 > 0.0, I_1_1, inf)
    ratio_0 = I_1_0/pivot
    ratio_2 = I_2_1/pivot
    S1_0_0 = I_0_0 - I_1_0*ratio_0
    S1_2_0 = I_2_0 - I_2_1*ratio_0
    S1_2_2 = -I_2_1*ratio_2 + I_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_0 = S1_2_0/pivot
    S1_0_0 = S1_0_0 - S1_2_0*ratio_0
    profile_0 = maximum(0, S1_0_0)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_1 = I_1_0/pivot
    ratio_2 = I_2_0/pivot
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_1 = S1_2_1/pivot
    S2_1_1 = S1_1_1 - S1_2_1*ratio_1
    profile_1 = maximum(0, S2_1_1)
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    S2_2_2 = -S1_2_1*ratio_2 + S1_2_2
    profile_2 = maximum(0, S2_2_2)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2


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
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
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
